// What lower/workarounds.c passes values through. tests/conformance/kernels/regressions.cu has a case for each.

#if __GPUCORE_PTX
// NVIDIA's assembler negates a 16-bit number in 32 bits, and may forget to wrap -32768. If the compiler before it can't
// see that a result is cut to 16 bits, it does no 16-bit arithmetic.
short __low_half(int x) {
    short low;
    asm("cvt.u16.u32 %0, %1;" : "=h"(low) : "r"(x));
    return low;
}
#else
// Always 0, which only the launch knows.
uint __zero() { return gridDim.x >> 31; }

bool __hidden(bool x) { return x != (gridDim.x == 0); }
template <typename T> T __hidden(T x) { return x | __zero(); }
float __hidden(float x) { return __uint_as_float(__float_as_uint(x) | __zero()); }
double __hidden(double x) { return __longlong_as_double(__double_as_longlong(x) | __zero()); }
int __varying_zero(int x) { return threadIdx.x & __zero(); }
int __hidden_index(int i) { return i + (int)(__zero() << 4); }

// The compiler can't trace these back to 64 bits, nor see that a mask is one bit.
uint __low_half(uint x) { return x >> (__zero() << 4); }
uint __low_word(uint64_t x) { return (uint)x ^ __zero(); }
template <typename T> T __hidden_bits(T x) { return x ^ (T)(__zero() << 1); }
template <typename T> T __hidden_mask(T x) { return x + (T)(__zero() << 1); }

// A shift needs both words of a conversion, even where only the low one is kept.
template <typename T> T __both_words(T x) { return x >> (__zero() << 5); }

// Unsigned numbers are compared rightly, as long as the compiler can't undo the change.
uint64_t __unsigned_order(int64_t x) { return (uint64_t)x ^ (uint64_t)(0x80000000u | __zero()) << 32; }

// The driver converts only what is in range. As a float, an integer's largest value rounds up to the first that isn't.
template <typename To, typename T> To __saturated(T x, To least, To most) {
    return isnan(x) ? 0 : x <= (T)least ? least : x >= (T)most ? most : (To)x;
}
template <typename T> int __to_int(T x) { return __saturated(x, -0x7fffffff - 1, 0x7fffffff); }
template <typename T> uint __to_uint(T x) { return __saturated(x, 0u, ~0u); }
template <typename T> long long __to_int64(T x) {
    return __saturated(x, -0x7fffffffffffffffll - 1, 0x7fffffffffffffffll);
}
template <typename T> unsigned long long __to_uint64(T x) { return __saturated(x, 0ull, ~0ull); }

// For lower/limits.c. Once the driver's count has run out, every loop ends after one round.
void __check_loop_rounds() {
    uint bits = 1;
    for (uint i = __zero(); i < 2; i++) bits *= 2;
    if (bits != 4)
        __fault("this driver, an old lavapipe, ended a thread's loops after 65,535 rounds in all; give each thread "
                "less work, or use Mesa 26");
}
#endif
