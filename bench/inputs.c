#include "bench/inputs.h"

#include <math.h>
#include <string.h>

/* SplitMix64. */
uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Leaves no subnormal f16, which some devices flush to zero. */
static float truncate_to(gpucore_type type, float value) {
    if (fabsf(value) < 0x1p-14F) return 0x1p-14F;
    uint32_t dropped = type == GPUCORE_F16 ? 0x1FFF : type == GPUCORE_BF16 ? 0xFFFF : 0;
    return from_bits(bits_of(value) & ~dropped);
}

const float *input_block(operand which, gpucore_type type) {
    static float blocks[OUTPUT][INPUT_PERIOD];
    static gpucore_type types[OUTPUT];
    if (types[which] != type) {
        uint64_t state = (uint64_t)which + 1;
        for (size_t i = 0; i < INPUT_PERIOD; i++)
            blocks[which][i] = truncate_to(type, (float)(next_random(&state) >> 40) * 0x1p-23F - 1);
        types[which] = type;
    }
    return blocks[which];
}

/* Scaling by 2^-112 lines f32's exponent up with f16's, subnormals included. */
static uint16_t to_f16(float value) {
    return (uint16_t)((signbit(value) ? 0x8000 : 0) | bits_of(fabsf(value) * 0x1p-112F) >> 13);
}

static float from_f16(uint16_t half) {
    uint32_t magnitude = (half & 0x7FFFU) << 13;
    float value = (half & 0x7C00) == 0x7C00 ? from_bits(magnitude | 0x7F800000) : from_bits(magnitude) * 0x1p112F;
    return half & 0x8000 ? -value : value;
}

void store_element(void *elements, size_t index, gpucore_type type, float value) {
    switch (type) {
    case GPUCORE_F16: ((uint16_t *)elements)[index] = to_f16(value); break;
    case GPUCORE_BF16: ((uint16_t *)elements)[index] = (uint16_t)(bits_of(value) >> 16); break;
    default: ((float *)elements)[index] = value;
    }
}

double load_element(const void *elements, size_t index, gpucore_type type) {
    switch (type) {
    case GPUCORE_F16: return from_f16(((const uint16_t *)elements)[index]);
    case GPUCORE_BF16: return from_bits((uint32_t)((const uint16_t *)elements)[index] << 16);
    case GPUCORE_I32: return ((const int32_t *)elements)[index];
    default: return ((const float *)elements)[index];
    }
}
