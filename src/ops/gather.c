/* gpucore_gather, gpucore_scatter and gpucore_scatter_add, through kernels/gather.cu and kernels/scatter.cu. */
#include "src/ops/indexing.h"
#include "src/ops/product.h"
#include "src/ops/proof.h"

enum { GPUCORE_INDICES = 2, GPUCORE_TARGETS, GPUCORE_FAN_SHIFT = 5, GPUCORE_DECODED_RUN = 8 };
typedef enum gpucore_indexed_kind { GPUCORE_GATHERS, GPUCORE_SCATTERS, GPUCORE_ADDS } gpucore_indexed_kind;

static const gpucore_template gpucore_move_indexed_template = {"kernels/gather.cu", "move_indexed"};
static const gpucore_template gpucore_number_targets_template = {"kernels/scatter.cu", "number_targets"};
static const gpucore_template gpucore_store_last_template = {"kernels/scatter.cu", "store_last"};
static const gpucore_template gpucore_add_spans_template = {"kernels/scatter.cu", "add_spans"};
static const gpucore_template gpucore_add_all_template = {"kernels/scatter.cu", "add_all"};

/* Both forms become one: all three tensors have the shape of the elements that move, and the indexed one has stride 0
 * along `picked`, the axes that stand for its own. */
typedef struct gpucore_indexed {
    gpucore_indexed_kind kind;
    gpucore_tensor tensors[3];
    unsigned picked;
    int64_t extent, step; /* of the axis that is indexed */
    int is_wide;
    gpucore_index_options options;
} gpucore_indexed;

/* ---- Runs ---- */

/* What a thread moves at once: `run` elements or, where only bits are copied, one word of `word_bytes`. */
typedef struct gpucore_indexed_run {
    int run, word_bytes;
    int64_t step;
} gpucore_indexed_run;

static int gpucore_indexed_has_runs(const gpucore_indexed *call, const gpucore_axes *inner, const gpucore_axes *outer,
                                    int run) {
    int fits = inner->at[0].strides[GPUCORE_INDICES] == 0 && call->step % run == 0;
    for (int i = GPUCORE_X; i <= GPUCORE_Y; i++) {
        const gpucore_tensor *tensor = &call->tensors[i];
        fits &=
            gpucore_axes_have_runs(inner, i, run) && gpucore_axes_keep_runs(outer, 0, i, run) &&
            (gpucore_type_is_quantised(tensor->type) || gpucore_offset_keeps_runs(tensor->offset, tensor->type, run));
    }
    return fits;
}

static void gpucore_axes_count_words(gpucore_axes *axes, int run) {
    for (int i = 0; i < axes->count; i++)
        for (int tensor = GPUCORE_X; tensor <= GPUCORE_Y; tensor++) axes->at[i].strides[tensor] /= run;
}

/* Takes runs along the first of the inner axes if it can, and rewrites the axes to suit. */
static gpucore_indexed_run gpucore_indexed_take_runs(const gpucore_indexed *call, gpucore_axes *inner,
                                                     gpucore_axes *outer) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    int run = gpucore_type_is_quantised(x->type) ? (int)GPUCORE_DECODED_RUN : gpucore_shared_run(x, y);
    if (call->kind == GPUCORE_ADDS)
        run = (int)gpucore_smaller(run, gpucore_chunk_elements(gpucore_running_type(y->type, x->type)));
    if (call->kind == GPUCORE_ADDS && run * gpucore_type_size(y->type) < 4) run = 1;
    if (!gpucore_indexed_has_runs(call, inner, outer, run)) run = 1;
    gpucore_axes_count_runs(inner, run);
    gpucore_indexed_run taken = {run, 0, call->step};
    if (call->kind == GPUCORE_ADDS || x->type != y->type) return taken;

    gpucore_axes_count_words(inner, run);
    gpucore_axes_count_words(outer, run);
    const gpucore_indexed_run word = {1, run * gpucore_type_size(x->type), call->step / run};
    return word;
}

/* Defines the macros of kernels/indexing/moves.cuh, and gives the parameter `problem` with what says where an index
 * leads. */
