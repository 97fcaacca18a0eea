/* Copies each function once for every kind of memory that its pointers and references lead to.
 *
 * In a copy, each of the original's variables has a meaning: usually a new variable. A reference means the target of a
 * new pointer. For GLSL, a reference or a fixed pointer into a variable means that variable itself, with only its
 * indices passed along, so that arrays stay plain arrays which a driver can keep in registers.
 */
#include "src/lang/check/check.h"
#include "src/lang/lower/lower.h"
#include "src/lang/parse/parse.h"

/* The new variables behind some meanings, and their first values. */
typedef struct gpucore_bindings {
    gpucore_lang_list variables, values;
    int crosses_call;
} gpucore_bindings;

static gpucore_node *gpucore_specialise_node(gpucore_lang_module *module, gpucore_node *node);

static gpucore_variable *gpucore_variable_like(gpucore_compiler *c, const gpucore_variable *original,
                                               const gpucore_lang_type *type) {
    gpucore_variable *variable = gpucore_variable_new(c, original->token, original->name, type);
    variable->alignment = original->alignment;
    if (type->kind == GPUCORE_TYPE_POINTER) variable->target = gpucore_region_new(c, GPUCORE_SPACE_UNKNOWN);
    return variable;
}

static void gpucore_require_global(gpucore_compiler *c, const gpucore_node *pointer) {
    if (pointer->type->kind == GPUCORE_TYPE_POINTER)
        gpucore_region_merge(c, pointer->token, pointer->region, gpucore_region_new(c, GPUCORE_SPACE_GLOBAL));
}

static gpucore_node *gpucore_address_of(gpucore_compiler *c, gpucore_node *place, const gpucore_lang_type *referent) {
    gpucore_require_global(c, place);
    if (place->kind == GPUCORE_NODE_DEREFERENCE) return place->operands[0];
    gpucore_node *address =
        gpucore_node_new(c, GPUCORE_NODE_ADDRESS, place->token, gpucore_type_derived(c, GPUCORE_TYPE_POINTER, referent),
                         place, NULL, NULL);
    address->region = gpucore_region_of_place(c, place);
    return address;
}

static gpucore_node *gpucore_target_of(gpucore_compiler *c, gpucore_node *pointer, const gpucore_lang_type *type) {
    if (pointer->kind == GPUCORE_NODE_ADDRESS && !(type->qualifiers & GPUCORE_VOLATILE)) return pointer->operands[0];
    gpucore_node *place = gpucore_node_new(c, GPUCORE_NODE_DEREFERENCE, pointer->token, type, pointer, NULL, NULL);
    if (type->kind == GPUCORE_TYPE_POINTER) place->region = gpucore_region_new(c, GPUCORE_SPACE_GLOBAL);
    return place;
}

/* ---- Meanings ---- */

static gpucore_node *gpucore_bind_value(gpucore_compiler *c, gpucore_bindings *bindings,
                                        const gpucore_variable *original, const gpucore_lang_type *type,
                                        gpucore_node *value) {
    gpucore_variable *variable = gpucore_variable_like(c, original, type);
    if (value && variable->target) {
        if (bindings->crosses_call && gpucore_region_find(value->region)->space == GPUCORE_SPACE_UNKNOWN)
            gpucore_require_global(c, value);
        variable->target = value->region;
    }
    gpucore_list_add(c, &bindings->variables, variable);
    gpucore_list_add(c, &bindings->values, value);
    return gpucore_node_variable(c, original->token, variable);
}

static gpucore_node *gpucore_as_int(gpucore_compiler *c, gpucore_node *index) {
    return gpucore_check_convert(c, index, gpucore_type_basic(GPUCORE_TYPE_INT));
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
        place->operands[1] = gpucore_bind_value(c, bindings, original, gpucore_type_basic(GPUCORE_TYPE_INT),
                                                gpucore_as_int(c, place->operands[1]));
    return gpucore_node_update(c, place);
}

static int gpucore_binds_in_place(const gpucore_compiler *c, const gpucore_node *place) {
    return gpucore_target_is(c, GPUCORE_LANG_GLSL) && gpucore_node_root(place)->kind == GPUCORE_NODE_VARIABLE;
}

/* Returns the meaning of a variable that starts as `value`, which may be NULL. */
static gpucore_node *gpucore_bind(gpucore_compiler *c, gpucore_bindings *bindings, const gpucore_variable *original,
                                  gpucore_node *value) {
    const gpucore_lang_type *type = original->type;
    if (value && type->kind == GPUCORE_TYPE_REFERENCE) {
        if (!gpucore_node_is_place(value)) return gpucore_bind_value(c, bindings, original, type->base, value);
        gpucore_node *address = gpucore_address_of(c, value, type->base);
        if (gpucore_binds_in_place(c, value)) return gpucore_bind_place(c, bindings, original, value);
        return gpucore_target_of(c,
                                 gpucore_bind_value(c, bindings, original,
                                                    gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base), address),
                                 type->base);
    }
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

