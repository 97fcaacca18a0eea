/* Building programs, from source and from binaries. */
#include <string.h>

#include "backends/opencl/opencl.h"

static gpucore_status gpucore_cl_fail_build(const gpucore_cl_device *device, const char *text,
                                            gpucore_cl_program program, int32_t error) {
    const gpucore_cl_api *api = device->api;
    size_t size = 0;
    if (gpucore_cl_is_pocl(device->adapter->driver)) GPUCORE_TRY(gpucore_pocl_check_folder());
    api->clGetProgramBuildInfo(program, device->id, GPUCORE_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *messages = GPUCORE_NEW(char, size + 1);
    if (!messages) return GPUCORE_FAIL_HOST_MEMORY();
    api->clGetProgramBuildInfo(program, device->id, GPUCORE_CL_PROGRAM_BUILD_LOG, size, messages, NULL);
    gpucore_text relocated = {NULL, 0, 0, 0};
    gpucore_cl_relocate_messages(messages, text, &relocated);
    gpucore_set_error("%s\n(%s: clBuildProgram gave %d)", relocated.failed ? messages : relocated.data,
                      device->adapter->driver, (int)error);
    gpucore_text_free(&relocated);
    gpucore_free(messages);
    return GPUCORE_ERROR_COMPILE;
}

/* Releases the program if it doesn't build. */
static gpucore_status gpucore_cl_build(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                       gpucore_cl_program program) {
    char options[GPUCORE_CL_OPTIONS_CAPACITY];
    gpucore_cl_write_options(device, source, options);
    int32_t error = device->api->clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    if (!error) return GPUCORE_OK;
    gpucore_status status = error == GPUCORE_CL_OUT_OF_HOST_MEMORY
                                ? gpucore_cl_check(error, "clBuildProgram")
                                : gpucore_cl_fail_build(device, source->program.text, program, error);
    device->api->clReleaseProgram(program);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_build_text(const gpucore_cl_device *device,
                                                      const gpucore_kernel_source *source, const char *text,
                                                      gpucore_cl_program *program) {
    int32_t error = 0;
    *program = device->api->clCreateProgramWithSource(device->context, 1, &text, NULL, &error);
    GPUCORE_TRY(gpucore_cl_check(error, "clCreateProgramWithSource"));
    return gpucore_cl_build(device, source, *program);
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_load(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                                const gpucore_text *binary, gpucore_cl_program *program) {
    const unsigned char *bytes = (const unsigned char *)binary->data;
    int32_t error = 0;
    *program =
        device->api->clCreateProgramWithBinary(device->context, 1, &device->id, &binary->length, &bytes, NULL, &error);
    GPUCORE_TRY(gpucore_cl_check(error, "clCreateProgramWithBinary"));
    return gpucore_cl_build(device, source, *program);
}

/* Appends nothing if the driver gives none. */
static gpucore_status gpucore_cl_fetch_binary(const gpucore_cl_api *api, gpucore_cl_program program,
                                              gpucore_text *binary) {
    size_t size = 0;
    int32_t error = api->clGetProgramInfo(program, GPUCORE_CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    if (error || !size) return gpucore_cl_check(error, "clGetProgramInfo");
    char *bytes = GPUCORE_NEW(char, size);
    if (!bytes) return GPUCORE_FAIL_HOST_MEMORY();
    error = api->clGetProgramInfo(program, GPUCORE_CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
    if (!error) gpucore_text_append_bytes(binary, bytes, size);
    gpucore_free(bytes);
    return binary->failed ? GPUCORE_FAIL_HOST_MEMORY() : gpucore_cl_check(error, "clGetProgramInfo");
}

/* Asked for a binary, PoCL compiles each kernel a second time. It has a cache of its own, unless that is turned off. */
static int gpucore_cl_binary_is_worth_having(const gpucore_adapter *adapter) {
    const char *pocl_cache = gpucore_environment("POCL_KERNEL_CACHE");
    return !gpucore_cl_is_pocl(adapter->driver) || (pocl_cache && strcmp(pocl_cache, "0") == 0);
}

/* NVIDIA's binaries are PTX text, which can be edited between two builds. */
static gpucore_status gpucore_cl_compile_for_sm_90a(const gpucore_cl_device *device,
                                                    const gpucore_kernel_source *source, const gpucore_text *hidden,
                                                    gpucore_text *binary, gpucore_cl_program *program) {
    gpucore_cl_program draft = NULL;
    if (hidden->failed) return GPUCORE_FAIL_HOST_MEMORY();
    GPUCORE_TRY(gpucore_cl_build_text(device, source, hidden->data, &draft));
    gpucore_text ptx = {NULL, 0, 0, 0};
    gpucore_status status = gpucore_cl_fetch_binary(device->api, draft, &ptx);
    device->api->clReleaseProgram(draft);
    if (status == GPUCORE_OK) status = gpucore_ptx_retarget(ptx.data ? ptx.data : "", source, binary);
    gpucore_text_free(&ptx);
    return status == GPUCORE_OK ? gpucore_cl_load(device, source, binary, program) : status;
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_compile(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                                   gpucore_text *binary, gpucore_cl_program *program) {
    const gpucore_adapter *adapter = device->adapter;
    gpucore_text hidden = {NULL, 0, 0, 0}, uncached = {NULL, 0, 0, 0};
    int needs_sm_90a =
        adapter->traits.ptx_level == 90 &&
        (gpucore_ptx_hide(source->program.text, &hidden) ||
         source->program.static_shared_bytes + source->fixed_shared_bytes > adapter->info.max_shared_bytes);
    gpucore_status status =
        needs_sm_90a ? gpucore_cl_compile_for_sm_90a(device, source, &hidden, binary ? binary : &uncached, program)
                     : gpucore_cl_build_text(device, source, source->program.text, program);
    if (status == GPUCORE_OK && binary && !needs_sm_90a && gpucore_cl_binary_is_worth_having(adapter))
        gpucore_cl_fetch_binary(device->api, *program, binary);
    gpucore_text_free(&hidden);
    gpucore_text_free(&uncached);
    return status;
}
