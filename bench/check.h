/* Runs a problem once, and compares what it wrote with the reference. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "bench/contender.h"
#include "bench/reference.h"

/* The inputs must be filled. */
outcome check_result(const contender *contender, const problem *problem, int algorithm, const reference *reference);

#endif
