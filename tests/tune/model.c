/* What the tuner and the predictor work out without a device. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/templates/layers.h"
#include "tools/placement.h"

static void weights_are_recovered_and_never_negative(void **state) {
    (void)state;
    gpucore_observation rows[] = {
        {{1, 1e9}, 2 + 3}, {{1, 0}, 2}, {{4, 1e8}, 8.3}, {{0, 0, 1}, 0}, {{1, 0, 0, 5}, 1.99}};
    double weights[GPUCORE_TERMS];
    gpucore_fit_weights(rows, 5, weights);
    assert_float_equal(weights[0], 2, 0.01);
    assert_float_equal(weights[1] * 1e9, 3, 0.02);
    assert_true(weights[2] == 0 && weights[3] == 0);
}

static void a_layer_moves_only_where_that_pays_for_its_transfers(void **state) {
    (void)state;
    /* On the host, then on a card. The second layer is a little quicker on the host, and the last far quicker. */
    const prices table[] = {{9, 0, 0},        {1, 2, 2}, {1, 0, 0}, {2, 2, 2},
                            {HUGE_VAL, 0, 0}, {1, 2, 2}, {1, 0, 0}, {8, 2, 2}};
    size_t chosen[4];
    assert_float_equal(place_layers(table, 4, 2, chosen), 2 + 1 + 2 + 1 + 2 + 1, 1e-6);
    assert_memory_equal(chosen, ((size_t[]){1, 1, 1, 0}), sizeof chosen);
}

/* Rows with gaps between them, and the channels first or last. */
static gpucore_tensor with_gaps(int64_t count, int64_t channels, int64_t size, int has_channels_last) {
    gpucore_tensor whole = has_channels_last
                               ? channels_last(count, channels, size + 3)
                               : gpucore_view(NULL, GPUCORE_F16, 4, (int64_t[]){count, channels, size + 3, size + 3});
    whole.shape[2] = whole.shape[3] = size;
    return whole;
}

static void the_rig_has_room_for_every_tensor(void **state) {
    (void)state;
    for (int number = 0; number < 96; number++) {
        int taps = number & 1 ? 3 : 1, stride = number & 2 ? 2 : 1, groups = number & 4 ? 2 : 1, made = number / 32;
        gpucore_conv_options options = {
            .stride = {stride, stride}, .pad_before = {taps / 2, taps / 2}, .pad_after = {taps / 2, taps / 2}};
        gpucore_conv_call call = {{with_gaps(3, 16, 25, number & 8), with_gaps(3, 24, 24 / stride + 1, number & 8),
                                   with_gaps(24, 16 / groups, taps, number & 16)},
                                  .options = &options,
                                  .groups = groups};
        if (made == GPUCORE_X && stride > 1) continue; /* a phase has only a part of each */
        gpucore_convolution conv = making(made, call);
        if (made == GPUCORE_X) conv = gpucore_conv_phase(&conv, 0);
        gpucore_product product = gpucore_conv_product(&conv);
        for (int role = GPUCORE_A; role <= GPUCORE_C; role++) {
            int which = role == GPUCORE_C ? role : role ^ product.window_operand;
            uint64_t needed = gpucore_tensor_bytes(&call.tensors[gpucore_conv_tensor_in_role(made, role)]);
            assert_in_range(gpucore_set_bytes(&product, which), needed + GPUCORE_CHUNK_BYTES, needed + 1024);
        }
    }
}

static void the_survey_lists_distinct_configs_that_fit(void **state) {
    (void)state;
    enum { MOST = 300 };
    const gpucore_device_info info = {.kind = GPUCORE_DEVICE_DISCRETE, .max_threads = 1024, .compute_units = 132};
    const gpucore_device_traits traits = {
        .ptx_level = 90, .has_clusters = 1, .wave_size = 32, .shared_bytes = 227 << 10};
    gpucore_conv_call call = {{channels_last(32, 64, 14), channels_last(32, 64, 12), channels_last(64, 64, 3)},
                              .options = &(gpucore_conv_options){.groups = 1},
                              .groups = 1};
    gpucore_convolution conv = making(GPUCORE_Y, call);
    gpucore_product product = gpucore_conv_product(&conv);
    gpucore_product_class problem = gpucore_product_classify(&product);
    gpucore_config request, configs[MOST];
    double times[MOST];
    assert_int_equal(gpucore_config_parse("mma stages=3", &request), GPUCORE_OK);
    gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&info, &traits});
    gpucore_shortlist list = {configs, times, MOST, 0};
    gpucore_chooser_survey(&chooser, &problem, &request, &list);
    assert_int_equal(list.count, MOST);
    for (size_t i = 0; i < MOST; i++) {
        assert_null(
            gpucore_config_lay_out((gpucore_hardware){&info, &traits}, &problem, &configs[i], &(gpucore_resources){0}));
        assert_true(configs[i].engine == GPUCORE_ENGINE_MMA && configs[i].stages == 3);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_true(times[earlier] <= times[i] && memcmp(&configs[earlier], &configs[i], sizeof *configs) != 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_recovered_and_never_negative),
        cmocka_unit_test(a_layer_moves_only_where_that_pays_for_its_transfers),
        cmocka_unit_test(the_rig_has_room_for_every_tensor),
        cmocka_unit_test(the_survey_lists_distinct_configs_that_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
