/* Kernels, their arguments, and launching them. */
#include <string.h>

#include "backends/opencl/opencl.h"

typedef struct gpucore_cl_function {
    const gpucore_kernel_source *source;
    gpucore_cl_kernel kernel;
    int takes_local_pointer;
    gpucore_lock lock; /* arguments are the cl_kernel's state, from the first until it is queued */
} gpucore_cl_function;

static void gpucore_cl_destroy_kernel(void *device, void *handle) {
    gpucore_cl_function *function = (gpucore_cl_function *)handle;
    if (function->kernel) ((const gpucore_cl_device *)device)->api->clReleaseKernel(function->kernel);
    gpucore_lock_destroy(&function->lock);
    gpucore_free(function);
}

static gpucore_status gpucore_cl_kernel_number(const gpucore_cl_device *device, gpucore_cl_kernel kernel,
                                               uint32_t property, uint64_t *value) {
    int32_t error = device->api->clGetKernelWorkGroupInfo(kernel, device->id, property, sizeof *value, value, NULL);
    return gpucore_cl_check(error, "clGetKernelWorkGroupInfo");
}

static gpucore_status gpucore_cl_examine_native(const gpucore_cl_device *device, gpucore_cl_function *function) {
    size_t declared = function->source->program.parameter_count;
    uint32_t count = 0;
    int32_t error =
        device->api->clGetKernelInfo(function->kernel, GPUCORE_CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    GPUCORE_TRY(gpucore_cl_check(error, "clGetKernelInfo"));
    function->takes_local_pointer = count == declared + 1;
    /* Only a __local pointer takes a size of 1 with no value. */
    if (function->takes_local_pointer) error = device->api->clSetKernelArg(function->kernel, count - 1, 1, NULL);
    if (function->takes_local_pointer ? !error : count == declared) return GPUCORE_OK;
    if (error == GPUCORE_CL_OUT_OF_HOST_MEMORY) return gpucore_cl_check(error, "clSetKernelArg");
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, GPUCORE_SIGNATURE_DIFFERS ": it has %u, and `signature` has %u",
                        (unsigned)count, (unsigned)declared);
}

static gpucore_status gpucore_cl_create_kernel(const gpucore_cl_device *device, gpucore_cl_program program,
                                               gpucore_cl_function *function, gpucore_loaded_kernel *loaded) {
    const gpucore_kernel_source *source = function->source;
    int32_t error = 0;
    function->kernel = device->api->clCreateKernel(program, source->program.symbol, &error);
    if (error == GPUCORE_CL_INVALID_KERNEL_NAME)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "%s has no kernel %s", source->file_name, source->program.symbol);
    GPUCORE_TRY(gpucore_cl_check(error, "clCreateKernel"));

    uint64_t threads = 0, local_bytes = 0;
    GPUCORE_TRY(gpucore_cl_kernel_number(device, function->kernel, GPUCORE_CL_KERNEL_WORK_GROUP_SIZE, &threads));
    GPUCORE_TRY(gpucore_cl_kernel_number(device, function->kernel, GPUCORE_CL_KERNEL_LOCAL_MEM_SIZE, &local_bytes));
    /* NVIDIA's driver says 256 of every kernel, and launches larger blocks all the same. */
    if (!device->adapter->traits.language.accepts_ptx) loaded->max_threads = (int)threads;
    function->takes_local_pointer = source->program.uses_dynamic_shared;
    /* The driver may need some local memory for itself, and aligns the dynamic part after that. */
    if (source->program.uses_dynamic_shared) loaded->static_shared_bytes = (size_t)(local_bytes + 127) / 128 * 128;
    return source->language == GPUCORE_LANGUAGE_PORTABLE ? GPUCORE_OK : gpucore_cl_examine_native(device, function);
}

/* Takes over the program. */
static gpucore_status gpucore_cl_adopt_program(void *handle, const gpucore_kernel_source *source,
                                               gpucore_cl_program program, gpucore_loaded_kernel *loaded) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    gpucore_cl_function *function = GPUCORE_NEW(gpucore_cl_function, 1);
    if (function) {
        function->source = source;
        gpucore_lock_create(&function->lock);
    }
    gpucore_status status =
        function ? gpucore_cl_create_kernel(device, program, function, loaded) : GPUCORE_FAIL_HOST_MEMORY();
    device->api->clReleaseProgram(program);
    if (status == GPUCORE_OK)
        loaded->handle = function;
    else if (function)
        gpucore_cl_destroy_kernel(handle, function);
    return status;
}

static gpucore_status gpucore_cl_compile_kernel(void *device, const gpucore_kernel_source *source, gpucore_text *binary,
                                                gpucore_loaded_kernel *loaded) {
    gpucore_cl_program program = NULL;
    GPUCORE_TRY(gpucore_cl_compile((const gpucore_cl_device *)device, source, binary, &program));
    GPUCORE_TRY(gpucore_cl_adopt_program(device, source, program, loaded));
    if (source->language == GPUCORE_LANGUAGE_PORTABLE) return GPUCORE_OK;
    gpucore_status status = gpucore_cl_check_signature((const gpucore_cl_device *)device, source,
                                                       ((const gpucore_cl_function *)loaded->handle)->kernel);
    if (status != GPUCORE_OK) gpucore_cl_destroy_kernel(device, loaded->handle);
    return status;
}

