/* C++ tells expressions that name an object from those that are mere values. The tree draws that line elsewhere:
 * `(int)x` is the node of `x`, and `c ? a : b` is no place. References and methods must follow C++. */
#include "src/lang/check/check.h"

GPUCORE_INTERNAL int gpucore_names_object(const gpucore_node *node) {
    if (node->is_mere_value || node->is_postfix) return 0;
    switch (node->kind) {
    case GPUCORE_NODE_VARIABLE:
    case GPUCORE_NODE_DEREFERENCE:
    case GPUCORE_NODE_ASSIGN: return 1;
    case GPUCORE_NODE_MEMBER:
    case GPUCORE_NODE_INDEX: return gpucore_names_object(node->operands[0]);
    case GPUCORE_NODE_COMMA: return gpucore_names_object(node->operands[1]);
    case GPUCORE_NODE_SELECT: return gpucore_names_object(node->operands[1]) && gpucore_names_object(node->operands[2]);
    default: return 0;
    }
}

GPUCORE_INTERNAL gpucore_node *gpucore_mere_value(gpucore_compiler *c, gpucore_node *node) {
    if (!gpucore_names_object(node)) return node;
    node = gpucore_node_copy(c, node);
    node->is_mere_value = 1;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_temporary_copy(gpucore_compiler *c, gpucore_node *node) {
    if (!gpucore_node_is_place(node)) return node;
    return gpucore_node_new(c, GPUCORE_NODE_COMMA, node->token, gpucore_type_plain(c, node->type),
                            gpucore_node_zero(c, node->token, gpucore_type_basic(GPUCORE_TYPE_INT)), node, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_place_of_object(gpucore_compiler *c, gpucore_node *node) {
    if (gpucore_node_is_place(node)) return node;
    const gpucore_token *token = node->token;
    gpucore_node **operands = node->operands;
    if (node->kind == GPUCORE_NODE_MEMBER)
        return gpucore_check_member(c, token, gpucore_place_of_object(c, operands[0]), node->as.field);
    if (node->kind == GPUCORE_NODE_INDEX)
        return gpucore_check_index(c, token, gpucore_place_of_object(c, operands[0]), operands[1]);
    if (node->kind != GPUCORE_NODE_SELECT)
        gpucore_reject(c, token, "cannot refer to the result of an assignment or a comma; make that a statement");

    gpucore_node *first = gpucore_check_address(c, token, gpucore_place_of_object(c, operands[1]));
    gpucore_node *second = gpucore_check_address(c, token, gpucore_place_of_object(c, operands[2]));
    return gpucore_check_dereference(c, token, gpucore_check_select(c, token, operands[0], first, second));
}
