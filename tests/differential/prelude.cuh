// What every generated program starts with.
typedef long long i64;
typedef unsigned long long u64;

// Each overload adds its own number, so a value's type is checked too.
__device__ unsigned digest(int x) { return x + 1u; }
__device__ unsigned digest(unsigned x) { return x + 2u; }
__device__ unsigned digest(unsigned long long x) { return (unsigned)x + (unsigned)(x >> 32) * 7u; }
__device__ unsigned digest(long long x) { return digest((unsigned long long)x) + 3u; }
__device__ unsigned digest(short x) { return x + 4u; }
__device__ unsigned digest(bool x) { return x + 5u; }

// Vulkan need not keep the sign of a zero.
__device__ unsigned digest(float x) { return __float_as_uint(x) << 1 ? __float_as_uint(x) : 6u; }
__device__ unsigned digest(double x) { return __double_as_longlong(x) << 1 ? digest(__double_as_longlong(x)) : 7u; }

// The identity, for a thread alone in its mask. Where warps are emulated, it puts barriers under any control flow.
__device__ int through_warp(int x) { return __shfl_xor_sync(1u << threadIdx.x, x, 0); }

#define NOTE(...) hash = hash * 33u + digest(__VA_ARGS__)

// What macros expand to, as a number. Compilers may differ in the spaces that they keep.
#define QUOTED(...) #__VA_ARGS__
#define NOTE_EXPANSION(...)                                                                                            \
    {                                                                                                                  \
        const char text[] = QUOTED(__VA_ARGS__);                                                                       \
        for (unsigned i = 0; i < sizeof text; i++) hash = text[i] == ' ' ? hash : hash * 33u + text[i];                \
    }
