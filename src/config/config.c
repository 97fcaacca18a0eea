/* A config's parameters: their names and ranges, their text form, and the constraints that every engine shares. */
#include "src/config/config.h"

#include <string.h>

typedef struct gpucore_config_parameter {
    const char *name;
    size_t offset;
    int lowest, highest;
} gpucore_config_parameter;

static const gpucore_config_parameter gpucore_config_parameters[] = {
    {"rows", offsetof(gpucore_config, m), 1, 256},
    {"columns", offsetof(gpucore_config, n), 2, 256},
    {"depth", offsetof(gpucore_config, k), 4, 4096},
    {"warp_rows", offsetof(gpucore_config, warp_m), 1, 256},
    {"warp_columns", offsetof(gpucore_config, warp_n), 1, 256},
    {"slices", offsetof(gpucore_config, slices), 1, 16},
    {"stages", offsetof(gpucore_config, stages), 1, 12},
    {"blocks", offsetof(gpucore_config, blocks), 1, 32},
    {"tma", offsetof(gpucore_config, tma), 0, 1},
    {"cluster", offsetof(gpucore_config, cluster), 1, 2},
    {"splits", offsetof(gpucore_config, splits), 1, 4096}};

static int *gpucore_parameter_in(gpucore_config *config, const gpucore_config_parameter *parameter) {
    return (int *)(void *)((char *)config + parameter->offset);
}

static int gpucore_parameter_value(const gpucore_config *config, const gpucore_config_parameter *parameter) {
    return *(const int *)(const void *)((const char *)config + parameter->offset);
}

GPUCORE_INTERNAL int gpucore_word_is(const char *word, size_t length, const char *name) {
    return strlen(name) == length && memcmp(word, name, length) == 0;
}

static gpucore_status gpucore_config_parse_setting(const char *word, size_t length, gpucore_config *request) {
    size_t name_length = strcspn(word, "= ");
    const gpucore_config_parameter *parameter = NULL;
    for (size_t i = 0; i < GPUCORE_COUNT(gpucore_config_parameters); i++)
        if (gpucore_word_is(word, name_length, gpucore_config_parameters[i].name))
            parameter = &gpucore_config_parameters[i];
    if (!parameter)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the config has no parameter \"%.*s\"", (int)name_length, word);

    size_t at = name_length + 1;
    int value = at < length ? 0 : -1;
    for (; at < length && word[at] >= '0' && word[at] <= '9' && value <= parameter->highest; at++)
        value = value * 10 + (word[at] - '0');
    if (at < length || value < parameter->lowest || value > parameter->highest)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the config says \"%.*s\", but %s is a whole number from %d to %d",
                            (int)length, word, parameter->name, parameter->lowest, parameter->highest);
    *gpucore_parameter_in(request, parameter) = value;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_config_parse(const char *text, gpucore_config *request) {
    request->engine = GPUCORE_UNSET;
    for (size_t i = 0; i < GPUCORE_COUNT(gpucore_config_parameters); i++)
        *gpucore_parameter_in(request, &gpucore_config_parameters[i]) = GPUCORE_UNSET;
    if (!text) return GPUCORE_OK;

    text += strspn(text, " ");
    size_t length = text[strcspn(text, "= ")] == '=' ? 0 : strcspn(text, " ");
    for (int id = 0; id < GPUCORE_ENGINE_COUNT; id++)
        if (gpucore_word_is(text, length, gpucore_engine_of(id).name)) request->engine = id;
    if (request->engine == GPUCORE_UNSET && length > 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "the config starts with \"%.*s\", which is no engine: docs/engines.md lists them",
                            (int)length, text);
    for (;;) {
        text += length;
        text += strspn(text, " ");
        length = strcspn(text, " ");
        if (length == 0) return GPUCORE_OK;
        GPUCORE_TRY(gpucore_config_parse_setting(text, length, request));
    }
}

GPUCORE_INTERNAL char *gpucore_put_word(char *to, const char *word) {
    while (*word) *to++ = *word++;
    return to;
}

static char *gpucore_put_number(char *to, int number) {
    int scale = 1;
    while (number / scale >= 10) scale *= 10;
    for (; scale > 0; scale /= 10) *to++ = (char)('0' + number / scale % 10);
    return to;
}

GPUCORE_INTERNAL void gpucore_config_print(const gpucore_config *config, gpucore_plan *plan) {
    const char *engine = gpucore_engine_of(config->engine).name;
    *gpucore_put_word(plan->engine, engine) = '\0';
    char *end = gpucore_put_word(plan->config, engine);
    for (size_t i = 0; i < GPUCORE_COUNT(gpucore_config_parameters); i++) {
        *end++ = ' ';
        end = gpucore_put_word(end, gpucore_config_parameters[i].name);
        *end++ = '=';
        end = gpucore_put_number(end, gpucore_parameter_value(config, &gpucore_config_parameters[i]));
    }
    *end = '\0';
}

GPUCORE_INTERNAL gpucore_config gpucore_config_override(gpucore_config config, const gpucore_config *request) {
    for (size_t i = 0; i < GPUCORE_COUNT(gpucore_config_parameters); i++) {
        int value = gpucore_parameter_value(request, &gpucore_config_parameters[i]);
        if (value != GPUCORE_UNSET) *gpucore_parameter_in(&config, &gpucore_config_parameters[i]) = value;
    }
    return config;
}

