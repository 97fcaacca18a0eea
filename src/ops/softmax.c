/* gpucore_softmax and gpucore_log_softmax, through kernels/softmax.cu. */
#include "src/ops/rows.h"

#include <string.h>

/* Beside x and y, the axes carry the strides of these. */
enum { GPUCORE_LENGTHS = 2, GPUCORE_QUERIES, GPUCORE_SOFTMAX_TENSORS };

GPUCORE_INTERNAL void gpucore_softmax_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                           const gpucore_tensor *x, int axis, const gpucore_softmax_options *options,
                                           int is_logarithm, gpucore_step *step) {
    const gpucore_tensor *lengths = &options->length;
    gpucore_tensor tensors[GPUCORE_SOFTMAX_TENSORS] = {*x, *y, *lengths, *x};
    for (int i = 0; i < x->rank; i++) tensors[GPUCORE_QUERIES].strides[i] = options->causal && i == axis - 1;
    gpucore_reduce_problem problem =
        gpucore_reduce_describe(tensors, GPUCORE_SOFTMAX_TENSORS, GPUCORE_REDUCE_LOG_SUM_EXP, 1u << axis);

    int has_length = !gpucore_tensor_is_absent(lengths);
    problem.is_wide |= has_length && gpucore_tensors_are_wide(lengths, lengths);
    gpucore_rows_step(info, &problem, GPUCORE_TEMPLATE_SOFTMAX, gpucore_rows_run(&problem), step);
    gpucore_define_number(&step->instance, "LOGARITHM", is_logarithm);
    gpucore_define_number(&step->instance, "HAS_LENGTH", has_length);
    gpucore_define_type(&step->instance, "LENGTH_TYPE", has_length ? lengths->type : GPUCORE_I32);
    gpucore_define_number(&step->instance, "CAUSAL", options->causal != 0);
    gpucore_step_point(step, lengths->buffer, lengths->offset);
    for (int i = 0; i < problem.kept.count; i++) {
        gpucore_pack_divisor(&step->fields, problem.kept.at[i].extent);
        gpucore_pack_index(&step->fields, problem.kept.at[i].strides[GPUCORE_LENGTHS]);
        gpucore_pack_index(&step->fields, problem.kept.at[i].strides[GPUCORE_QUERIES]);
    }
    gpucore_pack_index(&step->fields, options->causal ? x->shape[axis - 1] : 1);
    gpucore_pack_number(&step->fields, options->scale, gpucore_reduce_value_type(&problem));
    gpucore_pack_end(&step->fields);
}

/* It comes back with x's rank. */
static gpucore_status gpucore_softmax_check_length(gpucore_queue *queue, gpucore_tensor *length,
                                                   const gpucore_tensor *y, int axis) {
    GPUCORE_TRY(gpucore_check_tensor(queue, length, "the length"));
    if (length->type != GPUCORE_I32 && length->type != GPUCORE_I64)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the length is %s, but must be I32 or I64",
                            gpucore_type_name(length->type));
    GPUCORE_TRY(gpucore_check_apart(y, "y", length, "the length", 0));
    gpucore_tensor rows = *y;
    rows.shape[axis] = 1;
    return gpucore_broadcast(length, "the length", &rows, "x's rows", 0);
}

static gpucore_status gpucore_softmax_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                              int axis, const gpucore_softmax_options *given, int is_logarithm) {
    gpucore_softmax_options options;
    memset(&options, 0, sizeof options);
    if (given) options = *given;
    if (options.scale == 0) options.scale = 1;
    GPUCORE_TRY(gpucore_check_rows(queue, y, x, &axis));
    GPUCORE_TRY(gpucore_check_positive(options.scale, "the scale"));
    GPUCORE_TRY(
        gpucore_check_exponential(queue, gpucore_reduction_value_type(y->type, x->type, GPUCORE_REDUCE_LOG_SUM_EXP)));
    if (options.causal && axis == 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the mask is causal, but axis 0 has no axis of queries before it");
    if (!gpucore_tensor_is_absent(&options.length))
        GPUCORE_TRY(gpucore_softmax_check_length(queue, &options.length, y, axis));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;

    gpucore_step step;
    gpucore_softmax_step(gpucore_device_describe(gpucore_queue_device(queue)), y, x, axis, &options, is_logarithm,
                         &step);
    return gpucore_steps_queue(queue, &step, 1, "softmax", gpucore_pair_bytes(y, x));
}

GPUCORE_API gpucore_status gpucore_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                           const gpucore_softmax_options *options) {
    GPUCORE_TRY(gpucore_operation_begin(queue, __func__));
    return gpucore_operation_end(__func__, gpucore_softmax_tensors(queue, &y, &x, axis, options, 0));
}

GPUCORE_API gpucore_status gpucore_log_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                               const gpucore_softmax_options *options) {
    GPUCORE_TRY(gpucore_operation_begin(queue, __func__));
    return gpucore_operation_end(__func__, gpucore_softmax_tensors(queue, &y, &x, axis, options, 1));
}
