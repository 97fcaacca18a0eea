// An exclusive scan of a block's ROUNDS * THREADS slots in shared memory, in a fixed order and with no shuffles.
// Each thread rakes ROUNDS slots, and then a few threads rake the threads' sums.
//
// The includer gives a type Value, `Value identity()` and `combine(earlier, later)`.
#pragma once

constexpr int SLOTS = ROUNDS * THREADS, RAKE = 16, RAKERS = THREADS / RAKE;

// Both are padded against bank conflicts.
__shared__ Value slot_values[SLOTS + SLOTS / 32], thread_sums[THREADS + RAKERS];
__shared__ Value raker_sums[RAKERS];

__device__ Value read_slot(unsigned slot) { return slot_values[slot + slot / 32]; }
__device__ void write_slot(unsigned slot, Value value) { slot_values[slot + slot / 32] = value; }

// The scan starts again at each multiple of `span`, a power of two. Every thread gets the sum of the last span.
// It starts with a barrier, and the slots may be read after the next.
__device__ Value scan_slots(unsigned span) {
    unsigned self = threadIdx.x, within_span = span - 1;
    Value sum = identity();
    __shared_barrier();
#pragma unroll
    for (unsigned i = 0; i < ROUNDS; i++) {
        if (((self * ROUNDS + i) & within_span) == 0) sum = identity();
        Value own = read_slot(self * ROUNDS + i);
        write_slot(self * ROUNDS + i, sum);
        sum = combine(sum, own);
    }
    thread_sums[self + self / RAKE] = sum;
    __shared_barrier();

    if (self < RAKERS) {
        sum = identity();
#pragma unroll
        for (unsigned i = 0; i < RAKE; i++) {
            if (((self * RAKE + i) * ROUNDS & within_span) == 0) sum = identity();
            Value own = thread_sums[self * (RAKE + 1) + i];
            thread_sums[self * (RAKE + 1) + i] = sum;
            sum = combine(sum, own);
        }
        raker_sums[self] = sum;
    }
    __shared_barrier();

    Value start = sum = identity();
#pragma unroll
    for (unsigned raker = 0; raker < RAKERS; raker++) {
        if ((raker * RAKE * ROUNDS & within_span) == 0) sum = identity();
        if (raker == self / RAKE) start = sum;
        sum = combine(sum, raker_sums[raker]);
    }
    start = combine(start, thread_sums[self + self / RAKE]);
#pragma unroll
    for (unsigned i = 0; i < ROUNDS; i++) write_slot(self * ROUNDS + i, combine(start, read_slot(self * ROUNDS + i)));
    return sum;
}
