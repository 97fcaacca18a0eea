/* Making and changing views. */
#include "src/ops/ops.h"

#include <string.h>

/* Far past any memory, and low enough that sums of a few such sizes in bytes can't overflow. */
static const int64_t gpucore_tensor_limit = (int64_t)1 << 56;

GPUCORE_API size_t gpucore_type_bytes(gpucore_type type, int64_t count) {
    if (!gpucore_type_exists(type) || count < 0 || count > gpucore_tensor_limit) return 0;
    int64_t block = gpucore_block_elements(type);
    uint64_t bytes = (uint64_t)(count / block * gpucore_type_size(type));
    return count % block == 0 && (size_t)bytes == bytes ? (size_t)bytes : 0;
}

GPUCORE_INTERNAL const char *gpucore_tensor_fault(const gpucore_tensor *tensor) {
    if (tensor->error) return tensor->error;
    if (!gpucore_type_exists(tensor->type)) return "its type is not a gpucore_type";
    if (tensor->rank < 0 || tensor->rank > GPUCORE_MAX_RANK) return "its rank is not from 0 to GPUCORE_MAX_RANK";
    double count = 1, span = 0;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] < 0) return "an extent is negative";
        if (tensor->shape[i] <= 1) continue;
        count *= (double)tensor->shape[i];
        double reach = (double)(tensor->shape[i] - 1) * (double)tensor->strides[i];
        span += reach < 0 ? -reach : reach;
    }
    if (count > (double)gpucore_tensor_limit || span > (double)gpucore_tensor_limit)
        return "its extents or strides are too large for any memory";
    return NULL;
}

GPUCORE_INTERNAL int gpucore_tensor_has_whole_blocks(const gpucore_tensor *tensor) {
    if (!gpucore_type_is_quantised(tensor->type) || gpucore_tensor_count(tensor) == 0) return 1;
    int block_axes = 0;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] == 1) continue;
        if ((tensor->strides[i] == 1 ? tensor->shape[i] : tensor->strides[i]) % gpucore_block_elements(tensor->type) !=
            0)
            return 0;
        block_axes += tensor->strides[i] == 1;
    }
    return block_axes == 1;
}

GPUCORE_INTERNAL gpucore_tensor gpucore_tensor_in_blocks(const gpucore_tensor *tensor) {
    gpucore_tensor blocks = *tensor;
    for (int i = 0; gpucore_type_is_quantised(tensor->type) && i < tensor->rank; i++) {
        if (tensor->strides[i] == 1)
            blocks.shape[i] = gpucore_divide_up(tensor->shape[i], gpucore_block_elements(tensor->type));
        else
            blocks.strides[i] /= gpucore_block_elements(tensor->type);
    }
    return blocks;
}

static inline gpucore_reach gpucore_reach_of_blocks(const gpucore_tensor *tensor) {
    const gpucore_reach none = {0, 0};
    int64_t before = 0, after = 1, size = gpucore_type_size(tensor->type);
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] == 0) return none;
        int64_t last = (tensor->shape[i] - 1) * tensor->strides[i];
        if (last < 0)
            before -= last;
        else
            after += last;
    }
    gpucore_reach reach = {(uint64_t)(before * size), (uint64_t)(after * size)};
    return reach;
}

GPUCORE_INTERNAL gpucore_reach gpucore_tensor_reach(const gpucore_tensor *tensor) {
    if (!gpucore_type_is_quantised(tensor->type)) return gpucore_reach_of_blocks(tensor);
    gpucore_tensor blocks = gpucore_tensor_in_blocks(tensor);
    return gpucore_reach_of_blocks(&blocks);
}

GPUCORE_INTERNAL gpucore_tensor gpucore_tensor_forwards(const gpucore_tensor *tensor) {
    gpucore_tensor forwards = gpucore_tensor_in_blocks(tensor);
    forwards.offset -= (size_t)gpucore_reach_of_blocks(&forwards).before;
    for (int i = 0; i < tensor->rank; i++) forwards.strides[i] = gpucore_absolute(gpucore_stride_of(&forwards, i));
    return forwards;
}

GPUCORE_INTERNAL int64_t gpucore_tensor_count(const gpucore_tensor *tensor) {
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++) count *= tensor->shape[i];
    return count;
}

GPUCORE_INTERNAL int64_t gpucore_tensor_span(const gpucore_tensor *tensor) {
    int64_t span = 1;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] == 0) return 0;
        span += gpucore_absolute((tensor->shape[i] - 1) * tensor->strides[i]);
    }
    return span;
}

