// A consumer. Exponentials take about half as long as the products, so it hides them twice over: it weighs one block's
// scores while the block before is multiplied by v, and the consumers take turns at the tensor cores.
#pragma once
#include "kernels/attention/hopper/stages.cuh"
#include "kernels/attention/results.cuh"
#include "kernels/attention/scores.cuh"

template <typename Attention> struct Consumer {
    typedef typename Attention::Engine Engine;
    typedef Stages<Attention> Shared;
    static constexpr int M = 64, N = Attention::N, CONSUMERS = Shared::CONSUMERS;
    typedef Accumulator<Engine, M, N> Scores;
    typedef typename Scores::Layout Layout;
    typedef typename Engine::template PackedOperand<M, N> Weights;
    static constexpr int ROWS = Layout::ROWS;

    int team;
    typename Shared::Queries queries;
    typename Shared::Keys keys;
    typename Shared::Values values;
    Scores scores;
    Weights weights;
    Accumulator<Engine, M, Attention::VALUE_WIDTH> sums;
    OnlineSoftmax<ROWS> softmax;
    Scorer<Attention, Layout> scorer;

    // Each consumer's barrier has its team's number.
    __device__ void await_turn() const {
        if (CONSUMERS > 1 && !(EXPERIMENT & 1)) meet_at<2 * WARPGROUP>(team);
    }

    __device__ void pass_turn() const {
        if (CONSUMERS > 1 && !(EXPERIMENT & 1)) pass_by<2 * WARPGROUP>(team == CONSUMERS ? 1 : team + 1);
    }

    template <typename Ring> static __device__ void await_block(const Ring &ring) {
        ring.await_filled();
        if (!Attention::USES_TMA) Engine::fence_tiles();
    }

    template <bool ADDS> __device__ void multiply_keys(int m, int k) {
        AFragment<Engine, M, typename Shared::QTile> a;
        BFragment<Engine, N, typename Shared::KTile> b;
        a.load(typename Shared::QTile{0}, m, k);
        b.load(keys.tile(), 0, k);
        scores.template multiply_add<ADDS>(a, b);
    }

    __device__ void start_scores(int m) {
        Engine::begin_products();
        multiply_keys<false>(m, 0);
#pragma unroll
        for (int k = Engine::STEP_K; k < Attention::WIDTH; k += Engine::STEP_K) multiply_keys<true>(m, k);
        Engine::commit_products();
    }

    __device__ void start_sums() {
        await_block(values);
        sums.pin();
        Engine::begin_products();
#pragma unroll
        for (int k = 0; k < N; k += Engine::STEP_K) {
            typename Weights::Fragment a;
            BFragment<Engine, Attention::VALUE_WIDTH, typename Shared::VTile> b;
            weights.read(k, a);
            b.load(values.tile(), 0, k);
            sums.multiply_add(a, b);
        }
        Engine::commit_products();
    }

    __device__ void finish_sums() {
        Engine::template await_products<0>();
        sums.pin();
        values.release();
    }

    // The scores must be complete.
    __device__ void weigh(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, Index first,
                          float (&factors)[ROWS]) {
        scores.pin();
        keys.release();
        if (first <= work.first_key) queries.release();
        scorer.score(problem, tensors, work, first, scores);
        float peaks[ROWS];
        scores.reduce_rows(Larger(), -FLT_MAX, peaks);
        softmax.raise(peaks, factors);
        softmax.weigh(scores);
        softmax.add(scores);
        scores.pin();
    }

    __device__ void rescale(const float (&factors)[ROWS]) {
        if (!(EXPERIMENT & 2) || __any_sync(~0u, factors[0] != 1 || factors[1] != 1)) sums.map_rows(Times(), factors);
    }

    __device__ void attend(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m) {
        float factors[ROWS];
        scorer.start(problem, tensors, work, m);
        await_block(keys);
        start_scores(m);
        Engine::template await_products<0>();
        weigh(problem, tensors, work, work.end_key - N, factors);
        weights.take(scores, 0);
        if (work.end_key - N > work.first_key) await_block(keys);
#pragma unroll 1
        for (Index first = work.end_key - 2 * N; first + N > work.first_key; first -= N) {
            await_turn();
            start_scores(m);
            if (EXPERIMENT & 4) rescale(factors);
            start_sums();
            pass_turn();
            Engine::template await_products<1>();
            weigh(problem, tensors, work, first, factors);
            // This loop also keeps the assembler from putting the exponentials off until after the next wait.
            if (first > work.first_key) await_block(keys);
            finish_sums();
            scores.pin();
            weights.take(scores, 0);
            if (!(EXPERIMENT & 4)) rescale(factors);
        }
        if (EXPERIMENT & 4) rescale(factors);
        start_sums();
        finish_sums();
    }

    static __device__ void run(const Problem &problem, const Tensors<Attention> &tensors) {
        Consumer own = {(int)Engine::team()};
        const int m = (own.team - 1) * M;
        if (own.team == CONSUMERS) own.pass_turn();
#pragma unroll 1
        for (;;) {
            own.queries.await_filled();
            Engine::fence_tiles();
            const Work work = Shared::work();
            if (work.batch < 0) return;
            own.softmax.start(Attention::SCALES_FIRST ? 1 : problem.scale);
            own.sums.clear();
            __syncwarp();
            if (work.end_key > work.first_key)
                own.attend(problem, tensors, work, m);
            else
                own.queries.release();

            Results<Attention, Layout> results;
            results.start(problem, tensors, work, m, own.softmax);
            results.store(problem, tensors.y, own.sums, 0);
        }
    }
};
