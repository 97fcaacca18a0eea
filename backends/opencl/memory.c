/* Memory, and moving bytes. Host memory is a buffer that stays mapped, which is what drivers pin; commands take its
 * pointer, never its cl_mem. OpenCL counts references, so what queued work uses may be released at once. */
#include "backends/opencl/opencl.h"

static gpucore_status gpucore_cl_create_memory(void *handle, gpucore_memory *memory) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    int32_t error = 0;
    memory->handle =
        device->api->clCreateBuffer(device->context, GPUCORE_CL_MEM_READ_WRITE, memory->size, NULL, &error);
    return gpucore_cl_check_allocation(error, "clCreateBuffer");
}

static gpucore_status gpucore_cl_create_host_memory(void *handle, gpucore_memory *memory) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    const gpucore_cl_api *api = device->api;
    int32_t error = 0;
    gpucore_cl_mem pinned = api->clCreateBuffer(
        device->context, GPUCORE_CL_MEM_READ_WRITE | GPUCORE_CL_MEM_ALLOC_HOST_PTR, memory->size, NULL, &error);
    GPUCORE_TRY(gpucore_cl_check_allocation(error, "clCreateBuffer"));
    memory->handle = pinned;
    memory->host = (char *)api->clEnqueueMapBuffer(
        device->mapper, pinned, 1, GPUCORE_CL_MAP_READ | GPUCORE_CL_MAP_WRITE, 0, memory->size, 0, NULL, NULL, &error);
    if (error) api->clReleaseMemObject(pinned);
    return gpucore_cl_check_allocation(error, "clEnqueueMapBuffer");
}

static gpucore_status gpucore_cl_adopt_memory(void *handle, const gpucore_native_buffer *native,
                                              gpucore_memory *memory) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    const gpucore_cl_api *api = device->api;
    gpucore_cl_mem buffer = (gpucore_cl_mem)native->handle;
    gpucore_cl_context context = NULL;
    gpucore_cl_mem parent = NULL;
    size_t size = 0, offset = 0;
    if (!buffer || native->address || native->offset)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "opencl takes a cl_mem as `handle`, and nothing else");
    int32_t error =
        api->clGetMemObjectInfo(buffer, GPUCORE_CL_MEM_CONTEXT, sizeof(gpucore_cl_context), (void *)&context, NULL);
    if (!error) error = api->clGetMemObjectInfo(buffer, GPUCORE_CL_MEM_SIZE, sizeof size, &size, NULL);
    if (!error)
        error = api->clGetMemObjectInfo(buffer, GPUCORE_CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(gpucore_cl_mem),
                                        (void *)&parent, NULL);
    if (!error && parent) error = api->clGetMemObjectInfo(buffer, GPUCORE_CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    GPUCORE_TRY(gpucore_cl_check_handle(error, "clGetMemObjectInfo"));
    if (context != device->context)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "the cl_mem belongs to another device or context than opencl:#%d (%s)",
                            device->adapter->info.index, device->adapter->name);
    if (size < memory->size)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`size` is %llu, but the cl_mem has %llu bytes",
                            (unsigned long long)memory->size, (unsigned long long)size);
    memory->handle = buffer;
    memory->parent = parent;
    memory->offset_in_parent = offset;
    return gpucore_cl_check(api->clRetainMemObject(buffer), "clRetainMemObject");
}

static void gpucore_cl_describe_memory(const gpucore_memory *memory, gpucore_native_buffer *native) {
    if (!memory->host) native->handle = memory->handle;
}

static void gpucore_cl_destroy_memory(void *handle, const gpucore_memory *memory) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    gpucore_cl_mem buffer = (gpucore_cl_mem)memory->handle;
    if (memory->host) {
        device->api->clEnqueueUnmapMemObject(device->mapper, buffer, memory->host, 0, NULL, NULL);
        device->api->clFinish(device->mapper);
    }
    device->api->clReleaseMemObject(buffer);
}

/* ---- Transfers ---- */

static gpucore_status gpucore_cl_upload(void *handle, const gpucore_memory *to, size_t offset, const void *data,
                                        size_t size) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error = queue->api->clEnqueueWriteBuffer(queue->commands, (gpucore_cl_mem)to->handle, 1, offset, size, data,
                                                     0, NULL, NULL);
    return gpucore_cl_check_wait(error, "clEnqueueWriteBuffer");
}

static gpucore_status gpucore_cl_download(void *handle, const gpucore_memory *from, size_t offset, void *data,
                                          size_t size) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    int32_t error = queue->api->clEnqueueReadBuffer(queue->commands, (gpucore_cl_mem)from->handle, 1, offset, size,
                                                    data, 0, NULL, NULL);
    return gpucore_cl_check_wait(error, "clEnqueueReadBuffer");
}

/* In these two, at most one end is the host's. */
static int32_t gpucore_cl_copy_row(const gpucore_cl_queue *queue, const gpucore_copy_end *to,
                                   const gpucore_copy_end *from, size_t size) {
    const gpucore_cl_api *api = queue->api;
    gpucore_cl_mem target = (gpucore_cl_mem)to->memory->handle, source = (gpucore_cl_mem)from->memory->handle;
    if (from->memory->host)
        return api->clEnqueueWriteBuffer(queue->commands, target, 0, to->offset, size,
                                         from->memory->host + from->offset, 0, NULL, NULL);
    if (to->memory->host)
        return api->clEnqueueReadBuffer(queue->commands, source, 0, from->offset, size, to->memory->host + to->offset,
                                        0, NULL, NULL);
    return api->clEnqueueCopyBuffer(queue->commands, source, target, from->offset, to->offset, size, 0, NULL, NULL);
}

