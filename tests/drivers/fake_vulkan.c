/* A stand-in for Vulkan's loader, with one discrete GPU that has engines for copying. It runs nothing, and counts what
 * is submitted. Every command that isn't here succeeds. */
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "stand_ins.h"

#define PORTABILITY_ENUMERATION "VK_KHR_portability_enumeration"
#define PORTABILITY_SUBSET "VK_KHR_portability_subset"

enum { MOST_COMMAND_BUFFERS = 256, ENUMERATE_PORTABILITY = 1, MOST_LOADS = 30 };

fake_vulkan fake_vulkan_state = {
    .has_portability_enumeration = 1, .most_allocations = 4096, .local_heap_bytes = (size_t)1 << 40};
static fake_vulkan *const state = &fake_vulkan_state;

struct VkCommandBuffer_T {
    int dispatches;
};
struct VkCommandPool_T {
    struct VkCommandBuffer_T buffers[MOST_COMMAND_BUFFERS];
    int count;
};
struct VkBuffer_T {
    VkDeviceSize size;
};

static int lists(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return 1;
    return 0;
}

/* A list of one, or of none. */
static VkResult enumerate(const char *name, uint32_t *count, VkExtensionProperties *extensions) {
    *count = name != NULL;
    if (name && extensions) snprintf(extensions->extensionName, sizeof extensions->extensionName, "%s", name);
    return VK_SUCCESS;
}

static VkResult create_sized(void *handle, size_t size) {
    *(void **)handle = calloc(1, size);
    return *(void **)handle ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VkResult create(VkDevice device, const void *info, const void *allocator, void *handle) {
    return create_sized(handle, sizeof(struct VkCommandPool_T));
}

static void destroy(VkDevice device, void *object, const void *allocator) { free(object); }
static void destroy_parent(void *object, const void *allocator) { free(object); }
static VkResult succeed(void) { return VK_SUCCESS; }

/* ---- Finding the device ---- */

static VkResult list_instance_extensions(const char *layer, uint32_t *count, VkExtensionProperties *extensions) {
    return enumerate(state->has_portability_enumeration ? PORTABILITY_ENUMERATION : NULL, count, extensions);
}

/* A loader that knows of portability drivers hides them unless asked. An older one refuses to be asked. */
static VkResult create_instance(const VkInstanceCreateInfo *info, const void *allocator, VkInstance *instance) {
    int has_extension = lists(info->ppEnabledExtensionNames, info->enabledExtensionCount, PORTABILITY_ENUMERATION);
    state->instance_flags = info->flags;
    state->instance_extensions = info->enabledExtensionCount;
    if (!state->has_portability_enumeration && (has_extension || info->flags)) return VK_ERROR_EXTENSION_NOT_PRESENT;
    if (state->has_portability_enumeration && !(has_extension && info->flags == ENUMERATE_PORTABILITY))
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    if (!state->instances && ++state->loads > MOST_LOADS) return VK_ERROR_INCOMPATIBLE_DRIVER;
    __atomic_fetch_add(&state->instances, 1, __ATOMIC_RELAXED);
    return create_sized((void *)instance, 1);
}

static void destroy_instance(VkInstance instance, const void *allocator) {
    __atomic_fetch_sub(&state->instances, 1, __ATOMIC_RELAXED);
    free(instance);
}

static VkResult list_devices(VkInstance instance, uint32_t *count, VkPhysicalDevice *devices) {
    *count = 1;
    if (devices) *devices = (VkPhysicalDevice)state;
    return VK_SUCCESS;
}

static VkResult list_device_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                                       VkExtensionProperties *extensions) {
    enumerate(PORTABILITY_SUBSET, count, extensions);
    if (state->has_matrices) enumerate("VK_KHR_cooperative_matrix", count, extensions ? extensions + 1 : NULL);
    *count += (uint32_t)state->has_matrices;
    return VK_SUCCESS;
}

