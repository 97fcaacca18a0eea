"""C++'s operators, with their operands changed just enough that the result is defined.

Floating-point results are the same under any compiler: a product is exact or is written __fmul_rn, so fusing changes
nothing, and one factor is always a whole number, so nothing comes near the subnormals.
"""

from dataclasses import replace

from model import (
    BOOL,
    F32,
    I8,
    I16,
    I32,
    U32,
    U64,
    Expression,
    Precedence,
    any_value,
    cast,
    common,
    convertible,
    infix,
    masked,
    number,
    promoted,
    range_as,
)

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
INTEGER_OPERATORS = ("+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^")


def narrowed(value: Expression) -> Expression:
    """Halves the bits of a value."""
    if value.type.size == 8 and not value.fits(I32):
        return cast(cast(value, I32), value.type)
    return cast(value, I8 if value.fits(I16) else I16)


def extremes(op: str, a: Expression, b: Expression) -> tuple[int, int]:
    corners = [{"+": x + y, "-": x - y, "*": x * y}[op] for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(corners), max(corners)


def operands(op: str, a: Expression, b: Expression) -> tuple[Expression, Expression]:
    """Integers for which `a op b` is defined."""
    type_ = common(a.type, b.type)
    if op in ("<<", ">>"):
        bits = 8 * promoted(a.type).size
        return a, b if b.low >= 0 and b.high < bits else masked(b, bits - 1)
    if op in ("/", "%"):
        if a.low == type_.low < 0 and b.low < 0:
            a = infix(a, "|", number(1), promoted(a.type), a.low + 1, a.high | 1)
        if b.low <= 0 <= b.high:
            b = infix(b, "|", number(1), promoted(b.type), b.low, b.high | 1)
    while op in ("+", "-", "*") and type_.low < 0:
        low, high = extremes(op, a, b)
        if type_.low <= low and high <= type_.high:
            break
        a, b = (narrowed(a), b) if a.magnitude > b.magnitude else (a, narrowed(b))
    return a, b


def integer_operation(op: str, a: Expression, b: Expression) -> Expression:
    a, b = operands(op, a, b)
    type_ = promoted(a.type) if op in ("<<", ">>") else common(a.type, b.type)
    low, high = type_.low, type_.high
    if op in ("+", "-", "*") and low < 0:
        low, high = extremes(op, a, b)
    elif op in ("/", "%", ">>") and low < 0:
        low, high = max(low, -a.magnitude), min(high, a.magnitude)
    return infix(a, op, b, type_, low, high)


def real_sum(op: str, a: Expression, b: Expression) -> Expression:
    bound = 2 * (a.magnitude + b.magnitude)
    return infix(a, op, b, common(a.type, b.type), -bound, bound)


def exact_product(a: Expression, b: Expression) -> Expression:
    """Of 16 bits by 8, as a float."""
    return infix(cast(cast(a, I16), F32), "*", cast(b, I8), F32, -(1 << 22), 1 << 22)


def rounded_product(real: Expression, whole: Expression) -> Expression:
    real, whole = convertible(real, real.type), cast(whole, I32)
    bound = 2 * real.magnitude * whole.magnitude
    function = "__fmul_rn" if real.type == F32 else "__dmul_rn"
    return Expression(f"{function}({real.text}, {whole.text})", real.type, -bound, bound)


def comparison(op: str, a: Expression, b: Expression) -> Expression:
    """Or && or ||."""
    return infix(a, op, b, BOOL, 0, 1)


def unary(op: str, value: Expression) -> Expression:
    type_ = BOOL if op == "!" else promoted(value.type)
    if op == "-" and not type_.is_real and value.low == type_.low < 0:
        value = cast(value, U32 if type_ == I32 else U64)
        type_ = value.type
    operand = value.at(Precedence.UNARY)
    result = any_value(op + (" " if operand[0] == op else "") + operand, type_, Precedence.UNARY)
    if op in "+-" and type_.low < 0:
        return replace(result, low=max(-value.magnitude, value.low if op == "+" else -value.high), high=value.magnitude)
    return result


def selection(condition: Expression, a: Expression, b: Expression) -> Expression:
    type_ = a.type if a.type == b.type else common(a.type, b.type)
    ends = range_as(a, type_) + range_as(b, type_)
    text = f"{condition.at(Precedence.SELECT + 1)} ? {a.text} : {b.at(Precedence.SELECT)}"
    return Expression(text, type_, min(ends), max(ends), Precedence.SELECT)


def assignment(op: str, place: Expression, value: Expression) -> Expression:
    """`place op= value`, or a plain assignment where that might be undefined."""
    if place.type.is_real and op in ("+", "-"):
        value = cast(convertible(value, I32), value.type)
    elif op and not place.type.is_real and not value.type.is_real:
        left, right = operands(op, place, value)
        op, value = (op, right) if left == place else ("^", value)
    else:
        op, value = "", convertible(value, place.type)
    return any_value(f"{place.text} {op}= {value.text}", place.type, Precedence.ASSIGN)
