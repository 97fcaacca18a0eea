/* A device's copy of the tuning file: its profile, its fronts, and the policy that picks from them. */
#include "src/config/tunings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/lock.h"
#include "src/runtime/services.h"

enum { GPUCORE_TUNING_NOTES = 128 };

struct gpucore_tunings {
    gpucore_text path; /* empty: they are kept in memory alone */
    int lacks_home;    /* and nobody asked for that */
    char device[288], driver[320];
    gpucore_profile shipped;

    gpucore_lock lock; /* guards what follows */
    gpucore_records records;
    uint64_t edition;
    gpucore_policy policy;
    double cap_watts;
    gpucore_profile profile;
    int is_calibrated;
    gpucore_tuning_note notes[GPUCORE_TUNING_NOTES];
};

static const char *gpucore_objective_name(gpucore_objective objective) {
    return objective == GPUCORE_OBJECTIVE_ENERGY ? "energy" : objective == GPUCORE_OBJECTIVE_POWER ? "power" : "time";
}

static gpucore_tuning_record gpucore_record_for(const gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                                gpucore_objective objective) {
    gpucore_tuning_record record = {{tunings->device, tunings->driver, key->template_name, key->problem,
                                     gpucore_objective_name(objective), NULL, NULL},
                                    0,
                                    0};
    return record;
}

/* ---- Reading ---- */

static void gpucore_default_tuning_path(gpucore_text *path) {
#if defined(_WIN32)
    const char *root = gpucore_environment("APPDATA"), *below = "";
#elif defined(__APPLE__)
    const char *root = gpucore_environment("HOME"), *below = "/Library/Application Support";
#else
    const char *root = gpucore_environment("XDG_DATA_HOME"), *below = root ? "" : "/.local/share";
    if (!root) root = gpucore_environment("HOME");
#endif
    if (root) gpucore_text_format(path, "%s%s/gpucore/tuning.txt", root, below);
}

static gpucore_status gpucore_tunings_read(const char *path, gpucore_records *records) {
    gpucore_text text = {NULL, 0, 0, 0};
    gpucore_file_facts facts;
    gpucore_status status;
    if (gpucore_file_examine(path, &facts) && !gpucore_file_read(path, &text)) {
        status = text.failed ? GPUCORE_FAIL_HOST_MEMORY() : GPUCORE_FAIL(GPUCORE_ERROR_IO, "it can't be read");
        gpucore_text_free(&text);
    } else {
        status = gpucore_records_parse(text, records);
    }
    if (status == GPUCORE_OK) return status;
    return GPUCORE_FAIL(status, "the tuning file %s is not used, and is left as it is: %s", path, gpucore_last_error());
}

/* A profile is one record, whose config holds its rows. The problem names the model that gives them their meaning. */
static gpucore_tuning_record gpucore_profile_record(const gpucore_tunings *tunings, const char *rows) {
    gpucore_tuning_record record = {{tunings->device, tunings->driver, "profile", "model 1", "time", rows, NULL}, 0, 0};
    if (rows) record.fields[GPUCORE_FIELD_STANDING] = "fitted";
    return record;
}

static gpucore_status gpucore_tunings_read_profile(gpucore_tunings *tunings) {
    const gpucore_tuning_record wanted = gpucore_profile_record(tunings, NULL), *found = NULL;
    for (size_t i = 0; i < tunings->records.count; i++) {
        const gpucore_tuning_record *record = &tunings->records.items[i];
        if (strcmp(record->fields[GPUCORE_FIELD_TEMPLATE], wanted.fields[GPUCORE_FIELD_TEMPLATE]) != 0) continue;
        if (!found || gpucore_records_share_fields(record, &wanted, GPUCORE_FIELD_CONFIG)) found = record;
    }
    if (!found) return GPUCORE_OK;
    gpucore_profile profile = tunings->profile;
    gpucore_status status;
    if (gpucore_records_share_fields(found, &wanted, GPUCORE_FIELD_CONFIG))
        status = gpucore_profile_read(&profile, found->fields[GPUCORE_FIELD_CONFIG]);
    else if (gpucore_records_share_fields(found, &wanted, GPUCORE_FIELD_PROBLEM))
        status = GPUCORE_FAIL(GPUCORE_ERROR_IO, "it is from another version of gpucore");
    else
        status = GPUCORE_FAIL(GPUCORE_ERROR_IO, "it was fitted on %s (%s), and this is %s (%s)",
                              found->fields[GPUCORE_FIELD_DEVICE], found->fields[GPUCORE_FIELD_DRIVER], tunings->device,
                              tunings->driver);
    if (status != GPUCORE_OK)
        return GPUCORE_FAIL(status, "the profile in %s is not used, as %s. `gpucore calibrate` fits a new one",
                            tunings->path.data, gpucore_last_error());
    tunings->profile = profile;
    tunings->is_calibrated = 1;
    return GPUCORE_OK;
}

