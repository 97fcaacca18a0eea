/* Defining and expanding macros. */
#include "src/lang/scan/preprocessor.h"

typedef struct gpucore_macro {
    gpucore_lang_list parameters; /* of names */
    int takes_arguments, is_variadic;
    const gpucore_token *body;
    int body_count;
    int is_expanding;
    int is_from_source, headers_missing; /* a user's #define made it, after that many missing headers */
    const char *unread;                  /* the definition of a predefined macro that nothing has used yet */
} gpucore_macro;

/* One use of a macro. */
typedef struct gpucore_invocation {
    const gpucore_macro *macro;
    const gpucore_token *name;
    gpucore_tokens *arguments, *expanded; /* one each per parameter; the latter is filled on first use */
} gpucore_invocation;

/* Returns how many tokens the list has, with its parentheses. */
static int gpucore_macro_read_parameters(gpucore_compiler *c, gpucore_macro *macro, const gpucore_token *list,
                                         int count) {
    int i = 1;
    while (i < count && !gpucore_token_is(&list[i], ")") && !macro->is_variadic) {
        if (i > 1 && (!gpucore_token_is(&list[i++], ",") || i == count))
            gpucore_reject(c, &list[i - 1], "expected ',' or ')' in a macro's parameters");
        gpucore_identifier *name = list[i].kind == GPUCORE_TOKEN_WORD ? list[i++].name : NULL;
        macro->is_variadic = i < count && gpucore_token_is(&list[i], "...");
        if (!name && !macro->is_variadic) gpucore_reject(c, &list[i], "expected a parameter's name");
        gpucore_list_add(c, &macro->parameters, name ? name : gpucore_intern(c, "__VA_ARGS__"));
        i += macro->is_variadic;
    }
    if (i == count || !gpucore_token_is(&list[i], ")"))
        gpucore_reject(c, &list[i - 1], "missing ')' in a macro's parameters");
    return i + 1;
}

GPUCORE_INTERNAL void gpucore_macro_define(gpucore_compiler *c, const gpucore_token *directive,
                                           const gpucore_token *line, int count) {
    if (!count || line->kind != GPUCORE_TOKEN_WORD)
        gpucore_reject(c, count ? line : directive, "a macro's name must be an identifier");
    gpucore_macro *macro = GPUCORE_LANG_NEW(c, gpucore_macro);
    macro->takes_arguments = count > 1 && gpucore_token_is(&line[1], "(") && !line[1].follows_space;
    int head = 1 + (macro->takes_arguments ? gpucore_macro_read_parameters(c, macro, line + 1, count - 1) : 0);
    macro->body = line + head;
    macro->body_count = count - head;
    if (macro->body_count && (gpucore_token_is(macro->body, "##") || gpucore_token_is(&line[count - 1], "##")))
        gpucore_reject(c, macro->body, "'##' cannot stand at either end of a macro");
    macro->is_from_source = gpucore_token_is(directive, "define") && !directive->file->is_builtin;
    macro->headers_missing = c->preprocessor->doubts.missing.count;
    line->name->macro = macro;
}

GPUCORE_INTERNAL void gpucore_macro_predefine(gpucore_compiler *c, const char *definition) {
    gpucore_macro *macro = GPUCORE_LANG_NEW(c, gpucore_macro);
    macro->unread = definition;
    gpucore_intern_bytes(c, definition, strcspn(definition, " ("))->macro = macro;
}

static gpucore_macro *gpucore_macro_named(gpucore_compiler *c, const gpucore_token *name) {
    if (name->name->macro && name->name->macro->unread) {
        gpucore_tokens line = gpucore_lex_text(c, name->name->macro->unread, name);
        gpucore_macro_define(c, name, line.items, line.count);
    }
    return name->name->macro;
}

/* ---- Reading ---- */

GPUCORE_INTERNAL void gpucore_expander_push(gpucore_expander *expander, const gpucore_token *tokens, int count) {
    gpucore_expansion *expansion = GPUCORE_LANG_NEW(expander->compiler, gpucore_expansion);
    expansion->next = tokens;
    expansion->end = count ? tokens + count : tokens;
    expansion->outer = expander->innermost;
    expander->innermost = expansion;
}

