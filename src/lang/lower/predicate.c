/* Turns the branches, loops and jumps around a barrier into masks: booleans that say whether a thread is meant to be
 * here.
 *
 *     if (i >= n) return;          if (active) { if (i >= n) active = false; }
 *     work();                      if (active) work();
 *     __syncthreads();             __syncthreads();
 *
 * Both sides of a branch are entered by all threads. A loop goes round until no thread of the block wants to.
 */
#include "src/lang/lower/lower.h"

typedef struct gpucore_mask {
    gpucore_node *is_on;
    unsigned catches; /* the jumps that clear it, and go no further */
    const struct gpucore_mask *outer;
} gpucore_mask;

typedef struct gpucore_predication {
    gpucore_compiler *compiler;
    gpucore_lang_module *module;
    gpucore_lang_function *function;
    gpucore_node *result; /* the variable for the function's value, or NULL */
} gpucore_predication;

/* A block being written: `guarded` gathers the statements that will share one `if`. */
typedef struct gpucore_masked_block {
    const gpucore_mask *mask;
    gpucore_lang_list *statements;
    gpucore_lang_list guarded;
} gpucore_masked_block;

static void gpucore_mask_statement(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *statement);

static gpucore_node *gpucore_truth(gpucore_compiler *c, const gpucore_token *token, int value) {
    return gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_BOOL), (uint64_t)value);
}

static gpucore_node *gpucore_block_of(gpucore_compiler *c, const gpucore_token *token, gpucore_node *first,
                                      gpucore_node *second) {
    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_list_add(c, &statements, first);
    if (second) gpucore_list_add(c, &statements, second);
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements);
}

static gpucore_node *gpucore_break_unless(gpucore_compiler *c, gpucore_node *condition) {
    gpucore_node *leave = gpucore_node_of_list(c, GPUCORE_NODE_BREAK, condition->token, NULL, NULL);
    return gpucore_node_new(c, GPUCORE_NODE_IF, condition->token, NULL, gpucore_node_not(c, condition),
                            gpucore_block_of(c, condition->token, leave, NULL), NULL);
}

/* A new variable that starts as zero, for a value like `model`. */
static gpucore_node *gpucore_declare_like(gpucore_compiler *c, gpucore_lang_list *statements, const char *name,
                                          const gpucore_node *model) {
    gpucore_variable *variable =
        gpucore_variable_new(c, model->token, gpucore_intern(c, name), gpucore_type_plain(c, model->type));
    gpucore_node *zero = gpucore_node_zero(c, model->token, model->type);
    zero->region = variable->target = model->region;
    gpucore_list_add(c, statements, gpucore_node_declare(c, variable, zero));
    return gpucore_node_variable(c, model->token, variable);
}

/* ---- Code without barriers ---- */

static gpucore_node *gpucore_clear_masks(gpucore_predication *p, const gpucore_mask *mask, const gpucore_node *jump) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list statements = {NULL, 0, 0};
    if (jump->kind == GPUCORE_NODE_RETURN && jump->operands[0])
        gpucore_list_add(c, &statements, gpucore_node_assign(c, p->result, jump->operands[0]));
    for (unsigned kind = gpucore_jumps_out_of(c, jump); mask; mask = mask->catches & kind ? NULL : mask->outer)
        gpucore_list_add(c, &statements, gpucore_node_assign(c, mask->is_on, gpucore_truth(c, jump->token, 0)));
    gpucore_list_add(c, &statements, gpucore_node_of_list(c, GPUCORE_NODE_BREAK, jump->token, NULL, NULL));
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, jump->token, NULL, &statements);
}

