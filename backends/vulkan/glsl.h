/* A user's native GLSL to SPIR-V: through shaderc, opened at run time, or else through glslc or glslangValidator. */
#ifndef GPUCORE_BACKENDS_VULKAN_GLSL_H
#define GPUCORE_BACKENDS_VULKAN_GLSL_H

#include "src/base/library.h"

/* tests/abi checks these against shaderc's header. */
enum { GPUCORE_shaderc_compute_shader = 2, GPUCORE_shaderc_target_env_vulkan = 0 };

typedef struct gpucore_shaderc_api {
    void *(*shaderc_compiler_initialize)(void);
    void (*shaderc_compiler_release)(void *);
    void *(*shaderc_compile_options_initialize)(void);
    void (*shaderc_compile_options_set_target_env)(void *, uint32_t, uint32_t);
    void (*shaderc_compile_options_set_suppress_warnings)(void *);
    void (*shaderc_compile_options_release)(void *);
    void *(*shaderc_compile_into_spv)(void *, const char *, size_t, uint32_t, const char *, const char *, void *);
    uint32_t (*shaderc_result_get_compilation_status)(void *);
    const char *(*shaderc_result_get_error_message)(void *);
    const char *(*shaderc_result_get_bytes)(void *);
    size_t (*shaderc_result_get_length)(void *);
    void (*shaderc_result_release)(void *);
} gpucore_shaderc_api;

typedef struct gpucore_glsl_compiler {
    gpucore_shaderc_api api;
    void *shaderc; /* NULL where `file` is a program to run */
    gpucore_path file;
    int is_open, is_glslc;
} gpucore_glsl_compiler;

/* `compiler` starts as all zero, and may be open already. */
GPUCORE_INTERNAL gpucore_status gpucore_glsl_open(gpucore_glsl_compiler *compiler);
GPUCORE_INTERNAL void gpucore_glsl_close(gpucore_glsl_compiler *compiler);
/* Fills `spirv`, which must be empty. Messages call the text `file_name`. Safe from any thread.
 * Cooperative matrices need Vulkan 1.3, which other kernels shouldn't ask of a device. */
GPUCORE_INTERNAL gpucore_status gpucore_glsl_compile(const gpucore_glsl_compiler *compiler, const char *text,
                                                     const char *file_name, int is_for_1_3, gpucore_text *spirv);

#endif
