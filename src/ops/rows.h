/* The operations that merge rows of elements: reductions, softmax and the norms. */
#ifndef GPUCORE_OPS_ROWS_H
#define GPUCORE_OPS_ROWS_H

#include "src/ops/ops.h"

/* ---- reduce.c ---- */

typedef struct gpucore_reduce_problem {
    gpucore_tensor x, y;
    gpucore_reduction how;
    int centres; /* a sum of squares is taken around the mean */
    gpucore_axes kept, reduced;
    int reads_along_rows; /* x's finest axis is a reduced one */
    int is_wide;
} gpucore_reduce_problem;

/* The tensors are x, y, and any others whose strides the axes should carry. `reduced_axes` has a bit for each. */
GPUCORE_INTERNAL gpucore_reduce_problem gpucore_reduce_describe(const gpucore_tensor *tensors, int count,
                                                                gpucore_reduction how, unsigned reduced_axes);

/* What a reduction computes in. */
GPUCORE_INTERNAL gpucore_type gpucore_reduction_value_type(gpucore_type y, gpucore_type x, gpucore_reduction how);
GPUCORE_INTERNAL gpucore_status gpucore_check_reduced_type(gpucore_type y, gpucore_type x, gpucore_reduction how);

static inline gpucore_type gpucore_reduce_value_type(const gpucore_reduce_problem *problem) {
    return gpucore_reduction_value_type(problem->y.type, problem->x.type, problem->how);
}

/* The macros of kernels/reduce/. */
GPUCORE_INTERNAL void gpucore_define_teams(gpucore_instance *instance, const gpucore_reduce_problem *problem, int lanes,
                                           int lanes_adjacent, int run);

/* Returns the scratch bytes that the steps need, as their last pointer. If that is 0, there is no `finish`. */
GPUCORE_INTERNAL size_t gpucore_reduce_steps(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                             size_t scratch_bytes, gpucore_step *first, gpucore_step *finish);

/* ---- rows.c ---- */

/* y is x rewritten along an axis, which comes back counted from the first. */
GPUCORE_INTERNAL gpucore_status gpucore_check_rows(gpucore_queue *queue, const gpucore_tensor *y,
                                                   const gpucore_tensor *x, int *axis);
GPUCORE_INTERNAL gpucore_status gpucore_check_positive(double value, const char *name);
/* How many neighbours in a row both x and y can move at once. */
GPUCORE_INTERNAL int gpucore_rows_run(const gpucore_reduce_problem *problem);
GPUCORE_INTERNAL void gpucore_rows_step(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                        gpucore_template which, int run, gpucore_step *step);

/* ---- softmax.c and norm.c. The options are checked, and their defaults filled in. ---- */

GPUCORE_INTERNAL void gpucore_softmax_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                           const gpucore_tensor *x, int axis, const gpucore_softmax_options *options,
                                           int is_logarithm, gpucore_step *step);
GPUCORE_INTERNAL void gpucore_norm_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                        const gpucore_tensor *x, int axis, const gpucore_norm_options *options,
                                        int centres, gpucore_step *step);

#endif
