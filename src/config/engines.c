/* The engines of kernels/engines/: what each needs, how it lays out a config, and the configs worth trying. */
#include "src/config/config.h"

/* As in kernels/gemm/slabs.cuh. */
enum { GPUCORE_MOST_SLABS = 16 };

static int gpucore_tile_side(const gpucore_config *config, int operand) {
    return operand == GPUCORE_A ? config->rows : config->columns;
}

/* kernels/gemm/loader.cuh deals out whole lines of chunks to its threads. */
static const char *gpucore_loader_refuses(const gpucore_product_class *problem, const gpucore_config *config,
                                          int threads) {
    for (int i = 0; i < 2; i++) {
        const gpucore_operand_class *operand = &problem->operands[i];
        int line = operand->along_depth ? config->depth : gpucore_tile_side(config, i);
        int chunks = line / gpucore_chunk_elements(operand->type);
        if (chunks == 0 || threads % chunks != 0) return "its threads can't share the lines of a step evenly";
    }
    return NULL;
}

/* What the engines that run the common pipeline share. A strip is a warp's rows in one slab. */
GPUCORE_INTERNAL const char *gpucore_lay_out_warps(const gpucore_product_class *problem, const gpucore_config *config,
                                                   int wave, gpucore_matrix_shape unit, int stage_bytes,
                                                   gpucore_resources *resources) {
    if (!gpucore_is_power_of_two(config->rows) || !gpucore_is_power_of_two(config->columns) ||
        !gpucore_is_power_of_two(config->depth))
        return "rows, columns and depth must be powers of two";
    if (config->rows % config->warp_rows || config->columns % config->warp_columns)
        return "a warp's share must divide the tile";
    if (config->warp_rows % unit.rows || config->warp_columns % unit.columns ||
        config->depth % (unit.depth * config->slices))
        return "a warp's share is smaller than what the engine multiplies at once";
    if (config->warp_rows * config->warp_columns * gpucore_type_size(problem->sum_type) > 512 * (wave < 32 ? 32 : wave))
        return "a warp's sums don't fit its registers";
    if (config->warp_rows / unit.rows > GPUCORE_MOST_SLABS) return "a warp's share has too many rows";

    int strips = config->rows / config->warp_rows * config->slices;
    int slab_bytes = strips * unit.rows * (config->columns * gpucore_type_size(problem->sum_type) + 32);
    resources->threads = resources->loader_threads = strips * (config->columns / config->warp_columns) * wave;
    resources->shared_bytes = (int)gpucore_larger(slab_bytes, (int64_t)config->stages * stage_bytes);
    resources->matrix = unit;
    return gpucore_loader_refuses(problem, config, resources->threads);
}

GPUCORE_INTERNAL int gpucore_is_16_bit_product(const gpucore_product_class *problem) {
    gpucore_type type = problem->operands[GPUCORE_A].type;
    return type == problem->operands[GPUCORE_B].type && gpucore_type_is_16_bit(type) && problem->depth > 0;
}

static const char gpucore_needs_mma[] = "it needs an NVIDIA GPU from sm_80 on, under CUDA, HIP or OpenCL";
static const char gpucore_needs_16_bits[] = "it multiplies F16 or BF16 operands";

/* ---- fma ---- */

static const char *gpucore_fma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    (void)traits;
    (void)problem;
    return NULL;
}

static const char *gpucore_fma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    int copies_floats = traits->copies_words;
    for (int i = 0; i < 2; i++)
        copies_floats &= problem->operands[i].type == GPUCORE_F32 && !problem->operands[i].format;
    if (config->stages > 2 && !copies_floats)
        return "more than 2 stages need F32 operands, on NVIDIA from sm_80 on, under CUDA or HIP";
    int square = gpucore_chunk_elements(problem->sum_type);
    gpucore_matrix_shape unit = {4 * square, 8 * square, 1};
    int padding = problem->operands[GPUCORE_A].along_depth + problem->operands[GPUCORE_B].along_depth;
    int line_chunks = (config->rows + config->columns) / square + padding;
    return gpucore_lay_out_warps(problem, config, 32, unit, config->depth * line_chunks * GPUCORE_CHUNK_BYTES,
                                 resources);
}

/* In these tables: engine, rows, columns, depth, warp_rows, warp_columns, slices, stages, blocks, tma, cluster, splits.
 */
