/* What each vendor's compiler is told of a kernel. */
#include <stdio.h>
#include <string.h>

#include "backends/opencl/opencl.h"

/* An option that gives every kernel of the program an attribute. It may hold no space. */
#define GPUCORE_CL_ATTRIBUTE(text) " -D__kernel=__attribute__((" text "))__kernel"

/* OpenCL has no __launch_bounds__, so NVIDIA's compiler is told the registers that they leave a thread. */
static int gpucore_cl_register_limit(const gpucore_kernel_source *source) {
    const int registers_per_multiprocessor = 65536, most = 255, fewest = 24;
    int threads = source->program.max_threads ? source->program.max_threads : source->fixed_threads;
    if (!threads) return 0;
    int blocks = source->program.min_blocks ? source->program.min_blocks : 1;
    int limit = registers_per_multiprocessor / ((threads + 31) / 32 * 32) / blocks / 8 * 8;
    if (limit > most) return most;
    return limit < fewest ? fewest : limit;
}

static int gpucore_cl_is_intel(const gpucore_adapter *adapter) { return strncmp(adapter->driver, "Intel", 5) == 0; }

static int gpucore_cl_uses_subgroups(const gpucore_kernel_source *source) {
    return source->language == GPUCORE_LANGUAGE_PORTABLE && strstr(source->program.text, "get_max_sub_group_size()");
}

/* The templates that multiply tiles, and fill a thread's registers with them. */
static int gpucore_cl_holds_tiles(const gpucore_kernel_source *source) {
    return source->is_template && source->program.min_blocks && source->fixed_shared_bytes;
}

/* The size of subgroup that Intel's compiler must take, or 0 to leave it the choice. The wider it is, the fewer
 * registers a lane has. */
static int gpucore_cl_intel_subgroup_size(const gpucore_adapter *adapter, const gpucore_kernel_source *source) {
    if (!gpucore_cl_holds_tiles(source)) return gpucore_cl_uses_subgroups(source) ? 32 : 0;
    return strstr(source->program.text, "_matrix_mad_k") ? adapter->traits.xmx_lanes : 0;
}

static void gpucore_cl_write_vendor_s(const gpucore_adapter *adapter, const gpucore_kernel_source *source,
                                      char *options, size_t capacity) {
    if (adapter->traits.language.accepts_ptx) {
        int registers = gpucore_cl_register_limit(source);
        if (registers) snprintf(options, capacity, " -cl-nv-maxrregcount=%d", registers);
    } else if (gpucore_cl_is_intel(adapter)) {
        /* The GPUs that have XMX can give a thread twice the registers, and then run half as many. */
        const char *registers =
            gpucore_cl_holds_tiles(source) ? " -cl-intel-256-GRF-per-thread" : " -cl-intel-enable-auto-large-GRF-mode";
        int length = snprintf(options, capacity, "%s", adapter->traits.xmx_lanes ? registers : "");
        int lanes = gpucore_cl_intel_subgroup_size(adapter, source);
        if (lanes)
            snprintf(options + length, capacity - (size_t)length, GPUCORE_CL_ATTRIBUTE("intel_reqd_sub_group_size(%d)"),
                     lanes);
    } else if (strncmp(adapter->driver, "AMD ", 4) == 0 && source->language == GPUCORE_LANGUAGE_PORTABLE &&
               !source->fixed_threads) {
        /* Or it allows blocks of only 256. */
        int threads = source->program.max_threads ? source->program.max_threads : adapter->info.max_threads;
        snprintf(options, capacity, GPUCORE_CL_ATTRIBUTE("amdgpu_flat_work_group_size(1,%d)"), threads);
    }
}

GPUCORE_INTERNAL void gpucore_cl_write_options(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                               char options[GPUCORE_CL_OPTIONS_CAPACITY]) {
    const gpucore_adapter *adapter = device->adapter;
    const char *standard = "1.2";
    /* The others declare subgroups only from OpenCL C 2.0 on. */
    if (!gpucore_cl_is_intel(adapter) && gpucore_cl_uses_subgroups(source))
        standard = strncmp(adapter->toolchain, "OpenCL 2", 8) == 0 ? "2.0" : "3.0";
    int length = snprintf(options, GPUCORE_CL_OPTIONS_CAPACITY, "-w -cl-std=CL%s%s%s", standard,
                          source->language == GPUCORE_LANGUAGE_PORTABLE ? "" : " -cl-kernel-arg-info",
                          device->divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    gpucore_cl_write_vendor_s(adapter, source, options + length, (size_t)(GPUCORE_CL_OPTIONS_CAPACITY - length));
}
