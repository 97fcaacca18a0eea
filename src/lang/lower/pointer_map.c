/* Pointer maps, as a union-find forest whose parts are made when they are first asked for. */
#include "src/lang/lower/specialise.h"

static int gpucore_has_map(const gpucore_lang_type *type) {
    type = gpucore_type_innermost(type);
    return gpucore_type_holds_pointer(type) || (type->record && type->record->is_base_of_pointers);
}

static const gpucore_lang_type *gpucore_mapped_type(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_POINTER ? type->base : type;
}

GPUCORE_INTERNAL gpucore_pointer_map *gpucore_map_for(gpucore_compiler *c, const gpucore_lang_type *type) {
    return gpucore_has_map(gpucore_mapped_type(type)) ? GPUCORE_LANG_NEW(c, gpucore_pointer_map) : NULL;
}

static gpucore_pointer_map *gpucore_map_find(gpucore_pointer_map *map) {
    for (; map->merged_into; map = map->merged_into)
        if (map->merged_into->merged_into) map->merged_into = map->merged_into->merged_into;
    return map;
}

static gpucore_lang_region *gpucore_map_region(gpucore_compiler *c, gpucore_pointer_map *map) {
    map = gpucore_map_find(map);
    if (!map->region) map->region = gpucore_region_new(c, GPUCORE_SPACE_UNKNOWN);
    return gpucore_region_find(map->region);
}

/* With no field, the map of what a pointer points to. One that is missing becomes `spare`, or else a new one. */
static gpucore_pointer_map *gpucore_map_part_or(gpucore_compiler *c, gpucore_pointer_map *map,
                                                const gpucore_field *field, gpucore_pointer_map *spare) {
    map = gpucore_map_find(map);
    if (gpucore_list_add_new(c, &map->fields, field))
        gpucore_list_add(c, &map->parts, spare ? spare : GPUCORE_LANG_NEW(c, gpucore_pointer_map));
    int position = 0;
    while (map->fields.items[position] != field) position++;
    return (gpucore_pointer_map *)map->parts.items[position];
}

static gpucore_pointer_map *gpucore_map_part(gpucore_compiler *c, gpucore_pointer_map *map,
                                             const gpucore_field *field) {
    return gpucore_map_part_or(c, map, field, NULL);
}

GPUCORE_INTERNAL gpucore_pointer_map *gpucore_map_of_part(gpucore_compiler *c, gpucore_pointer_map *whole,
                                                          const gpucore_field *field) {
    if (!whole || !field || field == field->owner->record->base_field) return whole;
    return gpucore_has_map(field->type) ? gpucore_map_part(c, whole, field) : NULL;
}

GPUCORE_INTERNAL gpucore_pointer_map *gpucore_map_of_value(gpucore_compiler *c, const gpucore_node *node) {
    if (node->type->kind != GPUCORE_TYPE_POINTER) return node->map;
    gpucore_pointer_map *map = GPUCORE_LANG_NEW(c, gpucore_pointer_map);
    map->region = node->region;
    if (node->map) {
        gpucore_list_add(c, &map->fields, NULL);
        gpucore_list_add(c, &map->parts, node->map);
    }
    return map;
}

GPUCORE_INTERNAL void gpucore_take_map(gpucore_compiler *c, gpucore_node *node, gpucore_pointer_map *map) {
    node->map = map;
    if (node->type->kind != GPUCORE_TYPE_POINTER) return;
    node->region = map ? gpucore_map_region(c, map) : gpucore_region_new(c, GPUCORE_SPACE_GLOBAL);
    node->map = map && gpucore_has_map(node->type->base) ? gpucore_map_part(c, map, NULL) : NULL;
}

GPUCORE_INTERNAL void gpucore_map_merge(gpucore_compiler *c, const gpucore_token *token, gpucore_pointer_map *a,
                                        gpucore_pointer_map *b) {
    if (!a || !b || (a = gpucore_map_find(a)) == (b = gpucore_map_find(b))) return;
    b->merged_into = a;
    if (b->region) gpucore_region_merge(c, token, gpucore_map_region(c, a), b->region);
    gpucore_nest(c, token, 1);
    for (int i = 0; i < b->parts.count; i++) {
        gpucore_pointer_map *part = (gpucore_pointer_map *)b->parts.items[i];
        gpucore_map_merge(c, token, gpucore_map_part_or(c, a, (const gpucore_field *)b->fields.items[i], part), part);
    }
    gpucore_nest(c, token, -1);
}

