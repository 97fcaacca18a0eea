/* How long a product takes, in cycles of one compute unit. docs/profiles.md explains the model. */
#include "src/config/chooser.h"

typedef struct gpucore_model {
    gpucore_hardware hardware;
    const gpucore_device_costs *device;
    const gpucore_engine_costs *costs;
    const gpucore_engine_model *engine;
    const gpucore_product_class *problem;
    const gpucore_config *config;
    int64_t units;
} gpucore_model;

static int gpucore_config_is_variant(const gpucore_config *config, const gpucore_resources *resources) {
    switch (gpucore_engine_model_of(config->engine)->variant) {
    case GPUCORE_VARIANT_ASYNC: return config->stages > 2;
    case GPUCORE_VARIANT_BLOCKS: return resources->mainloop == GPUCORE_MAINLOOP_STREAM_BLOCKS;
    case GPUCORE_VARIANT_TMA: return config->tma != 0;
    case GPUCORE_VARIANT_WIDE:
        return config->m * config->n > 128 * 128 && resources->matrix.k == 16 && resources->held_words <= 152;
    default: return 0;
    }
}

GPUCORE_INTERNAL int gpucore_model_row(const gpucore_config *config, const gpucore_resources *resources) {
    return GPUCORE_ROW_ENGINES + 2 * config->engine + gpucore_config_is_variant(config, resources);
}

/* Of two things that go on at once, but never quite without getting in each other's way. */
static double gpucore_overlapped(const gpucore_model *model, double a, double b) {
    double longer = a > b ? a : b, shorter = a > b ? b : a;
    return shorter > 0 ? longer + model->device->overlap * shorter * shorter / longer : longer;
}

static double gpucore_element_bytes(const gpucore_operand_class *operand) {
    gpucore_type stored = operand->format ? operand->format : operand->type;
    return (double)gpucore_type_size(stored) / gpucore_block_elements(stored);
}

static double gpucore_fragment_reads_per_multiply(gpucore_engine_tiling tiling, const gpucore_config *config) {
    if (tiling == GPUCORE_TILING_STREAM) return 1.0 / config->m;
    if (tiling == GPUCORE_TILING_BLOCK) return 1.0 / config->m + 1.0 / config->n;
    return 1.0 / config->warp_m + 1.0 / config->warp_n;
}

static double gpucore_multiply_cycles(const gpucore_model *model) {
    const gpucore_config *config = model->config;
    int packs_operands = model->engine->has_matrix_units || config->engine == GPUCORE_ENGINE_DOT;
    double width = packs_operands ? gpucore_type_size(model->problem->operands[GPUCORE_A].type) / 2.0
                                  : gpucore_type_size(model->problem->accumulator_type) / 4.0;
    double tile_n = (double)gpucore_larger(config->n, model->engine->least_tile_n);
    return config->m * tile_n * config->k * width / model->costs->rate *
           (1 + model->costs->fragments * gpucore_fragment_reads_per_multiply(model->engine->tiling, config));
}

static double gpucore_load_cycles(const gpucore_engine_costs *costs, const gpucore_operand_class *operand,
                                  double elements) {
    double vectors = elements * gpucore_element_bytes(operand) / (double)GPUCORE_CHUNK_BYTES;
    double cycles = vectors * (costs->load + (operand->is_window ? costs->window : 0));
    if (operand->has_halves) return cycles + 2 * vectors * costs->gather;
    if (!operand->is_aligned || operand->format) return cycles + elements * costs->gather;
    return cycles + (operand->k_major ? elements * costs->transpose : 0);
}

/* What one K step of one block keeps a compute unit busy for. */
static double gpucore_step_cycles(const gpucore_model *model) {
    const gpucore_config *config = model->config;
    const gpucore_operand_class *a = &model->problem->operands[GPUCORE_A], *b = &model->problem->operands[GPUCORE_B];
    int skips_missing_rows = config->tma || model->engine->tiling == GPUCORE_TILING_STREAM;
    double tile_m = (double)(skips_missing_rows ? gpucore_smaller(config->m, a->extent) : config->m);
    double load = gpucore_load_cycles(model->costs, a, tile_m * config->k) +
                  gpucore_load_cycles(model->costs, b, (double)config->n / config->cluster * config->k);
    int most_gathered_n = model->engine->most_gathered_n;
    if (most_gathered_n > 0 && config->n > most_gathered_n && !b->is_aligned && !b->has_halves)
        load *= model->device->spill;
    return gpucore_overlapped(model, gpucore_multiply_cycles(model), load);
}

