// Two ways to store a consumer's accumulator. Both work in groups of sums, by recursion, because NVIDIA's OpenCL
// compiler won't unroll one long loop, and would move the accumulator to memory.
#pragma once
#include "kernels/gemm/hopper/ring.cuh"

// The producer's four warps come first, and each other has 16 of the tile's rows.
__device__ int first_warp_row() { return (int)(threadIdx.x / 32 - 4) * 16; }

template <int N> struct WarpRows {
    typedef MmaLayout<16, N> Layout;

    static __device__ int row(int i) { return first_warp_row() + Layout::row(Layout::row_slot(i)); }
    static __device__ int column(int i) { return Layout::column(i); }
};

// Straight from the registers.
template <typename Gemm> struct DirectResults {
    typedef typename Gemm::Epilogue Epilogue;
    typedef WarpRows<Gemm::N> Own;

    __device__ void send(const Epilogue &epilogue) const {}
    __device__ void await_sent() const {}

    template <int FIRST = 0, typename Sums>
    __device__ void store(const Problem &problem, const Work &work, const Sums &sums, const Epilogue &epilogue) {
        constexpr int RUN = smaller(Epilogue::RUN, 2), GROUP = 16;
#pragma unroll
        for (int first = FIRST; first < FIRST + GROUP; first += RUN) {
            float run[RUN];
#pragma unroll
            for (int i = 0; i < RUN; i++) run[i] = sums.values[first + i];
            epilogue.store(problem, work.origins, work.m + Own::row(first), work.n + Own::column(first), run);
        }
        if constexpr (FIRST + GROUP < Sums::COUNT) store<FIRST + GROUP>(problem, work, sums, epilogue);
    }
};

// 16-bit results gather in shared memory, STAGED_N columns at a time, and bulk copies take them out by rows.
template <typename Gemm> struct StagedResults {
    typedef typename Gemm::Epilogue Epilogue;
    typedef WarpRows<Gemm::N> Own;
    static constexpr int STAGED = Gemm::STAGED_N;

    // A row in shared memory that this lane has yet to send to C.
    Index offset;
    int bytes;

    static __device__ int own_row_start() {
        return Ring<Gemm>::RESULTS_START + (first_warp_row() + (int)(threadIdx.x % 16)) * Ring<Gemm>::RESULT_PITCH;
    }

    __device__ void send(const Epilogue &epilogue) const {
        if (bytes > 0)
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                         :
                         : "l"(epilogue.c + offset), "r"(shared_address(own_row_start())), "r"(bytes)
                         : "memory");
        asm volatile("cp.async.bulk.commit_group;" : : : "memory");
        __syncwarp();
    }

    // Until the rows have left shared memory.
    __device__ void await_sent() const {
        asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory");
        __syncwarp();
    }

    // Past C's edge they are those of the edge, and go nowhere.
    template <typename Sums>
    static __device__ unsigned finish_pair(const Problem &problem, const Work &work, const Sums &sums,
                                           const Epilogue &epilogue, int first) {
        Index m = min(work.m + Own::row(first), problem.m.extent - 1),
              n = min(work.n + Own::column(first), problem.n.extent - 2);
        float pair[2] = {sums.values[first], sums.values[first + 1]};
        bool is_inside = m == work.m + Own::row(first) && n == work.n + Own::column(first);
        epilogue.finish(problem, Epilogue::place_of(problem, work.origins, m, n), pair, is_inside);
        return pack_pair<typename Epilogue::Element>(pair[0], pair[1]);
    }

    template <int COLUMN, typename Sums, int SQUARES>
    static __device__ void finish_columns(const Problem &problem, const Work &work, const Sums &sums,
                                          const Epilogue &epilogue, unsigned (&pairs)[SQUARES][4]) {
#pragma unroll
        for (int i = 0; i < 4; i++)
            pairs[COLUMN % STAGED / 16][i] = finish_pair(problem, work, sums, epilogue, COLUMN / 2 + i * 2);
        if constexpr ((COLUMN + 16) % STAGED != 0) finish_columns<COLUMN + 16>(problem, work, sums, epilogue, pairs);
    }

    // The last rows are left to send. All are finished before one is stored, as the epilogue's reads would otherwise
    // wait for one another.
    template <int FIRST = 0, typename Sums>
    __device__ void store(const Problem &problem, const Work &work, const Sums &sums, const Epilogue &epilogue) {
        int lane = (int)(threadIdx.x % 32);
        unsigned pairs[STAGED / 16][4];
        if (FIRST > 0) send(epilogue);
        finish_columns<FIRST>(problem, work, sums, epilogue, pairs);
        await_sent();
#pragma unroll
        for (int i = 0; i < STAGED / 16; i++)
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1};"
                         :
                         : "r"(shared_address(own_row_start() + i * 2 + lane / 16)), "r"(pairs[i]));
        fence_async_proxy();
        __syncwarp();

        Index m = work.m + first_warp_row() + lane, columns = min(problem.n.extent - work.n - FIRST, (Index)STAGED);
        offset = Epilogue::place_of(problem, work.origins, m, work.n + FIRST).c;
        bytes = lane < 16 && m < problem.m.extent ? (int)columns * 2 : 0;
        if constexpr (FIRST + STAGED < Gemm::N) store<FIRST + STAGED>(problem, work, sums, epilogue);
    }
};
