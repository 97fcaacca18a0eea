#include "src/lang/device.h"

#include "src/lang/tree.h"

GPUCORE_INTERNAL const gpucore_target_facts *gpucore_facts_of_target(const gpucore_compiler *c) {
    /* clang-format off */
    static const gpucore_target_facts targets[] = {
        /* name    pointers  generic  passes shared  returns  fixes size  printf */
        {"cuda",   1,        1,       0,             1,       0,          "ll"},
        {"hip",    1,        1,       0,             1,       0,          "ll"},
        {"opencl", 1,        0,       1,             0,       1,          "l"},
        {"spirv",  0,        0,       0,             0,       1,          "ll"}};
    /* clang-format on */
    return &targets[c->request->device.target];
}

/* ---- Drivers ---- */

enum {
    GPUCORE_QUIRKS_OF_POCL = GPUCORE_QUIRK_BRANCHED_BARRIERS | GPUCORE_QUIRK_SHARED_STRUCT_ARGUMENTS |
                             GPUCORE_QUIRK_NARROW_RINT | GPUCORE_QUIRK_UNSATURATED_TANH,
    GPUCORE_QUIRKS_OF_MESA = GPUCORE_QUIRK_SKIPPED_ROUNDINGS | GPUCORE_QUIRK_WIDENED_SIGNS | GPUCORE_QUIRK_WIDE_ORDER,
    GPUCORE_QUIRKS_OF_LAVAPIPE = GPUCORE_QUIRKS_OF_MESA | GPUCORE_QUIRK_SPLIT_FMA | GPUCORE_QUIRK_ZERO_PRODUCTS |
                                 GPUCORE_QUIRK_DOUBLE_ROUNDING | GPUCORE_QUIRK_RUNS_ON_AFTER_LOOPS,
    GPUCORE_QUIRKS_OF_NVIDIA_VULKAN = GPUCORE_QUIRK_SKIPPED_ROUNDINGS | GPUCORE_QUIRK_WIDE_ORDER |
                                      GPUCORE_QUIRK_EARLY_SATURATION | GPUCORE_QUIRK_LOWEST_BIT |
                                      GPUCORE_QUIRK_NEGATED_SHORTS | GPUCORE_QUIRK_BOOL_INDICES |
                                      GPUCORE_QUIRK_LATE_INLINING
};

GPUCORE_INTERNAL void gpucore_lang_device_set_driver(gpucore_lang_device *device, gpucore_lang_driver driver,
                                                     int major_version) {
    switch (driver) {
    case GPUCORE_LANG_DRIVER_OTHER: break;
    case GPUCORE_LANG_DRIVER_NVIDIA:
        device->starts_blocks_in_order = 1;
        device->quirks = device->target == GPUCORE_LANG_SPIRV ? (unsigned)GPUCORE_QUIRKS_OF_NVIDIA_VULKAN
                                                              : (unsigned)GPUCORE_QUIRK_NEGATED_SHORTS;
        break;
    case GPUCORE_LANG_DRIVER_POCL:
        device->quirks = GPUCORE_QUIRKS_OF_POCL;
        device->most_wait_rounds = 1 << 28; /* a few seconds */
        break;
    case GPUCORE_LANG_DRIVER_MOLTENVK: device->quirks = GPUCORE_QUIRK_SLOW_NO_CONTRACTION; break;
    case GPUCORE_LANG_DRIVER_RUSTICL:
        device->quirks = GPUCORE_QUIRK_INLINED_STRUCTS | GPUCORE_QUIRK_UNROLLED_COPIES |
                         GPUCORE_QUIRK_LOOSE_SATURATION | GPUCORE_QUIRK_SHARED_AT_NULL;
        break;
    case GPUCORE_LANG_DRIVER_MESA: device->quirks = GPUCORE_QUIRKS_OF_MESA; break;
    case GPUCORE_LANG_DRIVER_LAVAPIPE:
        device->quirks = GPUCORE_QUIRKS_OF_LAVAPIPE;
        device->most_wait_rounds = 1 << 26;
        device->most_nesting = 80;
        if (major_version < 24) device->quirks |= GPUCORE_QUIRK_FENCES_ARE_BARRIERS;
        if (major_version == 0 || major_version > 22) device->quirks |= GPUCORE_QUIRK_UNMASKED_LOADS;
        if (major_version < 26) device->most_loop_rounds = 65535;
        break;
    }
}

/* ---- Files ---- */

static int gpucore_is_in_folder(const gpucore_token *token, const char *folder) {
    return folder && strncmp(token->file->name, folder, strlen(folder)) == 0;
}

GPUCORE_INTERNAL int gpucore_may_escape(const gpucore_compiler *c, const gpucore_token *token) {
    return token->file->is_builtin || gpucore_is_in_folder(token, c->request->escape_folder);
}

GPUCORE_INTERNAL int gpucore_is_tuned(const gpucore_compiler *c, const gpucore_token *token) {
    return gpucore_is_in_folder(token, c->request->tuned_folder);
}

/* ---- What a translation depends on ---- */

GPUCORE_INTERNAL void gpucore_lang_device_key(const gpucore_lang_device *device, gpucore_text *key) {
    gpucore_text_append_bytes(key, device, sizeof *device);
}

GPUCORE_INTERNAL const char *gpucore_target_macros(gpucore_compiler *c) {
    const gpucore_lang_device *device = &c->request->device;
    const struct {
        const char *name;
        int value;
    } macros[] = {{"CUDA", device->target == GPUCORE_LANG_CUDA},
                  {"HIP", device->target == GPUCORE_LANG_HIP},
                  {"SPIRV", device->target == GPUCORE_LANG_SPIRV},
                  {"CONVERTS_F16", device->converts_f16},
                  {"SHUFFLES_SUBGROUPS", device->shuffles_subgroups},
                  {"INTEGER_DOT", device->has_integer_dot},
                  {"F16_DOT", device->has_f16_dot},
                  {"ATOMIC_ADD_WIDTHS", device->aliases_shared ? (int)device->atomic_add_widths : 0},
                  {"PTX", gpucore_target_has_ptx(c)},
                  {"SUBGROUP", device->subgroup_size},
                  {"ROUNDS_F16", device->rounds_f16_to_even},
                  {"THREADS", c->request->fixed_threads},
                  {"NARROW_RINT", (device->quirks & GPUCORE_QUIRK_NARROW_RINT) != 0},
                  {"UNSATURATED_TANH", (device->quirks & GPUCORE_QUIRK_UNSATURATED_TANH) != 0},
                  {"SPLIT_FMA", (device->quirks & GPUCORE_QUIRK_SPLIT_FMA) != 0},
                  {"FENCES_ARE_BARRIERS", (device->quirks & GPUCORE_QUIRK_FENCES_ARE_BARRIERS) != 0},
                  {"DOUBLE_ROUNDING", (device->quirks & GPUCORE_QUIRK_DOUBLE_ROUNDING) != 0}};
    gpucore_lang_list lines = {NULL, 0, 0};
    for (size_t i = 0; i < GPUCORE_COUNT(macros); i++)
        gpucore_list_add(c, &lines, gpucore_spell(c, "#define __GPUCORE_%s %d\n", macros[i].name, macros[i].value));
    return gpucore_spell_list(c, &lines, "");
}
