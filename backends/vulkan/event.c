/* An event is the point that its queue had reached and, if it takes the time, a timestamp query. */
#include "backends/vulkan/vulkan.h"

typedef struct gpucore_vk_event {
    gpucore_vk_point point;
    gpucore_VkQueryPool query; /* made when first needed, where the device has timestamps */
    gpucore_vk_point last_query;
} gpucore_vk_event;

static gpucore_status gpucore_vk_create_event(void *device, void **event) {
    (void)device;
    *event = GPUCORE_NEW(gpucore_vk_event, 1);
    return *event ? GPUCORE_OK : GPUCORE_FAIL_HOST_MEMORY();
}

static gpucore_status gpucore_vk_need_query(const gpucore_vk_device *device, gpucore_vk_event *event) {
    if (event->query || !device->facts.timestamp_bits) return GPUCORE_OK;
    GPUCORE_VK_DECLARE(VkQueryPoolCreateInfo, info, QUERY_POOL_CREATE_INFO);
    info.queryType = GPUCORE_VK_QUERY_TYPE_TIMESTAMP;
    info.queryCount = 1;
    gpucore_VkQueryPool query = NULL;
    GPUCORE_TRY(
        gpucore_vk_check(device->api.vkCreateQueryPool(device->handle, &info, NULL, &query), "vkCreateQueryPool"));
    event->query = query;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_submit_timestamp(gpucore_vk_queue *queue, gpucore_vk_event *event) {
    const gpucore_vk_device_api *api = &queue->device->api;
    GPUCORE_TRY(gpucore_vk_need_query(queue->device, event));
    GPUCORE_TRY(gpucore_vk_begin(queue, 0));
    if (event->query) {
        api->vkCmdResetQueryPool(queue->commands, event->query, 0, 1);
        api->vkCmdWriteTimestamp(queue->commands, GPUCORE_VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, event->query, 0);
    }
    GPUCORE_TRY(gpucore_vk_submit(queue));
    event->last_query = event->point = queue->reached;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_record_event(void *handle, void *event) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit_timestamp(queue, (gpucore_vk_event *)event);
    gpucore_lock_release(&queue->lock);
    return status;
}

static gpucore_status gpucore_vk_mark_event(void *handle, void *event) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit(queue);
    ((gpucore_vk_event *)event)->point = queue->reached;
    gpucore_lock_release(&queue->lock);
    return status;
}

/* A whole batch waits for another lane, so what came before the wait is sent ahead. */
static gpucore_status gpucore_vk_join(gpucore_vk_queue *queue, const gpucore_vk_point *point) {
    int waits_for_copy = point->on[GPUCORE_VK_UPLOAD_LANE] > queue->reached.on[GPUCORE_VK_UPLOAD_LANE] ||
                         point->on[GPUCORE_VK_DOWNLOAD_LANE] > queue->reached.on[GPUCORE_VK_DOWNLOAD_LANE];
    if (waits_for_copy) GPUCORE_TRY(gpucore_vk_submit(queue));
    gpucore_vk_point_include(&queue->reached, point);
    return waits_for_copy && queue->is_lent ? gpucore_vk_begin(queue, 0) : GPUCORE_OK; /* for a flush to submit */
}

static gpucore_status gpucore_vk_await_event(void *handle, void *event) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_join(queue, &((const gpucore_vk_event *)event)->point);
    gpucore_lock_release(&queue->lock);
    return status;
}

static gpucore_status gpucore_vk_poll_event(void *device, void *event, int *is_done) {
    return gpucore_vk_poll((const gpucore_vk_device *)device, &((const gpucore_vk_event *)event)->point, is_done);
}

static gpucore_status gpucore_vk_finish_event(void *device, void *event) {
    return gpucore_vk_wait_and_print((gpucore_vk_device *)device, &((const gpucore_vk_event *)event)->point);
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
    int is_forward = first->point.on[GPUCORE_VK_COMPUTE_LANE] <= second->point.on[GPUCORE_VK_COMPUTE_LANE];
    double ticks = is_forward ? (double)((to - from) & mask) : -(double)((from - to) & mask);
    *seconds = ticks * (double)device->facts.properties.limits.timestampPeriod / 1e9;
    return GPUCORE_OK;
}

static void gpucore_vk_destroy_event(void *device_handle, void *handle) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)device_handle;
    gpucore_vk_event *event = (gpucore_vk_event *)handle;
    if (event->query) {
        gpucore_saved_error earlier;
        gpucore_save_error(&earlier);
        gpucore_vk_wait(device, &event->last_query);
        gpucore_restore_error(&earlier);
        device->api.vkDestroyQueryPool(device->handle, event->query, NULL);
    }
    gpucore_free(event);
}

GPUCORE_INTERNAL void gpucore_vk_fill_events(gpucore_backend *backend) {
    backend->create_event = gpucore_vk_create_event;
    backend->record_event = gpucore_vk_record_event;
    backend->mark_event = gpucore_vk_mark_event;
    backend->await_event = gpucore_vk_await_event;
    backend->poll_event = gpucore_vk_poll_event;
    backend->finish_event = gpucore_vk_finish_event;
    backend->time_events = gpucore_vk_time_events;
    backend->destroy_event = gpucore_vk_destroy_event;
}
