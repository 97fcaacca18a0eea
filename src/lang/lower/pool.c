/* For SPIR-V: finds the variables that must lie in pools, and chooses each pool's cells to suit how it is used. */
#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_stored(const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_POINTER) return gpucore_type_basic(GPUCORE_TYPE_ULONG);
    return gpucore_type_basic(type->kind == GPUCORE_TYPE_BOOL      ? GPUCORE_TYPE_UCHAR
                              : gpucore_type_is_16_bit_float(type) ? GPUCORE_TYPE_USHORT
                                                                   : type->kind);
}

GPUCORE_INTERNAL gpucore_cell_pool *gpucore_pool_of_place(const gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    if (root->kind == GPUCORE_NODE_DEREFERENCE) return gpucore_region_find(root->operands[0]->region)->pool;
    return root->kind == GPUCORE_NODE_VARIABLE && root->as.variable->is_pooled
               ? gpucore_region_find(root->as.variable->home)->pool
               : NULL;
}

/* ---- Which variables ---- */

static void gpucore_pool_admit(gpucore_lang_module *module, const gpucore_node *place) {
    gpucore_compiler *c = module->compiler;
    gpucore_variable *variable = gpucore_node_root(place)->as.variable;
    if (variable->is_pooled) return;
    if (gpucore_type_holds_opaque(variable->type))
        gpucore_reject(c, place->token, "'%s' holds a native type, so no pointer may move through it",
                       variable->name->text);
    gpucore_lang_region *region = gpucore_region_find(gpucore_region_of_place(c, place));
    if (!region->pool) {
        region->pool = GPUCORE_LANG_NEW(c, gpucore_cell_pool);
        region->pool->space = region->space;
        gpucore_list_add(c, &module->pools, region->pool);
    }
    variable->is_pooled = 1;
    gpucore_list_add(c, &region->pool->members, variable);
}

static int gpucore_may_change_operand(gpucore_compiler *c, const gpucore_node *node, int position) {
    if (node->kind == GPUCORE_NODE_ADDRESS || node->kind == GPUCORE_NODE_ASSIGN) return position == 0;
    return node->kind == GPUCORE_NODE_NATIVE && node->own_traits & GPUCORE_TRAIT_VERBATIM &&
           strstr(node->as.text, gpucore_spell(c, "$%d =", position));
}

/* It also finds the variables that change. An array whose length only the launch knows is always pooled. */
static void gpucore_pool_find_members(gpucore_lang_module *module, const gpucore_node *node) {
    if (!node) return;
    if (node->kind == GPUCORE_NODE_VARIABLE && !node->type->size) gpucore_pool_admit(module, node);
    for (int i = 0; i < node->count; i++) {
        const gpucore_node *root =
            gpucore_may_change_operand(module->compiler, node, i) ? gpucore_node_root(node->operands[i]) : NULL;
        if (root && root->kind == GPUCORE_NODE_VARIABLE) {
            root->as.variable->is_changed = 1;
            if (node->kind == GPUCORE_NODE_ADDRESS) gpucore_pool_admit(module, node->operands[i]);
        }
        gpucore_pool_find_members(module, node->operands[i]);
    }
}

/* ---- Which cells ---- */

static void gpucore_pool_note_type(gpucore_compiler *c, gpucore_cell_pool *pool, const gpucore_lang_type *type) {
    gpucore_spend(c, 1);
    type = gpucore_type_innermost(type);
    if (type->kind == GPUCORE_TYPE_STRUCT) {
        if (gpucore_type_lanes(type) > pool->lanes && pool->space == GPUCORE_SPACE_SHARED)
            pool->lanes = gpucore_type_lanes(type);
        for (size_t i = 0; i < gpucore_type_part_count(type); i++)
            gpucore_pool_note_type(c, pool, gpucore_type_part(type, i, NULL));
        return;
    }
    type = gpucore_type_stored(type);
    if (pool->scalar && pool->scalar->size != type->size) pool->has_mixed_sizes = 1;
    if (pool->scalar && pool->scalar != type)
        type = gpucore_type_basic(type->size == 1   ? GPUCORE_TYPE_UCHAR
                                  : type->size == 2 ? GPUCORE_TYPE_USHORT
                                  : type->size == 4 ? GPUCORE_TYPE_UINT
                                                    : GPUCORE_TYPE_ULONG);
    pool->scalar = type;
}

/* A place is accessed unless it is `inner`: part of a larger place, or only there for its address. */
static void gpucore_pool_note_accesses(gpucore_compiler *c, const gpucore_node *node, const gpucore_node *parent,
                                       int is_inner) {
    if (!node) return;
    gpucore_cell_pool *pool = is_inner ? NULL : gpucore_pool_of_place(node);
    if (pool && !pool->is_arguments) {
        if (parent->own_traits & GPUCORE_TRAIT_ATOMIC && node->type->size == 8) pool->wide_atomic = node->token;
        if (parent->own_traits & GPUCORE_TRAIT_ATOMIC && gpucore_type_is_real(node->type)) pool->adds_floats = 1;
        gpucore_pool_note_type(c, pool, node->type);
    }
    int holds_place =
        node->kind == GPUCORE_NODE_MEMBER || node->kind == GPUCORE_NODE_INDEX || node->kind == GPUCORE_NODE_ADDRESS;
    for (int i = 0; i < node->count; i++) gpucore_pool_note_accesses(c, node->operands[i], node, holds_place && i == 0);
}

