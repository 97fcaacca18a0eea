// Shared memory, barriers, atomics and warps, also where threads go different ways.
#include "expect.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

#define ALL 0xffffffffu

// 3 x 2 blocks of 8 x 4 x 2 threads.
TEST(positions) {
    __shared__ int seen[2][4][8];
    seen[threadIdx.z][threadIdx.y][threadIdx.x] = blockIdx.y * gridDim.x + blockIdx.x;
    __syncthreads();
    EXPECT(seen[1 - threadIdx.z][3 - threadIdx.y][7 - threadIdx.x] == blockIdx.y * 3 + blockIdx.x);
    EXPECT(blockDim.x == 8 && blockDim.y == 4 && blockDim.z == 2 && gridDim.y == 2 && gridDim.z == 1 && warpSize == 32);
    EXPECT(__shfl_xor_sync(ALL, threadIdx.y, 8) == (threadIdx.y ^ 1));
}

// The rest have 2 blocks of 96 threads, and 1 KiB of dynamic shared memory.
TEST(shared_views) {
    __shared__ float4 quads[24];
    __shared__ __align__(16) unsigned char bytes[96];
    __shared__ int front[96], back[96];
    extern __shared__ long long dynamic[];
    int t = threadIdx.x, *from = front, *to = back;
    short *shorts = (short *)(dynamic + 96);

    ((float *)quads)[t] = t;
    bytes[t] = t;
    dynamic[t] = -t;
    shorts[t] = -2 * t;
    from[t] = t;
    __syncthreads();
    EXPECT(quads[t / 4].y == t / 4 * 4 + 1 && ((uint4 *)bytes)[1].x == 0x13121110);
    EXPECT(dynamic[95 - t] == t - 95 && shorts[95 - t] == 2 * t - 190);

    for (int step = 0; step < 3; step++) {
        to[t] = from[(t + 1) % 96];
        __syncthreads();
        int *swapped = from;
        from = to, to = swapped;
    }
    EXPECT(from[t] == (t + 3) % 96);

    scratch[blockIdx.x * 96 + t] = t;
    __syncthreads();
    EXPECT(scratch[blockIdx.x * 96 + 95 - t] == 95 - t);
}

__device__ int rotated(int value, int count) {
    __shared__ int ring[96];
    ring[threadIdx.x] = value;
    __syncthreads();
    value = ring[(threadIdx.x + 1) % count];
    __syncthreads();
    return value;
}

TEST(early_returns) {
    int t = threadIdx.x, count = 50 + 20 * blockIdx.x + zero, value = t;
    if (t >= count) return;
    int steps[2] = {count / 10, t};
    for (int step = 0; step < steps[0]; step++) value = rotated(value, count);
    EXPECT(value == (steps[1] + count / 10) % count && t < count);

    for (int i = 0; i < 4; i++)
        if (t == 46 + i + zero || t >= 50) return;
    if (t < 40) {
        switch (blockIdx.x) {
        case 0: value = rotated(t, 40); // falls through
        default: value = rotated(blockIdx.x ? t : value, 40);
        }
        EXPECT(value == (t + 2 - blockIdx.x) % 40);
    }
}

TEST(block_votes) {
    int t = threadIdx.x, rounds = 0;
    EXPECT(__syncthreads_count(t % 3 == 0) == 32);
    EXPECT(__syncthreads_and(t < 96) && !__syncthreads_and(t < 95));
    for (int left = t; __syncthreads_or(left > 0); left -= 10) rounds++;
    EXPECT(rounds == 10);
}

TEST(shuffles) {
    int t = threadIdx.x, lane = t % 32, first = t - lane;
    EXPECT(__shfl_sync(ALL, t, 5) == first + 5);
    EXPECT(__shfl_sync(ALL, t, 9, 8) == t / 8 * 8 + 1);
    EXPECT(__shfl_up_sync(ALL, t, 3) == (lane < 3 ? t : t - 3));
    EXPECT(__shfl_down_sync(ALL, (float)t, 3, 16) == (t % 16 > 12 ? t : t + 3));
    EXPECT(__shfl_xor_sync(ALL, -(long long)t << 32, 1) == -(long long)(t ^ 1) << 32);
    static_assert(sizeof(__shfl_sync(ALL, (short)t, 0)) == sizeof(int), "");
    enum Side : char { LEFT, RIGHT };
    static_assert(std::is_same_v<decltype(__shfl_sync(ALL, LEFT, 0)), int>, "");
    EXPECT(__shfl_xor_sync(ALL, Side(t & 1), 1) == !(t & 1));
    EXPECT(__shfl_xor_sync(ALL, (short)-t, 1) == -(t ^ 1));
    EXPECT(__ballot_sync(ALL, t % 4 == 1 && t < 80) == (t < 64 ? 0x22222222 : 0x2222));
    EXPECT(__any_sync(ALL, t == 40) == (first == 32));
    EXPECT(__all_sync(ALL, t != 40) == (first != 32));
}

