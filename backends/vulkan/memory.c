/* Device memory. A driver may allow as few as 4096 allocations, so small buffers are spans of shared blocks. */
#include "backends/vulkan/vulkan.h"

enum {
    GPUCORE_VK_ALIGNMENT = 256,
    GPUCORE_VK_BLOCK_BYTES = 64 << 20,
    GPUCORE_VK_LARGEST_SHARED_SPAN = GPUCORE_VK_BLOCK_BYTES / 2,
    GPUCORE_VK_MOST_RETIRED_BYTES = 256 << 20,
    GPUCORE_VK_SPARE_ALLOCATIONS = 256 /* left for the queues */
};

typedef struct gpucore_vk_block {
    gpucore_vk_allocation allocation;
    uint64_t size;
    gpucore_vk_span *holes; /* in order of offset, and never adjacent */
    struct gpucore_vk_block *next;
} gpucore_vk_block;

/* ---- Allocations ---- */

static int32_t gpucore_vk_allocate_memory(const gpucore_vk_device *device, const gpucore_VkMemoryRequirements *needs,
                                          uint32_t properties, gpucore_VkDeviceMemory *memory) {
    const gpucore_VkPhysicalDeviceMemoryProperties *offered = &device->facts.memory;
    GPUCORE_VK_DECLARE(VkMemoryAllocateFlagsInfo, flags, MEMORY_ALLOCATE_FLAGS_INFO);
    flags.flags = GPUCORE_VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
    GPUCORE_VK_DECLARE(VkMemoryAllocateInfo, info, MEMORY_ALLOCATE_INFO);
    info.pNext = &flags;
    info.allocationSize = needs->size;
    /* Drivers list the best types first. */
    for (; info.memoryTypeIndex < offered->memoryTypeCount; info.memoryTypeIndex++) {
        const gpucore_VkMemoryType *type = &offered->memoryTypes[info.memoryTypeIndex];
        if (!(needs->memoryTypeBits >> info.memoryTypeIndex & 1) || (type->propertyFlags & properties) != properties ||
            offered->memoryHeaps[type->heapIndex].size < needs->size)
            continue;
        gpucore_VkDeviceMemory made = NULL;
        int32_t result = device->api.vkAllocateMemory(device->handle, &info, NULL, &made);
        if (result >= 0) *memory = made;
        return result;
    }
    return GPUCORE_VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static gpucore_status gpucore_vk_back_buffer(const gpucore_vk_device *device, uint32_t properties, uint32_t preferred,
                                             gpucore_vk_allocation *allocation) {
    const gpucore_vk_device_api *api = &device->api;
    gpucore_VkMemoryRequirements needs;
    api->vkGetBufferMemoryRequirements(device->handle, allocation->buffer, &needs);
    int32_t result = gpucore_vk_allocate_memory(device, &needs, properties | preferred, &allocation->memory);
    if (result < 0 && preferred) result = gpucore_vk_allocate_memory(device, &needs, properties, &allocation->memory);
    GPUCORE_TRY(gpucore_vk_check(result, "vkAllocateMemory"));
    result = api->vkBindBufferMemory(device->handle, allocation->buffer, allocation->memory, 0);
    GPUCORE_TRY(gpucore_vk_check(result, "vkBindBufferMemory"));

    GPUCORE_VK_DECLARE(VkBufferDeviceAddressInfo, info, BUFFER_DEVICE_ADDRESS_INFO);
    info.buffer = allocation->buffer;
    allocation->address = api->vkGetBufferDeviceAddress(device->handle, &info);
    if (!(properties & GPUCORE_VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)) return GPUCORE_OK;
    void *mapped = NULL;
    result = api->vkMapMemory(device->handle, allocation->memory, 0, needs.size, 0, &mapped);
    allocation->mapped = (char *)mapped;
    return gpucore_vk_check(result, "vkMapMemory");
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_allocate(const gpucore_vk_device *device, uint64_t size, uint32_t properties,
                                                    uint32_t preferred, gpucore_vk_allocation *allocation) {
    GPUCORE_VK_DECLARE(VkBufferCreateInfo, info, BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = GPUCORE_VK_BUFFER_USAGE_TRANSFER_SRC_BIT | GPUCORE_VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 GPUCORE_VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | GPUCORE_VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    gpucore_VkBuffer buffer = NULL;
    GPUCORE_TRY(gpucore_vk_check(device->api.vkCreateBuffer(device->handle, &info, NULL, &buffer), "vkCreateBuffer"));
    allocation->buffer = buffer;
    gpucore_status status = gpucore_vk_back_buffer(device, properties, preferred, allocation);
    if (status != GPUCORE_OK) gpucore_vk_deallocate(device, allocation);
    return status;
}

GPUCORE_INTERNAL void gpucore_vk_deallocate(const gpucore_vk_device *device, gpucore_vk_allocation *allocation) {
    if (allocation->buffer) device->api.vkDestroyBuffer(device->handle, allocation->buffer, NULL);
    if (allocation->memory) device->api.vkFreeMemory(device->handle, allocation->memory, NULL);
    memset(allocation, 0, sizeof *allocation);
}

/* ---- Blocks and spans, under the pool's lock ---- */

static gpucore_status gpucore_vk_add_block(gpucore_vk_device *device, uint64_t size) {
    gpucore_vk_pool *pool = &device->pool;
    if (pool->block_count + GPUCORE_VK_SPARE_ALLOCATIONS >= device->facts.properties.limits.maxMemoryAllocationCount)
        return GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "the driver allows no more allocations");
    gpucore_vk_block *block = GPUCORE_NEW(gpucore_vk_block, 1);
    gpucore_vk_span *hole = GPUCORE_NEW(gpucore_vk_span, 1);
    gpucore_status status =
        block && hole ? gpucore_vk_allocate(device, size + GPUCORE_VK_ALIGNMENT,
                                            GPUCORE_VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0, &block->allocation)
                      : GPUCORE_FAIL_HOST_MEMORY();
    if (status != GPUCORE_OK) {
        gpucore_free(block);
        gpucore_free(hole);
        return status;
    }
    hole->block = block;
    hole->buffer = block->allocation.buffer;
    hole->offset = (GPUCORE_VK_ALIGNMENT - block->allocation.address % GPUCORE_VK_ALIGNMENT) % GPUCORE_VK_ALIGNMENT;
    hole->size = block->size = size;
    block->holes = hole;
    block->next = pool->blocks;
    pool->blocks = block;
    pool->block_count++;
    return GPUCORE_OK;
}

/* The block is all one hole. */
static void gpucore_vk_remove_block(gpucore_vk_device *device, gpucore_vk_block *block) {
    gpucore_vk_block **link = &device->pool.blocks;
    while (*link && *link != block) link = &(*link)->next;
    *link = block->next;
    device->pool.block_count--;
    gpucore_vk_deallocate(device, &block->allocation);
    gpucore_free(block->holes);
    gpucore_free(block);
}

static int gpucore_vk_block_is_empty(const gpucore_vk_block *block) {
    return block->holes && block->holes->size == block->size;
}

/* Cuts the span from the first hole that is large enough. Gives 0 if there is none. */
static int gpucore_vk_take_span(gpucore_vk_pool *pool, uint64_t size, gpucore_vk_span *span) {
    for (gpucore_vk_block *block = pool->blocks; block; block = block->next) {
        for (gpucore_vk_span **link = &block->holes; *link; link = &(*link)->next) {
            gpucore_vk_span *hole = *link;
            if (hole->size < size) continue;
            *span = *hole;
            span->size = size;
            span->next = NULL;
            hole->offset += size;
            hole->size -= size;
            if (hole->size) return 1;
            *link = hole->next;
            gpucore_free(hole);
            return 1;
        }
    }
    return 0;
}

static void gpucore_vk_merge_with_next(gpucore_vk_span *hole) {
    gpucore_vk_span *next = hole->next;
    if (!next || hole->offset + hole->size != next->offset) return;
    hole->size += next->size;
    hole->next = next->next;
    gpucore_free(next);
}

/* One empty block is kept, so that making and destroying a small buffer in a loop never reaches the driver. */
static int gpucore_vk_is_worth_keeping(const gpucore_vk_pool *pool, const gpucore_vk_block *empty) {
    for (const gpucore_vk_block *block = pool->blocks; block; block = block->next)
        if (block != empty && gpucore_vk_block_is_empty(block)) return 0;
    return empty->size == GPUCORE_VK_BLOCK_BYTES;
}

static void gpucore_vk_return_span(gpucore_vk_device *device, gpucore_vk_span *span) {
    gpucore_vk_block *block = span->block;
    gpucore_vk_span *before = NULL, **link = &block->holes;
    for (; *link && (*link)->offset < span->offset; link = &before->next) before = *link;
    span->next = *link;
    *link = span;
    gpucore_vk_merge_with_next(span);
    if (before) gpucore_vk_merge_with_next(before);
    if (gpucore_vk_block_is_empty(block) && !gpucore_vk_is_worth_keeping(&device->pool, block))
        gpucore_vk_remove_block(device, block);
}

/* ---- The pool ---- */

GPUCORE_INTERNAL void gpucore_vk_pool_collect(gpucore_vk_device *device, uint64_t finished) {
    gpucore_vk_pool *pool = &device->pool;
    gpucore_lock_acquire(&pool->lock);
    while (pool->oldest_retired && pool->oldest_retired->last_use <= finished) {
        gpucore_vk_span *span = pool->oldest_retired;
        pool->oldest_retired = span->next;
        pool->retired_bytes -= span->size;
        gpucore_vk_return_span(device, span);
    }
    gpucore_lock_release(&pool->lock);
}

GPUCORE_INTERNAL void gpucore_vk_pool_free(gpucore_vk_device *device) {
    gpucore_vk_pool_collect(device, UINT64_MAX);
    while (device->pool.blocks) gpucore_vk_remove_block(device, device->pool.blocks);
}

/* Until the device has been waited for, running short of memory is a reason to do so. */
static gpucore_status gpucore_vk_grow(gpucore_vk_device *device, uint64_t size, int has_waited) {
    if (!has_waited && device->pool.retired_bytes > GPUCORE_VK_MOST_RETIRED_BYTES) return GPUCORE_ERROR_MEMORY;
    if (size > GPUCORE_VK_LARGEST_SHARED_SPAN) return gpucore_vk_add_block(device, size);
    gpucore_status status = gpucore_vk_add_block(device, GPUCORE_VK_BLOCK_BYTES);
    return status == GPUCORE_ERROR_MEMORY && has_waited ? gpucore_vk_add_block(device, size) : status;
}

static gpucore_status gpucore_vk_pool_take(gpucore_vk_device *device, uint64_t size, int has_waited,
                                           gpucore_vk_span *span) {
    gpucore_status status = GPUCORE_OK;
    gpucore_vk_pool_collect(device, gpucore_vk_finished(device));
    gpucore_lock_acquire(&device->pool.lock);
    while (status == GPUCORE_OK && !gpucore_vk_take_span(&device->pool, size, span))
        status = gpucore_vk_grow(device, size, has_waited);
    gpucore_lock_release(&device->pool.lock);
    return status;
}

static gpucore_status gpucore_vk_create_memory(void *handle, size_t size, gpucore_memory *memory) {
    gpucore_vk_device *device = (gpucore_vk_device *)handle;
    gpucore_vk_span *span = GPUCORE_NEW(gpucore_vk_span, 1);
    if (!span) return GPUCORE_FAIL_HOST_MEMORY();
    uint64_t padded = ((uint64_t)size + GPUCORE_VK_ALIGNMENT - 1) / GPUCORE_VK_ALIGNMENT * GPUCORE_VK_ALIGNMENT;
    gpucore_status status = gpucore_vk_pool_take(device, padded, 0, span);
    if (status == GPUCORE_ERROR_MEMORY) {
        status = gpucore_vk_wait(device, gpucore_vk_flush_all(device));
        if (status == GPUCORE_OK) status = gpucore_vk_pool_take(device, padded, 1, span);
    }
    if (status != GPUCORE_OK) {
        gpucore_free(span);
        return status;
    }
    memory->handle = span;
    memory->address = span->block->allocation.address + span->offset;
    return GPUCORE_OK;
}

static void gpucore_vk_destroy_memory(void *handle, const gpucore_memory *memory) {
    gpucore_vk_device *device = (gpucore_vk_device *)handle;
    gpucore_vk_pool *pool = &device->pool;
    gpucore_vk_span *span = (gpucore_vk_span *)memory->handle;
    span->last_use = gpucore_vk_flush_all(device);

    gpucore_lock_acquire(&pool->lock);
    if (pool->oldest_retired)
        pool->newest_retired->next = span;
    else
        pool->oldest_retired = span;
    pool->newest_retired = span;
    pool->retired_bytes += span->size;
    gpucore_lock_release(&pool->lock);
    gpucore_vk_pool_collect(device, gpucore_vk_finished(device));
}

GPUCORE_INTERNAL void gpucore_vk_fill_memory(gpucore_backend *backend) {
    backend->create_memory = gpucore_vk_create_memory;
    backend->destroy_memory = gpucore_vk_destroy_memory;
}
