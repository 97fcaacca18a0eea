/* The types of a native kernel's SPIR-V: whether its push constants are its signature, and its shared memory. */
#include "backends/vulkan/vulkan.h"

enum {
    GPUCORE_SPIRV_OP_TYPE_BOOL = 20,
    GPUCORE_SPIRV_OP_TYPE_INT = 21,
    GPUCORE_SPIRV_OP_TYPE_FLOAT = 22,
    GPUCORE_SPIRV_OP_TYPE_VECTOR = 23,
    GPUCORE_SPIRV_OP_TYPE_MATRIX = 24,
    GPUCORE_SPIRV_OP_TYPE_ARRAY = 28,
    GPUCORE_SPIRV_OP_TYPE_STRUCT = 30,
    GPUCORE_SPIRV_OP_TYPE_POINTER = 32,
    GPUCORE_SPIRV_OP_VARIABLE = 59,
    GPUCORE_SPIRV_OP_MEMBER_DECORATE = 72,
    GPUCORE_SPIRV_DECORATION_BLOCK = 2,
    GPUCORE_SPIRV_DECORATION_ARRAY_STRIDE = 6,
    GPUCORE_SPIRV_DECORATION_OFFSET = 35,
    GPUCORE_SPIRV_STORAGE_WORKGROUP = 4,
    GPUCORE_SPIRV_STORAGE_PUSH_CONSTANT = 9,
    GPUCORE_SPIRV_MOST_STEPS = 2048 /* of one walk through types, which may contain themselves */
};

typedef struct gpucore_spirv_walk {
    const gpucore_spirv_module *module;
    int steps;
    const gpucore_lang_program *declared;
    size_t covered[GPUCORE_MAX_PARAMETERS]; /* each one's bytes that the shader has a member for */
} gpucore_spirv_walk;

/* An instruction's word, or 0 if it is NULL or too short. */
static uint32_t gpucore_spirv_word(const uint32_t *instruction, uint32_t at) {
    return instruction && at < instruction[0] >> 16 ? instruction[at] : 0;
}

static uint32_t gpucore_spirv_opcode(const uint32_t *instruction) {
    return gpucore_spirv_word(instruction, 0) & 0xffff;
}

/* The next, or with NULL the first, of the instructions that come before the functions. NULL after the last. */
static const uint32_t *gpucore_spirv_next(const gpucore_spirv_module *module, const uint32_t *instruction) {
    const uint32_t *next = instruction ? instruction + (instruction[0] >> 16) : module->first;
    return next < module->functions ? next : NULL;
}

static const uint32_t *gpucore_spirv_type(const gpucore_spirv_module *module, uint32_t id) {
    const uint32_t *at = NULL;
    while ((at = gpucore_spirv_next(module, at)) != NULL)
        if (gpucore_spirv_opcode(at) >= GPUCORE_SPIRV_OP_TYPE_BOOL &&
            gpucore_spirv_opcode(at) <= GPUCORE_SPIRV_OP_TYPE_POINTER && gpucore_spirv_word(at, 1) == id)
            break;
    return at;
}

/* The instruction whose first operands are these. */
static const uint32_t *gpucore_spirv_find(const gpucore_spirv_module *module, uint32_t opcode, const uint32_t *operands,
                                          uint32_t count) {
    const uint32_t *at = NULL;
    while ((at = gpucore_spirv_next(module, at)) != NULL)
        if (gpucore_spirv_opcode(at) == opcode && at[0] >> 16 > count && memcmp(at + 1, operands, 4 * count) == 0)
            break;
    return at;
}

/* Of a vector, a matrix or an array; 0 where a specialisation constant sets it. */
static uint32_t gpucore_spirv_length(const gpucore_spirv_module *module, const uint32_t *type) {
    if (gpucore_spirv_opcode(type) != GPUCORE_SPIRV_OP_TYPE_ARRAY) return gpucore_spirv_word(type, 3);
    for (const uint32_t *at = NULL; (at = gpucore_spirv_next(module, at)) != NULL;)
        if (gpucore_spirv_opcode(at) == GPUCORE_SPIRV_OP_CONSTANT &&
            gpucore_spirv_word(at, 2) == gpucore_spirv_word(type, 3))
            return gpucore_spirv_word(at, 3);
    return 0;
}

