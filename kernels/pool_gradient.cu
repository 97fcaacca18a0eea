// The gradient of pooling. `spread` gives each input the sum over the windows that hold it, so no two threads write one
// place. For MAX and MIN, `find_winners` first notes which tap of each window was picked.
//
//   X_TYPE, DY_TYPE, VALUE_TYPE   the first is that of x or dx, whichever the kernel has
//   WINNER_TYPE   holds a tap's number
//   HOW           as in gpucore_reduction
//   AXES          the spatial ones, innermost first
//   RUN           the neighbouring channels that a thread takes, where channels come last
//   IN_FLIGHT     the taps, or the windows, that it reads before it uses one
//
// Example: spread, X_TYPE=half, DY_TYPE=half, VALUE_TYPE=float, WINNER_TYPE=int, HOW=5, AXES=2, RUN=4, IN_FLIGHT=4
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

constexpr int SUM = 1, MEAN = 2, MIN = 4, MAX = 5;
constexpr bool PICKS = HOW == MIN || HOW == MAX;

typedef VALUE_TYPE Value;
typedef WINNER_TYPE Winner;

// The strides of x or dx, whichever the kernel has; of dy; and of the winners.
struct Strides {
    Index input, output, winner;
};

struct PlaneAxis {
    Divisor extent;
    Strides strides;
};

// Output o reads, through tap t, the input at o * step + t * dilation - padding.
struct WindowAxis {
    Divisor inputs, outputs, step, dilation;
    Divisor tries; // the taps of a window, or the windows that may hold an input
    Index taps, padding;
    Index counted_start, counted_end; // of the places that a mean counts
    Strides strides;
};

// A thread's number runs through the first of the planes' axes, the spatial axes, and then the other two: channels and
// images. One of the two for channels has an extent of 1.
struct Problem {
    Index count, tries;
    PlaneAxis planes[3];
    WindowAxis axes[AXES];
};

__device__ void advance(Strides &offsets, const Strides &strides, Index input, Index output) {
    offsets.input += input * strides.input;
    offsets.output += output * strides.output;
    offsets.winner += output * strides.winner;
}

struct Seat {
    Strides plane;
    Index at[AXES];
};

template <bool IS_INPUT> __device__ Seat seat_of(const Problem &problem, Index number) {
    Seat seat = {};
    Index channel = peel(number, problem.planes[0].extent);
    advance(seat.plane, problem.planes[0].strides, channel, channel);
#pragma unroll
    for (int i = 0; i < AXES; i++)
        seat.at[i] = peel(number, IS_INPUT ? problem.axes[i].inputs : problem.axes[i].outputs);
    channel = peel(number, problem.planes[1].extent);
    advance(seat.plane, problem.planes[1].strides, channel, channel);
    advance(seat.plane, problem.planes[2].strides, number, number);
    return seat;
}

// ---- Winners ----

struct Tap {
    bool exists;
    uint4 run;
};

__device__ Tap read_tap(const Problem &problem, const Seat &seat, const X_TYPE *x, Index number) {
    Tap tap = {number < problem.tries, make_uint4(0, 0, 0, 0)};
    Index offset = seat.plane.input;
#pragma unroll
    for (int i = 0; i < AXES; i++) {
        WindowAxis axis = problem.axes[i];
        Index input = seat.at[i] * axis.step.value + peel(number, axis.tries) * axis.dilation.value - axis.padding;
        tap.exists = tap.exists & (Unsigned)input < (Unsigned)axis.inputs.value;
        offset += input * axis.strides.input;
    }
    if (tap.exists) tap.run = load_packed<RUN>(x + offset);
    return tap;
}

// As in PyTorch, the first of equals wins, and so does the last NaN.
__global__ void __launch_bounds__(THREADS)
    find_winners(const X_TYPE *__restrict__ x, Winner *winners, Problem problem) {
    Index number = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (number >= problem.count) return;
    Seat seat = seat_of<false>(problem, number);
    Value best[RUN] = {};
    int picks[RUN] = {};
    bool has_begun = false;
#pragma unroll 1
    for (Index first = 0; first < problem.tries; first += IN_FLIGHT) {
        Tap taps[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) taps[i] = read_tap(problem, seat, x, first + i);
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            if (!taps[i].exists) continue;
#pragma unroll
            for (int j = 0; j < RUN; j++) {
                Value value = convert<Value>(element_of<X_TYPE>(taps[i].run, j));
                bool wins = !has_begun | is_nan(value) | (HOW == MAX ? value > best[j] : value < best[j]);
                best[j] = wins ? value : best[j];
                picks[j] = wins ? (int)(first + i) : picks[j];
            }
            has_begun = true;
        }
    }
    Winner run[RUN];
#pragma unroll
    for (int j = 0; j < RUN; j++) run[j] = (Winner)picks[j];
    store_run(winners + number * RUN, run);
}

// ---- Spreading ----

struct Window {
    bool holds; // the thread's input
    int tap;    // by which it does
    Index count;
    uint4 gradients, winners;
};

__device__ Index taps_before(Index position, Index start, const WindowAxis &axis) {
    return position > start ? min(divide(position - start - 1, axis.dilation) + 1, axis.taps) : 0;
}

// The windows are tried from the last that starts at or before the input.
__device__ Window read_window(const Problem &problem, const Seat &seat, const DY_TYPE *dy, const Winner *winners,
                              Index number) {
    Window window = {number < problem.tries, 0, 1, make_uint4(0, 0, 0, 0), make_uint4(0, 0, 0, 0)};
    Strides offsets = seat.plane;
    Index taps_inside = 1;
#pragma unroll
    for (int i = 0; i < AXES; i++) {
        WindowAxis axis = problem.axes[i];
        Index last = min(divide(seat.at[i] + axis.padding, axis.step), axis.outputs.value - 1);
        Index output = last - peel(number, axis.tries), start = output * axis.step.value - axis.padding;
        Index tap = seat.at[i] - start, between_taps = peel(tap, axis.dilation);
        window.holds = window.holds & output >= 0 & between_taps == 0 & tap < axis.taps;
        window.tap += (int)(tap * taps_inside);
        taps_inside *= axis.taps;
        window.count *= taps_before(axis.counted_end, start, axis) - taps_before(axis.counted_start, start, axis);
        advance(offsets, axis.strides, 0, output);
    }
    if (window.holds) window.gradients = load_packed<RUN>(dy + offsets.output);
    if (window.holds && PICKS) window.winners = load_packed<RUN>(winners + offsets.winner);
    return window;
}

__global__ void __launch_bounds__(THREADS)
    spread(const DY_TYPE *__restrict__ dy, const Winner *__restrict__ winners, X_TYPE *dx, Problem problem) {
    Index number = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (number >= problem.count) return;
    Seat seat = seat_of<true>(problem, number);
    Value sums[RUN] = {};
#pragma unroll 1
    for (Index first = 0; first < problem.tries; first += IN_FLIGHT) {
        Window windows[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) windows[i] = read_window(problem, seat, dy, winners, first + i);
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            if (!windows[i].holds) continue;
            Value share = HOW == MEAN ? 1 / (Value)windows[i].count : 1;
#pragma unroll
            for (int j = 0; j < RUN; j++)
                if (!PICKS || element_of<Winner>(windows[i].winners, j) == windows[i].tap)
                    sums[j] += share * convert<Value>(element_of<DY_TYPE>(windows[i].gradients, j));
        }
    }
#pragma unroll
    for (int i = 0; i < AXES; i++) advance(seat.plane, problem.axes[i].strides, seat.at[i], 0);
    store_run(dx + seat.plane.input, sums);
}
