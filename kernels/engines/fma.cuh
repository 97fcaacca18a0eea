// The engine that runs anywhere: multiply-adds on registers.
//
// A shared tile is [K][MN] in the accumulator's type, whichever way it lay in global memory. A team is any 32 threads,
// 4 down by 8 across. Each has squares of CHUNK by CHUNK, so that it reads whole chunks.
#pragma once
#include "kernels/common/multiply_add.cuh"
#include "kernels/tile/engine.cuh"

// NVIDIA's asynchronous copies can fill its tiles with floats, transposing them one at a time.
template <typename T, bool COPIES_FLOATS = false> struct Fma : EngineDefaults {
    typedef T Element;
    typedef T Sum;
    static constexpr int CHUNK = 16 / (int)sizeof(Sum), LANES_DOWN = 4, LANES_ACROSS = 8;
    static constexpr int LANES = 32, STRIP_M = LANES_DOWN * CHUNK, STEP_K = 1;
    static constexpr int COPIES = COPIES_FLOATS ? COPIES_WORDS : COPIES_NOTHING;
    static constexpr bool PREFETCHES = true;
    // Once it spills, NVIDIA's compiler lets the multiply-adds' operands collide in the register banks.
    static constexpr bool FILLS_REGISTERS = true;

    static __device__ unsigned team() { return threadIdx.x / LANES; }

    // Neighbours form 2 by 2 blocks, whose reads the hardware merges.
    static __device__ int lane_down() { return (int)(threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2); }
    static __device__ int lane_across() { return (int)(threadIdx.x / 2 % LANES_ACROSS); }

    template <typename Shape> struct SharedTile {
        typedef typename Shape::Element Given;
        static constexpr int PITCH = gpucore_fma_pitch(Shape::MN, Shape::K_MAJOR, sizeof(Sum));
        static constexpr int CHUNKS = gpucore_fma_tile_chunks(Shape::MN, Shape::K, Shape::K_MAJOR, sizeof(Sum));

        int start;

        __device__ int line_start(int k) const { return start + k * PITCH; }
        __device__ void put(int mn, int k, Sum value) const {
            ((Sum *)shared_chunks)[line_start(k) * CHUNK + mn] = value;
        }

        __device__ void put_chunk(int line, int chunk, uint4 elements) const {
            if constexpr (Shape::K_MAJOR) {
#pragma unroll
                for (int i = 0; i < Shape::CHUNK; i++)
                    put(line, chunk * Shape::CHUNK + i, convert<Sum>(element_of<Given>(elements, i)));
            } else {
                constexpr int WIDENING = Shape::CHUNK / CHUNK;
#pragma unroll
                for (int i = 0; i < WIDENING; i++) {
                    uint4 widened = make_uint4(0, 0, 0, 0);
#pragma unroll
                    for (int j = 0; j < CHUNK; j++)
                        put_element(widened, j, convert<Sum>(element_of<Given>(elements, i * CHUNK + j)));
                    shared_chunks[line_start(line) + chunk * WIDENING + i] = widened;
                }
            }
        }

        __device__ void copy_chunk(int k, int chunk, const Sum *from, bool exists, int further = 0) const {
            copy_chunk_async(shared_address(line_start(k + further) + chunk), (const uint4 *)from, exists);
        }

        __device__ void copy_word(int line, int in_line, const Sum *from, bool exists) const {
            int word = Shape::K_MAJOR ? line_start(in_line) * CHUNK + line : line_start(line) * CHUNK + in_line;
            copy_word_async(shared_address(0) + (unsigned)word * 4, (const unsigned *)from, exists);
        }
    };

    // SHARERS lanes take its chunks in turn.
    template <int MN, int SHARERS> struct Fragment {
        Sum values[MN / SHARERS];

        template <typename Tile> __device__ void load(Tile tile, int mn, int k, int stride = SHARERS * CHUNK) {
            int own = tile.start + (int)((unsigned)mn / CHUNK) + (SHARERS == LANES_DOWN ? lane_down() : lane_across());
            int first = own + k * Tile::PITCH;
#pragma unroll
            for (int i = 0; i < MN / SHARERS / CHUNK; i++) {
                uint4 chunk = shared_chunks[first + i * (stride / CHUNK)];
#pragma unroll
                for (int j = 0; j < CHUNK; j++) values[i * CHUNK + j] = element_of<Sum>(chunk, j);
            }
        }
    };
    template <int M, typename Tile> using AFragment = Fragment<M, LANES_DOWN>;
    template <int N, typename Tile> using BFragment = Fragment<N, LANES_ACROSS>;

    template <int M, int N> struct Squares {
        static constexpr int ROWS = M / LANES_DOWN, COLUMNS = N / LANES_ACROSS, COUNT = ROWS * COLUMNS;
        static constexpr int LOW_FLIP = 2, HIGH_FLIP = 8;

        static constexpr int row_slot(int i) { return i / COLUMNS; }
        static __device__ int row(int slot) { return (slot / CHUNK * LANES_DOWN + lane_down()) * CHUNK + slot % CHUNK; }
        static __device__ int column(int i) {
            return (i % COLUMNS / CHUNK * LANES_ACROSS + lane_across()) * CHUNK + i % CHUNK;
        }
    };

    template <int TILE_M, int TILE_N> struct Accumulator : RegisterTile<Sum, Squares<TILE_M, TILE_N>> {
        static constexpr int M = TILE_M, N = TILE_N, COLUMNS = N / LANES_ACROSS;

        template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
#pragma unroll
            for (int row = 0; row < M / LANES_DOWN; row++)
#pragma unroll
                for (int i = 0; i < COLUMNS; i++) {
                    // Going back and forth, each multiply-add shares a register with the one before.
                    int column = row % 2 == 0 ? i : COLUMNS - 1 - i, own = row * COLUMNS + column;
                    this->values[own] = ::multiply_add(a.values[row], b.values[column], this->values[own]);
                }
        }

        // Adding zero frees the sums from the order of a chunk's registers, so the compiler can spread them over its
        // banks.
        __device__ void store_strip(int strip, int start, int pitch) const {
            int first = start + lane_down() * CHUNK * pitch + lane_across();
#pragma unroll
            for (int row = 0; row < CHUNK; row++)
#pragma unroll
                for (int square = 0; square < COLUMNS / CHUNK; square++) {
                    uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
                    for (int i = 0; i < CHUNK; i++)
                        put_element(chunk, i,
                                    this->values[(strip * CHUNK + row) * COLUMNS + square * CHUNK + i] + (Sum)0);
                    shared_chunks[first + row * pitch + square * LANES_ACROSS] = chunk;
                }
        }
    };
};
