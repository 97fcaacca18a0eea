/* Makes one mistake of a user's, which only a sanitiser can notice, to show that it is watching and fails the test.
 * Usage: mistakes NAME */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpucore.h"

static gpucore_device *device;
static gpucore_queue *queue;
static gpucore_buffer *buffer;

static void use_a_closed_device(void) {
    gpucore_device *closed = NULL;
    gpucore_device_open(NULL, &closed);
    gpucore_device_close(closed);
    gpucore_device_describe(closed);
}

static void misalign_a_shape(void) {
    static int64_t shape[2];
    gpucore_view(buffer, GPUCORE_F32, 1, (const int64_t *)(const void *)((const char *)shape + 1));
}

static void *forget_a_list(void *unused) {
    gpucore_device_list *list = NULL;
    gpucore_device_list_create("cuda", &list);
    return unused;
}

/* In a thread, whose stack then holds no pointer to it. */
static void leak_a_list(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, forget_a_list, NULL);
    pthread_join(thread, NULL);
}

static void *limit_scratch(void *unused) {
    for (int i = 0; i < 100; i++) gpucore_queue_limit_scratch(queue, 1 << 20);
    return unused;
}

static void share_a_queue(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, limit_scratch, NULL);
    limit_scratch(NULL);
    pthread_join(thread, NULL);
}

static void run_kernel(const char *source) {
    gpucore_kernel *kernel = NULL;
    gpucore_arg x = gpucore_arg_buffer(buffer, 0);
    gpucore_kernel_create(device, source, "k", NULL, &kernel);
    gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {2}, 0}, &x, 1);
}

static void overrun_in_a_kernel(void) { run_kernel("__global__ void k(int *x) { x[4096 + threadIdx.x] = 1; }"); }

static void skip_a_barrier(void) {
    run_kernel("__global__ void k(int *x) { __shared__ int s[2]; s[threadIdx.x] = 1; x[threadIdx.x] = s[1]; }");
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*make)(void);
    } mistakes[] = {{"use_a_closed_device", use_a_closed_device},
                    {"misalign_a_shape", misalign_a_shape},
                    {"leak_a_list", leak_a_list},
                    {"share_a_queue", share_a_queue},
                    {"overrun_in_a_kernel", overrun_in_a_kernel},
                    {"skip_a_barrier", skip_a_barrier}};
    if (gpucore_device_open(NULL, &device) != GPUCORE_OK) {
        printf("skipped: %s\n", gpucore_last_error());
        return 77;
    }
    gpucore_queue_create(device, &queue);
    gpucore_buffer_create(device, 1024, &buffer);
    for (size_t i = 0; argc == 2 && i < sizeof mistakes / sizeof mistakes[0]; i++)
        if (strcmp(argv[1], mistakes[i].name) == 0) mistakes[i].make();
    gpucore_device_close(device);
    return EXIT_SUCCESS;
}
