/* The device that a kernel is translated for. */
#ifndef GPUCORE_LANG_DEVICE_H
#define GPUCORE_LANG_DEVICE_H

#include "src/base/text.h"

typedef enum gpucore_lang_target {
    GPUCORE_LANG_CUDA, /* for NVRTC, which HIP on NVIDIA uses too; includes no header */
    GPUCORE_LANG_HIP,  /* for AMD's hiprtc; includes no header */
    GPUCORE_LANG_OPENCL,
    GPUCORE_LANG_GLSL
} gpucore_lang_target;

/* What the printer must know of a device. */
typedef struct gpucore_lang_device {
    gpucore_lang_target target;
    unsigned capabilities;       /* gpucore_capability bits; a kernel that needs another is refused as unsupported */
    int subgroup_size;           /* GLSL: of the full subgroups that pipelines get; 0 if unknown or without shuffles */
    int accepts_ptx;             /* OpenCL: the compiler takes inline PTX, as NVIDIA's does */
    int needs_straight_barriers; /* OpenCL: miscompiles a barrier in a branch, even one that the whole block takes */
    int shares_struct_arguments; /* OpenCL: a block's threads get one copy of a struct argument between them */
    size_t push_constant_bytes;  /* GLSL */
    int preserves_nan;           /* GLSL: has the SignedZeroInfNanPreserve execution mode for f32 */
    int preserves_f64_nan;       /* GLSL: and for f64 */
    int folds_zero_products;     /* GLSL: takes x * 0 to be 0 even for a NaN, as lavapipe does */
    int rounds_f16_to_even;      /* GLSL: has f16 arithmetic, and the RoundingModeRTE execution mode for it */
} gpucore_lang_device;

/* Devices with one key get one translation. */
GPUCORE_INTERNAL void gpucore_lang_device_key(const gpucore_lang_device *device, gpucore_text *key);

/* The #define lines that tell the built-in definitions about the device and the launch. */
struct gpucore_compiler;
GPUCORE_INTERNAL const char *gpucore_target_macros(struct gpucore_compiler *c);

#endif