static void gpucore_tunings_release(void *state) {
    gpucore_tunings *tunings = (gpucore_tunings *)state;
    gpucore_records_free(&tunings->records);
    gpucore_text_free(&tunings->path);
    gpucore_lock_destroy(&tunings->lock);
    gpucore_free(tunings);
}

static gpucore_attachment gpucore_tunings_create(gpucore_device *device) {
    gpucore_tunings *tunings = GPUCORE_NEW(gpucore_tunings, 1);
    gpucore_attachment attachment = {NULL, gpucore_tunings_release};
    if (!tunings) return attachment;
    const gpucore_device_info *info = gpucore_device_describe(device);
    gpucore_lock_create(&tunings->lock);
    snprintf(tunings->device, sizeof tunings->device, "%s: %s", info->backend, info->name);
    snprintf(tunings->driver, sizeof tunings->driver, "%s", info->driver);
    gpucore_field_tidy(tunings->device);
    gpucore_field_tidy(tunings->driver);

    const char *path = gpucore_device_tuning_file(device);
    if (!path) path = getenv("GPUCORE_TUNING_FILE");
    if (path)
        gpucore_text_append(&tunings->path, path);
    else
        gpucore_default_tuning_path(&tunings->path);
    tunings->lacks_home = !path && tunings->path.length == 0;
    gpucore_file_facts facts;
    if (tunings->path.length > 0 && gpucore_file_examine(tunings->path.data, &facts) && facts.is_special)
        gpucore_text_free(&tunings->path); /* saving would put a file in the place of /dev/null */

    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_status status = tunings->path.failed ? GPUCORE_ERROR_MEMORY : GPUCORE_OK;
    if (status == GPUCORE_OK && tunings->path.length > 0)
        status = gpucore_tunings_read(tunings->path.data, &tunings->records);
    const gpucore_hardware hardware = {info, gpucore_device_traits_of(device)};
    tunings->profile = tunings->shipped = gpucore_shipped_profile(hardware);
    const gpucore_tuning_record own = gpucore_profile_record(tunings, NULL);
    for (size_t i = 0; i < tunings->records.count; i++)
        if (gpucore_records_share_fields(&tunings->records.items[i], &own, GPUCORE_FIELD_TEMPLATE))
            tunings->edition = 1;
    if (status == GPUCORE_OK) status = gpucore_tunings_read_profile(tunings);
    if (status != GPUCORE_OK && status != GPUCORE_ERROR_MEMORY)
        gpucore_device_log(device, GPUCORE_LOG_WARNING, "%s", gpucore_last_error());
    gpucore_restore_error(&earlier);
    if (status == GPUCORE_ERROR_MEMORY)
        gpucore_tunings_release(tunings);
    else
        attachment.state = tunings;
    return attachment;
}

GPUCORE_INTERNAL gpucore_tunings *gpucore_tunings_of(gpucore_device *device) {
    return (gpucore_tunings *)gpucore_device_state(device, "tunings", gpucore_tunings_create);
}

GPUCORE_INTERNAL uint64_t gpucore_tunings_edition(gpucore_tunings *tunings) {
    gpucore_lock_acquire(&tunings->lock);
    uint64_t edition = tunings->edition;
    gpucore_lock_release(&tunings->lock);
    return edition;
}

GPUCORE_INTERNAL void gpucore_tunings_give_profiles(gpucore_tunings *tunings, gpucore_chooser *chooser) {
    gpucore_lock_acquire(&tunings->lock);
    chooser->profile = tunings->profile;
    chooser->shipped = tunings->shipped;
    chooser->is_calibrated = tunings->is_calibrated;
    gpucore_lock_release(&tunings->lock);
}

