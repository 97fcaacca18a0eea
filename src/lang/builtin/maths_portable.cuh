// Single-precision functions for GLSL, from little more than + - * and /. They don't count on a true fma, which
// Vulkan doesn't promise: a product that must be exact has factors of 12 bits.
#if __GPUCORE_GLSL

template <int N> float __polynomial(float x, const float (&rising)[N]) {
    float sum = rising[N - 1];
#pragma unroll
    for (int i = N - 2; i >= 0; i--) sum = sum * x + rising[i];
    return sum;
}

float __top_bits(float x) { return __uint_as_float(__float_as_uint(x) & 0xfffff000); }
float __power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }
int __small_int(float whole) __spelled(glsl = "int");
const float __ln2_top = 0x1.62ep-1f, __ln2_rest = 3.19461849e-5f;

// a * b, as its rounded value and the error in that.
float2 __exact_product(float a, float b) {
    float product = __fmul_rn(a, b), a_top = __top_bits(a), b_top = __top_bits(b), a_rest = a - a_top,
          b_rest = b - b_top;
    return {product, (((a_top * b_top - product) + a_top * b_rest) + a_rest * b_top) + a_rest * b_rest};
}

float __portable_ldexp(float x, int exponent) {
    exponent = max(-300, min(exponent, 300));
    int third = exponent / 3;
    return x * __power_of_two(third) * __power_of_two(third) * __power_of_two(exponent - 2 * third);
}

// ---- Exponentials ----

// e^r - 1, for |r| up to ln 2 / 2.
float __small_expm1(float r) {
    const float series[] = {1.0f / 2, 1.0f / 6, 1.0f / 24, 1.0f / 120, 1.0f / 720, 1.0f / 5040, 1.0f / 40320};
    return r + r * r * __polynomial(r, series);
}

float __scaled(float x, float exponent) {
    int whole = __small_int(exponent);
    return x * __power_of_two(whole >> 1) * __power_of_two(whole - (whole >> 1));
}

// e^(x + small)
float __exp_of_sum(float x, float small) {
    float bounded = __plain_max(-105.0f, __plain_min(x, 89.0f)), twos = rintf(bounded * 1.44269504f);
    float r = (bounded - twos * __ln2_top) + ((bounded == x ? small : 0.0f) - twos * __ln2_rest);
    return isnan(x) ? x : __scaled(1.0f + __small_expm1(r), twos);
}

float __portable_exp(float x) { return __exp_of_sum(x, 0.0f); }
float __portable_exp10(float x) { return __portable_pow(10.0f, x); }
float __portable_exp2(float x) {
    float bounded = __plain_max(-151.0f, __plain_min(x, 129.0f)), twos = rintf(bounded);
    return isnan(x) ? x : __scaled(1.0f + __small_expm1((bounded - twos) * 0.693147181f), twos);
}

float __portable_expm1(float x) {
    if (!(fabsf(x) < 17.0f)) return __portable_exp(x) - 1.0f;
    float twos = rintf(x * 1.44269504f), scale = __power_of_two(__small_int(twos));
    float small = __small_expm1((x - twos * __ln2_top) - twos * __ln2_rest);
    return twos == 0 ? copysignf(small, x) : scale * small + (scale - 1.0f);
}

float __portable_cosh(float x) {
    float half_exp = __exp_of_sum(fabsf(x) - 1.0f, 0.0f) * 1.35914091f; // overflows no sooner than the result
    if (fabsf(x) < 80.0f) half_exp = 0.5f * __portable_exp(fabsf(x));
    return half_exp + 0.25f / half_exp;
}

float __portable_sinh(float x) {
    float grown = __portable_expm1(fabsf(x));
    return copysignf(fabsf(x) > 17.0f ? __portable_cosh(x) : 0.5f * (grown + grown / (grown + 1.0f)), x);
}

float __portable_tanh(float x) {
    float grown = __portable_expm1(2.0f * fabsf(x));
    return copysignf(fabsf(x) > 10.0f ? 1.0f : grown / (grown + 2.0f), x);
}

// ---- Logarithms ----

