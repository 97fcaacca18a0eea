/* Directives: conditions, includes and pragmas. */
#include "src/base/embedded.h"
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

enum { GPUCORE_MAX_INCLUDE_DEPTH = 200, GPUCORE_USUAL_BUILTIN_TOKENS = 20000, GPUCORE_USUAL_TOKEN_BYTES = 2 };

typedef struct gpucore_open_file {
    gpucore_source_file *file;
    gpucore_lexer lexer;
    int depth;
    struct gpucore_condition *outer_condition;
    struct gpucore_open_file *includer;
} gpucore_open_file;

typedef struct gpucore_condition {
    gpucore_token directive;
    int is_active, is_settled, has_else; /* once settled, no later branch is taken */
    struct gpucore_condition *outer;
} gpucore_condition;

typedef struct gpucore_preprocessor {
    gpucore_compiler *compiler;
    gpucore_open_file *open;
    gpucore_condition *condition;
    gpucore_lang_list headers; /* of source files: the user's, in the options' order */
    size_t bytes_read;
    gpucore_tokens pending; /* what a pragma turned into */
    int pending_taken;
} gpucore_preprocessor;

static gpucore_source_file *gpucore_source_file_new(gpucore_compiler *c, const char *name, const char *text,
                                                    int is_builtin) {
    gpucore_source_file *file = GPUCORE_LANG_NEW(c, gpucore_source_file);
    file->name = name;
    file->text = text;
    file->is_builtin = is_builtin;
    return file;
}

static void gpucore_preprocessor_open(gpucore_preprocessor *p, gpucore_source_file *file, const gpucore_token *place) {
    gpucore_compiler *c = p->compiler;
    p->bytes_read += strlen(file->text);
    if (p->bytes_read > GPUCORE_MAX_SOURCE_BYTES)
        gpucore_reject(c, place, "the source and its headers are larger than %d MB", GPUCORE_MAX_SOURCE_BYTES >> 20);
    gpucore_open_file *open = GPUCORE_LANG_NEW(c, gpucore_open_file);
    open->file = file;
    open->includer = p->open;
    open->depth = p->open ? p->open->depth + 1 : 0;
    open->outer_condition = p->condition;
    if (open->depth > GPUCORE_MAX_INCLUDE_DEPTH) gpucore_reject(c, place, "#include is nested too deeply");
    gpucore_lexer_start(c, &open->lexer, file);
    p->open = open;
}

/* ---- #include ---- */

/* The name in `"name"` or `<name>`, or NULL. */
static const char *gpucore_header_name(gpucore_compiler *c, const gpucore_token *tokens, int count) {
    if (count && tokens->kind == GPUCORE_TOKEN_STRING) return gpucore_literal_contents(c, tokens);
    if (!count || !gpucore_token_is(tokens, "<")) return NULL;
    gpucore_lang_list parts = {NULL, 0, 0};
    for (int i = 1; i < count; i++) {
        if (gpucore_token_is(&tokens[i], ">")) return gpucore_spell_list(c, &parts, "");
        gpucore_list_add(c, &parts, tokens[i].name->text);
    }
    return NULL;
}

static gpucore_source_file *gpucore_find_header(const gpucore_preprocessor *p, const char *name) {
    gpucore_spend(p->compiler, (size_t)p->headers.count);
    for (int i = 0; name && i < p->headers.count; i++) {
        gpucore_source_file *file = (gpucore_source_file *)p->headers.items[i];
        if (strcmp(file->name, name) == 0) return file;
    }
    return NULL;
}

static void gpucore_honour_ndebug(gpucore_compiler *c) {
    gpucore_intern(c, "assert")->macro =
        gpucore_intern(c, gpucore_intern(c, "NDEBUG")->macro ? "__GPUCORE_NO_ASSERT" : "__GPUCORE_ASSERT")->macro;
}

/* A header that the options lack is either built in, and so already read, or taken to be the host's. */
static void gpucore_directive_include(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    if (line.count && line.items->kind == GPUCORE_TOKEN_WORD) line = gpucore_expand_all(c, line.items, line.count);
    const char *name = gpucore_header_name(c, line.items, line.count);
    if (!name) gpucore_reject(c, directive, "expected \"FILE\" or <FILE> after #include");
    if (strcmp(name, "assert.h") == 0 || strcmp(name, "cassert") == 0) gpucore_honour_ndebug(c);
    gpucore_source_file *file = gpucore_find_header(p, name);
    if (file && !file->is_included_once) gpucore_preprocessor_open(p, file, line.items);
    if (!file && !c->missing_header && line.items->kind == GPUCORE_TOKEN_STRING) c->missing_header = line.items;
}

/* ---- #if ---- */

