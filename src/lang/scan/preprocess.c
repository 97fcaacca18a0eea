/* Reading the files in order, and obeying their directives. */
#include <stdlib.h>

#include "src/base/embedded.h"
#include "src/lang/scan/preprocessor.h"

enum { GPUCORE_MAX_INCLUDE_DEPTH = 200, GPUCORE_USUAL_BUILTIN_TOKENS = 26000, GPUCORE_USUAL_TOKEN_BYTES = 2 };

static void gpucore_preprocessor_open(gpucore_preprocessor *p, const gpucore_input_file *file,
                                      const gpucore_token *place) {
    gpucore_compiler *c = p->compiler;
    p->bytes_read += strlen(file->source.text);
    if (p->bytes_read > GPUCORE_MAX_SOURCE_BYTES)
        gpucore_reject(c, place, "the source and its headers are larger than %d MB", GPUCORE_MAX_SOURCE_BYTES >> 20);
    gpucore_open_file *open = GPUCORE_LANG_NEW(c, gpucore_open_file);
    open->file = file;
    open->includer = p->open;
    open->depth = p->open ? p->open->depth + 1 : 0;
    open->outer_condition = p->condition;
    open->doubt = p->doubts.current;
    if (open->depth > GPUCORE_MAX_INCLUDE_DEPTH) gpucore_reject(c, place, "#include is nested too deeply");
    gpucore_lexer_start(c, &open->lexer, &file->source);
    p->open = open;
}

/* ---- Directives ---- */

static int gpucore_was_included_once(const gpucore_preprocessor *p, const gpucore_input_file *file) {
    gpucore_spend(p->compiler, (size_t)p->included_once.count);
    for (int i = 0; i < p->included_once.count; i++)
        if (((const gpucore_input_file *)p->included_once.items[i])->identity == file->identity) return 1;
    return 0;
}

static void gpucore_directive_include(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    p->doubts.current = gpucore_branch_doubt(p);
    gpucore_header_name name = gpucore_read_header_name(p->compiler, line.items, line.count);
    if (!name.text) gpucore_reject(p->compiler, directive, "expected \"FILE\" or <FILE> after #include");
    const gpucore_input_file *file = gpucore_find_header(p, &name);
    if (!file)
        gpucore_skip_header(p, &name);
    else if (!gpucore_was_included_once(p, file))
        gpucore_preprocessor_open(p, file, name.token);
}

/* `#line N "name"`, or `# N "name"`. It changes __LINE__ and __FILE__, but messages still show the true place. */
static void gpucore_directive_line(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    int next_line = (line.count ? line.items[line.count - 1].line : directive->line) + 1;
    line = gpucore_expand_all(c, line.items, line.count);
    int has_keyword = directive->kind != GPUCORE_TOKEN_NUMBER;
    const char *number = (has_keyword && line.count ? line.items : directive)->name->text;
    if (number[strspn(number, "0123456789")] || strlen(number) > 9)
        gpucore_reject(c, directive, "expected a line's number");
    p->open->line_shift = (int)strtol(number, NULL, 10) - next_line;
    if (line.count > has_keyword && line.items[has_keyword].kind == GPUCORE_TOKEN_STRING)
        p->open->shown_name = line.items[has_keyword].name->text;
}

/* #define and #undef. Even in a branch that is skipped, they pass its doubt on to the name. */
static void gpucore_directive_macro(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    int is_active = gpucore_preprocessor_is_active(p), doubt = gpucore_branch_doubt(p);
    if (line.count && (is_active || doubt)) line.items->name->doubt = doubt;
    if (!is_active) return;
    if (gpucore_token_is(directive, "define")) {
        gpucore_macro_define(c, directive, line.items, line.count);
    } else {
        if (!line.count) gpucore_reject(c, directive, "expected a macro's name");
        line.items->name->macro = NULL;
        gpucore_list_add(c, &p->doubts.undefined, line.items->name);
    }
}

