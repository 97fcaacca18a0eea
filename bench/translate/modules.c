/* `modules N` prints the processor's milliseconds from operation N's call until Vulkan's driver is handed its first
 * module: on the process's first call, and at best on the later ones. With no N, it prints how many operations there
 * are. against_shaderc.py builds it with this checkout's header and with an older one, so it uses only what both have.
 */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "gpucore.h"

enum { ROUNDS = 9, SIZE = 1024, BUFFER_BYTES = 16 << 20, OUT_OF_HOST_MEMORY = -1 };

static gpucore_queue *queue;
static gpucore_buffer *buffers[3];
static double arrival_ms;

/* Other programs disturb it little. It counts a compiler that runs as a program of its own. */
static double processor_ms(void) {
    struct timespec own;
    struct rusage children;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1e3 +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e3 + (double)own.tv_nsec / 1e6;
}

/* It refuses, so that the driver compiles nothing and the next round starts afresh. */
static int32_t note_module(gpucore_VkDevice device, const gpucore_VkShaderModuleCreateInfo *info, const void *allocator,
                           gpucore_VkShaderModule *module) {
    (void)device, (void)info, (void)allocator, (void)module;
    if (arrival_ms == 0) arrival_ms = processor_ms();
    return OUT_OF_HOST_MEMORY;
}

/* ---- The operations ---- */

static gpucore_tensor matrix(int buffer, gpucore_type type, int64_t rows) {
    return gpucore_matrix(buffers[buffer], type, rows, SIZE);
}

static gpucore_tensor images(int buffer, gpucore_type type, int64_t count, int64_t channels, int64_t side) {
    return gpucore_view(buffers[buffer], type, 4, (const int64_t[]){count, channels, side, side});
}

static gpucore_status gemm(gpucore_type type) {
    return gpucore_gemm(queue, matrix(0, type, SIZE), matrix(1, type, SIZE), matrix(2, type, SIZE), 1, 0, NULL);
}

static gpucore_status one_row(gpucore_type type) {
    return gpucore_gemm(queue, matrix(0, GPUCORE_F16, 1), matrix(1, GPUCORE_F16, 1),
                        gpucore_transpose(matrix(2, type, SIZE), 0, 1), 1, 0, NULL);
}

static gpucore_status depthwise(gpucore_type type) {
    return gpucore_conv(queue, images(0, type, 8, 64, 30), images(1, type, 8, 64, 32), images(2, type, 64, 1, 3),
                        &(gpucore_conv_options){.groups = 64});
}

static gpucore_status sum(gpucore_type type) {
    return gpucore_reduce(queue, gpucore_matrix(buffers[0], type, SIZE, 1), matrix(1, type, SIZE), GPUCORE_REDUCE_SUM,
                          NULL);
}

static gpucore_status softmax(gpucore_type type) {
    return gpucore_softmax(queue, matrix(0, type, SIZE), matrix(1, type, SIZE), 1, NULL);
}

static gpucore_status layer_norm(gpucore_type type) {
    return gpucore_layer_norm(queue, matrix(0, type, SIZE), matrix(1, type, SIZE), 1, NULL);
}

static gpucore_status transposition(gpucore_type type) {
    return gpucore_convert(queue, matrix(0, type, SIZE), gpucore_transpose(matrix(1, type, SIZE), 0, 1), NULL);
}

static const struct {
    const char *name;
    gpucore_status (*call)(gpucore_type type);
    gpucore_type type;
} operations[] = {{"GEMM f16", gemm, GPUCORE_F16},
                  {"GEMM f32", gemm, GPUCORE_F32},
                  {"one row by Q4_0", one_row, GPUCORE_Q4_0},
                  {"depthwise f16", depthwise, GPUCORE_F16},
                  {"sum f32", sum, GPUCORE_F32},
                  {"softmax f16", softmax, GPUCORE_F16},
                  {"layer norm f16", layer_norm, GPUCORE_F16},
                  {"transposition f32", transposition, GPUCORE_F32}};

/* ---- Timing ---- */

static void require(int condition) {
    if (condition) return;
    fprintf(stderr, "%s\n", gpucore_last_error());
    exit(EXIT_FAILURE);
}

static double time_call(size_t operation) {
    double start = processor_ms();
    arrival_ms = 0;
    operations[operation].call(operations[operation].type);
    require(arrival_ms > 0);
    return arrival_ms - start;
}

int main(int argc, char **argv) {
    const size_t count = sizeof operations / sizeof *operations,
                 operation = argc == 2 ? strtoul(argv[1], NULL, 10) : count;
    if (operation >= count) return printf("%zu\n", count) < 0;
    gpucore_device *device;
    require(gpucore_device_open(&(gpucore_device_options){.cache_dir = "", .tuning_file = ""}, &device) == GPUCORE_OK);
    require(gpucore_queue_create(device, &queue) == GPUCORE_OK);
    for (int i = 0; i < 3; i++) require(gpucore_buffer_create(device, BUFFER_BYTES, &buffers[i]) == GPUCORE_OK);
    ((gpucore_vk_device *)device->handle)->api.vkCreateShaderModule = note_module;

    double first = time_call(operation), later = time_call(operation);
    for (int round = 1; round < ROUNDS; round++) later = fmin(later, time_call(operation));
    printf("%s\t%s\t%.3f\t%.3f\n", gpucore_device_describe(device)->name, operations[operation].name, first, later);
    gpucore_device_close(device);
    return EXIT_SUCCESS;
}
