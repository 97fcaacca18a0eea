// NVIDIA's tensor cores from sm_80 on, a warp at a time: mma.sync on 16 rows by 8 columns by two chunks of the depth.
// It multiplies f16, bf16, bytes, or f32 rounded to TF32.
//
// A stage holds the loader's lines as they are; ldmatrix transposes where needed. Each line's chunks are permuted, so
// that the 8 lines of one ldmatrix fall into different banks.
#pragma once
#include "kernels/engines/ptx.cuh"
#include "kernels/gemm/layout.cuh"

#define ENGINE_READS_AHEAD 1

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

constexpr int CHUNK = chunk_elements(A), WORD = CHUNK / 4;
constexpr int ROUNDS = SLICE_DEPTH / (2 * CHUNK);

struct Factors {
    unsigned a[STRIPS][4], b[COLUMN_BLOCKS / 2][4];
};

struct Sums {
    Sum values[STRIPS][COLUMN_BLOCKS][4];
    Factors factors[2];
};

__device__ void clear(Sums &sums) {
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++)
#pragma unroll
            for (int i = 0; i < 4; i++) sums.values[strip][block][i] = 0;
}

// A quarter is 8 of the side by a chunk of the depth. A lane has word lane % 4 of its line lane / 4.
// ldmatrix transposes only 16-bit elements, so others are picked out one by one.
template <int OPERAND> __device__ unsigned gather_quarter(int stage, unsigned side, unsigned depth) {
    side += threadIdx.x % 32 / 4;
    depth += threadIdx.x % 4 * WORD;
    unsigned quarter = 0;
#pragma unroll
    for (int i = 0; i < WORD; i++) {
        int place = chunk_place<OPERAND>(stage, (int)depth + i, (int)(side / CHUNK));
        unsigned word = ((const unsigned *)staging)[place * 4 + (int)(side % CHUNK / WORD)];
        quarter |= WORD == 1 ? word : (word >> side % 4 * 8 & 0xff) << i * 8;
    }
    return quarter;
}

// 16 of the side by two chunks of the depth, as four quarters. mma wants A's side to vary first, and B's depth.
template <int OPERAND> __device__ void read_square(int stage, unsigned side, unsigned depth, unsigned (&quarters)[4]) {
    constexpr int SIDE_BIT = OPERAND == A ? 0 : 1, DEPTH_BIT = 1 - SIDE_BIT;
    unsigned line = threadIdx.x % 8, quarter = threadIdx.x / 8;
    unsigned own_side = side + (quarter >> SIDE_BIT & 1) * 8, own_depth = depth + (quarter >> DEPTH_BIT & 1) * CHUNK;
    if (along_depth(OPERAND)) {
        int place = chunk_place<OPERAND>(stage, (int)(own_side + line), (int)(own_depth / CHUNK));
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0}, [%1];"
                     : "=r"(quarters)
                     : "r"(shared_address(place)));
    } else if (CHUNK == 8) {
        int place = chunk_place<OPERAND>(stage, (int)(own_depth + line), (int)(own_side / CHUNK));
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0}, [%1];"
                     : "=r"(quarters)
                     : "r"(shared_address(place)));
    } else {
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            quarters[i] =
                gather_quarter<OPERAND>(stage, side + (i >> SIDE_BIT & 1) * 8, depth + (i >> DEPTH_BIT & 1) * CHUNK);
    }
    // The hardware would cut off f32's last bits instead of rounding them.
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (CHUNK == 4) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(quarters[i]) : "f"(__uint_as_float(quarters[i])));
}

__device__ void multiply_block(const unsigned (&a)[4], unsigned b_low, unsigned b_high, float (&sums)[4]) {
    asm volatile("mma.sync.aligned.m16n8k%4.row.col.f32." PTX_TYPE "." PTX_TYPE ".f32 {%0}, {%1}, {%2, %3}, {%0};"
                 : "+f"(sums)
                 : "r"(a), "r"(b_low), "r"(b_high), "n"(2 * CHUNK));
}

__device__ void multiply_block(const unsigned (&a)[4], unsigned b_low, unsigned b_high, int (&sums)[4]) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0}, {%1}, {%2, %3}, {%0};"
                 : "+r"(sums)
                 : "r"(a), "r"(b_low), "r"(b_high));
}

__device__ void read_factors(int stage, int round, Factors &factors) {
    Share share = share_of(threadIdx.x / 32);
    unsigned depth = (unsigned)(share.slice * SLICE_DEPTH + round * 2 * CHUNK);
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
        read_square<A>(stage, (unsigned)(share.strip * 16 + strip * SLAB_ROWS), depth, factors.a[strip]);
#pragma unroll
    for (int pair = 0; pair < COLUMN_BLOCKS / 2; pair++)
        read_square<B>(stage, (unsigned)(share.column + pair * 16), depth, factors.b[pair]);
}

__device__ void multiply_factors(const Factors &factors, Sums &sums) {
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++)
            multiply_block(factors.a[strip], factors.b[block / 2][block % 2 * 2],
                           factors.b[block / 2][block % 2 * 2 + 1], sums.values[strip][block]);
}

// Of each 16 by 8 block, a lane has two neighbours in row lane / 4, and the two that lie 8 rows below them.
__device__ void write_slab(const Sums &sums, int slab) {
    constexpr int PITCH = SLAB_PITCH * 2;
    int lane = (int)(threadIdx.x % 32);
    int first = strip_place(share_of(threadIdx.x / 32), 16) * 2 + lane / 4 * PITCH + lane % 4;
#pragma unroll
    for (int block = 0; block < COLUMN_BLOCKS; block++)
#pragma unroll
        for (int lower = 0; lower < 2; lower++)
            ((uint2 *)staging)[first + block * 4 + lower * 8 * PITCH] = make_uint2(
                bits_of(sums.values[slab][block][2 * lower]), bits_of(sums.values[slab][block][2 * lower + 1]));
}
