/* How the mainloops lay out shared memory, in chunks of 16 bytes. The host includes this too, as C. */
#ifndef GPUCORE_GEMM_LAYOUTS_H
#define GPUCORE_GEMM_LAYOUTS_H

#include "kernels/engines/layouts.h"

enum { GPUCORE_MOST_SLABS = 16 };

GPUCORE_LAYOUT int gpucore_larger_layout(int a, int b) { return a > b ? a : b; }

/* ---- multistage and direct: the slabs of results take the place of the stages ---- */

GPUCORE_LAYOUT int gpucore_slab_chunks(int rows, int n, int sum_bytes) {
    return rows * gpucore_sums_pitch(n, sum_bytes);
}

GPUCORE_LAYOUT int gpucore_multistage_chunks(int stages, int stage_chunks, int slab_chunks) {
    return gpucore_larger_layout(stages * stage_chunks, slab_chunks);
}

/* ---- hopper: the stages, rows of 16-bit results on their way out, two tensor maps, and two barriers a stage ---- */

enum { GPUCORE_TENSOR_MAP_CHUNKS = 8 };

GPUCORE_LAYOUT int gpucore_ring_result_pitch(int staged_n) { return staged_n > 0 ? staged_n / 8 + 1 : 0; }

GPUCORE_LAYOUT int gpucore_ring_maps_start(int stages, int stage_chunks, int m, int staged_n) {
    return stages * stage_chunks + m * gpucore_ring_result_pitch(staged_n);
}

GPUCORE_LAYOUT int gpucore_ring_barriers_start(int stages, int stage_chunks, int m, int staged_n) {
    return gpucore_ring_maps_start(stages, stage_chunks, m, staged_n) + 2 * GPUCORE_TENSOR_MAP_CHUNKS;
}

GPUCORE_LAYOUT int gpucore_ring_chunks(int stages, int stage_chunks, int m, int staged_n) {
    return gpucore_ring_barriers_start(stages, stage_chunks, m, staged_n) + stages;
}

/* ---- stream: B's quantised blocks as they are, then A. Odd pitches spread lines over the banks ---- */

/* Blocks are 2-byte aligned, but a group of them is whole chunks. */
GPUCORE_LAYOUT int gpucore_group_elements(int block_elements, int block_bytes) {
    int alignment = block_bytes % 16 == 0 ? 16 : block_bytes & -block_bytes;
    return gpucore_larger_layout(16 / alignment * block_elements, 256);
}

GPUCORE_LAYOUT int gpucore_block_line_chunks(int k, int block_elements, int block_bytes) {
    return k / block_elements * block_bytes / 16;
}

GPUCORE_LAYOUT int gpucore_block_line_pitch(int k, int block_elements, int block_bytes) {
    return gpucore_block_line_chunks(k, block_elements, block_bytes) | 1;
}

/* With multiply-adds, a thread takes a portion: the same 32 elements of both blocks of a pair. A is floats, in a line
 * for each portion. */
enum { GPUCORE_PORTION_ELEMENTS = 64, GPUCORE_PORTION_PITCH = GPUCORE_PORTION_ELEMENTS / 4 + 1 };

GPUCORE_LAYOUT int gpucore_stream_step_chunks(int m, int n, int k, int block_elements, int block_bytes) {
    return n * gpucore_block_line_pitch(k, block_elements, block_bytes) +
           m * (k / GPUCORE_PORTION_ELEMENTS) * GPUCORE_PORTION_PITCH;
}

/* With tensor cores, A stays f16, in whole rows. */
GPUCORE_LAYOUT int gpucore_stream_mma_row_pitch(int k) { return k / 8 + 2; }

GPUCORE_LAYOUT int gpucore_stream_mma_stage_chunks(int m, int n, int k, int block_elements, int block_bytes) {
    return n * gpucore_block_line_pitch(k, block_elements, block_bytes) + m * gpucore_stream_mma_row_pitch(k);
}

/* At the end, each result's partial sums make a line in the stages' place. This pitch counts sums. */
GPUCORE_LAYOUT int gpucore_stream_partials_pitch(int sharers) { return sharers + 1; }

GPUCORE_LAYOUT int gpucore_stream_chunks(int stage_chunks, int n, int sharers, int sum_bytes) {
    return gpucore_larger_layout(stage_chunks, (n * gpucore_stream_partials_pitch(sharers) * sum_bytes + 15) / 16);
}

#endif
