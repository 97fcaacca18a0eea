#include "src/config/config.h"

GPUCORE_INTERNAL const gpucore_engine_model *gpucore_engine_model_of(int id) {
    /* In the order of gpucore_engine_id. */
    static const gpucore_engine_model models[GPUCORE_ENGINE_COUNT] = {
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_ASYNC, 0, 0, 1, 0, 0, 0, 2048}, /* fma */
        {GPUCORE_TILING_STREAM, GPUCORE_VARIANT_BLOCKS, 0, 1, 0, 8, 0, 0, 0}, /* stream */
        {GPUCORE_TILING_STREAM, GPUCORE_VARIANT_NONE, 1, 0, 0, 32, 16, 0, 0}, /* stream_mma */
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},     /* mma */
        {GPUCORE_TILING_BLOCK, GPUCORE_VARIANT_TMA, 1, 0, 0, 0, 0, 128, 0},   /* wgmma */
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},     /* coopmat */
        {GPUCORE_TILING_BLOCK, GPUCORE_VARIANT_NONE, 1, 1, 0, 0, 0, 0, 0},    /* coopmat2 */
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0},     /* mfma */
        {GPUCORE_TILING_WARP, GPUCORE_VARIANT_NONE, 1, 0, 0, 0, 0, 0, 0}};    /* wmma */
    return &models[id];
}
