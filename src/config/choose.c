/* Choosing a config: every candidate that fits is put to the model, with a few ways of splitting the depth. */
#include "src/config/config.h"

typedef struct gpucore_contest {
    gpucore_hardware hardware;
    const gpucore_product_class *problem;
    gpucore_config best;
    double best_time;    /* 0 until there is a best */
    const char *refusal; /* of the first config that didn't fit */
} gpucore_contest;

static void gpucore_contest_consider(gpucore_contest *contest, gpucore_config config) {
    config.splits = gpucore_config_filled_splits(contest->problem, &config);

    gpucore_resources resources;
    const char *reason = gpucore_config_lay_out(contest->hardware, contest->problem, &config, &resources);
    if (reason) {
        if (!contest->refusal) contest->refusal = reason;
        return;
    }
    double time = gpucore_model_time(contest->hardware, contest->problem, &config, &resources);
    if (contest->best_time == 0 || time < contest->best_time) {
        contest->best = config;
        contest->best_time = time;
    }
}

/* Splitting pays where it fills the device: with a block for each compute unit, or with all that fit. */
static void gpucore_contest_splits(gpucore_contest *contest, gpucore_config config) {
    int64_t tiles = gpucore_config_tiles(contest->problem, &config);
    int64_t most = gpucore_config_most_splits(contest->problem, &config);
    for (int blocks = 1; blocks <= 2 * config.blocks; blocks *= 2) {
        int64_t splits = gpucore_smaller((int64_t)contest->hardware.info->compute_units * blocks / tiles, most);
        if (splits <= config.splits) continue;
        config.splits = (int)splits;
        gpucore_contest_consider(contest, config);
    }
}

/* A CPU gets an engine's last candidate, which is also every device's last resort. The FMA engine's others come in two
 * sets: with one stage where shared memory is scarce, and with more elsewhere. Small blocks, many to a compute unit,
 * are for products about as narrow as their tiles: the model overrates them on others. */
static int gpucore_candidate_suits(const gpucore_contest *contest, const gpucore_engine *engine, size_t position) {
    gpucore_hardware hardware = contest->hardware;
    const gpucore_config *config = &engine->candidates[position];
    if (position == engine->candidate_count - 1) return 1;
    if (hardware.info->kind == GPUCORE_DEVICE_CPU) return 0;
    if (config->blocks > 4 && contest->problem->operands[GPUCORE_B].extent > config->columns) return 0;
    return config->engine != GPUCORE_ENGINE_FMA || (config->stages == 1) == (hardware.traits->shared_bytes <= 64 << 10);
}

static void gpucore_contest_engine(gpucore_contest *contest, gpucore_engine engine, const gpucore_config *request,
                                   unsigned distrusted) {
    const char *reason = engine.refuses_problem(contest->hardware.traits, contest->problem);
    if (reason) {
        contest->refusal = reason;
        return;
    }
    for (size_t i = 0; i < engine.candidate_count; i++) {
        if (!gpucore_candidate_suits(contest, &engine, i)) continue;
        gpucore_config config = gpucore_config_override(engine.candidates[i], request);
        if (distrusted >> gpucore_config_feature(&config) & 1) {
            contest->refusal = "it failed its self-check on this device and driver";
            continue;
        }
        gpucore_contest_consider(contest, config);
        if (request->splits == GPUCORE_UNSET) gpucore_contest_splits(contest, config);
    }
}

GPUCORE_INTERNAL gpucore_status gpucore_config_choose(gpucore_hardware hardware, const gpucore_product_class *problem,
                                                      const gpucore_config *request, unsigned distrusted,
                                                      gpucore_config *config) {
    gpucore_contest contest = {hardware, problem, *request, 0, NULL};
    unsigned engines = request->engine == GPUCORE_UNSET ? ~0u : 1u << request->engine;
    for (int id = GPUCORE_ENGINE_COUNT - 1; id >= 0; id--) {
        /* Tiles of multiply-adds never beat a matrix unit. */
        int is_hopeless = id == GPUCORE_ENGINE_FMA ? gpucore_engine_has_matrix_units(contest.best.engine)
                                                   : gpucore_engine_is_too_thin(id, problem);
        if (!(engines >> id & 1) || (is_hopeless && request->engine == GPUCORE_UNSET)) continue;
        contest.refusal = NULL;
        gpucore_contest_engine(&contest, gpucore_engine_of(id), request, distrusted);
    }
    if (contest.best_time == 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the %s engine can't run this product on %s: %s",
                            gpucore_engine_of(request->engine == GPUCORE_UNSET ? 0 : request->engine).name,
                            hardware.info->name, contest.refusal);
    *config = contest.best;
    return GPUCORE_OK;
}
