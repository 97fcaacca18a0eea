/* Graphs: what they record, what they keep alive, and what they refuse. */
#include <stdlib.h>
#include <string.h>

#include "mirror.h"
#include "stepping.h"

static const uint32_t one = 1;

static gpucore_graph *begin_new_graph(gpucore_queue *on, gpucore_device *owner) {
    gpucore_graph *graph = NULL;
    assert_ok(gpucore_graph_create(owner, &graph));
    assert_ok(gpucore_graph_begin(on, graph));
    return graph;
}

static void recording_runs_nothing_and_each_replay_runs_everything(void **state) {
    (void)state;
    gpucore_buffer *x = upload(&one, sizeof one);
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_graph *graph = begin_new_graph(queue, device);
    for (uint32_t i = 0; i < 1000; i++) assert_ok(step(queue, kernel, x, i, 1));
    assert_ok(gpucore_graph_end(queue));
    assert_int_equal(first_word(queue, x), 1);

    uint32_t expected = 1;
    for (uint32_t replay = 0; replay < 3; replay++) {
        assert_ok(step(queue, kernel, x, 77 + replay, 1));
        assert_ok(gpucore_graph_replay(queue, graph));
        expected = stepped(expected, 77 + replay, 1);
        for (uint32_t i = 0; i < 1000; i++) expected = stepped(expected, i, 1);
    }
    gpucore_graph_destroy(graph); /* while its replays are queued */
    assert_int_equal(first_word(queue, x), expected);
}

static void copies_fills_and_transfers_are_recorded(void **state) {
    (void)state;
    enum { SIZE = 20000 };
    static char expected[SIZE];
    gpucore_buffer *x = upload(expected, SIZE), *host = NULL;
    assert_ok(gpucore_buffer_create_host(device, SIZE + 8, &host));
    char *data = gpucore_buffer_data(host), pattern[] = "sixteen letters";
    gpucore_graph *graph = begin_new_graph(queue, device);
    assert_ok(gpucore_fill(queue, x, 0, SIZE, pattern, 16));
    assert_ok(gpucore_fill(queue, x, 101, 22, "ab", 2));
    assert_ok(gpucore_write_async(queue, x, 3, data + SIZE, 8));
    assert_ok(gpucore_copy(queue, x, 9001, x, 1, 200));
    assert_ok(gpucore_read_async(queue, x, 0, data, SIZE));
    assert_ok(gpucore_graph_end(queue));

    for (int i = 0; i < SIZE; i++) expected[i] = (char)(i >= 101 && i < 123 ? "ba"[i % 2] : pattern[i % 16]);
    memset(pattern, 0, sizeof pattern);
    for (int replay = 0; replay < 2; replay++) {
        memset(data + SIZE, 'x' + replay, 8);
        memset(expected + 3, 'x' + replay, 8);
        memcpy(expected + 9001, expected + 1, 200);
        assert_ok(gpucore_graph_replay(queue, graph));
        assert_ok(gpucore_queue_wait(queue));
        assert_memory_equal(data, expected, SIZE);
    }
    gpucore_graph_destroy(graph);
}

