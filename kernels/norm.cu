// y = (x - mean) / sqrt(variance + epsilon) * weight + bias along one axis. reduce/held.cuh shares out the work.
//
//   HOW   MOMENTS for layer norm. SUM_SQUARES for RMS norm, which takes the mean to be 0
//   ONE_PIECE   1 if a team holds its whole row, and so keeps no state in its registers while it reads
//   HAS_WEIGHT, WEIGHT_TYPE, HAS_BIAS, BIAS_TYPE
#include "kernels/reduce/held.cuh"

typedef WEIGHT_TYPE Weight;
typedef BIAS_TYPE Bias;

struct Options {
    Index weight_stride, bias_stride;
    Value epsilon;
};

#if HOW == MOMENTS
// Squares are taken around the mean, as their sum would otherwise lose the variance of values far from zero.
template <int SCALE, int RUNS>
__device__ void summarise_at(Index first, Index end, const Value (&runs)[RUNS][RUN], State &state) {
    Value pivot = at_scale<SCALE>(runs[0][0]), excess = 0, squares = 0;
    state.count = 0;
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        if (first + i * LANES >= end) continue;
        state.count += RUN;
#pragma unroll
        for (int j = 0; j < RUN; j++) excess += at_scale<SCALE>(runs[i][j]) - pivot;
    }
    Value mean = pivot + excess / state.count;
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        if (first + i * LANES >= end) continue;
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            Value distance = at_scale<SCALE>(runs[i][j]) - mean;
            squares += distance * distance;
        }
    }
    state.means[SCALE] = mean;
    state.sums[SCALE] = squares;
}

// This is rare, so it reads the piece again, a run at a time, rather than take registers from the usual path.
__device__ State summarise_at_all_scales(const Rows &rows, const X *x, Index first) {
    State piece = empty_state();
#pragma unroll 1
    for (Index position = first; position < min(first + PIECE, rows.length); position += LANES) {
        Value run[1][RUN];
        load_run(run_at(x, rows.x_stride, position, 0), run[0]);
        State state;
        summarise_at<PLAIN>(0, 1, run, state);
        if constexpr (SCALES > SHRUNK) summarise_at<SHRUNK>(0, 1, run, state);
        if constexpr (SCALES > GROWN) summarise_at<GROWN>(0, 1, run, state);
        piece = merge(piece, state);
    }
    return piece;
}

// The shrunk moments follow from the plain ones, unless those overflowed.
__device__ State summarise(const Rows &rows, const X *x, Index first, const Value (&held)[HELD][RUN]) {
    State state = empty_state();
    summarise_at<PLAIN>(first, rows.length, held, state);
    if constexpr (SCALES > SHRUNK) {
        state.means[SHRUNK] = at_scale(state.means[PLAIN], SHRUNK);
        state.sums[SHRUNK] = at_scale(at_scale(state.sums[PLAIN], SHRUNK), SHRUNK);
        if (SCALES > GROWN || !isfinite(state.sums[PLAIN])) state = summarise_at_all_scales(rows, x, first);
    }
    return state;
}

__device__ Value mean_at(State state, int scale) { return pick_scale(state.means, scale); }

#else
__device__ State summarise(const Rows &rows, const X *x, Index first, const Value (&held)[HELD][RUN]) {
    State state = empty_state();
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) state = merge(state, state_of(held[i][j], 0));
    return state;
}

__device__ Value mean_at(State state, int scale) { return 0; }
#endif

// The result is the same at any scale, so x goes to the one whose variance is right.
struct Normaliser {
    int scale;
    Value mean, inverse_deviation;
};

__device__ Normaliser normaliser_of(State whole, Index length, Value epsilon) {
    Value variances[SCALES];
#pragma unroll
    for (int scale = 0; scale < SCALES; scale++)
        variances[scale] = whole.sums[scale] / (Value)length + at_scale(at_scale(epsilon, scale), scale);
    int scale = best_scale(variances);
    Normaliser normaliser = {scale, mean_at(whole, scale), 1 / sqrt(pick_scale(variances, scale))};
    return normaliser;
}

__device__ void write_piece(const Rows &rows, const Options &options, Y *y, const Weight *weight, const Bias *bias,
                            Index first, Normaliser normaliser, Value (&held)[HELD][RUN]) {
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        if (first + i * LANES >= rows.length) continue;
        Value weights[RUN], biases[RUN];
        if (HAS_WEIGHT) load_run(run_at(weight, options.weight_stride, first, i), weights);
        if (HAS_BIAS) load_run(run_at(bias, options.bias_stride, first, i), biases);
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            held[i][j] = (at_scale(held[i][j], normaliser.scale) - normaliser.mean) * normaliser.inverse_deviation;
            if (HAS_WEIGHT) held[i][j] *= weights[j];
            if (HAS_BIAS) held[i][j] += biases[j];
        }
        store_run(run_at(y, rows.y_stride, first, i), held[i]);
    }
}

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    norm(const X *x, Y *y, const Weight *__restrict__ weight, const Bias *__restrict__ bias, Rows rows,
         Options options) {
    Row row = own_row(rows);

    Value held[HELD][RUN];
    State whole = empty_state();
    Index pieces = ONE_PIECE ? 1 : (row.length - own_lane() + PIECE - 1) / PIECE;
#pragma unroll 1
    for (Index piece = 0; piece < pieces; piece++) {
        Index first = own_lane() + piece * PIECE;
        read_held(rows, x + row.origin.x, first, row.length, 0, held);
        if (first < row.length) whole = merge(whole, summarise(rows, x + row.origin.x, first, held));
    }
    whole = merge_team(whole);
    Normaliser normaliser = normaliser_of(whole, rows.length * RUN, options.epsilon);

    // Backwards, because the last piece is still in the registers, and those before it may be in the cache.
#pragma unroll 1
    for (Index piece = pieces - 1; piece >= 0; piece--) {
        Index first = own_lane() + piece * PIECE;
        if (first < row.length) write_piece(rows, options, y + row.origin.y, weight, bias, first, normaliser, held);
        if (piece > 0) read_held(rows, x + row.origin.x, first - PIECE, row.length, 0, held);
    }
}
