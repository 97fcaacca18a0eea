#include "src/lang/tree.h"

/* ---- Types ---- */

#define GPUCORE_SCALAR(kind, size, distinction)                                                                        \
    { GPUCORE_TYPE_##kind, 0, size, (size) ? (size) : 1, NULL, 0, NULL, 0, distinction, NULL }

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_basic(gpucore_type_kind kind) {
    static const gpucore_lang_type types[] = {
        GPUCORE_SCALAR(VOID, 0, NULL),    GPUCORE_SCALAR(BOOL, 1, NULL),   GPUCORE_SCALAR(CHAR, 1, NULL),
        GPUCORE_SCALAR(UCHAR, 1, NULL),   GPUCORE_SCALAR(SHORT, 2, NULL),  GPUCORE_SCALAR(USHORT, 2, NULL),
        GPUCORE_SCALAR(INT, 4, NULL),     GPUCORE_SCALAR(UINT, 4, NULL),   GPUCORE_SCALAR(LONG, 8, NULL),
        GPUCORE_SCALAR(ULONG, 8, NULL),   GPUCORE_SCALAR(HALF, 2, NULL),   GPUCORE_SCALAR(BF16, 2, NULL),
        GPUCORE_SCALAR(FLOAT, 4, NULL),   GPUCORE_SCALAR(DOUBLE, 8, NULL), GPUCORE_SCALAR(AUTO, 0, NULL),
        GPUCORE_SCALAR(FUNCTION, 0, NULL)};
    return &types[kind];
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_twin(gpucore_type_kind kind) {
    static const gpucore_distinction names[] = {{"signed char", NULL, NULL, 0, 0},
                                                {"long long", NULL, NULL, 0, 0},
                                                {"unsigned long long", NULL, NULL, 0, 0},
                                                {"long double", NULL, NULL, 0, 0}};
    static const gpucore_lang_type types[] = {GPUCORE_SCALAR(CHAR, 1, names), GPUCORE_SCALAR(LONG, 8, names + 1),
                                              GPUCORE_SCALAR(ULONG, 8, names + 2),
                                              GPUCORE_SCALAR(DOUBLE, 8, names + 3)};
    for (size_t i = 0; i < GPUCORE_COUNT(types); i++)
        if (types[i].kind == kind) return &types[i];
    return gpucore_type_basic(kind);
}

#undef GPUCORE_SCALAR

static gpucore_lang_type *gpucore_type_around(gpucore_compiler *c, gpucore_type_kind kind,
                                              const gpucore_lang_type *base) {
    if (base->kind == GPUCORE_TYPE_REFERENCE)
        gpucore_reject(c, c->at.token, "there are no pointers to references, or arrays of them");
    if (base->kind == GPUCORE_TYPE_FUNCTION) gpucore_reject(c, c->at.token, GPUCORE_NO_FUNCTION_POINTERS);
    if (base->depth >= GPUCORE_MAX_TYPE_DEPTH) gpucore_reject(c, c->at.token, "this type is nested too deeply");
    gpucore_lang_type *type = GPUCORE_LANG_NEW(c, gpucore_lang_type);
    type->kind = kind;
    type->base = base;
    type->depth = base->depth + 1;
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *
gpucore_type_derived(gpucore_compiler *c, gpucore_type_kind pointer_or_reference, const gpucore_lang_type *base) {
    gpucore_lang_type *type = gpucore_type_around(c, pointer_or_reference, base);
    type->size = type->alignment = 8;
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_of_nullptr(gpucore_compiler *c) {
    static const gpucore_distinction name = {"nullptr_t", NULL, NULL, 0, 0};
    gpucore_lang_type *type = gpucore_type_around(c, GPUCORE_TYPE_POINTER, gpucore_type_basic(GPUCORE_TYPE_VOID));
    type->size = type->alignment = 8;
    type->distinction = &name;
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_array(gpucore_compiler *c, const gpucore_token *token,
                                                             const gpucore_lang_type *element, uint64_t length) {
    if (!element->size)
        gpucore_reject(c, token, "array has incomplete element type '%s'", gpucore_type_describe(c, element));
    if (length > (uint64_t)INT32_MAX / element->size) gpucore_reject(c, token, "array is too large");
    gpucore_lang_type *type = gpucore_type_around(c, GPUCORE_TYPE_ARRAY, element);
    type->qualifiers = element->qualifiers;
    type->length = (size_t)length;
    type->size = element->size * type->length;
    type->alignment = element->alignment;
    return type;
}

static const gpucore_lang_type *gpucore_type_requalified(gpucore_compiler *c, const gpucore_lang_type *type,
                                                         unsigned qualifiers) {
    if (type->qualifiers == qualifiers || type->kind == GPUCORE_TYPE_REFERENCE) return type;
    if (!qualifiers && type->kind <= GPUCORE_TYPE_AUTO && !type->distinction) return gpucore_type_basic(type->kind);
    gpucore_lang_type *copy = GPUCORE_LANG_NEW(c, gpucore_lang_type);
    *copy = *type;
    copy->qualifiers = qualifiers;
    if (type->kind == GPUCORE_TYPE_ARRAY) copy->base = gpucore_type_requalified(c, type->base, qualifiers);
    return copy;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_qualified(gpucore_compiler *c, const gpucore_lang_type *type,
                                                                 unsigned qualifiers) {
    return gpucore_type_requalified(c, type, type->qualifiers | qualifiers);
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_plain(gpucore_compiler *c, const gpucore_lang_type *type) {
    return gpucore_type_requalified(c, type, 0);
}

GPUCORE_INTERNAL int gpucore_type_alike(const gpucore_lang_type *a, const gpucore_lang_type *b) {
    if (a->kind != b->kind || a->length != b->length || a->record != b->record) return 0;
    if (!a->base) return 1;
    unsigned difference = (a->base->qualifiers ^ b->base->qualifiers) & GPUCORE_CONST_VOLATILE;
    return (a->kind == GPUCORE_TYPE_ARRAY || !difference) && gpucore_type_alike(a->base, b->base);
}

GPUCORE_INTERNAL int gpucore_type_same(const gpucore_lang_type *a, const gpucore_lang_type *b) {
    if (!gpucore_type_alike(a, b)) return 0;
    for (; a; a = a->base, b = b->base)
        if (a->distinction != b->distinction || a->placeholder != b->placeholder) return 0;
    return 1;
}

GPUCORE_INTERNAL int gpucore_type_steps_to_base(const gpucore_lang_type *type, const gpucore_lang_type *base) {
    for (int steps = 0; type && type->record; type = type->record->base, steps++)
        if (type->record == base->record) return steps;
    return -1;
}

GPUCORE_INTERNAL void gpucore_require_known_layout(gpucore_compiler *c, const gpucore_lang_type *type) {
    type = gpucore_type_innermost(type);
    const gpucore_record *record = type->record;
    if (type->kind == GPUCORE_TYPE_DOUBLE && type->distinction)
        gpucore_reject(c, NULL,
                       "a 'long double' cannot lie in memory, since nvcc gives it the host's size; use double");
    if (record && record->unlike_nvcc)
        gpucore_reject(c, record->unlike_nvcc,
                       "the layout of '%s' matters here, but nvcc lets '%s' share room with its struct's base, which "
                       "is not supported; make the base a member",
                       record->name, record->unlike_nvcc->name->text);
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_innermost(const gpucore_lang_type *type) {
    while (type->kind == GPUCORE_TYPE_ARRAY) type = type->base;
    return type;
}

GPUCORE_INTERNAL int gpucore_type_holds_pointer(const gpucore_lang_type *type) {
    type = gpucore_type_innermost(type);
    return type->kind == GPUCORE_TYPE_POINTER || (type->record && type->record->holds_pointer);
}

GPUCORE_INTERNAL int gpucore_type_holds_opaque(const gpucore_lang_type *type) {
    type = gpucore_type_innermost(type);
    return type->record && type->record->holds_opaque;
}

GPUCORE_INTERNAL int gpucore_type_needs_construction(const gpucore_lang_type *type) {
    type = gpucore_type_innermost(type);
    return type->record && type->record->needs_construction;
}

GPUCORE_INTERNAL size_t gpucore_type_part_count(const gpucore_lang_type *type) {
    return type->kind == GPUCORE_TYPE_ARRAY ? type->length : (size_t)type->record->fields.count;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_part(const gpucore_lang_type *type, size_t position,
                                                            size_t *offset) {
    const gpucore_field *field =
        type->kind == GPUCORE_TYPE_ARRAY ? NULL : (const gpucore_field *)type->record->fields.items[position];
    if (offset) *offset = field ? field->offset : position * type->base->size;
    return field ? field->type : type->base;
}

GPUCORE_INTERNAL int gpucore_type_lanes(const gpucore_lang_type *type) {
    int count = type->kind == GPUCORE_TYPE_STRUCT && type->record->is_vector ? type->record->fields.count : 0;
    return (count == 2 || count == 4) && type->size <= 16 ? count : 0;
}

GPUCORE_INTERNAL const char *gpucore_type_describe(gpucore_compiler *c, const gpucore_lang_type *type) {
    static const char *const names[] = {"void",  "bool",         "char", "unsigned char",   "short", "unsigned short",
                                        "int",   "unsigned int", "long", "unsigned long",   "half",  "__nv_bfloat16",
                                        "float", "double",       "auto", "function pointer"};
    const char *bounds = "";
    for (; type->kind == GPUCORE_TYPE_ARRAY; type = type->base)
        bounds = type->length ? gpucore_spell(c, "%s[%zu]", bounds, type->length) : gpucore_spell(c, "%s[]", bounds);
    if (type->placeholder) return type->placeholder->token->name->text;
    if (type->base && !type->distinction)
        return gpucore_spell(c, "%s %s%s", gpucore_type_describe(c, type->base),
                             type->kind == GPUCORE_TYPE_POINTER ? "*" : "&", bounds);
    return gpucore_spell(c, "%s%s%s%s", type->qualifiers & GPUCORE_CONST ? "const " : "",
                         type->qualifiers & GPUCORE_VOLATILE ? "volatile " : "",
                         type->record        ? type->record->name
                         : type->distinction ? type->distinction->name
                                             : names[type->kind],
                         bounds);
}

/* ---- Operators ---- */

GPUCORE_INTERNAL const char *gpucore_operator_text(gpucore_operator op) {
    static const char *const texts[] = {"*", "/",  "%",  "+",  "-",  "<<", ">>", "&", "^", "|", "<",
                                        ">", "<=", ">=", "==", "!=", "&&", "||", "-", "+", "~", "!"};
    return texts[op];
}

GPUCORE_INTERNAL int gpucore_operator_precedence(gpucore_operator op) {
    switch (op) {
    case GPUCORE_OPERATOR_MULTIPLY:
    case GPUCORE_OPERATOR_DIVIDE:
    case GPUCORE_OPERATOR_REMAINDER: return GPUCORE_PRECEDENCE_PRODUCT;
    case GPUCORE_OPERATOR_ADD:
    case GPUCORE_OPERATOR_SUBTRACT: return GPUCORE_PRECEDENCE_SUM;
    case GPUCORE_OPERATOR_SHIFT_LEFT:
    case GPUCORE_OPERATOR_SHIFT_RIGHT: return GPUCORE_PRECEDENCE_SHIFT;
    case GPUCORE_OPERATOR_BIT_AND: return GPUCORE_PRECEDENCE_BIT_AND;
    case GPUCORE_OPERATOR_BIT_XOR: return GPUCORE_PRECEDENCE_BIT_XOR;
    case GPUCORE_OPERATOR_BIT_OR: return GPUCORE_PRECEDENCE_BIT_OR;
    case GPUCORE_OPERATOR_EQUAL:
    case GPUCORE_OPERATOR_NOT_EQUAL: return GPUCORE_PRECEDENCE_EQUALITY;
    case GPUCORE_OPERATOR_AND: return GPUCORE_PRECEDENCE_AND;
    case GPUCORE_OPERATOR_OR: return GPUCORE_PRECEDENCE_OR;
    default: return gpucore_operator_compares(op) ? GPUCORE_PRECEDENCE_ORDER : GPUCORE_PRECEDENCE_UNARY;
    }
}

/* ---- Nodes ---- */

static int gpucore_node_arity(gpucore_node_kind kind) {
    switch (kind) {
    case GPUCORE_NODE_MEMBER:
    case GPUCORE_NODE_DEREFERENCE:
    case GPUCORE_NODE_ADDRESS:
    case GPUCORE_NODE_CONVERT:
    case GPUCORE_NODE_UNARY:
    case GPUCORE_NODE_DECLARE:
    case GPUCORE_NODE_CASE:
    case GPUCORE_NODE_RETURN:
    case GPUCORE_NODE_ASM_OPERAND: return 1;
    case GPUCORE_NODE_INDEX:
    case GPUCORE_NODE_ADVANCE:
    case GPUCORE_NODE_DISTANCE:
    case GPUCORE_NODE_BINARY:
    case GPUCORE_NODE_COMMA:
    case GPUCORE_NODE_ASSIGN:
    case GPUCORE_NODE_SWITCH: return 2;
    case GPUCORE_NODE_SELECT:
    case GPUCORE_NODE_IF:
    case GPUCORE_NODE_LOOP:
    case GPUCORE_NODE_DO: return 3;
    default: return 0;
    }
}

static gpucore_node *gpucore_node_allocate(gpucore_compiler *c, gpucore_node_kind kind, const gpucore_token *token,
                                           const gpucore_lang_type *type, int count) {
    gpucore_node *node =
        (gpucore_node *)gpucore_lang_allocate(c, sizeof(gpucore_node) + (size_t)count * sizeof(gpucore_node *));
    node->kind = kind;
    node->token = token;
    node->type = type ? type : gpucore_type_basic(GPUCORE_TYPE_VOID);
    node->operands = (gpucore_node **)(node + 1);
    node->count = count;
    if (kind == GPUCORE_NODE_ASSIGN || kind == GPUCORE_NODE_CALL || kind == GPUCORE_NODE_ASM)
        node->own_traits = GPUCORE_TRAIT_EFFECT;
    node->writes = kind == GPUCORE_NODE_ASSIGN;
    gpucore_spend(c, 8);
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_update(gpucore_compiler *c, gpucore_node *node) {
    node->traits = node->own_traits;
    node->height = 0;
    for (int i = 0; i < node->count; i++) {
        const gpucore_node *operand = node->operands[i];
        if (!operand) continue;
        node->traits |= operand->traits;
        node->writes |= operand->writes;
        if (operand->height >= node->height) node->height = operand->height + 1;
    }
    if (node->height > GPUCORE_MAX_NESTING)
        gpucore_reject(c, node->token, "nesting is too deep; split this expression");
    if ((node->kind == GPUCORE_NODE_LOOP || node->kind == GPUCORE_NODE_DO) && node->traits & GPUCORE_TRAIT_BARRIER)
        node->traits |= GPUCORE_TRAIT_BARRIER_LOOP;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_new(gpucore_compiler *c, gpucore_node_kind kind, const gpucore_token *token,
                                                const gpucore_lang_type *type, gpucore_node *a, gpucore_node *b,
                                                gpucore_node *third) {
    gpucore_node *node = gpucore_node_allocate(c, kind, token, type, gpucore_node_arity(kind));
    if (node->count > 0) node->operands[0] = a;
    if (node->count > 1) node->operands[1] = b;
    if (node->count > 2) node->operands[2] = third;
    return gpucore_node_update(c, node);
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_of_list(gpucore_compiler *c, gpucore_node_kind kind,
                                                    const gpucore_token *token, const gpucore_lang_type *type,
                                                    const gpucore_lang_list *operands) {
    gpucore_node *node = gpucore_node_allocate(c, kind, token, type, operands ? operands->count : 0);
    for (int i = 0; i < node->count; i++) node->operands[i] = gpucore_node_at(operands, i);
    return gpucore_node_update(c, node);
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_copy(gpucore_compiler *c, const gpucore_node *node) {
    gpucore_node *copy = gpucore_node_allocate(c, node->kind, node->token, node->type, node->count);
    gpucore_node **operands = copy->operands;
    *copy = *node;
    copy->operands = (gpucore_node **)memcpy(operands, node->operands, (size_t)node->count * sizeof(gpucore_node *));
    return copy;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_integer(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_type *type, uint64_t value) {
    gpucore_node *node = gpucore_node_allocate(c, GPUCORE_NODE_CONSTANT, token, gpucore_type_plain(c, type), 0);
    uint64_t sign = (uint64_t)1 << (8 * type->size - 1);
    value &= 2 * sign - 1;
    node->as.bits = gpucore_type_is_signed(type) ? (value ^ sign) - sign : value;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_real(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_type *type, double value) {
    gpucore_node *node = gpucore_node_allocate(c, GPUCORE_NODE_CONSTANT, token, gpucore_type_plain(c, type), 0);
    node->as.real = type->kind == GPUCORE_TYPE_FLOAT ? (double)(float)value : value;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_zero(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_type *type) {
    return gpucore_node_allocate(c, type->kind >= GPUCORE_TYPE_ARRAY ? GPUCORE_NODE_AGGREGATE : GPUCORE_NODE_CONSTANT,
                                 token, gpucore_type_plain(c, type), 0);
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_variable(gpucore_compiler *c, const gpucore_token *token,
                                                     gpucore_variable *variable) {
    gpucore_node *node =
        gpucore_node_allocate(c, GPUCORE_NODE_VARIABLE, token, gpucore_type_referent(variable->type), 0);
    node->as.variable = variable;
    node->region = variable->target;
    node->map = variable->map;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_binary(gpucore_compiler *c, const gpucore_token *token, gpucore_operator op,
                                                   gpucore_node *a, gpucore_node *b) {
    const gpucore_lang_type *type =
        gpucore_operator_compares(op) ? gpucore_type_basic(GPUCORE_TYPE_BOOL) : gpucore_type_plain(c, a->type);
    gpucore_node *node = gpucore_node_new(c, GPUCORE_NODE_BINARY, token, type, a, b, NULL);
    node->op = op;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_not(gpucore_compiler *c, gpucore_node *condition) {
    gpucore_node *node = gpucore_node_new(c, GPUCORE_NODE_UNARY, condition->token,
                                          gpucore_type_basic(GPUCORE_TYPE_BOOL), condition, NULL, NULL);
    node->op = GPUCORE_OPERATOR_NOT;
    return node;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_assign(gpucore_compiler *c, gpucore_node *place, gpucore_node *value) {
    return gpucore_node_new(c, GPUCORE_NODE_ASSIGN, place->token, gpucore_type_plain(c, place->type), place, value,
                            NULL);
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_declare(gpucore_compiler *c, gpucore_variable *variable,
                                                    gpucore_node *initialiser) {
    gpucore_node *node = gpucore_node_new(c, GPUCORE_NODE_DECLARE, variable->token, NULL, initialiser, NULL, NULL);
    node->as.variable = variable;
    return node;
}

GPUCORE_INTERNAL gpucore_variable *gpucore_variable_new(gpucore_compiler *c, const gpucore_token *token,
                                                        gpucore_identifier *name, const gpucore_lang_type *type) {
    gpucore_variable *variable = GPUCORE_LANG_NEW(c, gpucore_variable);
    variable->token = token;
    variable->name = name;
    variable->type = type;
    return variable;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_root(const gpucore_node *node) {
    while (node->kind == GPUCORE_NODE_MEMBER || node->kind == GPUCORE_NODE_INDEX) node = node->operands[0];
    return (gpucore_node *)node;
}

GPUCORE_INTERNAL int gpucore_node_is_place(const gpucore_node *node) {
    node = gpucore_node_root(node);
    return node->kind == GPUCORE_NODE_VARIABLE || node->kind == GPUCORE_NODE_DEREFERENCE;
}

GPUCORE_INTERNAL gpucore_node *gpucore_node_at(const gpucore_lang_list *list, int position) {
    return (gpucore_node *)list->items[position];
}
GPUCORE_INTERNAL gpucore_variable *gpucore_variable_at(const gpucore_lang_list *list, int position) {
    return (gpucore_variable *)list->items[position];
}
