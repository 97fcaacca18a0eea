// Indices and offsets, in elements. WIDE is 1 where a problem doesn't fit 31 bits; 32-bit arithmetic is much faster.
#pragma once

#if WIDE
typedef long long Index;
typedef unsigned long long Unsigned;
#else
typedef int Index;
typedef unsigned Unsigned;
#endif

constexpr int larger(int a, int b) { return a > b ? a : b; }
constexpr int smaller(int a, int b) { return a < b ? a : b; }

// An extent, with the multiplier that the host worked out to divide by it.
struct Divisor {
    Index value;
    Unsigned multiplier;
};

__device__ Index divide(Index dividend, const Divisor &divisor) {
#if WIDE
    return dividend / divisor.value;
#else
    int shift = 32 - __clz(divisor.value - 1);
    return (Index)((__umulhi((unsigned)dividend, divisor.multiplier) + (unsigned)dividend) >> shift);
#endif
}

// Takes the innermost coordinate off a row-major position, and returns it.
__device__ Index peel(Index &position, const Divisor &extent) {
    Index rest = divide(position, extent);
    Index coordinate = position - rest * extent.value;
    position = rest;
    return coordinate;
}

// An axis that an input x and an output y share.
struct Axis {
    Divisor extent;
    Index x_stride, y_stride;
};

struct Offsets {
    Index x, y;
};

// The axes are listed innermost first.
template <int COUNT> __device__ Offsets locate(const Axis (&axes)[COUNT], Index position) {
    Offsets offsets = {0, 0};
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        Index coordinate = i == COUNT - 1 ? position : peel(position, axes[i].extent);
        offsets.x += coordinate * axes[i].x_stride;
        offsets.y += coordinate * axes[i].y_stride;
    }
    return offsets;
}
