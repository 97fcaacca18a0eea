#include "tour.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ELEMENTS = 128, BYTES = ELEMENTS * sizeof(float) };

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        gpucore_status tried = (call);                                                                                 \
        if (tried != GPUCORE_OK) return tried;                                                                         \
    } while (0)

static const char scale_source[] =
    "__global__ void scale(float *y, const float *x) { y[threadIdx.x] = BY * x[threadIdx.x]; }";

static gpucore_status create_scale(gpucore_device *device, const char *define, gpucore_kernel **kernel) {
    const gpucore_kernel_options options = {.defines = (const char *[]){define, NULL}};
    return gpucore_kernel_create(device, scale_source, "scale", &options, kernel);
}

static gpucore_status launch_scale(gpucore_queue *queue, gpucore_kernel *kernel, gpucore_buffer *y, gpucore_buffer *x) {
    const gpucore_arg args[] = {gpucore_arg_buffer(y, 0), gpucore_arg_buffer(x, 0)};
    return gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {ELEMENTS}, 0}, args, 2);
}

static gpucore_tensor matrix(gpucore_buffer *buffer, int64_t rows, int64_t columns) {
    return gpucore_matrix(buffer, GPUCORE_F32, rows, columns);
}

static gpucore_tensor squares(gpucore_buffer *buffer, int64_t count, int64_t channels, int64_t side) {
    return gpucore_view(buffer, GPUCORE_F32, 4, (const int64_t[]){count, channels, side, side});
}

/* ---- The operations ---- */

static gpucore_status gemm(tourist *t) {
    return gpucore_gemm(t->queue, matrix(t->y, 8, 8), matrix(t->x, 8, 16), matrix(t->tour->ones, 16, 8), 1, 0, NULL);
}

static gpucore_status conv(tourist *t) {
    return gpucore_conv(t->queue, squares(t->y, 1, 2, 4), squares(t->x, 1, 2, 6), squares(t->tour->ones, 2, 2, 3),
                        NULL);
}

static gpucore_status depthwise_conv(tourist *t) {
    return gpucore_conv(t->queue, squares(t->y, 1, 2, 4), squares(t->x, 1, 2, 6), squares(t->tour->ones, 2, 1, 3),
                        &(gpucore_conv_options){.groups = 2});
}

static gpucore_status data_gradient(tourist *t) {
    return gpucore_conv_data_gradient(t->queue, squares(t->y, 1, 2, 4), squares(t->x, 1, 2, 4),
                                      squares(t->tour->ones, 2, 2, 1), NULL);
}

static gpucore_status weight_gradient(tourist *t) {
    return gpucore_conv_weight_gradient(t->queue, squares(t->y, 2, 2, 3), squares(t->x, 1, 2, 6),
                                        squares(t->tour->ones, 1, 2, 4), NULL);
}

static gpucore_status reduce(tourist *t) {
    return gpucore_reduce(t->queue, matrix(t->y, 8, 1), matrix(t->x, 8, 16), GPUCORE_REDUCE_SUM, NULL);
}

static gpucore_status pool(tourist *t) {
    return gpucore_pool(t->queue, squares(t->y, 1, 2, 4), squares(t->x, 1, 2, 8), GPUCORE_REDUCE_SUM,
                        &(gpucore_pool_options){.window = {2, 2}});
}

static gpucore_status softmax(tourist *t) {
    return gpucore_softmax(t->queue, matrix(t->y, 8, 16), matrix(t->x, 8, 16), 1, NULL);
}

static gpucore_status log_softmax(tourist *t) {
    return gpucore_log_softmax(t->queue, matrix(t->y, 8, 16), matrix(t->x, 8, 16), 1, NULL);
}

static gpucore_status rms_norm(tourist *t) {
    return gpucore_rms_norm(t->queue, matrix(t->y, 8, 16), matrix(t->x, 8, 16), 1, NULL);
}

static gpucore_status layer_norm(tourist *t) {
    const gpucore_norm_options options = {.bias = gpucore_view(t->tour->ones, GPUCORE_F32, 1, (const int64_t[]){16})};
    return gpucore_layer_norm(t->queue, matrix(t->y, 8, 16), matrix(t->x, 8, 16), 1, &options);
}

/* The buffer is destroyed while queued work uses it. */
static gpucore_status convert_through(tourist *t, gpucore_type type) {
    gpucore_buffer *between = NULL;
    TRY(gpucore_buffer_create(t->tour->device, BYTES, &between));
    gpucore_status status = gpucore_convert(t->queue, gpucore_matrix(between, type, 4, 32), matrix(t->x, 4, 32), NULL);
    if (status == GPUCORE_OK)
        status = gpucore_convert(t->queue, matrix(t->y, 4, 32), gpucore_matrix(between, type, 4, 32), NULL);
    gpucore_buffer_destroy(between);
    return status;
}

