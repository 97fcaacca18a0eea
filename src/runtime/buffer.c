/* Buffers, and moving bytes. */
#include <string.h>

#include "src/runtime/runtime.h"

enum {
    GPUCORE_TRANSFER_PIECE = 1 << 30, /* some drivers count a transfer's bytes in 32 bits */
    GPUCORE_FILL_SEED = 4096
};

GPUCORE_API gpucore_status gpucore_buffer_create(gpucore_device *device, size_t size, gpucore_buffer **buffer) {
    GPUCORE_REQUIRE(buffer);
    *buffer = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    const gpucore_device_info *info = &device->adapter->info;
    if (size > info->max_buffer_bytes)
        return GPUCORE_FAIL(size > info->memory_bytes ? GPUCORE_ERROR_MEMORY : GPUCORE_ERROR_UNSUPPORTED,
                            "%s: `size` is %llu bytes, but the largest buffer on %s is %llu", __func__,
                            (unsigned long long)size, info->name, (unsigned long long)info->max_buffer_bytes);

    gpucore_buffer *made = GPUCORE_NEW(gpucore_buffer, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    made->size = size;
    gpucore_status status = device->backend.create_memory(device->handle, size ? size : 1, &made->memory);
    if (status != GPUCORE_OK) {
        gpucore_free(made);
        gpucore_set_error("%llu bytes: %s", (unsigned long long)size, gpucore_last_error());
        return gpucore_device_outcome(device, status, __func__);
    }
    gpucore_device_adopt(device, &device->buffers, &made->owned);
    *buffer = made;
    return GPUCORE_OK;
}

GPUCORE_API size_t gpucore_buffer_size(const gpucore_buffer *buffer) { return buffer ? buffer->size : 0; }

GPUCORE_INTERNAL gpucore_device *gpucore_buffer_device(const gpucore_buffer *buffer) { return buffer->owned.device; }

GPUCORE_API void gpucore_buffer_destroy(gpucore_buffer *buffer) {
    if (!buffer) return;
    gpucore_device *device = buffer->owned.device;
    device->backend.destroy_memory(device->handle, &buffer->memory);
    gpucore_device_disown(&buffer->owned);
    gpucore_free(buffer);
}

/* ---- Transfers ---- */

static gpucore_status gpucore_check_range(const gpucore_queue *queue, const gpucore_buffer *buffer, size_t offset,
                                          size_t size, const char *caller, const char *parameter) {
    GPUCORE_TRY(gpucore_queue_check(queue, caller));
    GPUCORE_TRY(gpucore_device_check_owns(queue->owned.device, buffer, caller, parameter));
    if (offset <= buffer->size && size <= buffer->size - offset) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: %llu bytes at offset %llu pass the end of `%s`, which has %llu",
                        caller, (unsigned long long)size, (unsigned long long)offset, parameter,
                        (unsigned long long)buffer->size);
}

static size_t gpucore_transfer_piece(size_t size) {
    return size < GPUCORE_TRANSFER_PIECE ? size : (size_t)GPUCORE_TRANSFER_PIECE;
}

GPUCORE_API gpucore_status gpucore_write(gpucore_queue *queue, gpucore_buffer *to, size_t offset, const void *data,
                                         size_t size) {
    GPUCORE_TRY(gpucore_check_range(queue, to, offset, size, __func__, "to"));
    if (!size) return GPUCORE_OK;
    GPUCORE_REQUIRE(data);
    gpucore_device *device = queue->owned.device;
    gpucore_status status = device->backend.upload(queue->handle, &to->memory, offset, data, size);
    return gpucore_device_outcome(device, status, __func__);
}

GPUCORE_API gpucore_status gpucore_read(gpucore_queue *queue, gpucore_buffer *from, size_t offset, void *data,
                                        size_t size) {
    GPUCORE_TRY(gpucore_check_range(queue, from, offset, size, __func__, "from"));
    if (!size) return GPUCORE_OK;
    GPUCORE_REQUIRE(data);
    gpucore_device *device = queue->owned.device;
    gpucore_status status = device->backend.download(queue->handle, &from->memory, offset, data, size);
    return gpucore_device_outcome(device, status, __func__);
}

