// As much of CUDA as the generated programs use, for the host's C++ compiler. It includes nothing, so that the programs
// may use any name.
#define __device__
#define __constant__
#define __shared__ static

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;

// clang-format off
struct alignas(4) uchar4 { unsigned char x, y, z, w; };
struct alignas(4) short2 { short x, y; };
struct alignas(8) int2 { int x, y; };
struct int3 { int x, y, z; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(8) float2 { float x, y; };
// clang-format on

extern "C" {
int printf(const char *format, ...);
float fminf(float, float), fmaxf(float, float), fabsf(float);
float floorf(float), ceilf(float), truncf(float), rintf(float), roundf(float);
double fmin(double, double), fmax(double, double), fabs(double);
double floor(double), ceil(double), trunc(double), rint(double), round(double);
}

const uint4 threadIdx = {};
int __shfl_xor_sync(unsigned, int x, int) { return x; }
float __fmul_rn(float a, float b) { return a * b; }
double __dmul_rn(double a, double b) { return a * b; }
unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
