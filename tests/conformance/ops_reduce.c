#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "mirror.h"

static double pick(gpucore_reduction how, const double *row, int64_t count) {
    int is_min = how == GPUCORE_REDUCE_MIN || how == GPUCORE_REDUCE_ARGMIN;
    int64_t best = 0;
    for (int64_t i = 1; i < count && !isnan(row[best]); i++)
        if (isnan(row[i]) || (is_min ? row[i] < row[best] : row[i] > row[best])) best = i;
    return how >= GPUCORE_REDUCE_ARGMIN ? (double)best : row[best];
}

static double reference(gpucore_reduction how, const double *row, int64_t count) {
    double sum = 0, product = 1, sizes = 0, squares = 0, exponentials = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += row[i];
        product *= row[i];
        sizes += fabs(row[i]);
        squares += row[i] * row[i];
        exponentials += exp(row[i]);
    }
    switch (how) {
    case GPUCORE_REDUCE_SUM: return sum;
    case GPUCORE_REDUCE_MEAN: return sum / (double)count;
    case GPUCORE_REDUCE_PRODUCT: return product;
    case GPUCORE_REDUCE_L1: return sizes;
    case GPUCORE_REDUCE_L2: return sqrt(squares);
    case GPUCORE_REDUCE_SUM_SQUARES: return squares;
    case GPUCORE_REDUCE_LOG_SUM_EXP: return log(exponentials);
    default: return pick(how, row, count);
    }
}

/* x's values, regrouped as one row for each element of y. */
static double *rows_of(const mirror *x, const mirror *y) {
    double *rows = malloc((size_t)(x->count + 1) * sizeof *rows);
    for (int64_t position = 0; position < x->count; position++) {
        int64_t rest = position, row = 0, rows_so_far = 1, place = 0, places_so_far = 1;
        for (int axis = x->view.rank - 1; axis >= 0; axis--) {
            int is_reduced = y->view.shape[axis] == 1;
            int64_t *index = is_reduced ? &place : &row, *stride = is_reduced ? &places_so_far : &rows_so_far;
            *index += rest % x->view.shape[axis] * *stride;
            *stride *= x->view.shape[axis];
            rest /= x->view.shape[axis];
        }
        rows[row * places_so_far + place] = x->values[position];
    }
    return rows;
}

static void check_reduce(const mirror *x, gpucore_type type, const int64_t *shape, gpucore_reduction how,
                         double tolerance) {
    int gives_position = how == GPUCORE_REDUCE_ARGMIN || how == GPUCORE_REDUCE_ARGMAX;
    mirror y = mirror_create(gives_position && type != GPUCORE_I64 ? GPUCORE_I32 : type, shape, (layout){.offset = 1});
    assert_ok(gpucore_reduce(queue, y.view, x->view, how, NULL));

    double *rows = rows_of(x, &y);
    int64_t length = x->count / y.count;
    for (int64_t i = 0; i < y.count; i++) y.values[i] = reference(how, rows + i * length, length);
    char label[64];
    snprintf(label, sizeof label, "reduction %d of %lld to %lld", (int)how, (long long)x->count, (long long)y.count);
    mirror_check(&y, y.values, gives_position ? 0 : tolerance, label);
    free(rows);
    mirror_destroy(&y);
}

static void every_reduction(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(40, 200), (layout){0});
    for (int64_t i = 0; i < x.count; i++) x.values[i] = (random_below(2) ? 1 : -1) * (0.9 + random_below(999) * 2e-4);
    mirror_upload(&x);
    for (gpucore_reduction how = GPUCORE_REDUCE_SUM; how <= GPUCORE_REDUCE_LOG_SUM_EXP; how++) {
        check_reduce(&x, GPUCORE_F32, SHAPE(40, 1), how, 1e-4);
        check_reduce(&x, GPUCORE_F32, SHAPE(1, 200), how, 1e-4);
    }
    mirror_destroy(&x);
}

static void every_set_of_axes(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F16, SHAPE(5, 8, 7), (layout){"201", .padding = 8});
    mirror_fill_whole(&x, -9, 9);
    for (int set = 0; set < 8; set++) {
        const int64_t *shape = SHAPE(set & 1 ? 1 : 5, set & 2 ? 1 : 8, set & 4 ? 1 : 7);
        check_reduce(&x, GPUCORE_F32, shape, set % 3 ? GPUCORE_REDUCE_ARGMAX : GPUCORE_REDUCE_SUM, 0);
    }
    mirror_destroy(&x);
}

