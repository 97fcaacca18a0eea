#include "examples/digits/network.h"

#include <math.h>
#include <stdlib.h>

/* Keeps small gradients from vanishing in F16. */
static const float loss_scale = 1024;

static const int channels_first[] = {0, 3, 1, 2};

/* ---- Building ---- */

static gpucore_tensor new_filled(Gpu gpu, int64_t count, float value) {
    gpucore_tensor vector = new_tensor(gpu, GPUCORE_F32, 1, &count);
    must(gpucore_fill(gpu.queue, vector.buffer, 0, count * sizeof value, &value, sizeof value));
    return vector;
}

static Activation new_images(const Network *network, int64_t count, int64_t channels, int64_t height, int64_t width) {
    const int64_t stored[] = {count, height, width, channels};
    return (Activation){.value = gpucore_permute(new_tensor(network->gpu, network->type, 4, stored), channels_first),
                        .gradient =
                            gpucore_permute(new_tensor(network->gpu, network->type, 4, stored), channels_first)};
}

Network *new_network(Gpu gpu, gpucore_type type, const int64_t image_shape[4], int64_t most_parameters, uint64_t seed) {
    Network *network = allocate(1, sizeof *network);
    *network = (Network){.gpu = gpu, .type = type, .generator.seed = seed};
    network->parameters.value = network->parameters.rounded = new_filled(gpu, most_parameters, 0);
    if (type != GPUCORE_F32) network->parameters.rounded = new_tensor(gpu, type, 1, &most_parameters);
    network->parameters.gradient = new_filled(gpu, most_parameters, 0);
    network->velocities = new_filled(gpu, most_parameters, 0);
    network->loss_scale = new_filled(gpu, 1, loss_scale);
    network->images = new_images(network, image_shape[0], image_shape[1], image_shape[2], image_shape[3]);
    network->labels = new_tensor(gpu, GPUCORE_I32, 1, image_shape);
    network->loss = new_filled(gpu, 1, 0);
    return network;
}

/* Drawn from a normal distribution. Each starts on a multiple of 64 elements, where operations are fastest. */
static Parameter new_parameter(Network *network, int rank, const int64_t *shape, double mean, double deviation) {
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) count *= shape[axis];
    Parameter parameter = network->parameters;
    gpucore_tensor *views[] = {&parameter.value, &parameter.rounded, &parameter.gradient};
    for (int i = 0; i < 3; i++) {
        *views[i] = gpucore_reshape(gpucore_slice(*views[i], 0, network->parameter_count, count), rank, shape);
        if (rank == 4) *views[i] = gpucore_permute(*views[i], channels_first);
    }
    network->parameter_count += (count + 63) / 64 * 64;
    must(gpucore_random_normal(network->gpu.queue, parameter.value, &network->generator, mean, deviation));
    return parameter;
}

static Layer *new_layer(Network *network, LayerKind kind, Activation *input) {
    if (network->layer_count == MOST_LAYERS) fail("a network may have %d layers", MOST_LAYERS);
    Layer *layer = &network->layers[network->layer_count++];
    *layer = (Layer){.kind = kind, .input = input};
    return layer;
}

/* For windows of this size on the input. */
static Activation new_outputs(const Network *network, const Activation *input, int64_t channels, int size, int stride,
                              int padding) {
    const int64_t *shape = input->value.shape;
    return new_images(network, shape[0], channels, (shape[2] + 2 * padding - size) / stride + 1,
                      (shape[3] + 2 * padding - size) / stride + 1);
}

Activation *add_convolution(Network *network, Activation *input, int filters, int size, int stride,
                            Activation *shortcut, gpucore_activation activation) {
    Layer *layer = new_layer(network, CONVOLUTION, input);
    int padding = size / 2;
    const int64_t shape[] = {filters, size, size, input->value.shape[1]};
    layer->shortcut = shortcut;
    layer->convolved = new_outputs(network, input, filters, size, stride, padding);
    layer->output = new_outputs(network, input, filters, size, stride, padding);
    layer->weight = new_parameter(network, 4, shape, 0, sqrt(2.0 / (double)(size * size * shape[3])));
    layer->scale = new_parameter(network, 1, shape, 1, 0);
    layer->bias = new_parameter(network, 1, shape, 0, 0);
    layer->spacing = (gpucore_conv_options){
        .stride = {stride, stride}, .pad_before = {padding, padding}, .pad_after = {padding, padding}};
    layer->norm = (gpucore_batch_norm_options){.weight = layer->scale.value,
                                               .bias = layer->bias.value,
                                               .running_mean = new_filled(network->gpu, filters, 0),
                                               .running_variance = new_filled(network->gpu, filters, 1),
                                               .statistics = new_matrix(network->gpu, GPUCORE_F32, 2, filters),
                                               .activation = activation};
    if (shortcut) layer->norm.residual = shortcut->value;
    return &layer->output;
}

