/* Hopper's tensor cores: kernels/engines/wgmma.cuh, under the mainloop of kernels/gemm/hopper.cuh. */
#include "src/config/engines.h"

static const char *gpucore_wgmma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (traits->ptx_level != 90) return "it needs a Hopper GPU, under CUDA, HIP or OpenCL";
    return gpucore_refuses_all_but_16_bits(problem);
}

static const char *gpucore_tma_refuses(const gpucore_product_class *problem, const gpucore_config *config) {
    if (!problem->operands[GPUCORE_A].is_regular || !problem->operands[GPUCORE_B].is_regular)
        return "tma reads aligned matrices only";
    if (problem->batch_axes > 1) return "tma has one batch axis";
    if (!problem->operands[GPUCORE_B].k_major && config->n / config->cluster % 64 != 0)
        return "each block of a cluster must load a multiple of 64 columns";
    return NULL;
}

static int gpucore_ring_bytes(const gpucore_product_class *problem, const gpucore_config *config, int staged_n) {
    return gpucore_ring_chunks(config->stages, gpucore_swizzled_stage_chunks(problem, config), config->m, staged_n) *
           GPUCORE_CHUNK_BYTES;
}

/* The most of a tile's columns whose results can leave through shared memory at a time. */
static int gpucore_most_staged_n(const gpucore_product_class *problem, const gpucore_config *config, int available) {
    if (!problem->c_is_aligned || !gpucore_type_is_16_bit(problem->c_type) || !problem->c_has_even_rows) return 0;
    for (int staged = config->n; staged >= 32 && staged % 16 == 0; staged /= 2)
        if (gpucore_ring_bytes(problem, config, staged) <= available) return staged;
    return 0;
}

static const char *gpucore_wgmma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                         const gpucore_config *config, gpucore_resources *resources) {
    const int warpgroup = 128;
    if ((config->m != 64 && config->m != 128) || config->n % 64 != 0 || config->k != 64)
        return "its tile is 64 or 128 rows by a multiple of 64 columns, and its depth is 64";
    if (config->stages < 2) return "it needs at least 2 stages";
    if (config->cluster > 1 && !(config->tma && traits->has_clusters)) return "a cluster needs tma, under CUDA or HIP";
    resources->mainloop = GPUCORE_MAINLOOP_HOPPER;
    resources->threads = (1 + config->m / 64) * warpgroup;
    if (config->blocks > 1 && 65536 / (resources->threads * config->blocks) < config->n / 2 + 48)
        return "that many blocks leave too few registers";
    const char *reason =
        config->tma ? gpucore_tma_refuses(problem, config) : gpucore_loader_refuses(problem, config, warpgroup);
    if (reason) return reason;

    /* Each block beyond the first costs the 1 KiB that the system keeps. */
    int available = ((int)traits->shared_bytes + 1024) / config->blocks - 1024;
    resources->staged_n = gpucore_most_staged_n(problem, config, available);
    resources->shared_bytes = gpucore_ring_bytes(problem, config, resources->staged_n);
    return resources->shared_bytes > available ? "its stages don't fit in shared memory" : NULL;
}

/* clang-format off */
static const gpucore_config gpucore_wgmma_candidates[] = {
    /*                       M    N   K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_WGMMA, 128, 256, 64,     16,    256,      1,      3,      1,   1,       2,      1},
    {GPUCORE_ENGINE_WGMMA, 128, 256, 64,     16,    256,      1,      3,      1,   1,       1,      1},
    {GPUCORE_ENGINE_WGMMA, 128, 192, 64,     16,    192,      1,      4,      1,   1,       1,      1},
    {GPUCORE_ENGINE_WGMMA, 128, 128, 64,     16,    128,      1,      5,      1,   1,       1,      1},
    {GPUCORE_ENGINE_WGMMA, 128,  64, 64,     16,     64,      1,      8,      1,   1,       1,      1},
    {GPUCORE_ENGINE_WGMMA,  64,  64, 64,     16,     64,      1,     12,      1,   1,       1,      1},
    {GPUCORE_ENGINE_WGMMA, 128, 256, 64,     16,    256,      1,      4,      1,   0,       1,      1},
    {GPUCORE_ENGINE_WGMMA, 128, 128, 64,     16,    128,      1,      5,      1,   0,       1,      1},
    {GPUCORE_ENGINE_WGMMA, 128,  64, 64,     16,     64,      1,      3,      2,   0,       1,      1},
    {GPUCORE_ENGINE_WGMMA,  64, 128, 64,     16,    128,      1,      8,      1,   0,       1,      1},
    {GPUCORE_ENGINE_WGMMA,  64,  64, 64,     16,     64,      1,      6,      2,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_wgmma_engine(void) {
    static const gpucore_engine engine = {
        "wgmma",
        "\"kernels/engines/wgmma.cuh\"",
        "Wgmma<GEMM_A_TYPE>",
        gpucore_wgmma_refuses,
        gpucore_wgmma_lay_out,
        gpucore_wgmma_candidates,
        GPUCORE_COUNT(gpucore_wgmma_candidates),
        {GPUCORE_TILING_BLOCK, GPUCORE_VARIANT_TMA, 1, 0, 0, 0, 0, 128, 0},
    };
    return &engine;
}
