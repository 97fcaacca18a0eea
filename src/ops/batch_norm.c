/* gpucore_batch_norm and its gradient, through kernels/batch_norm.cu. */
#include "src/ops/training.h"

#include <string.h>

#include "src/ops/proof.h"

/* A call of either. Forward, dy and the gradients are absent. */
typedef struct gpucore_batch_norm_call {
    int is_gradient;
    gpucore_tensor x, y, dy; /* y is dx for the gradient */
    gpucore_batch_norm_options options;
    gpucore_norm_gradients gradients;
    int64_t members; /* of a channel */
} gpucore_batch_norm_call;

/* The gradient reads the residual to find where the ReLU acted, so training may not overwrite it. */
static gpucore_status gpucore_batch_norm_check_tensors(gpucore_queue *queue, const gpucore_batch_norm_call *call,
                                                       gpucore_type *value) {
    const gpucore_batch_norm_options *options = &call->options;
    const int64_t pairs_shape[] = {2, call->x.shape[1]};
    const gpucore_tensor *x = &call->x, pairs = gpucore_view(NULL, GPUCORE_F32, 2, pairs_shape),
                         vector = gpucore_view(NULL, GPUCORE_F32, 1, pairs_shape + 1);
    const unsigned optional = GPUCORE_ROLE_OPTIONAL, result = GPUCORE_ROLE_OPTIONAL | GPUCORE_ROLE_OUTPUT,
                   in_place = GPUCORE_ROLE_IN_PLACE;
    unsigned running = options->is_inference ? 0 : call->is_gradient ? optional : result;
    unsigned saved = options->is_inference ? optional : call->is_gradient ? 0 : result;
    const gpucore_role roles[] = {
        {"x", x, NULL, in_place},
        {call->is_gradient ? "dx" : "y", &call->y, x, GPUCORE_ROLE_OUTPUT | in_place},
        {"dy", &call->dy, x, call->is_gradient ? in_place : optional},
        {"the weight", &options->weight, &vector, optional},
        {"the bias", &options->bias, &vector, optional},
        {"the running mean", &options->running_mean, &vector, running},
        {"the running variance", &options->running_variance, &vector, running},
        {"the statistics", &options->statistics, &pairs, saved},
        {"the residual", &options->residual, x, optional | (options->is_inference || call->is_gradient ? in_place : 0)},
        {"the weight's gradient", &call->gradients.weight, &vector, result},
        {"the bias's gradient", &call->gradients.bias, &vector, result},
        {"the residual's gradient", &call->gradients.residual, x, result | in_place}};
    return gpucore_check_roles(queue, roles, GPUCORE_COUNT(roles), value);
}

static gpucore_status gpucore_batch_norm_check_options(const gpucore_batch_norm_call *call) {
    const gpucore_batch_norm_options *options = &call->options;
    GPUCORE_TRY(gpucore_check_positive(options->epsilon, "epsilon"));
    if (!(options->momentum > 0 && options->momentum <= 1))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the momentum must be above 0 and at most 1, or 0 for the default");
    if (options->activation != GPUCORE_ACTIVATION_NONE && options->activation != GPUCORE_ACTIVATION_RELU)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "the only activation here is RELU; apply any other with gpucore_map");
    if (gpucore_type_is_16_bit(options->statistics.type))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the statistics must be F32 or F64");
    if (call->members == 1 && !options->is_inference)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x is %s, but training needs more than one value in each channel",
                            gpucore_shape_text_of(&call->x).text);
    return GPUCORE_OK;
}

static void gpucore_set_batch_norm(gpucore_step *step, const gpucore_batch_norm_call *call, size_t settled) {
    static const gpucore_vector_names names[] = {
        {"HAS_WEIGHT", "WEIGHT_TYPE", "weight", "weight_stride"},
        {"HAS_BIAS", "BIAS_TYPE", "bias", "bias_stride"},
        {"HAS_RUNNING_MEAN", "RUNNING_MEAN_TYPE", "running_mean", "running_mean_stride"},
        {"HAS_RUNNING_VARIANCE", "RUNNING_VARIANCE_TYPE", "running_variance", "running_variance_stride"},
        {"HAS_STATISTICS", "STATISTICS_TYPE", "statistics", "statistic_stride"}};
    const gpucore_batch_norm_options *options = &call->options;
    const gpucore_tensor *const vectors[] = {&options->weight, &options->bias, &options->running_mean,
                                             &options->running_variance, &options->statistics};
    gpucore_fields fields = gpucore_struct_parameter(step, "options");
    for (size_t i = 0; i < GPUCORE_COUNT(names); i++) gpucore_set_vector(fields, &names[i], vectors[i]);
    gpucore_set_integer(fields, "statistic_channel_stride", gpucore_stride_of(&options->statistics, 1));
    gpucore_set_norm_gradients(fields, &call->gradients, call->is_gradient);
    gpucore_set_real(fields, "epsilon", options->epsilon);
    gpucore_set_real(fields, "momentum", options->momentum);
    gpucore_set_real(fields, "count", (double)call->members);
    gpucore_set_scratch(step, "settled", settled);
    gpucore_define_number(&step->instance, "IS_INFERENCE", options->is_inference != 0);
    gpucore_define_number(&step->instance, "HAS_RELU", options->activation == GPUCORE_ACTIVATION_RELU);
}

