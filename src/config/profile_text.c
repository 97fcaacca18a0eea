/* A profile's text: rows of "ROW name=value ...". Numbers are read and written here, so that no locale changes them. */
#include "src/config/profile.h"

#include <string.h>

typedef struct gpucore_named_constant {
    const char *name; /* NULL ends a list */
    size_t offset;
    int is_divisor;
} gpucore_named_constant;

static const gpucore_named_constant *gpucore_constants_of_row(int row) {
    static const gpucore_named_constant unit[] = {{"registers", offsetof(gpucore_unit_facts, registers), 0},
                                                  {"threads", offsetof(gpucore_unit_facts, threads), 0},
                                                  {"count", offsetof(gpucore_unit_facts, count), 0},
                                                  {"held_words", offsetof(gpucore_unit_facts, held_words), 0},
                                                  {"one_stage_bytes", offsetof(gpucore_unit_facts, one_stage_bytes), 0},
                                                  {NULL, 0, 0}};
    static const gpucore_named_constant device[] = {
        {"memory_bytes", offsetof(gpucore_device_costs, memory_bytes), 1},
        {"line_waste", offsetof(gpucore_device_costs, line_waste), 0},
        {"overlap", offsetof(gpucore_device_costs, overlap), 0},
        {"accumulator", offsetof(gpucore_device_costs, accumulator), 0},
        {"unaligned_store", offsetof(gpucore_device_costs, unaligned_store), 0},
        {"spill", offsetof(gpucore_device_costs, spill), 0},
        {"cluster_launch", offsetof(gpucore_device_costs, cluster_launch), 0},
        {"split_k_bytes", offsetof(gpucore_device_costs, split_k_bytes), 1},
        {"split_k_launch", offsetof(gpucore_device_costs, split_k_launch), 0},
        {"slow_split_k_launch", offsetof(gpucore_device_costs, slow_split_k_launch), 0},
        {NULL, 0, 0}};
    static const gpucore_named_constant engine[] = {{"rate", offsetof(gpucore_engine_costs, rate), 1},
                                                    {"fragments", offsetof(gpucore_engine_costs, fragments), 0},
                                                    {"load", offsetof(gpucore_engine_costs, load), 0},
                                                    {"window", offsetof(gpucore_engine_costs, window), 0},
                                                    {"gather", offsetof(gpucore_engine_costs, gather), 0},
                                                    {"transpose", offsetof(gpucore_engine_costs, transpose), 0},
                                                    {"latency", offsetof(gpucore_engine_costs, latency), 0},
                                                    {"tile", offsetof(gpucore_engine_costs, tile), 0},
                                                    {"store", offsetof(gpucore_engine_costs, store), 0},
                                                    {"launch", offsetof(gpucore_engine_costs, launch), 0},
                                                    {NULL, 0, 0}};
    return row == GPUCORE_ROW_UNIT ? unit : row == GPUCORE_ROW_DEVICE ? device : engine;
}

GPUCORE_INTERNAL double *gpucore_profile_constant(gpucore_profile *profile, int row, size_t position) {
    const gpucore_named_constant *constant = &gpucore_constants_of_row(row)[position];
    int among_engines = row - GPUCORE_ROW_ENGINES;
    char *start = row == GPUCORE_ROW_UNIT     ? (char *)&profile->unit
                  : row == GPUCORE_ROW_DEVICE ? (char *)&profile->device
                                              : (char *)&profile->engines[among_engines / 2][among_engines % 2];
    return constant->name ? (double *)(void *)(start + constant->offset) : NULL;
}

typedef struct gpucore_row_name {
    char text[48];
} gpucore_row_name;

/* Empty for the variant of an engine that has none. */
static gpucore_row_name gpucore_name_of_row(int row) {
    static const char *const variants[] = {"", "+async", "+blocks", "+tma", "+wide"};
    const char *name = row == GPUCORE_ROW_UNIT ? "unit" : "device", *variant = "";
    if (row >= GPUCORE_ROW_ENGINES) {
        int engine = (row - GPUCORE_ROW_ENGINES) / 2, is_variant = (row - GPUCORE_ROW_ENGINES) % 2;
        if (is_variant) variant = variants[gpucore_engine_model_of(engine)->variant];
        name = is_variant && !*variant ? "" : gpucore_engine_of(engine).name;
    }
    gpucore_row_name joined;
    *gpucore_put_word(gpucore_put_word(joined.text, name), variant) = '\0';
    return joined;
}

