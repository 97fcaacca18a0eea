/* What random programs and public kernels have found, cut down. */
#include "self_checking.h"

enum { THREADS = 8 };
static const gpucore_grid grid = {.blocks = {1}, .threads = {THREADS}};

static void each_thread_owns_its_struct_argument(void **state) {
    (void)state;
    int32_t totals[THREADS] = {0}, counts[4] = {1, 2, 3, 4};
    gpucore_kernel *kernel = load_test_kernel("regressions.cu", "changed_struct_argument");
    gpucore_buffer *buffer = upload(totals, sizeof totals);
    gpucore_arg args[] = {gpucore_arg_buffer(buffer, 0), gpucore_arg_struct(counts, sizeof counts)};
    assert_ok(gpucore_launch(queue, kernel, &grid, args, 2));
    assert_ok(gpucore_read(queue, buffer, 0, totals, sizeof totals));
    for (int i = 0; i < THREADS; i++) assert_int_equal(totals[i], 20);
    gpucore_buffer_destroy(buffer);
    gpucore_kernel_destroy(kernel);
}

static void a_null_pointer_behind_a_test_is_not_read(void **state) {
    (void)state;
    int32_t totals[THREADS] = {0};
    gpucore_kernel *kernel = load_test_kernel("regressions.cu", "optional_pointer");
    gpucore_buffer *buffer = upload(totals, sizeof totals);
    gpucore_arg args[] = {gpucore_arg_buffer(buffer, 0), gpucore_arg_buffer(NULL, 0)};
    assert_ok(gpucore_launch(queue, kernel, &grid, args, 2));
    assert_ok(gpucore_read(queue, buffer, 0, totals, sizeof totals));
    for (int i = 0; i < THREADS; i++) assert_int_equal(totals[i], 7);
    gpucore_buffer_destroy(buffer);
    gpucore_kernel_destroy(kernel);
}

int main(void) {
    const self_check checks[] = {
        {"values_after_loops", grid, 0},
        {"widened_signs", grid, GPUCORE_CAPABILITY_F64},
        {"truncating_large_doubles", grid, GPUCORE_CAPABILITY_F64},
        {"rounding_on_the_way", grid, GPUCORE_CAPABILITY_F64},
        {"barrier_in_a_uniform_branch", grid, 0},
        {"double_nan_survives", grid, GPUCORE_CAPABILITY_F64},
        {"negative_double_nan", grid, GPUCORE_CAPABILITY_F64},
        {"barriers_in_nested_loops", grid, 0},
        {"condition_in_and_after_a_loop", grid, 0},
        {"struct_chosen_from_itself", grid, 0},
        {"lowest_bit", grid, 0},
        {"rounding_large_numbers", grid, GPUCORE_CAPABILITY_F64},
        {"low_word_of_a_conversion", grid, 0},
        {"negated_short", grid, 0},
        {"doubled_into_the_sign", grid, 0},
        {"true_as_an_index", grid, 0},
        {"nan_times_zero", grid, GPUCORE_CAPABILITY_F64},
        {"sums_keep_their_order", grid, 0},
        {"deep_nesting", grid, 0},
    };
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_thread_owns_its_struct_argument),
                                       cmocka_unit_test(a_null_pointer_behind_a_test_is_not_read)};
    int status = run_self_checks("regressions.cu", checks, sizeof checks / sizeof *checks);
    int arguments_status = RUN_ON_DEVICE("arguments", tests);
    return status ? status : arguments_status;
}