static gpucore_status convert(tourist *t) { return convert_through(t, GPUCORE_F16); }
static gpucore_status quantise(tourist *t) { return convert_through(t, GPUCORE_Q8_0); }

static gpucore_status map(tourist *t) {
    return gpucore_map(t->queue, "y = a * x",
                       GPUCORE_OPERANDS(gpucore_output("y", matrix(t->y, 4, 32)),
                                        gpucore_input("x", matrix(t->x, 4, 32)), gpucore_real("a", 7)),
                       NULL);
}

static gpucore_status map_reduce(tourist *t) {
    return gpucore_map_reduce(
        t->queue, "y = x + 1",
        GPUCORE_OPERANDS(gpucore_output("y", matrix(t->y, 4, 1)), gpucore_input("x", matrix(t->x, 4, 32))),
        GPUCORE_REDUCE_SUM, NULL);
}

/* ---- The runtime ---- */

static gpucore_status launch(tourist *t) { return launch_scale(t->queue, t->tour->scale, t->y, t->x); }

static gpucore_status copy_through_the_pool(tourist *t) {
    gpucore_status status = GPUCORE_OK;
    for (size_t size = BYTES; size < 100 * BYTES && status == GPUCORE_OK; size *= 9) {
        gpucore_buffer *between = NULL;
        status = gpucore_buffer_create(t->tour->device, size, &between);
        if (status == GPUCORE_OK) status = gpucore_copy(t->queue, between, size - BYTES, t->x, 0, BYTES);
        if (status == GPUCORE_OK) status = gpucore_copy(t->queue, t->y, 0, between, size - BYTES, BYTES);
        gpucore_buffer_destroy(between);
    }
    return status;
}

static gpucore_status copy_through_a_host_buffer(tourist *t) {
    gpucore_buffer *between = NULL;
    TRY(gpucore_buffer_create_host(t->tour->device, BYTES, &between));
    gpucore_status status = gpucore_read_async(t->queue, t->x, 0, gpucore_buffer_data(between), BYTES);
    if (status == GPUCORE_OK) status = gpucore_write_async(t->queue, t->y, 0, gpucore_buffer_data(between), BYTES);
    gpucore_buffer_destroy(between);
    return status;
}

static gpucore_status read_and_write(tourist *t) {
    float values[ELEMENTS];
    TRY(gpucore_read(t->queue, t->x, 0, values, BYTES));
    return gpucore_write(t->queue, t->y, 0, values, BYTES);
}

static gpucore_status record_and_replay(tourist *t) {
    TRY(gpucore_graph_begin(t->queue, t->graph));
    TRY(launch(t));
    TRY(gemm(t));
    TRY(gpucore_graph_end(t->queue));
    return gpucore_graph_replay(t->queue, t->graph);
}

static gpucore_status hand_over(tourist *t, gpucore_queue *other, gpucore_event *event) {
    TRY(gpucore_event_mark(t->queue, event));
    TRY(gpucore_queue_wait_event(other, event));
    TRY(launch_scale(other, t->tour->scale, t->y, t->x));
    TRY(gpucore_event_record(other, event));
    return gpucore_queue_wait_event(t->queue, event);
}

static gpucore_status launch_on_a_new_queue(tourist *t) {
    gpucore_queue *other = NULL;
    gpucore_event *event = NULL;
    gpucore_status status = gpucore_queue_create(t->tour->device, &other);
    if (status == GPUCORE_OK) status = gpucore_event_create(t->tour->device, &event);
    if (status == GPUCORE_OK) status = hand_over(t, other, event);
    gpucore_event_destroy(event);
    gpucore_queue_destroy(other);
    return status;
}

static gpucore_status refuse_then_launch(tourist *t) {
    gpucore_status status = gpucore_copy(t->queue, t->y, 1, t->x, 0, BYTES);
    int is_refused = status == GPUCORE_ERROR_INVALID && strstr(gpucore_last_error(), "gpucore_copy");
    return is_refused ? launch(t) : GPUCORE_ERROR_INVALID;
}

static gpucore_status launch_a_new_kernel(tourist *t) {
    gpucore_kernel *kernel = NULL;
    TRY(create_scale(t->tour->device, "BY=5", &kernel));
    gpucore_status status = launch_scale(t->queue, kernel, t->y, t->x);
    gpucore_kernel_destroy(kernel);
    return status;
}

static gpucore_status launch_and_trim(tourist *t) {
    gpucore_memory_usage usage;
    TRY(launch(t));
    TRY(gpucore_device_memory(t->tour->device, &usage));
    TRY(gpucore_device_wait(t->tour->device));
    return gpucore_device_trim(t->tour->device);
}

