/* gpucore_reduce, through kernels/reduce.cu. */
#include "src/ops/ops.h"

#include "src/ops/rows.h"

enum { GPUCORE_STATE_BYTES = 16, GPUCORE_MOST_SPLITS = 65536 };

/* As in kernels/reduce/operators.cuh. */
enum { GPUCORE_REDUCE_MOMENTS = GPUCORE_REDUCE_LOG_SUM_EXP + 1 };

static int gpucore_reduction_gives_position(gpucore_reduction how) {
    return how == GPUCORE_REDUCE_ARGMIN || how == GPUCORE_REDUCE_ARGMAX;
}

static int gpucore_reduction_picks(gpucore_reduction how) {
    return how == GPUCORE_REDUCE_MIN || how == GPUCORE_REDUCE_MAX || gpucore_reduction_gives_position(how);
}

static int gpucore_reduction_is_fractional(gpucore_reduction how) {
    return how == GPUCORE_REDUCE_MEAN || how == GPUCORE_REDUCE_L2 || how == GPUCORE_REDUCE_LOG_SUM_EXP;
}

GPUCORE_INTERNAL gpucore_type gpucore_reduction_value_type(gpucore_type y, gpucore_type x, gpucore_reduction how) {
    if (gpucore_type_is_whole(x) && !gpucore_reduction_is_fractional(how)) return GPUCORE_I64;
    return x == GPUCORE_F64 || y == GPUCORE_F64 ? GPUCORE_F64 : GPUCORE_F32;
}

GPUCORE_INTERNAL gpucore_status gpucore_check_reduced_type(gpucore_type y, gpucore_type x, gpucore_reduction how) {
    if (!gpucore_type_is_whole(y) || gpucore_reduction_value_type(y, x, how) == GPUCORE_I64) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but this reduction of %s gives a floating-point result",
                        gpucore_type_name(y), gpucore_type_name(x));
}

GPUCORE_INTERNAL void gpucore_define_teams(gpucore_instance *instance, const gpucore_reduce_problem *problem, int lanes,
                                           int lanes_adjacent, int run) {
    gpucore_define_type(instance, "X_TYPE", problem->x.type);
    gpucore_define_type(instance, "Y_TYPE", problem->y.type);
    gpucore_define_type(instance, "VALUE_TYPE", gpucore_reduce_value_type(problem));
    gpucore_define_number(instance, "HOW", problem->centres ? (int)GPUCORE_REDUCE_MOMENTS : (int)problem->how);
    gpucore_define_number(instance, "KEPT_AXES", problem->kept.count);
    gpucore_define_number(instance, "REDUCED_AXES", problem->reduced.count);
    gpucore_define_number(instance, "LANES", lanes);
    gpucore_define_number(instance, "LANES_ADJACENT", lanes_adjacent);
    gpucore_define_number(instance, "RUN", run);
}

GPUCORE_INTERNAL gpucore_reduce_problem gpucore_reduce_describe(const gpucore_tensor *tensors, int count,
                                                                gpucore_reduction how, unsigned reduced_axes) {
    gpucore_reduce_problem problem;
    problem.x = tensors[GPUCORE_X];
    problem.y = tensors[GPUCORE_Y];
    problem.how = how;
    problem.centres = 0;
    problem.is_wide = gpucore_tensors_are_wide(&problem.x, &problem.y);
    problem.kept = gpucore_axes_of_each(tensors, count, ~reduced_axes);
    problem.reduced = gpucore_axes_of_each(tensors, count, reduced_axes);
    gpucore_axes_sort(&problem.kept, GPUCORE_X);
    /* A position is counted in the user's order of the axes. */
    if (!gpucore_reduction_gives_position(how)) gpucore_axes_sort(&problem.reduced, GPUCORE_X);
    gpucore_axes_merge(&problem.kept);
    gpucore_axes_merge(&problem.reduced);
    gpucore_axes_pad(&problem.kept);
    gpucore_axes_pad(&problem.reduced);
    problem.reads_along_rows =
        !gpucore_stride_is_finer(problem.kept.at[0].strides[GPUCORE_X], problem.reduced.at[0].strides[GPUCORE_X]);
    return problem;
}

