#include "backends/vulkan/glsl.h"

#include <stdlib.h>
#include <string.h>

#include "backends/vulkan/constants.h"
#include "src/base/process.h"

/* ---- Finding a compiler ---- */

#define GPUCORE_SHADERC_BIND(name) gpucore_library_bind(library, &api->name, #name)

static void gpucore_shaderc_bind(gpucore_library *library, gpucore_shaderc_api *api) {
    GPUCORE_SHADERC_BIND(shaderc_compiler_initialize);
    GPUCORE_SHADERC_BIND(shaderc_compiler_release);
    GPUCORE_SHADERC_BIND(shaderc_compile_options_initialize);
    GPUCORE_SHADERC_BIND(shaderc_compile_options_set_target_env);
    GPUCORE_SHADERC_BIND(shaderc_compile_options_set_suppress_warnings);
    GPUCORE_SHADERC_BIND(shaderc_compile_options_release);
    GPUCORE_SHADERC_BIND(shaderc_compile_into_spv);
    GPUCORE_SHADERC_BIND(shaderc_result_get_compilation_status);
    GPUCORE_SHADERC_BIND(shaderc_result_get_error_message);
    GPUCORE_SHADERC_BIND(shaderc_result_get_bytes);
    GPUCORE_SHADERC_BIND(shaderc_result_get_length);
    GPUCORE_SHADERC_BIND(shaderc_result_release);
}

static int gpucore_shaderc_open(gpucore_glsl_compiler *compiler, const char *const *names) {
    gpucore_library library;
    if (!gpucore_library_open_any(&library, names)) return 0;
    gpucore_shaderc_bind(&library, &compiler->api);
    if (library.missing) return 0;
    gpucore_library_locate(&library, "shaderc_compile_into_spv", &compiler->file);
    compiler->shaderc = compiler->api.shaderc_compiler_initialize();
    return compiler->shaderc != NULL;
}

static gpucore_status gpucore_glsl_find(gpucore_glsl_compiler *compiler) {
#if defined(_WIN32)
    const char *names[] = {"shaderc_shared.dll", "libshaderc_shared.dll", "shaderc.dll", NULL};
#elif defined(__APPLE__)
    const char *names[] = {"libshaderc_shared.1.dylib", "/opt/homebrew/lib/libshaderc_shared.1.dylib", NULL};
#else
    const char *names[] = {"libshaderc.so.1", "libshaderc_shared.so.1", "libshaderc_shared.so", NULL};
#endif
    const char *chosen[] = {getenv("GPUCORE_SHADERC"), NULL};
    if (chosen[0] && *chosen[0] && !gpucore_shaderc_open(compiler, chosen))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "GPUCORE_SHADERC names %s, which can't be loaded", chosen[0]);
    if (compiler->shaderc || (!chosen[0] && gpucore_shaderc_open(compiler, names))) return GPUCORE_OK;

    compiler->is_glslc = gpucore_process_find("glslc", &compiler->file);
    if (compiler->is_glslc || gpucore_process_find("glslangValidator", &compiler->file)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                        "no GLSL compiler: %s doesn't load, and neither glslc nor glslangValidator is on the PATH; "
                        "install one (Debian: glslc), or give the kernel as SPIR-V or in the portable language",
                        names[0]);
}

