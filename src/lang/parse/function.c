/* Functions: their signatures, read when a call might choose them, and their bodies, read when it has. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* A cheap test that spares reading signatures which may use the host's types. */
GPUCORE_INTERNAL int gpucore_function_could_take(const gpucore_declaration *declaration, int argument_count) {
    const gpucore_token *open = declaration->parameters;
    int most = open->span > 1, defaults = 0, has_angles = 0;
    for (const gpucore_token *token = open + 1; token < open + open->span; token += token->span + 1) {
        most += gpucore_token_is(token, ",");
        defaults += gpucore_token_is(token, "=");
        has_angles |= gpucore_token_is(token, "<") || gpucore_token_is(token, "void");
    }
    return argument_count <= most && (has_angles || argument_count >= most - defaults);
}

static gpucore_variable *gpucore_parse_parameter(gpucore_compiler *c) {
    if (gpucore_sees(c, "...")) gpucore_reject(c, c->at.token, "variadic functions are not supported");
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
    if (specifiers.type->kind == GPUCORE_TYPE_AUTO ||
        !(type->kind == GPUCORE_TYPE_REFERENCE ? type->base : parameter->type)->size)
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

static void gpucore_parse_parameters(gpucore_compiler *c, gpucore_lang_function *function) {
    const gpucore_declaration *declaration = function->declaration;
    const gpucore_token *open = declaration->parameters;
    if (declaration->scope->owner && !(declaration->flags & GPUCORE_FLAG_STATIC)) {
        const gpucore_lang_type *type = gpucore_type_qualified(
            c, declaration->scope->owner, gpucore_token_is(open + open->span + 1, "const") ? GPUCORE_CONST : 0);
        function->object = gpucore_variable_new(c, open, gpucore_intern(c, "self"),
                                                gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, type));
        gpucore_list_add(c, &function->parameters, function->object);
        function->has_object = 1;
    }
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
    if (declaration->is_constructor) c->at.token = declaration->name_token;
    gpucore_specifiers specifiers = gpucore_parse_specifiers(c);
    specifiers.type = gpucore_parse_pointers(c, specifiers.type);
    do gpucore_parse_attributes(c, &specifiers);
    while (gpucore_token_is_keyword(c->at.token, GPUCORE_KEYWORD_FLAG) && gpucore_take(c));
    if (c->at.token < declaration->name_token) gpucore_reject_expected(c, "the function's name");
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

    gpucore_cursor cursor = gpucore_go_to(c, declaration->start, function->scope);
    gpucore_specifiers specifiers = gpucore_parse_result(c, declaration);
    if (declaration->is_specialisation && gpucore_token_is(function->token + 1, "<")) {
        c->at.token = function->token + 1;
        function->template_arguments = gpucore_parse_template_arguments(c);
    }
    gpucore_parse_parameters(c, function);
    while (gpucore_accept(c, "const") || gpucore_accept(c, "noexcept")) continue;
    gpucore_parse_attributes(c, &specifiers);
    const gpucore_lang_type *result = gpucore_accept(c, "->") ? gpucore_parse_type(c) : specifiers.type;
    gpucore_come_back(c, &cursor);

    if (result->kind == GPUCORE_TYPE_ARRAY || result->kind == GPUCORE_TYPE_FUNCTION ||
        (result->base && result->base->kind == GPUCORE_TYPE_AUTO) || result->size > GPUCORE_MAX_OBJECT_BYTES)
        gpucore_reject(c, function->token, "a function cannot return '%s'", gpucore_type_describe(c, result));
    const gpucore_lang_type *referent =
        result->kind == GPUCORE_TYPE_REFERENCE && !function->has_object ? result->base : NULL;
    function->returns_copy = referent && referent->qualifiers & GPUCORE_CONST &&
                             referent->kind != GPUCORE_TYPE_ARRAY; /* it may be a temporary */
    function->result = gpucore_type_plain(c, function->returns_copy ? referent : result);
    function->max_threads = specifiers.max_threads;
    function->min_blocks = specifiers.min_blocks;
    function->traits = specifiers.traits;
    function->spelling = gpucore_complete_spelling(c, specifiers.spelling, function->parameters.count);
    return function;
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_instance(gpucore_compiler *c, gpucore_declaration *declaration,
                                                                  const gpucore_lang_list *template_arguments,
                                                                  const gpucore_lang_list *arguments) {
    gpucore_lang_list bound = {NULL, 0, 0};
    gpucore_scope *scope = declaration->template_parameters
                               ? gpucore_template_bind(c, declaration, template_arguments, arguments, &bound)
                               : declaration->scope;
    if (!scope) return NULL;
    for (int i = 0; i < declaration->instances.count; i++) {
        gpucore_lang_function *instance = (gpucore_lang_function *)declaration->instances.items[i];
        if (gpucore_template_arguments_match(c, &bound, &instance->template_arguments)) return instance;
    }
    gpucore_lang_function *function = gpucore_parse_signature(c, declaration, scope);
    if (declaration->template_parameters) {
        gpucore_count_instance(c, c->at.token);
        function->template_arguments = bound;
    }
    gpucore_list_add(c, &declaration->instances, function);
    return function;
}

GPUCORE_INTERNAL int gpucore_function_same_signature(const gpucore_lang_function *a, const gpucore_lang_function *b) {
    if (a->parameters.count != b->parameters.count) return 0;
    for (int i = 0; i < a->parameters.count; i++)
        if (!gpucore_type_same(gpucore_variable_at(&a->parameters, i)->type,
                               gpucore_variable_at(&b->parameters, i)->type))
            return 0;
    return 1;
}

/* The instance of `other` that gives the function its body, or NULL. */
static gpucore_lang_function *gpucore_function_defined_by(gpucore_compiler *c, const gpucore_lang_function *function,
                                                          gpucore_declaration *other) {
    const gpucore_declaration *own = function->declaration;
    if (other == own || !other->body || (!other->is_device && !other->is_kernel)) return NULL;
    if (other->is_specialisation ? !own->template_parameters
                                 : own->body || !own->template_parameters != !other->template_parameters)
        return NULL;
    if (!gpucore_function_could_take(other, function->parameters.count - function->has_object)) return NULL;

    gpucore_lang_function *instance = gpucore_function_instance(c, other, &function->template_arguments, NULL);
    if (!instance || !gpucore_function_same_signature(function, instance) ||
        !gpucore_template_arguments_match(c, &instance->template_arguments, &function->template_arguments))
        return NULL;
    return function->result->kind == GPUCORE_TYPE_AUTO || gpucore_type_same(function->result, instance->result)
               ? instance
               : NULL;
}

static gpucore_lang_function *gpucore_function_find_definition(gpucore_compiler *c, gpucore_lang_function *function) {
    gpucore_lang_function *definition = function->declaration->body ? function : NULL;
    gpucore_lang_list symbols = gpucore_scope_symbols(c, function->declaration->scope, function->name);
    for (int i = 0; i < symbols.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols.items[i];
        gpucore_lang_function *other = symbol->kind == GPUCORE_SYMBOL_FUNCTION
                                           ? gpucore_function_defined_by(c, function, symbol->declaration)
                                           : NULL;
        if (other && other->declaration->is_specialisation) return other;
        if (other) definition = other;
    }
    return definition;
}

/* Finds `field(...)` or `field{...}` among a constructor's initialisers, and returns its bracket; or NULL. */
static const gpucore_token *gpucore_find_initialiser(const gpucore_declaration *constructor,
                                                     const gpucore_field *field) {
    for (const gpucore_token *token = constructor->parameters; token < constructor->body; token += token->span + 1)
        if (token->name == field->name && token[1].span) return token + 1;
    return NULL;
}

/* A constructor is a function that fills a local, in the fields' order, and returns it. */
static gpucore_node *gpucore_parse_constructor_body(gpucore_compiler *c, gpucore_lang_function *function) {
    const gpucore_declaration *declaration = function->declaration;
    const gpucore_token *token = declaration->name_token;
    const gpucore_lang_list *fields = &function->result->record->fields;
    function->object = gpucore_variable_new(c, token, gpucore_intern(c, "self"), function->result);
    gpucore_node *self = gpucore_node_variable(c, token, function->object);
    gpucore_lang_list statements = {NULL, 0, 0};
    gpucore_list_add(c, &statements, gpucore_node_declare(c, function->object, NULL));

    int unread = 0;
    for (const gpucore_token *at = declaration->parameters; at < declaration->body; at += at->span + 1)
        unread += gpucore_token_is(at, ":") || gpucore_token_is(at, ",");
    for (int i = 0; i < fields->count; i++) {
        const gpucore_field *field = (const gpucore_field *)fields->items[i];
        gpucore_spend(c, (size_t)unread);
        const gpucore_token *given = gpucore_find_initialiser(declaration, field);
        if (!given && !field->needs_construction) continue;
        if (field->type->kind == GPUCORE_TYPE_ARRAY)
            gpucore_reject(c, token, "a constructor can only initialise the array '%s' in its body", field->name->text);
        unread -= given != NULL;
        c->at.token = given ? given : declaration->body;
        gpucore_node *value = given ? gpucore_parse_construction(c, given, field->type)
                                    : gpucore_default_part(c, token, function->result, (size_t)i);
        gpucore_list_add(c, &statements, gpucore_node_assign(c, gpucore_check_member(c, token, self, field), value));
    }
    if (unread) gpucore_reject(c, token, "a constructor can only initialise its own members");
    c->at.token = declaration->body;
    gpucore_list_add(c, &statements, gpucore_parse_block(c));
    gpucore_list_add(c, &statements, gpucore_node_new(c, GPUCORE_NODE_RETURN, token, NULL, self, NULL, NULL));
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements);
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_function_define(gpucore_compiler *c, gpucore_lang_function *function,
                                                                const gpucore_token *use) {
    if (!function->definition) function->definition = gpucore_function_find_definition(c, function);
    if (!function->definition)
        gpucore_reject(c, use, "'%s' is declared, but not defined in this source", function->name->text);
    function = function->definition;
    if (function->body || function->is_being_defined) return function;

    function->is_being_defined = 1;
    gpucore_cursor cursor = gpucore_go_to(c, function->declaration->body, function->scope);
    c->at.function = function;
    function->body =
        function->declaration->is_constructor ? gpucore_parse_constructor_body(c, function) : gpucore_parse_block(c);
    gpucore_come_back(c, &cursor);
    if (function->result->kind == GPUCORE_TYPE_AUTO) function->result = gpucore_type_basic(GPUCORE_TYPE_VOID);
    return function;
}

GPUCORE_INTERNAL gpucore_node *gpucore_function_default_argument(gpucore_compiler *c,
                                                                 const gpucore_lang_function *function,
                                                                 const gpucore_variable *parameter) {
    gpucore_cursor cursor = gpucore_go_to(c, parameter->default_argument, function->scope->parent);
    gpucore_node *argument = gpucore_parse_assignment(c);
    gpucore_come_back(c, &cursor);
    return argument;
}
