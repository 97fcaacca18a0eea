/* Copies and fills. The host's bytes pass through the batches' staging memory, so that the host fills or drains one
 * slice while the device works on another. */
#include "backends/vulkan/vulkan.h"

enum {
    GPUCORE_VK_BYTES_PER_THREAD = 64,
    /* Below both of these, changing lanes takes longer than the copy. */
    GPUCORE_VK_COPY_LANE_FROM_BYTES = 256 << 10,
    GPUCORE_VK_COPY_LANE_FROM_ROWS = 32
};

static gpucore_status gpucore_vk_need_staging(gpucore_vk_queue *queue) {
    if (queue->staging.mapped) return GPUCORE_OK;
    return gpucore_vk_allocate(queue->device, (uint64_t)GPUCORE_VK_BATCHES * GPUCORE_VK_STAGING_BYTES,
                               GPUCORE_VK_SEEN_BY_HOST, GPUCORE_VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &queue->staging);
}

/* Begins a transfer, and reserves staging memory for the first piece of `size` bytes. */
static gpucore_status gpucore_vk_begin_staged(gpucore_vk_queue *queue, size_t size, size_t *staged_at, size_t *piece) {
    *piece = size < GPUCORE_VK_STAGING_BYTES ? size : (size_t)GPUCORE_VK_STAGING_BYTES;
    GPUCORE_TRY(gpucore_vk_need_staging(queue));
    if (queue->staging_used + *piece > GPUCORE_VK_STAGING_BYTES) GPUCORE_TRY(gpucore_vk_submit(queue));
    GPUCORE_TRY(gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT));
    *staged_at = queue->ring.current * GPUCORE_VK_STAGING_BYTES + queue->staging_used;
    queue->staging_used += (*piece + 63) / 64 * 64;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_upload_pieces(gpucore_vk_queue *queue, const gpucore_vk_span *to, size_t offset,
                                               const char *data, size_t size) {
    size_t staged_at = 0, piece = 0;
    for (size_t done = 0; done < size; done += piece) {
        GPUCORE_TRY(gpucore_vk_begin_staged(queue, size - done, &staged_at, &piece));
        memcpy(queue->staging.mapped + staged_at, data + done, piece);
        const gpucore_VkBufferCopy region = {staged_at, to->offset + offset + done, piece};
        queue->device->api.vkCmdCopyBuffer(queue->commands, queue->staging.buffer, to->buffer, 1, &region);
        GPUCORE_TRY(piece == GPUCORE_VK_STAGING_BYTES ? gpucore_vk_submit(queue) : gpucore_vk_end(queue, 0));
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_upload(void *handle, const gpucore_memory *to, size_t offset, const void *data,
                                        size_t size) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status =
        gpucore_vk_upload_pieces(queue, (const gpucore_vk_span *)to->handle, offset, (const char *)data, size);
    gpucore_lock_release(&queue->lock);
    return status;
}

/* A piece of a download that has been submitted. */
typedef struct gpucore_vk_piece {
    size_t staged_at, size;
    gpucore_vk_point submitted_as;
} gpucore_vk_piece;

static gpucore_status gpucore_vk_request_piece(gpucore_vk_queue *queue, const gpucore_vk_span *from, size_t offset,
                                               size_t size, gpucore_vk_piece *piece) {
    GPUCORE_TRY(gpucore_vk_begin_staged(queue, size, &piece->staged_at, &piece->size));
    const gpucore_VkBufferCopy region = {from->offset + offset, piece->staged_at, piece->size};
    queue->device->api.vkCmdCopyBuffer(queue->commands, from->buffer, queue->staging.buffer, 1, &region);
    queue->writes_to_host = 1;
    GPUCORE_TRY(gpucore_vk_submit(queue));
    piece->submitted_as = queue->reached;
    return GPUCORE_OK;
}

/* Keeps one piece ahead of the host. Only the queue's own user starts batches, so a piece stays until it is read. */
static gpucore_status gpucore_vk_download(void *handle, const gpucore_memory *from, size_t offset, void *data,
                                          size_t size) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_vk_piece next = {0, 0, {{0, 0, 0}}};
    for (size_t done = 0; done < size;) {
        gpucore_vk_piece piece = next;
        size_t requested = done + piece.size;
        gpucore_status status = GPUCORE_OK;
        gpucore_lock_acquire(&queue->lock);
        if (requested < size)
            status = gpucore_vk_request_piece(queue, (const gpucore_vk_span *)from->handle, offset + requested,
                                              size - requested, &next);
        gpucore_lock_release(&queue->lock);
        GPUCORE_TRY(status);
        if (!piece.size) continue;

        GPUCORE_TRY(gpucore_vk_wait_and_print(queue->device, &piece.submitted_as));
        memcpy((char *)data + done, queue->staging.mapped + piece.staged_at, piece.size);
        done = requested;
    }
    return GPUCORE_OK;
}

