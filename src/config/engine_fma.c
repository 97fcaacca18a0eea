/* The engine that runs anywhere: kernels/engines/fma.cuh. */
#include "src/config/engines.h"

static const char *gpucore_fma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    (void)traits;
    (void)problem;
    return NULL;
}

static const char *gpucore_fma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A], *b = &problem->operands[GPUCORE_B];
    int copies_floats =
        traits->copies_words && a->type == GPUCORE_F32 && b->type == GPUCORE_F32 && !a->format && !b->format;
    if (config->stages > 2 && !copies_floats)
        return "more than 2 stages need F32 operands, on NVIDIA from sm_80 on, under CUDA or HIP";
    return gpucore_lay_out_squares(problem, config, 1, resources);
}

/* clang-format off */
static const gpucore_config gpucore_fma_candidates[] = {
    /*                     M    N    K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_FMA, 128, 128,  16,     32,     64,      1,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  64, 128,  16,     32,     64,      1,      2,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA, 128,  64,  16,     32,     64,      1,      2,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  64,  64,  16,     32,     32,      1,      2,      4,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  32, 128,  32,     32,     64,      2,      3,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  32,  32,  64,     32,     32,      8,      4,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16, 128,  32,     16,     64,      2,      4,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  64,  64,     16,     64,      8,      4,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  32, 128,     16,     32,      8,      4,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  32, 128,  32,     32,     64,      4,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16, 128,  32,     16,     64,      4,      2,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  32, 128,     16,     32,      8,      2,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  32,  32,  16,     32,     32,      1,      2,     16,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  32,   8,     16,     32,      1,      2,     32,   0,       1,      1},
    {GPUCORE_ENGINE_FMA, 128, 128,  16,     64,     64,      1,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  64, 128,  16,     32,     64,      1,      1,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA, 128,  64,  16,     32,     64,      1,      1,      3,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  64,  64,  16,     32,     32,      1,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  32, 128,  32,     32,     64,      2,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16, 128,  32,     16,     64,      2,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  64,  64,     16,     64,      4,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  32, 128,     16,     32,      8,      1,      1,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  16,  32,   8,     16,     32,      1,      1,     32,   0,       1,      1},
    {GPUCORE_ENGINE_FMA,  32,  64,  16,     16,     32,      1,      1,      4,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_fma_engine(void) {
    static const gpucore_engine engine = {
        "fma",
        "\"kernels/engines/fma.cuh\"",
        "Fma<ACCUMULATOR_TYPE, (GEMM_STAGES > 2)>",
        gpucore_fma_refuses,
        gpucore_fma_lay_out,
        gpucore_fma_candidates,
        GPUCORE_COUNT(gpucore_fma_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_ASYNC, 0, 0, 1, 0, 0, 0, 2048},
    };
    return &engine;
}