__device__ int warp_sum(int value) {
    for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(ALL, value, offset);
    return value;
}

TEST(warps_apart) {
    __shared__ int sums[3];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = warp_sum(threadIdx.x);
    if (lane == 0) sums[warp] = sum;
    __syncthreads();
    if (warp == 0)
        EXPECT(warp_sum(lane < 3 ? sums[lane] : 0) == 95 * 48);
    else
        EXPECT((warp == 1 ? warp_sum(1) : -warp_sum(2)) == (warp == 1 ? 32 : -64));

    // Each warp goes round a different number of times, and the last leaves first.
    if (warp == 2 && blockIdx.x == 1) return;
    int total = 0;
    for (int round = 0;; round++) {
        if (round == 1) continue;
        if (round > warp + 1) break;
        total += __shfl_sync(ALL, lane, round + 1);
    }
    EXPECT(total == (warp == 0 ? 1 : warp == 1 ? 4 : 8));
    if (lane < 8) EXPECT(__ballot_sync(0xff, lane & 1) == 0xaa);
}

TEST(meetings_in_both_arms) {
    __shared__ int shared[96];
    int t = threadIdx.x, total = 0;
    if (t % 4 == 0) {
        const int own[] = {t, 2 * t};
        total += __shfl_xor_sync(ALL, own[zero], 1);
        if (__ballot_sync(ALL, true) == 0x11111111) total += own[1];
    } else if (t % 4 == 1) {
        int other = __shfl_xor_sync(ALL, t, 1), votes = __ballot_sync(ALL, false);
        total = other + 2 * t * (votes == 0x11111111);
    } else {
        total = 2 * t + __shfl_xor_sync(ALL, t, 1);
        total *= __ballot_sync(ALL, false) == 0x11111111;
    }
    EXPECT(total == 2 * t + (t ^ 1));

    if (t < 32) {
        shared[t] = t;
        __syncthreads();
        total = shared[t + 64];
    } else {
        shared[t] = t;
        __syncthreads();
        total = shared[t - 32];
    }
    EXPECT(total == (t + 64) % 96);
}

// The textbook reduction whose last warp counts on running in step.
TEST(volatile_warp) {
    __shared__ int sums[96];
    int t = threadIdx.x;
    sums[t] = t;
    __syncthreads();
    if (t < 32) {
        volatile int *partial = sums;
        for (int offset = 32; offset > 0; offset /= 2) partial[t] += partial[t + offset];
    }
    if (t == 0) EXPECT(sums[0] == 63 * 32);
}

// The same in place, in a buffer.
TEST(volatile_warp_in_a_buffer) {
    int t = threadIdx.x, *sums = scratch + blockIdx.x * 96;
    sums[t] = t;
    __syncthreads();
    if (t < 32) {
        volatile int *partial = sums;
        for (int offset = 32; offset > 0; offset /= 2) partial[t] += partial[t + offset];
    }
    if (t == 0) EXPECT(sums[0] == 63 * 32);
}

template <int N> __device__ int mirrored(int (&values)[N], int (*again)[N]) {
    return values[N - 1 - threadIdx.x] + (*again)[threadIdx.x];
}
__device__ int sum_with_mirror() {
    __shared__ int values[96];
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    return mirrored(values, &values);
}
TEST(shared_array_by_reference) { EXPECT(sum_with_mirror() == 95); }

struct Pair {
    int whole, rest;
    __device__ Pair(int whole, int rest = 0) : whole(whole), rest(rest) {}
    __device__ operator int() const { return whole; }
};

TEST(groups) {
    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<16>(block);
    EXPECT(tile.shfl(Pair(1, 2), 0).rest == 2);
    int first = block.thread_rank() / 16 * 16;
    block.sync();
    EXPECT(tile.meta_group_rank() == first / 16 && tile.meta_group_size() == 6 && block.size() == 96);
    EXPECT(cg::reduce(tile, (int)threadIdx.x, cg::plus<int>()) == first * 16 + 120);
    EXPECT(cg::reduce(tile, (float)threadIdx.x, cg::greater<float>{}) == first + 15);
    EXPECT(tile.ballot(tile.thread_rank() == 2) == 4);
    cg::sync(block);
}

