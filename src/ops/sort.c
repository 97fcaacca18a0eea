/* The sorts: their checks, and the choice of a method that keeps within one spare copy of the data. */
#include "src/ops/indexing.h"
#include "src/ops/proof.h"

enum { GPUCORE_LONG_ROW = 1 << 19 };

static const gpucore_template gpucore_bitonic_template = {"kernels/bitonic_sort.cu", "sort_rows"};
static const gpucore_template gpucore_halving_template = {"kernels/key_halves.cu", "halve_keys"};

/* One that is present. */
static const gpucore_tensor *gpucore_sorting_output(const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_SORTED_KEYS];
    return gpucore_tensor_is_absent(keys) ? &sorting->tensors[GPUCORE_SORTED_VALUES] : keys;
}

/* The keys of one thread, from a few choices; 0 if a row doesn't fit a block. */
static int gpucore_bitonic_items(const gpucore_device_info *info, const gpucore_tensor *keys, int axis) {
    int threads = gpucore_streaming_threads(info), slot_bytes = gpucore_type_size(keys->type) == 8 ? 12 : 8;
    for (int items = 4; items <= (info->kind == GPUCORE_DEVICE_CPU ? 4 : 16); items *= 2)
        if (threads * items >= keys->shape[axis] &&
            threads * items * slot_bytes <= gpucore_smaller((int64_t)info->max_shared_bytes - 1024, 32 << 10))
            return items;
    return 0;
}

static gpucore_status gpucore_job_bitonic_sort(gpucore_job *job, const gpucore_sorting *sorting, int items) {
    const gpucore_tensor *tensors = sorting->tensors, *values = &tensors[GPUCORE_VALUES], *sorted_values = values + 1;
    const gpucore_joint_rows rows = gpucore_joint_rows_of(tensors, GPUCORE_JOINT_TENSORS, sorting->axis);
    int threads = gpucore_streaming_threads(job->hardware.info), span_shift = gpucore_shift_for(rows.along.extent);
    int sorted_bytes = gpucore_tensor_is_absent(sorted_values) ? 4 : gpucore_type_size(sorted_values->type);
    gpucore_step step;
    gpucore_fields problem = gpucore_begin_on_rows(&step, &gpucore_bitonic_template, threads, &rows);
    gpucore_set_key_order(problem, tensors[GPUCORE_KEYS].type, sorting->order);
    gpucore_define_number(&step.instance, "ITEMS", items);
    gpucore_define_bits(&step.instance, "VALUE_TYPE",
                        gpucore_tensor_is_absent(values) ? 4 : gpucore_type_size(values->type));
    gpucore_define_bits(&step.instance, "SORTED_VALUE_TYPE", sorted_bytes);
    gpucore_set_tensor(&step, "keys", &tensors[GPUCORE_KEYS]);
    gpucore_set_tensor(&step, "sorted_keys", &tensors[GPUCORE_SORTED_KEYS]);
    gpucore_set_tensor(&step, "values", values);
    gpucore_set_tensor(&step, "sorted_values", sorted_values);
    gpucore_set_integer(problem, "span_shift", span_shift);
    gpucore_set_integer(problem, "kept", gpucore_sorting_output(sorting)->shape[sorting->axis]);
    step.blocks = gpucore_divide_up(rows.count, threads * items >> span_shift);
    return gpucore_job_launch(job, &step);
}

/* Sorts whole rows in the workspace, and copies their starts. */
static gpucore_status gpucore_job_sort_and_trim(gpucore_job *job, const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    const int axis = sorting->axis;
    gpucore_sorting whole = *sorting;
    for (int i = GPUCORE_SORTED_KEYS; i <= GPUCORE_SORTED_VALUES; i += 2)
        if (!gpucore_tensor_is_absent(&whole.tensors[i]))
            whole.tensors[i] = gpucore_job_take_rows(job, whole.tensors[i].type, keys, axis, keys->shape[axis]);
    GPUCORE_TRY(gpucore_job_sort(job, &whole));
    for (int i = GPUCORE_SORTED_KEYS; i <= GPUCORE_SORTED_VALUES; i += 2) {
        if (gpucore_tensor_is_absent(&whole.tensors[i])) continue;
        whole.tensors[i].shape[axis] = sorting->tensors[i].shape[axis];
        GPUCORE_TRY(gpucore_job_copy(job, &sorting->tensors[i], &whole.tensors[i]));
    }
    return GPUCORE_OK;
}

/* With no output for the keys, a radix sort would need two copies of them. */
static int gpucore_sorting_needs_halves(const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    if (!gpucore_tensor_is_absent(&sorting->tensors[GPUCORE_SORTED_KEYS]) ||
        !gpucore_tensor_is_absent(&sorting->tensors[GPUCORE_VALUES]))
        return 0;
    int key_bytes = gpucore_type_size(keys->type), spare_bytes = keys->shape[sorting->axis] <= UINT32_MAX ? 4 : 8;
    return key_bytes > 2 && key_bytes + spare_bytes > gpucore_type_size(sorting->tensors[GPUCORE_SORTED_VALUES].type);
}

