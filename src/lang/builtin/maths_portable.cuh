// The transcendental functions for Vulkan, in float and in double, from little more than + - * and /. They don't count
// on a true fma, which Vulkan doesn't promise: a product that must be exact has factors of half the digits.
#if __GPUCORE_SPIRV

template <typename T> constexpr T __either(double in_float, double in_double) {
    return sizeof(T) == 4 ? in_float : in_double;
}
template <typename T> constexpr T __pi = M_PI;
template <typename T> constexpr T __ln2 = M_LN2;
template <typename T> constexpr T __log2_e = M_LOG2E;
template <typename T> constexpr T __ln2_top = __either<T>(0x1.62ep-1, 0x1.62e42fefa3p-1);
template <typename T> constexpr T __ln2_rest = __either<T>(3.19461849e-5, 2.8235290563031577e-13);

// A float takes only the first FLOAT_TERMS.
template <int FLOAT_TERMS, typename T, int N> T __polynomial(T x, const T (&rising)[N]) {
    constexpr int TERMS = sizeof(T) == 4 ? FLOAT_TERMS : N;
    T sum = rising[TERMS - 1];
#pragma unroll
    for (int i = TERMS - 2; i >= 0; i--) sum = sum * x + rising[i];
    return sum;
}

float __top_bits(float x) { return __uint_as_float(__float_as_uint(x) & 0xfffff000); }
double __top_bits(double x) { return __longlong_as_double(__double_as_longlong(x) >> 27 << 27); }
float __times_power_of_two(float x, int exponent) { return x * __int_as_float((exponent + 127) << 23); }
double __times_power_of_two(double x, int exponent) { return x * __longlong_as_double((exponent + 1023ll) << 52); }
template <typename T> int __small_int(T whole) __spelled(spirv = "ConvertFToS");
template <typename T> T __clamped(T x, T low, T high) { return __plain_max(low, __plain_min(x, high)); }

// A number with twice the digits: its rounded value, and the error in that.
template <typename T> struct __extended { T value, rest; };

// The larger in size comes first, unless it is 0.
template <typename T> __extended<T> __exact_sum(T larger, T smaller) {
    T sum = larger + smaller;
    return {sum, (larger - sum) + smaller};
}

template <typename T> __extended<T> __exact_product(T a, T b) {
    T product = a * b, a_top = __top_bits(a), b_top = __top_bits(b), a_rest = a - a_top, b_rest = b - b_top;
    return {product, (((a_top * b_top - product) + a_top * b_rest) + a_rest * b_top) + a_rest * b_rest};
}

float __portable_ldexp(float x, int exponent) {
    exponent = max(-300, min(exponent, 300));
    int third = exponent / 3;
    return __times_power_of_two(__times_power_of_two(__times_power_of_two(x, third), third), exponent - 2 * third);
}

double __portable_ldexp(double x, int exponent) {
    int own_exponent;
    uint64_t digits = __significand(x, own_exponent);
    return __is_ordinary(x) ? __nearest<double>(signbit(x), digits, own_exponent + max(-2200, min(exponent, 2200))) : x;
}

// ---- Exponentials ----

