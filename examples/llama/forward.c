/* The forward pass. A prompt goes through it in batches, and each later token through a graph of it. */
#include "examples/llama/model.h"

/* A batch of tokens on its way through one stage. */
typedef struct {
    const Model *model;
    const Stage *stage;
    gpucore_queue *queue;
    int count;
    Activations rows;
} Pass;

static gpucore_tensor first_rows(gpucore_tensor matrix, int count) { return gpucore_slice(matrix, 0, 0, count); }
static gpucore_arg pointer_to(gpucore_tensor tensor) { return gpucore_arg_buffer(tensor.buffer, tensor.offset); }

static Pass begin_pass(const Model *model, const Stage *stage, int count) {
    const Activations *all = &stage->activations;
    Activations rows = {
        .stream = first_rows(all->stream, count),
        .normed = first_rows(all->normed, count),
        .qkv = first_rows(all->qkv, count),
        .attended = first_rows(all->attended, count),
        .gate_up = first_rows(all->gate_up, count),
        .gated = first_rows(all->gated, count),
    };
    return (Pass){model, stage, stage->gpu.queue, count, rows};
}

/* ---- Steps ---- */

static void launch_per_token(const Pass *pass, gpucore_kernel *kernel, int threads, const gpucore_arg *arguments,
                             size_t argument_count) {
    gpucore_grid grid = gpucore_grid_for(threads, 256);
    grid.blocks[1] = pass->count;
    must(gpucore_launch(pass->queue, kernel, &grid, arguments, argument_count));
}

static void normalise(const Pass *pass, gpucore_tensor y, gpucore_tensor x, gpucore_tensor weight) {
    gpucore_norm_options options = {.epsilon = pass->model->config.epsilon, .weight = weight};
    must(gpucore_rms_norm(pass->queue, y, x, -1, &options));
}

static void project(const Pass *pass, gpucore_tensor y, gpucore_tensor x, gpucore_tensor weights) {
    must(gpucore_gemm(pass->queue, y, x, gpucore_transpose(weights, 0, 1), 1, 0, NULL));
}

static void project_onto_stream(const Pass *pass, gpucore_tensor x, gpucore_tensor weights) {
    must(gpucore_gemm(pass->queue, pass->rows.stream, x, gpucore_transpose(weights, 0, 1), 1, 1, NULL));
}

static void embed(const Pass *pass) {
    const Model *model = pass->model;
    gpucore_arg arguments[] = {pointer_to(pass->rows.stream), pointer_to(model->embedding), pointer_to(model->tokens),
                               gpucore_arg_int(model->config.width)};
    launch_per_token(pass, pass->stage->kernels.embed, model->config.width, arguments, COUNT_OF(arguments));
}

static void gate(const Pass *pass) {
    int width = pass->model->config.inner_width;
    gpucore_arg arguments[] = {pointer_to(pass->rows.gated), pointer_to(pass->rows.gate_up), gpucore_arg_int(width)};
    launch_per_token(pass, pass->stage->kernels.gate, width, arguments, COUNT_OF(arguments));
}

/* ---- Attention ---- */

/* Some of the heads that lie side by side in each row, as [head, row, element]. */
static gpucore_tensor heads_of(const Config *config, gpucore_tensor matrix, int first, int count) {
    gpucore_tensor all = gpucore_reshape(matrix, 3, (int64_t[]){matrix.shape[0], -1, config->head_size});
    return gpucore_transpose(gpucore_slice(all, 1, first, count), 0, 1);
}

/* The positions and the cache's length come from the device's memory, so that one graph serves every step. */
static void attend(const Pass *pass, const Layer *layer) {
    const Config *config = &pass->model->config;
    gpucore_tensor qkv = pass->rows.qkv, positions = pass->stage->positions;
    gpucore_tensor queries = heads_of(config, qkv, 0, config->heads);
    gpucore_rope_options rope = {
        .base = config->rope_base,
        .positions = first_rows(positions, pass->count),
        .frequency_factors = pass->stage->frequency_factors,
        .cache.k = heads_of(config, qkv, config->heads, config->kv_heads),
        .cache.v = heads_of(config, qkv, config->heads + config->kv_heads, config->kv_heads),
        .cache.key_cache = layer->keys,
        .cache.value_cache = layer->values,
    };
    must(gpucore_rope(pass->queue, queries, queries, &rope));

    gpucore_tensor attended = heads_of(config, pass->rows.attended, 0, config->heads);
    gpucore_attention_options options = {.causal = 1, .key_lengths = gpucore_slice(positions, 0, pass->count, 1)};
    must(gpucore_attention(pass->queue, attended, queries, layer->keys, layer->values, &options));
}

/* ---- A stage ---- */

static void run_layer(const Pass *pass, const Layer *layer) {
    const Activations *rows = &pass->rows;
    normalise(pass, rows->normed, rows->stream, layer->attention_norm);
    project(pass, rows->qkv, rows->normed, layer->qkv);
    attend(pass, layer);
    project_onto_stream(pass, rows->attended, layer->out);

    normalise(pass, rows->normed, rows->stream, layer->feed_forward_norm);
    project(pass, rows->gate_up, rows->normed, layer->gate_up);
    gate(pass);
    project_onto_stream(pass, rows->gated, layer->down);
}

static void choose_next(const Pass *pass) {
    const Model *model = pass->model;
    gpucore_tensor normed = first_rows(pass->rows.normed, 1);
    normalise(pass, normed, gpucore_slice(pass->rows.stream, 0, pass->count - 1, 1), model->final_norm);
    project(pass, model->logits, normed, model->output);
    must(gpucore_reduce(pass->queue, model->choice, model->logits, GPUCORE_REDUCE_ARGMAX, NULL));
}

static void run_stage(const Model *model, const Stage *stage, int count) {
    Pass pass = begin_pass(model, stage, count);
    if (stage->first_layer == 0) embed(&pass);
    for (int i = 0; i < stage->layer_count; i++) run_layer(&pass, &stage->layers[i]);
    if (stage->first_layer + stage->layer_count == model->config.layers) choose_next(&pass);
}

void model_record_decoding(Model *model) {
    for (Stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        must(gpucore_graph_create(stage->gpu.device, &stage->decoding));
        must(gpucore_graph_begin(stage->gpu.queue, stage->decoding));
        run_stage(model, stage, 1);
        must(gpucore_graph_end(stage->gpu.queue));
    }
}

/* ---- All the stages ---- */

int model_advance(const Model *model, const int *tokens, int position, int count) {
    const Stage *first = &model->stages[0], *last = &model->stages[model->stage_count - 1];
    int positions[MAX_BATCH + 1];
    for (int i = 0; i <= count; i++) positions[i] = position + i;
    must(gpucore_write(first->gpu.queue, model->tokens.buffer, 0, tokens, count * sizeof *tokens));
    for (const Stage *stage = first; stage <= last; stage++) {
        gpucore_queue *queue = stage->gpu.queue;
        must(gpucore_write(queue, stage->positions.buffer, 0, positions, (count + 1) * sizeof *positions));
        if (stage > first)
            must(gpucore_copy_between(queue, stage->activations.stream.buffer, 0, stage[-1].gpu.queue,
                                      stage[-1].activations.stream.buffer, 0,
                                      sizeof(float) * count * model->config.width));
        if (count == 1)
            must(gpucore_graph_replay(queue, stage->decoding));
        else
            run_stage(model, stage, count);
    }
    int next;
    must(gpucore_read(last->gpu.queue, model->choice.buffer, 0, &next, sizeof next));
    return next;
}
