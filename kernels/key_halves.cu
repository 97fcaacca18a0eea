// The lower halves of the keys' codes or, given the positions that sort those, their upper halves in that order.
// Sorting the two in turn gives an argsort that never holds two whole copies of the keys.
//
//   KEY_TYPE, FLOAT_KEYS, AXES
//   HALF_TYPE, POSITION_TYPE  unsigned types
//
// Example: halve_keys, KEY_TYPE=unsigned, FLOAT_KEYS=1, AXES=1, HALF_TYPE=ushort, POSITION_TYPE=unsigned
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/order.cuh"

enum { OF_KEYS, OF_HALVES, OF_POSITIONS };

struct Problem {
    Rows rows;
    Order order;
    Divisor length;
};

__global__ void __launch_bounds__(THREADS)
    halve_keys(const Key *keys, HALF_TYPE *halves, const POSITION_TYPE *positions, Problem problem) {
    const Rows &rows = problem.rows;
    Index row = (Index)blockIdx.x * THREADS + (Index)threadIdx.x, place = peel(row, problem.length);
    if (row >= rows.count) return;
    JointOffsets start = locate(rows.axes, row);
    Index position = positions ? (Index)positions[start.of[OF_POSITIONS] + place * rows.steps[OF_POSITIONS]] : place;
    Code code = code_of(keys[start.of[OF_KEYS] + position * rows.steps[OF_KEYS]], problem.order);
    halves[start.of[OF_HALVES] + place * rows.steps[OF_HALVES]] = (HALF_TYPE)(positions ? code >> KEY_BITS / 2 : code);
}
