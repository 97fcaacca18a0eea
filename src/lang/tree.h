/* The typed tree. Every conversion in it is explicit, so printing it needs none of C's rules. */
#ifndef GPUCORE_LANG_TREE_H
#define GPUCORE_LANG_TREE_H

#include "src/lang/compiler.h"

/* ---- Types ---- */

/* Each unsigned kind follows its signed one. */
typedef enum gpucore_type_kind {
    GPUCORE_TYPE_VOID,
    GPUCORE_TYPE_BOOL,
    GPUCORE_TYPE_CHAR,
    GPUCORE_TYPE_UCHAR,
    GPUCORE_TYPE_SHORT,
    GPUCORE_TYPE_USHORT,
    GPUCORE_TYPE_INT,
    GPUCORE_TYPE_UINT,
    GPUCORE_TYPE_LONG,
    GPUCORE_TYPE_ULONG,
    GPUCORE_TYPE_HALF,
    GPUCORE_TYPE_BF16,
    GPUCORE_TYPE_FLOAT,
    GPUCORE_TYPE_DOUBLE,
    GPUCORE_TYPE_AUTO,     /* until an initialiser settles it */
    GPUCORE_TYPE_FUNCTION, /* any pointer to a function; only a template's parameter may be one */
    GPUCORE_TYPE_POINTER,
    GPUCORE_TYPE_REFERENCE, /* only of a declaration, never of an expression */
    GPUCORE_TYPE_ARRAY,
    GPUCORE_TYPE_STRUCT,
    GPUCORE_TYPE_OPAQUE,     /* a type in the target's own language */
    GPUCORE_TYPE_PLACEHOLDER /* a template's parameter, in a pattern */
} gpucore_type_kind;

enum { GPUCORE_CONST = 1, GPUCORE_VOLATILE = 2, GPUCORE_RESTRICT = 4, GPUCORE_CONST_VOLATILE = 3 };

/* What sets a type apart from the plain one of its kind, which it is to every target: an enum, `long long` beside
 * `long`, `signed char` beside `char`, or the type of nullptr. */
typedef struct gpucore_distinction {
    const char *name;
    gpucore_scope *enumerators;
    const struct gpucore_lang_type *underlying; /* of an enum */
    int is_scoped, is_fixed;
} gpucore_distinction;

typedef struct gpucore_lang_type {
    gpucore_type_kind kind;
    unsigned qualifiers; /* an array has its elements' */
    size_t size, alignment;
    const struct gpucore_lang_type *base; /* what is pointed to, or the element */
    size_t length;                        /* of an array; 0 if not given */
    struct gpucore_record *record;
    int depth; /* of the types nested in it */
    const gpucore_distinction *distinction;
    const gpucore_node *placeholder; /* in a pattern: stands for this type, or for this array's length */
} gpucore_lang_type;

typedef struct gpucore_field {
    gpucore_identifier *name;
    const gpucore_lang_type *type;
    size_t offset, alignment;
    int position;
    const gpucore_token *default_value;
    int needs_construction; /* or has a default value */
    int is_reference;       /* and `type` is the pointer that holds it */
    const gpucore_lang_type *owner;
    const char *printed;
} gpucore_field;

typedef struct gpucore_record {
    const char *name;
    gpucore_lang_list fields; /* the first is the base, unless that takes no room */
    const gpucore_lang_type *base;
    const gpucore_field *base_field;
    gpucore_scope *scope, *friends;
    int is_vector, holds_pointer, holds_opaque;
    int is_base_of_pointers; /* a struct derived from it holds pointers */
    int has_constructors, inherits_constructors, has_plain_default_constructor;
    int needs_construction; /* making one with no arguments runs code */
    int is_pattern;         /* its template's arguments have placeholders, so it has no members */
    int has_dependent_base; /* which a plain name does not look into */
    int lends_padding;      /* C++ puts a derived struct's fields in the padding at its end */
    size_t end_of_fields;
    const gpucore_token *unlike_nvcc;     /* a member that nvcc lays out otherwise, so that the layout must not show */
    const gpucore_declaration *origin;    /* the template that this is an instance of */
    gpucore_declaration *definition;      /* that template, or its specialisation */
    gpucore_lang_list template_arguments; /* of nodes */
    gpucore_node *native;                 /* an opaque type's spelling */
    const char *printed;
    unsigned id; /* in SPIR-V */
} gpucore_record;