/* The long sum needs scratch memory, and the f16 product may be the first to ask for a self-check. */
static void operations_are_recorded_and_replayed_on_another_queue(void **state) {
    (void)state;
    enum { ROWS = 256, DEPTH = 64, COLUMNS = 512 };
    mirror a = mirror_create(GPUCORE_F16, SHAPE(ROWS, DEPTH), (layout){0});
    mirror b = mirror_create(GPUCORE_F16, SHAPE(DEPTH, COLUMNS), (layout){0});
    mirror c = mirror_create(GPUCORE_F32, SHAPE(ROWS, COLUMNS), (layout){0});
    mirror total = mirror_create(GPUCORE_F32, SHAPE(1, 1), (layout){0});
    gpucore_queue *recorder = NULL;
    assert_ok(gpucore_queue_create(device, &recorder));
    gpucore_graph *graph = begin_new_graph(recorder, device);
    assert_ok(gpucore_gemm(recorder, c.view, a.view, b.view, 1, 0, NULL));
    assert_ok(gpucore_reduce(recorder, total.view, c.view, GPUCORE_REDUCE_SUM, NULL));
    assert_ok(gpucore_graph_end(recorder));
    gpucore_queue_destroy(recorder);

    for (int replay = 0; replay < 2; replay++) {
        mirror_fill_whole(&a, -1, 1);
        mirror_fill_whole(&b, -1, 1);
        double expected = 0;
        for (int i = 0; i < ROWS * DEPTH; i++)
            for (int j = 0; j < COLUMNS; j++) expected += a.values[i] * b.values[i % DEPTH * COLUMNS + j];
        assert_ok(gpucore_graph_replay(queue, graph));
        mirror_check(&total, &expected, 0, "the sum of a product");
    }
    gpucore_graph_destroy(graph);
    mirror *all[] = {&a, &b, &c, &total};
    for (int i = 0; i < 4; i++) mirror_destroy(all[i]);
}

/* The kernel would show it if two overlapped. */
static void replays_that_share_scratch_memory_take_turns_on_two_queues(void **state) {
    (void)state;
    enum { COUNT = 1 << 18, ROUNDS = 60000, REPLAYS = 40 };
    gpucore_buffer *x = upload(&one, sizeof one), *sum = upload(&one, sizeof one), *values = NULL;
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_queue *queues[] = {queue, NULL};
    assert_ok(gpucore_queue_create(device, &queues[1]));
    assert_ok(gpucore_buffer_create(device, COUNT * sizeof(float), &values));
    assert_ok(gpucore_fill(queue, values, 0, COUNT * sizeof(float), &(float){1}, sizeof(float)));
    gpucore_graph *inner = begin_new_graph(queue, device);
    assert_ok(gpucore_reduce(queue, gpucore_matrix(sum, GPUCORE_F32, 1, 1),
                             gpucore_matrix(values, GPUCORE_F32, 1, COUNT), GPUCORE_REDUCE_SUM, NULL));
    assert_ok(step(queue, kernel, x, 1, ROUNDS));
    assert_ok(gpucore_graph_end(queue));
    gpucore_graph *outer = begin_new_graph(queue, device);
    assert_ok(gpucore_graph_replay(queue, inner));
    assert_ok(gpucore_graph_end(queue));

    for (int i = 0; i < REPLAYS; i++) assert_ok(gpucore_graph_replay(queues[i % 2], i % 3 ? inner : outer));
    assert_int_equal(first_word(queues[(REPLAYS - 1) % 2], x), stepped(1, 1, REPLAYS * ROUNDS));
    gpucore_queue_destroy(queues[1]);
    assert_ok(gpucore_graph_replay(queue, outer));
    float total = 0;
    assert_ok(gpucore_read(queue, sum, 0, &total, sizeof total));
    assert_true(total == COUNT);
}

static void long_arguments_and_large_grids_are_recorded(void **state) {
    (void)state;
    const char *source = "struct Many { unsigned at[500]; };\n"
                         "__global__ void add(unsigned *x, Many many) {\n"
                         "    if (blockIdx.x + threadIdx.x == 0) *x = *x * 3 + many.at[499];\n"
                         "}\n";
    uint32_t many[500] = {0}, expected = 1;
    gpucore_buffer *x = upload(&one, sizeof one);
    gpucore_kernel *kernel = NULL;
    assert_ok(gpucore_kernel_create(device, source, "add", NULL, &kernel));
    gpucore_graph *graph = begin_new_graph(queue, device);
    for (many[499] = 0; many[499] < 100; many[499]++) {
        gpucore_grid grid = gpucore_grid_for(many[499] % 40 ? 1 : 1 << 19, 64);
        gpucore_arg args[] = {gpucore_arg_buffer(x, 0), gpucore_arg_struct(many, sizeof many)};
        assert_ok(gpucore_launch(queue, kernel, &grid, args, 2));
    }
    assert_ok(gpucore_graph_end(queue));
    for (int replay = 0; replay < 2; replay++) assert_ok(gpucore_graph_replay(queue, graph));
    for (uint32_t i = 0; i < 200; i++) expected = stepped(expected, i % 100, 1);
    assert_int_equal(first_word(queue, x), expected);
    gpucore_graph_destroy(graph);
}

