/* Printing a module as SPIR-V for Vulkan 1.2.
 *
 * Integers of either sign have one type, since each instruction says which it means; half and bf16 are 16 plain bits.
 * Optimising is left to the drivers, which keep the variables in registers. Most also inline the functions.
 *
 *   module.c, function.c, statement.c, expression.c    the walk over the tree, from the top down
 *   inline.c                                           its way into the functions that are called
 *   arithmetic.c, native.c, names.c, printf.c          the instructions that compute
 *   variables.c, places.c, address.c                   where a value is
 *   memory.c, packing.c, cells.c                       how it is loaded from there, and stored
 *   flow.c, types.c, debug.c, words.c                  blocks, declarations, and the words themselves */
#ifndef GPUCORE_LANG_SPIRV_H
#define GPUCORE_LANG_SPIRV_H

#include "src/lang/lower/lower.h"
#include "src/lang/print/spirv/numbers.h"

enum { GPUCORE_SPV_LAUNCH_BYTES = 8 }; /* of the push constants, before the arguments */

/* 0 is none. */
typedef uint32_t gpucore_spv_id;

typedef struct gpucore_spv_words {
    uint32_t *words;
    size_t count, capacity;
} gpucore_spv_words;

/* A block that code may branch to. */
typedef struct gpucore_spv_label {
    gpucore_spv_id id;
    int is_reached;
} gpucore_spv_label;

typedef struct gpucore_spv {
    gpucore_compiler *compiler;
    gpucore_lang_module *module;
    gpucore_lang_program *program;
    gpucore_spv_id latest_id;
    gpucore_spv_id latest_named; /* no variable may give its name to this id, or an earlier one */

    /* The module's sections, each of which grows when something first needs it. */
    gpucore_spv_words capabilities, extensions, sources, names, decorations, declarations, functions;
    gpucore_spv_words globals; /* the ids of the variables outside functions */

    gpucore_spv_id scalars[GPUCORE_TYPE_DOUBLE + 1], extended_set, block_extents[3], dynamic_bytes, launch;
    gpucore_cell_pool arguments;
    int has_memory_model; /* Vulkan's, which cooperative matrices need: each access says who may see it */

    /* The function being printed. */
    const gpucore_lang_function *function;
    gpucore_spv_words locals, code;
    gpucore_spv_id block;                                  /* none where no thread can come */
    gpucore_spv_label *on_break, *on_continue, *on_return; /* the last only where the function is inlined */
    gpucore_spv_id result;      /* the variable for what it returns, if that is large or it is inlined */
    const gpucore_token *token; /* whose line the code is from, or NULL */
} gpucore_spv;

/* ---- words.c: a `count` before `...` says how many 32-bit operands follow ---- */

static inline gpucore_spv_id gpucore_spv_new_id(gpucore_spv *s) { return ++s->latest_id; }
GPUCORE_INTERNAL void gpucore_spv_append(gpucore_spv *s, gpucore_spv_words *to, const uint32_t *words, size_t count);
GPUCORE_INTERNAL void gpucore_spv_append_word(gpucore_spv *s, gpucore_spv_words *to, uint32_t word);
GPUCORE_INTERNAL void gpucore_spv_append_string(gpucore_spv *s, gpucore_spv_words *to, const char *text);

/* Begins an instruction, and returns where. It may then be extended until the next begins. */
GPUCORE_INTERNAL size_t gpucore_spv_write(gpucore_spv *s, gpucore_spv_words *to, uint32_t op, int count, ...);
GPUCORE_INTERNAL void gpucore_spv_extend(gpucore_spv *s, gpucore_spv_words *to, size_t start, const uint32_t *words,
                                         size_t count);
GPUCORE_INTERNAL void gpucore_spv_extend_by_string(gpucore_spv *s, gpucore_spv_words *to, size_t start,
                                                   const char *text);

