/* Sums so long that one thread mustn't take them: old lavapipe ends its loops after 65,535 rounds, and an f32 sum of
 * ones stalls at 2^24. The inputs repeat their values, so they take no memory. */
#include <math.h>
#include <string.h>

#include "mirror.h"

static const size_t usual_scratch = (size_t)64 << 20;

static gpucore_tensor repeated(float value, const int64_t *shape) {
    gpucore_tensor tensor = {.buffer = upload(&value, sizeof value), .type = GPUCORE_F32};
    for (; shape[tensor.rank] >= 0; tensor.rank++) tensor.shape[tensor.rank] = shape[tensor.rank];
    return tensor;
}

static mirror output(const int64_t *shape) { return mirror_create(GPUCORE_F32, shape, (layout){0}); }

static void check_all(mirror *y, double expected, double tolerance) {
    for (int64_t i = 0; i < y->count; i++) y->values[i] = expected;
    mirror_check_relative(y, y->values, tolerance, "a long sum");
    mirror_destroy(y);
}

static int restore_scratch(void **state) {
    (void)state;
    return gpucore_queue_limit_scratch(queue, usual_scratch);
}

static void pooling(void **state) {
    (void)state;
    const int sides[] = {256, 4100};
    for (int i = 0; i < 2; i++) {
        mirror y = output(SHAPE(1, 1, 1, 1));
        gpucore_pool_options options = {.window = {sides[i], sides[i]}};
        assert_ok(
            gpucore_pool(queue, y.view, repeated(1, SHAPE(1, 1, sides[i], sides[i])), GPUCORE_REDUCE_SUM, &options));
        check_all(&y, sides[i] * sides[i], 0);
    }
}

static void weight_gradients(void **state) {
    (void)state;
    mirror dw = output(SHAPE(2, 3, 3, 3));
    assert_ok(gpucore_conv_weight_gradient(queue, dw.view, repeated(1, SHAPE(32, 3, 224, 224)),
                                           repeated(1, SHAPE(32, 2, 222, 222)), NULL));
    check_all(&dw, 32 * 222 * 222, 0);

    dw = output(SHAPE(2, 1, 3));
    assert_ok(gpucore_conv_weight_gradient(queue, dw.view, repeated(1, SHAPE(1024, 2, 8194)),
                                           repeated(1, SHAPE(1024, 2, 8192)), &(gpucore_conv_options){.groups = 2}));
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    assert_string_equal(plan.engine, "depthwise");
    check_all(&dw, 1024 * 8192, 0);
}

/* The weight gradients are a CPU's longest K: one that stalls an accumulator would take it many seconds. */
static void a_long_k(void **state) {
    (void)state;
    int64_t length = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? (1 << 20) + 8 : 1 << 25;
    mirror c = output(SHAPE(1, 1));
    assert_ok(gpucore_gemm(queue, c.view, repeated(1, SHAPE(1, length)), repeated(1, SHAPE(length, 1)), 1, 0, NULL));
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    assert_string_not_equal(strstr(plan.config, "splits="), "splits=1");
    check_all(&c, (double)length, 0);
}

/* Split-K needs scratch memory. */
static void a_long_k_without_scratch_is_right_or_refused(void **state) {
    (void)state;
    const int64_t length = 1100000;
    mirror c = output(SHAPE(9, 9));
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    gpucore_status status =
        gpucore_gemm(queue, c.view, repeated(1, SHAPE(9, length)), repeated(1, SHAPE(length, 9)), 1, 0, NULL);
    if (status != GPUCORE_OK) assert_refused(status, GPUCORE_ERROR_UNSUPPORTED, "scratch memory");
    check_all(&c, status == GPUCORE_OK ? (double)length : NAN, 0);

    const int64_t stalling = (1 << 24) + 2;
    c = output(SHAPE(1, 1));
    assert_refused(
        gpucore_gemm(queue, c.view, repeated(1, SHAPE(1, stalling)), repeated(1, SHAPE(stalling, 1)), 1, 0, NULL),
        GPUCORE_ERROR_UNSUPPORTED, "scratch memory");
    check_all(&c, NAN, 0);
}

static void reductions_without_scratch(void **state) {
    (void)state;
    const int64_t length = 1 << 21;
    mirror columns = mirror_create(GPUCORE_F32, SHAPE(1, 32), (layout){0}), y = output(SHAPE(1, 32));
    for (int i = 0; i < 32; i++) columns.values[i] = 0.1;
    mirror_upload(&columns);
    gpucore_tensor x = columns.view;
    x.shape[0] = length;
    x.strides[0] = 0;
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    assert_ok(gpucore_reduce(queue, y.view, x, GPUCORE_REDUCE_SUM, NULL));
    check_all(&y, columns.values[0] * (double)length, 3e-6);
    mirror_destroy(&columns);
}

/* A CPU's usual team takes 256 of these at a time, and goes through the row twice. */
static void rows(void **state) {
    (void)state;
    const int64_t length = 1 << 23;
    gpucore_tensor x = repeated(3, SHAPE(length)), y = gpucore_view(NULL, GPUCORE_F32, 1, &length);
    assert_ok(gpucore_buffer_create(device, (size_t)length * sizeof(float), &y.buffer));
    for (int is_norm = 0; is_norm < 2; is_norm++) {
        assert_ok(is_norm ? gpucore_rms_norm(queue, y, x, 0, NULL) : gpucore_softmax(queue, y, x, 0, NULL));
        mirror sum = output(SHAPE(1));
        assert_ok(gpucore_reduce(queue, sum.view, y, GPUCORE_REDUCE_SUM, NULL));
        check_all(&sum, is_norm ? (double)length : 1, 3e-6);
    }
    gpucore_buffer_destroy(y.buffer);
}

/* 2^30 values, as one row seen many times. A single chain of additions would stall at 2^24 of them, and equal values
 * make every rounding err the same way. */
static void a_long_sum_is_accurate(void **state) {
    (void)state;
    enum { LENGTH = 1 << 16, REPEATS = 1 << 14 };
    mirror row = mirror_create(GPUCORE_F32, SHAPE(1, LENGTH), (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(1, 1), (layout){0});
    gpucore_tensor x = row.view;
    x.shape[0] = REPEATS;
    x.strides[0] = 0;
    for (int is_random = 0; is_random < 2; is_random++) {
        double sum = 0;
        for (int64_t i = 0; i < LENGTH; i++) row.values[i] = is_random ? random_below(1 << 24) * 0x1p-24 : 0.1;
        mirror_upload(&row);
        for (int64_t i = 0; i < LENGTH; i++) sum += row.values[i] * REPEATS;
        assert_ok(gpucore_reduce(queue, y.view, x, GPUCORE_REDUCE_SUM, NULL));
        mirror_check(&y, &sum, 1e-6 * sum, "the sum of 2^30 values");
    }
    mirror_destroy(&row);
    mirror_destroy(&y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pooling),
        cmocka_unit_test(weight_gradients),
        cmocka_unit_test(a_long_k),
        cmocka_unit_test_teardown(a_long_k_without_scratch_is_right_or_refused, restore_scratch),
        cmocka_unit_test_teardown(reductions_without_scratch, restore_scratch),
        cmocka_unit_test(rows),
        cmocka_unit_test(a_long_sum_is_accurate),
    };
    return RUN_ON_DEVICE("long loops", tests);
}
