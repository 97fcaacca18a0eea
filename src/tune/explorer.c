#include "src/tune/explorer.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/memory.h"

GPUCORE_INTERNAL gpucore_status gpucore_points_list(const gpucore_tunable_parameter *parameters, size_t count,
                                                    int (*allows)(void *context, const int *values), void *context,
                                                    gpucore_points *points) {
    const size_t most = 1 << 20;
    uint64_t combinations = 1;
    for (size_t i = 0; i < count && combinations <= most; i++) combinations *= parameters[i].count;
    if (combinations > most)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the parameters have more than %d combinations", (int)most);
    points->parameter_count = count;
    points->values = GPUCORE_NEW(int, (size_t)combinations *count);
    if (!points->values) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t combination = 0; combination < combinations; combination++) {
        int *values = points->values + points->count * count;
        for (size_t i = 0, rest = combination; i < count; rest /= parameters[i++].count)
            values[i] = parameters[i].values[rest % parameters[i].count];
        points->count += combination == 0 || !allows || allows(context, values);
    }
    return GPUCORE_OK;
}

static int gpucore_compare_ints(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* `distinct` has room for a value from each point. */
static void gpucore_explorer_encode(gpucore_explorer *explorer, size_t parameter, int *distinct) {
    const gpucore_points *points = &explorer->points;
    size_t levels = 0;
    for (size_t i = 0; i < points->count; i++) distinct[i] = gpucore_point_values(points, i)[parameter];
    qsort(distinct, points->count, sizeof *distinct, gpucore_compare_ints);
    for (size_t i = 0; i < points->count; i++)
        if (levels == 0 || distinct[i] != distinct[levels - 1]) distinct[levels++] = distinct[i];
    explorer->population.levels.genes[parameter] = (uint16_t)levels;
    for (size_t i = 0; i < points->count; i++) {
        const int *found = (const int *)bsearch(&gpucore_point_values(points, i)[parameter], distinct, levels,
                                                sizeof *distinct, gpucore_compare_ints);
        explorer->genes[i * points->parameter_count + parameter] = (uint16_t)(found - distinct);
    }
}

GPUCORE_INTERNAL gpucore_status gpucore_explorer_begin(gpucore_explorer *explorer, gpucore_points points,
                                                       gpucore_search method, uint64_t seed) {
    memset(explorer, 0, sizeof *explorer);
    explorer->points = points;
    explorer->method = method;
    explorer->population.members = explorer->members;
    explorer->population.size = GPUCORE_POPULATION_SIZE;
    explorer->population.gene_count = points.parameter_count;
    explorer->population.random = seed;
    explorer->genes = GPUCORE_NEW(uint16_t, points.count * points.parameter_count);
    explorer->is_taken = GPUCORE_NEW(unsigned char, points.count);
    int *distinct = explorer->genes && explorer->is_taken ? GPUCORE_NEW(int, points.count) : NULL;
    if (!distinct) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t parameter = 0; parameter < points.parameter_count; parameter++)
        gpucore_explorer_encode(explorer, parameter, distinct);
    gpucore_free(distinct);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_explorer_end(gpucore_explorer *explorer) {
    gpucore_free(explorer->genes);
    gpucore_free(explorer->is_taken);
}

/* The one that has `skipped` free points before it. */
static size_t gpucore_free_point(const gpucore_explorer *explorer, size_t skipped) {
    size_t point = 0;
    while (explorer->is_taken[point] || skipped-- > 0) point++;
    return point;
}

/* Most children break a constraint, or have been tried. They are repaired to the nearest point that is free. */
static size_t gpucore_nearest_free_point(const gpucore_explorer *explorer, const gpucore_genome *genome) {
    size_t gene_count = explorer->points.parameter_count, nearest = 0;
    long least = -1;
    for (size_t point = 0; point < explorer->points.count; point++) {
        if (explorer->is_taken[point]) continue;
        long distance = 0;
        for (size_t i = 0; i < gene_count; i++)
            distance += abs(explorer->genes[point * gene_count + i] - genome->genes[i]);
        if (least >= 0 && distance >= least) continue;
        least = distance;
        nearest = point;
    }
    return nearest;
}

static size_t gpucore_explorer_choose(gpucore_explorer *explorer) {
    gpucore_population *population = &explorer->population;
    int evolves = explorer->method == GPUCORE_SEARCH_NSGA2;
    /* Half of the first generation is the model's best guesses, and the rest keeps it varied. */
    int takes_guess = evolves && explorer->points.is_ranked && explorer->taken_count < population->size / 2;
    if (!explorer->is_taken[0] || takes_guess || explorer->method == GPUCORE_SEARCH_EXHAUSTIVE)
        return gpucore_free_point(explorer, 0);
    if (!evolves || population->parent_count == 0)
        return gpucore_free_point(
            explorer, gpucore_random_below(&population->random, explorer->points.count - explorer->taken_count));
    gpucore_genome child = gpucore_population_breed(population);
    return gpucore_nearest_free_point(explorer, &child);
}

GPUCORE_INTERNAL size_t gpucore_explorer_propose(gpucore_explorer *explorer) {
    size_t point = gpucore_explorer_choose(explorer);
    gpucore_explorer_take(explorer, point);
    return point;
}

GPUCORE_INTERNAL void gpucore_explorer_take(gpucore_explorer *explorer, size_t point) {
    explorer->is_taken[point] = 1;
    explorer->taken_count++;
}

GPUCORE_INTERNAL size_t gpucore_explorer_room(const gpucore_explorer *explorer) {
    return explorer->population.parent_count + explorer->population.size - explorer->population.count;
}

GPUCORE_INTERNAL void gpucore_explorer_learn(gpucore_explorer *explorer, size_t point, gpucore_individual result) {
    size_t gene_count = explorer->points.parameter_count;
    memcpy(result.genome.genes, &explorer->genes[point * gene_count], gene_count * sizeof *explorer->genes);
    gpucore_population_admit(&explorer->population, &result);
}
