/* What a backend does for src/runtime: one table of functions.
 *
 * The runtime has checked every argument, asks for nothing of size 0, and uses a queue from one thread at a time.
 * It destroys memory, kernels and graphs only when no queued work uses them.
 * A function that fails sets the last error. GPUCORE_ERROR_DEVICE means that the device is lost for good.
 */
#ifndef GPUCORE_BACKENDS_BACKEND_H
#define GPUCORE_BACKENDS_BACKEND_H

#include "backends/traits.h"
#include "src/base/cache.h"

enum {
    GPUCORE_MAX_ADAPTERS = 64,
    GPUCORE_MAX_PARAMETERS = 256,
    GPUCORE_HIDDEN_POINTERS = 2,
    GPUCORE_MAX_ARGUMENT_BYTES = 4096
};
enum { GPUCORE_TOOLCHAIN_CAPACITY = 512 };

/* A device that could be opened. */
typedef struct gpucore_adapter {
    gpucore_device_info info; /* its strings point to the arrays below */
    gpucore_device_traits traits;
    int max_block[3];
    /* A driver for a CPU keeps the variables of several threads on one stack, and the process dies past its end. */
    size_t stack_bytes;    /* 0 for any other */
    int threads_per_stack; /* 0 for a whole block's */
    int copies_slowly;     /* a kernel copies faster than the driver does */
    char name[256], vendor[64], driver[320], pci_address[16];
    uint32_t driver_build; /* tells drivers apart where `driver` may not */
    /* Opening fills these two: all else that a compiled kernel depends on, and why none can be compiled, if so. */
    char toolchain[GPUCORE_TOOLCHAIN_CAPACITY], missing_compiler[512];
    void *handle; /* its cl_device_id or VkPhysicalDevice */
    int ordinal;  /* its number in CUDA or HIP */
} gpucore_adapter;

/* What one backend found. */
typedef struct gpucore_survey {
    const gpucore_native_device *borrowed; /* what is to be adopted, or NULL; valid until the device has opened */
    void *driver;
    gpucore_adapter adapters[GPUCORE_MAX_ADAPTERS];
    int count;
    char missing_compiler[512]; /* why the devices have none; empty if they have one */
} gpucore_survey;

/* What a device may use until it closes. */
typedef struct gpucore_host {
    gpucore_logger logger;
    gpucore_cache cache;
} gpucore_host;

typedef struct gpucore_memory {
    void *handle;
    uint64_t address; /* 0 where kernels take the handle instead */
    char *host;       /* where the host sees it, if it is the host's */
    size_t size;
    int is_borrowed;
    void *parent; /* where there are no addresses: the handle of the memory that this is part of, or NULL */
    size_t offset_in_parent;
} gpucore_memory;

/* Rows of bytes, in one memory and in another. The pitches mean nothing for one row, and are below 2^31. */
typedef struct gpucore_copy_end {
    const gpucore_memory *memory;
    size_t offset, pitch;
} gpucore_copy_end;
typedef struct gpucore_row_copy {
    gpucore_copy_end to, from;
    size_t width, rows;
} gpucore_row_copy;

/* It outlives the kernel that is made from it. A native kernel's text and symbol replace the program's. */
typedef struct gpucore_kernel_source {
    gpucore_lang_program program;
    size_t text_bytes;
    gpucore_language language;
    const char *file_name;
    const gpucore_header *headers; /* of a native kernel, or NULL; valid only while compiling */
    int is_template;
    int fixed_threads; /* as in gpucore_lang_request */
    size_t fixed_shared_bytes;
} gpucore_kernel_source;

/* After its own parameters, a kernel takes a pointer to its constants if it has any, and one to the word for its faults
 * if it has any. This gives their number, and their places in the argument block. */
static inline size_t gpucore_hidden_pointer_offsets(const gpucore_lang_program *program,
                                                    size_t offsets[GPUCORE_HIDDEN_POINTERS]) {
    size_t count = 0;
    if (program->constant_bytes) offsets[count++] = program->constant_pointer_offset;
    if (program->fault_count) offsets[count++] = program->fault_pointer_offset;
    return count;
}

/* For comparing a native kernel with its signature, which goes by each parameter's size and by whether it is a pointer,
 * an integer or a float. A 16-bit float is neither of the last two, since kernels often take its bits. */
