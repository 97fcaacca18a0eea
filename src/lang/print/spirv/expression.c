/* Expressions. */
#include "src/lang/print/spirv/spirv.h"

/* ---- Choices ---- */

/* Whether computing the node where it isn't wanted is harmless, and cheaper than a branch. */
static int gpucore_spv_is_cheap(const gpucore_node *node) {
    enum { MOST_HEIGHT = 6 };
    if (node->height > MOST_HEIGHT || gpucore_node_has_effects(node)) return 0;
    switch (node->kind) {
    case GPUCORE_NODE_VARIABLE: return node->as.variable->storage == GPUCORE_STORAGE_LOCAL;
    case GPUCORE_NODE_INDEX:
        return node->operands[1]->kind == GPUCORE_NODE_CONSTANT && gpucore_spv_is_cheap(node->operands[0]);
    case GPUCORE_NODE_BINARY:
        if (node->op == GPUCORE_OPERATOR_DIVIDE || node->op == GPUCORE_OPERATOR_REMAINDER) return 0;
        break;
    case GPUCORE_NODE_CONSTANT:
    case GPUCORE_NODE_MEMBER:
    case GPUCORE_NODE_ADVANCE:
    case GPUCORE_NODE_CONVERT:
    case GPUCORE_NODE_UNARY:
    case GPUCORE_NODE_SELECT: break;
    default: return 0;
    }
    for (int i = 0; i < node->count; i++)
        if (!gpucore_spv_is_cheap(node->operands[i])) return 0;
    return 1;
}

static gpucore_spv_id gpucore_spv_choose_by_branch(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_id condition = gpucore_spv_expression(s, node->operands[0]), values[2], blocks[2];
    gpucore_spv_label otherwise = gpucore_spv_new_label(s), end = gpucore_spv_new_label(s);
    gpucore_spv_begin_if(s, condition, &otherwise, &end);
    for (int i = 0; i < 2; i++) {
        gpucore_spv_mark_line(s, node->token);
        values[i] = gpucore_spv_expression(s, gpucore_arm_of_choice(s->compiler, node, i));
        blocks[i] = s->block;
        gpucore_spv_branch(s, &end);
        gpucore_spv_enter(s, i ? &end : &otherwise);
    }
    if (node->type->kind == GPUCORE_TYPE_VOID) return 0;
    gpucore_spv_id chosen = gpucore_spv_value(s, GPUCORE_OpPhi, gpucore_spv_type_of(s, node), 4, values[0], blocks[0],
                                              values[1], blocks[1]);
    gpucore_spv_mark_line(s, node->token);
    return chosen;
}

/* `?:`, `&&` or `||`. */
static gpucore_spv_id gpucore_spv_choice(gpucore_spv *s, const gpucore_node *node) {
    int needs_branch = node->type->record || node->type->kind == GPUCORE_TYPE_VOID;
    for (int i = 1; i < node->count; i++) needs_branch = needs_branch || !gpucore_spv_is_cheap(node->operands[i]);
    if (needs_branch) return gpucore_spv_choose_by_branch(s, node);
    if (node->kind == GPUCORE_NODE_BINARY) return gpucore_spv_binary(s, node);
    gpucore_spv_id operands[3];
    for (int i = 0; i < 3; i++) operands[i] = gpucore_spv_expression(s, node->operands[i]);
    return gpucore_spv_value_of_list(s, GPUCORE_OpSelect, gpucore_spv_type_of(s, node), operands, 3);
}

/* ---- Calls and aggregates ---- */

