// Streaming whole groups of quantised blocks through mma.sync.
//
// A ring of stages holds each step's bytes as they are. A warp takes pairs of blocks, in all the tile's 8 or 16
// columns, which are mma's rows; A's rows are its columns. Lane 4 g + t has four quants of each half of a block, in
// column g and g + 8. Quants are exact in f16, and each block's sums are scaled in f32.
#pragma once
#include "kernels/engines/ptx.cuh"
#include "kernels/engines/stream/groups.cuh"

constexpr int WARPS = THREADS / 32, OWN_COLUMNS = TILE_COLUMNS / 8, SHARERS = WARPS * 4;
__device__ int own_column(int i) { return (int)(threadIdx.x % 32 / 4) + i * 8; }
__device__ int own_share() { return (int)(threadIdx.x / 32 * 4 + threadIdx.x % 4); }

// In chunks. The padding spreads A's rows over the banks.
constexpr int ROW_PITCH = ROW_CHUNKS + 2, ROWS_PLACE = TILE_COLUMNS * LINE_PITCH;
constexpr int STAGE_CHUNKS = ROWS_PLACE + TILE_ROWS * ROW_PITCH;
static_assert(STAGES * STAGE_CHUNKS * 16 <= SHARED_BYTES, "the stages must fit in shared memory");

__device__ void copy_blocks(const Problem &problem, const Tile &tile, const AElement *a, const uint4 *b, Index depth,
                            int stage) {
#pragma unroll
    for (int i = 0; i < OWN_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        Source source = block_source(problem, tile, depth, number);
        if (number < TILE_COLUMNS * LINE_CHUNKS)
            copy_async(stage * STAGE_CHUNKS + block_place(number), b + source.offset, source.exists);
    }
#pragma unroll
    for (int i = 0; i < OWN_A_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        Source source = row_source(problem, tile, depth, number);
        int place = stage * STAGE_CHUNKS + ROWS_PLACE + (int)(number / ROW_CHUNKS * ROW_PITCH + number % ROW_CHUNKS);
        if (number < TILE_ROWS * ROW_CHUNKS) copy_async(place, (const uint4 *)(a + source.offset), source.exists);
    }
}

// Four bytes from `byte` of a pair, which starts at word `pair`, in the order 0, 2, 1, 3.
__device__ unsigned read_quants(int pair, int byte) {
    const unsigned *words = (const unsigned *)staging + pair + byte / 4 + threadIdx.x % 4;
    unsigned quants;
    asm("prmt.b32 %0, %1, %2, %3;"
        : "=r"(quants)
        : "r"(words[0]), "r"(byte % 4 == 0 ? 0u : words[1]), "r"(byte % 4 == 0 ? 0x3120u : 0x5342u));
    return quants;
}

// The quant at SHIFT in each half of a word, as two f16. As in quant_value(), it is placed in a power of two's
// fraction.
template <int SHIFT> __device__ unsigned unpack_two(unsigned quants) {
    constexpr unsigned MASK = ((1u << B_BITS) - 1) << SHIFT, POWER = (15 + 10 - SHIFT) << 10;
    constexpr unsigned OFFSET = POWER | 1u << (B_BITS - 1) << SHIFT, BOTH = 0x10001;
    unsigned placed, values;
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(placed) : "r"(quants), "n"(MASK * BOTH), "n"(POWER * BOTH));
    asm("sub.f16x2 %0, %1, %2;" : "=r"(values) : "r"(placed), "r"(OFFSET * BOTH));
    return values;
}

// Four neighbours from the lower or the upper 16 elements of the block that starts at byte `start` of its pair.
template <int UPPER> __device__ uint2 unpack_four(int pair, int start) {
    constexpr int SHIFT = B_BITS == 4 ? 4 * UPPER : 0;
    unsigned quants =
        B_BITS == 4 ? read_quants(pair, start + 2) : read_quants(pair, start + 2 + 16 * UPPER) ^ 0x80808080u;
    return make_uint2(unpack_two<SHIFT>(quants), unpack_two<SHIFT>(quants >> 8));
}

template <int UPPER> __device__ void multiply_half(const int (&pairs)[2], int start, int factors, float (&sums)[4]) {
    uint2 near = unpack_four<UPPER>(pairs[0], start), far = unpack_four<UPPER>(pairs[1], start);
    uint2 row = ((const uint2 *)staging)[factors + 4 * UPPER];
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0}, {%1, %2, %3, %4}, {%5, %6}, {%0};"
        : "+f"(sums)
        : "r"(near.x), "r"(far.x), "r"(near.y), "r"(far.y), "r"(row.x), "r"(row.y));
}

// `totals` has rows 2 t and 2 t + 1 of column g, then those of column g + 8.
__device__ void multiply_pair(int stage, int pair, float (&totals)[4]) {
    int pairs[2];
#pragma unroll
    for (int i = 0; i < 2; i++)
        pairs[i] = (stage * STAGE_CHUNKS + own_column(i % OWN_COLUMNS) * LINE_PITCH) * 4 + pair * PAIR_WORDS;
    int row = stage * STAGE_CHUNKS + ROWS_PLACE + own_column(0) % TILE_ROWS * ROW_PITCH;
#pragma unroll
    for (int block = 0; block < 2; block++) {
        int start = block * 2 * PAIR_WORDS, factors = row * 2 + (pair * 2 + block) * 8 + (int)(threadIdx.x % 4);
        float sums[4] = {};
        multiply_half<0>(pairs, start, factors, sums);
        multiply_half<1>(pairs, start, factors, sums);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float scale = scale_of(((const unsigned *)staging)[pairs[i / 2] + start / 4] >> start % 4 * 8);
            totals[i] = fmaf(scale, sums[i], totals[i]);
        }
    }
}

__device__ void multiply_tile(const Problem &problem, const Tile &tile, const AElement *a, const Byte *b,
                              Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    float totals[4] = {};
    int full = 0, vacant = 0;
#pragma unroll 1
    for (Index ahead = tile.depth; ahead < tile.depth_end + (STAGES - 1) * TILE_DEPTH; ahead += TILE_DEPTH) {
        bool is_primed = ahead >= tile.depth + (STAGES - 1) * TILE_DEPTH;
        if (is_primed) {
            await_copies<STAGES - 2>();
            __syncthreads();
        }
        if (ahead < tile.depth_end) copy_blocks(problem, tile, a, (const uint4 *)b, ahead, vacant);
        commit_copies();
        vacant = vacant == STAGES - 1 ? 0 : vacant + 1;
        if (!is_primed) continue;
#pragma unroll
        for (int first = 0; first < STEP_PAIRS; first += WARPS)
            multiply_pair(full, first + (int)(threadIdx.x / 32), totals);
        full = full == STAGES - 1 ? 0 : full + 1;
    }
#pragma unroll
    for (int row = 0; row < TILE_ROWS; row++)
#pragma unroll
        for (int i = 0; i < OWN_COLUMNS; i++)
            sums[row][i] = row / 2 == threadIdx.x % 4 ? totals[2 * i + row % 2] : 0.0f;
}
