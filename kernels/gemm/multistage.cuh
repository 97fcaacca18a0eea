// The usual mainloop. While the teams multiply one stage, the next STAGES - 1 steps are on their way.
#pragma once
#include "kernels/gemm/slabs.cuh"
#include "kernels/gemm/stages.cuh"

template <typename Gemm> using WarpTeams = Teams<Gemm, Gemm::WARP_M, Gemm::WARP_N, Gemm::SLICES>;

// A team's share of each stage's product. It opens a stage, multiplies it, and closes it once the next is open.
template <typename Gemm, bool PREFETCHES = Gemm::Engine::PREFETCHES> struct StageMultiplier {
    typedef typename WarpTeams<Gemm>::Sums Sums;

    __device__ void open(int stage) {}
    __device__ void close(Sums &sums) {}

    __device__ void multiply(int stage, Sums &sums) {
        multiply_add_tiles<typename Gemm::Engine, WarpTeams<Gemm>::SLICE_K, WarpTeams<Gemm>::SLAB_ROWS>(
            sums, Stage<Gemm>::a(stage), Stage<Gemm>::b(stage), WarpTeams<Gemm>::own_corner());
    }
};

// Each round's fragments are loaded during the round before. A stage's last round is put off until the next stage is
// open, so no load is waited for.
template <typename Gemm> struct StageMultiplier<Gemm, true> {
    typedef typename Gemm::Engine Engine;
    typedef typename WarpTeams<Gemm>::Sums Sums;
    static constexpr int ROUNDS = WarpTeams<Gemm>::SLICE_K / Engine::STEP_K;

    struct Fragments {
        AFragment<Engine, Sums::M, typename Stage<Gemm>::ATile> a;
        BFragment<Engine, Sums::N, typename Stage<Gemm>::BTile> b;
    };
    Fragments held[2];

    static __device__ void load(int stage, int round, Fragments &fragments) {
        Corner corner = WarpTeams<Gemm>::own_corner();
        fragments.a.load(Stage<Gemm>::a(stage), corner.m, corner.k + round * Engine::STEP_K,
                         WarpTeams<Gemm>::SLAB_ROWS);
        fragments.b.load(Stage<Gemm>::b(stage), corner.n, corner.k + round * Engine::STEP_K);
    }

    __device__ void open(int stage) { load(stage, 0, held[0]); }

    __device__ void load_second(int stage) {
        if (ROUNDS > 1) load(stage, 1, held[1]);
    }

    template <bool HAS_SECOND = false> __device__ void multiply(int stage, Sums &sums) {
#pragma unroll
        for (int round = 0; round < ROUNDS - 1; round++) {
            if (round > 0 || !HAS_SECOND) load(stage, round + 1, held[(round + 1) % 2]);
            sums.multiply_add(held[round % 2].a, held[round % 2].b);
        }
        if (ROUNDS == 1) sums.multiply_add(held[0].a, held[0].b);
    }

    __device__ void close(Sums &sums) {
        if (ROUNDS > 1) sums.multiply_add(held[1].a, held[1].b);
    }
};