static Activation *add_pooling(Network *network, Activation *input, gpucore_reduction how, int size, int stride,
                               int padding) {
    Layer *layer = new_layer(network, POOLING, input);
    layer->output = new_outputs(network, input, input->value.shape[1], size, stride, padding);
    layer->how = how;
    layer->window = (gpucore_pool_options){.window = {size, size},
                                           .stride = {stride, stride},
                                           .pad_before = {padding, padding},
                                           .pad_after = {padding, padding}};
    return &layer->output;
}

Activation *add_max_pooling(Network *network, Activation *input, int size, int stride, int padding) {
    return add_pooling(network, input, GPUCORE_REDUCE_MAX, size, stride, padding);
}

Activation *add_classifier(Network *network, Activation *input, int classes) {
    Activation *means = add_pooling(network, input, GPUCORE_REDUCE_MEAN, (int)input->value.shape[2], 1, 0);
    Layer *layer = new_layer(network, LINEAR, means);
    const int64_t batch = means->value.shape[0], shape[] = {classes, means->value.shape[1]};
    layer->output.value = new_matrix(network->gpu, network->type, batch, classes);
    layer->output.gradient = new_matrix(network->gpu, network->type, batch, classes);
    layer->weight = new_parameter(network, 2, shape, 0, sqrt(1.0 / (double)shape[1]));
    layer->bias = new_parameter(network, 1, shape, 0, 0);
    must(gpucore_convert(network->gpu.queue, network->parameters.rounded, network->parameters.value, NULL));
    return &layer->output;
}

/* ---- Running ---- */

static void queued(const Network *network, const char *operation, gpucore_tensor output, gpucore_status status) {
    must(status);
    if (network->after) network->after(operation, output);
}

static gpucore_tensor as_rows(gpucore_tensor tensor) {
    return gpucore_reshape(tensor, 2, (int64_t[]){tensor.shape[0], -1});
}

static void forward(const Network *network, const Layer *layer) {
    gpucore_queue *queue = network->gpu.queue;
    gpucore_tensor x = layer->input->value, y = layer->output.value, convolved = layer->convolved.value;
    switch (layer->kind) {
    case CONVOLUTION:
        queued(network, "convolution", y, gpucore_conv(queue, convolved, x, layer->weight.rounded, &layer->spacing));
        queued(network, "batch norm", y, gpucore_batch_norm(queue, y, convolved, &layer->norm));
        break;
    case POOLING: queued(network, "pooling", y, gpucore_pool(queue, y, x, layer->how, &layer->window)); break;
    case LINEAR:
        queued(network, "linear", y,
               gpucore_gemm(queue, y, as_rows(x), gpucore_transpose(layer->weight.rounded, 0, 1), 1, 0,
                            &(gpucore_gemm_options){.epilogue.bias = layer->bias.value}));
    }
}

static void convolution_backward(const Network *network, const Layer *layer) {
    gpucore_queue *queue = network->gpu.queue;
    gpucore_tensor dx = layer->input->gradient, dy = layer->convolved.gradient, dw = layer->weight.gradient;
    gpucore_norm_gradients gradients = {.weight = layer->scale.gradient, .bias = layer->bias.gradient};
    if (layer->shortcut) {
        gradients.residual = layer->shortcut->gradient;
        layer->shortcut->has_gradient = true;
    }
    queued(network, "batch norm gradient", dy,
           gpucore_batch_norm_gradient(queue, dy, layer->output.gradient, layer->convolved.value, &gradients,
                                       &layer->norm));
    queued(network, "weight gradient", dw,
           gpucore_conv_weight_gradient(queue, dw, layer->input->value, dy, &layer->spacing));
    if (layer->input == &network->images) return;
    gpucore_conv_options spacing = layer->spacing;
    if (layer->input->has_gradient) spacing.epilogue.residual = dx;
    queued(network, "data gradient", dx, gpucore_conv_data_gradient(queue, dx, dy, layer->weight.rounded, &spacing));
}

