/* Finding headers, doing without those that are missing, and the macros that are always there. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "translating.h"

#define KERNEL(body) "__global__ void k(int *p, int n) { " body " }\n"
#define MISSING "#include \"gone.h\"\n"
#define HOST "int main() { return check(); }\n"
#define GIVES_42 "*p_ = 42;"

static gpucore_lang_request request_with(const char *source, const gpucore_header *headers) {
    gpucore_lang_request request = request_for(GPUCORE_LANG_CUDA, source);
    request.options.headers = headers;
    return request;
}

/* ---- Paths ---- */

static void given_headers_are_found_as_a_compiler_would(void **state) {
    (void)state;
    static const gpucore_header headers[] = {{"a/x.h", "#pragma once\n#include \"config.h\"\n"},
                                             {"b/x.h", "#pragma once\n#include \"config.h\"\n"},
                                             {"a/config.h", "const int A = 40;"},
                                             {"./b//config.h", "const int B = 2;"},
                                             {"config.h", "const int TOP = 42;"},
                                             {"a/angled.h", "#include <config.h>"},
                                             {"c/falls_back.h", "#include \"config.h\""},
                                             {"c/d/climbs.h", "#include \"../../a/x.h\""},
                                             {"once.h", "#pragma once\nconst int ONCE = 42;"},
                                             {"../above.h", "#include \"other.h\""},
                                             {"../other.h", "const int ABOVE = 42;"},
                                             {"math.h", "const int OWN = 42;"},
                                             {NULL, NULL}};
    static const char *const sources[] = {
        "#include \"a/x.h\"\n#include \"b/x.h\"\n" KERNEL("*p = A + B;"),
        "#include \"a/angled.h\"\n" KERNEL("*p = TOP;"),
        "#include \"c/falls_back.h\"\n" KERNEL("*p = TOP;"),
        "#include \"c/d/climbs.h\"\n#include <a/x.h>\n" KERNEL("*p = A + 2;"),
        "#include \"once.h\"\n#include \"./once.h\"\n#include \"a/../once.h\"\n" KERNEL("*p = ONCE;"),
        "#include \"../above.h\"\n" KERNEL("*p = ABOVE;"),
        "#include \"math.h\"\n" KERNEL("*p = OWN;"),
        "#define NAME \"a/./x.h\"\n#if __has_include(NAME) && !__has_include(\"x.h\")\n" KERNEL("*p = 42;") "#endif",
    };
    for (size_t i = 0; i < GPUCORE_COUNT(sources); i++)
        assert_prints(request_with(sources[i], headers), GIVES_42, NULL);

    gpucore_lang_request request = request_with("#include \"config.h\"\n" KERNEL("*p = B + 40;"), headers);
    request.options.file_name = "b/t.cu";
    assert_prints(request, GIVES_42, NULL);
}

static void write_file(const char *path, const char *text) {
    assert_true(gpucore_file_write(path, text, strlen(text)));
}

static const char *const subfolders[] = {"first/deep", "first", "second", "own", "toolkit"};

static int enter_scratch_folder(void **state) {
    static gpucore_path folder;
    *state = &folder;
    int is_made = gpucore_folder_create_temporary(&folder) && chdir(folder.text) == 0;
    for (size_t i = 0; i < GPUCORE_COUNT(subfolders); i++) is_made = is_made && gpucore_folder_create(subfolders[i]);
    return !is_made;
}

static int remove_scratch_folder(void **state) {
    for (size_t i = 0; i < GPUCORE_COUNT(subfolders); i++) gpucore_folder_remove(subfolders[i]);
    gpucore_folder_remove(((gpucore_path *)*state)->text);
    return chdir("/");
}

