/* Queues and events. */
#include "backends/opencl/opencl.h"
#include "src/base/clock.h"
#include "src/base/thread.h"

/* ---- Queues ---- */

static void gpucore_cl_destroy_queue(void *handle) {
    gpucore_cl_queue *queue = (gpucore_cl_queue *)handle;
    if (queue->event_target) queue->api->clReleaseMemObject(queue->event_target);
    if (queue->commands) queue->api->clReleaseCommandQueue(queue->commands);
    gpucore_free(queue);
}

/* Takes over a reference to the commands. */
static gpucore_status gpucore_cl_wrap_queue(const gpucore_cl_device *device, gpucore_cl_command_queue commands,
                                            void **handle) {
    gpucore_cl_queue *queue = GPUCORE_NEW(gpucore_cl_queue, 1);
    if (!queue) {
        device->api->clReleaseCommandQueue(commands);
        return GPUCORE_FAIL_HOST_MEMORY();
    }
    int32_t error = 0;
    queue->api = device->api;
    queue->context = device->context;
    queue->commands = commands;
    queue->fills_need_events = device->is_apple_s;
    queue->event_target =
        device->api->clCreateBuffer(device->context, GPUCORE_CL_MEM_READ_WRITE, sizeof(uint32_t), NULL, &error);
    if (error)
        gpucore_cl_destroy_queue(queue);
    else
        *handle = queue;
    return gpucore_cl_check(error, "clCreateBuffer");
}

static gpucore_status gpucore_cl_create_queue(void *device_handle, void **handle) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)device_handle;
    int32_t error = 0;
    gpucore_cl_command_queue commands =
        device->api->clCreateCommandQueue(device->context, device->id, GPUCORE_CL_QUEUE_PROFILING_ENABLE, &error);
    GPUCORE_TRY(gpucore_cl_check(error, "clCreateCommandQueue"));
    return gpucore_cl_wrap_queue(device, commands, handle);
}

/* For a property of 8 bytes. */
static gpucore_status gpucore_cl_queue_property(const gpucore_cl_api *api, gpucore_cl_command_queue commands,
                                                uint32_t property, uint64_t *value) {
    return gpucore_cl_check_handle(api->clGetCommandQueueInfo(commands, property, sizeof *value, value, NULL),
                                   "clGetCommandQueueInfo");
}

static gpucore_status gpucore_cl_adopt_queue(void *device_handle, void *native, void **handle) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)device_handle;
    const gpucore_cl_api *api = device->api;
    gpucore_cl_command_queue commands = (gpucore_cl_command_queue)native;
    if (!commands) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`native` is NULL, and OpenCL has no default queue");
    uint64_t context = 0, id = 0, properties = 0;
    GPUCORE_TRY(gpucore_cl_queue_property(api, commands, GPUCORE_CL_QUEUE_CONTEXT, &context));
    GPUCORE_TRY(gpucore_cl_queue_property(api, commands, GPUCORE_CL_QUEUE_DEVICE, &id));
    GPUCORE_TRY(gpucore_cl_queue_property(api, commands, GPUCORE_CL_QUEUE_PROPERTIES, &properties));
    if (context != (uintptr_t)device->context || id != (uintptr_t)device->id)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "the cl_command_queue belongs to another device or context than opencl:#%d (%s)",
                            device->adapter->info.index, device->adapter->name);
    if (properties & GPUCORE_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "the cl_command_queue runs out of order; give one that runs in order");
    GPUCORE_TRY(gpucore_cl_check(api->clRetainCommandQueue(commands), "clRetainCommandQueue"));
    return gpucore_cl_wrap_queue(device, commands, handle);
}

static void *gpucore_cl_lend_queue(void *handle) { return ((gpucore_cl_queue *)handle)->commands; }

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

static gpucore_status gpucore_cl_replace_event(gpucore_cl_queue *queue, gpucore_cl_event *event,
                                               gpucore_cl_event recorded) {
    if (*event) queue->api->clReleaseEvent(*event);
    *event = recorded;
    return gpucore_cl_flush_queue(queue);
}

/* A fill rather than a marker, since only a command that runs on the device is sure to take the device's time. */
static gpucore_status gpucore_cl_record_event(void *handle, void *event) {
    gpucore_cl_queue *queue = (gpucore_cl_queue *)handle;
    gpucore_cl_event recorded = NULL;
    const uint32_t zero = 0;
    int32_t error = queue->api->clEnqueueFillBuffer(queue->commands, queue->event_target, &zero, sizeof zero, 0,
                                                    sizeof zero, 0, NULL, &recorded);
    GPUCORE_TRY(gpucore_cl_check(error, "clEnqueueFillBuffer"));
    return gpucore_cl_replace_event(queue, (gpucore_cl_event *)event, recorded);
}