/* Whether two meanings differ only in their new variables. `own` has the new variables of `b`. */
static int gpucore_same_meaning(gpucore_compiler *c, const gpucore_node *a, const gpucore_node *b,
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
    if (a->type->kind != GPUCORE_TYPE_POINTER) return 1;
    const gpucore_lang_region *first = gpucore_region_find(a->region), *second = gpucore_region_find(b->region);
    if (first->space != GPUCORE_SPACE_GLOBAL && gpucore_target_is(c, GPUCORE_LANG_GLSL)) return first == second;
    return first->space == second->space && first->is_read_only == second->is_read_only;
}

/* ---- Calls ---- */

static gpucore_lang_function *gpucore_find_copy(gpucore_compiler *c, const gpucore_lang_function *function,
                                                const gpucore_lang_list *meanings, const gpucore_bindings *bindings) {
    for (int i = 0; i < function->copies.count; i++) {
        gpucore_lang_function *copy = (gpucore_lang_function *)function->copies.items[i];
        int matches = 1;
        for (int k = 0; matches && k < meanings->count; k++)
            matches = gpucore_same_meaning(c, gpucore_node_at(&copy->patterns, k), gpucore_node_at(meanings, k),
                                           &copy->parameters, &bindings->variables);
        if (matches) return copy;
    }
    return NULL;
}

static gpucore_lang_function *gpucore_make_copy(gpucore_lang_module *module, gpucore_lang_function *function,
                                                const gpucore_lang_list *meanings,
                                                const gpucore_lang_list *parameters) {
    gpucore_compiler *c = module->compiler;
    gpucore_count_instance(c, function->token);
    gpucore_lang_function *copy = GPUCORE_LANG_NEW(c, gpucore_lang_function), *caller = module->current;
    copy->token = function->token;
    copy->name = function->name;
    copy->traits = function->traits;
    copy->result = function->result->kind == GPUCORE_TYPE_REFERENCE
                       ? gpucore_type_derived(c, GPUCORE_TYPE_POINTER, function->result->base)
                       : function->result;
    copy->result_region = gpucore_region_new(c, GPUCORE_SPACE_UNKNOWN);
    copy->parameters = *parameters;
    copy->patterns = *meanings;
    for (int i = 0; i < meanings->count; i++) {
        gpucore_variable_at(&function->parameters, i)->meaning = gpucore_node_at(meanings, i);
        gpucore_variable_at(&function->parameters, i)->copy = copy;
    }

    function->is_being_copied = 1;
    module->current = copy;
    copy->body = gpucore_specialise_node(module, function->body);
    module->current = caller;
    function->is_being_copied = 0;
    gpucore_list_add(c, &function->copies, copy);
    gpucore_list_add(c, &module->functions, copy);
    return copy;
}

/* The call's arguments are already copies. */
static gpucore_node *gpucore_specialise_call(gpucore_lang_module *module, const gpucore_node *call) {
    gpucore_compiler *c = module->compiler;
    gpucore_lang_function *function = gpucore_function_define(c, call->as.function, call->token);
    if (function->is_being_copied)
        gpucore_reject(c, call->token, "recursion is not supported; rewrite '%s' with a loop", function->name->text);

    gpucore_bindings bindings = {{NULL, 0, 0}, {NULL, 0, 0}, 1};
    gpucore_lang_list meanings = {NULL, 0, 0};
    for (int i = 0; i < call->count; i++)
        gpucore_list_add(c, &meanings,
                         gpucore_bind(c, &bindings, gpucore_variable_at(&function->parameters, i), call->operands[i]));
    gpucore_lang_function *copy = gpucore_find_copy(c, function, &meanings, &bindings);
    if (!copy) copy = gpucore_make_copy(module, function, &meanings, &bindings.variables);

    for (int i = 0; i < copy->parameters.count; i++) {
        gpucore_lang_region *target = gpucore_variable_at(&copy->parameters, i)->target;
        if (target) gpucore_region_merge(c, call->token, target, gpucore_node_at(&bindings.values, i)->region);
    }
    for (int i = 0; i < copy->captures.count; i++)
        gpucore_list_add_new(c, &module->current->captures, copy->captures.items[i]);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_CALL, call->token, call->type, &bindings.values);
    node->as.function = copy;
    node->own_traits = call->own_traits | (copy->body->traits & GPUCORE_TRAITS_OF_CALLEE);
    node->region = copy->result_region;
    return gpucore_node_update(c, node);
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
        if (gpucore_target_is(c, GPUCORE_LANG_OPENCL)) gpucore_list_add_new(c, &module->current->captures, variable);
        return node;
    }
    if (variable->copy != module->current) {
        if (!variable->is_temporary)
            gpucore_reject(c, node->token, "'%s' belongs to another function", variable->name->text);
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
        variable->meaning =
            gpucore_bind(c, &bindings, variable, gpucore_specialise_node(module, statement->operands[0]));
        variable->copy = module->current;
        for (int k = 0; k < bindings.variables.count; k++)
            gpucore_list_add(c, &statements,
                             gpucore_node_declare(c, gpucore_variable_at(&bindings.variables, k),
                                                  gpucore_node_at(&bindings.values, k)));
    }
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, block->token, NULL, &statements);
}

