// GGUF's quantised blocks. Each holds 32 elements: an f16 scale, then their quants. A block is only 2-byte aligned.
//
//   Q8_0   32 signed bytes                                                 element = scale * quant
//   Q4_0   16 bytes: the low halves are elements 0 to 15, the high the rest    element = scale * (quant - 8)
#pragma once
#include "kernels/common/elements.cuh"

constexpr int BLOCK_ELEMENTS = 32;

// A block's size, in 16-bit words.
constexpr int block_words(int bits) { return 1 + 2 * bits; }

__device__ float scale_of(unsigned bits) { return __half2float(__ushort_as_half((unsigned short)bits)); }

// Of the quant at `shift` in a word, without its scale. Placed in the fraction of a suitable power of two, the quant
// adds exactly itself to it. That is several times faster than a conversion.
//
// An instruction holds one constant. If the compiler can't see that `zero` is 0, it keeps the power in a register, and
// masks and places the quant in one instruction.
template <int BITS> __device__ float quant_value(unsigned word, unsigned shift, unsigned zero) {
    unsigned unbiased = BITS == 8 ? word ^ 0x80808080u : word;
    unsigned power = (127 + 23 - shift % 16) << 23, mask = ((1u << BITS) - 1) << shift % 16;
    float placed = __uint_as_float((unbiased >> shift / 16 * 16 & mask) | (power + zero));
    return placed - (__uint_as_float(power) + (float)(1 << (BITS - 1)));
}

// COUNT neighbours from element `first` of a block: an even number that divides 16, and a multiple of that.
template <int BITS, int COUNT> __device__ void dequantise(const unsigned short *block, int first, float (&run)[COUNT]) {
    float scale = scale_of(block[0]);
    const unsigned short *quants = block + 1 + (BITS == 8 ? first : first % 16) / 2;
#pragma unroll
    for (int i = 0; i < COUNT; i += 2) {
        unsigned pair = (unsigned)quants[i / 2] >> (BITS == 4 && first >= 16 ? 4 : 0);
        run[i] = scale * quant_value<BITS>(pair, 0, 0);
        run[i + 1] = scale * quant_value<BITS>(pair, 8, 0);
    }
}
