/* What `gpucore selftest` checks and times. */
#define _POSIX_C_SOURCE 200809L
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/support.h"
#include "tools/proofs.h"
#include "tools/selftest.h"

__attribute__((format(printf, 2, 3))) static void note(task *task, const char *format, ...) {
    const size_t length = strlen(task->details);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(task->details + length, sizeof task->details - length, format, arguments);
    va_end(arguments);
    task->last_progress = host_seconds();
}

/* The whole message goes to the terminal. The report gets its first line, up to any path, which may name the user. */
static finding note_error(task *task, finding found) {
    const char *message = gpucore_last_error();
    size_t length = strcspn(message, "\n/\\");
    if (message[length] == '/' || message[length] == '\\')
        while (length > 0 && message[length - 1] != ' ') length--;
    fprintf(stderr, "gpucore selftest: %s: %s\n", *task->name ? task->name : task->kind, message);
    note(task, "%s%.*s", task->details[0] ? ": " : "", length < 160 ? (int)length : 160, message);
    return found;
}

static finding describe(task *task, gpucore_device *device) {
    const char *kinds[] = {[GPUCORE_DEVICE_DISCRETE] = "discrete",
                           [GPUCORE_DEVICE_INTEGRATED] = "integrated",
                           [GPUCORE_DEVICE_CPU] = "CPU"};
    const gpucore_device_info *info = gpucore_device_describe(device);
    note(task, "%s (%s, %s) on %s, with %s; %d compute units, %.0f MiB, %zu KiB shared, %d threads, capabilities %#x",
         info->name, info->vendor, kinds[info->kind], info->backend, info->driver, info->compute_units,
         (double)info->memory_bytes / MEBIBYTE, info->max_shared_bytes >> 10, info->max_threads, info->capabilities);
    return PASSED;
}

/* ---- Checks ---- */

/* An engine that the device or the type lacks leaves no trace in the details. */
static finding prove(task *task, gpucore_device *device, const char *proof, gpucore_type type, const char *label,
                     const char *engine) {
    const size_t before = strlen(task->details);
    int is_wrong = 0;
    note(task, "%s%s", before ? " " : "", label);
    const gpucore_status status = gpucore_tool_prove(device, proof, type, engine, &is_wrong);
    if (status == GPUCORE_OK) return PASSED;
    if (is_wrong || strstr(gpucore_last_error(), "self-check")) return note_error(task, WRONG);
    if (!engine || !strstr(gpucore_last_error(), "engine can't run this product") ||
        strstr(gpucore_last_error(), "build"))
        return note_error(task, FAILED);
    task->details[before] = '\0';
    return ABSENT;
}

static finding check_engine(task *task, gpucore_device *device) {
    static const struct {
        const char *proof, *label;
        gpucore_type type;
    } cases[] = {{"gemm", "F32", GPUCORE_F32},
                 {"gemm", "F16", GPUCORE_F16},
                 {"gemm", "BF16", GPUCORE_BF16},
                 {"integer_gemm", "I8", GPUCORE_F32},
                 {"quantised_gemm", "Q8_0", GPUCORE_F16}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const finding found = prove(task, device, cases[i].proof, cases[i].type, cases[i].label, task->name);
        if (found != PASSED && found != ABSENT) return found;
    }
    return task->details[0] ? PASSED : ABSENT;
}

static finding check_operation(task *task, gpucore_device *device) {
    const finding found = prove(task, device, task->name, GPUCORE_F32, "F32", NULL);
    return found == PASSED ? prove(task, device, task->name, GPUCORE_F16, "F16", NULL) : found;
}

/* ---- Timings ---- */

/* Each buffer has room for side x side elements of four bytes. */
typedef struct timing {
    gpucore_buffer *x, *w, *y;
    gpucore_type type;
    int64_t side;
    double operations, bytes; /* the work sets one of these */
} timing;

static gpucore_tensor square(const timing *work, gpucore_buffer *buffer) {
    return gpucore_matrix(buffer, work->type, work->side, work->side);
}

static double square_bytes(const timing *work) {
    return (double)gpucore_type_bytes(work->type, work->side * work->side);
}

static gpucore_tensor rank_4(const timing *work, gpucore_buffer *buffer, int64_t a, int64_t b, int64_t c, int64_t d) {
    return gpucore_view(buffer, work->type, 4, (const int64_t[]){a, b, c, d});
}

static gpucore_status gemm(void *context, gpucore_queue *queue) {
    timing *work = context;
    gpucore_tensor c = square(work, work->y);
    if (work->type == GPUCORE_I8) c.type = GPUCORE_I32;
    work->operations = 2 * (double)(work->side * work->side * work->side);
    return gpucore_gemm(queue, c, square(work, work->x), gpucore_transpose(square(work, work->w), 0, 1), 1, 0, NULL);
}

static gpucore_status gemv(void *context, gpucore_queue *queue) {
    timing *work = context;
    work->bytes = square_bytes(work);
    return gpucore_gemm(queue, gpucore_slice(square(work, work->y), 0, 0, 1),
                        gpucore_slice(square(work, work->x), 0, 0, 1), gpucore_transpose(square(work, work->w), 0, 1),
                        1, 0, NULL);
}

/* 3 x 3, with the channels last. */
static gpucore_status conv(void *context, gpucore_queue *queue) {
    timing *work = context;
    const int64_t channels = work->side / 16, pixels = work->side / 64, images = 16;
    const int order[] = {0, 3, 1, 2};
    work->operations = 2 * (double)(images * pixels * pixels * channels * channels * 9);
    return gpucore_conv(queue, gpucore_permute(rank_4(work, work->y, images, pixels, pixels, channels), order),
                        gpucore_permute(rank_4(work, work->x, images, pixels, pixels, channels), order),
                        gpucore_permute(rank_4(work, work->w, channels, 3, 3, channels), order),
                        &(gpucore_conv_options){.pad_before = {1, 1}, .pad_after = {1, 1}});
}

