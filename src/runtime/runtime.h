/* The objects behind the public handles. */
#ifndef GPUCORE_RUNTIME_RUNTIME_H
#define GPUCORE_RUNTIME_RUNTIME_H

#include "backends/backend.h"
#include "src/base/hash.h"
#include "src/runtime/services.h"

/* The first member of everything that a device owns, which links it into one of the device's lists. */
typedef struct gpucore_owned {
    gpucore_device *device;
    struct gpucore_owned *next, **link; /* `link` is the pointer that points here */
} gpucore_owned;

/* A backend, loaded. */
typedef struct gpucore_connection {
    gpucore_backend backend;
    gpucore_survey survey;
    char problem[1024]; /* why it has no device, or why the one chosen didn't open */
} gpucore_connection;

struct gpucore_device {
    gpucore_backend backend;
    void *handle;
    gpucore_connection *connection;
    gpucore_adapter *adapter;
    gpucore_host host;

    gpucore_flag is_lost;
    char loss[512]; /* written once, before the flag is raised */

    char *tuning_file;
    gpucore_lock attachment_lock;
    gpucore_attachment attachments[GPUCORE_SLOT_COUNT];

    gpucore_lock lock; /* guards what follows */
    gpucore_owned *queues, *events, *kernels, *buffers;
    gpucore_table builtins, verdicts;
    char verdict_marks[GPUCORE_VERDICT_FAILED + 1]; /* the table of verdicts points to these, one for each verdict */
};

struct gpucore_queue {
    gpucore_owned owned;
    void *handle;
    gpucore_buffer *scratch;
    size_t scratch_limit;
    gpucore_plan plan;
    gpucore_attachment attachment;
    uint64_t notes[GPUCORE_QUEUE_NOTES_BYTES / sizeof(uint64_t)];
};

struct gpucore_event {
    gpucore_owned owned;
    void *handle;
    int is_recorded;
};

struct gpucore_buffer {
    gpucore_owned owned;
    gpucore_memory memory;
    size_t size;
};

struct gpucore_kernel {
    gpucore_owned owned;
    void *handle;
    gpucore_kernel_source source; /* its program's arena holds the kernel's strings and arrays */
    gpucore_kernel_info info;
    gpucore_parameter_info *parameters;
    gpucore_buffer *constants;
};

/* ---- choice.c ---- */

/* Sets the device's backend, handle, connection and adapter. Its host must be ready. */
GPUCORE_INTERNAL gpucore_status gpucore_device_choose(gpucore_device *device, const char *which);
GPUCORE_INTERNAL void gpucore_connection_destroy(gpucore_connection *connection);

/* ---- device.c ---- */

GPUCORE_INTERNAL void gpucore_device_adopt(gpucore_device *device, gpucore_owned **list, gpucore_owned *owned);
GPUCORE_INTERNAL void gpucore_device_disown(gpucore_owned *owned);

/* These fail in the caller's name: if the device was lost, and if the handle is NULL or another device's. */
GPUCORE_INTERNAL gpucore_status gpucore_device_check(const gpucore_device *device, const char *caller);
GPUCORE_INTERNAL gpucore_status gpucore_device_check_owns(const gpucore_device *device, const void *handle,
                                                          const char *caller, const char *parameter);

/* Every status from the backend passes through here, which names the caller in a failure and remembers a loss. */
GPUCORE_INTERNAL gpucore_status gpucore_device_outcome(gpucore_device *device, gpucore_status status,
                                                       const char *caller);

/* Starts a cache key with the library's version, the device, its driver and its compiler. */
GPUCORE_INTERNAL void gpucore_device_start_key(const gpucore_device *device, const char *purpose, gpucore_text *key);

/* ---- kernel.c, native.c, compile.c ---- */

GPUCORE_INTERNAL gpucore_status gpucore_kernel_build(gpucore_device *device, const gpucore_lang_request *request,
                                                     int is_template, gpucore_kernel **kernel);
/* Stands in for gpucore_lang_translate. Whether it fails or not, the source's program must be freed. */
GPUCORE_INTERNAL gpucore_status gpucore_native_prepare(const gpucore_device *device,
                                                       const gpucore_lang_request *request,
                                                       gpucore_kernel_source *source);
/* From the disk cache, or else by the backend's compiler. */
GPUCORE_INTERNAL gpucore_status gpucore_kernel_compile(gpucore_device *device, const char *entry,
                                                       const gpucore_kernel_source *source,
                                                       gpucore_loaded_kernel *loaded);

/* ---- copy_kernel.c ---- */

/* Copies the first bytes of at most 2^30, or none where the driver would do as well. */
GPUCORE_INTERNAL gpucore_status gpucore_copy_by_kernel(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                                       gpucore_buffer *from, size_t from_offset, size_t size,
                                                       size_t *copied);

/* ---- arguments.c ---- */

/* Checks the arguments against the signature, and writes them to the dispatch's arrays. */
GPUCORE_INTERNAL gpucore_status gpucore_arguments_pack(const gpucore_kernel *kernel, const gpucore_arg *args,
                                                       size_t count, const gpucore_dispatch *dispatch);

#endif