/* An instruction with a result, in the current block. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_value(gpucore_spv *s, uint32_t op, gpucore_spv_id type, int count, ...);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_value_of_list(gpucore_spv *s, uint32_t op, gpucore_spv_id type,
                                                          const uint32_t *operands, size_t count);

/* Where the id of whatever these words stand for is kept. The first is an opcode. */
GPUCORE_INTERNAL gpucore_spv_id *gpucore_spv_memo(gpucore_spv *s, int count, ...);
/* A constant of this type, or without one a type. Equal ones share an id. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_declare(gpucore_spv *s, uint32_t op, gpucore_spv_id type, int count, ...);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_declare_list(gpucore_spv *s, uint32_t op, gpucore_spv_id type,
                                                         const uint32_t *operands, size_t count);

/* Declares the capability, and the extension that has it. */
GPUCORE_INTERNAL void gpucore_spv_require(gpucore_spv *s, uint32_t capability);
GPUCORE_INTERNAL int gpucore_spv_requires(const gpucore_spv *s, uint32_t capability);

/* ---- debug.c ---- */

GPUCORE_INTERNAL void gpucore_spv_give_name(gpucore_spv *s, gpucore_spv_id id, const char *name);
/* Says that the rest of the block is from this token's line. It may be NULL. */
GPUCORE_INTERNAL void gpucore_spv_mark_line(gpucore_spv *s, const gpucore_token *token);

/* ---- types.c ---- */

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_scalar(gpucore_spv *s, gpucore_type_kind kind);
static inline gpucore_spv_id gpucore_spv_word(gpucore_spv *s) { return gpucore_spv_scalar(s, GPUCORE_TYPE_UINT); }
/* One lane is the scalar itself. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_vector(gpucore_spv *s, const gpucore_lang_type *scalar, int lanes);
/* The integer that holds a pointer into the region: an address, or else a signed offset. NULL means global memory. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_spv_pointer_integer(gpucore_lang_region *region);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_type(gpucore_spv *s, const gpucore_lang_type *type,
                                                 gpucore_lang_region *region);
static inline gpucore_spv_id gpucore_spv_type_of(gpucore_spv *s, const gpucore_node *node) {
    return gpucore_spv_type(s, node->type, node->region);
}
/* Requires what a TypeInt or a TypeFloat with these operands needs. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_declare_type(gpucore_spv *s, uint32_t op, const uint32_t *operands,
                                                         size_t count);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_pointer_type(gpucore_spv *s, uint32_t storage, gpucore_spv_id target);

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_uint(gpucore_spv *s, uint32_t value);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_bits(gpucore_spv *s, const gpucore_lang_type *scalar, uint64_t bits);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_real(gpucore_spv *s, const gpucore_lang_type *type, double value);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_zero(gpucore_spv *s, const gpucore_lang_type *type);
/* A struct or an array of its first parts. The rest are zero. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_composite(gpucore_spv *s, const gpucore_lang_type *type,
                                                      gpucore_spv_words *parts);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_part(gpucore_spv *s, gpucore_spv_id whole, const gpucore_lang_type *type,
                                                 size_t position);

/* ---- flow.c ---- */

static inline gpucore_spv_label gpucore_spv_new_label(gpucore_spv *s) {
    gpucore_spv_label label = {gpucore_spv_new_id(s), 0};
    return label;
}
/* Ends the current block, if there is one. */
GPUCORE_INTERNAL void gpucore_spv_branch(gpucore_spv *s, gpucore_spv_label *to);
GPUCORE_INTERNAL void gpucore_spv_branch_if(gpucore_spv *s, gpucore_spv_id condition, gpucore_spv_label *yes,
                                            gpucore_spv_label *no);
/* Begins the label's block, which the current one runs into. */
GPUCORE_INTERNAL void gpucore_spv_enter(gpucore_spv *s, gpucore_spv_label *label);
/* The same for where a branch or a loop ends, to which no thread may come. */
GPUCORE_INTERNAL void gpucore_spv_merge(gpucore_spv *s, gpucore_spv_label *end);
/* Begins the block for where the condition holds. `otherwise` may be `end`. */
GPUCORE_INTERNAL void gpucore_spv_begin_if(gpucore_spv *s, gpucore_spv_id condition, gpucore_spv_label *otherwise,
                                           gpucore_spv_label *end);

