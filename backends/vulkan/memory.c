/* Memory. A driver may allow as few as 4096 allocations, so small buffers are spans of shared blocks. */
#include "backends/vulkan/vulkan.h"

enum {
    GPUCORE_VK_ALIGNMENT = 256,
    GPUCORE_VK_BLOCK_BYTES = 64 << 20,
    GPUCORE_VK_HOST_BLOCK_BYTES = 2 << 20,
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
                                          uint32_t properties, gpucore_vk_allocation *allocation) {
    const gpucore_VkPhysicalDeviceMemoryProperties *offered = &device->facts.memory;
    GPUCORE_VK_DECLARE(VkMemoryAllocateFlagsInfo, flags, MEMORY_ALLOCATE_FLAGS_INFO);
    flags.flags = GPUCORE_VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
    GPUCORE_VK_DECLARE(VkMemoryAllocateInfo, info, MEMORY_ALLOCATE_INFO);
    info.pNext = &flags;
    info.allocationSize = needs->size;
    /* Drivers list the best types first. One with any other property needs a feature that isn't enabled. */
    const uint32_t ordinary = GPUCORE_VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
                              GPUCORE_VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                              GPUCORE_VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | GPUCORE_VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    int32_t result = GPUCORE_VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (; info.memoryTypeIndex < offered->memoryTypeCount; info.memoryTypeIndex++) {
        const gpucore_VkMemoryType *type = &offered->memoryTypes[info.memoryTypeIndex];
        if (!(needs->memoryTypeBits >> info.memoryTypeIndex & 1) || (type->propertyFlags & properties) != properties ||
            (type->propertyFlags & ~ordinary) || offered->memoryHeaps[type->heapIndex].size < needs->size)
            continue;
        gpucore_VkDeviceMemory made = NULL;
        result = device->api.vkAllocateMemory(device->handle, &info, NULL, &made);
        if (result >= 0) allocation->memory = made;
        allocation->memory_type = info.memoryTypeIndex;
        if (result != GPUCORE_VK_ERROR_OUT_OF_DEVICE_MEMORY) break;
    }
    return result;
}

static uint64_t gpucore_vk_address_of(const gpucore_vk_device *device, gpucore_VkBuffer buffer) {
    GPUCORE_VK_DECLARE(VkBufferDeviceAddressInfo, info, BUFFER_DEVICE_ADDRESS_INFO);
    info.buffer = buffer;
    return device->api.vkGetBufferDeviceAddress(device->handle, &info);
}

static gpucore_status gpucore_vk_back_buffer(const gpucore_vk_device *device, uint32_t properties, uint32_t preferred,
                                             gpucore_vk_allocation *allocation) {
    const gpucore_vk_device_api *api = &device->api;
    gpucore_VkMemoryRequirements needs;
    api->vkGetBufferMemoryRequirements(device->handle, allocation->buffer, &needs);
    int32_t result = gpucore_vk_allocate_memory(device, &needs, properties | preferred, allocation);
    if (result < 0 && (preferred & ~properties))
        result = gpucore_vk_allocate_memory(device, &needs, properties, allocation);
    GPUCORE_TRY(gpucore_vk_check(result, "vkAllocateMemory"));
    result = api->vkBindBufferMemory(device->handle, allocation->buffer, allocation->memory, 0);
    GPUCORE_TRY(gpucore_vk_check(result, "vkBindBufferMemory"));

    allocation->address = gpucore_vk_address_of(device, allocation->buffer);
    if (!(properties & GPUCORE_VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)) return GPUCORE_OK;
    void *mapped = NULL;
    result = api->vkMapMemory(device->handle, allocation->memory, 0, needs.size, 0, &mapped);
    allocation->mapped = (char *)mapped;
    return gpucore_vk_check(result, "vkMapMemory");
}

static gpucore_status gpucore_vk_fail_allocation_count(void) {
    return GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "the driver allows no more allocations");
}

