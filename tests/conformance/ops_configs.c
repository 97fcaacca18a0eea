/* Every config that the chooser can emit, at sizes that are no multiple of its tile. */
#include <stdio.h>

#include "products.h"

#undef GPUCORE_INTERNAL
#define GPUCORE_INTERNAL extern
#include "src/config/engines.c"     /* NOLINT(bugprone-suspicious-include): the candidates are not public */
#include "src/config/engines_amd.c" /* NOLINT(bugprone-suspicious-include) */

static void every_candidate(void **state) {
    (void)state;
    int ran = 0, is_cpu = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU;
    for (int id = 0; id < GPUCORE_ENGINE_COUNT; id++) {
        gpucore_engine engine = gpucore_engine_of(id);
        gpucore_type type = id == GPUCORE_ENGINE_FMA ? GPUCORE_F32 : GPUCORE_F16;
        for (size_t i = is_cpu ? engine.candidate_count - 1 : 0; i < engine.candidate_count; i++) {
            const gpucore_config *config = &engine.candidates[i];
            char text[160];
            snprintf(text, sizeof text,
                     "%s rows=%d columns=%d depth=%d warp_rows=%d warp_columns=%d slices=%d stages=%d blocks=%d tma=%d "
                     "cluster=%d "
                     "splits=1",
                     engine.name, config->rows, config->columns, config->depth, config->warp_rows, config->warp_columns,
                     config->slices, config->stages, config->blocks, config->tma, config->cluster);
            if (!check_gemm((gemm_case){type, .m = 264, .n = 296, .k = 456, .config = text})) continue;
            print_message("%s\n", text);
            check_gemm(
                (gemm_case){type, .m = 136, .n = 264, .k = 72, .a.order = "10", .b.order = "10", .config = text});
            check_gemm((gemm_case){type, .m = 130, .n = 293, .k = 237, .config = text});
            ran++;
        }
    }
    assert_true(ran > 0);
}

static void slices(void **state) {
    (void)state;
    assert_true(
        check_gemm((gemm_case){GPUCORE_F32, .m = 40, .n = 72, .k = 200,
                               .config = "fma rows=16 columns=32 depth=16 warp_rows=16 warp_columns=32 slices=4"}));
    if (device_has(GPUCORE_CAPABILITY_MATRIX_F16))
        assert_true(
            check_gemm((gemm_case){GPUCORE_F16, .m = 40, .n = 72, .k = 200,
                                   .config = "rows=16 columns=32 depth=64 warp_rows=16 warp_columns=32 slices=4"}));
}

/* Persistent blocks take several tiles each. */
static void more_tiles_than_the_device_holds(void **state) {
    (void)state;
    if (gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU) skip();
    const char *const configs[] = {NULL, "wgmma tma=0", "wgmma tma=1 cluster=1", "wgmma tma=1 cluster=2"};
    for (size_t i = 0; i < sizeof configs / sizeof configs[0]; i++)
        check_gemm((gemm_case){GPUCORE_F16, .m = 8200, .n = 520, .k = 72, .c.bias = GPUCORE_F16, .config = configs[i]});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_candidate),
        cmocka_unit_test(slices),
        cmocka_unit_test(more_tiles_than_the_device_holds),
    };
    return RUN_ON_DEVICE("configs", tests);
}
