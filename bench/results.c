#include "bench/results.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FORMAT_VERSION = 1 };

/* The ratios of one type and config to one peer, within a suite. */
typedef struct mean {
    char title[256];
    double log_sum;
    int count;
} mean;

struct results {
    const gpucore_device_info *device;
    cJSON *document, *rows;
    const char *suite;
    mean *means;
    size_t mean_count;
    int outcomes[OUTCOMES];
};

static void describe_device(cJSON *object, const gpucore_device_info *device) {
    cJSON_AddStringToObject(object, "backend", device->backend);
    cJSON_AddStringToObject(object, "name", device->name);
    cJSON_AddStringToObject(object, "vendor", device->vendor);
    cJSON_AddStringToObject(object, "driver", device->driver);
}

results *create_results(const gpucore_device_info *device) {
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    results *created = resize(NULL, 1, sizeof *created);
    *created = (results){.device = device, .document = cJSON_CreateObject()};
    cJSON_AddStringToObject(created->document, "format", "gpucore-bench");
    cJSON_AddNumberToObject(created->document, "version", FORMAT_VERSION);
    cJSON_AddStringToObject(created->document, "gpucore", GPUCORE_VERSION_STRING);
    cJSON_AddStringToObject(created->document, "date", date);
    describe_device(cJSON_AddObjectToObject(created->document, "device"), device);
    created->rows = cJSON_AddArrayToObject(created->document, "results");
    return created;
}

void destroy_results(results *results) {
    cJSON_Delete(results->document);
    free(results->means);
    free(results);
}

void begin_suite(results *results, const char *name) {
    results->suite = name;
    results->mean_count = 0;
    printf("\n%s on %s: %s (%s)\n", name, results->device->backend, results->device->name, results->device->driver);
    printf("%-34s %-4s %-9s %11s %17s %6s  %s\n", "case", "type", "engine", "time", "rate", "ratio", "peers");
    fflush(stdout);
}

/* TFLOP/s or GB/s. */
static double rate_of(const measurement *measurement) {
    if (measurement->seconds == 0) return 0;
    return (measurement->flops > 0 ? measurement->flops * 1e-12 : measurement->bytes * 1e-9) / measurement->seconds;
}

/* What ratios compare. An overhead has no rate, only a time. */
static double speed_of(const measurement *measurement) {
    return rate_of(measurement) > 0 ? rate_of(measurement) : 1 / measurement->seconds;
}

static void print_rate(double rate, int width) {
    int decimals = rate >= 100 ? 0 : (int)fmin(2 - floor(log10(rate)), 7);
    printf(" %*.*f", width, decimals, rate);
}

static bool is_timed_peer(const measurement *measurement) {
    return measurement->contender->is_peer && measurement->seconds > 0;
}

static const measurement *fastest_peer(const measurement *measurements, size_t count) {
    const measurement *fastest = NULL;
    for (size_t i = 0; i < count; i++)
        if (is_timed_peer(&measurements[i]) && (!fastest || speed_of(&measurements[i]) > speed_of(fastest)))
            fastest = &measurements[i];
    return fastest;
}

static void print_timing(const measurement *ours, const measurement *all, size_t count) {
    bool is_long = ours->seconds >= 1e-2;
    printf(" %8.2f %s", ours->seconds * (is_long ? 1e3 : 1e6), is_long ? "ms" : "us");
    const measurement *fastest = fastest_peer(all, count);
    if (rate_of(ours) > 0) {
        print_rate(rate_of(ours), 9);
        printf(" %-7s", ours->flops > 0 ? "TFLOP/s" : "GB/s");
    }
    if (fastest) printf(" %*.2f", rate_of(ours) > 0 ? 6 : 24, speed_of(ours) / speed_of(fastest));
    for (size_t i = 0; i < count; i++) {
        if (!is_timed_peer(&all[i])) continue;
        printf("  %s", all[i].contender->name);
        print_rate(rate_of(ours) > 0 ? rate_of(&all[i]) : all[i].seconds * 1e6, 0);
        if (rate_of(ours) == 0) printf(" us");
    }
    if (ours->joules == 0) return;
    printf("  |");
    print_rate(ours->joules * 1e3, 0);
    printf(" mJ,");
    print_rate((ours->flops > 0 ? ours->flops : ours->bytes) * 1e-9 / ours->joules, 0);
    printf(ours->flops > 0 ? " GFLOP/J" : " GB/J");
}

/* Beside the time of the plain row with the same config. */
static void print_epilogue(const measurement *row, const measurement *all, size_t count) {
    printf("  [" EPILOGUE_NAME);
    for (size_t i = 0; i < count && row->seconds > 0; i++) {
        const contender *other = all[i].contender;
        if (other->is_peer || other->adds_epilogue || other->config != row->contender->config || all[i].seconds == 0)
            continue;
        printf(" %+.1f%%", 100 * (row->seconds / all[i].seconds - 1));
    }
    printf("]");
}

static void print_row(case_name name, const measurement *row, const measurement *all, size_t count) {
    const contender *contender = row->contender;
    const char *engine = contender->is_peer ? contender->name : row->plan.engine[0] ? row->plan.engine : "-";
    printf("%-34s %-4s %-9s", name.label, name.type, engine);
    if (row->outcome != OUTCOME_OK)
        printf(" %s: %s", outcome_name(row->outcome), row->message);
    else if (row->seconds == 0)
        printf(" right");
    else
        print_timing(row, all, count);
    if (row->outcome == OUTCOME_OK && row->message[0]) printf("  (%s)", row->message);
    if (contender->config) printf("  [%s]", contender->config);
    if (contender->adds_epilogue) print_epilogue(row, all, count);
    printf("\n");
}

