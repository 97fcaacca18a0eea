/* Which values no compiler can know, even once it has inlined every function and unrolled every loop. */
#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL int gpucore_is_dynamic(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    if (node->kind == GPUCORE_NODE_VARIABLE) {
        const gpucore_variable *variable = node->as.variable;
        return variable->is_dynamic || variable->is_hoisted || variable->storage == GPUCORE_STORAGE_SHARED;
    }
    if (node->kind == GPUCORE_NODE_DEREFERENCE || node->kind == GPUCORE_NODE_CALL || node->kind == GPUCORE_NODE_NATIVE)
        return 1;
    for (int i = 0; i < node->count; i++)
        if (gpucore_is_dynamic(c, node->operands[i])) return 1;
    return 0;
}

static void gpucore_find_counters(gpucore_compiler *c, const gpucore_node *node, int is_step) {
    if (!node) return;
    gpucore_spend(c, 1);
    gpucore_variable *assigned = gpucore_assigned_variable(node);
    if (assigned && is_step) assigned->is_counter = 1;
    for (int i = 0; i < node->count; i++)
        gpucore_find_counters(c, node->operands[i], is_step || (node->kind == GPUCORE_NODE_LOOP && i == 1));
}

static int gpucore_take_dynamic(gpucore_compiler *c, gpucore_variable *variable, const gpucore_node *value,
                                int is_chosen) {
    if (variable->is_dynamic) return 0;
    return variable->is_dynamic = (is_chosen && !variable->is_counter) || gpucore_is_dynamic(c, value);
}

/* Returns whether it found more. Under a dynamic choice, what is assigned is dynamic too, but for a loop's counter. */
static int gpucore_spread_dynamic(gpucore_compiler *c, const gpucore_node *node, int is_chosen) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    int found_more = 0;
    if (node->kind == GPUCORE_NODE_DECLARE)
        found_more = gpucore_take_dynamic(c, node->as.variable, node->operands[0], 0);
    gpucore_variable *assigned = gpucore_assigned_variable(node);
    if (assigned) found_more = gpucore_take_dynamic(c, assigned, node, is_chosen);
    for (int i = 0; node->kind == GPUCORE_NODE_CALL && i < node->count; i++)
        found_more |=
            gpucore_take_dynamic(c, gpucore_variable_at(&node->as.function->parameters, i), node->operands[i], 0);

    int chooses = gpucore_is_branching(node) && !gpucore_is_loop(node);
    is_chosen = is_chosen || (chooses && gpucore_is_dynamic(c, node->operands[0]));
    for (int i = 0; i < node->count; i++) found_more |= gpucore_spread_dynamic(c, node->operands[i], is_chosen);
    return found_more;
}

GPUCORE_INTERNAL void gpucore_find_dynamic(gpucore_lang_module *module) {
    for (int i = 0; i < module->kernel->parameters.count; i++)
        gpucore_variable_at(&module->kernel->parameters, i)->is_dynamic = 1;
    for (int i = 0; i < module->functions.count; i++)
        gpucore_find_counters(module->compiler, gpucore_function_at(module, i)->body, 0);
    for (int found_more = 1; found_more;) {
        found_more = 0;
        for (int i = module->functions.count - 1; i >= 0; i--)
            found_more |= gpucore_spread_dynamic(module->compiler, gpucore_function_at(module, i)->body, 0);
    }
}
