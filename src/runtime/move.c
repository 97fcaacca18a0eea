/* Copying between devices, and between a device and any of the host's memory. Where no driver can do it in one copy,
 * pieces pass through each queue's two pinned stages: the host moves one piece while the devices move its neighbours.
 */
#include <string.h>

#include "src/runtime/runtime.h"

enum { GPUCORE_STAGE_BYTES = 4 << 20 };

static int gpucore_place_is_on_device(const gpucore_place *place) {
    return place->buffer && !gpucore_buffer_data(place->buffer);
}

static char *gpucore_place_data(const gpucore_place *place) {
    return (place->buffer ? (char *)gpucore_buffer_data(place->buffer) : place->host) + place->offset;
}

/* Whether the queue can copy this place, which may thereby turn out to be in one of its device's host buffers. */
static int gpucore_queue_reaches(gpucore_queue *queue, gpucore_place *place, size_t width, size_t rows) {
    gpucore_device *device = gpucore_queue_device(queue);
    if (place->buffer) return gpucore_device_reaches(device, gpucore_buffer_device(place->buffer));
    const char *data = gpucore_place_data(place);
    place->buffer = gpucore_host_buffer_at(device, data, (rows - 1) * place->pitch + width);
    if (place->buffer) place->offset = (size_t)(data - (char *)gpucore_buffer_data(place->buffer));
    return place->buffer != NULL;
}

static gpucore_status gpucore_queue_copy(gpucore_queue *queue, gpucore_place to, gpucore_place from, size_t width,
                                         size_t rows) {
    return gpucore_device_outcome(gpucore_queue_device(queue), gpucore_copy_rows(queue, to, from, width, rows),
                                  "copying");
}

/* ---- In one copy ---- */

static gpucore_status gpucore_queue_follow(gpucore_queue *queue, gpucore_queue *leader) {
    if (!queue || !leader || queue == leader) return GPUCORE_OK;
    gpucore_event *event = NULL;
    GPUCORE_TRY(gpucore_event_create(gpucore_queue_device(leader), &event));
    gpucore_status status = gpucore_event_mark(leader, event);
    if (status == GPUCORE_OK) status = gpucore_queue_wait_event(queue, event);
    gpucore_event_destroy(event);
    return status;
}

static gpucore_status gpucore_move_directly(gpucore_queue *queue, gpucore_queue *other, gpucore_place to,
                                            gpucore_place from, size_t width, size_t rows) {
    GPUCORE_TRY(gpucore_queue_follow(queue, other));
    GPUCORE_TRY(gpucore_queue_copy(queue, to, from, width, rows));
    return gpucore_queue_follow(other, queue);
}

/* ---- In pieces ---- */

/* Whole rows or, where a row is longer than a stage, part of one. It has no rows when it is past the end. */
typedef struct gpucore_piece {
    size_t row, column, rows, width;
    gpucore_stage *stage; /* which it is being fetched into, or NULL */
    const char *data;
    size_t pitch;
} gpucore_piece;

static gpucore_piece gpucore_piece_after(const gpucore_piece *last, size_t width, size_t rows) {
    gpucore_piece piece = {last->row, last->column + last->width, 0, 0, NULL, NULL, 0};
    if (piece.column == width) {
        piece.row += last->rows;
        piece.column = 0;
    }
    size_t most_rows = width < GPUCORE_STAGE_BYTES ? GPUCORE_STAGE_BYTES / width : 1;
    piece.rows = rows - piece.row < most_rows ? rows - piece.row : most_rows;
    piece.width = width - piece.column < GPUCORE_STAGE_BYTES ? width - piece.column : (size_t)GPUCORE_STAGE_BYTES;
    return piece;
}

static gpucore_place gpucore_place_of_piece(gpucore_place whole, const gpucore_piece *piece) {
    whole.offset += piece->row * whole.pitch + piece->column;
    return whole;
}

static gpucore_status gpucore_queue_next_stage(gpucore_queue *queue, gpucore_stage **stage) {
    gpucore_device *device = gpucore_queue_device(queue);
    gpucore_queue_object *self = gpucore_queue_behind(queue);
    gpucore_stage *next = *stage = &self->stages[self->next_stage];
    self->next_stage = !self->next_stage;
    if (!next->event) GPUCORE_TRY(gpucore_event_create(device, &next->event));
    return next->buffer ? GPUCORE_OK : gpucore_buffer_create_host(device, GPUCORE_STAGE_BYTES, &next->buffer);
}

