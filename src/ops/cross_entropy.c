/* gpucore_cross_entropy and its gradient, through kernels/cross_entropy.cu. */
#include "src/ops/training.h"

#include <string.h>

#include "src/ops/proof.h"

typedef struct gpucore_loss_call {
    int is_gradient, axis, has_labels;
    gpucore_tensor output, logits, targets;
    gpucore_cross_entropy_options options;
} gpucore_loss_call;

/* A tensor with an element for each row, or only one, as one of the logits' shape. An absent one stays so. */
static gpucore_tensor gpucore_for_each_class(const gpucore_loss_call *call, const gpucore_tensor *tensor) {
    gpucore_tensor stretched = gpucore_vector_along(tensor, &call->logits, -1);
    for (int i = 0; gpucore_tensor_count(tensor) != 1 && i < tensor->rank; i++)
        stretched.strides[i + (i >= call->axis)] = gpucore_stride_of(tensor, i);
    return stretched;
}

static gpucore_status gpucore_loss_check(gpucore_queue *queue, gpucore_loss_call *call, gpucore_type *value) {
    gpucore_cross_entropy_options *options = &call->options;
    const gpucore_tensor *logits = &call->logits;
    GPUCORE_TRY(gpucore_check_has_axis(queue, logits, "the logits", &call->axis));
    GPUCORE_TRY(gpucore_check_tensor(queue, &call->targets, "the targets"));
    call->has_labels = gpucore_type_is_whole(call->targets.type);
    if ((unsigned)options->reduction > GPUCORE_LOSS_EACH)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the reduction is %d, which is not a gpucore_loss_reduction",
                            (int)options->reduction);
    if (!(options->label_smoothing >= 0 && options->label_smoothing <= 1))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "label_smoothing must be from 0 to 1");
    if (logits->shape[call->axis] == 0) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the logits have no classes");

    gpucore_tensor rows = *logits, classes = gpucore_view(NULL, GPUCORE_F32, 1, &logits->shape[call->axis]);
    rows.rank--;
    for (int i = call->axis; i < rows.rank; i++) rows.shape[i] = logits->shape[i + 1];
    int has_each = options->reduction == GPUCORE_LOSS_EACH;
    const unsigned in_place = GPUCORE_ROLE_IN_PLACE;
    const gpucore_role roles[] = {{"the logits", logits, NULL, in_place},
                                  {call->has_labels ? "the labels" : "the targets", &call->targets,
                                   call->has_labels ? &rows : logits, GPUCORE_ROLE_WHOLE},
                                  {call->is_gradient ? "dlogits" : "the loss", &call->output,
                                   call->is_gradient ? logits
                                   : has_each        ? &rows
                                                     : NULL,
                                   GPUCORE_ROLE_OUTPUT | (call->is_gradient ? in_place : 0)},
                                  {"the class weights", &options->class_weights, &classes, GPUCORE_ROLE_OPTIONAL},
                                  {"the loss's gradient", &options->loss_gradient, NULL, GPUCORE_ROLE_OPTIONAL}};
    GPUCORE_TRY(gpucore_check_roles(queue, roles, GPUCORE_COUNT(roles), value));
    const gpucore_tensor *loss = call->is_gradient ? &options->loss_gradient : &call->output;
    if (gpucore_tensor_count(loss) != 1 && !has_each)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but has one element unless the reduction is EACH",
                            roles[call->is_gradient ? 4 : 2].name, gpucore_shape_text_of(loss).text);
    if (gpucore_tensor_count(&options->loss_gradient) != 1)
        GPUCORE_TRY(gpucore_broadcast(&options->loss_gradient, "the loss's gradient", &rows, "the loss", 0));
    return GPUCORE_OK;
}

static void gpucore_set_loss(gpucore_step *step, const gpucore_loss_call *call, size_t settled) {
    const gpucore_cross_entropy_options *options = &call->options;
    int64_t classes = call->logits.shape[call->axis];
    gpucore_instance *instance = &step->instance;
    gpucore_define_number(instance, "HAS_LABELS", call->has_labels);
    gpucore_define_number(instance, "IS_SMOOTHED", options->label_smoothing > 0);
    gpucore_define_number(instance, "HAS_CLASS_WEIGHTS", !gpucore_tensor_is_absent(&options->class_weights));
    gpucore_define_number(instance, "HAS_LOSS_GRADIENT", !gpucore_tensor_is_absent(&options->loss_gradient));
    gpucore_define_number(instance, "IS_GRADIENT", call->is_gradient);
    gpucore_define_number(instance, "REDUCTION", (int)options->reduction);
    gpucore_set_scratch(step, "settled", settled);
    gpucore_fields fields = gpucore_struct_parameter(step, "options");
    gpucore_set_integer(fields, "ignored_label", options->ignored_label ? *options->ignored_label : -100);
    gpucore_set_integer(fields, "classes", classes);
    gpucore_set_integer(fields, "class_weight_stride", gpucore_stride_of(&options->class_weights, 0));
    gpucore_set_real(fields, "sharpness", 1 - options->label_smoothing);
    gpucore_set_real(fields, "spread", options->label_smoothing / (double)classes);
}

