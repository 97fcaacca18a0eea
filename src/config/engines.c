/* The list of engines, and the constraints that several share. */
#include "src/config/engines.h"

static const gpucore_engine *gpucore_engine_at(int id) {
    switch ((gpucore_engine_id)id) {
    case GPUCORE_ENGINE_DOT: return gpucore_dot_engine();
    case GPUCORE_ENGINE_STREAM: return gpucore_stream_engine();
    case GPUCORE_ENGINE_STREAM_MMA: return gpucore_stream_mma_engine();
    case GPUCORE_ENGINE_MMA: return gpucore_mma_engine();
    case GPUCORE_ENGINE_WGMMA: return gpucore_wgmma_engine();
    case GPUCORE_ENGINE_COOPMAT: return gpucore_coopmat_engine();
    case GPUCORE_ENGINE_COOPMAT2: return gpucore_coopmat2_engine();
    case GPUCORE_ENGINE_MFMA: return gpucore_mfma_engine();
    case GPUCORE_ENGINE_WMMA: return gpucore_wmma_engine();
    case GPUCORE_ENGINE_XMX: return gpucore_xmx_engine();
    case GPUCORE_ENGINE_FMA:
    case GPUCORE_ENGINE_COUNT: break;
    }
    return gpucore_fma_engine();
}

GPUCORE_INTERNAL gpucore_engine gpucore_engine_of(int id) { return *gpucore_engine_at(id); }
GPUCORE_INTERNAL const gpucore_engine_model *gpucore_engine_model_of(int id) { return &gpucore_engine_at(id)->model; }

GPUCORE_INTERNAL const char *gpucore_refuses_all_but_16_bits(const gpucore_product_class *problem) {
    gpucore_type type = problem->operands[GPUCORE_A].type;
    if (type == problem->operands[GPUCORE_B].type && gpucore_type_is_16_bit(type) && problem->k > 0) return NULL;
    return "it multiplies F16 or BF16 operands";
}

GPUCORE_INTERNAL const char *gpucore_refuses_all_but_packed(const gpucore_product_class *problem) {
    int has_bytes = problem->operands[GPUCORE_A].type == GPUCORE_I8 && problem->operands[GPUCORE_B].type == GPUCORE_I8;
    if ((has_bytes && problem->k > 0) || !gpucore_refuses_all_but_16_bits(problem)) return NULL;
    return "it multiplies F16, BF16 or I8 operands";
}

GPUCORE_INTERNAL const char *gpucore_refuses_without_mma(const gpucore_device_traits *traits) {
    return traits->ptx_level < 80 ? "it needs an NVIDIA GPU from sm_80 on, under CUDA, HIP or OpenCL" : NULL;
}

/* kernels/tile/loader.cuh deals out whole lines of chunks to its threads. */
GPUCORE_INTERNAL const char *gpucore_loader_refuses(const gpucore_product_class *problem, const gpucore_config *config,
                                                    int threads) {
    for (int i = 0; i < 2; i++) {
        const gpucore_operand_class *operand = &problem->operands[i];
        int chunks = gpucore_line_chunks(i == GPUCORE_A ? config->m : config->n, config->k, operand->k_major,
                                         gpucore_type_size(operand->type));
        if (chunks == 0 || threads % chunks != 0) return "its threads can't share the lines of a step evenly";
    }
    return NULL;
}

/* An element that is read alone has a register to itself, and another for its address. */
static int gpucore_fetched_words(const gpucore_operand_class *operand, int elements, int threads) {
    int per_chunk = gpucore_chunk_elements(operand->type);
    int chunks = (int)gpucore_divide_up(elements / per_chunk, threads);
    return chunks * (operand->is_aligned || operand->has_halves ? 4 : 2 * per_chunk);
}

GPUCORE_INTERNAL const char *gpucore_lay_out_multistage(const gpucore_product_class *problem,
                                                        const gpucore_config *config, int lanes,
                                                        gpucore_matrix_shape unit, int stage_chunks,
                                                        gpucore_resources *resources) {
    int sum_bytes = gpucore_type_size(problem->accumulator_type);
    if (!gpucore_is_power_of_two(config->m) || !gpucore_is_power_of_two(config->n) ||
        !gpucore_is_power_of_two(config->k))
        return "rows, columns and depth must be powers of two";
    if (config->m % config->warp_m || config->n % config->warp_n) return "a warp's share must divide the tile";
    if (config->warp_m % unit.m || config->warp_n % unit.n || config->k % (unit.k * config->slices))
        return "a warp's share is smaller than what the engine multiplies at once";
    if (config->warp_m * config->warp_n * sum_bytes > 512 * (lanes < 32 ? 32 : lanes))
        return "a warp's accumulator doesn't fit its registers";
    if (config->warp_m / unit.m > GPUCORE_MOST_SLABS) return "a warp's share has too many rows";

    int strips = config->m / config->warp_m * config->slices;
    int slab_chunks = gpucore_slab_chunks(strips * unit.m, config->n, sum_bytes);
    resources->mainloop = GPUCORE_MAINLOOP_MULTISTAGE;
    resources->threads = strips * (config->n / config->warp_n) * lanes;
    resources->shared_bytes =
        gpucore_multistage_chunks(config->stages, stage_chunks, slab_chunks) * GPUCORE_CHUNK_BYTES;
    resources->matrix = unit;
    resources->held_words =
        config->warp_m * config->warp_n * sum_bytes / 4 / lanes +
        gpucore_fetched_words(&problem->operands[GPUCORE_A], config->m * config->k, resources->threads) +
        gpucore_fetched_words(&problem->operands[GPUCORE_B], config->n * config->k, resources->threads);
    return gpucore_loader_refuses(problem, config, resources->threads);
}

GPUCORE_INTERNAL const char *gpucore_lay_out_squares(const gpucore_product_class *problem, const gpucore_config *config,
                                                     int k_per_line, gpucore_resources *resources) {
    int square = gpucore_chunk_elements(problem->accumulator_type),
        sum_bytes = gpucore_type_size(problem->accumulator_type);
    int lines = config->k / k_per_line;
    gpucore_matrix_shape unit = {4 * square, 8 * square, k_per_line > 1 ? 4 * k_per_line : 1};
    int stage_chunks = gpucore_fma_tile_chunks(config->m, lines, problem->operands[GPUCORE_A].k_major, sum_bytes) +
                       gpucore_fma_tile_chunks(config->n, lines, problem->operands[GPUCORE_B].k_major, sum_bytes);
    const char *reason = gpucore_lay_out_multistage(problem, config, 32, unit, stage_chunks, resources);
    resources->held_words += 2 * (config->warp_m / 4 + config->warp_n / 8) * sum_bytes / 4; /* two rounds' fragments */
    return reason;
}

GPUCORE_INTERNAL int gpucore_swizzled_stage_chunks(const gpucore_product_class *problem, const gpucore_config *config) {
    int bytes = gpucore_type_size(problem->operands[GPUCORE_A].type);
    return gpucore_swizzled_tile_chunks(config->m, config->k, bytes) +
           gpucore_swizzled_tile_chunks(config->n, config->k, bytes);
}
