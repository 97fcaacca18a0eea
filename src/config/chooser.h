/* Which config for which product: the cost model, and the lists that it ranks. */
#ifndef GPUCORE_CONFIG_CHOOSER_H
#define GPUCORE_CONFIG_CHOOSER_H

#include "src/config/profile.h"

/* ---- The cost model (model.c) ---- */

/* The row of a profile that holds this config's costs. */
GPUCORE_INTERNAL int gpucore_model_row(const gpucore_config *config, const gpucore_resources *resources);
/* To move each tensor once. */
GPUCORE_INTERNAL double gpucore_model_bytes(const gpucore_profile *profile, const gpucore_product_class *problem,
                                            const gpucore_config *config);
GPUCORE_INTERNAL double gpucore_model_cycles(gpucore_hardware hardware, const gpucore_profile *profile,
                                             const gpucore_product_class *problem, const gpucore_config *config,
                                             const gpucore_resources *resources);

/* ---- Choosing (choose.c, survey.c) ---- */

enum { GPUCORE_MOST_EXCLUSIONS = 32 };
typedef struct gpucore_exclusions {
    unsigned features; /* a bit for each that failed its self-check */
    size_t count;
    gpucore_config configs[GPUCORE_MOST_EXCLUSIONS]; /* that don't work on the device, with any split-K */
} gpucore_exclusions;

typedef struct gpucore_chooser {
    gpucore_hardware hardware;
    gpucore_profile profile, shipped;
    int is_calibrated; /* and so those differ */
    gpucore_exclusions exclusions;
    int raises_splits; /* a request's `splits` is raised to what a long K needs, instead of being obeyed */
} gpucore_chooser;

/* The quickest configs by the model, in order. Each array has room for `most`. */
typedef struct gpucore_shortlist {
    gpucore_config *configs;
    double *cycles;
    size_t most, count;
} gpucore_shortlist;

GPUCORE_INTERNAL void gpucore_shortlist_add(gpucore_shortlist *list, const gpucore_config *config, double cycles);
/* Whether an open request should consider the engine. */
GPUCORE_INTERNAL int gpucore_engine_suits(int id, const gpucore_device_traits *traits,
                                          const gpucore_product_class *problem);

/* With the shipped profile, and nothing excluded. */
GPUCORE_INTERNAL gpucore_chooser gpucore_chooser_for(gpucore_hardware hardware);
/* The model's; 0 if the config doesn't fit. */
GPUCORE_INTERNAL double gpucore_chooser_cycles(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                               const gpucore_config *config);
/* Ranks the candidates that fit the request, each with a few ways of splitting K. Fails if there is none. */
GPUCORE_INTERNAL gpucore_status gpucore_chooser_rank(const gpucore_chooser *chooser,
                                                     const gpucore_product_class *problem,
                                                     const gpucore_config *request, gpucore_shortlist *list);
/* The first of those. A calibrated profile overrules the shipped one's pick only where it expects a clear gain. */
GPUCORE_INTERNAL gpucore_status gpucore_chooser_pick(const gpucore_chooser *chooser,
                                                     const gpucore_product_class *problem,
                                                     const gpucore_config *request, gpucore_config *config);
/* Ranks the configs that are worth a tuner's time: the candidates, and those around them. */
GPUCORE_INTERNAL void gpucore_chooser_survey(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                             const gpucore_config *request, gpucore_shortlist *list);

#endif
