/* Checking an operation's many tensors from a table, and queueing its launches. */
#include "src/ops/training.h"

#include <string.h>

static int gpucore_role_is_empty(const gpucore_role *role) {
    return role->flags & GPUCORE_ROLE_OPTIONAL && gpucore_tensor_is_absent(role->tensor);
}

static gpucore_status gpucore_check_role(gpucore_queue *queue, const gpucore_role *role) {
    const gpucore_tensor *tensor = role->tensor, *like = role->like;
    if (gpucore_tensor_is_absent(tensor)) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s must be given", role->name);
    GPUCORE_TRY(
        (role->flags & GPUCORE_ROLE_OUTPUT ? gpucore_check_output : gpucore_check_tensor)(queue, tensor, role->name));
    GPUCORE_TRY(gpucore_check_real(tensor, role->name));
    if (gpucore_type_is_whole(tensor->type) && !(role->flags & GPUCORE_ROLE_WHOLE))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be floating-point", role->name,
                            gpucore_type_name(tensor->type));
    if (like && (tensor->rank != like->rank ||
                 memcmp(tensor->shape, like->shape, (size_t)like->rank * sizeof like->shape[0]) != 0))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be %s", role->name,
                            gpucore_shape_text_of(tensor).text, gpucore_shape_text_of(like).text);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_check_roles(gpucore_queue *queue, const gpucore_role *roles, size_t count,
                                                    gpucore_type *value) {
    *value = GPUCORE_F32;
    for (const gpucore_role *role = roles; role < roles + count; role++) {
        if (gpucore_role_is_empty(role)) continue;
        GPUCORE_TRY(gpucore_check_role(queue, role));
        if (role->tensor->type == GPUCORE_F64) *value = GPUCORE_F64;
        for (const gpucore_role *earlier = roles; earlier < role; earlier++) {
            const gpucore_role *output = role->flags & GPUCORE_ROLE_OUTPUT ? role : earlier;
            const gpucore_role *other = output == role ? earlier : role;
            unsigned both = role->flags & earlier->flags & (GPUCORE_ROLE_OUTPUT | GPUCORE_ROLE_IN_PLACE);
            if (output->flags & GPUCORE_ROLE_OUTPUT && !gpucore_role_is_empty(earlier))
                GPUCORE_TRY(gpucore_check_apart(output->tensor, output->name, other->tensor, other->name,
                                                both == GPUCORE_ROLE_IN_PLACE));
        }
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_check_has_axis(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                       const char *name, int *axis) {
    GPUCORE_TRY(gpucore_check_tensor(queue, tensor, name));
    if (gpucore_axis_number(tensor, *axis) < 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s has rank %d, and so no axis %d", name, tensor->rank, *axis);
    *axis = gpucore_axis_number(tensor, *axis);
    return GPUCORE_OK;
}

/* ---- Arguments ---- */

GPUCORE_INTERNAL void gpucore_set_vector(gpucore_fields options, const gpucore_vector_names *names,
                                         const gpucore_tensor *vector) {
    gpucore_step *step = options.step;
    int is_there = !gpucore_tensor_is_absent(vector);
    gpucore_define_number(&step->instance, names->has, is_there);
    gpucore_define_type(&step->instance, names->type, is_there ? vector->type : GPUCORE_F32);
    if (names->parameter) gpucore_set_tensor(step, names->parameter, vector);
    gpucore_set_integer(options, names->stride, gpucore_stride_of(vector, 0));
}

GPUCORE_INTERNAL void gpucore_set_norm_gradients(gpucore_fields options, const gpucore_norm_gradients *gradients,
                                                 int are_taken) {
    const gpucore_vector_names weight = {"HAS_WEIGHT_GRADIENT", "WEIGHT_GRADIENT_TYPE",
                                         are_taken ? "weight_gradient" : NULL, "weight_gradient_stride"};
    const gpucore_vector_names bias = {"HAS_BIAS_GRADIENT", "BIAS_GRADIENT_TYPE", are_taken ? "bias_gradient" : NULL,
                                       "bias_gradient_stride"};
    gpucore_set_vector(options, &weight, &gradients->weight);
    gpucore_set_vector(options, &bias, &gradients->bias);
}

/* ---- Queueing ---- */

GPUCORE_INTERNAL size_t gpucore_reserve_scratch(gpucore_launches *launches, int64_t bytes) {
    size_t offset = launches->scratch_bytes;
    launches->scratch_bytes += (size_t)gpucore_round_up(gpucore_larger(bytes, 1), 256);
    return offset;
}

GPUCORE_INTERNAL gpucore_status gpucore_launches_queue(gpucore_queue *queue, const char *name,
                                                       const gpucore_launches *launches, double bytes_moved) {
    gpucore_buffer *scratch = NULL, *own = NULL;
    if (launches->count == 0) return GPUCORE_OK;
    if (launches->scratch_bytes > gpucore_queue_scratch_limit(queue))
        GPUCORE_TRY(gpucore_workspace_create(queue, launches->scratch_bytes, &own));
    else if (launches->scratch_bytes > 0)
        GPUCORE_TRY(gpucore_queue_scratch(queue, launches->scratch_bytes, &scratch));
    gpucore_status status =
        gpucore_steps_run_on(queue, launches->steps, launches->count, own ? own : scratch, GPUCORE_PASS_QUEUE);
    gpucore_buffer_destroy(own);
    if (status == GPUCORE_OK) gpucore_operation_report(queue, name, launches->count, bytes_moved);
    return status;
}
