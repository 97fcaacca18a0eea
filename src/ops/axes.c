#include "src/ops/ops.h"

#include <string.h>

GPUCORE_INTERNAL void gpucore_axes_gather(gpucore_axes *axes, const gpucore_tensor *tensors, int count, unsigned mask) {
    axes->count = 0;
    for (int i = tensors->rank - 1; i >= 0; i--) {
        if (!(mask >> i & 1) || tensors->shape[i] == 1) continue;
        gpucore_axis *axis = &axes->at[axes->count++];
        axis->extent = tensors->shape[i];
        for (int which = 0; which < GPUCORE_AXIS_STRIDES; which++)
            axis->strides[which] = which < count ? gpucore_stride_of(&tensors[which], i) : 0;
    }
}

GPUCORE_INTERNAL gpucore_axes gpucore_axes_of(const gpucore_tensor *x, const gpucore_tensor *y, unsigned mask) {
    const gpucore_tensor tensors[2] = {*x, *y};
    gpucore_axes axes;
    gpucore_axes_gather(&axes, tensors, 2, mask);
    return axes;
}

GPUCORE_INTERNAL int gpucore_stride_is_finer(int64_t stride, int64_t than) {
    return stride != 0 && (than == 0 || gpucore_absolute(stride) < gpucore_absolute(than));
}

GPUCORE_INTERNAL void gpucore_axes_sort(gpucore_axes *axes, int tensor) {
    for (int i = 1; i < axes->count; i++) {
        gpucore_axis axis = axes->at[i];
        int place = i;
        for (; place > 0 && gpucore_stride_is_finer(axis.strides[tensor], axes->at[place - 1].strides[tensor]); place--)
            axes->at[place] = axes->at[place - 1];
        axes->at[place] = axis;
    }
}

static int gpucore_axis_continues(const gpucore_axis *outer, const gpucore_axis *inner) {
    for (int tensor = 0; tensor < GPUCORE_AXIS_STRIDES; tensor++)
        if (outer->strides[tensor] != inner->strides[tensor] * inner->extent) return 0;
    return 1;
}

GPUCORE_INTERNAL void gpucore_axes_merge(gpucore_axes *axes) {
    int count = 0;
    for (int i = 0; i < axes->count; i++) {
        if (count > 0 && gpucore_axis_continues(&axes->at[i], &axes->at[count - 1]))
            axes->at[count - 1].extent *= axes->at[i].extent;
        else
            axes->at[count++] = axes->at[i];
    }
    axes->count = count;
}

GPUCORE_INTERNAL void gpucore_axes_pad(gpucore_axes *axes) {
    if (axes->count > 0) return;
    memset(&axes->at[0], 0, sizeof axes->at[0]);
    axes->at[0].extent = 1;
    axes->count = 1;
}

GPUCORE_INTERNAL int64_t gpucore_axes_size(const gpucore_axes *axes) {
    int64_t size = 1;
    for (int i = 0; i < axes->count; i++) size *= axes->at[i].extent;
    return size;
}

GPUCORE_INTERNAL int gpucore_axes_keep_runs(const gpucore_axes *axes, int first, int tensor, int run) {
    for (int i = first; i < axes->count; i++)
        if (axes->at[i].strides[tensor] % run != 0) return 0;
    return 1;
}

GPUCORE_INTERNAL int gpucore_axes_have_runs(const gpucore_axes *axes, int tensor, int run) {
    return axes->at[0].strides[tensor] == 1 && axes->at[0].extent % run == 0 &&
           gpucore_axes_keep_runs(axes, 1, tensor, run);
}

GPUCORE_INTERNAL void gpucore_axes_count_runs(gpucore_axes *axes, int run) {
    axes->at[0].extent /= run;
    for (int tensor = 0; tensor < GPUCORE_AXIS_STRIDES; tensor++) axes->at[0].strides[tensor] *= run;
}

GPUCORE_INTERNAL int gpucore_offset_keeps_runs(size_t offset, gpucore_type type, int run) {
    return offset % (size_t)gpucore_smaller((int64_t)run * gpucore_type_size(type), GPUCORE_CHUNK_BYTES) == 0;
}

GPUCORE_INTERNAL int gpucore_tensor_has_runs(const gpucore_tensor *tensor, const gpucore_axes *axes, int which,
                                             int run) {
    return gpucore_axes_have_runs(axes, which, run) && gpucore_offset_keeps_runs(tensor->offset, tensor->type, run);
}

GPUCORE_INTERNAL int gpucore_shared_run(const gpucore_tensor *x, const gpucore_tensor *y) {
    return (int)gpucore_smaller(gpucore_chunk_elements(x->type), gpucore_chunk_elements(y->type));
}

/* Granlund and Montgomery's multiplier, for divide(). */
GPUCORE_INTERNAL void gpucore_set_divisor_element(gpucore_fields fields, const char *name, int element, int64_t value) {
    value = gpucore_larger(value, 1);
    int64_t power = 1;
    while (power < value) power *= 2;
    gpucore_fields divisor = gpucore_struct_field(fields, name, element);
    gpucore_set_integer(divisor, "value", value);
    gpucore_set_integer(divisor, "multiplier", fields.step->is_wide ? 0 : ((power - value) << 32) / value + 1);
}

GPUCORE_INTERNAL void gpucore_set_axes(gpucore_fields fields, const char *name, const gpucore_axes *axes) {
    for (int i = 0; i < axes->count; i++) {
        gpucore_fields axis = gpucore_struct_field(fields, name, i);
        gpucore_set_divisor(axis, "extent", axes->at[i].extent);
        gpucore_set_integer(axis, "x_stride", axes->at[i].strides[GPUCORE_X]);
        gpucore_set_integer(axis, "y_stride", axes->at[i].strides[GPUCORE_Y]);
    }
}
