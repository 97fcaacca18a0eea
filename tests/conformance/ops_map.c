#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "mirror.h"

static const gpucore_status invalid = GPUCORE_ERROR_INVALID;

static mirror whole_numbers(gpucore_type type, const int64_t *shape, layout how) {
    mirror made = mirror_create(type, shape, how);
    mirror_fill_whole(&made, 0, 9);
    return made;
}

static gpucore_status affine(gpucore_tensor y, double a, gpucore_tensor x, gpucore_tensor b) {
    return gpucore_map(
        queue, "y = a * x + tanhf(b)",
        GPUCORE_OPERANDS(gpucore_output("y", y), gpucore_real("a", a), gpucore_input("x", x), gpucore_input("b", b)),
        NULL);
}

static void check_affine(gpucore_type type, const int64_t *shape, const int64_t *b_shape, const layout how[3]) {
    mirror y = mirror_create(type, shape, how[0]), x = whole_numbers(type, shape, how[1]),
           b = mirror_create(type, b_shape, how[2]);
    mirror_fill_random(&b, 2);
    for (int round = 0; round < 2; round++) { /* the queue knows the second */
        double a = random_below(9) - 4.5;
        assert_ok(affine(y.view, a, x.view, b.view));
        for (int64_t i = 0; i < y.count; i++) y.values[i] = a * x.values[i] + tanh(mirror_broadcast(&b, &y.view, i));
        mirror_check(&y, y.values, 1e-5, "a * x + tanhf(b)");
    }
    mirror_destroy(&y);
    mirror_destroy(&x);
    mirror_destroy(&b);
}

/* Returns its rank. It has a few thousand elements at most. */
static int random_shape(int64_t shape[GPUCORE_MAX_RANK + 1]) {
    const int64_t extents[] = {1, 2, 3, 4, 5, 8, 16, 24, 33, 64, 136, 1100};
    int rank = random_below(2) ? random_below(4) : random_below(GPUCORE_MAX_RANK + 1);
    int64_t room = 9000;
    for (int i = 0; i < rank; i++) {
        do shape[i] = extents[random_below(rank > 4 ? 3 : 12)];
        while (shape[i] > room);
        room /= shape[i];
    }
    shape[rank] = -1;
    return rank;
}

static void some_axes_to_one(const int64_t *shape, int rank, int64_t *fewer) {
    for (int i = 0; i <= rank; i++) fewer[i] = i < rank && random_below(2) ? 1 : shape[i];
}

/* Half are aligned, in any order of the axes. */
static layout any_layout(int rank, char order[GPUCORE_MAX_RANK]) {
    layout how = random_layout(rank, order);
    return random_below(2) ? how : (layout){.order = random_below(2) ? order : NULL};
}

static void any_shape_and_strides(void **state) {
    (void)state;
    for (int number = 0; number < 40 * random_case_count(); number++) {
        int64_t shape[GPUCORE_MAX_RANK + 1], b_shape[GPUCORE_MAX_RANK + 1];
        char orders[3][GPUCORE_MAX_RANK] = {{0}};
        int rank = random_shape(shape);
        some_axes_to_one(shape, rank, b_shape);
        layout how[3];
        for (int i = 0; i < 3; i++) how[i] = any_layout(rank, orders[i]);
        check_affine(number % 2 ? GPUCORE_F16 : GPUCORE_F32, shape,
                     b_shape + (how[2].order ? 0 : random_below(rank + 1)), how);
    }
    const layout transposed[3] = {{0}, {.order = "10"}, {0}};
    const layout plain[3] = {{0}};
    check_affine(GPUCORE_F16, SHAPE(1032, 520), SHAPE(520), transposed); /* large enough for a GPU's whole tiles */
    check_affine(GPUCORE_F16, SHAPE(1031, 523), SHAPE(1031, 1), transposed);
    check_affine(GPUCORE_F32, SHAPE(261, 1021), SHAPE(1021), plain);
    check_affine(GPUCORE_F32, SHAPE(0, 5), SHAPE(5), transposed);
}

