/* Events. */
#include "src/runtime/runtime.h"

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
    gpucore_device_own(device, &device->events, &made->owned);
    *event = made;
    return GPUCORE_OK;
}

static gpucore_status gpucore_event_place(gpucore_queue *queue, gpucore_event *event, int is_timed,
                                          const char *caller) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, caller));
    gpucore_device *device = queue->owned.device;
    GPUCORE_TRY(gpucore_device_check_owns(device, event, caller, "event"));
    gpucore_status status = is_timed ? device->backend.record_event(queue->handle, event->handle)
                                     : device->backend.mark_event(queue->handle, event->handle);
    GPUCORE_TRY(gpucore_device_outcome(device, status, caller));
    event->is_recorded = 1;
    event->is_timed = is_timed;
    event->recorder = queue;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_event_record(gpucore_queue *queue, gpucore_event *event) {
    return gpucore_event_place(queue, event, 1, __func__);
}

GPUCORE_API gpucore_status gpucore_event_mark(gpucore_queue *queue, gpucore_event *event) {
    return gpucore_event_place(queue, event, 0, __func__);
}

GPUCORE_API gpucore_status gpucore_event_poll(gpucore_event *event, int *is_done) {
    GPUCORE_REQUIRE(is_done);
    *is_done = 0;
    GPUCORE_REQUIRE(event);
    gpucore_device *device = event->owned.device;
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    *is_done = !event->is_recorded;
    if (*is_done) return GPUCORE_OK;
    GPUCORE_TRY(
        gpucore_device_outcome(device, device->backend.poll_event(device->handle, event->handle, is_done), __func__));
    return *is_done ? gpucore_faults_report(device, event->recorder, __func__) : GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_event_wait(gpucore_event *event) {
    GPUCORE_REQUIRE(event);
    gpucore_device *device = event->owned.device;
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    if (!event->is_recorded) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_device_outcome(device, device->backend.finish_event(device->handle, event->handle), __func__));
    return gpucore_faults_report(device, event->recorder, __func__);
}

GPUCORE_API gpucore_status gpucore_queue_wait_event(gpucore_queue *queue, gpucore_event *event) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_REQUIRE(event);
    gpucore_device *device = queue->owned.device;
    if (!event->is_recorded) return GPUCORE_OK;
    if (gpucore_device_reaches(device, event->owned.device))
        return gpucore_device_outcome(device, device->backend.await_event(queue->handle, event->handle), __func__);
    GPUCORE_TRY(gpucore_queue_flush(queue)); /* so that it works while the host waits */
    return gpucore_event_wait(event);
}

GPUCORE_API gpucore_status gpucore_event_elapsed(gpucore_event *start, gpucore_event *end, double *seconds) {
    GPUCORE_REQUIRE(start);
    GPUCORE_REQUIRE(seconds);
    gpucore_device *device = start->owned.device;
    GPUCORE_TRY(gpucore_device_check_owns(device, end, __func__, "end"));
    if (!start->is_timed || !end->is_timed) {
        const gpucore_event *untimed = start->is_timed ? end : start;
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `%s` was %s", __func__, untimed == start ? "start" : "end",
                            untimed->is_recorded ? "only marked: use gpucore_event_record" : "never recorded");
    }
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
