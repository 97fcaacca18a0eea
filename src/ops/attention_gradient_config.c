/* Which config attention's gradient gets: the first of a table that suits its widths and fits the device. */
#include "kernels/attention_gradient/layouts.h"
#include "src/config/profile.h"
#include "src/ops/attention_gradient.h"
#include "src/ops/proof.h"

#include <string.h>

/* Of a thread's 255, what its sums and its held tokens may take. */
enum { GPUCORE_GRADIENT_REGISTERS = 192 };

typedef struct gpucore_gradient_candidate {
    int engine, widest;
    int m, n, k, warp_m, blocks;
} gpucore_gradient_candidate;

/* clang-format off */
static const gpucore_gradient_candidate gpucore_gradient_candidates[] = {
    /*                     widest    M    N    K  team M  blocks */
    {GPUCORE_ENGINE_WGMMA,    256, 128, 128, 256,     64,      1},
    {GPUCORE_ENGINE_MMA,      128,  64,  64, 128,     16,      2},
    {GPUCORE_ENGINE_MMA,      256,  64,  64,  64,     16,      2},
    {GPUCORE_ENGINE_COOPMAT,  128,  64,  64, 128,     16,      2},
    {GPUCORE_ENGINE_COOPMAT,  256,  64,  64,  64,     16,      2},
    {GPUCORE_ENGINE_COOPMAT,  256,  32,  32,  32,     16,      2},
    {GPUCORE_ENGINE_MFMA,     256,  64,  32,  64,     16,      1},
    {GPUCORE_ENGINE_WMMA,     256,  64,  32,  64,     16,      1},
    {GPUCORE_ENGINE_FMA,      256,  64,  32,  32,     16,      2},
    {GPUCORE_ENGINE_FMA,      256,  32,  32,  32,     16,      2},
    {GPUCORE_ENGINE_COOPMAT2, 256,  32,  64,  64,     32,      1},
};

/* These come first, on the cards whose compilers would spill on those above: see docs/cards.md. */
static const struct {
    char hardware[8];
    gpucore_gradient_candidate candidate;
} gpucore_gradient_by_card[] = {
    {"sm_75",  {GPUCORE_ENGINE_MMA,  128,  64, 16, 128, 16, 2}},
    {"sm_86",  {GPUCORE_ENGINE_MMA,  128,  64, 32, 128, 16, 2}},
    {"sm_89",  {GPUCORE_ENGINE_MMA,  128,  64, 32, 128, 16, 2}},
    {"sm_120", {GPUCORE_ENGINE_MMA,  128,  64, 32, 128, 16, 2}},
    {"rdna3",  {GPUCORE_ENGINE_WMMA, 128,  64, 16,  32, 16, 1}},
    {"rdna4",  {GPUCORE_ENGINE_WMMA, 128,  64, 16,  32, 16, 1}},
    {"xe-hpg", {GPUCORE_ENGINE_XMX,  128, 128, 16,  16,  8, 2}},
    {"xe2",    {GPUCORE_ENGINE_XMX,  128, 128, 16,  16, 16, 2}},
};
/* clang-format on */

/* Of both tables in turn. NULL for one that is for another card. */
static const gpucore_gradient_candidate *gpucore_gradient_candidate_at(gpucore_hardware hardware, size_t place) {
    const size_t count = GPUCORE_COUNT(gpucore_gradient_by_card);
    if (place >= count) return &gpucore_gradient_candidates[place - count];
    return gpucore_hardware_is(hardware, gpucore_gradient_by_card[place].hardware)
               ? &gpucore_gradient_by_card[place].candidate
               : NULL;
}

static int gpucore_gradient_scratch_chunks(const gpucore_config *config, const gpucore_team_facts *team) {
    if (!team->is_opaque && config->engine != GPUCORE_ENGINE_FMA) return 0;
    return (int)gpucore_larger(gpucore_attention_tile_chunks(config->engine, config->warp_m, config->n, 1),
                               team->is_opaque ? config->warp_m * gpucore_sums_pitch(config->n, 4) : 0);
}

