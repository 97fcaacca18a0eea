// The usual mainloop. Each product of a step takes its operands in pieces of their width, which pass through two
// buffers in turn. While the teams multiply one piece, the next is on its way.
//
// Where the registers have room, they hold the block's own tokens. Otherwise those are loaded again in each step, so
// that a wide head needs no more shared memory than a narrow one.
#pragma once
#include "kernels/attention_gradient/results.cuh"
#include "kernels/attention_gradient/weights.cuh"
#include "kernels/tile/multiply.cuh"
#include "kernels/tile/unpack.cuh"

template <typename Gradient, bool IS_VALUE> constexpr int piece_width() {
    return (IS_VALUE ? Gradient::VALUE_WIDTH : Gradient::WIDTH) / Gradient::PIECES;
}

// Where the mainloop is. `buffer` is the start of the one that has the current piece.
template <typename Gradient> struct Cursor {
    const Call<Gradient> &call;
    const Share<Gradient> &share;
    int m, buffer, spare;
};

// The pieces for q kᵀ, or for dy vᵀ.
template <typename Gradient, bool IS_VALUE> struct ScoringPieces {
    typedef typename Gradient::Engine Engine;
    typedef typename Gradient::Storage Storage;
    static constexpr int WIDTH = piece_width<Gradient, IS_VALUE>();
    typedef ScoredTile<Engine, Storage, Gradient::M, WIDTH> OwnTile;
    typedef ScoredTile<Engine, Storage, Gradient::N, WIDTH> OtherTile;
    typedef TokenLoader<Engine, Storage, Gradient::M, WIDTH, Gradient::BLOCK_THREADS> OwnLoader;
    static constexpr int CHUNKS = OtherTile::CHUNKS + (Gradient::HOLDS_OWN ? 0 : OwnTile::CHUNKS);

    OwnLoader own_loader;
    TokenLoader<Engine, Storage, Gradient::N, WIDTH, Gradient::BLOCK_THREADS> other_loader;

    __device__ void begin(const Cursor<Gradient> &at, Index first_other, int piece) {
        Tokens<Gradient, true, IS_VALUE> own = {at.call, at.share, at.share.first_own};
        Tokens<Gradient, false, IS_VALUE> others = {at.call, at.share, first_other};
        other_loader.begin(others.storage(), others, piece * WIDTH, OtherTile{at.spare});
        if constexpr (!Gradient::HOLDS_OWN)
            own_loader.begin(own.storage(), own, piece * WIDTH, OwnTile{at.spare + OtherTile::CHUNKS});
    }

    __device__ void finish(int buffer) const {
        other_loader.finish(OtherTile{buffer});
        if constexpr (!Gradient::HOLDS_OWN) own_loader.finish(OwnTile{buffer + OtherTile::CHUNKS});
    }
};

// The pieces that dS, or P, multiplies.
template <typename Gradient, bool IS_VALUE> struct SummingPieces {
    typedef typename Gradient::Engine Engine;
    static constexpr int WIDTH = piece_width<Gradient, IS_VALUE>();
    typedef WeightedTile<Engine, typename Gradient::Storage, Gradient::N, WIDTH> Tile;
    static constexpr int CHUNKS = Tile::CHUNKS;

    TokenLoader<Engine, typename Gradient::Storage, Gradient::N, WIDTH, Gradient::BLOCK_THREADS> loader;

    __device__ void begin(const Cursor<Gradient> &at, Index first_other, int piece) {
        Tokens<Gradient, false, IS_VALUE> others = {at.call, at.share, first_other};
        loader.begin(others.storage(), others, piece * WIDTH, Tile{at.spare});
    }

    __device__ void finish(int buffer) const { loader.finish(Tile{buffer}); }
};

// The piece that was begun becomes the current one.
template <typename Gradient, typename Pieces> __device__ void advance(Cursor<Gradient> &at, const Pieces &begun) {
    int filled = at.spare;
    begun.finish(filled);
    at.spare = at.buffer;
    at.buffer = filled;
    await_tiles<typename Gradient::Engine>();
}

