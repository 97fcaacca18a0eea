/* Runs attention.cu on each engine that the device has. `tiles SOURCE gfx942` only compiles it, for an absent GPU. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "mirror.h"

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
    {GPUCORE_ENGINE_MFMA, GPUCORE_F16, "Mfma<ELEMENT>", 64, 2, 16, 32, 64, 64, 32},
    {GPUCORE_ENGINE_WMMA, GPUCORE_BF16, "Wmma<ELEMENT, 11>", 32, 2, 16, 32, 64, 64, 32},
};

static char source[16384];

static int runs_on(const tile_case *c, const gpucore_device_traits *traits) {
    gpucore_product_class problem = {.k = 1, .allows_tf32 = 1};
    for (int i = 0; i < 2; i++) problem.operands[i] = (gpucore_operand_class){.type = c->type, .is_regular = 1};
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
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = fread(source, 1, sizeof source, file);
    if (fclose(file) != 0 || size == sizeof source) return 2;
    if (argc > 2) return compile_for(argv[2]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_engine_runs_attention)};
    return RUN_ON_DEVICE("tiles", tests);
}