// ln of x's significand, taken between sqrt(1/2) and sqrt(2), as a sum of two floats. x is positive and finite.
float2 __log_of_significand(float x, float &twos) {
    int exponent;
    float m = frexpf(x, &exponent);
    if (m < 0.707106781f) m *= 2.0f, exponent--;
    twos = exponent;

    // ln m = 2 atanh(s), where s = (m - 1) / (m + 1).
    float above = m - 1.0f, below = m + 1.0f, below_rest = m - (below - 1.0f), s = above / below;
    float2 back = __exact_product(s, below);
    float s_rest = (((above - back.x) - back.y) - s * below_rest) / below;
    const float series[] = {2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9, 2.0f / 11};
    float square = s * s, tail = s * square * __polynomial(square, series) + 2.0f * s_rest * (1.0f + square);
    float sum = 2.0f * s + tail;
    return {sum, (2.0f * s - sum) + tail};
}

float __log_or_special(float x, float result) {
    return !(__float_as_uint(x) << 1) ? -INFINITY : isnan(x) || signbit(x) ? NAN : isinf(x) ? x : result;
}

float __portable_log(float x) {
    float twos;
    float2 part = __log_of_significand(x, twos);
    return __log_or_special(x, twos * __ln2_top + (part.x + (twos * __ln2_rest + part.y)));
}

float __portable_log2(float x) {
    float twos;
    float2 part = __log_of_significand(x, twos);
    return __log_or_special(x, twos + part.x * 1.44269504f);
}

float __portable_log10(float x) { return __portable_log(x) * 0.434294482f; }

float __portable_log1p(float x) {
    float sum = 1.0f + x;
    if (sum == 1.0f) return x;
    return __portable_log(sum) + (sum > 0.0f && sum < 1e7f ? (x - (sum - 1.0f)) / sum : 0.0f);
}

float __portable_asinh(float x) {
    float size = fabsf(x);
    if (size > 1e6f) return copysignf(__portable_log(size) + 0.693147181f, x);
    return copysignf(__portable_log1p(size + size * size / (1.0f + sqrtf(1.0f + size * size))), x);
}

float __portable_acosh(float x) {
    if (x > 1e6f) return __portable_log(x) + 0.693147181f;
    return x >= 1.0f ? __portable_log1p((x - 1.0f) + sqrtf((x - 1.0f) * (x + 1.0f))) : NAN;
}

float __portable_atanh(float x) {
    float size = fabsf(x);
    return size <= 1.0f ? copysignf(size == 1.0f ? INFINITY : 0.5f * __portable_log1p(2.0f * size / (1.0f - size)), x)
                        : NAN;
}

// ---- Powers and roots ----

// x is positive, and both are finite.
float __ordinary_pow(float x, float y) {
    float twos;
    float2 part = __log_of_significand(x, twos);
    float whole = twos * __ln2_top, top = whole + part.x;
    float rest = ((whole - top) + part.x) + (twos * __ln2_rest + part.y), logarithm = top + rest;
    rest = (top - logarithm) + rest;
    float2 product = __exact_product(y, logarithm);
    return __exp_of_sum(product.x, product.y + y * rest);
}

float __portable_pow(float x, float y) {
    if (x == 1.0f || y == 0.0f) return 1.0f;
    if (isnan(x) || isnan(y)) return NAN;
    float size = fabsf(x), result;
    bool is_whole = truncf(y) == y, is_odd = is_whole && truncf(0.5f * y) != 0.5f * y;
    if (size == 0.0f || isinf(x) || isinf(y))
        result = size == 1.0f ? 1.0f : (size > 1.0f) == (y > 0.0f) ? INFINITY : 0.0f;
    else if (x < 0.0f && !is_whole)
        return NAN;
    else
        result = y == 2.0f ? x * x : __ordinary_pow(size, y);
    return is_odd ? copysignf(result, x) : result;
}

float __portable_cbrt(float x) {
    if (x == 0.0f || !isfinite(x)) return x;
    float root = __ordinary_pow(fabsf(x), 1.0f / 3);
    return copysignf(root + (fabsf(x) / (root * root) - root) * (1.0f / 3), x);
}