static void count_builds(void *builds, gpucore_log_level level, const char *message) {
    (void)level;
    *(int *)builds += strstr(message, "map") != NULL;
}

static void new_sizes_strides_and_scalars_compile_nothing(void **state) {
    (void)state;
    gpucore_device *usual_device = device;
    gpucore_queue *usual_queue = queue;
    int builds = 0;
    assert_ok(gpucore_device_open(&(gpucore_device_options){.log = count_builds, .log_context = &builds}, &device));
    assert_ok(gpucore_queue_create(device, &queue));
    const layout plain[3] = {{0}}, awkward[3] = {{.offset = 1}, {"102", .backwards = 2}, {.gap = 1}};
    check_affine(GPUCORE_F32, SHAPE(1024), SHAPE(1024), plain);
    int of_one = builds;
    check_affine(GPUCORE_F32, SHAPE(1), SHAPE(1), plain);
    check_affine(GPUCORE_F32, SHAPE(7, 1001), SHAPE(7, 1), plain);
    check_affine(GPUCORE_F32, SHAPE(3, 20, 5), SHAPE(5), awkward);
    gpucore_device_close(device);
    device = usual_device;
    queue = usual_queue;
    assert_true(of_one > 0);
    assert_int_equal(builds, of_one);
}

static void many_operands_of_many_types(void **state) {
    (void)state;
    const gpucore_type types[] = {GPUCORE_BOOL, GPUCORE_I8,  GPUCORE_U8,  GPUCORE_I16, GPUCORE_U16,  GPUCORE_I32,
                                  GPUCORE_U32,  GPUCORE_I64, GPUCORE_U64, GPUCORE_F16, GPUCORE_BF16, GPUCORE_F32};
    const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "x", "Index", "RUN", "THREADS"};
    const int64_t *shape = SHAPE(6, 22);
    mirror inputs[12], total = whole_numbers(GPUCORE_I16, shape, (layout){0});
    mirror odd = mirror_create(GPUCORE_BOOL, shape, (layout){.order = "10"}),
           place = whole_numbers(GPUCORE_U64, shape, (layout){0});
    gpucore_operand operands[] = {[12] = gpucore_output("total", total.view),
                                  gpucore_output("odd", odd.view),
                                  gpucore_output("place", place.view),
                                  gpucore_coordinate("row", -2),
                                  gpucore_position("i"),
                                  gpucore_integer("big", (int64_t)1 << 40),
                                  gpucore_scalar("less", GPUCORE_I8, &(int8_t){-3})};
    for (int i = 0; i < 12; i++) {
        inputs[i] = whole_numbers(types[i], i % 3 ? shape : SHAPE(22), (layout){.offset = i % 2});
        operands[i] = gpucore_input(names[i], inputs[i].view);
    }
    assert_ok(gpucore_map(
        queue,
        "total += twice(a + b + c + d + e + f + g + h + x + Index + RUN + THREADS) + less;\n"
        "odd = b % 2;\n"
        "if (odd) place = big * row + i // the others keep their values",
        operands, sizeof operands / sizeof operands[0],
        &(gpucore_map_options){.definitions = "#define ROWS 2\n__device__ float twice(float v) { return ROWS * v; }"}));
    for (int64_t at = 0; at < total.count; at++) {
        for (int i = 0; i < 12; i++) total.values[at] += 2 * mirror_broadcast(&inputs[i], &total.view, at);
        total.values[at] -= 3;
        odd.values[at] = fmod(inputs[1].values[at], 2);
        if (odd.values[at] != 0) place.values[at] = 0x1p40 * floor((double)at / 22) + (double)at;
    }
    mirror_check(&total, total.values, 0, "total");
    mirror_check(&odd, odd.values, 0, "odd");
    mirror_check(&place, place.values, 0, "place");
}

