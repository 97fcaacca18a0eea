/* Profiles: their text, their look-up, their fit, and the judging of a fit. None of it needs a device. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "gpucore.h"

static const gpucore_device_info h100 = {.name = "NVIDIA H100",
                                         .vendor = "NVIDIA",
                                         .backend = "cuda",
                                         .driver = "CUDA 13.0",
                                         .kind = GPUCORE_DEVICE_DISCRETE,
                                         .max_threads = 1024,
                                         .compute_units = 132};
static const gpucore_device_traits sm_90 = {
    .ptx_level = 90, .has_clusters = 1, .copies_words = 1, .wave_size = 32, .shared_bytes = 227 << 10};
static const gpucore_hardware hopper = {&h100, &sm_90};

static void every_shipped_line_reads_and_every_engine_has_costs(void **state) {
    (void)state;
    gpucore_profile profile;
    for (const gpucore_embedded_file *file = gpucore_profile_files(); file->path; file++)
        for (const char *const *line = file->lines; *line; line++)
            if (!gpucore_is_profile_heading(*line) && gpucore_profile_read(&profile, *line) != GPUCORE_OK)
                fail_msg("%s: %s", file->path, gpucore_last_error());
    profile = gpucore_shipped_profile(hopper);
    for (int row = GPUCORE_ROW_DEVICE; row < GPUCORE_PROFILE_ROWS; row++)
        if (gpucore_name_of_row(row).text[0] && !(*gpucore_profile_constant(&profile, row, 0) > 0))
            fail_msg("no profile has a row for %s", gpucore_name_of_row(row).text);
}

static void a_device_comes_before_its_architecture_and_that_before_its_vendor(void **state) {
    (void)state;
    const gpucore_embedded_file files[] = {
        {"device", (const char *const[]){"for device Radeon 9", "unit threads=4", NULL}},
        {"architecture", (const char *const[]){"for architecture gfx90", "unit threads=3", NULL}},
        {"vendor", (const char *const[]){"for vendor AMD", "for vendor Advanced Micro", "unit threads=2", NULL}},
        {"default", (const char *const[]){"unit threads=1 registers=7", NULL}},
        {NULL, NULL}};
    const struct {
        gpucore_device_info info;
        gpucore_device_traits traits;
        double threads;
    } cases[] = {{{.name = "Radeon 9", .vendor = "AMD"}, {.amd_target = "gfx90"}, 4},
                 {{.name = "Radeon 90", .vendor = "AMD"}, {.amd_target = "gfx90"}, 3},
                 {{.name = "Radeon 90", .vendor = "Advanced Micro Devices, Inc."}, {.amd_target = "gfx90a"}, 2},
                 {{.name = "Ryzen", .vendor = "AMD", .kind = GPUCORE_DEVICE_CPU}, {.wave_size = 1}, 1},
                 {{.name = "Arc", .vendor = "Intel"}, {.wave_size = 1}, 1}};
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++) {
        gpucore_profile profile =
            gpucore_profile_from(files, (gpucore_hardware){&cases[i].info, &cases[i].traits}, GPUCORE_PROFILE_DEVICE);
        assert_true(profile.unit.threads == cases[i].threads && profile.unit.registers == 7);
    }
}

/* Vulkan and OpenCL name no architecture. */
static void a_family_is_told_by_its_waves_and_matrices(void **state) {
    (void)state;
    const gpucore_matrix_units units = {.subgroup = {16, 16, 16}};
    const struct {
        const char *vendor, *family;
        gpucore_device_traits traits;
    } cases[] = {{"AMD", "gcn", {.wave_size = 64}},
                 {"AMD", "rdna2", {.wave_size = 32}},
                 {"AMD", "rdna3", {.wave_size = 32, .f16 = units}},
                 {"AMD", "rdna4", {.wave_size = 32, .f16 = units, .bf16 = units}},
                 {"AMD", "cdna", {.wave_size = 64, .amd_target = "gfx950"}},
                 {"AMD", "rdna3", {.wave_size = 32, .amd_target = "gfx1151"}},
                 {"Intel(R) Corporation", "xe-hpg", {.xmx_lanes = 8}},
                 {"Intel(R) Corporation", "xe2", {.xmx_lanes = 16}},
                 {"Intel", "xe-lp", {.wave_size = 32}},
                 {"NVIDIA", "", {.wave_size = 32, .f16 = units}}};
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++) {
        const gpucore_device_info info = {.name = "", .vendor = cases[i].vendor};
        gpucore_profile_name name =
            gpucore_name_at_level((gpucore_hardware){&info, &cases[i].traits}, GPUCORE_PROFILE_FAMILY);
        assert_string_equal(name.text, cases[i].family);
    }
}

