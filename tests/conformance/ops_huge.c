/* Tensors past 2^32 elements of f16, or as near as a buffer allows: at the least, their bytes are past 2^31. A device
 * with no room for that runs the same cases on a few rows, and says so. The host knows x's values from their positions,
 * and checks a sample of each result: the rows on both sides of where an index would wrap, and some at random. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "products.h"

/* A row is also an image, with its channels last. */
enum { COLUMNS = 1024, SIDE = 4, CHANNELS = 64, TAPS = 3, FEW_ROWS = 72 };

static int64_t rows;
static gpucore_tensor x, y, small;

static double value_at(int64_t position) { return (int)(((uint64_t)position * 0x9e3779b97f4a7c15U >> 32) % 3) - 1; }
static double x_at(int64_t row, int column) { return value_at(row * COLUMNS + column); }

/* A thread takes a pair, since HIP on AMD allows fewer than 2^32 threads along an axis. */
static const char generator[] = "__global__ void generate(half *x, long long count) {\n"
                                "    long long first = 2 * ((long long)blockIdx.x * blockDim.x + threadIdx.x);\n"
                                "    for (long long position = first; position < min(first + 2, count); position++)\n"
                                "        x[position] = (int)((position * 0x9e3779b97f4a7c15ull >> 32) % 3) - 1.0f;\n"
                                "}\n";

static void generate(gpucore_tensor to) {
    gpucore_kernel *kernel;
    gpucore_grid grid = gpucore_grid_for(to.shape[0] * COLUMNS / 2, 256);
    gpucore_arg arguments[] = {gpucore_arg_buffer(to.buffer, 0), gpucore_arg_int(to.shape[0] * COLUMNS)};
    assert_ok(gpucore_kernel_create(device, generator, "generate", NULL, &kernel));
    assert_ok(gpucore_launch(queue, kernel, &grid, arguments, 2));
    gpucore_kernel_destroy(kernel);
}

static gpucore_tensor new_matrix(int64_t row_count) {
    gpucore_buffer *buffer;
    assert_ok(gpucore_buffer_create(device, gpucore_type_bytes(GPUCORE_F16, row_count * COLUMNS), &buffer));
    return gpucore_matrix(buffer, GPUCORE_F16, row_count, COLUMNS);
}

static int64_t rows_that_fit(void) {
    const gpucore_device_info *info = gpucore_device_describe(device);
    for (int bits = 32; info->kind == GPUCORE_DEVICE_DISCRETE && bits >= 30; bits--) {
        int64_t count = ((int64_t)1 << bits) / COLUMNS + 8;
        uint64_t bytes = gpucore_type_bytes(GPUCORE_F16, count * COLUMNS);
        if (bytes <= info->max_buffer_bytes && 3 * bytes <= info->memory_bytes) return count;
    }
    return FEW_ROWS;
}

/* x and `small` hold the same values as far as both go, and y holds NaN. */
static int prepare(void **state) {
    (void)state;
    if (!rows) {
        rows = rows_that_fit();
        x = new_matrix(rows);
        y = new_matrix(rows);
        small = new_matrix(COLUMNS);
        generate(x);
        generate(small);
    }
    assert_ok(gpucore_fill(queue, y.buffer, 0, gpucore_buffer_size(y.buffer), &(uint32_t){~0U}, 4));
    return 0;
}

/* ---- Checks ---- */

static double read_element(gpucore_tensor from, int64_t row, int64_t column) {
    float value;
    gpucore_tensor cell = gpucore_matrix(upload(&(float){NAN}, sizeof value), GPUCORE_F32, 1, 1);
    assert_ok(gpucore_convert(queue, cell, gpucore_slice(gpucore_slice(from, 0, row, 1), 1, column, 1), NULL));
    assert_ok(gpucore_read(queue, cell.buffer, 0, &value, sizeof value));
    gpucore_buffer_destroy(cell.buffer);
    return value;
}

typedef double (*reference)(int64_t row, int column);

