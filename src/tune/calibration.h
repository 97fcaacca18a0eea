/* From the analytical model's cycles to seconds and joules on one device. */
#ifndef GPUCORE_TUNE_CALIBRATION_H
#define GPUCORE_TUNE_CALIBRATION_H

#include "src/config/tunings.h"

/* Time is a weighted sum of these: the model's cycles for four kinds of product, then the work that only moves memory.
 */
enum {
    GPUCORE_TERM_WIDE_CYCLES,
    GPUCORE_TERM_16_BIT_CYCLES,
    GPUCORE_TERM_WIDE_WINDOW_CYCLES,
    GPUCORE_TERM_16_BIT_WINDOW_CYCLES,
    GPUCORE_TERM_MOVED_BYTES,
    GPUCORE_TERM_MOVING_LAUNCHES,
    GPUCORE_TERMS
};
/* And energy of these. */
enum { GPUCORE_TERM_SECONDS, GPUCORE_TERM_PLAIN_FLOPS, GPUCORE_TERM_MATRIX_FLOPS, GPUCORE_TERM_BYTES };

typedef struct gpucore_terms {
    double time[GPUCORE_TERMS], energy[GPUCORE_TERMS];
} gpucore_terms;

typedef struct gpucore_calibration {
    gpucore_terms weights;
    double most_watts;
    double transfer_seconds[2], seconds_per_byte[2]; /* writing, then reading */
} gpucore_calibration;

/* The work's terms, but for its seconds. */
GPUCORE_INTERNAL gpucore_status gpucore_terms_of(gpucore_queue *queue, gpucore_work work, void *context,
                                                 gpucore_terms *terms);
/* Measures a few probes, and fits the weights to them. */
GPUCORE_INTERNAL gpucore_status gpucore_calibrate(gpucore_queue *queue, gpucore_calibration *calibration);

/* Finds the weights, none negative, with the least relative error. Each row is GPUCORE_TERMS values and their sum. */
typedef struct gpucore_observation {
    double terms[GPUCORE_TERMS], total;
} gpucore_observation;
GPUCORE_INTERNAL void gpucore_fit_weights(const gpucore_observation *rows, size_t count, double *weights);

static inline double gpucore_weigh(const double *terms, const double *weights) {
    double sum = 0;
    for (int i = 0; i < GPUCORE_TERMS; i++) sum += terms[i] * weights[i];
    return sum;
}

#endif
