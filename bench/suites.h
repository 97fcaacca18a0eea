/* The built-in lists of problems. */
#ifndef BENCH_SUITES_H
#define BENCH_SUITES_H

#include "bench/problem.h"

typedef struct suite {
    const char *name;
    /* Appends the problems of one type; a CPU gets smaller ones in `quick`. NULL for `overhead`, which has none. */
    void (*append)(problem_list *list, gpucore_type type, bool on_cpu);
    gpucore_type default_types[4]; /* ended by 0 */
} suite;

const suite *find_suite(const char *name); /* or NULL */

#endif
