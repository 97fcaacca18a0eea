/* Faults. A thread reports one by a store, and never by a trap, which would lose the device or, on ROCm, end the
 * process. After a failed assertion it then stops, by returning from each function in turn.
 *
 *     out[i] = checked(i);         int result = checked(i);
 *                                  if (stopped) return;
 *                                  out[i] = result;
 */
#include "src/lang/lower/lower.h"

/* ---- Reporting ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_fault_word(const gpucore_lowering *pass, const gpucore_token *token,
                                                  unsigned qualifiers) {
    gpucore_compiler *c = pass->compiler;
    gpucore_lang_module *module = pass->module;
    const gpucore_lang_type *word = gpucore_type_basic(GPUCORE_TYPE_UINT);
    if (!module->fault_word) {
        module->fault_word = gpucore_variable_new(c, token, gpucore_intern(c, "fault"),
                                                  gpucore_type_derived(c, GPUCORE_TYPE_POINTER, word));
        module->fault_word->target = gpucore_region_new(c, GPUCORE_SPACE_GLOBAL);
    }
    gpucore_list_add_new(c, &pass->function->captures, module->fault_word);

    gpucore_node *pointer = gpucore_node_variable(c, token, module->fault_word);
    if (qualifiers) {
        word = gpucore_type_qualified(c, word, qualifiers);
        pointer = gpucore_node_new(c, GPUCORE_NODE_CONVERT, token, gpucore_type_derived(c, GPUCORE_TYPE_POINTER, word),
                                   pointer, NULL, NULL);
        pointer->region = module->fault_word->target;
    }
    return gpucore_node_new(c, GPUCORE_NODE_DEREFERENCE, token, word, pointer, NULL, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_report_fault(const gpucore_lowering *pass, const gpucore_token *token,
                                                    const char *text, unsigned flags) {
    gpucore_compiler *c = pass->compiler;
    gpucore_lang_list *faults = &pass->module->faults;
    if (token->file->is_builtin) token = pass->module->kernel->token;
    const char *message = gpucore_intern(c, gpucore_spell(c, "%s:%d: %s", token->file->name, token->line, text))->text;
    gpucore_list_add_new(c, faults, message);
    unsigned number = 1;
    while (faults->items[number - 1] != message) number++;
    gpucore_node *word = gpucore_fault_word(pass, token, 0);
    return gpucore_node_assign(c, word, gpucore_node_integer(c, token, word->type, number | flags));
}

static gpucore_node *gpucore_lower_report(gpucore_lowering *pass, gpucore_node *node) {
    if (node->kind != GPUCORE_NODE_NATIVE || !(node->own_traits & GPUCORE_TRAIT_REPORTS)) return node;
    return gpucore_report_fault(pass, pass->function->token, node->as.text, GPUCORE_LANG_FAULT_UNSUPPORTED);
}

GPUCORE_INTERNAL gpucore_node *gpucore_call_check(const gpucore_lowering *pass, const gpucore_token *blamed,
                                                  const char *name, gpucore_node *argument) {
    gpucore_node *call = gpucore_call_builtin(pass, blamed, name, argument);
    gpucore_lowering inside = {pass->compiler, pass->module, call->as.function};
    inside.function->token = blamed;
    inside.function->body = gpucore_rewrite(&inside, inside.function->body, gpucore_lower_report);
    return call;
}

GPUCORE_INTERNAL void gpucore_lower_reports(gpucore_lang_module *module) {
    int has_reports = 0;
    for (int i = 0; i < module->functions.count; i++)
        has_reports |= (gpucore_function_at(module, i)->body->traits & GPUCORE_TRAIT_REPORTS) != 0;
    if (!has_reports) return;
    gpucore_rewrite_module(module, gpucore_lower_report);
    gpucore_relink(module);
}

/* ---- Stopping ---- */

static gpucore_node *gpucore_stopped(const gpucore_lowering *pass, const gpucore_token *token) {
    gpucore_list_add_new(pass->compiler, &pass->function->captures, pass->module->stopped);
    return gpucore_node_variable(pass->compiler, token, pass->module->stopped);
}

static gpucore_node *gpucore_early_return(const gpucore_lowering *pass, const gpucore_token *token) {
    return gpucore_node_new(pass->compiler, GPUCORE_NODE_RETURN, token, NULL,
                            gpucore_zero_result(pass->compiler, pass->function), NULL, NULL);
}

static gpucore_node *gpucore_stop_in_value(const gpucore_lowering *pass, gpucore_lang_list *statements,
                                           gpucore_node *node);
static gpucore_node *gpucore_stop_in_block(const gpucore_lowering *pass, gpucore_node *block);

/* The choice as an `if`, which assigns its value to `chosen` unless that is NULL. */
static gpucore_node *gpucore_choice_as_if(gpucore_compiler *c, const gpucore_node *choice, gpucore_node *chosen) {
    gpucore_node *arms[2];
    for (int i = 0; i < 2; i++) {
        gpucore_node *value = gpucore_arm_of_choice(c, choice, i);
        arms[i] = gpucore_block_of(c, chosen ? gpucore_node_assign(c, chosen, value) : value, NULL);
    }
    return gpucore_node_new(c, GPUCORE_NODE_IF, choice->token, NULL, choice->operands[0], arms[0], arms[1]);
}

