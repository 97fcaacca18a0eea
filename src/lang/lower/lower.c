/* The order of the passes. */
#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL void gpucore_lower(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    gpucore_converge(module);
    if (gpucore_target_is(c, GPUCORE_LANG_GLSL) && !c->request->allows_native) gpucore_find_dynamic(module);
}
