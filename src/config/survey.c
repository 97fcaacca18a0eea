/* The configs that a tuner may try: a grid around each engine's candidates, pruned by the constraints and the model. */
#include "src/config/chooser.h"

typedef struct gpucore_surveyor {
    const gpucore_chooser *chooser;
    const gpucore_product_class *problem;
    const gpucore_config *request;
    gpucore_shortlist *list;
} gpucore_surveyor;

/* The model knows nothing of registers, and would take blocks that can't fit at their word. */
static int gpucore_config_is_sensible(const gpucore_surveyor *survey, const gpucore_config *config,
                                      const gpucore_resources *resources) {
    const int other_registers = 56;
    gpucore_hardware hardware = survey->chooser->hardware;
    const gpucore_unit_facts *unit = &survey->chooser->profile.unit;
    const gpucore_engine_model *engine = gpucore_engine_model_of(config->engine);
    int accumulator_words = gpucore_type_size(survey->problem->accumulator_type) / 4;
    int words_per_lane = config->warp_m * config->warp_n * accumulator_words / 32;
    if (hardware.info->kind == GPUCORE_DEVICE_CPU) /* its driver takes minutes to compile large tiles */
        return words_per_lane <= 32 && config->k / config->slices <= 128 && resources->threads <= 256 &&
               config->blocks == 4 &&
               (engine->tiling == GPUCORE_TILING_STREAM || (config->k <= 32 && config->slices == 1));
    if (engine->most_unrolled_fmas > 0 && words_per_lane * config->k / config->slices > engine->most_unrolled_fmas)
        return 0;
    if (resources->threads * config->blocks > unit->threads ||
        (size_t)resources->shared_bytes * (size_t)config->blocks > hardware.traits->shared_bytes)
        return 0;
    int block_registers =
        config->m * config->n * config->slices * accumulator_words + other_registers * resources->threads;
    return engine->tiling != GPUCORE_TILING_WARP || unit->registers == 0 ||
           block_registers * config->blocks <= unit->registers;
}

static void gpucore_survey_consider(const gpucore_surveyor *survey, gpucore_config config, double doubt) {
    const gpucore_chooser *chooser = survey->chooser;
    const gpucore_product_class *problem = survey->problem;
    int is_open = survey->request->splits == GPUCORE_UNSET;
    int64_t least =
        is_open ? gpucore_config_least_splits(chooser->hardware, problem, &config) : survey->request->splits;
    int64_t most = gpucore_config_most_splits(problem, &config);
    int64_t filling = gpucore_compute_units(chooser->hardware, &chooser->profile) * config.blocks /
                      gpucore_config_tiles(problem, &config);
    const int64_t splits[] = {least, gpucore_smaller(filling / 2, most), gpucore_smaller(filling, most)};
    for (size_t i = 0; i < GPUCORE_COUNT(splits); i++) {
        if (i > 0 && (!is_open || splits[i] <= least)) continue;
        config.splits = (int)splits[i];
        config.splits = gpucore_config_filled_splits(problem, &config);
        gpucore_resources resources;
        if (gpucore_config_lay_out(chooser->hardware, problem, &config, &resources) ||
            !gpucore_config_is_sensible(survey, &config, &resources))
            return;
        double cycles = gpucore_model_cycles(chooser->hardware, &chooser->profile, problem, &config, &resources);
        gpucore_shortlist_add(survey->list, &config, doubt * cycles);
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
    const gpucore_engine_model *engine = gpucore_engine_model_of(config->engine);
    if (engine->ignores_stages) config->stages = centre->stages;
    if (engine->tiling == GPUCORE_TILING_BLOCK) {
        config->warp_m = centre->warp_m;
        config->warp_n = centre->warp_n == centre->n ? config->n : centre->warp_n;
        config->slices = 1;
    }
    if (engine->tiling == GPUCORE_TILING_STREAM) {
        config->warp_m = config->m;
        if (engine->variant != GPUCORE_VARIANT_BLOCKS || !problem->operands[GPUCORE_B].has_groups)
            config->warp_n = config->n;
    }
}

/* The model was fitted on the candidates, and flatters what lies far from them. */
static double gpucore_doubt_about(const gpucore_config *config, const gpucore_config *centre) {
    int changes = (config->m != centre->m) + (config->n != centre->n) + (config->k != centre->k) +
                  (config->warp_m != centre->warp_m) + (config->warp_n != centre->warp_n) +
                  (config->slices != centre->slices) + (config->stages != centre->stages) +
                  (config->blocks != centre->blocks);
    return 1 + 0.06 * changes;
}

static void gpucore_survey_around(const gpucore_surveyor *survey, const gpucore_config *centre) {
    const int neighbours = 6561; /* three values for each of eight parameters */
    for (int neighbour = 0; neighbour < neighbours; neighbour++) {
        gpucore_config config = *centre;
        int number = neighbour;
        config.m = gpucore_vary(config.m, &number, 256);
        config.n = gpucore_vary(config.n, &number, 256);
        config.k = gpucore_vary(config.k, &number, 4096);
        config.warp_m = gpucore_vary(config.warp_m, &number, 256);
        config.warp_n = gpucore_vary(config.warp_n, &number, 256);
        config.slices = gpucore_vary(config.slices, &number, 16);
        config.stages = gpucore_step_by_one(config.stages, &number, 12);
        config.blocks = gpucore_step_by_one(config.blocks, &number, 32);
        gpucore_settle_idle_parameters(survey->problem, centre, &config);
        config = gpucore_config_override(config, survey->request);
        config.splits = 1;
        if (config.n >= 2 && config.k >= 4)
            gpucore_survey_consider(survey, config, gpucore_doubt_about(&config, centre));
    }
}

GPUCORE_INTERNAL void gpucore_chooser_survey(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                             const gpucore_config *request, gpucore_shortlist *list) {
    const double hopeless_slowdown = 4;
    const gpucore_surveyor survey = {chooser, problem, request, list};
    for (int id = 0; id < GPUCORE_ENGINE_COUNT; id++) {
        gpucore_engine engine = gpucore_engine_of(id);
        int is_wanted = request->engine == GPUCORE_UNSET ? gpucore_engine_suits(id, chooser->hardware.traits, problem)
                                                         : request->engine == id;
        if (!is_wanted || engine.refuses_problem(chooser->hardware.traits, problem)) continue;
        for (size_t i = 0; i < engine.candidate_count; i++) gpucore_survey_around(&survey, &engine.candidates[i]);
    }
    while (list->count > 1 && list->cycles[list->count - 1] > hopeless_slowdown * list->cycles[0]) list->count--;
}
