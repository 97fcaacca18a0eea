/* Measurements as rows on standard output, and as JSON. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "bench/measure.h"

typedef struct results results;

typedef struct case_name {
    const char *operation, *label, *type;
} case_name;

results *create_results(const gpucore_device_info *device);
void destroy_results(results *results);

void begin_suite(results *results, const char *name);
/* Each of gpucore's measurements becomes a row, compared with the peers among them. */
void record_case(results *results, case_name name, const measurement *measurements, size_t count);
void end_suite(results *results); /* prints the geometric means */

bool save_results(const results *results, const char *path);

/* Prints the counts, and returns whether nothing failed or was wrong. */
bool conclude(const results *results);

#endif