#define GPUCORE_SIGNATURE_DIFFERS "its parameters differ from `signature`"
static inline int gpucore_parameter_is_integer(const gpucore_lang_parameter *parameter) {
    return parameter->kind == GPUCORE_LANG_PARAMETER_BOOL || parameter->kind == GPUCORE_LANG_PARAMETER_SIGNED ||
           parameter->kind == GPUCORE_LANG_PARAMETER_UNSIGNED;
}
static inline int gpucore_parameter_is_wide_float(const gpucore_lang_parameter *parameter) {
    return parameter->kind == GPUCORE_LANG_PARAMETER_FLOAT && parameter->size > 2;
}
static inline gpucore_status gpucore_fail_signature_at(const gpucore_lang_parameter *parameter) {
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, GPUCORE_SIGNATURE_DIFFERS ", at `%s` (%s)", parameter->name,
                        parameter->type_name);
}

typedef struct gpucore_loaded_kernel {
    void *handle;
    int max_threads;            /* 0 if the driver doesn't say */
    size_t static_shared_bytes; /* likewise */
} gpucore_loaded_kernel;

typedef struct gpucore_dispatch {
    uint32_t blocks[3], threads[3];
    size_t shared_bytes;
    unsigned char *arguments; /* the block of src/lang/lang.h; a pointer is its memory's address plus its offset */
    const gpucore_memory **memories; /* by parameter, then by hidden pointer; NULL where there is none */
    int uses_host_memory;
    uint64_t work; /* it takes about as long as so many threads of a plain kernel; 0 if that is not known */
} gpucore_dispatch;

typedef struct gpucore_backend {
    /* Loads the driver and lists its usable devices. With none, it fails and says what to install.
     * Either way, release_driver must follow if survey->driver was set. */
    gpucore_status (*survey)(gpucore_survey *survey);
    void (*release_driver)(void *driver);
    /* May correct the adapter, which outlives the device. */
    gpucore_status (*open_device)(const gpucore_survey *survey, gpucore_adapter *adapter, gpucore_host *host,
                                  void **device);
    void (*close_device)(void *device);
    void (*describe_device)(void *device, gpucore_native_device *native);
    int (*count_free_memory)(void *device, uint64_t *bytes); /* gives 0 if the driver doesn't say; may be NULL */
    /* Whether it can use the memory and the events of this device of the same backend, from now on. May be NULL. */
    int (*reach_peer)(void *device, void *other);

    gpucore_status (*create_queue)(void *device, void **queue);
    gpucore_status (*adopt_queue)(void *device, void *native, void **queue);
    void *(*lend_queue)(void *queue);
    gpucore_status (*flush_queue)(void *queue);
    gpucore_status (*finish_queue)(void *queue); /* any thread may call it at any moment */
    void (*destroy_queue)(void *queue);          /* after finish_queue */

    gpucore_status (*create_event)(void *device, void **event);
    gpucore_status (*record_event)(void *queue, void *event);
    gpucore_status (*mark_event)(void *queue, void *event);  /* takes no time; any thread may call it at any moment */
    gpucore_status (*await_event)(void *queue, void *event); /* the queue waits */
    gpucore_status (*poll_event)(void *device, void *event, int *is_done);
    gpucore_status (*finish_event)(void *device, void *event);                            /* the host waits */
    gpucore_status (*time_events)(void *device, void *start, void *end, double *seconds); /* both are finished */
    void (*destroy_event)(void *device, void *event);                                     /* queued work may use it */

    /* These find the memory's size and is_borrowed set, and the rest zero. */
    gpucore_status (*create_memory)(void *device, gpucore_memory *memory);
    gpucore_status (*create_host_memory)(void *device, gpucore_memory *memory);
    gpucore_status (*adopt_memory)(void *device, const gpucore_native_buffer *native, gpucore_memory *memory);
    void (*describe_memory)(const gpucore_memory *memory, gpucore_native_buffer *native);
    void (*destroy_memory)(void *device, const gpucore_memory *memory); /* borrowed memory may still be in use */

    /* These two are never given host memory. */
    gpucore_status (*upload)(void *queue, const gpucore_memory *to, size_t offset, const void *data, size_t size);
    gpucore_status (*download)(void *queue, const gpucore_memory *from, size_t offset, void *data, size_t size);
    gpucore_status (*copy)(void *queue, const gpucore_row_copy *copy);
    /* The offset and the size are multiples of 4. */
    gpucore_status (*fill)(void *queue, const gpucore_memory *to, size_t offset, size_t size, uint32_t word);

    /* All NULL where the runtime is to replay a graph command by command. Beginning makes the graph if it is NULL, and
     * gives a queue whose launches, copies and fills go into it. The end follows, if beginning succeeded.
     * A graph that fails to take new work, perhaps because it is in use, can only be destroyed. */
    gpucore_status (*begin_graph)(void *device, void **graph, void **queue);
    gpucore_status (*end_graph)(void *graph);
    gpucore_status (*replay_graph)(void *queue, void *graph);
    void (*destroy_graph)(void *graph);

    /* Compiling compares a native kernel with its signature. Unless `binary` is NULL, it may append to it what
     * load_kernel would take. */
    gpucore_status (*compile_kernel)(void *device, const gpucore_kernel_source *source, gpucore_text *binary,
                                     gpucore_loaded_kernel *kernel);
    gpucore_status (*load_kernel)(void *device, const gpucore_kernel_source *source, const gpucore_text *binary,
                                  gpucore_loaded_kernel *kernel);
    void (*destroy_kernel)(void *device, void *kernel);
    gpucore_status (*launch)(void *queue, void *kernel, const gpucore_dispatch *dispatch);
} gpucore_backend;