static gpucore_token gpucore_expander_take_raw(gpucore_expander *expander) {
    for (gpucore_expansion *expansion; (expansion = expander->innermost); expander->innermost = expansion->outer) {
        if (expansion->next != expansion->end) {
            gpucore_token token = *expansion->next++;
            if (token.name->macro && token.name->macro->is_expanding) token.is_painted = 1;
            gpucore_spend(expander->compiler, 2);
            return token;
        }
        if (expansion->macro) expansion->macro->is_expanding = 0;
    }
    return expander->files ? gpucore_preprocessor_take(expander->files) : expander->end;
}

static int gpucore_expander_accept_parenthesis(gpucore_expander *expander) {
    gpucore_token token = gpucore_expander_take_raw(expander);
    if (gpucore_token_is(&token, "(")) return 1;
    gpucore_token *kept = GPUCORE_LANG_NEW(expander->compiler, gpucore_token);
    *kept = token;
    gpucore_expander_push(expander, kept, 1);
    return 0;
}

static void gpucore_macro_read_arguments(gpucore_expander *expander, gpucore_invocation *call) {
    gpucore_compiler *c = expander->compiler;
    int wanted = call->macro->parameters.count, last = 0, depth = 0;
    call->arguments = (gpucore_tokens *)gpucore_lang_allocate(c, 2 * (size_t)wanted * sizeof(gpucore_tokens));
    call->expanded = call->arguments + wanted;
    for (;;) {
        gpucore_token token = gpucore_expander_take_raw(expander);
        if (token.kind == GPUCORE_TOKEN_END)
            gpucore_reject(c, call->name, "unterminated use of macro '%s'", call->name->name->text);
        depth += gpucore_token_is(&token, "(") - gpucore_token_is(&token, ")");
        if (depth < 0) break;
        int separates = !depth && gpucore_token_is(&token, ",") && !(call->macro->is_variadic && last == wanted - 1);
        last += separates;
        if (last >= wanted) gpucore_reject(c, call->name, "too many arguments to macro '%s'", call->name->name->text);
        if (!separates) gpucore_tokens_add(c, &call->arguments[last], &token);
    }
    if (last + 1 < wanted - call->macro->is_variadic)
        gpucore_reject(c, call->name, "too few arguments to macro '%s'", call->name->name->text);
}

/* ---- Substituting ---- */

static int gpucore_macro_parameter(gpucore_compiler *c, const gpucore_macro *macro, const gpucore_token *token) {
    gpucore_spend(c, 1 + (size_t)macro->parameters.count / 8);
    for (int i = 0; i < macro->parameters.count; i++)
        if (macro->parameters.items[i] == token->name) return i;
    return -1;
}

static gpucore_token gpucore_macro_stringify(gpucore_compiler *c, const gpucore_tokens *argument,
                                             const gpucore_token *place) {
    size_t capacity = 3;
    for (int i = 0; i < argument->count; i++) capacity += 2 * argument->items[i].name->length + 1;
    char *text = (char *)gpucore_lang_allocate(c, capacity), *out = text;
    *out++ = '"';
    for (int i = 0; i < argument->count; i++) {
        if (i && argument->items[i].follows_space) *out++ = ' ';
        for (const char *letter = argument->items[i].name->text; *letter; letter++) {
            if (*letter == '"' || *letter == '\\') *out++ = '\\';
            *out++ = *letter;
        }
    }
    *out = '"';
    return gpucore_token_at(c, place, GPUCORE_TOKEN_STRING, text);
}

static int gpucore_token_has_quotes(const gpucore_token *token) {
    return token->kind != GPUCORE_TOKEN_NUMBER && strpbrk(token->name->text, "\"'");
}

