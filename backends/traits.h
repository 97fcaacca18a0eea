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
    int xmx_lanes;       /* of the subgroups that Intel's matrix units take under OpenCL; 0 if there are none */
    int wave_size;       /* threads that run in step; 1 if unknown */
    size_t shared_bytes; /* the most that a template may use, which may exceed what the driver advertises */
    size_t unit_shared_bytes; /* for all of a compute unit's blocks, where that is known to be more; else 0 */
    gpucore_matrix_units f16, bf16, i8;
    int dlpack_type;
    int runs_nothing; /* tests/cards sets it on a driver that only compiles, which no self-check could pass */
} gpucore_device_traits;

static inline int gpucore_amd_target_is(const gpucore_device_traits *traits, const char *start) {
    return strncmp(traits->amd_target, start, strlen(start)) == 0;
}

/* 1 to 3 for the MFMA of those generations of CDNA, 11 or 12 for the two layouts of WMMA, and 0 for any other device.
 * The names are narrow, because a family's other members have other instructions. CDNA 4 has all of CDNA 3's. */
static inline int gpucore_amd_matrix_generation(const gpucore_device_traits *traits) {
    if (!traits->amd_target[0]) return 0;
    if (gpucore_amd_target_is(traits, "gfx908")) return 1;
    if (gpucore_amd_target_is(traits, "gfx90a")) return 2;
    if (gpucore_amd_target_is(traits, "gfx94") || gpucore_amd_target_is(traits, "gfx950")) return 3;
    if (gpucore_amd_target_is(traits, "gfx110") || gpucore_amd_target_is(traits, "gfx115")) return 11;
    return gpucore_amd_target_is(traits, "gfx120") ? 12 : 0;
}

/* Which form of its instructions a matrix engine takes. */
static inline int gpucore_matrix_generation(const gpucore_device_traits *traits) {
    return traits->ptx_level ? traits->ptx_level : gpucore_amd_matrix_generation(traits);
}

/* For a device whose amd_target or ptx_level is set. Of AMD's, only those without matrix units need them. */
static inline void gpucore_find_dot_products(gpucore_device_traits *traits) {
    static const char targets[][8] = {"gfx906", "gfx1011", "gfx1012", "gfx103"};
    for (size_t i = 0; i < sizeof targets / sizeof targets[0]; i++)
        if (gpucore_amd_target_is(traits, targets[i])) traits->language.has_f16_dot = 1;
    traits->language.has_integer_dot = traits->language.has_f16_dot || traits->ptx_level >= 61;
}

#endif
