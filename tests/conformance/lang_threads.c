/* Threads work together as they do in CUDA, on every device. */
#include "self_checking.h"

int main(void) {
    const gpucore_grid warps = {.blocks = {2}, .threads = {96}, .shared_bytes = 1024};
    const self_check checks[] = {
        {"positions", {.blocks = {3, 2}, .threads = {8, 4, 2}}, 0},
        {"shared_views", warps, 0},
        {"shared_variables_beside_a_mixed_array", warps, 0},
        {"early_returns", warps, 0},
        {"block_votes", warps, 0},
        {"shuffles", warps, 0},
        {"warps_apart", warps, 0},
        {"meetings_in_both_arms", warps, 0},
        {"volatile_warp", warps, 0},
        {"volatile_warp_in_a_buffer", warps, 0},
        {"shared_array_by_reference", warps, 0},
        {"groups", warps, 0},
        {"atomics", warps, 0},
        {"uneven_fences", warps, 0},
        {"locks", warps, 0},
        {"wide_atomics", warps, GPUCORE_CAPABILITY_ATOMICS_64 | GPUCORE_CAPABILITY_F64},
    };
    return run_self_checks("threads.cu", checks, sizeof checks / sizeof *checks);
}