static void folders_are_searched_in_order(void **state) {
    (void)state;
    gpucore_lang_request request = request_with("#include \"n.h\"\n" KERNEL("*p = N;"), NULL);
    write_file("n.h", "#define N 1");
    write_file("own/n.h", "#define N 2");
    write_file("own/t.cu", request.source);
    write_file("second/n.h", "#define N 3");
    request.options.file_name = "own/t.cu";
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "\"n.h\" was not among"); /* no folders, so no file is read */

    request.options.include_folders = (const char *const[]){"absent", "first/", "second", NULL};
    assert_prints(request, "*p_ = 2;", NULL);
    request.options.file_name = "only_a_label.cu";
    assert_prints(request, "*p_ = 3;", NULL);
    write_file("first/n.h", "\xef\xbb\xbf#define N 4\r\n");
    assert_prints(request, "*p_ = 4;", NULL);
    request.options.headers = (const gpucore_header[]){{"n.h", "#define N 5"}, {NULL, NULL}};
    assert_prints(request, "*p_ = 5;", NULL);

    write_file("first/deep/x.h", "#include \"n.h\"");
    write_file("first/deep/n.h", "#define N 6");
    request.source = "#include <deep/x.h>\n" KERNEL("*p = N;");
    assert_prints(request, "*p_ = 6;", NULL);
}

static void a_file_on_disk_is_one_file_by_any_path(void **state) {
    gpucore_text source = {0};
    write_file("first/once.h", "#pragma once\nconst int ONCE = 42;");
    assert_int_equal(symlink("../first/once.h", "second/link.h"), 0);
    gpucore_text_format(&source,
                        "#include <once.h>\n#include \"deep/../once.h\"\n#include \"link.h\"\n"
                        "#include \"%s/first/once.h\"\n" KERNEL("*p = ONCE;"),
                        ((gpucore_path *)*state)->text);
    gpucore_lang_request request = request_with(source.data, NULL);
    request.options.include_folders = (const char *const[]){"first", "second", NULL};
    assert_prints(request, GIVES_42, NULL);
    gpucore_text_free(&source);
}

static void only_fit_files_are_read(void **state) {
    (void)state;
    gpucore_lang_request request =
        request_with("#include <cuda_runtime_api.h>\n#include \"deep\"\n" KERNEL("*p = N;"), NULL);
    request.options.include_folders = (const char *const[]){"toolkit", "first", "second", NULL};
    write_file("toolkit/cuda_runtime_api.h", "#error the built-in definitions stand in for this");
    write_file("second/deep", "#define N 42");
    assert_prints(request, GIVES_42, NULL);
    assert_true(gpucore_file_write("second/deep", "\xff\xfe#\0", 4));
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "t.cu:2:10: error: cannot read second/deep as UTF-8 text");
    assert_int_equal(truncate("second/deep", 9 << 20), 0);
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "second/deep is larger than 8 MB");
}

/* ---- Missing headers ---- */

static const gpucore_header others[] = {
    {"guarded.h", "// a comment\n#ifndef GUARD\n#define GUARD\n#if 1\nconst int G = 42;\n#endif\n#endif // GUARD\n"},
    {"guarded_too.h", "#pragma once\n#if !defined(TOO)\n#define TOO 1\n#define G2 42\n#endif"},
    {"default.h", "#ifndef FAST\n#define FAST 1\n#endif"},
    {"generic.h", "template <typename T> __device__ constexpr T twice(T x) { return 2 * x; }"},
    {"needs_more.h", MISSING},
    {NULL, NULL}};

