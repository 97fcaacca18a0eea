/* `tiles FOLDER` runs that folder's attention.cu on each engine that the device has. `tiles FOLDER gfx942` only
 * compiles it, for an absent GPU. `tiles FOLDER models` runs it, and GEMM, on models of AMD's and Intel's instructions.
 */
#include "models.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "products.h"

typedef struct tile_case {
    int engine;
    gpucore_type type;
    const char *spelling; /* with %d for the wave's size, and then the subgroup matrix's M, N and K */
    int lanes, teams;     /* 0 lanes are the wave's */
    int team_m, block_keys, width, value_width;
    int shared_kib;
} tile_case;

static const tile_case cases[] = {
    {GPUCORE_ENGINE_FMA, GPUCORE_F16, "Fma<float>", 32, 2, 16, 32, 16, 64, 24},
    {GPUCORE_ENGINE_MMA, GPUCORE_F16, "Mma<ELEMENT>", 32, 2, 32, 64, 64, 32, 24},
    {GPUCORE_ENGINE_MMA, GPUCORE_BF16, "Mma<ELEMENT>", 32, 4, 16, 32, 128, 64, 32},
    {GPUCORE_ENGINE_MMA, GPUCORE_F32, "Mma<ELEMENT>", 32, 2, 16, 32, 16, 64, 24},
    {GPUCORE_ENGINE_WGMMA, GPUCORE_F16, "Wgmma<ELEMENT>", 128, 2, 64, 64, 128, 128, 64},
    {GPUCORE_ENGINE_WGMMA, GPUCORE_BF16, "Wgmma<ELEMENT>", 128, 1, 64, 128, 64, 64, 40},
    {GPUCORE_ENGINE_COOPMAT, GPUCORE_F16, "Coopmat<ELEMENT, %d, %d, %d, %d>", 0, 2, 16, 32, 16, 16, 16},
    {GPUCORE_ENGINE_COOPMAT2, GPUCORE_F16, "Coopmat2<ELEMENT, 16, 32>", 256, 1, 64, 64, 32, 32, 36},
    {GPUCORE_ENGINE_MFMA, GPUCORE_F16, "Mfma<ELEMENT, 3>", 64, 2, 16, 32, 64, 64, 32},
    {GPUCORE_ENGINE_WMMA, GPUCORE_BF16, "Wmma<ELEMENT, 11>", 32, 2, 16, 32, 64, 64, 32},
    {GPUCORE_ENGINE_XMX, GPUCORE_F16, "Xmx<ELEMENT, 8>", 8, 2, 16, 32, 16, 16, 16},
};

static const char *source;

static int runs_on(const tile_case *c, const gpucore_device_traits *traits) {
    gpucore_product_class problem = {.k = 1, .allows_tf32 = 1};
    for (int i = 0; i < 2; i++) problem.operands[i] = (gpucore_operand_class){.type = c->type, .is_regular = 1};
    if (c->engine == GPUCORE_ENGINE_MFMA && gpucore_amd_matrix_generation(traits) != 3) return 0;
    if (c->engine == GPUCORE_ENGINE_MMA && traits->ptx_level < 80) return 0;
    if (c->engine == GPUCORE_ENGINE_XMX && traits->xmx_lanes != 8) return 0;
    if (c->engine == GPUCORE_ENGINE_WMMA && gpucore_amd_matrix_generation(traits) != 11) return 0;
    return !gpucore_engine_of(c->engine).refuses_problem(traits, &problem);
}

/* It borrows a template's headers, and its right to use assembly. */
static gpucore_lang_request request_for(const tile_case *c, const gpucore_device_traits *traits, gpucore_arena *arena) {
    static const gpucore_template any_template = {"kernels/gemm.cu", "attention"};
    static gpucore_step step;
    char spelling[64];
    gpucore_matrix_shape unit = traits->f16.subgroup;
    snprintf(spelling, sizeof spelling, c->spelling, traits->wave_size, unit.m, unit.n, unit.k);
    gpucore_step_begin(&step, &any_template, c->teams * (c->lanes ? c->lanes : traits->wave_size), 0);
    gpucore_define_text(&step.instance, "ENGINE_FILE", gpucore_engine_of(c->engine).file);
    gpucore_define_text(&step.instance, "ENGINE", spelling);
    gpucore_define_type(&step.instance, "ELEMENT", c->type);
    gpucore_define_number(&step.instance, "TEAM_M", c->team_m);
    gpucore_define_number(&step.instance, "BLOCK_KEYS", c->block_keys);
    gpucore_define_number(&step.instance, "HEAD_WIDTH", c->width);
    gpucore_define_number(&step.instance, "VALUE_WIDTH", c->value_width);
    gpucore_define_number(&step.instance, "SHARED_BYTES", step.instance.shared_bytes = c->shared_kib << 10);
    gpucore_lang_request request;
    assert_ok(gpucore_instance_request(&step.instance, arena, &request));
    request.source = source;
    request.options.file_name = "kernels/attention.cu";
    request.device = traits->language;
    return request;
}

