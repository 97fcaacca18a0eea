/* Statements. Each is added to a list, since one may become several nodes or none. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

static void gpucore_parse_statement(gpucore_compiler *c, gpucore_lang_list *statements);

/* One statement, or several in braces, with a scope of their own. */
GPUCORE_INTERNAL gpucore_node *gpucore_parse_block(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_scope *outer = c->at.scope;
    c->at.scope = gpucore_scope_new(c, outer);
    if (!gpucore_accept(c, "{"))
        gpucore_parse_statement(c, &statements);
    else
        while (!gpucore_accept(c, "}")) gpucore_parse_statement(c, &statements);
    c->at.scope = outer;
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements);
}

static gpucore_node *gpucore_parse_condition(gpucore_compiler *c) {
    if (gpucore_sees_type(c))
        gpucore_reject(c, c->at.token, "a loop's condition cannot declare a variable; declare it first");
    gpucore_node *condition = gpucore_check_condition(c, gpucore_parse_expression(c));
    gpucore_expect(c, ")");
    return condition;
}

/* The first token of this kind directly inside the parentheses, or NULL. */
static const gpucore_token *gpucore_find_inside(const gpucore_token *open, const char *text) {
    for (const gpucore_token *token = open + 1; token < open + open->span; token += token->span + 1)
        if (gpucore_token_is(token, text)) return token;
    return NULL;
}

/* `T(x);` looks like a cast, but declares x. */
static void gpucore_refuse_enclosed_declarator(gpucore_compiler *c) {
    const gpucore_token *start = c->at.token, *name = gpucore_skip_qualifier(c, start);
    if (name->kind != GPUCORE_TOKEN_WORD) return;
    const gpucore_token *open = gpucore_skip_name(c, name);
    if (!gpucore_token_is(open, "(") || open->span != 2 || !gpucore_token_is_name(open + 1) ||
        !(gpucore_token_is(open + 3, ";") || gpucore_token_is(open + 3, "=")))
        return;
    if (gpucore_token_is_name(name) ? gpucore_parse_name(c).type != NULL
                                    : gpucore_token_is_keyword(name, GPUCORE_KEYWORD_BASIC))
        gpucore_reject(c, open, "this declares '%s'; leave out the parentheses", open[1].name->text);
    c->at.token = start;
}

/* A declaration or an expression, and its semicolon. */
static void gpucore_parse_simple_statement(gpucore_compiler *c, gpucore_lang_list *statements) {
    if (gpucore_accept(c, ";")) return;
    if (gpucore_sees(c, "using") || gpucore_sees(c, "namespace") || gpucore_sees_type(c)) {
        gpucore_parse_declaration(c, statements);
        return;
    }
    gpucore_refuse_enclosed_declarator(c);
    gpucore_node *node = gpucore_check_discard(c, gpucore_parse_expression(c));
    if (gpucore_node_has_effects(node)) gpucore_list_add(c, statements, node);
    gpucore_expect(c, ";");
}

/* ---- Branches ---- */

/* The branch that `if constexpr` discards need not make sense. */
static void gpucore_skip_statement(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    gpucore_nest(c, token, 1);
    if (gpucore_accept(c, "if") || gpucore_accept(c, "for") || gpucore_accept(c, "while") ||
        gpucore_accept(c, "switch") || gpucore_accept(c, "__unroll")) {
        gpucore_accept(c, "constexpr");
        const gpucore_token *open = gpucore_expect(c, "(");
        c->at.token = open + open->span + 1;
        gpucore_skip_statement(c);
        if (gpucore_token_is(token, "if") && gpucore_accept(c, "else")) gpucore_skip_statement(c);
    } else if (gpucore_accept(c, "do")) {
        gpucore_skip_statement(c);
        gpucore_skip_statement(c);
    } else if (gpucore_sees(c, "{")) {
        c->at.token += token->span + 1;
    } else {
        for (; !gpucore_sees(c, ";") && !gpucore_sees(c, "}") && c->at.token->kind != GPUCORE_TOKEN_END;
             gpucore_take(c))
            c->at.token += c->at.token->span;
        gpucore_expect(c, ";");
    }
    gpucore_nest(c, token, -1);
}

static gpucore_node *gpucore_parse_branch(gpucore_compiler *c, int is_discarded) {
    if (!is_discarded) return gpucore_parse_block(c);
    gpucore_skip_statement(c);
    return NULL;
}

