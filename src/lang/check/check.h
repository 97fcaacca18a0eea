/* The language's rules. The parser hands each construct here, and gets a typed node or an error. */
#ifndef GPUCORE_LANG_CHECK_H
#define GPUCORE_LANG_CHECK_H

#include "src/lang/tree.h"

/* ---- constant.c ---- */

/* The node's value if its operands are constants, else the node. */
GPUCORE_INTERNAL gpucore_node *gpucore_fold(gpucore_compiler *c, gpucore_node *node);
/* A constant or an aggregate of constants, or NULL. Runs constexpr functions. */
GPUCORE_INTERNAL gpucore_node *gpucore_evaluate(gpucore_compiler *c, gpucore_node *node);
/* Rejects the node unless it is an integer constant. `what` names its role. */
GPUCORE_INTERNAL int64_t gpucore_evaluate_integer(gpucore_compiler *c, gpucore_node *node, const char *what);
/* Writes a constant as a device holds it, into zeroed memory. */
GPUCORE_INTERNAL void gpucore_constant_bytes(const gpucore_node *constant, unsigned char *out);

/* ---- category.c ---- */

/* Whether C++ takes the node for an lvalue. */
GPUCORE_INTERNAL int gpucore_names_object(const gpucore_node *node);
/* The same node, but no lvalue. */
GPUCORE_INTERNAL gpucore_node *gpucore_mere_value(gpucore_compiler *c, gpucore_node *node);
/* The node's value in a form that is no place, so that a reference to it gets a variable of its own. */
GPUCORE_INTERNAL gpucore_node *gpucore_temporary_copy(gpucore_compiler *c, gpucore_node *node);
/* Whether it is an lvalue that can never be a const variable which became its value, and so has no place. */
GPUCORE_INTERNAL int gpucore_names_variable_object(const gpucore_node *node);
/* The place that an lvalue names. For any other node, that of a temporary which holds it. */
GPUCORE_INTERNAL gpucore_node *gpucore_place_of_object(gpucore_compiler *c, gpucore_node *node);
/* A new variable of the value's type, which needs no declaration. */
GPUCORE_INTERNAL gpucore_node *gpucore_temporary_for(gpucore_compiler *c, const gpucore_node *value);
/* The node's type as C++ has it: a mere number has no qualifiers. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_of_expression(gpucore_compiler *c, const gpucore_node *node);
/* Stands for what a function with this result gives, where only the type matters. */
GPUCORE_INTERNAL gpucore_node *gpucore_sample_of(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_type *type);
/* The part of a struct that is this base: as a value, and as an object that a cast can take back to the whole. */
GPUCORE_INTERNAL gpucore_node *gpucore_base_value(gpucore_compiler *c, gpucore_node *node,
                                                  const gpucore_lang_type *base);
GPUCORE_INTERNAL gpucore_node *gpucore_base_object(gpucore_compiler *c, gpucore_node *node,
                                                   const gpucore_lang_type *base);

/* ---- fit.c ---- */

typedef enum gpucore_rank {
    GPUCORE_RANK_EXACT,
    GPUCORE_RANK_PROMOTED,
    GPUCORE_RANK_CONVERTED,
    GPUCORE_RANK_CONSTRUCTED, /* by a function; or to or from half or bf16, which are classes in CUDA */
    GPUCORE_RANK_NONE
} gpucore_rank;

/* How well an argument fits a parameter. */
typedef struct gpucore_fit {
    gpucore_rank rank;
    const void *converter;     /* if constructed, by what */
    gpucore_rank rank_after;   /* and how its result then fits */
    int detour;                /* within a rank: the steps to a base, and the like */
    unsigned added_qualifiers; /* to what a pointer leads to */
    const gpucore_lang_type *referent;
} gpucore_fit;

enum {
    GPUCORE_FIT_BY_FUNCTION = 1, /* a constructor or a conversion operator may take part */
    GPUCORE_FIT_EXPLICITLY = 2,  /* even one marked explicit */
    GPUCORE_FIT_LAXLY = 4        /* types that are alike count as one; only for a call that C++ has no meaning for */
};

