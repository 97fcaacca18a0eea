// The usual mainloop. A block of keys passes through two buffers in turn: the pieces of k, then those of v. While the
// teams multiply one piece, the next is on its way.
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

    __device__ void rescale(const float (&peaks)[ROWS]) {
        float factors[ROWS];
        softmax.raise(peaks, factors);
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            Part part;
            part.unpack(sums[i], scratch);
            part.map_rows(Times(), factors);
            part.pack(sums[i], scratch);
        }
    }

    // Rescaling opaque sums is slow, so it waits until a weight would pass 256. The largest weight is then no longer an
    // exact 1, so the totals take the weights as the engine will round them.
    __device__ void weigh(Scores &scores, Weights &weights) {
        float peaks[ROWS];
        scores.reduce_rows(Larger(), -FLT_MAX, peaks);
        if (!Engine::IS_OPAQUE || __syncthreads_or(softmax.would_pass(peaks, 8))) rescale(peaks);
        softmax.weigh(scores);
        if constexpr (Engine::IS_OPAQUE) {
#pragma unroll
            for (int i = 0; i < Scores::COUNT; i++)
                scores.values[i] = convert<float>(convert<typename Engine::Element>(scores.values[i]));
        }
        softmax.add(scores);
        weights.take(scores, scratch);
    }

    template <typename Tile> __device__ void add_values(const Weights &weights, Tile values, int piece) {
#pragma unroll
        for (int i = 0; i < PIECE / PART; i++)
            multiply_add_operand<Engine>(sums[piece * PIECE / PART + i], weights, values, i * PART);
    }

    __device__ void store(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m) {
        Results<Attention, typename Scores::Layout> results;
        results.start(problem, tensors, work, m, softmax);
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            Part part;
            part.unpack(sums[i], scratch);
            results.store(problem, tensors.y, part, i * PART);
        }
    }
};

template <typename Attention> struct Mainloop {
    typedef typename Attention::Engine Engine;
    typedef Team<Attention> Own;
    typedef KeyLines<Attention::IS_PAGED> Lines;
    static constexpr int M = Attention::M, N = Attention::N, PIECES = Attention::PIECES;
    static constexpr int K_PIECE = Attention::WIDTH / PIECES, LOADERS = Attention::BLOCK_THREADS;
    typedef ScoredTile<Engine, typename Attention::Q, M, Attention::WIDTH> QTile;
    typedef ScoredTile<Engine, typename Attention::K, N, K_PIECE> KTile;
    typedef WeightedTile<Engine, typename Attention::V, N, Own::PIECE> VTile;
    typedef TokenLoader<Engine, typename Attention::Q, M, Attention::WIDTH, LOADERS> QLoader;
    typedef TokenLoader<Engine, typename Attention::K, N, K_PIECE, LOADERS> KLoader;
    typedef TokenLoader<Engine, typename Attention::V, N, Own::PIECE, LOADERS> VLoader;
    static constexpr int BUFFER_CHUNKS = larger(KTile::CHUNKS, VTile::CHUNKS);
    static constexpr int SCRATCH_START = gpucore_alternating_chunks(QTile::CHUNKS, BUFFER_CHUNKS, 0);
    static constexpr int SHARED_CHUNKS = SCRATCH_START + M / Own::M * Own::SCRATCH_CHUNKS;

    static __device__ KTile keys(int piece) { return {QTile::CHUNKS + piece % 2 * BUFFER_CHUNKS}; }
    static __device__ VTile values(int piece) { return {keys(PIECES + piece).start}; }

    static __device__ void run(const Problem &problem, Tensors<Attention> tensors) {
        const typename Attention::Q q = {tensors.q, problem.width, problem.q.width};
        const typename Attention::K k = {tensors.k, problem.width, problem.k.width};
        const typename Attention::V v = {tensors.v, problem.value_width, problem.v.width};
        const Work work = work_at(problem, tensors, (Index)blockIdx.x);
        const int m = (int)Engine::team() * Own::M;
        const QTile queries = {0};

        KLoader k_loader;
        VLoader v_loader;
        k_loader.begin(k, Lines{problem, work, problem.k, tensors.block_table, work.end_key - N}, 0, keys(0));
        QLoader::load(q, QueryLines{problem, work, problem.q}, queries);
        k_loader.finish(keys(0));

        Scorer<Attention, typename Own::Scores::Layout> scorer;
        Own team;
        scorer.start(problem, tensors, work, m);
        team.scratch = SCRATCH_START + (int)Engine::team() * Own::SCRATCH_CHUNKS;
        team.softmax.start(Attention::SCALES_FIRST ? 1 : problem.scale);
#pragma unroll
        for (int i = 0; i < Own::PARTS; i++) team.sums[i].clear();
        await_tiles<Engine>();

#pragma unroll 1
        for (Index first = work.end_key - N; first + N > work.first_key; first -= N) {
            const Lines k_lines = {problem, work, problem.k, tensors.block_table, first};
            const Lines v_lines = {problem, work, problem.v, tensors.block_table, first};
            const Lines next_k_lines = {problem, work, problem.k, tensors.block_table, first - N};

            Accumulator<Engine, Own::M, N> products;
            products.clear();
#pragma unroll 1
            for (int piece = 0; piece < PIECES - 1; piece++) {
                k_loader.begin(k, k_lines, (piece + 1) * K_PIECE, keys(piece + 1));
                multiply_add_tiles<Engine, K_PIECE>(products, queries, keys(piece), {m, 0, 0}, piece * K_PIECE);
                k_loader.finish(keys(piece + 1));
                await_tiles<Engine>();
            }
            v_loader.begin(v, v_lines, 0, values(0));
            multiply_add_tiles<Engine, K_PIECE>(products, queries, keys(PIECES - 1), {m, 0, 0}, (PIECES - 1) * K_PIECE);
            v_loader.finish(values(0));
            await_tiles<Engine>();

            typename Own::Weights weights;
#pragma unroll
            for (int piece = 0; piece < PIECES; piece++) {
                if (piece < PIECES - 1)
                    v_loader.begin(v, v_lines, (piece + 1) * Own::PIECE, values(piece + 1));
                else
                    k_loader.begin(k, next_k_lines, 0, keys(0));
                if (piece == 0) {
                    typename Own::Scores scores;
                    scores.unpack(products, team.scratch);
                    scorer.score(problem, tensors, work, first, scores);
                    team.weigh(scores, weights);
                }
                team.add_values(weights, values(piece), piece);
                if (piece < PIECES - 1)
                    v_loader.finish(values(piece + 1));
                else
                    k_loader.finish(keys(0));
                await_tiles<Engine>();
            }
        }
        team.store(problem, tensors, work, m);
        if constexpr (Attention::IS_PAGED) assert(are_pages_in_range<LOADERS>(problem, work, tensors.block_table));
    }
};
