/* gpucore_scan, gpucore_compact and gpucore_nonzero. */
#include <math.h>
#include <string.h>

#include "rows.h"

static double combine(double earlier, double later, gpucore_reduction how) {
    if (how == GPUCORE_REDUCE_SUM) return earlier + later;
    if (how == GPUCORE_REDUCE_PRODUCT) return earlier * later;
    if (isnan(earlier) || isnan(later)) return NAN;
    return how == GPUCORE_REDUCE_MIN ? fmin(earlier, later) : fmax(earlier, later);
}

/* y may be x. */
static void check_scan(const mirror *y, const mirror *x, int axis, gpucore_reduction how,
                       gpucore_scan_options options) {
    const int64_t length = x->view.shape[axis];
    double *expected = new_values(x->count);
    for (int64_t row = 0; row * length < x->count; row++) {
        double so_far = how == GPUCORE_REDUCE_MIN   ? INFINITY
                        : how == GPUCORE_REDUCE_MAX ? -INFINITY
                                                    : (double)(how == GPUCORE_REDUCE_PRODUCT);
        for (int64_t i = 0; i < length; i++) {
            int64_t at = position_in_row(&x->view, axis, row, options.reverse ? length - 1 - i : i);
            double next = combine(so_far, x->values[at], how);
            expected[at] = options.exclusive ? so_far : next;
            so_far = next;
        }
    }
    assert_ok(gpucore_scan(queue, y->view, x->view, axis, how, &options));
    mirror_check(y, expected, 0, "scan");
    free(expected);
}

static void check_sums(const int64_t *shape, int axis, gpucore_scan_options options) {
    mirror x = mirror_create(GPUCORE_F32, shape, row_major), y = mirror_create(GPUCORE_F32, shape, row_major);
    mirror_fill_whole(&x, -3, 3);
    check_scan(&y, &x, axis, GPUCORE_REDUCE_SUM, options);
    check_scan(&x, &x, axis, GPUCORE_REDUCE_SUM, options);
    mirror_destroy(&x);
    mirror_destroy(&y);
}

/* The longest has three levels of tiles' sums on any device. */
static void one_row_of_any_length(void **state) {
    (void)state;
    const int64_t longest = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? 70001 : 9000001;
    const int64_t lengths[] = {2, 3, 4, 5, 2047, 2048, 2049, 8192, 8193, 16387, longest};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        check_sums(SHAPE(lengths[i]), 0, (gpucore_scan_options){.exclusive = (int)i % 2});
}

static void rows_and_columns(void **state) {
    (void)state;
    check_sums(SHAPE(1001, 12), 1, (gpucore_scan_options){0});
    check_sums(SHAPE(700, 4), 1, (gpucore_scan_options){.exclusive = 1});
    check_sums(SHAPE(50, 77), 0, (gpucore_scan_options){.reverse = 1});
    check_sums(SHAPE(5, 900), 0, (gpucore_scan_options){.reverse = 1, .exclusive = 1});
}

