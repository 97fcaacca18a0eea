#include <math.h>
#include <stdio.h>
#include <string.h>

#include "windows.h"

static const layout channels_last = {.order = "0231"};

typedef struct pool_case {
    gpucore_type type;
    gpucore_reduction how;
    const int64_t *shape;
    layout x, y;
    gpucore_pool_options options;
    int has_nan;
} pool_case;

static gpucore_conv_options spacing_of(const gpucore_pool_options *options) {
    gpucore_conv_options spacing = {0};
    for (int i = 0; i < 3; i++) {
        spacing.stride[i] = options->stride[i] ? options->stride[i] : options->window[i];
        spacing.dilation[i] = options->dilation[i];
        spacing.pad_before[i] = options->pad_before[i];
        spacing.pad_after[i] = options->pad_after[i];
    }
    return spacing;
}

static double pool_window(const pool_case *test, const windows *shape, const double *image, int64_t pixel) {
    double sum = 0, count = 0, highest = -INFINITY, lowest = INFINITY;
    for (int64_t tap = 0; tap < shape->taps; tap++) {
        int64_t input = window_input(shape, pixel, tap);
        count += input >= 0 || test->options.count_padding;
        if (input < 0) continue;
        if (isnan(image[input])) return NAN;
        sum += image[input];
        highest = fmax(highest, image[input]);
        lowest = fmin(lowest, image[input]);
    }
    switch (test->how) {
    case GPUCORE_REDUCE_MAX: return highest;
    case GPUCORE_REDUCE_MIN: return lowest;
    case GPUCORE_REDUCE_MEAN: return sum / count;
    default: return sum;
    }
}

