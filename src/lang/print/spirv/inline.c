/* Writes functions out in their callers, for a driver that would leave a large kernel's variables in memory if it had
 * to do that itself. */
#include "src/lang/print/spirv/spirv.h"

enum { GPUCORE_SPV_MOST_INLINED_NODES = 1 << 18, GPUCORE_SPV_MOST_INLINED_HEIGHT = 400 };

/* ---- Which functions ---- */

/* SPIR-V can't leave two constructs at once, and needs a way through every loop's step. So a function stays one if it
 * returns from a loop or a switch, may never end, or is called by a step. */
static void gpucore_spv_keep_awkward(gpucore_compiler *c, gpucore_lang_function *function, const gpucore_node *node,
                                     int is_step) {
    if (!node) return;
    gpucore_spend(c, 1);
    if (node->kind == GPUCORE_NODE_CALL && is_step) node->as.function->stays_whole = 1;
    if (gpucore_jumps_caught_by(node) && (!node->operands[0] || gpucore_jumps_out_of(c, node) & GPUCORE_JUMP_RETURN))
        function->stays_whole = 1;
    for (int i = 0; i < node->count; i++) {
        int follows_body = (gpucore_is_loop(node) && i == 1) || (node->kind == GPUCORE_NODE_DO && i == 0);
        gpucore_spv_keep_awkward(c, function, node->operands[i], is_step || follows_body);
    }
}

/* Adds the nodes to the function's tally, with those of what it inlines, and returns their height. */
static int gpucore_spv_measure(gpucore_lang_function *function, const gpucore_node *node) {
    if (!node) return 0;
    const gpucore_lang_function *callee =
        node->kind == GPUCORE_NODE_CALL && node->as.function->is_inlined ? node->as.function : NULL;
    int height = callee ? callee->inlined_height : 0;
    if (function->tally <= GPUCORE_SPV_MOST_INLINED_NODES) function->tally += 1 + (callee ? callee->tally : 0);
    for (int i = 0; i < node->count; i++) {
        int inner = gpucore_spv_measure(function, node->operands[i]);
        if (inner > height) height = inner;
    }
    return height + 1;
}

/* Inlines the functions of up to this many nodes, and returns how many the module then has. */
static size_t gpucore_spv_inline_up_to(gpucore_lang_module *module, size_t most_nodes) {
    size_t total = 0;
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->tally = 0;
        function->inlined_height = gpucore_spv_measure(function, function->body);
        function->is_inlined = !function->stays_whole && function->tally <= most_nodes &&
                               function->inlined_height <= GPUCORE_SPV_MOST_INLINED_HEIGHT;
        if (!function->is_inlined) total += function->tally;
    }
    return total;
}

GPUCORE_INTERNAL void gpucore_spv_choose_inlined(gpucore_lang_module *module) {
    if (!(module->compiler->request->device.quirks & GPUCORE_QUIRK_LATE_INLINING)) return;
    module->kernel->stays_whole = 1;
    if (module->finale) module->finale->stays_whole = 1;
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        gpucore_spv_keep_awkward(module->compiler, function, function->body, 0);
    }
    size_t most_nodes = GPUCORE_SPV_MOST_INLINED_NODES;
    while (gpucore_spv_inline_up_to(module, most_nodes) > GPUCORE_SPV_MOST_INLINED_NODES && most_nodes) most_nodes /= 8;
}

/* ---- Their code ---- */

static gpucore_spv_id gpucore_spv_run_straight(gpucore_spv *s, const gpucore_node *body) {
    for (int i = 0; i + 1 < body->count; i++) gpucore_spv_statement(s, body->operands[i]);
    const gpucore_node *last = body->operands[body->count - 1];
    gpucore_spv_mark_line(s, last->token);
    return gpucore_spv_expression(s, last->operands[0]);
}

/* A `return` is then a break from a switch that has only a default. */
static void gpucore_spv_run_in_switch(gpucore_spv *s, const gpucore_node *body) {
    gpucore_spv_label end = gpucore_spv_new_label(s), only = gpucore_spv_new_label(s);
    gpucore_spv_write(s, &s->code, GPUCORE_OpSelectionMerge, 2, end.id, 0);
    gpucore_spv_write(s, &s->code, GPUCORE_OpSwitch, 2, gpucore_spv_uint(s, 0), only.id);
    s->block = 0;
    s->on_return = &end;
    gpucore_spv_enter(s, &only);
    gpucore_spv_statement(s, body);
    gpucore_spv_enter(s, &end);
}

static int gpucore_spv_ends_in_only_return(gpucore_compiler *c, const gpucore_node *body) {
    for (int i = 0; i + 1 < body->count; i++)
        if (gpucore_jumps_out_of(c, body->operands[i])) return 0;
    const gpucore_node *last = body->count ? body->operands[body->count - 1] : NULL;
    return last && last->kind == GPUCORE_NODE_RETURN && last->operands[0];
}

static gpucore_spv_id gpucore_spv_run_body(gpucore_spv *s) {
    const gpucore_lang_function *function = s->function;
    const gpucore_node *body = function->body;
    const int gives_value = gpucore_spv_returns_value(function);
    if (gives_value && gpucore_spv_ends_in_only_return(s->compiler, body)) return gpucore_spv_run_straight(s, body);

    gpucore_spv_id type = gpucore_spv_returned_type(s, function);
    if (gives_value) s->result = gpucore_spv_new_variable(s, GPUCORE_StorageClassFunction, type, NULL);
    if (gpucore_jumps_out_of(s->compiler, body))
        gpucore_spv_run_in_switch(s, body);
    else
        gpucore_spv_statement(s, body);
    return gives_value ? gpucore_spv_value(s, GPUCORE_OpLoad, type, 1, s->result) : 0;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_inline(gpucore_spv *s, const gpucore_node *call,
                                                   const gpucore_spv_id *arguments) {
    const gpucore_lang_function *caller = s->function;
    gpucore_spv_label *outer_return = s->on_return;
    gpucore_spv_id outer_result = s->result;
    s->function = call->as.function;
    gpucore_spv_take_parameters(s, arguments);
    gpucore_spv_id value = gpucore_spv_run_body(s);
    s->function = caller;
    s->on_return = outer_return;
    s->result = outer_result;
    gpucore_spv_mark_line(s, call->token);
    return value;
}
