/* Values that are known before the kernel runs. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

enum { GPUCORE_MAX_EVALUATION_STEPS = 200000, GPUCORE_MAX_EVALUATED_PARTS = 256 };

/* ---- Folding one operation ---- */

/* As a GPU converts: towards zero and saturating, with NaN as 0. */
static uint64_t gpucore_saturate(double value, const gpucore_lang_type *type) {
    int is_signed = gpucore_type_is_signed(type);
    uint64_t half_range = (uint64_t)1 << (type->size == 8 ? 63 : 31);
    if (value != value) return 0;
    if (!is_signed) return value <= 0 ? 0 : value >= 2.0 * (double)half_range ? 2 * half_range - 1 : (uint64_t)value;
    if (value >= (double)half_range) return half_range - 1;
    return value <= -(double)half_range ? 0 - half_range : (uint64_t)(int64_t)value;
}

static gpucore_node *gpucore_fold_conversion(gpucore_compiler *c, gpucore_node *node, const gpucore_node *from) {
    const gpucore_lang_type *type = node->type;
    if (type->kind == GPUCORE_TYPE_VOID) return node;
    if (gpucore_type_is_real(from->type)) {
        if (gpucore_type_is_real(type)) return gpucore_node_real(c, from->token, type, from->as.real);
        return gpucore_node_integer(c, from->token, type, gpucore_saturate(from->as.real, type));
    }
    uint64_t bits = from->as.bits;
    int is_signed = gpucore_type_is_signed(from->type);
    if (type->kind == GPUCORE_TYPE_FLOAT)
        return gpucore_node_real(c, from->token, type, is_signed ? (float)(int64_t)bits : (float)bits);
    if (type->kind == GPUCORE_TYPE_DOUBLE)
        return gpucore_node_real(c, from->token, type, is_signed ? (double)(int64_t)bits : (double)bits);
    return type->kind == GPUCORE_TYPE_POINTER && bits ? node : gpucore_node_integer(c, from->token, type, bits);
}

static gpucore_node *gpucore_fold_unary(gpucore_compiler *c, const gpucore_node *node, const gpucore_node *operand) {
    if (gpucore_type_is_real(node->type)) return gpucore_node_real(c, node->token, node->type, -operand->as.real);
    uint64_t bits = operand->as.bits;
    return gpucore_node_integer(c, node->token, node->type,
                                node->op == GPUCORE_OPERATOR_NOT      ? !bits
                                : node->op == GPUCORE_OPERATOR_NEGATE ? 0 - bits
                                                                      : ~bits);
}

static int gpucore_fold_comparison(gpucore_operator op, const gpucore_node *a, const gpucore_node *b) {
    uint64_t bias = gpucore_type_is_signed(a->type) ? (uint64_t)1 << 63 : 0;
    int is_real = gpucore_type_is_real(a->type);
    int less = is_real ? a->as.real < b->as.real : a->as.bits + bias < b->as.bits + bias;
    int greater = is_real ? a->as.real > b->as.real : a->as.bits + bias > b->as.bits + bias;
    int equal = is_real ? a->as.real == b->as.real : a->as.bits == b->as.bits;
    switch (op) {
    case GPUCORE_OPERATOR_LESS: return less;
    case GPUCORE_OPERATOR_GREATER: return greater;
    case GPUCORE_OPERATOR_LESS_EQUAL: return less || equal;
    case GPUCORE_OPERATOR_GREATER_EQUAL: return greater || equal;
    default: return equal == (op == GPUCORE_OPERATOR_EQUAL);
    }
}

/* Rounding to double and then to float gives what rounding once would, for these four. */
static double gpucore_fold_real(gpucore_operator op, double a, double b) {
    return op == GPUCORE_OPERATOR_ADD        ? a + b
           : op == GPUCORE_OPERATOR_SUBTRACT ? a - b
           : op == GPUCORE_OPERATOR_MULTIPLY ? a * b
                                             : a / b;
}

