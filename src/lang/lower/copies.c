/* Calls, and the copies of their functions that serve them. */
#include "src/lang/check/check.h"
#include "src/lang/lower/specialise.h"
#include "src/lang/parse/parse.h"

/* ---- Copies ---- */

static gpucore_lang_function *gpucore_find_copy(gpucore_compiler *c, const gpucore_lang_function *function,
                                                const gpucore_lang_list *meanings, const gpucore_bindings *bindings,
                                                int gives_referent) {
    for (int i = 0; i < function->copies.count; i++) {
        gpucore_lang_function *copy = (gpucore_lang_function *)function->copies.items[i];
        int matches = !copy->is_open && copy->gives_referent == gives_referent;
        for (int k = 0; matches && k < meanings->count; k++)
            matches = gpucore_same_meaning(c, gpucore_node_at(&copy->patterns, k), gpucore_node_at(meanings, k),
                                           &copy->parameters, &bindings->variables);
        if (matches) return copy;
    }
    return NULL;
}

/* A constructor builds its object in a local and returns a copy, so no pointer to that local may outlive it. */
static void gpucore_refuse_kept_this(gpucore_compiler *c, const gpucore_lang_function *constructor,
                                     const gpucore_lang_function *copy) {
    gpucore_lang_region *home = constructor->object->meaning->as.variable->home;
    int is_kept = gpucore_map_reaches(c, copy->result_map, home);
    for (int i = 0; i < copy->patterns.count; i++)
        is_kept |= gpucore_map_reaches(c, gpucore_map_of_value(c, gpucore_node_at(&copy->patterns, i)), home);
    if (is_kept)
        gpucore_reject(c, constructor->token,
                       "a constructor cannot keep a pointer into its own object; set it in a method");
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_make_copy(gpucore_lang_module *module, gpucore_lang_function *function,
                                                          const gpucore_lang_list *meanings,
                                                          const gpucore_lang_list *parameters, int gives_referent) {
    gpucore_compiler *c = module->compiler;
    gpucore_count_instance(c, function->token);
    gpucore_lang_function *copy = GPUCORE_LANG_NEW(c, gpucore_lang_function), *caller = module->current;
    copy->token = function->token;
    copy->name = function->name;
    copy->traits = function->traits;
    copy->definition = function;
    copy->gives_referent = gives_referent;
    copy->result = function->result->kind == GPUCORE_TYPE_REFERENCE && !gives_referent
                       ? gpucore_type_derived(c, GPUCORE_TYPE_POINTER, function->result->base)
                       : gpucore_type_plain(c, gpucore_type_referent(function->result));
    copy->result_region = gpucore_region_new(c, GPUCORE_SPACE_UNKNOWN);
    copy->result_map = gpucore_map_for(c, copy->result);
    copy->parameters = *parameters;
    copy->patterns = *meanings;
    for (int i = 0; i < meanings->count; i++) {
        gpucore_variable_at(&function->parameters, i)->meaning = gpucore_node_at(meanings, i);
        gpucore_variable_at(&function->parameters, i)->copy = copy;
    }

    function->is_being_copied = 1;
    module->current = copy;
    copy->body = gpucore_specialise_node(module, function->body);
    module->current = caller;
    function->is_being_copied = 0;
    if (function->declaration->is_constructor) gpucore_refuse_kept_this(c, function, copy);
    copy->is_open = !gpucore_map_is_settled(c, copy->result, copy->result_map);
    gpucore_list_add(c, &function->copies, copy);
    gpucore_list_add(c, &module->functions, copy);
    return copy;
}

/* The arguments are already copies. */
static gpucore_node *gpucore_call_copy(gpucore_lang_module *module, const gpucore_node *call,
                                       const gpucore_lang_list *arguments, int gives_referent) {
    gpucore_compiler *c = module->compiler;
    gpucore_lang_function *function = gpucore_function_define(c, call->as.function, call->token);
    if (function->is_being_copied)
        gpucore_reject(c, call->token, "recursion is not supported; rewrite '%s' with a loop", function->name->text);

    gpucore_bindings bindings = {{NULL, 0, 0}, {NULL, 0, 0}, 1};
    gpucore_lang_list meanings = {NULL, 0, 0};
    for (int i = 0; i < arguments->count; i++)
        gpucore_list_add(
            c, &meanings,
            gpucore_bind(c, &bindings, gpucore_variable_at(&function->parameters, i), gpucore_node_at(arguments, i)));
    gpucore_lang_function *copy = gpucore_find_copy(c, function, &meanings, &bindings, gives_referent);
    if (!copy) copy = gpucore_make_copy(module, function, &meanings, &bindings.variables, gives_referent);

    for (int i = 0; i < copy->parameters.count; i++) {
        const gpucore_variable *parameter = gpucore_variable_at(&copy->parameters, i);
        const gpucore_node *value = gpucore_node_at(&bindings.values, i);
        if (parameter->target) gpucore_region_merge(c, call->token, parameter->target, value->region);
        gpucore_map_merge(c, call->token, parameter->map, value->map);
    }
    for (int i = 0; i < copy->captures.count; i++)
        gpucore_list_add_new(c, &module->current->captures, copy->captures.items[i]);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_CALL, call->token, copy->result, &bindings.values);
    node->as.function = copy;
    node->own_traits = call->own_traits | (copy->body->traits & GPUCORE_TRAITS_OF_CALLEE);
    node->region = copy->result_region;
    node->map = copy->result_map;
    return gpucore_node_update(c, node);
}

