// NVIDIA's tensor cores from sm_75 on, a warp at a time: mma.sync on M = 16, N = 8 and two chunks of K.
// It multiplies f16, bf16, bytes, or f32 rounded to TF32.
//
// A shared tile keeps the loader's lines; ldmatrix transposes where needed.
#pragma once
#include "kernels/tile/engine.cuh"

// Each line's chunks are permuted, so that the 8 lines of one ldmatrix fall into different banks.
template <typename Shape> struct LdmatrixOrder {
    static constexpr int CHUNKS = gpucore_swizzled_tile_chunks(Shape::MN, Shape::K, sizeof(typename Shape::Element));

    static __device__ int place(int start, int line, int chunk) {
        constexpr unsigned WIDTH = Shape::LINE_CHUNKS;
        static_assert(WIDTH % 8 == 0 || 8 % WIDTH == 0, "a line is 1, 2 or 4 chunks, or a multiple of 8");
        unsigned permutation = WIDTH >= 8 ? (unsigned)line % 8 : (unsigned)line * WIDTH / 8 % WIDTH;
        return start + line * (int)WIDTH + (chunk ^ (int)permutation);
    }
};

// The permutation repeats after 8 lines and 8 chunks, so those that are a multiple of that apart can share a register
// for their addresses. The compiler keeps to that only if it can't see into the first of them.
template <typename TileShape> struct LdmatrixTile : LineTile<TileShape, LdmatrixOrder<TileShape>> {
    __device__ unsigned address_of(unsigned line, unsigned chunk, unsigned further) const {
        unsigned address = shared_address(LdmatrixOrder<TileShape>::place(0, (int)line, (int)(chunk % 8)));
        asm("mov.u32 %0, %0;" : "+r"(address));
        return address + ((unsigned)this->start + further * TileShape::LINE_CHUNKS + chunk / 8 * 8) * 16;
    }

    __device__ void copy_chunk(int line, int chunk, const typename TileShape::Element *from, bool exists,
                               int further = 0) const {
        copy_chunk_async(address_of(line + further % 8, chunk, further / 8 * 8), (const uint4 *)from, exists);
    }
};

// Of each 16 by 8 block, a lane has two neighbours in row lane / 4, and the two that lie 8 rows below them.
// With WARPS above 1, that many warps have the strips of 16 rows in turn.
template <int M, int N, int WARPS = 1> struct MmaLayout {
    static constexpr int STRIP_COUNT = N / 2, ROWS = M / WARPS / 8, COUNT = ROWS / 2 * STRIP_COUNT;
    static constexpr int LOW_FLIP = 1, HIGH_FLIP = 2;

    static constexpr int row_slot(int i) { return i / STRIP_COUNT * 2 + i / 2 % 2; }
    static __device__ int row(int slot) {
        return (slot / 2 * WARPS + (int)(threadIdx.x / 32 % WARPS)) * 16 + slot % 2 * 8 + (int)(threadIdx.x % 32 / 4);
    }
    static __device__ int column(int i) { return i % STRIP_COUNT / 4 * 8 + (int)(threadIdx.x % 4) * 2 + i % 2; }
};

template <typename Element, int SM = 80> __device__ unsigned pack_pair(float low, float high) {
    unsigned packed;
    if constexpr (SM < 80)
        packed = bits_of(convert<Element>(low)) | bits_of(convert<Element>(high)) << 16;
    else if constexpr (std::is_same_v<Element, half>)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low));
    else
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low));
    return packed;
}

