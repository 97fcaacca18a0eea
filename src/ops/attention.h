/* Fused attention: its checked call (attention.c), its config (attention_config.c, attention_layout.c) and its launches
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

GPUCORE_INTERNAL void gpucore_add_batch_axis(gpucore_tensor *tensor);
GPUCORE_INTERNAL gpucore_status gpucore_check_attention_type(const gpucore_tensor *tensor, const char *name);
GPUCORE_INTERNAL gpucore_status gpucore_check_type_is(const gpucore_tensor *tensor, const char *name,
                                                      gpucore_type type);
/* Its axes are the last `rank` of the `count` extents, which `axes` names. */
GPUCORE_INTERNAL gpucore_status gpucore_check_extents(const gpucore_tensor *tensor, const char *name, int rank,
                                                      const int64_t *extents, int count, const char *axes);
GPUCORE_INTERNAL gpucore_status gpucore_check_list(gpucore_queue *queue, const gpucore_tensor *list, const char *name,
                                                   gpucore_type type, int64_t count, const char *axis);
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
    int q_stages, q_uses_tma;       /* wgmma: the config's `stages` and `tma` are those of k and v */
    int trims_to_mask;              /* a first pass finds the keys that the mask hides from a whole tile */
    int is_open;                    /* coopmat: the layout of the sums is known */
} gpucore_attention_tiling;

/* What attention must know of an engine. `unit.m` is its strip. */
typedef struct gpucore_team_facts {
    int lanes, is_opaque;
    gpucore_matrix_shape unit;
} gpucore_team_facts;

GPUCORE_INTERNAL gpucore_team_facts gpucore_team_facts_of(const gpucore_device_traits *traits, gpucore_type type,
                                                          const gpucore_attention_tiling *tiling);
GPUCORE_INTERNAL int gpucore_attention_tile_chunks(int engine, int mn, int k, int k_major);
GPUCORE_INTERNAL int gpucore_padded_width(int width, int pieces, int unit);
GPUCORE_INTERNAL int gpucore_attention_suits_tma(const gpucore_attention_call *call);
/* Why the config can't run this call on this device, or NULL after working out the rest of the tiling. */
GPUCORE_INTERNAL const char *gpucore_attention_lay_out(gpucore_hardware hardware, const gpucore_attention_call *call,
                                                       gpucore_attention_tiling *tiling);

/* The first call on a device runs a probe (coopmat_layout.c). */
GPUCORE_INTERNAL gpucore_status gpucore_coopmat_is_open(gpucore_device *device, gpucore_type type, int *is_open);
/* Gives the reason why the config's engine can't multiply this type here, or else NULL, and sets `is_open`. */
GPUCORE_INTERNAL gpucore_status gpucore_attention_check_engine(gpucore_queue *queue, gpucore_type type,
                                                               gpucore_attention_tiling *tiling, const char **reason);
/* May run an engine's self-check. */
/* That one launch should take. A wider v goes in slices, each of which works out the scores again. */
GPUCORE_INTERNAL int gpucore_attention_most_value_width(gpucore_hardware hardware);
GPUCORE_INTERNAL gpucore_status gpucore_attention_choose(gpucore_queue *queue, const gpucore_attention_call *call,
                                                         size_t scratch_limit, gpucore_attention_tiling *tiling);
GPUCORE_INTERNAL int64_t gpucore_attention_row_tiles(const gpucore_attention_call *call, const gpucore_config *config);

/* ---- Its launches ---- */

/* Scratch memory has the workspace of the Hopper mainloop, the counters, and then each split's rows and their
 * log-sum-exp. */
GPUCORE_INTERNAL size_t gpucore_attention_scratch_bytes(const gpucore_attention_call *call,
                                                        const gpucore_attention_tiling *tiling);
GPUCORE_INTERNAL gpucore_status gpucore_attention_queue(gpucore_queue *queue, const gpucore_attention_call *call,
                                                        const gpucore_attention_tiling *tiling,
                                                        gpucore_buffer *scratch);

/* Where the main kernel writes: y and the log-sum-exp, or each split's own in scratch memory. */
typedef struct gpucore_attention_outputs {
    gpucore_tensor y, log_sum_exp;
    int64_t y_split_stride, log_sum_exp_split_stride;
} gpucore_attention_outputs;

/* The macros for the engine, the tiling, and the call's types and options. */
GPUCORE_INTERNAL void gpucore_attention_define(gpucore_hardware hardware, const gpucore_attention_call *call,
                                               const gpucore_attention_tiling *tiling, gpucore_instance *instance);
GPUCORE_INTERNAL int gpucore_attention_is_wide(const gpucore_attention_call *call);
GPUCORE_INTERNAL void gpucore_set_strides(gpucore_fields problem, const char *name, const gpucore_tensor *tensor);
/* The key heads whose keys and values fill half of the cache. */
GPUCORE_INTERNAL int64_t gpucore_section_heads(const gpucore_device_info *info, const gpucore_attention_call *call);
/* Sets the kernel's `problem`. */
GPUCORE_INTERNAL void gpucore_set_attention_problem(gpucore_step *step, const gpucore_device_info *info,
                                                    const gpucore_attention_call *call, const gpucore_config *config,
                                                    const gpucore_attention_outputs *outputs);

#endif