static gpucore_status gpucore_cl_mark_event(void *handle, void *event) {
    gpucore_cl_queue *queue = (gpucore_cl_queue *)handle;
    gpucore_cl_event recorded = NULL;
    int32_t error = queue->api->clEnqueueMarkerWithWaitList(queue->commands, 0, NULL, &recorded);
    GPUCORE_TRY(gpucore_cl_check(error, "clEnqueueMarkerWithWaitList"));
    return gpucore_cl_replace_event(queue, (gpucore_cl_event *)event, recorded);
}

static gpucore_status gpucore_cl_poll_event(void *device, void *event, int *is_done) {
    int32_t state = 0; /* negative if the work failed */
    int32_t error = ((const gpucore_cl_device *)device)
                        ->api->clGetEventInfo(*(gpucore_cl_event *)event, GPUCORE_CL_EVENT_COMMAND_EXECUTION_STATUS,
                                              sizeof state, &state, NULL);
    *is_done = !error && state == GPUCORE_CL_COMPLETE;
    return gpucore_cl_check_wait(state < 0 ? state : error, "clGetEventInfo");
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
                                            uint64_t *ticks) {
    int32_t error =
        device->api->clGetEventProfilingInfo(*event, GPUCORE_CL_PROFILING_COMMAND_END, sizeof *ticks, ticks, NULL);
    return gpucore_cl_check(error, "clGetEventProfilingInfo");
}

static gpucore_status gpucore_cl_time_events(void *handle, void *start, void *end, double *seconds) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    uint64_t from = 0, to = 0;
    GPUCORE_TRY(gpucore_cl_event_time(device, (const gpucore_cl_event *)start, &from));
    GPUCORE_TRY(gpucore_cl_event_time(device, (const gpucore_cl_event *)end, &to));
    *seconds = (double)(int64_t)(to - from) * device->tick_seconds;
    return GPUCORE_OK;
}

static void gpucore_cl_destroy_event(void *device, void *handle) {
    gpucore_cl_event *event = (gpucore_cl_event *)handle;
    if (*event) ((const gpucore_cl_device *)device)->api->clReleaseEvent(*event);
    gpucore_free(event);
}

/* ---- The unit of time ---- */

static gpucore_status gpucore_cl_time_a_pause(gpucore_cl_device *device, void *queue, uint64_t microseconds,
                                              gpucore_cl_event events[2], double *seconds) {
    GPUCORE_TRY(gpucore_cl_record_event(queue, (void *)&events[0]));
    GPUCORE_TRY(gpucore_cl_finish_queue(queue));
    for (uint64_t start = gpucore_microseconds(); gpucore_microseconds() - start < microseconds;)
        gpucore_sleep_a_millisecond();
    GPUCORE_TRY(gpucore_cl_record_event(queue, (void *)&events[1]));
    GPUCORE_TRY(gpucore_cl_finish_queue(queue));
    return gpucore_cl_time_events(device, (void *)&events[0], (void *)&events[1], seconds);
}

/* On Apple silicon the times count ticks of 24 MHz, which mach_timebase_info would hide from a program under Rosetta.
 * In nanoseconds a pause can never seem shorter than it was. */
GPUCORE_INTERNAL gpucore_status gpucore_cl_find_tick(gpucore_cl_device *device) {
    const uint64_t pause_microseconds = 10000;
    gpucore_cl_event events[2] = {NULL, NULL};
    void *queue = NULL;
    double seconds = 0;
    gpucore_status status = gpucore_cl_create_queue(device, &queue);
    if (!queue) return status;
    status = gpucore_cl_time_a_pause(device, queue, pause_microseconds, events, &seconds);
    for (int i = 0; i < 2; i++)
        if (events[i]) device->api->clReleaseEvent(events[i]);
    gpucore_cl_destroy_queue(queue);
    if (seconds < 0.9e-6 * (double)pause_microseconds) device->tick_seconds = 1 / 24e6;
    return status;
}

GPUCORE_INTERNAL void gpucore_cl_fill_work(gpucore_backend *backend) {
    backend->create_queue = gpucore_cl_create_queue;
    backend->adopt_queue = gpucore_cl_adopt_queue;
    backend->lend_queue = gpucore_cl_lend_queue;
    backend->flush_queue = gpucore_cl_flush_queue;
    backend->finish_queue = gpucore_cl_finish_queue;
    backend->destroy_queue = gpucore_cl_destroy_queue;
    backend->create_event = gpucore_cl_create_event;
    backend->record_event = gpucore_cl_record_event;
    backend->mark_event = gpucore_cl_mark_event;
    backend->await_event = gpucore_cl_await_event;
    backend->poll_event = gpucore_cl_poll_event;
    backend->finish_event = gpucore_cl_finish_event;
    backend->time_events = gpucore_cl_time_events;
    backend->destroy_event = gpucore_cl_destroy_event;
}