static VkResult list_matrices(VkPhysicalDevice device, uint32_t *count, VkCooperativeMatrixPropertiesKHR *offer) {
    *count = 1;
    if (!offer) return VK_SUCCESS;
    offer->MSize = offer->NSize = offer->KSize = 16;
    offer->AType = offer->BType = VK_COMPONENT_TYPE_FLOAT16_KHR;
    offer->CType = offer->ResultType = VK_COMPONENT_TYPE_FLOAT32_KHR;
    offer->scope = VK_SCOPE_SUBGROUP_KHR;
    return VK_SUCCESS;
}

/* The limits are the least that Vulkan allows. */
static void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
    *properties =
        (VkPhysicalDeviceProperties){.apiVersion = state->has_matrices ? VK_API_VERSION_1_3 : VK_API_VERSION_1_2,
                                     .vendorID = state->vendor,
                                     .deviceType = state->is_integrated ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                                                        : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                     .deviceName = "Stand-in",
                                     .limits = {.maxPushConstantsSize = 128,
                                                .maxMemoryAllocationCount = state->most_allocations,
                                                .maxComputeSharedMemorySize = 16384,
                                                .maxComputeWorkGroupCount = {65535, 65535, 65535},
                                                .maxComputeWorkGroupInvocations = 128,
                                                .maxComputeWorkGroupSize = {128, 128, 64},
                                                .timestampPeriod = 1}};
}

static void get_subgroups(VkBaseOutStructure *asked) {
    VkPhysicalDeviceSubgroupProperties *subgroups = (VkPhysicalDeviceSubgroupProperties *)asked;
    VkPhysicalDeviceSubgroupSizeControlProperties *sizes = (VkPhysicalDeviceSubgroupSizeControlProperties *)asked;
    if (asked->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) {
        subgroups->subgroupSize = 32;
        subgroups->supportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
        subgroups->supportedOperations = 0xff;
    }
    if (asked->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES) return;
    sizes->minSubgroupSize = state->moltenvk_version ? 4 : 32;
    sizes->maxSubgroupSize = 32;
}

static void get_more_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties) {
    for (VkBaseOutStructure *each = properties->pNext; each; each = each->pNext) {
        VkPhysicalDeviceDriverProperties *driver = (VkPhysicalDeviceDriverProperties *)each;
        if (each->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
            ((VkPhysicalDeviceMaintenance3Properties *)each)->maxMemoryAllocationSize = 1 << 30;
        if (state->has_matrices) get_subgroups(each);
        if (each->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES || !state->moltenvk_version) continue;
        driver->driverID = VK_DRIVER_ID_MOLTENVK;
        snprintf(driver->driverInfo, sizeof driver->driverInfo, "%s", state->moltenvk_version);
    }
}

static void get_matrix_features(VkBaseOutStructure *asked) {
    VkPhysicalDeviceVulkan12Features *of_1_2 = (VkPhysicalDeviceVulkan12Features *)asked;
    VkPhysicalDeviceSubgroupSizeControlFeatures *sizes = (VkPhysicalDeviceSubgroupSizeControlFeatures *)asked;
    if (asked->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
        of_1_2->vulkanMemoryModel = of_1_2->shaderFloat16 = VK_TRUE;
    if (asked->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES)
        sizes->subgroupSizeControl = sizes->computeFullSubgroups = VK_TRUE;
    if (asked->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR)
        ((VkPhysicalDeviceCooperativeMatrixFeaturesKHR *)asked)->cooperativeMatrix = VK_TRUE;
}

static void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *features) {
    features->features.shaderInt64 = VK_TRUE;
    for (VkBaseOutStructure *each = features->pNext; each; each = each->pNext) {
        VkPhysicalDeviceVulkan12Features *of_1_2 = (VkPhysicalDeviceVulkan12Features *)each;
        if (each->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
            of_1_2->bufferDeviceAddress = of_1_2->timelineSemaphore = of_1_2->scalarBlockLayout = VK_TRUE;
        if (state->has_matrices) get_matrix_features(each);
    }
}

static void get_memory(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *memory) {
    const VkMemoryPropertyFlags of_host = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    *memory =
        (VkPhysicalDeviceMemoryProperties){2,
                                           {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}, {of_host, 1}},
                                           2,
                                           {{state->local_heap_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {1 << 30, 0}}};
}

static void get_families(VkPhysicalDevice device, uint32_t *count, VkQueueFamilyProperties *families) {
    *count = 2;
    if (!families) return;
    families[0] = (VkQueueFamilyProperties){VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 1, 64, {1, 1, 1}};
    families[1] = (VkQueueFamilyProperties){VK_QUEUE_TRANSFER_BIT, 2, 64, {1, 1, 1}};
}

static VkResult get_image_limits(VkPhysicalDevice device, VkFormat format, VkImageType type, VkImageTiling tiling,
                                 VkImageUsageFlags usage, VkImageCreateFlags flags, VkImageFormatProperties *limits) {
    *limits = (VkImageFormatProperties){.maxExtent = {4096, 4096, 1}};
    return VK_SUCCESS;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, const void *allocator,
                              VkDevice *device) {
    if (!lists(info->ppEnabledExtensionNames, info->enabledExtensionCount, PORTABILITY_SUBSET)) state->misuses++;
    return state->refuses_device ? VK_ERROR_INITIALIZATION_FAILED : create_sized((void *)device, 1);
}

static void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) { *queue = (VkQueue)device; }

/* ---- Memory ---- */

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info, const void *allocator,
                              VkBuffer *buffer) {
    VkResult result = create_sized((void *)buffer, sizeof **buffer);
    if (result == VK_SUCCESS) (*buffer)->size = info->size;
    return result;
}