static uint64_t gpucore_fold_integer(gpucore_operator op, uint64_t a, uint64_t b, int is_signed) {
    switch (op) {
    case GPUCORE_OPERATOR_MULTIPLY: return a * b;
    case GPUCORE_OPERATOR_DIVIDE:
        return !is_signed ? a / b : b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
    case GPUCORE_OPERATOR_REMAINDER: return a - b * gpucore_fold_integer(GPUCORE_OPERATOR_DIVIDE, a, b, is_signed);
    case GPUCORE_OPERATOR_ADD: return a + b;
    case GPUCORE_OPERATOR_SUBTRACT: return a - b;
    case GPUCORE_OPERATOR_SHIFT_LEFT: return a << b;
    case GPUCORE_OPERATOR_SHIFT_RIGHT: return is_signed && a >> 63 ? ~(~a >> b) : a >> b;
    case GPUCORE_OPERATOR_BIT_AND: return a & b;
    case GPUCORE_OPERATOR_BIT_XOR: return a ^ b;
    default: return a | b;
    }
}

static gpucore_node *gpucore_fold_binary(gpucore_compiler *c, gpucore_node *node, gpucore_node *a, gpucore_node *b) {
    gpucore_operator op = node->op;
    if (gpucore_operator_is_logical(op)) return (a->as.bits != 0) == (op == GPUCORE_OPERATOR_OR) ? a : b;
    if (b->kind != GPUCORE_NODE_CONSTANT) return node;
    if (gpucore_operator_compares(op))
        return gpucore_node_integer(c, a->token, node->type, (uint64_t)gpucore_fold_comparison(op, a, b));
    if (gpucore_type_is_real(a->type))
        return gpucore_node_real(c, a->token, node->type, gpucore_fold_real(op, a->as.real, b->as.real));
    if ((op == GPUCORE_OPERATOR_DIVIDE || op == GPUCORE_OPERATOR_REMAINDER) && !b->as.bits) return node;
    if (gpucore_operator_shifts(op) && b->as.bits >= 8 * a->type->size) return node;
    return gpucore_node_integer(c, a->token, node->type,
                                gpucore_fold_integer(op, a->as.bits, b->as.bits, gpucore_type_is_signed(a->type)));
}

GPUCORE_INTERNAL gpucore_node *gpucore_fold(gpucore_compiler *c, gpucore_node *node) {
    if (!node->count || node->operands[0]->kind != GPUCORE_NODE_CONSTANT) return node;
    gpucore_node *first = node->operands[0];
    switch (node->kind) {
    case GPUCORE_NODE_CONVERT: return gpucore_fold_conversion(c, node, first);
    case GPUCORE_NODE_UNARY: return gpucore_fold_unary(c, node, first);
    case GPUCORE_NODE_BINARY: return gpucore_fold_binary(c, node, first, node->operands[1]);
    case GPUCORE_NODE_SELECT: return node->operands[first->as.bits ? 1 : 2];
    default: return node;
    }
}

/* ---- Running constexpr functions ---- */

typedef enum gpucore_flow {
    GPUCORE_FLOW_ON,
    GPUCORE_FLOW_BREAK,
    GPUCORE_FLOW_CONTINUE,
    GPUCORE_FLOW_RETURN,
    GPUCORE_FLOW_NOT_CONSTANT
} gpucore_flow;

typedef struct gpucore_frame {
    gpucore_lang_list variables, values;
    gpucore_node *result;
} gpucore_frame;

static gpucore_node *gpucore_evaluate_in(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *node);

static int gpucore_frame_find(gpucore_compiler *c, const gpucore_frame *frame, const gpucore_variable *variable) {
    if (!frame) return -1;
    gpucore_spend(c, (size_t)frame->variables.count / 8);
    for (int i = 0; i < frame->variables.count; i++)
        if (frame->variables.items[i] == variable) return i;
    return -1;
}

