/* Transposes a matrix through a tile of shared memory. Shows two-dimensional grids and barriers.
 *
 *     cc -I.. transpose.c && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { ROWS = 1000, COLUMNS = 700, TILE = 16 };

/* Memory is fast when neighbouring threads touch neighbouring addresses. A direct transpose can give that to its reads
 * or to its writes. Turning each tile in shared memory gives it to both. The tile's spare column puts the elements of a
 * column into different banks, so that they can be read at once. */
static const char kernel_source[] =
    "const int TILE = 16;\n"
    "__global__ void transpose(float *to, const float *from, int rows, int columns) {\n"
    "    __shared__ float tile[TILE][TILE + 1];\n"
    "    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, y = threadIdx.y, x = threadIdx.x;\n"
    "    if (top + y < rows && left + x < columns) tile[y][x] = from[(top + y) * columns + left + x];\n"
    "    __syncthreads();\n"
    "    if (left + y < columns && top + x < rows) to[(left + y) * rows + top + x] = tile[x][y];\n"
    "}\n";

static void must(gpucore_status status) {
    if (status != GPUCORE_OK) {
        fprintf(stderr, "%s\n", gpucore_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    static float matrix[ROWS][COLUMNS], transposed[COLUMNS][ROWS];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) matrix[row][column] = (float)(row * COLUMNS + column);

    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_kernel *kernel;
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_kernel_create(device, kernel_source, "transpose", NULL, &kernel));

    gpucore_buffer *from, *to;
    must(gpucore_buffer_create(device, sizeof matrix, &from));
    must(gpucore_buffer_create(device, sizeof transposed, &to));
    must(gpucore_write(queue, from, 0, matrix, sizeof matrix));

    gpucore_grid grid = {.blocks = {(COLUMNS + TILE - 1) / TILE, (ROWS + TILE - 1) / TILE}, .threads = {TILE, TILE}};
    gpucore_arg arguments[] = {gpucore_arg_buffer(to, 0), gpucore_arg_buffer(from, 0), gpucore_arg_int(ROWS),
                               gpucore_arg_int(COLUMNS)};
    must(gpucore_launch(queue, kernel, &grid, arguments, 4));
    must(gpucore_read(queue, to, 0, transposed, sizeof transposed));
    gpucore_device_close(device);

    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) wrong += transposed[column][row] != matrix[row][column];
    printf("%d x %d transposed, %d wrong\n", ROWS, COLUMNS, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
