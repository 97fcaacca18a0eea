/* gpucore_attention_gradient, through kernels/attention_statistics.cu and kernels/attention_gradient.cu. */
#include "src/ops/attention_gradient.h"

#include <string.h>

#include "src/ops/proof.h"

enum { GPUCORE_DQ, GPUCORE_DK, GPUCORE_DV, GPUCORE_GRADIENTS };

/* It has passed its checks, and its tensors have a batch axis. */
typedef struct gpucore_gradient_call {
    gpucore_attention_call forward;
    gpucore_tensor results[GPUCORE_GRADIENTS], dy;
    gpucore_buffer *scratch; /* a count of tickets for each pass, in one chunk; then two floats for each row */
} gpucore_gradient_call;

/* ---- Its launches ---- */

static int64_t gpucore_head_rows(const gpucore_attention_call *call) {
    return call->heads / call->key_heads * call->queries;
}

static int64_t gpucore_statistics_pitch(const gpucore_attention_call *call) {
    return gpucore_round_up(gpucore_larger(gpucore_head_rows(call), 1), 2);
}

static int64_t gpucore_statistics_count(const gpucore_attention_call *call) {
    return call->batches * call->key_heads * gpucore_statistics_pitch(call);
}

/* The gradients have the shapes of q, k, v and y, but their own strides. */
static int gpucore_gradient_is_wide(const gpucore_gradient_call *call) {
    gpucore_attention_call twin = call->forward;
    twin.q = call->results[GPUCORE_DQ];
    twin.k = call->results[GPUCORE_DK];
    twin.v = call->results[GPUCORE_DV];
    twin.y = call->dy;
    twin.options.sinks = twin.options.sinks_gradient;
    return gpucore_attention_is_wide(&call->forward) || gpucore_attention_is_wide(&twin);
}

/* Otherwise the scale and the log-sum-exp take one multiply-add, in the exponent's base of 2. */
static int gpucore_gradient_scales_first(const gpucore_attention_options *options) {
    return options->mask.buffer || options->alibi_slopes.buffer || options->soft_cap != 0;
}

static void gpucore_set_gradient_problem(gpucore_step *step, const gpucore_device_info *info,
                                         const gpucore_attention_call *call, const gpucore_config *config) {
    const gpucore_attention_outputs outputs = {call->y, call->options.log_sum_exp, 0, 0};
    gpucore_set_attention_problem(step, info, call, config, &outputs);
}

static void gpucore_statistics_begin(const gpucore_device_info *info, const gpucore_gradient_call *call,
                                     const gpucore_config *config, const gpucore_template *source, gpucore_step *step) {
    const gpucore_attention_call *forward = &call->forward;
    const int run = gpucore_shared_run(&forward->y, &call->dy);
    gpucore_step_begin(step, source, gpucore_streaming_threads(info), gpucore_gradient_is_wide(call));
    gpucore_define_type(&step->instance, "Y_TYPE", forward->y.type);
    gpucore_define_type(&step->instance, "DY_TYPE", call->dy.type);
    gpucore_define_number(&step->instance, "RUN",
                          gpucore_tokens_have_runs(&forward->y, run) && gpucore_tokens_have_runs(&call->dy, run) ? run
                                                                                                                 : 1);
    gpucore_set_buffer(step, "statistics", call->scratch, GPUCORE_CHUNK_BYTES);
    gpucore_set_gradient_problem(step, info, forward, config);
    gpucore_fields layout = gpucore_struct_parameter(step, "layout");
    gpucore_set_strides(layout, "dy", &call->dy);
    gpucore_set_divisor(layout, "pitch", gpucore_statistics_pitch(forward));
    gpucore_set_divisor(layout, "key_heads", forward->key_heads);
    gpucore_set_integer(layout, "count", gpucore_statistics_count(forward));
    gpucore_set_integer(layout, "sinks_gradient_stride", gpucore_stride_of(&forward->options.sinks_gradient, 0));
    gpucore_set_real(layout, "unit", gpucore_gradient_scales_first(&forward->options) ? 1 : 1.4426950408889634);
}

static void gpucore_statistics_step(const gpucore_device_info *info, const gpucore_gradient_call *call,
                                    const gpucore_config *config, gpucore_step *step) {
    static const gpucore_template source = {"kernels/attention_statistics.cu", "row_statistics"};
    const int row_lanes = 8;
    gpucore_statistics_begin(info, call, config, &source, step);
    gpucore_set_buffer(step, "tickets", call->scratch, 0);
    gpucore_set_tensor(step, "y", &call->forward.y);
    gpucore_set_tensor(step, "dy", &call->dy);
    gpucore_set_tensor(step, "log_sum_exp", &call->forward.options.log_sum_exp);
    gpucore_set_tensor(step, "query_lengths", &call->forward.options.query_lengths);
    step->blocks = gpucore_divide_up(gpucore_statistics_count(&call->forward), step->instance.threads / row_lanes);
}

