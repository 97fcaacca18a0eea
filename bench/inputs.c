#include "bench/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { QUANTISED_BLOCKS = 32749 };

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
    case GPUCORE_F64: ((double *)elements)[index] = value; break;
    case GPUCORE_I8: ((int8_t *)elements)[index] = (int8_t)value; break;
    case GPUCORE_I32: ((int32_t *)elements)[index] = (int32_t)value; break;
    default: ((float *)elements)[index] = value;
    }
}

double load_element(const void *elements, size_t index, gpucore_type type) {
    switch (type) {
    case GPUCORE_F16: return from_f16(((const uint16_t *)elements)[index]);
    case GPUCORE_BF16: return from_bits((uint32_t)((const uint16_t *)elements)[index] << 16);
    case GPUCORE_F64: return ((const double *)elements)[index];
    case GPUCORE_I8: return ((const int8_t *)elements)[index];
    case GPUCORE_I32: return ((const int32_t *)elements)[index];
    default: return ((const float *)elements)[index];
    }
}

size_t input_period(gpucore_type type) {
    return is_quantised(type) ? QUANTISED_BLOCKS * QUANTS_PER_BLOCK : INPUT_PERIOD;
}

static float random_element(gpucore_type type, uint64_t *state) {
    if (type == GPUCORE_I8) return (float)(next_random(state) >> 56) - 128;
    return truncate_to(type, (float)(next_random(state) >> 40) * 0x1p-23F - 1);
}

/* A block is an f16 scale and its quants. Any quants are valid, and the scale keeps the elements within (-1, 1). */
static uint8_t *random_quantised_blocks(gpucore_type type, uint64_t state) {
    size_t size = type_size(type);
    uint8_t *blocks = resize(NULL, QUANTISED_BLOCKS, size);
    for (uint8_t *block = blocks; block < blocks + QUANTISED_BLOCKS * size; block += size) {
        float random = random_element(GPUCORE_F32, &state);
        uint16_t scale = to_f16((random + copysignf(1, random)) / (type == GPUCORE_Q8_0 ? 256 : 16));
        memcpy(block, &scale, sizeof scale);
        for (size_t i = sizeof scale; i < size; i++) block[i] = (uint8_t)next_random(&state);
    }
    return blocks;
}

/* Q4_0 has a block's first 16 quants in the low halves of its bytes, and the rest in the high ones. */
static float dequantise(const uint8_t *blocks, gpucore_type type, size_t index) {
    const uint8_t *block = blocks + index / QUANTS_PER_BLOCK * type_size(type), *quants = block + sizeof(uint16_t);
    size_t i = index % QUANTS_PER_BLOCK;
    uint16_t scale;
    memcpy(&scale, block, sizeof scale);
    int quant = type == GPUCORE_Q8_0 ? (int8_t)quants[i] : (i < 16 ? quants[i] & 15 : quants[i - 16] >> 4) - 8;
    return from_f16(scale) * (float)quant;
}

static uint64_t seed_of(operand which) { return (uint64_t)which + 1; }

const float *input_block(operand which, gpucore_type type) {
    static float blocks[OUTPUT][INPUT_PERIOD];
    static gpucore_type types[OUTPUT];
    if (types[which] == type) return blocks[which];
    uint64_t state = seed_of(which);
    uint8_t *quantised = is_quantised(type) ? random_quantised_blocks(type, state) : NULL;
    for (size_t i = 0, period = input_period(type); i < period; i++)
        blocks[which][i] = quantised ? dequantise(quantised, type, i) : random_element(type, &state);
    free(quantised);
    types[which] = type;
    return blocks[which];
}

void *encode_input(operand which, gpucore_type type) {
    if (is_quantised(type)) return random_quantised_blocks(type, seed_of(which));
    const float *block = input_block(which, type);
    void *elements = resize(NULL, INPUT_PERIOD, type_size(type));
    for (size_t i = 0; i < INPUT_PERIOD; i++) store_element(elements, i, type, block[i]);
    return elements;
}

float bias_of(int64_t column) {
    uint64_t state = (uint64_t)column;
    return (float)(next_random(&state) >> 56) / 64 - 2;
}