template <typename Gemm> struct Mainloop {
    typedef typename WarpTeams<Gemm>::Sums Sums;
    typedef StageLoader<Gemm, Gemm::BLOCK_THREADS> Loader;
    static constexpr int K = Gemm::K, STAGES = Gemm::STAGES;
    static constexpr bool COPIES = Gemm::Engine::COPIES != COPIES_NOTHING;
    static constexpr int SHARED_CHUNKS =
        gpucore_multistage_chunks(STAGES, Stage<Gemm>::CHUNKS, WarpTeams<Gemm>::SHARED_CHUNKS);

    static __device__ void commit_step() {
        if constexpr (COPIES) commit_copies();
    }

    template <int IN_FLIGHT> static __device__ void await_steps() {
        if constexpr (COPIES) await_copies<IN_FLIGHT>();
        __shared_barrier();
    }

    // The last step, which may be ragged, can go first. All the others are whole, so a loop need test no element's k.
    static __device__ Index last_step(const Work &work) {
        return work.k + (Index)((Unsigned)max(work.k_end - work.k - 1, (Index)0) / K * K);
    }

    // With only one stage, the registers are the second. That suits a device with little shared memory.
    // A fetch must not span two iterations: NVIDIA's Vulkan compiler then waits for it before it multiplies.
    static __device__ void run_one_stage(const Problem &problem, const Inputs &inputs, const Work &work, Sums &sums) {
        StageMultiplier<Gemm> multiplier;
        Loader loader;
        loader.start(problem, inputs, work);
        loader.load({Gemm::Engine::SPARES_TESTS ? last_step(work) : work.k, work.k_end, false}, 0);
        __shared_barrier();
#pragma unroll 1
        for (Index k = work.k; k < work.k_end; k += K) {
            if constexpr (!Gemm::Engine::SPARES_TESTS)
                loader.fetch({k + K, work.k_end, false});
            else if (k < last_step(work))
                loader.fetch({k, work.k_end, true});
            multiplier.open(0);
            multiplier.multiply(0, sums);
            multiplier.close(sums);
            __shared_barrier();
            loader.put(0);
            __shared_barrier();
        }
    }

    // Likewise, but the final product is outside the loop, whose fetches then need no test at all.
    static __device__ void run_peeled(const Problem &problem, const Inputs &inputs, const Work &work, Sums &sums) {
        StageMultiplier<Gemm, false> multiplier;
        Index last = last_step(work);
        Loader loader;
        loader.start(problem, inputs, work);
        loader.load({last, work.k_end, false}, 0);
        __shared_barrier();
#pragma unroll 1
        for (Index k = work.k; k < last; k += K) {
            loader.fetch({k, work.k_end, true});
            multiplier.multiply(0, sums);
            __shared_barrier();
            loader.put(0);
            __shared_barrier();
        }
        multiplier.multiply(0, sums);
        __shared_barrier();
    }

    static __device__ void run_stages(const Problem &problem, const Inputs &inputs, const Work &work, Sums &sums) {
        StageMultiplier<Gemm> multiplier;
        Index last = last_step(work);
        Loader loader;
        loader.start(problem, inputs, work);
#pragma unroll
        for (int stage = 0; stage < STAGES - 1; stage++) {
            Index k = stage == 0 ? last : work.k + (stage - 1) * K;
            if (stage == 0 || k < last) loader.load({k, work.k_end, stage > 0}, stage);
            commit_step();
        }

        // `ahead` is the step for the vacant stage. Its fetch ends the iteration before, where no compiler can delay
        // it.
        Index ahead = work.k + (STAGES - 2) * K;
        int full = 0, vacant = STAGES - 1;
        if (ahead < last) loader.fetch({ahead, work.k_end, true});
        await_steps<STAGES - 2>();
        multiplier.open(full);
#pragma unroll 1
        while (ahead <= last + (STAGES - 2) * K) {
            if constexpr (Gemm::Engine::COPIES == COPIES_CHUNKS && Sums::M * Sums::N >= 64 * 64) {
                // These keep their order, so copies that went first would hold up the fragments. And under a branch,
                // the compiler would work out their addresses anew each time. Small tiles lose more to
                // the idle copies at the end.
                multiplier.load_second(full);
                loader.copy({ahead, work.k_end, true}, vacant, ahead < last);
                commit_step();
                multiplier.template multiply<true>(full, sums);
            } else {
                if (ahead < last) loader.copy({ahead, work.k_end, true}, vacant);
                commit_step();
                multiplier.multiply(full, sums);
            }
            loader.put(vacant); // past the end it puts an old step again, which nothing multiplies
            ahead += K;
            if (ahead < last) loader.fetch({ahead, work.k_end, true});
            vacant = full;
            full = full == STAGES - 1 ? 0 : full + 1;
            await_steps<STAGES - 2>();
            multiplier.open(full);
            multiplier.close(sums);
        }
        await_steps<0>();
    }

    static __device__ void run(const Problem &problem, Inputs inputs, const typename Gemm::Epilogue &epilogue) {
        Work work = Scheduler<Gemm>::work_at(problem, (Index)blockIdx.x);
        Sums sums;
        sums.clear();
        if constexpr (STAGES == 1 && Gemm::Engine::PEELS)
            run_peeled(problem, inputs, work, sums);
        else if constexpr (STAGES == 1)
            run_one_stage(problem, inputs, work, sums);
        else
            run_stages(problem, inputs, work, sums);
        WarpTeams<Gemm>::store(problem, work, sums, epilogue);
    }
};
