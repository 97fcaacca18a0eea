/* Works around the quirks of a driver's optimiser, by passing values through the functions of builtin/workarounds.cuh,
 * which hide where they came from. */
#include "src/lang/lower/lower.h"

static int gpucore_has_quirk(const gpucore_lowering *pass, unsigned quirk) {
    if (quirk & GPUCORE_QUIRKS_UNMET_WHEN_TUNED && gpucore_function_is_tuned(pass->module, pass->function)) return 0;
    return (pass->compiler->request->device.quirks & quirk) != 0;
}

static gpucore_node *gpucore_as_type(gpucore_compiler *c, gpucore_node *value, const gpucore_lang_type *type) {
    if (value->type->kind == type->kind) return value;
    return gpucore_node_new(c, GPUCORE_NODE_CONVERT, value->token, gpucore_type_plain(c, type), value, NULL, NULL);
}

/* A call of one of those functions, which have no effects. The checker sees only the value's type. */
static gpucore_node *gpucore_through(const gpucore_lowering *pass, const char *name, gpucore_node *value) {
    gpucore_compiler *c = pass->compiler;
    gpucore_node *model = gpucore_node_zero(c, value->token, gpucore_type_basic(value->type->kind));
    gpucore_node *call = gpucore_call_builtin(pass, value->token, name, model);
    call->operands[0] = gpucore_as_type(c, value, call->operands[0]->type);
    call->own_traits = 0;
    return gpucore_node_update(c, call);
}

/* A copy of the node with one operand passed through a function. */
static gpucore_node *gpucore_with_hidden(const gpucore_lowering *pass, const gpucore_node *node, int position,
                                         const char *name) {
    gpucore_node *copy = gpucore_node_copy(pass->compiler, node);
    copy->operands[position] = gpucore_through(pass, name, node->operands[position]);
    return gpucore_node_update(pass->compiler, copy);
}

static gpucore_node *gpucore_with_both_hidden(const gpucore_lowering *pass, const gpucore_node *node, const char *first,
                                              const char *second) {
    return gpucore_with_hidden(pass, gpucore_with_hidden(pass, node, 0, first), 1, second);
}

static int gpucore_is_wide_integer(const gpucore_lang_type *type) {
    return gpucore_type_is_integer(type) && type->size == 8;
}

static gpucore_node *gpucore_safe_narrowing(const gpucore_lowering *pass, gpucore_node *node) {
    const gpucore_lang_type *from = node->operands[0]->type, *to = node->type;
    if (from->size == 8 && to->size < 8 && to->kind != GPUCORE_TYPE_BOOL &&
        gpucore_has_quirk(pass, GPUCORE_QUIRK_LOWEST_BIT))
        return gpucore_as_type(pass->compiler, gpucore_through(pass, "__low_word", node->operands[0]), to);
    if (from->size > 2 && to->size == 2 && gpucore_has_quirk(pass, GPUCORE_QUIRK_NEGATED_SHORTS))
        return gpucore_as_type(pass->compiler, gpucore_through(pass, "__low_half", node->operands[0]), to);
    return node;
}

static gpucore_node *gpucore_saturated(const gpucore_lowering *pass, const gpucore_node *conversion) {
    static const char *const names[2][2] = {{"__to_uint", "__to_int"}, {"__to_uint64", "__to_int64"}};
    const gpucore_lang_type *to = conversion->type;
    const char *name = names[to->size == 8][gpucore_type_is_signed(to) != 0];
    return gpucore_as_type(pass->compiler, gpucore_through(pass, name, conversion->operands[0]), to);
}

static void gpucore_check_null_test(const gpucore_lowering *pass, const gpucore_node *pointer) {
    if (pointer->type->kind == GPUCORE_TYPE_POINTER && gpucore_has_quirk(pass, GPUCORE_QUIRK_SHARED_AT_NULL) &&
        gpucore_region_space(pointer->region) == GPUCORE_SPACE_SHARED)
        gpucore_reject_unsupported(
            pass->compiler, pointer->token,
            "this driver can't tell a pointer to shared memory from null; keep a flag beside it");
}

