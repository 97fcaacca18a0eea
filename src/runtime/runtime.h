/* The objects behind the public handles. */
#ifndef GPUCORE_RUNTIME_RUNTIME_H
#define GPUCORE_RUNTIME_RUNTIME_H

#include "backends/backend.h"
#include "src/base/hash.h"
#include "src/runtime/services.h"

typedef struct gpucore_buffer_object gpucore_buffer_object;
typedef struct gpucore_graph_object gpucore_graph_object;

/* A backend, loaded. */
typedef struct gpucore_connection {
    gpucore_backend backend;
    gpucore_survey survey;
    char problem[1024]; /* why it has no device, or why the one chosen didn't open */
} gpucore_connection;

/* Destroyed buffers, and the fences that tell when queued work has done with them. A fence is a mark in every queue. */
typedef struct gpucore_buffer_pool {
    gpucore_lock lock; /* guards this, and changes to the device's list of queues; taken before the device's lock */
    gpucore_buffer_object *oldest;
    size_t count;
    uint64_t bytes, limit;
    uint64_t used_bytes, host_bytes; /* of the buffers that are alive */
    uint64_t fences_raised, fences_passed;
    uint64_t shortages;
    int is_short; /* memory ran out after the last buffer was made, so none is kept */
} gpucore_buffer_pool;

/* The word in which a kernel's threads report a fault. A memory that it lacks is all zero. */
typedef struct gpucore_alarm {
    const gpucore_kernel_source *source; /* NULL if the kernel has no faults to report */
    gpucore_memory in_host;
    gpucore_memory in_device; /* where kernels can't reach the host's memory; copied there after each launch */
    struct gpucore_alarm *next;
} gpucore_alarm;

typedef struct gpucore_faults {
    gpucore_flag are_possible;
    gpucore_lock lock; /* guards what follows, and each queue's is_owed_fault; taken before the pool's lock */
    gpucore_alarm *alarms;
    int is_untold;
    gpucore_status status; /* of the last fault, as is the message */
    char message[1024];
    gpucore_lock relay_lock; /* guards each queue's `unrelayed`; taken after any other */
} gpucore_faults;

struct gpucore_device {
    gpucore_backend backend;
    void *handle;
    gpucore_connection *connection;
    gpucore_adapter *adapter;
    gpucore_host host;
    int trusts_driver;

    gpucore_flag is_lost;
    char loss[512]; /* written once, before the flag is raised */

    char *tuning_file;
    gpucore_lock states_lock;
    struct gpucore_named_state *states;

    gpucore_handles handles;
    gpucore_faults faults;
    gpucore_buffer_pool pool;

    gpucore_lock lock; /* guards what follows */
    gpucore_owned *queues, *events, *graphs, *kernels, *buffers, *host_buffers, *loans;
    gpucore_table builtins, verdicts;
    char verdict_marks[GPUCORE_VERDICT_FAILED + 1]; /* the table of verdicts points to these, one for each verdict */
};

/* A host buffer that bytes pass through, and the event after the last copy that used it. */
typedef struct gpucore_stage {
    gpucore_buffer *buffer;
    gpucore_event *event;
} gpucore_stage;

typedef struct gpucore_queue_object {
    gpucore_owned owned;
    void *handle;
    int trusts_driver; /* even if its device doesn't */
    void *fence;       /* the backend's event; this and the next are the pool's */
    int is_fenced;
    gpucore_flag may_fault; /* it has launched a kernel with an alarm since it last finished */
    int is_owed_fault;
    gpucore_flag owes_relay;
    const gpucore_alarm
        *unrelayed[8]; /* of the kernels that it has launched since its last relay; NULL past the last */
    gpucore_graph_object *recording;
    gpucore_stage stages[2]; /* made when first needed */
    int next_stage;
    gpucore_buffer *scratch;
    size_t scratch_limit;
    gpucore_plan plan;
    gpucore_attachment attachment;
    struct gpucore_named_state *states;
} gpucore_queue_object;

typedef struct gpucore_event_object {
    gpucore_owned owned;
    void *handle;
    const gpucore_queue *recorder; /* NULL until it is recorded; it may be stale */
    int is_timed;
} gpucore_event_object;

struct gpucore_buffer_object {
    gpucore_owned owned;
    gpucore_memory memory;
    size_t size;
    int is_scratch;
    const gpucore_queue *last_replayer; /* of a graph that has it as scratch memory; NULL, or may be stale */
    const gpucore_queue *sole_user;     /* of a workspace: this queue may take it from the pool with no fence */
    gpucore_buffer_object *newer;       /* in the pool */
    uint64_t fence;                     /* likewise: the first that was raised after its destruction */
};

typedef struct gpucore_kernel_object {
    gpucore_owned owned;
    void *handle;
    gpucore_kernel_source source; /* its program's arena holds the kernel's strings and arrays */
    gpucore_kernel_info info;
    gpucore_parameter_info *parameters;
    gpucore_buffer *constants;
    gpucore_alarm alarm;
    const void *notes; /* of a template's instance */
} gpucore_kernel_object;

