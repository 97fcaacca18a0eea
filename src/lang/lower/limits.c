/* Limits that drivers don't check: how deep branches may nest, how long loops may run, and the size of a stack. */
#include "src/lang/lower/lower.h"

/* ---- Nesting ---- */

/* What may stay nested when a kernel is flattened, and what the printer may add to any depth. */
enum { GPUCORE_SHALLOW_NESTING = 8 };

/* The depth that a driver sees once it has inlined every call. It makes a jump of a branch around all that follows. */
static size_t gpucore_measure_nesting(gpucore_compiler *c, gpucore_node *node, int marks) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    size_t depth = node->kind == GPUCORE_NODE_CALL ? node->as.function->tally : 0, around = 0;
    int is_deep_call = depth > GPUCORE_SHALLOW_NESTING;
    for (int i = 0; i < node->count; i++) {
        gpucore_node *part = node->operands[i];
        if (gpucore_is_loop(node) || (i && gpucore_is_branching(node))) around = 1;
        size_t inner = around + gpucore_measure_nesting(c, part, marks);
        if (inner > depth) depth = inner;
        if (node->kind == GPUCORE_NODE_BLOCK && part->kind != GPUCORE_NODE_BREAK && gpucore_jumps_out_of(c, part))
            around++;
    }
    /* Unrolled, each round of this would be in a branch of the last. */
    if (gpucore_is_loop(node) && gpucore_jumps_out_of(c, node->operands[2]) & ~(unsigned)GPUCORE_JUMP_CONTINUE)
        node->as.bits = 0;
    if (marks && (node->kind == GPUCORE_NODE_CALL ? is_deep_call : depth > GPUCORE_SHALLOW_NESTING))
        node->own_traits |= GPUCORE_TRAIT_DEEP;
    if (marks) gpucore_node_update(c, node);
    return depth;
}

static int gpucore_kernel_nesting(gpucore_lang_module *module, int marks) {
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->tally = gpucore_measure_nesting(module->compiler, function->body, marks);
    }
    return (int)module->kernel->tally;
}

GPUCORE_INTERNAL void gpucore_flatten(gpucore_lang_module *module) {
    int most = module->compiler->request->device.most_nesting;
    /* The other half is for the loops that the driver unrolls unasked. */
    if (!most || gpucore_kernel_nesting(module, 0) <= most / 2) return;
    gpucore_kernel_nesting(module, 1);
    gpucore_predicate(module, GPUCORE_TRAIT_DEEP);
    if (gpucore_kernel_nesting(module, 0) > most - 2 * GPUCORE_SHALLOW_NESTING)
        gpucore_reject_unsupported(module->compiler, module->kernel->token,
                                   "this kernel's loops nest too deeply for this driver; join some of them");
}

/* ---- Rounds of loops ---- */

/* A large struct is copied by a loop. */
static int gpucore_has_loop(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    if (gpucore_is_loop(node) || (node->type->kind == GPUCORE_TYPE_STRUCT && node->type->size > 1024)) return 1;
    for (int i = 0; i < node->count; i++)
        if (gpucore_has_loop(c, node->operands[i])) return 1;
    return 0;
}

GPUCORE_INTERNAL void gpucore_check_loop_rounds(gpucore_lang_module *module) {
    for (int i = 0; module->compiler->request->device.most_loop_rounds && i < module->functions.count; i++) {
        gpucore_lowering pass = gpucore_pass_over(module, i);
        if (!gpucore_has_loop(pass.compiler, pass.function->body)) continue;
        module->finale = gpucore_call_check(&pass, module->kernel->token, "__check_loop_rounds", NULL)->as.function;
        gpucore_relink(module);
        return;
    }
}

/* ---- A thread's own memory ---- */

static size_t gpucore_size_of_variables(const gpucore_lang_list *variables) {
    size_t size = 0;
    for (int i = 0; i < variables->count; i++) size += gpucore_variable_at(variables, i)->type->size;
    return size;
}

static size_t gpucore_measure_variables(gpucore_compiler *c, const gpucore_node *node) {
    const size_t enough = (size_t)1 << 30;
    if (!node) return 0;
    gpucore_spend(c, 1);
    size_t size = node->kind == GPUCORE_NODE_DECLARE ? node->as.variable->type->size
                  : node->kind == GPUCORE_NODE_CALL  ? node->as.function->tally
                                                     : 0;
    for (int i = 0; i < node->count && size < enough; i++) size += gpucore_measure_variables(c, node->operands[i]);
    return size < enough ? size : enough;
}

GPUCORE_INTERNAL size_t gpucore_private_bytes(gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->tally = gpucore_measure_variables(module->compiler, function->body) + function->result->size +
                          gpucore_size_of_variables(&function->parameters) +
                          gpucore_size_of_variables(&function->temporaries);
    }
    return module->kernel->tally;
}
