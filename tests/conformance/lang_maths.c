/* The accuracy that docs/kernel-language.md states, against the host's double-precision library. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "self_checking.h"

enum { COUNT = 1 << 15, PATTERNS = 1 << 16 };

static double divide(double x, double y) { return x / y; }
static double inverse_root(double x) { return 1 / sqrt(x); }
static double power_of_ten(double x) { return pow(10, x); }
static double scale_up(double x) { return ldexp(x, 30); }

static double sine_of_half_turns(double x) {
    double within = remainder(x, 2);
    return sin(acos(-1) * (fabs(within) > 0.5 ? copysign(1, within) - within : within));
}
static double cosine_of_half_turns(double x) { return sine_of_half_turns(0.5 - fabs(remainder(x, 2))); }

static double inverse_erf(double y) {
    if (!(fabs(y) < 1)) return fabs(y) == 1 ? y * INFINITY : NAN;
    double x = 0;
    for (int i = 0; i < 40; i++) x -= (erf(x) - y) * exp(x * x) * sqrt(acos(-1)) / 2;
    return x;
}

static const struct function {
    const char *name;
    double (*unary)(double), (*binary)(double, double);
    double ulps;
    double least_size; /* ulps are no smaller than this number's */
} functions[] = {
    {"x / y", NULL, divide, 3, 0},
    {"sqrt", sqrt, NULL, 3, 0},
    {"rsqrt", inverse_root, NULL, 3, 0},
    {"cbrt", cbrt, NULL, 4, 0},
    {"hypot", NULL, hypot, 4, 0},
    {"exp", exp, NULL, 3, 0},
    {"exp2", exp2, NULL, 3, 0},
    {"exp10", power_of_ten, NULL, 4, 0},
    {"expm1", expm1, NULL, 3, 0},
    {"log", log, NULL, 3, 0},
    {"log2", log2, NULL, 3, 0},
    {"log10", log10, NULL, 3, 0},
    {"log1p", log1p, NULL, 3, 0},
    {"pow", NULL, pow, 16, 0},
    {"sin", sin, NULL, 4, 0},
    {"cos", cos, NULL, 4, 0},
    {"tan", tan, NULL, 6, 0},
    {"asin", asin, NULL, 6, 0},
    {"acos", acos, NULL, 6, 0},
    {"atan", atan, NULL, 6, 0},
    {"atan2", NULL, atan2, 6, 0},
    {"sinh", sinh, NULL, 5, 0},
    {"cosh", cosh, NULL, 5, 0},
    {"tanh", tanh, NULL, 5, 0},
    {"asinh", asinh, NULL, 5, 0},
    {"acosh", acosh, NULL, 5, 0},
    {"atanh", atanh, NULL, 5, 0},
    {"erf", erf, NULL, 16, 0},
    {"erfc", erfc, NULL, 16, 0},
    {"fmod", NULL, fmod, 0, 0},
    {"round", round, NULL, 0, 0},
    {"rint", rint, NULL, 0, 0},
    {"floor", floor, NULL, 0, 0},
    {"ceil", ceil, NULL, 0, 0},
    {"trunc", trunc, NULL, 0, 0},
    {"fmin", NULL, fmin, 0, 0},
    {"fmax", NULL, fmax, 0, 0},
    {"ldexp", scale_up, NULL, 0, 0},
    {"remainder", NULL, remainder, 0, 0},
    {"logb", logb, NULL, 0, 0},
    {"sinpi", sine_of_half_turns, NULL, 4, 0},
    {"cospi", cosine_of_half_turns, NULL, 4, 0},
    {"tgamma", tgamma, NULL, 16, 1e-30},
    {"lgamma", lgamma, NULL, 16, 1},
    {"erfinv", inverse_erf, NULL, 16, 0},
};
enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

/* Most are of everyday size, and the rest reach to 2^+-120. */
static float random_argument(uint64_t *state) {
    int spread = next_random(state) % 4 ? 7 : 120;
    int exponent = (int)(next_random(state) % (2U * spread)) - spread;
    float size = ldexpf(1 + (float)(next_random(state) >> 9) * FLT_EPSILON, exponent);
    return next_random(state) % 3 ? size : -size;
}

static void fill_arguments(float (*arguments)[2]) {
    static const float special[] = {0,  -0.0F, 1,     -1,    0.5F,        -0.5F,       2,        -2,        2.5F, 3,
                                    -3, 88.7F, 89.3F, 1e30F, 1.57079637F, 3.14159274F, INFINITY, -INFINITY, NAN};
    const size_t specials = sizeof special / sizeof *special;
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT; i++) {
        arguments[i][0] = i < specials * specials ? special[i / specials] : random_argument(&state);
        arguments[i][1] = i < specials * specials ? special[i % specials] : random_argument(&state);
    }
}