static void gpucore_sinks_step(const gpucore_device_info *info, const gpucore_gradient_call *call,
                               const gpucore_config *config, gpucore_step *step) {
    static const gpucore_template source = {"kernels/attention_statistics.cu", "sum_sinks"};
    gpucore_statistics_begin(info, call, config, &source, step);
    gpucore_set_tensor(step, "sinks_gradient", &call->forward.options.sinks_gradient);
    gpucore_set_tensor(step, "sinks", &call->forward.options.sinks);
    step->blocks = call->forward.heads;
    step->loop_rounds = call->forward.batches * call->forward.queries / step->instance.threads;
}

static void gpucore_pass_define(gpucore_hardware hardware, const gpucore_gradient_call *call,
                                const gpucore_gradient_pass *pass, gpucore_instance *instance) {
    const gpucore_attention_call *forward = &call->forward;
    const gpucore_tensor *const inputs[] = {&forward->q, &forward->k, &forward->v, &call->dy};
    const int is_ring = pass->tiling.resources.mainloop == GPUCORE_MAINLOOP_HOPPER;
    int are_inputs_aligned = 1, are_results_aligned = 1;
    for (size_t i = 0; i < GPUCORE_COUNT(inputs); i++)
        are_inputs_aligned &= gpucore_tokens_have_runs(inputs[i], gpucore_chunk_elements(forward->q.type));
    for (int i = 0; i < GPUCORE_GRADIENTS; i++) are_results_aligned &= gpucore_tokens_have_runs(&call->results[i], 4);
    gpucore_attention_define(hardware, forward, &pass->tiling, instance);
    gpucore_define_word(instance, "MAINLOOP_FILE", is_ring,
                        is_ring ? "\"kernels/attention_gradient/hopper.cuh\""
                                : "\"kernels/attention_gradient/pieces.cuh\"");
    gpucore_define_type(instance, "RESULT_TYPE", call->results[GPUCORE_DQ].type);
    gpucore_define_number(instance, "INPUTS_ALIGNED", are_inputs_aligned);
    gpucore_define_number(instance, "RESULTS_ALIGNED", are_results_aligned);
    gpucore_define_number(instance, "WITH_OWN_KEYS", pass->owns_keys);
    gpucore_define_number(instance, "WITH_KEY_SUMS", pass->sums_keys);
    gpucore_define_number(instance, "WITH_VALUE_SUMS", pass->sums_values);
    gpucore_define_number(instance, "WITH_INDEXED_SUMS", hardware.info->kind == GPUCORE_DEVICE_CPU);
    gpucore_define_number(instance, "WITH_HELD_TOKENS", pass->holds_own);
}

