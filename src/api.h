/* The public interface. Its comments are the reference.
 *
 * Fill an options struct with designated initialisers (in C++, from `{}`): zero is always the default, and a NULL
 * options pointer means all defaults. Destroying NULL does nothing. A call that fails returns a status and leaves a
 * message in gpucore_last_error(). A device, its buffers and its kernels may be used from any number of threads;
 * a queue, an event, a graph or a device set, by one at a time. A handle that is used with another device than its own
 * is refused, unless the call says that it takes one. So is one that was destroyed, for as long as its device is open;
 * calls with no status treat it as NULL, so destroying it again does nothing.
 */
#ifndef GPUCORE_API_H
#define GPUCORE_API_H

#include <stddef.h>
#include <stdint.h>

#include "src/build.h"

#define GPUCORE_VERSION_MAJOR 1
#define GPUCORE_VERSION_MINOR 0
#define GPUCORE_VERSION_PATCH 0
#define GPUCORE_VERSION_STRING "1.0.0"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef enum gpucore_status {
    GPUCORE_OK = 0,
    GPUCORE_ERROR_INVALID,     /* the call is wrong; nothing was queued or changed */
    GPUCORE_ERROR_UNSUPPORTED, /* the call is right, but past this device's features or limits */
    GPUCORE_ERROR_NO_DEVICE,   /* no driver, run-time compiler or matching device */
    GPUCORE_ERROR_MEMORY,
    GPUCORE_ERROR_COMPILE,
    GPUCORE_ERROR_IO,
    GPUCORE_ERROR_DEVICE /* a kernel failed an assert, which a wait says once; or the device was lost, for good */
} gpucore_status;

/* What this thread's last failed call met, and what to do about it. Never NULL. */
GPUCORE_API const char *gpucore_last_error(void);

/* ---- Devices ---- */

typedef enum gpucore_device_kind {
    GPUCORE_DEVICE_DISCRETE = 1,
    GPUCORE_DEVICE_INTEGRATED,
    GPUCORE_DEVICE_CPU
} gpucore_device_kind;

/* Bits of gpucore_device_info.capabilities. */
typedef enum gpucore_capability {
    GPUCORE_CAPABILITY_F64 = 1 << 0,
    GPUCORE_CAPABILITY_F64_MATHS = 1 << 1, /* exp, sin and the like, in double */
    GPUCORE_CAPABILITY_ATOMICS_64 = 1 << 2,
    GPUCORE_CAPABILITY_PRINTF = 1 << 3,
    GPUCORE_CAPABILITY_MATRIX_F16 = 1 << 4, /* matrix units that GEMM and convolution use for f16 */
    GPUCORE_CAPABILITY_MATRIX_BF16 = 1 << 5
} gpucore_capability;

/* The library owns these, and may add fields at the end. A number that the driver doesn't give is 0. */
typedef struct gpucore_device_info {
    const char *name;
    const char *vendor;
    const char *backend; /* "cuda", "hip", "opencl" or "vulkan" */
    const char *driver;
    int index; /* among its backend's devices: "<backend>:#<index>" opens this one */
    gpucore_device_kind kind;
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    uint64_t cache_bytes;    /* the last-level cache */
    size_t max_shared_bytes; /* per block */
    int max_threads;         /* per block */
    int compute_units;       /* multiprocessors, compute units or cores */
    unsigned capabilities;
    const char *pci_address; /* "0000:3b:00.0", or empty */
} gpucore_device_info;

/* The devices of one backend or, with NULL, of all. A backend that has none is no failure:
 * gpucore_device_list_problem says why and what to install, and gives NULL for a backend that has some. */
typedef struct gpucore_device_list gpucore_device_list;
GPUCORE_API gpucore_status gpucore_device_list_create(const char *backend, gpucore_device_list **list);
GPUCORE_API size_t gpucore_device_list_count(const gpucore_device_list *list);
GPUCORE_API const gpucore_device_info *gpucore_device_list_get(const gpucore_device_list *list, size_t position);
GPUCORE_API const char *gpucore_device_list_problem(const gpucore_device_list *list, const char *backend);
GPUCORE_API void gpucore_device_list_destroy(gpucore_device_list *list);

/* The library never prints. It tells a callback of what it compiles, and of what it worked around.
 * The callback may run on any thread that uses the device, or on the tuner's, and must not call the library. */
typedef enum gpucore_log_level { GPUCORE_LOG_WARNING = 1, GPUCORE_LOG_INFO, GPUCORE_LOG_DEBUG } gpucore_log_level;
typedef void (*gpucore_log_callback)(void *context, gpucore_log_level level, const char *message);

/* `which` is a backend ("vulkan"), a part of a name ("4090"), an index ("#1"), or a backend and one of the others
 * ("vulkan:radeon", "cuda:#1"), in any letter case. An index on its own counts through the list of all devices.
 * NULL means $GPUCORE_DEVICE, else the fastest kind present: discrete, integrated, then CPU. */
