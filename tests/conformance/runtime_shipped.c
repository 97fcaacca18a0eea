/* A cache is built, moved, and used with the run-time compiler hidden. Vulkan needs none, OpenCL's is the driver's, and
 * HIP's on NVIDIA is linked, so those three can only show that they compile nothing. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include "bench/start/builds.h"
#include "products.h"
#include "scratch_folder.h"
#include "tour.h"

enum { GEMM_STOP = 0, REDUCTION_STOP = 5 };

static builds counts;
static gpucore_device *fixture_s_device;

static void open_with(const char *own, const char *shipped) {
    const gpucore_device_options options = {
        .cache_dir = own, .tuning_file = "", .log = count_builds, .log_context = &counts, .shipped_cache_dir = shipped};
    counts = (builds){0};
    assert_ok(gpucore_device_open(&options, &device));
    assert_ok(gpucore_queue_create(device, &queue));
}

static void close_device(void) {
    gpucore_device_close(device);
    device = fixture_s_device;
}

/* The f16 product goes to the matrix units, where there are any. */
static gpucore_plan run_the_application(const char *own, const char *shipped) {
    tour route;
    tourist visitor;
    open_with(own, shipped);
    assert_ok(tour_prepare(device, &route));
    assert_true(tourist_join(&route, &visitor));
    for (int stop = GEMM_STOP; stop <= REDUCTION_STOP; stop += REDUCTION_STOP)
        if (!tourist_visit(&visitor, stop, 2) || !tourist_check(&visitor, stop, 2)) fail_msg("%s", visitor.problem);
    check_gemm((gemm_case){.type = GPUCORE_F16, .m = 256, .n = 256, .k = 64});
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    close_device();
    return plan;
}

static void assert_runs_and_builds_nothing(const char *own, const char *shipped, const gpucore_plan *expected) {
    gpucore_plan plan = run_the_application(own, shipped);
    assert_string_equal(plan.config, expected->config);
    assert_int_equal(counts.translations, 0);
    assert_int_equal(counts.compiles, 0);
    assert_int_equal(counts.self_checks, 0);
}

static void hide_the_compilers(void) {
    setenv("GPUCORE_NVRTC", "/nowhere/libnvrtc.so", 1);
    setenv("GPUCORE_HIPRTC", "/nowhere/libhiprtc.so", 1);
}

static size_t count_devices(const char *backend) {
    gpucore_device_list *list = NULL;
    assert_ok(gpucore_device_list_create(backend, &list));
    size_t count = gpucore_device_list_count(list);
    gpucore_device_list_destroy(list);
    return count;
}

static void check_the_limits_of(const char *shipped, const char *backend) {
    gpucore_device *refused = NULL;
    gpucore_kernel *kernel = NULL;
    assert_refused(gpucore_device_open(&(gpucore_device_options){.cache_dir = shipped}, &refused),
                   GPUCORE_ERROR_NO_DEVICE, "no usable device");
    assert_int_equal(count_devices(backend), 0);
    setenv("GPUCORE_SHIPPED_CACHE_DIR", shipped, 1);
    assert_true(count_devices(backend) > 0);
    open_with("", NULL);
    assert_refused(gpucore_kernel_create(device, "__global__ void absent() {}", "absent", NULL, &kernel),
                   GPUCORE_ERROR_NO_DEVICE, "absent: the shipped cache");
    close_device();
}

static void a_warm_or_shipped_cache_spares_all_building(void **state) {
    fixture_s_device = device;
    const gpucore_device_info *info = gpucore_device_describe(device);
    int is_hip_on_nvidia = strcmp(info->backend, "hip") == 0 && strcmp(info->vendor, "NVIDIA") == 0;
    char built[1024], shipped[1024];
    snprintf(built, sizeof built, "%s/built", (const char *)*state);
    snprintf(shipped, sizeof shipped, "%s/shipped", (const char *)*state);

    gpucore_plan plan = run_the_application(built, "");
    assert_true(counts.translations >= 4 && counts.compiles >= 4);
    assert_true(counts.self_checks > 0 || strcmp(plan.engine, "fma") == 0);
    assert_runs_and_builds_nothing(built, "", &plan);

    assert_int_equal(rename(built, shipped), 0);
    if (strcmp(info->backend, "opencl") != 0 && strcmp(info->backend, "vulkan") != 0 && !is_hip_on_nvidia) {
        hide_the_compilers();
        check_the_limits_of(shipped, info->backend);
    }
    assert_runs_and_builds_nothing("", shipped, &plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {test_in_folder(a_warm_or_shipped_cache_spares_all_building)};
    setenv("POCL_KERNEL_CACHE", "0", 1); /* or the library leaves caching to PoCL */
    unsetenv("GPUCORE_SHIPPED_CACHE_DIR");
    return RUN_ON_DEVICE("runtime_shipped", tests);
}