static gpucore_fields gpucore_indexed_begin(gpucore_step *step, const gpucore_template *source, const gpucore_job *job,
                                            const gpucore_indexed *call, const gpucore_indexed_run *run) {
    const gpucore_type x_type = call->tensors[GPUCORE_X].type;
    gpucore_instance *instance = &step->instance;
    gpucore_step_begin(step, source, gpucore_streaming_threads(job->hardware.info), call->is_wide);
    if (run->word_bytes) {
        gpucore_define_bits(instance, "X_TYPE", run->word_bytes);
        gpucore_define_bits(instance, "Y_TYPE", run->word_bytes);
    } else {
        gpucore_define_type(instance, "X_TYPE", gpucore_type_is_quantised(x_type) ? GPUCORE_U16 : x_type);
        gpucore_define_type(instance, "Y_TYPE", call->tensors[GPUCORE_Y].type);
    }
    gpucore_define_number(instance, "RUN", run->run);
    gpucore_define_type(instance, "INDEX_TYPE", call->tensors[GPUCORE_INDICES].type);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_integer(problem, "extent", call->extent);
    gpucore_set_integer(problem, "step", run->step);
    gpucore_set_integer(problem, "wraps", call->options.wrap_negative != 0);
    return problem;
}

/* ---- Where no place is written twice ---- */

static gpucore_status gpucore_move_indexed_job(gpucore_job *job, const void *indexed) {
    const gpucore_indexed *call = (const gpucore_indexed *)indexed;
    const gpucore_tensor *x = &call->tensors[GPUCORE_X];
    gpucore_axes axes, none = gpucore_joint_axes(x, 1, 0, 0);
    gpucore_axes_gather(&axes, call->tensors, 3, ~0u);
    gpucore_axes_sort(&axes, call->kind == GPUCORE_GATHERS ? GPUCORE_Y : GPUCORE_X);
    gpucore_axes_merge(&axes);
    gpucore_axes_pad(&axes);
    const gpucore_indexed_run run = gpucore_indexed_take_runs(call, &axes, &none);

    gpucore_step step;
    gpucore_fields problem = gpucore_indexed_begin(&step, &gpucore_move_indexed_template, job, call, &run);
    gpucore_define_number(&step.instance, "AXES", axes.count);
    gpucore_define_number(&step.instance, "SCATTERS", call->kind != GPUCORE_GATHERS);
    if (gpucore_type_is_quantised(x->type)) gpucore_define_format(&step.instance, x->type);
    gpucore_set_tensor(&step, "x", x);
    gpucore_set_tensor(&step, "y", &call->tensors[GPUCORE_Y]);
    gpucore_set_tensor(&step, "indices", &call->tensors[GPUCORE_INDICES]);
    gpucore_set_integer(problem, "count", gpucore_axes_size(&axes));
    gpucore_set_joint_axes(problem, "axes", &axes);
    step.blocks = gpucore_divide_up(gpucore_axes_size(&axes), step.instance.threads);
    return gpucore_job_launch(job, &step);
}

/* ---- Where indices may repeat ---- */

typedef struct gpucore_scattering {
    const gpucore_indexed *call;
    gpucore_axes entries, columns;
    gpucore_indexed_run run;
    int64_t target_count;
    gpucore_tensor targets, origins, partial_sums;
} gpucore_scattering;

/* An axis along which only the indices' batch changes gives each batch its own range of targets. */
static void gpucore_scattering_divide_axes(gpucore_scattering *scatter) {
    const gpucore_indexed *call = scatter->call;
    gpucore_tensor tensors[] = {call->tensors[0], call->tensors[1], call->tensors[2], call->tensors[0]};
    unsigned of_entries = call->picked;
    scatter->target_count = call->extent;
    for (int i = tensors->rank - 1; i >= 0; i--) {
        int is_batch = !(call->picked >> i & 1) && gpucore_stride_of(&tensors[GPUCORE_INDICES], i) != 0;
        tensors[GPUCORE_TARGETS].strides[i] = is_batch ? scatter->target_count : 0;
        if (is_batch) scatter->target_count *= tensors->shape[i];
        of_entries |= (unsigned)is_batch << i;
    }
    scatter->entries = gpucore_joint_axes(tensors, 4, of_entries, 0);
    scatter->columns = gpucore_joint_axes(tensors, 4, ~of_entries, 1);
    scatter->run = gpucore_indexed_take_runs(call, &scatter->columns, &scatter->entries);
}

