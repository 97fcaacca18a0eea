/* Queues, events and memory. OpenCL counts references, so what queued work uses may be released at once. */
#include "backends/opencl/opencl.h"

/* ---- Queues ---- */

static void gpucore_cl_destroy_queue(void *handle) {
    gpucore_cl_queue *queue = (gpucore_cl_queue *)handle;
    if (queue->event_target) queue->api->clReleaseMemObject(queue->event_target);
    if (queue->commands) queue->api->clReleaseCommandQueue(queue->commands);
    gpucore_free(queue);
}

static gpucore_status gpucore_cl_create_queue(void *device_handle, void **handle) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)device_handle;
    const gpucore_cl_api *api = device->api;
    gpucore_cl_queue *queue = GPUCORE_NEW(gpucore_cl_queue, 1);
    if (!queue) return GPUCORE_FAIL_HOST_MEMORY();
    int32_t error = 0;
    queue->api = api;
    queue->commands = api->clCreateCommandQueue(device->context, device->id, GPUCORE_CL_QUEUE_PROFILING_ENABLE, &error);
    if (!error)
        queue->event_target =
            api->clCreateBuffer(device->context, GPUCORE_CL_MEM_READ_WRITE, sizeof(uint32_t), NULL, &error);
    if (error)
        gpucore_cl_destroy_queue(queue);
    else
        *handle = queue;
    return gpucore_cl_check(error, "clCreateCommandQueue");
}

static gpucore_status gpucore_cl_flush_queue(void *handle) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    return gpucore_cl_check_wait(queue->api->clFlush(queue->commands), "clFlush");
}

static gpucore_status gpucore_cl_finish_queue(void *handle) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    return gpucore_cl_check_wait(queue->api->clFinish(queue->commands), "clFinish");
}

/* ---- Events: each handle points to the cl_event of its last recording ---- */

static gpucore_status gpucore_cl_create_event(void *device, void **event) {
    (void)device;
    *event = GPUCORE_NEW(gpucore_cl_event, 1);
    return *event ? GPUCORE_OK : GPUCORE_FAIL_HOST_MEMORY();
}

/* A fill rather than a marker, since only a command that runs on the device is sure to take the device's time. */
static gpucore_status gpucore_cl_record_event(void *handle, void *event_handle) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    gpucore_cl_event *event = (gpucore_cl_event *)event_handle, recorded = NULL;
    const uint32_t zero = 0;
    int32_t error = queue->api->clEnqueueFillBuffer(queue->commands, queue->event_target, &zero, sizeof zero, 0,
                                                    sizeof zero, 0, NULL, &recorded);
    GPUCORE_TRY(gpucore_cl_check(error, "clEnqueueFillBuffer"));
    if (*event) queue->api->clReleaseEvent(*event);
    *event = recorded;
    return gpucore_cl_flush_queue(handle);
}

static gpucore_status gpucore_cl_await_event(void *handle, void *event) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error = queue->api->clEnqueueBarrierWithWaitList(queue->commands, 1, (gpucore_cl_event *)event, NULL);
    return gpucore_cl_check(error, "clEnqueueBarrierWithWaitList");
}

static gpucore_status gpucore_cl_finish_event(void *device, void *event) {
    const gpucore_cl_api *api = ((const gpucore_cl_device *)device)->api;
    return gpucore_cl_check_wait(api->clWaitForEvents(1, (gpucore_cl_event *)event), "clWaitForEvents");
}

static gpucore_status gpucore_cl_event_time(const gpucore_cl_device *device, const gpucore_cl_event *event,
                                            uint64_t *nanoseconds) {
    int32_t error = device->api->clGetEventProfilingInfo(*event, GPUCORE_CL_PROFILING_COMMAND_END, sizeof *nanoseconds,
                                                         nanoseconds, NULL);
    return gpucore_cl_check(error, "clGetEventProfilingInfo");
}

