/* Attention's gradient: its checked call (attention_gradient.c), and its config (attention_gradient_config.c). */
#ifndef GPUCORE_OPS_ATTENTION_GRADIENT_H
#define GPUCORE_OPS_ATTENTION_GRADIENT_H

#include "src/ops/attention.h"

/* One launch of kernels/attention_gradient.cu. In its config, `m` counts a block's own tokens, and `n` the others. */
typedef struct gpucore_gradient_pass {
    int owns_keys;
    int sums_keys, sums_values; /* dq or dk; dv */
    int holds_own;              /* in registers */
    gpucore_attention_tiling tiling;
} gpucore_gradient_pass;

/* dq has a pass. dk and dv share one, where the registers hold both. */
typedef struct gpucore_gradient_passes {
    int count;
    gpucore_gradient_pass at[3];
    gpucore_config config; /* of which each pass takes as many columns and stages as it has room for */
} gpucore_gradient_passes;

/* May run an engine's self-check. */
GPUCORE_INTERNAL gpucore_status gpucore_gradient_choose(gpucore_queue *queue, const gpucore_attention_call *call,
                                                        gpucore_gradient_passes *passes);

#endif
