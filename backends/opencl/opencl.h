/* What the files of the OpenCL backend share. */
#ifndef GPUCORE_BACKENDS_OPENCL_H
#define GPUCORE_BACKENDS_OPENCL_H

#include "backends/backend.h"
#include "backends/opencl/api.h"

typedef struct gpucore_cl_device {
    const gpucore_cl_api *api;
    const gpucore_adapter *adapter;
    gpucore_cl_device_id id;
    gpucore_cl_context context;
    gpucore_cl_command_queue mapper; /* maps and unmaps host memory */
    int divides_exactly;
    int is_apple_s;      /* the driver is, whoever made the GPU */
    double tick_seconds; /* the unit of events' times */
} gpucore_cl_device;

typedef struct gpucore_cl_queue {
    const gpucore_cl_api *api;
    gpucore_cl_context context;
    gpucore_cl_command_queue commands;
    gpucore_cl_mem event_target; /* an event is a fill of this */
    int fills_need_events;       /* without one, Apple's driver may leave other bytes */
} gpucore_cl_queue;

/* For a call that starts work or makes something, and for one that waits: there, any failure is the queued work's. */
GPUCORE_INTERNAL gpucore_status gpucore_cl_check(int32_t error, const char *call);
GPUCORE_INTERNAL gpucore_status gpucore_cl_check_wait(int32_t error, const char *call);
GPUCORE_INTERNAL gpucore_status gpucore_cl_check_allocation(int32_t error, const char *call);
/* For a question about the caller's handle, which is taken to be at fault unless memory is. */
static inline gpucore_status gpucore_cl_check_handle(int32_t error, const char *call) {
    gpucore_status status = gpucore_cl_check(error, call);
    if (status == GPUCORE_OK || status == GPUCORE_ERROR_MEMORY) return status;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the driver doesn't know the handle (%s gave %d)", call, (int)error);
}

/* Of a platform's name, or an adapter's `driver`, which starts with it. */
static inline int gpucore_cl_is_pocl(const char *name) { return strstr(name, "Portable Computing Language") != NULL; }

GPUCORE_INTERNAL void gpucore_cl_fill_work(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_cl_fill_memory(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_cl_fill_kernels(gpucore_backend *backend);

/* ---- work.c ---- */

/* Corrects the device's tick_seconds by the host's clock. */
GPUCORE_INTERNAL gpucore_status gpucore_cl_find_tick(gpucore_cl_device *device);

/* ---- mirror.c ---- */

/* Makes a buffer, and queues the copy of `data` into it unless that is NULL. */
GPUCORE_INTERNAL gpucore_status gpucore_cl_open_mirror(const gpucore_cl_queue *queue, const char *data, size_t size,
                                                       gpucore_cl_mem *mirror);
GPUCORE_INTERNAL gpucore_status gpucore_cl_read_mirror(const gpucore_cl_queue *queue, gpucore_cl_mem mirror, char *data,
                                                       size_t size); /* waits */
/* Writes only the bytes that differ between `before` and `after`. */
GPUCORE_INTERNAL void gpucore_cl_copy_changes(char *to, const char *before, const char *after, size_t size);

/* ---- options.c ---- */

enum { GPUCORE_CL_OPTIONS_CAPACITY = 256 };
GPUCORE_INTERNAL void gpucore_cl_write_options(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                               char options[GPUCORE_CL_OPTIONS_CAPACITY]);

/* ---- program.c ---- */

/* As gpucore_backend's compile_kernel and load_kernel, as far as a built program. */
GPUCORE_INTERNAL gpucore_status gpucore_cl_compile(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                                   gpucore_text *binary, gpucore_cl_program *program);
GPUCORE_INTERNAL gpucore_status gpucore_cl_load(const gpucore_cl_device *device, const gpucore_kernel_source *source,
                                                const gpucore_text *binary, gpucore_cl_program *program);

GPUCORE_INTERNAL gpucore_status gpucore_cl_build_text(const gpucore_cl_device *device,
                                                      const gpucore_kernel_source *source, const char *text,
                                                      gpucore_cl_program *program);

/* ---- signature.c ---- */

/* Of a native kernel that was built from source, and has the signature's count of parameters. */
GPUCORE_INTERNAL gpucore_status gpucore_cl_check_signature(const gpucore_cl_device *device,
                                                           const gpucore_kernel_source *source,
                                                           gpucore_cl_kernel kernel);

/* ---- pocl.c ---- */

GPUCORE_INTERNAL void gpucore_pocl_describe(gpucore_adapter *adapter);
/* For when PoCL has failed: fails, saying so, if the reason is that it can't write to its folder. */
GPUCORE_INTERNAL gpucore_status gpucore_pocl_check_folder(void);

/* ---- messages.c ---- */

/* Appends a compiler's messages about the text, with their places as its #line directives give them. */
GPUCORE_INTERNAL void gpucore_cl_relocate_messages(const char *messages, const char *text, gpucore_text *relocated);

/* ---- retarget.c ---- */

/* Appends the OpenCL C with each instruction that only sm_90a has inside a PTX comment. Gives their number. */
GPUCORE_INTERNAL int gpucore_ptx_hide(const char *text, gpucore_text *hidden);
/* Appends the PTX for sm_90 as PTX for sm_90a, with those instructions uncovered. */
GPUCORE_INTERNAL gpucore_status gpucore_ptx_retarget(const char *ptx, const gpucore_kernel_source *source,
                                                     gpucore_text *retargeted);

#endif
