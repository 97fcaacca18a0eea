// Whole algorithms as CUDA's textbooks write them. Each checks itself against a plain loop.
// All run as 4 blocks of 128 threads, with 1 KiB of dynamic shared memory.
#include "expect.cuh"

#define FULL_MASK 0xffffffffu
constexpr int THREADS = 128;

// From -500 to 499, in no order.
__device__ int sample(int i) { return (i + 1) * 2654435761u % 1000 - 500; }

__device__ int sum_of_samples(int first, int end) {
    int sum = 0;
    for (int i = first; i < end; i++) sum += sample(i);
    return sum;
}

// Half of the threads leave after each round.
TEST(shrinking_reduction) {
    extern __shared__ int partial[];
    int t = threadIdx.x, first = blockIdx.x * THREADS + zero;
    partial[t] = sample(first + t);
    for (int half_count = blockDim.x / 2; half_count > 0; half_count /= 2) {
        __syncthreads();
        if (t >= half_count) return;
        partial[t] += partial[t + half_count];
    }
    EXPECT(t == 0 && partial[0] == sum_of_samples(first, first + THREADS));
}

TEST(up_and_down_scan) {
    __shared__ int tree[2 * THREADS];
    int t = threadIdx.x, stride = 1;
    tree[2 * t] = sample(2 * t + zero);
    tree[2 * t + 1] = sample(2 * t + 1);
    for (int active = THREADS; active > 0; active >>= 1, stride <<= 1) {
        __syncthreads();
        if (t < active) tree[stride * (2 * t + 2) - 1] += tree[stride * (2 * t + 1) - 1];
    }
    if (t == 0) tree[2 * THREADS - 1] = 0;
    for (int active = 1; active <= THREADS; active <<= 1) {
        stride >>= 1;
        __syncthreads();
        if (t >= active) continue;
        int &left = tree[stride * (2 * t + 1) - 1], &right = tree[stride * (2 * t + 2) - 1], kept = left;
        left = right;
        right += kept;
    }
    __syncthreads();
    EXPECT(tree[2 * t + 1] == sum_of_samples(0, 2 * t + 1));
}

// Partners in the same warp trade by shuffles, and the others through shared memory.
TEST(bitonic_sort) {
    __shared__ int keys[THREADS];
    int t = threadIdx.x, key = sample(t + zero);
    for (int run = 2; run <= THREADS; run *= 2) {
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int other;
            if (distance < warpSize) {
                other = __shfl_xor_sync(FULL_MASK, key, distance);
            } else {
                keys[t] = key;
                __syncthreads();
                other = keys[t ^ distance];
                __syncthreads();
            }
            key = !(t & run) == !(t & distance) ? min(key, other) : max(key, other);
        }
    }
    int smaller = 0, equal = 0;
    for (int i = 0; i < THREADS; i++) smaller += sample(i) < key, equal += sample(i) == key;
    EXPECT(smaller <= t && t < smaller + equal);
}

// One atomic for each warp, in a branch that only some of its threads take.
TEST(compaction) {
    __shared__ int kept[THREADS], count;
    int t = threadIdx.x, lane = t % 32, value = sample(t + zero);
    if (t == 0) count = 0;
    __syncthreads();
    unsigned keepers = __ballot_sync(FULL_MASK, value > 0);
    if (value > 0) {
        int leader = __ffs(keepers) - 1, start = 0;
        if (lane == leader) start = atomicAdd(&count, __popc(keepers));
        kept[__shfl_sync(keepers, start, leader) + __popc(keepers & ((1u << lane) - 1))] = t;
    }
    __syncthreads();
    int places = 0;
    for (int i = 0; i < count; i++) places += kept[i] == t;
    EXPECT(places == (value > 0));
}

// A warp for each row. The warps past the last row leave, and no row's length is a multiple of 32.
TEST(row_maximum_and_sum) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize, lane = threadIdx.x % warpSize;
    if (row >= 14 + zero) return;
    int first = 100 * row, length = 5 + 6 * row, expected_best = -1000;
    float best = -INFINITY, sum = 0;
    for (int i = lane; i < length; i += warpSize) best = fmaxf(best, sample(first + i));
    for (int step = 16; step > 0; step /= 2) best = fmaxf(best, __shfl_down_sync(FULL_MASK, best, step));
    best = __shfl_sync(FULL_MASK, best, 0);
    for (int i = lane; i < length; i += warpSize) sum += sample(first + i) - best;
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(FULL_MASK, sum, step);

    for (int i = 0; i < length; i++) expected_best = max(expected_best, sample(first + i));
    EXPECT(best == expected_best && sum == sum_of_samples(first, first + length) - length * expected_best);
}

