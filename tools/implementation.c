/* The library's one compiled copy, for the programs in this repository. They define GPUCORE_EXTERN. */
#define GPUCORE_IMPLEMENTATION
#include "gpucore.h"

/* For tools/translate.c. */
extern const gpucore_lang_calls gpucore_front_end;
const gpucore_lang_calls gpucore_front_end = {gpucore_lang_translate, gpucore_lang_program_free,
                                              gpucore_lang_visit_entries, gpucore_lang_device_set_driver};
