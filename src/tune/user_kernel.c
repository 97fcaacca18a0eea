/* Tuning a user's kernel, whose parameters are macros. */
#include <stdio.h>
#include <string.h>

#include "src/base/hash.h"
#include "src/tune/study.h"

enum { GPUCORE_MOST_VALUES = 4096, GPUCORE_NUMBER_WIDTH = 11 };

typedef struct gpucore_user_subject {
    gpucore_subject subject;
    gpucore_device *device;
    const gpucore_tunable *tunable;
} gpucore_user_subject;

/* ---- Checks ---- */

static int gpucore_is_macro_name(const char *name) {
    const char *letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name && name[0] > '9' && !name[strspn(name, letters)];
}

static gpucore_status gpucore_check_parameter(const gpucore_tunable *tunable, size_t position) {
    const gpucore_tunable_parameter *parameter = &tunable->parameters[position];
    if (!gpucore_is_macro_name(parameter->name))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "parameter %d needs a name that a macro could have", (int)position);
    for (size_t i = 0; i < position; i++)
        if (strcmp(tunable->parameters[i].name, parameter->name) == 0)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "two parameters are named %s", parameter->name);
    if (!parameter->values || parameter->count < 1 || parameter->count > GPUCORE_MOST_VALUES)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s needs from 1 to %d values", parameter->name,
                            (int)GPUCORE_MOST_VALUES);
    for (size_t i = 0; i < parameter->count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (parameter->values[earlier] == parameter->values[i])
                return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s has the value %d twice", parameter->name,
                                    parameter->values[i]);
    return GPUCORE_OK;
}

/* `defaults` gets each parameter's first value. */
static gpucore_status gpucore_check_tunable(const gpucore_tunable *tunable, int *defaults) {
    if (!tunable->source || !tunable->entry)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a tunable kernel needs `source` and `entry`");
    if (!tunable->parameters || tunable->parameter_count < 1 || tunable->parameter_count > GPUCORE_MAX_GENES)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a tunable kernel needs from 1 to %d parameters",
                            (int)GPUCORE_MAX_GENES);
    size_t width = 0;
    for (size_t i = 0; i < tunable->parameter_count; i++) {
        GPUCORE_TRY(gpucore_check_parameter(tunable, i));
        width += strlen(tunable->parameters[i].name) + GPUCORE_NUMBER_WIDTH + 2;
        defaults[i] = tunable->parameters[i].values[0];
    }
    if (width > sizeof(gpucore_config_text))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the parameters' names are too long together");
    if (!tunable->allows || tunable->allows(tunable->context, defaults)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`allows` refuses the default, which is each parameter's first value");
}

/* ---- Names ---- */

static uint64_t gpucore_hash_string(uint64_t hash, const char *string) {
    return string ? gpucore_hash(hash, string, strlen(string) + 1) : hash;
}

/* What was found for one text of a kernel says nothing of another. `translation` may be NULL. */
static gpucore_tuning_key gpucore_kernel_key(const gpucore_tunable *tunable, const gpucore_lang_program *translation) {
    const gpucore_kernel_options *options = tunable->kernel_options;
    uint64_t hash = options && options->source_bytes ? gpucore_hash(0, tunable->source, options->source_bytes)
                                                     : gpucore_hash_string(0, tunable->source);
    hash = gpucore_hash_string(gpucore_hash_string(hash, tunable->entry), tunable->problem);
    for (const char *const *define = options ? options->defines : NULL; define && *define; define++)
        hash = gpucore_hash_string(hash, *define);
    for (const gpucore_header *header = options ? options->headers : NULL; header && header->name; header++)
        hash = gpucore_hash_string(hash, header->source);
    for (size_t i = 0; i < tunable->parameter_count; i++) hash = gpucore_hash_string(hash, tunable->parameters[i].name);
    if (translation) hash = gpucore_hash(hash, translation->text, translation->text_bytes + 1);
    gpucore_tuning_key key;
    snprintf(key.template_name, sizeof key.template_name, "%.64s %016llx", tunable->entry, (unsigned long long)hash);
    snprintf(key.problem, sizeof key.problem, "%s", tunable->problem ? tunable->problem : "any");
    gpucore_field_tidy(key.template_name);
    gpucore_field_tidy(key.problem);
    return key;
}

