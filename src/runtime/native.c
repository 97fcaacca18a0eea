/* Kernels in a backend's own language. The front end reads only their signature. */
#include <string.h>

#include "src/runtime/runtime.h"

static gpucore_status gpucore_native_check_language(const gpucore_device *device, gpucore_language language) {
    gpucore_lang_target target = device->adapter->traits.language.target;
    const char *needs = NULL;
    switch (language) {
    case GPUCORE_LANGUAGE_CUDA:
        if (target != GPUCORE_LANG_CUDA && target != GPUCORE_LANG_HIP) needs = "cuda or hip";
        break;
    case GPUCORE_LANGUAGE_OPENCL:
        if (target != GPUCORE_LANG_OPENCL) needs = "opencl";
        break;
    case GPUCORE_LANGUAGE_GLSL:
    case GPUCORE_LANGUAGE_SPIRV:
        if (target != GPUCORE_LANG_SPIRV) needs = "vulkan";
        break;
    default: return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`language` is %d, which names no language", (int)language);
    }
    if (!needs) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "this `language` needs a %s device, not a %s one", needs,
                        device->adapter->info.backend);
}

static gpucore_status gpucore_native_check_options(const gpucore_kernel_options *options) {
    if (!options->signature)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a native kernel needs a `signature`, such as \"float *x, int n\"");
    if (options->headers && options->headers->name && options->language != GPUCORE_LANGUAGE_CUDA)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "of the native languages, only CUDA and HIP take `headers`");
    if (options->include_folders && *options->include_folders)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                            "a native kernel takes no `include_folders`; pass its `headers`");
    for (const gpucore_header *header = options->headers; header && header->name; header++)
        if (!header->source) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the header %s has no source", header->name);
    if (options->language == GPUCORE_LANGUAGE_SPIRV && (options->source_bytes < 20 || options->source_bytes % 4))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`source_bytes` is %llu, which no SPIR-V module has",
                            (unsigned long long)options->source_bytes);
    return GPUCORE_OK;
}

/* Translates an empty kernel that has these parameters. */
static gpucore_status gpucore_native_read_signature(const gpucore_lang_request *request,
                                                    gpucore_lang_program *program) {
    const char *signature = request->options.signature, *last_declaration = strrchr(signature, ';');
    const char *parameters = last_declaration ? last_declaration + 1 : signature;
    gpucore_text text = {NULL, 0, 0, 0};
    gpucore_text_format(&text, "%.*s __global__ void native(%s) {}\n", (int)(parameters - signature), signature,
                        parameters);

    gpucore_lang_request empty;
    memset(&empty, 0, sizeof empty);
    empty.source = text.data;
    empty.entry = "native";
    empty.device = request->device;
    empty.options.file_name = "signature";
    empty.options.defines = request->options.defines;
    gpucore_status status = text.failed ? GPUCORE_FAIL_HOST_MEMORY() : gpucore_lang_translate(&empty, program);
    gpucore_text_free(&text);
    return status;
}

/* Where definitions may go: GLSL wants its #version line first. */
static const char *gpucore_native_body(const gpucore_lang_request *request) {
    const char *version = strstr(request->source, "#version");
    if (request->options.language != GPUCORE_LANGUAGE_GLSL || !version) return request->source;
    const char *line_end = strchr(version, '\n');
    return line_end ? line_end + 1 : request->source;
}

/* The user's source after the definitions, numbered so that the compiler's messages name the user's own lines. */
static void gpucore_native_print(const gpucore_lang_request *request, gpucore_text *text) {
    const char *body = gpucore_native_body(request);
    int line = 1;
    for (const char *at = request->source; at < body; at++) line += *at == '\n';
    gpucore_text_append_bytes(text, request->source, (size_t)(body - request->source));

    for (const char *const *define = request->options.defines; define && *define; define++) {
        const char *equals = strchr(*define, '=');
        gpucore_text_format(text, "#define %.*s %s\n", (int)strcspn(*define, "="), *define, equals ? equals + 1 : "1");
    }
    gpucore_text_format(text, "#line %d", line);
    if (request->options.language != GPUCORE_LANGUAGE_GLSL) {
        gpucore_text_append(text, " \"");
        for (const char *at = request->options.file_name ? request->options.file_name : request->entry; *at; at++)
            gpucore_text_format(text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at == '\n' ? ' ' : *at);
        gpucore_text_append(text, "\"");
    }
    gpucore_text_format(text, "\n%s\n", body);
}

GPUCORE_INTERNAL gpucore_status gpucore_native_prepare(const gpucore_device *device,
                                                       const gpucore_lang_request *request,
                                                       gpucore_kernel_source *source) {
    gpucore_lang_program signature, *program = &source->program;
    GPUCORE_TRY(gpucore_native_check_language(device, request->options.language));
    GPUCORE_TRY(gpucore_native_check_options(&request->options));
    GPUCORE_TRY(gpucore_native_read_signature(request, &signature));
    *program = signature;

    gpucore_text text = {NULL, 0, 0, 0};
    if (request->options.language == GPUCORE_LANGUAGE_SPIRV)
        gpucore_text_append_bytes(&text, request->source, request->options.source_bytes);
    else
        gpucore_native_print(request, &text);
    program->text = text.failed ? NULL : gpucore_arena_copy(&program->arena, text.data, text.length);
    program->symbol = gpucore_arena_copy(&program->arena, request->entry, strlen(request->entry));
    program->uses_dynamic_shared = 1;
    program->spills_arguments = 0;
    program->uses_cooperative_matrices =
        request->options.language == GPUCORE_LANGUAGE_GLSL &&
        (strstr(request->source, "GL_KHR_cooperative_matrix") || strstr(request->source, "GL_NV_cooperative_matrix"));
    source->text_bytes = text.length;
    source->headers = request->options.headers;
    gpucore_text_free(&text);
    return program->text && program->symbol ? GPUCORE_OK : GPUCORE_FAIL_HOST_MEMORY();
}

/* `name` follows the word "include". The compiler's own headers, in angle brackets, change only with the compiler. */
static int gpucore_include_names_a_file(const char *name, const gpucore_kernel_source *source) {
    name += strspn(name, " \t");
    size_t length = strcspn(name, "\n") ? strcspn(name + 1, "\">\n") : 0;
    for (const gpucore_header *header = source->headers; length && header && header->name; header++)
        if (strlen(header->name) == length && strncmp(name + 1, header->name, length) == 0) return 0;
    if (*name != '<' || source->language != GPUCORE_LANGUAGE_CUDA) return 1;
    return name[1] == '/' || name[1] == '.' || memchr(name + 1, ':', length) != NULL;
}

static int gpucore_text_includes_files(const char *text, const gpucore_kernel_source *source) {
    for (const char *at = strchr(text, '#'); at; at = strchr(at, '#')) {
        at += 1 + strspn(at + 1, " \t");
        if (strncmp(at, "include", 7) == 0 && gpucore_include_names_a_file(at + 7, source)) return 1;
    }
    return 0;
}

GPUCORE_INTERNAL int gpucore_native_includes_files(const gpucore_kernel_source *source) {
    if (source->language == GPUCORE_LANGUAGE_PORTABLE || source->language == GPUCORE_LANGUAGE_SPIRV) return 0;
    for (const gpucore_header *header = source->headers; header && header->name; header++)
        if (gpucore_text_includes_files(header->source, source)) return 1;
    return gpucore_text_includes_files(source->program.text, source);
}