/* A subnormal result may be flushed to zero. */
static double error_in_ulps(float actual, double exact, double least_size) {
    if (isnan(exact) || isnan(actual)) return isnan(exact) && isnan(actual) ? 0 : INFINITY;
    if (actual == (float)exact || (fabs(exact) < FLT_MIN && fabsf(actual) <= FLT_MIN)) return 0;
    return isinf(exact)
               ? INFINITY
               : fabs(actual - exact) / ldexp(FLT_EPSILON, ilogb(fmax(fabs(exact), fmax(least_size, FLT_MIN))));
}

static int is_accurate(const struct function *function, const float *results, float (*arguments)[2]) {
    double worst = 0;
    size_t worst_at = 0;
    for (size_t i = 0; i < COUNT; i++) {
        float x = arguments[i][0], y = arguments[i][1];
        double error = error_in_ulps(results[i], function->unary ? function->unary(x) : function->binary(x, y),
                                     function->least_size);
        if (error > worst) worst = error, worst_at = i;
    }
    if (worst > function->ulps || getenv("SHOW_ULPS"))
        print_message("%s: %.2f ulp at x = %.9g, y = %.9g, giving %.9g\n", function->name, worst,
                      arguments[worst_at][0], arguments[worst_at][1], results[worst_at]);
    return worst <= function->ulps;
}

static void evaluate(const char *entry, float (*arguments)[2], float (*results)[COUNT], size_t function_count) {
    size_t result_bytes = function_count * sizeof *results;
    fill_arguments(arguments);
    gpucore_kernel *kernel = load_test_kernel("maths.cu", entry);
    gpucore_buffer *in = upload(arguments, COUNT * sizeof *arguments), *out = upload(results, result_bytes);
    gpucore_arg args[] = {gpucore_arg_buffer(out, 0), gpucore_arg_buffer(in, 0), gpucore_arg_int(COUNT)};
    gpucore_grid grid = gpucore_grid_for(COUNT, 64);
    assert_ok(gpucore_launch(queue, kernel, &grid, args, 3));
    assert_ok(gpucore_read(queue, out, 0, results, result_bytes));
    gpucore_buffer_destroy(in);
    gpucore_buffer_destroy(out);
    gpucore_kernel_destroy(kernel);
}

static void functions_are_as_accurate_as_stated(void **state) {
    (void)state;
    static float arguments[COUNT][2], results[FUNCTION_COUNT][COUNT];
    evaluate("functions", arguments, results, FUNCTION_COUNT);
    int accurate = 0;
    for (size_t k = 0; k < FUNCTION_COUNT; k++) accurate += is_accurate(&functions[k], results[k], arguments);
    assert_int_equal(accurate, FUNCTION_COUNT);
}

static void check_quick_form(const char *name, float x, float actual, double exact, double ulps, double least_size) {
    if (!(error_in_ulps(actual, exact, least_size) <= ulps))
        fail_msg("%s at %.9g gives %.9g, not %.9g", name, x, actual, exact);
}

static void quick_forms_are_as_accurate_as_stated(void **state) {
    (void)state;
    static float arguments[COUNT][2], results[5][COUNT];
    evaluate("quick_forms", arguments, results, 5);
    for (size_t i = 0; i < COUNT; i++) {
        float x = arguments[i][0], y = arguments[i][1];
        double wide = x, quotient = wide / y;
        if (!isfinite(x) || fabs(wide) < 87)
            check_quick_form("__expf", x, results[0][i], exp(wide), isfinite(x) ? 4 + 2 * fabs(wide) : 0, 0);
        check_quick_form("__logf", x, results[1][i], log(wide), 4, 1);
        if (!isfinite(x) || fabs(wide) <= acos(-1)) {
            check_quick_form("__sinf", x, results[2][i], sin(wide), 4096, 1);
            check_quick_form("__cosf", x, results[3][i], cos(wide), 4096, 1);
        }
        check_quick_form("__fdividef", x, results[4][i], quotient, 3, 0);
    }
}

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
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_are_as_accurate_as_stated),
                                       cmocka_unit_test(quick_forms_are_as_accurate_as_stated),
                                       cmocka_unit_test(half_and_bf16_round_to_nearest_even)};
    return RUN_ON_DEVICE("maths", tests);
}
