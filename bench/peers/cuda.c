/* The CUDA runtime as a machine, on the card that gpucore uses through whichever backend. */
#include "bench/peers/cuda.h"

#include <stdio.h>
#include <string.h>

#include "bench/peers/peers.h"

static cuda_context context;
static cudaEvent_t start, stop;

static bool succeeded(cudaError_t error) {
    if (error == cudaSuccess) return true;
    cudaGetLastError(); /* or the next library call would report it again */
    return failure("CUDA: %s", cudaGetErrorString(error));
}

static bool reallocate(int buffer, size_t size) {
    void *memory = NULL;
    bool ok = succeeded(cudaFree(context.buffers[buffer])) && succeeded(cudaMalloc(&memory, size));
    context.buffers[buffer] = memory;
    return ok;
}

static bool transfer(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
    return succeeded(cudaMemcpyAsync(to, from, size, kind, context.stream)) &&
           (kind == cudaMemcpyDeviceToDevice || succeeded(cudaStreamSynchronize(context.stream)));
}

static bool write_buffer(int buffer, size_t offset, const void *data, size_t size) {
    return transfer(context.buffers[buffer] + offset, data, size, cudaMemcpyHostToDevice);
}

static bool read_buffer(int buffer, size_t offset, void *data, size_t size) {
    return transfer(data, context.buffers[buffer] + offset, size, cudaMemcpyDeviceToHost);
}

static bool copy_buffer(int to, size_t to_offset, int from, size_t from_offset, size_t size) {
    return transfer(context.buffers[to] + to_offset, context.buffers[from] + from_offset, size,
                    cudaMemcpyDeviceToDevice);
}

static bool poison(int buffer, size_t size) {
    return succeeded(cudaMemsetAsync(context.buffers[buffer], 0xFF, size, context.stream));
}

static bool start_clock(void) { return succeeded(cudaEventRecord(start, context.stream)); }

static bool stop_clock(double *seconds) {
    float milliseconds = 0;
    bool ok = succeeded(cudaEventRecord(stop, context.stream)) && succeeded(cudaEventSynchronize(stop)) &&
              succeeded(cudaEventElapsedTime(&milliseconds, start, stop));
    *seconds = milliseconds * 1e-3;
    return ok;
}

static machine cuda_machine = {.reallocate = reallocate,
                               .write = write_buffer,
                               .read = read_buffer,
                               .copy = copy_buffer,
                               .poison = poison,
                               .start_clock = start_clock,
                               .stop_clock = stop_clock};

/* By name; among cards of one name, the one with the same index. */
static bool select_card(const gpucore_device_info *device) {
    int count = 0, found = -1;
    if (!succeeded(cudaGetDeviceCount(&count))) return false;
    for (int index = 0; index < count; index++) {
        struct cudaDeviceProp properties;
        if (!succeeded(cudaGetDeviceProperties(&properties, index))) return false;
        if (strcmp(properties.name, device->name) == 0 && (found < 0 || index == device->index)) found = index;
    }
    return found >= 0 ? succeeded(cudaSetDevice(found)) : failure("CUDA has no device named %s", device->name);
}

static bool open_context(const gpucore_device_info *device) {
    const size_t ample_workspace = 2048 * MEBIBYTE;
    context.machine = &cuda_machine;
    context.workspace_bytes = device->memory_bytes / 16 / MEBIBYTE * MEBIBYTE;
    if (context.workspace_bytes > ample_workspace) context.workspace_bytes = ample_workspace;
    return select_card(device) && succeeded(cudaStreamCreateWithFlags(&context.stream, cudaStreamNonBlocking)) &&
           succeeded(cudaEventCreate(&start)) && succeeded(cudaEventCreate(&stop)) &&
           succeeded(cudaMalloc(&context.workspace, context.workspace_bytes));
}

void add_cuda_peers(const gpucore_device_info *device, contender_list *list) {
    if (!strstr(device->vendor, "NVIDIA") && !strstr(device->name, "NVIDIA")) return;
    if (!open_context(device)) {
        fprintf(stderr, "note: NVIDIA's libraries are left out: %s\n", last_failure());
        return;
    }
    append_contender(list, copy_contender("cudaMemcpy", &cuda_machine));
#ifdef BENCH_CUBLAS
    append_contender(list, cublas_contender(&context));
#endif
#ifdef BENCH_CUDNN
    append_contender(list, cudnn_contender(&context));
#endif
}
