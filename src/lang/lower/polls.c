/* Finds the loops that wait for another thread: those that end by what they read with atomics or as volatile. */
#include "src/lang/lower/lower.h"

/* ---- What code does to the memory that threads share ---- */

static unsigned gpucore_own_actions(gpucore_compiler *c, const gpucore_node *node) {
    if (gpucore_is_volatile_memory(c, node)) return GPUCORE_ACTION_READS;
    if (node->kind == GPUCORE_NODE_ASSIGN)
        return node->operands[1]->kind == GPUCORE_NODE_CONSTANT && gpucore_is_common_memory(c, node->operands[0])
                   ? GPUCORE_ACTION_STORES_CONSTANT
                   : 0;
    if (node->kind != GPUCORE_NODE_CALL) return node->own_traits & GPUCORE_TRAIT_ATOMIC ? GPUCORE_ACTION_COUNTS : 0;
    const gpucore_lang_function *callee = node->as.function;
    if (!callee->token->file->is_builtin) return (unsigned)callee->tally;
    const char *name = callee->name->text;
    if (strcmp(name, "__ldcg") == 0 || strcmp(name, "__ldcv") == 0) return GPUCORE_ACTION_READS;
    if (strcmp(name, "atomicCAS") == 0 || strcmp(name, "atomicExch") == 0) return GPUCORE_ACTION_SWAPS;
    if (strncmp(name, "atomic", strlen("atomic")) != 0) return 0;
    const gpucore_node *amount = node->operands[node->count - 1];
    return amount->kind == GPUCORE_NODE_CONSTANT && !amount->as.bits ? GPUCORE_ACTION_READS : GPUCORE_ACTION_COUNTS;
}

GPUCORE_INTERNAL unsigned gpucore_actions(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    unsigned actions = gpucore_own_actions(c, node);
    for (int i = 0; i < node->count; i++) actions |= gpucore_actions(c, node->operands[i]);
    return actions;
}

GPUCORE_INTERNAL void gpucore_find_actions(gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->tally = gpucore_actions(module->compiler, function->body);
    }
}

/* ---- Which loops wait ---- */

typedef struct gpucore_wait_search {
    gpucore_compiler *compiler;
    gpucore_lang_list polled; /* the variables that depend on what the loop polls */
    gpucore_lang_list moving; /* those that may differ from round to round */
    int ends_by_poll;
    int polls_elsewhere; /* from round to round */
    int uses_polled;     /* as an index or an argument */
} gpucore_wait_search;

static int gpucore_mentions(gpucore_compiler *c, const gpucore_node *node, const gpucore_lang_list *variables) {
    if (!node) return 0;
    gpucore_spend(c, 1 + (size_t)variables->count);
    for (int i = 0; node->kind == GPUCORE_NODE_VARIABLE && i < variables->count; i++)
        if (variables->items[i] == node->as.variable) return 1;
    for (int i = 0; i < node->count; i++)
        if (gpucore_mentions(c, node->operands[i], variables)) return 1;
    return 0;
}

static int gpucore_is_polled(gpucore_wait_search *search, const gpucore_node *value) {
    return gpucore_actions(search->compiler, value) & GPUCORE_ACTION_POLLS ||
           gpucore_mentions(search->compiler, value, &search->polled);
}

/* A variable that a callee may set to what it has polled; or NULL. */
static const gpucore_variable *gpucore_lent_variable(const gpucore_node *node) {
    const gpucore_node *root = gpucore_node_root(node->kind == GPUCORE_NODE_ADDRESS ? node->operands[0] : node);
    if (root->kind != GPUCORE_NODE_VARIABLE) return NULL;
    int leads_to_own =
        node->type->kind == GPUCORE_TYPE_POINTER && gpucore_region_space(node->region) == GPUCORE_SPACE_PRIVATE;
    return leads_to_own || root->as.variable->is_hoisted ? root->as.variable : NULL;
}

/* `exits` are the jumps that leave the loop from here. */
static void gpucore_trace_polls(gpucore_wait_search *search, const gpucore_node *node, int is_chosen, unsigned exits) {
    gpucore_compiler *c = search->compiler;
    if (!node) return;
    const gpucore_variable *set =
        node->kind == GPUCORE_NODE_DECLARE ? node->as.variable : gpucore_assigned_variable(node);
    const gpucore_node *value = set ? node->operands[node->count - 1] : NULL;
    if (value && (is_chosen || gpucore_is_polled(search, value))) gpucore_list_add_new(c, &search->polled, set);
    if (value && value->kind != GPUCORE_NODE_CONSTANT) gpucore_list_add_new(c, &search->moving, set);
    if (gpucore_lent_variable(node)) gpucore_list_add_new(c, &search->polled, gpucore_lent_variable(node));
    if (node->kind == GPUCORE_NODE_ADVANCE || node->kind == GPUCORE_NODE_INDEX || node->kind == GPUCORE_NODE_CALL)
        search->uses_polled |= gpucore_mentions(c, node, &search->polled);
    if (gpucore_own_actions(c, node) & GPUCORE_ACTION_POLLS && gpucore_mentions(c, node, &search->moving))
        search->polls_elsewhere = 1;
    if (is_chosen && !gpucore_is_branching(node) && node->kind != GPUCORE_NODE_BLOCK &&
        gpucore_jumps_out_of(c, node) & exits)
        search->ends_by_poll = 1;

    is_chosen = is_chosen || (gpucore_is_branching(node) && gpucore_is_polled(search, node->operands[0]));
    for (int i = 0; i < node->count; i++)
        gpucore_trace_polls(search, node->operands[i], is_chosen, exits & ~gpucore_jumps_caught_by(node));
}

GPUCORE_INTERNAL gpucore_wait_kind gpucore_wait_of(gpucore_compiler *c, const gpucore_node *loop) {
    unsigned actions = gpucore_is_loop(loop) ? gpucore_actions(c, loop) : 0;
    if (!(actions & GPUCORE_ACTION_POLLS)) return GPUCORE_WAIT_NONE;
    gpucore_wait_search search = {c, {NULL, 0, 0}, {NULL, 0, 0}, 0, 0, 0};
    for (int found = -1; found < search.polled.count + search.moving.count;) {
        found = search.polled.count + search.moving.count;
        for (int i = 0; i < loop->count; i++)
            gpucore_trace_polls(&search, loop->operands[i], 0, GPUCORE_JUMP_BREAK | GPUCORE_JUMP_RETURN);
    }
    if (!search.ends_by_poll && !gpucore_is_polled(&search, loop->operands[0])) return GPUCORE_WAIT_NONE;
    /* A queue of work, which may be of any length. */
    if (search.uses_polled && (actions & GPUCORE_ACTION_POLLS) == GPUCORE_ACTION_COUNTS) return GPUCORE_WAIT_NONE;
    return search.polls_elsewhere || actions & GPUCORE_ACTION_COUNTS ? GPUCORE_WAIT_BUSY : GPUCORE_WAIT_IDLE;
}
