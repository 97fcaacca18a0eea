/* gpucore_reduce, through kernels/reduce.cu. */
#include "src/ops/rows.h"

#include <stdio.h>

#include "src/ops/proof.h"

enum { GPUCORE_MOST_SPLITS = 65536, GPUCORE_READS_IN_FLIGHT = 4, GPUCORE_LONGEST_CHAIN = 128 };

/* A call's options: the reduction, and a bit for each axis that it takes. */
enum { GPUCORE_REDUCE_HOW, GPUCORE_REDUCE_AXES };
/* The parameters that can be tuned. */
enum { GPUCORE_REDUCE_THREADS, GPUCORE_REDUCE_LANES, GPUCORE_REDUCE_BLOCKS_PER_UNIT };

static const gpucore_template gpucore_reduce_template = {"kernels/reduce.cu", "reduce"};
static const gpucore_template gpucore_reduce_finish_template = {"kernels/reduce.cu", "finish"};

GPUCORE_INTERNAL void gpucore_define_teams(gpucore_step *step, const gpucore_reduce_problem *problem, int lanes,
                                           int run) {
    gpucore_instance *instance = &step->instance;
    gpucore_define_reducer(step, &problem->reducer);
    gpucore_define_type(instance, "X_TYPE", problem->x.type);
    gpucore_define_type(instance, "Y_TYPE", problem->y.type);
    gpucore_define_number(instance, "KEPT_AXES", problem->kept.count);
    gpucore_define_number(instance, "REDUCED_AXES", problem->reduced.count);
    gpucore_define_number(instance, "LANES", lanes);
    gpucore_define_number(instance, "LANES_ADJACENT", problem->reads_along_rows);
    gpucore_define_number(instance, "RUN", run);
}

