/* Opening and closing a device. */
#include <stdio.h>

#include "backends/vulkan/vulkan.h"

static gpucore_status gpucore_vk_create_device(gpucore_vk_device *device) {
    const gpucore_vk_facts *facts = &device->facts;
    const float priority = 1;
    GPUCORE_VK_DECLARE(VkDeviceQueueCreateInfo, queue, DEVICE_QUEUE_CREATE_INFO);
    queue.queueFamilyIndex = facts->queue_family;
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;
    GPUCORE_VK_DECLARE(VkDeviceCreateInfo, info, DEVICE_CREATE_INFO);
    info.pNext = facts->features;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.enabledExtensionCount = facts->extension_count;
    info.ppEnabledExtensionNames = facts->extensions;

    gpucore_VkDevice handle = NULL;
    GPUCORE_TRY(
        gpucore_vk_check(device->driver->api.vkCreateDevice(facts->physical, &info, NULL, &handle), "vkCreateDevice"));
    device->handle = handle;
    const char *missing = gpucore_vk_bind_device(&device->api, &device->driver->api, handle);
    if (missing) return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "the driver has no %s", missing);
    device->api.vkGetDeviceQueue(handle, facts->queue_family, 0, &device->hardware_queue);
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_create_timeline(gpucore_vk_device *device) {
    GPUCORE_VK_DECLARE(VkSemaphoreTypeCreateInfo, type, SEMAPHORE_TYPE_CREATE_INFO);
    type.semaphoreType = GPUCORE_VK_SEMAPHORE_TYPE_TIMELINE;
    GPUCORE_VK_DECLARE(VkSemaphoreCreateInfo, info, SEMAPHORE_CREATE_INFO);
    info.pNext = &type;
    gpucore_VkSemaphore timeline = NULL;
    GPUCORE_TRY(
        gpucore_vk_check(device->api.vkCreateSemaphore(device->handle, &info, NULL, &timeline), "vkCreateSemaphore"));
    device->timeline = timeline;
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

/* Its queues are gone, so it is idle. */
static void gpucore_vk_close(void *handle) {
    gpucore_vk_device *device = (gpucore_vk_device *)handle;
    gpucore_vk_pool_free(device);
    if (device->layout) device->api.vkDestroyPipelineLayout(device->handle, device->layout, NULL);
    if (device->timeline) device->api.vkDestroySemaphore(device->handle, device->timeline, NULL);
    if (device->api.vkDestroyDevice) device->api.vkDestroyDevice(device->handle, NULL);
    gpucore_lock_destroy(&device->pool.lock);
    gpucore_lock_destroy(&device->submission_lock);
    gpucore_lock_destroy(&device->queues_lock);
    gpucore_free(device);
}

static gpucore_status gpucore_vk_start(gpucore_vk_device *device, gpucore_adapter *adapter) {
    const gpucore_vk_driver *driver = device->driver;
    GPUCORE_TRY(gpucore_vk_examine(&driver->api, (gpucore_VkPhysicalDevice)adapter->handle, &device->facts));
    GPUCORE_TRY(gpucore_vk_create_device(device));
    GPUCORE_TRY(gpucore_vk_create_timeline(device));
    GPUCORE_TRY(gpucore_vk_create_layout(device));
    gpucore_vk_confirm_matrices(&driver->compiler, device->host, adapter);
    snprintf(adapter->toolchain, sizeof adapter->toolchain, "driver build %lx, %s",
             (unsigned long)device->facts.properties.driverVersion, driver->compiler.identity);
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_open(void *driver, gpucore_adapter *adapter, gpucore_host *host, void **handle) {
    gpucore_vk_device *device = GPUCORE_NEW(gpucore_vk_device, 1);
    if (!device) return GPUCORE_FAIL_HOST_MEMORY();
    device->driver = (const gpucore_vk_driver *)driver;
    device->adapter = adapter;
    device->host = host;
    gpucore_lock_create(&device->pool.lock);
    gpucore_lock_create(&device->submission_lock);
    gpucore_lock_create(&device->queues_lock);
    gpucore_status status = gpucore_vk_start(device, adapter);
    if (status == GPUCORE_OK)
        *handle = device;
    else
        gpucore_vk_close(device);
    return status;
}

GPUCORE_INTERNAL void gpucore_vk_fill_devices(gpucore_backend *backend) {
    backend->open_device = gpucore_vk_open;
    backend->close_device = gpucore_vk_close;
}
