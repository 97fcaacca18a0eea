/* Fitting constants to measurements. It touches no device. */
#ifndef GPUCORE_TUNE_FIT_H
#define GPUCORE_TUNE_FIT_H

#include "src/base/maths.h"
#include "src/config/chooser.h"

static inline double gpucore_magnitude(double value) { return value < 0 ? -value : value; }

/* ---- A profile, to the timings of configs ---- */

typedef struct gpucore_timing {
    gpucore_config config;
    double seconds; /* 0 if it wasn't timed */

    /* The fit's own. */
    gpucore_resources resources;
    double weight, error;
} gpucore_timing;

enum { GPUCORE_MOST_TIMINGS = 24 };
typedef struct gpucore_timed_problem {
    gpucore_product_class problem;
    size_t count;
    gpucore_timing timings[GPUCORE_MOST_TIMINGS];
} gpucore_timed_problem;

typedef struct gpucore_fit_errors {
    double before, after; /* the mean, as a share of the time */
} gpucore_fit_errors;

/* Moves the costs of the chooser's profile as far as the timings justify. A cost of 0 stays so. */
GPUCORE_INTERNAL gpucore_fit_errors gpucore_fit_profile(gpucore_chooser *chooser, gpucore_timed_problem *problems,
                                                        size_t count);

/* ---- The weights of a sum ---- */

enum { GPUCORE_TERMS = 6 };
typedef struct gpucore_observation {
    double terms[GPUCORE_TERMS], total;
} gpucore_observation;

/* Finds the weights, none negative, with the least relative error. */
GPUCORE_INTERNAL void gpucore_fit_weights(const gpucore_observation *rows, size_t count, double *weights);

static inline double gpucore_weigh(const double *terms, const double *weights) {
    double sum = 0;
    for (int i = 0; i < GPUCORE_TERMS; i++) sum += terms[i] * weights[i];
    return sum;
}

#endif
