// A convolution in which each group has one input channel. window/walk.cuh shares out the work.
//
//   W_TYPE, ACCUMULATOR_TYPE; the epilogue: BIAS_TYPE, HAS_BIAS, RESIDUAL_TYPE, HAS_RESIDUAL, ACTIVATION
//   STAGED_WEIGHTS   the room for a block's weights in shared memory
#include "kernels/common/multiply_add.cuh"
#include "kernels/map/epilogue.cuh"
#include "kernels/window/walk.cuh"

typedef W_TYPE W;
typedef BIAS_TYPE Bias;
typedef RESIDUAL_TYPE Residual;
typedef ACCUMULATOR_TYPE Sum;

// A filter's taps are usually neighbours, and a thread wants neighbouring channels, so the weights pass through here as
// [line][lane][tap][channel of the run]. An odd pitch puts the lanes in different banks.
constexpr int LANE_PITCH = (TAPS * RUN) | 1;
__shared__ Sum weights[STAGED_WEIGHTS];

__device__ void stage_weights(const Problem &problem, Index block_channel, const W *w) {
    int count = (int)(problem.lines * problem.lanes.value) * RUN;
#pragma unroll 1
    for (int item = (int)threadIdx.x; item < count; item += THREADS) {
        Index line = item / RUN;
        Index channel = block_channel + peel(line, problem.lanes) * RUN + item % RUN;
        Index offset = origins_in(problem.channels, min(channel, problem.channel_count - 1)).b;
#pragma unroll
        for (int i = 0; i < SLID; i++) offset += peel(line, problem.axes[i].taps) * problem.axes[i].filter_stride;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            weights[item / RUN * LANE_PITCH + tap * RUN + item % RUN] =
                convert<Sum>(w[offset + tap * problem.axes[SLID].filter_stride]);
    }
    __shared_barrier();
}

__device__ void multiply_line(const Line &line, int first_weight, Sum (&sums)[SPAN][RUN]) {
#pragma unroll
    for (int channel = 0; channel < RUN; channel++) {
        Sum inputs[REACH];
#pragma unroll
        for (int i = 0; i < REACH; i++) inputs[i] = convert<Sum>(element_of<X>(line.runs[i], channel));
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) {
            Sum weight = weights[first_weight + tap * RUN + channel];
#pragma unroll
            for (int i = 0; i < SPAN; i++)
                sums[i][channel] = multiply_add(inputs[i * STEP + tap], weight, sums[i][channel]);
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    depthwise(const X *__restrict__ x, const W *__restrict__ w, Y *y, const Bias *__restrict__ bias,
              const Residual *residual, Problem problem EPILOGUE_PARAMETERS) {
    Seat seat = own_seat(problem);
    stage_weights(problem, seat.block_channel, w);
    if (!seat.exists || own_spot(seat) >= problem.spots) return;
    Walk walk = walk_at(problem, seat, own_spot(seat));

    Sum sums[SPAN][RUN] = {};
#pragma unroll 1
    for (int number = 0; number < (int)problem.lines; number++) {
        Line line;
        read_line(problem, walk, x, number, line);
        multiply_line(line, (number * (int)problem.lanes.value + seat.lane) * LANE_PITCH, sums);
    }

    fused::Hook hook = EPILOGUE_ARGUMENTS;
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
        if (i >= walk.outputs) continue;
        Sum biases[RUN] = {}, residuals[RUN] = {};
        if (HAS_BIAS) load_run(bias + walk.origins.bias, biases);
        if (HAS_RESIDUAL)
            load_run(residual + (walk.origins.residual + i * problem.axes[SLID].residual_stride), residuals);
        Index offset = walk.origins.c + i * problem.axes[SLID].c_stride;
        hook.finish(offset, true, sums[i], biases, residuals);
        store_run(y + offset, sums[i]);
    }
}
