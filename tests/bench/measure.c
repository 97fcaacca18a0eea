/* The checker and the timing, against contenders on the host whose faults and speeds are known. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "bench/inputs.h"
#include "bench/results.h"

static char *buffers[BUFFERS];
static double pretended_seconds;

static bool reallocate(int buffer, size_t size) {
    buffers[buffer] = resize(buffers[buffer], size, 1);
    return true;
}

static bool write_buffer(int buffer, size_t offset, const void *data, size_t size) {
    return memcpy(buffers[buffer] + offset, data, size);
}

static bool read_buffer(int buffer, size_t offset, void *data, size_t size) {
    return memcpy(data, buffers[buffer] + offset, size);
}

static bool copy_buffer(int to, size_t to_offset, int from, size_t from_offset, size_t size) {
    return memcpy(buffers[to] + to_offset, buffers[from] + from_offset, size);
}

static bool poison(int buffer, size_t size) { return memset(buffers[buffer], 0xFF, size); }

static bool start_clock(void) {
    pretended_seconds = 0;
    return true;
}

static bool stop_clock(double *seconds) {
    *seconds = pretended_seconds;
    return true;
}

static machine host = {.reallocate = reallocate,
                       .write = write_buffer,
                       .read = read_buffer,
                       .copy = copy_buffer,
                       .poison = poison,
                       .start_clock = start_clock,
                       .stop_clock = stop_clock};

/* Stands in for the library's: the host draws 100 W. */
gpucore_status gpucore_measure(gpucore_queue *queue, gpucore_work work, void *context,
                               const gpucore_measure_options *options, gpucore_cost *cost) {
    gpucore_status status = work(context, queue);
    (void)options;
    *cost = (gpucore_cost){.seconds = pretended_seconds, .joules = 100 * pretended_seconds, .watts = 100};
    return status;
}

static enum { NO_FAULT, DROPS_LAST_TILE, SKIPS_LAST_OUTPUT, SKIPS_INNER_OUTPUT, ROUNDS_LIKE_TF32, STOPS_HALFWAY } fault;

static float input_at(const call *call, operand which, int64_t index) {
    float value = (float)load_element(buffers[which] + call->offsets[which], (size_t)index, call->problem->type);
    return fault == ROUNDS_LIKE_TF32 ? roundf(value * 4096) / 4096 : value;
}

static void multiply(const call *call) {
    const gemm_shape *gemm = &call->problem->gemm;
    int64_t outputs = gemm->m * gemm->n, depth = fault == DROPS_LAST_TILE ? gemm->k - 16 : gemm->k;
    for (int64_t i = 0; i < outputs; i++) {
        if ((fault == SKIPS_LAST_OUTPUT && i == outputs - 1) || (fault == SKIPS_INNER_OUTPUT && i == 4321)) continue;
        float sum = 0;
        for (int64_t k = 0; k < depth; k++)
            sum += input_at(call, FIRST_INPUT, i / gemm->n * gemm->k + k) *
                   input_at(call, SECOND_INPUT, k * gemm->n + i % gemm->n);
        store_element(buffers[OUTPUT] + call->offsets[OUTPUT], (size_t)i, call->problem->type, sum);
    }
}

static void reduce_whole(const call *call) {
    const matrix_shape *matrix = &call->problem->matrix;
    int64_t count = matrix->rows * matrix->columns;
    if (fault != NO_FAULT) count = fault == STOPS_HALFWAY ? count / 2 : count - 256;
    double result = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = input_at(call, FIRST_INPUT, i);
        result = matrix->how == GPUCORE_REDUCE_SUM ? result + value : fmax(result, value);
    }
    store_element(buffers[OUTPUT] + call->offsets[OUTPUT], 0, GPUCORE_F32, (float)result);
}

static outcome run_on_host(const contender *self, const call *call) {
    static const double peer_seconds[] = {5e-4, 2e-4, 3e-4};
    pretended_seconds += self->is_peer ? peer_seconds[call->algorithm] : 4e-4;
    if (call->problem->operation == OPERATION_GEMM)
        multiply(call);
    else
        reduce_whole(call);
    return OUTCOME_OK;
}

static int three_algorithms(const problem *problem) {
    (void)problem;
    return 3;
}

static contender contenders[] = {
    {.name = "gpucore", .machine = &host, .run = run_on_host},
    {.name = "peer", .machine = &host, .is_peer = true, .prepare = three_algorithms, .run = run_on_host},
};

static problem gemm_of(gpucore_type type, int64_t m, int64_t n, int64_t k) {
    return (problem){.operation = OPERATION_GEMM, .type = type, .gemm = {.m = m, .n = n, .k = k}};
}

static outcome check_with(int injected, problem problem) {
    measurement result;
    fault = injected;
    assert_int_equal(measure(&problem, &(contender_list){contenders, 1}, &(method){.check_only = true}, &result), 1);
    return result.outcome;
}

static void one_missing_tile_is_caught_at_any_depth(void **state) {
    (void)state;
    for (gpucore_type type = GPUCORE_F32; type <= GPUCORE_BF16; type++) {
        for (int64_t k = 50; k <= 500000; k *= 100) {
            assert_int_equal(check_with(NO_FAULT, gemm_of(type, 2, 9, k)), OUTCOME_OK);
            assert_int_equal(check_with(DROPS_LAST_TILE, gemm_of(type, 2, 9, k)), OUTCOME_WRONG);
        }
    }
}

