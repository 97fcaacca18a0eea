/* Kernels, and launching them. A cached binary is SPIR-V. */
#include "backends/vulkan/vulkan.h"
#include "src/base/hash.h"

typedef struct gpucore_vk_kernel {
    gpucore_vk_shader shader;
    uint32_t fixed_threads[3]; /* a native shader's own; 0 where a launch may choose */
    uint64_t shared_bytes;     /* a native shader's, but for the dynamic part */
    gpucore_lock lock;
    struct gpucore_vk_variant *variants;
} gpucore_vk_kernel;

typedef struct gpucore_vk_variant {
    gpucore_vk_shape shape;
    gpucore_VkPipeline pipeline;
    struct gpucore_vk_variant *next;
} gpucore_vk_variant;

static int gpucore_vk_is_native(const gpucore_vk_kernel *kernel) {
    return kernel->shader.source->language != GPUCORE_LANGUAGE_PORTABLE;
}

static int gpucore_vk_prints(const gpucore_kernel_source *source) {
    return (source->program.capabilities & GPUCORE_CAPABILITY_PRINTF) != 0;
}

/* ---- Pipelines ---- */

static gpucore_status gpucore_vk_add_variant(const gpucore_vk_device *device, gpucore_vk_kernel *kernel,
                                             const gpucore_vk_shape *shape) {
    for (int axis = 0; axis < 3; axis++)
        if (kernel->fixed_threads[axis] && kernel->fixed_threads[axis] != shape->threads[axis])
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "threads[%d] is %u, but the shader's local size is %u", axis,
                                (unsigned)shape->threads[axis], (unsigned)kernel->fixed_threads[axis]);
    gpucore_vk_variant *variant = GPUCORE_NEW(gpucore_vk_variant, 1);
    if (!variant) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = gpucore_vk_build_pipeline(device, &kernel->shader, shape, &variant->pipeline);
    if (status != GPUCORE_OK) {
        gpucore_free(variant);
        return status;
    }
    variant->shape = *shape;
    variant->next = kernel->variants;
    kernel->variants = variant;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_pipeline_for(const gpucore_vk_device *device, gpucore_vk_kernel *kernel,
                                              const gpucore_vk_shape *shape, gpucore_VkPipeline *pipeline) {
    gpucore_lock_acquire(&kernel->lock);
    const gpucore_vk_variant *variant = kernel->variants;
    while (variant && memcmp(&variant->shape, shape, sizeof *shape) != 0) variant = variant->next;
    gpucore_status status = variant ? GPUCORE_OK : gpucore_vk_add_variant(device, kernel, shape);
    if (status == GPUCORE_OK) *pipeline = (variant ? variant : kernel->variants)->pipeline;
    gpucore_lock_release(&kernel->lock);
    return status;
}

/* ---- Loading ---- */

static void gpucore_vk_destroy_kernel(void *device_handle, void *handle) {
    gpucore_vk_device *device = (gpucore_vk_device *)device_handle;
    gpucore_vk_kernel *kernel = (gpucore_vk_kernel *)handle;
    while (kernel->variants) {
        gpucore_vk_variant *variant = kernel->variants;
        kernel->variants = variant->next;
        device->api.vkDestroyPipeline(device->handle, variant->pipeline, NULL);
        gpucore_free(variant);
    }
    if (kernel->shader.module) device->api.vkDestroyShaderModule(device->handle, kernel->shader.module, NULL);
    gpucore_lock_destroy(&kernel->lock);
    gpucore_free(kernel);
}

static gpucore_status gpucore_vk_examine_native(const gpucore_vk_device *device, const uint32_t *words, size_t count,
                                                gpucore_vk_kernel *kernel) {
    const size_t push_bytes = device->adapter->traits.language.push_constant_bytes;
    if (kernel->shader.source->program.argument_bytes > push_bytes)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                            "its arguments must fit this device's %d bytes of push constants", (int)push_bytes);
    gpucore_spirv_module module;
    GPUCORE_TRY(gpucore_spirv_examine(words, count, kernel->shader.entry, &module));
    memcpy(kernel->fixed_threads, module.threads, sizeof module.threads);
    kernel->shared_bytes = gpucore_spirv_shared_bytes(&module);
    return gpucore_spirv_check_signature(&module, kernel->shader.source);
}

