/* Printing a module in the target's language. The four targets share the code for all that they have in common. */
#ifndef GPUCORE_LANG_PRINT_H
#define GPUCORE_LANG_PRINT_H

#include "src/lang/lower/lower.h"
#include "src/lang/print/dialect.h"

typedef struct gpucore_printer {
    gpucore_compiler *compiler;
    gpucore_lang_module *module;
    gpucore_lang_program *program;
    const gpucore_target_facts *target;
    gpucore_dialect dialect;

    /* Lines of the output. A type or a helper is added when something first needs it. */
    gpucore_lang_list types, globals, helpers, functions;

    unsigned native_traits; /* of all the native nodes printed so far */
    int has_opaque_types;

    const gpucore_lang_function *function; /* being printed */
    int indent;
    const gpucore_source_file *file; /* where the driver's compiler believes the next line is from */
    int line;
} gpucore_printer;

typedef struct gpucore_code {
    const char *text;
    int precedence;
} gpucore_code;

static inline gpucore_code gpucore_code_of(const char *text, int precedence) {
    gpucore_code code = {text, precedence};
    return code;
}
static inline gpucore_code gpucore_code_primary(const char *text) {
    return gpucore_code_of(text, GPUCORE_PRECEDENCE_POSTFIX);
}

/* ---- program.c ---- */

/* Returns the program's text, and sets its fields that depend on the target. */
GPUCORE_INTERNAL const char *gpucore_print_program(gpucore_lang_module *module, gpucore_lang_program *program);

/* ---- names.c ---- */

/* Every name gets a suffix, so none can be a keyword, a built-in or a macro of the target's. */
GPUCORE_INTERNAL const char *gpucore_print_global_name(gpucore_printer *p, const char *name, const char *kind);
GPUCORE_INTERNAL const char *gpucore_print_variable_name(gpucore_printer *p, gpucore_variable *variable);
GPUCORE_INTERNAL const char *gpucore_print_local_name(gpucore_printer *p, const char *name, const void *owner);
/* True the first time it is asked about this helper. */
GPUCORE_INTERNAL int gpucore_print_is_first_use(gpucore_printer *p, const char *helper);

/* ---- types.c ---- */

/* `region` is where a pointer leads; NULL means global memory. */
GPUCORE_INTERNAL const char *gpucore_print_type(gpucore_printer *p, const gpucore_lang_type *type,
                                                gpucore_lang_region *region);
GPUCORE_INTERNAL const char *gpucore_print_declaration(gpucore_printer *p, const gpucore_lang_type *type,
                                                       gpucore_lang_region *region, const char *name);
GPUCORE_INTERNAL const char *gpucore_print_vector_type(gpucore_printer *p, const gpucore_lang_type *scalar, int lanes);
/* Whether the type is one of the target's own vectors. */
GPUCORE_INTERNAL int gpucore_print_is_vector(const gpucore_printer *p, const gpucore_lang_type *type);
GPUCORE_INTERNAL gpucore_code gpucore_print_constant(gpucore_printer *p, const gpucore_node *node);

/* ---- expression.c ---- */

GPUCORE_INTERNAL gpucore_code gpucore_print_expression(gpucore_printer *p, const gpucore_node *node);
/* In parentheses if it binds less tightly than `precedence`. */
GPUCORE_INTERNAL const char *gpucore_print_operand(gpucore_printer *p, const gpucore_node *node, int precedence);
GPUCORE_INTERNAL const char *gpucore_print_enclosed(gpucore_printer *p, gpucore_code code, int precedence);
GPUCORE_INTERNAL const char *gpucore_print_argument(gpucore_printer *p, const gpucore_node *node);
/* Whether functions other than the kernel have a pointer to the variable. */
GPUCORE_INTERNAL int gpucore_is_captured_by_address(const gpucore_printer *p, const gpucore_variable *variable);
/* Defines a helper if it is new, and returns its name. */
GPUCORE_INTERNAL const char *gpucore_print_helper(gpucore_printer *p, const char *name, const char *definition);
/* An expression whose value is unused. */
GPUCORE_INTERNAL const char *gpucore_print_effect(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL const char *gpucore_print_initialiser(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL const char *gpucore_print_native(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL const char *gpucore_print_asm(gpucore_printer *p, const gpucore_node *node);

/* ---- arithmetic.c ---- */

GPUCORE_INTERNAL const char *gpucore_glsl_saturating(gpucore_printer *p, const gpucore_lang_type *from,
                                                     const gpucore_lang_type *to);
GPUCORE_INTERNAL gpucore_code gpucore_print_conversion(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL gpucore_code gpucore_print_binary(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL int gpucore_print_is_infix(const gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL gpucore_code gpucore_print_infix(gpucore_printer *p, const gpucore_node *node, gpucore_operator op);

/* ---- statement.c ---- */

/* `token` is the source that the line comes from, or NULL. */
GPUCORE_INTERNAL void gpucore_print_line(gpucore_printer *p, const gpucore_token *token, const char *text);
/* Declares a variable with this first value, which may be NULL. */
GPUCORE_INTERNAL void gpucore_print_local(gpucore_printer *p, gpucore_variable *variable, const char *value);
GPUCORE_INTERNAL void gpucore_print_function(gpucore_printer *p, gpucore_lang_function *function);
/* All of a function that follows its opening brace and its parameters' preparation. */
GPUCORE_INTERNAL void gpucore_print_body(gpucore_printer *p, const gpucore_lang_function *function);

/* ---- glsl_memory.c ---- */

/* Whether GLSL reaches the place through an address or a pool, rather than by name. */
GPUCORE_INTERNAL int gpucore_glsl_is_indirect(const gpucore_node *place);
GPUCORE_INTERNAL gpucore_code gpucore_glsl_load(gpucore_printer *p, const gpucore_node *place);
GPUCORE_INTERNAL gpucore_code gpucore_glsl_store(gpucore_printer *p, const gpucore_node *place, gpucore_code value,
                                                 int needs_value);
GPUCORE_INTERNAL gpucore_code gpucore_glsl_load_argument(gpucore_printer *p, gpucore_cell_pool *arguments,
                                                         const gpucore_variable *parameter);
GPUCORE_INTERNAL gpucore_code gpucore_glsl_pointer(gpucore_printer *p, const gpucore_node *pointer);
GPUCORE_INTERNAL gpucore_code gpucore_glsl_distance(gpucore_printer *p, const gpucore_node *node);

/* ---- c_module.c, glsl_module.c ---- */

GPUCORE_INTERNAL const char *gpucore_print_c_module(gpucore_printer *p);
GPUCORE_INTERNAL const char *gpucore_print_glsl_module(gpucore_printer *p);

#endif