GPUCORE_INTERNAL gpucore_node *gpucore_specialise_builtin_call(gpucore_lang_module *module,
                                                               gpucore_lang_function *caller,
                                                               const gpucore_token *token, const char *name,
                                                               gpucore_node *argument) {
    gpucore_compiler *c = module->compiler;
    module->current = caller;
    const gpucore_node *call = gpucore_check_builtin_call(c, token, name, argument, NULL);
    gpucore_lang_list arguments = {(void **)call->operands, call->count, call->count};
    return gpucore_call_copy(module, call, &arguments, 0);
}

/* ---- Arguments for references ---- */

GPUCORE_INTERNAL int gpucore_is_returned_const(const gpucore_node *node) {
    enum { MOST_BYTES_OF_MEMBER = 16 };
    if (node->kind != GPUCORE_NODE_DEREFERENCE || !gpucore_returns_reference(node->operands[0])) return 0;
    return node->type->qualifiers & GPUCORE_CONST && node->type->kind != GPUCORE_TYPE_ARRAY &&
           (!node->operands[0]->as.function->has_object || node->type->size <= MOST_BYTES_OF_MEMBER);
}

typedef enum gpucore_passing {
    GPUCORE_PASS_VALUE,
    GPUCORE_PASS_OBJECT,
    GPUCORE_PASS_TEMPORARY /* a value whose address may outlive the call, so that the caller must hold it */
} gpucore_passing;

/* A CPU's stack must hold a whole block's variables, so a large struct is lent rather than copied where the function
 * changes neither its parameter nor, by way of a pointer, the caller's variable. */
static int gpucore_lends_argument(gpucore_compiler *c, const gpucore_node *call, const gpucore_lang_list *arguments,
                                  int position) {
    enum { LEAST_BYTES_LENT = 1024 };
    const gpucore_node *argument = gpucore_node_at(arguments, position);
    const gpucore_variable *parameter = gpucore_variable_at(&call->as.function->parameters, position);
    if (!c->request->device.most_wait_rounds || !gpucore_facts_of_target(c)->has_pointers ||
        parameter->type->kind != GPUCORE_TYPE_STRUCT || parameter->type->size < LEAST_BYTES_LENT ||
        parameter->is_changed || !gpucore_is_own_variable(call->operands[position]) || argument->map ||
        !gpucore_node_is_place(argument))
        return 0;
    for (int i = 0; i < arguments->count; i++) {
        const gpucore_node *other = gpucore_node_at(arguments, i);
        int is_reference = gpucore_variable_at(&call->as.function->parameters, i)->type->kind == GPUCORE_TYPE_REFERENCE;
        if (call->operands[i]->writes || other->map || is_reference) return 0;
        if (other->type->kind == GPUCORE_TYPE_POINTER &&
            gpucore_region_find(other->region)->space <= GPUCORE_SPACE_PRIVATE)
            return 0;
    }
    return 1;
}

