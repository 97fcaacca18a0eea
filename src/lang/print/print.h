/* Printing a module as CUDA, HIP or OpenCL C, which share the code for all that they have in common. spirv/ is apart.
 */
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

    /* Lines of the output. A type is added when something first needs it. */
    gpucore_lang_list types, globals, functions;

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
/* True the first time it is asked about this name. */
GPUCORE_INTERNAL int gpucore_print_is_first_use(gpucore_printer *p, const char *name);

/* ---- types.c ---- */

/* `region` is where a pointer leads; NULL means global memory. */
GPUCORE_INTERNAL const char *gpucore_print_type(gpucore_printer *p, const gpucore_lang_type *type,
                                                gpucore_lang_region *region);
GPUCORE_INTERNAL const char *gpucore_print_declaration(gpucore_printer *p, const gpucore_lang_type *type,
                                                       gpucore_lang_region *region, const char *name);
/* Whether the type is one of the target's own vectors. */
GPUCORE_INTERNAL int gpucore_print_is_vector(const gpucore_printer *p, const gpucore_lang_type *type);
GPUCORE_INTERNAL gpucore_code gpucore_print_constant(gpucore_printer *p, const gpucore_node *node);

/* ---- expression.c ---- */

GPUCORE_INTERNAL gpucore_code gpucore_print_expression(gpucore_printer *p, const gpucore_node *node);
/* Whether functions other than the kernel have a pointer to the variable. */
GPUCORE_INTERNAL int gpucore_is_captured_by_address(const gpucore_printer *p, const gpucore_variable *variable);
/* An expression whose value is unused. */
GPUCORE_INTERNAL const char *gpucore_print_effect(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL const char *gpucore_print_initialiser(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL const char *gpucore_print_native(gpucore_printer *p, const gpucore_node *node);
GPUCORE_INTERNAL const char *gpucore_print_asm(gpucore_printer *p, const gpucore_node *node);

/* ---- statement.c ---- */

/* `token` is the source that the line comes from, or NULL. */
GPUCORE_INTERNAL void gpucore_print_line(gpucore_printer *p, const gpucore_token *token, const char *text);
GPUCORE_INTERNAL void gpucore_print_function(gpucore_printer *p, gpucore_lang_function *function);
/* All of a function that follows its opening brace and its parameters' preparation. */
GPUCORE_INTERNAL void gpucore_print_body(gpucore_printer *p, const gpucore_lang_function *function);

/* ---- c_module.c ---- */

/* Prints every function, and returns the lines that open the output. */
GPUCORE_INTERNAL const char *gpucore_print_c_module(gpucore_printer *p);

#endif