/* Answers `defined X`, `defined(X)` and `__has_include(X)`. */
static gpucore_tokens gpucore_answer_queries(gpucore_preprocessor *p, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    gpucore_tokens out = {NULL, 0, 0};
    for (int i = 0; i < line.count; i++) {
        gpucore_token token = line.items[i];
        int has_parentheses = i + 1 < line.count && gpucore_token_is(&line.items[i + 1], "(");
        if (gpucore_token_is(&token, "defined")) {
            i += 1 + 2 * has_parentheses;
            if (i >= line.count || line.items[i - has_parentheses].kind != GPUCORE_TOKEN_WORD)
                gpucore_reject(c, &token, "'defined' needs a macro's name");
            token = gpucore_token_at(c, &token, GPUCORE_TOKEN_NUMBER,
                                     line.items[i - has_parentheses].name->macro ? "1" : "0");
        } else if (has_parentheses && strncmp(token.name->text, "__has_", 6) == 0) {
            int first = i + 2;
            while (i < line.count && !gpucore_token_is(&line.items[i], ")")) i++;
            const char *name = gpucore_header_name(c, line.items + first, i - first);
            token = gpucore_token_at(c, &token, GPUCORE_TOKEN_NUMBER, gpucore_find_header(p, name) ? "1" : "0");
        }
        gpucore_tokens_add(c, &out, &token);
    }
    return out;
}

static int gpucore_condition_holds(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    if (strstr(directive->name->text, "def")) {
        if (!line.count || line.items->kind != GPUCORE_TOKEN_WORD)
            gpucore_reject(c, directive, "expected a macro's name");
        return !line.items->name->macro == !!strstr(directive->name->text, "ndef");
    }
    line = gpucore_answer_queries(p, line);
    line = gpucore_answer_queries(p, gpucore_expand_all(c, line.items, line.count));
    for (int i = 0; i < line.count; i++) {
        gpucore_token *token = &line.items[i];
        if (token->kind == GPUCORE_TOKEN_WORD)
            *token = gpucore_token_at(c, token, GPUCORE_TOKEN_NUMBER, gpucore_token_is(token, "true") ? "1" : "0");
    }
    return gpucore_parse_directive_condition(c, gpucore_tokens_finish(c, &line, directive));
}

static int gpucore_preprocessor_is_active(const gpucore_preprocessor *p) {
    return !p->condition || p->condition->is_active;
}

/* Returns 0 if the directive is not one of #if's family. */
static int gpucore_directive_conditional(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    int is_else = gpucore_token_is(directive, "else"), is_end = gpucore_token_is(directive, "endif");
    if (gpucore_token_is(directive, "if") || gpucore_token_is(directive, "ifdef") ||
        gpucore_token_is(directive, "ifndef")) {
        gpucore_condition *opened = GPUCORE_LANG_NEW(c, gpucore_condition);
        opened->directive = *directive;
        opened->is_settled = !gpucore_preprocessor_is_active(p);
        opened->outer = p->condition;
        p->condition = opened;
    } else if (!is_else && !is_end && strncmp(directive->name->text, "elif", 4) != 0) {
        return 0;
    }
    gpucore_condition *condition = p->condition;
    if (condition == p->open->outer_condition) gpucore_reject(c, directive, "#%s without #if", directive->name->text);
    if (is_end) {
        p->condition = condition->outer;
        return 1;
    }
    if (condition->has_else) gpucore_reject(c, directive, "#%s after #else", directive->name->text);
    condition->has_else = is_else;
    condition->is_active = !condition->is_settled && (is_else || gpucore_condition_holds(p, directive, line));
    condition->is_settled |= condition->is_active;
    return 1;
}

/* ---- The other directives ---- */

/* `#pragma unroll N` reaches the parser as `__unroll(N)`. Other pragmas give no tokens. */
static gpucore_tokens gpucore_pragma(gpucore_preprocessor *p, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    gpucore_tokens out = {NULL, 0, 0};
    if (!line.count) return out;
    if (gpucore_token_is(line.items, "once")) p->open->file->is_included_once = 1;
    if (gpucore_token_is(line.items, "pack") || gpucore_token_is(line.items, "pop_macro"))
        gpucore_reject(c, line.items, "#pragma %s is not supported", line.items->name->text);
    if (!gpucore_token_is(line.items, "unroll")) return out;

    out = gpucore_lex_text(c, "__unroll(", line.items);
    for (int i = 1; i < line.count; i++) gpucore_tokens_add(c, &out, &line.items[i]);
    gpucore_tokens_add(c, &out, gpucore_lex_text(c, ")", line.items).items);
    return out;
}

