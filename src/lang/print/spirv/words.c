/* Instructions as words, and the declarations that a module may have only once. */
#include "src/lang/print/spirv/spirv.h"

#include <stdarg.h>

enum { GPUCORE_SPV_MOST_OPERANDS = 8 /* of a `...` */, GPUCORE_SPV_MOST_WORDS = 0xffff /* of an instruction */ };

/* ---- Words ---- */

/* The new words are zero, unless the list has been longer. */
static uint32_t *gpucore_spv_grow(gpucore_spv *s, gpucore_spv_words *list, size_t count) {
    if (list->count + count > list->capacity) {
        list->capacity = 2 * (list->count + count) + 2;
        uint32_t *words = (uint32_t *)gpucore_lang_allocate(s->compiler, list->capacity * sizeof *words);
        if (list->count) memcpy(words, list->words, list->count * sizeof *words);
        list->words = words;
    }
    list->count += count;
    return list->words + list->count - count;
}

GPUCORE_INTERNAL void gpucore_spv_append(gpucore_spv *s, gpucore_spv_words *to, const uint32_t *words, size_t count) {
    if (count) memcpy(gpucore_spv_grow(s, to, count), words, count * sizeof *words);
}

GPUCORE_INTERNAL void gpucore_spv_append_word(gpucore_spv *s, gpucore_spv_words *to, uint32_t word) {
    *gpucore_spv_grow(s, to, 1) = word;
}

GPUCORE_INTERNAL void gpucore_spv_append_string(gpucore_spv *s, gpucore_spv_words *to, const char *text) {
    size_t length = strlen(text);
    memcpy(gpucore_spv_grow(s, to, length / 4 + 1), text, length + 1);
}

/* ---- Instructions ---- */

static size_t gpucore_spv_take_operands(uint32_t *operands, int count, va_list *arguments) {
    for (int i = 0; i < count; i++) operands[i] = va_arg(*arguments, uint32_t);
    return (size_t)count;
}

GPUCORE_INTERNAL size_t gpucore_spv_write(gpucore_spv *s, gpucore_spv_words *to, uint32_t op, int count, ...) {
    size_t start = to->count;
    uint32_t *words = gpucore_spv_grow(s, to, 1 + (size_t)count);
    words[0] = (uint32_t)(1 + count) << 16 | op;
    va_list arguments;
    va_start(arguments, count);
    gpucore_spv_take_operands(words + 1, count, &arguments);
    va_end(arguments);
    return start;
}

GPUCORE_INTERNAL void gpucore_spv_extend(gpucore_spv *s, gpucore_spv_words *to, size_t start, const uint32_t *words,
                                         size_t count) {
    gpucore_spv_append(s, to, words, count);
    if (to->count - start > GPUCORE_SPV_MOST_WORDS)
        gpucore_reject_unsupported(s->compiler, s->token, "this list is too long for Vulkan; split it");
    to->words[start] = (uint32_t)(to->count - start) << 16 | (to->words[start] & 0xffff);
}

GPUCORE_INTERNAL void gpucore_spv_extend_by_string(gpucore_spv *s, gpucore_spv_words *to, size_t start,
                                                   const char *text) {
    gpucore_spv_append_string(s, to, text);
    gpucore_spv_extend(s, to, start, NULL, 0);
}