/* Without padding, and at most 2^32 - 1. */
static uint64_t gpucore_spirv_bytes(gpucore_spirv_walk *walk, uint32_t id) {
    const uint32_t *type = walk->steps++ < GPUCORE_SPIRV_MOST_STEPS ? gpucore_spirv_type(walk->module, id) : NULL;
    uint64_t bytes = 0;
    switch (gpucore_spirv_opcode(type)) {
    case GPUCORE_SPIRV_OP_TYPE_BOOL: return 4;
    case GPUCORE_SPIRV_OP_TYPE_INT:
    case GPUCORE_SPIRV_OP_TYPE_FLOAT: return gpucore_spirv_word(type, 2) / 8;
    case GPUCORE_SPIRV_OP_TYPE_POINTER: return 8;
    case GPUCORE_SPIRV_OP_TYPE_VECTOR:
    case GPUCORE_SPIRV_OP_TYPE_MATRIX:
    case GPUCORE_SPIRV_OP_TYPE_ARRAY:
        bytes = gpucore_spirv_length(walk->module, type) * gpucore_spirv_bytes(walk, gpucore_spirv_word(type, 2));
        break;
    case GPUCORE_SPIRV_OP_TYPE_STRUCT:
        for (uint32_t i = 2; gpucore_spirv_word(type, i); i++) bytes += gpucore_spirv_bytes(walk, type[i]);
        break;
    default: break;
    }
    return bytes < UINT32_MAX ? bytes : UINT32_MAX;
}

/* The type of the entry's variable of this storage class; 0 for any other instruction. */
static uint32_t gpucore_spirv_variable_type(const gpucore_spirv_module *module, const uint32_t *instruction,
                                            uint32_t storage) {
    if (gpucore_spirv_opcode(instruction) != GPUCORE_SPIRV_OP_VARIABLE || gpucore_spirv_word(instruction, 3) != storage)
        return 0;
    int is_the_entry_s = !module->has_other_entries;
    for (uint32_t i = 4; i < module->entry[0] >> 16; i++) is_the_entry_s |= module->entry[i] == instruction[2];
    return is_the_entry_s ? gpucore_spirv_word(gpucore_spirv_type(module, instruction[1]), 3) : 0;
}

/* Shared variables that are blocks lie on top of each other. */
GPUCORE_INTERNAL uint64_t gpucore_spirv_shared_bytes(const gpucore_spirv_module *module) {
    gpucore_spirv_walk walk = {module, 0, NULL, {0}};
    uint64_t all = 0;
    for (const uint32_t *at = NULL; (at = gpucore_spirv_next(module, at)) != NULL;) {
        const uint32_t block[] = {gpucore_spirv_variable_type(module, at, GPUCORE_SPIRV_STORAGE_WORKGROUP),
                                  GPUCORE_SPIRV_DECORATION_BLOCK};
        if (!block[0]) continue;
        uint64_t bytes = gpucore_spirv_bytes(&walk, block[0]);
        if (!gpucore_spirv_find(module, GPUCORE_SPIRV_OP_DECORATE, block, 2)) bytes += all;
        if (bytes > all) all = bytes;
    }
    return all;
}

/* ---- The push constants ---- */

/* A shader may take an address as an integer, and GLSL's bool has 32 bits. */
static int gpucore_spirv_scalar_fits(const gpucore_lang_program *declared, size_t position, uint32_t opcode,
                                     uint64_t offset, uint64_t bytes) {
    const gpucore_lang_parameter *parameter = &declared->parameters[position];
    const int is_integer = opcode == GPUCORE_SPIRV_OP_TYPE_INT;
    if (parameter->kind == GPUCORE_LANG_PARAMETER_STRUCT) return offset + bytes <= parameter->offset + parameter->size;
    if (parameter->kind == GPUCORE_LANG_PARAMETER_POINTER) return opcode != GPUCORE_SPIRV_OP_TYPE_FLOAT && bytes == 8;
    if (offset != parameter->offset) return 0;
    if (parameter->kind == GPUCORE_LANG_PARAMETER_BOOL && bytes == 4)
        return is_integer && (position + 1 == declared->parameter_count || parameter[1].offset >= offset + 4);
    if (bytes != parameter->size) return 0;
    if (gpucore_parameter_is_integer(parameter)) return is_integer;
    return !gpucore_parameter_is_wide_float(parameter) || opcode == GPUCORE_SPIRV_OP_TYPE_FLOAT;
}

