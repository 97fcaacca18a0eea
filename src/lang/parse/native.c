/* The two escapes to a target's own language, for the built-in definitions and the library's templates. */
#include <stdlib.h>

#include "src/lang/check/check.h"
#include "src/lang/lower/lower.h"
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

static const gpucore_token *gpucore_take_escape(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take(c);
    if (!gpucore_may_escape(c, token))
        gpucore_reject(c, token, "'%s' is not portable; use a built-in function, or make this a native kernel",
                       token->name->text);
    return token;
}

/* ---- __native("text with $0", operands...) ---- */

static gpucore_node *gpucore_parse_native_operand(gpucore_compiler *c) {
    gpucore_node *operand = gpucore_parse_type_or_value(c);
    if (operand->kind == GPUCORE_NODE_STRING)
        operand->as.text = gpucore_literal_unescape(c, operand->token, operand->as.text);
    if (operand->kind == GPUCORE_NODE_STRING || operand->kind == GPUCORE_NODE_TYPE_NAME) return operand;
    if (operand->type->kind != GPUCORE_TYPE_ARRAY) operand = gpucore_check_value(c, operand);
    if (operand->type->kind != GPUCORE_TYPE_POINTER) gpucore_check_may_change(operand);
    return operand;
}

static gpucore_node *gpucore_parse_native_text(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take_escape(c);
    gpucore_expect(c, "(");
    const char *text = gpucore_literal_unescape(c, token, gpucore_parse_string(c)->as.text);
    gpucore_lang_list operands = {NULL, 0, 0};
    while (gpucore_accept(c, ",")) gpucore_list_add(c, &operands, gpucore_parse_native_operand(c));
    gpucore_expect(c, ")");
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_NATIVE, token, NULL, &operands);
    node->as.text = text;
    node->own_traits = GPUCORE_TRAIT_EFFECT | GPUCORE_TRAIT_VERBATIM;
    return gpucore_node_update(c, node);
}

