/* Opening and closing a device, what it owns, and its loss. */
#include <stdio.h>
#include <string.h>

#include "src/runtime/runtime.h"

static void gpucore_device_free(gpucore_device *device) {
    gpucore_states_release(device->states);
    gpucore_lock_destroy(&device->states_lock);
    gpucore_free(device->tuning_file);
    gpucore_connection_destroy(device->connection);
    gpucore_table_free(&device->builtins);
    gpucore_table_free(&device->verdicts);
    gpucore_cache_close(&device->host.cache);
    gpucore_handles_close(&device->handles);
    gpucore_lock_destroy(&device->faults.lock);
    gpucore_lock_destroy(&device->faults.relay_lock);
    gpucore_lock_destroy(&device->pool.lock);
    gpucore_lock_destroy(&device->lock);
    gpucore_free(device);
}

/* The tests have run on the drivers whose names begin like these. ZLUDA takes the name of NVIDIA's. */
static int gpucore_driver_is_trusted(const gpucore_adapter *adapter) {
    static const char *const tested[] = {"CUDA ", "NVIDIA ", "Portable Computing Language 3.1", "llvmpipe Mesa 22.3",
                                         "llvmpipe Mesa 26."};
    const char *setting = gpucore_environment("GPUCORE_TRUST_DRIVER");
    if (setting && (strcmp(setting, "0") == 0 || strcmp(setting, "1") == 0)) return *setting == '1';
    for (size_t i = 0; i < GPUCORE_COUNT(tested); i++)
        if (strncmp(adapter->driver, tested[i], strlen(tested[i])) == 0) return !strstr(adapter->name, "ZLUDA");
    return 0;
}

GPUCORE_INTERNAL int gpucore_device_trusts_driver(const gpucore_device *device) { return device->trusts_driver; }

