/* gpucore_rms_norm and gpucore_layer_norm, through kernels/norm.cu. */
#include "src/ops/rows.h"

#include <string.h>

static int gpucore_vector_has_runs(const gpucore_tensor *vector, int run) {
    return gpucore_tensor_is_absent(vector) ||
           (vector->strides[0] == 1 && gpucore_offset_keeps_runs(vector->offset, vector->type, run));
}

static void gpucore_norm_take_vector(gpucore_step *step, const gpucore_tensor *vector, int run, const char *has_macro,
                                     const char *type_macro) {
    int is_there = !gpucore_tensor_is_absent(vector);
    gpucore_define_number(&step->instance, has_macro, is_there);
    gpucore_define_type(&step->instance, type_macro, is_there ? vector->type : GPUCORE_F32);
    gpucore_step_point(step, vector->buffer, vector->offset);
    gpucore_pack_index(&step->fields, gpucore_stride_of(vector, 0) * run);
}

GPUCORE_INTERNAL void gpucore_norm_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                        const gpucore_tensor *x, int axis, const gpucore_norm_options *options,
                                        int centres, gpucore_step *step) {
    const gpucore_tensor tensors[2] = {*x, *y};
    gpucore_reduce_problem problem = gpucore_reduce_describe(tensors, 2, GPUCORE_REDUCE_SUM_SQUARES, 1u << axis);
    problem.centres = centres;
    problem.is_wide |= gpucore_tensors_are_wide(&options->weight, &options->bias);
    int run = gpucore_rows_run(&problem);
    if (!gpucore_vector_has_runs(&options->weight, run) || !gpucore_vector_has_runs(&options->bias, run)) run = 1;

    gpucore_rows_step(info, &problem, GPUCORE_TEMPLATE_NORM, run, step);
    gpucore_norm_take_vector(step, &options->weight, run, "HAS_WEIGHT", "WEIGHT_TYPE");
    gpucore_norm_take_vector(step, &options->bias, run, "HAS_BIAS", "BIAS_TYPE");
    gpucore_pack_number(&step->fields, options->epsilon, gpucore_reduce_value_type(&problem));
    gpucore_pack_end(&step->fields);
}

static gpucore_status gpucore_norm_check_vector(gpucore_queue *queue, const gpucore_tensor *vector, const char *name,
                                                const gpucore_tensor *y, int axis) {
    if (gpucore_tensor_is_absent(vector)) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_check_vector(queue, vector, name, y, "y", axis));
    if (!gpucore_type_is_whole(vector->type)) return gpucore_check_unquantised(vector, name);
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

    gpucore_step step;
    gpucore_norm_step(gpucore_device_describe(gpucore_queue_device(queue)), y, x, axis, &options, centres, &step);
    return gpucore_steps_queue(queue, &step, 1, "norm", gpucore_pair_bytes(y, x));
}

GPUCORE_API gpucore_status gpucore_rms_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                            const gpucore_norm_options *options) {
    GPUCORE_TRY(gpucore_operation_begin(queue, __func__));
    return gpucore_operation_end(__func__, gpucore_norm_tensors(queue, &y, &x, axis, options, 0));
}

GPUCORE_API gpucore_status gpucore_layer_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                              const gpucore_norm_options *options) {
    GPUCORE_TRY(gpucore_operation_begin(queue, __func__));
    return gpucore_operation_end(__func__, gpucore_norm_tensors(queue, &y, &x, axis, options, 1));
}
