#include "src/lang/lower/lower.h"

GPUCORE_INTERNAL void gpucore_converge(gpucore_lang_module *module) { (void)module; }
