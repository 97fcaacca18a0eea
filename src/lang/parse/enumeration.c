/* Enumerations. To the targets, one is the integer type that its values are promoted to, or the one that it states. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

typedef struct gpucore_enumerators {
    gpucore_lang_list constants;
    gpucore_type_kind widest;
    int has_negative;
} gpucore_enumerators;

static gpucore_type_kind gpucore_kind_that_holds(const gpucore_node *constant) {
    int64_t value = (int64_t)constant->as.bits;
    if (value < 0 && !gpucore_type_is_signed(constant->type)) return GPUCORE_TYPE_ULONG;
    return value >= INT32_MIN && value <= INT32_MAX ? GPUCORE_TYPE_INT
           : constant->as.bits <= UINT32_MAX        ? GPUCORE_TYPE_UINT
                                                    : GPUCORE_TYPE_LONG;
}

/* Until the closing brace, an enumerator has the type of its value. */
static gpucore_node *gpucore_parse_enumerator_value(gpucore_compiler *c, const gpucore_token *name,
                                                    const gpucore_node *previous) {
    if (gpucore_accept(c, "=")) {
        gpucore_node *value = gpucore_check_operand(c, gpucore_parse_conditional(c));
        const gpucore_lang_type *type =
            gpucore_type_is_enum(value->type) ? gpucore_type_promoted(value->type) : value->type;
        return gpucore_node_integer(c, name, type,
                                    (uint64_t)gpucore_evaluate_integer(c, value, "an enumerator's value"));
    }
    if (!previous) return gpucore_node_zero(c, name, gpucore_type_basic(GPUCORE_TYPE_INT));
    gpucore_node *next = gpucore_node_integer(c, name, previous->type, previous->as.bits + 1);
    if (next->as.bits == previous->as.bits + 1) return next;
    next = gpucore_node_integer(c, name, gpucore_type_basic(GPUCORE_TYPE_LONG), previous->as.bits + 1);
    return gpucore_node_integer(c, name, gpucore_type_basic(gpucore_kind_that_holds(next)), next->as.bits);
}

/* `outer` gets the names too, unless it is NULL. */
static gpucore_enumerators gpucore_parse_enumerators(gpucore_compiler *c, const gpucore_lang_type *fixed,
                                                     gpucore_scope *outer) {
    gpucore_enumerators all = {{NULL, 0, 0}, GPUCORE_TYPE_INT, 0};
    for (gpucore_node *constant = NULL; !gpucore_accept(c, "}");) {
        const gpucore_token *name = gpucore_expect_name(c);
        constant = gpucore_parse_enumerator_value(c, name, constant);
        if (fixed) constant = gpucore_node_integer(c, name, fixed, constant->as.bits);
        if (gpucore_kind_that_holds(constant) > all.widest) all.widest = gpucore_kind_that_holds(constant);
        all.has_negative |= gpucore_type_is_signed(constant->type) && (int64_t)constant->as.bits < 0;
        gpucore_define(c, name, GPUCORE_SYMBOL_VALUE)->value = constant;
        if (outer) gpucore_scope_add(c, outer, name, name->name, GPUCORE_SYMBOL_VALUE)->value = constant;
        gpucore_list_add(c, &all.constants, constant);
        if (!gpucore_sees(c, "}")) gpucore_expect(c, ",");
    }
    if (all.widest == GPUCORE_TYPE_UINT && all.has_negative) all.widest = GPUCORE_TYPE_LONG;
    return all;
}

static const gpucore_lang_type *gpucore_parse_enum_body(gpucore_compiler *c, gpucore_distinction *distinction,
                                                        const gpucore_lang_type *fixed) {
    gpucore_expect(c, "{");
    gpucore_scope *outer = c->at.scope;
    c->at.scope = distinction->enumerators = gpucore_scope_new(c, outer);
    gpucore_enumerators all = gpucore_parse_enumerators(c, fixed, distinction->is_scoped ? NULL : outer);
    c->at.scope = outer;

    gpucore_lang_type *type = GPUCORE_LANG_NEW(c, gpucore_lang_type);
    distinction->is_fixed = fixed != NULL;
    distinction->underlying = fixed ? fixed : gpucore_type_basic(all.widest);
    *type = *distinction->underlying;
    type->distinction = distinction;
    for (int i = 0; i < all.constants.count; i++) gpucore_node_at(&all.constants, i)->type = type;
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_enum(gpucore_compiler *c) {
    gpucore_distinction *distinction = GPUCORE_LANG_NEW(c, gpucore_distinction);
    gpucore_take(c);
    distinction->is_scoped = gpucore_accept(c, "class") || gpucore_accept(c, "struct");
    const gpucore_token *tag = gpucore_token_is_name(c->at.token) ? gpucore_take(c) : NULL;
    distinction->name = tag ? tag->name->text : "enum";
    const gpucore_lang_type *fixed = gpucore_accept(c, ":")   ? gpucore_type_plain(c, gpucore_parse_specifiers(c).type)
                                     : distinction->is_scoped ? gpucore_type_basic(GPUCORE_TYPE_INT)
                                                              : NULL;
    if (fixed && !gpucore_type_is_integer(fixed))
        gpucore_reject(c, c->at.token - 1, "an enumeration's type must be an integer");
    if (tag && !gpucore_sees(c, "{")) {
        gpucore_cursor cursor = gpucore_go_to(c, gpucore_sees(c, ";") ? c->builtin_end : c->at.token, c->at.scope);
        const gpucore_lang_symbol *symbol = gpucore_lookup(c, NULL, tag->name);
        gpucore_come_back(c, &cursor);
        if (!symbol || !symbol->type) gpucore_reject(c, tag, "'enum %s' is not defined", tag->name->text);
        return symbol->type;
    }
    const gpucore_lang_type *type = gpucore_parse_enum_body(c, distinction, fixed);
    if (tag) gpucore_define(c, tag, GPUCORE_SYMBOL_TYPE)->type = type;
    return type;
}
