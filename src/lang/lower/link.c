/* Tidies up after a pass that has added calls or parameters. */
#include "src/lang/lower/lower.h"

static void gpucore_relink_function(gpucore_lang_module *module, gpucore_lang_function *function);

static void gpucore_relink_call(gpucore_lang_module *module, gpucore_lang_function *caller, gpucore_node *call) {
    gpucore_compiler *c = module->compiler;
    gpucore_lang_function *callee = call->as.function;
    gpucore_relink_function(module, callee);
    call->own_traits |= callee->body->traits & GPUCORE_TRAITS_OF_CALLEE;
    for (int i = 0; i < callee->captures.count; i++)
        gpucore_list_add_new(c, &caller->captures, callee->captures.items[i]);
    if (call->count == callee->parameters.count) return;

    /* It takes a mask, and here every thread is active. */
    gpucore_lang_list arguments = {NULL, 0, 0};
    for (int i = 0; i < call->count; i++) gpucore_list_add(c, &arguments, call->operands[i]);
    gpucore_list_add(c, &arguments, gpucore_truth(c, call->token, 1));
    call->operands = gpucore_node_of_list(c, GPUCORE_NODE_CALL, call->token, NULL, &arguments)->operands;
    call->count++;
}

static void gpucore_relink_node(gpucore_lang_module *module, gpucore_lang_function *function, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    if (!node) return;
    gpucore_spend(c, 1);
    gpucore_nest(c, node->token, 1);
    for (int i = 0; i < node->count; i++) gpucore_relink_node(module, function, node->operands[i]);
    if (node->kind == GPUCORE_NODE_CALL) gpucore_relink_call(module, function, node);
    gpucore_node_update(c, node);
    gpucore_nest(c, node->token, -1);
}

static void gpucore_relink_function(gpucore_lang_module *module, gpucore_lang_function *function) {
    if (function->is_linked) return;
    function->is_linked = 1;
    gpucore_relink_node(module, function, function->body);
    gpucore_list_add(module->compiler, &module->functions, function);
}

GPUCORE_INTERNAL void gpucore_relink(gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++) gpucore_function_at(module, i)->is_linked = 0;
    memset(&module->functions, 0, sizeof module->functions);
    if (module->finale) gpucore_relink_function(module, module->finale);
    gpucore_relink_function(module, module->kernel);
}
