// Hopper's barriers, by which producers and consumers hand over stages of shared memory.
#pragma once
#include "kernels/tile/shared.cuh"

__device__ void await_phase(unsigned barrier, int phase) {
    int is_over = 0;
    while (!is_over)
        asm volatile("{ .reg .pred over; mbarrier.try_wait.parity.shared::cta.b64 over, [%1], %2; "
                     "selp.b32 %0, 1, 0, over; }"
                     : "=r"(is_over)
                     : "r"(barrier), "r"(phase)
                     : "memory");
}

template <int ARRIVALS> __device__ void initialise_barrier(unsigned barrier) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(barrier), "n"(ARRIVALS) : "memory");
}

__device__ void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(barrier) : "memory");
}

// The barrier then also waits for this many bytes from the TMA unit.
template <int BYTES> __device__ void arrive_expecting(unsigned barrier) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" : : "r"(barrier), "n"(BYTES) : "memory");
}

// Holds the barrier open until the thread's asynchronous copies land.
__device__ void hold_for_copies(unsigned barrier) {
    asm volatile("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" : : "r"(barrier) : "memory");
}

// A place in a ring of stages. A barrier's phase flips with every lap.
template <int STAGES> struct RingTurn {
    int stage, phase;

    __device__ void advance() {
        stage++;
        if (stage == STAGES) {
            stage = 0;
            phase ^= 1;
        }
    }
};

// The block's numbered barriers, 1 to 15, are for some of its warps. COUNT threads wait at one, or only pass it.
template <int COUNT> __device__ void meet_at(int number) {
    asm volatile("bar.sync %0, %1;" : : "r"(number), "n"(COUNT) : "memory");
}

template <int COUNT> __device__ void pass_by(int number) {
    asm volatile("bar.arrive %0, %1;" : : "r"(number), "n"(COUNT) : "memory");
}
