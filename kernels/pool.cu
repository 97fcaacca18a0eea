// Reduces each window of each channel, leaving out the padding. window/walk.cuh shares out the work.
//
//   COUNT_PADDING   1 if a mean counts the taps in the padding too
//   OVERHANGS       1 if it does, but a last window passes the padding's end
//
// In `pool` a thread makes a few outputs. In `pool_large` a team (reduce/teams.cuh) makes one, and SPAN and RUN are 1.
#include "kernels/reduce/teams.cuh"
#include "kernels/window/walk.cuh"

struct Windows {
    Index taps;       // of one
    Index ends[AXES]; // a tap from here on is not counted
};

// Where the window of a span's output starts.
__device__ Index start_of(const Problem &problem, const Walk &walk, int output, int axis) {
    return walk.starts[axis] + (axis == SLID ? output * problem.axes[SLID].step : 0);
}

__device__ Index taps_before(Index position, Index start, const WindowAxis &axis) {
    return position > start ? min((position - start - 1) / axis.dilation + 1, axis.taps.value) : 0;
}

__device__ Index count_taps(const Problem &problem, const Windows &windows, const Walk &walk, int output) {
    Index count = 1;
#pragma unroll
    for (int i = 0; i < AXES; i++) {
        Index start = start_of(problem, walk, output, i);
        Index skipped = COUNT_PADDING ? 0 : taps_before(0, start, problem.axes[i]);
        count *= max(taps_before(windows.ends[i], start, problem.axes[i]) - skipped, (Index)0);
    }
    return count;
}

// Of one channel, whose x this is. A tap in the padding, or past the last, is empty.
__device__ State state_of_tap(const Problem &problem, const Windows &windows, const Walk &walk, const X *x, int output,
                              Index number) {
    Index offset = walk.origins.a;
    bool is_stored = number < windows.taps;
#pragma unroll
    for (int i = 0; i < AXES; i++) {
        Index position =
            start_of(problem, walk, output, i) + peel(number, problem.axes[i].taps) * problem.axes[i].dilation;
        offset += position * problem.axes[i].input_stride;
        is_stored = is_stored && (Unsigned)position < (Unsigned)problem.axes[i].inputs;
    }
    return is_stored ? state_of(convert<Value>(x[offset]), 0) : empty_state();
}

// ---- Small windows ----

// One output's run of channels.
struct Output {
    State states[RUN];
    int count;
};

__device__ void absorb(Output &output, uint4 run, bool is_stored) {
    output.count += COUNT_PADDING || is_stored ? 1 : 0;
#pragma unroll
    for (int channel = 0; channel < RUN; channel++) {
        State state = state_of(convert<Value>(element_of<X>(run, channel)), 0);
        if (is_stored) output.states[channel] = merge(output.states[channel], state);
    }
}

#if SCALES > 1
// Sums at a second scale would double the registers that a thread needs. So it sums at one, and comes here if a result
// isn't finite.
__device__ void pool_at_all_scales(const Problem &problem, const Windows &windows, const Walk &walk, const X *x, Y *y) {
#pragma unroll 1
    for (int item = 0; item < walk.outputs * RUN; item++) {
        int output = item / RUN, channel = item % RUN;
        State state = empty_state();
#pragma unroll 1
        for (Index tap = 0; tap < windows.taps; tap++)
            state = merge(state, state_of_tap(problem, windows, walk, x + channel, output, tap));
        y[walk.origins.c + output * problem.axes[SLID].c_stride + channel] =
            convert<Y>(result_of(state, count_taps(problem, windows, walk, output)));
    }
}

__device__ Value quick_result_of(State state, Index count) { return result_of_sum(state.sums[PLAIN], count); }
#else
__device__ auto quick_result_of(State state, Index count) { return result_of(state, count); }
#endif

__global__ void __launch_bounds__(THREADS) pool(const X *__restrict__ x, Y *y, Problem problem, Windows windows) {
    Seat seat = own_seat(problem);
    if (!seat.exists || own_spot(seat) >= problem.spots) return;
    Walk walk = walk_at(problem, seat, own_spot(seat));

    Output outputs[SPAN];
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
        outputs[i].count = 0;
#pragma unroll
        for (int channel = 0; channel < RUN; channel++) outputs[i].states[channel] = empty_state();
    }
#pragma unroll 1
    for (Index number = 0; number < problem.lines; number++) {
        Line line;
        read_line(problem, walk, x, number, line);
#pragma unroll
        for (int i = 0; i < SPAN; i++)
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++)
                absorb(outputs[i], line.runs[i * STEP + tap], line.is_stored[i * STEP + tap]);
    }

    Value total = 0; // isn't finite if any result isn't
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
        if (i >= walk.outputs) continue;
        Index count = OVERHANGS ? count_taps(problem, windows, walk, i) : (Index)outputs[i].count;
        decltype(quick_result_of(empty_state(), 0)) results[RUN];
#pragma unroll
        for (int channel = 0; channel < RUN; channel++) {
            results[channel] = quick_result_of(outputs[i].states[channel], count);
            if (SCALES > 1) total += convert<Value>(results[channel]);
        }
        store_run(y + (walk.origins.c + i * problem.axes[SLID].c_stride), results);
    }
#if SCALES > 1
    if (!isfinite(total)) pool_at_all_scales(problem, windows, walk, x, y);
#endif
}

// ---- Large windows ----

constexpr int TAPS_IN_FLIGHT = 8;

__global__ void __launch_bounds__(THREADS) pool_large(const X *__restrict__ x, Y *y, Problem problem, Windows windows) {
    Index spot = (Index)blockIdx.x * TEAMS + own_team();
    Seat seat = {};
    seat.origins = origins_in(problem.channels, peel(spot, problem.channel_blocks));
    bool has_output = spot < problem.spots;
    Walk walk = walk_at(problem, seat, has_output ? spot : 0);

    State state = empty_state();
#pragma unroll 1
    for (Index first = own_lane(); first < (has_output ? windows.taps : 0); first += TAPS_IN_FLIGHT * LANES) {
        State some = state_of_tap(problem, windows, walk, x, 0, first);
#pragma unroll
        for (int i = 1; i < TAPS_IN_FLIGHT; i++)
            some = merge(some, state_of_tap(problem, windows, walk, x, 0, first + i * LANES));
        state = merge(state, some);
    }
    state = merge_team(state);
    if (has_output && own_lane() == 0)
        y[walk.origins.c] = convert<Y>(result_of(state, count_taps(problem, windows, walk, 0)));
}
