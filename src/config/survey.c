/* The configs that a tuner may try: a grid around each engine's candidates, pruned by the constraints and the model. */
#include "src/config/config.h"

#include <string.h>

/* The best so far, in order. */
typedef struct gpucore_shortlist {
    gpucore_hardware hardware;
    const gpucore_product_class *problem;
    const gpucore_config *request;
    gpucore_config *configs;
    double *times;
    size_t count, most;
} gpucore_shortlist;

static void gpucore_shortlist_add(gpucore_shortlist *list, const gpucore_config *config, double time) {
    if (list->count == list->most && time >= list->times[list->count - 1]) return;
    size_t place = 0;
    while (place < list->count && memcmp(&list->configs[place], config, sizeof *config) != 0) place++;
    if (place < list->count && time >= list->times[place]) return;
    if (place == list->count) place = list->count < list->most ? list->count++ : list->count - 1;
    for (; place > 0 && list->times[place - 1] > time; place--) {
        list->configs[place] = list->configs[place - 1];
        list->times[place] = list->times[place - 1];
    }
    list->configs[place] = *config;
    list->times[place] = time;
}

/* The model knows nothing of registers, and would take blocks that can't fit at their word. */
static int gpucore_config_is_sensible(const gpucore_shortlist *list, const gpucore_config *config,
                                      const gpucore_resources *resources) {
    const int unit_registers = 65536, unit_threads = 2048, other_registers = 56;
    const int most_unrolled = 2048; /* multiply-adds in a step: more take NVIDIA's OpenCL ten seconds to compile */
    int threads = resources->threads * config->blocks;
    int sums = config->warp_rows * config->warp_columns * gpucore_type_size(list->problem->sum_type) / 4 / 32;
    if (list->hardware.info->kind == GPUCORE_DEVICE_CPU) /* its driver takes minutes to compile large tiles */
        return sums <= 32 && config->depth / config->slices <= 128 && resources->threads <= 256 &&
               config->blocks == 4 &&
               (gpucore_engine_streams(config->engine) || (config->depth <= 32 && config->slices == 1));
    if (config->engine == GPUCORE_ENGINE_FMA && sums * config->depth / config->slices > most_unrolled) return 0;
    if (threads > unit_threads ||
        (size_t)resources->shared_bytes * (size_t)config->blocks > list->hardware.traits->shared_bytes)
        return 0;
    int sizes_own_registers = config->engine == GPUCORE_ENGINE_WGMMA || config->engine == GPUCORE_ENGINE_COOPMAT2;
    return sizes_own_registers || gpucore_engine_streams(config->engine) ||
           (sums + other_registers) * threads <= unit_registers;
}

static void gpucore_shortlist_consider(gpucore_shortlist *list, gpucore_config config, double doubt) {
    int64_t tiles = gpucore_config_tiles(list->problem, &config),
            most = gpucore_config_most_splits(list->problem, &config);
    int64_t filling = (int64_t)list->hardware.info->compute_units * config.blocks / tiles;
    const int64_t splits[] = {1, filling / 2, filling};
    for (size_t i = 0; i < GPUCORE_COUNT(splits); i++) {
        int64_t wanted =
            list->request->splits == GPUCORE_UNSET ? gpucore_smaller(splits[i], most) : list->request->splits;
        if (i > 0 && (wanted < 2 || list->request->splits != GPUCORE_UNSET)) continue;
        config.splits = (int)gpucore_larger(wanted, 1);
        config.splits = gpucore_config_filled_splits(list->problem, &config);
        gpucore_resources resources;
        if (gpucore_config_lay_out(list->hardware, list->problem, &config, &resources) ||
            !gpucore_config_is_sensible(list, &config, &resources))
            return;
        gpucore_shortlist_add(list, &config,
                              doubt * gpucore_model_time(list->hardware, list->problem, &config, &resources));
    }
}

/* Takes the next digit, of base 3, off a number: the value stays, halves or doubles. */
static int gpucore_vary(int value, int *number, int most) {
    int digit = *number % 3;
    *number /= 3;
    return (int)gpucore_smaller(digit == 0 ? value : digit == 1 ? gpucore_larger(value / 2, 1) : 2 * value, most);
}