static int gpucore_pieces_layout(gpucore_gradient_pass *pass, const gpucore_team_facts *team) {
    gpucore_attention_tiling *tiling = &pass->tiling;
    const gpucore_config *config = &tiling->config;
    const int engine = config->engine, teams = config->m / config->warp_m;
    const int pitch = gpucore_token_pitch((int)gpucore_larger(tiling->width, tiling->value_width) / tiling->pieces);
    const int own = gpucore_attention_tile_chunks(engine, config->m, pitch, 1);
    const int scoring = gpucore_attention_tile_chunks(engine, config->n, pitch, 1) + (pass->holds_own ? 0 : own);
    tiling->resources.mainloop = GPUCORE_MAINLOOP_MULTISTAGE;
    tiling->resources.threads = teams * team->lanes;
    return gpucore_pieces_chunks(
        (int)gpucore_larger(scoring, gpucore_attention_tile_chunks(engine, pitch, config->n, 0)),
        teams * gpucore_gradient_scratch_chunks(config, team), config->n, pass->holds_own ? own : 0);
}

static int gpucore_gradient_ring_layout(gpucore_gradient_pass *pass, const gpucore_team_facts *team) {
    gpucore_attention_tiling *tiling = &pass->tiling;
    const gpucore_config *config = &tiling->config;
    const int k_pitch = (int)gpucore_round_up(tiling->width, 64),
              v_pitch = (int)gpucore_round_up(tiling->value_width, 64);
    tiling->resources.mainloop = GPUCORE_MAINLOOP_HOPPER;
    tiling->resources.threads = (1 + config->m / config->warp_m) * team->lanes;
    return gpucore_gradient_ring_chunks(gpucore_swizzled_tile_chunks(config->m, k_pitch + pass->sums_keys * v_pitch, 2),
                                        config->stages, gpucore_swizzled_tile_chunks(config->n, k_pitch + v_pitch, 2),
                                        config->n);
}

static int gpucore_pass_registers(const gpucore_gradient_pass *pass, const gpucore_team_facts *team) {
    const gpucore_attention_tiling *tiling = &pass->tiling;
    const int sums = pass->sums_keys * tiling->width + pass->sums_values * tiling->value_width;
    const int held = pass->holds_own * (tiling->width + pass->sums_keys * tiling->value_width) / 2;
    return (sums + held + (1 + pass->sums_keys) * tiling->config.n) * tiling->config.warp_m / team->lanes;
}

/* Lowers the stages, and then the columns, until they fit. Gives 0 if that would take fewer than so many columns. */
static int gpucore_pass_fit(gpucore_hardware hardware, const gpucore_team_facts *team, int least_n,
                            gpucore_gradient_pass *pass) {
    gpucore_config *config = &pass->tiling.config;
    const int is_ring = config->engine == GPUCORE_ENGINE_WGMMA, most_stages = is_ring ? config->stages : 2;
    for (; config->n >= least_n; config->n = is_ring ? config->n - team->unit.n : config->n / 2) {
        if (gpucore_pass_registers(pass, team) > GPUCORE_GRADIENT_REGISTERS) continue;
        for (config->stages = most_stages; config->stages >= 2; config->stages--) {
            int chunks = is_ring ? gpucore_gradient_ring_layout(pass, team) : gpucore_pieces_layout(pass, team);
            pass->tiling.resources.shared_bytes = chunks * GPUCORE_CHUNK_BYTES;
            if ((size_t)chunks * GPUCORE_CHUNK_BYTES <= hardware.traits->shared_bytes) return 1;
        }
    }
    return 0;
}