static void a_printed_profile_reads_back_exactly(void **state) {
    (void)state;
    gpucore_profile profile = gpucore_shipped_profile(hopper);
    assert_int_equal(gpucore_profile_read(&profile, "mma store=0.000012 rate=123000; fma+async load=.5"), GPUCORE_OK);
    gpucore_text text = {0};
    gpucore_profile_print_file(hopper, &profile, &text);
    assert_memory_equal(text.data, "for architecture sm_90\n", 23);
    gpucore_profile again = gpucore_profile_from(gpucore_profile_files(), hopper, GPUCORE_PROFILE_VENDOR);
    assert_int_equal(gpucore_profile_read(&again, text.data + 23), GPUCORE_OK);
    assert_memory_equal(&again, &profile, sizeof profile);
    gpucore_text_free(&text);
}

static void mistakes_in_a_profile_are_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"tpu rate=1", "\"tpu\""},     {"mma+tma rate=1", "\"mma+tma\""}, {"fma speed=1", "\"speed\""},
        {"fma rate=0", "above 0"},     {"fma load=-1", "\"load=-1\""},    {"fma load=1,5", "\"load=1,5\""},
        {"fma load=nan", "decimal"},   {"fma load=1.2.3", "decimal"},     {"fma load=.", "decimal"},
        {"fma load; fma", "\"load\""}, {"fma load=", "decimal"},          {"fma load=1234567890123456", "decimal"}};
    for (size_t i = 0; i < GPUCORE_COUNT(cases); i++) {
        gpucore_profile profile;
        assert_int_equal(gpucore_profile_read(&profile, cases[i][0]), GPUCORE_ERROR_IO);
        assert_non_null(strstr(gpucore_last_error(), cases[i][1]));
    }
}

static void the_logarithm_and_the_exponential_are_close(void **state) {
    (void)state;
    for (int tenths = -300; tenths <= 300; tenths += 7) {
        assert_true(fabs(gpucore_logarithm(exp(tenths / 10.0)) - tenths / 10.0) < 1e-6);
        assert_true(fabs(gpucore_exponential(tenths / 10.0) / exp(tenths / 10.0) - 1) < 1e-6);
    }
}

static void every_probe_fits_its_buffers(void **state) {
    (void)state;
    for (gpucore_device_kind kind = GPUCORE_DEVICE_DISCRETE; kind <= GPUCORE_DEVICE_CPU; kind++)
        for (int i = 0; i < GPUCORE_PROBES; i++) {
            gpucore_probe probe = gpucore_probe_draw(kind, gpucore_family_of(i), i / GPUCORE_PROBE_FAMILIES);
            assert_false(gpucore_probe_is_too_large(kind, &probe));
            assert_true(probe.batch > 0 && probe.m > 0 && probe.n % 8 == 0 && probe.k % 8 == 0);
        }
}

/* ---- A made-up card, which runs as the model does with other constants ---- */

