/* What names mean. One hash table holds the symbols of every scope. */
#include "src/lang/parse/parse.h"

GPUCORE_INTERNAL gpucore_scope *gpucore_scope_new(gpucore_compiler *c, gpucore_scope *parent) {
    gpucore_scope *scope = GPUCORE_LANG_NEW(c, gpucore_scope);
    scope->parent = parent;
    scope->is_namespace = !parent;
    scope->is_in_template = parent && parent->is_in_template;
    return scope;
}

GPUCORE_INTERNAL gpucore_scope *gpucore_namespace_around(gpucore_scope *scope) {
    while (!scope->is_namespace) scope = scope->parent;
    return scope;
}

GPUCORE_INTERNAL void gpucore_use_namespace(gpucore_compiler *c, const gpucore_token *token, gpucore_scope *used) {
    gpucore_lang_symbol *directive = GPUCORE_LANG_NEW(c, gpucore_lang_symbol);
    directive->kind = GPUCORE_SYMBOL_NAMESPACE;
    directive->token = token;
    directive->scope = c->at.scope;
    directive->inner = used;
    gpucore_list_add(c, &c->at.scope->directives, directive);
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
    gpucore_lang_symbol *symbol = gpucore_scope_add(c, c->at.scope, token, token->name, kind);
    symbol->is_dependent = c->at.is_dependent;
    return symbol;
}

/* ---- Looking up ---- */

GPUCORE_INTERNAL const gpucore_lang_symbol *gpucore_peek(gpucore_compiler *c, gpucore_scope *scope,
                                                         const gpucore_identifier *name) {
    gpucore_lang_list symbols = gpucore_scope_symbols(c, scope, name);
    if (symbols.count || scope->is_being_searched)
        return symbols.count ? (const gpucore_lang_symbol *)symbols.items[0] : NULL;
    const gpucore_lang_symbol *symbol = NULL;
    gpucore_nest(c, c->at.token, 1);
    scope->is_being_searched = 1;
    for (int i = 0; i < scope->used.count && !symbol; i++)
        symbol = gpucore_peek(c, (gpucore_scope *)scope->used.items[i], name);
    for (int i = 0; i < scope->directives.count && !symbol; i++)
        symbol = gpucore_peek(c, ((const gpucore_lang_symbol *)scope->directives.items[i])->inner, name);
    scope->is_being_searched = 0;
    gpucore_nest(c, c->at.token, -1);
    return symbol;
}

/* What the file declares later is out of sight, except in a struct. */
static int gpucore_symbol_is_visible(const gpucore_compiler *c, const gpucore_lang_symbol *symbol) {
    return symbol->scope->owner || symbol->scope->holds_friends || symbol->token->file->is_builtin ||
           c->at.token->file->is_builtin || symbol->token < c->at.token;
}

static void gpucore_read_declaration(gpucore_compiler *c, gpucore_declaration *declaration) {
    declaration->is_read = 1;
    gpucore_cursor cursor = gpucore_go_to(c, declaration->start, declaration->scope);
    gpucore_parse_declaration(c, NULL);
    gpucore_come_back(c, &cursor);
}

/* Adds what the name means in just this scope, reading declarations as needed. */
static void gpucore_scope_search(gpucore_compiler *c, gpucore_scope *scope, gpucore_identifier *name,
                                 gpucore_lang_list *found) {
    if (scope->owner) gpucore_adopt_members(c, scope, name);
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
    int before = found->count;
    for (int i = 0; i < symbols.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols.items[i];
        if (symbol->kind != GPUCORE_SYMBOL_UNREAD && symbol->kind != GPUCORE_SYMBOL_DEFINITION &&
            gpucore_symbol_is_visible(c, symbol))
            gpucore_list_add_new(c, found, symbol);
    }
    if (found->count > before &&
        (scope->hides_used || ((gpucore_lang_symbol *)found->items[before])->kind != GPUCORE_SYMBOL_FUNCTION))
        return;
    for (int i = 0; i < scope->used.count; i++)
        gpucore_scope_search(c, (gpucore_scope *)scope->used.items[i], name, found);
}

