// GGUF's Q6_K: 128 bytes with the quants' low 4 bits, 64 with their high 2, a signed byte for each run's scale, and an
// f16 that multiplies those. Each 128 elements fill 64 of the first bytes and 32 of the second, lowest bits first.
#pragma once
#include "kernels/formats/decode.cuh"

struct Q6_K {
    static constexpr int QUANT_BITS = 6, ZERO = 32, SCALE_ELEMENTS = 16;
    static constexpr bool IS_SIGNED = false, HAS_OFFSET = false;

    template <typename Bytes> static __device__ Quants quants(const Bytes &bytes, unsigned at, unsigned run) {
        unsigned low = bytes.quants_at(at + run / 8 * 64 + run % 4 * 16) >> run / 4 % 2 * 4;
        unsigned high = bytes.quants_at(at + 128 + run / 8 * 32 + run % 2 * 16) >> run / 2 % 4 * 2;
        return {(low & 0x0f0f0f0f) | (high << 4 & 0xf0f0f0f0), 0};
    }

    template <typename Bytes> static __device__ Scale scale(const Bytes &bytes, unsigned at, unsigned run) {
        return {half_at(bytes, at + 208) * (float)(signed char)byte_at(bytes, at + 192 + run), 0};
    }
};
