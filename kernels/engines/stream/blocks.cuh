// Streaming quantised weights whose lines are whole, aligned groups of 8 blocks.
//
// Blocks are 2-byte aligned, which would waste most of each load. So a step's bytes go to shared memory as they are, in
// whole chunks, with A beside them as floats. A thread then takes pairs of blocks, which are whole words, in a few
// columns.
#pragma once

constexpr int PAIR_ELEMENTS = 2 * BLOCK_ELEMENTS, PAIR_WORDS = block_words(B_BITS);
constexpr int GROUP_ELEMENTS = 8 * BLOCK_ELEMENTS, GROUP_CHUNKS = block_words(B_BITS);

// A thread has WARP_COLUMNS columns, which share its reads of A.
constexpr int OWN_COLUMNS = WARP_COLUMNS, COLUMN_LANES = TILE_COLUMNS / OWN_COLUMNS, SHARERS = THREADS / COLUMN_LANES;
__device__ int own_column(int i) { return (int)(threadIdx.x % COLUMN_LANES) + i * COLUMN_LANES; }
__device__ int own_share() { return (int)(threadIdx.x / COLUMN_LANES); }

// In chunks. Both pitches are odd, to spread the lines and the pairs over the banks.
constexpr int LINE_CHUNKS = TILE_DEPTH / GROUP_ELEMENTS * GROUP_CHUNKS, LINE_PITCH = LINE_CHUNKS | 1;
constexpr int PAIR_RUNS = PAIR_ELEMENTS / 4, PAIR_PITCH = PAIR_RUNS + 1, STEP_PAIRS = TILE_DEPTH / PAIR_ELEMENTS;
constexpr int FACTORS_PLACE = TILE_COLUMNS * LINE_PITCH;
static_assert((FACTORS_PLACE + TILE_ROWS * STEP_PAIRS * PAIR_PITCH) * 16 <= SHARED_BYTES,
              "a step must fit in shared memory");

constexpr int OWN_CHUNKS = (TILE_COLUMNS * LINE_CHUNKS + THREADS - 1) / THREADS;
constexpr int A_CHUNK = chunk_elements(A), ROW_CHUNKS = TILE_DEPTH / A_CHUNK;
constexpr int OWN_A_CHUNKS = (TILE_ROWS * ROW_CHUNKS + THREADS - 1) / THREADS;

// A thread's part of a step, on its way to shared memory. Past the depth's end it is zeros.
struct Haul {
    uint4 chunks[OWN_CHUNKS];
    uint4 a_chunks[OWN_A_CHUNKS];
};

__device__ void read_blocks(const Problem &problem, const Tile &tile, const AElement *a, const uint4 *b, Index depth,
                            Haul &haul) {
    Unsigned first = (Unsigned)depth / GROUP_ELEMENTS * GROUP_CHUNKS;
    Unsigned end = (Unsigned)tile.depth_end / GROUP_ELEMENTS * GROUP_CHUNKS;
#pragma unroll
    for (int i = 0; i < OWN_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS, chunk = number % LINE_CHUNKS;
        Index column = min(tile.column + (Index)(number / LINE_CHUNKS), problem.sides[B].extent - 1);
        Unsigned line = (Unsigned)(tile.origins.b + column * problem.sides[B].stride) / GROUP_ELEMENTS * GROUP_CHUNKS;
        haul.chunks[i] = make_uint4(0, 0, 0, 0);
        if (number < TILE_COLUMNS * LINE_CHUNKS && first + chunk < end) haul.chunks[i] = b[line + chunk + first];
    }
#pragma unroll
    for (int i = 0; i < OWN_A_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        Index row = min(tile.row + (Index)(number / ROW_CHUNKS), problem.sides[A].extent - 1);
        Index at = depth + (Index)(number % ROW_CHUNKS) * A_CHUNK;
        haul.a_chunks[i] = make_uint4(0, 0, 0, 0);
        if (at < tile.depth_end)
            haul.a_chunks[i] = *(const uint4 *)(a + (tile.origins.a + row * problem.sides[A].stride + at));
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
        if (number < TILE_COLUMNS * LINE_CHUNKS)
            staging[number / LINE_CHUNKS * LINE_PITCH + number % LINE_CHUNKS] = haul.chunks[i];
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
