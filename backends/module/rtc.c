/* Driving NVRTC or hiprtc. No device is needed. */
#include <string.h>

#include "backends/module/module.h"

/* The source is not to blame for a lack of memory. */
static gpucore_status gpucore_rtc_status_of(int error) {
    return error == GPUCORE_NVRTC_ERROR_OUT_OF_MEMORY ? GPUCORE_ERROR_MEMORY : GPUCORE_ERROR_COMPILE;
}

static gpucore_status gpucore_rtc_create(const gpucore_rtc *rtc, const gpucore_kernel_source *source, const char *text,
                                         void **program) {
    size_t count = 0;
    while (source->headers && source->headers[count].name) count++;
    const char **texts = GPUCORE_NEW(const char *, 2 * count);
    if (!texts) return GPUCORE_FAIL_HOST_MEMORY();
    const char **names = texts + count;
    for (size_t i = 0; i < count; i++) {
        texts[i] = source->headers[i].source;
        names[i] = source->headers[i].name;
    }
    /* hiprtc makes a file of this name, so the user's own comes only from #line. */
    int error =
        rtc->api.create(program, text, "gpucore_kernel.cu", (int)count, count ? texts : NULL, count ? names : NULL);
    gpucore_free(texts);
    if (!error) return GPUCORE_OK;
    return GPUCORE_FAIL(gpucore_rtc_status_of(error), "%s refused the source (error %d)", rtc->version, error);
}

/* Appends the log or the code. */
static gpucore_status gpucore_rtc_fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                                        gpucore_text *to) {
    size_t size = 0;
    int error = get_size(program, &size);
    if (error || !size) return GPUCORE_FAIL(gpucore_rtc_status_of(error), "the compiler gave nothing");
    char *bytes = GPUCORE_NEW(char, size + 1);
    if (!bytes) return GPUCORE_FAIL_HOST_MEMORY();
    error = get(program, bytes);
    if (!error) gpucore_text_append_bytes(to, bytes, size);
    gpucore_free(bytes);
    if (error) return GPUCORE_FAIL(gpucore_rtc_status_of(error), "the compiler withheld its output (error %d)", error);
    return to->failed ? GPUCORE_FAIL_HOST_MEMORY() : GPUCORE_OK;
}

static gpucore_status gpucore_rtc_run(const gpucore_rtc *rtc, void *program, const gpucore_kernel_source *source) {
    const char *options[5] = {rtc->target_option, "-std=c++17", "-w", NULL, NULL};
    int count = 3;
    if (rtc->tuning_option) options[count++] = rtc->tuning_option;
    if (source->language != GPUCORE_LANGUAGE_PORTABLE && rtc->include_option.text[0])
        options[count++] = rtc->include_option.text;
    int error = rtc->api.compile(program, count, options);
    if (!error) return GPUCORE_OK;

    gpucore_text messages = {NULL, 0, 0, 0};
    gpucore_rtc_fetch(program, rtc->api.get_log_size, rtc->api.get_log, &messages);
    const char *text = messages.data ? messages.data : "";
    gpucore_status status = gpucore_rtc_read_signature_check(&source->program, text);
    if (status == GPUCORE_OK)
        status = GPUCORE_FAIL(gpucore_rtc_status_of(error), "%s(%s %s: error %d)", text, rtc->version,
                              rtc->target_option, error);
    gpucore_text_free(&messages);
    return status;
}

static gpucore_status gpucore_rtc_build(const gpucore_rtc *rtc, void *program, const gpucore_kernel_source *source,
                                        gpucore_text *symbol, gpucore_text *image) {
    /* A native kernel's name may be mangled, or be an instance of a template. */
    const int is_native = source->language != GPUCORE_LANGUAGE_PORTABLE;
    const char *name = source->program.symbol;
    int error = is_native ? rtc->api.add_name(program, name) : 0;
    if (!error) GPUCORE_TRY(gpucore_rtc_run(rtc, program, source));
    if (!error && is_native) error = rtc->api.get_symbol(program, source->program.symbol, &name);
    if (error == GPUCORE_NVRTC_ERROR_OUT_OF_MEMORY) return GPUCORE_FAIL_HOST_MEMORY();
    if (error)
        return GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "%s has no kernel %s", source->file_name, source->program.symbol);
    if (symbol) gpucore_text_append(symbol, name);
    return gpucore_rtc_fetch(program, rtc->api.get_code_size, rtc->api.get_code, image);
}

GPUCORE_INTERNAL gpucore_status gpucore_rtc_compile(const gpucore_rtc *rtc, const gpucore_kernel_source *source,
                                                    gpucore_text *symbol, gpucore_text *image) {
    void *program = NULL;
    gpucore_text text = {NULL, 0, 0, 0};
    gpucore_text_append(&text, source->program.text);
    if (source->language != GPUCORE_LANGUAGE_PORTABLE) gpucore_rtc_append_signature_check(&source->program, &text);
    gpucore_status status =
        text.failed ? GPUCORE_FAIL_HOST_MEMORY() : gpucore_rtc_create(rtc, source, text.data, &program);
    if (status == GPUCORE_OK) {
        status = gpucore_rtc_build(rtc, program, source, symbol, image);
        rtc->api.destroy(&program);
    }
    gpucore_text_free(&text);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_rtc_compile_text(const gpucore_rtc *rtc, const char *text,
                                                         gpucore_text *image) {
    gpucore_kernel_source source;
    memset(&source, 0, sizeof source);
    source.program.text = text;
    return gpucore_rtc_compile(rtc, &source, NULL, image);
}

GPUCORE_INTERNAL void gpucore_rtc_find_headers(gpucore_rtc *rtc, const char *root, const char *header) {
    gpucore_path near_compiler = rtc->file, path;
    gpucore_path_to_parent(&near_compiler);
    gpucore_path_to_parent(&near_compiler);
    const char *roots[] = {near_compiler.text, root};
    for (size_t i = 0; i < GPUCORE_COUNT(roots); i++) {
        gpucore_file_facts facts;
        gpucore_path_format(&path, "%s/include/%s", roots[i], header);
        if (!gpucore_file_examine(path.text, &facts)) continue;
        gpucore_path_format(&rtc->include_option, "-I%s/include", roots[i]);
        return;
    }
}
