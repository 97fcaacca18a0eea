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
#include "scratch_folder.h"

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

/* Every release must open this sample, and write the same trials as the same bytes, in any locale. */
static void format_1_opens_whole(void **state) {
    (void)state;
    gpucore_records records;
    gpucore_text sample = contents_of(sample_path);
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) print_message("no German locale here: the decimal comma is not tried\n");
    assert_int_equal(gpucore_records_parse(contents_of(sample_path), &records), GPUCORE_OK);
    gpucore_text printed = gpucore_records_print(&records, NULL, 0);
    setlocale(LC_ALL, "C");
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

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    sample_path = argv[1];
    const struct CMUnitTest tests[] = {
        test_in_folder(each_policy_takes_its_own_end_of_the_front),
        cmocka_unit_test(format_1_opens_whole),
        test_in_folder(any_cut_or_flipped_byte_is_noticed),
        test_in_folder(racing_processes_lose_nothing_though_one_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
