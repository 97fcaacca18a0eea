// Where an operand's elements are: in a plain matrix, or in the windows of a convolution's input.
//
// Either way an element's offset is a part that depends on its side plus a part that depends on its depth. So a thread
// works out the first once per tile, and the second once per step.
#pragma once
#include "kernels/gemm/problem.cuh"

constexpr bool along_depth(int operand) { return operand == A ? A_ALONG_DEPTH : B_ALONG_DEPTH; }
constexpr bool is_aligned(int operand) { return operand == A ? A_ALIGNED : B_ALIGNED; }
constexpr bool has_halves(int operand) { return operand == A ? A_HALVES : B_HALVES; }
constexpr bool is_window(int operand) { return WINDOW_AXES > 0 && operand == WINDOW_OPERAND; }

struct Part {
    Index offset;
    Index position[larger(WINDOW_AXES, 1)]; // in a window: the two parts add up to a place in the padded image
};

template <int OPERAND> __device__ Part side_part(const Problem &problem, Index index) {
    Part part = {};
#if WINDOW_AXES
    if (is_window(OPERAND)) {
#pragma unroll
        for (int i = 0; i < WINDOW_AXES; i++) {
            Index output = peel(index, problem.window[i].outputs);
            part.position[i] = output * problem.window[i].step - problem.window[i].padding;
            part.offset += part.position[i] * problem.window[i].input_stride;
        }
    }
#endif
    part.offset += index * problem.sides[OPERAND].stride;
    return part;
}

template <int OPERAND> __device__ Part depth_part(const Problem &problem, Index depth) {
    Part part = {};
#if WINDOW_AXES
    if (is_window(OPERAND) || FILTER_SCATTERED) {
        Index channel = CHANNELS_INNERMOST ? peel(depth, problem.channels) : 0;
#pragma unroll
        for (int i = 0; i < WINDOW_AXES; i++) {
            bool is_outermost = CHANNELS_INNERMOST && i == WINDOW_AXES - 1;
            Index tap = is_outermost ? depth : peel(depth, problem.window[i].taps);
            part.position[i] = tap * problem.window[i].dilation;
            part.offset += is_window(OPERAND) ? part.position[i] * problem.window[i].input_stride
                                              : tap * problem.window[i].filter_stride;
        }
        if (CHANNELS_INNERMOST) depth = channel;
    }
#endif
    part.offset += along_depth(OPERAND) && is_aligned(OPERAND) ? depth : depth * problem.sides[OPERAND].depth_stride;
    return part;
}

// False for a window's padding.
template <int OPERAND> __device__ bool is_stored(const Problem &problem, const Part &side, const Part &depth) {
    bool stored = true;
#if WINDOW_AXES
    if (is_window(OPERAND)) {
#pragma unroll
        for (int i = 0; i < WINDOW_AXES; i++) {
            Index position = side.position[i] + depth.position[i];
            stored = stored && (Unsigned)position < (Unsigned)problem.window[i].inputs;
        }
    }
#endif
    return stored;
}
