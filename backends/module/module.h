/* HIP's module API mirrors CUDA's driver API, and hiprtc mirrors NVRTC. This folder holds the logic for both, over
 * tables that backends/cuda and backends/hip fill. tests/abi checks the tables against the vendors' headers. */
#ifndef GPUCORE_BACKENDS_MODULE_H
#define GPUCORE_BACKENDS_MODULE_H

#include "backends/backend.h"
#include "src/base/library.h"

/* HIP gives these the same values. */
enum {
    GPUCORE_CUDA_ERROR_INVALID_VALUE = 1,
    GPUCORE_CUDA_ERROR_OUT_OF_MEMORY = 2,
    GPUCORE_CUDA_ERROR_ECC_UNCORRECTABLE = 214,
    GPUCORE_CUDA_ERROR_NOT_READY = 600,
    GPUCORE_CUDA_ERROR_ILLEGAL_ADDRESS = 700,
    GPUCORE_CUDA_ERROR_LAUNCH_TIMEOUT = 702,
    GPUCORE_CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704,
    GPUCORE_CUDA_ERROR_CONTEXT_IS_DESTROYED = 709,
    GPUCORE_CUDA_ERROR_ASSERT = 710,
    GPUCORE_CUDA_ERROR_HARDWARE_STACK_ERROR = 714,
    GPUCORE_CUDA_ERROR_LAUNCH_FAILED = 719,
    GPUCORE_CUDA_ERROR_UNKNOWN = 999,
    GPUCORE_NVRTC_ERROR_OUT_OF_MEMORY = 1,
    GPUCORE_CU_STREAM_NON_BLOCKING = 1,
    GPUCORE_CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    GPUCORE_CU_MEMHOSTALLOC_PORTABLE = 1,
    GPUCORE_CU_MEMHOSTALLOC_DEVICEMAP = 2,
    GPUCORE_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    GPUCORE_CU_MEMORYTYPE_UNIFIED = 4, /* hipMemcpyDefault */
    GPUCORE_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    GPUCORE_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    GPUCORE_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
};

typedef struct gpucore_CUDA_MEMCPY2D {
    size_t srcXInBytes, srcY;
    int srcMemoryType;
    const void *srcHost;
    uint64_t srcDevice;
    void *srcArray;
    size_t srcPitch, dstXInBytes, dstY;
    int dstMemoryType;
    void *dstHost;
    uint64_t dstDevice;
    void *dstArray;
    size_t dstPitch, WidthInBytes, Height;
} gpucore_CUDA_MEMCPY2D;

