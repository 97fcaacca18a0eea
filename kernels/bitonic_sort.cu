// A stable sort of rows that fit shared memory. A block pads its rows to a power of two, and sorts their codes and
// positions with a bitonic network. It then fetches the keys and values from those positions.
//
//   KEY_TYPE, FLOAT_KEYS, AXES
//   ITEMS                          the keys of one thread
//   VALUE_TYPE, SORTED_VALUE_TYPE  unsigned types of their sizes. With no `values`, a value is the key's position
//
// Example: sort_rows, KEY_TYPE=ushort, FLOAT_KEYS=1, AXES=2, ITEMS=4, VALUE_TYPE=unsigned, SORTED_VALUE_TYPE=unsigned
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/order.cuh"

typedef VALUE_TYPE Value;
typedef SORTED_VALUE_TYPE SortedValue;
enum { OF_KEYS, OF_SORTED_KEYS, OF_VALUES, OF_SORTED_VALUES };
constexpr int TILE = THREADS * ITEMS;

struct Problem {
    Rows rows;
    Order order;
    int span_shift; // a padded row has 2^span_shift slots
    Index kept;     // how many of a sorted row are stored
};

__shared__ Code codes[TILE];
__shared__ unsigned positions[TILE];

// Compares pairs of slots. The first round of a merge mirrors its upper half, so every comparison goes one way.
__device__ void compare_and_swap(unsigned distance, unsigned merged) {
#pragma unroll
    for (unsigned i = 0; i < ITEMS / 2; i++) {
        unsigned pair = threadIdx.x + i * THREADS, low = 2 * pair - (pair & (distance - 1));
        unsigned high = low ^ (2 * distance == merged ? merged - 1 : distance);
        Code low_code = codes[low], high_code = codes[high];
        unsigned low_position = positions[low], high_position = positions[high];
        if (high_code < low_code || (high_code == low_code && high_position < low_position)) {
            codes[low] = high_code;
            codes[high] = low_code;
            positions[low] = high_position;
            positions[high] = low_position;
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    sort_rows(const Key *keys, Key *sorted_keys, const Value *values, SortedValue *sorted_values, Problem problem) {
    const Rows &rows = problem.rows;
    unsigned span = 1u << problem.span_shift;
    Index first_row = (Index)blockIdx.x * (TILE >> problem.span_shift);
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        unsigned slot = threadIdx.x + i * THREADS;
        Index row = min(first_row + (Index)(slot >> problem.span_shift), rows.count - 1), position = slot & (span - 1);
        Key key = keys[locate(rows.axes, row).of[OF_KEYS] + min(position, rows.length - 1) * rows.steps[OF_KEYS]];
        codes[slot] = position < rows.length ? code_of(key, problem.order) : LAST_CODE;
        positions[slot] = (unsigned)position;
    }
    __shared_barrier();

    for (unsigned merged = 2, distance = 1; merged <= span;) {
        compare_and_swap(distance, merged);
        distance = distance > 1 ? distance / 2 : merged;
        if (distance == merged) merged *= 2;
        __shared_barrier();
    }

    Key own_keys[ITEMS];
    Value own_values[ITEMS];
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        unsigned slot = threadIdx.x + i * THREADS;
        Index row = first_row + (Index)(slot >> problem.span_shift), position = positions[slot];
        if (row >= rows.count || (Index)(slot & (span - 1)) >= problem.kept) continue;
        JointOffsets start = locate(rows.axes, row);
        own_keys[i] = keys[start.of[OF_KEYS] + position * rows.steps[OF_KEYS]];
        if constexpr (sizeof(Value) <= 8) own_values[i] = (Value)position;
        if (values) own_values[i] = values[start.of[OF_VALUES] + position * rows.steps[OF_VALUES]];
    }
    __block_barrier(); // the sort may be in place
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        unsigned slot = threadIdx.x + i * THREADS;
        Index row = first_row + (Index)(slot >> problem.span_shift), position = slot & (span - 1);
        if (row >= rows.count || position >= problem.kept) continue;
        JointOffsets start = locate(rows.axes, row);
        if (sorted_keys) sorted_keys[start.of[OF_SORTED_KEYS] + position * rows.steps[OF_SORTED_KEYS]] = own_keys[i];
        if (sorted_values)
            sorted_values[start.of[OF_SORTED_VALUES] + position * rows.steps[OF_SORTED_VALUES]] = own_values[i];
    }
}
