// The weight gradient of a depthwise convolution, in parts for gemm_finish.cu to add up: [split][channel][tap].
//
// It walks the forward pass's windows (window/walk.cuh), with dy in the place of the output. A block sums one line of
// the filter, for its channels, over every `splits`th stretch of the spots.
//
//   ACCUMULATOR_TYPE
#include "kernels/common/multiply_add.cuh"
#include "kernels/window/walk.cuh"

typedef ACCUMULATOR_TYPE Sum;

struct PartLayout {
    Index splits, channel_pitch;
};

__shared__ Sum shares[TAPS * RUN][THREADS];

__device__ void absorb(const Problem &problem, const Walk &walk, const X *x, const Y *dy, Index number,
                       Sum (&sums)[TAPS][RUN]) {
    Line line;
    read_line(problem, walk, x, number, line);
    uint4 gradients[SPAN];
#pragma unroll
    for (int i = 0; i < SPAN; i++)
        gradients[i] = load_packed<RUN>(dy + (walk.origins.c + min(i, walk.outputs - 1) * problem.axes[SLID].c_stride));
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
        if (i > 0 && i >= walk.outputs) continue;
#pragma unroll
        for (int channel = 0; channel < RUN; channel++) {
            Sum gradient = convert<Sum>(element_of<Y>(gradients[i], channel));
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) {
                Sum input = convert<Sum>(element_of<X>(line.runs[i * STEP + tap], channel));
                sums[tap][channel] = multiply_add(input, gradient, sums[tap][channel]);
            }
        }
    }
}

// Adds up the block's places, always in the same order.
__device__ void store_part(const Problem &problem, const PartLayout &layout, const Seat &seat, Index line,
                           const Sum (&sums)[TAPS][RUN], Sum *part) {
#pragma unroll
    for (int i = 0; i < TAPS * RUN; i++) shares[i][threadIdx.x] = sums[i / RUN][i % RUN];
    __shared_barrier();
    int lanes = (int)problem.lanes.value;
    for (int item = (int)threadIdx.x; item < TAPS * RUN * lanes; item += THREADS) {
        int lane = item % lanes, sum = item / lanes;
        Sum total = 0;
        for (int place = 0; place < (int)seat.places; place++) total += shares[sum][place * lanes + lane];
        Index channel = seat.block_channel + lane * RUN + sum % RUN;
        if (channel < problem.channel_count)
            part[channel * layout.channel_pitch + sum / RUN * problem.lines + line] = total;
    }
}

__global__ void __launch_bounds__(THREADS) depthwise_gradient(const X *__restrict__ x, const Y *__restrict__ dy,
                                                              Sum *parts, Problem problem, PartLayout layout) {
    Seat seat = own_seat(problem);
    Index line = seat.stretch % problem.lines, split = seat.stretch / problem.lines;

    Sum sums[TAPS][RUN] = {};
    Index spots = seat.exists ? problem.spots : 0;
#pragma unroll 1
    for (Index spot = split * seat.places + seat.place; spot < spots; spot += layout.splits * seat.places)
        absorb(problem, walk_at(problem, seat, spot), x, dy, line, sums);
    store_part(problem, layout, seat, line, sums, parts + split * problem.channel_count * layout.channel_pitch);
}
