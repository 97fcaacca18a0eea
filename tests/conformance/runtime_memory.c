/* Host buffers, asynchronous transfers, the pool, and counting memory. */
#include <stdlib.h>
#include <string.h>

#include "stepping.h"

enum { MEBIBYTE = 1 << 20 };

static gpucore_buffer *host_buffer(size_t size) {
    gpucore_buffer *buffer = NULL;
    assert_ok(gpucore_buffer_create_host(device, size, &buffer));
    assert_non_null(gpucore_buffer_data(buffer));
    return buffer;
}

static gpucore_memory_usage usage_now(void) {
    gpucore_memory_usage usage;
    assert_ok(gpucore_device_memory(device, &usage));
    return usage;
}

/* The transfers are large enough for a copy engine, so this also covers the order between engines. */
static void three_queues_pipeline_their_pieces(void **state) {
    (void)state;
    enum { PIECES = 80, WORDS = MEBIBYTE / 8, BYTES = 4 * WORDS };
    gpucore_buffer *in = host_buffer((size_t)PIECES * BYTES), *out = host_buffer((size_t)PIECES * BYTES), *slots[2];
    uint32_t *inputs = gpucore_buffer_data(in), *outputs = gpucore_buffer_data(out);
    for (uint32_t i = 0; i < PIECES * WORDS; i++) inputs[i] = i;
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_queue *writer = NULL, *reader = NULL;
    gpucore_event *written = NULL, *changed = NULL, *emptied[2];
    assert_ok(gpucore_queue_create(device, &writer));
    assert_ok(gpucore_queue_create(device, &reader));
    assert_ok(gpucore_event_create(device, &written));
    assert_ok(gpucore_event_create(device, &changed));
    for (int i = 0; i < 2; i++) {
        assert_ok(gpucore_buffer_create(device, BYTES, &slots[i]));
        assert_ok(gpucore_event_create(device, &emptied[i]));
    }
    for (size_t piece = 0; piece < PIECES; piece++) {
        assert_ok(gpucore_queue_wait_event(writer, emptied[piece % 2]));
        assert_ok(gpucore_write_async(writer, slots[piece % 2], 0, inputs + piece * WORDS, BYTES));
        assert_ok(piece % 3 ? gpucore_event_mark(writer, written) : gpucore_event_record(writer, written));
        assert_ok(gpucore_queue_wait_event(queue, written));
        assert_ok(step(queue, kernel, slots[piece % 2], 7, 20000));
        assert_ok(gpucore_event_mark(queue, changed));
        assert_ok(gpucore_queue_wait_event(reader, changed));
        assert_ok(gpucore_read_async(reader, slots[piece % 2], 0, outputs + piece * WORDS, BYTES));
        assert_ok(gpucore_event_mark(reader, emptied[piece % 2]));
    }
    for (int is_done = 0; !is_done;) assert_ok(gpucore_event_poll(emptied[(PIECES - 1) % 2], &is_done));
    for (size_t piece = 0; piece < PIECES; piece++) inputs[piece * WORDS] = stepped(inputs[piece * WORDS], 7, 20000);
    assert_true(memcmp(inputs, outputs, (size_t)PIECES * BYTES) == 0);
    gpucore_queue_destroy(writer);
    gpucore_queue_destroy(reader);
    gpucore_buffer_destroy(in);
    gpucore_buffer_destroy(out);
}