typedef struct gpucore_spv_loop {
    gpucore_spv_label header, step, end;
} gpucore_spv_loop;

GPUCORE_INTERNAL gpucore_spv_loop gpucore_spv_begin_loop(gpucore_spv *s, uint32_t control);
GPUCORE_INTERNAL void gpucore_spv_leave_unless(gpucore_spv *s, gpucore_spv_loop *loop, gpucore_spv_id condition);
/* From within the loop's step. */
GPUCORE_INTERNAL void gpucore_spv_end_loop(gpucore_spv *s, gpucore_spv_loop *loop);

/* ---- address.c ---- */

typedef struct gpucore_spv_term {
    gpucore_spv_id count;
    size_t stride;
    const struct gpucore_spv_term *earlier;
} gpucore_spv_term;

/* Who else may be using the memory. */
typedef enum gpucore_spv_sharing {
    GPUCORE_SPV_PLAIN,
    GPUCORE_SPV_READ_ONLY, /* nothing writes to it while the kernel runs */
    GPUCORE_SPV_COHERENT,  /* other threads see it after a fence */
    GPUCORE_SPV_VOLATILE
} gpucore_spv_sharing;

/* In global memory, `base` + `bytes`. In a pool, the sum of the terms + `bytes`. */
typedef struct gpucore_spv_address {
    gpucore_cell_pool *pool;
    gpucore_spv_id base;
    const gpucore_spv_term *terms;
    uint64_t bytes;                    /* may be negative */
    uint64_t alignment, aligned_bytes; /* it has this alignment, if any, when `bytes` is that */
    gpucore_spv_sharing sharing;
} gpucore_spv_address;

GPUCORE_INTERNAL gpucore_spv_address gpucore_spv_address_of(gpucore_spv *s, const gpucore_node *place);
GPUCORE_INTERNAL gpucore_spv_address gpucore_spv_address_in(gpucore_cell_pool *pool, size_t bytes);
/* `count` is a signed or unsigned integer of this type. */
GPUCORE_INTERNAL void gpucore_spv_advance(gpucore_spv *s, gpucore_spv_address *address, gpucore_spv_id count,
                                          const gpucore_lang_type *type, size_t stride);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_global_address(gpucore_spv *s, const gpucore_spv_address *address);
GPUCORE_INTERNAL uint64_t gpucore_spv_alignment_of(const gpucore_spv_address *address);
/* The offset into a pool in whole units, a power of two; and which `part`-sized piece of its unit that is in. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_offset_in_units(gpucore_spv *s, const gpucore_spv_address *address,
                                                            size_t unit);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_offset_within(gpucore_spv *s, const gpucore_spv_address *address,
                                                          size_t unit, size_t part);
/* The value of an address, a sum, a cast or a null of a pointer type. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_pointer(gpucore_spv *s, const gpucore_node *pointer);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_distance(gpucore_spv *s, const gpucore_node *node);

/* ---- cells.c ---- */

/* What one instruction can load or store. */
typedef struct gpucore_spv_cell {
    gpucore_spv_id pointer, type;
    uint32_t storage, alignment; /* only global memory needs the latter */
    gpucore_spv_sharing sharing;
} gpucore_spv_cell;

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_device_scope(gpucore_spv *s);
/* A block whose one member is an array of this length, or of any length with none. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_block_type(gpucore_spv *s, gpucore_spv_id element, size_t stride,
                                                       gpucore_spv_id length);
/* One word of the push constants. */
GPUCORE_INTERNAL gpucore_spv_cell gpucore_spv_launch_cell(gpucore_spv *s, gpucore_spv_id position);
/* Whether the memory has a cell, or a lane of one, of the size of this scalar or vector. Its type may be another. */
GPUCORE_INTERNAL int gpucore_spv_has_cell(const gpucore_spv_address *address, const gpucore_lang_type *scalar,
                                          int lanes);
GPUCORE_INTERNAL gpucore_spv_cell gpucore_spv_cell_at(gpucore_spv *s, const gpucore_spv_address *address,
                                                      const gpucore_lang_type *scalar, int lanes);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_load(gpucore_spv *s, gpucore_spv_cell cell);
