/* An operation that is bound by memory, as one constant, and a call of it as plain data. Scratch memory, compiling,
 * graphs, predictions and tuning all follow from these two. */
#ifndef GPUCORE_OPS_CALL_H
#define GPUCORE_OPS_CALL_H

#include "src/ops/ops.h"

enum { GPUCORE_CALL_TENSORS = 16, GPUCORE_CALL_OPTIONS = 18, GPUCORE_MAX_CALL_PARAMETERS = 4 };

/* It has passed its checks, and its output has elements. */
typedef struct gpucore_op_call {
    const struct gpucore_operation *operation;
    int options[GPUCORE_CALL_OPTIONS]; /* these three mean what the operation likes */
    double scalar;
    const void *details; /* only for an operation that can't be tuned, since the tuner keeps calls */
    int tensor_count;
    gpucore_tensor tensors[GPUCORE_CALL_TENSORS]; /* x, the output y, then the others; all zero if absent */
} gpucore_op_call;

typedef struct gpucore_launches {
    gpucore_step steps[GPUCORE_MAX_STEPS];
    int count;
    size_t scratch_bytes; /* that gpucore_set_scratch refers to */
} gpucore_launches;

typedef struct gpucore_operation {
    const char *name; /* in plans and tuning files */
    /* Describes the launches, which start as one with no scratch memory. `values` has one for each parameter.
     * Gives 0 if they don't suit the call; all zeros must. */
    int (*plan)(gpucore_hardware hardware, const gpucore_op_call *call, const int *values, size_t scratch_limit,
                gpucore_launches *launches);

    /* For one that can be tuned. Each parameter's first value is 0, which leaves it to the operation's own rule. */
    const gpucore_tunable_parameter *parameters;
    size_t parameter_count;
    /* What tells the call's problem from others, sizes first: "4096x1024 F32 ...". */
    void (*describe)(const gpucore_op_call *call, char *problem, size_t size);
} gpucore_operation;

/* With two more tensors, which are absent, and all else zero. */
GPUCORE_INTERNAL void gpucore_call_begin(gpucore_op_call *call, const gpucore_operation *operation,
                                         const gpucore_tensor *y, const gpucore_tensor *x);
/* Gives it a tensor at any place. Those that it lacked before that place are absent. */
GPUCORE_INTERNAL void gpucore_call_hold(gpucore_op_call *call, int which, const gpucore_tensor *tensor);
/* Runs it with the values that tuning found, names its plan, and tells the queue's watcher. */
GPUCORE_INTERNAL gpucore_status gpucore_call_queue(gpucore_queue *queue, const gpucore_op_call *call);

/* The parts of that. Planning touches no device. Running takes the usual values if these don't suit. */
GPUCORE_INTERNAL gpucore_status gpucore_call_values(gpucore_queue *queue, const gpucore_op_call *call,
                                                    int values[GPUCORE_MAX_CALL_PARAMETERS]);
GPUCORE_INTERNAL int gpucore_call_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                                       size_t scratch_limit, gpucore_launches *launches);
GPUCORE_INTERNAL gpucore_status gpucore_call_run(gpucore_queue *queue, const gpucore_op_call *call, const int *values);

#endif