/* Each kernel takes its own few of the pointers. */
static gpucore_status gpucore_scattering_launch(gpucore_job *job, const gpucore_scattering *scatter,
                                                const gpucore_template *source, int level, int64_t threads) {
    const gpucore_indexed *call = scatter->call;
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    gpucore_step step;
    gpucore_fields problem = gpucore_indexed_begin(&step, source, job, call, &scatter->run);
    gpucore_define_type(&step.instance, "VALUE_TYPE",
                        call->kind == GPUCORE_ADDS ? scatter->partial_sums.type : GPUCORE_U32);
    gpucore_define_number(&step.instance, "AXES", scatter->entries.count);
    gpucore_define_number(&step.instance, "COLUMN_AXES", scatter->columns.count);
    gpucore_set_tensor(&step, "targets", &scatter->targets);
    if (source == &gpucore_number_targets_template) {
        gpucore_set_tensor(&step, "indices", &call->tensors[GPUCORE_INDICES]);
    } else {
        gpucore_set_tensor(&step, "x", x);
        gpucore_set_tensor(&step, "entries", &scatter->origins);
        if (source != &gpucore_add_spans_template) gpucore_set_tensor(&step, "y", y);
        if (source != &gpucore_store_last_template) gpucore_set_tensor(&step, "partial_sums", &scatter->partial_sums);
    }
    gpucore_set_integer(problem, "entries", gpucore_axes_size(&scatter->entries));
    gpucore_set_integer(problem, "nowhere", scatter->target_count);
    gpucore_set_integer(problem, "level", level);
    gpucore_set_divisor(problem, "columns", gpucore_axes_size(&scatter->columns));
    gpucore_set_joint_axes(problem, "entry_axes", &scatter->entries);
    gpucore_set_joint_axes(problem, "column_axes", &scatter->columns);
    step.blocks = gpucore_divide_up(threads, step.instance.threads);
    return gpucore_job_launch(job, &step);
}

static gpucore_status gpucore_scatter_job(gpucore_job *job, const void *indexed) {
    const gpucore_indexed *call = (const gpucore_indexed *)indexed;
    gpucore_scattering scatter;
    scatter.call = call;
    gpucore_scattering_divide_axes(&scatter);
    const int64_t entries = gpucore_axes_size(&scatter.entries), columns = gpucore_axes_size(&scatter.columns);
    scatter.targets = gpucore_job_take(job, gpucore_unsigned_index_type(call->is_wide), 1, entries);
    scatter.origins = gpucore_job_take(job, scatter.targets.type, 1, entries);
    if (call->kind == GPUCORE_ADDS)
        scatter.partial_sums =
            gpucore_job_take(job, gpucore_running_type(call->tensors[GPUCORE_Y].type, call->tensors[GPUCORE_X].type),
                             entries / ((1 << GPUCORE_FAN_SHIFT) - 1), columns * scatter.run.run);
    const gpucore_sorting sorting = {{scatter.targets, scatter.targets, gpucore_no_tensor, scatter.origins},
                                     1,
                                     {0, 0},
                                     1,
                                     gpucore_shift_for(scatter.target_count + 2)};
    GPUCORE_TRY(gpucore_scattering_launch(job, &scatter, &gpucore_number_targets_template, 0, entries));
    GPUCORE_TRY(gpucore_job_sort(job, &sorting));
    if (call->kind == GPUCORE_SCATTERS)
        return gpucore_scattering_launch(job, &scatter, &gpucore_store_last_template, 0, entries * columns);

    int level = 0;
    for (int64_t spans = entries >> GPUCORE_FAN_SHIFT; spans > 0; spans >>= GPUCORE_FAN_SHIFT)
        GPUCORE_TRY(gpucore_scattering_launch(job, &scatter, &gpucore_add_spans_template, ++level, spans * columns));
    return gpucore_scattering_launch(job, &scatter, &gpucore_add_all_template, level, entries * columns);
}

/* ---- Checks ---- */

/* Gives `table` the indices' axes in the place of its own, and the indices its other axes, all of one element. */
static gpucore_status gpucore_indexed_splice(gpucore_indexed *call, gpucore_tensor *table, int axis) {
    gpucore_tensor *indices = &call->tensors[GPUCORE_INDICES];
    const gpucore_tensor old_table = *table, old_indices = *indices;
    table->rank = indices->rank = old_table.rank - 1 + old_indices.rank;
    if (table->rank > GPUCORE_MAX_RANK)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the indices' %d axes in the place of one would make a rank of %d",
                            old_indices.rank, table->rank);
    call->picked = ((1u << old_indices.rank) - 1) << axis;
    for (int i = 0; i < table->rank; i++) {
        int is_picked = i >= axis && i < axis + old_indices.rank, own = i < axis ? i : i + 1 - old_indices.rank;
        table->shape[i] = is_picked ? old_indices.shape[i - axis] : old_table.shape[own];
        table->strides[i] = is_picked ? 0 : old_table.strides[own];
        indices->shape[i] = is_picked ? table->shape[i] : 1;
        indices->strides[i] = is_picked ? old_indices.strides[i - axis] : 0;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_indexed_align(gpucore_indexed *call, int axis) {
    gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y],
                   *indices = &call->tensors[GPUCORE_INDICES];
    const int gathers = call->kind == GPUCORE_GATHERS;
    gpucore_tensor *table = gathers ? x : y, *moved = gathers ? y : x;
    GPUCORE_TRY(gpucore_check_axis_of(table, gathers ? "x" : "y", &axis));
    call->extent = table->shape[axis];
    call->step = gpucore_stride_of(table, axis);
    if (indices->rank == table->rank && moved->rank <= table->rank) {
        call->picked = 1u << axis;
        table->shape[axis] =
            indices->shape[axis] == 1 && moved->rank == table->rank ? moved->shape[axis] : indices->shape[axis];
        table->strides[axis] = 0;
        if (gathers && moved->rank == table->rank)
            GPUCORE_TRY(gpucore_broadcast(x, "x, once it is indexed", y, "y", 0));
    } else {
        GPUCORE_TRY(gpucore_indexed_splice(call, table, axis));
    }
    if (gpucore_tensor_fault(table))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the indices name too many elements: %s",
                            gpucore_shape_text_of(table).text);
    GPUCORE_TRY(gathers ? gpucore_check_shape_matches(y, "y", x, "x[indices]")
                        : gpucore_broadcast(x, "x", y, "y[indices]", 0));
    return gpucore_broadcast(indices, "indices", y, gathers ? "y" : "y[indices]", 0);
}

