/* Fused attention: its checked call (attention.c), its config (attention_config.c) and its launches
 * (attention_steps.c). */
#ifndef GPUCORE_OPS_ATTENTION_H
#define GPUCORE_OPS_ATTENTION_H

#include "src/ops/product.h"

enum { GPUCORE_WIDEST_HEAD = 256 };

/* The axes of its tensors. A paged cache has its pages along the batch, and a mask has its keys along the width. */
enum { GPUCORE_BATCH_AXIS, GPUCORE_HEAD_AXIS, GPUCORE_TOKEN_AXIS, GPUCORE_WIDTH_AXIS };

/* It has passed its checks. Its tensors have a batch axis, the mask is broadcast, and the scale is not 0. */
typedef struct gpucore_attention_call {
    gpucore_tensor y, q, k, v;
    gpucore_attention_options options;
    int64_t batches, heads, key_heads, queries, keys;
    int width, value_width;
} gpucore_attention_call;

/* y and the log-sum-exp are checked as inputs: what is written must also pass gpucore_attention_check_output. */
GPUCORE_INTERNAL gpucore_status gpucore_attention_describe(gpucore_queue *queue, const gpucore_tensor *y,
                                                           const gpucore_tensor *q, const gpucore_tensor *k,
                                                           const gpucore_tensor *v,
                                                           const gpucore_attention_options *options,
                                                           gpucore_attention_call *call);
/* Its elements are distinct, and apart from q, k, v and the options' inputs. */
GPUCORE_INTERNAL gpucore_status gpucore_attention_check_output(const gpucore_attention_call *call,
                                                               const gpucore_tensor *output, const char *name);

/* Each token is whole, aligned runs of so many neighbouring elements. */
GPUCORE_INTERNAL int gpucore_tokens_have_runs(const gpucore_tensor *tensor, int run);

/* ---- Its config ----
 *
 * Of a gpucore_config, `m` is a tile's rows, `n` the keys of a block, `k` the most of a width that passes through
 * shared memory at once, and `warp_m` a team's rows. */

typedef struct gpucore_attention_tiling {
    gpucore_config config;
    gpucore_resources resources;
    int pieces, width, value_width; /* the widths are padded to whole pieces */
    int is_open;                    /* coopmat: the layout of the sums is known */
} gpucore_attention_tiling;

/* May run an engine's self-check. */
GPUCORE_INTERNAL gpucore_status gpucore_attention_choose(gpucore_queue *queue, const gpucore_attention_call *call,
                                                         size_t scratch_limit, gpucore_attention_tiling *tiling);
GPUCORE_INTERNAL int64_t gpucore_attention_row_tiles(const gpucore_attention_call *call, const gpucore_config *config);

/* ---- Its launches ---- */

/* Scratch memory has the workspace of the Hopper mainloop, and then each split's rows and their log-sum-exp. */
GPUCORE_INTERNAL size_t gpucore_attention_scratch_bytes(const gpucore_attention_call *call,
                                                        const gpucore_config *config);
GPUCORE_INTERNAL gpucore_status gpucore_attention_queue(gpucore_queue *queue, const gpucore_attention_call *call,
                                                        const gpucore_attention_tiling *tiling,
                                                        gpucore_buffer *scratch);

/* What a template on kernels/attention/problem.cuh needs: the engine, the call's types and options as macros; and q, k,
 * v, the options' inputs and `problem` as arguments. */
GPUCORE_INTERNAL void gpucore_attention_define(gpucore_hardware hardware, const gpucore_attention_call *call,
                                               const gpucore_attention_tiling *tiling, gpucore_instance *instance);
GPUCORE_INTERNAL int gpucore_attention_is_wide(const gpucore_attention_call *call);

#endif
