/* Reading a name, with its qualifiers. */
#include "src/lang/parse/parse.h"

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_undeclared(gpucore_compiler *c, const gpucore_token *token,
                                                                 const gpucore_identifier *name) {
    static const char *const advice[][2] = {
        {"tex", "textures are not supported; pass a pointer instead"},
        {"surf", "surfaces are not supported; pass a pointer instead"},
        {"cudaTexture", "textures are not supported; pass a pointer instead"},
        {"cudaSurface", "surfaces are not supported; pass a pointer instead"},
        {"curand", "cuRAND is not built in"},
        {"clock", "device clocks are not portable; time the launch with events"},
        {"__cvta", "this serves inline PTX, which is not portable; make this a native kernel"},
        {"malloc", "kernels cannot allocate memory; pass a buffer instead"},
        {"this_grid", "blocks cannot wait for each other; split the kernel in two"},
        {"grid_group", "blocks cannot wait for each other; split the kernel in two"},
        {"nvcuda", "matrix units are not portable; call gpucore_gemm, or write a native kernel"},
        {"wmma", "matrix units are not portable; call gpucore_gemm, or write a native kernel"}};
    for (size_t i = 0; i < GPUCORE_COUNT(advice); i++)
        if (strncmp(name->text, advice[i][0], strlen(advice[i][0])) == 0)
            gpucore_reject(c, token, "use of undeclared identifier '%s' (%s)", name->text, advice[i][1]);
    gpucore_reject(c, token, "use of undeclared identifier '%s'", name->text);
}

/* A built-in struct may lack what C++'s has, so only the user's can rule out a template. */
GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_unnamed(gpucore_compiler *c, const gpucore_named *named) {
    const gpucore_lang_type *owner = named->qualifier ? named->qualifier->owner : NULL;
    if (!owner) gpucore_reject_undeclared(c, named->token, named->name);
    const gpucore_declaration *origin = owner->record->origin;
    if (!origin || !origin->start->file->is_builtin || strcmp(origin->name->text, "enable_if") == 0)
        gpucore_fail_substitution(c);
    gpucore_reject(c, named->token,
                   owner->size ? "no member named '%s' in '%s'" : "'%s' is sought in '%s', which is incomplete",
                   named->name->text, gpucore_type_describe(c, owner));
}

GPUCORE_INTERNAL gpucore_identifier *gpucore_operator_name(gpucore_compiler *c, const gpucore_token *keyword,
                                                           const gpucore_token **end) {
    const gpucore_token *first = keyword + 1;
    if (first->kind != GPUCORE_TOKEN_PUNCTUATOR || gpucore_token_is(first, "::")) {
        for (*end = first; (*end)->kind != GPUCORE_TOKEN_END && !strchr("(;", (*end)->name->text[0]); ++*end)
            gpucore_spend(c, 1);
        return gpucore_intern(c, GPUCORE_CONVERSION_NAME);
    }
    int is_pair = first->span == 1 || first->starts_shift;
    *end = first + 1 + is_pair;
    return gpucore_intern(c, gpucore_spell(c, "operator%s%s", first->name->text, is_pair ? first[1].name->text : ""));
}

static const gpucore_lang_type *gpucore_named_type(gpucore_compiler *c, const gpucore_lang_symbol *symbol) {
    if (!symbol) return NULL;
    if (symbol->kind == GPUCORE_SYMBOL_TEMPLATE) return gpucore_parse_template_type(c, symbol->declaration);
    int is_own_template = symbol->type && symbol->type->record && symbol->type->record->origin && gpucore_sees(c, "<");
    return is_own_template ? gpucore_parse_template_type(c, symbol->type->record->origin) : symbol->type;
}

/* Only a namespace or a type can stand before `::`, so nothing else hides one there. */
static gpucore_lang_symbol *gpucore_lookup_qualifier(gpucore_compiler *c, gpucore_scope *qualifier,
                                                     gpucore_identifier *name) {
    gpucore_scope *start = c->at.scope;
    gpucore_lang_symbol *symbol = NULL;
    for (; c->at.scope && !symbol; c->at.scope = qualifier ? NULL : c->at.scope->parent) {
        gpucore_lang_list found = gpucore_lookup_all(c, qualifier, name);
        for (int i = found.count - 1; i >= 0; i--) {
            gpucore_lang_symbol *each = (gpucore_lang_symbol *)found.items[i];
            if (each->type || each->inner) symbol = each;
        }
    }
    c->at.scope = start;
    return symbol;
}

