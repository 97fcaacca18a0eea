/* What all the passes share: memory, names, tokens, limits and the way out on an error.
 *
 * A translation runs these passes, and everything they make lives in one arena:
 *
 *   scan/    characters to tokens, and the preprocessor
 *   parse/   an outline of the file; then, on demand, just the declarations that the entry reaches
 *   check/   called by the parser for each node: types, conversions, overloads and constants
 *   lower/   a copy of each function for the memory its pointers lead to; barriers that every thread reaches
 *   print/   the target's source
 *
 * builtin/ holds CUDA's types and functions, written in the language itself.
 */
#ifndef GPUCORE_LANG_COMPILER_H
#define GPUCORE_LANG_COMPILER_H

#include <setjmp.h>
#include <string.h>

#include "src/base/error.h"
#include "src/lang/lang.h"

#ifdef _MSC_VER
#define GPUCORE_NORETURN __declspec(noreturn)
#else
#define GPUCORE_NORETURN __attribute__((noreturn))
#endif

/* docs/kernel-language.md states these. */
enum {
    GPUCORE_MAX_SOURCE_BYTES = 8 << 20,
    GPUCORE_MAX_TOKENS = 1 << 20,
    GPUCORE_MAX_NESTING = 1000,
    GPUCORE_MAX_TYPE_DEPTH = 64,
    GPUCORE_MAX_INSTANCES = 4096,
    GPUCORE_MAX_OBJECT_BYTES = 1 << 20,
    GPUCORE_MAX_WORK = 16 << 20,
    GPUCORE_MAX_ARENA_BYTES = 160 << 20
};

#define GPUCORE_LANG_DEFAULT_FILE_NAME "kernel.cu"

typedef struct gpucore_compiler gpucore_compiler;
typedef struct gpucore_declaration gpucore_declaration;
typedef struct gpucore_lang_function gpucore_lang_function;
typedef struct gpucore_node gpucore_node;
typedef struct gpucore_scope gpucore_scope;
typedef struct gpucore_lang_symbol gpucore_lang_symbol;
typedef struct gpucore_variable gpucore_variable;

typedef struct gpucore_lang_list {
    void **items;
    int count, capacity;
} gpucore_lang_list;

/* A token's spelling. Equal spellings are one object. */
typedef struct gpucore_identifier {
    const char *text;
    size_t length;
    unsigned hash;
    unsigned id; /* SPIR-V: of the declaration or the file that these bytes stand for */
    struct gpucore_identifier *next_in_bucket;
    struct gpucore_macro *macro;
    int doubt; /* if not 0, why a missing header may change its meaning: see scan/doubt.c */
    const struct gpucore_keyword *keyword;
    int global_uses, local_uses; /* how many printed names have this stem: in the file, and in `local_owner` */
    const void *local_owner;
} gpucore_identifier;

typedef struct gpucore_source_file {
    const char *name, *text;
    int is_builtin;
} gpucore_source_file;

typedef enum gpucore_token_kind {
    GPUCORE_TOKEN_END,
    GPUCORE_TOKEN_WORD,
    GPUCORE_TOKEN_NUMBER,
    GPUCORE_TOKEN_CHARACTER,
    GPUCORE_TOKEN_STRING,
    GPUCORE_TOKEN_PUNCTUATOR
} gpucore_token_kind;

typedef struct gpucore_token {
    gpucore_identifier *name;
    const gpucore_source_file *file;
    int line, column;
    int span; /* from an opening bracket to its partner */
    unsigned kind : 3;
    unsigned starts_line : 1, follows_space : 1;
    unsigned is_painted : 1;   /* a macro's name met in its own expansion, which never expands */
    unsigned starts_shift : 1; /* `>>` is two tokens, since it may close two templates */
    unsigned doubt : 24;       /* if not 0, why a missing header may change it: see scan/doubt.c */
} gpucore_token;

