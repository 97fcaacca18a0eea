/* What the front end's tests share: a request for a capable device, and assertions on its outcome. */
#ifndef TESTS_LANG_TRANSLATING_H
#define TESTS_LANG_TRANSLATING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "gpucore.h"

/* The entry is `k`, and the file's name is t.cu. */
static inline gpucore_lang_request request_for(int target, const char *source) {
    gpucore_lang_request request = {.source = source, .entry = "k", .options = {.file_name = "t.cu"}};
    request.device = (gpucore_lang_device){.target = (gpucore_lang_target)target, .push_constant_bytes = 128};
    request.device.capabilities = GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS |
                                  GPUCORE_CAPABILITY_ATOMICS_64 | GPUCORE_CAPABILITY_PRINTF;
    return request;
}

static inline gpucore_lang_program translated(gpucore_lang_request request) {
    gpucore_lang_program program;
    if (gpucore_lang_translate(&request, &program) != GPUCORE_OK) fail_msg("%s", gpucore_last_error());
    return program;
}

static inline void assert_mentions(const char *text, const char *words) {
    if (!text || !strstr(text, words)) fail_msg("expected \"%s\" in:\n%s", words, text);
}

/* The output has `words`, and lacks `unwanted` unless that is NULL. */
static inline void assert_prints(gpucore_lang_request request, const char *words, const char *unwanted) {
    gpucore_lang_program program = translated(request);
    assert_mentions(program.text, words);
    if (unwanted && program.text && strstr(program.text, unwanted))
        fail_msg("did not expect \"%s\" in:\n%s", unwanted, program.text);
    gpucore_lang_program_free(&program);
}

static inline void assert_rejects(gpucore_lang_request request, gpucore_status status, const char *words) {
    gpucore_lang_program program;
    if (gpucore_lang_translate(&request, &program) != status)
        fail_msg("expected status %d for:\n%.500s", status, request.source);
    assert_mentions(gpucore_last_error(), words);
    assert_null(program.text);
}

#endif
