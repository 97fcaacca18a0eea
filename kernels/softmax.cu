// y = exp(scale * x) / sum(exp(scale * x)) along one axis. reduce/held.cuh shares out the work; HOW is LOG_SUM_EXP.
//
//   LOGARITHM     1 for the logarithm of that
//   HAS_LENGTH    1 if `lengths`, of LENGTH_TYPE, says how many of each row's elements count
//   CAUSAL        1 if each query sees one element fewer than the next
//
// Only differences are scaled. A scaled x could overflow, or round away what tells it from its neighbours.
#define SCALED 1
#include "kernels/reduce/held.cuh"

typedef LENGTH_TYPE Length;

constexpr bool IS_MASKED = HAS_LENGTH || CAUSAL;

struct Options {
    Axis masks[KEPT_AXES]; // the kept axes again: x is a row's place in `lengths`, and y its number as a query
    Index queries;
    Value scale;
};

// How many elements at the row's start count.
__device__ Index visible_in(const Options &options, const Row &row, const Length *lengths) {
    Offsets mask = locate(options.masks, row.number);
    Index visible = row.length * RUN;
    if (HAS_LENGTH) visible = min(visible, max(convert<Index>(lengths[mask.x]), (Index)0));
    if (CAUSAL) visible = max(visible - (options.queries - 1 - mask.y), (Index)0);
    return visible;
}

__device__ void mask(Index first, Index visible, Value filler, Value (&held)[HELD][RUN]) {
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++)
            if (IS_MASKED && (first + i * LANES) * RUN + j >= visible) held[i][j] = filler;
}

// Leaves each value as exp(scale * (x - peak)), or as that exponent. A NaN reaches the total.
__device__ State read_piece(const Rows &rows, const Options &options, const X *x, Index first, Index visible,
                            Value (&held)[HELD][RUN]) {
    read_held(rows, x, first, (visible + RUN - 1) / RUN, least_extreme(), held);
    mask(first, visible, least_extreme(), held);
    Value peak = least_extreme();
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) peak = held[i][j] > peak ? held[i][j] : peak;

    State state = {peak, 0, options.scale};
    Value shift = peak == least_extreme() ? (Value)0 : peak;
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            Value exponent = gap_between(held[i][j], shift, state), power = exponential(exponent);
            held[i][j] = LOGARITHM ? exponent : power;
            state.total += power;
        }
    return state;
}

__device__ void write_piece(const Rows &rows, const Row &row, Y *y, Index first, Index visible, State own, State whole,
                            Value (&held)[HELD][RUN]) {
    Value gap = own.peak == whole.peak ? (Value)0 : gap_between(own.peak, whole.peak, own);
    Value correction = LOGARITHM ? gap - logarithm(whole.total) : exponential(gap) / whole.total;
    if (whole.total == 0) correction = (Value)__uint_as_float(0x7fc00000u);
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) held[i][j] = LOGARITHM ? held[i][j] + correction : held[i][j] * correction;
    mask(first, visible, LOGARITHM ? least_extreme() : (Value)0, held);
#pragma unroll
    for (int i = 0; i < HELD; i++)
        if (first + i * LANES < row.length) store_run(run_at(y, rows.y_stride, first, i), held[i]);
}

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    softmax(const X *x, Y *y, const Length *lengths, Rows rows, Options options) {
    Row row = own_row(rows);
    Index visible = visible_in(options, row, lengths);

    Value held[HELD][RUN];
    State whole = {least_extreme(), 0, options.scale}, own = whole;
    Index first = own_lane();
#pragma unroll 1
    for (; first < row.length; first += PIECE) {
        own = read_piece(rows, options, x + row.origin.x, first, visible, held);
        whole = merge(whole, own);
    }
    whole = merge_team(whole);

    // Backwards, because the last piece is still in the registers, and those before it may be in the cache.
#pragma unroll 1
    for (first -= PIECE; first >= 0; first -= PIECE) {
        write_piece(rows, row, y + row.origin.y, first, visible, own, whole, held);
        if (first < PIECE) break;
        own = read_piece(rows, options, x + row.origin.x, first - PIECE, visible, held);
    }
}