/* As after `scope::`. Its bases and the namespaces that it uses count only if it lacks the name itself. */
static void gpucore_search_inside(gpucore_compiler *c, gpucore_scope *scope, gpucore_identifier *name,
                                  gpucore_lang_list *found) {
    if (scope->is_being_searched) return;
    int before = found->count;
    gpucore_scope_search(c, scope, name, found);
    if (found->count > before) return;

    gpucore_nest(c, c->at.token, 1);
    if (scope->owner && scope->owner->record->base)
        gpucore_search_inside(c, scope->owner->record->base->record->scope, name, found);
    for (int i = 0; i < scope->directives.count; i++) {
        const gpucore_lang_symbol *directive = (const gpucore_lang_symbol *)scope->directives.items[i];
        scope->is_being_searched = 1;
        if (gpucore_symbol_is_visible(c, directive)) gpucore_search_inside(c, directive->inner, name, found);
        scope->is_being_searched = 0;
    }
    gpucore_nest(c, c->at.token, -1);
}

static void gpucore_add_used_namespaces(gpucore_compiler *c, const gpucore_scope *scope, gpucore_lang_list *used) {
    gpucore_nest(c, c->at.token, 1);
    for (int i = 0; i < scope->directives.count; i++) {
        const gpucore_lang_symbol *directive = (const gpucore_lang_symbol *)scope->directives.items[i];
        if (gpucore_symbol_is_visible(c, directive) && gpucore_list_add_new(c, used, directive->inner))
            gpucore_add_used_namespaces(c, directive->inner, used);
    }
    gpucore_nest(c, c->at.token, -1);
}

/* The file's scope is around the built-in namespaces too. */
static int gpucore_scope_encloses(const gpucore_scope *outer, const gpucore_scope *inner) {
    while (inner && inner != outer) inner = inner->parent;
    return inner || !outer->parent;
}

