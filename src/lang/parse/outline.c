/* Splits a file into declarations and notes the names in each, without understanding them: they may be any C++. */
#include "src/lang/parse/parse.h"

static int gpucore_token_ends_outline(const gpucore_token *token) {
    return token->kind == GPUCORE_TOKEN_END || gpucore_token_is(token, "}");
}

static int gpucore_token_is_call_like(const gpucore_token *token) {
    return (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_ATTRIBUTE) || gpucore_token_is(token, "decltype") ||
            gpucore_token_is(token, "__native")) &&
           gpucore_token_is(token + 1, "(");
}

/* ---- Finding a declaration's end ---- */

/* After an unknown macro with no semicolon, these show that the next declaration has begun. */
static int gpucore_token_starts_declaration(const gpucore_token *token) {
    return (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_FLAG) && token->name->keyword->value) ||
           gpucore_token_is(token, "template") || gpucore_token_is(token, "namespace") ||
           gpucore_token_is(token, "struct") || gpucore_token_is(token, "using");
}

/* From a function's parameters on, or from the parentheses around them. */
static const gpucore_token *gpucore_outline_function_end(gpucore_declaration *declaration, const gpucore_token *token) {
    int has_initialisers = 0;
    for (token += token->span + 1; !gpucore_token_ends_outline(token) && !gpucore_token_starts_declaration(token);
         token += token->span + 1) {
        if (gpucore_token_is(token, ";")) return token + 1;
        has_initialisers |= gpucore_token_is(token, ":");
        if (gpucore_token_is(token, "{") &&
            !(has_initialisers && (token[-1].kind == GPUCORE_TOKEN_WORD || gpucore_token_is(token - 1, ">")))) {
            declaration->body = token;
            return token + token->span + 1;
        }
    }
    return token;
}

/* As in `const int size(5);`, which is no function. */
static int gpucore_opens_initialiser(const gpucore_token *open) {
    return gpucore_token_is(open, "(") && open[1].kind == GPUCORE_TOKEN_NUMBER &&
           strchr(";,", open[open->span + 1].name->text[0]);
}

/* If the token starts a function's name, the parenthesis of its parameters. */
static const gpucore_token *gpucore_outline_parameters(gpucore_compiler *c, gpucore_declaration *declaration,
                                                       const gpucore_token *start) {
    const gpucore_token *first = start + gpucore_token_is(start, "("), *open;
    while (first != start && (gpucore_token_is(first, "*") || gpucore_token_is(first, "&"))) first++;
    const gpucore_token *token = gpucore_skip_qualifier(c, first);
    gpucore_identifier *name = token->name;
    if (gpucore_token_is(token, "operator")) {
        name = gpucore_operator_name(c, token, &open);
        if (gpucore_token_is(open, "<")) open = gpucore_skip_angles(c, open);
    } else if (gpucore_token_is_name(token)) {
        open = gpucore_skip_name(c, token);
    } else {
        return NULL;
    }
    if (first == start + 1 && open == start + start->span)
        open++; /* `int (max)(int, int)` */
    else if (first == start + 1)
        return NULL;
    if (!gpucore_token_is(open, "(") || gpucore_token_is(open + 1, "*") || gpucore_token_is(open + 1, "&")) return NULL;
    if (gpucore_opens_initialiser(open)) return NULL;
    if (first == start && open->span == 2 && gpucore_token_is(open + 3, "(")) return NULL; /* `T (max)(T, T)` */
    declaration->qualifier = token == first ? NULL : first;
    declaration->name_token = token;
    declaration->name = name;
    return open;
}

