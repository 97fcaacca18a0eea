/* Reads enough of a native kernel's SPIR-V to refuse the mistakes on which a driver would crash. It is no validator. */
#include "backends/vulkan/vulkan.h"

enum {
    GPUCORE_SPIRV_MAGIC = 0x07230203,
    GPUCORE_SPIRV_HEADER_WORDS = 5,
    GPUCORE_SPIRV_OP_ENTRY_POINT = 15,
    GPUCORE_SPIRV_OP_EXECUTION_MODE = 16,
    GPUCORE_SPIRV_OP_FUNCTION = 54,
    GPUCORE_SPIRV_OP_FUNCTION_END = 56,
    GPUCORE_SPIRV_OP_EXECUTION_MODE_ID = 331,
    GPUCORE_SPIRV_MODEL_COMPUTE = 5,
    GPUCORE_SPIRV_MODE_LOCAL_SIZE = 17,
    GPUCORE_SPIRV_MODE_LOCAL_SIZE_ID = 38,
    GPUCORE_SPIRV_DECORATION_SPEC_ID = 1,
    GPUCORE_SPIRV_DECORATION_DESCRIPTOR_SET = 34
};

typedef struct gpucore_spirv_reading {
    const char *entry;
    gpucore_spirv_module module;
    uint32_t thread_ids[3];
    int has_descriptors;
} gpucore_spirv_reading;

static void gpucore_spirv_read_mode(gpucore_spirv_reading *reading, const uint32_t *words, size_t length) {
    if (length != 6 || !reading->module.entry || words[1] != reading->module.entry[2]) return;
    if (words[2] == GPUCORE_SPIRV_MODE_LOCAL_SIZE)
        memcpy(reading->module.threads, words + 3, sizeof reading->module.threads);
    if (words[2] == GPUCORE_SPIRV_MODE_LOCAL_SIZE_ID)
        memcpy(reading->thread_ids, words + 3, sizeof reading->thread_ids);
}

/* A module lists entry points, modes, decorations and constants in that order. */
static void gpucore_spirv_read(gpucore_spirv_reading *reading, const uint32_t *words, size_t length) {
    if (length < 4) return;
    size_t name_bytes = strlen(reading->entry) + 1;
    switch (words[0] & 0xffff) {
    case GPUCORE_SPIRV_OP_ENTRY_POINT:
        if (words[1] == GPUCORE_SPIRV_MODEL_COMPUTE && name_bytes <= 4 * (length - 3) &&
            memcmp(words + 3, reading->entry, name_bytes) == 0)
            reading->module.entry = words;
        else
            reading->module.has_other_entries = 1;
        break;
    case GPUCORE_SPIRV_OP_FUNCTION:
        if (!reading->module.functions) reading->module.functions = words;
        break;
    case GPUCORE_SPIRV_OP_EXECUTION_MODE:
    case GPUCORE_SPIRV_OP_EXECUTION_MODE_ID: gpucore_spirv_read_mode(reading, words, length); break;
    case GPUCORE_SPIRV_OP_DECORATE:
        if (words[2] == GPUCORE_SPIRV_DECORATION_DESCRIPTOR_SET) reading->has_descriptors = 1;
        if (words[2] == GPUCORE_SPIRV_DECORATION_SPEC_ID && words[3] < 3) reading->module.threads[words[3]] = 0;
        break;
    case GPUCORE_SPIRV_OP_CONSTANT:
        for (int axis = 0; axis < 3; axis++)
            if (words[2] == reading->thread_ids[axis]) reading->module.threads[axis] = words[3];
        break;
    default: break;
    }
}

GPUCORE_INTERNAL gpucore_status gpucore_spirv_examine(const uint32_t *words, size_t count, const char *entry,
                                                      gpucore_spirv_module *module) {
    if (count <= GPUCORE_SPIRV_HEADER_WORDS || words[0] != GPUCORE_SPIRV_MAGIC)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "%s: the source is not SPIR-V", entry);
    gpucore_spirv_reading reading = {
        entry, {words + GPUCORE_SPIRV_HEADER_WORDS, NULL, NULL, 0, {0, 0, 0}}, {0, 0, 0}, 0};
    size_t at = GPUCORE_SPIRV_HEADER_WORDS, last = at;
    while (at < count && words[at] >> 16 && words[at] >> 16 <= count - at) {
        gpucore_spirv_read(&reading, words + at, words[at] >> 16);
        last = at;
        at += words[at] >> 16;
    }
    if (at != count || !reading.module.functions || (words[last] & 0xffff) != GPUCORE_SPIRV_OP_FUNCTION_END)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "%s: the SPIR-V is cut short; check `source_bytes`", entry);
    if (!reading.module.entry)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "the shader has no kernel %s; GLSL's entry is \"main\"", entry);
    if (reading.has_descriptors)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE,
                            "%s: the shader has a binding; pass buffers in the push constants, as "
                            "references (GL_EXT_buffer_reference)",
                            entry);
    *module = reading.module;
    return GPUCORE_OK;
}
