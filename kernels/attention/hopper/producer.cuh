// The producer. Its first warp waits for the stages, and drives the TMA unit. The others sleep at a barrier, until
// there is a tile that the TMA unit can't load.
#pragma once
#include "kernels/attention/hopper/stages.cuh"
#include "kernels/tile/tma.cuh"

template <typename Attention> struct Producer {
    typedef Stages<Attention> Shared;
    static constexpr int N = Attention::N, MAP = GPUCORE_ATTENTION_MAP_CHUNKS, OWN_BARRIER = 15;
    static constexpr int K_MAP = 0, V_MAP = 1, Q_MAP = 2, MAPS = Attention::Q_USES_TMA ? 3 : 2;
    static constexpr int PRODUCERS = Attention::Q_USES_TMA ? 32 : WARPGROUP;

    static __device__ void meet() {
        __syncwarp();
        if (PRODUCERS > 32) meet_at<PRODUCERS>(OWN_BARRIER);
    }

    // The workspace has each block's maps.
    static __device__ TensorMap map_of(const Tensors<Attention> &tensors, int which) {
        return {tensors.workspace + (blockIdx.x * MAPS + which) * MAP};
    }

    static __device__ void draft_cache(int which, const Problem &problem, const Byte *data, Index width,
                                       Strides strides) {
        const TmaAxis axes[4] = {{width, 1, 64},
                                 {problem.keys, strides.token, N},
                                 {problem.key_heads, strides.head, 1},
                                 {problem.batches, strides.batch, 1}};
        TensorMap::draft(Shared::MAPS_START + which * MAP, data, axes);
    }

    // A box is whole groups of heads.
    static __device__ void draft_queries(const Problem &problem, const Byte *data) {
        const TmaAxis axes[4] = {{problem.width, 1, 64},
                                 {problem.key_heads * problem.group.value, problem.q.head, (int)problem.group.value},
                                 {problem.queries, problem.q.token, (int)divide(Attention::M, problem.group)},
                                 {problem.batches, problem.q.batch, 1}};
        TensorMap::draft(Shared::MAPS_START + Q_MAP * MAP, data, axes);
    }

    static __device__ void make_maps(const Problem &problem, const Tensors<Attention> &tensors) {
        if (threadIdx.x < MAPS * MAP) shared_chunks[Shared::MAPS_START + threadIdx.x] = make_uint4(0, 0, 0, 0);
        __syncwarp();
        if (threadIdx.x == 0) {
            draft_cache(K_MAP, problem, tensors.k, problem.width, problem.k);
            draft_cache(V_MAP, problem, tensors.v, problem.value_width, problem.v);
            if (Attention::Q_USES_TMA) draft_queries(problem, tensors.q);
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < MAPS; i++) map_of(tensors, i).publish(Shared::MAPS_START + i * MAP);
#pragma unroll
        for (int i = 0; i < MAPS; i++) map_of(tensors, i).acquire();
        await_tensor_maps();
    }

    // These two fill the ring's stage, which must be empty.
    template <int WIDTH, typename Ring, typename Storage, typename Lines>
    static __device__ void copy(Ring &ring, const Storage &storage, const Lines &lines) {
        meet();
        TokenLoader<typename Attention::Engine, Storage, Ring::Tile::Shape::LINES, WIDTH, PRODUCERS>::load(
            storage, lines, ring.tile());
        hold_for_copies(ring.filled());
        meet();
        if (threadIdx.x == 0) arrive(ring.filled());
        ring.advance();
    }

    template <typename Ring>
    static __device__ void request(Ring &ring, TensorMap map, Index inner, Index outer, Index batch) {
        typedef typename Ring::Tile::Shape Shape;
        if (threadIdx.x == 0) {
            arrive_expecting<Ring::Tile::CHUNKS * 16>(ring.filled());
#pragma unroll
            for (int panel = 0; panel < Shape::LINE_CHUNKS / 8; panel++) {
                const int corner[4] = {panel * 64, (int)inner, (int)outer, (int)batch};
                map.request(ring.tile().start + panel * Shape::LINES * 8, corner, ring.filled());
            }
        }
        ring.advance();
    }

    static __device__ void load_queries(const Problem &problem, const Tensors<Attention> &tensors, const Work &work,
                                        typename Shared::Queries &ring) {
        if (threadIdx.x < 32) ring.await_emptied();
        if (threadIdx.x == 0) Shared::work(ring) = work;
        if constexpr (Attention::Q_USES_TMA) {
            Row first = row_at(problem, work, work.first_row);
            request(ring, map_of(tensors, Q_MAP), first.head, first.query, work.batch);
        } else {
            copy<Attention::WIDTH>(ring, typename Attention::Q{tensors.q, problem.width, problem.q.width},
                                   QueryLines{problem, work, problem.q});
        }
    }

    template <int WHICH, typename Ring>
    static __device__ void load_block(const Problem &problem, const Tensors<Attention> &tensors, const Work &work,
                                      Index first, Ring &ring) {
        typedef KeyLines<Attention::IS_PAGED> Lines;
        if (threadIdx.x < 32) ring.await_emptied();
        if constexpr (Attention::USES_TMA)
            request(ring, map_of(tensors, WHICH), first, work.key_head, work.batch);
        else if constexpr (WHICH == V_MAP)
            copy<Attention::VALUE_WIDTH>(ring, typename Attention::V{tensors.v, problem.value_width, problem.v.width},
                                         Lines{problem, work, problem.v, tensors.block_table, first});
        else
            copy<Attention::WIDTH>(ring, typename Attention::K{tensors.k, problem.width, problem.k.width},
                                   Lines{problem, work, problem.k, tensors.block_table, first});
    }

    // Each block's first work is its own number. Even work is then dealt out in turn, and other work goes to whichever
    // block asks first. Only the first thread has the ticket.
    static __device__ unsigned take_ticket(const Problem &problem, const Tensors<Attention> &tensors, Index number) {
        if (problem.is_even || work_count(problem) <= (Index)gridDim.x) return (unsigned)number;
        return threadIdx.x == 0 ? atomicAdd(tensors.counters, 1u) : 0;
    }

    static __device__ Index number_of(unsigned ticket) {
        if constexpr (PRODUCERS == 32) return (Index)gridDim.x + (Index)__shfl_sync(~0u, ticket, 0);
        meet();
        if (threadIdx.x == 0) Shared::ticket() = ticket;
        meet();
        return (Index)gridDim.x + (Index)Shared::ticket();
    }

    // Short work can't wait for the next ticket. Long work is shared out better if it asks late.
    static __device__ bool is_short(const Work &work) { return work.end_key - work.first_key <= 4 * N; }

    // Each block's v follows the next block's k, as the consumers want them. Stops with so many blocks of v left.
    static __device__ void load_blocks(const Problem &problem, const Tensors<Attention> &tensors, const Work &work,
                                       int left, Index &first, typename Shared::Keys &keys,
                                       typename Shared::Values &values) {
#pragma unroll 1
        for (; first - (left - 1) * N > work.first_key; first -= N) {
            load_block<K_MAP>(problem, tensors, work, first - N, keys);
            load_block<V_MAP>(problem, tensors, work, first, values);
        }
    }

    static __device__ void run(const Problem &problem, const Tensors<Attention> &tensors) {
        typename Shared::Queries queries = {};
        typename Shared::Keys keys = {};
        typename Shared::Values values = {};
        bool are_all_pages_in_range = true;
        if (threadIdx.x >= PRODUCERS) return;
        if (Attention::USES_TMA && threadIdx.x < 32) make_maps(problem, tensors);

        Index number = (Index)blockIdx.x;
        Work work = work_at(problem, tensors, number);
        unsigned ticket = is_short(work) ? take_ticket(problem, tensors, number) : 0;
        load_queries(problem, tensors, work, queries);
        load_block<K_MAP>(problem, tensors, work, work.end_key - N, keys);
#pragma unroll 1
        while (number < work_count(problem)) {
            // The next work is found a few blocks ahead, so that the consumers don't wait for it.
            Index first = work.end_key - N;
            load_blocks(problem, tensors, work, 4, first, keys, values);
            if (!is_short(work)) ticket = take_ticket(problem, tensors, number);
            load_blocks(problem, tensors, work, 3, first, keys, values);
            number = number_of(ticket);
            const bool has_next = number < work_count(problem);
            const Work next = work_at(problem, tensors, has_next ? number : 0);
            if (has_next && is_short(next)) ticket = take_ticket(problem, tensors, number);
            if (has_next && Shared::Q_STAGES > 1) load_queries(problem, tensors, next, queries);
            load_blocks(problem, tensors, work, 1, first, keys, values);
            if (has_next) load_block<K_MAP>(problem, tensors, next, next.end_key - N, keys);
            load_block<V_MAP>(problem, tensors, work, first, values);
            if (has_next && Shared::Q_STAGES == 1) load_queries(problem, tensors, next, queries);
            if constexpr (Attention::IS_PAGED)
                are_all_pages_in_range &= are_pages_in_range<PRODUCERS>(problem, work, tensors.block_table);
            work = next;
        }
        if (threadIdx.x == 0) {
            queries.await_emptied();
            Shared::work(queries).batch = -1;
            arrive(queries.filled());
        }
        commit_copies();
        await_copies<0>();
        if constexpr (Attention::IS_PAGED) assert(are_all_pages_in_range);
    }
};