/* Without a type, the instruction is one that declares a type. */
static gpucore_spv_id gpucore_spv_write_result(gpucore_spv *s, gpucore_spv_words *to, uint32_t op, gpucore_spv_id type,
                                               const uint32_t *operands, size_t count) {
    gpucore_spv_id id = gpucore_spv_new_id(s);
    size_t start = type ? gpucore_spv_write(s, to, op, 2, type, id) : gpucore_spv_write(s, to, op, 1, id);
    gpucore_spv_extend(s, to, start, operands, count);
    return id;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_value_of_list(gpucore_spv *s, uint32_t op, gpucore_spv_id type,
                                                          const uint32_t *operands, size_t count) {
    return gpucore_spv_write_result(s, &s->code, op, type, operands, count);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_value(gpucore_spv *s, uint32_t op, gpucore_spv_id type, int count, ...) {
    uint32_t operands[GPUCORE_SPV_MOST_OPERANDS];
    va_list arguments;
    va_start(arguments, count);
    size_t taken = gpucore_spv_take_operands(operands, count, &arguments);
    va_end(arguments);
    return gpucore_spv_value_of_list(s, op, type, operands, taken);
}

/* ---- Declarations ---- */

static gpucore_spv_id *gpucore_spv_memo_of_list(gpucore_spv *s, const uint32_t *words, size_t count) {
    return &gpucore_intern_bytes(s->compiler, (const char *)words, count * sizeof *words)->id;
}

GPUCORE_INTERNAL gpucore_spv_id *gpucore_spv_memo(gpucore_spv *s, int count, ...) {
    uint32_t key[GPUCORE_SPV_MOST_OPERANDS];
    va_list arguments;
    va_start(arguments, count);
    size_t taken = gpucore_spv_take_operands(key, count, &arguments);
    va_end(arguments);
    return gpucore_spv_memo_of_list(s, key, taken);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_declare_list(gpucore_spv *s, uint32_t op, gpucore_spv_id type,
                                                         const uint32_t *operands, size_t count) {
    uint32_t usual[2 + GPUCORE_SPV_MOST_OPERANDS] = {op, type};
    gpucore_spv_words key = {usual, 2, GPUCORE_COUNT(usual)};
    gpucore_spv_append(s, &key, operands, count);
    gpucore_spv_id *id = gpucore_spv_memo_of_list(s, key.words, key.count);
    if (!*id) *id = s->latest_named = gpucore_spv_write_result(s, &s->declarations, op, type, operands, count);
    return *id;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_declare(gpucore_spv *s, uint32_t op, gpucore_spv_id type, int count, ...) {
    uint32_t operands[GPUCORE_SPV_MOST_OPERANDS];
    va_list arguments;
    va_start(arguments, count);
    size_t taken = gpucore_spv_take_operands(operands, count, &arguments);
    va_end(arguments);
    return gpucore_spv_declare_list(s, op, type, operands, taken);
}

/* ---- Capabilities ---- */

/* NULL for those that SPIR-V 1.5 has. */
static const char *gpucore_spv_extension_with(uint32_t capability) {
    switch (capability) {
    case GPUCORE_CapabilityWorkgroupMemoryExplicitLayoutKHR: return "SPV_KHR_workgroup_memory_explicit_layout";
    case GPUCORE_CapabilityBFloat16TypeKHR: return "SPV_KHR_bfloat16";
    case GPUCORE_CapabilityCooperativeMatrixConversionsNV:
    case GPUCORE_CapabilityCooperativeMatrixTensorAddressingNV: return "SPV_NV_cooperative_matrix2";
    case GPUCORE_CapabilityTensorAddressingNV: return "SPV_NV_tensor_addressing";
    case GPUCORE_CapabilityDotProduct: return "SPV_KHR_integer_dot_product";
    case GPUCORE_CapabilityCooperativeMatrixKHR: return "SPV_KHR_cooperative_matrix";
    case GPUCORE_CapabilityAtomicFloat32AddEXT:
    case GPUCORE_CapabilityAtomicFloat64AddEXT: return "SPV_EXT_shader_atomic_float_add";
    case GPUCORE_CapabilityDotProductFloat16AccFloat32VALVE: return "SPV_VALVE_mixed_float_dot_product";
    default: return NULL;
    }
}

GPUCORE_INTERNAL int gpucore_spv_requires(const gpucore_spv *s, uint32_t capability) {
    for (size_t i = 1; i < s->capabilities.count; i += 2)
        if (s->capabilities.words[i] == capability) return 1;
    return 0;
}

GPUCORE_INTERNAL void gpucore_spv_require(gpucore_spv *s, uint32_t capability) {
    if (gpucore_spv_requires(s, capability)) return;
    gpucore_spv_write(s, &s->capabilities, GPUCORE_OpCapability, 1, capability);
    const char *extension = gpucore_spv_extension_with(capability);
    if (extension)
        gpucore_spv_extend_by_string(s, &s->extensions, gpucore_spv_write(s, &s->extensions, GPUCORE_OpExtension, 0),
                                     extension);
}