GPUCORE_INTERNAL gpucore_fit gpucore_fit_of_rank(gpucore_rank rank);
GPUCORE_INTERNAL gpucore_fit gpucore_check_fit(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                               unsigned allowed);
GPUCORE_INTERNAL int gpucore_fits(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                  unsigned allowed);
/* Negative if `a` is the better, positive if `b` is, and else 0. */
GPUCORE_INTERNAL int gpucore_compare_fits(const gpucore_fit *a, const gpucore_fit *b);
/* Whether a reference to `referent` refers to the very object, or to its base. */
GPUCORE_INTERNAL int gpucore_binds_directly(const gpucore_node *node, const gpucore_lang_type *referent,
                                            unsigned allowed);
/* Whether the part of an aggregate takes this item and those after it, though they have no braces around them. */
GPUCORE_INTERNAL int gpucore_lacks_braces(gpucore_compiler *c, gpucore_node *item, const gpucore_lang_type *part);
/* Whether the item is for the struct's base, though that has no field. */
GPUCORE_INTERNAL int gpucore_is_for_empty_base(const gpucore_node *item, const gpucore_lang_type *type);

/* ---- initialiser.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_convert_braces(gpucore_compiler *c, gpucore_node *braces,
                                                      const gpucore_lang_type *type);
/* What the field holds if it is initialised with the value: for a reference, an address. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_field_value(gpucore_compiler *c, gpucore_node *value,
                                                         const gpucore_field *field);

/* ---- conversion.c ---- */

/* The node as an operand: an array becomes a pointer, and a part of a constant becomes that constant. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_value(gpucore_compiler *c, gpucore_node *node);
/* The same for a built-in operator, to which a struct gives the number or pointer that it converts to. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_operand(gpucore_compiler *c, gpucore_node *node);
/* As an initialiser converts. For a reference, gives the lvalue that it binds to, or else a value. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_convert(gpucore_compiler *c, gpucore_node *node,
                                                     const gpucore_lang_type *type);
GPUCORE_INTERNAL gpucore_node *gpucore_check_cast(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                                  const gpucore_lang_type *type);
GPUCORE_INTERNAL gpucore_node *gpucore_check_condition(gpucore_compiler *c, gpucore_node *node);
/* The node as a statement, whose value nobody needs. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_discard(gpucore_compiler *c, gpucore_node *node);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_promoted(const gpucore_lang_type *type);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_common(const gpucore_lang_type *a, const gpucore_lang_type *b);
GPUCORE_INTERNAL int gpucore_node_is_null(const gpucore_node *node);
GPUCORE_INTERNAL void gpucore_check_may_change(gpucore_node *place);

/* ---- operator.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_check_unary(gpucore_compiler *c, const gpucore_token *token, gpucore_operator op,
                                                   gpucore_node *operand);
GPUCORE_INTERNAL gpucore_node *gpucore_check_binary(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_operator op, gpucore_node *a, gpucore_node *b);
GPUCORE_INTERNAL gpucore_node *gpucore_check_select(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_node *condition, gpucore_node *a, gpucore_node *b);
GPUCORE_INTERNAL gpucore_node *gpucore_check_comma(gpucore_compiler *c, gpucore_node *a, gpucore_node *b);
GPUCORE_INTERNAL gpucore_node *gpucore_check_assign(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_node *place, gpucore_node *value);
GPUCORE_INTERNAL gpucore_node *gpucore_check_update(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_operator op, gpucore_node *place, gpucore_node *value);
GPUCORE_INTERNAL gpucore_node *gpucore_check_increment(gpucore_compiler *c, const gpucore_token *token,
                                                       gpucore_node *place, int is_postfix);
GPUCORE_INTERNAL gpucore_node *gpucore_check_address(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_node *place);
GPUCORE_INTERNAL gpucore_node *gpucore_check_dereference(gpucore_compiler *c, const gpucore_token *token,
                                                         gpucore_node *pointer);
GPUCORE_INTERNAL gpucore_node *gpucore_check_index(gpucore_compiler *c, const gpucore_token *token, gpucore_node *base,
                                                   gpucore_node *index);
GPUCORE_INTERNAL gpucore_node *gpucore_check_member(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_node *object, const gpucore_field *field);

/* The field as the struct holds it, even if it is a reference. */
GPUCORE_INTERNAL gpucore_node *gpucore_field_of(gpucore_compiler *c, const gpucore_token *token, gpucore_node *object,
                                                const gpucore_field *field);

