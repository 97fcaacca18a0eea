/* Queues, and the scratch memory that they keep for the operations. */
#include <string.h>

#include "src/runtime/runtime.h"

/* Takes the backend's queue over. */
static gpucore_status gpucore_queue_wrap(gpucore_device *device, void *handle, gpucore_queue **queue) {
    gpucore_queue_object *made = GPUCORE_NEW(gpucore_queue_object, 1);
    gpucore_status status =
        made ? device->backend.create_event(device->handle, &made->fence) : GPUCORE_FAIL_HOST_MEMORY();
    if (status != GPUCORE_OK) {
        device->backend.destroy_queue(handle);
        gpucore_free(made);
        return status;
    }
    made->handle = handle;
    made->scratch_limit = GPUCORE_DEFAULT_SCRATCH_BYTES;
    gpucore_lock_acquire(&device->pool.lock);
    gpucore_device_own(device, &device->queues, &made->owned);
    gpucore_lock_release(&device->pool.lock);
    *queue = (gpucore_queue *)gpucore_publish(&made->owned);
    if (*queue) return GPUCORE_OK;
    gpucore_queue_release(made);
    return GPUCORE_FAIL_HOST_MEMORY();
}

GPUCORE_API gpucore_status gpucore_queue_create(gpucore_device *device, gpucore_queue **queue) {
    GPUCORE_REQUIRE(queue);
    *queue = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    void *handle = NULL;
    gpucore_status status = device->backend.create_queue(device->handle, &handle);
    if (status == GPUCORE_OK) status = gpucore_queue_wrap(device, handle, queue);
    return gpucore_device_outcome(device, status, __func__);
}

GPUCORE_API gpucore_status gpucore_queue_adopt(gpucore_device *device, void *native, gpucore_queue **queue) {
    GPUCORE_REQUIRE(queue);
    *queue = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    void *handle = NULL;
    gpucore_status status = device->backend.adopt_queue(device->handle, native, &handle);
    if (status == GPUCORE_OK) status = gpucore_queue_wrap(device, handle, queue);
    return gpucore_device_outcome(device, status, __func__);
}

GPUCORE_API void *gpucore_queue_native(gpucore_queue *queue) {
    if (!gpucore_handle_is_live(queue)) return NULL;
    return gpucore_queue_device(queue)->backend.lend_queue(gpucore_queue_behind(queue)->handle);
}

GPUCORE_API gpucore_status gpucore_queue_flush(gpucore_queue *queue) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_device *device = gpucore_queue_device(queue);
    return gpucore_device_outcome(device, device->backend.flush_queue(gpucore_queue_behind(queue)->handle), __func__);
}

GPUCORE_INTERNAL gpucore_status gpucore_queue_finish(gpucore_queue *queue, const char *caller) {
    gpucore_device *device = gpucore_queue_device(queue);
    GPUCORE_TRY(gpucore_device_outcome(device, gpucore_alarms_relay(gpucore_queue_behind(queue)), caller));
    GPUCORE_TRY(
        gpucore_device_outcome(device, device->backend.finish_queue(gpucore_queue_behind(queue)->handle), caller));
    return gpucore_faults_report_finished(queue, caller);
}

/* A wait that fails may not have waited, so it gets a second try. */
GPUCORE_INTERNAL void gpucore_queue_object_settle(gpucore_queue_object *queue) {
    gpucore_device *device = queue->owned.device;
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_alarms_relay(queue);
    gpucore_status status = device->backend.finish_queue(queue->handle);
    if (status == GPUCORE_ERROR_DEVICE) gpucore_device_note_loss(device);
    if (status != GPUCORE_OK) device->backend.finish_queue(queue->handle);
    gpucore_restore_error(&earlier);
}

GPUCORE_INTERNAL void gpucore_queue_settle(gpucore_queue *queue) {
    gpucore_queue_object_settle(gpucore_queue_behind(queue));
}

GPUCORE_API gpucore_status gpucore_queue_wait(gpucore_queue *queue) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    return gpucore_queue_finish(queue, __func__);
}

GPUCORE_INTERNAL gpucore_status gpucore_queue_follow_any(gpucore_queue_object *queue, const gpucore_queue *leader) {
    gpucore_device *device = queue->owned.device;
    void *event = NULL;
    GPUCORE_TRY(device->backend.create_event(device->handle, &event));
    gpucore_lock_acquire(&device->pool.lock);
    gpucore_lock_acquire(&device->lock);
    const gpucore_owned *found = device->queues;
    while (found && found->public_handle != leader) found = found->next;
    gpucore_lock_release(&device->lock);
    gpucore_status status =
        found ? device->backend.mark_event(((const gpucore_queue_object *)found)->handle, event) : GPUCORE_OK;
    gpucore_lock_release(&device->pool.lock);
    if (found && status == GPUCORE_OK) status = device->backend.await_event(queue->handle, event);
    device->backend.destroy_event(device->handle, event);
    return status;
}

