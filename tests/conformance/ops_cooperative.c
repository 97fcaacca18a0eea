/* What the common cases leave out of Vulkan's two matrix engines: bytes, and the loop of one stage that GPUs get. */
#include "products.h"

static void bytes_in_every_transpose(void **state) {
    gemm_case test = {GPUCORE_I8, .m = 144, .n = 176, .k = 1104, .c.type = GPUCORE_I32, .alpha = -3, .config = *state};
    for (int pair = 0; pair < 4; pair++) {
        test.a.order = pair & 1 ? "10" : NULL;
        test.b.order = pair & 2 ? "10" : NULL;
        if (!try_gemm(test)) skip_because(gpucore_last_error());
    }
    test.beta = 2;
    check_gemm(test);
}

static void one_stage_takes_any_number_of_steps(void **state) {
    const int64_t depths[] = {8, 32, 40, 96, 200};
    (void)state;
    if (!has_engine("coopmat")) skip_because(gpucore_last_error());
    for (size_t i = 0; i < sizeof depths / sizeof depths[0]; i++)
        check_gemm((gemm_case){GPUCORE_F16, .m = 72, .n = 40, .k = depths[i], .config = "coopmat depth=32 stages=1"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"bytes_on_coopmat", bytes_in_every_transpose, .initial_state = "coopmat"},
        {"bytes_on_coopmat2", bytes_in_every_transpose, .initial_state = "coopmat2"},
        cmocka_unit_test(one_stage_takes_any_number_of_steps),
    };
    return RUN_ON_DEVICE("cooperative", tests);
}
