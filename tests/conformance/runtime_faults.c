/* Which calls report a kernel's failed assert. tests/conformance/lang_* cover what the kernel itself does. */
#include "stepping.h"

#define assert_faulted(call) assert_refused(call, GPUCORE_ERROR_DEVICE, "check.cu:3")

static gpucore_kernel *kernel;
static gpucore_buffer *x;

/* It has constants too, whose pointer comes before the fault's. */
static gpucore_kernel *new_kernel(void) {
    const char *source = "__constant__ int least = 1;\n"
                         "__global__ void check(int *x, int value) {\n"
                         "    assert(value >= least);\n"
                         "    *x = value;\n"
                         "}\n";
    gpucore_kernel *made = NULL;
    assert_ok(
        gpucore_kernel_create(device, source, "check", &(gpucore_kernel_options){.file_name = "check.cu"}, &made));
    return made;
}

static void launch(gpucore_queue *on, int value) {
    if (!kernel) kernel = new_kernel();
    if (!x) x = upload("....", 4);
    const gpucore_arg args[] = {gpucore_arg_buffer(x, 0), gpucore_arg_int(value)};
    assert_ok(gpucore_launch(on, kernel, &(gpucore_grid){{1}, {1}, 0}, args, 2));
}

static void assert_all_is_well(void) {
    launch(queue, 7);
    assert_int_equal(first_word(queue, x), 7);
    assert_ok(gpucore_device_wait(device));
}

static gpucore_status poll_until_done(gpucore_event *event) {
    gpucore_status status = GPUCORE_OK;
    for (int is_done = 0; !is_done && status == GPUCORE_OK;) status = gpucore_event_poll(event, &is_done);
    return status;
}

static gpucore_status wait_in_one_way(int way, gpucore_event *event, gpucore_buffer *host) {
    uint32_t word = 0;
    double seconds = 0;
    switch (way) {
    case 0: return gpucore_queue_wait(queue);
    case 1: return gpucore_device_wait(device);
    case 2: return gpucore_device_trim(device);
    case 3: return gpucore_read(queue, x, 0, &word, 4);
    case 4: return gpucore_read_async(queue, x, 0, &word, 4);
    case 5: return gpucore_read(queue, x, 0, gpucore_buffer_data(host), 4);
    case 6: return gpucore_read(queue, host, 0, &word, 4);
    case 7: return gpucore_event_wait(event);
    case 8: return gpucore_event_elapsed(event, event, &seconds);
    default: return poll_until_done(event);
    }
}

static void every_kind_of_wait_tells_of_it_once(void **state) {
    (void)state;
    gpucore_event *event = NULL;
    gpucore_buffer *host = NULL;
    assert_ok(gpucore_event_create(device, &event));
    assert_ok(gpucore_buffer_create_host(device, 4, &host));
    for (int way = 0; way < 10; way++) {
        launch(queue, 0);
        launch(queue, 1);
        assert_ok(gpucore_event_record(queue, event));
        assert_faulted(wait_in_one_way(way, event, host));
        assert_all_is_well();
    }
}

static void each_replay_of_a_graph_tells_of_it(void **state) {
    (void)state;
    gpucore_graph *graph = NULL;
    assert_all_is_well();
    assert_ok(gpucore_graph_create(device, &graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    launch(queue, 0);
    assert_ok(gpucore_graph_end(queue));
    assert_all_is_well();
    for (int replay = 0; replay < 2; replay++) {
        assert_ok(gpucore_graph_replay(queue, graph));
        assert_faulted(gpucore_queue_wait(queue));
        assert_all_is_well();
    }
    gpucore_graph_destroy(graph);
}

static void its_own_queue_is_told_though_another_heard_first(void **state) {
    (void)state;
    gpucore_queue *other = NULL;
    gpucore_event *event = NULL;
    assert_ok(gpucore_queue_create(device, &other));
    assert_ok(gpucore_event_create(device, &event));
    launch(other, 0);
    assert_ok(gpucore_event_mark(other, event));
    assert_ok(gpucore_queue_wait_event(queue, event));
    assert_faulted(gpucore_queue_wait(queue));
    assert_ok(gpucore_queue_wait(queue));
    assert_faulted(gpucore_queue_wait(other));
    assert_all_is_well();
}

static void it_outlasts_its_kernel_and_its_queue(void **state) {
    (void)state;
    gpucore_queue *other = NULL;
    assert_ok(gpucore_queue_create(device, &other));
    launch(other, 0);
    gpucore_queue_destroy(other);
    gpucore_kernel_destroy(kernel);
    kernel = new_kernel();
    assert_faulted(gpucore_queue_wait(queue));
    assert_all_is_well();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_wait_tells_of_it_once),
        cmocka_unit_test(each_replay_of_a_graph_tells_of_it),
        cmocka_unit_test(its_own_queue_is_told_though_another_heard_first),
        cmocka_unit_test(it_outlasts_its_kernel_and_its_queue),
    };
    return RUN_ON_DEVICE("runtime_faults", tests);
}
