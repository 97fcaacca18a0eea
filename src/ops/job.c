#include "src/ops/job.h"

enum { GPUCORE_WORKSPACE_ALIGNMENT = 256 };

static gpucore_status gpucore_job_queue(gpucore_job *job, gpucore_job_body body, const void *call) {
    for (int i = 0; i < GPUCORE_MOST_WORKSPACE_PARTS; i++)
        if (job->part_bytes[i] > 0)
            GPUCORE_TRY(gpucore_workspace_create(job->queue, job->part_bytes[i], &job->parts[i]));
    job->pass = GPUCORE_PASS_QUEUE;
    job->taken = 0;
    job->launches = 0;
    return body(job, call);
}

GPUCORE_INTERNAL gpucore_status gpucore_job_run(gpucore_queue *queue, const char *name, int64_t bytes,
                                                gpucore_job_body body, const void *call) {
    gpucore_job job = {queue, gpucore_hardware_of(gpucore_queue_device(queue)), GPUCORE_PASS_PREPARE, {NULL}, {0}, 0,
                       0};
    const gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    gpucore_status status = body(&job, call);
    if (status == GPUCORE_OK && !(watcher && watcher->is_dry)) status = gpucore_job_queue(&job, body, call);
    for (int i = 0; i < GPUCORE_MOST_WORKSPACE_PARTS; i++) gpucore_buffer_destroy(job.parts[i]);
    if (status == GPUCORE_OK) gpucore_operation_report(queue, name, job.launches, (double)bytes);
    return status;
}

static void gpucore_job_place(gpucore_job *job, size_t bytes, gpucore_tensor *tensor) {
    const size_t room =
        (size_t)gpucore_larger((int64_t)job->hardware.info->max_buffer_bytes / GPUCORE_WORKSPACE_ALIGNMENT, 1) *
        GPUCORE_WORKSPACE_ALIGNMENT;
    size_t part = job->taken / room + (job->taken % room > 0 && job->taken % room + bytes > room);
    if (part >= GPUCORE_MOST_WORKSPACE_PARTS) part = GPUCORE_MOST_WORKSPACE_PARTS - 1; /* which can't then be made */
    if (job->taken < part * room) job->taken = part * room;
    tensor->buffer = job->parts[part];
    tensor->offset = job->taken - part * room;
    if (job->part_bytes[part] < tensor->offset + bytes) job->part_bytes[part] = tensor->offset + bytes;
    job->taken += (size_t)gpucore_round_up((int64_t)bytes, GPUCORE_WORKSPACE_ALIGNMENT);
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
    tensor.type = type;
    gpucore_job_place(job, (size_t)count * (size_t)gpucore_type_size(type), &tensor);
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
