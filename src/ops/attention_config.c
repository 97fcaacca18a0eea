/* Which config an attention gets: the first of a table that suits its sizes and fits the device. */
#include "kernels/attention/layouts.h"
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
    {GPUCORE_ENGINE_WGMMA,     64,       2048,         0, 192, 128, 256,     64,      4,      1},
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
    {GPUCORE_ENGINE_COOPMAT,   64,         65,         0, 128,  64,  64,     32,      2,      2},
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

GPUCORE_INTERNAL gpucore_team_facts gpucore_team_facts_of(const gpucore_device_traits *traits, gpucore_type type,
                                                          const gpucore_attention_tiling *tiling) {
    const gpucore_matrix_units *units = type == GPUCORE_BF16 ? &traits->bf16 : &traits->f16;
    const gpucore_team_facts fma = {32, 0, {16, 32, 1}}, mma = {32, 0, {16, 16, 16}}, wgmma = {128, 0, {64, 16, 16}},
                             mfma = {64, 1, {16, 16, 32}}, wmma = {32, 1, {16, 16, 16}},
                             coopmat = {traits->wave_size, !tiling->is_open, units->subgroup},
                             coopmat2 = {256, 1, {32, 32, 32}},
                             xmx = {traits->xmx_lanes, 0, {traits->xmx_lanes, 8, 16}};
    switch (tiling->config.engine) {
    case GPUCORE_ENGINE_MMA: return mma;
    case GPUCORE_ENGINE_WGMMA: return wgmma;
    case GPUCORE_ENGINE_MFMA: return mfma;
    case GPUCORE_ENGINE_WMMA: return wmma;
    case GPUCORE_ENGINE_XMX: return xmx;
    case GPUCORE_ENGINE_COOPMAT: return coopmat;
    case GPUCORE_ENGINE_COOPMAT2: return coopmat2;
    default: return fma;
    }
}

GPUCORE_INTERNAL int gpucore_attention_tile_chunks(int engine, int mn, int k, int k_major) {
    if (engine == GPUCORE_ENGINE_FMA) return gpucore_fma_tile_chunks(mn, k, k_major, sizeof(float));
    if (engine == GPUCORE_ENGINE_COOPMAT || engine == GPUCORE_ENGINE_COOPMAT2)
        return gpucore_padded_tile_chunks(mn, k, k_major, 2);
    return engine == GPUCORE_ENGINE_XMX ? gpucore_xmx_tile_chunks(mn, k, 2) : gpucore_swizzled_tile_chunks(mn, k, 2);
}

static int gpucore_alternating_layout(gpucore_attention_tiling *tiling, const gpucore_team_facts *team) {
    const gpucore_config *config = &tiling->config;
    const int engine = config->engine, teams = config->m / config->warp_m;
    const int k_pitch = gpucore_token_pitch(tiling->width / tiling->pieces);
    const int v_pitch = gpucore_token_pitch(tiling->value_width / tiling->pieces);
    int scratch = 0;
    if (team->is_opaque || engine == GPUCORE_ENGINE_FMA)
        scratch = gpucore_attention_tile_chunks(engine, config->warp_m, config->n, 1);
    if (team->is_opaque) scratch = (int)gpucore_larger(scratch, config->warp_m * gpucore_sums_pitch(config->n, 4));
    tiling->resources.mainloop = GPUCORE_MAINLOOP_MULTISTAGE;
    tiling->resources.threads = teams * team->lanes;
    return gpucore_alternating_chunks(
        gpucore_attention_tile_chunks(engine, config->m, gpucore_token_pitch(tiling->width), 1), config->stages,
        (int)gpucore_larger(gpucore_attention_tile_chunks(engine, config->n, k_pitch, 1),
                            gpucore_attention_tile_chunks(engine, v_pitch, config->n, 0)),
        teams * scratch);
}

/* A second stage of q lets the producer run ahead into the next work, where there is room for it. */
static int gpucore_ring_layout(gpucore_attention_tiling *tiling, const gpucore_team_facts *team, size_t shared_bytes) {
    const gpucore_config *config = &tiling->config;
    const int k_pitch = (int)gpucore_round_up(tiling->width, 64);
    const int q_chunks = gpucore_swizzled_tile_chunks(config->m, k_pitch, 2);
    const int k_and_v_chunks =
        gpucore_swizzled_tile_chunks(config->n, k_pitch + (int)gpucore_round_up(tiling->value_width, 64), 2);
    const size_t with_two = (size_t)gpucore_attention_ring_chunks(2, q_chunks, config->stages, k_and_v_chunks);
    tiling->q_stages = with_two * GPUCORE_CHUNK_BYTES <= shared_bytes ? 2 : 1;
    tiling->resources.mainloop = GPUCORE_MAINLOOP_HOPPER;
    tiling->resources.threads = (1 + config->m / config->warp_m) * team->lanes;
    return gpucore_attention_ring_chunks(tiling->q_stages, q_chunks, config->stages, k_and_v_chunks);
}

static int gpucore_tma_reads(const gpucore_tensor *cache) {
    if (gpucore_type_is_quantised(cache->type) || !gpucore_tokens_have_runs(cache, 8)) return 0;
    for (int axis = 0; axis <= GPUCORE_WIDTH_AXIS; axis++)
        if (cache->shape[axis] == 0 || cache->shape[axis] > 1 << 30 ||
            (cache->shape[axis] > 1 && cache->strides[axis] <= 0))
            return 0;
    return 1;
}

