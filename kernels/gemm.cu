// C[M, N] = epilogue(A[M, K] B[K, N]), for matrices and, as an implicit GEMM, for convolution.
//
// A block computes tiles of C. A mainloop (gemm/) takes it along K, an engine (engines/) multiplies the tiles (tile/),
// and the epilogue finishes and stores the accumulators. This file turns the host's macros into their template
// arguments.
#include "kernels/gemm/chosen_epilogue.cuh"
#include "kernels/gemm/operands.cuh"
#include ENGINE_FILE
#include GEMM_MAINLOOP_FILE

#ifdef FORMAT
#include "kernels/formats/chosen.cuh"
#endif

struct Gemm {
    typedef GlobalMatrix<GEMM_A_TYPE, GEMM_A_K_MAJOR, GEMM_A_READS, GEMM_A_FORMAT, GEMM_A_ADDRESSING> A;
    typedef GlobalMatrix<GEMM_B_TYPE, GEMM_B_K_MAJOR, GEMM_B_READS, GEMM_B_FORMAT, GEMM_B_ADDRESSING> B;
    typedef ENGINE Engine;
    typedef ChosenEpilogue Epilogue;

    // The config: see docs/engines.md.
    static constexpr int M = GEMM_TILE_M, N = GEMM_TILE_N, K = GEMM_TILE_K, WARP_M = GEMM_WARP_M, WARP_N = GEMM_WARP_N;
    static constexpr int SLICES = GEMM_SLICES, STAGES = GEMM_STAGES, CLUSTER = GEMM_CLUSTER, BLOCK_THREADS = THREADS;
    static constexpr bool USES_TMA = GEMM_TMA;
    static constexpr int STAGED_N = GEMM_STAGED_N;
};

static_assert(Mainloop<Gemm>::SHARED_CHUNKS * 16 <= GEMM_SHARED_BYTES, "the host must provide the shared memory");

// `workspace` is scratch memory for the mainloop's own use.
__global__ void __launch_bounds__(THREADS, GEMM_RESIDENT_BLOCKS)
    gemm(const Byte *__restrict__ a, const Byte *__restrict__ b, GEMM_C_TYPE *c, const BIAS_TYPE *__restrict__ bias,
         const RESIDUAL_TYPE *residual, uint4 *workspace, Problem problem EPILOGUE_PARAMETERS) {
    ChosenEpilogue epilogue = {c, bias, residual, EPILOGUE_ARGUMENTS};
    Mainloop<Gemm>::run(problem, {a, b, workspace}, epilogue);
}
