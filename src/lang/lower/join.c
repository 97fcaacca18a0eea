/* Lets threads meet that make the same shuffle, vote or barrier in the two arms of an `if`, by taking it out:
 *
 *     if (low) a = __shfl_sync(~0u, x, 16);     if (low) value = x, lane = 16; else value = y, lane = 0;
 *     else b = __shfl_sync(~0u, y, 0);          met = __shfl_sync(~0u, value, lane);
 *                                               if (low) a = met; else b = met;
 */
#include "src/lang/lower/lower.h"

typedef struct gpucore_arm {
    gpucore_lang_list statements;
    int next;              /* the first that is not yet written */
    gpucore_node *meeting; /* its next, once gpucore_arms_meet has found it */
} gpucore_arm;

static void gpucore_unpack_arm(gpucore_compiler *c, gpucore_arm *arm, gpucore_node *statement) {
    if (statement->kind != GPUCORE_NODE_BLOCK || !(statement->traits & GPUCORE_TRAITS_OF_MEETINGS))
        gpucore_list_add(c, &arm->statements, statement);
    else
        for (int i = 0; i < statement->count; i++) gpucore_unpack_arm(c, arm, statement->operands[i]);
}

/* The call that meets, if it is the first thing with an effect that the node does, and it always does it. */
static gpucore_node *gpucore_leading_meeting(gpucore_node *node) {
    if (gpucore_is_loop(node) || node->kind == GPUCORE_NODE_BLOCK) return NULL;
    for (int i = 0, has_acted = 0; i < node->count; i++) {
        gpucore_node *operand = node->operands[i];
        if (operand && operand->traits & GPUCORE_TRAITS_OF_MEETINGS)
            return has_acted || (i && gpucore_is_branching(node)) ? NULL : gpucore_leading_meeting(operand);
        has_acted |= operand && gpucore_node_has_effects(operand);
    }
    return node;
}

/* The position of the arm's next statement that meets, or its count. */
static int gpucore_next_meeting(const gpucore_arm *arm) {
    int at = arm->next;
    while (at < arm->statements.count && !(gpucore_node_at(&arm->statements, at)->traits & GPUCORE_TRAITS_OF_MEETINGS))
        at++;
    return at;
}

/* The forms without a mask are for whichever lanes are there, and so must stay in their arms. */
static int gpucore_are_one_meeting(const gpucore_node *a, const gpucore_node *b) {
    if (!a || !b || a->kind != b->kind) return 0;
    if (a->kind == GPUCORE_NODE_NATIVE) return strcmp(a->as.text, b->as.text) == 0;
    const gpucore_lang_function *function = a->as.function;
    if (function != b->as.function || !function->token->file->is_builtin || !strstr(function->name->text, "_sync"))
        return 0;
    if (!(a->traits & GPUCORE_TRAIT_WARP_MEETING)) return 1;
    const gpucore_node *mask = a->operands[0], *other = b->operands[0];
    return mask->kind == GPUCORE_NODE_CONSTANT && other->kind == GPUCORE_NODE_CONSTANT &&
           mask->as.bits == other->as.bits;
}

static gpucore_node *gpucore_with_replaced(gpucore_compiler *c, gpucore_node *node, const gpucore_node *meeting,
                                           gpucore_node *result) {
    if (node == meeting) return result;
    if (!node || !(node->traits & GPUCORE_TRAITS_OF_MEETINGS)) return node;
    gpucore_node *copy = gpucore_node_copy(c, node);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = gpucore_with_replaced(c, copy->operands[i], meeting, result);
    return gpucore_node_update(c, copy);
}

/* The arm's statements up to `end`. Their variables are declared in `out`, since later parts of the arm use them. */
static gpucore_lang_list gpucore_take_statements(gpucore_compiler *c, gpucore_arm *arm, int end,
                                                 gpucore_lang_list *out) {
    gpucore_lang_list part = {NULL, 0, 0};
    for (; arm->next < end; arm->next++) {
        gpucore_node *statement = gpucore_node_at(&arm->statements, arm->next);
        if (statement->kind == GPUCORE_NODE_DECLARE)
            gpucore_split_declaration(c, statement->as.variable, statement->operands[0], out, &part);
        else
            gpucore_list_add(c, &part, statement);
    }
    return part;
}

