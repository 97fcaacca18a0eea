/* The order of the passes. */
#include "src/lang/lower/lower.h"

static int gpucore_has_only_tuned_functions(const gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++) {
        const gpucore_token *token = gpucore_function_at(module, i)->token;
        if (!token->file->is_builtin && !gpucore_is_tuned(module->compiler, token)) return 0;
    }
    return 1;
}

GPUCORE_INTERNAL void gpucore_lower(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    int has_free_threads = gpucore_target_has_ptx(c); /* NVIDIA's cards schedule each alone */
    int needs_whole_blocks = !has_free_threads && !gpucore_facts_of_target(c)->lets_threads_return;
    module->is_tuned = gpucore_has_only_tuned_functions(module);

    if (!has_free_threads) gpucore_check_meetings(module);
    if (needs_whole_blocks) gpucore_keep_warps_in_step(module);
    gpucore_lower_waits(module);
    gpucore_lower_reports(module);
    gpucore_stop_at_faults(module);
    gpucore_flatten(module);
    if (needs_whole_blocks) gpucore_converge(module);
    gpucore_work_around_quirks(module);
    gpucore_check_loop_rounds(module);
}
