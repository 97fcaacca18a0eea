// The warp-specialised mainloop, for wgmma.
//
// Blocks are persistent, and their warpgroups have roles. The first produces: it takes the next tile, and fills shared
// memory with its own tokens, and then with a ring of the others. Each other warpgroup consumes 64 of the tile's
// tokens. While one of them works out its exponentials, the other has the tensor cores.
#pragma once
#include "kernels/attention_gradient/results.cuh"
#include "kernels/attention_gradient/weights.cuh"
#include "kernels/engines/wgmma.cuh"
#include "kernels/tile/barriers.cuh"

// STAGES pairs of tiles from chunk START on, each with a pair of barriers. The first tile is as wide as a key, and the
// second as a value. wgmma reads either along both of its axes.
template <typename Gradient, int TOKENS, bool HAS_VALUES, int STAGES, int START, int BARRIERS_START>
struct TokenRing : RingTurn<STAGES> {
    typedef typename Gradient::Engine Engine;
    typedef typename Gradient::Storage Storage;
    template <bool IS_VALUE> static constexpr int width() { return IS_VALUE ? Gradient::VALUE_WIDTH : Gradient::WIDTH; }
    template <bool IS_VALUE> using Scored = ScoredTile<Engine, Storage, TOKENS, larger(width<IS_VALUE>(), 64)>;
    template <bool IS_VALUE> using Weighted = WeightedTile<Engine, Storage, TOKENS, larger(width<IS_VALUE>(), 64)>;
    static constexpr int STAGE_CHUNKS = Scored<false>::CHUNKS + (HAS_VALUES ? Scored<true>::CHUNKS : 0);

    static __device__ void initialise() {
#pragma unroll
        for (int i = 0; i < STAGES; i++) {
            initialise_barrier<Engine::LANES>(shared_address(BARRIERS_START + i));
            initialise_barrier<Gradient::M / 16>(shared_address(BARRIERS_START + i) + 8);
        }
    }

    template <bool IS_VALUE> __device__ int start() const {
        return START + this->stage * STAGE_CHUNKS + (IS_VALUE ? Scored<false>::CHUNKS : 0);
    }
    __device__ unsigned filled() const { return shared_address(BARRIERS_START + this->stage); }
    __device__ unsigned emptied() const { return filled() + 8; }

    // ---- For each of the producer's threads ----

    __device__ void await_emptied() const { await_phase(emptied(), this->phase ^ 1); }

    template <bool IS_OWN, bool IS_VALUE> __device__ void load(const Tokens<Gradient, IS_OWN, IS_VALUE> &tokens) const {
        typedef TokenLoader<Engine, Storage, TOKENS, width<IS_VALUE>(), Engine::LANES> Loader;
        Scored<IS_VALUE> tile = {start<IS_VALUE>()};
        if constexpr (Loader::IS_COPIED && !IS_OWN) {
            Loader unrolled;
            unrolled.begin(tokens.storage(), tokens, 0, tile);
        } else {
            Loader::load(tokens.storage(), tokens, tile);
        }
    }

    __device__ void hand_over() {
        hold_for_copies(filled());
        arrive(filled());
        this->advance();
    }

    // ---- For each of the consumers' ----

    __device__ void await_filled() const {
        await_phase(filled(), this->phase);
        Engine::fence_tiles();
    }

    __device__ void release() {
        __syncwarp();
        if (threadIdx.x % 32 == 0) arrive(emptied());
        this->advance();
    }
};

template <typename Gradient> struct GradientStages {
    static constexpr int STAGES = Gradient::STAGES, N = Gradient::N;
    static constexpr int OWN_CHUNKS = TokenRing<Gradient, Gradient::M, Gradient::SUMS_KEYS, 1, 0, 0>::STAGE_CHUNKS;
    static constexpr int STAGE_CHUNKS = TokenRing<Gradient, N, true, STAGES, 0, 0>::STAGE_CHUNKS;
    static constexpr int CHUNKS = gpucore_gradient_ring_chunks(OWN_CHUNKS, STAGES, STAGE_CHUNKS, N);
    typedef TokenRing<Gradient, Gradient::M, Gradient::SUMS_KEYS, 1, 0, CHUNKS - 1> Own;
    typedef TokenRing<Gradient, N, true, STAGES, OWN_CHUNKS, CHUNKS - 1 - STAGES> Others;

    static __device__ int statistics_start(int stage) { return OWN_CHUNKS + STAGES * STAGE_CHUNKS + stage * (N / 2); }
    // It comes with the block's own tokens, and is past the last when none is left.
    static __device__ unsigned &tile_number() { return shared_chunks[CHUNKS - 2 - STAGES].x; }
};

