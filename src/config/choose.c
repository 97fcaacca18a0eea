/* Choosing a config: every candidate that fits is put to the model, with a few ways of splitting K. */
#include "src/config/chooser.h"

#include <string.h>

GPUCORE_INTERNAL void gpucore_shortlist_add(gpucore_shortlist *list, const gpucore_config *config, double cycles) {
    if (list->count == list->most && cycles >= list->cycles[list->count - 1]) return;
    size_t place = 0;
    while (place < list->count && memcmp(&list->configs[place], config, sizeof *config) != 0) place++;
    if (place < list->count && cycles >= list->cycles[place]) return;
    if (place == list->count) place = list->count < list->most ? list->count++ : list->count - 1;
    for (; place > 0 && list->cycles[place - 1] > cycles; place--) {
        list->configs[place] = list->configs[place - 1];
        list->cycles[place] = list->cycles[place - 1];
    }
    list->configs[place] = *config;
    list->cycles[place] = cycles;
}

typedef struct gpucore_contest {
    const gpucore_chooser *chooser;
    const gpucore_product_class *problem;
    const gpucore_config *request;
    gpucore_shortlist *list;
    int takes_any_candidate;
    const char *refusal; /* of the first config that didn't fit */
} gpucore_contest;

static void gpucore_contest_consider(gpucore_contest *contest, gpucore_config config) {
    const gpucore_chooser *chooser = contest->chooser;
    config.splits = gpucore_config_filled_splits(contest->problem, &config);

    gpucore_resources resources;
    const char *reason = gpucore_config_lay_out(chooser->hardware, contest->problem, &config, &resources);
    if (reason) {
        if (!contest->refusal) contest->refusal = reason;
        return;
    }
    /* One that would spill wins only where all do, and then the smallest. */
    double most_words = chooser->profile.unit.held_words;
    double penalty =
        most_words > 0 && resources.held_words > most_words ? 100 * (resources.held_words - most_words) : 1;
    double cycles = gpucore_model_cycles(chooser->hardware, &chooser->profile, contest->problem, &config, &resources);
    gpucore_shortlist_add(contest->list, &config, penalty * cycles);
}

/* Split-K pays where it fills the device: with a block for each compute unit, or with all that fit. */
static void gpucore_contest_splits(gpucore_contest *contest, gpucore_config config) {
    gpucore_hardware hardware = contest->chooser->hardware;
    int is_open = contest->request->splits == GPUCORE_UNSET;
    int64_t tiles = gpucore_config_tiles(contest->problem, &config);
    int64_t most = gpucore_config_most_splits(contest->problem, &config);
    if (is_open || contest->chooser->raises_splits)
        config.splits =
            (int)gpucore_larger(config.splits, gpucore_config_least_splits(hardware, contest->problem, &config));
    gpucore_contest_consider(contest, config);
    for (int blocks = 1; is_open && blocks <= 2 * config.blocks; blocks *= 2) {
        int64_t splits =
            gpucore_smaller(gpucore_compute_units(hardware, &contest->chooser->profile) * blocks / tiles, most);
        if (splits <= config.splits) continue;
        config.splits = (int)splits;
        gpucore_contest_consider(contest, config);
    }
}

/* A CPU gets an engine's last candidate, which is also every device's last resort. Small blocks, many to a compute
 * unit, are for products about as narrow as their tiles: the model overrates them on others. */
static int gpucore_candidate_suits(const gpucore_contest *contest, const gpucore_engine *engine, size_t position) {
    gpucore_hardware hardware = contest->chooser->hardware;
    const gpucore_config *config = &engine->candidates[position];
    double one_stage_bytes = contest->chooser->profile.unit.one_stage_bytes;
    if (position == engine->candidate_count - 1 || contest->takes_any_candidate) return 1;
    if (hardware.info->kind == GPUCORE_DEVICE_CPU) return 0;
    if (config->blocks > 4 && contest->problem->operands[GPUCORE_B].extent > config->n) return 0;
    if (one_stage_bytes == 0 || !gpucore_engine_model_of(config->engine)->has_one_stage_set) return 1;
    return (config->stages == 1) == ((double)hardware.traits->shared_bytes <= one_stage_bytes);
}

static const char *gpucore_exclusion_of(const gpucore_exclusions *exclusions, gpucore_config config) {
    if (exclusions->features >> gpucore_config_feature(&config) & 1)
        return "it failed its self-check on this device and driver";
    for (size_t i = 0; i < exclusions->count; i++) {
        config.splits = exclusions->configs[i].splits;
        if (memcmp(&config, &exclusions->configs[i], sizeof config) == 0)
            return "it doesn't build, or gives wrong results, on this device and driver";
    }
    return NULL;
}

/* mma's candidates give up stages for a device with less shared memory, or with no asynchronous copies. */
static gpucore_config gpucore_with_stages_that_fit(const gpucore_contest *contest, gpucore_config config) {
    gpucore_resources resources;
    if (config.engine != GPUCORE_ENGINE_MMA || contest->request->stages != GPUCORE_UNSET) return config;
    gpucore_config unsplit = config;
    unsplit.splits = 1;
    while (unsplit.stages > 2 &&
           gpucore_config_lay_out(contest->chooser->hardware, contest->problem, &unsplit, &resources))
        config.stages = --unsplit.stages;
    return config;
}

