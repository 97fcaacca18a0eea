/* The tuning file, and the policies that pick from it. Usage: file FORMAT_1_SAMPLE */
#define _POSIX_C_SOURCE 200809L
#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/wait.h>

#include <cmocka.h>

#include "gpucore.h"
#include "hardships.h"
#include "scratch_folder.h"

#define GERMAN "de_DE.UTF-8"

static const char *sample_path;
static const gpucore_tuning_key key = {"gemm", "a problem"};

/* A device's, with no device. */
static gpucore_tunings *tunings_in(const char *folder, const char *device) {
    gpucore_tunings *tunings = GPUCORE_NEW(gpucore_tunings, 1);
    assert_non_null(tunings);
    gpucore_text_format(&tunings->path, "%s/tuning.txt", folder);
    snprintf(tunings->device, sizeof tunings->device, "%s", device);
    gpucore_lock_create(&tunings->lock);
    gpucore_tunings_read(tunings->path.data, &tunings->records);
    return tunings;
}

static gpucore_status save(gpucore_tunings *tunings, gpucore_objective objective, const char *config, double seconds,
                           double joules) {
    gpucore_finding finding = {config, GPUCORE_ON_FRONT, gpucore_cost_of(seconds, joules)};
    return gpucore_tunings_save(tunings, &key, objective, &finding, 1);
}

static void assert_picks(gpucore_tunings *tunings, gpucore_policy policy, double cap_watts, const char *expected) {
    gpucore_config_text config = {"nothing"};
    tunings->policy = policy;
    tunings->cap_watts = cap_watts;
    gpucore_tunings_pick(tunings, &key, &config);
    assert_string_equal(config.text, expected);
}

static gpucore_text contents_of(const char *path) {
    gpucore_text text = {0};
    assert_true(gpucore_file_read(path, &text));
    return text;
}

static void each_policy_takes_its_own_end_of_the_front(void **state) {
    gpucore_tunings *writer = tunings_in(*state, "a GPU");
    save(writer, GPUCORE_OBJECTIVE_ENERGY, "quick", 1, 700);
    save(writer, GPUCORE_OBJECTIVE_ENERGY, "balanced", 1.25, 500);
    save(writer, GPUCORE_OBJECTIVE_ENERGY, "thrifty", 2, 450);
    gpucore_tunings *reader = tunings_in(*state, "a GPU"), *other = tunings_in(*state, "another GPU");
    assert_picks(reader, GPUCORE_POLICY_AS_TUNED, 0, "thrifty");
    assert_picks(reader, GPUCORE_POLICY_FASTEST, 0, "quick");
    assert_picks(reader, GPUCORE_POLICY_LEAST_ENERGY_DELAY, 0, "balanced");
    assert_picks(reader, GPUCORE_POLICY_POWER_CAP, 450, "balanced");
    assert_picks(reader, GPUCORE_POLICY_POWER_CAP, 100, "thrifty");
    assert_picks(other, GPUCORE_POLICY_FASTEST, 0, "nothing");

    save(reader, GPUCORE_OBJECTIVE_TIME, "quickest", 0.9, 0);
    assert_picks(reader, GPUCORE_POLICY_AS_TUNED, 0, "quickest");
    assert_picks(reader, GPUCORE_POLICY_LEAST_ENERGY, 0, "thrifty");
    assert_picks(reader, GPUCORE_POLICY_POWER_CAP, 1000, "quick");
    gpucore_tunings_release(writer);
    gpucore_tunings_release(reader);
    gpucore_tunings_release(other);
}

/* Every release must open this sample, and write the same trials as the same bytes. */
static void format_1_opens_whole(void **state) {
    (void)state;
    gpucore_records records;
    gpucore_text sample = contents_of(sample_path);
    assert_int_equal(gpucore_records_parse(contents_of(sample_path), &records), GPUCORE_OK);
    gpucore_text printed = gpucore_records_print(&records, NULL, 0);
    assert_true(records.count >= 2 && records.items[0].picoseconds > 0 && records.items[0].nanojoules > 0);
    assert_string_equal(printed.data, sample.data);
    gpucore_records_free(&records);
    gpucore_text_free(&printed);

    gpucore_text edited = {0};
    gpucore_text_append(&edited, "\xef\xbb\xbf");
    for (const char *at = sample.data; *at; at++) gpucore_text_format(&edited, *at == '\n' ? "\r%c\r\n" : "%c", *at);
    assert_int_equal(gpucore_records_parse(edited, &records), GPUCORE_OK);
    assert_true(records.count >= 2);
    gpucore_records_free(&records);
    gpucore_text_free(&sample);
}

static void keep_seconds(void *seconds, const gpucore_finding *finding) { *(double *)seconds = finding->cost.seconds; }

