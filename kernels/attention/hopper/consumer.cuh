// A consumer. Exponentials take about half as long as the products, so it hides them twice over: it weighs one block's
// scores while the block before is multiplied by v, and the consumers take turns at the tensor cores. Work with no keys
// has one block, all hidden.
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
    Work work;
    Index first; // of the block of keys
    typename Shared::Queries queries;
    typename Shared::Keys keys;
    typename Shared::Values values;
    Scores scores;
    Weights weights;
    Accumulator<Engine, M, Attention::VALUE_WIDTH> sums;
    OnlineSoftmax<ROWS> softmax;
    Scorer<Attention, Layout> scorer;

    __device__ int m() const { return (team - 1) * M; }

    // Each consumer's barrier has its team's number.
    __device__ void await_turn() const {
        if (CONSUMERS > 1) meet_at<2 * WARPGROUP>(team);
    }

    __device__ void pass_turn() const {
        if (CONSUMERS > 1) pass_by<2 * WARPGROUP>(team == CONSUMERS ? 1 : team + 1);
    }

    template <typename Ring> static __device__ void await_block(const Ring &ring) {
        ring.await_filled();
        if (!Attention::USES_TMA) Engine::fence_tiles();
    }

    template <bool ADDS> __device__ void multiply_keys(int k) {
        AFragment<Engine, M, typename Shared::QTile> a;
        BFragment<Engine, N, typename Shared::KTile> b;
        a.load(queries.tile(), m(), k);
        b.load(keys.tile(), 0, k);
        scores.template multiply_add<ADDS>(a, b);
    }

    __device__ void start_scores() {
        Engine::begin_products();
        multiply_keys<false>(0);
#pragma unroll
        for (int k = Engine::STEP_K; k < Attention::WIDTH; k += Engine::STEP_K) multiply_keys<true>(k);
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

    // Gives false if none is left.
    __device__ bool take_work() {
        queries.await_filled();
        if (!Attention::Q_USES_TMA) Engine::fence_tiles();
        work = Shared::work(queries);
        // Shuffles show the compiler that the whole warp takes the same turns, so it can use uniform registers.
        work.batch = __shfl_sync(~0u, work.batch, 0);
        work.first_key = __shfl_sync(~0u, work.first_key, 0);
        work.end_key = __shfl_sync(~0u, work.end_key, 0);
        return work.batch >= 0;
    }

    __device__ bool is_at_last_block() const { return first <= work.first_key; }

    // The scores must be complete.
    __device__ void weigh(const Problem &problem, const Tensors<Attention> &tensors, float (&factors)[ROWS]) {
        scores.pin();
        keys.release();
        if (is_at_last_block()) queries.release();
        scorer.score(problem, tensors, work, first, scores);
        float peaks[ROWS];
        scores.reduce_rows(Larger(), -FLT_MAX, peaks);
        softmax.raise(peaks, factors);
        softmax.weigh(scores);
        softmax.add(scores);
        scores.pin();
        // This loop also keeps the assembler from putting the exponentials off until after the wait for the sums.
        if (!is_at_last_block()) await_block(keys);
    }

    __device__ void take_first_block(const Problem &problem, const Tensors<Attention> &tensors) {
        float factors[ROWS];
        first = work.end_key - N;
        await_block(keys);
        start_scores();
        softmax.start(Attention::SCALES_FIRST ? 1 : problem.scale);
        scorer.start(problem, tensors, work, m());
        Engine::template await_products<0>();
        weigh(problem, tensors, factors);
        weights.take(scores, 0);
        sums.clear();
    }

    __device__ void take_next_block(const Problem &problem, const Tensors<Attention> &tensors) {
        float factors[ROWS];
        first -= N;
        await_turn();
        start_scores();
        start_sums();
        pass_turn();
        Engine::template await_products<1>();
        weigh(problem, tensors, factors);
        finish_sums();
        scores.pin();
        weights.take(scores, 0);
        if (__any_sync(~0u, factors[0] != 1 || factors[1] != 1)) sums.map_rows(Times(), factors);
    }

    __device__ void finish_work(const Problem &problem, const Tensors<Attention> &tensors) {
        Results<Attention, Layout> results;
        start_sums();
        results.start(problem, tensors, work, m(), softmax);
        finish_sums();
        results.store(sums, 0);
    }

    static __device__ void run(const Problem &problem, const Tensors<Attention> &tensors) {
        Consumer own = {(int)Engine::team()};
        if (own.team == CONSUMERS) own.pass_turn();
#pragma unroll 1
        while (own.take_work()) {
            own.take_first_block(problem, tensors);
#pragma unroll 1
            while (!own.is_at_last_block()) own.take_next_block(problem, tensors);
            own.finish_work(problem, tensors);
        }
    }
};
