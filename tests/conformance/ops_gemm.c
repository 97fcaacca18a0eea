#include <math.h>
#include <stdio.h>
#include <string.h>

#include "products.h"

static const layout transposed = {.order = "10"};

static void every_transpose_on_every_engine(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        print_message("engine %s\n", *engine);
        gpucore_type type = strcmp(*engine, "fma") == 0 ? GPUCORE_F32 : GPUCORE_F16;
        for (int pair = 0; pair < 4; pair++)
            check_gemm((gemm_case){type, .m = 136, .n = 88, .k = 200, .a.order = pair & 1 ? "10" : NULL,
                                   .b.order = pair & 2 ? "10" : NULL, .config = *engine});
    }
}

static void matrix_units_are_used_where_the_device_has_them(void **state) {
    (void)state;
    const gpucore_type types[] = {GPUCORE_F16, GPUCORE_BF16};
    const gpucore_capability units[] = {GPUCORE_CAPABILITY_MATRIX_F16, GPUCORE_CAPABILITY_MATRIX_BF16};
    for (int i = 0; i < 2; i++) {
        check_gemm((gemm_case){types[i], .m = 136, .n = 88, .k = 200});
        gpucore_plan plan = gpucore_queue_last_plan(queue);
        assert_int_equal(strcmp(plan.engine, "fma") != 0, device_has(units[i]));
    }
}

static void real_numbers_are_summed_in_f32(void **state) {
    (void)state;
    for (gpucore_type type = GPUCORE_F32; type <= GPUCORE_BF16; type++)
        for (const char *const *engine = engines_for(type); *engine; engine++)
            check_gemm((gemm_case){type, .m = 72, .n = 64, .k = 520, .c.type = GPUCORE_F32, .is_random = 1,
                                   .config = *engine});
}

static void odd_sizes_offsets_and_strides(void **state) {
    (void)state;
    const int64_t sizes[][3] = {{1, 1, 1}, {33, 35, 16}, {130, 293, 237}, {257, 129, 65}, {1, 300, 77}, {300, 1, 77}};
    for (gpucore_type type = GPUCORE_F32; type <= GPUCORE_F16; type++) {
        for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++)
            check_gemm((gemm_case){type, .m = sizes[i][0], .n = sizes[i][1], .k = sizes[i][2], .a.offset = 1,
                                   .b.offset = 3, .c.how.offset = 5});
        check_gemm((gemm_case){type, .m = 40, .n = 48, .k = 56, .a = {"10", .gap = 2}, .b = {"10", .gap = 1},
                               .c.how = {"10", .gap = 1, .padding = 3}});
        /* Aligned lines that end in the middle of a chunk. */
        check_gemm((gemm_case){type, .m = 35, .n = 45, .k = 27, .a = {"10", .padding = 5}, .b.padding = 3,
                               .c.how.padding = 3});
    }
}

static void a_large_unaligned_operand(void **state) {
    (void)state;
    check_gemm((gemm_case){GPUCORE_F16, .m = 513, .n = 515, .k = 259, .a.offset = 1});
}

/* There is room to copy only a part of the larger operand. A panel that ran twice would show through beta. */
static void unaligned_operands_go_in_panels(void **state) {
    (void)state;
    gemm_case test = {GPUCORE_F16, .m = 2051, .n = 515, .k = 131, .beta = 2};
    test.c = (outputs){GPUCORE_F32, .bias = GPUCORE_F32, .residual = GPUCORE_F32};
    assert_ok(gpucore_queue_limit_scratch(queue, (size_t)800 << 10));
    check_gemm(test);
    test.m = 515;
    test.n = 2051;
    check_gemm(test);
    assert_ok(gpucore_queue_limit_scratch(queue, (size_t)64 << 20));
}

