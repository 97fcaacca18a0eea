/* Structs, enumerations and the vector types. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* ---- Structs ---- */

GPUCORE_INTERNAL gpucore_lang_type *gpucore_struct_new(gpucore_compiler *c, const char *name, gpucore_scope *parent) {
    gpucore_lang_type *type = GPUCORE_LANG_NEW(c, gpucore_lang_type);
    type->kind = GPUCORE_TYPE_STRUCT;
    type->alignment = 1;
    type->record = GPUCORE_LANG_NEW(c, gpucore_record);
    type->record->name = name;
    type->record->scope = gpucore_scope_new(c, parent);
    type->record->scope->owner = type;
    return type;
}

/* `*end` is where the fields so far end. The type gets its size only when it is complete. */
static void gpucore_struct_add_field(gpucore_compiler *c, gpucore_lang_type *type, size_t *end,
                                     const gpucore_token *token, gpucore_field *field) {
    gpucore_record *record = type->record;
    if (field->alignment < field->type->alignment) field->alignment = field->type->alignment;
    field->offset = gpucore_align_up(*end, field->alignment);
    field->position = record->fields.count;
    *end = field->offset + field->type->size;
    if (*end > INT32_MAX / 2) gpucore_reject(c, token, "struct is too large");
    if (field->type->depth >= GPUCORE_MAX_TYPE_DEPTH) gpucore_reject(c, token, "this type is nested too deeply");
    if (field->alignment > type->alignment) type->alignment = field->alignment;
    if (field->type->depth >= type->depth) type->depth = field->type->depth + 1;
    record->holds_pointer |= gpucore_type_holds_pointer(field->type);
    record->holds_opaque |= gpucore_type_holds_opaque(field->type);
    field->needs_construction |= gpucore_type_needs_construction(field->type);
    record->needs_construction |= field->needs_construction;
    gpucore_list_add(c, &record->fields, field);
}

static void gpucore_parse_fields(gpucore_compiler *c, gpucore_lang_type *type, size_t *end) {
    gpucore_specifiers specifiers = gpucore_parse_specifiers(c);
    if (gpucore_sees(c, ";") && specifiers.type->record && !*specifiers.type->record->name)
        gpucore_reject(c, specifiers.token, "anonymous members are not supported; name this one");
    while (!gpucore_accept(c, ";")) {
        const gpucore_token *name;
        gpucore_specifiers own = specifiers;
        gpucore_field *field = GPUCORE_LANG_NEW(c, gpucore_field);
        field->type = gpucore_parse_declarator(c, specifiers.type, &name);
        gpucore_parse_attributes(c, &own);
        if (gpucore_sees(c, ":")) gpucore_reject(c, c->at.token, "bit-fields are not supported; use shifts and masks");
        if (gpucore_accept(c, "=") || gpucore_sees(c, "{")) {
            field->needs_construction = 1;
            field->default_value = c->at.token;
            c->at.token = gpucore_skip_item(c, c->at.token);
        }
        if (!name) gpucore_reject_expected(c, "a member's name");
        if (!field->type->size || field->type->kind == GPUCORE_TYPE_REFERENCE)
            gpucore_reject(c, name, "a member cannot have type '%s'", gpucore_type_describe(c, field->type));
        field->name = name->name;
        field->alignment = own.alignment;
        gpucore_struct_add_field(c, type, end, name, field);
        gpucore_define(c, name, GPUCORE_SYMBOL_FIELD)->field = field;
        if (!gpucore_sees(c, ";")) gpucore_expect(c, ",");
    }
}

