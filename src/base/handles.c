#include "src/base/handles.h"

#include <string.h>

GPUCORE_INTERNAL void gpucore_handles_open(gpucore_handles *handles) {
    memset(handles, 0, sizeof *handles);
    gpucore_lock_create(&handles->lock);
}

GPUCORE_INTERNAL void gpucore_handles_close(gpucore_handles *handles) {
    gpucore_arena_free(&handles->slots);
    gpucore_lock_destroy(&handles->lock);
}

static gpucore_handle_slot *gpucore_handles_take_slot(gpucore_handles *handles) {
    gpucore_handle_slot *slot = handles->free;
    if (slot) {
        handles->free = (gpucore_handle_slot *)slot->object;
        return slot;
    }
    slot = (gpucore_handle_slot *)gpucore_arena_allocate(&handles->slots, sizeof *slot);
    if (slot) slot->handle = (uintptr_t)gpucore_handle_slot_of(slot); /* less any tag of the allocator's */
    return slot;
}

GPUCORE_INTERNAL void *gpucore_handle_issue(gpucore_handles *handles, void *object) {
    gpucore_lock_acquire(&handles->lock);
    gpucore_handle_slot *slot = gpucore_handles_take_slot(handles);
    gpucore_lock_release(&handles->lock);
    if (!slot) return NULL;
    slot->object = object;
    return (void *)(uintptr_t)slot->handle;
}

/* The generation counts in the bits above the address, and carries into those below it. 0 follows the last. */
static uint64_t gpucore_handle_after(uint64_t handle) {
    uint64_t next = handle + ((uint64_t)1 << GPUCORE_ADDRESS_BITS);
    if (next > handle) return next;
    return (next + 1) % sizeof(gpucore_handle_slot) ? next + 1 : 0;
}

GPUCORE_INTERNAL void gpucore_handle_revoke(gpucore_handles *handles, const void *handle) {
    gpucore_handle_slot *slot = gpucore_handle_slot_of(handle);
    gpucore_lock_acquire(&handles->lock);
    slot->handle = gpucore_handle_after(slot->handle);
    slot->object = handles->free;
    if (slot->handle) handles->free = slot;
    gpucore_lock_release(&handles->lock);
}
