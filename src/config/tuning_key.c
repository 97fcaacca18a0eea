/* How the tuning file names a problem, by its sizes, types and layout, and the values of named parameters. */
#include "src/config/tunings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void gpucore_key_append(gpucore_tuning_key *key, const char *format, ...) GPUCORE_PRINTF(2);
static void gpucore_key_append(gpucore_tuning_key *key, const char *format, ...) {
    size_t length = strlen(key->problem);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key->problem + length, sizeof key->problem - length, format, arguments);
    va_end(arguments);
}

static void gpucore_describe_operand(gpucore_tuning_key *key, char name, const gpucore_operand_class *operand) {
    gpucore_key_append(key, " %c=%s%s%s%s%s%s", name, gpucore_type_name(operand->type), operand->k_major ? ",deep" : "",
                       operand->is_aligned   ? ",aligned"
                       : operand->has_halves ? ",halves"
                                             : "",
                       operand->is_regular ? ",regular" : "", operand->is_scattered ? ",scattered" : "",
                       operand->has_groups ? ",groups" : "");
    if (operand->format) gpucore_key_append(key, ",%s", gpucore_type_facts_of(operand->format)->tuning_word);
    if (operand->is_window) gpucore_key_append(key, ",window%lld", (long long)operand->repeats);
}

GPUCORE_INTERNAL gpucore_tuning_key gpucore_product_key(const gpucore_product_class *problem) {
    gpucore_tuning_key key = {"gemm", ""};
    gpucore_key_append(&key, "%lldx%lldx%lld", (long long)problem->operands[GPUCORE_A].extent,
                       (long long)problem->operands[GPUCORE_B].extent, (long long)problem->k);
    if (problem->batches > 1) gpucore_key_append(&key, " batch=%lld", (long long)problem->batches);
    gpucore_describe_operand(&key, 'a', &problem->operands[GPUCORE_A]);
    gpucore_describe_operand(&key, 'b', &problem->operands[GPUCORE_B]);
    gpucore_key_append(&key, " c=%s%s%s%s", gpucore_type_name(problem->c_type), problem->c_is_aligned ? ",aligned" : "",
                       problem->allows_tf32 ? " tf32" : "", problem->is_wide ? " wide" : "");
    return key;
}

/* Gives 0, and stays where it is, unless the text goes on with this and then a number. */
static int gpucore_take_size(const char **text, const char *before, int64_t *size) {
    size_t length = strlen(before);
    if (strncmp(*text, before, length) != 0 || (*text)[length] < '0' || (*text)[length] > '9') return 0;
    char *end = NULL;
    *size = strtoll(*text + length, &end, 10);
    *text = end;
    return 1;
}

GPUCORE_INTERNAL const char *gpucore_problem_sizes(const char *problem, int64_t sizes[GPUCORE_KEY_SIZES]) {
    for (int i = 0; i < GPUCORE_KEY_SIZES; i++) sizes[i] = 1;
    int count = 0;
    while (count < GPUCORE_KEY_BATCH && gpucore_take_size(&problem, count > 0 ? "x" : "", &sizes[count])) count++;
    gpucore_take_size(&problem, " batch=", &sizes[GPUCORE_KEY_BATCH]);
    return problem;
}

GPUCORE_INTERNAL double gpucore_problem_distance(const char *a, const char *b) {
    const double unrelated = 1e300;
    int64_t a_sizes[GPUCORE_KEY_SIZES], b_sizes[GPUCORE_KEY_SIZES];
    if (strcmp(gpucore_problem_sizes(a, a_sizes), gpucore_problem_sizes(b, b_sizes)) != 0) return unrelated;
    double distance = 1;
    for (int i = 0; i < GPUCORE_KEY_SIZES; i++) {
        int64_t smaller = gpucore_smaller(a_sizes[i], b_sizes[i]), larger = gpucore_larger(a_sizes[i], b_sizes[i]);
        if (smaller == larger) continue;
        if (smaller == 0) return unrelated;
        distance *= (double)larger / (double)smaller;
    }
    return distance;
}

GPUCORE_INTERNAL void gpucore_spell_values(const gpucore_tunable_parameter *parameters, size_t count, const int *values,
                                           char *text, size_t size) {
    size_t length = 0;
    for (size_t i = 0; i < count && length < size; i++)
        length +=
            (size_t)snprintf(text + length, size - length, "%s%s=%d", i > 0 ? " " : "", parameters[i].name, values[i]);
}

GPUCORE_INTERNAL int gpucore_read_values(const gpucore_tunable_parameter *parameters, size_t count, const char *text,
                                         int *values) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(text, "="), place = 0;
        if (!text[length] || !gpucore_word_is(text, length, parameters[i].name)) return 0;
        char *end = NULL;
        long value = strtol(text + length + 1, &end, 10);
        while (place < parameters[i].count && parameters[i].values[place] != value) place++;
        if (place == parameters[i].count) return 0;
        values[i] = parameters[i].values[place];
        text = end + (*end == ' ');
    }
    return *text == '\0';
}