GPUCORE_INTERNAL gpucore_node *gpucore_default_part(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_type *type, size_t position) {
    const gpucore_field *field = type->record ? (const gpucore_field *)type->record->fields.items[position] : NULL;
    const gpucore_lang_type *part = gpucore_type_part(type, position, NULL);
    gpucore_spend(c, 4);
    if (!field || !field->default_value)
        return gpucore_check_convert(c, gpucore_node_of_list(c, GPUCORE_NODE_BRACES, token, NULL, NULL), part);
    gpucore_cursor cursor = gpucore_go_to(c, field->default_value, type->record->scope);
    gpucore_node *value = gpucore_check_convert(c, gpucore_parse_assignment(c), part);
    gpucore_come_back(c, &cursor);
    return value;
}

/* Copying and destroying must be plain, since the translation does both freely. */
static void gpucore_add_special_member(gpucore_compiler *c, gpucore_record *record, gpucore_declaration *member) {
    const gpucore_token *open = member->parameters, *name = member->name_token;
    if (!member->is_device) return;
    int is_empty = member->body && member->body->span == 1 && !gpucore_token_is(open + open->span + 1, ":");
    int is_defaulted = gpucore_token_is(open + open->span + 1, "=");
    if (is_defaulted || (is_empty && open->span == 1)) return;

    int copies = 0;
    for (const gpucore_token *token = open; token < open + open->span; token++)
        copies |= token->name == name->name && gpucore_function_could_take(member, 1);
    if (copies || gpucore_token_is(name - 1, "~") || gpucore_token_is(name, "operator"))
        gpucore_reject(c, name,
                       "copy constructors, destructors and assignment operators are not supported; use a plain struct");
    record->has_constructors = member->is_constructor = 1;
    record->needs_construction |= gpucore_function_could_take(member, 0);
    member->name = gpucore_intern(c, GPUCORE_CONSTRUCTOR_NAME);
    member->flags |= GPUCORE_FLAG_STATIC;
    gpucore_outline_register(c, member);
}

static void gpucore_parse_member(gpucore_compiler *c, gpucore_lang_type *type, size_t *end, const gpucore_token *tag) {
    if (gpucore_accept(c, ";")) return;
    if (gpucore_token_is(c->at.token + 1, ":") &&
        (gpucore_sees(c, "public") || gpucore_sees(c, "private") || gpucore_sees(c, "protected"))) {
        c->at.token += 2;
        return;
    }
    if (gpucore_sees(c, "static_assert")) {
        gpucore_parse_static_assert(c);
        return;
    }
    gpucore_declaration *member = gpucore_outline_declaration(c);
    /* Every member is public anyway, so only a friend that is defined here for the device could matter. */
    if (gpucore_token_is(member->start, "friend") && !(member->body && member->is_device)) return;
    for (const gpucore_token *token = member->start; member->parameters && token < member->parameters; token++)
        if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_REFUSED))
            gpucore_reject(c, token, "%s", token->name->keyword->refusal);
    if (member->parameters && ((tag && member->name == tag->name) || strcmp(member->name->text, "operator=") == 0)) {
        gpucore_add_special_member(c, type->record, member);
    } else if (member->parameters || member->template_parameters ||
               member->flags & (GPUCORE_FLAG_STATIC | GPUCORE_FLAG_TYPEDEF) ||
               gpucore_token_is(member->start, "using")) {
        gpucore_outline_register(c, member);
    } else {
        c->at.token = member->start;
        gpucore_parse_fields(c, type, end);
    }
}

