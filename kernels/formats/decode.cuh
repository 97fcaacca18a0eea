// Decoding quantised blocks. Each element is a small whole number, its quant, and
//   element = factor * (quant - ZERO) + offset.
//
// A block is 32, 64, 128 or 256 elements in an even number of bytes, and is only 2-byte aligned. It is runs of 16
// elements. A run has one Scale, and its quants lie one to a byte in 16 neighbouring bytes, or can be made of several
// such. So a format with a table of values, or with a bit for each element packed in order, doesn't fit.
//
// A decoder gives:
//   QUANT_BITS, ZERO        at most 8 bits
//   IS_SIGNED               a quant is in two's complement; then ZERO is half its range
//   SCALE_ELEMENTS          16, or 32 if each two runs share a Scale
//   HAS_OFFSET              whether an offset is ever other than 0
//   quants(bytes, at, run)  reads only bytes.quants_at(at + where 16 such bytes start in the block), and treats the
//                           four bytes of a word alike: the caller chooses which of the run's elements they are
//   scale(bytes, at, run)   reads only through half_at() and byte_at(), from the block at byte `at`
//   encode(values, words)   if its row in src/config/types.h says so
// `run` counts from the block's start, and need not be a constant.
#pragma once
#include "kernels/common/elements.cuh"

constexpr int RUN_ELEMENTS = 16;

// A decoder, with the sizes from its row of the host's table.
template <typename Decoder, int ELEMENTS, int BYTES> struct BlockFormat : Decoder {
    static constexpr int BLOCK_ELEMENTS = ELEMENTS, BLOCK_BYTES = BYTES;
};

// Each byte has a quant, from bit `shift` up. Its other bits may be anything.
struct Quants {
    unsigned bytes, shift;
};

struct Scale {
    float factor, offset;
};

template <typename Bytes> __device__ float half_at(const Bytes &bytes, unsigned at) {
    return __half2float(__ushort_as_half((unsigned short)bytes.pair_at(at)));
}

template <typename Bytes> __device__ unsigned byte_at(const Bytes &bytes, unsigned at) {
    return bytes.pair_at(at & ~1u) >> at % 2 * 8 & 0xff;
}

// quant - ZERO, of the quant at `shift` in a word's low half. Placed in the fraction of a suitable power of two, the
// quant adds exactly itself to it. That is several times faster than a conversion.
//
// An instruction holds one constant. If the compiler can't see that `zero` is 0, it keeps the power in a register, and
// masks and places the quant in one instruction.
template <typename Format> __device__ float quant_value(unsigned word, unsigned shift, unsigned zero) {
    unsigned power = (127 + 23 - shift) << 23, mask = ((1u << Format::QUANT_BITS) - 1) << shift;
    unsigned sign = Format::IS_SIGNED ? (unsigned)Format::ZERO << shift : 0;
    return __uint_as_float((word & mask) ^ ((power | sign) + zero)) - (__uint_as_float(power) + (float)Format::ZERO);
}

struct GlobalBytes {
    const unsigned short *pairs;

    __device__ unsigned pair_at(unsigned at) const { return pairs[at / 2]; }
    __device__ unsigned quants_at(unsigned at) const { return pairs[at / 2]; }
};

// The Scale alone clears nearly every run, at the cost of one comparison.
template <typename Format, int COUNT> __device__ void check_fits_half(Scale scale, const float (&values)[COUNT]) {
    constexpr float HALF_OVERFLOW = 65520, LARGEST_QUANT = Format::ZERO ? Format::ZERO : 1 << Format::QUANT_BITS;
    float reach = fabsf(scale.factor) + (Format::HAS_OFFSET ? fabsf(scale.offset) * (1 / LARGEST_QUANT) : -0.0f);
    if (!(reach >= HALF_OVERFLOW / LARGEST_QUANT)) return;
    float largest = 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) largest = fmaxf(largest, fabsf(values[i]));
    if (largest >= HALF_OVERFLOW && reach <= FLT_MAX)
        __unsupported("a quantised weight is beyond 65504, and this product rounds its weights to F16; give it the "
                      "other operand as F32");
}

// COUNT neighbours from element `first` of a block: an even number that divides a run, and a multiple of that. If they
// are to be multiplied as an Operand that can't hold one of them, that is a fault.
template <typename Format, typename Operand = float, int COUNT>
__device__ void dequantise(const unsigned short *block, unsigned first, float (&values)[COUNT]) {
    GlobalBytes header = {block}, own = {block + first % RUN_ELEMENTS / 2};
    Scale scale = Format::scale(header, 0, first / RUN_ELEMENTS);
#pragma unroll
    for (unsigned i = 0; i < COUNT; i += 2) {
        Quants quants = Format::quants(own, i, first / RUN_ELEMENTS);
#pragma unroll
        for (unsigned j = 0; j < 2; j++) {
            float scaled = scale.factor * quant_value<Format>(quants.bytes >> quants.shift, j * 8, 0);
            values[i + j] = Format::HAS_OFFSET ? scaled + scale.offset : scaled;
        }
    }
    if constexpr (std::is_same_v<Operand, half>) check_fits_half<Format>(scale, values);
}