static const gpucore_token *gpucore_outline_end(gpucore_compiler *c, gpucore_declaration *declaration) {
    int has_initialiser = 0;
    const gpucore_token *token = declaration->start;
    while (!gpucore_token_ends_outline(token) && !gpucore_token_is(token, ";")) {
        has_initialiser |= gpucore_token_is(token, "=");
        if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_FLAG)) declaration->flags |= token->name->keyword->value;
        if (gpucore_token_is(token, "__attribute__") && token[1].span > 2 && gpucore_token_is(token + 3, "device"))
            declaration->flags |= GPUCORE_FLAG_DEVICE;
        if (!has_initialiser && !(declaration->flags & GPUCORE_FLAG_TYPEDEF) &&
            !gpucore_token_is(declaration->start, "using") &&
            (declaration->parameters = gpucore_outline_parameters(c, declaration, token)))
            return gpucore_outline_function_end(
                declaration, declaration->parameters < token + token->span ? token : declaration->parameters);
        token =
            !has_initialiser && gpucore_token_is(token, "<") ? gpucore_skip_angles(c, token) : token + token->span + 1;
    }
    return token + gpucore_token_is(token, ";");
}

/* Where a `<` compares, as in `template <int N, bool IS_SMALL = N < 4>`, the header ends before the next word. */
static const gpucore_token *gpucore_skip_template_header(gpucore_compiler *c, const gpucore_token *open) {
    const gpucore_token *end = gpucore_skip_angles(c, open);
    for (const gpucore_token *token = open;
         end == open + 1 && !gpucore_token_ends_outline(token) && !gpucore_token_is(token, ";");
         token += token->span + 1) {
        gpucore_spend(c, 1);
        if (gpucore_token_is(token, ">") && token[1].kind == GPUCORE_TOKEN_WORD) return token + 1;
    }
    return end;
}

GPUCORE_INTERNAL gpucore_declaration *gpucore_outline_declaration(gpucore_compiler *c) {
    gpucore_declaration *declaration = GPUCORE_LANG_NEW(c, gpucore_declaration);
    declaration->scope = declaration->home = declaration->written = c->at.scope;
    while (gpucore_sees(c, "template") && gpucore_token_is(c->at.token + 1, "<")) {
        int is_empty = gpucore_token_is(c->at.token + 2, ">");
        declaration->is_specialisation += is_empty;
        declaration->outer_parameters = declaration->template_parameters;
        declaration->template_parameters = is_empty ? NULL : c->at.token + 2;
        c->at.token = gpucore_skip_template_header(c, c->at.token + 1);
    }
    declaration->start = c->at.token;
    c->at.token = declaration->end = gpucore_outline_end(c, declaration);
    gpucore_spend(c, 1 + (size_t)(declaration->end - declaration->start));
    declaration->is_deleted = declaration->parameters && gpucore_token_is(declaration->end - 2, "delete");
    declaration->is_kernel = (declaration->flags & GPUCORE_FLAG_GLOBAL) != 0;
    declaration->is_device =
        !declaration->is_kernel &&
        ((declaration->flags & (GPUCORE_FLAG_DEVICE | GPUCORE_FLAG_CONSTEXPR)) || declaration->start->file->is_builtin);
    return declaration;
}

/* ---- Noting its names ---- */

static void gpucore_outline_note(gpucore_compiler *c, gpucore_declaration *declaration, const gpucore_token *token) {
    const gpucore_token *end;
    gpucore_identifier *name =
        gpucore_token_is(token, "operator") ? gpucore_operator_name(c, token, &end) : token->name;
    gpucore_scope_add(c, declaration->scope, token, name, GPUCORE_SYMBOL_UNREAD)->declaration = declaration;
}

static int gpucore_token_starts_struct(const gpucore_token *token) {
    return gpucore_token_is(token, "struct") || gpucore_token_is(token, "class") || gpucore_token_is(token, "union");
}

GPUCORE_INTERNAL gpucore_symbol_kind gpucore_outlined_kind(const gpucore_declaration *declaration) {
    if (declaration->parameters) return GPUCORE_SYMBOL_FUNCTION;
    return gpucore_token_starts_struct(declaration->start) || gpucore_token_is(declaration->start, "using")
               ? GPUCORE_SYMBOL_TEMPLATE
               : GPUCORE_SYMBOL_CONSTANT_TEMPLATE;
}

