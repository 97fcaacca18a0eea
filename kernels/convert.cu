// y = x, element by element, between any two types and layouts.
//
//   X_TYPE, Y_TYPE, AXES
//   RUN       the neighbours that a thread moves at once; for `copy`, the innermost axis counts runs
//   OWN_RUNS  for `copy`: the runs of one thread
//   TILE      for `transpose`: the side of the square that passes through shared memory
//
// Example: copy, X_TYPE=float, Y_TYPE=__nv_bfloat16, AXES=1, RUN=4, OWN_RUNS=4, TILE=32
// Example: transpose, X_TYPE=float, Y_TYPE=__nv_bfloat16, AXES=2, RUN=4, OWN_RUNS=4, TILE=64
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

struct Problem {
    Index count;     // of runs
    Axis axes[AXES]; // y's innermost first
};

// For layouts that have the same innermost axis.
__global__ void __launch_bounds__(THREADS) copy(const X *x, Y *y, Problem problem) {
    Index first = (Index)blockIdx.x * (THREADS * OWN_RUNS) + (Index)threadIdx.x;
    Y runs[OWN_RUNS][RUN];
#pragma unroll
    for (int i = 0; i < OWN_RUNS; i++)
        if (first + i * THREADS < problem.count) load_run(x + locate(problem.axes, first + i * THREADS).x, runs[i]);
#pragma unroll
    for (int i = 0; i < OWN_RUNS; i++)
        if (first + i * THREADS < problem.count) store_run(y + locate(problem.axes, first + i * THREADS).y, runs[i]);
}

#if AXES >= 2
constexpr int LINE_RUNS = TILE / RUN, PASS_LINES = THREADS / LINE_RUNS, PASSES = larger(TILE / PASS_LINES, 1);

// For when x is contiguous along axes[1]: a tile is read along that axis, and written along axes[0].
__global__ void __launch_bounds__(THREADS) transpose(const X *x, Y *y, Problem problem) {
    __shared__ X tile[TILE][TILE + 1];
    Axis across = problem.axes[0], down = problem.axes[1];
    Index tiles_across = (across.extent.value + TILE - 1) / TILE, tiles_down = (down.extent.value + TILE - 1) / TILE;
    Index block = (Index)blockIdx.x;
    Index column = block % tiles_across * TILE, row = block / tiles_across % tiles_down * TILE;
    Index plane = block / tiles_across / tiles_down;
    Offsets origin = locate(problem.axes, (plane * down.extent.value + row) * across.extent.value + column);
    int columns = (int)min(across.extent.value - column, (Index)TILE);
    int rows = (int)min(down.extent.value - row, (Index)TILE);
    int lane = (int)(threadIdx.x % LINE_RUNS) * RUN, first_line = (int)(threadIdx.x / LINE_RUNS);

    uint4 runs[PASSES];
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        int line = first_line + pass * PASS_LINES;
        runs[pass] = make_uint4(0, 0, 0, 0);
        if (line < columns && lane < rows)
            runs[pass] = load_packed<RUN>(x + (origin.x + line * across.x_stride + lane * down.x_stride));
    }
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        int line = first_line + pass * PASS_LINES;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (line < TILE) tile[line][lane + i] = element_of<X>(runs[pass], i);
    }
    __shared_barrier();
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        int line = first_line + pass * PASS_LINES;
        if (line >= rows || lane >= columns) continue;
        X run[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++) run[i] = tile[lane + i][line];
        store_run(y + (origin.y + line * down.y_stride + lane * across.y_stride), run);
    }
}
#endif
