// y[indices] = x or += x, where indices may repeat, with no atomics.
//
// An entry is one index, and the columns are the runs of x that share it. `number_targets` gives each entry a number
// for the place that it leads to, and the host has those sorted stably. The entries of one target are then neighbours,
// in their old order: `store_last` keeps the last of them, and `add_all` adds them up.
//
// So that no thread adds many terms, `add_spans` first sums each aligned span of FAN entries that has one target, then
// each of FAN^2, and so on. `partial_sums` has those levels one after another.
//
//   X_TYPE, Y_TYPE, RUN  for `store_last`, as in indexing/moves.cuh
//   VALUE_TYPE           what the sums are computed in
//   INDEX_TYPE
//   AXES, COLUMN_AXES    those of the entries, and of the columns
//
// Example: add_all, X_TYPE=half, Y_TYPE=float, VALUE_TYPE=float, RUN=4, INDEX_TYPE=int, AXES=1, COLUMN_AXES=1
#include "kernels/indexing/rows.cuh"

#include "kernels/common/complex_maths.cuh"
#include "kernels/indexing/casts.cuh"
#include "kernels/indexing/indices.cuh"
#include "kernels/indexing/moves.cuh"

typedef VALUE_TYPE Value;
enum { OF_X, OF_Y, OF_INDICES, OF_TARGETS };
constexpr int FAN_SHIFT = 5, FAN = 1 << FAN_SHIFT;

struct Problem {
    Index entries, nowhere; // the target of an index that is out of range, which comes after all others
    Index extent, step;     // of the axis that is indexed
    int wraps;
    int level; // for `add_spans`, from 1
    Divisor columns;
    JointAxis entry_axes[AXES], column_axes[COLUMN_AXES];
};

__device__ Index own_number() { return (Index)blockIdx.x * THREADS + (Index)threadIdx.x; }

__global__ void __launch_bounds__(THREADS)
    number_targets(const INDEX_TYPE *indices, Unsigned *targets, Problem problem) {
    Index entry = own_number();
    if (entry >= problem.entries) return;
    JointOffsets at = locate(problem.entry_axes, entry);
    Index place = place_of(indices[at.of[OF_INDICES]], problem.extent, problem.wraps != 0);
    targets[entry] = (Unsigned)(place < 0 ? problem.nowhere : at.of[OF_TARGETS] + place);
    if (place < 0) report_bad_index();
}

__device__ Index x_offset(const Problem &problem, Unsigned entry, Index column) {
    return locate(problem.entry_axes, (Index)entry).of[OF_X] + locate(problem.column_axes, column).of[OF_X];
}

__device__ Index y_offset(const Problem &problem, Unsigned entry, Unsigned target, Index column) {
    JointOffsets at = locate(problem.entry_axes, (Index)entry);
    return at.of[OF_Y] + ((Index)target - at.of[OF_TARGETS]) * problem.step +
           locate(problem.column_axes, column).of[OF_Y];
}

// From here on, `targets` is sorted, and `entries` says where each came from.
__global__ void __launch_bounds__(THREADS)
    store_last(const X *x, Y *y, const Unsigned *targets, const Unsigned *entries, Problem problem) {
    Index place = own_number(), column = peel(place, problem.columns);
    if (place >= problem.entries) return;
    Unsigned target = targets[place], entry = entries[place];
    if (target == (Unsigned)problem.nowhere || (place + 1 < problem.entries && targets[place + 1] == target)) return;
    move_run(y + y_offset(problem, entry, target, column), x, x_offset(problem, entry, column));
}

// Of the span that starts at a place, on a level from 1.
__device__ Index partial_sum_offset(const Problem &problem, int level, Index place, Index column) {
    Index span = place >> FAN_SHIFT * level;
    for (int lower = 1; lower < level; lower++) span += problem.entries >> FAN_SHIFT * lower;
    return (span * problem.columns.value + column) * RUN;
}

// Adds the span at a place. On level 0, that is one entry.
__device__ void add_span(Value (&sums)[RUN], const X *x, const Unsigned *entries, const Value *partial_sums,
                         const Problem &problem, int level, Index place, Index column) {
    Value terms[RUN];
    if (level == 0)
        load_and_cast(x + x_offset(problem, entries[place], column), terms);
    else
        load_and_cast(partial_sums + partial_sum_offset(problem, level, place, column), terms);
#pragma unroll
    for (int i = 0; i < RUN; i++) sums[i] = sums[i] + terms[i];
}

__device__ bool span_has_only(Unsigned target, const Unsigned *targets, const Problem &problem, int level,
                              Index place) {
    Index size = (Index)1 << FAN_SHIFT * level;
    return (place & (size - 1)) == 0 && size <= problem.entries - place && targets[place + size - 1] == target;
}

__global__ void __launch_bounds__(THREADS)
    add_spans(const X *x, const Unsigned *targets, const Unsigned *entries, Value *partial_sums, Problem problem) {
    Index span = own_number(), column = peel(span, problem.columns);
    if (span >= problem.entries >> FAN_SHIFT * problem.level) return;
    Index place = span << FAN_SHIFT * problem.level;
    if (!span_has_only(targets[place], targets, problem, problem.level, place)) return;
    Value sums[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) sums[i] = Value(0);
    for (Index part = 0; part < FAN; part++)
        add_span(sums, x, entries, partial_sums, problem, problem.level - 1,
                 place + (part << FAN_SHIFT * (problem.level - 1)), column);
    cast_and_store(partial_sums + partial_sum_offset(problem, problem.level, place, column), sums);
}

// The thread of a target's first entry takes the largest spans that it can. `level` is the highest that there is.
__global__ void __launch_bounds__(THREADS) add_all(const X *x, Y *y, const Unsigned *targets, const Unsigned *entries,
                                                   const Value *partial_sums, Problem problem) {
    Index place = own_number(), column = peel(place, problem.columns);
    if (place >= problem.entries) return;
    Unsigned target = targets[place];
    if (target == (Unsigned)problem.nowhere || (place > 0 && targets[place - 1] == target)) return;
    y += y_offset(problem, entries[place], target, column);
    Value sums[RUN], old[RUN];
    load_and_cast(y, old);
#pragma unroll
    for (int i = 0; i < RUN; i++) sums[i] = Value(0);
    while (place < problem.entries && targets[place] == target) {
        int level = 0;
        while (level < problem.level && span_has_only(target, targets, problem, level + 1, place)) level++;
        add_span(sums, x, entries, partial_sums, problem, level, place, column);
        place += (Index)1 << FAN_SHIFT * level;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++) sums[i] = old[i] + sums[i];
    cast_and_store(y, sums);
}
