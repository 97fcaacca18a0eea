#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "faults.h"
#include "scenes.h"

static gpucore_status multiply(void *context, gpucore_queue *queue) {
    (void)context;
    gpucore_tensor a = gpucore_matrix(stage.x, GPUCORE_F32, 32, 32);
    return gpucore_gemm(queue, gpucore_matrix(stage.y, GPUCORE_F32, 32, 32), a, a, 1, 0, NULL);
}

static gpucore_status add_one_to_x(void *context, gpucore_queue *queue) {
    (void)context;
    return add_one(queue, stage.add_one, stage.x, 0);
}

/* ---- Measuring and predicting ---- */

/* Gives the stand-ins' first device a sensor that shows 100 W. */
static void create_sensor(void) {
    char path[512];
    snprintf(path, sizeof path, "%s/bus/pci/devices/ffff:f0:00.0/hwmon/hwmon0/power1_input", stage.folder);
    for (char *slash = strchr(path + strlen(stage.folder), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    if (!file || fputs("100000000\n", file) < 0 || fclose(file) != 0) abort();
}

static gpucore_status measure(void) {
    gpucore_cost cost;
    create_sensor();
    setenv("GPUCORE_SYSFS", stage.folder, 1);
    gpucore_status status =
        gpucore_measure(stage.queue, add_one_to_x, NULL, &(gpucore_measure_options){0.01, 0}, &cost);
    setenv("GPUCORE_SYSFS", "/nonexistent", 1);
    TRY(status);
    expect(cost.seconds > 0, "the work took no time");
    expect(cost.watts == 0 || (cost.watts > 99.9 && cost.watts < 100.1), "the power is wrong");
    expect(cost.watts > 0 || plan_victim() || strcmp(stage.backend, "hip") != 0, "the sensor was not read");
    return GPUCORE_OK;
}

/* NVML's stand-in knows the second device of CUDA's. */
static gpucore_status read_the_meter(void) {
    gpucore_meter_reading reading;
    gpucore_status status = gpucore_meter_read(stage.second, &reading);
    if (status == GPUCORE_OK) expect(reading.counts_energy && reading.joules >= 0, "the reading is wrong");
    return status == GPUCORE_ERROR_UNSUPPORTED && strcmp(stage.backend, "cuda") != 0 ? GPUCORE_OK : status;
}

static gpucore_status predict(void) {
    gpucore_cost cost;
    TRY(gpucore_predict(stage.queue, multiply, NULL, &cost));
    expect(cost.seconds > 0, "the product is predicted to take no time");
    TRY(gpucore_predict_transfers(stage.queue, 1 << 20, 1 << 20, &cost));
    expect(cost.seconds > 0, "the transfers are predicted to take no time");
    return GPUCORE_OK;
}

/* ---- Tuning ---- */

/* Every config here is sound, and the file must not say otherwise, as it is believed for good. */
static void expect_no_config_is_blamed(void) {
    char line[1024];
    FILE *file = fopen(stage.options.tuning_file, "r");
    while (file && fgets(line, sizeof line, file))
        if (strstr(line, "\tnot built\t") || strstr(line, "\tnot launched\t") || strstr(line, "\twrong\t"))
            expect(kernel_may_be_blamed(), line);
    if (file) fclose(file);
}

static gpucore_status tune(const gpucore_tunable *tunable) {
    const gpucore_tune_options options = {.search = GPUCORE_SEARCH_EXHAUSTIVE, .budget_seconds = 1e6, .max_trials = 2};
    gpucore_status status = gpucore_tune(stage.queue, tunable, &options, &props.tuning);
    expect_no_config_is_blamed();
    TRY(status);
    const gpucore_trial *best = gpucore_study_pick(gpucore_tuning_study(props.tuning, 0), GPUCORE_POLICY_FASTEST, 0);
    expect(best || kernel_may_be_blamed(), "no config was measured");
    return gpucore_device_use_policy(stage.device, GPUCORE_POLICY_FASTEST, 0);
}

static gpucore_status launch_candidate(void *context, gpucore_queue *queue, gpucore_kernel *kernel, const int *values) {
    (void)context;
    (void)values;
    return add_one(queue, kernel, stage.x, 0);
}

static int check_candidate(void *context, gpucore_queue *queue, gpucore_kernel *kernel, const int *values) {
    return fill_floats(queue, stage.x, 64, 1) == GPUCORE_OK &&
           launch_candidate(context, queue, kernel, values) == GPUCORE_OK &&
           read_and_expect(queue, stage.x, 64, 2, stage.runs_add_one) == GPUCORE_OK;
}

static const gpucore_tunable_parameter parameter = {"UNUSED", (const int[]){1, 2}, 2};

static gpucore_status tune_a_kernel(void) {
    const gpucore_tunable tunable = {.source = add_one_source,
                                     .entry = "add_one",
                                     .parameters = &parameter,
                                     .parameter_count = 1,
                                     .launch = launch_candidate,
                                     .check = check_candidate};
    int value = 0, value_from_file = 0;
    TRY(tune(&tunable));
    TRY(gpucore_kernel_create_tuned(stage.device, &tunable, &value, &props.kernel));
    gpucore_kernel_destroy(props.kernel);
    props.kernel = NULL;
    TRY(gpucore_device_open(&stage.options, &props.device));
    TRY(gpucore_kernel_create_tuned(props.device, &tunable, &value_from_file, &props.kernel));
    expect(value == value_from_file, "the tuning file was ignored");
    return GPUCORE_OK;
}

static gpucore_status multiply_and_expect(gpucore_queue *queue) {
    TRY(fill_floats(queue, stage.x, 1024, 1));
    TRY(multiply(NULL, queue));
    return read_and_expect(queue, stage.y, 1024, 32, stage.runs_kernels);
}

static gpucore_status tune_operations(void) {
    TRY(tune(&(gpucore_tunable){.operations = multiply}));
    return multiply_and_expect(stage.queue);
}

/* The queue is destroyed in the middle of a study. */
static gpucore_status tune_online(void) {
    TRY(gpucore_queue_create(stage.device, &props.queue));
    TRY(gpucore_queue_tune_online(props.queue, &(gpucore_online_options){.share = 1, .max_trials = 2}));
    for (int call = 0; call < 4; call++) {
        skip_seconds(100);
        TRY(multiply_and_expect(props.queue));
        await_threads();
    }
    expect_no_config_is_blamed();
    return GPUCORE_OK;
}

static gpucore_status calibrate(void) {
    gpucore_calibration result;
    TRY(gpucore_calibrate(stage.device, &(gpucore_calibrate_options){.budget_seconds = 1e-6}, &result));
    expect(result.timing_count > 0 && !result.is_adopted, "a fit was adopted without being judged");
    return GPUCORE_OK;
}

static gpucore_status sum_rows(void *context, gpucore_queue *queue) {
    (void)context;
    return gpucore_reduce(queue, gpucore_matrix(stage.y, GPUCORE_F32, 32, 1),
                          gpucore_matrix(stage.x, GPUCORE_F32, 32, 32), GPUCORE_REDUCE_SUM, NULL);
}

static gpucore_status tune_a_reduction(void) {
    TRY(tune(&(gpucore_tunable){.operations = sum_rows}));
    return sum_rows(NULL, stage.queue);
}

const scene tuning_scenes[] = {
    {"tune a reduction", tune_a_reduction, REPETITIVE | SLOW},
    {"tune the profile", calibrate, REPETITIVE | SLOW},
    {"measure", measure, HAS_KERNEL | REPETITIVE},
    {"meter", read_the_meter, HAS_SECOND},
    {"predict", predict, UNPROVED | REPETITIVE | SLOW},
    {"tune a kernel", tune_a_kernel, OPENS | REPETITIVE},
    {"tune operations", tune_operations, REPETITIVE | SLOW},
    {"tune online", tune_online, REPETITIVE | SLOW},
    {NULL, NULL, 0},
};
