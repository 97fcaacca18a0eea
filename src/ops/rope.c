/* gpucore_rope, through kernels/rope.cu. */
#include "src/base/maths.h"
#include "src/ops/attention.h"
#include "src/ops/call.h"

#include <float.h>
#include <string.h>

#include "src/ops/proof.h"

enum { GPUCORE_ROPE_PAIR_BITS = 9, GPUCORE_ROPE_MOST_PAIRS = 1 << GPUCORE_ROPE_PAIR_BITS };

/* The call's tensors. Those before the positions are routes: an input, and then where it goes. */
enum {
    GPUCORE_ROPE_K = GPUCORE_Y + 1,
    GPUCORE_ROPE_KEY_CACHE,
    GPUCORE_ROPE_V,
    GPUCORE_ROPE_VALUE_CACHE,
    GPUCORE_ROPE_POSITIONS,
    GPUCORE_ROPE_FACTORS,
    GPUCORE_ROPE_TABLE,
    GPUCORE_ROPE_TENSORS
};
static const char *const gpucore_rope_names[GPUCORE_ROPE_TENSORS] = {
    "x", "y", "k", "key_cache", "v", "value_cache", "positions", "frequency_factors", "block_table"};

static int64_t gpucore_rope_width(const gpucore_op_call *call) {
    int64_t asked = ((const gpucore_rope_options *)call->details)->rotary_width;
    return asked ? asked : call->tensors[GPUCORE_X].shape[3];
}

static int gpucore_rope_run(const gpucore_op_call *call) {
    int run = gpucore_shared_run(&call->tensors[GPUCORE_X], &call->tensors[GPUCORE_Y]);
    for (int i = 0; i < GPUCORE_ROPE_POSITIONS && call->tensors[i].buffer; i++)
        if (!gpucore_tokens_have_runs(&call->tensors[i], run)) return 1;
    return gpucore_rope_width(call) / 2 % run == 0 ? run : 1;
}

/* Gives the route's items. */
static int64_t gpucore_rope_set_route(gpucore_fields problem, const char *name, const gpucore_tensor *ends, int run) {
    gpucore_fields route = gpucore_struct_field(problem, name, 0);
    gpucore_set_strides(route, "from", &ends[0]);
    gpucore_set_strides(route, "to", &ends[1]);
    int64_t line_items = gpucore_divide_up(ends->shape[3], 2 * (int64_t)run);
    gpucore_set_divisor(route, "line_items", line_items);
    gpucore_set_integer(route, "items", line_items * ends->shape[1]);
    gpucore_set_integer(route, "width", ends->shape[3]);
    return line_items * ends->shape[1];
}

static void gpucore_rope_set_angles(gpucore_fields problem, const gpucore_rope_options *options, int64_t pairs) {
    double base = options->base != 0 ? options->base : 10000, scale = options->scale != 0 ? options->scale : 1;
    gpucore_set_integer(problem, "pairs", pairs);
    gpucore_set_real(problem, "cosine_scale", scale);
    gpucore_set_real(problem, "sine_scale", options->inverse ? -scale : scale);
    double ratio = gpucore_exponential(-gpucore_logarithm(base) / (double)gpucore_larger(pairs, 1));
    for (int bit = 0; bit < GPUCORE_ROPE_PAIR_BITS; bit++, ratio *= ratio)
        gpucore_set_element(problem, "half_ratios", bit, ratio < 1 ? (int64_t)(ratio * -(double)INT64_MIN) : INT64_MAX);
}

