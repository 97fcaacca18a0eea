/* The faults that kernels report, such as a failed assert. A kernel that has any gets an alarm: a word of the host's
 * memory, which each wait then looks at. The first wait to find one tells of it, and so does the next wait of every
 * other queue that may have raised it, since that queue's thread would otherwise read its results in good faith. */
#include <stdio.h>

#include "src/runtime/runtime.h"

static volatile uint32_t *gpucore_alarm_word(const gpucore_alarm *alarm) {
    return (volatile uint32_t *)(void *)alarm->in_host.host;
}

static gpucore_status gpucore_alarm_reset(gpucore_device *device, const gpucore_alarm *alarm) {
    const uint32_t zero = 0;
    void *queue = NULL;
    *gpucore_alarm_word(alarm) = zero;
    if (!alarm->in_device.size) return GPUCORE_OK;
    GPUCORE_TRY(device->backend.create_queue(device->handle, &queue));
    gpucore_status status = device->backend.upload(queue, &alarm->in_device, 0, &zero, sizeof zero);
    gpucore_status finished = device->backend.finish_queue(queue);
    device->backend.destroy_queue(queue);
    return status == GPUCORE_OK ? finished : status;
}

/* ---- Under the lock of the faults ---- */

static void gpucore_faults_take_note(gpucore_device *device, const gpucore_alarm *alarm) {
    gpucore_faults *faults = &device->faults;
    const gpucore_lang_program *program = &alarm->source->program;
    const uint32_t word = *gpucore_alarm_word(alarm), index = (word & ~(uint32_t)GPUCORE_LANG_FAULT_UNSUPPORTED) - 1;
    if (!faults->is_untold) {
        faults->status = word & GPUCORE_LANG_FAULT_UNSUPPORTED ? GPUCORE_ERROR_UNSUPPORTED : GPUCORE_ERROR_DEVICE;
        snprintf(faults->message, sizeof faults->message, "%s",
                 index < program->fault_count ? program->faults[index] : "a kernel wrote out of bounds");
    }
    faults->is_untold = 1;
    gpucore_lock_acquire(&device->lock);
    for (gpucore_owned *owned = device->queues; owned; owned = owned->next) {
        gpucore_queue_object *queue = (gpucore_queue_object *)owned;
        queue->is_owed_fault |= gpucore_flag_is_raised(&queue->may_fault);
    }
    gpucore_lock_release(&device->lock);
}

static gpucore_status gpucore_faults_collect(gpucore_device *device) {
    const gpucore_alarm *alarm = device->faults.alarms;
    while (alarm && !*gpucore_alarm_word(alarm)) alarm = alarm->next;
    if (!alarm) return GPUCORE_OK;
    gpucore_faults_take_note(device, alarm);
    gpucore_device_drain(device); /* or the threads that still run would raise it again */
    for (alarm = device->faults.alarms; alarm; alarm = alarm->next) {
        if (!*gpucore_alarm_word(alarm)) continue;
        gpucore_faults_take_note(device, alarm);
        GPUCORE_TRY(gpucore_alarm_reset(device, alarm));
    }
    return GPUCORE_OK;
}

/* Whether there is a fault to tell this queue's user of or, with NULL, the user of all. It then counts as told. */
static int gpucore_faults_settle(gpucore_device *device, const gpucore_queue *waiter) {
    int is_owed = device->faults.is_untold;
    device->faults.is_untold = 0;
    gpucore_lock_acquire(&device->lock);
    for (gpucore_owned *owned = device->queues; owned; owned = owned->next) {
        gpucore_queue_object *queue = (gpucore_queue_object *)owned;
        if (waiter && owned->public_handle != waiter) continue;
        is_owed |= queue->is_owed_fault;
        queue->is_owed_fault = 0;
    }
    gpucore_lock_release(&device->lock);
    return is_owed;
}

/* ---- For the rest of the runtime ---- */

