/* Sharing the layers among the devices, and giving each its kernels and its memory. */
#include "examples/llama/model.h"

#include <stdlib.h>

static const char kernel_source[] = {
#include "kernels.cu.inc"
};

static Kernels create_kernels(const Model *model, gpucore_device *device) {
    const char *defines[] = {model->activation_type == GPUCORE_F32 ? "ELEMENT=float" : "ELEMENT=half", NULL};
    gpucore_kernel_options options = {.file_name = "kernels.cu", .defines = defines};
    Kernels kernels;
    must(gpucore_kernel_create(device, kernel_source, "embed", &options, &kernels.embed));
    must(gpucore_kernel_create(device, kernel_source, "gate", &options, &kernels.gate));
    must(gpucore_kernel_create(device, kernel_source, "randomise", &options, &kernels.randomise));
    return kernels;
}

static gpucore_tensor create_cache(const Model *model, Gpu gpu) {
    const Config *config = &model->config;
    return new_tensor(gpu, model->activation_type, 3, (int64_t[]){config->kv_heads, model->context, config->head_size});
}

static Layer create_layer(const Model *model, Gpu gpu) {
    const Config *config = &model->config;
    return (Layer){
        .attention_norm = new_tensor(gpu, GPUCORE_F32, 1, (int64_t[]){config->width}),
        .qkv = new_matrix(gpu, model->weight_type, config->query_width + 2 * config->kv_width, config->width),
        .out = new_matrix(gpu, model->weight_type, config->width, config->query_width),
        .feed_forward_norm = new_tensor(gpu, GPUCORE_F32, 1, (int64_t[]){config->width}),
        .gate_up = new_matrix(gpu, model->weight_type, 2 * config->inner_width, config->width),
        .down = new_matrix(gpu, model->weight_type, config->width, config->inner_width),
        .keys = create_cache(model, gpu),
        .values = create_cache(model, gpu),
    };
}

static Activations create_activations(const Model *model, Gpu gpu) {
    const Config *config = &model->config;
    gpucore_type type = model->activation_type;
    return (Activations){
        .stream = new_matrix(gpu, GPUCORE_F32, model->batch, config->width),
        .normed = new_matrix(gpu, type, model->batch, config->width),
        .qkv = new_matrix(gpu, type, model->batch, config->query_width + 2 * config->kv_width),
        .attended = new_matrix(gpu, type, model->batch, config->query_width),
        .gate_up = new_matrix(gpu, type, model->batch, 2 * config->inner_width),
        .gated = new_matrix(gpu, type, model->batch, config->inner_width),
    };
}

static Stage create_stage(const Model *model, const char *device, int first_layer, int layer_count) {
    const Config *config = &model->config;
    Gpu gpu = open_gpu(device);
    Stage stage = {
        .gpu = gpu,
        .kernels = create_kernels(model, gpu.device),
        .first_layer = first_layer,
        .layer_count = layer_count,
        .layers = allocate(layer_count, sizeof(Layer)),
        .activations = create_activations(model, gpu),
        .frequency_factors = new_tensor(gpu, GPUCORE_F32, 1, (int64_t[]){config->head_size / 2}),
        .positions = new_tensor(gpu, GPUCORE_I32, 1, (int64_t[]){model->batch + 1}),
    };
    for (int i = 0; i < layer_count; i++) stage.layers[i] = create_layer(model, gpu);
    upload(gpu, stage.frequency_factors, config->frequency_factors, GPUCORE_F32);
    return stage;
}

void model_create(Model *model, const char *const *devices) {
    const Config *config = &model->config;
    if (model->stage_count > config->layers)
        fail("there are %d devices, but the model has only %d layers", model->stage_count, config->layers);
    const int row_lengths[] = {config->width, config->query_width, config->inner_width};
    for (size_t i = 0; i < COUNT_OF(row_lengths); i++)
        if (gpucore_type_bytes(model->weight_type, row_lengths[i]) == 0)
            fail("this model can't be quantised: it has rows of %d weights, and blocks hold 32", row_lengths[i]);

    for (int i = 0; i < model->stage_count; i++) {
        int first = config->layers * i / model->stage_count, end = config->layers * (i + 1) / model->stage_count;
        model->stages[i] = create_stage(model, devices[i], first, end - first);
    }
    Gpu first = model->stages[0].gpu, last = model->stages[model->stage_count - 1].gpu;
    model->tokens = new_matrix(first, GPUCORE_I32, model->batch, 1);
    model->embedding = new_matrix(first, model->activation_type, config->vocabulary, config->width);
    model->final_norm = new_tensor(last, GPUCORE_F32, 1, (int64_t[]){config->width});
    model->output = new_matrix(last, model->weight_type, config->vocabulary, config->width);
    model->logits = new_matrix(last, GPUCORE_F32, 1, config->vocabulary);
    model->choice = new_matrix(last, GPUCORE_I32, 1, 1);
}

void model_destroy(Model *model) {
    for (int i = 0; i < model->stage_count; i++) {
        gpucore_device_close(model->stages[i].gpu.device);
        free(model->stages[i].layers);
    }
}
