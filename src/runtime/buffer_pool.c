/* Keeping destroyed buffers for later ones. Queued work may still use a destroyed buffer, so it is neither reused nor
 * freed until a later fence has passed. Fences are raised only when one is needed: destroying seldom calls the driver.
 */
#include <stdlib.h>
#include <string.h>

#include "src/runtime/runtime.h"

enum {
    GPUCORE_MOST_POOLED_BUFFERS = 256,
    GPUCORE_MOST_BUSY_BUFFERS = 64, /* of one size: with so many, the host is far enough ahead to wait for one */
    GPUCORE_POOL_MB_OF_SHARED_MEMORY = 256
};

GPUCORE_INTERNAL void gpucore_buffer_pool_open(gpucore_device *device) {
    const gpucore_device_info *info = &device->adapter->info;
    const char *megabytes = gpucore_environment("GPUCORE_POOL_MB");
    device->pool.limit = info->kind == GPUCORE_DEVICE_DISCRETE ? info->memory_bytes / 16
                                                               : (uint64_t)GPUCORE_POOL_MB_OF_SHARED_MEMORY << 20;
    if (megabytes && strlen(megabytes) < 10 && !megabytes[strspn(megabytes, "0123456789")])
        device->pool.limit = (uint64_t)strtoul(megabytes, NULL, 10) << 20;
}

/* ---- Fences, under the pool's lock ---- */

static gpucore_status gpucore_fence_raise(gpucore_device *device) {
    for (gpucore_owned *owned = device->queues; owned; owned = owned->next) {
        gpucore_queue_object *queue = (gpucore_queue_object *)owned;
        GPUCORE_TRY(gpucore_alarms_relay(queue));
        GPUCORE_TRY(device->backend.mark_event(queue->handle, queue->fence));
        queue->is_fenced = 1;
    }
    device->pool.fences_raised++;
    return GPUCORE_OK;
}

/* Notes it if the last fence has passed. */
static gpucore_status gpucore_fence_watch(gpucore_device *device, int may_wait) {
    for (gpucore_owned *owned = device->queues; owned; owned = owned->next) {
        gpucore_queue_object *queue = (gpucore_queue_object *)owned;
        int is_done = 1;
        if (!queue->is_fenced) continue;
        GPUCORE_TRY(may_wait ? device->backend.finish_event(device->handle, queue->fence)
                             : device->backend.poll_event(device->handle, queue->fence, &is_done));
        if (!is_done) return GPUCORE_OK;
        queue->is_fenced = 0;
    }
    device->pool.fences_passed = device->pool.fences_raised;
    return GPUCORE_OK;
}

/* A fence is left to pass before the next is raised, or a host that runs ahead would never see one pass. */
static gpucore_status gpucore_fence_approach(gpucore_device *device, uint64_t fence, int may_wait) {
    const gpucore_buffer_pool *pool = &device->pool;
    if (pool->fences_passed >= fence) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_fence_watch(device, may_wait));
    if (pool->fences_passed >= fence || pool->fences_passed < pool->fences_raised) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_fence_raise(device));
    return gpucore_fence_watch(device, may_wait);
}

/* ---- The list of buffers, under the pool's lock ---- */

static gpucore_buffer_object *gpucore_buffer_pool_unlink(gpucore_buffer_pool *pool, gpucore_buffer_object **link) {
    gpucore_buffer_object *buffer = *link;
    *link = buffer->newer;
    pool->count--;
    pool->bytes -= buffer->memory.size;
    return buffer;
}

static void gpucore_buffer_pool_free_oldest(gpucore_device *device) {
    gpucore_buffer_object *buffer = gpucore_buffer_pool_unlink(&device->pool, &device->pool.oldest);
    device->backend.destroy_memory(device->handle, &buffer->memory);
    gpucore_free(buffer);
}

static gpucore_status gpucore_buffer_pool_shrink(gpucore_device *device, uint64_t bytes) {
    gpucore_buffer_pool *pool = &device->pool;
    while (pool->oldest && (pool->bytes > bytes || pool->count > GPUCORE_MOST_POOLED_BUFFERS)) {
        GPUCORE_TRY(gpucore_fence_approach(device, pool->oldest->fence, 1));
        gpucore_buffer_pool_free_oldest(device);
    }
    return GPUCORE_OK;
}

static int gpucore_memory_suits(const gpucore_memory *memory, size_t size, int is_host) {
    return (memory->host != NULL) == is_host && memory->size >= size && memory->size - size <= size / 4 + 1024;
}

