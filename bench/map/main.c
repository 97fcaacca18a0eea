/* gpucore_map and gpucore_map_reduce against the device's own copy, a GEMM's statements against its built-in epilogue,
 * and what queueing a map costs against a launch.
 * Usage: gpucore-bench-map-BACKEND [MiB in a tensor, 1024 by default] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/support.h"
#include "gpucore.h"

enum { SAMPLES = 7, CALLS_PER_SAMPLE = 4, TIMED_CALLS = 2000, QUEUED_CALLS = 250, PERIOD = 7 };

typedef enum reduced { NOTHING, ALL, ROWS, COLUMNS } reduced;
typedef enum second_input { CONTIGUOUS, ROW, COLUMN, TRANSPOSED } second_input;

typedef struct problem {
    gpucore_type type;
    reduced axes;
    second_input layout;
    int64_t columns;
    gpucore_tensor y, x, b;
} problem;

static gpucore_device *device;
static gpucore_queue *queue;
static gpucore_buffer *buffers[3];
static gpucore_kernel *plain_kernel;
static size_t tensor_bytes;

static void must(gpucore_status status) {
    if (status == GPUCORE_OK) return;
    fprintf(stderr, "%s\n", gpucore_last_error());
    exit(EXIT_FAILURE);
}

static void run(const problem *work) {
    const gpucore_operand operands[] = {gpucore_output("y", work->y), gpucore_real("a", 2), gpucore_input("x", work->x),
                                        gpucore_input("b", work->b)};
    if (work->axes == NOTHING)
        must(gpucore_map(queue, "y = a * x + tanhf(b)", operands, 4, NULL));
    else
        must(gpucore_map_reduce(queue, "y = (a * x - b) * (a * x - b)", operands, 4, GPUCORE_REDUCE_MEAN, NULL));
}

static void copy(const problem *unused) {
    (void)unused;
    must(gpucore_copy(queue, buffers[0], 0, buffers[1], 0, tensor_bytes));
}

static double device_seconds(void (*call)(const problem *), const problem *work) {
    gpucore_event *start = NULL, *end = NULL;
    double samples[SAMPLES];
    must(gpucore_event_create(device, &start));
    must(gpucore_event_create(device, &end));
    for (int i = 0; i < SAMPLES; i++) {
        call(work);
        must(gpucore_event_record(queue, start));
        for (int j = 0; j < CALLS_PER_SAMPLE; j++) call(work);
        must(gpucore_event_record(queue, end));
        must(gpucore_event_wait(end));
        must(gpucore_event_elapsed(start, end, &samples[i]));
    }
    gpucore_event_destroy(start);
    gpucore_event_destroy(end);
    return median(samples, SAMPLES) / CALLS_PER_SAMPLE;
}

/* ---- The data repeat every PERIOD rows and columns, so that any result is quick to check. ---- */

static void fill(gpucore_tensor tensor, int step) {
    must(gpucore_map(queue, "y = (row + step * column) % period * 0.25f",
                     GPUCORE_OPERANDS(gpucore_output("y", tensor), gpucore_coordinate("row", 0),
                                      gpucore_coordinate("column", 1), gpucore_integer("step", step),
                                      gpucore_integer("period", PERIOD)),
                     NULL));
}

static double term_at(const problem *work, int64_t row, int64_t column) {
    double x = (double)((row + 2 * column) % PERIOD) / 4;
    double b = (double)((row % work->b.shape[0] + 3 * (column % work->b.shape[1])) % PERIOD) / 4;
    return work->axes == NOTHING ? 2 * x + tanh(b) : (2 * x - b) * (2 * x - b);
}

/* The share of an axis's terms that are like this one. */
static double share_of(int64_t phase, int64_t extent) {
    int64_t count = (extent - phase + PERIOD - 1) / PERIOD;
    return (double)count / (double)extent;
}