static void add_measurement(cJSON *object, const measurement *measurement) {
    cJSON_AddStringToObject(object, "status", outcome_name(measurement->outcome));
    if (measurement->message[0]) cJSON_AddStringToObject(object, "message", measurement->message);
    cJSON_AddNumberToObject(object, "flops", measurement->flops);
    cJSON_AddNumberToObject(object, "bytes", measurement->bytes);
    if (measurement->seconds == 0) return;
    cJSON_AddNumberToObject(object, "seconds", measurement->seconds);
    if (measurement->joules > 0) cJSON_AddNumberToObject(object, "joules", measurement->joules);
    cJSON_AddNumberToObject(object, "rounds", measurement->rounds);
    cJSON_AddNumberToObject(object, "calls_per_round", measurement->calls_per_round);
}

static cJSON *append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void add_row(results *results, case_name name, const measurement *ours, const measurement *all, size_t count) {
    cJSON *row = append_object(results->rows);
    cJSON_AddStringToObject(row, "suite", results->suite);
    cJSON_AddStringToObject(row, "operation", name.operation);
    cJSON_AddStringToObject(row, "case", name.label);
    cJSON_AddStringToObject(row, "type", name.type);
    cJSON_AddStringToObject(row, "engine", ours->plan.engine);
    cJSON_AddStringToObject(row, "config", ours->plan.config);
    if (ours->contender->config) cJSON_AddStringToObject(row, "requested_config", ours->contender->config);
    if (ours->contender->adds_epilogue) cJSON_AddStringToObject(row, "epilogue", EPILOGUE_NAME);
    add_measurement(row, ours);
    cJSON *peers = cJSON_AddArrayToObject(row, "peers");
    for (size_t i = 0; i < count; i++) {
        if (!all[i].contender->is_peer) continue;
        cJSON *peer = append_object(peers);
        cJSON_AddStringToObject(peer, "name", all[i].contender->name);
        add_measurement(peer, &all[i]);
    }
}

static void add_ratio(results *results, case_name name, const measurement *ours, const char *peer, double ratio) {
    const char *config = ours->contender->config;
    mean wanted = {0};
    snprintf(wanted.title, sizeof wanted.title, "%s against %s%s%s%s%s", name.type, peer, config ? "  [" : "",
             config ? config : "", config ? "]" : "", ours->contender->adds_epilogue ? "  [" EPILOGUE_NAME "]" : "");
    size_t i = 0;
    while (i < results->mean_count && strcmp(results->means[i].title, wanted.title) != 0) i++;
    if (i == results->mean_count) {
        results->means = resize(results->means, ++results->mean_count, sizeof wanted);
        results->means[i] = wanted;
    }
    results->means[i].log_sum += log(ratio);
    results->means[i].count++;
}

/* Libraries are averaged one by one. Of the copies, only the faster counts. */
static void add_ratios(results *results, case_name name, const measurement *ours, const measurement *all,
                       size_t count) {
    for (size_t i = 0; i < count && ours->seconds > 0; i++) {
        const contender *peer = all[i].contender;
        if (!is_timed_peer(&all[i]) || (peer->only_copies && &all[i] != fastest_peer(all, count))) continue;
        add_ratio(results, name, ours, peer->only_copies ? "the device's copy" : peer->name,
                  speed_of(ours) / speed_of(&all[i]));
    }
}

void record_case(results *results, case_name name, const measurement *measurements, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const measurement *measurement = &measurements[i];
        bool is_ours = !measurement->contender->is_peer;
        if (is_ours || measurement->outcome != OUTCOME_OK) {
            print_row(name, measurement, measurements, count);
            results->outcomes[measurement->outcome]++;
        }
        if (is_ours) {
            add_row(results, name, measurement, measurements, count);
            add_ratios(results, name, measurement, measurements, count);
        }
    }
    fflush(stdout);
}

void end_suite(results *results) {
    for (size_t i = 0; i < results->mean_count; i++) {
        const mean *mean = &results->means[i];
        printf("geometric mean %.3f over %d: %s\n", exp(mean->log_sum / mean->count), mean->count, mean->title);
    }
    fflush(stdout);
}

/* The bytes of the UTF-8 character that starts here, or 0 if none does. */
static size_t character_length(const unsigned char *bytes) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8) return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    unsigned character = bytes[0] & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    return character >= least[length] && character <= 0x10FFFF && !is_surrogate ? length : 0;
}

/* JSON must be UTF-8, which a file's name, a driver's text or a message that was cut short need not be. */
static void replace_stray_bytes(char *text) {
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        if (length == 0) *text = '?';
        text += length;
    }
}

bool save_results(const results *results, const char *path) {
    char *text = cJSON_Print(results->document);
    if (text) replace_stray_bytes(text);
    FILE *file = text ? fopen(path, "w") : NULL;
    bool ok = file && fprintf(file, "%s\n", text) > 0;
    if (file && fclose(file) != 0) ok = false;
    if (!ok) failure("%s: %s", path, strerror(errno));
    cJSON_free(text);
    return ok;
}

bool conclude(const results *results) {
    printf("\n%d right", results->outcomes[OUTCOME_OK]);
    for (outcome other = OUTCOME_SKIPPED; other < OUTCOMES; other++)
        if (results->outcomes[other]) printf(", %d %s", results->outcomes[other], outcome_name(other));
    printf("\n");
    return results->outcomes[OUTCOME_FAILED] + results->outcomes[OUTCOME_WRONG] == 0;
}