float __portable_hypot(float x, float y) {
    if (isinf(x) || isinf(y)) return INFINITY;
    float larger = fmaxf(fabsf(x), fabsf(y)), scale = larger > 0x1p50f ? 0x1p-70f : larger < 0x1p-50f ? 0x1p90f : 1.0f;
    x *= scale, y *= scale;
    return sqrtf(x * x + y * y) * (larger > 0x1p50f ? 0x1p70f : larger < 0x1p-50f ? 0x1p-90f : 1.0f);
}

float __portable_fmod(float x, float y) {
    if (!isfinite(x) || isnan(y) || y == 0.0f) return NAN;
    if (fabsf(x) < fabsf(y)) return x;
    int x_exponent, y_exponent;
    uint64_t rest = (uint)(fabsf(frexpf(x, &x_exponent)) * 0x1p24f),
             divisor = (uint)(fabsf(frexpf(y, &y_exponent)) * 0x1p24f);
    for (int gap = x_exponent - y_exponent; gap >= 0; gap -= 39) rest = (rest << min(gap, 39)) % divisor;
    return copysignf(__portable_ldexp((uint)rest, y_exponent - 24), x);
}

float __portable_remainder(float x, float y) {
    float size = fabsf(y), rest = __portable_fmod(fabsf(x), 2.0f * size);
    if (2.0f * rest > size) {
        rest -= size;
        if (2.0f * rest >= size) rest -= size;
    }
    return signbit(x) ? -rest : rest;
}

// ---- Circular functions ----

// sin(r + quarter turns), for |r| up to pi / 4.
float __turned_sine(float r, int quarters) {
    const float odd[] = {-1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880};
    const float even[] = {-1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320, -1.0f / 3628800};
    float square = r * r;
    float result = quarters & 1 ? 1.0f + square * __polynomial(square, even)
                                : copysignf(r + r * square * __polynomial(square, odd), r);
    return quarters & 2 ? -result : result;
}

// Multiplies by the 96 bits of 2 / pi that matter at this exponent. x is at least 2.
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

// x = the result + quarters * pi / 2.
float __reduce(float x, int &quarters) {
    quarters = 0;
    if (!isfinite(x)) return NAN;
    if (fabsf(x) > 1000.0f) {
        float r = __reduce_large(fabsf(x), quarters);
        if (x < 0.0f) quarters = -quarters;
        return x < 0.0f ? -r : r;
    }
    float n = rintf(x * 0.636619772f);
    quarters = __small_int(n);
    return n == 0.0f ? x : (((x - n * 0x1.92p0f) - n * 0x1.fb4p-12f) - n * 0x1.444p-24f) - n * 0x1.68c234p-39f;
}

float __portable_sin(float x) {
    int quarters;
    float r = __reduce(x, quarters);
    return __turned_sine(r, quarters);
}

float __portable_cos(float x) {
    int quarters;
    float r = __reduce(x, quarters);
    return __turned_sine(r, quarters + 1);
}

float __portable_tan(float x) {
    int quarters;
    float r = __reduce(x, quarters);
    return __turned_sine(r, quarters) / __turned_sine(r, quarters + 1);
}

float __sine_of_half_turns(float x, int more_quarters) {
    if (!isfinite(x)) return NAN;
    x -= 2.0f * truncf(0.5f * x);
    float n = rintf(2.0f * x);
    return __turned_sine((x - 0.5f * n) * 3.14159265f, __small_int(n) + more_quarters);
}
float __portable_sinpi(float x) { return __sine_of_half_turns(x, 0); }
float __portable_cospi(float x) { return __sine_of_half_turns(x, 1); }