static void count_messages(void *count, gpucore_log_level level, const char *message) {
    (void)level;
    (void)message;
    ++*(int *)count;
}

/* The log hears of every compile, and of a graph that the driver refused. */
static void recording_again_replaces_the_work_and_compiles_nothing(void **state) {
    (void)state;
    int messages = 0;
    gpucore_device *logged = NULL;
    gpucore_queue *on = NULL;
    gpucore_buffer *x = NULL;
    gpucore_graph *graph = NULL;
    assert_ok(gpucore_device_open(&(gpucore_device_options){.log = count_messages, .log_context = &messages}, &logged));
    assert_ok(gpucore_queue_create(logged, &on));
    assert_ok(gpucore_buffer_create(logged, sizeof one, &x));
    assert_ok(gpucore_graph_create(logged, &graph));
    gpucore_kernel *kernel = step_kernel(logged);
    assert_ok(gpucore_write(on, x, 0, &one, sizeof one));
    assert_ok(step(on, kernel, x, 0, 0));

    messages = 0;
    uint32_t expected = 1;
    const uint32_t lengths[] = {3, 3, 3, 7, 0, 2, 2};
    for (uint32_t turn = 0; turn < sizeof lengths / sizeof lengths[0]; turn++) {
        assert_ok(gpucore_graph_begin(on, graph));
        for (uint32_t i = 0; i < lengths[turn]; i++) {
            assert_ok(step(on, kernel, x, 10 * turn + i, 5000));
            expected = stepped(expected, 10 * turn + i, 5000);
        }
        assert_ok(gpucore_graph_end(on));
        assert_ok(gpucore_graph_replay(on, graph));
    }
    assert_int_equal(first_word(on, x), expected);
    assert_int_equal(messages, 0);
    assert_refused(gpucore_graph_replay(queue, graph), GPUCORE_ERROR_INVALID, "`graph` belongs to another device");
    assert_refused(gpucore_graph_begin(queue, graph), GPUCORE_ERROR_INVALID, "`graph` belongs to another device");
    assert_ok(gpucore_graph_begin(on, graph));
    assert_ok(step(on, kernel, x, 0, 0));
    gpucore_device_close(logged);
}

static uint64_t used_bytes(void) {
    gpucore_memory_usage usage;
    assert_ok(gpucore_device_memory(device, &usage));
    return usage.used_bytes;
}

static void a_graph_keeps_alive_what_it_uses_and_no_longer(void **state) {
    (void)state;
    const uint32_t other = 99;
    gpucore_buffer *result = upload(&one, sizeof one);
    uint64_t before = used_bytes();
    gpucore_buffer *x = upload(&one, sizeof one);
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_graph *inner = begin_new_graph(queue, device);
    assert_ok(step(queue, kernel, x, 5, 1));
    gpucore_kernel_destroy(kernel);
    assert_ok(gpucore_graph_end(queue));
    gpucore_graph *outer = begin_new_graph(queue, device);
    assert_ok(gpucore_graph_replay(queue, inner));
    assert_ok(gpucore_graph_replay(queue, inner));
    assert_ok(gpucore_copy(queue, result, 0, x, 0, sizeof one));
    assert_ok(gpucore_graph_end(queue));
    gpucore_graph_destroy(inner);
    gpucore_buffer_destroy(x);

    assert_ok(gpucore_device_trim(device));
    gpucore_buffer *successor = upload(&other, sizeof other);
    assert_ok(gpucore_graph_replay(queue, outer));
    assert_int_equal(first_word(queue, result), stepped(1, 5, 2));
    assert_int_equal(first_word(queue, successor), other);
    gpucore_buffer_destroy(successor);
    gpucore_graph_destroy(outer);
    assert_int_equal(used_bytes(), before);
}

