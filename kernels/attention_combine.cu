// Joins the results of an attention whose keys were split, in a fixed order. A block takes one row of y.
//
// `parts` is [split, row, padded width], and `logarithms` has the log-sum-exp of each of those rows.
//
//   Y_TYPE, WITH_PTX
//
// Example: attention_combine, Y_TYPE=half, WITH_PTX=0
#include "kernels/attention/exponential.cuh"
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

constexpr int RUN = 4;

struct Problem {
    Axis rows[3]; // queries, heads and batches; x is the log-sum-exp
    Index splits, width, width_stride;
    int has_log_sum_exp;
};

// A run of a row, as a weighted sum whose weights are relative to `highest`.
struct Partial {
    float highest, total, sums[RUN];

    __device__ void add(const Partial &other) {
        float raised = fmaxf(highest, other.highest);
        float own = power_of_two((highest - raised) * LOG2_E), theirs = power_of_two((other.highest - raised) * LOG2_E);
        highest = raised;
        total = total * own + other.total * theirs;
#pragma unroll
        for (int i = 0; i < RUN; i++) sums[i] = sums[i] * own + other.sums[i] * theirs;
    }
};

// The threads are in groups that span a row, and the groups take the splits in turn.
__global__ void __launch_bounds__(THREADS)
    attention_combine(Y_TYPE *y, float *log_sum_exp, const float *__restrict__ parts,
                      const float *__restrict__ logarithms, Problem problem) {
    __shared__ Partial partials[THREADS];
    const int runs = max((int)(problem.width + RUN - 1) / RUN, 1), groups = THREADS / runs;
    const int group = (int)threadIdx.x / runs, run = (int)threadIdx.x % runs;

    Partial joined = {-FLT_MAX, 0, {}};
#pragma unroll 4
    for (Index split = group < groups ? group : problem.splits; split < problem.splits; split += groups) {
        Index row = split * (Index)gridDim.x + (Index)blockIdx.x;
        Partial part = {logarithms[row], 1};
        load_run(parts + (row * runs + run) * RUN, part.sums);
        joined.add(part);
    }
    partials[threadIdx.x] = joined;
    __shared_barrier();
    if (group > 0) return;
    for (int other = 1; other < min((Index)groups, problem.splits); other++) joined.add(partials[other * runs + run]);

    Offsets offsets = locate(problem.rows, (Index)blockIdx.x);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (run * RUN + i < problem.width)
            y[offsets.y + (run * RUN + i) * problem.width_stride] =
                convert<Y_TYPE>(joined.total == 0 ? 0 : joined.sums[i] / joined.total);
    if (problem.has_log_sum_exp && run == 0)
        log_sum_exp[offsets.x] = joined.total == 0 ? -INFINITY : joined.highest + __logf(joined.total);
}
