/* Values as the 32-bit words that hold their bytes. */
#include "src/lang/print/spirv/spirv.h"

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_cast_bits(gpucore_spv *s, gpucore_spv_id value, gpucore_spv_id from,
                                                      gpucore_spv_id to) {
    return from == to ? value : gpucore_spv_value(s, GPUCORE_OpBitcast, to, 1, value);
}

static gpucore_spv_id gpucore_spv_shift_bytes(gpucore_spv *s, uint32_t op, gpucore_spv_id word, size_t bytes) {
    return bytes ? gpucore_spv_word_op(s, op, word, gpucore_spv_uint(s, 8 * (uint32_t)bytes)) : word;
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_unpack(gpucore_spv *s, const gpucore_spv_id *words, size_t offset,
                                                   const gpucore_lang_type *type) {
    const gpucore_lang_type *word = gpucore_type_basic(GPUCORE_TYPE_UINT);
    if (gpucore_type_is_aggregate(type)) {
        gpucore_spv_words parts = {NULL, 0, 0};
        for (size_t i = 0, start; i < gpucore_type_part_count(type); i++) {
            const gpucore_lang_type *part = gpucore_type_part(type, i, &start);
            gpucore_spv_append_word(s, &parts, gpucore_spv_unpack(s, words, offset + start, part));
        }
        return gpucore_spv_composite(s, type, &parts);
    }
    gpucore_spv_id bits = words[offset / 4];
    if (type->size < 4) {
        bits = gpucore_spv_shift_bytes(s, GPUCORE_OpShiftRightLogical, bits, offset % 4);
        if (type->kind == GPUCORE_TYPE_BOOL)
            bits = gpucore_spv_word_op(s, GPUCORE_OpBitwiseAnd, bits, gpucore_spv_uint(s, 0xff));
        return gpucore_spv_convert(s, bits, word, type);
    }
    gpucore_spv_id bits_type = gpucore_spv_vector(s, word, (int)type->size / 4);
    if (type->size == 8)
        bits = gpucore_spv_value_of_list(s, GPUCORE_OpCompositeConstruct, bits_type, words + offset / 4, 2);
    return gpucore_spv_cast_bits(s, bits, bits_type, gpucore_spv_type(s, type, NULL));
}

GPUCORE_INTERNAL void gpucore_spv_pack(gpucore_spv *s, gpucore_spv_id *words, size_t offset,
                                       const gpucore_lang_type *type, gpucore_spv_id value) {
    const gpucore_lang_type *word = gpucore_type_basic(GPUCORE_TYPE_UINT);
    gpucore_spv_id *first = words + offset / 4;
    if (gpucore_type_is_aggregate(type)) {
        for (size_t i = 0, start; i < gpucore_type_part_count(type); i++) {
            const gpucore_lang_type *part = gpucore_type_part(type, i, &start);
            gpucore_spv_pack(s, words, offset + start, part, gpucore_spv_part(s, value, type, i));
        }
    } else if (type->size < 4) {
        if (gpucore_type_is_signed(type)) type = gpucore_type_basic((gpucore_type_kind)(type->kind + 1));
        value = gpucore_spv_shift_bytes(s, GPUCORE_OpShiftLeftLogical, gpucore_spv_convert(s, value, type, word),
                                        offset % 4);
        *first = *first ? gpucore_spv_word_op(s, GPUCORE_OpBitwiseOr, *first, value) : value;
    } else {
        gpucore_spv_id own = gpucore_spv_type(s, type, NULL);
        *first = value = gpucore_spv_cast_bits(s, value, own, gpucore_spv_vector(s, word, (int)type->size / 4));
        for (uint32_t i = 0; type->size == 8 && i < 2; i++)
            first[i] = gpucore_spv_word_op(s, GPUCORE_OpCompositeExtract, value, i);
    }
}
