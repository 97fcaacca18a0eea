// The warp-specialised mainloop, for wgmma, after FlashAttention-3 (Shah and others, 2024).
//
// Blocks are persistent, and their warpgroups have roles. The first produces: it takes the next work, and fills shared
// memory with its q, k and v. Each of the others consumes 64 rows.
#pragma once
#include "kernels/attention/hopper/consumer.cuh"
#include "kernels/attention/hopper/producer.cuh"

template <typename Attention> struct Mainloop {
    static constexpr int SHARED_CHUNKS = Stages<Attention>::CHUNKS, CONSUMERS = Stages<Attention>::CONSUMERS;
    static constexpr int PRODUCER_REGISTERS = CONSUMERS == 3 ? 32 : Attention::USES_TMA ? 40 : 56;
    static constexpr int CONSUMER_REGISTERS = (512 - PRODUCER_REGISTERS - (CONSUMERS == 2 ? 8 : 0)) / CONSUMERS;

    static __device__ void run(const Problem &problem, Tensors<Attention> tensors) {
        if (threadIdx.x == 0) Stages<Attention>::initialise();
        __shared_barrier();

        if (Attention::Engine::team() == 0) {
            if constexpr (CONSUMERS > 1)
                asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(PRODUCER_REGISTERS));
            Producer<Attention>::run(problem, tensors);
        } else {
            if constexpr (CONSUMERS > 1)
                asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(CONSUMER_REGISTERS));
            Consumer<Attention>::run(problem, tensors);
        }
    }
};
