/* Bytes on Vulkan's two matrix engines. The common cases cover the other types. */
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

int main(void) {
    const struct CMUnitTest tests[] = {
        {"bytes_on_coopmat", bytes_in_every_transpose, .initial_state = "coopmat"},
        {"bytes_on_coopmat2", bytes_in_every_transpose, .initial_state = "coopmat2"},
    };
    return RUN_ON_DEVICE("cooperative", tests);
}
