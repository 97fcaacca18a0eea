/* Conversions, casts and initialisers. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_promoted(const gpucore_lang_type *type) {
    return gpucore_type_basic(type->kind < GPUCORE_TYPE_INT ? GPUCORE_TYPE_INT : type->kind);
}

/* The kinds are in the order of C's usual arithmetic conversions. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_common(const gpucore_lang_type *a, const gpucore_lang_type *b) {
    if (a->kind != b->kind && gpucore_type_is_16_bit_float(a) && gpucore_type_is_16_bit_float(b))
        return gpucore_type_basic(GPUCORE_TYPE_FLOAT);
    return gpucore_type_promoted(a->kind > b->kind ? a : b);
}

GPUCORE_INTERNAL int gpucore_node_is_null(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_CONSTANT && !node->as.bits &&
           (node->type->kind == GPUCORE_TYPE_POINTER ||
            (node->type->kind >= GPUCORE_TYPE_INT && node->type->kind <= GPUCORE_TYPE_ULONG));
}

GPUCORE_INTERNAL void gpucore_check_may_change(gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    if (root->kind == GPUCORE_NODE_VARIABLE) root->as.variable->is_changed = 1;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_value(gpucore_compiler *c, gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_STRING)
        gpucore_reject(c, node->token, "a string can only initialise a char array, or be an argument of printf");
    if (node->kind == GPUCORE_NODE_BRACES) gpucore_reject(c, node->token, "a list in braces needs a type here");
    if (node->kind == GPUCORE_NODE_FUNCTION_NAME) gpucore_reject(c, node->token, GPUCORE_NO_FUNCTION_POINTERS);
    if (node->type->kind == GPUCORE_TYPE_ARRAY) {
        gpucore_node *first =
            gpucore_node_new(c, GPUCORE_NODE_INDEX, node->token, node->type->base, node,
                             gpucore_node_zero(c, node->token, gpucore_type_basic(GPUCORE_TYPE_INT)), NULL);
        return gpucore_check_address(c, node->token, first);
    }
    const gpucore_node *root = gpucore_node_root(node);
    if (root->kind == GPUCORE_NODE_VARIABLE && root->as.variable->value && gpucore_type_is_arithmetic(node->type)) {
        gpucore_node *constant = gpucore_evaluate(c, node);
        if (constant) return constant;
    }
    return node;
}

/* ---- Which conversions exist ---- */

static int gpucore_drops_qualifiers(const gpucore_lang_type *from, const gpucore_lang_type *to) {
    return (from->qualifiers & ~to->qualifiers & (GPUCORE_CONST | GPUCORE_VOLATILE)) != 0;
}

static int gpucore_has_constructors(const gpucore_lang_type *type) {
    return type->record && type->record->has_constructors;
}

static gpucore_fit gpucore_pointer_fit(const gpucore_lang_type *from, const gpucore_lang_type *to) {
    if (gpucore_drops_qualifiers(from, to)) return GPUCORE_FIT_NONE;
    if (gpucore_type_same(from, to))
        return gpucore_drops_qualifiers(to, from) ? GPUCORE_FIT_QUALIFIED : GPUCORE_FIT_EXACT;
    return to->kind == GPUCORE_TYPE_VOID ? GPUCORE_FIT_CONVERTED : GPUCORE_FIT_NONE;
}

static int gpucore_binds_directly(const gpucore_node *node, const gpucore_lang_type *referent) {
    return gpucore_type_same(node->type, referent) && !gpucore_drops_qualifiers(node->type, referent) &&
           gpucore_names_object(node);
}

GPUCORE_INTERNAL gpucore_fit gpucore_check_fit(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type) {
    const gpucore_lang_type *from = node->type;
    if (type->kind == GPUCORE_TYPE_REFERENCE) {
        if (gpucore_binds_directly(node, type->base))
            return gpucore_drops_qualifiers(type->base, from) ? GPUCORE_FIT_QUALIFIED : GPUCORE_FIT_EXACT;
        int takes_values = (type->base->qualifiers & GPUCORE_CONST) && type->base->kind != GPUCORE_TYPE_ARRAY;
        return takes_values ? gpucore_check_fit(c, node, type->base) : GPUCORE_FIT_NONE;
    }
    if (node->kind == GPUCORE_NODE_BRACES) return GPUCORE_FIT_CONVERTED;
    if (type->kind == GPUCORE_TYPE_POINTER) {
        gpucore_fit fit = from->base ? gpucore_pointer_fit(from->base, type->base) : GPUCORE_FIT_NONE;
        return fit == GPUCORE_FIT_NONE && gpucore_node_is_null(node) ? GPUCORE_FIT_CONVERTED : fit;
    }
    if (gpucore_type_same(from, type))
        return type->kind == GPUCORE_TYPE_ARRAY || type->kind == GPUCORE_TYPE_VOID ? GPUCORE_FIT_NONE
                                                                                   : GPUCORE_FIT_EXACT;
    if (from->base && type->kind == GPUCORE_TYPE_BOOL) return GPUCORE_FIT_CONVERTED;
    if (gpucore_has_constructors(type) && !c->at.in_conversion) return GPUCORE_FIT_CONSTRUCTED;
    if (!gpucore_type_is_arithmetic(from) || !gpucore_type_is_arithmetic(type)) return GPUCORE_FIT_NONE;
    if (gpucore_type_is_16_bit_float(from) || gpucore_type_is_16_bit_float(type)) return GPUCORE_FIT_CONSTRUCTED;
    int is_promotion = (from->kind < GPUCORE_TYPE_INT && type->kind == GPUCORE_TYPE_INT) ||
                       (from->kind == GPUCORE_TYPE_FLOAT && type->kind == GPUCORE_TYPE_DOUBLE);
    return is_promotion ? GPUCORE_FIT_PROMOTED : GPUCORE_FIT_CONVERTED;
}