template <typename Counters> __device__ void update(Counters *counters, int t) {
    atomicAdd(&counters->sum, t - 50);
    atomicAdd(&counters->real, 0.5f);
    atomicMin(&counters->least, 10 - t);
    atomicMax(&counters->greatest, 10u * t);
    atomicOr(&counters->bits, 1u << t % 20);
    atomicInc(&counters->wrapped, 9);
    atomicAdd(&counters->winners, atomicCAS(&counters->lock, 0, t + 1) == 0);
    atomicAdd(&counters->halves[t % 2], __float2half(1.0f + t % 2));
}

struct Counters {
    int sum, least, lock, winners;
    unsigned greatest, bits, wrapped;
    float real;
    half halves[2];
};

__device__ bool is_right(const Counters &c) {
    return c.sum == -240 && c.real == 48 && c.least == -85 && c.greatest == 950 && c.bits == 0xfffff &&
           c.wrapped == 6 && c.winners == 1 && __half2float(c.halves[0]) == 48 && __half2float(c.halves[1]) == 96;
}

TEST(atomics) {
    __shared__ Counters near;
    Counters *far = (Counters *)scratch + blockIdx.x;
    if (threadIdx.x == 0) near = Counters{};
    __syncthreads();
    update(&near, threadIdx.x);
    update(far, threadIdx.x);
    __threadfence();
    __syncthreads();
    EXPECT(is_right(near));
    EXPECT(is_right(*far));
}

TEST(wide_atomics) {
    unsigned long long *counters = (unsigned long long *)scratch + 4 * blockIdx.x;
    atomicAdd(counters, 1ull << 32);
    atomicMax(counters + 1, (unsigned long long)threadIdx.x << 40);
    atomicAdd((double *)counters + 2, 0.25);
    __threadfence();
    __syncthreads();
    EXPECT(counters[0] == 96ull << 32 && counters[1] == 95ull << 40 && ((double *)counters)[2] == 24);
}

// Mesa 22 took a fence for a barrier, and dropped the threads that were still at work when the first had finished.
TEST(uneven_fences) {
    int *count = scratch + blockIdx.x;
    for (int i = 0; i <= threadIdx.x; i++) {
        __threadfence();
        atomicAdd(count, 1);
        __threadfence_block();
    }
    __syncthreads();
    EXPECT(*count == 97 * 48);
}

struct Lock {
    int *word;
    __device__ void take() {
        while (atomicCAS(word, 0, 1) != 0) {
        }
        __threadfence();
    }
    __device__ void release() {
        __threadfence();
        atomicExch(word, 0);
    }
};

// Taken by one lane of each warp, and by every thread. The last thread to finish looks at the counts.
// Each block has its own, since an old lavapipe would run out of rounds while another block's CPU was held up.
TEST(locks) {
    scratch += 8 * blockIdx.x;
    volatile int *counts = scratch + 4;
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(scratch, 0, 1)) {
        }
        counts[0] += 1;
        __threadfence();
        atomicExch(scratch, 0);
    }

    Lock outer = {scratch + 1};
    outer.take();
    int earlier = counts[1];
    for (;;)
        if (atomicExch(scratch + 2, 1) == 0) break;
    counts[1] = earlier + 1;
    atomicExch(scratch + 2, 0);
    outer.release();
    if (earlier == 95) EXPECT(counts[0] == 3);
}

struct __align__(16) Record {
    char tag;
    bool is_odd;
    short small;
    float weight;
    long long wide;
};

// Where one array is used as types of several sizes, Vulkan lays all of the shared variables out together.
TEST(shared_variables_beside_a_mixed_array) {
    __shared__ char mark;
    __shared__ int least;
    __shared__ Record records[96];
    extern __shared__ int mixed[];
    const int t = threadIdx.x;
    float *total = (float *)(mixed + 48);
    if (t == 0) mark = 'm', least = 0, *total = 0;
    ((short *)mixed)[t] = -t;
    records[t] = {(char)-t, t % 2 == 1, (short)(-300 * t), 0.5f * t, -(1ll << 40) * t};
    __syncthreads();
    atomicAdd(total, records[95 - t].weight);
    atomicMin(&least, records[t].small);
    Record *own = (Record *)scratch + blockIdx.x * 96 + t;
    *own = records[95 - t];
    __syncthreads();
    EXPECT(mark == 'm' && least == -300 * 95 && *total == 95 * 24);
    EXPECT((short)(mixed[t / 2] >> t % 2 * 16) == -t);
    EXPECT((signed char)own->tag == t - 95 && own->is_odd == (t % 2 == 0) && own->wide == -(1ll << 40) * (95 - t));
}
