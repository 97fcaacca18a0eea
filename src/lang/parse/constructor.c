/* Constructors. One is a function that fills a local, in the fields' order, and returns it. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* ---- Declaring ---- */

/* Whether C++ would call it to copy its struct: it takes that by reference, or takes a reference to anything. */
static int gpucore_constructor_copies(gpucore_compiler *c, const gpucore_record *record,
                                      const gpucore_declaration *member) {
    const gpucore_token *token = member->parameters + 1;
    if (!gpucore_function_could_take(member, 1)) return 0;
    int is_const = 0;
    for (; gpucore_token_is_keyword(token, GPUCORE_KEYWORD_QUALIFIER); token++) is_const = 1;
    token = gpucore_skip_qualifier(c, token);
    if (!gpucore_token_is_name(token)) return 0;
    const gpucore_token *after = gpucore_skip_name(c, token);
    for (; gpucore_token_is_keyword(after, GPUCORE_KEYWORD_QUALIFIER); after++) is_const = 1;
    if (!gpucore_token_is(after, "&") && !gpucore_token_is(after, "&&")) return 0;

    int has_arguments = gpucore_token_is(token + 1, "<");
    for (const gpucore_token *name = member->template_parameters; name && name < member->start; name++)
        if (name->name == token->name) return !is_const;
    if (token->name == member->name) return !(has_arguments && member->template_parameters && is_const);
    gpucore_lang_list symbols = gpucore_scope_symbols(c, record->scope, token->name);
    const gpucore_lang_symbol *alias =
        symbols.count && !has_arguments ? gpucore_lookup(c, record->scope, token->name) : NULL;
    return alias && alias->type && alias->type->record == record;
}

/* Copying and destroying must be plain, since the translation does both freely. */
GPUCORE_INTERNAL void gpucore_add_special_member(gpucore_compiler *c, gpucore_record *record,
                                                 gpucore_declaration *member) {
    const gpucore_token *open = member->parameters, *name = member->name_token, *after = open + open->span + 1;
    int is_empty = member->body && member->body->span == 1 && !gpucore_token_is(after, ":");
    int is_defaulted = !member->body && gpucore_token_is(member->end - 2, "default");
    int is_constructor = !gpucore_token_is(name - 1, "~") && !gpucore_token_is(name, "operator");
    record->lends_padding |= !is_defaulted;
    int may_be_specialised =
        record->origin && c->outside_scope &&
        gpucore_scope_symbols(c, c->outside_scope, gpucore_intern(c, GPUCORE_CONSTRUCTOR_NAME)).count;
    if (is_defaulted || (is_empty && open->span == 1 && !(is_constructor && may_be_specialised))) {
        record->has_plain_default_constructor |= is_constructor && open->span == 1;
        return;
    }
    if (!is_constructor || gpucore_constructor_copies(c, record, member)) {
        if (!member->is_device || member->is_deleted) return;
        gpucore_reject(c, name,
                       "copy constructors, destructors and assignment operators are not supported; use a plain struct");
    }
    record->has_constructors = member->is_constructor = 1;
    record->needs_construction |= gpucore_function_could_take(member, 0);
    member->name = gpucore_intern(c, GPUCORE_CONSTRUCTOR_NAME);
    gpucore_outline_register(c, member);
}

/* ---- Defining ---- */

typedef struct gpucore_initialisers {
    const gpucore_token **of_field; /* by position: the bracket of each that is given */
    const gpucore_token *of_whole;  /* where another constructor does the work */
} gpucore_initialisers;

