/* Dealing out groups and their members to the threads of kernels/training/groups.cuh. */
#include "src/ops/training.h"

#include <string.h>

GPUCORE_INTERNAL void gpucore_groups_begin(gpucore_groups *groups, gpucore_queue *queue, const gpucore_tensor *y,
                                           const gpucore_tensor *x, gpucore_type value) {
    memset(groups, 0, sizeof *groups);
    groups->info = gpucore_device_describe(gpucore_queue_device(queue));
    groups->value = value;
    gpucore_groups_sweep(groups, GPUCORE_X, x);
    if (y) gpucore_groups_sweep(groups, GPUCORE_Y, y);
}

GPUCORE_INTERNAL void gpucore_groups_sweep(gpucore_groups *groups, int which, const gpucore_tensor *tensor) {
    groups->tensors[which] = *tensor;
    if (!gpucore_tensor_is_absent(tensor)) groups->swept |= 1u << which;
}

static int gpucore_groups_sweeps(const gpucore_groups *groups, int which) { return (groups->swept >> which & 1) != 0; }

GPUCORE_INTERNAL gpucore_tensor gpucore_vector_along(const gpucore_tensor *vector, const gpucore_tensor *x, int axis) {
    gpucore_tensor stretched = *vector;
    if (gpucore_tensor_is_absent(vector)) return stretched;
    stretched.rank = x->rank;
    for (int i = 0; i < x->rank; i++) {
        stretched.shape[i] = x->shape[i];
        stretched.strides[i] = i == axis ? vector->strides[0] : 0;
    }
    return stretched;
}

GPUCORE_INTERNAL double gpucore_groups_bytes(const gpucore_groups *groups) {
    double bytes = 0;
    for (int i = 0; i < GPUCORE_GROUPS_TENSORS; i++)
        if (gpucore_groups_sweeps(groups, i)) bytes += (double)gpucore_tensor_bytes(&groups->tensors[i]);
    return bytes;
}

/* The axes count runs. */
typedef struct gpucore_groups_deal {
    gpucore_axes kept, reduced;
    int lanes_adjacent, run, threads, lanes, in_flight;
    int64_t tiles, splits;
} gpucore_groups_deal;

static void gpucore_groups_gather(const gpucore_groups *groups, unsigned mask, gpucore_axes *axes) {
    gpucore_axes_gather(axes, groups->tensors, GPUCORE_GROUPS_TENSORS, mask);
    gpucore_axes_sort(axes, GPUCORE_X);
    gpucore_axes_merge(axes);
    gpucore_axes_pad(axes);
}

/* Across groups, each element of a run takes 16 bytes of shared memory in every thread. */
static int gpucore_groups_run(const gpucore_groups *groups, const gpucore_groups_deal *deal) {
    const gpucore_axes *inner = deal->lanes_adjacent ? &deal->reduced : &deal->kept;
    const gpucore_axes *outer = deal->lanes_adjacent ? &deal->kept : &deal->reduced;
    int run = groups->swept == 0 ? 1 : groups->value == GPUCORE_F64 ? 2 : 8;
    while (!deal->lanes_adjacent && run > 1 &&
           run * deal->threads * 4 * gpucore_type_size(groups->value) >= (int)groups->info->max_shared_bytes)
        run /= 2;
    for (int i = 0; i < GPUCORE_GROUPS_TENSORS; i++)
        if (gpucore_groups_sweeps(groups, i))
            run = (int)gpucore_smaller(run, gpucore_chunk_elements(groups->tensors[i].type));
    for (int i = 0; i < GPUCORE_GROUPS_TENSORS; i++)
        if (gpucore_groups_sweeps(groups, i) &&
            !(gpucore_tensor_has_runs(&groups->tensors[i], inner, i, run) && gpucore_axes_keep_runs(outer, 0, i, run)))
            return 1;
    return run;
}

