/* What a device remembers for the operations: instances of the templates, and the verdicts of self-checks. */
#include <string.h>

#include "src/base/embedded.h"
#include "src/runtime/runtime.h"

GPUCORE_INTERNAL gpucore_kernel *gpucore_builtin_find(gpucore_device *device, const void *key, size_t key_size) {
    gpucore_lock_acquire(&device->lock);
    gpucore_kernel *kernel = (gpucore_kernel *)gpucore_table_find(&device->builtins, key, key_size);
    gpucore_lock_release(&device->lock);
    return kernel;
}

/* No lock is held while compiling, so two threads may build one instance. The first to finish is kept. */
GPUCORE_INTERNAL gpucore_status gpucore_builtin_build_annotated(gpucore_device *device, const void *key,
                                                                size_t key_size, const gpucore_lang_request *request,
                                                                gpucore_annotator annotate, const void *context,
                                                                gpucore_kernel **kernel) {
    gpucore_kernel *built = NULL;
    GPUCORE_TRY(gpucore_kernel_build(device, request, 1, &built));
    gpucore_kernel_object *self = gpucore_kernel_behind(built);
    gpucore_status status = annotate ? annotate(context, &self->source.program, &self->notes) : GPUCORE_OK;
    if (status != GPUCORE_OK) {
        gpucore_kernel_destroy(built);
        return status;
    }

    gpucore_lock_acquire(&device->lock);
    *kernel = (gpucore_kernel *)gpucore_table_find(&device->builtins, key, key_size);
    if (!*kernel && gpucore_table_put(&device->builtins, key, key_size, built)) *kernel = built;
    gpucore_lock_release(&device->lock);

    if (*kernel != built) gpucore_kernel_destroy(built);
    return *kernel ? GPUCORE_OK : GPUCORE_FAIL_HOST_MEMORY();
}

GPUCORE_INTERNAL gpucore_status gpucore_builtin_build(gpucore_device *device, const void *key, size_t key_size,
                                                      const gpucore_lang_request *request, gpucore_kernel **kernel) {
    return gpucore_builtin_build_annotated(device, key, key_size, request, NULL, NULL, kernel);
}

GPUCORE_INTERNAL const void *gpucore_builtin_notes(const gpucore_kernel *kernel) {
    return gpucore_kernel_behind(kernel)->notes;
}

/* ---- Results in the disk cache ---- */

static uint64_t gpucore_hash_files(uint64_t hash, const gpucore_embedded_file *files) {
    for (; files->path; files++)
        for (const char *const *line = files->lines; *line; line++) hash = gpucore_hash(hash, *line, strlen(*line));
    return hash;
}

static void gpucore_result_key(const gpucore_device *device, const char *name, gpucore_text *key) {
    uint64_t sources = gpucore_hash_files(0, gpucore_kernel_files());
    gpucore_device_start_key(device, "result", key);
    gpucore_cache_key_add(key, device->adapter->driver);
    gpucore_text_format(key, "%lx ", (unsigned long)device->adapter->driver_build);
    gpucore_cache_key_add(key, name);
    gpucore_cache_key_add(key, gpucore_lang_digest());
    gpucore_text_append_bytes(key, &sources, sizeof sources);
}

GPUCORE_INTERNAL int gpucore_device_recall(gpucore_device *device, const char *name, void *value, size_t size) {
    gpucore_text key = {NULL, 0, 0, 0}, stored = {NULL, 0, 0, 0};
    gpucore_result_key(device, name, &key);
    int found = gpucore_cache_load(&device->host.cache, &key, &stored) && stored.length == size;
    if (found) memcpy(value, stored.data, size);
    gpucore_text_free(&key);
    gpucore_text_free(&stored);
    return found;
}

GPUCORE_INTERNAL void gpucore_device_remember(gpucore_device *device, const char *name, const void *value,
                                              size_t size) {
    gpucore_text key = {NULL, 0, 0, 0};
    gpucore_result_key(device, name, &key);
    gpucore_cache_store(&device->host.cache, &key, value, size);
    gpucore_text_free(&key);
}

/* ---- Verdicts ---- */

GPUCORE_INTERNAL void gpucore_verdict_remember(gpucore_device *device, const char *name, gpucore_verdict verdict) {
    gpucore_lock_acquire(&device->lock);
    const void *known = gpucore_table_find(&device->verdicts, name, strlen(name));
    if (verdict != GPUCORE_VERDICT_NONE || !known)
        gpucore_table_put(&device->verdicts, name, strlen(name), &device->verdict_marks[verdict]);
    gpucore_lock_release(&device->lock);
}

static gpucore_verdict gpucore_verdict_load(gpucore_device *device, const char *name) {
    char passed = 0;
    if (!gpucore_device_recall(device, name, &passed, 1)) return GPUCORE_VERDICT_NONE;
    return passed ? GPUCORE_VERDICT_PASSED : GPUCORE_VERDICT_FAILED;
}

GPUCORE_INTERNAL gpucore_verdict gpucore_verdict_find(gpucore_device *device, const char *name) {
    if (device->adapter->traits.runs_nothing) return GPUCORE_VERDICT_PASSED;
    gpucore_lock_acquire(&device->lock);
    const char *mark = (const char *)gpucore_table_find(&device->verdicts, name, strlen(name));
    gpucore_lock_release(&device->lock);
    if (mark) return (gpucore_verdict)(mark - device->verdict_marks);

    gpucore_verdict verdict = gpucore_verdict_load(device, name);
    gpucore_verdict_remember(device, name, verdict);
    return verdict;
}

GPUCORE_INTERNAL void gpucore_verdict_keep(gpucore_device *device, const char *name, gpucore_verdict verdict) {
    if (verdict == GPUCORE_VERDICT_NONE) return;
    gpucore_verdict_remember(device, name, verdict);
    char passed = (char)(verdict == GPUCORE_VERDICT_PASSED);
    gpucore_device_remember(device, name, &passed, 1);
}