GPUCORE_INTERNAL int gpucore_tunings_recall(gpucore_tunings *tunings, gpucore_tuning_note *note) {
    const gpucore_tuning_note *kept = &tunings->notes[note->hash % GPUCORE_TUNING_NOTES];
    gpucore_lock_acquire(&tunings->lock);
    int is_known = kept->hash == note->hash;
    if (is_known) *note = *kept;
    gpucore_lock_release(&tunings->lock);
    return is_known;
}

GPUCORE_INTERNAL void gpucore_tunings_remember(gpucore_tunings *tunings, const gpucore_tuning_note *note) {
    gpucore_lock_acquire(&tunings->lock);
    tunings->notes[note->hash % GPUCORE_TUNING_NOTES] = *note;
    gpucore_lock_release(&tunings->lock);
}

static gpucore_cost gpucore_record_cost(const gpucore_tuning_record *record) {
    return gpucore_cost_of((double)record->picoseconds * 1e-12, (double)record->nanojoules * 1e-9);
}

GPUCORE_INTERNAL void gpucore_tunings_visit(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                            gpucore_objective objective,
                                            void (*visit)(void *context, const gpucore_finding *finding),
                                            void *context) {
    gpucore_tuning_record wanted = gpucore_record_for(tunings, key, objective);
    gpucore_lock_acquire(&tunings->lock);
    for (size_t i = 0; i < tunings->records.count; i++) {
        const gpucore_tuning_record *record = &tunings->records.items[i];
        if (!gpucore_records_share_fields(record, &wanted, GPUCORE_FIELD_CONFIG)) continue;
        gpucore_finding finding = {record->fields[GPUCORE_FIELD_CONFIG], record->fields[GPUCORE_FIELD_STANDING],
                                   gpucore_record_cost(record)};
        visit(context, &finding);
    }
    gpucore_lock_release(&tunings->lock);
}

/* ---- Picking ---- */

GPUCORE_INTERNAL gpucore_cost gpucore_cost_of(double seconds, double joules) {
    gpucore_cost cost = {seconds, joules, seconds > 0 ? joules / seconds : 0};
    return cost;
}

GPUCORE_INTERNAL int gpucore_policy_prefers(gpucore_policy policy, double cap_watts, gpucore_cost a, gpucore_cost b) {
    if (policy == GPUCORE_POLICY_FASTEST || (a.joules == 0 && b.joules == 0)) return a.seconds < b.seconds;
    if (a.joules == 0 || b.joules == 0) return b.joules == 0;
    if (policy == GPUCORE_POLICY_LEAST_ENERGY) return a.joules < b.joules;
    if (policy == GPUCORE_POLICY_LEAST_ENERGY_DELAY) return a.joules * a.seconds < b.joules * b.seconds;
    return a.watts <= cap_watts && b.watts <= cap_watts ? a.seconds < b.seconds : a.watts < b.watts;
}

static int gpucore_record_is_on_front(const gpucore_tuning_record *record, const gpucore_tuning_record *wanted,
                                      int shared_fields) {
    return gpucore_records_share_fields(record, wanted, shared_fields) &&
           strcmp(record->fields[GPUCORE_FIELD_STANDING], GPUCORE_ON_FRONT) == 0;
}

GPUCORE_INTERNAL int gpucore_tunings_nearest(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                             gpucore_tuning_key *nearest) {
    const double too_far = 2;
    gpucore_tuning_record wanted = gpucore_record_for(tunings, key, GPUCORE_OBJECTIVE_TIME);
    double least = too_far;
    *nearest = *key;
    gpucore_lock_acquire(&tunings->lock);
    for (size_t i = 0; i < tunings->records.count && least > 1; i++) {
        const gpucore_tuning_record *record = &tunings->records.items[i];
        if (!gpucore_record_is_on_front(record, &wanted, GPUCORE_FIELD_PROBLEM)) continue;
        double distance = gpucore_problem_distance(key->problem, record->fields[GPUCORE_FIELD_PROBLEM]);
        if (distance >= least) continue;
        least = distance;
        snprintf(nearest->problem, sizeof nearest->problem, "%s", record->fields[GPUCORE_FIELD_PROBLEM]);
    }
    gpucore_lock_release(&tunings->lock);
    return least < too_far;
}

