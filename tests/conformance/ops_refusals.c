/* A wrong call gets a status and a message that names the fault, queues nothing, and leaves the device usable. */
#include <math.h>

#include "products.h"

static mirror output, input;

static gpucore_tensor in(const int64_t *shape) {
    int rank = 0;
    while (shape[rank] >= 0) rank++;
    return gpucore_view(input.view.buffer, GPUCORE_F32, rank, shape);
}

static gpucore_tensor out(const int64_t *shape) {
    gpucore_tensor tensor = in(shape);
    tensor.buffer = output.view.buffer;
    return tensor;
}

static gpucore_tensor typed(gpucore_tensor tensor, gpucore_type type) {
    tensor.type = type;
    return tensor;
}

static int create_tensors(void **state) {
    (void)state;
    output = mirror_create(GPUCORE_F32, SHAPE(256), (layout){0});
    input = mirror_create(GPUCORE_F32, SHAPE(256), (layout){0});
    mirror_fill_whole(&output, -9, 9);
    mirror_fill_whole(&input, 1, 9);
    return 0;
}

static int nothing_changed(void **state) {
    (void)state;
    mirror_check(&output, output.values, 0, "the output of refused calls");
    mirror_destroy(&output);
    mirror_destroy(&input);
    check_gemm((gemm_case){GPUCORE_F32, .m = 4, .n = 4, .k = 4});
    return 0;
}

#define assert_invalid(call, words) assert_refused(call, GPUCORE_ERROR_INVALID, words)

static void views(void **state) {
    (void)state;
    gpucore_tensor y = out(SHAPE(4, 4)), x = in(SHAPE(4, 4)), wrong = x;
    assert_invalid(gpucore_convert(NULL, y, x, NULL), "queue");
    assert_invalid(gpucore_convert(queue, y, gpucore_matrix(NULL, GPUCORE_F32, 4, 4), NULL), "x has no buffer");
    assert_invalid(gpucore_convert(queue, y, typed(x, (gpucore_type)0), NULL), "x is not a valid view: its type");
    assert_invalid(gpucore_convert(queue, out(SHAPE(17, 17)), x, NULL), "y, [17, 17] of F32, leaves its buffer");
    assert_invalid(gpucore_convert(queue, y, in(SHAPE(3, 4)), NULL), "x, [3, 4], doesn't broadcast to y, [4, 4]");
    assert_invalid(gpucore_convert(queue, y, in(SHAPE(INT64_MAX, INT64_MAX)), NULL), "too large");
    assert_invalid(gpucore_convert(queue, y, gpucore_matrix(x.buffer, GPUCORE_F32, -4, 4), NULL), "negative");
    assert_invalid(gpucore_convert(queue, y, gpucore_transpose(gpucore_slice(x, 0, 2, 3), 0, 1), NULL),
                   "gpucore_slice");
    assert_invalid(gpucore_convert(queue, y, gpucore_transpose(x, 0, 2), NULL), "gpucore_transpose");
    assert_invalid(gpucore_convert(queue, y, gpucore_permute(x, (int[]){1, -1}), NULL), "each axis once");
    assert_invalid(gpucore_convert(queue, y, gpucore_reshape(x, 2, (int64_t[]){5, -1}), NULL), "number of elements");
    wrong.offset = 2;
    assert_invalid(gpucore_convert(queue, y, wrong, NULL), "x's offset, 2 bytes");
    wrong.offset = SIZE_MAX - 3;
    assert_invalid(gpucore_convert(queue, y, wrong, NULL), "leaves its buffer");
    wrong = y;
    wrong.strides[0] = 3;
    assert_invalid(gpucore_convert(queue, wrong, x, NULL), "y overlaps itself");
    assert_invalid(gpucore_convert(queue, y, gpucore_transpose(y, 0, 1), NULL), "y overlaps x");
}

static gpucore_status multiply_with(gpucore_gemm_options options) {
    return gpucore_gemm(queue, out(SHAPE(2, 4)), in(SHAPE(2, 3)), in(SHAPE(3, 4)), 1, 0, &options);
}