typedef struct gpucore_device gpucore_device;
typedef struct gpucore_device_options {
    const char *which;
    const char *cache_dir;    /* NULL: $GPUCORE_CACHE_DIR, else the user's cache folder; "": none */
    const char *tuning_file;  /* NULL: $GPUCORE_TUNING_FILE, else one in the user's data folder; "": none */
    gpucore_log_callback log; /* NULL: silent, or stderr if $GPUCORE_LOG is "warning", "info" or "debug" */
    void *log_context;
    /* A cache that was built ahead, and is only read. With it, a device opens though its run-time compiler is missing
     * (docs/cache.md). NULL: $GPUCORE_SHIPPED_CACHE_DIR, which is also what lists of devices go by; "": none. */
    const char *shipped_cache_dir;
} gpucore_device_options;
GPUCORE_API gpucore_status gpucore_device_open(const gpucore_device_options *options, gpucore_device **device);
GPUCORE_API const gpucore_device_info *gpucore_device_describe(const gpucore_device *device);
GPUCORE_API gpucore_status gpucore_device_wait(gpucore_device *device); /* for all of its queues */
GPUCORE_API void gpucore_device_close(gpucore_device *device);          /* waits, then frees all that the device owns */

/* ---- Queues and events ---- */

/* Queues run their work in order and apart from the host. A backend may hold work back to batch it,
 * until a flush, an event or a wait. A kernel's fault, such as a failed assert, comes from the next wait or read
 * (docs/faults.md). */
typedef struct gpucore_queue gpucore_queue;
GPUCORE_API gpucore_status gpucore_queue_create(gpucore_device *device, gpucore_queue **queue);
GPUCORE_API gpucore_status gpucore_queue_flush(gpucore_queue *queue);
GPUCORE_API gpucore_status gpucore_queue_wait(gpucore_queue *queue);
/* Operations keep scratch memory with their queue: up to 64 MiB by default, and never more than 1 GiB.
 * With less, even none, they all still work, but some more slowly. */
GPUCORE_API gpucore_status gpucore_queue_limit_scratch(gpucore_queue *queue, size_t bytes);
GPUCORE_API void gpucore_queue_destroy(gpucore_queue *queue);

/* An event marks a point in a queue, and takes the device's time when the queue gets there. Recording it again
 * moves the mark. The host or another queue may wait for it; until it is recorded, it counts as done. */
typedef struct gpucore_event gpucore_event;
GPUCORE_API gpucore_status gpucore_event_create(gpucore_device *device, gpucore_event **event);
GPUCORE_API gpucore_status gpucore_event_record(gpucore_queue *queue, gpucore_event *event);
/* Records it without taking the time, which is the better way to order queues: it never holds up the others. */
GPUCORE_API gpucore_status gpucore_event_mark(gpucore_queue *queue, gpucore_event *event);
GPUCORE_API gpucore_status gpucore_event_poll(gpucore_event *event, int *is_done);
GPUCORE_API gpucore_status gpucore_event_wait(gpucore_event *event);
/* The event may be another device's. Unless the two are peers (docs/devices.md), this call then waits for it. */
GPUCORE_API gpucore_status gpucore_queue_wait_event(gpucore_queue *queue, gpucore_event *event);
/* Waits for both events. */
GPUCORE_API gpucore_status gpucore_event_elapsed(gpucore_event *start, gpucore_event *end, double *seconds);
GPUCORE_API void gpucore_event_destroy(gpucore_event *event);

/* ---- Buffers ---- */

/* Buffers start 256-byte aligned (128 on OpenCL), with undefined contents; size 0 is allowed. Offsets and sizes are
 * bytes, of any alignment. After gpucore_write the caller may reuse `data` at once; after gpucore_read it is filled.
 * Destroying a buffer or kernel that queued or recorded work uses is safe. Destroyed buffers go to a pool, so making
 * them in a loop is cheap. */
typedef struct gpucore_buffer gpucore_buffer;
GPUCORE_API gpucore_status gpucore_buffer_create(gpucore_device *device, size_t size, gpucore_buffer **buffer);
GPUCORE_API size_t gpucore_buffer_size(const gpucore_buffer *buffer);
GPUCORE_API void gpucore_buffer_destroy(gpucore_buffer *buffer);
GPUCORE_API gpucore_status gpucore_write(gpucore_queue *queue, gpucore_buffer *to, size_t offset, const void *data,
                                         size_t size);
GPUCORE_API gpucore_status gpucore_read(gpucore_queue *queue, gpucore_buffer *from, size_t offset, void *data,
                                        size_t size);
/* Two ranges that overlap are refused. */
GPUCORE_API gpucore_status gpucore_copy(gpucore_queue *queue, gpucore_buffer *to, size_t to_offset,
                                        gpucore_buffer *from, size_t from_offset, size_t size);
/* Repeats a pattern of 1, 2, 4, 8 or 16 bytes over `size` bytes, a multiple of the pattern's size. */
GPUCORE_API gpucore_status gpucore_fill(gpucore_queue *queue, gpucore_buffer *to, size_t offset, size_t size,
                                        const void *pattern, size_t pattern_size);

/* A host buffer is the host's memory, pinned so that transfers run at full speed and beside kernels, and mapped so that
 * it may be used as any other buffer. The host must leave alone the bytes that queued work uses. */
GPUCORE_API gpucore_status gpucore_buffer_create_host(gpucore_device *device, size_t size, gpucore_buffer **buffer);
GPUCORE_API void *gpucore_buffer_data(const gpucore_buffer *buffer); /* NULL unless it is a host buffer */