static void gpucore_note_initialiser(gpucore_compiler *c, const gpucore_record *record, gpucore_initialisers *given) {
    const gpucore_token *start = c->at.token;
    const gpucore_lang_symbol *member = start[1].span ? gpucore_lookup(c, record->scope, start->name) : NULL;
    const gpucore_field *field = member ? member->field : NULL;
    gpucore_scope *inside = c->at.scope;
    c->at.scope = inside->parent; /* a parameter may hide the base's name */
    const gpucore_lang_type *type = field ? NULL : member ? member->type : gpucore_parse_name(c).type;
    c->at.scope = inside;
    if (member) c->at.token = start + 1;

    if (type && type->record == record)
        given->of_whole = c->at.token;
    else if (type && record->base && type->record == record->base->record)
        field = record->base_field;
    else if (!field || field->owner->record != record)
        gpucore_reject(c, start, "a constructor can only initialise its own members and its base");
    if (field) given->of_field[field->position] = c->at.token;
    c->at.token += c->at.token->span + 1;
}

static gpucore_initialisers gpucore_find_initialisers(gpucore_compiler *c, const gpucore_lang_function *function) {
    const gpucore_record *record = function->result->record;
    const gpucore_declaration *declaration = function->declaration;
    gpucore_initialisers given = {
        (const gpucore_token **)gpucore_lang_allocate(c, (size_t)record->fields.count * sizeof(gpucore_token *) + 1),
        NULL};
    for (c->at.token = declaration->parameters; c->at.token < declaration->body;) {
        if (gpucore_accept(c, ":") || gpucore_accept(c, ","))
            gpucore_note_initialiser(c, record, &given);
        else
            c->at.token += c->at.token->span + 1;
    }
    return given;
}

/* An array cannot be assigned whole. */
static void gpucore_initialise_part(gpucore_compiler *c, gpucore_lang_list *statements, gpucore_node *place,
                                    gpucore_node *value) {
    if (place->type->kind != GPUCORE_TYPE_ARRAY) {
        gpucore_list_add(c, statements, gpucore_node_assign(c, place, value));
        return;
    }
    for (size_t i = 0; i < place->type->length; i++) {
        gpucore_node *index = gpucore_node_integer(c, value->token, gpucore_type_basic(GPUCORE_TYPE_INT), i);
        gpucore_initialise_part(c, statements, gpucore_check_index(c, value->token, place, index),
                                i < (size_t)value->count ? value->operands[i]
                                                         : gpucore_node_zero(c, value->token, place->type->base));
    }
}

static gpucore_node *gpucore_parse_field_initialiser(gpucore_compiler *c, const gpucore_field *field,
                                                     const gpucore_token *open) {
    c->at.token = open;
    if (!field->is_reference) return gpucore_parse_construction(c, open, field->type);
    gpucore_take(c);
    return gpucore_check_field_value(c, gpucore_parse_assignment(c), field);
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_constructor_body(gpucore_compiler *c, gpucore_lang_function *function) {
    const gpucore_token *token = function->token;
    const gpucore_lang_list *fields = &function->result->record->fields;
    gpucore_initialisers given = gpucore_find_initialisers(c, function);
    function->object = gpucore_variable_new(c, token, gpucore_intern(c, "self"), function->result);
    gpucore_node *self = gpucore_node_variable(c, token, function->object);
    gpucore_lang_list statements = {NULL, 0, 0};
    if (given.of_whole) c->at.token = given.of_whole;
    gpucore_list_add(
        c, &statements,
        gpucore_node_declare(c, function->object,
                             given.of_whole ? gpucore_parse_construction(c, token, function->result) : NULL));

    for (int i = 0; i < fields->count && !given.of_whole; i++) {
        const gpucore_field *field = (const gpucore_field *)fields->items[i];
        if (!given.of_field[i] && !field->needs_construction) continue;
        gpucore_node *value = given.of_field[i] ? gpucore_parse_field_initialiser(c, field, given.of_field[i])
                                                : gpucore_default_part(c, token, function->result, (size_t)i);
        gpucore_initialise_part(c, &statements, gpucore_field_of(c, token, self, field), value);
    }
    c->at.token = function->declaration->body;
    gpucore_list_add(c, &statements, gpucore_parse_block(c));
    gpucore_list_add(c, &statements, gpucore_node_new(c, GPUCORE_NODE_RETURN, token, NULL, self, NULL, NULL));
    return gpucore_node_of_list(c, GPUCORE_NODE_BLOCK, token, NULL, &statements);
}
