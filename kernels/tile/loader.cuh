// Loading tiles of a GlobalMatrix to shared memory, one step along K after another.
//
// A thread takes the same chunk of every few lines. Past K's end it gets zeros. Past MN's end it gets the last valid
// elements again, which costs no test: what is made of them is never stored.
#pragma once
#include "kernels/tile/global.cuh"
#include "kernels/tile/shared.cuh"

// Where a tile lies along K. One that is known to be whole needs no test against the end.
struct KStep {
    Index first, end;
    bool is_whole;
};

struct Source {
    Index offset;
    bool exists;
};

// The first LOADERS threads of the block, or any such group of them, share the work. A tile is either copied by the
// hardware, or fetched to registers and put later; each of those three does nothing for a tile that goes the other way.
template <typename Matrix, int MN, int K, int LOADERS, int COPIES = COPIES_NOTHING, int LINE_GROUP = 1>
struct TileLoader {
    typedef typename Matrix::Element Element;
    typedef OperandShape<Element, MN, K, Matrix::K_MAJOR> Shape;
    static constexpr bool K_MAJOR = Matrix::K_MAJOR, IS_ALIGNED = Matrix::READS == 1;
    static constexpr bool IS_COPIED =
        !Matrix::IS_QUANTISED && (COPIES == COPIES_WORDS || (COPIES == COPIES_CHUNKS && IS_ALIGNED));
    static constexpr int CHUNK = Shape::CHUNK, READS = Matrix::READS;
    // Finding a convolution's place along K takes divisions. So where each line has its own, a thread copies several
    // chunks of a few lines.
    static constexpr bool SPARES_LINES = IS_COPIED && COPIES == COPIES_CHUNKS && !K_MAJOR &&
                                         !std::is_same_v<typename Matrix::Part, Strided::Part> &&
                                         Shape::LINE_CHUNKS % 8 == 0;
    static constexpr int OWN_CHUNKS =
        SPARES_LINES ? larger(smaller(Shape::LINE_CHUNKS / 8, (Shape::LINES * Shape::LINE_CHUNKS) / LOADERS), 1) : 1;
    static constexpr int ACROSS = Shape::LINE_CHUNKS / OWN_CHUNKS, PASS_LINES = larger(LOADERS / ACROSS, 1);
    static constexpr int GROUP = K_MAJOR ? 1 : LINE_GROUP; // neighbouring lines that one thread takes
    static constexpr int PASSES = (Shape::LINES / GROUP + PASS_LINES - 1) / PASS_LINES * GROUP * OWN_CHUNKS,
                         MN_PARTS = K_MAJOR ? PASSES : READS * OWN_CHUNKS;

    Matrix matrix;
    typename Matrix::Part mn_parts[MN_PARTS];
    uint4 chunks[PASSES];

    static __device__ int own_chunk(int pass = 0) { return (int)(threadIdx.x % ACROSS) + pass % OWN_CHUNKS * ACROSS; }
    static __device__ int own_line(int pass) {
        return ((int)(threadIdx.x % LOADERS / ACROSS) + pass / OWN_CHUNKS / GROUP * PASS_LINES) * GROUP + pass % GROUP;
    }

    // A small tile has fewer chunks than there are threads.
    static __device__ bool has_line(int pass) {
        return (pass / OWN_CHUNKS / GROUP + 1) * PASS_LINES * GROUP <= Shape::LINES || own_line(pass) < Shape::LINES;
    }

    __device__ void start(const Matrix &from, Index first_mn) {
        constexpr int READ_SPAN = K_MAJOR || !IS_ALIGNED ? 1 : CHUNK;
        matrix = from;
        Index last = (matrix.extent - 1) / READ_SPAN * READ_SPAN;
#pragma unroll
        for (int i = 0; i < MN_PARTS; i++) {
            int in_tile = K_MAJOR ? own_line(i) : own_chunk(i) * CHUNK + i % READS;
            mn_parts[i] = matrix.addressing.mn_part(min(first_mn + in_tile, last));
            mn_parts[i].offset += matrix.origin;
        }
    }

    __device__ Source source_of(KStep step, int pass, int read) const {
        Index k = step.first + (K_MAJOR ? own_chunk() * CHUNK + read * (CHUNK / READS) : own_line(pass));
        typename Matrix::Part mn_part = mn_parts[K_MAJOR ? pass : read + pass % OWN_CHUNKS],
                              k_part = matrix.addressing.k_part(k);
        bool is_stored = matrix.addressing.is_stored(mn_part, k_part);
        return {mn_part.offset + k_part.offset, (step.is_whole || k < step.end) && is_stored};
    }

    __device__ void fetch(KStep step) {
        if constexpr (!IS_COPIED) {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++) {
                uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
                for (int read = 0; read < READS; read++) {
                    Source source = source_of(step, pass, read);
                    bool is_needed = has_line(pass) && source.exists;
                    if constexpr (IS_ALIGNED) {
                        if (is_needed) chunk = matrix.read_chunk(source.offset);
                    } else if constexpr (READS < CHUNK) {
                        uint2 words = make_uint2(0, 0);
                        if (is_needed) words = *(const uint2 *)(matrix.elements() + source.offset);
                        chunk = make_uint4(chunk.z, chunk.w, words.x, words.y);
                    } else {
                        Element element = element_of<Element>(make_uint4(0, 0, 0, 0), 0);
                        if (is_needed) element = matrix.elements()[source.offset];
                        put_element(chunk, read, element);
                    }
                }
                chunks[pass] = chunk;
            }
        }
    }

    template <typename Tile> __device__ void put(Tile tile) const {
        if constexpr (GROUP > 1) {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass += GROUP)
                if (has_line(pass)) tile.put_group(own_line(pass), own_chunk(), chunks, pass);
        } else if constexpr (!IS_COPIED) {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++)
                if (has_line(pass)) tile.put_chunk(own_line(pass), own_chunk(), chunks[pass]);
        }
    }

    // A step that isn't wanted fills the tile with zeros.
    template <typename Tile> __device__ void copy(KStep step, Tile tile, bool is_wanted = true) const {
        if constexpr (IS_COPIED && COPIES == COPIES_WORDS && (K_MAJOR || !IS_ALIGNED)) {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++)
#pragma unroll
                for (int i = 0; i < CHUNK; i++) {
                    Source source = source_of(step, pass, IS_ALIGNED ? 0 : i);
                    const Element *from = matrix.elements() + source.offset + (IS_ALIGNED ? i : 0);
                    if (has_line(pass))
                        tile.copy_word(own_line(pass), own_chunk() * CHUNK + i, from, source.exists && is_wanted);
                }
        } else if constexpr (IS_COPIED) {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++) {
                Source source = source_of(step, pass, 0);
                if (has_line(pass))
                    tile.copy_chunk(own_line(0), own_chunk(pass), matrix.elements() + source.offset,
                                    source.exists && is_wanted, pass / OWN_CHUNKS * PASS_LINES);
            }
        }
    }

    // All the way, but that copies are still in flight: see await_tiles().
    template <typename Tile> __device__ void load(KStep step, Tile tile) {
        copy(step, tile);
        fetch(step);
        put(tile);
    }
};
