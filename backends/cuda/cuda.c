/* CUDA: the driver API and NVRTC, opened at run time. */
#include <stdio.h>
#include <string.h>

#include "backends/module/module.h"

/* Each name is that of the version which its prototype describes. Newer ones (cuCtxGetDevice_v2) take more. */
static void gpucore_cuda_bind(gpucore_library *library, gpucore_module_api *api) {
    gpucore_library_bind(library, &api->initialise, "cuInit");
    gpucore_library_bind(library, &api->get_version, "cuDriverGetVersion");
    gpucore_library_bind(library, &api->count_devices, "cuDeviceGetCount");
    gpucore_library_bind(library, &api->get_name, "cuDeviceGetName");
    gpucore_library_bind(library, &api->get_memory, "cuDeviceTotalMem_v2");
    gpucore_library_bind(library, &api->get_attribute, "cuDeviceGetAttribute");
    gpucore_library_bind(library, &api->count_memory, "cuMemGetInfo_v2");
    gpucore_library_bind(library, &api->can_reach_peer, "cuDeviceCanAccessPeer");
    gpucore_library_bind(library, &api->create_stream, "cuStreamCreate");
    gpucore_library_bind(library, &api->finish_stream, "cuStreamSynchronize");
    gpucore_library_bind(library, &api->await_event, "cuStreamWaitEvent");
    gpucore_library_bind(library, &api->destroy_stream, "cuStreamDestroy_v2");
    gpucore_library_bind(library, &api->create_event, "cuEventCreate");
    gpucore_library_bind(library, &api->record_event, "cuEventRecord");
    gpucore_library_bind(library, &api->poll_event, "cuEventQuery");
    gpucore_library_bind(library, &api->finish_event, "cuEventSynchronize");
    gpucore_library_bind(library, &api->time_events, "cuEventElapsedTime");
    gpucore_library_bind(library, &api->destroy_event, "cuEventDestroy_v2");
    gpucore_library_bind(library, &api->create_memory, "cuMemAlloc_v2");
    gpucore_library_bind(library, &api->destroy_memory, "cuMemFree_v2");
    gpucore_library_bind(library, &api->create_host_memory, "cuMemHostAlloc");
    gpucore_library_bind(library, &api->locate_host_memory, "cuMemHostGetDevicePointer_v2");
    gpucore_library_bind(library, &api->destroy_host_memory, "cuMemFreeHost");
    gpucore_library_bind(library, &api->upload, "cuMemcpyHtoDAsync_v2");
    gpucore_library_bind(library, &api->download, "cuMemcpyDtoHAsync_v2");
    gpucore_library_bind(library, &api->copy, "cuMemcpyDtoDAsync_v2");
    gpucore_library_bind(library, &api->fill, "cuMemsetD32Async");
    gpucore_library_bind(library, &api->load_module, "cuModuleLoadData");
    gpucore_library_bind(library, &api->unload_module, "cuModuleUnload");
    gpucore_library_bind(library, &api->get_function, "cuModuleGetFunction");
    gpucore_library_bind(library, &api->get_function_attribute, "cuFuncGetAttribute");
    gpucore_library_bind(library, &api->launch, "cuLaunchKernel");
    gpucore_library_bind(library, &api->get_pointer_attribute, "cuPointerGetAttribute");
    gpucore_library_bind(library, &api->begin_capture, "cuStreamBeginCapture_v2");
    gpucore_library_bind(library, &api->end_capture, "cuStreamEndCapture");
    gpucore_library_bind(library, &api->destroy_capture, "cuGraphDestroy");
    gpucore_library_bind(library, &api->launch_graph, "cuGraphLaunch");
    gpucore_library_bind(library, &api->destroy_graph, "cuGraphExecDestroy");
    gpucore_library_bind(library, &api->update_graph, "cuGraphExecUpdate");
    gpucore_library_bind(library, &api->copy_rows_described, "cuMemcpy2DAsync_v2");
    gpucore_library_bind(library, &api->reach_context, "cuCtxEnablePeerAccess");
    gpucore_library_bind(library, &api->get_context_device, "cuCtxGetDevice");
    gpucore_library_bind(library, &api->get_stream_context, "cuStreamGetCtx");
    gpucore_library_bind(library, &api->retain_context, "cuDevicePrimaryCtxRetain");
    gpucore_library_bind(library, &api->release_context, "cuDevicePrimaryCtxRelease_v2");
    gpucore_library_bind(library, &api->push_context, "cuCtxPushCurrent_v2");
    gpucore_library_bind(library, &api->pop_context, "cuCtxPopCurrent_v2");
    gpucore_library_bind(library, &api->set_function_attribute, "cuFuncSetAttribute");
    gpucore_library_bind(library, &api->find_error_text, "cuGetErrorString");
    gpucore_library_bind_optional(library, &api->create_graph, "cuGraphInstantiateWithFlags");
}

static void gpucore_nvrtc_bind(gpucore_library *library, gpucore_rtc_api *api) {
    gpucore_library_bind(library, &api->get_version, "nvrtcVersion");
    gpucore_library_bind(library, &api->create, "nvrtcCreateProgram");
    gpucore_library_bind(library, &api->add_name, "nvrtcAddNameExpression");
    gpucore_library_bind(library, &api->compile, "nvrtcCompileProgram");
    gpucore_library_bind(library, &api->get_log_size, "nvrtcGetProgramLogSize");
    gpucore_library_bind(library, &api->get_log, "nvrtcGetProgramLog");
    gpucore_library_bind(library, &api->get_symbol, "nvrtcGetLoweredName");
    gpucore_library_bind(library, &api->destroy, "nvrtcDestroyProgram");
    gpucore_library_bind(library, &api->get_code_size, "nvrtcGetCUBINSize");
    gpucore_library_bind(library, &api->get_code, "nvrtcGetCUBIN");
    gpucore_library_bind(library, &api->get_ptx_size, "nvrtcGetPTXSize");
    gpucore_library_bind(library, &api->get_ptx, "nvrtcGetPTX");
    gpucore_library_bind(library, &api->count_architectures, "nvrtcGetNumSupportedArchs");
    gpucore_library_bind(library, &api->list_architectures, "nvrtcGetSupportedArchs");
}

