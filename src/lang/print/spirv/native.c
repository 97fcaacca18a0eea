/* The text of `__spelled` and `__native`: instructions written as calls, with `;` between statements.
 *
 *     $0 = CooperativeMatrixMulAddKHR($1, $2, $0)
 *     Bitcast(FConvert<TypeFloat(16)>($0))
 *
 *   $1     the operand's value, or the type that it is      7    a literal word
 *   &$1    a pointer to the operand                         7u   a constant
 *   #1     the operand, a constant, as a literal word
 *
 * A result has the type in angle brackets, or else that of what is assigned or returned. names.c lists the names. */
#include "src/lang/print/spirv/spirv.h"

#include <stdlib.h>

typedef struct gpucore_spv_reading {
    gpucore_spv *s;
    const gpucore_node *node;
    const char *rest;
} gpucore_spv_reading;

static GPUCORE_NORETURN void gpucore_spv_refuse_text(const gpucore_spv_reading *r, const char *wanted) {
    gpucore_reject(r->s->compiler, r->node->token, "native text needs %s at '%.40s'", wanted, r->rest);
}

static int gpucore_spv_accept(gpucore_spv_reading *r, char letter) {
    while (*r->rest == ' ') r->rest++;
    if (*r->rest != letter) return 0;
    r->rest++;
    return 1;
}

static void gpucore_spv_expect(gpucore_spv_reading *r, const char *letter) {
    if (!gpucore_spv_accept(r, *letter)) gpucore_spv_refuse_text(r, letter);
}

static uint32_t gpucore_spv_take_number(gpucore_spv_reading *r) {
    char *end;
    uint32_t number = (uint32_t)strtoul(r->rest, &end, 0);
    if (end == r->rest) gpucore_spv_refuse_text(r, "a number");
    r->rest = end;
    return number;
}

static const gpucore_node *gpucore_spv_take_operand(gpucore_spv_reading *r) {
    uint32_t position = gpucore_spv_take_number(r);
    if (position >= (uint32_t)r->node->count)
        gpucore_reject(r->s->compiler, r->node->token, "native text names an operand that it lacks");
    return r->node->operands[position];
}

/* ---- Names ---- */

static gpucore_spv_id gpucore_spv_input(gpucore_spv *s, const gpucore_spv_name *name, const gpucore_spv_words *axis) {
    gpucore_spv_id type = gpucore_spv_vector(s, gpucore_type_basic(GPUCORE_TYPE_UINT), axis->count ? 3 : 1);
    gpucore_spv_id *variable = gpucore_spv_memo(s, 2, GPUCORE_OpDecorate, name->number);
    if (!*variable) {
        *variable = gpucore_spv_new_variable(s, GPUCORE_StorageClassInput, type, name->text);
        gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 3, *variable, GPUCORE_DecorationBuiltIn,
                          name->number);
    }
    gpucore_spv_id value = gpucore_spv_value(s, GPUCORE_OpLoad, type, 1, *variable);
    return axis->count ? gpucore_spv_word_op(s, GPUCORE_OpCompositeExtract, value, axis->words[0]) : value;
}

static gpucore_spv_id gpucore_spv_apply(gpucore_spv *s, const gpucore_spv_name *name, gpucore_spv_id type,
                                        const gpucore_spv_words *operands) {
    const uint32_t *words = operands->words;
    if (name->capability) gpucore_spv_require(s, name->capability);
    switch (name->kind) {
    case GPUCORE_SPV_TYPE: return gpucore_spv_declare_type(s, name->number, words, operands->count);
    case GPUCORE_SPV_DECLARED: return gpucore_spv_declare_list(s, name->number, type, words, operands->count);
    case GPUCORE_SPV_VALUE: return gpucore_spv_value_of_list(s, name->number, type, words, operands->count);
    case GPUCORE_SPV_EXTENDED: return gpucore_spv_extended(s, name->number, type, words, operands->count);
    case GPUCORE_SPV_EFFECT:
        gpucore_spv_extend(s, &s->code, gpucore_spv_write(s, &s->code, name->number, 0), words, operands->count);
        break;
    case GPUCORE_SPV_CONSTANT: return gpucore_spv_uint(s, name->number);
    case GPUCORE_SPV_DEVICE_SCOPE: return gpucore_spv_device_scope(s);
    case GPUCORE_SPV_INPUT: return gpucore_spv_input(s, name, operands);
    case GPUCORE_SPV_BLOCK_EXTENT: return s->block_extents[words[0] % 3];
    case GPUCORE_SPV_LAUNCH: return gpucore_spv_load(s, gpucore_spv_launch_cell(s, gpucore_spv_uint(s, words[0])));
    case GPUCORE_SPV_REQUIREMENT: break;
    }
    return 0;
}

