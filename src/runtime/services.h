/* What the runtime does for the operations, beyond the public interface. All of it is safe from any thread. */
#ifndef GPUCORE_RUNTIME_SERVICES_H
#define GPUCORE_RUNTIME_SERVICES_H

#include "backends/traits.h"
#include "src/base/error.h"
#include "src/base/handles.h"

/* The first member of everything that a device owns, which links it into one of the device's lists. */
typedef struct gpucore_owned {
    gpucore_device *device;
    struct gpucore_owned *next, **link; /* `link` is the pointer that points here */
    void *public_handle;                /* NULL if it has none, or no longer */
    size_t holders;                     /* besides its maker: graphs and loans */
} gpucore_owned;

/* A public handle is no pointer to its object (src/base/handles.h), and must be checked before any other use.
 * This fails in the caller's name if it is NULL or was destroyed. */
GPUCORE_INTERNAL gpucore_status gpucore_handle_check(const void *handle, const char *caller, const char *parameter);
GPUCORE_INTERNAL gpucore_handles *gpucore_device_handles(gpucore_device *device);

GPUCORE_INTERNAL gpucore_device *gpucore_queue_device(const gpucore_queue *queue);
GPUCORE_INTERNAL gpucore_device *gpucore_buffer_device(const gpucore_buffer *buffer); /* NULL if it was destroyed */
GPUCORE_INTERNAL const gpucore_device_traits *gpucore_device_traits_of(const gpucore_device *device);
GPUCORE_INTERNAL void gpucore_device_log(gpucore_device *device, gpucore_log_level level, const char *format, ...)
    GPUCORE_PRINTF(3);