static void check_element(gpucore_tensor result, int64_t row, int column, reference expected, double tolerance) {
    double actual = read_element(result, row, column), wanted = expected(row, column);
    if (!(fabs(actual - wanted) <= tolerance))
        fail_msg("[%lld, %d] is %g, and should be %g", (long long)row, column, actual, wanted);
}

static void check_sample(gpucore_tensor result, reference expected, double tolerance) {
    const int64_t wrap = ((int64_t)1 << 30) / COLUMNS, count = result.shape[0];
    const int64_t edges[] = {0, wrap - 1, wrap, 2 * wrap - 1, 2 * wrap, 4 * wrap - 1, 4 * wrap, count - 1};
    for (int i = 0; i < 64; i++) {
        int64_t row = i < 32 ? edges[i / 4] : random_below((int)count);
        if (row < count) check_element(result, row, random_below((int)result.shape[1]), expected, tolerance);
    }
}

static gpucore_tensor y_as(gpucore_type type, int64_t row_count, int64_t column_count) {
    return gpucore_matrix(y.buffer, type, row_count, column_count);
}

/* ---- Moving data ---- */

static void the_tensors_are_huge(void **state) {
    (void)state;
    print_message("%lld elements, of at most %llu bytes a buffer\n", (long long)rows * COLUMNS,
                  (unsigned long long)gpucore_device_describe(device)->max_buffer_bytes);
    check_sample(x, x_at, 0);
    if (rows == FEW_ROWS) skip_because("on this device the tensors are small");
}

static void copies_and_conversions(void **state) {
    (void)state;
    size_t bytes = gpucore_buffer_size(x.buffer);
    assert_ok(gpucore_fill(queue, y.buffer, 2, bytes - 2, &(uint16_t){0x4400}, 2));
    assert_true(read_element(y, rows / 2, 0) == 4 && read_element(y, rows - 1, COLUMNS - 1) == 4);
    assert_ok(gpucore_copy(queue, y.buffer, 0, x.buffer, 0, bytes));
    check_sample(y, x_at, 0);
    assert_ok(gpucore_write(queue, y.buffer, bytes - 2, &(uint16_t){0x4500}, 2));
    assert_true(read_element(y, rows - 1, COLUMNS - 1) == 5);

    gpucore_tensor converted[] = {y_as(GPUCORE_BF16, rows, COLUMNS),
                                  gpucore_transpose(y_as(GPUCORE_F16, COLUMNS, rows), 0, 1)};
    for (int i = 0; i < 2; i++) {
        assert_ok(gpucore_convert(queue, converted[i], x, NULL));
        check_sample(converted[i], x_at, 0);
    }
}

/* ---- Along rows and columns ---- */

static double row_sum(int64_t row, int column) {
    double sum = 0;
    for (column = 0; column < COLUMNS; column++) sum += x_at(row, column);
    return sum;
}

static double column_sum(int64_t row, int column) {
    double sum = 0;
    for (row = 0; row < rows; row++) sum += x_at(row, column);
    return sum;
}

static void reductions(void **state) {
    (void)state;
    assert_ok(gpucore_reduce(queue, y_as(GPUCORE_F32, rows, 1), x, GPUCORE_REDUCE_SUM, NULL));
    check_sample(y_as(GPUCORE_F32, rows, 1), row_sum, 0);
    assert_ok(gpucore_reduce(queue, y_as(GPUCORE_F32, 1, COLUMNS), x, GPUCORE_REDUCE_SUM, NULL));
    check_element(y_as(GPUCORE_F32, 1, COLUMNS), 0, COLUMNS - 1, column_sum, 0);

    int64_t peak = rows * COLUMNS - 7, found = -1;
    gpucore_tensor position = gpucore_matrix(upload(&found, sizeof found), GPUCORE_I64, 1, 1);
    assert_ok(gpucore_fill(queue, y.buffer, 0, gpucore_buffer_size(y.buffer), &(uint32_t){0}, 4));
    assert_ok(gpucore_write(queue, y.buffer, 2 * (size_t)peak, &(uint16_t){0x4500}, 2));
    assert_ok(gpucore_reduce(queue, position, y, GPUCORE_REDUCE_ARGMAX, NULL));
    assert_ok(gpucore_read(queue, position.buffer, 0, &found, sizeof found));
    assert_int_equal(found, peak);
}

