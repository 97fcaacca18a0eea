/* Negative strides, rank 8, and the rarer types, through the operations that have their own tests for all else. */
#include <complex.h>
#include <math.h>

#include "products.h"
#include "src/config/types.h"

static void the_table_of_types_is_in_their_order(void **state) {
    (void)state;
    for (int i = 0; i < GPUCORE_TYPE_COUNT; i++) assert_int_equal(gpucore_types[i].type, i + 1);
    assert_int_equal(gpucore_type_bytes(GPUCORE_COMPLEX128, 3), 48);
    assert_int_equal(gpucore_type_bytes((gpucore_type)(GPUCORE_TYPE_COUNT + 1), 3), 0);
}

static void a_flip_reverses_and_stays_inside(void **state) {
    (void)state;
    const int32_t values[] = {0, 1, 2, 3, 4, 5};
    int32_t actual[6];
    gpucore_tensor x = gpucore_matrix(upload(values, sizeof values), GPUCORE_I32, 2, 3), y = x;
    y.buffer = upload(values, sizeof values);
    gpucore_tensor backwards = gpucore_reshape(gpucore_flip(gpucore_flip(x, 0), -1), 2, (int64_t[]){1, 6});
    assert_ok(gpucore_convert(queue, y, gpucore_slice(backwards, 1, 2, 3), NULL));
    assert_ok(gpucore_read(queue, y.buffer, 0, actual, sizeof actual));
    assert_memory_equal(actual, ((const int32_t[]){3, 2, 1, 3, 2, 1}), sizeof actual);

    assert_refused(gpucore_convert(queue, x, gpucore_flip(x, 1), NULL), GPUCORE_ERROR_INVALID, "y overlaps x");
    assert_ok(gpucore_convert(queue, gpucore_slice(x, 1, 0, 1), gpucore_flip(gpucore_slice(x, 1, 2, 1), 0), NULL));
    assert_refused(gpucore_convert(queue, y, gpucore_flip(x, 2), NULL), GPUCORE_ERROR_INVALID, "gpucore_flip");
    x.strides[0] = -3;
    assert_refused(gpucore_convert(queue, y, x, NULL), GPUCORE_ERROR_INVALID, "12 bytes back from offset 0");
    y.offset = 8;
    y.strides[0] = -2;
    assert_refused(gpucore_convert(queue, y, y, NULL), GPUCORE_ERROR_INVALID, "y overlaps itself");
}

static void conversion_and_reduction_at_rank_8(void **state) {
    (void)state;
    const int64_t *shape = SHAPE(2, 3, 2, 2, 9, 2, 3, 10);
    mirror x = mirror_create(GPUCORE_I16, shape, (layout){"13572064", .backwards = 0x95});
    mirror y = mirror_create(GPUCORE_F32, shape, (layout){.backwards = 0x8a});
    mirror sums = mirror_create(GPUCORE_I32, SHAPE(2, 3, 2, 2, 9, 2, 1, 1), (layout){.backwards = 0x12});
    mirror_fill_whole(&x, -999, 999);
    assert_ok(gpucore_convert(queue, y.view, x.view, NULL));
    mirror_check(&y, x.values, 0, "conversion");
    assert_ok(gpucore_reduce(queue, sums.view, x.view, GPUCORE_REDUCE_SUM, NULL));
    for (int64_t i = 0; i < x.count; i++) sums.values[i / 30] = x.values[i] + (i % 30 ? sums.values[i / 30] : 0);
    mirror_check(&sums, sums.values, 0, "sums");
    mirror_destroy(&x);
    mirror_destroy(&y);
    mirror_destroy(&sums);
}

static void softmax_backwards(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(5, 40), (layout){.backwards = 3});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(5, 40), (layout){.backwards = 1});
    mirror_fill_random(&x, 2);
    assert_ok(gpucore_softmax(queue, y.view, x.view, 1, NULL));
    for (int64_t i = 0; i < x.count; i++) {
        double total = 0;
        for (int64_t j = 0; j < 40; j++) total += exp(x.values[i / 40 * 40 + j]);
        y.values[i] = exp(x.values[i]) / total;
    }
    mirror_check_relative(&y, y.values, 1e-5, "softmax");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

/* With the rows backwards they stay aligned, so each engine reads them its own way. */
static void gemm_backwards(void **state) {
    (void)state;
    int is_gpu = gpucore_device_describe(device)->kind != GPUCORE_DEVICE_CPU;
    gemm_case test = {GPUCORE_F16,
                      .m = 72,
                      .n = 136,
                      .k = 80,
                      .batch = SHAPE(2),
                      .a = {.backwards = 3},
                      .b = {.backwards = 2},
                      .c = {.residual = GPUCORE_F16, .how = {.backwards = 2}}};
    check_gemm(test);
    for (const char *const *engine = engines_for(GPUCORE_F16); is_gpu && *engine; engine++) {
        test.config = *engine;
        if (!try_gemm(test)) print_message("%s\n", gpucore_last_error());
    }
    check_gemm((gemm_case){GPUCORE_F32, .m = 9, .n = 11, .k = 13, .batch = SHAPE(2, 2, 1, 2, 2, 3),
                           .a = {"10325476", .backwards = 0xd5}, .b = {.backwards = 0xc3},
                           .c.how = {.backwards = 0x8a}});
    if (is_gpu) check_gemm((gemm_case){GPUCORE_F16, .m = 520, .n = 528, .k = 264, .a.backwards = 2, .b.backwards = 3});
}

