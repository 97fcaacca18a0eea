/* Moving bytes within one device, and between it and the host. */
#include <string.h>

#include "src/runtime/runtime.h"

enum {
    GPUCORE_TRANSFER_PIECE = 1 << 30, /* some drivers count a transfer's bytes in 32 bits */
    GPUCORE_MOST_COPY_ROWS = 16384,   /* and some copy rows as an image, whose height is limited */
    GPUCORE_FILL_SEED = 4096
};

GPUCORE_INTERNAL gpucore_status gpucore_check_range(const gpucore_queue *queue, const gpucore_buffer *buffer,
                                                    size_t offset, size_t size, const char *caller,
                                                    const char *parameter) {
    GPUCORE_TRY(gpucore_queue_check(queue, caller));
    GPUCORE_TRY(gpucore_device_check_owns(gpucore_queue_device(queue), buffer, caller, parameter));
    size_t capacity = gpucore_buffer_behind(buffer)->size;
    if (offset <= capacity && size <= capacity - offset) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: %llu bytes at offset %llu pass the end of `%s`, which has %llu",
                        caller, (unsigned long long)size, (unsigned long long)offset, parameter,
                        (unsigned long long)capacity);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_ranges_apart(const gpucore_buffer *to, size_t to_offset,
                                                           const gpucore_buffer *from, size_t from_offset,
                                                           size_t size) {
    const gpucore_origin target = gpucore_buffer_origin(to), source = gpucore_buffer_origin(from);
    const uint64_t to_start = target.address + to_offset, from_start = source.address + from_offset;
    if (target.space != source.space || to_start >= from_start + size || from_start >= to_start + size)
        return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the %llu bytes at offsets %llu and %llu of %s overlap",
                        (unsigned long long)size, (unsigned long long)to_offset, (unsigned long long)from_offset,
                        to == from ? "one buffer" : "two buffers that share memory");
}

static size_t gpucore_transfer_piece(size_t size) {
    return size < GPUCORE_TRANSFER_PIECE ? size : (size_t)GPUCORE_TRANSFER_PIECE;
}

static const gpucore_memory *gpucore_memory_of(const gpucore_buffer *buffer) {
    return &gpucore_buffer_behind(buffer)->memory;
}

/* ---- Copying ---- */

static gpucore_status gpucore_issue_copy(gpucore_queue *queue, gpucore_place to, gpucore_place from, size_t width,
                                         size_t rows) {
    const gpucore_row_copy copy = {{gpucore_memory_of(to.buffer), to.offset, to.pitch},
                                   {gpucore_memory_of(from.buffer), from.offset, from.pitch},
                                   width,
                                   rows};
    gpucore_command command;
    memset(&command, 0, sizeof command);
    command.kind = GPUCORE_COMMAND_COPY;
    command.copy = copy;
    return gpucore_queue_issue(gpucore_queue_behind(queue), &command);
}

