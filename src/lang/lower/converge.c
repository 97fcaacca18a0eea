/* OpenCL and Vulkan want all of a block's threads at each barrier, and promise nothing about warps. */
#include "src/lang/check/check.h"
#include "src/lang/lower/lower.h"

/* Older kernels pass values within a warp through volatile memory, trusting its threads to keep in step.
 * So all of them read before any stores, and all store before any reads again. */
static void gpucore_add_stepped_store(const gpucore_lowering *pass, gpucore_lang_list *statements,
                                      gpucore_node *store) {
    gpucore_compiler *c = pass->compiler;
    gpucore_node *value = store->operands[1];
    if (value->kind != GPUCORE_NODE_CONSTANT) value = gpucore_declare_as(c, statements, "value", value);
    gpucore_list_add(c, statements, gpucore_call_builtin(pass, store->token, "__warp_step", NULL));
    gpucore_list_add(c, statements, gpucore_node_assign(c, store->operands[0], value));
    gpucore_list_add(c, statements, gpucore_call_builtin(pass, store->token, "__warp_step", NULL));
}

/* Splits a statement at its commas, and takes the stores out of `a = b = c`. */
static void gpucore_add_stepped(const gpucore_lowering *pass, gpucore_lang_list *statements, gpucore_node *node) {
    gpucore_compiler *c = pass->compiler;
    if (node->kind == GPUCORE_NODE_COMMA) {
        gpucore_add_stepped(pass, statements, node->operands[0]);
        gpucore_add_stepped(pass, statements, node->operands[1]);
    } else if (node->kind == GPUCORE_NODE_ASSIGN && gpucore_is_volatile_memory(c, node->operands[0])) {
        gpucore_add_stepped_store(pass, statements, node);
    } else if (node->kind == GPUCORE_NODE_ASSIGN && node->operands[1]->kind == GPUCORE_NODE_ASSIGN &&
               gpucore_is_volatile_memory(c, node->operands[1]->operands[0]) &&
               !gpucore_node_has_effects(node->operands[1]->operands[0])) {
        gpucore_add_stepped_store(pass, statements, node->operands[1]);
        gpucore_list_add(
            c, statements,
            gpucore_node_assign(c, node->operands[0], gpucore_node_at(statements, statements->count - 2)->operands[1]));
    } else {
        gpucore_list_add(c, statements, node);
    }
}

static gpucore_node *gpucore_keep_in_step(gpucore_lowering *pass, gpucore_node *node) {
    if (node->kind != GPUCORE_NODE_BLOCK) return node;
    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < node->count; i++) gpucore_add_stepped(pass, &statements, node->operands[i]);
    return gpucore_new_block(pass->compiler, node->token, &statements);
}

GPUCORE_INTERNAL void gpucore_keep_warps_in_step(gpucore_lang_module *module) {
    gpucore_rewrite_module(module, gpucore_keep_in_step);
    gpucore_relink(module);
}

static void gpucore_add_meeting(gpucore_compiler *c, gpucore_lang_list *statements) {
    const gpucore_node *last = gpucore_node_at(statements, statements->count - 1);
    if (last->kind == GPUCORE_NODE_NATIVE && last->own_traits & GPUCORE_TRAIT_BARRIER) return;
    gpucore_list_add(c, statements, gpucore_check_builtin_call(c, last->token, "__shared_barrier", NULL, NULL));
}

/* A loop that may not run is a branch too. PoCL gets it right if the threads meet at the end of its body, and after it.
 */
static gpucore_node *gpucore_close_loops(gpucore_compiler *c, gpucore_node *block, int is_loop_body) {
    if (block->kind != GPUCORE_NODE_BLOCK || !(block->traits & GPUCORE_TRAIT_BARRIER)) return block;
    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < block->count; i++) {
        gpucore_node *statement = gpucore_close_loops(c, block->operands[i], 0);
        gpucore_list_add(c, &statements, statement);
        /* A masked loop has no condition: every block enters it, and leaves it just after a barrier. */
        if (!gpucore_is_loop(statement) || !statement->operands[0] || !(statement->traits & GPUCORE_TRAIT_BARRIER))
            continue;
        statement->operands[2] = gpucore_close_loops(c, statement->operands[2], 1);
        gpucore_add_meeting(c, &statements);
    }
    if (is_loop_body) gpucore_add_meeting(c, &statements);
    return gpucore_new_block(c, block->token, &statements);
}

static int gpucore_keeps_together(const gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++)
        if (gpucore_function_at(module, i)->traits & GPUCORE_TRAIT_TOGETHER) return 1;
    return 0;
}

GPUCORE_INTERNAL void gpucore_converge(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    unsigned traits = module->kernel->body->traits;
    module->straightens_barriers = (c->request->device.quirks & GPUCORE_QUIRK_BRANCHED_BARRIERS) != 0;
    /* Whoever writes __shared_barrier() sees to it that the whole block gets there. */
    unsigned partings = GPUCORE_TRAIT_BLOCK_MEETING | GPUCORE_TRAIT_LOCKSTEP | GPUCORE_TRAIT_STOPS;
    int may_miss = traits & GPUCORE_TRAIT_DEEP || (traits & partings && !gpucore_keeps_together(module));
    if (!(traits & GPUCORE_TRAIT_BARRIER) || !(may_miss || module->straightens_barriers)) return;
    gpucore_find_varying(module);
    gpucore_predicate(module, GPUCORE_TRAIT_BARRIER);
    for (int i = 0; module->straightens_barriers && i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->body = gpucore_close_loops(c, function->body, 0);
    }
}
