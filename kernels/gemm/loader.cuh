// Reading one step of an operand: TILE_DEPTH of the depth, by a tile's side.
//
// A step is lines of 16-byte chunks, which run the way that memory does: along the depth, or along the side.
// A thread takes the same chunk of every few lines. Past the depth's end it gets zeros. Past the side's end it gets
// the last valid elements again, which costs no test: those sums are never stored.
#pragma once
#include "kernels/common/quantised.cuh"
#include "kernels/gemm/addressing.cuh"
#include "kernels/gemm/tiles.cuh"

// OPERAND_CODE is A_TYPE's number in gpucore_type.
#define F16 2
#define BF16 3

typedef unsigned char Byte;
typedef A_TYPE AElement;
typedef B_TYPE BElement;

constexpr int quant_bits(int operand) { return operand == A ? A_BITS : B_BITS; }

constexpr int tile_side(int operand) { return operand == A ? TILE_ROWS : TILE_COLUMNS; }
constexpr int chunk_elements(int operand) { return 16 / (int)(operand == A ? sizeof(AElement) : sizeof(BElement)); }

constexpr int step_lines(int operand) { return along_depth(operand) ? tile_side(operand) : TILE_DEPTH; }
constexpr int line_chunks(int operand) {
    return larger((along_depth(operand) ? TILE_DEPTH : tile_side(operand)) / chunk_elements(operand), 1);
}
constexpr int step_chunks(int operand) { return step_lines(operand) * line_chunks(operand); }

constexpr int lines_per_pass(int operand) { return larger(LOADER_THREADS / line_chunks(operand), 1); }
constexpr int passes(int operand) {
    return (step_lines(operand) + lines_per_pass(operand) - 1) / lines_per_pass(operand);
}

// An unaligned chunk is gathered in halves, or element by element.
constexpr int chunk_reads(int operand) {
    return is_aligned(operand) ? 1 : has_halves(operand) ? 2 : chunk_elements(operand);
}
constexpr int read_elements(int operand) { return chunk_elements(operand) / chunk_reads(operand); }
constexpr int side_parts(int operand) { return along_depth(operand) ? passes(operand) : chunk_reads(operand); }

// What a thread keeps of an operand: its places on the side, and the chunks on their way to shared memory.
struct Reader {
    Part sides[larger(side_parts(A), side_parts(B))];
    uint4 chunks[larger(passes(A), passes(B))];
};

template <int OPERAND> __device__ int own_chunk() { return (int)(threadIdx.x % line_chunks(OPERAND)); }

template <int OPERAND> __device__ int own_line(int pass) {
    return (int)(threadIdx.x % LOADER_THREADS / line_chunks(OPERAND)) + pass * lines_per_pass(OPERAND);
}

// A small step has fewer chunks than there are threads.
template <int OPERAND> __device__ bool has_line(int pass) {
    return (pass + 1) * lines_per_pass(OPERAND) <= step_lines(OPERAND) || own_line<OPERAND>(pass) < step_lines(OPERAND);
}

template <int OPERAND> __device__ void start_reading(const Problem &problem, const Tile &tile, Reader &reader) {
    constexpr int READ_SPAN = along_depth(OPERAND) || !is_aligned(OPERAND) ? 1 : chunk_elements(OPERAND);
    Index first = OPERAND == A ? tile.row : tile.column;
    Index last = (problem.sides[OPERAND].extent - 1) / READ_SPAN * READ_SPAN;
#pragma unroll
    for (int i = 0; i < side_parts(OPERAND); i++) {
        int in_tile = along_depth(OPERAND) ? own_line<OPERAND>(i) : own_chunk<OPERAND>() * chunk_elements(OPERAND) + i;
        reader.sides[i] = side_part<OPERAND>(problem, min(first + in_tile, last));
        reader.sides[i].offset += OPERAND == A ? tile.origins.a : tile.origins.b;
    }
}

// Where a step lies. One that is known to be whole needs no test against the end.
struct Step {
    Index depth, end;
    bool is_whole;
};

__device__ Step step_at(const Tile &tile, Index depth, bool is_whole) {
    Step step = {depth, tile.depth_end, is_whole};
    return step;
}

struct Source {
    Index offset;
    bool exists;
};

// Where a read of the thread's chunk in this pass comes from, in this step.
template <int OPERAND>
__device__ Source source_of(const Problem &problem, const Reader &reader, Step step, int pass, int read) {
    Index depth = step.depth;
    depth += along_depth(OPERAND) ? own_chunk<OPERAND>() * chunk_elements(OPERAND) + read * read_elements(OPERAND)
                                  : own_line<OPERAND>(pass);
    Part side = reader.sides[along_depth(OPERAND) ? pass : read];
    Part deep = depth_part<OPERAND>(problem, depth);
    bool stored = is_stored<OPERAND>(problem, side, deep);
    Source source = {side.offset + deep.offset, (step.is_whole || depth < step.end) && stored};
    return source;
}

template <int OPERAND, typename Element> __device__ uint4 read_chunk(const Byte *operand, Index offset) {
    if (quant_bits(OPERAND) == 0) return *(const uint4 *)((const Element *)operand + offset);

    constexpr int BITS = quant_bits(OPERAND) == 4 ? 4 : 8;
    float run[chunk_elements(OPERAND)];
    dequantise<BITS>((const unsigned short *)operand + (Unsigned)offset / BLOCK_ELEMENTS * block_words(BITS),
                     (int)((Unsigned)offset % BLOCK_ELEMENTS), run);
    uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
    for (int i = 0; i < chunk_elements(OPERAND); i++) put_element(chunk, i, convert<Element>(run[i]));
    return chunk;
}

// Starts the reads of a step into reader.chunks.
template <int OPERAND, typename Element>
__device__ void read_step(const Problem &problem, const Byte *operand, Step step, Reader &reader) {
#pragma unroll
    for (int pass = 0; pass < passes(OPERAND); pass++) {
        uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int read = 0; read < chunk_reads(OPERAND); read++) {
            Source source = source_of<OPERAND>(problem, reader, step, pass, read);
            bool is_needed = has_line<OPERAND>(pass) && source.exists;
            if (is_aligned(OPERAND)) {
                if (is_needed) chunk = read_chunk<OPERAND, Element>(operand, source.offset);
            } else if (has_halves(OPERAND)) {
                uint2 words = make_uint2(0, 0);
                if (is_needed) words = *(const uint2 *)((const Element *)operand + source.offset);
                chunk = make_uint4(chunk.z, chunk.w, words.x, words.y);
            } else {
                Element element = element_of<Element>(make_uint4(0, 0, 0, 0), 0);
                if (is_needed) element = ((const Element *)operand)[source.offset];
                put_element(chunk, read, element);
            }
        }
        reader.chunks[pass] = chunk;
    }
}
