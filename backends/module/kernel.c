/* Loading and launching kernels. A cached binary is the kernel's symbol, a terminator, and the code. */
#include <string.h>

#include "backends/module/module.h"

typedef struct gpucore_module_kernel {
    const gpucore_lang_program *program;
    gpucore_text image; /* a driver may read it after loading */
    void *module, *function;
} gpucore_module_kernel;

static void gpucore_module_destroy_kernel(void *device_handle, void *handle) {
    const gpucore_module_device *device = (const gpucore_module_device *)device_handle;
    gpucore_module_kernel *kernel = (gpucore_module_kernel *)handle;
    if (kernel->module) {
        gpucore_module_visit visit = gpucore_module_enter(device);
        if (!visit.error) visit.error = device->api->unload_module(kernel->module);
        gpucore_module_leave_quietly(device, &visit);
    }
    gpucore_text_free(&kernel->image);
    gpucore_free(kernel);
}

static int gpucore_module_load_function(const gpucore_module_device *device, const char *symbol,
                                        gpucore_module_kernel *kernel, gpucore_loaded_kernel *loaded) {
    const gpucore_module_api *api = device->api;
    void *module = NULL;
    int shared_bytes = 0, error = api->load_module(&module, kernel->image.data);
    if (error) return error;
    kernel->module = module;
    error = api->get_function(&kernel->function, module, symbol);
    if (!error)
        error = api->get_function_attribute(&loaded->max_threads, GPUCORE_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                            kernel->function);
    if (!error)
        error =
            api->get_function_attribute(&shared_bytes, GPUCORE_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->function);
    loaded->static_shared_bytes = (size_t)shared_bytes;
    if (error || !api->set_function_attribute || !kernel->program->uses_dynamic_shared) return error;
    return api->set_function_attribute(kernel->function, GPUCORE_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)device->adapter->info.max_shared_bytes - shared_bytes);
}

static gpucore_status gpucore_module_load_image(const gpucore_module_device *device, const char *symbol,
                                                gpucore_module_kernel *kernel, gpucore_loaded_kernel *loaded) {
    gpucore_module_visit visit = gpucore_module_enter(device);
    if (!visit.error) visit.error = gpucore_module_load_function(device, symbol, kernel, loaded);
    gpucore_status status = gpucore_module_leave(device, &visit, "loading the code");
    if (status == GPUCORE_OK) return status;
    return GPUCORE_FAIL(status, "%s; it came from %s, and the driver is %s", gpucore_last_error(), device->rtc.version,
                        device->adapter->driver);
}

static gpucore_status gpucore_module_load_kernel(void *device, const gpucore_kernel_source *source,
                                                 const gpucore_text *binary, gpucore_loaded_kernel *loaded) {
    size_t image_offset = strlen(binary->data) + 1;
    if (image_offset >= binary->length) return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "the compiler gave no code");
    gpucore_module_kernel *kernel = GPUCORE_NEW(gpucore_module_kernel, 1);
    if (!kernel) return GPUCORE_FAIL_HOST_MEMORY();
    kernel->program = &source->program;
    gpucore_text_append_bytes(&kernel->image, binary->data + image_offset, binary->length - image_offset);
    gpucore_status status = kernel->image.failed ? GPUCORE_FAIL_HOST_MEMORY()
                                                 : gpucore_module_load_image((const gpucore_module_device *)device,
                                                                             binary->data, kernel, loaded);
    if (status == GPUCORE_OK)
        loaded->handle = kernel;
    else
        gpucore_module_destroy_kernel(device, kernel);
    return status;
}

static gpucore_status gpucore_module_compile_kernel(void *handle, const gpucore_kernel_source *source,
                                                    gpucore_text *binary, gpucore_loaded_kernel *loaded) {
    const gpucore_module_device *device = (const gpucore_module_device *)handle;
    gpucore_text image = {NULL, 0, 0, 0}, uncached = {NULL, 0, 0, 0};
    if (!binary) binary = &uncached;
    gpucore_status status = gpucore_rtc_compile(&device->rtc, source, binary, &image);
    gpucore_text_append_bytes(binary, "", 1);
    gpucore_text_append_bytes(binary, image.data, image.length);
    if (status == GPUCORE_OK && binary->failed) status = GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_module_load_kernel(handle, source, binary, loaded);
    gpucore_text_free(&image);
    gpucore_text_free(&uncached);
    return status;
}

static gpucore_status gpucore_module_launch(void *queue_handle, void *handle, const gpucore_dispatch *dispatch) {
    const gpucore_module_queue *queue = (const gpucore_module_queue *)queue_handle;
    const gpucore_module_kernel *kernel = (const gpucore_module_kernel *)handle;
    const gpucore_lang_program *program = kernel->program;
    const uint32_t *blocks = dispatch->blocks, *threads = dispatch->threads;
    if (queue->device->adapter->traits.amd_target[0] && (uint64_t)blocks[0] * threads[0] > UINT32_MAX)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "on AMD's HIP, blocks[0] * threads[0] must be below 2^32");

    void *parameters[GPUCORE_MAX_PARAMETERS + GPUCORE_HIDDEN_POINTERS];
    for (size_t i = 0; i < program->parameter_count; i++)
        parameters[i] = dispatch->arguments + program->parameters[i].offset;
    size_t offsets[GPUCORE_HIDDEN_POINTERS], hidden_count = gpucore_hidden_pointer_offsets(program, offsets);
    for (size_t i = 0; i < hidden_count; i++)
        parameters[program->parameter_count + i] = dispatch->arguments + offsets[i];

    gpucore_module_visit visit = gpucore_module_enter(queue->device);
    if (!visit.error)
        visit.error =
            queue->device->api->launch(kernel->function, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                                       threads[2], (unsigned)dispatch->shared_bytes, queue->stream, parameters, NULL);
    return gpucore_module_leave(queue->device, &visit, "the launch");
}

GPUCORE_INTERNAL void gpucore_module_fill_kernels(gpucore_backend *backend) {
    backend->compile_kernel = gpucore_module_compile_kernel;
    backend->load_kernel = gpucore_module_load_kernel;
    backend->destroy_kernel = gpucore_module_destroy_kernel;
    backend->launch = gpucore_module_launch;
}
