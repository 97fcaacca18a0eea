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
    GPUCORE_FLAG_GLOBAL = 128,
    GPUCORE_FLAG_EXPLICIT = 256,
    GPUCORE_FLAG_FRIEND = 512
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
/* The same, but what is read there is part of the pattern or the substitution at hand. */
GPUCORE_INTERNAL gpucore_cursor gpucore_go_on_to(gpucore_compiler *c, const gpucore_token *token, gpucore_scope *scope);
GPUCORE_INTERNAL void gpucore_come_back(gpucore_compiler *c, const gpucore_cursor *cursor);
/* Runs the job, and gives 0 if that came to gpucore_fail_substitution. */
GPUCORE_INTERNAL int gpucore_try_substitution(gpucore_compiler *c, void (*job)(gpucore_compiler *, void *),
                                              void *context);
/* Precedes the rejection of what is an error in C++ too: there it only rules out the template that is being tried. */
GPUCORE_INTERNAL void gpucore_fail_substitution(gpucore_compiler *c);
/* Past a name, with its template arguments; and past all of `a<1>::b<2>::c` but the `c`. */
GPUCORE_INTERNAL const gpucore_token *gpucore_skip_name(gpucore_compiler *c, const gpucore_token *name);
GPUCORE_INTERNAL const gpucore_token *gpucore_skip_qualifier(gpucore_compiler *c, const gpucore_token *token);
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
    GPUCORE_SYMBOL_DEFINITION, /* of a method, outside its struct; no lookup finds it */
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
    gpucore_scope *inner; /* of a namespace */
    int is_dependent;
};

struct gpucore_scope {
    gpucore_scope *parent;
    gpucore_lang_list used;         /* the built-in scopes that this one adds to */
    gpucore_lang_list directives;   /* of symbols: each `using namespace` */
    const gpucore_identifier *name; /* of a namespace */
    const gpucore_lang_type *owner; /* the struct that this is the inside of */
    int hides_used;                 /* its functions hide theirs, rather than overloading them */
    int is_namespace, holds_friends, binds_template, is_in_template;
    int is_being_searched;
};

GPUCORE_INTERNAL gpucore_scope *gpucore_scope_new(gpucore_compiler *c, gpucore_scope *parent);
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_scope_add(gpucore_compiler *c, gpucore_scope *scope,
                                                        const gpucore_token *token, gpucore_identifier *name,
                                                        gpucore_symbol_kind kind);
/* `token` is where `using namespace` stands. */
GPUCORE_INTERNAL void gpucore_use_namespace(gpucore_compiler *c, const gpucore_token *token, gpucore_scope *used);
GPUCORE_INTERNAL gpucore_scope *gpucore_namespace_around(gpucore_scope *scope);
/* Adds to the current scope, in which the name must be new. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_define(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_symbol_kind kind);
/* In just this scope, wherever they stand in the file. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_scope_symbols(gpucore_compiler *c, const gpucore_scope *scope,
                                                         const gpucore_identifier *name);
/* The first symbol of this name in the scope, or in the namespaces that it adds to or uses; or NULL. Reads no
 * declaration, since those may be the host's. */
GPUCORE_INTERNAL const gpucore_lang_symbol *gpucore_peek(gpucore_compiler *c, gpucore_scope *scope,
                                                         const gpucore_identifier *name);
/* From the current scope outwards, or in `qualifier`. NULL if there is none. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_lookup(gpucore_compiler *c, gpucore_scope *qualifier,
                                                     gpucore_identifier *name);
/* All the symbols that the same lookup finds. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_all(gpucore_compiler *c, gpucore_scope *qualifier,
                                                      gpucore_identifier *name);
/* Declarations, including those from the namespaces of the arguments' types. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_functions(gpucore_compiler *c, gpucore_scope *qualifier,
                                                            gpucore_identifier *name,
                                                            const gpucore_lang_list *arguments);
/* The same for an operator, but leaving out methods. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_operators(gpucore_compiler *c, gpucore_identifier *name,
                                                            const gpucore_lang_list *operands);
/* Those that the struct itself declares. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_own_functions(gpucore_compiler *c, const gpucore_record *record,
                                                         const char *name);

/* ---- name.c ---- */

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_undeclared(gpucore_compiler *c, const gpucore_token *token,
                                                                 const gpucore_identifier *name);

typedef struct gpucore_named {
    const gpucore_token *token;
    gpucore_identifier *name;
    gpucore_scope *qualifier;
    int is_unknown;                /* a member of a type that depends on a placeholder */
    gpucore_lang_symbol *symbol;   /* or NULL */
    const gpucore_lang_type *type; /* if it names one */
} gpucore_named;