/* ---- Building ---- */

/* The kernel's options, with the values among their defines. */
typedef struct gpucore_valued_options {
    gpucore_kernel_options options; /* its `defines` must be freed */
    gpucore_config_text words;
} gpucore_valued_options;

static gpucore_status gpucore_options_with_values(const gpucore_tunable *tunable, const int *values,
                                                  gpucore_valued_options *valued) {
    memset(valued, 0, sizeof *valued);
    if (tunable->kernel_options) valued->options = *tunable->kernel_options;
    size_t count = 0;
    while (valued->options.defines && valued->options.defines[count]) count++;
    const char **defines = GPUCORE_NEW(const char *, count + tunable->parameter_count + 1);
    if (!defines) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < count; i++) defines[i] = valued->options.defines[i];

    gpucore_spell_values(tunable->parameters, tunable->parameter_count, values, valued->words.text,
                         sizeof valued->words.text);
    for (char *word = valued->words.text; *word;) {
        defines[count++] = word;
        word += strcspn(word, " ");
        if (*word) *word++ = '\0';
    }
    valued->options.defines = defines;
    return GPUCORE_OK;
}

static gpucore_status gpucore_build_with_values(gpucore_device *device, const gpucore_tunable *tunable,
                                                const int *values, gpucore_kernel **kernel) {
    gpucore_valued_options valued;
    GPUCORE_TRY(gpucore_options_with_values(tunable, values, &valued));
    gpucore_status status = gpucore_kernel_create(device, tunable->source, tunable->entry, &valued.options, kernel);
    gpucore_free((void *)valued.options.defines);
    return status;
}

/* Headers in folders are known only by what they make of the kernel. */
static gpucore_status gpucore_find_kernel_key(gpucore_device *device, const gpucore_tunable *tunable,
                                              const int *defaults, gpucore_tuning_key *key) {
    const gpucore_kernel_options *options = tunable->kernel_options;
    *key = gpucore_kernel_key(tunable, NULL);
    if (!options || !options->include_folders || options->language != GPUCORE_LANGUAGE_PORTABLE) return GPUCORE_OK;
    gpucore_valued_options valued;
    GPUCORE_TRY(gpucore_options_with_values(tunable, defaults, &valued));
    gpucore_lang_request request;
    gpucore_lang_program program;
    memset(&request, 0, sizeof request);
    request.source = tunable->source;
    request.entry = tunable->entry;
    request.options = valued.options;
    request.device = gpucore_device_traits_of(device)->language;
    gpucore_status status = gpucore_lang_translate(&request, &program);
    gpucore_free((void *)valued.options.defines);
    if (status != GPUCORE_OK) return status;
    *key = gpucore_kernel_key(tunable, &program);
    gpucore_lang_program_free(&program);
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_kernel_create_tuned(gpucore_device *device, const gpucore_tunable *tunable,
                                                       int *values, gpucore_kernel **kernel) {
    GPUCORE_REQUIRE(kernel);
    *kernel = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_REQUIRE(tunable);
    GPUCORE_REQUIRE(values);
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_check_tunable(tunable, values)));
    gpucore_tunings *tunings = gpucore_tunings_of(device);
    if (!tunings) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_tuning_key key;
    gpucore_config_text config;
    int tuned[GPUCORE_MAX_GENES];
    GPUCORE_TRY(gpucore_find_kernel_key(device, tunable, values, &key));
    if (gpucore_tunings_pick(tunings, &key, &config) &&
        gpucore_read_values(tunable->parameters, tunable->parameter_count, config.text, tuned) &&
        (!tunable->allows || tunable->allows(tunable->context, tuned)))
        memcpy(values, tuned, tunable->parameter_count * sizeof *values);
    gpucore_spell_values(tunable->parameters, tunable->parameter_count, values, config.text, sizeof config.text);
    if (gpucore_tunings_blame(tunings, &key, config.text))
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                            "%s: %s failed its check with %s when it was tuned, and no other values are known to pass; "
                            "tune it again",
                            __func__, tunable->entry, config.text);
    return gpucore_build_with_values(device, tunable, values, kernel);
}

