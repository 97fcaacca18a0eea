#include "products.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct output_tensors {
    mirror output, bias, residual;
    mirror across, down, before; /* for statements */
    gpucore_epilogue epilogue;
    double *expected;
} output_tensors;

/* One input follows the last axis, and one the first. The caller frees the operands. */
static void add_statements(output_tensors *made, const int64_t *shape, layout how) {
    int rank = made->output.view.rank;
    int64_t down_shape[GPUCORE_MAX_RANK + 1];
    for (int i = 0; i <= rank; i++) down_shape[i] = i == 0 || i == rank ? shape[i] : 1;
    made->across = mirror_create(GPUCORE_F16, shape + rank - 1, (layout){0});
    made->down = mirror_create(GPUCORE_I8, down_shape, (layout){.offset = 1});
    made->before = mirror_create(GPUCORE_F32, shape, (layout){.order = how.order});
    mirror_fill_whole(&made->across, -2, 2);
    mirror_fill_whole(&made->down, -9, 9);
    const gpucore_operand operands[] = {gpucore_input("across", made->across.view), gpucore_real("two", 2),
                                        gpucore_output("before", made->before.view),
                                        gpucore_input("down", made->down.view), gpucore_position("i")};
    made->epilogue.operands = memcpy(malloc(sizeof operands), operands, sizeof operands);
    made->epilogue.operand_count = sizeof operands / sizeof operands[0];
    made->epilogue.statements =
        made->epilogue.bias.buffer ? "result += bias + residual; before = result; FINISH" : "before = result; FINISH";
    made->epilogue.definitions = "#define FINISH result = result * across - two * down + i % 3";
}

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
    if (wanted->has_statements) add_statements(&made, shape, wanted->how);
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
    if (!made->epilogue.statements) return;
    made->before.values[position] = sum;
    made->expected[position] = sum * mirror_broadcast(&made->across, &made->output.view, position) -
                               2 * mirror_broadcast(&made->down, &made->output.view, position) + (double)(position % 3);
}

static int config_was_unsuited(gpucore_status status) {
    const char *message = gpucore_last_error();
    return status == GPUCORE_ERROR_UNSUPPORTED && strstr(message, "engine can't run this product") &&
           !strstr(message, "self-check") && !strstr(message, "doesn't build");
}

