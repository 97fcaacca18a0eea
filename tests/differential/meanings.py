"""Random programs about what names mean: overloads, specialisations, enums, references and macros.

They are written with no regard for whether C++ allows them. Each line stands alone, so generate.py can drop those that
the host's compiler refuses.
"""

import random
from collections.abc import Callable

INTEGERS = (
    *("bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"),
    *("long", "unsigned long", "long long", "unsigned long long"),
)
SCALARS = (*INTEGERS, "float", "double")
ENUMS = ("Plain", "Fixed", "Scoped")
STRUCTS = ("From", "To", "Base", "Derived")
TYPES = (*SCALARS, *ENUMS, *STRUCTS)
LITERALS = (
    "0",
    "1",
    "2u",
    "3l",
    "4ull",
    "'a'",
    "1.5f",
    "2.5",
    "true",
    "FIRST",
    "FIXED",
    "Scoped::ONE",
    "sizeof(int)",
    "nullptr",
    "row",
)
MACRO_PARAMETERS = {"M0": (), "M1": (), "M2": ("x",), "M3": ("x", "y"), "M4": ("x", "...")}


def variable_of(type_: str) -> str:
    return "a_" + type_.replace(" ", "_")


class Meanings:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.definitions: list[str] = []
        self.statements: list[str] = []
        self.count = 0
        # A few types, so that declarations and their uses often meet.
        self.types = [*self.random.sample(SCALARS, 4), *self.random.sample(ENUMS + STRUCTS, 2), "int"]

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def number(self) -> int:
        self.count += 1
        return self.count

    def type(self) -> str:
        return self.pick(*self.types)

    def place(self) -> str:
        return variable_of(self.type()) + self.pick("", "", "_const")

    def value(self, depth: int = 1) -> str:
        if depth == 0 or self.random.random() < 0.5:
            return self.place() if self.random.random() < 0.7 else self.pick(*LITERALS)
        a, b = self.value(depth - 1), self.value(depth - 1)
        operator = self.pick("+", "|", "&", "<", "==")  # small and never negative, so that any conversion is defined
        choices = [f"({a} {operator} {b})", f"{self.type()}({a})", f"&{self.place()}"]
        if not any(pointer in a for pointer in ("&a_", "row", "nullptr")):
            choices.append(f"(+{a})")
        if not any(name in a + b for name in ("From", "To")):  # ?: doesn't follow all of C++'s conversions of structs
            choices.append(f"(yes ? {a} : {b})")
        return self.pick(*choices)

    def notes(self, count: int, expression: Callable[[], str]) -> None:
        self.statements += [f"NOTE((int)({expression()}));" for _ in range(count)]

    def define_types(self) -> None:
        last = self.pick("7", "-7", "0x80000000", "1ll << 40", "'z'")
        explicit, fixed = self.pick("", "explicit "), self.pick(*INTEGERS[1:])
        self.definitions += [
            f"enum Plain {{ FIRST, SECOND, LAST = {last} }};",
            f"enum Fixed : {fixed} {{ FIXED = 1, OTHER }};",
            f"enum class Scoped{self.pick('', ' : short', ' : unsigned long')} {{ NONE, ONE }};",
            f"struct From {{ int n; __device__ {explicit}From({self.pick(*SCALARS)} x) : n(x) {{}} }};",
            f"struct To {{ int n; __device__ {self.pick('', 'explicit ')}operator {self.pick(*SCALARS)}() const"
            " { return n; } };",
            "struct Base { int n; }; struct Derived : Base { int more; }; __device__ const int row[2] = {1, 2};",
        ]
        for type_ in dict.fromkeys(self.types):
            name, first = variable_of(type_), f"{type_}{{1}}" if type_ in STRUCTS else f"({type_})1"
            self.statements.append(f"{type_} {name} = {first}; const {type_} {name}_const = {name};")

    # ---- The topics ----

    def parameter(self) -> str:
        base = self.pick(self.pick("T", "T", "U"), self.type(), self.type(), self.pick(*TYPES))
        rare = self.pick("const {} (&)[2]", "const void *", "{} *const &")
        return self.pick("{}", "{}", "{}", "{} &", "const {} &", "{} *", "const {} *", rare).format(base)

    def overloads(self) -> None:
        """Of free functions, or of methods."""
        name, arity, are_methods = f"f{self.number()}", self.random.choice((1, 1, 2)), self.random.random() < 0.25
        functions = []
        for _ in range(self.random.randint(2, 5)):
            parameters = ", ".join(self.parameter() for _ in range(arity)) + self.pick("", "", "", ", int = 0")
            generics = ", ".join(f"class {word}" for word in "TU" if word in parameters.replace(",", "").split())
            template, const = f"template <{generics}> " * bool(generics), self.pick("", " const") * are_methods
            functions.append(f"{template}__device__ int {name}({parameters}){const} {{ return {self.number()}; }}")
        self.definitions += [f"struct Has_{name} {{", *functions, "};"] if are_methods else functions
        if are_methods:
            self.statements.append(f"{self.pick('', 'const ')}Has_{name} has_{name} = {{}};")
        callee = f"has_{name}.{name}" if are_methods else name
        self.notes(8 * arity, lambda: f"{callee}({', '.join(self.value() for _ in range(arity))})")

    def enums(self) -> None:
        for _ in range(3):
            enum, operator = self.pick(*ENUMS), self.pick("+", "-", "|", "&", "<", "==")
            parameters = self.pick(f"{enum}, {enum}", f"{enum}, {self.type()}", f"{self.type()}, const {enum} &", enum)
            self.definitions.append(f"__device__ int operator{operator}({parameters}) {{ return {self.number()}; }}")
            names = ("FIRST", "LAST", "FIXED", "Scoped::ONE", self.place(), "2")
            self.statements += [f"NOTE((i64)({self.pick(*names)} {operator} {self.pick(*names)}));" for _ in range(4)]
        self.notes(
            3,
            lambda: self.pick("sizeof({})", "sizeof(+{})", "{} - 2 < 0", "-{} > 0").format(self.pick("LAST", "FIXED")),
        )

    def specialisations(self) -> None:
        space = f"n{self.number()}"
        self.definitions.append(
            f"namespace {space} {{ template <class T> __device__ int f(T) {{ return 0; }}"
            " template <class T, int N> __device__ int g() { return N; }"
            " template <class T> struct S { static const int id = 0; __device__ int f() { return 0; } };"
            " template <class T> constexpr int id = 0; }"
        )
        for _ in range(6):
            type_, number = self.pick("{}", "{}", "{}", "const {}", "{} *").format(self.type()), self.number()
            qualifier, body = self.pick("", f"{space}::", f"{space}::"), f"{{ return {number}; }}"
            definition = "template <> " + self.pick(
                f"__device__ int {qualifier}f({type_}) {body}",
                f"__device__ int {qualifier}f<{type_}>({type_}) {body}",
                f"__device__ int {qualifier}g<{type_}, 1>() {body}",
                f"__device__ int {qualifier}S<{type_}>::f() {body}",
                f"struct {qualifier}S<{type_}> {{ static const int id = {number}; __device__ int f() {body} }};",
                f"constexpr int {qualifier}id<{type_}> = {number};",
            )
            self.definitions.append(definition if qualifier else f"namespace {space} {{ {definition} }}")
        for pattern in self.random.sample(("T *", "const T *", "const T", "T &", "const T &", "T[2]"), 3):
            number = self.number()
            members = f"static const int id = {number}; __device__ int f() {{ return {number}; }}"
            self.definitions.append(f"namespace {space} {{ template <class T> struct S<{pattern}> {{ {members} }}; }}")
        uses = (
            "f({0})",
            "g<decltype({0}), 1>()",
            "S<decltype({0})>::id",
            "S<decltype({0})>().f()",
            "id<decltype({0})>",
        )
        self.notes(14, lambda: f"{space}::" + self.pick(*uses).format(self.value()))

    def deduced_types(self) -> None:
        name = f"Kind{self.number()}"
        self.definitions.append(f"template <class T> struct {name} {{ static const int id = 0; }};")
        for type_ in dict.fromkeys((*self.types, "unsigned", "long", "unsigned long", "double", "bool")):
            for form in ("{}", "const {}", "{} &", "const {} &"):
                self.definitions.append(
                    f"template <> struct {name}<{form.format(type_)}> {{ static const int id = {self.number()}; }};"
                )
        self.notes(6, lambda: f"{name}<decltype({self.value(2)})>::id")
        for _ in range(4):
            declarator = self.pick("auto", "const auto", "auto &", "const auto &")
            self.statements.append(f"{{ {declarator} x = {self.value()}; NOTE({name}<decltype(x)>::id); }}")

    def references(self) -> None:
        """Whether each refers to the variable, or to a copy, shows once the variable has changed."""
        space, type_ = f"n{self.number()}", self.pick("int", "short", "float", "long")
        self.definitions.append(
            f"namespace {space} {{ typedef {type_} T;"
            " __device__ const T &same(const T &x) { return x; }"
            " __device__ T &either(bool first, T &x, T &y) { return first ? x : y; }"
            " template <class U> __device__ const U &greater(const U &x, const U &y) { return x < y ? y : x; }"
            " __device__ int after(const T &seen, T &x, T &y) { x += 10; y += 20; return seen; } }"
        )

        def place(depth: int) -> str:
            if depth == 0:
                return self.pick("x", "y")
            a, b, test = place(depth - 1), place(self.random.randrange(depth)), self.pick("yes", "!yes", "thread & 1")
            calls = (f"same({a})", f"either({test}, {a}, {b})", f"greater({a}, {b})")
            return self.pick(
                f"({test} ? {a} : {b})", f"((void)0, {a})", f"*&{a}", *(f"{space}::{call}" for call in calls)
            )

        for _ in range(3):
            bound = self.pick(
                "{0}", "{0}", "{0}", "yes ? {0} : 3", "+{0}", "(T){0}", "({0} = 5)", "++{0}", "(const T &){0}"
            )
            bound = bound.format(place(self.random.randint(1, 2)))
            use = self.pick(
                f"const {self.pick('T', 'T', 'auto', 'double')} &r = {bound}; x += 10; y += 20; NOTE((int)r);",
                f"NOTE({space}::after({bound}, x, y));",
            )
            self.statements.append(f"{{ typedef {type_} T; T x = 1, y = 2; {use} }}")

    def tokens(self, parameters: tuple[str, ...], depth: int) -> str:
        def token() -> str:
            word = self.pick(*parameters * 2, *MACRO_PARAMETERS, "M", "2", "w")
            choices = [word, word, self.pick("+", "'\"'", r'"\\"', "")]
            if depth:
                name = self.pick(*MACRO_PARAMETERS)
                arguments = [self.tokens(parameters, depth - 1) for _ in MACRO_PARAMETERS[name] or "x"]
                choices += 2 * [f"{name}({', '.join(arguments)})"]
            if parameters:
                parameter = self.pick(*parameters)
                choices += [f"#{parameter}", f"{self.pick('M', *parameters)} ## {parameter}"]
            if "__VA_ARGS__" in parameters:
                choices.append(f"__VA_OPT__({word})")
            return self.pick(*choices)

        return " ".join(token() for _ in range(self.random.randint(1, 2)))

    def macros(self) -> None:
        for name, parameters in MACRO_PARAMETERS.items():
            head = f"({', '.join(parameters)})" if parameters else ""
            body = self.tokens(tuple(p.replace("...", "__VA_ARGS__") for p in parameters), 1)
            self.definitions += [f"#undef {name}", f"#define {name}{head} {body}"]
        self.statements.append(f"NOTE_EXPANSION({self.tokens((), 2)} {self.tokens((), 2)})")

    def text(self, namespace: str) -> str:
        self.define_types()
        topics = [self.overloads, self.overloads, self.enums, self.specialisations, self.deduced_types, self.references]
        for topic in [*self.random.sample(topics, 3), self.macros]:
            topic()
        run = "__device__ unsigned run(const unsigned long long *, char *, int thread) {"
        body = ["unsigned hash = 1; const bool yes = thread < 8;", *self.statements, "return hash;"]
        return "\n".join(
            [f"namespace {namespace} {{", *self.definitions, run, *("    " + line for line in body), "}", "}", ""]
        )
