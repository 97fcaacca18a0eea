/* Shared libraries, opened at run time. They are never closed: drivers leave threads and exit handlers behind. */
#ifndef GPUCORE_BASE_LIBRARY_H
#define GPUCORE_BASE_LIBRARY_H

#include "src/base/file.h"

typedef void (*gpucore_any_function)(void);

typedef struct gpucore_library {
    void *handle;
    const char *missing; /* the first function that gpucore_library_bind didn't find */
    char problem[256];   /* why it didn't open */
} gpucore_library;

/* These give 0 if nothing opened. `names` ends with NULL, and `problem` then tells of the first. */
GPUCORE_INTERNAL int gpucore_library_open(gpucore_library *library, const char *name);
GPUCORE_INTERNAL int gpucore_library_open_any(gpucore_library *library, const char *const *names);

/* `slot` is the address of a function pointer of any type. It becomes NULL if the library has no such function. */
GPUCORE_INTERNAL void gpucore_library_bind(gpucore_library *library, void *slot, const char *name);
GPUCORE_INTERNAL void gpucore_library_bind_optional(const gpucore_library *library, void *slot, const char *name);
GPUCORE_INTERNAL void gpucore_function_store(void *slot, gpucore_any_function function);

/* The file that holds one of the library's functions; empty if the system can't tell. */
GPUCORE_INTERNAL void gpucore_library_locate(const gpucore_library *library, const char *function, gpucore_path *path);

#endif
