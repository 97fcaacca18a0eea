/* Finding and opening devices. */
#include <stdio.h>
#include <string.h>

#include "backends/opencl/opencl.h"
#include "src/base/library.h"

/* NVIDIA's driver has data of its own in shared memory, which pushes the templates' aligned array along by 1 KiB. */
enum { GPUCORE_NVIDIA_CL_FAULT = -9999, GPUCORE_NVIDIA_CL_OWN_BYTES = 1024, GPUCORE_HOPPER_SHARED_BYTES = 227 * 1024 };

/* ---- Errors ---- */

static const char *gpucore_cl_error_text(int32_t error) {
    switch (error) {
    case GPUCORE_CL_MEM_OBJECT_ALLOCATION_FAILURE: return "out of device memory";
    case GPUCORE_CL_OUT_OF_HOST_MEMORY: return "out of host memory";
    case GPUCORE_CL_OUT_OF_RESOURCES: return "out of resources";
    case GPUCORE_CL_PROFILING_INFO_NOT_AVAILABLE: return "the queue was made without CL_QUEUE_PROFILING_ENABLE";
    case GPUCORE_CL_INVALID_WORK_GROUP_SIZE: return "the kernel can't have blocks of this size";
    case GPUCORE_CL_INVALID_COMMAND_QUEUE:
    case GPUCORE_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    case GPUCORE_NVIDIA_CL_FAULT: return "a kernel faulted";
    default: return "the driver refused";
    }
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_check(int32_t error, const char *call) {
    if (!error) return GPUCORE_OK;
    gpucore_set_error("%s (%s gave %d)", gpucore_cl_error_text(error), call, (int)error);
    switch (error) {
    case GPUCORE_CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case GPUCORE_CL_OUT_OF_HOST_MEMORY: return GPUCORE_ERROR_MEMORY;
    case GPUCORE_CL_INVALID_COMMAND_QUEUE:
    case GPUCORE_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    case GPUCORE_NVIDIA_CL_FAULT: return GPUCORE_ERROR_DEVICE;
    default: return GPUCORE_ERROR_UNSUPPORTED;
    }
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_check_allocation(int32_t error, const char *call) {
    gpucore_status status = gpucore_cl_check(error, call);
    return error == GPUCORE_CL_OUT_OF_RESOURCES ? GPUCORE_ERROR_MEMORY : status;
}

GPUCORE_INTERNAL gpucore_status gpucore_cl_check_wait(int32_t error, const char *call) {
    gpucore_status status = gpucore_cl_check(error, call);
    return status == GPUCORE_ERROR_UNSUPPORTED ? GPUCORE_ERROR_DEVICE : status;
}

/* ---- Describing ---- */

/* Questions about one device. One that the driver doesn't know gets no answer. The first other failure is kept, to
 * check once: a device that is misdescribed would run wrongly. */
typedef struct gpucore_cl_query {
    const gpucore_cl_api *api;
    gpucore_cl_device_id id;
    gpucore_arena strings;
    gpucore_status status;
} gpucore_cl_query;

static int gpucore_cl_ask(gpucore_cl_query *query, uint32_t property, size_t capacity, void *answer, size_t *size) {
    int32_t error = query->api->clGetDeviceInfo(query->id, property, capacity, answer, size);
    if (query->status == GPUCORE_OK && error != GPUCORE_CL_INVALID_VALUE)
        query->status = gpucore_cl_check(error, "clGetDeviceInfo");
    return !error;
}

/* For a property of 4 or 8 bytes. */
static uint64_t gpucore_cl_number(gpucore_cl_query *query, uint32_t property) {
    uint64_t value = 0;
    return gpucore_cl_ask(query, property, sizeof value, &value, NULL) ? value : 0;
}

static const char *gpucore_cl_string(gpucore_cl_query *query, uint32_t property) {
    size_t size = 0;
    if (!gpucore_cl_ask(query, property, 0, NULL, &size)) return "";
    char *text = (char *)gpucore_arena_allocate(&query->strings, size + 1);
    if (!text) query->status = GPUCORE_FAIL_HOST_MEMORY();
    return text && gpucore_cl_ask(query, property, size, text, NULL) ? text : "";
}

static gpucore_cl_platform_id gpucore_cl_platform_of(gpucore_cl_query *query) {
    gpucore_cl_platform_id platform = NULL;
    gpucore_cl_ask(query, GPUCORE_CL_DEVICE_PLATFORM, sizeof(gpucore_cl_platform_id), (void *)&platform, NULL);
    return platform;
}

static void gpucore_cl_describe_limits(gpucore_cl_query *query, gpucore_adapter *adapter) {
    gpucore_device_info *info = &adapter->info;
    if (gpucore_cl_number(query, GPUCORE_CL_DEVICE_TYPE) & GPUCORE_CL_DEVICE_TYPE_CPU)
        info->kind = GPUCORE_DEVICE_CPU;
    else if (gpucore_cl_number(query, GPUCORE_CL_DEVICE_HOST_UNIFIED_MEMORY))
        info->kind = GPUCORE_DEVICE_INTEGRATED;
    else
        info->kind = GPUCORE_DEVICE_DISCRETE;
    info->memory_bytes = gpucore_cl_number(query, GPUCORE_CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer_bytes = gpucore_cl_number(query, GPUCORE_CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    /* GPUs' drivers report their first-level caches here. */
    if (info->kind == GPUCORE_DEVICE_CPU)
        info->cache_bytes = gpucore_cl_number(query, GPUCORE_CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    info->max_shared_bytes = (size_t)gpucore_cl_number(query, GPUCORE_CL_DEVICE_LOCAL_MEM_SIZE);
    info->max_threads = (int)gpucore_cl_number(query, GPUCORE_CL_DEVICE_MAX_WORK_GROUP_SIZE);
    info->compute_units = (int)gpucore_cl_number(query, GPUCORE_CL_DEVICE_MAX_COMPUTE_UNITS);

    size_t extents[16] = {1, 1, 1};
    gpucore_cl_ask(query, GPUCORE_CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
    for (int axis = 0; axis < 3; axis++) adapter->max_block[axis] = (int)extents[axis];
}

/* NVIDIA's compiler takes inline PTX, and with it reaches the matrix units, without advertising either. */
static void gpucore_cl_describe_nvidia(gpucore_cl_query *query, gpucore_adapter *adapter) {
    gpucore_device_traits *traits = &adapter->traits;
    gpucore_lang_device_set_driver(&traits->language, GPUCORE_LANG_DRIVER_NVIDIA, 0);
    traits->language.accepts_ptx = 1;
    traits->wave_size = 32;
    traits->ptx_level = (int)(10 * gpucore_cl_number(query, GPUCORE_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                              gpucore_cl_number(query, GPUCORE_CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    if (traits->ptx_level >= 75) adapter->info.capabilities |= GPUCORE_CAPABILITY_MATRIX_F16;
    if (traits->ptx_level >= 80) adapter->info.capabilities |= GPUCORE_CAPABILITY_MATRIX_BF16;
    traits->launches_slowly = 1;
    if (traits->ptx_level == 90) traits->shared_bytes = GPUCORE_HOPPER_SHARED_BYTES; /* static, once retargeted */
    traits->shared_bytes -= GPUCORE_NVIDIA_CL_OWN_BYTES;
    gpucore_find_dot_products(traits);
}

/* Its driver counts vector engines as compute units, though a block has a whole Xe core's shared memory. */
static void gpucore_cl_describe_intel(gpucore_cl_query *query, const char *extensions, gpucore_adapter *adapter) {
    gpucore_device_info *info = &adapter->info;
    adapter->traits.language.has_integer_dot = strstr(extensions, "cl_khr_integer_dot_product") != NULL;
    if (strstr(extensions, "cl_intel_device_attribute_query")) {
        int engines = (int)gpucore_cl_number(query, GPUCORE_CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL);
        if (engines > 0 && engines <= info->compute_units) info->compute_units /= engines;
    }
    if (!strstr(extensions, "cl_intel_subgroup_matrix_multiply_accumulate") ||
        !strstr(extensions, "cl_intel_subgroup_local_block_io"))
        return;
    size_t sizes[8] = {0}, least = SIZE_MAX;
    gpucore_cl_ask(query, GPUCORE_CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, NULL);
    for (size_t i = 0; i < GPUCORE_COUNT(sizes); i++)
        if (sizes[i] && sizes[i] < least) least = sizes[i];
    if (least != 8 && least != 16) return;
    adapter->traits.xmx_lanes = (int)least;
    info->capabilities |= GPUCORE_CAPABILITY_MATRIX_F16 | GPUCORE_CAPABILITY_MATRIX_BF16;
}

static void gpucore_cl_describe_features(gpucore_cl_query *query, const char *extensions, gpucore_adapter *adapter) {
    gpucore_device_info *info = &adapter->info;
    info->capabilities = GPUCORE_CAPABILITY_PRINTF;
    if (strstr(extensions, "cl_khr_fp64")) info->capabilities |= GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS;
    if (strstr(extensions, "cl_khr_int64_base_atomics") && strstr(extensions, "cl_khr_int64_extended_atomics"))
        info->capabilities |= GPUCORE_CAPABILITY_ATOMICS_64;
    adapter->traits.language.target = GPUCORE_LANG_OPENCL;
    adapter->traits.wave_size = 1;
    /* AMD's driver gives the size of block that it prefers as the limit. */
    int amd_threads = strstr(extensions, "cl_amd_device_attribute_query")
                          ? (int)gpucore_cl_number(query, GPUCORE_CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD)
                          : 0;
    if (amd_threads > info->max_threads) info->max_threads = amd_threads;
    adapter->traits.shared_bytes = info->max_shared_bytes;
    if (strstr(extensions, "cl_nv_compiler_options")) gpucore_cl_describe_nvidia(query, adapter);
    if (strncmp(adapter->vendor, "Intel", 5) == 0 && info->kind != GPUCORE_DEVICE_CPU)
        gpucore_cl_describe_intel(query, extensions, adapter);
    gpucore_lang_device *language = &adapter->traits.language;
    language->converts_f16 =
        !language->accepts_ptx && info->kind != GPUCORE_DEVICE_CPU && strstr(extensions, "cl_khr_fp16");
    language->shuffles_subgroups =
        strstr(extensions, "cl_khr_subgroup_shuffle") && strstr(extensions, "cl_khr_subgroup_ballot");
    adapter->traits.language.capabilities = info->capabilities;
}

/* These belong to extensions, and a driver without them may give any error. */
static void gpucore_cl_locate(const gpucore_cl_api *api, gpucore_cl_device_id id, gpucore_adapter *adapter) {
    uint32_t pci[4];      /* domain, bus, device, function */
    uint8_t topology[24]; /* ends with the last three of those */
    if (api->clGetDeviceInfo(id, GPUCORE_CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, pci, NULL) == 0)
        gpucore_adapter_locate(adapter, pci[0], pci[1], pci[2], pci[3]);
    else if (api->clGetDeviceInfo(id, GPUCORE_CL_DEVICE_TOPOLOGY_AMD, sizeof topology, topology, NULL) == 0)
        gpucore_adapter_locate(adapter, 0, topology[21], topology[22], topology[23]);
}

/* Gives 0 for a device that can't be used. */
static int gpucore_cl_describe(gpucore_cl_query *query, gpucore_adapter *adapter) {
    char platform[256] = "";
    int32_t error = query->api->clGetPlatformInfo(gpucore_cl_platform_of(query), GPUCORE_CL_PLATFORM_NAME,
                                                  sizeof platform - 1, platform, NULL);
    if (query->status == GPUCORE_OK) query->status = gpucore_cl_check(error, "clGetPlatformInfo");
    if (query->status != GPUCORE_OK) return 0;
    const char *version = gpucore_cl_string(query, GPUCORE_CL_DEVICE_VERSION);
    int is_usable = strncmp(version, "OpenCL 1.2", 10) >= 0 && gpucore_cl_number(query, GPUCORE_CL_DEVICE_AVAILABLE) &&
                    gpucore_cl_number(query, GPUCORE_CL_DEVICE_COMPILER_AVAILABLE);

    adapter->handle = query->id;
    adapter->traits.dlpack_type = GPUCORE_kDLOpenCL;
    snprintf(adapter->name, sizeof adapter->name, "%s", gpucore_cl_string(query, GPUCORE_CL_DEVICE_NAME));
    snprintf(adapter->vendor, sizeof adapter->vendor, "%s", gpucore_cl_string(query, GPUCORE_CL_DEVICE_VENDOR));
    const char *driver = gpucore_cl_string(query, GPUCORE_CL_DRIVER_VERSION);
    snprintf(adapter->driver, sizeof adapter->driver, "%s %.60s", platform, driver);
    snprintf(adapter->toolchain, sizeof adapter->toolchain, "%.180s of %s %.60s", version, platform, driver);
    gpucore_cl_describe_limits(query, adapter);
    if (adapter->info.kind != GPUCORE_DEVICE_CPU) gpucore_cl_locate(query->api, query->id, adapter);
    gpucore_cl_describe_features(query, gpucore_cl_string(query, GPUCORE_CL_DEVICE_EXTENSIONS), adapter);
    if (gpucore_cl_is_pocl(platform)) gpucore_pocl_describe(adapter);
    if (strcmp(platform, "rusticl") == 0)
        gpucore_lang_device_set_driver(&adapter->traits.language, GPUCORE_LANG_DRIVER_RUSTICL, 0);
    return is_usable && query->status == GPUCORE_OK;
}

/* ---- The driver, which is its table of functions ---- */

#define GPUCORE_CL_BIND(name) gpucore_library_bind(library, &api->name, #name)

static void gpucore_cl_bind(gpucore_library *library, gpucore_cl_api *api) {
    GPUCORE_CL_BIND(clGetPlatformIDs);
    GPUCORE_CL_BIND(clGetPlatformInfo);
    GPUCORE_CL_BIND(clGetDeviceIDs);
    GPUCORE_CL_BIND(clGetDeviceInfo);
    GPUCORE_CL_BIND(clCreateContext);
    GPUCORE_CL_BIND(clGetContextInfo);
    GPUCORE_CL_BIND(clRetainContext);
    GPUCORE_CL_BIND(clReleaseContext);
    GPUCORE_CL_BIND(clCreateCommandQueue);
    GPUCORE_CL_BIND(clGetCommandQueueInfo);
    GPUCORE_CL_BIND(clRetainCommandQueue);
    GPUCORE_CL_BIND(clFlush);
    GPUCORE_CL_BIND(clFinish);
    GPUCORE_CL_BIND(clReleaseCommandQueue);
    GPUCORE_CL_BIND(clEnqueueBarrierWithWaitList);
    GPUCORE_CL_BIND(clEnqueueMarkerWithWaitList);
    GPUCORE_CL_BIND(clGetEventInfo);
    GPUCORE_CL_BIND(clWaitForEvents);
    GPUCORE_CL_BIND(clGetEventProfilingInfo);
    GPUCORE_CL_BIND(clReleaseEvent);
    GPUCORE_CL_BIND(clCreateBuffer);
    GPUCORE_CL_BIND(clCreateSubBuffer);
    GPUCORE_CL_BIND(clGetMemObjectInfo);
    GPUCORE_CL_BIND(clRetainMemObject);
    GPUCORE_CL_BIND(clReleaseMemObject);
    GPUCORE_CL_BIND(clEnqueueMapBuffer);
    GPUCORE_CL_BIND(clEnqueueUnmapMemObject);
    GPUCORE_CL_BIND(clEnqueueWriteBufferRect);
    GPUCORE_CL_BIND(clEnqueueReadBufferRect);
    GPUCORE_CL_BIND(clEnqueueCopyBufferRect);
    GPUCORE_CL_BIND(clEnqueueWriteBuffer);
    GPUCORE_CL_BIND(clEnqueueReadBuffer);
    GPUCORE_CL_BIND(clEnqueueCopyBuffer);
    GPUCORE_CL_BIND(clEnqueueFillBuffer);
    GPUCORE_CL_BIND(clCreateProgramWithSource);
    GPUCORE_CL_BIND(clCreateProgramWithBinary);
    GPUCORE_CL_BIND(clBuildProgram);
    GPUCORE_CL_BIND(clGetProgramInfo);
    GPUCORE_CL_BIND(clGetProgramBuildInfo);
    GPUCORE_CL_BIND(clReleaseProgram);
    GPUCORE_CL_BIND(clCreateKernel);
    GPUCORE_CL_BIND(clGetKernelInfo);
    GPUCORE_CL_BIND(clGetKernelArgInfo);
    GPUCORE_CL_BIND(clGetKernelWorkGroupInfo);
    GPUCORE_CL_BIND(clSetKernelArg);
    GPUCORE_CL_BIND(clEnqueueNDRangeKernel);
    GPUCORE_CL_BIND(clReleaseKernel);
}

/* One broken driver must not hide the others, so only a lack of memory while describing a device fails.
 * Anything else that leaves a device out becomes the last error. */
static gpucore_status gpucore_cl_survey_platform(const gpucore_cl_api *api, gpucore_cl_platform_id platform,
                                                 gpucore_survey *survey) {
    const uint64_t types = GPUCORE_CL_DEVICE_TYPE_CPU | GPUCORE_CL_DEVICE_TYPE_GPU | GPUCORE_CL_DEVICE_TYPE_ACCELERATOR;
    gpucore_cl_device_id ids[GPUCORE_MAX_ADAPTERS];
    uint32_t count = 0;
    int32_t error = api->clGetDeviceIDs(platform, types, GPUCORE_MAX_ADAPTERS, ids, &count);
    if (error != GPUCORE_CL_DEVICE_NOT_FOUND) gpucore_cl_check(error, "clGetDeviceIDs");
    for (uint32_t i = 0; !error && i < count && i < GPUCORE_MAX_ADAPTERS; i++) {
        gpucore_cl_query query = {api, ids[i], {NULL, 0}, GPUCORE_OK};
        gpucore_adapter *adapter = gpucore_survey_next(survey);
        if (adapter && gpucore_cl_describe(&query, adapter))
            survey->count++;
        else if (query.status == GPUCORE_OK)
            gpucore_set_error("no device has OpenCL 1.2 and a compiler");
        gpucore_arena_free(&query.strings);
        if (query.status == GPUCORE_ERROR_MEMORY) return query.status;
    }
    return GPUCORE_OK;
}

/* The last error is what left the devices out. */
static gpucore_status gpucore_cl_fail_no_device(const gpucore_cl_api *api, const gpucore_cl_platform_id *platforms,
                                                uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        char name[256] = "";
        api->clGetPlatformInfo(platforms[i], GPUCORE_CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        if (!gpucore_cl_is_pocl(name)) continue;
        if (gpucore_pocl_check_folder() != GPUCORE_OK) return GPUCORE_ERROR_NO_DEVICE;
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s; PoCL is there, and POCL_DEBUG=err shows why it has none",
                            gpucore_last_error());
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                        "%s; install your GPU's OpenCL driver or, for the CPU, PoCL (Debian: pocl-opencl-icd)",
                        gpucore_last_error());
}

static gpucore_status gpucore_cl_survey(gpucore_survey *survey) {
#if defined(_WIN32)
    const char *names[] = {"OpenCL.dll", NULL};
#elif defined(__APPLE__)
    const char *names[] = {"/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
#else
    const char *names[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
#endif
    gpucore_library library;
    if (!gpucore_library_open_any(&library, names))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s; install the OpenCL loader (Debian: ocl-icd-libopencl1)",
                            library.problem);
    gpucore_cl_api *api = GPUCORE_NEW(gpucore_cl_api, 1);
    if (!api) return GPUCORE_FAIL_HOST_MEMORY();
    survey->driver = api;
    gpucore_cl_bind(&library, api);
    if (library.missing)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s has no %s; install a loader for OpenCL 1.2 or later", names[0],
                            library.missing);

    gpucore_cl_platform_id platforms[GPUCORE_MAX_ADAPTERS];
    uint32_t count = 0;
    gpucore_set_error("no OpenCL driver has a device");
    int32_t error = api->clGetPlatformIDs(GPUCORE_MAX_ADAPTERS, platforms, &count);
    if (error == GPUCORE_CL_OUT_OF_HOST_MEMORY) gpucore_cl_check(error, "clGetPlatformIDs");
    if (count > GPUCORE_MAX_ADAPTERS) count = GPUCORE_MAX_ADAPTERS;
    if (error) count = 0;
    for (uint32_t i = 0; i < count; i++) GPUCORE_TRY(gpucore_cl_survey_platform(api, platforms[i], survey));
    return survey->count ? GPUCORE_OK : gpucore_cl_fail_no_device(api, platforms, count);
}

static gpucore_status gpucore_cl_create_context(gpucore_cl_device *device, gpucore_cl_platform_id platform) {
    int32_t error = 0;
    const intptr_t properties[] = {GPUCORE_CL_CONTEXT_PLATFORM, (intptr_t)platform, 0};
    device->context = device->api->clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
    return gpucore_cl_check(error, "clCreateContext");
}

static gpucore_status gpucore_cl_borrow_context(gpucore_cl_device *device, gpucore_cl_context context) {
    gpucore_cl_device_id ids[GPUCORE_MAX_ADAPTERS] = {NULL};
    if (!context) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`context` is no cl_context");
    GPUCORE_TRY(gpucore_cl_check_handle(
        device->api->clGetContextInfo(context, GPUCORE_CL_CONTEXT_DEVICES, sizeof ids, (void *)ids, NULL),
        "clGetContextInfo"));
    for (size_t i = 0; i < GPUCORE_COUNT(ids); i++) {
        if (ids[i] != device->id) continue;
        GPUCORE_TRY(gpucore_cl_check(device->api->clRetainContext(context), "clRetainContext"));
        device->context = context;
        return GPUCORE_OK;
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`context` belongs to other devices than %s", device->adapter->name);
}

static void gpucore_cl_close(void *handle) {
    gpucore_cl_device *device = (gpucore_cl_device *)handle;
    if (device->mapper) device->api->clReleaseCommandQueue(device->mapper);
    if (device->context) device->api->clReleaseContext(device->context);
    gpucore_free(device);
}

static gpucore_status gpucore_cl_open(const gpucore_survey *survey, gpucore_adapter *adapter, gpucore_host *host,
                                      void **handle) {
    const gpucore_cl_api *api = (const gpucore_cl_api *)survey->driver;
    (void)host;
    gpucore_cl_device *device = GPUCORE_NEW(gpucore_cl_device, 1);
    if (!device) return GPUCORE_FAIL_HOST_MEMORY();
    device->api = api;
    device->adapter = adapter;
    device->is_apple_s = strncmp(adapter->driver, "Apple ", 6) == 0;
    device->tick_seconds = 1e-9;
    device->id = (gpucore_cl_device_id)adapter->handle;
    gpucore_cl_query query = {api, device->id, {NULL, 0}, GPUCORE_OK};
    gpucore_cl_platform_id platform = gpucore_cl_platform_of(&query);
    device->divides_exactly = (gpucore_cl_number(&query, GPUCORE_CL_DEVICE_SINGLE_FP_CONFIG) &
                               GPUCORE_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;

    gpucore_status status = query.status;
    if (status == GPUCORE_OK)
        status = survey->borrowed ? gpucore_cl_borrow_context(device, (gpucore_cl_context)survey->borrowed->context)
                                  : gpucore_cl_create_context(device, platform);
    if (status == GPUCORE_OK) {
        int32_t error = 0;
        device->mapper = api->clCreateCommandQueue(device->context, device->id, 0, &error);
        status = gpucore_cl_check(error, "clCreateCommandQueue");
    }
    if (status == GPUCORE_OK && device->is_apple_s) status = gpucore_cl_find_tick(device);
    if (status == GPUCORE_OK)
        *handle = device;
    else
        gpucore_cl_close(device);
    return status;
}

static void gpucore_cl_describe_device(void *handle, gpucore_native_device *native) {
    const gpucore_cl_device *device = (const gpucore_cl_device *)handle;
    native->context = device->context;
    native->device = device->id;
}

GPUCORE_INTERNAL void gpucore_opencl_backend(gpucore_backend *backend) {
    backend->survey = gpucore_cl_survey;
    backend->release_driver = gpucore_free;
    backend->open_device = gpucore_cl_open;
    backend->close_device = gpucore_cl_close;
    backend->describe_device = gpucore_cl_describe_device;
    gpucore_cl_fill_work(backend);
    gpucore_cl_fill_memory(backend);
    gpucore_cl_fill_kernels(backend);
}
