/* Declarations with qualified names, such as `int n::f()` and `template <> int S<float>::f()`. Which struct a member
 * belongs to is settled only when a struct is asked for a member of its name. */
#include "src/lang/parse/parse.h"

/* The last name before the declaration's own. */
static const gpucore_token *gpucore_last_qualifier(gpucore_compiler *c, const gpucore_declaration *declaration) {
    const gpucore_token *token = declaration->qualifier + gpucore_token_is(declaration->qualifier, "::");
    for (const gpucore_token *next = token; next < declaration->name_token; next = gpucore_skip_name(c, next) + 1)
        token = next;
    return token;
}

/* The first name of the qualifier that is no namespace's, or else the last; NULL if it is unknown. */
static const gpucore_lang_symbol *gpucore_peek_qualifier(gpucore_compiler *c, const gpucore_declaration *declaration) {
    int is_absolute = gpucore_token_is(declaration->qualifier, "::");
    const gpucore_token *token = declaration->qualifier + is_absolute;
    const gpucore_lang_symbol *symbol = NULL;
    for (gpucore_scope *scope = is_absolute ? c->file_scope : declaration->written; scope && !symbol;
         scope = scope->parent)
        symbol = gpucore_peek(c, scope, token->name);
    for (token += 2; symbol && symbol->inner && token < declaration->name_token; token += 2)
        symbol = gpucore_peek(c, symbol->inner, token->name);
    return symbol;
}

/* A specialisation joins its template. That may be a built-in one, and it is then still read among the user's names. */
GPUCORE_INTERNAL void gpucore_place_specialisation(gpucore_compiler *c, gpucore_declaration *declaration) {
    const gpucore_lang_symbol *symbol =
        declaration->home->is_namespace ? gpucore_peek(c, declaration->home, declaration->name) : NULL;
    if (!symbol || symbol->scope == declaration->home) return;
    declaration->home = symbol->scope;
    declaration->scope = symbol->token->file->is_builtin ? declaration->written : symbol->scope;
}

GPUCORE_INTERNAL int gpucore_place_qualified(gpucore_compiler *c, gpucore_declaration *declaration) {
    int is_in_file = declaration->qualifier + 1 == declaration->name_token;
    const gpucore_lang_symbol *qualifier = is_in_file ? NULL : gpucore_peek_qualifier(c, declaration);
    if (is_in_file || (qualifier && qualifier->inner)) {
        declaration->scope = declaration->home = is_in_file ? c->file_scope : qualifier->inner;
        return 1;
    }
    if (gpucore_last_qualifier(c, declaration)->name == declaration->name && declaration->parameters) {
        declaration->is_constructor = 1;
        declaration->name = gpucore_intern(c, GPUCORE_CONSTRUCTOR_NAME);
    }
    if (!c->outside_scope) c->outside_scope = gpucore_scope_new(c, NULL);
    gpucore_scope_add(c, c->outside_scope, declaration->name_token, declaration->name, GPUCORE_SYMBOL_UNREAD)
        ->declaration = declaration;
    return 0;
}

/* ---- Finding a member's struct ---- */

/* Another name is worth reading only if it may be an alias in a specialisation, which must never be missed. */
static int gpucore_may_belong_to(gpucore_compiler *c, const gpucore_declaration *outside,
                                 const gpucore_record *record) {
    const gpucore_token *last = gpucore_last_qualifier(c, outside);
    if (strcmp(last->name->text, record->name) == 0) return 1;
    const gpucore_lang_symbol *symbol =
        outside->is_specialisation && record->scope->is_in_template ? gpucore_peek_qualifier(c, outside) : NULL;
    if (!symbol || !symbol->declaration) return symbol != NULL;
    return symbol->name != last->name || symbol->declaration->flags & GPUCORE_FLAG_TYPEDEF ||
           gpucore_token_is(symbol->declaration->start, "using");
}

/* Reads the qualifier. In a pattern, gives NULL for a struct inside a template. */
static const gpucore_lang_type *gpucore_qualifying_type(gpucore_compiler *c, const gpucore_declaration *outside,
                                                        gpucore_scope *scope) {
    gpucore_cursor cursor = gpucore_go_to(c, outside->qualifier, scope);
    c->at.end_of_name = outside->name_token - 1;
    c->at.in_pattern = scope != outside->scope;
    const gpucore_lang_type *type = gpucore_parse_name(c).type;
    gpucore_come_back(c, &cursor);
    return type;
}

/* The scope in which the declaration is a member of this struct, or NULL if it is another's. `parameters` are those
 * that it has for the struct's template, or NULL. */
