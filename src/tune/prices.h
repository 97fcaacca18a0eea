/* From the model's cycles to seconds and joules on one device. */
#ifndef GPUCORE_TUNE_PRICES_H
#define GPUCORE_TUNE_PRICES_H

#include "src/config/tunings.h"
#include "src/tune/fit.h"
#include "src/tune/probes.h"

/* Time is a weighted sum of these: the model's cycles for four kinds of GEMM, then the work that only moves memory. */
enum {
    GPUCORE_TERM_WIDE_CYCLES,
    GPUCORE_TERM_16_BIT_CYCLES,
    GPUCORE_TERM_WIDE_WINDOW_CYCLES,
    GPUCORE_TERM_16_BIT_WINDOW_CYCLES,
    GPUCORE_TERM_MOVED_BYTES,
    GPUCORE_TERM_MOVING_LAUNCHES
};
/* And energy of these. */
enum { GPUCORE_TERM_SECONDS, GPUCORE_TERM_PLAIN_FLOPS, GPUCORE_TERM_MATRIX_FLOPS, GPUCORE_TERM_BYTES };

typedef struct gpucore_terms {
    double time[GPUCORE_TERMS], energy[GPUCORE_TERMS];
} gpucore_terms;

typedef struct gpucore_prices {
    int are_known;
    gpucore_terms weights;
    double most_watts;
    double transfer_seconds[2], seconds_per_byte[2]; /* writing, then reading */
} gpucore_prices;

/* The work's terms, but for its seconds. */
GPUCORE_INTERNAL gpucore_status gpucore_terms_of(gpucore_queue *queue, gpucore_work work, void *context,
                                                 gpucore_terms *terms);
/* They stay unknown if the deadline, by gpucore_seconds, comes first. */
GPUCORE_INTERNAL gpucore_status gpucore_prices_measure(const gpucore_test_bed *bed, double deadline,
                                                       gpucore_prices *prices);
/* Those that calibration found for the device's profile. The first call may measure them (calibration.c). */
GPUCORE_INTERNAL gpucore_status gpucore_prices_of(gpucore_queue *queue, gpucore_prices *prices);

#endif
