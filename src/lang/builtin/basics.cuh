// The standard headers' types and constants, and the threads' positions. Files in this folder are read in name order.
//
// `__spelled(cuda = hip = "...", spirv = "...")` gives a function that targets have: its name there, or text with $0,
// $1... for the arguments, each used once. print/spirv/native.c has SPIR-V's notation. A target that isn't named uses
// the body. `__traits` takes the bits of tree.h. Only what a kernel reaches is ever parsed.
#define __GPUCORE_NEEDS_ATOMICS_64 __traits(1 << 2)
#define __GPUCORE_EFFECT __traits(1 << 8)
#define __GPUCORE_VARYING __traits(1 << 9)
#define __GPUCORE_ATOMIC __traits(1 << 8 | 1 << 9 | 1 << 10)
#define __GPUCORE_BARRIER __traits(1 << 11)
#define __GPUCORE_LOCKSTEP __traits(1 << 12)
#define __GPUCORE_FENCE __traits(1 << 13)
#define __GPUCORE_BLOCK_MEETING __traits(1 << 17)
#define __GPUCORE_WARP_MEETING __traits(1 << 18)

typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intmax_t, intptr_t, ptrdiff_t, ssize_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t, uchar;
typedef unsigned short uint16_t, uint_least16_t, ushort;
typedef unsigned uint32_t, uint_least32_t, uint;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintmax_t, uintptr_t,
    size_t, ulong;
struct dim3 {
    uint x, y, z;
    dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    dim3(uint3 extents) : x(extents.x), y(extents.y), z(extents.z) {}
    operator uint3() const { return {x, y, z}; }
};

// Everything built in is also in std.
namespace std {
template <typename T> struct numeric_limits {
    static constexpr bool is_integer = T(0.5f) == 0, is_signed = T(-1) < 0;
    static constexpr T max() {
        if constexpr (is_integer)
            return T(~0ull >> (64 - 8 * sizeof(T) + is_signed));
        else
            return sizeof(T) == 4 ? T(FLT_MAX) : T(DBL_MAX);
    }
    static constexpr T lowest() { return !is_integer ? -max() : is_signed ? -max() - 1 : 0; }
    static constexpr T min() { return is_integer ? lowest() : sizeof(T) == 4 ? T(FLT_MIN) : T(DBL_MIN); }
    static constexpr T epsilon() { return is_integer ? T(0) : sizeof(T) == 4 ? T(FLT_EPSILON) : T(DBL_EPSILON); }
    static constexpr T infinity() { return is_integer ? T(0) : T(INFINITY); }
    static constexpr T quiet_NaN() { return T(NAN); }
};
} // namespace std

// ---- Positions ----

uint __thread_x() __GPUCORE_VARYING
    __spelled(cuda = hip = "threadIdx.x", opencl = "((uint)get_local_id(0))", spirv = "LocalInvocationId(0)");
uint __thread_y() __GPUCORE_VARYING
    __spelled(cuda = hip = "threadIdx.y", opencl = "((uint)get_local_id(1))", spirv = "LocalInvocationId(1)");
uint __thread_z() __GPUCORE_VARYING
    __spelled(cuda = hip = "threadIdx.z", opencl = "((uint)get_local_id(2))", spirv = "LocalInvocationId(2)");
uint __block_x()
    __spelled(cuda = hip = "blockIdx.x", opencl = "((uint)get_group_id(0))", spirv = "IAdd(WorkgroupId(0), Launch(0))");
uint __block_y() __spelled(cuda = hip = "blockIdx.y", opencl = "((uint)get_group_id(1))", spirv = "WorkgroupId(1)");
uint __block_z() __spelled(cuda = hip = "blockIdx.z", opencl = "((uint)get_group_id(2))", spirv = "WorkgroupId(2)");
uint __threads_x()
    __spelled(cuda = hip = "blockDim.x", opencl = "((uint)get_local_size(0))", spirv = "WorkgroupSize(0)");
uint __threads_y()
    __spelled(cuda = hip = "blockDim.y", opencl = "((uint)get_local_size(1))", spirv = "WorkgroupSize(1)");
uint __threads_z()
    __spelled(cuda = hip = "blockDim.z", opencl = "((uint)get_local_size(2))", spirv = "WorkgroupSize(2)");
uint __blocks_x() __spelled(cuda = hip = "gridDim.x", opencl = "((uint)get_num_groups(0))", spirv = "Launch(1)");
uint __blocks_y() __spelled(cuda = hip = "gridDim.y", opencl = "((uint)get_num_groups(1))", spirv = "NumWorkgroups(1)");
uint __blocks_z() __spelled(cuda = hip = "gridDim.z", opencl = "((uint)get_num_groups(2))", spirv = "NumWorkgroups(2)");

#if __GPUCORE_THREADS
const uint3 threadIdx = {__thread_x(), 0, 0};
const dim3 blockDim = {__GPUCORE_THREADS, 1, 1};
#else
const uint3 threadIdx = {__thread_x(), __thread_y(), __thread_z()};
const dim3 blockDim = {__threads_x(), __threads_y(), __threads_z()};
#endif
const uint3 blockIdx = {__block_x(), __block_y(), __block_z()};
const dim3 gridDim = {__blocks_x(), __blocks_y(), __blocks_z()};
const int warpSize = 32;

uint __thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
uint __thread_count() { return blockDim.x * blockDim.y * blockDim.z; }

// ---- Barriers and fences ----

// Orders shared memory only, and the whole block must reach it. So it is cheap, and the library's templates use it.
void __shared_barrier() __GPUCORE_BARRIER
    __spelled(cuda = hip = "__syncthreads()", opencl = "barrier(CLK_LOCAL_MEM_FENCE)",
              spirv = "ControlBarrier(Workgroup, Workgroup, SharedMemory)");

#define __GPUCORE_FULL_BARRIER                                                                                         \
    __GPUCORE_BARRIER __GPUCORE_FENCE __spelled(cuda = hip = "__syncthreads()",                                        \
                                                opencl = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",        \
                                                spirv = "ControlBarrier(Workgroup, Workgroup, AllMemory)")
void __block_barrier() __GPUCORE_FULL_BARRIER;
void __syncthreads() __GPUCORE_BLOCK_MEETING __GPUCORE_FULL_BARRIER;
#undef __GPUCORE_FULL_BARRIER

#if __GPUCORE_FENCES_ARE_BARRIERS
// That driver's fences order nothing in the CPU, and its atomics order everything.
void __threadfence_block() __GPUCORE_FENCE {}
void __threadfence() __GPUCORE_FENCE {}
#else
void __threadfence_block() __GPUCORE_FENCE
    __spelled(cuda = hip = "__threadfence_block()", opencl = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
              spirv = "MemoryBarrier(Workgroup, AllMemory)");
#if __GPUCORE_PTX
void __threadfence() { asm volatile("membar.gl;" ::: "memory"); }
#else
void __threadfence() __GPUCORE_FENCE
    __spelled(hip = "__threadfence()", opencl = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
              spirv = "MemoryBarrier(Device, AllMemory)");
#endif
#endif

// ---- Assertions ----

#define __trap() __fault("__trap() was called")
#define __GPUCORE_ASSERT(...) ((__VA_ARGS__) ? (void)0 : __fault("assert(" #__VA_ARGS__ ") failed"))
#define __GPUCORE_NO_ASSERT(...) ((void)0) // the preprocessor makes `assert` one of these two
#define __builtin_expect(value, expected) (value)
#define __builtin_assume(condition) ((void)0)
#define __builtin_assume_aligned(pointer, ...) ((void *)(pointer))
