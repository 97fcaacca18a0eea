// Operands in global memory: what they hold, and where.
//
// An element's offset is a part that depends on its place along MN plus a part that depends on its place along K. So a
// thread works out the first once per tile, and the second once per step. An Addressing gives those parts, and says
// whether the element is stored at all.
#pragma once
#include "kernels/common/index.cuh"
#include "kernels/formats/decode.cuh"

typedef unsigned char Byte;

struct Strided {
    struct Part {
        Index offset;
    };

    Index mn_stride, k_stride;

    __device__ Part mn_part(Index mn) const { return {mn * mn_stride}; }
    __device__ Part k_part(Index k) const { return {k * k_stride}; }
    __device__ bool is_stored(const Part &mn, const Part &k) const { return true; }
};

struct Unquantised {};

// READS is how many reads gather a chunk: 1 if chunks are aligned, 2 if their halves are, or else one per element.
// Quantised blocks are unpacked to T as they are read.
template <typename T, bool IS_K_MAJOR, int CHUNK_READS = 1, typename StoredFormat = Unquantised,
          typename Addressing = Strided>
struct GlobalMatrix {
    typedef T Element;
    typedef StoredFormat Format;
    typedef typename Addressing::Part Part;
    static constexpr bool K_MAJOR = IS_K_MAJOR, IS_QUANTISED = !std::is_same_v<Format, Unquantised>;
    static constexpr int READS = CHUNK_READS, CHUNK = 16 / (int)sizeof(T);

    const Byte *data;
    Index origin, extent; // its first element's offset, and its length along MN
    Addressing addressing;

    __device__ const T *elements() const { return (const T *)data; }

    __device__ uint4 read_chunk(Index offset) const {
        if constexpr (IS_QUANTISED) {
            float run[CHUNK];
            const unsigned short *blocks = (const unsigned short *)data;
            dequantise<Format, T>(blocks + (Unsigned)offset / Format::BLOCK_ELEMENTS * (Format::BLOCK_BYTES / 2),
                                  (Unsigned)offset % Format::BLOCK_ELEMENTS, run);
            uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
            for (int i = 0; i < CHUNK; i++) put_element(chunk, i, convert<T>(run[i]));
            return chunk;
        } else {
            return *(const uint4 *)(elements() + offset);
        }
    }
};
