/* From characters to the tokens that the parser reads. */
#ifndef GPUCORE_LANG_SCAN_H
#define GPUCORE_LANG_SCAN_H

#include "src/lang/compiler.h"

typedef struct gpucore_tokens {
    gpucore_token *items;
    int count, capacity;
} gpucore_tokens;

GPUCORE_INTERNAL void gpucore_tokens_reserve(gpucore_compiler *c, gpucore_tokens *tokens, size_t capacity);
GPUCORE_INTERNAL void gpucore_tokens_add(gpucore_compiler *c, gpucore_tokens *tokens, const gpucore_token *token);

/* ---- lex.c ---- */

typedef struct gpucore_lexer {
    const gpucore_source_file *file;
    const char *next, *line_start; /* in a copy of the text without its line splices */
    int line;
    gpucore_lang_list splices; /* where they were */
    int splices_passed;
    gpucore_token ahead;
} gpucore_lexer;

GPUCORE_INTERNAL void gpucore_lexer_start(gpucore_compiler *c, gpucore_lexer *lexer, const gpucore_source_file *file);
GPUCORE_INTERNAL gpucore_token gpucore_lexer_take(gpucore_compiler *c, gpucore_lexer *lexer);
/* The tokens of a text that stands in no file, all placed at `place`. */
GPUCORE_INTERNAL gpucore_tokens gpucore_lex_text(gpucore_compiler *c, const char *text, const gpucore_token *place);
GPUCORE_INTERNAL gpucore_token gpucore_token_at(gpucore_compiler *c, const gpucore_token *place,
                                                gpucore_token_kind kind, const char *text);

/* ---- macro.c ---- */

/* Tokens that are read before the rest: a macro's replacement, or one that was put back. */
typedef struct gpucore_expansion {
    const gpucore_token *next, *end;
    struct gpucore_macro *macro;
    struct gpucore_expansion *outer;
} gpucore_expansion;

typedef struct gpucore_expander {
    gpucore_compiler *compiler;
    gpucore_expansion *innermost;
    struct gpucore_preprocessor *files; /* read once the expansions run out; without them, `end` comes */
    gpucore_token end;
} gpucore_expander;

/* `line` is what follows `#define`. */
GPUCORE_INTERNAL void gpucore_macro_define(gpucore_compiler *c, const gpucore_token *directive,
                                           const gpucore_token *line, int count);
/* Likewise from text, which must last. It is read only if the macro is used. */
GPUCORE_INTERNAL void gpucore_macro_predefine(gpucore_compiler *c, const char *definition);
GPUCORE_INTERNAL void gpucore_expander_push(gpucore_expander *expander, const gpucore_token *tokens, int count);
GPUCORE_INTERNAL gpucore_token gpucore_expander_take(gpucore_expander *expander);
GPUCORE_INTERNAL gpucore_tokens gpucore_expand_all(gpucore_compiler *c, const gpucore_token *tokens, int count);

/* ---- preprocess.c ---- */

/* The next token that no directive removes, not yet expanded. */
GPUCORE_INTERNAL gpucore_token gpucore_preprocessor_take(struct gpucore_preprocessor *preprocessor);
/* The built-in definitions and then the user's source, each closed by an end token. Brackets are paired. */
GPUCORE_INTERNAL void gpucore_preprocess(gpucore_compiler *c, const gpucore_token **builtin,
                                         const gpucore_token **user);
/* Makes tokens ready for the parser: splits `>>`, pairs the brackets and adds the end. */
GPUCORE_INTERNAL const gpucore_token *gpucore_tokens_finish(gpucore_compiler *c, const gpucore_tokens *tokens,
                                                            const gpucore_token *place);

/* ---- doubt.c: refusing a kernel that a missing header may change ---- */

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_doubtful(gpucore_compiler *c, const gpucore_token *token);
/* For the function that a call has chosen, in case the header has a better one. */
GPUCORE_INTERNAL void gpucore_refuse_doubtful_call(gpucore_compiler *c, const gpucore_token *token,
                                                   const gpucore_lang_function *function,
                                                   const gpucore_lang_list *arguments);
/* Once the macros in the entry's name have been expanded. */
GPUCORE_INTERNAL void gpucore_refuse_doubtful_entry(gpucore_compiler *c);
/* Adds them to the last error, which they may have caused. */
GPUCORE_INTERNAL void gpucore_note_missing_headers(const gpucore_compiler *c);

/* ---- literal.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_literal_number(gpucore_compiler *c, const gpucore_token *token);
GPUCORE_INTERNAL gpucore_node *gpucore_literal_character(gpucore_compiler *c, const gpucore_token *token);
/* What stands between a string token's quotes, as written. */
GPUCORE_INTERNAL const char *gpucore_literal_contents(gpucore_compiler *c, const gpucore_token *token);
GPUCORE_INTERNAL const char *gpucore_literal_unescape(gpucore_compiler *c, const gpucore_token *token,
                                                      const char *contents);
/* Adds a constant for each of the string's characters. */
GPUCORE_INTERNAL void gpucore_literal_add_letters(gpucore_compiler *c, const gpucore_token *token,
                                                  gpucore_lang_list *letters);
/* The shortest decimal form that reads back as this finite number, without a suffix. */
GPUCORE_INTERNAL const char *gpucore_literal_spell_real(gpucore_compiler *c, double value, int is_float);

#endif