/* An empty tensor counts by its other axes, since a kernel is still told of those. */
static inline int gpucore_tensor_is_wide(const gpucore_tensor *tensor) {
    int64_t count = 1, span = 1;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] <= 1) continue;
        count *= tensor->shape[i];
        span += gpucore_absolute((tensor->shape[i] - 1) * tensor->strides[i]);
    }
    return gpucore_larger(count, span) > (int64_t)1 << 30;
}

GPUCORE_INTERNAL int gpucore_tensors_are_wide(const gpucore_tensor *x, const gpucore_tensor *y) {
    return gpucore_tensor_is_wide(x) || (y != x && gpucore_tensor_is_wide(y));
}

static gpucore_tensor gpucore_spoil(gpucore_tensor tensor, const char *reason) {
    tensor.error = reason;
    return tensor;
}

GPUCORE_INTERNAL int gpucore_axis_number(const gpucore_tensor *tensor, int axis) {
    if (axis < -tensor->rank || axis >= tensor->rank) return -1;
    return axis < 0 ? axis + tensor->rank : axis;
}

GPUCORE_API gpucore_tensor gpucore_view(gpucore_buffer *buffer, gpucore_type type, int rank, const int64_t *shape) {
    gpucore_tensor tensor;
    memset(&tensor, 0, sizeof tensor);
    tensor.buffer = buffer;
    tensor.type = type;
    if (rank < 0 || rank > GPUCORE_MAX_RANK) return gpucore_spoil(tensor, "its rank is not from 0 to GPUCORE_MAX_RANK");
    if (rank > 0 && !shape) return gpucore_spoil(tensor, "its shape is NULL");
    tensor.rank = rank;
    for (int i = 0; i < rank; i++) tensor.shape[i] = shape[i];
    tensor.error = gpucore_tensor_fault(&tensor);
    if (tensor.error) return tensor;

    int64_t stride = 1;
    for (int i = rank - 1; i >= 0; i--) {
        tensor.strides[i] = stride;
        stride *= gpucore_larger(shape[i], 1);
    }
    return tensor;
}

GPUCORE_API gpucore_tensor gpucore_matrix(gpucore_buffer *buffer, gpucore_type type, int64_t rows, int64_t columns) {
    int64_t shape[2] = {rows, columns};
    return gpucore_view(buffer, type, 2, shape);
}

GPUCORE_API gpucore_tensor gpucore_host_matrix(void *data, gpucore_type type, int64_t rows, int64_t columns) {
    gpucore_tensor tensor = gpucore_matrix(NULL, type, rows, columns);
    tensor.host = data;
    return tensor;
}

GPUCORE_API gpucore_tensor gpucore_permute(gpucore_tensor tensor, const int *axes) {
    tensor.error = gpucore_tensor_fault(&tensor);
    if (tensor.error) return tensor;
    if (tensor.rank > 0 && !axes) return gpucore_spoil(tensor, "gpucore_permute was given NULL for its axes");

    gpucore_tensor permuted = tensor;
    unsigned seen = 0;
    for (int i = 0; i < tensor.rank; i++) {
        int axis = gpucore_axis_number(&tensor, axes[i]);
        if (axis < 0 || seen >> axis & 1) return gpucore_spoil(tensor, "gpucore_permute must name each axis once");
        seen |= 1u << axis;
        permuted.shape[i] = tensor.shape[axis];
        permuted.strides[i] = tensor.strides[axis];
    }
    return permuted;
}