/* A borrowed buffer may belong to the computing lane's family alone. */
static int gpucore_vk_lane_for(const gpucore_vk_queue *queue, const gpucore_row_copy *copy) {
    const gpucore_memory *to = copy->to.memory, *from = copy->from.memory;
    int lane = to->host ? GPUCORE_VK_DOWNLOAD_LANE : GPUCORE_VK_UPLOAD_LANE;
    int is_large =
        copy->width * copy->rows >= GPUCORE_VK_COPY_LANE_FROM_BYTES || copy->rows >= GPUCORE_VK_COPY_LANE_FROM_ROWS;
    int is_worthwhile = !to->host != !from->host && is_large;
    int is_allowed = queue->device->lanes[lane].queue && !queue->is_graph && !queue->is_lent && !to->is_borrowed &&
                     !from->is_borrowed;
    return is_worthwhile && is_allowed ? lane : (int)GPUCORE_VK_COMPUTE_LANE;
}

static gpucore_status gpucore_vk_copy_in_lane(gpucore_vk_queue *queue, int lane, const gpucore_row_copy *copy) {
    int writes_to_host = copy->to.memory->host != NULL;
    if (lane == GPUCORE_VK_COMPUTE_LANE) {
        GPUCORE_TRY(gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT));
        gpucore_vk_record_regions(queue->device, queue->commands, copy);
        queue->writes_to_host |= writes_to_host;
        return gpucore_vk_end(queue, copy->width * copy->rows / GPUCORE_VK_BYTES_PER_THREAD);
    }
    gpucore_VkCommandBuffer commands = NULL;
    GPUCORE_TRY(gpucore_vk_submit(queue));
    GPUCORE_TRY(gpucore_vk_ring_begin(queue->device, &queue->copy_ring, &commands));
    gpucore_vk_record_rows(queue->device, &queue->copy_ring.batches[queue->copy_ring.current], copy);
    return gpucore_vk_submit_batch(queue, &queue->copy_ring, lane, writes_to_host);
}

static gpucore_status gpucore_vk_copy(void *handle, const gpucore_row_copy *copy) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_copy_in_lane(queue, gpucore_vk_lane_for(queue, copy), copy);
    gpucore_lock_release(&queue->lock);
    return status;
}

static gpucore_status gpucore_vk_fill(void *handle, const gpucore_memory *to, size_t offset, size_t size,
                                      uint32_t word) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    const gpucore_vk_span *target = (const gpucore_vk_span *)to->handle;
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT);
    if (status == GPUCORE_OK) {
        queue->device->api.vkCmdFillBuffer(queue->commands, target->buffer, target->offset + offset, size, word);
        queue->writes_to_host |= to->host != NULL;
        status = gpucore_vk_end(queue, size / GPUCORE_VK_BYTES_PER_THREAD);
    }
    gpucore_lock_release(&queue->lock);
    return status;
}

GPUCORE_INTERNAL void gpucore_vk_fill_transfers(gpucore_backend *backend) {
    backend->upload = gpucore_vk_upload;
    backend->download = gpucore_vk_download;
    backend->copy = gpucore_vk_copy;
    backend->fill = gpucore_vk_fill;
}
