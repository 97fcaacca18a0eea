/* Copying with a kernel, for drivers whose own copies reach a fraction of the memory's speed. */
#include <string.h>

#include "src/runtime/runtime.h"

enum {
    GPUCORE_COPY_WORD_BYTES = 16,
    GPUCORE_COPY_THREADS = 128,
    GPUCORE_COPY_WORDS_PER_THREAD = 4,
    GPUCORE_COPY_KERNEL_FROM_BYTES = 4 << 20
};

static gpucore_kernel *gpucore_copy_kernel(gpucore_device *device) {
    const char key[] = "gpucore_copy";
    gpucore_kernel *kernel = gpucore_builtin_find(device, key, sizeof key);
    if (kernel) return kernel;

    gpucore_lang_request request;
    memset(&request, 0, sizeof request);
    request.source = "__global__ void copy(uint4 *__restrict__ to, const uint4 *__restrict__ from, unsigned count) {\n"
                     "    unsigned first = blockIdx.x * 512 + threadIdx.x;\n"
                     "    uint4 words[4];\n"
                     "#pragma unroll\n"
                     "    for (unsigned i = 0; i < 4; i++)\n"
                     "        if (first + 128 * i < count) words[i] = from[first + 128 * i];\n"
                     "#pragma unroll\n"
                     "    for (unsigned i = 0; i < 4; i++)\n"
                     "        if (first + 128 * i < count) to[first + 128 * i] = words[i];\n"
                     "}\n";
    request.entry = "copy";
    request.fixed_threads = GPUCORE_COPY_THREADS;
    if (gpucore_builtin_build(device, key, sizeof key, &request, &kernel) == GPUCORE_OK) return kernel;
    gpucore_device_log(device, GPUCORE_LOG_WARNING, "the driver copies instead of a kernel: %s", gpucore_last_error());
    return NULL;
}

GPUCORE_INTERNAL gpucore_status gpucore_copy_by_kernel(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                                       gpucore_buffer *from, size_t from_offset, size_t size,
                                                       size_t *copied) {
    gpucore_device *device = gpucore_queue_device(queue);
    int is_worthwhile = device->adapter->copies_slowly && size >= GPUCORE_COPY_KERNEL_FROM_BYTES &&
                        (to_offset | from_offset) % GPUCORE_COPY_WORD_BYTES == 0 && !gpucore_buffer_data(to) &&
                        !gpucore_buffer_data(from);
    gpucore_kernel *kernel = is_worthwhile ? gpucore_copy_kernel(device) : NULL;
    size_t words = kernel ? size / GPUCORE_COPY_WORD_BYTES : 0;
    *copied = words * GPUCORE_COPY_WORD_BYTES;
    if (!words) return GPUCORE_OK;

    gpucore_grid grid = gpucore_grid_for((int64_t)words, GPUCORE_COPY_THREADS * GPUCORE_COPY_WORDS_PER_THREAD);
    grid.threads[0] = GPUCORE_COPY_THREADS;
    const gpucore_arg args[] = {gpucore_arg_buffer(to, to_offset), gpucore_arg_buffer(from, from_offset),
                                gpucore_arg_uint(words)};
    return gpucore_launch(queue, kernel, &grid, args, GPUCORE_COUNT(args));
}
