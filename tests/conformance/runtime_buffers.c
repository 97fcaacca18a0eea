/* Buffers: writing, reading, copying and filling, at every alignment. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static uint32_t random_state = 1;

static size_t random_below(size_t limit) {
    random_state = random_state * 1664525 + 1013904223;
    return (random_state >> 8) % limit;
}

static unsigned char *random_bytes(size_t size) {
    unsigned char *bytes = malloc(size);
    assert_non_null(bytes);
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)(random_below(1 << 24) >> 16);
    return bytes;
}

static void assert_holds(gpucore_buffer *buffer, size_t offset, const void *expected, size_t size) {
    unsigned char *actual = calloc(size + 1, 1);
    assert_ok(gpucore_read(queue, buffer, offset, actual, size));
    assert_true(memcmp(actual, expected, size) == 0);
    free(actual);
}

static void random_transfers_match_a_model(void **state) {
    (void)state;
    enum { SIZE = 20011, HALF = SIZE / 2 };
    unsigned char *model = random_bytes(SIZE), *noise = random_bytes(SIZE);
    gpucore_buffer *buffer = upload(model, SIZE);
    for (int step = 0; step < 600; step++) {
        size_t offset = random_below(HALF / 2), size = random_below(step % 2 ? 12 : HALF / 2);
        size_t far = HALF + random_below(HALF / 2), width = (size_t)1 << random_below(5);
        switch (random_below(4)) {
        case 0:
            assert_ok(gpucore_write(queue, buffer, far, noise + offset, size));
            memcpy(model + far, noise + offset, size);
            break;
        case 1:
            assert_ok(gpucore_copy(queue, buffer, offset, buffer, far, size));
            memcpy(model + offset, model + far, size);
            break;
        case 2:
            size *= 2;
            size -= size % width;
            assert_ok(gpucore_fill(queue, buffer, offset, size, noise + step, width));
            for (size_t i = 0; i < size; i++) model[offset + i] = noise[step + i % width];
            break;
        default: assert_holds(buffer, offset, model + offset, size + HALF);
        }
    }
    assert_holds(buffer, 0, model, SIZE);
    gpucore_buffer_destroy(buffer);
    free(model);
    free(noise);
}

static void transfers_larger_than_any_staging_memory(void **state) {
    (void)state;
    const size_t size = (37 << 20) + 3;
    unsigned char *data = random_bytes(size);
    gpucore_buffer *first = upload(data, size), *second = NULL;
    assert_ok(gpucore_buffer_create(device, size + 1, &second));
    assert_int_equal(gpucore_buffer_size(second), size + 1);
    assert_ok(gpucore_copy(queue, second, 16, first, 32, size - 32));
    assert_holds(second, 16, data + 32, size - 32);
    assert_ok(gpucore_copy(queue, second, 1, first, 0, size));
    gpucore_buffer_destroy(first);
    assert_holds(second, 1, data, size);
    gpucore_buffer_destroy(second);
    free(data);
}

static void written_data_may_be_reused_at_once(void **state) {
    (void)state;
    int expected[300] = {0};
    gpucore_buffer *buffer = upload(expected, sizeof expected);
    for (int i = 0; i < 300; i++) {
        assert_ok(gpucore_write(queue, buffer, i * sizeof i, &i, sizeof i));
        expected[i] = i;
    }
    assert_holds(buffer, 0, expected, sizeof expected);
    gpucore_buffer_destroy(buffer);
}

static void thousands_of_buffers_keep_their_own_bytes(void **state) {
    (void)state;
    enum { COUNT = 4500 }; /* past Vulkan's guaranteed count of allocations */
    static gpucore_buffer *buffers[COUNT];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < COUNT; i += round + 1) gpucore_buffer_destroy(buffers[i]);
        for (int i = 0; i < COUNT; i += round + 1) {
            size_t size = 4 + 4 * random_below(300);
            assert_ok(gpucore_buffer_create(device, size, &buffers[i]));
            assert_ok(gpucore_fill(queue, buffers[i], 0, size, &i, sizeof i));
        }
    }
    for (int i = 0; i < COUNT; i += 7) {
        assert_holds(buffers[i], 0, &i, sizeof i);
        assert_holds(buffers[i], gpucore_buffer_size(buffers[i]) - sizeof i, &i, sizeof i);
    }
    for (int i = 0; i < COUNT; i++) gpucore_buffer_destroy(buffers[i]);
}