static gpucore_text write_and_read_in(const char *folder, const char *writer_s_locale, const char *reader_s_locale) {
    gpucore_tunings *writer = tunings_in(folder, "a GPU");
    assert_non_null(setlocale(LC_NUMERIC, writer_s_locale));
    assert_int_equal(save(writer, GPUCORE_OBJECTIVE_TIME, "one", 1.25, 0), GPUCORE_OK);
    assert_string_equal(setlocale(LC_NUMERIC, NULL), writer_s_locale);

    double seconds = 0;
    assert_non_null(setlocale(LC_NUMERIC, reader_s_locale));
    gpucore_tunings *reader = tunings_in(folder, "a GPU");
    gpucore_tunings_visit(reader, &key, GPUCORE_OBJECTIVE_TIME, keep_seconds, &seconds);
    assert_true(seconds == 1.25);
    assert_string_equal(setlocale(LC_NUMERIC, NULL), reader_s_locale);

    gpucore_text bytes = contents_of(writer->path.data);
    remove(writer->path.data);
    gpucore_tunings_release(writer);
    gpucore_tunings_release(reader);
    return bytes;
}

static void a_decimal_comma_changes_nothing(void **state) {
    gpucore_text plain = write_and_read_in(*state, "C", GERMAN), german = write_and_read_in(*state, GERMAN, "C");
    assert_string_equal(german.data, plain.data);
    gpucore_text_free(&plain);
    gpucore_text_free(&german);
}

static void assert_left_alone(const char *folder, const char *path, const char *damaged, size_t size) {
    assert_true(gpucore_file_write(path, damaged, size));
    gpucore_tunings *tunings = tunings_in(folder, "a GPU");
    assert_picks(tunings, GPUCORE_POLICY_FASTEST, 0, "nothing");
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "new", 1, 0), GPUCORE_ERROR_IO);
    assert_non_null(strstr(gpucore_last_error(), "left as it is"));
    gpucore_text after = contents_of(path);
    assert_true(after.length == size && memcmp(after.data, damaged, size) == 0);
    gpucore_text_free(&after);
    gpucore_tunings_release(tunings);
}

static void any_cut_or_flipped_byte_is_noticed(void **state) {
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    save(tunings, GPUCORE_OBJECTIVE_TIME, "one", 1.25, 0);
    save(tunings, GPUCORE_OBJECTIVE_TIME, "two", 2, 0);
    gpucore_text sound = contents_of(tunings->path.data);
    for (size_t i = 0; i < sound.length; i++) {
        if (i > 0 && i < sound.length - 1) assert_left_alone(*state, tunings->path.data, sound.data, i);
        sound.data[i] ^= 1;
        assert_left_alone(*state, tunings->path.data, sound.data, sound.length);
        sound.data[i] ^= 1;
    }
    assert_true(gpucore_file_write(tunings->path.data, "", 0));
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "an empty file has nothing to lose", 1, 0), GPUCORE_OK);
    gpucore_text_free(&sound);
    gpucore_tunings_release(tunings);
}

static pid_t start_saving(const char *folder, int writer, int count) {
    pid_t child = fork();
    if (child != 0) return child;
    gpucore_tunings *tunings = tunings_in(folder, "a GPU");
    for (int i = 0; i < count; i++) {
        char config[32];
        snprintf(config, sizeof config, "%d %d", writer, i);
        if (save(tunings, GPUCORE_OBJECTIVE_TIME, config, 1, 0) != GPUCORE_OK) _exit(1);
    }
    _exit(0);
}

static void racing_processes_lose_nothing_though_one_is_killed(void **state) {
    enum { WRITERS = 8, EACH = 25 };
    pid_t victim = start_saving(*state, WRITERS, 1 << 30), writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) writers[i] = start_saving(*state, i, EACH);
    for (int i = 0; i < WRITERS; i++) {
        int status = 1;
        if (i == 1) kill(victim, SIGKILL);
        waitpid(writers[i], &status, 0);
        assert_int_equal(status, 0);
    }
    waitpid(victim, NULL, 0);
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    size_t survivors = 0;
    for (size_t i = 0; i < tunings->records.count; i++)
        survivors += tunings->records.items[i].fields[GPUCORE_FIELD_CONFIG][0] < '0' + WRITERS;
    assert_int_equal(survivors, WRITERS * EACH);
    gpucore_tunings_release(tunings);
}

static int picks(gpucore_tunings *tunings, const char *expected) {
    gpucore_config_text config;
    return gpucore_tunings_pick(tunings, &key, &config) && strcmp(config.text, expected) == 0;
}

