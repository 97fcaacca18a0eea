/* The operations that merge rows of elements: reductions, softmax and the norms. */
#ifndef GPUCORE_OPS_ROWS_H
#define GPUCORE_OPS_ROWS_H

#include "src/ops/call.h"

/* ---- reducers.c ---- */

typedef struct gpucore_reducer {
    gpucore_type y, x;
    gpucore_reduction how;
    int centres;             /* a sum of squares is taken around the mean */
    int drowns_tiny_squares; /* so much is added to their mean that those which underflow don't matter */
} gpucore_reducer;

static inline int gpucore_reduction_gives_position(gpucore_reduction how) {
    return how == GPUCORE_REDUCE_ARGMIN || how == GPUCORE_REDUCE_ARGMAX;
}

/* What a reduction computes in. */
GPUCORE_INTERNAL gpucore_type gpucore_reduction_value_type(gpucore_type y, gpucore_type x, gpucore_reduction how);
GPUCORE_INTERNAL gpucore_status gpucore_check_reduced_type(gpucore_type y, const char *name, gpucore_type x,
                                                           gpucore_reduction how);
/* That, and all else that `how` asks of an output y, each of whose elements is made from so many of type x. */
GPUCORE_INTERNAL gpucore_status gpucore_check_reduction(const gpucore_tensor *y, const char *name, gpucore_type x,
                                                        gpucore_reduction how, int64_t terms);
GPUCORE_INTERNAL void gpucore_define_reducer(gpucore_step *step, const gpucore_reducer *reducer);

/* ---- reduce.c ---- */

typedef struct gpucore_reduce_problem {
    gpucore_tensor x, y;
    gpucore_reducer reducer;
    gpucore_axes kept, reduced;
    int reads_along_rows; /* x's finest axis is a reduced one */
    int is_wide;
} gpucore_reduce_problem;

/* The tensors are x, y, and any others whose strides the axes should carry. `reduced_axes` has a bit for each. */
GPUCORE_INTERNAL void gpucore_reduce_describe(gpucore_reduce_problem *problem, const gpucore_tensor *tensors, int count,
                                              gpucore_reduction how, unsigned reduced_axes);

static inline gpucore_type gpucore_reduce_value_type(const gpucore_reduce_problem *problem) {
    return gpucore_reduction_value_type(problem->y.type, problem->x.type, problem->reducer.how);
}

/* The macros of kernels/reduce/. */
GPUCORE_INTERNAL void gpucore_define_teams(gpucore_step *step, const gpucore_reduce_problem *problem, int lanes,
                                           int run);

/* A tuning file's words for it. `variant` is whatever else tells the call from others. */
GPUCORE_INTERNAL void gpucore_reduce_name(const gpucore_reduce_problem *problem, const char *variant, char *name,
                                          size_t size);

/* ---- rows.c ---- */

/* y is x rewritten along an axis, which comes back counted from the first. */
GPUCORE_INTERNAL gpucore_status gpucore_check_rows(gpucore_queue *queue, const gpucore_tensor *y,
                                                   const gpucore_tensor *x, int *axis);
GPUCORE_INTERNAL gpucore_status gpucore_check_positive(double value, const char *name);
/* How many neighbours in a row both x and y can move at once. */
GPUCORE_INTERNAL int gpucore_rows_run(const gpucore_reduce_problem *problem);

/* The parameters that can be tuned: the threads that share a row, and the runs that each holds. */
enum { GPUCORE_ROWS_LANES, GPUCORE_ROWS_HELD, GPUCORE_ROWS_PARAMETERS };
static const int gpucore_rows_lanes[] = {0, 8, 32, 64, 128, 256, 512, 1024}, gpucore_rows_held[] = {0, 1, 2, 4, 8, 16};
static const gpucore_tunable_parameter gpucore_rows_parameters[GPUCORE_ROWS_PARAMETERS] = {
    {"lanes", gpucore_rows_lanes, GPUCORE_COUNT(gpucore_rows_lanes)},
    {"held", gpucore_rows_held, GPUCORE_COUNT(gpucore_rows_held)}};

/* Begins the step, with the arguments x, y and rows. Gives how many pieces a row has, or 0 if the values don't suit. */
GPUCORE_INTERNAL int64_t gpucore_rows_step(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                           const gpucore_template *source, int run, const int *values,
                                           gpucore_step *step);

#endif
