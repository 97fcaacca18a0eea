/* Templates: reading and binding their arguments. An argument is a constant, or the name of a type or a
 * function. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

static gpucore_node *gpucore_parse_template_argument(gpucore_compiler *c) {
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 1;
    gpucore_node *argument = c->at.in_pattern && !gpucore_sees_type(c) ? gpucore_parse_dependent_value(c) : NULL;
    if (!argument) argument = gpucore_parse_type_or_value(c);
    c->at.in_template_arguments = was_in_arguments;
    if (argument->kind >= GPUCORE_NODE_TYPE_NAME) return argument;
    argument = gpucore_check_own_conversion(c, argument, NULL, 0);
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

GPUCORE_INTERNAL int gpucore_template_argument_same(const gpucore_node *a, const gpucore_node *b) {
    if (a->kind != b->kind || a->kind == GPUCORE_NODE_PLACEHOLDER) return a == b;
    const gpucore_record *first = a->type->record, *second = b->type->record;
    if (first && second && first->is_pattern && first->origin == second->origin &&
        a->type->qualifiers == b->type->qualifiers) {
        for (int i = 0; i < first->template_arguments.count; i++)
            if (!gpucore_template_argument_same(gpucore_node_at(&first->template_arguments, i),
                                                gpucore_node_at(&second->template_arguments, i)))
                return 0;
        return 1;
    }
    if (a->kind == GPUCORE_NODE_FUNCTION_NAME) return a->as.declaration == b->as.declaration;
    return a->kind == GPUCORE_NODE_CONSTANT
               ? a->as.bits == b->as.bits
               : gpucore_type_same(a->type, b->type) &&
                     !((a->type->qualifiers ^ b->type->qualifiers) & GPUCORE_CONST_VOLATILE);
}

GPUCORE_INTERNAL int gpucore_template_arguments_match(gpucore_compiler *c, const gpucore_lang_list *first,
                                                      const gpucore_lang_list *all) {
    gpucore_spend(c, 1);
    for (int i = 0; i < first->count; i++)
        if (i == all->count || !gpucore_template_argument_same(gpucore_node_at(first, i), gpucore_node_at(all, i)))
            return 0;
    return 1;
}

/* ---- Binding ---- */

/* Reads a parameter up to its default. Gives its type, or NULL if it stands for a type. */
static const gpucore_lang_type *gpucore_parse_template_parameter(gpucore_compiler *c, const gpucore_token **name) {
    if (gpucore_sees(c, "template"))
        gpucore_reject(
            c, c->at.token,
            "templates as template parameters are not supported; pass a struct that has the template as a member");
    int is_type = (gpucore_sees(c, "typename") || gpucore_sees(c, "class")) &&
                  gpucore_skip_qualifier(c, c->at.token + 1) == c->at.token + 1;
    if (is_type) gpucore_take(c);
    const gpucore_lang_type *type = gpucore_parse_declarator(
        c, is_type ? gpucore_type_basic(GPUCORE_TYPE_INT) : gpucore_parse_specifiers(c).type, name);
    if (gpucore_sees(c, "..."))
        gpucore_reject(c, c->at.token, "variadic templates are not supported; write an overload for each count");
    int is_null_default = type->kind == GPUCORE_TYPE_POINTER && !*name && gpucore_sees(c, "=");
    if ((!gpucore_type_is_integer(type) && type->kind != GPUCORE_TYPE_FUNCTION &&
         type->kind != GPUCORE_TYPE_PLACEHOLDER && !is_null_default) ||
        (!gpucore_sees(c, "=") && !gpucore_sees(c, ",") && !gpucore_sees(c, ">")))
        gpucore_reject(c, c->at.token, "a template's parameter must be a type, an integer or a function");
    return is_type ? NULL : type;
}

/* The argument as a parameter of this type has it, or NULL. Only between a function's overloads does it matter that
 * C++ lets no constant change its value here, nor become an enum. */