/* `#pragma unroll N` reaches the parser as `__unroll(N)`. Other pragmas give no tokens. */
static gpucore_tokens gpucore_pragma(gpucore_preprocessor *p, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    gpucore_tokens out = {NULL, 0, 0};
    if (!line.count) return out;
    if (gpucore_token_is(line.items, "once")) gpucore_list_add(c, &p->included_once, p->open->file);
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

    if (gpucore_directive_conditional(p, &directive, line)) return;
    if (gpucore_token_is(&directive, "define") || gpucore_token_is(&directive, "undef")) {
        gpucore_directive_macro(p, &directive, line);
    } else if (!gpucore_preprocessor_is_active(p)) {
        if (gpucore_branch_doubt(p) && gpucore_token_is(&directive, "include"))
            gpucore_doubt_skipped(p, gpucore_lex_text(c, ";", &directive).items);
    } else if (gpucore_token_is(&directive, "include")) {
        gpucore_directive_include(p, &directive, line);
    } else if (gpucore_token_is(&directive, "pragma")) {
        p->pending = gpucore_pragma(p, line);
        p->pending_taken = 0;
    } else if (gpucore_token_is(&directive, "error")) {
        gpucore_directive_error(c, &directive, line);
    } else if (gpucore_token_is(&directive, "line") || directive.kind == GPUCORE_TOKEN_NUMBER) {
        gpucore_directive_line(p, &directive, line);
    } else if (!gpucore_token_is(&directive, "warning")) {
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
            int doubt = p->doubts.current; /* of the text around the directive */
            p->doubts.current = 0;
            gpucore_directive(p);
            p->doubts.current = doubt;
        } else if (gpucore_preprocessor_is_active(p)) {
            if (gpucore_branch_doubt(p)) p->doubts.current = gpucore_branch_doubt(p);
            p->open->has_code = 1;
            return token;
        } else if (gpucore_branch_doubt(p)) {
            gpucore_doubt_skipped(p, &token);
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

static int gpucore_is_mid_expansion(const gpucore_expander *expander) {
    const gpucore_expansion *expansion = expander->innermost;
    while (expansion && expansion->next == expansion->end) expansion = expansion->outer;
    return expansion != NULL;
}

/* Adds its tokens to the output, and returns its end. */
static gpucore_token gpucore_preprocess_file(gpucore_preprocessor *p, const gpucore_input_file *file) {
    p->open = NULL;
    gpucore_preprocessor_open(p, file, NULL);
    gpucore_expander expander = {p->compiler, NULL, p, p->open->lexer.ahead};
    for (;;) {
        gpucore_token token = gpucore_expander_take(&expander);
        if (token.kind == GPUCORE_TOKEN_END) return token;
        token.doubt = (unsigned)p->doubts.current;
        if (token.doubt && !gpucore_is_mid_expansion(&expander)) p->doubts.current = 0;
        if (gpucore_token_is(&token, "_Pragma"))
            gpucore_pragma_operator(p, &expander, &token);
        else
            gpucore_tokens_add_split(p->compiler, &p->output, &token);
    }
}

static void gpucore_define_option(gpucore_compiler *c, const char *option) {
    char *text = (char *)gpucore_spell(c, strchr(option, '=') ? "%s" : "%s=1", option);
    *strchr(text, '=') = ' ';
    gpucore_lexer lexer;
    gpucore_lexer_start(c, &lexer, &gpucore_input_file_new(c, "<defines>", text, 0)->source);
    gpucore_tokens line = gpucore_lex_text(c, text, &lexer.ahead);
    gpucore_macro_define(c, &lexer.ahead, line.items, line.count);
}

static const gpucore_token *gpucore_preprocess_builtins(gpucore_preprocessor *p) {
    static const char define[] = "#define ";
    gpucore_compiler *c = p->compiler;
    const gpucore_embedded_file *predefined =
        gpucore_embedded_find(gpucore_lang_files(), "src/lang/scan/predefined.cuh");
    for (const char *const *line = predefined->lines; *line; line++)
        if (strncmp(*line, define, sizeof define - 1) == 0) gpucore_macro_predefine(c, *line + sizeof define - 1);

    gpucore_tokens_reserve(c, &p->output, GPUCORE_USUAL_BUILTIN_TOKENS);
    gpucore_token end = gpucore_preprocess_file(p, gpucore_input_file_new(c, "<target>", gpucore_target_macros(c), 1));
    for (const gpucore_embedded_file *file = gpucore_lang_files(); file->path; file++) {
        if (file == predefined) continue;
        gpucore_lang_list lines = {(void **)file->lines, 0, 0};
        while (file->lines[lines.count]) lines.count++;
        const char *name = gpucore_spell(c, "<built-in %s>", strrchr(file->path, '/') + 1);
        gpucore_preprocess_file(p, gpucore_input_file_new(c, name, gpucore_spell_list(c, &lines, "\n"), 1));
    }
    return gpucore_tokens_close(c, &p->output, &end);
}

GPUCORE_INTERNAL void gpucore_preprocess(gpucore_compiler *c, const gpucore_token **builtin,
                                         const gpucore_token **user) {
    gpucore_preprocessor *p = c->preprocessor = GPUCORE_LANG_NEW(c, gpucore_preprocessor);
    p->compiler = c;
    *builtin = gpucore_preprocess_builtins(p);

    for (const char *const *define = c->request->options.defines; define && *define; define++)
        gpucore_define_option(c, *define);
    gpucore_honour_ndebug(c);
    memset(&p->output, 0, sizeof p->output);
    gpucore_tokens_reserve(c, &p->output, strlen(c->request->source) / GPUCORE_USUAL_TOKEN_BYTES);
    p->bytes_read = 0;
    gpucore_token end = gpucore_preprocess_file(p, gpucore_read_options_files(p));
    *user = gpucore_tokens_close(c, &p->output, &end);
    gpucore_spread_doubts(p);
}
