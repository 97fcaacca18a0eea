/* Opening, borrowing and closing a device. */
#include <stdio.h>

#include "backends/vulkan/vulkan.h"

static void gpucore_vk_lock_queue(void *device) {
    gpucore_lock_acquire(&((gpucore_vk_device *)device)->submission_lock);
}

static void gpucore_vk_unlock_queue(void *device) {
    gpucore_lock_release(&((gpucore_vk_device *)device)->submission_lock);
}

static gpucore_status gpucore_vk_create_device(gpucore_vk_device *device) {
    static const float priorities[] = {1, 1};
    const gpucore_vk_facts *facts = &device->facts;
    for (size_t i = 0; i < GPUCORE_COUNT(device->queue_infos); i++) {
        device->queue_infos[i].sType = GPUCORE_VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO;
        device->queue_infos[i].queueFamilyIndex = i ? facts->copy_family : facts->queue_family;
        device->queue_infos[i].queueCount = i ? facts->copy_queues : 1;
        device->queue_infos[i].pQueuePriorities = priorities;
    }
    gpucore_VkDeviceCreateInfo *info = &device->create_info;
    info->sType = GPUCORE_VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
    info->pNext = facts->features;
    info->queueCreateInfoCount = facts->copy_queues ? 2 : 1;
    info->pQueueCreateInfos = device->queue_infos;
    info->enabledExtensionCount = facts->extension_count;
    info->ppEnabledExtensionNames = facts->extensions;

    gpucore_VkDevice handle = NULL;
    GPUCORE_TRY(
        gpucore_vk_check(device->driver->api.vkCreateDevice(facts->physical, info, NULL, &handle), "vkCreateDevice"));
    gpucore_native_device *native = &device->native;
    native->device = device->handle = handle;
    native->instance = device->driver->instance;
    native->physical_device = facts->physical;
    native->queue_family = facts->queue_family;
    native->api_version = GPUCORE_VK_API_VERSION_1_3;
    native->create_info = info;
    native->lock_queue = gpucore_vk_lock_queue;
    native->unlock_queue = gpucore_vk_unlock_queue;
    native->lock_context = device;
    return GPUCORE_OK;
}

static void gpucore_vk_borrow_device(gpucore_vk_device *device, const gpucore_native_device *borrowed) {
    device->is_borrowed = 1;
    device->handle = (gpucore_VkDevice)borrowed->device;
    device->native = *borrowed;
    device->native.create_info = NULL;
}

static gpucore_status gpucore_vk_create_lanes(gpucore_vk_device *device) {
    const gpucore_vk_facts *facts = &device->facts;
    gpucore_vk_lane *lanes = device->lanes;
    lanes[GPUCORE_VK_COMPUTE_LANE].queue = (gpucore_VkQueue)device->native.queue;
    if (!device->is_borrowed)
        device->api.vkGetDeviceQueue(device->handle, facts->queue_family, 0, &lanes[GPUCORE_VK_COMPUTE_LANE].queue);
    device->native.queue = lanes[GPUCORE_VK_COMPUTE_LANE].queue;
    if (facts->copy_queues) {
        device->api.vkGetDeviceQueue(device->handle, facts->copy_family, 0, &lanes[GPUCORE_VK_UPLOAD_LANE].queue);
        device->api.vkGetDeviceQueue(device->handle, facts->copy_family, facts->copy_queues - 1,
                                     &lanes[GPUCORE_VK_DOWNLOAD_LANE].queue);
    }

    GPUCORE_VK_DECLARE(VkSemaphoreTypeCreateInfo, type, SEMAPHORE_TYPE_CREATE_INFO);
    type.semaphoreType = GPUCORE_VK_SEMAPHORE_TYPE_TIMELINE;
    GPUCORE_VK_DECLARE(VkSemaphoreCreateInfo, info, SEMAPHORE_CREATE_INFO);
    info.pNext = &type;
    for (int lane = 0; lane < GPUCORE_VK_LANES; lane++) {
        gpucore_VkSemaphore timeline = NULL;
        GPUCORE_TRY(gpucore_vk_check(device->api.vkCreateSemaphore(device->handle, &info, NULL, &timeline),
                                     "vkCreateSemaphore"));
        lanes[lane].timeline = timeline;
    }
    return GPUCORE_OK;
}

