/* AMD's engines, mfma and wmma: what each needs, how it lays out a config, and the configs worth trying. */
#include "src/config/config.h"

static const char *gpucore_amd_refuses(const gpucore_product_class *problem) {
    return gpucore_is_16_bit_product(problem) ? NULL : "it multiplies F16 or BF16 operands";
}

static const char *gpucore_mfma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (gpucore_amd_matrix_generation(traits) != 9) return "it needs an AMD gfx90a or gfx942, under HIP";
    return gpucore_amd_refuses(problem);
}

static const char *gpucore_wmma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (gpucore_amd_matrix_generation(traits) < 11) return "it needs an AMD gfx110x, gfx115x or gfx120x, under HIP";
    return gpucore_amd_refuses(problem);
}

static const char *gpucore_amd_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    int is_mfma = config->engine == GPUCORE_ENGINE_MFMA;
    gpucore_matrix_shape unit = {16, 16, is_mfma ? 32 : 16};
    return gpucore_lay_out_warps(problem, config, is_mfma ? 64 : 32, unit,
                                 (config->rows + config->columns) * config->depth * 2, resources);
}

/* Loads pass through registers, so more than two stages would hide nothing more. Each config has 32 KiB at most, so
 * that two blocks share a compute unit's 64. The columns are as in engines.c. */

GPUCORE_INTERNAL gpucore_engine gpucore_mfma_engine(void) {
    static const gpucore_config candidates[] = {{GPUCORE_ENGINE_MFMA, 128, 128, 32, 64, 64, 1, 2, 2, 0, 1, 1},
                                                {GPUCORE_ENGINE_MFMA, 128, 64, 32, 64, 32, 1, 2, 2, 0, 1, 1},
                                                {GPUCORE_ENGINE_MFMA, 64, 64, 64, 32, 32, 1, 2, 2, 0, 1, 1},
                                                {GPUCORE_ENGINE_MFMA, 32, 32, 128, 32, 32, 4, 2, 2, 0, 1, 1},
                                                {GPUCORE_ENGINE_MFMA, 16, 64, 64, 16, 32, 2, 2, 3, 0, 1, 1}};
    gpucore_engine engine = {"mfma",     "\"kernels/engines/mfma.cuh\"", gpucore_mfma_refuses, gpucore_amd_lay_out,
                             candidates, GPUCORE_COUNT(candidates)};
    return engine;
}

GPUCORE_INTERNAL gpucore_engine gpucore_wmma_engine(void) {
    static const gpucore_config candidates[] = {{GPUCORE_ENGINE_WMMA, 128, 128, 32, 64, 32, 1, 2, 2, 0, 1, 1},
                                                {GPUCORE_ENGINE_WMMA, 128, 64, 32, 32, 64, 1, 2, 2, 0, 1, 1},
                                                {GPUCORE_ENGINE_WMMA, 64, 64, 32, 32, 32, 1, 2, 4, 0, 1, 1},
                                                {GPUCORE_ENGINE_WMMA, 32, 32, 64, 32, 32, 4, 2, 3, 0, 1, 1},
                                                {GPUCORE_ENGINE_WMMA, 16, 64, 64, 16, 32, 2, 2, 3, 0, 1, 1}};
    gpucore_engine engine = {"wmma",     "\"kernels/engines/wmma.cuh\"", gpucore_wmma_refuses, gpucore_amd_lay_out,
                             candidates, GPUCORE_COUNT(candidates)};
    return engine;
}
