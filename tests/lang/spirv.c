/* What the SPIR-V printer makes of a kernel, as Khronos's tools see it: `spirv TOOLS_FOLDER KERNELS_FOLDER`. */
#include "translating.h"

#define KERNEL(body) "__global__ void k(int *p, int n) { " body " }"

static const char *tools, *kernels;
static gpucore_path folder;

/* Runs a tool on the module, and returns what it printed. */
static gpucore_text output_of(const char *tool, const char *option, const char *setting, gpucore_lang_request request) {
    gpucore_path program, module, output;
    gpucore_path_format(&program, "%s/%s", tools, tool);
    gpucore_path_format(&module, "%s/module.spv", folder.text);
    gpucore_path_format(&output, "%s/output.txt", folder.text);
    gpucore_lang_program translation = translated(request);
    assert_true(gpucore_file_write(module.text, translation.text, translation.text_bytes));
    gpucore_lang_program_free(&translation);

    const char *command[] = {program.text, option, setting, module.text, NULL};
    gpucore_text text = {0};
    assert_true(gpucore_process_run(command, output.text));
    assert_true(gpucore_file_read(output.text, &text));
    return text;
}

static void assert_valid(gpucore_lang_request request, const char *environment) {
    gpucore_text complaint = output_of("spirv-val", "--target-env", environment, request);
    if (complaint.length) fail_msg("%s of %s: %s", request.entry, request.source, complaint.data);
    gpucore_text_free(&complaint);
}

/* The module is valid, and its text has each of `wanted` but those that start with `!`, which it lacks. */
static void assert_module(gpucore_lang_request request, const char *const *wanted) {
    gpucore_text text = output_of("spirv-dis", "--no-indent", "--no-color", request);
    assert_mentions(text.data, "OpEntryPoint");
    assert_valid(request, strstr(text.data, "Version: 1.6") ? "vulkan1.3" : "vulkan1.2");
    for (; *wanted; wanted++) {
        if (**wanted != '!')
            assert_mentions(text.data, *wanted);
        else if (strstr(text.data, *wanted + 1))
            fail_msg("did not expect \"%s\" in:\n%s", *wanted + 1, text.data);
    }
    gpucore_text_free(&text);
}
#define ASSERT_MODULE(request, ...) assert_module(request, (const char *const[]){__VA_ARGS__, NULL})

/* Without lines, so that no match comes from the source that a module carries. */
static gpucore_lang_request plain(const char *source) {
    gpucore_lang_request request = request_for(GPUCORE_LANG_SPIRV, source);
    request.omits_line_directives = 1;
    return request;
}

static gpucore_lang_request on(gpucore_lang_driver driver, const char *source) {
    gpucore_lang_request request = plain(source);
    gpucore_lang_device_set_driver(&request.device, driver, 0);
    request.device.quirks &= ~(unsigned)GPUCORE_QUIRK_LATE_INLINING; /* so that the workarounds keep their names */
    return request;
}

static gpucore_lang_request rich(const char *source) {
    gpucore_lang_request request = plain(source);
    gpucore_lang_device *device = &request.device;
    device->subgroup_size = 32;
    device->preserves_nan = device->preserves_f64_nan = device->rounds_f16_to_even = 1;
    device->aliases_shared = device->has_integer_dot = device->has_f16_dot = 1;
    device->subnormal_widths = 16 + 32 + 64;
    device->atomic_add_widths = 32 + 64;
    return request;
}

/* ---- Validity ---- */

static void validate_entry(void *context, const char *entry) {
    gpucore_lang_request *request = context;
    request->entry = entry;
    assert_valid(*request, "vulkan1.2");
}

/* The validation layers see them too, but only as they are for one driver. */
static void the_conformance_kernels_are_valid_for_other_devices(void **state) {
    (void)state;
    static const char *const files[] = {"c.cu", "classes.cu", "threads.cu", "regressions.cu"};
    const char *const folders[] = {kernels, NULL};
    for (size_t i = 0; i < GPUCORE_COUNT(files); i++) {
        char source[64];
        snprintf(source, sizeof source, "#include \"%s\"", files[i]);
        gpucore_lang_request requests[] = {plain(source), rich(source)};
        gpucore_lang_device_set_driver(&requests[1].device, GPUCORE_LANG_DRIVER_NVIDIA, 0);
        for (size_t k = 0; k < GPUCORE_COUNT(requests); k++) {
            requests[k].options.include_folders = folders;
            const gpucore_lang_request listing = requests[k];
            assert_int_equal(gpucore_lang_visit_entries(&listing, validate_entry, &requests[k]), GPUCORE_OK);
            assert_string_not_equal(requests[k].entry, "k");
        }
    }
}

