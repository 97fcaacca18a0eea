/* What the random programs of tests/differential have found, cut down. */
#include "self_checking.h"

int main(void) {
    const gpucore_grid grid = {.blocks = {1}, .threads = {8}};
    const self_check checks[] = {
        {"values_after_loops", grid, 0},
        {"widened_signs", grid, GPUCORE_CAPABILITY_F64},
        {"truncating_large_doubles", grid, GPUCORE_CAPABILITY_F64},
        {"rounding_on_the_way", grid, GPUCORE_CAPABILITY_F64},
        {"barrier_in_a_uniform_branch", grid, 0},
        {"struct_chosen_from_itself", grid, 0},
        {"lowest_bit", grid, 0},
        {"rounding_large_numbers", grid, GPUCORE_CAPABILITY_F64},
        {"low_word_of_a_conversion", grid, 0},
        {"sums_keep_their_order", grid, 0},
    };
    return run_self_checks("regressions.cu", checks, sizeof checks / sizeof *checks);
}