static void complex_numbers(void **state) {
    (void)state;
    gpucore_type wide = device_has(GPUCORE_CAPABILITY_F64) ? GPUCORE_F64 : GPUCORE_F32;
    mirror z = mirror_create(GPUCORE_F32, SHAPE(37, 2), (layout){0}),
           w = mirror_create(wide, SHAPE(37, 2), (layout){0});
    mirror y = mirror_create(wide, SHAPE(37, 2), (layout){0}),
           f = mirror_create(GPUCORE_F32, SHAPE(37, 2), (layout){0});
    const float complex turn = 0.5f - 2 * I;
    mirror_fill_random(&z, 2);
    mirror_fill_random(&w, 2);
    assert_ok(gpucore_map(
        queue,
        "y = (z * w - 1) / (conj(w) + turn) + 2 / z; y *= z.imag; f = exp(z) + sqrt(z) * abs(z) + pow(z, 2) - sin(z) * "
        "cos(z) + tanh(z)",
        GPUCORE_OPERANDS(gpucore_output("y", mirror_as_complex(&y)), gpucore_output("f", mirror_as_complex(&f)),
                         gpucore_input("z", mirror_as_complex(&z)), gpucore_input("w", mirror_as_complex(&w)),
                         gpucore_scalar("turn", GPUCORE_COMPLEX64, &turn)),
        NULL));
    for (int64_t i = 0; i < z.count; i += 2) {
        double complex a = z.values[i] + z.values[i + 1] * I, b = w.values[i] + w.values[i + 1] * I;
        double complex results[2] = {((a * b - 1) / (conj(b) + turn) + 2 / a) * cimag(a),
                                     cexp(a) + csqrt(a) * cabs(a) + a * a - csin(a) * ccos(a) + ctanh(a)};
        memcpy(&y.values[i], &results[0], sizeof *results);
        memcpy(&f.values[i], &results[1], sizeof *results);
    }
    mirror_check(&y, y.values, 1e-4, "arithmetic");
    mirror_check(&f, f.values, 1e-4, "functions");
}

static gpucore_status map_with(const char *statements, const char *definitions, const mirror *y, const mirror *x) {
    return gpucore_map(queue, statements, GPUCORE_OPERANDS(gpucore_output("y", y->view), gpucore_input("x", x->view)),
                       &(gpucore_map_options){.definitions = definitions});
}

static void a_mistake_is_reported_at_its_place(void **state) {
    (void)state;
    const struct {
        const char *statements, *definitions, *words;
    } mistakes[] = {{"y = x +\n  2 * z", NULL, "statements:2:7: error"},
                    {"x = y", NULL, "statements:1:"},
                    {"y = (x /* ) */ + ')' // )", NULL, "statements:1:5: error"},
                    {"y = x; } y = 2", NULL, "statements:1:8: error"},
                    {"if (x > 0) { y = x;", NULL, "statements:1:12: error"},
                    {"float y = x", NULL, "statements:1:7: error"},
                    {"y = x /* no end", NULL, "statements:1:"},
                    {"y = f(x)", "\n__device__ float f(float v) { return w; }", "definitions:2:38: error"}};
    mirror y = whole_numbers(GPUCORE_F32, SHAPE(8), (layout){0}), x = whole_numbers(GPUCORE_F32, SHAPE(8), (layout){0});
    for (size_t i = 0; i < sizeof mistakes / sizeof mistakes[0]; i++)
        assert_refused(map_with(mistakes[i].statements, mistakes[i].definitions, &y, &x), GPUCORE_ERROR_COMPILE,
                       mistakes[i].words);
    mirror_check(&y, y.values, 0, "after the mistakes");
}

