// The producer: one thread that drives the TMA unit, or the whole warpgroup running the common loader.
#pragma once
#include "kernels/gemm/hopper/ring.cuh"
#include "kernels/tile/tma.cuh"

// TMA has one batch axis.
template <int ALONG, typename Sizes> __device__ Index batch_stride(const Sizes &problem) {
    if constexpr (BATCH_RANK == 0)
        return 0;
    else
        return ALONG == ALONG_M ? problem.batch[0].a_stride : problem.batch[0].b_stride;
}

template <int ALONG> __device__ TmaMatrices matrices_of(const Problem &problem, const Byte *data) {
    Dimension dimension = dimension_of<ALONG>(problem);
    Index apart = batch_stride<ALONG>(problem);
    return {data, dimension.extent, problem.k, apart == 0 ? 1 : problem.batches, dimension.stride, dimension.k_stride,
            apart};
}

template <typename Gemm> __device__ void produce_by_tma(const Problem &problem, const Inputs &inputs) {
    typedef Ring<Gemm> Stages;
    constexpr int MAP = GPUCORE_TENSOR_MAP_CHUNKS;
    if (threadIdx.x >= 32) return;
    // A cluster's blocks need the same B.
    OperandMap<typename Stage<Gemm>::ATile> a = {{inputs.workspace + blockIdx.x * 2 * MAP}};
    OperandMap<typename Stage<Gemm>::BTile, Gemm::CLUSTER> b = {{a.map + MAP}};
    if (threadIdx.x < 2 * MAP) shared_chunks[Stages::MAPS_START + threadIdx.x] = make_uint4(0, 0, 0, 0);
    __syncwarp();
    if (threadIdx.x == 0) {
        a.draft_matrices(Stages::MAPS_START, matrices_of<ALONG_M>(problem, inputs.a));
        b.draft_matrices(Stages::MAPS_START + MAP, matrices_of<ALONG_N>(problem, inputs.b));
    }
    __syncwarp();
    a.publish(Stages::MAPS_START);
    b.publish(Stages::MAPS_START + MAP);
    a.acquire();
    b.acquire();
    await_tensor_maps();
    if (threadIdx.x != 0) return;

    RingTurn<Gemm::STAGES> turn = {0, 1};
    for (Index number = (Index)blockIdx.x; number < Scheduler<Gemm>::count(problem); number += (Index)gridDim.x) {
        Work work = Scheduler<Gemm>::work_at(problem, number);
        int a_matrix = batch_stride<ALONG_M>(problem) == 0 ? 0 : (int)work.batch;
        int b_matrix = batch_stride<ALONG_N>(problem) == 0 ? 0 : (int)work.batch;
#pragma unroll 1
        for (Index k = work.k; k < work.k_end; k += Gemm::K) {
            await_phase(Stages::emptied(turn.stage), turn.phase);
            arrive_expecting<Stage<Gemm>::CHUNKS * 16>(Stages::filled(turn.stage));
            a.request_tile(Stage<Gemm>::a(turn.stage), (int)work.m, (int)k, a_matrix, Stages::filled(turn.stage));
            b.request_tile(Stage<Gemm>::b(turn.stage), (int)work.n, (int)k, b_matrix, Stages::filled(turn.stage));
            turn.advance();
        }
    }
}

template <typename Gemm> __device__ void produce_by_loading(const Problem &problem, const Inputs &inputs) {
    typedef Ring<Gemm> Stages;
    RingTurn<Gemm::STAGES> turn = {0, 1};
    for (Index number = (Index)blockIdx.x; number < Scheduler<Gemm>::count(problem); number += (Index)gridDim.x) {
        Work work = Scheduler<Gemm>::work_at(problem, number);
        StageLoader<Gemm, Stages::LOADERS> loader;
        loader.start(problem, inputs, work);
#pragma unroll 1
        for (Index k = work.k; k < work.k_end; k += Gemm::K) {
            await_phase(Stages::emptied(turn.stage), turn.phase);
            loader.load({k, work.k_end, false}, turn.stage);
            hold_for_copies(Stages::filled(turn.stage));
            arrive(Stages::filled(turn.stage));
            turn.advance();
        }
    }
    commit_copies();
    await_copies<0>();
}
