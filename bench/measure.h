/* One problem, checked and then timed for every contender. docs/benchmarks.md explains the method. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "bench/contender.h"

typedef struct method {
    double seconds;   /* to spend on one problem's rounds */
    size_t footprint; /* bytes that the rotating operands cover */
    bool check_only;
    bool is_brief;  /* short rounds, and one unchecked call in the place of the check */
    bool run_ahead; /* keep the device busy while the host queues a round; pointless where they share cores */
    gpucore_queue *metered_queue; /* of the device, if energy is to be measured */
} method;

typedef struct measurement {
    const contender *contender;
    outcome outcome;
    char message[512]; /* why it is not OUTCOME_OK, or else a remark */
    gpucore_plan plan;
    double flops, bytes; /* of one call */
    double seconds;      /* the median for one call; 0 if it was not timed */
    double joules;       /* for one call; 0 if it was not measured */
    int rounds, calls_per_round;
} measurement;

method method_for(const gpucore_device_info *device, double seconds, bool check_only);

/* Fills a measurement for each contender that accepts the problem, and returns their number. Peers come last in the
 * list, and run only if there is a right result to compare them with. */
size_t measure(const problem *problem, const contender_list *contenders, const method *method,
               measurement *measurements);

void set_outcome(measurement *measurement, outcome outcome); /* takes the message from last_failure() */

#endif
