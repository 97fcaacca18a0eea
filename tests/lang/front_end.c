/* The front end alone: what it accepts, what it refuses and how, and what it tells the runtime. */
#include <locale.h>

#include "translating.h"

#define KERNEL(body) "__global__ void k(int *p, int n) { " body " }"

/* ---- The preprocessor ---- */

/* Each source must make X the number 42. */
static void macros_expand_as_in_c(void **state) {
    (void)state;
    static const char *const sources[] = {
        "#define TWICE(a) (2 * (a))\n#define X TWICE(TWICE(10) + 1)",
        "#define JOIN(a, b) a##b\n#define X JOIN(4, 2) JOIN(, )",
        "#define A 4\n#define JOIN(a, b) a##b\n#define OUTER(a, b) JOIN(a, b)\n#define X OUTER(A, 2)",
        "#define SECOND(a, b, ...) b\n#define PICK(...) SECOND(0, ##__VA_ARGS__, 40)\n#define X PICK() + PICK(2)",
        "#define SUM(a, ...) a __VA_OPT__(+ __VA_ARGS__)\n#define X SUM(30) + SUM(10, 2)",
        "const int X = 41;\n#define X (1 + X)",
        "const int F = 40;\n#define F(a) a\n#define G F\n#define X F + G (2)",
        "#define LO\\\nNG 4\\\r\n2 /* a\ncomment */\n#define X LONG",
        "#if -1 > 0u && 1 << 40 && (0 && 1 / 0) == UNKNOWN\n#define X 42\n#endif",
        "#if defined(__CUDACC__) && !defined NOTHING\n#define X 42\n#endif",
        "#if 0\ndon't \"read\n#if garbage (\n#else\n#endif\n#elif 'a' == 97\n#define X 42\n#else\n#error no\n#endif",
        "#define X 1\n#undef X\n#ifndef X\n\nconst int X = __LINE__ + 0x20 + 0b100 + 1'0 / 10;\n#endif",
        "#define NAME \"own.h\"\n#include NAME\n#include <own.h>\n#include <stdio.h>\n#include \"host.h\"",
        "#define X GIVEN + CALLED(FLAG)",
    };
    const gpucore_header headers[] = {{"own.h", "#pragma once\nconst int X = 42;"}, {NULL, NULL}};
    const char *const defines[] = {"GIVEN=40", "FLAG", "CALLED(a)=2*a", NULL};
    for (size_t i = 0; i < GPUCORE_COUNT(sources); i++) {
        gpucore_text source = {0};
        gpucore_text_format(&source, "%s\n" KERNEL("*p = X;"), sources[i]);
        gpucore_lang_request request = request_for(GPUCORE_LANG_CUDA, source.data);
        request.options.headers = headers;
        request.options.defines = defines;
        assert_prints(request, "*p_ = 42;", NULL);
        gpucore_text_free(&source);
    }
}

static void strings_and_pragmas_survive(void **state) {
    (void)state;
    const char *source = "#define SHOW(e) printf(#e \" = %zu%% $0\\n\", e)\n#define N 4\n" KERNEL(
        "\n#pragma unroll N / 2\nwhile (n--) SHOW(sizeof( *p ));");
    assert_prints(request_for(GPUCORE_LANG_CUDA, source), "printf(\"sizeof( *p ) = %llu%% $0\\n\", 4ull)", NULL);
    assert_prints(request_for(GPUCORE_LANG_OPENCL, source), "printf(\"sizeof( *p ) = %lu%% $0\\n\", 4ul)", NULL);
    assert_prints(request_for(GPUCORE_LANG_OPENCL, source), "_Pragma(\"unroll 2\")", NULL);
}

/* ---- Refusals ---- */

static void messages_show_the_place(void **state) {
    (void)state;
    gpucore_lang_request request =
        request_for(GPUCORE_LANG_SPIRV, "// first\n__global__ void k(int *p) {\n\t*p = missing + 1;\n}\n");
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "");
    assert_string_equal(gpucore_last_error(),
                        "t.cu:3:7: error: use of undeclared identifier 'missing'\n\t*p = missing + 1;\n\t     ^");

    request.source = "#define BAD(x) x.y\n\\\n" KERNEL("\n  BAD(n);");
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "t.cu:4:3: error: no member named 'y' in 'int'");
    request.source = KERNEL("\n\n__hadd2(n, n);"); /* the fault is inside a built-in */
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "t.cu:3:1: error:");
    request.source = KERNEL("\n\n*p = n;");
    request.device.target = GPUCORE_LANG_CUDA;
    assert_prints(request, "#line 3\n    *p_ = n_;", NULL);
}

