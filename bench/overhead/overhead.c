#include "bench/overhead/overhead.h"

#include <stdio.h>
#include <string.h>

#include "bench/overhead/allocations.h"
#include "bench/overhead/api.h"
#include "bench/overhead/streamed.h"

enum { SMALL_BYTES = 2 * ELEMENTS * sizeof(float), MIN_ROUNDS = 5, MAX_ROUNDS = 1000 };

typedef enum job {
    LAUNCH,
    LAUNCH_AND_WAIT,
    REPLAY,
    GEMM,
    ALLOCATE,
    WRITE_SMALL,
    READ_SMALL,
    UPLOAD,
    DOWNLOAD,
    STREAM
} job;

typedef struct overhead {
    const char *name;
    job job;
    int calls_per_round;
    size_t bytes; /* that it transfers */
    streamed_gemm streamed;
    bool is_large;
} overhead;

static const overhead overheads[] = {
    {"launch among many", LAUNCH, .calls_per_round = 1000},
    {"launch and wait", LAUNCH_AND_WAIT, .calls_per_round = 100},
    {"replay 1,000 launches", REPLAY, .calls_per_round = 1},
    {"queue a 16x16x16 gemm", GEMM, .calls_per_round = 100},
    {"make a buffer, launch, destroy it", ALLOCATE, .calls_per_round = 200},
    {"write 1 KiB among many", WRITE_SMALL, .calls_per_round = 100},
    {"read 1 KiB", READ_SMALL, .calls_per_round = 100},
    {"write 16 MiB, pinned", UPLOAD, 1, .bytes = 16 * MEBIBYTE},
    {"read 16 MiB, pinned", DOWNLOAD, 1, .bytes = 16 * MEBIBYTE},
    {"write 1 GiB, pinned", UPLOAD, 1, 1024 * MEBIBYTE, .is_large = true},
    {"read 1 GiB, pinned", DOWNLOAD, 1, 1024 * MEBIBYTE, .is_large = true},
    {"stream 512x512x512 in 2 MiB", STREAM, .streamed = {GPUCORE_F32, 512, 512, 512, 2 * MEBIBYTE}},
    {"stream 16384x16384x16384 in 1 GiB", STREAM, .streamed = {GPUCORE_F32, 16384, 16384, 16384, 1024 * MEBIBYTE},
     .is_large = true},
    {"stream 32768x32768x32768 in 2 GiB", STREAM, .streamed = {GPUCORE_F16, 32768, 32768, 32768, 2048 * MEBIBYTE},
     .is_large = true},
    {"stream 131072x4096x4096 in 256 MiB", STREAM, .streamed = {GPUCORE_F16, 131072, 4096, 4096, 256 * MEBIBYTE},
     .is_large = true},
};

static const api *const apis[] = {
    &our_api,
#ifdef BENCH_CUBLAS
    &cuda_api,   &cublas_api,
#endif
#ifdef BENCH_OPENCL
    &opencl_api,
#endif
#ifdef BENCH_VULKAN
    &vulkan_api,
#endif
};

const char *overhead_name(size_t index) { return index < COUNT_OF(overheads) ? overheads[index].name : NULL; }

const char *overhead_type(size_t index) { return overheads[index].streamed.type == GPUCORE_F16 ? "f16" : "f32"; }

/* ---- Doing a job ---- */

typedef bool (*simple_job)(void);

/* NULL for a transfer of many bytes, and where the API lacks the job. */
static simple_job function_for(const api *api, job job) {
    const simple_job functions[] = {api->launch,   api->launch,      api->replay,    api->gemm,
                                    api->allocate, api->write_small, api->read_small};
    return job < COUNT_OF(functions) ? functions[job] : NULL;
}

/* Of the APIs, those that launch are the raw ones. */
static bool has_job(const api *api, job job) { return job >= UPLOAD ? api->launch : function_for(api, job); }

static bool do_job(const api *api, const overhead *overhead) {
    if (overhead->bytes) return (overhead->job == UPLOAD ? api->upload : api->download)(overhead->bytes);
    return function_for(api, overhead->job)() && (overhead->job != LAUNCH_AND_WAIT || api->wait());
}

/* ---- Checking it ---- */

static float initial_value(size_t index) { return (float)(index % 251); }

static float expected_value(job job, size_t index) {
    if (index >= ELEMENTS || job >= WRITE_SMALL) return initial_value(index);
    if (job != GEMM) return initial_value(index) + (job == REPLAY ? GRAPH_LAUNCHES : 1);
    float sum = 0;
    for (size_t k = 0; k < SIDE; k++)
        sum += initial_value(ELEMENTS + index / SIDE * SIDE + k) * initial_value(ELEMENTS + k * SIDE + index % SIDE);
    return sum;
}