static void gpucore_contest_engine(gpucore_contest *contest, gpucore_engine engine) {
    contest->refusal = engine.refuses_problem(contest->chooser->hardware.traits, contest->problem);
    if (contest->refusal) return;
    for (size_t i = 0; i < engine.candidate_count; i++) {
        if (!gpucore_candidate_suits(contest, &engine, i)) continue;
        gpucore_config config =
            gpucore_with_stages_that_fit(contest, gpucore_config_override(engine.candidates[i], contest->request));
        const char *exclusion = gpucore_exclusion_of(&contest->chooser->exclusions, config);
        if (exclusion)
            contest->refusal = exclusion;
        else
            gpucore_contest_splits(contest, config);
    }
}

GPUCORE_INTERNAL int gpucore_engine_suits(int id, const gpucore_device_traits *traits,
                                          const gpucore_product_class *problem) {
    if (id == GPUCORE_ENGINE_DOT)
        return problem->operands[GPUCORE_A].type == GPUCORE_I8 ? traits->language.has_integer_dot
                                                               : traits->language.has_f16_dot;
    int most_m = gpucore_engine_model_of(id)->most_m;
    return most_m == 0 || problem->operands[GPUCORE_A].extent <= most_m;
}

/* Tiles of multiply-adds never beat a matrix unit. */
static int gpucore_engine_is_outclassed(int id, const gpucore_shortlist *list) {
    const gpucore_engine_model *engine = gpucore_engine_model_of(id);
    return !engine->has_matrix_units && engine->tiling != GPUCORE_TILING_STREAM && list->count > 0 &&
           gpucore_engine_has_matrix_units(list->configs[0].engine);
}

static void gpucore_contest_engines(gpucore_contest *contest) {
    int wanted = contest->request->engine;
    for (int id = GPUCORE_ENGINE_COUNT - 1; id >= 0; id--)
        if (wanted == GPUCORE_UNSET ? gpucore_engine_suits(id, contest->chooser->hardware.traits, contest->problem) &&
                                          !gpucore_engine_is_outclassed(id, contest->list)
                                    : id == wanted)
            gpucore_contest_engine(contest, gpucore_engine_of(id));
}

GPUCORE_INTERNAL gpucore_status gpucore_chooser_rank(const gpucore_chooser *chooser,
                                                     const gpucore_product_class *problem,
                                                     const gpucore_config *request, gpucore_shortlist *list) {
    gpucore_contest contest = {chooser, problem, request, list, 0, NULL};
    gpucore_contest_engines(&contest);
    contest.takes_any_candidate = list->count == 0 && chooser->exclusions.count > 0;
    if (contest.takes_any_candidate) gpucore_contest_engines(&contest);
    if (list->count > 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the %s engine can't run this product on %s: %s",
                        gpucore_engine_of(request->engine == GPUCORE_UNSET ? 0 : request->engine).name,
                        chooser->hardware.info->name, contest.refusal);
}

static gpucore_status gpucore_chooser_first(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                            const gpucore_config *request, gpucore_config *config) {
    double cycles = 0;
    gpucore_config best = *request;
    gpucore_shortlist list = {&best, &cycles, 1, 0};
    GPUCORE_TRY(gpucore_chooser_rank(chooser, problem, request, &list));
    *config = best;
    return GPUCORE_OK;
}

/* A smaller expected gain is within the model's error, and turns out to be a loss as often as not. */
GPUCORE_INTERNAL gpucore_status gpucore_chooser_pick(const gpucore_chooser *chooser,
                                                     const gpucore_product_class *problem,
                                                     const gpucore_config *request, gpucore_config *config) {
    const double clear_gain = 1.07;
    GPUCORE_TRY(gpucore_chooser_first(chooser, problem, request, config));
    if (!chooser->is_calibrated) return GPUCORE_OK;
    gpucore_chooser uncalibrated = *chooser;
    gpucore_config usual;
    uncalibrated.profile = chooser->shipped;
    GPUCORE_TRY(gpucore_chooser_first(&uncalibrated, problem, request, &usual));
    if (gpucore_chooser_cycles(chooser, problem, &usual) <
        clear_gain * gpucore_chooser_cycles(chooser, problem, config))
        *config = usual;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_chooser gpucore_chooser_for(gpucore_hardware hardware) {
    gpucore_chooser chooser;
    memset(&chooser, 0, sizeof chooser);
    chooser.hardware = hardware;
    chooser.profile = chooser.shipped = gpucore_shipped_profile(hardware);
    return chooser;
}

GPUCORE_INTERNAL double gpucore_chooser_cycles(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                               const gpucore_config *config) {
    gpucore_resources resources;
    if (gpucore_config_lay_out(chooser->hardware, problem, config, &resources)) return 0;
    return gpucore_model_cycles(chooser->hardware, &chooser->profile, problem, config, &resources);
}
