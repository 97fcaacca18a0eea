/* Small sums on sizes and element types. */
#ifndef GPUCORE_CONFIG_NUMBERS_H
#define GPUCORE_CONFIG_NUMBERS_H

#include "src/api.h"

static inline int64_t gpucore_smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t gpucore_larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t gpucore_absolute(int64_t value) { return value < 0 ? -value : value; }
static inline int64_t gpucore_divide_up(int64_t value, int64_t by) { return value / by + (value % by != 0); }
static inline int64_t gpucore_round_up(int64_t value, int64_t to) { return gpucore_divide_up(value, to) * to; }
static inline int gpucore_is_power_of_two(int64_t value) { return value > 0 && (value & (value - 1)) == 0; }

static inline int64_t gpucore_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The widest access that a thread has. */
enum { GPUCORE_CHUNK_BYTES = 16 };

enum { GPUCORE_BLOCK_ELEMENTS = 32 };

typedef struct gpucore_type_facts {
    const char *name, *kernel_name;
    int size; /* of an element or, if quantised, of a block */
    int is_integer;
    int bits; /* of a quant; 0 if the type isn't quantised */
} gpucore_type_facts;

static inline int gpucore_type_exists(gpucore_type type) { return type >= GPUCORE_F32 && type <= GPUCORE_Q4_0; }

static inline const gpucore_type_facts *gpucore_type_facts_of(gpucore_type type) {
    static const gpucore_type_facts facts[] = {
        {"F32", "float", 4, 0, 0},  {"F16", "half", 2, 0, 0},       {"BF16", "__nv_bfloat16", 2, 0, 0},
        {"F64", "double", 8, 0, 0}, {"I8", "signed char", 1, 1, 0}, {"U8", "unsigned char", 1, 1, 0},
        {"I32", "int", 4, 1, 0},    {"I64", "long long", 8, 1, 0},  {"Q8_0", NULL, 34, 0, 8},
        {"Q4_0", NULL, 18, 0, 4}};
    return &facts[type - GPUCORE_F32];
}

static inline int gpucore_type_bits(gpucore_type type) { return gpucore_type_facts_of(type)->bits; }
static inline const char *gpucore_type_name(gpucore_type type) { return gpucore_type_facts_of(type)->name; }
static inline int gpucore_type_size(gpucore_type type) { return gpucore_type_facts_of(type)->size; }
static inline int gpucore_type_is_whole(gpucore_type type) { return gpucore_type_facts_of(type)->is_integer; }
static inline int gpucore_type_is_16_bit(gpucore_type type) { return type == GPUCORE_F16 || type == GPUCORE_BF16; }
static inline int gpucore_chunk_elements(gpucore_type type) { return GPUCORE_CHUNK_BYTES / gpucore_type_size(type); }

#endif
