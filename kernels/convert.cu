// y = x, element by element, between any two types and layouts.
//
//   X_TYPE, Y_TYPE, AXES
//   RUN       the neighbours that a thread moves at once; the innermost axis counts runs
//   OWN_RUNS  for `copy`: the runs of one thread
//   TILE      for `transpose`: the side of the square that passes through shared memory
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

// src/ops/convert.c writes these fields in this order.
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
// For when x is contiguous along axes[1]: a tile is read along that axis, and written along axes[0].
__global__ void __launch_bounds__(THREADS) transpose(const X *x, Y *y, Problem problem) {
    __shared__ Y tile[TILE][TILE + 1];
    Axis across = problem.axes[0], down = problem.axes[1];
    Index tiles_across = (across.extent.value + TILE - 1) / TILE, tiles_down = (down.extent.value + TILE - 1) / TILE;
    Index block = (Index)blockIdx.x;
    Index column = block % tiles_across * TILE, row = block / tiles_across % tiles_down * TILE;
    Index plane = block / tiles_across / tiles_down;
    Offsets origin = locate(problem.axes, (plane * down.extent.value + row) * across.extent.value + column);
    int columns = (int)min(across.extent.value - column, (Index)TILE);
    int rows = (int)min(down.extent.value - row, (Index)TILE);
    int lane = (int)(threadIdx.x % TILE);

#pragma unroll
    for (int pass = 0; pass < TILE; pass += THREADS / TILE) {
        int line = pass + (int)(threadIdx.x / TILE);
        if (line < columns && lane < rows)
            tile[line][lane] = convert<Y>(x[origin.x + line * across.x_stride + lane * down.x_stride]);
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < TILE; pass += THREADS / TILE) {
        int line = pass + (int)(threadIdx.x / TILE);
        if (line < rows && lane < columns)
            y[origin.y + line * down.y_stride + lane * across.y_stride] = tile[lane][line];
    }
}
#endif