GPUCORE_INTERNAL void gpucore_reduce_describe(gpucore_reduce_problem *problem, const gpucore_tensor *tensors, int count,
                                              gpucore_reduction how, unsigned reduced_axes) {
    problem->x = tensors[GPUCORE_X];
    problem->y = tensors[GPUCORE_Y];
    gpucore_reducer reducer = {problem->y.type, problem->x.type, how, 0, 0};
    problem->reducer = reducer;
    problem->is_wide = gpucore_tensors_are_wide(&problem->x, &problem->y);
    gpucore_axes_gather(&problem->kept, tensors, count, ~reduced_axes);
    gpucore_axes_gather(&problem->reduced, tensors, count, reduced_axes);
    gpucore_axes_sort(&problem->kept, GPUCORE_X);
    /* A position is counted in the user's order of the axes. */
    if (!gpucore_reduction_gives_position(how)) gpucore_axes_sort(&problem->reduced, GPUCORE_X);
    gpucore_axes_merge(&problem->kept);
    gpucore_axes_merge(&problem->reduced);
    gpucore_axes_pad(&problem->kept);
    gpucore_axes_pad(&problem->reduced);
    problem->reads_along_rows =
        !gpucore_stride_is_finer(problem->kept.at[0].strides[GPUCORE_X], problem->reduced.at[0].strides[GPUCORE_X]);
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

/* How the first kernel deals out the work. The sizes count runs, where those lie along them. */
typedef struct gpucore_reduce_deal {
    int threads, lanes;
    int64_t groups; /* the blocks that one split takes */
    int64_t splits, split_length;
} gpucore_reduce_deal;

static int64_t gpucore_reduce_rounds(const gpucore_reduce_deal *deal) {
    return deal->split_length / deal->lanes / GPUCORE_READS_IN_FLIGHT;
}

/* Enough parts to keep the device busy to the end, and to keep each thread's chain of additions short and accurate.
 * Across the rows a part is a state for every column, so there are fewer. */
static void gpucore_reduce_split(const gpucore_device_info *info, const gpucore_reduce_problem *in_runs,
                                 int blocks_per_unit, int64_t most_splits, gpucore_reduce_deal *deal) {
    int adjacent = in_runs->reads_along_rows;
    int64_t length = gpucore_axes_size(&in_runs->reduced), reads_per_lane = length / deal->lanes;
    if (blocks_per_unit == 0) blocks_per_unit = adjacent ? 64 : 32;
    deal->groups = gpucore_divide_up(gpucore_axes_size(&in_runs->kept), deal->threads / deal->lanes);
    int64_t to_fill = gpucore_larger(info->compute_units, 1) * blocks_per_unit / deal->groups;
    int64_t splits =
        gpucore_larger(gpucore_smaller(to_fill, reads_per_lane / 16), reads_per_lane / (adjacent ? 64 : 128));
    splits = gpucore_larger(gpucore_smaller(splits, gpucore_smaller(most_splits, GPUCORE_MOST_SPLITS)), 1);
    deal->split_length =
        gpucore_round_up(gpucore_divide_up(length, splits), (int64_t)GPUCORE_READS_IN_FLIGHT * deal->lanes);
    deal->splits = splits > 1 ? gpucore_divide_up(length, deal->split_length) : 1;
}

/* The arguments that both kernels take. */
static void gpucore_set_reduction(gpucore_step *step, const gpucore_reduce_problem *problem, int64_t count,
                                  const gpucore_reduce_deal *deal, int64_t run_stride) {
    gpucore_set_tensor(step, "y", &problem->y);
    gpucore_set_scratch(step, "parts", 0);
    gpucore_fields fields = gpucore_struct_parameter(step, "problem");
    gpucore_set_integer(fields, "results", gpucore_axes_size(&problem->kept));
    gpucore_set_integer(fields, "length", gpucore_axes_size(&problem->reduced));
    gpucore_set_integer(fields, "count", count);
    gpucore_set_integer(fields, "splits", deal->splits);
    gpucore_set_integer(fields, "split_length", deal->split_length);
    gpucore_set_integer(fields, "run_stride", run_stride);
    gpucore_set_axes(fields, "kept", &problem->kept);
    gpucore_set_axes(fields, "reduced", &problem->reduced);
}

static void gpucore_reduce_finish_step(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                       const gpucore_reduce_deal *deal, gpucore_step *step) {
    int64_t results = gpucore_axes_size(&problem->kept);
    int threads = gpucore_streaming_threads(info);
    int lanes = gpucore_reduce_lanes(results, deal->splits, problem->reads_along_rows, threads);
    gpucore_step_begin(step, &gpucore_reduce_finish_template, threads, problem->is_wide);
    gpucore_define_teams(step, problem, lanes, 1);
    gpucore_set_reduction(step, problem, gpucore_axes_size(&problem->reduced), deal, 0);
    step->blocks = gpucore_divide_up(results, threads / lanes);
}

static void gpucore_reduce_problem_of(const gpucore_op_call *call, gpucore_reduce_problem *problem) {
    gpucore_reduce_describe(problem, call->tensors, 2, (gpucore_reduction)call->options[GPUCORE_REDUCE_HOW],
                            (unsigned)call->options[GPUCORE_REDUCE_AXES]);
}

static int gpucore_reduce_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                               size_t scratch_limit, gpucore_launches *launches) {
    gpucore_reduce_problem problem;
    gpucore_reduce_problem_of(call, &problem);
    int run = gpucore_reduce_run(&problem), adjacent = problem.reads_along_rows;
    int64_t results = gpucore_axes_size(&problem.kept), count = gpucore_axes_size(&problem.reduced);
    int64_t run_stride = problem.kept.at[0].strides[GPUCORE_Y];
    gpucore_axes *axes_of_runs = adjacent ? &problem.reduced : &problem.kept;
    gpucore_axis in_elements = axes_of_runs->at[0];
    gpucore_axes_count_runs(axes_of_runs, run);

    gpucore_reduce_deal deal = {values[GPUCORE_REDUCE_THREADS], values[GPUCORE_REDUCE_LANES], 0, 0, 0};
    if (deal.threads > hardware.info->max_threads) return 0;
    if (deal.threads == 0) deal.threads = gpucore_streaming_threads(hardware.info);
    if (deal.lanes > deal.threads) return 0;
    if (deal.lanes == 0)
        deal.lanes = gpucore_reduce_lanes(gpucore_axes_size(&problem.kept), gpucore_axes_size(&problem.reduced),
                                          adjacent, deal.threads);
    /* A State is at most four values. */
    int64_t split_bytes = results * 4 * gpucore_type_size(gpucore_reduce_value_type(&problem));
    for (;; deal.lanes *= 2) {
        gpucore_reduce_split(hardware.info, &problem, values[GPUCORE_REDUCE_BLOCKS_PER_UNIT],
                             (int64_t)scratch_limit / split_bytes, &deal);
        if (gpucore_reduce_rounds(&deal) <= GPUCORE_LONGEST_LOOP || deal.lanes == deal.threads) break;
    }

    gpucore_step *step = launches->steps;
    gpucore_step_begin(step, &gpucore_reduce_template, deal.threads, problem.is_wide);
    gpucore_define_teams(step, &problem, deal.lanes, run);
    gpucore_define_number(&step->instance, "LONG_CHAINS", gpucore_reduce_rounds(&deal) > GPUCORE_LONGEST_CHAIN);
    gpucore_set_tensor(step, "x", &problem.x);
    gpucore_set_reduction(step, &problem, count, &deal, run_stride);
    step->blocks = deal.groups * deal.splits;
    step->loop_rounds = gpucore_reduce_rounds(&deal) * 9 / 8; /* with the loops around it */
    if (deal.splits == 1) return 1;
    axes_of_runs->at[0] = in_elements;
    gpucore_reduce_finish_step(hardware.info, &problem, &deal, &launches->steps[launches->count++]);
    launches->scratch_bytes = (size_t)(split_bytes * deal.splits);
    return 1;
}

