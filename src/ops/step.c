/* Compiling steps and queueing them. */
#include "src/ops/fusion.h"

static gpucore_status gpucore_note_binding(const void *step, gpucore_lang_program *program, const void **notes) {
    const gpucore_binding *binding = NULL;
    GPUCORE_TRY(gpucore_step_bind((const gpucore_step *)step, program, &binding));
    *notes = binding;
    return GPUCORE_OK;
}

static gpucore_status gpucore_step_kernel(gpucore_device *device, const gpucore_step *step, gpucore_kernel **kernel) {
    const gpucore_instance *instance = &step->instance;
    if (instance->count > GPUCORE_MAX_DEFINES)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: an instance may have %d macros", instance->source.path,
                            GPUCORE_MAX_DEFINES);
    size_t key_size = gpucore_instance_key_size(instance);
    *kernel = gpucore_builtin_find(device, instance, key_size);
    if (*kernel) return GPUCORE_OK;

    gpucore_arena arena = {NULL, 0};
    gpucore_lang_request request;
    gpucore_status status = gpucore_instance_request(instance, &arena, &request);
    if (status == GPUCORE_OK)
        status =
            gpucore_builtin_build_annotated(device, instance, key_size, &request, gpucore_note_binding, step, kernel);
    gpucore_arena_free(&arena);
    if (status == GPUCORE_ERROR_COMPILE && instance->fusion) gpucore_fusion_blame_brackets(instance->fusion);
    return status;
}

static gpucore_status gpucore_step_check_size(const gpucore_device *device, const gpucore_step *step) {
    if (step->blocks > INT32_MAX)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the problem takes %lld blocks, and a grid has 2^31 - 1",
                            (long long)step->blocks);
    int most_rounds = step->loop_rounds > 0 ? gpucore_device_traits_of(device)->language.most_loop_rounds : 0;
    if (most_rounds == 0 || step->loop_rounds < most_rounds) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                        "a thread would loop %lld times, and this driver ends its loops after %d: update the driver",
                        (long long)step->loop_rounds, most_rounds);
}

GPUCORE_INTERNAL gpucore_status gpucore_steps_compile(gpucore_device *device, const gpucore_step *steps, int count,
                                                      gpucore_kernel **kernels) {
    for (int i = 0; i < count; i++) {
        GPUCORE_TRY(gpucore_step_check_size(device, &steps[i]));
        GPUCORE_TRY(gpucore_step_kernel(device, &steps[i], &kernels[i]));
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_steps_run_on(gpucore_queue *queue, const gpucore_step *steps, int count,
                                                     gpucore_buffer *scratch, gpucore_pass pass) {
    const gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    if (watcher && watcher->is_dry) return GPUCORE_OK;
    gpucore_kernel *kernels[GPUCORE_MAX_STEPS];
    gpucore_step_arguments arguments[GPUCORE_MAX_STEPS];
    GPUCORE_TRY(gpucore_steps_compile(gpucore_queue_device(queue), steps, count, kernels));
    for (int i = 0; i < count; i++)
        GPUCORE_TRY(gpucore_step_pack(&steps[i], (const gpucore_binding *)gpucore_builtin_notes(kernels[i]), scratch,
                                      &arguments[i]));
    for (int i = 0; pass == GPUCORE_PASS_QUEUE && i < count; i++) {
        const gpucore_step *step = &steps[i];
        gpucore_grid grid = gpucore_step_grid(step);
        GPUCORE_TRY(gpucore_launch_work(queue, kernels[i], &grid, arguments[i].args, arguments[i].count, step->work));
    }
    return GPUCORE_OK;
}