static gpucore_status gpucore_copy_row(gpucore_queue *queue, gpucore_place to, gpucore_place from, size_t size) {
    while (size > 0) {
        size_t piece = gpucore_transfer_piece(size), copied = 0;
        GPUCORE_TRY(gpucore_copy_by_kernel(queue, to.buffer, to.offset, from.buffer, from.offset, piece, &copied));
        if (copied)
            piece = copied;
        else
            GPUCORE_TRY(gpucore_issue_copy(queue, to, from, piece, 1));
        to.offset += piece;
        from.offset += piece;
        size -= piece;
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_copy_rows(gpucore_queue *queue, gpucore_place to, gpucore_place from,
                                                  size_t width, size_t rows) {
    if (rows == 1 || (to.pitch == width && from.pitch == width)) return gpucore_copy_row(queue, to, from, width * rows);
    size_t most_rows = GPUCORE_TRANSFER_PIECE / (to.pitch > from.pitch ? to.pitch : from.pitch);
    if (most_rows > GPUCORE_MOST_COPY_ROWS) most_rows = GPUCORE_MOST_COPY_ROWS;
    if (most_rows < 1 || to.pitch < width || from.pitch < width) most_rows = 1; /* drivers refuse rows that overlap */
    while (rows > 0) {
        size_t count = rows < most_rows ? rows : most_rows;
        GPUCORE_TRY(count == 1 ? gpucore_copy_row(queue, to, from, width)
                               : gpucore_issue_copy(queue, to, from, width, count));
        to.offset += count * to.pitch;
        from.offset += count * from.pitch;
        rows -= count;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_copy_range(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                         gpucore_buffer *from, size_t from_offset, size_t size) {
    const gpucore_place target = {to, NULL, to_offset, 0}, source = {from, NULL, from_offset, 0};
    GPUCORE_TRY(gpucore_check_ranges_apart(to, to_offset, from, from_offset, size));
    return gpucore_copy_row(queue, target, source, size);
}

GPUCORE_API gpucore_status gpucore_copy(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                        gpucore_buffer *from, size_t from_offset, size_t size) {
    GPUCORE_TRY(gpucore_check_range(queue, to, to_offset, size, __func__, "to"));
    GPUCORE_TRY(gpucore_check_range(queue, from, from_offset, size, __func__, "from"));
    gpucore_status status = gpucore_copy_range(queue, to, to_offset, from, from_offset, size);
    return gpucore_device_outcome(gpucore_queue_device(queue), status, __func__);
}

/* ---- Writing and reading ---- */

static gpucore_status gpucore_upload(const gpucore_queue_object *queue, const gpucore_memory *to, size_t offset,
                                     const void *data, size_t size) {
    const gpucore_backend *backend = &queue->owned.device->backend;
    if (!to->host) return backend->upload(queue->handle, to, offset, data, size);
    GPUCORE_TRY(backend->finish_queue(queue->handle));
    memmove(to->host + offset, data, size);
    return GPUCORE_OK;
}

static gpucore_status gpucore_download(const gpucore_queue_object *queue, const gpucore_memory *from, size_t offset,
                                       void *data, size_t size) {
    const gpucore_backend *backend = &queue->owned.device->backend;
    if (!from->host) return backend->download(queue->handle, from, offset, data, size);
    GPUCORE_TRY(backend->finish_queue(queue->handle));
    memmove(data, from->host + offset, size);
    return GPUCORE_OK;
}

/* Gives the host buffer that holds the data, if there is one; the transfer can then be queued as a copy. */
static gpucore_status gpucore_find_host_data(gpucore_queue *queue, const void *data, size_t size,
                                             gpucore_place *place) {
    if (!data) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`data` is NULL");
    place->buffer = gpucore_host_buffer_at(gpucore_queue_device(queue), data, size);
    if (place->buffer) place->offset = (size_t)((const char *)data - gpucore_memory_of(place->buffer)->host);
    if (place->buffer || !gpucore_queue_is_recording(queue)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "while a graph is recorded, `data` must lie in a host buffer of the "
                                               "queue's device: see gpucore_buffer_create_host");
}

static gpucore_status gpucore_write_checked(gpucore_queue *queue, gpucore_buffer *to, size_t offset, const void *data,
                                            size_t size, int may_wait) {
    gpucore_place from = {NULL, NULL, 0, 0};
    if (!size) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_find_host_data(queue, data, size, &from));
    if (!from.buffer) return gpucore_upload(gpucore_queue_behind(queue), gpucore_memory_of(to), offset, data, size);
    GPUCORE_TRY(gpucore_copy_range(queue, to, offset, from.buffer, from.offset, size));
    return may_wait ? gpucore_queue_device(queue)->backend.finish_queue(gpucore_queue_behind(queue)->handle)
                    : GPUCORE_OK;
}

static gpucore_status gpucore_read_bytes(gpucore_queue *queue, gpucore_buffer *from, size_t offset, void *data,
                                         size_t size, int may_wait, const char *caller) {
    gpucore_place to = {NULL, NULL, 0, 0};
    GPUCORE_TRY(gpucore_check_range(queue, from, offset, size, caller, "from"));
    if (!size) return GPUCORE_OK;
    gpucore_status status = gpucore_find_host_data(queue, data, size, &to);
    if (status == GPUCORE_OK && !to.buffer) status = gpucore_alarms_relay(gpucore_queue_behind(queue));
    if (status == GPUCORE_OK)
        status = to.buffer ? gpucore_copy_range(queue, to.buffer, to.offset, from, offset, size)
                           : gpucore_download(gpucore_queue_behind(queue), gpucore_memory_of(from), offset, data, size);
    GPUCORE_TRY(gpucore_device_outcome(gpucore_queue_device(queue), status, caller));
    if (!to.buffer) return gpucore_faults_report_finished(queue, caller);
    return may_wait ? gpucore_queue_finish(queue, caller) : GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_write(gpucore_queue *queue, gpucore_buffer *to, size_t offset, const void *data,
                                         size_t size) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_TRY(gpucore_check_range(queue, to, offset, size, __func__, "to"));
    return gpucore_device_outcome(gpucore_queue_device(queue), gpucore_write_checked(queue, to, offset, data, size, 1),
                                  __func__);
}

GPUCORE_API gpucore_status gpucore_write_async(gpucore_queue *queue, gpucore_buffer *to, size_t offset,
                                               const void *data, size_t size) {
    GPUCORE_TRY(gpucore_check_range(queue, to, offset, size, __func__, "to"));
    return gpucore_device_outcome(gpucore_queue_device(queue), gpucore_write_checked(queue, to, offset, data, size, 0),
                                  __func__);
}

GPUCORE_API gpucore_status gpucore_read(gpucore_queue *queue, gpucore_buffer *from, size_t offset, void *data,
                                        size_t size) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    return gpucore_read_bytes(queue, from, offset, data, size, 1, __func__);
}

GPUCORE_API gpucore_status gpucore_read_async(gpucore_queue *queue, gpucore_buffer *from, size_t offset, void *data,
                                              size_t size) {
    return gpucore_read_bytes(queue, from, offset, data, size, 0, __func__);
}

/* ---- Filling: `seed` holds the pattern, repeated over GPUCORE_FILL_SEED bytes ---- */

/* Through a host buffer, which doesn't wait, and which a graph can keep. */
static gpucore_status gpucore_plant(gpucore_queue *queue, gpucore_buffer *to, size_t offset, const void *bytes,
                                    size_t size) {
    gpucore_buffer *kept = NULL;
    GPUCORE_TRY(gpucore_buffer_create_host(gpucore_queue_device(queue), GPUCORE_FILL_SEED, &kept));
    memcpy(gpucore_memory_of(kept)->host, bytes, size);
    gpucore_status status = gpucore_copy_range(queue, to, offset, kept, 0, size);
    gpucore_buffer_destroy(kept);
    return status;
}

/* Drivers fill aligned words. The bytes before and after those are copied. */
static gpucore_status gpucore_fill_by_words(gpucore_queue *queue, gpucore_buffer *to, size_t offset, size_t size,
                                            const unsigned char *seed) {
    size_t head = (4 - offset % 4) % 4;
    if (head > size) head = size;
    size_t tail = (size - head) % 4, body = size - head - tail;
    gpucore_command command;
    memset(&command, 0, sizeof command);
    command.kind = GPUCORE_COMMAND_FILL;
    command.copy.to.memory = gpucore_memory_of(to);
    memcpy(&command.word, seed + head, sizeof command.word);

    if (head) GPUCORE_TRY(gpucore_plant(queue, to, offset, seed, head));
    if (tail) GPUCORE_TRY(gpucore_plant(queue, to, offset + head + body, &command.word, tail));
    for (size_t done = 0; done < body; done += GPUCORE_TRANSFER_PIECE) {
        command.copy.to.offset = offset + head + done;
        command.copy.width = gpucore_transfer_piece(body - done);
        GPUCORE_TRY(gpucore_queue_issue(gpucore_queue_behind(queue), &command));
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_fill_by_doubling(gpucore_queue *queue, gpucore_buffer *to, size_t offset, size_t size,
                                               const unsigned char *seed) {
    size_t done = size < GPUCORE_FILL_SEED ? size : (size_t)GPUCORE_FILL_SEED;
    GPUCORE_TRY(gpucore_plant(queue, to, offset, seed, done));
    for (; done < size; done *= 2)
        GPUCORE_TRY(gpucore_copy_range(queue, to, offset + done, to, offset, done < size - done ? done : size - done));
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
    return gpucore_device_outcome(gpucore_queue_device(queue), status, __func__);
}