/* From a few choices, so that few kernels are compiled. A short row is one batch, and so stays in the cache. */
static int gpucore_groups_lanes(const gpucore_groups_deal *deal, int64_t count, int64_t members) {
    if (deal->lanes_adjacent)
        return (int)gpucore_smaller(members <= 32    ? 8
                                    : members <= 128 ? 32
                                    : members <= 512 ? 128
                                                     : 256,
                                    deal->threads);
    return members <= 16 ? 1 : deal->threads / (count >= 32 ? 32 : count >= 8 ? 8 : 2);
}

static void gpucore_groups_plan(const gpucore_groups *groups, gpucore_groups_stage stage, gpucore_groups_deal *deal) {
    int is_split = stage == GPUCORE_GROUPS_PARTS || stage == GPUCORE_GROUPS_WRITE;
    gpucore_groups_gather(groups, ~groups->reduced_axes, &deal->kept);
    gpucore_groups_gather(groups, groups->reduced_axes, &deal->reduced);
    deal->threads = gpucore_streaming_threads(groups->info);
    deal->lanes_adjacent =
        stage == GPUCORE_GROUPS_FINISH ||
        !gpucore_stride_is_finer(deal->kept.at[0].strides[GPUCORE_X], deal->reduced.at[0].strides[GPUCORE_X]);
    deal->run =
        stage != GPUCORE_GROUPS_FINISH && (is_split || deal->lanes_adjacent) ? gpucore_groups_run(groups, deal) : 1;
    gpucore_axes_count_runs(deal->lanes_adjacent ? &deal->reduced : &deal->kept, deal->run);

    int64_t count = gpucore_axes_size(&deal->kept), members = gpucore_axes_size(&deal->reduced);
    int inputs =
        1 + gpucore_groups_sweeps(groups, GPUCORE_GROUPS_DY) + gpucore_groups_sweeps(groups, GPUCORE_GROUPS_OTHER);
    deal->lanes = stage == GPUCORE_GROUPS_FINISH ? (int)gpucore_smaller(64, deal->threads)
                                                 : gpucore_groups_lanes(deal, count, members);
    deal->tiles = gpucore_divide_up(count, deal->threads / deal->lanes);
    deal->in_flight = !is_split ? 4 : inputs == 1 ? 8 : inputs == 2 ? 4 : 2;
    const int blocks_per_unit = 2; /* RESIDENT_BLOCKS */

    /* As many blocks as are sure to run at once, so that they go through memory together. */
    int64_t batches = gpucore_divide_up(members, (int64_t)deal->lanes * deal->in_flight);
    int64_t splits =
        gpucore_larger((int64_t)groups->info->compute_units * blocks_per_unit / gpucore_larger(deal->tiles, 1),
                       gpucore_divide_up(batches, GPUCORE_LONGEST_LOOP));
    deal->splits = is_split ? gpucore_larger(gpucore_smaller(splits, batches), 1) : 1;
}

static void gpucore_set_group_axes(gpucore_fields fields, const char *name, const gpucore_axes *axes) {
    for (int i = 0; i < axes->count; i++) {
        gpucore_fields axis = gpucore_struct_field(fields, name, i);
        gpucore_set_divisor(axis, "extent", axes->at[i].extent);
        for (int tensor = 0; tensor < GPUCORE_GROUPS_TENSORS; tensor++)
            gpucore_set_element(axis, "strides", tensor, axes->at[i].strides[tensor]);
    }
}

