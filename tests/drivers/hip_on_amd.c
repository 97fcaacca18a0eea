/* HIP on AMD, against stand-in libraries. Usage: hip_on_amd RUNTIME [HIPRTC] */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"
#include "scratch_folder.h"
#include "stand_ins.h"

static const char *const source =
    "__global__ void add_one(float *x) { extern __shared__ float s[]; s[0] = 1; x[threadIdx.x] += s[0]; }";

static fake_gpu *hip;
static fake_rtc *hiprtc;
static int (*hipGetDevice)(int *device), (*hipGetLastError)(void);
static gpucore_kernel *kernel;

static int is_rocm_6_or_later(void) { return hip->version >= 60000000; }

static void open_second_device(const char *cache_dir) {
    assert_ok(gpucore_device_open(&(gpucore_device_options){.which = "hip:#1", .cache_dir = cache_dir}, &device));
    assert_ok(gpucore_queue_create(device, &queue));
    assert_ok(gpucore_kernel_create(device, source, "add_one", NULL, &kernel));
}

static void close_without_a_trace(void) {
    int current_device = -1;
    gpucore_device_close(device);
    assert_int_equal(hip->live_objects + hip->misuses + hiprtc->live_programs, 0);
    assert_int_equal(hipGetLastError(), 0);
    assert_int_equal(hipGetDevice(&current_device) + current_device, 0);
}

static void the_whole_architecture_reaches_hiprtc(void **state) {
    (void)state;
    open_second_device("");
    assert_non_null(strstr(hiprtc->options, "--gpu-architecture=" FAKE_AMD_ARCHITECTURE " "));
    const gpucore_device_info *info = gpucore_device_describe(device);
    assert_string_equal(info->name, "Stand-in 1");
    assert_int_equal(info->compute_units, 104);
    assert_int_equal(info->max_shared_bytes, 65536);
    assert_true(info->capabilities & GPUCORE_CAPABILITY_MATRIX_BF16);
    assert_string_equal(gpucore_device_traits_of(device)->amd_target, "gfx90a");
    assert_int_equal(gpucore_device_traits_of(device)->wave_size, 64);
    close_without_a_trace();
}

static void work_goes_to_the_open_device_and_the_caller_s_stays_current(void **state) {
    (void)state;
    open_second_device("");
    float x[11] = {0};
    gpucore_buffer *buffer = upload(x, sizeof x), *too_large = NULL;
    assert_ok(gpucore_fill(queue, buffer, 0, 8, &(float){5}, sizeof(float)));
    gpucore_arg arg = gpucore_arg_buffer(buffer, 4);
    assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{2, 3, 4}, {5, 6, 7}, 8}, &arg, 1));
    const unsigned shape[] = {2, 3, 4, 5, 6, 7, 8};
    assert_memory_equal(hip->launch_shape, shape, sizeof shape);
    assert_int_equal(hip->launch_device, 1);
    assert_ok(gpucore_read(queue, buffer, 0, x, sizeof x));
    assert_true(x[0] == 5 && x[1] == 6 && x[10] == 1);
    assert_refused(gpucore_launch(queue, kernel, &(gpucore_grid){{1 << 30}, {4}, 0}, &arg, 1),
                   GPUCORE_ERROR_UNSUPPORTED, "2^32");
    assert_refused(gpucore_buffer_create(device, 1 << 30, &too_large), GPUCORE_ERROR_MEMORY, "1073741824 bytes");
    assert_ok(gpucore_queue_wait(queue));
    close_without_a_trace();
}