static void gpucore_pass_step(gpucore_hardware hardware, const gpucore_gradient_call *call,
                              const gpucore_gradient_pass *pass, size_t number, gpucore_step *step) {
    static const gpucore_template source = {"kernels/attention_gradient.cu", "attention_gradient"};
    const gpucore_attention_call *forward = &call->forward;
    const gpucore_attention_tiling *tiling = &pass->tiling;
    const gpucore_tensor *key_sums = &call->results[pass->owns_keys ? GPUCORE_DK : GPUCORE_DQ];
    gpucore_step_begin(step, &source, tiling->resources.threads, gpucore_gradient_is_wide(call));
    gpucore_pass_define(hardware, call, pass, &step->instance);
    gpucore_set_tensor(step, "q", &forward->q);
    gpucore_set_tensor(step, "k", &forward->k);
    gpucore_set_tensor(step, "v", &forward->v);
    gpucore_set_tensor(step, "dy", &call->dy);
    gpucore_set_tensor(step, "key_sums", key_sums);
    gpucore_set_tensor(step, "value_sums", &call->results[GPUCORE_DV]);
    gpucore_set_tensor(step, "mask", &forward->options.mask);
    gpucore_set_tensor(step, "slopes", &forward->options.alibi_slopes);
    gpucore_set_tensor(step, "query_lengths", &forward->options.query_lengths);
    gpucore_set_tensor(step, "key_lengths", &forward->options.key_lengths);
    gpucore_set_buffer(step, "tickets", call->scratch, number * sizeof(uint32_t));
    gpucore_set_buffer(step, "statistics", call->scratch, GPUCORE_CHUNK_BYTES);
    gpucore_set_gradient_problem(step, hardware.info, forward, &tiling->config);

    const int64_t rows = gpucore_head_rows(forward), heads = forward->batches * forward->key_heads;
    const int64_t tiles = gpucore_divide_up(pass->owns_keys ? forward->keys : rows, tiling->config.m);
    const int64_t others = pass->owns_keys ? rows : forward->keys;
    gpucore_fields backward = gpucore_struct_parameter(step, "backward");
    gpucore_set_strides(backward, "dy", &call->dy);
    gpucore_set_strides(backward, "key_sums", key_sums);
    gpucore_set_strides(backward, "value_sums", &call->results[GPUCORE_DV]);
    gpucore_set_integer(backward, "tiles", tiles);
    gpucore_set_integer(backward, "section_heads",
                        gpucore_smaller(gpucore_section_heads(hardware.info, forward), heads));
    gpucore_set_integer(backward, "statistics_pitch", gpucore_statistics_pitch(forward));

    const int64_t steps = gpucore_divide_up(others, tiling->config.n), widths = tiling->width + tiling->value_width;
    const double multiplies_per_thread = gpucore_engine_has_matrix_units(tiling->config.engine) ? 1 << 16 : 1 << 13,
                 most = 1e15;
    const double work =
        2 * (double)(heads * tiles) * tiling->config.m * (double)(others * widths) / multiplies_per_thread;
    step->blocks = heads * tiles;
    step->work = (uint64_t)(work < most ? work : most);
    step->loop_rounds = steps * (widths + 2 * (int64_t)tiling->pieces * tiling->config.n);
    if (tiling->resources.mainloop == GPUCORE_MAINLOOP_HOPPER)
        step->blocks = gpucore_smaller(step->blocks, hardware.info->compute_units);
}

static gpucore_status gpucore_gradient_queue(gpucore_queue *queue, const gpucore_gradient_call *call,
                                             const gpucore_gradient_passes *passes) {
    const gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    gpucore_step steps[2 + GPUCORE_COUNT(passes->at)];
    int count = 0;
    gpucore_statistics_step(hardware.info, call, &passes->config, &steps[count++]);
    if (call->forward.options.sinks_gradient.buffer)
        gpucore_sinks_step(hardware.info, call, &passes->config, &steps[count++]);
    for (int i = 0; i < passes->count; i++) {
        gpucore_pass_step(hardware, call, &passes->at[i], (size_t)i, &steps[count]);
        count += steps[count].blocks > 0;
    }
    GPUCORE_TRY(gpucore_steps_run_on(queue, steps, count, call->scratch, GPUCORE_PASS_QUEUE));
    double bytes = 0; /* each gradient, and the tensor that it is of */
    for (int i = 0; i <= GPUCORE_GRADIENTS; i++) {
        const gpucore_tensor *gradient = i < GPUCORE_GRADIENTS ? &call->results[i] : &call->dy;
        bytes += 2 * (double)gpucore_type_bytes(gradient->type, gpucore_tensor_count(gradient));
    }
    gpucore_operation_report(queue, "attention", count, bytes);
    gpucore_config_print(&passes->config, gpucore_queue_plan(queue));
    return GPUCORE_OK;
}

/* The statistics can't be done without. So where the queue's scratch memory is too small, they get a buffer. */
static gpucore_status gpucore_gradient_run(gpucore_queue *queue, gpucore_gradient_call *call) {
    gpucore_attention_call *forward = &call->forward;
    gpucore_tensor *sinks_gradient = &forward->options.sinks_gradient;
    if (forward->batches == 0 && sinks_gradient->buffer && forward->heads > 0) {
        forward->batches = 1; /* a sequence with no tokens, whose sums are zero too */
        forward->queries = forward->keys = 0;
        memset(&forward->options.query_lengths, 0, sizeof(gpucore_tensor));
    }
    if (forward->batches == 0 || forward->key_heads == 0) return GPUCORE_OK;
    if (forward->heads == 0) {
        forward->heads = forward->key_heads; /* with no queries, so that dk and dv are cleared */
        forward->queries = 0;
        sinks_gradient->buffer = NULL;
    }
    gpucore_gradient_passes passes;
    GPUCORE_TRY(gpucore_gradient_choose(queue, forward, &passes));
    const size_t bytes = GPUCORE_CHUNK_BYTES + (size_t)gpucore_statistics_count(forward) * 2 * sizeof(float);
    if (bytes <= gpucore_queue_scratch_limit(queue) &&
        gpucore_queue_scratch(queue, bytes, &call->scratch) == GPUCORE_OK)
        return gpucore_gradient_queue(queue, call, &passes);
    GPUCORE_TRY(gpucore_buffer_create(gpucore_queue_device(queue), bytes, &call->scratch));
    gpucore_status status = gpucore_gradient_queue(queue, call, &passes);
    gpucore_buffer_destroy(call->scratch);
    return status;
}