static void long_reductions_are_split(void **state) {
    (void)state;
    const gpucore_reduction hows[] = {GPUCORE_REDUCE_SUM, GPUCORE_REDUCE_ARGMIN, GPUCORE_REDUCE_LOG_SUM_EXP};
    mirror x = mirror_create(GPUCORE_BF16, SHAPE(20001, 16), (layout){0});
    mirror_fill_whole(&x, -9, 9);
    for (int i = 0; i < 3; i++) {
        check_reduce(&x, GPUCORE_F32, SHAPE(1, 1), hows[i], i == 2 ? 1e-4 : 0);
        check_reduce(&x, GPUCORE_F32, SHAPE(1, 16), hows[i], i == 2 ? 1e-4 : 0);
    }
    mirror_destroy(&x);
}

static void lengths_around_a_wave(void **state) {
    (void)state;
    const int64_t lengths[] = {1, 31, 32, 33, 63, 64, 65, 257, 1025};
    for (size_t i = 0; i < sizeof lengths / sizeof lengths[0]; i++) {
        mirror x = mirror_create(GPUCORE_F32, SHAPE(lengths[i]), (layout){.offset = 1});
        for (int64_t j = 0; j < x.count; j++) x.values[j] = (double)j + 1;
        mirror_upload(&x);
        check_reduce(&x, GPUCORE_F32, SHAPE(1), GPUCORE_REDUCE_SUM, 0);
        if (x.count == 64) x.values[40] = 100; /* in a wave's second half */
        mirror_upload(&x);
        check_reduce(&x, GPUCORE_F32, SHAPE(1), GPUCORE_REDUCE_ARGMAX, 0);
        mirror_destroy(&x);
    }
}

static void check_sum(gpucore_tensor x, double expected) {
    mirror y = mirror_create(GPUCORE_F32, SHAPE(1, 1), (layout){0});
    assert_ok(gpucore_reduce(queue, y.view, x, GPUCORE_REDUCE_SUM, NULL));
    mirror_check(&y, &expected, 0, "a sum");
    mirror_destroy(&y);
}

/* A Vulkan descriptor's offset may have to be a multiple of 256 bytes, and its range at most 128 MiB. */
static void views_that_no_descriptor_could_bind(void **state) {
    (void)state;
    mirror halves = mirror_create(GPUCORE_F16, SHAPE(1, 64), (layout){0});
    for (int i = 0; i < 64; i++) halves.values[i] = i;
    mirror_upload(&halves);
    check_sum(gpucore_slice(halves.view, 1, 1, 4), 10);
    mirror_destroy(&halves);

    const size_t bytes = ((size_t)128 << 20) + 4096;
    gpucore_tensor x = gpucore_matrix(NULL, GPUCORE_F32, 1, (int64_t)(bytes / sizeof(float)));
    assert_ok(gpucore_buffer_create(device, bytes, &x.buffer));
    assert_ok(gpucore_fill(queue, x.buffer, 0, bytes, &(float){0}, sizeof(float)));
    assert_ok(gpucore_write(queue, x.buffer, bytes - sizeof(float), &(float){1}, sizeof(float)));
    check_sum(gpucore_slice(x, 1, x.shape[1] - 16, 16), 1);
    check_sum(x, 1);
    gpucore_buffer_destroy(x.buffer);
}

static void check_picks(mirror *x) {
    mirror_upload(x);
    for (gpucore_reduction how = GPUCORE_REDUCE_MIN; how <= GPUCORE_REDUCE_ARGMAX; how++)
        check_reduce(x, GPUCORE_F32, SHAPE(1), how, 0);
}

static void nan_wins_and_ties_go_to_the_first(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(70000), (layout){0});
    for (int64_t i = 0; i < x.count; i++) x.values[i] = -INFINITY;
    check_picks(&x);
    x.values[33] = x.values[64] = x.values[69999] = 5;
    check_picks(&x);
    x.values[777] = x.values[50000] = NAN;
    check_picks(&x);
    mirror_destroy(&x);

    const double short_rows[][4] = {{NAN, -1, 0, 1}, {NAN, NAN, NAN, NAN}, {0, 1, 1, 1}};
    x = mirror_create(GPUCORE_F32, SHAPE(4), (layout){0});
    for (int row = 0; row < 3; row++) {
        for (int i = 0; i < 4; i++) x.values[i] = short_rows[row][i];
        check_picks(&x);
    }
    mirror_destroy(&x);
}

