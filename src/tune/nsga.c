#include "src/tune/nsga.h"

#include <float.h>

/* SplitMix64. */
GPUCORE_INTERNAL size_t gpucore_random_below(uint64_t *random, size_t bound) {
    uint64_t bits = *random += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return (size_t)((bits ^ bits >> 31) % bound);
}

/* ---- Ranking ---- */

/* Keeping the constraints comes before any objective. */
GPUCORE_INTERNAL int gpucore_dominates(const gpucore_individual *a, const gpucore_individual *b) {
    if (a->violation > 0 || b->violation > 0) return a->violation < b->violation;
    return a->objectives[0] <= b->objectives[0] && a->objectives[1] <= b->objectives[1] &&
           (a->objectives[0] < b->objectives[0] || a->objectives[1] < b->objectives[1]);
}

/* An insertion sort, because qsort's order of equals, and so the whole search, would depend on the C library. */
static void gpucore_sort_individuals(gpucore_individual *individuals, size_t count,
                                     int (*precedes)(const gpucore_individual *a, const gpucore_individual *b)) {
    for (size_t sorted = 1; sorted < count; sorted++) {
        gpucore_individual next = individuals[sorted];
        size_t place = sorted;
        for (; place > 0 && precedes(&next, &individuals[place - 1]); place--)
            individuals[place] = individuals[place - 1];
        individuals[place] = next;
    }
}

static int gpucore_precedes_by_objectives(const gpucore_individual *a, const gpucore_individual *b) {
    if (a->violation != b->violation) return a->violation < b->violation;
    return a->objectives[0] != b->objectives[0] ? a->objectives[0] < b->objectives[0]
                                                : a->objectives[1] < b->objectives[1];
}

static int gpucore_is_fitter(const gpucore_individual *a, const gpucore_individual *b) {
    return a->rank != b->rank ? a->rank < b->rank : a->crowding > b->crowding;
}

/* One rank, in the order of the first objective, and so in the reverse order of the second. */
static void gpucore_measure_crowding(gpucore_individual *rank, size_t count) {
    for (int objective = 0; objective < 2; objective++) {
        double span = rank[count - 1].objectives[objective] - rank[0].objectives[objective];
        for (size_t i = 1; span != 0 && i + 1 < count; i++)
            rank[i].crowding += (rank[i + 1].objectives[objective] - rank[i - 1].objectives[objective]) / span;
    }
    rank[0].crowding = rank[count - 1].crowding = DBL_MAX;
}

GPUCORE_INTERNAL void gpucore_rank_individuals(gpucore_individual *individuals, size_t count) {
    /* In this order, each comes after all that dominate it. */
    gpucore_sort_individuals(individuals, count, gpucore_precedes_by_objectives);
    for (size_t i = 0; i < count; i++) {
        individuals[i].rank = 0;
        individuals[i].crowding = 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (individuals[earlier].rank >= individuals[i].rank &&
                gpucore_dominates(&individuals[earlier], &individuals[i]))
                individuals[i].rank = individuals[earlier].rank + 1;
    }
    gpucore_sort_individuals(individuals, count, gpucore_is_fitter);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && individuals[end].rank == individuals[first].rank) end++;
        gpucore_measure_crowding(individuals + first, end - first);
    }
    gpucore_sort_individuals(individuals, count, gpucore_is_fitter);
}

/* ---- Evolving ---- */

GPUCORE_INTERNAL void gpucore_population_admit(gpucore_population *population, const gpucore_individual *child) {
    population->members[population->count++] = *child;
    if (population->count < population->parent_count + population->size) return;
    gpucore_rank_individuals(population->members, population->count);
    population->count = population->parent_count = population->size;
}

static const gpucore_genome *gpucore_tournament(gpucore_population *population) {
    const gpucore_individual *first =
        &population->members[gpucore_random_below(&population->random, population->parent_count)];
    const gpucore_individual *second =
        &population->members[gpucore_random_below(&population->random, population->parent_count)];
    return gpucore_is_fitter(second, first) ? &second->genome : &first->genome;
}

/* Steps of every order of magnitude are about as likely, so a gene with many levels both explores and refines. */
static uint16_t gpucore_mutate(uint64_t *random, int level, int levels) {
    size_t magnitudes = 1;
    while (levels >> (magnitudes + 1) > 0) magnitudes++;
    int step = 1 + (int)gpucore_random_below(random, (size_t)1 << gpucore_random_below(random, magnitudes));
    level += gpucore_random_below(random, 2) ? step : -step;
    return (uint16_t)(level < 0 ? 0 : level >= levels ? levels - 1 : level);
}

GPUCORE_INTERNAL gpucore_genome gpucore_population_breed(gpucore_population *population) {
    gpucore_genome child = *gpucore_tournament(population);
    const gpucore_genome *other = gpucore_tournament(population);
    int crosses = gpucore_random_below(&population->random, 10) < 9;
    for (size_t i = 0; i < population->gene_count; i++) {
        if (crosses && gpucore_random_below(&population->random, 2)) child.genes[i] = other->genes[i];
        if (gpucore_random_below(&population->random, population->gene_count) == 0)
            child.genes[i] = gpucore_mutate(&population->random, child.genes[i], population->levels.genes[i]);
    }
    return child;
}
