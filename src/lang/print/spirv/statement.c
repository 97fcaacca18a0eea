/* Statements. */
#include "src/lang/print/spirv/spirv.h"

static void gpucore_spv_if(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_id condition = gpucore_spv_expression(s, node->operands[0]);
    gpucore_spv_label otherwise = gpucore_spv_new_label(s), end = gpucore_spv_new_label(s);
    gpucore_spv_begin_if(s, condition, node->operands[2] ? &otherwise : &end, &end);
    gpucore_spv_statement(s, node->operands[1]);
    if (node->operands[2]) {
        gpucore_spv_branch(s, &end);
        gpucore_spv_enter(s, &otherwise);
        gpucore_spv_statement(s, node->operands[2]);
    }
    gpucore_spv_merge(s, &end);
}

static gpucore_spv_id gpucore_spv_loop_condition(gpucore_spv *s, const gpucore_node *condition) {
    gpucore_spv_mark_line(s, condition->token);
    return gpucore_spv_expression(s, condition);
}

static void gpucore_spv_loop_statement(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_node *condition = node->operands[0], *step = node->operands[1];
    uint64_t unroll = node->as.bits;
    gpucore_spv_loop loop = gpucore_spv_begin_loop(s, unroll == 1 ? GPUCORE_LoopControlDontUnroll
                                                      : unroll    ? GPUCORE_LoopControlUnroll
                                                                  : 0);
    if (condition && node->kind == GPUCORE_NODE_LOOP)
        gpucore_spv_leave_unless(s, &loop, gpucore_spv_loop_condition(s, condition));

    gpucore_spv_label *outer_break = s->on_break, *outer_continue = s->on_continue;
    s->on_break = &loop.end;
    s->on_continue = &loop.step;
    gpucore_spv_statement(s, node->operands[2]);
    s->on_break = outer_break;
    s->on_continue = outer_continue;

    gpucore_spv_enter(s, &loop.step);
    if (loop.step.is_reached && step) gpucore_spv_statement(s, step);
    if (loop.step.is_reached && condition && node->kind == GPUCORE_NODE_DO)
        gpucore_spv_branch_if(s, gpucore_spv_loop_condition(s, condition), &loop.header, &loop.end);
    gpucore_spv_end_loop(s, &loop);
}

/* Whether the statement is the first of a run of labels, which share a block. */
static int gpucore_spv_starts_case(const gpucore_node *body, int position) {
    return body->operands[position]->kind == GPUCORE_NODE_CASE &&
           (!position || body->operands[position - 1]->kind != GPUCORE_NODE_CASE);
}

/* Ends the block with the jump to the cases, whose blocks take the ids that follow `end`'s. */
static void gpucore_spv_jump_to_case(gpucore_spv *s, gpucore_spv_id value, const gpucore_node *body,
                                     gpucore_spv_label *end) {
    gpucore_spv_words targets = {NULL, 0, 0};
    gpucore_spv_id block = 0, otherwise = end->id;
    for (int i = 0; i < body->count; i++) {
        const gpucore_node *label = body->operands[i];
        if (label->kind != GPUCORE_NODE_CASE) continue;
        if (gpucore_spv_starts_case(body, i)) block = gpucore_spv_new_id(s);
        if (label->operands[0]) {
            const uint32_t target[] = {(uint32_t)label->operands[0]->as.bits, block};
            gpucore_spv_append(s, &targets, target, 2);
        } else {
            otherwise = block;
        }
    }
    gpucore_spv_write(s, &s->code, GPUCORE_OpSelectionMerge, 2, end->id, 0);
    size_t start = gpucore_spv_write(s, &s->code, GPUCORE_OpSwitch, 2, value, otherwise);
    gpucore_spv_extend(s, &s->code, start, targets.words, targets.count);
    end->is_reached = otherwise == end->id;
    s->block = 0;
}

static void gpucore_spv_switch(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_node *body = node->operands[1];
    gpucore_spv_id value = gpucore_spv_expression(s, node->operands[0]);
    gpucore_spv_label end = gpucore_spv_new_label(s), latest = end, *outer_break = s->on_break;
    gpucore_spv_jump_to_case(s, value, body, &end);
    s->on_break = &end;
    for (int i = 0; i < body->count; i++) {
        const gpucore_node *statement = body->operands[i];
        if (gpucore_spv_starts_case(body, i)) {
            latest.id++;
            gpucore_spv_enter(s, &latest);
        }
        if (statement->kind == GPUCORE_NODE_DECLARE) { /* a later case may skip this, and still use the variable */
            statement->as.variable->is_changed = 1;
            if (!s->block) gpucore_spv_define(s, statement->as.variable, 0);
        }
        if (statement->kind != GPUCORE_NODE_CASE) gpucore_spv_statement(s, statement);
    }
    s->on_break = outer_break;
    gpucore_spv_merge(s, &end);
}

GPUCORE_INTERNAL void gpucore_spv_statement(gpucore_spv *s, const gpucore_node *node) {
    if (!s->block) return;
    if (node->kind != GPUCORE_NODE_BLOCK) gpucore_spv_mark_line(s, node->token);
    switch (node->kind) {
    case GPUCORE_NODE_BLOCK:
    case GPUCORE_NODE_COMMA:
        for (int i = 0; i < node->count; i++) gpucore_spv_statement(s, node->operands[i]);
        break;
    case GPUCORE_NODE_DECLARE: gpucore_spv_initialise(s, node->as.variable, node->operands[0]); break;
    case GPUCORE_NODE_IF: gpucore_spv_if(s, node); break;
    case GPUCORE_NODE_LOOP:
    case GPUCORE_NODE_DO: gpucore_spv_loop_statement(s, node); break;
    case GPUCORE_NODE_SWITCH: gpucore_spv_switch(s, node); break;
    case GPUCORE_NODE_BREAK: gpucore_spv_branch(s, s->on_break); break;
    case GPUCORE_NODE_CONTINUE: gpucore_spv_branch(s, s->on_continue); break;
    case GPUCORE_NODE_RETURN: gpucore_spv_return(s, node->operands[0]); break;
    default: gpucore_spv_effect(s, node);
    }
}
