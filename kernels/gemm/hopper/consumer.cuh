// A consumer: multiplies its 64 rows of each tile, and stores them.
#pragma once
#include "kernels/gemm/hopper/results.cuh"

template <typename Gemm> struct Consumer {
    typedef typename Gemm::Engine Engine;
    typedef RingTurn<Gemm::STAGES> Turn;
    typedef Accumulator<Engine, 64, Gemm::N> Sums;
    typedef std::conditional_t<(Gemm::STAGED_N > 0), StagedResults<Gemm>, DirectResults<Gemm>> Results;

    template <bool ADDS> static __device__ void multiply(int stage, int m, int k, Sums &sums) {
        AFragment<Engine, Sums::M, typename Stage<Gemm>::ATile> a;
        BFragment<Engine, Sums::N, typename Stage<Gemm>::BTile> b;
        a.load(Stage<Gemm>::a(stage), m, k);
        b.load(Stage<Gemm>::b(stage), 0, k);
        sums.template multiply_add<ADDS>(a, b);
    }

    // Waits for the turn's stage, and sets the tensor cores to work on it. A tile's first step overwrites the sums.
    template <bool IS_FIRST> static __device__ void start_step(const Turn &turn, int m, Sums &sums) {
        await_phase(Ring<Gemm>::filled(turn.stage), turn.phase);
        if (!Gemm::USES_TMA) Engine::fence_tiles();
        Engine::begin_products();
        multiply<!IS_FIRST>(turn.stage, m, 0, sums);
#pragma unroll
        for (int k = Engine::STEP_K; k < Gemm::K; k += Engine::STEP_K) multiply<true>(turn.stage, m, k, sums);
        Engine::commit_products();
    }

    // One step's products are always in flight, so each stage is released a step late.
    static __device__ void finish_steps(const Work &work, int m, Turn &turn, Sums &sums) {
#pragma unroll 1
        for (Index k = work.k + Gemm::K; k < work.k_end; k += Gemm::K) {
            int previous = turn.stage;
            turn.advance();
            start_step<false>(turn, m, sums);
            Engine::template await_products<1>();
            Ring<Gemm>::release(previous);
        }
        Engine::template await_products<0>();
        sums.pin();
        Ring<Gemm>::release(turn.stage);
        turn.advance();
    }

    static __device__ void run(const Problem &problem, const typename Gemm::Epilogue &epilogue) {
        int m = ((int)Engine::team() - 1) * Sums::M;
        Turn turn = {0, 0};
        Results results = {};
        Sums sums = {};
        Work next = Scheduler<Gemm>::work_at(problem, (Index)blockIdx.x);
        for (Index number = (Index)blockIdx.x; number < Scheduler<Gemm>::count(problem); number += (Index)gridDim.x) {
            Work work = next;
            start_step<true>(turn, m, sums);

            // What needs no sums is done while the tensor cores are busy. The empty asm keeps it from being put off.
            results.send(epilogue);
            next = Scheduler<Gemm>::work_at(problem, number + (Index)gridDim.x);
            asm volatile("" : : "r"((int)next.m), "r"((int)next.n));

            finish_steps(work, m, turn, sums);
            results.store(problem, work, sums, epilogue);
        }
        results.send(epilogue);
        results.await_sent();
    }
};