static void code_that_never_runs_is_left_out(void **state) {
    (void)state;
    ASSERT_MODULE(plain(KERNEL("if (n) return; else return; *p = 1234;")), "OpUnreachable", "!1234");
    ASSERT_MODULE(plain(KERNEL("for (;; *p = 1234) { if (n) break; return; } do return; while (*p = 1234);")), "!1234");
    ASSERT_MODULE(
        plain(KERNEL("switch (n) { case 0: break; int x; case 1: case 2: x = n; *p = x; default: p[1] = 2; }")),
        "OpSwitch");
}

static void long_lists_fit_their_instructions(void **state) {
    (void)state;
    ASSERT_MODULE(plain(KERNEL("char a[100000] = {1, 2}; *p = a[n];")), "OpCompositeInsert");
    ASSERT_MODULE(plain("struct S { int a[30000]; };" KERNEL("*(S *)p = ((S *)p)[n];")), "OpLoopMerge");
}

static void a_large_struct_is_never_one_value(void **state) {
    (void)state;
    const char *source =
        "struct S { int n, a[4096]; }; __device__ S changed(S s, int i) { s.a[i]++; return s; }" KERNEL(
            "S s = *(S *)p, t; t = changed(s, n); *(S *)p = changed(t, 1); *p = changed(s, 2).a[n];");
    ASSERT_MODULE(plain(source), "%s = OpFunctionParameter %_ptr_Function_S", "!OpLoad %S", "!OpLoad %_arr");
}

/* ---- What it says ---- */

static void a_module_has_names_lines_and_its_source(void **state) {
    (void)state;
    const char *source = "struct Pair { int left; };\n__device__ int twice(Pair pair) {\n"
                         "    int sum = pair.left + pair.left;\n    return sum; }\n" KERNEL("*p = twice({n});");
    ASSERT_MODULE(request_for(GPUCORE_LANG_SPIRV, source), "OpString \"t.cu\"", "%twice = OpFunction", "%sum = OpIAdd",
                  "OpMemberName %Pair 0 \"left\"", " 3 0\n", " 4 0\nOpReturnValue %sum",
                  "\"struct Pair { int left; };");
    ASSERT_MODULE(plain(source), "%sum = OpIAdd", "!OpLine", "!OpSource");
}

static void fast_paths_stay_plain(void **state) {
    (void)state;
    const char *source =
        "struct Sums { float rows[2][4]; };\n__device__ void add(float row[4], float4 v) { row[1] += v.y; }\n"
        "__global__ void k(const float4 *__restrict__ in, float *out, int n) {\n"
        "    __shared__ float tile[64]; Sums sums = {};\n"
        "    ((float4 *)tile)[n] = in[n]; add(sums.rows[n], ((float4 *)tile)[n + 1]); *out = sums.rows[1][1]; }";
    ASSERT_MODULE(rich(source), "%_ptr_Workgroup_v4float %tile %n\n", "NonWritable", "Restrict", "Aligned 16",
                  "%sums = OpVariable %_ptr_Private_Sums");
    ASSERT_MODULE(plain("struct alignas(16) S { short a[8]; };" KERNEL("((S *)p)[n] = *(S *)p;")), "OpLoad %v4uint",
                  "!StorageBuffer16BitAccess");
    ASSERT_MODULE(plain(KERNEL("*p = ((int4 *)p)[n].z;")), "Aligned 8");
}

static void loops_keep_their_hints(void **state) {
    (void)state;
    ASSERT_MODULE(plain(KERNEL("_Pragma(\"unroll\") for (int i = 0; i < 4; i++) p[i] = i;")), " Unroll");
    ASSERT_MODULE(plain(KERNEL("_Pragma(\"unroll 1\") for (int i = 0; i < 4; i++) p[i] = i;")), " DontUnroll");
}

static void only_templates_let_the_driver_regroup(void **state) {
    (void)state;
    gpucore_lang_request request = plain("__global__ void k(float *p) { *p = p[1] * p[2] + p[3] + p[4]; }");
    ASSERT_MODULE(request, " Fma ", "NoContraction");
    request.tuned_folder = "";
    ASSERT_MODULE(request, " Fma ", "!NoContraction");
    request = on(GPUCORE_LANG_DRIVER_MOLTENVK, request.source);
    request.device.preserves_nan = 1;
    ASSERT_MODULE(request, "SignedZeroInfNanPreserve 32", "!NoContraction");
}

