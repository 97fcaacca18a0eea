/* Which values of its parameters a call gets. */
#include "src/ops/call.h"

#include <string.h>

GPUCORE_INTERNAL gpucore_status gpucore_call_values(gpucore_queue *queue, const gpucore_op_call *call,
                                                    int values[GPUCORE_MAX_CALL_PARAMETERS]) {
    (void)queue;
    (void)call;
    memset(values, 0, GPUCORE_MAX_CALL_PARAMETERS * sizeof *values);
    return GPUCORE_OK;
}