static int gpucore_rope_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                             size_t scratch_limit, gpucore_launches *launches) {
    static const gpucore_template source = {"kernels/rope.cu", "rope"};
    const gpucore_rope_options *options = (const gpucore_rope_options *)call->details;
    const gpucore_tensor *tensors = call->tensors, *x = &tensors[GPUCORE_X], *table = &tensors[GPUCORE_ROPE_TABLE];
    const gpucore_tensor *positions = &tensors[GPUCORE_ROPE_POSITIONS], *cache = &tensors[GPUCORE_ROPE_KEY_CACHE];
    gpucore_step *step = launches->steps;
    int threads = (int)gpucore_smaller(gpucore_streaming_threads(hardware.info), 128), run = gpucore_rope_run(call);
    int is_wide = gpucore_tensor_count(x) + gpucore_tensor_count(&tensors[GPUCORE_ROPE_K]) > 1 << 30;
    (void)values;
    (void)scratch_limit;
    for (int i = 0; i < GPUCORE_ROPE_TENSORS; i++)
        is_wide |= tensors[i].buffer && gpucore_tensors_are_wide(&tensors[i], &tensors[i]);

    gpucore_step_begin(step, &source, threads, is_wide);
    gpucore_define_type(&step->instance, "X_TYPE", x->type);
    gpucore_define_type(&step->instance, "Y_TYPE", tensors[GPUCORE_Y].type);
    gpucore_define_type(&step->instance, "POSITION_TYPE", positions->buffer ? positions->type : GPUCORE_I32);
    gpucore_define_number(&step->instance, "RUN", run);
    gpucore_define_number(&step->instance, "INTERLEAVED", options->interleaved != 0);
    gpucore_define_number(&step->instance, "MOST_PAIRS", GPUCORE_ROPE_MOST_PAIRS);
    gpucore_define_number(&step->instance, "CACHE", table->buffer ? 2 : cache->buffer != NULL);
    for (int i = 0; i < GPUCORE_ROPE_TENSORS; i++) gpucore_set_tensor(step, gpucore_rope_names[i], &tensors[i]);

    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    int64_t items = gpucore_rope_set_route(problem, "queries", x, run);
    items += gpucore_rope_set_route(problem, "keys", &tensors[GPUCORE_ROPE_K], run);
    items += gpucore_rope_set_route(problem, "values", &tensors[GPUCORE_ROPE_V], run);
    gpucore_rope_set_angles(problem, options, gpucore_rope_width(call) / 2);
    gpucore_set_divisor(problem, "tokens", x->shape[2]);
    gpucore_set_divisor(problem, "token_blocks", gpucore_divide_up(items, threads));
    gpucore_set_integer(problem, "has_positions", positions->buffer != NULL);
    gpucore_set_integer(problem, "position_batch_stride", gpucore_stride_of(positions, 0));
    gpucore_set_integer(problem, "position_token_stride", gpucore_stride_of(positions, 1));
    gpucore_set_integer(problem, "has_factors", tensors[GPUCORE_ROPE_FACTORS].buffer != NULL);
    gpucore_set_integer(problem, "factor_stride", gpucore_stride_of(&tensors[GPUCORE_ROPE_FACTORS], 0));
    gpucore_set_divisor(problem, "page_keys", cache->shape[2]);
    gpucore_set_integer(problem, "pages", cache->shape[0]);
    gpucore_set_integer(problem, "cache_keys", cache->shape[2] * (table->buffer ? table->shape[1] : 1));
    gpucore_set_integer(problem, "table_batch_stride", gpucore_stride_of(table, 0));
    gpucore_set_integer(problem, "table_page_stride", gpucore_stride_of(table, 1));
    step->blocks = x->shape[0] * x->shape[2] * gpucore_divide_up(items, threads);
    return 1;
}

/* ---- Checks ---- */

static gpucore_status gpucore_rope_check_tensors(gpucore_queue *queue, const gpucore_tensor *tensors) {
    const char *const *names = gpucore_rope_names;
    int updates_cache = !gpucore_tensor_is_absent(&tensors[GPUCORE_ROPE_TABLE]);
    for (int i = GPUCORE_ROPE_K; i < GPUCORE_ROPE_POSITIONS; i++)
        updates_cache |= !gpucore_tensor_is_absent(&tensors[i]);
    for (int i = 0; i < GPUCORE_ROPE_TENSORS; i++) {
        int is_needed = i <= GPUCORE_Y || (i < GPUCORE_ROPE_POSITIONS && updates_cache);
        if (is_needed || !gpucore_tensor_is_absent(&tensors[i]))
            GPUCORE_TRY(gpucore_check_tensor(queue, &tensors[i], names[i]));
    }
    for (int output = GPUCORE_Y; output < GPUCORE_ROPE_POSITIONS && tensors[output].buffer; output += 2) {
        GPUCORE_TRY(gpucore_check_output(queue, &tensors[output], names[output]));
        for (int i = 0; i < GPUCORE_ROPE_TENSORS; i++)
            if (i != output && tensors[i].buffer)
                GPUCORE_TRY(gpucore_check_apart(&tensors[output], names[output], &tensors[i], names[i],
                                                output == GPUCORE_Y && i == GPUCORE_X));
    }
    return GPUCORE_OK;
}