static gpucore_product_class drawn_gemm(int number) {
    const int f16_families[] = {0, 2, 7, 8, 9};
    gpucore_probe probe = gpucore_probe_draw(GPUCORE_DEVICE_DISCRETE, f16_families[number % 5], number / 5);
    gpucore_product product = {.k = probe.k, .alpha = 1};
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) product.tensors[which].type = GPUCORE_F16;
    product.dimensions[GPUCORE_A] = (gpucore_dimension){probe.m, probe.k, 1, probe.n, 0};
    product.dimensions[GPUCORE_B] = (gpucore_dimension){probe.n, probe.k, 1, 1, 0};
    gpucore_product_class problem = gpucore_product_classify(&product);
    problem.scratch_bytes = GPUCORE_DEFAULT_SCRATCH_BYTES;
    return problem;
}

enum { FITTED = 30, HELD_OUT = 60 };

/* The geometric mean of the time that the chooser's picks take on the card, over that of the best. */
static double slowdown_of(const gpucore_chooser *chooser, const gpucore_chooser *card) {
    gpucore_config request, picked, best;
    double sum = 0;
    assert_int_equal(gpucore_config_parse(NULL, &request), GPUCORE_OK);
    for (int i = FITTED; i < FITTED + HELD_OUT; i++) {
        gpucore_product_class problem = drawn_gemm(i);
        assert_int_equal(gpucore_chooser_pick(chooser, &problem, &request, &picked), GPUCORE_OK);
        assert_int_equal(gpucore_chooser_pick(card, &problem, &request, &best), GPUCORE_OK);
        sum += log(gpucore_chooser_cycles(card, &problem, &picked) / gpucore_chooser_cycles(card, &problem, &best));
    }
    return exp(sum / HELD_OUT);
}

static void a_fit_learns_to_choose_for_another_card(void **state) {
    (void)state;
    static gpucore_timed_problem problems[FITTED];
    gpucore_chooser card = gpucore_chooser_for(hopper), fitted = card;
    assert_int_equal(gpucore_profile_read(&card.profile, "wgmma+tma rate=700 launch=20000; wgmma rate=700;"
                                                         "mma latency=300; device split_k_launch=20000"),
                     GPUCORE_OK);
    gpucore_config request, configs[18];
    double cycles[18];
    uint64_t random = 1;
    assert_int_equal(gpucore_config_parse(NULL, &request), GPUCORE_OK);
    for (int i = 0; i < FITTED; i++) {
        gpucore_shortlist list = {configs, cycles, 18, 0};
        problems[i].problem = drawn_gemm(i);
        assert_int_equal(gpucore_chooser_rank(&fitted, &problems[i].problem, &request, &list), GPUCORE_OK);
        for (; problems[i].count < list.count; problems[i].count++) {
            gpucore_config config = configs[problems[i].count];
            double noise = 0.95 + 0.001 * (double)gpucore_random_below(&random, 100);
            problems[i].timings[problems[i].count] = (gpucore_timing){
                .config = config,
                .seconds = 1e-9 * noise * gpucore_chooser_cycles(&card, &problems[i].problem, &config)};
        }
    }
    assert_true(slowdown_of(&fitted, &card) > 1.2);
    gpucore_fit_errors errors = gpucore_fit_profile(&fitted, problems, FITTED);
    assert_true(errors.before > 0.2 && errors.after < 0.06);
    assert_true(slowdown_of(&fitted, &card) < 1.02);
    assert_memory_equal(&fitted.profile.engines[GPUCORE_ENGINE_COOPMAT], &card.profile.engines[GPUCORE_ENGINE_COOPMAT],
                        sizeof(gpucore_engine_costs));
}