static void an_unwritten_output_is_caught(void **state) {
    (void)state;
    assert_int_equal(check_with(NO_FAULT, gemm_of(GPUCORE_F32, 1100, 1000, 1)), OUTCOME_OK);
    assert_int_equal(check_with(SKIPS_LAST_OUTPUT, gemm_of(GPUCORE_F32, 1100, 1000, 1)), OUTCOME_WRONG);
    assert_int_equal(check_with(SKIPS_INNER_OUTPUT, gemm_of(GPUCORE_F16, 100, 100, 4)), OUTCOME_WRONG);
}

static void lower_precision_is_caught_in_f32(void **state) {
    (void)state;
    assert_int_equal(check_with(ROUNDS_LIKE_TF32, gemm_of(GPUCORE_F32, 8, 8, 4096)), OUTCOME_WRONG);
}

static void tf32_may_round_but_not_drop_terms(void **state) {
    problem problem = gemm_of(GPUCORE_F32, 8, 8, 4096);
    (void)state;
    problem.allow_tf32 = true;
    assert_int_equal(check_with(ROUNDS_LIKE_TF32, problem), OUTCOME_OK);
    assert_int_equal(check_with(DROPS_LAST_TILE, problem), OUTCOME_WRONG);
}

static void a_sum_in_f32_is_caught_in_f64(void **state) {
    (void)state;
    assert_int_equal(check_with(NO_FAULT, gemm_of(GPUCORE_F64, 8, 8, 64)), OUTCOME_WRONG);
}

static void quantised_sets_start_at_a_block_and_cover_the_footprint(void **state) {
    problem problem = gemm_of(GPUCORE_Q4_0, 1, 4096, 4128);
    rotation rotation = plan_rotation(&problem, 256 * MEBIBYTE);
    (void)state;
    assert_int_equal(rotation.strides[SECOND_INPUT] % 18, 0);
    assert_true(rotation.sets * operand_bytes(&problem, SECOND_INPUT) > 255 * MEBIBYTE);
}

static void a_reduction_must_read_past_the_first_period(void **state) {
    problem reduction = {.operation = OPERATION_REDUCE, .type = GPUCORE_F32, .matrix = {.rows = 200, .columns = 16384}};
    (void)state;
    reduction.matrix.how = GPUCORE_REDUCE_MAX;
    assert_int_equal(check_with(NO_FAULT, reduction), OUTCOME_OK);
    assert_int_equal(check_with(STOPS_HALFWAY, reduction), OUTCOME_WRONG);
    reduction.matrix.how = GPUCORE_REDUCE_SUM;
    assert_int_equal(check_with(NO_FAULT, reduction), OUTCOME_OK);
    assert_int_equal(check_with(DROPS_LAST_TILE, reduction), OUTCOME_WRONG);
}

/* Whether the run would succeed. */
static bool run_with(int injected, measurement *measurements) {
    const gpucore_device_info device = {.name = "host", .vendor = "", .backend = "none", .driver = ""};
    problem problem = gemm_of(GPUCORE_F32, 4, 4, 32);
    fault = injected;
    results *results = create_results(&device);
    begin_suite(results, "test");
    size_t count = measure(&problem, &(contender_list){contenders, 2}, &(method){.footprint = 65536}, measurements);
    record_case(results, (case_name){"gemm", "4x4x32", "f32"}, measurements, count);
    bool succeeded = conclude(results);
    destroy_results(results);
    return succeeded;
}

static void a_wrong_result_is_not_timed_and_fails_the_run(void **state) {
    measurement measurements[2];
    (void)state;
    assert_false(run_with(DROPS_LAST_TILE, measurements));
    assert_true(measurements[0].seconds == 0);
    assert_non_null(strstr(measurements[0].message, "should be"));
}

static void energy_is_for_one_call(void **state) {
    problem problem = gemm_of(GPUCORE_F32, 4, 4, 32);
    method metered = {.footprint = 65536, .metered_queue = (gpucore_queue *)&host};
    measurement measurements[2];
    (void)state;
    fault = NO_FAULT;
    assert_int_equal(measure(&problem, &(contender_list){contenders, 2}, &metered, measurements), 2);
    assert_true(fabs(measurements[0].joules - 100 * 4e-4) < 1e-9);
    assert_true(fabs(measurements[1].joules - 100 * 2e-4) < 1e-9);
}

static void the_peer_is_timed_at_its_best(void **state) {
    measurement measurements[2];
    (void)state;
    assert_true(run_with(NO_FAULT, measurements));
    assert_true(fabs(measurements[0].seconds - 4e-4) < 1e-9);
    assert_true(fabs(measurements[1].seconds - 2e-4) < 1e-9);
    assert_int_equal(measurements[0].rounds, measurements[1].rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_missing_tile_is_caught_at_any_depth),
        cmocka_unit_test(an_unwritten_output_is_caught),
        cmocka_unit_test(lower_precision_is_caught_in_f32),
        cmocka_unit_test(tf32_may_round_but_not_drop_terms),
        cmocka_unit_test(a_sum_in_f32_is_caught_in_f64),
        cmocka_unit_test(quantised_sets_start_at_a_block_and_cover_the_footprint),
        cmocka_unit_test(a_reduction_must_read_past_the_first_period),
        cmocka_unit_test(a_wrong_result_is_not_timed_and_fails_the_run),
        cmocka_unit_test(the_peer_is_timed_at_its_best),
        cmocka_unit_test(energy_is_for_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