/* The queue reads or fills `data` when it gets there. These return at once if `data` lies in a host buffer of the
 * queue's device. With any other memory they are gpucore_write and gpucore_read. */
GPUCORE_API gpucore_status gpucore_write_async(gpucore_queue *queue, gpucore_buffer *to, size_t offset,
                                               const void *data, size_t size);
GPUCORE_API gpucore_status gpucore_read_async(gpucore_queue *queue, gpucore_buffer *from, size_t offset, void *data,
                                              size_t size);

/* Between any two devices, in the order of both queues. Unless they are peers, it waits for `from_queue`. */
GPUCORE_API gpucore_status gpucore_copy_between(gpucore_queue *to_queue, gpucore_buffer *to, size_t to_offset,
                                                gpucore_queue *from_queue, gpucore_buffer *from, size_t from_offset,
                                                size_t size);

typedef struct gpucore_memory_usage {
    uint64_t free_bytes;   /* that no program has taken; the pool's are not among them */
    int is_estimate;       /* the driver doesn't say what is free, so other programs were not counted */
    uint64_t used_bytes;   /* by the device's buffers, the operations' scratch memory included */
    uint64_t host_bytes;   /* by its host buffers */
    uint64_t pooled_bytes; /* of both kinds, kept for later buffers */
} gpucore_memory_usage;
GPUCORE_API gpucore_status gpucore_device_memory(gpucore_device *device, gpucore_memory_usage *usage);
/* Waits, and gives the pool's memory back to the driver. That happens by itself when a buffer doesn't fit. */
GPUCORE_API gpucore_status gpucore_device_trim(gpucore_device *device);

/* ---- Graphs ---- */

/* Between begin and end, a queue's launches, operations, copies, fills and replays are checked, compiled and recorded
 * instead of run. Whatever waits or involves an event is refused: so are gpucore_write and gpucore_read, and their
 * async forms on memory that is no host buffer. Arguments are recorded by value, and buffers by reference.
 * A graph keeps alive what it uses. Recording it again replaces its work, from gpucore_graph_end on.
 * Any queue of the device may replay it. If its operations need scratch memory, a replay waits for the queue that
 * had the last one. */
typedef struct gpucore_graph gpucore_graph;
GPUCORE_API gpucore_status gpucore_graph_create(gpucore_device *device, gpucore_graph **graph);
GPUCORE_API gpucore_status gpucore_graph_begin(gpucore_queue *queue, gpucore_graph *graph);
GPUCORE_API gpucore_status gpucore_graph_end(gpucore_queue *queue);
GPUCORE_API gpucore_status gpucore_graph_replay(gpucore_queue *queue, gpucore_graph *graph);
GPUCORE_API void gpucore_graph_destroy(gpucore_graph *graph);

/* ---- Kernels ---- */

/* A file that a kernel's source may #include. */
typedef struct gpucore_header {
    const char *name;
    const char *source;
} gpucore_header;

/* A native kernel is in one backend's own language, and is refused if its parameters differ from its `signature`.
 * docs/backends.md says how each receives its arguments. */
typedef enum gpucore_language {
    GPUCORE_LANGUAGE_PORTABLE = 0, /* the subset of CUDA C that runs on every backend (docs/kernel-language.md) */
    GPUCORE_LANGUAGE_CUDA,         /* all of CUDA C++ or, under HIP, of HIP C++ */
    GPUCORE_LANGUAGE_OPENCL,
    GPUCORE_LANGUAGE_GLSL,
    GPUCORE_LANGUAGE_SPIRV
} gpucore_language;

/* Every launch's arguments are checked against the kernel's signature. */
typedef struct gpucore_kernel gpucore_kernel;
typedef struct gpucore_kernel_options {
    const char *file_name;         /* for messages, and for finding the headers beside it */
    const char *const *defines;    /* "NAME" or "NAME=VALUE", ended by NULL */
    const gpucore_header *headers; /* ended by a NULL name */
    gpucore_language language;
    /* A native kernel's parameters, in the portable subset, after any structs that they need:
     * "float *x, int n", or "struct Range { int from, to; }; float *x, Range range". */
    const char *signature;
    size_t source_bytes; /* for SPIR-V, which is no string */
    /* As with -I, for what `headers` lacks; ended by NULL. With none, no file is read. */
    const char *const *include_folders;
} gpucore_kernel_options;
GPUCORE_API gpucore_status gpucore_kernel_create(gpucore_device *device, const char *source, const char *entry,
                                                 const gpucore_kernel_options *options, gpucore_kernel **kernel);
GPUCORE_API void gpucore_kernel_destroy(gpucore_kernel *kernel);

typedef enum gpucore_parameter_kind {
    GPUCORE_PARAMETER_BUFFER = 1,
    GPUCORE_PARAMETER_INT, /* or bool */
    GPUCORE_PARAMETER_FLOAT,
    GPUCORE_PARAMETER_STRUCT /* or a vector */
} gpucore_parameter_kind;