template <typename Element, typename Sum>
__device__ void mma_sync(const unsigned (&a)[4], unsigned b_low, unsigned b_high, Sum (&sums)[4]) {
    if constexpr (std::is_same_v<Element, half>)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0}, {%1}, {%2, %3}, {%0};"
                     : "+f"(sums)
                     : "r"(a), "r"(b_low), "r"(b_high));
    else if constexpr (std::is_same_v<Element, __nv_bfloat16>)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0}, {%1}, {%2, %3}, {%0};"
                     : "+f"(sums)
                     : "r"(a), "r"(b_low), "r"(b_high));
    else if constexpr (std::is_same_v<Element, float>)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0}, {%1}, {%2, %3}, {%0};"
                     : "+f"(sums)
                     : "r"(a), "r"(b_low), "r"(b_high));
    else if constexpr (std::is_same_v<Element, signed char>)
        asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0}, {%1}, {%2, %3}, {%0};"
                     : "+r"(sums)
                     : "r"(a), "r"(b_low), "r"(b_high));
    else
        static_assert(sizeof(Element) == 0, "mma.sync has no form for this type");
}

// sm_75 multiplies one chunk of K at a time, and for bytes only 8 rows.
template <typename Element, typename Sum>
__device__ void mma_sync_in_halves(const unsigned (&a)[4], unsigned b_low, unsigned b_high, Sum (&sums)[4]) {
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
        unsigned b = i == 0 ? b_low : b_high;
        if constexpr (std::is_same_v<Element, half>) {
            asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0}, {%1, %2}, {%3}, {%0};"
                         : "+f"(sums)
                         : "r"(a[i]), "r"(a[i + 1]), "r"(b));
        } else {
#pragma unroll
            for (int j = 0; j < 2; j++)
                asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                             : "+r"(sums[2 * j]), "+r"(sums[2 * j + 1])
                             : "r"(a[i + j]), "r"(b));
        }
    }
}

