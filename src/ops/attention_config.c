/* Which config an attention gets: the first of a table that suits its sizes and fits the device. */
#include "src/config/profile.h"
#include "src/ops/attention.h"
#include "src/ops/proof.h"

#include <string.h>

/* It suits heads up to so wide, where a key head has at least so many rows, and at most so many keys or, with 0, any.
 */
typedef struct gpucore_attention_candidate {
    int engine, widest, least_rows, most_keys;
    int m, n, k, warp_m, stages, blocks;
} gpucore_attention_candidate;

/* clang-format off */
static const gpucore_attention_candidate gpucore_attention_candidates[] = {
    /*                     widest  least rows  most keys    M    N    K  team M  stages  blocks */
    {GPUCORE_ENGINE_WGMMA,     64,         65,        80, 128,  80, 256,     64,      4,      1},
    {GPUCORE_ENGINE_WGMMA,     64,       1000,         0, 192, 128, 256,     64,      4,      1},
    {GPUCORE_ENGINE_WGMMA,     64,         65,         0, 128, 128, 256,     64,      4,      1},
    {GPUCORE_ENGINE_WGMMA,    128,         65,         0, 128, 128, 256,     64,      2,      1},
    {GPUCORE_ENGINE_WGMMA,    192,         65,         0, 128,  96, 256,     64,      2,      1},
    {GPUCORE_ENGINE_WGMMA,    256,         65,         0, 128,  80, 256,     64,      2,      1},
    {GPUCORE_ENGINE_MMA,       64,        256,         0, 128, 128, 256,     32,      2,      2},
    {GPUCORE_ENGINE_MMA,      128,         65,         0, 128,  48, 256,     32,      2,      2},
    {GPUCORE_ENGINE_MMA,       64,         33,         0,  64,  64, 256,     16,      2,      4},
    {GPUCORE_ENGINE_MMA,      256,         33,         0,  64,  64, 256,     16,      2,      2},
    {GPUCORE_ENGINE_MMA,      256,         17,         0,  32,  32, 256,     16,      2,      4},
    {GPUCORE_ENGINE_MMA,       64,          0,         0,  16,  64, 256,     16,      2,     10},
    {GPUCORE_ENGINE_MMA,      128,          0,         0,  16,  64, 256,     16,      2,      5},
    {GPUCORE_ENGINE_MMA,      256,          0,         0,  16,  32, 256,     16,      2,      5},
    {GPUCORE_ENGINE_COOPMAT,   64,        100,         0, 128,  64,  64,     32,      2,      2},
    {GPUCORE_ENGINE_COOPMAT,   64,         33,         0,  64,  32,  64,     32,      1,      4},
    {GPUCORE_ENGINE_COOPMAT,  128,        400,         0, 128,  32, 128,     32,      1,      2},
    {GPUCORE_ENGINE_COOPMAT,  128,         33,         0,  64,  48, 128,     16,      2,      2},
    {GPUCORE_ENGINE_COOPMAT,  256,         33,         0,  64,  48, 128,     16,      1,      2},
    {GPUCORE_ENGINE_COOPMAT,  256,         17,         0,  64,  32,  64,     16,      1,      2},
    {GPUCORE_ENGINE_COOPMAT,  256,          0,         0,  16,  32, 128,     16,      1,      7},
    {GPUCORE_ENGINE_MFMA,     256,         17,         0,  64,  32, 128,     16,      2,      1},
    {GPUCORE_ENGINE_MFMA,     256,          0,         0,  16,  32, 128,     16,      2,      2},
    {GPUCORE_ENGINE_WMMA,     128,         17,         0,  64,  32,  64,     16,      2,      2},
    {GPUCORE_ENGINE_WMMA,     256,          0,         0,  16,  32,  64,     16,      2,      2},
    {GPUCORE_ENGINE_FMA,      128,         17,         0,  64,  32,  32,     16,      2,      2},
    {GPUCORE_ENGINE_FMA,      256,         17,         0,  32,  32,  32,     16,      2,      2},
    {GPUCORE_ENGINE_FMA,      256,          0,         0,  16,  32,  32,     16,      2,      8},
    {GPUCORE_ENGINE_COOPMAT2, 256,          0,         0,  32,  64,  64,     32,      2,      1},
};

