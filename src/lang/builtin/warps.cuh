// Warps of 32 threads, and cooperative groups.
//
// Each target gives __lane, __warp_read, __ballot_sync and __syncwarp. A wider wave holds several warps. Where there
// are no subgroups of 32, the whole block exchanges through shared memory, and lower/converge.c sees that all its
// threads do.

// How many of the block's threads say yes. One that has returned says no.
int __block_count(bool yes) __GPUCORE_LOCKSTEP {
    __shared__ uint count;
    if (__thread_rank() == 0) count = 0;
    __block_barrier();
    if (yes) __atomicAdd(count, 1u);
    __shared_barrier();
    int result = count;
    __shared_barrier();
    return result;
}

#if __GPUCORE_CUDA || __GPUCORE_HIP
int __barrier_count(int yes) __GPUCORE_EFFECT __spelled(cuda = hip = "__syncthreads_count");
#elif __GPUCORE_PTX
int __barrier_count(int yes) {
    int count;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p; }"
                 : "=r"(count)
                 : "r"(yes)
                 : "memory");
    return count;
}
#else
int __barrier_count(int yes) { return __block_count(yes); }
#endif
int __syncthreads_count(int yes) __GPUCORE_BLOCK_MEETING { return __barrier_count(yes); }
int __syncthreads_or(int yes) { return __syncthreads_count(yes) != 0; }
int __syncthreads_and(int yes) { return __syncthreads_count(!yes) == 0; }

#if __GPUCORE_PTX

