// The second half of split-K: adds the partial sums, always in the same order, and runs the epilogue.
//
// `parts` is [split][batch][M][N], with each row padded to a multiple of 8. PART_LANES threads share the parts of one
// run of results.
#include "kernels/gemm/chosen_epilogue.cuh"

typedef ACCUMULATOR_TYPE Sum;
constexpr int RUN = ChosenEpilogue::RUN, BLOCK_RUNS = THREADS / PART_LANES;

__global__ void __launch_bounds__(THREADS)
    gemm_finish(const Sum *__restrict__ parts, GEMM_C_TYPE *c, const BIAS_TYPE *__restrict__ bias,
                const RESIDUAL_TYPE *residual, Problem problem EPILOGUE_PARAMETERS) {
    __shared__ Sum shares[RUN][THREADS];
    int rows = (int)problem.m.extent, pitch = ((int)problem.n.extent + 7) / 8 * 8;
    int first = (int)(blockIdx.x * BLOCK_RUNS + threadIdx.x % BLOCK_RUNS) * RUN;
    int lane = (int)(threadIdx.x / BLOCK_RUNS);
    int splits = first < problem.split_stride ? (int)problem.splits : 0;

    Sum run[RUN] = {};
#pragma unroll 4
    for (int split = lane; split < splits; split += PART_LANES)
        add_run(parts + split * problem.split_stride + first, (Sum)1, run);

    if (PART_LANES > 1) {
#pragma unroll
        for (int i = 0; i < RUN; i++) shares[i][threadIdx.x] = run[i];
        __shared_barrier();
    }
    if (lane == 0 && splits > 0) {
        for (int other = 1; other < PART_LANES; other++) {
#pragma unroll
            for (int i = 0; i < RUN; i++) run[i] += shares[i][other * BLOCK_RUNS + threadIdx.x];
        }
        int line = first / pitch;
        ChosenEpilogue epilogue = {c, bias, residual, EPILOGUE_ARGUMENTS};
        epilogue.store(problem, origins_of(problem, line / rows), line % rows, first % pitch, run);
    }
}