static gpucore_status attention(void *context, gpucore_queue *queue) {
    timing *work = context;
    const int64_t heads = work->side / 256, tokens = work->side, width = 64;
    const gpucore_tensor keys = rank_4(work, work->w, 1, heads, tokens, width);
    work->operations = 4 * (double)(heads * tokens * tokens * width);
    return gpucore_attention(queue, rank_4(work, work->y, 1, heads, tokens, width),
                             rank_4(work, work->x, 1, heads, tokens, width), keys, keys, NULL);
}

static gpucore_status sum_rows(void *context, gpucore_queue *queue) {
    timing *work = context;
    work->bytes = square_bytes(work);
    return gpucore_reduce(queue, gpucore_matrix(work->y, work->type, work->side, 1), square(work, work->x),
                          GPUCORE_REDUCE_SUM, NULL);
}

static gpucore_status softmax(void *context, gpucore_queue *queue) {
    timing *work = context;
    work->bytes = 2 * square_bytes(work);
    return gpucore_softmax(queue, square(work, work->y), square(work, work->x), 1, NULL);
}

static const struct {
    const char *name;
    gpucore_work work;
    gpucore_type type;
} timings[] = {{"gemm F16", gemm, GPUCORE_F16},       {"gemm F32", gemm, GPUCORE_F32},
               {"gemm I8", gemm, GPUCORE_I8},         {"one row F16", gemv, GPUCORE_F16},
               {"conv F16", conv, GPUCORE_F16},       {"attention F16", attention, GPUCORE_F16},
               {"reduce F32", sum_rows, GPUCORE_F32}, {"softmax F32", softmax, GPUCORE_F32}};

/* A card draws less power on constants, and then runs faster than it would for a user. */
static gpucore_status create_operands(timing *work, gpucore_device *device, gpucore_queue *queue) {
    gpucore_buffer **buffers[] = {&work->x, &work->w, &work->y};
    gpucore_generator generator = {0};
    gpucore_status status = GPUCORE_OK;
    for (size_t i = 0; i < COUNT_OF(buffers) && status == GPUCORE_OK; i++) {
        status = gpucore_buffer_create(device, (size_t)(4 * work->side * work->side), buffers[i]);
        if (status != GPUCORE_OK) break;
        const gpucore_tensor all = square(work, *buffers[i]);
        status = work->type == GPUCORE_I8 ? gpucore_random_bits(queue, all, &generator)
                                          : gpucore_random_uniform(queue, all, &generator, -1, 1);
    }
    return status;
}

/* A card that has been idle takes a while to raise its clocks. The first measurement also compiles. */
static gpucore_status measure_warm(gpucore_queue *queue, gpucore_work work, timing *context, double *seconds) {
    const gpucore_measure_options options = {.skip_energy = 1};
    gpucore_cost cost = {0};
    gpucore_status status = gpucore_measure(queue, work, context, &options, &cost);
    for (const double end = host_seconds() + 0.2; status == GPUCORE_OK && host_seconds() < end;)
        status = gpucore_measure(queue, work, context, &options, &cost);
    *seconds = cost.seconds;
    return status;
}

static finding time_work(task *task, gpucore_device *device) {
    const int64_t sides[] = {
        [GPUCORE_DEVICE_DISCRETE] = 4096, [GPUCORE_DEVICE_INTEGRATED] = 2048, [GPUCORE_DEVICE_CPU] = 256};
    timing work = {.type = timings[task->number].type, .side = sides[gpucore_device_describe(device)->kind]};
    gpucore_queue *queue = NULL;
    double seconds = 0;
    if (gpucore_queue_create(device, &queue) != GPUCORE_OK || create_operands(&work, device, queue) != GPUCORE_OK ||
        measure_warm(queue, timings[task->number].work, &work, &seconds) != GPUCORE_OK)
        return note_error(task, FAILED);
    note(task, "%.1f %s at size %d, by %s", 1e-9 * (work.operations + work.bytes) / seconds,
         work.bytes > 0 ? "GB/s" : "GFLOP/s", (int)work.side, gpucore_queue_last_plan(queue).engine);
    return PASSED;
}

/* ---- All of them ---- */

int list_tasks(task tasks[MOST_TASKS]) {
    const char *name;
    int count = 0;
    tasks[count++] = (task){.kind = "device", .name = "", .perform = describe, .is_alone = true};
    for (int i = 0; (name = gpucore_tool_engine_name(i)); i++)
        tasks[count++] = (task){.kind = "engine", .name = name, .perform = check_engine};
    for (int i = 0; (name = gpucore_tool_proof_name(i)); i++)
        tasks[count++] = (task){.kind = "operation", .name = name, .perform = check_operation};
    for (int i = 0; i < (int)COUNT_OF(timings); i++)
        tasks[count++] =
            (task){.kind = "speed", .name = timings[i].name, .perform = time_work, .number = i, .is_alone = true};
    return count;
}

/* A check neither believes nor leaves a verdict in the cache, as its neighbours may upset it. A timing runs as the
 * user's programs do. */
void perform_task(task *task, const char *which_device) {
    const bool is_timing = task->perform == time_work;
    const gpucore_device_options options = {.which = which_device, .cache_dir = is_timing ? NULL : ""};
    gpucore_device *device = NULL;
    if (!is_timing) setenv("GPUCORE_TRUST_DRIVER", "1", 1);
    const bool has_opened = gpucore_device_open(&options, &device) == GPUCORE_OK;
    task->outcome = has_opened ? task->perform(task, device) : note_error(task, FAILED);
    gpucore_device_close(device);
}
