/* Kernels in the backend's own language. Each adds `range.step * FACTOR` to the first `range.count` values. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"
#include "scratch_folder.h"

typedef struct native {
    gpucore_language language;
    const char *entry, *source;
    const char *mistake_on_line_3;
} native;

static const native cuda = {
    GPUCORE_LANGUAGE_CUDA, "mine::add<int>",
    "struct Range { int count, step; __device__ bool holds(int i) const { return i < count; } };\n"
    "namespace mine { template <typename T> __global__ void add(T *x, Range range) {\n"
    "    auto grown = [&](T value) { return value + range.step * FACTOR; };\n"
    "    if (range.holds(threadIdx.x)) x[threadIdx.x] = grown(x[threadIdx.x]);\n"
    "} }\n",
    "namespace mine {\ntemplate <typename T> __global__ void add(T *x, int2) {\n    *x = oops;\n} }\n"};

static const native opencl = {
    GPUCORE_LANGUAGE_OPENCL, "add",
    "typedef struct { int count, step; } Range;\n"
    "__kernel void add(__global int *x, Range range, __local int *scratch) {\n"
    "    scratch[get_local_id(0)] = range.step * FACTOR;\n"
    "    if (get_global_id(0) < range.count) x[get_global_id(0)] += scratch[get_local_id(0)];\n"
    "}\n",
    "\n__kernel void add(__global int *x) {\n    *x = oops;\n}\n"};

static const native glsl = {
    GPUCORE_LANGUAGE_GLSL, "main",
    "#version 460\n"
    "#extension GL_EXT_buffer_reference : require\n"
    "layout(local_size_x_id = 0) in;\n"
    "layout(buffer_reference, buffer_reference_align = 4) buffer Ints { int at[]; };\n"
    "layout(push_constant) uniform Arguments { Ints x; int count, step; };\n"
    "void main() { if (gl_GlobalInvocationID.x < count) x.at[gl_GlobalInvocationID.x] += step * FACTOR; }\n",
    "#version 460\nvoid main() {\n    int x = oops;\n}\n"};

static const char *const defines[] = {"FACTOR=10", NULL};

static int backend_is(const char *name) { return strcmp(gpucore_device_describe(device)->backend, name) == 0; }

static const native *own(void) {
    if (backend_is("vulkan")) return &glsl;
    return backend_is("opencl") ? &opencl : &cuda;
}

static gpucore_kernel_options own_options(void) {
    return (gpucore_kernel_options){.file_name = "mine.txt",
                                    .defines = defines,
                                    .language = own()->language,
                                    .signature = "struct Range { int count, step; }; int *x, Range range"};
}

static void a_native_kernel_runs_with_checked_arguments(void **state) {
    (void)state;
    enum { OFFSET = 1024 }; /* elements, aligned for any OpenCL device */
    int values[OFFSET + 4] = {0};
    const int range[] = {3, 2}, expected[] = {0, 20, 20, 20, 0};
    gpucore_buffer *x = upload(values, sizeof values);
    gpucore_kernel_options options = own_options();
    gpucore_grid grid = {{1}, {4}, 16};
    gpucore_arg args[] = {gpucore_arg_buffer(x, OFFSET * sizeof(int)), gpucore_arg_struct(range, sizeof range)};
    gpucore_kernel *kernel = NULL;
    assert_ok(gpucore_kernel_create(device, own()->source, own()->entry, &options, &kernel));
    gpucore_kernel_destroy(kernel);
    assert_ok(gpucore_kernel_create(device, own()->source, own()->entry, &options, &kernel)); /* from the cache */
    assert_ok(gpucore_launch(queue, kernel, &grid, args, 2));
    args[1] = gpucore_arg_int(3);
    assert_refused(gpucore_launch(queue, kernel, &grid, args, 2), GPUCORE_ERROR_INVALID, "for `range`");
    assert_ok(gpucore_read(queue, x, 0, values, sizeof values));
    assert_memory_equal(values + OFFSET - 1, expected, sizeof expected);
}

static void the_compiler_s_errors_name_the_user_s_line(void **state) {
    (void)state;
    gpucore_kernel_options options = own_options();
    gpucore_kernel *kernel = NULL;
    assert_refused(gpucore_kernel_create(device, own()->mistake_on_line_3, own()->entry, &options, &kernel),
                   GPUCORE_ERROR_COMPILE, "oops");
    if (!strstr(gpucore_last_error(), "mine.txt(3)") && !strstr(gpucore_last_error(), "mine.txt:3"))
        fail_msg("%s", gpucore_last_error());
    assert_refused(gpucore_kernel_create(device, own()->source, "absent", &options, &kernel), GPUCORE_ERROR_COMPILE,
                   "absent");
}

