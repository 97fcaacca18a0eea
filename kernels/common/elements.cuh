// Elements of any tensor type: converting them, and moving runs of them in as few accesses as possible.
#pragma once
#include "kernels/common/complex.cuh"

// ---- Conversions: to nearest even; into an integer they saturate, and NaN becomes 0 ----

// Every real type has an exact value in float, double or a 64-bit integer.
__device__ float widen(float value) { return value; }
__device__ float widen(half value) { return __half2float(value); }
__device__ float widen(__nv_bfloat16 value) { return __bfloat162float(value); }
__device__ double widen(double value) { return value; }
__device__ long long widen(signed char value) { return value; }
__device__ long long widen(unsigned char value) { return value; }
__device__ long long widen(bool value) { return value; }
__device__ long long widen(short value) { return value; }
__device__ long long widen(unsigned short value) { return value; }
__device__ long long widen(int value) { return value; }
__device__ long long widen(unsigned value) { return value; }
__device__ long long widen(long long value) { return value; }
__device__ unsigned long long widen(unsigned long long value) { return value; }
template <typename Real> __device__ Complex<Real> widen(Complex<Real> value) { return value; }

// By its bits, because a Vulkan driver may assume that there is no NaN.
__device__ bool is_nan(float value) { return (__float_as_uint(value) & 0x7fffffffu) > 0x7f800000u; }
__device__ bool is_nan(double value) { return isnan(value); }
__device__ bool is_nan(long long value) { return false; }
__device__ bool is_nan(unsigned long long value) { return false; }

// An inexact result gets an odd last bit, so that rounding it again to 16 bits is the same as rounding once.
__device__ float round_to_odd(float value) { return value; }

__device__ float round_to_odd(double value) {
    float nearest = (float)value;
    unsigned bits = __float_as_uint(nearest);
    bool is_finite = (bits & 0x7f800000u) != 0x7f800000u;
    if (!is_finite || bits % 2 == 1 || (double)nearest == value) return nearest;
    return __uint_as_float(fabs(value) > fabs((double)nearest) ? bits + 1 : bits - 1);
}

__device__ float round_to_odd(unsigned long long value) {
    float scale = 1.0f;
    for (; value >> 24 != 0; scale *= 2.0f) value = value >> 1 | (value & 1);
    return (float)(unsigned)value * scale;
}

__device__ float round_to_odd(long long value) {
    float magnitude = round_to_odd(value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value);
    return value < 0 ? -magnitude : magnitude;
}

__device__ float nearest_whole(float value) { return rintf(value); }
__device__ double nearest_whole(double value) { return rint(value); }
__device__ long long nearest_whole(long long value) { return value; }
__device__ unsigned long long nearest_whole(unsigned long long value) { return value; }

template <typename Wide> __device__ long long saturate(Wide value, long long low, long long high) {
    if (is_nan(value)) return 0;
    Wide whole = nearest_whole(value);
    if (whole <= (Wide)low) return low;
    if (whole >= (Wide)high) return high;
    return (long long)whole;
}

__device__ long long saturate(unsigned long long value, long long low, long long high) {
    return value >= (unsigned long long)high ? high : (long long)value;
}

template <typename Wide> __device__ void narrow(Wide value, float &to) { to = (float)value; }
template <typename Wide> __device__ void narrow(Wide value, double &to) { to = (double)value; }
template <typename Wide> __device__ void narrow(Wide value, half &to) { to = __float2half_rn(round_to_odd(value)); }
template <typename Wide> __device__ void narrow(Wide value, __nv_bfloat16 &to) {
    to = __float2bfloat16_rn(round_to_odd(value));
}
template <typename Wide> __device__ void narrow(Wide value, signed char &to) {
    to = (signed char)saturate(value, -128, 127);
}
template <typename Wide> __device__ void narrow(Wide value, unsigned char &to) {
    to = (unsigned char)saturate(value, 0, 255);
}
template <typename Wide> __device__ void narrow(Wide value, int &to) {
    to = (int)saturate(value, -2147483647 - 1, 2147483647);
}
template <typename Wide> __device__ void narrow(Wide value, long long &to) {
    to = saturate(value, -9223372036854775807LL - 1, 9223372036854775807LL);
}

