/* Each operation reads ones from x, and writes to y, which starts as twos. */
#define _POSIX_C_SOURCE 200809L
#include <stdlib.h>

#include "scenes.h"

static gpucore_status prepare(void) {
    TRY(fill_floats(stage.queue, stage.x, STAGE_FLOATS, 1));
    return fill_floats(stage.queue, stage.y, STAGE_FLOATS, 2);
}

static gpucore_status expect_y(size_t count, float expected) {
    return read_and_expect(stage.queue, stage.y, count, expected, stage.runs_kernels);
}

static gpucore_tensor x_as(int64_t rows, int64_t columns) {
    return gpucore_matrix(stage.x, GPUCORE_F32, rows, columns);
}
static gpucore_tensor y_as(int64_t rows, int64_t columns) {
    return gpucore_matrix(stage.y, GPUCORE_F32, rows, columns);
}

static gpucore_tensor lines(gpucore_buffer *buffer, int64_t count, int64_t channels, int64_t length) {
    return gpucore_view(buffer, GPUCORE_F32, 3, (const int64_t[]){count, channels, length});
}

/* With beta, a product that ran twice shows. The depth is long enough to be split, through scratch memory. */
static gpucore_status gemm(void) {
    TRY(prepare());
    TRY(gpucore_gemm(stage.queue, y_as(32, 32), x_as(32, 4096), x_as(4096, 32), 1, 1, NULL));
    return expect_y(1024, 4098);
}

/* Matrix units prove themselves first. A float's 1 is two halves, of which the second is 1.875. */
static gpucore_status gemm_on_matrix_units(void) {
    gpucore_tensor a = gpucore_matrix(stage.x, GPUCORE_F16, 128, 128);
    TRY(prepare());
    TRY(gpucore_gemm(stage.queue, y_as(128, 128), a, gpucore_transpose(a, 0, 1), 1, 0, NULL));
    return expect_y(128, 64 * 1.875f * 1.875f);
}

static gpucore_status conv(void) {
    TRY(prepare());
    TRY(gpucore_conv(stage.queue, lines(stage.y, 1, 4, 6), lines(stage.x, 1, 4, 8), lines(stage.x, 4, 4, 3), NULL));
    return expect_y(24, 12);
}

static gpucore_status conv_data_gradient(void) {
    const gpucore_conv_options options = {.stride = {2}};
    TRY(prepare());
    TRY(gpucore_conv_data_gradient(stage.queue, lines(stage.y, 1, 4, 8), lines(stage.x, 1, 4, 4),
                                   lines(stage.x, 4, 4, 2), &options));
    return expect_y(32, 4);
}

static gpucore_status conv_weight_gradient(void) {
    TRY(prepare());
    TRY(gpucore_conv_weight_gradient(stage.queue, lines(stage.y, 4, 4, 3), lines(stage.x, 1, 4, 8),
                                     lines(stage.x, 1, 4, 6), NULL));
    return expect_y(48, 6);
}

static gpucore_status depthwise_conv(void) {
    const gpucore_conv_options options = {.groups = 4};
    TRY(prepare());
    TRY(gpucore_conv(stage.queue, lines(stage.y, 1, 4, 6), lines(stage.x, 1, 4, 8), lines(stage.x, 4, 1, 3), &options));
    return expect_y(24, 3);
}

static gpucore_status reduce(void) {
    TRY(prepare());
    TRY(gpucore_reduce(stage.queue, y_as(1, 1), x_as(1, STAGE_FLOATS), GPUCORE_REDUCE_SUM, NULL));
    return expect_y(1, STAGE_FLOATS);
}

static gpucore_status pool(void) {
    const gpucore_pool_options options = {.window = {2}};
    TRY(prepare());
    TRY(gpucore_pool(stage.queue, lines(stage.y, 1, 4, 4), lines(stage.x, 1, 4, 8), GPUCORE_REDUCE_MEAN, &options));
    return expect_y(16, 1);
}

static gpucore_status softmax(void) {
    TRY(prepare());
    TRY(gpucore_softmax(stage.queue, y_as(4, 8), x_as(4, 8), 1, NULL));
    return expect_y(32, 0.125f);
}

