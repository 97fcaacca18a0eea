// Hopper's tensor memory accelerator, which copies a box of a 16-bit matrix to a tile of wgmma's, with zeros past the
// edges.
//
// Each block builds its tensor maps itself, so the host needs neither CUDA's encoder nor a device address: that is what
// lets this run under OpenCL and HIP. A map's axes are the one along memory, the lines, and the batch.
#pragma once
#include "kernels/tile/global.cuh"
#include "kernels/tile/shared.cuh"

// A batch of aligned matrices. Strides count elements.
struct TmaMatrices {
    const Byte *data;
    Index mn, k, count;
    Index mn_stride, k_stride, batch_stride;
};

template <int AXIS> __device__ void describe_axis(unsigned draft, Index extent, int box) {
    asm volatile("tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], %1, %2;"
                 :
                 : "r"(draft), "n"(AXIS), "r"((int)extent)
                 : "memory");
    asm volatile("tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], %1, %2;"
                 :
                 : "r"(draft), "n"(AXIS), "r"(box)
                 : "memory");
    asm volatile("tensormap.replace.tile.element_stride.shared::cta.b1024.b32 [%0], %1, 1;"
                 :
                 : "r"(draft), "n"(AXIS)
                 : "memory");
}

template <int AXIS> __device__ void describe_stride(unsigned draft, Index elements) {
    asm volatile("tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], %1, %2;"
                 :
                 : "r"(draft), "n"(AXIS - 1), "l"((long long)elements * 2)
                 : "memory");
}

// One thread drafts it in zeroed shared memory. Its whole warp then publishes it, acquires it, and awaits the maps.
// Where SHARERS blocks of a cluster need the same tile, each reads a share, and sends that to all of them.
template <typename Tile, int SHARERS = 1> struct TensorMap {
    typedef typename Tile::Shape Shape;
    static constexpr bool K_MAJOR = Shape::K_MAJOR;
    static constexpr int SHARE_MN = Shape::MN / SHARERS, BOX_MN = K_MAJOR ? SHARE_MN : 64;
    static_assert(sizeof(typename Shape::Element) == 2 && Shape::K == 64, "a box is lines of 64 16-bit elements");

    uint4 *map; // TMA reads it from global memory, through a cache of its own

    static __device__ void draft(int start, TmaMatrices matrices) {
        constexpr int UINT16 = 1, SWIZZLE_128_BYTES = 3;
        unsigned at = shared_address(start);
        asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                     :
                     : "r"(at), "l"(matrices.data)
                     : "memory");
        asm volatile("tensormap.replace.tile.rank.shared::cta.b1024.b32 [%0], 2;" : : "r"(at) : "memory");
        asm volatile("tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%0], %1;"
                     :
                     : "r"(at), "n"(UINT16)
                     : "memory");
        asm volatile("tensormap.replace.tile.swizzle_mode.shared::cta.b1024.b32 [%0], %1;"
                     :
                     : "r"(at), "n"(SWIZZLE_128_BYTES)
                     : "memory");
        describe_axis<0>(at, K_MAJOR ? matrices.k : matrices.mn, 64);
        describe_axis<1>(at, K_MAJOR ? matrices.mn : matrices.k, BOX_MN);
        describe_axis<2>(at, matrices.count, 1);
        describe_stride<1>(at, K_MAJOR ? matrices.mn_stride : matrices.k_stride);
        describe_stride<2>(at, matrices.batch_stride);
    }

    __device__ void publish(int start) const {
        asm volatile(
            "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
            :
            : "l"(map), "r"(shared_address(start))
            : "memory");
    }

    __device__ void acquire() const {
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" : : "l"(map) : "memory");
    }

    // The barrier counts the bytes as they land.
    __device__ void request(Tile tile, int mn, int k, int matrix, unsigned barrier) const {
        int share = (int)(blockIdx.x % SHARERS) * SHARE_MN;
#pragma unroll
        for (int box = 0; box < SHARE_MN; box += BOX_MN) {
            unsigned to = shared_address(tile.start + (share + box) * 8);
            int first = mn + share + box, corner[3] = {K_MAJOR ? k : first, K_MAJOR ? first : k, matrix};
            if (SHARERS == 1)
                asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
                             "[%0], [%1, {%2}], [%3];"
                             :
                             : "r"(to), "l"(map), "r"(corner), "r"(barrier)
                             : "memory");
            else
                asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
                             ".multicast::cluster [%0], [%1, {%2}], [%3], %4;"
                             :
                             : "r"(to), "l"(map), "r"(corner), "r"(barrier), "n"((1 << SHARERS) - 1)
                             : "memory");
        }
    }
};

// The hardware needs this wait for the maps to have arrived, beyond what the fences promise.
__device__ void await_tensor_maps() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" : : : "memory");
}
