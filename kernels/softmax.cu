// y = exp(x - max) / sum(exp(x - max)) along one axis. A team (reduce/teams.cuh) takes a row.
//
//   X_TYPE, Y_TYPE, VALUE_TYPE; KEPT_AXES; THREADS, LANES, LANES_ADJACENT; HOW is LOG_SUM_EXP
//   RUN    the neighbours in a row that a thread moves at once; the row's length and strides count runs
//   HELD   the runs that a thread holds in registers. A row of up to LANES * HELD runs is read once; a longer one twice
#include "kernels/reduce/teams.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

// src/ops/softmax.c writes these fields in this order.
struct Problem {
    Index rows, length, x_stride, y_stride;
    Axis kept[KEPT_AXES];
};

// Past the row's end, these are -inf.
__device__ void read_held(const Problem &problem, const X *x, Index first, Index length, Value (&held)[HELD][RUN]) {
#pragma unroll
    for (int i = 0; i < HELD; i++) {
#pragma unroll
        for (int j = 0; j < RUN; j++) held[i][j] = least_extreme();
        if (first + i * LANES < length) load_run(x + (first + i * LANES) * problem.x_stride, held[i]);
    }
}

// Replaces each value by exp(value - peak), and returns their peak and total. A NaN reaches the total.
__device__ State exponentiate(Value (&held)[HELD][RUN]) {
    State state = empty_state();
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) state.peak = held[i][j] > state.peak ? held[i][j] : state.peak;
    Value shift = state.peak == least_extreme() ? (Value)0 : state.peak;
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            held[i][j] = exponential(held[i][j] - shift);
            state.total += held[i][j];
        }
    return state;
}

__device__ void write_held(const Problem &problem, Y *y, Index first, Index length, State own, State row,
                           Value (&held)[HELD][RUN]) {
    Value scale = row.total == 0 ? (Value)__uint_as_float(0x7fc00000u) : exponential(own.peak - row.peak) / row.total;
#pragma unroll
    for (int i = 0; i < HELD; i++) {
#pragma unroll
        for (int j = 0; j < RUN; j++) held[i][j] *= scale;
        if (first + i * LANES < length) store_run(y + (first + i * LANES) * problem.y_stride, held[i]);
    }
}

__global__ void __launch_bounds__(THREADS) softmax(const X *x, Y *y, Problem problem) {
    Index row = (Index)blockIdx.x * TEAMS + own_team();
    Index length = row < problem.rows ? problem.length : 0;
    Offsets origin = locate(problem.kept, length > 0 ? row : 0);

    Value held[HELD][RUN];
    State own = empty_state(), whole = empty_state();
    Index first = own_lane();
#pragma unroll 1
    for (; first < length; first += LANES * HELD) {
        read_held(problem, x + origin.x, first, length, held);
        own = exponentiate(held);
        whole = merge(whole, own);
    }
    whole = merge_team(whole);

    // Backwards, because the last piece is still in the registers, and those before it may be in the cache.
#pragma unroll 1
    for (first -= LANES * HELD; first >= 0; first -= LANES * HELD) {
        write_held(problem, y + origin.y, first, length, own, whole, held);
        if (first < LANES * HELD) break;
        read_held(problem, x + origin.x, first - LANES * HELD, length, held);
        own = exponentiate(held);
    }
}