static gpucore_node *gpucore_safe_conversion(const gpucore_lowering *pass, gpucore_node *node) {
    const gpucore_lang_type *from = node->operands[0]->type, *to = node->type;
    if (!gpucore_type_is_arithmetic(to)) return node;
    if (to->kind == GPUCORE_TYPE_BOOL) gpucore_check_null_test(pass, node->operands[0]);
    if (gpucore_type_is_real(from) && gpucore_type_is_integer(to) && to->size >= 4 &&
        gpucore_has_quirk(pass, GPUCORE_QUIRK_LOOSE_SATURATION))
        return gpucore_saturated(pass, node);
    if (gpucore_type_is_integer(from) && gpucore_type_is_signed(from) && from->size < 8 &&
        gpucore_is_wide_integer(to) && gpucore_has_quirk(pass, GPUCORE_QUIRK_WIDENED_SIGNS))
        return gpucore_as_type(pass->compiler, gpucore_through(pass, "__hidden", node), to);
    if (gpucore_type_is_integer(from) && gpucore_type_is_integer(to)) return gpucore_safe_narrowing(pass, node);
    if (gpucore_has_quirk(pass, GPUCORE_QUIRK_SKIPPED_ROUNDINGS)) {
        if (from->kind == GPUCORE_TYPE_DOUBLE && to->kind == GPUCORE_TYPE_FLOAT)
            return gpucore_through(pass, "__hidden", node);
        if (from->kind == GPUCORE_TYPE_FLOAT) node = gpucore_with_hidden(pass, node, 0, "__hidden");
    }
    if (gpucore_type_is_real(from) && gpucore_is_wide_integer(to) &&
        gpucore_has_quirk(pass, GPUCORE_QUIRK_EARLY_SATURATION))
        return gpucore_as_type(pass->compiler, gpucore_through(pass, "__both_words", node), to);
    return node;
}

static gpucore_node *gpucore_safe_binary(const gpucore_lowering *pass, gpucore_node *node) {
    const gpucore_lang_type *type = node->operands[0]->type;
    for (int i = 0; i < 2 && gpucore_operator_compares(node->op); i++)
        if (node->operands[i]->kind == GPUCORE_NODE_CONSTANT) gpucore_check_null_test(pass, node->operands[1 - i]);
    if (node->op == GPUCORE_OPERATOR_MULTIPLY && gpucore_type_is_real(type) &&
        gpucore_has_quirk(pass, GPUCORE_QUIRK_ZERO_PRODUCTS))
        return gpucore_with_both_hidden(pass, node, "__hidden", "__hidden");
    if (node->op == GPUCORE_OPERATOR_BIT_AND && gpucore_is_wide_integer(type) &&
        gpucore_has_quirk(pass, GPUCORE_QUIRK_LOWEST_BIT))
        return gpucore_with_both_hidden(pass, node, "__hidden_bits", "__hidden_mask");
    if (gpucore_operator_precedence(node->op) == GPUCORE_PRECEDENCE_ORDER && type->kind == GPUCORE_TYPE_LONG &&
        gpucore_has_quirk(pass, GPUCORE_QUIRK_WIDE_ORDER))
        return gpucore_with_both_hidden(pass, node, "__unsigned_order", "__unsigned_order");
    return node;
}

/* It must spare an index that unrolling makes constant, or the array would leave the registers. */
static gpucore_node *gpucore_safe_index(const gpucore_lowering *pass, gpucore_node *node) {
    int is_at_risk = gpucore_has_quirk(pass, GPUCORE_QUIRK_BOOL_INDICES) && gpucore_type_is_aggregate(node->type) &&
                     gpucore_node_root(node)->kind != GPUCORE_NODE_DEREFERENCE &&
                     gpucore_is_dynamic(pass->compiler, node->operands[1]);
    return is_at_risk ? gpucore_with_hidden(pass, node, 1, "__hidden_index") : node;
}

