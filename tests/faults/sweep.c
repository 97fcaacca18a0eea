/* Plays each scene again and again, each time with the next call failing. Usage: sweep BACKEND [STAND_IN]...
 *
 * $GPUCORE_TEST_FILTER picks scenes. $GPUCORE_TEST_FAULTS=all fails every call, where the usual run takes a sample. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "faults.h"
#include "scenes.h"
#include "stand_ins.h"

enum { EXIT_SKIPPED = 77, MOST_COMPLAINTS = 200, HANG_SECONDS = 300 };

static const char *const kind_names[FAULT_KINDS] = {"one allocation", "all allocations", "driver out of memory",
                                                    "driver refusal", "lost device"};
static fault_kind current_kind;
static int is_stand_in, fails_all;
static fake_gpu *stand_in_gpu;

static void report_crash(int signal_number) {
    plan_print_victim(); /* NOLINT(bugprone-signal-handler): it only writes */
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static int victim_is(const char *pattern) { return plan_victim() && fnmatch(pattern, plan_victim(), 0) == 0; }

/* Work that Vulkan accepted earlier goes with its batch, and so the device is given up. */
static int victim_loses_work(void) { return victim_is("vkQueueSubmit") || victim_is("vkEndCommandBuffer"); }

int kernel_may_be_blamed(void) {
    return current_kind == DRIVER_REFUSAL || current_kind == LOST_DEVICE || victim_loses_work();
}

/* ---- One run ---- */

static int status_fits(gpucore_status status, fault_kind kind, int traits) {
    if (status == GPUCORE_OK || kind == DRIVER_REFUSAL) return 1;
    if (!plan_victim()) return 0;
    if (kind == LOST_DEVICE) return status == GPUCORE_ERROR_DEVICE;
    if (status == GPUCORE_ERROR_NO_DEVICE) return kind == DRIVER_OUT_OF_MEMORY && traits & OPENS;
    if (victim_is("nvml*")) return status == GPUCORE_ERROR_UNSUPPORTED || status == GPUCORE_ERROR_IO;
    return status == GPUCORE_ERROR_MEMORY || (status == GPUCORE_ERROR_DEVICE && victim_loses_work());
}

/* This asks the library alone, and not the driver. */
static int is_lost(gpucore_device *device) {
    gpucore_graph *graph = NULL;
    gpucore_status status = gpucore_graph_create(device, &graph);
    gpucore_graph_destroy(graph);
    return status == GPUCORE_ERROR_DEVICE;
}

static gpucore_status play_and_check_message(const scene *each) {
    char stale[256], message[256];
    gpucore_device_wait(NULL);
    snprintf(stale, sizeof stale, "%s", gpucore_last_error());
    gpucore_status status = each->play();
    expect(status == GPUCORE_OK || (*gpucore_last_error() && strcmp(gpucore_last_error(), stale) != 0),
           "the failure left no message");
    if (status == GPUCORE_ERROR_DEVICE && (props.device || !(each->traits & OPENS)))
        expect(is_lost(stage.device) || is_lost(stage.second) || is_lost(props.device), "the loss was forgotten");
    snprintf(message, sizeof message, "%s", gpucore_last_error());
    destroy_props();
    if (status == GPUCORE_OK) return status;
    expect(strncmp(message, gpucore_last_error(), sizeof message - 1) == 0, "cleaning up replaced the message");
    return status;
}

/* Unless the device is lost, or has a lasting reason, the same calls now work. */
static void play_again(const scene *each) {
    if (gpucore_device_wait(stage.device) == GPUCORE_ERROR_DEVICE ||
        gpucore_device_wait(stage.second) == GPUCORE_ERROR_DEVICE) {
        expect(kernel_may_be_blamed(), "the device was given up");
        return;
    }
    gpucore_status status = each->play();
    destroy_props();
    expect(status == GPUCORE_OK || victim_is("nvml*"), "the scene doesn't work afterwards");
}

