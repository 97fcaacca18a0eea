/* Deduction. A pattern is what a template's declaration reads as when its parameters are placeholders: types and
 * constants like any other, with holes. Matching one against types fills the holes, and matching one against another
 * tells which template is the more specialised. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* ---- Placeholders ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_placeholder_new(gpucore_compiler *c, const gpucore_token *token, int position) {
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_PLACEHOLDER, token, NULL, NULL);
    node->as.bits = (uint64_t)position;
    return node;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_placeholder_type(gpucore_compiler *c,
                                                                   const gpucore_node *placeholder) {
    gpucore_lang_type *type = GPUCORE_LANG_NEW(c, gpucore_lang_type);
    type->kind = GPUCORE_TYPE_PLACEHOLDER;
    type->size = type->alignment = 1;
    type->placeholder = placeholder;
    return type;
}

static int gpucore_placeholder_position(const gpucore_node *placeholder) { return (int)(int64_t)placeholder->as.bits; }

static int gpucore_arguments_have_holes(gpucore_compiler *c, const gpucore_lang_list *arguments, int first);

/* Whether it has a placeholder whose position is `first` or later. */
static int gpucore_type_has_holes(gpucore_compiler *c, const gpucore_lang_type *type, int first) {
    for (;; type = type->base) {
        if (type->placeholder && gpucore_placeholder_position(type->placeholder) >= first) return 1;
        if (!type->base)
            return type->record && type->record->is_pattern &&
                   gpucore_arguments_have_holes(c, &type->record->template_arguments, first);
    }
}

static int gpucore_arguments_have_holes(gpucore_compiler *c, const gpucore_lang_list *arguments, int first) {
    gpucore_spend(c, 1);
    for (int i = 0; i < arguments->count; i++) {
        const gpucore_node *argument = gpucore_node_at(arguments, i);
        if (argument->kind == GPUCORE_NODE_PLACEHOLDER ? gpucore_placeholder_position(argument) >= first
                                                       : gpucore_type_has_holes(c, argument->type, first))
            return 1;
    }
    return 0;
}

GPUCORE_INTERNAL int gpucore_type_is_dependent(gpucore_compiler *c, const gpucore_lang_type *type) {
    return gpucore_type_has_holes(c, type, GPUCORE_NOT_DEDUCED);
}

