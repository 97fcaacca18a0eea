/* Blocks, and SPIR-V's structured branches and loops. Code that no thread can reach is left out. */
#include "src/lang/print/spirv/spirv.h"

GPUCORE_INTERNAL void gpucore_spv_branch(gpucore_spv *s, gpucore_spv_label *to) {
    if (!s->block) return;
    gpucore_spv_write(s, &s->code, GPUCORE_OpBranch, 1, to->id);
    to->is_reached = 1;
    s->block = 0;
}

GPUCORE_INTERNAL void gpucore_spv_branch_if(gpucore_spv *s, gpucore_spv_id condition, gpucore_spv_label *yes,
                                            gpucore_spv_label *no) {
    gpucore_spv_write(s, &s->code, GPUCORE_OpBranchConditional, 3, condition, yes->id, no->id);
    yes->is_reached = no->is_reached = 1;
    s->block = 0;
}

GPUCORE_INTERNAL void gpucore_spv_enter(gpucore_spv *s, gpucore_spv_label *label) {
    gpucore_spv_branch(s, label);
    gpucore_spv_write(s, &s->code, GPUCORE_OpLabel, 1, label->id);
    s->block = label->id;
    s->token = NULL; /* a line ends with its block */
}

GPUCORE_INTERNAL void gpucore_spv_merge(gpucore_spv *s, gpucore_spv_label *end) {
    gpucore_spv_enter(s, end);
    if (end->is_reached) return;
    gpucore_spv_write(s, &s->code, GPUCORE_OpUnreachable, 0);
    s->block = 0;
}

GPUCORE_INTERNAL void gpucore_spv_begin_if(gpucore_spv *s, gpucore_spv_id condition, gpucore_spv_label *otherwise,
                                           gpucore_spv_label *end) {
    gpucore_spv_label then = gpucore_spv_new_label(s);
    gpucore_spv_write(s, &s->code, GPUCORE_OpSelectionMerge, 2, end->id, 0);
    gpucore_spv_branch_if(s, condition, &then, otherwise);
    gpucore_spv_enter(s, &then);
}

GPUCORE_INTERNAL gpucore_spv_loop gpucore_spv_begin_loop(gpucore_spv *s, uint32_t control) {
    gpucore_spv_loop loop;
    loop.header = gpucore_spv_new_label(s);
    loop.step = gpucore_spv_new_label(s);
    loop.end = gpucore_spv_new_label(s);
    gpucore_spv_label first = gpucore_spv_new_label(s);
    gpucore_spv_enter(s, &loop.header);
    gpucore_spv_write(s, &s->code, GPUCORE_OpLoopMerge, 3, loop.end.id, loop.step.id, control);
    gpucore_spv_enter(s, &first);
    return loop;
}

GPUCORE_INTERNAL void gpucore_spv_leave_unless(gpucore_spv *s, gpucore_spv_loop *loop, gpucore_spv_id condition) {
    gpucore_spv_label rest = gpucore_spv_new_label(s);
    gpucore_spv_branch_if(s, condition, &rest, &loop->end);
    gpucore_spv_enter(s, &rest);
}

GPUCORE_INTERNAL void gpucore_spv_end_loop(gpucore_spv *s, gpucore_spv_loop *loop) {
    gpucore_spv_branch(s, &loop->header);
    gpucore_spv_merge(s, &loop->end);
}
