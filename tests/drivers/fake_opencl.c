/* A stand-in for OpenCL, at first Apple's, whose GPUs fill and read buffers and run no kernel. As on a Mac, a fill that
 * is given no event leaves other bytes. Work runs as it is queued. */
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "backends/opencl/api.h"
#include "stand_ins.h"

fake_opencl fake_opencl_state = {.tick_nanoseconds = 1, .platform = "Apple", .devices = {{"M1", "Apple", "", {{0}}}}};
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

static int answer_text(const char *text, void *to, size_t *size) { return answer(text, strlen(text) + 1, to, size); }

int clGetPlatformIDs(uint32_t most, void **ids, uint32_t *count) {
    *ids = state;
    *count = 1;
    return 0;
}

int clGetDeviceIDs(void *platform, uint64_t type, uint32_t most, void **ids, uint32_t *count) {
    for (*count = 0; *count < 2 && state->devices[*count].name; ++*count) ids[*count] = &state->devices[*count];
    return *count ? 0 : GPUCORE_CL_DEVICE_NOT_FOUND;
}

int clGetPlatformInfo(void *platform, uint32_t property, size_t most, void *to, size_t *size) {
    return answer_text(state->platform, to, size);
}

int clGetDeviceInfo(const fake_opencl_device *device, uint32_t property, size_t most, void *to, size_t *size) {
    uint64_t number = property == GPUCORE_CL_DEVICE_HOST_UNIFIED_MEMORY ? 0 : 1 << 20;
    if (property == GPUCORE_CL_DEVICE_VERSION) return answer_text("OpenCL 1.2", to, size);
    if (property == GPUCORE_CL_DEVICE_NAME) return answer_text(device->name, to, size);
    if (property == GPUCORE_CL_DEVICE_VENDOR) return answer_text(device->vendor, to, size);
    if (property == GPUCORE_CL_DEVICE_EXTENSIONS) return answer_text(device->extensions, to, size);
    int is_listed = 0;
    for (size_t i = 0; i < sizeof device->numbers / sizeof *device->numbers; i++) {
        if (device->numbers[i].property != property) continue;
        number = device->numbers[i].value;
        is_listed = 1;
    }
    return is_listed || most == sizeof number ? answer(&number, sizeof number, to, size) : GPUCORE_CL_INVALID_VALUE;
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