template <typename Wide> __device__ void narrow(Wide value, bool &to) { to = is_nan(value) || value != 0; }
template <typename Wide> __device__ void narrow(Wide value, short &to) { to = (short)saturate(value, -32768, 32767); }
template <typename Wide> __device__ void narrow(Wide value, unsigned short &to) {
    to = (unsigned short)saturate(value, 0, 65535);
}
template <typename Wide> __device__ void narrow(Wide value, unsigned &to) {
    to = (unsigned)saturate(value, 0, 4294967295LL);
}
template <typename Wide> __device__ void narrow(Wide value, unsigned long long &to) {
    constexpr unsigned long long HIGHEST = 18446744073709551615ULL;
    Wide whole = nearest_whole(value);
    bool is_past = !std::is_same<Wide, long long>::value && whole >= (Wide)HIGHEST;
    to = is_nan(value) || whole <= 0 ? 0 : is_past ? HIGHEST : (unsigned long long)whole;
}
template <typename Wide, typename Real> __device__ void narrow(Wide value, Complex<Real> &to) {
    to = Complex<Real>(value);
}

template <typename To, typename From> __device__ To convert(From value) {
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else {
        To result;
        narrow(widen(value), result);
        return result;
    }
}

// ---- Chunks: 16 bytes, the widest access that a thread has ----

__device__ void from_bits(unsigned low, unsigned high, float &to) { to = __uint_as_float(low); }
__device__ void from_bits(unsigned low, unsigned high, half &to) { to = __ushort_as_half((unsigned short)low); }
__device__ void from_bits(unsigned low, unsigned high, __nv_bfloat16 &to) {
    to = __ushort_as_bfloat16((unsigned short)low);
}
__device__ void from_bits(unsigned low, unsigned high, signed char &to) { to = (signed char)low; }
__device__ void from_bits(unsigned low, unsigned high, unsigned char &to) { to = (unsigned char)low; }
__device__ void from_bits(unsigned low, unsigned high, bool &to) { to = (low & 0xff) != 0; }
__device__ void from_bits(unsigned low, unsigned high, short &to) { to = (short)low; }
__device__ void from_bits(unsigned low, unsigned high, unsigned short &to) { to = (unsigned short)low; }
__device__ void from_bits(unsigned low, unsigned high, int &to) { to = (int)low; }
__device__ void from_bits(unsigned low, unsigned high, unsigned &to) { to = low; }
__device__ void from_bits(unsigned low, unsigned high, unsigned long long &to) {
    to = (unsigned long long)high << 32 | low;
}
__device__ void from_bits(unsigned low, unsigned high, complex64 &to) {
    to = complex64(__uint_as_float(low), __uint_as_float(high));
}
__device__ void from_bits(unsigned low, unsigned high, long long &to) {
    to = (long long)((unsigned long long)high << 32 | low);
}
__device__ void from_bits(unsigned low, unsigned high, double &to) {
    to = __longlong_as_double((long long)((unsigned long long)high << 32 | low));
}

__device__ unsigned bits_of(float value) { return __float_as_uint(value); }
__device__ unsigned bits_of(half value) { return __half_as_ushort(value); }
__device__ unsigned bits_of(__nv_bfloat16 value) { return __bfloat16_as_ushort(value); }
__device__ unsigned bits_of(signed char value) { return (unsigned char)value; }
__device__ unsigned bits_of(unsigned char value) { return value; }
__device__ unsigned bits_of(bool value) { return value; }
__device__ unsigned bits_of(short value) { return (unsigned short)value; }
__device__ unsigned bits_of(unsigned short value) { return value; }
__device__ unsigned bits_of(int value) { return (unsigned)value; }
__device__ unsigned bits_of(unsigned value) { return value; }
__device__ unsigned long long bits_of(unsigned long long value) { return value; }
__device__ unsigned long long bits_of(complex64 value) {
    return (unsigned long long)__float_as_uint(value.imag) << 32 | __float_as_uint(value.real);
}
__device__ unsigned long long bits_of(long long value) { return (unsigned long long)value; }
__device__ unsigned long long bits_of(double value) { return (unsigned long long)__double_as_longlong(value); }

