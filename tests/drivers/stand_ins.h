/* What a test sets and sees in the stand-ins for CUDA's driver, AMD's HIP runtime, NVRTC, hiprtc, OpenCL and Vulkan.
 *
 * Each has its real library's soname, so gpucore finds it, and no other, once it is loaded: by dlopen, or by
 * LD_PRELOAD. $FAKE_GPU_VERSION and $FAKE_RTC_VERSION then set the two `version` fields.
 *
 * CUDA and HIP have two devices, whose memory is the host's. Copies, fills and graphs work. The only kernel that runs
 * is FAKE_ADD_ONE, or any source with that name in it; others load and launch, and do nothing. */
#ifndef TESTS_DRIVERS_STAND_INS_H
#define TESTS_DRIVERS_STAND_INS_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define FAKE_ADD_ONE "__global__ void add_one(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }"
#define FAKE_AMD_ARCHITECTURE "gfx90a:sramecc+:xnack-"

/* Exported as fake_gpu_state. */
typedef struct fake_gpu {
    /* The test sets these. */
    int version;         /* as the driver reports it: 12040 is CUDA 12.4, and 60200000 is ROCm 6.2 */
    int architecture;    /* CUDA: 80 is sm_80 */
    size_t memory_bytes; /* of each device */
    int are_peers, is_busy;
    int load_error;             /* the next module that is loaded gives it */
    int fault;                  /* every call on a device gives it, as after a kernel's illegal address */
    const char *amd_targets[2]; /* HIP: of each device, in place of FAKE_AMD_ARCHITECTURE */
    int compute_units[2];       /* likewise, in place of 104 */
    int alarm_parameter;        /* if not 0, a launch stores 1 through this parameter, as a failed assert does */

    int live_objects;
    int misuses; /* calls of the wrong version, with no context or another's, or on what doesn't exist */
    int reaches_peer[2], device_copies, launches, graph_launches;
    int launch_device;
    unsigned launch_shape[7]; /* blocks, threads, shared bytes */
    char loaded_format[8];    /* of the last module: "binary" or "ptx" */
} fake_gpu;

/* Exported as fake_rtc_state. */
typedef struct fake_rtc {
    int version; /* the test sets this: 12050 is 12.5 */
    int compiles, live_programs;
    int traps;          /* sources that could stop a wave, on which ROCm ends the process */
    char options[2048]; /* of the last compile, each followed by a space */
} fake_rtc;

typedef struct fake_opencl_device {
    const char *name, *vendor, *extensions;
    struct {
        unsigned property, value;
    } numbers[6]; /* any other is 2^20, but that memory isn't unified */
} fake_opencl_device;

/* Exported as fake_opencl_state. */
typedef struct fake_opencl {
    /* The test sets these. */
    double tick_nanoseconds; /* the unit of events' times */
    const char *platform;
    fake_opencl_device devices[2]; /* those with a name */

    int live_objects;
} fake_opencl;

/* Exported as fake_vulkan_state. */
typedef struct fake_vulkan {
    /* The test sets these. */
    int has_portability_enumeration, is_integrated;
    int fatal_submission; /* the device is lost from this one on, counting from 1 */
    unsigned most_allocations;
    const char *moltenvk_version; /* NULL for another driver */
    size_t local_heap_bytes;
    unsigned vendor;
    int has_matrices; /* and subgroups of 32 */
    int refuses_device;

    int instances, loads; /* the driver is loaded for a first instance, and fails after 30 loads */
    size_t heap_usage[2];
    unsigned instance_flags, instance_extensions, allocations;
    int submissions, most_dispatches; /* in one submission */
    int misuses;
} fake_vulkan;

/* Loads a stand-in, and gives one of its symbols. */
static inline void *stand_in_symbol(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW), *symbol = library ? dlsym(library, name) : NULL;
    if (symbol) return symbol;
    fprintf(stderr, "%s\n", dlerror());
    exit(EXIT_FAILURE);
}

#endif
