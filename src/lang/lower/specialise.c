/* Copies each function once for every kind of memory that its pointers and references lead to. This is the walk over a
 * body, which finds where each pointer leads. */
#include "src/lang/lower/specialise.h"
#include "src/lang/check/check.h"

/* ---- Places ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_address_of(gpucore_compiler *c, gpucore_node *place,
                                                  const gpucore_lang_type *referent) {
    if (place->kind == GPUCORE_NODE_DEREFERENCE) return place->operands[0];
    gpucore_node *address =
        gpucore_node_new(c, GPUCORE_NODE_ADDRESS, place->token, gpucore_type_derived(c, GPUCORE_TYPE_POINTER, referent),
                         place, NULL, NULL);
    address->region = gpucore_region_of_place(c, place);
    address->map = gpucore_map_of_value(c, place);
    return address;
}

GPUCORE_INTERNAL gpucore_node *gpucore_target_of(gpucore_compiler *c, gpucore_node *pointer,
                                                 const gpucore_lang_type *type) {
    if (pointer->kind == GPUCORE_NODE_ADDRESS && !(type->qualifiers & GPUCORE_VOLATILE)) return pointer->operands[0];
    gpucore_node *place = gpucore_node_new(c, GPUCORE_NODE_DEREFERENCE, pointer->token, type, pointer, NULL, NULL);
    gpucore_take_map(c, place, pointer->map);
    return place;
}

/* ---- Variables ---- */

/* Tables and __constant__ variables lie in one buffer. */
static gpucore_node *gpucore_specialise_constant(gpucore_lang_module *module, const gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    gpucore_variable *variable = node->as.variable;
    if (!module->constant_base) {
        const gpucore_lang_type *bytes = gpucore_type_derived(
            c, GPUCORE_TYPE_POINTER, gpucore_type_qualified(c, gpucore_type_basic(GPUCORE_TYPE_UCHAR), GPUCORE_CONST));
        module->constant_base = gpucore_variable_new(c, node->token, gpucore_intern(c, "constants"),
                                                     gpucore_type_qualified(c, bytes, GPUCORE_RESTRICT));
        module->constant_base->target = gpucore_region_new(c, GPUCORE_SPACE_GLOBAL);
        module->constant_base->target->is_read_only = 1;
    }
    if (!variable->is_listed) {
        variable->is_listed = 1;
        variable->offset =
            gpucore_align_up(module->constant_bytes, variable->type->alignment > 16 ? variable->type->alignment : 16);
        module->constant_bytes = variable->offset + variable->type->size;
        if (module->constant_bytes > GPUCORE_MAX_OBJECT_BYTES)
            gpucore_reject(c, node->token, "the constants are larger than %d MB; pass a buffer instead",
                           GPUCORE_MAX_OBJECT_BYTES >> 20);
        gpucore_list_add(c, &module->constants, variable);
    }
    gpucore_list_add_new(c, &module->current->captures, module->constant_base);

    gpucore_node *base = gpucore_node_variable(c, node->token, module->constant_base);
    gpucore_node *start = gpucore_node_new(
        c, GPUCORE_NODE_ADVANCE, node->token, base->type, base,
        gpucore_node_integer(c, node->token, gpucore_type_basic(GPUCORE_TYPE_INT), variable->offset), NULL);
    gpucore_node *pointer =
        gpucore_node_new(c, GPUCORE_NODE_CONVERT, node->token,
                         gpucore_type_derived(c, GPUCORE_TYPE_POINTER, variable->type), start, NULL, NULL);
    start->region = pointer->region = base->region;
    return gpucore_target_of(c, pointer, variable->type);
}

static gpucore_node *gpucore_specialise_variable(gpucore_lang_module *module, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    gpucore_variable *variable = node->as.variable;
    if (variable->storage == GPUCORE_STORAGE_CONSTANT) return gpucore_specialise_constant(module, node);
    if (variable->storage == GPUCORE_STORAGE_SHARED) {
        if (!variable->is_listed) gpucore_list_add(c, &module->shared, variable);
        variable->is_listed = 1;
        if (gpucore_facts_of_target(c)->passes_shared) gpucore_list_add_new(c, &module->current->captures, variable);
        return node;
    }
    if (variable->copy != module->current) {
        if (!variable->is_temporary)
            gpucore_reject(c, node->token,
                           "'%s' is used in its own initialiser or by another function; assign it first, or pass it",
                           variable->name->text);
        gpucore_variable *temporary = gpucore_variable_like(c, variable, variable->type);
        gpucore_list_add(c, &module->current->temporaries, temporary);
        variable->meaning = gpucore_node_variable(c, node->token, temporary);
        variable->copy = module->current;
    }
    gpucore_node *meaning = gpucore_node_copy(c, variable->meaning);
    meaning->token = node->token;
    return meaning;
}

