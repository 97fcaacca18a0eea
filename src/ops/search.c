/* gpucore_search_sorted, through kernels/search.cu. */
#include "src/ops/indexing.h"
#include "src/ops/proof.h"

static const gpucore_template gpucore_search_template = {"kernels/search.cu", "search"};

static gpucore_status gpucore_search_launch(gpucore_queue *queue, const gpucore_tensor *indices,
                                            const gpucore_tensor *sorted, const gpucore_tensor *x,
                                            const gpucore_search_options *options) {
    const int last = sorted->rank - 1;
    gpucore_tensor tensors[] = {*x, *indices, *sorted};
    tensors[2].shape[last] = 1; /* all of a row of x shares a sorted row */
    const gpucore_axes axes = gpucore_joint_axes(tensors, 3, ~0u, 1);
    const gpucore_key_order order = {options->descending, options->nan_first};
    const int threads = gpucore_streaming_threads(gpucore_device_describe(gpucore_queue_device(queue)));
    tensors[2] = *sorted;

    gpucore_step step;
    gpucore_step_begin(&step, &gpucore_search_template, threads, gpucore_any_is_wide(tensors, 3));
    gpucore_define_number(&step.instance, "AXES", axes.count);
    gpucore_define_bits(&step.instance, "POSITION_TYPE", gpucore_type_size(indices->type));
    gpucore_set_tensor(&step, "x", x);
    gpucore_set_tensor(&step, "positions", indices);
    gpucore_set_tensor(&step, "sorted", sorted);
    gpucore_fields problem = gpucore_struct_parameter(&step, "problem");
    gpucore_set_key_order(problem, x->type, order);
    gpucore_set_integer(problem, "count", gpucore_tensor_count(x));
    gpucore_set_integer(problem, "length", sorted->shape[last]);
    gpucore_set_integer(problem, "step", gpucore_stride_of(sorted, last));
    gpucore_set_integer(problem, "takes_equal", options->right != 0);
    gpucore_set_joint_axes(problem, "axes", &axes);
    step.blocks = gpucore_divide_up(gpucore_tensor_count(x), threads);
    GPUCORE_TRY(gpucore_steps_run(queue, &step, 1, GPUCORE_PASS_QUEUE));
    gpucore_operation_report(queue, "search_sorted", 1,
                             (double)(gpucore_dense_bytes(x) + gpucore_dense_bytes(indices)));
    return GPUCORE_OK;
}

static gpucore_status gpucore_search_tensors(gpucore_queue *queue, const gpucore_tensor *indices,
                                             gpucore_tensor *sorted, const gpucore_tensor *x,
                                             const gpucore_search_options *options) {
    GPUCORE_TRY(gpucore_check_keys(queue, sorted, "sorted"));
    GPUCORE_TRY(gpucore_check_keys(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_type_matches(x, "x", sorted, "sorted"));
    if (sorted->rank == 0) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "sorted has rank 0, but needs an axis to search");
    GPUCORE_TRY(gpucore_check_counter(queue, indices, "indices", sorted->shape[sorted->rank - 1]));
    GPUCORE_TRY(gpucore_check_shape_matches(indices, "indices", x, "x"));
    GPUCORE_TRY(gpucore_check_apart(indices, "indices", x, "x", 1));
    GPUCORE_TRY(gpucore_check_apart(indices, "indices", sorted, "sorted", 0));
    if (x->rank > 0 || sorted->rank > 1) GPUCORE_TRY(gpucore_broadcast(sorted, "sorted", x, "x", 1));
    return gpucore_tensor_count(x) > 0 ? gpucore_search_launch(queue, indices, sorted, x, options) : GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_search_sorted(gpucore_queue *queue, gpucore_tensor indices, gpucore_tensor sorted,
                                                 gpucore_tensor x, const gpucore_search_options *options) {
    static const gpucore_search_options usual = {0, 0, 0};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_search_proof, x.type));
    return gpucore_operation_end(__func__,
                                 gpucore_search_tensors(queue, &indices, &sorted, &x, options ? options : &usual));
}
