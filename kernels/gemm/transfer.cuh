// Moving a step of an operand to a stage in shared memory, in two halves, between which other work hides the wait.
//
// The engine says where a chunk goes: through stage_chunk(), and, if it has ENGINE_COPIES_ASYNC, through chunk_place().
#pragma once
#include "kernels/gemm/loader.cuh"

template <int OPERAND, typename Element>
__device__ void begin_transfer(const Problem &problem, const Tile &tile, const Byte *operand, Index depth, int stage,
                               Reader &reader) {
#if ENGINE_COPIES_ASYNC
    if (is_copied(OPERAND)) {
#pragma unroll
        for (int pass = 0; pass < passes(OPERAND); pass++) {
            Source source = source_of<OPERAND>(problem, tile, reader, depth, pass, 0);
            int place = chunk_place<OPERAND>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>());
            const uint4 *from = (const uint4 *)((const Element *)operand + source.offset);
            if (has_line<OPERAND>(pass)) copy_async(place, from, source.exists);
        }
        return;
    }
#endif
    read_step<OPERAND, Element>(problem, tile, operand, depth, reader);
}

template <int OPERAND, typename Element> __device__ void end_transfer(int stage, const Reader &reader) {
    if (ENGINE_COPIES_ASYNC && is_copied(OPERAND)) return;
#pragma unroll
    for (int pass = 0; pass < passes(OPERAND); pass++)
        if (has_line<OPERAND>(pass))
            stage_chunk<OPERAND, Element>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>(), reader.chunks[pass]);
}
