/* How attention lays out shared memory, in chunks of 16 bytes. The host includes this too, as C. */
#ifndef GPUCORE_ATTENTION_LAYOUTS_H
#define GPUCORE_ATTENTION_LAYOUTS_H

#include "kernels/engines/layouts.h"

/* The elements that a token takes in a tile: what every engine's permutation of chunks can deal with. */
GPUCORE_LAYOUT int gpucore_token_pitch(int width) { return width <= 32 ? width : (width + 63) / 64 * 64; }

/* ---- alternating: q, the buffers, and the teams' scratch ---- */

GPUCORE_LAYOUT int gpucore_alternating_chunks(int q_chunks, int buffers, int buffer_chunks, int scratch_chunks) {
    return q_chunks + buffers * buffer_chunks + scratch_chunks;
}

/* ---- hopper: the stages of q, k and v, a tensor map for each, the work of each q, and two barriers a stage ---- */

enum { GPUCORE_ATTENTION_MAP_CHUNKS = 8, GPUCORE_ATTENTION_WORK_CHUNKS = 4 };

GPUCORE_LAYOUT int gpucore_attention_ring_chunks(int q_stages, int q_chunks, int stages, int k_and_v_chunks) {
    const int ticket_chunks = 1;
    return q_stages * (q_chunks + GPUCORE_ATTENTION_WORK_CHUNKS + 1) + stages * (k_and_v_chunks + 2) +
           3 * GPUCORE_ATTENTION_MAP_CHUNKS + ticket_chunks;
}

#endif