static gpucore_spv_id gpucore_spv_argument(gpucore_spv *s, const gpucore_node *node) {
    if (!gpucore_spv_is_large(node->type)) return gpucore_spv_expression(s, node);
    gpucore_spv_place copy = gpucore_spv_scratch(s, node->type, 0);
    gpucore_spv_compute_into(s, copy, node);
    return copy.cell.pointer;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_call(gpucore_spv *s, const gpucore_node *node, gpucore_spv_id result) {
    gpucore_spv_words operands = {NULL, 0, 0};
    gpucore_spv_append_word(s, &operands, node->as.function->id);
    for (int i = 0; i < node->count; i++)
        gpucore_spv_append_word(s, &operands, gpucore_spv_argument(s, node->operands[i]));
    if (result) gpucore_spv_append_word(s, &operands, result);
    if (node->as.function->is_inlined) return gpucore_spv_inline(s, node, operands.words + 1);
    return gpucore_spv_value_of_list(s, GPUCORE_OpFunctionCall, gpucore_spv_returned_type(s, node->as.function),
                                     operands.words, operands.count);
}

static gpucore_spv_id gpucore_spv_aggregate(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_words parts = {NULL, 0, 0};
    for (int i = 0; i < node->count; i++)
        gpucore_spv_append_word(s, &parts, gpucore_spv_expression(s, node->operands[i]));
    return gpucore_spv_composite(s, node->type, &parts);
}

/* ---- Any expression ---- */

static gpucore_spv_id gpucore_spv_constant(gpucore_spv *s, const gpucore_node *node) {
    if (node->type->kind == GPUCORE_TYPE_POINTER) return gpucore_spv_pointer(s, node);
    if (node->type->kind == GPUCORE_TYPE_VOID) return 0;
    return gpucore_type_is_real(node->type) ? gpucore_spv_real(s, node->type, node->as.real)
                                            : gpucore_spv_bits(s, node->type, node->as.bits);
}

static gpucore_spv_id gpucore_spv_assignment(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_id value = gpucore_spv_expression(s, node->operands[1]);
    gpucore_spv_set(s, gpucore_spv_place_of(s, node->operands[0]), node->operands[0]->type, value);
    return value;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_expression(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spend(s->compiler, 1);
    if (gpucore_is_choice(node)) return gpucore_spv_choice(s, node);
    switch (node->kind) {
    case GPUCORE_NODE_CONSTANT: return gpucore_spv_constant(s, node);
    case GPUCORE_NODE_VARIABLE:
    case GPUCORE_NODE_MEMBER:
    case GPUCORE_NODE_INDEX:
    case GPUCORE_NODE_DEREFERENCE: return gpucore_spv_fetch(s, node);
    case GPUCORE_NODE_ADDRESS:
    case GPUCORE_NODE_ADVANCE: return gpucore_spv_pointer(s, node);
    case GPUCORE_NODE_DISTANCE: return gpucore_spv_distance(s, node);
    case GPUCORE_NODE_CONVERT: return gpucore_spv_conversion(s, node);
    case GPUCORE_NODE_UNARY: return gpucore_spv_unary(s, node);
    case GPUCORE_NODE_BINARY: return gpucore_spv_binary(s, node);
    case GPUCORE_NODE_COMMA:
        gpucore_spv_effect(s, node->operands[0]);
        return gpucore_spv_expression(s, node->operands[1]);
    case GPUCORE_NODE_ASSIGN: return gpucore_spv_assignment(s, node);
    case GPUCORE_NODE_CALL:
        return gpucore_spv_is_large(node->type) ? gpucore_spv_get(s, gpucore_spv_hold(s, node), node->type)
                                                : gpucore_spv_call(s, node, 0);
    case GPUCORE_NODE_AGGREGATE: return gpucore_spv_aggregate(s, node);
    case GPUCORE_NODE_NATIVE:
        if (!(node->own_traits & GPUCORE_CAPABILITY_PRINTF)) return gpucore_spv_native(s, node);
        gpucore_spv_printf(s, node);
        return 0;
    default: gpucore_reject(s->compiler, node->token, "this is not a value");
    }
}

GPUCORE_INTERNAL void gpucore_spv_effect(gpucore_spv *s, const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_COMMA) {
        gpucore_spv_effect(s, node->operands[0]);
        gpucore_spv_effect(s, node->operands[1]);
    } else if (node->kind == GPUCORE_NODE_ASSIGN && gpucore_spv_is_large(node->type)) {
        gpucore_spv_place from = gpucore_spv_hold(s, node->operands[1]);
        gpucore_spv_copy(s, gpucore_spv_place_of(s, node->operands[0]), from, node->type);
    } else if (gpucore_node_has_effects(node)) {
        gpucore_spv_expression(s, node);
    }
}
