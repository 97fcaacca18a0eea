// Streaming B straight from the common loader's registers. A is small, and is read through the cache.
#pragma once
#include "kernels/common/multiply_add.cuh"
#include "kernels/gemm/stream/streaming.cuh"

template <typename Gemm> struct ChunkStream {
    typedef typename Gemm::A A;
    typedef typename Gemm::B B;
    typedef typename Gemm::Epilogue::Sum Sum;
    typedef TileLoader<B, Gemm::N, Gemm::K, Gemm::BLOCK_THREADS> Loader;
    static constexpr int PASSES = Loader::PASSES, STAGE_CHUNKS = 0;
    // A thread's chunks cover a few of N by a few of K, one way round or the other.
    static constexpr int OWN_N = B::K_MAJOR ? PASSES : B::CHUNK, OWN_K = B::K_MAJOR ? B::CHUNK : PASSES;
    static constexpr int SHARERS = B::K_MAJOR ? Loader::Shape::LINE_CHUNKS : Loader::PASS_LINES;

    static __device__ int own_column(int i) {
        return B::K_MAJOR ? Loader::own_line(i) : Loader::own_chunk() * B::CHUNK + i;
    }
    static __device__ int own_k(int i) { return B::K_MAJOR ? Loader::own_chunk() * B::CHUNK + i : Loader::own_line(i); }
    static __device__ int own_share() { return B::K_MAJOR ? Loader::own_chunk() : Loader::own_line(0); }

    // What the thread's chunks are multiplied by, in a row of A.
    static __device__ void read_row(const Problem &problem, const Work &work, const typename A::Element *row, Index k,
                                    Sum (&values)[OWN_K]) {
        constexpr bool IS_RUN = B::K_MAJOR && A::K_MAJOR && A::READS == 1 && A::CHUNK >= B::CHUNK;
#pragma unroll
        for (int i = 0; i < OWN_K; i++) {
            Index at = k + own_k(i);
            values[i] = 0;
            if (!IS_RUN && at < work.k_end) values[i] = convert<Sum>(row[at * problem.m.k_stride]);
        }
        if (IS_RUN && k + own_k(0) < work.k_end) load_run(row + k + own_k(0), values);
    }

    static __device__ void multiply_row(const Loader &loader, const Sum (&values)[OWN_K], Sum (&sums)[OWN_N]) {
        typedef typename B::Element Element;
#pragma unroll
        for (int k = 0; k < OWN_K; k++)
#pragma unroll
            for (int n = 0; n < OWN_N; n++) {
                Element element = element_of<Element>(loader.chunks[B::K_MAJOR ? n : k], B::K_MAJOR ? k : n);
                sums[n] = multiply_add(values[k], convert<Sum>(element), sums[n]);
            }
    }

    static __device__ void multiply(const Problem &problem, const Inputs &inputs, const Work &work,
                                    Sum (&sums)[Gemm::M][OWN_N]) {
        Loader loader;
        loader.start(operand_of<B, ALONG_N>(problem, inputs, work), work.n);
#pragma unroll 1
        for (Index k = work.k; k < work.k_end; k += Gemm::K) {
            loader.fetch({k, work.k_end, false});
#pragma unroll
            for (int m = 0; m < Gemm::M; m++) {
                Index start = work.origins.a + min(work.m + m, problem.m.extent - 1) * problem.m.stride;
                Sum values[OWN_K];
                read_row(problem, work, (const typename A::Element *)inputs.a + start, k, values);
                multiply_row(loader, values, sums[m]);
            }
        }
    }
};

template <typename Gemm> using Mainloop = Streaming<Gemm, ChunkStream<Gemm>>;