static int lowest_free_descriptor(void) {
    int descriptor = dup(STDOUT_FILENO);
    close(descriptor);
    return descriptor;
}

/* A driver that won't make a device current can't be given its objects back, nor the caller their device. */
static int victim_makes_current(void) { return victim_is("cuCtxPushCurrent*") || victim_is("hip?etDevice"); }

static void run_once(const scene *each, fault_kind kind) {
    long allocations = live_allocations(), objects = live_driver_objects();
    int descriptor = lowest_free_descriptor();
    expect(set_stage(each->traits) == GPUCORE_OK, "the stage can't be set");
    if (!stage.device) exit(EXIT_FAILURE);

    plan_arm();
    gpucore_status status = play_and_check_message(each);
    if (!status_fits(status, kind, each->traits)) printf("  status %d: %s\n", status, gpucore_last_error());
    expect(status_fits(status, kind, each->traits), "the status doesn't fit the fault");
    if (kind == LOST_DEVICE || kind == ALL_ALLOCATIONS) {
        if (!plan_victim()) plan_disarm();
        clear_stage();
    }
    plan_disarm();
    expect(thread_is_untouched() || victim_is("hipSetDevice"), "the thread's context, device or error changed");
    reset_thread();
    if (stage.device && plan_victim()) play_again(each);
    clear_stage();

    expect(live_allocations() == allocations, "host memory leaked");
    expect(live_driver_objects() <= objects || victim_makes_current(), "a driver's object leaked");
    expect(live_driver_objects() >= objects, "a driver's object was released twice");
    expect(lowest_free_descriptor() == descriptor, "a file was left open");
    if (stand_in_gpu) expect(__atomic_exchange_n(&stand_in_gpu->misuses, 0, __ATOMIC_RELAXED) == 0, "a call was wrong");
}

/* ---- All runs ---- */

/* Each run on a real driver builds its kernels again, as does each cold one with the real GLSL compiler. */
static sampling sampling_for(const scene *each, fault_kind kind) {
    const sampling every_call = {0, INT_MAX}, none = {0, 0};
    int is_allocation = kind <= ALL_ALLOCATIONS, proxy_frames = is_allocation ? 1 : 3;
    int is_quick = stand_in_gpu || (is_stand_in && !(each->traits & COLD));
    if (fails_all || (is_quick && !(each->traits & REPETITIVE))) return every_call;
    if (is_quick) return (sampling){proxy_frames + 3, 1};
    if (each->traits & (OPERATION | REPETITIVE))
        return kind == ALL_ALLOCATIONS || kind == DRIVER_REFUSAL ? none : (sampling){is_allocation, 1};
    return kind == ALL_ALLOCATIONS ? none : (sampling){proxy_frames + 2, 1};
}

static int sweep_kind(const scene *each, fault_kind kind) {
    int faults = 0;
    sampling sample = sampling_for(each, kind);
    if (!sample.repeats) return 0;
    current_kind = kind;
    plan_begin(kind, sample);
    do {
        int before = complaints;
        alarm(HANG_SECONDS);
        run_once(each, kind);
        faults += plan_victim() != NULL;
        if (complaints == before) continue;
        printf("FAILED: %s, %s, at %s; the last error is: %s\n", each->name, kind_names[kind],
               plan_victim() ? plan_victim() : "no call", gpucore_last_error());
        plan_print_victim();
    } while (plan_victim() && complaints < MOST_COMPLAINTS);
    return faults;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int is_wanted(const char *name) {
    const char *filter = getenv("GPUCORE_TEST_FILTER");
    return !filter || fnmatch(filter, name, 0) == 0;
}

static int is_worth_playing(const scene *each) {
    if (fails_all || getenv("GPUCORE_TEST_FILTER")) return 1;
    if (each->traits & SLOW) return strcmp(stage.backend, "cuda") == 0;
    return !(each->traits & OPERATION) || stand_in_gpu || !is_stand_in;
}

/* A first run without faults warms the caches, and lets the driver open what it keeps. */
static void sweep_scene(const scene *each) {
    int faults[FAULT_KINDS], all = 0;
    double start = seconds_now();
    if (!is_wanted(each->name) || !is_worth_playing(each)) return;
    expect(set_stage(each->traits) == GPUCORE_OK && each->play() == GPUCORE_OK, gpucore_last_error());
    destroy_props();
    clear_stage();
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++) all += faults[kind] = sweep_kind(each, kind);
    expect(all > 0, "no call was failed");
    printf("%-22s", each->name);
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        printf("%*d", (int)strlen(kind_names[kind]) + 2, faults[kind]);
    printf("%9.1f\n", seconds_now() - start);
}

