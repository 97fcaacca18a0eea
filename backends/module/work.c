/* Streams, events and memory. */
#include "backends/module/module.h"

/* ---- Queues ---- */

static gpucore_status gpucore_module_create_queue(void *device_handle, void **handle) {
    const gpucore_module_device *device = (const gpucore_module_device *)device_handle;
    gpucore_module_queue *queue = GPUCORE_NEW(gpucore_module_queue, 1);
    if (!queue) return GPUCORE_FAIL_HOST_MEMORY();
    queue->device = device;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = device->api->create_stream(&queue->stream, GPUCORE_CU_STREAM_NON_BLOCKING);
    if (visit.error)
        gpucore_free(queue);
    else
        *handle = queue;
    return gpucore_module_leave(device, &visit, "making a stream");
}

/* Streams hold nothing back. */
static gpucore_status gpucore_module_flush_queue(void *handle) {
    (void)handle;
    return GPUCORE_OK;
}

static gpucore_status gpucore_module_finish_queue(void *handle) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = queue->device->api->finish_stream(queue->stream);
    return gpucore_module_leave(queue->device, &visit, "the queued work");
}

static void gpucore_module_destroy_queue(void *handle) {
    gpucore_module_queue *queue = (gpucore_module_queue *)handle;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = queue->device->api->destroy_stream(queue->stream);
    gpucore_module_leave(queue->device, &visit, "destroying a stream");
    gpucore_free(queue);
}

/* ---- Events ---- */

static gpucore_status gpucore_module_create_event(void *handle, void **event) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = device->api->create_event(event, 0);
    return gpucore_module_leave(device, &visit, "making an event");
}

static gpucore_status gpucore_module_record_event(void *handle, void *event) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = queue->device->api->record_event(event, queue->stream);
    return gpucore_module_leave(queue->device, &visit, "recording an event");
}

static gpucore_status gpucore_module_await_event(void *handle, void *event) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = queue->device->api->await_event(queue->stream, event, 0);
    return gpucore_module_leave(queue->device, &visit, "queueing a wait");
}

static gpucore_status gpucore_module_finish_event(void *handle, void *event) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = device->api->finish_event(event);
    return gpucore_module_leave(device, &visit, "the queued work");
}

static gpucore_status gpucore_module_time_events(void *handle, void *start, void *end, double *seconds) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    float milliseconds = 0;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = device->api->time_events(&milliseconds, start, end);
    *seconds = (double)milliseconds / 1000;
    return gpucore_module_leave(device, &visit, "timing events");
}

static void gpucore_module_destroy_event(void *handle, void *event) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = device->api->destroy_event(event);
    gpucore_module_leave(device, &visit, "destroying an event");
}

/* ---- Memory ---- */

static gpucore_status gpucore_module_create_memory(void *handle, size_t size, gpucore_memory *memory) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = device->api->create_memory(&memory->address, size);
    return gpucore_module_leave(device, &visit, "allocating");
}

static void gpucore_module_destroy_memory(void *handle, const gpucore_memory *memory) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) {
        visit.error = device->api->finish_device();
        device->api->destroy_memory(memory->address);
    }
    gpucore_module_leave(device, &visit, "freeing memory");
}

static gpucore_status gpucore_module_upload(void *handle, const gpucore_memory *to, size_t offset, const void *data,
                                            size_t size) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    const gpucore_module_api *api = queue->device->api;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = api->upload(to->address + offset, data, size, queue->stream);
    if (!visit.error) visit.error = api->finish_stream(queue->stream); /* the driver reads pinned data only later */
    return gpucore_module_leave(queue->device, &visit, "the upload, or work before it,");
}

static gpucore_status gpucore_module_download(void *handle, const gpucore_memory *from, size_t offset, void *data,
                                              size_t size) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    const gpucore_module_api *api = queue->device->api;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = api->download(data, from->address + offset, size, queue->stream);
    if (!visit.error) visit.error = api->finish_stream(queue->stream);
    return gpucore_module_leave(queue->device, &visit, "the download, or work before it,");
}

static gpucore_status gpucore_module_copy(void *handle, const gpucore_memory *to, size_t to_offset,
                                          const gpucore_memory *from, size_t from_offset, size_t size) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    const gpucore_module_api *api = queue->device->api;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error)
        visit.error = api->copy(to->address + to_offset, from->address + from_offset, size, queue->stream);
    return gpucore_module_leave(queue->device, &visit, "queueing a copy");
}

static gpucore_status gpucore_module_fill(void *handle, const gpucore_memory *to, size_t offset, size_t size,
                                          uint32_t word) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)handle;
    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error) visit.error = queue->device->api->fill(to->address + offset, word, size / 4, queue->stream);
    return gpucore_module_leave(queue->device, &visit, "queueing a fill");
}

GPUCORE_INTERNAL void gpucore_module_fill_work(gpucore_backend *backend) {
    backend->create_queue = gpucore_module_create_queue;
    backend->flush_queue = gpucore_module_flush_queue;
    backend->finish_queue = gpucore_module_finish_queue;
    backend->destroy_queue = gpucore_module_destroy_queue;
    backend->create_event = gpucore_module_create_event;
    backend->record_event = gpucore_module_record_event;
    backend->await_event = gpucore_module_await_event;
    backend->finish_event = gpucore_module_finish_event;
    backend->time_events = gpucore_module_time_events;
    backend->destroy_event = gpucore_module_destroy_event;
    backend->create_memory = gpucore_module_create_memory;
    backend->destroy_memory = gpucore_module_destroy_memory;
    backend->upload = gpucore_module_upload;
    backend->download = gpucore_module_download;
    backend->copy = gpucore_module_copy;
    backend->fill = gpucore_module_fill;
}