/* Each follows a right call with the same shapes, which the queue remembers. */
static void wrong_operands_are_refused(void **state) {
    (void)state;
    mirror all = whole_numbers(GPUCORE_F32, SHAPE(64), (layout){0}),
           gone = whole_numbers(GPUCORE_F32, SHAPE(16), (layout){0});
    gpucore_tensor y = gpucore_slice(all.view, 0, 0, 16), x = gpucore_slice(all.view, 0, 16, 16), wrong = x;
    assert_ok(affine(y, 0, y, x));
    assert_refused(affine(y, 1, gpucore_slice(all.view, 0, 4, 16), x), invalid, "y overlaps x");
    wrong.offset = 1024;
    assert_refused(affine(y, 1, x, wrong), invalid, "b, [16] of F32, leaves its buffer");
    wrong = y;
    wrong.is_read_only = 1;
    assert_refused(affine(wrong, 1, x, x), invalid, "y is read-only");
    mirror_destroy(&gone);
    assert_refused(affine(y, 1, gone.view, x), invalid, "x's buffer was destroyed");
    assert_refused(affine(y, 1, x, gpucore_slice(x, 0, 0, 3)), invalid, "b, [3], doesn't broadcast to y, [16]");

    gpucore_operand out = gpucore_output("y", y), many[GPUCORE_MAX_OPERANDS + 1] = {out};
    assert_refused(gpucore_map(queue, NULL, &out, 1, NULL), invalid, "`statements` is NULL");
    assert_refused(gpucore_map(queue, "", many, 2, NULL), invalid, "operands[1] lacks a name");
    assert_refused(gpucore_map(queue, "", many, GPUCORE_MAX_OPERANDS + 1, NULL), GPUCORE_ERROR_UNSUPPORTED,
                   "25 operands");
    assert_refused(gpucore_map(queue, "", GPUCORE_OPERANDS(gpucore_input("x", x)), NULL), invalid,
                   "no operand is an output");
    assert_refused(gpucore_map(queue, "", GPUCORE_OPERANDS(out, gpucore_input("y", x)), NULL), invalid, "two operands");
    assert_refused(gpucore_map(queue, "", GPUCORE_OPERANDS(out, gpucore_output("z", y)), NULL), invalid,
                   "y overlaps z");
    assert_refused(gpucore_map(queue, "", GPUCORE_OPERANDS(out, gpucore_real("a;", 1)), NULL), invalid, "\"a;\"");
    assert_refused(gpucore_map(queue, "", GPUCORE_OPERANDS(out, gpucore_coordinate("i", 1)), NULL), invalid, "axis 1");
    assert_refused(gpucore_map(queue, "", GPUCORE_OPERANDS(out, gpucore_scalar("a", GPUCORE_Q4_K, "")), NULL), invalid,
                   "quantised");
    for (int i = 0; i < 16; i++) all.values[i] = tanh(all.values[16 + i]);
    mirror_check(&all, all.values, 1e-6, "after the refusals");
}

/* ---- Reductions ---- */

/* The element of y that a position of `whole` is reduced to, and its place among that element's terms. */
static int64_t result_for(const mirror *y, const gpucore_tensor *whole, int64_t position, int64_t *place) {
    int64_t result = 0, results = 1, places = 1;
    *place = 0;
    for (int axis = whole->rank - 1, own = y->view.rank - 1; axis >= 0; axis--, own--) {
        int is_reduced = own < 0 || y->view.shape[own] == 1;
        *(is_reduced ? place : &result) += position % whole->shape[axis] * (is_reduced ? places : results);
        *(is_reduced ? &places : &results) *= whole->shape[axis];
        position /= whole->shape[axis];
    }
    return result;
}

