// What NVIDIA's engines share: addresses in shared memory, and copies to it that bypass the registers (sm_80).
#pragma once

#define ENGINE_COPIES_ASYNC 1

#if OPERAND_CODE == BF16
#define PTX_TYPE "bf16"
#elif OPERAND_CODE == F16
#define PTX_TYPE "f16"
#else
#define PTX_TYPE "tf32"
#endif

// Of a chunk of `staging`.
__device__ unsigned shared_address(int place) {
    unsigned base;
    asm("mov.u32 %0, %1;" : "=r"(base) : "r"(&staging[0]));
    return base + (unsigned)place * 16;
}

// Writes zeros, and reads nothing, if the source doesn't exist.
__device__ void copy_async(int place, const uint4 *from, bool exists) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 :
                 : "r"(shared_address(place)), "l"(from), "r"(exists ? 16 : 0)
                 : "memory");
}

// Likewise, to a place that is counted in words.
__device__ void copy_word_async(int place, const unsigned *from, bool exists) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;"
                 :
                 : "r"(shared_address(0) + (unsigned)place * 4), "l"(from), "r"(exists ? 4 : 0)
                 : "memory");
}

__device__ void commit_copies() { asm volatile("cp.async.commit_group;" : : : "memory"); }

template <int IN_FLIGHT> __device__ void await_copies() {
    asm volatile("cp.async.wait_group %0;" : : "n"(IN_FLIGHT) : "memory");
}
