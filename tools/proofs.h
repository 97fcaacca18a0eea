/* The library's own proofs and engines, which tools/implementation.c offers to `gpucore selftest`. */
#ifndef TOOLS_PROOFS_H
#define TOOLS_PROOFS_H

#include "gpucore.h"

/* Each gives NULL past the last. */
const char *gpucore_tool_engine_name(int number);
const char *gpucore_tool_proof_name(int number);

/* `config` is for the proofs of GEMM, and may be NULL. `is_wrong` says that the failure is a wrong result. */
gpucore_status gpucore_tool_prove(gpucore_device *device, const char *name, gpucore_type type, const char *config,
                                  int *is_wrong);

#endif
