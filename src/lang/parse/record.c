/* Structs and the vector types. */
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
    type->record->friends = gpucore_scope_new(c, parent);
    type->record->friends->holds_friends = 1;
    return type;
}

/* Whether an object of this type starts with one of the empty struct or of its bases. */
static int gpucore_starts_with(const gpucore_lang_type *type, const gpucore_lang_type *empty) {
    for (type = gpucore_type_innermost(type); type->kind == GPUCORE_TYPE_STRUCT;
         type = gpucore_type_innermost(gpucore_type_part(type, 0, NULL))) {
        for (const gpucore_lang_type *base = empty; base; base = base->record->base)
            if (gpucore_type_steps_to_base(type, base) >= 0) return 1;
        if (!type->record->fields.count) break;
    }
    return 0;
}

/* Places the first field after the base. nvcc may put it in the base's padding, which no target can be told to do. */
static size_t gpucore_offset_after_base(gpucore_record *record, const gpucore_token *token,
                                        const gpucore_field *field) {
    const gpucore_record *base = record->base->record;
    size_t offset = gpucore_align_up(record->end_of_fields, field->alignment);
    if (record->base_field ? base->lends_padding && gpucore_align_up(base->end_of_fields, field->alignment) < offset
                           : gpucore_starts_with(field->type, record->base))
        record->unlike_nvcc = token;
    return offset;
}

/* The type gets its size only when it is complete. */
static void gpucore_struct_add_field(gpucore_compiler *c, gpucore_lang_type *type, const gpucore_token *token,
                                     gpucore_field *field) {
    gpucore_record *record = type->record;
    if (field->alignment < field->type->alignment) field->alignment = field->type->alignment;
    int follows_base = record->base && record->fields.count == (record->base_field != NULL);
    field->offset = follows_base ? gpucore_offset_after_base(record, token, field)
                                 : gpucore_align_up(record->end_of_fields, field->alignment);
    field->position = record->fields.count;
    field->owner = type;
    record->end_of_fields = field->offset + field->type->size;
    if (record->end_of_fields > INT32_MAX / 2) gpucore_reject(c, token, "struct is too large");
    if (field->type->depth >= GPUCORE_MAX_TYPE_DEPTH) gpucore_reject(c, token, "this type is nested too deeply");
    if (field->alignment > type->alignment) type->alignment = field->alignment;
    if (field->type->depth >= type->depth) type->depth = field->type->depth + 1;
    record->holds_pointer |= gpucore_type_holds_pointer(field->type);
    record->holds_opaque |= gpucore_type_holds_opaque(field->type);
    field->needs_construction |= gpucore_type_needs_construction(field->type);
    record->needs_construction |= field->needs_construction;
    const gpucore_record *inner = gpucore_type_innermost(field->type)->record;
    record->lends_padding |= field->needs_construction || field->is_reference || (inner && inner->lends_padding);
    if (inner && inner->unlike_nvcc) record->unlike_nvcc = inner->unlike_nvcc;
    gpucore_list_add(c, &record->fields, field);
}

static void gpucore_parse_fields(gpucore_compiler *c, gpucore_lang_type *type) {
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
        field->is_reference = field->type->kind == GPUCORE_TYPE_REFERENCE;
        if (field->is_reference) field->type = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, field->type->base);
        if (!field->type->size)
            gpucore_reject(c, name, "a member cannot have type '%s'", gpucore_type_describe(c, field->type));
        const gpucore_lang_type *core = field->type;
        while (core->base) core = core->base;
        if (core->record && !core->size)
            gpucore_reject(
                c, name,
                "a member cannot point to its own struct, or to one that is incomplete; store an index instead");
        if (core->kind == GPUCORE_TYPE_DOUBLE) gpucore_require_known_layout(c, core);
        field->name = name->name;
        field->alignment = own.alignment;
        gpucore_struct_add_field(c, type, name, field);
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
    gpucore_node *value = gpucore_check_field_value(c, gpucore_parse_assignment(c), field);
    gpucore_come_back(c, &cursor);
    return value;
}

