/* The disk cache's entries and folders, with no device. */
#define _POSIX_C_SOURCE 200809L
#include <unistd.h>

#include "fixture.h"
#include "hardships.h"
#include "scratch_folder.h"

enum { ENTRY_BYTES = 100000, RACERS = 8, MEBIBYTE = 1 << 20 };

static char last_warning[2048];

static void keep_warning(void *context, gpucore_log_level level, const char *message) {
    (void)context, (void)level;
    snprintf(last_warning, sizeof last_warning, "%s", message);
}

static int has_warned(const char *words) { return strstr(last_warning, words) != NULL; }

/* One is open at a time. */
static gpucore_cache cache;

static void open_cache(const char *own, const char *shipped) {
    static const gpucore_logger logger = {keep_warning, NULL, GPUCORE_LOG_WARNING};
    if (cache.logger) gpucore_cache_close(&cache);
    last_warning[0] = '\0';
    gpucore_cache_open(&cache, own, shipped, &logger);
}

static gpucore_path path_in(const char *folder, const char *name) {
    gpucore_path path;
    gpucore_path_format(&path, "%s/%s", folder, name);
    return path;
}

/* An entry's bytes are all its number. */
static void store_sized(int number, size_t size) {
    static char value[ENTRY_BYTES];
    gpucore_text key = {0};
    gpucore_text_format(&key, "key %d", number);
    gpucore_cache_store(&cache, &key, memset(value, number, size), size);
    gpucore_text_free(&key);
}

static void store(int number) { store_sized(number, ENTRY_BYTES); }

/* Aborts on a wrong value, which nothing may ever cause. */
static int has(int number) {
    gpucore_text key = {0}, value = {0};
    gpucore_text_format(&key, "key %d", number);
    int found = gpucore_cache_load(&cache, &key, &value);
    for (size_t i = 0; i < value.length; i++)
        if (value.data[i] != (char)number) abort();
    gpucore_text_free(&key);
    gpucore_text_free(&value);
    return found;
}

static int keeps(int number) {
    store(number);
    return has(number);
}

static gpucore_path only_entry(const char *folder) {
    gpucore_path path;
    glob_t files = files_in(folder, "compiled/*");
    assert_int_equal(files.gl_pathc, 1);
    gpucore_path_format(&path, "%s", files.gl_pathv[0]);
    globfree(&files);
    return path;
}

static uint64_t bytes_kept(const char *folder) {
    uint64_t total = 0;
    glob_t files = files_in(folder, "compiled/*.gpucore*");
    for (size_t i = 0; i < files.gl_pathc; i++) total += gpucore_file_size(files.gl_pathv[i]);
    globfree(&files);
    return total;
}

/* ---- Damage ---- */

static void any_cut_or_flipped_byte_is_noticed(void **state) {
    gpucore_text sound = {0};
    open_cache(*state, "");
    store_sized(1, 50);
    gpucore_path entry = only_entry(*state);
    assert_true(gpucore_file_read(entry.text, &sound));
    for (size_t i = 0; i < sound.length; i++) {
        assert_true(gpucore_file_write(entry.text, sound.data, i));
        assert_false(has(1));
        sound.data[i] ^= 0x10;
        assert_true(gpucore_file_write(entry.text, sound.data, sound.length));
        assert_false(has(1));
        sound.data[i] ^= 0x10;
    }
    assert_true(has_warned("damaged"));
    assert_true(keeps(1));
    gpucore_text_free(&sound);
}

static int store_on_a_full_disk(const char *folder) {
    open_cache(folder, "");
    fill_the_disk(ENTRY_BYTES / 2);
    return !keeps(2) && has_warned("can't write") && keeps(1);
}

static void a_full_disk_spoils_no_entry_and_leaves_no_draft(void **state) {
    open_cache(*state, "");
    store(1);
    assert_true(child_succeeds(start_child(store_on_a_full_disk, *state)));
    assert_int_equal(count_files(*state, "compiled/*"), 1);
    assert_true(keeps(2));
}

static int store_on_a_read_only_disk(const char *folder) {
    give_up_root();
    open_cache(folder, "");
    int is_right = keeps(1) && chmod(cache.folder.text, 0500) == 0;
    open_cache(folder, "");
    is_right &= has(1) && !keeps(2) && has_warned("can't write");
    open_cache(path_in(folder, "compiled/new").text, "");
    is_right &= has_warned("can't create") && !keeps(1);
    return chmod(path_in(folder, "compiled").text, 0700) == 0 && is_right;
}

