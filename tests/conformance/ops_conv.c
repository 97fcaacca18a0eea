#include <string.h>

#include "products.h"

static const layout channels_last = {.order = "0231"};

static void both_layouts_on_every_engine(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        conv_case test = {strcmp(*engine, "fma") == 0 ? GPUCORE_F32 : GPUCORE_F16, SHAPE(3, 24, 10, 12),
                          SHAPE(40, 24, 3, 3),
                          .options = {.pad_before = {1, 1}, .pad_after = {1, 1}, .config = *engine}};
        int takes_windows = strcmp(*engine, "coopmat2") != 0;
        assert_int_equal(try_conv(test), takes_windows);
        test.x = test.w = test.y.how = channels_last;
        assert_int_equal(try_conv(test), takes_windows && strcmp(*engine, "stream") != 0);
    }
}

static void a_first_layer(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_F16,
                           SHAPE(2, 3, 23, 19),
                           SHAPE(16, 3, 7, 7),
                           channels_last,
                           channels_last,
                           {.how = channels_last, .bias = GPUCORE_F16, .activation = GPUCORE_ACTIVATION_RELU},
                           .options = {.stride = {2, 2}, .pad_before = {3, 3}, .pad_after = {3, 3}}});
}

/* 4 or 12 channels are read in halves of chunks. */
static void channels_in_halves(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        if (strcmp(*engine, "coopmat2") == 0 || strcmp(*engine, "stream") == 0) continue;
        for (int channels = 4; channels <= 12; channels += 8)
            check_conv((conv_case){GPUCORE_F16,
                                   SHAPE(2, channels, 13, 11),
                                   SHAPE(24, channels, 5, 3),
                                   channels_last,
                                   channels_last,
                                   {.how = channels_last},
                                   .options = {.stride = {2, 1}, .pad_before = {2, 1}, .config = *engine}});
    }
}

/* These are large enough to be copied with their channels last: whole, a few images at a time, or not at all. */
static void repacked_inputs(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_MATRIX_F16)) skip_because("only matrix units get copies of their inputs");
    conv_case first = {GPUCORE_F16,
                       SHAPE(5, 3, 150, 161),
                       SHAPE(8, 3, 7, 7),
                       channels_last,
                       channels_last,
                       {.how = channels_last, .bias = GPUCORE_F16, .residual_is_output = 1},
                       .options = {.stride = {2, 2}, .pad_before = {3, 3}, .pad_after = {3, 3}}};
    const size_t limits[] = {0, 700 << 10, 64 << 20};
    for (int i = 0; i < 3; i++) {
        assert_ok(gpucore_queue_limit_scratch(queue, limits[i]));
        check_conv(first);
    }
    conv_case channels_first = {GPUCORE_F16, SHAPE(8, 20, 33, 43), SHAPE(16, 10, 5, 5), .y.type = GPUCORE_F32,
                                .options = {.pad_before = {2, 2}, .pad_after = {2, 2}, .groups = 2}};
    for (int i = 0; i < CONV_OUTPUTS; i++) {
        channels_first.output = i;
        check_conv(channels_first);
    }
}

static void one_by_one(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F16, SHAPE(3, 16, 4, 6), SHAPE(24, 16, 1, 1), .y.bias = GPUCORE_F32};
    for (int i = 0; i < 4; i++) {
        test.x = test.y.how = i & 1 ? channels_last : (layout){0};
        test.options.stride[0] = test.options.stride[1] = i & 2 ? 2 : 1;
        check_conv(test);
    }
}

/* Large 16-bit images with their channels first are a batch of products. */
static void images_as_a_batch(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F16, SHAPE(3, 16, 24, 25), SHAPE(24, 16, 1, 1),
                      .y = {.bias = GPUCORE_F16, .residual = GPUCORE_F16}};
    check_conv(test);
    test.w_shape = SHAPE(24, 8, 3, 3);
    test.options = (gpucore_conv_options){.pad_before = {1, 1}, .pad_after = {1, 1}, .groups = 2};
    check_conv(test);
    test.options.config = "wgmma";
    if (has_engine("wgmma")) check_conv(test);
}

static void groups(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_F16,
                           SHAPE(2, 32, 6, 7),
                           SHAPE(16, 16, 3, 2),
                           channels_last,
                           channels_last,
                           {.how = channels_last, .bias = GPUCORE_F16, .residual = GPUCORE_F16},
                           .options = {.groups = 2}});
    check_conv((conv_case){GPUCORE_F32, SHAPE(2, 5, 6, 7), SHAPE(5, 1, 3, 3), .y.bias = GPUCORE_F32,
                           .options = {.pad_before = {1, 1}, .pad_after = {1, 1}, .groups = 5}});
}

