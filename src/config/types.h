/* The table of element types and quantised formats. A format is its row here and its decoder in kernels/formats/. */
#ifndef GPUCORE_CONFIG_TYPES_H
#define GPUCORE_CONFIG_TYPES_H

#include "src/api.h"

/* The widest access that a thread has. */
enum { GPUCORE_CHUNK_BYTES = 16 };

/* Where a format may be named, for elements that are stored as they are. */
#define GPUCORE_UNQUANTISED ((gpucore_type)0)

typedef enum gpucore_number_kind {
    GPUCORE_NUMBER_FLOAT,
    GPUCORE_NUMBER_BFLOAT,
    GPUCORE_NUMBER_SIGNED,
    GPUCORE_NUMBER_UNSIGNED,
    GPUCORE_NUMBER_QUANTISED
} gpucore_number_kind;

typedef struct gpucore_type_facts {
    gpucore_type type;
    const char *name;
    const char *kernel_name; /* of a format: its decoder, which is in kernels/formats/NAME.cuh */
    gpucore_number_kind kind;
    int block_elements, block_bytes; /* a plain type's block is one element */
    const char *tuning_word;         /* a format's name in tuning files */
} gpucore_type_facts;

static const gpucore_type_facts gpucore_types[] = {
    {GPUCORE_F32, "F32", "float", GPUCORE_NUMBER_FLOAT, 1, 4, NULL},
    {GPUCORE_F16, "F16", "half", GPUCORE_NUMBER_FLOAT, 1, 2, NULL},
    {GPUCORE_BF16, "BF16", "__nv_bfloat16", GPUCORE_NUMBER_BFLOAT, 1, 2, NULL},
    {GPUCORE_F64, "F64", "double", GPUCORE_NUMBER_FLOAT, 1, 8, NULL},
    {GPUCORE_I8, "I8", "signed char", GPUCORE_NUMBER_SIGNED, 1, 1, NULL},
    {GPUCORE_U8, "U8", "unsigned char", GPUCORE_NUMBER_UNSIGNED, 1, 1, NULL},
    {GPUCORE_I32, "I32", "int", GPUCORE_NUMBER_SIGNED, 1, 4, NULL},
    {GPUCORE_I64, "I64", "long long", GPUCORE_NUMBER_SIGNED, 1, 8, NULL},
    {GPUCORE_Q8_0, "Q8_0", "Q8_0", GPUCORE_NUMBER_QUANTISED, 32, 34, "q8"},
    {GPUCORE_Q4_0, "Q4_0", "Q4_0", GPUCORE_NUMBER_QUANTISED, 32, 18, "q4"},
};
enum { GPUCORE_TYPE_COUNT = sizeof gpucore_types / sizeof gpucore_types[0] };

/* NULL for what is no type. The rows may come in any order, but one in the enum's is found at once. */
static inline const gpucore_type_facts *gpucore_type_facts_of(gpucore_type type) {
    size_t likely = (size_t)type - 1;
    if (likely < GPUCORE_TYPE_COUNT && gpucore_types[likely].type == type) return &gpucore_types[likely];
    for (size_t i = 0; i < GPUCORE_TYPE_COUNT; i++)
        if (gpucore_types[i].type == type) return &gpucore_types[i];
    return NULL;
}

static inline int gpucore_type_exists(gpucore_type type) { return gpucore_type_facts_of(type) != NULL; }
static inline const char *gpucore_type_name(gpucore_type type) { return gpucore_type_facts_of(type)->name; }
static inline int gpucore_block_elements(gpucore_type type) { return gpucore_type_facts_of(type)->block_elements; }
/* Of an element or, if quantised, of a block. */
static inline int gpucore_type_size(gpucore_type type) { return gpucore_type_facts_of(type)->block_bytes; }
static inline int gpucore_chunk_elements(gpucore_type type) { return GPUCORE_CHUNK_BYTES / gpucore_type_size(type); }
static inline int gpucore_type_is_16_bit(gpucore_type type) { return type == GPUCORE_F16 || type == GPUCORE_BF16; }

static inline int gpucore_type_is_quantised(gpucore_type type) {
    return gpucore_type_facts_of(type)->kind == GPUCORE_NUMBER_QUANTISED;
}

static inline int gpucore_type_is_whole(gpucore_type type) {
    gpucore_number_kind kind = gpucore_type_facts_of(type)->kind;
    return kind == GPUCORE_NUMBER_SIGNED || kind == GPUCORE_NUMBER_UNSIGNED;
}

#endif
