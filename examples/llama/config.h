/* A model's sizes, from its config.json. */
#ifndef CONFIG_H
#define CONFIG_H

#include <stdbool.h>

enum { MAX_HEAD_SIZE = 256 };

typedef struct {
    int layers, vocabulary, max_positions;
    int width, inner_width; /* of the residual stream, and inside the feed-forward network */
    int heads, kv_heads, head_size;
    int query_width, kv_width; /* of all the heads side by side */
    double epsilon;
    bool ties_embedding; /* the output matrix is the embedding table */
    double rope_base;
    float frequency_factors[MAX_HEAD_SIZE / 2]; /* how many times more slowly each of RoPE's pairs turns */
} Config;

Config read_config(const char *folder);

#endif