GPUCORE_INTERNAL int gpucore_tunings_pick(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                          gpucore_config_text *config) {
    gpucore_tuning_record for_energy = gpucore_record_for(tunings, key, GPUCORE_OBJECTIVE_ENERGY);
    gpucore_lock_acquire(&tunings->lock);
    const gpucore_tuning_record *records = tunings->records.items, *best = NULL;
    gpucore_policy policy = tunings->policy == GPUCORE_POLICY_AS_TUNED ? GPUCORE_POLICY_LEAST_ENERGY : tunings->policy;
    for (size_t i = 0; tunings->policy == GPUCORE_POLICY_AS_TUNED && i < tunings->records.count; i++)
        if (gpucore_record_is_on_front(&records[i], &for_energy, GPUCORE_FIELD_OBJECTIVE) &&
            !gpucore_records_share_fields(&records[i], &for_energy, GPUCORE_FIELD_CONFIG))
            policy = GPUCORE_POLICY_FASTEST;
    for (size_t i = 0; i < tunings->records.count; i++) {
        if (!gpucore_record_is_on_front(&records[i], &for_energy, GPUCORE_FIELD_OBJECTIVE)) continue;
        if (!best || gpucore_policy_prefers(policy, tunings->cap_watts, gpucore_record_cost(&records[i]),
                                            gpucore_record_cost(best)))
            best = &records[i];
    }
    if (best) snprintf(config->text, sizeof config->text, "%s", best->fields[GPUCORE_FIELD_CONFIG]);
    gpucore_lock_release(&tunings->lock);
    return best != NULL;
}

GPUCORE_INTERNAL int gpucore_tunings_blame(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                           const char *config) {
    gpucore_tuning_record wanted = gpucore_record_for(tunings, key, GPUCORE_OBJECTIVE_TIME);
    int is_wrong = 0;
    gpucore_lock_acquire(&tunings->lock);
    for (size_t i = 0; i < tunings->records.count && !is_wrong; i++) {
        const gpucore_tuning_record *record = &tunings->records.items[i];
        is_wrong = strcmp(record->fields[GPUCORE_FIELD_STANDING], GPUCORE_FOUND_WRONG) == 0 &&
                   strcmp(record->fields[GPUCORE_FIELD_CONFIG], config) == 0 &&
                   gpucore_records_share_fields(record, &wanted, GPUCORE_FIELD_OBJECTIVE);
    }
    gpucore_lock_release(&tunings->lock);
    return is_wrong;
}

GPUCORE_API gpucore_status gpucore_device_use_policy(gpucore_device *device, gpucore_policy policy, double cap_watts) {
    GPUCORE_REQUIRE(device);
    if ((int)policy < GPUCORE_POLICY_AS_TUNED || (int)policy > GPUCORE_POLICY_POWER_CAP)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `policy` is %d, which is not a gpucore_policy", __func__,
                            (int)policy);
    if (policy == GPUCORE_POLICY_POWER_CAP && !(cap_watts > 0))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: a power cap needs a positive `cap_watts`", __func__);
    gpucore_tunings *tunings = gpucore_tunings_of(device);
    if (!tunings) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_lock_acquire(&tunings->lock);
    tunings->policy = policy;
    tunings->cap_watts = cap_watts;
    tunings->edition++;
    gpucore_lock_release(&tunings->lock);
    return GPUCORE_OK;
}

/* ---- Saving ---- */

static gpucore_status gpucore_fail_to_write(const char *path) {
    return GPUCORE_FAIL(GPUCORE_ERROR_IO, "the tuning file %s can't be written: %s", path, strerror(errno));
}

