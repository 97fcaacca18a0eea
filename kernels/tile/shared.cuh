// Tiles in shared memory, which is one array of 16-byte chunks. A tile is known by the chunk where it starts.
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/engines/layouts.h"
#include "kernels/tile/async_copy.cuh"

extern __shared__ __align__(1024) uint4 shared_chunks[];

// As PTX counts it.
__device__ unsigned shared_address(int chunk) {
    unsigned base;
    asm("mov.u32 %0, %1;" : "=r"(base) : "r"(&shared_chunks[0]));
    return base + (unsigned)chunk * 16;
}

// An operand's tile: MN, which is M for A and N for B, by K. It arrives in lines that run the way that global memory
// does: along K if it is K-major, or else along MN.
template <typename T, int MN_EXTENT, int K_EXTENT, bool IS_K_MAJOR> struct OperandShape {
    typedef T Element;
    static constexpr int MN = MN_EXTENT, K = K_EXTENT;
    static constexpr bool K_MAJOR = IS_K_MAJOR;
    static constexpr int CHUNK = 16 / (int)sizeof(T);
    static constexpr int LINES = gpucore_tile_lines(MN, K, K_MAJOR);
    static constexpr int LINE_CHUNKS = gpucore_line_chunks(MN, K, K_MAJOR, sizeof(T));
};

// A tile that keeps those lines as they are. Order gives CHUNKS, and place(start, line, chunk).
template <typename TileShape, typename Order> struct LineTile {
    typedef TileShape Shape;
    typedef typename Shape::Element Element;
    static constexpr int CHUNKS = Order::CHUNKS;

    int start;

    __device__ int place(int line, int chunk) const { return Order::place(start, line, chunk); }

    // Of the chunk that holds this element.
    __device__ int place_of(unsigned mn, unsigned k) const {
        return Shape::K_MAJOR ? place((int)mn, (int)(k / Shape::CHUNK)) : place((int)k, (int)(mn / Shape::CHUNK));
    }

    __device__ void put(unsigned mn, unsigned k, Element element) const {
        unsigned in_chunk = (Shape::K_MAJOR ? k : mn) % Shape::CHUNK;
        ((Element *)shared_chunks)[place_of(mn, k) * Shape::CHUNK + (int)in_chunk] = element;
    }

    __device__ void put_chunk(int line, int chunk, uint4 elements) const {
        shared_chunks[place(line, chunk)] = elements;
    }

    // To the line that is `further` past this one, a constant.
    __device__ void copy_chunk(int line, int chunk, const Element *from, bool exists, int further = 0) const {
        copy_chunk_async(shared_address(place(line + further, chunk)), (const uint4 *)from, exists);
    }
};
