/* Turns the branches, loops and jumps around a barrier into masks: booleans that say whether a thread is meant to be
 * here.
 *
 *     if (i >= n) return;          if (active) { if (i >= n) active = false; }
 *     work();                      if (active) work();
 *     __syncthreads();             __syncthreads();
 *
 * Both sides of a branch are entered by all threads. A loop goes round until no thread of the block wants to.
 *
 * The same flattens code that nests too deeply. Then each thread leaves a loop when it is done.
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
    unsigned trait;       /* of the nodes that must come out of their branches */
    gpucore_node *result; /* the variable for the function's value, or NULL */
} gpucore_predication;

/* A block being written: `guarded` gathers the statements that will share one `if`. */
typedef struct gpucore_masked_block {
    const gpucore_mask *mask;
    gpucore_lang_list *statements;
    gpucore_lang_list guarded;
} gpucore_masked_block;

static void gpucore_mask_statement(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *statement);

/* A new variable that starts as zero, for a value like `model`. */
static gpucore_node *gpucore_declare_like(gpucore_compiler *c, gpucore_lang_list *statements, const char *name,
                                          const gpucore_node *model) {
    return gpucore_declare_as(c, statements, name, gpucore_zero_like(c, model));
}

/* ---- Code without barriers ---- */

static gpucore_node *gpucore_clear_masks(gpucore_predication *p, const gpucore_mask *mask, const gpucore_node *jump) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list statements = {NULL, 0, 0};
    if (jump->kind == GPUCORE_NODE_RETURN && jump->operands[0])
        gpucore_list_add(c, &statements, gpucore_node_assign(c, p->result, jump->operands[0]));
    for (unsigned kind = gpucore_jumps_out_of(c, jump); mask; mask = mask->catches & kind ? NULL : mask->outer)
        gpucore_list_add(c, &statements, gpucore_set_flag(c, mask->is_on, 0));
    gpucore_list_add(c, &statements, gpucore_new_break(c, jump->token));
    return gpucore_new_block(c, jump->token, &statements);
}

/* Each of the `escaping` jumps becomes a clearing of masks, and breaks that lead out of the statement. */
static gpucore_node *gpucore_replace_jumps(gpucore_predication *p, const gpucore_mask *mask, gpucore_node *statement,
                                           unsigned escaping) {
    gpucore_compiler *c = p->compiler;
    if (!(gpucore_jumps_out_of(c, statement) & escaping)) return statement;
    if (statement->kind >= GPUCORE_NODE_BREAK) return gpucore_clear_masks(p, mask, statement);

    unsigned caught = gpucore_jumps_caught_by(statement);
    escaping &= ~caught;
    gpucore_node *copy = gpucore_node_copy(c, statement);
    for (int i = 0; i < copy->count; i++)
        copy->operands[i] = gpucore_replace_jumps(p, mask, copy->operands[i], escaping);
    gpucore_node_update(c, copy);
    return caught ? gpucore_block_of(c, copy, gpucore_break_unless(c, mask->is_on)) : copy;
}

static void gpucore_flush_guarded(gpucore_predication *p, gpucore_masked_block *block) {
    gpucore_compiler *c = p->compiler;
    if (!block->guarded.count) return;
    const gpucore_token *token = gpucore_node_at(&block->guarded, 0)->token;
    gpucore_node *body = gpucore_new_block(c, token, &block->guarded);
    if (gpucore_jumps_out_of(c, body)) {
        body = gpucore_replace_jumps(p, block->mask, body, ~0U);
        body = gpucore_node_new(c, GPUCORE_NODE_DO, token, NULL, gpucore_truth(c, token, 0), NULL, body);
    }
    gpucore_list_add(c, block->statements, gpucore_new_if(c, block->mask->is_on, body));
    block->guarded.count = 0;
}