float __portable_atan2(float y, float x) {
    if (isnan(x) || isnan(y)) return NAN;
    float low = __plain_min(fabsf(x), fabsf(y)), high = __plain_max(fabsf(x), fabsf(y));
    if (high > 0x1p100f) low *= 0.125f, high *= 0.125f;
    bool is_past_half = low > 0.5f * high;
    float t = is_past_half ? (low - high) / (low + high) : high == 0.0f || isinf(high) ? 0.0f : low / high;
    const float series[] = {-1.0f / 3, 1.0f / 5,   -1.0f / 7, 1.0f / 9,   -1.0f / 11,
                            1.0f / 13, -1.0f / 15, 1.0f / 17, -1.0f / 19, 1.0f / 21};
    float angle =
        isinf(low) ? 0.785398163f : t + t * t * t * __polynomial(t * t, series) + (is_past_half ? 0.785398163f : 0.0f);
    if (fabsf(y) > fabsf(x)) angle = 1.57079633f - angle;
    return copysignf(signbit(x) ? 3.14159265f - angle : angle, y);
}

float __other_side(float x) { return fabsf(x) <= 1.0f ? sqrtf((1.0f - x) * (1.0f + x)) : NAN; }
float __portable_atan(float x) { return __portable_atan2(x, 1.0f); }
float __portable_asin(float x) { return __portable_atan2(x, __other_side(x)); }
float __portable_acos(float x) { return __portable_atan2(__other_side(x), x); }

// ---- Gamma ----

// What Stirling's formula lacks, in the logarithm. x is at least 4.
float __stirling_rest(float x) {
    const float series[] = {1.0f / 12, -1.0f / 360, 1.0f / 1260, -1.0f / 1680};
    return __polynomial(1.0f / (x * x), series) / x;
}

// x is positive.
float __positive_gamma(float x) {
    if (x > 36.0f) return INFINITY;
    float divisor = 1.0f;
    for (; x < 4.0f; x += 1.0f) divisor *= x;
    float root = __ordinary_pow(x, 0.5f * x - 0.25f);
    return root * __exp_of_sum(-x, __stirling_rest(x)) * 2.50662827f * root / divisor;
}

float __portable_tgamma(float x) {
    if (x == 0.0f || isnan(x)) return x == 0.0f ? copysignf(INFINITY, x) : x;
    if (x > 0.0f) return __positive_gamma(x);
    if (x > -1e-9f) return 1.0f / x;
    return x == truncf(x) ? NAN : 3.14159265f / (__portable_sinpi(x) * -x) / __positive_gamma(-x);
}

float __portable_lgamma(float x) {
    if (isnan(x)) return x;
    if (isinf(x) || (x <= 0.0f && x == truncf(x))) return INFINITY;
    float size = fabsf(x);
    if (size < 8.0f) return x == 1.0f || x == 2.0f ? 0.0f : __portable_log(fabsf(__portable_tgamma(x)));
    float result = (size - 0.5f) * (__portable_log(size) - 1.0f) + (0.418938533f + __stirling_rest(size));
    return x > 0.0f ? result : __portable_log(3.14159265f / fabsf(size * __portable_sinpi(x))) - result;
}

// ---- The error function ----

// The coefficients interpolate erfc(x) e^(x^2) (1 + 2x) at Chebyshev nodes, over x from 0 to 10.1.
float __portable_erfc(float x) {
    const float fit[] = {1.27697839f,     -0.0927639169f,   -0.166031297f,  0.164053647f,
                         -0.0542057217f,  -0.00804796596f,  0.00863949147f, 0.0012824425f,
                         -0.00125137481f, -0.000373059071f, 2.16677879e-05f};
    float size = __plain_min(fabsf(x), 10.1f);
    float2 square = __exact_product(size, size);
    float result =
        __exp_of_sum(-square.x, -square.y) * __polynomial((size - 2.0f) / (size + 2.0f), fit) / (1.0f + 2.0f * size);
    return isnan(x) ? x : x < 0.0f ? 2.0f - result : size == 10.1f ? 0.0f : result;
}

float __portable_erf(float x) {
    const float series[] = {-1.0f / 3,   1.0f / 10,     -1.0f / 42,    1.0f / 216,     -1.0f / 1320,
                            1.0f / 9360, -1.0f / 75600, 1.0f / 685440, -1.0f / 6894720};
    return copysignf(fabsf(x) < 0.9f ? 1.12837917f * (x + x * x * x * __polynomial(x * x, series))
                                     : 1.0f - __portable_erfc(fabsf(x)),
                     x);
}

#endif