static void a_read_only_cache_is_still_read(void **state) {
    give_away(*state);
    assert_true(child_succeeds(start_child(store_on_a_read_only_disk, *state)));
}

/* ---- Several processes ---- */

static int store_one_entry_often(const char *folder) {
    int is_right = 1;
    open_cache(folder, "");
    for (int round = 0; round < 30; round++) is_right &= keeps(7);
    return is_right;
}

static void race(child_work work, const char *folder) {
    pid_t racers[RACERS];
    for (int i = 0; i < RACERS; i++) racers[i] = start_child(work, folder);
    for (int i = 0; i < RACERS; i++) assert_true(child_succeeds(racers[i]));
}

static void racing_processes_never_see_half_an_entry(void **state) {
    race(store_one_entry_often, *state);
    assert_int_equal(count_files(*state, "compiled/*"), 1);
}

static int store_for_ever(const char *folder) {
    open_cache(folder, "");
    for (;;) store(7);
    return 0;
}

static void a_killed_writer_spoils_no_entry(void **state) {
    open_cache(*state, "");
    store(7);
    for (int round = 0; round < 40; round++) {
        assert_true(kill_child(start_child(store_for_ever, *state), 1000 + 100L * round));
        assert_true(has(7));
    }
}

/* ---- The cap ---- */

static int cap_at_a_mebibyte(void **state) {
    return setenv("GPUCORE_CACHE_MB", "1", 1) || create_scratch_folder(state);
}
static int lift_the_cap(void **state) { return unsetenv("GPUCORE_CACHE_MB") || remove_scratch_folder(state); }
#define test_with_a_cap(test) cmocka_unit_test_setup_teardown(test, cap_at_a_mebibyte, lift_the_cap)

static void write_long_ago(const char *path) {
    static const char bytes[ENTRY_BYTES];
    assert_true(gpucore_file_write(path, bytes, sizeof bytes));
    assert_int_equal(utime(path, &(struct utimbuf){1, 1}), 0);
}

static void the_oldest_entries_and_drafts_make_way(void **state) {
    open_cache(*state, "");
    store(0);
    assert_int_equal(utime(only_entry(*state).text, &(struct utimbuf){1, 1}), 0);
    write_long_ago(path_in(*state, "compiled/0123456789abcdef.gpucore.0123456789abcdef.tmp").text);
    write_long_ago(path_in(*state, "compiled/notes.txt").text);
    for (int number = 1; number < 40; number++) {
        assert_true(keeps(number));
        assert_in_range(bytes_kept(*state), ENTRY_BYTES, MEBIBYTE);
        if (number == 10) assert_false(has(0));
    }
    assert_int_equal(count_files(*state, "compiled/*.tmp"), 0);
    assert_int_equal(count_files(*state, "compiled/notes.txt"), 1);
}

static int store_many_entries(const char *folder) {
    open_cache(folder, "");
    for (int round = 0; round < 30; round++) {
        store((int)getpid() * 100 + round);
        has((int)getpid() * 100 + round);
    }
    return 1;
}

/* Each may add an eighth of the cap before it looks at the folder again. */
static void racing_processes_pass_the_cap_by_little_and_not_for_long(void **state) {
    race(store_many_entries, *state);
    assert_in_range(bytes_kept(*state), ENTRY_BYTES, MEBIBYTE + RACERS * MEBIBYTE / 8);
    open_cache(*state, "");
    assert_true(keeps(1));
    assert_in_range(bytes_kept(*state), ENTRY_BYTES, MEBIBYTE);
}

/* ---- Other users ---- */