static void gpucore_macro_paste(gpucore_compiler *c, gpucore_token *left, const gpucore_token *right) {
    const char *text = gpucore_spell(c, "%s%s", left->name->text, right->name->text);
    if ((gpucore_token_has_quotes(left) && right->kind != GPUCORE_TOKEN_PUNCTUATOR) ||
        (left->kind == GPUCORE_TOKEN_WORD && gpucore_token_has_quotes(right))) {
        /* L"wide" or "name"_id, which only host code can have: the parser knows no such punctuator. */
        *left = gpucore_token_at(c, left, GPUCORE_TOKEN_PUNCTUATOR, text);
        return;
    }
    gpucore_tokens pasted = gpucore_lex_text(c, text, left);
    if (pasted.count != 1) gpucore_reject(c, left, "pasting forms '%s', which is not one token", text);
    pasted.items->follows_space = left->follows_space;
    *left = *pasted.items;
}

static const gpucore_tokens *gpucore_macro_expanded_argument(gpucore_compiler *c, gpucore_invocation *call,
                                                             int parameter) {
    const gpucore_tokens *argument = &call->arguments[parameter];
    if (argument->count && !call->expanded[parameter].count)
        call->expanded[parameter] = gpucore_expand_all(c, argument->items, argument->count);
    return &call->expanded[parameter];
}

static gpucore_tokens gpucore_macro_substitute(gpucore_compiler *c, gpucore_invocation *call, const gpucore_token *body,
                                               const gpucore_token *end);

/* `__VA_OPT__(tokens)`. Leaves `*at` on the closing parenthesis. */
static gpucore_tokens gpucore_macro_optional(gpucore_compiler *c, gpucore_invocation *call, const gpucore_token **at,
                                             const gpucore_token *end) {
    const gpucore_token *open = *at + 1, *close = open;
    for (int depth = 0; close < end; close++) {
        depth += gpucore_token_is(close, "(") - gpucore_token_is(close, ")");
        if (depth <= 0) break;
    }
    if (close == end || close == open) gpucore_reject(c, call->name, "__VA_OPT__ needs parentheses");
    gpucore_spend(c, (size_t)(close - open));
    *at = close;
    int is_present = gpucore_macro_expanded_argument(c, call, call->macro->parameters.count - 1)->count > 0;
    return gpucore_macro_substitute(c, call, open + 1, is_present ? close : open + 1);
}

/* What the body's token at `*at` stands for. A single token is kept in `single`. */
static gpucore_tokens gpucore_macro_piece(gpucore_compiler *c, gpucore_invocation *call, const gpucore_token **at,
                                          const gpucore_token *end, int is_pasted, gpucore_token *single) {
    const gpucore_token *token = *at;
    int parameter = gpucore_macro_parameter(c, call->macro, token);
    if (parameter >= 0 && call->arguments) {
        is_pasted |= token + 1 < end && gpucore_token_is(token + 1, "##");
        return is_pasted ? call->arguments[parameter] : *gpucore_macro_expanded_argument(c, call, parameter);
    }
    if (call->macro->is_variadic && gpucore_token_is(token, "__VA_OPT__"))
        return gpucore_macro_optional(c, call, at, end);

    *single = *token;
    if (call->macro->takes_arguments && gpucore_token_is(token, "#")) {
        parameter = token + 1 < end ? gpucore_macro_parameter(c, call->macro, ++*at) : -1;
        if (parameter < 0) gpucore_reject(c, token, "'#' must be followed by a macro's parameter");
        *single = gpucore_macro_stringify(c, &call->arguments[parameter], call->name);
    }
    single->file = call->name->file;
    single->line = call->name->line;
    single->column = call->name->column;
    gpucore_tokens piece = {single, 1, 1};
    return piece;
}