static gpucore_status do_nothing(void *context, gpucore_queue *on) {
    (void)context;
    return gpucore_queue_flush(on);
}

static void what_can_t_be_recorded_is_refused_and_spoils_nothing(void **state) {
    (void)state;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    const char *recording = "the queue is recording a graph";
    uint32_t word = 1;
    gpucore_cost cost;
    gpucore_buffer *x = upload(&word, sizeof word);
    gpucore_kernel *kernel = step_kernel(device);
    gpucore_event *event = NULL;
    gpucore_queue *other = NULL;
    assert_ok(gpucore_event_create(device, &event));
    assert_ok(gpucore_queue_create(device, &other));
    assert_refused(gpucore_graph_end(queue), invalid, "not recording");
    assert_refused(gpucore_graph_begin(queue, NULL), invalid, "`graph` is NULL");

    gpucore_graph *graph = begin_new_graph(queue, device);
    assert_refused(gpucore_graph_replay(other, graph), invalid, "never recorded");
    assert_refused(gpucore_graph_begin(other, graph), invalid, "another queue is recording");
    assert_ok(step(queue, kernel, x, 2, 1));
    assert_refused(gpucore_graph_begin(queue, graph), invalid, recording);
    assert_refused(gpucore_write(queue, x, 0, &word, 4), invalid, recording);
    assert_refused(gpucore_read(queue, x, 0, &word, 4), invalid, recording);
    assert_refused(gpucore_write_async(queue, x, 0, &word, 4), invalid, "host buffer");
    assert_refused(gpucore_read_async(queue, x, 0, &word, 4), invalid, "host buffer");
    assert_refused(gpucore_queue_wait(queue), invalid, recording);
    assert_refused(gpucore_event_record(queue, event), invalid, recording);
    assert_refused(gpucore_event_mark(queue, event), invalid, recording);
    assert_refused(gpucore_queue_wait_event(queue, event), invalid, recording);
    assert_refused(gpucore_copy_between(other, x, 0, queue, x, 2, 2), invalid, recording);
    assert_refused(gpucore_measure(queue, do_nothing, NULL, NULL, &cost), invalid, recording);
    assert_refused(gpucore_copy(queue, x, 0, x, 2, 4), invalid, "pass the end");
    assert_ok(gpucore_graph_end(queue));

    /* A recording that is never ended leaves the last one. */
    assert_ok(gpucore_graph_begin(other, graph));
    assert_ok(step(other, kernel, x, 9, 1));
    gpucore_queue_destroy(other);
    assert_ok(gpucore_graph_replay(queue, graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    gpucore_graph_destroy(graph);
    assert_int_equal(first_word(queue, x), stepped(1, 2, 1));
    gpucore_graph_destroy(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recording_runs_nothing_and_each_replay_runs_everything),
        cmocka_unit_test(copies_fills_and_transfers_are_recorded),
        cmocka_unit_test(operations_are_recorded_and_replayed_on_another_queue),
        cmocka_unit_test(replays_that_share_scratch_memory_take_turns_on_two_queues),
        cmocka_unit_test(long_arguments_and_large_grids_are_recorded),
        cmocka_unit_test(recording_again_replaces_the_work_and_compiles_nothing),
        cmocka_unit_test(a_graph_keeps_alive_what_it_uses_and_no_longer),
        cmocka_unit_test(what_can_t_be_recorded_is_refused_and_spoils_nothing),
    };
    return RUN_ON_DEVICE("runtime_graphs", tests);
}
