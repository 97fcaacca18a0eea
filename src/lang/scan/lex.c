/* Characters to tokens. Little is an error here, since the text may be host code or under `#if 0`. */
#include "src/lang/scan/scan.h"

GPUCORE_INTERNAL void gpucore_tokens_reserve(gpucore_compiler *c, gpucore_tokens *tokens, size_t capacity) {
    tokens->capacity = capacity < GPUCORE_MAX_TOKENS ? (int)capacity : (int)GPUCORE_MAX_TOKENS;
    gpucore_token *items = (gpucore_token *)gpucore_lang_allocate(c, (size_t)tokens->capacity * sizeof(gpucore_token));
    if (tokens->count) memcpy(items, tokens->items, (size_t)tokens->count * sizeof(gpucore_token));
    tokens->items = items;
}

GPUCORE_INTERNAL void gpucore_tokens_add(gpucore_compiler *c, gpucore_tokens *tokens, const gpucore_token *token) {
    if (tokens->count == GPUCORE_MAX_TOKENS)
        gpucore_reject(c, token, "the source expands to more than %d tokens", GPUCORE_MAX_TOKENS);
    if (tokens->count == tokens->capacity) gpucore_tokens_reserve(c, tokens, 2 * (size_t)tokens->capacity + 4);
    tokens->items[tokens->count++] = *token;
}

static int gpucore_is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static int gpucore_is_word_letter(char letter) {
    return ((letter | 32) >= 'a' && (letter | 32) <= 'z') || letter == '_' || gpucore_is_digit(letter);
}

static const char *gpucore_remove_splices(gpucore_compiler *c, const char *text, gpucore_lang_list *splices) {
    if (!strstr(text, "\\\n") && !strstr(text, "\\\r\n")) return text;
    char *copy = (char *)gpucore_lang_allocate(c, strlen(text) + 1), *out = copy;
    while (*text) {
        if (text[0] == '\\' && (text[1] == '\n' || (text[1] == '\r' && text[2] == '\n'))) {
            text += text[1] == '\n' ? 2 : 3;
            gpucore_list_add(c, splices, out);
        } else {
            *out++ = *text++;
        }
    }
    return copy;
}

/* Moves on to `end`, counting the lines on the way. */
static void gpucore_lexer_advance(gpucore_lexer *lexer, const char *end) {
    for (; lexer->next < end; lexer->next++) {
        if (*lexer->next != '\n') continue;
        lexer->line++;
        lexer->line_start = lexer->next + 1;
    }
    for (; lexer->splices_passed < lexer->splices.count; lexer->splices_passed++) {
        const char *splice = (const char *)lexer->splices.items[lexer->splices_passed];
        if (splice > end) break;
        lexer->line++;
        if (splice > lexer->line_start) lexer->line_start = splice;
    }
}

/* Stops at a comment that never ends. */
static const char *gpucore_skip_blanks(const char *text, gpucore_token *token) {
    for (;; token->follows_space = 1) {
        if (*text == ' ' || (*text >= '\t' && *text <= '\r')) {
            if (*text++ == '\n') token->starts_line = 1;
        } else if (text[0] == '/' && text[1] == '/') {
            while (*text && *text != '\n') text++;
        } else if (text[0] == '/' && text[1] == '*') {
            const char *end = text + 2;
            while (*end && !(end[0] == '*' && end[1] == '/')) end++;
            if (!*end) return text;
            text = end + 2;
        } else {
            return text;
        }
    }
}

static const char *gpucore_number_end(const char *text) {
    for (text++;; text++) {
        int follows_exponent = (text[-1] | 32) == 'e' || (text[-1] | 32) == 'p';
        if (gpucore_is_word_letter(*text) || *text == '.') continue;
        if ((*text == '+' || *text == '-') && follows_exponent) continue;
        if (*text != '\'' || !gpucore_is_word_letter(text[1])) return text;
    }
}

/* NULL if the line ends first. */
static const char *gpucore_quoted_end(gpucore_compiler *c, const char *text) {
    const char *end = text + 1;
    for (; *end && *end != '\n' && *end != *text; end++)
        if (*end == '\\' && end[1]) end++;
    gpucore_spend(c, (size_t)(end - text) / 8);
    return *end == *text ? end + 1 : NULL;
}

/* R"tag(...)tag", which only host code has. NULL if this is none. */
static const char *gpucore_raw_string_end(gpucore_compiler *c, const char *text) {
    if (text[1] != '"') return NULL;
    const char *tag = text + 2, *end = tag;
    while (*end && *end != '(' && end - tag < 16) end++;
    if (*end != '(') return NULL;
    size_t length = (size_t)(end - tag);
    for (; *end; end++) {
        gpucore_spend(c, 1);
        if (*end == ')' && strncmp(end + 1, tag, length) == 0 && end[length + 1] == '"') return end + length + 2;
    }
    return NULL;
}

