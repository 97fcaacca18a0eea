// For lang_faults.c. Each kernel runs as 2 blocks, mostly of 64 threads, and thread t of the first writes out[t].
#include <assert.h>

#define KERNEL(name) extern "C" __global__ void name(int *out, int *scratch, int choice)
#define ALL 0xffffffffu

// ---- Assertions. Thread 5 fails the one that `choice` names, and must write nothing more ----

__device__ int checked(int value, bool is_chosen) {
    assert(!is_chosen || threadIdx.x != 5);
    return value;
}
__device__ int *checked_twice(int *at, bool is_chosen) { return at + checked(0, false) + checked(0, is_chosen); }

KERNEL(assertions) {
    __shared__ int shared[64];
    int t = threadIdx.x, total = 0;
    assert(choice != 1 || t % '"' != 5 || t > 5);
    total += checked(1, choice == 2);
    for (int i = 0; i < checked(2, choice == 3); i += checked(1, choice == 4 && i == 1)) {
        shared[t] = i;
        __syncthreads();
        if (i == 0) continue;
        total += t < 0 || checked(1, choice == 5) ? shared[t] : checked(7, true);
    }
    switch (choice) {
    case 0: total += checked(0, false); break;
    default: total += checked(0, choice == 6);
    }
    do total++;
    while (checked(total, choice == 7) < 4);
    if (t == 5 && choice == 8) __trap();
    int result = *checked_twice(&total, choice == 9);
    if (blockIdx.x == 0) out[t] = result;
}

// The second block may wait for a thread that has stopped.
KERNEL(wait_for_the_stopped) {
    if (threadIdx.x != 0) return;
    assert(blockIdx.x == 1 || choice == 0);
    if (blockIdx.x == 0) atomicExch(scratch, 1);
    while (!atomicAdd(scratch, 0)) {
    }
}

// ---- Meetings in both arms. Each thread gets 100 + its partner's number ----

__device__ int from_neighbour(int value) { return __shfl_xor_sync(ALL, value, 16); }

KERNEL(parted_warps) {
    int t = threadIdx.x, value = 100 + t;
    bool is_low = t % 32 < 16;
    if (blockIdx.x) return;
    if (choice == 0) { // whole warps may part, and so may lanes with masks of their own
        value = t < 32 ? from_neighbour(value) : from_neighbour(value + 1) - 1;
        out[t] = is_low ? __shfl_sync(0xffff, value, t) : __shfl_sync(0xffff0000, value + 1, t) - 1;
    } else if (choice == 1) {
        if (is_low)
            out[t] = __shfl_sync(ALL, value, t + 16);
        else
            out[t] = __shfl_sync(ALL, value, t - 16);
    } else if (choice == 2) {
        if (is_low) {
            out[t] = from_neighbour(value);
            return;
        }
        out[t] = from_neighbour(value);
    } else {
        unsigned votes = is_low ? __ballot_sync(ALL, true) : __ballot_sync(ALL, t >= 0);
        out[t] = votes == ALL ? 100 + (t ^ 16) : -1;
    }
}

// The low lanes' first shuffle meets the high lanes' only one. With a choice of 0, a whole warp is low.
KERNEL(skipped_shuffle) {
    int t = threadIdx.x, value = 100 + t;
    bool is_low = choice ? t % 32 < 16 : t < 32;
    if (is_low) value = from_neighbour(value);
    out[t] = __shfl_sync(ALL, value, is_low ? t : t ^ 16);
}

KERNEL(parted_blocks) {
    __shared__ int shared[64];
    int t = threadIdx.x;
    if (blockIdx.x) return;
    shared[t] = choice ? 0 : 100 + t;
    __syncthreads();
    if (choice == 0) { // the whole block goes one way
        if (shared[t] >= 100) __syncthreads();
        if (shared[t] >= 99) __syncthreads();
        out[t] = shared[t ^ 32];
    } else if (t < 32) {
        shared[t] = 100 + t;
        __syncthreads();
        out[t] = shared[t + 32];
    } else {
        shared[t] = 100 + t;
        if (choice) __syncthreads(); // in a branch of its own, so that the two can't be made one
        out[t] = shared[t - 32];
    }
}

// The first warp waits for the third, which is in another wave even where those have 64 threads.
KERNEL(backward_chain) {
    int t = threadIdx.x;
    if (blockIdx.x || t % 64) return;
    if (t == 0)
        while (!*(volatile int *)scratch) {
        }
    else
        scratch[0] = 1;
    out[t / 64] = 1;
}

// ---- Limits. out[t] is `choice` ----

KERNEL(long_loops) {
    int total = 0;
    for (int i = 0; i < choice / 100; i++)
        for (int k = 0; k < 100 + scratch[i]; k++) total += 1 + scratch[k];
    if (blockIdx.x) return;
    out[threadIdx.x] = total;
}

// The sum, in scratch[0], is 128 times `choice`.
KERNEL(contended_sum) {
    for (int i = 0; i < choice; i++) atomicAdd((float *)scratch, 1.0f);
}

KERNEL(private_array) {
    int own[1000];
    for (int i = 0; i < 1000; i++) own[i * (1 + scratch[0])] = choice;
    __syncthreads();
    if (blockIdx.x == 0 && threadIdx.x < 64) out[threadIdx.x] = own[threadIdx.x * 9];
}

// A block of 256 has room for one Table in each thread on a CPU, and not for two.
struct Table {
    int at[4096];
};
__device__ int look_up(Table table, const int *index) { return table.at[*index + threadIdx.x]; }
KERNEL(large_argument) {
    Table table;
    for (int i = 0; i < 4096; i++) table.at[i] = choice;
    int value = look_up(table, scratch);
    if (threadIdx.x < 64) out[threadIdx.x] = value;
}

struct Row {
    int at[256];
};
__device__ int first_after_clearing(Row row, int *cleared) {
    *cleared = 0;
    return row.at[0];
}
__device__ int first_of_doubled(Row row) { return row.at[0] *= 2; }
KERNEL(arguments_are_copies) {
    Row row;
    row.at[0] = choice;
    int doubled = first_of_doubled(row);
    out[threadIdx.x] = doubled - first_after_clearing(row, row.at);
}