static void peers_copy_directly_and_other_devices_through_the_host(void **state) {
    (void)state;
    open_second_device("");
    gpucore_device *first = NULL;
    gpucore_queue *first_queue = NULL, *adopted_queue = NULL;
    gpucore_buffer *source_bytes = upload("abc", 4), *target = NULL, *adopted = NULL;
    assert_ok(gpucore_device_open(&(gpucore_device_options){.which = "hip:#0", .cache_dir = ""}, &first));
    assert_ok(gpucore_queue_create(first, &first_queue));
    assert_ok(gpucore_buffer_create(first, 4, &target));
    for (hip->are_peers = 0; hip->are_peers < 2; hip->are_peers++) {
        char text[4] = "";
        hip->device_copies = 0;
        assert_ok(gpucore_write(first_queue, target, 0, text, sizeof text));
        assert_ok(gpucore_copy_between(first_queue, target, 0, queue, source_bytes, 0, sizeof text));
        assert_ok(gpucore_read(first_queue, target, 0, text, sizeof text));
        assert_string_equal(text, "abc");
        assert_int_equal(hip->device_copies, hip->are_peers);
        assert_int_equal(hip->reaches_peer[0], hip->are_peers);
    }

    gpucore_native_buffer native = gpucore_buffer_native(source_bytes);
    assert_refused(gpucore_buffer_adopt(first, &native, 4, &adopted), GPUCORE_ERROR_INVALID,
                   "(hip:#1) than hip:#0 (Stand-in 0)");
    if (is_rocm_6_or_later())
        assert_refused(gpucore_queue_adopt(first, gpucore_queue_native(queue), &adopted_queue), GPUCORE_ERROR_INVALID,
                       "Stand-in 0");
    assert_ok(gpucore_buffer_adopt(device, &native, 4, &adopted));
    assert_ok(gpucore_queue_adopt(device, gpucore_queue_native(queue), &adopted_queue));
    gpucore_device_close(first);
    close_without_a_trace();
}

static void a_graph_is_the_driver_s_or_else_a_list(void **state) {
    (void)state;
    open_second_device("");
    gpucore_graph *graph = NULL;
    gpucore_event *event = NULL;
    gpucore_arg arg = gpucore_arg_buffer(upload("abc", 4), 0);
    assert_ok(gpucore_graph_create(device, &graph));
    for (int recording = 0; recording < 2; recording++) {
        assert_ok(gpucore_graph_begin(queue, graph));
        assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {1}, 4}, &arg, 1));
        assert_ok(gpucore_graph_end(queue));
    }
    hip->launches = 0;
    assert_ok(gpucore_graph_replay(queue, graph));
    assert_int_equal(hip->graph_launches, is_rocm_6_or_later());
    assert_int_equal(hip->launches, !is_rocm_6_or_later());

    assert_ok(gpucore_event_create(device, &event));
    assert_ok(gpucore_event_mark(queue, event));
    for (int is_busy = 1; is_busy >= 0; is_busy--) {
        int is_done = is_busy;
        hip->is_busy = is_busy;
        assert_ok(gpucore_event_poll(event, &is_done));
        assert_int_equal(is_done, !is_busy);
    }
    close_without_a_trace();
}

static int compiles_in_one_run(const char *cache_dir) {
    int before = hiprtc->compiles;
    float x[] = {1, 2};
    open_second_device(cache_dir);
    gpucore_buffer *buffer = upload(x, sizeof x);
    gpucore_arg arg = gpucore_arg_buffer(buffer, 0);
    assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {2}, 4}, &arg, 1));
    assert_int_equal(hipGetLastError(), 0);
    assert_ok(gpucore_read(queue, buffer, 0, x, sizeof x));
    assert_true(x[0] == 2 && x[1] == 3);
    close_without_a_trace();
    return hiprtc->compiles - before;
}

static void a_refused_binary_or_a_new_compiler_recompiles(void **state) {
    assert_int_equal(compiles_in_one_run(*state), 1);
    assert_int_equal(compiles_in_one_run(*state), 0);
    hip->load_error = 209;
    gpucore_set_error("earlier");
    assert_int_equal(compiles_in_one_run(*state), 1);
    assert_string_equal(gpucore_last_error(), "earlier");
    hiprtc->version += 10;
    assert_int_equal(compiles_in_one_run(*state), 1);
}