/* Backends are numbered in the order that AUTO tries them. */
enum { GPUCORE_BACKEND_COUNT = 4 };
GPUCORE_INTERNAL const char *gpucore_backend_name(int number);
/* Gives 0 if the backend was not compiled in. Tables are filled at run time so that an unused header costs nothing. */
GPUCORE_INTERNAL int gpucore_backend_fill(int number, gpucore_backend *backend);

/* The survey's next adapter, zeroed but for its strings' addresses, or NULL if the survey is full.
 * Increment the survey's count to keep it. */
GPUCORE_INTERNAL gpucore_adapter *gpucore_survey_next(gpucore_survey *survey);
GPUCORE_INTERNAL void gpucore_adapter_locate(gpucore_adapter *adapter, unsigned domain, unsigned bus, unsigned device,
                                             unsigned function);
GPUCORE_INTERNAL void gpucore_adapter_share_stack(gpucore_adapter *adapter, int threads_per_stack);

/* ---- compiler.c ---- */

/* Starts a cache key with the library's version and the kind of device. */
GPUCORE_INTERNAL void gpucore_adapter_start_key(const gpucore_adapter *adapter, const char *purpose, gpucore_text *key);
/* For a device that opened with a compiler, in case the cache is shipped later. */
GPUCORE_INTERNAL void gpucore_adapter_note_compiler(const gpucore_adapter *adapter, gpucore_cache *cache);
/* Leaves the adapter to the shipped cache, or fails with `problem` if that was not built for it. */
GPUCORE_INTERNAL gpucore_status gpucore_adapter_do_without_compiler(gpucore_adapter *adapter,
                                                                    const gpucore_cache *cache, const char *problem);
/* Keeps the last error as the reason. The survey goes on, and the check then fails unless a device can do without. */
GPUCORE_INTERNAL void gpucore_survey_miss_compiler(gpucore_survey *survey);
GPUCORE_INTERNAL gpucore_status gpucore_survey_check_compiler(gpucore_survey *survey, const gpucore_cache *cache);

/* ---- The backends ---- */

#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_CUDA
GPUCORE_INTERNAL void gpucore_cuda_backend(gpucore_backend *backend);
/* Appends the cubin for an architecture such as "sm_80", with no device or driver.
 * Fails with GPUCORE_ERROR_NO_DEVICE where NVRTC is missing. */
GPUCORE_INTERNAL gpucore_status gpucore_cuda_compile(const char *architecture, const char *text, gpucore_text *binary);
#endif
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_HIP
GPUCORE_INTERNAL void gpucore_hip_backend(gpucore_backend *backend);
/* Likewise, with AMD's hiprtc: the code object for an architecture such as "gfx942". */
GPUCORE_INTERNAL gpucore_status gpucore_hip_compile(const char *architecture, const char *text, gpucore_text *binary);
#endif
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_OPENCL
GPUCORE_INTERNAL void gpucore_opencl_backend(gpucore_backend *backend);
#endif
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_VULKAN
GPUCORE_INTERNAL void gpucore_vulkan_backend(gpucore_backend *backend);
#endif

#endif
