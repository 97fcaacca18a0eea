/* OpenCL and Vulkan want all of a block's threads at each barrier, and promise nothing about warps. NVIDIA's and AMD's
 * own compilers let threads return early, and need none of this. */
#include "src/lang/check/check.h"
#include "src/lang/lower/lower.h"

/* Older kernels pass values within a warp through volatile memory, trusting its threads to keep in step.
 * So all of them read before any stores, and all store before any reads again. */
static void gpucore_add_stepped_store(gpucore_lang_module *module, gpucore_lang_function *function,
                                      gpucore_lang_list *statements, gpucore_node *store) {
    gpucore_compiler *c = module->compiler;
    gpucore_variable *value = gpucore_variable_new(c, store->token, gpucore_intern(c, "value"), store->type);
    gpucore_list_add(c, statements, gpucore_node_declare(c, value, store->operands[1]));
    gpucore_list_add(c, statements,
                     gpucore_specialise_builtin_call(module, function, store->token, "__syncwarp", NULL));
    gpucore_list_add(c, statements,
                     gpucore_node_assign(c, store->operands[0], gpucore_node_variable(c, store->token, value)));
    gpucore_list_add(c, statements,
                     gpucore_specialise_builtin_call(module, function, store->token, "__syncwarp", NULL));
}

static int gpucore_is_volatile_memory(gpucore_compiler *c, const gpucore_node *node) {
    return node->type->qualifiers & GPUCORE_VOLATILE && gpucore_node_is_place(node) &&
           gpucore_region_space(gpucore_region_of_place(c, node)) != GPUCORE_SPACE_PRIVATE;
}

/* Splits a statement at its commas, and takes the stores out of `a = b = c`. */
static void gpucore_add_stepped(gpucore_lang_module *module, gpucore_lang_function *function,
                                gpucore_lang_list *statements, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    if (node->kind == GPUCORE_NODE_COMMA) {
        gpucore_add_stepped(module, function, statements, node->operands[0]);
        gpucore_add_stepped(module, function, statements, node->operands[1]);
    } else if (node->kind == GPUCORE_NODE_ASSIGN && gpucore_is_volatile_memory(c, node->operands[0])) {
        gpucore_add_stepped_store(module, function, statements, node);
    } else if (node->kind == GPUCORE_NODE_ASSIGN && node->operands[1]->kind == GPUCORE_NODE_ASSIGN &&
               gpucore_is_volatile_memory(c, node->operands[1]->operands[0]) &&
               !gpucore_node_has_effects(node->operands[1]->operands[0])) {
        gpucore_add_stepped_store(module, function, statements, node->operands[1]);
        gpucore_list_add(
            c, statements,
            gpucore_node_assign(c, node->operands[0], gpucore_node_at(statements, statements->count - 2)->operands[1]));
    } else {
        gpucore_list_add(c, statements, node);
    }
}

/* Returns the node with such stores in step, and with the barriers that its callees have gained. */
static gpucore_node *gpucore_keep_in_step(gpucore_lang_module *module, gpucore_lang_function *function,
                                          gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    if (!node || !gpucore_node_has_effects(node)) return node;
    for (int i = 0; i < node->count; i++) node->operands[i] = gpucore_keep_in_step(module, function, node->operands[i]);
    if (node->kind == GPUCORE_NODE_CALL) node->own_traits |= node->as.function->body->traits & GPUCORE_TRAITS_OF_CALLEE;
    if (node->kind != GPUCORE_NODE_BLOCK) return gpucore_node_update(c, node);

    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < node->count; i++) gpucore_add_stepped(module, function, &statements, node->operands[i]);
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, node->token, NULL, &statements);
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
        int is_loop = statement->kind == GPUCORE_NODE_LOOP || statement->kind == GPUCORE_NODE_DO;
        /* A masked loop has no condition: every block enters it, and leaves it just after a barrier. */
        if (!is_loop || !statement->operands[0] || !(statement->traits & GPUCORE_TRAIT_BARRIER)) continue;
        statement->operands[2] = gpucore_close_loops(c, statement->operands[2], 1);
        gpucore_add_meeting(c, &statements);
    }
    if (is_loop_body) gpucore_add_meeting(c, &statements);
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, block->token, NULL, &statements);
}

/* ---- Tidying up after new calls and parameters ---- */

static void gpucore_relink_function(gpucore_lang_module *module, gpucore_lang_function *function);

static gpucore_node *gpucore_relink(gpucore_lang_module *module, gpucore_lang_function *function, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    if (!node || !gpucore_node_has_effects(node)) return node;
    gpucore_nest(c, node->token, 1);
    for (int i = 0; i < node->count; i++) node->operands[i] = gpucore_relink(module, function, node->operands[i]);
    if (node->kind == GPUCORE_NODE_CALL) {
        gpucore_lang_function *callee = node->as.function;
        gpucore_relink_function(module, callee);
        for (int i = 0; i < callee->captures.count; i++)
            gpucore_list_add_new(c, &function->captures, callee->captures.items[i]);
        if (node->count < callee->parameters.count) { /* it takes a mask, and here every thread is active */
            gpucore_lang_list arguments = {NULL, 0, 0};
            for (int i = 0; i < node->count; i++) gpucore_list_add(c, &arguments, node->operands[i]);
            gpucore_list_add(c, &arguments,
                             gpucore_node_integer(c, node->token, gpucore_type_basic(GPUCORE_TYPE_BOOL), 1));
            node->operands = gpucore_node_of_list(c, GPUCORE_NODE_CALL, node->token, NULL, &arguments)->operands;
            node->count++;
        }
    }
    gpucore_nest(c, node->token, -1);
    return node;
}

/* Lists the function after its callees. */
static void gpucore_relink_function(gpucore_lang_module *module, gpucore_lang_function *function) {
    if (function->is_linked) return;
    function->is_linked = 1;
    gpucore_relink(module, function, function->body);
    gpucore_list_add(module->compiler, &module->functions, function);
}

static void gpucore_relink_all(gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++)
        ((gpucore_lang_function *)module->functions.items[i])->is_linked = 0;
    memset(&module->functions, 0, sizeof module->functions);
    gpucore_relink_function(module, module->kernel);
}

GPUCORE_INTERNAL void gpucore_converge(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    if (gpucore_target_has_ptx(c) || gpucore_target_is(c, GPUCORE_LANG_HIP)) return;
    for (int i = 0, count = module->functions.count; i < count; i++) {
        gpucore_lang_function *function = (gpucore_lang_function *)module->functions.items[i];
        function->body = gpucore_keep_in_step(module, function, function->body);
    }
    gpucore_relink_all(module);

    /* The library's templates keep their threads together by themselves. */
    unsigned traits = module->kernel->body->traits;
    if (!(traits & GPUCORE_TRAIT_BARRIER) || (c->request->allows_native && !(traits & GPUCORE_TRAIT_LOCKSTEP))) return;
    gpucore_find_varying(module);
    for (int i = module->functions.count - 1; i >= 0; i--) {
        gpucore_lang_function *function = (gpucore_lang_function *)module->functions.items[i];
        if (!(function->traits & GPUCORE_TRAIT_LOCKSTEP)) gpucore_predicate(module, function);
        if (gpucore_straightens_barriers(c)) function->body = gpucore_close_loops(c, function->body, 0);
    }
    gpucore_relink_all(module);
}
