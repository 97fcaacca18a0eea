// VK_NV_cooperative_matrix2: the whole block is one team, and the driver deals out the work. Fragments can also come
// straight from global memory, and then the driver does the staging.
#pragma once
#include "kernels/engines/cooperative.cuh"

__native("#extension GL_NV_cooperative_matrix2 : require");
__native("layout(buffer_reference, std430, buffer_reference_align = 16) buffer Halves { float16_t at[]; };");

// Clamp modes: the first trusts that a slice is inside; the second reads zeros past the edges, and writes nothing.
constexpr int UNCHECKED = 0, CHECKED = 1;

template <typename T, int STRIP, int K> struct Coopmat2 : EngineDefaults {
    typedef T Element;
    typedef float Sum;
    static constexpr int LANES = 256, STRIP_M = STRIP, STEP_K = K;
    static constexpr bool IS_OPAQUE = true;

    static __device__ unsigned team() { return 0; }

    template <typename Shape> using SharedTile = LineTile<Shape, PaddedOrder<Shape>>;

    template <int USE, int MN> struct Fragment : OperandMatrix<T, WORKGROUP_SCOPE, USE, MN, K> {
        // From an aligned, Strided matrix. The masks change nothing: they show the driver that it may use 16-byte
        // loads.
        template <int MODE, typename Global>
        __device__ void load_global(const Global &from, unsigned mn, unsigned k, unsigned k_extent) {
            typedef OperandShape<T, MN, K, Global::K_MAJOR> Shape;
            constexpr bool K_MAJOR = Global::K_MAJOR;
            unsigned pitch = (unsigned)(K_MAJOR ? from.addressing.mn_stride : from.addressing.k_stride) & ~7u;
            unsigned lines = K_MAJOR ? (unsigned)from.extent : k_extent, first_line = K_MAJOR ? mn : k;
            unsigned width = ((K_MAJOR ? k_extent : (unsigned)from.extent) + 7) & ~7u, first = (K_MAJOR ? k : mn) & ~7u;
            const T *origin = from.elements() + from.origin;

            typedef __native("tensorLayoutNV<2, $0>", MODE) Layout;
            Layout whole, slice;
            __native("$0 = setTensorLayoutDimensionNV(createTensorLayoutNV(2, $1), $2, $3);", whole, MODE, lines,
                     width);
            __native("$0 = sliceTensorLayoutNV(setTensorLayoutStrideNV($1, $2, 1), $3, $4, $5, $6);", slice, whole,
                     pitch, first_line, Shape::LINES, first, Shape::LINE_CHUNKS * 8);
            if constexpr (K_MAJOR == (USE == USE_A))
                __native("coopMatLoadTensorNV($0, Halves($1).at, 0, $2);", this->matrix, origin, slice);
            else
                __native("coopMatLoadTensorNV($0, Halves($1).at, 0, $2, createTensorViewNV(2, false, 1, 0));",
                         this->matrix, origin, slice);
        }
    };
    template <int M, typename Tile> using AFragment = Fragment<USE_A, M>;
    template <int N, typename Tile> using BFragment = Fragment<USE_B, N>;

    template <int TILE_M, int TILE_N> struct Accumulator : SumMatrix<WORKGROUP_SCOPE, TILE_M, TILE_N> {
        static constexpr int M = TILE_M, N = TILE_N;

        // The whole tile is laid over the strip's place, and the rows that miss it are dropped.
        __device__ void store_strip(int strip, int start, int pitch) const {
            typedef __native("tensorLayoutNV<2, $0>", CHECKED) Layout;
            Layout rows;
            __native("$0 = setTensorLayoutDimensionNV(createTensorLayoutNV(2, $1), $2, $3);", rows, CHECKED, STRIP,
                     (unsigned)pitch * 4);
            __native("coopMatStoreTensorNV($0, $1, $2, sliceTensorLayoutNV($3, $4, $5, 0, $6));", this->matrix,
                     shared_chunks, (unsigned)start, rows, (unsigned)(-strip * STRIP), M, N);
        }
    };
};
