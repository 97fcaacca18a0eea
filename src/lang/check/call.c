/* Choosing among a name's functions, and calling the one chosen. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* The call's arguments as this function takes them: a method's object comes first. */
static gpucore_node *gpucore_call_argument(const gpucore_call *call, const gpucore_lang_function *function,
                                           int position) {
    position -= function->has_object;
    if (position < 0) return call->object;
    return position < call->arguments.count ? gpucore_node_at(&call->arguments, position) : NULL;
}

static gpucore_fit gpucore_argument_fit(gpucore_compiler *c, const gpucore_call *call,
                                        const gpucore_lang_function *function, int position) {
    const gpucore_variable *parameter = gpucore_variable_at(&function->parameters, position);
    gpucore_node *argument = gpucore_call_argument(call, function, position);
    if (!argument) return parameter->default_argument ? GPUCORE_FIT_EXACT : GPUCORE_FIT_NONE;
    if (parameter == function->object && !gpucore_names_object(argument))
        return parameter->type->base->qualifiers ? GPUCORE_FIT_QUALIFIED : GPUCORE_FIT_EXACT;
    return gpucore_check_fit(c, argument, parameter->type);
}

static int gpucore_is_viable(gpucore_compiler *c, const gpucore_call *call, const gpucore_lang_function *function) {
    if (call->arguments.count + function->has_object > function->parameters.count) return 0;
    for (int i = 0; i < function->parameters.count; i++)
        if (gpucore_argument_fit(c, call, function, i) == GPUCORE_FIT_NONE) return 0;
    return 1;
}

/* How many of a template's parameter types are more than a bare name: a rough order of which is more specialised. */
static int gpucore_specificity(const gpucore_lang_function *function) {
    const gpucore_token *open = function->declaration->parameters;
    int count = -function->template_arguments.count;
    for (const gpucore_token *token = open; token < open + open->span; token++)
        count += gpucore_token_is(token, "*") || gpucore_token_is(token, "<") || gpucore_token_is(token, "[");
    return count;
}

static int gpucore_is_better(gpucore_compiler *c, const gpucore_call *call, const gpucore_lang_function *a,
                             const gpucore_lang_function *b) {
    int wins = 0;
    gpucore_spend(c, 4 + (size_t)call->arguments.count);
    for (int i = a->has_object && b->has_object ? -1 : 0; i < call->arguments.count; i++) {
        gpucore_fit fit_a = gpucore_argument_fit(c, call, a, i + a->has_object),
                    fit_b = gpucore_argument_fit(c, call, b, i + b->has_object);
        if (fit_a > fit_b) return 0;
        wins |= fit_a < fit_b;
    }
    if (wins) return 1;
    const gpucore_declaration *first = a->declaration, *second = b->declaration;
    if (first->start->file->is_builtin != second->start->file->is_builtin) return second->start->file->is_builtin;
    if (!first->template_parameters != !second->template_parameters) return !first->template_parameters;
    if (first->scope == second->scope && gpucore_function_same_signature(a, b) && (!first->body || !second->body))
        return first->start < second->start; /* one function, declared twice */
    return first->template_parameters && gpucore_specificity(a) > gpucore_specificity(b);
}

/* NULL if none is better than all the others. */
static gpucore_lang_function *gpucore_best_of(gpucore_compiler *c, const gpucore_call *call,
                                              const gpucore_lang_list *viable) {
    gpucore_lang_function *best = (gpucore_lang_function *)viable->items[0];
    for (int i = 1; i < viable->count; i++)
        if (gpucore_is_better(c, call, (gpucore_lang_function *)viable->items[i], best))
            best = (gpucore_lang_function *)viable->items[i];
    for (int i = 0; i < viable->count; i++)
        if (viable->items[i] != best && !gpucore_is_better(c, call, best, (gpucore_lang_function *)viable->items[i]))
            return NULL;
    return best;
}

/* A built-in with mixed arguments, as in max(0, x) or sqrt(n), works in their common type, or else in double. */
static gpucore_lang_function *gpucore_best_builtin(const gpucore_call *call, const gpucore_lang_list *viable) {
    const gpucore_lang_type *common = gpucore_type_basic(GPUCORE_TYPE_INT);
    for (int i = 0; i < call->arguments.count; i++) {
        const gpucore_lang_type *type = gpucore_node_at(&call->arguments, i)->type;
        if (!gpucore_type_is_arithmetic(type)) return NULL;
        common = gpucore_type_common(common, type);
    }
    gpucore_lang_function *fallback = NULL;
    for (int i = 0; i < viable->count; i++) {
        gpucore_lang_function *function = (gpucore_lang_function *)viable->items[i];
        if (!function || !function->token->file->is_builtin || !function->parameters.count) return NULL;
        gpucore_type_kind kind = gpucore_variable_at(&function->parameters, 0)->type->kind;
        if (kind == common->kind) return function;
        if (kind == (gpucore_type_is_16_bit_float(common) ? GPUCORE_TYPE_FLOAT : GPUCORE_TYPE_DOUBLE))
            fallback = function;
    }
    return fallback;
}

