// y = (x - mean) / sqrt(variance + epsilon) * weight + bias along one axis. reduce/held.cuh shares out the work.
//
//   HOW   MOMENTS for layer norm. SUM_SQUARES for RMS norm, which takes the mean to be 0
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
__device__ State summarise(Index first, Index end, const Value (&held)[HELD][RUN]) {
    Value count = 0, excess = 0;
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        if (first + i * LANES >= end) continue;
        count += RUN;
#pragma unroll
        for (int j = 0; j < RUN; j++) excess += held[i][j] - held[0][0];
    }
    State state = {count, held[0][0] + excess / count, 0};
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        if (first + i * LANES >= end) continue;
#pragma unroll
        for (int j = 0; j < RUN; j++) state.squares += (held[i][j] - state.mean) * (held[i][j] - state.mean);
    }
    return state;
}

__device__ Value mean_of(State state) { return state.mean; }
__device__ Value squares_of(State state) { return state.squares; }

#else
__device__ State summarise(Index first, Index end, const Value (&held)[HELD][RUN]) {
    State state = empty_state();
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) state = merge(state, state_of(held[i][j], 0));
    return state;
}

__device__ Value mean_of(State state) { return 0; }
__device__ Value squares_of(State state) { return state.value; }
#endif

__device__ void write_piece(const Rows &rows, const Options &options, Y *y, const Weight *weight, const Bias *bias,
                            Index first, Value mean, Value scale, Value (&held)[HELD][RUN]) {
#pragma unroll
    for (int i = 0; i < HELD; i++) {
        if (first + i * LANES >= rows.length) continue;
        Value weights[RUN], biases[RUN];
        if (HAS_WEIGHT) load_run(run_at(weight, options.weight_stride, first, i), weights);
        if (HAS_BIAS) load_run(run_at(bias, options.bias_stride, first, i), biases);
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            held[i][j] = (held[i][j] - mean) * scale;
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
    Index first = own_lane();
#pragma unroll 1
    for (; first < row.length; first += PIECE) {
        read_held(rows, x + row.origin.x, first, row.length, 0, held);
        whole = merge(whole, summarise(first, row.length, held));
    }
    whole = merge_team(whole);
    Value scale = 1 / square_root(squares_of(whole) / (Value)(rows.length * RUN) + options.epsilon);

    // Backwards, because the last piece is still in the registers, and those before it may be in the cache.
#pragma unroll 1
    for (first -= PIECE; first >= 0; first -= PIECE) {
        write_piece(rows, options, y + row.origin.y, weight, bias, first, mean_of(whole), scale, held);
        if (first < PIECE) break;
        read_held(rows, x + row.origin.x, first - PIECE, row.length, 0, held);
    }
}
