#include "bench/overhead.h"

#include "bench/ours.h"

enum { SIDE = 16, ELEMENTS = SIDE * SIDE, MIN_ROUNDS = 3, MAX_ROUNDS = 1000 };

/* `output` starts as zeros, and `input` as `values`. */
typedef struct workbench {
    gpucore_queue *queue;
    gpucore_kernel *increment;
    gpucore_buffer *input, *output;
    float values[ELEMENTS];
} workbench;

static gpucore_status launch(workbench *bench) {
    gpucore_grid grid = gpucore_grid_for(ELEMENTS, 64);
    gpucore_arg argument = gpucore_arg_buffer(bench->output, 0);
    return gpucore_launch(bench->queue, bench->increment, &grid, &argument, 1);
}

static gpucore_status launch_and_wait(workbench *bench) {
    gpucore_status status = launch(bench);
    return status == GPUCORE_OK ? gpucore_queue_wait(bench->queue) : status;
}

static gpucore_status square_matrix(workbench *bench) {
    gpucore_tensor input = gpucore_matrix(bench->input, GPUCORE_F32, SIDE, SIDE);
    return gpucore_gemm(bench->queue, gpucore_matrix(bench->output, GPUCORE_F32, SIDE, SIDE), input, input, 1, 0, NULL);
}

static gpucore_status write_values(workbench *bench) {
    return gpucore_write(bench->queue, bench->output, 0, bench->values, sizeof bench->values);
}

static gpucore_status read_values(workbench *bench) {
    float values[ELEMENTS];
    return gpucore_read(bench->queue, bench->input, 0, values, sizeof values);
}

static float one(const workbench *bench, int index) {
    (void)bench;
    (void)index;
    return 1;
}

static float value(const workbench *bench, int index) { return bench->values[index]; }

static float squared(const workbench *bench, int index) {
    float sum = 0;
    for (int k = 0; k < SIDE; k++) sum += value(bench, index / SIDE * SIDE + k) * value(bench, k * SIDE + index % SIDE);
    return sum;
}

typedef struct overhead {
    const char *name;
    gpucore_status (*call)(workbench *bench);
    float (*expected)(const workbench *bench, int index); /* after one call */
    int calls_per_round;
    bool checks_input;
    bool excludes_wait; /* the clock stops once the round is queued */
} overhead;

static const overhead overheads[] = {
    {.name = "launch among many", .call = launch, .expected = one, .calls_per_round = 1000},
    {.name = "launch and wait", .call = launch_and_wait, .expected = one, .calls_per_round = 100},
    {.name = "queue a 16x16x16 gemm",
     .call = square_matrix,
     .expected = squared,
     .calls_per_round = 100,
     .excludes_wait = true},
    {.name = "write 1 KiB among many", .call = write_values, .expected = value, .calls_per_round = 100},
    {.name = "read 1 KiB", .call = read_values, .expected = value, .calls_per_round = 100, .checks_input = true},
};

const char *overhead_name(size_t index) { return index < COUNT_OF(overheads) ? overheads[index].name : NULL; }

static bool set_up(gpucore_device *device, workbench *bench) {
    const char *source = "__global__ void increment(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1.0f; }";
    const float zero = 0;
    const size_t size = sizeof bench->values;
    for (int i = 0; i < ELEMENTS; i++) bench->values[i] = (float)(i % 7 + 1);
    return succeeded(gpucore_queue_create(device, &bench->queue)) &&
           succeeded(gpucore_kernel_create(device, source, "increment", NULL, &bench->increment)) &&
           succeeded(gpucore_buffer_create(device, size, &bench->input)) &&
           succeeded(gpucore_buffer_create(device, size, &bench->output)) &&
           succeeded(gpucore_write(bench->queue, bench->input, 0, bench->values, size)) &&
           succeeded(gpucore_fill(bench->queue, bench->output, 0, size, &zero, sizeof zero));
}

static void tear_down(workbench *bench) {
    gpucore_buffer_destroy(bench->output);
    gpucore_buffer_destroy(bench->input);
    gpucore_kernel_destroy(bench->increment);
    gpucore_queue_destroy(bench->queue);
}

static outcome check(workbench *bench, const overhead *overhead) {
    float actual[ELEMENTS];
    gpucore_buffer *checked = overhead->checks_input ? bench->input : bench->output;
    if (!succeeded(overhead->call(bench)) || !succeeded(gpucore_read(bench->queue, checked, 0, actual, sizeof actual)))
        return OUTCOME_FAILED;
    for (int i = 0; i < ELEMENTS; i++) {
        if (actual[i] == overhead->expected(bench, i)) continue;
        failure("element %d is %g, and should be %g", i, actual[i], overhead->expected(bench, i));
        return OUTCOME_WRONG;
    }
    return OUTCOME_OK;
}

static bool time_round(workbench *bench, const overhead *overhead, double *seconds) {
    double start = host_seconds();
    for (int i = 0; i < overhead->calls_per_round; i++)
        if (!succeeded(overhead->call(bench))) return false;
    double queued = host_seconds();
    if (!succeeded(gpucore_queue_wait(bench->queue))) return false;
    *seconds = ((overhead->excludes_wait ? queued : host_seconds()) - start) / overhead->calls_per_round;
    return true;
}

static bool time_rounds(workbench *bench, const overhead *overhead, double budget, measurement *result) {
    double rounds[MAX_ROUNDS], warm_up;
    if (!time_round(bench, overhead, &warm_up)) return false;
    double deadline = host_seconds() + budget;
    int count = 0;
    for (; count < MIN_ROUNDS || (count < MAX_ROUNDS && host_seconds() < deadline); count++)
        if (!time_round(bench, overhead, &rounds[count])) return false;
    result->seconds = median(rounds, (size_t)count);
    result->rounds = count;
    result->calls_per_round = overhead->calls_per_round;
    return true;
}

measurement measure_overhead(gpucore_device *device, size_t index, const method *method) {
    static const contender ours = {.name = "gpucore"};
    const overhead *overhead = &overheads[index];
    measurement result = {.contender = &ours};
    workbench bench = {0};
    set_outcome(&result, set_up(device, &bench) ? check(&bench, overhead) : OUTCOME_FAILED);
    if (result.outcome == OUTCOME_OK) {
        result.plan = gpucore_queue_last_plan(bench.queue);
        if (!method->check_only && !time_rounds(&bench, overhead, method->seconds, &result))
            set_outcome(&result, OUTCOME_FAILED);
    }
    tear_down(&bench);
    return result;
}
