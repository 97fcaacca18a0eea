/* Opening and closing a device again and again, with no other open to keep its driver loaded.
 * $GPUCORE_TEST_REOPENINGS sets how often. */
#include <stdio.h>
#include <stdlib.h>

#include "fixture.h"
#include "scratch_folder.h"

static void open_use_and_close(uint32_t round) {
    uint32_t word = 0;
    gpucore_device_list *list = NULL;
    char backend[16];
    if (gpucore_device_open(NULL, &device) != GPUCORE_OK) fail_msg("round %u: %s", round, gpucore_last_error());
    snprintf(backend, sizeof backend, "%s", gpucore_device_describe(device)->backend);
    assert_ok(gpucore_queue_create(device, &queue));
    assert_ok(gpucore_read(queue, upload(&round, sizeof round), 0, &word, sizeof word));
    assert_int_equal(word, round);
    gpucore_device_close(device);

    assert_ok(gpucore_device_list_create(backend, &list));
    assert_null(gpucore_device_list_problem(list, backend));
    gpucore_device_list_destroy(list);
}

static void every_round_works_and_leaves_no_file_open(void **state) {
    (void)state;
    const char *asked = getenv("GPUCORE_TEST_REOPENINGS");
    const uint32_t rounds = asked ? (uint32_t)strtoul(asked, NULL, 10) : 40;
    open_use_and_close(0);
    size_t open_files = count_files("/proc/self/fd", "*");
    for (uint32_t round = 1; round < rounds; round++) open_use_and_close(round);
    assert_in_range(count_files("/proc/self/fd", "*"), 0, open_files + 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_round_works_and_leaves_no_file_open)};
    if (gpucore_device_open(NULL, &device) == GPUCORE_ERROR_NO_DEVICE) {
        printf("skipped: %s\n", gpucore_last_error());
        return 77;
    }
    gpucore_device_close(device);
    return cmocka_run_group_tests_name("runtime_reopen", tests, NULL, NULL);
}
