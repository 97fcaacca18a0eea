/* Makes handles for second_file.c, and reads the error that it leaves. */
#include <stdio.h>
#include <string.h>

#ifdef GPUCORE_EXTERN
#define GPUCORE_IMPLEMENTATION
#endif
#include "gpucore.h"

gpucore_status add_one_and_overrun(gpucore_queue *queue, gpucore_kernel *kernel, gpucore_buffer *buffer);

int main(void) {
    gpucore_device *device = NULL;
    gpucore_queue *queue = NULL;
    gpucore_buffer *buffer = NULL;
    gpucore_kernel *kernel = NULL;
    int value = 41;
    gpucore_status opened = gpucore_device_open(NULL, &device);
    int is_right =
        opened == GPUCORE_OK && gpucore_queue_create(device, &queue) == GPUCORE_OK &&
        gpucore_buffer_create(device, sizeof value, &buffer) == GPUCORE_OK &&
        gpucore_write(queue, buffer, 0, &value, sizeof value) == GPUCORE_OK &&
        gpucore_kernel_create(device, "__global__ void k(int *x) { ++*x; }", "k", NULL, &kernel) == GPUCORE_OK &&
        add_one_and_overrun(queue, kernel, buffer) == GPUCORE_ERROR_INVALID &&
        strstr(gpucore_last_error(), "gpucore_fill") &&
        gpucore_read(queue, buffer, 0, &value, sizeof value) == GPUCORE_OK && value == 42;
    if (!is_right) printf("the value is %d, and the last error: %s\n", value, gpucore_last_error());
    gpucore_device_close(device);
    return opened == GPUCORE_ERROR_NO_DEVICE ? 77 : !is_right;
}