static double shifted(int64_t row, int column) {
    return x_at(row, column) + x_at(0, column) + (double)((row * COLUMNS + column) >> 29);
}

static void maps(void **state) {
    (void)state;
    const gpucore_tensor outputs[] = {y, gpucore_flip(y, 0), gpucore_transpose(y_as(GPUCORE_F16, COLUMNS, rows), 0, 1)};
    for (int i = 0; i < 3; i++) {
        assert_ok(
            gpucore_map(queue, "y = x + first + (i >> 29)",
                        GPUCORE_OPERANDS(gpucore_output("y", outputs[i]), gpucore_input("x", x),
                                         gpucore_input("first", gpucore_slice(x, 0, 0, 1)), gpucore_position("i")),
                        NULL));
        check_sample(outputs[i], shifted, 0);
    }
    assert_ok(gpucore_map(queue, "y = x", GPUCORE_OPERANDS(gpucore_output("y", y), gpucore_input("x", x)), NULL));
    check_sample(y, x_at, 0);

    int64_t found[2] = {-1, -1};
    gpucore_tensor both = gpucore_matrix(upload(found, sizeof found), GPUCORE_I64, 2, 1);
    assert_ok(gpucore_map_reduce(queue, "count = x == y; last = i == end ? i : 0",
                                 GPUCORE_OPERANDS(gpucore_output("count", gpucore_slice(both, 0, 0, 1)),
                                                  gpucore_output("last", gpucore_slice(both, 0, 1, 1)),
                                                  gpucore_input("x", x), gpucore_input("y", y), gpucore_position("i"),
                                                  gpucore_integer("end", rows * COLUMNS - 1)),
                                 GPUCORE_REDUCE_SUM, NULL));
    assert_ok(gpucore_read(queue, both.buffer, 0, found, sizeof found));
    assert_true(found[0] == rows * COLUMNS && found[1] == rows * COLUMNS - 1);
}

static double softmax_of_x(int64_t row, int column) {
    double sum = 0;
    for (int i = 0; i < COLUMNS; i++) sum += exp(x_at(row, i));
    return exp(x_at(row, column)) / sum;
}

static double rms_norm_of_x(int64_t row, int column) {
    double squares = 0;
    for (int i = 0; i < COLUMNS; i++) squares += fabs(x_at(row, i));
    return x_at(row, column) / sqrt(squares / COLUMNS + 1e-5);
}

static void softmax_and_norm(void **state) {
    (void)state;
    assert_ok(gpucore_rms_norm(queue, y, x, -1, NULL));
    check_sample(y, rms_norm_of_x, 2e-3);
    generate(y);
    assert_ok(gpucore_softmax(queue, y, y, -1, NULL));
    check_sample(y, softmax_of_x, 4e-6);
}

/* ---- Products ---- */

static double dot_of_rows(int64_t row, int column) {
    double sum = 0;
    for (int k = 0; k < COLUMNS; k++) sum += x_at(row, k) * x_at(column, k);
    return sum;
}

static double dot_of_columns(int64_t row, int column) {
    double sum = 0;
    for (int64_t k = 0; k < rows; k++) sum += x_at(k, (int)row) * x_at(k, column);
    return sum;
}

static void tall_products(void **state) {
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        print_message("engine %s\n", *engine);
        prepare(state);
        gpucore_status status =
            gpucore_gemm(queue, y, x, gpucore_transpose(small, 0, 1), 1, 0, &(gpucore_gemm_options){.config = *engine});
        if (status == GPUCORE_OK)
            check_sample(y, dot_of_rows, 0);
        else
            assert_refused(status, GPUCORE_ERROR_UNSUPPORTED, "the coopmat2 engine can't");
    }
}

static void a_deep_product(void **state) {
    (void)state;
    gpucore_tensor c = y_as(GPUCORE_F32, COLUMNS, 4);
    assert_ok(gpucore_gemm(queue, c, gpucore_transpose(x, 0, 1), gpucore_slice(x, 1, 0, 4), 1, 0, NULL));
    check_element(c, COLUMNS - 1, 3, dot_of_columns, 0);
    check_element(c, 2, 2, dot_of_columns, 0);
}

