/* HIP on AMD's GPUs: the runtime and hiprtc, opened at run time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/module/module.h"

/* These values hold from ROCm 5.0 on. */
enum {
    GPUCORE_hipDeviceAttributeIntegrated = 16,
    GPUCORE_hipDeviceAttributeL2CacheSize = 19,
    GPUCORE_hipDeviceAttributeMaxBlockDimX = 26, /* y and z follow */
    GPUCORE_hipDeviceAttributeMaxThreadsPerBlock = 56,
    GPUCORE_hipDeviceAttributeMultiprocessorCount = 63,
    GPUCORE_hipDeviceAttributePciBusId = 67,
    GPUCORE_hipDeviceAttributePciDeviceId = 68,
    GPUCORE_hipDeviceAttributePciDomainID = 69,
    GPUCORE_hipDeviceAttributeMaxSharedMemoryPerBlock = 74,
    GPUCORE_hipDeviceAttributeWarpSize = 87
};

/* Where gcnArchName lies in hipDeviceProp_t, which ROCm 6 rearranged. */
enum { GPUCORE_HIP_ARCHITECTURE_AT_5 = 396, GPUCORE_HIP_ARCHITECTURE_AT_6 = 1160, GPUCORE_HIP_PROPERTIES_BYTES = 4096 };

typedef struct gpucore_hip_architecture {
    char name[256]; /* with its features: "gfx90a:sramecc+:xnack-" */
} gpucore_hip_architecture;

static int gpucore_hip_major(const gpucore_module_driver *driver) { return driver->version / 10000000; }
static int gpucore_hip_minor(const gpucore_module_driver *driver) { return driver->version / 100000 % 100; }

static const char *gpucore_hip_root(void) {
    const char *root = gpucore_environment("ROCM_PATH");
    if (!root) root = gpucore_environment("HIP_PATH");
    return root ? root : "/opt/rocm";
}

/* Tries the system's search path, then ROCm's folder. */
static int gpucore_hip_open_library(gpucore_library *library, const char *name) {
#ifdef _WIN32
    const char *folder = "bin";
#else
    const char *folder = "lib";
#endif
    gpucore_path path;
    const char *names[] = {name, path.text, NULL};
    if (!gpucore_path_format(&path, "%s/%s/%s", gpucore_hip_root(), folder, name)) names[1] = NULL;
    return gpucore_library_open_any(library, names);
}

/* ---- hiprtc ---- */

static void gpucore_hiprtc_bind(gpucore_library *library, gpucore_rtc_api *api) {
    gpucore_library_bind(library, &api->get_version, "hiprtcVersion");
    gpucore_library_bind(library, &api->create, "hiprtcCreateProgram");
    gpucore_library_bind(library, &api->add_name, "hiprtcAddNameExpression");
    gpucore_library_bind(library, &api->compile, "hiprtcCompileProgram");
    gpucore_library_bind(library, &api->get_log_size, "hiprtcGetProgramLogSize");
    gpucore_library_bind(library, &api->get_log, "hiprtcGetProgramLog");
    gpucore_library_bind(library, &api->get_symbol, "hiprtcGetLoweredName");
    gpucore_library_bind(library, &api->destroy, "hiprtcDestroyProgram");
    gpucore_library_bind(library, &api->get_code_size, "hiprtcGetCodeSize");
    gpucore_library_bind(library, &api->get_code, "hiprtcGetCode");
}

#ifdef _WIN32

/* The runtime comes with the display driver and hiprtc with the SDK, so their versions may differ. */
typedef struct gpucore_hiprtc_search {
    int most_major;
    int version; /* of the newest file up to that: 602 for hiprtc0602.dll; 0 if there is none */
    gpucore_path file;
} gpucore_hiprtc_search;

static void gpucore_hiprtc_consider(void *context, const char *folder, const char *name) {
    gpucore_hiprtc_search *search = (gpucore_hiprtc_search *)context;
    if (strncmp(name, "hiprtc", 6) != 0) return;
    size_t digits = strspn(name + 6, "0123456789");
    if ((digits != 2 && digits != 4) || strcmp(name + 6 + digits, ".dll") != 0) return;
    int version = (int)strtol(name + 6, NULL, 10) * (digits == 2 ? 100 : 1);
    if (version / 100 <= search->most_major && version > search->version &&
        gpucore_path_format(&search->file, "%s/%s", folder, name))
        search->version = version;
}

