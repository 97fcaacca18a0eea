/* Something that solves problems and gets timed: gpucore with one config, or a peer. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "bench/machine.h"

/* All but the first leave a reason in last_failure(). */
typedef enum outcome {
    OUTCOME_OK,
    OUTCOME_SKIPPED, /* too large for the device, or there is no way to do it */
    OUTCOME_REFUSED, /* gpucore doesn't take the config that was asked for */
    OUTCOME_FAILED,
    OUTCOME_WRONG,
    OUTCOMES
} outcome;

const char *outcome_name(outcome outcome);

typedef struct call {
    const problem *problem;
    int algorithm;
    size_t offsets[OPERANDS]; /* bytes, into the machine's buffers */
} call;

#define EPILOGUE_NAME "bias-gelu"

typedef struct contender contender;
struct contender {
    const char *name;
    machine *machine;
    bool is_peer;
    bool only_copies;   /* a yardstick for work that is bound by memory: it copies the problem's input instead */
    double slack;       /* added to the tolerance, as a share of a sample's norm */
    const char *config; /* gpucore's */
    bool adds_epilogue;

    bool (*accepts)(const problem *problem); /* NULL: everything */
    /* Returns how many algorithms it has for the problem, the likeliest first; the fastest is timed. NULL: one. */
    int (*prepare)(const problem *problem);
    outcome (*run)(const contender *self, const call *call); /* queues the work */
    gpucore_plan (*last_plan)(void);                         /* may be NULL */
};

typedef struct contender_list {
    contender *items;
    size_t count;
} contender_list;

void append_contender(contender_list *list, contender item);

/* The machine's own copy, as a peer. */
contender copy_contender(const char *name, machine *machine);

#endif