static void attend_on_host(const tile_case *c, const mirror *q, const mirror *k, const mirror *v, int row, double *y) {
    double total = 0;
    for (int key = 0; key < 2 * c->block_keys && key <= row + c->block_keys - 5; key++) {
        double score = 0;
        for (int i = 0; i < c->width; i++) score += q->values[row * c->width + i] * k->values[key * c->width + i];
        double weight = exp(score / 4);
        total += weight;
        for (int i = 0; i < c->value_width; i++) y[i] += weight * v->values[key * c->value_width + i];
    }
    for (int i = 0; i < c->value_width; i++) y[i] /= total;
}

static void run_case(const tile_case *c) {
    int rows = c->teams * c->team_m - 3, keys = 2 * c->block_keys;
    mirror q = mirror_create(c->type, SHAPE(rows, c->width), (layout){0});
    mirror k = mirror_create(c->type, SHAPE(keys, c->width), (layout){0});
    mirror v = mirror_create(c->type, SHAPE(keys, c->value_width), (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(rows, c->value_width), (layout){0});
    mirror_fill_whole(&q, -2, 2);
    mirror_fill_whole(&k, -1, 1);
    mirror_fill_whole(&v, -4, 4);
    double *expected = calloc((size_t)y.count, sizeof *expected);
    assert_non_null(expected);
    for (int row = 0; row < rows; row++) attend_on_host(c, &q, &k, &v, row, expected + (ptrdiff_t)row * c->value_width);

    gpucore_arena arena = {0};
    gpucore_kernel *kernel = NULL;
    gpucore_lang_request request = request_for(c, gpucore_device_traits_of(device), &arena);
    assert_ok(gpucore_builtin_build(device, c, sizeof *c, &request, &kernel));
    gpucore_arg args[] = {gpucore_arg_buffer(y.view.buffer, y.view.offset),
                          gpucore_arg_buffer(q.view.buffer, q.view.offset),
                          gpucore_arg_buffer(k.view.buffer, k.view.offset),
                          gpucore_arg_buffer(v.view.buffer, v.view.offset), gpucore_arg_int(rows)};
    assert_ok(
        gpucore_launch(queue, kernel, &(gpucore_grid){.blocks = {1}, .threads = {request.fixed_threads}}, args, 5));
    /* The weights are rounded to the operands' type, and the values are up to 4. */
    mirror_check(&y, expected, c->type == GPUCORE_BF16 ? 4.0 / 256 : 4.0 / 2048, gpucore_engine_of(c->engine).name);
    printf("%s, %s: right\n", gpucore_engine_of(c->engine).name, gpucore_type_name(c->type));

    gpucore_arena_free(&arena);
    free(expected);
    mirror *tensors[] = {&q, &k, &v, &y};
    for (size_t i = 0; i < GPUCORE_COUNT(tensors); i++) mirror_destroy(tensors[i]);
}

static void every_engine_runs_attention(void **state) {
    (void)state;
    assert_true(runs_on(&cases[0], gpucore_device_traits_of(device)));
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++)
        if (runs_on(&cases[i], gpucore_device_traits_of(device))) run_case(&cases[i]);
}

/* ---- On models ---- */

typedef struct modelled_case {
    const char *name, *target, *config;
    gpucore_type type;
    const char *a_order, *b_order;
} modelled_case;

#define MFMA "mfma rows=32 columns=64 warp_rows=16 warp_columns=32 slices=1 splits=1 "
#define WMMA "wmma rows=64 columns=32 warp_rows=32 warp_columns=16 slices=1 splits=1 "
#define XMX "xmx rows=64 columns=32 warp_rows=32 warp_columns=16 slices=1 splits=1 "

