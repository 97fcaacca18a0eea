/* What softmax and the norms share: their checks, and the part of a launch that kernels/reduce/held.cuh reads. */
#include "src/ops/rows.h"

#include <float.h>

GPUCORE_INTERNAL gpucore_status gpucore_check_rows(gpucore_queue *queue, const gpucore_tensor *y,
                                                   const gpucore_tensor *x, int *axis) {
    GPUCORE_TRY(gpucore_check_plain_pair(queue, y, x));
    int same_shape = y->rank == x->rank;
    for (int i = 0; same_shape && i < x->rank; i++) same_shape = y->shape[i] == x->shape[i];
    if (!same_shape)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must have x's shape, %s",
                            gpucore_shape_text_of(y).text, gpucore_shape_text_of(x).text);
    if (gpucore_axis_number(x, *axis) < 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "axis is %d, but x has rank %d", *axis, x->rank);
    *axis = gpucore_axis_number(x, *axis);
    if (gpucore_type_is_whole(x->type) || gpucore_type_is_whole(y->type))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x is %s and y is %s, but both must be floating-point",
                            gpucore_type_name(x->type), gpucore_type_name(y->type));
    return gpucore_check_apart(y, "y", x, "x", 1);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_positive(double value, const char *name) {
    if (value >= FLT_MIN && value <= FLT_MAX) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s must be a positive number in the range of F32, or 0 for the default",
                        name);
}

GPUCORE_INTERNAL int gpucore_rows_run(const gpucore_reduce_problem *problem) {
    int run = gpucore_shared_run(&problem->x, &problem->y);
    int fits = gpucore_axes_keep_runs(&problem->kept, 0, GPUCORE_X, run) &&
               gpucore_axes_keep_runs(&problem->kept, 0, GPUCORE_Y, run) &&
               gpucore_tensor_has_runs(&problem->x, &problem->reduced, GPUCORE_X, run) &&
               gpucore_tensor_has_runs(&problem->y, &problem->reduced, GPUCORE_Y, run);
    return fits ? run : 1;
}

typedef struct gpucore_row_team {
    int lanes, held;
} gpucore_row_team;

/* As many lanes as hold the whole row. Failing that, they hold all that their registers can. */
static gpucore_row_team gpucore_usual_row_team(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                               int64_t length, int run, int most_held) {
    int is_cpu = info->kind == GPUCORE_DEVICE_CPU;
    int most_lanes = is_cpu ? 32 : (int)gpucore_smaller(info->max_threads, 512);
    /* A lone row's time is that of one thread, so it is spread thin. */
    int is_lone = !is_cpu && gpucore_axes_size(&problem->kept) == 1;
    gpucore_row_team team = {8, (run == 8 ? 4 : 8) / (is_lone ? 4 : 1)};
    while (problem->reads_along_rows && (int64_t)team.lanes * team.held < length && 2 * team.lanes <= most_lanes)
        team.lanes *= 2;
    while (!is_cpu && (int64_t)team.lanes * team.held < length && 2 * team.held <= most_held) team.held *= 2;

    while (length / team.lanes / team.held > GPUCORE_LONGEST_LOOP && 2 * team.lanes <= info->max_threads)
        team.lanes *= 2;
    while (length / team.lanes / team.held > GPUCORE_LONGEST_LOOP && 2 * team.held <= most_held) team.held *= 2;
    /* A longer row's moments take registers too, and not every compiler can be told to keep within 64. */
    if (problem->reducer.centres && team.held == most_held && (int64_t)team.lanes * team.held < length)
        team.held -= team.held / 4;
    return team;
}

GPUCORE_INTERNAL int64_t gpucore_rows_step(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                           const gpucore_template *source, int run, const int *values,
                                           gpucore_step *step) {
    const gpucore_axis *row = &problem->reduced.at[0];
    int64_t length = row->extent / run, count = gpucore_axes_size(&problem->kept);
    int most_held = 128 / gpucore_type_size(gpucore_reduce_value_type(problem)) / run;
    gpucore_row_team team = gpucore_usual_row_team(info, problem, length, run, most_held);
    if (values[GPUCORE_ROWS_LANES]) team.lanes = values[GPUCORE_ROWS_LANES];
    if (values[GPUCORE_ROWS_HELD]) team.held = values[GPUCORE_ROWS_HELD];
    int threads = (int)gpucore_larger(team.lanes, gpucore_streaming_threads(info));
    int64_t pieces = gpucore_divide_up(length, (int64_t)team.lanes * team.held);
    int is_tuned = values[GPUCORE_ROWS_LANES] || values[GPUCORE_ROWS_HELD];
    if (is_tuned && (threads > info->max_threads || team.held > most_held || pieces > GPUCORE_LONGEST_LOOP)) return 0;

    gpucore_step_begin(step, source, threads, problem->is_wide);
    gpucore_define_teams(step, problem, team.lanes, run);
    gpucore_define_number(&step->instance, "HELD", team.held);
    gpucore_set_tensor(step, "x", &problem->x);
    gpucore_set_tensor(step, "y", &problem->y);
    gpucore_fields rows = gpucore_struct_parameter(step, "rows");
    gpucore_set_integer(rows, "count", count);
    gpucore_set_integer(rows, "length", length);
    gpucore_set_integer(rows, "x_stride", row->strides[GPUCORE_X] * run);
    gpucore_set_integer(rows, "y_stride", row->strides[GPUCORE_Y] * run);
    gpucore_set_axes(rows, "kept", &problem->kept);
    step->blocks = gpucore_divide_up(count, threads / team.lanes);
    step->loop_rounds = 2 * pieces;
    return pieces;
}