static void gpucore_frame_set(gpucore_compiler *c, gpucore_frame *frame, const gpucore_variable *variable,
                              gpucore_node *value) {
    int position = gpucore_frame_find(c, frame, variable);
    if (position >= 0) {
        gpucore_list_set(&frame->values, position, value);
        return;
    }
    gpucore_list_add(c, &frame->variables, variable);
    gpucore_list_add(c, &frame->values, value);
}

static gpucore_flow gpucore_run(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *node);

static gpucore_flow gpucore_run_loop(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *loop) {
    for (int skips_test = loop->kind == GPUCORE_NODE_DO;; skips_test = 0) {
        if (loop->operands[0] && !skips_test) {
            const gpucore_node *condition = gpucore_evaluate_in(c, frame, loop->operands[0]);
            if (!condition) return GPUCORE_FLOW_NOT_CONSTANT;
            if (!condition->as.bits) return GPUCORE_FLOW_ON;
        }
        gpucore_flow flow = gpucore_run(c, frame, loop->operands[2]);
        if (flow == GPUCORE_FLOW_BREAK) return GPUCORE_FLOW_ON;
        if (flow >= GPUCORE_FLOW_RETURN) return flow;
        if (gpucore_run(c, frame, loop->operands[1]) != GPUCORE_FLOW_ON) return GPUCORE_FLOW_NOT_CONSTANT;
    }
}

static gpucore_flow gpucore_run_statement(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *node) {
    gpucore_flow flow = GPUCORE_FLOW_ON;
    gpucore_node *value = NULL;
    switch (node->kind) {
    case GPUCORE_NODE_BLOCK:
        for (int i = 0; i < node->count && flow == GPUCORE_FLOW_ON; i++)
            flow = gpucore_run(c, frame, node->operands[i]);
        return flow;
    case GPUCORE_NODE_DECLARE:
        if (node->as.variable->type->kind == GPUCORE_TYPE_REFERENCE) return GPUCORE_FLOW_NOT_CONSTANT;
        if (node->operands[0] && !(value = gpucore_evaluate_in(c, frame, node->operands[0])))
            return GPUCORE_FLOW_NOT_CONSTANT;
        if (!value && gpucore_type_is_aggregate(node->as.variable->type) &&
            !gpucore_type_holds_opaque(node->as.variable->type))
            value = gpucore_node_zero(c, node->token, node->as.variable->type);
        gpucore_frame_set(c, frame, node->as.variable, value);
        return GPUCORE_FLOW_ON;
    case GPUCORE_NODE_IF:
        value = gpucore_evaluate_in(c, frame, node->operands[0]);
        return value ? gpucore_run(c, frame, node->operands[value->as.bits ? 1 : 2]) : GPUCORE_FLOW_NOT_CONSTANT;
    case GPUCORE_NODE_LOOP:
    case GPUCORE_NODE_DO: return gpucore_run_loop(c, frame, node);
    case GPUCORE_NODE_BREAK: return GPUCORE_FLOW_BREAK;
    case GPUCORE_NODE_CONTINUE: return GPUCORE_FLOW_CONTINUE;
    case GPUCORE_NODE_RETURN:
        frame->result = node->operands[0] ? gpucore_evaluate_in(c, frame, node->operands[0]) : NULL;
        return GPUCORE_FLOW_RETURN;
    default: return gpucore_evaluate_in(c, frame, node) ? GPUCORE_FLOW_ON : GPUCORE_FLOW_NOT_CONSTANT;
    }
}

static gpucore_flow gpucore_run(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *node) {
    if (!node) return GPUCORE_FLOW_ON;
    gpucore_spend(c, 2);
    if (++c->evaluation_steps > GPUCORE_MAX_EVALUATION_STEPS) return GPUCORE_FLOW_NOT_CONSTANT;
    gpucore_nest(c, node->token, 1);
    gpucore_flow flow = gpucore_run_statement(c, frame, node);
    gpucore_nest(c, node->token, -1);
    return flow;
}

