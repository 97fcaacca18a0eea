/* Handles that were destroyed. Each is tried after another of its kind has taken its place. */
#include "stepping.h"

#define assert_stale(call) assert_refused(call, GPUCORE_ERROR_INVALID, "was destroyed")

static uint32_t word = 1;

static void try_in_transfers_and_launches(gpucore_buffer *stale, gpucore_buffer *live) {
    void *exported = NULL;
    assert_stale(gpucore_write(queue, stale, 0, &word, 4));
    assert_stale(gpucore_write(queue, stale, 0, &word, 0));
    assert_stale(gpucore_write_async(queue, stale, 0, &word, 4));
    assert_stale(gpucore_read(queue, stale, 0, &word, 4));
    assert_stale(gpucore_read_async(queue, stale, 0, &word, 4));
    assert_stale(gpucore_fill(queue, stale, 0, 4, "x", 1));
    assert_stale(gpucore_copy(queue, stale, 0, live, 0, 4));
    assert_stale(gpucore_copy(queue, live, 0, stale, 0, 4));
    assert_stale(gpucore_copy_between(queue, live, 0, queue, stale, 0, 4));
    assert_stale(step(queue, step_kernel(device), stale, 1, 1));
    assert_stale(gpucore_tensor_to_dlpack(gpucore_matrix(stale, GPUCORE_F32, 1, 1), &exported));
    assert_int_equal(gpucore_buffer_size(stale), 0);
    assert_null(gpucore_buffer_data(stale));
    assert_true(!gpucore_buffer_native(stale).address && !gpucore_buffer_native(stale).handle);
}

static void a_buffer_of_either_kind_never_reaches_its_successor(void **state) {
    (void)state;
    for (int is_host = 0; is_host < 2; is_host++) {
        gpucore_buffer *stale = NULL, *live = NULL;
        assert_ok((is_host ? gpucore_buffer_create_host : gpucore_buffer_create)(device, 4, &stale));
        gpucore_buffer_destroy(stale);
        assert_ok(gpucore_device_wait(device));
        assert_ok((is_host ? gpucore_buffer_create_host : gpucore_buffer_create)(device, 4, &live));
        assert_ok(gpucore_write(queue, live, 0, &(uint32_t){7}, 4));
        try_in_transfers_and_launches(stale, live);
        gpucore_buffer_destroy(stale);
        assert_int_equal(first_word(queue, live), 7);
    }
}

static void operations_refuse_a_tensor_whose_buffer_is_gone(void **state) {
    (void)state;
    gpucore_device_set *set = NULL;
    assert_ok(gpucore_device_set_create(&device, 1, NULL, &set));
    for (int rows = 0; rows < 2; rows++) {
        gpucore_tensor stale = gpucore_matrix(upload(&word, 4), GPUCORE_F32, rows, rows), x = stale, y = stale;
        gpucore_buffer_destroy(stale.buffer);
        x.buffer = upload(&word, 4);
        y.buffer = upload(&word, 4);
        assert_stale(gpucore_gemm(queue, stale, x, x, 1, 0, NULL));
        assert_stale(gpucore_gemm(queue, y, x, stale, 1, 0, NULL));
        assert_stale(gpucore_gemm(queue, y, x, x, 1, 0, &(gpucore_gemm_options){.epilogue.residual = stale}));
        assert_stale(gpucore_gemm_split(set, y, stale, x, 1, 0, NULL));
        assert_stale(gpucore_reduce(queue, y, stale, GPUCORE_REDUCE_SUM, NULL));
        assert_stale(gpucore_softmax(queue, y, stale, -1, NULL));
        assert_stale(gpucore_rms_norm(queue, stale, x, -1, NULL));
        assert_stale(gpucore_convert(queue, y, stale, NULL));
    }
    gpucore_device_set_destroy(set);
}

static gpucore_status do_nothing(void *context, gpucore_queue *on) {
    (void)context;
    return gpucore_queue_flush(on);
}

