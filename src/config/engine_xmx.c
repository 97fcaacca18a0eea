/* Intel's matrix units, under OpenCL: kernels/engines/xmx.cuh. */
#include "src/config/engines.h"

static const char *gpucore_xmx_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (!traits->xmx_lanes) return "it needs an Intel GPU with XMX units, under Intel's OpenCL";
    return gpucore_refuses_all_but_packed(problem);
}

static const char *gpucore_xmx_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    int bytes = gpucore_type_size(problem->operands[GPUCORE_A].type);
    const gpucore_matrix_shape unit = {traits->xmx_lanes, 8, 32 / bytes};
    int stage_chunks =
        gpucore_xmx_tile_chunks(config->m, config->k, bytes) + gpucore_xmx_tile_chunks(config->n, config->k, bytes);
    return gpucore_lay_out_multistage(problem, config, traits->xmx_lanes, unit, stage_chunks, resources);
}

/* A team's share suits subgroups of 16 or of 8. The profile's limit on registers tells which. */
/* clang-format off */
static const gpucore_config gpucore_xmx_candidates[] = {
    /*                     M    N    K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_XMX, 256, 128,  32,     32,     64,      1,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_XMX, 128, 128,  32,     32,     32,      1,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_XMX,  64,  64,  32,     16,     32,      1,      2,      4,   0,       1,      1},
    {GPUCORE_ENGINE_XMX,  16,  64, 128,     16,     16,      4,      2,      2,   0,       1,      1},
    {GPUCORE_ENGINE_XMX,  32,  32,  32,     16,      8,      1,      2,      8,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_xmx_engine(void) {
    static const gpucore_engine engine = {
        "xmx",
        "\"kernels/engines/xmx.cuh\"",
        "Xmx<GEMM_A_TYPE, ENGINE_M>",
        gpucore_xmx_refuses,
        gpucore_xmx_lay_out,
        gpucore_xmx_candidates,
        GPUCORE_COUNT(gpucore_xmx_candidates),
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},
    };
    return &engine;
}