static gpucore_node *gpucore_specialise_block(gpucore_lang_module *module, const gpucore_node *block) {
    gpucore_compiler *c = module->compiler;
    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < block->count; i++) {
        gpucore_node *statement = block->operands[i];
        if (!statement->token->file->is_builtin) c->latest = statement->token;
        if (statement->kind != GPUCORE_NODE_DECLARE) {
            gpucore_list_add(c, &statements, gpucore_specialise_node(module, statement));
            continue;
        }
        gpucore_bindings bindings = {{NULL, 0, 0}, {NULL, 0, 0}, 0};
        gpucore_variable *variable = statement->as.variable;
        gpucore_node *value = statement->operands[0];
        int is_bound =
            variable->type->kind == GPUCORE_TYPE_REFERENCE && gpucore_names_object(value) && !value->is_named_constant;
        variable->meaning =
            gpucore_bind(c, &bindings, variable,
                         is_bound ? gpucore_specialise_object(module, value) : gpucore_specialise_node(module, value));
        variable->copy = module->current;
        for (int k = 0; k < bindings.variables.count; k++)
            gpucore_list_add(c, &statements,
                             gpucore_node_declare(c, gpucore_variable_at(&bindings.variables, k),
                                                  gpucore_node_at(&bindings.values, k)));
    }
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, block->token, NULL, &statements);
}

/* ---- Pointers ---- */

static gpucore_node *gpucore_as_int(gpucore_compiler *c, gpucore_node *index) {
    return gpucore_check_convert(c, index, gpucore_type_basic(GPUCORE_TYPE_INT));
}

/* `&a[i] + n` is `&a[i + n]`, unless the array is a row that the pointer may walk out of. */
static gpucore_node *gpucore_simplify_advance(gpucore_compiler *c, gpucore_node *node) {
    const gpucore_node *address = node->operands[0];
    if (address->kind != GPUCORE_NODE_ADDRESS || address->operands[0]->kind != GPUCORE_NODE_INDEX ||
        !gpucore_binds_in_place(c, address->operands[0]))
        return node;
    const gpucore_node *element = address->operands[0], *array = element->operands[0];
    if (array->kind == GPUCORE_NODE_INDEX && !address->stays_in_row) return node;

    gpucore_node *index = gpucore_as_int(c, node->operands[1]);
    if (!gpucore_node_is_null(element->operands[1]))
        index = gpucore_fold(c, gpucore_node_binary(c, node->token, GPUCORE_OPERATOR_ADD,
                                                    gpucore_as_int(c, element->operands[1]), index));
    if (index->kind == GPUCORE_NODE_CONSTANT && index->as.bits >= array->type->length) return node;
    gpucore_node *moved = gpucore_node_copy(c, address);
    moved->operands[0] = gpucore_node_copy(c, element);
    moved->operands[0]->operands[1] = index;
    gpucore_node_update(c, moved->operands[0]);
    return gpucore_node_update(c, moved);
}

/* The address of the struct of this type that the pointer was made from by way of its bases; or else the pointer. */
static gpucore_node *gpucore_undo_upcast(gpucore_compiler *c, gpucore_node *pointer, const gpucore_lang_type *whole) {
    while (pointer->kind == GPUCORE_NODE_CONVERT && pointer->operands[0]->type->base &&
           gpucore_type_steps_to_base(pointer->operands[0]->type->base, pointer->type->base) >= 0 &&
           pointer->type->base->record != whole->record)
        pointer = pointer->operands[0];
    if (pointer->kind != GPUCORE_NODE_ADDRESS) return pointer;
    gpucore_node *place = pointer->operands[0];
    while (place->type->record != whole->record && place->kind == GPUCORE_NODE_MEMBER &&
           place->as.field == place->as.field->owner->record->base_field)
        place = place->operands[0];
    return place->type->record == whole->record ? gpucore_address_of(c, place, place->type) : pointer;
}