static void check_result(const problem *work, int64_t row, int64_t column) {
    int64_t rows = work->x.shape[0] / work->y.shape[0], columns = work->x.shape[1] / work->y.shape[1];
    double expected = 0;
    for (int i = 0; i < PERIOD && i < rows; i++)
        for (int j = 0; j < PERIOD && j < columns; j++)
            expected += share_of(i, rows) * share_of(j, columns) * term_at(work, row + i, column + j);
    float actual = NAN;
    gpucore_buffer *single = NULL;
    must(gpucore_buffer_create(device, sizeof actual, &single));
    must(gpucore_convert(queue, gpucore_matrix(single, GPUCORE_F32, 1, 1),
                         gpucore_slice(gpucore_slice(work->y, 0, row, 1), 1, column, 1), NULL));
    must(gpucore_read(queue, single, 0, &actual, sizeof actual));
    gpucore_buffer_destroy(single);
    if (fabs(actual - expected) <= 1e-3 * expected + 1e-6) return;
    fprintf(stderr, "y[%lld, %lld] is %g, not %g\n", (long long)row, (long long)column, actual, expected);
    exit(EXIT_FAILURE);
}

static size_t bytes_of(gpucore_tensor tensor) {
    return gpucore_type_bytes(tensor.type, tensor.shape[0] * tensor.shape[1]);
}

static double bytes_per_second(problem work) {
    int64_t columns = work.columns, rows = (int64_t)(tensor_bytes / gpucore_type_bytes(work.type, columns));
    work.y = gpucore_matrix(buffers[0], work.type, work.axes == NOTHING || work.axes == ROWS ? rows : 1,
                            work.axes == NOTHING || work.axes == COLUMNS ? columns : 1);
    work.x = gpucore_matrix(buffers[1], work.type, rows, columns);
    work.b = gpucore_matrix(buffers[2], work.type, work.layout == ROW ? 1 : rows, work.layout == COLUMN ? 1 : columns);
    if (work.layout == TRANSPOSED)
        work.b = gpucore_transpose(gpucore_matrix(buffers[2], work.type, columns, rows), 0, 1);
    fill(work.x, 2);
    fill(work.b, 3);
    must(gpucore_fill(queue, buffers[0], 0, tensor_bytes, &(uint32_t){UINT32_MAX}, sizeof(uint32_t)));
    double seconds = device_seconds(run, &work);
    for (int i = 0; i <= 3; i++) check_result(&work, (work.y.shape[0] - 1) * i / 3, (work.y.shape[1] - 1) * i / 3);
    return (double)(bytes_of(work.y) + bytes_of(work.x) + bytes_of(work.b)) / seconds;
}

static void print_speeds(int64_t columns, reduced last, double copied) {
    static const char *const names[] = {"map", "reduce all", "reduce rows", "reduce columns"};
    for (reduced axes = NOTHING; axes <= last; axes++)
        for (gpucore_type type = GPUCORE_F32; type <= GPUCORE_F16; type++) {
            printf("%-15s %s %7lld", names[axes], type == GPUCORE_F32 ? "f32" : "f16", (long long)columns);
            for (second_input layout = CONTIGUOUS; layout <= TRANSPOSED; layout++)
                printf(" %10.2f", bytes_per_second((problem){type, axes, layout, .columns = columns}) / copied);
            printf("\n");
            fflush(stdout);
        }
}

/* ---- Epilogues ---- */

static gpucore_gemm_options gemm_options;

static void multiply(const problem *work) { must(gpucore_gemm(queue, work->y, work->x, work->b, 1, 0, &gemm_options)); }

/* The conformance tests check these results. */
static void print_epilogues(int64_t side) {
    gpucore_tensor x = gpucore_matrix(buffers[1], GPUCORE_F16, side, side), b = x, y = x;
    y.buffer = buffers[0];
    b.buffer = buffers[2];
    fill(x, 2);
    fill(b, 3);
    problem work = {GPUCORE_F16, NOTHING, TRANSPOSED, side, y, x, gpucore_transpose(b, 0, 1)};
    gpucore_tensor row = gpucore_view(buffers[1], GPUCORE_F16, 1, &side);
    const gpucore_operand operands[] = {gpucore_input("shift", row), gpucore_input("skip", x)};
    const gpucore_epilogue epilogues[] = {{.activation = GPUCORE_ACTIVATION_NONE},
                                          {row, x, .activation = GPUCORE_ACTIVATION_GELU},
                                          {row, x, .statements = "result = gelu(result + bias + residual)"},
                                          {.statements = "result = gelu(result + shift + skip)", operands, 2}};
    const char *const names[] = {"no epilogue", "built-in GELU", "the same as statements", "and with operands"};
    printf("GEMM of %lld, f16, TFLOPS", (long long)side);
    for (size_t i = 0; i < COUNT_OF(epilogues); i++) {
        gemm_options.epilogue = epilogues[i];
        printf("; %s %.0f", names[i], 2e-12 * pow((double)side, 3) / device_seconds(multiply, &work));
    }
    printf("\n");
}