static void batches_broadcast(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        gemm_case test = {GPUCORE_F16, .m = 24, .n = 40, .k = 72, .config = *engine};
        test.batch = SHAPE(3, 2);
        check_gemm(test);
        test.a_batch = SHAPE(1);
        check_gemm(test);
        test.a_batch = SHAPE(3, 1);
        test.b_batch = SHAPE(2);
        check_gemm(test);
    }
    check_gemm((gemm_case){GPUCORE_F32, .m = 5, .n = 8, .k = 4, .batch = SHAPE(7), .b_batch = SHAPE(1)});
    check_gemm((gemm_case){GPUCORE_F32, .m = 3, .n = 5, .k = 7, .batch = SHAPE(2, 3, 2, 3),
                           .a_batch = SHAPE(2, 1, 2, 1), .b_batch = SHAPE(3, 1, 3)});
}

static void the_epilogue_on_every_engine(void **state) {
    (void)state;
    const outputs epilogues[] = {
        {.bias = GPUCORE_F16, .residual = GPUCORE_F32, .activation = GPUCORE_ACTIVATION_GELU},
        {GPUCORE_F32, GPUCORE_F32, GPUCORE_F16, .residual_shape = SHAPE(72, 1), .activation = GPUCORE_ACTIVATION_SILU},
        {.bias = GPUCORE_F32, .how = transposed, .residual_is_output = 1, .activation = GPUCORE_ACTIVATION_RELU}};
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++)
        for (size_t i = 0; i < sizeof epilogues / sizeof epilogues[0]; i++)
            check_gemm((gemm_case){GPUCORE_F16, .m = 72, .n = 88, .k = 40, .c = epilogues[i], .alpha = 0.25,
                                   .beta = i == 0 ? -0.5 : 0, .config = *engine});
}

static void a_split_depth_gives_the_same_sums(void **state) {
    (void)state;
    const outputs epilogue = {.bias = GPUCORE_F32, .residual = GPUCORE_F16, .activation = GPUCORE_ACTIVATION_RELU};
    const char *const splits[] = {"splits=3", "splits=13", "splits=70"};
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        for (int i = 0; i < 3; i++) {
            char config[64];
            snprintf(config, sizeof config, "%s %s", *engine, splits[i]);
            check_gemm((gemm_case){GPUCORE_F16, .m = 9, .n = i == 1 ? 21 : 24, .k = 4480, .batch = SHAPE(2),
                                   .b.order = "021", .c = epilogue, .beta = 2, .config = config});
            gpucore_plan plan = gpucore_queue_last_plan(queue);
            assert_string_not_equal(strstr(plan.config, "splits="), "splits=1");
        }
    }
}

static void without_scratch_memory(void **state) {
    (void)state;
    gemm_case test = {GPUCORE_F16, .m = 9, .n = 24, .k = 4480, .config = "splits=3"};
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    int could_split = try_gemm(test);
    test.config = NULL;
    check_gemm(test);
    assert_ok(gpucore_queue_limit_scratch(queue, (size_t)64 << 20));
    assert_false(could_split);
}

static void many_small_matrices(void **state) {
    (void)state;
    check_gemm((gemm_case){GPUCORE_F32, .m = 3, .n = 4, .k = 4, .batch = SHAPE(1500)});
}

static void f32_activations_meet_16_bit_weights(void **state) {
    (void)state;
    check_gemm((gemm_case){GPUCORE_F32, GPUCORE_F16, .m = 37, .n = 48, .k = 96, .b = transposed, .is_random = 1});
    check_gemm((gemm_case){GPUCORE_BF16, GPUCORE_F32, .m = 48, .n = 37, .k = 96, .is_random = 1});
}

static void doubles(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_F64)) skip_because("the device has no f64");
    check_gemm((gemm_case){GPUCORE_F64, .m = 70, .n = 66, .k = 90, .is_random = 1, .c.bias = GPUCORE_F64, .beta = 1});
    check_gemm((gemm_case){GPUCORE_F64, .m = 7, .n = 13, .k = 999, .a = transposed, .b = transposed, .is_random = 1});
}