/* Why the tiling's config can't run this call on this device, or NULL after working out the passes. */
static const char *gpucore_gradient_lay_out(gpucore_hardware hardware, const gpucore_attention_call *call,
                                            gpucore_attention_tiling tiling, gpucore_gradient_passes *passes) {
    const gpucore_config *config = &tiling.config;
    const gpucore_team_facts team = gpucore_team_facts_of(hardware.traits, call->q.type, &tiling);
    const int is_ring = config->engine == GPUCORE_ENGINE_WGMMA;
    const int unit = (int)gpucore_larger(gpucore_larger(team.unit.n, team.unit.k), 16);
    if (config->m % config->warp_m || config->warp_m % team.unit.m || config->n % unit)
        return "its rows and columns must be whole multiples of what the engine multiplies at once";
    if (!is_ring && !(gpucore_is_power_of_two(config->n) && gpucore_is_power_of_two(config->warp_m)))
        return "its columns and warp_rows must be powers of two";
    if (config->engine == GPUCORE_ENGINE_COOPMAT2 && config->m != config->warp_m) return "its block is one team";
    if (is_ring && (config->m != 128 || config->warp_m != 64 || config->blocks > 1))
        return "a block is 2 teams of 64 rows, and has a compute unit to itself";
    if (config->tma || config->cluster > 1 || config->splits > 1) return "the gradient has no tma, clusters or splits";
    const int threads = config->m / config->warp_m * team.lanes;
    if (threads + is_ring * team.lanes > hardware.info->max_threads)
        return "it has more threads than the device allows";
    if (config->n > 2 * threads) return "it has more than two columns for each thread";

    const int64_t widest = gpucore_larger(gpucore_larger(call->width, call->value_width), 1);
    tiling.pieces = is_ring ? 1 : (int)gpucore_divide_up(widest, gpucore_larger(config->k, unit));
    tiling.width = gpucore_padded_width(call->width, tiling.pieces, unit);
    tiling.value_width = gpucore_padded_width(call->value_width, tiling.pieces, unit);
    tiling.resources.matrix = team.unit;
    const int holds = tiling.pieces == 1 && (config->engine == GPUCORE_ENGINE_MMA || tiling.is_open);
    const gpucore_gradient_pass dq = {0, 1, 0, holds, tiling}, both = {1, 1, 1, holds, tiling};
    const gpucore_gradient_pass dk = {1, 1, 0, holds, tiling}, dv = {1, 0, 1, holds, tiling};
    passes->config = *config;
    passes->count = 2;
    passes->at[0] = dq;
    passes->at[1] = both;
    if (!gpucore_pass_fit(hardware, &team, (int)gpucore_larger(unit, 32), &passes->at[1])) {
        passes->at[1] = dk;
        passes->at[passes->count++] = dv;
    }
    for (int i = 0; i < passes->count; i++)
        if (!gpucore_pass_fit(hardware, &team, unit, &passes->at[i]))
            return "it needs more registers or shared memory than the device has";
    return NULL;
}

GPUCORE_INTERNAL gpucore_status gpucore_gradient_choose(gpucore_queue *queue, const gpucore_attention_call *call,
                                                        gpucore_gradient_passes *passes) {
    const gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    const char *reason = "attention doesn't run on it";
    gpucore_config request;
    GPUCORE_TRY(gpucore_config_parse(call->options.config, &request));
    for (size_t i = 0; i < GPUCORE_COUNT(gpucore_gradient_by_card) + GPUCORE_COUNT(gpucore_gradient_candidates); i++) {
        const gpucore_gradient_candidate *row = gpucore_gradient_candidate_at(hardware, i);
        if (!row) continue;
        const int stages = row->engine == GPUCORE_ENGINE_WGMMA ? 4 : 2;
        const gpucore_config usual = {row->engine, row->m, row->n,      row->k, row->warp_m, row->n,
                                      1,           stages, row->blocks, 0,      1,           1};
        if (request.engine != GPUCORE_UNSET && request.engine != row->engine) continue;
        if (gpucore_larger(call->width, call->value_width) > row->widest) continue;
        gpucore_attention_tiling tiling;
        memset(&tiling, 0, sizeof tiling);
        tiling.config = gpucore_config_override(usual, &request);
        GPUCORE_TRY(gpucore_attention_check_engine(queue, call->q.type, &tiling, &reason));
        if (!reason) reason = gpucore_gradient_lay_out(hardware, call, tiling, passes);
        int pays = !reason;
        if (pays && request.engine == GPUCORE_UNSET)
            GPUCORE_TRY(gpucore_engine_pays(queue, &tiling.config, call->q.type, &pays));
        if (pays) return GPUCORE_OK;
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the config \"%s\" can't be used: %s",
                        call->options.config ? call->options.config : "", reason);
}
