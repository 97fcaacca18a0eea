// What AMD's two engines share: a wave multiplies blocks of 16 rows by 16 columns by MATRIX_DEPTH. See docs/amd.md.
//
// The instructions want each lane to hold a run of the depth, and no instruction transposes. So a stage holds both
// operands as [side][depth], whichever way they lay in memory, and a lane always reads whole chunks. Which depths those
// are doesn't matter, as long as A and B agree.
//
// The engine has defined:
//   WAVE               its lanes, in groups of 16; lane % 16 is a place on the side
//   Factors            a lane's part of 16 of the side by MATRIX_DEPTH: chunk factor_chunk(group, i) for each i
//   Block, multiply()  a lane's part of 16 by 16 sums: its i-th has the place sum_place(group, i) on the first
//                      operand's side, and lane % 16 on the second's
#pragma once
#include "kernels/gemm/layout.cuh"

#define ENGINE_COPIES_ASYNC 0

constexpr int STRIPS = WARP_ROWS / 16, COLUMN_BLOCKS = WARP_COLUMNS / 16;
constexpr int SLAB_ROWS = WARPS_DOWN * 16;
constexpr int STAGE_CHUNKS = step_chunks(A) + step_chunks(B);
static_assert(STAGES * STAGE_CHUNKS * 16 <= SHARED_BYTES, "the stages must fit in shared memory");

template <int OPERAND> __device__ uint4 *step_in(int stage) {
    return staging + stage * STAGE_CHUNKS + (OPERAND == A ? 0 : step_chunks(A));
}

// The banks are 8 chunks wide. Chunks are permuted so that 8 neighbours on the side, which one read takes, cover them
// all; and likewise 8 that are 8 apart, which one transposing store takes. Padding would cost a resident block.
template <int OPERAND> __device__ unsigned chunk_in_step(unsigned side, unsigned chunk) {
    constexpr unsigned WIDTH = TILE_DEPTH / 8;
    unsigned for_reads = WIDTH >= 8 ? side % 8 : side * WIDTH / 8 % WIDTH;
    unsigned for_stores = along_depth(OPERAND) ? 0 : side / 8 % 8;
    return (side * WIDTH + chunk) ^ for_reads ^ for_stores;
}

template <int OPERAND, typename Element> __device__ void stage_chunk(int stage, int line, int chunk, uint4 elements) {
    uint4 *step = step_in<OPERAND>(stage);
    if (along_depth(OPERAND)) {
        step[chunk_in_step<OPERAND>((unsigned)line, (unsigned)chunk)] = elements;
        return;
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        unsigned place = chunk_in_step<OPERAND>((unsigned)(chunk * 8 + i), (unsigned)line / 8);
        ((Element *)step)[place * 8 + (unsigned)line % 8] = element_of<Element>(elements, i);
    }
}

struct Sums {
    Block blocks[STRIPS][COLUMN_BLOCKS];
};

__device__ void clear(Sums &sums) {
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++) __native("$0 = {};", sums.blocks[strip][block]);
}

__device__ unsigned lane_group() { return threadIdx.x % WAVE / 16; }

template <int OPERAND> __device__ Factors read_factors(int stage, int side, int depth) {
    Factors factors;
#pragma unroll
    for (int i = 0; i < (int)sizeof(Factors) / 16; i++) {
        unsigned chunk = (unsigned)depth / 8 + factor_chunk(lane_group(), i);
        factors.chunks[i] = step_in<OPERAND>(stage)[chunk_in_step<OPERAND>((unsigned)side + threadIdx.x % 16, chunk)];
    }
    return factors;
}

// B goes first, so that a lane's sums lie in one row.
__device__ void multiply_stage(int stage, Sums &sums) {
    Share share = share_of(threadIdx.x / WAVE);
#pragma unroll
    for (int in_slice = 0; in_slice < SLICE_DEPTH; in_slice += MATRIX_DEPTH) {
        int depth = share.slice * SLICE_DEPTH + in_slice;
        Factors a[STRIPS];
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++)
            a[strip] = read_factors<A>(stage, share.strip * 16 + strip * SLAB_ROWS, depth);
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++) {
            Factors b = read_factors<B>(stage, share.column + block * 16, depth);
#pragma unroll
            for (int strip = 0; strip < STRIPS; strip++) multiply(b, a[strip], sums.blocks[strip][block]);
        }
    }
    // Or the compiler moves the next step's stores, and with them the wait for its loads, ahead of the multiplications.
    __native("__builtin_amdgcn_sched_barrier(0);");
}

__device__ void write_slab(const Sums &sums, int slab) {
    int row = (strip_place(share_of(threadIdx.x / WAVE), 16) + (int)(threadIdx.x % 16) * SLAB_PITCH) * CHUNK_SUMS;
#pragma unroll
    for (int block = 0; block < COLUMN_BLOCKS; block++)
#pragma unroll
        for (int i = 0; i < 16 * 16 / WAVE; i++) {
            float sum;
            __native("$0 = $1[$2];", sum, sums.blocks[slab][block], i);
            ((float *)staging)[row + block * 16 + sum_place(lane_group(), i)] = sum;
        }
}