/* The kernel owns these, and the library may add fields at their ends. */
typedef struct gpucore_parameter_info {
    const char *name;
    const char *type;            /* as in C: "const float *" */
    gpucore_parameter_kind kind; /* which gpucore_arg_ function makes its argument */
    size_t size;
} gpucore_parameter_info;
typedef struct gpucore_kernel_info {
    const char *entry;
    size_t parameter_count;
    size_t static_shared_bytes;
    size_t max_dynamic_shared_bytes; /* the most that gpucore_grid.shared_bytes may be */
    int max_threads;                 /* per block */
} gpucore_kernel_info;
GPUCORE_API const gpucore_kernel_info *gpucore_kernel_describe(const gpucore_kernel *kernel);
/* NULL past the last one. */
GPUCORE_API const gpucore_parameter_info *gpucore_kernel_parameter(const gpucore_kernel *kernel, size_t position);

/* Writes to a portable kernel's __constant__ variable, in the queue's order, as gpucore_write does to a buffer.
 * Each kernel has its own copy of the variable. */
GPUCORE_API gpucore_status gpucore_write_constant(gpucore_queue *queue, gpucore_kernel *kernel, const char *name,
                                                  size_t offset, const void *data, size_t size);

typedef struct gpucore_arg {
    uint64_t opaque[3];
} gpucore_arg;
GPUCORE_API gpucore_arg gpucore_arg_buffer(gpucore_buffer *buffer, size_t offset); /* NULL passes a null pointer */
GPUCORE_API gpucore_arg gpucore_arg_int(int64_t value);   /* for any integer parameter that can hold the value */
GPUCORE_API gpucore_arg gpucore_arg_uint(uint64_t value); /* likewise */
GPUCORE_API gpucore_arg gpucore_arg_float(double value);  /* for any floating-point parameter */
/* For a struct or vector parameter of exactly this size. gpucore_launch reads `data`, and keeps no pointer to it. */
GPUCORE_API gpucore_arg gpucore_arg_struct(const void *data, size_t size);

/* As in CUDA, a grid has at most 2^31 - 1 blocks in x, and 65535 in y and z. */
typedef struct gpucore_grid {
    int64_t blocks[3];   /* a zero in y or z means 1; a zero in x means no work */
    int threads[3];      /* a zero in y or z means 1 */
    size_t shared_bytes; /* for extern __shared__ */
} gpucore_grid;
GPUCORE_API gpucore_grid gpucore_grid_for(int64_t items, int threads); /* enough blocks to cover the items */
GPUCORE_API gpucore_status gpucore_launch(gpucore_queue *queue, gpucore_kernel *kernel, const gpucore_grid *grid,
                                          const gpucore_arg *args, size_t count);

/* ---- Tensors ---- */

typedef enum gpucore_type {
    GPUCORE_F32 = 1,
    GPUCORE_F16,
    GPUCORE_BF16,
    GPUCORE_F64,
    GPUCORE_I8,
    GPUCORE_U8,
    GPUCORE_I32,
    GPUCORE_I64,
    /* GGUF's blocks, byte for byte. They run along the axis of stride 1; strides count elements. */
    GPUCORE_Q8_0, /* blocks of 32 */
    GPUCORE_Q4_0,
    GPUCORE_Q4_K, /* blocks of 256, which can only be read */
    GPUCORE_Q6_K
} gpucore_type;

/* A tensor is a view of a buffer, passed by value. Strides alone express transposes, leading dimensions,
 * column-major storage, NHWC, batches and (with 0) broadcasts. A negative axis counts from the end.
 * The struct may gain fields at its end, with zero as their default. */
#define GPUCORE_MAX_RANK 6
typedef struct gpucore_tensor {
    gpucore_buffer *buffer;
    size_t offset; /* bytes, a multiple of the element's size, or of 2 for a quantised type */
    gpucore_type type;
    int rank;
    int64_t shape[GPUCORE_MAX_RANK];
    int64_t strides[GPUCORE_MAX_RANK]; /* elements, not negative */
    const char *error;                 /* NULL, or why the view is wrong */
    void *host;                        /* in place of a buffer, for gpucore_gemm_split: the host's plain memory */
} gpucore_tensor;

/* The bytes that `count` neighbouring elements take; 0 if the type is unknown, or they aren't whole blocks. */
GPUCORE_API size_t gpucore_type_bytes(gpucore_type type, int64_t count);

/* These can't fail: a wrong argument gives a tensor that the next operation refuses, with the reason.
 * The first three are row-major. */
GPUCORE_API gpucore_tensor gpucore_view(gpucore_buffer *buffer, gpucore_type type, int rank, const int64_t *shape);
GPUCORE_API gpucore_tensor gpucore_matrix(gpucore_buffer *buffer, gpucore_type type, int64_t rows, int64_t columns);
GPUCORE_API gpucore_tensor gpucore_host_matrix(void *data, gpucore_type type, int64_t rows, int64_t columns);
GPUCORE_API gpucore_tensor gpucore_transpose(gpucore_tensor tensor, int axis_a, int axis_b);
GPUCORE_API gpucore_tensor gpucore_slice(gpucore_tensor tensor, int axis, int64_t start, int64_t count);
/* Axis i of the result is axis axes[i] of the tensor: {0, 3, 1, 2} shows NHWC storage as [n, c, h, w]. */
GPUCORE_API gpucore_tensor gpucore_permute(gpucore_tensor tensor, const int *axes);
/* The same elements in the same row-major order, where strides can express that. One extent may be -1: the rest. */
GPUCORE_API gpucore_tensor gpucore_reshape(gpucore_tensor tensor, int rank, const int64_t *shape);