/* Each of the `escaping` jumps becomes a clearing of masks, and breaks that lead out of the statement. */
static gpucore_node *gpucore_replace_jumps(gpucore_predication *p, const gpucore_mask *mask, gpucore_node *statement,
                                           unsigned escaping) {
    gpucore_compiler *c = p->compiler;
    if (!(gpucore_jumps_out_of(c, statement) & escaping)) return statement;
    if (statement->kind >= GPUCORE_NODE_BREAK) return gpucore_clear_masks(p, mask, statement);

    int catches_break = statement->kind == GPUCORE_NODE_LOOP || statement->kind == GPUCORE_NODE_DO ||
                        statement->kind == GPUCORE_NODE_SWITCH;
    if (catches_break)
        escaping &=
            statement->kind == GPUCORE_NODE_SWITCH ? ~(unsigned)GPUCORE_JUMP_BREAK : (unsigned)GPUCORE_JUMP_RETURN;
    gpucore_node *copy = gpucore_node_copy(c, statement);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = gpucore_replace_jumps(p, mask, copy->operands[i], escaping);
    gpucore_node_update(c, copy);
    return catches_break ? gpucore_block_of(c, copy->token, copy, gpucore_break_unless(c, mask->is_on)) : copy;
}

static void gpucore_flush_guarded(gpucore_predication *p, gpucore_masked_block *block) {
    gpucore_compiler *c = p->compiler;
    if (!block->guarded.count) return;
    const gpucore_token *token = gpucore_node_at(&block->guarded, 0)->token;
    gpucore_node *body = gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &block->guarded);
    if (gpucore_jumps_out_of(c, body)) {
        body = gpucore_replace_jumps(p, block->mask, body, ~0U);
        body = gpucore_block_of(
            c, token, gpucore_node_new(c, GPUCORE_NODE_DO, token, NULL, gpucore_truth(c, token, 0), NULL, body), NULL);
    }
    gpucore_list_add(c, block->statements,
                     gpucore_node_new(c, GPUCORE_NODE_IF, token, NULL, block->mask->is_on, body, NULL));
    block->guarded.count = 0;
}

static void gpucore_add_guarded(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *statement) {
    gpucore_list_add(p->compiler, &block->guarded, statement);
}

static void gpucore_add_unguarded(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *statement) {
    gpucore_flush_guarded(p, block);
    gpucore_list_add(p->compiler, block->statements, statement);
}

/* Computes the value for the active threads, and returns a variable that holds it. The others get zero. */
static gpucore_node *gpucore_guarded_value(gpucore_predication *p, gpucore_masked_block *block, const char *name,
                                           gpucore_node *value) {
    gpucore_node *kept = gpucore_declare_like(p->compiler, block->statements, name, value);
    gpucore_add_guarded(p, block, gpucore_node_assign(p->compiler, kept, value));
    return kept;
}

/* Starts a block inside `outer` for the active threads whose condition holds. */
static gpucore_masked_block gpucore_open_masked(gpucore_predication *p, gpucore_masked_block *outer,
                                                gpucore_node *condition, unsigned catches) {
    gpucore_mask *mask = GPUCORE_LANG_NEW(p->compiler, gpucore_mask);
    mask->is_on = gpucore_guarded_value(p, outer, "active", condition);
    mask->is_on->as.variable->is_mask = 1;
    mask->catches = catches;
    mask->outer = outer->mask;
    gpucore_flush_guarded(p, outer);
    gpucore_masked_block block = {mask, outer->statements, {NULL, 0, 0}};
    return block;
}

/* ---- Expressions ---- */

static gpucore_node *gpucore_mask_expression(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *node);

/* `condition ? first : second` */
static gpucore_node *gpucore_mask_choice(gpucore_predication *p, gpucore_masked_block *block, const gpucore_node *node,
                                         gpucore_node *first, gpucore_node *second) {
    gpucore_compiler *c = p->compiler;
    gpucore_node *chosen = gpucore_declare_like(c, block->statements, "chosen", node);
    gpucore_node *condition =
        gpucore_guarded_value(p, block, "condition", gpucore_mask_expression(p, block, node->operands[0]));
    for (int i = 0; i < 2; i++) {
        gpucore_masked_block side = gpucore_open_masked(p, block, i ? gpucore_node_not(c, condition) : condition, 0);
        gpucore_add_guarded(p, &side,
                            gpucore_node_assign(c, chosen, gpucore_mask_expression(p, &side, i ? second : first)));
        gpucore_flush_guarded(p, &side);
    }
    return chosen;
}