static double gpucore_epilogue_cycles(const gpucore_model *model) {
    const gpucore_config *config = model->config;
    double bytes = gpucore_type_size(config->splits > 1 ? model->problem->accumulator_type : model->problem->c_type);
    if (config->splits == 1 && !model->problem->c_is_aligned) bytes *= model->device->unaligned_store;
    int copies = model->engine->tiling == GPUCORE_TILING_STREAM ? 1 : config->slices;
    return (double)config->m * config->n * (bytes * model->costs->store + copies * model->device->accumulator);
}

/* The busiest compute unit takes its tiles in waves, of as many as it holds. A wave lasts as long as their work
 * together, or as one of them takes alone, waiting for memory. */
static double gpucore_compute_cycles(const gpucore_model *model, const gpucore_resources *resources) {
    const gpucore_config *config = model->config;
    int64_t tiles = gpucore_divide_up(gpucore_config_tiles(model->problem, config), model->units);
    const gpucore_device_traits *traits = model->hardware.traits;
    /* Only the matrix engines' costs were fitted to a whole unit's shared memory. */
    int has_more = model->engine->has_matrix_units && traits->unit_shared_bytes > traits->shared_bytes;
    int64_t unit_bytes = (int64_t)(has_more ? traits->unit_shared_bytes : traits->shared_bytes);
    int64_t resident = gpucore_larger(gpucore_smaller(config->blocks, unit_bytes / resources->shared_bytes), 1);
    int64_t full_waves = tiles / resident, rest = tiles % resident;
    double steps = (double)gpucore_config_k_per_split(model->problem, config) / config->k;
    double in_flight = model->engine->ignores_stages || config->stages == 1 ? 1 : config->stages - 1;

    double step = gpucore_step_cycles(model), epilogue = gpucore_epilogue_cycles(model);
    double busy = steps * step + epilogue;
    /* Four warps of one stage leave the matrix units idle at each barrier, unless another block fills the gap. */
    int idles_alone = traits->unit_shared_bytes && model->engine->has_matrix_units && resources->threads <= 128;
    double alone =
        steps * gpucore_overlapped(model, idles_alone ? 1.2 * step : step, model->costs->latency / in_flight) +
        epilogue + model->costs->tile;
    return (double)full_waves * gpucore_overlapped(model, (double)resident * busy, alone) +
           (rest > 0 ? gpucore_overlapped(model, (double)rest * busy, alone) : 0);
}

GPUCORE_INTERNAL double gpucore_model_bytes(const gpucore_profile *profile, const gpucore_product_class *problem,
                                            const gpucore_config *config) {
    double results = (double)problem->operands[GPUCORE_A].extent * (double)problem->operands[GPUCORE_B].extent;
    double bytes = results * gpucore_type_size(problem->c_type);
    for (int i = GPUCORE_A; i <= GPUCORE_B; i++) {
        const gpucore_operand_class *operand = &problem->operands[i];
        double line = operand->k_major ? config->k : i == GPUCORE_A ? config->m : config->n;
        double elements = (double)operand->extent * (double)problem->k / (double)operand->repeats;
        bytes += elements * (gpucore_element_bytes(operand) + profile->device.line_waste / line);
    }
    return bytes * (double)problem->batches;
}

GPUCORE_INTERNAL double gpucore_model_cycles(gpucore_hardware hardware, const gpucore_profile *profile,
                                             const gpucore_product_class *problem, const gpucore_config *config,
                                             const gpucore_resources *resources) {
    const gpucore_device_costs *device = &profile->device;
    const gpucore_engine_costs *costs = &profile->engines[config->engine][gpucore_config_is_variant(config, resources)];
    const gpucore_model model = {hardware,
                                 device,
                                 costs,
                                 gpucore_engine_model_of(config->engine),
                                 problem,
                                 config,
                                 gpucore_compute_units(hardware, profile)};
    double units = (double)model.units;
    double cycles = gpucore_overlapped(&model, gpucore_compute_cycles(&model, resources),
                                       gpucore_model_bytes(profile, problem, config) / units / device->memory_bytes);
    cycles += costs->launch + (config->cluster > 1 ? device->cluster_launch : 0);
    if (config->splits == 1) return cycles;

    double part_bytes =
        (double)gpucore_part_elements(problem) * config->splits * gpucore_type_size(problem->accumulator_type);
    return cycles + (hardware.traits->launches_slowly ? device->slow_split_k_launch : device->split_k_launch) +
           part_bytes / units / device->split_k_bytes;
}
