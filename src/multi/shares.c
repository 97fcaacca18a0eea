/* Who takes how many rows, and in what tiles. Both rest on one picture: receiving, multiplying and sending overlap, so
 * the slowest of the three sets a device's pace. */
#include "src/multi/multi.h"

enum { GPUCORE_LARGE_CUT = 256, GPUCORE_MOST_TILE_BYTES = 1 << 30 };

static double gpucore_longer(double a, double b) { return a > b ? a : b; }

static double gpucore_seconds_per_element(const gpucore_set_member *member, const gpucore_tensor *matrix) {
    const char *data = matrix->host ? (const char *)matrix->host + matrix->offset : NULL;
    int is_direct = data ? gpucore_host_buffer_at(member->device, data, 1) != NULL
                         : gpucore_buffer_device(matrix->buffer) == member->device;
    return (double)gpucore_type_size(matrix->type) / gpucore_block_elements(matrix->type) /
           (is_direct ? member->rates.pinned_bytes : member->rates.staged_bytes);
}

/* ---- Bands ---- */

static double gpucore_rows_within(const gpucore_set_member *member, const gpucore_multiplication *work,
                                  double seconds) {
    if (member->given_speed > 0) return seconds * member->given_speed;
    gpucore_tiling whole = gpucore_whole_of(work);
    double columns = (double)whole.columns, depth = (double)whole.depth;
    double receiving_b = depth * columns * gpucore_seconds_per_element(member, &work->matrices[GPUCORE_B]);
    double sending = columns * gpucore_seconds_per_element(member, &work->matrices[GPUCORE_C]);
    double receiving =
        depth * gpucore_seconds_per_element(member, &work->matrices[GPUCORE_A]) + (work->beta != 0 ? sending : 0);
    double row_seconds = gpucore_longer(2 * columns * depth / member->rates.flops, gpucore_longer(receiving, sending));
    return gpucore_longer(seconds - receiving_b, 0) / row_seconds;
}

static double gpucore_all_rows_within(const gpucore_set_member *members, size_t count,
                                      const gpucore_multiplication *work, double seconds) {
    double rows = 0;
    for (size_t i = 0; i < count; i++) rows += gpucore_rows_within(&members[i], work, seconds);
    return rows;
}

/* Finds the time in which they all finish together. */
GPUCORE_INTERNAL void gpucore_deal_bands(gpucore_set_member *members, size_t count,
                                         const gpucore_multiplication *work) {
    int64_t rows = gpucore_whole_of(work).rows, cut = gpucore_cuts_of(work).rows, dealt = 0;
    double too_short = 0, enough = 1e-9, reached = 0;
    while (gpucore_all_rows_within(members, count, work, enough) < (double)rows) enough *= 2;
    for (int halving = 0; halving < 60; halving++) {
        double middle = (too_short + enough) / 2;
        *(gpucore_all_rows_within(members, count, work, middle) < (double)rows ? &too_short : &enough) = middle;
    }
    double all = gpucore_all_rows_within(members, count, work, enough);
    for (size_t i = 0; i < count; i++) {
        reached += gpucore_rows_within(&members[i], work, enough);
        int64_t end = (int64_t)(reached / all * (double)rows / (double)cut + 0.5) * cut;
        if (end > rows || reached >= all || i + 1 == count) end = rows;
        gpucore_multiplication *band = &members[i].band;
        *band = *work;
        band->matrices[GPUCORE_A] = gpucore_slice(work->matrices[GPUCORE_A], 0, dealt, end - dealt);
        band->matrices[GPUCORE_C] = gpucore_slice(work->matrices[GPUCORE_C], 0, dealt, end - dealt);
        dealt = end;
    }
}

/* ---- Tiles ---- */

static int64_t gpucore_tiles_along(int64_t extent, int64_t tile) {
    return extent ? gpucore_divide_up(extent, tile) : 1;
}

static int gpucore_tiling_fits(const gpucore_set_member *member, const gpucore_tiling *tiling,
                               const gpucore_tiling *counts) {
    const gpucore_multiplication *band = &member->band;
    uint64_t largest = gpucore_device_describe(member->device)->max_buffer_bytes, all = 0;
    gpucore_type accumulator_type = gpucore_running_sum_type(band);
    if (counts->depth > 1 && accumulator_type != band->matrices[GPUCORE_C].type)
        all = gpucore_tile_bytes(tiling, GPUCORE_C, accumulator_type);
    uint64_t most = all;
    for (int which = 0; which < GPUCORE_MATRICES; which++) {
        uint64_t bytes = gpucore_tile_bytes(tiling, which, band->matrices[which].type);
        int is_cut = gpucore_tile_extent(counts, which, 0) > 1 || gpucore_tile_extent(counts, which, 1) > 1;
        all += bytes * (is_cut ? GPUCORE_SLOTS : 1);
        if (bytes > most) most = bytes;
    }
    return all <= member->tile_bytes && most <= largest && most <= GPUCORE_MOST_TILE_BYTES;
}

