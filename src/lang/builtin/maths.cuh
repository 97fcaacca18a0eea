// The maths library. Vulkan's own transcendentals are rough and leave special values undefined, so its bodies are in
// maths_portable.cuh.

// ---- Exact functions ----

#define __GPUCORE_BOTH(name, in_spirv)                                                                                 \
    float name##f(float x) __spelled(cuda = hip = #name "f", opencl = #name, spirv = in_spirv);                        \
    float name(float x) __spelled(cuda = hip = #name "f", opencl = #name, spirv = in_spirv);                           \
    double name(double x) __spelled(cuda = hip = opencl = #name, spirv = in_spirv);
__GPUCORE_BOTH(fabs, "FAbs")
__GPUCORE_BOTH(floor, "Floor")
__GPUCORE_BOTH(ceil, "Ceil")
__GPUCORE_BOTH(sqrt, "Sqrt")
__GPUCORE_BOTH(rsqrt, "InverseSqrt")
#undef __GPUCORE_BOTH

float truncf(float x) __spelled(cuda = hip = "truncf", opencl = "trunc", spirv = "Trunc");
float trunc(float x) __spelled(cuda = hip = "truncf", opencl = "trunc", spirv = "Trunc");
#if __GPUCORE_NARROW_RINT
// Large numbers are whole already.
float __small_rint(float x) __spelled(opencl = "rint");
double __small_rint(double x) __spelled(opencl = "rint");
float rintf(float x) { return fabsf(x) < 0x1p23f ? __small_rint(x) : x; }
double rint(double x) { return fabs(x) < 0x1p52 ? __small_rint(x) : x; }
#else
float rintf(float x) __spelled(cuda = hip = "rintf", opencl = "rint", spirv = "RoundEven");
#endif
#if __GPUCORE_DOUBLE_ROUNDING
double trunc(double x) { return x < 0 ? ceil(x) : floor(x); }
double rint(double x) {
    double below = floor(x), rest = x - below;
    return copysign(rest > 0.5 || (rest == 0.5 && floor(0.5 * below) != 0.5 * below) ? below + 1 : below, x);
}
#else
double trunc(double x) __spelled(cuda = hip = opencl = "trunc", spirv = "Trunc");
#if !__GPUCORE_NARROW_RINT
double rint(double x) __spelled(cuda = hip = opencl = "rint", spirv = "RoundEven");
#endif
#endif
float rint(float x) { return rintf(x); }
float abs(float x) __spelled(cuda = hip = "fabsf", opencl = "fabs", spirv = "FAbs");
double abs(double x) __spelled(cuda = hip = opencl = "fabs", spirv = "FAbs");

// Fused where that costs nothing.
float __multiply_add(float a, float b, float c) __spelled(cuda = hip = "fmaf", opencl = "fma", spirv = "Fma");
double __multiply_add(double a, double b, double c) __spelled(cuda = hip = opencl = "fma", spirv = "Fma");
#if __GPUCORE_SPLIT_FMA
float fmaf(float a, float b, float c) { return __odd_sum((double)a * b, (double)c); }
double fma(double a, double b, double c) { return __exact_fma(a, b, c); }
#else
// On Vulkan, a built-in function's arithmetic is never contracted or split, so these stay whole.
float fmaf(float a, float b, float c) __spelled(cuda = hip = "fmaf", opencl = "fma") { return __multiply_add(a, b, c); }
double fma(double a, double b, double c) __spelled(cuda = hip = opencl = "fma") { return __multiply_add(a, b, c); }
#endif
float fma(float a, float b, float c) { return fmaf(a, b, c); }

// By their bits, which no driver can assume away.
bool isnan(float x) { return (__float_as_uint(x) & 0x7fffffff) > 0x7f800000; }
bool isinf(float x) { return (__float_as_uint(x) & 0x7fffffff) == 0x7f800000; }
bool isfinite(float x) { return (__float_as_uint(x) & 0x7fffffff) < 0x7f800000; }
bool signbit(float x) { return __float_as_int(x) < 0; }
// The sign is shifted out, not masked: a compiler may take a mask for fabs, which on NVIDIA leaves a NaN's sign.
bool isnan(double x) { return (unsigned long long)__double_as_longlong(x) << 1 > 0x7ffull << 53; }
bool isinf(double x) { return (unsigned long long)__double_as_longlong(x) << 1 == 0x7ffull << 53; }
bool isfinite(double x) { return (__double_as_longlong(x) >> 52 & 0x7ff) != 0x7ff; }
bool signbit(double x) { return __double_as_longlong(x) < 0; }
float copysignf(float x, float sign) {
    return __uint_as_float((__float_as_uint(x) & 0x7fffffff) | (__float_as_uint(sign) & 0x80000000));
}
float copysign(float x, float sign) { return copysignf(x, sign); }
double copysign(double x, double sign) {
    return __longlong_as_double((__double_as_longlong(x) & LLONG_MAX) | (__double_as_longlong(sign) & LLONG_MIN));
}

// Vulkan's min and max may return either side of a NaN.
template <typename T> T __plain_min(T a, T b) __spelled(spirv = "FMin");
template <typename T> T __plain_max(T a, T b) __spelled(spirv = "FMax");
float fminf(float a, float b) __spelled(cuda = hip = "fminf", opencl = "fmin") {
    return isnan(a) ? b : isnan(b) ? a : __plain_min(a, b);
}
float fmaxf(float a, float b) __spelled(cuda = hip = "fmaxf", opencl = "fmax") {
    return isnan(a) ? b : isnan(b) ? a : __plain_max(a, b);
}
double fmin(double a, double b) __spelled(cuda = hip = opencl = "fmin") {
    return isnan(a) ? b : isnan(b) || a < b ? a : b;
}
double fmax(double a, double b) __spelled(cuda = hip = opencl = "fmax") {
    return isnan(a) ? b : isnan(b) || a > b ? a : b;
}
float fmin(float a, float b) { return fminf(a, b); }
float fmax(float a, float b) { return fmaxf(a, b); }
float min(float a, float b) { return fminf(a, b); }
float max(float a, float b) { return fmaxf(a, b); }
double min(double a, double b) { return fmin(a, b); }
double max(double a, double b) { return fmax(a, b); }

template <typename T> T __round_away(T x) {
    T whole = trunc(x);
    return fabs(x - whole) >= T(0.5f) ? whole + copysign(T(1), x) : whole;
}
float roundf(float x) __spelled(cuda = hip = "roundf", opencl = "round") { return __round_away(x); }
double round(double x) __spelled(cuda = hip = opencl = "round") { return __round_away(x); }
float round(float x) { return roundf(x); }
float nearbyintf(float x) { return rintf(x); }
long lrintf(float x) { return rintf(x); }
long lroundf(float x) { return roundf(x); }
long long llrintf(float x) { return rintf(x); }
long long llroundf(float x) { return roundf(x); }
float nearbyint(float x) { return rintf(x); }
double nearbyint(double x) { return rint(x); }
template <typename T> long lrint(T x) { return rint(x); }
template <typename T> long lround(T x) { return round(x); }
template <typename T> long long llrint(T x) { return rint(x); }
template <typename T> long long llround(T x) { return round(x); }
float fdimf(float a, float b) { return a <= b ? 0.0f : a - b; }

template <typename T> T modf(T x, T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? T(0) : x - trunc(x), x);
}
float modff(float x, float *whole) { return modf(x, whole); }
float frexpf(float x, int *exponent) {
    *exponent = 0;
    if (!(__float_as_uint(x) << 1) || !isfinite(x)) return x;
    uint size = __float_as_uint(x) & 0x7fffffff;
    int shift = max(__clz(size) - 8, 0); // of a subnormal
    size <<= shift;
    *exponent = (int)(size >> 23) - 126 - shift;
    return copysignf(__uint_as_float((size & 0x7fffff) | 0x3f000000), x);
}
float frexp(float x, int *exponent) { return frexpf(x, exponent); }
double frexp(double x, int *exponent) {
    *exponent = 0;
    uint64_t size = __double_as_longlong(x) & LLONG_MAX;
    if (!size || !isfinite(x)) return x;
    int shift = max(__clzll(size) - 11, 0); // of a subnormal
    size <<= shift;
    *exponent = (int)(size >> 52) - 1022 - shift;
    return copysign(__longlong_as_double(size << 12 >> 12 | 1022ull << 52), x);
}
float logbf(float x) {
    int exponent;
    frexpf(x, &exponent);
    return x == 0.0f ? -INFINITY : isfinite(x) ? exponent - 1.0f : fabsf(x);
}
int ilogbf(float x) { return isinf(x) ? INT_MAX : isfinite(logbf(x)) ? (int)logbf(x) : INT_MIN; }
float nextafterf(float x, float y) {
    if (isnan(x) || isnan(y) || x == y) return x == y ? y : NAN;
    return x == 0.0f ? copysignf(__int_as_float(1), y)
                     : __int_as_float(__float_as_int(x) + ((x < y) == (x > 0.0f) ? 1 : -1));
}
float ldexpf(float x, int exponent) __spelled(cuda = hip = "ldexpf", opencl = "ldexp") {
    return __portable_ldexp(x, exponent);
}
float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
float scalbnf(float x, int exponent) { return ldexpf(x, exponent); }
double ldexp(double x, int exponent) __spelled(cuda = hip = opencl = "ldexp") { return __portable_ldexp(x, exponent); }

// ---- Transcendental functions ----

#define __GPUCORE_UNARY(name)                                                                                          \
    float name##f(float x) __spelled(cuda = hip = #name "f", opencl = #name) { return __portable_##name(x); }          \
    float name(float x) { return name##f(x); }                                                                         \
    double name(double x) __spelled(cuda = hip = opencl = #name) { return __portable_##name(x); }
#define __GPUCORE_BINARY(name)                                                                                         \
    float name##f(float x, float y) __spelled(cuda = hip = #name "f", opencl = #name) {                                \
        return __portable_##name(x, y);                                                                                \
    }                                                                                                                  \
    float name(float x, float y) { return name##f(x, y); }                                                             \
    double name(double x, double y) __spelled(cuda = hip = opencl = #name) { return __portable_##name(x, y); }
__GPUCORE_UNARY(exp)
__GPUCORE_UNARY(exp2)
__GPUCORE_UNARY(exp10)
__GPUCORE_UNARY(expm1)
__GPUCORE_UNARY(log)
__GPUCORE_UNARY(log2)
__GPUCORE_UNARY(log10)
__GPUCORE_UNARY(log1p)
__GPUCORE_UNARY(cbrt)
__GPUCORE_UNARY(sin)
__GPUCORE_UNARY(cos)
__GPUCORE_UNARY(tan)
__GPUCORE_UNARY(sinpi)
__GPUCORE_UNARY(cospi)
__GPUCORE_UNARY(asin)
__GPUCORE_UNARY(acos)
__GPUCORE_UNARY(atan)
__GPUCORE_UNARY(sinh)
__GPUCORE_UNARY(cosh)
__GPUCORE_UNARY(asinh)
__GPUCORE_UNARY(acosh)
__GPUCORE_UNARY(atanh)
__GPUCORE_UNARY(erf)
__GPUCORE_UNARY(erfc)
__GPUCORE_UNARY(lgamma)
__GPUCORE_UNARY(tgamma)
__GPUCORE_BINARY(remainder)
__GPUCORE_BINARY(pow)
__GPUCORE_BINARY(atan2)
__GPUCORE_BINARY(hypot)
__GPUCORE_BINARY(fmod)
#if __GPUCORE_UNSATURATED_TANH
template <typename T> T __unsaturated_tanh(T x) __spelled(opencl = "tanh");
float tanhf(float x) { return fabsf(x) > 9.02f ? copysignf(1.0f, x) : __unsaturated_tanh(x); }
float tanh(float x) { return tanhf(x); }
double tanh(double x) { return fabs(x) > 19.07 ? copysign(1.0, x) : __unsaturated_tanh(x); }
#else
__GPUCORE_UNARY(tanh)
#endif
#undef __GPUCORE_UNARY
#undef __GPUCORE_BINARY

// By Newton's method on the logarithm of erfc, which is nearly a parabola. y is at most 1.
float __erfc_inverse(float y) {
    if (!(y > 0.0f)) return y == 0.0f ? INFINITY : NAN;
    float x = sqrtf(-logf(y)) * 0.9f;
    for (int i = 0; i < 5; i++) x += logf(erfcf(x) / y) * (erfcf(x) * expf(x * x)) * 0.886226925f;
    return x;
}
float erfinvf(float y) __spelled(cuda = hip = "erfinvf") {
    if (!(fabsf(y) < 0.5f)) return copysignf(__erfc_inverse(1.0f - fabsf(y)), y);
    float x = y * 0.886226925f;
    for (int i = 0; i < 3; i++) x -= (erff(x) - y) * expf(x * x) * 0.886226925f;
    return x;
}
float erfcinvf(float y) __spelled(cuda = hip = "erfcinvf") { return y < 0.5f ? __erfc_inverse(y) : erfinvf(1.0f - y); }
float normcdfinvf(float y) { return -1.41421356f * erfcinvf(2.0f * y); }
float rcbrtf(float x) { return 1.0f / cbrtf(x); }
float rhypotf(float x, float y) { return 1.0f / hypotf(x, y); }

// Far out, erfc magnifies the rounding of its argument t by 2t, so what that rounding lost is made up for.
template <typename T> T __half_erfc(T t, T lost) {
    return T(0.5f) * erfc(t) * (t > 1 && t < 30 ? 1 - 2 * t * lost : 1);
}
float normcdff(float x) {
    const float scale = -0.70710677f, scale_rest = -1.21016175e-8f;
    float t = __fmul_rn(x, scale);
#if __GPUCORE_SPIRV
    float lost = __exact_product(x, scale).rest;
#else
    float lost = fmaf(x, scale, -t);
#endif
    return __half_erfc(t, lost + x * scale_rest);
}
float normcdf(float x) { return normcdff(x); }
double normcdf(double x) {
    const double scale = -M_SQRT1_2, scale_rest = 4.8336466567264567e-17;
    double t = __dmul_rn(x, scale);
    return __half_erfc(t, fma(x, scale, -t) + x * scale_rest);
}

float norm3df(float x, float y, float z) { return hypotf(hypotf(x, y), z); }
void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }
void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }

// ---- The quick forms ----

float __expf(float x) __spelled(cuda = hip = "__expf", opencl = "native_exp", spirv = "Exp");
// Of x up to 127, within 2 ulp on any hardware so far. A subnormal result may be 0.
float __approximate_exp2(float x) __spelled(cuda = hip = "exp2f", opencl = "native_exp2", spirv = "Exp2");
// expf of x up to 0, as a softmax takes it. Vulkan's is a third as long as expf: the hardware's, with what rounding its
// argument lost made up for.
float __falling_exp(float x) __spelled(cuda = hip = "expf", opencl = "exp") {
    const float log2_e = 1.44269502f, log2_e_rest = 1.92596303e-8f;
    float bounded = x < -110.0f ? -110.0f : x, twos = bounded * log2_e, power = __approximate_exp2(twos);
    float lost = __multiply_add(bounded, log2_e_rest, __multiply_add(bounded, log2_e, -twos));
    return __multiply_add(power, lost * 0.693147181f, power);
}
float __exp10f(float x) { return __expf(x * 2.30258509f); }
float __logf(float x) __spelled(cuda = hip = "__logf", opencl = "native_log", spirv = "Log");
float __log2f(float x) __spelled(cuda = hip = "__log2f", opencl = "native_log2", spirv = "Log2");
float __log10f(float x) { return __log2f(x) * 0.301029996f; }
float __sinf(float x) __spelled(cuda = hip = "__sinf", opencl = "native_sin", spirv = "Sin");
float __cosf(float x) __spelled(cuda = hip = "__cosf", opencl = "native_cos", spirv = "Cos");
float __tanf(float x) { return __sinf(x) / __cosf(x); }
void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
float __powf(float x, float y) { return __expf(y * __logf(x)); }
float __fdividef(float a, float b) __spelled(cuda = hip = "__fdividef", opencl = "native_divide", spirv = "FDiv");
float fdividef(float a, float b) { return a / b; }
float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }

// ---- Single operations, which are never fused, and conversions ----

// Adding -0 changes nothing, and leaves no product for a later sum to absorb. Vulkan fuses only where the printer does.
float __fadd_rn(float a, float b) __spelled(cuda = "__fadd_rn") { return a + b; }
double __dadd_rn(double a, double b) __spelled(cuda = "__dadd_rn") { return a + b; }
float __fmul_rn(float a, float b)
    __spelled(cuda = "__fmul_rn", hip = "fmaf($0, $1, -0.0f)", opencl = "fma($0, $1, -0.0f)") {
    return a * b;
}
double __dmul_rn(double a, double b) __spelled(cuda = "__dmul_rn", hip = opencl = "fma($0, $1, -0.0)") { return a * b; }
float __fsub_rn(float a, float b) { return __fadd_rn(a, -b); }
float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
float __fdiv_rn(float a, float b) __spelled(cuda = hip = "($0 / $1)") { return __exact_quotient(a, b); }
float __frcp_rn(float x) { return __fdiv_rn(1.0f, x); }
float __fsqrt_rn(float x) __spelled(cuda = hip = "sqrtf") { return __exact_root(x); }
float __frsqrt_rn(float x) __spelled(cuda = "__frsqrt_rn") { return __exact_inverse_root(x); }
double __dsub_rn(double a, double b) { return __dadd_rn(a, -b); }
double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
double __ddiv_rn(double a, double b) { return a / b; }
double __drcp_rn(double x) { return 1 / x; }
double __dsqrt_rn(double x) { return sqrt(x); }

int __float2int_rn(float x) { return rintf(x); }
int __float2int_rz(float x) { return x; }
int __float2int_rd(float x) { return floorf(x); }
int __float2int_ru(float x) { return ceilf(x); }
uint __float2uint_rn(float x) { return rintf(x); }
uint __float2uint_rz(float x) { return x; }
uint __float2uint_rd(float x) { return floorf(x); }
uint __float2uint_ru(float x) { return ceilf(x); }
long long __float2ll_rn(float x) { return rintf(x); }
unsigned long long __float2ull_rn(float x) { return rintf(x); }
long long __double2ll_rn(double x) { return rint(x); }
int __double2int_rn(double x) { return rint(x); }
int __double2int_rz(double x) { return x; }
int __double2int_rd(double x) { return floor(x); }
int __double2int_ru(double x) { return ceil(x); }
uint __double2uint_rd(double x) { return floor(x); }
float __int2float_rn(int x) { return x; }
float __uint2float_rn(uint x) { return x; }
float __ll2float_rn(long long x) { return x; }
float __double2float_rn(double x) { return x; }
double __int2double_rn(int x) { return x; }
