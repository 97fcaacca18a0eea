/* What names mean. One hash table holds the symbols of every scope. */
#include "src/lang/parse/parse.h"

GPUCORE_INTERNAL gpucore_scope *gpucore_scope_new(gpucore_compiler *c, gpucore_scope *parent) {
    gpucore_scope *scope = GPUCORE_LANG_NEW(c, gpucore_scope);
    scope->parent = parent;
    return scope;
}

static gpucore_lang_symbol **gpucore_symbol_bucket(const gpucore_compiler *c, const gpucore_scope *scope,
                                                   const gpucore_identifier *name) {
    return &c->symbols[(name->hash + (uintptr_t)scope / 16 * 2654435761U) & (c->symbol_buckets - 1)];
}

static void gpucore_symbol_insert(gpucore_compiler *c, gpucore_lang_symbol *symbol) {
    gpucore_lang_symbol **bucket = gpucore_symbol_bucket(c, symbol->scope, symbol->name);
    symbol->next_in_bucket = *bucket;
    *bucket = symbol;
}

static void gpucore_grow_symbols(gpucore_compiler *c) {
    gpucore_lang_symbol **old = c->symbols;
    size_t old_count = c->symbol_buckets;
    c->symbol_buckets = old_count ? 4 * old_count : 2048;
    c->symbols = (gpucore_lang_symbol **)gpucore_lang_allocate(c, c->symbol_buckets * sizeof(gpucore_lang_symbol *));
    for (size_t i = 0; i < old_count; i++) {
        for (gpucore_lang_symbol *symbol = old[i], *next; symbol; symbol = next) {
            next = symbol->next_in_bucket;
            gpucore_symbol_insert(c, symbol);
        }
    }
}

GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_scope_add(gpucore_compiler *c, gpucore_scope *scope,
                                                        const gpucore_token *token, gpucore_identifier *name,
                                                        gpucore_symbol_kind kind) {
    if (c->symbol_count++ == c->symbol_buckets) gpucore_grow_symbols(c);
    gpucore_lang_symbol *symbol = GPUCORE_LANG_NEW(c, gpucore_lang_symbol);
    symbol->kind = kind;
    symbol->name = name;
    symbol->token = token;
    symbol->scope = scope;
    gpucore_symbol_insert(c, symbol);
    return symbol;
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_scope_symbols(gpucore_compiler *c, const gpucore_scope *scope,
                                                         const gpucore_identifier *name) {
    gpucore_lang_list symbols = {NULL, 0, 0};
    gpucore_spend(c, 1);
    for (gpucore_lang_symbol *symbol = c->symbols ? *gpucore_symbol_bucket(c, scope, name) : NULL; symbol;
         symbol = symbol->next_in_bucket) {
        if (symbol->scope == scope && symbol->name == name) gpucore_list_add(c, &symbols, symbol);
        gpucore_spend(c, 1);
    }
    return symbols;
}

/* A typedef may repeat a struct's name, and a variable may hide it. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_define(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_symbol_kind kind) {
    gpucore_lang_list symbols = gpucore_scope_symbols(c, c->at.scope, token->name);
    for (int i = 0; i < symbols.count; i++)
        if (((gpucore_lang_symbol *)symbols.items[i])->kind == kind && kind != GPUCORE_SYMBOL_TYPE)
            gpucore_reject(c, token, "redefinition of '%s'", token->name->text);
    return gpucore_scope_add(c, c->at.scope, token, token->name, kind);
}

/* ---- Looking up ---- */

/* What the file declares later is out of sight, except in a struct. */
static int gpucore_symbol_is_visible(const gpucore_compiler *c, const gpucore_lang_symbol *symbol) {
    if (symbol->scope->owner || symbol->token->file->is_builtin || c->at.token->file->is_builtin) return 1;
    return symbol->token < c->at.token || (symbol->kind == GPUCORE_SYMBOL_FUNCTION && c->at.sees_later_functions);
}

static void gpucore_read_declaration(gpucore_compiler *c, gpucore_declaration *declaration) {
    declaration->is_read = 1;
    gpucore_cursor cursor = gpucore_go_to(c, declaration->start, declaration->scope);
    gpucore_parse_declaration(c, NULL);
    gpucore_come_back(c, &cursor);
}

/* Adds what the name means in the scope and the namespaces it uses, reading declarations as needed. */
static void gpucore_scope_search(gpucore_compiler *c, gpucore_scope *scope, gpucore_identifier *name,
                                 gpucore_lang_list *found) {
    if (scope->is_being_searched) return;
    gpucore_lang_list symbols = gpucore_scope_symbols(c, scope, name);
    for (int i = 0; i < symbols.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols.items[i];
        if (symbol->kind != GPUCORE_SYMBOL_UNREAD || symbol->declaration->is_read ||
            !gpucore_symbol_is_visible(c, symbol))
            continue;
        gpucore_read_declaration(c, symbol->declaration);
        symbols = gpucore_scope_symbols(c, scope, name);
        i = -1;
    }
    if (!symbols.count && scope == c->builtin_scope && gpucore_define_vector(c, name))
        symbols = gpucore_scope_symbols(c, scope, name);
    for (int i = 0; i < symbols.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols.items[i];
        if (symbol->kind != GPUCORE_SYMBOL_UNREAD && gpucore_symbol_is_visible(c, symbol))
            gpucore_list_add_new(c, found, symbol);
    }
    if (!scope->used.count || (found->count && (scope->hides_used || ((gpucore_lang_symbol *)found->items[0])->kind !=
                                                                         GPUCORE_SYMBOL_FUNCTION)))
        return;

    gpucore_nest(c, c->at.token, 1);
    scope->is_being_searched = 1;
    for (int i = 0; i < scope->used.count; i++)
        gpucore_scope_search(c, (gpucore_scope *)scope->used.items[i], name, found);
    scope->is_being_searched = 0;
    gpucore_nest(c, c->at.token, -1);
}

static gpucore_lang_list gpucore_lookup_all(gpucore_compiler *c, gpucore_scope *qualifier, gpucore_identifier *name) {
    gpucore_lang_list found = {NULL, 0, 0};
    for (gpucore_scope *scope = qualifier ? qualifier : c->at.scope; scope && !found.count;
         scope = qualifier ? NULL : scope->parent)
        gpucore_scope_search(c, scope, name, &found);
    return found;
}

GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_lookup(gpucore_compiler *c, gpucore_scope *qualifier,
                                                     gpucore_identifier *name) {
    gpucore_lang_list found = gpucore_lookup_all(c, qualifier, name);
    return found.count ? (gpucore_lang_symbol *)found.items[0] : NULL;
}

/* To the user, the built-in types are in the file's namespace. */
static void gpucore_search_beside(gpucore_compiler *c, const gpucore_record *record, gpucore_identifier *name,
                                  gpucore_lang_list *found) {
    const gpucore_lang_function *function = c->at.function;
    gpucore_scope *scope = record->origin ? record->origin->scope : record->scope->parent;
    c->at.sees_later_functions =
        function && (function->template_arguments.count ||
                     (function->object && function->declaration->scope->owner->record->origin));
    gpucore_scope_search(c, scope == c->builtin_scope ? c->file_scope : scope, name, found);
    c->at.sees_later_functions = 0;
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_functions(gpucore_compiler *c, gpucore_scope *qualifier,
                                                            gpucore_identifier *name,
                                                            const gpucore_lang_list *arguments) {
    gpucore_lang_list found = gpucore_lookup_all(c, qualifier, name), declarations = {NULL, 0, 0};
    for (int i = 0; !qualifier && i < arguments->count; i++) {
        const gpucore_record *record = gpucore_node_at(arguments, i)->type->record;
        if (record && record->scope) gpucore_search_beside(c, record, name, &found);
    }
    for (int i = 0; i < found.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)found.items[i];
        if (symbol->kind == GPUCORE_SYMBOL_FUNCTION) gpucore_list_add_new(c, &declarations, symbol->declaration);
    }
    return declarations;
}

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
    if (c->missing_header)
        gpucore_reject(c, token,
                       "use of undeclared identifier '%s' (%s was not among the given headers, and was skipped)",
                       name->text, c->missing_header->name->text);
    gpucore_reject(c, token, "use of undeclared identifier '%s'", name->text);
}

static const gpucore_lang_type *gpucore_named_type(gpucore_compiler *c, const gpucore_lang_symbol *symbol) {
    if (!symbol) return NULL;
    if (symbol->kind == GPUCORE_SYMBOL_TEMPLATE) return gpucore_parse_template_type(c, symbol->declaration);
    int is_own_template = symbol->type && symbol->type->record && symbol->type->record->origin && gpucore_sees(c, "<");
    return is_own_template ? gpucore_parse_template_type(c, symbol->type->record->origin) : symbol->type;
}

GPUCORE_INTERNAL gpucore_named gpucore_parse_name(gpucore_compiler *c) {
    gpucore_named named = {NULL, NULL, NULL, NULL};
    if (gpucore_accept(c, "::")) named.qualifier = c->at.token->file->is_builtin ? c->builtin_scope : c->file_scope;
    for (;;) {
        if (named.qualifier) gpucore_accept(c, "template");
        named.token = gpucore_expect_name(c);
        named.symbol = gpucore_lookup(c, named.qualifier, named.token->name);
        named.type = gpucore_named_type(c, named.symbol);
        if (!gpucore_accept(c, "::")) return named;

        if (!named.symbol) gpucore_reject_undeclared(c, named.token, named.token->name);
        named.qualifier = named.type && named.type->record ? named.type->record->scope : named.symbol->inner;
        if (!named.qualifier)
            gpucore_reject(c, named.token, "'%s' is not a struct, namespace or enumeration", named.token->name->text);
    }
}