/* ---- Reading ---- */

/* Up to 15 digits, which a double holds exactly, with a point anywhere. */
static int gpucore_parse_decimal(const char *text, size_t length, double *value) {
    const char *point = (const char *)memchr(text, '.', length);
    size_t digits = length - (point != NULL);
    double scale = 1;
    *value = 0;
    for (const char *at = text; at < text + length; at++) {
        if (at == point) continue;
        if (*at < '0' || *at > '9') return 0;
        *value = *value * 10 + (*at - '0');
        if (point && at > point) scale *= 10;
    }
    *value /= scale;
    return digits >= 1 && digits <= 15;
}

static gpucore_status gpucore_profile_read_constant(gpucore_profile *profile, int row, const char *word,
                                                    size_t length) {
    const gpucore_named_constant *constants = gpucore_constants_of_row(row);
    size_t name_length = strcspn(word, "= ;\n"), position = 0;
    while (constants[position].name && !gpucore_word_is(word, name_length, constants[position].name)) position++;
    double value = 0, *constant = gpucore_profile_constant(profile, row, position);
    if (!constant)
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "its row %s has no constant \"%.*s\"", gpucore_name_of_row(row).text,
                            (int)name_length, word);
    if (name_length == length || !gpucore_parse_decimal(word + name_length + 1, length - name_length - 1, &value) ||
        (value == 0 && constants[position].is_divisor))
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "its row %s says \"%.*s\", but %s is a decimal number %s",
                            gpucore_name_of_row(row).text, (int)length, word, constants[position].name,
                            constants[position].is_divisor ? "above 0" : "from 0");
    *constant = value;
    return GPUCORE_OK;
}

static gpucore_status gpucore_profile_read_row(gpucore_profile *profile, const char *text) {
    size_t length = strcspn(text, " ;\n");
    int row = 0;
    while (row < GPUCORE_PROFILE_ROWS && !gpucore_word_is(text, length, gpucore_name_of_row(row).text)) row++;
    if (row == GPUCORE_PROFILE_ROWS)
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "it has a row \"%.*s\", which is no engine", (int)length, text);
    for (;;) {
        text += length;
        text += strspn(text, " ");
        length = strcspn(text, " ;\n");
        if (length == 0) return GPUCORE_OK;
        GPUCORE_TRY(gpucore_profile_read_constant(profile, row, text, length));
    }
}

GPUCORE_INTERNAL gpucore_status gpucore_profile_read(gpucore_profile *profile, const char *text) {
    for (text += strspn(text, " ;\n"); *text; text += strspn(text, " ;\n")) {
        int is_comment = *text == '#';
        if (!is_comment) GPUCORE_TRY(gpucore_profile_read_row(profile, text));
        text += strcspn(text, is_comment ? "\n" : ";\n");
    }
    return GPUCORE_OK;
}

/* ---- Printing ---- */

static void gpucore_print_decimal(double value, gpucore_text *text) {
    const unsigned long long million = 1000000;
    unsigned long long millionths = (unsigned long long)(value * 1e6 + 0.5), fraction = millionths % million;
    int decimals = 6;
    gpucore_text_format(text, "%llu", millionths / million);
    if (fraction == 0) return;
    for (; fraction % 10 == 0; fraction /= 10) decimals--;
    gpucore_text_format(text, ".%0*llu", decimals, fraction);
}

GPUCORE_INTERNAL void gpucore_profile_print(gpucore_profile profile, gpucore_profile base, const char *end,
                                            gpucore_text *text) {
    for (int row = 0; row < GPUCORE_PROFILE_ROWS; row++) {
        const gpucore_named_constant *constants = gpucore_constants_of_row(row);
        int differs = 0;
        for (size_t i = 0; constants[i].name; i++)
            differs |= *gpucore_profile_constant(&profile, row, i) != *gpucore_profile_constant(&base, row, i);
        if (!differs) continue;
        gpucore_text_append(text, gpucore_name_of_row(row).text);
        for (size_t i = 0; constants[i].name; i++) {
            gpucore_text_format(text, " %s=", constants[i].name);
            gpucore_print_decimal(*gpucore_profile_constant(&profile, row, i), text);
        }
        gpucore_text_append(text, end);
    }
}
