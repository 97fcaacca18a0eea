/* Conversions and operators, with CUDA's meaning. */
#include "src/lang/print/spirv/spirv.h"

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_word_op(gpucore_spv *s, uint32_t op, gpucore_spv_id a, gpucore_spv_id b) {
    return gpucore_spv_value(s, op, gpucore_spv_word(s), 2, a, b);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_compare(gpucore_spv *s, uint32_t op, gpucore_spv_id a, gpucore_spv_id b) {
    return gpucore_spv_value(s, op, gpucore_spv_scalar(s, GPUCORE_TYPE_BOOL), 2, a, b);
}

/* ---- Conversions ---- */

/* CUDA saturates, and gives 0 for NaN. */
static gpucore_spv_id gpucore_spv_saturate(gpucore_spv *s, gpucore_spv_id value, const gpucore_lang_type *from,
                                           const gpucore_lang_type *to) {
    const int is_signed = gpucore_type_is_signed(to);
    const uint64_t sign_bit = 1ULL << (8 * to->size - 1), least = is_signed ? sign_bit : 0;
    const double low = is_signed ? -(double)sign_bit : 0, high = (is_signed ? 1 : 2) * (double)sign_bit;
    const gpucore_spv_id type = gpucore_spv_scalar(s, to->kind);

    gpucore_spv_id result =
        gpucore_spv_value(s, is_signed ? GPUCORE_OpConvertFToS : GPUCORE_OpConvertFToU, type, 1, value);
    gpucore_spv_id test =
        gpucore_spv_compare(s, GPUCORE_OpFOrdGreaterThanEqual, value, gpucore_spv_real(s, from, high));
    result = gpucore_spv_value(s, GPUCORE_OpSelect, type, 3, test, gpucore_spv_bits(s, to, least - 1), result);
    test = gpucore_spv_compare(s, GPUCORE_OpFOrdLessThanEqual, value, gpucore_spv_real(s, from, low));
    result = gpucore_spv_value(s, GPUCORE_OpSelect, type, 3, test, gpucore_spv_bits(s, to, least), result);
    test = gpucore_spv_value(s, GPUCORE_OpIsNan, gpucore_spv_scalar(s, GPUCORE_TYPE_BOOL), 1, value);
    return gpucore_spv_value(s, GPUCORE_OpSelect, type, 3, test, gpucore_spv_zero(s, to), result);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_convert(gpucore_spv *s, gpucore_spv_id value, const gpucore_lang_type *from,
                                                    const gpucore_lang_type *to) {
    const gpucore_spv_id type = gpucore_spv_type(s, to, NULL);
    const int is_real = gpucore_type_is_real(from), is_signed = gpucore_type_is_signed(from);
    if (type == gpucore_spv_type(s, from, NULL)) return value;
    if (to->kind == GPUCORE_TYPE_BOOL)
        return gpucore_spv_compare(s, is_real ? GPUCORE_OpFUnordNotEqual : GPUCORE_OpINotEqual, value,
                                   gpucore_spv_zero(s, from));
    if (from->kind == GPUCORE_TYPE_BOOL) {
        gpucore_spv_id one = gpucore_type_is_real(to) ? gpucore_spv_real(s, to, 1) : gpucore_spv_bits(s, to, 1);
        return gpucore_spv_value(s, GPUCORE_OpSelect, type, 3, value, one, gpucore_spv_zero(s, to));
    }
    if (is_real && !gpucore_type_is_real(to)) return gpucore_spv_saturate(s, value, from, to);
    uint32_t op = is_signed ? GPUCORE_OpSConvert : GPUCORE_OpUConvert;
    if (gpucore_type_is_real(to))
        op = is_real ? GPUCORE_OpFConvert : is_signed ? GPUCORE_OpConvertSToF : GPUCORE_OpConvertUToF;
    return gpucore_spv_value(s, op, type, 1, value);
}

static const gpucore_lang_type *gpucore_spv_number_type(const gpucore_node *node) {
    return node->type->kind == GPUCORE_TYPE_POINTER ? gpucore_spv_pointer_integer(node->region) : node->type;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_conversion(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_node *from = node->operands[0];
    int is_pointer = from->type->kind == GPUCORE_TYPE_POINTER;
    if (is_pointer && node->type->kind == GPUCORE_TYPE_POINTER) return gpucore_spv_pointer(s, node);
    if (node->type->kind == GPUCORE_TYPE_VOID) {
        gpucore_spv_effect(s, from);
        return 0;
    }
    gpucore_spv_id value = gpucore_spv_expression(s, from);
    if (is_pointer && gpucore_region_space(from->region) != GPUCORE_SPACE_GLOBAL)
        value =
            gpucore_spv_word_op(s, GPUCORE_OpIMul, value, gpucore_spv_uint(s, (uint32_t)from->type->base->alignment));
    return gpucore_spv_convert(s, value, gpucore_spv_number_type(from), gpucore_spv_number_type(node));
}

/* ---- Floating point ---- */

/* Keeps the driver from fusing, splitting or regrouping the operation. Only the tuned templates allow that. */
static gpucore_spv_id gpucore_spv_exactly(gpucore_spv *s, gpucore_spv_id result) {
    const gpucore_lang_device *device = &s->compiler->request->device;
    if (device->quirks & GPUCORE_QUIRK_SLOW_NO_CONTRACTION && device->preserves_nan) return result;
    if (!gpucore_is_tuned(s->compiler, s->function->token))
        gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 2, result, GPUCORE_DecorationNoContraction);
    return result;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_extended(gpucore_spv *s, uint32_t number, gpucore_spv_id type,
                                                     const gpucore_spv_id *operands, size_t count) {
    size_t start = s->code.count;
    gpucore_spv_id result = gpucore_spv_value(s, GPUCORE_OpExtInst, type, 2, s->extended_set, number);
    gpucore_spv_extend(s, &s->code, start, operands, count);
    return number == GPUCORE_GLSLstd450Fma ? gpucore_spv_exactly(s, result) : result;
}

static int gpucore_spv_is_product(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_BINARY && node->op == GPUCORE_OPERATOR_MULTIPLY;
}

/* a * b + c is fused here, as nvcc would, since the driver may not. */
static int gpucore_spv_fuses(const gpucore_node *node) {
    return gpucore_type_is_real(node->type) &&
           (node->op == GPUCORE_OPERATOR_ADD || node->op == GPUCORE_OPERATOR_SUBTRACT) && !node->writes &&
           (gpucore_spv_is_product(node->operands[0]) || gpucore_spv_is_product(node->operands[1]));
}

static gpucore_spv_id gpucore_spv_fused(gpucore_spv *s, const gpucore_node *node) {
    const int product_is_second = !gpucore_spv_is_product(node->operands[0]);
    const gpucore_node *product = node->operands[product_is_second];
    gpucore_spv_id type = gpucore_spv_type_of(s, node), operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = gpucore_spv_expression(s, i < 2 ? product->operands[i] : node->operands[!product_is_second]);
    gpucore_spv_id *subtracted = &operands[product_is_second ? 0 : 2];
    if (node->op == GPUCORE_OPERATOR_SUBTRACT)
        *subtracted = gpucore_spv_value(s, GPUCORE_OpFNegate, type, 1, *subtracted);
    return gpucore_spv_extended(s, GPUCORE_GLSLstd450Fma, type, operands, 3);
}

/* ---- Operators ---- */

static uint32_t gpucore_spv_opcode(gpucore_operator op, const gpucore_lang_type *operand) {
    /* clang-format off */
    static const uint16_t opcodes[][4] = { /* by gpucore_operator */
        /* real                          signed                          unsigned                     bool */
        {GPUCORE_OpFMul,                 GPUCORE_OpIMul,                 GPUCORE_OpIMul,              0},
        {GPUCORE_OpFDiv,                 GPUCORE_OpSDiv,                 GPUCORE_OpUDiv,              0},
        {0,                              0,                              GPUCORE_OpUMod,              0},
        {GPUCORE_OpFAdd,                 GPUCORE_OpIAdd,                 GPUCORE_OpIAdd,              0},
        {GPUCORE_OpFSub,                 GPUCORE_OpISub,                 GPUCORE_OpISub,              0},
        {0,                              GPUCORE_OpShiftLeftLogical,     GPUCORE_OpShiftLeftLogical,  0},
        {0,                              GPUCORE_OpShiftRightArithmetic, GPUCORE_OpShiftRightLogical, 0},
        {0,                              GPUCORE_OpBitwiseAnd,           GPUCORE_OpBitwiseAnd,        0},
        {0,                              GPUCORE_OpBitwiseXor,           GPUCORE_OpBitwiseXor,        0},
        {0,                              GPUCORE_OpBitwiseOr,            GPUCORE_OpBitwiseOr,         0},
        {GPUCORE_OpFOrdLessThan,         GPUCORE_OpSLessThan,            GPUCORE_OpULessThan,         0},
        {GPUCORE_OpFOrdGreaterThan,      GPUCORE_OpSGreaterThan,         GPUCORE_OpUGreaterThan,      0},
        {GPUCORE_OpFOrdLessThanEqual,    GPUCORE_OpSLessThanEqual,       GPUCORE_OpULessThanEqual,    0},
        {GPUCORE_OpFOrdGreaterThanEqual, GPUCORE_OpSGreaterThanEqual,    GPUCORE_OpUGreaterThanEqual, 0},
        {GPUCORE_OpFOrdEqual,            GPUCORE_OpIEqual,               GPUCORE_OpIEqual,            GPUCORE_OpLogicalEqual},
        {GPUCORE_OpFUnordNotEqual,       GPUCORE_OpINotEqual,            GPUCORE_OpINotEqual,         GPUCORE_OpLogicalNotEqual},
        {0,                              0,                              0,                           GPUCORE_OpLogicalAnd},
        {0,                              0,                              0,                           GPUCORE_OpLogicalOr},
        {GPUCORE_OpFNegate,              GPUCORE_OpSNegate,              GPUCORE_OpSNegate,           0},
        {0,                              0,                              0,                           0},
        {0,                              GPUCORE_OpNot,                  GPUCORE_OpNot,               0},
        {0,                              0,                              0,                           GPUCORE_OpLogicalNot}};
    /* clang-format on */
    return opcodes[op][gpucore_type_is_real(operand)        ? 0
                       : gpucore_type_is_signed(operand)    ? 1
                       : operand->kind != GPUCORE_TYPE_BOOL ? 2
                                                            : 3];
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_unary(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_id value = gpucore_spv_expression(s, node->operands[0]);
    if (node->op == GPUCORE_OPERATOR_PLUS) return value;
    return gpucore_spv_value(s, gpucore_spv_opcode(node->op, node->type), gpucore_spv_type_of(s, node), 1, value);
}

/* Vulkan leaves SRem of a negative number undefined. */
static gpucore_spv_id gpucore_spv_signed_remainder(gpucore_spv *s, gpucore_spv_id type, gpucore_spv_id a,
                                                   gpucore_spv_id b) {
    gpucore_spv_id quotient = gpucore_spv_value(s, GPUCORE_OpSDiv, type, 2, a, b);
    return gpucore_spv_value(s, GPUCORE_OpISub, type, 2, a, gpucore_spv_value(s, GPUCORE_OpIMul, type, 2, quotient, b));
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_binary(gpucore_spv *s, const gpucore_node *node) {
    if (gpucore_spv_fuses(node)) return gpucore_spv_fused(s, node);
    const gpucore_lang_type *operand = gpucore_spv_number_type(node->operands[0]);
    gpucore_spv_id a = gpucore_spv_expression(s, node->operands[0]);
    gpucore_spv_id b = gpucore_spv_expression(s, node->operands[1]), type = gpucore_spv_type_of(s, node);
    if (node->op == GPUCORE_OPERATOR_REMAINDER && gpucore_type_is_signed(operand))
        return gpucore_spv_signed_remainder(s, type, a, b);
    gpucore_spv_id result = gpucore_spv_value(s, gpucore_spv_opcode(node->op, operand), type, 2, a, b);
    return gpucore_type_is_real(node->type) ? gpucore_spv_exactly(s, result) : result;
}