/* Gives each of their tensors a batch. */
static gpucore_status gpucore_rope_check_routes(gpucore_tensor *tensors) {
    const gpucore_tensor *x = &tensors[GPUCORE_X], *key_cache = &tensors[GPUCORE_ROPE_KEY_CACHE];
    for (int i = 0; i < GPUCORE_ROPE_POSITIONS && tensors[i].buffer; i++) {
        gpucore_tensor *tensor = &tensors[i];
        const char *name = gpucore_rope_names[i];
        if (tensor->rank == 3) gpucore_add_batch_axis(tensor);
        if (tensor->rank != 4)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                                "%s is %s, but must be [batch, heads, tokens, width], or lack batch", name,
                                gpucore_shape_text_of(tensor).text);
        GPUCORE_TRY(gpucore_check_attention_type(tensor, name));
        GPUCORE_TRY(gpucore_check_type_is(tensor, name, tensors[i % 2].type));
        int64_t shape[4] = {x->shape[0], tensors[i - i % 2].shape[1], x->shape[2],
                            i < GPUCORE_ROPE_V ? x->shape[3] : tensors[GPUCORE_ROPE_V].shape[3]};
        if (i == GPUCORE_ROPE_KEY_CACHE || i == GPUCORE_ROPE_VALUE_CACHE) {
            shape[2] = key_cache->shape[2];
            if (tensors[GPUCORE_ROPE_TABLE].buffer) shape[0] = key_cache->shape[0];
        }
        GPUCORE_TRY(gpucore_check_extents(tensor, name, 4, shape, 4, "heads, tokens, width"));
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_rope_check_lists(gpucore_queue *queue, gpucore_op_call *call) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *factors = &call->tensors[GPUCORE_ROPE_FACTORS];
    gpucore_tensor *positions = &call->tensors[GPUCORE_ROPE_POSITIONS], *table = &call->tensors[GPUCORE_ROPE_TABLE];
    const int64_t tokens[] = {x->shape[0], x->shape[2]}, pairs = gpucore_rope_width(call) / 2;
    GPUCORE_TRY(gpucore_check_list(queue, factors, "frequency_factors", GPUCORE_F32, pairs, "pairs"));
    if (table->buffer) {
        if (table->rank == 1) gpucore_add_batch_axis(table);
        const int64_t pages[] = {x->shape[0], table->shape[1]};
        GPUCORE_TRY(gpucore_check_type_is(table, "block_table", GPUCORE_I32));
        GPUCORE_TRY(gpucore_check_extents(table, "block_table", 2, pages, 2, "pages"));
    }
    if (!positions->buffer) return GPUCORE_OK;
    if (positions->type != GPUCORE_I32 && positions->type != GPUCORE_I64)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "positions is %s, but must be I32 or I64",
                            gpucore_type_name(positions->type));
    gpucore_tensor target = gpucore_view(NULL, GPUCORE_I32, 2, tokens);
    return gpucore_broadcast(positions, "positions", &target, "x's batch and tokens", 0);
}

static gpucore_status gpucore_rope_check_options(const gpucore_op_call *call, const gpucore_rope_options *options) {
    int64_t width = call->tensors[GPUCORE_X].shape[3], rotary_width = gpucore_rope_width(call);
    if (rotary_width < 0 || rotary_width > width || rotary_width % 2 != 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the rotary width is %lld, but must be even, and from 0 to %lld",
                            (long long)rotary_width, (long long)width);
    if (rotary_width / 2 > GPUCORE_ROPE_MOST_PAIRS)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the rotary width is %lld, but may be at most %d",
                            (long long)rotary_width, 2 * GPUCORE_ROPE_MOST_PAIRS);
    if (options->base != 0 && !(options->base >= 1 && options->base <= DBL_MAX))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the base must be finite and at least 1, or 0 for 10,000");
    if (!(options->scale >= -FLT_MAX && options->scale <= FLT_MAX))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the scale must be finite");
    return GPUCORE_OK;
}

static gpucore_status gpucore_rope_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                           const gpucore_rope_options *options) {
    static const gpucore_operation operation = {"rope", gpucore_rope_plan, NULL, 0, NULL};
    const gpucore_cache_update *cache = &options->cache;
    const gpucore_tensor *others[] = {&cache->k,           &cache->key_cache,   &cache->v,
                                      &cache->value_cache, &options->positions, &options->frequency_factors,
                                      &cache->block_table};
    gpucore_op_call call;
    gpucore_call_begin(&call, &operation, y, x);
    call.details = options;
    for (int i = GPUCORE_ROPE_K; i < GPUCORE_ROPE_TENSORS; i++) gpucore_call_hold(&call, i, others[i - GPUCORE_ROPE_K]);
    GPUCORE_TRY(gpucore_rope_check_tensors(queue, call.tensors));
    GPUCORE_TRY(gpucore_rope_check_routes(call.tensors));
    GPUCORE_TRY(gpucore_rope_check_options(&call, options));
    GPUCORE_TRY(gpucore_rope_check_lists(queue, &call));
    int has_work = 0;
    for (int i = 0; i < GPUCORE_ROPE_POSITIONS; i += 2)
        has_work |= call.tensors[i].buffer && gpucore_tensor_count(&call.tensors[i]) > 0;
    return has_work ? gpucore_call_queue(queue, &call) : GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_rope(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                        const gpucore_rope_options *options) {
    gpucore_rope_options defaults;
    if (!options) options = (const gpucore_rope_options *)memset(&defaults, 0, sizeof defaults);
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, "gpucore_rope", gpucore_rope_proof, x.type));
    return gpucore_operation_end("gpucore_rope", gpucore_rope_tensors(queue, &y, &x, options));
}
