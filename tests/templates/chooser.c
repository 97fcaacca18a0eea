/* What the chooser does for devices that need not be present. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "layers.h"

static const gpucore_device_info info = {
    .name = "a GPU", .kind = GPUCORE_DEVICE_DISCRETE, .max_threads = 1024, .compute_units = 132};
static const gpucore_device_traits hopper = {
    .ptx_level = 90, .has_clusters = 1, .copies_words = 1, .wave_size = 32, .shared_bytes = 227 << 10};

static gpucore_product plain_product(gpucore_type type, int64_t rows, int64_t columns, int64_t depth) {
    gpucore_product product = {.k = depth, .alpha = 1};
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) product.tensors[which].type = type;
    product.dimensions[GPUCORE_A] = (gpucore_dimension){rows, depth, 1, columns, 0};
    product.dimensions[GPUCORE_B] = (gpucore_dimension){columns, depth, 1, 1, 0};
    return product;
}

static gpucore_product_class product_of(gpucore_type type, int64_t rows, int64_t columns, int64_t depth) {
    gpucore_product product = plain_product(type, rows, columns, depth);
    gpucore_product_class problem = gpucore_product_classify(&product);
    problem.scratch_bytes = GPUCORE_DEFAULT_SCRATCH_BYTES;
    return problem;
}

/* All zero if there is none. */
static gpucore_config pick(const gpucore_chooser *chooser, gpucore_product_class problem, const char *text) {
    gpucore_config request, config = {0};
    assert_int_equal(gpucore_config_parse(text, &request), GPUCORE_OK);
    gpucore_chooser_pick(chooser, &problem, &request, &config);
    return config;
}

static gpucore_config choose(const gpucore_device_traits *traits, gpucore_product_class problem, unsigned distrusted) {
    gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&info, traits});
    chooser.exclusions.features = distrusted;
    gpucore_config config = pick(&chooser, problem, NULL);
    assert_true(config.splits > 0);
    return config;
}

static void the_next_best_takes_over_from_a_distrusted_feature(void **state) {
    (void)state;
    const int order[] = {GPUCORE_FEATURE_CLUSTER, GPUCORE_FEATURE_TMA, GPUCORE_ENGINE_WGMMA, GPUCORE_ENGINE_MMA,
                         GPUCORE_ENGINE_FMA};
    unsigned distrusted = 0;
    for (size_t i = 0; i < GPUCORE_COUNT(order); i++) {
        gpucore_config config = choose(&hopper, product_of(GPUCORE_F16, 8192, 8192, 8192), distrusted);
        assert_int_equal(gpucore_config_feature(&config), order[i]);
        distrusted |= 1u << order[i];
    }
}

static void f32_stays_off_the_matrix_units_unless_tf32_is_allowed(void **state) {
    (void)state;
    gpucore_product_class problem = product_of(GPUCORE_F32, 4096, 4096, 4096);
    assert_int_equal(choose(&hopper, problem, 0).engine, GPUCORE_ENGINE_FMA);
    problem.allows_tf32 = 1;
    assert_int_equal(choose(&hopper, problem, 0).engine, GPUCORE_ENGINE_MMA);
}

static void a_long_k_is_split_as_far_as_scratch_memory_allows(void **state) {
    (void)state;
    gpucore_product_class problem = product_of(GPUCORE_F16, 16, 64, 1 << 20);
    assert_true(choose(&hopper, problem, 0).splits > 16);
    problem.scratch_bytes = 0;
    assert_int_equal(choose(&hopper, problem, 0).splits, 1);
}

/* Vulkan promises no more than 128 threads and 16 KiB of shared memory. */
static void the_smallest_device_runs_every_type(void **state) {
    (void)state;
    const gpucore_device_info small = {.name = "small", .kind = GPUCORE_DEVICE_INTEGRATED, .max_threads = 128};
    const gpucore_device_traits traits = {.wave_size = 1, .shared_bytes = 16 << 10};
    const gpucore_type types[] = {GPUCORE_F32, GPUCORE_F16, GPUCORE_BF16, GPUCORE_F64, GPUCORE_I8};
    gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&small, &traits});
    for (size_t i = 0; i < GPUCORE_COUNT(types); i++)
        if (pick(&chooser, product_of(types[i], 300, 300, 300), NULL).splits == 0)
            fail_msg("%s: %s", gpucore_type_name(types[i]), gpucore_last_error());
}

static void a_tile_of_too_many_slabs_is_refused(void **state) {
    (void)state;
    const gpucore_device_traits traits = {.shared_bytes = 48 << 10, .f16.workgroup = {16, 16, 16}};
    gpucore_product_class problem = product_of(GPUCORE_F16, 512, 512, 512);
    gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&info, &traits});
    assert_int_equal(pick(&chooser, problem, "coopmat2 warp_rows=2").splits, 0);
    assert_non_null(strstr(gpucore_last_error(), "sixteenth"));
}

