/* The operands of a user's statements: making them, checking them, and passing them. */
#include "src/ops/fusion.h"

#include <string.h>

#include "src/base/hash.h"

GPUCORE_API gpucore_operand gpucore_input(const char *name, gpucore_tensor tensor) {
    gpucore_operand operand = {name, GPUCORE_OPERAND_INPUT, 0, tensor, {0}};
    return operand;
}

GPUCORE_API gpucore_operand gpucore_output(const char *name, gpucore_tensor tensor) {
    gpucore_operand operand = {name, GPUCORE_OPERAND_OUTPUT, 0, tensor, {0}};
    return operand;
}

static inline gpucore_operand gpucore_bare_operand(const char *name, gpucore_operand_kind kind) {
    gpucore_operand operand;
    memset(&operand, 0, sizeof operand);
    operand.name = name;
    operand.kind = kind;
    return operand;
}

GPUCORE_API gpucore_operand gpucore_real(const char *name, double value) {
    gpucore_operand operand = gpucore_bare_operand(name, GPUCORE_OPERAND_REAL);
    operand.value.real = value;
    return operand;
}

GPUCORE_API gpucore_operand gpucore_scalar(const char *name, gpucore_type type, const void *value) {
    gpucore_operand operand = gpucore_bare_operand(name, GPUCORE_OPERAND_SCALAR);
    operand.tensor.type = type;
    if (value)
        memcpy(operand.value.bytes, value, gpucore_type_bytes(type, 1));
    else
        operand.tensor.error = "its value is NULL";
    return operand;
}

GPUCORE_API gpucore_operand gpucore_integer(const char *name, int64_t value) {
    return gpucore_scalar(name, GPUCORE_I64, &value);
}

GPUCORE_API gpucore_operand gpucore_coordinate(const char *name, int axis) {
    gpucore_operand operand = gpucore_bare_operand(name, GPUCORE_OPERAND_COORDINATE);
    operand.axis = axis;
    return operand;
}

GPUCORE_API gpucore_operand gpucore_position(const char *name) {
    return gpucore_bare_operand(name, GPUCORE_OPERAND_POSITION);
}

/* ---- Checking ---- */

static int gpucore_is_variable_name(const char *name) {
    const char *end = name;
    while (*end == '_' || ((*end | 0x20) >= 'a' && (*end | 0x20) <= 'z') || (end > name && *end >= '0' && *end <= '9'))
        end++;
    return end > name && !*end;
}

static gpucore_status gpucore_check_given_operand(gpucore_queue *queue, const gpucore_operand *operands, int which) {
    const gpucore_operand *operand = &operands[which];
    const char *name = operand->name;
    if (!name || operand->kind < GPUCORE_OPERAND_INPUT || operand->kind > GPUCORE_OPERAND_POSITION)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "operands[%d] lacks a name or a kind: make it with gpucore_input, "
                            "gpucore_output or one of their kin",
                            which);
    if (!gpucore_is_variable_name(name))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "operands[%d] is called \"%s\", which no variable can be", which,
                            name);
    for (int i = 0; i < which; i++)
        if (strcmp(operands[i].name, name) == 0)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "two operands are called %s; an output can be read as it is",
                                name);

    if (operand->kind > GPUCORE_OPERAND_SCALAR) return GPUCORE_OK;
    const char *fault = gpucore_tensor_fault(&operand->tensor);
    if (operand->kind == GPUCORE_OPERAND_SCALAR && fault)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is not a valid scalar: %s", name, fault);
    if (operand->kind != GPUCORE_OPERAND_SCALAR) GPUCORE_TRY(gpucore_check_tensor(queue, &operand->tensor, name));
    if (operand->kind == GPUCORE_OPERAND_OUTPUT) GPUCORE_TRY(gpucore_check_writable(&operand->tensor, name));
    return gpucore_check_unquantised(&operand->tensor, name);
}

static void gpucore_fusion_add(gpucore_fusion *fusion, const gpucore_operand *given, gpucore_type real_type) {
    gpucore_fused_operand operand = {GPUCORE_FUSED_SCALAR, given->tensor.type, given->tensor.type, 0, 0};
    if (given->kind == GPUCORE_OPERAND_INPUT) operand.kind = GPUCORE_FUSED_INPUT;
    if (given->kind == GPUCORE_OPERAND_OUTPUT) operand.kind = GPUCORE_FUSED_OUTPUT;
    if (given->kind == GPUCORE_OPERAND_REAL) operand.element = real_type;
    if (given->kind >= GPUCORE_OPERAND_COORDINATE) {
        operand.kind = GPUCORE_FUSED_COORDINATE;
        operand.element = GPUCORE_I64;
    }
    operand.value = gpucore_type_is_16_bit(operand.element) ? GPUCORE_F32 : operand.element;
    if (operand.kind != GPUCORE_FUSED_SCALAR) {
        operand.slot = fusion->slots++;
        fusion->views[operand.slot] = given->tensor;
    }
    if (operand.kind == GPUCORE_FUSED_OUTPUT && fusion->first_output < 0) fusion->first_output = fusion->count;
    fusion->operands[fusion->count++] = operand;
}