GPUCORE_API gpucore_tensor gpucore_transpose(gpucore_tensor tensor, int axis_a, int axis_b) {
    tensor.error = gpucore_tensor_fault(&tensor);
    if (tensor.error) return tensor;
    int a = gpucore_axis_number(&tensor, axis_a), b = gpucore_axis_number(&tensor, axis_b);
    if (a < 0 || b < 0) return gpucore_spoil(tensor, "gpucore_transpose was given an axis that the tensor lacks");

    int axes[GPUCORE_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    axes[a] = b;
    axes[b] = a;
    return gpucore_permute(tensor, axes);
}

/* Makes it start at this place on the axis. */
static gpucore_tensor gpucore_tensor_from(gpucore_tensor tensor, int axis, int64_t start) {
    int64_t first = start * tensor.strides[axis], block = gpucore_block_elements(tensor.type);
    if (first % block != 0)
        return gpucore_spoil(tensor, "gpucore_slice and gpucore_flip must start a quantised tensor on a whole block");
    uint64_t bytes = (uint64_t)(gpucore_absolute(first) / block * gpucore_type_size(tensor.type));
    if (bytes > (first < 0 ? tensor.offset : SIZE_MAX - tensor.offset))
        return gpucore_spoil(tensor, "its offset is outside any memory");
    tensor.offset = first < 0 ? tensor.offset - (size_t)bytes : tensor.offset + (size_t)bytes;
    return tensor;
}

GPUCORE_API gpucore_tensor gpucore_slice(gpucore_tensor tensor, int axis, int64_t start, int64_t count) {
    tensor.error = gpucore_tensor_fault(&tensor);
    if (tensor.error) return tensor;
    axis = gpucore_axis_number(&tensor, axis);
    if (axis < 0) return gpucore_spoil(tensor, "gpucore_slice was given an axis that the tensor lacks");
    if (start < 0 || count < 0 || count > tensor.shape[axis] - start)
        return gpucore_spoil(tensor, "gpucore_slice was given a range that leaves the axis");
    tensor.shape[axis] = count;
    return count == 0 ? tensor : gpucore_tensor_from(tensor, axis, start);
}

GPUCORE_API gpucore_tensor gpucore_flip(gpucore_tensor tensor, int axis) {
    tensor.error = gpucore_tensor_fault(&tensor);
    if (tensor.error) return tensor;
    axis = gpucore_axis_number(&tensor, axis);
    if (axis < 0) return gpucore_spoil(tensor, "gpucore_flip was given an axis that the tensor lacks");
    if (tensor.shape[axis] == 1 || gpucore_tensor_count(&tensor) == 0) return tensor;
    tensor = gpucore_tensor_from(tensor, axis, tensor.shape[axis] - 1);
    tensor.strides[axis] = -tensor.strides[axis];
    return tensor;
}

/* Works out an extent of -1. Returns why that can't be done, or NULL. */
static const char *gpucore_complete_shape(int64_t count, int rank, int64_t *shape) {
    int open_axis = -1;
    int64_t known = 1;
    for (int i = 0; i < rank; i++) {
        if (shape[i] == -1 && open_axis < 0)
            open_axis = i;
        else if (shape[i] < 0)
            return "gpucore_reshape was given a negative extent, other than a single -1";
        else if (shape[i] > 0 && known > gpucore_tensor_limit / shape[i])
            return "its extents or strides are too large for any memory";
        else
            known *= shape[i];
    }
    if (open_axis >= 0 && known > 0) shape[open_axis] = count / known;
    int fits = open_axis < 0 ? known == count : known > 0 && count % known == 0;
    return fits ? NULL : "gpucore_reshape must keep the number of elements";
}

GPUCORE_API gpucore_tensor gpucore_reshape(gpucore_tensor tensor, int rank, const int64_t *shape) {
    tensor.error = gpucore_tensor_fault(&tensor);
    if (tensor.error) return tensor;
    if (rank < 0 || rank > GPUCORE_MAX_RANK || (rank > 0 && !shape))
        return gpucore_view(tensor.buffer, tensor.type, rank, shape);
    int64_t extents[GPUCORE_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++) extents[i] = shape[i];
    tensor.error = gpucore_complete_shape(gpucore_tensor_count(&tensor), rank, extents);
    if (tensor.error) return tensor;

    gpucore_tensor reshaped = gpucore_view(tensor.buffer, tensor.type, rank, extents);
    reshaped.offset = tensor.offset;
    reshaped.host = tensor.host;
    reshaped.is_read_only = tensor.is_read_only;
    if (reshaped.error || gpucore_tensor_count(&tensor) == 0) return reshaped;

    /* Each new axis must be cut from one stretch that the old strides walk evenly. */
    gpucore_axes stretches = gpucore_axes_of(&tensor, &tensor, ~0u);
    gpucore_axes_merge(&stretches);
    gpucore_axis *stretch = stretches.at;
    for (int i = rank - 1; i >= 0; i--) {
        if (extents[i] <= 1) continue;
        if (stretch->extent % extents[i] != 0)
            return gpucore_spoil(tensor, "no strides give the shape that gpucore_reshape was asked for: "
                                         "gpucore_convert the tensor into a row-major one first");
        reshaped.strides[i] = stretch->strides[GPUCORE_X];
        stretch->strides[GPUCORE_X] *= extents[i];
        stretch->extent /= extents[i];
        if (stretch->extent == 1) stretch++;
    }
    return reshaped;
}
