/* How long a product takes. docs/engines.md explains the model, and where its constants come from. */
#include "src/config/config.h"

/* In cycles of one compute unit. */
typedef struct gpucore_costs {
    double rate;      /* multiply-adds in a cycle, for 16-bit operands or for f32 sums */
    double reuse;     /* the slowdown from reading factors, times the side of a warp's share */
    double chunk;     /* to bring in 16 bytes */
    double window;    /* more, if they are a convolution's input */
    double gather;    /* more for each element that is read alone */
    double transpose; /* more for each element that is turned on its way */
    double latency;   /* from asking for a step to having it */
    double tile;      /* to begin and end a tile */
    double store;     /* for each byte of results */
    double start;     /* to begin and end the kernel */
} gpucore_costs;

static const gpucore_costs *gpucore_costs_of(const gpucore_config *config, const gpucore_resources *resources) {
    static const gpucore_costs fma = {125, 0.3, 0.58, 0.35, 0.07, 0.13, 1000, 940, 0.022, 5700};
    static const gpucore_costs fma_copying = {120, 0.6, 0.40, 0.24, 0.21, 0.32, 200, 270, 0.014, 6100};
    static const gpucore_costs stream = {28, 0.07, 0.20, 0.30, 0.10, 0, 1040, 1300, 0.06, 5800};
    static const gpucore_costs stream_blocks = {108, 0.76, 1.08, 0, 0, 0, 980, 1800, 0.03, 5800};
    static const gpucore_costs stream_mma = {500, 7, 0.3, 0, 0, 0, 1000, 1800, 0.03, 5000};
    static const gpucore_costs mma = {1580, 15, 0.24, 0.14, 0.11, 0, 990, 2350, 0.036, 4900};
    static const gpucore_costs wgmma = {3400, 23, 0.21, 0.09, 0.085, 0, 1540, 480, 0.006, 7450};
    static const gpucore_costs wgmma_tma = {2920, 2.9, 0.17, 0, 0, 0, 270, 810, 0.0025, 8300};
    static const gpucore_costs coopmat = {1130, 1.1, 0.38, 0.19, 0.14, 0, 1150, 60, 0.017, 7960};
    static const gpucore_costs coopmat2 = {815, 9.8, 0.30, 0, 0, 0, 900, 1470, 0.04, 11400};
    /* Not measured: coopmat's, as they share its pipeline, at the rates in AMD's data sheets. */
    static const gpucore_costs mfma = {512, 8, 0.38, 0.19, 0.14, 0, 1150, 900, 0.017, 7960};
    static const gpucore_costs wmma = {256, 8, 0.38, 0.19, 0.14, 0, 1150, 900, 0.017, 7960};
    switch (config->engine) {
    case GPUCORE_ENGINE_STREAM: return resources->streams_blocks ? &stream_blocks : &stream;
    case GPUCORE_ENGINE_STREAM_MMA: return &stream_mma;
    case GPUCORE_ENGINE_MMA: return &mma;
    case GPUCORE_ENGINE_WGMMA: return config->tma ? &wgmma_tma : &wgmma;
    case GPUCORE_ENGINE_COOPMAT: return &coopmat;
    case GPUCORE_ENGINE_COOPMAT2: return &coopmat2;
    case GPUCORE_ENGINE_MFMA: return &mfma;
    case GPUCORE_ENGINE_WMMA: return &wmma;
    default: return config->stages > 2 ? &fma_copying : &fma;
    }
}

/* Of two things that go on at once, but never quite without getting in each other's way. */
static double gpucore_overlapped(double a, double b) {
    double longer = a > b ? a : b, shorter = a > b ? b : a;
    return shorter > 0 ? longer + 0.25 * shorter * shorter / longer : longer;
}

static double gpucore_element_bytes(const gpucore_operand_class *operand) {
    gpucore_type stored = operand->format ? operand->format : operand->type;
    return (double)gpucore_type_size(stored) / gpucore_block_elements(stored);
}

static double gpucore_multiply_cycles(const gpucore_costs *costs, const gpucore_product_class *problem,
                                      const gpucore_config *config) {
    int spans_tile = config->engine == GPUCORE_ENGINE_WGMMA || config->engine == GPUCORE_ENGINE_COOPMAT2;
    double reads =
        spans_tile ? 1.0 / config->rows + 1.0 / config->columns : 1.0 / config->warp_rows + 1.0 / config->warp_columns;
    if (gpucore_engine_streams(config->engine)) reads = 1.0 / config->rows;
    double width = gpucore_engine_has_matrix_units(config->engine)
                       ? gpucore_type_size(problem->operands[GPUCORE_A].type) / 2.0
                       : gpucore_type_size(problem->sum_type) / 4.0;
    /* stream_mma multiplies 16 columns even where its tile has 8. */
    int columns = config->engine == GPUCORE_ENGINE_STREAM_MMA ? 16 : config->columns;
    return (double)config->rows * columns * config->depth * width / costs->rate * (1 + costs->reuse * reads);
}