/* Gives 0, and changes nothing, past the limit. A driver needn't refuse what passes it. */
static int gpucore_vk_count_allocation(gpucore_vk_device *device, int is_new) {
    gpucore_vk_heap *heap = &device->heap;
    gpucore_lock_acquire(&heap->count_lock);
    int fits = !is_new || heap->allocation_count < device->facts.properties.limits.maxMemoryAllocationCount;
    if (fits) heap->allocation_count = is_new ? heap->allocation_count + 1 : heap->allocation_count - 1;
    gpucore_lock_release(&heap->count_lock);
    return fits;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_allocate(gpucore_vk_device *device, uint64_t size, uint32_t properties,
                                                    uint32_t preferred, gpucore_vk_allocation *allocation) {
    GPUCORE_VK_DECLARE(VkBufferCreateInfo, info, BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = GPUCORE_VK_BUFFER_USAGE_TRANSFER_SRC_BIT | GPUCORE_VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 GPUCORE_VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | GPUCORE_VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const uint32_t families[] = {device->facts.queue_family, device->facts.copy_family};
    if (device->facts.copy_queues) {
        info.sharingMode = GPUCORE_VK_SHARING_MODE_CONCURRENT;
        info.queueFamilyIndexCount = GPUCORE_COUNT(families);
        info.pQueueFamilyIndices = families;
    }
    gpucore_VkBuffer buffer = NULL;
    GPUCORE_TRY(gpucore_vk_check(device->api.vkCreateBuffer(device->handle, &info, NULL, &buffer), "vkCreateBuffer"));
    if (!gpucore_vk_count_allocation(device, 1)) {
        device->api.vkDestroyBuffer(device->handle, buffer, NULL);
        return gpucore_vk_fail_allocation_count();
    }
    allocation->buffer = buffer;
    gpucore_status status = gpucore_vk_back_buffer(device, properties, preferred, allocation);
    if (status != GPUCORE_OK) gpucore_vk_deallocate(device, allocation);
    return status;
}

GPUCORE_INTERNAL void gpucore_vk_deallocate(gpucore_vk_device *device, gpucore_vk_allocation *allocation) {
    if (!allocation->buffer) return;
    device->api.vkDestroyBuffer(device->handle, allocation->buffer, NULL);
    if (allocation->memory) device->api.vkFreeMemory(device->handle, allocation->memory, NULL);
    gpucore_vk_count_allocation(device, 0);
    memset(allocation, 0, sizeof *allocation);
}

GPUCORE_INTERNAL const gpucore_vk_allocation *gpucore_vk_allocation_of(const gpucore_vk_span *span) {
    return &span->block->allocation;
}

/* ---- Blocks and spans, under the heap's lock ---- */

static gpucore_status gpucore_vk_add_block(gpucore_vk_device *device, uint64_t size, int is_host) {
    const uint32_t preferred =
        is_host ? GPUCORE_VK_MEMORY_PROPERTY_HOST_CACHED_BIT : GPUCORE_VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    uint32_t properties = GPUCORE_VK_SEEN_BY_HOST;
    if (!is_host) properties = device->adapter->info.kind == GPUCORE_DEVICE_INTEGRATED ? 0 : preferred;
    gpucore_vk_heap *heap = &device->heap;
    if (heap->block_count + GPUCORE_VK_SPARE_ALLOCATIONS >= device->facts.properties.limits.maxMemoryAllocationCount)
        return gpucore_vk_fail_allocation_count();
    gpucore_vk_block *block = GPUCORE_NEW(gpucore_vk_block, 1);
    gpucore_vk_span *hole = GPUCORE_NEW(gpucore_vk_span, 1);
    gpucore_status status = block && hole ? gpucore_vk_allocate(device, size + GPUCORE_VK_ALIGNMENT, properties,
                                                                preferred, &block->allocation)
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
    block->next = heap->blocks;
    heap->blocks = block;
    heap->block_count++;
    return GPUCORE_OK;
}

/* The block is all one hole. */
static void gpucore_vk_remove_block(gpucore_vk_device *device, gpucore_vk_block *block) {
    gpucore_vk_block **link = &device->heap.blocks;
    while (*link && *link != block) link = &(*link)->next;
    *link = block->next;
    device->heap.block_count--;
    gpucore_vk_deallocate(device, &block->allocation);
    gpucore_free(block->holes);
    gpucore_free(block);
}

/* Cuts the span from the first hole that is large enough. Gives 0 if there is none. */
static int gpucore_vk_take_span(gpucore_vk_heap *heap, uint64_t size, int is_host, gpucore_vk_span *span) {
    for (gpucore_vk_block *block = heap->blocks; block; block = block->next) {
        if ((block->allocation.mapped != NULL) != is_host) continue;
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

static void gpucore_vk_return_span(gpucore_vk_device *device, gpucore_vk_span *span) {
    gpucore_vk_block *block = span->block;
    gpucore_vk_span *before = NULL, **link = &block->holes;
    for (; *link && (*link)->offset < span->offset; link = &before->next) before = *link;
    span->next = *link;
    *link = span;
    gpucore_vk_merge_with_next(span);
    if (before) gpucore_vk_merge_with_next(before);
    if (block->holes->size == block->size) gpucore_vk_remove_block(device, block);
}

static gpucore_status gpucore_vk_grow(gpucore_vk_device *device, uint64_t size, int is_host) {
    uint64_t shared_size = is_host ? GPUCORE_VK_HOST_BLOCK_BYTES : GPUCORE_VK_BLOCK_BYTES;
    if (size > shared_size / 2) return gpucore_vk_add_block(device, size, is_host);
    gpucore_status status = gpucore_vk_add_block(device, shared_size, is_host);
    return status == GPUCORE_ERROR_MEMORY ? gpucore_vk_add_block(device, size, is_host) : status;
}

/* ---- The backend's functions ---- */

static gpucore_status gpucore_vk_create_span(gpucore_vk_device *device, int is_host, gpucore_memory *memory) {
    gpucore_vk_span *span = GPUCORE_NEW(gpucore_vk_span, 1);
    if (!span) return GPUCORE_FAIL_HOST_MEMORY();
    uint64_t padded = ((uint64_t)memory->size + GPUCORE_VK_ALIGNMENT - 1) / GPUCORE_VK_ALIGNMENT * GPUCORE_VK_ALIGNMENT;
    gpucore_status status = GPUCORE_OK;
    gpucore_lock_acquire(&device->heap.lock);
    while (status == GPUCORE_OK && !gpucore_vk_take_span(&device->heap, padded, is_host, span))
        status = gpucore_vk_grow(device, padded, is_host);
    gpucore_lock_release(&device->heap.lock);
    if (status != GPUCORE_OK) {
        gpucore_free(span);
        return status;
    }
    memory->handle = span;
    memory->address = span->block->allocation.address + span->offset;
    if (is_host) memory->host = span->block->allocation.mapped + span->offset;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_create_memory(void *device, gpucore_memory *memory) {
    return gpucore_vk_create_span((gpucore_vk_device *)device, 0, memory);
}

static gpucore_status gpucore_vk_create_host_memory(void *device, gpucore_memory *memory) {
    return gpucore_vk_create_span((gpucore_vk_device *)device, 1, memory);
}

static gpucore_status gpucore_vk_adopt_memory(void *handle, const gpucore_native_buffer *native,
                                              gpucore_memory *memory) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)handle;
    gpucore_VkBuffer buffer = (gpucore_VkBuffer)native->handle;
    if (!buffer) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "vulkan takes a VkBuffer as `handle`");
    gpucore_VkMemoryRequirements needs;
    device->api.vkGetBufferMemoryRequirements(device->handle, buffer, &needs);
    if (native->offset > needs.size || memory->size > needs.size - native->offset)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%llu bytes at offset %llu pass the end of the VkBuffer",
                            (unsigned long long)memory->size, (unsigned long long)native->offset);
    gpucore_vk_span *span = GPUCORE_NEW(gpucore_vk_span, 1);
    if (!span) return GPUCORE_FAIL_HOST_MEMORY();
    span->buffer = buffer;
    span->offset = native->offset;
    memory->handle = span;
    memory->address = gpucore_vk_address_of(device, buffer) + span->offset;
    return GPUCORE_OK;
}

static void gpucore_vk_describe_memory(const gpucore_memory *memory, gpucore_native_buffer *native) {
    const gpucore_vk_span *span = (const gpucore_vk_span *)memory->handle;
    native->address = memory->address;
    native->handle = span->buffer;
    native->offset = span->offset;
}

static void gpucore_vk_destroy_memory(void *handle, const gpucore_memory *memory) {
    gpucore_vk_device *device = (gpucore_vk_device *)handle;
    if (memory->is_borrowed) {
        gpucore_free(memory->handle);
        return;
    }
    gpucore_lock_acquire(&device->heap.lock);
    gpucore_vk_return_span(device, (gpucore_vk_span *)memory->handle);
    gpucore_lock_release(&device->heap.lock);
}

static int gpucore_vk_count_free_memory(void *handle, uint64_t *bytes) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)handle;
    if (!device->facts.has_memory_budget) return 0;
    GPUCORE_VK_DECLARE(VkPhysicalDeviceMemoryBudgetPropertiesEXT, budget, PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    GPUCORE_VK_DECLARE(VkPhysicalDeviceMemoryProperties2, properties, PHYSICAL_DEVICE_MEMORY_PROPERTIES_2);
    properties.pNext = &budget;
    device->driver->api.vkGetPhysicalDeviceMemoryProperties2(device->facts.physical, &properties);
    *bytes = 0;
    for (uint32_t i = 0; i < device->facts.memory.memoryHeapCount; i++)
        if ((device->facts.buffer_heaps >> i & 1) && budget.heapBudget[i] > budget.heapUsage[i])
            *bytes += budget.heapBudget[i] - budget.heapUsage[i];
    return 1;
}

GPUCORE_INTERNAL void gpucore_vk_fill_memory(gpucore_backend *backend) {
    backend->count_free_memory = gpucore_vk_count_free_memory;
    backend->create_memory = gpucore_vk_create_memory;
    backend->create_host_memory = gpucore_vk_create_host_memory;
    backend->adopt_memory = gpucore_vk_adopt_memory;
    backend->describe_memory = gpucore_vk_describe_memory;
    backend->destroy_memory = gpucore_vk_destroy_memory;
}
