// The warp-specialised mainloop, for wgmma.
//
// Blocks are persistent, and their warpgroups have roles. The first produces: it fills a ring of stages, running ahead
// into the next tile. Each of the others consumes 64 rows: it multiplies straight from the stages, and stores its sums.
#pragma once
#include "kernels/gemm/hopper/consumer.cuh"
#include "kernels/gemm/hopper/producer.cuh"

template <typename Gemm> struct Mainloop {
    static constexpr int SHARED_CHUNKS = Ring<Gemm>::CHUNKS;
    // The widest tile's accumulators need more than an even share of the registers.
    static constexpr bool SHIFTS_REGISTERS = Ring<Gemm>::CONSUMERS == 2 && Gemm::N > 128;
    static constexpr int PRODUCER_REGISTERS = Gemm::USES_TMA ? 40 : 88, CONSUMER_REGISTERS = Gemm::USES_TMA ? 232 : 208;

    static __device__ void synchronise_cluster() {
        if constexpr (Gemm::CLUSTER == 1)
            __shared_barrier();
        else
            asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
    }

    static __device__ void run(const Problem &problem, Inputs inputs, const typename Gemm::Epilogue &epilogue) {
        if (threadIdx.x == 0) Ring<Gemm>::initialise();
        synchronise_cluster();

        if (Gemm::Engine::team() == 0) {
            if (SHIFTS_REGISTERS) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(PRODUCER_REGISTERS));
            if constexpr (Gemm::USES_TMA)
                produce_by_tma<Gemm>(problem, inputs);
            else
                produce_by_loading<Gemm>(problem, inputs);
        } else {
            if (SHIFTS_REGISTERS) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(CONSUMER_REGISTERS));
            Consumer<Gemm>::run(problem, epilogue);
        }
        // No block may leave while another can still signal its barriers.
        if (Gemm::CLUSTER > 1) synchronise_cluster();
    }
};
