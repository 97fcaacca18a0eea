/* A tour of the library: every operation and each service of the runtime, small, and each checked for its result.
 * It asserts nothing, so any thread or child process may take it. */
#ifndef TESTS_SUPPORT_TOUR_H
#define TESTS_SUPPORT_TOUR_H

#include "gpucore.h"

/* What all tourists share. The device owns it. */
typedef struct tour {
    gpucore_device *device;
    gpucore_kernel *scale;
    gpucore_buffer *ones;
} tour;

/* What one has alone. */
typedef struct tourist {
    const tour *tour;
    gpucore_queue *queue;
    gpucore_buffer *x, *y;
    gpucore_graph *graph;
    char problem[1024]; /* why the last call gave 0 */
} tourist;

gpucore_status tour_prepare(gpucore_device *device, tour *prepared);
int tourist_join(const tour *joined, tourist *visitor);
void tourist_leave(tourist *visitor);

/* The first TOUR_QUICK_STOPS build no kernel and drain no queue, but for an operation's first use. */
enum { TOUR_QUICK_STOPS = 22, TOUR_STOPS = 24 };
/* Fills the input with `value`, a whole number from 1 to 100, and does that stop's work. */
int tourist_visit(tourist *visitor, int stop, int value);
/* Waits for the last visit's result, and compares it with the right one. */
int tourist_check(tourist *visitor, int stop, int value);

#endif