static void gpucore_pool_choose_cells(gpucore_compiler *c, gpucore_cell_pool *pool) {
    if (!pool->scalar || pool->has_mixed_sizes) pool->scalar = gpucore_type_basic(GPUCORE_TYPE_UINT);
    if (pool->has_mixed_sizes && pool->wide_atomic)
        gpucore_reject_unsupported(
            c, pool->wide_atomic,
            "on this device, a shared array with 64-bit atomics cannot also be used as a narrower type");
    if (!pool->lanes) pool->lanes = 1;
}

static void gpucore_pool_place_members(gpucore_compiler *c, gpucore_cell_pool *pool) {
    for (int i = 0; i < pool->members.count; i++) {
        gpucore_variable *member = gpucore_variable_at(&pool->members, i);
        if (member == c->dynamic_shared && i + 1 < pool->members.count) {
            member = gpucore_variable_at(&pool->members, i + 1);
            pool->members.items[i] = member;
            pool->members.items[i + 1] = c->dynamic_shared;
        }
        /* Kernels cast an array or a struct to float4 without aligning it. */
        size_t alignment = member->alignment > member->type->alignment ? member->alignment : member->type->alignment;
        if (alignment < 16 && gpucore_type_is_aggregate(member->type)) alignment = 16;
        member->offset = gpucore_align_up(pool->size, alignment);
        pool->size = member->offset + member->type->size;
        pool->is_dynamic = !member->type->size;
    }
}

/* ---- Aliased shared memory ---- */

static int gpucore_pools_need_aliases(const gpucore_lang_module *module) {
    for (int i = 0; i < module->pools.count; i++) {
        const gpucore_cell_pool *pool = (const gpucore_cell_pool *)module->pools.items[i];
        if (pool->space != GPUCORE_SPACE_SHARED) continue;
        if (pool->has_mixed_sizes || (pool->adds_floats && !gpucore_type_is_real(pool->scalar))) return 1;
    }
    return 0;
}

/* Vulkan lets either all of a kernel's shared variables overlap or none, so they become one pool. */
static void gpucore_alias_shared(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    gpucore_cell_pool *all = GPUCORE_LANG_NEW(c, gpucore_cell_pool);
    all->space = GPUCORE_SPACE_SHARED;
    all->is_aliased = 1;
    for (int i = 0; i < module->shared.count; i++) {
        gpucore_variable *variable = gpucore_variable_at(&module->shared, i);
        const gpucore_node *place = gpucore_node_variable(c, variable->token, variable);
        gpucore_region_find(gpucore_region_of_place(c, place))->pool = all;
        variable->is_pooled = 1;
        gpucore_list_add(c, &all->members, variable);
    }
    gpucore_pool_place_members(c, all);
}

/* ---- The plan ---- */

GPUCORE_INTERNAL void gpucore_plan_pools(gpucore_lang_module *module, gpucore_cell_pool *arguments) {
    gpucore_compiler *c = module->compiler;
    arguments->is_arguments = arguments->lanes = 1;
    arguments->scalar = gpucore_type_basic(GPUCORE_TYPE_UINT);
    for (int i = 0; i < module->functions.count; i++)
        gpucore_pool_find_members(module, gpucore_function_at(module, i)->body);

    /* A struct that the kernel only reads stays in the argument block. */
    for (int i = 0; i < module->kernel->parameters.count; i++) {
        gpucore_variable *parameter = gpucore_variable_at(&module->kernel->parameters, i);
        if (parameter->type->kind != GPUCORE_TYPE_STRUCT || parameter->is_changed) continue;
        parameter->is_pooled = 1;
        parameter->home = gpucore_region_new(c, GPUCORE_SPACE_PRIVATE);
        parameter->home->pool = arguments;
        parameter->offset = parameter->argument_offset;
    }

    for (int i = 0; i < module->functions.count; i++) {
        const gpucore_node *body = gpucore_function_at(module, i)->body;
        gpucore_pool_note_accesses(c, body, body, 0);
    }
    const int aliases = c->request->device.aliases_shared && gpucore_pools_need_aliases(module);
    if (aliases) gpucore_alias_shared(module);
    for (int i = 0; i < module->pools.count; i++) {
        gpucore_cell_pool *pool = (gpucore_cell_pool *)module->pools.items[i];
        if (aliases && pool->space == GPUCORE_SPACE_SHARED) continue;
        for (int k = 0; pool->space == GPUCORE_SPACE_PRIVATE && k < pool->members.count; k++)
            gpucore_pool_note_type(c, pool, gpucore_variable_at(&pool->members, k)->type);
        gpucore_pool_choose_cells(c, pool);
        gpucore_pool_place_members(c, pool);
    }
}
