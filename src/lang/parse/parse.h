/* The parser. It first outlines the file, noting where each name is declared, and reads a declaration only when
 * something looks its name up. So host code and unreached functions are never read, and an instance of a template is
 * one more reading of its tokens, with its parameters bound.
 */
#ifndef GPUCORE_LANG_PARSE_H
#define GPUCORE_LANG_PARSE_H

#include "src/lang/tree.h"

/* ---- cursor.c ---- */

typedef enum gpucore_keyword_kind {
    GPUCORE_KEYWORD_BASIC,     /* `value` is a gpucore_type_kind, or one of the two below */
    GPUCORE_KEYWORD_QUALIFIER, /* `value` is its bit */
    GPUCORE_KEYWORD_FLAG,      /* likewise */
    GPUCORE_KEYWORD_ATTRIBUTE, /* followed by parentheses */
    GPUCORE_KEYWORD_TAG,       /* starts a type in some other way */
    GPUCORE_KEYWORD_OTHER,
    GPUCORE_KEYWORD_REFUSED
} gpucore_keyword_kind;

enum { GPUCORE_WORD_SIGNED = GPUCORE_TYPE_AUTO + 1, GPUCORE_WORD_UNSIGNED };

enum {
    GPUCORE_FLAG_TYPEDEF = 1,
    GPUCORE_FLAG_STATIC = 2,
    GPUCORE_FLAG_EXTERN = 4,
    GPUCORE_FLAG_CONSTEXPR = 8,
    GPUCORE_FLAG_SHARED = 16,
    GPUCORE_FLAG_CONSTANT = 32,
    GPUCORE_FLAG_DEVICE = 64,
    GPUCORE_FLAG_GLOBAL = 128
};

typedef struct gpucore_keyword {
    gpucore_keyword_kind kind;
    unsigned value;
    const char *refusal;
} gpucore_keyword;

GPUCORE_INTERNAL void gpucore_install_keywords(gpucore_compiler *c);
static inline int gpucore_token_is_name(const gpucore_token *token) {
    return token->kind == GPUCORE_TOKEN_WORD && !token->name->keyword;
}
static inline int gpucore_token_is_keyword(const gpucore_token *token, gpucore_keyword_kind kind) {
    return token->name->keyword && token->name->keyword->kind == kind;
}

static inline int gpucore_sees(const gpucore_compiler *c, const char *text) {
    return gpucore_token_is(c->at.token, text);
}
GPUCORE_INTERNAL const gpucore_token *gpucore_take(gpucore_compiler *c);
GPUCORE_INTERNAL int gpucore_accept(gpucore_compiler *c, const char *text);
GPUCORE_INTERNAL const gpucore_token *gpucore_expect(gpucore_compiler *c, const char *text);
GPUCORE_INTERNAL const gpucore_token *gpucore_expect_name(gpucore_compiler *c);
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_expected(gpucore_compiler *c, const char *what);
/* Goes to read elsewhere, and returns the cursor to give to gpucore_come_back. */
GPUCORE_INTERNAL gpucore_cursor gpucore_go_to(gpucore_compiler *c, const gpucore_token *token, gpucore_scope *scope);
GPUCORE_INTERNAL void gpucore_come_back(gpucore_compiler *c, const gpucore_cursor *cursor);
/* Past the `>` that closes this `<`, or the token after it if none does. */
GPUCORE_INTERNAL const gpucore_token *gpucore_skip_angles(gpucore_compiler *c, const gpucore_token *open);
/* The `,` or closing bracket that ends the list's item. */
GPUCORE_INTERNAL const gpucore_token *gpucore_skip_item(gpucore_compiler *c, const gpucore_token *token);

/* ---- scope.c ---- */

typedef enum gpucore_symbol_kind {
    GPUCORE_SYMBOL_UNREAD, /* its declaration will say what it is */
    GPUCORE_SYMBOL_TYPE,
    GPUCORE_SYMBOL_VALUE,
    GPUCORE_SYMBOL_FIELD,
    GPUCORE_SYMBOL_FUNCTION,
    GPUCORE_SYMBOL_TEMPLATE,
    GPUCORE_SYMBOL_CONSTANT_TEMPLATE,
    GPUCORE_SYMBOL_NAMESPACE
} gpucore_symbol_kind;

struct gpucore_lang_symbol {
    gpucore_symbol_kind kind;
    gpucore_identifier *name;
    const gpucore_token *token;
    gpucore_scope *scope;
    gpucore_lang_symbol *next_in_bucket;
    const gpucore_lang_type *type;
    gpucore_node *value;
    const gpucore_field *field;
    gpucore_declaration *declaration;
    gpucore_scope *inner; /* of a namespace or an enum */
};