static void what_a_missing_header_may_change_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {MISSING KERNEL("\n#ifdef BIAS\n*p = 1;\n#else\n*p = 2;\n#endif\n") HOST,
         "t.cu:3:8: error: the missing header \"gone.h\" may define 'BIAS'"},
        {MISSING KERNEL("*p = 1;\n#if BIAS > 1\n*p += 1;\n#endif\n") HOST, "define 'BIAS'"},
        {MISSING KERNEL("\n#if 0\n#elif defined BIAS && __CUDACC__\n*p = 1;\n#endif\n") HOST, "define 'BIAS'"},
        {MISSING KERNEL("\n#if BIAS || 1 ? BIAS : 0\n*p = 1;\n#endif\n") HOST, "define 'BIAS'"},
        {MISSING KERNEL("\n#if __has_include(\"tuned.h\")\n*p = 1;\n#endif\n") HOST, "come with 'tuned.h'"},
        {"#include <lib/gone.h>\n" KERNEL("\n#ifdef BIAS\n*p = 1;\n#endif\n") HOST, "<lib/gone.h> may define 'BIAS'"},
        {"#include \"needs_more.h\"\n#include \"default.h\"\n" KERNEL("*p = FAST;") HOST, "define 'FAST'"},
        {MISSING "#ifndef N\n#define N 4\n#endif\n#define M (N + 1)\nconst int C = M;\n" KERNEL("*p = C;") HOST, "'N'"},
        {MISSING "#ifdef A\n#define B\n#endif\n#ifndef B\nconst int C = 1;\n#endif\n" KERNEL("*p = C;") HOST, "'A'"},
        {MISSING "#define N 1\n#ifdef A\n#undef N\n#define N 2\n#endif\n" KERNEL("*p = N;") HOST, "'A'"},
        {MISSING "#ifndef SIGN\n#define SIGN\n#endif\nconst SIGN int C = -1;\n" KERNEL("*p = C < 0;") HOST, "'SIGN'"},
        {MISSING "#ifdef WIDE\n#define float double\n#endif\n" KERNEL("*p = sizeof(float);") HOST, "'WIDE'"},
        {MISSING "#ifdef WIDE\ntypedef double T;\n#else\ntypedef float T;\n#endif\n" KERNEL("*p = sizeof(T);"),
         "'WIDE'"},
        {MISSING "#ifndef HAS_T\n#define HAS_T\ntypedef float T;\n#endif\n" KERNEL("*p = sizeof(T);") HOST, "'HAS_T'"},
        {MISSING "struct S { int a;\n#ifdef MORE\nint b;\n#endif\n};\n" KERNEL("*p = sizeof(S);") HOST, "'MORE'"},
        {MISSING "#ifdef U\nunsigned\n#endif\nconst int C = -1;\n" KERNEL("*p = C < 0;") HOST, "'U'"},
        {MISSING "#ifdef OWN\n__device__ int max(int, int) { return 0; }\n#endif\n" KERNEL("*p = max(n, 1);") HOST,
         "'OWN'"},
        {MISSING "const int C = 1; namespace a {\n#ifdef IN\nconst int C = 2;\n#endif\n" KERNEL("*p = C;") "}" HOST,
         "'IN'"},
        {MISSING "namespace a { const int C = 1; } namespace b { const int C = 2; }\n"
                 "#ifdef A\nusing namespace a;\n#else\nusing namespace b;\n#endif\n" KERNEL("*p = C;") HOST,
         "'A'"},
        {MISSING "#ifndef FILE_NAME\n#define FILE_NAME \"guarded.h\"\n#endif\n#include FILE_NAME\n" KERNEL("*p = G;")
             HOST,
         "'FILE_NAME'"},
        {MISSING "#ifndef DEBUG\n#define NDEBUG\n#endif\n#include <assert.h>\n" KERNEL("assert(n);") HOST, "'DEBUG'"},
        {"#define N 4\n" MISSING KERNEL("*p = N;"), "may redefine 'N'"},
        {"#include <inttypes.h>\n" KERNEL("\n#ifdef PRId64\n*p = 1;\n#endif\n"), "depends on 'PRId64'"},
        {"#include <errno.h>\n" KERNEL("\n#if ENOENT == 2\n*p = 1;\n#endif\n"), "depends on 'ENOENT'"},
        {"#include <csignal>\n" KERNEL("\n#ifdef SIGINT\n*p = 1;\n#endif\n"), "depends on 'SIGINT'"},
        {KERNEL("\n#if SEEK_END\n*p = 1;\n#endif\n"), "depends on 'SEEK_END'"},
        {"#undef A\n" MISSING KERNEL("\n#ifdef A\n*p = 1;\n#endif\n") HOST, "'A'"},
        {KERNEL("*p = 1;\n" MISSING) HOST, "\"gone.h\" may add to this declaration"},
        {"const int T[4] = {\n" MISSING "};\n" KERNEL("*p = T[n];") HOST, "may add to this declaration"},
        {"enum { FIRST,\n" MISSING "COUNT };\n" KERNEL("*p = COUNT;") HOST, "may add to this declaration"},
        {"template <class T> struct S { enum { N = 1 }; };\n" MISSING KERNEL("*p = S<int>::N;") HOST, "specialise"},
        {MISSING "__device__ int f(double) { return 1; }\n" KERNEL("*p = f(1.5f);") HOST, "better overload of 'f'"},
        {MISSING "__device__ int f(long) { return 1; }\n" KERNEL("*p = f(n);"), "better overload of 'f'"},
        {MISSING "#include \"generic.h\"\n" KERNEL("*p = twice(n);"), "better overload of 'twice'"},
        {MISSING KERNEL("*p = N;") HOST, "note: \"gone.h\" was not among the given headers"},
        {MISSING "#ifdef GPU\n" KERNEL("") "#endif", "note: \"gone.h\""},
        {MISSING "#ifndef N\n#error no N\n#endif", "note: \"gone.h\""},
        {"#include <cudnn.h>\n" KERNEL("\n#if CUDNN_MAJOR >= 8\n*p = 1;\n#endif\n"), "depends on 'CUDNN_MAJOR'"},
    };
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++)
        assert_rejects(request_with(cases[i][0], others), GPUCORE_ERROR_COMPILE, cases[i][1]);

    gpucore_lang_request request =
        request_with(MISSING "#ifndef N\n#define N 4\n#endif\ntemplate <int M> " KERNEL("*p = M;") HOST, NULL);
    request.entry = "k<N>";
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "may define 'N'");
    request.options.defines = (const char *const[]){"N=42", NULL};
    assert_prints(request, GIVES_42, NULL);
}

