// Vulkan's cooperative matrices (VK_KHR_cooperative_matrix): a subgroup multiplies
// MATRIX_ROWS by MATRIX_COLUMNS by MATRIX_DEPTH, a shape that the device names.
//
// A stage holds the loader's lines as they are, each padded by a chunk to spread them over the banks.
#pragma once
#include "kernels/engines/glsl.cuh"
#include "kernels/gemm/layout.cuh"

#define ENGINE_COPIES_ASYNC 0

__native("#extension GL_KHR_shader_subgroup_basic : require");
typedef __native("coopmat<$0, gl_ScopeSubgroup, $1, $2, gl_MatrixUseA>", GLSL_TYPE, MATRIX_ROWS, MATRIX_DEPTH) AMatrix;
typedef __native("coopmat<$0, gl_ScopeSubgroup, $1, $2, gl_MatrixUseB>", GLSL_TYPE, MATRIX_DEPTH,
                 MATRIX_COLUMNS) BMatrix;
typedef __native("coopmat<float, gl_ScopeSubgroup, $0, $1, gl_MatrixUseAccumulator>", MATRIX_ROWS,
                 MATRIX_COLUMNS) SumMatrix;
constexpr int ROW_MAJOR = 0, COLUMN_MAJOR = 1;

constexpr int STRIPS = WARP_ROWS / MATRIX_ROWS, COLUMN_BLOCKS = WARP_COLUMNS / MATRIX_COLUMNS;
constexpr int SLAB_ROWS = WARPS_DOWN * MATRIX_ROWS;

constexpr int line_pitch(int operand) { return line_chunks(operand) + 1; }
constexpr int STAGE_CHUNKS = step_lines(A) * line_pitch(A) + step_lines(B) * line_pitch(B);
static_assert(STAGES * STAGE_CHUNKS * 16 <= SHARED_BYTES, "the stages must fit in shared memory");

template <int OPERAND> __device__ int chunk_place(int stage, int line, int chunk) {
    int first = stage * STAGE_CHUNKS + (OPERAND == A ? 0 : step_lines(A) * line_pitch(A));
    return first + line * line_pitch(OPERAND) + chunk;
}

template <int OPERAND, typename Element> __device__ void stage_chunk(int stage, int line, int chunk, uint4 elements) {
    staging[chunk_place<OPERAND>(stage, line, chunk)] = elements;
}

struct Sums {
    SumMatrix blocks[STRIPS][COLUMN_BLOCKS];
};

__device__ void clear(Sums &sums) {
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++)
            __native("$0 = coopmat<float, gl_ScopeSubgroup, $1, $2, gl_MatrixUseAccumulator>(0);",
                     sums.blocks[strip][block], MATRIX_ROWS, MATRIX_COLUMNS);
}

__device__ Share own_share() {
    unsigned warp;
    __native("$0 = gl_SubgroupID;", warp);
    return share_of(warp);
}

template <int OPERAND, typename Matrix> __device__ void read_matrix(int stage, int side, int depth, Matrix &matrix) {
    constexpr int LAYOUT = along_depth(OPERAND) == (OPERAND == A) ? ROW_MAJOR : COLUMN_MAJOR;
    int place = along_depth(OPERAND) ? chunk_place<OPERAND>(stage, side, (int)((unsigned)depth / 8))
                                     : chunk_place<OPERAND>(stage, depth, (int)((unsigned)side / 8));
    __native("coopMatLoad($0, $1, $2, $3, $4);", matrix, staging, (unsigned)place, line_pitch(OPERAND), LAYOUT);
}

__device__ void multiply_stage(int stage, Sums &sums) {
    Share share = own_share();
#pragma unroll
    for (int in_slice = 0; in_slice < SLICE_DEPTH; in_slice += MATRIX_DEPTH) {
        int depth = share.slice * SLICE_DEPTH + in_slice;
        AMatrix a[STRIPS];
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++)
            read_matrix<A>(stage, share.strip * MATRIX_ROWS + strip * SLAB_ROWS, depth, a[strip]);
#pragma unroll
        for (int block = 0; block < COLUMN_BLOCKS; block++) {
            BMatrix b;
            read_matrix<B>(stage, share.column + block * MATRIX_COLUMNS, depth, b);
#pragma unroll
            for (int strip = 0; strip < STRIPS; strip++)
                __native("$0 = coopMatMulAdd($1, $2, $0);", sums.blocks[strip][block], a[strip], b);
        }
    }
}

__device__ void write_slab(const Sums &sums, int slab) {
    int first = strip_place(own_share(), MATRIX_ROWS);
#pragma unroll
    for (int block = 0; block < COLUMN_BLOCKS; block++)
        __native("coopMatStore($0, $1, $2, $3, $4);", sums.blocks[slab][block], staging,
                 (unsigned)(first + block * MATRIX_COLUMNS / CHUNK_SUMS), SLAB_PITCH, ROW_MAJOR);
}
