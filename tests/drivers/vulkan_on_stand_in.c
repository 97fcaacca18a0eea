/* Vulkan, against a stand-in loader. Usage: vulkan_on_stand_in LOADER */
#include <string.h>

#include "fixture.h"
#include "scratch_folder.h"
#include "stand_ins.h"

enum { SIDE = 2048, PRODUCTS = 200 };

static fake_vulkan *vulkan, as_loaded;
static gpucore_tensor a, c;

static int reset(void **state) {
    as_loaded.instances = vulkan->instances;
    *vulkan = as_loaded;
    return 0;
}

static void open_device(const char *tuning_file) {
    assert_ok(gpucore_device_open(&(gpucore_device_options){.which = "vulkan", .tuning_file = tuning_file}, &device));
    assert_ok(gpucore_queue_create(device, &queue));
}

static void close_without_a_trace(void) {
    gpucore_device_close(device);
    assert_int_equal(vulkan->allocations, 0);
    assert_int_equal(vulkan->misuses, 0);
}

static void moltenvk_is_found_whether_or_not_the_loader_hides_it(void **state) {
    for (int hides = 0; hides < 2; hides++) {
        gpucore_device_list *list = NULL;
        vulkan->has_portability_enumeration = hides;
        assert_ok(gpucore_device_list_create("vulkan", &list));
        assert_int_equal(gpucore_device_list_count(list), 1);
        assert_int_equal(vulkan->instance_flags, hides);
        assert_int_equal(vulkan->instance_extensions, hides);
        gpucore_device_list_destroy(list);
        open_device("");
        close_without_a_trace();
    }
}

static void a_moltenvk_that_gives_wrong_results_is_refused(void **state) {
    const char *wrong[] = {"1.2.11", "1.3.0", "0.19.0", ""}, *right[] = {"1.4.0", "1.10.2", "2.0.0"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        vulkan->moltenvk_version = wrong[i];
        assert_refused(gpucore_device_open(&(gpucore_device_options){.which = "vulkan"}, &device),
                       GPUCORE_ERROR_NO_DEVICE, "1.4.0 or later");
    }
    for (size_t i = 0; i < sizeof right / sizeof *right; i++) {
        vulkan->moltenvk_version = right[i];
        open_device("");
        close_without_a_trace();
    }
}

static void the_driver_is_loaded_once_however_often_a_device_opens(void **state) {
    for (int round = 0; round < 100; round++) {
        open_device("");
        close_without_a_trace();
    }
    assert_int_equal(vulkan->instances, 1);
}

static void only_an_integrated_gpu_goes_on_into_the_host_s_heap(void **state) {
    const size_t mebibyte = 1 << 20;
    gpucore_buffer *buffer = NULL;
    vulkan->local_heap_bytes = 128 * mebibyte;
    open_device("");
    assert_int_equal(gpucore_device_describe(device)->memory_bytes, 128 * mebibyte);
    assert_ok(gpucore_buffer_create(device, 100 * mebibyte, &buffer));
    assert_refused(gpucore_buffer_create(device, 100 * mebibyte, &buffer), GPUCORE_ERROR_MEMORY, "device memory");
    close_without_a_trace();

    vulkan->is_integrated = 1;
    open_device("");
    assert_int_equal(gpucore_device_describe(device)->memory_bytes, (128 + 1024) * mebibyte);
    assert_ok(gpucore_buffer_create(device, 100 * mebibyte, &buffer));
    assert_int_equal(vulkan->heap_usage[1], 0);
    assert_ok(gpucore_buffer_create(device, 100 * mebibyte, &buffer));
    assert_ok(gpucore_buffer_create(device, 200 * mebibyte, &buffer));
    assert_int_equal(vulkan->heap_usage[1] / mebibyte, 300);
    assert_null(gpucore_buffer_data(buffer));
    close_without_a_trace();
}

static void create_matrices(void) {
    a = c = gpucore_matrix(NULL, GPUCORE_F32, SIDE, SIDE);
    assert_ok(gpucore_buffer_create(device, sizeof(float) * SIDE * SIDE, &a.buffer));
    assert_ok(gpucore_buffer_create(device, sizeof(float) * SIDE * SIDE, &c.buffer));
}

static gpucore_status multiply(void *context, gpucore_queue *on) { return gpucore_gemm(on, c, a, a, 1, 0, NULL); }

static gpucore_status multiply_often(void) {
    gpucore_status status = GPUCORE_OK;
    for (int i = 0; i < PRODUCTS && status == GPUCORE_OK; i++) status = multiply(NULL, queue);
    return status;
}

