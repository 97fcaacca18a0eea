/* Templates: reading, deducing and binding their arguments. An argument is a constant, or the name of a type or a
 * function. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

static gpucore_node *gpucore_parse_template_argument(gpucore_compiler *c) {
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 1;
    gpucore_node *argument = gpucore_parse_type_or_value(c);
    c->at.in_template_arguments = was_in_arguments;
    if (argument->kind == GPUCORE_NODE_TYPE_NAME || argument->kind == GPUCORE_NODE_FUNCTION_NAME) return argument;
    return gpucore_node_integer(c, argument->token, argument->type,
                                (uint64_t)gpucore_evaluate_integer(c, argument, "a template's argument"));
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_parse_template_arguments(gpucore_compiler *c) {
    gpucore_lang_list arguments = {NULL, 0, 0};
    gpucore_nest(c, gpucore_expect(c, "<"), 2);
    while (!gpucore_accept(c, ">")) {
        if (arguments.count) gpucore_expect(c, ",");
        gpucore_list_add(c, &arguments, gpucore_parse_template_argument(c));
    }
    gpucore_nest(c, c->at.token, -2);
    return arguments;
}

static int gpucore_template_argument_same(const gpucore_node *a, const gpucore_node *b) {
    if (a->kind != b->kind) return 0;
    if (a->kind == GPUCORE_NODE_FUNCTION_NAME) return a->as.declaration == b->as.declaration;
    return a->kind == GPUCORE_NODE_CONSTANT
               ? a->as.bits == b->as.bits
               : gpucore_type_same(a->type, b->type) && a->type->qualifiers == b->type->qualifiers;
}

GPUCORE_INTERNAL int gpucore_template_arguments_match(gpucore_compiler *c, const gpucore_lang_list *first,
                                                      const gpucore_lang_list *all) {
    gpucore_spend(c, 1);
    for (int i = 0; i < first->count; i++)
        if (i == all->count || !gpucore_template_argument_same(gpucore_node_at(first, i), gpucore_node_at(all, i)))
            return 0;
    return 1;
}

/* ---- Deduction ---- */

/* A parameter as written: `const base<arguments> * (&name)[bound][bound]`. */
typedef struct gpucore_pattern {
    const gpucore_token *base, *arguments, *bounds;
    unsigned qualifiers;
    int stars, inner_stars, is_reference;
} gpucore_pattern;

static gpucore_pattern gpucore_read_pattern(gpucore_compiler *c, const gpucore_token *token, const gpucore_token *end) {
    gpucore_pattern pattern;
    memset(&pattern, 0, sizeof pattern);
    for (int in_parentheses = 0, has_type = 0; token < end && !gpucore_token_is(token, "=") && !pattern.bounds;
         token++) {
        if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_QUALIFIER) && !pattern.stars)
            pattern.qualifiers |= token->name->keyword->value;
        if (!has_type && gpucore_token_is_name(token) && !gpucore_token_is(token + 1, "::")) pattern.base = token;
        has_type |= pattern.base || gpucore_token_is_keyword(token, GPUCORE_KEYWORD_BASIC);
        in_parentheses |= gpucore_token_is(token, "(");
        pattern.is_reference |= gpucore_token_is(token, "&");
        *(in_parentheses ? &pattern.inner_stars : &pattern.stars) += gpucore_token_is(token, "*");
        if (gpucore_token_is(token, "[")) pattern.bounds = token;
        if (gpucore_token_is(token, "<")) {
            pattern.arguments = token + 1;
            token = gpucore_skip_angles(c, token) - 1;
        }
    }
    return pattern;
}

static gpucore_node *gpucore_deduce_from_instance(gpucore_compiler *c, const gpucore_pattern *pattern,
                                                  const gpucore_identifier *wanted, const gpucore_record *record) {
    if (!record || !record->origin || record->origin->name != pattern->base->name) return NULL;
    const gpucore_token *token = pattern->arguments;
    for (int i = 0; i < record->template_arguments.count; i++) {
        const gpucore_token *end = gpucore_skip_item(c, token);
        if (token->name == wanted && end == token + 1) return gpucore_node_at(&record->template_arguments, i);
        if (!gpucore_token_is(end, ",")) break;
        token = end + 1;
    }
    return NULL;
}

