/* What the backend uses of OpenCL 1.2, under the prefix. tests/abi checks all of it against the Khronos headers. */
#ifndef GPUCORE_BACKENDS_OPENCL_API_H
#define GPUCORE_BACKENDS_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct gpucore_cl_opaque_platform *gpucore_cl_platform_id;
typedef struct gpucore_cl_opaque_device *gpucore_cl_device_id;
typedef struct gpucore_cl_opaque_context *gpucore_cl_context;
typedef struct gpucore_cl_opaque_queue *gpucore_cl_command_queue;
typedef struct gpucore_cl_opaque_memory *gpucore_cl_mem;
typedef struct gpucore_cl_opaque_program *gpucore_cl_program;
typedef struct gpucore_cl_opaque_kernel *gpucore_cl_kernel;
typedef struct gpucore_cl_opaque_event *gpucore_cl_event;

enum {
    GPUCORE_CL_DEVICE_NOT_FOUND = -1,
    GPUCORE_CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    GPUCORE_CL_OUT_OF_RESOURCES = -5,
    GPUCORE_CL_OUT_OF_HOST_MEMORY = -6,
    GPUCORE_CL_PROFILING_INFO_NOT_AVAILABLE = -7,
    GPUCORE_CL_MISALIGNED_SUB_BUFFER_OFFSET = -13,
    GPUCORE_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14,
    GPUCORE_CL_INVALID_VALUE = -30,
    GPUCORE_CL_INVALID_COMMAND_QUEUE = -36,
    GPUCORE_CL_INVALID_MEM_OBJECT = -38,
    GPUCORE_CL_INVALID_KERNEL_NAME = -46,
    GPUCORE_CL_INVALID_ARG_VALUE = -50,
    GPUCORE_CL_INVALID_ARG_SIZE = -51,
    GPUCORE_CL_INVALID_WORK_GROUP_SIZE = -54,

    GPUCORE_CL_DEVICE_TYPE_CPU = 1 << 1,
    GPUCORE_CL_DEVICE_TYPE_GPU = 1 << 2,
    GPUCORE_CL_DEVICE_TYPE_ACCELERATOR = 1 << 3,
    GPUCORE_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
    GPUCORE_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0,
    GPUCORE_CL_QUEUE_PROFILING_ENABLE = 1 << 1,
    GPUCORE_CL_MEM_READ_WRITE = 1 << 0,
    GPUCORE_CL_MEM_ALLOC_HOST_PTR = 1 << 4,
    GPUCORE_CL_MAP_READ = 1 << 0,
    GPUCORE_CL_MAP_WRITE = 1 << 1,
    GPUCORE_CL_COMPLETE = 0,

    GPUCORE_CL_PLATFORM_NAME = 0x0902,
    GPUCORE_CL_DEVICE_TYPE = 0x1000,
    GPUCORE_CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    GPUCORE_CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    GPUCORE_CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    GPUCORE_CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    GPUCORE_CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    GPUCORE_CL_DEVICE_GLOBAL_MEM_CACHE_SIZE = 0x101E,
    GPUCORE_CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    GPUCORE_CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    GPUCORE_CL_DEVICE_AVAILABLE = 0x1027,
    GPUCORE_CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    GPUCORE_CL_DEVICE_NAME = 0x102B,
    GPUCORE_CL_DEVICE_VENDOR = 0x102C,
    GPUCORE_CL_DRIVER_VERSION = 0x102D,
    GPUCORE_CL_DEVICE_VERSION = 0x102F,
    GPUCORE_CL_DEVICE_EXTENSIONS = 0x1030,
    GPUCORE_CL_DEVICE_PLATFORM = 0x1031,
    GPUCORE_CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    GPUCORE_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    GPUCORE_CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
    GPUCORE_CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD = 0x4031,
    GPUCORE_CL_DEVICE_TOPOLOGY_AMD = 0x4037,
    GPUCORE_CL_DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108,
    GPUCORE_CL_DEVICE_PCI_BUS_INFO_KHR = 0x410F,
    GPUCORE_CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL = 0x4254,
    GPUCORE_CL_CONTEXT_DEVICES = 0x1081,
    GPUCORE_CL_CONTEXT_PLATFORM = 0x1084,
    GPUCORE_CL_QUEUE_CONTEXT = 0x1090,
    GPUCORE_CL_QUEUE_DEVICE = 0x1091,
    GPUCORE_CL_QUEUE_PROPERTIES = 0x1093,
    GPUCORE_CL_MEM_SIZE = 0x1102,
    GPUCORE_CL_MEM_CONTEXT = 0x1106,
    GPUCORE_CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107,
    GPUCORE_CL_MEM_OFFSET = 0x1108,
    GPUCORE_CL_PROGRAM_BINARY_SIZES = 0x1165,
    GPUCORE_CL_PROGRAM_BINARIES = 0x1166,
    GPUCORE_CL_PROGRAM_BUILD_LOG = 0x1183,
    GPUCORE_CL_KERNEL_NUM_ARGS = 0x1191,
    GPUCORE_CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196,
    GPUCORE_CL_KERNEL_ARG_TYPE_NAME = 0x1198,
    GPUCORE_CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C,
    GPUCORE_CL_KERNEL_ARG_ADDRESS_PRIVATE = 0x119E,
    GPUCORE_CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    GPUCORE_CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1,
    GPUCORE_CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2,
    GPUCORE_CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    GPUCORE_CL_BUFFER_CREATE_TYPE_REGION = 0x1220,
    GPUCORE_CL_PROFILING_COMMAND_END = 0x1283
};

