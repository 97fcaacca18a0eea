/* Types, constants and composites. */
#include "src/lang/print/spirv/spirv.h"

/* ---- Types ---- */

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_declare_type(gpucore_spv *s, uint32_t op, const uint32_t *operands,
                                                         size_t count) {
    uint32_t width = count ? operands[0] : 0;
    if (op == GPUCORE_OpTypeInt && width != 32)
        gpucore_spv_require(s, width == 8    ? GPUCORE_CapabilityInt8
                               : width == 16 ? GPUCORE_CapabilityInt16
                                             : GPUCORE_CapabilityInt64);
    if (op == GPUCORE_OpTypeFloat && width != 32)
        gpucore_spv_require(s, width == 64  ? GPUCORE_CapabilityFloat64
                               : count == 1 ? GPUCORE_CapabilityFloat16
                                            : GPUCORE_CapabilityBFloat16TypeKHR);
    return gpucore_spv_declare_list(s, op, 0, operands, count);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_scalar(gpucore_spv *s, gpucore_type_kind kind) {
    if (s->scalars[kind]) return s->scalars[kind];
    const gpucore_lang_type *type = gpucore_type_basic(kind);
    const uint32_t width_and_sign[] = {8 * (uint32_t)type->size, 0};
    if (kind == GPUCORE_TYPE_VOID || kind == GPUCORE_TYPE_BOOL)
        s->scalars[kind] =
            gpucore_spv_declare(s, kind == GPUCORE_TYPE_VOID ? GPUCORE_OpTypeVoid : GPUCORE_OpTypeBool, 0, 0);
    else if (gpucore_type_is_real(type))
        s->scalars[kind] = gpucore_spv_declare_type(s, GPUCORE_OpTypeFloat, width_and_sign, 1);
    else
        s->scalars[kind] = gpucore_spv_declare_type(s, GPUCORE_OpTypeInt, width_and_sign, 2);
    return s->scalars[kind];
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_vector(gpucore_spv *s, const gpucore_lang_type *scalar, int lanes) {
    gpucore_spv_id lane = gpucore_spv_scalar(s, scalar->kind);
    return lanes == 1 ? lane : gpucore_spv_declare(s, GPUCORE_OpTypeVector, 0, 2, lane, lanes);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_pointer_type(gpucore_spv *s, uint32_t storage, gpucore_spv_id target) {
    return gpucore_spv_declare(s, GPUCORE_OpTypePointer, 0, 2, storage, target);
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_spv_pointer_integer(gpucore_lang_region *region) {
    return gpucore_type_basic(gpucore_region_space(region) == GPUCORE_SPACE_GLOBAL ? GPUCORE_TYPE_ULONG
                                                                                   : GPUCORE_TYPE_INT);
}

/* Some drivers can't take an empty struct, so that gets one member. */
static gpucore_spv_id gpucore_spv_struct(gpucore_spv *s, const gpucore_record *record) {
    gpucore_spv_id id = gpucore_spv_new_id(s);
    gpucore_spv_words members = {NULL, 0, 0};
    gpucore_spv_give_name(s, id, record->name);
    for (int i = 0; i < record->fields.count; i++) {
        const gpucore_field *field = (const gpucore_field *)record->fields.items[i];
        gpucore_spv_append_word(s, &members, gpucore_spv_type(s, field->type, NULL));
        gpucore_spv_extend_by_string(s, &s->names, gpucore_spv_write(s, &s->names, GPUCORE_OpMemberName, 2, id, i),
                                     field->name->text);
    }
    if (!members.count) gpucore_spv_append_word(s, &members, gpucore_spv_word(s));
    size_t start = gpucore_spv_write(s, &s->declarations, GPUCORE_OpTypeStruct, 1, id);
    gpucore_spv_extend(s, &s->declarations, start, members.words, members.count);
    return id;
}

static gpucore_spv_id gpucore_spv_record(gpucore_spv *s, const gpucore_lang_type *type) {
    if (type->record->native) return gpucore_spv_native(s, type->record->native);
    int lanes = gpucore_type_lanes(type);
    return lanes ? gpucore_spv_vector(s, gpucore_type_part(type, 0, NULL), lanes) : gpucore_spv_struct(s, type->record);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_type(gpucore_spv *s, const gpucore_lang_type *type,
                                                 gpucore_lang_region *region) {
    if (type->kind <= GPUCORE_TYPE_DOUBLE) return gpucore_spv_scalar(s, type->kind);
    if (type->kind == GPUCORE_TYPE_POINTER) return gpucore_spv_scalar(s, gpucore_spv_pointer_integer(region)->kind);
    if (type->kind == GPUCORE_TYPE_ARRAY) {
        gpucore_spv_id element = gpucore_spv_type(s, type->base, NULL);
        return gpucore_spv_declare(s, GPUCORE_OpTypeArray, 0, 2, element, gpucore_spv_uint(s, (uint32_t)type->length));
    }
    if (!type->record) gpucore_reject(s->compiler, s->token, "this is not a value");
    if (!type->record->id) type->record->id = gpucore_spv_record(s, type);
    return type->record->id;
}

/* ---- Constants ---- */

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_bits(gpucore_spv *s, const gpucore_lang_type *scalar, uint64_t bits) {
    gpucore_spv_id type = gpucore_spv_scalar(s, scalar->kind);
    if (scalar->kind == GPUCORE_TYPE_BOOL)
        return gpucore_spv_declare(s, bits ? GPUCORE_OpConstantTrue : GPUCORE_OpConstantFalse, type, 0);
    if (scalar->size < 4) bits &= (1U << 8 * scalar->size) - 1;
    return gpucore_spv_declare(s, GPUCORE_OpConstant, type, scalar->size == 8 ? 2 : 1, (uint32_t)bits,
                               (uint32_t)(bits >> 32));
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_uint(gpucore_spv *s, uint32_t value) {
    return gpucore_spv_declare(s, GPUCORE_OpConstant, gpucore_spv_word(s), 1, value);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_real(gpucore_spv *s, const gpucore_lang_type *type, double value) {
    const float single = (float)value;
    uint32_t word;
    uint64_t bits;
    memcpy(&word, &single, sizeof word);
    memcpy(&bits, &value, sizeof bits);
    if (value != value) word = 0x7fc00000, bits = 0x7ff8ULL << 48; /* whatever NaN the host makes */
    return gpucore_spv_bits(s, type, type->size == 8 ? bits : word);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_zero(gpucore_spv *s, const gpucore_lang_type *type) {
    if (gpucore_type_is_arithmetic(type)) return gpucore_spv_bits(s, type, 0);
    return gpucore_spv_declare(s, GPUCORE_OpConstantNull, gpucore_spv_type(s, type, NULL), 0);
}

/* ---- Composites ---- */

enum { GPUCORE_SPV_MOST_LISTED_ZEROS = 1024 };

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_composite(gpucore_spv *s, const gpucore_lang_type *type,
                                                      gpucore_spv_words *parts) {
    if (!parts->count) return gpucore_spv_zero(s, type);
    gpucore_spv_id id = gpucore_spv_type(s, type, NULL);
    size_t count = gpucore_type_part_count(type);
    if (count - parts->count > GPUCORE_SPV_MOST_LISTED_ZEROS) {
        gpucore_spv_id whole = gpucore_spv_zero(s, type);
        for (uint32_t i = 0; i < parts->count; i++)
            whole = gpucore_spv_value(s, GPUCORE_OpCompositeInsert, id, 3, parts->words[i], whole, i);
        return whole;
    }
    while (parts->count < count)
        gpucore_spv_append_word(s, parts, gpucore_spv_zero(s, gpucore_type_part(type, parts->count, NULL)));
    return gpucore_spv_value_of_list(s, GPUCORE_OpCompositeConstruct, id, parts->words, count);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_part(gpucore_spv *s, gpucore_spv_id whole, const gpucore_lang_type *type,
                                                 size_t position) {
    return gpucore_spv_value(s, GPUCORE_OpCompositeExtract,
                             gpucore_spv_type(s, gpucore_type_part(type, position, NULL), NULL), 2, whole,
                             (uint32_t)position);
}
