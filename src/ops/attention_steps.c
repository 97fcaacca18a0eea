/* From an attention and its config to launches of kernels/attention.cu and kernels/attention_combine.cu. */
#include "src/ops/attention.h"

#include <string.h>

static const gpucore_template gpucore_attention_template = {"kernels/attention.cu", "attention"};
static const gpucore_template gpucore_combine_template = {"kernels/attention_combine.cu", "attention_combine"};
static const gpucore_template gpucore_extents_template = {"kernels/attention_extents.cu", "attention_extents"};
static const gpucore_template gpucore_clear_words_template = {"kernels/clear_words.cu", "clear_words"};

enum { GPUCORE_RESULT_RUN = 4 };

static int64_t gpucore_attention_rows(const gpucore_attention_call *call) {
    return call->batches * call->heads * call->queries;
}

static int64_t gpucore_part_width(const gpucore_attention_call *call) {
    return gpucore_round_up(gpucore_larger(call->value_width, 1), GPUCORE_RESULT_RUN);
}

/* The tiles whose extent under the mask is looked for beforehand. */
static int64_t gpucore_masked_tiles(const gpucore_attention_call *call, const gpucore_attention_tiling *tiling) {
    const gpucore_tensor *mask = &call->options.mask;
    if (!tiling->trims_to_mask) return 0;
    return (gpucore_stride_of(mask, GPUCORE_BATCH_AXIS) ? call->batches : 1) *
           (gpucore_stride_of(mask, GPUCORE_HEAD_AXIS) ? call->key_heads : 1) *
           gpucore_attention_row_tiles(call, &tiling->config);
}

static int64_t gpucore_counter_count(const gpucore_attention_call *call, const gpucore_attention_tiling *tiling) {
    return gpucore_round_up(1 + 2 * gpucore_masked_tiles(call, tiling), GPUCORE_RESULT_RUN);
}

GPUCORE_INTERNAL size_t gpucore_attention_scratch_bytes(const gpucore_attention_call *call,
                                                        const gpucore_attention_tiling *tiling) {
    const int splits = tiling->config.splits;
    if (splits == 1 && !tiling->trims_to_mask && tiling->config.engine != GPUCORE_ENGINE_WGMMA) return 0;
    double words = (double)gpucore_counter_count(call, tiling);
    if (splits > 1) words += (double)gpucore_attention_rows(call) * splits * (double)(gpucore_part_width(call) + 1);
    return 4 * words > (double)GPUCORE_MOST_SCRATCH_BYTES ? SIZE_MAX : GPUCORE_WORKSPACE_BYTES + 4 * (size_t)words;
}

static gpucore_attention_outputs gpucore_outputs_of(const gpucore_attention_call *call,
                                                    const gpucore_attention_tiling *tiling, gpucore_buffer *scratch) {
    const int splits = tiling->config.splits;
    gpucore_attention_outputs outputs = {call->y, call->options.log_sum_exp, 0, 0};
    if (splits == 1) return outputs;
    const int64_t shape[] = {call->batches, call->heads, call->queries, gpucore_part_width(call)};
    outputs.y = gpucore_view(scratch, GPUCORE_F32, 4, shape);
    outputs.log_sum_exp = gpucore_view(scratch, GPUCORE_F32, 3, shape);
    outputs.log_sum_exp_split_stride = gpucore_attention_rows(call);
    outputs.y_split_stride = outputs.log_sum_exp_split_stride * shape[3];
    outputs.y.offset = GPUCORE_WORKSPACE_BYTES + (size_t)gpucore_counter_count(call, tiling) * sizeof(unsigned);
    outputs.log_sum_exp.offset = outputs.y.offset + (size_t)(outputs.y_split_stride * splits) * sizeof(float);
    return outputs;
}

/* A tile's last rows may lie past a tensor's end, so its offsets need room for as many more tokens. */
GPUCORE_INTERNAL int gpucore_attention_is_wide(const gpucore_attention_call *call) {
    const gpucore_attention_options *options = &call->options;
    const gpucore_tensor *const tensors[] = {&call->y,
                                             &call->q,
                                             &call->k,
                                             &call->v,
                                             &options->mask,
                                             &options->sinks,
                                             &options->alibi_slopes,
                                             &options->log_sum_exp,
                                             &options->key_lengths,
                                             &options->query_lengths,
                                             &options->block_table};
    const int64_t most = 1 << 28, tile_tokens = 256;
    for (size_t i = 0; i < GPUCORE_COUNT(tensors); i++) {
        if (!tensors[i]->buffer) continue;
        const int64_t stride = tensors[i]->rank > 2 ? gpucore_stride_of(tensors[i], GPUCORE_TOKEN_AXIS) : 0;
        if (gpucore_tensor_span(tensors[i]) > 4 * most || gpucore_absolute(stride) > most / tile_tokens) return 1;
    }
    return call->keys > most || gpucore_attention_rows(call) > most;
}

