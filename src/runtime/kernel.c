/* Making a kernel, and what it tells of itself. */
#include <string.h>

#include "src/runtime/runtime.h"

static gpucore_parameter_kind gpucore_parameter_kind_of(gpucore_lang_parameter_kind kind) {
    switch (kind) {
    case GPUCORE_LANG_PARAMETER_POINTER: return GPUCORE_PARAMETER_BUFFER;
    case GPUCORE_LANG_PARAMETER_FLOAT:
    case GPUCORE_LANG_PARAMETER_BF16: return GPUCORE_PARAMETER_FLOAT;
    case GPUCORE_LANG_PARAMETER_STRUCT: return GPUCORE_PARAMETER_STRUCT;
    default: return GPUCORE_PARAMETER_INT;
    }
}

static gpucore_status gpucore_kernel_copy_names(gpucore_kernel_object *kernel, const gpucore_lang_request *request) {
    gpucore_lang_program *program = &kernel->source.program;
    const char *file_name = request->options.file_name ? request->options.file_name : request->entry;
    kernel->source.file_name = gpucore_arena_copy(&program->arena, file_name, strlen(file_name));
    kernel->info.entry = gpucore_arena_copy(&program->arena, request->entry, strlen(request->entry));
    kernel->parameters = (gpucore_parameter_info *)gpucore_arena_allocate(
        &program->arena, program->parameter_count * sizeof *kernel->parameters);
    if (!kernel->source.file_name || !kernel->info.entry || !kernel->parameters) return GPUCORE_FAIL_HOST_MEMORY();

    kernel->info.parameter_count = program->parameter_count;
    for (size_t i = 0; i < program->parameter_count; i++) {
        kernel->parameters[i].name = program->parameters[i].name;
        kernel->parameters[i].type = program->parameters[i].type_name;
        kernel->parameters[i].kind = gpucore_parameter_kind_of(program->parameters[i].kind);
        kernel->parameters[i].size = program->parameters[i].size;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_kernel_translate(gpucore_device *device, const gpucore_lang_request *request,
                                               gpucore_kernel_source *source) {
    gpucore_lang_request for_device = *request;
    for_device.device = device->adapter->traits.language;
    source->language = request->options.language;
    source->fixed_threads = request->fixed_threads;
    source->fixed_shared_bytes = request->fixed_shared_bytes;
    /* NVIDIA's OpenCL takes the directive for clusters, and then launches without them. */
    if (request->cluster_blocks > 1 && !gpucore_device_traits_of(device)->has_clusters)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: this backend can't launch clusters", request->entry);
    if (source->language != GPUCORE_LANGUAGE_PORTABLE) return gpucore_native_prepare(device, &for_device, source);

    gpucore_lang_program program;
    GPUCORE_TRY(gpucore_translate_through_cache(device, &for_device, &program));
    source->program = program;
    source->text_bytes = program.text_bytes;
    return GPUCORE_OK;
}

static long long gpucore_threads_on_stack(const gpucore_kernel_object *kernel) {
    const gpucore_adapter *adapter = kernel->owned.device->adapter;
    size_t each = kernel->source.program.private_bytes;
    long long threads = adapter->stack_bytes && each ? (long long)(adapter->stack_bytes / each) : INT64_MAX;
    if (!adapter->threads_per_stack) return threads;
    return threads >= adapter->threads_per_stack ? INT64_MAX : 0;
}

GPUCORE_INTERNAL gpucore_status gpucore_kernel_check_stack(const gpucore_kernel_object *kernel, long long threads) {
    if (threads <= gpucore_threads_on_stack(kernel)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                        "its variables take %llu bytes for each thread, so a block may have %lld threads here; a "
                        "larger stack (ulimit -s) allows more",
                        (unsigned long long)kernel->source.program.private_bytes, gpucore_threads_on_stack(kernel));
}

/* Settles the kernel's limits. It runs before compiling too, since some drivers crash on what passes theirs. */
static gpucore_status gpucore_kernel_fit(gpucore_kernel_object *kernel, const gpucore_loaded_kernel *loaded) {
    const gpucore_adapter *adapter = kernel->owned.device->adapter;
    const gpucore_kernel_source *source = &kernel->source;
    const gpucore_lang_program *program = &source->program;
    gpucore_kernel_info *info = &kernel->info;
    if (program->parameter_count > GPUCORE_MAX_PARAMETERS || program->argument_bytes > GPUCORE_MAX_ARGUMENT_BYTES)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: a kernel may have %d parameters, of %d bytes in all",
                            info->entry, GPUCORE_MAX_PARAMETERS, GPUCORE_MAX_ARGUMENT_BYTES);

    size_t limit = source->is_template ? adapter->traits.shared_bytes : adapter->info.max_shared_bytes;
    info->static_shared_bytes =
        loaded->static_shared_bytes ? loaded->static_shared_bytes : program->static_shared_bytes;
    size_t needed = info->static_shared_bytes + (program->uses_dynamic_shared ? source->fixed_shared_bytes : 0);
    if (needed > limit)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s needs %llu bytes of shared memory, but %s has %llu",
                            info->entry, (unsigned long long)needed, adapter->name, (unsigned long long)limit);
    info->max_dynamic_shared_bytes = limit - info->static_shared_bytes;

    info->max_threads = adapter->info.max_threads;
    if (program->max_threads && program->max_threads < info->max_threads) info->max_threads = program->max_threads;
    if (loaded->max_threads && loaded->max_threads < info->max_threads) info->max_threads = loaded->max_threads;
    if (gpucore_kernel_check_stack(kernel, source->fixed_threads ? source->fixed_threads : 1) != GPUCORE_OK)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: %s", info->entry, gpucore_last_error());
    if (gpucore_threads_on_stack(kernel) < info->max_threads) info->max_threads = (int)gpucore_threads_on_stack(kernel);
    if (source->fixed_threads > info->max_threads)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s needs blocks of %d threads, but %s allows it %d",
                            info->entry, source->fixed_threads, adapter->name, info->max_threads);
    return GPUCORE_OK;
}