/* These come first, on the cards whose compilers would spill on those above: see docs/cards.md. */
static const struct {
    char hardware[8];
    gpucore_attention_candidate candidate;
} gpucore_attention_by_card[] = {
    {"sm_75",  {GPUCORE_ENGINE_MMA,  128, 33, 0,  64, 32, 256, 16, 2, 2}},
    {"sm_75",  {GPUCORE_ENGINE_MMA,  128,  0, 0,  32, 32, 256, 16, 2, 2}},
    {"sm_86",  {GPUCORE_ENGINE_MMA,  128, 33, 0,  64, 64, 256, 16, 2, 2}},
    {"sm_89",  {GPUCORE_ENGINE_MMA,  128, 33, 0,  64, 64, 256, 16, 2, 2}},
    {"sm_120", {GPUCORE_ENGINE_MMA,  128, 33, 0,  64, 64, 256, 16, 2, 2}},
    {"rdna3",  {GPUCORE_ENGINE_WMMA, 128, 17, 0,  64, 32,  64, 16, 2, 2}},
    {"rdna3",  {GPUCORE_ENGINE_WMMA, 128,  0, 0,  32, 32,  32, 16, 2, 2}},
    {"xe-hpg", {GPUCORE_ENGINE_XMX,  256, 65, 0, 128, 32,  64,  8, 2, 2}},
    {"xe-hpg", {GPUCORE_ENGINE_XMX,  256,  0, 0,  64, 32,  64,  8, 2, 4}},
    {"xe2",    {GPUCORE_ENGINE_XMX,  256, 65, 0, 128, 32,  64, 16, 2, 2}},
    {"xe2",    {GPUCORE_ENGINE_XMX,  256,  0, 0,  64, 32,  64, 16, 2, 4}},
    {"xe-lp",  {GPUCORE_ENGINE_FMA,  128,  0, 0,  64, 32,  32, 16, 1, 1}},
    {"apple",  {GPUCORE_ENGINE_COOPMAT, 128, 0, 0, 32, 32, 64, 16, 1, 1}},
    {"apple",  {GPUCORE_ENGINE_FMA,  128,  0, 0,  32, 32,  32, 16, 1, 1}},
};
/* clang-format on */

/* Of both tables in turn. NULL for one that is for another card. */
static const gpucore_attention_candidate *gpucore_attention_candidate_at(gpucore_hardware hardware, size_t place) {
    const size_t count = GPUCORE_COUNT(gpucore_attention_by_card);
    if (place >= count) return &gpucore_attention_candidates[place - count];
    return gpucore_hardware_is(hardware, gpucore_attention_by_card[place].hardware)
               ? &gpucore_attention_by_card[place].candidate
               : NULL;
}

/* A lane of Intel's has no room for the sums of a wide head. */
GPUCORE_INTERNAL int gpucore_attention_most_value_width(gpucore_hardware hardware) {
    if (gpucore_hardware_is(hardware, "xe-hpg")) return 64;
    return gpucore_hardware_is(hardware, "xe2") ? 128 : 256;
}

static const char *gpucore_attention_refuses_engine(const gpucore_device_traits *traits, gpucore_type type,
                                                    int engine) {
    gpucore_product_class problem;
    memset(&problem, 0, sizeof problem);
    problem.k = 1;
    for (int i = GPUCORE_A; i <= GPUCORE_B; i++) {
        problem.operands[i].type = type;
        problem.operands[i].is_regular = 1;
    }
    return gpucore_engine_of(engine).refuses_problem(traits, &problem);
}

GPUCORE_INTERNAL gpucore_status gpucore_attention_check_engine(gpucore_queue *queue, gpucore_type type,
                                                               gpucore_attention_tiling *tiling, const char **reason) {
    const gpucore_device_traits *traits = gpucore_device_traits_of(gpucore_queue_device(queue));
    gpucore_config proved = tiling->config;
    int is_sound = 0;
    *reason = gpucore_attention_refuses_engine(traits, type, proved.engine);
    if (!*reason && gpucore_engine_has_matrix_units(proved.engine) &&
        gpucore_device_describe(gpucore_queue_device(queue))->kind == GPUCORE_DEVICE_CPU)
        *reason = "a CPU's driver emulates its matrices, and would take many minutes to compile attention on them";
    if (*reason) return GPUCORE_OK;
    proved.tma &= proved.engine == GPUCORE_ENGINE_WGMMA;
    proved.cluster = 1;
    GPUCORE_TRY(gpucore_self_check(queue, &proved, type, &is_sound));
    if (!is_sound) *reason = "it failed its self-check on this device";
    tiling->is_open = 0;
    if (*reason || proved.engine != GPUCORE_ENGINE_COOPMAT) return GPUCORE_OK;
    return gpucore_coopmat_is_open(gpucore_queue_device(queue), type, &tiling->is_open);
}

