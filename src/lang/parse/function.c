/* Functions: their signatures, which are read when a call might choose them. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* A cheap test that spares reading signatures which may use the host's types. */
GPUCORE_INTERNAL int gpucore_function_could_take(const gpucore_declaration *declaration, int argument_count) {
    const gpucore_token *open = declaration->parameters;
    int most = open->span > 1, defaults = 0, has_angles = 0;
    for (const gpucore_token *token = open + 1; token < open + open->span; token += token->span + 1) {
        most += gpucore_token_is(token, ",");
        if (gpucore_token_is(token, "...")) return argument_count >= most - defaults - 1 || has_angles;
        defaults += gpucore_token_is(token, "=");
        has_angles |= gpucore_token_is(token, "<") || gpucore_token_is(token, "void");
    }
    return argument_count <= most && (has_angles || argument_count >= most - defaults);
}

static int gpucore_is_template_parameter(gpucore_compiler *c, const gpucore_declaration *declaration,
                                         const gpucore_identifier *name) {
    for (const gpucore_token *token = declaration->template_parameters; token && token < declaration->start; token++) {
        gpucore_spend(c, 1);
        if (token->name == name && (gpucore_token_is_keyword(token - 1, GPUCORE_KEYWORD_TAG) ||
                                    gpucore_token_is_keyword(token - 1, GPUCORE_KEYWORD_BASIC)))
            return 1;
    }
    return 0;
}

static int gpucore_is_read_type(gpucore_compiler *c, const gpucore_scope *scope, const gpucore_identifier *name) {
    for (; scope; scope = scope == c->file_scope ? c->builtin_scope : scope->parent) {
        gpucore_lang_list symbols = gpucore_scope_symbols(c, scope, name);
        for (int i = 0; i < symbols.count; i++)
            if (((const gpucore_lang_symbol *)symbols.items[i])->type) return 1;
        if (symbols.count)
            return scope == c->builtin_scope &&
                   ((const gpucore_lang_symbol *)symbols.items[0])->kind == GPUCORE_SYMBOL_UNREAD;
    }
    return 0;
}

GPUCORE_INTERNAL int gpucore_function_is_legible(gpucore_compiler *c, const gpucore_declaration *declaration) {
    const gpucore_token *close = declaration->parameters + declaration->parameters->span;
    if (gpucore_token_is(close + 1, "->")) return 0;
    for (const gpucore_token *token = declaration->template_parameters ? declaration->template_parameters
                                                                       : declaration->start;
         token < close; token++) {
        if (token == declaration->qualifier) token = declaration->name_token;
        if (token == declaration->name_token) continue;
        if (gpucore_token_is(token, "...") || gpucore_token_is(token, "&&") || gpucore_token_is(token, "auto") ||
            gpucore_token_is(token, "template") || gpucore_token_is_keyword(token, GPUCORE_KEYWORD_ATTRIBUTE) ||
            (token->span && token > declaration->parameters) ||
            (token < declaration->start && gpucore_token_is(token, "=")))
            return 0;
        int is_own_name = token > declaration->parameters && !gpucore_token_is(token - 1, ",") &&
                          !gpucore_token_is(token - 1, "(") && !gpucore_token_is(token - 1, "const") &&
                          strchr(",)=", token[1].name->text[0]);
        if (gpucore_token_is_name(token) && !is_own_name &&
            !gpucore_is_template_parameter(c, declaration, token->name) &&
            !gpucore_is_read_type(c, declaration->scope, token->name))
            return 0;
    }
    return 1;
}