/* Every kernel has the same layout: push constants, and no descriptors. */
static gpucore_status gpucore_vk_create_layout(gpucore_vk_device *device) {
    const gpucore_VkPushConstantRange range = {GPUCORE_VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                               (uint32_t)device->adapter->traits.language.push_constant_bytes};
    GPUCORE_VK_DECLARE(VkPipelineLayoutCreateInfo, info, PIPELINE_LAYOUT_CREATE_INFO);
    info.pushConstantRangeCount = 1;
    info.pPushConstantRanges = &range;
    gpucore_VkPipelineLayout layout = NULL;
    GPUCORE_TRY(gpucore_vk_check(device->api.vkCreatePipelineLayout(device->handle, &info, NULL, &layout),
                                 "vkCreatePipelineLayout"));
    device->layout = layout;
    return GPUCORE_OK;
}

static uint64_t gpucore_vk_most_work(const gpucore_device_info *info) {
    const int least_units = info->kind == GPUCORE_DEVICE_DISCRETE ? 6 : 1;
    return GPUCORE_VK_UNIT_WORK * (uint64_t)(info->compute_units ? info->compute_units : least_units);
}

/* Its queues are gone, so it is idle. */
static void gpucore_vk_close(void *handle) {
    gpucore_vk_device *device = (gpucore_vk_device *)handle;
    gpucore_vk_deallocate(device, &device->output);
    if (device->layout) device->api.vkDestroyPipelineLayout(device->handle, device->layout, NULL);
    for (int lane = 0; lane < GPUCORE_VK_LANES; lane++)
        if (device->lanes[lane].timeline)
            device->api.vkDestroySemaphore(device->handle, device->lanes[lane].timeline, NULL);
    if (device->api.vkDestroyDevice && !device->is_borrowed) device->api.vkDestroyDevice(device->handle, NULL);
    gpucore_glsl_close(&device->glsl);
    gpucore_lock_destroy(&device->glsl_lock);
    gpucore_lock_destroy(&device->heap.lock);
    gpucore_lock_destroy(&device->heap.count_lock);
    gpucore_lock_destroy(&device->submission_lock);
    gpucore_free(device);
}

static gpucore_status gpucore_vk_start(gpucore_vk_device *device, const gpucore_survey *survey,
                                       gpucore_adapter *adapter) {
    const gpucore_vk_driver *driver = device->driver;
    const gpucore_native_device *borrowed = survey->borrowed;
    snprintf(adapter->toolchain, sizeof adapter->toolchain, "gpucore's own SPIR-V");
    GPUCORE_TRY(gpucore_vk_examine(&driver->api, (gpucore_VkPhysicalDevice)adapter->handle, borrowed, &device->facts));
    if (borrowed)
        gpucore_vk_borrow_device(device, borrowed);
    else
        GPUCORE_TRY(gpucore_vk_create_device(device));
    const char *missing = gpucore_vk_bind_device(&device->api, &driver->api, device->handle);
    if (missing) return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "the driver has no %s", missing);
    GPUCORE_TRY(gpucore_vk_create_lanes(device));
    GPUCORE_TRY(gpucore_vk_create_layout(device));
    device->most_work = gpucore_vk_most_work(&adapter->info);
    adapter->driver_build = device->facts.properties.driverVersion;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_open(const gpucore_survey *survey, gpucore_adapter *adapter, gpucore_host *host,
                                      void **handle) {
    gpucore_vk_device *device = GPUCORE_NEW(gpucore_vk_device, 1);
    if (!device) return GPUCORE_FAIL_HOST_MEMORY();
    device->driver = (const gpucore_vk_driver *)survey->driver;
    device->adapter = adapter;
    device->host = host;
    gpucore_lock_create(&device->glsl_lock);
    gpucore_lock_create(&device->heap.lock);
    gpucore_lock_create(&device->heap.count_lock);
    gpucore_lock_create(&device->submission_lock);
    gpucore_status status = gpucore_vk_start(device, survey, adapter);
    if (status == GPUCORE_OK)
        *handle = device;
    else
        gpucore_vk_close(device);
    return status;
}

static void gpucore_vk_describe_device(void *handle, gpucore_native_device *native) {
    const char *backend = native->backend;
    *native = ((const gpucore_vk_device *)handle)->native;
    native->backend = backend;
}

GPUCORE_INTERNAL void gpucore_vk_fill_devices(gpucore_backend *backend) {
    backend->open_device = gpucore_vk_open;
    backend->close_device = gpucore_vk_close;
    backend->describe_device = gpucore_vk_describe_device;
}
