/* Dot products of words, where there are no matrix units: kernels/engines/dot.cuh. A device that lacks the instruction
 * can run it too, but only a config that names it does. */
#include "src/config/engines.h"

static const char *gpucore_dot_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    (void)traits;
    if (!gpucore_refuses_all_but_packed(problem) && problem->operands[GPUCORE_A].type != GPUCORE_BF16) return NULL;
    return "it multiplies F16 or I8 operands";
}

static const char *gpucore_dot_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    return gpucore_lay_out_squares(problem, config, 4 / gpucore_type_size(problem->operands[GPUCORE_A].type),
                                   resources);
}

/* clang-format off */
static const gpucore_config gpucore_dot_candidates[] = {
    /*                     M    N    K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_DOT,  64, 128,  64,     32,     64,      1,      1,      3,   0,       1,      1},
    {GPUCORE_ENGINE_DOT,  64, 128,  32,     32,     64,      1,      1,      3,   0,       1,      1},
    {GPUCORE_ENGINE_DOT,  64,  64,  64,     32,     32,      1,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_DOT,  16,  64, 128,     16,     32,      4,      1,      3,   0,       1,      1},
    {GPUCORE_ENGINE_DOT,  64,  64,  32,     16,     32,      1,      1,      4,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_dot_engine(void) {
    static const gpucore_engine engine = {
        "dot",
        "\"kernels/engines/dot.cuh\"",
        "Dot<GEMM_A_TYPE>",
        gpucore_dot_refuses,
        gpucore_dot_lay_out,
        gpucore_dot_candidates,
        GPUCORE_COUNT(gpucore_dot_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 0, 0, 0, 0, 0, 0, 2048},
    };
    return &engine;
}
