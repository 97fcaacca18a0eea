/* Questions that several passes ask about a node. */
#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL int gpucore_is_choice(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_SELECT ||
           (node->kind == GPUCORE_NODE_BINARY && gpucore_operator_is_logical(node->op));
}

GPUCORE_INTERNAL gpucore_node *gpucore_arm_of_choice(gpucore_compiler *c, const gpucore_node *choice, int arm) {
    if (choice->kind == GPUCORE_NODE_SELECT) return choice->operands[1 + arm];
    int is_or = choice->op == GPUCORE_OPERATOR_OR;
    return arm == is_or ? choice->operands[1] : gpucore_truth(c, choice->token, is_or);
}

GPUCORE_INTERNAL int gpucore_is_branching(const gpucore_node *node) {
    return gpucore_is_choice(node) || gpucore_is_loop(node) || node->kind == GPUCORE_NODE_IF ||
           node->kind == GPUCORE_NODE_SWITCH;
}

GPUCORE_INTERNAL unsigned gpucore_jumps_caught_by(const gpucore_node *node) {
    if (gpucore_is_loop(node)) return GPUCORE_JUMP_BREAK | GPUCORE_JUMP_CONTINUE;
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

GPUCORE_INTERNAL gpucore_variable *gpucore_assigned_variable(const gpucore_node *node) {
    if (node->kind != GPUCORE_NODE_ASSIGN) return NULL;
    const gpucore_node *root = gpucore_node_root(node->operands[0]);
    return root->kind == GPUCORE_NODE_VARIABLE ? root->as.variable : NULL;
}

GPUCORE_INTERNAL int gpucore_is_common_memory(gpucore_compiler *c, const gpucore_node *node) {
    return gpucore_node_is_place(node) &&
           gpucore_region_space(gpucore_region_of_place(c, node)) != GPUCORE_SPACE_PRIVATE;
}

GPUCORE_INTERNAL int gpucore_is_volatile_memory(gpucore_compiler *c, const gpucore_node *node) {
    return node->type->qualifiers & GPUCORE_VOLATILE && gpucore_is_common_memory(c, node);
}