static void a_queue(void **state) {
    (void)state;
    gpucore_queue *stale = NULL, *live = NULL;
    gpucore_buffer *x = upload(&word, 4);
    gpucore_tensor matrix = gpucore_matrix(x, GPUCORE_F32, 1, 1);
    gpucore_event *event = NULL;
    gpucore_cost cost;
    assert_ok(gpucore_event_create(device, &event));
    assert_ok(gpucore_queue_create(device, &stale));
    assert_ok(gpucore_event_mark(stale, event));
    gpucore_queue_destroy(stale);
    assert_ok(gpucore_queue_create(device, &live));
    assert_stale(gpucore_queue_wait(stale));
    assert_stale(gpucore_queue_flush(stale));
    assert_stale(gpucore_queue_limit_scratch(stale, 0));
    assert_stale(gpucore_queue_wait_event(stale, event));
    assert_stale(gpucore_event_record(stale, event));
    assert_stale(gpucore_read(stale, x, 0, &word, 4));
    assert_stale(gpucore_copy_between(live, x, 0, stale, x, 0, 0));
    assert_stale(gpucore_graph_end(stale));
    assert_stale(step(stale, step_kernel(device), x, 1, 1));
    assert_stale(gpucore_gemm(stale, matrix, matrix, matrix, 1, 0, NULL));
    assert_stale(gpucore_conv(stale, matrix, matrix, matrix, NULL));
    assert_stale(gpucore_pool(stale, matrix, matrix, GPUCORE_REDUCE_MAX, NULL));
    assert_stale(gpucore_measure(stale, do_nothing, NULL, NULL, &cost));
    assert_stale(gpucore_predict(stale, do_nothing, NULL, &cost));
    assert_stale(gpucore_tune(stale, &(gpucore_tunable){.operations = do_nothing}, NULL, NULL));
    assert_stale(gpucore_queue_tune_online(stale, NULL));
    assert_null(gpucore_queue_native(stale));
    assert_string_equal(gpucore_queue_last_plan(stale).engine, "");
    gpucore_queue_stop_tuning(stale);
    gpucore_queue_destroy(stale);
    assert_ok(gpucore_event_wait(event));
    assert_ok(gpucore_queue_wait(live));
}

static void an_event(void **state) {
    (void)state;
    gpucore_event *stale = NULL, *live = NULL;
    double seconds = 0;
    int is_done = 0;
    assert_ok(gpucore_event_create(device, &stale));
    gpucore_event_destroy(stale);
    assert_ok(gpucore_event_create(device, &live));
    assert_ok(gpucore_event_record(queue, live));
    assert_stale(gpucore_event_record(queue, stale));
    assert_stale(gpucore_event_mark(queue, stale));
    assert_stale(gpucore_event_poll(stale, &is_done));
    assert_stale(gpucore_event_wait(stale));
    assert_stale(gpucore_queue_wait_event(queue, stale));
    assert_stale(gpucore_event_elapsed(stale, live, &seconds));
    assert_stale(gpucore_event_elapsed(live, stale, &seconds));
    gpucore_event_destroy(stale);
    assert_ok(gpucore_event_wait(live));
}

static void a_graph_and_what_only_a_graph_keeps_alive(void **state) {
    (void)state;
    gpucore_buffer *x = upload(&(uint32_t){1}, 4), *result = upload(&word, 4);
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_graph *stale = NULL, *graph = NULL;
    assert_ok(gpucore_graph_create(device, &stale));
    gpucore_graph_destroy(stale);
    assert_ok(gpucore_graph_create(device, &graph));
    assert_stale(gpucore_graph_begin(queue, stale));
    assert_ok(gpucore_graph_begin(queue, graph));
    assert_ok(step(queue, kernel, x, 5, 1));
    assert_ok(gpucore_copy(queue, result, 0, x, 0, 4));
    assert_ok(gpucore_graph_end(queue));
    for (int again = 0; again < 4; again++) {
        gpucore_buffer_destroy(x);
        gpucore_kernel_destroy(kernel);
        gpucore_graph_destroy(stale);
    }
    assert_ok(gpucore_device_trim(device));
    assert_stale(step(queue, step_kernel(device), x, 1, 1));
    assert_stale(step(queue, kernel, result, 1, 1));
    assert_stale(gpucore_write_constant(queue, kernel, "any", 0, &word, 4));
    assert_null(gpucore_kernel_describe(kernel));
    assert_null(gpucore_kernel_parameter(kernel, 0));
    assert_stale(gpucore_graph_replay(queue, stale));
    assert_ok(gpucore_graph_replay(queue, graph));
    assert_int_equal(first_word(queue, result), stepped(1, 5, 1));
}

static void a_device_set(void **state) {
    (void)state;
    gpucore_device_set *stale = NULL, *live = NULL;
    gpucore_tensor empty = gpucore_host_matrix(&word, GPUCORE_F32, 0, 0);
    assert_ok(gpucore_device_set_create(&device, 1, NULL, &stale));
    gpucore_device_set_destroy(stale);
    assert_ok(gpucore_device_set_create(&device, 1, NULL, &live));
    assert_stale(gpucore_gemm_split(stale, empty, empty, empty, 1, 0, NULL));
    assert_null(gpucore_device_set_share(stale, 0));
    gpucore_device_set_destroy(stale);
    assert_ok(gpucore_gemm_split(live, empty, empty, empty, 1, 0, NULL));
    gpucore_device_set_destroy(live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_of_either_kind_never_reaches_its_successor),
        cmocka_unit_test(operations_refuse_a_tensor_whose_buffer_is_gone),
        cmocka_unit_test(a_queue),
        cmocka_unit_test(an_event),
        cmocka_unit_test(a_graph_and_what_only_a_graph_keeps_alive),
        cmocka_unit_test(a_device_set),
    };
    return RUN_ON_DEVICE("runtime_stale", tests);
}
