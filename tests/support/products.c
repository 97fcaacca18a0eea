#include "products.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct output_tensors {
    mirror output, bias, residual;
    gpucore_epilogue epilogue;
    double *expected;
} output_tensors;

static output_tensors create_outputs(const outputs *wanted, gpucore_type type, const int64_t *shape, int bias_axis) {
    output_tensors made = {.output = mirror_create(wanted->type ? wanted->type : type, shape, wanted->how)};
    made.expected = calloc((size_t)made.output.count + 1, sizeof(double));
    made.epilogue.activation = wanted->activation;
    if (wanted->bias) {
        made.bias = mirror_create(wanted->bias, SHAPE(shape[bias_axis]), (layout){.offset = wanted->how.offset});
        mirror_fill_whole(&made.bias, -9, 9);
        made.epilogue.bias = made.bias.view;
    }
    if (wanted->residual) {
        made.residual = wanted->residual_shape ? mirror_create(wanted->residual, wanted->residual_shape, (layout){0})
                                               : mirror_create(wanted->residual, shape, wanted->how);
        mirror_fill_whole(&made.residual, -9, 9);
        made.epilogue.residual = made.residual.view;
    }
    if (wanted->residual_is_output) {
        mirror_fill_whole(&made.output, -9, 9);
        made.epilogue.residual = made.output.view;
    }
    return made;
}

static double activate(double x, gpucore_activation activation) {
    switch (activation) {
    case GPUCORE_ACTIVATION_RELU: return x < 0 ? 0 : x;
    case GPUCORE_ACTIVATION_GELU: return 0.5 * x * (1 + erf(x / sqrt(2)));
    case GPUCORE_ACTIVATION_SILU: return x / (1 + exp(-x));
    default: return x;
    }
}

static void expect(output_tensors *made, int64_t position, int64_t channel, double sum) {
    if (made->bias.values) sum += made->bias.values[channel];
    if (made->residual.values) sum += mirror_broadcast(&made->residual, &made->output.view, position);
    if (made->epilogue.residual.buffer == made->output.view.buffer) sum += made->output.values[position];
    made->expected[position] = activate(sum, made->epilogue.activation);
}

/* Checks the outputs, unless a forced config was refused, and frees them. */
static int conclude(gpucore_status status, const char *config, output_tensors *made, double tolerance,
                    const char *label) {
    int ran = !config || status != GPUCORE_ERROR_UNSUPPORTED;
    if (!ran && strstr(gpucore_last_error(), "self-check")) fail_msg("%s", gpucore_last_error());
    if (made->epilogue.activation > GPUCORE_ACTIVATION_RELU)
        tolerance += made->output.view.type == GPUCORE_F64 ? 1e-12 : 2e-5;
    if (ran) {
        assert_ok(status);
        mirror_check(&made->output, made->expected, tolerance, label);
    }
    mirror_destroy(&made->output);
    mirror_destroy(&made->bias);
    mirror_destroy(&made->residual);
    free(made->expected);
    return ran;
}

static const int64_t *matrices(int64_t shape[GPUCORE_MAX_RANK + 1], const int64_t *batch, int64_t rows,
                               int64_t columns) {
    int rank = 0;
    for (; batch && batch[rank] >= 0; rank++) shape[rank] = batch[rank];
    memcpy(shape + rank, SHAPE(rows, columns), 3 * sizeof *shape);
    return shape;
}

/* The values of the operand's matrix that goes with one of c's. */
static const double *matrix_for(const mirror *operand, const gpucore_tensor *c, int64_t number) {
    const gpucore_tensor *view = &operand->view;
    int64_t first = 0, stride = view->shape[view->rank - 1] * view->shape[view->rank - 2];
    for (int back = 3; back <= view->rank; back++) {
        first += number % c->shape[c->rank - back] % view->shape[view->rank - back] * stride;
        number /= c->shape[c->rank - back];
        stride *= view->shape[view->rank - back];
    }
    return operand->values + first;
}

static void fill_input(mirror *input, int is_random) {
    if (is_random)
        mirror_fill_random(input, 1);
    else
        mirror_fill_whole(input, -2, 2);
}