static void every_target_refuses_the_same(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"#error stop  here\n", "t.cu:1:2: error: stop here"},
        {"#if 1\n", "unterminated conditional"},
        {"#define F(a) a\nF(1, 2)", "too many arguments to macro 'F'"},
        {"/* open", "unterminated /* comment"},
        {"#pragma pack(1)\n", "#pragma pack"},
        {"__global__ void other() {}", "no kernel named 'k'; the source has other"},
        {"template <int N> __global__ void k() {}", "must give this template's arguments"},
        {"__global__ void k(int **p) {}", "pointers stored in memory"},
        {"struct S { int *p; }; __global__ void k(S s) {}", "pointers stored in memory"},
        {KERNEL("(n;"), "expected ')'"},
        {KERNEL("goto end; end:;"), "'goto' is not supported"},
        {KERNEL("union { int a; } u;"), "unions are not supported"},
        {KERNEL("auto f = [] { return 1; };"), "lambdas are not supported"},
        {KERNEL("asm(\"trap;\");"), "'asm' is not portable"},
        {KERNEL("__native(\"x\");"), "'__native' is not portable"},
        {KERNEL("*(int *)(size_t)n = 1;"), "an integer cannot become a pointer"},
        {KERNEL("__shared__ int s; *(n ? p : &s) = 1;"), "must keep to one kind"},
        {KERNEL("int own; struct { int *q; } s = {&own}; if (n) s.q = p;"), "must keep to one kind"},
        {KERNEL("int &r = (int)n;"), "cannot bind to a temporary"},
        {KERNEL("int a[n];"), "an array's size must be an integer constant"},
        {KERNEL("const int c = n; c++;"), "const-qualified"},
        {KERNEL("float *f = p;"), "cannot convert 'int *' to 'float *'"},
        {KERNEL("static int calls; calls++;"), "would keep its value between launches"},
        {KERNEL("switch (n) { case 1: case 1:; }"), "duplicate case"},
        {KERNEL("switch (n) { case 0: if (n) { case 1:; } }"), "directly in its switch"},
        {KERNEL("static_assert(sizeof(long) == 4, \"why\");"), "static assertion failed: why"},
        {KERNEL("printf(\"%f\", n);"), "cannot print a value of type 'int'"},
        {KERNEL("struct B { int x : 3; } b;"), "bit-fields"},
        {KERNEL("struct __attribute__((packed)) P { char c; int x; } b;"), "'packed' is not supported"},
        {KERNEL("struct D { int x = 1, y = x; } d;"), "'x' is not a value"},
        {KERNEL("char text[2] = \"ab\";"), "excess elements"},
        {"struct C { __device__ ~C() { __trap(); } };" KERNEL("C c;"), "destructors"},
        {"#include \"mine.h\"\n" KERNEL("*p = MINE;"), "\"mine.h\" was not among the given headers"},
        {"int host;" KERNEL("*p = host;"), "'host' is a host variable"},
        {"int f() { return 1; }" KERNEL("f();"), "'f' is a host function"},
        {"__device__ int f(int);" KERNEL("f(1);"), "declared, but not defined"},
        {"__device__ int f(int n) { return n ? f(n - 1) : 0; }" KERNEL("f(n);"), "recursion"},
        {"__device__ void f(long) {} __device__ void f(float) {}" KERNEL("f(n);"), "ambiguous"},
        {KERNEL("later();") "__device__ void later() {}", "undeclared identifier 'later'"},
        {"__constant__ int c;" KERNEL("c = 1;"), "cannot write to __constant__"},
        {"template <class... A> __device__ int f(A...) { return 2; } __device__ int f(int, double) { return 1; "
         "}" KERNEL("f(1, 1);"),
         "variadic templates"},
        {"struct S { __device__ S(int, int) {} __device__ S(std::initializer_list<int>) {} };" KERNEL("S s{1, 2};"),
         "initializer_list is not supported"},
        {"__device__ int f(int, ...) { return 2; } __device__ int f(long) { return 1; }" KERNEL("f(1);"),
         "variadic functions"},
        {"__device__ int f(int &&) { return 2; } __device__ int f(const int &) { return 1; }" KERNEL("f(1);"),
         "rvalue references"},
        {"int f(int) { return 2; } __device__ int f(long) { return 1; }" KERNEL("f(1);"), "'f' is a host function"},
        {"void f(int) = delete; __device__ void f(long) {}" KERNEL("f(1);"), "'f' is deleted"},
        {"template <class T> __device__ void f() {} template <> __device__ void f<int>();" KERNEL("f<int>();"),
         "declared, but not defined"},
        {"struct S { template <class T> __device__ operator T() { return 1; } };" KERNEL("*p = S();"),
         "conversion operator cannot be a template"},
        {"struct S { template <class T> __device__ S(T &) {} };" KERNEL("S s(n);"), "copy constructors"},
        {"template <class T> struct O { struct I {}; }; template <> struct O<int>::I { int x; };" KERNEL(
             "*p = sizeof(O<int>::I);"),
         "outside its struct"},
        {"template <class A, class B> struct S {}; template <class A> struct S<A, int> {};"
         "template <class B> struct S<int, B> {};" KERNEL("S<int, int> s;"),
         "fit equally well"},
        {"struct A { __device__ virtual void f() {} };" KERNEL("A a;"), "virtual"},
        {"struct A {}; struct B : virtual A {};" KERNEL("B b;"), "virtual"},
        {"struct A {}; struct B {}; struct C : A, B {};" KERNEL("C c;"), "only one base"},
        {"struct A { int i = 0; char c; }; struct B : A { char d; };" KERNEL("*p = sizeof(B);"),
         "share room with its struct's base"},
        {"struct S { int own, *at; __device__ S() : at(&own) {} };" KERNEL("S s;"), "pointer into its own object"},
        {"const int N = 1; __device__ const int &f() { return N; }" KERNEL("*p = (&f())[n];"),
         "cannot keep a reference to this constant"},
        {"struct Node { Node *next; };" KERNEL("Node node;"), "cannot point to its own struct"},
        {"struct E {}; struct S { [[no_unique_address]] E e; int i; };" KERNEL("S s;"),
         "'no_unique_address' is not supported"},
        {KERNEL("*p = sizeof(long double);"), "'long double' cannot lie in memory"},
        {"__device__ int f(long), f(int);" KERNEL("f(1);"), "expected the function's name"},
        {"template <int N, bool = N < 4> __device__ void f(int) {} template <int N> __device__ void f(long) {}" KERNEL(
             "f<1>(1);"),
         "put each comparison in parentheses"},
        {KERNEL("{ int(n); n = 1; }"), "this declares 'n'"},
    };
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++)
        for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_SPIRV; target++)
            assert_rejects(request_for(target, cases[i][0]), GPUCORE_ERROR_COMPILE, cases[i][1]);
}

