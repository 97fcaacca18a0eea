/* Tuning and predicting the library's operations. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "products.h"

enum { ROWS = 130, COLUMNS = 93, DEPTH = 37 };

/* C += A B, of ones: each call adds DEPTH to every element. */
typedef struct accumulation {
    gpucore_tensor a, b, c;
    const char *config;
} accumulation;

static gpucore_tensor filled(float value, int64_t rows, int64_t columns) {
    gpucore_buffer *buffer;
    size_t size = (size_t)(rows * columns) * sizeof value;
    assert_ok(gpucore_buffer_create(device, size, &buffer));
    assert_ok(gpucore_fill(queue, buffer, 0, size, &value, sizeof value));
    return gpucore_matrix(buffer, GPUCORE_F32, rows, columns);
}

static accumulation accumulation_of(int64_t rows) {
    return (accumulation){filled(1, rows, DEPTH), filled(1, DEPTH, COLUMNS), filled(0, rows, COLUMNS), NULL};
}

static gpucore_status accumulate(void *context, gpucore_queue *on) {
    const accumulation *own = context;
    return gpucore_gemm(on, own->c, own->a, own->b, 1, 1, &(gpucore_gemm_options){.config = own->config});
}

static void assert_calls(const accumulation *own, int calls) {
    static float c[ROWS * COLUMNS];
    assert_ok(gpucore_read(queue, own->c.buffer, 0, c, sizeof c));
    for (int i = 0; i < ROWS * COLUMNS; i++) assert_true(c[i] == (float)(calls * DEPTH));
}

static int is_cpu(void) { return gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU; }

static const gpucore_study *tune(gpucore_work work, void *context, gpucore_tuning **tuning) {
    gpucore_tune_options options = {
        .search = GPUCORE_SEARCH_RANDOM, .budget_seconds = 1e6, .max_trials = is_cpu() ? 2 : 4};
    assert_ok(gpucore_tune(queue, &(gpucore_tunable){.context = context, .operations = work}, &options, tuning));
    const gpucore_study *study = gpucore_tuning_study(*tuning, 0);
    assert_non_null(study);
    assert_int_equal(study->trial_count, options.max_trials);
    for (size_t i = 0; i < study->trial_count; i++)
        if (study->trials[i]->outcome != GPUCORE_TRIAL_MEASURED)
            fail_msg("%s failed, with outcome %d", study->trials[i]->config, study->trials[i]->outcome);
    return study;
}

static gpucore_status accumulate_twice(void *context, gpucore_queue *on) {
    assert_ok(accumulate(context, on));
    return accumulate(context, on);
}

static void later_calls_get_the_tuned_config(void **state) {
    (void)state;
    accumulation own = accumulation_of(ROWS);
    gpucore_tuning *tuning;
    assert_ok(accumulate(&own, queue));
    gpucore_plan untuned = gpucore_queue_last_plan(queue);
    const gpucore_study *study = tune(accumulate_twice, &own, &tuning);
    assert_null(gpucore_tuning_study(tuning, 1));
    assert_string_equal(study->trials[0]->config, untuned.config);
    assert_calls(&own, 1);

    assert_ok(accumulate(&own, queue));
    assert_string_equal(gpucore_queue_last_plan(queue).config,
                        gpucore_study_pick(study, GPUCORE_POLICY_AS_TUNED, 0)->config);
    assert_calls(&own, 2);

    /* A config that was tried on one size must be right on others. */
    const int64_t sizes[][3] = {{1, 1, 1}, {130, 293, 237}, {257, 129, 65}};
    for (size_t trial = 0; trial < study->trial_count; trial++) {
        int ran = 0;
        for (size_t i = is_cpu() ? 2 : 0; i < 3; i++)
            ran += try_gemm((gemm_case){GPUCORE_F32, .m = sizes[i][0], .n = sizes[i][1], .k = sizes[i][2], .beta = 1,
                                        .config = study->trials[trial]->config});
        assert_true(ran > 0);
    }
    gpucore_tuning_destroy(tuning);
}

