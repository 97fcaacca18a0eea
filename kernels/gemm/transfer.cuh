// Moving a step of an operand to a stage in shared memory, in two halves, between which other work hides the wait.
//
// The engine says where a chunk goes: through stage_chunk(), and, if it has ENGINE_COPIES_ASYNC, through chunk_place().
#pragma once
#include "kernels/gemm/loader.cuh"

template <int OPERAND, typename Element>
__device__ void begin_transfer(const Problem &problem, const Byte *operand, Step step, int stage, Reader &reader) {
#if ENGINE_COPIES_ASYNC
    if (is_copied(OPERAND)) {
#pragma unroll
        for (int pass = 0; pass < passes(OPERAND); pass++) {
            Source source = source_of<OPERAND>(problem, reader, step, pass, 0);
            int place = chunk_place<OPERAND>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>());
            const uint4 *from = (const uint4 *)((const Element *)operand + source.offset);
            if (has_line<OPERAND>(pass)) copy_async(place, from, source.exists);
        }
        return;
    }
#endif
    read_step<OPERAND, Element>(problem, operand, step, reader);
}

template <int OPERAND, typename Element> __device__ void end_transfer(int stage, const Reader &reader) {
    if (ENGINE_COPIES_ASYNC && is_copied(OPERAND)) return;
#pragma unroll
    for (int pass = 0; pass < passes(OPERAND); pass++)
        if (has_line<OPERAND>(pass))
            stage_chunk<OPERAND, Element>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>(), reader.chunks[pass]);
}

// Both operands.
struct Readers {
    Reader a, b;
};

__device__ void start_readers(const Problem &problem, const Tile &tile, Readers &readers) {
    start_reading<A>(problem, tile, readers.a);
    start_reading<B>(problem, tile, readers.b);
}

__device__ void begin_step(const Problem &problem, const Byte *a, const Byte *b, Step step, int stage,
                           Readers &readers) {
    begin_transfer<A, AElement>(problem, a, step, stage, readers.a);
    begin_transfer<B, BElement>(problem, b, step, stage, readers.b);
}

__device__ void end_step(int stage, const Readers &readers) {
    end_transfer<A, AElement>(stage, readers.a);
    end_transfer<B, BElement>(stage, readers.b);
}