/* ---- The grammar ---- */

static uint32_t gpucore_spv_take_term(gpucore_spv_reading *r, gpucore_spv_id type);

static gpucore_spv_id gpucore_spv_take_call(gpucore_spv_reading *r, gpucore_spv_id type) {
    size_t length = strcspn(r->rest, " (),;<>");
    const gpucore_spv_name *name = gpucore_spv_find_name(r->rest, length);
    if (!name) gpucore_spv_refuse_text(r, "a name that the printer knows");
    r->rest += length;
    if (gpucore_spv_accept(r, '<')) {
        type = gpucore_spv_take_term(r, 0);
        gpucore_spv_expect(r, ">");
    }
    uint32_t usual[8] = {0};
    gpucore_spv_words operands = {usual, 0, GPUCORE_COUNT(usual)};
    if (gpucore_spv_accept(r, '(') && !gpucore_spv_accept(r, ')')) {
        do gpucore_spv_append_word(r->s, &operands, gpucore_spv_take_term(r, type));
        while (gpucore_spv_accept(r, ','));
        gpucore_spv_expect(r, ")");
    }
    return gpucore_spv_apply(r->s, name, type, &operands);
}

/* An id or a literal. */
static uint32_t gpucore_spv_take_term(gpucore_spv_reading *r, gpucore_spv_id type) {
    gpucore_spv *s = r->s;
    if (gpucore_spv_accept(r, '$')) {
        const gpucore_node *operand = gpucore_spv_take_operand(r);
        return operand->kind == GPUCORE_NODE_TYPE_NAME ? gpucore_spv_type(s, operand->type, NULL)
                                                       : gpucore_spv_expression(s, operand);
    }
    if (gpucore_spv_accept(r, '&')) {
        gpucore_spv_expect(r, "$");
        return gpucore_spv_refer(s, gpucore_spv_take_operand(r));
    }
    if (gpucore_spv_accept(r, '#')) {
        const gpucore_node *operand = gpucore_spv_take_operand(r);
        if (operand->kind != GPUCORE_NODE_CONSTANT)
            gpucore_reject(s->compiler, operand->token, "this operand must be a constant");
        return (uint32_t)operand->as.bits;
    }
    if (*r->rest >= '0' && *r->rest <= '9') {
        uint32_t number = gpucore_spv_take_number(r);
        return gpucore_spv_accept(r, 'u') ? gpucore_spv_uint(s, number) : number;
    }
    gpucore_nest(s->compiler, r->node->token, 1);
    gpucore_spv_id result = gpucore_spv_take_call(r, type);
    gpucore_nest(s->compiler, r->node->token, -1);
    return result;
}

static gpucore_spv_id gpucore_spv_take_statement(gpucore_spv_reading *r) {
    const char *start = r->rest;
    const gpucore_node *target = gpucore_spv_accept(r, '$') ? gpucore_spv_take_operand(r) : NULL;
    if (!target || !gpucore_spv_accept(r, '=')) {
        r->rest = start;
        return gpucore_spv_take_term(r, gpucore_spv_type_of(r->s, r->node));
    }
    gpucore_spv_id value = gpucore_spv_take_term(r, gpucore_spv_type_of(r->s, target));
    gpucore_spv_set(r->s, gpucore_spv_place_of(r->s, target), target->type, value);
    return 0;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_native(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_reading reading = {s, node, node->as.text};
    gpucore_spv_id result;
    do result = gpucore_spv_take_statement(&reading);
    while (gpucore_spv_accept(&reading, ';') && *reading.rest);
    if (*reading.rest) gpucore_spv_refuse_text(&reading, ";");
    return result;
}