static void gemm(void **state) {
    (void)state;
    gpucore_tensor c = out(SHAPE(2, 4)), a = in(SHAPE(2, 3)), b = in(SHAPE(3, 4));
    assert_invalid(gpucore_gemm(queue, c, a, a, 1, 0, NULL), "gpucore_gemm: a is [2, 3] and b is [2, 3]");
    assert_invalid(gpucore_gemm(queue, out(SHAPE(4, 2)), a, b, 1, 0, NULL), "2 rows and 4 columns");
    assert_invalid(gpucore_gemm(queue, c, in(SHAPE(3)), b, 1, 0, NULL), "ranks 1, 2 and 2");
    assert_invalid(gpucore_gemm(queue, c, in(SHAPE(2, 2, 3)), b, 1, 0, NULL), "doesn't broadcast");
    assert_invalid(gpucore_gemm(queue, c, typed(a, GPUCORE_F16), typed(b, GPUCORE_BF16), 1, 0, NULL), "b is BF16");
    assert_invalid(gpucore_gemm(queue, typed(c, GPUCORE_F16), a, b, 1, 0, NULL), "c is F16");
    assert_invalid(gpucore_gemm(queue, c, out(SHAPE(2, 3)), b, 1, 0, NULL), "c overlaps a");
    assert_invalid(gpucore_gemm(queue, typed(c, GPUCORE_I32), typed(a, GPUCORE_I8), typed(b, GPUCORE_I8), 0.5, 0, NULL),
                   "alpha must be a whole number");
    assert_invalid(multiply_with((gpucore_gemm_options){.epilogue.bias = in(SHAPE(2))}),
                   "the bias is [2], but must be [4]");
    assert_invalid(multiply_with((gpucore_gemm_options){.epilogue.residual = a}), "the residual, [2, 3]");
    assert_invalid(multiply_with((gpucore_gemm_options){.epilogue.residual = out(SHAPE(4))}),
                   "c overlaps the residual");
    assert_invalid(multiply_with((gpucore_gemm_options){.epilogue.activation = (gpucore_activation)9}),
                   "activation is 9");
    assert_invalid(multiply_with((gpucore_gemm_options){.config = "warp"}), "\"warp\", which is no engine");
    assert_invalid(multiply_with((gpucore_gemm_options){.config = "fma size=3"}), "no parameter \"size\"");
    assert_invalid(multiply_with((gpucore_gemm_options){.config = "fma rows=1e99"}), "rows is a whole number");
    assert_refused(multiply_with((gpucore_gemm_options){.config = "fma rows=100"}), GPUCORE_ERROR_UNSUPPORTED,
                   "powers");
    assert_refused(multiply_with((gpucore_gemm_options){.config = "wgmma"}), GPUCORE_ERROR_UNSUPPORTED, "wgmma engine");
}

static void conv(void **state) {
    (void)state;
    gpucore_tensor y = out(SHAPE(1, 2, 3, 3)), x = in(SHAPE(1, 4, 5, 5)), w = in(SHAPE(2, 4, 3, 3));
    assert_invalid(gpucore_conv(queue, y, x, w, &(gpucore_conv_options){.stride = {1, 2}}), "on axis 3 must be 2");
    assert_invalid(gpucore_conv(queue, y, x, w, &(gpucore_conv_options){.dilation = {3}}), "3 taps on axis 2");
    assert_invalid(gpucore_conv(queue, y, x, w, &(gpucore_conv_options){.pad_after = {-1}}), "negative");
    assert_invalid(gpucore_conv(queue, y, x, w, &(gpucore_conv_options){.groups = 3}), "groups is 3");
    assert_invalid(gpucore_conv(queue, y, x, w, &(gpucore_conv_options){.groups = 2}), "on axis 1 must be 2");
    assert_invalid(gpucore_conv(queue, out(SHAPE(1, 3, 3, 3)), x, w, NULL), "w's 2 filters");
    assert_invalid(gpucore_conv(queue, y, x, in(SHAPE(2, 4, 3)), NULL), "ranks 4, 3 and 4");
    assert_invalid(gpucore_conv_data_gradient(queue, out(SHAPE(1, 4, 5, 6)), in(SHAPE(1, 2, 3, 3)), w, NULL),
                   "dy is [1, 2, 3, 3], but its extent on axis 3 must be 4, as dx is [1, 4, 5, 6]");
    assert_invalid(gpucore_conv_weight_gradient(queue, out(SHAPE(2, 3, 3, 3)), x, in(SHAPE(1, 2, 3, 3)), NULL),
                   "dw is [2, 3, 3, 3], but its extent on axis 1 must be 4");
    assert_invalid(gpucore_conv_weight_gradient(queue, out(SHAPE(2, 4, 3, 3)), x, y, NULL), "dw overlaps dy");
    /* The phases without taps could run. */
    assert_refused(gpucore_conv_data_gradient(queue, out(SHAPE(1, 4, 5, 5)), in(SHAPE(1, 2, 3, 3)),
                                              in(SHAPE(2, 4, 1, 1)),
                                              &(gpucore_conv_options){.stride = {2, 2}, .config = "wgmma"}),
                   GPUCORE_ERROR_UNSUPPORTED, "wgmma engine");
}

static gpucore_status pool_with(gpucore_tensor y, gpucore_reduction how, gpucore_pool_options options) {
    return gpucore_pool(queue, y, in(SHAPE(1, 2, 4, 4)), how, &options);
}