/* Of the average tile. A line that doesn't follow the last one in memory costs as much as some more elements would. */
static double gpucore_tile_move_seconds(const gpucore_set_member *member, const gpucore_tiling *counts, int which) {
    const double call_seconds = 5e-6, elements_per_gap = 128;
    const gpucore_tensor *matrix = &member->band.matrices[which];
    int inner = member->band.inner_axes[which];
    double pieces = (double)gpucore_tile_extent(counts, which, inner);
    double lines = (double)matrix->shape[!inner] / (double)gpucore_tile_extent(counts, which, !inner);
    double width = (double)matrix->shape[inner] / pieces + (pieces > 1 ? elements_per_gap : 0);
    return call_seconds + lines * width * gpucore_seconds_per_element(member, matrix);
}

/* A product fills the compute units in waves of blocks, and reading and writing c costs as much as more depth would. */
static double gpucore_tile_multiply_seconds(const gpucore_set_member *member, const gpucore_tiling *tiling) {
    const double call_seconds = 30e-6, extra_depth = 128;
    int64_t units = gpucore_larger(gpucore_device_describe(member->device)->compute_units, 1);
    int64_t blocks =
        gpucore_round_up(gpucore_divide_up(tiling->rows, 128) * gpucore_divide_up(tiling->columns, 256), units);
    return call_seconds + 2 * (double)blocks * 128 * 256 * ((double)tiling->depth + extra_depth) / member->rates.flops;
}

/* The order is that of stream.c: columns, within them rows, and within those the depth. */
static double gpucore_tiling_seconds(const gpucore_set_member *member, const gpucore_tiling *tiling,
                                     const gpucore_tiling *counts) {
    double a = gpucore_tile_move_seconds(member, counts, GPUCORE_A),
           b = gpucore_tile_move_seconds(member, counts, GPUCORE_B);
    double c = gpucore_tile_move_seconds(member, counts, GPUCORE_C), c_in = member->band.beta != 0 ? c : 0;
    double product = gpucore_tile_multiply_seconds(member, tiling);
    double c_tiles = (double)counts->rows * (double)counts->columns, steps = c_tiles * (double)counts->depth;
    double a_tiles = steps / (double)counts->columns, b_tiles = steps / (double)counts->rows;
    double receiving = a * (a_tiles > (double)GPUCORE_SLOTS ? steps : a_tiles) +
                       b * (counts->depth > GPUCORE_SLOTS ? steps : b_tiles) + c_in * c_tiles;

    /* Nothing overlaps the first tiles' arrival, nor the last product and its sending. A tile of b that stays is
     * asked for only just before it is needed. */
    double first = a + b + c_in, first_c_tile = gpucore_longer(product, a + b) * (double)(counts->depth - 1);
    double stalls = counts->depth > GPUCORE_SLOTS ? 0 : gpucore_longer(b - product, 0) * (b_tiles - 1);
    double multiplying = product * (steps - 1) + stalls,
           moving = gpucore_longer(receiving - first, first_c_tile + c * (c_tiles - 1));
    /* Two slots overlap them imperfectly, so less of the shorter is still better. */
    double overlapped = 0.8 * gpucore_longer(multiplying, moving) + 0.2 * (multiplying + moving);
    return first + overlapped + product + c;
}

/* About half of it, or 0 when it can't be cut. */
static int64_t gpucore_halve_tile(int64_t extent, int64_t cut) {
    int64_t half = gpucore_round_up(gpucore_divide_up(extent, 2),
                                    extent > 4 * GPUCORE_LARGE_CUT ? gpucore_larger(GPUCORE_LARGE_CUT, cut) : cut);
    return half < extent ? half : 0;
}

GPUCORE_INTERNAL gpucore_status gpucore_member_choose_tiling(gpucore_set_member *member) {
    const gpucore_tiling whole = gpucore_whole_of(&member->band);
    const gpucore_tiling cuts = gpucore_cuts_of(&member->band);
    gpucore_tiling tiling = whole;
    double best = 0;
    for (tiling.rows = whole.rows; tiling.rows; tiling.rows = gpucore_halve_tile(tiling.rows, cuts.rows)) {
        for (tiling.columns = whole.columns; tiling.columns;
             tiling.columns = gpucore_halve_tile(tiling.columns, cuts.columns)) {
            tiling.depth = whole.depth;
            do {
                const gpucore_tiling counts = {gpucore_tiles_along(whole.rows, tiling.rows),
                                               gpucore_tiles_along(whole.columns, tiling.columns),
                                               gpucore_tiles_along(whole.depth, tiling.depth)};
                double seconds = gpucore_tiling_fits(member, &tiling, &counts)
                                     ? gpucore_tiling_seconds(member, &tiling, &counts)
                                     : 0;
                if (seconds > 0 && (best == 0 || seconds < best)) {
                    best = seconds;
                    member->tiling = tiling;
                }
                tiling.depth = gpucore_halve_tile(tiling.depth, cuts.depth);
            } while (tiling.depth);
        }
    }
    if (best > 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "no tiles fit in %llu bytes", (unsigned long long)member->tile_bytes);
}