static const gpucore_config gpucore_fma_candidates[] = {
    {GPUCORE_ENGINE_FMA, 128, 128, 16, 32, 64, 1, 2, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 64, 128, 16, 32, 64, 1, 2, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 128, 64, 16, 32, 64, 1, 2, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 64, 64, 16, 32, 32, 1, 2, 4, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 32, 128, 32, 32, 64, 2, 3, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 32, 32, 64, 32, 32, 8, 4, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 128, 32, 16, 64, 2, 4, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 64, 64, 16, 64, 8, 4, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 32, 128, 16, 32, 8, 4, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 32, 128, 32, 32, 64, 4, 2, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 128, 32, 16, 64, 4, 2, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 32, 128, 16, 32, 8, 2, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 32, 32, 16, 32, 32, 1, 2, 16, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 32, 8, 16, 32, 1, 2, 32, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 128, 128, 16, 64, 64, 1, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 64, 128, 16, 32, 64, 1, 1, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 128, 64, 16, 32, 64, 1, 1, 3, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 64, 64, 16, 32, 32, 1, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 32, 128, 32, 32, 64, 2, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 128, 32, 16, 64, 2, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 64, 64, 16, 64, 4, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 32, 128, 16, 32, 8, 1, 1, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 16, 32, 8, 16, 32, 1, 1, 32, 0, 1, 1},
    {GPUCORE_ENGINE_FMA, 32, 64, 16, 16, 32, 1, 1, 4, 0, 1, 1},
};

/* ---- stream ---- */

static const char *gpucore_stream_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    (void)traits;
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A];
    return a->is_window || a->format || a->is_scattered ? "its rows must be a plain matrix" : NULL;
}

static const char *gpucore_stream_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                          const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A], *b = &problem->operands[GPUCORE_B];
    int threads = resources->threads = resources->loader_threads = 32 * config->slices;
    if (!gpucore_is_power_of_two(config->columns) || !gpucore_is_power_of_two(config->depth) ||
        !gpucore_is_power_of_two(threads) || config->columns > threads || config->rows > 8)
        return "columns, depth and slices must be powers of two, with a thread for each column, and at most 8 rows";

    int sharers = threads / config->columns * config->warp_columns, step_bytes = 0;
    resources->streams_blocks = b->has_groups && a->along_depth && a->is_aligned && config->depth >= 256;
    if (resources->streams_blocks) {
        if (config->warp_columns > 4 || config->columns % config->warp_columns != 0)
            return "with quantised weights, warp_columns is a thread's columns: 1, 2 or 4";
        if (config->depth < 64 * sharers) return "each thread needs a pair of blocks in a step";
        int line_chunks = config->depth / 256 * gpucore_type_size(b->format) / 2;
        step_bytes = config->columns * (line_chunks | 1) * GPUCORE_CHUNK_BYTES +
                     config->rows * config->depth / 64 * 17 * GPUCORE_CHUNK_BYTES;
    } else {
        int run = gpucore_chunk_elements(b->type),
            line_chunks = (b->along_depth ? config->depth : config->columns) / run;
        int own_chunks = config->columns * config->depth / run / threads;
        if (line_chunks == 0 || line_chunks > threads || own_chunks < 1 || own_chunks > 8)
            return "each thread must read from 1 to 8 chunks of a step, in whole lines";
        sharers = b->along_depth ? line_chunks : threads / line_chunks;
    }
    int share_bytes = config->columns * (sharers + 1) * gpucore_type_size(problem->sum_type);
    resources->shared_bytes = (int)gpucore_round_up(gpucore_larger(step_bytes, share_bytes), GPUCORE_CHUNK_BYTES);
    return NULL;
}

static const gpucore_config gpucore_stream_candidates[] = {
    {GPUCORE_ENGINE_STREAM, 1, 4, 2048, 1, 4, 8, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 8, 1024, 1, 8, 8, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 16, 512, 1, 16, 8, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 32, 256, 1, 32, 8, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 128, 64, 1, 128, 8, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 4, 32, 256, 4, 32, 8, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 8, 4096, 1, 2, 8, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 16, 2048, 1, 2, 8, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 16, 1024, 1, 2, 4, 1, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 4, 16, 1024, 4, 1, 8, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM, 1, 16, 128, 1, 1, 4, 1, 4, 0, 1, 1},
};