#define GPUCORE_CONSTRUCTOR_NAME "operator construct"
#define GPUCORE_CONVERSION_NAME "operator cast"
#define GPUCORE_NO_UNIONS "unions are not supported; use a bit cast such as __float_as_uint"
#define GPUCORE_NO_FUNCTION_POINTERS "function pointers are not supported; use a template or a switch"

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_basic(gpucore_type_kind kind);
/* `signed char`, `long long`, `unsigned long long` or `long double`. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_twin(gpucore_type_kind kind);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_of_nullptr(gpucore_compiler *c);
GPUCORE_INTERNAL const gpucore_lang_type *
gpucore_type_derived(gpucore_compiler *c, gpucore_type_kind pointer_or_reference, const gpucore_lang_type *base);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_array(gpucore_compiler *c, const gpucore_token *token,
                                                             const gpucore_lang_type *element, uint64_t length);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_qualified(gpucore_compiler *c, const gpucore_lang_type *type,
                                                                 unsigned qualifiers);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_plain(gpucore_compiler *c, const gpucore_lang_type *type);
/* Whether they are one type, but for their own qualifiers. */
GPUCORE_INTERNAL int gpucore_type_same(const gpucore_lang_type *a, const gpucore_lang_type *b);
/* Whether they are one type to the targets. */
GPUCORE_INTERNAL int gpucore_type_alike(const gpucore_lang_type *a, const gpucore_lang_type *b);
/* How many steps of inheritance lead from the type to `base`: 0 for itself, and -1 if none do. */
GPUCORE_INTERNAL int gpucore_type_steps_to_base(const gpucore_lang_type *type, const gpucore_lang_type *base);
/* Rejects a type whose layout is not the one that nvcc gives it. */
GPUCORE_INTERNAL void gpucore_require_known_layout(gpucore_compiler *c, const gpucore_lang_type *type);
GPUCORE_INTERNAL const gpucore_lang_type *
gpucore_type_innermost(const gpucore_lang_type *type); /* of an array of any rank */
GPUCORE_INTERNAL int gpucore_type_holds_pointer(const gpucore_lang_type *type);
GPUCORE_INTERNAL int gpucore_type_holds_opaque(const gpucore_lang_type *type);
GPUCORE_INTERNAL int gpucore_type_needs_construction(const gpucore_lang_type *type);
/* A struct's fields or an array's elements. */
GPUCORE_INTERNAL size_t gpucore_type_part_count(const gpucore_lang_type *type);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_part(const gpucore_lang_type *type, size_t position,
                                                            size_t *offset);
/* 2 or 4 for the vectors that OpenCL C and SPIR-V have too, else 0. */
GPUCORE_INTERNAL int gpucore_type_lanes(const gpucore_lang_type *type);
GPUCORE_INTERNAL const char *gpucore_type_describe(gpucore_compiler *c, const gpucore_lang_type *type);

static inline int gpucore_type_is_integer(const gpucore_lang_type *type) {
    return type->kind >= GPUCORE_TYPE_BOOL && type->kind <= GPUCORE_TYPE_ULONG;
}
static inline int gpucore_type_is_signed(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_CHAR || type->kind == GPUCORE_TYPE_SHORT || type->kind == GPUCORE_TYPE_INT ||
           type->kind == GPUCORE_TYPE_LONG;
}
static inline int gpucore_type_is_16_bit_float(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_HALF || type->kind == GPUCORE_TYPE_BF16;
}
static inline int gpucore_type_is_real(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_FLOAT || type->kind == GPUCORE_TYPE_DOUBLE;
}
static inline int gpucore_type_is_arithmetic(const gpucore_lang_type *type) {
    return type->kind >= GPUCORE_TYPE_BOOL && type->kind <= GPUCORE_TYPE_DOUBLE;
}
static inline int gpucore_type_is_enum(const gpucore_lang_type *type) {
    return type->distinction && type->distinction->enumerators;
}
static inline int gpucore_type_is_empty(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_STRUCT && type->size && !type->record->fields.count;
}
static inline const gpucore_lang_type *gpucore_type_referent(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_REFERENCE ? type->base : type;
}
static inline int gpucore_type_is_aggregate(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_ARRAY || type->kind == GPUCORE_TYPE_STRUCT;
}

