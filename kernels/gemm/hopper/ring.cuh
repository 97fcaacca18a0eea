// The ring of stages between the producer and the consumers, and the barriers that say whose turn it is.
#pragma once
#include "kernels/engines/wgmma.cuh"
#include "kernels/gemm/layouts.h"
#include "kernels/gemm/stages.cuh"

__device__ void await_phase(unsigned barrier, int phase) {
    int is_over = 0;
    while (!is_over)
        asm volatile("{ .reg .pred over; mbarrier.try_wait.parity.shared::cta.b64 over, [%1], %2; "
                     "selp.b32 %0, 1, 0, over; }"
                     : "=r"(is_over)
                     : "r"(barrier), "r"(phase)
                     : "memory");
}

__device__ void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(barrier) : "memory");
}

// A barrier's phase flips with every lap of the ring.
struct Turn {
    int stage, phase;
};

template <typename Gemm> struct Ring {
    static constexpr int STAGES = Gemm::STAGES, CLUSTER = Gemm::CLUSTER, CONSUMERS = Gemm::M / 64, LOADERS = 128;
    static constexpr int RESULTS_START = STAGES * Stage<Gemm>::CHUNKS,
                         RESULT_PITCH = gpucore_ring_result_pitch(Gemm::STAGED_N);
    static constexpr int MAPS_START = gpucore_ring_maps_start(STAGES, Stage<Gemm>::CHUNKS, Gemm::M, Gemm::STAGED_N);
    static constexpr int BARRIERS_START =
        gpucore_ring_barriers_start(STAGES, Stage<Gemm>::CHUNKS, Gemm::M, Gemm::STAGED_N);
    static constexpr int CHUNKS = gpucore_ring_chunks(STAGES, Stage<Gemm>::CHUNKS, Gemm::M, Gemm::STAGED_N);
    static_assert(Gemm::K == 64, "a line along K is 128 bytes");

    static __device__ unsigned filled(int stage) { return shared_address(BARRIERS_START + stage); }
    static __device__ unsigned emptied(int stage) { return shared_address(BARRIERS_START + stage) + 8; }

    static __device__ void advance(Turn &turn) {
        turn.stage++;
        if (turn.stage == STAGES) {
            turn.stage = 0;
            turn.phase ^= 1;
        }
    }

    static __device__ void initialise() {
        constexpr int FILLERS = Gemm::USES_TMA ? 1 : LOADERS, EMPTIERS = CONSUMERS * 4 * CLUSTER;
#pragma unroll
        for (int stage = 0; stage < STAGES; stage++) {
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(filled(stage)), "n"(FILLERS) : "memory");
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(emptied(stage)), "n"(EMPTIERS) : "memory");
        }
        asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
    }

    // Each consumer warp tells every producer that writes to its stage.
    static __device__ void release(int stage) {
        unsigned lane = threadIdx.x % 32;
        if (lane >= CLUSTER) return;
        if (CLUSTER == 1)
            arrive(emptied(stage));
        else
            asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1; "
                         "mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                         :
                         : "r"(emptied(stage)), "r"(lane)
                         : "memory");
    }
};
