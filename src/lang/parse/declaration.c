/* Variables, constants, typedefs and assertions, in any scope. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

GPUCORE_INTERNAL void gpucore_parse_static_assert(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    gpucore_expect(c, "(");
    int64_t holds = gpucore_evaluate_integer(c, gpucore_check_condition(c, gpucore_parse_conditional(c)),
                                             "a static assertion's condition");
    const char *message = gpucore_accept(c, ",") ? gpucore_parse_string(c)->as.text : NULL;
    if (!holds) gpucore_reject(c, token, "static assertion failed%s%s", message ? ": " : "", message ? message : "");
    gpucore_expect(c, ")");
    gpucore_expect(c, ";");
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_deduce_auto(gpucore_compiler *c, const gpucore_lang_type *declared,
                                                              gpucore_node *value) {
    const gpucore_lang_type *core = declared;
    while (core->base) core = core->base;
    if (core->kind != GPUCORE_TYPE_AUTO) return declared;
    if (declared->kind == GPUCORE_TYPE_REFERENCE && declared->base == core)
        return gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE,
                                    gpucore_type_qualified(c, gpucore_type_of_expression(c, value), core->qualifiers));

    const gpucore_lang_type *type = gpucore_type_plain(c, gpucore_check_value(c, value)->type);
    if (declared != core) {
        if (declared->kind != GPUCORE_TYPE_POINTER || declared->base != core || type->kind != GPUCORE_TYPE_POINTER)
            gpucore_reject(c, value->token, "cannot deduce '%s' from '%s'", gpucore_type_describe(c, declared),
                           gpucore_type_describe(c, type));
        type = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, gpucore_type_qualified(c, type->base, core->qualifiers));
    }
    return gpucore_type_qualified(c, type, declared->qualifiers);
}

/* ---- Variables ---- */

static gpucore_node *gpucore_parse_letters(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token;
    gpucore_lang_list letters = {NULL, 0, 0};
    while (c->at.token->kind == GPUCORE_TOKEN_STRING) gpucore_literal_add_letters(c, gpucore_take(c), &letters);
    gpucore_list_add(c, &letters, gpucore_node_zero(c, token, gpucore_type_basic(GPUCORE_TYPE_CHAR)));
    return gpucore_node_of_list(c, GPUCORE_NODE_BRACES, token, NULL, &letters);
}

/* NULL if the variable starts undefined. */
static gpucore_node *gpucore_parse_initialiser(gpucore_compiler *c, const gpucore_token *name,
                                               const gpucore_lang_type *type, unsigned flags) {
    int is_direct = type->kind != GPUCORE_TYPE_REFERENCE && type->size &&
                    (gpucore_sees(c, "(") || (gpucore_sees(c, "{") && !gpucore_type_is_aggregate(type)));
    if (is_direct) return gpucore_parse_construction(c, name, type);
    if (type->kind == GPUCORE_TYPE_AUTO && gpucore_accept(c, "{")) {
        gpucore_node *only = gpucore_parse_assignment(c);
        gpucore_expect(c, "}");
        return only;
    }
    if (gpucore_sees(c, "{") || gpucore_accept(c, "=")) {
        int holds_text = type->kind == GPUCORE_TYPE_ARRAY &&
                         (type->base->kind == GPUCORE_TYPE_CHAR || type->base->kind == GPUCORE_TYPE_UCHAR);
        return holds_text && c->at.token->kind == GPUCORE_TOKEN_STRING ? gpucore_parse_letters(c)
                                                                       : gpucore_parse_assignment(c);
    }
    if (!gpucore_accept(c, "("))
        return gpucore_type_needs_construction(type) && !(flags & GPUCORE_FLAG_SHARED)
                   ? gpucore_node_of_list(c, GPUCORE_NODE_BRACES, name, NULL, NULL)
                   : NULL;
    gpucore_node *value = gpucore_parse_assignment(c);
    gpucore_expect(c, ")");
    return value;
}