static gpucore_variable *gpucore_parse_parameter(gpucore_compiler *c) {
    if (gpucore_sees(c, "..."))
        gpucore_reject(c, c->at.token, "variadic functions are not supported; write an overload for each count");
    c->at.is_dependent = 0;
    const gpucore_token *name;
    gpucore_specifiers specifiers = gpucore_parse_specifiers(c);
    const gpucore_lang_type *type = gpucore_parse_declarator(c, specifiers.type, &name);
    gpucore_parse_attributes(c, &specifiers);
    gpucore_variable *parameter =
        gpucore_variable_new(c, name ? name : specifiers.token, name ? name->name : gpucore_intern(c, "unnamed"), type);
    if (type->kind == GPUCORE_TYPE_ARRAY) {
        parameter->type = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type->base);
        parameter->bound = type->length;
    }
    if (type->kind == GPUCORE_TYPE_FUNCTION) gpucore_reject(c, parameter->token, GPUCORE_NO_FUNCTION_POINTERS);
    if (gpucore_type_referent(type)->kind == GPUCORE_TYPE_VOID) gpucore_fail_substitution(c);
    if (specifiers.type->kind == GPUCORE_TYPE_AUTO || !gpucore_type_referent(parameter->type)->size)
        gpucore_reject(c, parameter->token, "a parameter cannot have type '%s'", gpucore_type_describe(c, type));
    if (type->kind == GPUCORE_TYPE_STRUCT && type->size > GPUCORE_MAX_OBJECT_BYTES)
        gpucore_reject(c, parameter->token, "this parameter is too large; pass a pointer");
    if (name) gpucore_define(c, name, GPUCORE_SYMBOL_VALUE)->value = gpucore_node_variable(c, name, parameter);
    if (gpucore_accept(c, "=")) {
        parameter->default_argument = c->at.token;
        c->at.token = gpucore_skip_item(c, c->at.token);
    }
    return parameter;
}

/* What follows a method's parameters says which objects it takes. */
static void gpucore_parse_object(gpucore_compiler *c, gpucore_lang_function *function) {
    const gpucore_token *open = function->declaration->parameters;
    const gpucore_lang_type *type = function->declaration->home->owner;
    for (c->at.token = open + open->span + 1; gpucore_token_is_keyword(c->at.token, GPUCORE_KEYWORD_QUALIFIER);)
        type = gpucore_type_qualified(c, type, gpucore_take(c)->name->keyword->value & GPUCORE_CONST_VOLATILE);
    function->needs_lvalue = gpucore_sees(c, "&");
    function->needs_rvalue = gpucore_sees(c, "&&");
    function->object =
        gpucore_variable_new(c, open, gpucore_intern(c, "self"), gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, type));
    gpucore_list_add(c, &function->parameters, function->object);
    function->has_object = 1;
}

GPUCORE_INTERNAL void gpucore_parse_parameters(gpucore_compiler *c, gpucore_lang_function *function) {
    const gpucore_token *open = function->declaration->parameters;
    if (gpucore_declares_method(function->declaration)) gpucore_parse_object(c, function);
    c->at.token = open + 1;
    if (open->span == 2) gpucore_accept(c, "void");
    while (!gpucore_accept(c, ")")) {
        gpucore_list_add(c, &function->parameters, gpucore_parse_parameter(c));
        if (!gpucore_sees(c, ")")) gpucore_expect(c, ",");
    }
}

/* A spelling with no `$` or `(` is a function's name. */
static const char *gpucore_complete_spelling(gpucore_compiler *c, const char *spelling, int count) {
    if (!spelling || !count || strchr(spelling, '$') || strchr(spelling, '(')) return spelling;
    gpucore_lang_list operands = {NULL, 0, 0};
    for (int i = 0; i < count; i++) gpucore_list_add(c, &operands, gpucore_spell(c, "$%d", i));
    return gpucore_spell(c, "%s(%s)", spelling, gpucore_spell_list(c, &operands, ", "));
}

static gpucore_specifiers gpucore_parse_result(gpucore_compiler *c, const gpucore_declaration *declaration) {
    if (strcmp(declaration->name->text, GPUCORE_CONVERSION_NAME) == 0) c->at.token = declaration->name_token + 1;
    if (declaration->is_constructor) {
        gpucore_specifiers none;
        memset(&none, 0, sizeof none);
        none.type = declaration->home->owner;
        return none;
    }
    gpucore_specifiers specifiers = gpucore_parse_specifiers(c);
    specifiers.type = gpucore_parse_pointers(c, specifiers.type);
    do gpucore_parse_attributes(c, &specifiers);
    while (gpucore_token_is_keyword(c->at.token, GPUCORE_KEYWORD_FLAG) && gpucore_take(c));
    gpucore_accept(c, "(");
    if (c->at.token < (declaration->qualifier ? declaration->qualifier : declaration->name_token))
        gpucore_reject_expected(c, "the function's name");
    return specifiers;
}

