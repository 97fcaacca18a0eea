/* Whether a device's cooperative matrices have the layout that kernels/engines/coopmat_open.cuh leans on. */
#include "src/ops/attention.h"

static gpucore_status gpucore_count_strays(gpucore_queue *queue, gpucore_buffer *count, uint32_t *strays) {
    static const gpucore_template source = {"kernels/coopmat_layout.cu", "coopmat_layout"};
    gpucore_step step;
    gpucore_step_begin(&step, &source, 32, 0);
    gpucore_set_buffer(&step, "strays", count, 0);
    step.instance.shared_bytes = sizeof(float[16][16]);
    step.blocks = 1;
    GPUCORE_TRY(gpucore_write(queue, count, 0, strays, sizeof *strays));
    GPUCORE_TRY(gpucore_steps_run(queue, &step, 1, GPUCORE_PASS_QUEUE));
    return gpucore_read(queue, count, 0, strays, sizeof *strays);
}

static gpucore_status gpucore_judge_layout(gpucore_device *device, gpucore_verdict *verdict) {
    gpucore_queue *queue = NULL;
    gpucore_buffer *count = NULL;
    uint32_t strays = 0;
    gpucore_status status = gpucore_queue_create(device, &queue);
    if (status == GPUCORE_OK) status = gpucore_buffer_create(device, sizeof strays, &count);
    if (status == GPUCORE_OK) status = gpucore_count_strays(queue, count, &strays);
    gpucore_buffer_destroy(count);
    gpucore_queue_destroy(queue);
    *verdict = status == GPUCORE_OK && strays == 0 ? GPUCORE_VERDICT_PASSED : GPUCORE_VERDICT_FAILED;
    return gpucore_failure_is_kernels(status) ? GPUCORE_OK : status;
}

GPUCORE_INTERNAL gpucore_status gpucore_coopmat_is_open(gpucore_device *device, gpucore_type type, int *is_open) {
    const gpucore_device_traits *traits = gpucore_device_traits_of(device);
    const gpucore_matrix_units *units = type == GPUCORE_BF16 ? &traits->bf16 : &traits->f16;
    const char *const name = "coopmat layout";
    *is_open = traits->wave_size == 32 && units->workgroup.m > 0 && units->subgroup.m == 16 &&
               units->subgroup.n == 16 && units->subgroup.k == 16;
    if (!*is_open) return GPUCORE_OK;
    gpucore_verdict verdict = gpucore_verdict_find(device, name);
    if (verdict == GPUCORE_VERDICT_NONE) {
        GPUCORE_TRY(gpucore_judge_layout(device, &verdict));
        gpucore_verdict_keep(device, name, verdict);
    }
    *is_open = verdict == GPUCORE_VERDICT_PASSED;
    return GPUCORE_OK;
}
