/* Whether a config fits an attention and a device, and how it lays out shared memory. */
#include "kernels/attention/layouts.h"
#include "src/ops/attention.h"

#include <string.h>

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

GPUCORE_INTERNAL int gpucore_attention_suits_tma(const gpucore_attention_call *call) {
    return !call->options.block_table.buffer && gpucore_tma_reads(&call->k) && gpucore_tma_reads(&call->v);
}

GPUCORE_INTERNAL int gpucore_padded_width(int width, int pieces, int unit) {
    return (int)gpucore_round_up(gpucore_larger(width, 1), pieces * gpucore_larger(unit, 16));
}

GPUCORE_INTERNAL const char *gpucore_attention_lay_out(gpucore_hardware hardware, const gpucore_attention_call *call,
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
    if ((size_t)tiling->resources.shared_bytes + (size_t)kept_bytes > hardware.traits->shared_bytes)
        return "it needs more shared memory than the device has";
    return NULL;
}

GPUCORE_INTERNAL int64_t gpucore_attention_row_tiles(const gpucore_attention_call *call, const gpucore_config *config) {
    return gpucore_divide_up(call->heads / call->key_heads * call->queries, config->m);
}