static void wrong_options_are_refused(void **state) {
    (void)state;
    const char *source = own()->source, *entry = own()->entry;
    gpucore_kernel *kernel = NULL;
    gpucore_kernel_options options = own_options();
    options.language = own() == &glsl ? GPUCORE_LANGUAGE_OPENCL : GPUCORE_LANGUAGE_GLSL;
    assert_refused(gpucore_kernel_create(device, source, entry, &options, &kernel), GPUCORE_ERROR_UNSUPPORTED,
                   "needs a");
    options.language = GPUCORE_LANGUAGE_PORTABLE;
    assert_refused(gpucore_kernel_create(device, source, entry, &options, &kernel), GPUCORE_ERROR_INVALID,
                   "`language`");
    options = own_options();
    options.signature = NULL;
    assert_refused(gpucore_kernel_create(device, source, entry, &options, &kernel), GPUCORE_ERROR_INVALID,
                   "`signature`");
    options.signature = "flaot *x";
    assert_refused(gpucore_kernel_create(device, source, entry, &options, &kernel), GPUCORE_ERROR_COMPILE, "flaot");
}

/* The right one is cached by now, which must not excuse these. */
static void a_signature_that_is_not_the_kernel_s_is_refused(void **state) {
    (void)state;
    const char *const wrong[] = {
        "int *x",
        "int *x, int2 range, int extra",
        "int2 range, int *x",
        "long x, int2 range",
        "int *x, int range",
        "int *x, float *range, float *more",
    };
    gpucore_kernel_options options = own_options();
    gpucore_kernel *kernel = NULL;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        options.signature = wrong[i];
        assert_refused(gpucore_kernel_create(device, own()->source, own()->entry, &options, &kernel),
                       GPUCORE_ERROR_INVALID, "`signature`");
    }
}

static void a_scalar_s_size_and_kind_count_but_not_its_name_or_sign(void **state) {
    (void)state;
    const char *source = "typedef float real; __global__ void add(real by, unsigned count) {}";
    if (own() == &opencl) source = "typedef float real; __kernel void add(real by, uint count) {}";
    if (own() == &glsl)
        source = "#version 460\nlayout(push_constant) uniform A { float by; uint count; };\nvoid main() {}";
    const char *entry = own() == &glsl ? "main" : "add";
    const char *const wrong[][2] = {{"int by, int count", "`by` (int)"},
                                    {"float by, float count", "`count` (float)"},
                                    {"double by, int count", "`by` (double)"},
                                    {"float by, short count", "`count` (short)"}};
    gpucore_kernel_options options = {.language = own()->language, .signature = "float scale, int n"};
    gpucore_kernel *kernel = NULL;
    assert_ok(gpucore_kernel_create(device, source, entry, &options, &kernel));
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        options.signature = wrong[i][0];
        assert_refused(gpucore_kernel_create(device, source, entry, &options, &kernel), GPUCORE_ERROR_INVALID,
                       wrong[i][1]);
    }
}

static void a_shader_s_addresses_arrays_and_shared_memory_are_read(void **state) {
    (void)state;
    if (own() != &glsl) skip_because("it is for Vulkan");
    const char *source = "#version 460\n"
                         "struct Pair { float at[2]; };\n"
                         "layout(push_constant) uniform A { uvec2 x; Pair pairs[2]; bool flag; };\n"
                         "shared vec4 tile[ROWS][4];\n"
                         "void main() { if (flag) tile[x.x][x.y] = vec4(pairs[1].at[1]); }\n";
    gpucore_kernel_options options = {.defines = (const char *[]){"ROWS=8", NULL},
                                      .language = GPUCORE_LANGUAGE_GLSL,
                                      .signature = "struct S { float at[4]; }; int *x, S pairs, bool flag"};
    gpucore_kernel *kernel = NULL;
    assert_ok(gpucore_kernel_create(device, source, "main", &options, &kernel));
    assert_int_equal(gpucore_kernel_describe(kernel)->static_shared_bytes, 8 * 4 * 16);
    options.defines = (const char *[]){"ROWS=100000", NULL};
    assert_refused(gpucore_kernel_create(device, source, "main", &options, &kernel), GPUCORE_ERROR_UNSUPPORTED,
                   "6400000 bytes of shared");
    options.signature = "struct S { float at[3]; }; int *x, S pairs, bool flag";
    assert_refused(gpucore_kernel_create(device, source, "main", &options, &kernel), GPUCORE_ERROR_INVALID,
                   "`signature`");
}

