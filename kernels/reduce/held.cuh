// For the operations that summarise a row, and then rewrite it. A team (teams.cuh) takes a row, a piece at a time.
//
//   KEPT_AXES; THREADS, LANES, LANES_ADJACENT
//   RUN    the neighbours in a row that a thread moves at once; the row's length and strides count runs
//   HELD   the runs that a thread holds in registers. A row of one piece is read once, and a longer one twice
#pragma once
#include "kernels/reduce/teams.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

constexpr int PIECE = LANES * HELD;

// A block neither reads nor writes while its teams merge, so others must fit beside it. This bounds the registers.
constexpr int RESIDENT_BLOCKS = sizeof(Value) == 4 && THREADS >= 256 ? 1024 / THREADS : 1;

struct Rows {
    Index count, length, x_stride, y_stride;
    Axis kept[KEPT_AXES];
};

// A team past the last row gets the first, with a length of 0.
struct Row {
    Index number, length;
    Offsets origin;
};

__device__ Row own_row(const Rows &rows) {
    Index number = (Index)blockIdx.x * TEAMS + own_team();
    Row row;
    row.number = number < rows.count ? number : 0;
    row.length = number < rows.count ? rows.length : 0;
    row.origin = locate(rows.kept, row.number);
    return row;
}

// Runs lie end to end. Saying so turns their offsets into constants, which take no registers.
template <typename Element> __device__ Element *run_at(Element *row, Index stride, Index first, int i) {
    return RUN > 1 ? row + first * RUN + i * (LANES * RUN) : row + (first + i * LANES) * stride;
}

// A thread's run i is at first + i * LANES. Those from `end` on are `filler`.
__device__ void read_held(const Rows &rows, const X *x, Index first, Index end, Value filler,
                          Value (&held)[HELD][RUN]) {
#pragma unroll
    for (int i = 0; i < HELD; i++) {
#pragma unroll
        for (int j = 0; j < RUN; j++) held[i][j] = filler;
        if (first + i * LANES < end) load_run(run_at(x, rows.x_stride, first, i), held[i]);
    }
}
