/* What a function does with a reference parameter. Where it cannot tell, a copy serves for the object: then
 * `std::max(shared[i], own)` needs no pointer that leads to two kinds of memory. */
#include "src/lang/lower/specialise.h"
#include "src/lang/parse/parse.h"

typedef struct gpucore_use_search {
    gpucore_compiler *compiler;
    const gpucore_lang_function *function;
    const gpucore_variable *parameter;
    unsigned use;
} gpucore_use_search;

static int gpucore_may_name(const gpucore_use_search *search, const gpucore_node *node);

static int gpucore_is_passed_on(const gpucore_use_search *search, const gpucore_node *call, int position) {
    return gpucore_variable_at(&call->as.function->parameters, position)->type->kind == GPUCORE_TYPE_REFERENCE &&
           gpucore_may_name(search, call->operands[position]);
}

/* Whether the node may be the parameter's object, or a part of it. */
static int gpucore_may_name(const gpucore_use_search *search, const gpucore_node *node) {
    gpucore_spend(search->compiler, 1);
    node = gpucore_node_root(node);
    if (node->kind == GPUCORE_NODE_VARIABLE) return node->as.variable == search->parameter;
    if (node->kind == GPUCORE_NODE_ASSIGN) return gpucore_may_name(search, node->operands[0]);
    if (node->kind == GPUCORE_NODE_DEREFERENCE && gpucore_returns_reference(node->operands[0]))
        for (int i = 0; i < node->operands[0]->count; i++)
            if (gpucore_is_passed_on(search, node->operands[0], i)) return 1;
    for (int i = 1; (node->kind == GPUCORE_NODE_SELECT || node->kind == GPUCORE_NODE_COMMA) && i < node->count; i++)
        if (gpucore_may_name(search, node->operands[i])) return 1;
    return 0;
}

GPUCORE_INTERNAL int gpucore_is_own_variable(const gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    return root->kind == GPUCORE_NODE_VARIABLE && root->as.variable->storage == GPUCORE_STORAGE_LOCAL &&
           root->as.variable->type->kind != GPUCORE_TYPE_REFERENCE;
}

static void gpucore_follow_call(gpucore_use_search *search, const gpucore_node *call, int is_dereferenced) {
    gpucore_compiler *c = search->compiler;
    gpucore_lang_function *callee = gpucore_function_define(c, call->as.function, call->token);
    unsigned use = 0;
    int is_passed = 0;
    for (int i = 0; i < call->count; i++) {
        if (!gpucore_is_passed_on(search, call, i)) continue;
        use |= gpucore_use_of_parameter(c, callee, i) | (search->use & GPUCORE_USE_WRITES ? GPUCORE_USE_STALE : 0);
        is_passed = 1;
    }
    if (!is_passed) use = gpucore_use_of_parameter(c, callee, -1);
    if (use & GPUCORE_USE_RETURNED)
        use |= !is_dereferenced ? GPUCORE_USE_ESCAPES : use & GPUCORE_USE_WRITES ? GPUCORE_USE_STALE : 0;
    search->use |= use & ~(unsigned)GPUCORE_USE_RETURNED;
}

/* In the order in which the nodes run. */
static void gpucore_follow_use(gpucore_use_search *search, const gpucore_node *node, const gpucore_node *parent) {
    if (!node) return;
    gpucore_spend(search->compiler, 1);
    gpucore_nest(search->compiler, node->token, 1);
    unsigned before = search->use;
    for (int i = 0; i < node->count; i++)
        gpucore_follow_use(search, node->operands[node->kind == GPUCORE_NODE_ASSIGN ? 1 - i : i], node);
    for (int i = 0; gpucore_is_loop(node) && search->use != before && i < node->count; i++)
        gpucore_follow_use(search, node->operands[i], node);

    const gpucore_node *first = node->count ? node->operands[0] : NULL;
    if (node->kind == GPUCORE_NODE_VARIABLE && node->as.variable == search->parameter &&
        search->use & GPUCORE_USE_WRITES)
        search->use |= GPUCORE_USE_STALE;
    int takes_address = node->kind == GPUCORE_NODE_ADDRESS ||
                        (node->kind == GPUCORE_NODE_DECLARE && node->as.variable->type->kind == GPUCORE_TYPE_REFERENCE);
    if (takes_address && first && gpucore_may_name(search, first)) search->use |= GPUCORE_USE_ESCAPES;
    if (node->kind == GPUCORE_NODE_RETURN && search->function->result->kind == GPUCORE_TYPE_REFERENCE && first &&
        gpucore_may_name(search, first))
        search->use |= GPUCORE_USE_RETURNED;
    if (node->kind == GPUCORE_NODE_ASSIGN && gpucore_may_name(search, first)) search->use |= GPUCORE_USE_STALE;
    if (node->kind == GPUCORE_NODE_CALL)
        gpucore_follow_call(search, node, parent->kind == GPUCORE_NODE_DEREFERENCE);
    else if (node->kind == GPUCORE_NODE_ASSIGN ? !gpucore_is_own_variable(first)
                                               : node->own_traits & GPUCORE_TRAIT_EFFECT)
        search->use |= GPUCORE_USE_WRITES;
    gpucore_nest(search->compiler, node->token, -1);
}

/* A position of -1 asks only whether it writes. A recursion, which is refused later, ends the search. */
GPUCORE_INTERNAL unsigned gpucore_use_of_parameter(gpucore_compiler *c, gpucore_lang_function *function, int position) {
    if (function->is_being_copied) return 0;
    gpucore_use_search search = {c, function,
                                 position < 0 ? NULL : gpucore_variable_at(&function->parameters, position), 0};
    function->is_being_copied = 1;
    gpucore_follow_use(&search, function->body, function->body);
    function->is_being_copied = 0;
    return search.use;
}
