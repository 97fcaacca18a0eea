// The producer. Its first warp waits for the stages, and drives the TMA unit. The others sleep at a barrier, until
// there is a tile that the TMA unit can't load.
#pragma once
#include "kernels/attention/hopper/stages.cuh"
#include "kernels/tile/tma.cuh"

template <typename Attention> struct Producer {
    typedef Stages<Attention> Shared;
    static constexpr int N = Attention::N, MAP = GPUCORE_ATTENTION_MAP_CHUNKS / 2, OWN_BARRIER = 15;

    static __device__ void meet() {
        __syncwarp();
        meet_at<WARPGROUP>(OWN_BARRIER);
    }

    // The workspace has the count of tickets taken, and then each block's maps of k and v.
    static __device__ TensorMap map_of(const Tensors<Attention> &tensors, int which) {
        return {tensors.workspace + (1 + blockIdx.x * 2 + which) * MAP};
    }

    static __device__ void draft(int start, const Problem &problem, const Byte *data, Index width, Strides strides) {
        const Index extents[4] = {width, problem.keys, problem.key_heads, problem.batches};
        const Index apart[4] = {1, strides.token, strides.head, strides.batch};
        TensorMap::draft(start, data, extents, apart, N);
    }

    static __device__ void make_maps(const Problem &problem, const Tensors<Attention> &tensors) {
        if (threadIdx.x < 2 * MAP) shared_chunks[Shared::MAPS_START + threadIdx.x] = make_uint4(0, 0, 0, 0);
        __syncwarp();
        if (threadIdx.x == 0) {
            draft(Shared::MAPS_START, problem, tensors.k, problem.width, problem.k);
            draft(Shared::MAPS_START + MAP, problem, tensors.v, problem.value_width, problem.v);
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < 2; i++) map_of(tensors, i).publish(Shared::MAPS_START + i * MAP);
#pragma unroll
        for (int i = 0; i < 2; i++) map_of(tensors, i).acquire();
        await_tensor_maps();
    }

    // The ring's stage must be empty.
    template <int WIDTH, typename Ring, typename Storage, typename Lines>
    static __device__ void copy(Ring &ring, const Storage &storage, const Lines &lines) {
        meet();
        TokenLoader<typename Attention::Engine, Storage, Ring::Tile::Shape::LINES, WIDTH, WARPGROUP>::load(
            storage, lines, ring.tile());
        hold_for_copies(ring.filled());
        meet();
        if (threadIdx.x == 0) arrive(ring.filled());
        ring.advance();
    }

    template <typename Ring> static __device__ void request(Ring &ring, TensorMap map, const Work &work, Index first) {
        if (threadIdx.x == 0) {
            arrive_expecting<Ring::Tile::CHUNKS * 16>(ring.filled());
#pragma unroll
            for (int panel = 0; panel < Ring::Tile::Shape::LINE_CHUNKS / 8; panel++) {
                const int corner[4] = {panel * 64, (int)first, (int)work.key_head, (int)work.batch};
                map.request(ring.tile().start + panel * N * 8, corner, ring.filled());
            }
        }
        ring.advance();
    }

    template <bool IS_V, typename Ring>
    static __device__ void load_block(const Problem &problem, const Tensors<Attention> &tensors, const Work &work,
                                      Index first, Ring &ring) {
        typedef KeyLines<Attention::IS_PAGED> Lines;
        if (threadIdx.x < 32) ring.await_emptied();
        if constexpr (Attention::USES_TMA)
            request(ring, map_of(tensors, IS_V), work, first);
        else if constexpr (IS_V)
            copy<Attention::VALUE_WIDTH>(ring, typename Attention::V{tensors.v, problem.value_width, problem.v.width},
                                         Lines{problem, work, problem.v, tensors.block_table, first});
        else
            copy<Attention::WIDTH>(ring, typename Attention::K{tensors.k, problem.width, problem.k.width},
                                   Lines{problem, work, problem.k, tensors.block_table, first});
    }

    // Each block's first work is its own number. The rest goes to whichever block asks first.
    static __device__ Index next_number(const Problem &problem, const Tensors<Attention> &tensors) {
        if (work_count(problem) <= (Index)gridDim.x) return work_count(problem);
        if (threadIdx.x == 0) Shared::ticket() = atomicAdd(&tensors.workspace->x, 1u);
        meet();
        return (Index)gridDim.x + (Index)Shared::ticket();
    }

    static __device__ void run(const Problem &problem, const Tensors<Attention> &tensors) {
        typename Shared::Queries queries = {};
        typename Shared::Keys keys = {};
        typename Shared::Values values = {};
        bool are_all_pages_in_range = true;
        if (Attention::USES_TMA && threadIdx.x < 32) make_maps(problem, tensors);

#pragma unroll 1
        for (Index number = (Index)blockIdx.x; number < work_count(problem); number = next_number(problem, tensors)) {
            const Work work = work_at(problem, tensors, number);
            if (work.end_key > work.first_key) load_block<false>(problem, tensors, work, work.end_key - N, keys);
            if (threadIdx.x < 32) queries.await_emptied();
            if (threadIdx.x == 0) Shared::work() = work;
            copy<Attention::WIDTH>(queries, typename Attention::Q{tensors.q, problem.width, problem.q.width},
                                   QueryLines{problem, work, problem.q});
#pragma unroll 1
            for (Index first = work.end_key - N; first + N > work.first_key; first -= N) {
                if (first > work.first_key) load_block<false>(problem, tensors, work, first - N, keys);
                load_block<true>(problem, tensors, work, first, values);
            }
            if constexpr (Attention::IS_PAGED)
                are_all_pages_in_range &= are_pages_in_range<WARPGROUP>(problem, work, tensors.block_table);
        }
        if (threadIdx.x == 0) {
            queries.await_emptied();
            Shared::work().batch = -1;
            arrive(queries.filled());
        }
        commit_copies();
        await_copies<0>();
        if constexpr (Attention::IS_PAGED) assert(are_all_pages_in_range);
    }
};
