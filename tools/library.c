/* The library, compiled once, for the targets that Meson and CMake offer to other projects. */
#define GPUCORE_IMPLEMENTATION
#include "gpucore.h"