/* Each returns 0 or the driver's error. */
typedef struct gpucore_module_api {
    int (*initialise)(unsigned flags);
    int (*get_version)(int *version);
    int (*count_devices)(int *count);
    int (*get_name)(char *name, int capacity, int device);
    int (*get_memory)(size_t *bytes, int device);
    int (*get_attribute)(int *value, int attribute, int device);
    int (*count_memory)(size_t *free_bytes, size_t *all_bytes);
    int (*can_reach_peer)(int *answer, int device, int peer);

    int (*create_stream)(void **stream, unsigned flags);
    int (*finish_stream)(void *stream);
    int (*await_event)(void *stream, void *event, unsigned flags);
    int (*destroy_stream)(void *stream);
    int (*create_event)(void **event, unsigned flags);
    int (*record_event)(void *event, void *stream);
    int (*poll_event)(void *event);
    int (*finish_event)(void *event);
    int (*time_events)(float *milliseconds, void *start, void *end);
    int (*destroy_event)(void *event);

    int (*create_memory)(uint64_t *address, size_t size);
    int (*destroy_memory)(uint64_t address);
    int (*create_host_memory)(void **data, size_t size, unsigned flags);
    int (*locate_host_memory)(uint64_t *address, void *data, unsigned flags);
    int (*destroy_host_memory)(void *data);
    int (*upload)(uint64_t to, const void *from, size_t size, void *stream);
    int (*download)(void *to, uint64_t from, size_t size, void *stream);
    int (*copy)(uint64_t to, uint64_t from, size_t size, void *stream);
    int (*fill)(uint64_t to, unsigned word, size_t count, void *stream);

    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*get_function)(void **function, void *module, const char *name);
    int (*get_function_attribute)(int *value, int attribute, void *function);
    int (*launch)(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                  unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream, void **parameters,
                  void **extra);

    /* Old drivers lack these. */
    int (*get_pointer_attribute)(void *value, int attribute, uint64_t address);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*destroy_capture)(void *graph);
    int (*create_graph)(void **executable, void *graph, unsigned long long flags);
    int (*launch_graph)(void *executable, void *stream);
    int (*destroy_graph)(void *executable);

    /* NVIDIA only. */
    int (*reach_context)(void *context, unsigned flags);
    int (*get_context_device)(int *device);
    int (*get_stream_context)(void *stream, void **context);
    int (*retain_context)(void **context, int device);
    int (*release_context)(int device);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*set_function_attribute)(void *function, int attribute, int value);

    /* AMD only, where popping a context doesn't bring the thread's device back. */
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*get_properties)(void *properties, int device);
    int (*get_stream_device)(void *stream, int *device); /* new in ROCm 5.6 */
    int (*reach_device)(int device, unsigned flags);

    /* CUDA has the first three, and HIP the others. */
    int (*update_graph)(void *executable, void *graph, void **wrong_node, int *result);
    int (*copy_rows_described)(const gpucore_CUDA_MEMCPY2D *copy, void *stream);
    int (*find_error_text)(int error, const char **text);
    int (*copy_rows)(uint64_t to, size_t to_pitch, uint64_t from, size_t from_pitch, size_t width, size_t rows,
                     int direction, void *stream);
    const char *(*error_text)(int error);
    int (*clear_error)(void);
} gpucore_module_api;

typedef struct gpucore_rtc_api {
    int (*get_version)(int *major_version, int *minor_version);
    int (*create)(void **program, const char *source, const char *name, int header_count, const char *const *headers,
                  const char *const *header_names);
    int (*add_name)(void *program, const char *expression);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*get_log_size)(void *program, size_t *size);
    int (*get_log)(void *program, char *text);
    int (*get_code_size)(void *program, size_t *size);
    int (*get_code)(void *program, char *code);
    int (*get_symbol)(void *program, const char *expression, const char **symbol);
    int (*destroy)(void **program);

    /* NVRTC only. */
    int (*get_ptx_size)(void *program, size_t *size);
    int (*get_ptx)(void *program, char *ptx);
    int (*count_architectures)(int *count);
    int (*list_architectures)(int *architectures);
} gpucore_rtc_api;

/* A run-time compiler, set up for one architecture. */
typedef struct gpucore_rtc {
    gpucore_rtc_api api;
    char version[64]; /* "NVRTC 13.0" */
    gpucore_path file;
    char target_option[320];
    const char *tuning_option;   /* one more option, or NULL */
    gpucore_path include_option; /* where native kernels find the toolkit's headers; may be empty */
} gpucore_rtc;

typedef struct gpucore_module_driver {
    gpucore_module_api api;
    gpucore_library library;
    int version;
    size_t architecture_offset; /* AMD: of gcnArchName, in what get_properties fills */
    /* Fills what get_name and get_memory don't give. */
    gpucore_status (*describe)(const struct gpucore_module_driver *driver, gpucore_adapter *adapter);
    /* With no adapter, it only shows that there is a compiler. */
    gpucore_status (*find_compiler)(const struct gpucore_module_driver *driver, gpucore_adapter *adapter,
                                    gpucore_rtc *rtc);
} gpucore_module_driver;

typedef struct gpucore_module_device {
    const gpucore_module_api *api;
    const gpucore_adapter *adapter;
    void *context;
    int borrows_context;
    gpucore_rtc rtc;
} gpucore_module_device;

typedef struct gpucore_module_queue {
    const gpucore_module_device *device;
    void *stream;
    int is_borrowed;
} gpucore_module_queue;

/* ---- device.c ---- */