/* Returns the results of all the panels, having checked that each one's aligned copies fit. */
static int64_t results_in_panels(const gpucore_product *product, int64_t room) {
    gpucore_product_class problem = gpucore_product_classify(product);
    gpucore_product halves[2];
    if (gpucore_product_halve(product, &problem, room, halves))
        return results_in_panels(&halves[0], room) + results_in_panels(&halves[1], room);
    assert_in_range(gpucore_plan_realignment(product, &problem, GPUCORE_A).bytes +
                        gpucore_plan_realignment(product, &problem, GPUCORE_B).bytes,
                    1, room);
    return product->dimensions[GPUCORE_A].extent * product->dimensions[GPUCORE_B].extent;
}

static void large_unaligned_products_are_cut_until_their_copies_fit(void **state) {
    (void)state;
    for (int64_t size = 2047; size < 14000; size += 2048) {
        gpucore_product product = plain_product(GPUCORE_F16, size, size, size);
        assert_int_equal(results_in_panels(&product, GPUCORE_DEFAULT_SCRATCH_BYTES - GPUCORE_WORKSPACE_BYTES),
                         size * size);
    }
}

static void gradients_with_channels_last_move_whole_chunks_with_narrow_indices(void **state) {
    (void)state;
    for (int number = 0; number < 8; number++) {
        int taps = number & 1 ? 3 : 1, stride = number & 2 ? 2 : 1, pad = taps / 2;
        int made = number & 4 ? GPUCORE_W : GPUCORE_X;
        gpucore_conv_options options = {.stride = {stride, stride}, .pad_before = {pad, pad}, .pad_after = {pad, pad}};
        gpucore_conv_call call = {
            {channels_last(32, 256, 56), channels_last(32, 128, 56 / stride), channels_last(128, 256, taps)},
            .options = &options,
            .groups = 1};
        gpucore_convolution conv = making(made, call);
        if (made == GPUCORE_X) conv = gpucore_conv_phase(&conv, 0);
        gpucore_product product = gpucore_conv_product(&conv);
        gpucore_product_class problem = gpucore_product_classify(&product);
        assert_true(problem.operands[GPUCORE_A].is_aligned && problem.operands[GPUCORE_B].is_aligned);
        assert_true(problem.c_is_aligned);
        assert_false(problem.is_wide);
    }
}

static int is_repacked(int64_t images, int64_t channels) {
    gpucore_device_info with_units = info;
    with_units.capabilities = GPUCORE_CAPABILITY_MATRIX_F16;
    gpucore_conv_options options = {.stride = {2, 2}, .pad_before = {3, 3}, .pad_after = {3, 3}};
    gpucore_convolution conv =
        making(GPUCORE_Y, (gpucore_conv_call){{channels_last(images, channels, 224), channels_last(images, 64, 112),
                                               channels_last(64, channels, 7)},
                                              .options = &options,
                                              .groups = 1});
    gpucore_product product = gpucore_conv_product(&conv);
    if (!gpucore_repacking_pays(&with_units, &conv, &product)) return 0;

    gpucore_repacking plan = gpucore_plan_repacking(&conv);
    product = gpucore_conv_product(&plan.conv);
    assert_false(gpucore_operand_is_gathered(&product, GPUCORE_A) || gpucore_operand_is_gathered(&product, GPUCORE_B));
    return 1;
}

static void only_a_large_gathered_input_is_repacked(void **state) {
    (void)state;
    assert_true(is_repacked(32, 3) && is_repacked(32, 5));
    assert_false(is_repacked(1, 3) || is_repacked(32, 1) || is_repacked(32, 4) || is_repacked(32, 8));
}

static void tiny_matrices_get_tiny_tiles(void **state) {
    (void)state;
    gpucore_product_class problem = product_of(GPUCORE_F16, 16, 16, 16);
    problem.batches = 65536;
    assert_int_equal(choose(&hopper, problem, 0).n, 16);
}

/* A tile of 8 rows took 2.5 times as long for Llama-3-8B's queries, keys and values in Q8_0. */
static void one_row_of_a_quantised_product_gets_a_tile_of_one(void **state) {
    (void)state;
    const gpucore_type formats[] = {GPUCORE_Q4_0, GPUCORE_Q8_0, GPUCORE_Q4_K, GPUCORE_Q6_K};
    for (size_t i = 0; i < GPUCORE_COUNT(formats); i++) {
        gpucore_product product = plain_product(GPUCORE_F16, 1, 6144, 4096);
        product.tensors[GPUCORE_B].format = formats[i];
        gpucore_config config = choose(&hopper, gpucore_product_classify(&product), 0);
        assert_int_equal(config.engine, GPUCORE_ENGINE_STREAM_MMA);
        assert_int_equal(config.m, 1);
    }
}