/* NVRTC opens this by its bare name, and misses it if its own folder is not on the search path. */
static void gpucore_nvrtc_load_builtins(const gpucore_rtc *rtc) {
    int major_version = 0, minor_version = 0;
    gpucore_path folder = rtc->file, path;
    gpucore_library builtins;
    gpucore_path_to_parent(&folder);
    if (!folder.text[0] || rtc->api.get_version(&major_version, &minor_version) != 0) return;
#ifdef _WIN32
    int fits = gpucore_path_format(&path, "%s\\nvrtc-builtins64_%d%d.dll", folder.text, major_version, minor_version);
#else
    int fits = gpucore_path_format(&path, "%s/libnvrtc-builtins.so.%d.%d", folder.text, major_version, minor_version);
#endif
    if (fits) gpucore_library_open(&builtins, path.text);
}

/* Leaves the last error alone if the file doesn't open, so that a more telling one stays. */
static int gpucore_nvrtc_try(const char *file, const gpucore_module_driver *driver, gpucore_adapter *adapter,
                             gpucore_rtc *rtc) {
    gpucore_library library;
    if (!gpucore_library_open(&library, file)) return 0;
    memset(rtc, 0, sizeof *rtc);
    gpucore_nvrtc_bind(&library, &rtc->api);
    if (library.missing) {
        gpucore_set_error("%s has no %s; install NVRTC 11.2 or later", file, library.missing);
        return 0;
    }
    gpucore_library_locate(&library, "nvrtcVersion", &rtc->file);
    if (gpucore_nvidia_aim(driver, adapter, rtc) != GPUCORE_OK) return 0;
    gpucore_nvrtc_load_builtins(rtc);
    return 1;
}

/* The newest NVRTC that suits the driver and the GPU, either of which may be NULL. */
static gpucore_status gpucore_nvrtc_find(const gpucore_module_driver *driver, gpucore_adapter *adapter,
                                         gpucore_rtc *rtc) {
#ifdef _WIN32
    const char *names[] = {"nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"};
    const char *folders[] = {"bin\\x64", "bin"};
#else
    const char *names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"};
    const char *folders[] = {"lib64", "lib"};
#endif
    const char *chosen = gpucore_environment("GPUCORE_NVRTC");
    if (chosen) {
        gpucore_set_error("GPUCORE_NVRTC names %s, which can't be loaded", chosen);
        return gpucore_nvrtc_try(chosen, driver, adapter, rtc) ? GPUCORE_OK : GPUCORE_ERROR_NO_DEVICE;
    }
    gpucore_set_error("NVRTC (%s, or an older one) was not found; install the CUDA toolkit, or set CUDA_HOME",
                      names[0]);
    for (size_t name = 0; name < GPUCORE_COUNT(names); name++) {
        if (gpucore_nvrtc_try(names[name], driver, adapter, rtc)) return GPUCORE_OK;
        for (size_t folder = 0; folder < GPUCORE_COUNT(folders); folder++) {
            gpucore_path path;
            if (gpucore_path_format(&path, "%s/%s/%s", gpucore_nvidia_toolkit(), folders[folder], names[name]) &&
                gpucore_nvrtc_try(path.text, driver, adapter, rtc))
                return GPUCORE_OK;
        }
    }
    return GPUCORE_ERROR_NO_DEVICE;
}

static gpucore_status gpucore_cuda_survey(gpucore_survey *survey) {
#ifdef _WIN32
    const char *name = "nvcuda.dll";
#else
    const char *name = "libcuda.so.1"; /* plain libcuda.so may be the toolkit's stub */
#endif
    const char *advice = "CUDA needs an NVIDIA GPU and NVIDIA's driver, version 460 or later";
    gpucore_module_driver *driver = GPUCORE_NEW(gpucore_module_driver, 1);
    if (!driver) return GPUCORE_FAIL_HOST_MEMORY();
    survey->driver = driver;
    if (!gpucore_library_open(&driver->library, name))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s; %s", driver->library.problem, advice);
    gpucore_cuda_bind(&driver->library, &driver->api);
    if (driver->library.missing)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s has no %s; %s", name, driver->library.missing, advice);
    driver->describe = gpucore_nvidia_describe;
    driver->find_compiler = gpucore_nvrtc_find;
    return gpucore_module_survey(survey, advice);
}

GPUCORE_INTERNAL void gpucore_cuda_backend(gpucore_backend *backend) {
    gpucore_module_backend(backend);
    backend->survey = gpucore_cuda_survey;
}

GPUCORE_INTERNAL gpucore_status gpucore_cuda_compile(const char *architecture, const char *text, gpucore_text *binary) {
    gpucore_rtc rtc;
    GPUCORE_TRY(gpucore_nvrtc_find(NULL, NULL, &rtc));
    snprintf(rtc.target_option, sizeof rtc.target_option, "-arch=%s", architecture);
    return gpucore_rtc_compile_text(&rtc, text, binary);
}