static int fails_to_save_and_keeps_the_old(const char *folder, int cause) {
    gpucore_tunings *tunings = tunings_in(folder, "a GPU");
    return save(tunings, GPUCORE_OBJECTIVE_TIME, "new", 1, 0) == GPUCORE_ERROR_IO &&
           strstr(gpucore_last_error(), "tuning.txt can't be written") &&
           strstr(gpucore_last_error(), strerror(cause)) && picks(tunings, "old") &&
           picks(tunings_in(folder, "a GPU"), "old");
}

static int save_on_a_full_disk(const char *folder) {
    fill_the_disk(100);
    return fails_to_save_and_keeps_the_old(folder, EFBIG);
}

static int save_on_a_read_only_disk(const char *folder) {
    give_up_root();
    gpucore_tunings *tunings = tunings_in(folder, "a GPU");
    int is_right = save(tunings, GPUCORE_OBJECTIVE_TIME, "old", 2, 0) == GPUCORE_OK;
    is_right &= chmod(folder, 0500) == 0 && fails_to_save_and_keeps_the_old(folder, EACCES);
    is_right &= chmod(folder, 0700) == 0 && chmod(tunings->path.data, 0400) == 0;
    return is_right && fails_to_save_and_keeps_the_old(folder, EACCES);
}

static void a_full_or_read_only_disk_loses_nothing(void **state) {
    give_away(*state);
    assert_true(child_succeeds(start_child(save_on_a_read_only_disk, *state)));
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    assert_int_equal(chmod(tunings->path.data, 0600), 0);
    assert_true(child_succeeds(start_child(save_on_a_full_disk, *state)));
    assert_int_equal(count_files(*state, "*"), 2); /* it and its lock */
    gpucore_tunings_release(tunings);
}

static void killed_writers_leave_a_sound_file_and_no_litter(void **state) {
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    for (int round = 0; round < 40; round++) {
        assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "best", 0.5, 0), GPUCORE_OK);
        assert_int_equal(count_files(*state, "*"), 2);
        assert_true(kill_child(start_saving(*state, 0, 1 << 30), 1000 + 100L * round));
        gpucore_tunings *reader = tunings_in(*state, "a GPU");
        assert_picks(reader, GPUCORE_POLICY_FASTEST, 0, "best");
        gpucore_tunings_release(reader);
    }
    gpucore_tunings_release(tunings);
}

static void a_private_file_stays_private(void **state) {
    struct stat status;
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "one", 1, 0), GPUCORE_OK);
    assert_int_equal(chmod(tunings->path.data, 0600), 0);
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "two", 2, 0), GPUCORE_OK);
    assert_int_equal(stat(tunings->path.data, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    gpucore_tunings_release(tunings);
}

static void a_linked_file_stays_a_link_and_shares_its_target_s_lock(void **state) {
    struct stat status;
    gpucore_path target;
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    gpucore_path_format(&target, "%s/elsewhere.txt", (const char *)*state);
    assert_int_equal(symlink("elsewhere.txt", tunings->path.data), 0);
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "one", 2, 0), GPUCORE_OK);
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "two", 1, 0), GPUCORE_OK);
    assert_true(lstat(tunings->path.data, &status) == 0 && S_ISLNK(status.st_mode));
    gpucore_text text = contents_of(target.text);
    assert_true(strstr(text.data, "\tone\t") && strstr(text.data, "\ttwo\t"));
    assert_true(count_files(*state, "*.lock") == 1 && count_files(*state, "elsewhere.txt.lock") == 1);
    gpucore_text_free(&text);

    assert_true(remove(target.text) == 0 && symlink("tuning.txt", target.text) == 0);
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "in a loop", 1, 0), GPUCORE_ERROR_IO);
    gpucore_tunings_release(tunings);
}

static void save_problem(gpucore_tunings *tunings, const char *problem, const char *standing) {
    gpucore_tuning_key named = {"gemm", ""};
    snprintf(named.problem, sizeof named.problem, "%s", problem);
    gpucore_finding finding = {"a config", standing, gpucore_cost_of(1, 0)};
    assert_int_equal(gpucore_tunings_save(tunings, &named, GPUCORE_OBJECTIVE_TIME, &finding, 1), GPUCORE_OK);
}

