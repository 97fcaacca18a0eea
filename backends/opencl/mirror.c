/* OpenCL 1.2 can't use memory that is mapped, so a command that needs host memory as a buffer gets a mirror of it. */
#include <string.h>

#include "backends/opencl/opencl.h"

GPUCORE_INTERNAL gpucore_status gpucore_cl_open_mirror(const gpucore_cl_queue *queue, const char *data, size_t size,
                                                       gpucore_cl_mem *mirror) {
    int32_t error = 0;
    *mirror = queue->api->clCreateBuffer(queue->context, GPUCORE_CL_MEM_READ_WRITE, size, NULL, &error);
    GPUCORE_TRY(gpucore_cl_check_allocation(error, "clCreateBuffer"));
    if (data) error = queue->api->clEnqueueWriteBuffer(queue->commands, *mirror, 0, 0, size, data, 0, NULL, NULL);
    if (error) queue->api->clReleaseMemObject(*mirror);
    return gpucore_cl_check(error, "clEnqueueWriteBuffer");
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_read_mirror(const gpucore_cl_queue *queue, gpucore_cl_mem mirror, char *data,
                                                       size_t size) {
    return gpucore_cl_check_wait(
        queue->api->clEnqueueReadBuffer(queue->commands, mirror, 1, 0, size, data, 0, NULL, NULL),
        "clEnqueueReadBuffer");
}

GPUCORE_INTERNAL void gpucore_cl_copy_changes(char *to, const char *before, const char *after, size_t size) {
    const size_t run = 256;
    for (size_t start = 0; start < size; start += run) {
        size_t end = size - start < run ? size : start + run;
        if (memcmp(before + start, after + start, end - start) == 0) continue;
        for (size_t i = start; i < end; i++)
            if (before[i] != after[i]) to[i] = after[i];
    }
}
