/* What tuning has found, and the file that keeps it. docs/tuning.md describes the format. */
#ifndef GPUCORE_CONFIG_TUNINGS_H
#define GPUCORE_CONFIG_TUNINGS_H

#include "src/base/file.h"
#include "src/base/memory.h"
#include "src/config/chooser.h"

/* ---- The file (tuning_file.c) ---- */

/* A record's first fields say which trial it is. */
enum {
    GPUCORE_FIELD_DEVICE,
    GPUCORE_FIELD_DRIVER,
    GPUCORE_FIELD_TEMPLATE,
    GPUCORE_FIELD_PROBLEM,
    GPUCORE_FIELD_OBJECTIVE,
    GPUCORE_FIELD_CONFIG,
    GPUCORE_FIELD_STANDING,
    GPUCORE_TEXT_FIELDS
};

typedef struct gpucore_tuning_record {
    const char *fields[GPUCORE_TEXT_FIELDS];
    uint64_t picoseconds, nanojoules;
} gpucore_tuning_record;

/* All zero is empty. */
typedef struct gpucore_records {
    gpucore_tuning_record *items;
    size_t count;
    gpucore_text text; /* which the fields point into */
} gpucore_records;

/* Takes the text over, whether it fails or not. An empty one has no records. */
GPUCORE_INTERNAL gpucore_status gpucore_records_parse(gpucore_text text, gpucore_records *records);
GPUCORE_INTERNAL void gpucore_records_free(gpucore_records *records);
GPUCORE_INTERNAL int gpucore_records_share_fields(const gpucore_tuning_record *a, const gpucore_tuning_record *b,
                                                  int count);
/* The file's text after these changes. Each replaces its trial's record or, with no standing, removes it.
 * One with no config either removes the records of every config. */
GPUCORE_INTERNAL gpucore_text gpucore_records_print(const gpucore_records *records,
                                                    const gpucore_tuning_record *changes, size_t count);
/* Makes a string fit to be a field. */
GPUCORE_INTERNAL void gpucore_field_tidy(char *field);

/* ---- The names of problems and of values (tuning_key.c) ---- */

typedef struct gpucore_tuning_key {
    char template_name[96], problem[288];
} gpucore_tuning_key;

GPUCORE_INTERNAL gpucore_tuning_key gpucore_product_key(const gpucore_product_class *problem);

/* A problem starts with up to three sizes, and perhaps a batch: "64x64x32 batch=8". Those that it lacks are 1.
 * Returns the rest of it. */
enum { GPUCORE_KEY_BATCH = 3, GPUCORE_KEY_SIZES };
GPUCORE_INTERNAL const char *gpucore_problem_sizes(const char *problem, int64_t sizes[GPUCORE_KEY_SIZES]);
/* The product of their sizes' ratios, each taken as 1 or more. Huge if they differ in anything else. */
GPUCORE_INTERNAL double gpucore_problem_distance(const char *a, const char *b);

typedef struct gpucore_config_text {
    char text[512];
} gpucore_config_text;

/* "NAME=VALUE ..." */
GPUCORE_INTERNAL void gpucore_spell_values(const gpucore_tunable_parameter *parameters, size_t count, const int *values,
                                           char *text, size_t size);
/* Gives 0 unless the parameters are still these, and still have these values. */
GPUCORE_INTERNAL int gpucore_read_values(const gpucore_tunable_parameter *parameters, size_t count, const char *text,
                                         int *values);

/* ---- A device's (tunings.c). All of this is safe from any thread. ---- */

typedef struct gpucore_tunings gpucore_tunings;

/* One trial of a problem, on this device and driver. */
typedef struct gpucore_finding {
    const char *config;
    const char *standing; /* NULL removes it */
    gpucore_cost cost;
} gpucore_finding;

#define GPUCORE_ON_FRONT "front"
#define GPUCORE_FOUND_WRONG "wrong"

/* Reads the file the first time. NULL when memory runs out. */
GPUCORE_INTERNAL gpucore_tunings *gpucore_tunings_of(gpucore_device *device);
/* Changes whenever a pick or the profile might. While it is 0, nothing is tuned. */
GPUCORE_INTERNAL uint64_t gpucore_tunings_edition(gpucore_tunings *tunings);
GPUCORE_INTERNAL void gpucore_tunings_give_profiles(gpucore_tunings *tunings, gpucore_chooser *chooser);
/* The nearest problem that has a front, which may be this one. Gives 0 if none is at a distance below 2. */
GPUCORE_INTERNAL int gpucore_tunings_nearest(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                             gpucore_tuning_key *nearest);
/* The config that the device's policy takes from the problem's front. Gives 0 if there is none. */
GPUCORE_INTERNAL int gpucore_tunings_pick(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                          gpucore_config_text *config);
/* `visit` must not call the tunings. */
GPUCORE_INTERNAL void gpucore_tunings_visit(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                            gpucore_objective objective,
                                            void (*visit)(void *context, const gpucore_finding *finding),
                                            void *context);
/* Whether a search found that the config gives wrong results on this problem. */
GPUCORE_INTERNAL int gpucore_tunings_blame(gpucore_tunings *tunings, const gpucore_tuning_key *key, const char *config);
/* Merges these with what the file holds now. */
GPUCORE_INTERNAL gpucore_status gpucore_tunings_save(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                                     gpucore_objective objective, const gpucore_finding *findings,
                                                     size_t count);
/* Fails, before any work is spent, if the file can't be kept. */
GPUCORE_INTERNAL gpucore_status gpucore_tunings_check_file(gpucore_device *device);
/* Keeps what differs from the shipped profile, in place of any stored one, and uses it from now on. */
GPUCORE_INTERNAL gpucore_status gpucore_tunings_save_profile(gpucore_tunings *tunings, const gpucore_profile *profile);

/* Picking takes longer than a small operation does, so recent picks are kept under a hash of the call and the edition.
 */
enum { GPUCORE_NOTE_VALUES = 4 };
typedef struct gpucore_tuning_note {
    uint64_t hash;
    int values[GPUCORE_NOTE_VALUES];
} gpucore_tuning_note;
GPUCORE_INTERNAL int gpucore_tunings_recall(gpucore_tunings *tunings, gpucore_tuning_note *note);
GPUCORE_INTERNAL void gpucore_tunings_remember(gpucore_tunings *tunings, const gpucore_tuning_note *note);

GPUCORE_INTERNAL gpucore_cost gpucore_cost_of(double seconds, double joules);
/* Whether the policy, which is not GPUCORE_POLICY_AS_TUNED, would rather have the first. */
GPUCORE_INTERNAL int gpucore_policy_prefers(gpucore_policy policy, double cap_watts, gpucore_cost a, gpucore_cost b);

#endif