static gpucore_node *gpucore_evaluate_call(gpucore_compiler *c, const gpucore_node *call) {
    if (!call->as.function->is_constexpr) return NULL;
    const gpucore_lang_function *function = gpucore_function_define(c, call->as.function, call->token);
    if (!function->body) return NULL;
    gpucore_frame frame;
    memset(&frame, 0, sizeof frame);
    for (int i = 0; i < call->count; i++) {
        const gpucore_variable *parameter = gpucore_variable_at(&function->parameters, i);
        if (parameter->type->kind == GPUCORE_TYPE_REFERENCE && !(parameter->type->base->qualifiers & GPUCORE_CONST) &&
            !gpucore_type_is_empty(parameter->type->base))
            return NULL;
        gpucore_frame_set(c, &frame, parameter, call->operands[i]);
    }
    gpucore_run(c, &frame, function->body);
    return frame.result;
}

static gpucore_node *gpucore_evaluate_part(gpucore_compiler *c, const gpucore_node *node, const gpucore_node *whole,
                                           uint64_t position) {
    if (position >= gpucore_type_part_count(whole->type)) return NULL;
    return position < (uint64_t)whole->count ? whole->operands[position]
                                             : gpucore_node_zero(c, node->token, node->type);
}

/* Stores a value in one of the frame's variables, or in a part of one, and says whether it could. */
static int gpucore_store(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *place, gpucore_node *value) {
    if (place->kind == GPUCORE_NODE_VARIABLE) {
        const gpucore_variable *variable = place->as.variable;
        if (variable->type->kind == GPUCORE_TYPE_REFERENCE ||
            (!variable->is_temporary && gpucore_frame_find(c, frame, variable) < 0))
            return 0;
        gpucore_frame_set(c, frame, variable, value);
        return 1;
    }
    if ((place->kind != GPUCORE_NODE_MEMBER && place->kind != GPUCORE_NODE_INDEX) || gpucore_node_has_effects(place))
        return 0;
    const gpucore_node *whole = gpucore_evaluate_in(c, frame, place->operands[0]);
    const gpucore_node *index =
        place->kind == GPUCORE_NODE_INDEX ? gpucore_evaluate_in(c, frame, place->operands[1]) : NULL;
    if (!whole || (place->kind == GPUCORE_NODE_INDEX && !index)) return 0;
    uint64_t position = index ? index->as.bits : (uint64_t)place->as.field->position;
    if (position >= gpucore_type_part_count(whole->type) || position >= GPUCORE_MAX_EVALUATED_PARTS) return 0;

    gpucore_lang_list parts = {NULL, 0, 0};
    for (size_t i = 0; i <= position || i < (size_t)whole->count; i++)
        gpucore_list_add(c, &parts,
                         i == position ? value
                         : i < (size_t)whole->count
                             ? whole->operands[i]
                             : gpucore_node_zero(c, place->token, gpucore_type_part(whole->type, i, NULL)));
    return gpucore_store(c, frame, place->operands[0],
                         gpucore_node_of_list(c, GPUCORE_NODE_AGGREGATE, place->token, whole->type, &parts));
}

static gpucore_node *gpucore_evaluate_assignment(gpucore_compiler *c, gpucore_frame *frame, const gpucore_node *node) {
    gpucore_node *value = frame ? gpucore_evaluate_in(c, frame, node->operands[1]) : NULL;
    return value && gpucore_store(c, frame, node->operands[0], value) ? value : NULL;
}

