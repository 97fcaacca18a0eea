// Intel's OpenCL extensions for its XMX units, and nothing else, so that a test can put a model in this file's place.
// LANES is the device's smallest subgroup, 8 or 16, which is the only size that they work at. The backend asks for it.
#pragma once
#include "kernels/tile/shared.cuh"

// 8 rows of 32 bytes, of which a lane has a slice.
template <int LANES> struct XmxRows {
    typedef __native("int8") Words;
    typedef __native("short8") HalfWords;

    std::conditional_t<LANES == 8, Words, HalfWords> slices;

    // From 16 chunks in a row.
    __device__ void load(int first) {
        const unsigned *from = (const unsigned *)(shared_chunks + first);
        if constexpr (LANES == 8)
            __native("$0 = as_int8(intel_sub_group_block_read8((const __local uint *)$1));", slices, from);
        else
            __native("$0 = as_short8(intel_sub_group_block_read_us8((const __local ushort *)$1));", slices, from);
    }
};

// The sums from `first` on get the products of each row with the lane's own 32 bytes.
template <typename T, int LANES, typename Sum, int COUNT>
__device__ void issue_xmx(const XmxRows<LANES> &rows, uint4 low, uint4 high, Sum (&sums)[COUNT], int first) {
    Sum *own = sums + first;
    // Whole vectors, or the compiler copies the sums on every round.
#define ISSUE(name)                                                                                                    \
    __native("vstore8(" name "($1, as_int8((uint8)($2, $3)), vload8(0, $0)), 0, $0);", own, rows.slices, low, high)
    if constexpr (sizeof(T) == 1)
        ISSUE("intel_sub_group_i8_i8_matrix_mad_k32");
    else if constexpr (std::is_same_v<T, half>)
        ISSUE("intel_sub_group_f16_f16_matrix_mad_k16");
    else
        ISSUE("intel_sub_group_bf16_bf16_matrix_mad_k16");
#undef ISSUE
}
