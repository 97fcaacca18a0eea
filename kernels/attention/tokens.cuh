// Loading tiles of q, k and v to shared memory. A line of such a tile is one token's elements.
#pragma once
#include "kernels/attention/layouts.h"
#include "kernels/attention/problem.cuh"
#include "kernels/tile/engine.cuh"

// A line that doesn't exist is filled with zeros.
struct Line {
    Index offset;
    bool exists;
};

// Tokens in global memory. A chunk is fetched, and unpacked to T when it is due, so that many are on their way at once.
// Quantised tokens are whole blocks, with no offset.
template <typename T, typename Format, bool ALIGNED> struct TokenStorage {
    typedef T Element;
    static constexpr int CHUNK = 16 / (int)sizeof(T);
    static constexpr bool CAN_BE_COPIED = false;
    static_assert(!Format::HAS_OFFSET, "a fetched chunk has only a factor");

    const Byte *data;
    Index width, stride;

    // Gives four quants in each of x and y, their factor in z, and in w the hidden zero that quant_value() wants.
    __device__ uint4 fetch(Line line, int column) const {
        const Unsigned offset = line.exists ? line.offset + column : 0,
                       in_block = (unsigned)column % Format::BLOCK_ELEMENTS;
        const unsigned short *block =
            (const unsigned short *)data + (Index)offset / Format::BLOCK_ELEMENTS * (Format::BLOCK_BYTES / 2);
        const GlobalBytes header = {block}, own = {block + in_block % RUN_ELEMENTS / 2};
        unsigned words[2] = {0, 0};
#pragma unroll
        for (int i = 0; i < CHUNK; i += 2) {
            Quants quants = Format::quants(own, i, (unsigned)in_block / RUN_ELEMENTS);
            words[i / 4] |= (quants.bytes >> quants.shift) << i % 4 * 8;
        }
        float factor = Format::scale(header, 0, (unsigned)in_block / RUN_ELEMENTS).factor;
        return make_uint4(words[0], words[1], line.exists ? __float_as_uint(factor) : 0, (unsigned)width >> 16);
    }

    static __device__ uint4 unpack(uint4 fetched) {
        uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int i = 0; i < CHUNK; i++) {
            float quant = quant_value<Format>((i < 4 ? fetched.x : fetched.y) >> (i & 2) * 8, i % 2 * 8, fetched.w);
            put_element(chunk, i, convert<T>(__uint_as_float(fetched.z) * quant));
        }
        return chunk;
    }

    // A block's largest quant is always about ZERO, so its factor says whether T can hold it.
    static __device__ bool overflows(uint4 fetched) {
        float largest = fabsf(__uint_as_float(fetched.z)) * (Format::IS_SIGNED ? Format::ZERO - 1 : Format::ZERO);
        return std::is_same_v<T, half> & (largest >= 65520) & (largest <= FLT_MAX);
    }

    static __device__ void report_overflow() {
        __unsupported("a quantised key or value is beyond 65504, and is rounded to q's F16; make q BF16 or F32");
    }
};

// Aligned tokens are whole, aligned chunks.
template <typename T, bool ALIGNED> struct TokenStorage<T, Unquantised, ALIGNED> {
    typedef T Element;
    static constexpr int CHUNK = 16 / (int)sizeof(T);
    static constexpr bool CAN_BE_COPIED = ALIGNED;

    const Byte *data;
    Index width, stride;

    __device__ uint4 fetch(Line line, int column) const {
        const T *token = (const T *)data + line.offset;
        uint4 chunk = make_uint4(0, 0, 0, 0);
        if constexpr (ALIGNED) {
            if (line.exists) chunk = *(const uint4 *)(token + column);
        } else {
#pragma unroll
            for (int i = 0; i < CHUNK; i++)
                if (line.exists && column + i < width) put_element(chunk, i, token[(column + i) * stride]);
        }
        return chunk;
    }

    static __device__ uint4 unpack(uint4 fetched) { return fetched; }
    static __device__ bool overflows(uint4 fetched) { return false; }
    static __device__ void report_overflow() {}
};

// These two say where the lines of a tile are.
struct QueryLines {
    const Problem &problem;
    const Work &work;
    const Strides &strides;

    __device__ Line line(int number) const {
        Index row = work.first_row + number;
        return {offset_of(strides, work, row_at(problem, work, row)), row < work.rows};
    }
};

template <bool IS_PAGED> struct KeyLines {
    const Problem &problem;
    const Work &work;
    const Strides &strides;
    const int *block_table;
    Index first;

    __device__ Line line(int number) const {
        Index key = first + number, page = work.batch;
        bool exists = key >= work.first_key;
        if constexpr (IS_PAGED) {
            Index entry = exists ? key : 0;
            key = peel(entry, problem.page_keys);
            page = block_table[work.batch * problem.table_batch_stride + entry * problem.table_page_stride];
            exists = exists && page >= 0 && page < problem.pages;
            if (!exists) page = 0;
        }
        return {page * strides.batch + work.key_head * strides.head + key * strides.token, exists};
    }
};

