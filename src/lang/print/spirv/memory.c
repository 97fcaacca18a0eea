/* Moves a value of any type to or from an address. A struct or an array goes in chunks or part by part, so that
 * SPIR-V's own rules of layout never matter. Each function stores `value` or, if that is none, loads one and returns
 * it. */
#include "src/lang/print/spirv/spirv.h"

enum { GPUCORE_SPV_MOST_CHUNKED_BYTES = 64 };

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_spv_stored_scalar(const gpucore_lang_type *type, int *lanes) {
    *lanes = gpucore_type_lanes(type) ? gpucore_type_lanes(type) : 1;
    if (*lanes > 1) type = gpucore_type_part(type, 0, NULL);
    return type->record || type->kind == GPUCORE_TYPE_ARRAY ? NULL : gpucore_type_stored(type);
}

static gpucore_spv_id gpucore_spv_move_cell(gpucore_spv *s, const gpucore_spv_address *address,
                                            const gpucore_lang_type *scalar, int lanes, gpucore_spv_id value) {
    gpucore_spv_cell cell = gpucore_spv_cell_at(s, address, scalar, lanes);
    gpucore_spv_id type = gpucore_spv_vector(s, scalar, lanes);
    if (!value) return gpucore_spv_cast_bits(s, gpucore_spv_load(s, cell), cell.type, type);
    gpucore_spv_store(s, cell, gpucore_spv_cast_bits(s, value, type, cell.type));
    return value;
}

static gpucore_spv_id gpucore_spv_move_bool(gpucore_spv *s, const gpucore_spv_address *address,
                                            const gpucore_lang_type *type, gpucore_spv_id value) {
    const gpucore_lang_type *byte = gpucore_type_stored(type);
    if (value) return gpucore_spv_move_cell(s, address, byte, 1, gpucore_spv_convert(s, value, type, byte));
    return gpucore_spv_convert(s, gpucore_spv_move_cell(s, address, byte, 1, 0), byte, type);
}

static void gpucore_spv_load_chunk(gpucore_spv *s, const gpucore_spv_address *address, gpucore_spv_id *words,
                                   uint32_t lanes) {
    gpucore_spv_id chunk = gpucore_spv_move_cell(s, address, gpucore_type_basic(GPUCORE_TYPE_UINT), (int)lanes, 0);
    for (uint32_t i = 0; i < lanes; i++)
        words[i] = lanes > 1 ? gpucore_spv_word_op(s, GPUCORE_OpCompositeExtract, chunk, i) : chunk;
}

/* A word that is all padding is none. */
static void gpucore_spv_store_chunk(gpucore_spv *s, const gpucore_spv_address *address, gpucore_spv_id *words,
                                    uint32_t lanes) {
    const gpucore_lang_type *word = gpucore_type_basic(GPUCORE_TYPE_UINT);
    for (uint32_t i = 0; i < lanes; i++)
        if (!words[i]) words[i] = gpucore_spv_uint(s, 0);
    gpucore_spv_id chunk = words[0], type = gpucore_spv_vector(s, word, (int)lanes);
    if (lanes > 1) chunk = gpucore_spv_value_of_list(s, GPUCORE_OpCompositeConstruct, type, words, lanes);
    gpucore_spv_move_cell(s, address, word, (int)lanes, chunk);
}

/* By way of vectors of this many words. */
static gpucore_spv_id gpucore_spv_move_chunks(gpucore_spv *s, gpucore_spv_address address,
                                              const gpucore_lang_type *type, uint32_t lanes, gpucore_spv_id value) {
    gpucore_spv_id words[GPUCORE_SPV_MOST_CHUNKED_BYTES / 4] = {0};
    if (value) gpucore_spv_pack(s, words, 0, type, value);
    for (size_t first = 0; first < type->size / 4; first += lanes) {
        (value ? gpucore_spv_store_chunk : gpucore_spv_load_chunk)(s, &address, words + first, lanes);
        address.bytes += lanes * sizeof *words;
    }
    return value ? value : gpucore_spv_unpack(s, words, 0, type);
}

static gpucore_spv_id gpucore_spv_move_parts(gpucore_spv *s, const gpucore_spv_address *address,
                                             const gpucore_lang_type *type, gpucore_spv_id value) {
    gpucore_spv_words parts = {NULL, 0, 0};
    for (size_t i = 0, start; i < gpucore_type_part_count(type); i++) {
        const gpucore_lang_type *part = gpucore_type_part(type, i, &start);
        gpucore_spv_address at = *address;
        at.bytes += start;
        gpucore_spv_append_word(s, &parts,
                                gpucore_spv_move(s, at, part, value ? gpucore_spv_part(s, value, type, i) : 0));
    }
    return value ? value : gpucore_spv_composite(s, type, &parts);
}

