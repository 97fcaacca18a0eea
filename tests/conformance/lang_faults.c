/* A kernel that fails, or that the device can't run as CUDA would, never gives wrong values with success. */
#include <string.h>

#include "self_checking.h"

enum { THREADS = 64, SCRATCH_WORDS = 4096 };

static int32_t out[THREADS], scratch[SCRATCH_WORDS];

/* Fills `out` and `scratch`, and returns the first failure. */
static gpucore_status run_with(gpucore_kernel *kernel, int choice, int threads) {
    memset(out, 0, sizeof out);
    memset(scratch, 0, sizeof scratch);
    gpucore_buffer *outputs = upload(out, sizeof out), *working = upload(scratch, sizeof scratch);
    gpucore_arg args[] = {gpucore_arg_buffer(outputs, 0), gpucore_arg_buffer(working, 0), gpucore_arg_int(choice)};
    gpucore_status status =
        gpucore_launch(queue, kernel, &(gpucore_grid){.blocks = {2}, .threads = {threads}}, args, 3);
    if (status == GPUCORE_OK) status = gpucore_queue_wait(queue);
    assert_ok(gpucore_read(queue, outputs, 0, out, sizeof out));
    assert_ok(gpucore_read(queue, working, 0, scratch, sizeof scratch));
    gpucore_buffer_destroy(outputs);
    gpucore_buffer_destroy(working);
    return status;
}

static gpucore_status run(gpucore_kernel *kernel, int choice) { return run_with(kernel, choice, THREADS); }

/* If the device can't, the message must hold these words. */
static int has_run(gpucore_status status, const char *words) {
    if (status != GPUCORE_OK) assert_refused(status, GPUCORE_ERROR_UNSUPPORTED, words);
    return status == GPUCORE_OK;
}

static void assert_all(int value) {
    for (int t = 0; t < THREADS; t++) assert_int_equal(out[t], value);
}

static void assert_exchanged(int flip) {
    for (int t = 0; t < THREADS; t++) assert_int_equal(out[t], 100 + (t ^ flip));
}

static void a_failed_assertion_stops_its_thread(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "assertions");
    for (int choice = 9; choice > 0; choice--) {
        assert_refused(run(kernel, choice), GPUCORE_ERROR_DEVICE,
                       choice == 1   ? "assert(choice != 1 || t % '\"' != 5 || t > 5) failed"
                       : choice == 8 ? "__trap() was called"
                                     : "faults.cu:10: assert(!is_chosen || threadIdx.x != 5) failed");
        for (int t = 0; t < THREADS; t++) assert_int_equal(out[t], t == 5 ? 0 : 4);
    }
    assert_ok(run(kernel, 0));
    assert_all(4);
    gpucore_kernel_destroy(kernel);
}

static void ndebug_removes_assertions(void **state) {
    (void)state;
    const char *source = "__global__ void k(int *out, int *, int n) { assert(++n < 0); out[threadIdx.x] = n; }";
    gpucore_kernel_options options = {.defines = (const char *const[]){"NDEBUG", NULL}};
    gpucore_kernel *kernel;
    assert_ok(gpucore_kernel_create(device, source, "k", &options, &kernel));
    assert_ok(run(kernel, 7));
    assert_all(7);
    gpucore_kernel_destroy(kernel);
}

static void no_thread_waits_for_one_that_has_stopped(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "wait_for_the_stopped");
    assert_refused(run(kernel, 1), GPUCORE_ERROR_DEVICE, "assert(blockIdx.x == 1");
    gpucore_kernel_destroy(kernel);
}

static void lanes_meet_across_branches_or_report(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "parted_warps");
    assert_ok(run(kernel, 0));
    assert_exchanged(16);
    assert_ok(run(kernel, 1));
    assert_exchanged(16);
    for (int choice = 2; choice <= 3; choice++)
        if (has_run(run(kernel, choice), "different shuffles")) assert_exchanged(16);
    gpucore_kernel_destroy(kernel);

    kernel = load_test_kernel("faults.cu", "skipped_shuffle");
    assert_ok(run(kernel, 0));
    assert_exchanged(16);
    if (has_run(run(kernel, 1), "different shuffles")) assert_exchanged(16);
    gpucore_kernel_destroy(kernel);
}

