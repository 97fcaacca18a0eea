/* Variables and their parts. One that never changes is just its value. Most others are SPIR-V's variables, reached by
 * name. Those that pointers lead to lie in pools, and are reached by address, as global memory is. */
#include "src/lang/print/spirv/spirv.h"

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_new_variable(gpucore_spv *s, uint32_t storage, gpucore_spv_id type,
                                                         const char *name) {
    const int is_local = storage == GPUCORE_StorageClassFunction;
    gpucore_spv_id pointer = gpucore_spv_pointer_type(s, storage, type), id = gpucore_spv_new_id(s);
    gpucore_spv_write(s, is_local ? &s->locals : &s->declarations, GPUCORE_OpVariable, 3, pointer, id, storage);
    if (!is_local) gpucore_spv_append_word(s, &s->globals, id);
    if (name) gpucore_spv_give_name(s, id, name);
    return id;
}

static uint32_t gpucore_spv_storage_of(const gpucore_variable *variable) {
    if (variable->storage == GPUCORE_STORAGE_SHARED) return GPUCORE_StorageClassWorkgroup;
    return variable->is_hoisted ? GPUCORE_StorageClassPrivate : GPUCORE_StorageClassFunction;
}

static gpucore_spv_id gpucore_spv_allot(gpucore_spv *s, const gpucore_variable *variable) {
    return gpucore_spv_new_variable(s, gpucore_spv_storage_of(variable),
                                    gpucore_spv_type(s, variable->type, variable->target), variable->name->text);
}

/* A value can't be indexed at run time, and a large one is better left for the driver to take apart. */
static int gpucore_spv_suits_value(const gpucore_lang_type *type) {
    enum { MOST_BYTES = 64 };
    if (type->kind == GPUCORE_TYPE_ARRAY || type->size > MOST_BYTES) return 0;
    for (size_t i = 0; type->kind == GPUCORE_TYPE_STRUCT && i < gpucore_type_part_count(type); i++)
        if (!gpucore_spv_suits_value(gpucore_type_part(type, i, NULL))) return 0;
    return 1;
}

static int gpucore_spv_is_own(const gpucore_variable *variable) {
    return !variable->is_hoisted && !variable->is_pooled;
}

static gpucore_spv_place gpucore_spv_whole(gpucore_spv *s, gpucore_variable *variable) {
    return gpucore_spv_place_of(s, gpucore_node_variable(s->compiler, variable->token, variable));
}

GPUCORE_INTERNAL void gpucore_spv_define(gpucore_spv *s, gpucore_variable *variable, gpucore_spv_id value) {
    variable->is_value =
        gpucore_spv_is_own(variable) && value && !variable->is_changed && gpucore_spv_suits_value(variable->type);
    if (variable->is_value) {
        variable->id = value;
        if (value > s->latest_named) gpucore_spv_give_name(s, s->latest_named = value, variable->name->text);
        return;
    }
    if (gpucore_spv_is_own(variable)) variable->id = gpucore_spv_allot(s, variable);
    if (value) gpucore_spv_set(s, gpucore_spv_whole(s, variable), variable->type, value);
}

GPUCORE_INTERNAL void gpucore_spv_initialise(gpucore_spv *s, gpucore_variable *variable, const gpucore_node *value) {
    const int is_copied = value && gpucore_spv_is_large(variable->type);
    gpucore_spv_define(s, variable, value && !is_copied ? gpucore_spv_expression(s, value) : 0);
    if (is_copied) gpucore_spv_compute_into(s, gpucore_spv_whole(s, variable), value);
}

GPUCORE_INTERNAL void gpucore_spv_adopt(gpucore_spv *s, gpucore_variable *variable, gpucore_spv_place from) {
    if (gpucore_spv_is_own(variable) && from.cell.pointer) {
        gpucore_spv_give_name(s, variable->id = from.cell.pointer, variable->name->text);
        return;
    }
    gpucore_spv_define(s, variable, 0);
    gpucore_spv_copy(s, gpucore_spv_whole(s, variable), from, variable->type);
}

/* ---- Places ---- */