static void check_sums(const int64_t *shape, const int64_t *b_shape, const int64_t *y_shape, const layout how[3]) {
    mirror x = whole_numbers(GPUCORE_F16, shape, how[1]), b = whole_numbers(GPUCORE_F16, b_shape, how[2]);
    mirror dot = mirror_create(GPUCORE_F32, y_shape, how[0]), sum = mirror_create(GPUCORE_F32, y_shape, (layout){0});
    assert_ok(gpucore_map_reduce(queue, "dot = x * b; sum = x",
                                 GPUCORE_OPERANDS(gpucore_output("dot", dot.view), gpucore_input("b", b.view),
                                                  gpucore_input("x", x.view), gpucore_output("sum", sum.view),
                                                  gpucore_real("extra", 3)),
                                 GPUCORE_REDUCE_SUM, &(gpucore_map_reduce_options){.finish = "sum += extra"}));
    for (int64_t i = 0; i < dot.count; i++) sum.values[i] = 3 + (dot.values[i] = 0);
    for (int64_t i = 0, place; i < x.count; i++) {
        int64_t result = result_for(&dot, &x.view, i, &place);
        dot.values[result] += x.values[i] * mirror_broadcast(&b, &x.view, i);
        sum.values[result] += x.values[i];
    }
    mirror_check(&dot, dot.values, 0, "dot");
    mirror_check(&sum, sum.values, 0, "sum");
    mirror_destroy(&x);
    mirror_destroy(&b);
    mirror_destroy(&dot);
    mirror_destroy(&sum);
}

static void sums_over_any_axes(void **state) {
    (void)state;
    for (int number = 0; number < 40 * random_case_count(); number++) {
        int64_t shape[GPUCORE_MAX_RANK + 1], b_shape[GPUCORE_MAX_RANK + 1], y_shape[GPUCORE_MAX_RANK + 1];
        char orders[3][GPUCORE_MAX_RANK] = {{0}};
        int rank = random_shape(shape);
        some_axes_to_one(shape, rank, b_shape);
        some_axes_to_one(shape, rank, y_shape);
        layout how[3];
        for (int i = 0; i < 3; i++) how[i] = any_layout(rank, orders[i]);
        check_sums(shape, number % 2 ? b_shape : shape, y_shape, how);
    }
    const layout plain[3] = {{0}}, transposed[3] = {{0}, {.order = "10"}, {0}};
    const int64_t *large = SHAPE(520, 600);
    check_sums(large, SHAPE(600), (const int64_t[]){-1}, plain);
    check_sums(SHAPE(70, 1021), SHAPE(1021), SHAPE(70, 1), plain);
    check_sums(SHAPE(9000, 16), SHAPE(16), SHAPE(16), plain);
    check_sums(large, large, SHAPE(520, 1), transposed);
    check_sums(large, large, SHAPE(600), transposed);
    check_sums(SHAPE(0, 5), SHAPE(5), SHAPE(5), plain);
    check_sums(SHAPE(5, 0), SHAPE(1), SHAPE(5, 1), plain);
    check_sums(SHAPE(5, 0), SHAPE(1), SHAPE(0), plain);
}

static void a_long_sum_with_no_scratch_memory_stays_accurate(void **state) {
    (void)state;
    mirror one = mirror_create(GPUCORE_F32, SHAPE(1), (layout){0}),
           mean = mirror_create(GPUCORE_F32, SHAPE(1), (layout){0});
    one.values[0] = 0.1;
    mirror_upload(&one);
    gpucore_tensor x = one.view;
    x.shape[0] = 1 << 23;
    x.strides[0] = 0;
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    assert_ok(gpucore_map_reduce(queue, "y = x",
                                 GPUCORE_OPERANDS(gpucore_output("y", mean.view), gpucore_input("x", x)),
                                 GPUCORE_REDUCE_MEAN, NULL));
    assert_ok(gpucore_queue_limit_scratch(queue, 64 << 20));
    mirror_check_relative(&mean, one.values, 3e-6, "the mean");
}

