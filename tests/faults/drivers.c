/* Each function that the library looks up is given a proxy, which counts the driver's objects and fails on cue.
 * All of them take only integers and pointers, so one signature with room for the longest serves. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <ffi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

enum { MOST_ARGUMENTS = 14, MOST_PROXIES = 1024 };

typedef struct proxy {
    char name[96];
    const behaviour *does;
    void *real, *code;
} proxy;

void *__real_dlsym(void *library, const char *name);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static proxy proxies[MOST_PROXIES];
static size_t proxy_count;
static long live;

/* Of the drivers that the library has loaded; else NULL. */
static int (*cuCtxGetCurrent)(void **context), (*fake_hip_fail)(int error);
static int (*hipGetDevice)(int *device), (*hipSetDevice)(int device), (*hipGetLastError)(void);

static void *proxy_for(const char *name, void *real);

long live_driver_objects(void) { return __atomic_load_n(&live, __ATOMIC_RELAXED); }

/* The tuner repeats short work until 2 ms have passed on the device's clock, so that runs a thousand times too fast. */
static void hurry_clock(const char *call, void *const *arguments) {
    if (strcmp(call, "clGetEventProfilingInfo") == 0) *(uint64_t *)arguments[3] *= 1000;
    if (strcmp(call, "vkGetQueryPoolResults") == 0) *(uint64_t *)arguments[5] *= 1000;
}

static void *call_through(const proxy *callee, ffi_cif *signature, void **places, void *const *arguments) {
    const behaviour *does = callee->does;
    void *result = NULL;
    void (*function)(void) = NULL;
    memcpy((void *)&function, (const void *)&callee->real, sizeof function);
    ffi_call(signature, function, (void *)&result, places);

    int has_worked = does->error_at || does->traits & FAILS_WITH_NULL ? result != NULL : (int)(intptr_t)result == 0;
    int makes = does->traits & MAKES || (does->event_at && arguments[does->event_at]);
    if (makes && has_worked) __atomic_fetch_add(&live, 1, __ATOMIC_RELAXED);
    if (does->traits & RELEASES) __atomic_fetch_sub(&live, 1, __ATOMIC_RELAXED);
    if (does->traits & RELEASES || has_worked) device_memory_note(callee->name, arguments, result);
    if (has_worked) hurry_clock(callee->name, arguments);
    return strstr(callee->name, "ProcAddr") ? proxy_for(arguments[1], result) : result;
}

static void *fail(const proxy *callee, void *const *arguments, fault_kind kind) {
    int error = error_of(callee->name, kind);
    if (fake_hip_fail && strncmp(callee->name, "hip", 3) == 0 && !strstr(callee->name, "rtc")) fake_hip_fail(error);
    if (callee->does->error_at) *(int *)arguments[callee->does->error_at] = error;
    return callee->does->error_at || callee->does->traits & FAILS_WITH_NULL ? NULL : (void *)(intptr_t)error;
}

static void answer(ffi_cif *signature, void *result, void **places, void *context) {
    const proxy *callee = context;
    int traits = callee->does->traits;
    void *arguments[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++) arguments[i] = *(void **)places[i];

    fault_kind kind = device_memory_has_room(callee->name, arguments) ? FAULT_KINDS : DRIVER_OUT_OF_MEMORY;
    for (fault_kind each = DRIVER_OUT_OF_MEMORY; each < FAULT_KINDS && !(traits & NEVER_FAILS); each++)
        if ((each != LOST_DEVICE || traits & REPORTS_LOSS) && plan_fails(each, callee->name)) kind = each;
    if (kind == FAULT_KINDS || traits & (RELEASES | RESTORES) || (kind == LOST_DEVICE && traits & WAITS))
        *(void **)result = call_through(callee, signature, places, arguments);
    if (kind != FAULT_KINDS) *(void **)result = fail(callee, arguments, kind);
}

static void make_proxy(const char *name, void *real) {
    static ffi_type *types[MOST_ARGUMENTS];
    static ffi_cif signature;
    if (!proxy_count) {
        for (int i = 0; i < MOST_ARGUMENTS; i++) types[i] = &ffi_type_pointer;
        ffi_prep_cif(&signature, FFI_DEFAULT_ABI, MOST_ARGUMENTS, &ffi_type_pointer, types);
    }
    if (proxy_count == MOST_PROXIES) abort();
    proxy *made = &proxies[proxy_count++];
    snprintf(made->name, sizeof made->name, "%s", name);
    made->does = behaviour_of(name);
    made->real = made->code = real;
    if (!made->does) return;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &made->code);
    if (!closure || ffi_prep_closure_loc(closure, &signature, answer, made, made->code) != FFI_OK) abort();
}

static void *proxy_for(const char *name, void *real) {
    if (!real) return NULL;
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < proxy_count && (proxies[i].real != real || strcmp(proxies[i].name, name) != 0)) i++;
    if (i == proxy_count) make_proxy(name, real);
    void *code = proxies[i].code;
    pthread_mutex_unlock(&lock);
    return code;
}

void *__wrap_dlsym(void *library, const char *name) {
    if (strcmp(name, "cuInit") == 0) *(void **)&cuCtxGetCurrent = __real_dlsym(library, "cuCtxGetCurrent");
    if (strcmp(name, "hipInit") == 0) {
        *(void **)&fake_hip_fail = __real_dlsym(library, "fake_hip_fail");
        *(void **)&hipGetDevice = __real_dlsym(library, "hipGetDevice");
        *(void **)&hipSetDevice = __real_dlsym(library, "hipSetDevice");
        *(void **)&hipGetLastError = __real_dlsym(library, "hipGetLastError");
    }
    return proxy_for(name, function_that_keeps_programs(library, name));
}

int thread_is_untouched(void) {
    void *context = NULL;
    int device = 0, error = hipGetLastError ? hipGetLastError() : 0;
    if (cuCtxGetCurrent) cuCtxGetCurrent(&context);
    if (hipGetDevice) hipGetDevice(&device);
    return !context && !device && !error;
}

void reset_thread(void) {
    if (hipSetDevice) hipSetDevice(0);
    if (hipGetLastError) hipGetLastError();
}
