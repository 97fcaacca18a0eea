// For lang_maths.c, whose table lists the functions in this order.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void functions(float *results, const float2 *arguments, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = arguments[i].x, y = arguments[i].y;
    const float all[] = {
        x / y,     sqrtf(x),  rsqrtf(x),  cbrtf(x),    hypotf(x, y), expf(x),       exp2f(x),         exp10f(x),
        expm1f(x), logf(x),   log2f(x),   log10f(x),   log1pf(x),    powf(x, y),    sinf(x),          cosf(x),
        tanf(x),   asinf(x),  acosf(x),   atanf(x),    atan2f(x, y), sinhf(x),      coshf(x),         tanhf(x),
        asinhf(x), acoshf(x), atanhf(x),  erff(x),     erfcf(x),     fmodf(x, y),   roundf(x),        rintf(x),
        floorf(x), ceilf(x),  truncf(x),  fminf(x, y), fmaxf(x, y),  ldexpf(x, 30), remainderf(x, y), logbf(x),
        sinpif(x), cospif(x), tgammaf(x), lgammaf(x),  erfinvf(x)};
    for (int k = 0; k < sizeof all / sizeof *all; k++) results[k * count + i] = all[k];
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
    for (int k = 0; k < sizeof all / sizeof *all; k++) results[k * count + i] = all[k];
}