// q kᵀ, or dy vᵀ, with the block's own tokens as the rows.
template <typename Gradient, bool IS_VALUE> struct Scoring {
    typedef typename Gradient::Engine Engine;
    typedef ScoringPieces<Gradient, IS_VALUE> Pieces;
    typedef typename Pieces::OwnTile OwnTile;
    typedef typename Pieces::OtherTile OtherTile;
    typedef Accumulator<Engine, Gradient::TEAM_M, Gradient::N> Products;
    typedef AFragment<Engine, Gradient::TEAM_M, OwnTile> Fragment;
    static constexpr int K = Pieces::WIDTH, HELD = Gradient::HOLDS_OWN ? K / Engine::STEP_K : 1;

    Fragment held[HELD];

    // These make it an operand for multiply_add_operand.
    __device__ void read(int k, Fragment &fragment) const { fragment = held[k / Engine::STEP_K]; }

    __device__ void hold(const Cursor<Gradient> &at) {
        Tokens<Gradient, true, IS_VALUE> own = {at.call, at.share, at.share.first_own};
        typename Pieces::OwnLoader loader;
        loader.begin(own.storage(), own, 0, OwnTile{0});
        loader.finish(OwnTile{0});
        await_tiles<Engine>();
#pragma unroll
        for (int i = 0; i < HELD; i++) held[i].load(OwnTile{0}, at.m, i * Engine::STEP_K);
        __shared_barrier();
    }

    template <typename Next>
    __device__ void multiply_piece(Cursor<Gradient> &at, Products &products, Index first_other, int next_piece) const {
        Next next;
        next.begin(at, first_other, next_piece);
        if constexpr (Gradient::HOLDS_OWN)
            multiply_add_operand<Engine>(products, *this, OtherTile{at.buffer}, 0);
        else
            multiply_add_tiles<Engine, K>(products, OwnTile{at.buffer + OtherTile::CHUNKS}, OtherTile{at.buffer},
                                          {at.m, 0, 0});
        advance(at, next);
    }

    // It leaves the first of the Next pieces current.
    template <typename Next>
    __device__ void multiply(Cursor<Gradient> &at, Index first_other, Products &products) const {
        products.clear();
        if constexpr (Gradient::PIECES > 1) {
#pragma unroll 1
            for (int piece = 1; piece < Gradient::PIECES; piece++)
                multiply_piece<Pieces>(at, products, first_other, piece);
        }
        multiply_piece<Next>(at, products, first_other, 0);
    }
};

// dq or dk, or dv. Opaque sums are unpacked in parts, which take no more shared memory than the scores.
template <typename Gradient, bool IS_VALUE> struct Summing {
    typedef typename Gradient::Engine Engine;
    typedef SummingPieces<Gradient, IS_VALUE> Pieces;
    static constexpr int M = Gradient::TEAM_M, N = Gradient::N, PIECE = Pieces::WIDTH;
    static constexpr int PART = Engine::IS_OPAQUE ? smaller(PIECE & -PIECE, N) : PIECE, PIECE_PARTS = PIECE / PART;
    static constexpr int PARTS = Gradient::PIECES * PIECE_PARTS;
    typedef UnpackedTile<Engine, M, PART> Part;
    typedef GradientResults<Gradient, typename Part::Layout, IS_VALUE> Results;

    Accumulator<Engine, M, PART> sums[PARTS];

    __device__ void clear() {
#pragma unroll
        for (int i = 0; i < PARTS; i++) sums[i].clear();
    }

    template <typename Next, typename Operand>
    __device__ void add_piece(Cursor<Gradient> &at, const Operand &factors, int piece, Index next_other) {
        Next next;
        next.begin(at, next_other, (piece + 1) % Gradient::PIECES);
#pragma unroll
        for (int i = 0; i < PIECE_PARTS; i++)
            multiply_add_operand<Engine>(sums[piece * PIECE_PARTS + i], factors, typename Pieces::Tile{at.buffer},
                                         i * PART);
        advance(at, next);
    }

    // It leaves the first of the Next pieces current, which are for the step at `next_other`. On a GPU it goes by
    // recursion, since a loop that the driver leaves rolled would put the sums in memory.
    template <typename Next, int CURRENT = 0, typename Operand>
    __device__ void add(Cursor<Gradient> &at, const Operand &factors, Index first_other, Index next_other) {
        constexpr int LAST = Gradient::PIECES - 1;
        if constexpr (CURRENT == LAST) {
            add_piece<Next>(at, factors, LAST, next_other);
        } else if constexpr (Gradient::INDEXES_SUMS) {
#pragma unroll 1
            for (int piece = 0; piece < LAST; piece++) add_piece<Pieces>(at, factors, piece, first_other);
            add<Next, LAST>(at, factors, first_other, next_other);
        } else {
            add_piece<Pieces>(at, factors, CURRENT, first_other);
            add<Next, CURRENT + 1>(at, factors, first_other, next_other);
        }
    }

    template <int CURRENT = 0> __device__ void store_parts(const Results &results, int scratch) const {
        Part part;
        part.unpack(sums[CURRENT], scratch);
        results.store(part, CURRENT * PART);
        if constexpr (CURRENT + 1 < PARTS) store_parts<CURRENT + 1>(results, scratch);
    }

    __device__ void store(const Cursor<Gradient> &at, int scratch) const {
        Results results;
        results.start(at.call, at.share, at.m);
        store_parts(results, scratch);
    }
};

