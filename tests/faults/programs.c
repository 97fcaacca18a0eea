/* PoCL takes 70 ms even to find a program in its cache, and each run would build the same ones again. So all runs share
 * one context, and the programs that have been built in it. The proxies still see, count and fail every call. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "faults.h"

void *__real_calloc(size_t count, size_t size);
void *__real_dlsym(void *library, const char *name);

typedef struct kept_program {
    struct kept_program *next;
    void *handle;
    int is_built;
    char text[];
} kept_program;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *kept_context;
static kept_program *programs;

static void *(*clCreateContext)(const intptr_t *, uint32_t, void *const *, void *, void *, int *);
static void *(*clCreateProgramWithSource)(void *, uint32_t, const char **, const size_t *, int *);
static int (*clBuildProgram)(void *, uint32_t, void *const *, const char *, void *, void *);
static int (*clRetainContext)(void *), (*clRetainProgram)(void *);

static void *create_context(const intptr_t *properties, uint32_t count, void *const *devices, void *notify, void *data,
                            int *error) {
    if (!kept_context) kept_context = clCreateContext(properties, count, devices, notify, data, error);
    if (kept_context) *error = clRetainContext(kept_context);
    return kept_context;
}

/* The library passes one string. */
static void *create_program(void *context, uint32_t count, const char **texts, const size_t *lengths, int *error) {
    pthread_mutex_lock(&lock);
    kept_program *program = programs;
    while (program && !(program->is_built && strcmp(program->text, *texts) == 0)) program = program->next;
    if (!program) {
        program = __real_calloc(1, sizeof *program + strlen(*texts) + 1);
        if (!program) abort();
        memcpy(program->text, *texts, strlen(*texts));
        program->handle = clCreateProgramWithSource(context, count, texts, lengths, error);
        program->next = programs;
        programs = program;
    }
    pthread_mutex_unlock(&lock);
    if (program->handle) *error = clRetainProgram(program->handle);
    return program->handle;
}

static int build_program(void *handle, uint32_t count, void *const *devices, const char *options, void *notify,
                         void *data) {
    pthread_mutex_lock(&lock);
    kept_program *program = programs;
    while (program && program->handle != handle) program = program->next;
    int error = program && program->is_built ? 0 : clBuildProgram(handle, count, devices, options, notify, data);
    if (program) program->is_built = !error;
    pthread_mutex_unlock(&lock);
    return error;
}

void *function_that_keeps_programs(void *library, const char *name) {
    const struct {
        const char *name;
        void *real;
        void (*ours)(void);
    } functions[] = {{"clCreateContext", &clCreateContext, (void (*)(void))create_context},
                     {"clCreateProgramWithSource", &clCreateProgramWithSource, (void (*)(void))create_program},
                     {"clBuildProgram", &clBuildProgram, (void (*)(void))build_program}};
    void *found = __real_dlsym(library, name);
    for (size_t i = 0; found && i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) != 0) continue;
        *(void **)&clRetainContext = __real_dlsym(library, "clRetainContext");
        *(void **)&clRetainProgram = __real_dlsym(library, "clRetainProgram");
        *(void **)functions[i].real = found;
        memcpy((void *)&found, (const void *)&functions[i].ours, sizeof found);
    }
    return found;
}