static gpucore_step *gpucore_groups_add_dealt(const gpucore_groups *groups, const gpucore_template *source,
                                              gpucore_groups_stage stage, const gpucore_groups_deal *deal,
                                              gpucore_launches *launches) {
    static const char *const names[GPUCORE_GROUPS_TENSORS][2] = {
        {"x", "X_TYPE"}, {"y", "Y_TYPE"}, {"dy", "DY_TYPE"}, {"other", "OTHER_TYPE"}, {"second", "SECOND_TYPE"}};
    gpucore_step *step = &launches->steps[launches->count++];
    int is_wide = groups->is_wide;
    for (int i = 0; i < GPUCORE_GROUPS_TENSORS; i++)
        is_wide |= gpucore_tensors_are_wide(&groups->tensors[i], &groups->tensors[i]);
    gpucore_step_begin(step, source, deal->threads, is_wide);
    for (int i = 0; i < GPUCORE_GROUPS_TENSORS; i++) {
        const gpucore_tensor *tensor = &groups->tensors[i];
        gpucore_define_type(&step->instance, names[i][1],
                            gpucore_tensor_is_absent(tensor) ? GPUCORE_F16 : tensor->type);
        gpucore_set_tensor(step, names[i][0], tensor);
    }
    gpucore_define_type(&step->instance, "VALUE_TYPE", groups->value);
    gpucore_define_number(&step->instance, "SWEPT", (int)groups->swept);
    gpucore_define_number(&step->instance, "KEPT_AXES", deal->kept.count);
    gpucore_define_number(&step->instance, "REDUCED_AXES", deal->reduced.count);
    gpucore_define_number(&step->instance, "LANES", deal->lanes);
    gpucore_define_number(&step->instance, "LANES_ADJACENT", deal->lanes_adjacent);
    gpucore_define_number(&step->instance, "RUN", deal->run);
    gpucore_define_number(&step->instance, "IN_FLIGHT", deal->in_flight);
    gpucore_define_number(&step->instance, "STAGE", (int)stage);

    gpucore_fields fields = gpucore_struct_parameter(step, "groups");
    gpucore_set_integer(fields, "count", gpucore_axes_size(&deal->kept));
    gpucore_set_integer(fields, "members", gpucore_axes_size(&deal->reduced));
    gpucore_set_integer(fields, "splits", deal->splits);
    gpucore_set_divisor(fields, "tiles", deal->tiles);
    gpucore_set_group_axes(fields, "kept", &deal->kept);
    gpucore_set_group_axes(fields, "reduced", &deal->reduced);
    step->blocks = deal->tiles * (stage == GPUCORE_GROUPS_FINISH ? 1 : deal->splits);
    return step;
}

GPUCORE_INTERNAL gpucore_step *gpucore_groups_add_step(const gpucore_groups *groups, const gpucore_template *source,
                                                       gpucore_groups_stage stage, gpucore_launches *launches) {
    gpucore_groups_deal deal;
    gpucore_groups_plan(groups, stage, &deal);
    return gpucore_groups_add_dealt(groups, source, stage, &deal, launches);
}

GPUCORE_INTERNAL gpucore_step *gpucore_groups_add_sums(const gpucore_groups *groups, const gpucore_template *source,
                                                       gpucore_launches *launches) {
    const int most_state_values = 4;
    gpucore_groups_deal parts, finish;
    gpucore_groups_plan(groups, GPUCORE_GROUPS_PARTS, &parts);
    if (parts.splits == 1 && (parts.lanes_adjacent || gpucore_axes_size(&parts.reduced) <= 256)) {
        gpucore_step *step = gpucore_groups_add_step(groups, source, GPUCORE_GROUPS_WHOLE, launches);
        gpucore_set_buffer(step, "parts", NULL, 0);
        return step;
    }
    gpucore_groups_plan(groups, GPUCORE_GROUPS_FINISH, &finish);
    finish.splits = parts.splits;
    size_t offset = gpucore_reserve_scratch(launches, gpucore_axes_size(&finish.kept) * parts.splits *
                                                          most_state_values * gpucore_type_size(groups->value));
    gpucore_step *first = gpucore_groups_add_dealt(groups, source, GPUCORE_GROUPS_PARTS, &parts, launches);
    gpucore_set_scratch(first, "parts", offset);
    gpucore_set_scratch(gpucore_groups_add_dealt(groups, source, GPUCORE_GROUPS_FINISH, &finish, launches), "parts",
                        offset);
    return first;
}
