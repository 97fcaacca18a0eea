/* Failing the library's allocations and driver calls. The linker sends its calls of calloc, dlsym and the like here,
 * so the library is the one that users get. */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include <stddef.h>

/* ---- Which call fails (plan.c) ---- */

typedef enum fault_kind {
    ONE_ALLOCATION,  /* or one new thread */
    ALL_ALLOCATIONS, /* from one on */
    DRIVER_OUT_OF_MEMORY,
    DRIVER_REFUSAL,
    LOST_DEVICE, /* every call that can report it, from one on */
    FAULT_KINDS
} fault_kind;

/* Calls of a function are alike if they agree in so many innermost frames. The first `repeats` of them fail. */
typedef struct sampling {
    int frames, repeats;
} sampling;

/* Each time that it is armed, the plan fails the first call that it hasn't yet. */
void plan_begin(fault_kind kind, sampling sample);
void plan_arm(void);
void plan_disarm(void);
/* The name of the call that failed first since arming, or NULL. */
const char *plan_victim(void);
void plan_print_victim(void);
int plan_fails(fault_kind kind, const char *call);

/* ---- The host (host.c) ---- */

long live_allocations(void);
void await_threads(void); /* until those that the library started have run */
void skip_seconds(int seconds);

/* ---- The drivers (drivers.c, programs.c, device_memory.c) ---- */

/* As dlsym, but OpenCL then builds each text only once. */
void *function_that_keeps_programs(void *library, const char *name);

long live_driver_objects(void);
/* Whether the calling thread's CUDA context, HIP device and HIP error are as those of a new thread. */
int thread_is_untouched(void);
void reset_thread(void);

/* 0 means no limit. */
void limit_device_memory(size_t bytes);
int device_memory_has_room(const char *call, void *const *arguments);
void device_memory_note(const char *call, void *const *arguments, void *result);

#endif