/* Also `(int x = f())` and `(int x = f(); x > 0)`, whose declarations go to `statements`. */
static gpucore_node *gpucore_parse_if_condition(gpucore_compiler *c, gpucore_lang_list *statements) {
    const gpucore_token *open = gpucore_expect(c, "("), *equals = gpucore_find_inside(open, "=");
    if (gpucore_find_inside(open, ";"))
        gpucore_parse_simple_statement(c, statements);
    else if (equals && gpucore_sees_type(c)) {
        gpucore_parse_declarators(c, statements);
        const gpucore_token *close = gpucore_expect(c, ")");
        c->at.token = equals - 1;
        const gpucore_token *name = gpucore_expect_name(c);
        c->at.token = close + 1;
        const gpucore_lang_symbol *symbol = gpucore_lookup(c, c->at.scope, name->name);
        if (!symbol || !symbol->value) gpucore_reject(c, name, "expected a variable's name");
        return gpucore_check_condition(c, symbol->value);
    }
    return gpucore_parse_condition(c);
}

/* NULL if a constant condition leaves nothing. */
static gpucore_node *gpucore_parse_if(gpucore_compiler *c, gpucore_lang_list *statements) {
    const gpucore_token *token = gpucore_take(c);
    int is_constexpr = gpucore_accept(c, "constexpr");
    gpucore_scope *outer = c->at.scope;
    c->at.scope = gpucore_scope_new(c, outer);
    gpucore_node *condition = gpucore_parse_if_condition(c, statements);
    if (is_constexpr)
        condition =
            gpucore_node_integer(c, token, condition->type,
                                 (uint64_t)gpucore_evaluate_integer(c, condition, "the condition of 'if constexpr'"));
    gpucore_node *if_true = gpucore_parse_branch(c, is_constexpr && !condition->as.bits);
    gpucore_node *if_false =
        gpucore_accept(c, "else") ? gpucore_parse_branch(c, is_constexpr && condition->as.bits) : NULL;
    c->at.scope = outer;
    if (condition->kind == GPUCORE_NODE_CONSTANT) return condition->as.bits ? if_true : if_false;
    return gpucore_node_new(c, GPUCORE_NODE_IF, token, NULL, condition, if_true, if_false);
}

static gpucore_node *gpucore_parse_case(gpucore_compiler *c, const gpucore_lang_type *type, gpucore_lang_list *labels) {
    const gpucore_token *token = gpucore_take(c);
    gpucore_node *value = NULL;
    if (gpucore_token_is(token, "case"))
        value = gpucore_node_integer(
            c, token, type, (uint64_t)gpucore_evaluate_integer(c, gpucore_parse_conditional(c), "a case label"));
    gpucore_expect(c, ":");
    gpucore_identifier *label =
        gpucore_intern(c, value ? gpucore_spell(c, "%lld", (long long)value->as.bits) : "default");
    if (!gpucore_list_add_new(c, labels, label)) gpucore_reject(c, token, "duplicate case '%s'", label->text);
    return gpucore_node_new(c, GPUCORE_NODE_CASE, token, NULL, value, NULL, NULL);
}

/* Not every Vulkan driver can switch on 64 bits, so a wider value picks its label's position. */
static gpucore_node *gpucore_narrow_switch(gpucore_compiler *c, gpucore_node *value,
                                           const gpucore_lang_list *statements) {
    const gpucore_lang_type *type = gpucore_type_basic(GPUCORE_TYPE_INT);
    gpucore_variable *kept =
        gpucore_variable_new(c, value->token, gpucore_intern(c, "selector"), gpucore_type_plain(c, value->type));
    kept->is_temporary = 1;
    gpucore_node *selector = gpucore_node_variable(c, value->token, kept),
                 *position = gpucore_node_integer(c, value->token, type, UINT64_MAX);
    for (int i = 0; i < statements->count; i++) {
        gpucore_node *label = gpucore_node_at(statements, i);
        if (label->kind != GPUCORE_NODE_CASE || !label->operands[0]) continue;
        gpucore_node *matches =
            gpucore_node_binary(c, label->token, GPUCORE_OPERATOR_EQUAL, selector, label->operands[0]);
        label->operands[0] = gpucore_node_integer(c, label->token, type, (uint64_t)i);
        position = gpucore_check_select(c, label->token, matches, label->operands[0], position);
    }
    return gpucore_check_comma(c, gpucore_check_assign(c, value->token, selector, value), position);
}

