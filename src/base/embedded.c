#include "src/base/embedded.h"

#include <string.h>

GPUCORE_INTERNAL const gpucore_embedded_file *gpucore_embedded_find(const gpucore_embedded_file *files,
                                                                    const char *path) {
    for (; files->path; files++)
        if (strcmp(files->path, path) == 0) return files;
    return NULL;
}

GPUCORE_INTERNAL char *gpucore_embedded_text(const gpucore_embedded_file *file, gpucore_arena *arena) {
    size_t size = 1;
    for (const char *const *line = file->lines; *line; line++) size += strlen(*line) + 1;
    char *text = (char *)gpucore_arena_allocate(arena, size);
    if (!text) return NULL;

    char *end = text;
    for (const char *const *line = file->lines; *line; line++) {
        size_t length = strlen(*line);
        memcpy(end, *line, length);
        end[length] = '\n';
        end += length + 1;
    }
    return text;
}
