/* What the passes and the printer make of a kernel, for each driver. */
#include "translating.h"

#define KERNEL(body) "__global__ void k(int *p, int n) { " body " }"

static gpucore_lang_request request_on(gpucore_lang_driver driver, int target, const char *source) {
    gpucore_lang_request request = request_for(target, source);
    gpucore_lang_device_set_driver(&request.device, driver, 0);
    return request;
}

static size_t fault_count(gpucore_lang_request request) {
    gpucore_lang_program program = translated(request);
    size_t count = program.fault_count;
    gpucore_lang_program_free(&program);
    return count;
}

static void only_divergent_barriers_are_predicated(void **state) {
    (void)state;
    const char *uniform = KERNEL(
        "if (blockIdx.x >= n) return; for (int i = 0; i < *p; i++) __syncthreads(); if (threadIdx.x) return; *p = 1;");
    const char *divergent = KERNEL("int i = 0; if (threadIdx.x) i = 1; if (i) return; __syncthreads();");
    assert_prints(request_for(GPUCORE_LANG_OPENCL, uniform), "barrier(", "active");
    assert_prints(request_for(GPUCORE_LANG_OPENCL, divergent), "active_ = false", NULL);
    assert_prints(request_for(GPUCORE_LANG_CUDA, divergent), "__syncthreads()", "active");
}

static void templates_may_escape(void **state) {
    (void)state;
    gpucore_lang_request request =
        request_for(GPUCORE_LANG_CUDA, KERNEL("__shared__ int s[4]; float f[2];"
                                              "asm volatile(\"op {%0}, \" \"[%2], %1, %%tid.x;\" : \"+f\"(f) : \"n\"(2 "
                                              "* 3), \"r\"(s + n) : \"memory\");"));
    request.escape_folder = "";
    assert_prints(request,
                  "asm volatile(\"op {%0, %1}, [%2], 6, %%tid.x;\" : \"+f\"(f_[0]), \"+f\"(f_[1]) : "
                  "\"r\"((unsigned)__cvta_generic_to_shared(",
                  NULL);
    request.device.target = GPUCORE_LANG_HIP;
    assert_rejects(request, GPUCORE_ERROR_UNSUPPORTED, "no inline PTX");
    request.source = "typedef __native(\"mat<$0>\", 4u * 4) M;" KERNEL("M m[2]; __native(\"load($0, $1)\", m[n], p);");
    assert_prints(request, "mat<16> m_[2];", NULL);
    assert_prints(request, "load(m_[n_], p_);", NULL);
}

/* A user's file has its guarantees, and no more rights, beside the library's. */
static void the_escape_belongs_to_a_file(void **state) {
    (void)state;
    const gpucore_header headers[] = {{"kernels/lane.cuh",
                                       "__device__ int lane() { int i; __native(\"$0 = 7\", i); return i; }\n"
                                       "__device__ float sum(float a) { return a + 1; }"},
                                      {NULL, NULL}};
    gpucore_lang_request request = request_for(
        GPUCORE_LANG_OPENCL,
        "#include \"kernels/lane.cuh\"\n" KERNEL("if (lane() < n) return; __syncthreads(); *p = sum(n) + 2;"));
    request.options.headers = headers;
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "not portable");
    request.escape_folder = request.tuned_folder = "kernels/";
    assert_prints(request, "active_ = false", NULL);
    assert_prints(request, "__attribute__((always_inline)) float sum_fn(", NULL);
    request.source = KERNEL("__native(\"\");");
    assert_rejects(request, GPUCORE_ERROR_COMPILE, "not portable");
}

static void a_shared_barrier_is_rewritten_only_for_pocl(void **state) {
    (void)state;
    const char *source = KERNEL("if (p[threadIdx.x]) __shared_barrier(); *p = 1;");
    assert_prints(request_on(GPUCORE_LANG_DRIVER_OTHER, GPUCORE_LANG_OPENCL, source), "barrier(", "active");
    assert_prints(request_on(GPUCORE_LANG_DRIVER_POCL, GPUCORE_LANG_OPENCL, source), "active", NULL);
}