/* What the argument says of the template's parameter, or NULL. The call checks later that it all fits. */
static gpucore_node *gpucore_deduce_from(gpucore_compiler *c, const gpucore_pattern *pattern,
                                         const gpucore_identifier *wanted, const gpucore_node *argument) {
    const gpucore_lang_type *type = argument->type;
    if (type->kind == GPUCORE_TYPE_VOID) return NULL;
    if (!pattern->is_reference)
        type = type->kind == GPUCORE_TYPE_ARRAY ? gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base)
                                                : gpucore_type_plain(c, type);
    for (int i = 0; i < pattern->inner_stars && type; i++) type = type->base;
    for (const gpucore_token *bound = pattern->bounds; bound && gpucore_token_is(bound, "[") && type;
         bound += bound->span + 1) {
        if (type->kind == GPUCORE_TYPE_ARRAY && bound->span == 2 && bound[1].name == wanted)
            return gpucore_node_integer(c, argument->token, gpucore_type_basic(GPUCORE_TYPE_INT), type->length);
        type = type->base;
    }
    for (int i = 0; i < pattern->stars && type; i++) type = type->base;
    if (!type || !pattern->base) return NULL;
    if (pattern->arguments) return gpucore_deduce_from_instance(c, pattern, wanted, type->record);
    if (pattern->base->name != wanted || (type->kind == GPUCORE_TYPE_VOID && gpucore_node_is_null(argument)))
        return NULL;
    type = gpucore_type_qualified(c, gpucore_type_plain(c, type),
                                  type->qualifiers & ~pattern->qualifiers & (GPUCORE_CONST | GPUCORE_VOLATILE));
    return gpucore_node_of_list(c, GPUCORE_NODE_TYPE_NAME, argument->token, type, NULL);
}

/* NULL if no argument says, or if they disagree. */
static gpucore_node *gpucore_deduce(gpucore_compiler *c, const gpucore_declaration *declaration,
                                    const gpucore_identifier *wanted, const gpucore_lang_list *arguments,
                                    int *disagree) {
    gpucore_node *deduced = NULL;
    const gpucore_token *token = declaration->parameters + 1;
    for (int i = 0; i < arguments->count; i++) {
        const gpucore_token *end = gpucore_skip_item(c, token);
        gpucore_pattern pattern = gpucore_read_pattern(c, token, end);
        gpucore_node *found = gpucore_deduce_from(c, &pattern, wanted, gpucore_node_at(arguments, i));
        if (found && deduced && !gpucore_template_argument_same(found, deduced)) *disagree = 1;
        if (found) deduced = found;
        if (!gpucore_token_is(end, ",")) break;
        token = end + 1;
    }
    return deduced;
}

/* ---- Binding ---- */