static void threads_meet_across_branches_or_report(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "parted_blocks");
    assert_ok(run(kernel, 0));
    assert_exchanged(32);
    if (has_run(run(kernel, 1), "different barriers")) assert_exchanged(32);
    gpucore_kernel_destroy(kernel);
}

static void a_wait_ends_or_reports(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "backward_chain");
    if (has_run(run_with(kernel, 0, 128), "a thread")) assert_true(out[0] == 1 && out[1] == 1);
    gpucore_kernel_destroy(kernel);
}

static void long_loops_finish_or_report(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "long_loops");
    if (has_run(run(kernel, 200000), "65,535 rounds")) assert_all(200000);
    assert_ok(run(kernel, 60000));
    assert_all(60000);
    gpucore_kernel_destroy(kernel);

    float sum;
    kernel = load_test_kernel("faults.cu", "contended_sum");
    int has_finished = has_run(run(kernel, 10000), "65,535 rounds");
    memcpy(&sum, scratch, sizeof sum);
    assert_true(!has_finished || sum == 2 * THREADS * 10000);
    gpucore_kernel_destroy(kernel);
}

static void large_private_arrays_run_or_are_refused(void **state) {
    (void)state;
    gpucore_kernel *kernel = load_test_kernel("faults.cu", "private_array");
    assert_ok(run(kernel, 3));
    assert_all(3);
    if (has_run(run_with(kernel, 4, gpucore_device_describe(device)->max_threads), "its variables take")) assert_all(4);
    gpucore_kernel_destroy(kernel);

    /* As much as CUDA allows. */
    const char *source = "__global__ void k(int *out, int *zeros, int n) { int own[120000]; own[zeros[0]] = n;"
                         "__syncthreads(); out[threadIdx.x] = own[zeros[1]]; }";
    if (gpucore_device_describe(device)->kind != GPUCORE_DEVICE_CPU) return; /* a GPU would set gigabytes aside */
    kernel = NULL;
    if (has_run(gpucore_kernel_create(device, source, "k", NULL, &kernel), "its variables take") &&
        has_run(run(kernel, 5), "its variables take"))
        assert_all(5);
    gpucore_kernel_destroy(kernel);
}

static void large_structs_pass_by_value(void **state) {
    (void)state;
    static const char *const entries[] = {"large_argument", "arguments_are_copies"};
    /* NVIDIA's Vulkan driver refuses the first one's Table, whether or not it is passed. */
    const gpucore_device_info *info = gpucore_device_describe(device);
    const int may_refuse = strcmp(info->backend, "vulkan") == 0 && info->kind != GPUCORE_DEVICE_CPU;
    for (int i = 0; i < 2; i++) {
        gpucore_kernel *kernel = load_test_kernel("faults.cu", entries[i]);
        gpucore_status status = run_with(kernel, 6, i ? THREADS : 256);
        if (status != GPUCORE_OK && may_refuse && i == 0) {
            assert_refused(status, GPUCORE_ERROR_UNSUPPORTED, "the driver refused");
        } else {
            assert_ok(status);
            assert_all(6);
        }
        gpucore_kernel_destroy(kernel);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_assertion_stops_its_thread),
        cmocka_unit_test(ndebug_removes_assertions),
        cmocka_unit_test(no_thread_waits_for_one_that_has_stopped),
        cmocka_unit_test(lanes_meet_across_branches_or_report),
        cmocka_unit_test(threads_meet_across_branches_or_report),
        cmocka_unit_test(a_wait_ends_or_reports),
        cmocka_unit_test(long_loops_finish_or_report),
        cmocka_unit_test(large_private_arrays_run_or_are_refused),
        cmocka_unit_test(large_structs_pass_by_value),
    };
    return RUN_ON_DEVICE("faults", tests);
}
