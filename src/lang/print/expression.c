/* Expressions. */

#include "src/lang/print/print.h"

#include <stdlib.h>

/* In parentheses if it binds less tightly than `precedence`. */
static const char *gpucore_print_operand(gpucore_printer *p, const gpucore_node *node, int precedence) {
    gpucore_code code = gpucore_print_expression(p, node);
    return code.precedence < precedence ? gpucore_spell(p->compiler, "(%s)", code.text) : code.text;
}

static const char *gpucore_print_argument(gpucore_printer *p, const gpucore_node *node) {
    return gpucore_print_operand(p, node, GPUCORE_PRECEDENCE_ASSIGN);
}

/* ---- Places ---- */

GPUCORE_INTERNAL int gpucore_is_captured_by_address(const gpucore_printer *p, const gpucore_variable *variable) {
    if (variable->storage != GPUCORE_STORAGE_SHARED) return variable->is_hoisted;
    return p->target->passes_shared && variable->type->kind != GPUCORE_TYPE_ARRAY;
}

static gpucore_code gpucore_print_variable(gpucore_printer *p, gpucore_variable *variable) {
    const char *name = gpucore_print_variable_name(p, variable);
    int is_by_address = gpucore_is_captured_by_address(p, variable) && p->function != p->module->kernel;
    return is_by_address ? gpucore_code_of(gpucore_spell(p->compiler, "*%s", name), GPUCORE_PRECEDENCE_UNARY)
                         : gpucore_code_primary(name);
}

static gpucore_code gpucore_print_member(gpucore_printer *p, const gpucore_node *node) {
    gpucore_print_type(p, node->operands[0]->type, NULL); /* names the fields */
    return gpucore_code_primary(gpucore_spell(p->compiler, "%s.%s",
                                              gpucore_print_operand(p, node->operands[0], GPUCORE_PRECEDENCE_POSTFIX),
                                              node->as.field->printed));
}

static gpucore_code gpucore_print_index(gpucore_printer *p, const gpucore_node *base, const gpucore_node *index) {
    const char *array = gpucore_print_operand(p, base, GPUCORE_PRECEDENCE_POSTFIX);
    return gpucore_code_primary(gpucore_spell(p->compiler, "%s[%s]", array, gpucore_print_argument(p, index)));
}

static gpucore_code gpucore_print_dereference(gpucore_printer *p, const gpucore_node *pointer) {
    if (pointer->kind == GPUCORE_NODE_ADVANCE)
        return gpucore_print_index(p, pointer->operands[0], pointer->operands[1]);
    return gpucore_code_of(
        gpucore_spell(p->compiler, "*%s", gpucore_print_operand(p, pointer, GPUCORE_PRECEDENCE_UNARY)),
        GPUCORE_PRECEDENCE_UNARY);
}

static gpucore_code gpucore_print_address(gpucore_printer *p, const gpucore_node *node) {
    const gpucore_node *place = node->operands[0];
    if (p->dialect.lacks_lane_addresses && place->kind == GPUCORE_NODE_MEMBER &&
        gpucore_type_lanes(place->operands[0]->type)) {
        const char *vector = gpucore_print_operand(p, place->operands[0], GPUCORE_PRECEDENCE_UNARY);
        return gpucore_code_of(gpucore_spell(p->compiler, "(%s)&%s + %d",
                                             gpucore_print_type(p, node->type, node->region), vector,
                                             place->as.field->position),
                               GPUCORE_PRECEDENCE_SUM);
    }
    if (p->target->passes_shared && place->kind == GPUCORE_NODE_VARIABLE && place->type->kind == GPUCORE_TYPE_ARRAY &&
        place->as.variable->storage == GPUCORE_STORAGE_SHARED) /* in a function, its name is a pointer parameter */
        return gpucore_code_of(gpucore_spell(p->compiler, "(%s)%s", gpucore_print_type(p, node->type, node->region),
                                             gpucore_print_variable_name(p, place->as.variable)),
                               GPUCORE_PRECEDENCE_UNARY);
    const char *cast = place->type->qualifiers & GPUCORE_VOLATILE
                           ? gpucore_spell(p->compiler, "(%s)", gpucore_print_type(p, node->type, node->region))
                           : "";
    return gpucore_code_of(
        gpucore_spell(p->compiler, "%s&%s", cast, gpucore_print_operand(p, place, GPUCORE_PRECEDENCE_UNARY)),
        GPUCORE_PRECEDENCE_UNARY);
}