GPUCORE_INTERNAL int gpucore_spv_is_stored(const gpucore_node *node) {
    const gpucore_node *root = gpucore_node_root(node);
    return root->kind == GPUCORE_NODE_DEREFERENCE ||
           (root->kind == GPUCORE_NODE_VARIABLE && !root->as.variable->is_value);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_index(gpucore_spv *s, const gpucore_node *part) {
    if (part->kind == GPUCORE_NODE_MEMBER) return gpucore_spv_uint(s, (uint32_t)part->as.field->position);
    const gpucore_node *index = part->operands[1];
    if (index->kind == GPUCORE_NODE_CONSTANT) return gpucore_spv_uint(s, (uint32_t)index->as.bits);
    return gpucore_spv_convert(s, gpucore_spv_expression(s, index), index->type, gpucore_type_basic(GPUCORE_TYPE_INT));
}

/* Lists the variable, and then the index of each part on the way to the place. */
static void gpucore_spv_chain(gpucore_spv *s, gpucore_spv_words *chain, const gpucore_node *place) {
    if (place->kind != GPUCORE_NODE_VARIABLE) {
        gpucore_spv_chain(s, chain, place->operands[0]);
        gpucore_spv_append_word(s, chain, gpucore_spv_index(s, place));
        return;
    }
    gpucore_variable *variable = place->as.variable;
    if (!variable->id) variable->id = gpucore_spv_allot(s, variable);
    gpucore_spv_append_word(s, chain, variable->id);
}

GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_place_of(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_node *root = gpucore_node_root(node);
    if (!gpucore_spv_is_stored(node)) gpucore_reject(s->compiler, node->token, "expression is not assignable");
    if (root->kind == GPUCORE_NODE_DEREFERENCE || root->as.variable->is_pooled)
        return gpucore_spv_place_at(gpucore_spv_address_of(s, node));

    uint32_t usual[8];
    gpucore_spv_words chain = {usual, 0, GPUCORE_COUNT(usual)};
    gpucore_spv_chain(s, &chain, node);
    const uint32_t storage = gpucore_spv_storage_of(root->as.variable);
    gpucore_spv_id type = gpucore_spv_type_of(s, node), pointer = chain.words[0];
    if (chain.count > 1)
        pointer = gpucore_spv_value_of_list(s, GPUCORE_OpAccessChain, gpucore_spv_pointer_type(s, storage, type),
                                            chain.words, chain.count);
    gpucore_spv_place place = gpucore_spv_named_place(pointer, type, storage);
    if (node->type->qualifiers & GPUCORE_VOLATILE) place.cell.sharing = GPUCORE_SPV_VOLATILE;
    return place;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_fetch(gpucore_spv *s, const gpucore_node *node) {
    if (gpucore_spv_is_stored(node) || node->kind == GPUCORE_NODE_INDEX ||
        (node->kind == GPUCORE_NODE_MEMBER && !gpucore_spv_suits_value(node->operands[0]->type)))
        return gpucore_spv_get(s, gpucore_spv_hold(s, node), node->type);
    if (node->kind == GPUCORE_NODE_VARIABLE) return node->as.variable->id;
    const gpucore_node *whole = node->operands[0];
    return gpucore_spv_part(s, gpucore_spv_expression(s, whole), whole->type, (size_t)node->as.field->position);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_refer(gpucore_spv *s, const gpucore_node *node) {
    if (!gpucore_is_common_memory(s->compiler, node))
        gpucore_reject(s->compiler, s->token, "an atomic needs shared or global memory, not a thread's own variable");
    gpucore_spv_place place = gpucore_spv_place_of(s, node);
    if (place.cell.pointer) return place.cell.pointer;
    int lanes;
    const gpucore_lang_type *scalar = gpucore_spv_stored_scalar(node->type, &lanes);
    if (!scalar || !gpucore_spv_has_cell(&place.address, scalar, lanes))
        gpucore_reject(s->compiler, node->token,
                       "native text can point only to a number or a vector that its array holds");
    return gpucore_spv_cell_at(s, &place.address, scalar, lanes).pointer;
}
