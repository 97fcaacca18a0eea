// GGUF's Q4_K: two f16 that multiply the scales and the minimums, 12 bytes with a 6-bit scale and minimum for each 32
// elements, and 128 bytes of quants. In each 32 of those, the low halves are 32 elements, and the high halves the next.
#pragma once
#include "kernels/formats/decode.cuh"

struct Q4_K {
    static constexpr int QUANT_BITS = 4, ZERO = 0, SCALE_ELEMENTS = 32;
    static constexpr bool IS_SIGNED = false, HAS_OFFSET = true;

    template <typename Bytes> static __device__ Quants quants(const Bytes &bytes, unsigned at, unsigned run) {
        return {bytes.quants_at(at + 16 + run / 4 * 32 + run % 2 * 16), run / 2 % 2 * 4};
    }

    // Four bytes have the first four scales, and four more their minimums. The other scales and minimums have their low
    // bits in the halves of the last four bytes, and their high bits at the top of the first eight.
    template <typename Bytes> static __device__ Scale scale(const Bytes &bytes, unsigned at, unsigned run) {
        unsigned first = at + 4 + run / 2 % 4;
        unsigned scales = byte_at(bytes, first), minimums = byte_at(bytes, first + 4), low = byte_at(bytes, first + 8);
        unsigned multiple = run < 8 ? scales & 63 : (low & 15) | scales >> 6 << 4;
        unsigned minimum = run < 8 ? minimums & 63 : low >> 4 | minimums >> 6 << 4;
        return {half_at(bytes, at) * (float)multiple, -half_at(bytes, at + 2) * (float)minimum};
    }
};
