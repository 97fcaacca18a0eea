/* Making, adopting and lending buffers. */
#include <string.h>

#include "src/runtime/runtime.h"

static gpucore_status gpucore_buffer_publish(gpucore_device *device, gpucore_buffer_object *made,
                                             gpucore_buffer **buffer) {
    gpucore_device_own(device, made->memory.host ? &device->host_buffers : &device->buffers, &made->owned);
    *buffer = (gpucore_buffer *)gpucore_publish(&made->owned);
    if (*buffer) return GPUCORE_OK;
    gpucore_buffer_release(made);
    return GPUCORE_FAIL_HOST_MEMORY();
}

static gpucore_status gpucore_buffer_make(gpucore_device *device, size_t size, int is_host,
                                          const gpucore_queue *sole_user, gpucore_buffer **buffer) {
    const gpucore_device_info *info = &device->adapter->info;
    if (size > info->max_buffer_bytes)
        return GPUCORE_FAIL(size > info->memory_bytes ? GPUCORE_ERROR_MEMORY : GPUCORE_ERROR_UNSUPPORTED,
                            "`size` is %llu bytes, but the largest buffer on %s is %llu", (unsigned long long)size,
                            info->name, (unsigned long long)info->max_buffer_bytes);
    gpucore_buffer_object *made = NULL;
    gpucore_status status = gpucore_buffer_pool_take(device, size ? size : 1, is_host, sole_user, &made);
    if (status != GPUCORE_OK)
        return GPUCORE_FAIL(status, "%llu bytes: %s", (unsigned long long)size, gpucore_last_error());
    made->size = size;
    made->is_scratch = 0;
    made->last_replayer = NULL;
    made->sole_user = sole_user;
    return gpucore_buffer_publish(device, made, buffer);
}

GPUCORE_API gpucore_status gpucore_buffer_create(gpucore_device *device, size_t size, gpucore_buffer **buffer) {
    GPUCORE_REQUIRE(buffer);
    *buffer = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    return gpucore_device_outcome(device, gpucore_buffer_make(device, size, 0, NULL, buffer), __func__);
}

GPUCORE_API gpucore_status gpucore_buffer_create_host(gpucore_device *device, size_t size, gpucore_buffer **buffer) {
    GPUCORE_REQUIRE(buffer);
    *buffer = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    return gpucore_device_outcome(device, gpucore_buffer_make(device, size, 1, NULL, buffer), __func__);
}

GPUCORE_INTERNAL gpucore_status gpucore_workspace_create(gpucore_queue *queue, size_t size, gpucore_buffer **buffer) {
    gpucore_device *device = gpucore_queue_device(queue);
    const gpucore_queue *sole_user = gpucore_queue_is_recording(queue) ? NULL : queue; /* any may replay a graph */
    GPUCORE_TRY(
        gpucore_device_outcome(device, gpucore_buffer_make(device, size, 0, sole_user, buffer), "its workspace"));
    gpucore_buffer_behind(*buffer)->is_scratch = 1;
    return GPUCORE_OK;
}

static gpucore_status gpucore_buffer_borrow(gpucore_device *device, const gpucore_native_buffer *native,
                                            gpucore_memory *memory) {
    GPUCORE_TRY(device->backend.adopt_memory(device->handle, native, memory));
    if (memory->address % 16 == 0) return GPUCORE_OK;
    device->backend.destroy_memory(device->handle, memory);
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        "it starts %d bytes past a multiple of 16; adopt from that multiple on, "
                        "and use an offset",
                        (int)(memory->address % 16));
}

