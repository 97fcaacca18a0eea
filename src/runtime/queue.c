/* Queues and events. */
#include <string.h>

#include "src/runtime/runtime.h"

/* ---- Queues ---- */

GPUCORE_API gpucore_status gpucore_queue_create(gpucore_device *device, gpucore_queue **queue) {
    GPUCORE_REQUIRE(queue);
    *queue = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    gpucore_queue *made = GPUCORE_NEW(gpucore_queue, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = device->backend.create_queue(device->handle, &made->handle);
    if (status != GPUCORE_OK) {
        gpucore_free(made);
        return gpucore_device_outcome(device, status, __func__);
    }
    made->scratch_limit = GPUCORE_DEFAULT_SCRATCH_BYTES;
    gpucore_device_adopt(device, &device->queues, &made->owned);
    *queue = made;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_queue_flush(gpucore_queue *queue) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_device *device = queue->owned.device;
    return gpucore_device_outcome(device, device->backend.flush_queue(queue->handle), __func__);
}

GPUCORE_API gpucore_status gpucore_queue_wait(gpucore_queue *queue) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_device *device = queue->owned.device;
    return gpucore_device_outcome(device, device->backend.finish_queue(queue->handle), __func__);
}

GPUCORE_API gpucore_status gpucore_queue_limit_scratch(gpucore_queue *queue, size_t bytes) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    queue->scratch_limit = bytes < GPUCORE_MOST_SCRATCH_BYTES ? bytes : (size_t)GPUCORE_MOST_SCRATCH_BYTES;
    if (queue->scratch && queue->scratch->size > queue->scratch_limit) {
        gpucore_buffer_destroy(queue->scratch);
        queue->scratch = NULL;
    }
    return GPUCORE_OK;
}

GPUCORE_API void gpucore_queue_destroy(gpucore_queue *queue) {
    if (!queue) return;
    gpucore_device *device = queue->owned.device;
    if (queue->attachment.state) queue->attachment.release(queue->attachment.state);
    if (!gpucore_flag_is_raised(&device->is_lost)) gpucore_queue_wait(queue);
    gpucore_buffer_destroy(queue->scratch);
    device->backend.destroy_queue(queue->handle);
    gpucore_device_disown(&queue->owned);
    gpucore_free(queue);
}

GPUCORE_API gpucore_plan gpucore_queue_last_plan(gpucore_queue *queue) {
    const gpucore_plan none = {"", ""};
    return queue ? queue->plan : none;
}

GPUCORE_INTERNAL gpucore_device *gpucore_queue_device(const gpucore_queue *queue) { return queue->owned.device; }

GPUCORE_INTERNAL void *gpucore_queue_notes(gpucore_queue *queue) { return queue->notes; }

GPUCORE_INTERNAL gpucore_attachment *gpucore_queue_attachment(gpucore_queue *queue) { return &queue->attachment; }

GPUCORE_INTERNAL gpucore_plan *gpucore_queue_plan(gpucore_queue *queue) { return &queue->plan; }

GPUCORE_INTERNAL gpucore_status gpucore_queue_check(const gpucore_queue *queue, const char *caller) {
    if (!queue) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `queue` is NULL", caller);
    return gpucore_device_check(queue->owned.device, caller);
}

GPUCORE_INTERNAL size_t gpucore_queue_scratch_limit(const gpucore_queue *queue) { return queue->scratch_limit; }

GPUCORE_INTERNAL gpucore_status gpucore_queue_scratch(gpucore_queue *queue, size_t size, gpucore_buffer **buffer) {
    if (size > queue->scratch_limit)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%llu bytes of scratch memory is past the limit",
                            (unsigned long long)size);
    if (!queue->scratch || queue->scratch->size < size) {
        size_t capacity = (size_t)1 << 20;
        while (capacity < size) capacity *= 2;
        if (capacity > queue->scratch_limit) capacity = queue->scratch_limit;
        gpucore_buffer_destroy(queue->scratch);
        GPUCORE_TRY(gpucore_buffer_create(queue->owned.device, capacity, &queue->scratch));
    }
    *buffer = queue->scratch;
    return GPUCORE_OK;
}

/* ---- Events ---- */

GPUCORE_API gpucore_status gpucore_event_create(gpucore_device *device, gpucore_event **event) {
    GPUCORE_REQUIRE(event);
    *event = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    gpucore_event *made = GPUCORE_NEW(gpucore_event, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = device->backend.create_event(device->handle, &made->handle);
    if (status != GPUCORE_OK) {
        gpucore_free(made);
        return gpucore_device_outcome(device, status, __func__);
    }
    gpucore_device_adopt(device, &device->events, &made->owned);
    *event = made;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_event_record(gpucore_queue *queue, gpucore_event *event) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_device *device = queue->owned.device;
    GPUCORE_TRY(gpucore_device_check_owns(device, event, __func__, "event"));
    GPUCORE_TRY(gpucore_device_outcome(device, device->backend.record_event(queue->handle, event->handle), __func__));
    event->is_recorded = 1;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_event_wait(gpucore_event *event) {
    GPUCORE_REQUIRE(event);
    gpucore_device *device = event->owned.device;
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    if (!event->is_recorded) return GPUCORE_OK;
    return gpucore_device_outcome(device, device->backend.finish_event(device->handle, event->handle), __func__);
}

GPUCORE_API gpucore_status gpucore_queue_wait_event(gpucore_queue *queue, gpucore_event *event) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_device *device = queue->owned.device;
    GPUCORE_TRY(gpucore_device_check_owns(device, event, __func__, "event"));
    if (!event->is_recorded) return GPUCORE_OK;
    return gpucore_device_outcome(device, device->backend.await_event(queue->handle, event->handle), __func__);
}

GPUCORE_API gpucore_status gpucore_event_elapsed(gpucore_event *start, gpucore_event *end, double *seconds) {
    GPUCORE_REQUIRE(start);
    GPUCORE_REQUIRE(seconds);
    gpucore_device *device = start->owned.device;
    GPUCORE_TRY(gpucore_device_check_owns(device, end, __func__, "end"));
    if (!start->is_recorded || !end->is_recorded)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `%s` was never recorded", __func__,
                            start->is_recorded ? "end" : "start");
    GPUCORE_TRY(gpucore_event_wait(start));
    GPUCORE_TRY(gpucore_event_wait(end));
    gpucore_status status = device->backend.time_events(device->handle, start->handle, end->handle, seconds);
    return gpucore_device_outcome(device, status, __func__);
}

GPUCORE_API void gpucore_event_destroy(gpucore_event *event) {
    if (!event) return;
    gpucore_device *device = event->owned.device;
    device->backend.destroy_event(device->handle, event->handle);
    gpucore_device_disown(&event->owned);
    gpucore_free(event);
}