/* ---- Its checks ---- */

/* Gives it a batch axis. `of` has one already, and `rank` is the call's. */
static gpucore_status gpucore_check_gradient_of(gpucore_queue *queue, gpucore_tensor *gradient, const char *name,
                                                const gpucore_tensor *of, int rank) {
    GPUCORE_TRY(gpucore_check_tensor(queue, gradient, name));
    GPUCORE_TRY(gpucore_check_attention_type(gradient, name));
    GPUCORE_TRY(gpucore_check_extents(gradient, name, rank, of->shape, 4, "heads, tokens, width"));
    if (rank == 3) gpucore_add_batch_axis(gradient);
    return GPUCORE_OK;
}

static gpucore_status gpucore_gradient_check_options(gpucore_queue *queue, const gpucore_attention_call *call) {
    const gpucore_attention_options *options = &call->options;
    if (options->block_table.buffer || call->k.type != call->q.type || call->v.type != call->q.type)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "a cache that is paged or quantised has no gradient");
    if (!options->log_sum_exp.buffer)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "it needs the log_sum_exp that gpucore_attention wrote");
    GPUCORE_TRY(
        gpucore_check_list(queue, &options->sinks_gradient, "sinks_gradient", GPUCORE_F32, call->heads, "heads"));
    if (options->sinks_gradient.buffer && !options->sinks.buffer)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "there is a sinks_gradient, but there are no sinks");
    return GPUCORE_OK;
}

static gpucore_status gpucore_gradient_check(gpucore_queue *queue, int rank, gpucore_gradient_call *call) {
    static const char *const names[] = {"dq", "dk", "dv", "sinks_gradient", "dy", "y", "log_sum_exp"};
    const gpucore_attention_call *forward = &call->forward;
    const gpucore_tensor *const inputs[] = {&forward->q, &forward->k, &forward->v};
    const gpucore_tensor *const all[] = {&call->results[GPUCORE_DQ],
                                         &call->results[GPUCORE_DK],
                                         &call->results[GPUCORE_DV],
                                         &forward->options.sinks_gradient,
                                         &call->dy,
                                         &forward->y,
                                         &forward->options.log_sum_exp};
    GPUCORE_TRY(gpucore_gradient_check_options(queue, forward));
    GPUCORE_TRY(gpucore_check_gradient_of(queue, &call->dy, "dy", &forward->y, rank));
    GPUCORE_TRY(gpucore_check_type_is(&call->dy, "dy", forward->q.type));
    for (int i = 0; i < GPUCORE_GRADIENTS; i++) {
        GPUCORE_TRY(gpucore_check_gradient_of(queue, &call->results[i], names[i], inputs[i], rank));
        GPUCORE_TRY(gpucore_check_type_is(&call->results[i], names[i], call->results[GPUCORE_DQ].type));
    }
    for (size_t i = 0; i <= GPUCORE_GRADIENTS && all[i]->buffer; i++) {
        GPUCORE_TRY(gpucore_attention_check_output(forward, all[i], names[i]));
        for (size_t other = i + 1; other < GPUCORE_COUNT(all); other++)
            if (all[other]->buffer) GPUCORE_TRY(gpucore_check_apart(all[i], names[i], all[other], names[other], 0));
    }
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_attention_gradient(gpucore_queue *queue, gpucore_tensor dq, gpucore_tensor dk,
                                                      gpucore_tensor dv, gpucore_tensor dy, gpucore_tensor y,
                                                      gpucore_tensor q, gpucore_tensor k, gpucore_tensor v,
                                                      const gpucore_attention_options *options) {
    gpucore_gradient_call call;
    call.results[GPUCORE_DQ] = dq;
    call.results[GPUCORE_DK] = dk;
    call.results[GPUCORE_DV] = dv;
    call.dy = dy;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_attention_gradient_proof, q.type));
    gpucore_status status = gpucore_attention_describe(queue, &y, &q, &k, &v, options, &call.forward);
    if (status == GPUCORE_OK) status = gpucore_gradient_check(queue, q.rank, &call);
    return gpucore_operation_end(__func__, status == GPUCORE_OK ? gpucore_gradient_run(queue, &call) : status);
}