/* At 1 TFLOP/s, 16 of these products take 0.3 s, where Windows allows 2. */
static void long_work_is_split_over_submissions(void **state) {
    for (vulkan->is_integrated = 0; vulkan->is_integrated < 2; vulkan->is_integrated++) {
        gpucore_graph *graph = NULL;
        vulkan->most_dispatches = 0;
        open_device("");
        create_matrices();
        assert_ok(multiply_often());
        assert_ok(gpucore_graph_create(device, &graph));
        assert_ok(gpucore_graph_begin(queue, graph));
        assert_ok(multiply_often());
        assert_ok(gpucore_graph_end(queue));
        assert_ok(gpucore_graph_replay(queue, graph));
        assert_in_range(vulkan->most_dispatches, 1, vulkan->is_integrated ? 1 : 16);
        close_without_a_trace();
    }
}

/* It would take 9 s at 1 TFLOP/s. Its operands repeat one line, so they take no room. */
static void one_long_product_is_split_too(void **state) {
    open_device("");
    create_matrices();
    gpucore_tensor wide = gpucore_matrix(a.buffer, GPUCORE_F32, SIDE, 1 << 20);
    wide.strides[0] = 0;
    vulkan->submissions = 0;
    assert_ok(gpucore_gemm(queue, c, wide, gpucore_transpose(wide, 0, 1), 1, 0, NULL));
    assert_in_range(vulkan->submissions, 20, 400);
    close_without_a_trace();
}

static void a_reset_by_the_watchdog_is_reported_for_good(void **state) {
    gpucore_cost cost;
    gpucore_buffer *buffer = NULL;
    open_device("");
    create_matrices();
    vulkan->fatal_submission = 3;
    assert_refused(multiply_often(), GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    assert_refused(gpucore_buffer_create(device, 4, &buffer), GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    assert_refused(gpucore_measure(queue, multiply, NULL, NULL, &cost), GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    close_without_a_trace();
    assert_int_equal(vulkan->submissions, 3);
}

static void no_timing_is_saved_from_a_lost_device(void **state) {
    char path[512], text[4096] = "";
    snprintf(path, sizeof path, "%s/tuning.txt", (const char *)*state);
    reset(NULL);
    open_device(path);
    create_matrices();
    vulkan->fatal_submission = 3;
    assert_refused(gpucore_tune(queue, &(gpucore_tunable){.operations = multiply}, NULL, NULL), GPUCORE_ERROR_DEVICE,
                   "VK_ERROR_DEVICE_LOST");
    close_without_a_trace();
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_in_range(fread(text, 1, sizeof text - 1, file), 1, sizeof text - 2);
    fclose(file);
    assert_null(strstr(text, "\tmeasured\t"));
    assert_null(strstr(text, "\tfront\t"));
}

/* Each queue that writes has staging memory of its own. */
static void buffers_and_queues_keep_to_the_count_of_allocations(void **state) {
    gpucore_status status = GPUCORE_OK;
    gpucore_buffer *buffer = NULL, *large = NULL;
    open_device("");
    assert_ok(gpucore_buffer_create(device, 4, &buffer));
    while (status == GPUCORE_OK) status = gpucore_buffer_create(device, 64 << 20, &large);
    assert_refused(status, GPUCORE_ERROR_MEMORY, "no more allocations");
    assert_ok(gpucore_write(queue, buffer, 0, "abc", 4));
    status = GPUCORE_OK;
    for (int i = 0; i < 300 && status == GPUCORE_OK; i++) {
        assert_ok(gpucore_queue_create(device, &queue));
        status = gpucore_write(queue, buffer, 0, "abc", 4);
    }
    assert_refused(status, GPUCORE_ERROR_MEMORY, "no more allocations");
    close_without_a_trace();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(moltenvk_is_found_whether_or_not_the_loader_hides_it, reset),
        cmocka_unit_test_setup(a_moltenvk_that_gives_wrong_results_is_refused, reset),
        cmocka_unit_test_setup(the_driver_is_loaded_once_however_often_a_device_opens, reset),
        cmocka_unit_test_setup(only_an_integrated_gpu_goes_on_into_the_host_s_heap, reset),
        cmocka_unit_test_setup(long_work_is_split_over_submissions, reset),
        cmocka_unit_test_setup(one_long_product_is_split_too, reset),
        cmocka_unit_test_setup(a_reset_by_the_watchdog_is_reported_for_good, reset),
        test_in_folder(no_timing_is_saved_from_a_lost_device),
        cmocka_unit_test_setup(buffers_and_queues_keep_to_the_count_of_allocations, reset),
    };
    if (argc != 2) return EXIT_FAILURE;
    vulkan = stand_in_symbol(argv[1], "fake_vulkan_state");
    as_loaded = *vulkan;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
