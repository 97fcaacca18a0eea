/* Vulkan's cooperative matrices: kernels/engines/coopmat.cuh and coopmat2.cuh. */
#include "src/config/engines.h"

static const gpucore_matrix_units *gpucore_matrix_units_for(const gpucore_device_traits *traits,
                                                            const gpucore_product_class *problem) {
    gpucore_type type = problem->operands[GPUCORE_A].type;
    return type == GPUCORE_I8 ? &traits->i8 : type == GPUCORE_BF16 ? &traits->bf16 : &traits->f16;
}

/* ---- coopmat ---- */

static const char *gpucore_coopmat_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    const char *reason = gpucore_refuses_all_but_packed(problem);
    if (reason) return reason;
    gpucore_matrix_shape unit = gpucore_matrix_units_for(traits, problem)->subgroup;
    if (unit.m == 0 || unit.m % 8 || unit.n % 8 || unit.k % 8)
        return "it needs VK_KHR_cooperative_matrix for this type";

    int chunk = gpucore_chunk_elements(problem->operands[GPUCORE_A].type);
    int a_line = problem->operands[GPUCORE_A].k_major ? unit.k : unit.m;
    int b_line = problem->operands[GPUCORE_B].k_major ? unit.k : unit.n;
    if ((a_line < chunk || b_line < chunk) && !traits->language.aliases_shared)
        return "a matrix whose lines are 8 bytes needs VK_KHR_workgroup_memory_explicit_layout";
    return NULL;
}

static const char *gpucore_coopmat_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                           const gpucore_config *config, gpucore_resources *resources) {
    int bytes = gpucore_type_size(problem->operands[GPUCORE_A].type);
    int stage_chunks = gpucore_padded_tile_chunks(config->m, config->k, problem->operands[GPUCORE_A].k_major, bytes) +
                       gpucore_padded_tile_chunks(config->n, config->k, problem->operands[GPUCORE_B].k_major, bytes);
    const char *reason =
        gpucore_lay_out_multistage(problem, config, traits->wave_size,
                                   gpucore_matrix_units_for(traits, problem)->subgroup, stage_chunks, resources);
    if (reason) return reason;
    /* A thread's sums, and the step that it has fetched. */
    int words =
        (config->m * config->n * config->slices + (config->m + config->n) * config->k * bytes / 4) / resources->threads;
    int is_plain = !problem->is_wide;
    for (int i = GPUCORE_A; i <= GPUCORE_B; i++)
        is_plain &=
            problem->operands[i].is_aligned && !problem->operands[i].format && !problem->operands[i].is_scattered;
    return words < 192 || is_plain ? NULL : "only aligned, unquantised operands leave it enough registers";
}

/* clang-format off */
static const gpucore_config gpucore_coopmat_candidates[] = {
    /*                         M    N    K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_COOPMAT, 128, 128, 128,     64,     64,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT, 128, 128,  64,     64,     64,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT, 128, 256,  32,     64,     64,      1,      1,      1,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT, 128, 128,  64,     32,     64,      1,      1,      1,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT, 128,  64,  64,     32,     64,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT, 128,  64,  32,     32,     64,      1,      1,      3,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  64,  64,  64,     32,     32,      1,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  64,  64, 128,     32,     32,      2,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  32,  32, 256,     32,     32,      8,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  16,  64, 128,     16,     32,      2,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  16,  64, 256,     16,     32,      4,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  16,  32, 256,     16,     32,      8,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT, 128,  32,  16,     32,     32,      1,      1,      6,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  16,  16,  16,     16,     16,      1,      1,     32,   0,       1,      1},
    {GPUCORE_ENGINE_COOPMAT,  32,  32,  16,     16,     16,      1,      2,      8,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_coopmat_engine(void) {
    static const gpucore_engine engine = {
        "coopmat",
        "\"kernels/engines/coopmat.cuh\"",
        "Coopmat<GEMM_A_TYPE, ENGINE_WAVE, ENGINE_M, ENGINE_N, ENGINE_K>",
        gpucore_coopmat_refuses,
        gpucore_coopmat_lay_out,
        gpucore_coopmat_candidates,
        GPUCORE_COUNT(gpucore_coopmat_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},
    };
    return &engine;
}

/* ---- coopmat2 ---- */

static const char *gpucore_coopmat2_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    const char *reason = gpucore_refuses_all_but_packed(problem);
    if (reason) return reason;
    if (gpucore_matrix_units_for(traits, problem)->workgroup.m == 0)
        return "it needs VK_NV_cooperative_matrix2 for this type";
    if (!problem->operands[GPUCORE_A].is_regular || !problem->operands[GPUCORE_B].is_regular || problem->is_wide)
        return "it reads aligned matrices only, of up to 2^31 elements";
    return NULL;
}

/* The whole block is one team, so warp_rows is only the height of a strip. Blocks that share a compute unit are half as
 * large. */
static const char *gpucore_coopmat2_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                            const gpucore_config *config, gpucore_resources *resources) {
    gpucore_matrix_shape unit = gpucore_matrix_units_for(traits, problem)->workgroup;
    if (config->m % unit.m || config->n % unit.n || config->k % unit.k)
        return "its tile must be a multiple of the device's matrix shape";
    if (config->m % config->warp_m || config->slices != 1) return "warp_rows must divide the rows, in one slice";
    if (config->m / config->warp_m > GPUCORE_MOST_SLABS) return "warp_rows must be a sixteenth of the rows or more";
    resources->mainloop = GPUCORE_MAINLOOP_DIRECT;
    resources->threads = config->blocks > 1 ? 128 : 256;
    resources->shared_bytes = gpucore_slab_chunks(config->warp_m, config->n, sizeof(float)) * GPUCORE_CHUNK_BYTES;
    return NULL;
}

/* clang-format off */
static const gpucore_config gpucore_coopmat2_candidates[] = {
    /*                          M    N   K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_COOPMAT2, 128, 128, 64,     16,    128,      1,      4,      2,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_coopmat2_engine(void) {
    static const gpucore_engine engine = {
        "coopmat2",
        "\"kernels/engines/coopmat2.cuh\"",
        "Coopmat2<GEMM_A_TYPE, GEMM_WARP_M, GEMM_TILE_K, THREADS>",
        gpucore_coopmat2_refuses,
        gpucore_coopmat2_lay_out,
        gpucore_coopmat2_candidates,
        GPUCORE_COUNT(gpucore_coopmat2_candidates),
        {GPUCORE_TILING_BLOCK, GPUCORE_VARIANT_NONE, 1, 1, 0, 0, 0, 0, 0},
    };
    return &engine;
}