static gpucore_status gpucore_job_argsort_by_halves(gpucore_job *job, const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS], *indices = &sorting->tensors[GPUCORE_SORTED_VALUES];
    const int axis = sorting->axis, half_bytes = gpucore_type_size(keys->type) / 2;
    const gpucore_tensor halves =
        gpucore_job_take_rows(job, gpucore_unsigned_type(half_bytes), keys, axis, keys->shape[axis]);
    const gpucore_tensor tensors[] = {*keys, halves, *indices};
    const gpucore_joint_rows rows = gpucore_joint_rows_of(tensors, 3, axis);
    const int threads = gpucore_streaming_threads(job->hardware.info);
    for (int is_upper = 0; is_upper <= 1; is_upper++) {
        const gpucore_tensor *so_far = is_upper ? indices : &gpucore_no_tensor;
        gpucore_step step;
        gpucore_fields problem = gpucore_begin_on_rows(&step, &gpucore_halving_template, threads, &rows);
        gpucore_set_key_order(problem, keys->type, sorting->order);
        gpucore_define_bits(&step.instance, "HALF_TYPE", half_bytes);
        gpucore_define_bits(&step.instance, "POSITION_TYPE", gpucore_type_size(indices->type));
        gpucore_set_tensor(&step, "keys", keys);
        gpucore_set_tensor(&step, "halves", &halves);
        gpucore_set_tensor(&step, "positions", so_far);
        gpucore_set_divisor(problem, "length", rows.along.extent);
        step.blocks = gpucore_divide_up(gpucore_tensor_count(keys), threads);
        GPUCORE_TRY(gpucore_job_launch(job, &step));
        const gpucore_sorting of_halves = {{halves, halves, *so_far, *indices}, axis, {0, 0}, 1, 0};
        GPUCORE_TRY(gpucore_job_sort(job, &of_halves));
    }
    return GPUCORE_OK;
}

/* The longest but for that of the rows, or -1 if there is one row. */
static int gpucore_sorting_batch_axis(const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    int longest = -1;
    for (int i = 0; i < keys->rank; i++)
        if (i != sorting->axis && keys->shape[i] > (longest < 0 ? 1 : keys->shape[longest])) longest = i;
    return longest;
}

/* Sorts at most half of the rows at a time, in half the workspace. */
static gpucore_status gpucore_job_sort_in_turns(gpucore_job *job, const gpucore_sorting *sorting, int batch_axis) {
    const int64_t extent = sorting->tensors[GPUCORE_KEYS].shape[batch_axis], batch = extent / 2;
    const size_t taken = job->taken;
    for (int64_t first = 0; first < extent; first += batch, job->taken = taken) {
        gpucore_sorting turn = *sorting;
        for (gpucore_tensor *tensor = turn.tensors; tensor < turn.tensors + GPUCORE_JOINT_TENSORS; tensor++)
            if (!gpucore_tensor_is_absent(tensor))
                *tensor = gpucore_slice(*tensor, batch_axis, first, gpucore_smaller(batch, extent - first));
        GPUCORE_TRY(gpucore_job_radix_sort(job, &turn));
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_job_sort_long_rows(gpucore_job *job, const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    const int batch_axis = gpucore_sorting_batch_axis(sorting), needs_halves = gpucore_sorting_needs_halves(sorting);
    /* A row's last tile has all its counts, however few keys it has. */
    const int has_many_counts =
        keys->shape[sorting->axis] < GPUCORE_LONG_ROW && gpucore_dense_bytes(keys) > GPUCORE_LONG_ROW;
    if (batch_axis >= 0 && (needs_halves || has_many_counts))
        return gpucore_job_sort_in_turns(job, sorting, batch_axis);
    return needs_halves ? gpucore_job_argsort_by_halves(job, sorting) : gpucore_job_radix_sort(job, sorting);
}

GPUCORE_INTERNAL gpucore_status gpucore_job_sort(gpucore_job *job, const gpucore_sorting *sorting) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    const int items = gpucore_bitonic_items(job->hardware.info, keys, sorting->axis);
    if (items) return gpucore_job_bitonic_sort(job, sorting, items);
    const size_t taken = job->taken;
    int is_trimmed = gpucore_sorting_output(sorting)->shape[sorting->axis] < keys->shape[sorting->axis];
    GPUCORE_TRY(is_trimmed ? gpucore_job_sort_and_trim(job, sorting) : gpucore_job_sort_long_rows(job, sorting));
    job->taken = taken;
    return GPUCORE_OK;
}

/* ---- The public calls ---- */

static gpucore_status gpucore_sort_job(gpucore_job *job, const void *call) {
    return gpucore_job_sort(job, (const gpucore_sorting *)call);
}

static int gpucore_tensors_start_together(const gpucore_tensor *a, const gpucore_tensor *b) {
    const gpucore_origin of_a = gpucore_buffer_origin(a->buffer), of_b = gpucore_buffer_origin(b->buffer);
    return of_a.space == of_b.space && of_a.address + a->offset == of_b.address + b->offset;
}

/* `names` has NULL for each tensor that the call lacks. */
static gpucore_status gpucore_sort_check_output(gpucore_queue *queue, gpucore_sorting *sorting,
                                                const char *const *names, int output) {
    const gpucore_tensor *tensors = sorting->tensors, *keys = &tensors[GPUCORE_KEYS];
    const int input = output - 1;
    if (names[input]) {
        GPUCORE_TRY(gpucore_check_output(queue, &tensors[output], names[output]));
        GPUCORE_TRY(gpucore_check_type_matches(&tensors[output], names[output], &tensors[input], names[input]));
    } else {
        GPUCORE_TRY(gpucore_check_counter(queue, &tensors[output], names[output], keys->shape[sorting->axis] - 1));
    }
    GPUCORE_TRY(gpucore_check_shape_matches(&tensors[output], names[output], keys, names[GPUCORE_KEYS]));
    for (int other = 0; other <= GPUCORE_VALUES; other++)
        if (names[other] && other != output)
            GPUCORE_TRY(
                gpucore_check_apart(&tensors[output], names[output], &tensors[other], names[other], other == input));
    sorting->is_in_place |= names[input] && gpucore_tensors_start_together(&tensors[output], &tensors[input]);
    return GPUCORE_OK;
}

static gpucore_status gpucore_sort_tensors(gpucore_queue *queue, gpucore_sorting *sorting, const char *const *names) {
    gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS], *values = &sorting->tensors[GPUCORE_VALUES];
    GPUCORE_TRY(gpucore_check_keys(queue, keys, names[GPUCORE_KEYS]));
    GPUCORE_TRY(gpucore_check_axis_of(keys, names[GPUCORE_KEYS], &sorting->axis));
    if (names[GPUCORE_VALUES]) {
        GPUCORE_TRY(gpucore_check_tensor(queue, values, "values"));
        GPUCORE_TRY(gpucore_check_unquantised(values, "values"));
        GPUCORE_TRY(gpucore_broadcast(values, "values", keys, "keys", 0));
    }
    for (int output = GPUCORE_SORTED_KEYS; output <= GPUCORE_SORTED_VALUES; output += 2)
        if (names[output]) GPUCORE_TRY(gpucore_sort_check_output(queue, sorting, names, output));
    if (gpucore_tensor_count(keys) == 0) return GPUCORE_OK;
    int64_t pass_bytes = 3 * gpucore_dense_bytes(keys) + 2 * gpucore_dense_bytes(values + 1);
    return gpucore_job_run(queue, "sort", pass_bytes * gpucore_type_size(keys->type), gpucore_sort_job, sorting);
}

