/* A typical call of each operation, on tensors whose memory is never touched. */
#ifndef TESTS_CARDS_OPERATIONS_H
#define TESTS_CARDS_OPERATIONS_H

#include "gpucore.h"

/* A name's words tell cards.py what to require: see its `faults_of`. */
typedef struct operation {
    const char *name;
    gpucore_status (*run)(const struct operation *self);
    gpucore_type type;
    int64_t sizes[4]; /* as `run` likes */
    int form;         /* likewise */
} operation;

/* Each ends with a NULL name. The first two have each operation between them. */
extern const operation main_products[], usual_operations[], further_operations[];

/* What they run on, and the config that products are given, or NULL. */
extern gpucore_device *device;
extern gpucore_queue *queue;
extern const char *forced_config;

#endif
