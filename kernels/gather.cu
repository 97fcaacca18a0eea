// y = x[indices] or, with SCATTERS, y[indices] = x where no index repeats. A thread moves one run.
//
//   X_TYPE, Y_TYPE, FORMAT, RUN  as in indexing/moves.cuh
//   INDEX_TYPE, AXES
//
// Example: move_indexed, X_TYPE=half, Y_TYPE=float, RUN=4, INDEX_TYPE=int, AXES=2, SCATTERS=0
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/indices.cuh"
#include "kernels/indexing/moves.cuh"

enum { OF_X, OF_Y, OF_INDICES };

struct Problem {
    Index count;        // of runs
    Index extent, step; // of the axis that is indexed
    int wraps;
    JointAxis axes[AXES];
};

__global__ void __launch_bounds__(THREADS) move_indexed(const X *x, Y *y, const INDEX_TYPE *indices, Problem problem) {
    Index number = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (number >= problem.count) return;
    JointOffsets at = locate(problem.axes, number);
    Index place = place_of(indices[at.of[OF_INDICES]], problem.extent, problem.wraps != 0);
    if (place < 0) report_bad_index();
    at.of[SCATTERS ? OF_Y : OF_X] += place * problem.step;
    move_run(y + at.of[OF_Y], x, at.of[OF_X]);
}