static gpucore_status gpucore_device_start(const gpucore_native_device *native, const gpucore_device_options *options,
                                           gpucore_device **device) {
    const gpucore_device_options defaults = {NULL, NULL, NULL, NULL, NULL, NULL};
    if (!options) options = &defaults;

    gpucore_device *made = GPUCORE_NEW(gpucore_device, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_lock_create(&made->lock);
    gpucore_lock_create(&made->states_lock);
    gpucore_handles_open(&made->handles);
    gpucore_lock_create(&made->faults.lock);
    gpucore_lock_create(&made->faults.relay_lock);
    gpucore_lock_create(&made->pool.lock);
    made->host.logger = gpucore_logger_for(options->log, options->log_context);
    gpucore_cache_open(&made->host.cache, options->cache_dir, options->shipped_cache_dir, &made->host.logger);
    gpucore_text tuning_file = {NULL, 0, 0, 0};
    if (options->tuning_file) gpucore_text_append(&tuning_file, options->tuning_file);
    made->tuning_file = tuning_file.data;
    gpucore_status status = tuning_file.failed ? GPUCORE_FAIL_HOST_MEMORY() : GPUCORE_OK;
    if (status == GPUCORE_OK)
        status = native ? gpucore_device_borrow(made, native) : gpucore_device_choose(made, options->which);
    if (status != GPUCORE_OK) {
        gpucore_device_free(made);
        return status;
    }
    gpucore_buffer_pool_open(made);
    const gpucore_adapter *adapter = made->adapter;
    made->trusts_driver = gpucore_driver_is_trusted(adapter);
    gpucore_device_log(made, GPUCORE_LOG_INFO, "opened %s:#%d, %s (%s; %s)", adapter->info.backend, adapter->info.index,
                       adapter->name, adapter->driver, adapter->toolchain);
    if (adapter->missing_compiler[0])
        gpucore_device_log(made, GPUCORE_LOG_INFO, "kernels come from the shipped cache alone: %s",
                           adapter->missing_compiler);
    else
        gpucore_adapter_note_compiler(adapter, &made->host.cache);
    *device = made;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_device_open(const gpucore_device_options *options, gpucore_device **device) {
    GPUCORE_REQUIRE(device);
    *device = NULL;
    return gpucore_device_start(NULL, options, device);
}

GPUCORE_API gpucore_status gpucore_device_adopt(const gpucore_native_device *native,
                                                const gpucore_device_options *options, gpucore_device **device) {
    GPUCORE_REQUIRE(device);
    *device = NULL;
    GPUCORE_REQUIRE(native);
    GPUCORE_REQUIRE(native->backend);
    gpucore_status status = gpucore_device_start(native, options, device);
    return status == GPUCORE_OK ? status : GPUCORE_FAIL(status, "no device was adopted: %s", gpucore_last_error());
}

GPUCORE_API gpucore_native_device gpucore_device_native(const gpucore_device *device) {
    gpucore_native_device native;
    memset(&native, 0, sizeof native);
    if (!device) return native;
    native.backend = device->adapter->info.backend;
    device->backend.describe_device(device->handle, &native);
    return native;
}

GPUCORE_API const gpucore_device_info *gpucore_device_describe(const gpucore_device *device) {
    return device ? &device->adapter->info : NULL;
}

GPUCORE_API void gpucore_device_close(gpucore_device *device) {
    if (!device) return;
    /* Each kind goes before those that it holds. */
    while (device->loans) gpucore_loan_end((gpucore_loan *)device->loans);
    while (device->graphs) gpucore_graph_release((gpucore_graph_object *)device->graphs);
    while (device->queues) gpucore_queue_release((gpucore_queue_object *)device->queues);
    while (device->events) gpucore_event_release((gpucore_event_object *)device->events);
    while (device->kernels) gpucore_kernel_release((gpucore_kernel_object *)device->kernels);
    while (device->buffers) gpucore_buffer_release((gpucore_buffer_object *)device->buffers);
    while (device->host_buffers) gpucore_buffer_release((gpucore_buffer_object *)device->host_buffers);
    gpucore_buffer_pool_close(device);
    device->backend.close_device(device->handle);
    gpucore_device_free(device);
}

GPUCORE_INTERNAL const gpucore_device_traits *gpucore_device_traits_of(const gpucore_device *device) {
    return &device->adapter->traits;
}

GPUCORE_INTERNAL const char *gpucore_device_tuning_file(const gpucore_device *device) { return device->tuning_file; }

GPUCORE_INTERNAL void gpucore_device_log(gpucore_device *device, gpucore_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    gpucore_log_list(&device->host.logger, level, format, arguments);
    va_end(arguments);
}

GPUCORE_INTERNAL void gpucore_device_start_key(const gpucore_device *device, const char *purpose, gpucore_text *key) {
    gpucore_adapter_start_key(device->adapter, purpose, key);
    gpucore_cache_key_add(key, device->adapter->toolchain);
}

/* ---- Ownership ---- */

GPUCORE_INTERNAL void gpucore_device_own(gpucore_device *device, gpucore_owned **list, gpucore_owned *owned) {
    gpucore_lock_acquire(&device->lock);
    owned->device = device;
    owned->next = *list;
    owned->link = list;
    if (owned->next) owned->next->link = &owned->next;
    *list = owned;
    gpucore_lock_release(&device->lock);
}

GPUCORE_INTERNAL gpucore_handles *gpucore_device_handles(gpucore_device *device) { return &device->handles; }

GPUCORE_INTERNAL void *gpucore_publish(gpucore_owned *owned) {
    void *handle = gpucore_handle_issue(&owned->device->handles, owned);
    gpucore_lock_acquire(&owned->device->lock);
    owned->public_handle = handle;
    gpucore_lock_release(&owned->device->lock);
    return handle;
}

GPUCORE_INTERNAL void gpucore_unpublish(gpucore_owned *owned) {
    gpucore_lock_acquire(&owned->device->lock);
    if (owned->public_handle) gpucore_handle_revoke(&owned->device->handles, owned->public_handle);
    owned->public_handle = NULL;
    gpucore_lock_release(&owned->device->lock);
}

GPUCORE_INTERNAL void gpucore_device_disown(gpucore_owned *owned) {
    gpucore_unpublish(owned);
    gpucore_lock_acquire(&owned->device->lock);
    *owned->link = owned->next;
    if (owned->next) owned->next->link = owned->link;
    gpucore_lock_release(&owned->device->lock);
}

GPUCORE_INTERNAL void gpucore_hold(gpucore_owned *owned) {
    gpucore_lock_acquire(&owned->device->lock);
    owned->holders++;
    gpucore_lock_release(&owned->device->lock);
}

GPUCORE_INTERNAL int gpucore_let_go(gpucore_owned *owned) {
    gpucore_lock_acquire(&owned->device->lock);
    int is_held = owned->holders > 0;
    if (is_held) owned->holders--;
    gpucore_lock_release(&owned->device->lock);
    return is_held;
}

GPUCORE_INTERNAL int gpucore_device_reaches(gpucore_device *device, gpucore_device *other) {
    if (device == other) return 1;
    return device->backend.reach_peer && strcmp(device->adapter->info.backend, other->adapter->info.backend) == 0 &&
           device->backend.reach_peer(device->handle, other->handle);
}

GPUCORE_INTERNAL gpucore_status gpucore_handle_check(const void *handle, const char *caller, const char *parameter) {
    if (gpucore_handle_is_live(handle)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `%s` %s", caller, parameter, handle ? "was destroyed" : "is NULL");
}

GPUCORE_INTERNAL gpucore_status gpucore_device_check_owns(const gpucore_device *device, const void *handle,
                                                          const char *caller, const char *parameter) {
    GPUCORE_TRY(gpucore_handle_check(handle, caller, parameter));
    const gpucore_device *owner = ((const gpucore_owned *)gpucore_object_behind(handle))->device;
    if (owner == device) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `%s` belongs to another device (%s: %s), not to this one (%s: %s)",
                        caller, parameter, owner->adapter->info.backend, owner->adapter->name,
                        device->adapter->info.backend, device->adapter->name);
}

/* ---- Loss ---- */

GPUCORE_INTERNAL gpucore_status gpucore_device_check(const gpucore_device *device, const char *caller) {
    if (!gpucore_flag_is_raised(&device->is_lost)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_DEVICE, "%s: the device was lost, and can only be closed (%s)", caller,
                        device->loss);
}

GPUCORE_INTERNAL void gpucore_device_note_loss(gpucore_device *device) {
    gpucore_lock_acquire(&device->lock);
    if (!gpucore_flag_is_raised(&device->is_lost)) {
        snprintf(device->loss, sizeof device->loss, "%.511s", gpucore_last_error());
        gpucore_flag_raise(&device->is_lost);
    }
    gpucore_lock_release(&device->lock);
}

GPUCORE_INTERNAL gpucore_status gpucore_device_outcome(gpucore_device *device, gpucore_status status,
                                                       const char *caller) {
    if (status == GPUCORE_OK) return status;
    gpucore_set_error("%s: %s", caller, gpucore_last_error());
    if (status == GPUCORE_ERROR_DEVICE) gpucore_device_note_loss(device);
    if (status == GPUCORE_ERROR_MEMORY) gpucore_buffer_pool_relieve(device);
    return status;
}