static gpucore_node *gpucore_mask_call(gpucore_predication *p, gpucore_masked_block *block, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list arguments = {NULL, 0, 0};
    for (int i = 0; i < node->count; i++)
        gpucore_list_add(
            c, &arguments,
            gpucore_guarded_value(p, block, "argument", gpucore_mask_expression(p, block, node->operands[i])));
    if (node->kind == GPUCORE_NODE_CALL && !(node->as.function->traits & GPUCORE_TRAIT_LOCKSTEP)) {
        node->as.function->takes_mask = 1;
        gpucore_list_add(c, &arguments, block->mask->is_on);
    }
    gpucore_node *call = gpucore_node_of_list(c, node->kind, node->token, node->type, &arguments);
    call->as = node->as;
    call->own_traits = node->own_traits;
    call->region = node->region;
    gpucore_node_update(c, call);

    gpucore_node *result =
        node->type->kind == GPUCORE_TYPE_VOID ? NULL : gpucore_declare_like(c, block->statements, "result", node);
    gpucore_add_unguarded(p, block, result ? gpucore_node_assign(c, result, call) : call);
    return result ? result : gpucore_truth(c, node->token, 0);
}

/* Writes out the barriers in the expression, and returns what is left of it for the active threads to compute. */
static gpucore_node *gpucore_mask_expression(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    if (!node || !(node->traits & GPUCORE_TRAIT_BARRIER)) return node;
    if (node->own_traits & GPUCORE_TRAIT_BARRIER) return gpucore_mask_call(p, block, node);
    if (node->kind == GPUCORE_NODE_SELECT)
        return gpucore_mask_choice(p, block, node, node->operands[1], node->operands[2]);
    if (node->kind == GPUCORE_NODE_BINARY && node->op == GPUCORE_OPERATOR_AND)
        return gpucore_mask_choice(p, block, node, node->operands[1], gpucore_truth(c, node->token, 0));
    if (node->kind == GPUCORE_NODE_BINARY && node->op == GPUCORE_OPERATOR_OR)
        return gpucore_mask_choice(p, block, node, gpucore_truth(c, node->token, 1), node->operands[1]);
    if (node->kind == GPUCORE_NODE_COMMA) {
        gpucore_add_guarded(p, block, gpucore_mask_expression(p, block, node->operands[0]));
        return gpucore_mask_expression(p, block, node->operands[1]);
    }
    gpucore_node *copy = gpucore_node_copy(c, node);
    for (int i = 0; i < copy->count; i++) copy->operands[i] = gpucore_mask_expression(p, block, copy->operands[i]);
    return gpucore_node_update(c, copy);
}

/* ---- Statements ---- */

/* C cannot assign an array, so one that starts as zero gets its parts one by one. */
static void gpucore_assign_parts(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *place,
                                 gpucore_node *value) {
    gpucore_compiler *c = p->compiler;
    if (place->type->kind != GPUCORE_TYPE_ARRAY) {
        gpucore_add_guarded(p, block, gpucore_node_assign(c, place, value));
        return;
    }
    for (int i = 0; i < value->count; i++) {
        gpucore_node *element = gpucore_node_new(
            c, GPUCORE_NODE_INDEX, place->token, place->type->base, place,
            gpucore_node_integer(c, place->token, gpucore_type_basic(GPUCORE_TYPE_INT), (uint64_t)i), NULL);
        element->region = value->operands[i]->region;
        gpucore_assign_parts(p, block, element, value->operands[i]);
    }
}

/* The variable is declared for all, since it outlives the `if`. */
static void gpucore_mask_declaration(gpucore_predication *p, gpucore_masked_block *block, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    gpucore_variable *variable = node->as.variable;
    gpucore_node *value = gpucore_mask_expression(p, block, node->operands[0]);
    gpucore_list_add(c, block->statements,
                     gpucore_node_declare(c, variable,
                                          value && variable->type->kind == GPUCORE_TYPE_ARRAY
                                              ? gpucore_node_zero(c, node->token, variable->type)
                                              : NULL));
    if (value) gpucore_assign_parts(p, block, gpucore_node_variable(c, node->token, variable), value);
}

