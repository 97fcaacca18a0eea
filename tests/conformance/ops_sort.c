/* The sorts, gpucore_top_k and gpucore_search_sorted. */
#include <math.h>
#include <string.h>

#include "rows.h"

typedef struct entry {
    double rank; /* NaN has none */
    int nan_rank;
    int64_t place;
} entry;

static entry entry_of(double key, int64_t place, int descending, int nan_first) {
    return (entry){isnan(key) ? 0 : descending ? -key : key, !isnan(key) ? 0 : nan_first ? -1 : 1, place};
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (a->nan_rank != b->nan_rank) return a->nan_rank - b->nan_rank;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* The output holds the start of each row of `carried` in the keys' order or, with no `carried`, the keys' places. */
static void check_order(const mirror *output, const mirror *carried, const mirror *keys, int axis, int descending,
                        int nan_first) {
    const int64_t length = keys->view.shape[axis];
    entry *entries = malloc((size_t)length * sizeof *entries);
    double *expected = new_values(output->count);
    for (int64_t row = 0; row * length < keys->count; row++) {
        for (int64_t i = 0; i < length; i++)
            entries[i] = entry_of(keys->values[position_in_row(&keys->view, axis, row, i)], i, descending, nan_first);
        qsort(entries, (size_t)length, sizeof *entries, compare_entries);
        for (int64_t i = 0; i < output->view.shape[axis]; i++)
            expected[position_in_row(&output->view, axis, row, i)] =
                carried ? carried->values[position_in_row(&keys->view, axis, row, entries[i].place)]
                        : (double)entries[i].place;
    }
    mirror_check(output, expected, 0, !carried ? "indices" : carried == keys ? "keys" : "values");
    free(entries);
    free(expected);
}

/* Every byte of a key varies, many keys repeat, and all the special ones are there. */
static void fill_keys(mirror *keys) {
    const double special[] = {NAN, -NAN, INFINITY, -INFINITY, 0, -0.0, 1, -1, 0x1p-149};
    for (int64_t i = 0; i < keys->count; i++) {
        double spread = ldexp(random_below(1 << 30) - (1 << 29), random_below(64) - 30);
        keys->values[i] = random_below(4) ? spread : special[random_below(9)];
        if (i > 0 && random_below(4) == 0) keys->values[i] = keys->values[random_below((int)i)];
    }
    mirror_upload(keys);
}

typedef enum sort_kind { KEYS, KEYS_AND_INDICES, INDICES, BY_KEY, SORT_KINDS } sort_kind;

/* The outputs may be the inputs. */
static void check_sort(sort_kind kind, mirror *sorted_keys, mirror *sorted_values, mirror *keys, mirror *values,
                       int axis, gpucore_sort_options options) {
    fill_keys(keys);
    if (kind == BY_KEY) mirror_fill_random(values, 1e9);
    if (kind == KEYS_AND_INDICES) options.indices = sorted_values->view;
    assert_ok(kind == BY_KEY    ? gpucore_sort_by_key(queue, sorted_keys->view, sorted_values->view, keys->view,
                                                      values->view, axis, &options)
              : kind == INDICES ? gpucore_argsort(queue, sorted_values->view, keys->view, axis, &options)
                                : gpucore_sort(queue, sorted_keys->view, keys->view, axis, &options));
    if (kind != INDICES) check_order(sorted_keys, keys, keys, axis, options.descending, options.nan_first);
    if (kind != KEYS)
        check_order(sorted_values, kind == BY_KEY ? values : NULL, keys, axis, options.descending, options.nan_first);
}

/* Of F32 keys and I32 values, so that the cases share their kernels. */
static void check_sorts_of(const int64_t *shape, int axis) {
    mirror keys = mirror_create(GPUCORE_F32, shape, row_major),
           sorted_keys = mirror_create(GPUCORE_F32, shape, row_major);
    mirror values = mirror_create(GPUCORE_I32, shape, row_major),
           sorted_values = mirror_create(GPUCORE_I32, shape, row_major);
    check_sort(KEYS_AND_INDICES, &sorted_keys, &sorted_values, &keys, NULL, axis, (gpucore_sort_options){0});
    check_sort(BY_KEY, &keys, &values, &keys, &values, axis,
               (gpucore_sort_options){.descending = 1, .nan_first = random_below(2)});
    mirror_destroy(&keys);
    mirror_destroy(&sorted_keys);
    mirror_destroy(&values);
    mirror_destroy(&sorted_values);
}

static void short_rows(void **state) {
    (void)state;
    check_sorts_of(SHAPE(1), 0);
    check_sorts_of(SHAPE(1024), 0);
    check_sorts_of(SHAPE(300, 7), 1);
    check_sorts_of(SHAPE(129, 33), 0);
}

static void long_rows(void **state) {
    (void)state;
    check_sorts_of(SHAPE(4097), 0);
    check_sorts_of(SHAPE(16384), 0);
    check_sorts_of(SHAPE(100003), 0);
    check_sorts_of(SHAPE(3, 45000), 1);
}

/* They get larger tiles where there is room. */
static void the_longest_rows(void **state) {
    (void)state;
    const int64_t length = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? 5000 : (1 << 23) + 5;
    for (int i = 0, cases = costly_case_count(); i < cases && i < 3; i++) {
        mirror keys = mirror_create(i == 2 ? GPUCORE_I64 : GPUCORE_I32, SHAPE(length), row_major);
        mirror indices = mirror_create(GPUCORE_I32, SHAPE(length), row_major);
        check_sort(i ? KEYS_AND_INDICES : KEYS, &keys, &indices, &keys, NULL, 0, (gpucore_sort_options){0});
        mirror_destroy(&keys);
        mirror_destroy(&indices);
    }
}

static void keys_keep_their_bits(void **state) {
    (void)state;
    uint32_t keys[] = {0xffc00001, 0, 0x7f800001, 0x80000000, 0xff800000, 0, 0x80000001};
    gpucore_tensor x = gpucore_view(upload(keys, sizeof keys), GPUCORE_F32, 1, (int64_t[]){7});
    assert_ok(gpucore_sort(queue, x, x, -1, NULL));
    assert_ok(gpucore_read(queue, x.buffer, 0, keys, sizeof keys));
    assert_memory_equal(keys, ((uint32_t[]){0xff800000, 0x80000001, 0, 0x80000000, 0, 0xffc00001, 0x7f800001}),
                        sizeof keys);
    gpucore_buffer_destroy(x.buffer);
}

static uint64_t bytes_held(void) {
    gpucore_memory_usage usage;
    assert_ok(gpucore_device_memory(device, &usage));
    return usage.used_bytes + usage.pooled_bytes;
}

/* However many sorts are queued. */
static void check_workspace(sort_kind kind, gpucore_type key_type, gpucore_type value_type, const int64_t *shape) {
    mirror keys = mirror_create(key_type, shape, row_major), values = mirror_create(value_type, shape, row_major);
    const size_t data =
        gpucore_type_bytes(key_type, keys.count) + (kind == KEYS ? 0 : gpucore_type_bytes(value_type, keys.count));
    assert_ok(gpucore_device_trim(device));
    const uint64_t before = bytes_held();
    for (int i = 0; i < 3; i++)
        assert_ok(kind == KEYS ? gpucore_sort(queue, keys.view, keys.view, -1, NULL)
                  : kind == INDICES
                      ? gpucore_argsort(queue, values.view, keys.view, -1, NULL)
                      : gpucore_sort_by_key(queue, keys.view, values.view, keys.view, values.view, -1, NULL));
    assert_in_range(bytes_held() - before, 1, data + data / 20);
    mirror_destroy(&keys);
    mirror_destroy(&values);
}

static void workspace_is_one_copy_and_five_percent(void **state) {
    (void)state;
    check_workspace(BY_KEY, GPUCORE_F32, GPUCORE_I32, SHAPE(140000));
    check_workspace(BY_KEY, GPUCORE_F32, GPUCORE_I32, SHAPE(35, 4097));
}

static void workspace_for_other_types(void **state) {
    (void)state;
    const gpucore_type types[] = {GPUCORE_F32, GPUCORE_U8, GPUCORE_F16, GPUCORE_I64};
    for (int i = 0, cases = costly_case_count(); i < cases && i < 4; i++) {
        check_workspace(KEYS, types[i], GPUCORE_I32, SHAPE(200001));
        check_workspace(INDICES, types[i], GPUCORE_I32, SHAPE(200001));
        check_workspace(INDICES, types[i], GPUCORE_I64, SHAPE(200001));
    }
}

static void a_graph_keeps_its_workspace(void **state) {
    (void)state;
    mirror keys = mirror_create(GPUCORE_F32, SHAPE(20000), row_major),
           sorted = mirror_create(GPUCORE_F32, SHAPE(20000), row_major);
    mirror indices = mirror_create(GPUCORE_I32, SHAPE(20000), row_major);
    gpucore_graph *graph;
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    assert_ok(gpucore_graph_create(device, &graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    assert_ok(gpucore_sort(queue, sorted.view, keys.view, 0, &(gpucore_sort_options){.indices = indices.view}));
    assert_ok(gpucore_graph_end(queue));
    for (int replay = 0; replay < 2; replay++) {
        fill_keys(&keys);
        assert_ok(gpucore_device_trim(device));
        assert_ok(gpucore_graph_replay(queue, graph));
        check_order(&indices, NULL, &keys, 0, 0, 0);
    }
    gpucore_graph_destroy(graph);
    mirror_destroy(&keys);
    mirror_destroy(&sorted);
    mirror_destroy(&indices);
}

static void random_sorts(void **state) {
    (void)state;
    for (int i = 0, cases = costly_case_count(); i < cases; i++) {
        random_rows rows = random_rows_of_any_length();
        const sort_kind kind = (sort_kind)(i % SORT_KINDS);
        const int is_in_place = random_below(2);
        const gpucore_type value_type = kind == BY_KEY    ? real_type(random_below(12))
                                        : random_below(2) ? GPUCORE_I32
                                                          : GPUCORE_I64;
        if (i % 3 && rows.shape[rows.axis] < 5000) rows.shape[rows.axis] += 5000;
        mirror keys = mirror_in_any_layout(real_type(i), rows.shape),
               sorted_keys = mirror_in_any_layout(keys.view.type, rows.shape);
        mirror values = mirror_in_any_layout(value_type, rows.shape),
               sorted_values = mirror_in_any_layout(value_type, rows.shape);
        check_sort(kind, is_in_place ? &keys : &sorted_keys, is_in_place ? &values : &sorted_values, &keys, &values,
                   rows.axis, (gpucore_sort_options){.descending = random_below(2), .nan_first = random_below(2)});
        mirror_destroy(&keys);
        mirror_destroy(&sorted_keys);
        mirror_destroy(&values);
        mirror_destroy(&sorted_values);
    }
}

/* Both parts of a value follow its key. */
static void values_of_sixteen_bytes(void **state) {
    (void)state;
    for (int i = 0, cases = costly_case_count(); i < cases && i < 2; i++) {
        const int64_t length = i ? 9001 : 100;
        mirror keys = mirror_create(GPUCORE_I8, SHAPE(length), row_major),
               parts = mirror_create(GPUCORE_F64, SHAPE(length, 2), row_major);
        mirror sorted_keys = mirror_create(GPUCORE_I8, SHAPE(length), row_major),
               sorted_parts = mirror_create(GPUCORE_F64, SHAPE(length, 2), row_major);
        mirror keys_twice = mirror_create(GPUCORE_I8, SHAPE(length, 2), row_major);
        fill_keys(&keys);
        mirror_fill_random(&parts, 1);
        for (int64_t at = 0; at < 2 * length; at++) keys_twice.values[at] = keys.values[at / 2];
        assert_ok(gpucore_sort_by_key(queue, sorted_keys.view, mirror_as_complex(&sorted_parts), keys.view,
                                      mirror_as_complex(&parts), 0, NULL));
        check_order(&sorted_parts, &parts, &keys_twice, 0, 0, 0);
        mirror_destroy(&keys);
        mirror_destroy(&parts);
        mirror_destroy(&sorted_keys);
        mirror_destroy(&sorted_parts);
        mirror_destroy(&keys_twice);
    }
}

static void check_top_k(const mirror *x, int axis, int64_t k, gpucore_type index_type, gpucore_top_k_options options) {
    int64_t shape[GPUCORE_MAX_RANK + 1];
    for (int i = 0; i <= x->view.rank; i++) shape[i] = i == x->view.rank ? -1 : i == axis ? k : x->view.shape[i];
    mirror y = mirror_create(x->view.type, shape, row_major), indices = mirror_create(index_type, shape, row_major);
    assert_ok(gpucore_top_k(queue, y.view, indices.view, x->view, axis, &options));
    check_order(&y, x, x, axis, !options.smallest, options.nan_first);
    check_order(&indices, NULL, x, axis, !options.smallest, options.nan_first);
    mirror_destroy(&y);
    mirror_destroy(&indices);
}

static void top_k_is_the_start_of_a_stable_sort(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(2, 49163), row_major);
    fill_keys(&x);
    check_top_k(&x, 1, 0, GPUCORE_I32, (gpucore_top_k_options){0});
    check_top_k(&x, 1, 1, GPUCORE_I32, (gpucore_top_k_options){.nan_first = 1});
    mirror_fill_whole(&x, 5, 5);
    check_top_k(&x, 1, 50, GPUCORE_I32, (gpucore_top_k_options){0});
    mirror_fill_random(&x, 10);
    check_top_k(&x, 1, 50, GPUCORE_I32, (gpucore_top_k_options){0});
    check_top_k(&x, 1, 500, GPUCORE_I32, (gpucore_top_k_options){.smallest = 1});
    mirror_fill_whole(&x, -900, 900);
    check_top_k(&x, 1, 3000, GPUCORE_I32, (gpucore_top_k_options){0});
    mirror_destroy(&x);
}

static void random_top_k(void **state) {
    (void)state;
    for (int i = 0, cases = costly_case_count(); i < cases; i++) {
        const random_rows rows = random_rows_of_any_length();
        mirror x = mirror_in_any_layout(real_type(i), rows.shape);
        fill_keys(&x);
        check_top_k(&x, rows.axis, 1 + random_below(8 << random_below(10)) % rows.shape[rows.axis], GPUCORE_I64,
                    (gpucore_top_k_options){random_below(2), random_below(2)});
        mirror_destroy(&x);
    }
}

/* Both have rank 2. */
static void check_search(gpucore_type type, int64_t sorted_rows, int64_t length, gpucore_search_options options) {
    enum { ROWS = 3, COLUMNS = 100 };
    mirror sorted = mirror_create(type, SHAPE(sorted_rows, length), row_major),
           x = mirror_create(type, SHAPE(ROWS, COLUMNS), (layout){.padding = 1});
    mirror indices = mirror_create(GPUCORE_I64, SHAPE(ROWS, COLUMNS), row_major);
    double expected[ROWS * COLUMNS] = {0};
    fill_keys(&sorted);
    fill_keys(&x);
    for (int64_t i = 0; i < x.count; i++) {
        const entry wanted = entry_of(x.values[i], options.right ? 1 : -1, options.descending, options.nan_first);
        for (int64_t place = 0; place < length; place++) {
            const entry other = entry_of(sorted.values[i / COLUMNS % sorted_rows * length + place], 0,
                                         options.descending, options.nan_first);
            expected[i] += compare_entries(&other, &wanted) < 0;
        }
    }
    assert_ok(gpucore_sort(queue, sorted.view, sorted.view, 1,
                           &(gpucore_sort_options){.descending = options.descending, .nan_first = options.nan_first}));
    assert_ok(gpucore_search_sorted(queue, indices.view, sorted.view, x.view, &options));
    mirror_check(&indices, expected, 0, "search");
    mirror_destroy(&sorted);
    mirror_destroy(&x);
    mirror_destroy(&indices);
}

static void binary_search(void **state) {
    (void)state;
    check_search(GPUCORE_F32, 1, 0, (gpucore_search_options){0});
    check_search(GPUCORE_F32, 1, 1000, (gpucore_search_options){0});
    check_search(GPUCORE_F32, 3, 77, (gpucore_search_options){.right = 1});
    check_search(GPUCORE_F32, 3, 64, (gpucore_search_options){.descending = 1, .nan_first = 1});
}

static void binary_search_of_other_types(void **state) {
    (void)state;
    for (int i = 0, cases = costly_case_count(); i < cases; i++)
        check_search(real_type(i), 3, random_below(300),
                     (gpucore_search_options){random_below(2), random_below(2), random_below(2)});
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    mirror real = mirror_create(GPUCORE_F32, SHAPE(8, 2), row_major),
           whole = mirror_create(GPUCORE_I32, SHAPE(8, 2), row_major);
    const gpucore_tensor x = real.view, indices = whole.view, few = gpucore_slice(x, 0, 0, 3), absent = {0};
    assert_ok(gpucore_sort(queue, gpucore_slice(x, 0, 0, 0), gpucore_slice(x, 0, 0, 0), 0, NULL));
    assert_refused(gpucore_sort(queue, x, x, -3, NULL), invalid, "axis is -3, but x has rank 2");
    assert_refused(gpucore_sort(queue, indices, x, 0, NULL), invalid, "y is I32, but must be F32");
    assert_refused(gpucore_sort(queue, gpucore_flip(x, 0), x, 0, NULL), invalid, "y overlaps x");
    assert_refused(gpucore_sort(queue, mirror_as_complex(&real), mirror_as_complex(&real), 0, NULL), invalid,
                   "COMPLEX64");
    assert_refused(gpucore_argsort(queue, x, indices, 0, NULL), invalid, "indices is F32, but must be I32, I64");
    assert_refused(gpucore_argsort(queue, indices, indices, 0, NULL), invalid, "indices overlaps x");
    assert_refused(gpucore_argsort(queue, indices, x, 0, &(gpucore_sort_options){.indices = indices}), invalid,
                   "only gpucore_sort");
    assert_refused(gpucore_sort_by_key(queue, x, x, x, x, 0, NULL), invalid, "sorted_keys overlaps values");
    assert_refused(gpucore_top_k(queue, absent, indices, few, 0, NULL), invalid, "8 elements of rows that have 3");
    assert_refused(gpucore_top_k(queue, absent, absent, x, 0, NULL), invalid, "y is not a valid view");
    assert_refused(gpucore_search_sorted(queue, indices, few, x, NULL), invalid, "doesn't broadcast");
    mirror_destroy(&real);
    mirror_destroy(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_rows),
        cmocka_unit_test(long_rows),
        cmocka_unit_test(the_longest_rows),
        cmocka_unit_test(keys_keep_their_bits),
        cmocka_unit_test(workspace_is_one_copy_and_five_percent),
        cmocka_unit_test(workspace_for_other_types),
        cmocka_unit_test(a_graph_keeps_its_workspace),
        cmocka_unit_test(random_sorts),
        cmocka_unit_test(values_of_sixteen_bytes),
        cmocka_unit_test(top_k_is_the_start_of_a_stable_sort),
        cmocka_unit_test(random_top_k),
        cmocka_unit_test(binary_search),
        cmocka_unit_test(binary_search_of_other_types),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return RUN_ON_DEVICE("ops_sort", tests);
}
