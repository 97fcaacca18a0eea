/* C++ tells expressions that name an object from those that are mere values. The tree draws that line elsewhere:
 * `(int)x` is the node of `x`, and `c ? a : b` is no place. References and methods must follow C++. */
#include "src/lang/check/check.h"

GPUCORE_INTERNAL int gpucore_names_object(const gpucore_node *node) {
    if (node->is_mere_value || node->is_postfix) return 0;
    switch (node->kind) {
    case GPUCORE_NODE_CONSTANT: return node->is_named_constant;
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

static int gpucore_may_be_named_constant(const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_SELECT)
        return gpucore_may_be_named_constant(node->operands[1]) || gpucore_may_be_named_constant(node->operands[2]);
    if (node->kind == GPUCORE_NODE_COMMA) return gpucore_may_be_named_constant(node->operands[1]);
    const gpucore_node *call = node->kind == GPUCORE_NODE_DEREFERENCE ? node->operands[0] : NULL;
    for (int i = 0; call && call->kind == GPUCORE_NODE_CALL && i < call->count; i++)
        if (gpucore_variable_at(&call->as.function->parameters, i)->type->kind == GPUCORE_TYPE_REFERENCE &&
            gpucore_type_alike(call->operands[i]->type, node->type) && gpucore_may_be_named_constant(call->operands[i]))
            return 1;
    return node->is_named_constant;
}

GPUCORE_INTERNAL int gpucore_names_variable_object(const gpucore_node *node) {
    return gpucore_names_object(node) && !gpucore_may_be_named_constant(node);
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_of_expression(gpucore_compiler *c, const gpucore_node *node) {
    return gpucore_names_object(node) || gpucore_type_is_aggregate(node->type) ? node->type
                                                                               : gpucore_type_plain(c, node->type);
}

GPUCORE_INTERNAL gpucore_node *gpucore_sample_of(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_type *type) {
    const gpucore_lang_type *referent = gpucore_type_referent(type);
    if (referent == type) return gpucore_node_of_list(c, GPUCORE_NODE_NATIVE, token, type, NULL);
    return gpucore_node_new(c, GPUCORE_NODE_DEREFERENCE, token, referent,
                            gpucore_sample_of(c, token, gpucore_type_derived(c, GPUCORE_TYPE_POINTER, referent)), NULL,
                            NULL);
}

/* ---- From one to the other ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_mere_value(gpucore_compiler *c, gpucore_node *node) {
    int is_const_struct = node->type->record && node->type->qualifiers == GPUCORE_CONST;
    if (!gpucore_names_object(node) && !node->is_literal && !is_const_struct) return node;
    node = gpucore_node_copy(c, node);
    node->is_mere_value = 1;
    node->is_literal = 0;
    if (is_const_struct) node->type = gpucore_type_plain(c, node->type);
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_temporary_copy(gpucore_compiler *c, gpucore_node *node) {
    if (gpucore_node_is_place(node))
        node = gpucore_node_new(c, GPUCORE_NODE_COMMA, node->token, gpucore_type_plain(c, node->type),
                                gpucore_node_zero(c, node->token, gpucore_type_basic(GPUCORE_TYPE_INT)), node, NULL);
    return gpucore_mere_value(c, node);
}

GPUCORE_INTERNAL gpucore_node *gpucore_temporary_for(gpucore_compiler *c, const gpucore_node *value) {
    gpucore_variable *variable =
        gpucore_variable_new(c, value->token, gpucore_intern(c, "kept"), gpucore_type_plain(c, value->type));
    variable->is_temporary = variable->is_changed = 1;
    return gpucore_node_variable(c, value->token, variable);
}

/* The place, once `effect` has happened. */
static gpucore_node *gpucore_place_after(gpucore_compiler *c, gpucore_node *effect, gpucore_node *place) {
    if (!gpucore_node_has_effects(effect)) return place;
    return gpucore_check_dereference(c, place->token,
                                     gpucore_check_comma(c, effect, gpucore_check_address(c, place->token, place)));
}

/* The address is taken once, since the assignment may change what it is computed from. */
static gpucore_node *gpucore_place_of_assignment(gpucore_compiler *c, gpucore_node *node) {
    if (node->operands[0]->kind == GPUCORE_NODE_VARIABLE) return gpucore_place_after(c, node, node->operands[0]);
    gpucore_node *address = gpucore_check_address(c, node->token, node->operands[0]),
                 *kept = gpucore_temporary_for(c, address);
    gpucore_node *place = gpucore_check_dereference(c, node->token, kept);
    return gpucore_place_after(
        c,
        gpucore_check_comma(c, gpucore_node_assign(c, kept, address), gpucore_node_assign(c, place, node->operands[1])),
        place);
}

GPUCORE_INTERNAL gpucore_node *gpucore_place_of_object(gpucore_compiler *c, gpucore_node *node) {
    const gpucore_token *token = node->token;
    gpucore_node **operands = node->operands;
    if (!gpucore_names_object(node) || node->is_named_constant) {
        gpucore_node *kept = gpucore_temporary_for(c, node);
        return gpucore_place_after(c, gpucore_node_assign(c, kept, node), kept);
    }
    if (gpucore_node_is_place(node)) return node;
    switch (node->kind) {
    case GPUCORE_NODE_MEMBER:
        return gpucore_field_of(c, token, gpucore_place_of_object(c, operands[0]), node->as.field);
    case GPUCORE_NODE_INDEX: return gpucore_check_index(c, token, gpucore_place_of_object(c, operands[0]), operands[1]);
    case GPUCORE_NODE_COMMA: return gpucore_place_after(c, operands[0], gpucore_place_of_object(c, operands[1]));
    case GPUCORE_NODE_ASSIGN: return gpucore_place_of_assignment(c, node);
    default: break;
    }
    gpucore_node *first = gpucore_check_address(c, token, gpucore_place_of_object(c, operands[1]));
    gpucore_node *second = gpucore_check_address(c, token, gpucore_place_of_object(c, operands[2]));
    return gpucore_check_dereference(c, token, gpucore_check_select(c, token, operands[0], first, second));
}

/* ---- Bases ---- */

/* Stops short at a base that has no field. */
static gpucore_node *gpucore_follow_base_fields(gpucore_compiler *c, gpucore_node *node,
                                                const gpucore_lang_type *base) {
    while (node->type->record != base->record && node->type->record->base_field)
        node = gpucore_field_of(c, node->token, node, node->type->record->base_field);
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_base_value(gpucore_compiler *c, gpucore_node *node,
                                                  const gpucore_lang_type *base) {
    node = gpucore_follow_base_fields(c, node, base);
    return node->type->record == base->record ? node
                                              : gpucore_check_comma(c, node, gpucore_node_zero(c, node->token, base));
}

GPUCORE_INTERNAL gpucore_node *gpucore_base_object(gpucore_compiler *c, gpucore_node *node,
                                                   const gpucore_lang_type *base) {
    if (node->type->record == base->record) return node;
    if (!gpucore_names_object(node) && gpucore_type_is_empty(node->type)) return gpucore_base_value(c, node, base);
    node = gpucore_follow_base_fields(c, gpucore_place_of_object(c, node), base);
    if (node->type->record == base->record) return node;
    const gpucore_lang_type *pointer = gpucore_type_derived(
        c, GPUCORE_TYPE_POINTER, gpucore_type_qualified(c, gpucore_type_plain(c, base), node->type->qualifiers));
    return gpucore_check_dereference(c, node->token,
                                     gpucore_node_new(c, GPUCORE_NODE_CONVERT, node->token, pointer,
                                                      gpucore_check_address(c, node->token, node), NULL, NULL));
}
