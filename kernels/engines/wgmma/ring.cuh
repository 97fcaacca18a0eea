// The ring of stages between the producer and the consumers, and the barriers that say whose turn it is.
//
// Shared memory holds the stages, then rows of results on their way out, two tensor maps, and the barriers.
// In a stage, an operand is panels of lines of 128 bytes, whose chunks are permuted as wgmma and TMA expect. One that
// runs along the depth is a single panel; otherwise there is a panel for every 64 of its side.
#pragma once
#include "kernels/engines/ptx.cuh"

static_assert(TILE_DEPTH == 64, "a line along the depth is 128 bytes");

constexpr int CONSUMERS = TILE_ROWS / 64;
constexpr int PANEL_CHUNKS = 64 * 8;
constexpr int STAGE_CHUNKS = step_chunks(A) + step_chunks(B);
constexpr int RESULT_PITCH = STAGED_COLUMNS > 0 ? STAGED_COLUMNS / 8 + 1 : 0;

constexpr int RESULTS_PLACE = STAGES * STAGE_CHUNKS;
constexpr int MAPS_PLACE = RESULTS_PLACE + TILE_ROWS * RESULT_PITCH;
constexpr int BARRIERS_PLACE = MAPS_PLACE + 16;
static_assert((BARRIERS_PLACE + STAGES) * 16 <= SHARED_BYTES, "the ring must fit in shared memory");

template <int OPERAND> __device__ int operand_place(int stage) {
    return stage * STAGE_CHUNKS + (OPERAND == A ? 0 : step_chunks(A));
}

template <int OPERAND> __device__ int chunk_place(int stage, int line, int chunk) {
    return operand_place<OPERAND>(stage) + (chunk >> 3) * PANEL_CHUNKS + line * 8 + ((chunk ^ line) & 7);
}

template <int OPERAND, typename Element> __device__ void stage_chunk(int stage, int line, int chunk, uint4 elements) {
    staging[chunk_place<OPERAND>(stage, line, chunk)] = elements;
}

__device__ unsigned filled_barrier(int stage) { return shared_address(BARRIERS_PLACE + stage); }
__device__ unsigned emptied_barrier(int stage) { return shared_address(BARRIERS_PLACE + stage) + 8; }

// A barrier's phase flips with every lap of the ring.
struct Turn {
    int stage, phase;
};

__device__ void advance(Turn &turn) {
    turn.stage++;
    if (turn.stage == STAGES) {
        turn.stage = 0;
        turn.phase ^= 1;
    }
}

__device__ void initialise_ring() {
    constexpr int FILLERS = TMA ? 1 : LOADER_THREADS, EMPTIERS = CONSUMERS * 4 * CLUSTER;
#pragma unroll
    for (int stage = 0; stage < STAGES; stage++) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(filled_barrier(stage)), "n"(FILLERS) : "memory");
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                     :
                     : "r"(emptied_barrier(stage)), "n"(EMPTIERS)
                     : "memory");
    }
    asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
}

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

// Each consumer warp tells every producer that writes to its stage.
__device__ void release_stage(int stage) {
    unsigned lane = threadIdx.x % 32;
    if (lane >= CLUSTER) return;
    if (CLUSTER == 1)
        arrive(emptied_barrier(stage));
    else
        asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1; "
                     "mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                     :
                     : "r"(emptied_barrier(stage)), "r"(lane)
                     : "memory");
}

__device__ void synchronise_cluster() {
    if (CLUSTER == 1)
        __syncthreads();
    else
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
}

__device__ void synchronise_warp() { asm volatile("bar.warp.sync 0xffffffff;" : : : "memory"); }

// Makes ordinary writes to shared memory visible to wgmma and to bulk copies.
__device__ void fence_async_readers() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

// Through a shuffle, so that the compiler knows it to be the same across the warp.
__device__ int own_warpgroup() {
    int warpgroup;
    asm("shfl.sync.idx.b32 %0, %1, 0, 31, 0xffffffff;" : "=r"(warpgroup) : "r"(threadIdx.x / 128));
    return warpgroup;
}