GPUCORE_INTERNAL gpucore_status gpucore_glsl_open(gpucore_glsl_compiler *compiler) {
    if (!compiler->is_open) GPUCORE_TRY(gpucore_glsl_find(compiler));
    compiler->is_open = 1;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_glsl_close(gpucore_glsl_compiler *compiler) {
    if (compiler->shaderc) compiler->api.shaderc_compiler_release(compiler->shaderc);
}

/* ---- Compiling ---- */

static gpucore_status gpucore_shaderc_compile(const gpucore_glsl_compiler *compiler, const char *text,
                                              const char *file_name, int is_for_1_3, gpucore_text *spirv) {
    const gpucore_shaderc_api *api = &compiler->api;
    void *options = api->shaderc_compile_options_initialize();
    if (!options) return GPUCORE_FAIL_HOST_MEMORY();
    api->shaderc_compile_options_set_suppress_warnings(options);
    api->shaderc_compile_options_set_target_env(options, GPUCORE_shaderc_target_env_vulkan,
                                                is_for_1_3 ? GPUCORE_VK_API_VERSION_1_3 : GPUCORE_VK_API_VERSION_1_2);
    void *result = api->shaderc_compile_into_spv(compiler->shaderc, text, strlen(text), GPUCORE_shaderc_compute_shader,
                                                 file_name, "main", options);
    api->shaderc_compile_options_release(options);
    if (!result) return GPUCORE_FAIL_HOST_MEMORY();

    gpucore_status status = GPUCORE_OK;
    if (api->shaderc_result_get_compilation_status(result) == 0)
        gpucore_text_append_bytes(spirv, api->shaderc_result_get_bytes(result), api->shaderc_result_get_length(result));
    else
        status = GPUCORE_FAIL(GPUCORE_ERROR_COMPILE, "%s(%s)", api->shaderc_result_get_error_message(result),
                              compiler->file.text);
    api->shaderc_result_release(result);
    return status;
}

/* Fails with what the program printed, in which the temporary file takes the user's name for it. */
static gpucore_status gpucore_glsl_fail_with_output(const gpucore_glsl_compiler *compiler, const char *output_path,
                                                    const char *source_path, const char *file_name) {
    gpucore_text output = {NULL, 0, 0, 0}, message = {NULL, 0, 0, 0};
    gpucore_file_read(output_path, &output);
    if (!output.length || output.failed) {
        int lacks_memory = output.failed;
        gpucore_text_free(&output);
        if (lacks_memory) return GPUCORE_FAIL_HOST_MEMORY();
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "%s stopped without a message; is the disk of %s full?",
                            compiler->file.text, output_path);
    }
    const char *rest = output.data;
    for (const char *at = strstr(rest, source_path); at; at = strstr(rest, source_path)) {
        gpucore_text_format(&message, "%.*s%s", (int)(at - rest), rest, file_name);
        rest = at + strlen(source_path);
    }
    gpucore_set_error("%s%s(%s)", message.data ? message.data : "", rest, compiler->file.text);
    gpucore_text_free(&output);
    gpucore_text_free(&message);
    return GPUCORE_ERROR_COMPILE;
}

/* A compiler that is killed, or meets a full disk, leaves part of a module: that would crash a driver, and be cached.
 */
static int gpucore_spirv_is_whole(const gpucore_text *spirv) {
    const uint32_t function_end = 0x00010038;
    return spirv->length > 0 && spirv->length % 4 == 0 &&
           memcmp(spirv->data + spirv->length - 4, &function_end, 4) == 0;
}

static gpucore_status gpucore_glsl_run_in(const char *folder, const gpucore_glsl_compiler *compiler, const char *text,
                                          const char *file_name, int is_for_1_3, gpucore_text *spirv) {
    gpucore_path source, code, output;
    gpucore_path_format(&source, "%s/kernel.comp", folder);
    gpucore_path_format(&code, "%s/kernel.spv", folder);
    gpucore_path_format(&output, "%s/output.txt", folder);
    if (!gpucore_file_write(source.text, text, strlen(text)))
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "can't write to the temporary folder %s", folder);

    const char *glslc[] = {
        compiler->file.text, "-w", is_for_1_3 ? "--target-env=vulkan1.3" : "--target-env=vulkan1.2", "-o", code.text,
        source.text,         NULL};
    const char *glslang[] = {compiler->file.text,
                             "--target-env",
                             is_for_1_3 ? "vulkan1.3" : "vulkan1.2",
                             "-o",
                             code.text,
                             source.text,
                             NULL};
    if (!gpucore_process_run(compiler->is_glslc ? glslc : glslang, output.text))
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "can't start %s", compiler->file.text);
    if ((gpucore_file_read(code.text, spirv) && gpucore_spirv_is_whole(spirv)) || spirv->failed) return GPUCORE_OK;
    if (spirv->length)
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "%s wrote only part of its output; is the disk of %s full?",
                            compiler->file.text, folder);
    return gpucore_glsl_fail_with_output(compiler, output.text, source.text, file_name);
}

static gpucore_status gpucore_glsl_run(const gpucore_glsl_compiler *compiler, const char *text, const char *file_name,
                                       int is_for_1_3, gpucore_text *spirv) {
    gpucore_path folder;
    if (!gpucore_folder_create_temporary(&folder))
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "can't create the temporary folder %s", folder.text);
    gpucore_status status = gpucore_glsl_run_in(folder.text, compiler, text, file_name, is_for_1_3, spirv);
    gpucore_folder_remove(folder.text);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_glsl_compile(const gpucore_glsl_compiler *compiler, const char *text,
                                                     const char *file_name, int is_for_1_3, gpucore_text *spirv) {
    GPUCORE_TRY(compiler->shaderc ? gpucore_shaderc_compile(compiler, text, file_name, is_for_1_3, spirv)
                                  : gpucore_glsl_run(compiler, text, file_name, is_for_1_3, spirv));
    return spirv->failed ? GPUCORE_FAIL_HOST_MEMORY() : GPUCORE_OK;
}