static int gpucore_step_by_one(int value, int *number, int most) {
    int digit = *number % 3;
    *number /= 3;
    return (int)gpucore_smaller(gpucore_larger(value + digit - 1, 1), most);
}

/* What an engine ignores must not make one kernel look like several. */
static void gpucore_settle_idle_parameters(const gpucore_product_class *problem, const gpucore_config *centre,
                                           gpucore_config *config) {
    int engine = config->engine;
    if (engine == GPUCORE_ENGINE_WGMMA || engine == GPUCORE_ENGINE_COOPMAT2) {
        config->warp_rows = centre->warp_rows;
        config->warp_columns = engine == GPUCORE_ENGINE_WGMMA ? config->columns : centre->warp_columns;
        config->slices = 1;
    }
    if (engine == GPUCORE_ENGINE_STREAM || engine == GPUCORE_ENGINE_COOPMAT2) config->stages = centre->stages;
    if (!gpucore_engine_streams(engine)) return;
    config->warp_rows = config->rows;
    if (engine == GPUCORE_ENGINE_STREAM_MMA || !problem->operands[GPUCORE_B].has_groups)
        config->warp_columns = config->columns;
}

/* The model was fitted on the candidates, and flatters what lies far from them. */
static double gpucore_doubt_about(const gpucore_config *config, const gpucore_config *centre) {
    int changes = (config->rows != centre->rows) + (config->columns != centre->columns) +
                  (config->depth != centre->depth) + (config->warp_rows != centre->warp_rows) +
                  (config->warp_columns != centre->warp_columns) + (config->slices != centre->slices) +
                  (config->stages != centre->stages) + (config->blocks != centre->blocks);
    return 1 + 0.06 * changes;
}

static void gpucore_shortlist_around(gpucore_shortlist *list, const gpucore_config *centre) {
    const int neighbours = 6561; /* three values for each of eight parameters */
    for (int neighbour = 0; neighbour < neighbours; neighbour++) {
        gpucore_config config = *centre;
        int number = neighbour;
        config.rows = gpucore_vary(config.rows, &number, 256);
        config.columns = gpucore_vary(config.columns, &number, 256);
        config.depth = gpucore_vary(config.depth, &number, 4096);
        config.warp_rows = gpucore_vary(config.warp_rows, &number, 256);
        config.warp_columns = gpucore_vary(config.warp_columns, &number, 256);
        config.slices = gpucore_vary(config.slices, &number, 16);
        config.stages = gpucore_step_by_one(config.stages, &number, 12);
        config.blocks = gpucore_step_by_one(config.blocks, &number, 32);
        gpucore_settle_idle_parameters(list->problem, centre, &config);
        config = gpucore_config_override(config, list->request);
        config.splits = 1;
        if (config.columns >= 2 && config.depth >= 4)
            gpucore_shortlist_consider(list, config, gpucore_doubt_about(&config, centre));
    }
}

GPUCORE_INTERNAL size_t gpucore_config_survey(gpucore_hardware hardware, const gpucore_product_class *problem,
                                              const gpucore_config *request, gpucore_config *configs, double *times,
                                              size_t most) {
    const double hopeless_slowdown = 4;
    gpucore_shortlist list = {hardware, problem, request, configs, times, 0, most};
    for (int id = 0; id < GPUCORE_ENGINE_COUNT; id++) {
        gpucore_engine engine = gpucore_engine_of(id);
        int is_wanted =
            request->engine == GPUCORE_UNSET ? !gpucore_engine_is_too_thin(id, problem) : request->engine == id;
        if (!is_wanted || engine.refuses_problem(hardware.traits, problem)) continue;
        for (size_t i = 0; i < engine.candidate_count; i++) gpucore_shortlist_around(&list, &engine.candidates[i]);
    }
    while (list.count > 1 && times[list.count - 1] > hopeless_slowdown * times[0]) list.count--;
    return list.count;
}