static void one_queue_keeps_transfers_and_kernels_in_order(void **state) {
    (void)state;
    gpucore_buffer *host = host_buffer(MEBIBYTE), *x = NULL;
    uint32_t *words = gpucore_buffer_data(host), expected = words[0] = 1;
    gpucore_kernel *kernel = step_kernel(device);
    assert_ok(gpucore_buffer_create(device, MEBIBYTE, &x));
    for (uint32_t turn = 0; turn < 20; turn++) {
        assert_ok(gpucore_write_async(queue, x, 0, words, turn % 3 ? MEBIBYTE : 4));
        assert_ok(step(queue, kernel, x, turn, 20000));
        assert_ok(gpucore_read_async(queue, x, 0, words, turn % 4 ? MEBIBYTE : 4));
        assert_ok(gpucore_fill(queue, x, 0, 4, "", 1));
        expected = stepped(expected, turn, 20000);
    }
    assert_ok(gpucore_device_wait(device));
    assert_int_equal(words[0], expected);

    /* The plain calls are done with the data when they return, though it is pinned. */
    assert_ok(step(queue, kernel, x, 1, 60000));
    assert_ok(gpucore_write(queue, x, 0, words, MEBIBYTE));
    words[0] = 0;
    assert_ok(gpucore_read(queue, x, 0, words, MEBIBYTE));
    assert_int_equal(words[0], expected);
}

static void a_host_buffer_serves_as_any_other(void **state) {
    (void)state;
    gpucore_buffer *host = host_buffer(64);
    float *values = gpucore_buffer_data(host), read[4];
    const float matrix[] = {1, 2, 3, 4}, half = 0.5F, expected[] = {1, 2, 3, 4, 7, 10, 15, 22, 0.5F, 0.5F, 15, 22};
    assert_ok(gpucore_write(queue, host, 0, matrix, sizeof matrix));
    gpucore_tensor all = gpucore_matrix(host, GPUCORE_F32, 8, 2), top = gpucore_slice(all, 0, 0, 2);
    assert_ok(gpucore_gemm(queue, gpucore_slice(all, 0, 2, 2), top, top, 1, 0, NULL));
    assert_ok(gpucore_copy(queue, host, 32, host, 16, 16));
    assert_ok(gpucore_fill(queue, host, 32, 8, &half, sizeof half));
    assert_ok(gpucore_read(queue, host, 32, read, sizeof read));
    assert_memory_equal(read, expected + 8, sizeof read);
    assert_memory_equal(values, expected, sizeof expected);
    assert_refused(gpucore_write_async(queue, host, 4, values, 8), GPUCORE_ERROR_INVALID, "overlap");
    gpucore_buffer_destroy(host);
}

static void the_host_may_change_the_bytes_that_a_kernel_leaves_alone(void **state) {
    (void)state;
    gpucore_buffer *host = host_buffer(64);
    uint32_t *words = gpucore_buffer_data(host), expected = words[0] = 1;
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_event *done = NULL;
    assert_ok(gpucore_event_create(device, &done));
    for (uint32_t turn = 0; turn < 20; turn++) {
        assert_ok(step(queue, kernel, host, turn, 60000));
        expected = stepped(expected, turn, 60000);
    }
    assert_ok(gpucore_event_mark(queue, done));
    volatile uint32_t *counter = &words[1];
    uint32_t count = *counter = 0;
    for (int is_done = 0; !is_done; count++, ++*counter) assert_ok(gpucore_event_poll(done, &is_done));
    assert_int_equal(*counter, count);
    assert_int_equal(words[0], expected);
}

static void other_memory_is_moved_at_once(void **state) {
    (void)state;
    char text[] = "before", back[sizeof text] = "";
    gpucore_buffer *x = upload("......", sizeof text), *host = host_buffer(0);
    assert_null(gpucore_buffer_data(x));
    assert_ok(gpucore_write_async(queue, x, 0, text, sizeof text));
    text[0] = 'X';
    assert_ok(gpucore_read_async(queue, x, 0, back, sizeof back));
    assert_string_equal(back, "before");
    assert_refused(gpucore_write_async(queue, x, 0, NULL, 1), GPUCORE_ERROR_INVALID, "`data` is NULL");
    assert_refused(gpucore_read_async(queue, x, 1, back, sizeof back), GPUCORE_ERROR_INVALID, "pass the end");
    assert_refused(gpucore_buffer_create_host(device, SIZE_MAX, &host), GPUCORE_ERROR_MEMORY, "the largest buffer");
    assert_null(host);
}