/* ---- Operations ----
 *
 * docs/operations.md gives the rules for types, NaN, empty tensors and aliasing, which are the same on every backend.
 */

/* What GEMM and convolution do to each result, at the precision of the sum, before they round and store it:
 * activation(result + bias + residual). GELU is the erf form. */
typedef enum gpucore_activation {
    GPUCORE_ACTIVATION_NONE = 0,
    GPUCORE_ACTIVATION_RELU,
    GPUCORE_ACTIVATION_GELU,
    GPUCORE_ACTIVATION_SILU
} gpucore_activation;
typedef struct gpucore_epilogue {
    gpucore_tensor bias;     /* rank 1: a value per column or output channel. Absent while all zero */
    gpucore_tensor residual; /* broadcast to the output. Likewise */
    gpucore_activation activation;
} gpucore_epilogue;

/* c[..., m, n] = alpha * a[..., m, k] b[..., k, n] + beta * c. Leading axes broadcast as in NumPy. */
typedef struct gpucore_gemm_options {
    gpucore_epilogue epilogue;
    const char *config; /* NULL: the library chooses. Else an engine, parameters or both: docs/engines.md */
    int allow_tf32;     /* F32 operands may be rounded to 11 bits, where matrix units are faster for it */
} gpucore_gemm_options;
GPUCORE_API gpucore_status gpucore_gemm(gpucore_queue *queue, gpucore_tensor c, gpucore_tensor a, gpucore_tensor b,
                                        double alpha, double beta, const gpucore_gemm_options *options);

/* y[n, k, ...] = x[n, c, ...] cross-correlated with w[k, c / groups, ...], over 1 to 3 spatial axes.
 * y's extents must be those that floor division gives. The arrays follow the spatial axes in order.
 * A zero stride, dilation or group count means 1. */
typedef struct gpucore_conv_options {
    int stride[3], dilation[3], pad_before[3], pad_after[3];
    int groups;
    gpucore_epilogue epilogue;
    const char *config; /* these two as in gpucore_gemm_options */
    int allow_tf32;
} gpucore_conv_options;
GPUCORE_API gpucore_status gpucore_conv(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_tensor w,
                                        const gpucore_conv_options *options);

/* The gradients of that convolution, with its shapes and its options. The epilogue applies to the gradient, so a
 * residual that is the output itself accumulates; a bias follows dx's channels, or dw's filters.
 * The data gradient is also the transposed convolution of dy, with w as PyTorch's ConvTranspose stores it. */
GPUCORE_API gpucore_status gpucore_conv_data_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                      gpucore_tensor w, const gpucore_conv_options *options);
GPUCORE_API gpucore_status gpucore_conv_weight_gradient(gpucore_queue *queue, gpucore_tensor dw, gpucore_tensor x,
                                                        gpucore_tensor dy, const gpucore_conv_options *options);

/* y has x's rank; the axes reduced are those where y's extent is 1. The arg forms write I32 or I64:
 * the row-major position within the reduced axes. */
typedef enum gpucore_reduction {
    GPUCORE_REDUCE_SUM = 1,
    GPUCORE_REDUCE_MEAN,
    GPUCORE_REDUCE_PRODUCT,
    GPUCORE_REDUCE_MIN,
    GPUCORE_REDUCE_MAX,
    GPUCORE_REDUCE_ARGMIN,
    GPUCORE_REDUCE_ARGMAX,
    GPUCORE_REDUCE_L1,
    GPUCORE_REDUCE_L2,
    GPUCORE_REDUCE_SUM_SQUARES,
    GPUCORE_REDUCE_LOG_SUM_EXP
} gpucore_reduction;
typedef struct gpucore_reduce_options gpucore_reduce_options;
GPUCORE_API gpucore_status gpucore_reduce(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                          gpucore_reduction how, const gpucore_reduce_options *options);

/* y[n, c, ...] is the MAX, MIN, MEAN or SUM of each window of x[n, c, ...], over 1 to 3 spatial axes.
 * The padding holds no elements. y's extents and the arrays are as in gpucore_conv, but that a zero stride means the
 * window's extent. */
typedef struct gpucore_pool_options {
    int window[3], stride[3], dilation[3], pad_before[3], pad_after[3];
    int count_padding; /* MEAN counts the padding too, as PyTorch does by default */
    int ceil_mode;     /* as in PyTorch: a last window may overhang the padding, and the overhang is never counted */
} gpucore_pool_options;
GPUCORE_API gpucore_status gpucore_pool(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_reduction how,
                                        const gpucore_pool_options *options);