static void a_destroyed_buffer_is_not_reused_under_queued_work(void **state) {
    (void)state;
    const uint32_t kept = 0x11223344, later = 0x55667788;
    gpucore_queue *other = NULL;
    gpucore_buffer *source = upload(&kept, sizeof kept), *target = upload(&later, sizeof later), *successor = NULL;
    assert_ok(gpucore_queue_create(device, &other));
    assert_ok(gpucore_copy(queue, target, 0, source, 0, sizeof kept));
    gpucore_buffer_destroy(source);
    assert_ok(gpucore_buffer_create(device, sizeof later, &successor));
    assert_ok(gpucore_write(other, successor, 0, &later, sizeof later));
    gpucore_queue_destroy(other);
    assert_holds(target, 0, &kept, sizeof kept);
    gpucore_buffer_destroy(target);
    gpucore_buffer_destroy(successor);
}

static void empty_buffers_and_transfers_succeed(void **state) {
    (void)state;
    gpucore_buffer *empty = upload(NULL, 0);
    assert_int_equal(gpucore_buffer_size(empty), 0);
    assert_ok(gpucore_read(queue, empty, 0, NULL, 0));
    assert_ok(gpucore_copy(queue, empty, 0, empty, 0, 0));
    assert_ok(gpucore_fill(queue, empty, 0, 0, "x", 1));
    assert_refused(gpucore_write(queue, empty, 0, "x", 1), GPUCORE_ERROR_INVALID, "`to`, which has 0");
    gpucore_buffer_destroy(empty);
    gpucore_buffer_destroy(NULL);
}

static void wrong_transfers_are_named_and_change_nothing(void **state) {
    (void)state;
    char data[16] = "fifteen letters";
    gpucore_buffer *buffer = upload(data, sizeof data), *unmade = buffer;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    assert_refused(gpucore_write(NULL, buffer, 0, data, 1), invalid, "gpucore_write: `queue` is NULL");
    assert_refused(gpucore_write(queue, NULL, 0, data, 1), invalid, "`to` is NULL");
    assert_refused(gpucore_write(queue, buffer, 0, NULL, 1), invalid, "`data` is NULL");
    assert_refused(gpucore_write(queue, buffer, 9, data, 8), invalid, "8 bytes at offset 9");
    assert_refused(gpucore_read(queue, buffer, SIZE_MAX, data, 2), invalid, "`from`");
    assert_refused(gpucore_read(queue, buffer, 2, data, SIZE_MAX), invalid, "`from`");
    assert_refused(gpucore_copy(queue, buffer, 0, buffer, 7, 8), invalid, "overlap");
    assert_refused(gpucore_copy(queue, buffer, 0, buffer, 12, 8), invalid, "`from`");
    assert_refused(gpucore_fill(queue, buffer, 0, 12, data, 3), invalid, "`pattern_size` is 3");
    assert_refused(gpucore_fill(queue, buffer, 0, 12, data, 0), invalid, "`pattern_size` is 0");
    assert_refused(gpucore_fill(queue, buffer, 0, 6, data, 4), invalid, "`size` is 6");
    assert_refused(gpucore_fill(queue, buffer, 0, 4, NULL, 4), invalid, "`pattern` is NULL");
    assert_refused(gpucore_buffer_create(device, SIZE_MAX, &unmade), GPUCORE_ERROR_MEMORY, "the largest buffer");
    assert_null(unmade);
    assert_holds(buffer, 0, "fifteen letters", sizeof data);
    gpucore_buffer_destroy(buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_transfers_match_a_model),
        cmocka_unit_test(transfers_larger_than_any_staging_memory),
        cmocka_unit_test(written_data_may_be_reused_at_once),
        cmocka_unit_test(thousands_of_buffers_keep_their_own_bytes),
        cmocka_unit_test(a_destroyed_buffer_is_not_reused_under_queued_work),
        cmocka_unit_test(empty_buffers_and_transfers_succeed),
        cmocka_unit_test(wrong_transfers_are_named_and_change_nothing),
    };
    return RUN_ON_DEVICE("runtime_buffers", tests);
}
