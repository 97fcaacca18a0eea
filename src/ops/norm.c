/* gpucore_rms_norm and gpucore_layer_norm, through kernels/norm.cu. */
#include "src/ops/rows.h"

#include <string.h>

#include "src/ops/proof.h"

/* A call's other tensors, and its options. Its scalar is epsilon. */
enum { GPUCORE_NORM_WEIGHT = 2, GPUCORE_NORM_BIAS };
enum { GPUCORE_NORM_AXIS, GPUCORE_NORM_CENTRES };

static const gpucore_template gpucore_norm_template = {"kernels/norm.cu", "norm"};

static void gpucore_norm_problem(const gpucore_op_call *call, gpucore_reduce_problem *problem) {
    gpucore_reduce_describe(problem, call->tensors, 2, GPUCORE_REDUCE_SUM_SQUARES,
                            1u << call->options[GPUCORE_NORM_AXIS]);
    problem->reducer.centres = call->options[GPUCORE_NORM_CENTRES];
    problem->reducer.drowns_tiny_squares = call->scalar >= 1e-30 || problem->x.type == GPUCORE_F64;
    problem->is_wide |=
        gpucore_tensors_are_wide(&call->tensors[GPUCORE_NORM_WEIGHT], &call->tensors[GPUCORE_NORM_BIAS]);
}

static int gpucore_vector_has_runs(const gpucore_tensor *vector, int run) {
    return gpucore_tensor_is_absent(vector) ||
           (vector->strides[0] == 1 && gpucore_offset_keeps_runs(vector->offset, vector->type, run));
}

static void gpucore_define_vector_type(gpucore_instance *instance, const gpucore_tensor *vector, const char *has_macro,
                                       const char *type_macro) {
    int is_there = !gpucore_tensor_is_absent(vector);
    gpucore_define_number(instance, has_macro, is_there);
    gpucore_define_type(instance, type_macro, is_there ? vector->type : GPUCORE_F32);
}

static int gpucore_norm_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                             size_t scratch_limit, gpucore_launches *launches) {
    const gpucore_tensor *weight = &call->tensors[GPUCORE_NORM_WEIGHT], *bias = &call->tensors[GPUCORE_NORM_BIAS];
    gpucore_reduce_problem problem;
    gpucore_norm_problem(call, &problem);
    gpucore_step *step = launches->steps;
    (void)scratch_limit;
    int run = gpucore_rows_run(&problem);
    if (!gpucore_vector_has_runs(weight, run) || !gpucore_vector_has_runs(bias, run)) run = 1;
    int64_t pieces = gpucore_rows_step(hardware.info, &problem, &gpucore_norm_template, run, values, step);
    if (pieces == 0) return 0;
    gpucore_define_number(&step->instance, "ONE_PIECE", pieces == 1);
    gpucore_define_vector_type(&step->instance, weight, "HAS_WEIGHT", "WEIGHT_TYPE");
    gpucore_define_vector_type(&step->instance, bias, "HAS_BIAS", "BIAS_TYPE");

    gpucore_set_tensor(step, "weight", weight);
    gpucore_set_tensor(step, "bias", bias);
    gpucore_fields options = gpucore_struct_parameter(step, "options");
    gpucore_set_integer(options, "weight_stride", gpucore_stride_of(weight, 0) * run);
    gpucore_set_integer(options, "bias_stride", gpucore_stride_of(bias, 0) * run);
    gpucore_set_real(options, "epsilon", call->scalar);
    return 1;
}

static void gpucore_norm_name(const gpucore_op_call *call, char *name, size_t size) {
    gpucore_reduce_problem problem;
    gpucore_norm_problem(call, &problem);
    gpucore_reduce_name(&problem, problem.reducer.centres ? "layer" : "rms", name, size);
}

static void gpucore_norm_call(gpucore_op_call *call, const gpucore_tensor *y, const gpucore_tensor *x, int axis,
                              const gpucore_norm_options *options, int centres) {
    static const gpucore_operation operation = {"norm", gpucore_norm_plan, gpucore_rows_parameters,
                                                GPUCORE_ROWS_PARAMETERS, gpucore_norm_name};
    gpucore_call_begin(call, &operation, y, x);
    call->tensors[GPUCORE_NORM_WEIGHT] = options->weight;
    call->tensors[GPUCORE_NORM_BIAS] = options->bias;
    call->options[GPUCORE_NORM_AXIS] = axis;
    call->options[GPUCORE_NORM_CENTRES] = centres;
    call->scalar = options->epsilon;
}

static gpucore_status gpucore_norm_check_vector(gpucore_queue *queue, const gpucore_tensor *vector, const char *name,
                                                const gpucore_tensor *y, int axis) {
    if (gpucore_tensor_is_absent(vector)) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_check_vector(queue, vector, name, y, "y", axis));
    if (!gpucore_type_is_whole(vector->type)) return gpucore_check_real(vector, name);
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be floating-point", name,
                        gpucore_type_name(vector->type));
}

static gpucore_status gpucore_norm_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                           int axis, const gpucore_norm_options *given, int centres) {
    gpucore_norm_options options;
    memset(&options, 0, sizeof options);
    if (given) options = *given;
    if (options.epsilon == 0) options.epsilon = 1e-5;
    GPUCORE_TRY(gpucore_check_rows(queue, y, x, &axis));
    GPUCORE_TRY(gpucore_check_positive(options.epsilon, "epsilon"));
    GPUCORE_TRY(gpucore_norm_check_vector(queue, &options.weight, "the weight", y, axis));
    GPUCORE_TRY(gpucore_norm_check_vector(queue, &options.bias, "the bias", y, axis));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    gpucore_op_call call;
    gpucore_norm_call(&call, y, x, axis, &options, centres);
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_rms_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                            const gpucore_norm_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_norm_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_norm_tensors(queue, &y, &x, axis, options, 0));
}

GPUCORE_API gpucore_status gpucore_layer_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                              const gpucore_norm_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_norm_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_norm_tensors(queue, &y, &x, axis, options, 1));
}