static int gpucore_reduce_run(const gpucore_reduce_problem *problem) {
    int run = (int)gpucore_smaller(gpucore_chunk_elements(problem->x.type), 8);
    const gpucore_axes *inner = problem->reads_along_rows ? &problem->reduced : &problem->kept;
    const gpucore_axes *outer = problem->reads_along_rows ? &problem->kept : &problem->reduced;
    int fits =
        gpucore_tensor_has_runs(&problem->x, inner, GPUCORE_X, run) && gpucore_axes_keep_runs(outer, 0, GPUCORE_X, run);
    return fits ? run : 1;
}

/* From a few choices, so that few kernels are compiled. */
static int gpucore_reduce_lanes(int64_t results, int64_t length, int adjacent, int threads) {
    if (length <= (adjacent ? 2 : 16)) return 1;
    if (!adjacent) return results >= 32 ? threads / 32 : threads / 4;
    return length <= 32 ? 4 : length <= 1024 ? 32 : threads;
}

/* Enough parts to keep the device busy to the end, and to keep each thread's chain of additions short and accurate.
 * Across the rows a part is a state for every column, so there are fewer. */
static int64_t gpucore_reduce_splits(const gpucore_device_info *info, int64_t groups, int adjacent,
                                     int64_t reads_per_lane, int64_t results, size_t scratch_bytes) {
    int64_t to_fill = gpucore_larger(info->compute_units, 1) * (adjacent ? 64 : 32) / groups;
    int64_t splits =
        gpucore_larger(gpucore_smaller(to_fill, reads_per_lane / 16), reads_per_lane / (adjacent ? 64 : 128));
    splits = gpucore_smaller(splits, (int64_t)scratch_bytes / GPUCORE_STATE_BYTES / results);
    return gpucore_larger(gpucore_smaller(splits, GPUCORE_MOST_SPLITS), 1);
}

static void gpucore_reduce_pack(gpucore_step *step, const gpucore_reduce_problem *problem, int64_t count,
                                int64_t splits, int64_t split_length, int64_t run_stride) {
    gpucore_pack_index(&step->fields, gpucore_axes_size(&problem->kept));
    gpucore_pack_index(&step->fields, gpucore_axes_size(&problem->reduced));
    gpucore_pack_index(&step->fields, count);
    gpucore_pack_index(&step->fields, splits);
    gpucore_pack_index(&step->fields, split_length);
    gpucore_pack_index(&step->fields, run_stride);
    gpucore_pack_axes(&step->fields, &problem->kept, 2);
    gpucore_pack_axes(&step->fields, &problem->reduced, 2);
}

GPUCORE_INTERNAL size_t gpucore_reduce_steps(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                             size_t scratch_bytes, gpucore_step *first, gpucore_step *finish) {
    int threads = gpucore_streaming_threads(info), wide = problem->is_wide;
    int run = gpucore_reduce_run(problem), adjacent = problem->reads_along_rows;
    int64_t results = gpucore_axes_size(&problem->kept), count = gpucore_axes_size(&problem->reduced);
    gpucore_reduce_problem in_runs = *problem;
    gpucore_axes_count_runs(adjacent ? &in_runs.reduced : &in_runs.kept, run);

    int64_t teams = gpucore_axes_size(&in_runs.kept), length = gpucore_axes_size(&in_runs.reduced);
    int lanes = gpucore_reduce_lanes(teams, length, adjacent, threads);
    int64_t groups = gpucore_divide_up(teams, threads / lanes);
    int64_t splits = gpucore_reduce_splits(info, groups, adjacent, length / lanes, results, scratch_bytes);
    int64_t split_length = gpucore_round_up(gpucore_divide_up(length, splits), 4 * (int64_t)lanes);
    if (splits > 1) splits = gpucore_divide_up(length, split_length);

    gpucore_step_begin(first, GPUCORE_TEMPLATE_REDUCE, threads, wide);
    gpucore_define_teams(&first->instance, problem, lanes, adjacent, run);
    gpucore_step_point(first, problem->x.buffer, problem->x.offset);
    gpucore_step_point(first, problem->y.buffer, problem->y.offset);
    gpucore_reduce_pack(first, &in_runs, count, splits, split_length, problem->kept.at[0].strides[GPUCORE_Y]);
    first->blocks = groups * splits;
    if (splits == 1) return 0;

    lanes = gpucore_reduce_lanes(results, splits, adjacent, threads);
    gpucore_step_begin(finish, GPUCORE_TEMPLATE_REDUCE_FINISH, threads, wide);
    gpucore_define_teams(&finish->instance, problem, lanes, adjacent, 1);
    gpucore_step_point(finish, problem->y.buffer, problem->y.offset);
    gpucore_reduce_pack(finish, problem, count, splits, split_length, 0);
    finish->blocks = gpucore_divide_up(results, threads / lanes);
    return (size_t)(results * splits * GPUCORE_STATE_BYTES);
}