/* y = exp(scale * x), over its sum along an axis. Masked elements are left out whatever they hold, and give 0. */
typedef struct gpucore_softmax_options {
    double scale; /* positive; 0 means 1 */
    /* I32 or I64, broadcast to x's shape with 1 for the axis: only so many at the start of a row count.
     * The device reads it when the call runs. Absent while all zero */
    gpucore_tensor length;
    /* The axis before `axis` holds queries. The last sees the whole length, and each other one element fewer than the
     * next, as with a cache of earlier keys. */
    int causal;
} gpucore_softmax_options;
GPUCORE_API gpucore_status gpucore_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                           const gpucore_softmax_options *options);
/* Its logarithm, without underflow. Masked elements give -inf. */
GPUCORE_API gpucore_status gpucore_log_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                               const gpucore_softmax_options *options);

typedef struct gpucore_norm_options {
    double epsilon;              /* positive; 0 means 1e-5 */
    gpucore_tensor weight, bias; /* rank 1: a value for each place on the axis. Absent while all zero */
} gpucore_norm_options;
/* y = x / sqrt(mean(x^2) + epsilon) * weight + bias, along an axis. */
GPUCORE_API gpucore_status gpucore_rms_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                            const gpucore_norm_options *options);
/* The same, after subtracting each row's mean from it. */
GPUCORE_API gpucore_status gpucore_layer_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                              const gpucore_norm_options *options);

/* y = x, element by element: changes layout and type, and broadcasts. It rounds to nearest even;
 * into an integer type it saturates, and NaN becomes 0. */
typedef struct gpucore_convert_options gpucore_convert_options;
GPUCORE_API gpucore_status gpucore_convert(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                           const gpucore_convert_options *options);

/* How the last operation on a queue ran. Both strings are empty before the first, and after one with nothing to do. */
typedef struct gpucore_plan {
    char engine[16];  /* "fma", "mma", "wgmma", ...; for the other operations, their template's name */
    char config[160]; /* the engine, then any parameters: "wgmma rows=128 ...", "reduce threads=0 ..." */
} gpucore_plan;
GPUCORE_API gpucore_plan gpucore_queue_last_plan(gpucore_queue *queue);

/* ---- Several devices (docs/devices.md) ---- */

/* Devices of any backends, which must outlive the set. It has queues and memory of its own on each. */
typedef struct gpucore_device_set gpucore_device_set;
typedef struct gpucore_device_set_options {
    uint64_t memory_bytes; /* the most that it takes of each device; 0 means half of what is free */
    const double *speeds;  /* relative, one for each device; NULL: they are measured, at a type's first use */
} gpucore_device_set_options;
GPUCORE_API gpucore_status gpucore_device_set_create(gpucore_device *const *devices, size_t count,
                                                     const gpucore_device_set_options *options,
                                                     gpucore_device_set **set);
GPUCORE_API void gpucore_device_set_destroy(gpucore_device_set *set);

/* c[m, n] = alpha * a[m, k] b[k, n] + beta * c, shared among the devices by their speed, and streamed through each in
 * tiles. A matrix needs an axis of stride 1, and may be of any size and lie anywhere: in a buffer of any device, or in
 * the host's memory. It waits for the devices that hold the matrices, and returns when c is complete. */
typedef struct gpucore_gemm_split_options {
    int allow_tf32;
} gpucore_gemm_split_options;
GPUCORE_API gpucore_status gpucore_gemm_split(gpucore_device_set *set, gpucore_tensor c, gpucore_tensor a,
                                              gpucore_tensor b, double alpha, double beta,
                                              const gpucore_gemm_split_options *options);

/* A device's part in the set's last call. The set owns these, and the library may add fields at the end. */
typedef struct gpucore_share {
    int64_t rows, columns;                       /* of c */
    int64_t tile_rows, tile_columns, tile_depth; /* of each product that it ran */
    uint64_t received_bytes, sent_bytes;
} gpucore_share;
/* NULL past the last device. */
GPUCORE_API const gpucore_share *gpucore_device_set_share(const gpucore_device_set *set, size_t position);

/* ---- Native handles (docs/interop.md) ----
 *
 * What is adopted is borrowed: the library never frees it, and it must outlive the work that uses it.
 * What is handed out stays the library's.
 */

/* A field that the backend doesn't use is zero. */
typedef struct gpucore_native_device {
    const char *backend;
    int ordinal;   /* CUDA, HIP: the device's number */
    void *context; /* a CUcontext, where NULL means the primary one; a cl_context */
    void *device;  /* a cl_device_id; a VkDevice */

    /* Vulkan */
    void *instance, *physical_device, *queue;
    uint32_t queue_family;
    uint32_t api_version;    /* the instance's; 0 means 1.2 */
    const void *create_info; /* the VkDeviceCreateInfo, which says what is enabled. It is read only while adopting */
    /* Around each vkQueueSubmit to `queue`. To adopt, they may be NULL if no other thread submits to it. */
    void (*lock_queue)(void *lock_context);
    void (*unlock_queue)(void *lock_context);
    void *lock_context;
} gpucore_native_device;
/* The options' `which` is not used. */
GPUCORE_API gpucore_status gpucore_device_adopt(const gpucore_native_device *native,
                                                const gpucore_device_options *options, gpucore_device **device);
GPUCORE_API gpucore_native_device gpucore_device_native(const gpucore_device *device);

/* A CUstream or hipStream_t, where NULL is the default one; an in-order cl_command_queue; the device's VkQueue.
 * Flush the queue before giving the native one work of your own. */