static void a_verdict_lasts_until_the_compiler_changes(void **state) {
    const gpucore_verdict expected[] = {GPUCORE_VERDICT_NONE, GPUCORE_VERDICT_FAILED, GPUCORE_VERDICT_NONE};
    for (int run = 0; run < 3; run++) {
        hiprtc->version += run == 2 ? 10 : 0;
        open_second_device(*state);
        assert_int_equal(gpucore_verdict_find(device, "mfma"), expected[run]);
        gpucore_verdict_keep(device, "mfma", GPUCORE_VERDICT_FAILED);
        assert_int_equal(gpucore_verdict_find(device, "mfma"), GPUCORE_VERDICT_FAILED);
        assert_int_equal(gpucore_verdict_find(device, "wmma"), GPUCORE_VERDICT_NONE);
        close_without_a_trace();
    }
}

static void a_lost_device_stays_lost_and_closes(void **state) {
    (void)state;
    open_second_device("");
    gpucore_buffer *x = upload("abcd", 4);
    hip->fault = 700;
    assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "error 700");
    assert_refused(gpucore_write(queue, x, 0, "efgh", 4), GPUCORE_ERROR_DEVICE, "error 700");
    assert_refused(gpucore_kernel_create(device, source, "add_one", NULL, &kernel), GPUCORE_ERROR_DEVICE, "was lost");
    close_without_a_trace();
    hip->fault = 0;
}

static void a_failed_assert_comes_back_without_the_driver_s_abort(void **state) {
    (void)state;
    open_second_device("");
    gpucore_arg arg = gpucore_arg_buffer(upload("abc", 4), 0);
    hiprtc->traps = 0;
    assert_ok(gpucore_kernel_create(device, "__global__ void k(int *x) {\n assert(*x); }", "k",
                                    &(gpucore_kernel_options){.file_name = "k.cu"}, &kernel));
    assert_int_equal(hiprtc->traps, 0);
    hip->alarm_parameter = 1;
    assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {1}, 0}, &arg, 1));
    hip->alarm_parameter = 0;
    assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "k.cu:2");
    assert_ok(gpucore_queue_wait(queue));
    close_without_a_trace();
}

static void a_missing_hiprtc_is_named(void **state) {
    (void)state;
    gpucore_device_list *list = NULL;
    assert_refused(gpucore_device_open(&(gpucore_device_options){.which = "hip", .cache_dir = ""}, &device),
                   GPUCORE_ERROR_NO_DEVICE, "libhiprtc.so.");
    assert_ok(gpucore_device_list_create(NULL, &list));
    assert_int_equal(gpucore_device_list_count(list), 0);
    assert_non_null(strstr(gpucore_device_list_problem(list, "hip"), "libhiprtc.so."));
    assert_non_null(strstr(gpucore_device_list_problem(list, "vulkan"), "-DGPUCORE_BACKEND"));
    gpucore_device_list_destroy(list);
}

int main(int argc, char **argv) {
    const struct CMUnitTest without_hiprtc[] = {cmocka_unit_test(a_missing_hiprtc_is_named)};
    const struct CMUnitTest with_hiprtc[] = {
        cmocka_unit_test(the_whole_architecture_reaches_hiprtc),
        cmocka_unit_test(work_goes_to_the_open_device_and_the_caller_s_stays_current),
        cmocka_unit_test(peers_copy_directly_and_other_devices_through_the_host),
        cmocka_unit_test(a_graph_is_the_driver_s_or_else_a_list),
        test_in_folder(a_refused_binary_or_a_new_compiler_recompiles),
        test_in_folder(a_verdict_lasts_until_the_compiler_changes),
        cmocka_unit_test(a_failed_assert_comes_back_without_the_driver_s_abort),
        cmocka_unit_test(a_lost_device_stays_lost_and_closes),
    };
    if (argc < 2) return EXIT_FAILURE;
    unsetenv("GPUCORE_HIPRTC");
    hip = stand_in_symbol(argv[1], "fake_gpu_state");
    *(void **)&hipGetDevice = stand_in_symbol(argv[1], "hipGetDevice");
    *(void **)&hipGetLastError = stand_in_symbol(argv[1], "hipGetLastError");
    if (argc == 2) return cmocka_run_group_tests(without_hiprtc, NULL, NULL);
    hiprtc = stand_in_symbol(argv[2], "fake_rtc_state");
    return cmocka_run_group_tests(with_hiprtc, NULL, NULL);
}