static void gpucore_define_cache(gpucore_instance *instance, const char *const names[3], const gpucore_tensor *cache,
                                 gpucore_type unpacked) {
    const int is_quantised = gpucore_type_is_quantised(cache->type);
    const char *format = cache->type == GPUCORE_Q8_0 ? "BlockFormat<Q8_0, 32, 34>" : "BlockFormat<Q4_0, 32, 18>";
    gpucore_define_type(instance, names[0], is_quantised ? unpacked : cache->type);
    gpucore_define_word(instance, names[1], (int)cache->type, is_quantised ? format : "Unquantised");
    gpucore_define_number(instance, names[2],
                          is_quantised || gpucore_tokens_have_runs(cache, gpucore_chunk_elements(cache->type)));
}

GPUCORE_INTERNAL void gpucore_attention_define(gpucore_hardware hardware, const gpucore_attention_call *call,
                                               const gpucore_attention_tiling *tiling, gpucore_instance *instance) {
    static const char *const k_names[] = {"K_TYPE", "K_FORMAT", "K_ALIGNED"};
    static const char *const v_names[] = {"V_TYPE", "V_FORMAT", "V_ALIGNED"};
    const gpucore_attention_options *options = &call->options;
    const gpucore_config *config = &tiling->config;
    const gpucore_type type = call->q.type, unpacked = config->engine == GPUCORE_ENGINE_FMA ? GPUCORE_F32 : type;
    gpucore_define_engine(instance, hardware.traits, config->engine, tiling->is_open, tiling->resources.matrix);
    gpucore_define_type(instance, "GEMM_A_TYPE", type);
    gpucore_define_type(instance, "ACCUMULATOR_TYPE", GPUCORE_F32);
    gpucore_define_number(instance, "GEMM_STAGES", 2);
    gpucore_define_number(instance, "GEMM_WARP_M", tiling->resources.matrix.m);
    gpucore_define_number(instance, "GEMM_TILE_K", tiling->resources.matrix.k);

    gpucore_define_type(instance, "Q_TYPE", type);
    gpucore_define_number(instance, "Q_ALIGNED", gpucore_tokens_have_runs(&call->q, gpucore_chunk_elements(type)));
    gpucore_define_cache(instance, k_names, &call->k, unpacked);
    gpucore_define_cache(instance, v_names, &call->v, unpacked);
    gpucore_define_type(instance, "MASK_TYPE", options->mask.buffer ? options->mask.type : type);

    const int has_bias = options->mask.buffer || options->alibi_slopes.buffer || options->soft_cap != 0;
    gpucore_define_number(instance, "WITH_PTX", hardware.traits->ptx_level > 0);
    gpucore_define_number(instance, "WITH_PAGES", options->block_table.buffer != NULL);
    gpucore_define_number(instance, "WITH_MASK", options->mask.buffer != NULL);
    gpucore_define_number(instance, "WITH_ALIBI", options->alibi_slopes.buffer != NULL);
    gpucore_define_number(instance, "WITH_CAP", options->soft_cap != 0);
    gpucore_define_number(instance, "WITH_SCALE_FIRST", has_bias || options->scale < 1e-30 || options->scale > 1e30);
    gpucore_define_number(instance, "WITH_TMA", config->tma);
    gpucore_define_number(instance, "PADDED_WIDTH", tiling->width);
    gpucore_define_number(instance, "PADDED_VALUE_WIDTH", tiling->value_width);
    gpucore_define_number(instance, "WIDTH_PIECES", tiling->pieces);
    gpucore_define_number(instance, "TILE_ROWS", config->m);
    gpucore_define_number(instance, "TILE_KEYS", config->n);
    gpucore_define_number(instance, "TEAM_ROWS", config->warp_m);
    gpucore_define_number(instance, "RING_STAGES", config->stages);
    gpucore_define_number(instance, "RESIDENT_BLOCKS", config->blocks);
    gpucore_define_number(instance, "SHARED_BYTES", instance->shared_bytes = tiling->resources.shared_bytes);
}