// Each warp stops at its own first match.
__device__ int find_above(int first, int least) {
    for (int start = first; start < first + 512; start += 32) {
        unsigned found = __ballot_sync(FULL_MASK, sample(start + threadIdx.x % 32) > least);
        if (found) return start + __ffs(found) - 1;
    }
    return -1;
}

TEST(warp_search) {
    int warp = threadIdx.x / 32, first = 1000 * blockIdx.x + zero, least = 490 + 3 * warp, expected = -1;
    for (int i = first + 511; i >= first; i--)
        if (sample(i) > least) expected = i;
    EXPECT(find_above(first, least) == expected);
    EXPECT(__syncthreads_count(true) == THREADS);
}

// The tiles overhang the matrices' depth.
TEST(tiled_product) {
    __shared__ float a[8][16], b[16][16];
    int row = threadIdx.x / 16, column = threadIdx.x % 16, depth = 21 + 8 * blockIdx.x + zero, expected = 0;
    float sum = 0;
    for (int start = 0; start < depth; start += 16) {
        a[row][column] = start + column < depth ? sample(row * depth + start + column) : 0;
        for (int k = row; k < 16; k += 8) b[k][column] = start + k < depth ? sample((start + k) * 16 + column) : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) sum += a[row][k] * b[k][column];
        __syncthreads();
    }
    for (int k = 0; k < depth; k++) expected += sample(row * depth + k) * sample(k * 16 + column);
    EXPECT(sum == expected);
}

// Threads past the end leave before the barrier. Those that stay count themselves, so none may be lost or added.
TEST(ragged_stencil) {
    __shared__ int window[THREADS + 2];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t, count = 300 + zero;
    if (i >= count) return;
    window[t + 1] = sample(i);
    if (t == 0) window[0] = sample(i - 1);
    if (t == THREADS - 1 || i == count - 1) window[t + 2] = sample(i + 1);
    atomicAdd(&scratch[blockIdx.x], 1);
    __syncthreads();
    EXPECT(window[t] + window[t + 1] + window[t + 2] == sum_of_samples(i - 1, i + 2));
    EXPECT(atomicAdd(&scratch[blockIdx.x], 0) == min(THREADS, count - (i - t)));
}

// Distances along a ring spread until no thread changes its own.
TEST(relaxation) {
    __shared__ int distance[THREADS];
    __shared__ bool has_changed;
    int t = threadIdx.x, source = 10 * blockIdx.x + zero;
    distance[t] = t == source ? 0 : THREADS;
    do {
        __syncthreads();
        int offer = min(distance[(t + 1) % THREADS], distance[(t + THREADS - 1) % THREADS]) + 1;
        if (t == 0) has_changed = false;
        __syncthreads();
        if (offer < distance[t]) distance[t] = offer, has_changed = true;
        __syncthreads();
    } while (has_changed);
    EXPECT(distance[t] == min(abs(t - source), THREADS - abs(t - source)));
}

__device__ void raise_to(float *place, float value) {
    int seen = 0, assumed;
    do {
        assumed = seen;
        seen = atomicCAS((int *)place, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (seen != assumed);
}

// The block that finishes last sees what all the others wrote.
TEST(last_block) {
    __shared__ bool is_last;
    int *sums = scratch + 2, value = sample(blockIdx.x * THREADS + threadIdx.x + zero);
    atomicAdd(&sums[blockIdx.x], value);
    raise_to((float *)scratch + 1, value);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicInc((unsigned *)scratch, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (!is_last || threadIdx.x >= 32) return;

    int total = threadIdx.x < gridDim.x ? ((volatile int *)sums)[threadIdx.x] : 0, greatest = 0;
    for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(FULL_MASK, total, step);
    for (int i = 0; i < gridDim.x * THREADS; i++) greatest = max(greatest, sample(i));
    EXPECT(total == sum_of_samples(0, gridDim.x * THREADS) && ((volatile float *)scratch)[1] == greatest);
}
