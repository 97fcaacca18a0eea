/* gpucore_map, through kernels/map.cu. */
#include "src/ops/fusion.h"
#include "src/ops/proof.h"

static const gpucore_template gpucore_map_template = {"kernels/map.cu", "map"};

static void gpucore_map_step(gpucore_hardware hardware, const gpucore_fusion *fusion, gpucore_step *step) {
    gpucore_map_tiling tiling;
    int threads = gpucore_streaming_threads(hardware.info);
    gpucore_map_tiling_of(hardware, fusion, fusion->operands[fusion->first_output].slot, 0, &tiling);
    gpucore_tiled_step(fusion, &tiling, &gpucore_map_template, threads, step);
    step->blocks = gpucore_divide_up(tiling.numbers[0], threads);
    step->work = (uint64_t)tiling.numbers[0] / 4;
}

static double gpucore_map_bytes(const gpucore_fusion *fusion) {
    double bytes = 0;
    for (const gpucore_operand *operand = fusion->given; operand < fusion->given + fusion->count; operand++)
        if (gpucore_operand_is_tensor(operand))
            bytes += (double)gpucore_type_bytes(operand->tensor.type, gpucore_tensor_count(&operand->tensor));
    return bytes;
}

static gpucore_status gpucore_map_queue(gpucore_queue *queue, const gpucore_fusion *fusion, gpucore_known_map *place) {
    gpucore_device *device = gpucore_queue_device(queue);
    const gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    gpucore_step step;
    gpucore_map_step(gpucore_hardware_of(device), fusion, &step);
    if (!watcher || !watcher->is_dry) {
        gpucore_kernel *kernel = NULL;
        gpucore_step_arguments arguments;
        gpucore_grid grid = gpucore_step_grid(&step);
        GPUCORE_TRY(gpucore_steps_compile(device, &step, 1, &kernel));
        GPUCORE_TRY(gpucore_step_pack(&step, (const gpucore_binding *)gpucore_builtin_notes(kernel), NULL, &arguments));
        GPUCORE_TRY(gpucore_launch_work(queue, kernel, &grid, arguments.args, arguments.count, step.work));
        if (place) gpucore_map_remember(fusion, &step, kernel, &arguments, place);
    }
    gpucore_operation_report(queue, "map", 1, watcher ? gpucore_map_bytes(fusion) : 0);
    return GPUCORE_OK;
}

static gpucore_status gpucore_map_operands(gpucore_queue *queue, const char *statements, const char *definitions,
                                           const gpucore_operand *operands, size_t count) {
    gpucore_known_map *place = NULL;
    int is_queued = 0;
    GPUCORE_TRY(gpucore_map_again(queue, statements, definitions, operands, count, &is_queued, &place));
    if (is_queued) return GPUCORE_OK;

    gpucore_fusion fusion;
    GPUCORE_TRY(gpucore_fusion_begin(queue, statements, operands, count, 0, &fusion));
    GPUCORE_TRY(gpucore_fusion_check_has_output(&fusion));
    fusion.texts[GPUCORE_DEFINITIONS] = definitions;
    const gpucore_operand *output = &operands[fusion.first_output];
    GPUCORE_TRY(gpucore_fusion_shape(&fusion, &output->tensor, output->name, &output->tensor, output->name));
    GPUCORE_TRY(gpucore_fusion_check_apart(&fusion, 1));
    if (gpucore_tensor_count(&output->tensor) == 0) return GPUCORE_OK;
    return gpucore_map_queue(queue, &fusion, place);
}

GPUCORE_API gpucore_status gpucore_map(gpucore_queue *queue, const char *statements, const gpucore_operand *operands,
                                       size_t count, const gpucore_map_options *options) {
    const char *definitions = options ? options->definitions : NULL;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_map_proof, GPUCORE_F32));
    return gpucore_operation_end(__func__, gpucore_map_operands(queue, statements, definitions, operands, count));
}