/* Only the arguments' types lead to a friend that is declared nowhere else. */
static void gpucore_add_friend(gpucore_compiler *c, const gpucore_record *record, gpucore_declaration *member) {
    if (!member->parameters || member->qualifier ||
        (gpucore_token_is(member->parameters - 1, ">") && member->parameters > member->name_token + 2 &&
         !member->name_token[1].starts_shift))
        return;
    member->home = gpucore_namespace_around(record->scope);
    gpucore_scope_add(c, record->friends, member->name_token, member->name, GPUCORE_SYMBOL_FUNCTION)->declaration =
        member;
    if (member->body)
        gpucore_scope_add(c, member->home, member->name_token, member->name, GPUCORE_SYMBOL_DEFINITION)->declaration =
            member;
}

/* `using Base::Base;` */
static int gpucore_inherits_constructors(gpucore_compiler *c, const gpucore_declaration *member,
                                         const gpucore_record *record) {
    if (!record->base || !gpucore_token_is(member->start, "using") || !gpucore_token_is(member->end - 3, "::"))
        return 0;
    const gpucore_token *name = member->end - 2;
    for (const gpucore_token *token = member->start + 1; token < name; token++) {
        gpucore_spend(c, 1);
        if (token->name == name->name) return 1;
    }
    return strcmp(name->name->text, record->base->record->name) == 0;
}

/* Every member is treated as public. */
static void gpucore_parse_member(gpucore_compiler *c, gpucore_lang_type *type, const gpucore_token *tag,
                                 int *is_public) {
    gpucore_record *record = type->record;
    if (gpucore_accept(c, ";")) return;
    if (gpucore_token_is(c->at.token + 1, ":") &&
        (gpucore_sees(c, "public") || gpucore_sees(c, "private") || gpucore_sees(c, "protected"))) {
        *is_public = gpucore_sees(c, "public");
        c->at.token += 2;
        return;
    }
    if (gpucore_sees(c, "static_assert")) {
        gpucore_parse_static_assert(c);
        return;
    }
    gpucore_declaration *member = gpucore_outline_declaration(c);
    for (const gpucore_token *token = member->start; member->parameters && token < member->name_token; token++)
        if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_REFUSED))
            gpucore_reject(c, token, "%s", token->name->keyword->refusal);
    if (member->flags & GPUCORE_FLAG_FRIEND) {
        gpucore_add_friend(c, record, member);
    } else if (gpucore_inherits_constructors(c, member, record)) {
        record->inherits_constructors = 1;
        record->has_constructors |= record->base->record->has_constructors;
    } else if (member->parameters &&
               ((tag && member->name == tag->name) || strcmp(member->name->text, "operator=") == 0)) {
        gpucore_add_special_member(c, record, member);
    } else if (member->parameters || member->template_parameters || member->is_specialisation ||
               member->flags & (GPUCORE_FLAG_STATIC | GPUCORE_FLAG_TYPEDEF) ||
               gpucore_token_is(member->start, "using")) {
        gpucore_outline_register(c, member);
    } else {
        int before = record->fields.count;
        c->at.token = member->start;
        gpucore_parse_fields(c, type);
        record->lends_padding |= !*is_public && record->fields.count > before;
    }
}

/* The base is the first field, unless it is empty and making it runs no code. */
static void gpucore_parse_base(gpucore_compiler *c, gpucore_lang_type *type) {
    gpucore_record *record = type->record;
    if (gpucore_sees(c, "public") || gpucore_sees(c, "private") || gpucore_sees(c, "protected")) gpucore_take(c);
    const gpucore_token *token = c->at.token;
    gpucore_scope *outer = c->at.scope;
    int was_dependent = c->at.is_dependent;
    c->at.is_dependent = 0;
    c->at.scope = record->scope;
    const gpucore_lang_type *base = gpucore_type_plain(c, gpucore_parse_specifiers(c).type);
    c->at.scope = outer;
    record->has_dependent_base = c->at.is_dependent;
    c->at.is_dependent |= was_dependent;
    if (base->kind != GPUCORE_TYPE_STRUCT || !base->size)
        gpucore_reject(c, token, "a base must be a complete struct, which '%s' is not", gpucore_type_describe(c, base));
    if (gpucore_sees(c, ","))
        gpucore_reject(c, c->at.token, "a struct can have only one base; make the others members");
    if (base->depth >= GPUCORE_MAX_TYPE_DEPTH) gpucore_reject(c, token, "this type is nested too deeply");

    type->alignment = base->alignment;
    type->depth = base->depth + 1;
    if (!gpucore_type_is_empty(base) || base->record->has_constructors) {
        gpucore_field *field = GPUCORE_LANG_NEW(c, gpucore_field);
        field->name = gpucore_intern(c, "__base");
        field->type = base;
        gpucore_struct_add_field(c, type, token, field);
        record->base_field = field;
    }
    record->base = base;
    record->lends_padding = 1;
}