static void gpucore_loss_rows(gpucore_queue *queue, const gpucore_loss_call *call, gpucore_type value,
                              gpucore_groups *rows) {
    gpucore_tensor weights = gpucore_vector_along(&call->options.class_weights, &call->logits, call->axis);
    gpucore_groups_begin(rows, queue, call->is_gradient ? &call->output : NULL, &call->logits, value);
    rows->reduced_axes = 1u << call->axis;
    if (!call->is_gradient) rows->tensors[GPUCORE_Y] = gpucore_for_each_class(call, &call->output);
    if (call->has_labels)
        rows->tensors[GPUCORE_GROUPS_DY] = gpucore_for_each_class(call, &call->targets);
    else
        gpucore_groups_sweep(rows, GPUCORE_GROUPS_DY, &call->targets);
    gpucore_groups_sweep(rows, GPUCORE_GROUPS_OTHER, &weights);
    rows->tensors[GPUCORE_GROUPS_SECOND] = gpucore_for_each_class(call, &call->options.loss_gradient);
}

static gpucore_status gpucore_loss_tensors(gpucore_queue *queue, gpucore_loss_call *call) {
    static const gpucore_template rows_source = {"kernels/cross_entropy.cu", "rows"},
                                  total_source = {"kernels/cross_entropy.cu", "total"};
    gpucore_type value;
    GPUCORE_TRY(gpucore_loss_check(queue, call, &value));
    if (gpucore_tensor_count(&call->output) == 0) return GPUCORE_OK;

    gpucore_groups rows, total;
    gpucore_loss_rows(queue, call, value, &rows);
    total = rows;
    total.is_wide = gpucore_tensors_are_wide(&call->logits, &call->logits);
    total.tensors[GPUCORE_X].shape[call->axis] = 1;
    total.reduced_axes = ~0u;
    total.swept = 0;

    int64_t row_count = gpucore_tensor_count(&total.tensors[GPUCORE_X]);
    int sums_losses = !call->is_gradient && call->options.reduction != GPUCORE_LOSS_EACH;
    gpucore_launches launches;
    launches.count = 0, launches.scratch_bytes = 0;
    if (call->is_gradient && call->options.reduction == GPUCORE_LOSS_MEAN)
        gpucore_groups_add_sums(&total, &total_source, &launches);
    if (row_count > 0)
        gpucore_set_buffer(gpucore_groups_add_step(&rows, &rows_source, GPUCORE_GROUPS_WHOLE, &launches), "parts", NULL,
                           0);
    if (sums_losses) gpucore_groups_add_sums(&total, &total_source, &launches);
    size_t settled = gpucore_reserve_scratch(&launches, (sums_losses ? row_count : 1) * gpucore_type_size(value));
    for (int i = 0; i < launches.count; i++) gpucore_set_loss(&launches.steps[i], call, settled);
    return gpucore_launches_queue(queue, "cross_entropy", &launches, gpucore_groups_bytes(&rows));
}

static gpucore_status gpucore_loss_operation(gpucore_queue *queue, const char *name, int is_gradient,
                                             const gpucore_tensor *output, const gpucore_tensor *logits,
                                             const gpucore_tensor *targets, int axis,
                                             const gpucore_cross_entropy_options *options) {
    gpucore_loss_call call;
    memset(&call, 0, sizeof call);
    call.is_gradient = is_gradient;
    call.axis = axis;
    call.output = *output;
    call.logits = *logits;
    call.targets = *targets;
    if (options) call.options = *options;
    if (!is_gradient) memset(&call.options.loss_gradient, 0, sizeof call.options.loss_gradient);
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, name, gpucore_cross_entropy_proof, logits->type));
    return gpucore_operation_end(name, gpucore_loss_tensors(queue, &call));
}

GPUCORE_API gpucore_status gpucore_cross_entropy(gpucore_queue *queue, gpucore_tensor loss, gpucore_tensor logits,
                                                 gpucore_tensor targets, int axis,
                                                 const gpucore_cross_entropy_options *options) {
    return gpucore_loss_operation(queue, __func__, 0, &loss, &logits, &targets, axis, options);
}

GPUCORE_API gpucore_status gpucore_cross_entropy_gradient(gpucore_queue *queue, gpucore_tensor dlogits,
                                                          gpucore_tensor logits, gpucore_tensor targets, int axis,
                                                          const gpucore_cross_entropy_options *options) {
    return gpucore_loss_operation(queue, __func__, 1, &dlogits, &logits, &targets, axis, options);
}
