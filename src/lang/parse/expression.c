/* Expressions, by recursive descent. */
#include "src/lang/check/check.h"
#include "src/lang/lower/lower.h"
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

static gpucore_node *gpucore_parse_unary(gpucore_compiler *c);

/* The items between brackets, in which `>` is an operator again. */
static gpucore_lang_list gpucore_parse_list(gpucore_compiler *c, const char *open, const char *close) {
    gpucore_lang_list items = {NULL, 0, 0};
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 0;
    gpucore_expect(c, open);
    while (!gpucore_accept(c, close)) {
        if (gpucore_sees(c, "."))
            gpucore_reject(c, c->at.token, "designated initialisers are not supported; list the members in order");
        gpucore_list_add(c, &items, gpucore_parse_assignment(c));
        if (!gpucore_sees(c, close) && !gpucore_accept(c, ",")) gpucore_expect(c, close);
    }
    c->at.in_template_arguments = was_in_arguments;
    return items;
}

static gpucore_node *gpucore_parse_enclosed(gpucore_compiler *c, const char *open, const char *close) {
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 0;
    gpucore_expect(c, open);
    gpucore_node *node = gpucore_parse_expression(c);
    gpucore_expect(c, close);
    c->at.in_template_arguments = was_in_arguments;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_string(gpucore_compiler *c) {
    if (c->at.token->kind != GPUCORE_TOKEN_STRING) gpucore_reject_expected(c, "a string");
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_STRING, c->at.token, NULL, NULL);
    gpucore_lang_list parts = {NULL, 0, 0};
    while (c->at.token->kind == GPUCORE_TOKEN_STRING)
        gpucore_list_add(c, &parts, gpucore_literal_contents(c, gpucore_take(c)));
    node->as.text = gpucore_spell_list(c, &parts, "");
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_type_or_value(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    return gpucore_sees_type(c) ? gpucore_node_of_list(c, GPUCORE_NODE_TYPE_NAME, token, gpucore_parse_type(c), NULL)
                                : gpucore_parse_conditional(c);
}

/* ---- Names and calls ---- */

/* `*this`, or NULL outside a method. */
static gpucore_node *gpucore_own_object(gpucore_compiler *c, const gpucore_token *token) {
    const gpucore_lang_function *function = c->at.function;
    return function && function->object ? gpucore_node_variable(c, token, function->object) : NULL;
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_construction(gpucore_compiler *c, const gpucore_token *token,
                                                          const gpucore_lang_type *type) {
    if (gpucore_sees(c, "{")) {
        const gpucore_token *open = c->at.token;
        gpucore_lang_list items = gpucore_parse_list(c, "{", "}");
        if (items.count == 1 && !gpucore_type_is_aggregate(type))
            return gpucore_check_cast(c, token, gpucore_node_at(&items, 0), type);
        return gpucore_check_cast(c, token, gpucore_node_of_list(c, GPUCORE_NODE_BRACES, open, NULL, &items), type);
    }
    gpucore_lang_list arguments = gpucore_parse_list(c, "(", ")");
    if (arguments.count == 1 && gpucore_node_at(&arguments, 0)->kind == GPUCORE_NODE_BRACES && type->record &&
        type->record->has_constructors)
        return gpucore_check_direct_construction(c, token, type, gpucore_node_at(&arguments, 0));
    if (arguments.count > 1 && !(type->record && (type->record->is_vector || type->record->has_constructors)))
        gpucore_reject(c, token, "'%s' has no constructor; initialise it with braces", gpucore_type_describe(c, type));
    return gpucore_check_cast(c, token,
                              arguments.count == 1
                                  ? gpucore_node_at(&arguments, 0)
                                  : gpucore_node_of_list(c, GPUCORE_NODE_BRACES, token, NULL, &arguments),
                              type);
}

/* make_float4 and its kin, or NULL for any other call. */
static gpucore_node *gpucore_make_vector(gpucore_compiler *c, const gpucore_call *call) {
    if (strncmp(call->name->text, "make_", 5) != 0) return NULL;
    const gpucore_lang_symbol *symbol = gpucore_lookup(c, c->builtin_scope, gpucore_intern(c, call->name->text + 5));
    const gpucore_record *record = symbol && symbol->type ? symbol->type->record : NULL;
    if (!record || !record->is_vector || record->fields.count != call->arguments.count) return NULL;
    for (int i = 0; i < call->arguments.count; i++)
        if (!gpucore_type_is_arithmetic(gpucore_node_at(&call->arguments, i)->type)) return NULL;
    return gpucore_check_convert(c, gpucore_node_of_list(c, GPUCORE_NODE_BRACES, call->token, NULL, &call->arguments),
                                 symbol->type);
}

/* printf and make_float4 are declared nowhere. One of the user's takes their call if it is nearer, or fits exactly. */
static int gpucore_user_takes_call(gpucore_compiler *c, const gpucore_call *call) {
    int is_nearer = call->qualifier && call->qualifier != c->file_scope;
    for (const gpucore_scope *scope = c->at.scope; scope && scope->parent; scope = scope->parent)
        is_nearer |= gpucore_scope_symbols(c, scope, call->name).count;
    return gpucore_call_fits(c, call, is_nearer ? GPUCORE_RANK_CONSTRUCTED : GPUCORE_RANK_EXACT);
}

static gpucore_node *gpucore_call_named(gpucore_compiler *c, gpucore_call *call) {
    const gpucore_token *token = call->token;
    if (gpucore_token_is(token, "__fault")) return gpucore_fault_of(c, token, &call->arguments);
    if (gpucore_token_is(token, "__unsupported") && gpucore_may_escape(c, token)) {
        gpucore_node *report = gpucore_fault_of(c, token, &call->arguments);
        report->own_traits = GPUCORE_TRAIT_EFFECT | (unsigned)GPUCORE_TRAIT_REPORTS;
        return gpucore_node_update(c, report);
    }
    if (gpucore_token_is(token, "printf") && !gpucore_user_takes_call(c, call))
        return gpucore_check_printf(c, token, &call->arguments);
    gpucore_node *vector = gpucore_make_vector(c, call);
    return vector && !gpucore_user_takes_call(c, call) ? vector : gpucore_check_call(c, call);
}

static gpucore_node *gpucore_parse_call(gpucore_compiler *c, const gpucore_token *token, gpucore_identifier *name,
                                        gpucore_scope *qualifier, gpucore_node *object) {
    gpucore_call call;
    memset(&call, 0, sizeof call);
    call.token = token;
    call.name = name;
    call.qualifier = qualifier;
    call.object = object;
    if (gpucore_sees(c, "<<"))
        gpucore_reject(c, token, "a kernel cannot launch '%s'; launch it from the host", name->text);
    call.has_template_arguments = gpucore_sees(c, "<");
    if (call.has_template_arguments) call.template_arguments = gpucore_parse_template_arguments(c);
    if (!gpucore_sees(c, "(")) gpucore_reject(c, token, GPUCORE_NO_FUNCTION_POINTERS);
    int was_dependent = c->at.is_dependent;
    c->at.is_dependent &= call.has_template_arguments;
    call.arguments = gpucore_parse_list(c, "(", ")");
    gpucore_node *node = gpucore_call_named(c, &call);
    c->at.is_dependent |= was_dependent;
    return node;
}

/* A function as a template's argument. */
static gpucore_node *gpucore_function_name(gpucore_compiler *c, const gpucore_named *named) {
    gpucore_lang_list no_arguments = {NULL, 0, 0};
    gpucore_lang_list declarations = gpucore_lookup_functions(c, named->qualifier, named->token->name, &no_arguments);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_FUNCTION_NAME, named->token,
                                              gpucore_type_basic(GPUCORE_TYPE_FUNCTION), NULL);
    node->as.declaration = named->symbol->declaration;
    if (declarations.count > 1 || node->as.declaration->template_parameters)
        gpucore_reject(
            c, named->token,
            "a template's argument cannot be an overloaded function or a template; wrap '%s' in a plain function",
            named->token->name->text);
    return node;
}

static gpucore_node *gpucore_value_named(gpucore_compiler *c, const gpucore_token *token, const gpucore_node *meaning) {
    gpucore_node *node = gpucore_node_copy(c, meaning);
    node->token = token;
    return node;
}

static gpucore_node *gpucore_parse_named_value(gpucore_compiler *c) {
    gpucore_named named = gpucore_parse_name(c);
    const gpucore_token *token = named.token;
    if (named.type) return gpucore_parse_construction(c, token, named.type);
    if (named.symbol && named.symbol->kind == GPUCORE_SYMBOL_CONSTANT_TEMPLATE)
        return gpucore_value_named(c, token, gpucore_parse_template_constant(c, named.symbol->declaration));
    if (named.symbol && named.symbol->kind == GPUCORE_SYMBOL_FUNCTION && c->at.in_template_arguments &&
        (gpucore_sees(c, ",") || gpucore_sees(c, ">")))
        return gpucore_function_name(c, &named);
    if (named.symbol ? named.symbol->kind == GPUCORE_SYMBOL_FUNCTION : gpucore_sees(c, "("))
        return gpucore_parse_call(c, token, named.name, named.qualifier, gpucore_own_object(c, token));
    if (!named.symbol) gpucore_reject_unnamed(c, &named);

    const gpucore_field *field = named.symbol->field;
    gpucore_node *object = gpucore_own_object(c, token);
    if (field && object && gpucore_type_steps_to_base(object->type, field->owner) >= 0)
        return gpucore_check_member(c, token, object, field);
    if (field && c->at.is_unevaluated)
        return gpucore_check_member(
            c, token, gpucore_sample_of(c, token, gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, field->owner)),
            field);
    if (!named.symbol->value) gpucore_reject(c, token, "'%s' is not a value", token->name->text);
    return gpucore_value_named(c, token, named.symbol->value);
}

