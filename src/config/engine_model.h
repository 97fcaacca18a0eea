/* What the cost model, the chooser and the survey know of how each engine works. Its costs are in profiles/. */
#ifndef GPUCORE_CONFIG_ENGINE_MODEL_H
#define GPUCORE_CONFIG_ENGINE_MODEL_H

#include "src/api.h"

/* Which threads share the fragments that are read for a multiply. */
typedef enum gpucore_engine_tiling {
    GPUCORE_TILING_WARP,  /* a warp, for its part of the tile */
    GPUCORE_TILING_BLOCK, /* the whole block; the engine sizes its own registers */
    GPUCORE_TILING_STREAM /* B is read once, for a few rows of A */
} gpucore_engine_tiling;

/* A second way to load, which has costs of its own. */
typedef enum gpucore_variant {
    GPUCORE_VARIANT_NONE,
    GPUCORE_VARIANT_ASYNC,  /* with more than 2 stages */
    GPUCORE_VARIANT_BLOCKS, /* where B stays quantised in shared memory */
    GPUCORE_VARIANT_TMA,
    GPUCORE_VARIANT_WIDE /* one block has a compute unit to itself, and copies 16-bit operands in short steps */
} gpucore_variant;

/* A limit of 0 is none. */
typedef struct gpucore_engine_model {
    gpucore_engine_tiling tiling;
    gpucore_variant variant;
    int has_matrix_units;
    int ignores_stages;     /* it has one load in flight, whatever `stages` says */
    int has_one_stage_set;  /* its candidates come in two sets: with one stage, and with more */
    int most_m;             /* for which the chooser considers it */
    int least_tile_n;       /* a narrower tile takes as long as this */
    int most_gathered_n;    /* a wider tile of an unaligned B spills its loaders' registers */
    int most_unrolled_fmas; /* of a thread in a step; more take NVIDIA's OpenCL ten seconds to compile */
} gpucore_engine_model;

GPUCORE_INTERNAL const gpucore_engine_model *gpucore_engine_model_of(int id);

static inline int gpucore_engine_has_matrix_units(int id) { return gpucore_engine_model_of(id)->has_matrix_units; }

#endif