/* Leaves `buffer` alone if it is better to allocate. */
static gpucore_status gpucore_buffer_pool_reuse(gpucore_device *device, size_t size, int is_host,
                                                const gpucore_queue *sole_user, gpucore_buffer_object **buffer) {
    gpucore_buffer_pool *pool = &device->pool;
    gpucore_buffer_object **oldest = NULL;
    size_t suitable = 0;
    for (gpucore_buffer_object **link = &pool->oldest; *link; link = &(*link)->newer) {
        if (!gpucore_memory_suits(&(*link)->memory, size, is_host)) continue;
        if (sole_user && (*link)->sole_user == sole_user) {
            *buffer = gpucore_buffer_pool_unlink(pool, link);
            return GPUCORE_OK;
        }
        if (!oldest) oldest = link;
        if ((*oldest)->fence <= pool->fences_passed) break;
        suitable++;
    }
    if (!oldest) return GPUCORE_OK;
    int has_plenty = suitable >= GPUCORE_MOST_BUSY_BUFFERS || (uint64_t)(suitable + 1) * size > pool->limit / 2;
    GPUCORE_TRY(gpucore_fence_approach(device, (*oldest)->fence, has_plenty));
    if ((*oldest)->fence <= pool->fences_passed) *buffer = gpucore_buffer_pool_unlink(pool, oldest);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_allocate_memory(gpucore_device *device, size_t size, int is_host,
                                                        gpucore_memory *memory) {
    memset(memory, 0, sizeof *memory);
    memory->size = size;
    return is_host ? device->backend.create_host_memory(device->handle, memory)
                   : device->backend.create_memory(device->handle, memory);
}

static gpucore_status gpucore_buffer_pool_allocate(gpucore_device *device, size_t size, int is_host,
                                                   gpucore_buffer_object **buffer) {
    gpucore_buffer_object *made = GPUCORE_NEW(gpucore_buffer_object, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = gpucore_allocate_memory(device, size, is_host, &made->memory);
    if (status == GPUCORE_ERROR_MEMORY && device->pool.oldest) {
        status = gpucore_buffer_pool_shrink(device, 0);
        if (status == GPUCORE_OK) status = gpucore_allocate_memory(device, size, is_host, &made->memory);
    }
    if (status == GPUCORE_OK)
        *buffer = made;
    else
        gpucore_free(made);
    return status;
}

static uint64_t *gpucore_buffer_pool_tally(gpucore_buffer_pool *pool, const gpucore_buffer_object *buffer) {
    return buffer->memory.host ? &pool->host_bytes : &pool->used_bytes;
}

/* ---- For the rest of the runtime ---- */

GPUCORE_INTERNAL gpucore_status gpucore_buffer_pool_take(gpucore_device *device, size_t size, int is_host,
                                                         const gpucore_queue *sole_user,
                                                         gpucore_buffer_object **buffer) {
    *buffer = NULL;
    gpucore_lock_acquire(&device->pool.lock);
    gpucore_status status = gpucore_buffer_pool_reuse(device, size, is_host, sole_user, buffer);
    if (status == GPUCORE_OK && !*buffer) status = gpucore_buffer_pool_allocate(device, size, is_host, buffer);
    if (*buffer) device->pool.is_short = 0;
    if (*buffer) *gpucore_buffer_pool_tally(&device->pool, *buffer) += (*buffer)->memory.size;
    gpucore_lock_release(&device->pool.lock);
    return status;
}

static gpucore_status gpucore_fence_all(gpucore_device *device) {
    GPUCORE_TRY(gpucore_fence_raise(device));
    return gpucore_fence_watch(device, 1);
}

static gpucore_status gpucore_buffer_pool_keep_limit(gpucore_device *device) {
    return gpucore_buffer_pool_shrink(device, device->pool.is_short ? 0 : device->pool.limit);
}

static gpucore_status gpucore_buffer_pool_empty(gpucore_device *device) {
    GPUCORE_TRY(gpucore_fence_all(device));
    return gpucore_buffer_pool_shrink(device, 0);
}

static gpucore_status gpucore_buffer_pool_wait(gpucore_device *device, gpucore_status (*job)(gpucore_device *device),
                                               const char *caller) {
    GPUCORE_TRY(gpucore_device_check(device, caller));
    gpucore_lock_acquire(&device->pool.lock);
    gpucore_status status = job(device);
    gpucore_lock_release(&device->pool.lock);
    GPUCORE_TRY(gpucore_device_outcome(device, status, caller));
    return gpucore_faults_report(device, NULL, caller);
}

/* Destroying can't fail, and is often the clean-up after a failure whose message is still to be read. */
static gpucore_status gpucore_buffer_pool_do_quietly(gpucore_device *device,
                                                     gpucore_status (*job)(gpucore_device *device)) {
    if (gpucore_flag_is_raised(&device->is_lost)) return GPUCORE_ERROR_DEVICE;
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_lock_acquire(&device->pool.lock);
    gpucore_status status = job(device);
    gpucore_lock_release(&device->pool.lock);
    if (status == GPUCORE_ERROR_DEVICE) gpucore_device_note_loss(device);
    gpucore_restore_error(&earlier);
    return status;
}

static gpucore_status gpucore_buffer_pool_note_shortage(gpucore_device *device) {
    device->pool.shortages++;
    device->pool.is_short = 1;
    return gpucore_buffer_pool_keep_limit(device);
}

GPUCORE_INTERNAL void gpucore_buffer_pool_relieve(gpucore_device *device) {
    gpucore_buffer_pool_do_quietly(device, gpucore_buffer_pool_note_shortage);
}

GPUCORE_INTERNAL uint64_t gpucore_device_shortages(gpucore_device *device) {
    gpucore_lock_acquire(&device->pool.lock);
    uint64_t shortages = device->pool.shortages;
    gpucore_lock_release(&device->pool.lock);
    return shortages;
}

GPUCORE_INTERNAL void gpucore_buffer_pool_return(gpucore_buffer_object *buffer) {
    gpucore_device *device = buffer->owned.device;
    gpucore_buffer_pool *pool = &device->pool;
    gpucore_lock_acquire(&pool->lock);
    gpucore_buffer_object **link = &pool->oldest;
    while (*link) link = &(*link)->newer;
    *link = buffer;
    buffer->newer = NULL;
    buffer->fence = pool->fences_raised + 1;
    pool->count++;
    pool->bytes += buffer->memory.size;
    *gpucore_buffer_pool_tally(pool, buffer) -= buffer->memory.size;
    int is_full = pool->is_short || pool->bytes > pool->limit || pool->count > GPUCORE_MOST_POOLED_BUFFERS;
    gpucore_lock_release(&pool->lock);
    if (is_full) gpucore_buffer_pool_do_quietly(device, gpucore_buffer_pool_keep_limit);
}

GPUCORE_INTERNAL void gpucore_buffer_pool_close(gpucore_device *device) {
    while (device->pool.oldest) gpucore_buffer_pool_free_oldest(device);
}

/* Work may still run though a fence failed, and even on a device that was given up for lost. */
GPUCORE_INTERNAL void gpucore_device_drain(gpucore_device *device) {
    if (gpucore_buffer_pool_do_quietly(device, gpucore_fence_all) == GPUCORE_OK) return;
    gpucore_lock_acquire(&device->pool.lock);
    for (gpucore_owned *owned = device->queues; owned; owned = owned->next)
        gpucore_queue_object_settle((gpucore_queue_object *)owned);
    gpucore_lock_release(&device->pool.lock);
}

GPUCORE_API gpucore_status gpucore_device_wait(gpucore_device *device) {
    GPUCORE_REQUIRE(device);
    return gpucore_buffer_pool_wait(device, gpucore_fence_all, __func__);
}

GPUCORE_API gpucore_status gpucore_device_trim(gpucore_device *device) {
    GPUCORE_REQUIRE(device);
    return gpucore_buffer_pool_wait(device, gpucore_buffer_pool_empty, __func__);
}

GPUCORE_API gpucore_status gpucore_device_memory(gpucore_device *device, gpucore_memory_usage *usage) {
    GPUCORE_REQUIRE(usage);
    memset(usage, 0, sizeof *usage);
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    gpucore_lock_acquire(&device->pool.lock);
    uint64_t taken = usage->used_bytes = device->pool.used_bytes, total = device->adapter->info.memory_bytes;
    usage->host_bytes = device->pool.host_bytes;
    usage->pooled_bytes = device->pool.bytes;
    for (const gpucore_buffer_object *buffer = device->pool.oldest; buffer; buffer = buffer->newer)
        if (!buffer->memory.host) taken += buffer->memory.size;
    gpucore_lock_release(&device->pool.lock);

    usage->is_estimate =
        !device->backend.count_free_memory || !device->backend.count_free_memory(device->handle, &usage->free_bytes);
    if (usage->is_estimate) usage->free_bytes = total > taken ? total - taken : 0;
    return GPUCORE_OK;
}