static void the_position_of_the_nearest(void **state) {
    (void)state;
    mirror x = whole_numbers(GPUCORE_F32, SHAPE(4, 7, 150), (layout){.order = "120"}),
           y = mirror_create(GPUCORE_I32, SHAPE(4, 1, 1), (layout){0});
    assert_ok(gpucore_map_reduce(queue, "y = fabsf(x - 6.25f)",
                                 GPUCORE_OPERANDS(gpucore_output("y", y.view), gpucore_input("x", x.view)),
                                 GPUCORE_REDUCE_ARGMIN, NULL));
    for (int64_t i = x.count - 1, place; i >= 0; i--) {
        int64_t result = result_for(&y, &x.view, i, &place);
        if (x.values[i] == 6) y.values[result] = (double)place;
    }
    mirror_check(&y, y.values, 0, "argmin");
}

/* Chan's update of a count, a mean and the squared distances from it. */
static void a_combining_function_of_several_types(void **state) {
    (void)state;
    enum { LENGTH = 50000 };
    mirror x = whole_numbers(GPUCORE_I32, SHAPE(2, LENGTH), (layout){0}),
           n = mirror_create(GPUCORE_I32, SHAPE(2, 1), (layout){0});
    mirror mean = mirror_create(GPUCORE_F32, SHAPE(2, 1), (layout){0}),
           spread = mirror_create(GPUCORE_F32, SHAPE(2, 1), (layout){0});
    const gpucore_operand operands[] = {gpucore_output("n", n.view), gpucore_output("mean", mean.view),
                                        gpucore_output("spread", spread.view), gpucore_input("x", x.view)};
    gpucore_map_reduce_options options = {
        .definitions = "#define MAX(a, b) ((a) > (b) ? (a) : (b))",
        .identity = "n = 0",
        .combine = "float gap = other.mean - mean, share = (float)other.n / MAX(n + other.n, 1);"
                   "spread += other.spread + gap * gap * share * n;"
                   "mean += gap * share;"
                   "n += other.n",
        .finish = "spread /= n"};
    assert_ok(gpucore_map_reduce(queue, "n = 1; mean = x + 100", operands, 4, 0, &options));
    for (int row = 0; row < 2; row++) {
        double sum = 0, squares = 0;
        for (int i = row * LENGTH; i < (row + 1) * LENGTH; i++)
            sum += x.values[i], squares += x.values[i] * x.values[i];
        n.values[row] = LENGTH;
        mean.values[row] = sum / LENGTH + 100;
        spread.values[row] = squares / LENGTH - sum / LENGTH * sum / LENGTH;
    }
    mirror_check(&n, n.values, 0, "count");
    mirror_check(&mean, mean.values, 1e-4, "mean");
    mirror_check(&spread, spread.values, 1e-4, "variance");

    assert_refused(gpucore_map_reduce(queue, "", operands, 4, GPUCORE_REDUCE_SUM, &options), invalid, "either");
    assert_refused(gpucore_map_reduce(queue, "", operands, 4, GPUCORE_REDUCE_SUM, NULL), invalid, "can mix them");
    options.combine = "n += x";
    assert_refused(gpucore_map_reduce(queue, "", operands, 4, 0, &options), GPUCORE_ERROR_COMPILE, "combine:1:6");
    options.identity = NULL;
    assert_refused(gpucore_map_reduce(queue, "", operands, 4, 0, &options), invalid, "`identity`");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_shape_and_strides),
        cmocka_unit_test(new_sizes_strides_and_scalars_compile_nothing),
        cmocka_unit_test(many_operands_of_many_types),
        cmocka_unit_test(complex_numbers),
        cmocka_unit_test(a_mistake_is_reported_at_its_place),
        cmocka_unit_test(wrong_operands_are_refused),
        cmocka_unit_test(sums_over_any_axes),
        cmocka_unit_test(a_long_sum_with_no_scratch_memory_stays_accurate),
        cmocka_unit_test(the_position_of_the_nearest),
        cmocka_unit_test(a_combining_function_of_several_types),
    };
    return RUN_ON_DEVICE("map", tests);
}
