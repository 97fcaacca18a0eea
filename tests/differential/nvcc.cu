// Runs the conformance suite's cooperating kernels without gpucore, as nvcc builds them. If they pass here, what they
// expect of every backend is what CUDA does.
#include <cstdio>

#include "../conformance/kernels/textbook.cu"
#include "../conformance/kernels/threads.cu"

constexpr int EXIT_SKIPPED = 77, SCRATCH_BYTES = 1 << 16, SHARED_BYTES = 1024;

struct Check {
    const char *name;
    void (*kernel)(Report *, int *, int);
    dim3 blocks, threads;
};
#define CHECK(kernel, ...)                                                                                             \
    Check { #kernel, kernel, __VA_ARGS__ }

__device__ Report device_report;
__device__ __align__(256) int device_scratch[SCRATCH_BYTES / sizeof(int)];

static bool passes(const Check &check) {
    Report report = {}, *reported;
    int *scratch;
    cudaGetSymbolAddress((void **)&reported, device_report);
    cudaGetSymbolAddress((void **)&scratch, device_scratch);
    cudaMemset(reported, 0, sizeof report);
    cudaMemset(scratch, 0, SCRATCH_BYTES);
    check.kernel<<<check.blocks, check.threads, SHARED_BYTES>>>(reported, scratch, 0);
    cudaMemcpy(&report, reported, sizeof report, cudaMemcpyDeviceToHost);

    cudaError_t error = cudaGetLastError();
    bool has_passed = error == cudaSuccess && report.has_passed && !report.failed_line;
    if (has_passed)
        printf("%s: passed\n", check.name);
    else
        printf("%s: FAILED at line %d, with %s\n", check.name, report.failed_line, cudaGetErrorString(error));
    return has_passed;
}

int main() {
    cudaDeviceProp device;
    if (cudaError_t error = cudaGetDeviceProperties(&device, 0)) {
        printf("skipped: %s\n", cudaGetErrorString(error));
        return EXIT_SKIPPED;
    }
    printf("nvcc's build on %s\n", device.name);

    const Check checks[] = {
        CHECK(positions, {3, 2}, {8, 4, 2}),
        CHECK(shared_views, 2, 96),
        CHECK(early_returns, 2, 96),
        CHECK(block_votes, 2, 96),
        CHECK(shuffles, 2, 96),
        CHECK(warps_apart, 2, 96),
        CHECK(volatile_warp, 2, 96),
        CHECK(volatile_warp_in_a_buffer, 2, 96),
        CHECK(shared_array_by_reference, 2, 96),
        CHECK(groups, 2, 96),
        CHECK(atomics, 2, 96),
        CHECK(wide_atomics, 2, 96),
        CHECK(shrinking_reduction, 4, THREADS),
        CHECK(up_and_down_scan, 4, THREADS),
        CHECK(bitonic_sort, 4, THREADS),
        CHECK(compaction, 4, THREADS),
        CHECK(row_maximum_and_sum, 4, THREADS),
        CHECK(warp_search, 4, THREADS),
        CHECK(tiled_product, 4, THREADS),
        CHECK(ragged_stencil, 4, THREADS),
        CHECK(relaxation, 4, THREADS),
        CHECK(last_block, 4, THREADS),
    };
    int failures = 0;
    for (const Check &check : checks) failures += !passes(check);
    return failures != 0;
}
