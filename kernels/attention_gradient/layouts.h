/* How attention's gradient lays out shared memory, in chunks of 16 bytes. The host includes this too, as C. */
#ifndef GPUCORE_ATTENTION_GRADIENT_LAYOUTS_H
#define GPUCORE_ATTENTION_GRADIENT_LAYOUTS_H

#include "kernels/attention/layouts.h"

/* pieces: two buffers, the teams' scratch, and a step's statistics. Tokens that are to be held pass through first. */
GPUCORE_LAYOUT int gpucore_pieces_chunks(int buffer_chunks, int scratch_chunks, int n, int held_chunks) {
    int chunks = 2 * buffer_chunks + scratch_chunks + n / 2;
    return chunks > held_chunks ? chunks : held_chunks;
}

/* hopper: the block's own tokens, the stages, their statistics, the tile's number, and two barriers for each of those
 */
GPUCORE_LAYOUT int gpucore_gradient_ring_chunks(int own_chunks, int stages, int stage_chunks, int n) {
    return own_chunks + stages * (stage_chunks + n / 2 + 1) + 2;
}

#endif
