/* A histogram, written once in CUDA C with shared memory, barriers and atomics, and run on any backend.
 *
 *     cc -I.. custom_kernel.c && ./a.out        counts the last digits of the first million squares
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { BINS = 10, COUNT = 1000000 };

/* Each block counts in shared memory, then adds its counts to the total. */
static const char kernel_source[] =
    "__global__ void histogram(unsigned *totals, const unsigned char *values, int count) {\n"
    "    __shared__ unsigned counts[BINS];\n"
    "    if (threadIdx.x < BINS) counts[threadIdx.x] = 0;\n"
    "    __syncthreads();\n"
    "    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)\n"
    "        atomicAdd(&counts[values[i]], 1u);\n"
    "    __syncthreads();\n"
    "    if (threadIdx.x < BINS) atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);\n"
    "}\n";

static void must(gpucore_status status) {
    if (status != GPUCORE_OK) {
        fprintf(stderr, "%s\n", gpucore_last_error()); /* for a kernel: the line, the column and the complaint */
        exit(EXIT_FAILURE);
    }
}

static gpucore_kernel *compile_histogram(gpucore_device *device) {
    char bins[32];
    snprintf(bins, sizeof bins, "BINS=%d", BINS);
    const char *defines[] = {bins, NULL};
    gpucore_kernel_options options = {.file_name = "histogram.cu", .defines = defines};
    gpucore_kernel *kernel;
    must(gpucore_kernel_create(device, kernel_source, "histogram", &options, &kernel));
    return kernel;
}

int main(void) {
    static unsigned char digits[COUNT];
    for (long long i = 0; i < COUNT; i++) digits[i] = (unsigned char)(i * i % 10);
    unsigned totals[BINS] = {0};

    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_buffer *digit_buffer, *total_buffer;
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_buffer_create(device, sizeof digits, &digit_buffer));
    must(gpucore_buffer_create(device, sizeof totals, &total_buffer));
    must(gpucore_write(queue, digit_buffer, 0, digits, sizeof digits));
    must(gpucore_write(queue, total_buffer, 0, totals, sizeof totals));

    gpucore_grid grid = {.blocks = {64}, .threads = {128}};
    gpucore_arg arguments[] = {gpucore_arg_buffer(total_buffer, 0), gpucore_arg_buffer(digit_buffer, 0),
                               gpucore_arg_int(COUNT)};
    must(gpucore_launch(queue, compile_histogram(device), &grid, arguments, 3));
    must(gpucore_read(queue, total_buffer, 0, totals, sizeof totals));

    for (int digit = 0; digit < BINS; digit++) printf("%u%c", totals[digit], digit + 1 < BINS ? ' ' : '\n');
    gpucore_device_close(device);
    return EXIT_SUCCESS;
}