static gpucore_status gpucore_indexed_check_types(const gpucore_indexed *call) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    const gpucore_type index_type = call->tensors[GPUCORE_INDICES].type;
    if (!gpucore_type_is_whole(index_type) || index_type == GPUCORE_BOOL)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "indices is %s, but must have an integer type%s",
                            gpucore_type_name(index_type),
                            index_type == GPUCORE_BOOL ? "; gpucore_nonzero makes indices of a mask" : "");
    if (call->kind == GPUCORE_ADDS) return gpucore_check_accumulates(y, x);
    if (call->kind == GPUCORE_SCATTERS) GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(y, "y"));
    return gpucore_type_is_complex(x->type) && !gpucore_type_is_complex(y->type)
               ? gpucore_check_type_matches(y, "y", x, "x")
               : GPUCORE_OK;
}

static gpucore_status gpucore_indexed_tensors(gpucore_queue *queue, gpucore_indexed *call, int axis, const char *name) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y],
                         *indices = &call->tensors[GPUCORE_INDICES];
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_tensor(queue, indices, "indices"));
    GPUCORE_TRY(gpucore_indexed_check_types(call));
    GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 0));
    GPUCORE_TRY(gpucore_check_apart(y, "y", indices, "indices", 0));
    call->is_wide = gpucore_any_is_wide(call->tensors, 3);
    GPUCORE_TRY(gpucore_indexed_align(call, axis));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    call->is_wide |= gpucore_any_is_wide(y, 1);

    const gpucore_axes picked = gpucore_joint_axes(y, 1, call->picked, 0);
    int may_repeat = call->kind == GPUCORE_ADDS ||
                     (call->kind == GPUCORE_SCATTERS && !call->options.distinct && gpucore_axes_size(&picked) > 1);
    return gpucore_job_run(queue, name, 2 * gpucore_dense_bytes(y),
                           may_repeat ? gpucore_scatter_job : gpucore_move_indexed_job, call);
}

static gpucore_status gpucore_indexed_call(gpucore_queue *queue, const char *caller, gpucore_indexed_kind kind,
                                           const gpucore_tensor *y, const gpucore_tensor *x,
                                           const gpucore_tensor *indices, int axis,
                                           const gpucore_index_options *options) {
    gpucore_indexed call = {kind, {*x, *y, *indices}, 0, 0, 0, 0, {0, 0}};
    if (options) call.options = *options;
    GPUCORE_TRY(gpucore_operation_begin_proved(
        queue, caller, kind == GPUCORE_GATHERS ? gpucore_gather_proof : gpucore_scatter_proof, x->type));
    return gpucore_operation_end(caller, gpucore_indexed_tensors(queue, &call, axis, caller + strlen("gpucore_")));
}

GPUCORE_API gpucore_status gpucore_gather(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                          gpucore_tensor indices, int axis, const gpucore_index_options *options) {
    return gpucore_indexed_call(queue, __func__, GPUCORE_GATHERS, &y, &x, &indices, axis, options);
}

GPUCORE_API gpucore_status gpucore_scatter(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                           gpucore_tensor indices, int axis, const gpucore_index_options *options) {
    return gpucore_indexed_call(queue, __func__, GPUCORE_SCATTERS, &y, &x, &indices, axis, options);
}

GPUCORE_API gpucore_status gpucore_scatter_add(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                               gpucore_tensor indices, int axis, const gpucore_index_options *options) {
    return gpucore_indexed_call(queue, __func__, GPUCORE_ADDS, &y, &x, &indices, axis, options);
}