static gpucore_status gpucore_cl_load_kernel(void *device, const gpucore_kernel_source *source,
                                             const gpucore_text *binary, gpucore_loaded_kernel *loaded) {
    gpucore_cl_program program = NULL;
    GPUCORE_TRY(gpucore_cl_load((const gpucore_cl_device *)device, source, binary, &program));
    return gpucore_cl_adopt_program(device, source, program, loaded);
}

/* ---- Launching ---- */

/* Sets a kernel's arguments in order. */
typedef struct gpucore_cl_setter {
    const gpucore_cl_api *api;
    const gpucore_cl_function *function;
    uint32_t count;
    gpucore_cl_mem windows[GPUCORE_MAX_PARAMETERS]; /* sub-buffers, to release once the launch is queued */
    size_t window_count;
} gpucore_cl_setter;

static gpucore_status gpucore_cl_set(gpucore_cl_setter *setter, const void *value, size_t size) {
    int32_t error = setter->api->clSetKernelArg(setter->function->kernel, setter->count++, size, value);
    if (error == GPUCORE_CL_INVALID_ARG_SIZE || error == GPUCORE_CL_INVALID_ARG_VALUE ||
        error == GPUCORE_CL_INVALID_MEM_OBJECT)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "its parameter %u differs from `signature`",
                            (unsigned)setter->count - 1);
    return gpucore_cl_check(error, "clSetKernelArg");
}

/* A native kernel has no parameter for a pointer's offset, so it gets a sub-buffer. */
static gpucore_status gpucore_cl_open_window(gpucore_cl_setter *setter, gpucore_cl_mem *memory, size_t offset) {
    const gpucore_cl_api *api = setter->api;
    gpucore_cl_buffer_region region = {offset, 0};
    gpucore_cl_mem parent = NULL;
    int32_t error = api->clGetMemObjectInfo(*memory, GPUCORE_CL_MEM_SIZE, sizeof region.size, &region.size, NULL);
    if (!error)
        error = api->clGetMemObjectInfo(*memory, GPUCORE_CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(gpucore_cl_mem),
                                        (void *)&parent, NULL);
    GPUCORE_TRY(gpucore_cl_check(error, "clGetMemObjectInfo"));
    if (parent) /* sub-buffers may not nest, though not every driver says so */
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                            "args[%u]: a native OpenCL kernel can't take an offset into a sub-buffer; adopt its parent",
                            (unsigned)setter->count);
    region.size -= offset;
    if (!region.size) { /* nothing lies past the end, and a sub-buffer can't be empty */
        *memory = NULL;
        return GPUCORE_OK;
    }
    *memory = api->clCreateSubBuffer(*memory, GPUCORE_CL_MEM_READ_WRITE, GPUCORE_CL_BUFFER_CREATE_TYPE_REGION, &region,
                                     &error);
    if (error == GPUCORE_CL_MISALIGNED_SUB_BUFFER_OFFSET)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                            "args[%u]: a native OpenCL kernel can't take the offset %llu, which is no multiple of the "
                            "device's base alignment",
                            (unsigned)setter->count, (unsigned long long)offset);
    GPUCORE_TRY(gpucore_cl_check(error, "clCreateSubBuffer"));
    setter->windows[setter->window_count++] = *memory;
    return GPUCORE_OK;
}

static gpucore_status gpucore_cl_set_pointer(gpucore_cl_setter *setter, const gpucore_memory *given,
                                             const unsigned char *argument) {
    gpucore_cl_mem memory = given ? (gpucore_cl_mem)given->handle : NULL;
    uint64_t offset = 0;
    memcpy(&offset, argument, sizeof offset);
    int is_native = setter->function->source->language != GPUCORE_LANGUAGE_PORTABLE;
    if (is_native && offset) GPUCORE_TRY(gpucore_cl_open_window(setter, &memory, (size_t)offset));
    GPUCORE_TRY(gpucore_cl_set(setter, &memory, sizeof(gpucore_cl_mem)));
    return is_native ? GPUCORE_OK : gpucore_cl_set(setter, &offset, sizeof offset);
}

static gpucore_status gpucore_cl_set_arguments(gpucore_cl_setter *setter, const gpucore_dispatch *dispatch) {
    const gpucore_lang_program *program = &setter->function->source->program;
    for (size_t i = 0; i < program->parameter_count; i++) {
        const gpucore_lang_parameter *parameter = &program->parameters[i];
        const unsigned char *argument = dispatch->arguments + parameter->offset;
        GPUCORE_TRY(parameter->kind == GPUCORE_LANG_PARAMETER_POINTER
                        ? gpucore_cl_set_pointer(setter, dispatch->memories[i], argument)
                        : gpucore_cl_set(setter, argument, parameter->size));
    }
    size_t offsets[GPUCORE_HIDDEN_POINTERS], hidden_count = gpucore_hidden_pointer_offsets(program, offsets);
    for (size_t i = 0; i < hidden_count; i++)
        GPUCORE_TRY(gpucore_cl_set_pointer(setter, dispatch->memories[program->parameter_count + i],
                                           dispatch->arguments + offsets[i]));
    if (!setter->function->takes_local_pointer) return GPUCORE_OK;
    return gpucore_cl_set(setter, NULL, dispatch->shared_bytes ? dispatch->shared_bytes : 16); /* 0 is an error */
}