static gpucore_node *gpucore_specialise_conversion(gpucore_lang_module *module, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    gpucore_node *from = node->operands[0];
    if (node->type->kind != GPUCORE_TYPE_POINTER) return node;
    if (from->type->kind != GPUCORE_TYPE_POINTER) {
        gpucore_take_map(c, node, NULL);
        module->reinterprets = 1;
        return node;
    }
    const gpucore_lang_type *target = node->type->base;
    if (gpucore_type_steps_to_base(target, from->type->base) > 0)
        from = node->operands[0] = gpucore_undo_upcast(c, from, target);
    int is_alike = gpucore_type_alike(from->type->base, target);
    int is_kin = is_alike || gpucore_type_steps_to_base(target, from->type->base) > 0 ||
                 gpucore_type_steps_to_base(from->type->base, target) > 0;
    node->region = from->region;
    node->map = is_kin && from->map ? from->map : gpucore_map_for(c, node->type);
    if (!is_kin) {
        gpucore_map_require_global(c, from); /* its bytes may be copied, and no map would follow them */
        module->reinterprets = 1;
    }
    if (!is_alike || from->kind != GPUCORE_NODE_ADDRESS || gpucore_facts_of_target(c)->has_pointers) return node;
    from = gpucore_node_copy(c, from);
    from->type = node->type;
    return from;
}

/* The node is now one of these two, which must then agree. */
static void gpucore_join(gpucore_compiler *c, gpucore_node *node, const gpucore_node *a, const gpucore_node *b) {
    if (b->type->kind == GPUCORE_TYPE_POINTER) gpucore_region_merge(c, node->token, a->region, b->region);
    if (node->kind == GPUCORE_NODE_BINARY || node->kind == GPUCORE_NODE_DISTANCE) return;
    gpucore_map_merge(c, node->token, a->map, b->map);
    node->region = b->region;
    node->map = a->map;
}

static void gpucore_resolve_aggregate(gpucore_compiler *c, gpucore_node *node) {
    node->map = gpucore_map_for(c, node->type);
    for (int i = 0; node->map && i < node->count; i++) {
        const gpucore_field *field =
            node->type->record ? (const gpucore_field *)node->type->record->fields.items[i] : NULL;
        gpucore_map_merge(c, node->operands[i]->token, gpucore_map_of_part(c, node->map, field),
                          gpucore_map_of_value(c, node->operands[i]));
    }
}

GPUCORE_INTERNAL gpucore_node *gpucore_resolve_regions(gpucore_lang_module *module, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    gpucore_node **operands = node->operands;
    switch (node->kind) {
    case GPUCORE_NODE_DEREFERENCE: return gpucore_target_of(c, operands[0], node->type);
    case GPUCORE_NODE_ADDRESS: return gpucore_address_of(c, operands[0], node->type->base);
    case GPUCORE_NODE_CONVERT: return gpucore_specialise_conversion(module, node);
    case GPUCORE_NODE_MEMBER:
        gpucore_take_map(c, node, gpucore_map_of_part(c, operands[0]->map, node->as.field));
        return node;
    case GPUCORE_NODE_INDEX: gpucore_take_map(c, node, operands[0]->map); return node;
    case GPUCORE_NODE_ADVANCE:
        gpucore_join(c, node, operands[0], operands[0]);
        return gpucore_simplify_advance(c, node);
    case GPUCORE_NODE_AGGREGATE: gpucore_resolve_aggregate(c, node); return node;
    case GPUCORE_NODE_RETURN:
        if (!operands[0]) return node;
        if (operands[0]->type->kind == GPUCORE_TYPE_POINTER)
            gpucore_region_merge(c, node->token, module->current->result_region, operands[0]->region);
        gpucore_map_merge(c, node->token, module->current->result_map, operands[0]->map);
        return node;
    case GPUCORE_NODE_ASSIGN:
    case GPUCORE_NODE_BINARY:
    case GPUCORE_NODE_DISTANCE:
    case GPUCORE_NODE_SELECT: gpucore_join(c, node, operands[node->count - 2], operands[node->count - 1]); return node;
    case GPUCORE_NODE_COMMA: gpucore_join(c, node, operands[1], operands[1]); return node;
    default:
        node->map = gpucore_map_for(c, node->type);
        if (node->type->kind == GPUCORE_TYPE_POINTER)
            node->region = gpucore_region_new(c, node->kind == GPUCORE_NODE_CONSTANT ? GPUCORE_SPACE_UNKNOWN
                                                                                     : GPUCORE_SPACE_GLOBAL);
        return node;
    }
}

