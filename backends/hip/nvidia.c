/* HIP on NVIDIA's GPUs. There its functions are inline wrappers, with no library to open, so HIP's own headers fill
 * the table and the program links with -lcudart -lnvrtc -lcuda. What HIP doesn't wrap for C comes straight from CUDA.
 */
#include <string.h>

#include "backends/module/module.h"

#ifdef __HIP_PLATFORM_NVIDIA__

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#define GPUCORE_HIP_USE(slot, function) gpucore_function_store(&(slot), (gpucore_any_function)(function))

static void gpucore_hip_nvidia_bind(gpucore_module_api *api) {
    GPUCORE_HIP_USE(api->initialise, hipInit);
    GPUCORE_HIP_USE(api->count_devices, hipGetDeviceCount);
    GPUCORE_HIP_USE(api->get_name, hipDeviceGetName);
    GPUCORE_HIP_USE(api->get_memory, hipDeviceTotalMem);
    GPUCORE_HIP_USE(api->count_memory, hipMemGetInfo);
    GPUCORE_HIP_USE(api->can_reach_peer, hipDeviceCanAccessPeer);
    GPUCORE_HIP_USE(api->create_stream, hipStreamCreateWithFlags);
    GPUCORE_HIP_USE(api->finish_stream, hipStreamSynchronize);
    GPUCORE_HIP_USE(api->await_event, hipStreamWaitEvent);
    GPUCORE_HIP_USE(api->destroy_stream, hipStreamDestroy);
    GPUCORE_HIP_USE(api->create_event, hipEventCreateWithFlags);
    GPUCORE_HIP_USE(api->record_event, hipEventRecord);
    GPUCORE_HIP_USE(api->poll_event, hipEventQuery);
    GPUCORE_HIP_USE(api->finish_event, hipEventSynchronize);
    GPUCORE_HIP_USE(api->time_events, hipEventElapsedTime);
    GPUCORE_HIP_USE(api->destroy_event, hipEventDestroy);
    GPUCORE_HIP_USE(api->create_memory, hipMalloc);
    GPUCORE_HIP_USE(api->destroy_memory, hipFree);
    GPUCORE_HIP_USE(api->create_host_memory, hipHostMalloc);
    GPUCORE_HIP_USE(api->locate_host_memory, hipHostGetDevicePointer);
    GPUCORE_HIP_USE(api->destroy_host_memory, hipHostFree);
    GPUCORE_HIP_USE(api->upload, hipMemcpyHtoDAsync);
    GPUCORE_HIP_USE(api->download, hipMemcpyDtoHAsync);
    GPUCORE_HIP_USE(api->copy, hipMemcpyDtoDAsync);
    GPUCORE_HIP_USE(api->fill, hipMemsetD32Async);
    GPUCORE_HIP_USE(api->load_module, hipModuleLoadData);
    GPUCORE_HIP_USE(api->unload_module, hipModuleUnload);
    GPUCORE_HIP_USE(api->get_function, hipModuleGetFunction);
    GPUCORE_HIP_USE(api->get_function_attribute, hipFuncGetAttribute);
    GPUCORE_HIP_USE(api->launch, hipModuleLaunchKernel);
    GPUCORE_HIP_USE(api->get_pointer_attribute, hipPointerGetAttribute);
    GPUCORE_HIP_USE(api->copy_rows, hipMemcpy2DAsync);
    GPUCORE_HIP_USE(api->reach_context, hipCtxEnablePeerAccess);
    GPUCORE_HIP_USE(api->get_context_device, hipCtxGetDevice);
    GPUCORE_HIP_USE(api->retain_context, hipDevicePrimaryCtxRetain);
    GPUCORE_HIP_USE(api->release_context, hipDevicePrimaryCtxRelease);
    GPUCORE_HIP_USE(api->push_context, hipCtxPushCurrent);
    GPUCORE_HIP_USE(api->pop_context, hipCtxPopCurrent);
    GPUCORE_HIP_USE(api->error_text, hipGetErrorString);
    GPUCORE_HIP_USE(api->clear_error, hipGetLastError);
    GPUCORE_HIP_USE(api->get_version, cuDriverGetVersion);
    GPUCORE_HIP_USE(api->get_attribute, cuDeviceGetAttribute);
    GPUCORE_HIP_USE(api->set_function_attribute, cuFuncSetAttribute);
    GPUCORE_HIP_USE(api->get_stream_context, cuStreamGetCtx);
    GPUCORE_HIP_USE(api->begin_capture, cuStreamBeginCapture);
    GPUCORE_HIP_USE(api->end_capture, cuStreamEndCapture);
    GPUCORE_HIP_USE(api->destroy_capture, cuGraphDestroy);
    GPUCORE_HIP_USE(api->create_graph, cuGraphInstantiateWithFlags);
    GPUCORE_HIP_USE(api->launch_graph, cuGraphLaunch);
    GPUCORE_HIP_USE(api->destroy_graph, cuGraphExecDestroy);
}

static gpucore_status gpucore_hip_nvidia_find_compiler(const gpucore_module_driver *driver, gpucore_adapter *adapter,
                                                       gpucore_rtc *rtc) {
    gpucore_rtc_api *api = &rtc->api;
    memset(rtc, 0, sizeof *rtc);
    GPUCORE_HIP_USE(api->get_version, hiprtcVersion);
    GPUCORE_HIP_USE(api->create, hiprtcCreateProgram);
    GPUCORE_HIP_USE(api->add_name, hiprtcAddNameExpression);
    GPUCORE_HIP_USE(api->compile, hiprtcCompileProgram);
    GPUCORE_HIP_USE(api->get_log_size, hiprtcGetProgramLogSize);
    GPUCORE_HIP_USE(api->get_log, hiprtcGetProgramLog);
    GPUCORE_HIP_USE(api->get_symbol, hiprtcGetLoweredName);
    GPUCORE_HIP_USE(api->destroy, hiprtcDestroyProgram);
    GPUCORE_HIP_USE(api->get_code_size, nvrtcGetCUBINSize);
    GPUCORE_HIP_USE(api->get_code, nvrtcGetCUBIN);
    GPUCORE_HIP_USE(api->get_ptx_size, hiprtcGetCodeSize);
    GPUCORE_HIP_USE(api->get_ptx, hiprtcGetCode);
    GPUCORE_HIP_USE(api->count_architectures, nvrtcGetNumSupportedArchs);
    GPUCORE_HIP_USE(api->list_architectures, nvrtcGetSupportedArchs);
    return gpucore_nvidia_aim(driver, adapter, rtc);
}

static gpucore_status gpucore_hip_nvidia_survey(gpucore_survey *survey) {
    gpucore_module_driver *driver = GPUCORE_NEW(gpucore_module_driver, 1);
    if (!driver) return GPUCORE_FAIL_HOST_MEMORY();
    survey->driver = driver;
    gpucore_hip_nvidia_bind(&driver->api);
    driver->describe = gpucore_nvidia_describe;
    driver->find_compiler = gpucore_hip_nvidia_find_compiler;
    return gpucore_module_survey(survey,
                                 "this program was built for HIP on NVIDIA, which needs NVIDIA's GPU and driver");
}

GPUCORE_INTERNAL void gpucore_hip_backend(gpucore_backend *backend) {
    gpucore_module_backend(backend);
    backend->survey = gpucore_hip_nvidia_survey;
}

#endif
