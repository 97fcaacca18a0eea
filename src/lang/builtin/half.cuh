// half and bf16. Every target holds them as 16 plain bits, and computes in float.

typedef __half half;
typedef half2 __half2;
typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16;
typedef bfloat162 __nv_bfloat162, nv_bfloat162;

ushort __half_as_ushort(half x) __spelled(cuda = hip = opencl = "($0)", spirv = "$0");
half __ushort_as_half(ushort x) __spelled(cuda = hip = opencl = "($0)", spirv = "$0");
ushort __bfloat16_as_ushort(__nv_bfloat16 x) __spelled(cuda = hip = opencl = "($0)", spirv = "$0");
__nv_bfloat16 __ushort_as_bfloat16(ushort x) __spelled(cuda = hip = opencl = "($0)", spirv = "$0");

// ---- Conversions, all to nearest even ----

half __round_to_half(float x) {
    uint bits = __float_as_uint(x), sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size > 0x7f800000) return __ushort_as_half(0x7fff);
    if (size >= 0x477ff000) return __ushort_as_half(sign | 0x7c00);
    if (size >= 0x38800000) return __ushort_as_half(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);
    uint digits = (size & 0x7fffff) | 0x800000, shift = min(126 - (size >> 23), 25u); // a subnormal
    return __ushort_as_half(sign | (digits + (1u << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift);
}

#if __GPUCORE_PTX
float __half2float(half x) {
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x));
    return result;
}
half __float2half(float x) {
    half result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(x));
    return result;
}
#elif __GPUCORE_CONVERTS_F16
float __half2float(half x) __spelled(opencl = "({ ushort bits = $0; vload_half(0, (__private half *)&bits); })");
half __float2half(float x)
    __spelled(opencl = "({ ushort rounded; vstore_half_rte($0, 0, (__private half *)&rounded); rounded; })");
#else
float __half2float(half x) __spelled(
    hip = "((float)__builtin_bit_cast(_Float16, $0))",
    spirv = "CompositeExtract(UnpackHalf2x16<TypeVector(TypeFloat(32), 2)>(UConvert<TypeInt(32, 0)>($0)), 0)") {
    uint bits = __half_as_ushort(x), sign = (bits & 0x8000) << 16, size = bits & 0x7fff;
    uint normal = (size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000);
    return __uint_as_float(sign | (size < 0x400 ? __float_as_uint((int)size * 0x1p-24f) : normal));
}
#if __GPUCORE_HIP || __GPUCORE_ROUNDS_F16
half __float2half(float x)
    __spelled(hip = "__builtin_bit_cast(unsigned short, (_Float16)$0)", spirv = "Bitcast(FConvert<TypeFloat(16)>($0))");
#else
half __float2half(float x) { return __round_to_half(x); }
#endif
#endif

