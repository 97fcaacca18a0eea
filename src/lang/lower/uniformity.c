/* Which values and branches may differ between the threads of a block. Where in doubt, they may. */
#include "src/lang/lower/lower.h"

static int gpucore_is_varying(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    if (node->traits & GPUCORE_TRAIT_VARYING || node->type->qualifiers & GPUCORE_VOLATILE) return 1;
    if (node->kind == GPUCORE_NODE_VARIABLE) return node->as.variable->is_varying;
    if (node->kind == GPUCORE_NODE_CALL && node->as.function->traits & GPUCORE_TRAIT_VARYING) return 1;
    if (node->kind == GPUCORE_NODE_DEREFERENCE &&
        gpucore_region_space(node->operands[0]->region) == GPUCORE_SPACE_PRIVATE)
        return 1;
    for (int i = 0; i < node->count; i++)
        if (gpucore_is_varying(c, node->operands[i])) return 1;
    return 0;
}

GPUCORE_INTERNAL unsigned gpucore_varying_jumps(const gpucore_lang_module *module, const gpucore_node *statement) {
    gpucore_compiler *c = module->compiler;
    if (!statement || statement->kind < GPUCORE_NODE_BLOCK || !gpucore_jumps_out_of(c, statement)) return 0;
    if (gpucore_splits_threads(module, statement)) return gpucore_jumps_out_of(c, statement);
    unsigned jumps = 0;
    for (int i = 0; !gpucore_jumps_caught_by(statement) && i < statement->count; i++)
        jumps |= gpucore_varying_jumps(module, statement->operands[i]);
    return jumps;
}

/* Counting only the inner loops that hold barriers. */
static int gpucore_is_innermost_loop(const gpucore_node *node) {
    for (int i = 0; i < node->count; i++)
        if (node->operands[i] && node->operands[i]->traits & GPUCORE_TRAIT_BARRIER_LOOP) return 0;
    return gpucore_is_loop(node);
}

GPUCORE_INTERNAL int gpucore_splits_threads(const gpucore_lang_module *module, const gpucore_node *node) {
    if (!gpucore_is_branching(node)) return 0;
    if (module->straightens_barriers && !gpucore_is_innermost_loop(node)) return 1;
    return gpucore_is_varying(module->compiler, node->operands[0]) ||
           (gpucore_jumps_caught_by(node) && gpucore_varying_jumps(module, node->operands[node->count - 1]));
}

static int gpucore_splits_at_barrier(const gpucore_lang_module *module, const gpucore_node *node) {
    if (!node || !(node->traits & GPUCORE_TRAIT_BARRIER)) return 0;
    if (gpucore_splits_threads(module, node)) {
        int tests_once = !gpucore_is_loop(node);
        for (int i = tests_once; i < node->count; i++)
            if (node->operands[i] && node->operands[i]->traits & GPUCORE_TRAIT_BARRIER) return 1;
    }
    for (int i = 0; i < node->count; i++)
        if (gpucore_splits_at_barrier(module, node->operands[i])) return 1;
    return 0;
}

GPUCORE_INTERNAL int gpucore_diverges(const gpucore_lang_module *module, const gpucore_node *statement) {
    return gpucore_splits_at_barrier(module, statement) || gpucore_varying_jumps(module, statement);
}

/* ---- Spreading it ---- */

typedef struct gpucore_varying_search {
    const gpucore_lang_module *module;
    gpucore_lang_function *function;
    int found_more;
} gpucore_varying_search;

static void gpucore_mark_varying(gpucore_varying_search *search, const gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    if (root->kind != GPUCORE_NODE_VARIABLE || root->as.variable->storage != GPUCORE_STORAGE_LOCAL ||
        root->as.variable->is_varying)
        return;
    root->as.variable->is_varying = search->found_more = 1;
}

/* A function that reads a thread's own memory has a varying result, whatever its arguments. */
static int gpucore_reads_beyond_arguments(const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_DEREFERENCE &&
        gpucore_region_space(node->operands[0]->region) == GPUCORE_SPACE_PRIVATE)
        return 1;
    if (node->kind == GPUCORE_NODE_VARIABLE && node->as.variable->is_hoisted && node->as.variable->is_varying) return 1;
    return node->type->qualifiers & GPUCORE_VOLATILE || node->own_traits & GPUCORE_TRAIT_VERBATIM ||
           (node->kind == GPUCORE_NODE_CALL && node->as.function->traits & GPUCORE_TRAIT_VARYING);
}

static void gpucore_spread_varying(gpucore_varying_search *search, const gpucore_node *node, int is_split) {
    gpucore_compiler *c = search->module->compiler;
    if (!node) return;
    gpucore_spend(c, 1);
    if (gpucore_reads_beyond_arguments(node) && !(search->function->traits & GPUCORE_TRAIT_VARYING)) {
        search->function->traits |= GPUCORE_TRAIT_VARYING;
        search->found_more = 1;
    }
    if (node->kind == GPUCORE_NODE_ADDRESS) gpucore_mark_varying(search, node->operands[0]);
    if (node->kind == GPUCORE_NODE_ASSIGN) {
        const gpucore_node *root = gpucore_node_root(node->operands[0]);
        if (root->kind == GPUCORE_NODE_VARIABLE && !root->as.variable->is_varying &&
            (is_split || root->as.variable->is_hoisted || gpucore_is_varying(c, node)))
            gpucore_mark_varying(search, root);
    }
    if (node->kind == GPUCORE_NODE_DECLARE && !node->as.variable->is_varying &&
        gpucore_is_varying(c, node->operands[0]))
        node->as.variable->is_varying = search->found_more = 1;
    for (int i = 0; i < node->count; i++) {
        if (node->kind == GPUCORE_NODE_NATIVE && node->own_traits & GPUCORE_TRAIT_VERBATIM)
            gpucore_mark_varying(search, node->operands[i]);
        gpucore_variable *parameter =
            node->kind == GPUCORE_NODE_CALL ? gpucore_variable_at(&node->as.function->parameters, i) : NULL;
        if (parameter && !parameter->is_varying && gpucore_is_varying(c, node->operands[i]))
            parameter->is_varying = search->found_more = 1;
    }

    is_split = is_split || gpucore_splits_threads(search->module, node);
    for (int i = 0; i < node->count; i++) gpucore_spread_varying(search, node->operands[i], is_split);
}

GPUCORE_INTERNAL void gpucore_find_varying(gpucore_lang_module *module) {
    gpucore_varying_search search = {module, NULL, 1};
    while (search.found_more) {
        search.found_more = 0;
        for (int i = module->functions.count - 1; i >= 0; i--) {
            search.function = gpucore_function_at(module, i);
            gpucore_spread_varying(&search, search.function->body, 0);
        }
    }
}