static gpucore_tokens gpucore_macro_substitute(gpucore_compiler *c, gpucore_invocation *call, const gpucore_token *body,
                                               const gpucore_token *end) {
    gpucore_tokens out = {NULL, 0, 0};
    int has_left_side = 0;
    gpucore_nest(c, call->name, 2);
    for (const gpucore_token *at = body; at < end; at++) {
        int is_pasted = gpucore_token_is(at, "##") && at + 1 < end;
        at += is_pasted;
        unsigned follows_space = at == body ? call->name->follows_space : at->follows_space;
        int is_rest = call->macro->is_variadic &&
                      gpucore_macro_parameter(c, call->macro, at) == call->macro->parameters.count - 1;
        gpucore_token single;
        gpucore_tokens piece = gpucore_macro_piece(c, call, &at, end, is_pasted, &single);

        int first = 0, joins = is_pasted && has_left_side && out.count;
        if (joins && is_rest && gpucore_token_is(&out.items[out.count - 1], ",")) {
            if (!piece.count) out.count--; /* GNU's `, ## __VA_ARGS__` */
        } else if (joins && piece.count) {
            gpucore_macro_paste(c, &out.items[out.count - 1], &piece.items[first++]);
        }
        for (int i = first; i < piece.count; i++) {
            gpucore_tokens_add(c, &out, &piece.items[i]);
            if (!i) out.items[out.count - 1].follows_space = follows_space;
        }
        has_left_side = piece.count || joins;
    }
    gpucore_nest(c, call->name, -2);
    return out;
}

/* What __LINE__ and its kin stand for here. Any other token stays. */
static gpucore_token gpucore_changing_macro(gpucore_compiler *c, const gpucore_token *token) {
    const gpucore_open_file *open = c->preprocessor->open;
    if (gpucore_token_is(token, "__LINE__"))
        return gpucore_token_at(c, token, GPUCORE_TOKEN_NUMBER,
                                gpucore_spell(c, "%lld", (long long)token->line + open->line_shift));
    if (gpucore_token_is(token, "__COUNTER__"))
        return gpucore_token_at(c, token, GPUCORE_TOKEN_NUMBER, gpucore_spell(c, "%d", c->preprocessor->counter++));
    if (!gpucore_token_is(token, "__FILE__")) return *token;
    if (open->shown_name) return gpucore_token_at(c, token, GPUCORE_TOKEN_STRING, open->shown_name);
    gpucore_token name = gpucore_token_at(c, token, GPUCORE_TOKEN_WORD, token->file->name);
    gpucore_tokens words = {&name, 1, 1};
    return gpucore_macro_stringify(c, &words, token);
}

GPUCORE_INTERNAL gpucore_token gpucore_expander_take(gpucore_expander *expander) {
    gpucore_compiler *c = expander->compiler;
    for (;;) {
        gpucore_token token = gpucore_expander_take_raw(expander);
        if (token.name->doubt) c->preprocessor->doubts.current = token.name->doubt;
        gpucore_macro *macro = gpucore_macro_named(c, &token);
        if (!macro) return token;
        if (token.is_painted) return gpucore_changing_macro(c, &token);
        if (macro->takes_arguments && !gpucore_expander_accept_parenthesis(expander)) return token;
        if (macro->is_from_source && macro->headers_missing < c->preprocessor->doubts.missing.count)
            gpucore_doubt_definition(c->preprocessor, &token);

        gpucore_invocation call = {macro, &token, NULL, NULL};
        if (macro->takes_arguments) gpucore_macro_read_arguments(expander, &call);
        gpucore_tokens replacement = gpucore_macro_substitute(c, &call, macro->body, macro->body + macro->body_count);
        gpucore_expander_push(expander, replacement.items, replacement.count);
        expander->innermost->macro = macro;
        macro->is_expanding = 1;
    }
}

GPUCORE_INTERNAL gpucore_tokens gpucore_expand_all(gpucore_compiler *c, const gpucore_token *tokens, int count) {
    gpucore_tokens out = {NULL, 0, 0};
    if (!count) return out;
    gpucore_expander expander = {c, NULL, NULL, gpucore_token_at(c, tokens, GPUCORE_TOKEN_END, "")};
    gpucore_expander_push(&expander, tokens, count);
    for (gpucore_token token = gpucore_expander_take(&expander); token.kind != GPUCORE_TOKEN_END;
         token = gpucore_expander_take(&expander))
        gpucore_tokens_add(c, &out, &token);
    return out;
}
