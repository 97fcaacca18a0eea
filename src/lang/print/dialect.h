/* The table of targets: how each spells what they all have. What only one has is in its own module's printer. */
#ifndef GPUCORE_LANG_DIALECT_H
#define GPUCORE_LANG_DIALECT_H

#include "src/lang/tree.h"

struct gpucore_printer;

/* A `form` is a format for gpucore_spell. */
typedef struct gpucore_dialect {
    /* Prints every function, and returns the lines that open the output. */
    const char *(*print_module)(struct gpucore_printer *p);

    /* Types. */
    const char *const *scalars;         /* by kind */
    const char *const *vector_prefixes; /* by kind, before 2 or 4; NULL where vectors are plain structs */
    const char *shared_space, *global_space, *restricted;
    const char *empty_struct_member;
    int typedefs_structs;
    int has_attributes;  /* GNU's */
    int needs_may_alias; /* or else a cast pointer reads what another type wrote, as kernels expect of nvcc */

    /* Constants. */
    const char *long_suffix, *double_suffix;
    const char *float_bits_form, *double_bits_form;

    /* Expressions. */
    int casts_by_call;
    int has_only_constructors;                /* which list every part, and no initialiser in braces */
    const char *aggregate_form, *vector_form; /* of a type and its parts */
    const char *no_parts;
    const char *shared_part_form;    /* of a pointer to shared memory in an aggregate; or NULL */
    const char *shared_address_form; /* of a pointer, as an operand of asm */
    /* The function that converts as CUDA does; NULL where a cast will do. */
    const char *(*saturating)(struct gpucore_printer *p, const gpucore_lang_type *from, const gpucore_lang_type *to);
    int regroups_floats; /* unless told `precise` */
    int lacks_signed_remainder, lacks_wide_indices, lacks_lane_addresses;

    /* Statements and functions. */
    const char *unroll_fully, *unroll_never, *unroll_form;
    const char *mask_qualifier; /* keeps an optimiser from turning masks back into the branches that they replace */
    const char *function_qualifiers, *inlined_qualifiers;
    int must_inline_barriers; /* and shared memory: some compilers lose track of them in a call */
    const char *no_parameters;

    /* Kernels, but for GLSL's. A form is NULL where the target has no such thing. */
    const char *shared_qualifiers, *dynamic_shared_qualifiers;
    const char *kernel_qualifiers, *kernel_result; /* before and after the forms below */
    const char *fixed_threads_form, *most_threads_form, *least_blocks_form, *cluster_form;
    int takes_buffers; /* and offsets, in place of pointers */
    const char *f64_line, *atomics_64_line;
} gpucore_dialect;

GPUCORE_INTERNAL gpucore_dialect gpucore_dialect_of(gpucore_lang_target target);

#endif