static void a_header_for_the_host_may_be_missing(void **state) {
    (void)state;
    static const char *const sources[] = {
        MISSING KERNEL("*p = 42;"),
        "#include <errno.h>\n#ifndef EPSILON\n#define EPSILON 42\n#endif\n" KERNEL("*p = EPSILON;"),
        "#include <sys/param.h>\n#ifndef MAX\n#error\n#endif\n" KERNEL("*p = MIN(MAX(1, 42), 50);"),
        MISSING "#define TEXT(s) L##s, s##_id\n" KERNEL("*p = 42;") "int main() { show(TEXT(\"a\")); }",
        MISSING "#ifndef RUNS\n#define RUNS 10\n#endif\n" KERNEL(
            "*p = 42;") "int main() {\n#ifdef DEBUG\nlog();\n#endif\nreturn RUNS; }",
        MISSING "#ifdef DEBUG\n#include <stdio.h>\nint n;\nvoid dump(int *p) {}\n#endif\n" KERNEL("*p = 42; p[1] = n;")
            HOST,
        MISSING "#ifndef QUIET\nusing namespace std;\nnamespace log { void say() {} }\n#endif\n" KERNEL("*p = 42;"),
        MISSING
        "#ifndef N\n#define N 4\n#endif\nstatic_assert(N > 0);\n__global__ void other(int *p) { *p = N; }\n" KERNEL(
            "*p = 42;"),
        MISSING "namespace a {\n" MISSING "extern \"C\" {\n" MISSING KERNEL("*p = 42;") MISSING "} }\n" HOST MISSING,
        MISSING "#include \"guarded.h\"\n#include \"guarded.h\"\n" KERNEL("*p = G;") HOST,
        MISSING "#include \"guarded_too.h\"\n" KERNEL("*p = G2;") HOST,
        MISSING "#ifndef PASTED_H_\n#define PASTED_H_\nconst int C = 42;\n#endif\n" KERNEL("*p = C;") HOST,
        MISSING KERNEL(
            "\n#if defined(_WIN32) || __HIP_PLATFORM_AMD__\n*p = 1;\n#elif __CUDA_ARCH__\n*p = 42;\n#endif\n"),
        MISSING KERNEL("\n#if defined(GPU) || defined(__CUDACC__)\n*p = 42;\n#endif\n#if A && 0\n*p = 1;\n#endif\n"),
        MISSING "#undef A\n#ifndef A\n#define N 42\n#endif\n" KERNEL("*p = N;") HOST,
        MISSING "#ifdef A\n#define N 1\n#endif\n#undef N\n#define N 42\n" KERNEL("*p = N;") HOST,
        "#ifndef N\n#define N 42\n#endif\n" MISSING KERNEL("*p = N;") HOST,
        "#include \"generic.h\"\n" MISSING "constexpr int f(float x) { return x; }\n" KERNEL("*p = f(twice(21));") HOST,
        "template <class T> constexpr T same(T x) { return x; }\n" KERNEL("*p = same(42);") MISSING HOST,
        "#include <vector>\n#include <sys/time.h>\n#include \"cuda_runtime.h\"\n#include <cublas_v2.h>\n"
        "#ifndef N\n#define N 42\n#endif\n" KERNEL("*p = N;"),
    };
    for (size_t i = 0; i < GPUCORE_COUNT(sources); i++) assert_prints(request_with(sources[i], others), GIVES_42, NULL);
}

