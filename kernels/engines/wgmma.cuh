// Hopper's tensor cores (sm_90a), a warpgroup of 128 threads at a time: wgmma on M = 64, up to 256 of N, and K = 16.
// It multiplies f16 or bf16, straight from shared memory, while the threads go on.
#pragma once
#include "kernels/engines/mma.cuh"

// Panels of lines of 128 bytes, whose chunks are permuted as wgmma and TMA expect. A tile starts on a multiple of 1
// KiB.
template <typename Shape> struct PanelOrder {
    static constexpr int CHUNKS = gpucore_swizzled_tile_chunks(Shape::MN, Shape::K, sizeof(typename Shape::Element));
    static_assert(Shape::LINE_CHUNKS % 8 == 0, "a line is whole panels");

    static __device__ int place(int start, int line, int chunk) {
        return start + (chunk >> 3) * Shape::LINES * 8 + line * 8 + ((chunk ^ line) & 7);
    }
};

// Makes ordinary writes to shared memory visible to wgmma and to bulk copies.
__device__ void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" : : : "memory"); }

template <typename T> struct Wgmma : EngineDefaults {
    typedef T Element;
    typedef float Sum;
    static constexpr int LANES = 128, STRIP_M = 64, STEP_K = 16, COPIES = COPIES_CHUNKS;
    static constexpr bool PACKS_OPERANDS = true, IS_HALF = std::is_same_v<T, half>;
    static_assert(IS_HALF || std::is_same_v<T, __nv_bfloat16>, "this engine has no form for this type");

    // Through a shuffle, so that the compiler knows it to be the same across the warp.
    static __device__ unsigned team() {
        unsigned warpgroup;
        asm("shfl.sync.idx.b32 %0, %1, 0, 31, 0xffffffff;" : "=r"(warpgroup) : "r"(threadIdx.x / LANES));
        return warpgroup;
    }

    static __device__ void fence_tiles() { fence_async_proxy(); }
    static __device__ void begin_products() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }
    static __device__ void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory"); }

    template <int GROUPS_IN_FLIGHT> static __device__ void await_products() {
        asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(GROUPS_IN_FLIGHT) : "memory");
    }

    template <typename Sums> static __device__ void end_products(Sums &accumulator) {
        commit_products();
        await_products<0>();
        accumulator.pin();
    }

    template <typename Shape> using SharedTile = LineTile<Shape, PanelOrder<Shape>>;

    // Nothing is loaded: a descriptor gives the start, the distances between panels and between 8 lines, and the
    // swizzle.
    template <typename Tile> struct Descriptor {
        typedef typename Tile::Shape Shape;
        static constexpr int IS_TRANSPOSED = Shape::K_MAJOR ? 0 : 1;

        unsigned long long bits;

        __device__ void load(Tile tile, int mn, int k, int stride = STRIP_M) {
            constexpr unsigned SWIZZLE_128_BYTES = 1u << 30, PANEL = Shape::LINES * 8;
            int place = tile.start + (Shape::K_MAJOR ? mn * 8 : (int)((unsigned)mn / 64 * PANEL));
            unsigned first = (shared_address(place) & 0x3ffff) / 16 | (Shape::K_MAJOR ? 1u : PANEL) << 16;
            unsigned along_k = Shape::K_MAJOR ? k / 64 * PANEL + k % 64 / 8 : k * 8;
            bits = (unsigned long long)(SWIZZLE_128_BYTES | 8 * 8) << 32 | (first + along_k);
        }
    };
    template <int M, typename Tile> using AFragment = Descriptor<Tile>;
    template <int N, typename Tile> using BFragment = Descriptor<Tile>;

    // Each warp has 16 of the rows, as mma.sync would have them.
    template <int M, int K> using PackedOperand = typename Mma<T>::template PackedOperand<M / 4, K>;
    typedef typename Mma<T>::template Fragment<16, 0> HeldFragment;

    template <int TILE_M, int TILE_N> struct Accumulator : RegisterTile<Sum, MmaLayout<TILE_M, TILE_N, 4>> {
        static constexpr int M = TILE_M, N = TILE_N;
        static_assert(M == 64, "a warpgroup has 64 rows");

        // Keeps the compiler from moving uses of the sums across a point where the tensor cores take or return them.
        __device__ void pin() { asm volatile("" : "+f"(this->values) : : "memory"); }

        // Unless it ADDS, it overwrites the sums.
        template <bool ADDS = true, typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
            if constexpr (std::is_same_v<A, HeldFragment> && IS_HALF)
                asm volatile("wgmma.mma_async.sync.aligned.m64n%3k16.f32.f16.f16 {%0}, {%1}, %2, %4, 1, 1, %5;"
                             : "+f"(this->values)
                             : "r"(a.squares[0]), "l"(b.bits), "n"(N), "n"(ADDS ? 1 : 0), "n"(B::IS_TRANSPOSED)
                             : "memory");
            else if constexpr (std::is_same_v<A, HeldFragment>)
                asm volatile("wgmma.mma_async.sync.aligned.m64n%3k16.f32.bf16.bf16 {%0}, {%1}, %2, %4, 1, 1, %5;"
                             : "+f"(this->values)
                             : "r"(a.squares[0]), "l"(b.bits), "n"(N), "n"(ADDS ? 1 : 0), "n"(B::IS_TRANSPOSED)
                             : "memory");
            else if constexpr (IS_HALF)
                asm volatile("wgmma.mma_async.sync.aligned.m64n%3k16.f32.f16.f16 {%0}, %1, %2, %4, 1, 1, %5, %6;"
                             : "+f"(this->values)
                             : "l"(a.bits), "l"(b.bits), "n"(N), "n"(ADDS ? 1 : 0), "n"(A::IS_TRANSPOSED),
                               "n"(B::IS_TRANSPOSED)
                             : "memory");
            else
                asm volatile("wgmma.mma_async.sync.aligned.m64n%3k16.f32.bf16.bf16 {%0}, %1, %2, %4, 1, 1, %5, %6;"
                             : "+f"(this->values)
                             : "l"(a.bits), "l"(b.bits), "n"(N), "n"(ADDS ? 1 : 0), "n"(A::IS_TRANSPOSED),
                               "n"(B::IS_TRANSPOSED)
                             : "memory");
        }

        __device__ void store_strip(int strip, int start, int pitch) const {
            typedef MmaLayout<M, N, 4> Layout;
#pragma unroll
            for (int i = 0; i < Layout::COUNT; i += 2)
                ((uint2 *)
                     shared_chunks)[(start + Layout::row(Layout::row_slot(i)) * pitch) * 2 + Layout::column(i) / 2] =
                    make_uint2(bits_of(this->values[i]), bits_of(this->values[i + 1]));
        }
    };
};
