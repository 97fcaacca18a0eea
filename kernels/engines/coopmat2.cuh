// VK_NV_cooperative_matrix2: the whole block is one team, and the driver deals out the work. Fragments can also come
// straight from global memory, and then the driver does the staging.
#pragma once
#include "kernels/engines/cooperative.cuh"

// Clamp modes: the first trusts that a slice is inside; the second reads zeros past the edges, and writes nothing.
constexpr int UNCHECKED = 0, CHECKED = 1;

// ROWS by COLUMNS elements of a row-major matrix that has `lines` of `width`.
template <int MODE, int ROWS, int COLUMNS> struct Slice {
    typedef __native("TypeTensorLayoutNV(2u, $0)", MODE) Layout;

    Layout layout;

    __device__ void place(unsigned lines, unsigned width, unsigned pitch, unsigned row, unsigned column) {
        __native("$0 = TensorLayoutSetStrideNV(TensorLayoutSetDimensionNV(CreateTensorLayoutNV(), $1, $2), $3, 1u);"
                 "$0 = TensorLayoutSliceNV($0, $4, $5, $6, $7)",
                 layout, lines, width, pitch, row, ROWS, column, COLUMNS);
    }
};

typedef __native("TypeTensorViewNV(2u, $0, 1u, 0u)", false) TransposedView;

template <typename T, int STRIP, int K, int BLOCK_THREADS = 256> struct Coopmat2 : EngineDefaults {
    typedef T Element;
    typedef SumOf<T> Sum;
    static constexpr int LANES = BLOCK_THREADS, STRIP_M = STRIP, STEP_K = K;
    static constexpr bool IS_OPAQUE = true;

    static __device__ unsigned team() { return 0; }

    template <typename Shape> using SharedTile = LineTile<Shape, PaddedOrder<Shape>>;

    template <int USE, int MN> struct Fragment : OperandMatrix<T, WORKGROUP_SCOPE, USE, MN, K> {
        // From an aligned, Strided matrix. The masks change nothing: they show the driver that it may load chunks.
        template <int MODE, typename Global>
        __device__ void load_global(const Global &from, unsigned mn, unsigned k, unsigned k_extent) {
            typedef OperandShape<T, MN, K, Global::K_MAJOR> Shape;
            constexpr bool K_MAJOR = Global::K_MAJOR;
            constexpr unsigned CHUNK = Shape::CHUNK, WHOLE = ~(CHUNK - 1);
            unsigned pitch = (unsigned)(K_MAJOR ? from.addressing.mn_stride : from.addressing.k_stride) & WHOLE;
            unsigned lines = K_MAJOR ? (unsigned)from.extent : k_extent;
            unsigned width = ((K_MAJOR ? k_extent : (unsigned)from.extent) + CHUNK - 1) & WHOLE;
            const uint4 *origin = (const uint4 *)(from.elements() + from.origin);

            Slice<MODE, Shape::LINES, Shape::LINE_CHUNKS * CHUNK> slice;
            slice.place(lines, width, pitch, K_MAJOR ? mn : k, (K_MAJOR ? k : mn) & WHOLE);
            // It is aligned (2) to 16, and has a view (1) or none.
            if constexpr (K_MAJOR == (USE == USE_A))
                __native("$0 = CooperativeMatrixLoadTensorNV(&$1, $0, $2, 2, 16, 0)", this->matrix, *origin,
                         slice.layout);
            else
                __native("$0 = CooperativeMatrixLoadTensorNV(&$1, $0, $2, 2, 16, 1, CreateTensorViewNV<$3>())",
                         this->matrix, *origin, slice.layout, TransposedView);
        }
    };
    template <int M, typename Tile> using AFragment = Fragment<USE_A, M>;
    template <int N, typename Tile> using BFragment = Fragment<USE_B, N>;

    template <int TILE_M, int TILE_N> struct Accumulator : SumMatrix<Sum, WORKGROUP_SCOPE, TILE_M, TILE_N> {
        static constexpr int M = TILE_M, N = TILE_N;

        // The whole tile is laid over the strip's place, and the rows that miss it are dropped.
        __device__ void store_strip(int strip, int start, int pitch) const {
            Slice<CHECKED, M, N> slice;
            slice.place(STRIP, (unsigned)pitch * 4, (unsigned)pitch * 4, (unsigned)(-strip * STRIP), 0);
            __native("CooperativeMatrixStoreTensorNV(&$1, $0, $2, #3, Workgroup, 0)", this->matrix,
                     shared_chunks[start], slice.layout, SHOWS_SHARED);
        }
    };
};
