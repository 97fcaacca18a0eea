/* A convolutional network that can be trained, as a list of layers. Every step is one of gpucore's operations.
 * Images are [n, c, h, w], with their channels last in memory. */
#ifndef NETWORK_H
#define NETWORK_H

#include <stdio.h>

#include "examples/models/support.h"

/* Views of the network's flat arrays. Products use `rounded`, which has the activations' type. */
typedef struct {
    gpucore_tensor value, rounded, gradient;
} Parameter;

typedef struct {
    gpucore_tensor value, gradient;
    bool has_gradient; /* a later layer has written its share, to which an earlier one must add */
} Activation;

typedef enum { CONVOLUTION, POOLING, LINEAR } LayerKind;

typedef struct {
    LayerKind kind;
    Activation *input, *shortcut, output;
    Activation convolved; /* before batch norm */
    Parameter weight, scale, bias;
    gpucore_conv_options spacing;
    gpucore_batch_norm_options norm;
    gpucore_pool_options window;
    gpucore_reduction how;
} Layer;

enum { MOST_LAYERS = 32 };

typedef struct {
    Gpu gpu;
    gpucore_type type;
    gpucore_generator generator;
    Parameter parameters; /* all of them, so that one map updates them */
    gpucore_tensor velocities, loss_scale;
    int64_t parameter_count;
    Activation images;
    gpucore_tensor labels, loss;
    Layer layers[MOST_LAYERS];
    int layer_count;
    /* Hears of each operation once it is queued. May be NULL. */
    void (*after)(const char *operation, gpucore_tensor output);
} Network;

/* Its memory lives until the device closes. */
Network *new_network(Gpu gpu, gpucore_type type, const int64_t image_shape[4], int64_t most_parameters, uint64_t seed);

/* A convolution, batch norm, the addition of `shortcut` unless that is NULL, and the activation. This must be the last
 * layer that uses the shortcut, as a pooling must be for its input. */
Activation *add_convolution(Network *network, Activation *input, int filters, int size, int stride,
                            Activation *shortcut, gpucore_activation activation);
Activation *add_max_pooling(Network *network, Activation *input, int size, int stride, int padding);
/* Each channel's mean, and a linear layer. It ends the network, and gives the logits. */
Activation *add_classifier(Network *network, Activation *input, int classes);

/* From `images` to the logits. */
void run_forward(Network *network, bool is_inference);
/* One step of SGD with a momentum of 0.9, on `images` and `labels`. It leaves the mean cross-entropy in `loss`. */
void train_step(Network *network, double learning_rate);

/* Appends a tensor in its own type and, if it has four axes, with its channels last. */
void save_tensor(const Network *network, gpucore_tensor tensor, FILE *file);
/* In F32, and in the order of PyTorch's parameters(). */
void save_parameters(const Network *network, FILE *file);

#endif
