/* printf, as a record in the buffer that lang.h describes. The host does the formatting. */
#include "src/lang/print/spirv/spirv.h"

/* The record's words, as values. */
static gpucore_spv_words gpucore_spv_record_of_print(gpucore_spv *s, const gpucore_node *node) {
    gpucore_spv_words record = {NULL, 0, 0};
    gpucore_spv_append_word(s, &record, 0);
    gpucore_spv_append_string(s, &record, node->as.text);
    for (size_t i = 1; i < record.count; i++) record.words[i] = gpucore_spv_uint(s, record.words[i]);
    for (int i = 0; i < node->count; i++) {
        const gpucore_node *argument = node->operands[i];
        gpucore_spv_id words[2] = {0, 0};
        gpucore_spv_pack(s, words, 0, argument->type, gpucore_spv_expression(s, argument));
        gpucore_spv_append(s, &record, words, argument->type->size / 4);
    }
    record.words[0] = gpucore_spv_uint(s, (uint32_t)record.count);
    return record;
}

static gpucore_spv_cell gpucore_spv_word_after(gpucore_spv *s, gpucore_spv_address address, size_t words) {
    address.bytes += 4 * words;
    return gpucore_spv_cell_at(s, &address, gpucore_type_basic(GPUCORE_TYPE_UINT), 1);
}

/* Runs what follows, until `end`, only if a is at most b. */
static void gpucore_spv_if_at_most(gpucore_spv *s, gpucore_spv_id a, gpucore_spv_id b, gpucore_spv_label *end) {
    *end = gpucore_spv_new_label(s);
    gpucore_spv_begin_if(s, gpucore_spv_compare(s, GPUCORE_OpULessThanEqual, a, b), end, end);
}

GPUCORE_INTERNAL void gpucore_spv_printf(gpucore_spv *s, const gpucore_node *node) {
    enum { ASKED_FOR, ROOM, RECORDS };
    const gpucore_spv_words record = gpucore_spv_record_of_print(s, node);
    const gpucore_spv_id length = record.words[0], zero = gpucore_spv_uint(s, 0);
    gpucore_spv_address buffer = gpucore_spv_address_in(NULL, 0);
    buffer.base = gpucore_spv_move(s, gpucore_spv_address_in(&s->arguments, s->program->print_pointer_offset),
                                   gpucore_type_basic(GPUCORE_TYPE_ULONG), 0);
    buffer.sharing = GPUCORE_SPV_COHERENT;
    gpucore_spv_cell asked_for = gpucore_spv_word_after(s, buffer, ASKED_FOR);
    gpucore_spv_id room = gpucore_spv_load(s, gpucore_spv_word_after(s, buffer, ROOM));
    gpucore_spv_label ends[3];

    /* Once the buffer is full its count stops growing, so that it can't wrap. */
    gpucore_spv_if_at_most(s, gpucore_spv_load(s, asked_for), room, &ends[0]);
    gpucore_spv_id start = gpucore_spv_value(s, GPUCORE_OpAtomicIAdd, asked_for.type, 4, asked_for.pointer,
                                             gpucore_spv_device_scope(s), zero, length);
    gpucore_spv_advance(s, &buffer, start, gpucore_type_basic(GPUCORE_TYPE_UINT), 4);

    gpucore_spv_if_at_most(s, gpucore_spv_word_op(s, GPUCORE_OpIAdd, start, gpucore_spv_uint(s, 1)), room, &ends[1]);
    gpucore_spv_store(s, gpucore_spv_word_after(s, buffer, RECORDS), zero);
    gpucore_spv_if_at_most(s, gpucore_spv_word_op(s, GPUCORE_OpIAdd, start, length), room, &ends[2]);
    for (size_t i = 0; i < record.count; i++)
        gpucore_spv_store(s, gpucore_spv_word_after(s, buffer, RECORDS + i), record.words[i]);
    for (int i = 2; i >= 0; i--) gpucore_spv_merge(s, &ends[i]);
}
