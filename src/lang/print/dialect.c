/* The rows of the table. half and bf16 are plain bits everywhere. So is bool in OpenCL, whose own has no set size. */
#include "src/lang/print/print.h"

/* What CUDA, HIP and OpenCL C share. */
static gpucore_dialect gpucore_c_dialect(void) {
    gpucore_dialect d;
    memset(&d, 0, sizeof d);
    d.print_module = gpucore_print_c_module;
    d.shared_space = d.global_space = d.double_suffix = d.f64_line = d.atomics_64_line = "";
    d.empty_struct_member = "char nothing";
    d.has_attributes = 1;
    d.unroll_fully = "_Pragma(\"unroll\")";
    d.unroll_never = "_Pragma(\"unroll 1\")";
    d.unroll_form = "_Pragma(\"unroll %d\")";
    d.mask_qualifier = "volatile ";
    return d;
}

static gpucore_dialect gpucore_cuda_dialect(void) {
    static const char *const scalars[] = {
        "void",  "bool",     "signed char", "unsigned char",      "short",          "unsigned short",
        "int",   "unsigned", "long long",   "unsigned long long", "unsigned short", "unsigned short",
        "float", "double",   "void"};
    gpucore_dialect d = gpucore_c_dialect();
    d.scalars = scalars;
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

static const char *gpucore_opencl_saturating(gpucore_printer *p, const gpucore_lang_type *from,
                                             const gpucore_lang_type *to) {
    (void)from;
    return gpucore_spell(p->compiler, "convert_%s_sat", gpucore_print_type(p, to, NULL));
}

static gpucore_dialect gpucore_opencl_dialect(void) {
    static const char *const scalars[] = {"void", "uchar", "char",   "uchar",  "short", "ushort", "int", "uint",
                                          "long", "ulong", "ushort", "ushort", "float", "double", "void"};
    gpucore_dialect d = gpucore_c_dialect();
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
    d.saturating = gpucore_opencl_saturating;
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

static gpucore_dialect gpucore_glsl_dialect(void) {
    static const char *const scalars[] = {"void",     "bool",     "int8_t", "uint8_t", "int16_t",
                                          "uint16_t", "int",      "uint",   "int64_t", "uint64_t",
                                          "uint16_t", "uint16_t", "float",  "double",  "void"};
    static const char *const vectors[] = {"",     "vec",    "i8vec",  "u8vec",  "i16vec", "u16vec", "ivec",
                                          "uvec", "i64vec", "u64vec", "u16vec", "u16vec", "vec",    "dvec"};
    gpucore_dialect d;
    memset(&d, 0, sizeof d);
    d.print_module = gpucore_print_glsl_module;
    d.scalars = scalars;
    d.vector_prefixes = vectors;
    d.empty_struct_member = "int nothing";
    d.long_suffix = "l";
    d.double_suffix = "lf";
    d.float_bits_form = "uintBitsToFloat(%lluu)";
    d.double_bits_form = "uint64BitsToDouble(%lluul)";
    d.casts_by_call = d.has_only_constructors = 1;
    d.aggregate_form = d.vector_form = "%s(%s)";
    d.no_parts = "0";
    d.saturating = gpucore_glsl_saturating;
    d.regroups_floats = d.lacks_signed_remainder = d.lacks_wide_indices = 1;
    d.unroll_fully = d.unroll_form = "[[unroll]]";
    d.unroll_never = "[[dont_unroll]]";
    d.mask_qualifier = d.function_qualifiers = d.inlined_qualifiers = d.no_parameters = "";
    return d;
}

GPUCORE_INTERNAL gpucore_dialect gpucore_dialect_of(gpucore_lang_target target) {
    switch (target) {
    case GPUCORE_LANG_CUDA: return gpucore_cuda_dialect();
    case GPUCORE_LANG_HIP: return gpucore_hip_dialect();
    case GPUCORE_LANG_OPENCL: return gpucore_opencl_dialect();
    case GPUCORE_LANG_GLSL:
    case GPUCORE_LANG_SPIRV: break;
    }
    return gpucore_glsl_dialect();
}