static gpucore_node *gpucore_new_if_else(gpucore_compiler *c, const gpucore_token *token, gpucore_node *condition,
                                         const gpucore_lang_list *parts) {
    return gpucore_node_new(c, GPUCORE_NODE_IF, token, NULL, condition, gpucore_new_block(c, token, &parts[0]),
                            gpucore_new_block(c, token, &parts[1]));
}

/* Writes both arms up to their next meeting, and then that. */
static void gpucore_add_joined(gpucore_compiler *c, gpucore_lang_list *out, gpucore_node *condition,
                               gpucore_arm *arms) {
    gpucore_node *joined = gpucore_node_copy(c, arms[0].meeting);
    gpucore_lang_list parts[2];
    for (int k = 0; k < 2; k++) parts[k] = gpucore_take_statements(c, &arms[k], gpucore_next_meeting(&arms[k]), out);
    for (int i = joined->traits & GPUCORE_TRAIT_WARP_MEETING ? 1 : 0; i < joined->count; i++) {
        joined->operands[i] = gpucore_declare_as(c, out, "argument", gpucore_zero_like(c, joined->operands[i]));
        for (int k = 0; k < 2; k++)
            gpucore_list_add(c, &parts[k], gpucore_node_assign(c, joined->operands[i], arms[k].meeting->operands[i]));
    }
    gpucore_list_add(c, out, gpucore_new_if_else(c, condition->token, condition, parts));

    gpucore_node *result = gpucore_truth(c, joined->token, 0);
    if (gpucore_node_update(c, joined)->type->kind == GPUCORE_TYPE_VOID)
        gpucore_list_add(c, out, joined);
    else
        result = gpucore_declare_as(c, out, "met", joined);
    for (int k = 0; k < 2; k++) {
        void **statement = &arms[k].statements.items[arms[k].next];
        *statement = gpucore_with_replaced(c, (gpucore_node *)*statement, arms[k].meeting, result);
    }
}

/* A warp that waits for another may need it to be past its own meeting. */
static int gpucore_arms_meet(gpucore_compiler *c, gpucore_arm *arms) {
    for (gpucore_arm *arm = arms; arm < arms + 2; arm++) {
        int at = gpucore_next_meeting(arm);
        if (at == arm->statements.count) return 0;
        for (int i = arm->next; i < at; i++)
            if (gpucore_actions(c, gpucore_node_at(&arm->statements, i)) & GPUCORE_ACTION_POLLS) return 0;
        arm->meeting = gpucore_leading_meeting(gpucore_node_at(&arm->statements, at));
    }
    return gpucore_are_one_meeting(arms[0].meeting, arms[1].meeting);
}

GPUCORE_INTERNAL gpucore_node *gpucore_join_arms(gpucore_lowering *pass, gpucore_node *node) {
    gpucore_compiler *c = pass->compiler;
    if (node->kind != GPUCORE_NODE_IF || !node->operands[2] || !(node->traits & GPUCORE_TRAITS_OF_MEETINGS) ||
        !gpucore_splits_threads(pass->module, node))
        return node;
    gpucore_arm arms[2] = {{{NULL, 0, 0}, 0, NULL}, {{NULL, 0, 0}, 0, NULL}};
    for (int k = 0; k < 2; k++) gpucore_unpack_arm(c, &arms[k], node->operands[1 + k]);
    if (!gpucore_arms_meet(c, arms)) return node;

    gpucore_lang_list out = {NULL, 0, 0}, rests[2];
    gpucore_node *condition = gpucore_declare_as(c, &out, "condition", node->operands[0]);
    while (gpucore_arms_meet(c, arms)) gpucore_add_joined(c, &out, condition, arms);
    for (int k = 0; k < 2; k++) rests[k] = gpucore_take_statements(c, &arms[k], arms[k].statements.count, &out);
    gpucore_list_add(c, &out, gpucore_new_if_else(c, node->token, condition, rests));
    return gpucore_new_block(c, node->token, &out);
}
