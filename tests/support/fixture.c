#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77 };

gpucore_device *device;
gpucore_queue *queue;

int run_on_device(const char *group, const struct CMUnitTest *tests, size_t count) {
    gpucore_status status = gpucore_device_open(&(gpucore_device_options){.tuning_file = ""}, &device);
    if (status == GPUCORE_OK) status = gpucore_queue_create(device, &queue);
    if (status != GPUCORE_OK) {
        printf("%s %s: %s\n", group, status == GPUCORE_ERROR_NO_DEVICE ? "skipped" : "failed", gpucore_last_error());
        return status == GPUCORE_ERROR_NO_DEVICE ? EXIT_SKIPPED : 1;
    }
    const gpucore_device_info *info = gpucore_device_describe(device);
    printf("%s on %s: %s (%s)\n", group, info->backend, info->name, info->driver);
    cmocka_set_test_filter(getenv("GPUCORE_TEST_FILTER"));
    int failures = _cmocka_run_group_tests(group, tests, count, NULL, NULL);
    gpucore_device_close(device);
    return failures != 0;
}

void check_status(gpucore_status actual, gpucore_status expected, const char *words, const char *file, int line) {
    if (actual == expected && strstr(gpucore_last_error(), words)) return;
    print_error("expected status %d and \"%s\", got %d: %s\n", expected, words, actual, gpucore_last_error());
    _fail(file, line);
}

void skip_because(const char *reason) {
    print_message("skipped: %s\n", reason);
    skip();
}

gpucore_buffer *upload(const void *data, size_t size) {
    gpucore_buffer *buffer = NULL;
    assert_ok(gpucore_buffer_create(device, size, &buffer));
    assert_ok(gpucore_write(queue, buffer, 0, data, size));
    return buffer;
}