/* ---- As a subject ---- */

static const gpucore_tunable *gpucore_tunable_of(const gpucore_subject *subject) {
    return ((const gpucore_user_subject *)subject)->tunable;
}

static void gpucore_user_spell(const gpucore_subject *subject, const int *values, gpucore_config_text *config) {
    const gpucore_tunable *tunable = gpucore_tunable_of(subject);
    gpucore_spell_values(tunable->parameters, tunable->parameter_count, values, config->text, sizeof config->text);
}

static gpucore_status gpucore_user_build(gpucore_subject *subject, const int *values, gpucore_kernel **kernel) {
    return gpucore_build_with_values(((gpucore_user_subject *)subject)->device, gpucore_tunable_of(subject), values,
                                     kernel);
}

static gpucore_status gpucore_user_launch(gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                                          const int *values) {
    const gpucore_tunable *tunable = gpucore_tunable_of(subject);
    return tunable->launch(tunable->context, queue, kernel, values);
}

/* A check that fails can't say whether the launch did, so that is tried again. */
static gpucore_status gpucore_user_check(gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                                         const int *values, int *is_right) {
    const gpucore_tunable *tunable = gpucore_tunable_of(subject);
    uint64_t shortages = gpucore_device_shortages(gpucore_queue_device(queue));
    *is_right = tunable->check(tunable->context, queue, kernel, values) != 0;
    if (!*is_right && gpucore_device_shortages(gpucore_queue_device(queue)) != shortages)
        return GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "`check` ran out of memory");
    if (!*is_right) GPUCORE_TRY(gpucore_user_launch(subject, queue, kernel, values));
    return gpucore_queue_wait(queue);
}

static void gpucore_user_destroy(gpucore_subject *subject) {
    gpucore_free(subject->points.values);
    gpucore_free(subject);
}

GPUCORE_INTERNAL gpucore_status gpucore_user_subject_create(gpucore_device *device, const gpucore_tunable *tunable,
                                                            gpucore_subject **subject) {
    int defaults[GPUCORE_MAX_GENES];
    GPUCORE_TRY(gpucore_check_tunable(tunable, defaults));
    if (!tunable->launch || !tunable->check)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a tunable kernel needs `launch` and `check`");
    /* A mistake in the source is the caller's to hear of, and no reason to blame every config. */
    gpucore_kernel *untuned = NULL;
    GPUCORE_TRY(gpucore_build_with_values(device, tunable, defaults, &untuned));
    gpucore_kernel_destroy(untuned);
    gpucore_tuning_key key;
    GPUCORE_TRY(gpucore_find_kernel_key(device, tunable, defaults, &key));

    gpucore_user_subject made = {{key,
                                  {NULL, 0, 0, 0},
                                  gpucore_user_spell,
                                  gpucore_user_build,
                                  gpucore_user_check,
                                  gpucore_user_launch,
                                  gpucore_user_destroy},
                                 device,
                                 tunable};
    GPUCORE_TRY(gpucore_points_list(tunable->parameters, tunable->parameter_count, tunable->allows, tunable->context,
                                    &made.subject.points));
    gpucore_user_subject *kept = GPUCORE_NEW(gpucore_user_subject, 1);
    if (!kept) {
        gpucore_free(made.subject.points.values);
        return GPUCORE_FAIL_HOST_MEMORY();
    }
    *kept = made;
    *subject = &kept->subject;
    return GPUCORE_OK;
}