/* The names of a used namespace appear in the nearest scope that is around both it and the directive. */
static void gpucore_search_outwards(gpucore_compiler *c, gpucore_identifier *name, int skips_structs,
                                    gpucore_lang_list *found) {
    gpucore_lang_list used = {NULL, 0, 0};
    for (gpucore_scope *scope = c->at.scope; scope && !found->count; scope = scope->parent) {
        if (scope->owner && skips_structs) continue;
        if (scope->owner && !scope->owner->record->has_dependent_base)
            gpucore_search_inside(c, scope, name, found);
        else
            gpucore_scope_search(c, scope, name, found);
        if (scope->directives.count) gpucore_add_used_namespaces(c, scope, &used);
        for (int i = 0; i < used.count; i++)
            if (gpucore_scope_encloses(scope, (gpucore_scope *)used.items[i]))
                gpucore_scope_search(c, (gpucore_scope *)used.items[i], name, found);
    }
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_all(gpucore_compiler *c, gpucore_scope *qualifier,
                                                      gpucore_identifier *name) {
    gpucore_lang_list found = {NULL, 0, 0};
    if (qualifier)
        gpucore_search_inside(c, qualifier, name, &found);
    else
        gpucore_search_outwards(c, name, 0, &found);
    return found;
}

/* What the user declares hides what is built in, and a variable or a function hides a struct beside it. */
GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_lookup(gpucore_compiler *c, gpucore_scope *qualifier,
                                                     gpucore_identifier *name) {
    gpucore_lang_list found = gpucore_lookup_all(c, qualifier, name);
    gpucore_lang_symbol *first = NULL;
    for (int i = 0; i < found.count; i++) {
        gpucore_lang_symbol *symbol = (gpucore_lang_symbol *)found.items[i];
        if (!first || first->token->file->is_builtin > symbol->token->file->is_builtin ||
            (first->type && !symbol->type && first->scope == symbol->scope))
            first = symbol;
    }
    return first;
}

/* ---- Looking beside the arguments ---- */

/* To the user, the built-in types are in the file's namespace. */
static void gpucore_associate_namespace(gpucore_compiler *c, gpucore_scope *inner, gpucore_lang_list *scopes) {
    gpucore_scope *scope = gpucore_namespace_around(inner);
    gpucore_list_add_new(c, scopes, scope == c->builtin_scope ? c->file_scope : scope);
}

/* Adds the namespaces of all that the type is made from, and the friends of the structs among that. */
static void gpucore_associate(gpucore_compiler *c, const gpucore_lang_type *type, gpucore_lang_list *scopes) {
    while (type->base) type = type->base;
    if (gpucore_type_is_16_bit_float(type)) gpucore_associate_namespace(c, c->builtin_scope, scopes);
    gpucore_scope *inner = type->record                 ? type->record->scope
                           : gpucore_type_is_enum(type) ? type->distinction->enumerators
                                                        : NULL;
    if (!inner) return;
    gpucore_associate_namespace(c, inner, scopes);
    if (inner->parent->owner) gpucore_list_add_new(c, scopes, inner->parent->owner->record->friends);
    if (!type->record || !gpucore_list_add_new(c, scopes, type->record->scope)) return;

    gpucore_list_add_new(c, scopes, type->record->friends);
    gpucore_nest(c, c->at.token, 1);
    for (int i = 0; i < type->record->template_arguments.count; i++) {
        const gpucore_node *argument = gpucore_node_at(&type->record->template_arguments, i);
        if (argument->kind == GPUCORE_NODE_TYPE_NAME) gpucore_associate(c, argument->type, scopes);
    }
    if (type->record->base) gpucore_associate(c, type->record->base, scopes);
    gpucore_nest(c, c->at.token, -1);
}

/* A call whose arguments depend on a template's parameters sees even the functions that are declared after it. */
static void gpucore_search_beside(gpucore_compiler *c, const gpucore_lang_list *arguments, gpucore_identifier *name,
                                  gpucore_lang_list *found) {
    gpucore_lang_list scopes = {NULL, 0, 0};
    for (int i = 0; i < arguments->count; i++) gpucore_associate(c, gpucore_node_at(arguments, i)->type, &scopes);
    const gpucore_token *token = c->at.token;
    if (c->at.is_dependent) c->at.token = c->builtin_end;
    for (int i = 0; i < scopes.count; i++)
        if (!((gpucore_scope *)scopes.items[i])->owner)
            gpucore_scope_search(c, (gpucore_scope *)scopes.items[i], name, found);
    c->at.token = token;
}

static gpucore_lang_list gpucore_functions_among(gpucore_compiler *c, const gpucore_lang_list *symbols) {
    gpucore_lang_list declarations = {NULL, 0, 0};
    for (int i = 0; i < symbols->count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols->items[i];
        if (symbol->kind == GPUCORE_SYMBOL_FUNCTION) gpucore_list_add_new(c, &declarations, symbol->declaration);
    }
    return declarations;
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_functions(gpucore_compiler *c, gpucore_scope *qualifier,
                                                            gpucore_identifier *name,
                                                            const gpucore_lang_list *arguments) {
    gpucore_lang_list found = gpucore_lookup_all(c, qualifier, name);
    const gpucore_scope *scope = found.count ? ((const gpucore_lang_symbol *)found.items[0])->scope : NULL;
    if (!qualifier && !(scope && (scope->owner || scope->binds_template)))
        gpucore_search_beside(c, arguments, name, &found);
    return gpucore_functions_among(c, &found);
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_lookup_operators(gpucore_compiler *c, gpucore_identifier *name,
                                                            const gpucore_lang_list *operands) {
    gpucore_lang_list found = {NULL, 0, 0};
    gpucore_search_outwards(c, name, 1, &found);
    gpucore_search_beside(c, operands, name, &found);
    return gpucore_functions_among(c, &found);
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_own_functions(gpucore_compiler *c, const gpucore_record *record,
                                                         const char *name) {
    gpucore_lang_list symbols = gpucore_scope_symbols(c, record->scope, gpucore_intern(c, name));
    return gpucore_functions_among(c, &symbols);
}
