"""Random expressions over the variables and functions in scope."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import arithmetic
import model
from model import BOOL, F32, F64, U8, U32, Array, Expression, Precedence, Scalar, Struct, Type


@dataclass(frozen=True)
class Variable:
    text: str
    type: Type
    space: str = "private"
    is_const: bool = False
    is_pointer: bool = False  # to the first element of `type`
    is_unaliased: bool = False  # its address is never taken, so an expression may change it on the side


@dataclass(frozen=True)
class Function:
    name: str
    result: Scalar
    parameters: tuple[Variable, ...]
    template_arguments: tuple[str, ...] = ()  # to choose from
    defaults: int = 0

    @property
    def is_pure(self) -> bool:
        return all(parameter.is_const for parameter in self.parameters)


class Expressions:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.variables: list[Variable] = []
        self.constants: list[Expression] = []
        self.functions: list[Function] = []
        self.macros: list[Function] = []
        self.changeable: list[Variable] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def spelling(self, type_: Scalar) -> str:
        return self.random.choice(type_.spellings)

    @contextmanager
    def scope(self, variables: list[Variable] | None = None) -> Iterator[None]:
        outer = self.variables, self.changeable
        self.variables, self.changeable = list(self.variables if variables is None else variables), []
        yield
        self.variables, self.changeable = outer

    @contextmanager
    def full_expression(self) -> Iterator[None]:
        """Sets variables aside, for one side effect each. Nothing else sees them, so no order of evaluation matters."""
        aside = [variable for variable in self.variables if variable.is_unaliased and self.chance(0.5)]
        with self.scope([variable for variable in self.variables if variable not in aside]):
            self.changeable = aside
            yield

    # ---- Places ----

    def index(self, length: int, depth: int) -> str:
        if depth <= 0 or self.chance(0.3):
            return str(self.random.randrange(length))
        value = self.integer(depth - 1)
        if length & length - 1 == 0:
            return model.masked(value, length - 1).text
        return f"{model.cast(value, self.random.choice((U8, U32, model.U64))).text} % {length}"

    def part(self, whole: Variable, depth: int) -> Variable:
        if isinstance(whole.type, Struct):
            field, type_ = self.random.choice(whole.type.fields)
            text = f"(&{whole.text})->{field}" if self.chance(0.1) else f"{whole.text}.{field}"
            return replace(whole, text=text, type=type_)
        assert isinstance(whole.type, Array)
        index = self.index(whole.type.length, depth)
        text = f"(*({whole.text} + ({index})))" if self.chance(0.2) else f"{whole.text}[{index}]"
        return replace(whole, text=text, type=whole.type.element, is_pointer=False)

    def find(self, accepts: Callable[[Variable], bool], depth: int = 1) -> Variable | None:
        """A variable, or a part of one."""

        def holds_one(variable: Variable) -> bool:
            type_ = variable.type
            parts = [type_.element] if isinstance(type_, Array) else []
            parts += [part for _, part in type_.fields] if isinstance(type_, Struct) else []
            return accepts(variable) or any(holds_one(replace(variable, type=p, is_pointer=False)) for p in parts)

        candidates = [variable for variable in self.variables if holds_one(variable)]
        if not candidates:
            return None
        found = self.random.choice(candidates)
        while not accepts(found):
            changeable, part = list(self.changeable), self.part(found, depth)
            found, self.changeable = (part, self.changeable) if holds_one(part) else (found, changeable)
        return found

    def reinterpreted(self, place: Variable) -> Expression | None:
        """One of the views that the aliasing rules allow: a byte of an integer, or its twin of the other sign."""
        if place.is_unaliased or place.is_pointer or place.space == "nowhere":
            return None
        const = "const " if place.is_const else ""
        if isinstance(place.type, Scalar) and place.type in model.OTHER_SIGN and self.chance(0.5):
            twin = model.OTHER_SIGN[place.type]
            return model.any_value(f"*reinterpret_cast<{const}{twin.name} *>(&{place.text})", twin, Precedence.UNARY)
        _, type_, offset = self.random.choice(model.leaves(place.type))
        if type_ not in model.INTEGERS:
            return None
        byte = offset + self.random.randrange(type_.size)
        return model.any_value(f"(({const}unsigned char *)&{place.text})[{byte}]", U8)

    def scalar_place(self, depth: int, to_write: bool = False) -> Expression | None:
        if self.chance(0.08):
            whole = self.find(lambda v: not isinstance(v.type, Array) and not (to_write and v.is_const), 0)
            if view := whole and self.reinterpreted(whole):
                return view
        found = self.find(lambda v: isinstance(v.type, Scalar) and not (to_write and v.is_const), depth)
        return model.any_value(found.text, found.type) if found and isinstance(found.type, Scalar) else None

    # ---- Values ----

    def literal(self, type_: Scalar) -> Expression:
        if type_.is_real:
            text = self.random.choice(("0.1", "2.5", "1e3", ".75", "3.", "0x1.8p4", "16777217.0", "0.3e1", "1e9"))
            bound = int(float.fromhex(text) if "x" in text else float(text)) + 2
            return Expression(text + type_.suffix, type_, -bound, bound)
        if type_ == BOOL:
            return model.any_value(self.random.choice(("true", "false")), BOOL)
        if type_.size == 1 and self.chance(0.3):
            return model.any_value(self.random.choice(("'a'", r"'\n'", r"'\x7f'", r"'\377'", r"'\0'")), model.I8)
        edge = self.random.choice((type_.high, type_.high // 2 + 1, self.random.randint(0, type_.high)))
        value = edge if self.chance(0.4) else self.random.randrange(20)
        digits = self.random.choice(("{}", "{}", "{:#x}", "0{:o}", "{:#b}" if value < 99 else "{}")).format(value)
        return Expression(digits + type_.suffix, model.promoted(type_), value, value)

    def leaf(self, depth: int) -> Expression:
        if self.constants and self.chance(0.1):
            return self.random.choice(self.constants)
        place = self.scalar_place(depth) if self.chance(0.8) else None
        return place or self.literal(self.random.choice(model.SCALARS))

    def conversion(self, value: Expression, type_: Scalar) -> Expression:
        value, spelling = model.convertible(value, type_), self.spelling(type_)
        result = model.cast(value, type_)
        if self.chance(0.5):
            return result
        style = spelling if " " not in spelling and self.chance(0.5) else f"static_cast<{spelling}>"
        return replace(result, text=f"{style}({value.text})", precedence=Precedence.POSTFIX)

    def integer(self, depth: int) -> Expression:
        value = self.value(depth)
        return self.conversion(value, self.random.choice(model.INTEGERS)) if value.type.is_real else value

    def real(self, depth: int) -> Expression:
        value = self.value(depth)
        return value if value.type.is_real else self.conversion(value, self.random.choice((F32, F32, F64)))

    def real_operation(self, depth: int) -> Expression:
        kind = self.random.randrange(5)
        if kind == 0:
            return arithmetic.exact_product(self.integer(depth), self.integer(depth))
        value = self.real(depth)
        if kind == 1:
            return arithmetic.rounded_product(value, self.integer(depth))
        if kind == 2:
            function = self.random.choice(("floor", "ceil", "trunc", "rint", "round", "fabs")) + value.type.suffix
            return Expression(f"{function}({value.text})", value.type, -value.magnitude - 1, value.magnitude + 1)
        return arithmetic.real_sum(self.random.choice("+-"), value, self.value(depth))

    def change(self, place: Expression, depth: int) -> Expression:
        if place.type in (*model.NARROW, U32, model.U64, F32) and self.chance(0.3):
            op = self.random.choice(("++", "--"))
            text = op + place.text if self.chance(0.5) else place.at(Precedence.POSTFIX) + op
            return model.any_value(text, place.type, Precedence.UNARY)
        op = self.random.choice(arithmetic.INTEGER_OPERATORS) if self.chance(0.7) else ""
        return arithmetic.assignment(op, place, self.value(depth))

    def side_effect(self, depth: int) -> Expression:
        if not self.changeable:
            return self.leaf(depth)
        variable = self.changeable.pop()
        assert isinstance(variable.type, Scalar)
        place = model.any_value(variable.text, variable.type)
        effect = self.change(place, depth)
        # These operators finish their left side first, so the right may read what it changed.
        kind = self.random.randrange(6)
        if kind == 0:
            return replace(place, text=f"({effect.text}, {place.text})")
        if kind == 1:
            return arithmetic.selection(effect, place, self.leaf(0))
        if kind == 2:
            return arithmetic.comparison(self.random.choice(("&&", "||")), self.condition(0), effect)
        return effect

    def condition(self, depth: int) -> Expression:
        if self.chance(0.3):
            return model.masked(self.integer(depth), 1 << self.random.randrange(4))
        return arithmetic.comparison(self.random.choice(arithmetic.COMPARISONS), self.value(depth), self.value(depth))

    def argument(self, parameter: Variable, depth: int) -> str | None:
        wanted = parameter.type
        if isinstance(wanted, Scalar) and parameter.is_const:
            return model.convertible(self.value(depth), wanted).text

        def suits(given: Variable) -> bool:
            if given.is_unaliased or (given.is_const and not parameter.is_const):
                return False
            if isinstance(wanted, Array) and isinstance(given.type, Array):
                return given.type.element == wanted.element and given.type.length >= wanted.length
            return given.type == wanted

        found = self.find(suits, depth)
        return found.text if found else None

    def call(self, function: Function, depth: int) -> Expression:
        given = function.parameters[: len(function.parameters) - self.random.randint(0, function.defaults)]
        arguments = [self.argument(parameter, depth) for parameter in given]
        if None in arguments:
            return self.leaf(depth)
        if function in self.macros and any(f"{other.name}<" in str(arguments[0]) for other in self.functions):
            arguments[0] = f"({arguments[0]})"  # or the comma between a template's arguments would end it
        template = f"<{self.random.choice(function.template_arguments)}>" if function.template_arguments else ""
        return model.any_value(f"{function.name}{template}({', '.join(map(str, arguments))})", function.result)

    def pure_call(self, depth: int) -> Expression:
        if self.macros and self.chance(0.5):
            with self.scope():  # no side effects, since a macro may repeat its arguments
                return self.call(self.random.choice(self.macros), depth)
        pure = [function for function in self.functions if function.is_pure]
        return self.call(self.random.choice(pure), depth) if pure else self.leaf(depth)

    def unary(self, depth: int) -> Expression:
        op = self.random.choice("--~~!+")
        return arithmetic.unary(op, self.integer(depth) if op == "~" else self.value(depth))

    def value(self, depth: int) -> Expression:
        if depth <= 0:
            return self.leaf(0)
        choice, below = self.random.choice, depth - 1

        def integer_operation() -> Expression:
            op = choice(arithmetic.INTEGER_OPERATORS)
            return arithmetic.integer_operation(op, self.integer(below), self.integer(below))

        kinds: dict[Callable[[], Expression], int] = {
            integer_operation: 12,
            lambda: self.leaf(depth): 4,
            lambda: self.unary(below): 3,
            lambda: self.conversion(self.value(below), choice(model.SCALARS)): 3,
            lambda: self.real_operation(below): 3,
            lambda: self.condition(below): 1,
            lambda: arithmetic.comparison(choice(("&&", "||")), self.condition(below), self.value(below)): 1,
            lambda: arithmetic.selection(self.condition(0), self.value(below), self.value(below)): 2,
            lambda: self.side_effect(below): 8 if self.changeable else 0,
            lambda: self.pure_call(below): 2,
        }
        return self.random.choices(list(kinds), list(kinds.values()))[0]()