static gpucore_status gpucore_reduce_check_shapes(const gpucore_tensor *y, const gpucore_tensor *x, unsigned *reduced) {
    int fits = y->rank == x->rank;
    for (int i = 0; fits && i < x->rank; i++) {
        fits = y->shape[i] == 1 || y->shape[i] == x->shape[i];
        if (y->shape[i] == 1) *reduced |= 1u << i;
    }
    if (fits) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must be x's shape, %s, with 1 for each axis to reduce",
                        gpucore_shape_text_of(y).text, gpucore_shape_text_of(x).text);
}

static gpucore_status gpucore_reduce_check_result(const gpucore_reduce_problem *problem) {
    gpucore_type type = problem->y.type;
    int64_t count = gpucore_axes_size(&problem->reduced);
    if (gpucore_reduction_gives_position(problem->how)) {
        if (type != GPUCORE_I32 && type != GPUCORE_I64)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but a position is I32 or I64",
                                gpucore_type_name(type));
        if (type == GPUCORE_I32 && count - 1 > INT32_MAX)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is I32, which can't hold a position among %lld: make it I64",
                                (long long)count);
    } else {
        GPUCORE_TRY(gpucore_check_reduced_type(type, problem->x.type, problem->how));
    }
    if (count == 0 && gpucore_reduction_picks(problem->how) && gpucore_tensor_count(&problem->y) > 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x is %s, and no elements have no minimum or maximum",
                            gpucore_shape_text_of(&problem->x).text);
    return GPUCORE_OK;
}

static gpucore_status gpucore_reduce_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                             gpucore_reduction how) {
    if (how < GPUCORE_REDUCE_SUM || how > GPUCORE_REDUCE_LOG_SUM_EXP)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "how is %d, which is not a gpucore_reduction", (int)how);
    unsigned reduced_axes = 0;
    GPUCORE_TRY(gpucore_check_plain_pair(queue, y, x));
    GPUCORE_TRY(gpucore_reduce_check_shapes(y, x, &reduced_axes));
    GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 1));
    const gpucore_tensor tensors[2] = {*x, *y};
    gpucore_reduce_problem problem = gpucore_reduce_describe(tensors, 2, how, reduced_axes);
    GPUCORE_TRY(gpucore_reduce_check_result(&problem));
    if (how == GPUCORE_REDUCE_LOG_SUM_EXP)
        GPUCORE_TRY(gpucore_check_exponential(queue, gpucore_reduce_value_type(&problem)));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;

    const gpucore_device_info *info = gpucore_device_describe(gpucore_queue_device(queue));
    gpucore_step steps[2];
    gpucore_buffer *scratch = NULL;
    size_t scratch_bytes =
        gpucore_reduce_steps(info, &problem, gpucore_queue_scratch_limit(queue), &steps[0], &steps[1]);
    if (scratch_bytes > 0 && gpucore_queue_scratch(queue, scratch_bytes, &scratch) != GPUCORE_OK)
        scratch_bytes = gpucore_reduce_steps(info, &problem, 0, &steps[0], &steps[1]);
    int count = scratch_bytes > 0 ? 2 : 1;
    for (int i = 0; i < count; i++) gpucore_step_point(&steps[i], scratch_bytes > 0 ? scratch : NULL, 0);
    return gpucore_steps_queue(queue, steps, count, "reduce", gpucore_pair_bytes(y, x));
}

GPUCORE_API gpucore_status gpucore_reduce(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                          gpucore_reduction how, const gpucore_reduce_options *options) {
    (void)options;
    GPUCORE_TRY(gpucore_operation_begin(queue, "gpucore_reduce"));
    return gpucore_operation_end("gpucore_reduce", gpucore_reduce_tensors(queue, &y, &x, how));
}
