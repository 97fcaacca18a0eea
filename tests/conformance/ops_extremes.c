/* Results that fit their type, though a step on the way to them doesn't; and the activations' limits. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "mirror.h"

enum { MOST_VALUES = 4 };

typedef struct row {
    double values[MOST_VALUES], expected;
} row;

/* A matrix of these rows, each repeated to the length. */
static mirror rows_of(gpucore_type type, const row *rows, int count, int64_t length, layout how) {
    mirror x = mirror_create(type, SHAPE(count, length), how);
    for (int64_t i = 0; i < x.count; i++) x.values[i] = rows[i / length].values[i % MOST_VALUES];
    mirror_upload(&x);
    return x;
}

static void check_rows(gpucore_reduction how, gpucore_type x_type, gpucore_type y_type, const row *rows, int count,
                       int64_t length, layout order) {
    mirror x = rows_of(x_type, rows, count, length, order), y = mirror_create(y_type, SHAPE(count, 1), (layout){0});
    assert_ok(gpucore_reduce(queue, y.view, x.view, how, NULL));
    for (int i = 0; i < count; i++) y.values[i] = rows[i].expected;
    char label[32];
    snprintf(label, sizeof label, "reduction %d", (int)how);
    mirror_check_relative(&y, y.values, y_type == GPUCORE_F64 ? 1e-14 : 2e-6, label);
    mirror_destroy(&x);
    mirror_destroy(&y);
}

#define CHECK_ROWS(how, x_type, y_type, rows)                                                                          \
    check_rows(GPUCORE_REDUCE_##how, GPUCORE_##x_type, GPUCORE_##y_type, rows, sizeof(rows) / sizeof(row),             \
               MOST_VALUES, (layout){0})

static void squares_that_leave_the_range(void **state) {
    (void)state;
    const row lengths[] = {{{3e19, 4e19}, 5e19},
                           {{3e-24, -4e-24}, 5e-24},
                           {{3, 4}, 5},
                           {{1e-30, 3e38}, 3e38},
                           {{3e-37, 4e-37}, 5e-37},
                           {{3e-9, 4e-9, 1e-30}, 5e-9},
                           {{3e38, 3e38}, INFINITY},
                           {{0}, 0},
                           {{1, -INFINITY}, INFINITY},
                           {{1e30, NAN, 1e-30}, NAN}};
    CHECK_ROWS(L2, F32, F32, lengths);
    const row in_bf16[] = {{{0x3p100, 0x4p100}, 0x5p100}, {{0x3p-100, 0x4p-100}, 0x5p-100}};
    CHECK_ROWS(L2, BF16, BF16, in_bf16);
    const row in_i64[] = {{{-0x1p63, -0x1p63, -0x1p63, -0x1p63}, 0x1p64}};
    CHECK_ROWS(L2, I64, F32, in_i64);
}

/* Long enough to be split, along the rows and across them. */
static void long_rows_that_leave_the_range(void **state) {
    (void)state;
    enum { LENGTH = 1 << 16 };
    const row means[] = {{{3e38, 3e38, 1e38, 1e38}, 2e38}, {{1e-37, 3e-37, 1e-37, 3e-37}, 2e-37}};
    check_rows(GPUCORE_REDUCE_MEAN, GPUCORE_F32, GPUCORE_F32, means, 2, LENGTH, (layout){0});
    const row lengths[] = {{{3e19, 4e19}, 128 * 5e19}, {{3e-24, 4e-24}, 128 * 5e-24}};
    check_rows(GPUCORE_REDUCE_L2, GPUCORE_F32, GPUCORE_F32, lengths, 2, LENGTH, (layout){.order = "10"});
    const row squares[] = {{{0x1p-70, 0x1p-70, 0x1p-70, 0x1p-70}, 0x1p-124}, {{1e19}, INFINITY}};
    check_rows(GPUCORE_REDUCE_SUM_SQUARES, GPUCORE_F32, GPUCORE_F32, squares, 2, LENGTH, (layout){0});
    const row products[] = {{{0x1p10, 0x1p-10, 2, 0.5}, 1}, {{0x1p120, 0x1p120, 1, 1}, INFINITY}};
    check_rows(GPUCORE_REDUCE_PRODUCT, GPUCORE_F32, GPUCORE_F32, products, 2, LENGTH, (layout){0});
}