static gpucore_node *gpucore_parse_named_cast(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    gpucore_expect(c, "<");
    const gpucore_lang_type *type = gpucore_parse_type(c);
    gpucore_expect(c, ">");
    return gpucore_check_cast(c, token, gpucore_parse_enclosed(c, "(", ")"), type);
}

static gpucore_node *gpucore_parse_number(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    gpucore_node *node = gpucore_literal_number(c, token);
    const char *text = token->name->text;
    int is_long_double = node->type->kind == GPUCORE_TYPE_DOUBLE && strpbrk(text, "lL");
    if (is_long_double || strstr(text, "ll") || strstr(text, "LL")) node->type = gpucore_type_twin(node->type->kind);
    node->is_literal = 1;
    return node;
}

static gpucore_node *gpucore_parse_primary(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    if (token->kind == GPUCORE_TOKEN_NUMBER) return gpucore_parse_number(c);
    if (token->kind == GPUCORE_TOKEN_CHARACTER) return gpucore_literal_character(c, gpucore_take(c));
    if (token->kind == GPUCORE_TOKEN_STRING) return gpucore_parse_string(c);
    if (gpucore_token_is_name(token) || gpucore_sees(c, "::") || gpucore_sees(c, "operator") ||
        gpucore_sees(c, "decltype"))
        return gpucore_parse_named_value(c);
    if (gpucore_sees(c, "(")) return gpucore_parse_enclosed(c, "(", ")");
    if (gpucore_sees(c, "true") || gpucore_sees(c, "false"))
        return gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_BOOL),
                                    (uint64_t)gpucore_token_is(gpucore_take(c), "true"));
    if (gpucore_accept(c, "nullptr")) return gpucore_node_zero(c, token, gpucore_type_of_nullptr(c));
    if (gpucore_sees(c, "static_cast") || gpucore_sees(c, "reinterpret_cast") || gpucore_sees(c, "const_cast"))
        return gpucore_parse_named_cast(c);
    if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_BASIC) || gpucore_sees(c, "typename"))
        return gpucore_parse_construction(c, token, gpucore_parse_specifiers(c).type);
    if (gpucore_own_object(c, token) && gpucore_accept(c, "this")) {
        c->at.is_dependent |= c->at.scope->is_in_template;
        return gpucore_check_address(c, token, gpucore_own_object(c, token));
    }
    if (gpucore_sees(c, "[")) gpucore_reject(c, token, "lambdas are not supported; use a __device__ function");
    gpucore_reject_expected(c, "an expression");
}