static gpucore_hiprtc_search gpucore_hiprtc_in_sdk(int most_major) {
    gpucore_hiprtc_search search = {most_major, 0, {""}};
    gpucore_path folder;
    if (gpucore_path_format(&folder, "%s/bin", gpucore_hip_root()))
        gpucore_folder_visit(folder.text, gpucore_hiprtc_consider, &search);
    return search;
}

static int gpucore_hiprtc_open_version(int major_version, int minor_version, gpucore_library *library,
                                       gpucore_path *name) {
    gpucore_path_format(name, "hiprtc%02d%02d.dll", major_version, minor_version);
    if (gpucore_hip_open_library(library, name->text)) return 1;
    const gpucore_hiprtc_search found = gpucore_hiprtc_in_sdk(major_version);
    return found.version && gpucore_library_open(library, found.file.text);
}

#else

static int gpucore_hiprtc_open_version(int major_version, int minor_version, gpucore_library *library,
                                       gpucore_path *name) {
    (void)minor_version;
    gpucore_path_format(name, "libhiprtc.so.%d", major_version);
    return gpucore_hip_open_library(library, name->text);
}

#endif

/* The hiprtc that suits the driver or, with no driver, the newest. `name` becomes the file that was wanted. */
static int gpucore_hiprtc_open(const gpucore_module_driver *driver, gpucore_library *library, gpucore_path *name) {
    const char *chosen = gpucore_environment("GPUCORE_HIPRTC");
    if (chosen) return gpucore_path_format(name, "%s", chosen) && gpucore_library_open(library, chosen);
    if (!driver)
        return gpucore_hiprtc_open_version(7, 0, library, name) || gpucore_hiprtc_open_version(6, 0, library, name);
    if (!gpucore_hiprtc_open_version(gpucore_hip_major(driver), gpucore_hip_minor(driver), library, name))
        *library = driver->library; /* its first home */
    return 1;
}

static gpucore_status gpucore_hiprtc_load(const gpucore_module_driver *driver, const char *architecture,
                                          gpucore_rtc *rtc) {
    gpucore_library library;
    gpucore_path name;
    memset(rtc, 0, sizeof *rtc);
    int is_open = gpucore_hiprtc_open(driver, &library, &name);
    if (is_open) gpucore_hiprtc_bind(&library, &rtc->api);
    if (!is_open || library.missing)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "hiprtc (%s) was not found; install ROCm or the HIP SDK",
                            name.text);

    int major_version = 0, minor_version = 0;
    rtc->api.get_version(&major_version, &minor_version);
    snprintf(rtc->version, sizeof rtc->version, "hiprtc %d.%d", major_version, minor_version);
    snprintf(rtc->target_option, sizeof rtc->target_option, "--gpu-architecture=%.255s", architecture);
    rtc->tuning_option = "-O3";
    gpucore_library_locate(&library, "hiprtcVersion", &rtc->file);
    gpucore_rtc_find_headers(rtc, gpucore_hip_root(), "hip/hip_fp16.h");
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_hip_compile(const char *architecture, const char *text, gpucore_text *binary) {
    gpucore_rtc rtc;
    GPUCORE_TRY(gpucore_hiprtc_load(NULL, architecture, &rtc));
    return gpucore_rtc_compile_text(&rtc, text, binary);
}

/* ---- The runtime ---- */

#ifndef __HIP_PLATFORM_NVIDIA__

