// Hopper's tensor memory accelerator, which copies a box of a 16-bit matrix to a tile of wgmma's, with zeros past the
// edges.
//
// Each block builds its tensor maps itself, so the host needs neither CUDA's encoder nor a device address: that is what
// lets this run under OpenCL and HIP. A map's axes are the one along memory, the lines, and any others.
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

// Its stride counts elements. The first axis has a stride of 1, and a box of 64.
struct TmaAxis {
    Index extent, stride;
    int box;
};

template <int AXIS = 0, int RANK> __device__ void describe_axes(unsigned draft, const TmaAxis (&axes)[RANK]) {
    describe_axis<AXIS>(draft, axes[AXIS].extent, axes[AXIS].box);
    if constexpr (AXIS > 0) describe_stride<AXIS>(draft, axes[AXIS].stride);
    if constexpr (AXIS + 1 < RANK) describe_axes<AXIS + 1>(draft, axes);
}

// One thread drafts it in zeroed shared memory. Its whole warp then publishes it, acquires it, and awaits the maps.
struct TensorMap {
    uint4 *map; // TMA reads it from global memory, through a cache of its own

    template <int RANK> static __device__ void draft(int start, const Byte *data, const TmaAxis (&axes)[RANK]) {
        constexpr int UINT16 = 1, SWIZZLE_128_BYTES = 3;
        unsigned at = shared_address(start);
        asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                     :
                     : "r"(at), "l"(data)
                     : "memory");
        asm volatile("tensormap.replace.tile.rank.shared::cta.b1024.b32 [%0], %1;"
                     :
                     : "r"(at), "n"(RANK - 1)
                     : "memory");
        asm volatile("tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%0], %1;"
                     :
                     : "r"(at), "n"(UINT16)
                     : "memory");
        asm volatile("tensormap.replace.tile.swizzle_mode.shared::cta.b1024.b32 [%0], %1;"
                     :
                     : "r"(at), "n"(SWIZZLE_128_BYTES)
                     : "memory");
        describe_axes(at, axes);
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

    // Copies a box to the chunks from `start` on, in each of the cluster's SHARERS blocks. The barrier counts the bytes
    // as they land.
    template <int SHARERS = 1, int RANK>
    __device__ void request(int start, const int (&corner)[RANK], unsigned barrier) const {
        if constexpr (SHARERS == 1)
            asm volatile("cp.async.bulk.tensor.%4d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
                         "[%0], [%1, {%2}], [%3];"
                         :
                         : "r"(shared_address(start)), "l"(map), "r"(corner), "r"(barrier), "n"(RANK)
                         : "memory");
        else
            asm volatile("cp.async.bulk.tensor.%4d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
                         ".multicast::cluster [%0], [%1, {%2}], [%3], %5;"
                         :
                         : "r"(shared_address(start)), "l"(map), "r"(corner), "r"(barrier), "n"(RANK),
                           "n"((1 << SHARERS) - 1)
                         : "memory");
    }
};

// Of an operand of GEMM. Where SHARERS blocks of a cluster need the same tile, each reads a share for all of them.
template <typename Tile, int SHARERS = 1> struct OperandMap : TensorMap {
    typedef typename Tile::Shape Shape;
    static constexpr bool K_MAJOR = Shape::K_MAJOR;
    static constexpr int SHARE_MN = Shape::MN / SHARERS, BOX_MN = K_MAJOR ? SHARE_MN : 64;
    static_assert(sizeof(typename Shape::Element) == 2 && Shape::K == 64, "a box is lines of 64 16-bit elements");

    static __device__ void draft_matrices(int start, TmaMatrices of) {
        const TmaAxis axes[3] = {{K_MAJOR ? of.k : of.mn, 1, 64},
                                 {K_MAJOR ? of.mn : of.k, K_MAJOR ? of.mn_stride : of.k_stride, BOX_MN},
                                 {of.count, of.batch_stride, 1}};
        TensorMap::draft(start, of.data, axes);
    }

    __device__ void request_tile(Tile tile, int mn, int k, int matrix, unsigned barrier) const {
        int share = (int)(blockIdx.x % SHARERS) * SHARE_MN;
#pragma unroll
        for (int box = 0; box < SHARE_MN; box += BOX_MN) {
            const int first = mn + share + box, corner[3] = {K_MAJOR ? k : first, K_MAJOR ? first : k, matrix};
            this->template request<SHARERS>(tile.start + (share + box) * 8, corner, barrier);
        }
    }
};

// The hardware needs this wait for the maps to have arrived, beyond what the fences promise.
__device__ void await_tensor_maps() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" : : : "memory");
}