static gpucore_lang_list gpucore_viable_functions(gpucore_compiler *c, const gpucore_call *call,
                                                  const gpucore_lang_list *declarations) {
    gpucore_lang_list viable = {NULL, 0, 0};
    for (int i = 0; i < declarations->count; i++) {
        gpucore_declaration *declaration = (gpucore_declaration *)declarations->items[i];
        if (!declaration->is_device || declaration->is_specialisation) continue;
        if (!gpucore_function_could_take(declaration, call->arguments.count)) continue;
        if (call->has_template_arguments && !declaration->template_parameters) continue;
        gpucore_lang_function *function =
            gpucore_function_instance(c, declaration, &call->template_arguments, &call->arguments);
        if (function && gpucore_is_viable(c, call, function)) gpucore_list_add(c, &viable, function);
    }
    return viable;
}

static const char *gpucore_describe_arguments(gpucore_compiler *c, const gpucore_call *call) {
    gpucore_lang_list types = {NULL, 0, 0};
    for (int i = 0; i < call->arguments.count; i++)
        gpucore_list_add(c, &types, gpucore_type_describe(c, gpucore_node_at(&call->arguments, i)->type));
    return gpucore_spell_list(c, &types, ", ");
}

static GPUCORE_NORETURN void gpucore_reject_call(gpucore_compiler *c, const gpucore_call *call,
                                                 const gpucore_lang_list *declarations) {
    const char *name = call->name->text;
    if (!declarations->count) gpucore_reject_undeclared(c, call->token, call->name);
    int is_device = 0;
    for (int i = 0; i < declarations->count; i++)
        is_device |= ((const gpucore_declaration *)declarations->items[i])->is_device;
    if (((const gpucore_declaration *)declarations->items[0])->is_kernel)
        gpucore_reject(c, call->token, "a kernel cannot launch '%s'; launch it from the host", name);
    if (!is_device) gpucore_reject(c, call->token, "'%s' is a host function; mark it __device__", name);
    gpucore_reject(c, call->token, "no matching function for call to '%s(%s)'", name,
                   gpucore_describe_arguments(c, call));
}

static gpucore_node *gpucore_call_function(gpucore_compiler *c, const gpucore_call *call,
                                           gpucore_lang_function *function) {
    gpucore_lang_list arguments = {NULL, 0, 0};
    int writes = 0;
    for (int i = 0; i < function->parameters.count; i++) {
        const gpucore_variable *parameter = gpucore_variable_at(&function->parameters, i);
        gpucore_node *argument = gpucore_call_argument(call, function, i);
        if (!argument) argument = gpucore_function_default_argument(c, function, parameter);
        int is_temporary_object = parameter == function->object && !gpucore_names_object(argument);
        gpucore_list_add(c, &arguments,
                         is_temporary_object ? gpucore_temporary_copy(c, argument)
                                             : gpucore_check_convert(c, argument, parameter->type));
        writes |= parameter->type->base && !(parameter->type->base->qualifiers & GPUCORE_CONST);
    }
    if (function->result->kind == GPUCORE_TYPE_REFERENCE && function->has_object &&
        !gpucore_node_is_place(gpucore_node_at(&arguments, 0)))
        gpucore_reject(c, call->token, "this would refer into a temporary; copy the object to a variable");
    if (function->result->kind == GPUCORE_TYPE_AUTO) function = gpucore_function_define(c, function, call->token);
    if (function->result->kind == GPUCORE_TYPE_AUTO)
        gpucore_reject(c, call->token, "'%s' is used before its return type is known", call->name->text);

    const gpucore_lang_type *result = function->result;
    if (result->kind == GPUCORE_TYPE_REFERENCE) result = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, result->base);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_CALL, call->token, result, &arguments);
    node->own_traits |= function->traits;
    node->writes |= (unsigned)writes;
    node->as.function = function;
    gpucore_node *constant =
        function->is_constexpr && function->result->kind != GPUCORE_TYPE_REFERENCE ? gpucore_evaluate(c, node) : NULL;
    if (constant) return constant;

    if (function->spelling) {
        node->kind = GPUCORE_NODE_NATIVE;
        node->as.text = function->spelling;
        node->own_traits = function->traits | (result->kind == GPUCORE_TYPE_VOID ? GPUCORE_TRAIT_EFFECT : 0);
    }
    gpucore_node_update(c, node);
    return function->result->kind == GPUCORE_TYPE_REFERENCE ? gpucore_check_dereference(c, call->token, node) : node;
}

