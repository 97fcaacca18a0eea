/* Scans, sorts and indexing on one row of more than 2^31 bytes. Maps make the inputs from their positions, and check
 * every element of the results. A device with no room for that runs the same cases on a short row, and says so. */
#include <stdio.h>

#include "rows.h"

enum { TENSORS = 3, KEYS = 256, SHORT_ROW = 77 * KEYS, FEW = 3 };

static int64_t length;
static gpucore_tensor x, y, z;

static gpucore_tensor new_vector(gpucore_type type, int64_t count) {
    gpucore_buffer *buffer;
    assert_ok(gpucore_buffer_create(device, gpucore_type_bytes(type, count), &buffer));
    return gpucore_view(buffer, type, 1, &count);
}

static void prepare(void) {
    const gpucore_device_info *info = gpucore_device_describe(device);
    const uint64_t huge = ((uint64_t)1 << 31) + SHORT_ROW;
    costly_case_count();
    if (length) return;
    int has_room = info->kind == GPUCORE_DEVICE_DISCRETE && info->max_buffer_bytes >= huge &&
                   info->memory_bytes >= huge * (TENSORS + 4);
    length = has_room ? (int64_t)huge : SHORT_ROW;
    printf("the row has %lld elements\n", (long long)length);
    x = new_vector(GPUCORE_U8, length);
    y = new_vector(GPUCORE_U8, length);
    z = new_vector(GPUCORE_U8, length);
}

/* The statements see the element t, its position p, and the row's length n. */
static void make(gpucore_tensor tensor, const char *statements) {
    assert_ok(gpucore_map(
        queue, statements,
        GPUCORE_OPERANDS(gpucore_output("t", tensor), gpucore_position("p"), gpucore_integer("n", length)), NULL));
}

/* Likewise, and they set `right`. */
static void check(gpucore_tensor tensor, const char *statements) {
    const gpucore_tensor right = new_vector(GPUCORE_I64, 1);
    int64_t count = -1;
    assert_ok(gpucore_map_reduce(queue, statements,
                                 GPUCORE_OPERANDS(gpucore_output("right", right), gpucore_input("t", tensor),
                                                  gpucore_position("p"), gpucore_integer("n", length)),
                                 GPUCORE_REDUCE_SUM, NULL));
    assert_ok(gpucore_read(queue, right.buffer, 0, &count, sizeof count));
    if (count != tensor.shape[0])
        fail_msg("%s holds for %lld of %lld", statements, (long long)count, (long long)tensor.shape[0]);
    gpucore_buffer_destroy(right.buffer);
}

static void scan_and_compaction(void **state) {
    (void)state;
    prepare();
    const gpucore_tensor count = new_vector(GPUCORE_I64, 1), few = new_vector(GPUCORE_I64, FEW);
    make(x, "t = p % 3 == 0");
    assert_ok(gpucore_scan(queue, y, x, 0, GPUCORE_REDUCE_SUM, NULL));
    check(y, "right = t == (p / 3 + 1) % 256");
    make(x, "t = p > 0 ? p % 251 + 1 : 0");
    assert_ok(gpucore_compact(queue, y, count, x, x, NULL));
    check(count, "right = t == n - 1");
    check(gpucore_slice(y, 0, 0, length - 1), "right = t == (p + 1) % 251 + 1");
    make(x, "t = p >= n - 3");
    assert_ok(gpucore_nonzero(queue, few, count, x, NULL));
    check(few, "right = t == n - 3 + p");
    assert_ok(gpucore_top_k(queue, (gpucore_tensor){0}, few, gpucore_slice(x, 0, 1, length - 1), 0, NULL));
    check(few, "right = t == n - 4 + p");
}

static void sort_search_and_histogram(void **state) {
    (void)state;
    prepare();
    const gpucore_tensor for_each_key = new_vector(GPUCORE_I64, KEYS);
    make(x, "t = p % 256");
    make(z, "t = p / 256 % 251");
    assert_ok(gpucore_sort_by_key(queue, y, z, x, z, 0, NULL));
    check(y, "right = t == p / (n / 256)");
    check(z, "right = t == p % (n / 256) % 251");
    assert_ok(gpucore_search_sorted(queue, for_each_key, y, gpucore_slice(x, 0, 0, KEYS),
                                    &(gpucore_search_options){.right = 1}));
    check(for_each_key, "right = t == (p + 1) * (n / 256)");
    assert_ok(gpucore_histogram(queue, for_each_key, x, NULL));
    check(for_each_key, "right = t == n / 256");
}

static void gather_and_scatter(void **state) {
    (void)state;
    prepare();
    const gpucore_tensor few = new_vector(GPUCORE_I64, FEW);
    make(x, "t = p % 251");
    make(z, "t = p % 241");
    assert_ok(gpucore_gather(queue, y, gpucore_slice(x, 0, length - KEYS, KEYS), z, 0, NULL));
    check(y, "right = t == (n - 256 + p % 241) % 251");
    make(few, "t = n - 1");
    assert_ok(gpucore_scatter_add(queue, x, gpucore_slice(z, 0, 0, FEW), few, 0, NULL));
    check(x, "right = t == p % 251 + (p == n - 1 ? 3 : 0)");
    assert_ok(gpucore_gather(queue, gpucore_slice(y, 0, 0, FEW), x, few, 0, NULL));
    check(gpucore_slice(y, 0, 0, FEW), "right = t == (n - 1) % 251 + 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(scan_and_compaction),
                                       cmocka_unit_test(sort_search_and_histogram),
                                       cmocka_unit_test(gather_and_scatter)};
    return RUN_ON_DEVICE("ops_huge_indexing", tests);
}