static gpucore_node *gpucore_evaluate_operation(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *node) {
    int is_lazy = node->kind == GPUCORE_NODE_SELECT ||
                  (node->kind == GPUCORE_NODE_BINARY && gpucore_operator_is_logical(node->op));
    gpucore_node *first = node->count ? gpucore_evaluate_in(c, frame, node->operands[0]) : NULL;
    if (node->count && !first) return NULL;
    gpucore_node *copy = gpucore_node_copy(c, node);
    if (node->count) copy->operands[0] = first;
    if (is_lazy) return gpucore_evaluate_in(c, frame, gpucore_fold(c, copy));
    for (int i = 1; i < node->count; i++)
        if (!(copy->operands[i] = gpucore_evaluate_in(c, frame, node->operands[i]))) return NULL;

    switch (node->kind) {
    case GPUCORE_NODE_AGGREGATE: return gpucore_node_update(c, copy);
    case GPUCORE_NODE_CALL: return gpucore_evaluate_call(c, copy);
    case GPUCORE_NODE_COMMA: return copy->operands[1];
    case GPUCORE_NODE_MEMBER:
        return gpucore_evaluate_part(c, node, copy->operands[0], (uint64_t)node->as.field->position);
    case GPUCORE_NODE_INDEX: return gpucore_evaluate_part(c, node, copy->operands[0], copy->operands[1]->as.bits);
    default: copy = gpucore_fold(c, copy); return copy->kind == GPUCORE_NODE_CONSTANT ? copy : NULL;
    }
}

static gpucore_node *gpucore_evaluate_in(gpucore_compiler *c, gpucore_frame *frame, gpucore_node *node) {
    if (node->kind == GPUCORE_NODE_CONSTANT) return node;
    if (gpucore_type_is_empty(node->type) && !gpucore_node_has_effects(node))
        return gpucore_node_zero(c, node->token, node->type);
    if (node->kind == GPUCORE_NODE_DEREFERENCE) {
        gpucore_node *call = node->operands[0];
        return gpucore_returns_reference(call) ? gpucore_evaluate_operation(c, frame, call) : NULL;
    }
    if (node->kind == GPUCORE_NODE_VARIABLE) {
        int position = gpucore_frame_find(c, frame, node->as.variable);
        if (position >= 0) return gpucore_node_at(&frame->values, position);
        return node->as.variable->type->qualifiers == GPUCORE_CONST ? node->as.variable->value : NULL;
    }
    if (node->kind > GPUCORE_NODE_AGGREGATE ||
        (node->kind == GPUCORE_NODE_CALL && (!node->as.function->is_constexpr || gpucore_returns_reference(node))))
        return NULL;
    gpucore_nest(c, node->token, 1);
    gpucore_node *value = node->kind == GPUCORE_NODE_ASSIGN ? gpucore_evaluate_assignment(c, frame, node)
                                                            : gpucore_evaluate_operation(c, frame, node);
    gpucore_nest(c, node->token, -1);
    return value;
}

GPUCORE_INTERNAL gpucore_node *gpucore_evaluate(gpucore_compiler *c, gpucore_node *node) {
    int outer_steps = c->evaluation_steps;
    gpucore_node *value = gpucore_evaluate_in(c, NULL, node);
    c->evaluation_steps = outer_steps;
    return value;
}

GPUCORE_INTERNAL int64_t gpucore_evaluate_integer(gpucore_compiler *c, gpucore_node *node, const char *what) {
    node = gpucore_check_own_conversion(c, node, NULL, 0);
    const gpucore_node *value = gpucore_type_is_integer(node->type) ? gpucore_evaluate(c, node) : NULL;
    if (!value) gpucore_reject(c, node->token, "%s must be an integer constant", what);
    return (int64_t)value->as.bits;
}

GPUCORE_INTERNAL void gpucore_constant_bytes(const gpucore_node *constant, unsigned char *out) {
    if (constant->kind == GPUCORE_NODE_AGGREGATE) {
        for (int i = 0; i < constant->count; i++) {
            size_t offset;
            gpucore_type_part(constant->type, (size_t)i, &offset);
            gpucore_constant_bytes(constant->operands[i], out + offset);
        }
    } else if (constant->type->kind == GPUCORE_TYPE_FLOAT) {
        float value = (float)constant->as.real;
        memcpy(out, &value, sizeof value);
    } else {
        for (size_t i = 0; i < constant->type->size; i++) out[i] = (unsigned char)(constant->as.bits >> 8 * i);
    }
}