/* NVIDIA's OpenCL may give a function the caller's own struct in place of a copy. Where that could show, the caller
 * makes the copy, and lends it. */
static int gpucore_needs_own_copy(gpucore_compiler *c, const gpucore_node *call, int position) {
    const gpucore_lang_type *type = gpucore_variable_at(&call->as.function->parameters, position)->type;
    const gpucore_token *token = call->as.function->token;
    if (!c->request->device.accepts_ptx || c->request->device.target != GPUCORE_LANG_OPENCL ||
        type->kind != GPUCORE_TYPE_STRUCT || gpucore_type_is_empty(type) || token->file->is_builtin ||
        gpucore_is_tuned(c, token) || !gpucore_names_object(call->operands[position]))
        return 0;
    gpucore_lang_function *function = gpucore_function_define(c, call->as.function, call->token);
    return gpucore_variable_at(&function->parameters, position)->is_changed ||
           gpucore_use_of_parameter(c, function, position) & (GPUCORE_USE_STALE | GPUCORE_USE_ESCAPES);
}

/* The built-in functions are sure to read their arguments, so even a plain place may be read for them. */
static gpucore_passing gpucore_passing_of(gpucore_compiler *c, const gpucore_node *call, int position,
                                          int gives_referent) {
    const gpucore_lang_type *type = gpucore_variable_at(&call->as.function->parameters, position)->type;
    if (gpucore_needs_own_copy(c, call, position)) return GPUCORE_PASS_TEMPORARY;
    if (type->kind != GPUCORE_TYPE_REFERENCE) return GPUCORE_PASS_VALUE;
    gpucore_lang_function *function = gpucore_function_define(c, call->as.function, call->token);
    const gpucore_node *argument = call->operands[position];
    int is_object = gpucore_names_object(argument) && !argument->is_named_constant;
    int is_plain = gpucore_node_is_place(argument) && !gpucore_is_returned_const(gpucore_node_root(argument)) &&
                   !function->token->file->is_builtin;
    if (is_object && (is_plain || type->base->qualifiers != GPUCORE_CONST || type->base->kind == GPUCORE_TYPE_ARRAY))
        return GPUCORE_PASS_OBJECT;

    unsigned use = gpucore_use_of_parameter(c, function, position);
    int outlives = use & GPUCORE_USE_ESCAPES || (use & GPUCORE_USE_RETURNED && !gives_referent);
    if (!is_object) return outlives ? GPUCORE_PASS_TEMPORARY : GPUCORE_PASS_VALUE;
    int may_change = (use & GPUCORE_USE_STALE) != 0;
    for (int i = 0; i < call->count; i++) may_change |= i != position && call->operands[i]->writes;
    return outlives || may_change ? GPUCORE_PASS_OBJECT : GPUCORE_PASS_VALUE;
}

static int gpucore_lie_apart(gpucore_lang_module *module, const gpucore_node *choice) {
    gpucore_space spaces[2];
    for (int i = 0; i < 2; i++)
        spaces[i] = gpucore_region_space(
            gpucore_region_of_place(module->compiler, gpucore_specialise_object(module, choice->operands[1 + i])));
    return spaces[0] != spaces[1];
}