// Each block's first tile is its own number. The rest go to whichever block asks first.
template <typename Gradient> __device__ void produce(const Call<Gradient> &call) {
    typedef GradientStages<Gradient> Shared;
    constexpr int N = Gradient::N, OWN_BARRIER = 1;
    typename Shared::Own own = {};
    typename Shared::Others others = {};
    unsigned next = blockIdx.x;
#pragma unroll 1
    for (;;) {
        own.await_emptied();
        if (threadIdx.x == 0) Shared::tile_number() = next;
        __syncwarp();
        meet_at<Gradient::Engine::LANES>(OWN_BARRIER);
        Index number = Shared::tile_number();
        if (number >= call.tile_count()) break;

        Share<Gradient> share;
        share.start(call, number);
        own.load(Tokens<Gradient, true, false>{call, share, share.first_own});
        if constexpr (Gradient::SUMS_KEYS) own.load(Tokens<Gradient, true, true>{call, share, share.first_own});
        own.hand_over();
#pragma unroll 1
        for (Index first = share.others.first; first < share.others.end; first += N) {
            others.await_emptied();
            others.load(Tokens<Gradient, false, false>{call, share, first});
            others.load(Tokens<Gradient, false, true>{call, share, first});
            Index row = first + 2 * (Index)threadIdx.x;
            if (Gradient::OWNS_KEYS && threadIdx.x < N / 2)
                copy_chunk_async(shared_address(Shared::statistics_start(others.stage) + (int)threadIdx.x),
                                 (const uint4 *)(share.statistics(call) + row), row < share.others.end);
            others.hand_over();
        }
        if (threadIdx.x == 0) next = gridDim.x + atomicAdd(call.tickets, 1u);
    }
    own.hand_over();
    commit_copies();
    await_copies<0>();
}

