// NVIDIA's tensor cores from sm_80 on, a warp at a time: mma.sync on 16 by 8 by 16.
//
// A stage holds the loader's lines as they are; ldmatrix transposes where needed. Each line's chunks are permuted, so
// that the 8 lines of one ldmatrix fall into different banks.
#pragma once
#include "kernels/engines/ptx.cuh"
#include "kernels/gemm/layout.cuh"

constexpr int STRIPS = WARP_ROWS / 16, COLUMN_BLOCKS = WARP_COLUMNS / 8;
constexpr int SLAB_ROWS = WARPS_DOWN * 16;
constexpr int STAGE_CHUNKS = step_chunks(A) + step_chunks(B);
static_assert(STAGES * STAGE_CHUNKS * 16 <= SHARED_BYTES, "the stages must fit in shared memory");

template <int OPERAND> __device__ int chunk_place(int stage, int line, int chunk) {
    constexpr unsigned WIDTH = line_chunks(OPERAND);
    unsigned permutation = WIDTH >= 8 ? (unsigned)line % 8 : (unsigned)line * WIDTH / 8 % WIDTH;
    return stage * STAGE_CHUNKS + (OPERAND == A ? 0 : step_chunks(A)) + line * (int)WIDTH + (chunk ^ (int)permutation);
}

template <int OPERAND, typename Element> __device__ void stage_chunk(int stage, int line, int chunk, uint4 elements) {
    staging[chunk_place<OPERAND>(stage, line, chunk)] = elements;
}

struct Sums {
    float values[STRIPS][COLUMN_BLOCKS][4];
};

__device__ void clear(Sums &sums) {
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++)
#pragma unroll
            for (int i = 0; i < 4; i++) sums.values[strip][block][i] = 0;
}

// 16 of the side by 16 of the depth, as four 8 by 8 quarters. mma wants A's side to vary first, and B's depth.
template <int OPERAND> __device__ void read_square(int stage, int side, int depth, unsigned (&quarters)[4]) {
    int lane = (int)(threadIdx.x % 8), first = (int)(threadIdx.x / 8 % 2), second = (int)(threadIdx.x / 16 % 2);
    int side_chunk = (int)((unsigned)side / 8) + (OPERAND == A ? first : second);
    int depth_chunk = depth / 8 + (OPERAND == A ? second : first);
    if (along_depth(OPERAND))
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0}, [%1];"
                     : "=r"(quarters)
                     : "r"(shared_address(chunk_place<OPERAND>(stage, side_chunk * 8 + lane, depth_chunk))));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0}, [%1];"
                     : "=r"(quarters)
                     : "r"(shared_address(chunk_place<OPERAND>(stage, depth_chunk * 8 + lane, side_chunk))));
}

__device__ void multiply_stage(int stage, Sums &sums) {
    unsigned warp = threadIdx.x / 32;
#pragma unroll
    for (int depth = 0; depth < TILE_DEPTH; depth += 16) {
        unsigned a[STRIPS][4], b[COLUMN_BLOCKS / 2][4];
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++)
            read_square<A>(stage, warp_row(warp, 16) + strip * SLAB_ROWS, depth, a[strip]);
#pragma unroll
        for (int pair = 0; pair < COLUMN_BLOCKS / 2; pair++)
            read_square<B>(stage, warp_column(warp) + pair * 16, depth, b[pair]);
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++)
#pragma unroll
            for (int block = 0; block < COLUMN_BLOCKS; block++)
                asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." PTX_TYPE "." PTX_TYPE
                             ".f32 {%0}, {%1}, {%2, %3}, {%0};"
                             : "+f"(sums.values[strip][block])
                             : "r"(a[strip]), "r"(b[block / 2][block % 2 * 2]), "r"(b[block / 2][block % 2 * 2 + 1]));
    }
}

// Of each 16 by 8 block, a lane has two neighbours in row lane / 4, and the two that lie 8 rows below them.
__device__ void write_slab(const Sums &sums, int slab) {
    constexpr int PITCH = SLAB_PITCH * 2;
    unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    float2 *pairs = (float2 *)staging + (warp_row(warp, 16) + lane / 4) * PITCH + warp_column(warp) / 2 + lane % 4;
#pragma unroll
    for (int block = 0; block < COLUMN_BLOCKS; block++) {
        pairs[block * 4] = make_float2(sums.values[slab][block][0], sums.values[slab][block][1]);
        pairs[block * 4 + 8 * PITCH] = make_float2(sums.values[slab][block][2], sums.values[slab][block][3]);
    }
}
