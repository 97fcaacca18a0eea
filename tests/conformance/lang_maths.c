/* The accuracy that docs/kernel-language.md states, against the host's long double library. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "evaluation.h"
#include "mirror.h"

enum { COUNT = 1 << 15, MAX_FUNCTIONS = 40, PATTERNS = 1 << 16 };

typedef long double wide;

/* ---- References that the host lacks ---- */

static wide divide(wide x, wide y) { return x / y; }
static wide inverse_root(wide x) { return 1 / sqrtl(x); }
static wide inverse_cube_root(wide x) { return 1 / cbrtl(x); }
static wide inverse_hypotenuse(wide x, wide y) { return 1 / hypotl(x, y); }
static wide diagonal(wide x, wide y) { return hypotl(x, sqrtl(2) * y); }
static wide power_of_ten(wide x) { return powl(10, x); }
static wide scale_up(wide x) { return ldexpl(x, 30); }
static wide next_float(wide x, wide y) { return nextafterf((float)x, (float)y); }
static wide fraction_of(wide x) { return isinf(x) ? 0 : x - truncl(x); }
static wide exponent_of(wide x) { return x != 0 && isfinite(x) ? logbl(x) + 1 : 0; }
static wide significand_of(wide x) { return ldexpl(x, -(int)exponent_of(x)); }
static wide normal_distribution(wide x) { return erfcl(-x / sqrtl(2)) / 2; }

static wide sine_of_half_turns(wide x) {
    wide within = remainderl(x, 2);
    return sinl(acosl(-1) * (fabsl(within) > 0.5 ? copysignl(1, within) - within : within));
}
static wide cosine_of_half_turns(wide x) { return sine_of_half_turns(0.5 - fabsl(remainderl(x, 2))); }

static wide inverse_erf(wide y) {
    if (!(fabsl(y) < 1)) return fabsl(y) == 1 ? y * INFINITY : NAN;
    double x = 0;
    for (int i = 0; i < 40; i++) x -= (erf(x) - (double)y) * exp(x * x) * sqrt(acos(-1)) / 2;
    return x;
}

static wide inverse_erfc(wide y) {
    if (!(y > 0 && y < 0.5)) return y < 0 ? NAN : inverse_erf(1 - y);
    double x = 0;
    for (int bit = 4; bit > -40; bit--)
        if (erfc(x + ldexp(1, bit)) > y) x += ldexp(1, bit);
    return x;
}
static wide inverse_normal_distribution(wide y) { return -sqrtl(2) * inverse_erfc(2 * y); }

/* ---- The stated accuracy ---- */

typedef struct function {
    const char *name;
    wide (*unary)(wide), (*binary)(wide, wide);
    double ulps;
    double least_size; /* ulps are no smaller than this number's */
} function;

static const function basic[] = {
    {"x / y", NULL, divide, 3, 0},
    {"sqrt", sqrtl, NULL, 3, 0},
    {"rsqrt", inverse_root, NULL, 3, 0},
    {"round", roundl, NULL, 0, 0},
    {"rint", rintl, NULL, 0, 0},
    {"floor", floorl, NULL, 0, 0},
    {"ceil", ceill, NULL, 0, 0},
    {"trunc", truncl, NULL, 0, 0},
    {"fmin", NULL, fminl, 0, 0},
    {"fmax", NULL, fmaxl, 0, 0},
    {"copysign", NULL, copysignl, 0, 0},
    {"modf", fraction_of, NULL, 0, 0},
    {"modf's whole part", truncl, NULL, 0, 0},
    {"frexp", significand_of, NULL, 0, 0},
    {"frexp's exponent", exponent_of, NULL, 0, 0},
};