/* ---- Postfix and prefix operators ---- */

static gpucore_node *gpucore_follow_arrow(gpucore_compiler *c, const gpucore_token *token, gpucore_node *object) {
    for (gpucore_node *next; (next = gpucore_check_overloaded(c, token, "->", object, NULL));) object = next;
    return gpucore_check_dereference(c, token, object);
}

static gpucore_node *gpucore_parse_member_access(gpucore_compiler *c, gpucore_node *object) {
    const gpucore_token *token = gpucore_take(c);
    if (gpucore_token_is(token, "->")) object = gpucore_follow_arrow(c, token, object);
    if (object->type->kind != GPUCORE_TYPE_STRUCT) {
        gpucore_fail_substitution(c);
        gpucore_reject(c, c->at.token, "no member named '%s' in '%s'", c->at.token->name->text,
                       gpucore_type_describe(c, object->type));
    }
    gpucore_named named = gpucore_parse_member_name(c, object->type->record->scope);
    const gpucore_lang_symbol *symbol = named.symbol;
    if (!symbol) gpucore_reject_unnamed(c, &named);
    if (strcmp(named.name->text, GPUCORE_CONVERSION_NAME) == 0)
        gpucore_reject(c, named.token, "a conversion cannot be called by name; use static_cast");
    if (symbol->kind == GPUCORE_SYMBOL_FUNCTION)
        return gpucore_parse_call(c, named.token, named.name, named.qualifier, object);
    if (symbol->field) return gpucore_check_member(c, named.token, object, symbol->field);
    gpucore_node *value = symbol->kind == GPUCORE_SYMBOL_CONSTANT_TEMPLATE
                              ? gpucore_parse_template_constant(c, symbol->declaration)
                              : symbol->value;
    if (!value) gpucore_reject(c, named.token, "'%s' is not a value", named.name->text);
    return gpucore_check_comma(c, object, gpucore_value_named(c, named.token, value));
}

