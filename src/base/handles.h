/* Handles that are known to be stale once they are revoked, for as long as their table lasts.
 *
 * A handle is the address of a slot, with a generation in the 20 bits that such an address leaves free. A slot that has
 * been through every generation is never used again, which costs 16 bytes for each million handles. */
#ifndef GPUCORE_BASE_HANDLES_H
#define GPUCORE_BASE_HANDLES_H

#include "src/base/lock.h"
#include "src/base/memory.h"

typedef struct gpucore_handle_slot {
    uint64_t handle; /* the only one that is valid, or the next that will be */
    void *object;    /* or the next free slot */
} gpucore_handle_slot;

typedef struct gpucore_handles {
    gpucore_lock lock;
    gpucore_arena slots;
    gpucore_handle_slot *free;
} gpucore_handles;

GPUCORE_INTERNAL void gpucore_handles_open(gpucore_handles *handles);
GPUCORE_INTERNAL void gpucore_handles_close(gpucore_handles *handles);
/* NULL when memory runs out. */
GPUCORE_INTERNAL void *gpucore_handle_issue(gpucore_handles *handles, void *object);
GPUCORE_INTERNAL void gpucore_handle_revoke(gpucore_handles *handles, const void *handle);

enum { GPUCORE_ADDRESS_BITS = 48 };

static inline gpucore_handle_slot *gpucore_handle_slot_of(const void *handle) {
    const uint64_t address_mask = ((uint64_t)1 << GPUCORE_ADDRESS_BITS) - sizeof(gpucore_handle_slot);
    return (gpucore_handle_slot *)(uintptr_t)((uintptr_t)handle & address_mask);
}

static inline int gpucore_handle_is_live(const void *handle) {
    return handle && gpucore_handle_slot_of(handle)->handle == (uintptr_t)handle;
}

/* The handle must be live. */
static inline void *gpucore_object_behind(const void *handle) { return gpucore_handle_slot_of(handle)->object; }

#endif
