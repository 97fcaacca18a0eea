// To and from quantised blocks (formats/).
//
//   PLAIN_TYPE   of the tensor that isn't quantised
//   AXES         axes[0] runs along the blocks, and counts them. A quantised tensor's strides count blocks too
//   RUN          a thread's elements: a block, or a part of one that it can store as aligned neighbours
//   OPERAND_TYPE defined if the plain tensor is a product's copy of its operand, and so must hold every element
#include "kernels/common/index.cuh"
#include "kernels/formats/chosen.cuh"

#ifndef OPERAND_TYPE
#define OPERAND_TYPE float
#endif

typedef PLAIN_TYPE Plain;
constexpr int BLOCK = ChosenFormat::BLOCK_ELEMENTS, BLOCK_WORDS = ChosenFormat::BLOCK_BYTES / 2;

struct Problem {
    Index count;        // of blocks
    Index plain_stride; // between the elements of a block
    Axis axes[AXES];
};

__global__ void __launch_bounds__(THREADS) quantise_blocks(const Plain *x, unsigned short *y, Problem problem) {
    Index number = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (number >= problem.count) return;
    Offsets offsets = locate(problem.axes, number);
    float values[BLOCK];
#pragma unroll
    for (int i = 0; i < BLOCK; i++) values[i] = convert<float>(x[offsets.x + i * problem.plain_stride]);
    ChosenFormat::encode(values, y + offsets.y * BLOCK_WORDS);
}

__global__ void __launch_bounds__(THREADS)
    dequantise_blocks(const unsigned short *__restrict__ x, Plain *y, Problem problem) {
    constexpr int SHARERS = BLOCK / RUN, STEP = smaller(RUN, RUN_ELEMENTS);
    Index number = (Index)blockIdx.x * (THREADS / SHARERS) + (Index)(threadIdx.x / SHARERS);
    if (number >= problem.count) return;
    Offsets offsets = locate(problem.axes, number);
#pragma unroll 2
    for (int done = 0; done < RUN; done += STEP) {
        int first = (int)(threadIdx.x % SHARERS) * RUN + done;
        float values[STEP];
        dequantise<ChosenFormat, OPERAND_TYPE>(x + offsets.x * BLOCK_WORDS, first, values);
        if constexpr (SHARERS > 1) {
            store_run(y + (offsets.y + first), values);
        } else {
#pragma unroll
            for (int i = 0; i < STEP; i++)
                y[offsets.y + (first + i) * problem.plain_stride] = convert<Plain>(values[i]);
        }
    }
}
