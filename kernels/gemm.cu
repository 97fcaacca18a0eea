// C[rows, columns] = epilogue(A[rows, depth] B[depth, columns]), for matrices and for convolution.
//
// A block computes tiles of C. The loader (gemm/loader.cuh) brings A and B to shared memory a step of the depth at
// a time, an engine (engines/) multiplies them, and the epilogue (gemm/epilogue.cuh) finishes and stores the sums.
//
// The problem's class, from src/ops/product_steps.c:
//   A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, RESIDUAL_TYPE, SUM_TYPE
//   A_BITS, B_BITS                 4 or 8 if the operand is quantised, and is unpacked to its type; else 0
//   A_ALONG_DEPTH, B_ALONG_DEPTH   1 if neighbours in the depth are neighbours in memory
//   A_ALIGNED, B_ALIGNED           1 if the operand can be read in whole, aligned chunks of 16 bytes
//   A_HALVES, B_HALVES             1 if it can't, but it runs along the depth in aligned halves of chunks
//   C_ALIGNED                      as A_ALIGNED, for C, the residual and the bias, along the columns
//   BATCH_AXES                     0 to 4
//   WINDOW_AXES, WINDOW_OPERAND    a convolution's window axes (0 for matrices), and which operand is its input
//   CHANNELS_INNERMOST             1 if a convolution's depth runs over (tap, channel), 0 if over (channel, tap)
//   FILTER_SCATTERED               1 if one stride doesn't describe the filter's depth
//   PIXELS_SCATTERED               1 if one stride doesn't describe the pixels of C, or of the residual
//   HAS_BETA, HAS_RESIDUAL, ACTIVATION; HAS_BIAS, and BIAS_OPERAND: A for a value per row, B for one per column
// The config, declared in src/config/config.h:
//   ENGINE, TILE_ROWS, TILE_COLUMNS, TILE_DEPTH, WARP_ROWS, WARP_COLUMNS, SLICES, STAGES, RESIDENT_BLOCKS, TMA, CLUSTER
// and what follows from it: THREADS, LOADER_THREADS, SHARED_BYTES, STAGED_COLUMNS, MATRIX_ROWS, _COLUMNS and _DEPTH.
#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/loader.cuh"
#include "kernels/gemm/tiles.cuh"

extern __shared__ __align__(1024) uint4 staging[];

#include ENGINE

#if !ENGINE_OWNS_BLOCK
#include "kernels/gemm/slabs.cuh"
#if !ENGINE_OWNS_DEPTH
#include "kernels/gemm/pipeline.cuh"
#endif
#endif

// `workspace` is scratch memory for an engine's own use.
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    gemm(const Byte *__restrict__ a, const Byte *__restrict__ b, CElement *c, const Bias *__restrict__ bias,
         const Residual *residual, uint4 *workspace, Problem problem) {
#if ENGINE_OWNS_BLOCK
    run_block(problem, a, b, c, bias, residual, workspace);
#else
    Tile tile = tile_at(problem, (Index)blockIdx.x);
    Sums sums;
    clear(sums);
    multiply_tile(problem, tile, a, b, sums);
    store_tile(problem, tile, sums, c, bias, residual);
#endif
}
