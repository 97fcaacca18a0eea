/* Conversions and binary operators, with C's meaning on every target, and in spite of the drivers' faults. */

#include "src/lang/print/print.h"

/* CUDA saturates, and gives 0 for NaN. */
static const char *gpucore_glsl_saturating(gpucore_printer *p, const gpucore_lang_type *from,
                                           const gpucore_lang_type *to) {
    static const char *const limits[][4] = {
        {"-2147483648.0", "(-2147483647 - 1)", "2147483648.0", "2147483647"},
        {"0.0", "0u", "4294967296.0", "~0u"},
        {"-9223372036854775808.0", "(-9223372036854775807l - 1)", "9223372036854775808.0", "9223372036854775807l"},
        {"0.0", "0ul", "18446744073709551616.0", "~0ul"}};
    const char *const *limit = limits[to->kind - GPUCORE_TYPE_INT];
    const char *source = gpucore_print_type(p, from, NULL), *result = gpucore_print_type(p, to, NULL),
               *name = gpucore_spell(p->compiler, "%s_to_%s", source, result);
    /* Where only the low word is used, NVIDIA's compiler converts to 32 bits instead, and so saturates too soon.
     * A shift by a zero that only the launch knows uses them all. */
    const char *shift = to->size == 8 ? " >> (launch.blocks >> 31 << 5)" : "";
    return gpucore_print_helper(
        p, name,
        gpucore_spell(p->compiler,
                      "%s %s(%s x) {\n    return isnan(x) ? %s(0) : x <= %s ? %s : x >= %s ? %s : %s(x)%s;\n}", result,
                      name, source, result, limit[0], limit[1], limit[2], limit[3], result, shift));
}

/* Mesa drops a rounding to float that is widened again, unless it meets a zero that only the launch knows. */
static const char *gpucore_glsl_narrowing(gpucore_printer *p) {
    return gpucore_print_helper(p, "double_to_float",
                                "float double_to_float(double x) { return uintBitsToFloat(floatBitsToUint(float(x)) | "
                                "(launch.blocks >> 31)); }");
}

/* Mesa 26 likewise drops the rounding of an integer to a float that is then converted again. */
static const char *gpucore_glsl_rounded(gpucore_printer *p, const gpucore_node *value) {
    const char *name = gpucore_print_helper(
        p, "rounded", "float rounded(float x) { return uintBitsToFloat(floatBitsToUint(x) | (launch.blocks >> 31)); }");
    return gpucore_spell(p->compiler, "%s(%s)", name, gpucore_print_argument(p, value));
}

/* Mesa 22 takes a widened int, made a double, to be positive. The same zero hides where it came from. */
static const char *gpucore_glsl_widening(gpucore_printer *p) {
    return gpucore_print_helper(
        p, "long_to_double", "double long_to_double(int64_t x) { return double(x | int64_t(launch.blocks >> 31)); }");
}

/* NVIDIA's compiler sometimes tests all of a 64-bit number where only its lowest bit should count, as in `(x & 1) * y`.
 * The same zero keeps it from tracing a narrower number back to 64 bits, and from seeing that a mask is one bit. */
static int gpucore_glsl_hides_bits(const gpucore_printer *p, const gpucore_lang_type *type) {
    return p->is_glsl && !p->compiler->request->allows_native && gpucore_type_is_integer(type) && type->size == 8;
}

static const char *gpucore_glsl_low_word(gpucore_printer *p, const gpucore_node *wide) {
    const char *name =
        gpucore_print_helper(p, "low_word", "uint low_word(uint64_t x) { return uint(x) ^ launch.blocks >> 31; }");
    return gpucore_spell(p->compiler, "%s(%s)", name, gpucore_print_argument(p, wide));
}

/* NVIDIA's assembler negates a 16-bit number in 32 bits, and may forget to wrap -32768. If the compiler before it can't
 * see that a result is cut to 16 bits, it does no 16-bit arithmetic. */
static int gpucore_hides_shortening(const gpucore_printer *p, const gpucore_node *node) {
    const gpucore_lang_type *from = node->operands[0]->type;
    return !p->compiler->request->allows_native && gpucore_type_is_integer(from) && from->size > 2 &&
           gpucore_type_is_integer(node->type) && node->type->size == 2;
}

