/* Host memory. Every allocation of the library goes through here. */
#ifndef GPUCORE_BASE_MEMORY_H
#define GPUCORE_BASE_MEMORY_H

#include "src/api.h"

/* These give NULL when memory runs out. gpucore_allocate zeroes what it returns. */
GPUCORE_INTERNAL void *gpucore_allocate(size_t count, size_t size);
GPUCORE_INTERNAL void *gpucore_reallocate(void *memory, size_t count, size_t size);
GPUCORE_INTERNAL void gpucore_free(void *memory);

#define GPUCORE_NEW(type, count) ((type *)gpucore_allocate(count, sizeof(type)))

/* Many small allocations that are freed together. All zero is an empty arena. */
typedef struct gpucore_arena {
    struct gpucore_arena_block *newest;
    size_t total_bytes;
} gpucore_arena;

/* Zeroed and 16-byte aligned, or NULL. */
GPUCORE_INTERNAL void *gpucore_arena_allocate(gpucore_arena *arena, size_t size);
/* The first `length` characters of the text and a terminator, or NULL. */
GPUCORE_INTERNAL char *gpucore_arena_copy(gpucore_arena *arena, const char *text, size_t length);
GPUCORE_INTERNAL void gpucore_arena_free(gpucore_arena *arena);

#endif