// A failure stops the thread, so this must come after the last barrier.
template <int CHECKERS>
__device__ bool are_pages_in_range(const Problem &problem, const Work &work, const int *block_table) {
    bool are_in_range = true;
    if (work.end_key == work.first_key) return true;
    Index last = divide(work.end_key - 1, problem.page_keys);
    for (Index i = divide(work.first_key, problem.page_keys) + threadIdx.x % CHECKERS; i <= last; i += CHECKERS) {
        int page = block_table[work.batch * problem.table_batch_stride + i * problem.table_page_stride];
        are_in_range = are_in_range && page >= 0 && page < problem.pages;
    }
    return are_in_range;
}

// Tokens are the M or N of q kᵀ, and the K of the product with v.
template <typename Engine, typename Storage, int TOKENS, int WIDTH>
using ScoredTile =
    SharedTile<Engine, OperandShape<typename Storage::Element, TOKENS, gpucore_token_pitch(WIDTH), true>>;
template <typename Engine, typename Storage, int TOKENS, int WIDTH>
using WeightedTile =
    SharedTile<Engine, OperandShape<typename Storage::Element, gpucore_token_pitch(WIDTH), TOKENS, false>>;

// Loads WIDTH columns of LINES tokens. Neighbouring threads take the chunks of 128 bytes of a line, and each takes the
// same line in every such panel, so that it finds few lines. As with TileLoader, the tile is either copied by the
// hardware, or fetched to registers and put later.
template <typename Engine, typename Storage, int LINES, int WIDTH, int LOADERS> struct TokenLoader {
    static constexpr bool IS_COPIED = Engine::COPIES == COPIES_CHUNKS && Storage::CAN_BE_COPIED;
    static constexpr int CHUNK = Storage::CHUNK, LINE_CHUNKS = WIDTH / CHUNK;
    static constexpr int ACROSS = LINE_CHUNKS > 4 ? 8 : LINE_CHUNKS, PANELS = (LINE_CHUNKS + ACROSS - 1) / ACROSS;
    static constexpr int PASS_LINES = LOADERS / ACROSS, PASSES = (LINES + PASS_LINES - 1) / PASS_LINES;

    uint4 chunks[PASSES][PANELS];

    static __device__ int own_line(int pass) { return (int)(threadIdx.x % LOADERS / ACROSS) + pass * PASS_LINES; }
    static __device__ int own_chunk(int panel) { return (int)(threadIdx.x % ACROSS) + panel * ACROSS; }

    static __device__ bool has_chunk(int pass, int panel) {
        return (LINES % PASS_LINES == 0 || own_line(pass) < LINES) &&
               ((panel + 1) * ACROSS <= LINE_CHUNKS || own_chunk(panel) < LINE_CHUNKS);
    }

    template <typename Lines, typename Tile>
    static __device__ void begin_pass(const Storage &storage, const Lines &lines, int first_column, Tile tile, int pass,
                                      uint4 (&fetched)[PANELS]) {
        Line line = lines.line(LINES % PASS_LINES == 0 ? own_line(pass) : min(own_line(pass), LINES - 1));
#pragma unroll
        for (int panel = 0; panel < PANELS; panel++) {
            int column = first_column + own_chunk(panel) * CHUNK;
            bool exists = line.exists && column < storage.width;
            if constexpr (IS_COPIED) {
                const typename Storage::Element *token = (const typename Storage::Element *)storage.data + line.offset;
                if (has_chunk(pass, panel)) tile.copy_chunk(own_line(pass), own_chunk(panel), token + column, exists);
            } else {
                fetched[panel] = storage.fetch({line.offset, has_chunk(pass, panel) && exists}, column);
            }
        }
    }

    // One branch serves all the passes, so that their work overlaps.
    template <typename Tile, int COUNT>
    static __device__ void finish_passes(Tile tile, int first, const uint4 (&fetched)[COUNT][PANELS]) {
        if constexpr (!IS_COPIED) {
            bool overflows = false;
#pragma unroll
            for (int i = 0; i < COUNT; i++)
#pragma unroll
                for (int panel = 0; panel < PANELS; panel++) {
                    overflows |= Storage::overflows(fetched[i][panel]);
                    if (has_chunk(first + i, panel))
                        tile.put_chunk(own_line(first + i), own_chunk(panel), Storage::unpack(fetched[i][panel]));
                }
            if (overflows) Storage::report_overflow();
        }
    }

    template <typename Lines, typename Tile>
    __device__ void begin(const Storage &storage, const Lines &lines, int first_column, Tile tile) {
#pragma unroll
        for (int pass = 0; pass < PASSES; pass++) begin_pass(storage, lines, first_column, tile, pass, chunks[pass]);
    }

    template <typename Tile> __device__ void finish(Tile tile) const { finish_passes(tile, 0, chunks); }

    // Both, in few registers: AT_ONCE passes are on their way together.
    template <int AT_ONCE = 1, typename Lines, typename Tile>
    static __device__ void load(const Storage &storage, const Lines &lines, Tile tile) {
        constexpr int GROUP = smaller(AT_ONCE, PASSES & -PASSES);
#pragma unroll 1
        for (int first = 0; first < PASSES; first += GROUP) {
            uint4 fetched[GROUP][PANELS];
#pragma unroll
            for (int i = 0; i < GROUP; i++) begin_pass(storage, lines, 0, tile, first + i, fetched[i]);
            finish_passes(tile, first, fetched);
        }
    }
};
