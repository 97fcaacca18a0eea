#include "tools/placement.h"

#include <math.h>
#include <stdlib.h>

/* The cheapest way to have run a layer on a device. */
typedef struct route {
    double total;
    size_t previous_device;
} route;

/* The cheapest way to have a layer's output on the host. */
static route route_to_host(const route *routes, const prices *row, size_t devices) {
    route best = {HUGE_VAL, 0};
    for (size_t device = 0; device < devices; device++)
        if (routes[device].total + row[device].read_output < best.total)
            best = (route){routes[device].total + row[device].read_output, device};
    return best;
}

double place_layers(const prices *table, size_t layers, size_t devices, size_t *chosen) {
    route *routes = calloc(layers * devices, sizeof *routes), on_host = {0, 0};
    if (!routes) return HUGE_VAL;
    for (size_t layer = 0; layer < layers; layer++) {
        const prices *row = &table[layer * devices];
        route *here = &routes[layer * devices];
        for (size_t device = 0; device < devices; device++) {
            route moving = {on_host.total + row[device].write_input, on_host.previous_device};
            route staying = {layer > 0 ? routes[(layer - 1) * devices + device].total : HUGE_VAL, device};
            here[device] = staying.total <= moving.total ? staying : moving;
            here[device].total += row[device].run;
        }
        on_host = route_to_host(here, row, devices);
    }
    size_t device = on_host.previous_device;
    for (size_t layer = layers; layer-- > 0; device = routes[layer * devices + device].previous_device)
        chosen[layer] = device;
    free(routes);
    return on_host.total;
}
