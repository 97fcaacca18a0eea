// Atomics, and loads and stores with cache hints. The hints are dropped.

template <typename T> T __ldg(const T *from) { return *from; }
template <typename T> T __ldca(const T *from) { return *from; }
template <typename T> T __ldcs(const T *from) { return *from; }
template <typename T> T __ldlu(const T *from) { return *from; }
template <typename T, typename V> void __stcs(T *to, V value) { *to = value; }
template <typename T, typename V> void __stcg(T *to, V value) { *to = value; }
template <typename T, typename V> void __stwb(T *to, V value) { *to = value; }
template <typename T, typename V> void __stwt(T *to, V value) { *to = value; }

// Kernels use these two to see what other blocks wrote, so they must pass the nearest cache.
template <typename T> T __ldcg(const T *from) {
    if constexpr (sizeof(T) % 4 == 0 && alignof(T) >= 4) {
        T value;
        for (int i = 0; i < sizeof(T) / 4; i++) ((uint *)&value)[i] = ((const volatile uint *)from)[i];
        return value;
    } else {
        return *(const volatile T *)from;
    }
}
template <typename T> T __ldcv(const T *from) { return __ldcg(from); }

void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) ((uchar *)to)[i] = ((const uchar *)from)[i];
    return to;
}
void *memset(void *to, int value, size_t size) {
    for (size_t i = 0; i < size; i++) ((uchar *)to)[i] = value;
    return to;
}

// ---- What the targets have ----