static void missing_capabilities_are_named(void **state) {
    (void)state;
    gpucore_lang_request request = request_for(
        GPUCORE_LANG_OPENCL, "__global__ void k(float *p) {\nfloat half_of = 0.5;\n*p = *p * 1.0 + half_of; }");
    request.device.capabilities = 0;
    assert_rejects(request, GPUCORE_ERROR_UNSUPPORTED,
                   "t.cu:3:11: error: this device has no double precision: 1.0 is a double; write 1.0f");
    request.source = KERNEL("atomicAdd((unsigned long long *)p, 1);");
    assert_rejects(request, GPUCORE_ERROR_UNSUPPORTED, "t.cu:1:36: error: this device has no 64-bit atomics");
    request.source = KERNEL("printf(\"hello\");");
    assert_rejects(request, GPUCORE_ERROR_UNSUPPORTED, "no printf");
}

static void assert_limited(const char *head, const char *repeated, int count, const char *closing, const char *tail,
                           const char *words) {
    gpucore_text source = {0};
    gpucore_text_append(&source, head);
    for (int i = 0; i < count; i++) gpucore_text_append(&source, repeated);
    for (int i = 0; i < count; i++) gpucore_text_append(&source, closing);
    gpucore_text_append(&source, tail);
    assert_rejects(request_for(GPUCORE_LANG_SPIRV, source.data), GPUCORE_ERROR_COMPILE, words);
    gpucore_text_free(&source);
}

