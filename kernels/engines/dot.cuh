// For devices with no matrix units, but with an instruction that adds up the products of two words: 2 of f16 into
// f32, or 4 of i8 into i32. It is the fma engine, with a word in the place of each element.
#pragma once
#include "kernels/engines/fma.cuh"
#include "kernels/engines/words.cuh"

__device__ float add_products(int a, int b, float sum) { return __dot2(a, b, sum); }
__device__ int add_products(int a, int b, int sum) { return __dp4a(a, b, sum); }

template <typename Shape> struct DotOrder {
    static constexpr int PITCH = gpucore_fma_pitch(Shape::MN, Shape::K_MAJOR, 4);
    static constexpr int CHUNKS = Shape::K / Shape::CHUNK * 4 * PITCH;
    static constexpr bool ALONG_K = false;

    static __device__ unsigned place(unsigned mn, unsigned word) { return word * PITCH + mn / 4; }
};

template <typename T> struct Dot : Fma<std::conditional_t<sizeof(T) == 1, int, float>> {
    typedef T Element;
    typedef std::conditional_t<sizeof(T) == 1, int, float> Sum;
    typedef Fma<Sum> Plain;
    static constexpr int STEP_K = 4 / (int)sizeof(T), LINE_GROUP = STEP_K;
    static constexpr bool SPARES_TESTS = true;

    template <typename Shape> struct SharedTile : WordTile<Shape, DotOrder<Shape>> {
        static constexpr int PITCH = DotOrder<Shape>::PITCH;
    };

    template <int MN, int SHARERS> struct Fragment {
        typename Fma<int>::template Fragment<MN, SHARERS> words;

        template <typename Tile> __device__ void load(Tile tile, int mn, int k, int stride = SHARERS * 4) {
            words.load(tile, mn, (int)((unsigned)k / STEP_K), stride);
        }
    };
    template <int M, typename Tile> using AFragment = Fragment<M, Plain::LANES_DOWN>;
    template <int N, typename Tile> using BFragment = Fragment<N, Plain::LANES_ACROSS>;

    template <int M, int N> struct Accumulator : Plain::template Accumulator<M, N> {
        template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
            constexpr int ACROSS = N / Plain::LANES_ACROSS;
#pragma unroll
            for (int i = 0; i < M * N / Plain::LANES; i++)
                this->values[i] = add_products(a.words.values[i / ACROSS], b.words.values[i % ACROSS], this->values[i]);
        }
    };
};
