/* A user's statements as the epilogue of GEMM and convolution. products.c has the statements and their reference. */
#include "products.h"

static int is_gpu(void) { return gpucore_device_describe(device)->kind != GPUCORE_DEVICE_CPU; }

static void gemm_on_each_engine(void **state) {
    (void)state;
    gemm_case test = {GPUCORE_F16,       .m = 72,
                      .n = 136,          .k = 80,
                      .batch = SHAPE(2), .c = {.bias = GPUCORE_F16, .residual = GPUCORE_F32, .has_statements = 1}};
    check_gemm(test);
    for (const char *const *engine = engines_for(GPUCORE_F16); is_gpu() && *engine; engine++) {
        test.config = *engine;
        if (!try_gemm(test)) print_message("%s\n", gpucore_last_error());
    }
}

static void gemm_with_split_k_and_an_awkward_output(void **state) {
    (void)state;
    check_gemm(
        (gemm_case){GPUCORE_F32, .m = 19, .n = 13, .k = 200, .beta = 2, .config = "fma splits=3",
                    .c = {.how = {"10", .offset = 1, .padding = 1, .gap = 1, .backwards = 2}, .has_statements = 1}});
    if (is_gpu()) check_gemm((gemm_case){GPUCORE_F16, .m = 1, .n = 200, .k = 256, .c.has_statements = 1});
}

static void convolutions_and_their_gradients(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F32, SHAPE(2, 8, 7, 6), SHAPE(8, 8, 3, 3), .y.has_statements = 1,
                      .options = {.stride = {1, 2}, .pad_before = {1, 1}}};
    for (test.output = FORWARD; test.output < CONV_OUTPUTS; test.output++) check_conv(test);
    test.w_shape = SHAPE(8, 1, 3, 3);
    test.options.groups = 8;
    test.output = FORWARD;
    test.x.order = test.y.how.order = "0231";
    check_conv(test);
    if (!is_gpu()) return;
    check_conv((conv_case){GPUCORE_F16, SHAPE(3, 32, 20, 20), SHAPE(64, 32, 3, 3), .x.order = "0231", .w.order = "0231",
                           .y = {.how.order = "0231", .has_statements = 1}});
}

static void mistakes_are_refused(void **state) {
    (void)state;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    mirror a = mirror_create(GPUCORE_F32, SHAPE(4, 4), (layout){0}),
           c = mirror_create(GPUCORE_F32, SHAPE(4, 4), (layout){0});
    gpucore_tensor row = gpucore_reshape(gpucore_slice(a.view, 0, 0, 1), 1, (int64_t[]){4});
    const struct {
        gpucore_epilogue epilogue;
        gpucore_status status;
        const char *words;
    } mistakes[] = {
        {{.statements = "result = 2 * z"}, GPUCORE_ERROR_COMPILE, "statements:1:14: error"},
        {{.statements = "result += bias"}, GPUCORE_ERROR_COMPILE, "undeclared identifier 'bias'"},
        {{.statements = "result *= 2", .bias = row}, invalid, "never use `bias`"},
        {{.statements = "result *= 2", .activation = GPUCORE_ACTIVATION_RELU}, invalid, "not both"},
        {{.operands = GPUCORE_OPERANDS(gpucore_real("s", 1))}, invalid, "`statements` is NULL"},
        {{.statements = "result = 1", GPUCORE_OPERANDS(gpucore_real("result", 1))}, invalid, "own variable"},
        {{.statements = "y = result", GPUCORE_OPERANDS(gpucore_output("y", a.view))}, invalid, "y overlaps a"},
        {{.statements = "y = result", GPUCORE_OPERANDS(gpucore_output("y", row))}, invalid, "the shape of c"},
        {{.statements = "result = x", GPUCORE_OPERANDS(gpucore_input("x", gpucore_transpose(c.view, 0, 1)))},
         invalid,
         "c overlaps x"}};
    for (size_t i = 0; i < sizeof mistakes / sizeof mistakes[0]; i++)
        assert_refused(gpucore_gemm(queue, c.view, a.view, a.view, 1, 0,
                                    &(gpucore_gemm_options){.epilogue = mistakes[i].epilogue}),
                       mistakes[i].status, mistakes[i].words);
    mirror_check(&c, c.values, 0, "after the refusals");
    mirror_destroy(&a);
    mirror_destroy(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_on_each_engine),
        cmocka_unit_test(gemm_with_split_k_and_an_awkward_output),
        cmocka_unit_test(convolutions_and_their_gradients),
        cmocka_unit_test(mistakes_are_refused),
    };
    return RUN_ON_DEVICE("epilogue", tests);
}
