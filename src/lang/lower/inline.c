/* A call, written out in its caller. */
#include "src/lang/lower/lower.h"

/* From here on, the variable means its twin. One that other functions name stays as it is. */
static gpucore_variable *gpucore_twin(gpucore_compiler *c, gpucore_variable *variable) {
    gpucore_variable *twin = variable;
    if (!variable->is_hoisted) {
        twin = GPUCORE_LANG_NEW(c, gpucore_variable);
        *twin = *variable;
        twin->meaning = NULL;
    }
    variable->meaning = gpucore_node_variable(c, variable->token, twin);
    return twin;
}

static gpucore_node *gpucore_with_twins(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return NULL;
    gpucore_node *copy = gpucore_node_copy(c, node);
    if (node->kind == GPUCORE_NODE_DECLARE) copy->as.variable = gpucore_twin(c, node->as.variable);
    if (node->kind == GPUCORE_NODE_VARIABLE && node->as.variable->meaning)
        copy->as.variable = node->as.variable->meaning->as.variable;
    for (int i = 0; i < node->count; i++) copy->operands[i] = gpucore_with_twins(c, node->operands[i]);
    return copy;
}

GPUCORE_INTERNAL gpucore_node *gpucore_inline_call(const gpucore_lowering *pass, const gpucore_node *call) {
    gpucore_compiler *c = pass->compiler;
    const gpucore_lang_function *callee = call->as.function;
    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < callee->temporaries.count; i++)
        gpucore_list_add(c, &pass->function->temporaries,
                         gpucore_twin(c, gpucore_variable_at(&callee->temporaries, i)));
    for (int i = 0; i < call->count; i++) {
        gpucore_variable *parameter = gpucore_twin(c, gpucore_variable_at(&callee->parameters, i));
        gpucore_list_add(c, &statements, gpucore_node_declare(c, parameter, call->operands[i]));
    }
    gpucore_list_add(c, &statements, gpucore_with_twins(c, callee->body));
    return gpucore_new_block(c, call->token, &statements);
}
