// AMD's instructions for 16 by 16 sums, and nothing else, so that a test can put a model in this file's place.
// A GENERATION is 1 to 3 for CDNA's MFMA, and 11 or 12 for the WMMA of gfx11 and gfx12.
#pragma once

template <int COUNT> struct Words { unsigned words[COUNT]; };

// A lane's part of them.
template <typename Sum, int COUNT> struct InstructionSums {
    typedef __native("$0 __attribute__((vector_size($1)))", Sum, COUNT * 4) Vector;

    Vector vector;

    // The compiler must have worked them out by here.
    __device__ void settle() { __native("asm volatile(\"\" : \"+v\"($0));", vector); }
    __device__ void set(int i, Sum value) { __native("$0[$1] = $2;", vector, i, value); }
    __device__ Sum get(int i) const {
        Sum value;
        __native("$0 = $1[$2];", value, vector, i);
        return value;
    }
};

// sums += first second, of which a lane has so many words.
template <typename T, int GENERATION, int WORDS, typename Sums>
__device__ void issue_matrix_instruction(Words<WORDS> first, Words<WORDS> second, Sums &sums) {
    constexpr bool IS_HALF = std::is_same_v<T, half>, IS_BYTE = sizeof(T) == 1;
    typedef __native("_Float16 __attribute__((vector_size($0)))", WORDS * 4) Halves;
    typedef __native("short __attribute__((vector_size($0)))", WORDS * 4) Shorts;
    typedef __native("int __attribute__((vector_size($0)))", WORDS * 4) Ints;
    typedef std::conditional_t<(GENERATION >= 11), Ints, std::conditional_t<WORDS == 1, int, long long>> Bytes;
    typedef std::conditional_t<IS_BYTE, Bytes, std::conditional_t<IS_HALF, Halves, Shorts>> Operand;
    Operand p, q;
    __native("$0 = __builtin_bit_cast($1, $2);", p, Operand, first);
    __native("$0 = __builtin_bit_cast($1, $2);", q, Operand, second);
#define ISSUE(call) __native("$0 = __builtin_amdgcn_" call ";", sums.vector, p, q)
    if constexpr (GENERATION == 12 && IS_BYTE)
        ISSUE("wmma_i32_16x16x16_iu8_w32_gfx12(true, $1, true, $2, $0, false)");
    else if constexpr (GENERATION == 12 && IS_HALF)
        ISSUE("wmma_f32_16x16x16_f16_w32_gfx12($1, $2, $0)");
    else if constexpr (GENERATION == 12)
        ISSUE("wmma_f32_16x16x16_bf16_w32_gfx12($1, $2, $0)");
    else if constexpr (GENERATION == 11 && IS_BYTE)
        ISSUE("wmma_i32_16x16x16_iu8_w32(true, $1, true, $2, $0, false)");
    else if constexpr (GENERATION == 11 && IS_HALF)
        ISSUE("wmma_f32_16x16x16_f16_w32($1, $2, $0)");
    else if constexpr (GENERATION == 11)
        ISSUE("wmma_f32_16x16x16_bf16_w32($1, $2, $0)");
    else if constexpr (IS_HALF)
        ISSUE("mfma_f32_16x16x16f16($1, $2, $0, 0, 0, 0)");
    else if constexpr (IS_BYTE && WORDS == 2)
        ISSUE("mfma_i32_16x16x32_i8($1, $2, $0, 0, 0, 0)");
    else if constexpr (IS_BYTE)
        ISSUE("mfma_i32_16x16x16i8($1, $2, $0, 0, 0, 0)");
    else if constexpr (WORDS == 2)
        ISSUE("mfma_f32_16x16x16bf16_1k($1, $2, $0, 0, 0, 0)");
    else
        ISSUE("mfma_f32_16x16x8bf16($1, $2, $0, 0, 0, 0)");
#undef ISSUE
}

// The compiler moves no instruction across it.
__device__ void scheduling_barrier() { __native("__builtin_amdgcn_sched_barrier(0);"); }
