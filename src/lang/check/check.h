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
/* The place that an lvalue names. */
GPUCORE_INTERNAL gpucore_node *gpucore_place_of_object(gpucore_compiler *c, gpucore_node *node);

/* ---- conversion.c ---- */

/* How well an argument fits a parameter: the lower the better. */
typedef enum gpucore_fit {
    GPUCORE_FIT_EXACT,
    GPUCORE_FIT_QUALIFIED,
    GPUCORE_FIT_PROMOTED,
    GPUCORE_FIT_CONVERTED,
    GPUCORE_FIT_CONSTRUCTED, /* perhaps by a constructor; or to or from half or bf16, which are classes in CUDA */
    GPUCORE_FIT_NONE
} gpucore_fit;

GPUCORE_INTERNAL gpucore_fit gpucore_check_fit(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type);
/* The node as an operand: an array becomes a pointer, and a part of a constant becomes that constant. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_value(gpucore_compiler *c, gpucore_node *node);
/* As an initialiser converts. For a reference, gives the place that it binds to, or else a value. */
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

/* ---- call.c ---- */

typedef struct gpucore_call {
    const gpucore_token *token;
    gpucore_identifier *name;
    gpucore_scope *qualifier; /* or NULL */
    gpucore_node *object;     /* of a method */
    int has_template_arguments;
    gpucore_lang_list template_arguments, arguments;
} gpucore_call;

GPUCORE_INTERNAL gpucore_node *gpucore_check_call(gpucore_compiler *c, gpucore_call *call);
/* `b` may be NULL, and then `a` too. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_builtin_call(gpucore_compiler *c, const gpucore_token *token,
                                                          const char *name, gpucore_node *a, gpucore_node *b);
/* A call of `operator<text>`, or NULL if no operand is a struct or no such function fits. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_overloaded(gpucore_compiler *c, const gpucore_token *token,
                                                        const char *text, gpucore_node *a, gpucore_node *b);

/* A call of one of the struct's constructors. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_construction(gpucore_compiler *c, const gpucore_token *token,
                                                          const gpucore_lang_type *type, gpucore_node *const *arguments,
                                                          int count);
/* A call of the struct's conversion operator that best fits the type, or else the node. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_own_conversion(gpucore_compiler *c, gpucore_node *node,
                                                            const gpucore_lang_type *type);

/* ---- printf.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_check_printf(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_list *arguments);

#endif
