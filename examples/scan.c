/* Running totals of a long array. Shows warp shuffles, and several launches that work together.
 *
 *     cc -I.. scan.c && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { COUNT = 100000, THREADS = 256 };

/* One idea at three sizes: scan each part, scan the parts' totals, and add to each part the total of those before it.
 * The parts are a warp's 32 threads, then a block's warps, then the array's blocks. A warp has 32 threads on every
 * device. */
static const char kernel_source[] =
    "__device__ int scan_warp(int value) {\n"
    "    for (int step = 1; step < 32; step *= 2) {\n"
    "        int earlier = __shfl_up_sync(0xffffffff, value, step);\n"
    "        if (threadIdx.x % 32 >= step) value += earlier;\n"
    "    }\n"
    "    return value;\n"
    "}\n"
    "\n"
    "__global__ void scan_blocks(int *values, int *block_totals, int count) {\n"
    "    __shared__ int warp_totals[32];\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32;\n"
    "    int sum = scan_warp(i < count ? values[i] : 0);\n"
    "    if (threadIdx.x % 32 == 31) warp_totals[warp] = sum;\n"
    "    __syncthreads();\n"
    "    for (int earlier = 0; earlier < warp; earlier++) sum += warp_totals[earlier];\n"
    "    if (i < count) values[i] = sum;\n"
    "    if (threadIdx.x == blockDim.x - 1) block_totals[blockIdx.x] = sum;\n"
    "}\n"
    "\n"
    "__global__ void add_earlier_blocks(int *values, const int *block_totals, int count) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < count && blockIdx.x > 0) values[i] += block_totals[blockIdx.x - 1];\n"
    "}\n";

static void must(gpucore_status status) {
    if (status != GPUCORE_OK) {
        fprintf(stderr, "%s\n", gpucore_last_error());
        exit(EXIT_FAILURE);
    }
}

static gpucore_device *device;
static gpucore_queue *queue;
static gpucore_kernel *scan_blocks, *add_earlier_blocks;

/* Blocks cannot wait for one another, but a queue runs its launches in order. */
static void scan(gpucore_buffer *values, int64_t count) {
    gpucore_grid grid = gpucore_grid_for(count, THREADS);
    gpucore_buffer *totals;
    must(gpucore_buffer_create(device, sizeof(int) * grid.blocks[0], &totals));
    gpucore_arg arguments[] = {gpucore_arg_buffer(values, 0), gpucore_arg_buffer(totals, 0), gpucore_arg_int(count)};
    must(gpucore_launch(queue, scan_blocks, &grid, arguments, 3));
    if (grid.blocks[0] > 1) {
        scan(totals, grid.blocks[0]);
        must(gpucore_launch(queue, add_earlier_blocks, &grid, arguments, 3));
    }
    gpucore_buffer_destroy(totals); /* safe, though the launches may not have run yet */
}

int main(void) {
    static int values[COUNT], sums[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = i % 10;

    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_kernel_create(device, kernel_source, "scan_blocks", NULL, &scan_blocks));
    must(gpucore_kernel_create(device, kernel_source, "add_earlier_blocks", NULL, &add_earlier_blocks));

    gpucore_buffer *buffer;
    must(gpucore_buffer_create(device, sizeof values, &buffer));
    must(gpucore_write(queue, buffer, 0, values, sizeof values));
    scan(buffer, COUNT);
    must(gpucore_read(queue, buffer, 0, sums, sizeof sums));
    gpucore_device_close(device);

    int wrong = 0;
    for (int i = 0, sum = 0; i < COUNT; i++) {
        sum += values[i];
        wrong += sums[i] != sum;
    }
    printf("%d %d %d %d ... %d, %d wrong\n", sums[0], sums[1], sums[2], sums[3], sums[COUNT - 1], wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