/* ---- Capabilities ---- */

/* A literal is the likeliest culprit, so one on the first offending line is preferred. */
static void gpucore_note_double(gpucore_lang_module *module, const gpucore_node *node) {
    const gpucore_token *token = node->token->file->is_builtin ? module->compiler->latest : node->token,
                        *first = module->first_double;
    if (!first || (first->kind != GPUCORE_TOKEN_NUMBER && token->kind == GPUCORE_TOKEN_NUMBER &&
                   token->line == first->line && strpbrk(token->name->text, ".eE")))
        module->first_double = token;
}

static void gpucore_check_capabilities(gpucore_lang_module *module, const gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    unsigned present = c->request->device.capabilities,
             missing = node->own_traits & GPUCORE_TRAIT_CAPABILITIES & ~present;
    module->capabilities |= (node->own_traits & GPUCORE_TRAIT_CAPABILITIES) |
                            (node->type->kind == GPUCORE_TYPE_DOUBLE ? GPUCORE_CAPABILITY_F64 : 0);
    if (node->type->kind == GPUCORE_TYPE_DOUBLE) gpucore_note_double(module, node);
    if (missing & GPUCORE_CAPABILITY_ATOMICS_64)
        gpucore_reject_unsupported(c, node->token, "this device has no 64-bit atomics");
    if (missing & GPUCORE_CAPABILITY_PRINTF)
        gpucore_reject_unsupported(c, node->token, "this device has no printf; write to a buffer instead");
}

static void gpucore_require_f64(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    const gpucore_token *token = module->first_double;
    if (!token || c->request->device.capabilities & GPUCORE_CAPABILITY_F64) return;
    const char *advice = token->kind == GPUCORE_TOKEN_NUMBER
                             ? gpucore_spell(c, "%s is a double; write %sf", token->name->text, token->name->text)
                             : "use float instead";
    gpucore_reject_unsupported(c, token, gpucore_spell(c, "this device has no double precision: %s", advice));
}

/* ---- The walk ---- */

/* What a function that returns a reference gives: an address, unless its caller wants only the value. */
static gpucore_node *gpucore_specialise_returned(gpucore_lang_module *module, gpucore_node *value) {
    const gpucore_lang_function *copy = module->current;
    if (!value || copy->definition->result->kind != GPUCORE_TYPE_REFERENCE || copy->gives_referent)
        return gpucore_specialise_node(module, value);
    if (!gpucore_names_variable_object(value))
        gpucore_reject(module->compiler, value->token,
                       "cannot keep a reference to this constant or temporary; return a value, or copy the result");
    return gpucore_address_of(module->compiler, gpucore_specialise_object(module, value), copy->result->base);
}

/* `is_place` where more than its value matters. */
static gpucore_node *gpucore_specialise_in_role(gpucore_lang_module *module, gpucore_node *node, int is_place) {
    gpucore_compiler *c = module->compiler;
    if (!node) return NULL;
    if (node->kind == GPUCORE_NODE_CALL && !node->token->file->is_builtin) c->latest = node->token;
    gpucore_check_capabilities(module, node);
    if (node->kind == GPUCORE_NODE_VARIABLE) return gpucore_specialise_variable(module, node);
    if (node->kind == GPUCORE_NODE_BRACES) gpucore_reject(c, node->token, "a list in braces needs a type here");

    gpucore_nest(c, node->token, 1);
    gpucore_node *copy;
    if (node->kind == GPUCORE_NODE_BLOCK) {
        copy = gpucore_specialise_block(module, node);
    } else if (node->kind == GPUCORE_NODE_CALL) {
        copy = gpucore_specialise_call(module, node, 0);
    } else if (!is_place && gpucore_is_returned_const(node)) {
        copy = gpucore_specialise_call(module, node->operands[0], 1);
    } else {
        int needs_place = node->kind == GPUCORE_NODE_ADDRESS || node->kind == GPUCORE_NODE_ASSIGN ||
                          (is_place && node->kind != GPUCORE_NODE_DEREFERENCE);
        copy = gpucore_node_copy(c, node);
        for (int i = 0; i < node->count; i++)
            copy->operands[i] = node->kind == GPUCORE_NODE_RETURN
                                    ? gpucore_specialise_returned(module, node->operands[i])
                                    : gpucore_specialise_in_role(module, node->operands[i], needs_place && !i);
        copy = gpucore_resolve_regions(module, gpucore_node_update(c, copy));
    }
    gpucore_nest(c, node->token, -1);
    return copy;
}