static GPUCORE_NORETURN void gpucore_directive_error(gpucore_compiler *c, const gpucore_token *directive,
                                                     gpucore_tokens line) {
    gpucore_lang_list words = {NULL, 0, 0};
    for (int i = 0; i < line.count; i++) {
        if (i && line.items[i].follows_space) gpucore_list_add(c, &words, " ");
        gpucore_list_add(c, &words, line.items[i].name->text);
    }
    gpucore_reject(c, directive, "%s", line.count ? gpucore_spell_list(c, &words, "") : "#error");
}

static void gpucore_directive(gpucore_preprocessor *p) {
    gpucore_compiler *c = p->compiler;
    gpucore_lexer *lexer = &p->open->lexer;
    if (lexer->ahead.starts_line) return;
    gpucore_token directive = gpucore_lexer_take(c, lexer);
    gpucore_tokens line = {NULL, 0, 0};
    while (!lexer->ahead.starts_line) {
        gpucore_token token = gpucore_lexer_take(c, lexer);
        gpucore_tokens_add(c, &line, &token);
    }

    if (gpucore_directive_conditional(p, &directive, line) || !gpucore_preprocessor_is_active(p)) return;
    if (gpucore_token_is(&directive, "define")) {
        gpucore_macro_define(c, &directive, line.items, line.count);
    } else if (gpucore_token_is(&directive, "undef")) {
        if (!line.count) gpucore_reject(c, &directive, "expected a macro's name");
        line.items->name->macro = NULL;
    } else if (gpucore_token_is(&directive, "include")) {
        gpucore_directive_include(p, &directive, line);
    } else if (gpucore_token_is(&directive, "pragma")) {
        p->pending = gpucore_pragma(p, line);
        p->pending_taken = 0;
    } else if (gpucore_token_is(&directive, "error")) {
        gpucore_directive_error(c, &directive, line);
    } else if (!gpucore_token_is(&directive, "warning") && !gpucore_token_is(&directive, "line") &&
               directive.kind != GPUCORE_TOKEN_NUMBER) {
        gpucore_reject(c, &directive, "invalid preprocessing directive '#%s'", directive.name->text);
    }
}

GPUCORE_INTERNAL gpucore_token gpucore_preprocessor_take(gpucore_preprocessor *p) {
    for (;;) {
        if (p->pending_taken < p->pending.count) return p->pending.items[p->pending_taken++];
        gpucore_token token = gpucore_lexer_take(p->compiler, &p->open->lexer);
        if (token.kind == GPUCORE_TOKEN_END) {
            if (p->condition != p->open->outer_condition)
                gpucore_reject(p->compiler, &p->condition->directive, "unterminated conditional directive");
            if (!p->open->includer) return token;
            p->open = p->open->includer;
        } else if (token.starts_line && gpucore_token_is(&token, "#")) {
            gpucore_directive(p);
        } else if (gpucore_preprocessor_is_active(p)) {
            return token;
        }
    }
}

/* ---- Whole files ---- */

static void gpucore_pragma_operator(gpucore_preprocessor *p, gpucore_expander *expander, const gpucore_token *place) {
    gpucore_compiler *c = p->compiler;
    gpucore_token open = gpucore_expander_take(expander), text = gpucore_expander_take(expander),
                  close = gpucore_expander_take(expander);
    if (!gpucore_token_is(&open, "(") || text.kind != GPUCORE_TOKEN_STRING || !gpucore_token_is(&close, ")"))
        gpucore_reject(c, place, "_Pragma takes a string in parentheses");
    gpucore_tokens tokens = gpucore_pragma(
        p, gpucore_lex_text(c, gpucore_literal_unescape(c, &text, gpucore_literal_contents(c, &text)), place));
    gpucore_expander_push(expander, tokens.items, tokens.count);
}

static void gpucore_tokens_add_split(gpucore_compiler *c, gpucore_tokens *out, const gpucore_token *token) {
    if (!gpucore_token_is(token, ">>")) {
        gpucore_tokens_add(c, out, token);
        return;
    }
    gpucore_token half = gpucore_token_at(c, token, GPUCORE_TOKEN_PUNCTUATOR, ">");
    gpucore_tokens_add(c, out, &half);
    gpucore_tokens_add(c, out, &half);
    out->items[out->count - 2].starts_shift = 1;
}

/* While a bracket is open, its span holds the position of the one around it. */
static void gpucore_pair_brackets(gpucore_compiler *c, gpucore_token *tokens, int count) {
    int open = -1;
    for (int i = 0; i < count; i++) {
        char letter = tokens[i].name->text[0];
        if (letter == '(' || letter == '[' || letter == '{') {
            tokens[i].span = open;
            open = i;
        } else if (letter == ')' || letter == ']' || letter == '}') {
            if (open < 0) gpucore_reject(c, &tokens[i], "extraneous '%c'", letter);
            gpucore_token *partner = &tokens[open];
            int wanted = gpucore_token_is(partner, "(") ? ')' : gpucore_token_is(partner, "[") ? ']' : '}';
            if (letter != wanted)
                gpucore_reject(c, &tokens[i], "expected '%c' to match the '%s' on line %d", wanted, partner->name->text,
                               partner->line);
            open = partner->span;
            partner->span = (int)(&tokens[i] - partner);
        }
    }
    if (open >= 0) gpucore_reject(c, &tokens[open], "this '%s' is never closed", tokens[open].name->text);
}

