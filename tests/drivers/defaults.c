/* Which device and backend the owners of various machines get, and what it is taken to have.
 * Usage: defaults CUDA HIP HIPRTC OPENCL VULKAN, the stand-ins. */
#define _POSIX_C_SOURCE 200809L
#include <string.h>

#include "backends/opencl/api.h"
#include "fixture.h"
#include "stand_ins.h"

enum { AMD = 0x1002, APPLE = 0x106B, NVIDIA = 0x10DE, INTEL = 0x8086, TOO_OLD = 1 };
enum { UNITS = GPUCORE_CL_DEVICE_MAX_COMPUTE_UNITS, THREADS = GPUCORE_CL_DEVICE_MAX_WORK_GROUP_SIZE };
enum { AMD_THREADS = 0x4031, INTEL_ENGINES_PER_CORE = 0x4254, INTEL_LANES = 0x4108 };

static fake_gpu *hip;
static fake_opencl *opencl;
static fake_vulkan *vulkan;

static const fake_opencl_device radeon = {"gfx1100",
                                          "Advanced Micro Devices, Inc.",
                                          "cl_amd_device_attribute_query",
                                          {{UNITS, 48}, {THREADS, 256}, {AMD_THREADS, 1024}}};
static const fake_opencl_device arc = {"Intel(R) Arc(TM) A770 Graphics",
                                       "Intel(R) Corporation",
                                       "cl_intel_device_attribute_query",
                                       {{UNITS, 512}, {INTEL_ENGINES_PER_CORE, 16}, {INTEL_LANES, 8}}};
static const fake_opencl_device geforce = {"NVIDIA GeForce RTX 3060",
                                           "NVIDIA Corporation",
                                           "cl_nv_compiler_options",
                                           {{UNITS, 28},
                                            {THREADS, 1024},
                                            {GPUCORE_CL_DEVICE_LOCAL_MEM_SIZE, 48 << 10},
                                            {GPUCORE_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 8},
                                            {GPUCORE_CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 6}}};

/* A machine whose only device is Vulkan's discrete one, without matrix units. */
static int start_bare(void **state) {
    hip->version = TOO_OLD;
    memset(hip->amd_targets, 0, sizeof hip->amd_targets);
    memset(hip->compute_units, 0, sizeof hip->compute_units);
    memset(opencl->devices, 0, sizeof opencl->devices);
    opencl->platform = "A vendor's";
    vulkan->vendor = AMD;
    vulkan->moltenvk_version = NULL;
    vulkan->has_matrices = vulkan->is_integrated = vulkan->refuses_device = 0;
    return 0;
}

static void install_rocm(const char *first_target, const char *second_target) {
    hip->version = 60100000;
    hip->amd_targets[0] = first_target;
    hip->amd_targets[1] = second_target;
}

static const gpucore_device_info *open_device(const char *which) {
    gpucore_device_close(device);
    assert_ok(gpucore_device_open(&(gpucore_device_options){.which = which, .cache_dir = ""}, &device));
    assert_ok(gpucore_queue_create(device, &queue));
    return gpucore_device_describe(device);
}

static void expect_choice(const char *which, const char *expected) {
    char found[32];
    const gpucore_device_info *info = open_device(which);
    snprintf(found, sizeof found, "%s:#%d", info->backend, info->index);
    assert_string_equal(found, expected);
}

/* ---- The backend ---- */

static void a_radeon_gets_the_backend_with_matrix_units(void **state) {
    opencl->devices[0] = radeon;
    expect_choice("", "opencl:#0");
    vulkan->has_matrices = 1;
    expect_choice("", "vulkan:#0");
    expect_choice("opencl", "opencl:#0");
    expect_choice("#0", "opencl:#0");
    install_rocm("gfx1100", "gfx1100");
    expect_choice("", "hip:#0");
}

static void a_backend_that_does_not_open_gives_way(void **state) {
    opencl->devices[0] = radeon;
    vulkan->has_matrices = vulkan->refuses_device = 1;
    expect_choice("", "opencl:#0");
}

static void an_arc_gets_the_backend_with_matrix_units(void **state) {
    opencl->devices[0] = arc;
    vulkan->vendor = INTEL;
    vulkan->has_matrices = 1;
    expect_choice("", "vulkan:#0");
    opencl->devices[0].extensions = "cl_intel_subgroup_matrix_multiply_accumulate cl_intel_subgroup_local_block_io";
    expect_choice("", "opencl:#0");
}

static void a_laptop_gets_the_backend_with_matrix_units(void **state) {
    opencl->devices[0] = radeon;
    opencl->devices[0].name = "gfx1151";
    vulkan->has_matrices = vulkan->is_integrated = 1;
    expect_choice("", "vulkan:#0");
}

static void no_later_driver_is_loaded_once_the_best_is_known(void **state) {
    opencl->devices[0] = geforce;
    vulkan->vendor = NVIDIA;
    vulkan->has_matrices = 1;
    vulkan->instance_extensions = 99;
    expect_choice("", "opencl:#0");
    install_rocm("gfx1030", "gfx1030");
    expect_choice("", "hip:#0");
    assert_int_equal(vulkan->instance_extensions, 99);
}

/* ---- The device ---- */