/* ---- Making them ---- */

/* Between numbers and pointers. half and bf16 are mere bits to the targets, so built-in functions convert them. */
static gpucore_node *gpucore_convert_scalar(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type) {
    const gpucore_token *token = node->token;
    if (gpucore_type_same(node->type, type)) return node;
    if (gpucore_type_is_16_bit_float(node->type)) {
        node = gpucore_check_builtin_call(
            c, token, node->type->kind == GPUCORE_TYPE_HALF ? "__half2float" : "__bfloat162float", node, NULL);
        return gpucore_convert_scalar(c, node, type);
    }
    if (gpucore_type_is_16_bit_float(type)) {
        if (node->kind == GPUCORE_NODE_CONSTANT && !node->as.bits) return gpucore_node_zero(c, token, type);
        if (node->kind == GPUCORE_NODE_CONSTANT && node->type->kind == GPUCORE_TYPE_DOUBLE &&
            (float)node->as.real == node->as.real)
            node = gpucore_convert_scalar(c, node, gpucore_type_basic(GPUCORE_TYPE_FLOAT));
        const char *name = gpucore_spell(c, "__%s2%s", node->type->kind == GPUCORE_TYPE_DOUBLE ? "double" : "float",
                                         type->kind == GPUCORE_TYPE_HALF ? "half" : "bfloat16");
        return gpucore_check_builtin_call(c, token, name, node, NULL);
    }
    if (type->kind == GPUCORE_TYPE_BOOL)
        return gpucore_fold(c, gpucore_node_binary(c, token, GPUCORE_OPERATOR_NOT_EQUAL, node,
                                                   gpucore_node_zero(c, token, node->type)));
    if (gpucore_type_is_real(node->type) && type->kind < GPUCORE_TYPE_INT)
        node = gpucore_convert_scalar(c, node, gpucore_type_basic(GPUCORE_TYPE_INT));
    return gpucore_fold(
        c, gpucore_node_new(c, GPUCORE_NODE_CONVERT, token, gpucore_type_plain(c, type), node, NULL, NULL));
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
    int is_open = type->kind == GPUCORE_TYPE_ARRAY && !type->length;
    while (*next < braces->count && (is_open || (size_t)parts.count < gpucore_type_part_count(type))) {
        const gpucore_lang_type *part = gpucore_type_part(type, (size_t)parts.count, NULL);
        gpucore_node *item = braces->operands[*next];
        int lacks_braces = gpucore_type_is_aggregate(part) && !gpucore_has_constructors(part) &&
                           item->kind != GPUCORE_NODE_BRACES && item->kind != GPUCORE_NODE_STRING &&
                           !gpucore_type_same(item->type, part);
        if (lacks_braces && gpucore_type_part_count(part)) {
            gpucore_list_add(c, &parts, gpucore_fill_aggregate(c, braces, next, part));
        } else {
            gpucore_list_add(c, &parts, gpucore_check_convert(c, item, part));
            ++*next;
        }
    }
    if (is_open) type = gpucore_type_array(c, braces->token, type->base, (uint64_t)parts.count);
    return gpucore_complete_aggregate(c, braces->token, type, &parts);
}

static gpucore_node *gpucore_convert_braces(gpucore_compiler *c, gpucore_node *braces, const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_VOID || (type->kind != GPUCORE_TYPE_ARRAY && !type->size))
        gpucore_reject(c, braces->token, "cannot initialise '%s' with braces", gpucore_type_describe(c, type));
    int is_copy = braces->count == 1 && gpucore_type_same(braces->operands[0]->type, type);
    if (gpucore_has_constructors(type) && !is_copy && (braces->count || type->record->needs_construction))
        return gpucore_check_construction(c, braces->token, type, braces->operands, braces->count);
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