static const char *gpucore_glsl_shortened(gpucore_printer *p, const gpucore_node *value) {
    const char *name =
        gpucore_print_helper(p, "low_half", "uint low_half(uint x) { return x >> (launch.blocks >> 31 << 4); }");
    return gpucore_spell(p->compiler, "%s(uint(%s))", name, gpucore_print_argument(p, value));
}

static const char *gpucore_ptx_shortened(gpucore_printer *p, const gpucore_node *value) {
    const char *name = gpucore_print_helper(
        p, "low_half",
        gpucore_spell(
            p->compiler,
            "%sshort low_half(int x) { short y; asm(\"cvt.u16.u32 %%0, %%1;\" : \"=h\"(y) : \"r\"(x)); return y; }",
            p->is_opencl ? "" : "static __device__ "));
    return gpucore_spell(p->compiler, "%s(%s)", name, gpucore_print_argument(p, value));
}

GPUCORE_INTERNAL gpucore_code gpucore_print_conversion(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_node *from = node->operands[0];
    if (node->type->kind == GPUCORE_TYPE_VOID) return gpucore_print_expression(p, from);
    const char *type = gpucore_print_type(p, node->type, node->region);
    if (gpucore_type_is_real(from->type) && gpucore_type_is_integer(node->type)) {
        if (p->is_glsl) type = gpucore_glsl_saturating(p, from->type, node->type);
        if (p->is_opencl)
            return gpucore_code_primary(gpucore_spell(c, "convert_%s_sat(%s)", type, gpucore_print_argument(p, from)));
    }
    if (!p->is_glsl) {
        const char *value = gpucore_target_has_ptx(c) && gpucore_hides_shortening(p, node)
                                ? gpucore_ptx_shortened(p, from)
                                : gpucore_print_operand(p, from, GPUCORE_PRECEDENCE_UNARY);
        return gpucore_code_of(gpucore_spell(c, "(%s)%s", type, value), GPUCORE_PRECEDENCE_UNARY);
    }
    if (from->type->kind == GPUCORE_TYPE_DOUBLE && node->type->kind == GPUCORE_TYPE_FLOAT)
        type = gpucore_glsl_narrowing(p);
    if (from->type->kind == GPUCORE_TYPE_FLOAT)
        return gpucore_code_primary(gpucore_spell(c, "%s(%s)", type, gpucore_glsl_rounded(p, from)));
    if (from->type->kind == GPUCORE_TYPE_LONG && node->type->kind == GPUCORE_TYPE_DOUBLE)
        type = gpucore_glsl_widening(p);
    if (gpucore_glsl_hides_bits(p, from->type) && gpucore_type_is_integer(node->type) && node->type->size < 8 &&
        node->type->kind != GPUCORE_TYPE_BOOL)
        return gpucore_code_primary(gpucore_spell(c, "%s(%s)", type, gpucore_glsl_low_word(p, from)));
    if (gpucore_hides_shortening(p, node))
        return gpucore_code_primary(gpucore_spell(c, "%s(%s)", type, gpucore_glsl_shortened(p, from)));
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
    return p->is_glsl && gpucore_type_is_real(node->type) && !p->compiler->request->allows_native;
}

/* What a helper says before it multiplies a by b: on lavapipe, the launch's zero hides a constant factor of 0. */
static const char *gpucore_glsl_hidden_factors(const gpucore_printer *p, const gpucore_lang_type *type) {
    if (!p->compiler->request->device.folds_zero_products) return "";
    if (type->kind == GPUCORE_TYPE_FLOAT)
        return "uint zero = launch.blocks >> 31; a = uintBitsToFloat(floatBitsToUint(a) | zero); "
               "b = uintBitsToFloat(floatBitsToUint(b) | zero); ";
    return "uint zero = launch.blocks >> 31; a = packDouble2x32(unpackDouble2x32(a) | zero); "
           "b = packDouble2x32(unpackDouble2x32(b) | zero); ";
}

static gpucore_code gpucore_glsl_pinned(gpucore_printer *p, const gpucore_node *node) {
    static const char *const verbs[] = {"multiply", "divide", NULL, "add", "subtract"};
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_type(p, node->type, NULL),
               *name = gpucore_spell(c, "%s_%s", verbs[node->op - GPUCORE_OPERATOR_MULTIPLY], type);
    const char *preface = node->op == GPUCORE_OPERATOR_MULTIPLY ? gpucore_glsl_hidden_factors(p, node->type) : "";
    gpucore_print_helper(p, name,
                         gpucore_spell(c, "%s %s(%s a, %s b) { %sprecise %s result = a %s b; return result; }", type,
                                       name, type, type, preface, type, gpucore_operator_text(node->op)));
    return gpucore_print_helper_call(p, name, node);
}

