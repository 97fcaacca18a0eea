/* A queue remembers how it launched its recent maps. One that differs only in where its tensors lie, and in its
 * scalars' values, is then checked and queued for little more than the launch costs. */
#include "src/ops/fusion.h"

#include <string.h>

#include "src/base/hash.h"

enum { GPUCORE_KNOWN_MAP_BITS = 7, GPUCORE_MAP_KEY_WORDS = 160, GPUCORE_KNOWN_SPACE_BYTES = 768 };

typedef struct gpucore_known_operand {
    gpucore_reach reach;
    gpucore_type element;
} gpucore_known_operand;

struct gpucore_known_map {
    gpucore_kernel *kernel; /* NULL until the map of this key has run */
    gpucore_grid grid;
    uint64_t work;
    size_t key_words, space_bytes;
    uint64_t key[GPUCORE_MAP_KEY_WORDS];
    gpucore_known_operand operands[GPUCORE_MAX_OPERANDS];
    unsigned char space[GPUCORE_KNOWN_SPACE_BYTES];
};

/* All else that the launch depends on. Returns how many words that is, or 0 if they are too many or make no sense. */
static size_t gpucore_map_key(const char *statements, const char *definitions, const gpucore_operand *operands,
                              size_t count, uint64_t key[GPUCORE_MAP_KEY_WORDS]) {
    if (!statements || !operands || count > GPUCORE_MAX_OPERANDS) return 0;
    size_t words = 1;
    key[0] = gpucore_hash(definitions ? gpucore_hash(0, definitions, strlen(definitions)) : 0, statements,
                          strlen(statements));
    for (const gpucore_operand *operand = operands; operand < operands + count; operand++) {
        const gpucore_tensor *tensor = &operand->tensor;
        size_t rank = (size_t)tensor->rank;
        if (!operand->name || tensor->error || rank > GPUCORE_MAX_RANK || words + 3 + 2 * rank > GPUCORE_MAP_KEY_WORDS)
            return 0;
        uint64_t name = 0;
        for (const char *letter = operand->name; *letter; letter++)
            name = (name + (unsigned char)*letter) * 0x9e3779b97f4a7c15ULL;
        key[words++] = name;
        key[words++] = (uint64_t)(uint32_t)operand->kind << 32 | (uint32_t)tensor->type;
        key[words++] = (uint64_t)(uint32_t)operand->axis << 32 | rank << 8 | tensor->offset % GPUCORE_CHUNK_BYTES;
        for (size_t axis = 0; axis < rank; axis++) {
            key[words++] = (uint64_t)tensor->shape[axis];
            key[words++] = (uint64_t)tensor->strides[axis];
        }
    }
    return words;
}

static int gpucore_known_tensors_are_apart(const gpucore_known_map *known, const gpucore_operand *operands,
                                           size_t output, size_t other) {
    const gpucore_tensor *a = &operands[output].tensor, *b = &operands[other].tensor;
    gpucore_reach a_reach = known->operands[output].reach, b_reach = known->operands[other].reach;
    if (a->buffer == b->buffer && (a->offset + a_reach.after <= b->offset - b_reach.before ||
                                   b->offset + b_reach.after <= a->offset - a_reach.before))
        return 1;
    return gpucore_tensors_are_apart(a, b, operands[other].kind == GPUCORE_OPERAND_INPUT);
}

static int gpucore_known_map_suits(const gpucore_known_map *known, const gpucore_device *device,
                                   const gpucore_operand *operands, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const gpucore_tensor *tensor = &operands[i].tensor;
        if (gpucore_operand_is_tensor(&operands[i]) &&
            (tensor->host || gpucore_buffer_device(tensor->buffer) != device ||
             !gpucore_reach_fits(known->operands[i].reach, tensor->offset, gpucore_buffer_size(tensor->buffer))))
            return 0;
    }
    for (size_t output = 0; output < count; output++) {
        if (operands[output].kind != GPUCORE_OPERAND_OUTPUT) continue;
        if (operands[output].tensor.is_read_only) return 0;
        for (size_t other = 0; other < count; other++)
            if (other != output && gpucore_operand_is_tensor(&operands[other]) &&
                !gpucore_known_tensors_are_apart(known, operands, output, other))
                return 0;
    }
    return 1;
}

static gpucore_status gpucore_known_map_launch(gpucore_queue *queue, const gpucore_known_map *known,
                                               const gpucore_operand *operands, size_t count) {
    gpucore_arg args[1 + GPUCORE_MAX_OPERANDS];
    uint32_t words[GPUCORE_MAX_OPERANDS][4];
    args[0] = gpucore_arg_struct(known->space, known->space_bytes);
    for (size_t i = 0; i < count; i++) {
        if (gpucore_operand_is_tensor(&operands[i])) {
            args[1 + i] = gpucore_arg_buffer(operands[i].tensor.buffer, operands[i].tensor.offset);
        } else {
            int word_count = gpucore_operand_words(&operands[i], known->operands[i].element, words[i]);
            args[1 + i] = gpucore_arg_struct(words[i], (size_t)word_count * sizeof(uint32_t));
        }
    }
    GPUCORE_TRY(gpucore_launch_work(queue, known->kernel, &known->grid, args, 1 + count, known->work));
    gpucore_operation_report(queue, "map", 1, 0);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_map_again(gpucore_queue *queue, const char *statements, const char *definitions,
                                                  const gpucore_operand *operands, size_t count, int *is_queued,
                                                  gpucore_known_map **place) {
    uint64_t key[GPUCORE_MAP_KEY_WORDS], mixed = 0;
    size_t words = gpucore_map_key(statements, definitions, operands, count, key);
    if (words == 0 || gpucore_queue_watcher(queue)) return GPUCORE_OK;
    gpucore_known_map *known =
        (gpucore_known_map *)gpucore_queue_state(queue, "maps", sizeof *known << GPUCORE_KNOWN_MAP_BITS);
    if (!known) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < words; i++) mixed = (mixed + key[i]) * 0x2545f4914f6cdd1dULL;
    known += mixed >> (64 - GPUCORE_KNOWN_MAP_BITS);

    if (known->kernel && known->key_words == words && memcmp(known->key, key, words * sizeof *key) == 0) {
        *is_queued = gpucore_known_map_suits(known, gpucore_queue_device(queue), operands, count);
        return *is_queued ? gpucore_known_map_launch(queue, known, operands, count) : GPUCORE_OK;
    }
    known->kernel = NULL;
    known->key_words = words;
    memcpy(known->key, key, words * sizeof *key);
    *place = known;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_map_remember(const gpucore_fusion *fusion, const gpucore_step *step,
                                           gpucore_kernel *kernel, const gpucore_step_arguments *arguments,
                                           gpucore_known_map *place) {
    place->space_bytes = gpucore_kernel_parameter(kernel, 0)->size;
    if (place->space_bytes > sizeof place->space) return;
    memcpy(place->space, arguments->bytes, place->space_bytes);
    for (int i = 0; i < fusion->count; i++) {
        place->operands[i].element = fusion->operands[i].element;
        if (gpucore_operand_is_tensor(&fusion->given[i]))
            place->operands[i].reach = gpucore_tensor_reach(&fusion->given[i].tensor);
    }
    place->grid = gpucore_step_grid(step);
    place->work = step->work;
    place->kernel = kernel;
}
