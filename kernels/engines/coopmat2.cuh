// VK_NV_cooperative_matrix2: the whole block multiplies one tile, and the driver does the loading and the staging.
// It takes aligned matrices only. A slab is WARP_ROWS rows.
#pragma once
#include "kernels/engines/glsl.cuh"
#include "kernels/gemm/layout.cuh"

#define ENGINE_OWNS_DEPTH 1

__native("#extension GL_NV_cooperative_matrix2 : require");
__native("layout(buffer_reference, std430, buffer_reference_align = 16) buffer Elements { $0 at[]; };", GLSL_TYPE);
typedef __native("coopmat<$0, gl_ScopeWorkgroup, $1, $2, gl_MatrixUseA>", GLSL_TYPE, TILE_ROWS, TILE_DEPTH) AMatrix;
typedef __native("coopmat<$0, gl_ScopeWorkgroup, $1, $2, gl_MatrixUseB>", GLSL_TYPE, TILE_DEPTH, TILE_COLUMNS) BMatrix;
typedef __native("coopmat<float, gl_ScopeWorkgroup, $0, $1, gl_MatrixUseAccumulator>", TILE_ROWS,
                 TILE_COLUMNS) SumMatrix;

// Clamp modes: the first trusts that a slice is inside; the second reads zeros past the edges, and writes nothing.
constexpr int UNCHECKED = 0, CHECKED = 1;

constexpr int SLAB_ROWS = WARP_ROWS;

struct Sums {
    SumMatrix tile;
};

__device__ void clear(Sums &sums) {
    __native("$0 = coopmat<float, gl_ScopeWorkgroup, $1, $2, gl_MatrixUseAccumulator>(0);", sums.tile, TILE_ROWS,
             TILE_COLUMNS);
}

// The masks change nothing: they show the driver that it may use 16-byte loads.
template <int OPERAND, int MODE, typename Matrix>
__device__ void read_matrix(const Problem &problem, const Tile &tile, const Byte *operand, Index depth,
                            Matrix &matrix) {
    constexpr bool BY_DEPTH = along_depth(OPERAND);
    unsigned side = (unsigned)(OPERAND == A ? tile.row : tile.column), extent = (unsigned)problem.sides[OPERAND].extent;
    unsigned pitch = (unsigned)(BY_DEPTH ? problem.sides[OPERAND].stride : problem.sides[OPERAND].depth_stride) & ~7u;
    unsigned lines = BY_DEPTH ? extent : (unsigned)problem.depth, first_line = BY_DEPTH ? side : (unsigned)depth;
    unsigned width = ((BY_DEPTH ? (unsigned)problem.depth : extent) + 7) & ~7u;
    unsigned first = (BY_DEPTH ? (unsigned)depth : side) & ~7u;

    const AElement *origin = (const AElement *)operand + (OPERAND == A ? tile.origins.a : tile.origins.b);

    typedef __native("tensorLayoutNV<2, $0>", MODE) Layout;
    Layout whole, slice;
    __native("$0 = setTensorLayoutDimensionNV(createTensorLayoutNV(2, $1), $2, $3);", whole, MODE, lines, width);
    __native("$0 = sliceTensorLayoutNV(setTensorLayoutStrideNV($1, $2, 1), $3, $4, $5, $6);", slice, whole, pitch,
             first_line, step_lines(OPERAND), first, line_chunks(OPERAND) * 8);
    if (BY_DEPTH == (OPERAND == A))
        __native("coopMatLoadTensorNV($0, Elements($1).at, 0, $2);", matrix, origin, slice);
    else
        __native("coopMatLoadTensorNV($0, Elements($1).at, 0, $2, createTensorViewNV(2, false, 1, 0));", matrix, origin,
                 slice);
}

template <int MODE>
__device__ void multiply_step(const Problem &problem, const Tile &tile, const Byte *a, const Byte *b, Index depth,
                              Sums &sums) {
    AMatrix a_matrix;
    BMatrix b_matrix;
    read_matrix<A, MODE>(problem, tile, a, depth, a_matrix);
    read_matrix<B, MODE>(problem, tile, b, depth, b_matrix);
    __native("$0 = coopMatMulAdd($1, $2, $0);", sums.tile, a_matrix, b_matrix);
}

// The driver overlaps the loads and products of the STAGES steps that are unrolled.
__device__ void multiply_tile(const Problem &problem, const Tile &tile, const Byte *a, const Byte *b, Sums &sums) {
    Index depth = tile.depth;
    if (tile.row + TILE_ROWS <= problem.sides[A].extent && tile.column + TILE_COLUMNS <= problem.sides[B].extent) {
#pragma unroll 1
        for (; depth + STAGES * TILE_DEPTH <= tile.depth_end; depth += STAGES * TILE_DEPTH)
#pragma unroll
            for (int step = 0; step < STAGES; step++)
                multiply_step<UNCHECKED>(problem, tile, a, b, depth + step * TILE_DEPTH, sums);
    }
#pragma unroll 1
    for (; depth < tile.depth_end; depth += TILE_DEPTH) multiply_step<CHECKED>(problem, tile, a, b, depth, sums);
}

// The tile is laid over the slab, and the rows that miss it are dropped.
__device__ void write_slab(const Sums &sums, int slab) {
    typedef __native("tensorLayoutNV<2, $0>", CHECKED) Layout;
    Layout rows;
    __native("$0 = setTensorLayoutDimensionNV(createTensorLayoutNV(2, $1), $2, $3);", rows, CHECKED, SLAB_ROWS,
             SLAB_PITCH * CHUNK_SUMS);
    __native("coopMatStoreTensorNV($0, $1, 0, sliceTensorLayoutNV($2, $3, $4, 0, $5));", sums.tile, staging, rows,
             (unsigned)(-slab * SLAB_ROWS), TILE_ROWS, TILE_COLUMNS);
}