/* Where the parser stands. It is put aside while another declaration is read. */
typedef struct gpucore_cursor {
    const gpucore_token *token;
    gpucore_scope *scope;
    gpucore_lang_function *function;
    int in_template_arguments, in_directive, is_unevaluated;
    int in_pattern;                   /* a template's parameters are placeholders: see parse/pattern.c */
    int is_dependent;                 /* this statement has named something that depends on a template's parameters */
    const gpucore_token *end_of_name; /* a `::` at which a name stops */
    jmp_buf *substitution;            /* where to go if a template's arguments turn out not to fit */
    int loops, switches;              /* around this statement */
} gpucore_cursor;

struct gpucore_compiler {
    const gpucore_lang_request *request;
    gpucore_arena arena;
    jmp_buf way_out;
    gpucore_status status;
    int nesting, instances;
    size_t work;
    const gpucore_token *latest; /* the last place in the user's source, to blame for errors in built-in code */

    struct gpucore_preprocessor *preprocessor;
    gpucore_identifier **names;
    size_t name_count, name_buckets;
    gpucore_lang_symbol **symbols;
    size_t symbol_count, symbol_buckets;

    gpucore_cursor at;
    gpucore_scope *builtin_scope, *file_scope;
    gpucore_scope *outside_scope;     /* the members of structs that are declared outside them, by name */
    const gpucore_token *builtin_end; /* a place from which every declaration is in sight */
    gpucore_lang_list kernels;        /* of declarations */
    gpucore_variable *dynamic_shared; /* what every extern __shared__ array is a view of */
    int has_native_types;
    int evaluation_steps;
};

/* Zeroed. */
GPUCORE_INTERNAL void *gpucore_lang_allocate(gpucore_compiler *c, size_t size);
#define GPUCORE_LANG_NEW(c, type) ((type *)gpucore_lang_allocate(c, sizeof(type)))
GPUCORE_INTERNAL void gpucore_list_add(gpucore_compiler *c, gpucore_lang_list *list, const void *item);
GPUCORE_INTERNAL void gpucore_list_set(gpucore_lang_list *list, int position, const void *item);
/* Adds the item unless the list has it, and says whether it did. */
GPUCORE_INTERNAL int gpucore_list_add_new(gpucore_compiler *c, gpucore_lang_list *list, const void *item);
GPUCORE_INTERNAL size_t gpucore_align_up(size_t size, size_t alignment);

/* A quick printf that knows %s, %d, %zu, %lld, %llu and %%. */
GPUCORE_INTERNAL const char *gpucore_spell(gpucore_compiler *c, const char *format, ...) GPUCORE_PRINTF(2);
GPUCORE_INTERNAL const char *gpucore_spell_list(gpucore_compiler *c, const gpucore_lang_list *strings,
                                                const char *separator);
GPUCORE_INTERNAL gpucore_identifier *gpucore_intern_bytes(gpucore_compiler *c, const char *text, size_t length);
GPUCORE_INTERNAL gpucore_identifier *gpucore_intern(gpucore_compiler *c, const char *text);

/* These end the translation. The first is for source outside the language, the second for what the device lacks. */
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject(gpucore_compiler *c, const gpucore_token *token,
                                                      const char *format, ...) GPUCORE_PRINTF(3);
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_unsupported(gpucore_compiler *c, const gpucore_token *token,
                                                                  const char *message);
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_host_memory(gpucore_compiler *c);

/* Every recursion and every loop that source can drive counts towards a limit. */
static inline void gpucore_nest(gpucore_compiler *c, const gpucore_token *token, int levels) {
    c->nesting += levels;
    if (c->nesting > GPUCORE_MAX_NESTING) gpucore_reject(c, token, "nesting is too deep; flatten the code");
}
static inline void gpucore_spend(gpucore_compiler *c, size_t work) {
    c->work += work;
    if (c->work > GPUCORE_MAX_WORK)
        gpucore_reject(c, NULL, "the source expands to too much code; simplify its macros or templates");
}
GPUCORE_INTERNAL void gpucore_count_instance(gpucore_compiler *c, const gpucore_token *token);

static inline int gpucore_token_is(const gpucore_token *token, const char *text) {
    return token->name->text[0] == text[0] && strcmp(token->name->text, text) == 0;
}

#endif