static gpucore_status gpucore_vk_load_shader(const gpucore_vk_device *device, const gpucore_text *spirv,
                                             gpucore_vk_kernel *kernel) {
    const gpucore_kernel_source *source = kernel->shader.source;
    GPUCORE_VK_DECLARE(VkShaderModuleCreateInfo, info, SHADER_MODULE_CREATE_INFO);
    info.codeSize = spirv->length;
    info.pCode = (const uint32_t *)(const void *)spirv->data;
    kernel->shader.entry = gpucore_vk_is_native(kernel) ? source->program.symbol : "main";
    kernel->shader.hash = gpucore_hash(0, spirv->data, spirv->length);
    if (gpucore_vk_is_native(kernel))
        GPUCORE_TRY(gpucore_vk_examine_native(device, info.pCode, info.codeSize / 4, kernel));
    gpucore_VkShaderModule module = NULL;
    GPUCORE_TRY(gpucore_vk_check(device->api.vkCreateShaderModule(device->handle, &info, NULL, &module),
                                 "vkCreateShaderModule"));
    kernel->shader.module = module;
    if (!source->fixed_threads) return GPUCORE_OK;

    /* A template's pipeline is built now, so that a driver's refusal comes while another engine can be chosen. */
    size_t shared_bytes = source->program.uses_dynamic_shared ? source->fixed_shared_bytes : 0;
    const gpucore_vk_shape shape = {{(uint32_t)source->fixed_threads, 1, 1}, (uint32_t)shared_bytes};
    return gpucore_vk_add_variant(device, kernel, &shape);
}