/* An address that seems to differ between threads is read only by those that are there. */
static gpucore_node *gpucore_safe_dereference(const gpucore_lowering *pass, gpucore_node *node) {
    gpucore_compiler *c = pass->compiler;
    gpucore_node *pointer = node->operands[0];
    if (!gpucore_has_quirk(pass, GPUCORE_QUIRK_UNMASKED_LOADS) ||
        gpucore_region_space(pointer->region) != GPUCORE_SPACE_GLOBAL)
        return node;
    gpucore_node *zero = gpucore_through(pass, "__varying_zero",
                                         gpucore_node_zero(c, node->token, gpucore_type_basic(GPUCORE_TYPE_INT)));
    node = gpucore_node_copy(c, node);
    node->operands[0] = gpucore_node_new(c, GPUCORE_NODE_ADVANCE, node->token, pointer->type, pointer, zero, NULL);
    node->operands[0]->region = pointer->region;
    node->operands[0]->map = pointer->map;
    return gpucore_node_update(c, node);
}

static int gpucore_assigns_struct(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    if (node->kind == GPUCORE_NODE_ASSIGN && node->type->kind == GPUCORE_TYPE_STRUCT && !gpucore_type_lanes(node->type))
        return 1;
    gpucore_nest(c, node->token, 1);
    int assigns = node->kind == GPUCORE_NODE_CALL && gpucore_assigns_struct(c, node->as.function->body);
    for (int i = 0; i < node->count && !assigns; i++) assigns = gpucore_assigns_struct(c, node->operands[i]);
    gpucore_nest(c, node->token, -1);
    return assigns;
}

/* A second way out, at the top and never taken, makes the driver keep the values of the threads that have left. */
static gpucore_node *gpucore_safe_loop(const gpucore_lowering *pass, gpucore_node *loop) {
    gpucore_compiler *c = pass->compiler;
    gpucore_node *condition = loop->operands[0];
    if (condition && gpucore_has_quirk(pass, GPUCORE_QUIRK_UNROLLED_COPIES) && gpucore_assigns_struct(c, loop))
        return gpucore_with_hidden(pass, loop, 0, "__hidden"); /* so that its rounds can't be counted */
    int leaves_late = condition && condition->kind == GPUCORE_NODE_CONSTANT
                          ? condition->as.bits != 0
                          : !condition || loop->kind == GPUCORE_NODE_DO || gpucore_node_has_effects(condition);
    if (!leaves_late || !gpucore_has_quirk(pass, GPUCORE_QUIRK_RUNS_ON_AFTER_LOOPS)) return loop;
    gpucore_node *yes = gpucore_through(pass, "__hidden", gpucore_truth(c, loop->token, 1));
    loop = gpucore_node_copy(c, loop);
    if (loop->kind == GPUCORE_NODE_DO)
        loop->operands[2] = gpucore_block_after(c, gpucore_break_unless(c, yes), loop->operands[2]);
    else
        loop->operands[0] = condition ? gpucore_node_binary(c, loop->token, GPUCORE_OPERATOR_AND, yes, condition) : yes;
    return gpucore_node_update(c, loop);
}

static gpucore_node *gpucore_safe_node(gpucore_lowering *pass, gpucore_node *node) {
    switch (node->kind) {
    case GPUCORE_NODE_CONVERT: return gpucore_safe_conversion(pass, node);
    case GPUCORE_NODE_BINARY: return gpucore_safe_binary(pass, node);
    case GPUCORE_NODE_INDEX: return gpucore_safe_index(pass, node);
    case GPUCORE_NODE_DEREFERENCE: return gpucore_safe_dereference(pass, node);
    case GPUCORE_NODE_LOOP:
    case GPUCORE_NODE_DO: return gpucore_safe_loop(pass, node);
    default: return node;
    }
}

GPUCORE_INTERNAL void gpucore_work_around_quirks(gpucore_lang_module *module) {
    unsigned quirks = module->compiler->request->device.quirks;
    if (!quirks) return;
    if (quirks & GPUCORE_QUIRK_BOOL_INDICES) gpucore_find_dynamic(module);
    gpucore_rewrite_module(module, gpucore_safe_node);
    gpucore_relink(module);
}
