/* Products on a driver that refuses one kernel. Usage: unbuildable_configs DRIVER NVRTC */
#include <string.h>

#include "fixture.h"
#include "stand_ins.h"

enum { NO_BINARY_FOR_GPU = 209, SIZE = 2048 };

static fake_gpu *cuda;
static fake_rtc *nvrtc;
static char warnings[4096];
static gpucore_buffer *buffers[3];
static int refuses_all;

static void keep_warning(void *context, gpucore_log_level level, const char *message) {
    (void)context;
    if (refuses_all) cuda->load_error = NO_BINARY_FOR_GPU; /* it lasts for one kernel, and each brings a warning */
    size_t length = strlen(warnings);
    if (level == GPUCORE_LOG_WARNING) snprintf(warnings + length, sizeof warnings - length, "%s\n", message);
}

static int open_device(void **state) {
    (void)state;
    gpucore_device_options options = {.which = "cuda", .cache_dir = "", .tuning_file = "", .log = keep_warning};
    warnings[0] = '\0';
    assert_ok(gpucore_device_open(&options, &device));
    assert_ok(gpucore_queue_create(device, &queue));
    for (int i = 0; i < 3; i++) assert_ok(gpucore_buffer_create(device, sizeof(float) * SIZE * SIZE, &buffers[i]));
    return 0;
}

static int close_device(void **state) {
    (void)state;
    gpucore_device_close(device);
    return cuda->live_objects + cuda->misuses;
}

static gpucore_status multiply(gpucore_type type, gpucore_type weights, int64_t m, const char *config) {
    gpucore_tensor b = gpucore_transpose(gpucore_matrix(buffers[1], weights, SIZE, SIZE), 0, 1);
    return gpucore_gemm(queue, gpucore_matrix(buffers[2], type, m, SIZE), gpucore_matrix(buffers[0], type, m, SIZE), b,
                        1, 0, &(gpucore_gemm_options){.config = config});
}

static void another_config_takes_over(void **state) {
    (void)state;
    int launches = cuda->launches;
    cuda->load_error = NO_BINARY_FOR_GPU;
    assert_ok(multiply(GPUCORE_F32, GPUCORE_F32, SIZE, NULL));
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    assert_true(cuda->launches > launches);
    assert_non_null(strstr(warnings, "doesn't build"));
    assert_null(strstr(warnings, plan.config));

    /* Neither this size nor one that chooses anew compiles the refused kernel again. */
    int compiles = nvrtc->compiles;
    for (int64_t m = SIZE; m >= SIZE - 1; m--) {
        assert_ok(multiply(GPUCORE_F32, GPUCORE_F32, m, NULL));
        gpucore_plan again = gpucore_queue_last_plan(queue);
        assert_string_equal(again.config, plan.config);
    }
    assert_int_equal(nvrtc->compiles, compiles);
}

static void with_no_config_left_the_driver_gives_the_reason(void **state) {
    (void)state;
    int launches = cuda->launches;
    refuses_all = 1;
    cuda->load_error = NO_BINARY_FOR_GPU;
    gpucore_status status = multiply(GPUCORE_F32, GPUCORE_F32, SIZE, NULL);
    refuses_all = cuda->load_error = 0;
    assert_refused(status, GPUCORE_ERROR_UNSUPPORTED, "loading the code");
    assert_int_equal(cuda->launches, launches);
    assert_ok(multiply(GPUCORE_F32, GPUCORE_F32, SIZE, NULL));
}

/* Here the refused kernel is the only one that fits the request, and the driver takes it at the second try. */
static void a_forced_config_is_never_replaced(void **state) {
    (void)state;
    const char *config = "fma rows=32 columns=32 depth=16 warp_rows=16 warp_columns=32 slices=1 stages=2 blocks=2";
    cuda->load_error = NO_BINARY_FOR_GPU;
    assert_ok(multiply(GPUCORE_F32, GPUCORE_F32, SIZE, config));
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    assert_memory_equal(plan.config, config, strlen(config));
}

/* The stand-in runs no kernel, so a self-check that gets as far as running finds a wrong product. */
static void a_self_check_tries_another_config_too(void **state) {
    (void)state;
    cuda->load_error = NO_BINARY_FOR_GPU;
    assert_refused(multiply(GPUCORE_F16, GPUCORE_F16, SIZE, "mma"), GPUCORE_ERROR_UNSUPPORTED, "self-check");
    assert_non_null(strstr(warnings, "doesn't build"));
    assert_non_null(strstr(warnings, "mma F16 failed its self-check, and won't be used: it gave a wrong product"));
}

static void stream_mma_checks_its_own_kernel(void **state) {
    (void)state;
    cuda->load_error = NO_BINARY_FOR_GPU;
    assert_refused(multiply(GPUCORE_F16, GPUCORE_Q4_0, 1, "stream_mma"), GPUCORE_ERROR_UNSUPPORTED, "self-check");
    assert_ptr_equal(strstr(warnings, "stream_mma rows="), warnings);
    assert_non_null(
        strstr(warnings, "stream_mma F16 failed its self-check, and won't be used: it gave a wrong product"));
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    cuda = stand_in_symbol(argv[1], "fake_gpu_state");
    nvrtc = stand_in_symbol(argv[2], "fake_rtc_state");
    cuda->architecture = 80;
    cuda->memory_bytes = (size_t)256 << 20;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(another_config_takes_over, open_device, close_device),
        cmocka_unit_test_setup_teardown(with_no_config_left_the_driver_gives_the_reason, open_device, close_device),
        cmocka_unit_test_setup_teardown(a_forced_config_is_never_replaced, open_device, close_device),
        cmocka_unit_test_setup_teardown(a_self_check_tries_another_config_too, open_device, close_device),
        cmocka_unit_test_setup_teardown(stream_mma_checks_its_own_kernel, open_device, close_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