static gpucore_status gpucore_vk_load_kernel(void *device, const gpucore_kernel_source *source,
                                             const gpucore_text *binary, gpucore_loaded_kernel *loaded) {
    if (gpucore_vk_prints(source)) GPUCORE_TRY(gpucore_vk_need_output((gpucore_vk_device *)device));
    gpucore_vk_kernel *kernel = GPUCORE_NEW(gpucore_vk_kernel, 1);
    if (!kernel) return GPUCORE_FAIL_HOST_MEMORY();
    kernel->shader.source = source;
    gpucore_lock_create(&kernel->lock);
    gpucore_status status = gpucore_vk_load_shader((const gpucore_vk_device *)device, binary, kernel);
    if (status != GPUCORE_OK) {
        gpucore_vk_destroy_kernel(device, kernel);
        return status;
    }
    loaded->handle = kernel;
    loaded->static_shared_bytes = (size_t)kernel->shared_bytes;
    loaded->max_threads = (int)(kernel->fixed_threads[0] * kernel->fixed_threads[1] * kernel->fixed_threads[2]);
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_compile_glsl(gpucore_vk_device *device, const gpucore_kernel_source *source,
                                              gpucore_text *spirv) {
    gpucore_lock_acquire(&device->glsl_lock);
    gpucore_status status = gpucore_glsl_open(&device->glsl);
    gpucore_lock_release(&device->glsl_lock);
    GPUCORE_TRY(status);
    return gpucore_glsl_compile(&device->glsl, source->program.text, source->file_name,
                                source->program.uses_cooperative_matrices, spirv);
}

static gpucore_status gpucore_vk_compile_kernel(void *handle, const gpucore_kernel_source *source, gpucore_text *binary,
                                                gpucore_loaded_kernel *loaded) {
    gpucore_text uncached = {NULL, 0, 0, 0};
    gpucore_status status = GPUCORE_OK;
    if (!binary) binary = &uncached;
    if (source->language == GPUCORE_LANGUAGE_GLSL)
        status = gpucore_vk_compile_glsl((gpucore_vk_device *)handle, source, binary);
    else
        gpucore_text_append_bytes(binary, source->program.text, source->text_bytes);
    if (binary->failed) status = GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_vk_load_kernel(handle, source, binary, loaded);
    gpucore_text_free(&uncached);
    return status;
}

/* ---- Launching, under the queue's lock ---- */

typedef struct gpucore_vk_push {
    uint32_t first_block, all_blocks; /* in x */
    unsigned char arguments[GPUCORE_VK_PUSH_BYTES];
} gpucore_vk_push;

/* For a batch that has spilled nothing yet. A full device may still have room for one launch's arguments. */
static gpucore_status gpucore_vk_grow_spills(gpucore_vk_device *device, gpucore_vk_batch *batch, size_t least) {
    const size_t sizes[] = {GPUCORE_VK_SPILL_BYTES, least};
    gpucore_status status = GPUCORE_ERROR_MEMORY;
    gpucore_vk_deallocate(device, &batch->spills);
    for (size_t i = 0; i < GPUCORE_COUNT(sizes) && status == GPUCORE_ERROR_MEMORY; i++) {
        status = gpucore_vk_allocate(device, sizes[i], GPUCORE_VK_SEEN_BY_HOST,
                                     GPUCORE_VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &batch->spills);
        batch->spill_bytes = status == GPUCORE_OK ? sizes[i] : 0;
    }
    return status;
}

/* Begins a dispatch whose arguments lie in the batch's spill memory, and pushes their address instead. */
static gpucore_status gpucore_vk_begin_spilled(gpucore_vk_queue *queue, const unsigned char *arguments, size_t size,
                                               gpucore_vk_push *push) {
    if (queue->spills_used && queue->spills_used + size > queue->ring.batches[queue->ring.current].spill_bytes)
        GPUCORE_TRY(gpucore_vk_submit(queue));
    GPUCORE_TRY(gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT));
    gpucore_vk_batch *batch = &queue->ring.batches[queue->ring.current];
    if (batch->spill_bytes < size) GPUCORE_TRY(gpucore_vk_grow_spills(queue->device, batch, size));
    const gpucore_vk_allocation *spills = &batch->spills;
    uint64_t address = spills->address + queue->spills_used;
    memcpy(spills->mapped + queue->spills_used, arguments, size);
    memcpy(push->arguments, &address, sizeof address);
    queue->spills_used += (size + 63) / 64 * 64;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_begin_with_arguments(gpucore_vk_queue *queue, const gpucore_vk_kernel *kernel,
                                                      const gpucore_dispatch *dispatch, uint32_t first_block) {
    const gpucore_lang_program *program = &kernel->shader.source->program;
    size_t size = (program->argument_bytes + 3) / 4 * 4;
    gpucore_vk_push push;
    push.first_block = first_block;
    push.all_blocks = dispatch->blocks[0];
    if (program->spills_arguments) {
        GPUCORE_TRY(gpucore_vk_begin_spilled(queue, dispatch->arguments, size, &push));
        size = sizeof(uint64_t);
    } else {
        GPUCORE_TRY(gpucore_vk_begin(queue, GPUCORE_VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT));
        memcpy(push.arguments, dispatch->arguments, size);
    }
    /* A native shader gets its arguments alone. */
    const void *bytes = gpucore_vk_is_native(kernel) ? (const void *)push.arguments : &push;
    if (!gpucore_vk_is_native(kernel)) size += offsetof(gpucore_vk_push, arguments);
    if (size)
        queue->device->api.vkCmdPushConstants(queue->commands, queue->device->layout,
                                              GPUCORE_VK_SHADER_STAGE_COMPUTE_BIT, 0, (uint32_t)size, bytes);
    return GPUCORE_OK;
}

static double gpucore_vk_work_of(const gpucore_dispatch *dispatch, double work_per_thread) {
    const uint32_t *blocks = dispatch->blocks, *threads = dispatch->threads;
    double work = work_per_thread * blocks[0] * blocks[1] * blocks[2] * threads[0] * threads[1] * threads[2];
    return work > (double)dispatch->work ? work : (double)dispatch->work;
}

/* How many of the grid's blocks along x one dispatch takes, so that it is short enough for the driver's watchdog. */
static uint32_t gpucore_vk_piece_blocks(const gpucore_vk_device *device, const gpucore_dispatch *dispatch) {
    /* A plain thread is most often far quicker than its share, and cutting its grid would cost time. */
    double pieces = gpucore_vk_work_of(dispatch, 1.0 / 16) / (double)device->most_work;
    if (pieces <= 1) return dispatch->blocks[0];
    uint32_t piece = (uint32_t)(dispatch->blocks[0] / pieces),
             units = (uint32_t)(device->most_work / GPUCORE_VK_UNIT_WORK);
    uint32_t wave = piece < 12 * units ? units : 12 * units; /* whole waves, whether a unit holds 1, 2, 3, 4 or 6 */
    return piece < wave ? wave : piece / wave * wave;
}

static gpucore_status gpucore_vk_dispatch(gpucore_vk_queue *queue, const gpucore_vk_kernel *kernel,
                                          gpucore_VkPipeline pipeline, const gpucore_dispatch *dispatch) {
    const gpucore_vk_device_api *api = &queue->device->api;
    const uint32_t *blocks = dispatch->blocks;
    const uint32_t most = queue->device->facts.properties.limits.maxComputeWorkGroupCount[0];
    if (gpucore_vk_is_native(kernel) && blocks[0] > most)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "blocks[0] is %u, but a native shader may have %u here",
                            (unsigned)blocks[0], (unsigned)most);

    /* Each piece counts for the whole, so that it ends its batch. */
    double whole = gpucore_vk_work_of(dispatch, 1);
    uint64_t work = whole < (double)queue->device->most_work ? (uint64_t)whole : queue->device->most_work;
    uint32_t piece = gpucore_vk_piece_blocks(queue->device, dispatch);
    if (piece > most || gpucore_vk_is_native(kernel)) piece = most;
    int prints = gpucore_vk_prints(kernel->shader.source);
    if (prints)
        memcpy(dispatch->arguments + kernel->shader.source->program.print_pointer_offset,
               &queue->device->output.address, sizeof(uint64_t));

    for (uint32_t first = 0, count = 0; first < blocks[0]; first += count) {
        count = blocks[0] - first < piece ? blocks[0] - first : piece;
        GPUCORE_TRY(gpucore_vk_begin_with_arguments(queue, kernel, dispatch, first));
        gpucore_VkCommandBuffer commands = queue->commands;
        if (queue->bound != pipeline)
            api->vkCmdBindPipeline(commands, GPUCORE_VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        queue->bound = pipeline;
        queue->writes_to_host |= dispatch->uses_host_memory | prints;
        api->vkCmdDispatch(commands, count, blocks[1], blocks[2]);
        GPUCORE_TRY(gpucore_vk_end(queue, work));
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_launch(void *queue_handle, void *handle, const gpucore_dispatch *dispatch) {
    gpucore_vk_queue *queue = (gpucore_vk_queue *)queue_handle;
    gpucore_vk_kernel *kernel = (gpucore_vk_kernel *)handle;
    const gpucore_vk_shape shape = {{dispatch->threads[0], dispatch->threads[1], dispatch->threads[2]},
                                    (uint32_t)dispatch->shared_bytes};
    gpucore_VkPipeline pipeline = NULL;
    GPUCORE_TRY(gpucore_vk_pipeline_for(queue->device, kernel, &shape, &pipeline));
    gpucore_lock_acquire(&queue->lock);
    gpucore_status status = gpucore_vk_dispatch(queue, kernel, pipeline, dispatch);
    gpucore_lock_release(&queue->lock);
    return status;
}

GPUCORE_INTERNAL void gpucore_vk_fill_kernels(gpucore_backend *backend) {
    backend->compile_kernel = gpucore_vk_compile_kernel;
    backend->load_kernel = gpucore_vk_load_kernel;
    backend->destroy_kernel = gpucore_vk_destroy_kernel;
    backend->launch = gpucore_vk_launch;
}
