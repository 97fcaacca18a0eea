/* Conversions and casts. */
#include "src/lang/check/check.h"

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_promoted(const gpucore_lang_type *type) {
    if (gpucore_type_is_enum(type)) type = type->distinction->underlying;
    if (type->kind < GPUCORE_TYPE_INT) return gpucore_type_basic(GPUCORE_TYPE_INT);
    return type->distinction ? gpucore_type_twin(type->kind) : gpucore_type_basic(type->kind);
}

/* The kinds are in the order of C's usual arithmetic conversions. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_common(const gpucore_lang_type *a, const gpucore_lang_type *b) {
    if (a->kind != b->kind && gpucore_type_is_16_bit_float(a) && gpucore_type_is_16_bit_float(b))
        return gpucore_type_basic(GPUCORE_TYPE_FLOAT);
    const gpucore_lang_type *higher = gpucore_type_promoted(a->kind > b->kind ? a : b),
                            *lower = gpucore_type_promoted(a->kind > b->kind ? b : a);
    int keeps_twin = lower->distinction && gpucore_type_is_integer(lower) == gpucore_type_is_integer(higher);
    return keeps_twin ? gpucore_type_twin(higher->kind) : higher;
}

GPUCORE_INTERNAL int gpucore_node_is_null(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_CONSTANT && !node->as.bits &&
           (node->type->kind == GPUCORE_TYPE_POINTER ||
            (node->type->kind >= GPUCORE_TYPE_INT && node->type->kind <= GPUCORE_TYPE_ULONG));
}

GPUCORE_INTERNAL void gpucore_check_may_change(gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    if (root->kind == GPUCORE_NODE_VARIABLE) root->as.variable->is_changed = 1;
    for (int i = 1; (root->kind == GPUCORE_NODE_SELECT || root->kind == GPUCORE_NODE_COMMA) && i < root->count; i++)
        gpucore_check_may_change(root->operands[i]);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_value(gpucore_compiler *c, gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_STRING)
        gpucore_reject(c, node->token, "a string can only initialise a char array, or be an argument of printf");
    if (node->kind == GPUCORE_NODE_BRACES) gpucore_reject(c, node->token, "a list in braces needs a type here");
    if (node->kind == GPUCORE_NODE_FUNCTION_NAME) gpucore_reject(c, node->token, GPUCORE_NO_FUNCTION_POINTERS);
    if (node->type->kind == GPUCORE_TYPE_ARRAY) {
        if (gpucore_names_object(node)) node = gpucore_place_of_object(c, node);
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

GPUCORE_INTERNAL gpucore_node *gpucore_check_operand(gpucore_compiler *c, gpucore_node *node) {
    return gpucore_check_value(c, gpucore_check_own_conversion(c, node, NULL, 0));
}

/* ---- Numbers and pointers ---- */

static gpucore_node *gpucore_convert_scalar(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type);

/* As nvcc has it: a float saturates in 32 bits and is then cut short, but half and bf16 saturate in the type itself. */
static gpucore_node *gpucore_convert_to_narrow(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type) {
    int is_signed = gpucore_type_is_signed(type);
    const gpucore_lang_type *word = gpucore_type_basic(is_signed ? GPUCORE_TYPE_INT : GPUCORE_TYPE_UINT);
    gpucore_node *whole = gpucore_convert_scalar(c, node, word);
    if (gpucore_type_is_16_bit_float(node->type)) {
        uint64_t highest = ((uint64_t)1 << (8 * type->size - (size_t)is_signed)) - 1;
        whole = gpucore_check_builtin_call(c, node->token, "min", whole,
                                           gpucore_node_integer(c, node->token, word, highest));
        if (is_signed)
            whole = gpucore_check_builtin_call(c, node->token, "max", whole,
                                               gpucore_node_integer(c, node->token, word, ~highest));
    }
    return gpucore_convert_scalar(c, whole, type);
}

/* Between types that only C++ tells apart. */
static gpucore_node *gpucore_retype(gpucore_compiler *c, const gpucore_node *node, const gpucore_lang_type *type) {
    gpucore_node *copy = gpucore_node_copy(c, node);
    copy->type = gpucore_type_qualified(c, gpucore_type_plain(c, type), node->type->qualifiers);
    return copy;
}