/* Fills all of the table but `survey`. */
GPUCORE_INTERNAL void gpucore_module_backend(gpucore_backend *backend);
/* Lists the devices of survey->driver, a gpucore_module_driver. `advice` is for a machine that has none. */
GPUCORE_INTERNAL gpucore_status gpucore_module_survey(gpucore_survey *survey, const char *advice);
GPUCORE_INTERNAL gpucore_status gpucore_module_check(const gpucore_module_api *api, int error, const char *doing);
/* For an error that is an answer. Otherwise the application's next hipGetLastError would report it. */
GPUCORE_INTERNAL void gpucore_module_forget_error(const gpucore_module_api *api);

/* Questions about one device. One that the driver doesn't know gives 0; the first other error is kept, to check once.
 */
typedef struct gpucore_module_query {
    const gpucore_module_api *api;
    int ordinal, error;
} gpucore_module_query;
GPUCORE_INTERNAL int gpucore_module_ask(gpucore_module_query *query, int attribute);
GPUCORE_INTERNAL void gpucore_module_locate(gpucore_module_query *query, gpucore_adapter *adapter, int domain_attribute,
                                            int bus_attribute, int device_attribute);

/* The device is current between these two, and afterwards the caller's is again. Leaving checks the error that the
 * calls between them gave, which should be skipped if entering set one. */
typedef struct gpucore_module_visit {
    int error, has_entered, previous_device;
} gpucore_module_visit;
GPUCORE_INTERNAL gpucore_module_visit gpucore_module_enter(const gpucore_module_device *device);
GPUCORE_INTERNAL gpucore_status gpucore_module_leave(const gpucore_module_device *device,
                                                     const gpucore_module_visit *visit, const char *doing);
/* After asking about the caller's handle, which is taken to be at fault unless memory or the device is. */
GPUCORE_INTERNAL gpucore_status gpucore_module_leave_examining(const gpucore_module_device *device,
                                                               const gpucore_module_visit *visit, const char *doing);
/* After destroying something, which can't fail: the last error may be one that the caller has yet to read. */
GPUCORE_INTERNAL void gpucore_module_leave_quietly(const gpucore_module_device *device,
                                                   const gpucore_module_visit *visit);

/* ---- work.c, memory.c, graph.c, kernel.c ---- */

GPUCORE_INTERNAL void gpucore_module_fill_work(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_module_fill_memory(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_module_fill_graphs(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_module_fill_kernels(gpucore_backend *backend);

/* ---- rtc.c ---- */

/* Appends the code to `image`. Unless `symbol` is NULL, appends the kernel's name in that code to it. */
GPUCORE_INTERNAL gpucore_status gpucore_rtc_compile(const gpucore_rtc *rtc, const gpucore_kernel_source *source,
                                                    gpucore_text *symbol, gpucore_text *image);
GPUCORE_INTERNAL gpucore_status gpucore_rtc_compile_text(const gpucore_rtc *rtc, const char *text, gpucore_text *image);
/* Sets include_option to the first folder, near the compiler's file or under the root, that holds this header. */
GPUCORE_INTERNAL void gpucore_rtc_find_headers(gpucore_rtc *rtc, const char *root, const char *header);

/* ---- signature.c ---- */

/* Appends C++ that compiles only if the kernel has the program's parameters. */
GPUCORE_INTERNAL void gpucore_rtc_append_signature_check(const gpucore_lang_program *program, gpucore_text *text);
/* Fails if the compiler's messages are about that. */
GPUCORE_INTERNAL gpucore_status gpucore_rtc_read_signature_check(const gpucore_lang_program *program,
                                                                 const char *messages);

/* ---- nvidia.c: for CUDA, and HIP on NVIDIA ---- */

GPUCORE_INTERNAL gpucore_status gpucore_nvidia_describe(const gpucore_module_driver *driver, gpucore_adapter *adapter);
/* Names the compiler, whose functions are bound, and aims it at the adapter (if not NULL), or says why it can't. */
GPUCORE_INTERNAL gpucore_status gpucore_nvidia_aim(const gpucore_module_driver *driver, gpucore_adapter *adapter,
                                                   gpucore_rtc *rtc);
GPUCORE_INTERNAL const char *gpucore_nvidia_toolkit(void);

#endif
