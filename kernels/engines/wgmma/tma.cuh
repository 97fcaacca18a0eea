// The tensor memory accelerator, which copies a box of a matrix to a stage, with zeros past the edges.
//
// Each block builds the two tensor maps itself, so the host needs neither CUDA's encoder nor a device address: that is
// what lets this run under OpenCL and HIP. A map's axes are the one along memory, the lines, and the batch.
#pragma once
#include "kernels/engines/wgmma/ring.cuh"

// A cluster's blocks need the same B. Each reads a share of it, and sends that to all of them.
constexpr int sharers(int operand) { return operand == B ? CLUSTER : 1; }
constexpr int share_side(int operand) { return tile_side(operand) / sharers(operand); }
constexpr int box_side(int operand) { return along_depth(operand) ? share_side(operand) : 64; }

template <int OPERAND> __device__ Index batch_stride(const Problem &problem) {
#if BATCH_AXES
    return OPERAND == A ? problem.batch[0].a_stride : problem.batch[0].b_stride;
#else
    return 0;
#endif
}

template <int AXIS> __device__ void describe_axis(unsigned map, Index extent, int box) {
    asm volatile("tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], %1, %2;"
                 :
                 : "r"(map), "n"(AXIS), "r"((int)extent)
                 : "memory");
    asm volatile("tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], %1, %2;"
                 :
                 : "r"(map), "n"(AXIS), "r"(box)
                 : "memory");
    asm volatile("tensormap.replace.tile.element_stride.shared::cta.b1024.b32 [%0], %1, 1;"
                 :
                 : "r"(map), "n"(AXIS)
                 : "memory");
}

template <int AXIS> __device__ void describe_stride(unsigned map, Index elements) {
    asm volatile("tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], %1, %2;"
                 :
                 : "r"(map), "n"(AXIS - 1), "l"((long long)elements * 2)
                 : "memory");
}

template <int OPERAND> __device__ void describe_operand(const Problem &problem, const Byte *operand) {
    constexpr int UINT16 = 1, SWIZZLE_128_BYTES = 3;
    unsigned map = shared_address(MAPS_PLACE + OPERAND * 8);
    Side side = problem.sides[OPERAND];
    asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                 :
                 : "r"(map), "l"(operand)
                 : "memory");
    asm volatile("tensormap.replace.tile.rank.shared::cta.b1024.b32 [%0], 2;" : : "r"(map) : "memory");
    asm volatile("tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%0], %1;"
                 :
                 : "r"(map), "n"(UINT16)
                 : "memory");
    asm volatile("tensormap.replace.tile.swizzle_mode.shared::cta.b1024.b32 [%0], %1;"
                 :
                 : "r"(map), "n"(SWIZZLE_128_BYTES)
                 : "memory");
    describe_axis<0>(map, along_depth(OPERAND) ? problem.depth : side.extent, 64);
    describe_axis<1>(map, along_depth(OPERAND) ? side.extent : problem.depth, box_side(OPERAND));
    describe_axis<2>(map, batch_stride<OPERAND>(problem) == 0 ? 1 : problem.batches, 1);
    describe_stride<1>(map, along_depth(OPERAND) ? side.stride : side.depth_stride);
    describe_stride<2>(map, batch_stride<OPERAND>(problem));
}

// TMA reads a map from global memory, through a cache of its own.
template <int OPERAND> __device__ void publish_map(uint4 *map) {
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                 "[%0], [%1], 128;"
                 :
                 : "l"(map), "r"(shared_address(MAPS_PLACE + OPERAND * 8))
                 : "memory");
}

__device__ void acquire_map(uint4 *map) {
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" : : "l"(map) : "memory");
}

// For one whole warp.
__device__ void build_maps(const Problem &problem, const Byte *a, const Byte *b, uint4 *a_map, uint4 *b_map) {
    if (threadIdx.x < 16) staging[MAPS_PLACE + threadIdx.x] = make_uint4(0, 0, 0, 0);
    synchronise_warp();
    if (threadIdx.x == 0) {
        describe_operand<A>(problem, a);
        describe_operand<B>(problem, b);
    }
    synchronise_warp();
    publish_map<A>(a_map);
    publish_map<B>(b_map);
    acquire_map(a_map);
    acquire_map(b_map);
    // The hardware needs this wait for the maps to have arrived, beyond what the fences promise.
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" : : : "memory");
}

template <int OPERAND>
__device__ void request_step(const Problem &problem, const Tile &tile, const uint4 *map, Index depth, int stage) {
    int share = (int)(blockIdx.x % sharers(OPERAND)) * share_side(OPERAND);
    int batch = batch_stride<OPERAND>(problem) == 0 ? 0 : (int)tile.batch;
#pragma unroll
    for (int box = 0; box < share_side(OPERAND); box += box_side(OPERAND)) {
        unsigned to = shared_address(operand_place<OPERAND>(stage) + (share + box) * 8);
        int side = (int)(OPERAND == A ? tile.row : tile.column) + share + box;
        int corner[3] = {along_depth(OPERAND) ? (int)depth : side, along_depth(OPERAND) ? side : (int)depth, batch};
        if (sharers(OPERAND) == 1)
            asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
                         "[%0], [%1, {%2}], [%3];"
                         :
                         : "r"(to), "l"(map), "r"(corner), "r"(filled_barrier(stage))
                         : "memory");
        else
            asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
                         ".multicast::cluster [%0], [%1, {%2}], [%3], %4;"
                         :
                         : "r"(to), "l"(map), "r"(corner), "r"(filled_barrier(stage)), "n"((1 << CLUSTER) - 1)
                         : "memory");
    }
}