static void a_card_beats_the_processor_that_old_hip_calls_discrete(void **state) {
    install_rocm("gfx1103", "gfx1030");
    expect_choice("", "hip:#1");
    assert_int_equal(open_device("hip:#0")->kind, GPUCORE_DEVICE_INTEGRATED);
    install_rocm("gfx1036", "gfx90c:xnack-");
    expect_choice("", "vulkan:#0");
}

static void a_card_beats_the_processor_that_rusticl_calls_discrete(void **state) {
    opencl->platform = "rusticl";
    opencl->devices[0] = (fake_opencl_device){"AMD Radeon Graphics (radeonsi, raphael_mendocino)", "AMD", "", {{0}}};
    opencl->devices[1] = (fake_opencl_device){"AMD Radeon RX 6600 (radeonsi, navi23)", "AMD", "", {{UNITS, 28}}};
    expect_choice("", "opencl:#1");
}

static void the_larger_of_two_cards_wins_but_nvidia_s_keep_their_order(void **state) {
    install_rocm("gfx1102", "gfx1100");
    expect_choice("", "hip:#0");
    hip->compute_units[0] = 16;
    expect_choice("", "hip:#1");
    opencl->devices[0] = opencl->devices[1] = geforce;
    opencl->devices[1].numbers[0].value = 128;
    expect_choice("opencl", "opencl:#0");
}

/* ---- What it has ---- */

static void amd_s_opencl_allows_blocks_of_1024(void **state) {
    opencl->devices[0] = radeon;
    assert_int_equal(open_device("opencl")->max_threads, 1024);
}

static void intel_s_compute_units_are_its_cores(void **state) {
    opencl->devices[0] = arc;
    assert_int_equal(open_device("opencl")->compute_units, 32);
}

static gpucore_status multiply(gpucore_type type, int64_t side, int64_t depth, const char *config) {
    gpucore_buffer *operands = NULL, *result = NULL;
    assert_ok(gpucore_buffer_create(device, gpucore_type_bytes(type, side * depth), &operands));
    assert_ok(gpucore_buffer_create(device, gpucore_type_bytes(type, side * side), &result));
    return gpucore_gemm(queue, gpucore_matrix(result, type, side, side), gpucore_matrix(operands, type, side, depth),
                        gpucore_matrix(operands, type, depth, side), 1, 0, &(gpucore_gemm_options){.config = config});
}

/* Three stages of these tiles are all of the 48 KiB, of which the driver takes some. */
static void nvidia_s_opencl_keeps_some_shared_memory(void **state) {
    opencl->devices[0] = geforce;
    open_device("opencl");
    assert_refused(multiply(GPUCORE_F16, 256, 256, "mma rows=128 columns=128 depth=32 stages=3"),
                   GPUCORE_ERROR_UNSUPPORTED, "shared memory");
}

static void k_is_split_where_the_driver_does_not_count_its_units(void **state) {
    vulkan->vendor = INTEL;
    assert_int_equal(open_device("vulkan")->compute_units, 0);
    assert_ok(multiply(GPUCORE_F32, 64, 8192, NULL));
    const char *splits = strstr(gpucore_queue_last_plan(queue).config, "splits=");
    assert_true(splits && strtol(splits + strlen("splits="), NULL, 10) > 1);
}

/* Without a known size of subgroup, no driver's cooperative matrices are used. */
static void apple_s_subgroups_have_32_lanes(void **state) {
    vulkan->has_matrices = 1;
    vulkan->moltenvk_version = "1.4.0";
    assert_false(open_device("vulkan")->capabilities & GPUCORE_CAPABILITY_MATRIX_F16);
    vulkan->vendor = APPLE;
    assert_true(open_device("vulkan")->capabilities & GPUCORE_CAPABILITY_MATRIX_F16);
}

#define on_a_bare_machine(test) cmocka_unit_test_setup(test, start_bare)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        on_a_bare_machine(a_radeon_gets_the_backend_with_matrix_units),
        on_a_bare_machine(a_backend_that_does_not_open_gives_way),
        on_a_bare_machine(an_arc_gets_the_backend_with_matrix_units),
        on_a_bare_machine(a_laptop_gets_the_backend_with_matrix_units),
        on_a_bare_machine(no_later_driver_is_loaded_once_the_best_is_known),
        on_a_bare_machine(a_card_beats_the_processor_that_old_hip_calls_discrete),
        on_a_bare_machine(a_card_beats_the_processor_that_rusticl_calls_discrete),
        on_a_bare_machine(the_larger_of_two_cards_wins_but_nvidia_s_keep_their_order),
        on_a_bare_machine(amd_s_opencl_allows_blocks_of_1024),
        on_a_bare_machine(intel_s_compute_units_are_its_cores),
        on_a_bare_machine(nvidia_s_opencl_keeps_some_shared_memory),
        on_a_bare_machine(k_is_split_where_the_driver_does_not_count_its_units),
        on_a_bare_machine(apple_s_subgroups_have_32_lanes),
    };
    if (argc != 6) return EXIT_FAILURE;
    ((fake_gpu *)stand_in_symbol(argv[1], "fake_gpu_state"))->version = TOO_OLD; /* it hides any real CUDA */
    hip = stand_in_symbol(argv[2], "fake_gpu_state");
    stand_in_symbol(argv[3], "fake_rtc_state");
    opencl = stand_in_symbol(argv[4], "fake_opencl_state");
    vulkan = stand_in_symbol(argv[5], "fake_vulkan_state");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpucore_device_close(device);
    return failures;
}