/* ---- The tour ---- */

/* Each of the first `count` results is `factor` times the input, plus `constant`. */
static const struct {
    const char *name;
    gpucore_status (*run)(tourist *visitor);
    int count;
    double factor, constant;
} stops[TOUR_STOPS] = {
    {"GEMM", gemm, 64, 16, 0},
    {"convolution", conv, 32, 18, 0},
    {"depthwise convolution", depthwise_conv, 32, 9, 0},
    {"data gradient", data_gradient, 32, 2, 0},
    {"weight gradient", weight_gradient, 36, 16, 0},
    {"reduction", reduce, 8, 16, 0},
    {"pooling", pool, 32, 4, 0},
    {"softmax", softmax, ELEMENTS, 0, 1 / 16.0},
    {"log softmax", log_softmax, ELEMENTS, 0, -2.7725887},
    {"RMS norm", rms_norm, ELEMENTS, 0, 1},
    {"layer norm", layer_norm, ELEMENTS, 0, 1},
    {"conversion", convert, ELEMENTS, 1, 0},
    {"quantising", quantise, ELEMENTS, 1, 0},
    {"a map", map, ELEMENTS, 7, 0},
    {"a map and its reduction", map_reduce, 4, 32, 32},
    {"a launch", launch, ELEMENTS, 3, 0},
    {"the pool", copy_through_the_pool, ELEMENTS, 1, 0},
    {"a host buffer", copy_through_a_host_buffer, ELEMENTS, 1, 0},
    {"reading and writing", read_and_write, ELEMENTS, 1, 0},
    {"a graph", record_and_replay, 64, 16, 0},
    {"events", launch_on_a_new_queue, ELEMENTS, 3, 0},
    {"a refusal", refuse_then_launch, ELEMENTS, 3, 0},
    {"a new kernel", launch_a_new_kernel, ELEMENTS, 5, 0},
    {"trimming", launch_and_trim, ELEMENTS, 3, 0},
};

static gpucore_status fill(gpucore_queue *queue, gpucore_buffer *buffer, float value) {
    return gpucore_fill(queue, buffer, 0, BYTES, &value, sizeof value);
}

static int succeeds(tourist *visitor, gpucore_status status, const char *doing) {
    if (status == GPUCORE_OK) return 1;
    snprintf(visitor->problem, sizeof visitor->problem, "%s: status %d: %.900s", doing, status, gpucore_last_error());
    return 0;
}

gpucore_status tour_prepare(gpucore_device *device, tour *prepared) {
    gpucore_queue *queue = NULL;
    prepared->device = device;
    TRY(create_scale(device, "BY=3", &prepared->scale));
    TRY(gpucore_buffer_create(device, BYTES, &prepared->ones));
    TRY(gpucore_queue_create(device, &queue));
    gpucore_status status = fill(queue, prepared->ones, 1);
    if (status == GPUCORE_OK) status = gpucore_queue_wait(queue);
    gpucore_queue_destroy(queue);
    return status;
}

int tourist_join(const tour *joined, tourist *visitor) {
    *visitor = (tourist){.tour = joined};
    return succeeds(visitor, gpucore_queue_create(joined->device, &visitor->queue), "joining") &&
           succeeds(visitor, gpucore_buffer_create(joined->device, BYTES, &visitor->x), "joining") &&
           succeeds(visitor, gpucore_buffer_create(joined->device, BYTES, &visitor->y), "joining") &&
           succeeds(visitor, gpucore_graph_create(joined->device, &visitor->graph), "joining");
}

void tourist_leave(tourist *visitor) {
    gpucore_graph_destroy(visitor->graph);
    gpucore_buffer_destroy(visitor->x);
    gpucore_buffer_destroy(visitor->y);
    gpucore_queue_destroy(visitor->queue);
}

int tourist_visit(tourist *visitor, int stop, int value) {
    return succeeds(visitor, fill(visitor->queue, visitor->x, (float)value), "filling") &&
           succeeds(visitor, fill(visitor->queue, visitor->y, NAN), "filling") &&
           succeeds(visitor, stops[stop].run(visitor), stops[stop].name);
}

int tourist_check(tourist *visitor, int stop, int value) {
    float results[ELEMENTS];
    double expected = stops[stop].factor * value + stops[stop].constant;
    if (!succeeds(visitor, gpucore_read(visitor->queue, visitor->y, 0, results, BYTES), stops[stop].name)) return 0;
    for (int i = 0; i < stops[stop].count; i++) {
        if (fabs(results[i] - expected) <= 1e-3 * fabs(expected)) continue;
        snprintf(visitor->problem, sizeof visitor->problem, "%s: result %d is %g, not %g", stops[stop].name, i,
                 results[i], expected);
        return 0;
    }
    return 1;
}
