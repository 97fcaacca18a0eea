#include "src/lang/device.h"

#include "src/lang/tree.h"

/* ---- Drivers ---- */

enum {
    GPUCORE_QUIRKS_OF_POCL = GPUCORE_QUIRK_BRANCHED_BARRIERS | GPUCORE_QUIRK_SHARED_STRUCT_ARGUMENTS |
                             GPUCORE_QUIRK_NARROW_RINT | GPUCORE_QUIRK_UNSATURATED_TANH,
    GPUCORE_QUIRKS_OF_MESA = GPUCORE_QUIRK_SKIPPED_ROUNDINGS | GPUCORE_QUIRK_WIDENED_SIGNS | GPUCORE_QUIRK_WIDE_ORDER,
    GPUCORE_QUIRKS_OF_LAVAPIPE = GPUCORE_QUIRKS_OF_MESA | GPUCORE_QUIRK_SPLIT_FMA | GPUCORE_QUIRK_ZERO_PRODUCTS |
                                 GPUCORE_QUIRK_DOUBLE_ROUNDING | GPUCORE_QUIRK_RUNS_ON_AFTER_LOOPS,
    GPUCORE_QUIRKS_OF_NVIDIA_VULKAN = GPUCORE_QUIRK_SKIPPED_ROUNDINGS | GPUCORE_QUIRK_WIDE_ORDER |
                                      GPUCORE_QUIRK_EARLY_SATURATION | GPUCORE_QUIRK_LOWEST_BIT |
                                      GPUCORE_QUIRK_NEGATED_SHORTS | GPUCORE_QUIRK_BOOL_INDICES
};

GPUCORE_INTERNAL void gpucore_lang_device_set_driver(gpucore_lang_device *device, gpucore_lang_driver driver,
                                                     int major_version) {
    switch (driver) {
    case GPUCORE_LANG_DRIVER_OTHER: break;
    case GPUCORE_LANG_DRIVER_NVIDIA:
        device->quirks = device->target == GPUCORE_LANG_GLSL ? (unsigned)GPUCORE_QUIRKS_OF_NVIDIA_VULKAN
                                                             : (unsigned)GPUCORE_QUIRK_NEGATED_SHORTS;
        break;
    case GPUCORE_LANG_DRIVER_POCL:
        device->quirks = GPUCORE_QUIRKS_OF_POCL;
        device->needs_straight_barriers = device->shares_struct_arguments = 1;
        break;
    case GPUCORE_LANG_DRIVER_MESA: device->quirks = GPUCORE_QUIRKS_OF_MESA; break;
    case GPUCORE_LANG_DRIVER_LAVAPIPE:
        device->quirks = GPUCORE_QUIRKS_OF_LAVAPIPE;
        device->folds_zero_products = 1;
        device->most_nesting = 80;
        device->most_loop_rounds = major_version < 26 ? 65535 : 0;
        break;
    }
}

/* ---- Files ---- */

GPUCORE_INTERNAL int gpucore_may_escape(const gpucore_compiler *c, const gpucore_token *token) {
    return token->file->is_builtin || c->request->allows_native;
}

GPUCORE_INTERNAL int gpucore_is_tuned(const gpucore_compiler *c, const gpucore_token *token) {
    (void)token;
    return c->request->allows_native;
}

GPUCORE_INTERNAL void gpucore_lang_device_key(const gpucore_lang_device *device, gpucore_text *key) {
    gpucore_text_append_bytes(key, device, sizeof *device);
}

GPUCORE_INTERNAL const char *gpucore_target_macros(gpucore_compiler *c) {
    const gpucore_lang_request *request = c->request;
    gpucore_lang_target target = request->device.target;
    return gpucore_spell(
        c,
        "#define __GPUCORE_CUDA %d\n#define __GPUCORE_HIP %d\n#define __GPUCORE_OPENCL %d\n"
        "#define __GPUCORE_GLSL %d\n#define __GPUCORE_PTX %d\n#define __GPUCORE_SUBGROUP %d\n"
        "#define __GPUCORE_ROUNDS_F16 %d\n#define __GPUCORE_THREADS %d\n#define __GPUCORE_TEMPLATE %d\n"
        "#define __GPUCORE_PRINTF %d\n#define __GPUCORE_FOLDS_ZERO %d\n",
        target == GPUCORE_LANG_CUDA, target == GPUCORE_LANG_HIP, target == GPUCORE_LANG_OPENCL,
        target == GPUCORE_LANG_GLSL, gpucore_target_has_ptx(c), request->device.subgroup_size,
        request->device.rounds_f16_to_even, request->fixed_threads, request->allows_native,
        !!(request->device.capabilities & GPUCORE_CAPABILITY_PRINTF), request->device.folds_zero_products);
}