static const char *gpucore_stream_mma_refuses(const gpucore_device_traits *traits,
                                              const gpucore_product_class *problem) {
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A];
    if (traits->ptx_level < 80) return gpucore_needs_mma;
    if (problem->operands[GPUCORE_B].has_groups && a->type == GPUCORE_F16 && a->along_depth && a->is_aligned &&
        problem->depth > 0)
        return NULL;
    return "it multiplies aligned rows of F16 by quantised weights whose depth is a multiple of 256";
}

static const char *gpucore_stream_mma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                              const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    if ((config->columns != 8 && config->columns != 16) || 8 % config->rows != 0 || config->stages < 2)
        return "its tile is 1, 2, 4 or 8 rows by 8 or 16 columns, in at least 2 stages";
    if (!gpucore_is_power_of_two(config->slices) || config->depth % 256 != 0 ||
        config->depth % (64 * config->slices) != 0)
        return "slices must be a power of two, and a step whole groups, with a pair of blocks for each";
    int line_chunks = config->depth / 256 * gpucore_type_size(problem->operands[GPUCORE_B].format) / 2;
    int stage_chunks = config->columns * (line_chunks | 1) + config->rows * (config->depth / 8 + 2);
    resources->threads = resources->loader_threads = 32 * config->slices;
    resources->shared_bytes = config->stages * stage_chunks * GPUCORE_CHUNK_BYTES;
    resources->streams_blocks = 1;
    return NULL;
}

static const gpucore_config gpucore_stream_mma_candidates[] = {
    {GPUCORE_ENGINE_STREAM_MMA, 1, 16, 2048, 1, 16, 4, 2, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM_MMA, 1, 16, 1024, 1, 16, 4, 3, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM_MMA, 1, 8, 2048, 1, 8, 8, 3, 4, 0, 1, 1},
    {GPUCORE_ENGINE_STREAM_MMA, 8, 16, 512, 8, 16, 4, 4, 4, 0, 1, 1},
};

/* ---- mma ---- */

static const char *gpucore_mma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (traits->ptx_level < 80) return gpucore_needs_mma;
    gpucore_type type = problem->operands[GPUCORE_A].type;
    int suits = type == GPUCORE_F32 ? problem->allows_tf32 : type != GPUCORE_F64;
    if (suits && type == problem->operands[GPUCORE_B].type && problem->depth > 0) return NULL;
    return "it multiplies F16, BF16 or I8 operands, or F32 with allow_tf32";
}

static const char *gpucore_mma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                       const gpucore_config *config, gpucore_resources *resources) {
    (void)traits;
    if (config->stages < 2) return "it needs at least 2 stages";
    gpucore_type type = problem->operands[GPUCORE_A].type;
    gpucore_matrix_shape unit = {16, 16, 2 * gpucore_chunk_elements(type)};
    return gpucore_lay_out_warps(problem, config, 32, unit,
                                 (config->rows + config->columns) * config->depth * gpucore_type_size(type), resources);
}

static const gpucore_config gpucore_mma_candidates[] = {
    {GPUCORE_ENGINE_MMA, 128, 128, 64, 64, 64, 1, 3, 2, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 128, 128, 32, 64, 64, 1, 3, 2, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 128, 64, 32, 64, 32, 1, 4, 3, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 64, 64, 64, 32, 32, 1, 3, 4, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 128, 32, 16, 32, 32, 1, 2, 6, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 32, 32, 32, 16, 32, 1, 2, 16, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 16, 16, 16, 16, 16, 1, 2, 32, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 32, 64, 128, 32, 32, 4, 4, 2, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 16, 128, 64, 16, 32, 2, 4, 3, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 16, 64, 128, 16, 32, 4, 4, 2, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 16, 32, 256, 16, 32, 8, 4, 2, 0, 1, 1},
    {GPUCORE_ENGINE_MMA, 16, 16, 256, 16, 16, 8, 4, 3, 0, 1, 1},
};

/* ---- wgmma ---- */

static const char *gpucore_wgmma_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (traits->ptx_level != 90) return "it needs a Hopper GPU, under CUDA, HIP or OpenCL";
    return gpucore_is_16_bit_product(problem) ? NULL : gpucore_needs_16_bits;
}

static const char *gpucore_tma_refuses(const gpucore_product_class *problem, const gpucore_config *config) {
    if (!problem->operands[GPUCORE_A].is_regular || !problem->operands[GPUCORE_B].is_regular)
        return "tma reads aligned matrices only";
    if (problem->batch_axes > 1) return "tma has one batch axis";
    if (!problem->operands[GPUCORE_B].along_depth && config->columns / config->cluster % 64 != 0)
        return "each block of a cluster must load a multiple of 64 columns";
    return NULL;
}

