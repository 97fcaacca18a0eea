/* The operations that calibration times, on data of its own. They are of no particular network, so they favour none. */
#ifndef GPUCORE_TUNE_PROBES_H
#define GPUCORE_TUNE_PROBES_H

#include "src/ops/product.h"

/* A GEMM is named by whether A and B are transposed. */
typedef enum gpucore_probe_kind {
    GPUCORE_PROBE_NN,
    GPUCORE_PROBE_NT,
    GPUCORE_PROBE_TN,
    GPUCORE_PROBE_NHWC,
    GPUCORE_PROBE_NCHW,
    GPUCORE_PROBE_COPY
} gpucore_probe_kind;

/* A convolution has `batch` images of m x m pixels and k channels, and n filters. A copy is of such images. */
typedef struct gpucore_probe {
    gpucore_probe_kind kind;
    gpucore_type type; /* if quantised, of B, beside F16 */
    int batch, m, n, k, taps;
} gpucore_probe;

/* The probes of a family differ only in their sizes, so they share their kernels. */
enum { GPUCORE_PROBE_FAMILIES = 16 };
/* The same for the same arguments, and small enough for this kind of device. */
GPUCORE_INTERNAL gpucore_probe gpucore_probe_draw(gpucore_device_kind kind, int family, int number);

/* A queue that no watcher, scratch limit or earlier work disturbs, and the probes' data. */
typedef struct gpucore_test_bed {
    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_buffer *inputs, *outputs;
} gpucore_test_bed;

/* Whether this fails or not, the bed must be closed. */
GPUCORE_INTERNAL gpucore_status gpucore_test_bed_open(gpucore_device *device, gpucore_test_bed *bed);
/* Noise of F16 also serves as F32, and as quantised blocks. */
GPUCORE_INTERNAL gpucore_status gpucore_test_bed_fill(const gpucore_test_bed *bed, gpucore_type type);
GPUCORE_INTERNAL void gpucore_test_bed_close(const gpucore_test_bed *bed);

typedef struct gpucore_probe_work {
    const gpucore_test_bed *bed;
    gpucore_probe probe;
    const char *config; /* or NULL */
    size_t offset;      /* moves on, so that nothing stays in the cache */
} gpucore_probe_work;
/* A gpucore_work. */
GPUCORE_INTERNAL gpucore_status gpucore_probe_run(void *work, gpucore_queue *queue);

#endif
