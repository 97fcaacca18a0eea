/* An event is a timestamp query, and the point of the timeline at which it was submitted. */
#include "backends/vulkan/vulkan.h"

typedef struct gpucore_vk_event {
    gpucore_VkQueryPool query; /* NULL on a device without timestamps */
    uint64_t submitted_as;
} gpucore_vk_event;

static gpucore_status gpucore_vk_create_event(void *device_handle, void **handle) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)device_handle;
    gpucore_vk_event *event = GPUCORE_NEW(gpucore_vk_event, 1);
    if (!event) return GPUCORE_FAIL_HOST_MEMORY();
    GPUCORE_VK_DECLARE(VkQueryPoolCreateInfo, info, QUERY_POOL_CREATE_INFO);
    info.queryType = GPUCORE_VK_QUERY_TYPE_TIMESTAMP;
    info.queryCount = 1;
    int32_t result =
        device->facts.timestamp_bits ? device->api.vkCreateQueryPool(device->handle, &info, NULL, &event->query) : 0;
    if (result < 0)
        gpucore_free(event);
    else
        *handle = event;
    return gpucore_vk_check(result, "vkCreateQueryPool");
}

static gpucore_status gpucore_vk_submit_timestamp(gpucore_vk_queue *queue, gpucore_vk_event *event) {
    const gpucore_vk_device_api *api = &queue->device->api;
    GPUCORE_TRY(gpucore_vk_begin(queue, 0));
    if (event->query) {
        gpucore_VkCommandBuffer commands = queue->commands[queue->batch];
        api->vkCmdResetQueryPool(commands, event->query, 0, 1);
        api->vkCmdWriteTimestamp(commands, GPUCORE_VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, event->query, 0);
    }
    GPUCORE_TRY(gpucore_vk_submit(queue));
    event->submitted_as = queue->last_submitted;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_record_event(void *handle, void *event) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit_timestamp(queue, (gpucore_vk_event *)event);
    gpucore_lock_release(&queue->lock);
    return status;
}

/* The event was submitted when it was recorded, so all that this queue submits later runs after it. */
static gpucore_status gpucore_vk_await_event(void *handle, void *event) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    uint64_t value = ((const gpucore_vk_event *)event)->submitted_as;
    if (value > queue->last_awaited) queue->last_awaited = value;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_finish_event(void *device, void *event) {
    return gpucore_vk_wait((const gpucore_vk_device *)device, ((const gpucore_vk_event *)event)->submitted_as);
}

static gpucore_status gpucore_vk_event_ticks(const gpucore_vk_device *device, const gpucore_vk_event *event,
                                             uint64_t *ticks) {
    int32_t result =
        device->api.vkGetQueryPoolResults(device->handle, event->query, 0, 1, sizeof *ticks, ticks, sizeof *ticks,
                                          GPUCORE_VK_QUERY_RESULT_64_BIT | GPUCORE_VK_QUERY_RESULT_WAIT_BIT);
    return gpucore_vk_check(result, "vkGetQueryPoolResults");
}

static gpucore_status gpucore_vk_time_events(void *handle, void *start, void *end, double *seconds) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)handle;
    const gpucore_vk_event *first = (const gpucore_vk_event *)start, *second = (const gpucore_vk_event *)end;
    if (!device->facts.timestamp_bits) return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "this device has no timestamps");
    uint64_t from = 0, to = 0, mask = UINT64_MAX >> (64 - device->facts.timestamp_bits); /* the counter wraps */
    GPUCORE_TRY(gpucore_vk_event_ticks(device, first, &from));
    GPUCORE_TRY(gpucore_vk_event_ticks(device, second, &to));
    double ticks =
        first->submitted_as <= second->submitted_as ? (double)((to - from) & mask) : -(double)((from - to) & mask);
    *seconds = ticks * (double)device->facts.properties.limits.timestampPeriod / 1e9;
    return GPUCORE_OK;
}

static void gpucore_vk_destroy_event(void *device_handle, void *handle) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)device_handle;
    gpucore_vk_event *event = (gpucore_vk_event *)handle;
    gpucore_vk_wait(device, event->submitted_as);
    if (event->query) device->api.vkDestroyQueryPool(device->handle, event->query, NULL);
    gpucore_free(event);
}

GPUCORE_INTERNAL void gpucore_vk_fill_events(gpucore_backend *backend) {
    backend->create_event = gpucore_vk_create_event;
    backend->record_event = gpucore_vk_record_event;
    backend->await_event = gpucore_vk_await_event;
    backend->finish_event = gpucore_vk_finish_event;
    backend->time_events = gpucore_vk_time_events;
    backend->destroy_event = gpucore_vk_destroy_event;
}