GPUCORE_INTERNAL const char *gpucore_glsl_fma(gpucore_printer *p, const gpucore_node *node) {
    if (!gpucore_glsl_pins(p, node)) return "fma";
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_type(p, node->type, NULL), *name = gpucore_spell(c, "fma_%s", type);
    return gpucore_print_helper(
        p, name,
        gpucore_spell(c, "%s %s(%s a, %s b, %s c) { %sprecise %s result = fma(a, b, c); return result; }", type, name,
                      type, type, type, gpucore_glsl_hidden_factors(p, node->type), type));
}

static int gpucore_is_product(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_BINARY && node->op == GPUCORE_OPERATOR_MULTIPLY;
}

/* `precise` keeps GLSL from reordering sums, but also from fusing a * b + c as nvcc does. So that is done here. */
static int gpucore_glsl_fuses(const gpucore_printer *p, const gpucore_node *node) {
    return p->is_glsl && gpucore_type_is_real(node->type) &&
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

static int gpucore_glsl_hides_mask(const gpucore_printer *p, const gpucore_node *node) {
    return node->op == GPUCORE_OPERATOR_BIT_AND && gpucore_glsl_hides_bits(p, node->type);
}

static gpucore_code gpucore_glsl_hidden_mask(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_type(p, node->type, NULL), *name = gpucore_spell(c, "and_%s", type);
    gpucore_print_helper(
        p, name,
        gpucore_spell(c,
                      "%s %s(%s a, %s b) { %s zero = %s(launch.blocks >> 31 << 1); return (a ^ zero) & (b + zero); }",
                      type, name, type, type, type, type));
    return gpucore_print_helper_call(p, name, node);
}

GPUCORE_INTERNAL int gpucore_print_is_infix(const gpucore_printer *p, const gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_ADVANCE) return !p->is_glsl;
    return node->kind == GPUCORE_NODE_BINARY && !gpucore_glsl_fuses(p, node) && !gpucore_glsl_pins(p, node) &&
           !gpucore_glsl_hides_mask(p, node) &&
           !(p->is_glsl && node->op == GPUCORE_OPERATOR_REMAINDER && gpucore_type_is_signed(node->type));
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

/* Mesa 22 misorders a widened int and a 64-bit constant. Unsigned numbers it gets right.
 * NVIDIA's compiler would undo the change, and misorder a doubled number, were it not for the launch's zero. */
static gpucore_code gpucore_glsl_wide_order(gpucore_printer *p, const gpucore_node *node) {
    const char *name = gpucore_print_helper(
        p, "ordered",
        "uint64_t ordered(int64_t x) { return uint64_t(x) ^ uint64_t(0x80000000u | launch.blocks >> 31) << 32; }");
    const char *first = gpucore_print_argument(p, node->operands[0]),
               *second = gpucore_print_argument(p, node->operands[1]);
    return gpucore_code_of(
        gpucore_spell(p->compiler, "%s(%s) %s %s(%s)", name, first, gpucore_operator_text(node->op), name, second),
        GPUCORE_PRECEDENCE_ORDER);
}

GPUCORE_INTERNAL gpucore_code gpucore_print_binary(gpucore_printer *p, const gpucore_node *node) {
    if (p->is_glsl && node->operands[0]->type->kind == GPUCORE_TYPE_LONG &&
        gpucore_operator_precedence(node->op) == GPUCORE_PRECEDENCE_ORDER)
        return gpucore_glsl_wide_order(p, node);
    if (gpucore_print_is_infix(p, node)) return gpucore_print_infix(p, node, node->op);
    if (node->op == GPUCORE_OPERATOR_REMAINDER) return gpucore_glsl_remainder(p, node);
    if (node->op == GPUCORE_OPERATOR_BIT_AND) return gpucore_glsl_hidden_mask(p, node);
    return gpucore_glsl_fuses(p, node) ? gpucore_glsl_fused(p, node) : gpucore_glsl_pinned(p, node);
}
