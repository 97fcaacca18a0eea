/* From the function that a call chose to its body: a later declaration may have it, or an explicit specialisation. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

GPUCORE_INTERNAL int gpucore_function_same_signature(const gpucore_lang_function *a, const gpucore_lang_function *b) {
    if (a->parameters.count - a->has_object != b->parameters.count - b->has_object ||
        a->needs_rvalue != b->needs_rvalue)
        return 0;
    if (a->has_object && b->has_object && a->object->type->base->qualifiers != b->object->type->base->qualifiers)
        return 0;
    for (int i = a->has_object, k = b->has_object; i < a->parameters.count; i++, k++)
        if (!gpucore_type_same(gpucore_variable_at(&a->parameters, i)->type,
                               gpucore_variable_at(&b->parameters, k)->type))
            return 0;
    return strcmp(a->name->text, GPUCORE_CONVERSION_NAME) != 0 || gpucore_type_same(a->result, b->result);
}

GPUCORE_INTERNAL int gpucore_function_redeclares(gpucore_compiler *c, const gpucore_lang_function *a,
                                                 const gpucore_lang_function *b) {
    gpucore_declaration *first = a->declaration, *second = b->declaration;
    if (first->home != second->home || !first->template_parameters != !second->template_parameters ||
        !gpucore_function_same_signature(a, b))
        return 0;
    if (!first->template_parameters || first == second) return !first->template_parameters || a == b;
    if (a->template_arguments.count != b->template_arguments.count ||
        !gpucore_template_arguments_match(c, &a->template_arguments, &b->template_arguments))
        return 0;
    const gpucore_pattern *one = gpucore_function_pattern(c, first), *other = gpucore_function_pattern(c, second);
    return gpucore_pattern_covers(c, one, other) && gpucore_pattern_covers(c, other, one);
}

/* A definition outside the struct does not repeat `static`. */
static gpucore_declaration *gpucore_as_static(gpucore_compiler *c, const gpucore_declaration *definition) {
    gpucore_declaration *copy = GPUCORE_LANG_NEW(c, gpucore_declaration);
    *copy = *definition;
    memset(&copy->instances, 0, sizeof copy->instances);
    copy->pattern = NULL;
    copy->flags |= GPUCORE_FLAG_STATIC;
    return copy;
}

static gpucore_lang_list gpucore_namesakes(gpucore_compiler *c, const gpucore_lang_function *function) {
    gpucore_scope *home = function->declaration->home;
    if (home->owner) gpucore_adopt_members(c, home, function->name);
    gpucore_lang_list symbols = gpucore_scope_symbols(c, home, function->name), declarations = {NULL, 0, 0};
    for (int i = 0; i < symbols.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols.items[i];
        gpucore_declaration *other = symbol->declaration;
        if (!other || !other->parameters || other->home != home ||
            !gpucore_function_could_take(other, function->parameters.count - function->has_object))
            continue;
        if (symbol->kind == GPUCORE_SYMBOL_DEFINITION && function->declaration->flags & GPUCORE_FLAG_STATIC)
            other = gpucore_as_static(c, other);
        else if (symbol->kind != GPUCORE_SYMBOL_DEFINITION && !other->is_device && !other->is_kernel &&
                 !gpucore_function_is_legible(c, other))
            continue;
        gpucore_list_add(c, &declarations, other);
    }
    return declarations;
}

/* ---- Explicit specialisations ---- */

static int gpucore_has_signature_of(const gpucore_lang_function *instance, const gpucore_lang_function *special) {
    return instance && gpucore_function_same_signature(instance, special) &&
           (instance->result->kind == GPUCORE_TYPE_AUTO || special->result->kind == GPUCORE_TYPE_AUTO ||
            gpucore_type_same(instance->result, special->result));
}

