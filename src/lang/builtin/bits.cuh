// Bit casts and integer functions.

uint __float_as_uint(float x) __spelled(cuda = hip = "__float_as_uint", opencl = "as_uint", spirv = "Bitcast");
int __float_as_int(float x) __spelled(cuda = hip = "__float_as_int", opencl = "as_int", spirv = "Bitcast");
float __uint_as_float(uint x) __spelled(cuda = hip = "__uint_as_float", opencl = "as_float", spirv = "Bitcast");
float __int_as_float(int x) __spelled(cuda = hip = "__int_as_float", opencl = "as_float", spirv = "Bitcast");
long long __double_as_longlong(double x)
    __spelled(cuda = hip = "__double_as_longlong", opencl = "as_long", spirv = "Bitcast");
double __longlong_as_double(long long x)
    __spelled(cuda = hip = "__longlong_as_double", opencl = "as_double", spirv = "Bitcast");
int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
int __double2loint(double x) { return __double_as_longlong(x); }
double __hiloint2double(int high, int low) { return __longlong_as_double((uint64_t)high << 32 | (uint)low); }

// These have bodies too, for constant expressions.
constexpr int min(int a, int b) __spelled(cuda = hip = opencl = "min", spirv = "SMin") { return a < b ? a : b; }
constexpr int max(int a, int b) __spelled(cuda = hip = opencl = "max", spirv = "SMax") { return a > b ? a : b; }
constexpr uint min(uint a, uint b) __spelled(cuda = hip = opencl = "min", spirv = "UMin") { return a < b ? a : b; }
constexpr uint max(uint a, uint b) __spelled(cuda = hip = opencl = "max", spirv = "UMax") { return a > b ? a : b; }
constexpr int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }
constexpr uint64_t min(uint64_t a, uint64_t b) { return a < b ? a : b; }
constexpr uint64_t max(uint64_t a, uint64_t b) { return a > b ? a : b; }
uint umin(uint a, uint b) { return min(a, b); }
uint umax(uint a, uint b) { return max(a, b); }
long long llmin(long long a, long long b) { return min(a, b); }
long long llmax(long long a, long long b) { return max(a, b); }
unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }
constexpr int abs(int x) { return x < 0 ? -x : x; }
constexpr int64_t abs(int64_t x) { return x < 0 ? -x : x; }
int64_t labs(int64_t x) { return abs(x); }
long long llabs(long long x) { return abs(x); }

// The standard library's differ from CUDA's in what they do with NaN.
namespace std {
template <typename T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <typename T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <typename T> constexpr const T &clamp(const T &x, const T &low, const T &high) {
    return x < low ? low : high < x ? high : x;
}
template <typename T> void swap(T &a, T &b) {
    T kept = a;
    a = b;
    b = kept;
}
} // namespace std

int __mul24(int a, int b) { return (uint)((int)((uint)a << 8) >> 8) * (uint)((int)((uint)b << 8) >> 8); }
uint __umul24(uint a, uint b) { return (a & 0xffffff) * (b & 0xffffff); }
int __mulhi(int a, int b) __spelled(cuda = hip = "__mulhi", opencl = "mul_hi") { return (int64_t)a * b >> 32; }
uint __umulhi(uint a, uint b)
    __spelled(cuda = hip = "__umulhi", opencl = "mul_hi",
              spirv = "CompositeExtract(UMulExtended<TypeStruct(TypeInt(32, 0), TypeInt(32, 0))>($0, $1), 1)");
unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
    __spelled(cuda = hip = "__umul64hi", opencl = "mul_hi") {
    uint64_t a_low = (uint)a, a_high = a >> 32, b_low = (uint)b, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint)middle) >> 32);
}
long long __mul64hi(long long a, long long b) { return __umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0); }
int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
uint __sad(int a, int b, uint sum) { return (uint)max(a, b) - (uint)min(a, b) + sum; }
uint __usad(uint a, uint b, uint sum) { return max(a, b) - min(a, b) + sum; }

int __popc(uint x) __spelled(cuda = hip = "((int)__popc($0))", opencl = "((int)popcount($0))", spirv = "BitCount");
int __popcll(unsigned long long x) { return __popc(x) + __popc(x >> 32); }
int __clz(int x) __spelled(cuda = hip = "((int)__clz($0))", opencl = "clz", spirv = "ISub(31u, FindUMsb($0))");
int __clzll(long long x) { return x >> 32 ? __clz(x >> 32) : 32 + __clz(x); }
int __ffs(int x) { return 32 - __clz(x & -(uint)x); }
int __ffsll(long long x) { return 64 - __clzll(x & -(uint64_t)x); }
uint __brev(uint x) __spelled(cuda = hip = "__brev", spirv = "BitReverse") {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}
unsigned long long __brevll(unsigned long long x) { return (uint64_t)__brev(x) << 32 | __brev(x >> 32); }
uint __funnelshift_l(uint low, uint high, uint shift) { return ((uint64_t)high << 32 | low) << (shift & 31) >> 32; }
uint __funnelshift_r(uint low, uint high, uint shift) { return ((uint64_t)high << 32 | low) >> (shift & 31); }

uint __byte_perm(uint low, uint high, uint selectors)
    __spelled(cuda = "__byte_perm", hip = "__builtin_amdgcn_perm($1, $0, __byte_perm(0x03020100, 0x07060504, $2))") {
    uint result = 0;
    for (int i = 0; i < 4; i++) {
        uint selector = selectors >> 4 * i;
        result |= ((selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff) << 8 * i;
    }
    return result;
}

#if !__GPUCORE_INTEGER_DOT
template <typename T> T __dp4a(T a, T b, T sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += ((T)((uint)a << shift) >> 24) * ((T)((uint)b << shift) >> 24);
    return sum;
}
#elif __GPUCORE_PTX
int __dp4a(int a, int b, int sum) {
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}
uint __dp4a(uint a, uint b, uint sum) {
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}
#else
int __dp4a(int a, int b, int sum)
    __spelled(hip = "__builtin_amdgcn_sdot4($0, $1, $2, false)",
              opencl = "(dot_4x8packed_ss_int(as_uint($0), as_uint($1)) + $2)",
              spirv = "Capability(DotProductInput4x8BitPacked); IAdd(SDot($0, $1, 0), $2)");
uint __dp4a(uint a, uint b, uint sum)
    __spelled(hip = "__builtin_amdgcn_udot4($0, $1, $2, false)", opencl = "(dot_4x8packed_uu_uint($0, $1) + $2)",
              spirv = "Capability(DotProductInput4x8BitPacked); IAdd(UDot($0, $1, 0), $2)");
#endif