static void sums_and_products_that_come_back(void **state) {
    (void)state;
    const row sums[] = {{{3e38, 3e38, -3e38}, 3e38},
                        {{3e38, 3e38}, INFINITY},
                        {{-3e38, -3e38, INFINITY}, INFINITY},
                        {{INFINITY, -INFINITY}, NAN},
                        {{1e-37, 1e-37}, 2e-37}};
    CHECK_ROWS(SUM, F32, F32, sums);
    const row products[] = {{{1e30, 1e30, 1e-30, -1e-30}, -1}, {{1e-30, 1e-30, 1e30, 1e20}, 1e-10},
                            {{1e30, 1e30, 1e30, 0}, 0},        {{1e-30, 1e-30, 1e-30, INFINITY}, INFINITY},
                            {{1e-30, 1e-30, 1e-30, 1e-30}, 0}, {{0, INFINITY, 1, 1}, NAN},
                            {{3e38, 2, 0.5, 1}, 3e38}};
    CHECK_ROWS(PRODUCT, F32, F32, products);
}

static void doubles_that_leave_the_range(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_F64)) skip_because("the device has no f64");
    const row lengths[] = {{{3e200, 4e200}, 5e200}, {{3e-200, 4e-200}, 5e-200}, {{3, 4}, 5}};
    CHECK_ROWS(L2, F64, F64, lengths);
    const row means[] = {{{1e308, 1e308, 1e308, 1e308}, 1e308}};
    CHECK_ROWS(MEAN, F64, F64, means);
    const row products[] = {{{1e300, 1e300, 1e-300, 1e-200}, 1e100}};
    CHECK_ROWS(PRODUCT, F64, F64, products);
}

/* Only I64 itself wraps around, as NumPy's and PyTorch's does. */
static void integers_past_64_bits(void **state) {
    (void)state;
    const row sums[] = {{{0x1p62, 0x1p62, 0x1p62, 0x1p62}, 0x1p64}, {{0x1p62, 0x1p62, -0x1p63, 7}, 7}};
    CHECK_ROWS(SUM, I64, F32, sums);
    const row wrapped[] = {{{0x1p62, 0x1p62, 0x1p62, 0x1p62}, 0}};
    CHECK_ROWS(SUM, I64, I64, wrapped);
    const row products[] = {
        {{0x1p16, 0x1p16, 0x1p16, -0x1p16}, INT32_MIN}, {{-3, 4, 5, 6}, -360}, {{0x1p30, 0x1p30, 0x1p30, 0}, 0}};
    CHECK_ROWS(PRODUCT, I32, I32, products);
    const row squares[] = {{{-0x1p31, -0x1p31, -0x1p31, -0x1p31}, 0x1p64}};
    CHECK_ROWS(SUM_SQUARES, I32, F32, squares);
}