/* ---- Variables and functions ---- */

typedef enum gpucore_space {
    GPUCORE_SPACE_UNKNOWN,
    GPUCORE_SPACE_PRIVATE,
    GPUCORE_SPACE_SHARED,
    GPUCORE_SPACE_GLOBAL
} gpucore_space;

/* The memory that a pointer may lead to. Regions merge when one pointer may lead to either. */
typedef struct gpucore_lang_region {
    struct gpucore_lang_region *merged_into;
    gpucore_space space;
    int is_read_only; /* reached only through const __restrict__ parameters */
    struct gpucore_cell_pool *pool;
} gpucore_lang_region;

/* Where the pointers inside a value lead. For a pointer: its region, and one part for what it points to. For a struct:
 * a part for each field, its bases' among them. An array's elements share one. Maps merge as regions do. */
typedef struct gpucore_pointer_map {
    struct gpucore_pointer_map *merged_into;
    gpucore_lang_region *region;
    gpucore_lang_list fields, parts;
} gpucore_pointer_map;

typedef enum gpucore_storage {
    GPUCORE_STORAGE_LOCAL,
    GPUCORE_STORAGE_SHARED,
    GPUCORE_STORAGE_CONSTANT
} gpucore_storage;

struct gpucore_variable {
    gpucore_identifier *name;
    const gpucore_token *token;
    const gpucore_lang_type *type;
    gpucore_storage storage;
    size_t alignment;                      /* if it asks for one */
    gpucore_node *value;                   /* its initialiser, if that is constant and it is const or __constant__ */
    const gpucore_token *default_argument; /* of a parameter */
    int is_temporary;                      /* has no declaration in the body */
    int is_changed;                        /* may be, after its initialisation */
    size_t bound;                          /* of a pointer parameter that was written `T name[N]` */

    /* For lower/. */
    gpucore_node *meaning; /* what its name stands for in `copy` */
    const gpucore_lang_function *copy;
    gpucore_lang_region *home, *target; /* where it lies; and where it leads, if it is a pointer */
    gpucore_pointer_map *map;           /* of the pointers in it, or in what it points to */
    int is_addressed;                   /* a pointer to it exists */
    int is_listed;                      /* among the program's shared or constant variables */
    int is_hoisted;                     /* used outside its function: at file scope in SPIR-V, else passed by address */
    int is_pooled;                      /* SPIR-V: lies in its home's pool */
    int is_mask;                        /* says whether this thread is active */
    int is_varying;                     /* may differ between the threads of a block */
    int is_dynamic;                     /* SPIR-V: is known only at run time */
    int is_counter;                     /* SPIR-V: a loop's step changes it */
    size_t offset;                      /* in its pool or buffer */
    size_t argument_offset;             /* of a kernel's parameter */
    const char *printed;
    unsigned id;  /* in SPIR-V */
    int is_value; /* that id is its value, not a pointer */
};

/* What a built-in or native operation does besides giving a value. The low bits are the capabilities it needs. */
enum {
    GPUCORE_TRAIT_CAPABILITIES = 0xff,
    GPUCORE_TRAIT_EFFECT = 1 << 8,
    GPUCORE_TRAIT_VARYING = 1 << 9,        /* its value differs between threads */
    GPUCORE_TRAIT_ATOMIC = 1 << 10,        /* changes its first operand in place */
    GPUCORE_TRAIT_BARRIER = 1 << 11,       /* the threads of a block meet here */
    GPUCORE_TRAIT_LOCKSTEP = 1 << 12,      /* a warp's operation made of barriers: the whole block must run it */
    GPUCORE_TRAIT_FENCE = 1 << 13,         /* other threads see global memory written before it */
    GPUCORE_TRAIT_VERBATIM = 1 << 14,      /* written with __native: operands stay as they are */
    GPUCORE_TRAIT_BARRIER_LOOP = 1 << 15,  /* a loop with a barrier in it */
    GPUCORE_TRAIT_STOPS = 1 << 16,         /* reports a fault, and stops the thread */
    GPUCORE_TRAIT_BLOCK_MEETING = 1 << 17, /* a barrier that some threads may miss */
    GPUCORE_TRAIT_WARP_MEETING = 1 << 18,  /* a shuffle, a vote or __syncwarp */
    GPUCORE_TRAIT_DEEP = 1 << 19,          /* nests too deeply for the driver */
    GPUCORE_TRAITS_OF_MEETINGS = GPUCORE_TRAIT_BLOCK_MEETING | GPUCORE_TRAIT_WARP_MEETING,
    GPUCORE_TRAITS_OF_CALLEE = GPUCORE_TRAIT_BARRIER_LOOP | GPUCORE_TRAIT_VARYING | GPUCORE_TRAIT_BARRIER |
                               GPUCORE_TRAIT_LOCKSTEP | GPUCORE_TRAIT_FENCE | GPUCORE_TRAIT_STOPS |
                               GPUCORE_TRAIT_BLOCK_MEETING | GPUCORE_TRAIT_WARP_MEETING | GPUCORE_TRAIT_DEEP
};

