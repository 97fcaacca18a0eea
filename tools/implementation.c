/* The library's one compiled copy, for the programs in this repository. They define GPUCORE_EXTERN. */
#define GPUCORE_IMPLEMENTATION
#include "gpucore.h"