static void float_modes_follow_the_types_in_use(void **state) {
    (void)state;
    ASSERT_MODULE(rich(KERNEL("*(float *)p = n;")), "DenormPreserve 32", "!RoundingModeRTE", "!NanPreserve 64");
    ASSERT_MODULE(rich(KERNEL("*(half *)p = (double)n;")), "RoundingModeRTE 16", "SignedZeroInfNanPreserve 64");
    ASSERT_MODULE(plain(KERNEL("*(half *)p = (double)n;")), "!Preserve", "!RoundingModeRTE", "!Capability Float16");
}

static void a_device_gets_the_instructions_that_it_has(void **state) {
    (void)state;
    const char *halves = KERNEL("extern __shared__ int s[]; ((short *)s)[n] = n; __syncthreads(); *p = s[0];");
    ASSERT_MODULE(rich(halves), "Aliased", "%_ptr_Workgroup_ushort", "!OpAtomic");
    ASSERT_MODULE(plain(halves), "OpAtomicOr", "!Aliased");
    const char *sums =
        KERNEL("extern __shared__ int s[]; s[n] = 0; atomicAdd((float *)s, 1.0f); atomicAdd((double *)p, 1.0);");
    ASSERT_MODULE(rich(sums), "OpAtomicFAddEXT %float", "OpAtomicFAddEXT %double", "!CompareExchange");
    ASSERT_MODULE(plain(sums), "OpAtomicCompareExchange", "!FAddEXT");
    const char *dots = KERNEL("*p = __dp4a(*p, n, 1) + __dp4a(1u, (unsigned)n, 1u) + __dot2(*p, n, 0);");
    ASSERT_MODULE(rich(dots), "OpSDot", "OpUDot", "OpFDot2MixAcc32VALVE");
    ASSERT_MODULE(plain(dots), "!Dot");
}

static void an_atomic_on_a_local_is_refused(void **state) {
    (void)state;
    assert_rejects(plain(KERNEL("atomicAdd(&n, 1); *p = n;")), GPUCORE_ERROR_COMPILE, "shared or global memory");
}

/* ---- Drivers ---- */

static void no_driver_pays_for_the_faults_of_another(void **state) {
    (void)state;
    const char *source =
        KERNEL("long wide = *(long *)p; do n = fmaf(n, 2, 3) * 5; while (n < wide); *p = (short)wide;");
    ASSERT_MODULE(on(GPUCORE_LANG_DRIVER_OTHER, source), " Fma ", "!__zero");
    ASSERT_MODULE(on(GPUCORE_LANG_DRIVER_MESA, source), "__unsigned_order", "!__low_word", "!%fault");
    ASSERT_MODULE(on(GPUCORE_LANG_DRIVER_NVIDIA, source), "__low_word", "!__odd_sum");
    ASSERT_MODULE(on(GPUCORE_LANG_DRIVER_LAVAPIPE, source), "__odd_sum", "!__low_word", "%fault");
}

/* Hiding an index from NVIDIA's compiler must not cost an unrolled loop its registers. */
static void only_the_indices_that_stay_variable_are_hidden(void **state) {
    (void)state;
    const char *unrolled =
        KERNEL("int a[2][2] = {}, i; if (n) for (i = 0; i < 2; i++) { int r = 1 - i; a[r][0] = p[i]; } *p = a[0][0];");
    const char *chosen = KERNEL("int a[2][2] = {}, i = 0; if (n) i = 1; a[i][0] = 1; *p = a[0][0];");
    ASSERT_MODULE(on(GPUCORE_LANG_DRIVER_NVIDIA, unrolled), "%a %r %uint_0", "!__hidden_index");
    ASSERT_MODULE(on(GPUCORE_LANG_DRIVER_NVIDIA, chosen), "__hidden_index");
}

static void a_null_test_is_refused_where_shared_memory_starts_at_null(void **state) {
    (void)state;
    const char *sources[] = {KERNEL("__shared__ int s[2]; int *q = n ? s : nullptr; if (q) *p = 1;"),
                             KERNEL("__shared__ int s[2]; int *q = n ? s : nullptr; *p = nullptr == q;"),
                             KERNEL("__shared__ int s[2]; *p = s + n != s + 1 && p != nullptr;")};
    for (int i = 0; i < 3; i++) {
        gpucore_lang_request request = request_for(GPUCORE_LANG_OPENCL, sources[i]);
        gpucore_lang_device_set_driver(&request.device, GPUCORE_LANG_DRIVER_RUSTICL, 0);
        if (i < 2)
            assert_rejects(request, GPUCORE_ERROR_UNSUPPORTED, "shared memory from null");
        else
            assert_prints(request, "kernel", NULL);
    }
}

