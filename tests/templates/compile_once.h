/* NVRTC or hiprtc, for the tests that compile with no device. Text that an earlier run compiled is not compiled again.
 *
 * The key is the compiler, the architecture and the text. ./run test names the folder in $GPUCORE_TEST_CODE_CACHE, and
 * starts a new one whenever the code that drives the compilers changes. Without it, nothing is kept. */
#ifndef TESTS_TEMPLATES_COMPILE_ONCE_H
#define TESTS_TEMPLATES_COMPILE_ONCE_H

#include "gpucore.h"

static gpucore_status compile_once(const char *architecture, const char *text, gpucore_text *binary) {
    int is_amd = strncmp(architecture, "gfx", 3) == 0;
    gpucore_rtc rtc;
    GPUCORE_TRY(is_amd ? gpucore_hiprtc_load(NULL, architecture, &rtc) : gpucore_nvrtc_find(NULL, NULL, &rtc));
    gpucore_file_facts compiler = {0};
    gpucore_file_examine(rtc.file.text, &compiler);
    gpucore_text key = {0};
    gpucore_text_format(&key, "%s %s %llu %s\n", rtc.version, rtc.file.text, (unsigned long long)compiler.size,
                        architecture);
    gpucore_text_append(&key, text);

    const char *folder = getenv("GPUCORE_TEST_CODE_CACHE");
    gpucore_cache cache;
    gpucore_logger silent = {0};
    gpucore_status status = GPUCORE_OK;
    gpucore_cache_open(&cache, folder ? folder : "", "", &silent);
    if (!gpucore_cache_load(&cache, &key, binary)) {
        status = (is_amd ? gpucore_hip_compile : gpucore_cuda_compile)(architecture, text, binary);
        if (status == GPUCORE_OK) gpucore_cache_store(&cache, &key, binary->data, binary->length);
    }
    gpucore_cache_close(&cache);
    gpucore_text_free(&key);
    return status;
}

#endif
