// GGUF's Q4_0: an f16 factor, then 16 bytes, whose low halves are elements 0 to 15, and whose high halves are the rest.
#pragma once
#include "kernels/formats/decode.cuh"
#include "kernels/formats/encode.cuh"

struct Q4_0 {
    static constexpr int QUANT_BITS = 4, ZERO = 8, SCALE_ELEMENTS = 32;
    static constexpr bool IS_SIGNED = false, HAS_OFFSET = false;

    template <typename Bytes> static __device__ Quants quants(const Bytes &bytes, unsigned at, unsigned run) {
        return {bytes.quants_at(at + 2), 4 * run};
    }

    template <typename Bytes> static __device__ Scale scale(const Bytes &bytes, unsigned at, unsigned run) {
        return {half_at(bytes, at), 0};
    }

    static __device__ unsigned quant_of(float value, float inverse) {
        return (unsigned)saturate(floorf(__fadd_rn(__fmul_rn(value, inverse), 8.5f)), 0, 15);
    }

    static __device__ void encode(const float (&values)[32], unsigned short *words) {
        float factor = extreme_of(values) * -0.125f, inverse = inverse_or_zero(factor);
        words[0] = __half_as_ushort(__float2half_rn(factor));
#pragma unroll
        for (int i = 0; i < 16; i += 2) {
            unsigned low = quant_of(values[i], inverse) | quant_of(values[i + 1], inverse) << 8;
            unsigned high = quant_of(values[i + 16], inverse) | quant_of(values[i + 17], inverse) << 8;
            words[1 + i / 2] = (unsigned short)(low | high << 4);
        }
    }
};