static void cuda_and_hip_take_headers(void **state) {
    (void)state;
    if (own() != &cuda) skip_because("it is for CUDA and HIP");
    const gpucore_header headers[] = {{"answer.h", "#define ANSWER 42\n"}, {NULL, NULL}};
    gpucore_kernel_options options = {.headers = headers, .language = GPUCORE_LANGUAGE_CUDA, .signature = "int *x"};
    gpucore_kernel *kernel = NULL;
    int value = 0;
    gpucore_buffer *x = upload(&value, sizeof value);
    gpucore_arg arg = gpucore_arg_buffer(x, 0);
    assert_ok(gpucore_kernel_create(device, "#include \"answer.h\"\n__global__ void k(int *x) { *x = ANSWER; }", "k",
                                    &options, &kernel));
    assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {1}, 0}, &arg, 1));
    assert_ok(gpucore_read(queue, x, 0, &value, sizeof value));
    assert_int_equal(value, 42);
}

static void a_header_that_changes_on_disk_is_read_again(void **state) {
    if (own() == &glsl) skip_because("GLSL includes no files");
    char path[512], source[1024];
    snprintf(path, sizeof path, "%s/answer.h", (const char *)*state);
    snprintf(source, sizeof source, "# include \"%s\"\n%s int *x) { *x = ANSWER; }", path,
             own() == &cuda ? "__global__ void k(" : "__kernel void k(__global");
    const gpucore_kernel_options options = {.language = own()->language, .signature = "int *x"};
    for (int answer = 1; answer <= 2; answer++) {
        FILE *header = fopen(path, "w");
        assert_true(header && fprintf(header, "#define ANSWER %d\n", answer) > 0 && fclose(header) == 0);
        gpucore_kernel *kernel = NULL;
        int value = 0;
        gpucore_buffer *x = upload(&value, sizeof value);
        gpucore_arg arg = gpucore_arg_buffer(x, 0);
        assert_ok(gpucore_kernel_create(device, source, "k", &options, &kernel));
        assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {1}, 0}, &arg, 1));
        assert_ok(gpucore_read(queue, x, 0, &value, sizeof value));
        assert_int_equal(value, answer);
    }
}

/* Stores 42 through its one pointer, in blocks of 2 threads. */
static const uint32_t spirv[] = {
    // clang-format off
    0x07230203, 0x10500, 0, 16, 0,
    0x20011, 1, 0x20011, 5347,         /* OpCapability Shader, PhysicalStorageBufferAddresses */
    0x3000e, 5348, 1,                  /* OpMemoryModel PhysicalStorageBuffer64 GLSL450 */
    0x5000f, 5, 1, 0x747570, 2,        /* OpEntryPoint GLCompute %1 "put" %2 */
    0x60010, 1, 17, 2, 1, 1,           /* OpExecutionMode %1 LocalSize 2 1 1 */
    0x30047, 7, 2,                     /* OpDecorate %7 Block */
    0x50048, 7, 0, 35, 0,              /* OpMemberDecorate %7 0 Offset 0 */
    0x20013, 3, 0x30021, 4, 3,         /* %3 = void, %4 = void() */
    0x40015, 5, 32, 1,                 /* %5 = int */
    0x40020, 6, 5349, 5,               /* %6 = int *, a device address */
    0x3001e, 7, 6,                     /* %7 = struct { int * } */
    0x40020, 8, 9, 7, 0x40020, 9, 9, 6, /* %8 and %9 point to %7 and %6 in the push constants */
    0x4002b, 5, 10, 0, 0x4002b, 5, 11, 42, /* %10 = 0, %11 = 42 */
    0x4003b, 8, 2, 9,                  /* %2 = the push constants */
    0x50036, 3, 1, 0, 4, 0x200f8, 12,  /* OpFunction %1, OpLabel */
    0x50041, 9, 13, 2, 10,             /* %13 = OpAccessChain %2 0 */
    0x4003d, 6, 14, 13,                /* %14 = OpLoad %13 */
    0x5003e, 14, 11, 2, 4,             /* OpStore %14 42 Aligned 4 */
    0x100fd, 0x10038                   /* OpReturn, OpFunctionEnd */
    // clang-format on
};