GPUCORE_INTERNAL void gpucore_queue_release(gpucore_queue_object *queue) {
    gpucore_device *device = queue->owned.device;
    gpucore_queue_abandon_recording(queue);
    if (queue->attachment.state) queue->attachment.release(queue->attachment.state);
    gpucore_queue_object_settle(queue);
    gpucore_lock_acquire(&device->pool.lock);
    gpucore_device_disown(&queue->owned);
    gpucore_lock_release(&device->pool.lock);
    device->backend.destroy_event(device->handle, queue->fence);
    device->backend.destroy_queue(queue->handle);
    for (size_t i = 0; i < GPUCORE_COUNT(queue->stages); i++) {
        gpucore_buffer_destroy(queue->stages[i].buffer);
        gpucore_event_destroy(queue->stages[i].event);
    }
    gpucore_buffer_destroy(queue->scratch);
    gpucore_states_release(queue->states);
    gpucore_free(queue);
}

GPUCORE_API void gpucore_queue_destroy(gpucore_queue *queue) {
    if (gpucore_handle_is_live(queue)) gpucore_queue_release(gpucore_queue_behind(queue));
}

GPUCORE_API gpucore_plan gpucore_queue_last_plan(gpucore_queue *queue) {
    const gpucore_plan none = {"", ""};
    return gpucore_handle_is_live(queue) ? *gpucore_queue_plan(queue) : none;
}

GPUCORE_INTERNAL int gpucore_queue_trusts_driver(const gpucore_queue *queue) {
    const gpucore_queue_object *self = gpucore_queue_behind(queue);
    return self->owned.device->trusts_driver || self->trusts_driver;
}

GPUCORE_INTERNAL void gpucore_queue_trust_driver(gpucore_queue *queue) {
    gpucore_queue_behind(queue)->trusts_driver = 1;
}

GPUCORE_INTERNAL gpucore_device *gpucore_queue_device(const gpucore_queue *queue) {
    return gpucore_queue_behind(queue)->owned.device;
}

GPUCORE_INTERNAL gpucore_attachment *gpucore_queue_attachment(gpucore_queue *queue) {
    return gpucore_handle_is_live(queue) ? &gpucore_queue_behind(queue)->attachment : NULL;
}

GPUCORE_INTERNAL gpucore_plan *gpucore_queue_plan(gpucore_queue *queue) { return &gpucore_queue_behind(queue)->plan; }

GPUCORE_INTERNAL gpucore_status gpucore_queue_check(const gpucore_queue *queue, const char *caller) {
    GPUCORE_TRY(gpucore_handle_check(queue, caller, "queue"));
    return gpucore_device_check(gpucore_queue_device(queue), caller);
}

GPUCORE_INTERNAL int gpucore_queue_is_recording(const gpucore_queue *queue) {
    return gpucore_queue_behind(queue)->recording != NULL;
}

GPUCORE_INTERNAL gpucore_status gpucore_queue_check_running(const gpucore_queue *queue, const char *caller) {
    GPUCORE_TRY(gpucore_queue_check(queue, caller));
    if (!gpucore_queue_is_recording(queue)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        "%s: the queue is recording a graph, which can't hold this call; make it "
                        "before gpucore_graph_begin or after gpucore_graph_end",
                        caller);
}

/* ---- Scratch memory ---- */

GPUCORE_API gpucore_status gpucore_queue_limit_scratch(gpucore_queue *queue, size_t bytes) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_queue_object *self = gpucore_queue_behind(queue);
    self->scratch_limit = bytes < GPUCORE_MOST_SCRATCH_BYTES ? bytes : (size_t)GPUCORE_MOST_SCRATCH_BYTES;
    if (gpucore_buffer_size(self->scratch) > self->scratch_limit) {
        gpucore_buffer_destroy(self->scratch);
        self->scratch = NULL;
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL size_t gpucore_queue_scratch_limit(const gpucore_queue *queue) {
    return gpucore_queue_behind(queue)->scratch_limit;
}

GPUCORE_INTERNAL gpucore_status gpucore_queue_scratch(gpucore_queue *queue, size_t size, gpucore_buffer **buffer) {
    gpucore_queue_object *self = gpucore_queue_behind(queue);
    if (size > self->scratch_limit)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%llu bytes of scratch memory is past the limit",
                            (unsigned long long)size);
    if (!self->scratch || gpucore_buffer_size(self->scratch) < size) {
        size_t capacity = (size_t)1 << 20;
        while (capacity < size) capacity *= 2;
        if (capacity > self->scratch_limit) capacity = self->scratch_limit;
        gpucore_buffer_destroy(self->scratch);
        GPUCORE_TRY(gpucore_buffer_create(self->owned.device, capacity, &self->scratch));
        gpucore_buffer_behind(self->scratch)->is_scratch = 1;
    }
    *buffer = self->scratch;
    return GPUCORE_OK;
}