struct gpucore_scope {
    gpucore_scope *parent;
    gpucore_lang_list used;         /* the namespaces of `using namespace` */
    const gpucore_identifier *name; /* of a namespace */
    const gpucore_lang_type *owner; /* the struct that this is the inside of */
    int hides_used;                 /* its functions hide theirs, rather than overloading them */
    int is_being_searched;
};

GPUCORE_INTERNAL gpucore_scope *gpucore_scope_new(gpucore_compiler *c, gpucore_scope *parent);
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_scope_add(gpucore_compiler *c, gpucore_scope *scope,
                                                        const gpucore_token *token, gpucore_identifier *name,
                                                        gpucore_symbol_kind kind);
/* Adds to the current scope, in which the name must be new. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_define(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_symbol_kind kind);
/* In just this scope, wherever they stand in the file. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_scope_symbols(gpucore_compiler *c, const gpucore_scope *scope,
                                                         const gpucore_identifier *name);
/* From the current scope outwards, or in `qualifier`. NULL if there is none. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_lookup(gpucore_compiler *c, gpucore_scope *qualifier,
                                                     gpucore_identifier *name);
/* Declarations, including those from the namespaces of the arguments' types. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_functions(gpucore_compiler *c, gpucore_scope *qualifier,
                                                            gpucore_identifier *name,
                                                            const gpucore_lang_list *arguments);
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_undeclared(gpucore_compiler *c, const gpucore_token *token,
                                                                 const gpucore_identifier *name);

typedef struct gpucore_named {
    const gpucore_token *token;
    gpucore_scope *qualifier;
    gpucore_lang_symbol *symbol;   /* or NULL */
    const gpucore_lang_type *type; /* if it names one */
} gpucore_named;

/* `a`, `::a`, `a::b<int>::c`... A function's template arguments are left unread. */
GPUCORE_INTERNAL gpucore_named gpucore_parse_name(gpucore_compiler *c);

/* ---- outline.c ---- */

struct gpucore_declaration {
    gpucore_scope *scope;
    const gpucore_token *template_parameters; /* just after the `<`, or NULL */
    const gpucore_token *start, *end;
    unsigned flags;
    int is_read, is_specialisation;
    gpucore_lang_list instances; /* of functions, or of a struct template's types */

    /* Of a function or a template. */
    gpucore_identifier *name;
    const gpucore_token *name_token, *parameters, *body;
    int is_device, is_kernel, is_constructor;
};

GPUCORE_INTERNAL void gpucore_outline_file(gpucore_compiler *c, const gpucore_token *tokens, gpucore_scope *scope);
/* Moves past one declaration. */
GPUCORE_INTERNAL gpucore_declaration *gpucore_outline_declaration(gpucore_compiler *c);
GPUCORE_INTERNAL void gpucore_outline_register(gpucore_compiler *c, gpucore_declaration *declaration);

/* ---- type.c ---- */

typedef struct gpucore_specifiers {
    const gpucore_token *token;
    const gpucore_lang_type *type;
    unsigned flags, traits;
    size_t alignment;
    int max_threads, min_blocks;
    const char *spelling;
} gpucore_specifiers;

GPUCORE_INTERNAL void gpucore_parse_attributes(gpucore_compiler *c, gpucore_specifiers *specifiers);
GPUCORE_INTERNAL gpucore_specifiers gpucore_parse_specifiers(gpucore_compiler *c);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_pointers(gpucore_compiler *c, const gpucore_lang_type *type);
/* Sets `*name` to NULL if there is none. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_declarator(gpucore_compiler *c, const gpucore_lang_type *type,
                                                                   const gpucore_token **name);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_type(gpucore_compiler *c);
/* Whether a type starts here, other than in a cast such as `float(x)`. */
GPUCORE_INTERNAL int gpucore_sees_type(gpucore_compiler *c);

/* ---- record.c ---- */

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_struct(gpucore_compiler *c);
GPUCORE_INTERNAL gpucore_lang_type *gpucore_struct_new(gpucore_compiler *c, const char *name, gpucore_scope *parent);
/* The value of a field or an element that no initialiser names. */
GPUCORE_INTERNAL gpucore_node *gpucore_default_part(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_type *type, size_t position);
/* From the `struct` of a definition to its closing brace. */
GPUCORE_INTERNAL void gpucore_parse_struct_definition(gpucore_compiler *c, gpucore_lang_type *type);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_enum(gpucore_compiler *c);
/* Defines float4 or one of its kin, if this is the name of one. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_define_vector(gpucore_compiler *c, gpucore_identifier *name);

/* ---- declaration.c ---- */

