// A model of kernels/engines/xmx_instructions.cuh, from the specifications of cl_intel_subgroup_local_block_io and
// cl_intel_subgroup_matrix_multiply_accumulate. The whole block runs each instruction at once.
#pragma once
#include "kernels/tile/shared.cuh"

template <int LANES> struct XmxRows {
    unsigned slices[8]; // of 32 bits on 8 lanes, and of 16 bits on 16

    // A block read gives a lane the values at lane + LANES * i.
    __device__ void load(int first) {
        for (int i = 0; i < 8; i++) {
            int place = (int)threadIdx.x % LANES + LANES * i;
            slices[i] = LANES == 8 ? ((const unsigned *)shared_chunks)[first * 4 + place]
                                   : ((const unsigned short *)shared_chunks)[first * 8 + place];
        }
    }
};

__shared__ unsigned modelled_rows[THREADS][8];

// Each lane gives its slice of K for each row of `a`, and a whole column of `b`. It gets that column of the result.
template <typename T, int LANES, typename Sum, int COUNT>
__device__ void issue_xmx(const XmxRows<LANES> &rows, uint4 low, uint4 high, Sum (&sums)[COUNT], int first) {
    constexpr int K = 32 / (int)sizeof(T), PER_LANE = K / LANES;
    for (int row = 0; row < 8; row++) modelled_rows[threadIdx.x][row] = rows.slices[row];
    __shared_barrier();
#pragma unroll 1
    for (int term = 0; term < 8 * K; term++) {
        int row = term / K, k = term % K;
        unsigned slice = modelled_rows[threadIdx.x / LANES * LANES + k / PER_LANE][row];
        T a = element_of<T>(make_uint4(slice, 0, 0, 0), k % PER_LANE),
          b = element_of<T>(k < K / 2 ? low : high, k % (K / 2));
        sums[first + row] += convert<Sum>(a) * convert<Sum>(b);
    }
    __shared_barrier();
}