static const function transcendental[] = {
    {"cbrt", cbrtl, NULL, 4, 0},
    {"hypot", NULL, hypotl, 4, 0},
    {"exp", expl, NULL, 3, 0},
    {"exp2", exp2l, NULL, 3, 0},
    {"exp10", power_of_ten, NULL, 4, 0},
    {"expm1", expm1l, NULL, 3, 0},
    {"log", logl, NULL, 3, 0},
    {"log2", log2l, NULL, 3, 0},
    {"log10", log10l, NULL, 3, 0},
    {"log1p", log1pl, NULL, 3, 0},
    {"pow", NULL, powl, 16, 0},
    {"sin", sinl, NULL, 4, 0},
    {"cos", cosl, NULL, 4, 0},
    {"tan", tanl, NULL, 6, 0},
    {"asin", asinl, NULL, 6, 0},
    {"acos", acosl, NULL, 6, 0},
    {"atan", atanl, NULL, 6, 0},
    {"atan2", NULL, atan2l, 6, 0},
    {"sinh", sinhl, NULL, 5, 0},
    {"cosh", coshl, NULL, 5, 0},
    {"tanh", tanhl, NULL, 5, 0},
    {"asinh", asinhl, NULL, 5, 0},
    {"acosh", acoshl, NULL, 5, 0},
    {"atanh", atanhl, NULL, 5, 0},
    {"erf", erfl, NULL, 16, 0},
    {"erfc", erfcl, NULL, 16, 0},
    {"fmod", NULL, fmodl, 0, 0},
    {"ldexp", scale_up, NULL, 0, 0},
    {"remainder", NULL, remainderl, 0, 0},
    {"sinpi", sine_of_half_turns, NULL, 4, 0},
    {"cospi", cosine_of_half_turns, NULL, 4, 0},
    {"tgamma", tgammal, NULL, 16, 1e-30},
    {"lgamma", lgammal, NULL, 16, 1},
    {"normcdf", normal_distribution, NULL, 20, 0},
    {"sincos's sine", sinl, NULL, 4, 0},
    {"sincos's cosine", cosl, NULL, 4, 0},
};

static const function only_in_float[] = {
    {"logbf", logbl, NULL, 0, 0},
    {"nextafterf", NULL, next_float, 0, 0},
    {"fdimf", NULL, fdiml, 1, 0},
    {"rcbrtf", inverse_cube_root, NULL, 8, 0},
    {"rhypotf", NULL, inverse_hypotenuse, 8, 0},
    {"norm3df", NULL, diagonal, 8, 0},
    {"sincospif's sine", sine_of_half_turns, NULL, 4, 0},
    {"sincospif's cosine", cosine_of_half_turns, NULL, 4, 0},
    {"erfinvf", inverse_erf, NULL, 16, 0},
    {"erfcinvf", inverse_erfc, NULL, 16, 0},
    {"normcdfinvf", inverse_normal_distribution, NULL, 20, 0},
};

/* ---- Measuring it ---- */

typedef struct precision {
    size_t size;
    int digits, spread;
    double least_normal;
} precision;
static const precision in_float = {sizeof(float), FLT_MANT_DIG, 120, FLT_MIN},
                       in_double = {sizeof(double), DBL_MANT_DIG, 1000, DBL_MIN};

static double arguments[COUNT][2], results[MAX_FUNCTIONS][COUNT];

static double rounded_to(const precision *type, wide x) {
    volatile float narrow = (float)x; /* gcc 12's vectoriser drops a rounding to float and back */
    return type == &in_float ? narrow : (double)x;
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

/* Most are of everyday size, and the rest reach nearly to the type's ends. */
static double random_argument(const precision *type, uint64_t *state) {
    int spread = next_random(state) % 4 ? 7 : type->spread;
    int exponent = (int)(next_random(state) % (2U * spread)) - spread;
    double significand = 1 + ldexp(next_random(state) >> 9, -23);
    if (type == &in_double) significand += ldexp(next_random(state) >> 3, -52);
    return ldexp(next_random(state) % 3 ? significand : -significand, exponent);
}

/* Where the usual methods lose digits: at multiples of pi / 2, and in powers that nearly overflow. */
static void pick_awkward_pair(const precision *type, uint64_t *state, double pair[2]) {
    double share = ldexp(next_random(state), -32);
    if (next_random(state) % 2) {
        pair[0] = rounded_to(type, acosl(0) * (next_random(state) >> next_random(state) % 32));
    } else {
        pair[0] = rounded_to(type, 0.6L + share + share / 3e9L);
        pair[1] = rounded_to(type, (next_random(state) % 2 ? 1 : -1) * type->spread / log2l(pair[0]));
    }
}

static void fill_arguments(const precision *type) {
    static const double special[] = {0,
                                     -0.0,
                                     1,
                                     -1,
                                     0.5,
                                     -0.5,
                                     2,
                                     -2,
                                     2.5,
                                     3,
                                     -3,
                                     88.7,
                                     89.3,
                                     709.7,
                                     710.4,
                                     1e30,
                                     -1e12,
                                     30,
                                     -30,
                                     1.5707963267948966,
                                     3.141592653589793,
                                     INFINITY,
                                     -INFINITY,
                                     NAN};
    const size_t specials = sizeof special / sizeof *special;
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT; i++) {
        int is_special = i < specials * specials;
        arguments[i][0] = is_special ? rounded_to(type, special[i / specials]) : random_argument(type, &state);
        arguments[i][1] = is_special ? rounded_to(type, special[i % specials]) : random_argument(type, &state);
        if (!is_special && i % 8 == 0) pick_awkward_pair(type, &state, arguments[i]);
    }
}