GPUCORE_INTERNAL void gpucore_parse_struct_definition(gpucore_compiler *c, gpucore_lang_type *type) {
    gpucore_specifiers attributes;
    memset(&attributes, 0, sizeof attributes);
    gpucore_take(c);
    gpucore_parse_attributes(c, &attributes);
    const gpucore_token *tag = gpucore_token_is_name(c->at.token) ? gpucore_take(c) : NULL;
    if (tag) gpucore_scope_add(c, type->record->scope, tag, tag->name, GPUCORE_SYMBOL_TYPE)->type = type;
    if (gpucore_sees(c, "<")) c->at.token = gpucore_skip_angles(c, c->at.token);
    if (gpucore_sees(c, ":")) gpucore_reject(c, c->at.token, "inheritance is not supported; make the base a member");

    const gpucore_token *open = gpucore_expect(c, "{");
    gpucore_cursor cursor = gpucore_go_to(c, open + 1, type->record->scope);
    size_t end = 0;
    while (!gpucore_sees(c, "}")) gpucore_parse_member(c, type, &end, tag);
    gpucore_come_back(c, &cursor);
    c->at.token = open + open->span + 1;

    gpucore_parse_attributes(c, &attributes);
    if (attributes.alignment > type->alignment) type->alignment = attributes.alignment;
    type->size = gpucore_align_up(end ? end : 1, type->alignment);
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_struct(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token + 1;
    while (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_ATTRIBUTE)) token += token[1].span + 2;
    const gpucore_token *tag = gpucore_token_is_name(token) ? token : NULL;
    if (tag && !gpucore_token_is(tag + 1, "{") && !gpucore_token_is(tag + 1, ":")) {
        c->at.token = tag;
        const gpucore_lang_type *named = gpucore_parse_name(c).type;
        if (named) return named;
        /* In `typedef struct A A;`, the definition comes later. */
        gpucore_cursor cursor = gpucore_go_to(c, c->builtin_end, c->at.scope);
        const gpucore_lang_symbol *symbol = gpucore_lookup(c, NULL, tag->name);
        gpucore_come_back(c, &cursor);
        if (!symbol || !symbol->type) gpucore_reject(c, tag, "'struct %s' is not defined", tag->name->text);
        return symbol->type;
    }
    gpucore_lang_type *type = gpucore_struct_new(c, tag ? tag->name->text : "", c->at.scope);
    if (tag) gpucore_define(c, tag, GPUCORE_SYMBOL_TYPE)->type = type;
    gpucore_parse_struct_definition(c, type);
    return type;
}

/* ---- Enumerations, which are their integer types ---- */

