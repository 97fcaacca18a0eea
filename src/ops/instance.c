/* From a template and its macros to a request for the front end. */
#include "src/ops/fusion.h"

#include <stdio.h>
#include <string.h>

#include "src/base/embedded.h"
#include "src/base/hash.h"

GPUCORE_INTERNAL void gpucore_define_type(gpucore_instance *instance, const char *name, gpucore_type type) {
    gpucore_define_word(instance, name, (int)type, gpucore_type_facts_of(type)->kernel_name);
}

GPUCORE_INTERNAL void gpucore_define_text(gpucore_instance *instance, const char *name, const char *text) {
    uint64_t hash = gpucore_hash(0, text, strlen(text));
    gpucore_define_word(instance, name, (int)(uint32_t)hash, text);
    gpucore_define_number(instance, NULL, (int)(uint32_t)(hash >> 32));
}

GPUCORE_INTERNAL void gpucore_step_begin(gpucore_step *step, const gpucore_template *source, int threads, int is_wide) {
    gpucore_instance *instance = &step->instance;
    instance->source = *source;
    instance->threads = threads;
    instance->shared_bytes = instance->count = 0;
    instance->cluster = 1;
    instance->fusion = NULL;
    gpucore_define_number(instance, "THREADS", threads);
    gpucore_define_number(instance, "WIDE", is_wide);
    step->is_wide = is_wide;
    step->blocks = step->loop_rounds = 0;
    step->work = 0;
    step->setting_count = 0;
}

static const char **gpucore_instance_defines(const gpucore_instance *instance, gpucore_arena *arena) {
    const char **defines = (const char **)gpucore_arena_allocate(arena, (GPUCORE_MAX_DEFINES + 1) * sizeof *defines);
    for (int i = 0, count = 0; defines && i < instance->count; i++) {
        if (!instance->names[i]) continue;
        char number[12];
        snprintf(number, sizeof number, "%d", (int)instance->values[i]);
        const char *word = instance->words[i] ? instance->words[i] : number;
        size_t size = strlen(instance->names[i]) + strlen(word) + 2;
        char *define = (char *)gpucore_arena_allocate(arena, size);
        if (!define) return NULL;
        snprintf(define, size, "%s=%s", instance->names[i], word);
        defines[count++] = define;
    }
    return defines;
}

/* After room for so many others. */
static gpucore_header *gpucore_kernel_headers(gpucore_arena *arena, size_t others) {
    const gpucore_embedded_file *files = gpucore_kernel_files();
    size_t count = 0;
    while (files[count].path) count++;
    gpucore_header *headers = (gpucore_header *)gpucore_arena_allocate(arena, (others + count + 1) * sizeof *headers);
    for (size_t i = 0; headers && i < count; i++) {
        headers[others + i].name = files[i].path;
        headers[others + i].source = gpucore_embedded_text(&files[i], arena);
        if (!headers[others + i].source) return NULL;
    }
    return headers;
}

GPUCORE_INTERNAL gpucore_status gpucore_instance_request(const gpucore_instance *instance, gpucore_arena *arena,
                                                         gpucore_lang_request *request) {
    const gpucore_template *source = &instance->source;
    memset(request, 0, sizeof *request);
    request->source = gpucore_embedded_text(gpucore_embedded_find(gpucore_kernel_files(), source->path), arena);
    request->entry = source->entry;
    request->options.file_name = source->path;
    request->options.defines = gpucore_instance_defines(instance, arena);
    gpucore_header *headers = gpucore_kernel_headers(arena, instance->fusion ? (size_t)GPUCORE_FUSION_FILES : 0);
    request->options.headers = headers;
    request->escape_folder = request->tuned_folder = "kernels/";
    request->fixed_threads = instance->threads;
    request->fixed_shared_bytes = (size_t)instance->shared_bytes;
    request->cluster_blocks = instance->cluster;
    if (!request->source || !request->options.defines || !request->options.headers) return GPUCORE_FAIL_HOST_MEMORY();
    if (instance->fusion && !gpucore_fusion_write(instance->fusion, arena, headers, &request->source))
        return GPUCORE_FAIL_HOST_MEMORY();
    return GPUCORE_OK;
}