static void gpucore_hip_bind(gpucore_library *library, gpucore_module_api *api) {
    gpucore_library_bind(library, &api->initialise, "hipInit");
    gpucore_library_bind(library, &api->get_version, "hipRuntimeGetVersion");
    gpucore_library_bind(library, &api->count_devices, "hipGetDeviceCount");
    gpucore_library_bind(library, &api->get_name, "hipDeviceGetName");
    gpucore_library_bind(library, &api->get_memory, "hipDeviceTotalMem");
    gpucore_library_bind(library, &api->get_attribute, "hipDeviceGetAttribute");
    gpucore_library_bind(library, &api->count_memory, "hipMemGetInfo");
    gpucore_library_bind(library, &api->can_reach_peer, "hipDeviceCanAccessPeer");
    gpucore_library_bind(library, &api->create_stream, "hipStreamCreateWithFlags");
    gpucore_library_bind(library, &api->finish_stream, "hipStreamSynchronize");
    gpucore_library_bind(library, &api->await_event, "hipStreamWaitEvent");
    gpucore_library_bind(library, &api->destroy_stream, "hipStreamDestroy");
    gpucore_library_bind(library, &api->create_event, "hipEventCreateWithFlags");
    gpucore_library_bind(library, &api->record_event, "hipEventRecord");
    gpucore_library_bind(library, &api->poll_event, "hipEventQuery");
    gpucore_library_bind(library, &api->finish_event, "hipEventSynchronize");
    gpucore_library_bind(library, &api->time_events, "hipEventElapsedTime");
    gpucore_library_bind(library, &api->destroy_event, "hipEventDestroy");
    gpucore_library_bind(library, &api->create_memory, "hipMalloc");
    gpucore_library_bind(library, &api->destroy_memory, "hipFree");
    gpucore_library_bind(library, &api->create_host_memory, "hipHostMalloc");
    gpucore_library_bind(library, &api->locate_host_memory, "hipHostGetDevicePointer");
    gpucore_library_bind(library, &api->destroy_host_memory, "hipHostFree");
    gpucore_library_bind(library, &api->upload, "hipMemcpyHtoDAsync");
    gpucore_library_bind(library, &api->download, "hipMemcpyDtoHAsync");
    gpucore_library_bind(library, &api->copy, "hipMemcpyDtoDAsync");
    gpucore_library_bind(library, &api->fill, "hipMemsetD32Async");
    gpucore_library_bind(library, &api->load_module, "hipModuleLoadData");
    gpucore_library_bind(library, &api->unload_module, "hipModuleUnload");
    gpucore_library_bind(library, &api->get_function, "hipModuleGetFunction");
    gpucore_library_bind(library, &api->get_function_attribute, "hipFuncGetAttribute");
    gpucore_library_bind(library, &api->launch, "hipModuleLaunchKernel");
    gpucore_library_bind(library, &api->get_device, "hipGetDevice");
    gpucore_library_bind(library, &api->set_device, "hipSetDevice");
    gpucore_library_bind(library, &api->error_text, "hipGetErrorString");
    gpucore_library_bind(library, &api->clear_error, "hipGetLastError");
    gpucore_library_bind(library, &api->reach_device, "hipDeviceEnablePeerAccess");
    gpucore_library_bind(library, &api->copy_rows, "hipMemcpy2DAsync");
    gpucore_library_bind_optional(library, &api->get_pointer_attribute, "hipPointerGetAttribute");
    gpucore_library_bind_optional(library, &api->begin_capture, "hipStreamBeginCapture");
    gpucore_library_bind_optional(library, &api->end_capture, "hipStreamEndCapture");
    gpucore_library_bind_optional(library, &api->destroy_capture, "hipGraphDestroy");
    gpucore_library_bind_optional(library, &api->create_graph, "hipGraphInstantiateWithFlags");
    gpucore_library_bind_optional(library, &api->launch_graph, "hipGraphLaunch");
    gpucore_library_bind_optional(library, &api->destroy_graph, "hipGraphExecDestroy");
    gpucore_library_bind_optional(library, &api->get_stream_device, "hipStreamGetDevice");
}

/* The name without a suffix still fills the old layout in ROCm 6. */
static void gpucore_hip_bind_properties(gpucore_module_driver *driver) {
    gpucore_library_bind_optional(&driver->library, &driver->api.get_properties, "hipGetDevicePropertiesR0600");
    driver->architecture_offset = GPUCORE_HIP_ARCHITECTURE_AT_6;
    if (driver->api.get_properties) return;
    gpucore_library_bind(&driver->library, &driver->api.get_properties, "hipGetDeviceProperties");
    driver->architecture_offset = GPUCORE_HIP_ARCHITECTURE_AT_5;
}

static gpucore_status gpucore_hip_architecture_of(const gpucore_module_driver *driver, const gpucore_adapter *adapter,
                                                  gpucore_hip_architecture *architecture) {
    uint64_t properties[GPUCORE_HIP_PROPERTIES_BYTES / sizeof(uint64_t)] = {0};
    int error = driver->api.get_properties(properties, adapter->ordinal);
    memcpy(architecture->name, (const char *)properties + driver->architecture_offset, sizeof architecture->name);
    architecture->name[sizeof architecture->name - 1] = '\0';
    return gpucore_module_check(&driver->api, error, "describing a device");
}

