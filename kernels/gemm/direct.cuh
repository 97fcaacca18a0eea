// The mainloop for coopmat2, whose fragments come straight from global memory. It takes aligned matrices only.
#pragma once
#include "kernels/gemm/operands.cuh"
#include "kernels/gemm/slabs.cuh"

template <typename Gemm> struct Mainloop {
    typedef typename Gemm::Engine Engine;
    typedef Teams<Gemm, Gemm::M, Gemm::N, 1> OneTeam;
    typedef typename OneTeam::Sums Sums;
    static constexpr int K = Gemm::K, SHARED_CHUNKS = OneTeam::SHARED_CHUNKS;

    template <int MODE>
    static __device__ void multiply_step(const Problem &problem, const Inputs &inputs, const Work &work, Index k,
                                         Sums &sums) {
        AFragment<Engine, Gemm::M, typename Gemm::A> a;
        BFragment<Engine, Gemm::N, typename Gemm::B> b;
        a.template load_global<MODE>(operand_of<typename Gemm::A, ALONG_M>(problem, inputs, work), work.m, k,
                                     problem.k);
        b.template load_global<MODE>(operand_of<typename Gemm::B, ALONG_N>(problem, inputs, work), work.n, k,
                                     problem.k);
        sums.multiply_add(a, b);
    }

    // The driver overlaps the loads and products of the STAGES steps that are unrolled.
    static __device__ void run(const Problem &problem, Inputs inputs, const typename Gemm::Epilogue &epilogue) {
        Work work = Scheduler<Gemm>::work_at(problem, (Index)blockIdx.x);
        Sums sums;
        sums.clear();
        Index k = work.k;
        if (work.m + Gemm::M <= problem.m.extent && work.n + Gemm::N <= problem.n.extent) {
#pragma unroll 1
            for (; k + Gemm::STAGES * K <= work.k_end; k += Gemm::STAGES * K)
#pragma unroll
                for (int step = 0; step < Gemm::STAGES; step++)
                    multiply_step<UNCHECKED>(problem, inputs, work, k + step * K, sums);
        }
#pragma unroll 1
        for (; k < work.k_end; k += K) multiply_step<CHECKED>(problem, inputs, work, k, sums);
        OneTeam::store(problem, work, sums, epilogue);
    }
};
