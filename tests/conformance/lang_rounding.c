/* The operations that promise one rounding give the very bits, for subnormal numbers too. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "evaluation.h"
#include "mirror.h"

enum { COUNT = 1 << 15 };

static uint64_t random_state;

static uint64_t random_bits(int count) {
    uint64_t bits = 0;
    for (int i = 0; i < 2; i++) {
        random_state = random_state * 6364136223846793005U + 1442695040888963407U;
        bits = bits << 32 | random_state >> 32;
    }
    return count ? bits >> (64 - count) : 0;
}

/* Any exponent half of the time. Often it has few bits set, which makes for ties. */
static uint64_t random_number(int fraction_bits, int exponent_bits) {
    uint64_t fraction = random_bits(fraction_bits), middle = (UINT64_C(1) << (exponent_bits - 1)) - 8;
    for (uint64_t thinnings = random_bits(3); thinnings; thinnings--) fraction &= random_bits(fraction_bits);
    uint64_t exponent = random_bits(1) ? random_bits(exponent_bits) : middle + random_bits(4);
    return (random_bits(1) << exponent_bits | exponent) << fraction_bits | fraction;
}

static void assert_same(const char *name, const double operands[3], double actual, double exact) {
    if (isnan(exact) ? !isnan(actual) : actual != exact || !signbit(actual) != !signbit(exact))
        fail_msg("%s(%a, %a, %a) is %a, not %a", name, operands[0], operands[1], operands[2], actual, exact);
}

/* The least normal number of a device that made 0 of `subnormal`, or else 0. Only OpenCL and Vulkan allow that. */
static double flushed_below(double subnormal, double least_normal) {
    const char *backend = gpucore_device_describe(device)->backend;
    if (subnormal != 0) return 0;
    assert_true(strcmp(backend, "opencl") == 0 || strcmp(backend, "vulkan") == 0);
    return least_normal;
}

static int is_flushed(const double x[3], double result, double least) {
    const long double values[] = {x[0], x[1], x[2], (long double)x[0] * x[1] * 0x1p-24, result * 0x1p-24L};
    for (int i = 0; i < 5; i++)
        if (values[i] != 0 && fabsl(values[i]) < least) return 1;
    return 0;
}

static void floats_round_once(void **state) {
    (void)state;
    static const char *const names[] = {"fmaf", "__fmul_rn, then __fadd_rn", "__fdiv_rn", "__fsqrt_rn", "__frsqrt_rn"};
    static float operands[COUNT][3], results[5][COUNT];
    for (int i = 0; i < COUNT; i++) {
        for (int k = 0; k < 3; k++) memcpy(&operands[i][k], &(uint32_t){(uint32_t)random_number(23, 8)}, sizeof(float));
        if (i % 4 == 0) operands[i][2] = -operands[i][0] * operands[i][1];
    }
    memcpy(operands[0], (float[]){FLT_MIN, 0.5F, 0}, sizeof operands[0]);
    evaluate_kernel("rounding.cu", "in_float", COUNT, operands, sizeof operands, results, sizeof results);
    /* NVIDIA's Vulkan has no shaderDenormPreserveFloat32, and flushes in fma though not in a product. */
    const gpucore_device_info *info = gpucore_device_describe(device);
    int is_nvidia_s_vulkan = strcmp(info->backend, "vulkan") == 0 && strstr(info->name, "NVIDIA");
    double least = flushed_below(results[is_nvidia_s_vulkan ? 0 : 1][0], FLT_MIN);
    for (int i = 0; i < COUNT; i++) {
        float a = operands[i][0], b = operands[i][1], c = operands[i][2];
        volatile float product = a * b;
        const double widened[] = {a, b, c};
        const float exact[] = {fmaf(a, b, c), product + c, a / b, sqrtf(a), (float)(1 / sqrtl(a))};
        for (int k = 0; k < 5; k++)
            if (!is_flushed(widened, exact[k], least)) assert_same(names[k], widened, results[k][i], exact[k]);
    }
}