static void rounded_sums_repeat_and_stay_accurate(void **state) {
    (void)state;
    enum { LENGTH = 1 << 20 };
    mirror x = mirror_create(GPUCORE_F32, SHAPE(LENGTH), row_major),
           y = mirror_create(GPUCORE_F32, SHAPE(LENGTH), row_major);
    double *expected = new_values(LENGTH);
    float *runs = malloc(2 * sizeof(float) * LENGTH);
    for (int i = 0; i < LENGTH; i++) x.values[i] = random_below(1 << 24) * 0x1p-24;
    mirror_upload(&x);
    for (int i = 0; i < LENGTH; i++) expected[i] = x.values[i] + (i ? expected[i - 1] : 0);
    for (int run = 0; run < 5; run++) {
        assert_ok(gpucore_scan(queue, y.view, x.view, -1, GPUCORE_REDUCE_SUM, NULL));
        assert_ok(gpucore_read(queue, y.view.buffer, 0, runs + (run ? LENGTH : 0), sizeof(float) * LENGTH));
        if (run) assert_memory_equal(runs, runs + LENGTH, sizeof(float) * LENGTH);
    }
    mirror_check_relative(&y, expected, 1e-6, "rounded sums");
    free(runs);
    free(expected);
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void random_scans(void **state) {
    (void)state;
    const gpucore_reduction hows[] = {GPUCORE_REDUCE_SUM, GPUCORE_REDUCE_MAX, GPUCORE_REDUCE_PRODUCT,
                                      GPUCORE_REDUCE_SUM, GPUCORE_REDUCE_MIN};
    for (int i = 0, cases = costly_case_count(); i < cases; i++) {
        const random_rows rows = random_rows_of_any_length();
        const gpucore_type type = real_type(i);
        const gpucore_reduction how = hows[i % 5];
        const int widens = type == GPUCORE_BOOL || (how == GPUCORE_REDUCE_SUM && !is_floating(type));
        mirror x = mirror_in_any_layout(type, rows.shape);
        mirror y = mirror_in_any_layout(!widens ? type : random_below(2) ? GPUCORE_I64 : GPUCORE_I32, rows.shape);
        mirror_fill_whole(&x, -100, 100);
        for (int64_t at = 0; how == GPUCORE_REDUCE_PRODUCT && at < x.count; at++)
            x.values[at] = x.values[at] < 0 ? -1 : 1;
        if (is_floating(type)) x.values[random_below((int)x.count)] = NAN;
        mirror_upload(&x);
        check_scan(&y, &x, rows.axis, how, (gpucore_scan_options){random_below(2), random_below(4) == 0});
        mirror_destroy(&x);
        mirror_destroy(&y);
    }
}

static void integers_wrap_around(void **state) {
    (void)state;
    int8_t values[] = {100, 100, 100, -128, -128};
    gpucore_tensor x = gpucore_view(upload(values, sizeof values), GPUCORE_I8, 1, (int64_t[]){5});
    assert_ok(gpucore_scan(queue, x, x, 0, GPUCORE_REDUCE_SUM, NULL));
    assert_ok(gpucore_read(queue, x.buffer, 0, values, sizeof values));
    assert_memory_equal(values, ((int8_t[]){100, -56, 44, -84, 44}), sizeof values);
    gpucore_buffer_destroy(x.buffer);
}

/* The powers of i. */
static void complex_products(void **state) {
    (void)state;
    enum { LENGTH = 10001 };
    const int cases = costly_case_count() > 0 ? 1 + device_has(GPUCORE_CAPABILITY_F64) : 0;
    for (int is_double = 0; is_double < cases; is_double++) {
        mirror x = mirror_create(is_double ? GPUCORE_F64 : GPUCORE_F32, SHAPE(LENGTH, 2), row_major);
        double *expected = new_values(x.count);
        for (int i = 0; i < x.count; i++) {
            x.values[i] = i % 2;
            expected[i] = (double[]){0, 1, -1, 0, 0, -1, 1, 0}[i % 8];
        }
        mirror_upload(&x);
        assert_ok(gpucore_scan(queue, mirror_as_complex(&x), mirror_as_complex(&x), 0, GPUCORE_REDUCE_PRODUCT, NULL));
        mirror_check(&x, expected, 0, "powers of i");
        free(expected);
        mirror_destroy(&x);
    }
}

/* With no x, it checks gpucore_nonzero. What y has no elements for must stay -7. */
static void check_compaction(mirror *y, const mirror *x, const mirror *mask, gpucore_type count_type) {
    const mirror *whole = x ? x : mask;
    mirror count = mirror_create(count_type, SHAPE(1), row_major);
    double *expected = new_values(y->count);
    int64_t kept = 0;
    mirror_fill_whole(y, -7, -7);
    memcpy(expected, y->values, (size_t)y->count * sizeof *expected);
    for (int64_t i = 0; i < whole->count; i++)
        if (mirror_broadcast(mask, &whole->view, i) != 0 && kept++ < y->count)
            expected[kept - 1] = x ? x->values[i] : (double)i;
    assert_ok(x ? gpucore_compact(queue, y->view, count.view, x->view, mask->view, NULL)
                : gpucore_nonzero(queue, y->view, count.view, mask->view, NULL));
    mirror_check(y, expected, 0, "compaction");
    mirror_check(&count, &(double){(double)kept}, 0, "count");
    free(expected);
    mirror_destroy(&count);
}

static void compaction_keeps_the_order(void **state) {
    (void)state;
    const struct {
        int length, room, low, high; /* the last two are the mask's */
    } cases[] = {{0, 3, 0, 1},           {1, 1, 1, 1},       {4096, 4096, 1, 1}, {9001, 9001, 0, 0},
                 {300003, 300003, 0, 1}, {9001, 2500, 0, 1}, {9001, 0, 0, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        mirror x = mirror_create(GPUCORE_F32, SHAPE(cases[i].length), row_major);
        mirror mask = mirror_create(GPUCORE_BOOL, SHAPE(cases[i].length), row_major);
        mirror y = mirror_create(GPUCORE_F32, SHAPE(cases[i].room), row_major);
        mirror_fill_random(&x, 1);
        mirror_fill_whole(&mask, cases[i].low, cases[i].high);
        check_compaction(&y, &x, &mask, i % 2 ? GPUCORE_I32 : GPUCORE_I64);
        mirror_destroy(&x);
        mirror_destroy(&mask);
        mirror_destroy(&y);
    }
}

static void minus_zero_is_zero_and_nan_is_not(void **state) {
    (void)state;
    mirror mask = mirror_create(GPUCORE_F16, SHAPE(2, 3), (layout){.order = "10"});
    mirror indices = mirror_create(GPUCORE_I64, SHAPE(6), row_major);
    memcpy(mask.values, (double[]){0, -0.0, NAN, 0x1p-24, 0, -2}, 6 * sizeof(double));
    mirror_upload(&mask);
    check_compaction(&indices, NULL, &mask, GPUCORE_I64);
    mirror_destroy(&mask);
    mirror_destroy(&indices);
}

static void random_compactions(void **state) {
    (void)state;
    for (int i = 0, cases = costly_case_count(); i < cases; i++) {
        random_rows rows = random_rows_of_any_length();
        mirror x = mirror_in_any_layout(real_type(i), rows.shape);
        if (i % 3 == 1) rows.shape[random_below(rows.rank)] = 1;
        mirror mask = mirror_in_any_layout(real_type(12 + i / 2), rows.shape);
        mirror y = mirror_in_any_layout(i % 3 ? x.view.type : GPUCORE_I64, SHAPE(x.count));
        mirror_fill_whole(&x, -100, 100);
        mirror_fill_whole(&mask, -1, 1);
        check_compaction(&y, i % 3 ? &x : NULL, &mask, GPUCORE_I64);
        mirror_destroy(&x);
        mirror_destroy(&mask);
        mirror_destroy(&y);
    }
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    mirror real = mirror_create(GPUCORE_F32, SHAPE(8), row_major),
           whole = mirror_create(GPUCORE_I32, SHAPE(8), row_major);
    const gpucore_tensor x = real.view, start = gpucore_slice(x, 0, 0, 7), one = gpucore_slice(whole.view, 0, 0, 1);
    gpucore_tensor endless = x;
    endless.shape[0] = (int64_t)1 << 32;
    endless.strides[0] = 0;
    assert_ok(gpucore_scan(queue, gpucore_slice(x, 0, 0, 0), gpucore_slice(x, 0, 0, 0), 0, GPUCORE_REDUCE_MAX, NULL));
    assert_refused(gpucore_scan(queue, x, x, 1, GPUCORE_REDUCE_SUM, NULL), invalid, "axis is 1, but x has rank 1");
    assert_refused(gpucore_scan(queue, x, x, 0, GPUCORE_REDUCE_MEAN, NULL), invalid, "takes SUM, PRODUCT, MIN or MAX");
    assert_refused(gpucore_scan(queue, start, x, 0, GPUCORE_REDUCE_SUM, NULL), invalid, "y is [7], but must be [8]");
    assert_refused(gpucore_scan(queue, gpucore_slice(x, 0, 1, 7), start, 0, GPUCORE_REDUCE_SUM, NULL), invalid,
                   "y overlaps x");
    assert_refused(gpucore_scan(queue, whole.view, x, 0, GPUCORE_REDUCE_SUM, NULL), invalid, "must be floating-point");
    assert_refused(gpucore_compact(queue, x, one, x, x, NULL), invalid, "y overlaps mask");
    assert_refused(gpucore_compact(queue, x, one, x, start, NULL), invalid, "doesn't broadcast");
    assert_refused(gpucore_nonzero(queue, whole.view, whole.view, x, NULL), invalid, "must have one element");
    assert_refused(gpucore_nonzero(queue, whole.view, one, endless, NULL), invalid, "make it I64");
    mirror_destroy(&real);
    mirror_destroy(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_row_of_any_length),
        cmocka_unit_test(rows_and_columns),
        cmocka_unit_test(rounded_sums_repeat_and_stay_accurate),
        cmocka_unit_test(random_scans),
        cmocka_unit_test(integers_wrap_around),
        cmocka_unit_test(complex_products),
        cmocka_unit_test(compaction_keeps_the_order),
        cmocka_unit_test(minus_zero_is_zero_and_nan_is_not),
        cmocka_unit_test(random_compactions),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return RUN_ON_DEVICE("ops_scan", tests);
}