static void get_buffer_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
    *needs = (VkMemoryRequirements){buffer->size, 256, 3};
}

static VkDeviceAddress get_address(VkDevice device, const VkBufferDeviceAddressInfo *info) { return 1 << 20; }

/* No rows have this pitch. */
static void get_image_layout(VkDevice device, VkImage image, const void *part, VkSubresourceLayout *layout) {
    *layout = (VkSubresourceLayout){.rowPitch = 1};
}

struct VkDeviceMemory_T {
    size_t size, heap;
    char bytes[]; /* of the host's heap alone */
};

/* Passing the count is invalid usage, and gives no error. */
static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info, const void *allocator,
                         VkDeviceMemory *memory) {
    const size_t size = info->allocationSize, heap = info->memoryTypeIndex;
    if (!heap && __atomic_load_n(&state->heap_usage[0], __ATOMIC_RELAXED) + size > state->local_heap_bytes)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (create_sized((void *)memory, sizeof **memory + (heap ? size : 0)) != VK_SUCCESS)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (__atomic_add_fetch(&state->allocations, 1, __ATOMIC_RELAXED) > state->most_allocations) state->misuses++;
    __atomic_fetch_add(&state->heap_usage[heap], size, __ATOMIC_RELAXED);
    **memory = (struct VkDeviceMemory_T){size, heap};
    return VK_SUCCESS;
}

static void deallocate(VkDevice device, VkDeviceMemory memory, const void *allocator) {
    __atomic_fetch_sub(&state->allocations, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&state->heap_usage[memory->heap], memory->size, __ATOMIC_RELAXED);
    free(memory);
}

static VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size, VkFlags flags,
                    void **data) {
    *data = memory->bytes + offset;
    return VK_SUCCESS;
}

/* ---- Work ---- */

static VkResult create_pipeline(VkDevice device, VkPipelineCache cache, uint32_t count, const void *info,
                                const void *allocator, VkPipeline *pipeline) {
    return create_sized((void *)pipeline, 1);
}

static VkResult take_commands(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *commands) {
    if (info->commandPool->count == MOST_COMMAND_BUFFERS) return VK_ERROR_OUT_OF_HOST_MEMORY;
    *commands = &info->commandPool->buffers[info->commandPool->count++];
    return VK_SUCCESS;
}

static VkResult begin_commands(VkCommandBuffer commands, const void *info) {
    commands->dispatches = 0;
    return VK_SUCCESS;
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) { commands->dispatches++; }

static VkResult health(void) {
    return state->fatal_submission && state->submissions >= state->fatal_submission ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *info, VkFence fence) {
    int dispatches = info->pCommandBuffers[0]->dispatches;
    if (dispatches > state->most_dispatches) state->most_dispatches = dispatches;
    state->submissions++;
    return health();
}