static gpucore_node *gpucore_parse_switch(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    gpucore_expect(c, "(");
    gpucore_node *value = gpucore_check_operand(c, gpucore_parse_expression(c));
    if (!gpucore_type_is_integer(value->type))
        gpucore_reject(c, value->token, "a switch needs an integer, not '%s'", gpucore_type_describe(c, value->type));
    value = gpucore_check_convert(c, value, gpucore_type_promoted(value->type));
    gpucore_expect(c, ")");
    gpucore_expect(c, "{");

    gpucore_lang_list statements = {NULL, 0, 0}, labels = {NULL, 0, 0};
    gpucore_scope *outer = c->at.scope;
    c->at.scope = gpucore_scope_new(c, outer);
    c->at.switches++;
    while (!gpucore_accept(c, "}")) {
        if (gpucore_sees(c, "case") || gpucore_sees(c, "default"))
            gpucore_list_add(c, &statements, gpucore_parse_case(c, value->type, &labels));
        else if (labels.count)
            gpucore_parse_statement(c, &statements);
        else
            gpucore_reject_expected(c, "'case'");
    }
    c->at.switches--;
    c->at.scope = outer;
    gpucore_list_add(
        c, &statements,
        gpucore_node_of_list(c, GPUCORE_NODE_BREAK, token, NULL, NULL)); /* C wants a statement after the last label */
    if (!labels.count) return gpucore_check_discard(c, value);
    if (value->type->size == 8) value = gpucore_narrow_switch(c, value, &statements);
    return gpucore_node_new(c, GPUCORE_NODE_SWITCH, token, NULL, value,
                            gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements), NULL);
}

/* ---- Loops ---- */

static gpucore_node *gpucore_parse_loop_body(gpucore_compiler *c) {
    c->at.loops++;
    gpucore_node *body = gpucore_parse_block(c);
    c->at.loops--;
    return body;
}

/* Gives a block that ends with the loop. */
static gpucore_node *gpucore_parse_for(gpucore_compiler *c, uint64_t unroll) {
    const gpucore_token *token = gpucore_take(c), *open = gpucore_expect(c, "(");
    if (!gpucore_find_inside(open, ";")) gpucore_reject(c, token, "range-based 'for' is not supported; use an index");

    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_scope *outer = c->at.scope;
    c->at.scope = gpucore_scope_new(c, outer);
    gpucore_parse_simple_statement(c, &statements);
    gpucore_node *condition = gpucore_sees(c, ";") ? NULL : gpucore_check_condition(c, gpucore_parse_expression(c));
    gpucore_expect(c, ";");
    gpucore_node *step = gpucore_sees(c, ")") ? NULL : gpucore_check_discard(c, gpucore_parse_expression(c));
    gpucore_expect(c, ")");
    gpucore_node *loop =
        gpucore_node_new(c, GPUCORE_NODE_LOOP, token, NULL, condition, step, gpucore_parse_loop_body(c));
    loop->as.bits = unroll;
    c->at.scope = outer;
    gpucore_list_add(c, &statements, loop);
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements);
}

static gpucore_node *gpucore_parse_while(gpucore_compiler *c, uint64_t unroll) {
    const gpucore_token *token = gpucore_take(c);
    int is_do = gpucore_token_is(token, "do");
    gpucore_node *body = is_do ? gpucore_parse_loop_body(c) : NULL;
    if (is_do) gpucore_expect(c, "while");
    gpucore_expect(c, "(");
    gpucore_node *condition = gpucore_parse_condition(c);
    if (is_do)
        gpucore_expect(c, ";");
    else
        body = gpucore_parse_loop_body(c);
    gpucore_node *loop =
        gpucore_node_new(c, is_do ? GPUCORE_NODE_DO : GPUCORE_NODE_LOOP, token, NULL, condition, NULL, body);
    loop->as.bits = unroll;
    return loop;
}

/* The count of `#pragma unroll`, or 0 if there is none. */
static uint64_t gpucore_parse_unroll(gpucore_compiler *c) {
    if (!gpucore_accept(c, "__unroll")) return 0;
    gpucore_expect(c, "(");
    int64_t count = gpucore_sees(c, ")")
                        ? (int64_t)GPUCORE_UNROLL_FULLY
                        : gpucore_evaluate_integer(c, gpucore_parse_conditional(c), "the unroll count");
    gpucore_expect(c, ")");
    return count > 0 && count <= GPUCORE_UNROLL_FULLY ? (uint64_t)count : 0;
}