/* `statements` is NULL outside a function. */
GPUCORE_INTERNAL void gpucore_parse_declaration(gpucore_compiler *c, gpucore_lang_list *statements);
GPUCORE_INTERNAL void gpucore_parse_declarators(gpucore_compiler *c,
                                                gpucore_lang_list *statements); /* the same, short of the semicolon */
GPUCORE_INTERNAL void gpucore_parse_static_assert(gpucore_compiler *c);
/* `declared` with its `auto`, if any, replaced to fit the value. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_deduce_auto(gpucore_compiler *c, const gpucore_lang_type *declared,
                                                              gpucore_node *value);

/* ---- expression.c, statement.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_parse_expression(gpucore_compiler *c);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_assignment(gpucore_compiler *c); /* or a list in braces */
GPUCORE_INTERNAL gpucore_node *gpucore_parse_conditional(gpucore_compiler *c);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_string(gpucore_compiler *c);
/* The `(...)` or `{...}` of `T(x)`, `T()` or `T{x, y}`. */
GPUCORE_INTERNAL gpucore_node *gpucore_parse_construction(gpucore_compiler *c, const gpucore_token *token,
                                                          const gpucore_lang_type *type);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_type_or_value(gpucore_compiler *c);
GPUCORE_INTERNAL int gpucore_parse_directive_condition(gpucore_compiler *c, const gpucore_token *tokens);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_block(gpucore_compiler *c);

/* ---- function.c ---- */

GPUCORE_INTERNAL int gpucore_function_could_take(const gpucore_declaration *declaration, int argument_count);
/* NULL if the template doesn't fit. `arguments` may be NULL. */
GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_instance(gpucore_compiler *c, gpucore_declaration *declaration,
                                                                  const gpucore_lang_list *template_arguments,
                                                                  const gpucore_lang_list *arguments);
GPUCORE_INTERNAL int gpucore_function_same_signature(const gpucore_lang_function *a, const gpucore_lang_function *b);
/* Finds the definition, and reads its body. */
GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_define(gpucore_compiler *c, gpucore_lang_function *function,
                                                                const gpucore_token *use);
GPUCORE_INTERNAL gpucore_node *gpucore_function_default_argument(gpucore_compiler *c,
                                                                 const gpucore_lang_function *function,
                                                                 const gpucore_variable *parameter);
/* ---- entry.c ---- */

GPUCORE_INTERNAL gpucore_lang_function *gpucore_parse_entry(gpucore_compiler *c, const char *entry);
/* Of strings. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_list_entries(gpucore_compiler *c, const gpucore_token *tokens);

/* ---- template.c ---- */

GPUCORE_INTERNAL gpucore_lang_list gpucore_parse_template_arguments(gpucore_compiler *c);
/* Fills `bound` with all the arguments, and returns a scope that has them; or NULL if they don't fit. */
GPUCORE_INTERNAL gpucore_scope *gpucore_template_bind(gpucore_compiler *c, const gpucore_declaration *declaration,
                                                      const gpucore_lang_list *given,
                                                      const gpucore_lang_list *call_arguments,
                                                      gpucore_lang_list *bound);
/* Whether `all` starts with `first`. */
GPUCORE_INTERNAL int gpucore_template_arguments_match(gpucore_compiler *c, const gpucore_lang_list *first,
                                                      const gpucore_lang_list *all);
/* These read the arguments too: of a struct's or an alias's template, and of a constant's. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_template_type(gpucore_compiler *c,
                                                                      const gpucore_declaration *declaration);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_template_constant(gpucore_compiler *c,
                                                               const gpucore_declaration *declaration);

/* ---- native.c ---- */

/* What is inside a built-in's `__spelled(...)`: this target's text, or NULL where the body serves. */
GPUCORE_INTERNAL const char *gpucore_parse_spellings(gpucore_compiler *c);
/* `__fault("text")`, which is what a failed assertion does. */
GPUCORE_INTERNAL gpucore_node *gpucore_fault_of(gpucore_compiler *c, const gpucore_token *token,
                                                const gpucore_lang_list *arguments);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_native(gpucore_compiler *c);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_native_type(gpucore_compiler *c);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_asm(gpucore_compiler *c);

#endif