typedef struct gpucore_cl_buffer_region {
    size_t origin, size;
} gpucore_cl_buffer_region;

typedef struct gpucore_cl_api {
    int32_t (*clGetPlatformIDs)(uint32_t, gpucore_cl_platform_id *, uint32_t *);
    int32_t (*clGetPlatformInfo)(gpucore_cl_platform_id, uint32_t, size_t, void *, size_t *);
    int32_t (*clGetDeviceIDs)(gpucore_cl_platform_id, uint64_t, uint32_t, gpucore_cl_device_id *, uint32_t *);
    int32_t (*clGetDeviceInfo)(gpucore_cl_device_id, uint32_t, size_t, void *, size_t *);
    gpucore_cl_context (*clCreateContext)(const intptr_t *, uint32_t, const gpucore_cl_device_id *,
                                          void (*)(const char *, const void *, size_t, void *), void *, int32_t *);
    int32_t (*clGetContextInfo)(gpucore_cl_context, uint32_t, size_t, void *, size_t *);
    int32_t (*clRetainContext)(gpucore_cl_context);
    int32_t (*clReleaseContext)(gpucore_cl_context);

    gpucore_cl_command_queue (*clCreateCommandQueue)(gpucore_cl_context, gpucore_cl_device_id, uint64_t, int32_t *);
    int32_t (*clGetCommandQueueInfo)(gpucore_cl_command_queue, uint32_t, size_t, void *, size_t *);
    int32_t (*clRetainCommandQueue)(gpucore_cl_command_queue);
    int32_t (*clFlush)(gpucore_cl_command_queue);
    int32_t (*clFinish)(gpucore_cl_command_queue);
    int32_t (*clReleaseCommandQueue)(gpucore_cl_command_queue);
    int32_t (*clEnqueueBarrierWithWaitList)(gpucore_cl_command_queue, uint32_t, const gpucore_cl_event *,
                                            gpucore_cl_event *);
    int32_t (*clEnqueueMarkerWithWaitList)(gpucore_cl_command_queue, uint32_t, const gpucore_cl_event *,
                                           gpucore_cl_event *);
    int32_t (*clGetEventInfo)(gpucore_cl_event, uint32_t, size_t, void *, size_t *);
    int32_t (*clWaitForEvents)(uint32_t, const gpucore_cl_event *);
    int32_t (*clGetEventProfilingInfo)(gpucore_cl_event, uint32_t, size_t, void *, size_t *);
    int32_t (*clReleaseEvent)(gpucore_cl_event);

    gpucore_cl_mem (*clCreateBuffer)(gpucore_cl_context, uint64_t, size_t, void *, int32_t *);
    gpucore_cl_mem (*clCreateSubBuffer)(gpucore_cl_mem, uint64_t, uint32_t, const void *, int32_t *);
    int32_t (*clGetMemObjectInfo)(gpucore_cl_mem, uint32_t, size_t, void *, size_t *);
    int32_t (*clRetainMemObject)(gpucore_cl_mem);
    int32_t (*clReleaseMemObject)(gpucore_cl_mem);
    void *(*clEnqueueMapBuffer)(gpucore_cl_command_queue, gpucore_cl_mem, uint32_t, uint64_t, size_t, size_t, uint32_t,
                                const gpucore_cl_event *, gpucore_cl_event *, int32_t *);
    int32_t (*clEnqueueUnmapMemObject)(gpucore_cl_command_queue, gpucore_cl_mem, void *, uint32_t,
                                       const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueWriteBufferRect)(gpucore_cl_command_queue, gpucore_cl_mem, uint32_t, const size_t *,
                                        const size_t *, const size_t *, size_t, size_t, size_t, size_t, const void *,
                                        uint32_t, const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueReadBufferRect)(gpucore_cl_command_queue, gpucore_cl_mem, uint32_t, const size_t *,
                                       const size_t *, const size_t *, size_t, size_t, size_t, size_t, void *, uint32_t,
                                       const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueCopyBufferRect)(gpucore_cl_command_queue, gpucore_cl_mem, gpucore_cl_mem, const size_t *,
                                       const size_t *, const size_t *, size_t, size_t, size_t, size_t, uint32_t,
                                       const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueWriteBuffer)(gpucore_cl_command_queue, gpucore_cl_mem, uint32_t, size_t, size_t, const void *,
                                    uint32_t, const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueReadBuffer)(gpucore_cl_command_queue, gpucore_cl_mem, uint32_t, size_t, size_t, void *, uint32_t,
                                   const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueCopyBuffer)(gpucore_cl_command_queue, gpucore_cl_mem, gpucore_cl_mem, size_t, size_t, size_t,
                                   uint32_t, const gpucore_cl_event *, gpucore_cl_event *);
    int32_t (*clEnqueueFillBuffer)(gpucore_cl_command_queue, gpucore_cl_mem, const void *, size_t, size_t, size_t,
                                   uint32_t, const gpucore_cl_event *, gpucore_cl_event *);

    gpucore_cl_program (*clCreateProgramWithSource)(gpucore_cl_context, uint32_t, const char **, const size_t *,
                                                    int32_t *);
    gpucore_cl_program (*clCreateProgramWithBinary)(gpucore_cl_context, uint32_t, const gpucore_cl_device_id *,
                                                    const size_t *, const unsigned char **, int32_t *, int32_t *);
    int32_t (*clBuildProgram)(gpucore_cl_program, uint32_t, const gpucore_cl_device_id *, const char *,
                              void (*)(gpucore_cl_program, void *), void *);
    int32_t (*clGetProgramInfo)(gpucore_cl_program, uint32_t, size_t, void *, size_t *);
    int32_t (*clGetProgramBuildInfo)(gpucore_cl_program, gpucore_cl_device_id, uint32_t, size_t, void *, size_t *);
    int32_t (*clReleaseProgram)(gpucore_cl_program);

    gpucore_cl_kernel (*clCreateKernel)(gpucore_cl_program, const char *, int32_t *);
    int32_t (*clGetKernelInfo)(gpucore_cl_kernel, uint32_t, size_t, void *, size_t *);
    int32_t (*clGetKernelArgInfo)(gpucore_cl_kernel, uint32_t, uint32_t, size_t, void *, size_t *);
    int32_t (*clGetKernelWorkGroupInfo)(gpucore_cl_kernel, gpucore_cl_device_id, uint32_t, size_t, void *, size_t *);
    int32_t (*clSetKernelArg)(gpucore_cl_kernel, uint32_t, size_t, const void *);
    int32_t (*clEnqueueNDRangeKernel)(gpucore_cl_command_queue, gpucore_cl_kernel, uint32_t, const size_t *,
                                      const size_t *, const size_t *, uint32_t, const gpucore_cl_event *,
                                      gpucore_cl_event *);
    int32_t (*clReleaseKernel)(gpucore_cl_kernel);
} gpucore_cl_api;

#endif