template <typename T, int SM = 80> struct Mma : EngineDefaults {
    typedef T Element;
    typedef std::conditional_t<std::is_same_v<T, signed char>, int, float> Sum;
    static constexpr int CHUNK = 16 / (int)sizeof(T), WORD = CHUNK / 4;
    static constexpr int LANES = 32, STRIP_M = 16, STEP_K = 2 * CHUNK,
                         COPIES = SM < 80 ? COPIES_NOTHING : COPIES_CHUNKS;
    static constexpr bool PREFETCHES = true, PACKS_OPERANDS = sizeof(T) == 2;

    static __device__ unsigned team() { return threadIdx.x / LANES; }

    template <typename Shape> using SharedTile = LdmatrixTile<Shape>;

    // A quarter is 8 of MN by a chunk of K. A lane has word lane % 4 of its line lane / 4.
    // ldmatrix transposes only 16-bit elements, so others are picked out one by one.
    template <typename Tile> static __device__ unsigned gather_quarter(Tile tile, unsigned mn, unsigned k) {
        mn += threadIdx.x % 32 / 4;
        k += threadIdx.x % 4 * WORD;
        unsigned quarter = 0;
#pragma unroll
        for (int i = 0; i < WORD; i++) {
            int place = tile.place((int)k + i, (int)(mn / CHUNK));
            unsigned word = ((const unsigned *)shared_chunks)[place * 4 + (int)(mn % CHUNK / WORD)];
            quarter |= WORD == 1 ? word : (word >> mn % 4 * 8 & 0xff) << i * 8;
        }
        return quarter;
    }

    // 16 of MN by STEP_K, as four quarters, from `further` past `first_mn` on. MN_BIT is the bit of a quarter's number
    // that says where it is along MN.
    template <int MN_BIT, typename Tile>
    static __device__ void load_square(Tile tile, unsigned first_mn, unsigned further, unsigned k,
                                       unsigned (&quarters)[4]) {
        constexpr int K_BIT = 1 - MN_BIT;
        unsigned line = threadIdx.x % 8, quarter = threadIdx.x / 8, mn = first_mn + further;
        unsigned own_mn = (quarter >> MN_BIT & 1) * 8, own_k = (quarter >> K_BIT & 1) * CHUNK;
        if constexpr (Tile::Shape::K_MAJOR) {
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0}, [%1];"
                         : "=r"(quarters)
                         : "r"(tile.address_of(first_mn + own_mn + line, (k + own_k) / CHUNK, further)));
        } else if constexpr (sizeof(T) == 2) {
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0}, [%1];"
                         : "=r"(quarters)
                         : "r"(tile.address_of(own_k + line, (mn + own_mn) / CHUNK, k)));
        } else {
#pragma unroll
            for (unsigned i = 0; i < 4; i++)
                quarters[i] = gather_quarter(tile, mn + (i >> MN_BIT & 1) * 8, k + (i >> K_BIT & 1) * CHUNK);
        }
        // The hardware would cut off f32's last bits instead of rounding them.
        if constexpr (std::is_same_v<T, float>) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(quarters[i]) : "f"(__uint_as_float(quarters[i])));
        }
    }

    template <int MN, int MN_BIT> struct Fragment {
        unsigned squares[MN / 16][4];

        template <typename Tile> __device__ void load(Tile tile, int mn, int k, int stride = 16) {
#pragma unroll
            for (int i = 0; i < MN / 16; i++)
                load_square<MN_BIT>(tile, (unsigned)mn, (unsigned)(i * stride), (unsigned)k, squares[i]);
        }
    };
    // The instruction wants A's M to vary first, and B's K.
    template <int M, typename Tile> using AFragment = Fragment<M, 0>;
    template <int N, typename Tile> using BFragment = Fragment<N, 1>;

    // Two neighbouring blocks of sums, packed in pairs, are already a square of A.
    template <int M, int OPERAND_K> struct PackedOperand {
        typedef typename Mma::template Fragment<M, 0> Fragment;
        static constexpr int K = OPERAND_K, SCRATCH_CHUNKS = 0, STRIP_WORDS = K / 4;

        unsigned words[M / 16 * STRIP_WORDS];

        template <typename Registers> __device__ void take(const Registers &sums, int scratch) {
#pragma unroll
            for (int i = 0; i < M / 16 * STRIP_WORDS; i++)
                words[i] = pack_pair<T, SM>(sums.values[2 * i], sums.values[2 * i + 1]);
        }

        __device__ void read(int k, Fragment &fragment) const {
#pragma unroll
            for (int i = 0; i < M / 4; i++) fragment.squares[i / 4][i % 4] = words[i / 4 * STRIP_WORDS + k / 4 + i % 4];
        }
    };

    template <int TILE_M, int TILE_N> struct Accumulator : RegisterTile<Sum, MmaLayout<TILE_M, TILE_N>> {
        static constexpr int M = TILE_M, N = TILE_N, BLOCKS = N / 8;

        template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
#pragma unroll
            for (int strip = 0; strip < M / 16; strip++)
#pragma unroll
                for (int block = 0; block < BLOCKS; block++) {
                    int first = (strip * BLOCKS + block) * 4;
                    Sum sums[4] = {this->values[first], this->values[first + 1], this->values[first + 2],
                                   this->values[first + 3]};
                    unsigned low = b.squares[block / 2][block % 2 * 2], high = b.squares[block / 2][block % 2 * 2 + 1];
                    if constexpr (SM < 80)
                        mma_sync_in_halves<T>(a.squares[strip], low, high, sums);
                    else
                        mma_sync<T>(a.squares[strip], low, high, sums);
#pragma unroll
                    for (int i = 0; i < 4; i++) this->values[first + i] = sums[i];
                }
        }

        __device__ void store_strip(int strip, int start, int pitch) const {
            int lane = (int)(threadIdx.x % 32), first = (start + lane / 4 * pitch) * 2 + lane % 4;
#pragma unroll
            for (int pair = 0; pair < 2 * BLOCKS; pair++) {
                int own = strip * BLOCKS * 4 + pair * 2;
                ((uint2 *)shared_chunks)[first + pair / 2 * 4 + pair % 2 * 16 * pitch] =
                    make_uint2(bits_of(this->values[own]), bits_of(this->values[own + 1]));
            }
        }
    };
};