/* The values go to the device and back, and a job that is a transfer takes the place of one of the two. */
static outcome check(const api *api, const overhead *overhead, float *pinned, size_t bytes) {
    bool writes = overhead->job == WRITE_SMALL || overhead->job == UPLOAD,
         reads = overhead->job == READ_SMALL || overhead->job == DOWNLOAD;
    size_t count = overhead->bytes ? bytes / sizeof(float) : ELEMENTS;
    for (size_t i = 0; i < bytes / sizeof(float); i++) pinned[i] = initial_value(i);
    bool ok = (writes || (api->upload(bytes) && api->wait())) && (reads || (do_job(api, overhead) && api->wait()));
    memset(pinned, 0xff, bytes);
    if (!ok || !(reads ? do_job(api, overhead) : api->download(bytes)) || !api->wait()) return OUTCOME_FAILED;
    for (size_t i = 0; i < count; i++) {
        if (pinned[i] == expected_value(overhead->job, i)) continue;
        failure("element %zu is %g, and should be %g", i, pinned[i], expected_value(overhead->job, i));
        return OUTCOME_WRONG;
    }
    return OUTCOME_OK;
}

/* ---- Timing it ---- */

typedef struct entry {
    const api *api;
    measurement *result;
    double rounds[MAX_ROUNDS];
    size_t allocations;
} entry;

/* For a GEMM, the clock stops once the round is queued. */
static void time_round(entry *entry, const overhead *overhead, int round) {
    size_t allocations = allocation_count();
    bool ok = true;
    double start = host_seconds();
    for (int i = 0; ok && i < overhead->calls_per_round; i++) ok = do_job(entry->api, overhead);
    double queued = host_seconds();
    if (!ok || !entry->api->wait()) set_outcome(entry->result, OUTCOME_FAILED);
    entry->rounds[round] = ((overhead->job == GEMM ? queued : host_seconds()) - start) / overhead->calls_per_round;
    entry->allocations = allocation_count() - allocations;
}

static void time_in_turns(entry *entries, size_t count, const overhead *overhead, double budget) {
    double deadline = host_seconds() + budget;
    int rounds = 0;
    for (; rounds < MIN_ROUNDS || (rounds < MAX_ROUNDS && host_seconds() < deadline); rounds++)
        for (size_t i = 0; i < count; i++)
            if (entries[i].result->outcome == OUTCOME_OK) time_round(&entries[i], overhead, rounds);
    for (size_t i = 0; i < count; i++) {
        measurement *result = entries[i].result;
        if (result->outcome != OUTCOME_OK) continue;
        result->seconds = median(entries[i].rounds, (size_t)rounds);
        result->rounds = rounds;
        result->calls_per_round = overhead->calls_per_round;
    }
    if (overhead->job == GEMM && entries[0].result->outcome == OUTCOME_OK)
        snprintf(entries[0].result->message, sizeof entries[0].result->message, "%zu allocations in %d calls",
                 entries[0].allocations, overhead->calls_per_round);
}

static size_t measure_job(gpucore_device *device, const overhead *overhead, const method *method, bool has_peers,
                          measurement *measurements) {
    entry entries[COUNT_OF(apis)];
    size_t count = 0, bytes = overhead->bytes ? overhead->bytes : SMALL_BYTES;
    for (size_t i = 0; i < COUNT_OF(apis); i++) {
        const api *api = apis[i];
        if (api->contender.is_peer &&
            !(has_peers && has_job(api, overhead->job) && api->suits(gpucore_device_describe(device))))
            continue;
        float *pinned = NULL;
        measurements[count] = (measurement){.contender = &api->contender, .bytes = (double)overhead->bytes};
        entries[count] = (entry){.api = api, .result = &measurements[count]};
        set_outcome(&measurements[count++],
                    api->open(device, bytes, &pinned) ? check(api, overhead, pinned, bytes) : OUTCOME_FAILED);
    }
    if (!method->check_only) time_in_turns(entries, count, overhead, method->seconds);
    for (size_t i = 0; i < count; i++) entries[i].api->close();
    return count;
}

size_t measure_overhead(gpucore_device *device, size_t index, const method *method, bool has_peers,
                        measurement measurements[OVERHEAD_CONTENDERS]) {
    const overhead *overhead = &overheads[index];
    const gpucore_device_info *info = gpucore_device_describe(device);
    measurements[0] = (measurement){.contender = &our_api.contender};
    if (overhead->is_large && (info->kind != GPUCORE_DEVICE_DISCRETE || info->memory_bytes < 10240 * MEBIBYTE)) {
        failure("it needs a discrete GPU with 10 GiB");
        set_outcome(&measurements[0], OUTCOME_SKIPPED);
        return 1;
    }
    if (overhead->job == STREAM) return measure_streamed(device, &overhead->streamed, method, measurements);
    return measure_job(device, overhead, method, has_peers, measurements);
}
