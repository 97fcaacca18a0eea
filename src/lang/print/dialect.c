/* The rows of the table. half and bf16 are plain bits everywhere. So is bool in OpenCL, whose own has no set size. */
#include "src/lang/print/print.h"

static gpucore_dialect gpucore_cuda_dialect(void) {
    static const char *const scalars[] = {
        "void",  "bool",     "signed char", "unsigned char",      "short",          "unsigned short",
        "int",   "unsigned", "long long",   "unsigned long long", "unsigned short", "unsigned short",
        "float", "double",   "void"};
    gpucore_dialect d;
    memset(&d, 0, sizeof d);
    d.scalars = scalars;
    d.shared_space = d.global_space = d.f64_line = d.atomics_64_line = "";
    d.restricted = "__restrict__";
    d.long_suffix = "ll";
    d.float_bits_form = "__uint_as_float(%lluu)";
    d.double_bits_form = "__longlong_as_double((long long)%lluull)";
    d.aggregate_form = "%s{%s}";
    d.no_parts = d.no_parameters = "";
    d.shared_address_form = "(unsigned)__cvta_generic_to_shared(%s)";
    d.function_qualifiers = "static __device__ ";
    d.inlined_qualifiers = "static __device__ __forceinline__ ";
    d.shared_qualifiers = "static __shared__";
    d.dynamic_shared_qualifiers = "extern __shared__";
    d.kernel_qualifiers = "extern \"C\" __global__ void";
    d.kernel_result = "";
    d.fixed_threads_form = d.most_threads_form = " __launch_bounds__(%d)";
    d.least_blocks_form = " __launch_bounds__(%d, %d)";
    d.cluster_form = " __cluster_dims__(%d, 1, 1)";
    return d;
}

static gpucore_dialect gpucore_hip_dialect(void) {
    gpucore_dialect d = gpucore_cuda_dialect();
    d.needs_may_alias = 1;
    /* hiprtc would make a constant of the aggregate, and end the process on finding a shared address in it. */
    d.shared_part_form = "((void)__builtin_amdgcn_workitem_id_x(), %s)";
    d.least_blocks_form = NULL; /* its second bound counts something else */
    d.cluster_form = NULL;
    return d;
}

static gpucore_dialect gpucore_opencl_dialect(void) {
    static const char *const scalars[] = {"void", "uchar", "char",   "uchar",  "short", "ushort", "int", "uint",
                                          "long", "ulong", "ushort", "ushort", "float", "double", "void"};
    gpucore_dialect d;
    memset(&d, 0, sizeof d);
    d.scalars = d.vector_prefixes = scalars;
    d.shared_space = "__local ";
    d.global_space = "__global ";
    d.restricted = "restrict";
    d.typedefs_structs = d.needs_may_alias = 1;
    d.long_suffix = "l";
    d.float_bits_form = "as_float(%lluu)";
    d.double_bits_form = "as_double(%lluul)";
    d.aggregate_form = "((%s){%s})";
    d.vector_form = "((%s)(%s))";
    d.no_parts = "0";
    d.shared_address_form = "(uint)(size_t)(%s)";
    d.saturating_form = "convert_%s_sat(%s)";
    d.lacks_lane_addresses = 1;
    d.function_qualifiers = "";
    d.inlined_qualifiers = "__attribute__((always_inline)) ";
    d.must_inline_barriers = 1;
    d.no_parameters = "void";
    d.shared_qualifiers = "__local";
    d.kernel_qualifiers = "__kernel";
    d.fixed_threads_form = " __attribute__((reqd_work_group_size(%d, 1, 1)))";
    d.kernel_result = " void";
    d.takes_buffers = 1;
    d.f64_line = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    d.atomics_64_line = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
    return d;
}

GPUCORE_INTERNAL gpucore_dialect gpucore_dialect_of(gpucore_lang_target target) {
    if (target == GPUCORE_LANG_OPENCL) return gpucore_opencl_dialect();
    return target == GPUCORE_LANG_HIP ? gpucore_hip_dialect() : gpucore_cuda_dialect();
}