GPUCORE_API gpucore_status gpucore_queue_adopt(gpucore_device *device, void *native, gpucore_queue **queue);
GPUCORE_API void *gpucore_queue_native(gpucore_queue *queue);

typedef struct gpucore_native_buffer {
    uint64_t address; /* CUDA, HIP: the device pointer. Vulkan gives it, and doesn't need it to adopt */
    void *handle;     /* a cl_mem; a VkBuffer */
    uint64_t offset;  /* Vulkan: bytes into the VkBuffer */
} gpucore_native_buffer;
/* It must start on a multiple of 16 bytes. */
GPUCORE_API gpucore_status gpucore_buffer_adopt(gpucore_device *device, const gpucore_native_buffer *native,
                                                size_t size, gpucore_buffer **buffer);
GPUCORE_API gpucore_native_buffer gpucore_buffer_native(const gpucore_buffer *buffer);

/* Takes a DLTensor. Its memory is adopted as tensor->buffer, which is yours to destroy. */
GPUCORE_API gpucore_status gpucore_tensor_from_dlpack(gpucore_device *device, const void *dl_tensor,
                                                      gpucore_tensor *tensor);
/* Gives a DLManagedTensor, which keeps the buffer alive until its deleter is called or the device closes. */
GPUCORE_API gpucore_status gpucore_tensor_to_dlpack(gpucore_tensor tensor, void **dl_managed_tensor);

/* ---- Time and energy (docs/tuning.md) ---- */

/* A meter either counts energy or shows the power. It covers the whole card or processor, whatever runs there. */
typedef struct gpucore_meter_reading {
    const char *meter; /* "NVML", "hwmon" or "powercap" */
    int counts_energy;
    double joules; /* if so: since the device's first reading */
    double watts;  /* if not */
} gpucore_meter_reading;
/* Fails as unsupported, with the reason, if the device has no meter that this user may read. */
GPUCORE_API gpucore_status gpucore_meter_read(gpucore_device *device, gpucore_meter_reading *reading);

/* Of doing some work once. Joules and watts are 0 where they are unavailable. */
typedef struct gpucore_cost {
    double seconds, joules, watts;
} gpucore_cost;

/* Queues some work. */
typedef gpucore_status (*gpucore_work)(void *context, gpucore_queue *queue);

/* Repeats the work: a few times for its time, then for long enough to read the meter, if there is one. */
typedef struct gpucore_measure_options {
    double meter_seconds; /* 0 means 0.5 */
    int skip_energy;
} gpucore_measure_options;
GPUCORE_API gpucore_status gpucore_measure(gpucore_queue *queue, gpucore_work work, void *context,
                                           const gpucore_measure_options *options, gpucore_cost *cost);

/* What the model expects of the operations that `work` calls. They are checked, but not run; its other calls are.
 * Unless gpucore_calibrate has done so, the first prediction on a device times some probes, which takes some seconds
 * and is kept with the kernel cache. */
GPUCORE_API gpucore_status gpucore_predict(gpucore_queue *queue, gpucore_work work, void *context, gpucore_cost *cost);
/* Likewise, of a gpucore_write and a gpucore_read of these sizes, either of which may be 0. */
GPUCORE_API gpucore_status gpucore_predict_transfers(gpucore_queue *queue, size_t written_bytes, size_t read_bytes,
                                                     gpucore_cost *cost);

/* ---- Calibration (docs/profiles.md) ---- */

typedef struct gpucore_calibrate_options {
    double budget_seconds;                              /* compiling included; 0 means 100 */
    void (*progress)(void *context, double share_done); /* must not call the library */
    void *progress_context;
} gpucore_calibrate_options;

typedef struct gpucore_calibration {
    size_t timing_count;                /* that the profile was fitted to */
    double shipped_error, fitted_error; /* of the model, as a mean share of those timings */
    double speed_up;                    /* of its choices over the shipped profile's, on probes that were held out */
    int is_adopted;                     /* it won on those; if not, the better of the earlier and the shipped stays */
    char profile[4096];                 /* as a file of src/config/profiles has it */
} gpucore_calibration;

/* Fits the profile by which the device's GEMMs and convolutions get their configs, and keeps it in the tuning file.
 * Leave the device otherwise idle. `result` may be NULL. */
GPUCORE_API gpucore_status gpucore_calibrate(gpucore_device *device, const gpucore_calibrate_options *options,
                                             gpucore_calibration *result);

/* ---- Tuning (docs/tuning.md) ---- */

/* The kernel gets each parameter as a macro. Its first value is the default. */
typedef struct gpucore_tunable_parameter {
    const char *name;
    const int *values;
    size_t count;
} gpucore_tunable_parameter;

/* What to tune: the library's operations, or a kernel of your own. `values` has one for each parameter. */
typedef struct gpucore_tunable {
    void *context;

    /* Each GEMM, convolution, reduction, softmax and norm that this calls is tuned, on the tuner's own data. It is
     * called once, and its operations are not run. A `config` in their options narrows the search. */
    gpucore_work operations;

    const char *source, *entry;
    const gpucore_kernel_options *kernel_options;
    const char *problem; /* tells its uses apart in the tuning file, as "1920x1080" would; may be NULL */
    const gpucore_tunable_parameter *parameters;
    size_t parameter_count;
    int (*allows)(void *context, const int *values); /* NULL: any */
    gpucore_status (*launch)(void *context, gpucore_queue *queue, gpucore_kernel *kernel, const int *values);
    /* Prepares the data, launches, and says whether the output is right. */
    int (*check)(void *context, gpucore_queue *queue, gpucore_kernel *kernel, const int *values);
} gpucore_tunable;