template <typename Gradient> struct GradientConsumer {
    typedef typename Gradient::Engine Engine;
    typedef GradientStages<Gradient> Shared;
    static constexpr bool SUMS_KEYS = Gradient::SUMS_KEYS, SUMS_VALUES = Gradient::SUMS_VALUES;
    static constexpr int M = 64, N = Gradient::N;
    typedef Accumulator<Engine, M, N> Scores;
    typedef typename Scores::Layout Layout;
    typedef typename Engine::template PackedOperand<M, N> Operand;

    int m;
    typename Shared::Own own;
    typename Shared::Others others;
    Weigher<Gradient, Layout> weigher;
    Accumulator<Engine, M, Gradient::WIDTH> key_sums;
    Accumulator<Engine, M, Gradient::VALUE_WIDTH> value_sums;

    // The first overwrites the products.
    template <bool IS_VALUE, int K = 0> __device__ void start_scoring(Scores &products) const {
        typedef typename Shared::Own::template Scored<IS_VALUE> OwnTile;
        typedef typename Shared::Others::template Scored<IS_VALUE> OtherTile;
        AFragment<Engine, M, OwnTile> a;
        BFragment<Engine, N, OtherTile> b;
        a.load(OwnTile{own.template start<IS_VALUE>()}, m, K);
        b.load(OtherTile{others.template start<IS_VALUE>()}, 0, K);
        products.template multiply_add<(K > 0)>(a, b);
        if constexpr (K + Engine::STEP_K < Shared::Own::template width<IS_VALUE>())
            start_scoring<IS_VALUE, K + Engine::STEP_K>(products);
        else
            Engine::commit_products();
    }

    template <bool IS_VALUE, typename Sums> __device__ void start_summing(Sums &sums, const Operand &factors) const {
        typedef typename Shared::Others::template Weighted<IS_VALUE> Tile;
#pragma unroll
        for (int k = 0; k < N; k += Engine::STEP_K) {
            typename Operand::Fragment a;
            BFragment<Engine, Sums::N, Tile> b;
            factors.read(k, a);
            b.load(Tile{others.template start<IS_VALUE>()}, 0, k);
            sums.multiply_add(a, b);
        }
    }

    __device__ void step(const Call<Gradient> &call, const Share<Gradient> &share, Index first, Scores &scores,
                         Scores &slopes) {
        constexpr bool OVERLAPS = SUMS_KEYS && !Gradient::HAS_CAP;
        Engine::begin_products();
        start_scoring<false>(scores);
        if constexpr (SUMS_KEYS) start_scoring<true>(slopes);
        Engine::template await_products<OVERLAPS ? 1 : 0>();
        scores.pin();
        if constexpr (SUMS_KEYS && !OVERLAPS) slopes.pin();
        weigher.statistics_start = Shared::statistics_start(others.stage);
        weigher.weigh(call, share, first, scores, slopes);
        if constexpr (OVERLAPS) {
            scores.pin();
            Engine::template await_products<0>();
            slopes.pin();
        }
        if (first + N >= share.others.end) own.release();

        Operand weights, gradients;
        if constexpr (SUMS_KEYS) weigher.differentiate(scores, slopes);
        if constexpr (SUMS_KEYS) gradients.take(slopes, 0);
        if constexpr (SUMS_VALUES) weights.take(scores, 0);
        Engine::begin_products();
        if constexpr (SUMS_VALUES) start_summing<true>(value_sums, weights);
        if constexpr (SUMS_KEYS) start_summing<false>(key_sums, gradients);
        Engine::commit_products();
        Engine::template await_products<0>();
        if constexpr (SUMS_VALUES) value_sums.pin();
        if constexpr (SUMS_KEYS) key_sums.pin();
    }

    template <bool IS_VALUE, typename Sums>
    __device__ void store(const Call<Gradient> &call, const Share<Gradient> &share, Sums &sums) const {
        GradientResults<Gradient, Layout, IS_VALUE> results;
        results.start(call, share, m);
        results.store(sums, 0);
    }

    __device__ void consume(const Call<Gradient> &call, const Share<Gradient> &share) {
        Span met = share.template met_by_tile<false>(call.problem, share.first_own + m, M);
        weigher.start(call, share, m);
        if constexpr (SUMS_VALUES) value_sums.clear();
        if constexpr (SUMS_KEYS) key_sums.clear();
        if (share.others.first >= share.others.end) own.release();
#pragma unroll 1
        for (Index first = share.others.first; first < share.others.end; first += N) {
            Scores scores, slopes;
            others.await_filled();
            if (first < met.end && first + N > met.first)
                step(call, share, first, scores, slopes);
            else if (first + N >= share.others.end)
                own.release();
            others.release();
        }
        if constexpr (SUMS_VALUES) store<true>(call, share, value_sums);
        if constexpr (SUMS_KEYS) store<false>(call, share, key_sums);
    }

    static __device__ void run(const Call<Gradient> &call) {
        GradientConsumer consumer = {((int)Engine::team() - 1) * M};
#pragma unroll 1
        for (;;) {
            consumer.own.await_filled();
            Index number = Shared::tile_number();
            if (number >= call.tile_count()) return;
            Share<Gradient> share;
            share.start(call, number);
            consumer.consume(call, share);
            __syncwarp(); // or the compiler takes the whole loop to be divergent, and keeps no uniform registers
        }
    }
};

template <typename Gradient> struct Mainloop {
    typedef GradientStages<Gradient> Shared;
    static constexpr int SHARED_CHUNKS = Shared::CHUNKS, PRODUCER_REGISTERS = 56, CONSUMER_REGISTERS = 224;
    static_assert(Gradient::M == 128, "the registers are shared out for two consumers");

    static __device__ void run(Call<Gradient> call) {
        if (threadIdx.x == 0) {
            Shared::Own::initialise();
            Shared::Others::initialise();
        }
        __shared_barrier();
        if (Gradient::Engine::team() == 0) {
            asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(PRODUCER_REGISTERS));
            produce(call);
        } else {
            asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(CONSUMER_REGISTERS));
            GradientConsumer<Gradient>::run(call);
        }
    }
};