/* An absent tensor has no axes. */
static int64_t gpucore_stride_if_any(const gpucore_tensor *tensor, int axis) {
    return axis < tensor->rank ? gpucore_stride_of(tensor, axis) : 0;
}

GPUCORE_INTERNAL void gpucore_set_strides(gpucore_fields problem, const char *name, const gpucore_tensor *tensor) {
    static const char *const axes[] = {"batch", "head", "token", "width"};
    gpucore_fields fields = gpucore_struct_field(problem, name, 0);
    for (int axis = 0; axis < 4; axis++) gpucore_set_integer(fields, axes[axis], gpucore_stride_if_any(tensor, axis));
}

static int gpucore_attention_is_even(const gpucore_attention_options *options) {
    return !options->causal && options->window == 0 && !options->mask.buffer && !options->query_lengths.buffer &&
           !options->key_lengths.buffer;
}

GPUCORE_INTERNAL int64_t gpucore_section_heads(const gpucore_device_info *info, const gpucore_attention_call *call) {
    const int64_t bytes = gpucore_smaller(call->keys, 1 << 30) * (call->width + call->value_width) * 2;
    return gpucore_larger(gpucore_larger((int64_t)info->cache_bytes, 4 << 20) / 2 / gpucore_larger(bytes, 1), 1);
}

GPUCORE_INTERNAL void gpucore_set_attention_problem(gpucore_step *step, const gpucore_device_info *info,
                                                    const gpucore_attention_call *call, const gpucore_config *config,
                                                    const gpucore_attention_outputs *outputs) {
    const gpucore_attention_options *options = &call->options;
    const int64_t farthest = call->keys + call->queries, row_tiles = gpucore_attention_row_tiles(call, config);
    const int64_t reach = options->window > 0 ? gpucore_smaller(options->window - 1, farthest) : farthest;
    const int64_t all_heads = call->batches * call->key_heads;
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_divisor(problem, "group", call->heads / call->key_heads);
    gpucore_set_divisor(problem, "page_keys", call->k.shape[GPUCORE_TOKEN_AXIS]);
    gpucore_set_integer(problem, "batches", call->batches);
    gpucore_set_integer(problem, "key_heads", call->key_heads);
    gpucore_set_integer(problem, "queries", call->queries);
    gpucore_set_integer(problem, "keys", call->keys);
    gpucore_set_integer(problem, "width", call->width);
    gpucore_set_integer(problem, "value_width", call->value_width);
    gpucore_set_integer(problem, "pages", call->k.shape[GPUCORE_BATCH_AXIS]);
    gpucore_set_integer(problem, "behind", reach);
    gpucore_set_integer(problem, "ahead", options->causal ? 0 : reach);
    gpucore_set_integer(problem, "row_tiles", row_tiles);
    gpucore_set_integer(problem, "splits", config->splits);
    gpucore_set_integer(problem, "section_heads",
                        row_tiles == 1 ? all_heads : gpucore_smaller(gpucore_section_heads(info, call), all_heads));
    gpucore_set_real(problem, "scale", options->scale);
    gpucore_set_real(problem, "soft_cap", options->soft_cap);
    gpucore_set_strides(problem, "q", &call->q);
    gpucore_set_strides(problem, "k", &call->k);
    gpucore_set_strides(problem, "v", &call->v);
    gpucore_set_strides(problem, "y", &outputs->y);
    gpucore_set_strides(problem, "mask", &options->mask);
    gpucore_set_strides(problem, "log_sum_exp", &outputs->log_sum_exp);
    gpucore_set_integer(problem, "y_split_stride", outputs->y_split_stride);
    gpucore_set_integer(problem, "log_sum_exp_split_stride", outputs->log_sum_exp_split_stride);
    gpucore_set_integer(problem, "slope_stride", gpucore_stride_if_any(&options->alibi_slopes, 0));
    gpucore_set_integer(problem, "sink_stride", gpucore_stride_if_any(&options->sinks, 0));
    gpucore_set_integer(problem, "query_length_stride", gpucore_stride_if_any(&options->query_lengths, 0));
    gpucore_set_integer(problem, "key_length_stride", gpucore_stride_if_any(&options->key_lengths, 0));
    gpucore_set_integer(problem, "table_batch_stride", gpucore_stride_if_any(&options->block_table, 0));
    gpucore_set_integer(problem, "table_page_stride", gpucore_stride_if_any(&options->block_table, 1));
    gpucore_set_integer(problem, "is_even", gpucore_attention_is_even(options));
    gpucore_set_integer(problem, "has_sinks", options->sinks.buffer != NULL);
    gpucore_set_integer(problem, "has_log_sum_exp", outputs->log_sum_exp.buffer != NULL);
    gpucore_set_integer(problem, "has_query_lengths", options->query_lengths.buffer != NULL);
    gpucore_set_integer(problem, "has_key_lengths", options->key_lengths.buffer != NULL);
}