/* The template's instance that has the specialisation's signature, as far as its parameters tell; or NULL. */
static gpucore_lang_function *gpucore_instance_like(gpucore_compiler *c, gpucore_declaration *general,
                                                    const gpucore_lang_function *special) {
    gpucore_lang_list samples = {NULL, 0, 0};
    for (int i = special->has_object; i < special->parameters.count; i++)
        gpucore_list_add(c, &samples,
                         gpucore_sample_of(c, special->token, gpucore_variable_at(&special->parameters, i)->type));
    gpucore_lang_function *instance = gpucore_deduce_instance(c, general, &special->template_arguments, &samples, 0);
    return gpucore_has_signature_of(instance, special) ? instance : NULL;
}

/* A specialisation belongs to the most specialised of the templates before it that it fits. */
static int gpucore_specialises(gpucore_compiler *c, const gpucore_lang_function *special,
                               const gpucore_lang_function *function, const gpucore_lang_list *namesakes) {
    if (!gpucore_has_signature_of(function, special) ||
        !gpucore_template_arguments_match(c, &special->template_arguments, &function->template_arguments))
        return 0;
    const gpucore_lang_function *own = gpucore_instance_like(c, function->declaration, special);
    if (own && own != function) return 0;

    int follows_template = 0;
    for (int i = 0; i < namesakes->count; i++) {
        gpucore_declaration *other = (gpucore_declaration *)namesakes->items[i];
        if (!other->template_parameters || (!other->start->file->is_builtin && other->start > special->token)) continue;
        const gpucore_lang_function *instance =
            other == function->declaration ? function : gpucore_instance_like(c, other, special);
        if (!instance) continue;
        if (gpucore_function_redeclares(c, instance, function))
            follows_template = 1;
        else if (gpucore_is_more_specialised(c, other, instance->has_object, function->declaration,
                                             function->has_object, function->parameters.count - function->has_object))
            return 0;
    }
    return follows_template;
}

/* ---- Bodies ---- */

/* What is declared for this very instance comes before what the template says. */
static int gpucore_precedence_of(const gpucore_lang_function *function) {
    const gpucore_declaration *declaration = function->declaration;
    return 4 * (declaration->is_specialisation != 0) + 2 * declaration->replaces_member + (declaration->body != NULL);
}

static gpucore_lang_function *gpucore_function_find_definition(gpucore_compiler *c, gpucore_lang_function *function) {
    const gpucore_declaration *own = function->declaration;
    gpucore_lang_list namesakes = gpucore_namesakes(c, function);
    gpucore_lang_function *best = function;
    for (int i = 0; i < namesakes.count; i++) {
        gpucore_declaration *other = (gpucore_declaration *)namesakes.items[i];
        int may_define = other->is_specialisation ? own->template_parameters != NULL
                                                  : !own->template_parameters == !other->template_parameters &&
                                                        (other->replaces_member || (other->body && !own->body));
        gpucore_lang_function *instance =
            may_define ? gpucore_function_instance(c, other, &function->template_arguments) : NULL;
        if (instance && gpucore_precedence_of(instance) > gpucore_precedence_of(best) &&
            (other->is_specialisation ? gpucore_specialises(c, instance, function, &namesakes)
                                      : gpucore_function_redeclares(c, function, instance)))
            best = instance;
    }
    return best;
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_define(gpucore_compiler *c, gpucore_lang_function *function,
                                                                const gpucore_token *use) {
    if (!function->definition) function->definition = gpucore_function_find_definition(c, function);
    function = function->definition;
    if (!function->declaration->body)
        gpucore_reject(c, use, "'%s' is declared, but not defined in this source", function->token->name->text);
    if (function->body || function->is_being_defined) return function;

    function->is_being_defined = 1;
    function->definition = function;
    gpucore_cursor cursor = gpucore_go_to(c, function->declaration->body, function->scope);
    c->at.function = function;
    function->body =
        function->declaration->is_constructor ? gpucore_parse_constructor_body(c, function) : gpucore_parse_block(c);
    gpucore_come_back(c, &cursor);
    if (function->result->kind == GPUCORE_TYPE_AUTO) function->result = gpucore_type_basic(GPUCORE_TYPE_VOID);
    return function;
}
