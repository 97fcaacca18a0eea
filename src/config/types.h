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
    GPUCORE_NUMBER_BOOL,
    GPUCORE_NUMBER_COMPLEX,
    GPUCORE_NUMBER_QUANTISED
} gpucore_number_kind;

typedef struct gpucore_type_facts {
    gpucore_type type;
    gpucore_number_kind kind;
    const char *name;
    const char *kernel_name;         /* of a format: its decoder, which is in kernels/formats/NAME.cuh */
    int block_elements, block_bytes; /* a plain type's block is one element */
    const char *tuning_word;         /* a format's name in tuning files */
    int is_writable;                 /* gpucore_convert can make it: a format's decoder has encode() */
} gpucore_type_facts;

static const gpucore_type_facts gpucore_types[] = {
    {GPUCORE_F32, GPUCORE_NUMBER_FLOAT, "F32", "float", 1, 4, NULL, 1},
    {GPUCORE_F16, GPUCORE_NUMBER_FLOAT, "F16", "half", 1, 2, NULL, 1},
    {GPUCORE_BF16, GPUCORE_NUMBER_BFLOAT, "BF16", "__nv_bfloat16", 1, 2, NULL, 1},
    {GPUCORE_F64, GPUCORE_NUMBER_FLOAT, "F64", "double", 1, 8, NULL, 1},
    {GPUCORE_I8, GPUCORE_NUMBER_SIGNED, "I8", "signed char", 1, 1, NULL, 1},
    {GPUCORE_U8, GPUCORE_NUMBER_UNSIGNED, "U8", "unsigned char", 1, 1, NULL, 1},
    {GPUCORE_I32, GPUCORE_NUMBER_SIGNED, "I32", "int", 1, 4, NULL, 1},
    {GPUCORE_I64, GPUCORE_NUMBER_SIGNED, "I64", "long long", 1, 8, NULL, 1},
    {GPUCORE_Q8_0, GPUCORE_NUMBER_QUANTISED, "Q8_0", "Q8_0", 32, 34, "q8", 1},
    {GPUCORE_Q4_0, GPUCORE_NUMBER_QUANTISED, "Q4_0", "Q4_0", 32, 18, "q4", 1},
    {GPUCORE_Q4_K, GPUCORE_NUMBER_QUANTISED, "Q4_K", "Q4_K", 256, 144, "q4_k", 0},
    {GPUCORE_Q6_K, GPUCORE_NUMBER_QUANTISED, "Q6_K", "Q6_K", 256, 210, "q6_k", 0},
    {GPUCORE_BOOL, GPUCORE_NUMBER_BOOL, "BOOL", "bool", 1, 1, NULL, 1},
    {GPUCORE_I16, GPUCORE_NUMBER_SIGNED, "I16", "short", 1, 2, NULL, 1},
    {GPUCORE_U16, GPUCORE_NUMBER_UNSIGNED, "U16", "unsigned short", 1, 2, NULL, 1},
    {GPUCORE_U32, GPUCORE_NUMBER_UNSIGNED, "U32", "unsigned", 1, 4, NULL, 1},
    {GPUCORE_U64, GPUCORE_NUMBER_UNSIGNED, "U64", "unsigned long long", 1, 8, NULL, 1},
    {GPUCORE_COMPLEX64, GPUCORE_NUMBER_COMPLEX, "COMPLEX64", "complex64", 1, 8, NULL, 1},
    {GPUCORE_COMPLEX128, GPUCORE_NUMBER_COMPLEX, "COMPLEX128", "complex128", 1, 16, NULL, 1},
};
enum { GPUCORE_TYPE_COUNT = sizeof gpucore_types / sizeof gpucore_types[0] };

static inline int gpucore_type_exists(gpucore_type type) { return (size_t)type - 1 < GPUCORE_TYPE_COUNT; }
/* The type must exist. The rows are in the enum's order. */
static inline const gpucore_type_facts *gpucore_type_facts_of(gpucore_type type) { return &gpucore_types[type - 1]; }
static inline const char *gpucore_type_name(gpucore_type type) { return gpucore_type_facts_of(type)->name; }
static inline int gpucore_block_elements(gpucore_type type) { return gpucore_type_facts_of(type)->block_elements; }
/* Of an element or, if quantised, of a block. */
static inline int gpucore_type_size(gpucore_type type) { return gpucore_type_facts_of(type)->block_bytes; }
static inline int gpucore_chunk_elements(gpucore_type type) { return GPUCORE_CHUNK_BYTES / gpucore_type_size(type); }
static inline int gpucore_type_is_16_bit(gpucore_type type) { return type == GPUCORE_F16 || type == GPUCORE_BF16; }

static inline int gpucore_type_is_quantised(gpucore_type type) {
    return gpucore_type_facts_of(type)->kind == GPUCORE_NUMBER_QUANTISED;
}

static inline int gpucore_type_is_complex(gpucore_type type) {
    return type == GPUCORE_COMPLEX64 || type == GPUCORE_COMPLEX128;
}

/* An integer type, or BOOL. */
static inline int gpucore_type_is_whole(gpucore_type type) {
    gpucore_number_kind kind = gpucore_type_facts_of(type)->kind;
    return kind >= GPUCORE_NUMBER_SIGNED && kind <= GPUCORE_NUMBER_BOOL;
}

#endif
