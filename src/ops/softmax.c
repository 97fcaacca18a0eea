/* gpucore_softmax, through kernels/softmax.cu. */
#include "src/ops/rows.h"

static int gpucore_softmax_run(const gpucore_reduce_problem *problem) {
    int run = (int)gpucore_smaller(gpucore_chunk_elements(problem->x.type), gpucore_chunk_elements(problem->y.type));
    for (int which = GPUCORE_X; which <= GPUCORE_Y; which++) {
        const gpucore_tensor *tensor = which == GPUCORE_X ? &problem->x : &problem->y;
        if (!gpucore_axes_have_runs(&problem->reduced, which, run) ||
            !gpucore_axes_keep_runs(&problem->kept, 0, which, run) ||
            !gpucore_offset_keeps_runs(tensor->offset, tensor->type, run))
            return 1;
    }
    return run;
}

GPUCORE_INTERNAL void gpucore_softmax_step(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                           gpucore_step *step) {
    int run = gpucore_softmax_run(problem), held = run == 8 ? 4 : 8;
    gpucore_axes row = problem->reduced;
    gpucore_axes_count_runs(&row, run);

    /* As many lanes as hold the whole row. */
    int most_lanes = info->kind == GPUCORE_DEVICE_CPU ? 32 : (int)gpucore_smaller(info->max_threads, 512);
    int lanes = 8;
    while (problem->reads_along_rows && (int64_t)lanes * held < row.at[0].extent && 2 * lanes <= most_lanes) lanes *= 2;
    int threads = (int)gpucore_larger(lanes, gpucore_streaming_threads(info));

    gpucore_step_begin(step, GPUCORE_TEMPLATE_SOFTMAX, threads, gpucore_tensors_are_wide(&problem->x, &problem->y));
    gpucore_define_teams(&step->instance, problem, lanes, problem->reads_along_rows, run);
    gpucore_define_number(&step->instance, "HELD", held);
    gpucore_step_point(step, problem->x.buffer, problem->x.offset);
    gpucore_step_point(step, problem->y.buffer, problem->y.offset);
    gpucore_pack_index(&step->fields, gpucore_axes_size(&problem->kept));
    gpucore_pack_index(&step->fields, row.at[0].extent);
    gpucore_pack_index(&step->fields, row.at[0].strides[GPUCORE_X]);
    gpucore_pack_index(&step->fields, row.at[0].strides[GPUCORE_Y]);
    gpucore_pack_axes(&step->fields, &problem->kept, 2);
    step->blocks = gpucore_divide_up(gpucore_axes_size(&problem->kept), threads / lanes);
}

static gpucore_status gpucore_softmax_check(const gpucore_tensor *y, const gpucore_tensor *x, int axis) {
    int same_shape = y->rank == x->rank;
    for (int i = 0; same_shape && i < x->rank; i++) same_shape = y->shape[i] == x->shape[i];
    if (!same_shape)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must have x's shape, %s",
                            gpucore_shape_text_of(y).text, gpucore_shape_text_of(x).text);
    if (axis < -x->rank || axis >= x->rank)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "axis is %d, but x has rank %d", axis, x->rank);
    if (gpucore_type_is_whole(x->type) || gpucore_type_is_whole(y->type))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x is %s and y is %s, but both must be floating-point",
                            gpucore_type_name(x->type), gpucore_type_name(y->type));
    return gpucore_check_apart(y, "y", x, "x", 1);
}

static gpucore_status gpucore_softmax_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                              int axis) {
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(y, "y"));
    GPUCORE_TRY(gpucore_softmax_check(y, x, axis));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;

    unsigned axis_bit = 1u << (axis < 0 ? axis + x->rank : axis);
    gpucore_reduce_problem problem = gpucore_reduce_describe(y, x, GPUCORE_REDUCE_LOG_SUM_EXP, axis_bit);
    gpucore_step step;
    gpucore_softmax_step(gpucore_device_describe(gpucore_queue_device(queue)), &problem, &step);
    return gpucore_steps_queue(queue, &step, 1, "softmax");
}

GPUCORE_API gpucore_status gpucore_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                           const gpucore_softmax_options *options) {
    (void)options;
    GPUCORE_TRY(gpucore_operation_begin(queue, "gpucore_softmax"));
    return gpucore_operation_end("gpucore_softmax", gpucore_softmax_tensors(queue, &y, &x, axis));
}
