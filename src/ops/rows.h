/* The operations that merge rows of elements: reductions and softmax. */
#ifndef GPUCORE_OPS_ROWS_H
#define GPUCORE_OPS_ROWS_H

#include "src/ops/ops.h"

typedef struct gpucore_reduce_problem {
    gpucore_tensor x, y;
    gpucore_reduction how;
    gpucore_axes kept, reduced;
    int reads_along_rows; /* x's finest axis is a reduced one */
} gpucore_reduce_problem;

/* `reduced_axes` has a bit for each. */
GPUCORE_INTERNAL gpucore_reduce_problem gpucore_reduce_describe(const gpucore_tensor *y, const gpucore_tensor *x,
                                                                gpucore_reduction how, unsigned reduced_axes);

/* The macros of kernels/reduce/. */
GPUCORE_INTERNAL void gpucore_define_teams(gpucore_instance *instance, const gpucore_reduce_problem *problem, int lanes,
                                           int lanes_adjacent, int run);

/* Returns the scratch bytes that the steps need, as their last pointer. If that is 0, there is no `finish`. */
GPUCORE_INTERNAL size_t gpucore_reduce_steps(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                             size_t scratch_bytes, gpucore_step *first, gpucore_step *finish);

GPUCORE_INTERNAL void gpucore_softmax_step(const gpucore_device_info *info, const gpucore_reduce_problem *problem,
                                           gpucore_step *step);

#endif