static void the_nearest_front_of_the_same_layout_serves_a_size(void **state) {
    const char *const cases[][2] = {{"100x100x100 f32", "100x100x100 f32"},
                                    {"110x100x100 f32", "100x100x100 f32"},
                                    {"130x100x100 f32", "140x100x100 f32"},
                                    {"80x80x80 f32", "100x100x100 f32"},
                                    {"100x100x100 batch=3 f32", "100x100x100 batch=4 f32"},
                                    {"100x100x100 batch=2 f32", NULL},
                                    {"50x100x100 f32", NULL},
                                    {"70x70x100 f32", NULL},
                                    {"100x100x0 f32", NULL},
                                    {"100x100x100 f16", NULL},
                                    {"900x900x900 f32", NULL}};
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    save_problem(tunings, "140x100x100 f32", GPUCORE_ON_FRONT);
    save_problem(tunings, "100x100x100 f32", GPUCORE_ON_FRONT);
    save_problem(tunings, "100x100x100 batch=4 f32", GPUCORE_ON_FRONT);
    save_problem(tunings, "99999999999999999999999x1x1 f32", GPUCORE_ON_FRONT);
    save_problem(tunings, "900x900x900 f32", "measured");
    gpucore_tunings *other = tunings_in(*state, "another GPU");
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++) {
        gpucore_tuning_key wanted = {"gemm", ""}, nearest;
        snprintf(wanted.problem, sizeof wanted.problem, "%s", cases[i][0]);
        assert_false(gpucore_tunings_nearest(other, &wanted, &nearest));
        assert_int_equal(gpucore_tunings_nearest(tunings, &wanted, &nearest), cases[i][1] != NULL);
        if (cases[i][1]) assert_string_equal(nearest.problem, cases[i][1]);
    }
    gpucore_tunings_release(tunings);
    gpucore_tunings_release(other);
}

/* Gives the device's `latency` of fma, after checking for these words in the message, or that there is none. */
static double stored_latency(const char *folder, const char *device, const char *complaint) {
    gpucore_tunings *tunings = tunings_in(folder, device);
    assert_int_equal(gpucore_tunings_read_profile(tunings), complaint ? GPUCORE_ERROR_IO : GPUCORE_OK);
    if (complaint) assert_non_null(strstr(gpucore_last_error(), complaint));
    double latency = tunings->profile.engines[GPUCORE_ENGINE_FMA][0].latency;
    gpucore_tunings_release(tunings);
    return latency;
}

static void a_profile_is_kept_for_its_own_device_and_only_whole(void **state) {
    const gpucore_profile shipped = {0};
    gpucore_profile fitted = {0};
    gpucore_tunings *tunings = tunings_in(*state, "a GPU");
    assert_int_equal(save(tunings, GPUCORE_OBJECTIVE_TIME, "tuned", 1, 0), GPUCORE_OK);
    for (int latency = 1; latency <= 2; latency++) {
        fitted.engines[GPUCORE_ENGINE_FMA][0] = (gpucore_engine_costs){.rate = 1, .latency = latency + 0.25};
        assert_int_equal(gpucore_tunings_save_profile(tunings, &fitted), GPUCORE_OK);
        assert_true(tunings->records.count == 2 && stored_latency(*state, "a GPU", NULL) == latency + 0.25);
    }
    assert_true(stored_latency(*state, "another GPU", "it was fitted on a GPU") == 0);

    const gpucore_tuning_record damage[] = {gpucore_profile_record(tunings, NULL),
                                            gpucore_profile_record(tunings, "fma latency=3; fma rate=fast")};
    assert_int_equal(gpucore_tunings_change(tunings, damage, 2), GPUCORE_OK);
    assert_true(stored_latency(*state, "a GPU", "\"rate=fast\"") == 0);

    assert_int_equal(gpucore_tunings_save_profile(tunings, &shipped), GPUCORE_OK);
    assert_int_equal(tunings->records.count, 1);
    assert_picks(tunings, GPUCORE_POLICY_FASTEST, 0, "tuned");
    gpucore_tunings_release(tunings);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    sample_path = argv[1];
    const struct CMUnitTest tests[] = {
        test_in_folder(each_policy_takes_its_own_end_of_the_front),
        cmocka_unit_test(format_1_opens_whole),
        test_in_folder(any_cut_or_flipped_byte_is_noticed),
        test_in_folder(racing_processes_lose_nothing_though_one_is_killed),
        test_in_folder(a_full_or_read_only_disk_loses_nothing),
        test_in_folder(killed_writers_leave_a_sound_file_and_no_litter),
        test_in_folder(a_private_file_stays_private),
        test_in_folder(a_linked_file_stays_a_link_and_shares_its_target_s_lock),
        test_in_folder(the_nearest_front_of_the_same_layout_serves_a_size),
        test_in_folder(a_profile_is_kept_for_its_own_device_and_only_whole),
    };
    const struct CMUnitTest in_german[] = {test_in_folder(a_decimal_comma_changes_nothing)};
    if (cmocka_run_group_tests(tests, NULL, NULL) != 0) return 1;
    if (setlocale(LC_NUMERIC, GERMAN)) return cmocka_run_group_tests(in_german, NULL, NULL);
    puts("skipped: the decimal comma, since the locale " GERMAN " is not installed");
    return 77;
}
