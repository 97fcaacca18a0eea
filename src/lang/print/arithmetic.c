/* Conversions and binary operators, with C's meaning on every target. */
#include "src/lang/print/print.h"

/* CUDA saturates, and gives 0 for NaN. */
GPUCORE_INTERNAL const char *gpucore_glsl_saturating(gpucore_printer *p, const gpucore_lang_type *from,
                                                     const gpucore_lang_type *to) {
    static const char *const limits[][4] = {
        {"-2147483648.0", "(-2147483647 - 1)", "2147483648.0", "2147483647"},
        {"0.0", "0u", "4294967296.0", "~0u"},
        {"-9223372036854775808.0", "(-9223372036854775807l - 1)", "9223372036854775808.0", "9223372036854775807l"},
        {"0.0", "0ul", "18446744073709551616.0", "~0ul"}};
    const char *const *limit = limits[to->kind - GPUCORE_TYPE_INT];
    const char *source = gpucore_print_type(p, from, NULL), *result = gpucore_print_type(p, to, NULL),
               *name = gpucore_spell(p->compiler, "%s_to_%s", source, result);
    return gpucore_print_helper(
        p, name,
        gpucore_spell(p->compiler,
                      "%s %s(%s x) {\n    return isnan(x) ? %s(0) : x <= %s ? %s : x >= %s ? %s : %s(x);\n}", result,
                      name, source, result, limit[0], limit[1], limit[2], limit[3], result));
}

GPUCORE_INTERNAL gpucore_code gpucore_print_conversion(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_node *from = node->operands[0];
    if (node->type->kind == GPUCORE_TYPE_VOID) return gpucore_print_expression(p, from);
    const char *type = gpucore_print_type(p, node->type, node->region);
    if (gpucore_type_is_real(from->type) && gpucore_type_is_integer(node->type) && p->dialect.saturating)
        type = p->dialect.saturating(p, from->type, node->type);
    else if (!p->dialect.casts_by_call)
        return gpucore_code_of(
            gpucore_spell(c, "(%s)%s", type, gpucore_print_operand(p, from, GPUCORE_PRECEDENCE_UNARY)),
            GPUCORE_PRECEDENCE_UNARY);
    if (from->type->kind == GPUCORE_TYPE_POINTER && gpucore_region_space(from->region) != GPUCORE_SPACE_GLOBAL)
        return gpucore_code_primary(gpucore_spell(c, "%s(%s * %zu)", type,
                                                  gpucore_print_operand(p, from, GPUCORE_PRECEDENCE_PRODUCT),
                                                  from->type->base->alignment));
    return gpucore_code_primary(gpucore_spell(c, "%s(%s)", type, gpucore_print_argument(p, from)));
}

static gpucore_code gpucore_print_helper_call(gpucore_printer *p, const char *name, const gpucore_node *binary) {
    const char *first = gpucore_print_argument(p, binary->operands[0]);
    return gpucore_code_primary(
        gpucore_spell(p->compiler, "%s(%s, %s)", name, first, gpucore_print_argument(p, binary->operands[1])));
}

/* GLSL leaves `%` of a negative number undefined. */
static gpucore_code gpucore_glsl_remainder(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_type(p, node->type, NULL), *name = gpucore_spell(c, "remainder_%s", type);
    gpucore_print_helper(p, name,
                         gpucore_spell(c, "%s %s(%s a, %s b) { return a - a / b * b; }", type, name, type, type));
    return gpucore_print_helper_call(p, name, node);
}

/* `precise` covers only what is assigned to a precise variable. So each operation gets one, in a helper. */
static int gpucore_glsl_pins(const gpucore_printer *p, const gpucore_node *node) {
    return p->dialect.regroups_floats && gpucore_type_is_real(node->type) &&
           !gpucore_function_is_tuned(p->module, p->function);
}

static gpucore_code gpucore_glsl_pinned(gpucore_printer *p, const gpucore_node *node) {
    static const char *const verbs[] = {"multiply", "divide", NULL, "add", "subtract"};
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_type(p, node->type, NULL),
               *name = gpucore_spell(c, "%s_%s", verbs[node->op], type);
    gpucore_print_helper(p, name,
                         gpucore_spell(c, "%s %s(%s a, %s b) { precise %s result = a %s b; return result; }", type,
                                       name, type, type, type, gpucore_operator_text(node->op)));
    return gpucore_print_helper_call(p, name, node);
}