/* Refuses a NULL argument of the calling function. */
#define GPUCORE_REQUIRE(pointer)                                                                                       \
    do {                                                                                                               \
        if (!(pointer)) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `%s` is NULL", __func__, #pointer);            \
    } while (0)

/* The state of a layer above, which a device or a queue releases when it goes. */
typedef struct gpucore_attachment {
    void *state;
    void (*release)(void *state);
} gpucore_attachment;
/* A layer keeps its state under a name of its own, a literal. These give NULL when memory runs out.
 * `create` runs at the first call, and again after it gave no state. It must not ask for a state of the device's. */
GPUCORE_INTERNAL void *gpucore_device_state(gpucore_device *device, const char *name,
                                            gpucore_attachment (*create)(gpucore_device *device));
GPUCORE_INTERNAL void *gpucore_queue_state(gpucore_queue *queue, const char *name, size_t size); /* zero at first */
/* The one that watches the queue's operations. */
GPUCORE_INTERNAL gpucore_attachment *gpucore_queue_attachment(gpucore_queue *queue); /* NULL if it was destroyed */

/* Whether operations run without proving themselves first: on a driver that we test, and on a proof's own queue. */
GPUCORE_INTERNAL int gpucore_device_trusts_driver(const gpucore_device *device);
GPUCORE_INTERNAL int gpucore_queue_trusts_driver(const gpucore_queue *queue);
GPUCORE_INTERNAL void gpucore_queue_trust_driver(gpucore_queue *queue);

/* As in gpucore_device_options. */
GPUCORE_INTERNAL const char *gpucore_device_tuning_file(const gpucore_device *device);

/* Fails, naming the caller, if the queue is NULL or was destroyed, or its device was lost. */
GPUCORE_INTERNAL gpucore_status gpucore_queue_check(const gpucore_queue *queue, const char *caller);

/* Likewise, and if it is recording a graph. */
GPUCORE_INTERNAL gpucore_status gpucore_queue_check_running(const gpucore_queue *queue, const char *caller);
GPUCORE_INTERNAL int gpucore_queue_is_recording(const gpucore_queue *queue);
/* Waits for what was queued, even while it is recording. */
GPUCORE_INTERNAL gpucore_status gpucore_queue_finish(gpucore_queue *queue, const char *caller);
/* Likewise, before what the work uses goes. It leaves the last error alone, and later calls report a loss. */
GPUCORE_INTERNAL void gpucore_queue_settle(gpucore_queue *queue);

/* gpucore_launch of a kernel that takes as long as `work` threads of a plain one. Vulkan's batches are cut by that. */
GPUCORE_INTERNAL gpucore_status gpucore_launch_work(gpucore_queue *queue, gpucore_kernel *kernel,
                                                    const gpucore_grid *grid, const gpucore_arg *args, size_t count,
                                                    uint64_t work);

/* How many of the device's calls have run out of memory. */
GPUCORE_INTERNAL uint64_t gpucore_device_shortages(gpucore_device *device);
/* Whether a failure is the machine's, and so says nothing of the kernel that met it. */
static inline int gpucore_failure_may_pass(gpucore_status status) {
    return status == GPUCORE_ERROR_MEMORY || status == GPUCORE_ERROR_NO_DEVICE || status == GPUCORE_ERROR_IO;
}

GPUCORE_INTERNAL int gpucore_buffer_is_borrowed(const gpucore_buffer *buffer);
/* Where it starts, so that two views of one memory can be known as such. The address counts in `space`, which is NULL
 * for the host's memory. */
typedef struct gpucore_origin {
    const void *space;
    uint64_t address;
} gpucore_origin;
GPUCORE_INTERNAL gpucore_origin gpucore_buffer_origin(const gpucore_buffer *buffer);
/* The device's host buffer that holds all of these bytes, or NULL. */
GPUCORE_INTERNAL gpucore_buffer *gpucore_host_buffer_at(gpucore_device *device, const void *data, size_t size);

/* Keeps a buffer alive. Closing its device ends the loan; ending one that has ended, or is all zero, does nothing. */
typedef struct gpucore_loan {
    gpucore_owned owned;
    struct gpucore_buffer_object *buffer;
} gpucore_loan;
GPUCORE_INTERNAL void gpucore_loan_begin(gpucore_loan *loan, gpucore_buffer *buffer);
GPUCORE_INTERNAL void gpucore_loan_end(gpucore_loan *loan);

/* Where rows of bytes lie: in a buffer, or else in the host's plain memory. */
typedef struct gpucore_place {
    gpucore_buffer *buffer;
    char *host;
    size_t offset, pitch;
} gpucore_place;
/* Copies them in the order of the queues. A place in device memory needs a queue of its device, and one in the host's
 * may have NULL. It may wait for either queue; plain memory has been read or filled when it returns. */
GPUCORE_INTERNAL gpucore_status gpucore_move(gpucore_queue *to_queue, gpucore_place to, gpucore_queue *from_queue,
                                             gpucore_place from, size_t width, size_t rows);

/* Where an operation writes what gpucore_queue_last_plan returns. */
GPUCORE_INTERNAL gpucore_plan *gpucore_queue_plan(gpucore_queue *queue);

/* The queue's scratch buffer, grown to at least `size` bytes, which is at most its limit.
 * It is the caller's until the next call of this function on the queue. */
enum { GPUCORE_DEFAULT_SCRATCH_BYTES = 64 << 20, GPUCORE_MOST_SCRATCH_BYTES = 1 << 30 };
GPUCORE_INTERNAL size_t gpucore_queue_scratch_limit(const gpucore_queue *queue);
GPUCORE_INTERNAL gpucore_status gpucore_queue_scratch(gpucore_queue *queue, size_t size, gpucore_buffer **buffer);
/* A buffer for one operation that can't do without, whatever that limit. Only this queue may use it. Destroy it once
 * the work is queued: the queue's next workspace can then be the same memory, with no wait. */
GPUCORE_INTERNAL gpucore_status gpucore_workspace_create(gpucore_queue *queue, size_t size, gpucore_buffer **buffer);

/* Instances of the templates, which the device keeps until it closes, under a key of any bytes. Finding one is a hash
 * look-up that allocates nothing; it gives NULL if there is none. Building fills in request->device itself. */
GPUCORE_INTERNAL gpucore_kernel *gpucore_builtin_find(gpucore_device *device, const void *key, size_t key_size);
GPUCORE_INTERNAL gpucore_status gpucore_builtin_build(gpucore_device *device, const void *key, size_t key_size,
                                                      const gpucore_lang_request *request, gpucore_kernel **kernel);
/* gpucore_builtin_build, with notes that last as long as the instance. `annotate` makes them in the program's arena,
 * before another thread can find it; if it fails, nothing is kept. */
typedef gpucore_status (*gpucore_annotator)(const void *context, gpucore_lang_program *program, const void **notes);
GPUCORE_INTERNAL gpucore_status gpucore_builtin_build_annotated(gpucore_device *device, const void *key,
                                                                size_t key_size, const gpucore_lang_request *request,
                                                                gpucore_annotator annotate, const void *context,
                                                                gpucore_kernel **kernel);
GPUCORE_INTERNAL const void *gpucore_builtin_notes(const gpucore_kernel *kernel);

/* The outcome of a self-check, remembered by the device and, in the disk cache, for this device, driver, compiler and
 * text of kernels/. Only the first look-up of a name reads the disk. */
typedef enum gpucore_verdict { GPUCORE_VERDICT_NONE, GPUCORE_VERDICT_PASSED, GPUCORE_VERDICT_FAILED } gpucore_verdict;
GPUCORE_INTERNAL gpucore_verdict gpucore_verdict_find(gpucore_device *device, const char *name);
GPUCORE_INTERNAL void gpucore_verdict_keep(gpucore_device *device, const char *name, gpucore_verdict verdict);
/* Only until the device closes. */
GPUCORE_INTERNAL void gpucore_verdict_remember(gpucore_device *device, const char *name, gpucore_verdict verdict);

/* Other results that the disk cache keeps on those terms. Recalling gives 0 if it has none of this size. */
GPUCORE_INTERNAL int gpucore_device_recall(gpucore_device *device, const char *name, void *value, size_t size);
GPUCORE_INTERNAL void gpucore_device_remember(gpucore_device *device, const char *name, const void *value, size_t size);

#endif
