/* Softmax and the norms. */
#include <math.h>

#include "mirror.h"

/* x is [outer, length, inner], and a row runs along the middle axis. */
static int64_t first_of_row(const mirror *x, int64_t row) {
    int64_t inner = x->view.shape[2];
    return row / inner * x->view.shape[1] * inner + row % inner;
}

static void softmax_of_row(const double *x, double *y, int64_t stride, int64_t length, int64_t visible, double scale,
                           int is_logarithm) {
    double total = 0;
    for (int64_t i = 0; i < visible; i++) total += exp(scale * x[i * stride]);
    for (int64_t i = 0; i < length; i++) {
        double logarithm = i < visible ? scale * x[i * stride] - log(total) : -INFINITY;
        y[i * stride] = is_logarithm ? logarithm : exp(logarithm);
    }
}

static void run_softmax(const mirror *y, const mirror *x, int axis, const gpucore_softmax_options *options,
                        int is_logarithm) {
    assert_ok((is_logarithm ? gpucore_log_softmax : gpucore_softmax)(queue, y->view, x->view, axis, options));
}

/* The first three slabs are all -inf, mostly -inf, and partly NaN. */
static void check_softmax(gpucore_type type, const int64_t *shape, int in_place, int is_logarithm) {
    mirror x = mirror_create(type, shape, (layout){0}), y = mirror_create(GPUCORE_F32, shape, (layout){0});
    int64_t length = shape[1], inner = shape[2];
    for (int64_t i = 0; i < x.count; i++) {
        int64_t slab = i / inner / length, place = i / inner % length;
        x.values[i] = 100 + random_below(1000) * 0.01;
        if (slab == 0 || (slab == 1 && place < length - 2)) x.values[i] = -INFINITY;
        if (slab == 2 && place == length / 2) x.values[i] = NAN;
    }
    mirror_upload(&x);
    run_softmax(in_place ? &x : &y, &x, -2, NULL, is_logarithm);

    for (int64_t row = 0; row < shape[0] * inner; row++) {
        int64_t first = first_of_row(&x, row);
        softmax_of_row(x.values + first, y.values + first, inner, length, length, 1, is_logarithm);
    }
    mirror_check(in_place ? &x : &y, y.values, is_logarithm ? 5e-6 : 3e-7, "softmax");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void softmax(void **state) {
    (void)state;
    check_softmax(GPUCORE_F32, SHAPE(5, 1, 1), 0, 0);
    check_softmax(GPUCORE_F32, SHAPE(70, 37, 1), 1, 0);
    check_softmax(GPUCORE_F16, SHAPE(5, 1024, 1), 1, 0);
    check_softmax(GPUCORE_BF16, SHAPE(5, 40004, 1), 0, 0);
    check_softmax(GPUCORE_F32, SHAPE(5, 9001, 1), 0, 0);
    check_softmax(GPUCORE_F32, SHAPE(5, 150, 35), 0, 0);
}

static void log_softmax(void **state) {
    (void)state;
    check_softmax(GPUCORE_F32, SHAPE(70, 37, 1), 1, 1);
    check_softmax(GPUCORE_BF16, SHAPE(5, 40004, 1), 0, 1);
}

/* Scaling before subtracting the maximum would blur the first row, and overflow in the second. */
static void a_scale_loses_nothing(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(2, 64), (layout){0}),
           y = mirror_create(GPUCORE_F32, SHAPE(2, 64), (layout){0});
    double excess[128];
    for (int i = 0; i < 64; i++) {
        excess[i] = (i % 7) * 0.25;
        x.values[i] = 1e6 + excess[i];
        excess[64 + i] = i == 0 ? 0 : -INFINITY;
        x.values[64 + i] = i == 0 ? 3e38 : 2e38;
    }
    mirror_upload(&x);
    run_softmax(&y, &x, 1, &(gpucore_softmax_options){.scale = 2.3}, 0);
    for (int first = 0; first < 128; first += 64) softmax_of_row(excess + first, y.values + first, 1, 64, 64, 2.3, 0);
    mirror_check(&y, y.values, 3e-7, "softmax");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void log_softmax_does_not_underflow(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(4), (layout){0}), y = mirror_create(GPUCORE_F32, SHAPE(4), (layout){0});
    x.values[0] = x.values[2] = -1000;
    x.values[1] = x.values[3] = 0;
    mirror_upload(&x);
    run_softmax(&y, &x, 0, NULL, 1);
    mirror_check(&y, (double[]){-1000 - log(2), -log(2), -1000 - log(2), -log(2)}, 1e-4, "log-softmax");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

/* Scores are [batch, heads, queries, keys], with NaN wherever the mask hides them, and a length for each batch. */
static void check_attention(gpucore_type length_type, int causal, int64_t keys, int is_logarithm) {
    enum { BATCH = 5, HEADS = 2, QUERIES = 7 };
    const double given[BATCH] = {(double)keys - 3, 4, 0, -5, 2e9};
    mirror x = mirror_create(GPUCORE_F16, SHAPE(BATCH, HEADS, QUERIES, keys), (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(BATCH, HEADS, QUERIES, keys), (layout){0});
    mirror lengths = mirror_create(length_type ? length_type : GPUCORE_I32, SHAPE(BATCH, 1, 1, 1), (layout){0});
    for (int i = 0; i < BATCH; i++) lengths.values[i] = length_type ? given[i] : (double)keys;
    mirror_upload(&lengths);
    mirror_fill_random(&x, 20);
    for (int64_t row = 0; row < x.count / keys; row++) {
        int64_t visible = (int64_t)fmin(lengths.values[row / QUERIES / HEADS], (double)keys);
        if (causal) visible -= QUERIES - 1 - row % QUERIES;
        for (int64_t i = visible < 0 ? 0 : visible; i < keys; i++) x.values[row * keys + i] = NAN;
        softmax_of_row(x.values + row * keys, y.values + row * keys, 1, keys, visible, 0.125, is_logarithm);
    }
    mirror_upload(&x);

    gpucore_softmax_options options = {.scale = 0.125, .causal = causal};
    if (length_type) options.length = lengths.view;
    run_softmax(&y, &x, -1, &options, is_logarithm);
    mirror_check(&y, y.values, is_logarithm ? 5e-6 : 3e-7, "masked softmax");
    mirror_destroy(&x);
    mirror_destroy(&y);
    mirror_destroy(&lengths);
}

static void masks(void **state) {
    (void)state;
    check_attention((gpucore_type)0, 1, 7, 0);
    check_attention(GPUCORE_I32, 0, 40, 1);
    check_attention(GPUCORE_I64, 1, 2048, 0);
}

typedef struct norm_case {
    gpucore_type type, weight, bias; /* 0: absent */
    const int64_t *shape;
    layout vectors;
    double centre, epsilon, tolerance;
    int in_place;
} norm_case;

static mirror random_vector(gpucore_type type, int64_t length, layout how) {
    if (!type) return (mirror){0};
    mirror vector = mirror_create(type, SHAPE(length), how);
    mirror_fill_random(&vector, 2);
    return vector;
}

/* The first row is constant, and the second holds a NaN. */
static void check_norm(norm_case test, int centres) {
    int64_t length = test.shape[1], inner = test.shape[2];
    mirror x = mirror_create(test.type, test.shape, (layout){0}), y = mirror_create(test.type, test.shape, (layout){0});
    mirror weight = random_vector(test.weight, length, test.vectors);
    mirror bias = random_vector(test.bias, length, test.vectors);
    for (int64_t i = 0; i < x.count; i++) x.values[i] = test.centre + random_below(2001) * 1e-3 - 1;
    for (int64_t i = 0; i < length; i++) x.values[i * inner] = test.centre + 0.1;
    x.values[first_of_row(&x, 1) + length / 2 * inner] = NAN;
    mirror_upload(&x);

    gpucore_norm_options options = {test.epsilon, weight.view, bias.view};
    gpucore_tensor output = test.in_place ? x.view : y.view;
    assert_ok((centres ? gpucore_layer_norm : gpucore_rms_norm)(queue, output, x.view, 1, &options));
    for (int64_t row = 0; row < test.shape[0] * inner; row++) {
        const double *from = x.values + first_of_row(&x, row);
        double *to = y.values + first_of_row(&x, row), mean = 0, squares = 0;
        for (int64_t i = 0; centres && i < length; i++) mean += from[i * inner] / (double)length;
        for (int64_t i = 0; i < length; i++) squares += pow(from[i * inner] - mean, 2);
        double deviation = sqrt(squares / (double)length + (test.epsilon != 0 ? test.epsilon : 1e-5));
        for (int64_t i = 0; i < length; i++)
            to[i * inner] = (from[i * inner] - mean) / deviation * (test.weight ? weight.values[i] : 1) +
                            (test.bias ? bias.values[i] : 0);
    }
    mirror_check(test.in_place ? &x : &y, y.values, test.tolerance != 0 ? test.tolerance : 3e-6,
                 centres ? "layer norm" : "RMS norm");
    mirror_destroy(&x);
    mirror_destroy(&y);
    mirror_destroy(&weight);
    mirror_destroy(&bias);
}

static void norms(void **state) {
    (void)state;
    for (int centres = 0; centres < 2; centres++) {
        check_norm((norm_case){GPUCORE_F32, .shape = SHAPE(70, 37, 1), .epsilon = 0.25, .in_place = 1}, centres);
        check_norm((norm_case){GPUCORE_F16, GPUCORE_F32, GPUCORE_F16, .shape = SHAPE(5, 576, 1)}, centres);
        check_norm((norm_case){GPUCORE_BF16, GPUCORE_BF16, .shape = SHAPE(3, 40008, 1), .in_place = 1}, centres);
        check_norm(
            (norm_case){GPUCORE_F32, GPUCORE_F32, GPUCORE_F32, SHAPE(3, 96, 35), .vectors = {.offset = 1, .gap = 1}},
            centres);
    }
}

/* A mean of squares less a squared mean would have no correct digit here. The tolerance is the mean's own rounding. */
static void layer_norm_far_from_zero(void **state) {
    (void)state;
    check_norm((norm_case){GPUCORE_F32, .shape = SHAPE(4, 1000, 1), .centre = 3000, .tolerance = 2e-3}, 1);
}

static void doubles(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_F64)) skip_because("the device has no f64");
    check_softmax(GPUCORE_F64, SHAPE(5, 300, 1), 1, 0);
    check_norm((norm_case){GPUCORE_F64, GPUCORE_F64, .shape = SHAPE(4, 300, 1), .epsilon = 1e-3, .tolerance = 1e-12},
               1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(softmax),
        cmocka_unit_test(log_softmax),
        cmocka_unit_test(a_scale_loses_nothing),
        cmocka_unit_test(log_softmax_does_not_underflow),
        cmocka_unit_test(masks),
        cmocka_unit_test(norms),
        cmocka_unit_test(layer_norm_far_from_zero),
        cmocka_unit_test(doubles),
    };
    return RUN_ON_DEVICE("rows", tests);
}
