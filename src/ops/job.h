/* An operation of any number of launches, which may call on others and needs memory between them. It is plain code that
 * runs twice: first to compile its kernels and measure its workspace, so that a failure queues nothing, then to queue.
 */
#ifndef GPUCORE_OPS_JOB_H
#define GPUCORE_OPS_JOB_H

#include "src/ops/ops.h"

enum { GPUCORE_MOST_WORKSPACE_PARTS = 8 };
typedef struct gpucore_job {
    gpucore_queue *queue;
    gpucore_hardware hardware;
    gpucore_pass pass;
    /* The workspace has several parts only where it passes the device's largest buffer. They are NULL in the first
     * pass. */
    gpucore_buffer *parts[GPUCORE_MOST_WORKSPACE_PARTS];
    size_t part_bytes[GPUCORE_MOST_WORKSPACE_PARTS];
    size_t taken; /* setting this back frees what was taken since */
    int launches;
} gpucore_job;

typedef gpucore_status (*gpucore_job_body)(gpucore_job *job, const void *call);
/* `name` is for the queue's plan, and `bytes`, which it moves, for predictions. */
GPUCORE_INTERNAL gpucore_status gpucore_job_run(gpucore_queue *queue, const char *name, int64_t bytes,
                                                gpucore_job_body body, const void *call);

/* These take a tensor from the workspace. The second has the model's shape but for one axis, which is contiguous. */
GPUCORE_INTERNAL gpucore_tensor gpucore_job_take(gpucore_job *job, gpucore_type type, int64_t rows, int64_t columns);
GPUCORE_INTERNAL gpucore_tensor gpucore_job_take_rows(gpucore_job *job, gpucore_type type, const gpucore_tensor *model,
                                                      int axis, int64_t length);

GPUCORE_INTERNAL gpucore_status gpucore_job_launch(gpucore_job *job, const gpucore_step *step);
/* Of a contiguous tensor of whole 32-bit words. */
GPUCORE_INTERNAL gpucore_status gpucore_job_clear(gpucore_job *job, const gpucore_tensor *tensor);

#endif
