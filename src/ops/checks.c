/* Refusing a wrong tensor, with a message that names it. */
#include "src/ops/ops.h"

#include <stdio.h>
#include <string.h>

static void gpucore_plan_name(gpucore_queue *queue, const char *name) {
    gpucore_plan *plan = gpucore_queue_plan(queue);
    memcpy(plan->engine, name, strlen(name) + 1);
    memcpy(plan->config, name, strlen(name) + 1);
}

GPUCORE_INTERNAL void gpucore_operation_report(gpucore_queue *queue, const char *name, int launches, double bytes) {
    gpucore_plan_name(queue, name);
    gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    if (watcher && watcher->see_traffic) watcher->see_traffic(watcher, launches, bytes);
}

GPUCORE_INTERNAL gpucore_status gpucore_operation_begin(gpucore_queue *queue, const char *operation) {
    GPUCORE_TRY(gpucore_queue_check(queue, operation));
    gpucore_plan_name(queue, "");
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_operation_end(const char *operation, gpucore_status status) {
    if (status != GPUCORE_OK) gpucore_set_error("%s: %s", operation, gpucore_last_error());
    return status;
}

GPUCORE_INTERNAL gpucore_shape_text gpucore_shape_text_of(const gpucore_tensor *tensor) {
    gpucore_shape_text shape = {"["};
    size_t length = 1;
    for (int i = 0; i < tensor->rank; i++)
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, "%s%lld", i ? ", " : "",
                                   (long long)tensor->shape[i]);
    shape.text[length] = ']';
    return shape;
}