static void gpucore_require_constant_operands(gpucore_compiler *c, const gpucore_node *node) {
    for (int i = 0; i < node->count; i++) {
        const gpucore_node *operand = node->operands[i];
        if (operand->kind != GPUCORE_NODE_CONSTANT && operand->kind != GPUCORE_NODE_STRING &&
            operand->kind != GPUCORE_NODE_TYPE_NAME)
            gpucore_reject(c, operand->token, "this operand must be a constant, a string or a type");
    }
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_native(gpucore_compiler *c) {
    gpucore_node *node = gpucore_parse_native_text(c);
    gpucore_expect(c, ";");
    return node;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_native_type(gpucore_compiler *c) {
    gpucore_lang_type *type = GPUCORE_LANG_NEW(c, gpucore_lang_type);
    type->kind = GPUCORE_TYPE_OPAQUE;
    type->size = type->alignment = 4; /* never used for a layout */
    type->record = GPUCORE_LANG_NEW(c, gpucore_record);
    type->record->name = "";
    type->record->holds_opaque = c->has_native_types = 1;
    type->record->native = gpucore_parse_native_text(c);
    gpucore_require_constant_operands(c, type->record->native);
    return type;
}

/* ---- For the built-in definitions alone ---- */

GPUCORE_INTERNAL const char *gpucore_parse_spellings(gpucore_compiler *c) {
    const char *spelling = NULL;
    do {
        int is_wanted = 0;
        for (; gpucore_token_is(c->at.token + 1, "="); gpucore_take(c))
            is_wanted |= gpucore_token_is(gpucore_take(c), gpucore_facts_of_target(c)->name);
        const gpucore_node *text = gpucore_parse_string(c);
        if (is_wanted) spelling = gpucore_literal_unescape(c, text->token, text->as.text);
    } while (gpucore_accept(c, ","));
    return spelling;
}

GPUCORE_INTERNAL gpucore_node *gpucore_fault_of(gpucore_compiler *c, const gpucore_token *token,
                                                const gpucore_lang_list *arguments) {
    if (arguments->count != 1 || gpucore_node_at(arguments, 0)->kind != GPUCORE_NODE_STRING)
        gpucore_reject(c, token, "__fault takes one string literal");
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_NATIVE, token, NULL, NULL);
    node->as.text = gpucore_literal_unescape(c, token, gpucore_node_at(arguments, 0)->as.text);
    node->own_traits = GPUCORE_TRAIT_EFFECT;
    node->own_traits |= token->file->is_builtin ? (unsigned)GPUCORE_TRAIT_REPORTS : (unsigned)GPUCORE_TRAIT_STOPS;
    return gpucore_node_update(c, node);
}

/* ---- asm("text" : outputs : inputs : clobbers) ---- */

typedef struct gpucore_asm_statement {
    gpucore_lang_list operands;     /* as the target gets them */
    gpucore_lang_list replacements; /* per written operand, the text that its %N becomes */
} gpucore_asm_statement;

/* An array stands for all its elements. */
static void gpucore_asm_add_elements(gpucore_compiler *c, gpucore_asm_statement *statement, const char *constraint,
                                     gpucore_node *value, gpucore_lang_list *numbers) {
    if (value->type->kind == GPUCORE_TYPE_ARRAY && strcmp(constraint, "l") != 0 &&
        !(gpucore_node_root(value)->kind == GPUCORE_NODE_VARIABLE &&
          gpucore_node_root(value)->as.variable->storage == GPUCORE_STORAGE_SHARED)) {
        for (size_t i = 0; i < value->type->length; i++)
            gpucore_asm_add_elements(
                c, statement, constraint,
                gpucore_check_index(c, value->token, value,
                                    gpucore_node_integer(c, value->token, gpucore_type_basic(GPUCORE_TYPE_INT), i)),
                numbers);
        return;
    }
    if (!strpbrk(constraint, "=+"))
        value = gpucore_check_value(c, value);
    else if (gpucore_node_is_place(value))
        gpucore_check_may_change(value);
    else
        gpucore_reject(c, value->token, "an output of asm must be assignable");
    gpucore_node *operand = gpucore_node_new(c, GPUCORE_NODE_ASM_OPERAND, value->token, NULL, value, NULL, NULL);
    operand->as.text = constraint;
    gpucore_list_add(c, numbers, gpucore_spell(c, "%%%d", statement->operands.count));
    gpucore_list_add(c, &statement->operands, operand);
}

static void gpucore_parse_asm_operands(gpucore_compiler *c, gpucore_asm_statement *statement) {
    while (c->at.token->kind == GPUCORE_TOKEN_STRING) {
        const char *constraint = gpucore_parse_string(c)->as.text;
        gpucore_expect(c, "(");
        gpucore_node *value = gpucore_parse_expression(c);
        gpucore_expect(c, ")");
        gpucore_lang_list texts = {NULL, 0, 0};
        if (strcmp(constraint, "n") == 0)
            gpucore_list_add(
                c, &texts, gpucore_spell(c, "%lld", (long long)gpucore_evaluate_integer(c, value, "an \"n\" operand")));
        else
            gpucore_asm_add_elements(c, statement, constraint, value, &texts);
        gpucore_list_add(c, &statement->replacements, gpucore_spell_list(c, &texts, ", "));
        if (!gpucore_accept(c, ",")) return;
    }
}

static const char *gpucore_asm_renumber(gpucore_compiler *c, const gpucore_node *text,
                                        const gpucore_lang_list *replacements) {
    gpucore_lang_list pieces = {NULL, 0, 0};
    for (const char *rest = text->as.text; *rest;) {
        size_t length = strcspn(rest, "%");
        if (!length && rest[1] >= '0' && rest[1] <= '9') {
            char *end;
            long number = strtol(rest + 1, &end, 10);
            if (number >= replacements->count) gpucore_reject(c, text->token, "asm has no operand %%%ld", number);
            gpucore_list_add(c, &pieces, replacements->items[number]);
            rest = end;
            continue;
        }
        if (!length) length = rest[1] == '%' ? 2 : 1;
        gpucore_list_add(c, &pieces, gpucore_intern_bytes(c, rest, length)->text);
        rest += length;
    }
    return gpucore_spell_list(c, &pieces, "");
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_asm(gpucore_compiler *c) {
    const gpucore_token *token = gpucore_take_escape(c);
    if (!gpucore_target_has_ptx(c)) gpucore_reject_unsupported(c, token, "this device takes no inline PTX");
    int is_volatile = gpucore_accept(c, "volatile") || gpucore_accept(c, "__volatile__");
    gpucore_expect(c, "(");
    const gpucore_node *text = gpucore_parse_string(c);
    gpucore_asm_statement statement = {{NULL, 0, 0}, {NULL, 0, 0}};
    gpucore_lang_list clobbers = {NULL, 0, 0};
    for (int section = 0; !gpucore_accept(c, ")");) {
        section += gpucore_accept(c, "::") ? 2 : gpucore_expect(c, ":") != NULL;
        if (section < 3) gpucore_parse_asm_operands(c, &statement);
        for (; section >= 3 && c->at.token->kind == GPUCORE_TOKEN_STRING; gpucore_accept(c, ","))
            gpucore_list_add(c, &clobbers, gpucore_take(c)->name->text);
    }
    gpucore_expect(c, ";");

    gpucore_node *last = gpucore_node_of_list(c, GPUCORE_NODE_STRING, token, NULL, NULL);
    last->as.text = gpucore_spell_list(c, &clobbers, ", ");
    gpucore_list_add(c, &statement.operands, last);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_ASM, token, NULL, &statement.operands);
    node->as.text = gpucore_spell(c, "asm%s(\"%s\"", is_volatile ? " volatile" : "",
                                  gpucore_asm_renumber(c, text, &statement.replacements));
    return node;
}
