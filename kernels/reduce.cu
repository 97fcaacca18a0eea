// Reduces x over any axes. A team (reduce/teams.cuh) makes one result, or one run of neighbouring results.
//
//   KEPT_AXES, REDUCED_AXES; THREADS, LANES, LANES_ADJACENT
//   RUN   the neighbours that a thread reads at once: along the reduced axes with LANES_ADJACENT, else along the kept
//         ones. That innermost axis counts runs.
//   LONG_CHAINS   1 if a thread has so much to read that it must sum a stretch at a time to stay accurate
//
// Long reductions are split: `reduce` leaves each part's state in `parts`, and `finish` merges them.
#include "kernels/reduce/teams.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

struct Problem {
    Index results, length; // each in runs, if runs lie that way
    Index count;           // of elements in one result
    Index splits, split_length;
    Index run_stride; // in y, between the results of a run
    Axis kept[KEPT_AXES], reduced[REDUCED_AXES];
};

constexpr int OWN_RESULTS = LANES_ADJACENT ? 1 : RUN;
constexpr int READS_IN_FLIGHT = 4, PARTS_IN_FLIGHT = 8, STRETCH = 128 * READS_IN_FLIGHT * LANES;

// As [result][split] with LANES_ADJACENT, else as [split][result], so that neighbours write and read together.
__device__ Index part_place(const Problem &problem, Index result, Index split) {
    return LANES_ADJACENT ? result * problem.splits + split : split * (problem.results * OWN_RESULTS) + result;
}

__device__ State state_at(const Value (&run)[RUN], int i, Index position) {
    return state_of(run[i], LANES_ADJACENT ? position * RUN + i : position);
}

// What is read together is merged in pairs first, which keeps the chains of additions short and accurate.
__device__ void absorb_range(const Problem &problem, const X *x, Index position, Index end, State (&states)[RUN]) {
#pragma unroll 1
    for (; position + (READS_IN_FLIGHT - 1) * LANES < end; position += READS_IN_FLIGHT * LANES) {
        Value runs[READS_IN_FLIGHT][RUN];
#pragma unroll
        for (int read = 0; read < READS_IN_FLIGHT; read++)
            load_run(x + locate(problem.reduced, position + read * LANES).x, runs[read]);
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            State earlier = extend(state_at(runs[0], i, position), state_at(runs[1], i, position + LANES));
            State later =
                extend(state_at(runs[2], i, position + 2 * LANES), state_at(runs[3], i, position + 3 * LANES));
            states[i] = extend(states[i], extend(earlier, later));
        }
    }
#pragma unroll 1
    for (; position < end; position += LANES) {
        Value run[RUN];
        load_run(x + locate(problem.reduced, position).x, run);
#pragma unroll
        for (int i = 0; i < RUN; i++) states[i] = extend(states[i], state_at(run, i, position));
    }
}

__device__ void absorb_stretches(const Problem &problem, const X *x, Index position, Index end, State (&states)[RUN]) {
#pragma unroll 1
    for (; position < end; position += STRETCH) {
        State stretch[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++) stretch[i] = empty_state();
        absorb_range(problem, x, position, min(position + STRETCH, end), stretch);
#pragma unroll
        for (int i = 0; i < RUN; i++) states[i] = extend(states[i], stretch[i]);
    }
}

__global__ void __launch_bounds__(THREADS) reduce(const X *__restrict__ x, Y *y, State *parts, Problem problem) {
    unsigned groups = (unsigned)((problem.results + TEAMS - 1) / TEAMS);
    Index result = (Index)(blockIdx.x % groups) * TEAMS + own_team(), split = (Index)(blockIdx.x / groups);
    bool has_result = result < problem.results;
    Offsets origin = locate(problem.kept, has_result ? result : 0);

    State states[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) states[i] = empty_state();
    Index first = split * problem.split_length, end = min(first + problem.split_length, problem.length);
    if (has_result) {
        if constexpr (LONG_CHAINS)
            absorb_stretches(problem, x + origin.x, first + own_lane(), end, states);
        else
            absorb_range(problem, x + origin.x, first + own_lane(), end, states);
    }
#pragma unroll
    for (int i = OWN_RESULTS; i < RUN; i++) states[0] = merge(states[0], states[i]);

#pragma unroll
    for (int i = 0; i < OWN_RESULTS; i++) {
        State state = merge_team(states[i]);
        if (has_result && own_lane() == 0) {
            if (problem.splits > 1)
                parts[part_place(problem, result * OWN_RESULTS + i, split)] = state;
            else
                y[origin.y + i * problem.run_stride] = convert<Y>(result_of(state, problem.count));
        }
    }
}

// Here RUN is 1.
__global__ void __launch_bounds__(THREADS) finish(Y *y, const State *__restrict__ parts, Problem problem) {
    Index result = (Index)blockIdx.x * TEAMS + own_team();
    Index splits = result < problem.results ? problem.splits : 0;
    State state = empty_state();
#pragma unroll 1
    for (Index first = own_lane(); first < splits; first += PARTS_IN_FLIGHT * LANES) {
        State some[PARTS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < PARTS_IN_FLIGHT; i++)
            some[i] =
                first + i * LANES < splits ? parts[part_place(problem, result, first + i * LANES)] : empty_state();
#pragma unroll
        for (int i = 1; i < PARTS_IN_FLIGHT; i++) some[0] = merge(some[0], some[i]);
        state = merge(state, some[0]);
    }
    state = merge_team(state);
    if (splits > 0 && own_lane() == 0) y[locate(problem.kept, result).y] = convert<Y>(result_of(state, problem.count));
}