static void only_a_clear_gain_overrules_the_shipped_pick(void **state) {
    (void)state;
    gpucore_chooser shipped = gpucore_chooser_for(hopper), as_if_shipped = shipped;
    assert_int_equal(gpucore_profile_read(&as_if_shipped.profile, "wgmma+tma launch=10000"), GPUCORE_OK);
    gpucore_chooser calibrated = as_if_shipped;
    calibrated.is_calibrated = 1;
    gpucore_config request, usual, best, picked;
    int kept = 0, overruled = 0;
    assert_int_equal(gpucore_config_parse(NULL, &request), GPUCORE_OK);
    for (int i = 0; i < 200; i++) {
        gpucore_product_class problem = drawn_gemm(i);
        assert_int_equal(gpucore_chooser_pick(&shipped, &problem, &request, &usual), GPUCORE_OK);
        assert_int_equal(gpucore_chooser_pick(&as_if_shipped, &problem, &request, &best), GPUCORE_OK);
        assert_int_equal(gpucore_chooser_pick(&calibrated, &problem, &request, &picked), GPUCORE_OK);
        double gain = gpucore_chooser_cycles(&calibrated, &problem, &usual) /
                      gpucore_chooser_cycles(&calibrated, &problem, &best);
        assert_memory_equal(&picked, gain < 1.07 ? &usual : &best, sizeof picked);
        kept += gain > 1 && gain < 1.07;
        overruled += gain >= 1.07;
    }
    assert_true(kept > 0 && overruled > 0);
}

/* The shipped profile's picks take 1 s. The fitted one's take `first` on the first family, and `even` and `odd` on the
 * others, by turns. */
static int winner(double in_use, double first, double even, double odd) {
    static gpucore_contender contenders[GPUCORE_CONTENDERS];
    const gpucore_timing timings[] = {
        {.seconds = 1}, {.seconds = in_use}, {.seconds = first}, {.seconds = even}, {.seconds = odd}};
    for (int i = 0; i < GPUCORE_HELD_OUT_PROBES; i++) {
        contenders[GPUCORE_SHIPPED].picks[i] = &timings[0];
        contenders[GPUCORE_IN_USE].picks[i] = &timings[in_use != 1];
        contenders[GPUCORE_FITTED].picks[i] =
            &timings[gpucore_family_of(i) == 0 ? 2 : 3 + i / GPUCORE_PROBE_FAMILIES % 2];
    }
    int best = gpucore_best_contender(contenders);
    return best == GPUCORE_IN_USE && in_use == 1 ? GPUCORE_SHIPPED : best;
}

static void a_fit_is_adopted_only_if_it_is_clearly_the_best(void **state) {
    (void)state;
    assert_int_equal(winner(1, 0.97, 0.97, 0.97), GPUCORE_FITTED);
    assert_int_equal(winner(1, 1.01, 1.01, 1.01), GPUCORE_SHIPPED);
    assert_int_equal(winner(1, 1, 0.8, 1.24), GPUCORE_SHIPPED); /* within the noise */
    assert_int_equal(winner(1, 1.2, 0.95, 0.95), GPUCORE_SHIPPED);
    assert_int_equal(winner(1, 0.97, 0.97, 0), GPUCORE_SHIPPED); /* half were never timed */
    assert_int_equal(winner(0.9, 0.97, 0.97, 0.97), GPUCORE_IN_USE);
    assert_int_equal(winner(1.2, 1.1, 1.1, 1.1), GPUCORE_SHIPPED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shipped_line_reads_and_every_engine_has_costs),
        cmocka_unit_test(a_device_comes_before_its_architecture_and_that_before_its_vendor),
        cmocka_unit_test(a_family_is_told_by_its_waves_and_matrices),
        cmocka_unit_test(a_printed_profile_reads_back_exactly),
        cmocka_unit_test(mistakes_in_a_profile_are_named),
        cmocka_unit_test(the_logarithm_and_the_exponential_are_close),
        cmocka_unit_test(every_probe_fits_its_buffers),
        cmocka_unit_test(a_fit_learns_to_choose_for_another_card),
        cmocka_unit_test(only_a_clear_gain_overrules_the_shipped_pick),
        cmocka_unit_test(a_fit_is_adopted_only_if_it_is_clearly_the_best),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
