/* gpucore_attention: checking its tensors and options. */
#include "src/ops/attention.h"

#include <float.h>
#include <string.h>

#include "src/ops/proof.h"

GPUCORE_INTERNAL void gpucore_add_batch_axis(gpucore_tensor *tensor) {
    for (int i = tensor->rank++; i > 0; i--) {
        tensor->shape[i] = tensor->shape[i - 1];
        tensor->strides[i] = tensor->strides[i - 1];
    }
    tensor->shape[0] = 1;
    tensor->strides[0] = 0;
}

static int gpucore_is_attention_type(gpucore_type type) { return type == GPUCORE_F32 || gpucore_type_is_16_bit(type); }

GPUCORE_INTERNAL gpucore_status gpucore_check_attention_type(const gpucore_tensor *tensor, const char *name) {
    if (gpucore_is_attention_type(tensor->type)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be F16, BF16 or F32", name,
                        gpucore_type_name(tensor->type));
}

static gpucore_status gpucore_check_cache_type(const gpucore_tensor *cache, const char *name, gpucore_type q_type) {
    if (cache->type == q_type) return GPUCORE_OK;
    if (cache->type != GPUCORE_Q8_0 && cache->type != GPUCORE_Q4_0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be %s as q is, or Q8_0 or Q4_0", name,
                            gpucore_type_name(cache->type), gpucore_type_name(q_type));
    if (cache->strides[cache->rank - 1] == 1 &&
        cache->shape[cache->rank - 1] % gpucore_block_elements(cache->type) == 0)
        return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is quantised, so its blocks must run along its last axis", name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_extents(const gpucore_tensor *tensor, const char *name, int rank,
                                                      const int64_t *extents, int count, const char *axes) {
    gpucore_tensor expected = *tensor;
    expected.rank = rank;
    memcpy(expected.shape, extents + count - rank, (size_t)rank * sizeof *extents);
    if (tensor->rank == rank && memcmp(tensor->shape, expected.shape, (size_t)rank * sizeof *extents) == 0)
        return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be %s: [%s%s]", name,
                        gpucore_shape_text_of(tensor).text, gpucore_shape_text_of(&expected).text,
                        rank == count && count > 1 ? "batch, " : "", axes);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_type_is(const gpucore_tensor *tensor, const char *name,
                                                      gpucore_type type) {
    if (tensor->type == type) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be %s", name, gpucore_type_name(tensor->type),
                        gpucore_type_name(type));
}

GPUCORE_INTERNAL gpucore_status gpucore_check_list(gpucore_queue *queue, const gpucore_tensor *list, const char *name,
                                                   gpucore_type type, int64_t count, const char *axis) {
    if (gpucore_tensor_is_absent(list)) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_check_tensor(queue, list, name));
    GPUCORE_TRY(gpucore_check_type_is(list, name, type));
    return gpucore_check_extents(list, name, 1, &count, 1, axis);
}

static gpucore_status gpucore_attention_check_table(gpucore_queue *queue, gpucore_attention_call *call) {
    gpucore_tensor *table = &call->options.block_table;
    GPUCORE_TRY(gpucore_check_tensor(queue, table, "the block table"));
    GPUCORE_TRY(gpucore_check_type_is(table, "the block table", GPUCORE_I32));
    const int64_t extents[] = {call->batches, table->rank > 0 ? table->shape[table->rank - 1] : 1};
    GPUCORE_TRY(gpucore_check_extents(table, "the block table", call->q.rank - 2, extents, 2, "pages"));
    if (table->rank == 1) gpucore_add_batch_axis(table);
    if (extents[1] > 0 && call->keys > INT64_MAX / 4 / extents[1])
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the block table names more than 2^61 keys");
    call->keys *= extents[1];
    return GPUCORE_OK;
}