int check_gemm(gemm_case test) {
    int64_t shape[GPUCORE_MAX_RANK + 1];
    mirror a =
        mirror_create(test.type, matrices(shape, test.a_batch ? test.a_batch : test.batch, test.m, test.k), test.a);
    mirror b = mirror_create(test.b_type ? test.b_type : test.type,
                             matrices(shape, test.b_batch ? test.b_batch : test.batch, test.k, test.n), test.b);
    int rank = 0;
    for (matrices(shape, test.batch, test.m, test.n); shape[rank] >= 0;) rank++;
    output_tensors c = create_outputs(&test.c, test.type, shape, rank - 1);
    fill_input(&a, test.is_random);
    fill_input(&b, test.is_random);
    if (test.beta != 0) mirror_fill_whole(&c.output, -9, 9);
    if (test.alpha == 0) test.alpha = 1;

    gpucore_gemm_options options = {.epilogue = c.epilogue, .config = test.config, .allow_tf32 = test.allow_tf32};
    gpucore_status status = gpucore_gemm(queue, c.output.view, a.view, b.view, test.alpha, test.beta, &options);
    for (int64_t position = 0; status == GPUCORE_OK && position < c.output.count; position++) {
        int64_t column = position % test.n, number = position / test.n / test.m;
        const double *row = matrix_for(&a, &c.output.view, number) + position / test.n % test.m * test.k;
        const double *down = matrix_for(&b, &c.output.view, number) + column;
        double sum = 0;
        for (int64_t i = 0; i < test.k; i++) sum += row[i] * down[i * test.n];
        expect(&c, position, column, test.alpha * sum + (test.beta != 0 ? test.beta * c.output.values[position] : 0));
    }
    mirror_destroy(&a);
    mirror_destroy(&b);

    /* Tight enough to catch TF32, or sums kept in 16 bits. */
    double tolerance = test.is_random ? (double)test.k * (test.type == GPUCORE_F64 ? 1e-15 : 2e-7) : 0;
    char label[80];
    snprintf(label, sizeof label, "%lld x %lld x %lld of type %d", (long long)test.m, (long long)test.n,
             (long long)test.k, (int)test.type);
    return conclude(status, test.config, &c, tolerance, label);
}

static int at_least_one(int value) { return value ? value : 1; }

/* One result, at `position` in its image and channel, which start at these places in x and w. */
static double window_sum(const conv_case *test, const gpucore_tensor *y, const double *x, const double *w,
                         int64_t position) {
    int64_t taps = 1, pixels = 1;
    for (int axis = 2; axis < y->rank; axis++) {
        taps *= test->w_shape[axis];
        pixels *= test->x_shape[axis];
    }
    double sum = 0;
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t input = 0, stride = 1, output_rest = position, tap_rest = tap;
        int is_inside = 1;
        for (int axis = y->rank - 1; axis >= 2; axis--) {
            int64_t at = output_rest % y->shape[axis] * at_least_one(test->options.stride[axis - 2]) +
                         tap_rest % test->w_shape[axis] * at_least_one(test->options.dilation[axis - 2]) -
                         test->options.pad_before[axis - 2];
            is_inside &= at >= 0 && at < test->x_shape[axis];
            input += at * stride;
            stride *= test->x_shape[axis];
            output_rest /= y->shape[axis];
            tap_rest /= test->w_shape[axis];
        }
        for (int64_t channel = 0; is_inside && channel < test->w_shape[1]; channel++)
            sum += x[channel * pixels + input] * w[channel * taps + tap];
    }
    return sum;
}

int check_conv(conv_case test) {
    mirror x = mirror_create(test.type, test.x_shape, test.x), w = mirror_create(test.type, test.w_shape, test.w);
    int64_t shape[GPUCORE_MAX_RANK + 1] = {test.x_shape[0], test.w_shape[0], -1, -1, -1, -1, -1}, pixels = 1;
    for (int i = 0; i < x.view.rank - 2; i++) {
        int64_t padded = test.x_shape[i + 2] + test.options.pad_before[i] + test.options.pad_after[i];
        int64_t reach = (test.w_shape[i + 2] - 1) * at_least_one(test.options.dilation[i]) + 1;
        shape[i + 2] = (padded - reach) / at_least_one(test.options.stride[i]) + 1;
        pixels *= shape[i + 2];
    }
    output_tensors y = create_outputs(&test.y, test.type, shape, 1);
    fill_input(&x, 0);
    fill_input(&w, 0);

    test.options.epilogue = y.epilogue;
    gpucore_status status = gpucore_conv(queue, y.output.view, x.view, w.view, &test.options);
    int64_t groups = at_least_one(test.options.groups), filters = shape[1];
    for (int64_t position = 0; status == GPUCORE_OK && position < y.output.count; position++) {
        int64_t filter = position / pixels % filters, image = position / pixels / filters;
        const double *group = x.values + (image * groups + filter / (filters / groups)) * (x.count / shape[0] / groups);
        double sum =
            window_sum(&test, &y.output.view, group, w.values + filter * (w.count / filters), position % pixels);
        expect(&y, position, filter, sum);
    }
    mirror_destroy(&x);
    mirror_destroy(&w);

    char label[80];
    snprintf(label, sizeof label, "%lld channels to %lld, %lld pixels, of type %d", (long long)test.x_shape[1],
             (long long)filters, (long long)pixels, (int)test.type);
    return conclude(status, test.options.config, &y, 0, label);
}

const char *const *engines_for(gpucore_type type) {
    static const char *const all[] = {"fma", "stream", "mma", "wgmma", "coopmat", "coopmat2", "mfma", "wmma"};
    static const char *found[sizeof all / sizeof all[0] + 1];
    size_t count = 0;
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        if (check_gemm((gemm_case){type, .m = 64, .n = 64, .k = 64, .config = all[i]})) found[count++] = all[i];
    found[count] = NULL;
    return found;
}