static void only_meetings_that_may_part_are_checked(void **state) {
    (void)state;
    const char *whole =
        KERNEL("if (threadIdx.x >= n) return; for (int i = 16; i; i /= 2) n += __shfl_xor_sync(~0u, n, i);"
               "__syncthreads(); if (threadIdx.x < 32) *p = __shfl_sync(~0u, n, 0);");
    const char *parted = KERNEL("for (int i = 0; i < 2; i++) { if (threadIdx.x % 2 == i) continue; __syncthreads(); }");
    for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_SPIRV; target++) {
        assert_int_equal(fault_count(request_for(target, whole)), 0);
        assert_int_equal(fault_count(request_for(target, parted)), target != GPUCORE_LANG_CUDA);
    }
}

/* One that isn't may hang, and one that is may be cut short. */
static void only_loops_that_may_wait_are_bounded(void **state) {
    (void)state;
    static const struct {
        const char *source;
        size_t bounded;
    } loops[] = {
        {KERNEL("while (atomicAdd(p, 1)) {}"), 1},
        {KERNEL("do {\nwhile (*(volatile int *)p) {} } while (atomicCAS(p, 0, 1)); p[1]++; atomicExch(p, 0);"), 2},
        {"__device__ void take(int *p, bool &has) { has = !atomicExch(p, 1); }" KERNEL(
             "bool has = false; while (!has) take(p, has);"),
         1},
        {KERNEL("while (n < 100) atomicAdd(p, n++);"), 0},
        {KERNEL("for (int i; (i = atomicAdd(p, 1)) < n;) p[i + 1] = 0;"), 0}};
    for (size_t i = 0; i < GPUCORE_COUNT(loops); i++)
        for (int target = GPUCORE_LANG_OPENCL; target <= GPUCORE_LANG_SPIRV; target++)
            assert_int_equal(fault_count(request_on(GPUCORE_LANG_DRIVER_POCL, target, loops[i].source)),
                             loops[i].bounded);
}

static void an_assertion_never_traps(void **state) {
    (void)state;
    for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_SPIRV; target++) {
        gpucore_lang_program program = translated(request_for(target, KERNEL("assert(n > 0); *p = 1;")));
        assert_int_equal(program.fault_count, 1);
        assert_string_equal(program.faults[0], "t.cu:1: assert(n > 0) failed");
        assert_null(strstr(program.text, "trap"));
        gpucore_lang_program_free(&program);
    }
}

static void loops_that_nest_too_deeply_are_refused(void **state) {
    (void)state;
    const char *source = "#define FOUR(x) x x x x\n" KERNEL("FOUR(FOUR(FOUR(while (--*p) while (--*p)))) p[1]++;");
    assert_prints(request_on(GPUCORE_LANG_DRIVER_MESA, GPUCORE_LANG_OPENCL, source), "while", "active");
    assert_rejects(request_on(GPUCORE_LANG_DRIVER_LAVAPIPE, GPUCORE_LANG_SPIRV, source), GPUCORE_ERROR_UNSUPPORTED,
                   "nest too deeply");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_divergent_barriers_are_predicated),
        cmocka_unit_test(templates_may_escape),
        cmocka_unit_test(the_escape_belongs_to_a_file),
        cmocka_unit_test(a_shared_barrier_is_rewritten_only_for_pocl),
        cmocka_unit_test(only_meetings_that_may_part_are_checked),
        cmocka_unit_test(only_loops_that_may_wait_are_bounded),
        cmocka_unit_test(an_assertion_never_traps),
        cmocka_unit_test(loops_that_nest_too_deeply_are_refused),
    };
    return cmocka_run_group_tests_name("printing", tests, NULL, NULL);
}