template <typename Gradient> struct Mainloop {
    typedef typename Gradient::Engine Engine;
    static constexpr bool SUMS_KEYS = Gradient::SUMS_KEYS, SUMS_VALUES = Gradient::SUMS_VALUES;
    static constexpr int M = Gradient::TEAM_M, N = Gradient::N;
    typedef UnpackedTile<Engine, M, N> Scores;
    typedef RegisterOperand<Engine, M, N> Operand;

    // In the order of a step. Without dq or dk it has only the first and the third.
    typedef ScoringPieces<Gradient, false> ScorePieces;
    typedef ScoringPieces<Gradient, true> SlopePieces;
    typedef SummingPieces<Gradient, true> ValuePieces;
    typedef SummingPieces<Gradient, false> KeyPieces;

    static constexpr int BUFFER_CHUNKS =
        larger(larger(ScorePieces::CHUNKS, SlopePieces::CHUNKS), larger(ValuePieces::CHUNKS, KeyPieces::CHUNKS));
    static constexpr int SCRATCH_CHUNKS = larger(Scores::SCRATCH_CHUNKS, Operand::SCRATCH_CHUNKS);
    static constexpr int ALL_SCRATCH = Gradient::M / M * SCRATCH_CHUNKS,
                         STATISTICS_START = 2 * BUFFER_CHUNKS + ALL_SCRATCH;
    static constexpr int HELD_CHUNKS =
        Gradient::HOLDS_OWN ? larger(ScorePieces::OwnTile::CHUNKS, SlopePieces::OwnTile::CHUNKS) : 0;
    static constexpr int SHARED_CHUNKS = gpucore_pieces_chunks(BUFFER_CHUNKS, ALL_SCRATCH, N, HELD_CHUNKS);
    static_assert(N / 2 <= Gradient::BLOCK_THREADS, "a thread moves one chunk of statistics");

    static __device__ uint4 fetch_statistics(const Cursor<Gradient> &at, Index first_other) {
        Index row = first_other + 2 * (Index)threadIdx.x;
        if (!Gradient::OWNS_KEYS || threadIdx.x >= N / 2 || row >= at.share.others.end) return make_uint4(0, 0, 0, 0);
        return *(const uint4 *)(at.share.statistics(at.call) + row);
    }

    static __device__ void run(Call<Gradient> call) {
        Share<Gradient> share;
        share.start(call, (Index)blockIdx.x);
        Cursor<Gradient> at = {call, share, (int)Engine::team() * M, BUFFER_CHUNKS, 0};
        const int scratch = 2 * BUFFER_CHUNKS + (int)Engine::team() * SCRATCH_CHUNKS;
        Scoring<Gradient, false> scoring;
        Scoring<Gradient, true> sloping;
        Summing<Gradient, true> values;
        Summing<Gradient, false> keys;
        Weigher<Gradient, typename Scores::Layout> weigher;
        if constexpr (Gradient::HOLDS_OWN) scoring.hold(at);
        if constexpr (Gradient::HOLDS_OWN && SUMS_KEYS) sloping.hold(at);
        if constexpr (SUMS_VALUES) values.clear();
        if constexpr (SUMS_KEYS) keys.clear();
        weigher.start(call, share, at.m);
        weigher.statistics_start = STATISTICS_START;

        uint4 statistics = fetch_statistics(at, share.others.first);
        ScorePieces first_piece;
        first_piece.begin(at, share.others.first, 0);
        advance(at, first_piece);
#pragma unroll 1
        for (Index first = share.others.first; first < share.others.end; first += N) {
            if (Gradient::OWNS_KEYS && threadIdx.x < N / 2) shared_chunks[STATISTICS_START + threadIdx.x] = statistics;
            statistics = fetch_statistics(at, first + N);

            Accumulator<Engine, M, N> products;
            Scores scores, slopes;
            scoring.template multiply<std::conditional_t<SUMS_KEYS, SlopePieces, ValuePieces>>(at, first, products);
            scores.unpack(products, scratch);
            if constexpr (SUMS_KEYS) {
                sloping.template multiply<std::conditional_t<SUMS_VALUES, ValuePieces, KeyPieces>>(at, first, products);
                slopes.unpack(products, scratch);
            }
            weigher.weigh(call, share, first, scores, slopes);
            if constexpr (SUMS_KEYS) weigher.differentiate(scores, slopes);

            Operand factors;
            if constexpr (SUMS_VALUES) {
                factors.take(scores, scratch);
                values.template add<std::conditional_t<SUMS_KEYS, KeyPieces, ScorePieces>>(
                    at, factors, first, SUMS_KEYS ? first : first + N);
            }
            if constexpr (SUMS_KEYS) {
                factors.take(slopes, scratch);
                keys.template add<ScorePieces>(at, factors, first, first + N);
            }
        }
        if constexpr (SUMS_VALUES) values.store(at, scratch);
        if constexpr (SUMS_KEYS) keys.store(at, scratch);
    }
};
