"""Random statements. Each returns its lines, and NOTE() folds a value into the function's hash."""

from collections.abc import Callable
from dataclasses import replace

import model
from expressions import Expressions, Variable
from model import U8, Array, Scalar, Struct, Type

# Ordinary names in CUDA, which mean something in OpenCL C or in shaders, or look like the names that the printer makes.
NAMES = """
    active attribute barrier buffer common constant discard dot filter flat float8 gl_Position global image2d_t in
    inout input kernel launch layout length local mat3 mix out output partition patch precise read_only restrict
    sample shared smooth step texture uniform varying vec4 get_global_id M_PI_F VULKAN GL_core_profile
    CLK_LOCAL_MEM_FENCE two__bars x x_ x_2 x_var _x remainder_int float_to_int
"""


class Statements(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.unused_names = NAMES.split()
        self.random.shuffle(self.unused_names)
        self.name_count = 0
        self.structs: list[Struct] = [self.random.choice(model.VECTORS)]
        self.jumps: tuple[str, ...] = ()

    def name(self) -> str:
        self.name_count += 1
        return self.unused_names.pop() if self.unused_names else f"v{self.name_count}"

    def type(self, most_leaves: int = 6) -> Type:
        while True:
            type_: Type = self.random.choice(self.structs) if self.chance(0.3) else self.random.choice(model.SCALARS)
            while self.chance(0.35):
                type_ = Array(type_, self.random.randint(2, 4))
            if len(model.leaves(type_)) <= most_leaves:
                return type_

    def initialiser(self, type_: Type, depth: int) -> str:
        if isinstance(type_, Scalar):
            return self.conversion(self.value(depth), type_).text  # braces allow no narrowing
        parts = [type_.element] * type_.length if isinstance(type_, Array) else [part for _, part in type_.fields]
        count = len(parts) if self.chance(0.7) else self.random.randrange(len(parts))
        return "{" + ", ".join(self.initialiser(part, depth) for part in parts[:count]) + "}"

    def notes(self, variables: list[Variable]) -> list[str]:
        changed = [variable for variable in variables if not variable.is_const]
        return [" ".join(f"NOTE({path});" for path, _, _ in model.leaves(v.type, v.text)) for v in changed]

    # ---- Declarations ----

    def declare(self, name: str | None = None) -> list[str]:
        name, type_ = name or self.name(), self.type()
        with self.full_expression():
            if not isinstance(type_, Scalar):
                line = f"{model.declaration(type_, name)} = {self.initialiser(type_, 0)};"
            elif self.chance(0.2):
                line = f"auto {name} = {self.conversion(self.value(2), type_).text};"
            else:
                line = f"{self.spelling(type_)} {name} = {model.convertible(self.value(2), type_).text};"
        self.variables.append(Variable(name, type_))
        return [line]

    def declare_reference(self) -> list[str]:
        wanted = self.random.choice((Scalar, Scalar, Struct, Array))
        target = self.find(lambda v: isinstance(v.type, wanted) and not (v.is_unaliased or v.is_pointer or v.is_const))
        if not target:
            return self.declare()
        name = self.name()
        self.variables.append(replace(target, text=name))
        return [f"{model.declaration(target.type, '&' + name)} = {target.text};"]

    def declare_pointer(self) -> list[str]:
        """To one of two arrays, past their starts."""
        first = self.find(lambda v: isinstance(v.type, Array) and v.type.length > 1 and not v.is_const)
        if not first or not isinstance(first.type, Array):
            return self.declare()
        second = self.find(lambda v: (v.type, v.space, v.is_const) == (first.type, first.space, False)) or first
        name, element = self.name(), first.type.element
        either = f"{self.condition(0).text} ? {first.text} : {second.text}"
        lines = [f"{model.declaration(element, '*' + name)} = {either};"]
        lines.append(self.random.choice((f"{name}++;", f"{name} += {self.index(2, 1)};", f"{name} = &{name}[1];")))
        self.variables.append(Variable(name, Array(element, first.type.length - 1), first.space, is_pointer=True))
        return lines

    # ---- Simple statements ----

    def assign(self) -> list[str]:
        with self.full_expression():
            place = self.scalar_place(2, to_write=True)
            return [f"{self.change(place, 2).text};" if place else ";"]

    def note(self) -> list[str]:
        with self.full_expression():
            return [f"NOTE({self.value(3).text});"]

    def copy(self) -> list[str]:
        target = self.find(lambda v: isinstance(v.type, Struct) and not v.is_const)
        if not target or not isinstance(target.type, Struct):
            return self.assign()
        a, b = (self.find(lambda v: v.type == target.type) or target for _ in range(2))
        made = target.type.name + self.initialiser(target.type, 0)
        source = self.random.choice((a.text, made, f"{self.condition(0).text} ? {a.text} : {b.text}"))
        return [f"{target.text} = {source};"]

    def measure(self) -> list[str]:
        whole = self.find(lambda v: isinstance(v.type, Struct) and v.space != "nowhere", 0)
        if not whole:
            return [f"NOTE((int)sizeof({self.value(1).text}));"]
        path = self.random.choice(model.leaves(whole.type, whole.text))[0]
        return [f"NOTE((int)(sizeof({whole.text}) * 100 + ((const char *)&{path} - (const char *)&{whole.text})));"]

    def call_for_effect(self) -> list[str]:
        return [f"NOTE({self.call(self.random.choice(self.functions), 1).text});"] if self.functions else self.note()

    def jump(self) -> list[str]:
        return [f"if ({self.condition(0).text} && {self.condition(0).text}) {self.random.choice(self.jumps)};"]

    # ---- Compound statements ----

    def body(self, depth: int, *jumps: str, first: Callable[[], list[str]] = list) -> list[str]:
        outer_jumps, self.jumps = self.jumps, self.jumps + jumps
        with self.scope():
            known = len(self.variables)
            lines = first()
            for _ in range(self.random.randint(1, 2)):
                lines += self.statement(depth - 1)
            lines += self.notes(self.variables[known:])
        self.jumps = outer_jumps
        return ["    " + line for line in lines]

    def branch(self, depth: int) -> list[str]:
        with self.full_expression():
            lines = [f"if ({self.condition(1).text}) {{"]
        lines += self.body(depth)
        if self.chance(0.5):
            lines += [self.random.choice(("} else {", f"}} else if ({self.value(1).text}) {{")), *self.body(depth)]
        return [*lines, "}"]

    def shadow(self, depth: int) -> list[str]:
        hidden = self.random.choice([v for v in self.variables if v.text.isidentifier()])
        with self.scope([v for v in self.variables if v != hidden]):
            return ["{", *self.body(depth, first=lambda: self.declare(hidden.text)), "}"]

    def loop(self, depth: int) -> list[str]:
        name, type_, count = self.name(), self.random.choice(model.INTEGERS), self.index(4, 1)
        start = f"{self.spelling(type_)} {name} ="
        opening, closing = self.random.choice(
            (
                (f"for ({start} 0; {name} < ({count}); {name}++) {{", "}"),
                (f"for ({start} {count}; {name}--;) {{", "}"),
                (f"{start} {count}; while ({name}-- > 0) {{", "}"),
                (f"{start} {count}; do {{", f"}} while (++{name} < 3);"),
                (f"{start} {count}; for (;;) {{ if ({name}++ > 2) break;", "}"),
                (f'_Pragma("unroll") for ({start} 2; {name} != 0; {name} -= 1) {{', "}"),
            )
        )
        with self.scope([*self.variables, Variable(name, type_, is_const=True)]):
            return [opening, *self.body(depth, "break", "continue", "continue"), closing]

    def walk(self, depth: int) -> list[str]:
        array = self.find(lambda v: isinstance(v.type, Array) and not isinstance(v.type.element, Array), 0)
        if not array or not isinstance(array.type, Array):
            return self.loop(depth)
        name, const = self.name(), "const " if array.is_const else ""
        start = f"{const}{model.declaration(array.type.element, '*' + name)} = {array.text}"
        test = f"{name} {self.random.choice(('<', '!='))} {array.text} + {array.type.length}"
        with self.scope([*self.variables, Variable(f"(*{name})", array.type.element, array.space, array.is_const)]):
            return [f"for ({start}; {test}; ++{name}) {{", *self.body(depth, "break", "continue"), "}"]

    def switch(self, depth: int) -> list[str]:
        with self.full_expression():
            value = model.cast(model.masked(self.integer(1), 3), self.random.choice((U8, model.I32, model.U32)))
        lines = [f"switch ({value.text}) {{"]
        for label in self.random.sample(("case 0", "case 1", "case 1 + 1", "case 3: case 4", "default"), 3):
            lines += [f"{label}: {{", *self.body(depth, "break"), "} break;" if self.chance(0.6) else "}"]
        return [*lines, "}"]

    def conditional_compilation(self, depth: int) -> list[str]:
        a, b, c = (self.random.choice(("1", "-1", "7", "-7", "3u", "(1 << 31)", "0x100000001", "'a'")) for _ in "abc")
        test = f"{a} {self.random.choice('+-/%&|^')} {b} {self.random.choice(('<', '>='))} {c}"
        guard = self.random.choice(("", "defined(NOTE) && ", "UNDEFINED || "))
        return [f"#if {guard}({test})", "{", *self.body(depth), "#else", "{", *self.body(depth), "#endif", "}"]

    def statement(self, depth: int) -> list[str]:
        nests = int(depth > 0)
        kinds: dict[Callable[[], list[str]], int] = {
            self.assign: 12,
            self.note: 8,
            self.declare: 2,
            self.declare_reference: 2,
            self.declare_pointer: 2,
            self.copy: 2,
            self.measure: 1,
            self.call_for_effect: 3,
            self.jump: len(self.jumps),
            lambda: self.branch(depth): 3 * nests,
            lambda: self.loop(depth): 4 * nests,
            lambda: self.walk(depth): nests,
            lambda: self.switch(depth): 2 * nests,
            lambda: self.shadow(depth): nests,
            lambda: self.conditional_compilation(depth): nests,
        }
        return self.random.choices(list(kinds), list(kinds.values()))[0]()