static void a_mark_takes_no_time(void **state) {
    (void)state;
    gpucore_event *event = NULL;
    int is_done = 0;
    double seconds = 0;
    assert_ok(gpucore_event_create(device, &event));
    assert_ok(gpucore_event_poll(event, &is_done));
    assert_true(is_done);
    assert_ok(gpucore_event_mark(queue, event));
    assert_refused(gpucore_event_elapsed(event, event, &seconds), GPUCORE_ERROR_INVALID, "`start` was only marked");
    assert_refused(gpucore_event_poll(event, NULL), GPUCORE_ERROR_INVALID, "`is_done` is NULL");
}

static void memory_is_counted_pooled_and_trimmed(void **state) {
    (void)state;
    const size_t size = (size_t)48 * MEBIBYTE;
    gpucore_buffer *x = NULL;
    assert_ok(gpucore_device_trim(device));
    gpucore_memory_usage before = usage_now();
    assert_int_equal(before.pooled_bytes, 0);
    assert_in_range(before.free_bytes, size, gpucore_device_describe(device)->memory_bytes);

    assert_ok(gpucore_buffer_create(device, size, &x));
    gpucore_buffer *host = host_buffer(1000);
    assert_int_equal(usage_now().used_bytes, before.used_bytes + size);
    assert_int_equal(usage_now().host_bytes, before.host_bytes + 1000);
    if (before.is_estimate) assert_int_equal(usage_now().free_bytes, before.free_bytes - size);
    gpucore_buffer_destroy(x);
    gpucore_buffer_destroy(host);
    assert_int_equal(usage_now().used_bytes, before.used_bytes);
    assert_int_equal(usage_now().pooled_bytes, size + 1000);

    assert_ok(gpucore_device_wait(device));
    assert_ok(gpucore_buffer_create(device, size - 5, &x));
    assert_int_equal(gpucore_buffer_size(x), size - 5);
    assert_int_equal(usage_now().pooled_bytes, 1000);
    gpucore_buffer_destroy(x);
    assert_ok(gpucore_device_trim(device));
    assert_int_equal(usage_now().pooled_bytes, 0);
}

/* The host overwrites each new host buffer at once, so one that was reused too early would change a result. */
static void a_loop_of_buffers_stays_right_and_bounded(void **state) {
    (void)state;
    enum { TURNS = 600, SIZE = 10000 };
    static uint32_t results[TURNS];
    gpucore_buffer *all = upload(results, sizeof results);
    gpucore_kernel *kernel = step_kernel(device);
    assert_ok(gpucore_device_trim(device));
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        gpucore_buffer *host = host_buffer(SIZE), *x = NULL;
        memcpy(gpucore_buffer_data(host), &turn, sizeof turn);
        assert_ok(gpucore_buffer_create(device, SIZE, &x));
        assert_ok(gpucore_copy(queue, x, 0, host, 0, sizeof turn));
        assert_ok(step(queue, kernel, x, 1, 20000));
        assert_ok(gpucore_copy(queue, all, turn * sizeof turn, x, 0, sizeof turn));
        gpucore_buffer_destroy(host);
        gpucore_buffer_destroy(x);
    }
    assert_in_range(usage_now().pooled_bytes, 2 * SIZE, 2 * 64 * SIZE);
    assert_ok(gpucore_read(queue, all, 0, results, sizeof results));
    for (uint32_t turn = 0; turn < TURNS; turn++) assert_int_equal(results[turn], stepped(turn, 1, 20000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_queues_pipeline_their_pieces),
        cmocka_unit_test(one_queue_keeps_transfers_and_kernels_in_order),
        cmocka_unit_test(a_host_buffer_serves_as_any_other),
        cmocka_unit_test(the_host_may_change_the_bytes_that_a_kernel_leaves_alone),
        cmocka_unit_test(other_memory_is_moved_at_once),
        cmocka_unit_test(a_mark_takes_no_time),
        cmocka_unit_test(memory_is_counted_pooled_and_trimmed),
        cmocka_unit_test(a_loop_of_buffers_stays_right_and_bounded),
    };
    return RUN_ON_DEVICE("runtime_memory", tests);
}