static gpucore_status gpucore_sort_call(gpucore_queue *queue, const char *caller, const gpucore_tensor *tensors,
                                        const char *const *names, int axis, const gpucore_sort_options *options) {
    gpucore_sorting sorting = {{tensors[0], tensors[1], tensors[2], tensors[3]},
                               axis,
                               {options && options->descending, options && options->nan_first},
                               0,
                               0};
    const char *all_names[] = {names[0], names[1], names[2], names[3]};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, caller, gpucore_sort_proof, sorting.tensors[GPUCORE_KEYS].type));
    if (options && !gpucore_tensor_is_absent(&options->indices)) {
        if (names[GPUCORE_SORTED_VALUES])
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: only gpucore_sort takes options->indices", caller);
        sorting.tensors[GPUCORE_SORTED_VALUES] = options->indices;
        all_names[GPUCORE_SORTED_VALUES] = "indices";
    }
    return gpucore_operation_end(caller, gpucore_sort_tensors(queue, &sorting, all_names));
}

GPUCORE_API gpucore_status gpucore_sort(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                        const gpucore_sort_options *options) {
    const gpucore_tensor tensors[] = {x, y, gpucore_no_tensor, gpucore_no_tensor};
    const char *const names[] = {"x", "y", NULL, NULL};
    return gpucore_sort_call(queue, __func__, tensors, names, axis, options);
}

GPUCORE_API gpucore_status gpucore_argsort(gpucore_queue *queue, gpucore_tensor indices, gpucore_tensor x, int axis,
                                           const gpucore_sort_options *options) {
    const gpucore_tensor tensors[] = {x, gpucore_no_tensor, gpucore_no_tensor, indices};
    const char *const names[] = {"x", NULL, NULL, "indices"};
    return gpucore_sort_call(queue, __func__, tensors, names, axis, options);
}

GPUCORE_API gpucore_status gpucore_sort_by_key(gpucore_queue *queue, gpucore_tensor sorted_keys,
                                               gpucore_tensor sorted_values, gpucore_tensor keys, gpucore_tensor values,
                                               int axis, const gpucore_sort_options *options) {
    const gpucore_tensor tensors[] = {keys, sorted_keys, values, sorted_values};
    const char *const names[] = {"keys", "sorted_keys", "values", "sorted_values"};
    return gpucore_sort_call(queue, __func__, tensors, names, axis, options);
}