/* A subnormal result may be flushed to zero. */
static double error_in_ulps(const precision *type, double actual, wide exact, double least_size) {
    if (isnan(exact) || isnan(actual)) return isnan(exact) && isnan(actual) ? 0 : INFINITY;
    if (actual == rounded_to(type, exact)) return 0;
    if (fabsl(exact) < type->least_normal && fabs(actual) <= type->least_normal) return 0;
    if (isinf(exact)) return INFINITY;
    int exponent = ilogbl(fmaxl(fabsl(exact), fmax(least_size, type->least_normal)));
    return (double)ldexpl(fabsl(actual - exact), type->digits - 1 - exponent);
}

/* Far out, a function that levels off must reach its limit: 1 + tanh(x) is often multiplied by x. */
static int misses_limit(wide (*unary)(wide), double x, double actual) {
    wide limit = unary(copysign(INFINITY, x));
    return fabs(x) >= 30 && isfinite(limit) && limit == truncl(limit) && unary(x) == limit && actual != limit;
}

static int is_accurate(const precision *type, const function *tested, const double *actual) {
    double worst = 0;
    size_t worst_at = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double x = arguments[i][0], y = arguments[i][1];
        double error =
            error_in_ulps(type, actual[i], tested->unary ? tested->unary(x) : tested->binary(x, y), tested->least_size);
        if (tested->unary && misses_limit(tested->unary, x, actual[i])) error = INFINITY;
        if (error > worst) worst = error, worst_at = i;
    }
    if (worst > tested->ulps || getenv("SHOW_ULPS"))
        print_message("%s: %.2f ulp at x = %.17g, y = %.17g, giving %.17g\n", tested->name, worst,
                      arguments[worst_at][0], arguments[worst_at][1], actual[worst_at]);
    return worst <= tested->ulps;
}

/* Fills `arguments` and `results`. */
static void evaluate(const precision *type, const char *entry, size_t function_count) {
    static float narrow_arguments[COUNT][2], narrow_results[MAX_FUNCTIONS][COUNT];
    void *inputs = type == &in_float ? (void *)narrow_arguments : arguments;
    void *outputs = type == &in_float ? (void *)narrow_results : results;
    size_t result_bytes = function_count * COUNT * type->size;
    assert_true(function_count <= MAX_FUNCTIONS);
    fill_arguments(type);
    for (size_t i = 0; type == &in_float && i < COUNT; i++)
        for (int k = 0; k < 2; k++) narrow_arguments[i][k] = (float)arguments[i][k];

    memset(outputs, 0, result_bytes);
    evaluate_kernel("maths.cu", entry, COUNT, inputs, type->size * COUNT * 2, outputs, result_bytes);
    for (size_t k = 0; type == &in_float && k < function_count; k++)
        for (size_t i = 0; i < COUNT; i++) results[k][i] = narrow_results[k][i];
}

static void assert_accurate(const precision *type, const char *entry, const function *functions, size_t count) {
    evaluate(type, entry, count);
    size_t accurate = 0;
    for (size_t k = 0; k < count; k++) accurate += (size_t)is_accurate(type, &functions[k], results[k]);
    assert_int_equal(accurate, count);
}

static void floats_are_as_accurate_as_stated(void **state) {
    (void)state;
    assert_accurate(&in_float, "basic<float>", basic, sizeof basic / sizeof *basic);
    assert_accurate(&in_float, "transcendental<float>", transcendental, sizeof transcendental / sizeof *transcendental);
    assert_accurate(&in_float, "only_in_float", only_in_float, sizeof only_in_float / sizeof *only_in_float);
}

static void skip_without(gpucore_capability capability) {
    if (LDBL_MANT_DIG <= DBL_MANT_DIG) skip(); /* the host has nothing finer to compare with */
    if (!device_has(capability)) skip();
}

static void basic_doubles_are_as_accurate_as_stated(void **state) {
    (void)state;
    skip_without(GPUCORE_CAPABILITY_F64);
    assert_accurate(&in_double, "basic<double>", basic, sizeof basic / sizeof *basic);
}