static gpucore_status gpucore_hip_describe(const gpucore_module_driver *driver, gpucore_adapter *adapter) {
    gpucore_module_query query = {&driver->api, adapter->ordinal, 0};
    gpucore_device_info *info = &adapter->info;
    gpucore_device_traits *traits = &adapter->traits;
    gpucore_hip_architecture architecture;
    if (gpucore_hip_major(driver) < 5)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "this HIP runtime is too old; install ROCm 5 or later");
    GPUCORE_TRY(gpucore_hip_architecture_of(driver, adapter, &architecture));

    snprintf(adapter->vendor, sizeof adapter->vendor, "AMD");
    snprintf(adapter->driver, sizeof adapter->driver, "HIP %d.%d.%d", gpucore_hip_major(driver),
             gpucore_hip_minor(driver), driver->version % 100000);
    int is_integrated = gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeIntegrated);
    info->kind = is_integrated ? GPUCORE_DEVICE_INTEGRATED : GPUCORE_DEVICE_DISCRETE;
    info->cache_bytes = (uint64_t)gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeL2CacheSize);
    info->max_shared_bytes = (size_t)gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeMaxSharedMemoryPerBlock);
    info->max_threads = gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeMaxThreadsPerBlock);
    info->compute_units = gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeMultiprocessorCount);
    for (int axis = 0; axis < 3; axis++)
        adapter->max_block[axis] = gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeMaxBlockDimX + axis);
    gpucore_module_locate(&query, adapter, GPUCORE_hipDeviceAttributePciDomainID, GPUCORE_hipDeviceAttributePciBusId,
                          GPUCORE_hipDeviceAttributePciDeviceId);

    adapter->traits.dlpack_type = GPUCORE_kDLROCM;
    traits->language.target = GPUCORE_LANG_HIP;
    traits->wave_size = gpucore_module_ask(&query, GPUCORE_hipDeviceAttributeWarpSize);
    size_t length = strcspn(architecture.name, ":");
    memcpy(traits->amd_target, architecture.name, length < sizeof traits->amd_target ? length : 0);
    gpucore_find_dot_products(traits);
    if (gpucore_amd_matrix_generation(traits) != 0)
        info->capabilities |= GPUCORE_CAPABILITY_MATRIX_F16 | GPUCORE_CAPABILITY_MATRIX_BF16;
    return gpucore_module_check(query.api, query.error, "describing a device");
}

static gpucore_status gpucore_hiprtc_find(const gpucore_module_driver *driver, gpucore_adapter *adapter,
                                          gpucore_rtc *rtc) {
    gpucore_hip_architecture architecture = {""};
    if (adapter) GPUCORE_TRY(gpucore_hip_architecture_of(driver, adapter, &architecture));
    return gpucore_hiprtc_load(driver, architecture.name, rtc);
}

/* The newest or, on Windows, the one of the SDK's major version if that is there. */
static int gpucore_hip_open_runtime(gpucore_library *library) {
#ifdef _WIN32
    const char *names[] = {"amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"};
    const int newest = 7, sdk = gpucore_hiprtc_in_sdk(newest).version / 100;
    if (sdk >= 5 && gpucore_hip_open_library(library, names[newest - sdk])) return 1;
#else
    const char *names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"};
#endif
    for (size_t i = 0; i < GPUCORE_COUNT(names); i++)
        if (gpucore_hip_open_library(library, names[i])) return 1;
    return 0;
}

static gpucore_status gpucore_hip_survey(gpucore_survey *survey) {
    const char *advice = "HIP needs an AMD GPU that the user may open, and ROCm 5 or later";
    gpucore_module_driver *driver = GPUCORE_NEW(gpucore_module_driver, 1);
    if (!driver) return GPUCORE_FAIL_HOST_MEMORY();
    survey->driver = driver;
    if (!gpucore_hip_open_runtime(&driver->library))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s; %s", driver->library.problem, advice);
    gpucore_hip_bind(&driver->library, &driver->api);
    gpucore_hip_bind_properties(driver);
    if (driver->library.missing)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "the HIP runtime has no %s; %s", driver->library.missing, advice);
    driver->describe = gpucore_hip_describe;
    driver->find_compiler = gpucore_hiprtc_find;
    return gpucore_module_survey(survey, advice);
}

GPUCORE_INTERNAL void gpucore_hip_backend(gpucore_backend *backend) {
    gpucore_module_backend(backend);
    backend->survey = gpucore_hip_survey;
}

#endif
