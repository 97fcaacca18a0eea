// Copies x to a dense y whose lines are longer, and ends them with zeros.
//
//   X_TYPE, AXES
//   RUN        the neighbours in y that a thread writes at once
//   OWN_RUNS   the runs of one thread
//
// Example: pad, X_TYPE=half, AXES=2, RUN=4, OWN_RUNS=4
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

typedef X_TYPE X;

struct Problem {
    Index count;         // of y's runs
    Divisor line_runs;   // in y
    Index width, stride; // of a line of x
    Axis lines[AXES];
};

__device__ uint4 gather_run(const Problem &problem, const X *x, Index number) {
    Index first = peel(number, problem.line_runs) * RUN, origin = locate(problem.lines, number).x;
    uint4 run = make_uint4(0, 0, 0, 0);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (first + i < problem.width) put_element(run, i, x[origin + (first + i) * problem.stride]);
    return run;
}

__global__ void __launch_bounds__(THREADS) pad(const X *__restrict__ x, X *y, Problem problem) {
    Index first = (Index)blockIdx.x * (THREADS * OWN_RUNS) + (Index)threadIdx.x;
    uint4 runs[OWN_RUNS];
#pragma unroll
    for (int i = 0; i < OWN_RUNS; i++) runs[i] = gather_run(problem, x, min(first + i * THREADS, problem.count - 1));
#pragma unroll
    for (int i = 0; i < OWN_RUNS; i++)
        if (first + i * THREADS < problem.count) store_packed<RUN>(y + (first + i * THREADS) * RUN, runs[i]);
}
