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