/* Finds the one name of a struct, an alias or a constant. */
static void gpucore_outline_single_name(gpucore_compiler *c, gpucore_declaration *declaration) {
    int is_type = gpucore_outlined_kind(declaration) == GPUCORE_SYMBOL_TEMPLATE;
    for (const gpucore_token *first = declaration->start;
         first < declaration->end && !gpucore_token_is(first, "=") && !gpucore_token_is(first, ":");) {
        const gpucore_token *name = gpucore_skip_qualifier(c, first);
        const gpucore_token *after = gpucore_token_is_name(name) ? gpucore_skip_name(c, name) : name + name->span + 1;
        if (gpucore_token_is_name(name) && (is_type || strchr("={[;", after->name->text[0]))) {
            declaration->qualifier = name == first ? NULL : first;
            declaration->name_token = name;
            declaration->name = name->name;
            return;
        }
        first = after;
    }
}

static int gpucore_outline_is_declared_name(const gpucore_declaration *declaration, const gpucore_token *token) {
    if (gpucore_token_is(token, "operator")) return gpucore_token_is(declaration->start, "using");
    if (!gpucore_token_is_name(token) || token == declaration->start) return 0;
    const gpucore_token *before = token - 1, *after = token + 1 + gpucore_token_is(token + 1, "final");
    if (gpucore_token_is(before, "::"))
        return gpucore_token_is(declaration->start, "using") && strchr(";,", after->name->text[0]);
    if (gpucore_token_is_keyword(before, GPUCORE_KEYWORD_TAG) && gpucore_token_is(after, ";")) return 0;
    return gpucore_token_is_call_like(after) || gpucore_opens_initialiser(after) ||
           (after->name->length == 1 && strchr(";,[={:", after->name->text[0]));
}

static void gpucore_outline_names(gpucore_compiler *c, gpucore_declaration *declaration) {
    int in_initialiser = 0, in_bases = 0, is_enum = 0;
    for (const gpucore_token *token = declaration->start; token < declaration->end; token += token->span + 1) {
        if (gpucore_token_is(token, "=") || gpucore_token_is(token, ",")) in_initialiser = gpucore_token_is(token, "=");
        if (gpucore_token_is(token, ":") || gpucore_token_is(token, "{")) in_bases = !in_initialiser && !token->span;
        if (in_initialiser || in_bases) continue;
        if (gpucore_outline_is_declared_name(declaration, token)) gpucore_outline_note(c, declaration, token);
        if (gpucore_token_is_name(token)) token = gpucore_skip_name(c, token) - 1;
        is_enum |= gpucore_token_is(token, "enum") && !gpucore_token_is_keyword(token + 1, GPUCORE_KEYWORD_TAG);
        if (!is_enum || !gpucore_token_is(token, "{")) continue;
        for (const gpucore_token *item = token + 1; item < token + token->span; item += item->span + 1)
            if (gpucore_token_is_name(item) && (item == token + 1 || gpucore_token_is(item - 1, ",")))
                gpucore_outline_note(c, declaration, item);
    }
}

/* The others in `int f(int), f(long);` cannot be read, but a call must know of them. */
static void gpucore_outline_more_functions(gpucore_compiler *c, const gpucore_declaration *first) {
    for (const gpucore_token *token = first->parameters; token < first->end; token += token->span + 1) {
        if (!gpucore_token_is_name(token) || !gpucore_token_is(token + 1, "(") ||
            !strchr(",*&", token[-1].name->text[0]))
            continue;
        gpucore_declaration *next = GPUCORE_LANG_NEW(c, gpucore_declaration);
        *next = *first;
        next->name = token->name;
        next->name_token = token;
        next->parameters = token + 1;
        gpucore_scope_add(c, next->home, token, next->name, GPUCORE_SYMBOL_FUNCTION)->declaration = next;
    }
}

