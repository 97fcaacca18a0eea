/* gpucore_top_k: rounds of kernels/top_k.cu shorten the rows, and a sort finishes. */
#include "src/ops/indexing.h"
#include "src/ops/proof.h"

enum { GPUCORE_TOP_K_RUN = 4, GPUCORE_FEW_FINALISTS = 1024 };

static const gpucore_template gpucore_top_k_template = {"kernels/top_k.cu", "select_winners"};

/* Makes the winners the keys, and their positions the values. */
static gpucore_status gpucore_top_k_round(gpucore_job *job, gpucore_sorting *sorting, int threads, int rounds,
                                          int64_t k, int is_wide) {
    gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS], *positions = &sorting->tensors[GPUCORE_VALUES];
    const int axis = sorting->axis, tile = threads * rounds * GPUCORE_TOP_K_RUN;
    const int64_t length = keys->shape[axis], left = length / tile * k + gpucore_smaller(length % tile, k);
    const gpucore_tensor winners = gpucore_job_take_rows(job, keys->type, keys, axis, left);
    const gpucore_tensor winner_positions =
        gpucore_job_take_rows(job, gpucore_unsigned_index_type(is_wide), keys, axis, left);
    const gpucore_tensor tensors[] = {*keys, winners, *positions};
    gpucore_joint_rows rows = gpucore_joint_rows_of(tensors, 3, axis);
    rows.is_wide = is_wide;

    gpucore_step step;
    gpucore_fields problem = gpucore_begin_on_rows(&step, &gpucore_top_k_template, threads, &rows);
    gpucore_set_key_order(problem, keys->type, sorting->order);
    gpucore_define_number(&step.instance, "DIGIT_BITS", (int)gpucore_smaller(8, gpucore_shift_for(threads)));
    gpucore_define_number(&step.instance, "ROUNDS", rounds);
    gpucore_define_number(&step.instance, "RUN", GPUCORE_TOP_K_RUN);
    gpucore_set_tensor(&step, "keys", keys);
    gpucore_set_tensor(&step, "winners", &winners);
    gpucore_set_tensor(&step, "positions", positions);
    gpucore_set_tensor(&step, "winner_positions", &winner_positions);
    gpucore_set_divisor(problem, "tiles", gpucore_divide_up(length, tile));
    gpucore_set_integer(problem, "k", k);
    step.blocks = rows.count * gpucore_divide_up(length, tile);
    *keys = winners;
    *positions = winner_positions;
    return gpucore_job_launch(job, &step);
}

typedef struct gpucore_top_k_call {
    gpucore_sorting sorting;
    int64_t k;
} gpucore_top_k_call;

static gpucore_status gpucore_top_k_job(gpucore_job *job, const void *top_k) {
    const gpucore_top_k_call *call = (const gpucore_top_k_call *)top_k;
    const gpucore_device_info *info = job->hardware.info;
    gpucore_sorting sorting = call->sorting;
    const gpucore_tensor *keys = &sorting.tensors[GPUCORE_KEYS];
    const int threads = gpucore_streaming_threads(info), is_wide = gpucore_any_is_wide(keys, 1);
    const int rounds = info->kind == GPUCORE_DEVICE_CPU ? 2 : gpucore_type_size(keys->type) == 8 ? 4 : 8;
    const int shortens = call->k * 4 <= threads * rounds * GPUCORE_TOP_K_RUN;
    while (shortens && keys->shape[sorting.axis] > gpucore_larger(GPUCORE_FEW_FINALISTS, 2 * call->k))
        GPUCORE_TRY(gpucore_top_k_round(job, &sorting, threads, rounds, call->k, is_wide));
    if (gpucore_tensor_is_absent(&sorting.tensors[GPUCORE_SORTED_VALUES]))
        sorting.tensors[GPUCORE_VALUES] = gpucore_no_tensor;
    return gpucore_job_sort(job, &sorting);
}

static gpucore_status gpucore_top_k_tensors(gpucore_queue *queue, gpucore_top_k_call *call) {
    const gpucore_tensor *tensors = call->sorting.tensors, *x = &tensors[GPUCORE_KEYS];
    const gpucore_tensor *y = &tensors[GPUCORE_SORTED_KEYS], *indices = &tensors[GPUCORE_SORTED_VALUES];
    const int has_y = !gpucore_tensor_is_absent(y), has_indices = !gpucore_tensor_is_absent(indices);
    GPUCORE_TRY(gpucore_check_keys(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_axis_of(x, "x", &call->sorting.axis));
    const int axis = call->sorting.axis;
    if (has_y || !has_indices) {
        GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
        GPUCORE_TRY(gpucore_check_type_matches(y, "y", x, "x"));
        GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 0));
    }
    if (has_indices) {
        GPUCORE_TRY(gpucore_check_counter(queue, indices, "indices", x->shape[axis] - 1));
        GPUCORE_TRY(gpucore_check_apart(indices, "indices", x, "x", 0));
    }
    if (has_y && has_indices) {
        GPUCORE_TRY(gpucore_check_shape_matches(indices, "indices", y, "y"));
        GPUCORE_TRY(gpucore_check_apart(indices, "indices", y, "y", 0));
    }
    const gpucore_tensor *output = has_y ? y : indices;
    gpucore_tensor wanted = *x;
    if (output->rank == x->rank) wanted.shape[axis] = output->shape[axis];
    GPUCORE_TRY(gpucore_check_shape_matches(output, has_y ? "y" : "indices", &wanted, "x"));
    call->k = wanted.shape[axis];
    if (call->k > x->shape[axis])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the outputs ask for %lld elements of rows that have %lld",
                            (long long)call->k, (long long)x->shape[axis]);
    if (gpucore_tensor_count(output) == 0) return GPUCORE_OK;
    return gpucore_job_run(queue, "top_k", gpucore_dense_bytes(x), gpucore_top_k_job, call);
}

GPUCORE_API gpucore_status gpucore_top_k(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor indices,
                                         gpucore_tensor x, int axis, const gpucore_top_k_options *options) {
    const gpucore_key_order order = {!options || !options->smallest, options && options->nan_first};
    gpucore_top_k_call call = {{{x, y, gpucore_no_tensor, indices}, axis, order, 0, 0}, 0};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_top_k_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_top_k_tensors(queue, &call));
}
