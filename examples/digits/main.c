/* Trains a small CNN on 8 by 8 images of digits, with no kernel of its own. train.py prepares the data, and shows what
 * this prints: a line for each step, and then how many held-out images it gets right. */
#include <stdlib.h>

#include "examples/digits/network.h"

enum { SIDE = 8, CLASSES = 10, MOST_PARAMETERS = 1 << 15 };

static const double first_learning_rate = 0.05;

typedef struct {
    gpucore_tensor images, labels;
    const int32_t *host_labels;
    int64_t count;
} Digits;

/* The file holds every image in F32, and then every label in I32. */
static Digits load_digits(Gpu gpu, const char *path) {
    const size_t image_bytes = sizeof(float[SIDE][SIDE]), digit_bytes = image_bytes + sizeof(int32_t);
    Mapping file = map_file(path);
    if (file.size % digit_bytes != 0) fail("%s doesn't hold whole images and labels", path);
    Digits digits = {.count = (int64_t)(file.size / digit_bytes)};
    digits.images = new_tensor(gpu, GPUCORE_F32, 4, (int64_t[]){digits.count, 1, SIDE, SIDE});
    digits.labels = new_tensor(gpu, GPUCORE_I32, 1, &digits.count);
    digits.host_labels = (const int32_t *)(file.bytes + digits.count * image_bytes);
    must(gpucore_write(gpu.queue, digits.images.buffer, 0, file.bytes, digits.count * image_bytes));
    must(gpucore_write(gpu.queue, digits.labels.buffer, 0, digits.host_labels, digits.count * sizeof(int32_t)));
    return digits;
}

static Activation *add_layers(Network *network) {
    Activation *x = add_convolution(network, &network->images, 32, 3, 1, NULL, GPUCORE_ACTIVATION_RELU);
    x = add_max_pooling(network, x, 2, 2, 0);
    Activation *inner = add_convolution(network, x, 32, 3, 1, NULL, GPUCORE_ACTIVATION_RELU);
    x = add_convolution(network, inner, 32, 3, 1, x, GPUCORE_ACTIVATION_RELU);
    return add_classifier(network, x, CLASSES);
}

/* Each epoch takes the images in a new order: that of random keys. The learning rate falls evenly to 0. */
static void train(Network *network, Digits digits, int epochs) {
    gpucore_queue *queue = network->gpu.queue;
    int64_t batch = network->labels.shape[0], epoch_steps = digits.count / batch, steps = epochs * epoch_steps;
    gpucore_tensor keys = new_tensor(network->gpu, GPUCORE_U32, 1, &digits.count);
    gpucore_tensor order = new_tensor(network->gpu, GPUCORE_I32, 1, &digits.count);
    for (int64_t step = 0; step < steps; step++) {
        if (step % epoch_steps == 0) {
            must(gpucore_random_bits(queue, keys, &network->generator));
            must(gpucore_argsort(queue, order, keys, 0, NULL));
        }
        gpucore_tensor chosen = gpucore_slice(order, 0, step % epoch_steps * batch, batch);
        must(gpucore_gather(queue, network->images.value, digits.images, chosen, 0, NULL));
        must(gpucore_gather(queue, network->labels, digits.labels, chosen, 0, NULL));
        train_step(network, first_learning_rate * (double)(steps - step) / (double)steps);

        float loss;
        must(gpucore_read(queue, network->loss.buffer, 0, &loss, sizeof loss));
        printf("step %lld of %lld: loss %.9g\n", (long long)step + 1, (long long)steps, loss);
        fflush(stdout);
    }
}

static int64_t count_right(Network *network, const Activation *logits, Digits digits) {
    gpucore_queue *queue = network->gpu.queue;
    int64_t batch = network->labels.shape[0], right = 0;
    gpucore_tensor guesses = new_matrix(network->gpu, GPUCORE_I32, batch, 1);
    int32_t *host_guesses = allocate(batch, sizeof *host_guesses);
    for (int64_t first = 0; first < digits.count; first += batch) {
        int64_t count = digits.count - first < batch ? digits.count - first : batch;
        must(gpucore_convert(queue, gpucore_slice(network->images.value, 0, 0, count),
                             gpucore_slice(digits.images, 0, first, count), NULL));
        run_forward(network, true);
        must(gpucore_reduce(queue, guesses, logits->value, GPUCORE_REDUCE_ARGMAX, NULL));
        must(gpucore_read(queue, guesses.buffer, 0, host_guesses, count * sizeof *host_guesses));
        for (int64_t i = 0; i < count; i++) right += host_guesses[i] == digits.host_labels[first + i];
    }
    free(host_guesses);
    return right;
}

int main(int argc, char **argv) {
    if (argc != 6 && argc != 7)
        fail("usage: %s TRAINING_FILE HELD_OUT_FILE EPOCHS BATCH SEED [FIRST_WEIGHTS_FILE]", argv[0]);
    Gpu gpu = open_gpu(NULL);
    Digits training = load_digits(gpu, argv[1]), held_out = load_digits(gpu, argv[2]);
    int epochs = parse_integer(argv[3], "the number of epochs", 1, 100000);
    int batch = parse_integer(argv[4], "the batch", 1, (int)training.count);
    int seed = parse_integer(argv[5], "the seed", 0, INT32_MAX);
    fprintf(stderr, "Training on %s\n", describe_gpu(gpu).chars);

    Network *network = new_network(gpu, GPUCORE_F32, (int64_t[]){batch, 1, SIDE, SIDE}, MOST_PARAMETERS, seed);
    const Activation *logits = add_layers(network);
    if (argc == 7) {
        FILE *file = fopen(argv[6], "wb");
        if (file) save_parameters(network, file);
        if (!file || fclose(file) != 0) fail("can't write %s", argv[6]);
    }
    train(network, training, epochs);
    printf("held out: %lld of %lld right\n", (long long)count_right(network, logits, held_out),
           (long long)held_out.count);
    free(network);
    gpucore_device_close(gpu.device);
    return 0;
}