static gpucore_lang_function *gpucore_parse_signature(gpucore_compiler *c, gpucore_declaration *declaration,
                                                      gpucore_scope *outer) {
    gpucore_lang_function *function = GPUCORE_LANG_NEW(c, gpucore_lang_function);
    function->declaration = declaration;
    function->token = declaration->name_token;
    function->name = declaration->name;
    function->scope = gpucore_scope_new(c, outer);
    function->is_constexpr = (declaration->flags & GPUCORE_FLAG_CONSTEXPR) != 0;

    gpucore_cursor cursor = gpucore_go_on_to(
        c, declaration->start,
        declaration->is_specialisation && !declaration->home->owner ? declaration->written : function->scope);
    c->at.in_pattern = 0;
    if (outer == declaration->scope) c->at.substitution = NULL;
    gpucore_specifiers specifiers = gpucore_parse_result(c, declaration);
    c->at.token = function->token + 1;
    if (gpucore_token_is(function->token, "operator")) gpucore_operator_name(c, function->token, &c->at.token);
    if (declaration->is_specialisation && gpucore_sees(c, "<"))
        function->template_arguments = gpucore_parse_template_arguments(c);
    c->at.scope = function->scope;
    gpucore_parse_parameters(c, function);
    while (gpucore_token_is_keyword(c->at.token, GPUCORE_KEYWORD_QUALIFIER) || gpucore_sees(c, "&") ||
           gpucore_sees(c, "&&"))
        gpucore_take(c);
    if (gpucore_accept(c, "noexcept") && gpucore_sees(c, "(")) c->at.token += c->at.token->span + 1;
    gpucore_parse_attributes(c, &specifiers);
    c->at.function = function;
    const gpucore_lang_type *result = gpucore_accept(c, "->") ? gpucore_parse_type(c) : specifiers.type;
    gpucore_come_back(c, &cursor);

    if (result->kind == GPUCORE_TYPE_ARRAY || result->kind == GPUCORE_TYPE_FUNCTION ||
        (result->base && result->base->kind == GPUCORE_TYPE_AUTO) || result->size > GPUCORE_MAX_OBJECT_BYTES)
        gpucore_reject(c, function->token, "a function cannot return '%s'", gpucore_type_describe(c, result));
    function->result = result->record ? result : gpucore_type_plain(c, result);
    function->max_threads = specifiers.max_threads;
    function->min_blocks = specifiers.min_blocks;
    function->traits = specifiers.traits;
    function->spelling = gpucore_complete_spelling(c, specifiers.spelling, function->parameters.count);
    return function;
}

typedef struct gpucore_instantiation {
    gpucore_declaration *declaration;
    const gpucore_lang_list *given;
    gpucore_lang_function *function;
} gpucore_instantiation;

static void gpucore_instantiate_function(gpucore_compiler *c, void *context) {
    gpucore_instantiation *job = (gpucore_instantiation *)context;
    gpucore_declaration *declaration = job->declaration;
    gpucore_lang_list bound = {NULL, 0, 0};
    gpucore_scope *scope = gpucore_template_bind(c, declaration, job->given, &bound);
    if (!scope) return;
    for (int i = 0; i < declaration->instances.count; i++) {
        job->function = (gpucore_lang_function *)declaration->instances.items[i];
        if (gpucore_template_arguments_match(c, &bound, &job->function->template_arguments)) return;
    }
    gpucore_count_instance(c, c->at.token);
    job->function = gpucore_parse_signature(c, declaration, scope);
    job->function->template_arguments = bound;
    gpucore_list_add(c, &declaration->instances, job->function);
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_instance(gpucore_compiler *c, gpucore_declaration *declaration,
                                                                  const gpucore_lang_list *template_arguments) {
    gpucore_instantiation job = {declaration, template_arguments, NULL};
    if (declaration->template_parameters)
        return gpucore_try_substitution(c, gpucore_instantiate_function, &job) ? job.function : NULL;
    if (!declaration->instances.count)
        gpucore_list_add(c, &declaration->instances, gpucore_parse_signature(c, declaration, declaration->scope));
    return (gpucore_lang_function *)declaration->instances.items[0];
}

GPUCORE_INTERNAL gpucore_node *gpucore_function_default_argument(gpucore_compiler *c,
                                                                 const gpucore_lang_function *function,
                                                                 const gpucore_variable *parameter) {
    if (!parameter->default_argument)
        gpucore_reject(c, parameter->token,
                       "default arguments must all stand in one declaration; move them to the first");
    gpucore_cursor cursor = gpucore_go_to(c, parameter->default_argument, function->scope->parent);
    gpucore_node *argument = gpucore_parse_assignment(c);
    gpucore_come_back(c, &cursor);
    return argument;
}
