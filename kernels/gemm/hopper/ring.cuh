// The ring of stages between the producer and the consumers, and the barriers that say whose turn it is.
#pragma once
#include "kernels/engines/wgmma.cuh"
#include "kernels/gemm/layouts.h"
#include "kernels/gemm/stages.cuh"
#include "kernels/tile/barriers.cuh"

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

    static __device__ void initialise() {
        constexpr int FILLERS = Gemm::USES_TMA ? 1 : LOADERS, EMPTIERS = CONSUMERS * 4 * CLUSTER;
#pragma unroll
        for (int stage = 0; stage < STAGES; stage++) {
            initialise_barrier<FILLERS>(filled(stage));
            initialise_barrier<EMPTIERS>(emptied(stage));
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