struct gpucore_lang_function {
    gpucore_declaration *declaration;
    const gpucore_token *token;
    gpucore_identifier *name;
    gpucore_scope *scope; /* holds its template's arguments */
    gpucore_lang_list template_arguments;
    const gpucore_lang_type *result;
    gpucore_lang_list parameters; /* of variables; a method's first is its object */
    int has_object, is_constexpr, is_being_defined;
    int needs_lvalue, needs_rvalue; /* a method marked & or && */
    gpucore_variable *object;       /* `*this`: a method's first parameter, or the local that a constructor returns */
    int max_threads, min_blocks;
    const char *spelling; /* a built-in that the target has */
    unsigned traits;
    gpucore_node *body;
    gpucore_lang_function *definition; /* itself, or the one with the body that this declares */

    /* For lower/. */
    gpucore_lang_list copies;
    int gives_referent; /* a copy that returns the value, in place of a reference to it */
    int is_open;        /* a copy that leaves it to its one caller where the result leads */
    int is_being_copied, takes_mask, is_linked;
    gpucore_lang_list patterns;    /* of a copy: per original parameter, the node that its argument must resemble */
    gpucore_lang_list temporaries; /* of variables */
    gpucore_lang_list captures;    /* the shared variables and the constants' pointer that it or its callees use */
    gpucore_lang_region *result_region;
    gpucore_pointer_map *result_map;
    size_t tally; /* what the current pass has found of it */
    const char *printed;
    unsigned id;                                 /* in SPIR-V */
    int stays_whole, is_inlined, inlined_height; /* see print/spirv/inline.c */
};

/* ---- Nodes ---- */

typedef enum gpucore_node_kind {
    GPUCORE_NODE_CONSTANT,
    GPUCORE_NODE_VARIABLE,
    GPUCORE_NODE_MEMBER,      /* struct */
    GPUCORE_NODE_INDEX,       /* array, index */
    GPUCORE_NODE_DEREFERENCE, /* pointer */
    GPUCORE_NODE_ADDRESS,     /* place */
    GPUCORE_NODE_ADVANCE,     /* pointer, count */
    GPUCORE_NODE_DISTANCE,    /* pointer, pointer */
    GPUCORE_NODE_CONVERT,
    GPUCORE_NODE_UNARY,
    GPUCORE_NODE_BINARY,
    GPUCORE_NODE_SELECT, /* condition, if true, if false */
    GPUCORE_NODE_COMMA,
    GPUCORE_NODE_ASSIGN, /* place, value */
    GPUCORE_NODE_CALL,
    GPUCORE_NODE_AGGREGATE, /* the first parts; the rest are zero */
    GPUCORE_NODE_NATIVE,    /* `text`, with $0, $1... for the operands */
    GPUCORE_NODE_BRACES,    /* a list that has met no type yet */
    GPUCORE_NODE_STRING,
    GPUCORE_NODE_TYPE_NAME,
    GPUCORE_NODE_FUNCTION_NAME,
    GPUCORE_NODE_PLACEHOLDER, /* `bits` is the position of the template's parameter */

    GPUCORE_NODE_BLOCK,
    GPUCORE_NODE_DECLARE, /* initialiser or NULL */
    GPUCORE_NODE_IF,      /* condition, block, block or NULL */
    GPUCORE_NODE_LOOP,    /* condition or NULL, step or NULL, block; `bits` is the unroll count */
    GPUCORE_NODE_DO,      /* the same, with the condition tested after the block */
    GPUCORE_NODE_SWITCH,  /* value, block */
    GPUCORE_NODE_CASE,    /* constant, or NULL for the default */
    GPUCORE_NODE_BREAK,
    GPUCORE_NODE_CONTINUE,
    GPUCORE_NODE_RETURN,     /* value or NULL */
    GPUCORE_NODE_ASM,        /* `text` up to the first colon; its operands, and last a string of clobbers */
    GPUCORE_NODE_ASM_OPERAND /* value; `text` is its constraint */
} gpucore_node_kind;

