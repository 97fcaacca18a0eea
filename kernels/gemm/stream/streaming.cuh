// The mainloops for a few rows, which are bound by reading B once. A tile would be mostly padding, so each thread
// multiplies what it reads by every row of A. At the end, the threads that share a column add up their partial sums.
//
// A Stream gives STAGE_CHUNKS and multiply(), and says what a thread has: OWN_N columns, own_column(i), each shared by
// SHARERS threads, among which it is own_share().
#pragma once
#include "kernels/gemm/layouts.h"
#include "kernels/gemm/operands.cuh"
#include "kernels/tile/loader.cuh"

template <typename Gemm, typename Stream> struct Streaming {
    typedef typename Gemm::Epilogue::Sum Sum;
    static constexpr int N = Gemm::N, OWN_N = Stream::OWN_N, SHARERS = Stream::SHARERS;
    static constexpr int PITCH = gpucore_stream_partials_pitch(SHARERS);
    static constexpr int SHARED_CHUNKS = gpucore_stream_chunks(Stream::STAGE_CHUNKS, N, SHARERS, sizeof(Sum));

    static __device__ Sum add_partials(int first, int count, int stride) {
        Sum total = 0;
#pragma unroll 8
        for (int i = 0; i < count; i++) total += ((const Sum *)shared_chunks)[first + i * stride];
        return total;
    }

    // In two rounds, to keep the chains short. The first N threads get the results.
    static __device__ Sum add_up_row(const Sum (&own)[OWN_N]) {
        constexpr int HELPERS = smaller(smaller(Gemm::BLOCK_THREADS / N, SHARERS), 8);
        Sum *partials = (Sum *)shared_chunks;
        int line = (int)(threadIdx.x % N) * PITCH, helper = (int)(threadIdx.x / N);
        __shared_barrier();
#pragma unroll
        for (int i = 0; i < OWN_N; i++) partials[Stream::own_column(i) * PITCH + Stream::own_share()] = own[i];
        __shared_barrier();
        if (helper < HELPERS) partials[line + helper] = add_partials(line + helper, SHARERS / HELPERS, HELPERS);
        __shared_barrier();
        return helper == 0 ? add_partials(line, HELPERS, 1) : (Sum)0;
    }

    static __device__ void run(const Problem &problem, Inputs inputs, const typename Gemm::Epilogue &epilogue) {
        Work work = Scheduler<Gemm>::work_at(problem, (Index)blockIdx.x);
        Sum sums[Gemm::M][OWN_N] = {};
        Stream::multiply(problem, inputs, work, sums);
#pragma unroll
        for (int m = 0; m < Gemm::M; m++) {
            Sum result[1] = {add_up_row(sums[m])};
            if (threadIdx.x < N) epilogue.store(problem, work.origins, work.m + m, work.n + (Index)threadIdx.x, result);
        }
    }
};