static void a_long_k_gets_the_split_k_that_a_right_sum_needs(void **state) {
    (void)state;
    const gpucore_device_info cpu = {.name = "a CPU", .kind = GPUCORE_DEVICE_CPU, .max_threads = 1024};
    gpucore_device_traits traits = {.wave_size = 1, .shared_bytes = 32 << 10};
    gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&cpu, &traits});
    gpucore_product_class problem = product_of(GPUCORE_F32, 16, 16, 1 << 25);
    assert_int_equal(pick(&chooser, problem, NULL).splits, 32);
    assert_int_equal(pick(&chooser, problem, "splits=2").splits, 2);
    chooser.raises_splits = 1;
    assert_int_equal(pick(&chooser, problem, "splits=2").splits, 32);

    traits.language.most_loop_rounds = 65535;
    gpucore_config config = pick(&chooser, problem, NULL);
    assert_in_range(gpucore_config_k_per_split(&problem, &config) / config.k, 1, 4096);
    problem.scratch_bytes = 0;
    assert_int_equal(pick(&chooser, problem, NULL).splits, 0);
    assert_non_null(strstr(gpucore_last_error(), "ends a thread's loops early"));
}

static void another_candidate_takes_over_from_an_excluded_one(void **state) {
    (void)state;
    const gpucore_device_info cpu = {.name = "a CPU", .kind = GPUCORE_DEVICE_CPU, .max_threads = 1024};
    const gpucore_device_traits traits = {.wave_size = 1, .shared_bytes = 32 << 10};
    gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&cpu, &traits});
    gpucore_product_class problem = product_of(GPUCORE_F32, 300, 300, 300);
    gpucore_config first = chooser.exclusions.configs[0] = pick(&chooser, problem, NULL);
    chooser.exclusions.configs[chooser.exclusions.count++].splits = 7;
    gpucore_config second = pick(&chooser, problem, NULL);
    assert_true(second.m > 0 && memcmp(&first, &second, sizeof first) != 0);
}

static void only_nvidia_keeps_to_one_stage_in_little_shared_memory(void **state) {
    (void)state;
    const gpucore_device_traits traits = {.wave_size = 32, .shared_bytes = 64 << 10};
    gpucore_device_info card = info;
    for (int is_nvidia = 0; is_nvidia <= 1; is_nvidia++) {
        card.vendor = is_nvidia ? "NVIDIA Corporation" : "Intel(R) Corporation";
        gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&card, &traits});
        gpucore_product_class problem = product_of(GPUCORE_F32, 256, 256, 64);
        gpucore_config request, configs[64];
        gpucore_shortlist list = {configs, (double[64]){0}, 64, 0};
        assert_int_equal(gpucore_config_parse(NULL, &request), GPUCORE_OK);
        assert_int_equal(gpucore_chooser_rank(&chooser, &problem, &request, &list), GPUCORE_OK);
        int most_stages = 0;
        for (size_t i = 0; i < list.count; i++) most_stages = (int)gpucore_larger(most_stages, configs[i].stages);
        assert_int_equal(most_stages, is_nvidia ? 1 : 2);
    }
}

/* NVIDIA's OpenCL leaves a GeForce 47 KiB, and sm_75 has no asynchronous copies. */
static void mma_gives_up_stages_to_fit(void **state) {
    (void)state;
    const gpucore_device_info info = {.name = "GeForce", .max_threads = 1024, .compute_units = 28};
    for (int level = 75; level <= 86; level += 11) {
        const gpucore_device_traits traits = {.ptx_level = level, .wave_size = 32, .shared_bytes = 47 << 10};
        gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&info, &traits});
        gpucore_product_class problem = {
            .k = 4096, .batches = 1, .c_type = GPUCORE_F16, .accumulator_type = GPUCORE_F32};
        for (int i = 0; i < 2; i++)
            problem.operands[i] = (gpucore_operand_class){
                .type = GPUCORE_F16, .extent = 4096, .repeats = 1, .k_major = 1, .is_aligned = 1};
        gpucore_config open, config;
        assert_int_equal(gpucore_config_parse(NULL, &open), GPUCORE_OK);
        assert_int_equal(gpucore_chooser_pick(&chooser, &problem, &open, &config), GPUCORE_OK);
        assert_true(config.engine == GPUCORE_ENGINE_MMA && config.m == 128 && config.n >= 64);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mma_gives_up_stages_to_fit),
        cmocka_unit_test(the_next_best_takes_over_from_a_distrusted_feature),
        cmocka_unit_test(f32_stays_off_the_matrix_units_unless_tf32_is_allowed),
        cmocka_unit_test(a_long_k_is_split_as_far_as_scratch_memory_allows),
        cmocka_unit_test(the_smallest_device_runs_every_type),
        cmocka_unit_test(a_tile_of_too_many_slabs_is_refused),
        cmocka_unit_test(large_unaligned_products_are_cut_until_their_copies_fit),
        cmocka_unit_test(gradients_with_channels_last_move_whole_chunks_with_narrow_indices),
        cmocka_unit_test(only_a_large_gathered_input_is_repacked),
        cmocka_unit_test(tiny_matrices_get_tiny_tiles),
        cmocka_unit_test(one_row_of_a_quantised_product_gets_a_tile_of_one),
        cmocka_unit_test(a_long_k_gets_the_split_k_that_a_right_sum_needs),
        cmocka_unit_test(another_candidate_takes_over_from_an_excluded_one),
        cmocka_unit_test(only_nvidia_keeps_to_one_stage_in_little_shared_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