/* `f(c ? a : b)` as `c ? f(a) : f(b)`, since no pointer can lead to both. */
static gpucore_node *gpucore_call_for_each_arm(gpucore_lang_module *module, const gpucore_node *call, int position,
                                               int gives_referent) {
    gpucore_compiler *c = module->compiler;
    const gpucore_node *choice = call->operands[position];
    gpucore_node *condition = gpucore_specialise_node(module, choice->operands[0]), *arms[2];
    for (int i = 0; i < 2; i++) {
        gpucore_node *own = gpucore_node_copy(c, call);
        own->operands[position] = choice->operands[1 + i];
        arms[i] = gpucore_specialise_call(module, own, gives_referent);
        if (arms[i]->traits & (GPUCORE_TRAIT_BARRIER | GPUCORE_TRAIT_BLOCK_MEETING | GPUCORE_TRAIT_WARP_MEETING))
            gpucore_reject(c, choice->token,
                           "a reference cannot choose between two kinds of memory here; copy the value to a variable");
        if (arms[i]->type->kind == GPUCORE_TYPE_VOID)
            arms[i] = gpucore_check_comma(c, arms[i],
                                          gpucore_node_zero(c, call->token, gpucore_type_basic(GPUCORE_TYPE_INT)));
    }
    return gpucore_resolve_regions(
        module, gpucore_node_new(c, GPUCORE_NODE_SELECT, call->token, arms[0]->type, condition, arms[0], arms[1]));
}

GPUCORE_INTERNAL gpucore_node *gpucore_specialise_call(gpucore_lang_module *module, const gpucore_node *call,
                                                       int gives_referent) {
    gpucore_compiler *c = module->compiler;
    gpucore_lang_list arguments = {NULL, 0, 0}, preparations = {NULL, 0, 0};
    if (!call->token->file->is_builtin) c->latest = call->token;
    for (int i = 0; i < call->count; i++) {
        gpucore_node *argument = call->operands[i];
        gpucore_passing passing = gpucore_passing_of(c, call, i, gives_referent);
        if (passing == GPUCORE_PASS_OBJECT && argument->kind == GPUCORE_NODE_SELECT &&
            gpucore_lie_apart(module, argument))
            return gpucore_call_for_each_arm(module, call, i, gives_referent);
        if (passing == GPUCORE_PASS_TEMPORARY) {
            gpucore_node *kept = gpucore_temporary_for(c, argument);
            gpucore_list_add(c, &preparations, gpucore_specialise_node(module, gpucore_node_assign(c, kept, argument)));
            argument = kept;
        }
        argument = passing == GPUCORE_PASS_VALUE ? gpucore_specialise_node(module, argument)
                                                 : gpucore_specialise_object(module, argument);
        if (passing == GPUCORE_PASS_VALUE && gpucore_node_is_place(argument) &&
            gpucore_variable_at(&call->as.function->parameters, i)->type->kind == GPUCORE_TYPE_REFERENCE)
            argument = gpucore_resolve_regions(module, gpucore_temporary_copy(c, argument));
        if (passing == GPUCORE_PASS_TEMPORARY &&
            gpucore_variable_at(&call->as.function->parameters, i)->type->kind == GPUCORE_TYPE_STRUCT)
            argument = gpucore_address_of(c, argument, argument->type);
        gpucore_list_add(c, &arguments, argument);
    }
    gpucore_function_define(c, call->as.function, call->token);
    for (int i = 0; i < call->count; i++) {
        gpucore_node *argument = gpucore_node_at(&arguments, i);
        if (gpucore_lends_argument(c, call, &arguments, i))
            arguments.items[i] = gpucore_address_of(c, argument, argument->type);
    }
    gpucore_node *node = gpucore_call_copy(module, call, &arguments, gives_referent);
    for (int i = preparations.count - 1; i >= 0; i--)
        node = gpucore_resolve_regions(module, gpucore_node_new(c, GPUCORE_NODE_COMMA, call->token, node->type,
                                                                gpucore_node_at(&preparations, i), node, NULL));
    return node;
}