static gpucore_node *gpucore_parse_postfix(gpucore_compiler *c, gpucore_node *node) {
    for (;;) {
        const gpucore_token *token = c->at.token;
        if (gpucore_sees(c, "["))
            node = gpucore_check_index(c, token, node, gpucore_parse_enclosed(c, "[", "]"));
        else if (gpucore_sees(c, ".") || gpucore_sees(c, "->"))
            node = gpucore_parse_member_access(c, node);
        else if (gpucore_sees(c, "++") || gpucore_sees(c, "--"))
            node = gpucore_check_increment(c, gpucore_take(c), node, 1);
        else if (!gpucore_sees(c, "("))
            return node;
        else if (node->type->kind == GPUCORE_TYPE_STRUCT)
            node = gpucore_parse_call(c, token, gpucore_intern(c, "operator()"), node->type->record->scope, node);
        else
            gpucore_reject(c, token, "called object of type '%s' is not a function",
                           gpucore_type_describe(c, node->type));
    }
}

/* `(type)`, or NULL with nothing read. */
static const gpucore_lang_type *gpucore_parse_type_in_parentheses(gpucore_compiler *c) {
    if (!gpucore_accept(c, "(")) return NULL;
    if (!gpucore_sees_type(c)) {
        c->at.token--;
        return NULL;
    }
    const gpucore_lang_type *type = gpucore_parse_type(c);
    gpucore_expect(c, ")");
    return type;
}

static gpucore_node *gpucore_parse_size_query(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    const gpucore_lang_type *type = gpucore_parse_type_in_parentheses(c);
    c->at.is_unevaluated++;
    type = gpucore_type_referent(type ? type : gpucore_parse_unary(c)->type);
    c->at.is_unevaluated--;
    gpucore_require_known_layout(c, type);
    if (!type->size || gpucore_type_holds_opaque(type))
        gpucore_reject(c, token, "'%s' has no known size", gpucore_type_describe(c, type));
    return gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_ULONG),
                                gpucore_token_is(token, "sizeof") ? type->size : type->alignment);
}

static gpucore_node *gpucore_parse_prefixed(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    if (gpucore_sees(c, "sizeof") || gpucore_sees(c, "alignof")) return gpucore_parse_size_query(c);
    if (token->kind != GPUCORE_TOKEN_PUNCTUATOR) return gpucore_parse_postfix(c, gpucore_parse_primary(c));
    for (int op = GPUCORE_OPERATOR_NEGATE; op <= GPUCORE_OPERATOR_NOT; op++)
        if (gpucore_accept(c, gpucore_operator_text((gpucore_operator)op)))
            return gpucore_check_unary(c, token, (gpucore_operator)op, gpucore_parse_unary(c));
    if (gpucore_accept(c, "*") || gpucore_accept(c, "&")) {
        gpucore_node *operand = gpucore_parse_unary(c),
                     *call = gpucore_check_overloaded(c, token, token->name->text, operand, NULL);
        if (call) return call;
        if (gpucore_token_is(token, "*")) return gpucore_check_dereference(c, token, operand);
        return gpucore_check_address(
            c, token, gpucore_names_variable_object(operand) ? gpucore_place_of_object(c, operand) : operand);
    }
    if (gpucore_accept(c, "++") || gpucore_accept(c, "--"))
        return gpucore_check_increment(c, token, gpucore_parse_unary(c), 0);

    const gpucore_lang_type *type = gpucore_parse_type_in_parentheses(c);
    if (!type) return gpucore_parse_postfix(c, gpucore_parse_primary(c));
    return gpucore_sees(c, "{") ? gpucore_parse_postfix(c, gpucore_parse_construction(c, token, type))
                                : gpucore_check_cast(c, token, gpucore_parse_unary(c), type);
}

