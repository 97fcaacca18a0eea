/* Comparing a native kernel with its signature. The driver gives each parameter's address space and its type's name.
 * What a name stands for only the compiler knows, so it is asked in a second build, by the block size of a probe. */
#include <string.h>

#include "backends/opencl/opencl.h"

/* Clang classes integers, characters, enums and bool as 1 to 4, and floats as 8. */
static void gpucore_cl_append_test(gpucore_text *probe, const char *type, const gpucore_lang_parameter *parameter) {
    gpucore_text_format(probe, "sizeof(%s) != %d", type, (int)parameter->size);
    if (gpucore_parameter_is_integer(parameter))
        gpucore_text_format(probe, " || __builtin_classify_type(*(%s *)0) == 8", type);
    if (gpucore_parameter_is_wide_float(parameter))
        gpucore_text_format(probe, " || (unsigned)__builtin_classify_type(*(%s *)0) <= 4", type);
}

/* Appends a test of what the driver can't settle. A driver that has no such facts is taken on trust. */
static gpucore_status gpucore_cl_compare_parameter(const gpucore_cl_api *api, gpucore_cl_kernel kernel,
                                                   const gpucore_lang_parameter *parameter, uint32_t position,
                                                   gpucore_text *tests) {
    uint32_t space = 0;
    char type[256] = "";
    int32_t error =
        api->clGetKernelArgInfo(kernel, position, GPUCORE_CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    if (!error)
        error = api->clGetKernelArgInfo(kernel, position, GPUCORE_CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    if (error)
        return error == GPUCORE_CL_OUT_OF_HOST_MEMORY ? gpucore_cl_check(error, "clGetKernelArgInfo") : GPUCORE_OK;

    int takes_pointer = strchr(type, '*') || space != GPUCORE_CL_KERNEL_ARG_ADDRESS_PRIVATE;
    if (space == GPUCORE_CL_KERNEL_ARG_ADDRESS_LOCAL ||
        takes_pointer != (parameter->kind == GPUCORE_LANG_PARAMETER_POINTER))
        return gpucore_fail_signature_at(parameter);
    if (takes_pointer || (parameter->kind != GPUCORE_LANG_PARAMETER_STRUCT && strcmp(type, parameter->type_name) == 0))
        return GPUCORE_OK;
    gpucore_cl_append_test(tests, type, parameter);
    gpucore_text_format(tests, " ? %u : ", (unsigned)position + 2);
    return GPUCORE_OK;
}

/* Leaves `answer` alone if the compiler doesn't understand the question. */
static gpucore_status gpucore_cl_run_probe(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                           const char *tests, size_t answer[3]) {
    const gpucore_cl_api *api = device->api;
    gpucore_text text = {NULL, 0, 0, 0};
    gpucore_cl_program program = NULL;
    gpucore_text_format(&text,
                        "%s\n__kernel __attribute__((reqd_work_group_size((%s1), 1, 1))) void gpucore_probe(__global "
                        "int *gpucore_x) {}\n",
                        source->program.text, tests);
    gpucore_status status =
        text.failed ? GPUCORE_FAIL_HOST_MEMORY() : gpucore_cl_build_text(device, source, text.data, &program);
    gpucore_text_free(&text);
    if (status != GPUCORE_OK) return status == GPUCORE_ERROR_COMPILE ? GPUCORE_OK : status;

    int32_t error = 0;
    gpucore_cl_kernel probe = api->clCreateKernel(program, "gpucore_probe", &error);
    if (!error) {
        error = api->clGetKernelWorkGroupInfo(probe, device->id, GPUCORE_CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                              3 * sizeof *answer, answer, NULL);
        api->clReleaseKernel(probe);
    }
    api->clReleaseProgram(program);
    return error == GPUCORE_CL_OUT_OF_HOST_MEMORY ? gpucore_cl_check(error, "probing the signature") : GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_check_signature(const gpucore_cl_device *device,
                                                           const gpucore_kernel_source *source,
                                                           gpucore_cl_kernel kernel) {
    const gpucore_lang_program *declared = &source->program;
    gpucore_text tests = {NULL, 0, 0, 0};
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    size_t answer[3] = {1, 1, 1}; /* or 2 + the position of the first that differs */
    gpucore_status status = GPUCORE_OK;
    for (uint32_t i = 0; i < declared->parameter_count && status == GPUCORE_OK; i++)
        status = gpucore_cl_compare_parameter(device->api, kernel, &declared->parameters[i], i, &tests);
    if (tests.failed) status = GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK && tests.length) status = gpucore_cl_run_probe(device, source, tests.data, answer);
    gpucore_text_free(&tests);
    GPUCORE_TRY(status);
    gpucore_restore_error(&earlier);
    return answer[0] - 2 < declared->parameter_count ? gpucore_fail_signature_at(&declared->parameters[answer[0] - 2])
                                                     : GPUCORE_OK;
}
