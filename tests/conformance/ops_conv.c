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
        assert_int_equal(check_conv(test), takes_windows);
        test.x = test.w = test.y.how = channels_last;
        assert_int_equal(check_conv(test), takes_windows && strcmp(*engine, "stream") != 0);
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
                           {.stride = {2, 2}, .pad_before = {3, 3}, .pad_after = {3, 3}}});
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

static void groups(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_F16,
                           SHAPE(2, 32, 6, 7),
                           SHAPE(16, 16, 3, 2),
                           channels_last,
                           channels_last,
                           {.how = channels_last, .bias = GPUCORE_F16, .residual = GPUCORE_F16},
                           {.groups = 2}});
    check_conv((conv_case){GPUCORE_F32, SHAPE(2, 5, 6, 7), SHAPE(5, 1, 3, 3), .y.bias = GPUCORE_F32,
                           .options = {.pad_before = {1, 1}, .pad_after = {1, 1}, .groups = 5}});
}

static void a_split_depth(void **state) {
    (void)state;
    conv_case test = {GPUCORE_F16, SHAPE(2, 64, 5, 5), SHAPE(24, 64, 3, 3), .y.residual_is_output = 1,
                      .options = {.pad_before = {1, 1}, .config = "splits=3"}};
    assert_true(check_conv(test));
    test.x = test.w = test.y.how = channels_last;
    assert_true(check_conv(test));
}

static void no_channels_give_the_bias(void **state) {
    (void)state;
    check_conv((conv_case){GPUCORE_F32, SHAPE(2, 0, 5), SHAPE(3, 0, 2), .y.bias = GPUCORE_F32});
}

static layout random_layout(int rank, char order[8]) {
    for (int i = 0; i < rank; i++) {
        int other = random_below(i + 1);
        order[i] = order[other];
        order[other] = (char)('0' + i);
    }
    return (layout){order, random_below(3), random_below(2), random_below(4) == 0};
}

/* From 1 to 3 axes, with padding that may be wider than the filter, and every tensor in any order. */
static void random_shapes_and_layouts(void **state) {
    (void)state;
    int cases = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? 9 : 24;
    random_seed(7);
    for (int number = 0; number < cases; number++) {
        int axes = 1 + number % 3;
        int64_t groups = 1 + random_below(2), channels = 1 + random_below(5);
        int64_t x[6] = {1 + random_below(3), groups * channels}, w[6] = {groups * (1 + random_below(9)), channels};
        conv_case test = {number % 2 ? GPUCORE_BF16 : GPUCORE_F32, x, w, .options.groups = (int)groups};
        for (int i = 0; i < axes; i++) {
            test.options.stride[i] = random_below(4);
            test.options.dilation[i] = random_below(3);
            test.options.pad_before[i] = random_below(2) * random_below(5);
            test.options.pad_after[i] = random_below(2) * random_below(5);
            w[2 + i] = 1 + random_below(3);
            x[2 + i] = 2 * w[2 + i] - 1 + random_below(6);
        }
        x[2 + axes] = w[2 + axes] = -1;
        char orders[3][8] = {{0}};
        test.x = random_layout(2 + axes, orders[0]);
        test.w = random_layout(2 + axes, orders[1]);
        test.y.how = random_layout(2 + axes, orders[2]);
        check_conv(test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_layouts_on_every_engine),
        cmocka_unit_test(a_first_layer),
        cmocka_unit_test(one_by_one),
        cmocka_unit_test(groups),
        cmocka_unit_test(a_split_depth),
        cmocka_unit_test(no_channels_give_the_bias),
        cmocka_unit_test(random_shapes_and_layouts),
    };
    return RUN_ON_DEVICE("conv", tests);
}
