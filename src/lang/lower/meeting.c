/* On NVIDIA's cards, threads in the two arms of a branch can meet at a barrier or a shuffle. Elsewhere the arms run in
 * turn, and they would miss each other, unless join.c can help. Whether they part depends on the data and the block's
 * shape, so a kernel in which they might gets checks, from builtin/warps.cuh, that report a fault if they do. */
#include "src/lang/lower/lower.h"

/* A group is a part of the threads that may meet without the others. It takes two to miss each other. The lanes that
 * skipped a shuffle make a second group at any later one, where the first would have waited for them. */
typedef struct gpucore_group_search {
    const gpucore_lang_module *module;
    unsigned trait;
    const gpucore_token *branch; /* the latest to make a group */
} gpucore_group_search;

static size_t gpucore_count_groups(gpucore_group_search *search, const gpucore_node *node);

/* Of the node's operands from `first` to before `end`, which only some threads reach because of `branch`. */
static size_t gpucore_count_groups_after(gpucore_group_search *search, const gpucore_node *branch,
                                         const gpucore_node *node, int first, int end) {
    size_t groups = 0;
    unsigned traits = 0;
    for (int i = first; i < end; i++) {
        groups += gpucore_count_groups(search, node->operands[i]);
        if (node->operands[i]) traits |= node->operands[i]->traits;
    }
    if (groups || !(traits & search->trait)) return groups;
    if (!search->branch || !branch->token->file->is_builtin) search->branch = branch->token;
    return branch->kind == GPUCORE_NODE_SWITCH ? 2 : 1;
}

static size_t gpucore_count_groups(gpucore_group_search *search, const gpucore_node *node) {
    if (!node || !(node->traits & search->trait)) return 0;
    gpucore_spend(search->module->compiler, 1);
    int splits = gpucore_splits_threads(search->module, node);
    size_t groups = node->kind == GPUCORE_NODE_CALL ? node->as.function->tally : 0;
    for (int i = 0; i < node->count; i++) {
        const gpucore_node *part = node->operands[i];
        if (groups && part && part->traits & search->trait & GPUCORE_TRAIT_WARP_MEETING) groups++;
        groups += splits && i && !gpucore_is_loop(node) ? gpucore_count_groups_after(search, node, node, i, i + 1)
                                                        : gpucore_count_groups(search, part);
        if (node->kind == GPUCORE_NODE_BLOCK && gpucore_varying_jumps(search->module, part)) {
            groups += gpucore_count_groups_after(search, part, node, i + 1, node->count);
            break;
        }
    }
    /* Each round of a loop may make its group anew. */
    if (gpucore_is_loop(node) && groups) return 2;
    if (gpucore_is_loop(node) && splits) search->branch = node->token, groups = 1;
    return groups > 2 ? 2 : groups;
}

/* Returns a branch that may make threads miss each other at such meetings, or NULL. */
static const gpucore_token *gpucore_find_parting(gpucore_lang_module *module, unsigned trait) {
    gpucore_group_search search = {module, trait, NULL};
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->tally = function->traits & GPUCORE_TRAIT_LOCKSTEP ? 0 : gpucore_count_groups(&search, function->body);
    }
    return module->kernel->tally > 1 ? search.branch : NULL;
}

static void gpucore_begin_with(const gpucore_lowering *pass, gpucore_node *statement) {
    pass->function->body = gpucore_block_after(pass->compiler, statement, pass->function->body);
}

/* A meeting is a built-in function, whose first parameter is the mask if it is a warp's. */
static void gpucore_check_meetings_of(gpucore_lang_module *module, unsigned trait, const char *start,
                                      const char *check) {
    gpucore_compiler *c = module->compiler;
    const gpucore_token *branch = gpucore_find_parting(module, trait);
    if (!branch) return;
    for (int i = 0, count = module->functions.count; i < count; i++) {
        gpucore_lowering pass = gpucore_pass_over(module, i);
        if (pass.function == module->kernel)
            gpucore_begin_with(&pass, gpucore_call_builtin(&pass, branch, start, NULL));
        if (!(pass.function->traits & trait)) continue;
        gpucore_node *argument =
            trait == GPUCORE_TRAIT_WARP_MEETING
                ? gpucore_node_variable(c, branch, gpucore_variable_at(&pass.function->parameters, 0))
                : gpucore_truth(c, branch, 1);
        gpucore_begin_with(&pass, gpucore_call_check(&pass, branch, check, argument));
    }
    gpucore_relink(module);
}

/* A barrier that is the target's own text has no body to put the check in. */
static gpucore_node *gpucore_call_barrier(gpucore_lowering *pass, gpucore_node *node) {
    int is_barrier = node->kind == GPUCORE_NODE_NATIVE && node->own_traits & GPUCORE_TRAIT_BLOCK_MEETING;
    return is_barrier ? gpucore_call_builtin(pass, node->token, "__checked_barrier", NULL) : node;
}

GPUCORE_INTERNAL void gpucore_check_meetings(gpucore_lang_module *module) {
    if (!(module->kernel->body->traits & GPUCORE_TRAITS_OF_MEETINGS)) return;
    gpucore_find_varying(module);
    if (!gpucore_find_parting(module, GPUCORE_TRAITS_OF_MEETINGS)) return;
    gpucore_find_actions(module);
    gpucore_rewrite_module(module, gpucore_join_arms);
    gpucore_relink(module);
    if (module->is_tuned) return;
    gpucore_find_varying(module);
    if (gpucore_find_parting(module, GPUCORE_TRAIT_BLOCK_MEETING)) {
        gpucore_rewrite_module(module, gpucore_call_barrier);
        gpucore_relink(module);
        gpucore_check_meetings_of(module, GPUCORE_TRAIT_BLOCK_MEETING, "__start_checking_threads", "__check_threads");
    }
    gpucore_check_meetings_of(module, GPUCORE_TRAIT_WARP_MEETING, "__start_checking_lanes", "__check_lanes");
}