static gpucore_node *gpucore_parse_unary(gpucore_compiler *c) {
    gpucore_nest(c, c->at.token, 2);
    gpucore_node *node = gpucore_parse_prefixed(c);
    gpucore_nest(c, c->at.token, -2);
    return node;
}

/* ---- Infix operators ---- */

/* The binary operator that is spelled by the first `length` characters, or -1. */
static int gpucore_binary_operator_named(const char *text, size_t length) {
    for (int op = GPUCORE_OPERATOR_MULTIPLY; op <= GPUCORE_OPERATOR_OR; op++) {
        const char *spelling = gpucore_operator_text((gpucore_operator)op);
        if (spelling[0] == text[0] && strlen(spelling) == length && memcmp(spelling, text, length) == 0) return op;
    }
    return -1;
}

static int gpucore_binary_operator_ahead(const gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    if (token->kind != GPUCORE_TOKEN_PUNCTUATOR || strchr(",;)]", token->name->text[0]) ||
        (c->at.in_template_arguments && gpucore_token_is(token, ">")))
        return -1;
    return token->starts_shift ? (int)GPUCORE_OPERATOR_SHIFT_RIGHT
                               : gpucore_binary_operator_named(token->name->text, token->name->length);
}

static gpucore_node *gpucore_parse_binary(gpucore_compiler *c, int lowest) {
    gpucore_node *node = gpucore_parse_unary(c);
    for (;;) {
        int op = gpucore_binary_operator_ahead(c),
            precedence = op < 0 ? -1 : gpucore_operator_precedence((gpucore_operator)op);
        if (precedence < lowest) return node;
        const gpucore_token *token = gpucore_take(c);
        if (token->starts_shift) gpucore_take(c);
        gpucore_nest(c, token, 1);
        node = gpucore_check_binary(c, token, (gpucore_operator)op, node, gpucore_parse_binary(c, precedence + 1));
        gpucore_nest(c, token, -1);
    }
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_conditional(gpucore_compiler *c) {
    gpucore_node *condition = gpucore_parse_binary(c, GPUCORE_PRECEDENCE_OR);
    const gpucore_token *token = c->at.token;
    if (!gpucore_sees(c, "?")) return condition;
    gpucore_node *if_true = gpucore_parse_enclosed(c, "?", ":");
    return gpucore_check_select(c, token, condition, if_true, gpucore_parse_assignment(c));
}

static gpucore_node *gpucore_parse_assignment_to(gpucore_compiler *c, gpucore_node *place) {
    const gpucore_token *token = c->at.token;
    if (gpucore_accept(c, "=")) return gpucore_check_assign(c, token, place, gpucore_parse_assignment(c));
    size_t length = token->name->length;
    int op = length > 1 && token->name->text[length - 1] == '='
                 ? gpucore_binary_operator_named(token->name->text, length - 1)
                 : -1;
    if (op < 0) return place;
    gpucore_take(c);
    return gpucore_check_update(c, token, (gpucore_operator)op, place, gpucore_parse_assignment(c));
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_assignment(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    gpucore_node *node;
    gpucore_nest(c, token, 1);
    if (gpucore_sees(c, "{")) {
        gpucore_lang_list items = gpucore_parse_list(c, "{", "}");
        node = gpucore_node_of_list(c, GPUCORE_NODE_BRACES, token, NULL, &items);
    } else {
        node = gpucore_parse_assignment_to(c, gpucore_parse_conditional(c));
    }
    gpucore_nest(c, token, -1);
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_expression(gpucore_compiler *c) {
    gpucore_node *node = gpucore_parse_assignment(c);
    while (gpucore_sees(c, ",")) {
        const gpucore_token *token = gpucore_take(c);
        gpucore_node *next = gpucore_parse_assignment(c), *call = gpucore_check_overloaded(c, token, ",", node, next);
        node = call ? call : gpucore_check_comma(c, node, next);
    }
    return node;
}

GPUCORE_INTERNAL int gpucore_parse_directive_condition(gpucore_compiler *c, const gpucore_token *tokens) {
    gpucore_cursor cursor = gpucore_go_to(c, tokens, NULL);
    c->at.in_directive = 1;
    int holds = gpucore_evaluate_integer(c, gpucore_parse_expression(c), "the condition of #if") != 0;
    if (c->at.token->kind != GPUCORE_TOKEN_END) gpucore_reject_expected(c, "the end of the line");
    gpucore_come_back(c, &cursor);
    return holds;
}
