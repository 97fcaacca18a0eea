/* Places, whether reached by name or by address, and copies between them. */
#include "src/lang/print/spirv/spirv.h"

GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_place_at(gpucore_spv_address address) {
    gpucore_spv_place place = {{0, 0, 0, 0, GPUCORE_SPV_PLAIN}, address};
    return place;
}

GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_named_place(gpucore_spv_id pointer, gpucore_spv_id type,
                                                           uint32_t storage) {
    gpucore_spv_place place = {{pointer, type, storage, 0, GPUCORE_SPV_PLAIN}, gpucore_spv_address_in(NULL, 0)};
    return place;
}

GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_scratch(gpucore_spv *s, const gpucore_lang_type *type,
                                                       gpucore_spv_id value) {
    gpucore_spv_id id = gpucore_spv_type(s, type, NULL),
                   variable = gpucore_spv_new_variable(s, GPUCORE_StorageClassFunction, id, NULL);
    gpucore_spv_place place = gpucore_spv_named_place(variable, id, GPUCORE_StorageClassFunction);
    if (value) gpucore_spv_store(s, place.cell, value);
    return place;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_get(gpucore_spv *s, gpucore_spv_place place,
                                                const gpucore_lang_type *type) {
    return place.cell.pointer ? gpucore_spv_load(s, place.cell) : gpucore_spv_move(s, place.address, type, 0);
}

GPUCORE_INTERNAL void gpucore_spv_set(gpucore_spv *s, gpucore_spv_place place, const gpucore_lang_type *type,
                                      gpucore_spv_id value) {
    if (place.cell.pointer)
        gpucore_spv_store(s, place.cell, value);
    else
        gpucore_spv_move(s, place.address, type, value);
}

/* ---- Parts ---- */

static gpucore_spv_place gpucore_spv_named_part(gpucore_spv *s, gpucore_spv_place place, const gpucore_lang_type *part,
                                                gpucore_spv_id index) {
    place.cell.type = gpucore_spv_type(s, part, NULL);
    gpucore_spv_id type = gpucore_spv_pointer_type(s, place.cell.storage, place.cell.type);
    place.cell.pointer = gpucore_spv_value(s, GPUCORE_OpAccessChain, type, 2, place.cell.pointer, index);
    return place;
}

static gpucore_spv_place gpucore_spv_member(gpucore_spv *s, gpucore_spv_place place, const gpucore_field *field) {
    if (place.cell.pointer)
        return gpucore_spv_named_part(s, place, field->type, gpucore_spv_uint(s, (uint32_t)field->position));
    place.address.bytes += field->offset;
    return place;
}

static gpucore_spv_place gpucore_spv_element(gpucore_spv *s, gpucore_spv_place array, const gpucore_lang_type *element,
                                             gpucore_spv_id index) {
    if (array.cell.pointer) return gpucore_spv_named_part(s, array, element, index);
    gpucore_spv_advance(s, &array.address, index, gpucore_type_basic(GPUCORE_TYPE_UINT), element->size);
    return array;
}

/* ---- Copies ---- */

static void gpucore_spv_copy_elements(gpucore_spv *s, gpucore_spv_place to, gpucore_spv_place from,
                                      const gpucore_lang_type *array) {
    gpucore_spv_cell counter =
        gpucore_spv_scratch(s, gpucore_type_basic(GPUCORE_TYPE_UINT), gpucore_spv_uint(s, 0)).cell;
    gpucore_spv_loop loop = gpucore_spv_begin_loop(s, GPUCORE_LoopControlDontUnroll);
    gpucore_spv_id i = gpucore_spv_load(s, counter), length = gpucore_spv_uint(s, (uint32_t)array->length);
    gpucore_spv_leave_unless(s, &loop, gpucore_spv_compare(s, GPUCORE_OpULessThan, i, length));
    from = gpucore_spv_element(s, from, array->base, i);
    gpucore_spv_copy(s, gpucore_spv_element(s, to, array->base, i), from, array->base);
    gpucore_spv_enter(s, &loop.step);
    gpucore_spv_store(s, counter, gpucore_spv_word_op(s, GPUCORE_OpIAdd, i, gpucore_spv_uint(s, 1)));
    gpucore_spv_end_loop(s, &loop);
}

GPUCORE_INTERNAL void gpucore_spv_copy(gpucore_spv *s, gpucore_spv_place to, gpucore_spv_place from,
                                       const gpucore_lang_type *type) {
    gpucore_spend(s->compiler, 8);
    if (!gpucore_spv_is_large(type)) {
        gpucore_spv_set(s, to, type, gpucore_spv_get(s, from, type));
    } else if (type->kind == GPUCORE_TYPE_ARRAY) {
        gpucore_spv_copy_elements(s, to, from, type);
    } else {
        for (int i = 0; i < type->record->fields.count; i++) {
            const gpucore_field *field = (const gpucore_field *)type->record->fields.items[i];
            gpucore_spv_place source = gpucore_spv_member(s, from, field);
            gpucore_spv_copy(s, gpucore_spv_member(s, to, field), source, field->type);
        }
    }
}

/* ---- From an expression ---- */

GPUCORE_INTERNAL gpucore_spv_place gpucore_spv_hold(gpucore_spv *s, const gpucore_node *node) {
    if (gpucore_spv_is_stored(node)) return gpucore_spv_place_of(s, node);
    if (node->kind == GPUCORE_NODE_CALL && gpucore_spv_is_large(node->type)) {
        gpucore_spv_place result = gpucore_spv_scratch(s, node->type, 0);
        gpucore_spv_call(s, node, result.cell.pointer);
        return result;
    }
    if (node->kind == GPUCORE_NODE_MEMBER)
        return gpucore_spv_member(s, gpucore_spv_hold(s, node->operands[0]), node->as.field);
    if (node->kind != GPUCORE_NODE_INDEX) return gpucore_spv_scratch(s, node->type, gpucore_spv_expression(s, node));
    gpucore_spv_place array = gpucore_spv_hold(s, node->operands[0]);
    return gpucore_spv_element(s, array, node->type, gpucore_spv_index(s, node));
}

GPUCORE_INTERNAL void gpucore_spv_compute_into(gpucore_spv *s, gpucore_spv_place to, const gpucore_node *value) {
    if (value->kind == GPUCORE_NODE_AGGREGATE)
        gpucore_spv_set(s, to, value->type, gpucore_spv_expression(s, value));
    else
        gpucore_spv_copy(s, to, gpucore_spv_hold(s, value), value->type);
}