/* ---- Operators ---- */

static gpucore_code gpucore_print_conversion(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_node *from = node->operands[0];
    if (node->type->kind == GPUCORE_TYPE_VOID) return gpucore_print_expression(p, from);
    const char *type = gpucore_print_type(p, node->type, node->region);
    if (gpucore_type_is_real(from->type) && gpucore_type_is_integer(node->type) && p->dialect.saturating_form)
        return gpucore_code_primary(
            gpucore_spell(c, p->dialect.saturating_form, type, gpucore_print_argument(p, from)));
    return gpucore_code_of(gpucore_spell(c, "(%s)%s", type, gpucore_print_operand(p, from, GPUCORE_PRECEDENCE_UNARY)),
                           GPUCORE_PRECEDENCE_UNARY);
}

static gpucore_code gpucore_print_infix(gpucore_printer *p, const gpucore_node *node, gpucore_operator op) {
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

static gpucore_code gpucore_print_select(gpucore_printer *p, const gpucore_node *node) {
    const char *condition = gpucore_print_operand(p, node->operands[0], GPUCORE_PRECEDENCE_OR),
               *first = gpucore_print_operand(p, node->operands[1], GPUCORE_PRECEDENCE_OR);
    return gpucore_code_of(gpucore_spell(p->compiler, "%s ? %s : %s", condition, first,
                                         gpucore_print_operand(p, node->operands[2], GPUCORE_PRECEDENCE_SELECT)),
                           GPUCORE_PRECEDENCE_SELECT);
}

static gpucore_code gpucore_print_assignment(gpucore_printer *p, const gpucore_node *node) {
    const gpucore_node *place = node->operands[0], *value = node->operands[1];
    const char *target = gpucore_print_operand(p, place, GPUCORE_PRECEDENCE_UNARY), *op = "";
    if (node->is_compound) {
        op = value->kind == GPUCORE_NODE_ADVANCE ? "+" : gpucore_operator_text(value->op);
        value = value->operands[1];
    }
    return gpucore_code_of(gpucore_spell(p->compiler, "%s %s= %s", target, op, gpucore_print_argument(p, value)),
                           GPUCORE_PRECEDENCE_ASSIGN);
}

/* ---- Calls and aggregates ---- */

static gpucore_code gpucore_print_call(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_lang_function *function = node->as.function;
    gpucore_lang_list arguments = {NULL, 0, 0};
    for (int i = 0; i < node->count; i++) gpucore_list_add(c, &arguments, gpucore_print_argument(p, node->operands[i]));
    for (int i = 0; i < function->captures.count; i++) {
        gpucore_variable *capture = gpucore_variable_at(&function->captures, i);
        int takes_address = gpucore_is_captured_by_address(p, capture) && p->function == p->module->kernel;
        gpucore_list_add(c, &arguments,
                         gpucore_spell(c, "%s%s", takes_address ? "&" : "", gpucore_print_variable_name(p, capture)));
    }
    return gpucore_code_primary(gpucore_spell(c, "%s(%s)", function->printed, gpucore_spell_list(c, &arguments, ", ")));
}

static const char *gpucore_print_part(gpucore_printer *p, const gpucore_node *part) {
    const char *text = gpucore_print_initialiser(p, part), *form = p->dialect.shared_part_form;
    int is_shared =
        part->type->kind == GPUCORE_TYPE_POINTER && gpucore_region_space(part->region) == GPUCORE_SPACE_SHARED;
    return is_shared && form ? gpucore_spell(p->compiler, form, text) : text;
}

/* A vector must list every part. */
static const char *gpucore_print_parts(gpucore_printer *p, const gpucore_node *node) {
    int lists_all = gpucore_print_is_vector(p, node->type);
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list parts = {NULL, 0, 0};
    for (int i = 0; i < node->count; i++) gpucore_list_add(c, &parts, gpucore_print_part(p, node->operands[i]));
    size_t count = node->type->kind == GPUCORE_TYPE_OPAQUE ? 0 : gpucore_type_part_count(node->type);
    if (!count) return p->dialect.no_parts;

    const char *zero = NULL;
    for (size_t i = (size_t)node->count; i < count && (lists_all || !i); i++) {
        if (!zero || node->type->kind != GPUCORE_TYPE_ARRAY)
            zero =
                gpucore_print_initialiser(p, gpucore_node_zero(c, node->token, gpucore_type_part(node->type, i, NULL)));
        gpucore_list_add(c, &parts, zero);
    }
    return gpucore_spell_list(c, &parts, ", ");
}

GPUCORE_INTERNAL const char *gpucore_print_initialiser(gpucore_printer *p, const gpucore_node *node) {
    if (node->kind != GPUCORE_NODE_AGGREGATE || gpucore_print_is_vector(p, node->type))
        return gpucore_print_argument(p, node);
    return gpucore_spell(p->compiler, "{%s}", gpucore_print_parts(p, node));
}

static gpucore_code gpucore_print_aggregate(gpucore_printer *p, const gpucore_node *node) {
    const char *type = gpucore_print_type(p, node->type, NULL);
    const char *form = gpucore_print_is_vector(p, node->type) ? p->dialect.vector_form : p->dialect.aggregate_form;
    return gpucore_code_primary(gpucore_spell(p->compiler, form, type, gpucore_print_parts(p, node)));
}

/* ---- The target's own language ---- */

static const char *gpucore_print_native_operand(gpucore_printer *p, const gpucore_node *native,
                                                const gpucore_node *operand, int precedence) {
    if (operand->kind == GPUCORE_NODE_STRING) return operand->as.text;
    if (operand->kind == GPUCORE_NODE_TYPE_NAME) return gpucore_print_type(p, operand->type, NULL);
    if (native->own_traits & GPUCORE_TRAIT_VERBATIM && operand->kind == GPUCORE_NODE_CONSTANT &&
        gpucore_type_is_integer(operand->type) && operand->type->kind != GPUCORE_TYPE_BOOL)
        return gpucore_spell(p->compiler, (int64_t)operand->as.bits < 0 ? "(%lld)" : "%lld",
                             (long long)operand->as.bits);
    return gpucore_print_operand(p, operand, precedence);
}

GPUCORE_INTERNAL const char *gpucore_print_native(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list pieces = {NULL, 0, 0};
    for (const char *rest = node->as.text; *rest;) {
        size_t length = strcspn(rest, "$");
        if (length || rest[1] == '$') {
            gpucore_list_add(c, &pieces, length ? gpucore_intern_bytes(c, rest, length)->text : "$");
            rest += length ? length : 2;
            continue;
        }
        char *end;
        unsigned long number = strtoul(rest + 1, &end, 10);
        if (end == rest + 1 || number >= (unsigned long)node->count)
            gpucore_reject(c, node->token, "native text names an operand that it lacks");
        int is_argument = rest - node->as.text > 1 && (rest[-1] == '(' || (rest[-1] == ' ' && rest[-2] == ',')) &&
                          (*end == ',' || *end == ')');
        gpucore_list_add(
            c, &pieces,
            gpucore_print_native_operand(p, node, node->operands[number],
                                         is_argument ? GPUCORE_PRECEDENCE_ASSIGN : GPUCORE_PRECEDENCE_POSTFIX));
        rest = end;
    }
    return gpucore_spell_list(c, &pieces, "");
}

static const char *gpucore_print_asm_operand(gpucore_printer *p, const gpucore_node *operand) {
    const gpucore_node *value = operand->operands[0];
    const char *text = gpucore_print_argument(p, value);
    if (value->type->kind == GPUCORE_TYPE_POINTER && gpucore_region_space(value->region) == GPUCORE_SPACE_SHARED &&
        strcmp(operand->as.text, "r") == 0)
        text = gpucore_spell(p->compiler, p->dialect.shared_address_form, text);
    return gpucore_spell(p->compiler, "\"%s\"(%s)", operand->as.text, text);
}

GPUCORE_INTERNAL const char *gpucore_print_asm(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list outputs = {NULL, 0, 0}, inputs = {NULL, 0, 0};
    for (int i = 0; i + 1 < node->count; i++)
        gpucore_list_add(c, strpbrk(node->operands[i]->as.text, "=+") ? &outputs : &inputs,
                         gpucore_print_asm_operand(p, node->operands[i]));
    const char *clobbers = node->operands[node->count - 1]->as.text;
    return gpucore_spell(c, "%s : %s : %s%s%s)", node->as.text, gpucore_spell_list(c, &outputs, ", "),
                         gpucore_spell_list(c, &inputs, ", "), *clobbers ? " : " : "", clobbers);
}

/* ---- Any expression ---- */

GPUCORE_INTERNAL const char *gpucore_print_effect(gpucore_printer *p, const gpucore_node *node) {
    if (node->kind != GPUCORE_NODE_COMMA) return gpucore_print_expression(p, node).text;
    const char *first = gpucore_print_effect(p, node->operands[0]);
    return gpucore_spell(p->compiler, "%s, %s", first, gpucore_print_effect(p, node->operands[1]));
}

static gpucore_code gpucore_print_comma(gpucore_printer *p, const gpucore_node *node) {
    const char *first = gpucore_print_effect(p, node->operands[0]);
    return gpucore_code_of(gpucore_spell(p->compiler, "%s, %s", first, gpucore_print_argument(p, node->operands[1])),
                           GPUCORE_PRECEDENCE_COMMA);
}

GPUCORE_INTERNAL gpucore_code gpucore_print_expression(gpucore_printer *p, const gpucore_node *node) {
    switch (node->kind) {
    case GPUCORE_NODE_CONSTANT: return gpucore_print_constant(p, node);
    case GPUCORE_NODE_VARIABLE: return gpucore_print_variable(p, node->as.variable);
    case GPUCORE_NODE_MEMBER: return gpucore_print_member(p, node);
    case GPUCORE_NODE_INDEX: return gpucore_print_index(p, node->operands[0], node->operands[1]);
    case GPUCORE_NODE_DEREFERENCE: return gpucore_print_dereference(p, node->operands[0]);
    case GPUCORE_NODE_ADDRESS: return gpucore_print_address(p, node);
    case GPUCORE_NODE_ADVANCE: return gpucore_print_infix(p, node, GPUCORE_OPERATOR_ADD);
    case GPUCORE_NODE_DISTANCE: return gpucore_print_infix(p, node, GPUCORE_OPERATOR_SUBTRACT);
    case GPUCORE_NODE_CONVERT: return gpucore_print_conversion(p, node);
    case GPUCORE_NODE_UNARY:
        return gpucore_code_of(gpucore_spell(p->compiler, "%s%s", gpucore_operator_text(node->op),
                                             gpucore_print_operand(p, node->operands[0], GPUCORE_PRECEDENCE_POSTFIX)),
                               GPUCORE_PRECEDENCE_UNARY);
    case GPUCORE_NODE_BINARY: return gpucore_print_infix(p, node, node->op);
    case GPUCORE_NODE_SELECT: return gpucore_print_select(p, node);
    case GPUCORE_NODE_COMMA: return gpucore_print_comma(p, node);
    case GPUCORE_NODE_ASSIGN: return gpucore_print_assignment(p, node);
    case GPUCORE_NODE_CALL: return gpucore_print_call(p, node);
    case GPUCORE_NODE_AGGREGATE: return gpucore_print_aggregate(p, node);
    case GPUCORE_NODE_NATIVE: return gpucore_code_primary(gpucore_print_native(p, node));
    default: gpucore_reject(p->compiler, node->token, "this is not a value");
    }
}
