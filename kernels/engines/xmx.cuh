// Intel's XMX units, under OpenCL: a subgroup of 8 or 16 multiplies 32 bytes along K, of f16, bf16 or i8.
//
// The instruction has 8 rows of its first operand, spread over the lanes, and each lane has a column of the second and
// of the sums. Here B goes first, so that a lane has whole rows of A and of C.
#pragma once
#include "kernels/engines/words.cuh"
#include "kernels/engines/xmx_instructions.cuh"
#include "kernels/tile/unpack.cuh"

// A panel is 32 bytes of K for all of MN, so that 8 neighbours along MN are one block read.
template <typename Shape> struct XmxOrder {
    static constexpr int CHUNKS = gpucore_xmx_tile_chunks(Shape::MN, Shape::K, sizeof(typename Shape::Element));
    static constexpr bool ALONG_K = true;

    static __device__ unsigned place(unsigned mn, unsigned word) {
        return word / 8 * gpucore_xmx_panel_chunks(Shape::MN) + mn * 2 + mn / 8 + word / 4 % 2;
    }
};

template <int M, int N, int LANES> struct XmxLayout {
    static constexpr int ROWS = M / LANES, COUNT = ROWS * N, LOW_FLIP = 1, HIGH_FLIP = 0;

    static constexpr int row_slot(int i) { return i / N; }
    static __device__ int row(int slot) { return slot * LANES + (int)(threadIdx.x % LANES); }
    static __device__ int column(int i) { return i % N; }
};

template <typename T, int SUBGROUP> struct Xmx : EngineDefaults {
    typedef T Element;
    typedef std::conditional_t<sizeof(T) == 1, int, float> Sum;
    static constexpr int LANES = SUBGROUP, STRIP_M = LANES, CHUNK = 16 / (int)sizeof(T), STEP_K = 2 * CHUNK;
    static constexpr int LINE_GROUP = CHUNK / 4;
    static constexpr bool PACKS_OPERANDS = sizeof(T) == 2, FILLS_REGISTERS = true, SPARES_TESTS = true;

    static __device__ unsigned team() { return threadIdx.x / LANES; }

    template <typename Shape> using SharedTile = WordTile<Shape, XmxOrder<Shape>>;

    template <int M> struct Strips {
        uint4 chunks[M / LANES][2];

        template <typename Tile> __device__ void load(Tile tile, int m, int k, int stride = LANES) {
#pragma unroll
            for (int i = 0; i < M / LANES * 2; i++)
                chunks[i / 2][i % 2] = shared_chunks[own_start(tile, m, k) + i / 2 * chunks_past(stride) + i % 2];
        }

        template <typename Tile> static __device__ int own_start(Tile tile, int m, int k) {
            return tile.word_place((unsigned)m + threadIdx.x % LANES, (unsigned)k / LINE_GROUP) / 4;
        }
    };
    template <int M, typename Tile> using AFragment = Strips<M>;

    // Of so many along MN, a multiple of 8.
    static constexpr int chunks_past(int mn) { return mn * 2 + mn / 8; }

    // Each 8 columns are read when their turn comes, which saves registers.
    template <int N, typename Tile> struct BFragment {
        int start;

        __device__ void load(Tile tile, int n, int k) { start = tile.word_place(n, (unsigned)k / LINE_GROUP) / 4; }
    };

    template <int M, int OPERAND_K> struct PackedOperand {
        typedef typename Xmx::template Strips<M> Fragment;
        static constexpr int K = OPERAND_K, SCRATCH_CHUNKS = 0, ROW_CHUNKS = K / CHUNK;

        uint4 chunks[M / LANES * ROW_CHUNKS];

        template <typename Registers> __device__ void take(const Registers &sums, int scratch) {
#pragma unroll
            for (int i = 0; i < M / LANES * ROW_CHUNKS; i++) {
                chunks[i] = make_uint4(0, 0, 0, 0);
#pragma unroll
                for (int j = 0; j < CHUNK; j++) put_element(chunks[i], j, convert<T>(sums.values[i * CHUNK + j]));
            }
        }

        __device__ void read(int k, Fragment &fragment) const {
#pragma unroll
            for (int i = 0; i < M / LANES * 2; i++)
                fragment.chunks[i / 2][i % 2] = chunks[i / 2 * ROW_CHUNKS + k / CHUNK + i % 2];
        }
    };

    template <int TILE_M, int TILE_N> struct Accumulator : RegisterTile<Sum, XmxLayout<TILE_M, TILE_N, LANES>> {
        static constexpr int M = TILE_M, N = TILE_N;

        template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
#pragma unroll
            for (int n = 0; n < N; n += 8) {
                XmxRows<LANES> columns;
                columns.load(b.start + chunks_past(n));
#pragma unroll
                for (int strip = 0; strip < M / LANES; strip++)
                    issue_xmx<T>(columns, a.chunks[strip][0], a.chunks[strip][1], this->values, strip * N + n);
            }
        }

        __device__ void store_strip(int strip, int start, int pitch) const {
#pragma unroll
            for (int n = 0; n < N; n += 4) {
                uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
                for (int i = 0; i < 4; i++) put_element(chunk, i, this->values[strip * N + n + i]);
                shared_chunks[start + (int)(threadIdx.x % LANES) * pitch + n / 4] = chunk;
            }
        }
    };
};

// Under a branch, the compiler scales the sums where they lie. Without one it copies them all, and spills.
template <typename T, int SUBGROUP> struct RowScaler<Xmx<T, SUBGROUP>> {
    template <typename Sums, int ROWS>
    static __device__ void scale(Sums &accumulator, const float (&factors)[ROWS], int scratch) {
        bool changes = false;
#pragma unroll
        for (int i = 0; i < ROWS; i++) changes |= factors[i] != 1;
        if (changes) accumulator.map_rows(Times(), factors);
    }
};