static gpucore_status gpucore_copy_pieces(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                          gpucore_buffer *from, size_t from_offset, size_t size) {
    const gpucore_backend *backend = &queue->owned.device->backend;
    for (size_t done = 0, copied = 0; done < size; done += copied) {
        size_t piece = gpucore_transfer_piece(size - done);
        GPUCORE_TRY(gpucore_copy_by_kernel(queue, to, to_offset + done, from, from_offset + done, piece, &copied));
        if (copied) continue;
        GPUCORE_TRY(
            backend->copy(queue->handle, &to->memory, to_offset + done, &from->memory, from_offset + done, piece));
        copied = piece;
    }
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_copy(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                        gpucore_buffer *from, size_t from_offset, size_t size) {
    GPUCORE_TRY(gpucore_check_range(queue, to, to_offset, size, __func__, "to"));
    GPUCORE_TRY(gpucore_check_range(queue, from, from_offset, size, __func__, "from"));
    if (to == from && to_offset < from_offset + size && from_offset < to_offset + size)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: the %llu bytes at offsets %llu and %llu of one buffer overlap",
                            __func__, (unsigned long long)size, (unsigned long long)to_offset,
                            (unsigned long long)from_offset);
    gpucore_status status = gpucore_copy_pieces(queue, to, to_offset, from, from_offset, size);
    return gpucore_device_outcome(queue->owned.device, status, __func__);
}

/* ---- Filling: `seed` holds the pattern, repeated over GPUCORE_FILL_SEED bytes ---- */

/* Drivers fill aligned words. The bytes before and after those are uploaded. */
static gpucore_status gpucore_fill_by_words(gpucore_queue *queue, const gpucore_buffer *to, size_t offset, size_t size,
                                            const unsigned char *seed) {
    const gpucore_backend *backend = &queue->owned.device->backend;
    size_t head = (4 - offset % 4) % 4;
    if (head > size) head = size;
    size_t tail = (size - head) % 4, body = size - head - tail;
    uint32_t word = 0;
    memcpy(&word, seed + head, sizeof word);

    if (head) GPUCORE_TRY(backend->upload(queue->handle, &to->memory, offset, seed, head));
    if (tail) GPUCORE_TRY(backend->upload(queue->handle, &to->memory, offset + head + body, &word, tail));
    for (size_t done = 0; done < body; done += GPUCORE_TRANSFER_PIECE)
        GPUCORE_TRY(
            backend->fill(queue->handle, &to->memory, offset + head + done, gpucore_transfer_piece(body - done), word));
    return GPUCORE_OK;
}

static gpucore_status gpucore_fill_by_doubling(gpucore_queue *queue, gpucore_buffer *to, size_t offset, size_t size,
                                               const unsigned char *seed) {
    size_t done = size < GPUCORE_FILL_SEED ? size : (size_t)GPUCORE_FILL_SEED;
    GPUCORE_TRY(queue->owned.device->backend.upload(queue->handle, &to->memory, offset, seed, done));
    for (; done < size; done *= 2)
        GPUCORE_TRY(gpucore_copy_pieces(queue, to, offset + done, to, offset, done < size - done ? done : size - done));
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_fill(gpucore_queue *queue, gpucore_buffer *to, size_t offset, size_t size,
                                        const void *pattern, size_t pattern_size) {
    GPUCORE_TRY(gpucore_check_range(queue, to, offset, size, __func__, "to"));
    GPUCORE_REQUIRE(pattern);
    if (!pattern_size || 16 % pattern_size)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `pattern_size` is %llu; it must be 1, 2, 4, 8 or 16", __func__,
                            (unsigned long long)pattern_size);
    if (size % pattern_size)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `size` is %llu, which is no multiple of the pattern's %d bytes",
                            __func__, (unsigned long long)size, (int)pattern_size);
    if (!size) return GPUCORE_OK;

    unsigned char seed[GPUCORE_FILL_SEED];
    memcpy(seed, pattern, pattern_size);
    for (size_t done = pattern_size; done < sizeof seed; done *= 2) memcpy(seed + done, seed, done);
    int repeats_every_word = memcmp(seed, seed + 4, 12) == 0;
    gpucore_status status = repeats_every_word ? gpucore_fill_by_words(queue, to, offset, size, seed)
                                               : gpucore_fill_by_doubling(queue, to, offset, size, seed);
    return gpucore_device_outcome(queue->owned.device, status, __func__);
}