// Of an element's lowest bit in its word. Saying that a whole word's is 0 spares RADV the shift.
template <typename Element> __device__ unsigned shift_of(unsigned byte) {
    return sizeof(Element) < 4 ? byte % 4 * 8 : 0;
}

template <typename Element> __device__ Element element_of(uint4 chunk, unsigned index) {
    const unsigned words[4] = {chunk.x, chunk.y, chunk.z, chunk.w}, byte = index * (unsigned)sizeof(Element);
    Element element;
    if constexpr (sizeof(Element) == 16) {
        from_bits(chunk.x, chunk.y, element.real);
        from_bits(chunk.z, chunk.w, element.imag);
    } else {
        from_bits(words[byte / 4] >> shift_of<Element>(byte), words[byte / 4 | 1], element);
    }
    return element;
}

// The element's place in the chunk must still be zero.
template <typename Element> __device__ void put_element(uint4 &chunk, unsigned index, Element element) {
    unsigned words[4] = {chunk.x, chunk.y, chunk.z, chunk.w}, byte = index * (unsigned)sizeof(Element);
    words[byte / 4] |= (unsigned)bits_of(element) << shift_of<Element>(byte);
    if (sizeof(Element) == 8) words[byte / 4 | 1] = (unsigned)((unsigned long long)bits_of(element) >> 32);
    chunk = make_uint4(words[0], words[1], words[2], words[3]);
}

__device__ void put_element(uint4 &chunk, unsigned index, complex128 element) {
    put_element(chunk, 0, element.real);
    put_element(chunk, 1, element.imag);
}

// ---- Runs: COUNT neighbours, a power of two, aligned to their size or to 16 bytes ----

// A run of up to 16 bytes, unconverted.
template <int COUNT, typename Element> __device__ uint4 load_packed(const Element *from) {
    constexpr int BYTES = COUNT * (int)sizeof(Element);
    uint4 chunk = make_uint4(0, 0, 0, 0);
    if (BYTES < 4 || COUNT == 1) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) put_element(chunk, i, from[i]);
    } else if (BYTES == 4) {
        chunk.x = *(const unsigned *)from;
    } else if (BYTES == 8) {
        uint2 words = *(const uint2 *)from;
        chunk = make_uint4(words.x, words.y, 0, 0);
    } else {
        chunk = *(const uint4 *)from;
    }
    return chunk;
}

// Likewise, of 4 bytes or more.
template <int COUNT, typename Element> __device__ void store_packed(Element *to, uint4 chunk) {
    constexpr int BYTES = COUNT * (int)sizeof(Element);
    if (BYTES == 4)
        *(unsigned *)to = chunk.x;
    else if (BYTES == 8)
        *(uint2 *)to = make_uint2(chunk.x, chunk.y);
    else
        *(uint4 *)to = chunk;
}

template <typename Element, typename Value, int COUNT>
__device__ void load_run(const Element *from, Value (&run)[COUNT]) {
    constexpr int BYTES = COUNT * (int)sizeof(Element);
    constexpr int PER_ACCESS = BYTES < 4 ? 1 : BYTES < 16 ? COUNT : 16 / (int)sizeof(Element);
#pragma unroll
    for (int first = 0; first < COUNT; first += PER_ACCESS) {
        if constexpr (PER_ACCESS == 1) {
            run[first] = convert<Value>(from[first]);
        } else {
            uint4 chunk = load_packed<PER_ACCESS>(from + first);
#pragma unroll
            for (int i = 0; i < PER_ACCESS; i++) run[first + i] = convert<Value>(element_of<Element>(chunk, i));
        }
    }
}

template <typename Element, typename Value, int COUNT>
__device__ void store_run(Element *to, const Value (&run)[COUNT]) {
    constexpr int BYTES = COUNT * (int)sizeof(Element);
    constexpr int PER_ACCESS = BYTES < 4 ? 1 : BYTES < 16 ? COUNT : 16 / (int)sizeof(Element);
#pragma unroll
    for (int first = 0; first < COUNT; first += PER_ACCESS) {
        if constexpr (PER_ACCESS == 1) {
            to[first] = convert<Element>(run[first]);
        } else {
            uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
            for (int i = 0; i < PER_ACCESS; i++) put_element(chunk, i, convert<Element>(run[first + i]));
            store_packed<PER_ACCESS>(to + first, chunk);
        }
    }
}