static void convolution_backwards(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F32,
                      SHAPE(2, 8, 7, 6),
                      SHAPE(12, 8, 3, 3),
                      .x = {"0231", .backwards = 13},
                      .w = {"0231", .backwards = 12},
                      .y.how = {"0231", .backwards = 5},
                      .options = {.stride = {1, 2}, .pad_before = {1, 1}}};
    for (test.output = FORWARD; test.output < CONV_OUTPUTS; test.output++) check_conv(test);
    test.w_shape = SHAPE(8, 1, 3, 3);
    test.options.groups = 8;
    test.output = FORWARD;
    check_conv(test);
}

static void check_u64(const uint64_t values[3], gpucore_reduction how, uint64_t expected) {
    gpucore_tensor x = gpucore_matrix(upload(values, 3 * sizeof *values), GPUCORE_U64, 1, 3);
    gpucore_tensor y = gpucore_matrix(upload(values, sizeof *values), GPUCORE_U64, 1, 1);
    uint64_t actual = 0;
    assert_ok(gpucore_reduce(queue, y, x, how, NULL));
    assert_ok(gpucore_read(queue, y.buffer, 0, &actual, sizeof actual));
    assert_true(actual == expected);
}

static void unsigned_reductions_use_the_top_bit(void **state) {
    (void)state;
    const uint64_t values[] = {5, UINT64_MAX - 10, 2};
    check_u64(values, GPUCORE_REDUCE_MAX, UINT64_MAX - 10);
    check_u64(values, GPUCORE_REDUCE_SUM, UINT64_MAX - 3);
}

static void complex_numbers_are_reduced_or_refused(void **state) {
    (void)state;
    const float complex values[] = {1 + 2 * I, 3 - I, -2 + I, 2};
    gpucore_tensor x = gpucore_matrix(upload(values, sizeof values), GPUCORE_COMPLEX64, 2, 2);
    gpucore_tensor y = gpucore_matrix(upload(values, sizeof values), GPUCORE_COMPLEX64, 1, 1), square = x;
    square.buffer = y.buffer;
    float complex actual = 0;
    assert_ok(gpucore_reduce(queue, y, x, GPUCORE_REDUCE_PRODUCT, NULL));
    assert_ok(gpucore_read(queue, y.buffer, 0, &actual, sizeof actual));
    assert_true(actual == -30 - 10 * I);
    assert_ok(gpucore_reduce(queue, y, x, GPUCORE_REDUCE_MEAN, NULL));
    assert_ok(gpucore_read(queue, y.buffer, 0, &actual, sizeof actual));
    assert_true(actual == 1 + 0.5 * I);
    assert_refused(gpucore_reduce(queue, y, x, GPUCORE_REDUCE_MAX, NULL), GPUCORE_ERROR_INVALID, "only a SUM");
    assert_refused(gpucore_softmax(queue, square, x, 1, NULL), GPUCORE_ERROR_INVALID, "must be real");
    square.type = GPUCORE_F32;
    assert_refused(gpucore_gemm(queue, square, x, x, 1, 0, NULL), GPUCORE_ERROR_INVALID, "a is COMPLEX64");
}

static void complex_products(void **state) {
    (void)state;
    const float complex values[] = {1 + 2 * I, 3 - I, -2 + I, 2, 5 * I, -1};
    gpucore_tensor a = gpucore_matrix(upload(values, sizeof values), GPUCORE_COMPLEX64, 2, 3);
    gpucore_tensor b = gpucore_matrix(a.buffer, GPUCORE_COMPLEX64, 3, 2);
    gpucore_tensor c = gpucore_matrix(upload(values, sizeof values), GPUCORE_COMPLEX64, 2, 2);
    float complex actual[4];
    assert_ok(gpucore_gemm(queue, c, a, b, 2, 3, NULL));
    assert_refused(gpucore_gemm(queue, c, c, c, 1, 0, NULL), GPUCORE_ERROR_INVALID, "c overlaps a");
    assert_refused(gpucore_gemm(queue, c, a, b, 1, 0, &(gpucore_gemm_options){.epilogue.residual = c}),
                   GPUCORE_ERROR_UNSUPPORTED, "no epilogue");
    assert_ok(gpucore_read(queue, c.buffer, 0, actual, sizeof actual));
    for (int i = 0; i < 4; i++) {
        float complex sum = 0;
        for (int k = 0; k < 3; k++) sum += values[i / 2 * 3 + k] * values[k * 2 + i % 2];
        assert_true(actual[i] == 2 * sum + 3 * values[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_of_types_is_in_their_order),
        cmocka_unit_test(a_flip_reverses_and_stays_inside),
        cmocka_unit_test(conversion_and_reduction_at_rank_8),
        cmocka_unit_test(softmax_backwards),
        cmocka_unit_test(gemm_backwards),
        cmocka_unit_test(convolution_backwards),
        cmocka_unit_test(unsigned_reductions_use_the_top_bit),
        cmocka_unit_test(complex_numbers_are_reduced_or_refused),
        cmocka_unit_test(complex_products),
    };
    return RUN_ON_DEVICE("views", tests);
}
