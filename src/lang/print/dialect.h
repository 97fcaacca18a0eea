/* The table of C's dialects: how each spells what they all have. */
#ifndef GPUCORE_LANG_DIALECT_H
#define GPUCORE_LANG_DIALECT_H

#include "src/lang/tree.h"

/* A `form` is a format for gpucore_spell. */
typedef struct gpucore_dialect {
    /* Types. */
    const char *const *scalars;         /* by kind */
    const char *const *vector_prefixes; /* by kind, before 2 or 4; NULL where vectors are plain structs */
    const char *shared_space, *global_space, *restricted;
    int typedefs_structs;
    int needs_may_alias; /* or else a cast pointer reads what another type wrote, as kernels expect of nvcc */

    /* Constants. */
    const char *long_suffix;
    const char *float_bits_form, *double_bits_form;

    /* Expressions. */
    const char *aggregate_form, *vector_form; /* of a type and its parts */
    const char *no_parts;
    const char *shared_part_form;    /* of a pointer to shared memory in an aggregate; or NULL */
    const char *shared_address_form; /* of a pointer, as an operand of asm */
    const char *saturating_form;     /* of a type and a real: converts as CUDA does; NULL where a cast will do */
    int lacks_lane_addresses;

    /* Functions. */
    const char *function_qualifiers, *inlined_qualifiers;
    int must_inline_barriers; /* and shared memory: some compilers lose track of them in a call */
    const char *no_parameters;

    /* Kernels. A form is NULL where the target has no such thing. */
    const char *shared_qualifiers, *dynamic_shared_qualifiers;
    const char *kernel_qualifiers, *kernel_result; /* before and after the forms below */
    const char *fixed_threads_form, *most_threads_form, *least_blocks_form, *cluster_form;
    int takes_buffers; /* and offsets, in place of pointers */
    const char *f64_line, *atomics_64_line;
} gpucore_dialect;

GPUCORE_INTERNAL gpucore_dialect gpucore_dialect_of(gpucore_lang_target target);

#endif
