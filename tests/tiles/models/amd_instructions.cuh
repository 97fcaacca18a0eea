// A model of kernels/engines/amd_instructions.cuh, from the layouts that AMD's Matrix Instruction Calculator gives.
// The whole block runs each instruction at once.
#pragma once
#include "kernels/common/elements.cuh"

template <int COUNT> struct Words { unsigned words[COUNT]; };

template <typename Sum, int COUNT> struct InstructionSums {
    Sum values[COUNT];

    __device__ void settle() {}
    __device__ void set(int i, Sum value) { values[i] = value; }
    __device__ Sum get(int i) const { return values[i]; }
};

__shared__ unsigned modelled_registers[2][THREADS][8];

template <typename T, int GENERATION> struct Specification {
    static constexpr bool IS_BYTE = sizeof(T) == 1, IS_MFMA = GENERATION < 11;
    static constexpr int LANES = IS_MFMA ? 64 : 32, PER_WORD = 4 / (int)sizeof(T);
    static constexpr int K = GENERATION == 3 && IS_BYTE                            ? 32
                             : GENERATION == 1 && std::is_same_v<T, __nv_bfloat16> ? 8
                                                                                   : 16;

    // Of A[i][k], and of B[k][i]. On gfx11 each half of the wave reads its own copy.
    static __device__ int lane_of(int i, int k, int reader) {
        if (IS_MFMA) return 16 * (k / (K / 4)) + i;
        if (GENERATION == 11) return reader / 16 * 16 + i;
        return 16 * (IS_BYTE ? k / 8 : k / 4 % 2) + i;
    }

    static __device__ int register_of(int k) {
        if (IS_MFMA) return k % (K / 4) / PER_WORD;
        if (GENERATION == 11) return k / PER_WORD;
        return IS_BYTE ? k / 4 % 2 : 2 * (k / 8) + k / 2 % 2;
    }

    // Of D[i][j].
    static __device__ int sum_lane_of(int i, int j) {
        return 16 * (IS_MFMA ? i / 4 : GENERATION == 11 ? i % 2 : i / 8) + j;
    }
    static __device__ int sum_register_of(int i) { return IS_MFMA ? i % 4 : GENERATION == 11 ? i / 2 : i % 8; }

    template <typename Sum> static __device__ Sum element(int operand, int i, int k) {
        int lane = (int)threadIdx.x % LANES, thread = (int)threadIdx.x - lane + lane_of(i, k, lane);
        unsigned word = modelled_registers[operand][thread][register_of(k)];
        return convert<Sum>(element_of<T>(make_uint4(word, 0, 0, 0), k % PER_WORD));
    }
};

template <typename T, int GENERATION, int WORDS, typename Sum, int COUNT>
__device__ void issue_matrix_instruction(const Words<WORDS> &first, const Words<WORDS> &second,
                                         InstructionSums<Sum, COUNT> &sums) {
    typedef Specification<T, GENERATION> Is;
    static_assert(WORDS * Is::PER_WORD * Is::LANES == 16 * Is::K * (GENERATION == 11 ? 2 : 1), "an operand's size");
    for (int i = 0; i < WORDS; i++) {
        modelled_registers[0][threadIdx.x][i] = first.words[i];
        modelled_registers[1][threadIdx.x][i] = second.words[i];
    }
    __shared_barrier();
    int lane = (int)threadIdx.x % Is::LANES, j = lane % 16;
#pragma unroll 1
    for (int term = 0; term < 16 * Is::K; term++) {
        int i = term / Is::K, k = term % Is::K;
        if (Is::sum_lane_of(i, j) == lane)
            sums.values[Is::sum_register_of(i)] +=
                Is::template element<Sum>(0, i, k) * Is::template element<Sum>(1, j, k);
    }
    __shared_barrier();
}

__device__ void scheduling_barrier() {}