static void a_split_depth(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F16, SHAPE(2, 64, 5, 5), SHAPE(24, 64, 3, 3), .y.residual_is_output = 1,
                      .options = {.pad_before = {1, 1}, .config = "splits=3"}};
    check_conv(test);
    test.x = test.w = test.y.how = channels_last;
    check_conv(test);
}

static void no_channels_give_the_bias(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_F32, SHAPE(2, 0, 5), SHAPE(3, 0, 2), .y.bias = GPUCORE_F32});
}

static void gradients_on_every_engine(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        if (strcmp(*engine, "coopmat2") == 0 || strcmp(*engine, "stream") == 0) continue;
        conv_case test = {GPUCORE_F16, SHAPE(3, 24, 10, 12), SHAPE(40, 24, 3, 3),
                          .options = {.stride = {1, 2}, .pad_before = {1, 1}, .pad_after = {1, 1}, .config = *engine}};
        for (int i = 0; i < 4; i++) {
            test.output = i % 2 ? WEIGHT_GRADIENT : DATA_GRADIENT;
            test.x = test.w = test.y.how = i / 2 ? channels_last : (layout){0};
            check_conv(test);
        }
    }
}

static void gradients_of_one_by_one(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F16, SHAPE(3, 16, 4, 6), SHAPE(24, 16, 1, 1), .output = WEIGHT_GRADIENT};
    check_conv(test);
    test.x = test.y.how = channels_last;
    check_conv(test);
    test.options.stride[0] = test.options.stride[1] = 2;
    check_conv(test);
    test.output = DATA_GRADIENT;
    check_conv(test);
}

/* Outputs that no tap reaches still get the epilogue, and each output gets it once. */
static void a_transposed_convolution_has_an_epilogue(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_F32, SHAPE(2, 6, 9, 11), SHAPE(4, 3, 2, 4),
                           .y = {.bias = GPUCORE_F32, .residual_is_output = 1, .activation = GPUCORE_ACTIVATION_RELU},
                           .options = {.stride = {3, 2}, .pad_before = {0, 1}, .groups = 2}, .output = DATA_GRADIENT});
}

static void a_weight_gradient_accumulates_in_f32(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_BF16,
                           SHAPE(9, 8, 14, 14),
                           SHAPE(16, 8, 3, 3),
                           channels_last,
                           channels_last,
                           {GPUCORE_F32, .how = channels_last, .residual_is_output = 1},
                           .options = {.pad_before = {1, 1}, .config = "splits=3"},
                           WEIGHT_GRADIENT});
    check_conv((conv_case){GPUCORE_F32, SHAPE(0, 2, 5), SHAPE(3, 2, 2), .output = WEIGHT_GRADIENT});
}

static void check_depthwise(conv_case test) {
    test.options.groups = (int)test.x_shape[1];
    check_conv(test);
    assert_string_equal(gpucore_queue_last_plan(queue).engine, "depthwise");
}

/* 26 runs of channels take two blocks, and 11 rows end inside a span. */
static void depthwise_with_channels_last(void **state) {
    (void)state;
    conv_case test = {
        GPUCORE_F16,
        SHAPE(2, 208, 11, 9),
        SHAPE(208, 1, 3, 3),
        channels_last,
        channels_last,
        {.how = channels_last, .bias = GPUCORE_F32, .residual = GPUCORE_F16, .activation = GPUCORE_ACTIVATION_RELU},
        .options = {.pad_before = {1, 1}, .pad_after = {1, 1}}};
    for (int i = 0; i < 2 * CONV_OUTPUTS; i++) {
        test.output = i % CONV_OUTPUTS;
        test.options.stride[0] = 1 + i / CONV_OUTPUTS;
        check_depthwise(test);
    }
}

static void depthwise_of_other_kinds(void **state) {
    (void)state;
    check_depthwise((conv_case){GPUCORE_F32, SHAPE(2, 5, 16, 37), SHAPE(15, 1, 5, 5), .y.bias = GPUCORE_F32,
                                .options.pad_before = {2, 2}, .w_type = GPUCORE_F16});
    check_depthwise((conv_case){GPUCORE_BF16, SHAPE(1, 12, 31, 31), SHAPE(12, 1, 31, 31), .x = channels_last,
                                .y.how = channels_last, .options.pad_after = {2, 3}});
    check_depthwise((conv_case){GPUCORE_I8, SHAPE(2, 6, 9, 9), SHAPE(6, 1, 3, 3), .x = channels_last,
                                .y = {GPUCORE_I32, .how = channels_last}, .options.dilation = {2, 2}});
    check_depthwise((conv_case){GPUCORE_F32, SHAPE(2, 1, 700), SHAPE(1, 1, 4), .options.pad_before = {3}});
}

