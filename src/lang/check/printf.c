/* printf: checks the arguments against the format, and rewrites both so that every target reads them alike. */
#include "src/lang/check/check.h"
#include "src/lang/scan/scan.h"

typedef struct gpucore_printf_call {
    const gpucore_lang_list *arguments;
    int used;
    gpucore_lang_list format, operands;
} gpucore_printf_call;

/* As it stands in a string within native text; or NULL if that is as itself. */
static const char *gpucore_printf_escape(gpucore_compiler *c, char letter) {
    unsigned char code = (unsigned char)letter;
    if (gpucore_target_is(c, GPUCORE_LANG_SPIRV)) return NULL;
    if (letter == '\n') return "\\n";
    if (letter == '$') return "$$";
    if (code >= ' ' && code <= '~' && !strchr("\"\\?", letter)) return NULL;
    return gpucore_spell(c, "\\%d%d%d", code >> 6, code >> 3 & 7, code & 7);
}

static void gpucore_printf_add_letter(gpucore_compiler *c, gpucore_printf_call *call, char letter) {
    const char *escape = gpucore_printf_escape(c, letter);
    gpucore_list_add(c, &call->format, escape ? escape : gpucore_intern_bytes(c, &letter, 1)->text);
}

/* Strings are constants, so they go into the format itself. */
static void gpucore_printf_add_string(gpucore_compiler *c, gpucore_printf_call *call, const gpucore_node *string) {
    if (string->kind != GPUCORE_NODE_STRING)
        gpucore_reject(c, string->token, "printf's %%s takes only a string literal");
    for (const char *letter = gpucore_literal_unescape(c, string->token, string->as.text); *letter; letter++) {
        if (*letter == '%') gpucore_printf_add_letter(c, call, '%');
        gpucore_printf_add_letter(c, call, *letter);
    }
}

static gpucore_node *gpucore_printf_operand(gpucore_compiler *c, gpucore_node *argument, char conversion,
                                            const char *length) {
    argument = gpucore_check_value(c, argument);
    if (strchr("fFeEgGaA", conversion) && gpucore_type_is_real(argument->type)) return argument;
    if (!strchr("diouxXc", conversion) || !gpucore_type_is_integer(argument->type))
        gpucore_reject(c, argument->token, "printf's %%%c cannot print a value of type '%s'", conversion,
                       gpucore_type_describe(c, argument->type));
    int kind = length[0] != 'h'   ? (strchr("lzjt", length[0]) ? GPUCORE_TYPE_LONG : GPUCORE_TYPE_INT)
               : length[1] == 'h' ? GPUCORE_TYPE_CHAR
                                  : GPUCORE_TYPE_SHORT;
    if (!strchr("dic", conversion)) kind++;
    argument = gpucore_check_convert(c, argument, gpucore_type_basic((gpucore_type_kind)kind));
    return gpucore_check_convert(c, argument, gpucore_type_promoted(argument->type));
}

/* `text` is just after a `%`. Returns where the conversion ends. */
static const char *gpucore_printf_conversion(gpucore_compiler *c, gpucore_printf_call *call, const char *text) {
    const gpucore_token *token = gpucore_node_at(call->arguments, 0)->token;
    const char *length = text + strspn(text, "-+ #0123456789."), *conversion = length + strspn(length, "hlzjt");
    if (!*conversion || *conversion == '*')
        gpucore_reject(c, token, "printf's format has an incomplete or '*' conversion");
    if (call->used == call->arguments->count)
        gpucore_reject(c, token, "printf's format has more conversions than arguments");
    gpucore_node *argument = gpucore_node_at(call->arguments, call->used++);
    if (*conversion == 's' && conversion == text) {
        gpucore_printf_add_string(c, call, argument);
        return conversion + 1;
    }
    argument = gpucore_printf_operand(c, argument, *conversion, length);
    gpucore_list_add(c, &call->operands, argument);
    for (text--; text < length; text++) gpucore_printf_add_letter(c, call, *text);
    if (gpucore_type_is_integer(argument->type) && argument->type->size == 8)
        gpucore_list_add(c, &call->format, gpucore_facts_of_target(c)->printf_long);
    if (argument->type->kind == GPUCORE_TYPE_DOUBLE && gpucore_target_is(c, GPUCORE_LANG_SPIRV))
        gpucore_printf_add_letter(c, call, 'l');
    gpucore_printf_add_letter(c, call, *conversion);
    return conversion + 1;
}

/* A call in the target's language or, for SPIR-V, the bare format. */
static const char *gpucore_printf_text(gpucore_compiler *c, const gpucore_printf_call *call) {
    const char *format = gpucore_spell_list(c, &call->format, "");
    if (gpucore_target_is(c, GPUCORE_LANG_SPIRV)) return format;
    gpucore_lang_list operands = {NULL, 0, 0};
    for (int i = 0; i < call->operands.count; i++) gpucore_list_add(c, &operands, gpucore_spell(c, ", $%d", i));
    return gpucore_spell(c, "printf(\"%s\"%s)", format, gpucore_spell_list(c, &operands, ""));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_printf(gpucore_compiler *c, const gpucore_token *token,
                                                    const gpucore_lang_list *arguments) {
    if (!arguments->count || gpucore_node_at(arguments, 0)->kind != GPUCORE_NODE_STRING)
        gpucore_reject(c, token, "printf's format must be a string literal");
    gpucore_printf_call call = {arguments, 1, {NULL, 0, 0}, {NULL, 0, 0}};
    for (const char *text = gpucore_literal_unescape(c, token, gpucore_node_at(arguments, 0)->as.text); *text;) {
        if (text[0] == '%' && text[1] != '%') {
            text = gpucore_printf_conversion(c, &call, text + 1);
            continue;
        }
        if (*text == '%') gpucore_printf_add_letter(c, &call, *text++);
        gpucore_printf_add_letter(c, &call, *text++);
    }

    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_NATIVE, token, NULL, &call.operands);
    node->as.text = gpucore_printf_text(c, &call);
    node->own_traits = GPUCORE_TRAIT_EFFECT | (unsigned)GPUCORE_CAPABILITY_PRINTF;
    gpucore_node_update(c, node);
    for (int i = arguments->count - 1; i >= call.used; i--)
        node = gpucore_check_comma(c, gpucore_node_at(arguments, i), node);
    return node;
}
