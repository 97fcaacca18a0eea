"""C++'s types and conversions, and expressions that know the range of their values."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


@dataclass(frozen=True)
class Scalar:
    spellings: tuple[str, ...]
    size: int
    low: int
    high: int
    suffix: str = ""
    is_real: bool = False

    @property
    def name(self) -> str:
        return self.spellings[0]

    @property
    def alignment(self) -> int:
        return self.size


@dataclass(frozen=True)
class Array:
    element: Type
    length: int

    @property
    def size(self) -> int:
        return self.element.size * self.length

    @property
    def alignment(self) -> int:
        return self.element.alignment


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[tuple[str, Type], ...]
    least_alignment: int = 1

    @property
    def alignment(self) -> int:
        return max(self.least_alignment, *(type_.alignment for _, type_ in self.fields))

    @property
    def offsets(self) -> list[int]:
        offsets, end = [], 0
        for _, type_ in self.fields:
            offsets.append(round_up(end, type_.alignment))
            end = offsets[-1] + type_.size
        return offsets

    @property
    def size(self) -> int:
        return round_up(self.offsets[-1] + self.fields[-1][1].size, self.alignment)


Type = Scalar | Array | Struct


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def signed(bits: int, *spellings: str, suffix: str = "") -> Scalar:
    return Scalar(spellings, bits // 8, -(1 << bits - 1), (1 << bits - 1) - 1, suffix)


def unsigned(bits: int, *spellings: str, suffix: str = "") -> Scalar:
    return Scalar(spellings, bits // 8, 0, (1 << bits) - 1, suffix)


BOOL = Scalar(("bool",), 1, 0, 1)
I8 = signed(8, "signed char", "int8_t")
U8 = unsigned(8, "unsigned char", "uint8_t")
I16 = signed(16, "short", "int16_t", "short int")
U16 = unsigned(16, "unsigned short", "uint16_t")
I32 = signed(32, "int", "int32_t", "signed")
U32 = unsigned(32, "unsigned", "uint32_t", "unsigned int", suffix="u")
I64 = signed(64, "long long", "i64", suffix="ll")
U64 = unsigned(64, "unsigned long long", "u64", suffix="ull")
# Stored floats stay this far from infinity.
F32 = Scalar(("float",), 4, -(10**20), 10**20, "f", is_real=True)
F64 = Scalar(("double",), 8, -(10**20), 10**20, is_real=True)
# A template's parameter, which stands for any of NARROW.
GENERIC = Scalar(("T",), 2, I16.low, U16.high)

NARROW = (I8, U8, I16, U16)
INTEGERS = (*NARROW, I32, U32, I64, U64)
SCALARS = (BOOL, *INTEGERS, I32, U32, F32, F64)
OTHER_SIGN = {a: b for a in INTEGERS for b in INTEGERS if a.size == b.size and a != b}


def vector(name: str, lane: Scalar, lanes: int) -> Struct:
    return Struct(name, tuple((field, lane) for field in "xyzw"[:lanes]), 1 if lanes == 3 else lanes * lane.size)


VECTORS = (
    vector("uchar4", U8, 4),
    vector("short2", I16, 2),
    vector("int2", I32, 2),
    vector("int3", I32, 3),
    vector("uint4", U32, 4),
    vector("float2", F32, 2),
)


def promoted(type_: Scalar) -> Scalar:
    return I32 if type_.size < 4 else type_


def common(a: Scalar, b: Scalar) -> Scalar:
    """The usual arithmetic conversions."""
    return max(promoted(a), promoted(b), key=(I32, U32, I64, U64, F32, F64).index)


def declaration(type_: Type, declarator: str) -> str:
    if isinstance(type_, Array):
        enclosed = f"({declarator})" if declarator[0] in "*&" else declarator
        return declaration(type_.element, f"{enclosed}[{type_.length}]")
    return f"{type_.name} {declarator}"


def leaves(type_: Type, path: str = "", offset: int = 0) -> list[tuple[str, Scalar, int]]:
    """The path, type and offset of each scalar within."""
    if isinstance(type_, Scalar):
        return [(path, type_, offset)]
    if isinstance(type_, Array):
        parts = [(f"[{i}]", type_.element, i * type_.element.size) for i in range(type_.length)]
    else:
        parts = [(f".{name}", part, at) for (name, part), at in zip(type_.fields, type_.offsets, strict=True)]
    return [leaf for step, part, at in parts for leaf in leaves(part, path + step, offset + at)]


class Precedence(IntEnum):
    ASSIGN = 1
    SELECT = 2
    UNARY = 13
    POSTFIX = 14


BINARY_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
BINARY_PRECEDENCE = {op: level for level, ops in enumerate(BINARY_LEVELS, Precedence.SELECT + 1) for op in ops.split()}


@dataclass(frozen=True)
class Expression:
    text: str
    type: Scalar
    low: int
    high: int
    precedence: int = Precedence.POSTFIX

    def at(self, precedence: int) -> str:
        """Parentheses only where they are needed, so that precedence is tested too."""
        return self.text if self.precedence >= precedence else f"({self.text})"

    def fits(self, type_: Scalar) -> bool:
        return type_.low <= self.low and self.high <= type_.high

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)


def any_value(text: str, type_: Scalar, precedence: int = Precedence.POSTFIX) -> Expression:
    return Expression(text, type_, type_.low, type_.high, precedence)


def number(value: int) -> Expression:
    return Expression(str(value), I32, value, value, Precedence.UNARY)


def range_as(value: Expression, type_: Scalar) -> tuple[int, int]:
    if type_.is_real:
        return -2 * value.magnitude, 2 * value.magnitude  # room for any rounding
    if value.fits(type_) and type_ != GENERIC and not value.type.is_real:
        return value.low, value.high
    return type_.low, type_.high


def cast(value: Expression, type_: Scalar) -> Expression:
    return Expression(f"({type_.name}){value.at(Precedence.UNARY)}", type_, *range_as(value, type_), Precedence.UNARY)


def infix(a: Expression, op: str, b: Expression, type_: Scalar, low: int, high: int) -> Expression:
    level = BINARY_PRECEDENCE[op]
    return Expression(f"{a.at(level)} {op} {b.at(level + 1)}", type_, low, high, level)


def masked(value: Expression, mask: int) -> Expression:
    return infix(value, "&", number(mask), promoted(value.type), 0, mask)


def clamped(value: Expression, low: int, high: int) -> Expression:
    f = value.type.suffix
    return Expression(f"fmin{f}(fmax{f}({value.text}, {low}.0{f}), {high}.0{f})", value.type, low, high)


def convertible(value: Expression, type_: Scalar) -> Expression:
    """The value, changed if need be so that its conversion to the type is defined."""
    if not value.type.is_real or type_ == BOOL or (value.fits(type_) and type_ != GENERIC):
        return value
    if type_ == GENERIC:
        return clamped(value, 0, I8.high)
    return clamped(value, -(-type_.low * 3 // 4), type_.high * 3 // 4)
