/* What a sample of a problem's outputs must be, computed on the host in f64. */
#ifndef BENCH_REFERENCE_H
#define BENCH_REFERENCE_H

#include "bench/problem.h"

enum { MAX_SAMPLES = 256 };

typedef struct sample {
    int64_t index; /* in the output's storage */
    double value;
    double tolerance;
    double norm; /* the root of the sum of its terms' squares: how large such an output usually is */
} sample;

typedef struct reference {
    int count;
    sample samples[MAX_SAMPLES]; /* the corners, then points on the edges and inside */
} reference;

void compute_reference(const problem *problem, reference *reference);

/* The input repeats, so its first period already holds its maximum. To show that a whole-matrix max reads on, the
 * element at this index is PEAK_VALUE during the check. -1 for other problems. */
int64_t peak_index(const problem *problem);
enum { PEAK_VALUE = 2 };

#endif