GPUCORE_API gpucore_status gpucore_buffer_adopt(gpucore_device *device, const gpucore_native_buffer *native,
                                                size_t size, gpucore_buffer **buffer) {
    GPUCORE_REQUIRE(buffer);
    *buffer = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_REQUIRE(native);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    if (!size) return gpucore_buffer_create(device, 0, buffer);
    gpucore_buffer_object *made = GPUCORE_NEW(gpucore_buffer_object, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    made->size = made->memory.size = size;
    made->memory.is_borrowed = 1;
    gpucore_status status = gpucore_buffer_borrow(device, native, &made->memory);
    if (status != GPUCORE_OK) {
        gpucore_free(made);
        return gpucore_device_outcome(device, status, __func__);
    }
    return gpucore_buffer_publish(device, made, buffer);
}

GPUCORE_API gpucore_native_buffer gpucore_buffer_native(const gpucore_buffer *buffer) {
    gpucore_native_buffer native = {0, NULL, 0};
    if (gpucore_handle_is_live(buffer))
        gpucore_buffer_device(buffer)->backend.describe_memory(&gpucore_buffer_behind(buffer)->memory, &native);
    return native;
}

GPUCORE_API size_t gpucore_buffer_size(const gpucore_buffer *buffer) {
    return gpucore_handle_is_live(buffer) ? gpucore_buffer_behind(buffer)->size : 0;
}

GPUCORE_API void *gpucore_buffer_data(const gpucore_buffer *buffer) {
    return gpucore_handle_is_live(buffer) ? gpucore_buffer_behind(buffer)->memory.host : NULL;
}

GPUCORE_INTERNAL gpucore_device *gpucore_buffer_device(const gpucore_buffer *buffer) {
    return gpucore_handle_is_live(buffer) ? gpucore_buffer_behind(buffer)->owned.device : NULL;
}

GPUCORE_INTERNAL int gpucore_buffer_is_borrowed(const gpucore_buffer *buffer) {
    return gpucore_buffer_behind(buffer)->memory.is_borrowed;
}

GPUCORE_INTERNAL gpucore_origin gpucore_buffer_origin(const gpucore_buffer *buffer) {
    const gpucore_memory *memory = &gpucore_buffer_behind(buffer)->memory;
    const gpucore_origin in_host = {NULL, (uintptr_t)memory->host},
                         in_device = {gpucore_buffer_device(buffer), memory->address},
                         in_handle = {memory->parent ? memory->parent : memory->handle, memory->offset_in_parent};
    if (memory->host) return in_host;
    return memory->address ? in_device : in_handle;
}

GPUCORE_INTERNAL gpucore_buffer *gpucore_host_buffer_at(gpucore_device *device, const void *data, size_t size) {
    gpucore_buffer *found = NULL;
    gpucore_lock_acquire(&device->lock);
    for (const gpucore_owned *owned = device->host_buffers; owned && !found; owned = owned->next) {
        const gpucore_buffer_object *buffer = (const gpucore_buffer_object *)owned;
        uintptr_t offset = (uintptr_t)data - (uintptr_t)buffer->memory.host;
        if (offset < buffer->size && size <= buffer->size - offset) found = (gpucore_buffer *)owned->public_handle;
    }
    gpucore_lock_release(&device->lock);
    return found;
}

GPUCORE_INTERNAL void gpucore_buffer_release(gpucore_buffer_object *buffer) {
    if (gpucore_let_go(&buffer->owned)) return;
    gpucore_device *device = buffer->owned.device;
    gpucore_device_disown(&buffer->owned);
    if (buffer->memory.is_borrowed) {
        device->backend.destroy_memory(device->handle, &buffer->memory);
        gpucore_free(buffer);
    } else {
        gpucore_buffer_pool_return(buffer);
    }
}

GPUCORE_API void gpucore_buffer_destroy(gpucore_buffer *buffer) {
    if (!gpucore_handle_is_live(buffer)) return;
    gpucore_buffer_object *self = gpucore_buffer_behind(buffer);
    gpucore_unpublish(&self->owned);
    gpucore_buffer_release(self);
}

GPUCORE_INTERNAL void gpucore_loan_begin(gpucore_loan *loan, gpucore_buffer *buffer) {
    gpucore_device *device = gpucore_buffer_device(buffer);
    loan->buffer = gpucore_buffer_behind(buffer);
    gpucore_hold(&loan->buffer->owned);
    gpucore_device_own(device, &device->loans, &loan->owned);
}

GPUCORE_INTERNAL void gpucore_loan_end(gpucore_loan *loan) {
    if (!loan->buffer) return;
    gpucore_device_disown(&loan->owned);
    gpucore_buffer_release(loan->buffer);
    loan->buffer = NULL;
}
