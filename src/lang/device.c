#include "src/lang/device.h"

#include "src/lang/tree.h"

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
