/* Native kernels through the real NVRTC or hiprtc, with no device. Usage: compilers nvrtc|hiprtc */
#include "fixture.h"

static gpucore_rtc rtc;
static const gpucore_lang_parameter usual[] = {
    {.name = "x", .type_name = "int *", .kind = GPUCORE_LANG_PARAMETER_POINTER, .size = 8},
    {.name = "n", .type_name = "int", .kind = GPUCORE_LANG_PARAMETER_SIGNED, .size = 4},
    {.name = "by", .type_name = "float", .kind = GPUCORE_LANG_PARAMETER_FLOAT, .size = 4}};
static const gpucore_lang_parameter *signature = usual;
static size_t parameter_count = 1;

static gpucore_status compile_native(const char *text, const char *entry, gpucore_text *symbol) {
    const gpucore_header headers[] = {{"answer.h", "#define ANSWER 42\n"}, {NULL, NULL}};
    gpucore_kernel_source source = {
        .program = {.text = text, .symbol = entry, .parameters = signature, .parameter_count = parameter_count},
        .language = GPUCORE_LANGUAGE_CUDA,
        .file_name = "mine.cu",
        .headers = headers};
    gpucore_text image = {0};
    gpucore_status status = gpucore_rtc_compile(&rtc, &source, symbol, &image);
    if (status == GPUCORE_OK) assert_memory_equal(image.data, "\177ELF", 4);
    gpucore_text_free(&image);
    return status;
}

static void a_template_s_instance_gets_its_mangled_name(void **state) {
    (void)state;
    gpucore_text symbol = {0};
    assert_ok(compile_native("#include \"answer.h\"\ntemplate <typename T> __global__ void put(T *x) { *x = ANSWER; }",
                             "put<int>", &symbol));
    assert_string_equal(symbol.data, "_Z3putIiEvPT_");
    gpucore_text_free(&symbol);
}

static void errors_name_the_user_s_line(void **state) {
    (void)state;
    assert_refused(compile_native("#line 7 \"mine.cu\"\n__global__ void k(int *x) { *x = oops; }", "k", NULL),
                   GPUCORE_ERROR_COMPILE, "oops");
    assert_true(strstr(gpucore_last_error(), "mine.cu(7)") || strstr(gpucore_last_error(), "mine.cu:7"));
    assert_refused(compile_native("template <class T> __global__ void k(T *x) { *x = oops; }", "k<int>", NULL),
                   GPUCORE_ERROR_COMPILE, "oops");
    assert_refused(compile_native("__global__ void k() {}", "absent", NULL), GPUCORE_ERROR_COMPILE, "absent");
}

static void the_compiler_compares_the_kernel_with_its_signature(void **state) {
    (void)state;
    const char *source =
        "enum E { A }; struct Four { char at[4]; };\n"
        "extern \"C\" __global__ void __launch_bounds__(64) same(const float *__restrict__ x, const E n, Four by) {}\n"
        "template <class... T> __global__ void k(T...) {}\n";
    const char *const wrong[][2] = {{"k<int *, int>", "which has 3"},
                                    {"k<int *, int, float, char>", "which has 3"},
                                    {"k<long long, int, float>", "`x` (int *)"},
                                    {"k<int *, float, float>", "`n` (int)"},
                                    {"k<int *, short, float>", "`n` (int)"},
                                    {"k<int *, int, int>", "`by` (float)"},
                                    {"k<int *, int, double>", "`by` (float)"}};
    parameter_count = 3;
    assert_ok(compile_native(source, "same", NULL));
    assert_ok(compile_native(source, "&k<void *, unsigned, float>", NULL));
    for (size_t i = 0; i < GPUCORE_COUNT(wrong); i++)
        assert_refused(compile_native(source, wrong[i][0], NULL), GPUCORE_ERROR_INVALID, wrong[i][1]);
    parameter_count = 0;
    assert_ok(compile_native("__global__ void none() {}", "none", NULL));
}

static void a_struct_does_not_stand_for_a_pointer(void **state) {
    (void)state;
    static const gpucore_lang_parameter pair = {
        .name = "pair", .type_name = "int2", .kind = GPUCORE_LANG_PARAMETER_STRUCT, .size = 8};
    const char *source = "template <class T> __global__ void k(T) {}";
    signature = &pair;
    parameter_count = 1;
    assert_ok(compile_native(source, "k<int2>", NULL));
    assert_refused(compile_native(source, "k<int *>", NULL), GPUCORE_ERROR_INVALID, "`pair` (int2)");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_s_instance_gets_its_mangled_name),
        cmocka_unit_test(errors_name_the_user_s_line),
        cmocka_unit_test(the_compiler_compares_the_kernel_with_its_signature),
        cmocka_unit_test(a_struct_does_not_stand_for_a_pointer),
    };
    int is_nvrtc = argc > 1 && strcmp(argv[1], "nvrtc") == 0;
    if ((is_nvrtc ? gpucore_nvrtc_find(NULL, NULL, &rtc) : gpucore_hiprtc_load(NULL, "gfx942", &rtc)) != GPUCORE_OK) {
        printf("skipped: %s\n", gpucore_last_error());
        return 77;
    }
    if (is_nvrtc) snprintf(rtc.target_option, sizeof rtc.target_option, "-arch=sm_80");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