/* Reads one of the template's parameters, and binds it in the current scope. */
static gpucore_node *gpucore_template_bind_one(gpucore_compiler *c, const gpucore_declaration *declaration,
                                               gpucore_node *argument, const gpucore_lang_list *call_arguments) {
    if (gpucore_sees(c, "template"))
        gpucore_reject(c, c->at.token, "templates as template parameters are not supported");
    const gpucore_lang_type *type =
        gpucore_accept(c, "typename") || gpucore_accept(c, "class") ? NULL : gpucore_parse_specifiers(c).type;
    if (gpucore_sees(c, "...")) gpucore_reject(c, c->at.token, "variadic templates are not supported");
    const gpucore_token *name;
    const gpucore_lang_type *declared =
        gpucore_parse_declarator(c, type ? type : gpucore_type_basic(GPUCORE_TYPE_INT), &name);
    if (type) type = declared;
    if ((type && !gpucore_type_is_integer(type) && type->kind != GPUCORE_TYPE_FUNCTION) ||
        (!gpucore_sees(c, "=") && !gpucore_sees(c, ",") && !gpucore_sees(c, ">")))
        gpucore_reject(c, c->at.token, "a template's parameter must be a type, an integer or a function");

    int disagree = 0;
    if (!argument && name && call_arguments)
        argument = gpucore_deduce(c, declaration, name->name, call_arguments, &disagree);
    if (gpucore_accept(c, "=") && !argument) argument = gpucore_parse_template_argument(c);
    c->at.token = gpucore_skip_item(c, c->at.token);
    if (!argument || disagree || (argument->kind == GPUCORE_NODE_TYPE_NAME) != !type) return NULL;

    if (type && (argument->kind == GPUCORE_NODE_FUNCTION_NAME) != (type->kind == GPUCORE_TYPE_FUNCTION)) return NULL;

    if (argument->kind == GPUCORE_NODE_CONSTANT) argument = gpucore_check_convert(c, argument, type);
    if (!name) return argument;
    if (argument->kind == GPUCORE_NODE_CONSTANT)
        gpucore_define(c, name, GPUCORE_SYMBOL_VALUE)->value = argument;
    else if (argument->kind == GPUCORE_NODE_TYPE_NAME)
        gpucore_define(c, name, GPUCORE_SYMBOL_TYPE)->type = argument->type;
    else
        gpucore_define(c, name, GPUCORE_SYMBOL_FUNCTION)->declaration = argument->as.declaration;
    return argument;
}

GPUCORE_INTERNAL gpucore_scope *gpucore_template_bind(gpucore_compiler *c, const gpucore_declaration *declaration,
                                                      const gpucore_lang_list *given,
                                                      const gpucore_lang_list *call_arguments,
                                                      gpucore_lang_list *bound) {
    gpucore_scope *scope = gpucore_scope_new(c, declaration->scope);
    gpucore_cursor cursor = gpucore_go_to(c, declaration->template_parameters, scope);
    c->at.in_template_arguments = 1;
    gpucore_node *argument;
    do {
        argument = gpucore_template_bind_one(
            c, declaration, bound->count < given->count ? gpucore_node_at(given, bound->count) : NULL, call_arguments);
        gpucore_list_add(c, bound, argument);
    } while (argument && gpucore_accept(c, ","));
    gpucore_come_back(c, &cursor);
    return argument && given->count <= bound->count ? scope : NULL;
}

/* ---- Templates of types ---- */

static int gpucore_is_specialised_type(const gpucore_declaration *declaration) {
    return gpucore_token_is(declaration->name_token + 1, "<");
}

static gpucore_lang_list gpucore_template_family(gpucore_compiler *c, const gpucore_declaration *member) {
    gpucore_lang_list symbols = gpucore_scope_symbols(c, member->scope, member->name), family = {NULL, 0, 0};
    for (int i = 0; i < symbols.count; i++)
        if (((const gpucore_lang_symbol *)symbols.items[i])->kind == GPUCORE_SYMBOL_TEMPLATE)
            gpucore_list_add(c, &family, ((const gpucore_lang_symbol *)symbols.items[i])->declaration);
    return family;
}

/* The specialisation for these arguments, or NULL. */
static const gpucore_declaration *gpucore_template_specialisation(gpucore_compiler *c, const gpucore_lang_list *family,
                                                                  const gpucore_lang_list *arguments) {
    for (int i = 0; i < family->count; i++) {
        const gpucore_declaration *member = (const gpucore_declaration *)family->items[i];
        if (!gpucore_is_specialised_type(member)) continue;
        if (member->template_parameters)
            gpucore_reject(c, member->name_token, "partial specialisations are not supported; use 'if constexpr'");
        gpucore_cursor cursor = gpucore_go_to(c, member->name_token + 1, member->scope);
        gpucore_lang_list own = gpucore_parse_template_arguments(c);
        gpucore_come_back(c, &cursor);
        if (own.count != arguments->count)
            gpucore_reject(c, member->name_token, "a specialisation must give all of the template's arguments");
        if (gpucore_template_arguments_match(c, &own, arguments)) return member;
    }
    return NULL;
}

