// Moving a step to a stage in shared memory. An operand is either copied there by the hardware, or fetched to registers
// and staged later. Each function below does nothing for an operand that goes the other way.
//
// The engine says where a chunk goes: through stage_chunk(), and, if it has ENGINE_COPIES_ASYNC, through chunk_place().
// With ENGINE_COPIES_WORDS, what can't be copied in chunks is copied a word at a time, to element_place().
#pragma once
#include "kernels/gemm/loader.cuh"

#ifndef ENGINE_COPIES_WORDS
#define ENGINE_COPIES_WORDS 0
#endif

constexpr bool is_copied(int operand) {
    return ENGINE_COPIES_ASYNC && (is_aligned(operand) || ENGINE_COPIES_WORDS) && quant_bits(operand) == 0;
}

struct Readers {
    Reader a, b;
};

__device__ void start_readers(const Problem &problem, const Tile &tile, Readers &readers) {
    start_reading<A>(problem, tile, readers.a);
    start_reading<B>(problem, tile, readers.b);
}

template <int OPERAND, typename Element>
__device__ void copy_operand(const Problem &problem, const Byte *operand, Step step, int stage, const Reader &reader) {
#if ENGINE_COPIES_WORDS
    if (along_depth(OPERAND) || !is_aligned(OPERAND)) {
#pragma unroll
        for (int pass = 0; pass < passes(OPERAND); pass++)
#pragma unroll
            for (int i = 0; i < 4; i++) {
                Source source = source_of<OPERAND>(problem, reader, step, pass, is_aligned(OPERAND) ? 0 : i);
                int place = element_place<OPERAND>(stage, own_line<OPERAND>(pass), own_chunk<OPERAND>() * 4 + i);
                const unsigned *from = (const unsigned *)operand + source.offset + (is_aligned(OPERAND) ? i : 0);
                if (has_line<OPERAND>(pass)) copy_word_async(place, from, source.exists);
            }
        return;
    }
#endif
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
