// Reduces the terms that a user's statements make. A team of threads takes all the tiles (map/tiles.cuh) that have the
// same number on the kept axes.
//
//   MAP_KEEPS         which of a tile's two axes is kept, if either: 1 for its columns, 2 for its rows
//   RESIDENT_BLOCKS   bounds the registers, which the unaligned paths would otherwise take
//   LONG_CHAINS       1 if a thread has so many tiles that it must sum a stretch at a time to stay accurate
//
// A long reduction is split. The first launch leaves each part's results in `parts`, and a second merges them.
// For the arg forms, the last slot has the strides of a term's position.
//
// Example: map_reduce, MAP_AXES=4, MAP_SLOTS=3, MAP_ROWS=4, MAP_RUN=8, MAP_KEEPS=1, LONG_CHAINS=0, RESIDENT_BLOCKS=3
#include "kernels/map/partials.cuh"

namespace fused {

constexpr bool KEEPS_COLUMNS = MAP_KEEPS == 1, KEEPS_ROWS = MAP_KEEPS == 2;
constexpr int OWN_RESULTS = KEEPS_COLUMNS ? RUN : KEEPS_ROWS ? ROWS : 1, STRETCH = 32;

struct Deal {
    Index teams, tiles; // how many numbers there are on the kept axes, and on the reduced ones
    Index terms;        // of one result
    Index splits;       // they take turns, so that the blocks in flight read neighbouring memory
    unsigned reduced_axes;
    int lanes, block_teams; // their product is THREADS
    int merges_parts;
};

// The threads that are neighbours in memory are lanes of one team, unless the columns are kept.
struct Seat {
    int lane, lane_stride;
    Index team, split;
};

__device__ Seat own_seat(const Deal &deal) {
    unsigned inner = KEEPS_COLUMNS ? deal.block_teams : deal.lanes;
    int minor = (int)(threadIdx.x & (inner - 1)), major = (int)(threadIdx.x >> (__ffs(inner) - 1));
    unsigned splits = deal.merges_parts ? 1 : (unsigned)deal.splits, group = blockIdx.x / splits,
             split = blockIdx.x % splits;
    Index team = (Index)group * deal.block_teams + (KEEPS_COLUMNS ? minor : major);
    return {KEEPS_COLUMNS ? major : minor, KEEPS_COLUMNS ? deal.block_teams : 1, team, (Index)split};
}

#define LOAD_INPUT(n)                                                                                                  \
    if constexpr (Operand##n::KIND == INPUT) load_tile<Operand##n>(arguments.operand##n, space, tile, loaded.rows##n);

// The first `count` of a row's terms go to the results that they belong to.
template <int ROW>
__device__ void absorb_row(const Arguments &arguments, const Partial (&terms)[RUN], int count,
                           Partial (&partials)[OWN_RESULTS]) {
    Partial of_row = terms[0];
#pragma unroll
    for (int column = KEEPS_COLUMNS ? 0 : 1; column < RUN; column++) {
        if (column >= count) continue;
        if constexpr (KEEPS_COLUMNS)
            partials[column] = merged(arguments, partials[column], terms[column]);
        else
            of_row = merged(arguments, of_row, terms[column]);
    }
    if constexpr (!KEEPS_COLUMNS) partials[ROW % OWN_RESULTS] = merged(arguments, partials[ROW % OWN_RESULTS], of_row);
}

template <int ROW>
__device__ void absorb_rows(const Arguments &arguments, const Space &space, const Tile &tile, const Loaded &loaded,
                            Partial (&partials)[OWN_RESULTS]) {
    Partial terms[RUN];
#pragma unroll
    for (int column = 0; column < RUN; column++) {
        Values values = values_at(arguments, space, tile, loaded, ROW, column);
        user::gpucore_statements(values);
        Index position = (Index)tile.origins[SLOTS - 1] + offset_in<SLOTS - 1>(space, tile, ROW, column);
        terms[column] = partial_of(values, GIVES_POSITION ? position : 0);
    }
    if (tile.counts[ROW] == RUN) // the usual case, with no test for each term
        absorb_row<ROW>(arguments, terms, RUN, partials);
    else
        absorb_row<ROW>(arguments, terms, tile.counts[ROW], partials);
    if constexpr (ROW + 1 < ROWS)
        if (tile.counts[ROW + 1] > 0) absorb_rows<ROW + 1>(arguments, space, tile, loaded, partials);
}

// With LONG_CHAINS, it stops after a stretch.
__device__ void absorb_tiles(const Arguments &arguments, const Space &space, const Deal &deal, TileNumber &number,
                             Partial (&partials)[OWN_RESULTS]) {
    constexpr unsigned REDUCED_IN_TILE = 3 - MAP_KEEPS;
#pragma unroll 1
    for (int round = 0; number.reduced < deal.tiles && (!LONG_CHAINS || round < STRETCH); round++) {
        Tile tile = tile_at(space, number, deal.reduced_axes & ~3u | REDUCED_IN_TILE);
        number.reduced += deal.splits * deal.lanes;
        if (tile.counts[0] == 0) continue;
        Loaded loaded = {};
        EACH_OPERAND(LOAD_INPUT)
        absorb_rows<0>(arguments, space, tile, loaded, partials);
    }
}

__device__ void clear(const Arguments &arguments, Partial (&partials)[OWN_RESULTS]) {
#pragma unroll
    for (int i = 0; i < OWN_RESULTS; i++) partials[i] = empty_partial(arguments);
}

__device__ void absorb_split(const Arguments &arguments, const Space &space, const Deal &deal, const Seat &seat,
                             Partial (&partials)[OWN_RESULTS]) {
    TileNumber number = {seat.team, seat.split * deal.lanes + seat.lane};
    if constexpr (LONG_CHAINS) {
#pragma unroll 1
        while (number.reduced < deal.tiles) {
            Partial stretch[OWN_RESULTS];
            clear(arguments, stretch);
            absorb_tiles(arguments, space, deal, number, stretch);
#pragma unroll
            for (int i = 0; i < OWN_RESULTS; i++) partials[i] = merged(arguments, partials[i], stretch[i]);
        }
    } else {
        absorb_tiles(arguments, space, deal, number, partials);
    }
}

__device__ Index first_part(const Deal &deal, Index team, Index split) {
    return (team * deal.splits + split) * OWN_RESULTS;
}

__device__ void absorb_parts(const Arguments &arguments, const Partial *parts, const Deal &deal, const Seat &seat,
                             Partial (&partials)[OWN_RESULTS]) {
    constexpr int IN_FLIGHT = OWN_RESULTS == 1 ? 4 : 1;
#pragma unroll IN_FLIGHT
    for (Index split = seat.lane; split < deal.splits; split += deal.lanes)
#pragma unroll
        for (int i = 0; i < OWN_RESULTS; i++)
            partials[i] = merged(arguments, partials[i], parts[first_part(deal, seat.team, split) + i]);
}

__shared__ Partial lane_partials[THREADS];

// Every thread of the block calls this, and a team's first lane gets its results. The order of merging is fixed.
// It recurses, because NVIDIA's Vulkan compiler won't unroll a loop with a barrier in it.
template <int WHICH>
__device__ void merge_lanes(const Arguments &arguments, const Deal &deal, const Seat &seat,
                            Partial (&partials)[OWN_RESULTS]) {
#pragma unroll 1
    for (int kept = deal.lanes / 2; kept > 0; kept /= 2) {
        if (seat.lane >= kept && seat.lane < 2 * kept) lane_partials[threadIdx.x] = partials[WHICH];
        __shared_barrier();
        if (seat.lane < kept)
            partials[WHICH] = merged(arguments, partials[WHICH], lane_partials[threadIdx.x + kept * seat.lane_stride]);
    }
    if constexpr (WHICH + 1 < OWN_RESULTS) {
        __shared_barrier();
        merge_lanes<WHICH + 1>(arguments, deal, seat, partials);
    }
}

#define RESULT_AT(n)                                                                                                   \
    arguments.operand##n[tile.origins[Operand##n::SLOT] + offset_in<Operand##n::SLOT>(space, tile, row, column)]
#define STORE_POSITION(n) RESULT_AT(n) = convert<Operand##n::Element>(result_of(partials[i].state##n, deal.terms));
#define STORE_RESULT(n) RESULT_AT(n) = convert<Operand##n::Element>(results.value##n);

__device__ void store_results(const Arguments &arguments, const Space &space, const Deal &deal, Index team,
                              const Partial (&partials)[OWN_RESULTS]) {
    Tile tile = tile_at(space, {team, 0}, deal.reduced_axes);
#pragma unroll
    for (int i = 0; i < OWN_RESULTS; i++) {
        int row = KEEPS_ROWS ? i : 0, column = KEEPS_COLUMNS ? i : 0;
        if (column >= tile.counts[row]) continue;
#if GIVES_POSITION
        EACH_OUTPUT(STORE_POSITION)
#else
        Values results = results_of(arguments, partials[i], deal.terms);
        user::gpucore_finish(results);
        EACH_OUTPUT(STORE_RESULT)
#endif
    }
}

__device__ void reduce_terms(const Arguments &arguments, Partial *parts, const Space &space, const Deal &deal) {
    Seat seat = own_seat(deal);
    Partial partials[OWN_RESULTS];
    clear(arguments, partials);
    if (seat.team < deal.teams) {
        if (deal.merges_parts)
            absorb_parts(arguments, parts, deal, seat, partials);
        else
            absorb_split(arguments, space, deal, seat, partials);
    }
    merge_lanes<0>(arguments, deal, seat, partials);
    if (seat.team >= deal.teams || seat.lane > 0) return;
    if (deal.splits == 1 || deal.merges_parts) {
        store_results(arguments, space, deal, seat.team, partials);
    } else {
#pragma unroll
        for (int i = 0; i < OWN_RESULTS; i++) parts[first_part(deal, seat.team, seat.split) + i] = partials[i];
    }
}

} // namespace fused

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    map_reduce(fused::Partial *parts, fused::Deal deal, fused::Space space EACH_OPERAND(FUSED_PARAMETER)) {
    fused::reduce_terms({EACH_OPERAND(FUSED_ARGUMENT)}, parts, space, deal);
}