/* ---- Jumps ---- */

static gpucore_node *gpucore_parse_jump(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    int is_break = gpucore_token_is(token, "break");
    if (!c->at.loops && !(is_break && c->at.switches))
        gpucore_reject(c, token, "'%s' is not in a loop", token->name->text);
    gpucore_expect(c, ";");
    return gpucore_node_of_list(c, is_break ? GPUCORE_NODE_BREAK : GPUCORE_NODE_CONTINUE, token, NULL, NULL);
}

static gpucore_node *gpucore_parse_return(gpucore_compiler *c, gpucore_lang_list *statements) {
    const gpucore_token *token = gpucore_take(c);
    gpucore_lang_function *function = c->at.function;
    gpucore_node *value = gpucore_sees(c, ";") ? NULL : gpucore_parse_expression(c);
    gpucore_expect(c, ";");
    if (function->declaration->is_constructor) value = gpucore_node_variable(c, token, function->object);
    if (function->result->kind == GPUCORE_TYPE_AUTO)
        function->result =
            value ? gpucore_type_plain(c, gpucore_check_value(c, value)->type) : gpucore_type_basic(GPUCORE_TYPE_VOID);

    const gpucore_lang_type *result = function->result;
    if (result->kind == GPUCORE_TYPE_VOID) {
        if (value && value->type->kind != GPUCORE_TYPE_VOID)
            gpucore_reject(c, token, "void function '%s' should not return a value", function->name->text);
        if (value) gpucore_list_add(c, statements, gpucore_check_discard(c, value));
        return gpucore_node_new(c, GPUCORE_NODE_RETURN, token, NULL, NULL, NULL, NULL);
    }
    if (!value) gpucore_reject(c, token, "non-void function '%s' should return a value", function->name->text);
    value = gpucore_check_convert(c, value, result);
    return gpucore_node_new(c, GPUCORE_NODE_RETURN, token, NULL, value, NULL, NULL);
}

/* Returns the statement's node, or NULL if it has none or has added its own. */
static gpucore_node *gpucore_parse_one_statement(gpucore_compiler *c, gpucore_lang_list *statements) {
    if (gpucore_sees(c, "[") && gpucore_token_is(c->at.token + 1, "[")) gpucore_skip_standard_attributes(c);
    uint64_t unroll = gpucore_parse_unroll(c);
    if (gpucore_sees(c, "{")) return gpucore_parse_block(c);
    if (gpucore_sees(c, "if")) return gpucore_parse_if(c, statements);
    if (gpucore_sees(c, "for")) return gpucore_parse_for(c, unroll);
    if (gpucore_sees(c, "while") || gpucore_sees(c, "do")) return gpucore_parse_while(c, unroll);
    if (gpucore_sees(c, "switch")) return gpucore_parse_switch(c);
    if (gpucore_sees(c, "break") || gpucore_sees(c, "continue")) return gpucore_parse_jump(c);
    if (gpucore_sees(c, "return")) return gpucore_parse_return(c, statements);
    if (gpucore_sees(c, "asm") || gpucore_sees(c, "__asm__") || gpucore_sees(c, "__asm")) return gpucore_parse_asm(c);
    if (gpucore_sees(c, "__native")) return gpucore_parse_native(c);
    if (gpucore_sees(c, "case") || gpucore_sees(c, "default"))
        gpucore_reject(c, c->at.token, "a case label must stand directly in its switch");

    if (gpucore_sees(c, "static_assert"))
        gpucore_parse_static_assert(c);
    else if (gpucore_token_is_name(c->at.token) && gpucore_token_is(c->at.token + 1, ":"))
        c->at.token += 2; /* a label that no goto can use */
    else if (!gpucore_sees(c, "}") || !unroll)
        gpucore_parse_simple_statement(c, statements);
    return NULL;
}

static void gpucore_parse_statement(gpucore_compiler *c, gpucore_lang_list *statements) {
    if (!c->at.token->file->is_builtin) c->latest = c->at.token;
    c->at.is_dependent = 0;
    gpucore_nest(c, c->at.token, 2);
    gpucore_node *node = gpucore_parse_one_statement(c, statements);
    if (node) gpucore_list_add(c, statements, node);
    gpucore_nest(c, c->at.token, -2);
}
