/* Sorts a million throws of six dice into bins. Shows atomics, shared memory that is sized at the launch, and a struct
 * as an argument.
 *
 *     cc -I.. histogram.c && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpucore.h"

enum { THROWS = 1000000, DICE = 6, BINS = 8 };

/* A struct has the same layout on the host and on every device. */
typedef struct {
    int first, width, count;
} Bins;

/* Atomics on a few global counters would make all threads wait in line. So each block counts in its own shared memory,
 * and adds to the totals once. */
static const char kernel_source[] =
    "struct Bins { int first, width, count; };\n"
    "__global__ void histogram(unsigned *totals, const unsigned char *values, int count, Bins bins) {\n"
    "    extern __shared__ unsigned counts[];\n"
    "    for (int bin = threadIdx.x; bin < bins.count; bin += blockDim.x) counts[bin] = 0;\n"
    "    __syncthreads();\n"
    "    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)\n"
    "        atomicAdd(&counts[(values[i] - bins.first) / bins.width], 1u);\n"
    "    __syncthreads();\n"
    "    for (int bin = threadIdx.x; bin < bins.count; bin += blockDim.x) atomicAdd(&totals[bin], counts[bin]);\n"
    "}\n";

static void must(gpucore_status status) {
    if (status != GPUCORE_OK) {
        fprintf(stderr, "%s\n", gpucore_last_error());
        exit(EXIT_FAILURE);
    }
}

static int throw_die(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return 1 + (int)((uint64_t)state * 6 >> 32);
}

int main(void) {
    const Bins bins = {.first = DICE, .width = 4, .count = BINS};
    static unsigned char sums[THROWS];
    unsigned totals[BINS], expected[BINS] = {0}, zero = 0;
    for (int i = 0; i < THROWS; i++) {
        for (int die = 0; die < DICE; die++) sums[i] += throw_die();
        expected[(sums[i] - bins.first) / bins.width]++;
    }

    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_kernel *kernel;
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_kernel_create(device, kernel_source, "histogram", NULL, &kernel));

    gpucore_buffer *sum_buffer, *total_buffer;
    must(gpucore_buffer_create(device, sizeof sums, &sum_buffer));
    must(gpucore_buffer_create(device, sizeof totals, &total_buffer));
    must(gpucore_write(queue, sum_buffer, 0, sums, sizeof sums));
    must(gpucore_fill(queue, total_buffer, 0, sizeof totals, &zero, sizeof zero));

    gpucore_grid grid = {.blocks = {64}, .threads = {128}, .shared_bytes = sizeof totals};
    gpucore_arg arguments[] = {gpucore_arg_buffer(total_buffer, 0), gpucore_arg_buffer(sum_buffer, 0),
                               gpucore_arg_int(THROWS), gpucore_arg_struct(&bins, sizeof bins)};
    must(gpucore_launch(queue, kernel, &grid, arguments, 4));
    must(gpucore_read(queue, total_buffer, 0, totals, sizeof totals));
    gpucore_device_close(device);

    int is_right = memcmp(totals, expected, sizeof totals) == 0;
    for (int bin = 0; bin < BINS; bin++) printf("%u ", totals[bin]);
    puts(is_right ? "as the host counts" : "but the host counts otherwise");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