/* `merged` gets the file's new text. */
static gpucore_status gpucore_tuning_file_update(const char *path, const gpucore_tuning_record *changes, size_t count,
                                                 gpucore_text *merged) {
    /* All of the file's names must lead to one lock. */
    gpucore_path target, lock_path;
    errno = ENAMETOOLONG;
    if (!gpucore_path_format(&target, "%s", path) || !gpucore_path_follow_links(&target))
        return gpucore_fail_to_write(path);
    gpucore_path folder = target;
    gpucore_path_to_parent(&folder);
    if (folder.text[0]) gpucore_folder_create(folder.text);
    errno = ENAMETOOLONG;
    int lock = gpucore_path_format(&lock_path, "%s.lock", target.text) ? gpucore_file_lock(lock_path.text) : -1;
    if (lock < 0) return gpucore_fail_to_write(path);

    gpucore_records stored;
    gpucore_status status = gpucore_tunings_read(path, &stored);
    if (status == GPUCORE_OK) {
        *merged = gpucore_records_print(&stored, changes, count);
        gpucore_records_free(&stored);
        if (!merged->failed && !gpucore_file_rewrite(path, merged->data, merged->length))
            status = gpucore_fail_to_write(path);
    }
    gpucore_file_unlock(lock);
    return status;
}

static gpucore_status gpucore_tunings_change(gpucore_tunings *tunings, const gpucore_tuning_record *changes,
                                             size_t count) {
    gpucore_text merged = {NULL, 0, 0, 0};
    gpucore_status status = GPUCORE_OK;
    if (tunings->path.length > 0)
        status = gpucore_tuning_file_update(tunings->path.data, changes, count, &merged);
    else
        merged = gpucore_records_print(&tunings->records, changes, count);
    if (status != GPUCORE_OK) {
        gpucore_text_free(&merged);
        return status;
    }
    gpucore_records records;
    GPUCORE_TRY(gpucore_records_parse(merged, &records));
    gpucore_records_free(&tunings->records);
    tunings->records = records;
    tunings->edition++;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_tunings_save(gpucore_tunings *tunings, const gpucore_tuning_key *key,
                                                     gpucore_objective objective, const gpucore_finding *findings,
                                                     size_t count) {
    gpucore_tuning_record *changes = GPUCORE_NEW(gpucore_tuning_record, count + 1);
    if (!changes) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < count; i++) {
        changes[i] = gpucore_record_for(tunings, key, objective);
        changes[i].fields[GPUCORE_FIELD_CONFIG] = findings[i].config;
        changes[i].fields[GPUCORE_FIELD_STANDING] = findings[i].standing;
        changes[i].picoseconds = (uint64_t)(findings[i].cost.seconds * 1e12);
        changes[i].nanojoules = (uint64_t)(findings[i].cost.joules * 1e9);
    }
    gpucore_lock_acquire(&tunings->lock);
    gpucore_status status = gpucore_tunings_change(tunings, changes, count);
    gpucore_lock_release(&tunings->lock);
    gpucore_free(changes);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_tunings_check_file(gpucore_device *device) {
    gpucore_tunings *tunings = gpucore_tunings_of(device);
    if (!tunings) return GPUCORE_FAIL_HOST_MEMORY();
    if (tunings->lacks_home)
        gpucore_device_log(device, GPUCORE_LOG_WARNING,
                           "there is no home folder, so results last only until the device closes; "
                           "name a file in GPUCORE_TUNING_FILE");
    return gpucore_tunings_save(tunings, NULL, GPUCORE_OBJECTIVE_TIME, NULL, 0);
}

GPUCORE_INTERNAL gpucore_status gpucore_tunings_save_profile(gpucore_tunings *tunings, const gpucore_profile *profile) {
    gpucore_text rows = {NULL, 0, 0, 0};
    gpucore_profile_print(*profile, tunings->shipped, "; ", &rows);
    const gpucore_tuning_record changes[] = {gpucore_profile_record(tunings, NULL),
                                             gpucore_profile_record(tunings, rows.data)};
    gpucore_lock_acquire(&tunings->lock);
    gpucore_status status =
        rows.failed ? GPUCORE_FAIL_HOST_MEMORY() : gpucore_tunings_change(tunings, changes, GPUCORE_COUNT(changes));
    if (status == GPUCORE_OK) {
        tunings->profile = *profile;
        tunings->is_calibrated = rows.length > 0;
    }
    gpucore_lock_release(&tunings->lock);
    gpucore_text_free(&rows);
    return status;
}
