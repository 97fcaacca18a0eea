// The tuner's data, and its check.
//
//   X_TYPE
//   BLOCK_WORDS   for quantised blocks: their size, in the 16-bit words that x then counts; else 0
//   IS_WHOLE      1 for whole numbers from -2 to 2, whose sums are exact in any order; 0 for any of that size
//
// Example: scramble, X_TYPE=half, BLOCK_WORDS=0, IS_WHOLE=1
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

typedef X_TYPE X;

struct Problem {
    Index count, seed;
};

__device__ unsigned noise_at(Index position, Index seed) {
    unsigned bits = ((unsigned)position + (unsigned)seed * 0x632be5abu) * 0x9e3779b1u;
    bits = (bits ^ bits >> 15) * 0x85ebca6bu;
    return (bits ^ bits >> 13) * 0xc2b2ae35u >> 8;
}

__global__ void __launch_bounds__(THREADS) scramble(X *x, Problem problem) {
    constexpr unsigned HALF_ONE = 0x3c00;
    Index position = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (position >= problem.count) return;
    unsigned noise = noise_at(position, problem.seed);
#if BLOCK_WORDS
    ((unsigned short *)x)[position] = (unsigned short)(position % BLOCK_WORDS == 0 ? HALF_ONE : noise);
#else
    x[position] = convert<X>(IS_WHOLE ? (float)((int)(noise % 5) - 2) : (float)noise * 0x1p-22f - 2);
#endif
}

__global__ void __launch_bounds__(THREADS)
    compare(const unsigned *found, const unsigned *expected, int *differs, Problem problem) {
    Index position = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (position < problem.count && found[position] != expected[position]) atomicMax(differs, 1);
}