/* Checks the outputs, unless a forced config was unsuited, and frees them. */
static int conclude(gpucore_status status, const char *config, output_tensors *made, double tolerance,
                    const char *label) {
    int ran = !config || !config_was_unsuited(status);
    if (made->epilogue.activation > GPUCORE_ACTIVATION_RELU)
        tolerance += made->output.view.type == GPUCORE_F64 ? 1e-12 : 2e-5;
    if (ran) {
        assert_ok(status);
        mirror_check(&made->output, made->expected, tolerance, label);
        if (made->epilogue.statements) mirror_check(&made->before, made->before.values, tolerance, "the second output");
    }
    mirror_destroy(&made->output);
    mirror_destroy(&made->bias);
    mirror_destroy(&made->residual);
    mirror_destroy(&made->across);
    mirror_destroy(&made->down);
    mirror_destroy(&made->before);
    free((void *)made->epilogue.operands);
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

/* With 127 for the largest of each block, its scale is 1, and Q8_0 holds whole numbers exactly. */
static gpucore_tensor quantise_exactly(mirror *weights, int64_t n) {
    for (int64_t i = 0; i < weights->count; i++)
        if (i / n % 32 == i % n % 32) weights->values[i] = i % 2 ? 127 : -127;
    mirror_upload(weights);
    gpucore_tensor blocks = weights->view;
    blocks.type = GPUCORE_Q8_0;
    assert_ok(gpucore_buffer_create(device, gpucore_type_bytes(GPUCORE_Q8_0, weights->count), &blocks.buffer));
    assert_ok(gpucore_convert(queue, blocks, weights->view, NULL));
    gpucore_buffer_destroy(weights->view.buffer);
    return blocks;
}

int try_gemm(gemm_case test) {
    int is_quantised = test.b_type == GPUCORE_Q8_0;
    int64_t shape[GPUCORE_MAX_RANK + 1];
    mirror a =
        mirror_create(test.type, matrices(shape, test.a_batch ? test.a_batch : test.batch, test.m, test.k), test.a);
    mirror b = mirror_create(test.b_type && !is_quantised ? test.b_type : test.type,
                             matrices(shape, test.b_batch ? test.b_batch : test.batch, test.k, test.n), test.b);
    int rank = 0;
    for (matrices(shape, test.batch, test.m, test.n); shape[rank] >= 0;) rank++;
    output_tensors c = create_outputs(&test.c, test.type, shape, rank - 1);
    fill_input(&a, test.is_random);
    fill_input(&b, test.is_random);
    if (is_quantised) b.view = quantise_exactly(&b, test.n);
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

/* Adds up every product of two of the tensors into the third. */
static void convolve(const windows *shape, conv_output output, double *const values[CONV_OUTPUTS]) {
    int64_t groups = shape->options.groups ? shape->options.groups : 1;
    int64_t filters = shape->w_shape[0], channels = shape->w_shape[1];
    for (int64_t y_at = 0; y_at < shape->y_shape[0] * filters * shape->outputs; y_at++) {
        int64_t filter = y_at / shape->outputs % filters, image = y_at / shape->outputs / filters;
        int64_t first_channel = (image * groups + filter / (filters / groups)) * channels;
        for (int64_t tap = 0; tap < shape->taps; tap++) {
            int64_t input = window_input(shape, y_at % shape->outputs, tap);
            for (int64_t channel = 0; input >= 0 && channel < channels; channel++) {
                double *terms[CONV_OUTPUTS] = {
                    &values[FORWARD][y_at], &values[DATA_GRADIENT][(first_channel + channel) * shape->inputs + input],
                    &values[WEIGHT_GRADIENT][(filter * channels + channel) * shape->taps + tap]};
                *terms[output] += *terms[(output + 1) % CONV_OUTPUTS] * *terms[(output + 2) % CONV_OUTPUTS];
            }
        }
    }
}

static gpucore_status run_conv(conv_output output, const mirror tensors[CONV_OUTPUTS],
                               const gpucore_conv_options *options) {
    gpucore_tensor y = tensors[FORWARD].view, x = tensors[DATA_GRADIENT].view, w = tensors[WEIGHT_GRADIENT].view;
    if (output == DATA_GRADIENT) return gpucore_conv_data_gradient(queue, x, y, w, options);
    if (output == WEIGHT_GRADIENT) return gpucore_conv_weight_gradient(queue, w, x, y, options);
    return gpucore_conv(queue, y, x, w, options);
}

int try_conv(conv_case test) {
    windows shape = windows_of(test.x_shape, test.w_shape, test.options);
    const int64_t *shapes[CONV_OUTPUTS] = {shape.y_shape, test.x_shape, test.w_shape};
    const layout layouts[CONV_OUTPUTS] = {test.y.how, test.x, test.w};
    const int64_t channel_sizes[CONV_OUTPUTS] = {shape.outputs, shape.inputs, shape.taps * test.w_shape[1]};
    int bias_axis = test.output == WEIGHT_GRADIENT ? 0 : 1;
    test.y.how = layouts[test.output];
    output_tensors made = create_outputs(&test.y, test.type, shapes[test.output], bias_axis);

    mirror tensors[CONV_OUTPUTS];
    double *values[CONV_OUTPUTS];
    for (conv_output which = FORWARD; which < CONV_OUTPUTS; which++) {
        gpucore_type type = which == WEIGHT_GRADIENT && test.w_type ? test.w_type : test.type;
        tensors[which] = which == test.output ? made.output : mirror_create(type, shapes[which], layouts[which]);
        if (which != test.output) fill_input(&tensors[which], 0);
        values[which] = which == test.output ? made.expected : tensors[which].values;
    }
    test.options.epilogue = made.epilogue;
    gpucore_status status = run_conv(test.output, tensors, &test.options);
    convolve(&shape, test.output, values);
    for (int64_t i = 0; i < made.output.count; i++)
        expect(&made, i, i / channel_sizes[test.output] % shapes[test.output][bias_axis], made.expected[i]);
    for (conv_output which = FORWARD; which < CONV_OUTPUTS; which++)
        if (which != test.output) mirror_destroy(&tensors[which]);

    char label[96];
    snprintf(label, sizeof label, "output %d of %lld channels to %lld, %lld pixels, of type %d", (int)test.output,
             (long long)test.x_shape[1], (long long)test.w_shape[0], (long long)shape.outputs, (int)test.type);
    return conclude(status, test.options.config, &made, 0, label);
}

void check_gemm(gemm_case test) {
    if (!try_gemm(test)) fail_msg("%s", gpucore_last_error());
}

void check_conv(conv_case test) {
    if (!try_conv(test)) fail_msg("%s", gpucore_last_error());
}

int has_engine(const char *engine) {
    return try_gemm((gemm_case){GPUCORE_F16, .m = 64, .n = 64, .k = 64, .config = engine}) ||
           try_gemm(
               (gemm_case){GPUCORE_F16, GPUCORE_Q8_0, .m = 8, .n = 64, .k = 256, .b.order = "10", .config = engine});
}

const char *const *engines_for(gpucore_type type) {
    static const char *const all[] = {"fma", "stream", "mma", "wgmma", "coopmat", "coopmat2", "mfma", "wmma", "xmx"};
    static const char *found[sizeof all / sizeof all[0] + 1];
    size_t count = 0;
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        if (try_gemm((gemm_case){type, .m = 64, .n = 64, .k = 64, .config = all[i]})) found[count++] = all[i];
    assert_true(count >= 2); /* every device has the first two */
    found[count] = NULL;
    return found;
}