static void bytes_are_summed_in_i32(void **state) {
    (void)state;
    check_gemm((gemm_case){GPUCORE_I8, .m = 70, .n = 64, .k = 96, .b = transposed, .alpha = 3, .beta = -2,
                           .c = {GPUCORE_I32, GPUCORE_I32, .activation = GPUCORE_ACTIVATION_RELU}});
    check_gemm((gemm_case){GPUCORE_I8, .m = 19, .n = 33, .k = 45, .c.type = GPUCORE_I32});
}

static void bytes_and_tf32_in_every_transpose(void **state) {
    (void)state;
    if (!has_engine("mma")) skip_because("the device has no mma");
    for (int pair = 0; pair < 4; pair++) {
        gemm_case test = {GPUCORE_I8,
                          .m = 144,
                          .n = 80,
                          .k = 208,
                          .a.order = pair & 1 ? "10" : NULL,
                          .b.order = pair & 2 ? "10" : NULL,
                          .c.type = GPUCORE_I32,
                          .config = "mma"};
        check_gemm(test);
        test.type = test.c.type = GPUCORE_F32;
        assert_false(try_gemm(test));
        test.allow_tf32 = 1;
        check_gemm(test);
    }
}

static void check_all(const mirror *c, double value) {
    double expected[6] = {value, value, value, value, value, value};
    mirror_check(c, expected, 0, "a constant");
}

static void nothing_to_sum(void **state) {
    (void)state;
    mirror nans = mirror_create(GPUCORE_F32, SHAPE(3, 3), (layout){0});
    mirror c = mirror_create(GPUCORE_F32, SHAPE(2, 3), (layout){0});
    gpucore_tensor a = gpucore_slice(nans.view, 0, 0, 2);
    gpucore_tensor no_a = gpucore_slice(a, 1, 3, 0), no_b = gpucore_slice(nans.view, 0, 3, 0);

    assert_ok(gpucore_gemm(queue, c.view, no_a, no_b, INFINITY, 0, NULL));
    check_all(&c, 0);
    mirror_fill_whole(&c, 6, 6);
    assert_ok(gpucore_gemm(queue, c.view, no_a, no_b, 1, 0.5, NULL));
    check_all(&c, 3);
    assert_ok(gpucore_gemm(queue, c.view, a, nans.view, 0, 2, NULL));
    check_all(&c, 6);
    assert_ok(gpucore_gemm(queue, gpucore_slice(c.view, 0, 0, 0), gpucore_slice(a, 0, 0, 0), nans.view, 1, 0, NULL));
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    assert_string_equal(plan.engine, "");
    check_all(&c, 6);

    gpucore_gemm_options relu = {.epilogue.activation = GPUCORE_ACTIVATION_RELU};
    assert_ok(gpucore_gemm(queue, c.view, a, nans.view, 1, 0, &relu));
    check_all(&c, NAN);
    mirror_destroy(&nans);
    mirror_destroy(&c);
}

static void check_c_is_not_read(gpucore_type type, int transposes, const char *engine) {
    enum { M = 33, N = 35, K = 16 };
    const double stale[] = {NAN, INFINITY};
    mirror a =
        mirror_create(type, SHAPE(M, K), (layout){transposes & 1 ? "10" : NULL, .padding = transposes & 1 ? 7 : 0});
    mirror b =
        mirror_create(type, SHAPE(K, N), (layout){transposes & 2 ? "10" : NULL, .padding = transposes & 2 ? 0 : 5});
    mirror c = mirror_create(type, SHAPE(M, N), (layout){.padding = 5});
    mirror_fill_whole(&a, 1, 1);
    mirror_fill_whole(&b, 1, 1);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < M * N; i++) c.values[i] = stale[round];
        mirror_upload(&c);
        assert_ok(gpucore_gemm(queue, c.view, a.view, b.view, 1, 0, &(gpucore_gemm_options){.config = engine}));
        for (int i = 0; i < M * N; i++) c.values[i] = K;
        mirror_check(&c, c.values, 0, engine);
    }
    mirror_destroy(&a);
    mirror_destroy(&b);
    mirror_destroy(&c);
}