static gpucore_node *gpucore_call_best(gpucore_compiler *c, const gpucore_call *call, const gpucore_lang_list *viable) {
    gpucore_lang_function *best = gpucore_best_of(c, call, viable);
    if (!best) best = gpucore_best_builtin(call, viable);
    if (!best)
        gpucore_reject(c, call->token, "call to '%s(%s)' is ambiguous", call->name->text,
                       gpucore_describe_arguments(c, call));
    return gpucore_call_function(c, call, best);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_call(gpucore_compiler *c, gpucore_call *call) {
    if (!call->token->file->is_builtin) c->latest = call->token;
    gpucore_lang_list declarations = gpucore_lookup_functions(c, call->qualifier, call->name, &call->arguments);
    gpucore_lang_list viable = gpucore_viable_functions(c, call, &declarations);
    if (!viable.count) gpucore_reject_call(c, call, &declarations);
    return gpucore_call_best(c, call, &viable);
}

static gpucore_call gpucore_call_with(gpucore_compiler *c, const gpucore_token *token, const char *name,
                                      gpucore_node *a, gpucore_node *b) {
    gpucore_call call;
    memset(&call, 0, sizeof call);
    call.token = token;
    call.name = gpucore_intern(c, name);
    if (a) gpucore_list_add(c, &call.arguments, a);
    if (b) gpucore_list_add(c, &call.arguments, b);
    return call;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_builtin_call(gpucore_compiler *c, const gpucore_token *token,
                                                          const char *name, gpucore_node *a, gpucore_node *b) {
    gpucore_call call = gpucore_call_with(c, token, name, a, b);
    call.qualifier = c->builtin_scope;
    return gpucore_check_call(c, &call);
}

static gpucore_node *gpucore_call_if_viable(gpucore_compiler *c, const gpucore_call *call) {
    gpucore_lang_list declarations = gpucore_lookup_functions(c, call->qualifier, call->name, &call->arguments);
    gpucore_lang_list viable = gpucore_viable_functions(c, call, &declarations);
    return viable.count ? gpucore_call_best(c, call, &viable) : NULL;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_overloaded(gpucore_compiler *c, const gpucore_token *token,
                                                        const char *text, gpucore_node *a, gpucore_node *b) {
    if (a->type->kind != GPUCORE_TYPE_STRUCT && (!b || b->type->kind != GPUCORE_TYPE_STRUCT)) return NULL;
    const char *name = gpucore_spell(c, "operator%s", text);
    if (a->type->kind == GPUCORE_TYPE_STRUCT) {
        gpucore_call method = gpucore_call_with(c, token, name, b, NULL);
        method.object = a;
        method.qualifier = a->type->record->scope;
        gpucore_node *node = gpucore_call_if_viable(c, &method);
        if (node) return node;
    }
    gpucore_call call = gpucore_call_with(c, token, name, a, b);
    return gpucore_call_if_viable(c, &call);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_construction(gpucore_compiler *c, const gpucore_token *token,
                                                          const gpucore_lang_type *type, gpucore_node *const *arguments,
                                                          int count) {
    gpucore_call call = gpucore_call_with(c, token, GPUCORE_CONSTRUCTOR_NAME, NULL, NULL);
    call.qualifier = type->record->scope;
    for (int i = 0; i < count; i++) gpucore_list_add(c, &call.arguments, arguments[i]);
    gpucore_node *node = gpucore_call_if_viable(c, &call);
    if (!node)
        gpucore_reject(c, token, "no constructor of '%s' takes (%s)", type->record->name,
                       gpucore_describe_arguments(c, &call));
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_own_conversion(gpucore_compiler *c, gpucore_node *node,
                                                            const gpucore_lang_type *type) {
    if (node->type->kind != GPUCORE_TYPE_STRUCT || gpucore_type_same(node->type, type)) return node;
    gpucore_call call = gpucore_call_with(c, node->token, GPUCORE_CONVERSION_NAME, NULL, NULL);
    call.object = node;
    gpucore_lang_list declarations = gpucore_lookup_functions(c, node->type->record->scope, call.name, &call.arguments);
    gpucore_lang_list viable = gpucore_viable_functions(c, &call, &declarations), fitting = {NULL, 0, 0};
    for (int i = 0; i < viable.count; i++) {
        const gpucore_lang_type *result = ((const gpucore_lang_function *)viable.items[i])->result;
        gpucore_node *sample = gpucore_node_new(c, GPUCORE_NODE_COMMA, node->token, result, NULL, NULL, NULL);
        if (result->size && result->kind != GPUCORE_TYPE_REFERENCE &&
            gpucore_check_fit(c, sample, type) != GPUCORE_FIT_NONE)
            gpucore_list_add(c, &fitting, viable.items[i]);
    }
    return fitting.count ? gpucore_call_best(c, &call, &fitting) : node;
}
