// Usage: cub SCAN_COUNT SORT_COUNT
// Times CUB as ours.c times gpucore, and prints the same lines. Its temporary storage is allocated beforehand.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "data.cuh"

constexpr int SAMPLES = 9, CALLS = 4, THREADS = 256;

static void must(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "cub: %s\n", cudaGetErrorString(error));
    exit(1);
}

static unsigned *allocate(size_t words) {
    unsigned *memory;
    must(cudaMalloc(&memory, words * 4));
    return memory;
}

static void make(unsigned *words, unsigned count, int kind, unsigned seed) {
    make_data<<<(count + THREADS - 1) / THREADS, THREADS>>>(words, count, kind, seed);
}

// `call` takes temporary storage and its size. `output` is `count` words once it has run.
template <typename Call> static void measure(const char *name, unsigned *output, unsigned count, Call call) {
    size_t bytes = 0;
    must(call(nullptr, bytes));
    unsigned *temporary = allocate(bytes / 4 + 1), *sum = allocate(1), checksum;
    must(cudaMemset(output, 0, (size_t)count * 4));
    must(call(temporary, bytes));
    must(cudaMemset(sum, 0, 4));
    add_checksum<<<1024, THREADS>>>(sum, output, count);
    must(cudaMemcpy(&checksum, sum, 4, cudaMemcpyDeviceToHost));

    cudaEvent_t start, end;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&end));
    float milliseconds[SAMPLES];
    for (float &sample : milliseconds) {
        must(cudaEventRecord(start));
        for (int i = 0; i < CALLS; i++) must(call(temporary, bytes));
        must(cudaEventRecord(end));
        must(cudaEventSynchronize(end));
        must(cudaEventElapsedTime(&sample, start, end));
    }
    std::sort(milliseconds, milliseconds + SAMPLES);
    printf("%s %.1f %08x\n", name, milliseconds[SAMPLES / 2] * 1e3 / CALLS, checksum);
    must(cudaFree(temporary));
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const int scanned = atoi(argv[1]), sorted = atoi(argv[2]), most = std::max(scanned, sorted);
    unsigned *x = allocate(most), *y = allocate(most), *other_x = allocate(most), *other_y = allocate(most);
    float *real_x = (float *)x, *real_y = (float *)y;

    make(x, scanned, STEPS, 0);
    measure("scan-i32", y, scanned, [&](void *room, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(room, bytes, (int *)x, (int *)y, scanned);
    });
    make(x, scanned, REAL_STEPS, 0);
    measure("scan-f32", y, scanned, [&](void *room, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(room, bytes, real_x, real_y, scanned);
    });
    make(x, scanned, BITS, 0);
    make(other_x, scanned / 4 + 1, COIN_FLIPS, 1);
    measure("compact", y, scanned, [&](void *room, size_t &bytes) {
        return cub::DeviceSelect::Flagged(room, bytes, x, (bool *)other_x, y, (int *)other_y, scanned);
    });
    make(x, sorted, BITS, 0);
    measure("sort-u32", y, sorted,
            [&](void *room, size_t &bytes) { return cub::DeviceRadixSort::SortKeys(room, bytes, x, y, sorted); });
    make(other_x, sorted, BITS, 1);
    measure("sort-pairs", other_y, sorted, [&](void *room, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(room, bytes, x, y, other_x, other_y, sorted);
    });
    make(x, sorted, LOGITS, 0);
    measure("sort-f32", y, sorted, [&](void *room, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(room, bytes, real_x, real_y, sorted);
    });
    return 0;
}
