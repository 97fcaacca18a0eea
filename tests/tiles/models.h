/* Runs the engines of absent cards, with the files of models/ in the place of those that hold their instructions.
 * Include it before gpucore.h, and call read_models before any operation. */
#ifndef TESTS_TILES_MODELS_H
#define TESTS_TILES_MODELS_H

/* The library's calls go to the first of these names, and its definition, which says `void`, gets the second. */
static const struct gpucore_embedded_file *kernel_files_(void);
#define gpucore_kernel_files(...) kernel_files_##__VA_ARGS__(__VA_ARGS__)

#include <stdio.h>

#include "gpucore.h"

static gpucore_embedded_file files_with_models[256];

static const gpucore_embedded_file *kernel_files_(void) { return files_with_models; }

/* NULL if there is no such file. The text is never freed. */
static char *text_of(const char *folder, const char *name) {
    enum { MOST = 16384 };
    gpucore_path path;
    gpucore_path_format(&path, "%s/%s", folder, name);
    FILE *file = fopen(path.text, "rb");
    if (!file) return NULL;
    char *text = calloc(MOST, 1);
    if (!text || fread(text, 1, MOST, file) == MOST || fclose(file) != 0) abort();
    return text;
}

/* With no folder, the library's files stay as they are. */
static void read_models(const char *folder) {
    static const char *lines[GPUCORE_COUNT(files_with_models)][2];
    for (size_t i = 0; kernel_files_void()[i].path; i++) {
        if (i + 1 == GPUCORE_COUNT(files_with_models)) abort();
        files_with_models[i] = kernel_files_void()[i];
        lines[i][0] = folder ? text_of(folder, strrchr(files_with_models[i].path, '/') + 1) : NULL;
        if (lines[i][0]) files_with_models[i].lines = lines[i];
    }
}

/* The target is AMD's, or "xmx8" or "xmx16". The self-check is skipped, so that a mistake shows as a wrong result. */
static void pretend_to_be(gpucore_device_traits *traits, const char *target) {
    int is_amd = target[0] == 'g';
    snprintf(traits->amd_target, sizeof traits->amd_target, "%s", is_amd ? target : "");
    traits->xmx_lanes = is_amd ? 0 : (int)strtol(target + strlen("xmx"), NULL, 10);
    traits->runs_nothing = 1;
}

#endif
