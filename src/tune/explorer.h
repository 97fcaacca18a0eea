/* The configs that a search may try, and the order in which it tries them. It touches no device. */
#ifndef GPUCORE_TUNE_EXPLORER_H
#define GPUCORE_TUNE_EXPLORER_H

#include "src/base/error.h"
#include "src/tune/nsga.h"

enum { GPUCORE_POPULATION_SIZE = 16 };

/* Each point is a value for each parameter. The first is the default. */
typedef struct gpucore_points {
    int *values;
    size_t parameter_count, count;
    int is_ranked; /* the likeliest points come first */
} gpucore_points;

typedef struct gpucore_explorer {
    gpucore_points points;
    gpucore_search method;
    uint16_t *genes; /* of each point: the places of its values among the distinct ones */
    unsigned char *is_taken;
    size_t taken_count;
    gpucore_population population;
    gpucore_individual members[2 * GPUCORE_POPULATION_SIZE];
} gpucore_explorer;

static inline const int *gpucore_point_values(const gpucore_points *points, size_t point) {
    return points->values + point * points->parameter_count;
}

/* The default, and each other combination that is allowed. `allows` may be NULL. The values must be freed. */
GPUCORE_INTERNAL gpucore_status gpucore_points_list(const gpucore_tunable_parameter *parameters, size_t count,
                                                    int (*allows)(void *context, const int *values), void *context,
                                                    gpucore_points *points);

/* The points must outlive the explorer, which must not move. Whether this fails or not, it must be ended. */
GPUCORE_INTERNAL gpucore_status gpucore_explorer_begin(gpucore_explorer *explorer, gpucore_points points,
                                                       gpucore_search method, uint64_t seed);
GPUCORE_INTERNAL void gpucore_explorer_end(gpucore_explorer *explorer);

/* Takes a point that was not yet taken; there must be one. */
GPUCORE_INTERNAL size_t gpucore_explorer_propose(gpucore_explorer *explorer);
GPUCORE_INTERNAL void gpucore_explorer_take(gpucore_explorer *explorer, size_t point);
/* How many more results end this generation. More proposals than that would be bred from stale parents. */
GPUCORE_INTERNAL size_t gpucore_explorer_room(const gpucore_explorer *explorer);
/* Of `result`, only the objectives and the violation count. */
GPUCORE_INTERNAL void gpucore_explorer_learn(gpucore_explorer *explorer, size_t point, gpucore_individual result);

#endif
