// The standard headers' types and constants, and the threads' positions. Files in this folder are read in name order.
//
// `__spelled(CUDA and HIP, OpenCL, GLSL)` gives a function that the targets have: its name there, or text with $0,
// $1... for the arguments, each used once. The last string serves the remaining targets too. Where it is empty, the
// body is used. `__traits` takes the bits of tree.h. Only what a kernel reaches is ever parsed.
#define __GPUCORE_NEEDS_F64_MATHS __traits(1 << 1)
#define __GPUCORE_NEEDS_ATOMICS_64 __traits(1 << 2)
#define __GPUCORE_EFFECT __traits(1 << 8)
#define __GPUCORE_VARYING __traits(1 << 9)
#define __GPUCORE_ATOMIC __traits(1 << 8 | 1 << 9 | 1 << 10)
#define __GPUCORE_BARRIER __traits(1 << 11)
#define __GPUCORE_LOCKSTEP __traits(1 << 12)
#define __GPUCORE_FENCE __traits(1 << 13)

// Every target claims the same architecture, so that a source takes the same branches on all.
#define __GPUCORE__ 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define CUDART_VERSION 12000
#define __CUDA_ARCH__ 700
#define __cplusplus 201703L

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t, int_fast32_t;
typedef long long int64_t, ptrdiff_t, intptr_t, ssize_t;
typedef unsigned char uint8_t, uchar;
typedef unsigned short uint16_t, ushort;
typedef unsigned uint32_t, uint;
typedef unsigned long long uint64_t, size_t, uintptr_t, ulong;
struct dim3 {
    uint x, y, z;
    dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    dim3(uint3 extents) : x(extents.x), y(extents.y), z(extents.z) {}
    operator uint3() const { return {x, y, z}; }
};

#define and &&
#define or ||
#define not !
#define xor ^
#define NULL 0
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295u
#define LLONG_MIN (-9223372036854775807ll - 1)
#define LLONG_MAX 9223372036854775807ll
#define ULLONG_MAX 18446744073709551615ull
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#define LONG_MIN LLONG_MIN
#define LONG_MAX LLONG_MAX
#define ULONG_MAX ULLONG_MAX
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULLONG_MAX
#define INT64_C(n) n##ll
#define UINT32_C(n) n##u
#define UINT64_C(n) n##ull

#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_EPSILON 0x1p-23f
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define INFINITY (1.0f / 0.0f)
#define NAN (0.0f / 0.0f)
#define HUGE_VALF INFINITY
#define HUGE_VAL (1.0 / 0.0)
#define CUDART_INF_F INFINITY
#define CUDART_INF HUGE_VAL
#define CUDART_NAN_F NAN
#define CUDART_PI_F 3.141592654f
#define CUDART_PI M_PI
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476

// Everything built in is also in std.
namespace std {
template <typename A, typename B> constexpr bool __same_type(A *, B *) { return false; }
template <typename A> constexpr bool __same_type(A *, A *) { return true; }
template <typename A, typename B> struct is_same { static constexpr bool value = __same_type((A *)0, (B *)0); };
template <typename A, typename B> constexpr bool is_same_v = is_same<A, B>::value;
template <bool VALUE> struct bool_constant {
    static constexpr bool value = VALUE;
    constexpr operator bool() const { return VALUE; }
};
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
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

uint __thread_x() __GPUCORE_VARYING __spelled("threadIdx.x", "((uint)get_local_id(0))", "gl_LocalInvocationID.x");
uint __thread_y() __GPUCORE_VARYING __spelled("threadIdx.y", "((uint)get_local_id(1))", "gl_LocalInvocationID.y");
uint __thread_z() __GPUCORE_VARYING __spelled("threadIdx.z", "((uint)get_local_id(2))", "gl_LocalInvocationID.z");
uint __block_x() __spelled("blockIdx.x", "((uint)get_group_id(0))", "(gl_WorkGroupID.x + launch.first_block)");
uint __block_y() __spelled("blockIdx.y", "((uint)get_group_id(1))", "gl_WorkGroupID.y");
uint __block_z() __spelled("blockIdx.z", "((uint)get_group_id(2))", "gl_WorkGroupID.z");
uint __threads_x() __spelled("blockDim.x", "((uint)get_local_size(0))", "gl_WorkGroupSize.x");
uint __threads_y() __spelled("blockDim.y", "((uint)get_local_size(1))", "gl_WorkGroupSize.y");
uint __threads_z() __spelled("blockDim.z", "((uint)get_local_size(2))", "gl_WorkGroupSize.z");
uint __blocks_x() __spelled("gridDim.x", "((uint)get_num_groups(0))", "launch.blocks");
uint __blocks_y() __spelled("gridDim.y", "((uint)get_num_groups(1))", "gl_NumWorkGroups.y");
uint __blocks_z() __spelled("gridDim.z", "((uint)get_num_groups(2))", "gl_NumWorkGroups.z");

#if __GPUCORE_THREADS
const uint3 threadIdx = {__thread_x(), 0, 0};
const uint3 blockDim = {__GPUCORE_THREADS, 1, 1};
#else
const uint3 threadIdx = {__thread_x(), __thread_y(), __thread_z()};
const uint3 blockDim = {__threads_x(), __threads_y(), __threads_z()};
#endif
const uint3 blockIdx = {__block_x(), __block_y(), __block_z()};
const uint3 gridDim = {__blocks_x(), __blocks_y(), __blocks_z()};
const int warpSize = 32;

uint __thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
uint __thread_count() { return blockDim.x * blockDim.y * blockDim.z; }

// ---- Barriers and fences ----

void __shared_barrier() __GPUCORE_BARRIER __spelled("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE)", "barrier()");

// The library's templates never pass global memory between a block's threads, and so need not wait for it.
#if __GPUCORE_TEMPLATE
void __syncthreads() __GPUCORE_BARRIER __spelled("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE)", "barrier()");
#else
void __syncthreads() __GPUCORE_BARRIER __GPUCORE_FENCE
    __spelled("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
              "(groupMemoryBarrier(), barrier())");
#endif

void __threadfence_block() __GPUCORE_FENCE
    __spelled("__threadfence_block()", "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)", "groupMemoryBarrier()");
#if __GPUCORE_PTX
void __threadfence() { asm volatile("membar.gl;" ::: "memory"); }
#else
void __threadfence() __GPUCORE_FENCE
    __spelled("__threadfence()", "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)", "memoryBarrier()");
#endif

// ---- Assertions ----

// Only CUDA and HIP can stop a kernel.
#if __GPUCORE_CUDA
void __trap() __spelled("__trap()");
#elif __GPUCORE_HIP
void __trap() __spelled("__builtin_trap()");
#else
void __trap() {}
#endif

#if __GPUCORE_PRINTF
#define __GPUCORE_REPORT(text) __report("%s:%d: assertion '%s' failed\n", __FILE__, __LINE__, text)
#else
#define __GPUCORE_REPORT(text) (void)0
#endif
#define __GPUCORE_ASSERT(...) ((__VA_ARGS__) ? (void)0 : (__GPUCORE_REPORT(#__VA_ARGS__), __trap()))
#define __GPUCORE_NO_ASSERT(...) ((void)0) // the preprocessor makes `assert` one of these two
#define __builtin_expect(value, expected) (value)
#define __builtin_assume(condition) ((void)0)
#define __builtin_assume_aligned(pointer, ...) ((void *)(pointer))