GPUCORE_INTERNAL void gpucore_spv_store(gpucore_spv *s, gpucore_spv_cell cell, gpucore_spv_id value);

/* ---- places.c ---- */

/* The cell if that has a pointer, and else the address. */
typedef struct gpucore_spv_place {
    gpucore_spv_cell cell;
    gpucore_spv_address address;
} gpucore_spv_place;

/* Drivers take a value apart, and give up on one of thousands of parts. So a large one goes from place to place, by
 * loops. */
static inline int gpucore_spv_is_large(const gpucore_lang_type *type) {
    return type->size > 1024 && !gpucore_type_holds_opaque(type);
}
GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_place_at(gpucore_spv_address address);
GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_named_place(gpucore_spv_id pointer, gpucore_spv_id type,
                                                           uint32_t storage);
/* A new variable, which starts with this value or none. */
GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_scratch(gpucore_spv *s, const gpucore_lang_type *type,
                                                       gpucore_spv_id value);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_get(gpucore_spv *s, gpucore_spv_place place, const gpucore_lang_type *type);
GPUCORE_INTERNAL void gpucore_spv_set(gpucore_spv *s, gpucore_spv_place place, const gpucore_lang_type *type,
                                      gpucore_spv_id value);
GPUCORE_INTERNAL void gpucore_spv_copy(gpucore_spv *s, gpucore_spv_place to, gpucore_spv_place from,
                                       const gpucore_lang_type *type);
/* Where the node's value is: in its own place, or in a new one. */
GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_hold(gpucore_spv *s, const gpucore_node *node);
GPUCORE_INTERNAL void gpucore_spv_compute_into(gpucore_spv *s, gpucore_spv_place to, const gpucore_node *value);

/* ---- variables.c ---- */

/* `name` may be NULL. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_new_variable(gpucore_spv *s, uint32_t storage, gpucore_spv_id type,
                                                         const char *name);
/* These start a local's life: with a value or none, with an expression or NULL, or with a large argument. */
GPUCORE_INTERNAL void gpucore_spv_define(gpucore_spv *s, gpucore_variable *variable, gpucore_spv_id value);
GPUCORE_INTERNAL void gpucore_spv_initialise(gpucore_spv *s, gpucore_variable *variable, const gpucore_node *value);
GPUCORE_INTERNAL void gpucore_spv_adopt(gpucore_spv *s, gpucore_variable *variable, gpucore_spv_place from);
/* Whether the node has a place. */
GPUCORE_INTERNAL int gpucore_spv_is_stored(const gpucore_node *node);
GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_place_of(gpucore_spv *s, const gpucore_node *node);
/* The position of a member or an element. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_index(gpucore_spv *s, const gpucore_node *part);
/* The value of a variable, a member, an element or a dereference. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_fetch(gpucore_spv *s, const gpucore_node *node);
/* SPIR-V's own pointer to a place in shared or global memory. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_refer(gpucore_spv *s, const gpucore_node *node);

/* ---- packing.c: values as the 32-bit words that hold their bytes ---- */

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_cast_bits(gpucore_spv *s, gpucore_spv_id value, gpucore_spv_id from,
                                                      gpucore_spv_id to);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_unpack(gpucore_spv *s, const gpucore_spv_id *words, size_t offset,
                                                   const gpucore_lang_type *type);
/* Joins the value to those of the words that aren't none. */
GPUCORE_INTERNAL void gpucore_spv_pack(gpucore_spv *s, gpucore_spv_id *words, size_t offset,
                                       const gpucore_lang_type *type, gpucore_spv_id value);

/* ---- memory.c ---- */

/* The number that a scalar, or each lane of a vector, is stored as; NULL for anything else. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_spv_stored_scalar(const gpucore_lang_type *type, int *lanes);
/* Stores the value or, if that is none, loads one. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_move(gpucore_spv *s, gpucore_spv_address address,
                                                 const gpucore_lang_type *type, gpucore_spv_id value);

/* ---- arithmetic.c ---- */

