// The tuner's data, and its check.
//
//   X_TYPE
//   FORMAT     for quantised blocks (formats/chosen.cuh), of which x then counts the 16-bit words
//   IS_WHOLE   1 for whole numbers from -2 to 2, whose sums are exact in any order; 0 for any of that size
//
// Example: scramble, X_TYPE=half, IS_WHOLE=1
// Example: scramble, X_TYPE=half, FORMAT=Q6_K, FORMAT_ELEMENTS=256, FORMAT_BYTES=210, IS_WHOLE=1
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

#ifdef FORMAT
#include "kernels/formats/chosen.cuh"

constexpr unsigned HALF_ONE = 0x3c00, HALF_NAN = 0x7fff;

// A block of f16 ones, but for the word at one byte.
struct MarkedBytes {
    unsigned marked_at, mark;

    __device__ unsigned pair_at(unsigned at) const { return at == marked_at ? mark : HALF_ONE; }
};

// Weights must be small whole numbers, so each f16 is 1, and each byte of scales is at most 3. The decoder shows which
// a word is: a NaN there spoils a Scale if it is an f16, and only changes one if it is bytes.
__device__ unsigned block_word(unsigned at, unsigned noise) {
    bool is_half = false, has_scales = false;
    for (unsigned run = 0; run < FORMAT_ELEMENTS / RUN_ELEMENTS; run++) {
        Scale usual = ChosenFormat::scale(MarkedBytes{at, HALF_ONE}, 0, run);
        Scale marked = ChosenFormat::scale(MarkedBytes{at, HALF_NAN}, 0, run);
        is_half = is_half || is_nan(marked.factor) || is_nan(marked.offset);
        has_scales = has_scales || marked.factor != usual.factor || marked.offset != usual.offset;
    }
    return is_half ? HALF_ONE : has_scales ? noise & 0x0303 : noise;
}
#endif

__global__ void __launch_bounds__(THREADS) scramble(X *x, Problem problem) {
    Index position = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (position >= problem.count) return;
    unsigned noise = noise_at(position, problem.seed);
#ifdef FORMAT
    ((unsigned short *)x)[position] = (unsigned short)block_word((unsigned)(position % (FORMAT_BYTES / 2)) * 2, noise);
#else
    x[position] = convert<X>(IS_WHOLE ? (float)((int)(noise % 5) - 2) : (float)noise * 0x1p-22f - 2);
#endif
}

__global__ void __launch_bounds__(THREADS)
    compare(const unsigned *found, const unsigned *expected, int *differs, Problem problem) {
    Index position = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (position < problem.count && found[position] != expected[position]) atomicMax(differs, 1);
}