static gpucore_status gpucore_piece_fetch(gpucore_queue *queue, gpucore_place from, gpucore_piece *piece) {
    from = gpucore_place_of_piece(from, piece);
    if (!gpucore_place_is_on_device(&from)) {
        piece->data = gpucore_place_data(&from);
        piece->pitch = from.pitch;
        return GPUCORE_OK;
    }
    GPUCORE_TRY(gpucore_queue_next_stage(queue, &piece->stage));
    const gpucore_place staged = {piece->stage->buffer, NULL, 0, piece->width};
    piece->data = gpucore_place_data(&staged);
    piece->pitch = staged.pitch;
    GPUCORE_TRY(gpucore_queue_copy(queue, staged, from, piece->width, piece->rows));
    return gpucore_event_mark(queue, piece->stage->event);
}

static void gpucore_piece_put(const gpucore_piece *piece, const gpucore_place *to) {
    char *data = gpucore_place_data(to);
    for (size_t row = 0; row < piece->rows; row++)
        memcpy(data + row * to->pitch, piece->data + row * piece->pitch, piece->width);
}

static gpucore_status gpucore_piece_deliver(gpucore_queue *queue, gpucore_place to, const gpucore_piece *piece) {
    to = gpucore_place_of_piece(to, piece);
    if (piece->stage) GPUCORE_TRY(gpucore_event_wait(piece->stage->event));
    if (!gpucore_place_is_on_device(&to)) {
        gpucore_piece_put(piece, &to);
        return GPUCORE_OK;
    }
    gpucore_stage *stage = NULL;
    GPUCORE_TRY(gpucore_queue_next_stage(queue, &stage));
    GPUCORE_TRY(gpucore_event_wait(stage->event));
    const gpucore_place staged = {stage->buffer, NULL, 0, piece->width};
    gpucore_piece_put(piece, &staged);
    GPUCORE_TRY(gpucore_queue_copy(queue, to, staged, piece->width, piece->rows));
    return gpucore_event_mark(queue, stage->event);
}

static gpucore_status gpucore_move_in_pieces(gpucore_queue *to_queue, gpucore_place to, gpucore_queue *from_queue,
                                             gpucore_place from, size_t width, size_t rows) {
    /* The host is about to touch what these queues may be using. */
    if (to_queue && !gpucore_place_is_on_device(&to)) GPUCORE_TRY(gpucore_queue_wait(to_queue));
    if (from_queue && !gpucore_place_is_on_device(&from)) GPUCORE_TRY(gpucore_queue_wait(from_queue));

    const gpucore_piece start = {0, 0, 0, 0, NULL, NULL, 0};
    gpucore_piece piece = gpucore_piece_after(&start, width, rows);
    GPUCORE_TRY(gpucore_piece_fetch(from_queue, from, &piece));
    while (piece.rows) {
        gpucore_piece next = gpucore_piece_after(&piece, width, rows);
        if (next.rows) GPUCORE_TRY(gpucore_piece_fetch(from_queue, from, &next));
        GPUCORE_TRY(gpucore_piece_deliver(to_queue, to, &piece));
        piece = next;
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_move(gpucore_queue *to_queue, gpucore_place to, gpucore_queue *from_queue,
                                             gpucore_place from, size_t width, size_t rows) {
    if (!width || !rows) return GPUCORE_OK;
    if (to_queue && gpucore_queue_reaches(to_queue, &from, width, rows))
        return gpucore_move_directly(to_queue, from_queue, to, from, width, rows);
    if (from_queue && gpucore_queue_reaches(from_queue, &to, width, rows))
        return gpucore_move_directly(from_queue, to_queue, to, from, width, rows);
    return gpucore_move_in_pieces(to_queue, to, from_queue, from, width, rows);
}

GPUCORE_API gpucore_status gpucore_copy_between(gpucore_queue *to_queue, gpucore_buffer *to, size_t to_offset,
                                                gpucore_queue *from_queue, gpucore_buffer *from, size_t from_offset,
                                                size_t size) {
    GPUCORE_TRY(gpucore_handle_check(to_queue, __func__, "to_queue"));
    GPUCORE_TRY(gpucore_handle_check(from_queue, __func__, "from_queue"));
    GPUCORE_TRY(gpucore_queue_check_running(to_queue, __func__));
    GPUCORE_TRY(gpucore_queue_check_running(from_queue, __func__));
    GPUCORE_TRY(gpucore_check_range(to_queue, to, to_offset, size, __func__, "to"));
    GPUCORE_TRY(gpucore_check_range(from_queue, from, from_offset, size, __func__, "from"));
    const gpucore_place target = {to, NULL, to_offset, size}, source = {from, NULL, from_offset, size};
    gpucore_status status = gpucore_check_ranges_apart(to, to_offset, from, from_offset, size);
    if (status == GPUCORE_OK) status = gpucore_move(to_queue, target, from_queue, source, size, 1);
    return status == GPUCORE_OK ? status : GPUCORE_FAIL(status, "%s: %s", __func__, gpucore_last_error());
}