/* ---- Predefined macros; predefined.py checks their values ---- */

static void conditions_see_what_nvcc_defines(void **state) {
    (void)state;
    static const char *const truths[][2] = {
        {"", "UINTPTR_MAX > 0xffffffffu && __LP64__ && __SIZEOF_POINTER__ == 8 && UINT64_C(1) << 63 > 0"},
        {"", "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__"},
        {"", "defined __NVCC__ && defined __shared__ && defined __LINE__ && defined __has_include && !defined _WIN32"},
        {"", "__has_include(<cuda_fp16.h>) && __has_include(<cstdint>) && !__has_include(<hip/hip_runtime.h>)"},
        {"", "!defined CUDA_VERSION && !defined __CUDA_FP16_H__"},
        {"#include <cuda.h>\n#include <cuda_fp16.h>", "CUDA_VERSION == CUDART_VERSION && defined __CUDA_FP16_H__"},
        {"#undef INT_MAX\n#define RAND_MAX 7", "!defined INT_MAX && RAND_MAX == 7"},
        {"#if __COUNTER__\n#endif", "__COUNTER__ == 1"},
        {"#line 100", "__LINE__ == 100"},
        {"# 7 \"other.cu\" 2\n", "__LINE__ == 8"},
        {"", "(compl 0 bitand 6) not_eq 0"},
    };
    for (size_t i = 0; i < GPUCORE_COUNT(truths); i++) {
        gpucore_text source = {0};
        gpucore_text_format(&source, "%s\n#if !(%s)\n#error %zu\n#endif\n" KERNEL("*p = 42;"), truths[i][0],
                            truths[i][1], i);
        assert_prints(request_with(source.data, NULL), GIVES_42, NULL);
        gpucore_text_free(&source);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(given_headers_are_found_as_a_compiler_would),
        cmocka_unit_test_setup_teardown(folders_are_searched_in_order, enter_scratch_folder, remove_scratch_folder),
        cmocka_unit_test_setup_teardown(a_file_on_disk_is_one_file_by_any_path, enter_scratch_folder,
                                        remove_scratch_folder),
        cmocka_unit_test_setup_teardown(only_fit_files_are_read, enter_scratch_folder, remove_scratch_folder),
        cmocka_unit_test(what_a_missing_header_may_change_is_refused),
        cmocka_unit_test(a_header_for_the_host_may_be_missing),
        cmocka_unit_test(conditions_see_what_nvcc_defines),
    };
    return cmocka_run_group_tests_name("preprocessor", tests, NULL, NULL);
}