static int gpucore_attention_suits_tma(const gpucore_attention_call *call) {
    return !call->options.block_table.buffer && gpucore_tma_reads(&call->k) && gpucore_tma_reads(&call->v);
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
    if (*reason) return GPUCORE_OK;
    proved.tma &= proved.engine == GPUCORE_ENGINE_WGMMA;
    proved.cluster = 1;
    GPUCORE_TRY(gpucore_self_check(queue, &proved, type, &is_sound));
    if (!is_sound) *reason = "it failed its self-check on this device";
    tiling->is_open = 0;
    if (*reason || proved.engine != GPUCORE_ENGINE_COOPMAT) return GPUCORE_OK;
    return gpucore_coopmat_is_open(gpucore_queue_device(queue), type, &tiling->is_open);
}

GPUCORE_INTERNAL int gpucore_padded_width(int width, int pieces, int unit) {
    return (int)gpucore_round_up(gpucore_larger(width, 1), pieces * gpucore_larger(unit, 16));
}

/* Why the config can't run this call on this device, or NULL after working out the rest of the tiling. */
static const char *gpucore_attention_lay_out(gpucore_hardware hardware, const gpucore_attention_call *call,
                                             gpucore_attention_tiling *tiling) {
    const gpucore_config *config = &tiling->config;
    const gpucore_team_facts team = gpucore_team_facts_of(hardware.traits, call->q.type, tiling);
    const int is_ring = config->engine == GPUCORE_ENGINE_WGMMA;
    if (config->m % config->warp_m || config->warp_m % team.unit.m || config->n % team.unit.n ||
        config->n % gpucore_larger(team.unit.k, 16))
        return "its rows and columns must be whole multiples of what the engine multiplies at once";
    if (team.is_opaque && !(gpucore_is_power_of_two(config->n) && gpucore_is_power_of_two(config->warp_m)))
        return "its columns and warp_rows must be powers of two";
    if (config->engine == GPUCORE_ENGINE_COOPMAT2 && config->m != config->warp_m) return "its block is one team";
    if (config->tma && !(is_ring && gpucore_attention_suits_tma(call)))
        return "tma needs wgmma, and an aligned cache that is neither paged nor quantised";
    if (!is_ring && (config->stages > 2 || (config->stages == 1 && config->engine == GPUCORE_ENGINE_MMA)))
        return "it has 2 stages, or 1 where loads pass through registers";
    if (config->cluster > 1 || config->slices > 1) return "attention has no clusters or slices";

    tiling->pieces = is_ring ? 1
                             : (int)gpucore_divide_up(gpucore_larger(gpucore_larger(call->width, call->value_width), 1),
                                                      gpucore_larger(config->k, 16));
    tiling->width = gpucore_padded_width(call->width, tiling->pieces, team.unit.k);
    tiling->value_width = gpucore_padded_width(call->value_width, tiling->pieces, team.unit.n);
    if (config->warp_m * (tiling->value_width + config->n) > 256 * gpucore_larger(team.lanes, 32))
        return "a team's sums don't fit its registers";
    if (is_ring && (config->warp_m != 64 || config->m > 192 || config->stages < 2 || config->blocks > 1))
        return "a block is up to 3 teams of 64 rows, has 2 stages or more, and has a compute unit to itself";

    memset(&tiling->resources, 0, sizeof tiling->resources);
    tiling->resources.matrix = team.unit;
    tiling->q_stages = 1;
    tiling->q_uses_tma = config->tma && gpucore_tma_reads(&call->q) && config->m % (call->heads / call->key_heads) == 0;
    tiling->resources.shared_bytes = (is_ring ? gpucore_ring_layout(tiling, &team, hardware.traits->shared_bytes)
                                              : gpucore_alternating_layout(tiling, &team)) *
                                     GPUCORE_CHUNK_BYTES;
    if (tiling->resources.threads > hardware.info->max_threads) return "it has more threads than the device allows";
    /* A block's vote takes a word, and emulated shuffles take some for each thread. */
    const int kept_bytes = config->engine == GPUCORE_ENGINE_FMA ? 8 * tiling->resources.threads
                           : team.is_opaque                     ? 64
                                                                : 0;
    if ((size_t)(tiling->resources.shared_bytes + kept_bytes) > hardware.traits->shared_bytes)
        return "it needs more shared memory than the device has";
    return NULL;
}

GPUCORE_INTERNAL int64_t gpucore_attention_row_tiles(const gpucore_attention_call *call, const gpucore_config *config) {
    return gpucore_divide_up(call->heads / call->key_heads * call->queries, config->m);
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

/* A CPU's driver emulates matrix units, and would take minutes to compile their larger tiles. */
static int gpucore_attention_suits(const gpucore_attention_candidate *candidate, const gpucore_attention_call *call,
                                   const gpucore_device_info *info, int64_t rows) {
    if (info->kind == GPUCORE_DEVICE_CPU && gpucore_engine_has_matrix_units(candidate->engine)) rows = 0;
    return gpucore_larger(call->width, call->value_width) <= candidate->widest && rows >= candidate->least_rows &&
           (candidate->most_keys == 0 || call->keys <= candidate->most_keys);
}

static gpucore_config gpucore_attention_config_of(const gpucore_attention_candidate *candidate,
                                                  const gpucore_attention_call *call, const gpucore_config *request) {
    const int tma = candidate->engine == GPUCORE_ENGINE_WGMMA && gpucore_attention_suits_tma(call);
    const gpucore_config config = {candidate->engine,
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
            if (!gpucore_attention_suits(candidate, call, hardware.info, pass == 0 ? rows : INT64_MAX)) continue;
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