static gpucore_status gpucore_attention_check_shapes(gpucore_queue *queue, gpucore_attention_call *call) {
    const gpucore_tensor *q = &call->q, *k = &call->k, *v = &call->v;
    const int is_paged = !gpucore_tensor_is_absent(&call->options.block_table), cache_rank = is_paged ? 4 : q->rank;
    if (q->rank != 3 && q->rank != 4)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "q is %s, but must be [batch, heads, queries, width], or lack batch",
                            gpucore_shape_text_of(q).text);
    if (k->rank != cache_rank || v->rank != cache_rank)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "k is %s and v is %s, but both must have rank %d",
                            gpucore_shape_text_of(k).text, gpucore_shape_text_of(v).text, cache_rank);
    const int64_t width = q->shape[q->rank - 1], value_width = v->shape[v->rank - 1];
    call->batches = q->rank == 4 ? q->shape[0] : 1;
    call->heads = q->shape[q->rank - 3];
    call->queries = q->shape[q->rank - 2];
    call->key_heads = k->shape[k->rank - 3];
    call->keys = k->shape[k->rank - 2];

    const int64_t first = is_paged ? k->shape[0] : call->batches;
    const int64_t k_extents[] = {first, call->key_heads, call->keys, width};
    const int64_t v_extents[] = {first, call->key_heads, call->keys, value_width};
    const int64_t y_extents[] = {call->batches, call->heads, call->queries, value_width};
    GPUCORE_TRY(gpucore_check_extents(k, "k", cache_rank, k_extents, 4, "key heads, keys, q's width"));
    if (call->heads > 0 && (call->key_heads == 0 || call->heads % call->key_heads != 0))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "k has %lld heads, which must divide q's %lld",
                            (long long)call->key_heads, (long long)call->heads);
    GPUCORE_TRY(gpucore_check_extents(v, "v", cache_rank, v_extents, 4, "k's heads, k's keys, width"));
    GPUCORE_TRY(gpucore_check_extents(&call->y, "y", q->rank, y_extents, 4, "q's heads, queries, v's width"));
    if (width > GPUCORE_WIDEST_HEAD || value_width > GPUCORE_WIDEST_HEAD)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "a head is %lld wide, and the most is %d",
                            (long long)gpucore_larger(width, value_width), GPUCORE_WIDEST_HEAD);
    call->width = (int)width;
    call->value_width = (int)value_width;
    return is_paged ? gpucore_attention_check_table(queue, call) : GPUCORE_OK;
}

static gpucore_status gpucore_attention_check_extras(gpucore_queue *queue, gpucore_attention_call *call) {
    gpucore_attention_options *options = &call->options;
    GPUCORE_TRY(gpucore_check_list(queue, &options->alibi_slopes, "alibi_slopes", GPUCORE_F32, call->heads, "heads"));
    GPUCORE_TRY(gpucore_check_list(queue, &options->sinks, "sinks", GPUCORE_F32, call->heads, "heads"));
    GPUCORE_TRY(
        gpucore_check_list(queue, &options->query_lengths, "query_lengths", GPUCORE_I32, call->batches, "batch"));
    GPUCORE_TRY(gpucore_check_list(queue, &options->key_lengths, "key_lengths", GPUCORE_I32, call->batches, "batch"));

    gpucore_tensor scores = call->q;
    scores.shape[scores.rank - 1] = call->keys;
    if (!gpucore_tensor_is_absent(&options->mask)) {
        GPUCORE_TRY(gpucore_check_tensor(queue, &options->mask, "the mask"));
        GPUCORE_TRY(gpucore_check_attention_type(&options->mask, "the mask"));
        GPUCORE_TRY(gpucore_broadcast(&options->mask, "the mask", &scores, "the scores", 0));
        if (scores.rank == 3) gpucore_add_batch_axis(&options->mask);
    }
    if (gpucore_tensor_is_absent(&options->log_sum_exp)) return GPUCORE_OK;
    const int64_t rows[] = {call->batches, call->heads, call->queries};
    GPUCORE_TRY(gpucore_check_tensor(queue, &options->log_sum_exp, "log_sum_exp"));
    GPUCORE_TRY(gpucore_check_type_is(&options->log_sum_exp, "log_sum_exp", GPUCORE_F32));
    GPUCORE_TRY(
        gpucore_check_extents(&options->log_sum_exp, "log_sum_exp", scores.rank - 1, rows, 3, "heads, queries"));
    if (scores.rank == 3) gpucore_add_batch_axis(&options->log_sum_exp);
    return GPUCORE_OK;
}

static int gpucore_is_normal_f32(double value) { return value >= FLT_MIN && value <= FLT_MAX; }

/* By Newton's method, as the header links no maths library. */
static double gpucore_inverse_root(int number) {
    double root = 8;
    for (int i = 0; i < 8; i++) root = (root + number / root) / 2;
    return 1 / root;
}

static gpucore_status gpucore_attention_check_numbers(gpucore_attention_call *call) {
    gpucore_attention_options *options = &call->options;
    if (options->scale == 0) options->scale = gpucore_inverse_root(call->width);
    if (!gpucore_is_normal_f32(options->scale) && !gpucore_is_normal_f32(-options->scale))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the scale must be in the range of F32, or 0 for the default");
    if (options->soft_cap != 0 && !(gpucore_is_normal_f32(options->soft_cap) && options->soft_cap <= 1 / FLT_MIN))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "soft_cap must be positive and in the range of F32, or 0 for none");
    if (options->window < 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the window is %lld, but must be positive, or 0 for none",
                            (long long)options->window);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_attention_describe(gpucore_queue *queue, const gpucore_tensor *y,
                                                           const gpucore_tensor *q, const gpucore_tensor *k,
                                                           const gpucore_tensor *v,
                                                           const gpucore_attention_options *options,
                                                           gpucore_attention_call *call) {
    gpucore_tensor *const tensors[] = {&call->y, &call->q, &call->k, &call->v};
    const gpucore_tensor *const given[] = {y, q, k, v};
    static const char *const names[] = {"y", "q", "k", "v"};
    for (int i = 0; i < 4; i++) {
        GPUCORE_TRY(gpucore_check_tensor(queue, given[i], names[i]));
        *tensors[i] = *given[i];
    }
    memset(&call->options, 0, sizeof call->options);
    if (options) call->options = *options;
    GPUCORE_TRY(gpucore_attention_check_shapes(queue, call));
    for (int i = 0; i < 4; i++)
        GPUCORE_TRY(i < 2 ? gpucore_check_attention_type(given[i], names[i])
                          : gpucore_check_cache_type(given[i], names[i], q->type));
    GPUCORE_TRY(gpucore_attention_check_extras(queue, call));
    for (int i = 0; i < 4; i++)
        if (tensors[i]->rank == 3) gpucore_add_batch_axis(tensors[i]);
    return gpucore_attention_check_numbers(call);
}

