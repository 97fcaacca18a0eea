/* Copies and fills. The host's bytes pass through the batches' staging memory, so that the host fills or drains one
 * slice while the device works on another. */
#include "backends/vulkan/vulkan.h"

enum { GPUCORE_VK_BYTES_PER_THREAD = 64 };

static gpucore_status gpucore_vk_need_staging(gpucore_vk_queue *queue) {
    if (queue->staging.mapped) return GPUCORE_OK;
    return gpucore_vk_allocate(queue->device, (uint64_t)GPUCORE_VK_BATCHES * GPUCORE_VK_STAGING_BYTES,
                               GPUCORE_VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                   GPUCORE_VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                               GPUCORE_VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &queue->staging);
}

/* Begins a transfer, and reserves staging memory for the first piece of `size` bytes. */
static gpucore_status gpucore_vk_begin_staged(gpucore_vk_queue *queue, size_t size, size_t *staged_at, size_t *piece) {
    *piece = size < GPUCORE_VK_STAGING_BYTES ? size : (size_t)GPUCORE_VK_STAGING_BYTES;
    GPUCORE_TRY(gpucore_vk_need_staging(queue));
    if (queue->staging_used + *piece > GPUCORE_VK_STAGING_BYTES) GPUCORE_TRY(gpucore_vk_submit(queue));
    GPUCORE_TRY(gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT));
    *staged_at = (size_t)queue->batch * GPUCORE_VK_STAGING_BYTES + queue->staging_used;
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
        queue->device->api.vkCmdCopyBuffer(queue->commands[queue->batch], queue->staging.buffer, to->buffer, 1,
                                           &region);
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
    uint64_t submitted_as;
} gpucore_vk_piece;

static gpucore_status gpucore_vk_request_piece(gpucore_vk_queue *queue, const gpucore_vk_span *from, size_t offset,
                                               size_t size, gpucore_vk_piece *piece) {
    const gpucore_vk_device_api *api = &queue->device->api;
    GPUCORE_TRY(gpucore_vk_begin_staged(queue, size, &piece->staged_at, &piece->size));
    gpucore_VkCommandBuffer commands = queue->commands[queue->batch];
    const gpucore_VkBufferCopy region = {from->offset + offset, piece->staged_at, piece->size};
    api->vkCmdCopyBuffer(commands, from->buffer, queue->staging.buffer, 1, &region);

    GPUCORE_VK_DECLARE(VkMemoryBarrier, barrier, MEMORY_BARRIER);
    barrier.srcAccessMask = GPUCORE_VK_ACCESS_TRANSFER_WRITE_BIT;
    barrier.dstAccessMask = GPUCORE_VK_ACCESS_HOST_READ_BIT;
    api->vkCmdPipelineBarrier(commands, GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT, GPUCORE_VK_PIPELINE_STAGE_HOST_BIT, 0,
                              1, &barrier, 0, NULL, 0, NULL);
    GPUCORE_TRY(gpucore_vk_submit(queue));
    piece->submitted_as = queue->last_submitted;
    return GPUCORE_OK;
}

/* Keeps one piece ahead of the host. Only the queue's own user starts batches, so a piece stays until it is read. */
static gpucore_status gpucore_vk_download(void *handle, const gpucore_memory *from, size_t offset, void *data,
                                          size_t size) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    gpucore_vk_piece next = {0, 0, 0};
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

        GPUCORE_TRY(gpucore_vk_wait(queue->device, piece.submitted_as));
        memcpy((char *)data + done, queue->staging.mapped + piece.staged_at, piece.size);
        done = requested;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_copy(void *handle, const gpucore_memory *to, size_t to_offset,
                                      const gpucore_memory *from, size_t from_offset, size_t size) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)handle;
    const gpucore_vk_span *target = (const gpucore_vk_span *)to->handle,
                          *source = (const gpucore_vk_span *)from->handle;
    const gpucore_VkBufferCopy region = {source->offset + from_offset, target->offset + to_offset, size};
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_TRANSFER_BIT);
    if (status == GPUCORE_OK) {
        queue->device->api.vkCmdCopyBuffer(queue->commands[queue->batch], source->buffer, target->buffer, 1, &region);
        status = gpucore_vk_end(queue, size / GPUCORE_VK_BYTES_PER_THREAD);
    }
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
        queue->device->api.vkCmdFillBuffer(queue->commands[queue->batch], target->buffer, target->offset + offset, size,
                                           word);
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
