/* The gradients of softmax and the norms, through kernels/softmax_gradient.cu and kernels/norm_gradient.cu. */
#include "src/ops/training.h"

#include <string.h>

#include "src/ops/proof.h"

/* ---- Softmax ---- */

static gpucore_status gpucore_softmax_gradient_tensors(gpucore_queue *queue, const gpucore_tensor *dx,
                                                       const gpucore_tensor *dy, const gpucore_tensor *y, int axis,
                                                       const gpucore_softmax_options *options, int logarithm) {
    static const gpucore_template source = {"kernels/softmax_gradient.cu", "softmax_gradient"};
    const gpucore_role roles[] = {{"y", y, NULL, GPUCORE_ROLE_IN_PLACE},
                                  {"dy", dy, y, GPUCORE_ROLE_IN_PLACE},
                                  {"dx", dx, y, GPUCORE_ROLE_IN_PLACE | GPUCORE_ROLE_OUTPUT}};
    double scale = options && options->scale != 0 ? options->scale : 1;
    gpucore_type value;
    GPUCORE_TRY(gpucore_check_has_axis(queue, y, "y", &axis));
    GPUCORE_TRY(gpucore_check_roles(queue, roles, GPUCORE_COUNT(roles), &value));
    GPUCORE_TRY(gpucore_check_positive(scale, "the scale"));
    if (gpucore_tensor_count(dx) == 0) return GPUCORE_OK;

    gpucore_groups groups;
    gpucore_launches launches;
    launches.count = 0, launches.scratch_bytes = 0;
    gpucore_groups_begin(&groups, queue, dx, y, value);
    gpucore_groups_sweep(&groups, GPUCORE_GROUPS_DY, dy);
    groups.reduced_axes = 1u << axis;
    gpucore_step *step = gpucore_groups_add_step(&groups, &source, GPUCORE_GROUPS_WHOLE, &launches);
    gpucore_define_number(&step->instance, "LOGARITHM", logarithm);
    gpucore_define_number(&step->instance, "IS_MASKED",
                          options && (options->causal || !gpucore_tensor_is_absent(&options->length)));
    gpucore_set_real(gpucore_struct_parameter(step, "options"), "scale", scale);
    return gpucore_launches_queue(queue, "softmax", &launches, gpucore_groups_bytes(&groups));
}

GPUCORE_API gpucore_status gpucore_softmax_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                    gpucore_tensor y, int axis,
                                                    const gpucore_softmax_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_softmax_gradient_proof, y.type));
    return gpucore_operation_end(__func__, gpucore_softmax_gradient_tensors(queue, &dx, &dy, &y, axis, options, 0));
}

GPUCORE_API gpucore_status gpucore_log_softmax_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                        gpucore_tensor y, int axis,
                                                        const gpucore_softmax_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_softmax_gradient_proof, y.type));
    return gpucore_operation_end(__func__, gpucore_softmax_gradient_tensors(queue, &dx, &dy, &y, axis, options, 1));
}

/* ---- The norms ---- */

typedef struct gpucore_norm_gradient_call {
    gpucore_tensor dx, dy, x;
    int axis, centres;
    gpucore_norm_options options;
    gpucore_norm_gradients gradients;
} gpucore_norm_gradient_call;

static int gpucore_norm_gradient_has_columns(const gpucore_norm_gradient_call *call) {
    return !gpucore_tensor_is_absent(&call->gradients.weight) || !gpucore_tensor_is_absent(&call->gradients.bias);
}

/* The columns are summed after dx is written, and need x and dy as they were. */
static gpucore_status gpucore_norm_gradient_check(gpucore_queue *queue, gpucore_norm_gradient_call *call,
                                                  gpucore_type *value) {
    GPUCORE_TRY(gpucore_check_has_axis(queue, &call->x, "x", &call->axis));
    const gpucore_tensor vector = gpucore_view(NULL, GPUCORE_F32, 1, &call->x.shape[call->axis]);
    unsigned in_place = gpucore_norm_gradient_has_columns(call) ? 0 : (unsigned)GPUCORE_ROLE_IN_PLACE;
    const gpucore_role roles[] = {
        {"x", &call->x, NULL, in_place},
        {"dy", &call->dy, &call->x, in_place},
        {"dx", &call->dx, &call->x, in_place | GPUCORE_ROLE_OUTPUT},
        {"the weight", &call->options.weight, &vector, GPUCORE_ROLE_OPTIONAL},
        {"the weight's gradient", &call->gradients.weight, &vector, GPUCORE_ROLE_OPTIONAL | GPUCORE_ROLE_OUTPUT},
        {"the bias's gradient", &call->gradients.bias, &vector, GPUCORE_ROLE_OPTIONAL | GPUCORE_ROLE_OUTPUT}};
    GPUCORE_TRY(gpucore_check_roles(queue, roles, GPUCORE_COUNT(roles), value));
    if (!gpucore_tensor_is_absent(&call->gradients.residual))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "only batch norm has a residual, and so a gradient for it");
    return gpucore_check_positive(call->options.epsilon, "epsilon");
}