static void gpucore_mask_inner(gpucore_predication *p, gpucore_masked_block *outer, gpucore_node *condition,
                               unsigned catches, gpucore_node *body) {
    gpucore_masked_block block = gpucore_open_masked(p, outer, condition, catches);
    gpucore_mask_statement(p, &block, body);
    gpucore_flush_guarded(p, &block);
}

static void gpucore_mask_if(gpucore_predication *p, gpucore_masked_block *block, const gpucore_node *node) {
    gpucore_node *condition = gpucore_mask_expression(p, block, node->operands[0]);
    if (node->operands[2]) condition = gpucore_guarded_value(p, block, "condition", condition);
    gpucore_mask_inner(p, block, condition, 0, node->operands[1]);
    if (node->operands[2]) gpucore_mask_inner(p, block, gpucore_node_not(p->compiler, condition), 0, node->operands[2]);
}

static void gpucore_mask_loop(gpucore_predication *p, gpucore_masked_block *outer, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_token *token = node->token;
    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_masked_block loop = gpucore_open_masked(p, outer, gpucore_truth(c, token, 1), GPUCORE_JUMP_BREAK);
    loop.statements = &statements;
    gpucore_node *is_on = loop.mask->is_on, *condition = node->operands[0];

    if (node->kind == GPUCORE_NODE_LOOP && condition)
        gpucore_add_guarded(p, &loop, gpucore_node_assign(c, is_on, gpucore_mask_expression(p, &loop, condition)));
    gpucore_node *count = gpucore_specialise_builtin_call(p->module, p->function, token, "__block_count", is_on);
    gpucore_add_unguarded(p, &loop,
                          gpucore_break_unless(c, gpucore_node_binary(c, token, GPUCORE_OPERATOR_NOT_EQUAL, count,
                                                                      gpucore_node_zero(c, token, count->type))));
    gpucore_mask_inner(p, &loop, gpucore_truth(c, token, 1), GPUCORE_JUMP_CONTINUE, node->operands[2]);
    if (node->operands[1]) gpucore_mask_statement(p, &loop, node->operands[1]);
    if (node->kind == GPUCORE_NODE_DO)
        gpucore_add_guarded(p, &loop, gpucore_node_assign(c, is_on, gpucore_mask_expression(p, &loop, condition)));
    gpucore_flush_guarded(p, &loop);
    gpucore_add_unguarded(p, outer,
                          gpucore_node_new(c, GPUCORE_NODE_LOOP, token, NULL, NULL, NULL,
                                           gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements)));
}

static gpucore_node *gpucore_case_matches(gpucore_compiler *c, const gpucore_node *body, const gpucore_node *label,
                                          gpucore_node *value) {
    if (label->operands[0])
        return gpucore_node_binary(c, label->token, GPUCORE_OPERATOR_EQUAL, value, label->operands[0]);
    gpucore_node *matches = gpucore_truth(c, label->token, 1);
    for (int i = 0; i < body->count; i++) {
        const gpucore_node *other = body->operands[i];
        if (other->kind == GPUCORE_NODE_CASE && other->operands[0])
            matches = gpucore_node_binary(
                c, label->token, GPUCORE_OPERATOR_AND, matches,
                gpucore_node_binary(c, label->token, GPUCORE_OPERATOR_NOT_EQUAL, value, other->operands[0]));
    }
    return matches;
}

/* Threads join at their label. */
static void gpucore_mask_switch(gpucore_predication *p, gpucore_masked_block *outer, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_node *body = node->operands[1];
    gpucore_node *value =
        gpucore_guarded_value(p, outer, "selector", gpucore_mask_expression(p, outer, node->operands[0]));
    gpucore_masked_block block = gpucore_open_masked(p, outer, gpucore_truth(c, node->token, 0), GPUCORE_JUMP_BREAK);
    for (int i = 0; i < body->count; i++) {
        gpucore_node *statement = body->operands[i], *is_on = block.mask->is_on;
        if (statement->kind != GPUCORE_NODE_CASE) {
            gpucore_mask_statement(p, &block, statement);
            continue;
        }
        gpucore_node *joins = gpucore_node_binary(c, statement->token, GPUCORE_OPERATOR_AND, outer->mask->is_on,
                                                  gpucore_case_matches(c, body, statement, value));
        gpucore_add_unguarded(
            p, &block,
            gpucore_node_assign(c, is_on, gpucore_node_binary(c, statement->token, GPUCORE_OPERATOR_OR, is_on, joins)));
    }
    gpucore_flush_guarded(p, &block);
}

