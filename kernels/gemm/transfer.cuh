// Moving a step to a stage in shared memory. An operand is either copied there by the hardware, or fetched to registers
// and staged later. Each function below does nothing for an operand that goes the other way.
//
// The engine says where a chunk goes: through stage_chunk(), and, if it has ENGINE_COPIES_ASYNC, through chunk_place().
#pragma once
#include "kernels/gemm/loader.cuh"

constexpr bool is_copied(int operand) { return ENGINE_COPIES_ASYNC && is_aligned(operand) && quant_bits(operand) == 0; }

struct Readers {
    Reader a, b;
};

__device__ void start_readers(const Problem &problem, const Tile &tile, Readers &readers) {
    start_reading<A>(problem, tile, readers.a);
    start_reading<B>(problem, tile, readers.b);
}

template <int OPERAND, typename Element>
__device__ void copy_operand(const Problem &problem, const Byte *operand, Step step, int stage, const Reader &reader) {
#if ENGINE_COPIES_ASYNC
#pragma unroll
    for (int pass = 0; pass < passes(OPERAND); pass++) {
        Source source = source_of<OPERAND>(problem, reader, step, pass, 0);
        int place = chunk_place<OPERAND>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>());
        const uint4 *from = (const uint4 *)((const Element *)operand + source.offset);
        if (has_line<OPERAND>(pass)) copy_async(place, from, source.exists);
    }
#endif
}

__device__ void copy_step(const Problem &problem, const Byte *a, const Byte *b, Step step, int stage,
                          const Readers &readers) {
    if (is_copied(A)) copy_operand<A, AElement>(problem, a, step, stage, readers.a);
    if (is_copied(B)) copy_operand<B, BElement>(problem, b, step, stage, readers.b);
}

__device__ void fetch_step(const Problem &problem, const Byte *a, const Byte *b, Step step, Readers &readers) {
    if (!is_copied(A)) read_step<A, AElement>(problem, a, step, readers.a);
    if (!is_copied(B)) read_step<B, BElement>(problem, b, step, readers.b);
}

template <int OPERAND, typename Element> __device__ void stage_operand(int stage, const Reader &reader) {
#pragma unroll
    for (int pass = 0; pass < passes(OPERAND); pass++)
        if (has_line<OPERAND>(pass))
            stage_chunk<OPERAND, Element>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>(), reader.chunks[pass]);
}

__device__ void stage_step(int stage, const Readers &readers) {
    if (!is_copied(A)) stage_operand<A, AElement>(stage, readers.a);
    if (!is_copied(B)) stage_operand<B, BElement>(stage, readers.b);
}

// All the way, but that the copies are still in flight.
__device__ void transfer_step(const Problem &problem, const Byte *a, const Byte *b, Step step, int stage,
                              Readers &readers) {
    copy_step(problem, a, b, step, stage, readers);
    fetch_step(problem, a, b, step, readers);
    stage_step(stage, readers);
}
