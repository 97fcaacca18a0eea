// Operations that round exactly once, for the targets and drivers that have none such.

int __bits_of(float x) { return __float_as_int(x); }
int64_t __bits_of(double x) { return __double_as_longlong(x); }
void __set_bits(float &x, int64_t bits) { x = __int_as_float(bits); }
void __set_bits(double &x, int64_t bits) { x = __longlong_as_double(bits); }

// a + b, with its last bit set if anything was lost, so that rounding it again is as good as rounding once.
template <typename T> T __odd_sum(T a, T b) {
    T sum = a + b, from_b = sum - a, lost = (a - (sum - from_b)) + (b - from_b);
    if (isfinite(sum) && lost != 0) __set_bits(sum, (__bits_of(sum) - (signbit(lost) != signbit(sum))) | 1);
    return sum;
}

// ---- In integers ----

template <typename T> constexpr int __digits = sizeof(T) == 4 ? 24 : 53;

// Finite, and not zero even where subnormals are flushed.
template <typename T> bool __is_ordinary(T x) { return isfinite(x) && (__bits_of(copysign(x, T(1))) != 0); }

// |x| is the result times 2^exponent.
template <typename T> uint64_t __significand(T x, int &exponent) {
    constexpr uint64_t leading_bit = 1ull << (__digits<T> - 1);
    uint64_t bits = __bits_of(frexp(x, &exponent));
    exponent -= __digits<T>;
    return (bits & (leading_bit - 1)) | leading_bit;
}

// The nearest T to digits * 2^exponent. The last of the digits is set if any after it would be.
template <typename T> T __nearest(bool is_negative, uint64_t digits, int exponent) {
    constexpr int least_exponent = sizeof(T) == 4 ? -149 : -1074, infinite = sizeof(T) == 4 ? 255 : 2047;
    int zeros = __clzll(digits);
    digits <<= zeros;
    exponent -= zeros;
    int shift = max(64 - __digits<T>, least_exponent - exponent);
    uint64_t kept = shift < 64 ? digits >> shift : 0, lost = shift <= 64 ? digits << (64 - shift) : 0;
    kept += (lost | (kept & 1)) > 1ull << 63;
    uint64_t field = min(exponent + shift - least_exponent, infinite);
    T size;
    __set_bits(size, min((field << (__digits<T> - 1)) + kept, (uint64_t)infinite << (__digits<T> - 1)));
    return copysign(size, T(is_negative ? -1 : 1));
}

#if __GPUCORE_PTX
float __exact_quotient(float a, float b) {
    asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#else
// An estimate that is a little low leaves a remainder that fits 32 bits.
float __exact_quotient(float a, float b) {
    int a_exponent, b_exponent;
    if (!__is_ordinary(a) || !__is_ordinary(b)) return frexp(a, &a_exponent) / frexp(b, &b_exponent);
    uint dividend = __significand(a, a_exponent), divisor = __significand(b, b_exponent);
    uint estimate = (uint)((float)dividend / divisor * 0x1p26f) - 64, rest = (dividend << 26) - estimate * divisor;
    return __nearest<float>(signbit(a) != signbit(b), (estimate + rest / divisor) | (rest % divisor != 0),
                            a_exponent - 26 - b_exponent);
}
#endif

// x is the result, of 53 or 54 bits, times 4^half_exponent.
uint64_t __radicand(float x, int &half_exponent) {
    int exponent;
    uint64_t digits = __significand(x, exponent);
    half_exponent = (exponent - 29) >> 1;
    return digits << (exponent - 2 * half_exponent);
}

float __exact_root(float x) {
    int exponent;
    if (!__is_ordinary(x) || signbit(x)) return sqrtf(frexp(x, &exponent));
    uint64_t square = __radicand(x, exponent), root = (uint)sqrtf(square);
    root = (root + square / root) / 2;
    root -= root * root > square;
    return __nearest<float>(false, root | (root * root != square), exponent);
}

// Bisects, around an estimate, for the largest root with root^2 * radicand below 2^108. No result is a tie.
float __exact_inverse_root(float x) {
    int exponent;
    if (!__is_ordinary(x) || signbit(x)) return rsqrtf(frexp(x, &exponent));
    uint64_t radicand = __radicand(x, exponent), root = (uint)(rsqrtf(radicand) * 0x1p54f) - 256;
    for (uint step = 256; step; step /= 2)
        if (__umul64hi((root + step) * (root + step), radicand) < 1ull << 44) root += step;
    return __nearest<float>(false, 2 * root + 1, -55 - exponent);
}

struct __wide {
    uint64_t high, low;
};

// The last bit is set if any that falls off was.
__wide __shifted_down(__wide x, int shift) {
    if (shift >= 64) x = {0, x.high | (x.low != 0)}, shift = min(shift - 64, 63);
    if (!shift) return x;
    return {x.high >> shift, x.high << (64 - shift) | x.low >> shift | (x.low << (64 - shift) != 0)};
}
__wide __negated(__wide x) { return {~x.high + (x.low == 0), -x.low}; }

double __exact_fma(double a, double b, double c) {
    int a_exponent, b_exponent, c_exponent;
    if (!__is_ordinary(a) || !__is_ordinary(b)) return __dadd_rn(__dmul_rn(a, b), c);
    if (!__is_ordinary(c)) return isfinite(c) ? a * b : c;

    // Both terms end with enough zeros for whatever may cancel, and leave room for a carry and a sign.
    uint64_t first = __significand(a, a_exponent) << 10, second = __significand(b, b_exponent) << 10;
    __wide product = {__umul64hi(first, second), first * second}, addend = {__significand(c, c_exponent) << 9, 0};
    int product_exponent = a_exponent + b_exponent - 20, exponent = max(product_exponent, c_exponent - 73);
    product = __shifted_down(product, exponent - product_exponent);
    addend = __shifted_down(addend, exponent - (c_exponent - 73));
    if (signbit(a) != signbit(b)) product = __negated(product);
    if (signbit(c)) addend = __negated(addend);

    __wide sum = {product.high + addend.high + (product.low + addend.low < addend.low), product.low + addend.low};
    bool is_negative = sum.high >> 63;
    if (is_negative) sum = __negated(sum);
    if (!sum.high && !sum.low) return 0;
    int shift = 64 - __clzll(sum.high);
    return __nearest<double>(is_negative, __shifted_down(sum, shift).low, exponent + shift);
}
