/* Events. */
#include "src/runtime/runtime.h"

GPUCORE_API gpucore_status gpucore_event_create(gpucore_device *device, gpucore_event **event) {
    GPUCORE_REQUIRE(event);
    *event = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    gpucore_event_object *made = GPUCORE_NEW(gpucore_event_object, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = device->backend.create_event(device->handle, &made->handle);
    if (status != GPUCORE_OK) {
        gpucore_free(made);
        return gpucore_device_outcome(device, status, __func__);
    }
    gpucore_device_own(device, &device->events, &made->owned);
    *event = (gpucore_event *)gpucore_publish(&made->owned);
    if (*event) return GPUCORE_OK;
    gpucore_event_release(made);
    return GPUCORE_FAIL_HOST_MEMORY();
}

static gpucore_status gpucore_event_place(gpucore_queue *queue, gpucore_event *event, int is_timed,
                                          const char *caller) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, caller));
    gpucore_device *device = gpucore_queue_device(queue);
    GPUCORE_TRY(gpucore_device_check_owns(device, event, caller, "event"));
    gpucore_event_object *self = gpucore_event_behind(event);
    void *in = gpucore_queue_behind(queue)->handle;
    GPUCORE_TRY(gpucore_device_outcome(device, gpucore_alarms_relay(gpucore_queue_behind(queue)), caller));
    gpucore_status status =
        is_timed ? device->backend.record_event(in, self->handle) : device->backend.mark_event(in, self->handle);
    GPUCORE_TRY(gpucore_device_outcome(device, status, caller));
    self->recorder = queue;
    self->is_timed = is_timed;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_event_record(gpucore_queue *queue, gpucore_event *event) {
    return gpucore_event_place(queue, event, 1, __func__);
}

GPUCORE_API gpucore_status gpucore_event_mark(gpucore_queue *queue, gpucore_event *event) {
    return gpucore_event_place(queue, event, 0, __func__);
}

/* With NULL for `is_done`, it waits. */
static gpucore_status gpucore_event_watch(const gpucore_event *event, int *is_done, const char *caller) {
    GPUCORE_TRY(gpucore_handle_check(event, caller, "event"));
    const gpucore_event_object *self = gpucore_event_behind(event);
    gpucore_device *device = self->owned.device;
    GPUCORE_TRY(gpucore_device_check(device, caller));
    if (is_done) *is_done = !self->recorder;
    if (!self->recorder) return GPUCORE_OK;
    gpucore_status status = is_done ? device->backend.poll_event(device->handle, self->handle, is_done)
                                    : device->backend.finish_event(device->handle, self->handle);
    GPUCORE_TRY(gpucore_device_outcome(device, status, caller));
    return !is_done || *is_done ? gpucore_faults_report(device, self->recorder, caller) : GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_event_poll(gpucore_event *event, int *is_done) {
    GPUCORE_REQUIRE(is_done);
    *is_done = 0;
    return gpucore_event_watch(event, is_done, __func__);
}

GPUCORE_API gpucore_status gpucore_event_wait(gpucore_event *event) {
    return gpucore_event_watch(event, NULL, __func__);
}

GPUCORE_API gpucore_status gpucore_queue_wait_event(gpucore_queue *queue, gpucore_event *event) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_TRY(gpucore_handle_check(event, __func__, "event"));
    const gpucore_event_object *self = gpucore_event_behind(event);
    gpucore_device *device = gpucore_queue_device(queue);
    if (!self->recorder) return GPUCORE_OK;
    if (gpucore_device_reaches(device, self->owned.device))
        return gpucore_device_outcome(
            device, device->backend.await_event(gpucore_queue_behind(queue)->handle, self->handle), __func__);
    GPUCORE_TRY(gpucore_queue_flush(queue)); /* so that it works while the host waits */
    return gpucore_event_wait(event);
}

GPUCORE_API gpucore_status gpucore_event_elapsed(gpucore_event *start, gpucore_event *end, double *seconds) {
    GPUCORE_TRY(gpucore_handle_check(start, __func__, "start"));
    GPUCORE_REQUIRE(seconds);
    gpucore_device *device = gpucore_event_behind(start)->owned.device;
    GPUCORE_TRY(gpucore_device_check_owns(device, end, __func__, "end"));
    const gpucore_event_object *first = gpucore_event_behind(start), *second = gpucore_event_behind(end);
    if (!first->is_timed || !second->is_timed) {
        const gpucore_event_object *untimed = first->is_timed ? second : first;
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `%s` was %s", __func__, untimed == first ? "start" : "end",
                            untimed->recorder ? "only marked: use gpucore_event_record" : "never recorded");
    }
    GPUCORE_TRY(gpucore_event_watch(start, NULL, __func__));
    GPUCORE_TRY(gpucore_event_watch(end, NULL, __func__));
    gpucore_status status = device->backend.time_events(device->handle, first->handle, second->handle, seconds);
    return gpucore_device_outcome(device, status, __func__);
}

GPUCORE_INTERNAL void gpucore_event_release(gpucore_event_object *event) {
    gpucore_device *device = event->owned.device;
    device->backend.destroy_event(device->handle, event->handle);
    gpucore_device_disown(&event->owned);
    gpucore_free(event);
}

GPUCORE_API void gpucore_event_destroy(gpucore_event *event) {
    if (gpucore_handle_is_live(event)) gpucore_event_release(gpucore_event_behind(event));
}