GPUCORE_INTERNAL void gpucore_parse_struct_definition(gpucore_compiler *c, gpucore_lang_type *type) {
    gpucore_record *record = type->record;
    gpucore_specifiers attributes;
    memset(&attributes, 0, sizeof attributes);
    if (gpucore_sees(c, "union")) gpucore_reject(c, c->at.token, GPUCORE_NO_UNIONS);
    int is_public = gpucore_token_is(gpucore_take(c), "struct");
    gpucore_parse_attributes(c, &attributes);
    c->at.token = gpucore_skip_qualifier(c, c->at.token);
    const gpucore_token *tag = gpucore_token_is_name(c->at.token) ? c->at.token : NULL;
    if (tag) {
        gpucore_scope_add(c, record->scope, tag, tag->name, GPUCORE_SYMBOL_TYPE)->type = type;
        c->at.token = gpucore_skip_name(c, tag);
    }
    gpucore_accept(c, "final");
    if (gpucore_accept(c, ":")) gpucore_parse_base(c, type);

    const gpucore_token *open = gpucore_expect(c, "{");
    gpucore_cursor cursor = gpucore_go_to(c, open + 1, record->scope);
    while (!gpucore_sees(c, "}")) gpucore_parse_member(c, type, tag, &is_public);
    gpucore_come_back(c, &cursor);
    c->at.token = open + open->span + 1;

    gpucore_parse_attributes(c, &attributes);
    if (attributes.alignment > type->alignment) type->alignment = attributes.alignment;
    type->size = gpucore_align_up(record->end_of_fields ? record->end_of_fields : 1, type->alignment);
    for (const gpucore_lang_type *base = record->base; base && record->holds_pointer; base = base->record->base)
        base->record->is_base_of_pointers = 1;
    const gpucore_record *only_base =
        record->base_field && record->fields.count == 1 ? record->base_field->type->record : NULL;
    if (only_base && only_base->lends_padding) record->end_of_fields = only_base->end_of_fields;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_struct(gpucore_compiler *c) {
    const gpucore_token *token = c->at.token + 1;
    while (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_ATTRIBUTE)) token += token[1].span + 2;
    const gpucore_token *tag = gpucore_token_is_name(token) ? gpucore_skip_qualifier(c, token) : NULL;
    if (tag && !gpucore_token_is(tag + 1, "{") && !gpucore_token_is(tag + 1, ":") &&
        !gpucore_token_is(tag + 1, "final")) {
        c->at.token = token;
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
            return name[0] == 'c' || length >= strlen("longlong") ? gpucore_type_twin(elements[i].kind)
                                                                  : gpucore_type_basic(elements[i].kind);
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
        gpucore_struct_add_field(c, type, c->builtin_end, field);
        gpucore_scope_add(c, type->record->scope, c->builtin_end, field->name, GPUCORE_SYMBOL_FIELD)->field = field;
    }
    type->size = type->record->end_of_fields;
    if (lanes != 3) type->alignment = type->size < 16 ? type->size : 16;
    gpucore_lang_symbol *symbol = gpucore_scope_add(c, c->builtin_scope, c->builtin_end, name, GPUCORE_SYMBOL_TYPE);
    symbol->type = type;
    return symbol;
}