static void log_sum_exp_of_extremes(void **state) {
    (void)state;
    const double rows[] = {1000, 1000, -INFINITY, -INFINITY, INFINITY, INFINITY, -INFINITY, 2, NAN, INFINITY};
    mirror x = mirror_create(GPUCORE_F32, SHAPE(5, 2), (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(5, 1), (layout){0});
    for (int i = 0; i < 10; i++) x.values[i] = rows[i];
    mirror_upload(&x);
    assert_ok(gpucore_reduce(queue, y.view, x.view, GPUCORE_REDUCE_LOG_SUM_EXP, NULL));
    mirror_check(&y, (double[]){1000 + log(2), -INFINITY, INFINITY, 2, NAN}, 1e-4, "log-sum-exp");
    mirror_destroy(&x);
    mirror_destroy(&y);
}

static void no_elements_give_the_identity(void **state) {
    (void)state;
    const gpucore_reduction hows[] = {GPUCORE_REDUCE_SUM, GPUCORE_REDUCE_MEAN, GPUCORE_REDUCE_PRODUCT,
                                      GPUCORE_REDUCE_LOG_SUM_EXP};
    mirror x = mirror_create(GPUCORE_F32, SHAPE(3, 0), (layout){0});
    for (int i = 0; i < 4; i++) check_reduce(&x, GPUCORE_F32, SHAPE(3, 1), hows[i], 0);
    mirror_destroy(&x);
}

static void integers(void **state) {
    (void)state;
    for (gpucore_type type = GPUCORE_I8; type <= GPUCORE_I64; type++) {
        mirror x = mirror_create(type, SHAPE(3, 400), (layout){0});
        mirror_fill_whole(&x, -(1 << 29), 1 << 29);
        check_reduce(&x, GPUCORE_I64, SHAPE(3, 1), type % 2 ? GPUCORE_REDUCE_L1 : GPUCORE_REDUCE_SUM, 0);
        check_reduce(&x, type, SHAPE(1, 400), type % 2 ? GPUCORE_REDUCE_MIN : GPUCORE_REDUCE_ARGMAX, 0);
        if (type == GPUCORE_U8) check_reduce(&x, GPUCORE_F32, SHAPE(3, 1), GPUCORE_REDUCE_MEAN, 1e-4);
        mirror_destroy(&x);
    }
}

static void doubles(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_F64)) skip_because("the device has no f64");
    mirror x = mirror_create(GPUCORE_F64, SHAPE(3, 400), (layout){0});
    mirror_fill_random(&x, 1);
    check_reduce(&x, GPUCORE_F64, SHAPE(3, 1), GPUCORE_REDUCE_L2, 1e-13);
    check_reduce(&x, GPUCORE_F64, SHAPE(1, 400), GPUCORE_REDUCE_MAX, 0);
    mirror_destroy(&x);
}

static void random_shapes_and_layouts(void **state) {
    (void)state;
    random_seed(5);
    for (int number = 0; number < random_case_count(); number++) {
        int rank = 2 + number % 4;
        int64_t x_shape[6] = {0}, y_shape[6] = {0};
        for (int axis = 0; axis < rank; axis++) {
            x_shape[axis] = 1 + random_below(rank == 2 ? 150 : 9);
            y_shape[axis] = random_below(2) ? 1 : x_shape[axis];
        }
        x_shape[rank] = y_shape[rank] = -1;
        char order[8] = {0};
        mirror x = mirror_create(number % 3 ? GPUCORE_F16 : GPUCORE_I32, x_shape, random_layout(rank, order));
        gpucore_reduction how = GPUCORE_REDUCE_LOG_SUM_EXP - number * 5 % GPUCORE_REDUCE_LOG_SUM_EXP;
        /* Ties abound, and a product can't overflow. */
        mirror_fill_whole(&x, -1, 1);
        check_reduce(&x, GPUCORE_F32, y_shape, how, 1e-4);
        mirror_destroy(&x);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reduction),
        cmocka_unit_test(every_set_of_axes),
        cmocka_unit_test(long_reductions_are_split),
        cmocka_unit_test(lengths_around_a_wave),
        cmocka_unit_test(views_that_no_descriptor_could_bind),
        cmocka_unit_test(nan_wins_and_ties_go_to_the_first),
        cmocka_unit_test(log_sum_exp_of_extremes),
        cmocka_unit_test(no_elements_give_the_identity),
        cmocka_unit_test(integers),
        cmocka_unit_test(doubles),
        cmocka_unit_test(random_shapes_and_layouts),
    };
    return RUN_ON_DEVICE("reduce", tests);
}
