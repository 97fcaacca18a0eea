// Streaming quantised weights whose lines are whole, aligned groups of 8 blocks.
//
// Blocks are 2-byte aligned, which would waste most of each load. So a step's bytes go to shared memory as they are, in
// whole chunks, with A beside them as floats. A thread then takes pairs of blocks, which are whole words, in one
// column.
#pragma once

constexpr int PAIR_ELEMENTS = 2 * BLOCK_ELEMENTS, PAIR_WORDS = block_words(B_BITS);
constexpr int GROUP_ELEMENTS = 8 * BLOCK_ELEMENTS, GROUP_CHUNKS = block_words(B_BITS);

constexpr int OWN_COLUMNS = 1, SHARERS = THREADS / TILE_COLUMNS;
__device__ int own_column(int i) { return (int)(threadIdx.x % TILE_COLUMNS); }
__device__ int own_share() { return (int)(threadIdx.x / TILE_COLUMNS); }

constexpr int LINE_CHUNKS = TILE_DEPTH / GROUP_ELEMENTS * GROUP_CHUNKS, LINE_PITCH = LINE_CHUNKS | 1;
constexpr int FACTORS_PLACE = TILE_COLUMNS * LINE_PITCH, ROW_RUNS = TILE_DEPTH / 4;
static_assert((FACTORS_PLACE + TILE_ROWS * ROW_RUNS) * 16 <= SHARED_BYTES, "a step must fit in shared memory");

constexpr int OWN_CHUNKS = (TILE_COLUMNS * LINE_CHUNKS + THREADS - 1) / THREADS;
constexpr int OWN_RUNS = (TILE_ROWS * ROW_RUNS + THREADS - 1) / THREADS;

// A thread's part of a step, on its way to shared memory. Past the depth's end it is zeros.
struct Step {
    uint4 chunks[OWN_CHUNKS];
    float runs[OWN_RUNS][4];
};

__device__ void read_blocks(const Problem &problem, const Tile &tile, const AElement *a, const uint4 *b, Index depth,
                            Step &step) {
#pragma unroll
    for (int i = 0; i < OWN_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS, chunk = number % LINE_CHUNKS;
        Index column = min(tile.column + (Index)(number / LINE_CHUNKS), problem.sides[B].extent - 1);
        Unsigned group = (Unsigned)(tile.origins.b + column * problem.sides[B].stride + depth) / GROUP_ELEMENTS;
        step.chunks[i] = make_uint4(0, 0, 0, 0);
        if (number < TILE_COLUMNS * LINE_CHUNKS &&
            depth + (Index)(chunk / GROUP_CHUNKS * GROUP_ELEMENTS) < tile.depth_end)
            step.chunks[i] = b[group * GROUP_CHUNKS + chunk];
    }
#pragma unroll
    for (int i = 0; i < OWN_RUNS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        Index row = min(tile.row + (Index)(number / ROW_RUNS), problem.sides[A].extent - 1);
        Index at = depth + (Index)(number % ROW_RUNS) * 4;
#pragma unroll
        for (int j = 0; j < 4; j++) step.runs[i][j] = 0;
        if (at < tile.depth_end) load_run(a + tile.origins.a + row * problem.sides[A].stride + at, step.runs[i]);
    }
}

__device__ void stage_blocks(const Step &step) {
#pragma unroll
    for (int i = 0; i < OWN_CHUNKS; i++) {
        unsigned number = threadIdx.x + i * THREADS;
        if (number < TILE_COLUMNS * LINE_CHUNKS)
            staging[number / LINE_CHUNKS * LINE_PITCH + number % LINE_CHUNKS] = step.chunks[i];
    }
#pragma unroll
    for (int i = 0; i < OWN_RUNS; i++) {
        uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int j = 0; j < 4; j++) put_element(chunk, j, step.runs[i][j]);
        if (threadIdx.x + i * THREADS < TILE_ROWS * ROW_RUNS)
            staging[FACTORS_PLACE + threadIdx.x + i * THREADS] = chunk;
    }
}

__device__ void multiply_block(const unsigned (&words)[PAIR_WORDS], int block, int first_run,
                               Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    int start = block * 2 * PAIR_WORDS;
    float totals[TILE_ROWS] = {};
#pragma unroll
    for (int run = 0; run < BLOCK_ELEMENTS / 4; run++) {
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) {
            uint4 factors = staging[first_run + row * ROW_RUNS + run];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                int element = run * 4 + i, byte = start + 2 + (B_BITS == 8 ? element : element % 16);
                int shift = byte % 4 * 8 + (B_BITS == 8 ? 0 : element / 16 * 4);
                float quant = quant_value<B_BITS>(words[byte / 4], shift);
                totals[row] = fmaf(quant, element_of<float>(factors, i), totals[row]);
            }
        }
    }
    float scale = scale_of(words[start / 4] >> start % 4 * 8);
#pragma unroll
    for (int row = 0; row < TILE_ROWS; row++) sums[row][0] = fmaf(scale, totals[row], sums[row][0]);
}

__device__ void multiply_pair(int pair, Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    unsigned words[PAIR_WORDS];
#pragma unroll
    for (int i = 0; i < PAIR_WORDS; i++)
        words[i] = ((const unsigned *)staging)[own_column(0) * LINE_PITCH * 4 + pair * PAIR_WORDS + i];
#pragma unroll
    for (int block = 0; block < 2; block++)
        multiply_block(words, block, FACTORS_PLACE + (2 * pair + block) * (BLOCK_ELEMENTS / 4), sums);
}

__device__ void multiply_tile(const Problem &problem, const Tile &tile, const AElement *a, const Byte *b,
                              Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    Step step;
    read_blocks(problem, tile, a, (const uint4 *)b, tile.depth, step);
#pragma unroll 1
    for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
        __syncthreads();
        stage_blocks(step);
        read_blocks(problem, tile, a, (const uint4 *)b, depth + TILE_DEPTH, step);
        __syncthreads();
#pragma unroll 1
        for (int pair = own_share(); pair < TILE_DEPTH / PAIR_ELEMENTS; pair += SHARERS) multiply_pair(pair, sums);
    }
}