static const char *gpucore_wgmma_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                         const gpucore_config *config, gpucore_resources *resources) {
    if ((config->rows != 64 && config->rows != 128) || config->columns % 64 != 0 || config->depth != 64)
        return "its tile is 64 or 128 rows by a multiple of 64 columns, and its depth is 64";
    if (config->stages < 2) return "it needs at least 2 stages";
    if (config->cluster > 1 && !(config->tma && traits->has_clusters)) return "a cluster needs tma, under CUDA or HIP";
    resources->threads = 128 + 2 * config->rows;
    resources->loader_threads = 128;
    resources->is_persistent = 1;
    if (config->blocks > 1 && 65536 / (resources->threads * config->blocks) < config->columns / 2 + 48)
        return "that many blocks leave too few registers";
    const char *reason =
        config->tma ? gpucore_tma_refuses(problem, config) : gpucore_loader_refuses(problem, config, 128);
    if (reason) return reason;

    /* Each block beyond the first costs the 1 KiB that the system keeps. */
    int available = ((int)traits->shared_bytes + 1024) / config->blocks - 1024;
    int ring_bytes = config->stages * ((config->rows + config->columns) * 128 + 16) + 256;
    int can_stage = problem->c_is_aligned && gpucore_type_size(problem->c_type) == 2 && problem->c_has_even_rows;
    resources->shared_bytes = ring_bytes;
    for (int staged = config->columns; can_stage && staged >= 32 && staged % 16 == 0; staged /= 2) {
        int bytes = ring_bytes + config->rows * (staged * 2 + 16);
        if (bytes > available) continue;
        resources->staged_columns = staged;
        resources->shared_bytes = bytes;
        break;
    }
    return resources->shared_bytes > available ? "its stages don't fit in shared memory" : NULL;
}

static const gpucore_config gpucore_wgmma_candidates[] = {
    {GPUCORE_ENGINE_WGMMA, 128, 256, 64, 16, 256, 1, 3, 1, 1, 2, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 256, 64, 16, 256, 1, 3, 1, 1, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 192, 64, 16, 192, 1, 4, 1, 1, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 128, 64, 16, 128, 1, 5, 1, 1, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 64, 64, 16, 64, 1, 8, 1, 1, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 64, 64, 64, 16, 64, 1, 12, 1, 1, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 256, 64, 16, 256, 1, 4, 1, 0, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 128, 64, 16, 128, 1, 5, 1, 0, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 128, 64, 64, 16, 64, 1, 3, 2, 0, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 64, 128, 64, 16, 128, 1, 8, 1, 0, 1, 1},
    {GPUCORE_ENGINE_WGMMA, 64, 64, 64, 16, 64, 1, 6, 2, 0, 1, 1},
};

/* ---- coopmat and coopmat2 ---- */

static const gpucore_matrix_units *gpucore_matrix_units_for(const gpucore_device_traits *traits,
                                                            const gpucore_product_class *problem) {
    return problem->operands[GPUCORE_A].type == GPUCORE_BF16 ? &traits->bf16 : &traits->f16;
}

static const char *gpucore_coopmat_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (!gpucore_is_16_bit_product(problem)) return gpucore_needs_16_bits;
    gpucore_matrix_shape unit = gpucore_matrix_units_for(traits, problem)->subgroup;
    if (unit.rows == 0 || unit.rows % 8 || unit.columns % 8 || unit.depth % 8)
        return "it needs VK_KHR_cooperative_matrix for this type, and a GLSL compiler that knows it";
    return NULL;
}

static const char *gpucore_coopmat_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                           const gpucore_config *config, gpucore_resources *resources) {
    int stage_bytes = 0;
    for (int i = 0; i < 2; i++) {
        int side = gpucore_tile_side(config, i), lines = problem->operands[i].along_depth ? side : config->depth;
        stage_bytes += side * config->depth * 2 + lines * GPUCORE_CHUNK_BYTES;
    }
    return gpucore_lay_out_warps(problem, config, traits->wave_size,
                                 gpucore_matrix_units_for(traits, problem)->subgroup, stage_bytes, resources);
}

