/* OpenCL, against a stand-in for Apple's. Usage: opencl_on_apple LIBRARY */
#define _POSIX_C_SOURCE 200809L
#include <time.h>

#include "fixture.h"
#include "stand_ins.h"

static fake_opencl *opencl;

static void open_device(void) {
    assert_ok(gpucore_device_open(&(gpucore_device_options){.which = "opencl", .cache_dir = ""}, &device));
    assert_ok(gpucore_queue_create(device, &queue));
}

static void close_without_a_trace(void) {
    gpucore_device_close(device);
    assert_int_equal(opencl->live_objects, 0);
}

static void a_fill_leaves_its_pattern(void **state) {
    char text[9] = "";
    gpucore_buffer *buffer = NULL;
    open_device();
    assert_ok(gpucore_buffer_create(device, 8, &buffer));
    assert_ok(gpucore_fill(queue, buffer, 0, 8, "ab", 2));
    assert_ok(gpucore_read(queue, buffer, 0, text, 8));
    assert_string_equal(text, "abababab");
    close_without_a_trace();
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Those of a Mac with Intel's processor, and of one with Apple's. */
static void events_give_seconds_whatever_the_tick(void **state) {
    const double ticks[] = {1, 125.0 / 3};
    for (int i = 0; i < 2; i++) {
        gpucore_event *start = NULL, *end = NULL;
        double seconds = 0, before = seconds_now();
        opencl->tick_nanoseconds = ticks[i];
        open_device();
        assert_ok(gpucore_event_create(device, &start));
        assert_ok(gpucore_event_create(device, &end));
        assert_ok(gpucore_event_record(queue, start));
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        assert_ok(gpucore_event_record(queue, end));
        assert_ok(gpucore_event_elapsed(start, end, &seconds));
        assert_true(seconds >= 0.0199 && seconds <= seconds_now() - before);
        close_without_a_trace();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fill_leaves_its_pattern),
        cmocka_unit_test(events_give_seconds_whatever_the_tick),
    };
    if (argc != 2) return EXIT_FAILURE;
    opencl = stand_in_symbol(argv[1], "fake_opencl_state");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