/* Between scalars, with CUDA's meaning. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_convert(gpucore_spv *s, gpucore_spv_id value, const gpucore_lang_type *from,
                                                    const gpucore_lang_type *to);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_compare(gpucore_spv *s, uint32_t op, gpucore_spv_id a, gpucore_spv_id b);
/* An instruction whose result is a uint. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_word_op(gpucore_spv *s, uint32_t op, gpucore_spv_id a, gpucore_spv_id b);
/* An instruction of GLSL.std.450, Vulkan's library of functions. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_extended(gpucore_spv *s, uint32_t number, gpucore_spv_id type,
                                                     const gpucore_spv_id *operands, size_t count);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_conversion(gpucore_spv *s, const gpucore_node *node);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_unary(gpucore_spv *s, const gpucore_node *node);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_binary(gpucore_spv *s, const gpucore_node *node);

/* ---- expression.c, statement.c, printf.c ---- */

/* None for void. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_expression(gpucore_spv *s, const gpucore_node *node);
/* `result` points to the variable for a large result, or is none. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_call(gpucore_spv *s, const gpucore_node *node, gpucore_spv_id result);
/* An expression whose value is unused. */
GPUCORE_INTERNAL void gpucore_spv_effect(gpucore_spv *s, const gpucore_node *node);
GPUCORE_INTERNAL void gpucore_spv_statement(gpucore_spv *s, const gpucore_node *node);
GPUCORE_INTERNAL void gpucore_spv_printf(gpucore_spv *s, const gpucore_node *node);

/* ---- native.c, names.c ---- */

typedef enum gpucore_spv_name_kind {
    GPUCORE_SPV_TYPE,
    GPUCORE_SPV_DECLARED, /* a constant that is made of its operands */
    GPUCORE_SPV_VALUE,
    GPUCORE_SPV_EXTENDED,
    GPUCORE_SPV_EFFECT, /* an instruction with no result */
    GPUCORE_SPV_CONSTANT,
    GPUCORE_SPV_DEVICE_SCOPE,
    GPUCORE_SPV_INPUT,        /* a built-in variable or, with an operand, that axis of it */
    GPUCORE_SPV_BLOCK_EXTENT, /* likewise */
    GPUCORE_SPV_LAUNCH,       /* a word of the push constants */
    GPUCORE_SPV_REQUIREMENT   /* only there for its capability */
} gpucore_spv_name_kind;

typedef struct gpucore_spv_name {
    const char *text;
    gpucore_spv_name_kind kind;
    uint32_t number, capability; /* the latter may be 0 */
} gpucore_spv_name;

/* NULL if there is none such. */
GPUCORE_INTERNAL const gpucore_spv_name *gpucore_spv_find_name(const char *text, size_t length);
/* The value or the type that the node's text gives. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_native(gpucore_spv *s, const gpucore_node *node);

/* ---- inline.c ---- */

GPUCORE_INTERNAL void gpucore_spv_choose_inlined(gpucore_lang_module *module);
/* `arguments` are those that a call would pass. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_inline(gpucore_spv *s, const gpucore_node *call,
                                                   const gpucore_spv_id *arguments);

/* ---- function.c, module.c ---- */

GPUCORE_INTERNAL int gpucore_spv_returns_value(const gpucore_lang_function *function);
/* Starts the lives of the current function's parameters and temporaries. A large result's variable is the last
 * argument. */
GPUCORE_INTERNAL void gpucore_spv_take_parameters(gpucore_spv *s, const gpucore_spv_id *arguments);
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_returned_type(gpucore_spv *s, const gpucore_lang_function *function);
/* `value` may be NULL. */
GPUCORE_INTERNAL void gpucore_spv_return(gpucore_spv *s, const gpucore_node *value);
/* Prints them all, and returns the entry point. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_functions(gpucore_spv *s);
/* Sets the program's text, which the compiler still owns, and its other fields that depend on the target. */
GPUCORE_INTERNAL void gpucore_print_spirv(gpucore_lang_module *module, gpucore_lang_program *program);

#endif