GPUCORE_INTERNAL void gpucore_outline_register(gpucore_compiler *c, gpucore_declaration *declaration) {
    if (gpucore_token_is(declaration->start, "template")) return; /* an explicit instantiation */
    int is_template = declaration->template_parameters || declaration->is_specialisation;
    if (!declaration->parameters) gpucore_outline_single_name(c, declaration);
    if (!declaration->parameters && !is_template &&
        (!declaration->qualifier || gpucore_token_is(declaration->start, "using"))) {
        gpucore_outline_names(c, declaration);
        return;
    }
    if (!declaration->name || (declaration->qualifier && !gpucore_place_qualified(c, declaration))) return;
    if (declaration->is_specialisation ||
        (!declaration->parameters && gpucore_token_is(declaration->name_token + 1, "<")))
        gpucore_place_specialisation(c, declaration);
    gpucore_symbol_kind kind =
        declaration->parameters || is_template ? gpucore_outlined_kind(declaration) : GPUCORE_SYMBOL_UNREAD;
    gpucore_scope_add(c, declaration->home, declaration->name_token, declaration->name, kind)->declaration =
        declaration;
    if (declaration->parameters && declaration->is_device && !declaration->body)
        gpucore_outline_more_functions(c, declaration);
    if (declaration->is_kernel && declaration->body && !declaration->is_specialisation)
        gpucore_list_add(c, &c->kernels, declaration);
}

/* ---- Namespaces ---- */

static gpucore_scope *gpucore_outline_open_namespace(gpucore_compiler *c, gpucore_scope *outer,
                                                     const gpucore_token *name) {
    gpucore_lang_list symbols = gpucore_scope_symbols(c, outer, name->name);
    if (!symbols.count && outer == c->file_scope) symbols = gpucore_scope_symbols(c, c->builtin_scope, name->name);
    for (int i = 0; i < symbols.count; i++) {
        gpucore_lang_symbol *symbol = (gpucore_lang_symbol *)symbols.items[i];
        if (symbol->kind != GPUCORE_SYMBOL_NAMESPACE) continue;
        if (symbol->scope == outer) return symbol->inner;
        /* The user's additions to a built-in namespace stay apart from it. */
        gpucore_scope *addition = gpucore_scope_add(c, outer, name, name->name, GPUCORE_SYMBOL_NAMESPACE)->inner =
            gpucore_scope_new(c, outer);
        gpucore_list_add(c, &addition->used, symbol->inner);
        return addition;
    }
    return gpucore_scope_add(c, outer, name, name->name, GPUCORE_SYMBOL_NAMESPACE)->inner = gpucore_scope_new(c, outer);
}

/* It is a namespace like any other, which the one around it uses. */
static gpucore_scope *gpucore_outline_unnamed_namespace(gpucore_compiler *c) {
    gpucore_scope *scope = gpucore_outline_open_namespace(c, c->at.scope, c->at.token);
    if (!scope->is_namespace) gpucore_use_namespace(c, c->at.token, scope);
    scope->is_namespace = 1;
    return scope;
}

/* The namespace named here, or NULL for one of the host's. */
static gpucore_scope *gpucore_outline_namespace_named(gpucore_compiler *c) {
    gpucore_scope *scope = gpucore_accept(c, "::") ? c->file_scope : NULL;
    do {
        const gpucore_lang_symbol *symbol =
            gpucore_token_is_name(c->at.token) ? gpucore_lookup(c, scope, gpucore_take(c)->name) : NULL;
        scope = symbol ? symbol->inner : NULL;
    } while (scope && gpucore_accept(c, "::"));
    return scope;
}

static void gpucore_outline_scope(gpucore_compiler *c, gpucore_lang_list *deferred);

static void gpucore_outline_braces(gpucore_compiler *c, gpucore_scope *scope, gpucore_lang_list *deferred) {
    const gpucore_token *open = gpucore_expect(c, "{");
    gpucore_cursor cursor = gpucore_go_to(c, open + 1, scope);
    gpucore_outline_scope(c, deferred);
    gpucore_come_back(c, &cursor);
    c->at.token = open + open->span + 1;
}

