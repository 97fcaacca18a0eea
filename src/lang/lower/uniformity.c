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

/* Whether the node's first operand decides which of the others run. */
static int gpucore_is_branching(const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_BINARY) return gpucore_operator_is_logical(node->op);
    return node->kind == GPUCORE_NODE_SELECT || node->kind == GPUCORE_NODE_IF || node->kind == GPUCORE_NODE_LOOP ||
           node->kind == GPUCORE_NODE_DO || node->kind == GPUCORE_NODE_SWITCH;
}

static unsigned gpucore_jumps_caught_by(const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_LOOP || node->kind == GPUCORE_NODE_DO)
        return GPUCORE_JUMP_BREAK | GPUCORE_JUMP_CONTINUE;
    return node->kind == GPUCORE_NODE_SWITCH ? GPUCORE_JUMP_BREAK : 0;
}

GPUCORE_INTERNAL unsigned gpucore_jumps_out_of(gpucore_compiler *c, const gpucore_node *statement) {
    if (!statement || statement->kind < GPUCORE_NODE_BLOCK) return 0;
    if (statement->kind == GPUCORE_NODE_RETURN) return GPUCORE_JUMP_RETURN;
    if (statement->kind == GPUCORE_NODE_BREAK) return GPUCORE_JUMP_BREAK;
    if (statement->kind == GPUCORE_NODE_CONTINUE) return GPUCORE_JUMP_CONTINUE;
    unsigned jumps = 0;
    gpucore_spend(c, 1);
    for (int i = 0; i < statement->count; i++) jumps |= gpucore_jumps_out_of(c, statement->operands[i]);
    return jumps & ~gpucore_jumps_caught_by(statement);
}

static int gpucore_splits_threads(gpucore_compiler *c, const gpucore_node *node);

/* The jumps out of the statement that only some threads may take. */
static unsigned gpucore_varying_jumps(gpucore_compiler *c, const gpucore_node *statement) {
    if (!statement || statement->kind < GPUCORE_NODE_BLOCK || !gpucore_jumps_out_of(c, statement)) return 0;
    if (gpucore_splits_threads(c, statement)) return gpucore_jumps_out_of(c, statement);
    unsigned jumps = 0;
    for (int i = 0; !gpucore_jumps_caught_by(statement) && i < statement->count; i++)
        jumps |= gpucore_varying_jumps(c, statement->operands[i]);
    return jumps;
}

/* Counting only the inner loops that hold barriers. */
static int gpucore_is_innermost_loop(const gpucore_node *node) {
    for (int i = 0; i < node->count; i++)
        if (node->operands[i] && node->operands[i]->traits & GPUCORE_TRAIT_BARRIER_LOOP) return 0;
    return node->kind == GPUCORE_NODE_LOOP || node->kind == GPUCORE_NODE_DO;
}

/* Whether the node's parts may be run by only some of the threads that reach it, or must be treated so. */
static int gpucore_splits_threads(gpucore_compiler *c, const gpucore_node *node) {
    if (!gpucore_is_branching(node)) return 0;
    if (gpucore_straightens_barriers(c) && !gpucore_is_innermost_loop(node)) return 1;
    return gpucore_is_varying(c, node->operands[0]) ||
           (gpucore_jumps_caught_by(node) && gpucore_varying_jumps(c, node->operands[node->count - 1]));
}

static int gpucore_splits_at_barrier(gpucore_compiler *c, const gpucore_node *node) {
    if (!node || !(node->traits & GPUCORE_TRAIT_BARRIER)) return 0;
    if (gpucore_splits_threads(c, node)) {
        int tests_once = node->kind != GPUCORE_NODE_LOOP && node->kind != GPUCORE_NODE_DO;
        for (int i = tests_once; i < node->count; i++)
            if (node->operands[i] && node->operands[i]->traits & GPUCORE_TRAIT_BARRIER) return 1;
    }
    for (int i = 0; i < node->count; i++)
        if (gpucore_splits_at_barrier(c, node->operands[i])) return 1;
    return 0;
}

GPUCORE_INTERNAL int gpucore_diverges(gpucore_compiler *c, const gpucore_node *statement) {
    return gpucore_splits_at_barrier(c, statement) || gpucore_varying_jumps(c, statement);
}

/* ---- Spreading it ---- */

typedef struct gpucore_varying_search {
    gpucore_compiler *compiler;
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
    return node->type->qualifiers & GPUCORE_VOLATILE ||
           (node->kind == GPUCORE_NODE_CALL && node->as.function->traits & GPUCORE_TRAIT_VARYING);
}

static void gpucore_spread_varying(gpucore_varying_search *search, const gpucore_node *node, int is_split) {
    gpucore_compiler *c = search->compiler;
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

    is_split = is_split || gpucore_splits_threads(c, node);
    for (int i = 0; i < node->count; i++) gpucore_spread_varying(search, node->operands[i], is_split);
}

GPUCORE_INTERNAL void gpucore_find_varying(gpucore_lang_module *module) {
    gpucore_varying_search search = {module->compiler, NULL, 1};
    while (search.found_more) {
        search.found_more = 0;
        for (int i = module->functions.count - 1; i >= 0; i--) {
            search.function = (gpucore_lang_function *)module->functions.items[i];
            gpucore_spread_varying(&search, search.function->body, 0);
        }
    }
}
