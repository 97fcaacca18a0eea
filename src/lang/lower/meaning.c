/* In a copy, each of the original's variables has a meaning: usually a new variable. A reference means the target of a
 * new pointer. For SPIR-V, a reference or a fixed pointer into a variable means that variable itself, with only its
 * indices passed along, so that arrays stay plain arrays which a driver can keep in registers.
 */
#include "src/lang/check/check.h"
#include "src/lang/lower/specialise.h"

GPUCORE_INTERNAL gpucore_variable *gpucore_variable_like(gpucore_compiler *c, const gpucore_variable *original,
                                                         const gpucore_lang_type *type) {
    gpucore_variable *variable = gpucore_variable_new(c, original->token, original->name, type);
    variable->alignment = original->alignment;
    if (type->kind == GPUCORE_TYPE_POINTER) variable->target = gpucore_region_new(c, GPUCORE_SPACE_UNKNOWN);
    variable->map = gpucore_map_for(c, type);
    return variable;
}

static gpucore_node *gpucore_bind_value(gpucore_compiler *c, gpucore_bindings *bindings,
                                        const gpucore_variable *original, const gpucore_lang_type *type,
                                        gpucore_node *value) {
    gpucore_variable *variable = gpucore_variable_like(c, original, type);
    if (value && variable->target) {
        if (bindings->crosses_call && gpucore_region_find(value->region)->space == GPUCORE_SPACE_UNKNOWN)
            gpucore_region_merge(c, value->token, value->region, gpucore_region_new(c, GPUCORE_SPACE_GLOBAL));
        variable->target = value->region;
    }
    if (value && value->map) variable->map = value->map;
    gpucore_list_add(c, &bindings->variables, variable);
    gpucore_list_add(c, &bindings->values, value);
    return gpucore_node_variable(c, original->token, variable);
}

/* The same place, with its indices in variables. */
static gpucore_node *gpucore_bind_place(gpucore_compiler *c, gpucore_bindings *bindings,
                                        const gpucore_variable *original, gpucore_node *place) {
    if (place->kind == GPUCORE_NODE_VARIABLE) {
        if (bindings->crosses_call && place->as.variable->storage == GPUCORE_STORAGE_LOCAL)
            place->as.variable->is_hoisted = 1;
        return place;
    }
    place = gpucore_node_copy(c, place);
    place->operands[0] = gpucore_bind_place(c, bindings, original, place->operands[0]);
    if (place->kind == GPUCORE_NODE_INDEX &&
        (bindings->crosses_call || place->operands[1]->kind != GPUCORE_NODE_CONSTANT))
        place->operands[1] =
            gpucore_bind_value(c, bindings, original, gpucore_type_basic(GPUCORE_TYPE_INT),
                               gpucore_check_convert(c, place->operands[1], gpucore_type_basic(GPUCORE_TYPE_INT)));
    return gpucore_node_update(c, place);
}

GPUCORE_INTERNAL int gpucore_binds_in_place(const gpucore_compiler *c, const gpucore_node *place) {
    return !gpucore_facts_of_target(c)->has_pointers && gpucore_node_root(place)->kind == GPUCORE_NODE_VARIABLE;
}

/* An empty base has no field, so it is its struct's address as another type. */
static int gpucore_is_empty_base_in_place(const gpucore_compiler *c, const gpucore_node *place) {
    if (place->kind != GPUCORE_NODE_DEREFERENCE || !gpucore_type_is_empty(place->type) ||
        place->operands[0]->kind != GPUCORE_NODE_CONVERT)
        return 0;
    const gpucore_node *address = place->operands[0]->operands[0];
    return address->kind == GPUCORE_NODE_ADDRESS && gpucore_binds_in_place(c, address->operands[0]);
}

GPUCORE_INTERNAL gpucore_node *gpucore_bind(gpucore_compiler *c, gpucore_bindings *bindings,
                                            const gpucore_variable *original, gpucore_node *value) {
    const gpucore_lang_type *type = original->type;
    if (value && type->kind == GPUCORE_TYPE_REFERENCE) {
        if (!gpucore_node_is_place(value)) return gpucore_bind_value(c, bindings, original, type->base, value);
        gpucore_node *address = gpucore_address_of(c, value, type->base);
        if (gpucore_binds_in_place(c, value) || gpucore_is_empty_base_in_place(c, value))
            return gpucore_bind_place(c, bindings, original, value);
        return gpucore_target_of(c,
                                 gpucore_bind_value(c, bindings, original,
                                                    gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base), address),
                                 type->base);
    }
    if (value && type->kind == GPUCORE_TYPE_STRUCT && value->type->kind == GPUCORE_TYPE_POINTER) /* it is lent */
        return gpucore_target_of(c, gpucore_bind_value(c, bindings, original, value->type, value), type);
    if (!value || value->kind != GPUCORE_NODE_ADDRESS || original->is_changed ||
        !gpucore_binds_in_place(c, value->operands[0]))
        return gpucore_bind_value(c, bindings, original, type, value);

    const gpucore_node *place = value->operands[0];
    gpucore_node *address = gpucore_node_copy(c, value);
    address->operands[0] = gpucore_bind_place(c, bindings, original, value->operands[0]);
    if (original->bound && place->kind == GPUCORE_NODE_INDEX && gpucore_node_is_null(place->operands[1]) &&
        original->bound <= place->operands[0]->type->length)
        address->stays_in_row = 1;
    return gpucore_node_update(c, address);
}

GPUCORE_INTERNAL int gpucore_same_meaning(gpucore_compiler *c, const gpucore_node *a, const gpucore_node *b,
                                          const gpucore_lang_list *a_own, const gpucore_lang_list *b_own) {
    gpucore_spend(c, 1);
    if (a->kind != b->kind || a->stays_in_row != b->stays_in_row ||
        (a->kind == GPUCORE_NODE_MEMBER && a->as.field != b->as.field))
        return 0;
    for (int i = 0; i < a->count; i++)
        if (!gpucore_same_meaning(c, a->operands[i], b->operands[i], a_own, b_own)) return 0;
    if (a->kind != GPUCORE_NODE_VARIABLE || a->as.variable == b->as.variable) return 1;

    int position = 0;
    while (position < a_own->count && a_own->items[position] != a->as.variable) position++;
    if (position >= a_own->count || position >= b_own->count || b_own->items[position] != b->as.variable) return 0;
    return (a->type->kind != GPUCORE_TYPE_POINTER || gpucore_same_region(c, a->region, b->region)) &&
           gpucore_same_map(c, a->type, a->map, b->map);
}