static gpucore_status convolve(void *buffer, gpucore_queue *on) {
    gpucore_tensor x = gpucore_view(buffer, GPUCORE_F16, 4, SHAPE(2, 11, 13, 16)),
                   w = gpucore_view(buffer, GPUCORE_F16, 4, SHAPE(24, 3, 3, 16)),
                   y = gpucore_view(buffer, GPUCORE_F16, 4, SHAPE(2, 6, 7, 24));
    const int order[] = {0, 3, 1, 2};
    y.offset = 1 << 15;
    y = gpucore_permute(y, order);
    gpucore_conv_options options = {
        .stride = {2, 2},
        .pad_before = {1, 1},
        .pad_after = {1, 1},
        .epilogue = {gpucore_view(buffer, GPUCORE_F16, 1, SHAPE(24)), y, .activation = GPUCORE_ACTIVATION_RELU}};
    return gpucore_conv(on, y, gpucore_permute(x, order), gpucore_permute(w, order), &options);
}

static gpucore_status multiply_quantised(void *buffer, gpucore_queue *on) {
    gpucore_tensor c = gpucore_matrix(buffer, GPUCORE_F16, 1, 40),
                   weights = gpucore_matrix(buffer, GPUCORE_Q4_K, 40, 1024);
    c.offset = 1 << 15;
    return gpucore_gemm(on, c, gpucore_matrix(buffer, GPUCORE_F16, 1, 1024), gpucore_transpose(weights, 0, 1), 1, 0,
                        NULL);
}

static void windows_and_quantised_weights_pass_their_checks(void **state) {
    (void)state;
    const gpucore_work works[] = {convolve, multiply_quantised};
    gpucore_buffer *buffer = filled(0, 128, 128).buffer;
    for (int i = 0; i < (is_cpu() ? 1 : 2); i++) {
        gpucore_tuning *tuning;
        tune(works[i], buffer, &tuning);
        gpucore_tuning_destroy(tuning);
    }
}

static void note_tuned(void *note, gpucore_log_level level, const char *message) {
    if (level == GPUCORE_LOG_INFO && strncmp(message, "tuned for ", 10) == 0) snprintf(note, 512, "%s", message);
}

static void a_tuned_size_serves_the_sizes_near_it(void **state) {
    (void)state;
    gpucore_device *shared_device = device;
    gpucore_queue *shared_queue = queue;
    char note[512] = "";
    assert_ok(gpucore_device_open(&(gpucore_device_options){.tuning_file = "", .log = note_tuned, .log_context = note},
                                  &device));
    assert_ok(gpucore_queue_create(device, &queue));
    accumulation tuned = accumulation_of(ROWS), near = accumulation_of(ROWS + 1), far = accumulation_of(2 * ROWS);
    gpucore_tuning *tuning;
    const gpucore_study *study = tune(accumulate, &tuned, &tuning);
    assert_ok(accumulate(&far, queue));
    assert_string_equal(note, "");
    assert_ok(accumulate(&near, queue));
    assert_non_null(strstr(note, study->problem));
    assert_string_equal(gpucore_queue_last_plan(queue).config,
                        gpucore_study_pick(study, GPUCORE_POLICY_AS_TUNED, 0)->config);
    assert_calls(&near, 1);
    gpucore_tuning_destroy(tuning);
    gpucore_device_close(device);
    device = shared_device;
    queue = shared_queue;
}

/* The sums go to the first column of `c`, and the softmax to those after it. */
static gpucore_status sum_rows_and_take_softmax(void *context, gpucore_queue *on) {
    const accumulation *own = context;
    assert_ok(gpucore_softmax(on, gpucore_slice(own->c, 1, 1, DEPTH), own->a, 1, NULL));
    return gpucore_reduce(on, gpucore_slice(own->c, 1, 0, 1), own->a, GPUCORE_REDUCE_SUM, NULL);
}