/* Between numbers and pointers. half and bf16 are mere bits to the targets, so built-in functions convert them. */
static gpucore_node *gpucore_convert_scalar(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type) {
    const gpucore_token *token = node->token;
    if (gpucore_type_same(node->type, type)) return node;
    if (gpucore_type_alike(node->type, type)) return gpucore_mere_value(c, gpucore_retype(c, node, type));
    if (type->kind > GPUCORE_TYPE_BOOL && type->kind < GPUCORE_TYPE_INT && !gpucore_type_is_integer(node->type))
        return gpucore_convert_to_narrow(c, node, type);
    if (gpucore_type_is_16_bit_float(node->type)) {
        node = gpucore_check_builtin_call(
            c, token, node->type->kind == GPUCORE_TYPE_HALF ? "__half2float" : "__bfloat162float", node, NULL);
        return gpucore_convert_scalar(c, node, type);
    }
    if (gpucore_type_is_16_bit_float(type)) {
        if (node->kind == GPUCORE_NODE_CONSTANT && !node->as.bits) return gpucore_node_zero(c, token, type);
        int is_exact_float =
            node->type->size < 4 || (node->kind == GPUCORE_NODE_CONSTANT && node->as.bits + (1 << 24) <= 1 << 25);
        if (type->kind == GPUCORE_TYPE_BF16 && gpucore_type_is_integer(node->type) && !is_exact_float)
            return gpucore_check_builtin_call(
                c, token, gpucore_type_is_signed(node->type) ? "__ll2bfloat16_rn" : "__ull2bfloat16_rn", node, NULL);
        if (node->kind == GPUCORE_NODE_CONSTANT && node->type->kind == GPUCORE_TYPE_DOUBLE &&
            (float)node->as.real == node->as.real)
            node = gpucore_convert_scalar(c, node, gpucore_type_basic(GPUCORE_TYPE_FLOAT));
        const char *name = gpucore_spell(c, "__%s2%s", node->type->kind == GPUCORE_TYPE_DOUBLE ? "double" : "float",
                                         type->kind == GPUCORE_TYPE_HALF ? "half" : "bfloat16");
        return gpucore_check_builtin_call(c, token, name, node, NULL);
    }
    if (type->kind == GPUCORE_TYPE_BOOL)
        return gpucore_convert_scalar(c,
                                      gpucore_fold(c, gpucore_node_binary(c, token, GPUCORE_OPERATOR_NOT_EQUAL, node,
                                                                          gpucore_node_zero(c, token, node->type))),
                                      type);
    if (node->kind == GPUCORE_NODE_ADDRESS && type->base &&
        gpucore_type_steps_to_base(node->type->base, type->base) > 0)
        return gpucore_convert_scalar(
            c, gpucore_check_address(c, token, gpucore_base_object(c, node->operands[0], type->base)), type);
    return gpucore_fold(
        c, gpucore_node_new(c, GPUCORE_NODE_CONVERT, token, gpucore_type_plain(c, type), node, NULL, NULL));
}

/* ---- Implicit conversions ---- */

static gpucore_node *gpucore_bind_reference(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type) {
    const gpucore_lang_type *referent = type->base;
    if (node->kind == GPUCORE_NODE_BRACES && node->count == 1 && gpucore_binds_directly(node->operands[0], referent, 0))
        node = node->operands[0];
    unsigned allowed = GPUCORE_FIT_BY_FUNCTION;
    if (!gpucore_fits(c, node, type, allowed)) allowed |= GPUCORE_FIT_LAXLY;
    if (!gpucore_fits(c, node, type, allowed))
        gpucore_reject(c, node->token, "a reference to '%s' cannot bind to %s of type '%s'",
                       gpucore_type_describe(c, referent), gpucore_names_object(node) ? "a value" : "a temporary",
                       gpucore_type_describe(c, node->type));
    if (node->kind != GPUCORE_NODE_BRACES)
        node = gpucore_check_own_conversion(c, node, referent->qualifiers & GPUCORE_CONST ? referent : type, 0);
    if (gpucore_type_steps_to_base(node->type, referent) > 0) node = gpucore_base_object(c, node, referent);
    if (!gpucore_binds_directly(node, referent, allowed))
        return gpucore_temporary_copy(c, gpucore_check_convert(c, node, referent));
    gpucore_check_may_change(node);
    return node;
}

/* The node as the type, if C++ or laxity has a way; else NULL. */
static gpucore_node *gpucore_try_convert(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                         unsigned allowed) {
    node = gpucore_check_value(c, gpucore_check_own_conversion(c, gpucore_check_value(c, node), type, allowed));
    if (!gpucore_fits(c, node, type, GPUCORE_FIT_LAXLY)) return NULL;
    return type->kind == GPUCORE_TYPE_STRUCT ? gpucore_base_value(c, node, type)
                                             : gpucore_convert_scalar(c, node, type);
}

