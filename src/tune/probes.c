#include "src/tune/probes.h"

#include <string.h>

#include "src/tune/study.h"

/* ---- Their shapes ---- */

typedef struct gpucore_size_range {
    int least, doublings;
} gpucore_size_range;

typedef struct gpucore_probe_family {
    gpucore_probe_kind kind;
    gpucore_type type;
    gpucore_size_range batch, m, n, k;
    int taps;
} gpucore_probe_family;

/* The most common work comes first, as a slow compiler may not get through them all. */
static const gpucore_probe_family gpucore_probe_families[GPUCORE_PROBE_FAMILIES] = {
    {GPUCORE_PROBE_NT, GPUCORE_F16, {1, 0}, {128, 5}, {256, 5}, {256, 5}, 1},
    {GPUCORE_PROBE_NN, GPUCORE_F32, {1, 0}, {128, 5}, {128, 5}, {256, 4}, 1},
    {GPUCORE_PROBE_NT, GPUCORE_F16, {1, 0}, {1, 6}, {1024, 4}, {1024, 3}, 1},
    {GPUCORE_PROBE_NHWC, GPUCORE_F16, {8, 2}, {7, 3}, {64, 3}, {64, 3}, 3},
    {GPUCORE_PROBE_NT, GPUCORE_F32, {1, 0}, {1, 6}, {1024, 3}, {1024, 3}, 1},
    {GPUCORE_PROBE_NT, GPUCORE_Q4_0, {1, 0}, {1, 4}, {1024, 4}, {2048, 3}, 1},
    {GPUCORE_PROBE_NCHW, GPUCORE_F32, {4, 2}, {7, 3}, {32, 4}, {32, 4}, 3},
    {GPUCORE_PROBE_NN, GPUCORE_F16, {1, 0}, {1024, 3}, {32, 8}, {512, 4}, 1},
    {GPUCORE_PROBE_NT, GPUCORE_F16, {1, 0}, {2048, 6}, {64, 4}, {64, 4}, 1},
    {GPUCORE_PROBE_TN, GPUCORE_F16, {1, 0}, {64, 4}, {64, 4}, {2048, 6}, 1},
    {GPUCORE_PROBE_NN, GPUCORE_F32, {1, 0}, {1024, 3}, {32, 2}, {1024, 4}, 1},
    {GPUCORE_PROBE_NCHW, GPUCORE_F16, {4, 2}, {7, 3}, {32, 3}, {32, 3}, 3},
    {GPUCORE_PROBE_NN, GPUCORE_F16, {512, 3}, {16, 3}, {32, 2}, {32, 2}, 1},
    {GPUCORE_PROBE_NN, GPUCORE_F32, {512, 3}, {16, 3}, {32, 2}, {32, 2}, 1},
    {GPUCORE_PROBE_NT, GPUCORE_Q4_0, {1, 0}, {1, 0}, {1024, 4}, {2048, 3}, 1},
    {GPUCORE_PROBE_NN, GPUCORE_F32, {1, 0}, {16, 3}, {512, 4}, {256, 4}, 1}};

/* A power of two times 1, 1.25, 1.5 or 1.75, so that tiles don't always come out even. */
static int gpucore_draw_size(gpucore_size_range range, uint64_t *random) {
    if (range.doublings == 0) return range.least;
    int power = range.least << gpucore_random_below(random, (size_t)range.doublings);
    return power * (4 + (int)gpucore_random_below(random, 4)) / 4;
}

static size_t gpucore_test_bed_bytes(gpucore_device_kind kind) {
    return kind == GPUCORE_DEVICE_CPU ? (size_t)8 << 20 : (size_t)256 << 20;
}

static int gpucore_probe_is_too_large(gpucore_device_kind kind, const gpucore_probe *probe) {
    double most_multiplies = kind == GPUCORE_DEVICE_CPU ? 2e7 : kind == GPUCORE_DEVICE_INTEGRATED ? 1e9 : 3e10;
    double rows = (double)probe->batch * probe->m * (probe->kind >= GPUCORE_PROBE_NHWC ? probe->m : 1);
    double b_elements = (double)probe->n * probe->k * probe->taps * probe->taps;
    double elements = rows * (probe->n + probe->k) + b_elements * (probe->kind < GPUCORE_PROBE_NHWC ? probe->batch : 1);
    return rows * b_elements > most_multiplies ||
           elements * (probe->type == GPUCORE_F32 ? 4 : 2) > (double)gpucore_test_bed_bytes(kind) / 2;
}

GPUCORE_INTERNAL gpucore_probe gpucore_probe_draw(gpucore_device_kind kind, int family, int number) {
    const gpucore_probe_family *ranges = &gpucore_probe_families[family];
    uint64_t random = (uint64_t)family << 32 | (uint64_t)number;
    gpucore_probe probe = {ranges->kind, ranges->type, 0, 0, 0, 0, ranges->taps};
    probe.batch = gpucore_draw_size(ranges->batch, &random);
    probe.m = gpucore_draw_size(ranges->m, &random);
    probe.n = gpucore_draw_size(ranges->n, &random);
    probe.k = gpucore_draw_size(ranges->k, &random);
    /* Halving keeps the layout, and so the kernels, as they were. */
    int alignment = gpucore_type_is_quantised(probe.type) ? 256 : 8;
    while (gpucore_probe_is_too_large(kind, &probe)) {
        int *largest = probe.n >= probe.k || probe.k < 2 * alignment ? &probe.n : &probe.k;
        if (probe.m > *largest) largest = &probe.m;
        if (probe.batch > 2)
            probe.batch = (probe.batch + 1) / 2;
        else
            *largest = (int)gpucore_round_up(*largest / 2, largest == &probe.k ? alignment : 8);
    }
    return probe;
}

