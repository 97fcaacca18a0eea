/* The operators. Compound assignments and increments become plain assignments here. */
#include "src/lang/check/check.h"

static GPUCORE_NORETURN void gpucore_reject_operands(gpucore_compiler *c, const gpucore_token *token,
                                                     const gpucore_node *a, const gpucore_node *b) {
    gpucore_reject(c, token, "invalid operands to binary expression ('%s' and '%s')", gpucore_type_describe(c, a->type),
                   gpucore_type_describe(c, b->type));
}

static gpucore_node *gpucore_promote(gpucore_compiler *c, gpucore_node *node) {
    return gpucore_check_convert(c, node, gpucore_type_promoted(node->type));
}

/* Arithmetic on half and bf16 is done in float and rounded back, which gives the same result. */
static const gpucore_lang_type *gpucore_working_type(const gpucore_lang_type *type) {
    return gpucore_type_is_16_bit_float(type) ? gpucore_type_basic(GPUCORE_TYPE_FLOAT) : type;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_unary(gpucore_compiler *c, const gpucore_token *token, gpucore_operator op,
                                                   gpucore_node *operand) {
    gpucore_node *call = gpucore_check_overloaded(c, token, gpucore_operator_text(op), operand, NULL);
    if (call) return call;
    if (op == GPUCORE_OPERATOR_NOT) return gpucore_fold(c, gpucore_node_not(c, gpucore_check_condition(c, operand)));

    operand = gpucore_check_operand(c, operand);
    if (op == GPUCORE_OPERATOR_PLUS && operand->type->base) return gpucore_mere_value(c, operand);
    if (op == GPUCORE_OPERATOR_COMPLEMENT ? !gpucore_type_is_integer(operand->type)
                                          : !gpucore_type_is_arithmetic(operand->type))
        gpucore_reject(c, token, "invalid argument type '%s' to unary expression",
                       gpucore_type_describe(c, operand->type));
    const gpucore_lang_type *type = gpucore_type_promoted(operand->type);
    if (op == GPUCORE_OPERATOR_PLUS) return gpucore_mere_value(c, gpucore_promote(c, operand));
    gpucore_node *node = gpucore_node_new(c, GPUCORE_NODE_UNARY, token, gpucore_working_type(type),
                                          gpucore_check_convert(c, operand, gpucore_working_type(type)), NULL, NULL);
    node->op = op;
    return gpucore_check_convert(c, gpucore_fold(c, node), type);
}

/* ---- Pointers ---- */

static void gpucore_require_sized_target(gpucore_compiler *c, const gpucore_token *token, const gpucore_node *pointer) {
    if (!pointer->type->base->size)
        gpucore_reject(c, token, "'%s' points to a type that has no size; cast it first",
                       gpucore_type_describe(c, pointer->type));
}

static gpucore_node *gpucore_advance(gpucore_compiler *c, const gpucore_token *token, gpucore_node *pointer,
                                     gpucore_node *count, int is_backwards) {
    gpucore_require_sized_target(c, token, pointer);
    count = gpucore_promote(c, count);
    if (is_backwards) {
        if (!gpucore_type_is_signed(count->type))
            count = gpucore_check_convert(c, count, gpucore_type_basic(GPUCORE_TYPE_LONG));
        count = gpucore_check_unary(c, token, GPUCORE_OPERATOR_NEGATE, count);
    }
    return gpucore_node_new(c, GPUCORE_NODE_ADVANCE, token, gpucore_type_plain(c, pointer->type), pointer, count, NULL);
}

static int gpucore_is_untyped_null(const gpucore_node *node) {
    return node->type->base ? node->type->distinction != NULL : gpucore_node_is_null(node);
}

/* The type that two pointers, or a pointer and a null, are compared or chosen in. */
static const gpucore_lang_type *gpucore_common_pointer(gpucore_compiler *c, const gpucore_token *token,
                                                       const gpucore_node *a, const gpucore_node *b) {
    if (gpucore_is_untyped_null(a) && b->type->kind == GPUCORE_TYPE_POINTER) return gpucore_type_plain(c, b->type);
    if (gpucore_is_untyped_null(b) && a->type->kind == GPUCORE_TYPE_POINTER) return gpucore_type_plain(c, a->type);
    if (a->type->kind != b->type->kind) gpucore_reject_operands(c, token, a, b);
    const gpucore_lang_type *base =
        a->type->base->kind == GPUCORE_TYPE_VOID || gpucore_type_steps_to_base(b->type->base, a->type->base) > 0
            ? a->type->base
            : b->type->base;
    return gpucore_type_derived(c, GPUCORE_TYPE_POINTER,
                                gpucore_type_qualified(c, base, a->type->base->qualifiers | b->type->base->qualifiers));
}

static gpucore_node *gpucore_pointer_binary(gpucore_compiler *c, const gpucore_token *token, gpucore_operator op,
                                            gpucore_node *a, gpucore_node *b) {
    if ((op == GPUCORE_OPERATOR_ADD || op == GPUCORE_OPERATOR_SUBTRACT) && gpucore_type_is_integer(b->type))
        return gpucore_advance(c, token, a, b, op == GPUCORE_OPERATOR_SUBTRACT);
    if (op == GPUCORE_OPERATOR_ADD && gpucore_type_is_integer(a->type)) return gpucore_advance(c, token, b, a, 0);
    if (!gpucore_operator_compares(op) && (op != GPUCORE_OPERATOR_SUBTRACT || a->type->kind != b->type->kind))
        gpucore_reject_operands(c, token, a, b);

    const gpucore_lang_type *type = gpucore_common_pointer(c, token, a, b);
    a = gpucore_check_convert(c, a, type);
    b = gpucore_check_convert(c, b, type);
    if (op != GPUCORE_OPERATOR_SUBTRACT) return gpucore_fold(c, gpucore_node_binary(c, token, op, a, b));
    gpucore_require_sized_target(c, token, a);
    return gpucore_node_new(c, GPUCORE_NODE_DISTANCE, token, gpucore_type_basic(GPUCORE_TYPE_LONG), a, b, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_address(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_node *place) {
    if (!gpucore_node_is_place(place))
        gpucore_reject(c, token,
                       "cannot take the address of a constant or temporary of type '%s'; copy it to a variable",
                       gpucore_type_describe(c, place->type));
    if (place->kind == GPUCORE_NODE_DEREFERENCE && !gpucore_node_is_place(place->operands[0]))
        return place->operands[0];
    gpucore_check_may_change(place);
    return gpucore_node_new(c, GPUCORE_NODE_ADDRESS, token, gpucore_type_derived(c, GPUCORE_TYPE_POINTER, place->type),
                            place, NULL, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_dereference(gpucore_compiler *c, const gpucore_token *token,
                                                         gpucore_node *pointer) {
    pointer = gpucore_check_operand(c, pointer);
    if (pointer->type->kind != GPUCORE_TYPE_POINTER)
        gpucore_reject(c, token, "indirection requires a pointer operand ('%s' is invalid)",
                       gpucore_type_describe(c, pointer->type));
    gpucore_require_sized_target(c, token, pointer);
    return gpucore_node_new(c, GPUCORE_NODE_DEREFERENCE, token, pointer->type->base, pointer, NULL, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_index(gpucore_compiler *c, const gpucore_token *token, gpucore_node *base,
                                                   gpucore_node *index) {
    gpucore_node *call = gpucore_check_overloaded(c, token, "[]", base, index);
    if (call) return call;
    if (base->type->record) base = gpucore_check_operand(c, base);
    if (index->type->record) index = gpucore_check_operand(c, index);
    if (!base->type->base && index->type->base) return gpucore_check_index(c, token, index, base);
    if (!base->type->base)
        gpucore_reject(c, token, "subscripted value of type '%s' is not an array or a pointer",
                       gpucore_type_describe(c, base->type));
    if (!gpucore_type_is_integer(index->type)) gpucore_reject(c, index->token, "array subscript is not an integer");
    index = gpucore_promote(c, index);

    /* A compiler may refuse a constant index past the end even in code that never runs, but not a pointer. */
    int is_outside = index->kind == GPUCORE_NODE_CONSTANT && index->as.bits >= base->type->length;
    if (base->type->kind == GPUCORE_TYPE_POINTER || is_outside)
        return gpucore_check_dereference(c, token, gpucore_advance(c, token, gpucore_check_value(c, base), index, 0));
    return gpucore_node_new(c, GPUCORE_NODE_INDEX, token, base->type->base, base, index, NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_field_of(gpucore_compiler *c, const gpucore_token *token, gpucore_node *object,
                                                const gpucore_field *field) {
    if (object->kind == GPUCORE_NODE_AGGREGATE && !gpucore_node_has_effects(object) &&
        field->position < object->count && gpucore_type_is_arithmetic(field->type)) {
        gpucore_node *part = gpucore_node_copy(c, object->operands[field->position]);
        part->token = token;
        return gpucore_mere_value(c, part);
    }
    gpucore_node *node = gpucore_node_new(
        c, GPUCORE_NODE_MEMBER, token,
        gpucore_type_qualified(c, field->type, object->type->qualifiers & GPUCORE_CONST_VOLATILE), object, NULL, NULL);
    node->as.field = field;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_member(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_node *object, const gpucore_field *field) {
    if (gpucore_type_steps_to_base(object->type, field->owner) < 0)
        gpucore_reject(c, token, "no member named '%s' in '%s'", field->name->text,
                       gpucore_type_describe(c, object->type));
    gpucore_node *member = gpucore_field_of(c, token, gpucore_base_value(c, object, field->owner), field);
    return field->is_reference ? gpucore_check_dereference(c, token, member) : member;
}

/* ---- Two and three operands ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_check_binary(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_operator op, gpucore_node *a, gpucore_node *b) {
    gpucore_node *call = gpucore_check_overloaded(c, token, gpucore_operator_text(op), a, b);
    if (call) return call;
    if (gpucore_operator_is_logical(op)) {
        a = gpucore_check_condition(c, a);
        return gpucore_fold(c, gpucore_node_binary(c, token, op, a, gpucore_check_condition(c, b)));
    }
    a = gpucore_check_operand(c, a);
    b = gpucore_check_operand(c, b);
    if (a->type->kind == GPUCORE_TYPE_POINTER || b->type->kind == GPUCORE_TYPE_POINTER)
        return gpucore_pointer_binary(c, token, op, a, b);

    if (!gpucore_type_is_arithmetic(a->type) || !gpucore_type_is_arithmetic(b->type))
        gpucore_reject_operands(c, token, a, b);
    const gpucore_lang_type *type = gpucore_type_common(a->type, b->type);
    if (!gpucore_type_is_integer(type) &&
        (op == GPUCORE_OPERATOR_REMAINDER || (op >= GPUCORE_OPERATOR_SHIFT_LEFT && op <= GPUCORE_OPERATOR_BIT_OR)))
        gpucore_reject_operands(c, token, a, b);
    if (gpucore_operator_shifts(op)) {
        b = b->type->size == 8 ? gpucore_check_convert(c, b, gpucore_type_basic(GPUCORE_TYPE_INT))
                               : gpucore_promote(c, b);
        return gpucore_fold(c, gpucore_node_binary(c, token, op, gpucore_promote(c, a), b));
    }

    a = gpucore_check_convert(c, a, gpucore_working_type(type));
    b = gpucore_check_convert(c, b, gpucore_working_type(type));
    gpucore_node *node = gpucore_fold(c, gpucore_node_binary(c, token, op, a, b));
    return gpucore_operator_compares(op) ? node : gpucore_check_convert(c, node, type);
}

/* A choice between two lvalues of one type is an lvalue, with the qualifiers of both. */
static gpucore_node *gpucore_select_object(gpucore_compiler *c, const gpucore_token *token, gpucore_node *condition,
                                           gpucore_node *a, gpucore_node *b) {
    if (condition->kind == GPUCORE_NODE_CONSTANT && a->type->qualifiers == b->type->qualifiers)
        return condition->as.bits ? a : b;
    gpucore_node *node = gpucore_node_new(c, GPUCORE_NODE_SELECT, token,
                                          gpucore_type_qualified(c, a->type, b->type->qualifiers), condition, a, b);
    return a->type->kind == GPUCORE_TYPE_ARRAY ? gpucore_place_of_object(c, node) : node;
}

/* A struct keeps its const, which chooses among its methods. */
static const gpucore_lang_type *gpucore_type_of_choice(gpucore_compiler *c, const gpucore_token *token, gpucore_node *a,
                                                       gpucore_node *b) {
    if (gpucore_type_same(a->type, b->type))
        return a->type->record ? gpucore_type_qualified(c, a->type, b->type->qualifiers)
                               : gpucore_type_plain(c, a->type);
    if (a->type->record || b->type->record) {
        int a_becomes_b = gpucore_fits(c, a, b->type, GPUCORE_FIT_BY_FUNCTION);
        const gpucore_lang_type *type = a_becomes_b ? b->type : a->type;
        if (a_becomes_b != gpucore_fits(c, b, a->type, GPUCORE_FIT_BY_FUNCTION))
            return type->record ? type : gpucore_type_plain(c, type);
        a = gpucore_check_operand(c, a);
        b = gpucore_check_operand(c, b);
        if (!a->type->record && !b->type->record) return gpucore_type_of_choice(c, token, a, b);
    }
    if (a->type->kind == GPUCORE_TYPE_POINTER || b->type->kind == GPUCORE_TYPE_POINTER)
        return gpucore_common_pointer(c, token, a, b);
    if (gpucore_type_is_arithmetic(a->type) && gpucore_type_is_arithmetic(b->type))
        return gpucore_type_common(a->type, b->type);
    gpucore_reject(c, token, "incompatible operand types ('%s' and '%s')", gpucore_type_describe(c, a->type),
                   gpucore_type_describe(c, b->type));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_select(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_node *condition, gpucore_node *a, gpucore_node *b) {
    condition = gpucore_check_condition(c, condition);
    if (gpucore_names_object(a) && gpucore_names_object(b)) {
        if (gpucore_type_steps_to_base(a->type, b->type) > 0) a = gpucore_base_object(c, a, b->type);
        if (gpucore_type_steps_to_base(b->type, a->type) > 0) b = gpucore_base_object(c, b, a->type);
        if (gpucore_type_same(a->type, b->type)) return gpucore_select_object(c, token, condition, a, b);
    }
    a = gpucore_check_value(c, a);
    b = gpucore_check_value(c, b);
    const gpucore_lang_type *type = gpucore_type_of_choice(c, token, a, b);
    if (type->kind == GPUCORE_TYPE_VOID) { /* not every target can choose between nothings */
        gpucore_node *zero = gpucore_node_zero(c, token, gpucore_type_basic(GPUCORE_TYPE_INT));
        return gpucore_check_cast(
            c, token,
            gpucore_check_select(c, token, condition, gpucore_check_comma(c, a, zero), gpucore_check_comma(c, b, zero)),
            type);
    }
    a = gpucore_check_convert(c, a, type);
    gpucore_node *node =
        gpucore_node_new(c, GPUCORE_NODE_SELECT, token, type, condition, a, gpucore_check_convert(c, b, type));
    node->is_mere_value = 1;
    return type->record && type->qualifiers ? node : gpucore_mere_value(c, gpucore_fold(c, node));
}

/* `a` may be NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_comma(gpucore_compiler *c, gpucore_node *a, gpucore_node *b) {
    if (!a || !gpucore_node_has_effects(a)) return b;
    if (!gpucore_names_object(b)) b = gpucore_check_value(c, b);
    gpucore_node *node = gpucore_node_new(c, GPUCORE_NODE_COMMA, a->token, gpucore_type_of_expression(c, b),
                                          gpucore_check_discard(c, a), b, NULL);
    return b->type->kind == GPUCORE_TYPE_ARRAY ? gpucore_place_of_object(c, node) : node;
}

/* ---- Assignments ---- */

/* Adds the value's computation to `before`, and returns what holds it. */
static gpucore_node *gpucore_keep(gpucore_compiler *c, gpucore_node *value, gpucore_node **before) {
    if (value->kind == GPUCORE_NODE_CONSTANT) return value;
    gpucore_node *kept = gpucore_temporary_for(c, value);
    *before = gpucore_check_comma(c, *before, gpucore_node_assign(c, kept, value));
    return kept;
}

/* The same place, in a form that can be named twice. */
static gpucore_node *gpucore_keep_place(gpucore_compiler *c, gpucore_node *place, gpucore_node **before) {
    if (!gpucore_node_has_effects(place)) return place;
    place = gpucore_node_copy(c, place);
    place->writes = 0;
    if (place->kind == GPUCORE_NODE_DEREFERENCE)
        place->operands[0] = gpucore_keep(c, place->operands[0], before);
    else
        place->operands[0] = gpucore_keep_place(c, place->operands[0], before);
    if (place->kind == GPUCORE_NODE_INDEX) place->operands[1] = gpucore_keep(c, place->operands[1], before);
    return gpucore_node_update(c, place);
}

/* Returns the place that it names. */
static gpucore_node *gpucore_assignable(gpucore_compiler *c, const gpucore_token *token, gpucore_node *place) {
    if (gpucore_names_object(place) && !(place->type->qualifiers & GPUCORE_CONST))
        place = gpucore_place_of_object(c, place);
    if (place->type->qualifiers & GPUCORE_CONST)
        gpucore_reject(c, token, "cannot assign to a value of const-qualified type '%s'",
                       gpucore_type_describe(c, place->type));
    if (!gpucore_names_object(place) || place->type->kind == GPUCORE_TYPE_ARRAY)
        gpucore_reject(c, token, "expression is not assignable");
    const gpucore_node *root = gpucore_node_root(place);
    if (root->kind == GPUCORE_NODE_VARIABLE && root->as.variable->storage == GPUCORE_STORAGE_CONSTANT)
        gpucore_reject(c, token, "a kernel cannot write to __constant__ memory");
    gpucore_check_may_change(place);
    return place;
}

/* C++ computes the right side first. The targets don't all, so where it could matter it is kept in a temporary. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_assign(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_node *place, gpucore_node *value) {
    place = gpucore_assignable(c, token, place);
    value = gpucore_check_convert(c, value, place->type);
    if (gpucore_type_is_empty(place->type))
        return gpucore_check_comma(c, value, place); /* as a base, it has no byte of its own */
    gpucore_node *before = NULL;
    if (place->writes || (value->writes && (place->kind != GPUCORE_NODE_VARIABLE || value->kind != GPUCORE_NODE_CALL)))
        value = gpucore_keep(c, value, &before);
    return gpucore_check_comma(c, before, gpucore_node_assign(c, place, value));
}

static gpucore_node *gpucore_updated(gpucore_compiler *c, const gpucore_token *token, gpucore_operator op,
                                     gpucore_node *place, gpucore_node *old, gpucore_node *value) {
    if (gpucore_type_is_16_bit_float(place->type) && gpucore_type_is_arithmetic(value->type))
        value = gpucore_check_convert(c, value, place->type);
    value = gpucore_check_convert(c, gpucore_check_binary(c, token, op, old, value), place->type);
    gpucore_node *node = gpucore_node_assign(c, place, value);
    node->is_compound =
        (value->kind == GPUCORE_NODE_BINARY || value->kind == GPUCORE_NODE_ADVANCE) && value->operands[0] == place;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_update(gpucore_compiler *c, const gpucore_token *token,
                                                    gpucore_operator op, gpucore_node *place, gpucore_node *value) {
    gpucore_node *call = gpucore_check_overloaded(c, token, token->name->text, place, value);
    if (call) return call;
    place = gpucore_assignable(c, token, place);
    value = place->type->record ? gpucore_check_value(c, value) : gpucore_check_operand(c, value);
    if (value->type->kind == GPUCORE_TYPE_VOID) gpucore_reject_operands(c, token, place, value);
    gpucore_node *before = NULL;
    if (value->writes || place->writes) value = gpucore_keep(c, value, &before);
    place = gpucore_keep_place(c, place, &before);
    return gpucore_check_comma(c, before, gpucore_updated(c, token, op, place, place, value));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_increment(gpucore_compiler *c, const gpucore_token *token,
                                                       gpucore_node *place, int is_postfix) {
    gpucore_operator op = gpucore_token_is(token, "++") ? GPUCORE_OPERATOR_ADD : GPUCORE_OPERATOR_SUBTRACT;
    gpucore_node *one = gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_INT), 1), *before = NULL;
    gpucore_node *call = gpucore_check_overloaded(c, token, token->name->text, place,
                                                  is_postfix ? gpucore_node_zero(c, token, one->type) : NULL);
    if (call) return call;
    if (place->type->record)
        gpucore_reject(c, token, "cannot increment or decrement a value of type '%s'",
                       gpucore_type_describe(c, place->type));
    place = gpucore_assignable(c, token, place);
    place = gpucore_keep_place(c, place, &before);
    gpucore_node *result = gpucore_updated(c, token, op, place, place, one);
    if (is_postfix) {
        gpucore_node *old = gpucore_temporary_for(c, place);
        result = gpucore_check_comma(c, gpucore_check_comma(c, gpucore_node_assign(c, old, place), result), old);
        result->is_postfix = 1;
    }
    return gpucore_check_comma(c, before, result);
}