static void limits_hold(void **state) {
    (void)state;
    const char *open = "__global__ void k(int *p, int n) { *p = ";
    assert_limited("", "         ", 1000000, "", "", "larger than 8 MB");
    assert_limited(open, "(- ", 20000, "+ n)", ";}", "nesting is too deep");
    assert_limited(open, "n + ", 20000, "", "n;}", "nesting is too deep");
    assert_limited("__global__ void k() ", "{", 20000, "}", "", "nesting is too deep");
    assert_limited("#define D(x) x x\n", "D(", 40, " )", "", "");
    assert_limited("#define D(x) x x\nD(", "D(0 ", 40, ")", ")", "expands to");
    assert_limited("template <int N> __device__ void f() { f<N + 1>(); }" KERNEL("f<0>();"), "", 0, "", "",
                   "nesting is too deep");
    assert_limited(
        "template <int N> __device__ void f() { if constexpr (N < 9999) f<2 * N>(), f<2 * N + 1>(); }" KERNEL(
            "f<1>();"),
        "", 0, "", "", "more than 4096 instances");
    assert_limited("constexpr int f() { for (;;); }" KERNEL("int a[f()];"), "", 0, "", "",
                   "must be an integer constant");
    assert_limited(KERNEL("int a[1 << 20];"), "", 0, "", "", "larger than 1 MB");

    const gpucore_header headers[] = {{"self.h", "#include \"self.h\""}, {NULL, NULL}};
    gpucore_lang_request request = request_for(GPUCORE_LANG_CUDA, headers->source);
    request.options.headers = headers;
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "#include is nested too deeply");
}

/* ---- What comes out ---- */

static void the_program_is_described(void **state) {
    (void)state;
    const char *source =
        "struct Pair { char a; double b; };\n__constant__ short set[3] = {1, 2}; const int table[] = {7, 8};\n"
        "__global__ void __launch_bounds__(64 * 2, 3) k(bool flag, const float4 *in, half h, Pair pair, int *out) {\n"
        "    __shared__ int tile[5]; extern __shared__ int more[];\n"
        "    *out = set[flag] + table[flag] + tile[0] + more[0] + pair.b; }";
    gpucore_lang_request request = request_for(GPUCORE_LANG_SPIRV, source);
    request.device.push_constant_bytes = 56;
    gpucore_lang_program program = translated(request);
    const size_t offsets[] = {0, 8, 16, 24, 40}, sizes[] = {1, 8, 2, 16, 8};
    assert_int_equal(program.parameter_count, 5);
    if (!program.parameters) return; /* the analyser can't tell that a failed assertion leaves */
    for (size_t i = 0; i < 5; i++)
        assert_true(program.parameters[i].offset == offsets[i] && program.parameters[i].size == sizes[i]);
    assert_string_equal(program.parameters[1].type_name, "const float4 *");
    assert_int_equal(program.parameters[1].pointee_alignment, 16);
    assert_true(program.constant_pointer_offset == 48 && program.argument_bytes == 56 && program.spills_arguments);
    assert_true(program.max_threads == 128 && program.min_blocks == 3 &&
                program.capabilities == GPUCORE_CAPABILITY_F64);
    assert_true(program.static_shared_bytes == 20 && program.uses_dynamic_shared);

    const int32_t contents[] = {0x20001, 0, 0, 0, 7, 8, 0, 0};
    assert_true(program.constant_count == 1 && program.constants->size == 6 &&
                program.constant_bytes == sizeof contents);
    assert_memory_equal(program.constant_data, contents, sizeof contents);
    gpucore_lang_program_free(&program);
}

static void numbers_ignore_the_locale(void **state) {
    (void)state;
    setlocale(LC_ALL, "de_DE.UTF-8"); /* where it is installed */
    const char *source =
        "__global__ void k(float4 *p, double *d) { *p = make_float4(0.1f, 1e10f, -0x1.8p1f, 1.f / 3); *d = .1 + .2; }";
    assert_prints(request_for(GPUCORE_LANG_OPENCL, source), "(float4)(0.1f, 1.0e10f, -3.0f, 0.33333334f)", NULL);
    assert_prints(request_for(GPUCORE_LANG_OPENCL, source), "0.30000000000000004;", NULL);
    setlocale(LC_ALL, "C");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(macros_expand_as_in_c),          cmocka_unit_test(strings_and_pragmas_survive),
        cmocka_unit_test(messages_show_the_place),        cmocka_unit_test(every_target_refuses_the_same),
        cmocka_unit_test(missing_capabilities_are_named), cmocka_unit_test(limits_hold),
        cmocka_unit_test(the_program_is_described),       cmocka_unit_test(numbers_ignore_the_locale),
    };
    return cmocka_run_group_tests_name("front end", tests, NULL, NULL);
}
