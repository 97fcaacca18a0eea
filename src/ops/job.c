#include "src/ops/job.h"

enum { GPUCORE_WORKSPACE_ALIGNMENT = 256 };

GPUCORE_INTERNAL gpucore_status gpucore_job_run(gpucore_queue *queue, const char *name, int64_t bytes,
                                                gpucore_job_body body, const void *call) {
    gpucore_job job = {queue, gpucore_hardware_of(gpucore_queue_device(queue)), GPUCORE_PASS_PREPARE, NULL, 0, 0, 0};
    const gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    GPUCORE_TRY(body(&job, call));
    int launches = job.launches;
    if (!watcher || !watcher->is_dry) {
        if (job.most_taken > 0) GPUCORE_TRY(gpucore_workspace_create(queue, job.most_taken, &job.workspace));
        job.pass = GPUCORE_PASS_QUEUE;
        job.taken = 0;
        gpucore_status status = body(&job, call);
        gpucore_buffer_destroy(job.workspace);
        GPUCORE_TRY(status);
    }
    gpucore_operation_report(queue, name, launches, (double)bytes);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_tensor gpucore_job_take_rows(gpucore_job *job, gpucore_type type, const gpucore_tensor *model,
                                                      int axis, int64_t length) {
    gpucore_tensor tensor = *model;
    int64_t count = tensor.shape[axis] = length;
    tensor.strides[axis] = 1;
    for (int i = tensor.rank - 1; i >= 0; i--) {
        if (i == axis) continue;
        tensor.strides[i] = count;
        count *= tensor.shape[i];
    }
    tensor.buffer = job->workspace;
    tensor.offset = job->taken;
    tensor.type = type;
    job->taken += (size_t)gpucore_round_up(count * gpucore_type_size(type), GPUCORE_WORKSPACE_ALIGNMENT);
    if (job->most_taken < job->taken) job->most_taken = job->taken;
    return tensor;
}

GPUCORE_INTERNAL gpucore_tensor gpucore_job_take(gpucore_job *job, gpucore_type type, int64_t rows, int64_t columns) {
    const gpucore_tensor model = gpucore_matrix(NULL, type, rows, columns);
    return gpucore_job_take_rows(job, type, &model, 1, columns);
}

GPUCORE_INTERNAL gpucore_status gpucore_job_launch(gpucore_job *job, const gpucore_step *step) {
    job->launches++;
    return gpucore_steps_run(job->queue, step, 1, job->pass);
}

GPUCORE_INTERNAL gpucore_status gpucore_job_clear(gpucore_job *job, const gpucore_tensor *tensor) {
    const uint32_t zero = 0;
    job->launches++;
    if (job->pass == GPUCORE_PASS_PREPARE) return GPUCORE_OK;
    return gpucore_fill(job->queue, tensor->buffer, tensor->offset, (size_t)gpucore_tensor_bytes(tensor), &zero,
                        sizeof zero);
}