static gpucore_status gpucore_spirv_match_scalar(gpucore_spirv_walk *walk, uint32_t opcode, uint64_t offset,
                                                 uint64_t bytes) {
    for (size_t i = 0; i < walk->declared->parameter_count; i++) {
        const gpucore_lang_parameter *parameter = &walk->declared->parameters[i];
        if (offset - parameter->offset >= parameter->size) continue;
        walk->covered[i] += (size_t)bytes;
        return gpucore_spirv_scalar_fits(walk->declared, i, opcode, offset, bytes)
                   ? GPUCORE_OK
                   : gpucore_fail_signature_at(parameter);
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        GPUCORE_SIGNATURE_DIFFERS ", which has nothing for the push constant at byte %llu",
                        (unsigned long long)offset);
}

static int gpucore_spirv_has_pointer_at(const gpucore_lang_program *declared, uint64_t offset) {
    for (size_t i = 0; i < declared->parameter_count; i++)
        if (declared->parameters[i].offset == offset)
            return declared->parameters[i].kind == GPUCORE_LANG_PARAMETER_POINTER;
    return 0;
}

static int gpucore_spirv_is_uvec2(const gpucore_spirv_module *module, const uint32_t *type) {
    if (gpucore_spirv_opcode(type) != GPUCORE_SPIRV_OP_TYPE_VECTOR || gpucore_spirv_word(type, 3) != 2) return 0;
    const uint32_t *element = gpucore_spirv_type(module, type[2]);
    return gpucore_spirv_opcode(element) == GPUCORE_SPIRV_OP_TYPE_INT && gpucore_spirv_word(element, 2) == 32;
}

static gpucore_status gpucore_spirv_match(gpucore_spirv_walk *walk, uint32_t id, uint64_t offset) {
    const gpucore_spirv_module *module = walk->module;
    const uint32_t *type = gpucore_spirv_type(module, id), opcode = gpucore_spirv_opcode(type),
                   part = gpucore_spirv_word(type, 2);
    if (!type || walk->steps++ >= GPUCORE_SPIRV_MOST_STEPS)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "the type of the SPIR-V's push constants is damaged");
    if (opcode == GPUCORE_SPIRV_OP_TYPE_STRUCT) {
        for (uint32_t i = 0; gpucore_spirv_word(type, 2 + i); i++) {
            const uint32_t member[] = {id, i, GPUCORE_SPIRV_DECORATION_OFFSET};
            const uint32_t *place = gpucore_spirv_find(module, GPUCORE_SPIRV_OP_MEMBER_DECORATE, member, 3);
            GPUCORE_TRY(gpucore_spirv_match(walk, type[2 + i], offset + gpucore_spirv_word(place, 4)));
        }
        return GPUCORE_OK;
    }
    if (gpucore_spirv_is_uvec2(module, type) && gpucore_spirv_has_pointer_at(walk->declared, offset))
        return gpucore_spirv_match_scalar(walk, GPUCORE_SPIRV_OP_TYPE_INT, offset, 8);
    if (opcode < GPUCORE_SPIRV_OP_TYPE_VECTOR || opcode == GPUCORE_SPIRV_OP_TYPE_POINTER)
        return gpucore_spirv_match_scalar(walk, opcode, offset, gpucore_spirv_bytes(walk, id));
    const uint32_t array[] = {id, GPUCORE_SPIRV_DECORATION_ARRAY_STRIDE}, length = gpucore_spirv_length(module, type);
    uint64_t stride = gpucore_spirv_word(gpucore_spirv_find(module, GPUCORE_SPIRV_OP_DECORATE, array, 2), 3);
    if (!stride) stride = gpucore_spirv_bytes(walk, part);
    for (uint32_t i = 0; i == 0 || i < length; i++) GPUCORE_TRY(gpucore_spirv_match(walk, part, offset + i * stride));
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_spirv_check_signature(const gpucore_spirv_module *module,
                                                              const gpucore_kernel_source *source) {
    gpucore_spirv_walk walk = {module, 0, &source->program, {0}};
    uint32_t block = 0;
    for (const uint32_t *at = NULL; !block && (at = gpucore_spirv_next(module, at)) != NULL;)
        block = gpucore_spirv_variable_type(module, at, GPUCORE_SPIRV_STORAGE_PUSH_CONSTANT);
    if (!block && source->language == GPUCORE_LANGUAGE_SPIRV) return GPUCORE_OK; /* an optimiser drops an unused one */
    if (block) GPUCORE_TRY(gpucore_spirv_match(&walk, block, 0));
    for (size_t i = 0; i < source->program.parameter_count; i++) {
        const gpucore_lang_parameter *parameter = &source->program.parameters[i];
        if (walk.covered[i] < (parameter->kind == GPUCORE_LANG_PARAMETER_STRUCT ? 1 : parameter->size))
            return gpucore_fail_signature_at(parameter);
    }
    return GPUCORE_OK;
}