/* ---- Queueing ---- */

static void launch(const problem *work) {
    gpucore_grid grid = gpucore_grid_for(256, 256);
    gpucore_arg args[] = {gpucore_arg_buffer(work->y.buffer, 0), gpucore_arg_float(2),
                          gpucore_arg_buffer(work->x.buffer, 0), gpucore_arg_buffer(work->b.buffer, 0)};
    must(gpucore_launch(queue, plain_kernel, &grid, args, 4));
}

/* Of one call: to queue it, among so few that the host never waits for the device; and to run it, among many. */
static void time_queueing(void (*call)(const problem *), double *queued, double *done) {
    problem work = {GPUCORE_F32,
                    NOTHING,
                    CONTIGUOUS,
                    16,
                    gpucore_matrix(buffers[0], GPUCORE_F32, 16, 16),
                    gpucore_matrix(buffers[1], GPUCORE_F32, 16, 16),
                    gpucore_matrix(buffers[2], GPUCORE_F32, 16, 16)};
    double start = host_seconds();
    for (int i = 0; i < QUEUED_CALLS; i++) call(&work);
    *queued = (host_seconds() - start) / QUEUED_CALLS;
    for (int i = QUEUED_CALLS; i < TIMED_CALLS; i++) call(&work);
    must(gpucore_queue_wait(queue));
    *done = (host_seconds() - start) / TIMED_CALLS;
}

static void print_queueing(void) {
    must(gpucore_kernel_create(device,
                               "__global__ void plain(float *y, float a, const float *x, const float *b) {"
                               "    y[threadIdx.x] = a * x[threadIdx.x] + tanhf(b[threadIdx.x]);"
                               "}",
                               "plain", NULL, &plain_kernel));
    double launches[2][SAMPLES], maps[2][SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        time_queueing(launch, &launches[0][i], &launches[1][i]);
        time_queueing(run, &maps[0][i], &maps[1][i]);
    }
    for (int i = 0; i < 2; i++) {
        double plain = median(launches[i], SAMPLES), map = median(maps[i], SAMPLES);
        printf("%s: a map %.2f us, a launch %.2f us, ratio %.2f\n", i ? "queued and run" : "queued", map * 1e6,
               plain * 1e6, map / plain);
    }
}

int main(int argc, char **argv) {
    long mebibytes = argc > 1 ? strtol(argv[1], NULL, 10) : 1024;
    if (mebibytes < 1) {
        fprintf(stderr, "usage: %s [MiB in a tensor]\n", argv[0]);
        return EXIT_FAILURE;
    }
    tensor_bytes = (size_t)mebibytes * MEBIBYTE;
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    for (size_t i = 0; i < COUNT_OF(buffers); i++) must(gpucore_buffer_create(device, tensor_bytes, &buffers[i]));
    fill(gpucore_matrix(buffers[1], GPUCORE_F32, (int64_t)(tensor_bytes / 4096), 1024), 2);
    double copied = 2 * (double)tensor_bytes / device_seconds(copy, NULL);
    printf("%s on %s: a copy of %ld MiB moves %.0f GB/s. As shares of that, by the layout of b:\n",
           gpucore_device_describe(device)->backend, gpucore_device_describe(device)->name, mebibytes, copied / 1e9);
    printf("%27s %10s %10s %10s %10s\n", "columns", "contiguous", "one row", "one column", "transposed");
    const int64_t widths[] = {16384, 768, 10001};
    for (size_t i = 0; i < COUNT_OF(widths); i++) print_speeds(widths[i], COLUMNS, copied);
    print_epilogues(mebibytes >= 32 ? 4096 : 128);
    print_queueing();
    gpucore_device_close(device);
    return EXIT_SUCCESS;
}
