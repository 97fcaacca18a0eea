/* Regions, as a union-find forest. */
#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL gpucore_lang_region *gpucore_region_new(gpucore_compiler *c, gpucore_space space) {
    gpucore_lang_region *region = GPUCORE_LANG_NEW(c, gpucore_lang_region);
    region->space = space;
    return region;
}

GPUCORE_INTERNAL gpucore_lang_region *gpucore_region_find(gpucore_lang_region *region) {
    for (; region->merged_into; region = region->merged_into)
        if (region->merged_into->merged_into) region->merged_into = region->merged_into->merged_into;
    return region;
}

GPUCORE_INTERNAL void gpucore_region_merge(gpucore_compiler *c, const gpucore_token *token, gpucore_lang_region *a,
                                           gpucore_lang_region *b) {
    static const char *const names[] = {"", "a thread's own", "shared", "global"};
    a = gpucore_region_find(a);
    b = gpucore_region_find(b);
    if (a == b) return;
    if (a->space == GPUCORE_SPACE_UNKNOWN) {
        a->merged_into = b;
        return;
    }
    if (b->space != GPUCORE_SPACE_UNKNOWN && b->space != a->space)
        gpucore_reject(c, token,
                       "this pointer may lead to %s or to %s memory, but must keep to one kind; use a pointer for each",
                       names[a->space], names[b->space]);
    if (b->space != GPUCORE_SPACE_UNKNOWN) a->is_read_only &= b->is_read_only;
    b->merged_into = a;
}

GPUCORE_INTERNAL gpucore_space gpucore_region_space(gpucore_lang_region *region) {
    gpucore_space space = region ? gpucore_region_find(region)->space : GPUCORE_SPACE_UNKNOWN;
    return space == GPUCORE_SPACE_UNKNOWN ? GPUCORE_SPACE_GLOBAL : space;
}

GPUCORE_INTERNAL gpucore_lang_region *gpucore_region_of_place(gpucore_compiler *c, const gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    if (root->kind == GPUCORE_NODE_DEREFERENCE) return root->operands[0]->region;
    gpucore_variable *variable = root->as.variable;
    if (!variable->home)
        variable->home = gpucore_region_new(c, variable->storage == GPUCORE_STORAGE_SHARED ? GPUCORE_SPACE_SHARED
                                                                                           : GPUCORE_SPACE_PRIVATE);
    return variable->home;
}