static void one_row_by_huge_weights(void **state) {
    (void)state;
    gpucore_tensor weights[] = {x, y_as(GPUCORE_Q8_0, rows, COLUMNS)};
    gpucore_tensor c = gpucore_matrix(new_matrix(rows / COLUMNS + 1).buffer, GPUCORE_F16, rows, 1);
    assert_ok(gpucore_convert(queue, weights[1], x, NULL));
    for (int i = 0; i < 2; i++) {
        assert_ok(gpucore_fill(queue, c.buffer, 0, gpucore_buffer_size(c.buffer), &(uint32_t){~0U}, 4));
        assert_ok(gpucore_gemm(queue, gpucore_transpose(c, 0, 1), gpucore_slice(small, 0, 0, 1),
                               gpucore_transpose(weights[i], 0, 1), 1, 0, NULL));
        check_sample(c, dot_of_rows, i * 0.5);
    }
    gpucore_buffer_destroy(c.buffer);
}

/* ---- x's bytes as elements, of which there are twice as many ---- */

static double byte_at(int64_t row, int column) {
    double value = value_at((row * COLUMNS + column) / 2);
    return column % 2 == 0 || value == 0 ? 0 : value > 0 ? 0x3c : 0xbc - 0x100;
}

static double unsigned_byte_at(int64_t row, int column) { return fmax(byte_at(row, column), 0); }

static double sum_of_bytes(int64_t row, int column) {
    double sum = 0;
    for (column = 0; column < COLUMNS; column++) sum += byte_at(row, column);
    return sum;
}

static double dot_of_bytes(int64_t row, int column) {
    double sum = 0;
    for (int k = 0; k < COLUMNS; k++) sum += byte_at(row, k) * byte_at(column, k);
    return sum;
}

static void bytes_as_elements(void **state) {
    (void)state;
    gpucore_tensor bytes = gpucore_matrix(x.buffer, GPUCORE_I8, 2 * rows, COLUMNS);
    gpucore_tensor weights = gpucore_matrix(small.buffer, GPUCORE_I8, 16, COLUMNS);
    gpucore_tensor converted = y_as(GPUCORE_U8, 2 * rows, COLUMNS), sums = y_as(GPUCORE_I32, 2 * rows, 1),
                   products = y_as(GPUCORE_I32, 2 * rows, 16);
    assert_ok(gpucore_convert(queue, converted, bytes, NULL));
    check_sample(converted, unsigned_byte_at, 0);
    assert_ok(gpucore_reduce(queue, sums, bytes, GPUCORE_REDUCE_SUM, NULL));
    check_sample(sums, sum_of_bytes, 0);
    assert_ok(gpucore_gemm(queue, products, bytes, gpucore_transpose(weights, 0, 1), 1, 0, NULL));
    check_sample(products, dot_of_bytes, 0);
}

/* ---- Windows ---- */

static gpucore_tensor channels_last(gpucore_tensor storage, int64_t count, int64_t side, int64_t channels) {
    gpucore_tensor view = gpucore_view(storage.buffer, storage.type, 4, (int64_t[]){count, side, side, channels});
    return gpucore_permute(view, (int[]){0, 3, 1, 2});
}

static gpucore_tensor images(gpucore_tensor storage) { return channels_last(storage, rows, SIDE, CHANNELS); }

/* What a tap of the window around a column's pixel sees in a channel. */
static double under_tap(int64_t row, int column, int tap, int channel) {
    int top = column / CHANNELS / SIDE + tap / TAPS - 1, left = column / CHANNELS % SIDE + tap % TAPS - 1;
    if (top < 0 || top >= SIDE || left < 0 || left >= SIDE) return 0;
    return x_at(row, (top * SIDE + left) * CHANNELS + channel);
}

static double weight_at(int filter, int tap, int channel) {
    return value_at((filter * TAPS * TAPS + tap) * CHANNELS + channel);
}