static gpucore_node *gpucore_fit_template_argument(gpucore_compiler *c, gpucore_node *argument,
                                                   const gpucore_lang_type *type, int is_strict) {
    if ((argument->kind == GPUCORE_NODE_TYPE_NAME) != !type) return NULL;
    if (!type || type->kind == GPUCORE_TYPE_PLACEHOLDER || argument->kind == GPUCORE_NODE_PLACEHOLDER) return argument;
    if ((argument->kind == GPUCORE_NODE_FUNCTION_NAME) != (type->kind == GPUCORE_TYPE_FUNCTION)) return NULL;
    if (argument->kind != GPUCORE_NODE_CONSTANT) return argument;
    gpucore_node *converted = gpucore_check_convert(c, argument, type);
    if (is_strict &&
        (converted->as.bits != argument->as.bits || gpucore_check_fit(c, argument, type, 0).rank == GPUCORE_RANK_NONE))
        return NULL;
    return converted;
}

static void gpucore_define_template_parameter(gpucore_compiler *c, const gpucore_token *name, gpucore_node *argument) {
    if (argument->kind == GPUCORE_NODE_TYPE_NAME)
        gpucore_define(c, name, GPUCORE_SYMBOL_TYPE)->type = argument->type;
    else if (argument->kind == GPUCORE_NODE_FUNCTION_NAME)
        gpucore_define(c, name, GPUCORE_SYMBOL_FUNCTION)->declaration = argument->as.declaration;
    else
        gpucore_define(c, name, GPUCORE_SYMBOL_VALUE)->value = argument;
}

/* Reads the template's parameter at this position, and binds it in the current scope. */
static gpucore_node *gpucore_template_bind_one(gpucore_compiler *c, const gpucore_lang_list *given, int position,
                                               int is_strict) {
    const gpucore_token *name, *start = c->at.token;
    const gpucore_lang_type *type = gpucore_parse_template_parameter(c, &name);
    gpucore_node *argument = given && position < given->count ? gpucore_node_at(given, position) : NULL;
    if (!given) {
        argument = gpucore_placeholder_new(c, name ? name : start, position);
        if (!type)
            argument =
                gpucore_node_of_list(c, GPUCORE_NODE_TYPE_NAME, start, gpucore_placeholder_type(c, argument), NULL);
    } else if (type && type->kind == GPUCORE_TYPE_POINTER) { /* as in `enable_if_t<...> * = nullptr` */
        argument = gpucore_node_zero(c, start, gpucore_type_basic(GPUCORE_TYPE_INT));
    } else {
        if (gpucore_accept(c, "=") && !argument) argument = gpucore_parse_template_argument(c);
        if (argument) argument = gpucore_fit_template_argument(c, argument, type, is_strict);
    }
    c->at.token = gpucore_skip_item(c, c->at.token);
    if (name && argument) gpucore_define_template_parameter(c, name, argument);
    return argument;
}

GPUCORE_INTERNAL gpucore_scope *gpucore_template_bind(gpucore_compiler *c, const gpucore_declaration *declaration,
                                                      const gpucore_lang_list *given, gpucore_lang_list *bound) {
    int is_overloaded = declaration->parameters && !declaration->is_kernel &&
                        gpucore_scope_symbols(c, declaration->home, declaration->name).count > 1;
    gpucore_scope *scope = gpucore_scope_new(c, declaration->scope);
    scope->binds_template = scope->is_in_template = 1;
    gpucore_cursor cursor = gpucore_go_on_to(c, declaration->template_parameters, scope);
    c->at.in_template_arguments = 1;
    c->at.in_pattern |= !given;
    gpucore_node *argument;
    do {
        argument = gpucore_template_bind_one(c, given, bound->count, is_overloaded);
        gpucore_list_add(c, bound, argument);
    } while (argument && gpucore_accept(c, ","));
    if (argument && !gpucore_sees(c, ">"))
        gpucore_reject(c, declaration->template_parameters,
                       "cannot tell where these parameters end; put each comparison in parentheses");
    gpucore_come_back(c, &cursor);
    return argument && (!given || given->count <= bound->count) ? scope : NULL;
}