static int32_t gpucore_cl_copy_rows(const gpucore_cl_queue *queue, const gpucore_row_copy *copy) {
    const gpucore_cl_api *api = queue->api;
    const gpucore_copy_end *to = &copy->to, *from = &copy->from;
    if (copy->rows == 1) return gpucore_cl_copy_row(queue, to, from, copy->width);
    gpucore_cl_mem target = (gpucore_cl_mem)to->memory->handle, source = (gpucore_cl_mem)from->memory->handle;
    const size_t start[] = {0, 0, 0}, region[] = {copy->width, copy->rows, 1};
    const size_t to_origin[] = {to->offset, 0, 0}, from_origin[] = {from->offset, 0, 0};
    if (from->memory->host)
        return api->clEnqueueWriteBufferRect(queue->commands, target, 0, to_origin, start, region, to->pitch, 0,
                                             from->pitch, 0, from->memory->host + from->offset, 0, NULL, NULL);
    if (to->memory->host)
        return api->clEnqueueReadBufferRect(queue->commands, source, 0, from_origin, start, region, from->pitch, 0,
                                            to->pitch, 0, to->memory->host + to->offset, 0, NULL, NULL);
    return api->clEnqueueCopyBufferRect(queue->commands, source, target, from_origin, to_origin, region, from->pitch, 0,
                                        to->pitch, 0, 0, NULL, NULL);
}

static gpucore_status gpucore_cl_copy_within_host(const gpucore_cl_queue *queue, const gpucore_row_copy *copy) {
    gpucore_cl_mem mirror = NULL;
    GPUCORE_TRY(gpucore_cl_open_mirror(queue, NULL, copy->width * copy->rows, &mirror));
    const gpucore_memory between = {mirror, 0, NULL, copy->width * copy->rows, 0, NULL, 0};
    const gpucore_copy_end middle = {&between, 0, copy->width};
    const gpucore_row_copy in = {middle, copy->from, copy->width, copy->rows},
                           out = {copy->to, middle, copy->width, copy->rows};
    int32_t error = gpucore_cl_copy_rows(queue, &in);
    if (!error) error = gpucore_cl_copy_rows(queue, &out);
    queue->api->clReleaseMemObject(mirror);
    return gpucore_cl_check(error, "queueing a copy");
}

static gpucore_status gpucore_cl_copy(void *handle, const gpucore_row_copy *copy) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    if (copy->to.memory->host && copy->from.memory->host) return gpucore_cl_copy_within_host(queue, copy);
    return gpucore_cl_check(gpucore_cl_copy_rows(queue, copy), "queueing a copy");
}

static int32_t gpucore_cl_fill_buffer(const gpucore_cl_queue *queue, gpucore_cl_mem to, size_t offset, size_t size,
                                      uint32_t word) {
    gpucore_cl_event event = NULL;
    int32_t error = queue->api->clEnqueueFillBuffer(queue->commands, to, &word, sizeof word, offset, size, 0, NULL,
                                                    queue->fills_need_events ? &event : NULL);
    if (!error && event) queue->api->clReleaseEvent(event);
    return error;
}

static gpucore_status gpucore_cl_fill_by_copying(const gpucore_cl_queue *queue, const gpucore_memory *to, size_t offset,
                                                 size_t size, uint32_t word) {
    const size_t most_bytes = (size_t)16 << 20, piece = size < most_bytes ? size : most_bytes;
    gpucore_cl_mem mirror = NULL;
    GPUCORE_TRY(gpucore_cl_open_mirror(queue, NULL, piece, &mirror));
    const gpucore_memory filled = {mirror, 0, NULL, piece, 0, NULL, 0};
    int32_t error = gpucore_cl_fill_buffer(queue, mirror, 0, piece, word);
    for (size_t done = 0; done < size && !error; done += piece) {
        const gpucore_copy_end target = {to, offset + done, 0}, source = {&filled, 0, 0};
        error = gpucore_cl_copy_row(queue, &target, &source, size - done < piece ? size - done : piece);
    }
    queue->api->clReleaseMemObject(mirror);
    return gpucore_cl_check(error, "queueing a fill");
}

/* NVIDIA's fill faults far into a buffer, as at 8 GiB. */
static gpucore_status gpucore_cl_fill(void *handle, const gpucore_memory *to, size_t offset, size_t size,
                                      uint32_t word) {
    const gpucore_cl_queue *queue = (const gpucore_cl_queue *)handle;
    if (to->host || offset + size > INT32_MAX) return gpucore_cl_fill_by_copying(queue, to, offset, size, word);
    return gpucore_cl_check(gpucore_cl_fill_buffer(queue, (gpucore_cl_mem)to->handle, offset, size, word),
                            "clEnqueueFillBuffer");
}

GPUCORE_INTERNAL void gpucore_cl_fill_memory(gpucore_backend *backend) {
    backend->create_memory = gpucore_cl_create_memory;
    backend->create_host_memory = gpucore_cl_create_host_memory;
    backend->adopt_memory = gpucore_cl_adopt_memory;
    backend->describe_memory = gpucore_cl_describe_memory;
    backend->destroy_memory = gpucore_cl_destroy_memory;
    backend->upload = gpucore_cl_upload;
    backend->download = gpucore_cl_download;
    backend->copy = gpucore_cl_copy;
    backend->fill = gpucore_cl_fill;
}