/* Writes out the parts of the expression that may stop the thread, and returns what is left of it. */
static gpucore_node *gpucore_stop_in_value(const gpucore_lowering *pass, gpucore_lang_list *statements,
                                           gpucore_node *node) {
    gpucore_compiler *c = pass->compiler;
    if (!node || !(node->traits & GPUCORE_TRAIT_STOPS)) return node;
    if (node->kind == GPUCORE_NODE_BLOCK) return gpucore_stop_in_block(pass, node);
    if (gpucore_is_choice(node)) {
        gpucore_node *chosen = gpucore_declare_as(c, statements, "chosen", gpucore_zero_like(c, node));
        gpucore_list_add(c, statements, gpucore_stop_in_value(pass, statements, gpucore_choice_as_if(c, node, chosen)));
        return chosen;
    }
    if (node->kind == GPUCORE_NODE_COMMA) {
        gpucore_list_add(c, statements, gpucore_stop_in_value(pass, statements, node->operands[0]));
        return gpucore_stop_in_value(pass, statements, node->operands[1]);
    }

    gpucore_node *copy = gpucore_node_copy(c, node), *result = gpucore_truth(c, node->token, 0);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = gpucore_stop_in_value(pass, statements, copy->operands[i]);
    gpucore_node_update(c, copy);
    if (!(node->own_traits & GPUCORE_TRAIT_STOPS)) return copy;

    if (node->kind == GPUCORE_NODE_NATIVE) {
        gpucore_list_add(c, statements, gpucore_report_fault(pass, node->token, node->as.text, 0));
        gpucore_list_add(c, statements, gpucore_set_flag(c, gpucore_stopped(pass, node->token), 1));
        gpucore_list_add(c, statements, gpucore_early_return(pass, node->token));
        return result;
    }
    if (node->type->kind == GPUCORE_TYPE_VOID)
        gpucore_list_add(c, statements, copy);
    else
        result = gpucore_declare_as(c, statements, "result", copy);
    gpucore_list_add(c, statements,
                     gpucore_new_if(c, gpucore_stopped(pass, node->token), gpucore_early_return(pass, node->token)));
    return result;
}

/* The same loop, with its condition and its step at the top of its body, where statements may stand. */
static gpucore_node *gpucore_open_loop(gpucore_compiler *c, gpucore_lang_list *statements, const gpucore_node *loop) {
    gpucore_node *again = gpucore_declare_as(c, statements, "again", gpucore_truth(c, loop->token, 0));
    gpucore_node *body = loop->operands[2];
    if (loop->operands[0]) {
        gpucore_node *test = gpucore_break_unless(c, loop->operands[0]);
        body = gpucore_block_after(c, loop->kind == GPUCORE_NODE_DO ? gpucore_new_if(c, again, test) : test, body);
    }
    if (loop->operands[1]) body = gpucore_block_after(c, gpucore_new_if(c, again, loop->operands[1]), body);
    return gpucore_node_new(c, GPUCORE_NODE_LOOP, loop->token, NULL, NULL, gpucore_set_flag(c, again, 1), body);
}

static void gpucore_stop_in_statement(const gpucore_lowering *pass, gpucore_lang_list *statements, gpucore_node *node) {
    if (gpucore_is_choice(node) && node->traits & GPUCORE_TRAIT_STOPS)
        node = gpucore_choice_as_if(pass->compiler, node, NULL);
    for (int i = 0; i < 2 && gpucore_is_loop(node); i++)
        if (node->operands[i] && node->operands[i]->traits & GPUCORE_TRAIT_STOPS)
            node = gpucore_open_loop(pass->compiler, statements, node);
    gpucore_list_add(pass->compiler, statements, gpucore_stop_in_value(pass, statements, node));
}

/* New variables get a block of their own, since a switch may not jump past them. */
static gpucore_node *gpucore_stop_in_block(const gpucore_lowering *pass, gpucore_node *block) {
    gpucore_compiler *c = pass->compiler;
    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < block->count; i++) {
        gpucore_node *statement = block->operands[i];
        gpucore_lang_list own = {NULL, 0, 0};
        gpucore_stop_in_statement(pass, statement->kind == GPUCORE_NODE_DECLARE ? &statements : &own, statement);
        if (own.count)
            gpucore_list_add(c, &statements,
                             own.count > 1 ? gpucore_new_block(c, statement->token, &own) : own.items[0]);
    }
    return gpucore_new_block(c, block->token, &statements);
}

GPUCORE_INTERNAL void gpucore_stop_at_faults(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    gpucore_lang_function *kernel = module->kernel;
    if (!(kernel->body->traits & GPUCORE_TRAIT_STOPS)) return;
    gpucore_lang_list first = {NULL, 0, 0};
    module->stopped = gpucore_declare_as(c, &first, "stopped", gpucore_truth(c, kernel->token, 0))->as.variable;
    module->stopped->is_hoisted = 1;
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lowering pass = gpucore_pass_over(module, i);
        pass.function->body = gpucore_stop_in_value(&pass, NULL, pass.function->body);
    }
    kernel->body = gpucore_block_after(c, gpucore_node_at(&first, 0), kernel->body);
    gpucore_relink(module);
}
