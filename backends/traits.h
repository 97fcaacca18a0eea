/* What the choosers and the templates may ask of a device, beyond its public description. */
#ifndef GPUCORE_BACKENDS_TRAITS_H
#define GPUCORE_BACKENDS_TRAITS_H

#include <string.h>

#include "src/lang/lang.h"

/* A matrix product that the device offers, summed in f32 or i32. All zero where there is none. */
typedef struct gpucore_matrix_shape {
    int m, n, k;
} gpucore_matrix_shape;

typedef struct gpucore_matrix_units {
    gpucore_matrix_shape subgroup;  /* VK_KHR_cooperative_matrix: the shape nearest to 16 x 16 x 16 */
    gpucore_matrix_shape workgroup; /* VK_NV_cooperative_matrix2, 128 or 256 threads: extents are multiples of these */
} gpucore_matrix_units;

/* DLPack's kinds of memory. */
enum {
    GPUCORE_kDLCPU = 1,
    GPUCORE_kDLCUDA = 2,
    GPUCORE_kDLCUDAHost = 3,
    GPUCORE_kDLOpenCL = 4,
    GPUCORE_kDLVulkan = 7,
    GPUCORE_kDLROCM = 10,
    GPUCORE_kDLROCMHost = 11,
    GPUCORE_kDLCUDAManaged = 13
};

typedef struct gpucore_device_traits {
    gpucore_lang_device language;
    int ptx_level;       /* 80 for sm_80, and so on; 0 if kernels can't hold inline PTX. At 90, sm_90a's too */
    int has_clusters;    /* launches can group blocks into clusters */
    int launches_slowly; /* the gap between two kernels is about twice the usual */
    int copies_words;    /* cp.async of 4 bytes is sound; a kernel that used it gave wrong sums under NVIDIA's OpenCL */
    char amd_target[16]; /* "gfx942" and so on, under HIP on AMD; else empty */
    int wave_size;       /* threads that run in step; 1 if unknown */
    size_t shared_bytes; /* the most that a template may use, which may exceed what the driver advertises */
    size_t unit_shared_bytes; /* for all of a compute unit's blocks, where that is known to be more; else 0 */
    gpucore_matrix_units f16, bf16, i8;
    int dlpack_type;
    int runs_nothing; /* tests/cards sets it on a driver that only compiles, which no self-check could pass */
} gpucore_device_traits;

/* 9 for AMD's MFMA, 11 or 12 for its two layouts of WMMA, and 0 for any other device. The names are narrow, because a
 * family's other members have other instructions. */
static inline int gpucore_amd_matrix_generation(const gpucore_device_traits *traits) {
    const char *target = traits->amd_target;
    if (strcmp(target, "gfx90a") == 0 || strcmp(target, "gfx942") == 0) return 9;
    if (strncmp(target, "gfx110", 6) == 0 || strncmp(target, "gfx115", 6) == 0) return 11;
    return strncmp(target, "gfx120", 6) == 0 ? 12 : 0;
}

#endif
