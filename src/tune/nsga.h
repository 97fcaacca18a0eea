/* NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), for two objectives and genes that take a few ordered levels. */
#ifndef GPUCORE_TUNE_NSGA_H
#define GPUCORE_TUNE_NSGA_H

#include "src/api.h"

enum { GPUCORE_MAX_GENES = 32 };

typedef struct gpucore_genome {
    uint16_t genes[GPUCORE_MAX_GENES];
} gpucore_genome;

typedef struct gpucore_individual {
    gpucore_genome genome;
    double objectives[2]; /* lower is better */
    double violation;     /* of the constraints; 0 if it keeps them */
    int rank;             /* 0 on the front */
    double crowding;      /* the larger, the lonelier in its rank */
} gpucore_individual;

typedef struct gpucore_population {
    gpucore_individual *members; /* with room for twice the size */
    size_t size, parent_count, count;
    size_t gene_count;
    gpucore_genome levels; /* how many each gene has */
    uint64_t random;       /* starts as the seed */
} gpucore_population;

GPUCORE_INTERNAL size_t gpucore_random_below(uint64_t *random, size_t bound);

GPUCORE_INTERNAL int gpucore_dominates(const gpucore_individual *a, const gpucore_individual *b);
/* Sets each one's rank and crowding, and sorts them by those, best first. */
GPUCORE_INTERNAL void gpucore_rank_individuals(gpucore_individual *individuals, size_t count);

/* Adds a child. When a generation is complete, the best of the parents and the children become the parents. */
GPUCORE_INTERNAL void gpucore_population_admit(gpucore_population *population, const gpucore_individual *child);
/* There must be parents. */
GPUCORE_INTERNAL gpucore_genome gpucore_population_breed(gpucore_population *population);

#endif
