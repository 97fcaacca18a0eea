// For each element of x, its place in a sorted row, by binary search.
//
//   KEY_TYPE, FLOAT_KEYS, AXES
//   POSITION_TYPE  an unsigned type
//
// Example: search, KEY_TYPE=unsigned, FLOAT_KEYS=1, AXES=2, POSITION_TYPE=unsigned
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/order.cuh"

enum { OF_X, OF_POSITIONS, OF_SORTED };

struct Problem {
    Index count, length, step; // the last two are a sorted row's
    Order order;
    int takes_equal;
    JointAxis axes[AXES];
};

__global__ void __launch_bounds__(THREADS)
    search(const Key *x, POSITION_TYPE *positions, const Key *sorted, Problem problem) {
    Index number = (Index)blockIdx.x * THREADS + (Index)threadIdx.x;
    if (number >= problem.count) return;
    JointOffsets at = locate(problem.axes, number);
    Code code = code_of(x[at.of[OF_X]], problem.order);
    positions[at.of[OF_POSITIONS]] = (POSITION_TYPE)count_before(
        sorted + at.of[OF_SORTED], problem.step, problem.length, code, problem.takes_equal != 0, problem.order);
}
