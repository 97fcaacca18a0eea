// GGUF's Q8_0: an f16 factor, then 32 signed bytes.
#pragma once
#include "kernels/formats/decode.cuh"
#include "kernels/formats/encode.cuh"

struct Q8_0 {
    static constexpr int QUANT_BITS = 8, ZERO = 128, SCALE_ELEMENTS = 32;
    static constexpr bool IS_SIGNED = true, HAS_OFFSET = false;

    template <typename Bytes> static __device__ Quants quants(const Bytes &bytes, unsigned at, unsigned run) {
        return {bytes.quants_at(at + 2 + 16 * run), 0};
    }

    template <typename Bytes> static __device__ Scale scale(const Bytes &bytes, unsigned at, unsigned run) {
        return {half_at(bytes, at), 0};
    }

    static __device__ unsigned quant_of(float value, float inverse) {
        return (unsigned)saturate(roundf(__fmul_rn(value, inverse)), -127, 127) & 0xff;
    }

    static __device__ void encode(const float (&values)[32], unsigned short *words) {
        float factor = __fdiv_rn(fabsf(extreme_of(values)), 127.0f), inverse = inverse_or_zero(factor);
        words[0] = __half_as_ushort(__float2half_rn(factor));
#pragma unroll
        for (int i = 0; i < 32; i += 2)
            words[1 + i / 2] = (unsigned short)(quant_of(values[i], inverse) | quant_of(values[i + 1], inverse) << 8);
    }
};