static void vulkan_takes_spirv_and_refuses_what_would_crash(void **state) {
    (void)state;
    if (own() != &glsl) skip_because("it is for Vulkan");
    const char *source = (const char *)spirv;
    gpucore_kernel_options options = {
        .language = GPUCORE_LANGUAGE_SPIRV, .signature = "int *x", .source_bytes = sizeof spirv};
    gpucore_kernel *kernel = NULL;
    int value = 0;
    gpucore_buffer *x = upload(&value, sizeof value);
    gpucore_arg arg = gpucore_arg_buffer(x, 0);
    assert_ok(gpucore_kernel_create(device, source, "put", &options, &kernel));
    assert_refused(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {1}, 0}, &arg, 1), GPUCORE_ERROR_INVALID,
                   "local size is 2");
    assert_ok(gpucore_launch(queue, kernel, &(gpucore_grid){{1}, {2}, 0}, &arg, 1));
    assert_ok(gpucore_read(queue, x, 0, &value, sizeof value));
    assert_int_equal(value, 42);

    for (options.source_bytes = 24; options.source_bytes < sizeof spirv; options.source_bytes += 4)
        assert_refused(gpucore_kernel_create(device, source, "put", &options, &kernel), GPUCORE_ERROR_COMPILE,
                       "cut short");
    options.source_bytes = 40;
    assert_refused(gpucore_kernel_create(device, glsl.source, "main", &options, &kernel), GPUCORE_ERROR_COMPILE,
                   "not SPIR-V");
    options.language = GPUCORE_LANGUAGE_GLSL;
    const char *bound = "#version 460\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = 1; }\n";
    assert_refused(gpucore_kernel_create(device, bound, "main", &options, &kernel), GPUCORE_ERROR_COMPILE, "binding");
}

/* An offset takes a sub-buffer, which can be neither empty nor part of another. */
static void opencl_s_offsets_meet_the_limits_of_sub_buffers(void **state) {
    (void)state;
    if (!backend_is("opencl")) skip_because("it is for OpenCL");
    enum { BYTES = 8192, READ_WRITE = 1, REGION = 0x1220 };
    static const int zeros[BYTES / sizeof(int)], no_range[2];
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    void *(*create_sub_buffer)(void *parent, uint64_t flags, uint32_t type, const size_t *region, int32_t *error);
    int32_t (*release)(void *buffer);
    if (!loader) skip_because("the loader has another name here");
    *(void **)&create_sub_buffer = dlsym(loader, "clCreateSubBuffer");
    *(void **)&release = dlsym(loader, "clReleaseMemObject");

    gpucore_kernel_options options = own_options();
    gpucore_kernel *kernel = NULL;
    gpucore_buffer *x = upload(zeros, BYTES), *part = NULL;
    gpucore_grid grid = {{1}, {4}, 16};
    gpucore_arg args[] = {gpucore_arg_buffer(x, BYTES), gpucore_arg_struct(no_range, sizeof no_range)};
    assert_ok(gpucore_kernel_create(device, own()->source, own()->entry, &options, &kernel));
    assert_ok(gpucore_launch(queue, kernel, &grid, args, 2));

    gpucore_native_buffer native = gpucore_buffer_native(x);
    native.handle = create_sub_buffer(native.handle, READ_WRITE, REGION, (const size_t[]){0, BYTES}, NULL);
    assert_ok(gpucore_buffer_adopt(device, &native, BYTES, &part));
    assert_refused(gpucore_copy(queue, x, 4, part, 0, 8), GPUCORE_ERROR_INVALID, "share memory");
    args[0] = gpucore_arg_buffer(part, BYTES / 2);
    assert_refused(gpucore_launch(queue, kernel, &grid, args, 2), GPUCORE_ERROR_UNSUPPORTED, "adopt its parent");
    assert_ok(gpucore_queue_wait(queue));
    gpucore_buffer_destroy(part);
    release(native.handle);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_native_kernel_runs_with_checked_arguments),
        cmocka_unit_test(opencl_s_offsets_meet_the_limits_of_sub_buffers),
        cmocka_unit_test(the_compiler_s_errors_name_the_user_s_line),
        cmocka_unit_test(wrong_options_are_refused),
        cmocka_unit_test(a_signature_that_is_not_the_kernel_s_is_refused),
        cmocka_unit_test(a_scalar_s_size_and_kind_count_but_not_its_name_or_sign),
        cmocka_unit_test(a_shader_s_addresses_arrays_and_shared_memory_are_read),
        cmocka_unit_test(cuda_and_hip_take_headers),
        test_in_folder(a_header_that_changes_on_disk_is_read_again),
        cmocka_unit_test(vulkan_takes_spirv_and_refuses_what_would_crash),
    };
    return RUN_ON_DEVICE("runtime_native", tests);
}