/* ---- Pointers ---- */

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

static gpucore_node *gpucore_specialise_conversion(gpucore_lang_module *module, gpucore_node *node) {
    gpucore_node *from = node->operands[0];
    if (node->type->kind != GPUCORE_TYPE_POINTER) return node;
    node->region = from->type->kind == GPUCORE_TYPE_POINTER
                       ? from->region
                       : gpucore_region_new(module->compiler, GPUCORE_SPACE_GLOBAL);
    if (from->type->kind != GPUCORE_TYPE_POINTER || !gpucore_type_same(from->type->base, node->type->base)) {
        module->reinterprets = 1;
        return node;
    }
    if (from->kind != GPUCORE_NODE_ADDRESS || !gpucore_target_is(module->compiler, GPUCORE_LANG_GLSL)) return node;
    from = gpucore_node_copy(module->compiler, from);
    from->type = node->type;
    return from;
}

/* Gives a node whose operands are copies its region, and merges the regions that meet in it. */
static gpucore_node *gpucore_resolve_regions(gpucore_lang_module *module, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    gpucore_node **operands = node->operands;
    switch (node->kind) {
    case GPUCORE_NODE_CALL: return gpucore_specialise_call(module, node);
    case GPUCORE_NODE_DEREFERENCE: return gpucore_target_of(c, operands[0], node->type);
    case GPUCORE_NODE_ADDRESS: return gpucore_address_of(c, operands[0], node->type->base);
    case GPUCORE_NODE_CONVERT: return gpucore_specialise_conversion(module, node);
    case GPUCORE_NODE_ADVANCE: node->region = operands[0]->region; return gpucore_simplify_advance(c, node);
    case GPUCORE_NODE_AGGREGATE:
        for (int i = 0; i < node->count; i++) gpucore_require_global(c, operands[i]);
        return node;
    case GPUCORE_NODE_RETURN:
        if (operands[0] && operands[0]->type->kind == GPUCORE_TYPE_POINTER)
            gpucore_region_merge(c, node->token, module->current->result_region, operands[0]->region);
        return node;
    case GPUCORE_NODE_ASSIGN:
    case GPUCORE_NODE_BINARY:
    case GPUCORE_NODE_DISTANCE:
    case GPUCORE_NODE_SELECT:
        if (operands[1]->type->kind == GPUCORE_TYPE_POINTER)
            gpucore_region_merge(c, node->token, operands[node->count - 2]->region, operands[node->count - 1]->region);
        node->region = operands[1]->region;
        return node;
    case GPUCORE_NODE_COMMA: node->region = operands[1]->region; return node;
    default:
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
    if (missing & GPUCORE_CAPABILITY_F64_MATHS && present & GPUCORE_CAPABILITY_F64)
        gpucore_reject_unsupported(
            c, node->token, "this device lacks this function in double precision; give it floats, as in exp(1.0f)");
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

static gpucore_node *gpucore_specialise_node(gpucore_lang_module *module, gpucore_node *node) {
    gpucore_compiler *c = module->compiler;
    if (!node) return NULL;
    if (node->kind == GPUCORE_NODE_CALL && !node->token->file->is_builtin) c->latest = node->token;
    gpucore_check_capabilities(module, node);
    if (node->kind == GPUCORE_NODE_VARIABLE) return gpucore_specialise_variable(module, node);
    if (node->kind == GPUCORE_NODE_BRACES) gpucore_reject(c, node->token, "a list in braces needs a type here");

    gpucore_nest(c, node->token, 1);
    gpucore_node *copy =
        node->kind == GPUCORE_NODE_BLOCK ? gpucore_specialise_block(module, node) : gpucore_node_copy(c, node);
    if (node->kind != GPUCORE_NODE_BLOCK) {
        for (int i = 0; i < node->count; i++) copy->operands[i] = gpucore_specialise_node(module, node->operands[i]);
        copy = gpucore_resolve_regions(module, gpucore_node_update(c, copy));
    }
    gpucore_nest(c, node->token, -1);
    return copy;
}

GPUCORE_INTERNAL gpucore_node *gpucore_specialise_builtin_call(gpucore_lang_module *module,
                                                               gpucore_lang_function *caller,
                                                               const gpucore_token *token, const char *name,
                                                               gpucore_node *argument) {
    gpucore_compiler *c = module->compiler;
    module->current = caller;
    gpucore_node *call = gpucore_check_builtin_call(c, token, name, argument, NULL);
    return gpucore_specialise_call(module, call);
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
    module->kernel = gpucore_make_copy(module, kernel, &meanings, &bindings.variables);
    const gpucore_node *body = module->kernel->body;
    for (int i = 0; i < body->count; i++) gpucore_list_add(c, &statements, body->operands[i]);
    module->kernel->body = gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, body->token, NULL, &statements);
    module->kernel->max_threads = kernel->max_threads;
    module->kernel->min_blocks = kernel->min_blocks;
    gpucore_require_f64(module);
}
