// Quantised weights whose lines are whole, aligned groups of 8 blocks, with A's rows beside them.
//
// Blocks are 2-byte aligned, which would waste most of each load. But a group is whole chunks, so a step's bytes can go
// to shared memory as they are. There, a pair of blocks is whole words.
#pragma once

constexpr int PAIR_ELEMENTS = 2 * BLOCK_ELEMENTS, PAIR_WORDS = block_words(B_BITS);
constexpr int GROUP_ELEMENTS = 8 * BLOCK_ELEMENTS, GROUP_CHUNKS = block_words(B_BITS);
constexpr int STEP_PAIRS = TILE_DEPTH / PAIR_ELEMENTS;

// The pitch is odd, to spread the lines over the banks.
constexpr int LINE_CHUNKS = TILE_DEPTH / GROUP_ELEMENTS * GROUP_CHUNKS, LINE_PITCH = LINE_CHUNKS | 1;
constexpr int A_CHUNK = chunk_elements(A), ROW_CHUNKS = TILE_DEPTH / A_CHUNK;

// A step's chunks are numbered along the lines, and dealt out to the threads in turn.
constexpr int OWN_CHUNKS = (TILE_COLUMNS * LINE_CHUNKS + THREADS - 1) / THREADS;
constexpr int OWN_A_CHUNKS = (TILE_ROWS * ROW_CHUNKS + THREADS - 1) / THREADS;

__device__ int block_place(unsigned number) { return (int)(number / LINE_CHUNKS * LINE_PITCH + number % LINE_CHUNKS); }

// Its offset counts chunks.
__device__ Source block_source(const Problem &problem, const Tile &tile, Index depth, unsigned number) {
    Index column = min(tile.column + (Index)(number / LINE_CHUNKS), problem.sides[B].extent - 1);
    Unsigned line = (Unsigned)(tile.origins.b + column * problem.sides[B].stride) / GROUP_ELEMENTS * GROUP_CHUNKS;
    Unsigned chunk = (Unsigned)depth / GROUP_ELEMENTS * GROUP_CHUNKS + number % LINE_CHUNKS;
    Source source = {(Index)(line + chunk), chunk < (Unsigned)tile.depth_end / GROUP_ELEMENTS * GROUP_CHUNKS};
    return source;
}

__device__ Source row_source(const Problem &problem, const Tile &tile, Index depth, unsigned number) {
    Index row = min(tile.row + (Index)(number / ROW_CHUNKS), problem.sides[A].extent - 1);
    Index at = depth + (Index)(number % ROW_CHUNKS) * A_CHUNK;
    Source source = {tile.origins.a + row * problem.sides[A].stride + at, at < tile.depth_end};
    return source;
}