/* The handles must be live. */
static inline gpucore_queue_object *gpucore_queue_behind(const gpucore_queue *queue) {
    return (gpucore_queue_object *)gpucore_object_behind(queue);
}
static inline gpucore_event_object *gpucore_event_behind(const gpucore_event *event) {
    return (gpucore_event_object *)gpucore_object_behind(event);
}
static inline gpucore_buffer_object *gpucore_buffer_behind(const gpucore_buffer *buffer) {
    return (gpucore_buffer_object *)gpucore_object_behind(buffer);
}
static inline gpucore_kernel_object *gpucore_kernel_behind(const gpucore_kernel *kernel) {
    return (gpucore_kernel_object *)gpucore_object_behind(kernel);
}
static inline gpucore_graph_object *gpucore_graph_behind(const gpucore_graph *graph) {
    return (gpucore_graph_object *)gpucore_object_behind(graph);
}

/* These destroy an object, and revoke its handle if it still has one. A buffer or kernel that is held stays. */
GPUCORE_INTERNAL void gpucore_queue_release(gpucore_queue_object *queue);
GPUCORE_INTERNAL void gpucore_event_release(gpucore_event_object *event);
GPUCORE_INTERNAL void gpucore_buffer_release(gpucore_buffer_object *buffer);
GPUCORE_INTERNAL void gpucore_kernel_release(gpucore_kernel_object *kernel);
GPUCORE_INTERNAL void gpucore_graph_release(gpucore_graph_object *graph);

/* ---- choice.c ---- */

/* Sets the device's backend, handle, connection and adapter. Its host must be ready. */
GPUCORE_INTERNAL gpucore_status gpucore_device_choose(gpucore_device *device, const char *which);
GPUCORE_INTERNAL gpucore_status gpucore_device_borrow(gpucore_device *device, const gpucore_native_device *native);
GPUCORE_INTERNAL void gpucore_connection_destroy(gpucore_connection *connection);

/* ---- device.c ---- */

GPUCORE_INTERNAL void gpucore_device_own(gpucore_device *device, gpucore_owned **list, gpucore_owned *owned);
GPUCORE_INTERNAL void gpucore_device_disown(gpucore_owned *owned);
/* Gives it a public handle, or gives NULL for lack of memory. Disowning it revokes that, unless this has been done. */
GPUCORE_INTERNAL void *gpucore_publish(gpucore_owned *owned);
GPUCORE_INTERNAL void gpucore_unpublish(gpucore_owned *owned);
/* Each hold makes one more call to release it leave it alive. Letting go gives 0 if nobody else held it. */
GPUCORE_INTERNAL void gpucore_hold(gpucore_owned *owned);
GPUCORE_INTERNAL int gpucore_let_go(gpucore_owned *owned);
/* Whether the first device's queues can use the other's memory and events. */
GPUCORE_INTERNAL int gpucore_device_reaches(gpucore_device *device, gpucore_device *other);

/* These fail in the caller's name: if the device was lost, and if the handle is NULL, stale or another device's. */
GPUCORE_INTERNAL gpucore_status gpucore_device_check(const gpucore_device *device, const char *caller);
GPUCORE_INTERNAL gpucore_status gpucore_device_check_owns(const gpucore_device *device, const void *handle,
                                                          const char *caller, const char *parameter);

/* The last error is the cause. */
GPUCORE_INTERNAL void gpucore_device_note_loss(gpucore_device *device);
/* Every status from the backend passes through here, outside the pool's lock. It names the caller in a failure,
 * remembers a loss, and empties the pool when memory has run out. */
GPUCORE_INTERNAL gpucore_status gpucore_device_outcome(gpucore_device *device, gpucore_status status,
                                                       const char *caller);

/* Starts a cache key with the library's version, the kind of device and its compiler. */
GPUCORE_INTERNAL void gpucore_device_start_key(const gpucore_device *device, const char *purpose, gpucore_text *key);

/* ---- buffer_pool.c ---- */

GPUCORE_INTERNAL void gpucore_buffer_pool_open(gpucore_device *device);
GPUCORE_INTERNAL gpucore_status gpucore_allocate_memory(gpucore_device *device, size_t size, int is_host,
                                                        gpucore_memory *memory); /* past the pool */
/* Its memory has at least this size. The caller links it into one of the device's lists. */
GPUCORE_INTERNAL gpucore_status gpucore_buffer_pool_take(gpucore_device *device, size_t size, int is_host,
                                                         const gpucore_queue *sole_user,
                                                         gpucore_buffer_object **buffer);
GPUCORE_INTERNAL void gpucore_buffer_pool_return(gpucore_buffer_object *buffer);
/* What ran out of memory may not have been a buffer, so the driver gets it all back. Leaves the last error alone. */
GPUCORE_INTERNAL void gpucore_buffer_pool_relieve(gpucore_device *device);
GPUCORE_INTERNAL void gpucore_buffer_pool_close(gpucore_device *device); /* its queues are gone */
/* gpucore_device_wait before destroying something: it leaves the last error alone, and later calls report a loss. */
GPUCORE_INTERNAL void gpucore_device_drain(gpucore_device *device);

