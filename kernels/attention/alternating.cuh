// The usual mainloop. A block of keys passes through two buffers in turn: the pieces of k, then those of v. While the
// teams multiply one piece, the next is on its way. With only one buffer, the registers are the second.
//
// NVIDIA's Vulkan compiler won't unroll a loop that has a barrier, and would move the sums to memory. So what steps
// through them does so by recursion.
#pragma once
#include "kernels/attention/results.cuh"
#include "kernels/attention/scores.cuh"
#include "kernels/attention/tokens.cuh"
#include "kernels/tile/multiply.cuh"
#include "kernels/tile/unpack.cuh"

// A team's rows, as they pass through the blocks of keys.
template <typename Attention> struct Team {
    typedef typename Attention::Engine Engine;
    static constexpr int M = Attention::TEAM_M, N = Attention::N, PIECE = Attention::VALUE_WIDTH / Attention::PIECES;
    // Opaque sums are unpacked in parts, which take no more shared memory than the scores.
    static constexpr int PART = Engine::IS_OPAQUE ? smaller(PIECE & -PIECE, N & -N) : PIECE;
    static constexpr int PARTS = Attention::VALUE_WIDTH / PART;
    typedef UnpackedTile<Engine, M, N> Scores;
    typedef UnpackedTile<Engine, M, PART> Part;
    typedef RegisterOperand<Engine, M, N> Weights;
    static constexpr int ROWS = Scores::ROWS, SCRATCH_CHUNKS = larger(Scores::SCRATCH_CHUNKS, Weights::SCRATCH_CHUNKS);

    int scratch;
    OnlineSoftmax<ROWS> softmax;
    Accumulator<Engine, M, PART> sums[PARTS];

    template <int FIRST = 0> __device__ void rescale(const float (&factors)[ROWS]) {
        RowScaler<Engine>::scale(sums[FIRST], factors, scratch);
        if constexpr (FIRST + 1 < PARTS) rescale<FIRST + 1>(factors);
    }

    // Rescaling opaque sums is slow, so it waits until a weight would pass 256. The largest weight is then no longer an
    // exact 1, so the denominator takes the weights as the engine will round them.
    __device__ void weigh(Scores &scores, Weights &weights) {
        float peaks[ROWS], factors[ROWS];
        scores.reduce_rows(Larger(), -FLT_MAX, peaks);
        if (!Engine::IS_OPAQUE || __syncthreads_or(softmax.would_pass(peaks, 8))) {
            softmax.raise(peaks, factors);
            rescale(factors);
        }
        softmax.weigh(scores);
        if constexpr (Engine::IS_OPAQUE)
            softmax.template add_rounded<typename Engine::Element>(scores);
        else
            softmax.add(scores);
        weights.take(scores, scratch);
    }

    template <int NUMBER, typename Tile> __device__ void add_piece(const Weights &weights, Tile values) {
#pragma unroll
        for (int i = 0; i < PIECE / PART; i++)
            multiply_add_operand<Engine>(sums[NUMBER * PIECE / PART + i], weights, values, i * PART);
    }

    template <int FIRST = 0, typename Results> __device__ void store(const Results &results) const {
        Part part;
        part.unpack(sums[FIRST], scratch);
        results.store(part, FIRST * PART);
        if constexpr (FIRST + 1 < PARTS) store<FIRST + 1>(results);
    }
};

// The two buffers, and the loads that fill them.
template <typename Attention> struct Buffers {
    typedef typename Attention::Engine Engine;
    typedef KeyLines<Attention::IS_PAGED> Lines;
    static constexpr int N = Attention::N, PIECES = Attention::PIECES, LOADERS = Attention::BLOCK_THREADS;
    static constexpr int K_PIECE = Attention::WIDTH / PIECES, V_PIECE = Attention::VALUE_WIDTH / PIECES;
    typedef ScoredTile<Engine, typename Attention::Q, Attention::M, Attention::WIDTH> QTile;
    typedef ScoredTile<Engine, typename Attention::K, N, K_PIECE> KTile;
    typedef WeightedTile<Engine, typename Attention::V, N, V_PIECE> VTile;
    static constexpr int STAGES = Attention::STAGES, CHUNKS = larger(KTile::CHUNKS, VTile::CHUNKS);

    const Problem &problem;
    const Tensors<Attention> &tensors;
    const Work &work;
    TokenLoader<Engine, typename Attention::K, N, K_PIECE, LOADERS> k_loader;
    TokenLoader<Engine, typename Attention::V, N, V_PIECE, LOADERS> v_loader;

    static __device__ KTile keys(int piece) { return {QTile::CHUNKS + piece % STAGES * CHUNKS}; }
    static __device__ VTile values(int piece) { return {keys(PIECES + piece).start}; }

    __device__ void begin_keys(Index first, int piece) {
        k_loader.begin({tensors.k, problem.width, problem.k.width},
                       Lines{problem, work, problem.k, tensors.block_table, first}, piece * K_PIECE, keys(piece));
    }

    __device__ void begin_values(Index first, int piece) {
        v_loader.begin({tensors.v, problem.value_width, problem.v.width},
                       Lines{problem, work, problem.v, tensors.block_table, first}, piece * V_PIECE, values(piece));
    }

    static __device__ void await_vacancy() {
        if constexpr (STAGES == 1) __shared_barrier();
    }

    __device__ void await_keys(int piece) const {
        await_vacancy();
        k_loader.finish(keys(piece));
        await_tiles<Engine>();
    }

    __device__ void await_values(int piece) const {
        await_vacancy();
        v_loader.finish(values(piece));
        await_tiles<Engine>();
    }
};

