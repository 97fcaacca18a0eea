// Streaming B straight from the common loader's registers. A is small, and is read through the cache.
#pragma once

constexpr int B_CHUNK = chunk_elements(B);

// A thread's chunks cover a few columns by a few of the depth, one way round or the other.
constexpr int OWN_COLUMNS = along_depth(B) ? passes(B) : B_CHUNK, OWN_DEPTH = along_depth(B) ? B_CHUNK : passes(B);
constexpr int SHARERS = along_depth(B) ? line_chunks(B) : lines_per_pass(B);

__device__ int own_column(int i) { return along_depth(B) ? own_line<B>(i) : own_chunk<B>() * B_CHUNK + i; }
__device__ int own_depth(int i) { return along_depth(B) ? own_chunk<B>() * B_CHUNK + i : own_line<B>(i); }
__device__ int own_share() { return along_depth(B) ? own_chunk<B>() : own_line<B>(0); }

// What the thread's chunks are multiplied by, in a row of A.
__device__ void read_factors(const Problem &problem, const Tile &tile, const AElement *row, Index depth,
                             Sum (&factors)[OWN_DEPTH]) {
    constexpr bool IS_RUN = along_depth(B) && along_depth(A) && is_aligned(A) && chunk_elements(A) >= B_CHUNK;
#pragma unroll
    for (int i = 0; i < OWN_DEPTH; i++) {
        Index at = depth + own_depth(i);
        factors[i] = 0;
        if (!IS_RUN && at < tile.depth_end) factors[i] = convert<Sum>(row[at * problem.sides[A].depth_stride]);
    }
    if (IS_RUN && depth + own_depth(0) < tile.depth_end) load_run(row + depth + own_depth(0), factors);
}

__device__ void multiply_chunks(const Reader &reader, const Sum (&factors)[OWN_DEPTH], Sum (&sums)[OWN_COLUMNS]) {
#pragma unroll
    for (int deep = 0; deep < OWN_DEPTH; deep++)
#pragma unroll
        for (int column = 0; column < OWN_COLUMNS; column++) {
            BElement element = along_depth(B) ? element_of<BElement>(reader.chunks[column % passes(B)], deep)
                                              : element_of<BElement>(reader.chunks[deep % passes(B)], column);
            sums[column] = multiply_add(factors[deep], convert<Sum>(element), sums[column]);
        }
}

__device__ void multiply_tile(const Problem &problem, const Tile &tile, const AElement *a, const Byte *b,
                              Sum (&sums)[TILE_ROWS][OWN_COLUMNS]) {
    Reader reader;
    start_reading<B>(problem, tile, reader);
#pragma unroll 1
    for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
        read_step<B, BElement>(problem, b, step_at(tile, depth, false), reader);
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) {
            Index start = tile.origins.a + min(tile.row + row, problem.sides[A].extent - 1) * problem.sides[A].stride;
            Sum factors[OWN_DEPTH];
            read_factors(problem, tile, a + start, depth, factors);
            multiply_chunks(reader, factors, sums[row]);
        }
    }
}
