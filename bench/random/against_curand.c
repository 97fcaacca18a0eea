/* Times gpucore's random F32 numbers beside those of cuRAND's Philox, on each device that the arguments name.
 * Each figure is the median of rounds that the two take in turns, on the device's clock. */
#include <cuda_runtime_api.h>
#include <curand.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "examples/models/support.h"

enum { ROUNDS = 7, CALLS = 10, CHECKED = 1 << 20 };

static const int64_t counts[] = {1 << 28, 1 << 24};

static void must_cuda(unsigned status) {
    if (status != 0) fail("CUDA or cuRAND failed with status %u", status);
}

static double time_ours(Gpu gpu, gpucore_tensor y, bool is_normal) {
    gpucore_generator generator = {.seed = 1};
    gpucore_event *ends[2];
    double seconds;
    for (int i = 0; i < 2; i++) must(gpucore_event_create(gpu.device, &ends[i]));
    for (int call = 0; call <= CALLS; call++) {
        must((is_normal ? gpucore_random_normal : gpucore_random_uniform)(gpu.queue, y, &generator, 0, 1));
        if (call % CALLS == 0) must(gpucore_event_record(gpu.queue, ends[call / CALLS]));
    }
    must(gpucore_event_elapsed(ends[0], ends[1], &seconds));
    for (int i = 0; i < 2; i++) gpucore_event_destroy(ends[i]);
    return seconds / CALLS;
}

static double time_curand(curandGenerator_t generator, float *y, size_t count, bool is_normal) {
    cudaEvent_t ends[2];
    float milliseconds;
    for (int i = 0; i < 2; i++) must_cuda(cudaEventCreate(&ends[i]));
    for (int call = 0; call <= CALLS; call++) {
        must_cuda(is_normal ? curandGenerateNormal(generator, y, count, 0, 1)
                            : curandGenerateUniform(generator, y, count));
        if (call % CALLS == 0) must_cuda(cudaEventRecord(ends[call / CALLS], NULL));
    }
    must_cuda(cudaEventSynchronize(ends[1]));
    must_cuda(cudaEventElapsedTime(&milliseconds, ends[0], ends[1]));
    for (int i = 0; i < 2; i++) must_cuda(cudaEventDestroy(ends[i]));
    return milliseconds / 1e3 / CALLS;
}

/* The tensor's last numbers have the right mean square. */
static void check(Gpu gpu, gpucore_tensor y, double expected) {
    static float numbers[CHECKED];
    double squares = 0;
    must(gpucore_read(gpu.queue, y.buffer, gpucore_buffer_size(y.buffer) - sizeof numbers, numbers, sizeof numbers));
    for (int i = 0; i < CHECKED; i++) squares += numbers[i] * numbers[i];
    if (!(fabs(squares / CHECKED / expected - 1) < 0.01)) fail("the numbers' mean square is %g", squares / CHECKED);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double seconds[ROUNDS]) {
    qsort(seconds, ROUNDS, sizeof *seconds, compare);
    return seconds[ROUNDS / 2];
}

int main(int argc, char **argv) {
    if (argc < 2) fail("usage: %s DEVICE..., as in cuda opencl vulkan", argv[0]);
    curandGenerator_t generator;
    void *theirs;
    must_cuda(cudaMalloc(&theirs, counts[0] * sizeof(float)));
    must_cuda(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    for (int device = 1; device < argc; device++) {
        Gpu gpu = open_gpu(argv[device]);
        puts(describe_gpu(gpu).chars);
        for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
            bool is_normal = i % 2 == 0;
            gpucore_tensor y = new_tensor(gpu, GPUCORE_F32, 1, &counts[i / 2]);
            double ours[ROUNDS], peers[ROUNDS], billions = (double)y.shape[0] / 1e9;
            for (int round = 0; round < ROUNDS; round++) {
                ours[round] = time_ours(gpu, y, is_normal);
                peers[round] = time_curand(generator, theirs, y.shape[0], is_normal);
            }
            check(gpu, y, is_normal ? 1 : 1.0 / 3);
            printf("  %9lld %-7s  %4.0f billion a second, against cuRAND's %4.0f: %.2f\n", (long long)y.shape[0],
                   is_normal ? "normal" : "uniform", billions / median(ours), billions / median(peers),
                   median(peers) / median(ours));
            gpucore_buffer_destroy(y.buffer);
        }
        fflush(stdout);
        gpucore_device_close(gpu.device);
    }
    return 0;
}
