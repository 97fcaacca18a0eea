// A round of a tournament for the first k keys of each row. A block holds a tile in its registers, finds the code of
// its k-th key by radix select, and stores the keys up to that one in their old order, with their positions.
//
//   KEY_TYPE, FLOAT_KEYS, DIGIT_BITS, AXES
//   ROUNDS, RUN  a thread has ROUNDS runs of RUN neighbours
//
// Example: select_winners, KEY_TYPE=unsigned, FLOAT_KEYS=1, DIGIT_BITS=8, AXES=1, ROUNDS=8, RUN=4
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/digits.cuh"

// The keys before the k-th's code are counted in the lower half, and those that tie with it in the upper.
typedef unsigned Value;
constexpr Value ONE_BEFORE = 1, ONE_TIED = 1 << 16;
__device__ Value identity() { return 0; }
__device__ Value combine(Value earlier, Value later) { return earlier + later; }

#include "kernels/indexing/slots.cuh"

enum { OF_KEYS, OF_WINNERS, OF_POSITIONS };
constexpr int ITEMS = ROUNDS * RUN, TILE = THREADS * ITEMS, TOP_SHIFT = (KEY_BITS - 1) / DIGIT_BITS * DIGIT_BITS;

struct Problem {
    Rows rows;
    Order order;
    Divisor tiles; // of one row
    int k;
};

__device__ int place_of(int item) { return (item / RUN * THREADS + (int)threadIdx.x) * RUN + item % RUN; }

// The `ties` first keys that have this code win, and all with a lower one.
struct Threshold {
    Code code;
    unsigned ties;
};

__device__ Threshold find_threshold(const Code (&codes)[ITEMS], unsigned wanted) {
    __shared__ unsigned counts[RADIX];
    __shared__ Threshold found;
    Threshold threshold = {0, wanted};
    if (threadIdx.x < RADIX) counts[threadIdx.x] = 0;
    __shared_barrier();
#pragma unroll 1
    for (int shift = TOP_SHIFT; shift >= 0; shift -= DIGIT_BITS) {
#pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            Code digit = (codes[i] ^ threshold.code) >> shift; // too large unless the higher ones match
            if (digit < RADIX) atomicAdd(&counts[(unsigned)digit], 1u);
        }
        __shared_barrier();
        unsigned count = threadIdx.x < RADIX ? counts[threadIdx.x] : 0, lower = count_lower_digits(count);
        if (threadIdx.x < RADIX) counts[threadIdx.x] = 0;
        if (lower < threshold.ties && threshold.ties <= lower + count) {
            found.code = threshold.code | (Code)threadIdx.x << shift;
            found.ties = threshold.ties - lower;
        }
        __shared_barrier();
        threshold = found;
    }
    return threshold;
}

// With no `positions`, the keys are the rows themselves. `winner_positions` is laid out as `winners` is.
__global__ void __launch_bounds__(THREADS) select_winners(const Key *keys, Key *winners, const Unsigned *positions,
                                                          Unsigned *winner_positions, Problem problem) {
    Index row = (Index)blockIdx.x, tile = peel(row, problem.tiles), first = tile * TILE,
          step = problem.rows.steps[OF_KEYS];
    JointOffsets start = locate(problem.rows.axes, row);
    int count = (int)min(problem.rows.length - first, (Index)TILE);
    keys += start.of[OF_KEYS] + first * step;

    Code codes[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) codes[i] = keys[min(place_of(i), count - 1) * step];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) codes[i] = place_of(i) < count ? code_of(codes[i], problem.order) : LAST_CODE;
    Threshold threshold = find_threshold(codes, (unsigned)min(problem.k, count));

    unsigned contending_runs = 0;
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        Value tally = 0;
#pragma unroll
        for (int i = round * RUN; i < (round + 1) * RUN; i++)
            tally += codes[i] < threshold.code ? ONE_BEFORE : codes[i] == threshold.code ? ONE_TIED : 0;
        if (tally) contending_runs |= 1u << round;
        write_slot(round * THREADS + threadIdx.x, tally);
    }
    scan_slots(SLOTS);
    __shared_barrier();

    // Few runs have a winner, so their keys are read again, and the loop needs no register array.
    for (; contending_runs; contending_runs &= contending_runs - 1) {
        int round = __ffs(contending_runs) - 1, place = place_of(round * RUN);
        Value tally = read_slot(round * THREADS + threadIdx.x);
#pragma unroll
        for (int i = place; i < place + RUN; i++) {
            Key key = keys[min(i, count - 1) * step];
            Code code = code_of(key, problem.order);
            unsigned before = tally % ONE_TIED, tied = tally / ONE_TIED;
            if (i >= count || code > threshold.code) continue;
            tally += code < threshold.code ? ONE_BEFORE : ONE_TIED;
            if (code == threshold.code && tied >= threshold.ties) continue;
            Index target = start.of[OF_WINNERS] + tile * problem.k + (Index)(before + min(tied, threshold.ties));
            winners[target] = key;
            winner_positions[target] =
                positions ? positions[start.of[OF_POSITIONS] + first + i] : (Unsigned)(first + i);
        }
    }
}
