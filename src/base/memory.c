#include "src/base/memory.h"

#include <stdlib.h>
#include <string.h>

GPUCORE_INTERNAL void *gpucore_allocate(size_t count, size_t size) { return calloc(count ? count : 1, size); }

GPUCORE_INTERNAL void *gpucore_reallocate(void *memory, size_t count, size_t size) {
    if (count > SIZE_MAX / size) return NULL;
    return realloc(memory, count ? count * size : 1);
}

GPUCORE_INTERNAL void gpucore_free(void *memory) { free(memory); }

typedef struct gpucore_arena_block {
    struct gpucore_arena_block *older;
    size_t used, capacity; /* both count this header */
} gpucore_arena_block;

enum { GPUCORE_ARENA_ALIGNMENT = 16, GPUCORE_ARENA_HEADER_BYTES = 32 };

#ifndef GPUCORE_ARENA_BLOCK_BYTES /* the fuzzer sets it to 0 */
#define GPUCORE_ARENA_BLOCK_BYTES (64 << 10)
#endif

GPUCORE_INTERNAL void *gpucore_arena_allocate(gpucore_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) return NULL;
    size = (size + GPUCORE_ARENA_ALIGNMENT - 1) / GPUCORE_ARENA_ALIGNMENT * GPUCORE_ARENA_ALIGNMENT;

    gpucore_arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < size) {
        size_t capacity = GPUCORE_ARENA_HEADER_BYTES + size;
        if (capacity < GPUCORE_ARENA_BLOCK_BYTES) capacity = GPUCORE_ARENA_BLOCK_BYTES;
        block = (gpucore_arena_block *)gpucore_allocate(1, capacity);
        if (!block) return NULL;
        block->older = arena->newest;
        block->used = GPUCORE_ARENA_HEADER_BYTES;
        block->capacity = capacity;
        arena->newest = block;
        arena->total_bytes += capacity;
    }
    void *memory = (char *)block + block->used;
    block->used += size;
    return memory;
}

GPUCORE_INTERNAL char *gpucore_arena_copy(gpucore_arena *arena, const char *text, size_t length) {
    char *copy = (char *)gpucore_arena_allocate(arena, length + 1);
    if (copy && length) memcpy(copy, text, length);
    return copy;
}

GPUCORE_INTERNAL void gpucore_arena_free(gpucore_arena *arena) {
    while (arena->newest) {
        gpucore_arena_block *older = arena->newest->older;
        gpucore_free(arena->newest);
        arena->newest = older;
    }
    arena->total_bytes = 0;
}