GPUCORE_INTERNAL gpucore_status gpucore_check_tensor_anywhere(const gpucore_tensor *tensor, const char *name) {
    const char *fault = gpucore_tensor_fault(tensor);
    if (fault) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is not a valid view: %s", name, fault);
    if (!gpucore_tensor_has_whole_blocks(tensor))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "%s is not a valid view: a tensor of %s has one axis of stride 1, and its extent and the "
                            "other strides are whole blocks: multiples of %d",
                            name, gpucore_type_name(tensor->type), gpucore_block_elements(tensor->type));
    if (!tensor->buffer == !tensor->host)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            tensor->host ? "%s has both a buffer and host memory" : "%s has no buffer", name);
    if (tensor->buffer && !gpucore_buffer_device(tensor->buffer))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s's buffer was destroyed", name);

    int alignment = gpucore_type_is_quantised(tensor->type) ? 2 : gpucore_type_size(tensor->type);
    if (tensor->offset % (size_t)alignment != 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s's offset, %llu bytes, is not a multiple of %d, as %s needs",
                            name, (unsigned long long)tensor->offset, alignment, gpucore_type_name(tensor->type));
    gpucore_reach reach = gpucore_tensor_reach(tensor);
    uint64_t capacity = tensor->buffer ? gpucore_buffer_size(tensor->buffer) : UINTPTR_MAX - (uintptr_t)tensor->host;
    if (reach.after == 0 || gpucore_reach_fits(reach, tensor->offset, capacity)) return GPUCORE_OK;
    int is_before = reach.before > tensor->offset;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        "%s, %s of %s, leaves its buffer: it spans %llu bytes %s offset %llu, and the buffer has %llu",
                        name, gpucore_shape_text_of(tensor).text, gpucore_type_name(tensor->type),
                        (unsigned long long)(is_before ? reach.before : reach.after), is_before ? "back from" : "from",
                        (unsigned long long)tensor->offset, (unsigned long long)capacity);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_tensor(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                     const char *name) {
    GPUCORE_TRY(gpucore_check_tensor_anywhere(tensor, name));
    if (tensor->host)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "%s is in the host's plain memory, which only gpucore_gemm_split takes", name);
    if (gpucore_buffer_device(tensor->buffer) == gpucore_queue_device(queue)) return GPUCORE_OK;
    const gpucore_device_info *owner = gpucore_device_describe(gpucore_buffer_device(tensor->buffer));
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s's buffer belongs to another device (%s: %s) than the queue's", name,
                        owner->backend, owner->name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_writable(const gpucore_tensor *tensor, const char *name) {
    if (tensor->is_read_only) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is read-only", name);
    if (!gpucore_tensor_overlaps_itself(tensor)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s overlaps itself: its strides put two results in one place", name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_output(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                     const char *name) {
    GPUCORE_TRY(gpucore_check_tensor(queue, tensor, name));
    return gpucore_check_writable(tensor, name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_unquantised(const gpucore_tensor *tensor, const char *name) {
    if (!gpucore_type_is_quantised(tensor->type)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but can't be quantised here: gpucore_convert it first", name,
                        gpucore_type_name(tensor->type));
}

GPUCORE_INTERNAL gpucore_status gpucore_check_forwards(const gpucore_tensor *tensor, const char *name) {
    if (gpucore_tensor_reach(tensor).before == 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                        "%s has a negative stride, which it can't have here: gpucore_convert it first", name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_real(const gpucore_tensor *tensor, const char *name) {
    if (!gpucore_type_is_complex(tensor->type)) return gpucore_check_unquantised(tensor, name);
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be real here", name,
                        gpucore_type_name(tensor->type));
}

GPUCORE_INTERNAL gpucore_status gpucore_check_plain_pair(gpucore_queue *queue, const gpucore_tensor *y,
                                                         const gpucore_tensor *x) {
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_real(x, "x"));
    return gpucore_check_real(y, "y");
}

GPUCORE_INTERNAL gpucore_status gpucore_check_vector(gpucore_queue *queue, const gpucore_tensor *vector,
                                                     const char *name, const gpucore_tensor *output,
                                                     const char *output_name, int axis) {
    GPUCORE_TRY(gpucore_check_tensor(queue, vector, name));
    if (vector->rank != 1 || vector->shape[0] != output->shape[axis])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be [%lld], to match axis %d of %s", name,
                            gpucore_shape_text_of(vector).text, (long long)output->shape[axis], axis, output_name);
    return gpucore_check_apart(output, output_name, vector, name, 0);
}

static int gpucore_tensors_coincide(const gpucore_tensor *a, const gpucore_tensor *b) {
    if (a->offset != b->offset || a->rank != b->rank || gpucore_type_size(a->type) != gpucore_type_size(b->type))
        return 0;
    for (int i = 0; i < a->rank; i++)
        if (a->shape[i] != b->shape[i] || (a->shape[i] > 1 && a->strides[i] != b->strides[i])) return 0;
    return 1;
}

/* Whether other buffers may show the same memory. */
static int gpucore_tensor_is_foreign(const gpucore_tensor *tensor) {
    return !tensor->buffer || gpucore_buffer_is_borrowed(tensor->buffer);
}

/* Makes the offset an address, and gives what it is an address in: the host (NULL), a device, or a cl_mem. */
static const void *gpucore_tensor_make_absolute(gpucore_tensor *tensor) {
    const gpucore_origin in_host = {NULL, (uintptr_t)tensor->host};
    gpucore_origin origin = tensor->buffer ? gpucore_buffer_origin(tensor->buffer) : in_host;
    tensor->offset += (size_t)origin.address;
    return origin.space;
}

GPUCORE_INTERNAL int gpucore_tensors_are_apart(const gpucore_tensor *output, const gpucore_tensor *input,
                                               int may_coincide) {
    if (output->buffer != input->buffer && !gpucore_tensor_is_foreign(output) && !gpucore_tensor_is_foreign(input))
        return 1;
    gpucore_tensor written = *output, read = *input;
    if (gpucore_tensor_make_absolute(&written) != gpucore_tensor_make_absolute(&read)) return 1;
    return (may_coincide && gpucore_tensors_coincide(&written, &read)) || !gpucore_tensors_overlap(&written, &read);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_apart(const gpucore_tensor *output, const char *output_name,
                                                    const gpucore_tensor *input, const char *input_name,
                                                    int may_coincide) {
    if (gpucore_tensors_are_apart(output, input, may_coincide)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s overlaps %s: it must be %sapart from it", output_name, input_name,
                        may_coincide ? "exactly the same view, or " : "");
}

GPUCORE_INTERNAL gpucore_status gpucore_broadcast(gpucore_tensor *tensor, const char *name,
                                                  const gpucore_tensor *target, const char *target_name, int own_axes) {
    gpucore_tensor stretched = *tensor;
    int added = target->rank - tensor->rank, fits = added >= 0;
    stretched.rank = target->rank;
    for (int i = 0; fits && i < target->rank; i++) {
        int64_t extent = i < added ? 1 : tensor->shape[i - added];
        stretched.shape[i] = i < target->rank - own_axes ? target->shape[i] : extent;
        stretched.strides[i] = extent <= 1 ? 0 : tensor->strides[i - added];
        fits = extent == 1 || extent == stretched.shape[i];
    }
    if (!fits)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s, %s, doesn't broadcast to %s%s, %s", name,
                            gpucore_shape_text_of(tensor).text, own_axes ? "the leading axes of " : "", target_name,
                            gpucore_shape_text_of(target).text);
    *tensor = stretched;
    return GPUCORE_OK;
}
