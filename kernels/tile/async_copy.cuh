// Copies from global to shared memory that bypass the registers: NVIDIA's cp.async, from sm_80 on.
#pragma once

// What an engine's shared tiles can take that way.
constexpr int COPIES_NOTHING = 0, COPIES_CHUNKS = 1, COPIES_WORDS = 2;

// These write zeros, and read nothing, if the source doesn't exist.
__device__ void copy_chunk_async(unsigned address, const uint4 *from, bool exists) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 :
                 : "r"(address), "l"(from), "r"(exists ? 16 : 0)
                 : "memory");
}

__device__ void copy_word_async(unsigned address, const unsigned *from, bool exists) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;"
                 :
                 : "r"(address), "l"(from), "r"(exists ? 4 : 0)
                 : "memory");
}

// Makes one group of the thread's copies since the last.
__device__ void commit_copies() { asm volatile("cp.async.commit_group;" : : : "memory"); }

template <int GROUPS_IN_FLIGHT> __device__ void await_copies() {
    asm volatile("cp.async.wait_group %0;" : : "n"(GROUPS_IN_FLIGHT) : "memory");
}
