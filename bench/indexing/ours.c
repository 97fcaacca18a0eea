/* Usage: gpucore-bench-indexing FOLDER SCAN_COUNT SORT_COUNT
 *
 * Times the scan, compaction, sorts and top-k on $GPUCORE_DEVICE. FOLDER is this one. After the device's name, each
 * line has a work's name, its median microseconds and its output's checksum. run.py compares them with CUB's and
 * PyTorch's. */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { SAMPLES = 9, THREADS = 256, VOCABULARY = 150000, K = 50, MOST_ROWS = 64 };
enum { BITS, STEPS, REAL_STEPS, LOGITS, COIN_FLIPS }; /* as in data.cuh */
typedef enum work_kind { SCAN, COMPACT, SORT, SORT_PAIRS, TOP_K } work_kind;

typedef struct work {
    const char *name;
    work_kind kind;
    gpucore_type type;
    int data;
    int64_t count; /* of elements or, for top-k, of rows */
} work;

static gpucore_device *device;
static gpucore_queue *queue;
static gpucore_kernel *make_data, *add_checksum;
static gpucore_buffer *x, *y, *other_x, *other_y, *sum;
static gpucore_event *start, *end;

static void must(gpucore_status status) {
    if (status == GPUCORE_OK) return;
    fprintf(stderr, "%s\n", gpucore_last_error());
    exit(1);
}

static void set_up(const char *folder, int64_t most_words) {
    const gpucore_kernel_options options = {.include_folders = (const char *const[]){folder, NULL}};
    gpucore_buffer **buffers[] = {&x, &y, &other_x, &other_y};
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_event_create(device, &start));
    must(gpucore_event_create(device, &end));
    must(gpucore_kernel_create(device, "#include \"data.cuh\"", "make_data", &options, &make_data));
    must(gpucore_kernel_create(device, "#include \"data.cuh\"", "add_checksum", &options, &add_checksum));
    must(gpucore_buffer_create(device, 4, &sum));
    for (int i = 0; i < 4; i++) must(gpucore_buffer_create(device, (size_t)most_words * 4, buffers[i]));
    printf("%s\n", gpucore_device_describe(device)->name);
}

static void make(gpucore_buffer *words, int64_t count, int kind, int seed) {
    const gpucore_grid grid = gpucore_grid_for(count, THREADS);
    const gpucore_arg args[] = {gpucore_arg_buffer(words, 0), gpucore_arg_int(count), gpucore_arg_int(kind),
                                gpucore_arg_int(seed)};
    must(gpucore_launch(queue, make_data, &grid, args, 4));
}

static void clear(gpucore_buffer *words, int64_t count) {
    must(gpucore_fill(queue, words, 0, (size_t)count * 4, &(uint32_t){0}, 4));
}

static uint32_t checksum_of(gpucore_buffer *words, int64_t count) {
    const gpucore_grid grid = gpucore_grid_for(1024 * THREADS, THREADS);
    const gpucore_arg args[] = {gpucore_arg_buffer(sum, 0), gpucore_arg_buffer(words, 0), gpucore_arg_int(count)};
    uint32_t checksum;
    clear(sum, 1);
    must(gpucore_launch(queue, add_checksum, &grid, args, 3));
    must(gpucore_read(queue, sum, 0, &checksum, sizeof checksum));
    return checksum;
}

static gpucore_tensor vector(gpucore_buffer *buffer, gpucore_type type, int64_t count) {
    return gpucore_view(buffer, type, 1, &count);
}

static gpucore_status call(const work *job) {
    const int64_t n = job->count;
    const gpucore_type type = job->type;
    switch (job->kind) {
    case SCAN: return gpucore_scan(queue, vector(y, type, n), vector(x, type, n), 0, GPUCORE_REDUCE_SUM, NULL);
    case COMPACT:
        return gpucore_compact(queue, vector(y, type, n), vector(other_y, GPUCORE_I32, 1), vector(x, type, n),
                               vector(other_x, GPUCORE_BOOL, n), NULL);
    case SORT: return gpucore_sort(queue, vector(y, type, n), vector(x, type, n), 0, NULL);
    case SORT_PAIRS:
        return gpucore_sort_by_key(queue, vector(y, type, n), vector(other_y, type, n), vector(x, type, n),
                                   vector(other_x, type, n), 0, NULL);
    default:
        return gpucore_top_k(queue, gpucore_matrix(y, type, n, K), gpucore_matrix(other_y, GPUCORE_I64, n, K),
                             gpucore_matrix(x, type, n, VOCABULARY), 1, NULL);
    }
}

static int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const work *job) {
    const int is_top_k = job->kind == TOP_K, calls = is_top_k ? 50 : 4;
    const int64_t outputs = job->count * (is_top_k ? K : 1);
    gpucore_buffer *output = job->kind == SORT_PAIRS ? other_y : y;
    make(x, job->count * (is_top_k ? VOCABULARY : 1), job->data, 0);
    if (job->kind == COMPACT) make(other_x, job->count / 4 + 1, COIN_FLIPS, 1);
    if (job->kind == SORT_PAIRS) make(other_x, job->count, BITS, 1);
    clear(output, outputs);
    must(call(job));
    const uint32_t checksum = checksum_of(output, outputs);

    double seconds[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        must(gpucore_event_record(queue, start));
        for (int i = 0; i < calls; i++) must(call(job));
        must(gpucore_event_record(queue, end));
        must(gpucore_event_elapsed(start, end, &seconds[sample]));
    }
    qsort(seconds, SAMPLES, sizeof *seconds, compare_seconds);
    printf("%s %.1f %08x\n", job->name, seconds[SAMPLES / 2] * 1e6 / calls, (unsigned)checksum);
    fflush(stdout);
}

int main(int argc, char **argv) {
    const int64_t scanned = argc == 4 ? atoll(argv[2]) : 0, sorted = argc == 4 ? atoll(argv[3]) : 0;
    if (scanned < 1 || sorted < 1) {
        fprintf(stderr, "usage: %s FOLDER SCAN_COUNT SORT_COUNT\n", argv[0]);
        return 2;
    }
    const work works[] = {
        {"scan-i32", SCAN, GPUCORE_I32, STEPS, scanned},        {"scan-f32", SCAN, GPUCORE_F32, REAL_STEPS, scanned},
        {"compact", COMPACT, GPUCORE_U32, BITS, scanned},       {"sort-u32", SORT, GPUCORE_U32, BITS, sorted},
        {"sort-pairs", SORT_PAIRS, GPUCORE_U32, BITS, sorted},  {"sort-f32", SORT, GPUCORE_F32, LOGITS, sorted},
        {"top-50-of-1", TOP_K, GPUCORE_F32, LOGITS, 1},         {"top-50-of-8", TOP_K, GPUCORE_F32, LOGITS, 8},
        {"top-50-of-64", TOP_K, GPUCORE_F32, LOGITS, MOST_ROWS}};
    const int64_t longest = scanned > sorted ? scanned : sorted, logits = (int64_t)MOST_ROWS * VOCABULARY;
    set_up(argv[1], longest > logits ? longest : logits);
    for (size_t i = 0; i < sizeof works / sizeof *works; i++) measure(&works[i]);
    gpucore_device_close(device);
    return 0;
}