static double gpucore_load_cycles(const gpucore_costs *costs, const gpucore_operand_class *operand, double elements) {
    double chunks = elements * gpucore_element_bytes(operand) / (double)GPUCORE_CHUNK_BYTES;
    double cycles = chunks * (costs->chunk + (operand->is_window ? costs->window : 0));
    if (operand->has_halves) return cycles + 2 * chunks * costs->gather;
    if (!operand->is_aligned || operand->format) return cycles + elements * costs->gather;
    return cycles + (operand->along_depth ? elements * costs->transpose : 0);
}

/* What one step of one block keeps a compute unit busy for. */
static double gpucore_step_cycles(const gpucore_costs *costs, const gpucore_product_class *problem,
                                  const gpucore_config *config) {
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A], *b = &problem->operands[GPUCORE_B];
    int skips_missing_rows = config->tma || gpucore_engine_streams(config->engine);
    double rows = (double)(skips_missing_rows ? gpucore_smaller(config->rows, a->extent) : config->rows);
    double load = gpucore_load_cycles(costs, a, rows * config->depth) +
                  gpucore_load_cycles(costs, b, (double)config->columns / config->cluster * config->depth);
    /* wgmma's few loaders run out of registers for so many gathered elements. */
    if (config->engine == GPUCORE_ENGINE_WGMMA && config->columns > 128 && !b->is_aligned && !b->has_halves) load *= 4;
    return gpucore_overlapped(gpucore_multiply_cycles(costs, problem, config), load);
}

static double gpucore_store_cycles(const gpucore_costs *costs, const gpucore_product_class *problem,
                                   const gpucore_config *config) {
    const double per_sum = 0.09, unaligned_slowdown = 3;
    double bytes = gpucore_type_size(config->splits > 1 ? problem->sum_type : problem->c_type);
    if (config->splits == 1 && !problem->c_is_aligned) bytes *= unaligned_slowdown;
    int copies = gpucore_engine_streams(config->engine) ? 1 : config->slices;
    return (double)config->rows * config->columns * (bytes * costs->store + copies * per_sum);
}

/* The busiest compute unit takes its tiles in rounds, of as many as it holds. A round lasts as long as their work
 * together, or as one of them takes alone, waiting for memory. */
static double gpucore_compute_cycles(gpucore_hardware hardware, const gpucore_costs *costs,
                                     const gpucore_product_class *problem, const gpucore_config *config,
                                     const gpucore_resources *resources) {
    int64_t tiles =
        gpucore_divide_up(gpucore_config_tiles(problem, config), gpucore_larger(hardware.info->compute_units, 1));
    int64_t held = gpucore_smaller(config->blocks, (int64_t)hardware.traits->shared_bytes / resources->shared_bytes);
    int64_t full_rounds = tiles / held, rest = tiles % held;
    double steps = (double)gpucore_config_split_depth(problem, config) / config->depth;
    double in_flight = config->engine == GPUCORE_ENGINE_COOPMAT2 || config->stages == 1 ? 1 : config->stages - 1;

    double step = gpucore_step_cycles(costs, problem, config), store = gpucore_store_cycles(costs, problem, config);
    double busy = steps * step + store;
    double alone = steps * gpucore_overlapped(step, costs->latency / in_flight) + store + costs->tile;
    return (double)full_rounds * gpucore_overlapped((double)held * busy, alone) +
           (rest > 0 ? gpucore_overlapped((double)rest * busy, alone) : 0);
}

/* To move each tensor once. Short lines waste some of what memory delivers. */
GPUCORE_INTERNAL double gpucore_model_bytes(const gpucore_product_class *problem, const gpucore_config *config) {
    const double waste_per_line = 20;
    double results = (double)problem->operands[GPUCORE_A].extent * (double)problem->operands[GPUCORE_B].extent;
    double bytes = results * gpucore_type_size(problem->c_type);
    for (int i = GPUCORE_A; i <= GPUCORE_B; i++) {
        const gpucore_operand_class *operand = &problem->operands[i];
        double line = operand->along_depth ? config->depth : i == GPUCORE_A ? config->rows : config->columns;
        double elements = (double)operand->extent * (double)problem->depth / (double)operand->repeats;
        bytes += elements * (gpucore_element_bytes(operand) + waste_per_line / line);
    }
    return bytes * (double)problem->batches;
}

GPUCORE_INTERNAL double gpucore_model_time(gpucore_hardware hardware, const gpucore_product_class *problem,
                                           const gpucore_config *config, const gpucore_resources *resources) {
    const double unit_bytes_per_cycle = 20, part_bytes_per_cycle = 15, cluster_start = 2000;
    const double second_launch = hardware.traits->launches_slowly ? 10000 : 5100;
    const gpucore_costs *costs = gpucore_costs_of(config, resources);
    double units = (double)gpucore_larger(hardware.info->compute_units, 1);
    double cycles = gpucore_overlapped(gpucore_compute_cycles(hardware, costs, problem, config, resources),
                                       gpucore_model_bytes(problem, config) / units / unit_bytes_per_cycle);
    cycles += costs->start + (config->cluster > 1 ? cluster_start : 0);
    if (config->splits == 1) return cycles;

    double part_bytes = (double)gpucore_part_elements(problem) * config->splits * gpucore_type_size(problem->sum_type);
    return cycles + second_launch + part_bytes / units / part_bytes_per_cycle;
}