/* The norms of (1, -1, 3, 1) times each size. */
static void check_norms(gpucore_type type, const double *sizes, int count, double epsilon) {
    enum { LENGTH = 1000 }; /* on a CPU, one piece of F32 and two of F64 */
    const double pattern[MOST_VALUES] = {1, -1, 3, 1};
    mirror x = mirror_create(type, SHAPE(count, LENGTH), (layout){0}),
           y = mirror_create(type, SHAPE(count, LENGTH), (layout){0});
    for (int64_t i = 0; i < x.count; i++) x.values[i] = pattern[i % MOST_VALUES] * sizes[i / LENGTH];
    mirror_upload(&x);
    for (int centres = 0; centres < 2; centres++) {
        gpucore_norm_options options = {.epsilon = epsilon};
        assert_ok((centres ? gpucore_layer_norm : gpucore_rms_norm)(queue, y.view, x.view, 1, &options));
        for (int64_t i = 0; i < y.count; i++) {
            double size = sizes[i / LENGTH];
            y.values[i] = (pattern[i % MOST_VALUES] - centres) / sqrt((centres ? 2 : 3) + epsilon / size / size);
        }
        mirror_check(&y, y.values, 3e-6, centres ? "layer norm" : "RMS norm");
    }
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void norms_of_huge_and_tiny_rows(void **state) {
    (void)state;
    /* At 2^60 each thread's sum is finite, and the row's isn't. */
    const double sizes[] = {1, 0x1p60, 0x1p70, 0x1p126, 0x1p-64, 0x1p-30};
    check_norms(GPUCORE_F32, sizes, 6, 1e-5);
    check_norms(GPUCORE_F32, sizes, 6, FLT_MIN);
    if (device_has(GPUCORE_CAPABILITY_F64)) check_norms(GPUCORE_F64, (double[]){1, 0x1p600, 0x1p1022}, 3, 1e-5);
}

static void softmax_of_differences_that_overflow(void **state) {
    (void)state;
    mirror x = rows_of(GPUCORE_F32, &(row){{0x1p127, -0x1p127}, 0}, 1, 2, (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(1, 2), (layout){0});
    assert_ok(gpucore_softmax(queue, y.view, x.view, 1, &(gpucore_softmax_options){.scale = 0x1p-126}));
    mirror_check(&y, (double[]){1 / (1 + exp(-4)), 1 / (1 + exp(4))}, 3e-7, "softmax");
    assert_ok(gpucore_log_softmax(queue, y.view, x.view, 1, &(gpucore_softmax_options){.scale = 0.25}));
    mirror_check(&y, (double[]){0, -0x1p126}, 1e-6, "log-softmax");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void means_of_huge_windows(void **state) {
    (void)state;
    const row pixels[] = {{{3e38, 1, -3e38, 1e-37}, 0}, {{3e38, 3, -1e38, 3e-37}, 0}, {{3e38, 5, INFINITY, 0}, 0}};
    mirror x = rows_of(GPUCORE_F32, pixels, 3, MOST_VALUES, (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(1, MOST_VALUES, 2), (layout){.order = "021"});
    gpucore_tensor image = gpucore_transpose(gpucore_reshape(x.view, 3, (int64_t[]){1, 3, MOST_VALUES}), 1, 2);
    assert_ok(gpucore_pool(queue, y.view, image, GPUCORE_REDUCE_MEAN, &(gpucore_pool_options){{2}, .ceil_mode = 1}));
    mirror_check_relative(&y, (double[]){3e38, 3e38, 2, 5, -2e38, INFINITY, 2e-37, 0}, 1e-6, "mean pooling");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void check_activation_limits(gpucore_type type, gpucore_activation activation) {
    double largest = type == GPUCORE_F64 ? DBL_MAX : FLT_MAX;
    const double inputs[] = {-INFINITY, -largest, -2000, INFINITY, largest, 2000, NAN};
    mirror x = mirror_create(type, SHAPE(7, 1), (layout){0}), y = mirror_create(type, SHAPE(7, 1), (layout){0});
    mirror one = mirror_create(type, SHAPE(1, 1), (layout){0});
    for (int i = 0; i < 7; i++) x.values[i] = inputs[i];
    mirror_upload(&x);
    mirror_fill_whole(&one, 1, 1);
    assert_ok(gpucore_gemm(queue, y.view, x.view, one.view, 1, 0,
                           &(gpucore_gemm_options){.epilogue.activation = activation}));
    mirror_check_relative(&y, (double[]){0, 0, 0, INFINITY, largest, 2000, NAN}, 0, "an activation");
    /* The sign of -0 is in the last byte. */
    signed char top = 0;
    assert_ok(gpucore_read(queue, y.view.buffer, gpucore_type_bytes(type, 1) - 1, &top, 1));
    assert_true(top < 0);
    mirror_destroy(&x);
    mirror_destroy(&y);
    mirror_destroy(&one);
}

static void activations_reach_their_limits(void **state) {
    (void)state;
    for (gpucore_activation activation = GPUCORE_ACTIVATION_GELU; activation <= GPUCORE_ACTIVATION_SILU; activation++) {
        check_activation_limits(GPUCORE_F32, activation);
        if (device_has(GPUCORE_CAPABILITY_F64_MATHS)) check_activation_limits(GPUCORE_F64, activation);
    }
}

static void a_scale_that_f32_cannot_hold_is_refused(void **state) {
    (void)state;
    mirror a = mirror_create(GPUCORE_F32, SHAPE(1, 1), (layout){0}),
           c = mirror_create(GPUCORE_F32, SHAPE(1, 1), (layout){0});
    assert_refused(gpucore_gemm(queue, c.view, a.view, a.view, 1e39, 0, NULL), GPUCORE_ERROR_INVALID,
                   "alpha is too large");
    assert_refused(gpucore_gemm(queue, c.view, a.view, a.view, 1, -1e-50, NULL), GPUCORE_ERROR_INVALID,
                   "beta is too small");
    mirror_destroy(&a);
    mirror_destroy(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squares_that_leave_the_range),
        cmocka_unit_test(long_rows_that_leave_the_range),
        cmocka_unit_test(sums_and_products_that_come_back),
        cmocka_unit_test(doubles_that_leave_the_range),
        cmocka_unit_test(integers_past_64_bits),
        cmocka_unit_test(norms_of_huge_and_tiny_rows),
        cmocka_unit_test(softmax_of_differences_that_overflow),
        cmocka_unit_test(means_of_huge_windows),
        cmocka_unit_test(activations_reach_their_limits),
        cmocka_unit_test(a_scale_that_f32_cannot_hold_is_refused),
    };
    return RUN_ON_DEVICE("extremes", tests);
}