/* An extern __shared__ array is a pointer to the start of the one dynamic array. */
static gpucore_node *gpucore_dynamic_shared_view(gpucore_compiler *c, const gpucore_variable *view) {
    if (view->type->kind != GPUCORE_TYPE_ARRAY)
        gpucore_reject(c, view->token, "an extern __shared__ variable must be an array");
    if (!c->dynamic_shared) {
        const gpucore_lang_type *chunk = gpucore_lookup(c, c->builtin_scope, gpucore_intern(c, "uint4"))->type;
        const gpucore_lang_type *type =
            gpucore_type_array(c, view->token, chunk, (c->request->fixed_shared_bytes + 15) / 16);
        c->dynamic_shared = gpucore_variable_new(c, view->token, view->name, type);
        c->dynamic_shared->storage = GPUCORE_STORAGE_SHARED;
    }
    if (view->alignment > c->dynamic_shared->alignment) c->dynamic_shared->alignment = view->alignment;
    gpucore_node *array = gpucore_node_variable(c, view->token, c->dynamic_shared);
    return gpucore_check_cast(c, view->token, array, gpucore_type_derived(c, GPUCORE_TYPE_POINTER, view->type->base));
}

static void gpucore_require_storable(gpucore_compiler *c, const gpucore_variable *variable) {
    const gpucore_lang_type *type = gpucore_type_referent(variable->type);
    if (type->kind == GPUCORE_TYPE_FUNCTION) gpucore_reject(c, variable->token, GPUCORE_NO_FUNCTION_POINTERS);
    if (!type->size)
        gpucore_reject(c, variable->token, "variable has incomplete type '%s'", gpucore_type_describe(c, type));
    if (type->size > GPUCORE_MAX_OBJECT_BYTES)
        gpucore_reject(c, variable->token, "'%s' is larger than %d MB; pass a buffer instead", variable->name->text,
                       GPUCORE_MAX_OBJECT_BYTES >> 20);
    if (variable->storage != GPUCORE_STORAGE_LOCAL &&
        (gpucore_type_holds_pointer(type) || variable->type->kind == GPUCORE_TYPE_REFERENCE))
        gpucore_reject(c, variable->token, "pointers stored in memory are not supported; store offsets instead");
}

/* Of a variable that outlives a call. */
static gpucore_node *gpucore_define_lasting(gpucore_compiler *c, gpucore_variable *variable, unsigned flags,
                                            gpucore_node *initialiser) {
    const char *name = variable->name->text;
    if (!(flags & GPUCORE_FLAG_CONSTANT) && !(variable->type->qualifiers & GPUCORE_CONST)) {
        if (flags & GPUCORE_FLAG_DEVICE || c->at.function)
            gpucore_reject(c, variable->token, "'%s' would keep its value between launches; pass a buffer instead",
                           name);
        gpucore_reject(c, variable->token,
                       "'%s' is a host variable; make it const or __constant__, or pass it as an argument", name);
    }
    if (initialiser && !variable->value && variable->token->file->is_builtin) return initialiser; /* as threadIdx */
    if (initialiser ? !variable->value : !(flags & GPUCORE_FLAG_CONSTANT))
        gpucore_reject(c, variable->token, "'%s' needs a constant initialiser", name);
    variable->storage = GPUCORE_STORAGE_CONSTANT;
    if (flags & GPUCORE_FLAG_CONSTANT) gpucore_require_known_layout(c, variable->type);
    gpucore_require_storable(c, variable);
    return gpucore_node_variable(c, variable->token, variable);
}