static gpucore_status gpucore_kernel_create_constants(gpucore_kernel_object *kernel) {
    const gpucore_lang_program *program = &kernel->source.program;
    gpucore_queue *queue = NULL;
    GPUCORE_TRY(gpucore_buffer_create(kernel->owned.device, program->constant_bytes, &kernel->constants));
    GPUCORE_TRY(gpucore_queue_create(kernel->owned.device, &queue));
    gpucore_status status = gpucore_write(queue, kernel->constants, 0, program->constant_data, program->constant_bytes);
    gpucore_queue_destroy(queue); /* which waits, and leaves other kernels' faults to their own queues */
    return status == GPUCORE_OK ? gpucore_device_check(kernel->owned.device, kernel->info.entry) : status;
}

static gpucore_status gpucore_kernel_make(gpucore_kernel_object *kernel, const gpucore_lang_request *request) {
    gpucore_device *device = kernel->owned.device;
    gpucore_loaded_kernel loaded = {NULL, 0, 0};
    GPUCORE_TRY(gpucore_kernel_translate(device, request, &kernel->source));
    GPUCORE_TRY(gpucore_kernel_copy_names(kernel, request));
    GPUCORE_TRY(gpucore_kernel_fit(kernel, &loaded));
    GPUCORE_TRY(gpucore_kernel_compile(device, request->entry, &kernel->source, &loaded));
    kernel->handle = loaded.handle;
    kernel->source.headers = NULL;
    GPUCORE_TRY(gpucore_kernel_fit(kernel, &loaded));
    if (kernel->source.program.fault_count)
        GPUCORE_TRY(gpucore_device_outcome(device, gpucore_alarm_create(device, &kernel->source, &kernel->alarm),
                                           request->entry));
    return kernel->source.program.constant_bytes ? gpucore_kernel_create_constants(kernel) : GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_kernel_build(gpucore_device *device, const gpucore_lang_request *request,
                                                     int is_template, gpucore_kernel **kernel) {
    gpucore_kernel_object *made = GPUCORE_NEW(gpucore_kernel_object, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_device_own(device, &device->kernels, &made->owned);
    made->source.is_template = is_template;
    gpucore_status status = gpucore_kernel_make(made, request);
    if (status == GPUCORE_OK) {
        *kernel = (gpucore_kernel *)gpucore_publish(&made->owned);
        if (!*kernel) status = GPUCORE_FAIL_HOST_MEMORY();
    }
    if (status != GPUCORE_OK) gpucore_kernel_release(made);
    return status;
}

GPUCORE_API gpucore_status gpucore_kernel_create(gpucore_device *device, const char *source, const char *entry,
                                                 const gpucore_kernel_options *options, gpucore_kernel **kernel) {
    GPUCORE_REQUIRE(kernel);
    *kernel = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_REQUIRE(source);
    GPUCORE_REQUIRE(entry);
    GPUCORE_TRY(gpucore_device_check(device, __func__));

    gpucore_lang_request request;
    memset(&request, 0, sizeof request);
    request.source = source;
    request.entry = entry;
    if (options) request.options = *options;
    if (request.options.signature && request.options.language == GPUCORE_LANGUAGE_PORTABLE)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `signature` is for native kernels: set `language` too",
                            __func__);
    return gpucore_kernel_build(device, &request, 0, kernel);
}

GPUCORE_INTERNAL void gpucore_kernel_release(gpucore_kernel_object *kernel) {
    if (gpucore_let_go(&kernel->owned)) return;
    gpucore_device *device = kernel->owned.device;
    if (kernel->handle) {
        gpucore_device_drain(device);
        device->backend.destroy_kernel(device->handle, kernel->handle);
    }
    gpucore_alarm_destroy(device, &kernel->alarm);
    gpucore_buffer_destroy(kernel->constants);
    gpucore_lang_program_free(&kernel->source.program);
    gpucore_device_disown(&kernel->owned);
    gpucore_free(kernel);
}

GPUCORE_API void gpucore_kernel_destroy(gpucore_kernel *kernel) {
    if (!gpucore_handle_is_live(kernel)) return;
    gpucore_kernel_object *self = gpucore_kernel_behind(kernel);
    gpucore_unpublish(&self->owned);
    gpucore_kernel_release(self);
}

GPUCORE_API const gpucore_kernel_info *gpucore_kernel_describe(const gpucore_kernel *kernel) {
    return gpucore_handle_is_live(kernel) ? &gpucore_kernel_behind(kernel)->info : NULL;
}

GPUCORE_API const gpucore_parameter_info *gpucore_kernel_parameter(const gpucore_kernel *kernel, size_t position) {
    const gpucore_kernel_info *info = gpucore_kernel_describe(kernel);
    return info && position < info->parameter_count ? &gpucore_kernel_behind(kernel)->parameters[position] : NULL;
}

GPUCORE_API gpucore_status gpucore_write_constant(gpucore_queue *queue, gpucore_kernel *kernel, const char *name,
                                                  size_t offset, const void *data, size_t size) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_TRY(gpucore_device_check_owns(gpucore_queue_device(queue), kernel, __func__, "kernel"));
    GPUCORE_REQUIRE(name);
    const gpucore_kernel_object *self = gpucore_kernel_behind(kernel);
    const gpucore_lang_program *program = &self->source.program;
    for (size_t i = 0; i < program->constant_count; i++) {
        const gpucore_lang_constant *constant = &program->constants[i];
        if (strcmp(constant->name, name) != 0) continue;
        if (offset > constant->size || size > constant->size - offset)
            return GPUCORE_FAIL(
                GPUCORE_ERROR_INVALID, "%s: %llu bytes at offset %llu pass the end of `%s`, which has %llu", __func__,
                (unsigned long long)size, (unsigned long long)offset, name, (unsigned long long)constant->size);
        return gpucore_write(queue, self->constants, constant->offset + offset, data, size);
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: %s uses no __constant__ variable `%s` that the host may set",
                        __func__, self->info.entry, name);
}