GPUCORE_INTERNAL gpucore_status gpucore_fusion_begin(gpucore_queue *queue, const char *statements,
                                                     const gpucore_operand *operands, size_t count, int has_doubles,
                                                     gpucore_fusion *fusion) {
    if (!statements || (count > 0 && !operands))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`%s` is NULL", statements ? "operands" : "statements");
    if (count > GPUCORE_MAX_OPERANDS)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "there are %llu operands, and GPUCORE_MAX_OPERANDS is %d",
                            (unsigned long long)count, GPUCORE_MAX_OPERANDS);
    for (int i = 0; i < (int)count; i++) {
        GPUCORE_TRY(gpucore_check_given_operand(queue, operands, i));
        gpucore_type type = operands[i].tensor.type;
        has_doubles |= gpucore_operand_is_tensor(&operands[i]) && (type == GPUCORE_F64 || type == GPUCORE_COMPLEX128);
    }
    memset(fusion->texts, 0, sizeof fusion->texts);
    fusion->texts[GPUCORE_STATEMENTS] = statements;
    fusion->parameters = "";
    fusion->given = operands;
    fusion->is_reduction = fusion->count = fusion->slots = 0;
    fusion->first_output = -1;
    for (size_t i = 0; i < count; i++)
        gpucore_fusion_add(fusion, &operands[i], has_doubles ? GPUCORE_F64 : GPUCORE_F32);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_fusion_check_has_output(const gpucore_fusion *fusion) {
    if (fusion->first_output >= 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "no operand is an output: make one with gpucore_output");
}

static gpucore_status gpucore_coordinate_view(const gpucore_operand *given, const gpucore_tensor *whole,
                                              gpucore_tensor *view) {
    *view = gpucore_view(NULL, GPUCORE_I64, whole->rank, whole->shape);
    if (given->kind == GPUCORE_OPERAND_POSITION) return GPUCORE_OK;
    int axis = gpucore_axis_number(whole, given->axis);
    if (axis < 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is a coordinate on axis %d, but the shape is %s", given->name,
                            given->axis, gpucore_shape_text_of(whole).text);
    for (int i = 0; i < whole->rank; i++) view->strides[i] = i == axis;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_fusion_shape(gpucore_fusion *fusion, const gpucore_tensor *output,
                                                     const char *output_name, const gpucore_tensor *whole,
                                                     const char *whole_name) {
    for (int i = 0; i < fusion->count; i++) {
        const gpucore_operand *given = &fusion->given[i];
        const gpucore_tensor *own = &given->tensor;
        if (given->kind == GPUCORE_OPERAND_OUTPUT &&
            (own->rank != output->rank ||
             memcmp(own->shape, output->shape, (size_t)own->rank * sizeof *own->shape) != 0))
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must have the shape of %s, %s", given->name,
                                gpucore_shape_text_of(own).text, output_name, gpucore_shape_text_of(output).text);
        if (gpucore_operand_is_tensor(given))
            GPUCORE_TRY(gpucore_broadcast(gpucore_fused_view(fusion, i), given->name, whole, whole_name, 0));
        else if (fusion->operands[i].kind == GPUCORE_FUSED_COORDINATE)
            GPUCORE_TRY(gpucore_coordinate_view(given, whole, gpucore_fused_view(fusion, i)));
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_fusion_check_apart(const gpucore_fusion *fusion, int may_coincide) {
    const gpucore_operand *given = fusion->given;
    for (int output = 0; output < fusion->count; output++)
        for (int other = 0; given[output].kind == GPUCORE_OPERAND_OUTPUT && other < fusion->count; other++)
            if (other != output && gpucore_operand_is_tensor(&given[other]))
                GPUCORE_TRY(gpucore_check_apart(&given[output].tensor, given[output].name,
                                                &fusion->views[fusion->operands[other].slot], given[other].name,
                                                may_coincide && given[other].kind == GPUCORE_OPERAND_INPUT));
    return GPUCORE_OK;
}

/* ---- Passing ---- */

GPUCORE_INTERNAL int gpucore_operand_words(const gpucore_operand *operand, gpucore_type element, uint32_t words[4]) {
    if (operand->kind == GPUCORE_OPERAND_REAL && element == GPUCORE_F32) {
        float single = (float)operand->value.real;
        memcpy(words, &single, sizeof single);
        return 1;
    }
    memcpy(words, operand->value.bytes, sizeof operand->value.bytes);
    return operand->kind >= GPUCORE_OPERAND_COORDINATE ? 1 : (gpucore_type_size(element) + 3) / 4;
}

static uint64_t gpucore_hash_text(uint64_t seed, const char *text) {
    return text ? gpucore_hash(seed, text, strlen(text)) : ~seed;
}

GPUCORE_INTERNAL void gpucore_set_fusion(gpucore_step *step, const gpucore_fusion *fusion) {
    static const char names[GPUCORE_MAX_OPERANDS][10] = {
        "operand0",  "operand1",  "operand2",  "operand3",  "operand4",  "operand5",  "operand6",  "operand7",
        "operand8",  "operand9",  "operand10", "operand11", "operand12", "operand13", "operand14", "operand15",
        "operand16", "operand17", "operand18", "operand19", "operand20", "operand21", "operand22", "operand23"};
    uint64_t hash = gpucore_hash(0, fusion->operands, (size_t)fusion->count * sizeof *fusion->operands);
    for (int i = 0; i < GPUCORE_TEXTS; i++) hash = gpucore_hash_text(hash, fusion->texts[i]);
    for (int i = 0; i < fusion->count; i++) {
        const gpucore_operand *given = &fusion->given[i];
        hash = gpucore_hash_text(hash, given->name);
        if (gpucore_operand_is_tensor(given)) {
            gpucore_set_tensor(step, names[i], &given->tensor);
            continue;
        }
        uint32_t words[4];
        gpucore_fields bits = gpucore_struct_parameter(step, names[i]);
        for (int word = 0, count = gpucore_operand_words(given, fusion->operands[i].element, words); word < count;
             word++)
            gpucore_set_element(bits, "words", word, words[word]);
    }
    step->instance.fusion = fusion;
    gpucore_define_number(&step->instance, NULL, (int)(uint32_t)hash);
    gpucore_define_number(&step->instance, NULL, (int)(uint32_t)(hash >> 32));
}
