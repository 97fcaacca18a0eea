// For lang_maths.c, whose tables list the functions in this order.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T, int N> __device__ void store(T *results, int count, const T (&all)[N]) {
    for (int k = 0; k < N; k++) results[k * count + blockIdx.x * blockDim.x + threadIdx.x] = all[k];
}

template <typename T> __global__ void basic(T *results, const T *arguments, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, exponent;
    T x = arguments[2 * i], y = arguments[2 * i + 1], whole, fraction = modf(x, &whole),
      significand = frexp(x, &exponent);
    const T all[] = {x / y,      sqrt(x),    rsqrt(x),       round(x), rint(x), floor(x),    ceil(x),    trunc(x),
                     fmin(x, y), fmax(x, y), copysign(x, y), fraction, whole,   significand, (T)exponent};
    store(results, count, all);
}

template <typename T> __global__ void transcendental(T *results, const T *arguments, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    T x = arguments[2 * i], y = arguments[2 * i + 1], sine, cosine;
    sincos(x, &sine, &cosine);
    const T all[] = {cbrt(x),   hypot(x, y), exp(x),     exp2(x),      exp10(x),        expm1(x), log(x),   log2(x),
                     log10(x),  log1p(x),    pow(x, y),  sin(x),       cos(x),          tan(x),   asin(x),  acos(x),
                     atan(x),   atan2(x, y), sinh(x),    cosh(x),      tanh(x),         asinh(x), acosh(x), atanh(x),
                     erf(x),    erfc(x),     fmod(x, y), ldexp(x, 30), remainder(x, y), sinpi(x), cospi(x), tgamma(x),
                     lgamma(x), normcdf(x),  sine,       cosine};
    store(results, count, all);
}

template __global__ void basic<float>(float *, const float *, int);
template __global__ void basic<double>(double *, const double *, int);
template __global__ void transcendental<float>(float *, const float *, int);
template __global__ void transcendental<double>(double *, const double *, int);

extern "C" __global__ void only_in_float(float *results, const float2 *arguments, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = arguments[i].x, y = arguments[i].y, sine, cosine;
    sincospif(x, &sine, &cosine);
    const float all[] = {logbf(x), nextafterf(x, y), fdimf(x, y), rcbrtf(x),   rhypotf(x, y), norm3df(x, y, y),
                         sine,     cosine,           erfinvf(x),  erfcinvf(x), normcdfinvf(x)};
    store(results, count, all);
}

// Each thread takes one 16-bit pattern, and the floats just below, at and just above the midpoint to the next.
template <typename H> __device__ void convert_around(float *widened, ushort4 *rounded, unsigned short bits) {
    unsigned short next = bits + 1;
    float low = (float)*(H *)&bits, high = (float)*(H *)&next, middle = low + (high - low) * 0.5f;
    H results[4] = {(H)low, (H)__uint_as_float(__float_as_uint(middle) - 1), (H)middle,
                    (H)__uint_as_float(__float_as_uint(middle) + 1)};
    widened[bits] = low;
    rounded[bits] = make_ushort4(*(unsigned short *)&results[0], *(unsigned short *)&results[1],
                                 *(unsigned short *)&results[2], *(unsigned short *)&results[3]);
}

extern "C" __global__ void sixteen_bits(float *widened, ushort4 *rounded, bool is_bf16) {
    unsigned short bits = blockIdx.x * blockDim.x + threadIdx.x;
    if (is_bf16)
        convert_around<__nv_bfloat16>(widened, rounded, bits);
    else
        convert_around<half>(widened, rounded, bits);
}

extern "C" __global__ void quick_forms(float *results, const float2 *arguments, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = arguments[i].x, y = arguments[i].y;
    const float all[] = {__expf(x), __logf(x), __sinf(x), __cosf(x), __fdividef(x, y)};
    store(results, count, all);
}
