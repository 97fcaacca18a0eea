// The elements of x whose mask is not zero, or their positions, in row-major order. A block takes a tile of SLOTS runs,
// and gathers those that it keeps in shared memory, so that its stores are contiguous. With several tiles, a first
// launch reads only the mask and writes their `sums`, and a second is given the scan of those.
//
//   ELEMENT_TYPE, MASK_TYPE     unsigned types of their sizes, or uint4
//   AXES, ROUNDS, RUN, ALIGNED  as in scan.cu
//   FLOAT_MASK                  the mask is floating-point, so its sign doesn't count
//   POSITIONS                   there is no x
// clang-format off
// Example: compact, ELEMENT_TYPE=unsigned, MASK_TYPE=uchar, AXES=1, ROUNDS=4, RUN=4, ALIGNED=1, FLOAT_MASK=0, POSITIONS=0
// clang-format on
#include "kernels/common/elements.cuh"
#include "kernels/indexing/rows.cuh"

typedef ELEMENT_TYPE Element;
typedef MASK_TYPE Mask;
typedef unsigned Value;
enum { OF_MASK, OF_X };

__device__ Value identity() { return 0; }
__device__ Value combine(Value earlier, Value later) { return earlier + later; }

#include "kernels/indexing/slots.cuh"

constexpr int TILE = SLOTS * RUN;

struct Problem {
    Index length, room, y_step;
    int count_words, only_counts;
    JointAxis axes[AXES];
};

__device__ bool keeps(uint4 masks, int index) {
    return (element_of<Mask>(masks, index) & (Mask)((Mask)~0ull >> FLOAT_MASK)) != 0;
}

__device__ Element element_at(uint4 run, int index, Index run_position) {
    if constexpr (POSITIONS)
        return (Element)(run_position + index);
    else if constexpr (sizeof(Element) == 16)
        return run;
    else
        return element_of<Element>(run, index);
}

__device__ void put_element(uint4 &run, unsigned index, uint4 element) { run = element; }

// A thread's runs stay packed, so that nothing waits for a load until all are under way.
template <typename T> __device__ void load_whole_tile(const T *from, Index first, uint4 (&runs)[ROUNDS]) {
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) runs[round] = load_packed<RUN>(from + first + round * THREADS * RUN);
}

// What lies past the end is left alone.
template <typename T>
__device__ void load_any_tile(const T *from, int tensor, const Problem &problem, Index first, uint4 (&runs)[ROUNDS]) {
#pragma unroll
    for (int i = 0; i < ROUNDS * RUN; i++) {
        Index position = first + i / RUN * THREADS * RUN + i % RUN;
        T element = from[locate(problem.axes, min(position, problem.length - 1)).of[tensor]];
        if (position < problem.length) put_element(runs[i / RUN], i % RUN, element);
    }
}

__global__ void __launch_bounds__(THREADS, 6)
    compact(const Mask *mask, const Element *x, Element *y, unsigned *count, Unsigned *sums, Problem problem) {
    __shared__ Element staged[TILE];
    Index first = (Index)blockIdx.x * TILE + (Index)threadIdx.x * RUN;
    bool only_counts = problem.only_counts != 0;
    Index start = only_counts || blockIdx.x == 0 ? 0 : (Index)sums[blockIdx.x];
    uint4 masks[ROUNDS] = {}, elements[ROUNDS] = {};
    if (ALIGNED && ((Index)blockIdx.x + 1) * TILE <= problem.length) {
        load_whole_tile(mask, first, masks);
        if (!POSITIONS && !only_counts) load_whole_tile(x, first, elements);
    } else {
        load_any_tile(mask, OF_MASK, problem, first, masks);
        if (!POSITIONS && !only_counts) load_any_tile(x, OF_X, problem, first, elements);
    }

#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        unsigned kept = 0;
#pragma unroll
        for (int i = 0; i < RUN; i++) kept += keeps(masks[round], i);
        write_slot(round * THREADS + threadIdx.x, kept);
    }
    unsigned tile_count = scan_slots(SLOTS);
    __shared_barrier();

#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        unsigned place = read_slot(round * THREADS + threadIdx.x);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (!only_counts && keeps(masks[round], i))
                staged[place++] = element_at(elements[round], i, first + round * THREADS * RUN);
    }
    __shared_barrier();

    if (only_counts) {
        if (threadIdx.x == 0) sums[blockIdx.x] = tile_count;
        return;
    }
    int fitting = (int)max(min((Index)tile_count, problem.room - start), (Index)0);
#pragma unroll 4
    for (int i = (int)threadIdx.x; i < fitting; i += THREADS) y[(start + i) * problem.y_step] = staged[i];
    if (blockIdx.x == gridDim.x - 1 && (int)threadIdx.x < problem.count_words)
        count[threadIdx.x] = (unsigned)((unsigned long long)(start + (Index)tile_count) >> 32 * threadIdx.x);
}