static void gpucore_mask_statement(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *statement) {
    if (statement->kind == GPUCORE_NODE_DECLARE)
        gpucore_mask_declaration(p, block, statement);
    else if (!(statement->traits & GPUCORE_TRAIT_BARRIER))
        gpucore_add_guarded(p, block, statement);
    else if (statement->kind == GPUCORE_NODE_IF)
        gpucore_mask_if(p, block, statement);
    else if (statement->kind == GPUCORE_NODE_LOOP || statement->kind == GPUCORE_NODE_DO)
        gpucore_mask_loop(p, block, statement);
    else if (statement->kind == GPUCORE_NODE_SWITCH)
        gpucore_mask_switch(p, block, statement);
    else if (statement->kind != GPUCORE_NODE_BLOCK)
        gpucore_add_guarded(p, block, gpucore_mask_expression(p, block, statement));
    else
        for (int i = 0; i < statement->count; i++) gpucore_mask_statement(p, block, statement->operands[i]);
}

/* ---- Functions ---- */

/* The first statement that needs a mask, or the body's count if none does. */
static int gpucore_first_masked(gpucore_compiler *c, const gpucore_lang_function *function) {
    const gpucore_node *body = function->body;
    int last_barrier = body->count - 1;
    while (last_barrier >= 0 && !(body->operands[last_barrier]->traits & GPUCORE_TRAIT_BARRIER)) last_barrier--;
    for (int i = 0; i <= last_barrier; i++)
        if (function->takes_mask || gpucore_diverges(c, body->operands[i])) return i;
    return body->count;
}

GPUCORE_INTERNAL void gpucore_predicate(gpucore_lang_module *module, gpucore_lang_function *function) {
    gpucore_compiler *c = module->compiler;
    const gpucore_node *body = function->body;
    int first = gpucore_first_masked(c, function);
    if (first == body->count) return;

    gpucore_lang_list statements = {NULL, 0, 0};
    for (int i = 0; i < first; i++) gpucore_list_add(c, &statements, body->operands[i]);
    gpucore_variable *active =
        gpucore_variable_new(c, body->token, gpucore_intern(c, "active"), gpucore_type_basic(GPUCORE_TYPE_BOOL));
    active->is_mask = 1;
    if (function->takes_mask)
        gpucore_list_add(c, &function->parameters, active);
    else
        gpucore_list_add(c, &statements, gpucore_node_declare(c, active, gpucore_truth(c, body->token, 1)));

    gpucore_predication p = {c, module, function, NULL};
    if (function->result->kind != GPUCORE_TYPE_VOID) {
        gpucore_node *model = gpucore_node_zero(c, body->token, function->result);
        model->region = function->result_region;
        p.result = gpucore_declare_like(c, &statements, "result", model);
    }
    gpucore_mask mask = {gpucore_node_variable(c, body->token, active), GPUCORE_JUMP_RETURN, NULL};
    gpucore_masked_block block = {&mask, &statements, {NULL, 0, 0}};
    int is_whole = !function->takes_mask;
    for (int i = first; i < body->count; i++) {
        gpucore_node *statement = body->operands[i];
        if (is_whole && !gpucore_diverges(c, statement))
            gpucore_add_unguarded(&p, &block, statement);
        else
            gpucore_mask_statement(&p, &block, statement);
        is_whole = is_whole && !gpucore_jumps_out_of(c, statement);
    }
    gpucore_flush_guarded(&p, &block);
    if (p.result)
        gpucore_list_add(c, &statements,
                         gpucore_node_new(c, GPUCORE_NODE_RETURN, body->token, NULL, p.result, NULL, NULL));
    function->body = gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, body->token, NULL, &statements);
}