static gpucore_node *gpucore_convert_allowing(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                              unsigned allowed) {
    if (type->kind == GPUCORE_TYPE_REFERENCE) return gpucore_bind_reference(c, node, type);
    if (node->kind == GPUCORE_NODE_BRACES) return gpucore_convert_braces(c, node, type);
    gpucore_node *converted = gpucore_try_convert(c, node, type, allowed);
    if (!converted)
        gpucore_reject(c, node->token, "cannot convert '%s' to '%s'",
                       gpucore_type_describe(c, gpucore_check_value(c, node)->type), gpucore_type_describe(c, type));
    return converted;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_convert(gpucore_compiler *c, gpucore_node *node,
                                                     const gpucore_lang_type *type) {
    return gpucore_convert_allowing(c, node, type, 0);
}

/* ---- Casts ---- */

static int gpucore_are_kin(const gpucore_lang_type *a, const gpucore_lang_type *b) {
    return gpucore_type_alike(a, b) || gpucore_type_steps_to_base(a, b) > 0 || gpucore_type_steps_to_base(b, a) > 0;
}

static gpucore_node *gpucore_cast_pointer(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                          const gpucore_lang_type *type) {
    const gpucore_lang_type *from = node->type;
    if (from->kind != GPUCORE_TYPE_POINTER && !gpucore_may_escape(c, token))
        gpucore_reject(c, token, "an integer cannot become a pointer; add an offset to a 'char *' instead");
    if (from->kind == GPUCORE_TYPE_POINTER && !gpucore_are_kin(from->base, type->base)) {
        if (gpucore_type_holds_pointer(from->base) || gpucore_type_holds_pointer(type->base))
            gpucore_reject(c, token, "pointers stored in memory are not supported; store offsets instead");
        gpucore_require_known_layout(c, from->base);
        gpucore_require_known_layout(c, type->base);
    }
    return gpucore_convert_scalar(c, node, type);
}

/* Only where no conversion exists does a C-style cast read the object's bytes as another type. */
static gpucore_node *gpucore_cast_reference(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                            const gpucore_lang_type *type) {
    int converts = !gpucore_token_is(token, "reinterpret_cast") &&
                   !(gpucore_names_variable_object(node) && gpucore_are_kin(node->type, type->base)) &&
                   gpucore_fits(c, node, type, GPUCORE_FIT_BY_FUNCTION);
    if (converts) node = gpucore_bind_reference(c, node, type);
    if (converts || gpucore_names_object(node)) node = gpucore_place_of_object(c, node);
    gpucore_node *address = gpucore_check_cast(c, token, gpucore_check_address(c, token, node),
                                               gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base));
    return gpucore_check_dereference(c, token, address);
}

static gpucore_node *gpucore_cast_to(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                     const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_VOID)
        return gpucore_node_new(c, GPUCORE_NODE_CONVERT, token, gpucore_type_basic(GPUCORE_TYPE_VOID),
                                gpucore_check_discard(c, node), NULL, NULL);
    if (type->kind == GPUCORE_TYPE_REFERENCE) return gpucore_cast_reference(c, token, node, type);
    if (node->kind == GPUCORE_NODE_BRACES) return gpucore_convert_braces(c, node, type);
    if (type->record && type->record->has_constructors && !gpucore_type_same(node->type, type))
        return gpucore_check_direct_construction(c, token, type, node);
    gpucore_node *converted = gpucore_try_convert(c, node, type, GPUCORE_FIT_EXPLICITLY);
    if (converted) return gpucore_mere_value(c, converted);
    node = gpucore_check_value(c, node);
    if (type->kind == GPUCORE_TYPE_POINTER &&
        (node->type->kind == GPUCORE_TYPE_POINTER || gpucore_type_is_integer(node->type)))
        return gpucore_cast_pointer(c, token, node, type);
    if (node->type->kind == GPUCORE_TYPE_POINTER && gpucore_type_is_integer(type))
        return gpucore_convert_scalar(c, gpucore_convert_scalar(c, node, gpucore_type_basic(GPUCORE_TYPE_ULONG)), type);
    gpucore_reject(c, token, "cannot cast '%s' to '%s'", gpucore_type_describe(c, node->type),
                   gpucore_type_describe(c, type));
}

/* A struct keeps its const, which chooses among its methods. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_cast(gpucore_compiler *c, const gpucore_token *token, gpucore_node *node,
                                                  const gpucore_lang_type *type) {
    node = gpucore_cast_to(c, token, node, type);
    if (!type->record || !(type->qualifiers & GPUCORE_CONST)) return node;
    node = gpucore_node_copy(c, node);
    node->type = gpucore_type_qualified(c, node->type, GPUCORE_CONST);
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_condition(gpucore_compiler *c, gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_STRING)
        return gpucore_node_integer(c, node->token, gpucore_type_basic(GPUCORE_TYPE_BOOL), 1);
    return gpucore_mere_value(
        c, gpucore_convert_allowing(c, node, gpucore_type_basic(GPUCORE_TYPE_BOOL), GPUCORE_FIT_EXPLICITLY));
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