/* ---- overload.c ---- */

typedef struct gpucore_call {
    const gpucore_token *token;
    gpucore_identifier *name;
    gpucore_scope *qualifier; /* or NULL */
    gpucore_node *object;     /* of a method */
    int has_template_arguments;
    gpucore_lang_list template_arguments, arguments;
} gpucore_call;

/* A function that a call could be for. */
typedef struct gpucore_overload {
    gpucore_lang_function *function;
    gpucore_lang_list operands; /* for its parameters: a method's object comes first */
    gpucore_fit *fits;          /* of each of those */
    gpucore_fit result_fit;     /* of a conversion operator */
} gpucore_overload;

/* Adds those of the declarations that can take the call. */
GPUCORE_INTERNAL void gpucore_add_candidates(gpucore_compiler *c, const gpucore_call *call,
                                             const gpucore_lang_list *declarations, unsigned allowed,
                                             gpucore_lang_list *candidates);
/* NULL if none is better than all the others. */
GPUCORE_INTERNAL gpucore_overload *gpucore_best_candidate(gpucore_compiler *c, const gpucore_lang_list *candidates);
GPUCORE_INTERNAL gpucore_lang_list gpucore_constructor_candidates(gpucore_compiler *c, const gpucore_lang_type *type,
                                                                  gpucore_node *const *arguments, int count,
                                                                  unsigned allowed);
/* The constructors and conversion operators that make the node into the type; with no type, into any scalar. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_conversion_candidates(gpucore_compiler *c, gpucore_node *node,
                                                                 const gpucore_lang_type *type, unsigned allowed);

/* ---- call.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_check_call(gpucore_compiler *c, gpucore_call *call);
/* Whether a device function takes the call with no conversion that is worse than this. */
GPUCORE_INTERNAL int gpucore_call_fits(gpucore_compiler *c, const gpucore_call *call, gpucore_rank worst);
/* `b` may be NULL, and then `a` too. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_builtin_call(gpucore_compiler *c, const gpucore_token *token,
                                                          const char *name, gpucore_node *a, gpucore_node *b);
GPUCORE_INTERNAL gpucore_call gpucore_call_with(gpucore_compiler *c, const gpucore_token *token, const char *name,
                                                gpucore_node *a, gpucore_node *b);
/* Rejects a call for which none is best. */
GPUCORE_INTERNAL gpucore_overload *gpucore_choose_candidate(gpucore_compiler *c, const gpucore_call *call,
                                                            const gpucore_lang_list *candidates);
GPUCORE_INTERNAL gpucore_node *gpucore_call_function(gpucore_compiler *c, const gpucore_call *call,
                                                     const gpucore_overload *chosen);
GPUCORE_INTERNAL const char *gpucore_describe_arguments(gpucore_compiler *c, const gpucore_call *call);

/* ---- own_operator.c ---- */

/* A call of `operator<text>`, or NULL where the built-in operator applies, or none. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_overloaded(gpucore_compiler *c, const gpucore_token *token,
                                                        const char *text, gpucore_node *a, gpucore_node *b);

/* ---- construction.c ---- */

/* A call of one of the struct's constructors. With no arguments, NULL if none takes that. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_construction(gpucore_compiler *c, const gpucore_token *token,
                                                          const gpucore_lang_type *type, gpucore_node *const *arguments,
                                                          int count);
/* `T(argument)`, for a struct with constructors. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_direct_construction(gpucore_compiler *c, const gpucore_token *token,
                                                                 const gpucore_lang_type *type, gpucore_node *argument);
/* A call of the best of gpucore_conversion_candidates, or the node if there are none. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_own_conversion(gpucore_compiler *c, gpucore_node *node,
                                                            const gpucore_lang_type *type, unsigned allowed);

/* ---- printf.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_check_printf(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_list *arguments);

#endif
