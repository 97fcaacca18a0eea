/* Device memory and a device clock, through one API: gpucore, the CUDA runtime or OpenCL. Each peer works on the
 * buffers of its own API. Buffers only grow, and serve case after case. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "bench/problem.h"

/* There is a buffer for each operand, one for a bias, and one to keep the device busy with. */
enum { BIAS = OPERANDS, BALLAST, BUFFERS };

/* A function that fails returns false and leaves its reason in last_failure(). */
typedef struct machine {
    bool (*reallocate)(int buffer, size_t size);
    bool (*write)(int buffer, size_t offset, const void *data, size_t size);
    bool (*read)(int buffer, size_t offset, void *data, size_t size);
    bool (*copy)(int to, size_t to_offset, int from, size_t from_offset, size_t size);
    bool (*poison)(int buffer, size_t size); /* sets every bit: NaN in each floating-point type */
    bool (*start_clock)(void);
    bool (*stop_clock)(double *seconds); /* waits */

    size_t capacity[BUFFERS];
    gpucore_type filled_with[OUTPUT];
    size_t calls;           /* picks the next set of operands */
    double ballast_seconds; /* one copy within the ballast; 0 until measured */
} machine;

/* Sets of operands lie side by side in the buffers, and calls take turns with them, so that none stays in cache. */
typedef struct rotation {
    size_t sets;
    size_t strides[OPERANDS]; /* bytes */
} rotation;

size_t footprint_beyond_cache(const gpucore_device_info *device); /* bytes */
rotation plan_rotation(const problem *problem, size_t footprint);
bool reserve_operands(machine *machine, const rotation *rotation);
bool fill_inputs(machine *machine, const problem *problem); /* and the bias, if it has one */

/* Queues copies that take about this long. */
bool keep_busy(machine *machine, double seconds);

#endif