/* A few end tokens, so that the parser may look ahead without a check. */
static const gpucore_token *gpucore_tokens_close(gpucore_compiler *c, gpucore_tokens *tokens,
                                                 const gpucore_token *place) {
    gpucore_token end = gpucore_token_at(c, place, GPUCORE_TOKEN_END, "");
    end.span = 0;
    for (int i = 0; i < 4; i++) gpucore_tokens_add(c, tokens, &end);
    gpucore_pair_brackets(c, tokens->items, tokens->count);
    return tokens->items;
}

GPUCORE_INTERNAL const gpucore_token *gpucore_tokens_finish(gpucore_compiler *c, const gpucore_tokens *tokens,
                                                            const gpucore_token *place) {
    gpucore_tokens out = {NULL, 0, 0};
    for (int i = 0; i < tokens->count; i++) gpucore_tokens_add_split(c, &out, &tokens->items[i]);
    return gpucore_tokens_close(c, &out, place);
}

/* Returns the file's end. */
static gpucore_token gpucore_preprocess_file(gpucore_preprocessor *p, gpucore_source_file *file, gpucore_tokens *out) {
    p->open = NULL;
    gpucore_preprocessor_open(p, file, NULL);
    gpucore_expander expander = {p->compiler, NULL, p, p->open->lexer.ahead};
    for (;;) {
        gpucore_token token = gpucore_expander_take(&expander);
        if (token.kind == GPUCORE_TOKEN_END) return token;
        if (gpucore_token_is(&token, "_Pragma"))
            gpucore_pragma_operator(p, &expander, &token);
        else
            gpucore_tokens_add_split(p->compiler, out, &token);
    }
}

static void gpucore_define_option(gpucore_compiler *c, const char *option) {
    char *text = (char *)gpucore_spell(c, strchr(option, '=') ? "%s" : "%s=1", option);
    *strchr(text, '=') = ' ';
    gpucore_lexer lexer;
    gpucore_lexer_start(c, &lexer, gpucore_source_file_new(c, "<defines>", text, 0));
    gpucore_tokens line = gpucore_lex_text(c, text, &lexer.ahead);
    gpucore_macro_define(c, &lexer.ahead, line.items, line.count);
}

GPUCORE_INTERNAL void gpucore_preprocess(gpucore_compiler *c, const gpucore_token **builtin,
                                         const gpucore_token **user) {
    const gpucore_kernel_options *options = &c->request->options;
    gpucore_preprocessor *p = GPUCORE_LANG_NEW(c, gpucore_preprocessor);
    p->compiler = c;

    gpucore_tokens tokens = {NULL, 0, 0};
    gpucore_tokens_reserve(c, &tokens, GPUCORE_USUAL_BUILTIN_TOKENS);
    gpucore_token end =
        gpucore_preprocess_file(p, gpucore_source_file_new(c, "<target>", gpucore_target_macros(c), 1), &tokens);
    for (const gpucore_embedded_file *file = gpucore_lang_files(); file->path; file++) {
        gpucore_lang_list lines = {(void **)file->lines, 0, 0};
        while (file->lines[lines.count]) lines.count++;
        const char *name = gpucore_spell(c, "<built-in %s>", strrchr(file->path, '/') + 1);
        gpucore_preprocess_file(p, gpucore_source_file_new(c, name, gpucore_spell_list(c, &lines, "\n"), 1), &tokens);
    }
    *builtin = gpucore_tokens_close(c, &tokens, &end);

    for (const char *const *define = options->defines; define && *define; define++) gpucore_define_option(c, *define);
    gpucore_honour_ndebug(c);
    for (const gpucore_header *header = options->headers; header && header->name; header++)
        gpucore_list_add(c, &p->headers,
                         gpucore_source_file_new(c, header->name, header->source ? header->source : "", 0));
    const char *file_name = options->file_name ? options->file_name : GPUCORE_LANG_DEFAULT_FILE_NAME;
    memset(&tokens, 0, sizeof tokens);
    gpucore_tokens_reserve(c, &tokens, strlen(c->request->source) / GPUCORE_USUAL_TOKEN_BYTES);
    p->bytes_read = 0;
    end = gpucore_preprocess_file(p, gpucore_source_file_new(c, file_name, c->request->source, 0), &tokens);
    *user = gpucore_tokens_close(c, &tokens, &end);
}
