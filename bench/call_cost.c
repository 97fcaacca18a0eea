/* Repeats each call that programs make in their inner loops, for call_cost.py to count its instructions.
 * It includes the whole header, as a user's program does. The results are not looked at, so a stand-in driver will do.
 * Transfers and events are left out: they run only a few hundred instructions, even unoptimised. */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { CALLS = 100, SIDE = 16, BYTES = SIDE * SIDE * 4 };

static gpucore_device *device;
static gpucore_queue *queue;
static gpucore_kernel *kernel;
static gpucore_graph *graph;
static gpucore_buffer *input, *output;

static void must(gpucore_status status) {
    if (status == GPUCORE_OK) return;
    fprintf(stderr, "%s\n", gpucore_last_error());
    exit(EXIT_FAILURE);
}

static gpucore_tensor matrix(gpucore_buffer *buffer) { return gpucore_matrix(buffer, GPUCORE_F32, SIDE, SIDE); }

static gpucore_tensor image(gpucore_buffer *buffer, int64_t side) {
    return gpucore_view(buffer, GPUCORE_F32, 4, (int64_t[]){4, 4, side, side});
}

static void launch(void) {
    gpucore_grid grid = gpucore_grid_for(SIDE, SIDE);
    gpucore_arg arguments[] = {gpucore_arg_buffer(output, 0), gpucore_arg_float(1)};
    must(gpucore_launch(queue, kernel, &grid, arguments, 2));
}

static void launch_and_wait(void) {
    launch();
    must(gpucore_queue_wait(queue));
}

static void make_a_buffer(void) {
    gpucore_buffer *buffer;
    must(gpucore_buffer_create(device, BYTES, &buffer));
    launch();
    gpucore_buffer_destroy(buffer);
}

static void replay(void) { must(gpucore_graph_replay(queue, graph)); }
static void gemm(void) { must(gpucore_gemm(queue, matrix(output), matrix(input), matrix(input), 1, 0, NULL)); }

/* As in a language model: one row, with quantised weights, a bias and an activation. */
static void project(void) {
    gpucore_tensor x = gpucore_matrix(input, GPUCORE_F16, 1, 64), y = gpucore_matrix(output, GPUCORE_F16, 1, SIDE);
    gpucore_gemm_options options = {.epilogue = {.bias = gpucore_view(input, GPUCORE_F16, 1, (int64_t[]){SIDE}),
                                                 .activation = GPUCORE_ACTIVATION_SILU}};
    must(gpucore_gemm(queue, y, x, gpucore_transpose(gpucore_matrix(input, GPUCORE_Q4_0, SIDE, 64), 0, 1), 1, 0,
                      &options));
}

/* As in attention over a growing cache: the size is new each time, so a config is chosen each time. */
static void gemm_of_a_new_size(void) {
    static int64_t k;
    k = k % CALLS + 1;
    gpucore_type type = k % 2 ? GPUCORE_F16 : GPUCORE_F32;
    must(gpucore_gemm(queue, gpucore_matrix(output, type, 2, 2), gpucore_matrix(input, type, 2, k),
                      gpucore_matrix(input, type, k, 2), 1, 0, NULL));
}

static void conv(void) { must(gpucore_conv(queue, image(output, 2), image(input, 4), image(input, 3), NULL)); }
static void softmax(void) { must(gpucore_softmax(queue, matrix(output), matrix(input), -1, NULL)); }
static void rms_norm(void) { must(gpucore_rms_norm(queue, matrix(output), matrix(input), -1, NULL)); }
static void layer_norm(void) { must(gpucore_layer_norm(queue, matrix(output), matrix(input), -1, NULL)); }
static void convert(void) {
    must(gpucore_convert(queue, gpucore_matrix(output, GPUCORE_F16, SIDE, SIDE), matrix(input), NULL));
}

static void pool(void) {
    must(gpucore_pool(queue, image(output, 2), image(input, 4), GPUCORE_REDUCE_MAX,
                      &(gpucore_pool_options){.window = {2, 2}, .stride = {2, 2}}));
}

static void reduce(void) {
    must(gpucore_reduce(queue, gpucore_matrix(output, GPUCORE_F32, SIDE, 1), matrix(input), GPUCORE_REDUCE_SUM, NULL));
}

#ifdef GPUCORE_OPERANDS /* an older header, for --against, lacks these */
static void map(void) {
    must(gpucore_map(queue, "y = a * x + tanhf(b)",
                     GPUCORE_OPERANDS(gpucore_output("y", matrix(output)), gpucore_real("a", 2),
                                      gpucore_input("x", matrix(input)), gpucore_input("b", matrix(input))),
                     NULL));
}

static gpucore_tensor heads(gpucore_buffer *buffer) {
    return gpucore_view(buffer, GPUCORE_F32, 3, (int64_t[]){1, 2, 8});
}
static void attention(void) {
    must(gpucore_attention(queue, heads(output), heads(input), heads(input), heads(input), NULL));
}
static void rope(void) { must(gpucore_rope(queue, heads(output), heads(input), NULL)); }
#endif

/* callgrind counts only in here, and saves the counts after each return. */
static void counted(void (*call)(void)) {
    for (int i = 0; i < CALLS; i++) call();
}

static void (*volatile never_inlined)(void (*call)(void)) = counted;

static void count(const char *name, void (*call)(void)) {
    for (int i = 0; i < CALLS; i++) call();
    must(gpucore_queue_wait(queue));
    never_inlined(call);
    must(gpucore_queue_wait(queue));
    printf("%d %s\n", CALLS, name);
}

int main(void) {
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_buffer_create(device, BYTES, &input));
    must(gpucore_buffer_create(device, BYTES, &output));
    must(gpucore_kernel_create(device, "__global__ void set(float *x, float to) { x[threadIdx.x] = to; }", "set", NULL,
                               &kernel));
    must(gpucore_graph_create(device, &graph));
    must(gpucore_graph_begin(queue, graph));
    launch();
    must(gpucore_graph_end(queue));

    count("launch", launch);
    count("launch and wait", launch_and_wait);
    count("make a buffer, launch, destroy it", make_a_buffer);
    count("replay a graph", replay);
    count("GEMM", gemm);
    count("GEMM, Q4_0, with an epilogue", project);
    count("GEMM of a new size", gemm_of_a_new_size);
    count("convolution", conv);
    count("pooling", pool);
    count("reduction", reduce);
    count("softmax", softmax);
    count("RMS norm", rms_norm);
    count("layer norm", layer_norm);
    count("conversion", convert);
#ifdef GPUCORE_OPERANDS
    count("map", map);
    count("attention", attention);
    count("RoPE", rope);
#endif
    gpucore_device_close(device);
    return EXIT_SUCCESS;
}
