/* Launches: arguments of every kind, grids, shared and constant memory, and what is refused. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const gpucore_grid one_thread = {{1}, {1}, 0};

static gpucore_kernel *build(const char *source) {
    gpucore_kernel *kernel = NULL;
    assert_ok(gpucore_kernel_create(device, source, "k", NULL, &kernel));
    return kernel;
}

static gpucore_buffer *zeros(size_t size) {
    gpucore_buffer *buffer = NULL;
    assert_ok(gpucore_buffer_create(device, size, &buffer));
    assert_ok(gpucore_fill(queue, buffer, 0, size, "", 1));
    return buffer;
}

static void assert_holds(gpucore_buffer *buffer, const void *expected, size_t size) {
    void *actual = malloc(size);
    assert_ok(gpucore_read(queue, buffer, 0, actual, size));
    assert_memory_equal(actual, expected, size);
    free(actual);
}

static void integers_arrive_at_their_extremes(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("__global__ void k(signed char a, long long *out, unsigned short b, bool c, int d,\n"
                                   "                  unsigned char e, long long f, unsigned g, short h) {\n"
                                   "    out[0] = a; out[1] = b; out[2] = c; out[3] = d;\n"
                                   "    out[4] = e; out[5] = f; out[6] = g; out[7] = h;\n"
                                   "}\n");
    const int64_t v[] = {INT8_MIN, UINT16_MAX, 1, INT32_MIN, UINT8_MAX, INT64_MIN, UINT32_MAX, INT16_MAX};
    gpucore_buffer *out = zeros(sizeof v);
    gpucore_arg args[9] = {gpucore_arg_int(v[0]), gpucore_arg_buffer(out, 0)};
    for (int i = 1; i < 8; i++) args[i + 1] = gpucore_arg_int(v[i]);
    assert_ok(gpucore_launch(queue, kernel, &one_thread, args, COUNT(args)));
    assert_holds(out, v, sizeof v);

    for (int i = 0; i < 9; i++) {
        if (i == 1) continue;
        int64_t extreme = v[i ? i - 1 : 0];
        gpucore_arg right = args[i];
        args[i] = extreme == INT64_MIN ? gpucore_arg_uint((uint64_t)INT64_MAX + 1)
                                       : gpucore_arg_int(extreme + (extreme < 0 ? -1 : 1));
        assert_refused(gpucore_launch(queue, kernel, &one_thread, args, COUNT(args)), GPUCORE_ERROR_INVALID,
                       "out of its range");
        args[i] = right;
    }
}

static void floats_are_rounded_to_their_parameters(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
                                   "__global__ void k(float *out, __half a, float b, __nv_bfloat16 c) {\n"
                                   "    out[0] = __half2float(a); out[1] = b; out[2] = __bfloat162float(c);\n"
                                   "}\n");
    const float expected[] = {2052, 0.1f, -256};
    gpucore_buffer *out = zeros(sizeof expected);
    gpucore_arg args[] = {gpucore_arg_buffer(out, 0), gpucore_arg_float(2051), gpucore_arg_float(0.1),
                          gpucore_arg_float(-257)};
    assert_ok(gpucore_launch(queue, kernel, &one_thread, args, COUNT(args)));
    assert_holds(out, expected, sizeof expected);
}

static void large_structs_arrive_in_every_queued_launch(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("struct Table { int values[200]; };\n"
                                   "__global__ void k(int at, Table table, int *out) {\n"
                                   "    out[at] = table.values[0] + table.values[199];\n"
                                   "}\n");
    int table[200] = {0}, expected[1200];
    gpucore_buffer *out = zeros(sizeof expected);
    for (int i = 0; i < 1200; i++) {
        table[0] = i;
        table[199] = 1000 * i;
        expected[i] = 1001 * i;
        gpucore_arg args[] = {gpucore_arg_int(i), gpucore_arg_struct(table, sizeof table), gpucore_arg_buffer(out, 0)};
        assert_ok(gpucore_launch(queue, kernel, &one_thread, args, COUNT(args)));
    }
    assert_holds(out, expected, sizeof expected);
}

static void pointers_take_offsets_and_null(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("__global__ void k(short *out, const int *absent) { *out = absent ? 1 : 7; }");
    const short expected[] = {0, 7, 0};
    gpucore_buffer *out = zeros(sizeof expected);
    gpucore_arg args[] = {gpucore_arg_buffer(out, 2), gpucore_arg_buffer(NULL, 0)};
    assert_ok(gpucore_launch(queue, kernel, &one_thread, args, COUNT(args)));
    assert_holds(out, expected, sizeof expected);
}

static void every_thread_of_every_grid_runs_once(void **state) {
    (void)state;
    gpucore_kernel *kernel = build(
        "__global__ void k(unsigned *out) {\n"
        "    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;\n"
        "    unsigned i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;\n"
        "    out[i] += i + gridDim.x;\n"
        "}\n");
    const gpucore_grid grids[] = {
        {{3, 2, 4}, {5, 3, 2}, 0}, {{70001, 2, 1}, {2, 1, 1}, 0}, {{2, 1, 1}, {128, 1, 1}, 0}};
    for (const gpucore_grid *grid = grids; grid < grids + COUNT(grids); grid++) {
        size_t count = 1;
        for (int axis = 0; axis < 3; axis++) count *= (size_t)(grid->blocks[axis] * grid->threads[axis]);
        uint32_t *expected = calloc(count + 1, sizeof *expected);
        for (size_t i = 0; i < count; i++) expected[i] = (uint32_t)(i + (size_t)grid->blocks[0]);
        gpucore_buffer *out = zeros((count + 1) * sizeof *expected);
        gpucore_arg arg = gpucore_arg_buffer(out, 0);
        gpucore_grid nothing = gpucore_grid_for(0, 64);
        assert_ok(gpucore_launch(queue, kernel, grid, &arg, 1));
        assert_ok(gpucore_launch(queue, kernel, &nothing, &arg, 1));
        assert_holds(out, expected, (count + 1) * sizeof *expected);
        free(expected);
    }
    assert_int_equal(gpucore_grid_for(129, 64).blocks[0], 3);
    assert_int_equal(gpucore_grid_for(INT64_MAX, 2).blocks[0], INT64_MAX / 2 + 1);
}

static void a_kernel_describes_itself_and_gets_its_largest_launch(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("__global__ void __launch_bounds__(128) k(int *out, int count, float unused) {\n"
                                   "    __shared__ int fixed[128];\n"
                                   "    extern __shared__ int rest[];\n"
                                   "    fixed[threadIdx.x] = threadIdx.x;\n"
                                   "    for (int i = threadIdx.x; i < count; i += blockDim.x) rest[i] = i;\n"
                                   "    __syncthreads();\n"
                                   "    if (threadIdx.x == 0) *out = rest[count - 1] + fixed[127];\n"
                                   "}\n");
    const gpucore_kernel_info *info = gpucore_kernel_describe(kernel);
    assert_string_equal(info->entry, "k");
    assert_int_equal(info->parameter_count, 3);
    assert_int_equal(info->max_threads, 128);
    assert_in_range(info->static_shared_bytes, 512, 1024);
    assert_string_equal(gpucore_kernel_parameter(kernel, 0)->type, "int *");
    assert_int_equal(gpucore_kernel_parameter(kernel, 0)->kind, GPUCORE_PARAMETER_BUFFER);
    assert_string_equal(gpucore_kernel_parameter(kernel, 1)->name, "count");
    assert_int_equal(gpucore_kernel_parameter(kernel, 2)->kind, GPUCORE_PARAMETER_FLOAT);
    assert_int_equal(gpucore_kernel_parameter(kernel, 2)->size, 4);
    assert_null(gpucore_kernel_parameter(kernel, 3));

    gpucore_grid grid = {{1}, {128}, info->max_dynamic_shared_bytes};
    int count = (int)(grid.shared_bytes / 4), expected = count - 1 + 127;
    gpucore_buffer *out = zeros(4);
    gpucore_arg args[] = {gpucore_arg_buffer(out, 0), gpucore_arg_int(count), gpucore_arg_float(0)};
    assert_ok(gpucore_launch(queue, kernel, &grid, args, COUNT(args)));
    assert_holds(out, &expected, sizeof expected);
    grid.shared_bytes++;
    assert_refused(gpucore_launch(queue, kernel, &grid, args, 3), GPUCORE_ERROR_UNSUPPORTED, "shared_bytes");
    grid = (gpucore_grid){{1}, {65, 2}, 0};
    assert_refused(gpucore_launch(queue, kernel, &grid, args, 3), GPUCORE_ERROR_INVALID, "__launch_bounds__");
}

static void constants_change_in_the_queue_s_order(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("__constant__ int offset = 100;\n"
                                   "__constant__ int weights[3];\n"
                                   "__global__ void k(int *out) { *out = offset + weights[1] * weights[2]; }\n");
    const int weights[] = {2, 3}, offset = 200, expected[] = {100, 106, 206};
    gpucore_buffer *out = zeros(sizeof expected);
    gpucore_arg args[] = {gpucore_arg_buffer(out, 0), gpucore_arg_buffer(out, 4), gpucore_arg_buffer(out, 8)};
    assert_ok(gpucore_launch(queue, kernel, &one_thread, &args[0], 1));
    assert_ok(gpucore_write_constant(queue, kernel, "weights", 4, weights, sizeof weights));
    assert_ok(gpucore_launch(queue, kernel, &one_thread, &args[1], 1));
    assert_ok(gpucore_write_constant(queue, kernel, "offset", 0, &offset, sizeof offset));
    assert_refused(gpucore_write_constant(queue, kernel, "offset", 0, weights, 8), GPUCORE_ERROR_INVALID, "`offset`");
    assert_refused(gpucore_write_constant(queue, kernel, "bias", 0, weights, 4), GPUCORE_ERROR_INVALID, "`bias`");
    assert_ok(gpucore_launch(queue, kernel, &one_thread, &args[2], 1));
    assert_holds(out, expected, sizeof expected);
}

static void wrong_launches_are_named_and_queue_nothing(void **state) {
    (void)state;
    gpucore_kernel *kernel = build("__global__ void k(int *out, unsigned n, float x, int2 pair) { *out = 1; }");
    const int untouched[2] = {0};
    gpucore_buffer *out = zeros(sizeof untouched);
    const gpucore_arg right[] = {gpucore_arg_buffer(out, 0), gpucore_arg_int(1), gpucore_arg_float(1),
                                 gpucore_arg_struct(untouched, 8)};
    const struct {
        int position;
        gpucore_arg arg;
        const char *words;
    } wrong_args[] = {{0, gpucore_arg_int(0), "args[0], for `out` (int *): the argument is an integer"},
                      {0, gpucore_arg_buffer(out, 2), "offset 2 is no multiple of 4"},
                      {0, gpucore_arg_buffer(out, 12), "offset 12 is past the end"},
                      {1, gpucore_arg_int(-1), "-1 is out of its range"},
                      {1, gpucore_arg_float(1), "use gpucore_arg_int"},
                      {1, {{0}}, "not made by"},
                      {2, gpucore_arg_int(1), "use gpucore_arg_float"},
                      {3, gpucore_arg_struct(untouched, 4), "it has 8 bytes, but the argument has 4"},
                      {3, gpucore_arg_struct(NULL, 8), "NULL"}};
    for (size_t i = 0; i < COUNT(wrong_args); i++) {
        gpucore_arg args[COUNT(right)];
        memcpy(args, right, sizeof args);
        args[wrong_args[i].position] = wrong_args[i].arg;
        assert_refused(gpucore_launch(queue, kernel, &one_thread, args, 4), GPUCORE_ERROR_INVALID, wrong_args[i].words);
    }
    const struct {
        gpucore_grid grid;
        gpucore_status status;
        const char *words;
    } wrong_grids[] = {{gpucore_grid_for(-1, 64), GPUCORE_ERROR_INVALID, "blocks[0] is -1"},
                       {gpucore_grid_for(5, 0), GPUCORE_ERROR_INVALID, "threads[0] is 0"},
                       {{{1LL << 31}, {1}, 0}, GPUCORE_ERROR_INVALID, "blocks[0]"},
                       {{{1, 65536}, {1}, 0}, GPUCORE_ERROR_INVALID, "blocks[1] is 65536"},
                       {{{1}, {1 << 20}, 0}, GPUCORE_ERROR_UNSUPPORTED, "threads[0]"},
                       {{{1}, {128, 128}, 0}, GPUCORE_ERROR_UNSUPPORTED, "a block of 16384 threads"}};
    for (size_t i = 0; i < COUNT(wrong_grids); i++)
        assert_refused(gpucore_launch(queue, kernel, &wrong_grids[i].grid, right, 4), wrong_grids[i].status,
                       wrong_grids[i].words);
    assert_refused(gpucore_launch(queue, kernel, &one_thread, right, 3), GPUCORE_ERROR_INVALID, "(out, n, x, pair)");
    assert_refused(gpucore_launch(queue, kernel, &one_thread, NULL, 4), GPUCORE_ERROR_INVALID, "`args` is NULL");
    assert_refused(gpucore_launch(queue, kernel, NULL, right, 4), GPUCORE_ERROR_INVALID, "`grid` is NULL");
    assert_refused(gpucore_launch(queue, NULL, &one_thread, right, 4), GPUCORE_ERROR_INVALID, "`kernel` is NULL");
    assert_holds(out, untouched, sizeof untouched);
}

static void too_much_shared_memory_is_refused_before_compiling(void **state) {
    (void)state;
    const char *source = "__global__ void k(int *x) { __shared__ int big[250000]; big[*x] = 1; *x = big[0]; }";
    if (gpucore_device_describe(device)->max_shared_bytes >= 1000000)
        skip_because("this device has a megabyte of shared memory");
    gpucore_kernel *kernel = NULL;
    assert_refused(gpucore_kernel_create(device, source, "k", NULL, &kernel), GPUCORE_ERROR_UNSUPPORTED,
                   "shared memory");
    assert_null(kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_arrive_at_their_extremes),
        cmocka_unit_test(floats_are_rounded_to_their_parameters),
        cmocka_unit_test(large_structs_arrive_in_every_queued_launch),
        cmocka_unit_test(pointers_take_offsets_and_null),
        cmocka_unit_test(every_thread_of_every_grid_runs_once),
        cmocka_unit_test(a_kernel_describes_itself_and_gets_its_largest_launch),
        cmocka_unit_test(constants_change_in_the_queue_s_order),
        cmocka_unit_test(wrong_launches_are_named_and_queue_nothing),
        cmocka_unit_test(too_much_shared_memory_is_refused_before_compiling),
    };
    return RUN_ON_DEVICE("runtime_launch", tests);
}