static void a_folder_that_others_can_write_is_not_trusted(void **state) {
    struct stat status;
    mode_t mask = umask(0);
    open_cache(*state, "");
    umask(mask);
    assert_true(keeps(1));
    gpucore_path folder = cache.folder;
    assert_int_equal(stat(folder.text, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    for (mode_t others = 0002; others <= 0020; others <<= 3) {
        assert_int_equal(chmod(folder.text, 0700 | others), 0);
        open_cache(*state, "");
        assert_true(has_warned("other users can write") && !keeps(1));
    }
    assert_int_equal(chmod(folder.text, 0777), 0);
    open_cache("", *state);
    assert_true(has_warned("every user can write") && !has(1));
}

static int find_nothing_as_another_user(const char *folder) {
    give_up_root();
    open_cache(folder, folder);
    return has_warned("that this user may read") && !keeps(1) && count_files(folder, "compiled/*") == 0;
}

static int read_it_only_as_shipped(const char *folder) {
    give_up_root();
    open_cache(folder, "");
    int is_right = !keeps(1);
    open_cache("", folder);
    return is_right && has(1) && !keeps(2) && !last_warning[0];
}

static void another_user_s_cache_serves_only_if_it_is_shipped(void **state) {
    if (geteuid() != 0) skip_because("only root can be two users");
    open_cache(*state, "");
    store(1);
    assert_int_equal(chmod(*state, 0755), 0);
    assert_true(child_succeeds(start_child(find_nothing_as_another_user, *state)));
    assert_int_equal(chmod(cache.folder.text, 0755) | chmod(only_entry(*state).text, 0644), 0);
    assert_true(child_succeeds(start_child(read_it_only_as_shipped, *state)));
}

static void a_shipped_cache_stands_behind_the_user_s_and_never_changes(void **state) {
    gpucore_path own = path_in(*state, "own"), shipped = path_in(*state, "shipped");
    gpucore_file_facts facts;
    open_cache(shipped.text, "");
    store(1);
    assert_int_equal(utime(only_entry(shipped.text).text, &(struct utimbuf){1, 1}), 0);
    open_cache(own.text, shipped.text);
    assert_true(keeps(2));
    assert_true(gpucore_file_write(only_entry(own.text).text, "", 0));
    assert_true(has(1) && !has(2));
    for (int number = 2; number < 20; number++) assert_true(keeps(number));
    assert_true(has(1) && gpucore_file_examine(only_entry(shipped.text).text, &facts));
    assert_int_equal(facts.modified, 1);
}

static int holds(const char *path, const char *expected) {
    gpucore_text text = {0};
    int is_same = gpucore_file_read(path, &text) && strcmp(text.data, expected) == 0;
    gpucore_text_free(&text);
    return is_same;
}

static void replacing_a_file_keeps_its_links(void **state) {
    gpucore_path far, real, near;
    gpucore_path_format(&far, "%s/far", (const char *)*state);
    gpucore_path_format(&real, "%s/real", (const char *)*state);
    gpucore_path_format(&near, "%s/near", (const char *)*state);
    assert_int_equal(symlink("near", far.text) | symlink(real.text, near.text), 0);
    assert_true(gpucore_file_publish(far.text, "1", 1) && holds(real.text, "1"));
    assert_true(gpucore_file_rewrite(far.text, "22", 2) && holds(real.text, "22"));
    assert_int_equal(remove(near.text) | link(real.text, near.text), 0);
    assert_true(gpucore_file_rewrite(far.text, "3", 1) && holds(real.text, "3") && holds(near.text, "3"));
    assert_int_equal(count_files(*state, "*"), 3);
    assert_int_equal(remove(near.text) | symlink("far", near.text), 0);
    assert_false(gpucore_file_rewrite(far.text, "4", 1));
    assert_int_equal(errno, ELOOP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(any_cut_or_flipped_byte_is_noticed),
        test_in_folder(a_full_disk_spoils_no_entry_and_leaves_no_draft),
        test_in_folder(a_read_only_cache_is_still_read),
        test_in_folder(racing_processes_never_see_half_an_entry),
        test_in_folder(a_killed_writer_spoils_no_entry),
        test_with_a_cap(the_oldest_entries_and_drafts_make_way),
        test_with_a_cap(racing_processes_pass_the_cap_by_little_and_not_for_long),
        test_in_folder(a_folder_that_others_can_write_is_not_trusted),
        test_in_folder(another_user_s_cache_serves_only_if_it_is_shipped),
        test_with_a_cap(a_shipped_cache_stands_behind_the_user_s_and_never_changes),
        test_in_folder(replacing_a_file_keeps_its_links),
    };
    return cmocka_run_group_tests_name("cache_folder", tests, NULL, NULL) != 0;
}