/* Reads one part of a name, in `named->qualifier`. After a dot, a qualifier may also be found around the expression. */
static void gpucore_parse_name_part(gpucore_compiler *c, gpucore_named *named, int follows_dot) {
    if (named->qualifier) gpucore_accept(c, "template");
    named->token = c->at.token;
    if (!named->qualifier && gpucore_accept(c, "decltype")) {
        named->name = named->token->name;
        named->type = gpucore_parse_decltype(c);
        return;
    }
    named->name = gpucore_sees(c, "operator") ? gpucore_operator_name(c, named->token, &c->at.token)
                                              : gpucore_expect_name(c)->name;
    named->symbol = gpucore_sees(c, "::") ? gpucore_lookup_qualifier(c, named->qualifier, named->name)
                                          : gpucore_lookup(c, named->qualifier, named->name);
    if (!named->symbol && follows_dot && gpucore_skip_qualifier(c, named->token) != named->token)
        named->symbol = gpucore_lookup(c, NULL, named->name);
    const gpucore_lang_symbol *symbol = named->symbol;
    if (symbol && !named->qualifier)
        c->at.is_dependent |= symbol->is_dependent || symbol->scope->binds_template ||
                              (symbol->scope->owner && symbol->scope->is_in_template);
    named->type = gpucore_named_type(c, symbol);
}

static gpucore_scope *gpucore_scope_named(gpucore_compiler *c, const gpucore_named *named) {
    if (!named->symbol && !named->type) gpucore_reject_unnamed(c, named);
    const gpucore_lang_type *type = named->type;
    gpucore_scope *scope = !type               ? named->symbol->inner
                           : type->record      ? type->record->scope
                           : type->distinction ? type->distinction->enumerators
                                               : NULL;
    if (scope) return scope;
    gpucore_fail_substitution(c);
    gpucore_reject(c, named->token, "'%s' is not a struct, namespace or enumeration", named->name->text);
}

static gpucore_named gpucore_parse_name_in(gpucore_compiler *c, gpucore_scope *scope, int follows_dot) {
    gpucore_named named;
    memset(&named, 0, sizeof named);
    for (named.qualifier = scope;; follows_dot = 0) {
        gpucore_parse_name_part(c, &named, follows_dot);
        if (c->at.token == c->at.end_of_name || !gpucore_accept(c, "::")) return named;

        const gpucore_lang_type *type = named.type;
        if (type && c->at.in_pattern && gpucore_type_is_dependent(c, type)) {
            gpucore_accept(c, "template");
            c->at.token = gpucore_skip_qualifier(c, c->at.token);
            c->at.token = gpucore_skip_name(c, gpucore_expect_name(c));
            named.type = NULL;
            named.is_unknown = 1;
            return named;
        }
        named.qualifier = gpucore_scope_named(c, &named);
    }
}

GPUCORE_INTERNAL gpucore_named gpucore_parse_name(gpucore_compiler *c) {
    gpucore_scope *outermost = c->at.token->file->is_builtin ? c->builtin_scope : c->file_scope;
    return gpucore_parse_name_in(c, gpucore_accept(c, "::") ? outermost : NULL, 0);
}

GPUCORE_INTERNAL gpucore_named gpucore_parse_member_name(gpucore_compiler *c, gpucore_scope *scope) {
    return gpucore_parse_name_in(c, scope, 1);
}

GPUCORE_INTERNAL gpucore_scope *gpucore_parse_qualifier(gpucore_compiler *c, const gpucore_token *last) {
    if (c->at.token == last) return NULL;
    gpucore_scope *scope = c->file_scope;
    if (c->at.token + 1 < last) {
        c->at.end_of_name = last - 1;
        gpucore_named named = gpucore_parse_name(c);
        scope = gpucore_scope_named(c, &named);
    }
    c->at.token = last;
    return scope;
}