GPUCORE_INTERNAL gpucore_status gpucore_attention_check_output(const gpucore_attention_call *call,
                                                               const gpucore_tensor *output, const char *name) {
    const gpucore_attention_options *options = &call->options;
    const struct {
        const gpucore_tensor *tensor;
        const char *name;
    } inputs[] = {{&call->q, "q"},
                  {&call->k, "k"},
                  {&call->v, "v"},
                  {&options->mask, "the mask"},
                  {&options->alibi_slopes, "alibi_slopes"},
                  {&options->sinks, "sinks"},
                  {&options->query_lengths, "query_lengths"},
                  {&options->key_lengths, "key_lengths"},
                  {&options->block_table, "the block table"}};
    GPUCORE_TRY(gpucore_check_writable(output, name));
    for (size_t i = 0; i < GPUCORE_COUNT(inputs); i++)
        if (inputs[i].tensor->buffer)
            GPUCORE_TRY(gpucore_check_apart(output, name, inputs[i].tensor, inputs[i].name, 0));
    return GPUCORE_OK;
}

GPUCORE_INTERNAL int gpucore_tokens_have_runs(const gpucore_tensor *tensor, int run) {
    if (tensor->strides[GPUCORE_WIDTH_AXIS] != 1 || tensor->shape[GPUCORE_WIDTH_AXIS] % run != 0) return 0;
    for (int axis = 0; axis < GPUCORE_WIDTH_AXIS; axis++)
        if (gpucore_stride_of(tensor, axis) % run != 0) return 0;
    return gpucore_offset_keeps_runs(tensor->offset, tensor->type, run);
}

static gpucore_status gpucore_attention_launch(gpucore_queue *queue, const gpucore_attention_call *call) {
    gpucore_attention_tiling tiling;
    gpucore_buffer *scratch = NULL;
    GPUCORE_TRY(gpucore_attention_choose(queue, call, gpucore_queue_scratch_limit(queue), &tiling));
    size_t scratch_bytes = gpucore_attention_scratch_bytes(call, &tiling);
    if (scratch_bytes > 0 && gpucore_queue_scratch(queue, scratch_bytes, &scratch) != GPUCORE_OK)
        GPUCORE_TRY(gpucore_attention_choose(queue, call, 0, &tiling));
    return gpucore_attention_queue(queue, call, &tiling, scratch);
}

static gpucore_status gpucore_attention_run(gpucore_queue *queue, const gpucore_attention_call *call) {
    const gpucore_tensor *log_sum_exp = &call->options.log_sum_exp;
    GPUCORE_TRY(gpucore_attention_check_output(call, &call->y, "y"));
    if (log_sum_exp->buffer) {
        GPUCORE_TRY(gpucore_attention_check_output(call, log_sum_exp, "log_sum_exp"));
        GPUCORE_TRY(gpucore_check_apart(log_sum_exp, "log_sum_exp", &call->y, "y", 0));
    }
    if (gpucore_tensor_count(log_sum_exp->buffer ? log_sum_exp : &call->y) == 0) return GPUCORE_OK;

    const int most = gpucore_attention_most_value_width(gpucore_hardware_of(gpucore_queue_device(queue)));
    if (call->value_width <= most) return gpucore_attention_launch(queue, call);
    gpucore_attention_call slice = *call;
    for (int first = 0; first < call->value_width; first += most) {
        slice.value_width = (int)gpucore_smaller(most, call->value_width - first);
        slice.y = gpucore_slice(call->y, GPUCORE_WIDTH_AXIS, first, slice.value_width);
        slice.v = gpucore_slice(call->v, GPUCORE_WIDTH_AXIS, first, slice.value_width);
        GPUCORE_TRY(gpucore_attention_launch(queue, &slice));
    }
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_attention(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor q, gpucore_tensor k,
                                             gpucore_tensor v, const gpucore_attention_options *options) {
    gpucore_attention_call call;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_attention_proof, q.type));
    gpucore_status status = gpucore_attention_describe(queue, &y, &q, &k, &v, options, &call);
    return gpucore_operation_end(__func__, status == GPUCORE_OK ? gpucore_attention_run(queue, &call) : status);
}