GPUCORE_INTERNAL void gpucore_reduce_name(const gpucore_reduce_problem *problem, const char *variant, char *name,
                                          size_t size) {
    snprintf(name, size, "%lldx%lld %s x=%s,%s%s y=%s", (long long)gpucore_axes_size(&problem->kept),
             (long long)gpucore_axes_size(&problem->reduced), variant, gpucore_type_name(problem->x.type),
             problem->reads_along_rows ? "along" : "across", gpucore_reduce_run(problem) > 1 ? ",aligned" : "",
             gpucore_type_name(problem->y.type));
}

static void gpucore_reduce_name_call(const gpucore_op_call *call, char *name, size_t size) {
    static const char *const reductions[] = {"sum",    "mean", "product", "min",         "max",        "argmin",
                                             "argmax", "l1",   "l2",      "sum_squares", "log_sum_exp"};
    gpucore_reduce_problem problem;
    gpucore_reduce_problem_of(call, &problem);
    gpucore_reduce_name(&problem, reductions[problem.reducer.how - GPUCORE_REDUCE_SUM], name, size);
}

static void gpucore_reduce_call(gpucore_op_call *call, const gpucore_tensor *y, const gpucore_tensor *x,
                                gpucore_reduction how) {
    static const int threads[] = {0, 128, 512}, lanes[] = {0, 1, 4, 8, 32, 64, 128, 256, 512};
    static const int blocks_per_unit[] = {0, 4, 16, 128};
    static const gpucore_tunable_parameter parameters[] = {
        {"threads", threads, GPUCORE_COUNT(threads)},
        {"lanes", lanes, GPUCORE_COUNT(lanes)},
        {"blocks_per_unit", blocks_per_unit, GPUCORE_COUNT(blocks_per_unit)}};
    static const gpucore_operation operation = {"reduce", gpucore_reduce_plan, parameters, GPUCORE_COUNT(parameters),
                                                gpucore_reduce_name_call};
    gpucore_call_begin(call, &operation, y, x);
    call->options[GPUCORE_REDUCE_HOW] = (int)how;
    for (int i = 0; i < y->rank; i++) call->options[GPUCORE_REDUCE_AXES] |= (y->shape[i] == 1) << i;
}

static gpucore_status gpucore_reduce_check_shapes(const gpucore_tensor *y, const gpucore_tensor *x) {
    int fits = y->rank == x->rank;
    for (int i = 0; fits && i < x->rank; i++) fits = y->shape[i] == 1 || y->shape[i] == x->shape[i];
    if (fits) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must be x's shape, %s, with 1 for each axis to reduce",
                        gpucore_shape_text_of(y).text, gpucore_shape_text_of(x).text);
}

static gpucore_status gpucore_reduce_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                             gpucore_reduction how) {
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(y, "y"));
    GPUCORE_TRY(gpucore_reduce_check_shapes(y, x));
    GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 1));
    int64_t terms = 1;
    for (int i = 0; i < x->rank; i++) terms *= y->shape[i] == 1 ? x->shape[i] : 1;
    GPUCORE_TRY(gpucore_check_reduction(y, "y", x->type, how, terms));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    gpucore_op_call call;
    gpucore_reduce_call(&call, y, x, how);
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_reduce(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                          gpucore_reduction how, const gpucore_reduce_options *options) {
    (void)options;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, "gpucore_reduce", gpucore_reduce_proof, x.type));
    return gpucore_operation_end("gpucore_reduce", gpucore_reduce_tensors(queue, &y, &x, how));
}
