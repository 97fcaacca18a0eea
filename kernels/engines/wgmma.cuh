// Hopper's tensor cores (sm_90a), a warpgroup of 128 threads at a time.
//
// Blocks are persistent, and their warpgroups have roles. The first produces: it fills a ring of stages, running ahead
// into the next tile. Each of the others consumes 64 rows: it multiplies straight from the stages, and stores its sums.
#pragma once
#include "kernels/engines/wgmma/consumer.cuh"
#include "kernels/engines/wgmma/producer.cuh"

#define ENGINE_OWNS_BLOCK 1

// The widest tile's sums need more than an even share of the registers.
constexpr bool SHIFTS_REGISTERS = CONSUMERS == 2 && TILE_COLUMNS > 128;
constexpr int PRODUCER_REGISTERS = TMA ? 40 : 88, CONSUMER_REGISTERS = TMA ? 232 : 208;

__device__ void run_block(const Problem &problem, const Byte *a, const Byte *b, CElement *c, const Bias *bias,
                          const Residual *residual, uint4 *workspace) {
    if (threadIdx.x == 0) initialise_ring();
    synchronise_cluster();

    if (own_warpgroup() == 0) {
        if (SHIFTS_REGISTERS) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(PRODUCER_REGISTERS));
        produce(problem, a, b, workspace);
    } else {
        if (SHIFTS_REGISTERS) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(CONSUMER_REGISTERS));
        consume(problem, c, bias, residual);
    }
    // No block may leave while another can still signal its barriers.
    if (CLUSTER > 1) synchronise_cluster();
}
