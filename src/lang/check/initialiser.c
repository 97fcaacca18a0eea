/* Lists in braces. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

GPUCORE_INTERNAL gpucore_node *gpucore_check_field_value(gpucore_compiler *c, gpucore_node *value,
                                                         const gpucore_field *field) {
    if (!field->is_reference) return gpucore_check_convert(c, value, field->type);
    gpucore_node *referent =
        gpucore_check_convert(c, value, gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, field->type->base));
    return gpucore_check_convert(c, gpucore_check_address(c, value->token, gpucore_place_of_object(c, referent)),
                                 field->type);
}

/* The parts that are not given are zero, unless some have default values or constructors. */
static gpucore_node *gpucore_complete_aggregate(gpucore_compiler *c, const gpucore_token *token,
                                                const gpucore_lang_type *type, gpucore_lang_list *parts) {
    gpucore_nest(c, token, 1);
    while (gpucore_type_needs_construction(type) && (size_t)parts->count < gpucore_type_part_count(type))
        gpucore_list_add(c, parts, gpucore_default_part(c, token, type, (size_t)parts->count));
    gpucore_nest(c, token, -1);
    return gpucore_node_of_list(c, GPUCORE_NODE_AGGREGATE, token, gpucore_type_plain(c, type), parts);
}

/* Takes items from `*next` on. An inner aggregate without braces of its own takes as many as it needs. */
static gpucore_node *gpucore_fill_aggregate(gpucore_compiler *c, const gpucore_node *braces, int *next,
                                            const gpucore_lang_type *type) {
    gpucore_lang_list parts = {NULL, 0, 0};
    gpucore_node *base = *next < braces->count && gpucore_is_for_empty_base(braces->operands[*next], type)
                             ? braces->operands[(*next)++]
                             : NULL;
    int is_open = type->kind == GPUCORE_TYPE_ARRAY && !type->length;
    while (*next < braces->count && (is_open || (size_t)parts.count < gpucore_type_part_count(type))) {
        const gpucore_lang_type *part = gpucore_type_part(type, (size_t)parts.count, NULL);
        gpucore_node *item = braces->operands[*next];
        if (gpucore_lacks_braces(c, item, part)) {
            gpucore_list_add(c, &parts, gpucore_fill_aggregate(c, braces, next, part));
            continue;
        }
        gpucore_list_add(c, &parts,
                         type->record ? gpucore_check_field_value(
                                            c, item, (const gpucore_field *)type->record->fields.items[parts.count])
                                      : gpucore_check_convert(c, item, part));
        ++*next;
    }
    if (is_open) type = gpucore_type_array(c, braces->token, type->base, (uint64_t)parts.count);
    return gpucore_check_comma(c, base, gpucore_complete_aggregate(c, braces->token, type, &parts));
}

/* C++ prefers such a constructor for braces, however many items they hold. */
static void gpucore_refuse_list_constructors(gpucore_compiler *c, const gpucore_record *record) {
    gpucore_lang_list constructors = gpucore_own_functions(c, record, GPUCORE_CONSTRUCTOR_NAME);
    for (int i = 0; i < constructors.count; i++) {
        const gpucore_token *open = ((const gpucore_declaration *)constructors.items[i])->parameters;
        gpucore_spend(c, (size_t)open->span);
        for (const gpucore_token *token = open; token < open + open->span; token++)
            if (gpucore_token_is(token, "initializer_list"))
                gpucore_reject(c, token, "std::initializer_list is not supported; call a constructor with parentheses");
    }
    if (record->inherits_constructors) gpucore_refuse_list_constructors(c, record->base->record);
}

GPUCORE_INTERNAL gpucore_node *gpucore_convert_braces(gpucore_compiler *c, gpucore_node *braces,
                                                      const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_VOID || (type->kind != GPUCORE_TYPE_ARRAY && !type->size))
        gpucore_reject(c, braces->token, "cannot initialise '%s' with braces", gpucore_type_describe(c, type));
    gpucore_node *only =
        braces->count == 1 && braces->operands[0]->kind != GPUCORE_NODE_BRACES ? braces->operands[0] : NULL;
    int is_copy = only && gpucore_type_steps_to_base(only->type, type) >= 0;
    int lists_fields = braces->token->file->is_builtin && braces->count > 1; /* so that blockDim costs no call */
    if (type->record && type->record->has_constructors && !lists_fields) {
        if (braces->count && gpucore_token_is(braces->token, "{")) gpucore_refuse_list_constructors(c, type->record);
        gpucore_node *made = only ? gpucore_check_cast(c, braces->token, only, type)
                                  : gpucore_check_construction(c, braces->token, type, braces->operands, braces->count);
        if (made) return made;
    }
    if (!braces->count && !gpucore_type_needs_construction(type)) return gpucore_node_zero(c, braces->token, type);
    int used = 1;
    gpucore_node *value;
    if (!gpucore_type_is_aggregate(type) || is_copy) {
        value = gpucore_mere_value(c, gpucore_check_convert(c, braces->operands[0], type));
    } else {
        used = 0;
        value = gpucore_fill_aggregate(c, braces, &used, type);
    }
    if (used < braces->count)
        gpucore_reject(c, braces->operands[used]->token, "excess elements in the initialiser of '%s'",
                       gpucore_type_describe(c, type));
    return value;
}