typedef enum gpucore_operator {
    GPUCORE_OPERATOR_MULTIPLY,
    GPUCORE_OPERATOR_DIVIDE,
    GPUCORE_OPERATOR_REMAINDER,
    GPUCORE_OPERATOR_ADD,
    GPUCORE_OPERATOR_SUBTRACT,
    GPUCORE_OPERATOR_SHIFT_LEFT,
    GPUCORE_OPERATOR_SHIFT_RIGHT,
    GPUCORE_OPERATOR_BIT_AND,
    GPUCORE_OPERATOR_BIT_XOR,
    GPUCORE_OPERATOR_BIT_OR,
    GPUCORE_OPERATOR_LESS,
    GPUCORE_OPERATOR_GREATER,
    GPUCORE_OPERATOR_LESS_EQUAL,
    GPUCORE_OPERATOR_GREATER_EQUAL,
    GPUCORE_OPERATOR_EQUAL,
    GPUCORE_OPERATOR_NOT_EQUAL,
    GPUCORE_OPERATOR_AND,
    GPUCORE_OPERATOR_OR,
    GPUCORE_OPERATOR_NEGATE,
    GPUCORE_OPERATOR_PLUS,
    GPUCORE_OPERATOR_COMPLEMENT,
    GPUCORE_OPERATOR_NOT
} gpucore_operator;

typedef enum gpucore_precedence {
    GPUCORE_PRECEDENCE_COMMA,
    GPUCORE_PRECEDENCE_ASSIGN,
    GPUCORE_PRECEDENCE_SELECT,
    GPUCORE_PRECEDENCE_OR,
    GPUCORE_PRECEDENCE_AND,
    GPUCORE_PRECEDENCE_BIT_OR,
    GPUCORE_PRECEDENCE_BIT_XOR,
    GPUCORE_PRECEDENCE_BIT_AND,
    GPUCORE_PRECEDENCE_EQUALITY,
    GPUCORE_PRECEDENCE_ORDER,
    GPUCORE_PRECEDENCE_SHIFT,
    GPUCORE_PRECEDENCE_SUM,
    GPUCORE_PRECEDENCE_PRODUCT,
    GPUCORE_PRECEDENCE_UNARY,
    GPUCORE_PRECEDENCE_POSTFIX
} gpucore_precedence;

GPUCORE_INTERNAL const char *gpucore_operator_text(gpucore_operator op);
GPUCORE_INTERNAL int gpucore_operator_precedence(gpucore_operator op);
static inline int gpucore_operator_compares(gpucore_operator op) {
    return op >= GPUCORE_OPERATOR_LESS && op <= GPUCORE_OPERATOR_NOT_EQUAL;
}
static inline int gpucore_operator_is_logical(gpucore_operator op) {
    return op == GPUCORE_OPERATOR_AND || op == GPUCORE_OPERATOR_OR;
}
static inline int gpucore_operator_shifts(gpucore_operator op) {
    return op == GPUCORE_OPERATOR_SHIFT_LEFT || op == GPUCORE_OPERATOR_SHIFT_RIGHT;
}

enum { GPUCORE_UNROLL_FULLY = 1 << 30 };

