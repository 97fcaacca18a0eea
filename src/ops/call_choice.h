/* How the tuning file and plans name a call of an operation that has parameters. */
#ifndef GPUCORE_OPS_CALL_CHOICE_H
#define GPUCORE_OPS_CALL_CHOICE_H

#include "src/config/tunings.h"
#include "src/ops/call.h"

GPUCORE_INTERNAL gpucore_tuning_key gpucore_call_key(const gpucore_op_call *call);
/* "reduce threads=0 lanes=32 ...", or the name alone if all the values are 0. */
GPUCORE_INTERNAL void gpucore_call_spell(const gpucore_operation *operation, const int *values, char *text,
                                         size_t size);

#endif
