/* Times a training step of ResNet-18 on the device that $GPUCORE_DEVICE names, and prints JSON for against_pytorch.py.
 * The weights, images and labels that it starts from go to a file, so that PyTorch can take the same steps. */
#include <stdlib.h>
#include <string.h>

#include "examples/digits/network.h"

enum { CLASSES = 1000, MOST_PARAMETERS = 11690000, CHECKED_STEPS = 3, ROUNDS = 5, MOST_OPERATIONS = 128 };

static const double learning_rate = 0.01;

static Gpu gpu;

static Activation *add_block(Network *network, Activation *x, int filters, int stride) {
    Activation *shortcut =
        stride == 1 ? x : add_convolution(network, x, filters, 1, stride, NULL, GPUCORE_ACTIVATION_NONE);
    Activation *inner = add_convolution(network, x, filters, 3, stride, NULL, GPUCORE_ACTIVATION_RELU);
    return add_convolution(network, inner, filters, 3, 1, shortcut, GPUCORE_ACTIVATION_RELU);
}

static void add_layers(Network *network) {
    Activation *x = add_convolution(network, &network->images, 64, 7, 2, NULL, GPUCORE_ACTIVATION_RELU);
    x = add_max_pooling(network, x, 3, 2, 1);
    for (int filters = 64; filters <= 512; filters *= 2)
        x = add_block(network, add_block(network, x, filters, filters == 64 ? 1 : 2), filters, 1);
    add_classifier(network, x, CLASSES);
}

static void save_start(const Network *network, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) fail("can't write %s", path);
    save_parameters(network, file);
    save_tensor(network, network->images.value, file);
    save_tensor(network, network->labels, file);
    if (fclose(file) != 0) fail("can't write %s", path);
}

static gpucore_event *mark(void) {
    gpucore_event *event;
    must(gpucore_event_create(gpu.device, &event));
    must(gpucore_event_record(gpu.queue, event));
    return event;
}

static double seconds_between(gpucore_event *start, gpucore_event *end) {
    double seconds;
    must(gpucore_event_elapsed(start, end, &seconds));
    return seconds;
}

/* ---- One step, with an event after each operation ---- */

static struct {
    gpucore_event *end;
    cJSON *record;
} operations[MOST_OPERATIONS];
static int operation_count;

static void note_operation(const char *name, gpucore_tensor output) {
    if (operation_count == MOST_OPERATIONS) fail("a step has too many operations");
    cJSON *record = cJSON_CreateObject(), *shape = cJSON_AddArrayToObject(record, "shape");
    for (int axis = 0; axis < output.rank; axis++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)output.shape[axis]));
    cJSON_AddStringToObject(record, "name", name);
    cJSON_AddStringToObject(record, "config", gpucore_queue_last_plan(gpu.queue).config);
    operations[operation_count].record = record;
    operations[operation_count++].end = mark();
}

/* The steps before it keep the device busy while the host queues this one. */
static void time_operations(Network *network, cJSON *records) {
    for (int step = 0; step < 2; step++) train_step(network, learning_rate);
    gpucore_event *start = mark();
    network->after = note_operation;
    train_step(network, learning_rate);
    network->after = NULL;
    for (int i = 0; i < operation_count; start = operations[i++].end) {
        cJSON_AddNumberToObject(operations[i].record, "seconds", seconds_between(start, operations[i].end));
        cJSON_AddItemToArray(records, operations[i].record);
    }
}

int main(int argc, char **argv) {
    if (argc != 6) fail("usage: %s START_FILE f16|bf16 BATCH IMAGE_SIDE STEPS_IN_A_ROUND", argv[0]);
    gpucore_type type = strcmp(argv[2], "bf16") == 0 ? GPUCORE_BF16 : parse_type(argv[2]);
    int batch = parse_integer(argv[3], "the batch", 2, 4096), side = parse_integer(argv[4], "the side", 32, 4096);
    int steps = parse_integer(argv[5], "the steps", 1, 1000);
    gpu = open_gpu(NULL);
    Network *network = new_network(gpu, type, (int64_t[]){batch, 3, side, side}, MOST_PARAMETERS, 0);
    add_layers(network);
    must(gpucore_random_normal(gpu.queue, network->images.value, &network->generator, 0, 1));
    must(gpucore_random_integers(gpu.queue, network->labels, &network->generator, 0, CLASSES));
    save_start(network, argv[1]);

    cJSON *results = cJSON_CreateObject(), *losses = cJSON_AddArrayToObject(results, "losses");
    cJSON *rounds = cJSON_AddArrayToObject(results, "seconds");
    cJSON_AddStringToObject(results, "device", describe_gpu(gpu).chars);
    for (int step = 0; step < CHECKED_STEPS; step++) {
        float loss;
        train_step(network, learning_rate);
        must(gpucore_read(gpu.queue, network->loss.buffer, 0, &loss, sizeof loss));
        cJSON_AddItemToArray(losses, cJSON_CreateNumber(loss));
    }
    for (int round = 0; round < ROUNDS; round++) {
        gpucore_event *start = mark();
        for (int step = 0; step < steps; step++) train_step(network, learning_rate);
        cJSON_AddItemToArray(rounds, cJSON_CreateNumber(seconds_between(start, mark()) / steps));
    }
    time_operations(network, cJSON_AddArrayToObject(results, "operations"));
    char *printed = cJSON_PrintUnformatted(results);
    puts(printed);
    free(printed);
    cJSON_Delete(results);
    free(network);
    gpucore_device_close(gpu.device);
    return 0;
}
