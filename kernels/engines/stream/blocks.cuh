// Streaming whole groups of quantised blocks through multiply-adds. A step goes to shared memory, with A as floats, and
// a thread takes pairs of blocks in a few columns.
#pragma once
#include "kernels/engines/stream/groups.cuh"

// A thread has WARP_COLUMNS columns, which share its reads of A.
constexpr int OWN_COLUMNS = WARP_COLUMNS, COLUMN_LANES = TILE_COLUMNS / OWN_COLUMNS, SHARERS = THREADS / COLUMN_LANES;
__device__ int own_column(int i) { return (int)(threadIdx.x % COLUMN_LANES) + i * COLUMN_LANES; }
__device__ int own_share() { return (int)(threadIdx.x / COLUMN_LANES); }

// In chunks. The pitch is odd, to spread the pairs over the banks.
constexpr int PAIR_RUNS = PAIR_ELEMENTS / 4, PAIR_PITCH = PAIR_RUNS + 1, FACTORS_PLACE = TILE_COLUMNS * LINE_PITCH;
static_assert((FACTORS_PLACE + TILE_ROWS * STEP_PAIRS * PAIR_PITCH) * 16 <= SHARED_BYTES,
              "a step must fit in shared memory");

// A thread's part of a step, on its way to shared memory. Past the depth's end it is zeros.
struct Haul {
    uint4 chunks[OWN_CHUNKS];
    uint4 a_chunks[OWN_A_CHUNKS];
};

__device__ void read_blocks(const Problem &problem, const Tile &tile, const AElement *a, const uint4 *b, Index depth,
                            Haul &haul) {
#pragma unroll
    for (int i = 0; i < OWN_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        Source source = block_source(problem, tile, depth, number);
        haul.chunks[i] = make_uint4(0, 0, 0, 0);
        if (number < TILE_COLUMNS * LINE_CHUNKS && source.exists) haul.chunks[i] = b[source.offset];
    }
#pragma unroll
    for (int i = 0; i < OWN_A_CHUNKS; i++) {
        Source source = row_source(problem, tile, depth, threadIdx.x + i * THREADS);
        haul.a_chunks[i] = make_uint4(0, 0, 0, 0);
        if (source.exists) haul.a_chunks[i] = *(const uint4 *)(a + source.offset);
    }
}

__device__ void stage_factors(unsigned number, uint4 a_chunk) {
    unsigned first = number * (A_CHUNK / 4);
#pragma unroll
    for (int run = 0; run < A_CHUNK / 4; run++) {
        uint4 floats = make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int i = 0; i < 4; i++) put_element(floats, i, widen(element_of<AElement>(a_chunk, run * 4 + i)));
        staging[FACTORS_PLACE + first + first / PAIR_RUNS + run] = floats;
    }
}

__device__ void stage_blocks(const Haul &haul) {
#pragma unroll
    for (int i = 0; i < OWN_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        if (number < TILE_COLUMNS * LINE_CHUNKS) staging[block_place(number)] = haul.chunks[i];
    }
#pragma unroll
    for (int i = 0; i < OWN_A_CHUNKS; i++)
        if (threadIdx.x + i * THREADS < TILE_ROWS * ROW_CHUNKS)
            stage_factors(threadIdx.x + i * THREADS, haul.a_chunks[i]);
}

// Adds four elements of a block, which starts at byte `start` of its pair.
__device__ float multiply_run(const unsigned (&words)[PAIR_WORDS], unsigned start, unsigned run, uint4 factors,
                              unsigned zero, float total) {
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        unsigned element = run * 4 + i, byte = start + 2 + (B_BITS == 8 ? element : element % 16);
        unsigned shift = byte % 4 * 8 + (B_BITS == 8 ? 0 : element / 16 * 4);
        total = fmaf(quant_value<B_BITS>(words[byte / 4], shift, zero), element_of<float>(factors, i), total);
    }
    return total;
}

__device__ void multiply_block(const unsigned (&words)[OWN_COLUMNS][PAIR_WORDS], int block, int first_run,
                               unsigned zero, Sum (&sums)[OWN_COLUMNS]) {
    unsigned start = block * 2 * PAIR_WORDS;
    float totals[OWN_COLUMNS] = {};
#pragma unroll
    for (int run = 0; run < BLOCK_ELEMENTS / 4; run++) {
        uint4 factors = staging[first_run + block * (BLOCK_ELEMENTS / 4) + run];
#pragma unroll
        for (int column = 0; column < OWN_COLUMNS; column++)
            totals[column] = multiply_run(words[column], start, run, factors, zero, totals[column]);
    }
#pragma unroll
    for (int column = 0; column < OWN_COLUMNS; column++)
        sums[column] = fmaf(scale_of(words[column][start / 4] >> start % 4 * 8), totals[column], sums[column]);
}

__device__ void multiply_pair(int pair, unsigned zero, Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    unsigned words[OWN_COLUMNS][PAIR_WORDS];
#pragma unroll
    for (int column = 0; column < OWN_COLUMNS; column++)
#pragma unroll
        for (int i = 0; i < PAIR_WORDS; i++)
            words[column][i] = ((const unsigned *)staging)[own_column(column) * LINE_PITCH * 4 + pair * PAIR_WORDS + i];
#pragma unroll
    for (int block = 0; block < 2; block++)
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++)
            multiply_block(words, block, FACTORS_PLACE + (row * STEP_PAIRS + pair) * PAIR_PITCH, zero, sums[row]);
}

__device__ void multiply_tile(const Problem &problem, const Tile &tile, const AElement *a, const Byte *b,
                              Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    unsigned zero = (unsigned)problem.depth << 24; // the depth is a multiple of 256
    Haul haul;
    read_blocks(problem, tile, a, (const uint4 *)b, tile.depth, haul);
#pragma unroll 1
    for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
        __syncthreads();
        stage_blocks(haul);
        read_blocks(problem, tile, a, (const uint4 *)b, depth + TILE_DEPTH, haul);
        __syncthreads();
#pragma unroll 1
        for (int first = 0; first < STEP_PAIRS; first += SHARERS) multiply_pair(first + own_share(), zero, sums);
    }
}