static gpucore_node *gpucore_bind_reference(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type) {
    if (gpucore_binds_directly(node, type->base)) {
        /* Reading a copy of `c ? a : b` lets the two lie in different kinds of memory. */
        if (!(type->base->qualifiers & GPUCORE_CONST) || type->base->kind == GPUCORE_TYPE_ARRAY)
            node = gpucore_place_of_object(c, node);
        gpucore_check_may_change(node);
        return node;
    }
    if (gpucore_check_fit(c, node, type) == GPUCORE_FIT_NONE)
        gpucore_reject(c, node->token, "a reference to '%s' cannot bind to %s of type '%s'",
                       gpucore_type_describe(c, type->base), gpucore_names_object(node) ? "a value" : "a temporary",
                       gpucore_type_describe(c, node->type));
    return gpucore_temporary_copy(c, gpucore_check_convert(c, node, type->base));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_convert(gpucore_compiler *c, gpucore_node *node,
                                                     const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_REFERENCE) return gpucore_bind_reference(c, node, type);
    if (node->kind == GPUCORE_NODE_BRACES) return gpucore_convert_braces(c, node, type);
    node = gpucore_check_own_conversion(c, gpucore_check_value(c, node), type);
    if (gpucore_has_constructors(type) && !gpucore_type_same(node->type, type)) {
        int was_in_conversion = c->at.in_conversion++;
        node = gpucore_check_construction(c, node->token, type, &node, 1);
        c->at.in_conversion = was_in_conversion;
    }
    if (gpucore_check_fit(c, node, type) == GPUCORE_FIT_NONE)
        gpucore_reject(c, node->token, "cannot convert '%s' to '%s'", gpucore_type_describe(c, node->type),
                       gpucore_type_describe(c, type));
    return gpucore_convert_scalar(c, node, type);
}

static gpucore_node *gpucore_cast_pointer(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                          const gpucore_lang_type *type) {
    const gpucore_lang_type *from = node->type;
    if (from->kind != GPUCORE_TYPE_POINTER && !gpucore_may_escape(c, token))
        gpucore_reject(c, token, "an integer cannot become a pointer; add an offset to a 'char *' instead");
    if (from->kind == GPUCORE_TYPE_POINTER && !gpucore_type_same(from->base, type->base) &&
        (gpucore_type_holds_pointer(from->base) || gpucore_type_holds_pointer(type->base)))
        gpucore_reject(c, token, "pointers stored in memory are not supported; store offsets instead");
    return gpucore_convert_scalar(c, node, type);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_cast(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                                  const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_VOID)
        return gpucore_node_new(c, GPUCORE_NODE_CONVERT, token, gpucore_type_basic(GPUCORE_TYPE_VOID),
                                gpucore_check_discard(c, node), NULL, NULL);
    if (type->kind == GPUCORE_TYPE_REFERENCE) {
        gpucore_node *address = gpucore_check_cast(c, token, gpucore_check_address(c, token, node),
                                                   gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base));
        return gpucore_check_dereference(c, token, address);
    }
    if (node->kind == GPUCORE_NODE_BRACES) return gpucore_convert_braces(c, node, type);
    if (gpucore_has_constructors(type) && !gpucore_type_same(node->type, type))
        return gpucore_check_construction(c, token, type, &node, 1);
    node = gpucore_check_own_conversion(c, gpucore_check_value(c, node), type);
    if (gpucore_check_fit(c, node, type) != GPUCORE_FIT_NONE)
        return gpucore_mere_value(c, gpucore_convert_scalar(c, node, type));
    if (type->kind == GPUCORE_TYPE_POINTER &&
        (node->type->kind == GPUCORE_TYPE_POINTER || gpucore_type_is_integer(node->type)))
        return gpucore_cast_pointer(c, token, node, type);
    if (node->type->kind == GPUCORE_TYPE_POINTER && gpucore_type_is_integer(type))
        return gpucore_convert_scalar(c, gpucore_convert_scalar(c, node, gpucore_type_basic(GPUCORE_TYPE_ULONG)), type);
    gpucore_reject(c, token, "cannot cast '%s' to '%s'", gpucore_type_describe(c, node->type),
                   gpucore_type_describe(c, type));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_condition(gpucore_compiler *c, gpucore_node *node) {
    return gpucore_check_convert(c, node, gpucore_type_basic(GPUCORE_TYPE_BOOL));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_discard(gpucore_compiler *c, gpucore_node *node) {
    if (!gpucore_node_has_effects(node)) return gpucore_node_zero(c, node->token, gpucore_type_basic(GPUCORE_TYPE_INT));
    if (node->is_postfix) return node->operands[0]->operands[1];
    if (node->kind == GPUCORE_NODE_CONVERT) return gpucore_check_discard(c, node->operands[0]);
    if (node->kind == GPUCORE_NODE_COMMA)
        return gpucore_check_comma(c, node->operands[0], gpucore_check_discard(c, node->operands[1]));
    return node->type->kind == GPUCORE_TYPE_ARRAY || node->kind == GPUCORE_NODE_BRACES ? gpucore_check_value(c, node)
                                                                                       : node;
}
