#include "src/ops/call_choice.h"

#include <string.h>

static const gpucore_tensor gpucore_absent_tensor = {NULL, 0, (gpucore_type)0, 0, {0}, {0}, NULL, NULL, 0};

GPUCORE_INTERNAL void gpucore_call_begin(gpucore_op_call *call, const gpucore_operation *operation,
                                         const gpucore_tensor *y, const gpucore_tensor *x) {
    call->operation = operation;
    call->tensors[GPUCORE_X] = *x;
    call->tensors[GPUCORE_Y] = *y;
    call->tensors[2] = call->tensors[3] = gpucore_absent_tensor;
    call->tensor_count = 4;
    memset(call->options, 0, sizeof call->options);
    call->scalar = 0;
    call->details = NULL;
}

GPUCORE_INTERNAL void gpucore_call_hold(gpucore_op_call *call, int which, const gpucore_tensor *tensor) {
    while (call->tensor_count <= which) call->tensors[call->tensor_count++] = gpucore_absent_tensor;
    call->tensors[which] = *tensor;
}

GPUCORE_INTERNAL int gpucore_call_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                                       size_t scratch_limit, gpucore_launches *launches) {
    launches->count = 1;
    launches->scratch_bytes = 0;
    return call->operation->plan(hardware, call, values, scratch_limit, launches);
}

static void gpucore_call_plan_somehow(gpucore_queue *queue, const gpucore_op_call *call, const int *values,
                                      size_t scratch_limit, gpucore_launches *launches) {
    const int usual[GPUCORE_MAX_CALL_PARAMETERS] = {0};
    gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    if (!gpucore_call_plan(hardware, call, values, scratch_limit, launches))
        gpucore_call_plan(hardware, call, usual, scratch_limit, launches);
}

static gpucore_status gpucore_call_launch(gpucore_queue *queue, const gpucore_op_call *call, const int *values,
                                          gpucore_launches *launches) {
    gpucore_buffer *scratch = NULL;
    gpucore_call_plan_somehow(queue, call, values, gpucore_queue_scratch_limit(queue), launches);
    if (launches->scratch_bytes > 0 && gpucore_queue_scratch(queue, launches->scratch_bytes, &scratch) != GPUCORE_OK)
        gpucore_call_plan_somehow(queue, call, values, 0, launches);
    return gpucore_steps_run_on(queue, launches->steps, launches->count, scratch, GPUCORE_PASS_QUEUE);
}

GPUCORE_INTERNAL gpucore_status gpucore_call_run(gpucore_queue *queue, const gpucore_op_call *call, const int *values) {
    gpucore_launches launches;
    return gpucore_call_launch(queue, call, values, &launches);
}

static double gpucore_call_bytes(const gpucore_op_call *call) {
    double bytes = 0;
    for (int i = GPUCORE_X; i <= GPUCORE_Y; i++)
        bytes += (double)gpucore_type_bytes(call->tensors[i].type, gpucore_tensor_count(&call->tensors[i]));
    return bytes;
}

GPUCORE_INTERNAL gpucore_status gpucore_call_queue(gpucore_queue *queue, const gpucore_op_call *call) {
    int values[GPUCORE_MAX_CALL_PARAMETERS];
    gpucore_launches launches;
    GPUCORE_TRY(gpucore_call_values(queue, call, values));
    GPUCORE_TRY(gpucore_call_launch(queue, call, values, &launches));
    gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    gpucore_operation_report(queue, call->operation->name, launches.count, watcher ? gpucore_call_bytes(call) : 0);
    gpucore_plan *plan = gpucore_queue_plan(queue);
    gpucore_call_spell(call->operation, values, plan->config, sizeof plan->config);
    if (watcher && watcher->see_call) watcher->see_call(watcher, call);
    return GPUCORE_OK;
}
