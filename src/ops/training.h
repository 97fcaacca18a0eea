/* What the operations for training share. */
#ifndef GPUCORE_OPS_TRAINING_H
#define GPUCORE_OPS_TRAINING_H

#include "src/ops/rows.h"

/* ---- Checking and queueing (training.c) ---- */

enum {
    GPUCORE_ROLE_OUTPUT = 1,
    GPUCORE_ROLE_OPTIONAL = 2,
    GPUCORE_ROLE_IN_PLACE = 4, /* an output may be exactly an input, if both say so */
    GPUCORE_ROLE_WHOLE = 8     /* it may hold integers */
};

typedef struct gpucore_role {
    const char *name;
    const gpucore_tensor *tensor;
    const gpucore_tensor *like; /* whose shape it must have; NULL for any */
    unsigned flags;
} gpucore_role;

/* Each is a valid floating-point view of its shape, and the outputs lie apart from all the others. `value` comes back
 * as the type to compute in. */
GPUCORE_INTERNAL gpucore_status gpucore_check_roles(gpucore_queue *queue, const gpucore_role *roles, size_t count,
                                                    gpucore_type *value);
/* The tensor is valid, and has the axis, which comes back counted from the first. */
GPUCORE_INTERNAL gpucore_status gpucore_check_has_axis(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                       const char *name, int *axis);

/* The names of an optional vector's macros, its parameter, and the field for its stride. */
typedef struct gpucore_vector_names {
    const char *has, *type, *parameter, *stride;
} gpucore_vector_names;
GPUCORE_INTERNAL void gpucore_set_vector(gpucore_fields options, const gpucore_vector_names *names,
                                         const gpucore_tensor *vector);
/* The macros and fields of ParameterGradients, in kernels/training/statistics.cuh; and its pointers, if `are_taken`. */
GPUCORE_INTERNAL void gpucore_set_norm_gradients(gpucore_fields options, const gpucore_norm_gradients *gradients,
                                                 int are_taken);

/* Reserves a place in the launches' scratch memory, and gives its offset. */
GPUCORE_INTERNAL size_t gpucore_reserve_scratch(gpucore_launches *launches, int64_t bytes);
/* For launches that can't do without that memory. What the queue's can't hold comes from the device's pool. */
GPUCORE_INTERNAL gpucore_status gpucore_launches_queue(gpucore_queue *queue, const char *name,
                                                       const gpucore_launches *launches, double bytes_moved);

/* ---- Launches of kernels/training/groups.cuh (groups.c) ---- */

/* With GPUCORE_X and GPUCORE_Y, as in that file. */
enum { GPUCORE_GROUPS_DY = 2, GPUCORE_GROUPS_OTHER, GPUCORE_GROUPS_SECOND, GPUCORE_GROUPS_TENSORS };
typedef enum gpucore_groups_stage {
    GPUCORE_GROUPS_WHOLE,
    GPUCORE_GROUPS_PARTS,
    GPUCORE_GROUPS_FINISH,
    GPUCORE_GROUPS_WRITE
} gpucore_groups_stage;

typedef struct gpucore_groups {
    const gpucore_device_info *info;
    gpucore_tensor tensors[GPUCORE_GROUPS_TENSORS]; /* each has strides for x's axes, or is absent */
    unsigned swept;                                 /* a bit for each */
    unsigned reduced_axes;
    gpucore_type value;
    int is_wide; /* because of any other tensor */
} gpucore_groups;

/* With x swept, and y unless it is NULL. */
GPUCORE_INTERNAL void gpucore_groups_begin(gpucore_groups *groups, gpucore_queue *queue, const gpucore_tensor *y,
                                           const gpucore_tensor *x, gpucore_type value);
GPUCORE_INTERNAL void gpucore_groups_sweep(gpucore_groups *groups, int which, const gpucore_tensor *tensor);
/* A vector as a tensor of x's shape, in which it runs along the axis. An absent one stays so. */
GPUCORE_INTERNAL gpucore_tensor gpucore_vector_along(const gpucore_tensor *vector, const gpucore_tensor *x, int axis);
GPUCORE_INTERNAL double gpucore_groups_bytes(const gpucore_groups *groups);

/* These add steps, with the five tensors and `groups`, and return the first. The caller sets their other arguments. */

/* One WHOLE or WRITE step. */
GPUCORE_INTERNAL gpucore_step *gpucore_groups_add_step(const gpucore_groups *groups, const gpucore_template *source,
                                                       gpucore_groups_stage stage, gpucore_launches *launches);
/* One WHOLE step, or PARTS and FINISH, with the argument `parts` too. */
GPUCORE_INTERNAL gpucore_step *gpucore_groups_add_sums(const gpucore_groups *groups, const gpucore_template *source,
                                                       gpucore_launches *launches);

#endif
