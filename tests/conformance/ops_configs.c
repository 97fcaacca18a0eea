/* Every config that the chooser can emit, at sizes that are no multiple of its tile. */
#include <stdio.h>
#include <string.h>

#include "products.h"

#undef GPUCORE_INTERNAL
#define GPUCORE_INTERNAL extern
/* NOLINTBEGIN(bugprone-suspicious-include): the candidates are not public */
#include "src/config/engine_amd.c"
#include "src/config/engine_coopmat.c"
#include "src/config/engine_dot.c"
#include "src/config/engine_fma.c"
#include "src/config/engine_mma.c"
#include "src/config/engine_stream.c"
#include "src/config/engine_wgmma.c"
#include "src/config/engine_xmx.c"
#include "src/config/engines.c"
/* NOLINTEND(bugprone-suspicious-include) */

static int has_clusters(void) { return strcmp(gpucore_device_describe(device)->backend, "opencl") != 0; }

static int device_lacks_room(void) {
    const char *reason = gpucore_last_error();
    return strstr(reason, "shared memory") || strstr(reason, "more threads") || strstr(reason, "more than 2 stages");
}

/* A candidate may be for one layout, or for quantised weights alone. Returns 0 if the device can't hold it. */
static int check_candidate(const gpucore_engine *engine, const gpucore_config *config) {
    gpucore_type type = config->engine == GPUCORE_ENGINE_FMA ? GPUCORE_F32 : GPUCORE_F16;
    char text[160];
    snprintf(text, sizeof text,
             "%s rows=%d columns=%d depth=%d warp_rows=%d warp_columns=%d slices=%d stages=%d blocks=%d tma=%d "
             "cluster=%d splits=1",
             engine->name, config->m, config->n, config->k, config->warp_m, config->warp_n, config->slices,
             config->stages, config->blocks, config->tma, config->cluster);
    int64_t rows = config->m + 8, columns = config->n + 40, depth = (config->stages + 1) * config->k + 8;
    int64_t groups_depth = (depth + 255) / 256 * 256;
    const gemm_case cases[] = {
        {type, .m = 2 * rows, .n = columns, .k = depth},
        {type, .m = rows, .n = columns, .k = depth, .b.order = "10"},
        {type, .m = rows + 3, .n = columns + 5, .k = depth + 1, .b.order = "10"},
        {type, .m = 1, .n = 1, .k = 1, .b.order = "10"},
        {type, .m = 130, .n = 293, .k = 237, .b.order = "10"},
        {type, .m = 257, .n = 129, .k = 65, .b.order = "10"},
        {type, GPUCORE_Q8_0, .m = rows, .n = columns, .k = groups_depth, .b.order = "10", .c.type = GPUCORE_F32}};
    int ran = 0, lacks_room = 0;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        gemm_case test = cases[i];
        test.config = text;
        /* Tiled engines share one loader, which ops_quantised.c covers. */
        if (test.b_type && !strstr(engine->name, "stream")) continue;
        if (try_gemm(test))
            ran++;
        else
            lacks_room |= device_lacks_room();
    }
    if (ran == 0 && !lacks_room) fail_msg("%s ran no product: %s", text, gpucore_last_error());
    print_message("%s: %s\n", text, ran > 0 ? "right" : "too much for this device");
    return ran > 0;
}

static void every_candidate(void **state) {
    gpucore_engine engine = *(const gpucore_engine *)*state;
    if (!has_engine(engine.name)) skip_because(gpucore_last_error());
    size_t last = engine.candidate_count - 1;
    for (size_t i = 0; i < last && gpucore_device_describe(device)->kind != GPUCORE_DEVICE_CPU; i++)
        if (engine.candidates[i].cluster <= 1 || has_clusters()) check_candidate(&engine, &engine.candidates[i]);
    /* The last is every device's last resort. */
    assert_true(check_candidate(&engine, &engine.candidates[last]));
}

static void slices(void **state) {
    (void)state;
    check_gemm((gemm_case){GPUCORE_F32, .m = 40, .n = 72, .k = 200,
                           .config = "fma rows=16 columns=32 depth=16 slices=4 stages=2 warp_rows=16 warp_columns=32"});
    if (device_has(GPUCORE_CAPABILITY_MATRIX_F16))
        check_gemm((gemm_case){GPUCORE_F16, .m = 40, .n = 72, .k = 200,
                               .config = "rows=16 columns=32 depth=64 warp_rows=16 warp_columns=32 slices=4"});
}

/* Each order of each operand, since those along M and N are transposed in registers. */
static void dot_products(void **state) {
    (void)state;
    const outputs words = {.type = GPUCORE_I32};
    check_gemm((gemm_case){GPUCORE_I8, .m = 80, .n = 96, .k = 112, .c = words, .config = "dot"});
    check_gemm((gemm_case){GPUCORE_I8, .m = 37, .n = 45, .k = 71, .a.order = "10", .b.order = "10", .c = words,
                           .config = "dot"});
    check_conv((conv_case){GPUCORE_F16, SHAPE(2, 8, 9, 9), SHAPE(24, 8, 3, 3),
                           .options = {.pad_before = {1, 1}, .config = "dot"}});
}

/* A single line has no stride to speak of, which the hardware that walks matrices must not mind. */
static void single_lines(void **state) {
    (void)state;
    const char *config = has_engine("wgmma") ? "wgmma tma=1" : has_engine("coopmat2") ? "coopmat2" : NULL;
    if (!config) skip_because("the device has neither wgmma nor coopmat2");
    check_gemm((gemm_case){GPUCORE_F16, .m = 1, .n = 72, .k = 136, .config = config});
    check_gemm((gemm_case){GPUCORE_F16, .m = 72, .n = 72, .k = 1, .a.order = "10", .config = config});
}

/* Persistent blocks take several tiles each. */
static void more_tiles_than_the_device_holds(void **state) {
    (void)state;
    if (gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU) skip_because("a CPU has no persistent engine");
    const char *const configs[] = {NULL, "wgmma tma=0", "wgmma tma=1 cluster=1", "wgmma tma=1 cluster=2"};
    int count = !has_engine("wgmma") ? 1 : has_clusters() ? 4 : 3;
    for (int i = 0; i < count; i++)
        check_gemm((gemm_case){GPUCORE_F16, .m = 8200, .n = 520, .k = 72, .c.bias = GPUCORE_F16, .config = configs[i]});
}

int main(void) {
    gpucore_engine engines[GPUCORE_ENGINE_COUNT];
    struct CMUnitTest tests[4 + GPUCORE_ENGINE_COUNT] = {cmocka_unit_test(slices), cmocka_unit_test(dot_products),
                                                         cmocka_unit_test(single_lines),
                                                         cmocka_unit_test(more_tiles_than_the_device_holds)};
    for (int id = 0; id < GPUCORE_ENGINE_COUNT; id++) {
        engines[id] = gpucore_engine_of(id);
        tests[4 + id] = (struct CMUnitTest){engines[id].name, every_candidate, .initial_state = &engines[id]};
    }
    return RUN_ON_DEVICE("configs", tests);
}
