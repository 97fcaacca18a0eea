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

GPUCORE_INTERNAL void gpucore_spv_define(gpucore_spv *s, gpucore_variable *variable, gpucore_spv_id value) {
    const int is_own = !variable->is_hoisted && !variable->is_pooled;
    variable->is_value = is_own && value && !variable->is_changed && gpucore_spv_suits_value(variable->type);
    if (variable->is_value) {
        variable->id = value;
        if (value > s->latest_named) gpucore_spv_give_name(s, s->latest_named = value, variable->name->text);
        return;
    }
    if (is_own) variable->id = gpucore_spv_allot(s, variable);
    if (value) gpucore_spv_assign(s, gpucore_node_variable(s->compiler, variable->token, variable), value);
}

/* ---- By name ---- */

static int gpucore_spv_is_addressed(const gpucore_node *root) {
    return root->kind == GPUCORE_NODE_DEREFERENCE ||
           (root->kind == GPUCORE_NODE_VARIABLE && root->as.variable->is_pooled);
}

static gpucore_spv_id gpucore_spv_index(gpucore_spv *s, const gpucore_node *part) {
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

static gpucore_spv_cell gpucore_spv_named_cell(gpucore_spv *s, const gpucore_node *place) {
    uint32_t usual[8];
    gpucore_spv_words chain = {usual, 0, GPUCORE_COUNT(usual)};
    gpucore_spv_chain(s, &chain, place);
    gpucore_spv_cell cell = {chain.words[0], gpucore_spv_type_of(s, place),
                             gpucore_spv_storage_of(gpucore_node_root(place)->as.variable), 0,
                             place->type->qualifiers & GPUCORE_VOLATILE ? GPUCORE_SPV_VOLATILE : GPUCORE_SPV_PLAIN};
    if (chain.count > 1)
        cell.pointer = gpucore_spv_value_of_list(
            s, GPUCORE_OpAccessChain, gpucore_spv_pointer_type(s, cell.storage, cell.type), chain.words, chain.count);
    return cell;
}

/* ---- Any place ---- */

static gpucore_spv_id gpucore_spv_part_of_value(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_lang_type *type = node->operands[0]->type;
    gpucore_spv_id whole = gpucore_spv_expression(s, node->operands[0]);
    if (node->kind == GPUCORE_NODE_MEMBER) return gpucore_spv_part(s, whole, type, (size_t)node->as.field->position);
    return gpucore_spv_load(
        s, gpucore_spv_element(s, gpucore_spv_scratch(s, type, whole), type, gpucore_spv_index(s, node)));
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_fetch(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_node *root = gpucore_node_root(node);
    if (gpucore_spv_is_addressed(root)) return gpucore_spv_read(s, gpucore_spv_address_of(s, node), node->type);
    if (root->kind == GPUCORE_NODE_VARIABLE && !root->as.variable->is_value)
        return gpucore_spv_load(s, gpucore_spv_named_cell(s, node));
    return node == root ? node->as.variable->id : gpucore_spv_part_of_value(s, node);
}

GPUCORE_INTERNAL void gpucore_spv_assign(gpucore_spv *s, const gpucore_node *place, gpucore_spv_id value) {
    if (!gpucore_node_is_place(place)) gpucore_reject(s->compiler, place->token, "expression is not assignable");
    if (gpucore_spv_is_addressed(gpucore_node_root(place)))
        gpucore_spv_put(s, gpucore_spv_address_of(s, place), place->type, value);
    else
        gpucore_spv_store(s, gpucore_spv_named_cell(s, place), value);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_refer(gpucore_spv *s, const gpucore_node *place) {
    if (!gpucore_node_is_place(place) || !gpucore_is_common_memory(s->compiler, place))
        gpucore_reject(s->compiler, s->token, "an atomic needs shared or global memory, not a thread's own variable");
    if (!gpucore_spv_is_addressed(gpucore_node_root(place))) return gpucore_spv_named_cell(s, place).pointer;
    int lanes;
    const gpucore_lang_type *scalar = gpucore_spv_stored_scalar(place->type, &lanes);
    gpucore_spv_address address = gpucore_spv_address_of(s, place);
    if (!scalar || !gpucore_spv_has_cell(&address, scalar, lanes))
        gpucore_reject(s->compiler, place->token,
                       "native text can point only to a number or a vector that its array holds");
    return gpucore_spv_cell_at(s, &address, scalar, lanes).pointer;
}

/* ---- Scratch variables ---- */

GPUCORE_INTERNAL gpucore_spv_cell gpucore_spv_scratch(gpucore_spv *s, const gpucore_lang_type *type,
                                                      gpucore_spv_id value) {
    gpucore_spv_cell cell = {0, gpucore_spv_type(s, type, NULL), GPUCORE_StorageClassFunction, 0, GPUCORE_SPV_PLAIN};
    cell.pointer = gpucore_spv_new_variable(s, cell.storage, cell.type, NULL);
    if (value) gpucore_spv_store(s, cell, value);
    return cell;
}

GPUCORE_INTERNAL gpucore_spv_cell gpucore_spv_element(gpucore_spv *s, gpucore_spv_cell array,
                                                      const gpucore_lang_type *type, gpucore_spv_id index) {
    gpucore_spv_cell element = array;
    element.type = gpucore_spv_type(s, type->base, NULL);
    element.pointer = gpucore_spv_value(
        s, GPUCORE_OpAccessChain, gpucore_spv_pointer_type(s, array.storage, element.type), 2, array.pointer, index);
    return element;
}
