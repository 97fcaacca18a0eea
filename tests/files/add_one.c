/* A small application for caches.py. It adds one to [1, 2], with "glsl" in a native kernel, or with "gemm" multiplies
 * in f16. It prints the outcome and what it had to build. */
#include <stdio.h>

#include "bench/start/builds.h"
#include "stand_ins.h"

enum { SIDE = 256 };

static gpucore_device *device;
static gpucore_queue *queue;

static void check(gpucore_status status) {
    if (status == GPUCORE_OK) return;
    fprintf(stderr, "%s\n", gpucore_last_error());
    exit(status == GPUCORE_ERROR_NO_DEVICE ? 77 : EXIT_FAILURE);
}

static gpucore_buffer *create_buffer(size_t size) {
    gpucore_buffer *buffer = NULL;
    check(gpucore_buffer_create(device, size, &buffer));
    return buffer;
}

static const char *const glsl_source = "#version 460\n#extension GL_EXT_buffer_reference : require\n"
                                       "layout(local_size_x = 2) in;\n"
                                       "layout(buffer_reference) buffer Floats { float at[]; };\n"
                                       "layout(push_constant) uniform Arguments { Floats x; };\n"
                                       "void main() { x.at[gl_LocalInvocationID.x] += 1; }\n";

static void add_one(int is_glsl) {
    const gpucore_kernel_options glsl = {.language = GPUCORE_LANGUAGE_GLSL, .signature = "float *x"};
    float values[] = {1, 2};
    gpucore_kernel *kernel = NULL;
    gpucore_buffer *x = create_buffer(sizeof values);
    gpucore_arg arg = gpucore_arg_buffer(x, 0);
    check(is_glsl ? gpucore_kernel_create(device, glsl_source, "main", &glsl, &kernel)
                  : gpucore_kernel_create(device, FAKE_ADD_ONE, "add_one", NULL, &kernel));
    check(gpucore_write(queue, x, 0, values, sizeof values));
    check(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {2}, 0}, &arg, 1));
    check(gpucore_read(queue, x, 0, values, sizeof values));
    printf("outcome: %g %g\n", values[0], values[1]);
}

static void multiply(void) {
    gpucore_tensor matrices[3];
    for (int i = 0; i < 3; i++)
        matrices[i] = gpucore_matrix(create_buffer((size_t)SIDE * SIDE * 2), GPUCORE_F16, SIDE, SIDE);
    check(gpucore_gemm(queue, matrices[0], matrices[1], matrices[2], 1, 0, NULL));
    printf("outcome: %s\n", gpucore_queue_last_plan(queue).config);
}

int main(int argc, char **argv) {
    builds counts = {0};
    check(gpucore_device_open(&(gpucore_device_options){.log = count_builds, .log_context = &counts}, &device));
    check(gpucore_queue_create(device, &queue));
    if (argc == 2 && strcmp(argv[1], "gemm") == 0)
        multiply();
    else
        add_one(argc == 2 && strcmp(argv[1], "glsl") == 0);
    gpucore_device_close(device);
    printf("translations: %d\ncompiles: %d\nself-checks: %d\n", counts.translations, counts.compiles,
           counts.self_checks);
    return EXIT_SUCCESS;
}