template <typename Attention> struct Mainloop {
    typedef typename Attention::Engine Engine;
    typedef Team<Attention> Own;
    typedef Buffers<Attention> Cache;
    typedef typename Cache::QTile QTile;
    typedef typename Own::Scores::Layout Layout;
    typedef Accumulator<Engine, Own::M, Attention::N> Products;
    static constexpr int M = Attention::M, N = Attention::N, PIECES = Attention::PIECES, K_PIECE = Cache::K_PIECE;
    static constexpr int SCRATCH_START = gpucore_alternating_chunks(QTile::CHUNKS, Cache::STAGES, Cache::CHUNKS, 0);
    static constexpr int SHARED_CHUNKS = SCRATCH_START + M / Own::M * Own::SCRATCH_CHUNKS;

    static __device__ void multiply_keys(Cache &cache, Index first, int m, Products &products) {
        products.clear();
#pragma unroll 1
        for (int piece = 0; piece < PIECES - 1; piece++) {
            cache.begin_keys(first, piece + 1);
            multiply_add_tiles<Engine, K_PIECE>(products, QTile{0}, Cache::keys(piece), {m, 0, 0}, piece * K_PIECE);
            cache.await_keys(piece + 1);
        }
        cache.begin_values(first, 0);
        multiply_add_tiles<Engine, K_PIECE>(products, QTile{0}, Cache::keys(PIECES - 1), {m, 0, 0},
                                            (PIECES - 1) * K_PIECE);
        cache.await_values(0);
    }

    // Starts loading what follows this piece of v.
    template <int PIECE> static __device__ void begin_next(Cache &cache, Index first) {
        if constexpr (PIECE + 1 < PIECES)
            cache.begin_values(first, PIECE + 1);
        else
            cache.begin_keys(first - N, 0);
    }

    template <int PIECE = 0>
    static __device__ void multiply_values(Cache &cache, Index first, const typename Own::Weights &weights, Own &team) {
        team.template add_piece<PIECE>(weights, Cache::values(PIECE));
        if constexpr (PIECE + 1 < PIECES) {
            cache.await_values(PIECE + 1);
            begin_next<PIECE + 1>(cache, first);
            multiply_values<PIECE + 1>(cache, first, weights, team);
        } else {
            cache.await_keys(0);
        }
    }

    static __device__ void run(const Problem &problem, Tensors<Attention> tensors) {
        const Work work = work_at(problem, tensors, (Index)blockIdx.x);
        const int m = (int)Engine::team() * Own::M;
        Cache cache = {problem, tensors, work};
        cache.begin_keys(work.end_key - N, 0);
        TokenLoader<Engine, typename Attention::Q, M, Attention::WIDTH, Cache::LOADERS>::template load <
            Engine::STEP_K<8 ? 1 : 4>({tensors.q, problem.width, problem.q.width}, QueryLines{problem, work, problem.q},
                                      QTile{0});

        Scorer<Attention, Layout> scorer;
        Own team;
        scorer.start(problem, tensors, work, m);
        team.scratch = SCRATCH_START + (int)Engine::team() * Own::SCRATCH_CHUNKS;
        team.softmax.start(Attention::SCALES_FIRST ? 1 : problem.scale);
#pragma unroll
        for (int i = 0; i < Own::PARTS; i++) team.sums[i].clear();
        cache.await_keys(0);

#pragma unroll 1
        for (Index first = work.end_key - N; first + N > work.first_key; first -= N) {
            Products products;
            typename Own::Scores scores;
            typename Own::Weights weights;
            multiply_keys(cache, first, m, products);
            begin_next<0>(cache, first);
            scores.unpack(products, team.scratch);
            scorer.score(problem, tensors, work, first, scores);
            team.weigh(scores, weights);
            multiply_values(cache, first, weights, team);
        }

        Results<Attention, Layout> results;
        results.start(problem, tensors, work, m, team.softmax);
        team.store(results);
        if constexpr (Attention::IS_PAGED)
            assert(are_pages_in_range<Cache::LOADERS>(problem, work, tensors.block_table));
    }
};
