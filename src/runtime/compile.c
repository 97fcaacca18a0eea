/* From a kernel's source to a target's, and on to a loaded kernel. Each step goes through the disk cache. */
#include <string.h>

#include "src/base/clock.h"
#include "src/runtime/runtime.h"

/* ---- Translating ---- */

static gpucore_status gpucore_translate_and_store(gpucore_device *device, const gpucore_text *key,
                                                  const gpucore_lang_request *request, gpucore_lang_program *program) {
    uint64_t start = gpucore_microseconds();
    GPUCORE_TRY(gpucore_lang_translate(request, program));
    gpucore_device_log(device, GPUCORE_LOG_DEBUG, "translated %s of %s in %d ms", request->entry,
                       request->options.file_name ? request->options.file_name : "a kernel's source",
                       (int)((gpucore_microseconds() - start) / 1000));
    if (!gpucore_cache_can_store(&device->host.cache)) return GPUCORE_OK;
    gpucore_text saved = {NULL, 0, 0, 0};
    gpucore_lang_program_save(program, &saved);
    if (!saved.failed) gpucore_cache_store(&device->host.cache, key, saved.data, saved.length);
    gpucore_text_free(&saved);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_translate_through_cache(gpucore_device *device,
                                                                const gpucore_lang_request *request,
                                                                gpucore_lang_program *program) {
    if (request->options.include_folders) return gpucore_lang_translate(request, program); /* no key covers the disk */
    gpucore_text key = {NULL, 0, 0, 0}, saved = {NULL, 0, 0, 0};
    if (gpucore_cache_can_load(&device->host.cache)) {
        gpucore_cache_key_add(&key, "translation");
        gpucore_cache_key_add(&key, GPUCORE_VERSION_STRING);
        gpucore_lang_request_key(request, &key);
    }
    int was_cached =
        gpucore_cache_load(&device->host.cache, &key, &saved) && gpucore_lang_program_restore(&saved, program);
    gpucore_status status = was_cached ? GPUCORE_OK : gpucore_translate_and_store(device, &key, request, program);
    gpucore_text_free(&key);
    gpucore_text_free(&saved);
    return status;
}

/* ---- Compiling ---- */

/* The driver's version is left out, so that a shipped cache outlasts it. A driver refuses code that it can't run. */
static void gpucore_compile_key(const gpucore_device *device, const gpucore_kernel_source *source, gpucore_text *key) {
    const gpucore_lang_program *program = &source->program;
    gpucore_device_start_key(device, "kernel", key);
    gpucore_text_format(key, "%d %d %d %d ", (int)source->language, source->fixed_threads, program->max_threads,
                        program->min_blocks);
    gpucore_cache_key_add(key, program->symbol);
    /* A native kernel's entry also vouches for its signature. */
    for (size_t i = 0; source->language != GPUCORE_LANGUAGE_PORTABLE && i < program->parameter_count; i++)
        gpucore_text_format(key, "%d %d ", (int)program->parameters[i].kind, (int)program->parameters[i].size);
    for (const gpucore_header *header = source->headers; header && header->name; header++) {
        gpucore_cache_key_add(key, header->name);
        gpucore_cache_key_add(key, header->source);
    }
    gpucore_text_append_bytes(key, program->text, source->text_bytes);
}

static const char *gpucore_dump_extension(const gpucore_device *device, const gpucore_kernel_source *source) {
    if (source->language == GPUCORE_LANGUAGE_SPIRV) return "spv";
    switch (device->adapter->traits.language.target) {
    case GPUCORE_LANG_CUDA: return "cu";
    case GPUCORE_LANG_HIP: return "hip";
    case GPUCORE_LANG_OPENCL: return "cl";
    default: return source->language == GPUCORE_LANGUAGE_GLSL ? "comp" : "spv";
    }
}

static void gpucore_dump(gpucore_device *device, const char *entry, const gpucore_kernel_source *source) {
    const char *folder = gpucore_environment("GPUCORE_DUMP_DIR"), *text = source->program.text;
    if (!folder) return;
    size_t name_length = strspn(entry, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    gpucore_path path;
    gpucore_path_format(&path, "%s/%.*s-%08x.%s", folder, name_length < 64 ? (int)name_length : 64, entry,
                        (unsigned)gpucore_hash(0, text, source->text_bytes), gpucore_dump_extension(device, source));
    if (gpucore_folder_create(folder) && gpucore_file_publish(path.text, text, source->text_bytes))
        gpucore_device_log(device, GPUCORE_LOG_INFO, "wrote %s to %s", entry, path.text);
    else
        gpucore_device_log(device, GPUCORE_LOG_WARNING, "can't write to GPUCORE_DUMP_DIR, %s", folder);
}

static int gpucore_load_cached(gpucore_device *device, const gpucore_text *key, const gpucore_kernel_source *source,
                               gpucore_loaded_kernel *loaded) {
    gpucore_text binary = {NULL, 0, 0, 0};
    if (!gpucore_cache_load(&device->host.cache, key, &binary)) return 0;
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_status status = device->backend.load_kernel(device->handle, source, &binary, loaded);
    if (status != GPUCORE_OK)
        gpucore_device_log(device, GPUCORE_LOG_WARNING, "a cached kernel didn't load: %s", gpucore_last_error());
    gpucore_restore_error(&earlier);
    gpucore_text_free(&binary);
    return status == GPUCORE_OK;
}

static gpucore_status gpucore_compile_and_store(gpucore_device *device, const gpucore_text *key,
                                                const gpucore_kernel_source *source, gpucore_loaded_kernel *loaded) {
    gpucore_cache *cache = &device->host.cache;
    if (device->adapter->missing_compiler[0] && source->language != GPUCORE_LANGUAGE_SPIRV)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                            "the shipped cache %s lacks this kernel, or the driver refused it; build the cache again "
                            "with this case, or install a compiler (%s)",
                            cache->shipped.text, device->adapter->missing_compiler);
    gpucore_text binary = {NULL, 0, 0, 0};
    gpucore_status status =
        device->backend.compile_kernel(device->handle, source, gpucore_cache_can_store(cache) ? &binary : NULL, loaded);
    if (status == GPUCORE_OK && binary.length && !binary.failed)
        gpucore_cache_store(cache, key, binary.data, binary.length);
    gpucore_text_free(&binary);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_kernel_compile(gpucore_device *device, const char *entry,
                                                       const gpucore_kernel_source *source,
                                                       gpucore_loaded_kernel *loaded) {
    gpucore_dump(device, entry, source);
    uint64_t start = gpucore_microseconds();
    gpucore_text key = {NULL, 0, 0, 0};
    gpucore_compile_key(device, source, &key);
    int may_be_stale = !device->adapter->missing_compiler[0] && gpucore_native_includes_files(source);
    int was_cached = !may_be_stale && gpucore_load_cached(device, &key, source, loaded);
    gpucore_status status = was_cached ? GPUCORE_OK : gpucore_compile_and_store(device, &key, source, loaded);
    gpucore_text_free(&key);

    int milliseconds = (int)((gpucore_microseconds() - start) / 1000);
    if (was_cached)
        gpucore_device_log(device, GPUCORE_LOG_DEBUG, "loaded %s from the cache in %d ms", entry, milliseconds);
    else if (status == GPUCORE_OK)
        gpucore_device_log(device, GPUCORE_LOG_INFO, "compiled %s in %d ms", entry, milliseconds);
    /* A compiler's message starts with its file and line. */
    return status == GPUCORE_ERROR_COMPILE ? status : gpucore_device_outcome(device, status, entry);
}