static gpucore_status gpucore_norm_gradient_tensors(gpucore_queue *queue, gpucore_norm_gradient_call *call) {
    static const gpucore_template rows_source = {"kernels/norm_gradient.cu", "rows"},
                                  columns_source = {"kernels/norm_gradient.cu", "columns"};
    gpucore_type value;
    GPUCORE_TRY(gpucore_norm_gradient_check(queue, call, &value));
    int64_t length = call->x.shape[call->axis], row_count = gpucore_tensor_count(&call->x) / gpucore_larger(length, 1);
    int has_columns = length > 0 && gpucore_norm_gradient_has_columns(call);

    gpucore_groups rows, columns;
    gpucore_launches launches;
    launches.count = 0, launches.scratch_bytes = 0;
    gpucore_groups_begin(&columns, queue, NULL, &call->x, value);
    gpucore_groups_sweep(&columns, GPUCORE_GROUPS_DY, &call->dy);
    columns.is_wide = gpucore_tensors_are_wide(&call->gradients.weight, &call->gradients.bias);
    rows = columns;
    rows.reduced_axes = 1u << call->axis;
    columns.reduced_axes = ~rows.reduced_axes;
    gpucore_tensor weight = gpucore_vector_along(&call->options.weight, &call->x, call->axis);
    gpucore_groups_sweep(&rows, GPUCORE_Y, &call->dx);
    gpucore_groups_sweep(&rows, GPUCORE_GROUPS_OTHER, &weight);
    if (row_count > 0) gpucore_groups_add_step(&rows, &rows_source, GPUCORE_GROUPS_WHOLE, &launches);
    if (has_columns) gpucore_groups_add_sums(&columns, &columns_source, &launches);

    size_t normalisers = gpucore_reserve_scratch(&launches, has_columns ? 2 * row_count * gpucore_type_size(value) : 0);
    for (int i = 0; i < launches.count; i++) {
        gpucore_step *step = &launches.steps[i];
        gpucore_fields options = gpucore_struct_parameter(step, "options");
        gpucore_define_number(&step->instance, "CENTRES", call->centres);
        gpucore_set_norm_gradients(options, &call->gradients, i > 0 || row_count == 0);
        gpucore_set_real(options, "epsilon", call->options.epsilon);
        gpucore_set_real(options, "length", (double)length);
        gpucore_set_scratch(step, "normalisers", normalisers);
    }
    return gpucore_launches_queue(queue, "norm", &launches,
                                  gpucore_groups_bytes(&rows) + has_columns * gpucore_groups_bytes(&columns));
}

static gpucore_status gpucore_norm_gradient_operation(gpucore_queue *queue, const char *name, const gpucore_tensor *dx,
                                                      const gpucore_tensor *dy, const gpucore_tensor *x, int axis,
                                                      const gpucore_norm_gradients *gradients,
                                                      const gpucore_norm_options *options, int centres) {
    gpucore_norm_gradient_call call;
    memset(&call, 0, sizeof call);
    call.dx = *dx;
    call.dy = *dy;
    call.x = *x;
    call.axis = axis;
    call.centres = centres;
    if (gradients) call.gradients = *gradients;
    if (options) call.options = *options;
    if (call.options.epsilon == 0) call.options.epsilon = 1e-5;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, name, gpucore_norm_gradient_proof, x->type));
    return gpucore_operation_end(name, gpucore_norm_gradient_tensors(queue, &call));
}

GPUCORE_API gpucore_status gpucore_rms_norm_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                     gpucore_tensor x, int axis,
                                                     const gpucore_norm_gradients *gradients,
                                                     const gpucore_norm_options *options) {
    return gpucore_norm_gradient_operation(queue, __func__, &dx, &dy, &x, axis, gradients, options, 0);
}

GPUCORE_API gpucore_status gpucore_layer_norm_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                       gpucore_tensor x, int axis,
                                                       const gpucore_norm_gradients *gradients,
                                                       const gpucore_norm_options *options) {
    return gpucore_norm_gradient_operation(queue, __func__, &dx, &dy, &x, axis, gradients, options, 1);
}
