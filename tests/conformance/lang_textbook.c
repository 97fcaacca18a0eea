/* Textbook algorithms give what they give in nvcc's build: tests/differential/nvcc.cu runs the same kernels. */
#include "self_checking.h"

int main(void) {
    const gpucore_grid grid = {.blocks = {4}, .threads = {128}, .shared_bytes = 1024};
    const self_check checks[] = {
        {"shrinking_reduction", grid, 0}, {"up_and_down_scan", grid, 0},    {"bitonic_sort", grid, 0},
        {"compaction", grid, 0},          {"row_maximum_and_sum", grid, 0}, {"warp_search", grid, 0},
        {"tiled_product", grid, 0},       {"ragged_stencil", grid, 0},      {"relaxation", grid, 0},
        {"last_block", grid, 0},
    };
    return run_self_checks("textbook.cu", checks, sizeof checks / sizeof *checks);
}
