/* The probes are of no particular network, so that they favour none. */
#include "src/tune/calibration.h"

#include <string.h>

#include "src/base/clock.h"
#include "src/tune/measure.h"
#include "src/tune/study.h"

/* ---- Fitting ---- */

/* By coordinate descent. */
GPUCORE_INTERNAL void gpucore_fit_weights(const gpucore_observation *rows, size_t count, double *weights) {
    memset(weights, 0, GPUCORE_TERMS * sizeof *weights);
    for (int sweep = 0; sweep < 2000 * GPUCORE_TERMS; sweep++) {
        int term = sweep % GPUCORE_TERMS;
        double slope = 0, curvature = 0;
        for (size_t i = 0; i < count; i++) {
            if (rows[i].total <= 0) continue;
            double share = rows[i].terms[term] / rows[i].total;
            slope += share * (1 - gpucore_weigh(rows[i].terms, weights) / rows[i].total);
            curvature += share * share;
        }
        if (curvature > 0) weights[term] += slope / curvature;
        if (weights[term] < 0) weights[term] = 0;
    }
}

/* ---- Probes ---- */

/* A convolution of square images with channels last; with one tap, that is a matrix product. With no filters, a copy.
 */
typedef struct gpucore_probe_shape {
    int images, size, channels, filters, taps;
} gpucore_probe_shape;

typedef struct gpucore_probe {
    gpucore_probe_shape shape;
    gpucore_type type;
    gpucore_buffer *inputs, *outputs;
    size_t offset; /* moves on, so that nothing stays in the cache */
} gpucore_probe;

static gpucore_tensor gpucore_probe_tensor(gpucore_probe *probe, gpucore_buffer *buffer, int count, int size,
                                           int channels) {
    const int64_t shape[] = {count, size, size, channels};
    const int order[] = {0, 3, 1, 2};
    gpucore_tensor tensor = gpucore_permute(gpucore_view(buffer, probe->type, 4, shape), order);
    size_t bytes = (size_t)gpucore_round_up((int64_t)gpucore_tensor_bytes(&tensor), 256);
    if (probe->offset + bytes > gpucore_buffer_size(buffer)) probe->offset = 0;
    tensor.offset = probe->offset;
    probe->offset += bytes;
    return tensor;
}

static gpucore_status gpucore_probe_run(void *context, gpucore_queue *queue) {
    gpucore_probe *probe = (gpucore_probe *)context;
    gpucore_probe_shape shape = probe->shape;
    gpucore_tensor x = gpucore_probe_tensor(probe, probe->inputs, shape.images, shape.size, shape.channels);
    gpucore_tensor y = gpucore_probe_tensor(probe, probe->outputs, shape.images, shape.size,
                                            shape.filters ? shape.filters : shape.channels);
    if (!shape.filters) return gpucore_convert(queue, y, x, NULL);
    gpucore_conv_options options;
    memset(&options, 0, sizeof options);
    for (int axis = 0; axis < 2; axis++) options.pad_before[axis] = options.pad_after[axis] = shape.taps / 2;
    return gpucore_conv(
        queue, y, x, gpucore_probe_tensor(probe, probe->inputs, shape.filters, shape.taps, shape.channels), &options);
}

enum { GPUCORE_PROBE_SHAPES = 7 };

static const gpucore_probe_shape *gpucore_probe_shapes(int is_cpu) {
    /* Products bound by arithmetic, by memory and by starting; two windows; a large copy and a tiny one. */
    static const gpucore_probe_shape shapes[2][GPUCORE_PROBE_SHAPES] = {{{8, 24, 1536, 1536, 1},
                                                                         {40, 48, 96, 192, 1},
                                                                         {12, 16, 384, 640, 1},
                                                                         {24, 40, 96, 192, 3},
                                                                         {20, 12, 320, 384, 3},
                                                                         {48, 64, 64, 0, 0},
                                                                         {1, 8, 64, 0, 0}},
                                                                        {{2, 12, 256, 256, 1},
                                                                         {2, 40, 32, 64, 1},
                                                                         {1, 8, 64, 64, 1},
                                                                         {1, 24, 32, 64, 3},
                                                                         {1, 10, 96, 128, 3},
                                                                         {4, 64, 64, 0, 0},
                                                                         {1, 8, 64, 0, 0}}};
    return shapes[is_cpu];
}