struct gpucore_node {
    gpucore_node_kind kind;
    gpucore_operator op;
    const gpucore_lang_type *type;
    const gpucore_token *token;
    gpucore_node **operands;
    int count, height;
    unsigned traits; /* its own, and those of its operands and callees */
    unsigned own_traits : 24;
    unsigned writes : 1;        /* may change a variable that its neighbours read */
    unsigned is_compound : 1;   /* an assignment whose value is `place op something` */
    unsigned is_postfix : 1;    /* the commas that `place++` became */
    unsigned stays_in_row : 1;  /* an address that is never moved out of its innermost array */
    unsigned is_mere_value : 1; /* a cast or the like, which changed nothing */
    unsigned is_literal : 1;
    unsigned is_named_constant : 1; /* the value of a const variable, which C++ takes for that variable */
    union {
        uint64_t bits; /* an integer, extended to 64 bits */
        double real;
        gpucore_variable *variable;
        gpucore_lang_function *function;
        const gpucore_field *field;
        gpucore_declaration *declaration;
        const char *text;
    } as;
    gpucore_lang_region *region; /* of a pointer, from lower/ on */
    gpucore_pointer_map *map;    /* of the pointers in it, or in what it points to */
};

/* Takes as many operands as the kind has, of which some may be NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_node_new(gpucore_compiler *c, gpucore_node_kind kind, const gpucore_token *token,
                                                const gpucore_lang_type *type, gpucore_node *a, gpucore_node *b,
                                                gpucore_node *third);
GPUCORE_INTERNAL gpucore_node *gpucore_node_of_list(gpucore_compiler *c, gpucore_node_kind kind,
                                                    const gpucore_token *token, const gpucore_lang_type *type,
                                                    const gpucore_lang_list *operands);
/* A copy with operands of its own, to be changed and then given to gpucore_node_update. */
GPUCORE_INTERNAL gpucore_node *gpucore_node_copy(gpucore_compiler *c, const gpucore_node *node);
GPUCORE_INTERNAL gpucore_node *gpucore_node_update(gpucore_compiler *c, gpucore_node *node);
GPUCORE_INTERNAL gpucore_node *gpucore_node_integer(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_type *type, uint64_t value);
GPUCORE_INTERNAL gpucore_node *gpucore_node_real(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_type *type, double value);
GPUCORE_INTERNAL gpucore_node *gpucore_node_zero(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_type *type);
GPUCORE_INTERNAL gpucore_node *gpucore_node_variable(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_variable *variable);
GPUCORE_INTERNAL gpucore_node *gpucore_node_binary(gpucore_compiler *c, const gpucore_token *token, gpucore_operator op,
                                                   gpucore_node *a, gpucore_node *b);
GPUCORE_INTERNAL gpucore_node *gpucore_node_not(gpucore_compiler *c, gpucore_node *condition);
GPUCORE_INTERNAL gpucore_node *gpucore_node_assign(gpucore_compiler *c, gpucore_node *place, gpucore_node *value);
GPUCORE_INTERNAL gpucore_node *gpucore_node_declare(gpucore_compiler *c, gpucore_variable *variable,
                                                    gpucore_node *initialiser);
GPUCORE_INTERNAL gpucore_variable *gpucore_variable_new(gpucore_compiler *c, const gpucore_token *token,
                                                        gpucore_identifier *name, const gpucore_lang_type *type);

/* What is left of a place without its members and indices: a variable, a dereference, or else it is no place. */
GPUCORE_INTERNAL gpucore_node *gpucore_node_root(const gpucore_node *node);
GPUCORE_INTERNAL int gpucore_node_is_place(const gpucore_node *node);
static inline int gpucore_node_has_effects(const gpucore_node *node) {
    return (node->traits & GPUCORE_TRAIT_EFFECT) != 0;
}
/* Whether the node is a call that gives the address of what its function returns a reference to. */
static inline int gpucore_returns_reference(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_CALL && node->as.function->result->kind == GPUCORE_TYPE_REFERENCE;
}
GPUCORE_INTERNAL gpucore_node *gpucore_node_at(const gpucore_lang_list *list, int position);
GPUCORE_INTERNAL gpucore_variable *gpucore_variable_at(const gpucore_lang_list *list, int position);

static inline int gpucore_target_is(const gpucore_compiler *c, gpucore_lang_target target) {
    return c->request->device.target == target;
}
static inline int gpucore_target_has_ptx(const gpucore_compiler *c) {
    return gpucore_target_is(c, GPUCORE_LANG_CUDA) ||
           (gpucore_target_is(c, GPUCORE_LANG_OPENCL) && c->request->device.accepts_ptx);
}

#endif