static gpucore_scope *gpucore_scope_as_member(gpucore_compiler *c, const gpucore_declaration *outside,
                                              const gpucore_token *parameters, gpucore_scope *inside) {
    const gpucore_record *record = inside->owner->record;
    if (!parameters) {
        const gpucore_lang_type *type = gpucore_qualifying_type(c, outside, outside->scope);
        return type && type->record == record ? inside : NULL;
    }
    gpucore_declaration header = *outside;
    header.template_parameters = parameters;
    gpucore_pattern pattern = {{NULL, 0, 0}, {NULL, 0, 0}};
    const gpucore_lang_type *type =
        gpucore_qualifying_type(c, outside, gpucore_template_bind(c, &header, NULL, &pattern.placeholders));
    if (!type || !type->record || !record->origin || type->record->origin != record->origin) return NULL;

    pattern.parts = type->record->template_arguments;
    gpucore_lang_list deduced = {NULL, 0, 0}, bound = {NULL, 0, 0};
    if (!gpucore_pattern_covers(c, gpucore_template_pattern(c, record->definition), &pattern) ||
        !gpucore_pattern_matches(c, &pattern, &record->template_arguments, &deduced))
        return NULL;
    header.scope = inside;
    return gpucore_template_bind(c, &header, &deduced, &bound);
}

static void gpucore_adopt_constant(gpucore_compiler *c, const gpucore_declaration *member) {
    gpucore_lang_list symbols = gpucore_scope_symbols(c, member->home, member->name);
    const gpucore_token *after = member->name_token + 1;
    while (gpucore_token_is(after, "[")) after += after->span + 1;
    if (gpucore_token_is(after, ";") && !member->replaces_member) return; /* only gives it an address */
    for (int i = 0; i < symbols.count; i++) {
        gpucore_lang_symbol *symbol = (gpucore_lang_symbol *)symbols.items[i];
        if (symbol->kind == GPUCORE_SYMBOL_UNREAD) symbol->declaration->is_read = 1;
        if (symbol->kind == GPUCORE_SYMBOL_VALUE && !member->replaces_member) return;
        if (symbol->kind == GPUCORE_SYMBOL_VALUE) symbol->kind = GPUCORE_SYMBOL_DEFINITION;
    }
    gpucore_cursor cursor = gpucore_go_to(c, member->start, gpucore_scope_new(c, member->scope));
    gpucore_node *value = gpucore_parse_outlined_constant(c, member);
    gpucore_come_back(c, &cursor);
    gpucore_scope_add(c, member->home, member->name_token, member->name, GPUCORE_SYMBOL_VALUE)->value = value;
}

/* In `template <class T> int S<T>::f()`, the one header is the struct's and not the member's. */
static int gpucore_header_is_for_qualifier(gpucore_compiler *c, const gpucore_declaration *outside) {
    if (!outside->template_parameters || outside->outer_parameters || outside->is_specialisation) return 0;
    for (const gpucore_token *name = outside->template_parameters; name < outside->start; name++) {
        gpucore_spend(c, (size_t)(outside->name_token - outside->qualifier));
        for (const gpucore_token *use = outside->qualifier; use < outside->name_token; use++)
            if (use->name == name->name && gpucore_token_is_name(name) && strchr(",>", name[1].name->text[0])) return 1;
    }
    return 0;
}

static void gpucore_adopt(gpucore_compiler *c, const gpucore_declaration *outside, gpucore_scope *inside) {
    gpucore_declaration *member = GPUCORE_LANG_NEW(c, gpucore_declaration);
    *member = *outside;
    memset(&member->instances, 0, sizeof member->instances);
    if (gpucore_header_is_for_qualifier(c, outside)) {
        member->outer_parameters = member->template_parameters;
        member->template_parameters = NULL;
    }
    member->home = inside;
    member->scope = gpucore_scope_as_member(c, outside, member->outer_parameters, inside);
    if (!member->scope) return;
    for (const gpucore_scope *scope = inside; scope && member->is_specialisation; scope = scope->parent) {
        member->is_specialisation -= scope->binds_template;
        member->replaces_member |= scope->binds_template;
    }

    gpucore_symbol_kind kind = gpucore_outlined_kind(member);
    if (kind == GPUCORE_SYMBOL_FUNCTION || gpucore_token_is(member->name_token + 1, "<"))
        gpucore_scope_add(c, inside, member->name_token, member->name,
                          member->parameters ? GPUCORE_SYMBOL_DEFINITION : kind)
            ->declaration = member;
    else if (kind == GPUCORE_SYMBOL_CONSTANT_TEMPLATE && !member->template_parameters)
        gpucore_adopt_constant(c, member);
    else
        gpucore_reject(c, member->name_token, "defining '%s' outside its struct is not supported; move it inside",
                       member->name->text);
}

GPUCORE_INTERNAL void gpucore_adopt_members(gpucore_compiler *c, gpucore_scope *inside, gpucore_identifier *name) {
    if (!c->outside_scope) return;
    gpucore_lang_list symbols = gpucore_scope_symbols(c, c->outside_scope, name);
    for (int i = 0; i < symbols.count; i++) {
        gpucore_declaration *outside = ((const gpucore_lang_symbol *)symbols.items[i])->declaration;
        if (gpucore_may_belong_to(c, outside, inside->owner->record) &&
            gpucore_list_add_new(c, &outside->instances, inside))
            gpucore_adopt(c, outside, inside);
    }
}