/* Returns what the variable's name stands for. */
static gpucore_node *gpucore_define_variable(gpucore_compiler *c, gpucore_variable *variable, unsigned flags,
                                             gpucore_node *initialiser, gpucore_lang_list *statements) {
    if (flags & GPUCORE_FLAG_SHARED) {
        if (initialiser) gpucore_reject(c, initialiser->token, "a __shared__ variable cannot have an initialiser");
        if (flags & GPUCORE_FLAG_EXTERN) return gpucore_dynamic_shared_view(c, variable);
        variable->storage = GPUCORE_STORAGE_SHARED;
        gpucore_require_storable(c, variable);
        return gpucore_node_variable(c, variable->token, variable);
    }
    int is_const = (variable->type->qualifiers & (GPUCORE_CONST | GPUCORE_VOLATILE)) == GPUCORE_CONST;
    if (initialiser && (is_const || flags & GPUCORE_FLAG_CONSTANT)) variable->value = gpucore_evaluate(c, initialiser);
    if (is_const && variable->value && gpucore_type_is_arithmetic(variable->type) && !(flags & GPUCORE_FLAG_CONSTANT)) {
        gpucore_node *constant = gpucore_node_copy(c, variable->value);
        constant->type = variable->type;
        constant->is_named_constant = 1;
        constant->is_mere_value = constant->is_literal = 0;
        return constant;
    }
    if (!statements || flags & (GPUCORE_FLAG_STATIC | GPUCORE_FLAG_EXTERN | GPUCORE_FLAG_CONSTANT))
        return gpucore_define_lasting(c, variable, flags, initialiser);

    gpucore_require_storable(c, variable);
    if (!initialiser && variable->type->kind == GPUCORE_TYPE_REFERENCE)
        gpucore_reject(c, variable->token, "a reference needs an initialiser");
    gpucore_list_add(c, statements, gpucore_node_declare(c, variable, initialiser));
    return gpucore_node_variable(c, variable->token, variable);
}

/* Returns what its name stands for. That name is already in scope in its initialiser. */
static gpucore_node *gpucore_parse_variable(gpucore_compiler *c, const gpucore_specifiers *specifiers,
                                            const gpucore_token *name, const gpucore_lang_type *type,
                                            gpucore_lang_list *statements) {
    if (specifiers->flags & GPUCORE_FLAG_CONSTEXPR) type = gpucore_type_qualified(c, type, GPUCORE_CONST);
    gpucore_variable *variable = gpucore_variable_new(c, name, name->name, type);
    gpucore_lang_symbol *symbol = gpucore_define(c, name, GPUCORE_SYMBOL_VALUE);
    symbol->value = gpucore_node_variable(c, name, variable);
    gpucore_node *initialiser = gpucore_parse_initialiser(c, name, type, specifiers->flags);
    if (initialiser) {
        type = gpucore_deduce_auto(c, type, initialiser);
        initialiser = gpucore_check_convert(c, initialiser, type);
        if (type->kind == GPUCORE_TYPE_ARRAY) type = gpucore_type_qualified(c, initialiser->type, type->qualifiers);
    } else if (type->base && type->base->kind == GPUCORE_TYPE_AUTO) {
        gpucore_reject(c, name, "'auto' needs an initialiser");
    }
    symbol->is_dependent |= c->at.is_dependent && type != variable->type;
    variable->type = type;
    variable->alignment = specifiers->alignment;
    return symbol->value = gpucore_define_variable(c, variable, specifiers->flags, initialiser, statements);
}

/* A template's name must go on meaning the template, so the constant is defined under another. */
GPUCORE_INTERNAL gpucore_node *gpucore_parse_outlined_constant(gpucore_compiler *c,
                                                               const gpucore_declaration *declaration) {
    gpucore_specifiers specifiers = gpucore_parse_specifiers(c);
    const gpucore_lang_type *type = gpucore_parse_pointers(c, specifiers.type);
    gpucore_token *name = GPUCORE_LANG_NEW(c, gpucore_token);
    *name = *declaration->name_token;
    if (declaration->template_parameters || declaration->is_specialisation)
        name->name = gpucore_intern(c, gpucore_spell(c, "%s<>", name->name->text));
    c->at.token = gpucore_skip_name(c, declaration->name_token);
    gpucore_node *value = gpucore_parse_variable(c, &specifiers, name, gpucore_parse_bounds(c, type), NULL);
    gpucore_expect(c, ";");
    return value;
}

