/* AMD's matrix instructions: kernels/engines/mfma.cuh and wmma.cuh.
 *
 * Loads pass through registers, so more than two stages would hide nothing more. A depth of 128 with the largest tiles
 * is for I8. */
#include "src/config/engines.h"

/* ---- mfma ---- */

static const char *gpucore_mfma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    int generation = gpucore_amd_matrix_generation(traits);
    if (generation == 0 || generation >= 11) return "it needs an AMD gfx908, gfx90a, gfx94x or gfx950, under HIP";
    return gpucore_refuses_all_but_packed(problem);
}

static const char *gpucore_mfma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                        const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    const gpucore_matrix_shape unit = {16, 16, 4 * gpucore_chunk_elements(problem->operands[GPUCORE_A].type)};
    return gpucore_lay_out_multistage(problem, config, 64, unit, gpucore_swizzled_stage_chunks(problem, config),
                                      resources);
}

/* clang-format off */
static const gpucore_config gpucore_mfma_candidates[] = {
    /*                      M    N    K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_MFMA, 128, 128,  64,     64,     64,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MFMA, 128, 128, 128,     64,     64,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MFMA, 128,  64,  32,     64,     32,      1,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MFMA,  64,  64,  64,     32,     32,      1,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MFMA,  32,  32, 128,     32,     32,      4,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MFMA,  16,  64,  64,     16,     32,      2,      2,      3,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_mfma_engine(void) {
    static const gpucore_engine engine = {
        "mfma",
        "\"kernels/engines/mfma.cuh\"",
        "Mfma<GEMM_A_TYPE, ENGINE_GENERATION>",
        gpucore_mfma_refuses,
        gpucore_mfma_lay_out,
        gpucore_mfma_candidates,
        GPUCORE_COUNT(gpucore_mfma_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},
    };
    return &engine;
}

/* ---- wmma ---- */

static const char *gpucore_wmma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (gpucore_amd_matrix_generation(traits) < 11) return "it needs an AMD gfx110x, gfx115x or gfx120x, under HIP";
    return gpucore_refuses_all_but_packed(problem);
}

static const char *gpucore_wmma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                        const gpucore_config *config, gpucore_resources *resources) {
    int is_gfx12_i8 = gpucore_amd_matrix_generation(traits) == 12 && problem->operands[GPUCORE_A].type == GPUCORE_I8;
    const gpucore_matrix_shape unit = {16, 16, is_gfx12_i8 ? 32 : 16};
    return gpucore_lay_out_multistage(problem, config, 32, unit, gpucore_swizzled_stage_chunks(problem, config),
                                      resources);
}

/* clang-format off */
static const gpucore_config gpucore_wmma_candidates[] = {
    /*                      M    N   K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_WMMA, 128, 128, 64,     64,     32,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_WMMA, 128, 128, 128,    64,     32,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_WMMA, 128,  64, 32,     32,     64,      1,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_WMMA,  64,  64, 32,     32,     32,      1,      2,      4,   0,       1,      1},
    {GPUCORE_ENGINE_WMMA,  32,  32, 64,     32,     32,      4,      2,      3,   0,       1,      1},
    {GPUCORE_ENGINE_WMMA,  16,  64, 64,     16,     32,      2,      2,      3,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_wmma_engine(void) {
    static const gpucore_engine engine = {
        "wmma",
        "\"kernels/engines/wmma.cuh\"",
        "Wmma<GEMM_A_TYPE, ENGINE_GENERATION>",
        gpucore_wmma_refuses,
        gpucore_wmma_lay_out,
        gpucore_wmma_candidates,
        GPUCORE_COUNT(gpucore_wmma_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},
    };
    return &engine;
}