#define __GPUCORE_ATOMIC_32(name, in_opencl, in_spirv)                                                                 \
    uint __##name(uint &x, uint v)                                                                                     \
        __GPUCORE_ATOMIC __spelled(cuda = hip = #name "(&$0, $1)", opencl = #in_opencl "(&$0, $1)",                    \
                                   spirv = #in_spirv "(&$0, Device, Relaxed, $1)");
__GPUCORE_ATOMIC_32(atomicAdd, atomic_add, AtomicIAdd)
__GPUCORE_ATOMIC_32(atomicExch, atomic_xchg, AtomicExchange)
__GPUCORE_ATOMIC_32(atomicMin, atomic_min, AtomicUMin)
__GPUCORE_ATOMIC_32(atomicMax, atomic_max, AtomicUMax)
__GPUCORE_ATOMIC_32(atomicAnd, atomic_and, AtomicAnd)
__GPUCORE_ATOMIC_32(atomicOr, atomic_or, AtomicOr)
__GPUCORE_ATOMIC_32(atomicXor, atomic_xor, AtomicXor)
#undef __GPUCORE_ATOMIC_32
uint __atomicCAS(uint &x, uint expected, uint v) __GPUCORE_ATOMIC
    __spelled(cuda = hip = "atomicCAS(&$0, $1, $2)", opencl = "atomic_cmpxchg(&$0, $1, $2)",
              spirv = "AtomicCompareExchange(&$0, Device, Relaxed, Relaxed, $2, $1)");
uint64_t __atomicCAS(uint64_t &x, uint64_t expected, uint64_t v) __GPUCORE_ATOMIC __GPUCORE_NEEDS_ATOMICS_64
    __spelled(cuda = hip = "atomicCAS(&$0, $1, $2)", opencl = "atom_cmpxchg(&$0, $1, $2)",
              spirv = "Capability(Int64Atomics); AtomicCompareExchange(&$0, Device, Relaxed, Relaxed, $2, $1)");
uint64_t __atomicAdd(uint64_t &x, uint64_t v) __GPUCORE_ATOMIC __GPUCORE_NEEDS_ATOMICS_64
    __spelled(cuda = hip = "atomicAdd(&$0, $1)", opencl = "atom_add(&$0, $1)",
              spirv = "Capability(Int64Atomics); AtomicIAdd(&$0, Device, Relaxed, $1)");
int __atomicMin(int &x, int v) __GPUCORE_ATOMIC __spelled(spirv = "AtomicSMin(&$0, Device, Relaxed, $1)");
int __atomicMax(int &x, int v) __GPUCORE_ATOMIC __spelled(spirv = "AtomicSMax(&$0, Device, Relaxed, $1)");
float __atomicAdd(float &x, float v) __GPUCORE_ATOMIC
    __spelled(spirv = "Capability(AtomicFloat32AddEXT); AtomicFAddEXT(&$0, Device, Relaxed, $1)");
double __atomicAdd(double &x, double v) __GPUCORE_ATOMIC __GPUCORE_NEEDS_ATOMICS_64
    __spelled(spirv = "Capability(AtomicFloat64AddEXT); AtomicFAddEXT(&$0, Device, Relaxed, $1)");

// ---- The rest, by compare-and-swap where a target lacks them ----

// Replaces the word `old` with `value`, and returns the `old` that it replaced.
#define __GPUCORE_UPDATE(Word, value)                                                                                  \
    for (Word old = *(Word *)at, seen;; old = seen) {                                                                  \
        Word wanted = value;                                                                                           \
        if ((seen = __atomicCAS(*(Word *)at, old, wanted)) == old) return old;                                         \
    }
// clang-format off
uint __add_float_bits(float *at, float v) { __GPUCORE_UPDATE(uint, __float_as_uint(__uint_as_float(old) + v)) }
uint64_t __add_double_bits(double *at, double v) {
    __GPUCORE_UPDATE(uint64_t, __double_as_longlong(__longlong_as_double(old) + v))
}
uint atomicInc(uint *at, uint limit) __GPUCORE_EFFECT __spelled(cuda = hip = "atomicInc") {
    __GPUCORE_UPDATE(uint, old >= limit ? 0 : old + 1)
}
uint atomicDec(uint *at, uint limit) __GPUCORE_EFFECT __spelled(cuda = hip = "atomicDec") {
    __GPUCORE_UPDATE(uint, old == 0 || old > limit ? limit : old - 1)
}
long long atomicMin(long long *at, long long v) { __GPUCORE_UPDATE(uint64_t, min((int64_t)old, v)) }
long long atomicMax(long long *at, long long v) { __GPUCORE_UPDATE(uint64_t, max((int64_t)old, v)) }
unsigned long long atomicMin(unsigned long long *at, unsigned long long v) { __GPUCORE_UPDATE(uint64_t, min(old, v)) }
unsigned long long atomicMax(unsigned long long *at, unsigned long long v) { __GPUCORE_UPDATE(uint64_t, max(old, v)) }
unsigned long long atomicAnd(unsigned long long *at, unsigned long long v) { __GPUCORE_UPDATE(uint64_t, old & v) }
unsigned long long atomicOr(unsigned long long *at, unsigned long long v) { __GPUCORE_UPDATE(uint64_t, old | v) }
unsigned long long atomicXor(unsigned long long *at, unsigned long long v) { __GPUCORE_UPDATE(uint64_t, old ^ v) }
unsigned long long atomicExch(unsigned long long *at, unsigned long long v) { __GPUCORE_UPDATE(uint64_t, v) }
// clang-format on
#undef __GPUCORE_UPDATE

float atomicAdd(float *at, float v) __GPUCORE_EFFECT __spelled(cuda = hip = "atomicAdd") {
#if __GPUCORE_ATOMIC_ADD_WIDTHS & 32
    return __atomicAdd(*at, v);
#else
    return __uint_as_float(__add_float_bits(at, v));
#endif
}
double atomicAdd(double *at, double v) __GPUCORE_EFFECT __spelled(cuda = hip = "atomicAdd") {
#if __GPUCORE_ATOMIC_ADD_WIDTHS & 64
    return __atomicAdd(*at, v);
#else
    return __longlong_as_double(__add_double_bits(at, v));
#endif
}
float atomicExch(float *at, float v) { return __uint_as_float(__atomicExch(*(uint *)at, __float_as_uint(v))); }
unsigned long long atomicAdd(unsigned long long *at, unsigned long long v) { return __atomicAdd(*at, v); }
unsigned long long atomicCAS(unsigned long long *at, unsigned long long expected, unsigned long long v) {
    return __atomicCAS(*at, expected, v);
}

uint atomicAdd(uint *at, uint v) { return __atomicAdd(*at, v); }
uint atomicSub(uint *at, uint v) { return __atomicAdd(*at, -v); }
uint atomicExch(uint *at, uint v) { return __atomicExch(*at, v); }
uint atomicMin(uint *at, uint v) { return __atomicMin(*at, v); }
uint atomicMax(uint *at, uint v) { return __atomicMax(*at, v); }
uint atomicAnd(uint *at, uint v) { return __atomicAnd(*at, v); }
uint atomicOr(uint *at, uint v) { return __atomicOr(*at, v); }
uint atomicXor(uint *at, uint v) { return __atomicXor(*at, v); }
uint atomicCAS(uint *at, uint expected, uint v) { return __atomicCAS(*at, expected, v); }

int atomicAdd(int *at, int v) { return __atomicAdd(*(uint *)at, v); }
int atomicSub(int *at, int v) { return __atomicAdd(*(uint *)at, -(uint)v); }
int atomicExch(int *at, int v) { return __atomicExch(*(uint *)at, v); }
int atomicMin(int *at, int v) __GPUCORE_ATOMIC __spelled(cuda = hip = "atomicMin", opencl = "atomic_min") {
    return __atomicMin(*at, v);
}
int atomicMax(int *at, int v) __GPUCORE_ATOMIC __spelled(cuda = hip = "atomicMax", opencl = "atomic_max") {
    return __atomicMax(*at, v);
}
int atomicAnd(int *at, int v) { return __atomicAnd(*(uint *)at, v); }
int atomicOr(int *at, int v) { return __atomicOr(*(uint *)at, v); }
int atomicXor(int *at, int v) { return __atomicXor(*(uint *)at, v); }
int atomicCAS(int *at, int expected, int v) { return __atomicCAS(*(uint *)at, expected, v); }
template <typename T, typename V> T atomicAdd_block(T *at, V v) { return atomicAdd(at, v); }

// A 16-bit number is changed through the word that holds it.
template <typename H> H __add_16_bits(H *at, H v) {
    uint shift = ((size_t)at & 2) * 8, *word = (uint *)((char *)at - shift / 8);
    for (uint old = *word, seen;; old = seen) {
        ushort bits = old >> shift;
        H before = *(H *)&bits, after = before + v;
        seen = __atomicCAS(*word, old, (old & ~(0xffffu << shift)) | (uint) * (ushort *)&after << shift);
        if (seen == old) return before;
    }
}
half atomicAdd(half *at, half v) { return __add_16_bits(at, v); }
__nv_bfloat16 atomicAdd(__nv_bfloat16 *at, __nv_bfloat16 v) { return __add_16_bits(at, v); }
half2 atomicAdd(half2 *at, half2 v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
bfloat162 atomicAdd(bfloat162 *at, bfloat162 v) { return {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)}; }