static void with_no_beta_c_is_not_read(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++)
        for (int pair = 0; pair < 4; pair++)
            check_c_is_not_read(strcmp(*engine, "fma") == 0 ? GPUCORE_F32 : GPUCORE_F16, pair, *engine);
}

static void a_plan_can_be_asked_for_again(void **state) {
    (void)state;
    gemm_case test = {GPUCORE_F16, .m = 136, .n = 88, .k = 200};
    check_gemm(test);
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    test.config = plan.config;
    check_gemm(test);
    gpucore_plan again = gpucore_queue_last_plan(queue);
    assert_string_equal(again.config, plan.config);
}

/* Three rows, 2^30 elements apart. */
static void offsets_past_31_bits(void **state) {
    (void)state;
    const gpucore_device_info *info = gpucore_device_describe(device);
    const size_t row_bytes = (size_t)1 << 31, bytes = 2 * row_bytes + 16;
    if (info->kind == GPUCORE_DEVICE_CPU || info->max_buffer_bytes < bytes)
        skip_because("it takes 4 GiB of a GPU's memory");
    const uint16_t one_two_three[] = {0x3c00, 0x4000, 0x4200};
    gpucore_tensor a = gpucore_matrix(NULL, GPUCORE_F16, 3, 1);
    a.strides[0] = (int64_t)1 << 30;
    assert_ok(gpucore_buffer_create(device, bytes, &a.buffer));
    for (size_t i = 0; i < 3; i++) assert_ok(gpucore_write(queue, a.buffer, i * row_bytes, &one_two_three[i], 2));

    mirror b = mirror_create(GPUCORE_F16, SHAPE(1, 1), (layout){0});
    mirror c = mirror_create(GPUCORE_F16, SHAPE(3, 1), (layout){0});
    mirror_fill_whole(&b, 1, 1);
    assert_ok(gpucore_gemm(queue, c.view, a, b.view, 1, 0, NULL));
    mirror_check(&c, (double[]){1, 2, 3}, 0, "gemm");
    assert_ok(gpucore_reduce(queue, b.view, a, GPUCORE_REDUCE_SUM, NULL));
    mirror_check(&b, (double[]){6}, 0, "sum");
    gpucore_buffer_destroy(a.buffer);
    mirror_destroy(&b);
    mirror_destroy(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_transpose_on_every_engine),
        cmocka_unit_test(matrix_units_are_used_where_the_device_has_them),
        cmocka_unit_test(real_numbers_are_summed_in_f32),
        cmocka_unit_test(odd_sizes_offsets_and_strides),
        cmocka_unit_test(a_large_unaligned_operand),
        cmocka_unit_test(unaligned_operands_go_in_panels),
        cmocka_unit_test(batches_broadcast),
        cmocka_unit_test(the_epilogue_on_every_engine),
        cmocka_unit_test(a_split_depth_gives_the_same_sums),
        cmocka_unit_test(f32_activations_meet_16_bit_weights),
        cmocka_unit_test(without_scratch_memory),
        cmocka_unit_test(many_small_matrices),
        cmocka_unit_test(doubles),
        cmocka_unit_test(bytes_are_summed_in_i32),
        cmocka_unit_test(bytes_and_tf32_in_every_transpose),
        cmocka_unit_test(nothing_to_sum),
        cmocka_unit_test(with_no_beta_c_is_not_read),
        cmocka_unit_test(a_plan_can_be_asked_for_again),
        cmocka_unit_test(offsets_past_31_bits),
    };
    return RUN_ON_DEVICE("gemm", tests);
}