static void check_pool(pool_case test) {
    mirror x = mirror_create(test.type, test.shape, test.x);
    int64_t filter[6] = {test.shape[1], 1, -1, -1, -1, -1};
    for (int axis = 2; axis < x.view.rank; axis++) filter[axis] = test.options.window[axis - 2];
    windows shape = windows_of(test.shape, filter, spacing_of(&test.options));
    mirror y = mirror_create(test.type, shape.y_shape, test.y);
    /* Mostly negative, so that padding taken for zeros would show. */
    mirror_fill_whole(&x, -99, 9);
    if (test.has_nan) {
        x.values[x.count / 3] = NAN;
        mirror_upload(&x);
    }

    assert_ok(gpucore_pool(queue, y.view, x.view, test.how, &test.options));
    for (int64_t i = 0; i < y.count; i++)
        y.values[i] = pool_window(&test, &shape, x.values + i / shape.outputs * shape.inputs, i % shape.outputs);
    char label[64];
    snprintf(label, sizeof label, "pooling %d of %lld taps", (int)test.how, (long long)shape.taps);
    mirror_check(&y, y.values, test.how == GPUCORE_REDUCE_MEAN ? 3e-5 : 0, label);
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void the_maximum_keeps_nan_and_ignores_padding(void **state) {
    (void)state;
    pool_case test = {GPUCORE_F16, GPUCORE_REDUCE_MAX, SHAPE(2, 24, 13, 10), .has_nan = 1,
                      .options = {.window = {3, 3}, .stride = {2, 2}, .pad_before = {1, 1}, .pad_after = {1, 1}}};
    check_pool(test);
    test.x = test.y = channels_last;
    check_pool(test);
}

static void the_mean_counts_padding_on_request(void **state) {
    (void)state;
    pool_case test = {
        GPUCORE_F32,       GPUCORE_REDUCE_MEAN,
        SHAPE(2, 8, 9, 7), channels_last,
        channels_last,     .options = {.window = {3, 2}, .stride = {1, 1}, .pad_before = {1, 1}, .pad_after = {2}}};
    check_pool(test);
    test.options.count_padding = 1;
    check_pool(test);
}

static void windows_of_only_padding_are_empty(void **state) {
    (void)state;
    pool_case test = {GPUCORE_F32, GPUCORE_REDUCE_MAX, SHAPE(1, 2, 3), .options = {.window = {2}, .pad_before = {4}}};
    check_pool(test);
    test.how = GPUCORE_REDUCE_MEAN;
    check_pool(test);
}

static void integers_and_a_whole_image(void **state) {
    (void)state;
    check_pool((pool_case){GPUCORE_I8, GPUCORE_REDUCE_MAX, SHAPE(2, 6, 8, 6), channels_last, channels_last,
                           .options = {.window = {2, 2}, .pad_after = {1, 1}}});
    check_pool((pool_case){GPUCORE_BF16, GPUCORE_REDUCE_MEAN, SHAPE(3, 520, 9, 9), channels_last, channels_last,
                           .options.window = {9, 9}});
}

static void large_windows(void **state) {
    (void)state;
    pool_case test = {GPUCORE_F32, GPUCORE_REDUCE_MEAN, SHAPE(2, 3, 140, 75),
                      .options = {{65, 67}, {40, 5}, {2}, {3, 2}, .pad_after = {9}}};
    check_pool(test);
    test.x = test.y = channels_last;
    test.options.count_padding = 1;
    check_pool(test);
    test.how = GPUCORE_REDUCE_MAX;
    check_pool(test);
}

static void check_rounding_up(gpucore_pool_options options, int64_t outputs, const double *expected) {
    mirror x = mirror_create(GPUCORE_F32, SHAPE(1, 1, 4), (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(1, 1, outputs), (layout){0});
    for (int i = 0; i < 4; i++) x.values[i] = 6 * (i + 1);
    mirror_upload(&x);
    options.ceil_mode = 1;
    assert_ok(gpucore_pool(queue, y.view, x.view, GPUCORE_REDUCE_MEAN, &options));
    mirror_check(&y, expected, 3e-6, "ceil_mode");
    assert_refused(gpucore_pool(queue, gpucore_slice(y.view, 2, 1, outputs - 1), x.view, GPUCORE_REDUCE_MEAN, &options),
                   GPUCORE_ERROR_INVALID, "must be");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void ceil_mode_adds_a_window_and_never_counts_its_overhang(void **state) {
    (void)state;
    gpucore_pool_options options = {{3}, {2}, .pad_before = {1}, .pad_after = {1}, .count_padding = 1};
    check_rounding_up(options, 3, (double[]){6, 18, 12});
    options.count_padding = 0;
    check_rounding_up(options, 3, (double[]){9, 18, 24});
    /* A window that would start past the end is left out, and a lone one may be longer than x. */
    check_rounding_up((gpucore_pool_options){{3}, {5}, .pad_before = {1}, .pad_after = {1}}, 1, (double[]){9});
    check_rounding_up((gpucore_pool_options){{5}, {2}, .count_padding = 1}, 1, (double[]){15});
}

static void random_shapes_and_layouts(void **state) {
    (void)state;
    const gpucore_reduction hows[] = {GPUCORE_REDUCE_MAX, GPUCORE_REDUCE_MEAN, GPUCORE_REDUCE_MIN, GPUCORE_REDUCE_SUM};
    random_seed(11);
    for (int number = 0; number < random_case_count(); number++) {
        int axes = 1 + number % 3;
        int64_t x[6] = {1 + random_below(3), 1 + random_below(40)}, w[6] = {0};
        gpucore_conv_options spacing = random_windows(axes, x, w);
        char orders[2][8] = {{0}};
        pool_case test = {GPUCORE_F32, hows[number % 4], .shape = x};
        test.x = random_layout(2 + axes, orders[0]);
        test.y = random_layout(2 + axes, orders[1]);
        for (int i = 0; i < axes; i++) test.options.window[i] = (int)w[2 + i];
        memcpy(test.options.stride, spacing.stride, sizeof spacing.stride);
        memcpy(test.options.dilation, spacing.dilation, sizeof spacing.dilation);
        memcpy(test.options.pad_before, spacing.pad_before, sizeof spacing.pad_before);
        memcpy(test.options.pad_after, spacing.pad_after, sizeof spacing.pad_after);
        check_pool(test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_maximum_keeps_nan_and_ignores_padding),
        cmocka_unit_test(the_mean_counts_padding_on_request),
        cmocka_unit_test(windows_of_only_padding_are_empty),
        cmocka_unit_test(integers_and_a_whole_image),
        cmocka_unit_test(large_windows),
        cmocka_unit_test(ceil_mode_adds_a_window_and_never_counts_its_overhang),
        cmocka_unit_test(random_shapes_and_layouts),
    };
    return RUN_ON_DEVICE("pool", tests);
}
