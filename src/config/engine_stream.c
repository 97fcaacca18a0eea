/* stream and stream_mma, for a few rows: the mainloops of kernels/gemm/stream/. */
#include "src/config/engines.h"

/* ---- stream ---- */

static const char *gpucore_stream_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    (void)traits;
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A];
    return a->is_window || a->format || a->is_scattered ? "its rows must be a plain matrix" : NULL;
}

/* Blocks can stay as they are in shared memory if a step is whole groups, and whole pairs. */
static int gpucore_step_has_whole_groups(gpucore_type format, int k) {
    int block = gpucore_block_elements(format);
    return k % gpucore_group_elements(block, gpucore_type_size(format)) == 0 && k % (2 * block) == 0;
}

static const char *gpucore_lay_out_blocks(const gpucore_operand_class *b, const gpucore_config *config,
                                          gpucore_resources *resources) {
    int block = gpucore_block_elements(b->format), sharers = resources->threads / config->n * config->warp_n;
    if (config->warp_n > 4 || config->n % config->warp_n != 0)
        return "with quantised weights, warp_columns is a thread's columns: 1, 2 or 4";
    if (config->k < GPUCORE_PORTION_ELEMENTS * sharers) return "each thread needs 64 weights of a column in a step";
    int step_chunks = gpucore_stream_step_chunks(config->m, config->n, config->k, block, gpucore_type_size(b->format));
    resources->mainloop = GPUCORE_MAINLOOP_STREAM_BLOCKS;
    resources->shared_bytes =
        gpucore_stream_chunks(step_chunks, config->n, sharers, sizeof(float)) * GPUCORE_CHUNK_BYTES;
    return NULL;
}

static const char *gpucore_lay_out_chunks(const gpucore_product_class *problem, const gpucore_config *config,
                                          gpucore_resources *resources) {
    const gpucore_operand_class *b = &problem->operands[GPUCORE_B];
    int line_chunks = gpucore_line_chunks(config->n, config->k, b->k_major, gpucore_type_size(b->type));
    int own_chunks = config->n * config->k / gpucore_chunk_elements(b->type) / resources->threads;
    if (line_chunks == 0 || line_chunks > resources->threads || own_chunks < 1 || own_chunks > 8)
        return "each thread must read from 1 to 8 chunks of a step, in whole lines";
    int sharers = b->k_major ? line_chunks : resources->threads / line_chunks;
    resources->mainloop = GPUCORE_MAINLOOP_STREAM_CHUNKS;
    resources->shared_bytes =
        gpucore_stream_chunks(0, config->n, sharers, gpucore_type_size(problem->accumulator_type)) *
        GPUCORE_CHUNK_BYTES;
    return NULL;
}

static const char *gpucore_stream_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                          const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A], *b = &problem->operands[GPUCORE_B];
    resources->threads = 32 * config->slices;
    if (!gpucore_is_power_of_two(config->n) || !gpucore_is_power_of_two(config->k) ||
        !gpucore_is_power_of_two(resources->threads) || config->n > resources->threads || config->m > 8)
        return "columns, depth and slices must be powers of two, with a thread for each column, and at most 8 rows";
    if (b->has_groups && a->k_major && a->is_aligned && gpucore_step_has_whole_groups(b->format, config->k))
        return gpucore_lay_out_blocks(b, config, resources);
    return gpucore_lay_out_chunks(problem, config, resources);
}

/* clang-format off */
static const gpucore_config gpucore_stream_candidates[] = {
    /*                      M    N     K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_STREAM, 1,   4, 2048,      1,      4,      8,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,   8, 1024,      1,      8,      8,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,  16,  512,      1,     16,      8,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,  32,  256,      1,     32,      8,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1, 128,   64,      1,    128,      8,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 4,  32,  256,      4,     32,      8,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,   8, 4096,      1,      2,      8,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,  16, 2048,      1,      2,      8,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,  16, 1024,      1,      2,      4,      1,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 4,  16, 1024,      4,      1,      8,      1,      2,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM, 1,  16,  128,      1,      1,      4,      1,      4,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_stream_engine(void) {
    static const gpucore_engine engine = {
        "stream",
        "\"kernels/engines/fma.cuh\"",
        "Fma<ACCUMULATOR_TYPE>",
        gpucore_stream_refuses,
        gpucore_stream_lay_out,
        gpucore_stream_candidates,
        GPUCORE_COUNT(gpucore_stream_candidates),
        {GPUCORE_TILING_STREAM, GPUCORE_VARIANT_BLOCKS, 0, 1, 0, 8, 0, 0, 0},
    };
    return &engine;
}

/* ---- stream_mma ---- */

static const char *gpucore_stream_mma_refuses(const gpucore_device_traits *traits,
                                              const gpucore_product_class *problem) {
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A];
    const char *reason = gpucore_refuses_without_mma(traits);
    if (reason || (problem->operands[GPUCORE_B].has_groups && a->type == GPUCORE_F16 && a->k_major && a->is_aligned &&
                   problem->k > 0))
        return reason;
    return "it multiplies aligned rows of F16 by quantised weights whose K is whole groups of blocks: see "
           "docs/operations.md";
}

static const char *gpucore_stream_mma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                              const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    gpucore_type format = problem->operands[GPUCORE_B].format;
    int block = gpucore_block_elements(format);
    if ((config->n != 8 && config->n != 16) || 8 % config->m != 0 || config->stages < 2)
        return "its tile is 1, 2, 4 or 8 rows by 8 or 16 columns, in at least 2 stages";
    if (!gpucore_is_power_of_two(config->slices) || !gpucore_step_has_whole_groups(format, config->k) ||
        config->k % (2 * block * config->slices) != 0)
        return "slices must be a power of two, and a step whole groups, with a pair of blocks for each";
    int stage_chunks =
        gpucore_stream_mma_stage_chunks(config->m, config->n, config->k, block, gpucore_type_size(format));
    resources->mainloop = GPUCORE_MAINLOOP_STREAM_TENSOR_CORES;
    resources->threads = 32 * config->slices;
    resources->shared_bytes =
        gpucore_stream_chunks(config->stages * stage_chunks, config->n, 4 * config->slices, sizeof(float)) *
        GPUCORE_CHUNK_BYTES;
    return NULL;
}

/* clang-format off */
static const gpucore_config gpucore_stream_mma_candidates[] = {
    /*                          M   N     K  warp M  warp N  slices  stages  blocks  tma  cluster  splits */
    {GPUCORE_ENGINE_STREAM_MMA, 1, 16, 2048,      1,     16,      4,      2,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM_MMA, 1, 16, 1024,      1,     16,      4,      3,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM_MMA, 1,  8, 2048,      1,      8,      8,      3,      4,   0,       1,      1},
    {GPUCORE_ENGINE_STREAM_MMA, 8, 16,  512,      8,     16,      4,      4,      4,   0,       1,      1},
};
/* clang-format on */

GPUCORE_INTERNAL const gpucore_engine *gpucore_stream_mma_engine(void) {
    static const gpucore_engine engine = {
        "stream_mma",
        "\"kernels/engines/mma.cuh\"",
        "Mma<half>",
        gpucore_stream_mma_refuses,
        gpucore_stream_mma_lay_out,
        gpucore_stream_mma_candidates,
        GPUCORE_COUNT(gpucore_stream_mma_candidates),
        {GPUCORE_TILING_STREAM, GPUCORE_VARIANT_NONE, 1, 0, 0, 32, 16, 0, 0},
    };
    return &engine;
}