static void doubles_round_once(void **state) {
    (void)state;
    static double operands[COUNT][3], results[COUNT];
    if (!device_has(GPUCORE_CAPABILITY_F64)) skip();
    for (int i = 0; i < COUNT; i++) {
        for (int k = 0; k < 3; k++) memcpy(&operands[i][k], &(uint64_t){random_number(52, 11)}, sizeof(double));
        if (i % 4 == 0) operands[i][2] = -ldexp(operands[i][0] * operands[i][1], i % 8 ? (int)random_bits(7) - 64 : 0);
    }
    memcpy(operands[0], (double[]){DBL_MIN, 0.5, 0}, sizeof operands[0]);
    evaluate_kernel("rounding.cu", "in_double", COUNT, operands, sizeof operands, results, sizeof results);
    double least = flushed_below(results[0], DBL_MIN);
    for (int i = 0; i < COUNT; i++) {
        double exact = fma(operands[i][0], operands[i][1], operands[i][2]);
        if (!is_flushed(operands[i], exact, least)) assert_same("fma", operands[i], results[i], exact);
    }
}

/* ---- half has 10 bits of fraction, and bf16 has 7 ---- */

static int least_exponent(int fraction_bits) { return 2 - (1 << (14 - fraction_bits)) - fraction_bits; }

static double value_of(uint32_t bits, int fraction_bits) {
    uint32_t exponent = (bits & 0x7fff) >> fraction_bits, fraction = bits & ((1U << fraction_bits) - 1);
    double size = exponent ? ldexp(fraction + (1U << fraction_bits), least_exponent(fraction_bits) + (int)exponent - 1)
                           : ldexp(fraction, least_exponent(fraction_bits));
    if (exponent == 0x7fffU >> fraction_bits) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

/* Of a + b. What their sum loses as a double only breaks a tie. */
static double nearest(double a, double b, int fraction_bits) {
    double sum = a + b, lost = fabs(a) > fabs(b) ? b - (sum - a) : a - (sum - b);
    if (!isfinite(sum) || sum == 0) return sum;
    int exponent = (int)fmax(ilogb(sum) - fraction_bits, least_exponent(fraction_bits));
    double units = ldexp(sum, -exponent);
    if (lost != 0 && units - floor(units) == 0.5) units += copysign(0.25, lost);
    double rounded = ldexp(rint(units), exponent);
    return fabs(rounded) >= ldexp(1, 1 << (14 - fraction_bits)) ? sum * INFINITY : rounded;
}

static void halves_and_bf16s_round_once(void **state) {
    (void)state;
    static uint32_t operands[COUNT][3], results[3][COUNT];
    for (int i = 0; i < COUNT; i++)
        for (int k = 0; k < 3; k++) operands[i][k] = (uint32_t)(random_number(7, 8) << 16 | random_number(10, 5));
    memcpy(operands[0], (uint32_t[]){0x00800000, 0x3f000000, 0}, sizeof operands[0]); /* FLT_MIN * 0.5 + 0, as bf16s */
    operands[1][0] = 0x1010001; /* as an int, just past a tie that is all a float holds of it */
    evaluate_kernel("rounding.cu", "in_16_bits", COUNT, operands, sizeof operands, results, sizeof results);
    double least = flushed_below(results[1][0], FLT_MIN);
    for (int i = 0; i < COUNT; i++) {
        for (int is_bf16 = 0; is_bf16 < 2; is_bf16++) {
            int fraction_bits = is_bf16 ? 7 : 10;
            double x[3];
            for (int k = 0; k < 3; k++) x[k] = value_of(operands[i][k] >> 16 * is_bf16, fraction_bits);
            double exact = nearest(x[0] * x[1], x[2], fraction_bits);
            if (!is_flushed(x, exact, least))
                assert_same("__hfma", x, value_of(results[is_bf16][i], fraction_bits), exact);
        }
        const double whole[3] = {(int32_t)operands[i][0]};
        assert_same("__int2bfloat16_rn", whole, value_of(results[2][i], 7), nearest(whole[0], 0, 7));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(floats_round_once), cmocka_unit_test(doubles_round_once),
                                       cmocka_unit_test(halves_and_bf16s_round_once)};
    return RUN_ON_DEVICE("rounding", tests);
}