/* On a device that has to prove it first, which a stand-in can't. */
static gpucore_status proved_softmax(void) {
    setenv("GPUCORE_TRUST_DRIVER", stage.runs_kernels ? "0" : "1", 1);
    gpucore_status status = gpucore_device_open(&stage.options, &props.device);
    setenv("GPUCORE_TRUST_DRIVER", "1", 1);
    TRY(status);
    TRY(gpucore_queue_create(props.device, &props.queue));
    TRY(gpucore_buffer_create(props.device, 32 * sizeof(float), &props.buffers[0]));
    TRY(fill_floats(props.queue, props.buffers[0], 32, 1));
    const gpucore_tensor x = gpucore_matrix(props.buffers[0], GPUCORE_F32, 4, 8);
    TRY(gpucore_softmax(props.queue, x, x, 1, NULL));
    return read_and_expect(props.queue, props.buffers[0], 32, 0.125f, stage.runs_kernels);
}

static gpucore_status log_softmax(void) {
    TRY(prepare());
    TRY(gpucore_log_softmax(stage.queue, y_as(4, 8), x_as(4, 8), 1, NULL));
    return expect_y(32, -2.0794415f);
}

static gpucore_status rms_norm(void) {
    TRY(prepare());
    TRY(gpucore_rms_norm(stage.queue, y_as(4, 8), x_as(4, 8), 1, NULL));
    return expect_y(32, 1);
}

static gpucore_status layer_norm(void) {
    TRY(prepare());
    TRY(gpucore_layer_norm(stage.queue, y_as(4, 8), x_as(4, 8), 1, NULL));
    return expect_y(32, 0);
}

static gpucore_status convert(void) {
    TRY(prepare());
    TRY(gpucore_convert(stage.queue, y_as(4, 8), gpucore_transpose(x_as(8, 4), 0, 1), NULL));
    return expect_y(32, 1);
}

/* a lies on the first device, b in plain memory, and c in a host buffer. */
static gpucore_status gemm_split(void) {
    enum { ROWS = 256, COLUMNS = 256, DEPTH = 16 };
    static float b[DEPTH * COLUMNS];
    gpucore_device *const devices[] = {stage.device, stage.second};
    for (int i = 0; i < DEPTH * COLUMNS; i++) b[i] = 1;
    TRY(prepare());
    TRY(gpucore_buffer_create_host(stage.device, sizeof(float) * ROWS * COLUMNS, &props.buffers[0]));
    TRY(fill_floats(stage.queue, props.buffers[0], (size_t)ROWS * COLUMNS, 2));
    TRY(gpucore_device_set_create(devices, 2, &(gpucore_device_set_options){1 << 20, (const double[]){1, 1}},
                                  &props.set));
    TRY(gpucore_gemm_split(props.set, gpucore_matrix(props.buffers[0], GPUCORE_F32, ROWS, COLUMNS), x_as(ROWS, DEPTH),
                           gpucore_host_matrix(b, GPUCORE_F32, DEPTH, COLUMNS), 1, 1, NULL));
    if (stage.runs_kernels) expect_floats(gpucore_buffer_data(props.buffers[0]), (size_t)ROWS * COLUMNS, DEPTH + 2);
    return GPUCORE_OK;
}

const scene operation_scenes[] = {
    {"gemm", gemm, 0},
    {"new gemm", gemm, COLD | REPETITIVE | SLOW},
    {"self-check", gemm_on_matrix_units, UNPROVED | SLOW},
    {"conv", conv, OPERATION},
    {"conv data gradient", conv_data_gradient, OPERATION},
    {"conv weight gradient", conv_weight_gradient, OPERATION},
    {"depthwise conv", depthwise_conv, OPERATION},
    {"reduce", reduce, OPERATION},
    {"pooling", pool, OPERATION},
    {"softmax", softmax, OPERATION},
    {"proved softmax", proved_softmax, OPERATION | OPENS | UNPROVED},
    {"log softmax", log_softmax, OPERATION},
    {"rms norm", rms_norm, OPERATION},
    {"layer norm", layer_norm, OPERATION},
    {"convert", convert, OPERATION},
    {"gemm split", gemm_split, HAS_SECOND | REPETITIVE},
    {NULL, NULL, 0},
};
