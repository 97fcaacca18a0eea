// Shared tiles for instructions that take 32-bit words, each of 2 or 4 neighbours along K.
//
// An operand that lies the other way in global memory is transposed on its way in. A thread that has a chunk from each
// of 2 or 4 neighbouring lines does that in its registers: see LINE_GROUP in tile/engine.cuh.
#pragma once
#include "kernels/tile/shared.cuh"

__device__ unsigned word_of(uint4 chunk, int i) { return (unsigned)element_of<int>(chunk, i); }

// The low halves of two words, or the high ones.
__device__ unsigned join_halves(unsigned first, unsigned second, bool takes_high) {
    if constexpr (__GPUCORE_HIP || __GPUCORE_CUDA) return __byte_perm(first, second, takes_high ? 0x7632 : 0x5410);
    return takes_high ? first >> 16 | (second & 0xffff0000) : (first & 0xffff) | second << 16;
}

// The i-th element of each line from `first` on, as one word.
template <typename T, int COUNT> __device__ unsigned word_across(const uint4 (&lines)[COUNT], int first, int i) {
    if constexpr (sizeof(T) == 2) {
        return join_halves(word_of(lines[first], i / 2), word_of(lines[first + 1], i / 2), i % 2);
    } else {
        unsigned pairs = i / 2 % 2 ? 0x7362 : 0x5140; // each serves two words
        unsigned low = __byte_perm(word_of(lines[first], i / 4), word_of(lines[first + 1], i / 4), pairs);
        unsigned high = __byte_perm(word_of(lines[first + 2], i / 4), word_of(lines[first + 3], i / 4), pairs);
        return join_halves(low, high, i % 2);
    }
}

// Order gives CHUNKS, and whether a chunk's words run ALONG_K or along MN. Its place(mn, word) is that of the chunk
// that holds this word of K.
template <typename TileShape, typename Order> struct WordTile {
    typedef TileShape Shape;
    typedef typename Shape::Element T;
    static constexpr int CHUNKS = Order::CHUNKS, WORD = 4 / (int)sizeof(T);

    int start;

    __device__ uint4 &chunk_at(unsigned mn, unsigned word) const {
        return shared_chunks[start + (int)Order::place(mn, word)];
    }

    // Counted in words.
    __device__ int word_place(unsigned mn, unsigned word) const {
        return start * 4 + (int)(Order::place(mn, word) * 4 + (Order::ALONG_K ? word : mn) % 4);
    }

    __device__ void put(unsigned mn, unsigned k, T element) const {
        ((T *)shared_chunks)[word_place(mn, k / WORD) * WORD + (int)(k % WORD)] = element;
    }

    __device__ void put_chunk(int line, int chunk, uint4 elements) const {
        if constexpr (!Shape::K_MAJOR) {
#pragma unroll
            for (int i = 0; i < Shape::CHUNK; i++) put(chunk * Shape::CHUNK + i, line, element_of<T>(elements, i));
        } else if constexpr (Order::ALONG_K) {
            chunk_at(line, chunk * 4) = elements;
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++)
                ((unsigned *)shared_chunks)[word_place(line, chunk * 4 + i)] = word_of(elements, i);
        }
    }

    template <int COUNT> __device__ void put_group(int line, int chunk, const uint4 (&lines)[COUNT], int first) const {
        unsigned mn = chunk * Shape::CHUNK, word = (unsigned)line / WORD;
#pragma unroll
        for (int i = 0; i < Shape::CHUNK; i += 4) {
            unsigned words[4];
#pragma unroll
            for (int j = 0; j < 4; j++) {
                words[j] = word_across<T>(lines, first, i + j);
                if constexpr (Order::ALONG_K) ((unsigned *)shared_chunks)[word_place(mn + i + j, word)] = words[j];
            }
            if constexpr (!Order::ALONG_K) chunk_at(mn + i, word) = make_uint4(words[0], words[1], words[2], words[3]);
        }
    }
};