static void gpucore_set_attention_tensors(gpucore_step *step, const gpucore_attention_call *call,
                                          const gpucore_attention_outputs *outputs) {
    const gpucore_attention_options *options = &call->options;
    gpucore_set_tensor(step, "q", &call->q);
    gpucore_set_tensor(step, "k", &call->k);
    gpucore_set_tensor(step, "v", &call->v);
    gpucore_set_tensor(step, "y", &outputs->y);
    gpucore_set_tensor(step, "log_sum_exp", &outputs->log_sum_exp);
    gpucore_set_tensor(step, "mask", &options->mask);
    gpucore_set_tensor(step, "slopes", &options->alibi_slopes);
    gpucore_set_tensor(step, "sinks", &options->sinks);
    gpucore_set_tensor(step, "query_lengths", &options->query_lengths);
    gpucore_set_tensor(step, "key_lengths", &options->key_lengths);
    gpucore_set_tensor(step, "block_table", &options->block_table);
}

static void gpucore_attend_step(gpucore_hardware hardware, const gpucore_attention_call *call,
                                const gpucore_attention_tiling *tiling, const gpucore_attention_outputs *outputs,
                                gpucore_buffer *scratch, gpucore_step *step) {
    const gpucore_config *config = &tiling->config;
    const int is_ring = tiling->resources.mainloop == GPUCORE_MAINLOOP_HOPPER;
    gpucore_step_begin(step, &gpucore_attention_template, tiling->resources.threads, gpucore_attention_is_wide(call));
    gpucore_attention_define(hardware, call, tiling, &step->instance);
    gpucore_define_word(&step->instance, "MAINLOOP_FILE", is_ring,
                        is_ring ? "\"kernels/attention/hopper.cuh\"" : "\"kernels/attention/alternating.cuh\"");
    gpucore_define_number(&step->instance, "QUERY_STAGES", tiling->q_stages);
    gpucore_define_number(&step->instance, "WITH_QUERY_TMA", tiling->q_uses_tma);
    gpucore_define_type(&step->instance, "Y_TYPE", outputs->y.type);
    gpucore_define_number(&step->instance, "Y_ALIGNED", gpucore_tokens_have_runs(&outputs->y, GPUCORE_RESULT_RUN));
    gpucore_define_number(&step->instance, "WITH_EXTENTS", tiling->trims_to_mask);
    gpucore_set_buffer(step, "workspace", scratch, 0);
    gpucore_set_buffer(step, "counters", scratch, GPUCORE_WORKSPACE_BYTES);
    gpucore_set_attention_tensors(step, call, outputs);
    gpucore_set_attention_problem(step, hardware.info, call, config, outputs);

    const double multiplies_per_thread = gpucore_engine_has_matrix_units(config->engine) ? 1 << 16 : 1 << 13,
                 most = 1e15;
    const int64_t blocks_of_keys = gpucore_divide_up(call->keys, (int64_t)config->splits * config->n);
    step->blocks = call->batches * call->key_heads * gpucore_attention_row_tiles(call, config) * config->splits;
    const double work = (double)step->blocks * (double)blocks_of_keys * config->m * config->n *
                        (tiling->width + tiling->value_width) / multiplies_per_thread;
    step->work = (uint64_t)(work < most ? work : most);
    step->loop_rounds = blocks_of_keys * (tiling->width + tiling->pieces * config->n);
}