static gpucore_status gpucore_cl_time_events(void *handle, void *start, void *end, double *seconds) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    uint64_t from = 0, to = 0;
    GPUCORE_TRY(gpucore_cl_event_time(device, (const gpucore_cl_event *)start, &from));
    GPUCORE_TRY(gpucore_cl_event_time(device, (const gpucore_cl_event *)end, &to));
    *seconds = (double)(int64_t)(to - from) / 1e9;
    return GPUCORE_OK;
}

static void gpucore_cl_destroy_event(void *device, void *handle) {
    gpucore_cl_event *event = (gpucore_cl_event *)handle;
    if (*event) ((const gpucore_cl_device *)device)->api->clReleaseEvent(*event);
    gpucore_free(event);
}

/* ---- Memory ---- */

static gpucore_status gpucore_cl_create_memory(void *handle, size_t size, gpucore_memory *memory) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    int32_t error = 0;
    memory->handle = device->api->clCreateBuffer(device->context, GPUCORE_CL_MEM_READ_WRITE, size, NULL, &error);
    gpucore_status status = gpucore_cl_check(error, "clCreateBuffer");
    return error == GPUCORE_CL_OUT_OF_RESOURCES ? GPUCORE_ERROR_MEMORY : status;
}

static void gpucore_cl_destroy_memory(void *device, const gpucore_memory *memory) {
    ((const gpucore_cl_device *)device)->api->clReleaseMemObject((gpucore_cl_mem)memory->handle);
}

static gpucore_status gpucore_cl_upload(void *handle, const gpucore_memory *to, size_t offset, const void *data,
                                        size_t size) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error = queue->api->clEnqueueWriteBuffer(queue->commands, (gpucore_cl_mem)to->handle, 1, offset, size, data,
                                                     0, NULL, NULL);
    return gpucore_cl_check_wait(error, "clEnqueueWriteBuffer");
}

static gpucore_status gpucore_cl_download(void *handle, const gpucore_memory *from, size_t offset, void *data,
                                          size_t size) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error = queue->api->clEnqueueReadBuffer(queue->commands, (gpucore_cl_mem)from->handle, 1, offset, size,
                                                    data, 0, NULL, NULL);
    return gpucore_cl_check_wait(error, "clEnqueueReadBuffer");
}

static gpucore_status gpucore_cl_copy(void *handle, const gpucore_memory *to, size_t to_offset,
                                      const gpucore_memory *from, size_t from_offset, size_t size) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error =
        queue->api->clEnqueueCopyBuffer(queue->commands, (gpucore_cl_mem)from->handle, (gpucore_cl_mem)to->handle,
                                        from_offset, to_offset, size, 0, NULL, NULL);
    return gpucore_cl_check(error, "clEnqueueCopyBuffer");
}

static gpucore_status gpucore_cl_fill(void *handle, const gpucore_memory *to, size_t offset, size_t size,
                                      uint32_t word) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error = queue->api->clEnqueueFillBuffer(queue->commands, (gpucore_cl_mem)to->handle, &word, sizeof word,
                                                    offset, size, 0, NULL, NULL);
    return gpucore_cl_check(error, "clEnqueueFillBuffer");
}

GPUCORE_INTERNAL void gpucore_cl_fill_work(gpucore_backend *backend) {
    backend->create_queue = gpucore_cl_create_queue;
    backend->flush_queue = gpucore_cl_flush_queue;
    backend->finish_queue = gpucore_cl_finish_queue;
    backend->destroy_queue = gpucore_cl_destroy_queue;
    backend->create_event = gpucore_cl_create_event;
    backend->record_event = gpucore_cl_record_event;
    backend->await_event = gpucore_cl_await_event;
    backend->finish_event = gpucore_cl_finish_event;
    backend->time_events = gpucore_cl_time_events;
    backend->destroy_event = gpucore_cl_destroy_event;
    backend->create_memory = gpucore_cl_create_memory;
    backend->destroy_memory = gpucore_cl_destroy_memory;
    backend->upload = gpucore_cl_upload;
    backend->download = gpucore_cl_download;
    backend->copy = gpucore_cl_copy;
    backend->fill = gpucore_cl_fill;
}