/* ---- Their data ---- */

GPUCORE_INTERNAL gpucore_status gpucore_test_bed_open(gpucore_device *device, gpucore_test_bed *bed) {
    size_t bytes = gpucore_test_bed_bytes(gpucore_device_describe(device)->kind);
    memset(bed, 0, sizeof *bed);
    bed->device = device;
    GPUCORE_TRY(gpucore_queue_create(device, &bed->queue));
    GPUCORE_TRY(gpucore_buffer_create(device, bytes, &bed->inputs));
    return gpucore_buffer_create(device, bytes, &bed->outputs);
}

GPUCORE_INTERNAL gpucore_status gpucore_test_bed_fill(const gpucore_test_bed *bed, gpucore_type type) {
    gpucore_product_tensor inputs = {bed->inputs, 0, type, GPUCORE_UNQUANTISED, 0};
    GPUCORE_TRY(gpucore_scramble(bed->queue, &inputs, gpucore_buffer_size(bed->inputs), 0, 0));
    return gpucore_queue_wait(bed->queue);
}

GPUCORE_INTERNAL void gpucore_test_bed_close(const gpucore_test_bed *bed) {
    gpucore_buffer_destroy(bed->inputs);
    gpucore_buffer_destroy(bed->outputs);
    gpucore_queue_destroy(bed->queue);
}

/* ---- Running one ---- */

static gpucore_tensor gpucore_probe_place(gpucore_probe_work *work, gpucore_tensor tensor) {
    size_t bytes = (size_t)gpucore_round_up((int64_t)gpucore_tensor_bytes(&tensor), 256);
    if (work->offset + bytes > gpucore_buffer_size(tensor.buffer)) work->offset = 0;
    tensor.offset = work->offset;
    work->offset += bytes;
    return tensor;
}

static gpucore_tensor gpucore_probe_matrices(gpucore_probe_work *work, gpucore_buffer *buffer, gpucore_type type,
                                             int rows, int columns, int is_transposed) {
    const int64_t shape[] = {work->probe.batch, is_transposed ? columns : rows, is_transposed ? rows : columns};
    gpucore_tensor stored = gpucore_probe_place(work, gpucore_view(buffer, type, 3, shape));
    return is_transposed ? gpucore_transpose(stored, 1, 2) : stored;
}

static gpucore_status gpucore_probe_gemm(gpucore_probe_work *work, gpucore_queue *queue) {
    const gpucore_probe *probe = &work->probe;
    gpucore_buffer *inputs = work->bed->inputs;
    gpucore_type type = gpucore_type_is_quantised(probe->type) ? GPUCORE_F16 : probe->type;
    gpucore_gemm_options options;
    memset(&options, 0, sizeof options);
    options.config = work->config;
    gpucore_tensor a = gpucore_probe_matrices(work, inputs, type, probe->m, probe->k, probe->kind == GPUCORE_PROBE_TN);
    gpucore_tensor b =
        gpucore_probe_matrices(work, inputs, probe->type, probe->k, probe->n, probe->kind == GPUCORE_PROBE_NT);
    gpucore_tensor c = gpucore_probe_matrices(work, work->bed->outputs, type, probe->m, probe->n, 0);
    return gpucore_gemm(queue, c, a, b, 1, 0, &options);
}

static gpucore_tensor gpucore_probe_images(gpucore_probe_work *work, gpucore_buffer *buffer, int count, int size,
                                           int channels) {
    const int64_t nchw[] = {count, channels, size, size}, nhwc[] = {count, size, size, channels};
    const int order[] = {0, 3, 1, 2};
    if (work->probe.kind == GPUCORE_PROBE_NCHW)
        return gpucore_probe_place(work, gpucore_view(buffer, work->probe.type, 4, nchw));
    return gpucore_probe_place(work, gpucore_permute(gpucore_view(buffer, work->probe.type, 4, nhwc), order));
}

GPUCORE_INTERNAL gpucore_status gpucore_probe_run(void *context, gpucore_queue *queue) {
    gpucore_probe_work *work = (gpucore_probe_work *)context;
    const gpucore_probe *probe = &work->probe;
    if (probe->kind < GPUCORE_PROBE_NHWC) return gpucore_probe_gemm(work, queue);
    gpucore_tensor x = gpucore_probe_images(work, work->bed->inputs, probe->batch, probe->m, probe->k);
    gpucore_tensor y = gpucore_probe_images(work, work->bed->outputs, probe->batch, probe->m, probe->n);
    if (probe->kind == GPUCORE_PROBE_COPY) return gpucore_convert(queue, y, x, NULL);
    gpucore_tensor w = gpucore_probe_images(work, work->bed->inputs, probe->n, probe->taps, probe->k);
    gpucore_conv_options options;
    memset(&options, 0, sizeof options);
    options.config = work->config;
    for (int axis = 0; axis < 2; axis++) options.pad_before[axis] = options.pad_after[axis] = probe->taps / 2;
    return gpucore_conv(queue, y, x, w, &options);
}
