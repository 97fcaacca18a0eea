/* A stand-in for Apple's OpenCL, with one GPU that fills and reads buffers and runs no kernel. As there, a fill that
 * is given no event leaves other bytes. Work runs as it is queued. */
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "backends/opencl/api.h"
#include "stand_ins.h"

fake_opencl fake_opencl_state = {.tick_nanoseconds = 1};
static fake_opencl *const state = &fake_opencl_state;

static void *create(size_t size) {
    state->live_objects++;
    return calloc(1, size);
}

static int release(void *object) {
    state->live_objects--;
    free(object);
    return 0;
}

static int answer(const void *value, size_t size, void *to, size_t *size_to) {
    if (to) memcpy(to, value, size);
    if (size_to) *size_to = size;
    return 0;
}

static int list_one(void **ids, uint32_t *count) {
    *ids = state;
    *count = 1;
    return 0;
}

int clGetPlatformIDs(uint32_t most, void **ids, uint32_t *count) { return list_one(ids, count); }
int clGetDeviceIDs(void *platform, uint64_t type, uint32_t most, void **ids, uint32_t *count) {
    return list_one(ids, count);
}

int clGetPlatformInfo(void *platform, uint32_t property, size_t most, void *to, size_t *size) {
    return answer("Apple", sizeof "Apple", to, size);
}

int clGetDeviceInfo(void *device, uint32_t property, size_t most, void *to, size_t *size) {
    const uint64_t plenty = 1 << 20;
    if (property == GPUCORE_CL_DEVICE_VERSION) return answer("OpenCL 1.2", sizeof "OpenCL 1.2", to, size);
    return most == sizeof plenty ? answer(&plenty, sizeof plenty, to, size) : GPUCORE_CL_INVALID_VALUE;
}

void *clCreateContext(void) { return create(1); }
void *clCreateCommandQueue(void) { return create(1); }
void *clCreateBuffer(void *context, uint64_t flags, size_t size) { return create(size); }

int clEnqueueMarkerWithWaitList(void *queue, uint32_t count, const void *waits, uint64_t **event) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *event = create(sizeof **event);
    **event = (uint64_t)(((double)now.tv_sec * 1e9 + (double)now.tv_nsec) / state->tick_nanoseconds);
    return 0;
}

int clGetEventProfilingInfo(uint64_t *event, uint32_t property, size_t most, void *to, size_t *size) {
    return answer(event, sizeof *event, to, size);
}

int clEnqueueFillBuffer(void *queue, char *buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size,
                        uint32_t count, const void *waits, uint64_t **event) {
    for (size_t done = 0; done < size; done += pattern_size)
        memcpy(buffer + offset + done, event ? pattern : "????", pattern_size);
    return event ? clEnqueueMarkerWithWaitList(queue, count, waits, event) : 0;
}

int clEnqueueReadBuffer(void *queue, char *buffer, uint32_t blocks, size_t offset, size_t size, void *to) {
    return answer(buffer + offset, size, to, NULL);
}

static int succeed(void) { return 0; }
static int refuse(void) { return GPUCORE_CL_INVALID_VALUE; }

#define RELEASES(name) int name(void *object) __attribute__((alias("release")))
#define SUCCEEDS(name) int name(void) __attribute__((alias("succeed")))
#define REFUSES(name) int name(void) __attribute__((alias("refuse")))

RELEASES(clReleaseContext);
RELEASES(clReleaseCommandQueue);
RELEASES(clReleaseEvent);
RELEASES(clReleaseMemObject);
SUCCEEDS(clFlush);
SUCCEEDS(clFinish);
SUCCEEDS(clWaitForEvents);
REFUSES(clGetContextInfo);
REFUSES(clRetainContext);
REFUSES(clGetCommandQueueInfo);
REFUSES(clRetainCommandQueue);
REFUSES(clEnqueueBarrierWithWaitList);
REFUSES(clGetEventInfo);
REFUSES(clCreateSubBuffer);
REFUSES(clGetMemObjectInfo);
REFUSES(clRetainMemObject);
REFUSES(clEnqueueMapBuffer);
REFUSES(clEnqueueUnmapMemObject);
REFUSES(clEnqueueWriteBufferRect);
REFUSES(clEnqueueReadBufferRect);
REFUSES(clEnqueueCopyBufferRect);
REFUSES(clEnqueueWriteBuffer);
REFUSES(clEnqueueCopyBuffer);
REFUSES(clCreateProgramWithSource);
REFUSES(clCreateProgramWithBinary);
REFUSES(clBuildProgram);
REFUSES(clGetProgramInfo);
REFUSES(clGetProgramBuildInfo);
REFUSES(clReleaseProgram);
REFUSES(clCreateKernel);
REFUSES(clGetKernelInfo);
REFUSES(clGetKernelArgInfo);
REFUSES(clGetKernelWorkGroupInfo);
REFUSES(clSetKernelArg);
REFUSES(clEnqueueNDRangeKernel);
REFUSES(clReleaseKernel);
