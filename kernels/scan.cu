// The running sum, product, minimum or maximum of each row. A block takes a tile of SLOTS runs: a piece of one row, or
// equal pieces of several.
//
//   X_TYPE, Y_TYPE, VALUE_TYPE, AXES
//   HOW         a gpucore_reduction
//   ROUNDS      the runs of one thread
//   RUN         the elements of a run, which follow one another in a row
//   ALIGNED     a whole run is one access
//   ONE_ROW     a tile is of one row
//   ACROSS      neighbouring threads take neighbouring rows, since those are what is contiguous
//   CARRYING    how a tile learns the sum of its row's earlier ones. NOTHING: there are none. BY_LOOK_BACK: as it runs.
//               BY_LAUNCHES: a first launch only writes the tiles' `sums`, and a second is given their scan
// clang-format off
// Example: scan, X_TYPE=half, Y_TYPE=float, VALUE_TYPE=float, AXES=1, HOW=1, ROUNDS=8, RUN=4, ALIGNED=1, ONE_ROW=1, ACROSS=0, CARRYING=1
// clang-format on
#include "kernels/common/complex_maths.cuh"
#include "kernels/indexing/casts.cuh"
#include "kernels/indexing/rows.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;
typedef VALUE_TYPE Value;
enum { OF_X, OF_Y };
enum { NOTHING, BY_LOOK_BACK, BY_LAUNCHES };
enum { SUM = 1, PRODUCT = 3, MIN, MAX };

__device__ Value identity() {
    if constexpr (HOW == SUM || HOW == PRODUCT)
        return Value(HOW == PRODUCT);
    else if constexpr (is_integer<Y>())
        return HOW == MIN ? std::numeric_limits<Y>::max() : std::numeric_limits<Y>::lowest();
    else
        return __uint_as_float(HOW == MIN ? 0x7f800000u : 0xff800000u);
}

__device__ Value combine(Value earlier, Value later) {
    if constexpr (HOW == SUM) {
        return earlier + later;
    } else if constexpr (HOW == PRODUCT) {
        return earlier * later;
    } else {
        bool is_beyond = HOW == MIN ? later < earlier : later > earlier;
        return !is_nan(widen(earlier)) && (is_beyond || is_nan(widen(later))) ? later : earlier;
    }
}

#include "kernels/indexing/look_back.cuh"
#include "kernels/indexing/slots.cuh"

constexpr int BLOCKS_PER_UNIT = ONE_ROW && ROUNDS * RUN * sizeof(Value) <= 128 ? 4 : 2; // which its registers allow

struct Problem {
    Rows rows;
    Divisor tiles;             // of one row
    int row_shift, span_shift; // a tile has 2^row_shift rows, with 2^span_shift slots for each
    int is_exclusive, only_sums;
};

// Where one of a thread's runs lies. The last tiles overhang, and what they read there never reaches a result.
struct Run {
    Index row, position;
    unsigned slot;
    JointOffsets start; // of the row
};

__device__ Run own_run(const Problem &problem, Index row_group, Index tile, unsigned round) {
    unsigned number = round * THREADS + threadIdx.x, row = 0, in_row = number;
    if (!ONE_ROW) {
        row = ACROSS ? number & ((1u << problem.row_shift) - 1) : number >> problem.span_shift;
        in_row = ACROSS ? number >> problem.row_shift : number & ((1u << problem.span_shift) - 1);
    }
    Run run;
    run.row = ONE_ROW ? row_group : (row_group << problem.row_shift) + (Index)row;
    run.position = ((ONE_ROW ? tile * SLOTS : tile << problem.span_shift) + (Index)in_row) * RUN;
    run.slot = ACROSS ? row << problem.span_shift | in_row : number;
    run.start = locate(problem.rows.axes, min(run.row, problem.rows.count - 1));
    return run;
}

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_UNIT)
    scan(const X *x, Y *y, Value *sums, Flagged *trees, Problem problem) {
    Index row_group = (Index)blockIdx.x, tile = peel(row_group, problem.tiles), tiles = problem.tiles.value;
    Index length = problem.rows.length;
    unsigned span = ONE_ROW ? SLOTS : 1u << problem.span_shift;
    bool has_whole_runs = ALIGNED && (length % RUN == 0 || tile < tiles - 1);

    Value values[ROUNDS][RUN];
    if (has_whole_runs) {
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            Run run = own_run(problem, row_group, tile, round);
            if constexpr (ALIGNED)
                load_and_cast(x + (run.start.of[OF_X] + min(run.position, length - RUN)), values[round]);
        }
    } else {
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            Run run = own_run(problem, row_group, tile, round);
#pragma unroll
            for (int i = 0; i < RUN; i++)
                values[round][i] =
                    cast<Value>(x[run.start.of[OF_X] + min(run.position + i, length - 1) * problem.rows.steps[OF_X]]);
        }
    }
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
#pragma unroll
        for (int i = 1; i < RUN; i++) values[round][i] = combine(values[round][i - 1], values[round][i]);
        write_slot(own_run(problem, row_group, tile, round).slot, values[round][RUN - 1]);
    }

    Value tile_sum = scan_slots(span), carry = identity();
    if constexpr (CARRYING == BY_LOOK_BACK)
        carry = look_back(trees, row_group, (unsigned)tile, (unsigned)tiles, tile_sum);
    else
        __block_barrier(); // in place, an overhanging thread has read what another will write

#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        Run run = own_run(problem, row_group, tile, round);
        if (run.row >= problem.rows.count) continue;
        Value before = read_slot(run.slot), results[RUN];
        if (CARRYING == BY_LAUNCHES && problem.only_sums) {
            if ((run.slot & (span - 1)) == span - 1)
                sums[run.row * tiles + tile] = combine(before, values[round][RUN - 1]);
            continue;
        }
        if (CARRYING == BY_LAUNCHES && (!ONE_ROW || round == 0)) carry = sums[run.row * tiles + tile];
        before = combine(carry, before);
#pragma unroll
        for (int i = 0; i < RUN; i++) results[i] = combine(before, values[round][i]);
        if (problem.is_exclusive) {
#pragma unroll
            for (int i = RUN - 1; i >= 0; i--) results[i] = i > 0 ? results[larger(i - 1, 0)] : before;
        }
        if (has_whole_runs) {
            if constexpr (ALIGNED)
                if (run.position < length) cast_and_store(y + (run.start.of[OF_Y] + run.position), results);
        } else {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                if (run.position + i < length)
                    y[run.start.of[OF_Y] + (run.position + i) * problem.rows.steps[OF_Y]] = cast<Y>(results[i]);
        }
    }
}
