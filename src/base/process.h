/* Running another program. No shell is involved. */
#ifndef GPUCORE_BASE_PROCESS_H
#define GPUCORE_BASE_PROCESS_H

#include "src/base/file.h"

/* Looks in $VULKAN_SDK/bin and along $PATH. Gives 0 if the program isn't there. */
GPUCORE_INTERNAL int gpucore_process_find(const char *name, gpucore_path *path);

/* Runs arguments[0] to its end, with all it prints going to a file. `arguments` ends with NULL.
 * Gives 0 if it didn't start. Judge it by what it wrote: a host that ignores SIGCHLD loses its exit status. */
GPUCORE_INTERNAL int gpucore_process_run(const char *const *arguments, const char *output_path);

#endif
