"""A random program: a namespace whose function `run` turns one thread's inputs into a hash."""

from dataclasses import replace

import model
from expressions import Function, Variable
from model import GENERIC, I32, U32, Array, Expression, Scalar, Struct
from statements import Statements

THREADS = 8
INPUTS = 8  # for each thread
SCRATCH_BYTES = 128  # of global memory, for each thread
NOT_CONSTANT = ("fmin", "mul_rn", "floor", "ceil", "trunc", "rint", "round", "fabs")


class Program(Statements):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.uses_warps = (seed - 1) % 100 < 10  # in runs, so that most kernels need no barriers

    def define_struct(self) -> list[str]:
        fields = tuple((self.name(), self.type(3)) for _ in range(self.random.randint(1, 3)))
        struct = Struct(self.name(), fields, 16 if self.chance(0.1) else 1)
        alignment = "alignas(16) " if struct.least_alignment > 1 else ""
        members = " ".join(model.declaration(type_, name) + ";" for name, type_ in fields)
        self.structs.append(struct)
        return [f"struct {alignment}{struct.name} {{ {members} }};"]

    def define_constant(self) -> list[str]:
        """The front end must evaluate this itself."""
        name, type_ = self.name(), self.random.choice(model.INTEGERS)
        functions, self.functions, macros, self.macros = self.functions, [], self.macros, []
        with self.scope([]):
            value = self.integer(3)
            while any(call in value.text for call in NOT_CONSTANT):
                value = self.integer(3)
        self.functions, self.macros = functions, macros
        self.constants.append(model.any_value(name, type_))
        return [f"constexpr {self.spelling(type_)} {name} = {value.text};"]

    def define_table(self) -> list[str]:
        name, type_ = self.name(), Array(self.random.choice(model.INTEGERS), self.random.randint(2, 5))
        assert isinstance(type_.element, Scalar)
        items = [model.cast(self.literal(model.U64), type_.element).text for _ in range(type_.length)]
        self.variables.append(Variable(name, type_, "global", is_const=True))
        memory = self.random.choice(("__constant__", "__device__ const"))
        return [f"{memory} {model.declaration(type_, name)} = {{{', '.join(items)}}};"]

    def define_macro(self) -> list[str]:
        types = [self.random.choice(model.INTEGERS) for _ in "ab"]
        uses = [
            Variable(f"(({t.name})({p}))", t, "nowhere", True) for p, t in zip(("a", "__VA_ARGS__"), types, strict=True)
        ]
        with self.scope(uses):
            body = self.integer(2)
        self.macros.append(Function("MACRO", body.type, tuple(uses)))
        return ["#undef MACRO", f"#define MACRO(a, ...) ({body.text})"]

    def parameter(self) -> tuple[Variable, str]:
        name, type_ = self.name(), self.random.choice(self.variables).type
        is_const = self.chance(0.5)
        const = "const " if is_const else ""
        if isinstance(type_, Array):
            return Variable(name, type_, name, is_const, is_pointer=True), const + model.declaration(type_, name)
        by_value = is_const and self.chance(0.6)
        text = model.declaration(type_, name) if by_value else const + model.declaration(type_, "&" + name)
        return Variable(name, type_, "private" if by_value else name, is_const), text

    def define_function(self, globals_: list[Variable]) -> list[str]:
        """Its parameters have the types of `run`'s variables, wherever those lie."""
        parameters, texts = map(list, zip(*(self.parameter() for _ in range(self.random.randint(1, 2))), strict=True))
        function = Function(self.name(), U32, ())
        lines, constants = [], self.constants
        if self.chance(0.4):
            lines.append("template <typename T, int N>")
            function = replace(function, template_arguments=tuple(f"{t.name}, {t.size - 4}" for t in model.NARROW))
            self.constants = [*constants, Expression("N", I32, -3, -2)]
            parameters.append(Variable("generic", GENERIC, "nowhere", is_const=True))
            texts.append("T generic")
        elif self.chance(0.4):
            function = replace(function, defaults=1)
            parameters.append(Variable("optional", model.I16, is_const=True))
            texts.append("short optional = -5")
        with self.scope([*globals_, *parameters]):
            lines += [f"__device__ unsigned {function.name}({', '.join(texts)}) {{", "    unsigned hash = 1;"]
            lines += [*self.body(2, "return hash", first=self.note), "    return hash;", "}"]
        self.constants = constants
        self.functions.append(replace(function, parameters=tuple(parameters)))
        return lines

    def input_value(self, type_: Scalar) -> str:
        word = f"inputs[{self.random.randrange(INPUTS)}]"
        return f"(int){word} * 0.125{type_.suffix}" if type_.is_real else f"({type_.name}){word}"

    def declare_state(self, space: str) -> list[str]:
        name, type_ = self.name(), self.type()
        while type_.size > SCRATCH_BYTES or isinstance(type_, Scalar):
            type_ = self.type()
        if space == "global":
            line = f"{model.declaration(type_, '&' + name)} = *({model.declaration(type_, '*')})scratch;"
        elif space == "shared":
            line = f"__shared__ {model.declaration(Array(type_, THREADS), name)};"
            name += "[thread]"
        else:
            line = model.declaration(type_, name) + ";"
        self.variables.append(Variable(name, type_, space))
        return [line + "".join(f" {path} = {self.input_value(leaf)};" for path, leaf, _ in model.leaves(type_, name))]

    def declare_scalar(self, is_unaliased: bool) -> list[str]:
        name, type_ = self.name(), self.random.choice(model.SCALARS)
        self.variables.append(Variable(name, type_, is_unaliased=is_unaliased))
        return [f"{self.spelling(type_)} {name} = {self.input_value(type_)};"]

    def text(self, namespace: str) -> str:
        lines = [f"namespace {namespace} {{"]
        for define in (self.define_struct, self.define_constant, self.define_table, self.define_macro):
            lines += define() if self.chance(0.5) else []
        if self.uses_warps:
            self.functions.append(Function("through_warp", I32, (Variable("x", I32, is_const=True),)))
        globals_, body = list(self.variables), ["unsigned hash = 1;"]
        for is_unaliased in (True, True, False, False):
            body += self.declare_scalar(is_unaliased)
        for space in self.random.sample(("private", "shared", "global"), self.random.randint(1, 2)):
            body += self.declare_state(space)
        lines += self.define_function(globals_) if self.chance(0.5) else []
        self.jumps = ("return hash",)
        body += [line for _ in range(4) for line in self.statement(2)]
        body += self.call_for_effect()
        body += [*self.notes(self.variables[len(globals_) :]), "return hash;"]
        lines.append("__device__ unsigned run(const unsigned long long *inputs, char *scratch, int thread) {")
        return "\n".join([*lines, *("    " + line for line in body), "}", "}", ""])