static const char *gpucore_glsl_fma(gpucore_printer *p, const gpucore_node *node) {
    if (!gpucore_glsl_pins(p, node)) return "fma";
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_type(p, node->type, NULL), *name = gpucore_spell(c, "fma_%s", type);
    return gpucore_print_helper(
        p, name,
        gpucore_spell(c, "%s %s(%s a, %s b, %s c) { precise %s result = fma(a, b, c); return result; }", type, name,
                      type, type, type, type));
}

static int gpucore_is_product(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_BINARY && node->op == GPUCORE_OPERATOR_MULTIPLY;
}

/* `precise` keeps GLSL from reordering sums, but also from fusing a * b + c as nvcc does. So that is done here. */
static int gpucore_glsl_fuses(const gpucore_printer *p, const gpucore_node *node) {
    return p->dialect.regroups_floats && gpucore_type_is_real(node->type) &&
           (node->op == GPUCORE_OPERATOR_ADD || node->op == GPUCORE_OPERATOR_SUBTRACT) && !node->writes &&
           (gpucore_is_product(node->operands[0]) || gpucore_is_product(node->operands[1]));
}

static gpucore_code gpucore_glsl_fused(gpucore_printer *p, const gpucore_node *node) {
    int product_is_second = !gpucore_is_product(node->operands[0]), subtracts = node->op == GPUCORE_OPERATOR_SUBTRACT;
    const gpucore_node *product = node->operands[product_is_second];
    int negates_product = subtracts && product_is_second, negates_addend = subtracts && !product_is_second;
    const char *a = gpucore_print_operand(p, product->operands[0],
                                          negates_product ? GPUCORE_PRECEDENCE_POSTFIX : GPUCORE_PRECEDENCE_ASSIGN);
    const char *b = gpucore_print_argument(p, product->operands[1]);
    const char *addend = gpucore_print_operand(p, node->operands[!product_is_second],
                                               negates_addend ? GPUCORE_PRECEDENCE_POSTFIX : GPUCORE_PRECEDENCE_ASSIGN);
    return gpucore_code_primary(gpucore_spell(p->compiler, "%s(%s%s, %s, %s%s)", gpucore_glsl_fma(p, node),
                                              negates_product ? "-" : "", a, b, negates_addend ? "-" : "", addend));
}

GPUCORE_INTERNAL int gpucore_print_is_infix(const gpucore_printer *p, const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_ADVANCE) return p->target->has_pointers;
    return node->kind == GPUCORE_NODE_BINARY && !gpucore_glsl_fuses(p, node) && !gpucore_glsl_pins(p, node) &&
           !(p->dialect.lacks_signed_remainder && node->op == GPUCORE_OPERATOR_REMAINDER &&
             gpucore_type_is_signed(node->type));
}

GPUCORE_INTERNAL gpucore_code gpucore_print_infix(gpucore_printer *p, const gpucore_node *node, gpucore_operator op) {
    int precedence = gpucore_operator_precedence(op), left = precedence, right = precedence + 1;
    /* Where compilers warn about C's odd precedences, parentheses make them plain. */
    if (op >= GPUCORE_OPERATOR_SHIFT_LEFT && op <= GPUCORE_OPERATOR_BIT_OR) left = right = GPUCORE_PRECEDENCE_UNARY;
    if (gpucore_operator_compares(op)) left = right = GPUCORE_PRECEDENCE_SHIFT;
    if (op == GPUCORE_OPERATOR_OR) right = GPUCORE_PRECEDENCE_BIT_OR;
    const char *first = gpucore_print_operand(p, node->operands[0], left);
    return gpucore_code_of(gpucore_spell(p->compiler, "%s %s %s", first, gpucore_operator_text(op),
                                         gpucore_print_operand(p, node->operands[1], right)),
                           precedence);
}

GPUCORE_INTERNAL gpucore_code gpucore_print_binary(gpucore_printer *p, const gpucore_node *node) {
    if (gpucore_print_is_infix(p, node)) return gpucore_print_infix(p, node, node->op);
    if (node->op == GPUCORE_OPERATOR_REMAINDER) return gpucore_glsl_remainder(p, node);
    return gpucore_glsl_fuses(p, node) ? gpucore_glsl_fused(p, node) : gpucore_glsl_pinned(p, node);
}
