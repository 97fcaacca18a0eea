// The engine that runs anywhere: multiply-adds on sums in registers.
//
// A stage holds each operand as [depth][side] in the type of the sums, whichever way it lay in memory. A warp is any 32
// threads, 4 down by 8 across. Each has squares of CHUNK_SUMS by CHUNK_SUMS, so that it reads whole chunks.
#pragma once
#include "kernels/common/multiply_add.cuh"
#include "kernels/gemm/layout.cuh"

// More than two stages are filled by NVIDIA's asynchronous copies, which can transpose floats one at a time.
#if STAGES > 2
#include "kernels/engines/ptx.cuh"
#define ENGINE_COPIES_WORDS 1
#else
#define ENGINE_COPIES_ASYNC 0
#endif
#define ENGINE_READS_AHEAD 1
// An epilogue that reads for two runs at once would spill, and NVIDIA's compiler then lets the multiply-adds' operands
// collide in the register banks.
#define ENGINE_FILLS_REGISTERS 1

constexpr int LANES_DOWN = 4, LANES_ACROSS = 8;
constexpr int OWN_ROWS = WARP_ROWS / LANES_DOWN, OWN_COLUMNS = WARP_COLUMNS / LANES_ACROSS;
constexpr int STRIP_ROWS = LANES_DOWN * CHUNK_SUMS;
constexpr int SLAB_ROWS = WARPS_DOWN * STRIP_ROWS;

// In chunks. The padding spreads a transposing store over the banks.
constexpr int line_pitch(int operand) { return tile_side(operand) / CHUNK_SUMS + (along_depth(operand) ? 1 : 0); }
constexpr int STAGE_CHUNKS = TILE_DEPTH * (line_pitch(A) + line_pitch(B));
static_assert(STAGES * STAGE_CHUNKS * 16 <= SHARED_BYTES, "the stages must fit in shared memory");

template <int OPERAND> __device__ int line_start(int stage, int depth) {
    return stage * STAGE_CHUNKS + (OPERAND == A ? 0 : TILE_DEPTH * line_pitch(A)) + depth * line_pitch(OPERAND);
}

// For an operand that runs along its side.
template <int OPERAND> __device__ int chunk_place(int stage, int line, int chunk) {
    return line_start<OPERAND>(stage, line) + chunk;
}

// Counted in sums.
template <int OPERAND> __device__ int element_place(int stage, int line, int in_line) {
    int depth = along_depth(OPERAND) ? in_line : line, side = along_depth(OPERAND) ? line : in_line;
    return line_start<OPERAND>(stage, depth) * CHUNK_SUMS + side;
}

template <int OPERAND, typename Element> __device__ void stage_chunk(int stage, int line, int chunk, uint4 elements) {
    constexpr int COUNT = chunk_elements(OPERAND);
    if (along_depth(OPERAND)) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            ((Sum *)staging)[element_place<OPERAND>(stage, line, chunk * COUNT + i)] =
                convert<Sum>(element_of<Element>(elements, i));
        return;
    }
#pragma unroll
    for (int i = 0; i < COUNT / CHUNK_SUMS; i++) {
        uint4 widened = make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int j = 0; j < CHUNK_SUMS; j++)
            put_element(widened, j, convert<Sum>(element_of<Element>(elements, i * CHUNK_SUMS + j)));
        staging[chunk_place<OPERAND>(stage, line, chunk * (COUNT / CHUNK_SUMS) + i)] = widened;
    }
}

constexpr int ROUNDS = SLICE_DEPTH;

struct Factors {
    Sum a[OWN_ROWS], b[OWN_COLUMNS];
};

struct Sums {
    Sum values[OWN_ROWS][OWN_COLUMNS];
    Factors factors[2];
};

__device__ void clear(Sums &sums) {
#pragma unroll
    for (int row = 0; row < OWN_ROWS; row++)
#pragma unroll
        for (int column = 0; column < OWN_COLUMNS; column++) sums.values[row][column] = 0;
}

// The lane's place in its warp. Neighbours form 2 by 2 blocks, whose reads the hardware merges.
__device__ int lane_down() { return (int)(threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2); }
__device__ int lane_across() { return (int)(threadIdx.x / 2 % LANES_ACROSS); }

template <int COUNT> __device__ void read_line(int first, int stride, Sum (&factors)[COUNT]) {
#pragma unroll
    for (int i = 0; i < COUNT / CHUNK_SUMS; i++) {
        uint4 chunk = staging[first + i * stride];
#pragma unroll
        for (int j = 0; j < CHUNK_SUMS; j++) factors[i * CHUNK_SUMS + j] = element_of<Sum>(chunk, j);
    }
}

__device__ void read_factors(int stage, int round, Factors &factors) {
    Share share = share_of(threadIdx.x / 32);
    int depth = share.slice * SLICE_DEPTH, column = (int)((unsigned)share.column / CHUNK_SUMS);
    int a_first = line_start<A>(stage, depth) + share.strip * LANES_DOWN + lane_down();
    int b_first = line_start<B>(stage, depth) + column + lane_across();
    read_line(a_first + round * line_pitch(A), WARPS_DOWN * LANES_DOWN, factors.a);
    read_line(b_first + round * line_pitch(B), LANES_ACROSS, factors.b);
}

__device__ void multiply_factors(const Factors &factors, Sums &sums) {
#pragma unroll
    for (int row = 0; row < OWN_ROWS; row++)
#pragma unroll
        for (int i = 0; i < OWN_COLUMNS; i++) {
            // Going back and forth, each multiply-add shares a register with the one before.
            int column = row % 2 == 0 ? i : OWN_COLUMNS - 1 - i;
            sums.values[row][column] = multiply_add(factors.a[row], factors.b[column], sums.values[row][column]);
        }
}

// Adding zero frees the sums from the order of a chunk's registers, so the compiler can spread them over its banks.
__device__ void write_slab(const Sums &sums, int slab) {
    int first =
        strip_place(share_of(threadIdx.x / 32), STRIP_ROWS) + lane_down() * CHUNK_SUMS * SLAB_PITCH + lane_across();
#pragma unroll
    for (int row = 0; row < CHUNK_SUMS; row++)
#pragma unroll
        for (int square = 0; square < OWN_COLUMNS / CHUNK_SUMS; square++) {
            uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
            for (int i = 0; i < CHUNK_SUMS; i++)
                put_element(chunk, i, sums.values[slab * CHUNK_SUMS + row][square * CHUNK_SUMS + i] + (Sum)0);
            staging[first + row * SLAB_PITCH + square * LANES_ACROSS] = chunk;
        }
}
