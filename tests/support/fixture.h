/* What every conformance test shares: the device that $GPUCORE_DEVICE names, a queue, and assertions on statuses. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gpucore.h"

extern gpucore_device *device;
extern gpucore_queue *queue;

/* Prints the device's name, runs the tests on it and returns main's exit status: 77, for skipped, with no device.
 * $GPUCORE_TEST_FILTER, with * and ?, picks some of the tests. */
int run_on_device(const char *group, const struct CMUnitTest *tests, size_t count);
#define RUN_ON_DEVICE(group, tests) run_on_device(group, tests, sizeof(tests) / sizeof((tests)[0]))

void check_status(gpucore_status actual, gpucore_status expected, const char *words, const char *file, int line);
#define assert_ok(call) check_status(call, GPUCORE_OK, "", __FILE__, __LINE__)
/* The call fails with this status, and its message holds these words. */
#define assert_refused(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

/* Ends the test as skipped, and says why. */
void skip_because(const char *reason);

/* A new buffer that holds these bytes. */
gpucore_buffer *upload(const void *data, size_t size);

#endif
