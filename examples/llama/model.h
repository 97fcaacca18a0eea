/* A Llama on one or more devices. Each holds a stage: some layers in a row, with their part of the cache. */
#ifndef MODEL_H
#define MODEL_H

#include "examples/llama/config.h"
#include "examples/models/checkpoint.h"

enum { MAX_STAGES = 16, MAX_BATCH = 4096 };

/* Matrices are [outputs, inputs]. Those that share an input are stacked, so that one product serves them all. */
typedef struct {
    gpucore_tensor attention_norm, qkv, out;
    gpucore_tensor feed_forward_norm, gate_up, down;
    gpucore_tensor keys, values; /* [kv_heads, context, head_size] */
} Layer;

/* Each has a row for each token of a batch. */
typedef struct {
    gpucore_tensor stream; /* F32, as some models' outgrows F16 */
    gpucore_tensor normed, qkv, attended, gate_up, gated;
} Activations;

typedef struct {
    gpucore_kernel *embed, *gate, *randomise;
} Kernels;

typedef struct {
    Gpu gpu;
    Kernels kernels;
    int first_layer, layer_count;
    Layer *layers;
    Activations activations;
    gpucore_tensor frequency_factors;
    gpucore_tensor positions; /* of a batch's tokens, and then the next one, which is the cache's length */
    gpucore_graph *decoding;  /* the stage's work for one token */
} Stage;

typedef struct {
    Config config;
    gpucore_type weight_type, activation_type;
    int context, batch; /* the most tokens in the cache, and at once */
    int stage_count;
    Stage stages[MAX_STAGES];
    gpucore_tensor tokens, embedding;                  /* on the first stage */
    gpucore_tensor final_norm, output, logits, choice; /* on the last */
} Model;

/* model.c. The caller has set all that comes before `stages`. A NULL among the devices is the default one. */
void model_create(Model *model, const char *const *devices);
void model_destroy(Model *model);

/* weights.c. Without a checkpoint, the weights are random. */
void model_load(Model *model, const Checkpoint *checkpoint);

/* forward.c */
void model_record_decoding(Model *model);
/* Puts up to a batch of tokens in the cache, from `position` on. Returns the likeliest token to follow them. */
int model_advance(const Model *model, const int *tokens, int position, int count);

#endif