static gpucore_lang_request inlining(const char *source) {
    gpucore_lang_request request = plain(source);
    request.device.quirks = GPUCORE_QUIRK_LATE_INLINING;
    return request;
}

static void functions_are_inlined_for_a_driver_that_needs_it(void **state) {
    (void)state;
    ASSERT_MODULE(inlining("__device__ int sign(int x) { if (x < 0) return -1; else return x > 0; }"
                           "__device__ void add(int &sum, int x) { if (!x) return; sum += sign(x); }" KERNEL(
                               "while (sign(n--)) add(*p, n && sign(p[1]));")),
                  "OpSwitch", "!OpFunctionCall");
    ASSERT_MODULE(
        inlining("__device__ int find(int *p) { for (int i = 0; i < 9; i++) if (p[i]) return i; return 0; }"
                 "__device__ int next(int i) { if (i % 2) return i + 1; else return i + 3; }"
                 "__device__ void hang() { for (;;); }" KERNEL("for (n = find(p); n < 9; n = next(n)) hang();")),
        "%find = OpFunction", "%next = OpFunction", "%hang = OpFunction");
    ASSERT_MODULE(inlining("template <int N> __device__ int f(int x) { if constexpr (N) return f<N - 1>(f<N - 1>(x)); "
                           "else return x * x; }" KERNEL("*p = f<40>(n);")),
                  "OpFunctionCall");
}

/* ---- Native text ---- */

static gpucore_lang_request escaping(const char *source) {
    gpucore_lang_request request = rich(source);
    request.escape_folder = "";
    request.fixed_threads = 32;
    return request;
}

static void templates_may_name_instructions_and_types(void **state) {
    (void)state;
    ASSERT_MODULE(
        escaping("typedef __native(\"TypeCooperativeMatrixKHR($0, Subgroup, $1, 16u, 2u)\", float, 4 * 2) M;" KERNEL(
            "__shared__ uint4 s[64]; M m[2]; s[n].x = n;"
            "__native(\"$0 = CooperativeMatrixLoadKHR(&$1, 0u, $2, #3, Workgroup)\", m[n], s[n], 4, 0x30);")),
        "OpTypeCooperativeMatrixKHR %float %uint_3 %uint_8 %uint_16 %uint_2", "SPV_KHR_cooperative_matrix",
        "%uint_0 %uint_4 MakePointerVisible|NonPrivatePointer %uint_2", "MakePointerAvailable", "!DenormPreserve");
}

static void bad_native_text_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {KERNEL("__native(\"$0 = Frobnicate($0)\", n);"), "a name that the printer knows at 'Frobnicate"},
        {KERNEL("__native(\"$0 = IAdd($0, $1)\", n);"), "an operand that it lacks"},
        {KERNEL("__native(\"$0 = IAdd($0, $0\", n);"), "needs )"},
        {KERNEL("__native(\"$0 = CompositeExtract($0, #0)\", n);"), "must be a constant"},
        {KERNEL("__native(\"$0 = 1u\", n + 1);"), "not assignable"}};
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++)
        assert_rejects(escaping(cases[i][0]), GPUCORE_ERROR_COMPILE, cases[i][1]);
}

int main(int argc, char **argv) {
    if (argc != 3 || !gpucore_folder_create_temporary(&folder)) return 2;
    tools = argv[1];
    kernels = argv[2];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_conformance_kernels_are_valid_for_other_devices),
        cmocka_unit_test(code_that_never_runs_is_left_out),
        cmocka_unit_test(long_lists_fit_their_instructions),
        cmocka_unit_test(a_large_struct_is_never_one_value),
        cmocka_unit_test(a_module_has_names_lines_and_its_source),
        cmocka_unit_test(fast_paths_stay_plain),
        cmocka_unit_test(loops_keep_their_hints),
        cmocka_unit_test(only_templates_let_the_driver_regroup),
        cmocka_unit_test(float_modes_follow_the_types_in_use),
        cmocka_unit_test(a_device_gets_the_instructions_that_it_has),
        cmocka_unit_test(an_atomic_on_a_local_is_refused),
        cmocka_unit_test(no_driver_pays_for_the_faults_of_another),
        cmocka_unit_test(only_the_indices_that_stay_variable_are_hidden),
        cmocka_unit_test(functions_are_inlined_for_a_driver_that_needs_it),
        cmocka_unit_test(a_null_test_is_refused_where_shared_memory_starts_at_null),
        cmocka_unit_test(templates_may_name_instructions_and_types),
        cmocka_unit_test(bad_native_text_is_refused),
    };
    int failures = cmocka_run_group_tests_name("spirv", tests, NULL, NULL);
    gpucore_folder_remove(folder.text);
    return failures;
}