static gpucore_status gpucore_probe_observe(gpucore_queue *queue, gpucore_probe *probe, gpucore_observation *time,
                                            gpucore_observation *energy, double *most_watts) {
    const gpucore_measure_options options = {0.2, 0};
    gpucore_terms terms;
    gpucore_cost cost;
    GPUCORE_TRY(gpucore_terms_of(queue, gpucore_probe_run, probe, &terms));
    GPUCORE_TRY(gpucore_measure(queue, gpucore_probe_run, probe, &options, &cost));
    terms.energy[GPUCORE_TERM_SECONDS] = time->total = cost.seconds;
    energy->total = cost.joules;
    memcpy(time->terms, terms.time, sizeof terms.time);
    memcpy(energy->terms, terms.energy, sizeof terms.energy);
    if (cost.watts > *most_watts) *most_watts = cost.watts;
    return GPUCORE_OK;
}

static gpucore_status gpucore_probe_operations(gpucore_queue *queue, gpucore_probe probe,
                                               gpucore_calibration *calibration) {
    const gpucore_type types[] = {GPUCORE_F32, GPUCORE_F16};
    const gpucore_probe_shape *shapes =
        gpucore_probe_shapes(gpucore_device_describe(gpucore_queue_device(queue))->kind == GPUCORE_DEVICE_CPU);
    gpucore_observation times[2 * GPUCORE_PROBE_SHAPES], energies[2 * GPUCORE_PROBE_SHAPES];
    size_t count = 0;
    for (size_t type = 0; type < GPUCORE_COUNT(types); type++) {
        gpucore_product_tensor inputs = {probe.inputs, 0, types[type], GPUCORE_UNQUANTISED, 0};
        GPUCORE_TRY(gpucore_scramble(queue, &inputs, gpucore_buffer_size(probe.inputs), 0, 0));
        probe.type = types[type];
        for (int i = 0; i < GPUCORE_PROBE_SHAPES; i++, count++) {
            probe.shape = shapes[i];
            GPUCORE_TRY(
                gpucore_probe_observe(queue, &probe, &times[count], &energies[count], &calibration->most_watts));
        }
    }
    gpucore_fit_weights(times, count, calibration->weights.time);
    gpucore_fit_weights(energies, count, calibration->weights.energy);
    return GPUCORE_OK;
}

static gpucore_status gpucore_time_transfer(gpucore_queue *queue, gpucore_buffer *buffer, void *host, size_t bytes,
                                            int reads, double *seconds) {
    double rounds[5];
    for (size_t i = 0; i < GPUCORE_COUNT(rounds); i++) {
        double start = gpucore_seconds();
        GPUCORE_TRY(reads ? gpucore_read(queue, buffer, 0, host, bytes) : gpucore_write(queue, buffer, 0, host, bytes));
        GPUCORE_TRY(gpucore_queue_wait(queue));
        rounds[i] = gpucore_seconds() - start;
    }
    *seconds = gpucore_median(rounds, GPUCORE_COUNT(rounds));
    return GPUCORE_OK;
}

static gpucore_status gpucore_probe_transfers(gpucore_queue *queue, gpucore_buffer *buffer, void *host, size_t bytes,
                                              gpucore_calibration *calibration) {
    for (int reads = 0; reads <= 1; reads++) {
        double small = 0, large = 0;
        GPUCORE_TRY(gpucore_time_transfer(queue, buffer, host, 256, reads, &small));
        GPUCORE_TRY(gpucore_time_transfer(queue, buffer, host, bytes, reads, &large));
        calibration->transfer_seconds[reads] = small;
        calibration->seconds_per_byte[reads] = (large > small ? large - small : large) / (double)bytes;
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_calibrate(gpucore_queue *queue, gpucore_calibration *calibration) {
    const size_t transfer_bytes = 8 << 20;
    gpucore_device *device = gpucore_queue_device(queue);
    size_t bytes = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? (size_t)8 << 20 : (size_t)256 << 20;
    gpucore_probe probe;
    memset(&probe, 0, sizeof probe);
    memset(calibration, 0, sizeof *calibration);
    void *host = gpucore_allocate(transfer_bytes, 1);
    gpucore_status status = host ? gpucore_buffer_create(device, bytes, &probe.inputs) : GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_buffer_create(device, bytes, &probe.outputs);
    if (status == GPUCORE_OK) status = gpucore_probe_operations(queue, probe, calibration);
    if (status == GPUCORE_OK) status = gpucore_probe_transfers(queue, probe.outputs, host, transfer_bytes, calibration);
    gpucore_buffer_destroy(probe.inputs);
    gpucore_buffer_destroy(probe.outputs);
    gpucore_free(host);
    return status;
}