static void reductions_tune_as_products_do(void **state) {
    (void)state;
    accumulation own = accumulation_of(ROWS), near = accumulation_of(ROWS + 9);
    gpucore_tuning *tuning;
    assert_string_equal(tune(sum_rows_and_take_softmax, &own, &tuning)->trials[0]->config, "softmax");
    assert_calls(&own, 0);
    const gpucore_study *study = gpucore_tuning_study(tuning, 1);
    assert_true(study && !gpucore_tuning_study(tuning, 2) && study->config_count > 10);
    assert_string_equal(study->trials[0]->config, "reduce");
    assert_non_null(strstr(study->trials[1]->config, " lanes="));
    assert_int_equal(study->trials[1]->outcome, GPUCORE_TRIAL_MEASURED);

    float first_row[2];
    assert_ok(sum_rows_and_take_softmax(&near, queue));
    assert_string_equal(gpucore_queue_last_plan(queue).config,
                        gpucore_study_pick(study, GPUCORE_POLICY_AS_TUNED, 0)->config);
    assert_ok(gpucore_read(queue, near.c.buffer, 0, first_row, sizeof first_row));
    assert_true(first_row[0] == DEPTH && first_row[1] * DEPTH > 0.999 && first_row[1] * DEPTH < 1.001);
    gpucore_tuning_destroy(tuning);
}

static void note_finish(void *context, gpucore_log_level level, const char *message) {
    *(int *)context += level == GPUCORE_LOG_INFO && strstr(message, "online tuning finished");
}

static void online_tuning_applies_each_call_once(void **state) {
    (void)state;
    gpucore_device *shared_device = device;
    gpucore_queue *shared_queue = queue;
    int finished = 0, calls = 0;
    assert_ok(gpucore_device_open(
        &(gpucore_device_options){.tuning_file = "", .log = note_finish, .log_context = &finished}, &device));
    assert_ok(gpucore_queue_create(device, &queue));
    accumulation own = accumulation_of(ROWS);
    assert_ok(gpucore_queue_tune_online(queue, &(gpucore_online_options){.share = 1, .max_trials = 2}));
    for (; !finished && calls < 50000; calls++) {
        assert_ok(accumulate(&own, queue));
        assert_calls(&own, calls + 1);
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
    assert_int_equal(finished, 1);
    assert_ok(accumulate(&own, queue));
    assert_calls(&own, calls + 1);

    /* Closing may come in the middle of a study. */
    own = accumulation_of(ROWS + 1);
    for (int i = 0; i < 3; i++) assert_ok(accumulate(&own, queue));
    gpucore_device_close(device);
    device = shared_device;
    queue = shared_queue;
}

static gpucore_status copy_c(void *context, gpucore_queue *on) {
    const accumulation *own = context;
    return gpucore_convert(on, gpucore_slice(own->c, 1, 0, DEPTH), own->a, NULL);
}

static void predictions_run_nothing_and_grow_with_the_work(void **state) {
    (void)state;
    accumulation small = accumulation_of(ROWS), large = accumulation_of(500 * ROWS);
    gpucore_cost once, twice, larger, copying, writing;
    gpucore_meter_reading reading;
    assert_ok(gpucore_predict(queue, accumulate, &small, &once));
    assert_ok(gpucore_predict(queue, accumulate_twice, &small, &twice));
    assert_ok(gpucore_predict(queue, accumulate, &large, &larger));
    assert_ok(gpucore_predict(queue, copy_c, &small, &copying));
    assert_ok(gpucore_predict_transfers(queue, 1 << 20, 0, &writing));
    assert_calls(&small, 0);
    assert_true(once.seconds > 0 && larger.seconds > once.seconds && copying.seconds > 0 && writing.seconds > 0);
    assert_float_equal(twice.seconds / once.seconds, 2, 1e-6);
    assert_int_equal(once.joules > 0, gpucore_meter_read(device, &reading) == GPUCORE_OK);

    small.b = gpucore_transpose(small.b, 0, 1);
    assert_refused(gpucore_predict(queue, accumulate, &small, &once), GPUCORE_ERROR_INVALID, "a row for each column");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_calls_get_the_tuned_config),
        cmocka_unit_test(windows_and_quantised_weights_pass_their_checks),
        cmocka_unit_test(a_tuned_size_serves_the_sizes_near_it),
        cmocka_unit_test(reductions_tune_as_products_do),
        cmocka_unit_test(online_tuning_applies_each_call_once),
        cmocka_unit_test(predictions_run_nothing_and_grow_with_the_work),
    };
    return RUN_ON_DEVICE("tuning operations", tests);
}
