/* Timing many configs on many probes, against the clock. Compiling takes most of it, and runs in parallel. */
#ifndef GPUCORE_TUNE_TIMINGS_H
#define GPUCORE_TUNE_TIMINGS_H

#include "src/tune/fit.h"
#include "src/tune/probes.h"

/* The fit never sees the held-out probes, which come last. */
enum {
    GPUCORE_FITTED_PER_FAMILY = 8,
    GPUCORE_HELD_OUT_PER_FAMILY = 6,
    GPUCORE_FITTED_PROBES = (int)GPUCORE_PROBE_FAMILIES * GPUCORE_FITTED_PER_FAMILY,
    GPUCORE_PROBES = GPUCORE_FITTED_PROBES + (int)GPUCORE_PROBE_FAMILIES * GPUCORE_HELD_OUT_PER_FAMILY
};
static inline int gpucore_family_of(int probe) { return probe % GPUCORE_PROBE_FAMILIES; }

/* Where one timing stands. */
typedef struct gpucore_timing_order {
    int urgency; /* 0 once it is done, or has failed */
    int wave, builder;
    int is_built;
} gpucore_timing_order;

typedef struct gpucore_timetable {
    const gpucore_test_bed *bed;
    const gpucore_calibrate_options *options;
    double start;
    int waves;
    gpucore_probe probes[GPUCORE_PROBES];
    gpucore_timed_problem problems[GPUCORE_PROBES]; /* K is 0 in one that is not a single GEMM kernel's work */
    gpucore_timing_order orders[GPUCORE_PROBES][GPUCORE_MOST_TIMINGS];
} gpucore_timetable;

/* Draws the probes. The first three members are set, and the rest is zero. */
GPUCORE_INTERNAL gpucore_status gpucore_timetable_begin(gpucore_timetable *table);
/* Asks for a timing, unless it is known. The more urgent come first. NULL if the probe has no room for more. */
GPUCORE_INTERNAL gpucore_timing *gpucore_timetable_ask(gpucore_timetable *table, int probe,
                                                       const gpucore_config *config, int urgency);
/* Times what it can of those until this share of the budget has passed, and forgets the rest. A config that fails
 * stays untimed. */
GPUCORE_INTERNAL gpucore_status gpucore_timetable_run(gpucore_timetable *table, double share);
/* Times each of a probe's known timings again, and keeps the shorter. */
GPUCORE_INTERNAL gpucore_status gpucore_timetable_repeat(gpucore_timetable *table, int probe);

static inline double gpucore_timetable_deadline(const gpucore_timetable *table, double share) {
    return table->start + share * table->options->budget_seconds;
}

#endif
