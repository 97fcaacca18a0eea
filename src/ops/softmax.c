/* gpucore_softmax and gpucore_log_softmax, through kernels/softmax.cu. */
#include "src/ops/rows.h"

#include <string.h>

#include "src/ops/proof.h"

/* Beside x and y, a call has the lengths, and the axes carry the strides of both of these. */
enum { GPUCORE_LENGTHS = 2, GPUCORE_QUERIES, GPUCORE_SOFTMAX_TENSORS };
/* A call's options. Its scalar is the scale. */
enum { GPUCORE_SOFTMAX_AXIS, GPUCORE_SOFTMAX_IS_CAUSAL, GPUCORE_SOFTMAX_IS_LOGARITHM };

static const gpucore_template gpucore_softmax_template = {"kernels/softmax.cu", "softmax"};

static void gpucore_softmax_problem(const gpucore_op_call *call, gpucore_reduce_problem *problem) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *lengths = &call->tensors[GPUCORE_LENGTHS];
    int axis = call->options[GPUCORE_SOFTMAX_AXIS];
    gpucore_tensor tensors[GPUCORE_SOFTMAX_TENSORS] = {*x, call->tensors[GPUCORE_Y], *lengths, *x};
    for (int i = 0; i < x->rank; i++)
        tensors[GPUCORE_QUERIES].strides[i] = call->options[GPUCORE_SOFTMAX_IS_CAUSAL] && i == axis - 1;
    gpucore_reduce_describe(problem, tensors, GPUCORE_SOFTMAX_TENSORS, GPUCORE_REDUCE_LOG_SUM_EXP, 1u << axis);
    problem->is_wide |= gpucore_tensors_are_wide(lengths, lengths);
}

static int gpucore_softmax_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                                size_t scratch_limit, gpucore_launches *launches) {
    const gpucore_tensor *lengths = &call->tensors[GPUCORE_LENGTHS];
    int has_length = !gpucore_tensor_is_absent(lengths), is_causal = call->options[GPUCORE_SOFTMAX_IS_CAUSAL];
    gpucore_reduce_problem problem;
    gpucore_softmax_problem(call, &problem);
    gpucore_step *step = launches->steps;
    (void)scratch_limit;
    if (!gpucore_rows_step(hardware.info, &problem, &gpucore_softmax_template, gpucore_rows_run(&problem), values,
                           step))
        return 0;
    gpucore_define_number(&step->instance, "LOGARITHM", call->options[GPUCORE_SOFTMAX_IS_LOGARITHM]);
    /* A difference that overflows has an exponential of 0, unless the scale is tiny. */
    gpucore_define_number(&step->instance, "HALVES",
                          call->scalar < (call->options[GPUCORE_SOFTMAX_IS_LOGARITHM] ? 1 : 1e-30));
    gpucore_define_number(&step->instance, "HAS_LENGTH", has_length);
    gpucore_define_type(&step->instance, "LENGTH_TYPE", has_length ? lengths->type : GPUCORE_I32);
    gpucore_define_number(&step->instance, "CAUSAL", is_causal);

    gpucore_axes masks = problem.kept;
    for (int i = 0; i < masks.count; i++) {
        masks.at[i].strides[GPUCORE_X] = masks.at[i].strides[GPUCORE_LENGTHS];
        masks.at[i].strides[GPUCORE_Y] = masks.at[i].strides[GPUCORE_QUERIES];
    }
    gpucore_set_tensor(step, "lengths", lengths);
    gpucore_fields options = gpucore_struct_parameter(step, "options");
    gpucore_set_axes(options, "masks", &masks);
    gpucore_set_integer(options, "queries", is_causal ? problem.x.shape[call->options[GPUCORE_SOFTMAX_AXIS] - 1] : 1);
    gpucore_set_real(options, "scale", call->scalar);
    return 1;
}

static void gpucore_softmax_name(const gpucore_op_call *call, char *name, size_t size) {
    static const char *const variants[2][2] = {{"plain", "masked"}, {"log", "log,masked"}};
    int is_masked =
        call->options[GPUCORE_SOFTMAX_IS_CAUSAL] || !gpucore_tensor_is_absent(&call->tensors[GPUCORE_LENGTHS]);
    gpucore_reduce_problem problem;
    gpucore_softmax_problem(call, &problem);
    gpucore_reduce_name(&problem, variants[call->options[GPUCORE_SOFTMAX_IS_LOGARITHM]][is_masked], name, size);
}

static void gpucore_softmax_call(gpucore_op_call *call, const gpucore_tensor *y, const gpucore_tensor *x, int axis,
                                 const gpucore_softmax_options *options, int is_logarithm) {
    static const gpucore_operation operation = {"softmax", gpucore_softmax_plan, gpucore_rows_parameters,
                                                GPUCORE_ROWS_PARAMETERS, gpucore_softmax_name};
    gpucore_call_begin(call, &operation, y, x);
    if (!gpucore_tensor_is_absent(&options->length)) call->tensors[GPUCORE_LENGTHS] = options->length;
    call->options[GPUCORE_SOFTMAX_AXIS] = axis;
    call->options[GPUCORE_SOFTMAX_IS_CAUSAL] = options->causal != 0;
    call->options[GPUCORE_SOFTMAX_IS_LOGARITHM] = is_logarithm;
    call->scalar = options->scale;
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
    if (options.causal && axis == 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the mask is causal, but axis 0 has no axis of queries before it");
    if (!gpucore_tensor_is_absent(&options.length))
        GPUCORE_TRY(gpucore_softmax_check_length(queue, &options.length, y, axis));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    gpucore_op_call call;
    gpucore_softmax_call(&call, y, x, axis, &options, is_logarithm);
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                           const gpucore_softmax_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_softmax_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_softmax_tensors(queue, &y, &x, axis, options, 0));
}

GPUCORE_API gpucore_status gpucore_log_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                               const gpucore_softmax_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_softmax_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_softmax_tensors(queue, &y, &x, axis, options, 1));
}