GPUCORE_INTERNAL gpucore_node *gpucore_specialise_node(gpucore_lang_module *module, gpucore_node *node) {
    return gpucore_specialise_in_role(module, node, 0);
}

GPUCORE_INTERNAL gpucore_node *gpucore_specialise_object(gpucore_lang_module *module, gpucore_node *node) {
    return gpucore_specialise_in_role(module, gpucore_place_of_object(module->compiler, node), 1);
}

/* Declares a local that starts as the argument, and returns it. */
static gpucore_node *gpucore_own_copy(gpucore_compiler *c, gpucore_lang_list *statements, gpucore_node *argument) {
    gpucore_variable *copy = gpucore_variable_like(c, argument->as.variable, argument->type);
    gpucore_list_add(c, statements, gpucore_node_declare(c, copy, argument));
    return gpucore_node_variable(c, argument->token, copy);
}

GPUCORE_INTERNAL void gpucore_specialise(gpucore_lang_module *module, gpucore_lang_function *kernel) {
    gpucore_compiler *c = module->compiler;
    gpucore_bindings bindings = {{NULL, 0, 0}, {NULL, 0, 0}, 0};
    gpucore_lang_list meanings = {NULL, 0, 0}, statements = {NULL, 0, 0};
    c->latest = kernel->token;
    for (int i = 0; i < kernel->parameters.count; i++) {
        const gpucore_variable *parameter = gpucore_variable_at(&kernel->parameters, i);
        const gpucore_lang_type *type = parameter->type;
        if (type->kind == GPUCORE_TYPE_REFERENCE)
            gpucore_reject(c, parameter->token, "a kernel cannot take a reference; take a value or a pointer");
        if (gpucore_type_holds_pointer(type->kind == GPUCORE_TYPE_POINTER ? type->base : type))
            gpucore_reject(
                c, parameter->token,
                "'%s' holds pointers, and pointers stored in memory are not supported; pass each as an argument",
                parameter->name->text);
        gpucore_require_known_layout(c, type->kind == GPUCORE_TYPE_POINTER ? type->base : type);
        gpucore_node *meaning = gpucore_bind(c, &bindings, parameter, NULL);
        if (type->kind == GPUCORE_TYPE_POINTER) {
            meaning->region->space = GPUCORE_SPACE_GLOBAL;
            meaning->region->is_read_only =
                type->qualifiers & GPUCORE_RESTRICT && type->base->qualifiers == GPUCORE_CONST;
        }
        gpucore_check_capabilities(module, meaning);
        if (c->request->device.quirks & GPUCORE_QUIRK_SHARED_STRUCT_ARGUMENTS && type->kind == GPUCORE_TYPE_STRUCT &&
            parameter->is_changed && !(type->qualifiers & GPUCORE_CONST))
            meaning = gpucore_own_copy(c, &statements, meaning);
        gpucore_list_add(c, &meanings, meaning);
    }
    module->kernel = gpucore_make_copy(module, kernel, &meanings, &bindings.variables, 0);
    const gpucore_node *body = module->kernel->body;
    for (int i = 0; i < body->count; i++) gpucore_list_add(c, &statements, body->operands[i]);
    module->kernel->body = gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, body->token, NULL, &statements);
    module->kernel->max_threads = kernel->max_threads;
    module->kernel->min_blocks = kernel->min_blocks;
    gpucore_require_f64(module);
    gpucore_pack_stored_pointers(module);
}