static void gpucore_outline_namespace(gpucore_compiler *c, gpucore_lang_list *deferred) {
    if (gpucore_token_is_name(c->at.token) && gpucore_token_is(c->at.token + 1, "=")) {
        const gpucore_token *alias = gpucore_take(c);
        gpucore_take(c);
        gpucore_scope *target = gpucore_outline_namespace_named(c);
        if (target) gpucore_scope_add(c, c->at.scope, alias, alias->name, GPUCORE_SYMBOL_NAMESPACE)->inner = target;
        gpucore_outline_declaration(c);
        return;
    }
    gpucore_scope *scope = gpucore_sees(c, "{") ? gpucore_outline_unnamed_namespace(c) : c->at.scope;
    while (gpucore_token_is_name(c->at.token)) {
        const gpucore_token *name = gpucore_take(c);
        scope = gpucore_outline_open_namespace(c, scope, name);
        if (!scope->is_namespace) scope->name = name->name;
        scope->is_namespace = 1;
        gpucore_accept(c, "::");
    }
    gpucore_outline_braces(c, scope, deferred);
}

/* `deferred` gets the assertions, which are read once all names are known. */
static void gpucore_outline_scope(gpucore_compiler *c, gpucore_lang_list *deferred) {
    while (!gpucore_token_ends_outline(c->at.token)) {
        const gpucore_token *token = c->at.token;
        if (gpucore_token_is(token, "extern") && token[1].kind == GPUCORE_TOKEN_STRING) {
            c->at.token += 2;
            if (gpucore_sees(c, "{")) gpucore_outline_braces(c, c->at.scope, deferred);
        } else if (gpucore_accept(c, "namespace")) {
            gpucore_outline_namespace(c, deferred);
        } else if (gpucore_token_is(token, "inline") && gpucore_token_is(token + 1, "namespace")) {
            c->at.token += 2;
            const gpucore_token *name = gpucore_token_is_name(c->at.token) ? gpucore_take(c) : NULL;
            if (name)
                gpucore_scope_add(c, c->at.scope, name, name->name, GPUCORE_SYMBOL_NAMESPACE)->inner = c->at.scope;
            gpucore_outline_braces(c, c->at.scope, deferred);
        } else if (gpucore_token_is(token, "using") && gpucore_token_is(token + 1, "namespace")) {
            c->at.token += 2;
            gpucore_scope *used = gpucore_outline_namespace_named(c);
            if (used) gpucore_use_namespace(c, token, used);
            gpucore_outline_declaration(c);
        } else if (gpucore_token_is(token, "static_assert")) {
            gpucore_list_add(c, deferred, gpucore_outline_declaration(c));
        } else {
            gpucore_outline_register(c, gpucore_outline_declaration(c));
        }
    }
}

/* An assertion about names that only the host knows is the host's business. */
static int gpucore_is_host_assertion(gpucore_compiler *c, const gpucore_declaration *declaration) {
    for (const gpucore_token *token = declaration->start; token < declaration->end; token++) {
        if (gpucore_token_is(token, "std")) return 1;
        if (!gpucore_token_is_name(token) || gpucore_token_is(token - 1, "::") || gpucore_token_is(token - 1, "."))
            continue;
        if (!gpucore_lookup(c, NULL, token->name)) return !gpucore_is_tuned(c, token);
    }
    return 0;
}

GPUCORE_INTERNAL void gpucore_outline_file(gpucore_compiler *c, const gpucore_token *tokens, gpucore_scope *scope) {
    gpucore_lang_list deferred = {NULL, 0, 0};
    gpucore_cursor cursor = gpucore_go_to(c, tokens, scope);
    gpucore_outline_scope(c, &deferred);
    for (int i = 0; i < deferred.count; i++) {
        const gpucore_declaration *declaration = (const gpucore_declaration *)deferred.items[i];
        c->at.token = declaration->start;
        c->at.scope = declaration->scope;
        if (!gpucore_is_host_assertion(c, declaration)) gpucore_parse_static_assert(c);
    }
    gpucore_come_back(c, &cursor);
}
