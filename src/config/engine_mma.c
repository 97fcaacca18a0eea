/* NVIDIA's tensor cores, a warp at a time: kernels/engines/mma.cuh. */
#include "src/config/engines.h"

static const char *gpucore_mma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    gpucore_type type = problem->operands[GPUCORE_A].type;
    if (traits->ptx_level < 75) return "it needs an NVIDIA GPU from sm_75 on, under CUDA, HIP or OpenCL";
    if (traits->ptx_level < 80 && (type == GPUCORE_BF16 || type == GPUCORE_F32))
        return "on sm_75 it multiplies F16 or I8";
    int is_tf32 = type == GPUCORE_F32 && problem->operands[GPUCORE_B].type == type && problem->allows_tf32;
    if ((is_tf32 && problem->k > 0) || !gpucore_refuses_all_but_packed(problem)) return NULL;
    return "it multiplies F16, BF16 or I8 operands, or F32 with allow_tf32";
}

static const char *gpucore_mma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    if (config->stages < 2) return "it needs at least 2 stages";
    if (config->stages > 2 && traits->ptx_level < 80) return "more than 2 stages need sm_80's asynchronous copies";
    gpucore_matrix_shape unit = {16, 16, 2 * gpucore_chunk_elements(problem->operands[GPUCORE_A].type)};
    return gpucore_lay_out_multistage(problem, config, 32, unit, gpucore_swizzled_stage_chunks(problem, config),
                                      resources);
}

/* clang-format off */
static const gpucore_config gpucore_mma_candidates[] = {
    /*                     M    N    K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_MMA, 128, 128,  64,     64,     64,      1,      3,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MMA, 128, 256,  32,     64,     64,      1,      4,      1,   0,       1,      1},
    {GPUCORE_ENGINE_MMA, 128, 128,  32,     64,     64,      1,      3,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MMA, 128,  64,  32,     64,     32,      1,      4,      3,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  64,  64,  64,     32,     32,      1,      3,      4,   0,       1,      1},
    {GPUCORE_ENGINE_MMA, 128,  32,  16,     32,     32,      1,      2,      6,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  32,  32,  32,     16,     32,      1,      2,     16,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  32,  64, 128,     32,     32,      4,      4,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  16, 128,  64,     16,     32,      2,      4,      3,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  16,  64, 128,     16,     32,      4,      4,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  16,  32, 256,     16,     32,      8,      4,      2,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  16,  16, 256,     16,     16,      8,      4,      3,   0,       1,      1},
    {GPUCORE_ENGINE_MMA,  16,  16,  16,     16,     16,      1,      2,     32,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_mma_engine(void) {
    static const gpucore_engine engine = {
        "mma",
        "\"kernels/engines/mma.cuh\"",
        "Mma<GEMM_A_TYPE, ENGINE_GENERATION>",
        gpucore_mma_refuses,
        gpucore_mma_lay_out,
        gpucore_mma_candidates,
        GPUCORE_COUNT(gpucore_mma_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_WIDE, 1, 0, 0, 0, 0, 0, 0},
    };
    return &engine;
}