static void linear_backward(const Network *network, const Layer *layer) {
    gpucore_queue *queue = network->gpu.queue;
    gpucore_tensor dx = as_rows(layer->input->gradient), dy = gpucore_transpose(layer->output.gradient, 0, 1);
    gpucore_tensor dw = layer->weight.gradient, db = as_rows(layer->bias.gradient);
    queued(network, "linear", dw, gpucore_gemm(queue, dw, dy, as_rows(layer->input->value), 1, 0, NULL));
    queued(network, "linear", db, gpucore_reduce(queue, db, dy, GPUCORE_REDUCE_SUM, NULL));
    queued(network, "linear", dx, gpucore_gemm(queue, dx, layer->output.gradient, layer->weight.rounded, 1, 0, NULL));
}

static void backward(const Network *network, const Layer *layer) {
    Activation *input = layer->input;
    switch (layer->kind) {
    case CONVOLUTION: convolution_backward(network, layer); break;
    case LINEAR: linear_backward(network, layer); break;
    case POOLING:
        queued(network, "pooling gradient", input->gradient,
               gpucore_pool_gradient(network->gpu.queue, input->gradient, layer->output.gradient, input->value,
                                     layer->how, &layer->window));
    }
    input->has_gradient = true;
}

static void update(const Network *network, double learning_rate) {
    const Parameter *all = &network->parameters;
    bool rounds = network->type != GPUCORE_F32;
    const gpucore_operand operands[] = {
        gpucore_output("weight", all->value), gpucore_output("velocity", network->velocities),
        gpucore_input("gradient", all->gradient), gpucore_real("rate", learning_rate / loss_scale),
        gpucore_output("rounded", all->rounded)};
    Text statements =
        text("velocity = 0.9f * velocity + gradient; weight -= rate * velocity; %s", rounds ? "rounded = weight" : "");
    queued(network, "update", all->value,
           gpucore_map(network->gpu.queue, statements.chars, operands, COUNT_OF(operands) - !rounds, NULL));
}

void run_forward(Network *network, bool is_inference) {
    for (Layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        layer->norm.is_inference = is_inference;
        layer->output.has_gradient = false;
        forward(network, layer);
    }
}

void train_step(Network *network, double learning_rate) {
    gpucore_queue *queue = network->gpu.queue;
    const Activation *logits = &network->layers[network->layer_count - 1].output;
    gpucore_cross_entropy_options options = {.loss_gradient = network->loss_scale};
    run_forward(network, false);
    queued(network, "loss", network->loss,
           gpucore_cross_entropy(queue, network->loss, logits->value, network->labels, 1, &options));
    queued(network, "loss", logits->gradient,
           gpucore_cross_entropy_gradient(queue, logits->gradient, logits->value, network->labels, 1, &options));
    for (int i = network->layer_count - 1; i >= 0; i--) backward(network, &network->layers[i]);
    update(network, learning_rate);
}

/* ---- Saving ---- */

void save_tensor(const Network *network, gpucore_tensor tensor, FILE *file) {
    int64_t count = 1;
    for (int axis = 0; axis < tensor.rank; axis++) count *= tensor.shape[axis];
    size_t size = gpucore_type_bytes(tensor.type, count);
    void *bytes = allocate(size, 1);
    must(gpucore_read(network->gpu.queue, tensor.buffer, tensor.offset, bytes, size));
    if (fwrite(bytes, 1, size, file) != size) fail("can't write a tensor");
    free(bytes);
}

void save_parameters(const Network *network, FILE *file) {
    for (const Layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        if (layer->kind != POOLING) save_tensor(network, layer->weight.value, file);
        if (layer->kind == CONVOLUTION) save_tensor(network, layer->scale.value, file);
        if (layer->kind != POOLING) save_tensor(network, layer->bias.value, file);
    }
}