static void gpucore_combine_step(gpucore_hardware hardware, const gpucore_attention_call *call, int splits,
                                 const gpucore_attention_outputs *parts, gpucore_step *step) {
    const gpucore_tensor *log_sum_exp = &call->options.log_sum_exp;
    gpucore_step_begin(step, &gpucore_combine_template, gpucore_streaming_threads(hardware.info),
                       gpucore_attention_is_wide(call));
    gpucore_define_type(&step->instance, "Y_TYPE", call->y.type);
    gpucore_define_number(&step->instance, "WITH_PTX", hardware.traits->ptx_level > 0);
    gpucore_set_tensor(step, "y", &call->y);
    gpucore_set_tensor(step, "log_sum_exp", log_sum_exp);
    gpucore_set_tensor(step, "parts", &parts->y);
    gpucore_set_tensor(step, "logarithms", &parts->log_sum_exp);

    gpucore_axes rows;
    rows.count = 3;
    for (int i = 0; i < rows.count; i++) {
        const int axis = GPUCORE_TOKEN_AXIS - i;
        rows.at[i].extent = call->y.shape[axis];
        rows.at[i].strides[GPUCORE_X] = gpucore_stride_if_any(log_sum_exp, axis);
        rows.at[i].strides[GPUCORE_Y] = gpucore_stride_of(&call->y, axis);
    }
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_axes(problem, "rows", &rows);
    gpucore_set_integer(problem, "splits", splits);
    gpucore_set_integer(problem, "width", call->value_width);
    gpucore_set_integer(problem, "width_stride", gpucore_stride_of(&call->y, GPUCORE_WIDTH_AXIS));
    gpucore_set_integer(problem, "has_log_sum_exp", log_sum_exp->buffer != NULL);
    step->blocks = gpucore_attention_rows(call);
}

static void gpucore_clear_counters_step(const gpucore_device_info *info, int64_t count, gpucore_buffer *scratch,
                                        gpucore_step *step) {
    gpucore_step_begin(step, &gpucore_clear_words_template, gpucore_streaming_threads(info), 0);
    gpucore_set_buffer(step, "words", scratch, GPUCORE_WORKSPACE_BYTES);
    gpucore_set_integer(gpucore_struct_parameter(step, "problem"), "count", count);
    step->blocks = gpucore_divide_up(count, step->instance.threads);
}

static void gpucore_extents_step(const gpucore_device_info *info, const gpucore_attention_call *call,
                                 const gpucore_attention_tiling *tiling, const gpucore_attention_outputs *outputs,
                                 gpucore_buffer *scratch, gpucore_step *step) {
    const int strip = (int)gpucore_smaller(gpucore_streaming_threads(info), 128);
    gpucore_step_begin(step, &gpucore_extents_template, strip, gpucore_attention_is_wide(call));
    gpucore_define_type(&step->instance, "MASK_TYPE", call->options.mask.type);
    gpucore_define_number(&step->instance, "TILE_ROWS", tiling->config.m);
    gpucore_set_buffer(step, "counters", scratch, GPUCORE_WORKSPACE_BYTES);
    gpucore_set_tensor(step, "mask", &call->options.mask);
    gpucore_set_attention_problem(step, info, call, &tiling->config, outputs);
    step->blocks = gpucore_masked_tiles(call, tiling) * gpucore_divide_up(call->keys, strip);
}

static double gpucore_attention_bytes(const gpucore_attention_call *call) {
    const gpucore_tensor *const tensors[] = {&call->y, &call->q, &call->k, &call->v};
    double bytes = 0;
    for (int i = 0; i < 4; i++) bytes += (double)gpucore_type_bytes(tensors[i]->type, gpucore_tensor_count(tensors[i]));
    return bytes;
}

GPUCORE_INTERNAL gpucore_status gpucore_attention_queue(gpucore_queue *queue, const gpucore_attention_call *call,
                                                        const gpucore_attention_tiling *tiling,
                                                        gpucore_buffer *scratch) {
    const gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    const gpucore_attention_outputs outputs = gpucore_outputs_of(call, tiling, scratch);
    gpucore_step steps[4], *attend = &steps[2], *first = attend, *end = attend + 1;
    gpucore_attend_step(hardware, call, tiling, &outputs, scratch, attend);
    const int persists =
        tiling->resources.mainloop == GPUCORE_MAINLOOP_HOPPER && attend->blocks > hardware.info->compute_units;
    if (persists) attend->blocks = hardware.info->compute_units;
    if (tiling->trims_to_mask) gpucore_extents_step(hardware.info, call, tiling, &outputs, scratch, --first);
    if (tiling->trims_to_mask || (persists && !gpucore_attention_is_even(&call->options)))
        gpucore_clear_counters_step(hardware.info, gpucore_counter_count(call, tiling), scratch, --first);
    if (tiling->config.splits > 1) gpucore_combine_step(hardware, call, tiling->config.splits, &outputs, end++);
    GPUCORE_TRY(gpucore_steps_run_on(queue, first, (int)(end - first), scratch, GPUCORE_PASS_QUEUE));
    gpucore_operation_report(queue, "attention", (int)(end - first),
                             gpucore_queue_watcher(queue) ? gpucore_attention_bytes(call) : 0);
    gpucore_config_print(&tiling->config, gpucore_queue_plan(queue));
    return GPUCORE_OK;
}
