/* What the layers above keep with a device or a queue, under names of their own. */
#include <string.h>

#include "src/runtime/runtime.h"

typedef struct gpucore_named_state {
    const char *name;
    gpucore_attachment attachment;
    struct gpucore_named_state *next;
} gpucore_named_state;

/* Adds an empty one if there is none. NULL when memory runs out. */
static gpucore_attachment *gpucore_states_find(gpucore_named_state **states, const char *name) {
    while (*states && strcmp((*states)->name, name) != 0) states = &(*states)->next;
    if (!*states) {
        *states = GPUCORE_NEW(gpucore_named_state, 1);
        if (!*states) return NULL;
        (*states)->name = name;
    }
    return &(*states)->attachment;
}

GPUCORE_INTERNAL void gpucore_states_release(gpucore_named_state *states) {
    while (states) {
        gpucore_named_state *next = states->next;
        if (states->attachment.state) states->attachment.release(states->attachment.state);
        gpucore_free(states);
        states = next;
    }
}

GPUCORE_INTERNAL void *gpucore_device_state(gpucore_device *device, const char *name,
                                            gpucore_attachment (*create)(gpucore_device *device)) {
    gpucore_lock_acquire(&device->states_lock);
    gpucore_attachment *attachment = gpucore_states_find(&device->states, name);
    if (attachment && !attachment->state) *attachment = create(device);
    void *state = attachment ? attachment->state : NULL;
    gpucore_lock_release(&device->states_lock);
    return state;
}

GPUCORE_INTERNAL void *gpucore_queue_state(gpucore_queue *queue, const char *name, size_t size) {
    gpucore_attachment *attachment = gpucore_states_find(&gpucore_queue_behind(queue)->states, name);
    if (!attachment) return NULL;
    if (!attachment->state) attachment->state = gpucore_allocate(1, size);
    attachment->release = gpucore_free;
    return attachment->state;
}