/* ---- Other names ---- */

static void gpucore_define_alias(gpucore_compiler *c, const gpucore_token *name, const gpucore_lang_type *type) {
    if (type->record && !*type->record->name) type->record->name = name->name->text;
    gpucore_define(c, name, GPUCORE_SYMBOL_TYPE)->type = type;
}

static void gpucore_parse_using(gpucore_compiler *c) {
    if (gpucore_token_is(c->at.token + 1, "=")) {
        const gpucore_token *name = gpucore_expect_name(c);
        gpucore_take(c);
        gpucore_define_alias(c, name, gpucore_parse_type(c));
        return;
    }
    int is_namespace = gpucore_accept(c, "namespace");
    gpucore_accept(c, "typename");
    const gpucore_token *last = gpucore_skip_qualifier(c, c->at.token), *end = last + 1;
    gpucore_scope *qualifier = gpucore_parse_qualifier(c, last);
    gpucore_identifier *name =
        gpucore_token_is(last, "operator") ? gpucore_operator_name(c, last, &end) : gpucore_expect_name(c)->name;
    c->at.token = end;
    gpucore_lang_list originals = gpucore_lookup_all(c, qualifier, name);
    const gpucore_lang_symbol *first = originals.count ? (const gpucore_lang_symbol *)originals.items[0] : NULL;
    if (!first || (is_namespace && !first->inner)) gpucore_reject_undeclared(c, last, name);
    if (is_namespace) {
        gpucore_use_namespace(c, last, first->inner);
        return;
    }
    for (int i = 0; i < originals.count; i++) {
        const gpucore_lang_symbol *original = (const gpucore_lang_symbol *)originals.items[i];
        gpucore_lang_symbol *copy = gpucore_scope_add(c, c->at.scope, last, original->name, original->kind);
        copy->type = original->type;
        copy->value = original->value;
        copy->field = original->field;
        copy->declaration = original->declaration;
        copy->inner = original->inner;
    }
}

static void gpucore_parse_namespace_alias(gpucore_compiler *c) {
    const gpucore_token *alias = gpucore_expect_name(c);
    gpucore_expect(c, "=");
    gpucore_named named = gpucore_parse_name(c);
    if (!named.symbol || !named.symbol->inner) gpucore_reject_undeclared(c, named.token, named.token->name);
    gpucore_define(c, alias, GPUCORE_SYMBOL_NAMESPACE)->inner = named.symbol->inner;
}

GPUCORE_INTERNAL void gpucore_parse_declarators(gpucore_compiler *c, gpucore_lang_list *statements) {
    gpucore_specifiers specifiers = gpucore_parse_specifiers(c);
    if (gpucore_sees(c, ";")) return;
    do {
        const gpucore_token *name;
        gpucore_specifiers own = specifiers;
        const gpucore_lang_type *type = gpucore_parse_declarator(c, specifiers.type, &name);
        if (!name) gpucore_reject_expected(c, "a name");
        gpucore_parse_attributes(c, &own);
        if (!(own.flags & GPUCORE_FLAG_TYPEDEF))
            gpucore_parse_variable(c, &own, name, type, statements);
        else if (own.alignment > type->alignment)
            gpucore_reject(c, name, "a typedef cannot be aligned; write 'struct __align__(N) {...}'");
        else
            gpucore_define_alias(c, name, type);
    } while (gpucore_accept(c, ","));
}

GPUCORE_INTERNAL void gpucore_parse_declaration(gpucore_compiler *c, gpucore_lang_list *statements) {
    if (gpucore_accept(c, "using"))
        gpucore_parse_using(c);
    else if (gpucore_accept(c, "namespace"))
        gpucore_parse_namespace_alias(c);
    else
        gpucore_parse_declarators(c, statements);
    gpucore_expect(c, ";");
}