/* `a`, `::a`, `a::b<int>::c`... A function's template arguments are left unread. */
GPUCORE_INTERNAL gpucore_named gpucore_parse_name(gpucore_compiler *c);
/* Reads up to the last part of a name, and gives the scope that this is in; or NULL if it is the only part. */
GPUCORE_INTERNAL gpucore_scope *gpucore_parse_qualifier(gpucore_compiler *c, const gpucore_token *last);
/* The same as gpucore_parse_name, but after a dot, where `scope` is the inside of the object's struct. */
GPUCORE_INTERNAL gpucore_named gpucore_parse_member_name(gpucore_compiler *c, gpucore_scope *scope);
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_unnamed(gpucore_compiler *c, const gpucore_named *named);
/* The name that starts with this `operator`. Sets `*end` to the token after it. */
GPUCORE_INTERNAL gpucore_identifier *gpucore_operator_name(gpucore_compiler *c, const gpucore_token *keyword,
                                                           const gpucore_token **end);

/* ---- outline.c ---- */

struct gpucore_declaration {
    gpucore_scope *scope;                     /* where it is read */
    gpucore_scope *home;                      /* the namespace or struct that it belongs to */
    gpucore_scope *written;                   /* where it stands */
    const gpucore_token *template_parameters; /* just after the `<`, or NULL */
    const gpucore_token *outer_parameters;    /* of the struct template that an outside member belongs to */
    const gpucore_token *start, *end;
    unsigned flags;
    int is_read;
    int is_specialisation;       /* how often it says `template <>` */
    gpucore_lang_list instances; /* of functions; of a struct template's types; or the structs that took it in */

    /* Of a function or a template. */
    gpucore_identifier *name;
    const gpucore_token *qualifier, *name_token, *parameters, *body;
    int is_device, is_kernel, is_constructor, is_deleted;
    int replaces_member; /* it is a template's method as one instance has it */
    struct gpucore_pattern *pattern;
    int is_being_matched;
};

GPUCORE_INTERNAL void gpucore_outline_file(gpucore_compiler *c, const gpucore_token *tokens, gpucore_scope *scope);
/* Moves past one declaration. */
GPUCORE_INTERNAL gpucore_declaration *gpucore_outline_declaration(gpucore_compiler *c);
/* Of a function or a template. */
GPUCORE_INTERNAL gpucore_symbol_kind gpucore_outlined_kind(const gpucore_declaration *declaration);
GPUCORE_INTERNAL void gpucore_outline_register(gpucore_compiler *c, gpucore_declaration *declaration);

/* ---- outside.c ---- */

/* Notes a declaration whose name is qualified, and gives 1 if it now belongs to a namespace like any other. */
GPUCORE_INTERNAL int gpucore_place_qualified(gpucore_compiler *c, gpucore_declaration *declaration);
GPUCORE_INTERNAL void gpucore_place_specialisation(gpucore_compiler *c, gpucore_declaration *declaration);
/* Gives the struct those of its members of this name that are defined or specialised outside it. */
GPUCORE_INTERNAL void gpucore_adopt_members(gpucore_compiler *c, gpucore_scope *inside, gpucore_identifier *name);

/* ---- type.c ---- */

typedef struct gpucore_specifiers {
    const gpucore_token *token;
    const gpucore_lang_type *type;
    unsigned flags, traits;
    size_t alignment;
    int max_threads, min_blocks;
    const char *spelling;
} gpucore_specifiers;

GPUCORE_INTERNAL void gpucore_skip_standard_attributes(gpucore_compiler *c);
GPUCORE_INTERNAL void gpucore_parse_attributes(gpucore_compiler *c, gpucore_specifiers *specifiers);
/* From the parenthesis on. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_decltype(gpucore_compiler *c);
GPUCORE_INTERNAL gpucore_specifiers gpucore_parse_specifiers(gpucore_compiler *c);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_pointers(gpucore_compiler *c, const gpucore_lang_type *type);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_bounds(gpucore_compiler *c, const gpucore_lang_type *type);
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
/* Defines float4 or one of its kin, if this is the name of one. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_define_vector(gpucore_compiler *c, gpucore_identifier *name);

/* ---- enumeration.c ---- */

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_enum(gpucore_compiler *c);

/* ---- constructor.c ---- */

/* A member that has its struct's name, or is `operator=`. */
GPUCORE_INTERNAL void gpucore_add_special_member(gpucore_compiler *c, gpucore_record *record,
                                                 gpucore_declaration *member);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_constructor_body(gpucore_compiler *c, gpucore_lang_function *function);

/* ---- declaration.c ---- */

/* Defines the constant that a template or an outside member declares, in the current scope, and returns its value. */
GPUCORE_INTERNAL gpucore_node *gpucore_parse_outlined_constant(gpucore_compiler *c,
                                                               const gpucore_declaration *declaration);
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

/* Whether the function takes an object. */
static inline int gpucore_declares_method(const gpucore_declaration *declaration) {
    return declaration->home->owner && !declaration->is_constructor && !(declaration->flags & GPUCORE_FLAG_STATIC);
}
GPUCORE_INTERNAL int gpucore_function_could_take(const gpucore_declaration *declaration, int argument_count);
/* Whether the signature names only types that are known without reading more of the host's code. */
GPUCORE_INTERNAL int gpucore_function_is_legible(gpucore_compiler *c, const gpucore_declaration *declaration);
GPUCORE_INTERNAL void gpucore_parse_parameters(gpucore_compiler *c, gpucore_lang_function *function);
/* NULL if the template doesn't fit. Its arguments may have NULL for those left to their defaults. */
GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_instance(gpucore_compiler *c, gpucore_declaration *declaration,
                                                                  const gpucore_lang_list *template_arguments);
