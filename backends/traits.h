/* What the choosers and the templates may ask of a device, beyond its public description. */
#ifndef GPUCORE_BACKENDS_TRAITS_H
#define GPUCORE_BACKENDS_TRAITS_H

#include "src/lang/lang.h"

/* A matrix product that the device offers, summed in f32. All zero where there is none. */
typedef struct gpucore_matrix_shape {
    int rows, columns, depth;
} gpucore_matrix_shape;

typedef struct gpucore_matrix_units {
    gpucore_matrix_shape subgroup;  /* VK_KHR_cooperative_matrix: the shape nearest to 16 x 16 x 16 */
    gpucore_matrix_shape workgroup; /* VK_NV_cooperative_matrix2, 256 threads: extents are multiples of these */
} gpucore_matrix_units;

typedef struct gpucore_device_traits {
    gpucore_lang_device language;
    int ptx_level;       /* 80 for sm_80, and so on; 0 if kernels can't hold inline PTX. At 90, sm_90a's too */
    char amd_target[16]; /* "gfx942" and so on, under HIP on AMD; else empty */
    int wave_size;       /* threads that run in step; 1 if unknown */
    size_t shared_bytes; /* the most that a template may use, which may exceed what the driver advertises */
    gpucore_matrix_units f16, bf16;
} gpucore_device_traits;

#endif
