/* The nodes that passes make. */
#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL gpucore_node *gpucore_truth(gpucore_compiler *c, const gpucore_token *token, int value) {
    return gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_BOOL), (uint64_t)value);
}

GPUCORE_INTERNAL gpucore_node *gpucore_new_block(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_list *statements) {
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, statements);
}

GPUCORE_INTERNAL gpucore_node *gpucore_block_of(gpucore_compiler *c, gpucore_node *first, gpucore_node *second) {
    if (first->kind == GPUCORE_NODE_BLOCK && !second) return first;
    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_list_add(c, &statements, first);
    if (second) gpucore_list_add(c, &statements, second);
    return gpucore_new_block(c, first->token, &statements);
}

GPUCORE_INTERNAL gpucore_node *gpucore_block_after(gpucore_compiler *c, gpucore_node *first,
                                                   const gpucore_node *block) {
    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_list_add(c, &statements, first);
    for (int i = 0; i < block->count; i++) gpucore_list_add(c, &statements, block->operands[i]);
    return gpucore_new_block(c, block->token, &statements);
}

GPUCORE_INTERNAL gpucore_node *gpucore_new_if(gpucore_compiler *c, gpucore_node *condition, gpucore_node *statement) {
    return gpucore_node_new(c, GPUCORE_NODE_IF, condition->token, NULL, condition, gpucore_block_of(c, statement, NULL),
                            NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_new_break(gpucore_compiler *c, const gpucore_token *token) {
    return gpucore_node_of_list(c, GPUCORE_NODE_BREAK, token, NULL, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_break_unless(gpucore_compiler *c, gpucore_node *condition) {
    return gpucore_new_if(c, gpucore_node_not(c, condition), gpucore_new_break(c, condition->token));
}

GPUCORE_INTERNAL gpucore_node *gpucore_set_flag(gpucore_compiler *c, gpucore_node *flag, int value) {
    return gpucore_node_assign(c, flag, gpucore_truth(c, flag->token, value));
}

GPUCORE_INTERNAL gpucore_node *gpucore_declare_as(gpucore_compiler *c, gpucore_lang_list *statements, const char *name,
                                                  gpucore_node *value) {
    gpucore_variable *variable =
        gpucore_variable_new(c, value->token, gpucore_intern(c, name), gpucore_type_plain(c, value->type));
    variable->target = value->region;
    gpucore_list_add(c, statements, gpucore_node_declare(c, variable, value));
    return gpucore_node_variable(c, value->token, variable);
}

GPUCORE_INTERNAL gpucore_node *gpucore_zero_like(gpucore_compiler *c, const gpucore_node *model) {
    gpucore_node *zero = gpucore_node_zero(c, model->token, model->type);
    zero->region = model->region;
    return zero;
}

GPUCORE_INTERNAL gpucore_node *gpucore_zero_result(gpucore_compiler *c, const gpucore_lang_function *function) {
    if (function->result->kind == GPUCORE_TYPE_VOID) return NULL;
    gpucore_node *zero = gpucore_node_zero(c, function->token, function->result);
    zero->region = function->result_region;
    return zero;
}

/* C cannot assign an array, so one that starts as zero gets its parts one by one. */
static void gpucore_assign_parts(gpucore_compiler *c, gpucore_lang_list *statements, gpucore_node *place,
                                 gpucore_node *value) {
    if (place->type->kind != GPUCORE_TYPE_ARRAY) {
        gpucore_list_add(c, statements, gpucore_node_assign(c, place, value));
        return;
    }
    for (int i = 0; i < value->count; i++) {
        gpucore_node *element = gpucore_node_new(
            c, GPUCORE_NODE_INDEX, place->token, place->type->base, place,
            gpucore_node_integer(c, place->token, gpucore_type_basic(GPUCORE_TYPE_INT), (uint64_t)i), NULL);
        element->region = value->operands[i]->region;
        gpucore_assign_parts(c, statements, element, value->operands[i]);
    }
}

GPUCORE_INTERNAL void gpucore_split_declaration(gpucore_compiler *c, gpucore_variable *variable, gpucore_node *value,
                                                gpucore_lang_list *outer, gpucore_lang_list *inner) {
    int starts_as_zero = value && variable->type->kind == GPUCORE_TYPE_ARRAY;
    gpucore_list_add(c, outer, gpucore_node_declare(c, variable, starts_as_zero ? gpucore_zero_like(c, value) : NULL));
    if (value) gpucore_assign_parts(c, inner, gpucore_node_variable(c, variable->token, variable), value);
}

GPUCORE_INTERNAL gpucore_node *gpucore_call_builtin(const gpucore_lowering *pass, const gpucore_token *token,
                                                    const char *name, gpucore_node *argument) {
    return gpucore_specialise_builtin_call(pass->module, pass->function, token, name, argument);
}

GPUCORE_INTERNAL gpucore_node *gpucore_rewrite(gpucore_lowering *pass, gpucore_node *node, gpucore_rewriter rewriter) {
    if (!node) return NULL;
    gpucore_compiler *c = pass->compiler;
    gpucore_spend(c, 1);
    gpucore_node *copy = NULL;
    for (int i = 0; i < node->count; i++) {
        gpucore_node *operand = gpucore_rewrite(pass, node->operands[i], rewriter);
        if (operand == node->operands[i]) continue;
        if (!copy) copy = gpucore_node_copy(c, node);
        copy->operands[i] = operand;
        copy->is_compound = 0;
    }
    return rewriter(pass, copy ? gpucore_node_update(c, copy) : node);
}

GPUCORE_INTERNAL void gpucore_rewrite_module(gpucore_lang_module *module, gpucore_rewriter rewriter) {
    for (int i = 0, count = module->functions.count; i < count; i++) {
        gpucore_lowering pass = gpucore_pass_over(module, i);
        pass.function->body = gpucore_rewrite(&pass, pass.function->body, rewriter);
    }
}