static void sweep_all(void) {
    const scene *const lists[] = {runtime_scenes, operation_scenes, tuning_scenes, NULL};
    printf("%-22s", "faults in");
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++) printf("  %s", kind_names[kind]);
    printf("  seconds\n");
    for (size_t i = 0; lists[i]; i++)
        for (const scene *each = lists[i]; each->name; each++) sweep_scene(each);
    if (!is_wanted("exhaustion")) return;
    gpucore_status status = exhaust_device_memory();
    printf("exhausting the device's memory: %s\n", status == GPUCORE_OK ? "recovered" : gpucore_last_error());
    expect(status == GPUCORE_OK, "the device didn't recover");
}

static void load_stand_ins(char **paths) {
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        expect(library != NULL, *paths);
        if (library && !stand_in_gpu) stand_in_gpu = dlsym(library, "fake_gpu_state");
        is_stand_in = 1;
    }
    if (stand_in_gpu) stand_in_gpu->are_peers = strcmp(stage.backend, "cuda") == 0;
    stage.runs_kernels = !is_stand_in;
    stage.moves_bytes = stage.runs_add_one = !is_stand_in || stand_in_gpu;
}

static int sweep_in(const char *folder) {
    static char first[32], second[32], cache[256], tuning_file[256];
    snprintf(first, sizeof first, "%s:#0", stage.backend);
    snprintf(second, sizeof second, "%s:#%d", stage.backend, stand_in_gpu != NULL);
    snprintf(cache, sizeof cache, "%s/cache", folder);
    snprintf(tuning_file, sizeof tuning_file, "%s/tuning.txt", folder);
    stage.folder = folder;
    stage.options = (gpucore_device_options){.which = first, .cache_dir = cache, .tuning_file = tuning_file};
    stage.second_options = stage.options;
    stage.second_options.which = second;

    /* This device stays open, so that the driver stays loaded. */
    gpucore_device *device = NULL;
    gpucore_status status = gpucore_device_open(&stage.options, &device);
    if (status != GPUCORE_OK) {
        printf("%s\n", gpucore_last_error());
        return status == GPUCORE_ERROR_NO_DEVICE && !is_stand_in ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    printf("%s: %s\n", stage.backend, gpucore_device_describe(device)->name);
    sweep_all();
    gpucore_device_close(device);
    return complaints ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    char folder[] = "/tmp/gpucore-faults-XXXXXX";
    if (argc < 2 || !mkdtemp(folder)) return EXIT_FAILURE;
    setvbuf(stdout, NULL, _IOLBF, 0);
    mallopt(M_PERTURB, 0); /* meson turns it on, and it would touch every page of every buffer */
    signal(SIGSEGV, report_crash);
    signal(SIGABRT, report_crash);
    signal(SIGALRM, report_crash);
    setenv("GPUCORE_SYSFS", "/nonexistent", 1);
    setenv("GPUCORE_TRUST_DRIVER", "1", 1);
    fails_all = getenv("GPUCORE_TEST_FAULTS") && strcmp(getenv("GPUCORE_TEST_FAULTS"), "all") == 0;
    stage.backend = argv[1];
    load_stand_ins(argv + 2);
    int status = sweep_in(folder);
    remove_tree(folder);
    return status;
}
