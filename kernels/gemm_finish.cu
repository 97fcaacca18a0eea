// The second half of a product whose depth was split: adds the parts, always in the same order, and runs the epilogue.
//
// `parts` is [split][batch][row][column], with each row padded to a multiple of 8. The class is gemm.cu's.
// PART_LANES threads share the parts of one run of results.
#include "kernels/gemm/epilogue.cuh"

constexpr int BLOCK_RUNS = THREADS / PART_LANES;

__global__ void __launch_bounds__(THREADS)
    gemm_finish(const Sum *__restrict__ parts, CElement *c, const Bias *__restrict__ bias, const Residual *residual,
                Problem problem) {
    __shared__ Sum shares[C_RUN][THREADS];
    int rows = (int)problem.sides[A].extent, pitch = ((int)problem.sides[B].extent + 7) / 8 * 8;
    int first = (int)(blockIdx.x * BLOCK_RUNS + threadIdx.x % BLOCK_RUNS) * C_RUN;
    int lane = (int)(threadIdx.x / BLOCK_RUNS);
    int splits = first < problem.split_stride ? (int)problem.splits : 0;

    Sum run[C_RUN] = {};
#pragma unroll 4
    for (int split = lane; split < splits; split += PART_LANES)
        add_run(parts + split * problem.split_stride + first, (Sum)1, run);

    if (PART_LANES > 1) {
#pragma unroll
        for (int i = 0; i < C_RUN; i++) shares[i][threadIdx.x] = run[i];
        __syncthreads();
    }
    if (lane == 0 && splits > 0) {
        for (int other = 1; other < PART_LANES; other++) {
#pragma unroll
            for (int i = 0; i < C_RUN; i++) run[i] += shares[i][other * BLOCK_RUNS + threadIdx.x];
        }
        int line = first / pitch;
        output_run(problem, origins_of(problem, line / rows), line % rows, first % pitch, c, bias, residual, run);
    }
}
