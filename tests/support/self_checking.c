#include "self_checking.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SOURCE_BYTES = 1 << 16, SCRATCH_BYTES = 1 << 16, MAX_CHECKS = 64 };

static const char *current_file;

/* Tests start in the repository's root, or in a build folder, from which __FILE__ leads here. */
static char *read_kernel_file(const char *name) {
    char path[1024];
    snprintf(path, sizeof path, "tests/conformance/kernels/%s", name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        int folder_length = (int)(strlen(__FILE__) - strlen("self_checking.c"));
        snprintf(path, sizeof path, "%.*s../conformance/kernels/%s", folder_length, __FILE__, name);
        file = fopen(path, "rb");
    }
    assert_non_null(file);
    char *text = calloc(MAX_SOURCE_BYTES + 1, 1);
    assert_non_null(text);
    assert_in_range(fread(text, 1, MAX_SOURCE_BYTES, file), 1, MAX_SOURCE_BYTES - 1);
    fclose(file);
    return text;
}

gpucore_kernel *load_test_kernel(const char *file, const char *entry) {
    char *source = read_kernel_file(file), *expect = read_kernel_file("expect.cuh");
    gpucore_header headers[] = {{"expect.cuh", expect}, {NULL, NULL}};
    gpucore_kernel_options options = {.file_name = file, .headers = headers};
    gpucore_kernel *kernel = NULL;
    gpucore_status status = gpucore_kernel_create(device, source, entry, &options, &kernel);
    free(source);
    free(expect);
    assert_ok(status);
    return kernel;
}

static void run_self_check(void **state) {
    static const char zeros[SCRATCH_BYTES];
    const self_check *check = *state;
    if (check->needs & ~gpucore_device_describe(device)->capabilities)
        skip_because("the device lacks a capability that it needs");

    struct {
        int failed_line, has_passed;
    } report = {0, 0};
    gpucore_kernel *kernel = load_test_kernel(current_file, check->entry);
    gpucore_buffer *reported = upload(&report, sizeof report), *scratch = upload(zeros, sizeof zeros);
    gpucore_arg args[] = {gpucore_arg_buffer(reported, 0), gpucore_arg_buffer(scratch, 0), gpucore_arg_int(0)};
    assert_ok(gpucore_launch(queue, kernel, &check->grid, args, 3));
    assert_ok(gpucore_read(queue, reported, 0, &report, sizeof report));
    gpucore_buffer_destroy(reported);
    gpucore_buffer_destroy(scratch);
    gpucore_kernel_destroy(kernel);

    if (report.failed_line) fail_msg("%s:%d: the expectation failed", current_file, report.failed_line);
    assert_true(report.has_passed);
}

int run_self_checks(const char *file, const self_check *checks, size_t count) {
    struct CMUnitTest tests[MAX_CHECKS] = {0};
    if (count > MAX_CHECKS) return EXIT_FAILURE;
    current_file = file;
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){
            .name = checks[i].entry, .test_func = run_self_check, .initial_state = (void *)&checks[i]};
    return run_on_device(file, tests, count);
}
