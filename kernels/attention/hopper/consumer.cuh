// A consumer. Exponentials take about half as long as the products, so it hides them twice over: it weighs one block's
// scores while the block before is multiplied by v, and the consumers take turns at the tensor cores. That block before
// may be the last of other work, so the tensor cores don't idle between two. Work with no keys has one block, all
// hidden.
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
    __device__ bool take_work(Work &next) const {
        queries.await_filled();
        if (!Attention::Q_USES_TMA) Engine::fence_tiles();
        next = Shared::work(queries);
        // Shuffles show the compiler that the whole warp takes the same turns, so it can use uniform registers.
        next.batch = __shfl_sync(~0u, next.batch, 0);
        next.first_key = __shfl_sync(~0u, next.first_key, 0);
        next.end_key = __shfl_sync(~0u, next.end_key, 0);
        return next.batch >= 0;
    }

    __device__ void start_work(const Problem &problem, const Tensors<Attention> &tensors, const Work &next) {
        work = next;
        first = work.end_key - N;
        softmax.start(Attention::SCALES_FIRST ? 1 : problem.scale);
        scorer.start(problem, tensors, work, m());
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

    __device__ void start_products() {
        await_turn();
        start_scores();
        start_sums();
        pass_turn();
    }

    __device__ void finish_products(const Problem &problem, const Tensors<Attention> &tensors, float (&factors)[ROWS]) {
        Engine::template await_products<1>();
        weigh(problem, tensors, factors);
        finish_sums();
        scores.pin();
        weights.take(scores, 0);
    }

    // With no sums to overlap.
    __device__ void begin_alone(const Problem &problem, const Tensors<Attention> &tensors, const Work &next) {
        float factors[ROWS];
        await_block(keys);
        start_scores();
        start_work(problem, tensors, next);
        Engine::template await_products<0>();
        weigh(problem, tensors, factors);
        weights.take(scores, 0);
    }

    __device__ void run_blocks(const Problem &problem, const Tensors<Attention> &tensors) {
        sums.clear();
#pragma unroll 1
        while (!is_at_last_block()) {
            float factors[ROWS];
            first -= N;
            start_products();
            finish_products(problem, tensors, factors);
            if (__any_sync(~0u, factors[0] != 1 || factors[1] != 1)) sums.map_rows(Times(), factors);
        }
    }

    __device__ void end_and_begin(const Problem &problem, const Tensors<Attention> &tensors, const Work &next) {
        Results<Attention, Layout> results;
        float factors[ROWS];
        await_block(keys);
        start_products();
        results.start(problem, tensors, work, m(), softmax);
        start_work(problem, tensors, next);
        finish_products(problem, tensors, factors);
        results.store(sums, 0);
    }

    __device__ void end_alone(const Problem &problem, const Tensors<Attention> &tensors) {
        Results<Attention, Layout> results;
        start_sums();
        results.start(problem, tensors, work, m(), softmax);
        finish_sums();
        results.store(sums, 0);
    }

    // With one stage of q, the next can't arrive in time for the overlap. Three consumers lack the registers.
    static __device__ void run(const Problem &problem, const Tensors<Attention> &tensors) {
        Consumer own = {(int)Engine::team()};
        Work next;
        if (own.team == CONSUMERS) own.pass_turn();
        if constexpr (Shared::Q_STAGES == 1 || CONSUMERS == 3) {
#pragma unroll 1
            while (own.take_work(next)) {
                own.begin_alone(problem, tensors, next);
                own.run_blocks(problem, tensors);
                own.end_alone(problem, tensors);
            }
        } else {
            own.take_work(next);
            own.begin_alone(problem, tensors, next);
#pragma unroll 1
            for (;;) {
                own.run_blocks(problem, tensors);
                if (!own.take_work(next)) break;
                own.end_and_begin(problem, tensors, next);
            }
            own.end_alone(problem, tensors);
        }
    }
};
