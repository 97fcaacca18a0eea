/* The disk cache and the dump folder, as a user meets them: each run opens a fresh device. */
#define _POSIX_C_SOURCE 200809L
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "scratch_folder.h"

typedef struct tally {
    int compiles, damaged_entries;
} tally;

static void count_message(void *context, gpucore_log_level level, const char *message) {
    tally *counts = context;
    counts->compiles += level == GPUCORE_LOG_INFO && strstr(message, "compiled add in") != NULL;
    counts->damaged_entries += level == GPUCORE_LOG_WARNING && strstr(message, "damaged") != NULL;
}

static tally run_add(const char *cache_dir, int amount) {
    tally counts = {0, 0};
    char define[32];
    snprintf(define, sizeof define, "AMOUNT=%d", amount);
    gpucore_device_options options = {.cache_dir = cache_dir, .log = count_message, .log_context = &counts};
    gpucore_kernel_options kernel_options = {.defines = (const char *[]){define, NULL}};
    gpucore_device *fresh = NULL;
    gpucore_queue *own = NULL;
    gpucore_buffer *x = NULL;
    gpucore_kernel *kernel = NULL;
    int values[] = {1, 2};
    assert_ok(gpucore_device_open(&options, &fresh));
    assert_ok(gpucore_queue_create(fresh, &own));
    assert_ok(gpucore_buffer_create(fresh, sizeof values, &x));
    assert_ok(gpucore_kernel_create(fresh, "__global__ void add(int *x) { x[threadIdx.x] += AMOUNT; }", "add",
                                    &kernel_options, &kernel));
    gpucore_arg arg = gpucore_arg_buffer(x, 0);
    assert_ok(gpucore_write(own, x, 0, values, sizeof values));
    assert_ok(gpucore_launch(own, kernel, &(gpucore_grid){{1}, {2}, 0}, &arg, 1));
    assert_ok(gpucore_read(own, x, 0, values, sizeof values));
    gpucore_device_close(fresh);
    assert_int_equal(values[0], 1 + amount);
    assert_int_equal(values[1], 2 + amount);
    return counts;
}

static void a_second_run_compiles_nothing(void **state) {
    assert_int_equal(run_add(*state, 1).compiles, 1);
    assert_int_equal(run_add(*state, 1).compiles, 0);
    assert_int_equal(run_add(*state, 2).compiles, 1);
    assert_int_equal(run_add("", 1).compiles, 1);
}

static void empty_file(const char *path, off_t size) {
    (void)size;
    assert_int_equal(truncate(path, 0), 0);
}
static void halve_file(const char *path, off_t size) { assert_int_equal(truncate(path, size / 2), 0); }

static void flip_last_byte(const char *path, off_t size) {
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, size - 1, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, size - 1, SEEK_SET);
    fputc(byte ^ 1, file);
    fclose(file);
}

static void damaged_entries_are_compiled_again(void **state) {
    void (*const damages[])(const char *, off_t) = {empty_file, halve_file, flip_last_byte};
    run_add(*state, 1);
    for (size_t i = 0; i < 3; i++) {
        glob_t entries = files_in(*state, "compiled/*");
        for (size_t entry = 0; entry < entries.gl_pathc; entry++) {
            struct stat status;
            assert_int_equal(stat(entries.gl_pathv[entry], &status), 0);
            damages[i](entries.gl_pathv[entry], status.st_size);
        }
        tally counts = run_add(*state, 1);
        assert_int_equal(counts.compiles, 1);
        assert_int_equal(counts.damaged_entries, entries.gl_pathc);
        globfree(&entries);
    }
    assert_int_equal(run_add(*state, 1).compiles, 0);
}

static void the_dump_folder_gets_what_is_compiled(void **state) {
    setenv("GPUCORE_DUMP_DIR", *state, 1);
    run_add("", 31337);
    unsetenv("GPUCORE_DUMP_DIR");
    glob_t dumps = files_in(*state, "add-*");
    assert_int_equal(dumps.gl_pathc, 1);
    static uint32_t words[1 << 18];
    FILE *file = fopen(dumps.gl_pathv[0], "rb");
    assert_true(file && fread(words, 1, sizeof words - 1, file) > 0);
    if (strstr(dumps.gl_pathv[0], ".spv")) {
        size_t at = 0;
        while (at < sizeof words / sizeof *words && words[at] != 31337) at++;
        assert_true(at < sizeof words / sizeof *words);
    } else {
        assert_non_null(strstr((const char *)words, "31337"));
    }
    fclose(file);
    globfree(&dumps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(a_second_run_compiles_nothing),
        test_in_folder(damaged_entries_are_compiled_again),
        test_in_folder(the_dump_folder_gets_what_is_compiled),
    };
    setenv("POCL_KERNEL_CACHE", "0", 1); /* or the library leaves caching to PoCL */
    return RUN_ON_DEVICE("runtime_cache", tests);
}