GPUCORE_INTERNAL int gpucore_request_is_open(const gpucore_config *request) {
    for (size_t i = 0; i < GPUCORE_COUNT(gpucore_config_parameters); i++)
        if (gpucore_parameter_value(request, &gpucore_config_parameters[i]) != GPUCORE_UNSET) return 0;
    return request->engine == GPUCORE_UNSET;
}

GPUCORE_INTERNAL int gpucore_config_feature(const gpucore_config *config) {
    if (config->cluster > 1) return GPUCORE_FEATURE_CLUSTER;
    return config->tma ? (int)GPUCORE_FEATURE_TMA : config->engine;
}

GPUCORE_INTERNAL int64_t gpucore_config_tiles(const gpucore_product_class *problem, const gpucore_config *config) {
    int64_t down = gpucore_divide_up(problem->operands[GPUCORE_A].extent, (int64_t)config->m * config->cluster);
    int64_t across = gpucore_divide_up(problem->operands[GPUCORE_B].extent, config->n);
    return down * config->cluster * across * problem->batches * config->splits;
}

GPUCORE_INTERNAL int64_t gpucore_config_k_per_split(const gpucore_product_class *problem,
                                                    const gpucore_config *config) {
    return gpucore_round_up(gpucore_divide_up(problem->k, config->splits), config->k);
}

GPUCORE_INTERNAL int64_t gpucore_config_most_splits(const gpucore_product_class *problem,
                                                    const gpucore_config *config) {
    return gpucore_smaller(problem->k / (2 * (int64_t)config->k), 4096);
}

/* An f32 accumulator that adds ones stalls at 2^24, and loses digits well before. A driver that limits a thread's loops
 * counts those within a K step too. */
GPUCORE_INTERNAL int64_t gpucore_config_least_splits(gpucore_hardware hardware, const gpucore_product_class *problem,
                                                     const gpucore_config *config) {
    const int64_t longest_f32_sum = 1 << 20, rounds_per_step = 16;
    int64_t most_rounds = hardware.traits->language.most_loop_rounds;
    int64_t splits = problem->accumulator_type == GPUCORE_F32 ? gpucore_divide_up(problem->k, longest_f32_sum) : 1;
    if (most_rounds > 0)
        splits = gpucore_larger(splits, gpucore_divide_up(problem->k, most_rounds / rounds_per_step * config->k));
    if (splits <= 1) return 1;
    int64_t room =
        ((int64_t)problem->scratch_bytes - GPUCORE_WORKSPACE_BYTES) / gpucore_type_size(problem->accumulator_type);
    return gpucore_larger(gpucore_smaller(splits, room / gpucore_part_elements(problem)), 1);
}

GPUCORE_INTERNAL int gpucore_config_filled_splits(const gpucore_product_class *problem, const gpucore_config *config) {
    int64_t k_per_split = gpucore_config_k_per_split(problem, config);
    return k_per_split == 0 ? 1 : (int)gpucore_divide_up(problem->k, k_per_split);
}

GPUCORE_INTERNAL int64_t gpucore_part_elements(const gpucore_product_class *problem) {
    return problem->batches * problem->operands[GPUCORE_A].extent *
           gpucore_round_up(problem->operands[GPUCORE_B].extent, GPUCORE_PART_ROW_ALIGNMENT);
}

GPUCORE_INTERNAL gpucore_product_class gpucore_class_of_parts(const gpucore_product_class *problem) {
    gpucore_product_class parts = *problem;
    parts.c_type = problem->accumulator_type;
    parts.c_is_aligned = parts.c_has_even_rows = 1;
    return parts;
}

static const char *gpucore_config_refuses_scratch(const gpucore_product_class *problem, const gpucore_config *config) {
    if (!config->tma && config->splits == 1) return NULL;
    double bytes = GPUCORE_WORKSPACE_BYTES;
    if (config->splits > 1)
        bytes += (double)gpucore_part_elements(problem) * config->splits * gpucore_type_size(problem->accumulator_type);
    return bytes > (double)problem->scratch_bytes ? "it needs more scratch memory than the queue has" : NULL;
}

GPUCORE_INTERNAL const char *gpucore_config_lay_out(gpucore_hardware hardware, const gpucore_product_class *problem,
                                                    const gpucore_config *config, gpucore_resources *resources) {
    if (gpucore_engine_model_of(config->engine)->variant != GPUCORE_VARIANT_TMA && (config->tma || config->cluster > 1))
        return "only wgmma has tma and cluster";
    const char *reason = gpucore_config_refuses_scratch(problem, config);
    if (reason) return reason;
    const int64_t rounds_outside_k = 256, most_rounds = hardware.traits->language.most_loop_rounds;
    if (most_rounds > 0 && gpucore_config_k_per_split(problem, config) / config->k > most_rounds - rounds_outside_k)
        return "this driver ends a thread's loops early, and so long a K needs more split-K, and scratch memory for it";

    gpucore_product_class launched = config->splits > 1 ? gpucore_class_of_parts(problem) : *problem;
    memset(resources, 0, sizeof *resources);
    reason = gpucore_engine_of(config->engine).lay_out(hardware.traits, &launched, config, resources);
    if (reason) return reason;
    if (resources->threads > hardware.info->max_threads) return "it has more threads than the device allows";
    if ((size_t)resources->shared_bytes > hardware.traits->shared_bytes)
        return "it needs more shared memory than the device has";
    return NULL;
}