GPUCORE_INTERNAL gpucore_status gpucore_faults_report(gpucore_device *device, const gpucore_queue *waiter,
                                                      const char *caller) {
    gpucore_faults *faults = &device->faults;
    if (!gpucore_flag_is_raised(&faults->are_possible)) return GPUCORE_OK;
    gpucore_lock_acquire(&faults->lock);
    gpucore_status status = gpucore_device_outcome(device, gpucore_faults_collect(device), caller);
    if (status == GPUCORE_OK && gpucore_faults_settle(device, waiter))
        status = GPUCORE_FAIL(faults->status, "%s: %s", caller, faults->message);
    gpucore_lock_release(&faults->lock);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_faults_report_finished(gpucore_queue *queue, const char *caller) {
    gpucore_status status = gpucore_faults_report(gpucore_queue_device(queue), queue, caller);
    gpucore_flag_lower(&gpucore_queue_behind(queue)->may_fault);
    return status;
}

static gpucore_status gpucore_alarm_allocate(gpucore_device *device, int is_host, gpucore_memory *memory) {
    gpucore_memory made;
    GPUCORE_TRY(gpucore_allocate_memory(device, sizeof(uint32_t), is_host, &made));
    *memory = made;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_alarm_create(gpucore_device *device, const gpucore_kernel_source *source,
                                                     gpucore_alarm *alarm) {
    GPUCORE_TRY(gpucore_alarm_allocate(device, 1, &alarm->in_host));
    if (!alarm->in_host.address) GPUCORE_TRY(gpucore_alarm_allocate(device, 0, &alarm->in_device));
    GPUCORE_TRY(gpucore_alarm_reset(device, alarm));
    alarm->source = source;
    gpucore_lock_acquire(&device->faults.lock);
    alarm->next = device->faults.alarms;
    device->faults.alarms = alarm;
    gpucore_lock_release(&device->faults.lock);
    gpucore_flag_raise(&device->faults.are_possible);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_alarm_destroy(gpucore_device *device, gpucore_alarm *alarm) {
    if (alarm->source) {
        gpucore_lock_acquire(&device->faults.lock);
        if (!gpucore_flag_is_raised(&device->is_lost) && *gpucore_alarm_word(alarm))
            gpucore_faults_take_note(device, alarm);
        gpucore_alarm **link = &device->faults.alarms;
        while (*link != alarm) link = &(*link)->next;
        *link = alarm->next;
        gpucore_lock_release(&device->faults.lock);
    }
    if (alarm->in_host.size) device->backend.destroy_memory(device->handle, &alarm->in_host);
    if (alarm->in_device.size) device->backend.destroy_memory(device->handle, &alarm->in_device);
}

/* ---- Alarms in the device's memory ---- */

GPUCORE_INTERNAL gpucore_status gpucore_alarm_defer(gpucore_queue_object *queue, const gpucore_alarm *alarm) {
    gpucore_lock *lock = &queue->owned.device->faults.relay_lock;
    size_t place = 0;
    gpucore_lock_acquire(lock);
    while (queue->unrelayed[place] && queue->unrelayed[place] != alarm) place++;
    queue->unrelayed[place] = alarm;
    gpucore_flag_raise(&queue->owes_relay);
    gpucore_lock_release(lock);
    return place + 1 == GPUCORE_COUNT(queue->unrelayed) ? gpucore_alarms_relay(queue) : GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_alarms_relay(gpucore_queue_object *queue) {
    if (!gpucore_flag_is_raised(&queue->owes_relay)) return GPUCORE_OK;
    gpucore_device *device = queue->owned.device;
    gpucore_status status = GPUCORE_OK;
    gpucore_lock_acquire(&device->faults.relay_lock);
    for (size_t i = 0; i < GPUCORE_COUNT(queue->unrelayed) && queue->unrelayed[i]; i++) {
        const gpucore_alarm *alarm = queue->unrelayed[i];
        const gpucore_row_copy copy = {{&alarm->in_host, 0, 0}, {&alarm->in_device, 0, 0}, sizeof(uint32_t), 1};
        if (status == GPUCORE_OK) status = device->backend.copy(queue->handle, &copy);
        queue->unrelayed[i] = NULL;
    }
    gpucore_flag_lower(&queue->owes_relay);
    gpucore_lock_release(&device->faults.relay_lock);
    return status;
}