static VkResult read_semaphore(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
    *value = UINT64_MAX;
    return health();
}

/* Each reading is a millisecond after the last. */
static VkResult read_timestamp(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                               uint64_t *ticks, VkDeviceSize stride, VkFlags flags) {
    static uint64_t nanoseconds;
    *ticks = __atomic_add_fetch(&nanoseconds, 1000000, __ATOMIC_RELAXED);
    return health();
}

/* ---- Looking up ---- */

static PFN_vkVoidFunction look_up(void *owner, const char *name) {
    static const struct {
        const char *start; /* of the name; the first match counts */
        PFN_vkVoidFunction function;
    } commands[] = {
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)look_up},
        {"vkEnumerateInstanceExtensionProperties", (PFN_vkVoidFunction)list_instance_extensions},
        {"vkCreateInstance", (PFN_vkVoidFunction)create_instance},
        {"vkEnumeratePhysicalDevices", (PFN_vkVoidFunction)list_devices},
        {"vkEnumerateDeviceExtensionProperties", (PFN_vkVoidFunction)list_device_extensions},
        {"vkGetPhysicalDeviceProperties2", (PFN_vkVoidFunction)get_more_properties},
        {"vkGetPhysicalDeviceProperties", (PFN_vkVoidFunction)get_properties},
        {"vkGetPhysicalDeviceFeatures2", (PFN_vkVoidFunction)get_features},
        {"vkGetPhysicalDeviceMemoryProperties2", (PFN_vkVoidFunction)succeed},
        {"vkGetPhysicalDeviceMemoryProperties", (PFN_vkVoidFunction)get_memory},
        {"vkGetPhysicalDeviceQueueFamilyProperties", (PFN_vkVoidFunction)get_families},
        {"vkGetPhysicalDeviceImageFormatProperties", (PFN_vkVoidFunction)get_image_limits},
        {"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", (PFN_vkVoidFunction)list_matrices},
        {"vkCreateDevice", (PFN_vkVoidFunction)create_device},
        {"vkGetDeviceQueue", (PFN_vkVoidFunction)get_queue},
        {"vkCreateBuffer", (PFN_vkVoidFunction)create_buffer},
        {"vkGetBufferMemoryRequirements", (PFN_vkVoidFunction)get_buffer_needs},
        {"vkGetBufferDeviceAddress", (PFN_vkVoidFunction)get_address},
        {"vkGetImageSubresourceLayout", (PFN_vkVoidFunction)get_image_layout},
        {"vkAllocateMemory", (PFN_vkVoidFunction)allocate},
        {"vkFreeMemory", (PFN_vkVoidFunction)deallocate},
        {"vkMapMemory", (PFN_vkVoidFunction)map},
        {"vkCreateComputePipelines", (PFN_vkVoidFunction)create_pipeline},
        {"vkAllocateCommandBuffers", (PFN_vkVoidFunction)take_commands},
        {"vkBeginCommandBuffer", (PFN_vkVoidFunction)begin_commands},
        {"vkCmdDispatch", (PFN_vkVoidFunction)dispatch},
        {"vkQueueSubmit", (PFN_vkVoidFunction)submit},
        {"vkWaitSemaphores", (PFN_vkVoidFunction)health},
        {"vkGetSemaphoreCounterValue", (PFN_vkVoidFunction)read_semaphore},
        {"vkGetQueryPoolResults", (PFN_vkVoidFunction)read_timestamp},
        {"vkDestroyInstance", (PFN_vkVoidFunction)destroy_instance},
        {"vkDestroyDevice", (PFN_vkVoidFunction)destroy_parent},
        {"vkCreate", (PFN_vkVoidFunction)create},
        {"vkDestroy", (PFN_vkVoidFunction)destroy},
        {"", (PFN_vkVoidFunction)succeed},
    };
    size_t i = 0;
    while (strncmp(name, commands[i].start, strlen(commands[i].start)) != 0) i++;
    return commands[i].function;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *pName) { return look_up(instance, pName); }