GPUCORE_INTERNAL gpucore_node *gpucore_function_default_argument(gpucore_compiler *c,
                                                                 const gpucore_lang_function *function,
                                                                 const gpucore_variable *parameter);

/* ---- definition.c ---- */

/* Whether they take the same, be they of one struct or of a struct and its base. */
GPUCORE_INTERNAL int gpucore_function_same_signature(const gpucore_lang_function *a, const gpucore_lang_function *b);
/* Whether they are one function, declared twice. */
GPUCORE_INTERNAL int gpucore_function_redeclares(gpucore_compiler *c, const gpucore_lang_function *a,
                                                 const gpucore_lang_function *b);
/* Finds the definition, and reads its body. */
GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_define(gpucore_compiler *c, gpucore_lang_function *function,
                                                                const gpucore_token *use);

/* ---- entry.c ---- */

GPUCORE_INTERNAL gpucore_lang_function *gpucore_parse_entry(gpucore_compiler *c, const char *entry);
/* Of strings. */
GPUCORE_INTERNAL gpucore_lang_list gpucore_list_entries(gpucore_compiler *c, const gpucore_token *tokens);

/* ---- template.c ---- */

GPUCORE_INTERNAL gpucore_lang_list gpucore_parse_template_arguments(gpucore_compiler *c);
/* Fills `bound` with all the arguments, and returns a scope that has them; or NULL if they don't fit. With no `given`,
 * they are placeholders. */
GPUCORE_INTERNAL gpucore_scope *gpucore_template_bind(gpucore_compiler *c, const gpucore_declaration *declaration,
                                                      const gpucore_lang_list *given, gpucore_lang_list *bound);
GPUCORE_INTERNAL int gpucore_template_argument_same(const gpucore_node *a, const gpucore_node *b);
/* Whether `all` starts with `first`. */
GPUCORE_INTERNAL int gpucore_template_arguments_match(gpucore_compiler *c, const gpucore_lang_list *first,
                                                      const gpucore_lang_list *all);

/* ---- instance.c ---- */

/* What a template of structs or constants, or a specialisation of one, is for. */
GPUCORE_INTERNAL const struct gpucore_pattern *gpucore_template_pattern(gpucore_compiler *c,
                                                                        gpucore_declaration *declaration);
/* These read the arguments too: of a struct's or an alias's template, and of a constant's. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_template_type(gpucore_compiler *c,
                                                                      const gpucore_declaration *declaration);
GPUCORE_INTERNAL gpucore_node *gpucore_parse_template_constant(gpucore_compiler *c,
                                                               const gpucore_declaration *declaration);

/* ---- pattern.c ---- */

typedef struct gpucore_pattern {
    gpucore_lang_list placeholders; /* one for each of the template's parameters */
    gpucore_lang_list parts; /* of nodes: a specialisation's arguments, or the types of a function's parameters */
} gpucore_pattern;

/* `position` is that of the template's parameter, or GPUCORE_NOT_DEDUCED. */
GPUCORE_INTERNAL gpucore_node *gpucore_placeholder_new(gpucore_compiler *c, const gpucore_token *token, int position);
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_placeholder_type(gpucore_compiler *c,
                                                                   const gpucore_node *placeholder);
enum { GPUCORE_NOT_DEDUCED = -1 };
/* In a pattern, passes over a value that depends on a placeholder, and returns one for it. Else gives NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_parse_dependent_value(gpucore_compiler *c);
GPUCORE_INTERNAL int gpucore_type_is_dependent(gpucore_compiler *c, const gpucore_lang_type *type);
GPUCORE_INTERNAL int gpucore_arguments_are_dependent(gpucore_compiler *c, const gpucore_lang_list *arguments);
/* Fills `deduced` with the arguments that make the pattern's parts into these, and says whether there are any. */
GPUCORE_INTERNAL int gpucore_pattern_matches(gpucore_compiler *c, const gpucore_pattern *pattern,
                                             const gpucore_lang_list *parts, gpucore_lang_list *deduced);
GPUCORE_INTERNAL int gpucore_pattern_covers(gpucore_compiler *c, const gpucore_pattern *general,
                                            const gpucore_pattern *special);
GPUCORE_INTERNAL const gpucore_pattern *gpucore_function_pattern(gpucore_compiler *c, gpucore_declaration *declaration);
/* The instance that a call with these arguments asks for, or NULL. */
GPUCORE_INTERNAL gpucore_lang_function *gpucore_deduce_instance(gpucore_compiler *c, gpucore_declaration *declaration,
                                                                const gpucore_lang_list *given,
                                                                const gpucore_lang_list *arguments, int is_lax);
/* Of two function templates, over the `count` parameters that follow each one's first few. */
GPUCORE_INTERNAL int gpucore_is_more_specialised(gpucore_compiler *c, gpucore_declaration *a, int a_first,
                                                 gpucore_declaration *b, int b_first, int count);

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