static double convolved(int64_t row, int column) {
    double sum = 0;
    for (int tap = 0; tap < TAPS * TAPS; tap++)
        for (int channel = 0; channel < CHANNELS; channel++)
            sum += under_tap(row, column, tap, channel) * weight_at(column % CHANNELS, tap, channel);
    return sum;
}

static double convolved_back(int64_t row, int column) {
    double sum = 0;
    for (int tap = 0; tap < TAPS * TAPS; tap++)
        for (int filter = 0; filter < CHANNELS; filter++)
            sum += under_tap(row, column, TAPS * TAPS - 1 - tap, filter) * weight_at(filter, tap, column % CHANNELS);
    return sum;
}

/* With x as dy too. `column` is a tap and a channel. */
static double weight_gradient(int64_t filter, int column) {
    double sum = 0;
    for (int64_t row = 0; row < rows; row++)
        for (int pixel = 0; pixel < COLUMNS; pixel += CHANNELS)
            sum += x_at(row, pixel + (int)filter) * under_tap(row, pixel, column / CHANNELS, column % CHANNELS);
    return sum;
}

static double convolved_depthwise(int64_t row, int column) {
    double sum = 0;
    for (int tap = 0; tap < TAPS * TAPS; tap++)
        sum += under_tap(row, column, tap, column % CHANNELS) * value_at(column % CHANNELS * TAPS * TAPS + tap);
    return sum;
}

static double pooled(int64_t row, int column) {
    double sum = 0;
    for (int tap = 0; tap < TAPS * TAPS; tap++) sum += under_tap(row, column, tap, column % CHANNELS);
    return sum;
}

static void convolutions(void **state) {
    (void)state;
    gpucore_conv_options options = {.pad_before = {1, 1}, .pad_after = {1, 1}};
    gpucore_tensor filters = channels_last(small, CHANNELS, TAPS, CHANNELS);
    assert_ok(gpucore_conv(queue, images(y), images(x), filters, &options));
    check_sample(y, convolved, 0);
    assert_ok(gpucore_conv_data_gradient(queue, images(y), images(x), filters, &options));
    check_sample(y, convolved_back, 0);

    gpucore_tensor gradient = y_as(GPUCORE_F32, CHANNELS, (int64_t)TAPS * TAPS * CHANNELS);
    assert_ok(gpucore_conv_weight_gradient(queue, channels_last(gradient, CHANNELS, TAPS, CHANNELS), images(x),
                                           images(x), &options));
    check_element(gradient, 5, 7, weight_gradient, 1e-6 * (double)rows);
}

static void depthwise_and_pooling(void **state) {
    (void)state;
    gpucore_conv_options options = {.pad_before = {1, 1}, .pad_after = {1, 1}, .groups = CHANNELS};
    assert_ok(gpucore_conv(queue, images(y), images(x), channels_last(small, CHANNELS, TAPS, 1), &options));
    check_sample(y, convolved_depthwise, 0);

    gpucore_pool_options pooling = {{TAPS, TAPS}, .stride = {1, 1}, .pad_before = {1, 1}, .pad_after = {1, 1}};
    assert_ok(gpucore_pool(queue, images(y), images(x), GPUCORE_REDUCE_SUM, &pooling));
    check_sample(y, pooled, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_tensors_are_huge, prepare),
        cmocka_unit_test_setup(copies_and_conversions, prepare),
        cmocka_unit_test_setup(reductions, prepare),
        cmocka_unit_test_setup(maps, prepare),
        cmocka_unit_test_setup(softmax_and_norm, prepare),
        cmocka_unit_test_setup(tall_products, prepare),
        cmocka_unit_test_setup(a_deep_product, prepare),
        cmocka_unit_test_setup(one_row_by_huge_weights, prepare),
        cmocka_unit_test_setup(bytes_as_elements, prepare),
        cmocka_unit_test_setup(convolutions, prepare),
        cmocka_unit_test_setup(depthwise_and_pooling, prepare),
    };
    return RUN_ON_DEVICE("huge tensors", tests);
}