static gpucore_status gpucore_cl_dispatch(const gpucore_cl_queue *queue, gpucore_cl_function *function,
                                          const gpucore_dispatch *dispatch) {
    size_t block[3], whole[3];
    for (int axis = 0; axis < 3; axis++) {
        block[axis] = dispatch->threads[axis];
        whole[axis] = block[axis] * dispatch->blocks[axis];
    }
    gpucore_cl_setter setter;
    setter.api = queue->api;
    setter.function = function;
    setter.count = 0;
    setter.window_count = 0;

    gpucore_lock_acquire(&function->lock);
    gpucore_status status = gpucore_cl_set_arguments(&setter, dispatch);
    if (status == GPUCORE_OK)
        status = gpucore_cl_check(
            queue->api->clEnqueueNDRangeKernel(queue->commands, function->kernel, 3, NULL, whole, block, 0, NULL, NULL),
            "clEnqueueNDRangeKernel");
    gpucore_lock_release(&function->lock);
    for (size_t i = 0; i < setter.window_count; i++) queue->api->clReleaseMemObject(setter.windows[i]);
    return status;
}

static gpucore_status gpucore_cl_dispatch_mirrored(const gpucore_cl_queue *queue, gpucore_cl_function *function,
                                                   const gpucore_dispatch *dispatch, size_t first);

/* Only what the kernel changed may go back, since the host and other queues are free to use the rest meanwhile.
 * Finding that takes the host, so this waits. */
static gpucore_status gpucore_cl_dispatch_changing(const gpucore_cl_queue *queue, gpucore_cl_function *function,
                                                   const gpucore_dispatch *dispatch, size_t first,
                                                   const gpucore_memory *original, gpucore_cl_mem mirror) {
    char *before = (char *)gpucore_allocate(2, original->size);
    if (!before) return GPUCORE_FAIL_HOST_MEMORY();
    char *after = before + original->size;
    gpucore_status status = gpucore_cl_read_mirror(queue, mirror, before, original->size);
    if (status == GPUCORE_OK) status = gpucore_cl_dispatch_mirrored(queue, function, dispatch, first);
    if (status == GPUCORE_OK) status = gpucore_cl_read_mirror(queue, mirror, after, original->size);
    if (status == GPUCORE_OK) gpucore_cl_copy_changes(original->host, before, after, original->size);
    gpucore_free(before);
    return status;
}

/* Puts a mirror in the place of each host memory, from parameter `first` on, and then launches. */
static gpucore_status gpucore_cl_dispatch_mirrored(const gpucore_cl_queue *queue, gpucore_cl_function *function,
                                                   const gpucore_dispatch *dispatch, size_t first) {
    const gpucore_lang_program *program = &function->source->program;
    const gpucore_memory **memories = dispatch->memories;
    while (first < program->parameter_count && !(memories[first] && memories[first]->host)) first++;
    if (first == program->parameter_count) return gpucore_cl_dispatch(queue, function, dispatch);

    const gpucore_memory *original = memories[first];
    gpucore_cl_mem mirror = NULL;
    GPUCORE_TRY(gpucore_cl_open_mirror(queue, original->host, original->size, &mirror));
    const gpucore_memory stand_in = {mirror, 0, NULL, original->size, 0, NULL, 0};
    int may_change = 0;
    for (size_t i = first; i < program->parameter_count; i++) {
        if (memories[i] != original) continue;
        memories[i] = &stand_in;
        may_change |= strncmp(program->parameters[i].type_name, "const ", 6) != 0;
    }
    gpucore_status status = may_change
                                ? gpucore_cl_dispatch_changing(queue, function, dispatch, first + 1, original, mirror)
                                : gpucore_cl_dispatch_mirrored(queue, function, dispatch, first + 1);
    for (size_t i = first; i < program->parameter_count; i++)
        if (memories[i] == &stand_in) memories[i] = original;
    queue->api->clReleaseMemObject(mirror);
    return status;
}

static gpucore_status gpucore_cl_launch(void *queue, void *function, const gpucore_dispatch *dispatch) {
    if (dispatch->uses_host_memory)
        return gpucore_cl_dispatch_mirrored((const gpucore_cl_queue *)queue, (gpucore_cl_function *)function, dispatch,
                                            0);
    return gpucore_cl_dispatch((const gpucore_cl_queue *)queue, (gpucore_cl_function *)function, dispatch);
}

GPUCORE_INTERNAL void gpucore_cl_fill_kernels(gpucore_backend *backend) {
    backend->compile_kernel = gpucore_cl_compile_kernel;
    backend->load_kernel = gpucore_cl_load_kernel;
    backend->destroy_kernel = gpucore_cl_destroy_kernel;
    backend->launch = gpucore_cl_launch;
}