static void transcendental_doubles_are_as_accurate_as_stated(void **state) {
    (void)state;
    skip_without(GPUCORE_CAPABILITY_F64_MATHS);
    assert_accurate(&in_double, "transcendental<double>", transcendental,
                    sizeof transcendental / sizeof *transcendental);
}

static void check_quick_form(const char *name, double x, double actual, double exact, double ulps, double least_size) {
    if (!(error_in_ulps(&in_float, actual, exact, least_size) <= ulps))
        fail_msg("%s at %.9g gives %.9g, not %.9g", name, x, actual, exact);
}

static void quick_forms_are_as_accurate_as_stated(void **state) {
    (void)state;
    evaluate(&in_float, "quick_forms", 5);
    for (size_t i = 0; i < COUNT; i++) {
        double x = arguments[i][0], y = arguments[i][1];
        if (!isfinite(x) || fabs(x) < 87)
            check_quick_form("__expf", x, results[0][i], exp(x), isfinite(x) ? 4 + 2 * fabs(x) : 0, 0);
        check_quick_form("__logf", x, results[1][i], log(x), 4, 1);
        if (!isfinite(x) || fabs(x) <= acos(-1)) {
            check_quick_form("__sinf", x, results[2][i], sin(x), 4096, 1);
            check_quick_form("__cosf", x, results[3][i], cos(x), 4096, 1);
        }
        check_quick_form("__fdividef", x, results[4][i], x / y, 3, 0);
    }
}

/* ---- half and bf16 ---- */

static void check_pattern(unsigned bits, int digits, float widened, const uint16_t rounded[4]) {
    unsigned size = bits & 0x7fff, infinity = 0x7fffU >> digits << digits, fraction = size & ((1U << digits) - 1);
    int exponent = (int)(size >> digits), bias = (1 << (14 - digits)) - 1;
    if (size > infinity) {
        assert_true(isnan(widened) && (rounded[0] & 0x7fff) > infinity);
        return;
    }
    float exact = size == infinity ? INFINITY
                                   : ldexpf((float)(fraction + (exponent ? 1U << digits : 0)),
                                            (exponent ? exponent : 1) - bias - digits);
    assert_true(widened == (bits >> 15 ? -exact : exact));
    assert_int_equal(rounded[0], bits);
    /* The kernel's midpoint needs a finite neighbour, and no subnormal float. */
    if (size + 1 >= infinity || (digits == 7 && exponent < 10)) return;
    assert_int_equal(rounded[1], bits);
    assert_int_equal(rounded[2], bits + (bits & 1));
    assert_int_equal(rounded[3], bits + 1);
}

static void half_and_bf16_round_to_nearest_even(void **state) {
    (void)state;
    static float widened[PATTERNS];
    static uint16_t rounded[PATTERNS][4];
    gpucore_kernel *kernel = load_test_kernel("maths.cu", "sixteen_bits");
    gpucore_buffer *wide = upload(widened, sizeof widened), *narrow = upload(rounded, sizeof rounded);
    gpucore_grid grid = gpucore_grid_for(PATTERNS, 64);
    for (int is_bf16 = 0; is_bf16 < 2; is_bf16++) {
        gpucore_arg args[] = {gpucore_arg_buffer(wide, 0), gpucore_arg_buffer(narrow, 0), gpucore_arg_int(is_bf16)};
        assert_ok(gpucore_launch(queue, kernel, &grid, args, 3));
        assert_ok(gpucore_read(queue, wide, 0, widened, sizeof widened));
        assert_ok(gpucore_read(queue, narrow, 0, rounded, sizeof rounded));
        for (unsigned bits = 0; bits < PATTERNS; bits++)
            check_pattern(bits, is_bf16 ? 7 : 10, widened[bits], rounded[bits]);
    }
    gpucore_buffer_destroy(wide);
    gpucore_buffer_destroy(narrow);
    gpucore_kernel_destroy(kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_are_as_accurate_as_stated), cmocka_unit_test(basic_doubles_are_as_accurate_as_stated),
        cmocka_unit_test(transcendental_doubles_are_as_accurate_as_stated),
        cmocka_unit_test(quick_forms_are_as_accurate_as_stated), cmocka_unit_test(half_and_bf16_round_to_nearest_even)};
    return RUN_ON_DEVICE("maths", tests);
}