static void gpucore_add_guarded(gpucore_predication *p, gpucore_masked_block *block, gpucore_node *statement) {
    gpucore_list_add(p->compiler, &block->guarded, statement);
    /* A driver would nest what follows a jump. */
    if (p->trait == GPUCORE_TRAIT_DEEP && gpucore_jumps_out_of(p->compiler, statement)) gpucore_flush_guarded(p, block);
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

static gpucore_node *gpucore_mask_choice(gpucore_predication *p, gpucore_masked_block *block,
                                         const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    gpucore_node *chosen = gpucore_declare_like(c, block->statements, "chosen", node);
    gpucore_node *condition =
        gpucore_guarded_value(p, block, "condition", gpucore_mask_expression(p, block, node->operands[0]));
    for (int i = 0; i < 2; i++) {
        gpucore_masked_block side = gpucore_open_masked(p, block, i ? gpucore_node_not(c, condition) : condition, 0);
        gpucore_add_guarded(
            p, &side,
            gpucore_node_assign(c, chosen, gpucore_mask_expression(p, &side, gpucore_arm_of_choice(c, node, i))));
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
    if (!node || !(node->traits & p->trait)) return node;
    if (gpucore_is_choice(node)) return gpucore_mask_choice(p, block, node);
    if (node->own_traits & p->trait && (node->kind == GPUCORE_NODE_CALL || p->trait == GPUCORE_TRAIT_BARRIER))
        return gpucore_mask_call(p, block, node);
    if (node->kind == GPUCORE_NODE_COMMA) {
        gpucore_add_guarded(p, block, gpucore_mask_expression(p, block, node->operands[0]));
        return gpucore_mask_expression(p, block, node->operands[1]);
    }
    gpucore_node *copy = gpucore_node_copy(c, node);
    for (int i = 0; i < copy->count; i++) copy->operands[i] = gpucore_mask_expression(p, block, copy->operands[i]);
    return gpucore_node_update(c, copy);
}

/* ---- Statements ---- */

/* The variable is declared for all, since it outlives the `if`. */
static void gpucore_mask_declaration(gpucore_predication *p, gpucore_masked_block *block, const gpucore_node *node) {
    gpucore_node *value = gpucore_mask_expression(p, block, node->operands[0]);
    gpucore_split_declaration(p->compiler, node->as.variable, value, block->statements, &block->guarded);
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
    gpucore_node *goes_on = is_on;
    if (p->trait == GPUCORE_TRAIT_BARRIER) {
        gpucore_node *count = gpucore_specialise_builtin_call(p->module, p->function, token, "__block_count", is_on);
        goes_on = gpucore_node_binary(c, token, GPUCORE_OPERATOR_NOT_EQUAL, count, gpucore_zero_like(c, count));
    }
    gpucore_add_unguarded(p, &loop, gpucore_break_unless(c, goes_on));
    gpucore_mask_inner(p, &loop, gpucore_truth(c, token, 1), GPUCORE_JUMP_CONTINUE, node->operands[2]);
    if (node->operands[1]) gpucore_mask_statement(p, &loop, node->operands[1]);
    if (node->kind == GPUCORE_NODE_DO)
        gpucore_add_guarded(p, &loop, gpucore_node_assign(c, is_on, gpucore_mask_expression(p, &loop, condition)));
    gpucore_flush_guarded(p, &loop);
    gpucore_add_unguarded(
        p, outer,
        gpucore_node_new(c, GPUCORE_NODE_LOOP, token, NULL, NULL, NULL, gpucore_new_block(c, token, &statements)));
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
    else if (!(statement->traits & p->trait))
        gpucore_add_guarded(p, block, statement);
    else if (statement->kind == GPUCORE_NODE_IF)
        gpucore_mask_if(p, block, statement);
    else if (gpucore_is_loop(statement))
        gpucore_mask_loop(p, block, statement);
    else if (statement->kind == GPUCORE_NODE_SWITCH)
        gpucore_mask_switch(p, block, statement);
    else if (statement->kind != GPUCORE_NODE_BLOCK)
        gpucore_add_guarded(p, block, gpucore_mask_expression(p, block, statement));
    else
        for (int i = 0; i < statement->count; i++) gpucore_mask_statement(p, block, statement->operands[i]);
}

/* ---- Functions ---- */

static int gpucore_needs_mask(const gpucore_predication *p, const gpucore_node *statement) {
    return p->function->takes_mask || p->trait == GPUCORE_TRAIT_DEEP || gpucore_diverges(p->module, statement);
}

/* The first statement that needs a mask, or the body's count if none does. */
static int gpucore_first_masked(const gpucore_predication *p) {
    const gpucore_node *body = p->function->body;
    if (p->trait == GPUCORE_TRAIT_DEEP && body->traits & p->trait) return 0;
    int last = body->count - 1;
    while (last >= 0 && !(body->operands[last]->traits & p->trait)) last--;
    for (int i = 0; i <= last; i++)
        if (gpucore_needs_mask(p, body->operands[i])) return i;
    return body->count;
}

static void gpucore_predicate_function(gpucore_lang_module *module, gpucore_lang_function *function, unsigned trait) {
    gpucore_compiler *c = module->compiler;
    gpucore_predication p = {c, module, function, trait, NULL};
    const gpucore_node *body = function->body;
    int first = gpucore_first_masked(&p);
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

    gpucore_node *no_result = gpucore_zero_result(c, function);
    if (no_result) p.result = gpucore_declare_as(c, &statements, "result", no_result);
    gpucore_mask mask = {gpucore_node_variable(c, body->token, active), GPUCORE_JUMP_RETURN, NULL};
    gpucore_masked_block block = {&mask, &statements, {NULL, 0, 0}};
    int is_whole = 1;
    for (int i = first; i < body->count; i++) {
        gpucore_node *statement = body->operands[i];
        if (is_whole && !gpucore_needs_mask(&p, statement))
            gpucore_add_unguarded(&p, &block, statement);
        else
            gpucore_mask_statement(&p, &block, statement);
        is_whole = is_whole && !gpucore_jumps_out_of(c, statement);
    }
    gpucore_flush_guarded(&p, &block);
    if (p.result)
        gpucore_list_add(c, &statements,
                         gpucore_node_new(c, GPUCORE_NODE_RETURN, body->token, NULL, p.result, NULL, NULL));
    function->body = gpucore_new_block(c, body->token, &statements);
}

GPUCORE_INTERNAL void gpucore_predicate(gpucore_lang_module *module, unsigned trait) {
    /* Callers first: they say which callees must be told whether the thread is active. */
    for (int i = module->functions.count - 1; i >= 0; i--) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        if (!(function->traits & GPUCORE_TRAIT_LOCKSTEP)) gpucore_predicate_function(module, function, trait);
        function->takes_mask = 0;
    }
    gpucore_relink(module);
}