/* With no meter, tuning is by time whatever the objective. */
typedef enum gpucore_objective {
    GPUCORE_OBJECTIVE_TIME = 0,
    GPUCORE_OBJECTIVE_ENERGY, /* time with energy */
    GPUCORE_OBJECTIVE_POWER   /* time with power */
} gpucore_objective;
typedef enum gpucore_search {
    GPUCORE_SEARCH_NSGA2 = 0,
    GPUCORE_SEARCH_RANDOM,
    GPUCORE_SEARCH_EXHAUSTIVE
} gpucore_search;

typedef struct gpucore_tune_options {
    gpucore_objective objective;
    gpucore_search search;
    double budget_seconds; /* for all the problems together; 0 means 30 */
    size_t max_trials;     /* new ones, for each problem; 0: as many as the budget allows */
    uint64_t seed;
    double meter_seconds; /* for one trial; 0 means 0.2. A finalist gets at least 0.5 */
    void (*progress)(void *context, double share_done);
    void *progress_context;
} gpucore_tune_options;

/* Searches, and saves each result in the tuning file as it comes. A search that was cut short resumes from there.
 * Later operations on the device use what it found, for those sizes and the sizes near them. `tuning` may be NULL. */
typedef struct gpucore_tuning gpucore_tuning;
GPUCORE_API gpucore_status gpucore_tune(gpucore_queue *queue, const gpucore_tunable *tunable,
                                        const gpucore_tune_options *options, gpucore_tuning **tuning);
GPUCORE_API void gpucore_tuning_destroy(gpucore_tuning *tuning);

typedef enum gpucore_trial_outcome {
    GPUCORE_TRIAL_MEASURED = 1,
    GPUCORE_TRIAL_NOT_BUILT,
    GPUCORE_TRIAL_NOT_LAUNCHED,
    GPUCORE_TRIAL_WRONG
} gpucore_trial_outcome;

/* The tuning owns these, and the library may add fields at their ends. */
typedef struct gpucore_trial {
    const char *config; /* as in gpucore_plan, or "NAME=VALUE ..." */
    gpucore_trial_outcome outcome;
    gpucore_cost cost;
    int is_finalist; /* it was measured again, in turns with the default */
    int is_on_front; /* no finalist is better in one objective and as good in the other */
} gpucore_trial;
typedef struct gpucore_study {
    const char *problem;
    gpucore_objective objective; /* that it could pursue */
    size_t config_count, trial_count;
    const gpucore_trial *const *trials; /* the default, then the others in the order of the search */
} gpucore_study;
/* There is a study for each distinct problem, the GEMMs and convolutions first. NULL past the last one. */
GPUCORE_API const gpucore_study *gpucore_tuning_study(const gpucore_tuning *tuning, size_t position);

/* Which config to take from a front. On one without energy, each takes the fastest. */
typedef enum gpucore_policy {
    GPUCORE_POLICY_AS_TUNED = 0, /* the least energy if the problem was tuned only for that, else the fastest */
    GPUCORE_POLICY_FASTEST,
    GPUCORE_POLICY_LEAST_ENERGY,
    GPUCORE_POLICY_LEAST_ENERGY_DELAY, /* energy times time */
    GPUCORE_POLICY_POWER_CAP           /* the fastest within `cap_watts`; failing that, the least power */
} gpucore_policy;
/* NULL if no trial was measured, or if the policy is not one, or its cap is negative or NaN. */
GPUCORE_API const gpucore_trial *gpucore_study_pick(const gpucore_study *study, gpucore_policy policy,
                                                    double cap_watts);
/* For the device's later operations and tuned kernels, among the configs that tuning measured. It never touches the
 * hardware's clocks or power limit. */
GPUCORE_API gpucore_status gpucore_device_use_policy(gpucore_device *device, gpucore_policy policy, double cap_watts);

/* Makes your kernel with the values that the policy picks from the tuning file, or else with its defaults.
 * It refuses values that failed their check when they were tuned. */
GPUCORE_API gpucore_status gpucore_kernel_create_tuned(gpucore_device *device, const gpucore_tunable *tunable,
                                                       int *values, gpucore_kernel **kernel);

/* From now on, the queue's GEMMs and convolutions are tuned a little at a time, on the tuner's own data, during its
 * calls. A problem's results may change in their last bits when its tuning ends. */
typedef struct gpucore_online_options {
    gpucore_objective objective;
    double share;      /* of the time that passes, for which tuning may hold up the calls; 0 means 0.05 */
    size_t max_trials; /* for each problem; 0 means 32 */
} gpucore_online_options;
GPUCORE_API gpucore_status gpucore_queue_tune_online(gpucore_queue *queue, const gpucore_online_options *options);
GPUCORE_API void gpucore_queue_stop_tuning(gpucore_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
