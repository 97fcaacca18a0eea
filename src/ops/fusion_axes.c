/* The axes that all the views of a user's statements share. */
#include "src/ops/fusion.h"

#include <string.h>

GPUCORE_INTERNAL gpucore_fused_axis *gpucore_fused_axes_insert(gpucore_fused_axes *axes, int place, int is_reduced) {
    gpucore_fused_axis *axis = &axes->at[place];
    memmove(axis + 1, axis, (size_t)(axes->count++ - place) * sizeof *axis);
    memset(axis, 0, sizeof *axis);
    axis->extent = 1;
    axis->is_reduced = is_reduced;
    return axis;
}

static int gpucore_fused_axis_continues(const gpucore_fused_axis *outer, const gpucore_fused_axis *inner, int slots) {
    for (int slot = 0; slot < slots; slot++)
        if (outer->strides[slot] != inner->strides[slot] * inner->extent) return 0;
    return outer->is_reduced == inner->is_reduced;
}

GPUCORE_INTERNAL void gpucore_fused_axes_of(const gpucore_fusion *fusion, int lead, unsigned reduced,
                                            gpucore_fused_axes *axes) {
    const gpucore_tensor *leader = &fusion->views[lead];
    axes->count = 0;
    axes->slots = fusion->slots;
    for (int i = leader->rank - 1; i >= 0; i--) {
        if (leader->shape[i] <= 1) continue;
        int place = axes->count;
        while (place > 0 && gpucore_stride_is_finer(leader->strides[i], axes->at[place - 1].strides[lead])) place--;
        gpucore_fused_axis *axis = gpucore_fused_axes_insert(axes, place, (int)(reduced >> i & 1));
        axis->extent = leader->shape[i];
        for (int slot = 0; slot < axes->slots; slot++) axis->strides[slot] = fusion->views[slot].strides[i];
    }
    if (axes->count == 0) gpucore_fused_axes_insert(axes, 0, fusion->is_reduction);

    int last = 0;
    for (int i = 1; i < axes->count; i++) {
        if (gpucore_fused_axis_continues(&axes->at[i], &axes->at[last], axes->slots))
            axes->at[last].extent *= axes->at[i].extent;
        else if (++last < i)
            axes->at[last] = axes->at[i];
    }
    axes->count = last + 1;
}

GPUCORE_INTERNAL int gpucore_slot_has_runs(const gpucore_fusion *fusion, const gpucore_fused_axes *axes, int slot,
                                           int axis, int run) {
    const gpucore_tensor *view = &fusion->views[slot];
    if (axes->at[axis].strides[slot] != 1 || !view->buffer) return 0;
    for (int i = 0; i < axes->count; i++)
        if (i != axis && axes->at[i].strides[slot] & (run - 1)) return 0;
    return gpucore_offset_keeps_runs(view->offset, view->type, run);
}