/* Each form of each instruction. "10" transposes an operand, so each engine meets both orders of both. */
static modelled_case modelled_cases[] = {
    {"cdna1_bf16", "gfx908", MFMA "depth=32 stages=1", GPUCORE_BF16, "10", "10"},
    {"cdna2_i8", "gfx90a", MFMA "depth=64 stages=1", GPUCORE_I8, "01", "01"},
    {"cdna3_f16", "gfx942", MFMA "depth=64 stages=1", GPUCORE_F16, "01", "01"},
    {"cdna3_i8", "gfx942", MFMA "depth=64 stages=2", GPUCORE_I8, "10", "10"},
    {"rdna3_f16", "gfx1100", WMMA "depth=32 stages=1", GPUCORE_F16, "10", "10"},
    {"rdna3_i8", "gfx1100", WMMA "depth=32 stages=2", GPUCORE_I8, "01", "01"},
    {"rdna4_bf16", "gfx1201", WMMA "depth=32 stages=2", GPUCORE_BF16, "01", "01"},
    {"rdna4_i8", "gfx1201", WMMA "depth=64 stages=1", GPUCORE_I8, "10", "10"},
    {"xmx8_f16", "xmx8", XMX "depth=16 stages=2", GPUCORE_F16, "01", "01"},
    {"xmx8_i8", "xmx8", XMX "depth=32 stages=2", GPUCORE_I8, "10", "10"},
    {"xmx16_bf16", "xmx16", XMX "depth=32 stages=2", GPUCORE_BF16, "10", "10"},
    {"xmx16_i8", "xmx16", XMX "depth=64 stages=2", GPUCORE_I8, "01", "01"},
};

static void gemm_on_a_model(void **state) {
    const modelled_case *c = *state;
    pretend_to_be(&device->adapter->traits, c->target);
    check_gemm((gemm_case){c->type, .m = 80, .n = 96, .k = 144, .a.order = c->a_order, .b.order = c->b_order,
                           .c.type = c->type == GPUCORE_I8 ? GPUCORE_I32 : GPUCORE_F32, .config = c->config});
}

/* Its sums become an operand where they lie. */
static void attention_on_a_model_of_xmx(void **state) {
    (void)state;
    pretend_to_be(&device->adapter->traits, "xmx8");
    run_case(&cases[GPUCORE_COUNT(cases) - 1]);
}

static int run_models(void) {
    struct CMUnitTest tests[GPUCORE_COUNT(modelled_cases) + 1] = {cmocka_unit_test(attention_on_a_model_of_xmx)};
    for (size_t i = 0; i < GPUCORE_COUNT(modelled_cases); i++)
        tests[i + 1] =
            (struct CMUnitTest){modelled_cases[i].name, gemm_on_a_model, .initial_state = &modelled_cases[i]};
    return RUN_ON_DEVICE("models", tests);
}

/* ---- Only compiled ---- */

static int compile_for(const char *architecture) {
    int is_amd = strncmp(architecture, "gfx", 3) == 0, compiled = 0;
    gpucore_device_traits traits = {.language.target = is_amd ? GPUCORE_LANG_HIP : GPUCORE_LANG_CUDA};
    if (is_amd) snprintf(traits.amd_target, sizeof traits.amd_target, "%s", architecture);
    traits.ptx_level = is_amd ? 0 : (int)strtol(architecture + 3, NULL, 10);
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++) {
        if (!gpucore_engine_has_matrix_units(cases[i].engine) || !runs_on(&cases[i], &traits)) continue;
        gpucore_arena arena = {0};
        gpucore_text binary = {0};
        gpucore_lang_program program;
        gpucore_lang_request request = request_for(&cases[i], &traits, &arena);
        gpucore_status status = gpucore_lang_translate(&request, &program);
        if (status == GPUCORE_OK)
            status = (is_amd ? gpucore_hip_compile : gpucore_cuda_compile)(architecture, program.text, &binary);
        gpucore_text_free(&binary);
        gpucore_lang_program_free(&program);
        gpucore_arena_free(&arena);
        if (status == GPUCORE_ERROR_NO_DEVICE) return printf("skipped: %s\n", gpucore_last_error()), 77;
        if (status != GPUCORE_OK) return printf("%s: %s\n", cases[i].spelling, gpucore_last_error()), 1;
        compiled++;
    }
    printf("%d kernels compiled for %s, and were not run\n", compiled, architecture);
    return compiled == 0;
}

int main(int argc, char **argv) {
    gpucore_path models;
    source = argc > 1 ? text_of(argv[1], "attention.cu") : NULL;
    if (!source) return 2;
    int uses_models = argc > 2 && strcmp(argv[2], "models") == 0;
    gpucore_path_format(&models, "%s/models", argv[1]);
    read_models(uses_models ? models.text : NULL);
    if (uses_models) return run_models();
    if (argc > 2) return compile_for(argv[2]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_engine_runs_attention)};
    return RUN_ON_DEVICE("tiles", tests);
}
