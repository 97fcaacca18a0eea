#include "src/base/maths.h"

#include <string.h>

GPUCORE_INTERNAL double gpucore_logarithm(double value) {
    const double of_two = 0.6931471805599453;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52) - 1023;
    bits = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1023 << 52;
    memcpy(&value, &bits, sizeof value);
    double ratio = (value - 1) / (value + 1), sum = 0;
    for (int power = 31; power > 0; power -= 2) sum = sum * ratio * ratio + 1.0 / power;
    return exponent * of_two + 2 * ratio * sum;
}

GPUCORE_INTERNAL double gpucore_exponential(double value) {
    int squarings = 0;
    double result = 1;
    for (; value * value > 0.25 && squarings < 12; squarings++) value /= 2;
    for (int power = 14; power > 0; power--) result = 1 + value / power * result;
    while (squarings-- > 0) result *= result;
    return result;
}