/* ---- Questions ---- */

/* In SPIR-V, a pointer that is not global is an offset into one particular pool. */
GPUCORE_INTERNAL int gpucore_same_region(const gpucore_compiler *c, gpucore_lang_region *a, gpucore_lang_region *b) {
    a = gpucore_region_find(a);
    b = gpucore_region_find(b);
    if (a->space == GPUCORE_SPACE_UNKNOWN ||
        (a->space != GPUCORE_SPACE_GLOBAL && !gpucore_facts_of_target(c)->has_pointers))
        return a == b;
    return a->space == b->space && a->is_read_only == b->is_read_only;
}

/* Whether each pointer in a value of this type is known to lead to the same in both maps. Behind a pointer, a base may
 * be part of something that has more. Given `blamed`, it first makes them all lead to global memory. */
static int gpucore_maps_agree(gpucore_compiler *c, const gpucore_lang_type *type, gpucore_pointer_map *a,
                              gpucore_pointer_map *b, int is_pointed_to, const gpucore_token *blamed) {
    type = gpucore_type_innermost(type);
    gpucore_spend(c, 1);
    if (!gpucore_has_map(type)) return 1;
    if (type->kind == GPUCORE_TYPE_POINTER) {
        if (blamed)
            gpucore_region_merge(c, blamed, gpucore_map_region(c, a), gpucore_region_new(c, GPUCORE_SPACE_GLOBAL));
        gpucore_lang_region *region = gpucore_map_region(c, a);
        return region->space != GPUCORE_SPACE_UNKNOWN && gpucore_same_region(c, region, gpucore_map_region(c, b)) &&
               (!gpucore_has_map(type->base) || gpucore_maps_agree(c, type->base, gpucore_map_part(c, a, NULL),
                                                                   gpucore_map_part(c, b, NULL), 1, blamed));
    }
    int agree = !(is_pointed_to && type->record->is_base_of_pointers);
    for (; type; type = type->record->base) {
        for (int i = type->record->base_field != NULL; i < type->record->fields.count; i++) {
            const gpucore_field *field = (const gpucore_field *)type->record->fields.items[i];
            agree &= gpucore_maps_agree(c, field->type, gpucore_map_of_part(c, a, field),
                                        gpucore_map_of_part(c, b, field), is_pointed_to, blamed);
        }
    }
    return agree;
}

GPUCORE_INTERNAL int gpucore_same_map(gpucore_compiler *c, const gpucore_lang_type *type, gpucore_pointer_map *a,
                                      gpucore_pointer_map *b) {
    if (!a || !b) return a == b;
    return gpucore_map_find(a) == gpucore_map_find(b) ||
           gpucore_maps_agree(c, gpucore_mapped_type(type), a, b, type->kind == GPUCORE_TYPE_POINTER, NULL);
}

GPUCORE_INTERNAL int gpucore_map_is_settled(gpucore_compiler *c, const gpucore_lang_type *type,
                                            gpucore_pointer_map *map) {
    return !map || gpucore_maps_agree(c, gpucore_mapped_type(type), map, map, 0, NULL);
}

GPUCORE_INTERNAL void gpucore_map_require_global(gpucore_compiler *c, const gpucore_node *pointer) {
    if (pointer->map) gpucore_maps_agree(c, pointer->type->base, pointer->map, pointer->map, 0, pointer->token);
}

static int gpucore_reaches_unseen(gpucore_compiler *c, gpucore_pointer_map *map, const gpucore_lang_region *region,
                                  gpucore_lang_list *seen) {
    map = gpucore_map_find(map);
    if (!gpucore_list_add_new(c, seen, map)) return 0;
    int reaches = map->region && gpucore_region_find(map->region) == region;
    gpucore_nest(c, c->latest, 1);
    for (int i = 0; i < map->parts.count && !reaches; i++)
        reaches = gpucore_reaches_unseen(c, (gpucore_pointer_map *)map->parts.items[i], region, seen);
    gpucore_nest(c, c->latest, -1);
    return reaches;
}

GPUCORE_INTERNAL int gpucore_map_reaches(gpucore_compiler *c, gpucore_pointer_map *map, gpucore_lang_region *region) {
    gpucore_lang_list seen = {NULL, 0, 0};
    return map && region && gpucore_reaches_unseen(c, map, gpucore_region_find(region), &seen);
}