GPUCORE_INTERNAL int gpucore_arguments_are_dependent(gpucore_compiler *c, const gpucore_lang_list *arguments) {
    return gpucore_arguments_have_holes(c, arguments, GPUCORE_NOT_DEDUCED);
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_dependent_value(gpucore_compiler *c) {
    if (!c->at.in_pattern) return NULL;
    const gpucore_token *start = c->at.token, *end = gpucore_skip_item(c, start);
    for (const gpucore_token *token = start; token < end; token++) {
        if (!gpucore_token_is_name(token) || gpucore_token_is(token - 1, "::") || gpucore_token_is(token - 1, "."))
            continue;
        const gpucore_lang_symbol *symbol = gpucore_lookup(c, NULL, token->name);
        const gpucore_lang_type *type = !symbol ? NULL : symbol->value ? symbol->value->type : symbol->type;
        int is_placeholder = type && symbol->value && symbol->value->kind == GPUCORE_NODE_PLACEHOLDER;
        if (!is_placeholder && !(type && gpucore_type_is_dependent(c, type))) continue;
        c->at.token = end;
        return is_placeholder && end == start + 1 ? symbol->value
                                                  : gpucore_placeholder_new(c, start, GPUCORE_NOT_DEDUCED);
    }
    return NULL;
}

/* ---- Matching ---- */

typedef struct gpucore_deduction {
    gpucore_lang_list *deduced;
    int given; /* how many of them the call wrote */
    int is_lax;
} gpucore_deduction;

/* A call's argument may gain qualifiers or become its base, and so may what it points to. */
enum { GPUCORE_SLACK_OF_CALL = 2 };

static gpucore_deduction gpucore_deduction_start(gpucore_compiler *c, const gpucore_pattern *pattern,
                                                 gpucore_lang_list *deduced) {
    gpucore_deduction deduction = {deduced, deduced->count, 0};
    while (deduced->count < pattern->placeholders.count) gpucore_list_add(c, deduced, NULL);
    return deduction;
}

static gpucore_node *gpucore_type_as_argument(gpucore_compiler *c, const gpucore_lang_type *type) {
    return gpucore_node_of_list(c, GPUCORE_NODE_TYPE_NAME, c->at.token, type, NULL);
}

static int gpucore_fill_hole(gpucore_deduction *deduction, const gpucore_node *placeholder, const gpucore_node *value) {
    int position = gpucore_placeholder_position(placeholder);
    if (position < deduction->given) return 1;
    const gpucore_node *known = gpucore_node_at(deduction->deduced, position);
    if (!known) gpucore_list_set(deduction->deduced, position, value);
    return !known || gpucore_template_argument_same(known, value) ||
           (deduction->is_lax && known->kind == GPUCORE_NODE_TYPE_NAME && gpucore_type_alike(known->type, value->type));
}

static int gpucore_match_type(gpucore_compiler *c, gpucore_deduction *deduction, const gpucore_lang_type *pattern,
                              const gpucore_lang_type *type, int slack);

static int gpucore_match_arguments(gpucore_compiler *c, gpucore_deduction *deduction, const gpucore_lang_list *patterns,
                                   const gpucore_lang_list *arguments) {
    int matches = patterns->count == arguments->count;
    for (int i = 0; matches && i < patterns->count; i++) {
        const gpucore_node *pattern = gpucore_node_at(patterns, i), *argument = gpucore_node_at(arguments, i);
        if (pattern->kind == GPUCORE_NODE_PLACEHOLDER)
            matches = gpucore_fill_hole(deduction, pattern, argument);
        else if (pattern->kind == GPUCORE_NODE_TYPE_NAME && argument->kind == GPUCORE_NODE_TYPE_NAME)
            matches = gpucore_match_type(c, deduction, pattern->type, argument->type, 0);
        else
            matches = gpucore_template_argument_same(pattern, argument);
    }
    return matches;
}

static int gpucore_match_instance(gpucore_compiler *c, gpucore_deduction *deduction, const gpucore_record *pattern,
                                  const gpucore_lang_type *type, int slack) {
    gpucore_lang_list *deduced = deduction->deduced, before = {NULL, 0, 0};
    for (int i = 0; slack && i < deduced->count; i++) gpucore_list_add(c, &before, deduced->items[i]);
    for (; type; type = slack ? type->record->base : NULL) {
        if (type->record->origin == pattern->origin &&
            gpucore_match_arguments(c, deduction, &pattern->template_arguments, &type->record->template_arguments))
            return 1;
        for (int i = 0; i < before.count; i++) gpucore_list_set(deduced, i, before.items[i]);
    }
    return 0;
}

static int gpucore_match_length(gpucore_compiler *c, gpucore_deduction *deduction, const gpucore_lang_type *pattern,
                                const gpucore_lang_type *array) {
    if (!pattern->placeholder) return !array->placeholder && pattern->length == array->length;
    const gpucore_node *length =
        array->placeholder
            ? array->placeholder
            : gpucore_node_integer(c, c->at.token, gpucore_type_basic(GPUCORE_TYPE_ULONG), array->length);
    return array->length && gpucore_fill_hole(deduction, pattern->placeholder, length);
}

/* With slack, whether the qualifiers do is for the call to judge. */
static int gpucore_match_type(gpucore_compiler *c, gpucore_deduction *deduction, const gpucore_lang_type *pattern,
                              const gpucore_lang_type *type, int slack) {
    unsigned wanted = pattern->qualifiers & GPUCORE_CONST_VOLATILE, present = type->qualifiers & GPUCORE_CONST_VOLATILE;
    gpucore_spend(c, 1);
    if (pattern->kind == GPUCORE_TYPE_PLACEHOLDER) {
        if (!slack && wanted & ~present) return 0;
        return gpucore_fill_hole(
            deduction, pattern->placeholder,
            gpucore_type_as_argument(c, gpucore_type_qualified(c, gpucore_type_plain(c, type), present & ~wanted)));
    }
    if (pattern->kind != type->kind || pattern->distinction != type->distinction) return 0;
    if (pattern->kind == GPUCORE_TYPE_ARRAY)
        return gpucore_match_length(c, deduction, pattern, type) &&
               gpucore_match_type(c, deduction, pattern->base, type->base, slack);
    if (!slack && wanted != present) return 0;
    if (pattern->base) return gpucore_match_type(c, deduction, pattern->base, type->base, slack ? slack - 1 : 0);
    if (pattern->record && pattern->record->is_pattern)
        return gpucore_match_instance(c, deduction, pattern->record, type, slack);
    return pattern->record == type->record;
}

GPUCORE_INTERNAL int gpucore_pattern_matches(gpucore_compiler *c, const gpucore_pattern *pattern,
                                             const gpucore_lang_list *parts, gpucore_lang_list *deduced) {
    gpucore_deduction deduction = gpucore_deduction_start(c, pattern, deduced);
    return gpucore_match_arguments(c, &deduction, &pattern->parts, parts);
}

GPUCORE_INTERNAL int gpucore_pattern_covers(gpucore_compiler *c, const gpucore_pattern *general,
                                            const gpucore_pattern *special) {
    gpucore_lang_list deduced = {NULL, 0, 0};
    return gpucore_pattern_matches(c, general, &special->parts, &deduced);
}

/* ---- Functions ---- */

GPUCORE_INTERNAL const gpucore_pattern *gpucore_function_pattern(gpucore_compiler *c,
                                                                 gpucore_declaration *declaration) {
    if (declaration->pattern) return declaration->pattern;
    gpucore_pattern *pattern = GPUCORE_LANG_NEW(c, gpucore_pattern);
    gpucore_lang_function *function = GPUCORE_LANG_NEW(c, gpucore_lang_function);
    function->declaration = declaration;
    gpucore_scope *scope = gpucore_template_bind(c, declaration, NULL, &pattern->placeholders);
    gpucore_cursor cursor = gpucore_go_to(c, declaration->parameters, gpucore_scope_new(c, scope));
    c->at.in_pattern = 1;
    gpucore_parse_parameters(c, function);
    for (int i = 0; i < function->parameters.count; i++)
        gpucore_list_add(
            c, &pattern->parts,
            gpucore_type_as_argument(c, gpucore_type_plain(c, gpucore_variable_at(&function->parameters, i)->type)));
    gpucore_come_back(c, &cursor);
    return declaration->pattern = pattern;
}

static int gpucore_match_call_argument(gpucore_compiler *c, gpucore_deduction *deduction,
                                       const gpucore_lang_type *pattern, gpucore_node *argument) {
    if (!gpucore_type_has_holes(c, pattern, deduction->given)) return 1;
    if (argument->kind == GPUCORE_NODE_STRING) gpucore_check_value(c, argument);
    if (argument->kind == GPUCORE_NODE_BRACES && gpucore_type_referent(pattern)->kind == GPUCORE_TYPE_ARRAY)
        gpucore_reject(c, argument->token,
                       "an array's type cannot be deduced from a list in braces; declare the array first");
    if (argument->kind == GPUCORE_NODE_BRACES) return 1;
    const gpucore_lang_type *type = gpucore_type_of_expression(c, argument);
    if (pattern->kind != GPUCORE_TYPE_REFERENCE)
        type = type->kind == GPUCORE_TYPE_ARRAY ? gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base)
                                                : gpucore_type_plain(c, type);
    return type->kind != GPUCORE_TYPE_VOID &&
           gpucore_match_type(c, deduction, gpucore_type_referent(pattern), type, GPUCORE_SLACK_OF_CALL);
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_deduce_instance(gpucore_compiler *c, gpucore_declaration *declaration,
                                                                const gpucore_lang_list *given,
                                                                const gpucore_lang_list *arguments, int is_lax) {
    if (!declaration->template_parameters || !arguments->count) return gpucore_function_instance(c, declaration, given);
    const gpucore_pattern *pattern = gpucore_function_pattern(c, declaration);
    gpucore_lang_list deduced = {NULL, 0, 0};
    for (int i = 0; i < given->count; i++) gpucore_list_add(c, &deduced, given->items[i]);
    gpucore_deduction deduction = gpucore_deduction_start(c, pattern, &deduced);
    deduction.is_lax = is_lax;
    int first = gpucore_declares_method(declaration);
    if (first + arguments->count > pattern->parts.count) return NULL;
    for (int i = 0; i < arguments->count; i++)
        if (!gpucore_match_call_argument(c, &deduction, gpucore_node_at(&pattern->parts, first + i)->type,
                                         gpucore_node_at(arguments, i)))
            return NULL;
    return gpucore_function_instance(c, declaration, &deduced);
}

/* Whether `general` takes whatever `special` does. Of two references to one type, the more qualified takes less. */
static int gpucore_parameters_cover(gpucore_compiler *c, const gpucore_pattern *general, int general_first,
                                    const gpucore_pattern *special, int special_first, int count) {
    gpucore_lang_list deduced = {NULL, 0, 0};
    gpucore_deduction deduction = gpucore_deduction_start(c, general, &deduced);
    for (int i = 0; i < count; i++) {
        const gpucore_lang_type *wide = gpucore_node_at(&general->parts, general_first + i)->type,
                                *narrow = gpucore_node_at(&special->parts, special_first + i)->type;
        if (!gpucore_type_is_dependent(c, wide) && !gpucore_type_is_dependent(c, narrow)) continue;
        const gpucore_lang_type *plain_wide = gpucore_type_plain(c, gpucore_type_referent(wide)),
                                *plain_narrow = gpucore_type_plain(c, gpucore_type_referent(narrow));
        if (!gpucore_match_type(c, &deduction, plain_wide, plain_narrow, 0)) return 0;
        if (wide->kind != GPUCORE_TYPE_REFERENCE || narrow->kind != GPUCORE_TYPE_REFERENCE ||
            !(wide->base->qualifiers & ~narrow->base->qualifiers))
            continue;
        gpucore_lang_list unused = {NULL, 0, 0};
        gpucore_deduction backwards = gpucore_deduction_start(c, special, &unused);
        if (gpucore_match_type(c, &backwards, plain_narrow, plain_wide, 0)) return 0;
    }
    return 1;
}

GPUCORE_INTERNAL int gpucore_is_more_specialised(gpucore_compiler *c, gpucore_declaration *a, int a_first,
                                                 gpucore_declaration *b, int b_first, int count) {
    const gpucore_pattern *special = gpucore_function_pattern(c, a), *general = gpucore_function_pattern(c, b);
    return gpucore_parameters_cover(c, general, b_first, special, a_first, count) &&
           !gpucore_parameters_cover(c, special, a_first, general, b_first, count);
}