// e^r - 1, for |r| up to ln 2 / 2.
template <typename T> T __small_expm1(T r) {
    const T series[] = {1. / 2,     1. / 6,      1. / 24,      1. / 120,      1. / 720,       1. / 5040,
                        1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    return r + r * r * __polynomial<7>(r, series);
}

// e^r 2^twos, or x if that is a NaN.
template <typename T> T __scaled_exp(T r, T twos, T x) {
    int whole = __small_int(twos);
    T result = __times_power_of_two(__times_power_of_two(1 + __small_expm1(r), whole >> 1), whole - (whole >> 1));
    return isnan(x) ? x : result;
}

// e^(x + small)
template <typename T> T __exp_of_sum(T x, T small) {
    constexpr T least = __either<T>(-105, -746), most = __either<T>(89, 710);
    T bounded = __clamped(x, least, most), twos = rint(bounded * __log2_e<T>), r = bounded - __ln2_top<T> * twos;
    return __scaled_exp(r + ((bounded == x ? small : 0) - __ln2_rest<T> * twos), twos, x);
}

template <typename T> T __portable_exp(T x) { return __exp_of_sum(x, T(0)); }
template <typename T> T __portable_exp10(T x) { return __portable_pow(T(10), x); }

template <typename T> T __portable_exp2(T x) {
    constexpr T least = __either<T>(-151, -1076), most = __either<T>(129, 1025);
    T bounded = __clamped(x, least, most), twos = rint(bounded);
    return __scaled_exp((bounded - twos) * __ln2<T>, twos, x);
}

template <typename T> T __portable_expm1(T x) {
    if (!(fabs(x) < 40)) return __portable_exp(x) - 1;
    T twos = rint(x * __log2_e<T>), scale = __times_power_of_two(T(1), __small_int(twos));
    T small = __small_expm1(x - twos * __ln2_top<T> - twos * __ln2_rest<T>);
    return twos == 0 ? copysign(small, x) : scale * small + (scale - 1);
}

template <typename T> T __portable_cosh(T x) {
    constexpr T half_e = M_E / 2;
    bool is_large = fabs(x) >= 80; // so that nothing overflows sooner than the result
    T half_exp = __portable_exp(is_large ? fabs(x) - 1 : fabs(x)) * (is_large ? half_e : 0.5f);
    return half_exp + 0.25f / half_exp;
}

template <typename T> T __portable_sinh(T x) {
    T grown = __portable_expm1(fabs(x));
    return copysign(fabs(x) > 20 ? __portable_cosh(x) : 0.5f * (grown + grown / (grown + 1)), x);
}

template <typename T> T __portable_tanh(T x) {
    constexpr T level = __either<T>(10, 19.1);
    T grown = __portable_expm1(2 * fabs(x));
    return copysign(fabs(x) > level ? 1 : grown / (grown + 2), x);
}

// Short and with no branch, as it is an activation. Near 0, 1 - 2 / (e^2x + 1) would cancel.
float __portable_tanh(float x) {
    const float series[] = {-1. / 3,         2. / 15,          -17. / 315,          62. / 2835,
                            -1382. / 155925, 21844. / 6081075, -929569. / 638512875};
    float size = fabsf(x), square = x * x, near = size + size * square * __polynomial<7>(square, series);
    float far = 1.0f - 2.0f / (__approximate_exp2(size * 2.88539008f) + 1.0f);
    return copysignf(size < 0.55f ? near : size > 9.02f ? 1.0f : far, x);
}

// ---- Logarithms ----

// ln of x's significand, taken between sqrt(1/2) and sqrt(2). x is positive and finite.
template <typename T> __extended<T> __log_of_significand(T x, T &twos) {
    int exponent;
    T m = frexp(x, &exponent);
    if (m < 0.707106781f) m *= 2, exponent--;
    twos = exponent;

    // ln m = 2 atanh(s), where s = (m - 1) / (m + 1).
    T above = m - 1, below = m + 1, below_rest = m - (below - 1), s = above / below;
    __extended<T> back = __exact_product(s, below), square = __exact_product(s, s);
    T s_rest = (((above - back.value) - back.rest) - s * below_rest) / below;
    const T series[] = {2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21, 2. / 23};
    T later = square.value * __polynomial<4>(square.value, series), from_rest = 2 * s_rest * (1 + square.value);
    constexpr T two_thirds = 2. / 3;
    if constexpr (sizeof(T) == 4) {
        return __exact_sum(2 * s, s * square.value * (two_thirds + later) + from_rest);
    } else {
        // A double's pow magnifies the error up to 700 times, so the cube's term is extended too.
        __extended<T> cube = __exact_product(s, square.value), term = __exact_product(cube.value, two_thirds);
        __extended<T> head = __exact_sum(2 * s, term.value);
        T tail = cube.value * (later + 3.700743415417188e-17) + (cube.rest + s * square.rest) * two_thirds;
        return __exact_sum(head.value, head.rest + term.rest + from_rest + tail);
    }
}

template <typename T> T __log_or_special(T x, T result) {
    return !__bits_of(copysign(x, T(1))) ? -INFINITY : isnan(x) || signbit(x) ? NAN : isinf(x) ? x : result;
}

template <typename T> T __portable_log(T x) {
    T twos;
    __extended<T> part = __log_of_significand(x, twos);
    return __log_or_special(x, twos * __ln2_top<T> + (part.value + (twos * __ln2_rest<T> + part.rest)));
}

template <typename T> T __portable_log2(T x) {
    T twos;
    __extended<T> part = __log_of_significand(x, twos);
    return __log_or_special(x, twos + part.value * __log2_e<T>);
}

template <typename T> T __portable_log10(T x) {
    constexpr T log10_e = M_LOG10E;
    return __portable_log(x) * log10_e;
}

template <typename T> T __portable_log1p(T x) {
    constexpr T large = __either<T>(1e7, 4e15);
    T sum = 1 + x;
    if (sum == 1) return x;
    return __portable_log(sum) + (sum > 0 && sum < large ? (x - (sum - 1)) / sum : 0);
}

template <typename T> T __portable_asinh(T x) {
    T size = fabs(x);
    if (size > 1e9f) return copysign(__portable_log(size) + __ln2<T>, x);
    return copysign(__portable_log1p(size + size * size / (1 + sqrt(1 + size * size))), x);
}

template <typename T> T __portable_acosh(T x) {
    if (x > 1e9f) return __portable_log(x) + __ln2<T>;
    return x >= 1 ? __portable_log1p((x - 1) + sqrt((x - 1) * (x + 1))) : NAN;
}

template <typename T> T __portable_atanh(T x) {
    T size = fabs(x);
    return size <= 1 ? copysign(size == 1 ? INFINITY : 0.5f * __portable_log1p(2 * size / (1 - size)), x) : NAN;
}

// ---- Powers and roots ----

// x is positive, and both are finite.
template <typename T> T __ordinary_pow(T x, T y) {
    T twos;
    __extended<T> part = __log_of_significand(x, twos), top = __exact_sum(twos * __ln2_top<T>, part.value);
    __extended<T> logarithm = __exact_sum(top.value, top.rest + (twos * __ln2_rest<T> + part.rest));
    __extended<T> product = __exact_product(y, logarithm.value);
    return __exp_of_sum(product.value, product.rest + y * logarithm.rest);
}

template <typename T> T __portable_pow(T x, T y) {
    if (x == 1 || y == 0) return 1;
    if (isnan(x) || isnan(y)) return NAN;
    T size = fabs(x), result;
    bool is_whole = trunc(y) == y, is_odd = is_whole && trunc(0.5f * y) != 0.5f * y;
    if (size == 0 || isinf(x) || isinf(y))
        result = size == 1 ? 1 : (size > 1) == (y > 0) ? INFINITY : 0;
    else if (x < 0 && !is_whole)
        return NAN;
    else
        result = y == 2 ? x * x : __ordinary_pow(size, y);
    return is_odd ? copysign(result, x) : result;
}

template <typename T> T __portable_cbrt(T x) {
    constexpr T third = 1. / 3;
    if (x == 0 || !isfinite(x)) return x;
    T root = __ordinary_pow(fabs(x), third);
    return copysign(root + (fabs(x) / (root * root) - root) * third, x);
}

template <typename T> T __portable_hypot(T x, T y) {
    constexpr T large = __either<T>(0x1p50, 0x1p450), small = 1 / large, up = __either<T>(0x1p90, 0x1p600),
                down = 1 / up;
    if (isinf(x) || isinf(y)) return INFINITY;
    T larger = fmax(fabs(x), fabs(y)), scale = larger > large ? down : larger < small ? up : 1;
    x *= scale, y *= scale;
    return sqrt(x * x + y * y) * (larger > large ? up : larger < small ? down : 1);
}

template <typename T> T __portable_fmod(T x, T y) {
    constexpr int room = 63 - __digits<T>;
    if (!isfinite(x) || isnan(y) || y == 0) return NAN;
    if (fabs(x) < fabs(y)) return x;
    int x_exponent, y_exponent;
    uint64_t rest = __significand(x, x_exponent), divisor = __significand(y, y_exponent);
    for (int gap = x_exponent - y_exponent; gap >= 0; gap -= room) rest = (rest << min(gap, room)) % divisor;
    return copysign(__portable_ldexp((T)rest, y_exponent), x);
}

template <typename T> T __portable_remainder(T x, T y) {
    T size = fabs(y), rest = __portable_fmod(fabs(x), 2 * size);
    if (2 * rest > size) {
        rest -= size;
        if (2 * rest >= size) rest -= size;
    }
    return signbit(x) ? -rest : rest;
}

// ---- Circular functions ----

// sin(r + quarter turns), for |r| up to pi / 4.
template <typename T> T __turned_sine(T r, int quarters) {
    const T odd[] = {-1. / 6,        1. / 120,        -1. / 5040,          1. / 362880,
                     -1. / 39916800, 1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000};
    const T even[] = {-1. / 2,       1. / 24,        -1. / 720,         1. / 40320,
                      -1. / 3628800, 1. / 479001600, -1. / 87178291200, 1. / 20922789888000};
    T square = r * r;
    T result = quarters & 1 ? 1 + square * __polynomial<5>(square, even)
                            : copysign(r + r * square * __polynomial<4>(square, odd), r);
    return quarters & 2 ? -result : result;
}

// These multiply by the three words of 2 / pi that matter at this exponent. x is at least 2.
float __reduce_large(float x, int &quarters) {
    const uint two_over_pi[] = {0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
    uint bits = __float_as_uint(x), first = (bits >> 23) - 120, words[3];
    for (int i = 0; i < 3; i++)
        words[i] = __funnelshift_l(two_over_pi[first / 32 + i + 1], two_over_pi[first / 32 + i], first);
    uint64_t digits = (bits & 0x7fffff) | 0x800000;
    uint64_t turns = (digits * words[0] << 32) + digits * words[1] + (digits * words[2] >> 32); // 2.62 fixed point
    quarters = (turns + (1ull << 61)) >> 62;
    return (float)((int64_t)(turns << 2)) * (1.57079633f * 0x1p-64f);
}

double __reduce_large(double x, int &quarters) {
    const uint64_t two_over_pi[] = {0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
                                    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
                                    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
                                    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
                                    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
    int exponent;
    uint64_t digits = __significand(x, exponent), words[3];
    uint first = exponent + 62;
    for (int i = 0; i < 3; i++)
        words[i] =
            two_over_pi[first / 64 + i] << first % 64 | two_over_pi[first / 64 + i + 1] >> 1 >> (63 - first % 64);
    uint64_t middle = digits * words[1], low = middle + __umul64hi(digits, words[2]);
    uint64_t turns = digits * words[0] + __umul64hi(digits, words[1]) + (low < middle);
    quarters = (turns + (1ull << 61)) >> 62;
    return ((double)(int64_t)(turns << 2 | low >> 62) + (double)(low << 2) * 0x1p-64) * (M_PI_2 * 0x1p-64);
}

// x = the result + quarters * pi / 2.
template <typename T> T __reduce(T x, int &quarters) {
    constexpr T large = __either<T>(1000, 1e6), per_radian = M_2_PI;
    constexpr T first = __either<T>(0x1.92p0, 0x1.921fb544p0), second = __either<T>(0x1.fb4p-12, 0x1.0b4611a6p-34),
                third = __either<T>(0x1.444p-24, 0x1.3198a2ep-69),
                rest = __either<T>(0x1.68c234p-39, 0x1.b839a252049c1p-104); // of pi / 2
    quarters = 0;
    if (!isfinite(x)) return NAN;
    if (fabs(x) > large) {
        T r = __reduce_large(fabs(x), quarters);
        if (x < 0) quarters = -quarters;
        return x < 0 ? -r : r;
    }
    T n = rint(x * per_radian);
    quarters = __small_int(n);
    return n == 0 ? x : x - n * first - n * second - n * third - n * rest;
}

template <typename T> T __portable_sin(T x) {
    int quarters;
    T r = __reduce(x, quarters);
    return __turned_sine(r, quarters);
}

template <typename T> T __portable_cos(T x) {
    int quarters;
    T r = __reduce(x, quarters);
    return __turned_sine(r, quarters + 1);
}

template <typename T> T __portable_tan(T x) {
    int quarters;
    T r = __reduce(x, quarters);
    return __turned_sine(r, quarters) / __turned_sine(r, quarters + 1);
}

template <typename T> T __sine_of_half_turns(T x, int more_quarters) {
    if (!isfinite(x)) return NAN;
    x -= 2 * trunc(0.5f * x);
    T n = rint(2 * x);
    return __turned_sine((x - 0.5f * n) * __pi<T>, __small_int(n) + more_quarters);
}
template <typename T> T __portable_sinpi(T x) { return __sine_of_half_turns(x, 0); }
template <typename T> T __portable_cospi(T x) { return __sine_of_half_turns(x, 1); }

template <typename T> T __portable_atan2(T y, T x) {
    constexpr T quarter_pi = M_PI_4, large = __either<T>(0x1p100, 0x1p1000);
    if (isnan(x) || isnan(y)) return NAN;
    T low = __plain_min(fabs(x), fabs(y)), high = __plain_max(fabs(x), fabs(y));
    if (high > large) low *= 0.125f, high *= 0.125f;
    bool is_past_half = low > 0.5f * high;
    T t = is_past_half ? (low - high) / (low + high) : high == 0 || isinf(high) ? 0 : low / high;
    const T series[] = {-1. / 3,  1. / 5,  -1. / 7,  1. / 9,  -1. / 11, 1. / 13, -1. / 15, 1. / 17,
                        -1. / 19, 1. / 21, -1. / 23, 1. / 25, -1. / 27, 1. / 29, -1. / 31, 1. / 33,
                        -1. / 35, 1. / 37, -1. / 39, 1. / 41, -1. / 43, 1. / 45, -1. / 47, 1. / 49};
    T angle =
        isinf(low) ? quarter_pi : t + t * t * t * __polynomial<10>(t * t, series) + (is_past_half ? quarter_pi : 0);
    if (fabs(y) > fabs(x)) angle = 2 * quarter_pi - angle;
    return copysign(signbit(x) ? __pi<T> - angle : angle, y);
}

template <typename T> T __other_side(T x) { return fabs(x) <= 1 ? sqrt((1 - x) * (1 + x)) : NAN; }
template <typename T> T __portable_atan(T x) { return __portable_atan2(x, T(1)); }
template <typename T> T __portable_asin(T x) { return __portable_atan2(x, __other_side(x)); }
template <typename T> T __portable_acos(T x) { return __portable_atan2(__other_side(x), x); }

// ---- Gamma ----

template <typename T> constexpr T __stirling_start = __either<T>(4, 8);

// What Stirling's formula lacks, in the logarithm, from that start on.
template <typename T> T __stirling_rest(T x) {
    const T series[] = {1. / 12,        -1. / 360, 1. / 1260,       -1. / 1680,      1. / 1188,
                        -691. / 360360, 1. / 156,  -3617. / 122400, 43867. / 244188, -174611. / 125400};
    return __polynomial<4>(1 / (x * x), series) / x;
}

// x is positive. Moving it up to the start rounds it, which the logarithm's slope there makes up for.
template <typename T> T __positive_gamma(T x) {
    constexpr T most = __either<T>(36, 172), root_of_2_pi = 2.5066282746310005, slope = __either<T>(1.39, 2.08);
    if (x > most) return INFINITY;
    T divisor = 1, steps = 0;
    for (; x + steps < __stirling_start<T>; steps += 1) divisor *= x + steps;
    T moved = x + steps, lost = x - (moved - steps), root = __ordinary_pow(moved, 0.5f * moved - 0.25f);
    return root * __exp_of_sum(-moved, __stirling_rest(moved) + slope * lost) * root_of_2_pi * root / divisor;
}

template <typename T> T __portable_tgamma(T x) {
    if (x == 0 || isnan(x)) return x == 0 ? copysign(T(INFINITY), x) : x;
    if (x > 0) return __positive_gamma(x);
    if (x > -1e-18f) return 1 / x;
    return x == trunc(x) ? NAN : __pi<T> / (__portable_sinpi(x) * -x) / __positive_gamma(-x);
}

template <typename T> T __portable_lgamma(T x) {
    constexpr T constant = 0.41893853320467274; // ln(2 pi) / 2 - 1 / 2
    if (isnan(x)) return x;
    if (isinf(x) || (x <= 0 && x == trunc(x))) return INFINITY;
    T size = fabs(x);
    if (size < 1e-18f) return -__portable_log(size);
    if (x > -25 && x < 8) return x == 1 || x == 2 ? 0 : __portable_log(fabs(__portable_tgamma(x)));
    T result = (size - 0.5f) * (__portable_log(size) - 1) + (constant + __stirling_rest(size));
    return x > 0 ? result : __portable_log(__pi<T> / fabs(size * __portable_sinpi(x))) - result;
}

// ---- The error function ----

// These interpolate erfc(x) e^(x^2) (1 + 2x) at Chebyshev nodes, from 0 to where erfc underflows.
float __erfc_fit(float x) {
    const float fit[] = {1.27697839f,     -0.0927639169f,   -0.166031297f,  0.164053647f,
                         -0.0542057217f,  -0.00804796596f,  0.00863949147f, 0.0012824425f,
                         -0.00125137481f, -0.000373059071f, 2.16677879e-05f};
    return __polynomial<11>((x - 2) / (x + 2), fit);
}

double __erfc_fit(double x) {
    const double fit[] = {
        1.2329951186255526,     -0.13962111684056286,    0.015379652102621091,    0.0680970542547336,
        -0.10103906603637362,   0.09373283499690535,     -0.0663303658110103,     0.03716751556105671,
        -0.016197734065502876,  0.005031969765051122,    -0.0007577732963739462,  -0.00019925553476007838,
        0.0001506220523230599,  -2.4403160497192634e-05, -1.1224293594679385e-05, 5.718067004785881e-06,
        3.006053020270926e-07,  -8.356886054802244e-07,  6.326381936013846e-08,   1.1597564919712835e-07,
        -7.796210935750394e-09, -1.3952812123042384e-08, -1.907388627007971e-09};
    return __polynomial<0>((x - 4) / (x + 4), fit);
}

template <typename T> T __portable_erfc(T x) {
    constexpr T most = __either<T>(10.1, 27.3);
    T size = __plain_min(fabs(x), most);
    __extended<T> square = __exact_product(size, size);
    T result = __exp_of_sum(-square.value, -square.rest) * __erfc_fit(size) / (1 + 2 * size);
    return isnan(x) ? x : x < 0 ? 2 - result : size == most ? 0 : result;
}

template <typename T> T __portable_erf(T x) {
    constexpr T slope = M_2_SQRTPI;
    const T series[] = {-1. / 3,
                        1. / 10,
                        -1. / 42,
                        1. / 216,
                        -1. / 1320,
                        1. / 9360,
                        -1. / 75600,
                        1. / 685440,
                        -1. / 6894720,
                        1. / 76204800,
                        -1. / 918086400,
                        1. / 11975040000,
                        -1. / 168129561600,
                        1. / 2528170444800,
                        -1. / 40537905408000,
                        1. / 690452066304000};
    return copysign(
        fabs(x) < 0.9f ? slope * (x + x * x * x * __polynomial<9>(x * x, series)) : 1 - __portable_erfc(fabs(x)), x);
}

#endif