static const gpucore_lang_type *gpucore_instantiate_struct(gpucore_compiler *c, gpucore_declaration *primary,
                                                           const gpucore_lang_list *family,
                                                           const gpucore_lang_list *arguments, gpucore_scope *scope) {
    for (int i = 0; i < primary->instances.count; i++) {
        const gpucore_lang_type *instance = (const gpucore_lang_type *)primary->instances.items[i];
        if (gpucore_template_arguments_match(c, arguments, &instance->record->template_arguments)) return instance;
    }
    gpucore_count_instance(c, c->at.token);
    const gpucore_declaration *special = gpucore_template_specialisation(c, family, arguments);
    if (special) scope = special->scope;
    gpucore_lang_type *type = gpucore_struct_new(c, primary->name->text, scope);
    type->record->origin = primary;
    type->record->template_arguments = *arguments;
    gpucore_list_add(c, &primary->instances, type);

    gpucore_cursor cursor = gpucore_go_to(c, (special ? special : primary)->start, scope);
    gpucore_parse_struct_definition(c, type);
    gpucore_come_back(c, &cursor);
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_template_type(gpucore_compiler *c,
                                                                      const gpucore_declaration *declaration) {
    const gpucore_token *use = c->at.token - 1;
    gpucore_lang_list family = gpucore_template_family(c, declaration), bound = {NULL, 0, 0};
    gpucore_declaration *primary = NULL;
    for (int i = 0; i < family.count; i++) {
        gpucore_declaration *member = (gpucore_declaration *)family.items[i];
        if (member->template_parameters && !gpucore_is_specialised_type(member)) primary = member;
    }
    if (!primary) gpucore_reject(c, use, "the template '%s' has no general definition", declaration->name->text);
    if (!gpucore_sees(c, "<")) gpucore_reject(c, use, "the template '%s' needs its arguments", declaration->name->text);
    gpucore_lang_list given = gpucore_parse_template_arguments(c);
    gpucore_scope *scope = gpucore_template_bind(c, primary, &given, NULL, &bound);
    if (!scope) gpucore_reject(c, use, "these arguments don't fit the template '%s'", declaration->name->text);
    if (!gpucore_token_is(primary->start, "using"))
        return gpucore_instantiate_struct(c, primary, &family, &bound, scope);

    gpucore_cursor cursor = gpucore_go_to(c, primary->name_token + 1, scope);
    gpucore_expect(c, "=");
    const gpucore_lang_type *type = gpucore_parse_type(c);
    gpucore_come_back(c, &cursor);
    return type;
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_template_constant(gpucore_compiler *c,
                                                               const gpucore_declaration *declaration) {
    const gpucore_token *use = c->at.token - 1;
    if (gpucore_scope_symbols(c, declaration->scope, declaration->name).count > 1 ||
        gpucore_is_specialised_type(declaration))
        gpucore_reject(c, use, "specialised constants are not supported; use a constexpr function");
    gpucore_lang_list given = gpucore_parse_template_arguments(c), bound = {NULL, 0, 0};
    gpucore_scope *scope = gpucore_template_bind(c, declaration, &given, NULL, &bound);
    if (!scope) gpucore_reject(c, use, "these arguments don't fit the template '%s'", declaration->name->text);

    gpucore_cursor cursor = gpucore_go_to(c, declaration->start, scope);
    gpucore_parse_declaration(c, NULL);
    const gpucore_lang_symbol *symbol = gpucore_lookup(c, scope, declaration->name);
    gpucore_come_back(c, &cursor);
    if (!symbol || !symbol->value) gpucore_reject(c, use, "'%s' is not a value", declaration->name->text);
    return symbol->value;
}