/* ---- queue.c ---- */

GPUCORE_INTERNAL void gpucore_queue_object_settle(gpucore_queue_object *queue);

/* Makes it wait for all that the leader has been given, which may be stale, or in use by another thread. */
GPUCORE_INTERNAL gpucore_status gpucore_queue_follow_any(gpucore_queue_object *queue, const gpucore_queue *leader);

/* ---- states.c ---- */

GPUCORE_INTERNAL void gpucore_states_release(struct gpucore_named_state *states);

/* ---- faults.c ---- */

/* Whether it fails or not, the alarm must be destroyed, once no queued work uses it. */
GPUCORE_INTERNAL gpucore_status gpucore_alarm_create(gpucore_device *device, const gpucore_kernel_source *source,
                                                     gpucore_alarm *alarm);
GPUCORE_INTERNAL void gpucore_alarm_destroy(gpucore_device *device, gpucore_alarm *alarm);
/* An alarm with an `in_device` must be copied to `in_host`. That takes longer than a small kernel, so a launch only
 * notes it, and the copies are queued before whatever the host may wait for. Any thread may relay. */
GPUCORE_INTERNAL gpucore_status gpucore_alarm_defer(gpucore_queue_object *queue, const gpucore_alarm *alarm);
GPUCORE_INTERNAL gpucore_status gpucore_alarms_relay(gpucore_queue_object *queue);
/* After a wait for some of this queue's work or, with NULL, for the device: fails if a kernel has reported a fault. */
GPUCORE_INTERNAL gpucore_status gpucore_faults_report(gpucore_device *device, const gpucore_queue *waiter,
                                                      const char *caller);
/* Likewise, after a wait for all of it. */
GPUCORE_INTERNAL gpucore_status gpucore_faults_report_finished(gpucore_queue *queue, const char *caller);

/* ---- transfer.c ---- */

GPUCORE_INTERNAL gpucore_status gpucore_check_range(const gpucore_queue *queue, const gpucore_buffer *buffer,
                                                    size_t offset, size_t size, const char *caller,
                                                    const char *parameter);
GPUCORE_INTERNAL gpucore_status gpucore_check_ranges_apart(const gpucore_buffer *to, size_t to_offset,
                                                           const gpucore_buffer *from, size_t from_offset, size_t size);
/* Between buffers that the queue's device reaches. */
GPUCORE_INTERNAL gpucore_status gpucore_copy_rows(gpucore_queue *queue, gpucore_place to, gpucore_place from,
                                                  size_t width, size_t rows);

/* ---- graph.c ---- */

typedef enum gpucore_command_kind {
    GPUCORE_COMMAND_LAUNCH,
    GPUCORE_COMMAND_COPY,
    GPUCORE_COMMAND_FILL
} gpucore_command_kind;

/* What a queue runs or records. The memories in it are those of buffers. */
typedef struct gpucore_command {
    gpucore_command_kind kind;
    gpucore_kernel_object *kernel;
    gpucore_dispatch dispatch;
    gpucore_row_copy copy; /* a fill uses its `to` and its `width` */
    uint32_t word;
    struct gpucore_command *next; /* in a graph */
} gpucore_command;

GPUCORE_INTERNAL gpucore_status gpucore_queue_issue(gpucore_queue_object *queue, const gpucore_command *command);
GPUCORE_INTERNAL void gpucore_queue_abandon_recording(gpucore_queue_object *queue);

/* ---- kernel.c, native.c, compile.c ---- */

GPUCORE_INTERNAL gpucore_status gpucore_kernel_build(gpucore_device *device, const gpucore_lang_request *request,
                                                     int is_template, gpucore_kernel **kernel);
/* Fails if the device has no room for the variables of a block of so many threads. */
GPUCORE_INTERNAL gpucore_status gpucore_kernel_check_stack(const gpucore_kernel_object *kernel, long long threads);
/* Stands in for gpucore_lang_translate. Whether it fails or not, the source's program must be freed. */
GPUCORE_INTERNAL gpucore_status gpucore_native_prepare(const gpucore_device *device,
                                                       const gpucore_lang_request *request,
                                                       gpucore_kernel_source *source);
/* Whether it is a native kernel that may include a file of the user's from the disk, which no cache key covers. */
GPUCORE_INTERNAL int gpucore_native_includes_files(const gpucore_kernel_source *source);
/* gpucore_lang_translate, unless the disk cache has the result. */
GPUCORE_INTERNAL gpucore_status gpucore_translate_through_cache(gpucore_device *device,
                                                                const gpucore_lang_request *request,
                                                                gpucore_lang_program *program);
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
GPUCORE_INTERNAL gpucore_status gpucore_arguments_pack(const gpucore_kernel_object *kernel, const gpucore_arg *args,
                                                       size_t count, gpucore_dispatch *dispatch);

#endif
