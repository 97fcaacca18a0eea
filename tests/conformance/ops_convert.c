#include <math.h>
#include <stdio.h>

#include "mirror.h"

static void check_convert(const mirror *x, gpucore_type type, const int64_t *shape, layout how) {
    mirror y = mirror_create(type, shape, how);
    assert_ok(gpucore_convert(queue, y.view, x->view, NULL));
    for (int64_t i = 0; i < y.count; i++) y.values[i] = mirror_broadcast(x, &y.view, i);
    char label[32];
    snprintf(label, sizeof label, "type %d to type %d", (int)x->view.type, (int)type);
    mirror_check(&y, y.values, 0, label);
    mirror_destroy(&y);
}

/* Ties, limits, and values that come out wrong if they are rounded to f32 on the way. */
static const double awkward[] = {0,
                                 0.5,
                                 1.5,
                                 2.5,
                                 -0.5,
                                 -1.5,
                                 127.5,
                                 -128.5,
                                 255.5,
                                 2049,
                                 2051,
                                 257,
                                 259,
                                 65504,
                                 65519.99,
                                 65520,
                                 0x1p-24,
                                 0x1p-25,
                                 0x1.8p-24,
                                 0x1p-14,
                                 0x1p31,
                                 -0x1p31,
                                 0x1p63,
                                 -0x1p63,
                                 1e300,
                                 -1e30,
                                 INFINITY,
                                 -INFINITY,
                                 NAN,
                                 0x1p24 + 1,
                                 0x1p24 + 3,
                                 0x1.002000001p0,
                                 0x1.0100001p0,
                                 0x1.0100001p30,
                                 0x1.0100001p50,
                                 -0x1.005fffffffp0};

static void between_all_types(void **state) {
    (void)state;
    const int64_t count = sizeof awkward / sizeof awkward[0];
    int is_cpu = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU;
    for (gpucore_type from = GPUCORE_F32; from <= GPUCORE_I64; from++) {
        mirror x = mirror_create(from, SHAPE(80), (layout){0});
        for (int64_t i = 0; i < x.count; i++) x.values[i] = i < count ? awkward[i] : random_below(1 << 20) * 1e-3 - 500;
        mirror_upload(&x);
        for (gpucore_type to = GPUCORE_F32; to <= GPUCORE_I64; to++) {
            if ((from == GPUCORE_F64 || to == GPUCORE_F64) && !device_has(GPUCORE_CAPABILITY_F64)) continue;
            /* The other types widen to one of these first, and a CPU's driver compiles slowly. */
            int is_widest = from == GPUCORE_F32 || from == GPUCORE_F64 || from == GPUCORE_I64;
            if (!is_cpu || is_widest || to == GPUCORE_F32) check_convert(&x, to, SHAPE(80), (layout){0});
        }
        mirror_destroy(&x);
    }
}

/* F32 stands for the other types, which share all but these conversions. */
static void to_and_from_bool_short_and_unsigned(void **state) {
    (void)state;
    const int64_t count = sizeof awkward / sizeof awkward[0];
    const gpucore_type pairs[][2] = {
        {GPUCORE_F32, GPUCORE_BOOL}, {GPUCORE_F32, GPUCORE_U64}, {GPUCORE_BOOL, GPUCORE_I16},
        {GPUCORE_I16, GPUCORE_U16},  {GPUCORE_U16, GPUCORE_I16}, {GPUCORE_I64, GPUCORE_U64},
        {GPUCORE_U64, GPUCORE_U32},  {GPUCORE_U32, GPUCORE_F32}, {GPUCORE_U64, GPUCORE_BF16}};
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++) {
        mirror x = mirror_create(pairs[i][0], SHAPE(48), (layout){0});
        for (int64_t j = 0; j < x.count; j++) x.values[j] = awkward[j % count];
        mirror_upload(&x);
        check_convert(&x, pairs[i][1], SHAPE(48), (layout){0});
        mirror_destroy(&x);
    }
}

static void into_complex_but_not_out(void **state) {
    (void)state;
    int has_f64 = device_has(GPUCORE_CAPABILITY_F64);
    mirror x = mirror_create(GPUCORE_I16, SHAPE(12, 40), (layout){0});
    mirror narrow = mirror_create(GPUCORE_F32, SHAPE(12, 40, 2), (layout){0});
    mirror wide = mirror_create(has_f64 ? GPUCORE_F64 : GPUCORE_F32, SHAPE(12, 40, 2), (layout){.order = "102"});
    mirror_fill_whole(&x, -999, 999);
    assert_ok(gpucore_convert(queue, mirror_as_complex(&narrow), x.view, NULL));
    for (int64_t i = 0; i < narrow.count; i++) narrow.values[i] = i % 2 ? 0 : x.values[i / 2];
    mirror_check(&narrow, narrow.values, 0, "real to complex");
    mirror_fill_random(&narrow, 100);
    assert_ok(gpucore_convert(queue, mirror_as_complex(&wide), mirror_as_complex(&narrow), NULL));
    mirror_check(&wide, narrow.values, 0, "complex to complex");
    assert_int_equal(gpucore_convert(queue, x.view, mirror_as_complex(&narrow), NULL), GPUCORE_ERROR_INVALID);
    mirror_destroy(&x);
    mirror_destroy(&narrow);
    mirror_destroy(&wide);
}

static void between_layouts(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(2, 37, 3, 45), (layout){.offset = 1, .padding = 2});
    mirror_fill_random(&x, 100);
    check_convert(&x, GPUCORE_F16, SHAPE(2, 37, 3, 45), (layout){.order = "0231"});
    check_convert(&x, GPUCORE_F32, SHAPE(2, 37, 3, 45), (layout){"3102", .gap = 1});
    check_convert(&x, GPUCORE_I8, SHAPE(2, 37, 3, 45), (layout){.offset = 3});
    mirror_destroy(&x);
}

/* Aligned, so that it moves whole runs; in large tiles and in small ones, with ragged edges. */
static void transposes(void **state) {
    (void)state;
    const gpucore_type types[] = {GPUCORE_F32, GPUCORE_F16, GPUCORE_I8, GPUCORE_I64};
    for (int i = 0; i < 4; i++) {
        const int64_t *shape = SHAPE(2, 80, i == 2 ? 32 : 144);
        mirror x = mirror_create(types[i], shape, (layout){0});
        mirror_fill_random(&x, 100);
        check_convert(&x, i == 0 ? GPUCORE_BF16 : types[i], shape, (layout){.order = "021"});
        mirror_destroy(&x);
    }
}

static void broadcasts(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F16, SHAPE(9, 1), (layout){0});
    mirror_fill_random(&x, 100);
    check_convert(&x, GPUCORE_F32, SHAPE(3, 9, 300), (layout){0});
    mirror_destroy(&x);
}

static void in_place(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(5000), (layout){0});
    mirror_fill_random(&x, 100);
    gpucore_tensor floats = x.view;
    x.view.type = GPUCORE_I32;
    assert_ok(gpucore_convert(queue, x.view, floats, NULL));
    mirror_check(&x, x.values, 0, "in place");
    mirror_destroy(&x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(between_all_types),
        cmocka_unit_test(between_layouts),
        cmocka_unit_test(transposes),
        cmocka_unit_test(broadcasts),
        cmocka_unit_test(in_place),
        cmocka_unit_test(to_and_from_bool_short_and_unsigned),
        cmocka_unit_test(into_complex_but_not_out),
    };
    return RUN_ON_DEVICE("convert", tests);
}