/* Returns the widest type that a value needs. */
static const gpucore_lang_type *gpucore_parse_enumerators(gpucore_compiler *c, const gpucore_lang_type *fixed,
                                                          gpucore_scope *outer) {
    gpucore_type_kind widest = GPUCORE_TYPE_INT;
    gpucore_lang_list constants = {NULL, 0, 0};
    uint64_t next = 0;
    int has_negative = 0;
    while (!gpucore_accept(c, "}")) {
        const gpucore_token *name = gpucore_expect_name(c);
        if (gpucore_accept(c, "="))
            next = (uint64_t)gpucore_evaluate_integer(c, gpucore_parse_conditional(c), "an enumerator's value");
        int64_t value = (int64_t)next;
        gpucore_type_kind kind = value >= INT32_MIN && value <= INT32_MAX ? GPUCORE_TYPE_INT
                                 : next <= UINT32_MAX                     ? GPUCORE_TYPE_UINT
                                                                          : GPUCORE_TYPE_LONG;
        if (kind > widest) widest = kind;
        has_negative |= value < 0;
        gpucore_node *constant = gpucore_node_integer(c, name, fixed ? fixed : gpucore_type_basic(kind), next++);
        gpucore_define(c, name, GPUCORE_SYMBOL_VALUE)->value = constant;
        if (outer) gpucore_scope_add(c, outer, name, name->name, GPUCORE_SYMBOL_VALUE)->value = constant;
        gpucore_list_add(c, &constants, constant);
        if (!gpucore_sees(c, "}")) gpucore_expect(c, ",");
    }
    if (fixed) return fixed;
    const gpucore_lang_type *type =
        gpucore_type_basic(widest == GPUCORE_TYPE_UINT && has_negative ? GPUCORE_TYPE_LONG : widest);
    for (int i = 0; i < constants.count; i++) gpucore_node_at(&constants, i)->type = type;
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_enum(gpucore_compiler *c) {
    gpucore_take(c);
    int is_scoped = gpucore_accept(c, "class") || gpucore_accept(c, "struct");
    const gpucore_token *tag = gpucore_token_is_name(c->at.token) ? gpucore_take(c) : NULL;
    const gpucore_lang_type *fixed = gpucore_accept(c, ":") ? gpucore_parse_specifiers(c).type : NULL;
    if (fixed && !gpucore_type_is_integer(fixed))
        gpucore_reject(c, c->at.token - 1, "an enumeration's type must be an integer");
    if (tag && !gpucore_sees(c, "{")) {
        const gpucore_lang_symbol *symbol = gpucore_lookup(c, NULL, tag->name);
        if (!symbol || !symbol->type) gpucore_reject(c, tag, "'enum %s' is not defined", tag->name->text);
        return symbol->type;
    }
    gpucore_expect(c, "{");
    gpucore_scope *outer = c->at.scope, *inner = gpucore_scope_new(c, outer);
    c->at.scope = inner;
    const gpucore_lang_type *type = gpucore_parse_enumerators(c, fixed, is_scoped ? NULL : outer);
    c->at.scope = outer;
    if (tag) {
        gpucore_lang_symbol *symbol = gpucore_define(c, tag, GPUCORE_SYMBOL_TYPE);
        symbol->type = type;
        symbol->inner = inner;
    }
    return type;
}

/* ---- Vectors ---- */

static const gpucore_lang_type *gpucore_vector_element(const char *name, size_t length) {
    static const struct {
        const char *name;
        gpucore_type_kind kind;
    } elements[] = {{"char", GPUCORE_TYPE_CHAR},       {"uchar", GPUCORE_TYPE_UCHAR},  {"short", GPUCORE_TYPE_SHORT},
                    {"ushort", GPUCORE_TYPE_USHORT},   {"int", GPUCORE_TYPE_INT},      {"uint", GPUCORE_TYPE_UINT},
                    {"long", GPUCORE_TYPE_LONG},       {"ulong", GPUCORE_TYPE_ULONG},  {"longlong", GPUCORE_TYPE_LONG},
                    {"ulonglong", GPUCORE_TYPE_ULONG}, {"float", GPUCORE_TYPE_FLOAT},  {"double", GPUCORE_TYPE_DOUBLE},
                    {"half", GPUCORE_TYPE_HALF},       {"bfloat16", GPUCORE_TYPE_BF16}};
    for (size_t i = 0; i < GPUCORE_COUNT(elements); i++)
        if (strlen(elements[i].name) == length && memcmp(elements[i].name, name, length) == 0)
            return gpucore_type_basic(elements[i].kind);
    return NULL;
}

GPUCORE_INTERNAL gpucore_lang_symbol *gpucore_define_vector(gpucore_compiler *c, gpucore_identifier *name) {
    int lanes = name->length ? name->text[name->length - 1] - '0' : 0;
    const gpucore_lang_type *element =
        lanes >= 1 && lanes <= 4 ? gpucore_vector_element(name->text, name->length - 1) : NULL;
    if (!element || (gpucore_type_is_16_bit_float(element) && lanes != 2)) return NULL;

    gpucore_lang_type *type = gpucore_struct_new(c, name->text, c->builtin_scope);
    type->record->is_vector = 1;
    for (int i = 0; i < lanes; i++) {
        gpucore_field *field = GPUCORE_LANG_NEW(c, gpucore_field);
        field->name = gpucore_intern_bytes(c, &"xyzw"[i], 1);
        field->printed = field->name->text;
        field->type = element;
        gpucore_struct_add_field(c, type, &type->size, c->builtin_end, field);
        gpucore_scope_add(c, type->record->scope, c->builtin_end, field->name, GPUCORE_SYMBOL_FIELD)->field = field;
    }
    if (lanes != 3) type->alignment = type->size < 16 ? type->size : 16;
    gpucore_lang_symbol *symbol = gpucore_scope_add(c, c->builtin_scope, c->builtin_end, name, GPUCORE_SYMBOL_TYPE);
    symbol->type = type;
    return symbol;
}