static size_t gpucore_punctuator_length(const char *text) {
    char first = text[0], second = text[1];
    if (second != first && second != '=' && second != '>') return 1;
    if (first == '.') return second == '.' && text[2] == '.' ? 3 : 1;
    if (first == second && (first == '<' || first == '>')) return text[2] == '=' ? 3 : 2;
    if (first == second && strchr("+-&|:#=", first)) return 2;
    if (second == '=' && strchr("+-*/%&|^<>!", first)) return 2;
    return first == '-' && second == '>' ? 2 : 1;
}

static const char *gpucore_token_end(gpucore_compiler *c, const char *text, gpucore_token *token) {
    if (!*text) return text;
    const char *end = *text == '"' || *text == '\'' ? gpucore_quoted_end(c, text)
                      : *text == 'R'                ? gpucore_raw_string_end(c, text)
                                                    : NULL;
    if (end) {
        token->kind = *text == '\'' ? GPUCORE_TOKEN_CHARACTER : GPUCORE_TOKEN_STRING;
        return end;
    }
    if (gpucore_is_digit(text[0]) || (text[0] == '.' && gpucore_is_digit(text[1]))) {
        token->kind = GPUCORE_TOKEN_NUMBER;
        return gpucore_number_end(text);
    }
    if (gpucore_is_word_letter(*text)) {
        token->kind = GPUCORE_TOKEN_WORD;
        while (gpucore_is_word_letter(*text)) text++;
        return text;
    }
    token->kind = GPUCORE_TOKEN_PUNCTUATOR;
    end = text + gpucore_punctuator_length(text);
    while ((*end & 0xc0) == 0x80) end++; /* the rest of a UTF-8 character */
    return end;
}

GPUCORE_INTERNAL gpucore_token gpucore_lexer_take(gpucore_compiler *c, gpucore_lexer *lexer) {
    gpucore_token taken = lexer->ahead, *token = &lexer->ahead;
    memset(token, 0, sizeof *token);
    gpucore_lexer_advance(lexer, gpucore_skip_blanks(lexer->next, token));
    token->file = lexer->file;
    token->line = lexer->line;
    token->column = (int)(lexer->next - lexer->line_start) + 1;
    if (lexer->next[0] == '/' && lexer->next[1] == '*') gpucore_reject(c, token, "unterminated /* comment");

    const char *end = gpucore_token_end(c, lexer->next, token);
    token->name = gpucore_intern_bytes(c, lexer->next, (size_t)(end - lexer->next));
    if (token->kind == GPUCORE_TOKEN_END) token->starts_line = 1;
    if (token->kind == GPUCORE_TOKEN_STRING) gpucore_lexer_advance(lexer, end); /* only a raw string can span lines */
    lexer->next = end;
    gpucore_spend(c, 2);
    return taken;
}

GPUCORE_INTERNAL void gpucore_lexer_start(gpucore_compiler *c, gpucore_lexer *lexer, const gpucore_source_file *file) {
    const char *text = file->text;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    memset(lexer, 0, sizeof *lexer);
    lexer->file = file;
    lexer->next = lexer->line_start = gpucore_remove_splices(c, text, &lexer->splices);
    lexer->line = 1;
    gpucore_lexer_take(c, lexer);
    lexer->ahead.starts_line = 1;
}

GPUCORE_INTERNAL gpucore_tokens gpucore_lex_text(gpucore_compiler *c, const char *text, const gpucore_token *place) {
    gpucore_source_file file = *place->file;
    file.text = text;
    gpucore_lexer lexer;
    gpucore_lexer_start(c, &lexer, &file);
    gpucore_tokens tokens = {NULL, 0, 0};
    while (lexer.ahead.kind != GPUCORE_TOKEN_END) {
        gpucore_token token = gpucore_lexer_take(c, &lexer);
        token.file = place->file;
        token.line = place->line;
        token.column = place->column;
        gpucore_tokens_add(c, &tokens, &token);
    }
    return tokens;
}

GPUCORE_INTERNAL gpucore_token gpucore_token_at(gpucore_compiler *c, const gpucore_token *place,
                                                gpucore_token_kind kind, const char *text) {
    gpucore_token token = *place;
    token.kind = kind;
    token.name = gpucore_intern(c, text);
    token.is_painted = token.starts_shift = 0;
    return token;
}
