// Walking the windows of an operation in which each output channel reads one input channel.
//
// A thread makes SPAN outputs, which follow one another along the outermost spatial axis, the slid one, and so share
// inputs in its registers. Its neighbours take other channels, then the other spatial axes, and share through the
// cache. It reads a line at a time: one tap of each other axis, and all that the span needs of the slid one.
//
//   X_TYPE, Y_TYPE; AXES, the spatial ones
//   TAPS   on the slid axis
//   SPAN   1, or more if the slid axis has a dilation of 1. Then STEP is its step
//   RUN    the neighbouring channels that a thread takes
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/common/geometry.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

constexpr int SLID = AXES - 1, REACH = (SPAN - 1) * STEP + TAPS;

struct Problem {
    Divisor lanes; // the runs of channels that one block takes
    Divisor channel_blocks, spans;
    Index channel_count;
    Index spots; // the spans of one channel, in all the images
    Index lines;
    BatchAxis channels[2], images[1];
    WindowAxis axes[AXES]; // innermost first
};

// A block is `places` rows of lanes. Each lane has a run of channels, and each place a spot of the block's stretch.
struct Seat {
    bool exists;
    int lane;
    Index place, places;
    Index block_channel, stretch;
    Origins origins; // of the thread's first channel
};

__device__ Seat own_seat(const Problem &problem) {
    Seat seat;
    seat.stretch = (Index)blockIdx.x;
    seat.block_channel = peel(seat.stretch, problem.channel_blocks) * problem.lanes.value * RUN;
    seat.place = (Index)threadIdx.x;
    seat.lane = (int)peel(seat.place, problem.lanes);
    seat.places = divide(THREADS, problem.lanes);
    Index channel = seat.block_channel + seat.lane * RUN;
    seat.exists = seat.place < seat.places && channel < problem.channel_count;
    seat.origins = origins_in(problem.channels, channel);
    return seat;
}

__device__ Index own_spot(const Seat &seat) { return seat.stretch * seat.places + seat.place; }

// One span's windows.
struct Walk {
    Origins origins;    // in the input, of its image and channel; in the output, of its first result
    Index starts[AXES]; // of its first window
    int outputs;        // of the span, which the edge may cut short
};

__device__ Walk walk_at(const Problem &problem, const Seat &seat, Index spot) {
    Walk walk;
    walk.origins = seat.origins;
#pragma unroll
    for (int i = 0; i < AXES; i++) {
        Index output = i == SLID ? peel(spot, problem.spans) * SPAN : peel(spot, problem.axes[i].outputs);
        walk.starts[i] = output * problem.axes[i].step - problem.axes[i].padding;
        walk.origins.c += output * problem.axes[i].c_stride;
        walk.origins.residual += output * problem.axes[i].residual_stride;
        if (i == SLID) walk.outputs = (int)min(problem.axes[i].outputs.value - output, (Index)SPAN);
    }
    Origins image = origins_in(problem.images, spot);
    walk.origins.a += image.a;
    walk.origins.c += image.c;
    walk.origins.residual += image.residual;
    return walk;
}

// Output i of the span has its tap t at i * STEP + t.
struct Line {
    uint4 runs[REACH]; // zeros in the padding
    bool is_stored[REACH];
};

__device__ void read_line(const Problem &problem, const Walk &walk, const X *x, Index number, Line &line) {
    Index offset = walk.origins.a;
    bool is_stored = true;
#pragma unroll
    for (int i = 0; i < SLID; i++) {
        Index tap = i == SLID - 1 ? number : peel(number, problem.axes[i].taps);
        Index position = walk.starts[i] + tap * problem.axes[i].dilation;
        offset += position * problem.axes[i].input_stride;
        is_stored = is_stored && (Unsigned)position < (Unsigned)problem.axes[i].inputs;
    }
#pragma unroll
    for (int i = 0; i < REACH; i++) {
        Index position = walk.starts[SLID] + (SPAN > 1 ? (Index)i : i * problem.axes[SLID].dilation);
        line.is_stored[i] = is_stored && (Unsigned)position < (Unsigned)problem.axes[SLID].inputs;
        line.runs[i] = make_uint4(0, 0, 0, 0);
        if (line.is_stored[i])
            line.runs[i] = load_packed<RUN>(x + (offset + position * problem.axes[SLID].input_stride));
    }
}