static gpucore_status gpucore_batch_norm_tensors(gpucore_queue *queue, gpucore_batch_norm_call *call) {
    static const gpucore_template sources[] = {{"kernels/batch_norm.cu", "batch_norm"},
                                               {"kernels/batch_norm.cu", "batch_norm_gradient"}};
    const gpucore_batch_norm_options *options = &call->options;
    int channel_axis = 1;
    gpucore_type value;
    GPUCORE_TRY(gpucore_check_has_axis(queue, &call->x, "x", &channel_axis));
    GPUCORE_TRY(gpucore_batch_norm_check_tensors(queue, call, &value));
    int64_t channels = call->x.shape[channel_axis];
    call->members = gpucore_tensor_count(&call->x) / gpucore_larger(channels, 1);
    GPUCORE_TRY(gpucore_batch_norm_check_options(call));
    if (channels == 0) return GPUCORE_OK;

    gpucore_groups groups;
    gpucore_launches launches;
    launches.count = 0, launches.scratch_bytes = 0;
    gpucore_groups_begin(&groups, queue, NULL, &call->x, value);
    groups.reduced_axes = ~(1u << channel_axis);
    const gpucore_tensor *const vectors[] = {&options->weight,           &options->bias,       &options->running_mean,
                                             &options->running_variance, &options->statistics, &call->gradients.weight,
                                             &call->gradients.bias};
    for (size_t i = 0; i < GPUCORE_COUNT(vectors); i++)
        groups.is_wide |= gpucore_tensors_are_wide(vectors[i], vectors[i]);
    gpucore_groups_sweep(&groups, GPUCORE_GROUPS_DY, &call->dy);
    if (call->is_gradient && options->activation)
        gpucore_groups_sweep(&groups, GPUCORE_GROUPS_OTHER, &options->residual);
    double bytes = 0;
    if ((call->members > 0 && !options->is_inference) || !gpucore_tensor_is_absent(&call->gradients.weight) ||
        !gpucore_tensor_is_absent(&call->gradients.bias)) {
        gpucore_groups_add_sums(&groups, &sources[call->is_gradient], &launches);
        bytes = gpucore_groups_bytes(&groups);
    }

    if (!call->is_gradient) gpucore_groups_sweep(&groups, GPUCORE_GROUPS_OTHER, &options->residual);
    gpucore_groups_sweep(&groups, GPUCORE_Y, &call->y);
    gpucore_groups_sweep(&groups, GPUCORE_GROUPS_SECOND, &call->gradients.residual);
    if (call->members > 0)
        gpucore_set_buffer(
            gpucore_groups_add_step(&groups, &sources[call->is_gradient], GPUCORE_GROUPS_WRITE, &launches), "parts",
            NULL, 0);
    size_t settled = gpucore_reserve_scratch(&launches, 2 * channels * gpucore_type_size(value));
    for (int i = 0; i < launches.count; i++) gpucore_set_batch_norm(&launches.steps[i], call, settled);
    return gpucore_launches_queue(queue, "batch_norm", &launches, bytes + gpucore_groups_bytes(&groups));
}

static gpucore_status gpucore_batch_norm_operation(gpucore_queue *queue, const char *name, const gpucore_tensor *y,
                                                   const gpucore_tensor *dy, const gpucore_tensor *x,
                                                   const gpucore_norm_gradients *gradients,
                                                   const gpucore_batch_norm_options *options) {
    gpucore_batch_norm_call call;
    memset(&call, 0, sizeof call);
    call.is_gradient = dy != NULL;
    call.x = *x;
    call.y = *y;
    if (dy) call.dy = *dy;
    if (gradients) call.gradients = *gradients;
    if (options) call.options = *options;
    if (call.options.epsilon == 0) call.options.epsilon = 1e-5;
    if (call.options.momentum == 0) call.options.momentum = 0.1;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, name, gpucore_batch_norm_proof, x->type));
    return gpucore_operation_end(name, gpucore_batch_norm_tensors(queue, &call));
}

GPUCORE_API gpucore_status gpucore_batch_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                              const gpucore_batch_norm_options *options) {
    return gpucore_batch_norm_operation(queue, __func__, &y, NULL, &x, NULL, options);
}

GPUCORE_API gpucore_status gpucore_batch_norm_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                       gpucore_tensor x, const gpucore_norm_gradients *gradients,
                                                       const gpucore_batch_norm_options *options) {
    return gpucore_batch_norm_operation(queue, __func__, &dx, &dy, &x, gradients, options);
}