static gpucore_spv_id gpucore_spv_move_large(gpucore_spv *s, gpucore_spv_address address, const gpucore_lang_type *type,
                                             gpucore_spv_id value) {
    gpucore_spv_place scratch = gpucore_spv_scratch(s, type, value), memory = gpucore_spv_place_at(address);
    gpucore_spv_copy(s, value ? memory : scratch, value ? scratch : memory, type);
    return value ? value : gpucore_spv_get(s, scratch, type);
}

/* A byte or two in a pool of words. Other threads may be storing the rest of a shared word. */
static gpucore_spv_id gpucore_spv_move_narrow(gpucore_spv *s, const gpucore_spv_address *address,
                                              const gpucore_lang_type *type, gpucore_spv_id value) {
    gpucore_spv_cell cell = gpucore_spv_cell_at(s, address, gpucore_type_basic(GPUCORE_TYPE_UINT), 1);
    gpucore_spv_id byte = gpucore_spv_offset_within(s, address, 4, 1), bits = 0;
    gpucore_spv_id shift = gpucore_spv_word_op(s, GPUCORE_OpIMul, byte, gpucore_spv_uint(s, 8));
    if (!value) {
        bits = gpucore_spv_word_op(s, GPUCORE_OpShiftRightLogical, gpucore_spv_load(s, cell), shift);
        return gpucore_spv_unpack(s, &bits, 0, type);
    }
    gpucore_spv_pack(s, &bits, 0, type, value);
    bits = gpucore_spv_word_op(s, GPUCORE_OpShiftLeftLogical, bits, shift);
    gpucore_spv_id own =
        gpucore_spv_word_op(s, GPUCORE_OpShiftLeftLogical, gpucore_spv_uint(s, type->size == 1 ? 0xff : 0xffff), shift);
    gpucore_spv_id others = gpucore_spv_value(s, GPUCORE_OpNot, cell.type, 1, own);
    if (cell.storage == GPUCORE_StorageClassWorkgroup) {
        gpucore_spv_id scope = gpucore_spv_uint(s, GPUCORE_ScopeWorkgroup), relaxed = gpucore_spv_uint(s, 0);
        gpucore_spv_value(s, GPUCORE_OpAtomicAnd, cell.type, 4, cell.pointer, scope, relaxed, others);
        gpucore_spv_value(s, GPUCORE_OpAtomicOr, cell.type, 4, cell.pointer, scope, relaxed, bits);
    } else {
        others = gpucore_spv_word_op(s, GPUCORE_OpBitwiseAnd, gpucore_spv_load(s, cell), others);
        gpucore_spv_store(s, cell, gpucore_spv_word_op(s, GPUCORE_OpBitwiseOr, others, bits));
    }
    return value;
}

/* Kernels align a struct so that it moves in wide accesses, and drivers don't join narrow ones. A store would overwrite
 * what a derived struct keeps in its base's padding. */
static int gpucore_spv_suits_chunks(const gpucore_spv_address *address, const gpucore_lang_type *type, int stores) {
    return (!address->pool || address->pool->is_aliased) && type->alignment >= 8 &&
           type->size <= GPUCORE_SPV_MOST_CHUNKED_BYTES && !(stores && type->record && type->record->lends_padding);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_move(gpucore_spv *s, gpucore_spv_address address,
                                                 const gpucore_lang_type *type, gpucore_spv_id value) {
    int lanes;
    const gpucore_lang_type *scalar = gpucore_spv_stored_scalar(type, &lanes);
    gpucore_spend(s->compiler, 8);
    if (gpucore_type_holds_opaque(type)) gpucore_reject(s->compiler, s->token, "a native type cannot lie in memory");
    if (scalar && gpucore_spv_has_cell(&address, scalar, lanes))
        return type->kind == GPUCORE_TYPE_BOOL ? gpucore_spv_move_bool(s, &address, type, value)
                                               : gpucore_spv_move_cell(s, &address, scalar, lanes, value);
    if (!gpucore_type_is_aggregate(type))
        return type->size == 8 ? gpucore_spv_move_chunks(s, address, type, 1, value)
                               : gpucore_spv_move_narrow(s, &address, type, value);
    if (gpucore_spv_suits_chunks(&address, type, value != 0))
        return gpucore_spv_move_chunks(s, address, type, type->alignment < 16 ? 2 : 4, value);
    if (gpucore_spv_is_large(type)) return gpucore_spv_move_large(s, address, type, value);
    return gpucore_spv_move_parts(s, &address, type, value);
}