static void depthwise_weight_gradients_of_other_kinds(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F32,
                      SHAPE(3, 5, 20, 37),
                      SHAPE(5, 1, 9, 2),
                      .y.residual_is_output = 1,
                      .options = {.pad_before = {4}, .groups = 5},
                      .output = WEIGHT_GRADIENT};
    check_depthwise(test);
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    check_conv(test);
    assert_ok(gpucore_queue_limit_scratch(queue, (size_t)64 << 20));
}

static void a_depthwise_filter_too_large_to_stage(void **state) {
    (void)state;
    check_conv(
        (conv_case){GPUCORE_F32, SHAPE(1, 2, 2100), SHAPE(2, 1, 2049), .options = {.pad_before = {3}, .groups = 2}});
}

/* Steps this long take offsets past 31 bits, though only in the padding. */
static void wide_indices(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F32, SHAPE(2, 2, 5, 6), SHAPE(2, 2, 2, 3),
                      .options = {.stride = {1 << 30}, .pad_before = {1 << 30}, .pad_after = {1 << 30}}};
    conv_case depthwise = test;
    depthwise.w_shape = SHAPE(2, 1, 2, 3);
    check_conv(test);
    check_depthwise(depthwise);
    depthwise.output = WEIGHT_GRADIENT;
    check_depthwise(depthwise);
}

/* Whole chunks of channels, which are the innermost axis or the outermost but one. */
static void align_case(conv_case *test, int64_t *x, int64_t *w, int axes) {
    static const char *const orders[] = {"021", "0231", "02341"};
    layout *layouts[] = {&test->x, &test->w, &test->y.how};
    for (int i = 0; i < 3; i++) *layouts[i] = (layout){.order = random_below(4) ? orders[axes - 1] : NULL};
    int is_depthwise = w[1] == 1 && w[0] == test->options.groups;
    x[1] *= 8;
    w[0] *= 8;
    if (is_depthwise)
        test->options.groups *= 8;
    else
        w[1] *= 8;
}

/* Every other case is depthwise. Most have each tensor in any order, with gaps. */
static void check_random_cases(conv_output output) {
    random_seed(7 + output);
    for (int number = 0; number < random_case_count(); number++) {
        int axes = 1 + number % 3;
        int64_t groups = 1 + random_below(3), channels = 1 + random_below(5), filters = 1 + random_below(9);
        if (number % 2) channels = filters = 1;
        int64_t x[6] = {1 + random_below(3), groups * channels}, w[6] = {groups * filters, channels};
        conv_case test = {number / 2 % 2 ? GPUCORE_BF16 : GPUCORE_F32, x, w, .options = random_windows(axes, x, w),
                          .output = output};
        char orders[3][8] = {{0}};
        test.options.groups = (int)groups;
        test.x = random_layout(2 + axes, orders[0]);
        test.w = random_layout(2 + axes, orders[1]);
        test.y.how = random_layout(2 + axes, orders[2]);
        if (number % 5 < 2) align_case(&test, x, w, axes);
        if (number % 7 == 3) test.y.bias = test.y.residual = test.type;
        check_conv(test);
    }
}

static void random_convolutions(void **state) {
    (void)state;
    check_random_cases(FORWARD);
}

static void random_data_gradients(void **state) {
    (void)state;
    check_random_cases(DATA_GRADIENT);
}

static void random_weight_gradients(void **state) {
    (void)state;
    check_random_cases(WEIGHT_GRADIENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_layouts_on_every_engine),
        cmocka_unit_test(a_first_layer),
        cmocka_unit_test(channels_in_halves),
        cmocka_unit_test(repacked_inputs),
        cmocka_unit_test(one_by_one),
        cmocka_unit_test(images_as_a_batch),
        cmocka_unit_test(groups),
        cmocka_unit_test(a_split_depth),
        cmocka_unit_test(no_channels_give_the_bias),
        cmocka_unit_test(gradients_on_every_engine),
        cmocka_unit_test(gradients_of_one_by_one),
        cmocka_unit_test(a_transposed_convolution_has_an_epilogue),
        cmocka_unit_test(a_weight_gradient_accumulates_in_f32),
        cmocka_unit_test(depthwise_with_channels_last),
        cmocka_unit_test(depthwise_of_other_kinds),
        cmocka_unit_test(depthwise_weight_gradients_of_other_kinds),
        cmocka_unit_test(a_depthwise_filter_too_large_to_stage),
        cmocka_unit_test(wide_indices),
        cmocka_unit_test(random_convolutions),
        cmocka_unit_test(random_data_gradients),
        cmocka_unit_test(random_weight_gradients),
    };
    return RUN_ON_DEVICE("conv", tests);
}