/* The fewest that keep the device busy. The lengths may be far shorter than the keys, and then some splits idle. */
static int gpucore_attention_splits(gpucore_hardware hardware, const gpucore_attention_call *call,
                                    const gpucore_config *config) {
    const int64_t tiles = call->batches * call->key_heads * gpucore_attention_row_tiles(call, config);
    const int64_t resident = gpucore_larger(hardware.info->compute_units, 8) * config->blocks;
    const int64_t window = call->options.window, least_blocks = config->m > 32 ? 4 : 1;
    const int64_t keys = window > 0 && window < call->keys / 2 ? window * (call->options.causal ? 1 : 2) : call->keys;
    const int64_t most = gpucore_smaller(keys / (least_blocks * config->n), 256);
    const int64_t rounds_per_key = 32, most_rounds = hardware.traits->language.most_loop_rounds;
    const int64_t least = gpucore_divide_up(call->keys, most_rounds > 0 ? most_rounds / rounds_per_key : 1 << 20);
    return (int)gpucore_larger(gpucore_larger(gpucore_smaller(resident / tiles, most), gpucore_smaller(least, 4096)),
                               1);
}

static int gpucore_attention_suits(const gpucore_attention_candidate *candidate, const gpucore_attention_call *call,
                                   int64_t rows) {
    return gpucore_larger(call->width, call->value_width) <= candidate->widest && rows >= candidate->least_rows &&
           (candidate->most_keys == 0 || call->keys <= candidate->most_keys);
}

static gpucore_config gpucore_attention_config_of(const gpucore_attention_candidate *candidate,
                                                  const gpucore_attention_call *call, const gpucore_config *request) {
    const int tma = candidate->engine == GPUCORE_ENGINE_WGMMA && gpucore_attention_suits_tma(call);
    gpucore_config config = {candidate->engine,
                             candidate->m,
                             candidate->n,
                             candidate->k,
                             candidate->warp_m,
                             candidate->n,
                             1,
                             candidate->stages,
                             candidate->blocks,
                             tma,
                             1,
                             1};
    /* A lone warp unpacks a quantised cache in its registers, which don't hold more keys. */
    if (config.engine == GPUCORE_ENGINE_MMA && config.m == 16 && config.n > 32 &&
        (gpucore_type_is_quantised(call->k.type) || gpucore_type_is_quantised(call->v.type))) {
        config.n = config.warp_n = 32;
        config.blocks = 8;
    }
    return gpucore_config_override(config, request);
}

/* Gives the reason why not, or NULL. */
static const char *gpucore_attention_try(gpucore_hardware hardware, const gpucore_attention_call *call,
                                         const gpucore_config *request, size_t scratch_limit,
                                         gpucore_attention_tiling *tiling) {
    gpucore_config *config = &tiling->config;
    const char *reason = gpucore_attention_lay_out(hardware, call, tiling);
    if (reason) return reason;
    /* A small problem wouldn't repay the launch. */
    tiling->trims_to_mask =
        call->options.mask.buffer && call->queries >= 64 && call->keys >= 256 && call->keys <= INT32_MAX;
    if (request->splits == GPUCORE_UNSET) {
        config->splits = gpucore_attention_splits(hardware, call, config);
        while (config->splits > 1 && gpucore_attention_scratch_bytes(call, tiling) > scratch_limit) config->splits /= 2;
    }
    if (gpucore_attention_scratch_bytes(call, tiling) > scratch_limit) tiling->trims_to_mask = 0;
    return gpucore_attention_scratch_bytes(call, tiling) > scratch_limit
               ? "it needs more scratch memory than the queue has"
               : NULL;
}

GPUCORE_INTERNAL gpucore_status gpucore_attention_choose(gpucore_queue *queue, const gpucore_attention_call *call,
                                                         size_t scratch_limit, gpucore_attention_tiling *tiling) {
    const gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    const int64_t rows = call->heads / call->key_heads * call->queries;
    const char *reason = "attention doesn't run on it";
    gpucore_config request;
    GPUCORE_TRY(gpucore_config_parse(call->options.config, &request));
    /* A forced engine gets a second pass, in which a tile may be mostly padding. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < GPUCORE_COUNT(gpucore_attention_by_card) + GPUCORE_COUNT(gpucore_attention_candidates);
             i++) {
            const gpucore_attention_candidate *candidate = gpucore_attention_candidate_at(hardware, i);
            if (!candidate || (request.engine != GPUCORE_UNSET && request.engine != candidate->engine)) continue;
            if (request.engine == GPUCORE_UNSET && candidate->engine == GPUCORE_ENGINE_COOPMAT2) continue; /* slower */
            if (!gpucore_attention_suits(candidate, call, pass == 0 ? rows : INT64_MAX)) continue;
            tiling->config = gpucore_attention_config_of(candidate, call, &request);
            GPUCORE_TRY(gpucore_attention_check_engine(queue, call->q.type, tiling, &reason));
            if (!reason) reason = gpucore_attention_try(hardware, call, &request, scratch_limit, tiling);
            int pays = !reason;
            if (pays && request.engine == GPUCORE_UNSET)
                GPUCORE_TRY(gpucore_engine_pays(queue, &tiling->config, call->q.type, &pays));
            if (pays) return GPUCORE_OK;
        }
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the config \"%s\" can't be used: %s",
                        call->options.config ? call->options.config : "", reason);
}