uint __lane() {
    uint lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
uint __warp_read(uint mask, uint value, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(lane), "r"(mask));
    return value;
}
uint __ballot_sync(uint mask, int yes) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                 : "=r"(votes)
                 : "r"(yes), "r"(mask));
    return votes;
}
uint __activemask() {
    uint mask;
    asm volatile("activemask.b32 %0;" : "=r"(mask));
    return mask;
}
void __syncwarp(uint mask = ~0u) { asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory"); }

#else
#if __GPUCORE_HIP || __GPUCORE_SUBGROUP >= 32

uint __wave_lane() __GPUCORE_VARYING __spelled(hip = "__lane_id()", spirv = "SubgroupLocalInvocationId");
uint __wave_read(uint value, uint lane) __GPUCORE_EFFECT __GPUCORE_VARYING
    __spelled(hip = "((unsigned)__builtin_amdgcn_ds_bpermute((int)$1 * 4, (int)$0))",
              spirv = "GroupNonUniformShuffle(Subgroup, $0, $1)");
uint __wave_votes(bool yes, uint word) __GPUCORE_EFFECT __GPUCORE_VARYING
    __spelled(hip = "((unsigned)(__ballot($0) >> 32 * $1))",
              spirv = "VectorExtractDynamic(GroupNonUniformBallot<TypeVector(TypeInt(32, 0), 4)>(Subgroup, $0), $1)");
void __wave_barrier() __GPUCORE_FENCE
    __spelled(hip = "(__builtin_amdgcn_fence(__ATOMIC_SEQ_CST, \"wavefront\"), __builtin_amdgcn_wave_barrier())",
              spirv = "ControlBarrier(Subgroup, Subgroup, AllMemory)");

uint __lane() { return __wave_lane() & 31; }
uint __lane_value(uint value, uint lane) { return __wave_read(value, (__wave_lane() & ~31u) | lane); }
uint __warp_votes(bool yes) { return __wave_votes(yes, __wave_lane() / 32); }
void __warp_step() { __wave_barrier(); }
#define __GPUCORE_IN_STEP

#else

// A thread that takes no part runs these too, with arguments of zero.
__shared__ uint __exchange[1024];
uint __lane() { return __thread_rank() & 31; }

// OpenCL's subgroups want all their threads at a shuffle, and only the driver's compiler knows their size.
#if __GPUCORE_SHUFFLES_SUBGROUPS
uint __subgroup_size() __spelled(opencl = "get_max_sub_group_size()");
// A driver may start a new subgroup with each row of a block.
bool __subgroups_hold_warps() {
    return __subgroup_size() % 32 == 0 && (blockDim.x % __subgroup_size() == 0 || blockDim.y * blockDim.z == 1);
}
uint __subgroup_read(uint value, uint lane) __GPUCORE_EFFECT __GPUCORE_VARYING
    __spelled(opencl = "sub_group_shuffle($0, (get_sub_group_local_id() & ~31u) | $1)");
uint __subgroup_votes(bool yes) __GPUCORE_EFFECT __GPUCORE_VARYING
    __spelled(opencl = "sub_group_ballot($0)[get_sub_group_local_id() / 32]");
#endif

uint __lane_value(uint value, uint lane) __GPUCORE_LOCKSTEP {
#if __GPUCORE_SHUFFLES_SUBGROUPS
    if (__subgroups_hold_warps()) return __subgroup_read(value, lane);
#endif
    __exchange[__thread_rank()] = value;
    __shared_barrier();
    uint source = (__thread_rank() & ~31u) | lane;
    value = source < __thread_count() ? __exchange[source] : 0;
    __shared_barrier();
    return value;
}
uint __warp_votes(bool yes) __GPUCORE_LOCKSTEP {
#if __GPUCORE_SHUFFLES_SUBGROUPS
    if (__subgroups_hold_warps()) return __subgroup_votes(yes);
#endif
    if (__lane() == 0) __exchange[__thread_rank()] = 0;
    __shared_barrier();
    if (yes) __atomicOr(__exchange[__thread_rank() & ~31u], 1u << __lane());
    __shared_barrier();
    uint votes = __exchange[__thread_rank() & ~31u];
    __shared_barrier();
    return votes;
}
void __warp_step() __GPUCORE_LOCKSTEP { __block_barrier(); }
#define __GPUCORE_IN_STEP __GPUCORE_LOCKSTEP

#endif

// A mask of 0 stands for whichever lanes are here.
uint __warp_read(uint mask, uint value, uint lane) __GPUCORE_WARP_MEETING __GPUCORE_IN_STEP {
    return __lane_value(value, lane);
}
uint __ballot_sync(uint mask, int yes) __GPUCORE_WARP_MEETING __GPUCORE_IN_STEP {
    return __warp_votes(yes) & (mask ? mask : ~0u);
}
void __syncwarp(uint mask = ~0u) __GPUCORE_WARP_MEETING __GPUCORE_IN_STEP { __warp_step(); }
uint __activemask() { return __warp_votes(true); }

// ---- The checks of lower/meeting.c ----
//
// Lanes have missed each other if one comes that was absent from an earlier meeting whose mask named it. A thread may
// branch around a barrier, so a block's threads have only if all that come were absent from the last.

__shared__ uint __absent_lanes[64];
void __start_checking_lanes() { __atomicAnd(__absent_lanes[__thread_rank() / 32], ~(1u << __lane())); }
void __check_lanes(uint mask) __GPUCORE_IN_STEP {
    uint present = __warp_votes(mask != 0) & mask;
    if (present & __atomicOr(__absent_lanes[__thread_rank() / 32], mask & ~present))
        __fault("this branch sent lanes of one mask to different shuffles, votes or __syncwarps, which can't meet on "
                "this device; make one call, outside the branch");
}
#undef __GPUCORE_IN_STEP

#define __GPUCORE_PARTED_THREADS                                                                                       \
    "this branch sent a block's threads to different barriers, which can't meet on this device; use one barrier, "     \
    "outside the branch"
void __checked_barrier() __GPUCORE_BLOCK_MEETING { __block_barrier(); }
#if __GPUCORE_HIP
// Barriers count waves, so only a wave that parts goes wrong.
uint __wave_size() __spelled(hip = "__builtin_amdgcn_wavefrontsize()");
uint64_t __wave_ballot(bool yes) __GPUCORE_EFFECT __GPUCORE_VARYING __spelled(hip = "__ballot");
__shared__ volatile uint64_t __latest_lanes[32];
void __start_checking_threads() { __latest_lanes[__thread_rank() / __wave_size()] = ~0ull; }
void __check_threads(bool is_here) {
    uint64_t present = __wave_ballot(is_here), earlier = __latest_lanes[__thread_rank() / __wave_size()];
    __latest_lanes[__thread_rank() / __wave_size()] = present;
    if (!(present & earlier)) __fault(__GPUCORE_PARTED_THREADS);
}
#else
__shared__ uint __absent_threads[32];
void __start_checking_threads() { __atomicAnd(__absent_threads[__thread_rank() / 32], ~(1u << __thread_rank() % 32)); }
void __check_threads(bool is_here) __GPUCORE_LOCKSTEP {
    uint word = __thread_rank() / 32, bit = 1u << __thread_rank() % 32;
    bool was_absent = __atomicAnd(__absent_threads[word], ~bit) & bit;
    int present = __block_count(is_here), again = __block_count(is_here && !was_absent);
    if (present ? !is_here : was_absent) __atomicOr(__absent_threads[word], bit);
    if (present && !again) __fault(__GPUCORE_PARTED_THREADS);
}
#endif
#undef __GPUCORE_PARTED_THREADS
#endif

// ---- Votes and shuffles ----

int __any_sync(uint mask, int yes) { return __ballot_sync(mask, yes) != 0; }
int __all_sync(uint mask, int yes) { return __ballot_sync(mask, !yes) == 0; }

template <typename T> T __warp_move(uint mask, T value, uint lane) {
    if constexpr (std::is_same<T, float>::value) {
        return __uint_as_float(__warp_read(mask, __float_as_uint(value), lane));
    } else if constexpr (std::is_same<T, int>::value || std::is_same<T, uint>::value) {
        return __warp_read(mask, value, lane);
    } else if constexpr (sizeof(T) == 1) {
        return __warp_read(mask, value, lane);
    } else if constexpr (sizeof(T) == 2) {
        *(ushort *)&value = __warp_read(mask, *(ushort *)&value, lane);
        return value;
    } else {
        static_assert(alignof(T) >= 4, "a shuffle cannot move this type");
        *(uint *)&value = __warp_read(mask, *(uint *)&value, lane);
        if constexpr (sizeof(T) > 4)
            for (int i = 1; i < sizeof(T) / 4; i++) ((uint *)&value)[i] = __warp_read(mask, ((uint *)&value)[i], lane);
        return value;
    }
}

// CUDA has no shuffle of a small integer or an enum, so a number is promoted. A struct or a half would need two
// conversions to become a __number.
struct __number {
    __number(long value) {}
};
struct __anything {
    template <typename T> __anything(T value) {}
};
std::true_type __is_number(__number value, int);
std::false_type __is_number(__anything value, long);
template <typename T, typename IsNumber> struct __promoted { typedef T type; };
template <typename T> struct __promoted<T, std::true_type> { typedef decltype(+*(T *)0) type; };
template <typename T> using __shuffled = typename __promoted<T, decltype(__is_number(*(T *)0, 0))>::type;

template <typename T> __shuffled<T> __shfl_sync(uint mask, T value, int lane, int width = 32) {
    return __warp_move(mask, value, (__lane() & -width) | (lane & (width - 1)));
}
template <typename T> __shuffled<T> __shfl_up_sync(uint mask, T value, uint delta, int width = 32) {
    return __warp_move(mask, value, (__lane() & (width - 1)) >= (delta & 31) ? __lane() - (delta & 31) : __lane());
}
template <typename T> __shuffled<T> __shfl_down_sync(uint mask, T value, uint delta, int width = 32) {
    return __warp_move(mask, value,
                       (__lane() & (width - 1)) + (delta & 31) < width ? __lane() + (delta & 31) : __lane());
}
template <typename T> __shuffled<T> __shfl_xor_sync(uint mask, T value, int flips, int width = 32) {
    uint lane = __lane() ^ (flips & 31);
    return __warp_move(mask, value, lane <= (__lane() | (width - 1)) ? lane : __lane());
}

// The forms without a mask, from HIP and early CUDA.
#if __GPUCORE_PTX
uint __present() { return __activemask(); }
#else
constexpr uint __present() { return 0; }
#endif
template <typename T> __shuffled<T> __shfl(T value, int lane, int width = 32) {
    return __shfl_sync(__present(), value, lane, width);
}
template <typename T> __shuffled<T> __shfl_up(T value, uint delta, int width = 32) {
    return __shfl_up_sync(__present(), value, delta, width);
}
template <typename T> __shuffled<T> __shfl_down(T value, uint delta, int width = 32) {
    return __shfl_down_sync(__present(), value, delta, width);
}
template <typename T> __shuffled<T> __shfl_xor(T value, int flips, int width = 32) {
    return __shfl_xor_sync(__present(), value, flips, width);
}
uint __ballot(int yes) { return __ballot_sync(__present(), yes); }
int __any(int yes) { return __any_sync(__present(), yes); }
int __all(int yes) { return __all_sync(__present(), yes); }

// ---- Cooperative groups: a block, and tiles of up to a warp ----

namespace cooperative_groups {

struct thread_block {
    static void sync() { __syncthreads(); }
    static uint thread_rank() { return __thread_rank(); }
    static uint size() { return __thread_count(); }
    static uint num_threads() { return __thread_count(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

template <uint SIZE> struct thread_block_tile {
    static_assert(SIZE <= 32 && (SIZE & (SIZE - 1)) == 0, "a tile's size must be a power of two, up to 32");
    static uint __first() { return __lane() & -SIZE; }
    static uint __mask() { return SIZE == 32 ? ~0u : ~0u >> (32 - SIZE) << __first(); }
    static void sync() { __syncwarp(__mask()); }
    static uint thread_rank() { return __thread_rank() % SIZE; }
    static constexpr uint size() { return SIZE; }
    static constexpr uint num_threads() { return SIZE; }
    static uint meta_group_rank() { return __thread_rank() / SIZE; }
    static uint meta_group_size() { return (__thread_count() + SIZE - 1) / SIZE; }
    template <typename T> static T shfl(T value, int rank) { return __shfl_sync(__mask(), value, rank, SIZE); }
    template <typename T> static T shfl_up(T value, uint delta) { return __shfl_up_sync(__mask(), value, delta, SIZE); }
    template <typename T> static T shfl_down(T value, uint delta) {
        return __shfl_down_sync(__mask(), value, delta, SIZE);
    }
    template <typename T> static T shfl_xor(T value, uint flips) {
        return __shfl_xor_sync(__mask(), value, flips, SIZE);
    }
    static int any(int yes) { return __any_sync(__mask(), yes); }
    static int all(int yes) { return __all_sync(__mask(), yes); }
    static uint ballot(int yes) { return (__ballot_sync(__mask(), yes) & __mask()) >> __first(); }
};

typedef thread_block thread_group;
thread_block this_thread_block() { return {}; }
template <uint SIZE> thread_block_tile<SIZE> tiled_partition(thread_block block) { return {}; }
template <typename Group> void sync(Group group) { group.sync(); }

template <typename T> struct plus {
    T operator()(T a, T b) const { return a + b; }
};
template <typename T> struct less {
    T operator()(T a, T b) const { return b < a ? b : a; }
};
template <typename T> struct greater {
    T operator()(T a, T b) const { return a < b ? b : a; }
};
template <typename T> struct bit_and {
    T operator()(T a, T b) const { return a & b; }
};
template <typename T> struct bit_or {
    T operator()(T a, T b) const { return a | b; }
};
template <typename T> struct bit_xor {
    T operator()(T a, T b) const { return a ^ b; }
};

template <uint SIZE, typename T, typename Operator> T reduce(thread_block_tile<SIZE> tile, T value, Operator combine) {
#pragma unroll
    for (uint flips = SIZE / 2; flips; flips /= 2) value = combine(value, tile.shfl_xor(value, flips));
    return value;
}

template <uint SIZE, typename T, typename Operator = plus<T>>
T inclusive_scan(thread_block_tile<SIZE> tile, T value, Operator combine = {}) {
#pragma unroll
    for (uint delta = 1; delta < SIZE; delta *= 2) {
        T earlier = tile.shfl_up(value, delta);
        if (tile.thread_rank() >= delta) value = combine(value, earlier);
    }
    return value;
}

} // namespace cooperative_groups

// A template's promise that its whole block reaches every barrier, shuffle and vote, so that none needs rewriting.
void __block_keeps_together() __traits(1 << 25) {}
