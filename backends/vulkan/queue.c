/* Batching commands, submitting them, and waiting. */
#include "backends/vulkan/vulkan.h"
#include "src/base/clock.h"

enum {
    /* An idle device gets its first batch soon, and each later one may be twice as long. */
    GPUCORE_VK_FIRST_BATCH_COMMANDS = 8,
    GPUCORE_VK_MOST_BATCH_COMMANDS = 128,
    /* A driver resets a GPU whose submission runs for seconds. These many threads end a batch. */
    GPUCORE_VK_DISCRETE_BATCH_WORK = 1 << 23,
    GPUCORE_VK_INTEGRATED_BATCH_WORK = 1 << 18,
    GPUCORE_VK_POLL_MICROSECONDS = 1000
};

/* ---- The timeline ---- */

/* A lost device has finished all that it ever will. */
GPUCORE_INTERNAL uint64_t gpucore_vk_finished(const gpucore_vk_device *device) {
    uint64_t value = 0;
    int32_t result = device->api.vkGetSemaphoreCounterValue(device->handle, device->timeline, &value);
    if (result == GPUCORE_VK_ERROR_DEVICE_LOST) return UINT64_MAX;
    return result < 0 ? 0 : value;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_wait(const gpucore_vk_device *device, uint64_t value) {
    /* Waking from the driver's sleep takes longer than a small kernel runs. A CPU device needs the core, though. */
    uint64_t start = gpucore_microseconds();
    while (device->adapter->info.kind != GPUCORE_DEVICE_CPU && gpucore_vk_finished(device) < value)
        if (gpucore_microseconds() - start > GPUCORE_VK_POLL_MICROSECONDS) break;

    GPUCORE_VK_DECLARE(VkSemaphoreWaitInfo, info, SEMAPHORE_WAIT_INFO);
    info.semaphoreCount = 1;
    info.pSemaphores = &device->timeline;
    info.pValues = &value;
    return gpucore_vk_check(device->api.vkWaitSemaphores(device->handle, &info, UINT64_MAX), "vkWaitSemaphores");
}

/* ---- Batches ---- */

static gpucore_status gpucore_vk_queue_health(const gpucore_vk_queue *queue) {
    return gpucore_vk_check(queue->failure, "vkQueueSubmit") == GPUCORE_OK ? GPUCORE_OK : GPUCORE_ERROR_DEVICE;
}

static int32_t gpucore_vk_submit_commands(gpucore_vk_device *device, gpucore_VkCommandBuffer commands,
                                          uint64_t *submitted_as) {
    uint64_t value = 0;
    GPUCORE_VK_DECLARE(VkTimelineSemaphoreSubmitInfo, timeline, TIMELINE_SEMAPHORE_SUBMIT_INFO);
    timeline.signalSemaphoreValueCount = 1;
    timeline.pSignalSemaphoreValues = &value;
    GPUCORE_VK_DECLARE(VkSubmitInfo, info, SUBMIT_INFO);
    info.pNext = &timeline;
    info.commandBufferCount = 1;
    info.pCommandBuffers = &commands;
    info.signalSemaphoreCount = 1;
    info.pSignalSemaphores = &device->timeline;

    gpucore_lock_acquire(&device->submission_lock);
    value = device->submitted + 1;
    int32_t result = device->api.vkQueueSubmit(device->hardware_queue, 1, &info, NULL);
    if (result >= 0) *submitted_as = device->submitted = value;
    gpucore_lock_release(&device->submission_lock);
    return result;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_submit(gpucore_vk_queue *queue) {
    if (!queue->is_recording) return gpucore_vk_queue_health(queue);
    gpucore_VkCommandBuffer commands = queue->commands[queue->batch];
    int32_t result = queue->device->api.vkEndCommandBuffer(commands);
    if (result >= 0) result = gpucore_vk_submit_commands(queue->device, commands, &queue->last_submitted);
    queue->failure = result;
    queue->submitted_as[queue->batch] = queue->last_submitted;
    queue->batch = (queue->batch + 1) % GPUCORE_VK_BATCHES;
    queue->is_recording = 0;
    queue->staging_used = queue->spills_used = 0;
    return gpucore_vk_queue_health(queue);
}

static gpucore_status gpucore_vk_start_batch(gpucore_vk_queue *queue) {
    GPUCORE_TRY(gpucore_vk_queue_health(queue));
    GPUCORE_TRY(gpucore_vk_wait(queue->device, queue->submitted_as[queue->batch]));
    GPUCORE_VK_DECLARE(VkCommandBufferBeginInfo, info, COMMAND_BUFFER_BEGIN_INFO);
    info.flags = GPUCORE_VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    int32_t result = queue->device->api.vkBeginCommandBuffer(queue->commands[queue->batch], &info);
    GPUCORE_TRY(gpucore_vk_check(result, "vkBeginCommandBuffer"));
    queue->is_recording = 1;
    queue->command_count = 0;
    queue->work = 0;
    queue->last_stage = 0;
    queue->bound = NULL;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_begin(gpucore_vk_queue *queue, uint32_t stage) {
    if (!queue->is_recording) GPUCORE_TRY(gpucore_vk_start_batch(queue));
    if (!stage) return GPUCORE_OK;

    uint32_t stages = GPUCORE_VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    GPUCORE_VK_DECLARE(VkMemoryBarrier, barrier, MEMORY_BARRIER);
    barrier.srcAccessMask = GPUCORE_VK_ACCESS_SHADER_WRITE_BIT;
    barrier.dstAccessMask = GPUCORE_VK_ACCESS_SHADER_WRITE_BIT | GPUCORE_VK_ACCESS_SHADER_READ_BIT;
    /* Between two kernels, an earlier barrier has already covered every transfer. */
    if (stage != stages || queue->last_stage != stages) {
        stages |= GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT;
        barrier.srcAccessMask |= GPUCORE_VK_ACCESS_TRANSFER_WRITE_BIT;
        barrier.dstAccessMask |= GPUCORE_VK_ACCESS_TRANSFER_WRITE_BIT | GPUCORE_VK_ACCESS_TRANSFER_READ_BIT;
    }
    queue->device->api.vkCmdPipelineBarrier(queue->commands[queue->batch], stages, stages, 0, 1, &barrier, 0, NULL, 0,
                                            NULL);
    queue->last_stage = stage;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_end(gpucore_vk_queue *queue, uint64_t work) {
    int is_discrete = queue->device->adapter->info.kind == GPUCORE_DEVICE_DISCRETE;
    uint64_t most_work = is_discrete ? GPUCORE_VK_DISCRETE_BATCH_WORK : GPUCORE_VK_INTEGRATED_BATCH_WORK;
    queue->command_count++;
    queue->work += work;
    if (queue->command_count < queue->command_limit && queue->work < most_work) return GPUCORE_OK;
    if (queue->command_limit < GPUCORE_VK_MOST_BATCH_COMMANDS) queue->command_limit *= 2;
    return gpucore_vk_submit(queue);
}

/* ---- Queues ---- */

static gpucore_status gpucore_vk_flush_queue(void *handle) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit(queue);
    gpucore_lock_release(&queue->lock);
    return status;
}

/* A queue that fails here reports it at its next use. */
GPUCORE_INTERNAL uint64_t gpucore_vk_flush_all(gpucore_vk_device *device) {
    gpucore_lock_acquire(&device->queues_lock);
    for (gpucore_vk_queue *queue = device->queues; queue; queue = queue->next) gpucore_vk_flush_queue(queue);
    gpucore_lock_release(&device->queues_lock);

    gpucore_lock_acquire(&device->submission_lock);
    uint64_t submitted = device->submitted;
    gpucore_lock_release(&device->submission_lock);
    return submitted;
}

static gpucore_status gpucore_vk_finish_queue(void *handle) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit(queue);
    uint64_t last = queue->last_submitted > queue->last_awaited ? queue->last_submitted : queue->last_awaited;
    queue->command_limit = GPUCORE_VK_FIRST_BATCH_COMMANDS;
    gpucore_lock_release(&queue->lock);

    GPUCORE_TRY(status);
    GPUCORE_TRY(gpucore_vk_wait(queue->device, last));
    gpucore_vk_pool_collect(queue->device, last);
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_create_commands(gpucore_vk_queue *queue) {
    const gpucore_vk_device *device = queue->device;
    GPUCORE_VK_DECLARE(VkCommandPoolCreateInfo, pool_info, COMMAND_POOL_CREATE_INFO);
    pool_info.flags = GPUCORE_VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    pool_info.queueFamilyIndex = device->facts.queue_family;
    int32_t result = device->api.vkCreateCommandPool(device->handle, &pool_info, NULL, &queue->pool);
    GPUCORE_TRY(gpucore_vk_check(result, "vkCreateCommandPool"));

    GPUCORE_VK_DECLARE(VkCommandBufferAllocateInfo, info, COMMAND_BUFFER_ALLOCATE_INFO);
    info.commandPool = queue->pool;
    info.commandBufferCount = GPUCORE_VK_BATCHES;
    result = device->api.vkAllocateCommandBuffers(device->handle, &info, queue->commands);
    if (result < 0) device->api.vkDestroyCommandPool(device->handle, queue->pool, NULL);
    return gpucore_vk_check(result, "vkAllocateCommandBuffers");
}

static gpucore_status gpucore_vk_create_queue(void *device_handle, void **handle) {
    gpucore_vk_device *device = (gpucore_vk_device *)device_handle;
    gpucore_vk_queue *queue = GPUCORE_NEW(gpucore_vk_queue, 1);
    if (!queue) return GPUCORE_FAIL_HOST_MEMORY();
    queue->device = device;
    queue->command_limit = GPUCORE_VK_FIRST_BATCH_COMMANDS;
    gpucore_status status = gpucore_vk_create_commands(queue);
    if (status != GPUCORE_OK) {
        gpucore_free(queue);
        return status;
    }
    gpucore_lock_create(&queue->lock);
    gpucore_lock_acquire(&device->queues_lock);
    queue->next = device->queues;
    device->queues = queue;
    gpucore_lock_release(&device->queues_lock);
    *handle = queue;
    return GPUCORE_OK;
}

static void gpucore_vk_destroy_queue(void *handle) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_vk_device *device = queue->device;
    gpucore_lock_acquire(&device->queues_lock);
    gpucore_vk_queue **link = &device->queues;
    while (*link != queue) link = &(*link)->next;
    *link = queue->next;
    gpucore_lock_release(&device->queues_lock);

    gpucore_vk_wait(device, queue->last_submitted); /* after a failed submission, earlier ones may still run */
    device->api.vkDestroyCommandPool(device->handle, queue->pool, NULL);
    gpucore_vk_deallocate(device, &queue->staging);
    gpucore_vk_deallocate(device, &queue->spills);
    gpucore_lock_destroy(&queue->lock);
    gpucore_free(queue);
}

GPUCORE_INTERNAL void gpucore_vk_fill_queues(gpucore_backend *backend) {
    backend->create_queue = gpucore_vk_create_queue;
    backend->flush_queue = gpucore_vk_flush_queue;
    backend->finish_queue = gpucore_vk_finish_queue;
    backend->destroy_queue = gpucore_vk_destroy_queue;
}