float __bfloat162float(__nv_bfloat16 x) { return __uint_as_float((uint)__bfloat16_as_ushort(x) << 16); }
__nv_bfloat16 __round_to_bfloat16(float x) {
    uint bits = __float_as_uint(x);
    return __ushort_as_bfloat16((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
__nv_bfloat16 __float2bfloat16(float x) {
#if __GPUCORE_CUDA
    __nv_bfloat16 result;
    __native("\n#if __CUDA_ARCH__ >= 800\n    asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"($0) : \"f\"($1));\n    return "
             "$0;\n#endif\n",
             result, x);
#endif
    return __round_to_bfloat16(x);
}

// Rounds to a float whose last bit is set if anything was lost, so that rounding it again is as good as rounding once.
float __round_to_odd(double x) {
    float rounded = x;
    uint bits = __float_as_uint(rounded);
    if (rounded == x || isnan(rounded)) return rounded;
    return __uint_as_float((bits - (fabs((double)rounded) > fabs(x))) | 1);
}
half __double2half(double x) { return __round_to_odd(x); }
__nv_bfloat16 __double2bfloat16(double x) { return __round_to_odd(x); }
__nv_bfloat16 __ull2bfloat16_rn(unsigned long long x) {
    int shift = max(40 - __clzll(x), 0); // leaves what a float holds, and likewise an odd last bit for the rest
    return (float)((x >> shift | (x >> shift << shift != x)) << shift);
}
__nv_bfloat16 __ll2bfloat16_rn(long long x) { return x < 0 ? -__ull2bfloat16_rn(-(uint64_t)x) : __ull2bfloat16_rn(x); }
__nv_bfloat16 __int2bfloat16_rn(int x) { return __ll2bfloat16_rn(x); }
__nv_bfloat16 __uint2bfloat16_rn(uint x) { return __ull2bfloat16_rn(x); }

half __float2half_rn(float x) { return x; }
__nv_bfloat16 __float2bfloat16_rn(float x) { return x; }
half __int2half_rn(int x) { return x; }
half __uint2half_rn(uint x) { return x; }
int __half2int_rz(half x) { return x; }
int __half2int_rn(half x) { return rintf(x); }
short __half_as_short(half x) { return __half_as_ushort(x); }
half __short_as_half(short x) { return __ushort_as_half(x); }
short __bfloat16_as_short(__nv_bfloat16 x) { return __bfloat16_as_ushort(x); }
__nv_bfloat16 __short_as_bfloat16(short x) { return __ushort_as_bfloat16(x); }

// ---- Arithmetic. H is half or bf16, and P a pair of either ----

#define __GPUCORE_HFMA                                                                                                 \
    "\n#if __CUDA_ARCH__ >= $3\n    asm(\"fma.rn.$4 %0, %0, %1, %2;\" : \"+h\"($0) : \"h\"($1), \"h\"($2));\n"         \
    "    return $0;\n#endif\n"
half __half_fma(half a, half b, half c)
    __spelled(hip = "__builtin_bit_cast(unsigned short, __builtin_fmaf16(__builtin_bit_cast(_Float16, $0), "
                    "__builtin_bit_cast(_Float16, $1), __builtin_bit_cast(_Float16, $2)))");

template <typename H> H __hadd(H a, H b) { return a + b; }
template <typename H> H __hsub(H a, H b) { return a - b; }
template <typename H> H __hmul(H a, H b) { return a * b; }
template <typename H> H __hdiv(H a, H b) { return a / b; }
template <typename H> H __hfma(H a, H b, H c) {
#if __GPUCORE_CUDA
    if constexpr (std::is_same<H, half>::value)
        __native(__GPUCORE_HFMA, a, b, c, 530, "f16");
    else
        __native(__GPUCORE_HFMA, a, b, c, 800, "bf16");
#elif __GPUCORE_HIP
    if constexpr (std::is_same<H, half>::value) return __half_fma(a, b, c);
#endif
    // A float holds the product whole. Where it overflows, any finite sum is exact.
    float product = __fmul_rn(a, b);
    return isinf(product) ? fmaf(a, b, c) : __odd_sum(product, (float)c);
}
template <typename H> H __hneg(H a) { return -a; }
template <typename H> H __habs(H a) { return fabsf(a); }
template <typename H> H __hmax(H a, H b) { return fmaxf(a, b); }
template <typename H> H __hmin(H a, H b) { return fminf(a, b); }
template <typename H> bool __heq(H a, H b) { return a == b; }
template <typename H> bool __hne(H a, H b) { return a < b || a > b; }
template <typename H> bool __hlt(H a, H b) { return a < b; }
template <typename H> bool __hle(H a, H b) { return a <= b; }
template <typename H> bool __hgt(H a, H b) { return a > b; }
template <typename H> bool __hge(H a, H b) { return a >= b; }
template <typename H> bool __hisnan(H a) { return isnan((float)a); }
template <typename H> int __hisinf(H a) { return !isinf((float)a) ? 0 : signbit((float)a) ? -1 : 1; }
template <typename H> H hexp(H a) { return expf(a); }
template <typename H> H hlog(H a) { return logf(a); }
template <typename H> H hsqrt(H a) { return sqrtf(a); }
template <typename H> H hrsqrt(H a) { return rsqrtf(a); }
template <typename H> H hrcp(H a) { return 1.0f / (float)a; }

template <typename P> P __hadd2(P a, P b) { return {a.x + b.x, a.y + b.y}; }
template <typename P> P __hsub2(P a, P b) { return {a.x - b.x, a.y - b.y}; }
template <typename P> P __hmul2(P a, P b) { return {a.x * b.x, a.y * b.y}; }
template <typename P> P __h2div(P a, P b) { return {a.x / b.x, a.y / b.y}; }
template <typename P> P __hfma2(P a, P b, P c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
template <typename P> P __hneg2(P a) { return {-a.x, -a.y}; }
template <typename P> P __hmax2(P a, P b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
template <typename P> P __hmin2(P a, P b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
template <typename P> P h2exp(P a) { return {hexp(a.x), hexp(a.y)}; }
template <typename P> float __low2float(P a) { return a.x; }
template <typename P> float __high2float(P a) { return a.y; }

half2 operator+(half2 a, half2 b) { return __hadd2(a, b); }
half2 operator-(half2 a, half2 b) { return __hsub2(a, b); }
half2 operator*(half2 a, half2 b) { return __hmul2(a, b); }
half2 operator/(half2 a, half2 b) { return __h2div(a, b); }
void operator+=(half2 &a, half2 b) { a = a + b; }
half __low2half(half2 a) { return a.x; }
half __high2half(half2 a) { return a.y; }
half2 __halves2half2(half a, half b) { return {a, b}; }
half2 __half2half2(half a) { return {a, a}; }
half2 __float2half2_rn(float a) { return {a, a}; }
half2 __floats2half2_rn(float a, float b) { return {a, b}; }
half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
float2 __half22float2(half2 a) { return {a.x, a.y}; }

bfloat162 operator+(bfloat162 a, bfloat162 b) { return __hadd2(a, b); }
bfloat162 operator-(bfloat162 a, bfloat162 b) { return __hsub2(a, b); }
bfloat162 operator*(bfloat162 a, bfloat162 b) { return __hmul2(a, b); }
void operator+=(bfloat162 &a, bfloat162 b) { a = a + b; }
__nv_bfloat16 __low2bfloat16(bfloat162 a) { return a.x; }
__nv_bfloat16 __high2bfloat16(bfloat162 a) { return a.y; }
bfloat162 __halves2bfloat162(__nv_bfloat16 a, __nv_bfloat16 b) { return {a, b}; }
bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }
bfloat162 __float2bfloat162_rn(float a) { return {a, a}; }
bfloat162 __floats2bfloat162_rn(float a, float b) { return {a, b}; }
bfloat162 __float22bfloat162_rn(float2 a) { return {a.x, a.y}; }
float2 __bfloat1622float2(bfloat162 a) { return {a.x, a.y}; }

// ---- For templates ----

// Adds the products of two pairs of halves to the sum.
#if __GPUCORE_F16_DOT
float __dot2(uint a, uint b, float sum)
    __spelled(hip = "__builtin_amdgcn_fdot2(__builtin_bit_cast(_Float16 __attribute__((vector_size(4))), $0), "
                    "__builtin_bit_cast(_Float16 __attribute__((vector_size(4))), $1), $2, false)",
              spirv = "FDot2MixAcc32VALVE(Bitcast<TypeVector(TypeFloat(16), 2)>($0), "
                      "Bitcast<TypeVector(TypeFloat(16), 2)>($1), $2)");
#else
float __dot2(uint a, uint b, float sum) {
    sum = __multiply_add((float)__ushort_as_half(a), (float)__ushort_as_half(b), sum);
    return __multiply_add((float)__ushort_as_half(a >> 16), (float)__ushort_as_half(b >> 16), sum);
}
#endif