static const gpucore_config gpucore_coopmat_candidates[] = {
    {GPUCORE_ENGINE_COOPMAT, 128, 256, 32, 64, 64, 1, 1, 1, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 128, 128, 64, 32, 64, 1, 1, 1, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 128, 64, 32, 32, 64, 1, 1, 3, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 64, 64, 64, 32, 32, 1, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 64, 64, 128, 32, 32, 2, 1, 1, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 16, 64, 128, 16, 32, 2, 1, 2, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 16, 64, 256, 16, 32, 4, 1, 1, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 16, 32, 256, 16, 32, 8, 1, 1, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 128, 32, 16, 32, 32, 1, 1, 6, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 16, 16, 16, 16, 16, 1, 1, 32, 0, 1, 1},
    {GPUCORE_ENGINE_COOPMAT, 32, 32, 16, 16, 16, 1, 2, 8, 0, 1, 1},
};

static const char *gpucore_coopmat2_refuses(const gpucore_device_traits *traits, const gpucore_product_class *problem) {
    if (!gpucore_is_16_bit_product(problem)) return gpucore_needs_16_bits;
    if (gpucore_matrix_units_for(traits, problem)->workgroup.rows == 0)
        return "it needs VK_NV_cooperative_matrix2 for this type, and a GLSL compiler that knows it";
    if (!problem->operands[GPUCORE_A].is_regular || !problem->operands[GPUCORE_B].is_regular || problem->is_wide)
        return "it reads aligned matrices only, of up to 2^31 elements";
    return NULL;
}

static const char *gpucore_coopmat2_lay_out(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                                            const gpucore_config *config, gpucore_resources *resources) {
    gpucore_matrix_shape unit = gpucore_matrix_units_for(traits, problem)->workgroup;
    if (config->rows % unit.rows || config->columns % unit.columns || config->depth % unit.depth)
        return "its tile must be a multiple of the device's matrix shape";
    if (config->rows % config->warp_rows || config->slices != 1) return "warp_rows must divide the rows, in one slice";
    if (config->rows / config->warp_rows > GPUCORE_MOST_SLABS)
        return "warp_rows must be a sixteenth of the rows or more";
    resources->threads = resources->loader_threads = 256;
    resources->shared_bytes = config->warp_rows * (config->columns * 4 + 32);
    resources->matrix = unit;
    return NULL;
}

static const gpucore_config gpucore_coopmat2_candidates[] = {
    {GPUCORE_ENGINE_COOPMAT2, 128, 256, 32, 16, 128, 1, 4, 1, 0, 1, 1},
};

GPUCORE_INTERNAL gpucore_engine gpucore_engine_of(int id) {
    static const gpucore_engine engines[] = {
        {"fma", "\"kernels/engines/fma.cuh\"", gpucore_fma_refuses, gpucore_fma_lay_out, gpucore_fma_candidates,
         GPUCORE_COUNT(gpucore_fma_candidates)},
        {"stream", "\"kernels/engines/stream.cuh\"", gpucore_stream_refuses, gpucore_stream_lay_out,
         gpucore_stream_candidates, GPUCORE_COUNT(gpucore_stream_candidates)},
        {"stream_mma", "\"kernels/engines/stream_mma.cuh\"", gpucore_stream_mma_refuses, gpucore_stream_mma_lay_out,
         gpucore_stream_mma_candidates, GPUCORE_COUNT(gpucore_stream_mma_candidates)},
        {"mma", "\"kernels/engines/mma.cuh\"", gpucore_mma_refuses, gpucore_mma_lay_out, gpucore_mma_candidates,
         GPUCORE_COUNT(gpucore_mma_candidates)},
        {"wgmma", "\"kernels/engines/wgmma.cuh\"", gpucore_wgmma_refuses, gpucore_wgmma_lay_out,
         gpucore_wgmma_candidates, GPUCORE_COUNT(gpucore_wgmma_candidates)},
        {"coopmat", "\"kernels/engines/coopmat.cuh\"", gpucore_coopmat_refuses, gpucore_coopmat_lay_out,
         gpucore_coopmat_candidates, GPUCORE_COUNT(gpucore_coopmat_candidates)},
        {"coopmat2", "\"kernels/engines/coopmat2.cuh\"", gpucore_coopmat2_refuses, gpucore_coopmat2_lay_out,
         gpucore_coopmat2_candidates, GPUCORE_COUNT(gpucore_coopmat2_candidates)}};
    if (id == GPUCORE_ENGINE_MFMA) return gpucore_mfma_engine();
    return id == GPUCORE_ENGINE_WMMA ? gpucore_wmma_engine() : engines[id];
}
