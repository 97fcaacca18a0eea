/* Which device should run each layer of a chain, when moving a layer's output to another device has a price. */
#ifndef TOOLS_PLACEMENT_H
#define TOOLS_PLACEMENT_H

#include <stddef.h>

/* Of one layer on one device. One that can't run there has an infinite `run`. */
typedef struct prices {
    double run, write_input, read_output;
} prices;

/* `table` is [layers][devices]. The first input comes from the host, the last output goes there, and so does whatever
 * changes device. Fills in each layer's device, and returns the total: infinite if there is no way. */
double place_layers(const prices *table, size_t layers, size_t devices, size_t *chosen);

#endif
