/* Queues, and graphs, which are queues that keep their batches. */
#include <limits.h>

#include "backends/vulkan/vulkan.h"

enum {
    /* An idle device gets its first batch soon, and each later one may be twice as long. */
    GPUCORE_VK_FIRST_BATCH_COMMANDS = 8,
    GPUCORE_VK_MOST_BATCH_COMMANDS = 128,
    GPUCORE_VK_MOST_BATCH_WORK = 1 << 23, /* or the device's own most, if that is less */
    GPUCORE_VK_COPY_BATCHES = 64
};

/* ---- Batches ---- */

static gpucore_status gpucore_vk_queue_health(const gpucore_vk_queue *queue) {
    gpucore_status status = gpucore_vk_check(queue->failure, "vkQueueSubmit");
    return status == GPUCORE_OK || queue->is_graph ? status : GPUCORE_ERROR_DEVICE;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_submit_batch(gpucore_vk_queue *queue, gpucore_vk_ring *ring, int lane,
                                                        int writes_to_host) {
    gpucore_vk_device *device = queue->device;
    gpucore_VkCommandBuffer commands = ring->batches[ring->current].commands;
    if (writes_to_host)
        gpucore_vk_barrier(device, commands, GPUCORE_VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           GPUCORE_VK_ACCESS_MEMORY_WRITE_BIT, GPUCORE_VK_PIPELINE_STAGE_HOST_BIT,
                           GPUCORE_VK_ACCESS_HOST_READ_BIT);
    queue->failure = device->api.vkEndCommandBuffer(commands);
    if (queue->failure >= 0 && !queue->is_graph)
        queue->failure = gpucore_vk_lane_submit(device, lane, commands, &queue->reached);
    gpucore_vk_ring_advance(ring, &queue->reached);
    return gpucore_vk_queue_health(queue);
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_submit(gpucore_vk_queue *queue) {
    if (!queue->commands) return gpucore_vk_queue_health(queue);
    queue->commands = NULL;
    queue->staging_used = queue->spills_used = 0;
    return gpucore_vk_submit_batch(queue, &queue->ring, GPUCORE_VK_COMPUTE_LANE, queue->writes_to_host);
}

static gpucore_status gpucore_vk_start_batch(gpucore_vk_queue *queue) {
    GPUCORE_TRY(gpucore_vk_queue_health(queue));
    GPUCORE_TRY(gpucore_vk_ring_begin(queue->device, &queue->ring, &queue->commands));
    queue->command_count = queue->writes_to_host = 0;
    queue->work = 0;
    queue->last_stage = 0;
    queue->bound = NULL;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_begin(gpucore_vk_queue *queue, uint32_t stage) {
    if (!queue->commands) GPUCORE_TRY(gpucore_vk_start_batch(queue));
    if (!stage) return GPUCORE_OK;

    uint32_t stages = GPUCORE_VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    uint32_t writes = GPUCORE_VK_ACCESS_SHADER_WRITE_BIT, reads = GPUCORE_VK_ACCESS_SHADER_READ_BIT;
    /* Between two kernels, an earlier barrier has already covered every transfer. */
    if (stage != stages || queue->last_stage != stages) {
        stages |= GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT;
        writes |= GPUCORE_VK_ACCESS_TRANSFER_WRITE_BIT;
        reads |= GPUCORE_VK_ACCESS_TRANSFER_READ_BIT;
    }
    if (queue->last_stage) gpucore_vk_barrier(queue->device, queue->commands, stages, writes, stages, reads | writes);
    queue->last_stage = stage;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_end(gpucore_vk_queue *queue, uint64_t work) {
    queue->command_count++;
    queue->work += work;
    int is_short = queue->work < GPUCORE_VK_MOST_BATCH_WORK && 2 * queue->work < queue->device->most_work;
    if (queue->command_count < queue->command_limit && is_short) return GPUCORE_OK;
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

static gpucore_status gpucore_vk_finish_queue(void *handle) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit(queue);
    gpucore_vk_point reached = queue->reached;
    queue->command_limit = GPUCORE_VK_FIRST_BATCH_COMMANDS;
    gpucore_lock_release(&queue->lock);
    /* Earlier submissions outlast a failed one. */
    gpucore_status waited = gpucore_vk_wait_and_print(queue->device, &reached);
    return status == GPUCORE_OK ? waited : status;
}

static gpucore_status gpucore_vk_create_queue(void *device, void **handle) {
    gpucore_vk_queue *queue = GPUCORE_NEW(gpucore_vk_queue, 1);
    if (!queue) return GPUCORE_FAIL_HOST_MEMORY();
    queue->device = (gpucore_vk_device *)device;
    queue->command_limit = GPUCORE_VK_FIRST_BATCH_COMMANDS;
    queue->ring.family = queue->device->facts.queue_family;
    queue->ring.most_batches = GPUCORE_VK_BATCHES;
    queue->copy_ring.family = queue->device->facts.copy_family;
    queue->copy_ring.most_batches = GPUCORE_VK_COPY_BATCHES;
    queue->ring.usage = queue->copy_ring.usage = GPUCORE_VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    gpucore_lock_create(&queue->lock);
    *handle = queue;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_adopt_queue(void *handle, void *native, void **queue) {
    const gpucore_vk_device *device = (const gpucore_vk_device *)handle;
    if (native != device->native.queue)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "the VkQueue is another than the one that vulkan:#%d (%s) submits to",
                            device->adapter->info.index, device->adapter->name);
    GPUCORE_TRY(gpucore_vk_create_queue(handle, queue));
    ((gpucore_vk_queue *)*queue)->is_lent = 1;
    return GPUCORE_OK;
}

static void *gpucore_vk_lend_queue(void *handle) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    /* A batch waits for its copies in the other lanes or, failing that, the host does. */
    if (!queue->is_lent && (gpucore_vk_begin(queue, 0) != GPUCORE_OK || gpucore_vk_submit(queue) != GPUCORE_OK))
        gpucore_vk_wait(queue->device, &queue->reached);
    queue->is_lent = 1;
    gpucore_lock_release(&queue->lock);
    return queue->device->native.queue;
}

static void gpucore_vk_destroy_queue(void *handle) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_vk_ring_free(queue->device, &queue->ring);
    gpucore_vk_ring_free(queue->device, &queue->copy_ring);
    gpucore_vk_deallocate(queue->device, &queue->staging);
    gpucore_lock_destroy(&queue->lock);
    gpucore_free(queue);
}

/* ---- Graphs ---- */

/* Beginning a batch waits for its last replay. */
static gpucore_status gpucore_vk_begin_graph(void *device, void **handle, void **queue) {
    if (!*handle) GPUCORE_TRY(gpucore_vk_create_queue(device, handle));
    gpucore_vk_queue *graph = (gpucore_vk_queue *)*handle;
    graph->is_graph = 1;
    graph->command_limit = INT_MAX;
    graph->ring.usage = GPUCORE_VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    graph->ring.most_batches = SIZE_MAX;
    graph->ring.current = 0;
    *queue = graph;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_replay_graph(void *handle, void *graph) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    const gpucore_vk_ring *ring = &((const gpucore_vk_queue *)graph)->ring;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_submit(queue);
    for (size_t i = 0; i < ring->current && status == GPUCORE_OK; i++) {
        queue->failure =
            gpucore_vk_lane_submit(queue->device, GPUCORE_VK_COMPUTE_LANE, ring->batches[i].commands, &queue->reached);
        ring->batches[i].submitted_as = queue->reached;
        status = gpucore_vk_queue_health(queue);
    }
    gpucore_lock_release(&queue->lock);
    return status;
}

GPUCORE_INTERNAL void gpucore_vk_fill_queues(gpucore_backend *backend) {
    backend->create_queue = gpucore_vk_create_queue;
    backend->adopt_queue = gpucore_vk_adopt_queue;
    backend->lend_queue = gpucore_vk_lend_queue;
    backend->flush_queue = gpucore_vk_flush_queue;
    backend->finish_queue = gpucore_vk_finish_queue;
    backend->destroy_queue = gpucore_vk_destroy_queue;
    backend->begin_graph = gpucore_vk_begin_graph;
    backend->end_graph = gpucore_vk_flush_queue;
    backend->replay_graph = gpucore_vk_replay_graph;
    backend->destroy_graph = gpucore_vk_destroy_queue;
}