static void pool(void **state) {
    (void)state;
    const gpucore_pool_options halves = {.window = {2, 2}};
    gpucore_tensor y = out(SHAPE(1, 2, 2, 2));
    assert_invalid(gpucore_pool(queue, y, in(SHAPE(1, 2, 4, 4)), GPUCORE_REDUCE_MAX, NULL), "must give the window");
    assert_invalid(pool_with(y, GPUCORE_REDUCE_ARGMAX, halves), "how is 7");
    assert_invalid(pool_with(out(SHAPE(1, 2, 3, 3)), GPUCORE_REDUCE_MAX, halves), "on axis 2 must be 2");
    assert_invalid(pool_with(out(SHAPE(1, 3, 2, 2)), GPUCORE_REDUCE_MAX, halves), "the same images and channels");
    assert_invalid(pool_with(typed(y, GPUCORE_I32), GPUCORE_REDUCE_MEAN, halves), "floating-point result");
    assert_invalid(pool_with(in(SHAPE(1, 2, 2, 2)), GPUCORE_REDUCE_MAX, halves), "y overlaps x");
    assert_invalid(pool_with(y, GPUCORE_REDUCE_MAX, (gpucore_pool_options){.window = {2}}), "has 0 taps on axis 3");
    assert_invalid(pool_with(y, GPUCORE_REDUCE_MAX, (gpucore_pool_options){.window = {-2, 2}}), "has -2 taps");
    assert_invalid(pool_with(out(SHAPE(1, 2, 1, 1)), GPUCORE_REDUCE_MAX,
                             (gpucore_pool_options){.window = {1 << 20, 1 << 20}, .pad_after = {1 << 20, 1 << 20}}),
                   "more than 2^31 - 1 taps");
}

static gpucore_status softmax_with(int axis, gpucore_softmax_options options) {
    return gpucore_softmax(queue, out(SHAPE(2, 4)), in(SHAPE(2, 4)), axis, &options);
}

static gpucore_status norm_with(gpucore_norm_options options) {
    return gpucore_layer_norm(queue, out(SHAPE(2, 4)), in(SHAPE(2, 4)), -1, &options);
}

static void options_of_rows(void **state) {
    (void)state;
    assert_invalid(softmax_with(1, (gpucore_softmax_options){.scale = -1}), "the scale must be a positive");
    assert_invalid(softmax_with(1, (gpucore_softmax_options){.scale = NAN}), "the scale must be a positive");
    assert_invalid(softmax_with(0, (gpucore_softmax_options){.causal = 1}), "no axis of queries");
    assert_invalid(softmax_with(1, (gpucore_softmax_options){.length = in(SHAPE(1))}), "the length is F32");
    assert_invalid(softmax_with(1, (gpucore_softmax_options){.length = typed(in(SHAPE(2)), GPUCORE_I32)}),
                   "the length, [2], doesn't broadcast to x's rows, [2, 1]");
    assert_invalid(softmax_with(1, (gpucore_softmax_options){.length = typed(out(SHAPE(1)), GPUCORE_I32)}),
                   "y overlaps the length");
    assert_invalid(norm_with((gpucore_norm_options){.epsilon = -1e-5}), "gpucore_layer_norm: epsilon must be");
    assert_invalid(norm_with((gpucore_norm_options){.weight = in(SHAPE(2))}), "the weight is [2], but must be [4]");
    assert_invalid(norm_with((gpucore_norm_options){.bias = typed(in(SHAPE(4)), GPUCORE_I32)}), "the bias is I32");
    assert_invalid(norm_with((gpucore_norm_options){.bias = out(SHAPE(4))}), "y overlaps the bias");
}

static void rows(void **state) {
    (void)state;
    gpucore_tensor y = out(SHAPE(4, 1)), x = in(SHAPE(4, 4));
    assert_invalid(gpucore_reduce(queue, out(SHAPE(4, 2)), x, GPUCORE_REDUCE_SUM, NULL), "y is [4, 2]");
    assert_invalid(gpucore_reduce(queue, y, x, (gpucore_reduction)0, NULL), "how is 0");
    assert_invalid(gpucore_reduce(queue, y, x, GPUCORE_REDUCE_ARGMAX, NULL), "I32 or I64");
    assert_invalid(gpucore_reduce(queue, typed(y, GPUCORE_I32), x, GPUCORE_REDUCE_SUM, NULL), "floating-point result");
    assert_invalid(gpucore_reduce(queue, y, in(SHAPE(4, 0)), GPUCORE_REDUCE_MAX, NULL), "no elements");
    assert_invalid(gpucore_softmax(queue, y, x, 0, NULL), "x's shape, [4, 4]");
    assert_invalid(gpucore_softmax(queue, out(SHAPE(4, 4)), x, -3, NULL), "axis is -3");
    assert_invalid(gpucore_softmax(queue, out(SHAPE(4, 4)), typed(x, GPUCORE_I8), 0, NULL), "x is I8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(views, create_tensors, nothing_changed),
        cmocka_unit_test_setup_teardown(gemm, create_tensors, nothing_changed),
        cmocka_unit_test_setup_teardown(conv, create_tensors, nothing_changed),
        cmocka_unit_test_setup_teardown(pool, create_tensors, nothing_changed),
        cmocka_unit_test_setup_teardown(options_of_rows, create_tensors, nothing_changed),
        cmocka_unit_test_setup_teardown(rows, create_tensors, nothing_changed),
    };
    return RUN_ON_DEVICE("refusals", tests);
}
