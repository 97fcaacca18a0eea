#include "examples/llama/config.h"

#include <math.h>
#include <string.h>

#include "examples/models/support.h"

enum { REQUIRED = 0, MAX_SIZE = 1 << 24 };

static double number(const cJSON *json, const char *key, double fallback) {
    const cJSON *item = cJSON_GetObjectItem(json, key);
    double value = !item || cJSON_IsNull(item) ? fallback : cJSON_GetNumberValue(item);
    if (!(value > 0)) fail("config.json must give %s, as a positive number", key);
    return value;
}

static int size(const cJSON *json, const char *key, int fallback) {
    double value = number(json, key, fallback);
    if (value > MAX_SIZE || value != floor(value)) fail("config.json gives %s as %g, which is no size", key, value);
    return (int)value;
}

static const char *word(const cJSON *json, const char *key, const char *fallback) {
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItem(json, key));
    return value ? value : fallback;
}

static void require_llama(const cJSON *json) {
    const char *architecture = word(json, "model_type", "missing"), *activation = word(json, "hidden_act", "silu");
    if (strcmp(architecture, "llama") != 0) fail("config.json's model_type is %s, but must be llama", architecture);
    if (strcmp(activation, "silu") != 0) fail("config.json's hidden_act is %s, but must be silu", activation);
    if (cJSON_IsTrue(cJSON_GetObjectItem(json, "attention_bias")) ||
        cJSON_IsTrue(cJSON_GetObjectItem(json, "mlp_bias")))
        fail("config.json asks for biases, which this program doesn't add");
}

/* A model that was stretched to a longer context turns more slowly. */
static double stretch(const cJSON *rope, double frequency) {
    const char *kind = word(rope, "rope_type", word(rope, "type", "default"));
    if (strcmp(kind, "default") == 0) return 1;
    if (strcmp(kind, "linear") == 0) return number(rope, "factor", REQUIRED);
    if (strcmp(kind, "llama3") != 0) fail("config.json's rope_type is %s, but must be default, linear or llama3", kind);

    /* Pairs that turned often within the first context keep their speed. */
    double turns = frequency * number(rope, "original_max_position_embeddings", REQUIRED) / (2 * M_PI);
    double few = number(rope, "low_freq_factor", REQUIRED), many = number(rope, "high_freq_factor", REQUIRED);
    double kept = fmin(fmax((turns - few) / (many - few), 0), 1);
    return 1 / (kept + (1 - kept) / number(rope, "factor", REQUIRED));
}

static void read_frequencies(const cJSON *json, Config *config) {
    const cJSON *rope = cJSON_GetObjectItem(json, "rope_parameters");
    if (!cJSON_IsObject(rope)) rope = cJSON_GetObjectItem(json, "rope_scaling"); /* before transformers 5 */
    config->rope_base = number(rope, "rope_theta", number(json, "rope_theta", 10000));
    for (int pair = 0; pair < config->head_size / 2; pair++)
        config->frequency_factors[pair] = (float)stretch(rope, pow(config->rope_base, -2.0 * pair / config->head_size));
}

Config read_config(const char *folder) {
    cJSON *json = read_json(text("%s/config.json", folder).chars);
    require_llama(json);
    Config config = {
        .layers = size(json, "num_hidden_layers", REQUIRED),
        .vocabulary = size(json, "vocab_size", REQUIRED),
        .max_positions = size(json, "max_position_embeddings", REQUIRED),
        .width = size(json, "hidden_size", REQUIRED),
        .inner_width = size(json, "intermediate_size", REQUIRED),
        .heads = size(json, "num_attention_heads", REQUIRED),
        .epsilon = number(json, "rms_norm_eps", 1e-6),
        .ties_embedding = cJSON_IsTrue(cJSON_GetObjectItem(json, "tie_word_embeddings")),
    };
    config.kv_heads = size(json, "num_key_value_heads", config.heads);
    config.head_size = size(json, "head_dim", config.width / config.heads);
    if (config.heads % config.kv_heads != 0 || (int64_t)config.heads * config.head_size > MAX_SIZE)
        fail("config.json's %d heads can't share %d key-value heads", config.heads, config.kv_heads);
    if (config.head_size % 2 != 0 || config.head_size > MAX_HEAD_SIZE)
        fail("the heads' size is %d, but must be even, up to %d", config.head_size, MAX_HEAD_SIZE);
    config.query_width = config.heads * config.head_size;
    config.kv_width = config.kv_heads * config.head_size;
    read_frequencies(json, &config);
    cJSON_Delete(json);
    return config;
}
