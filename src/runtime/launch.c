/* Launching a kernel. Nothing here allocates or takes a lock, unless a graph is being recorded. */
#include <string.h>

#include "src/runtime/runtime.h"

GPUCORE_API gpucore_grid gpucore_grid_for(int64_t items, int threads) {
    gpucore_grid grid = {{items, 1, 1}, {threads, 1, 1}, 0}; /* a launch refuses what is negative */
    if (items > 0 && threads > 0) grid.blocks[0] = (items - 1) / threads + 1;
    return grid;
}

static gpucore_status gpucore_launch_check_axis(const gpucore_adapter *adapter, const gpucore_grid *grid, int axis,
                                                gpucore_dispatch *dispatch) {
    long long blocks = grid->blocks[axis], most_blocks = axis ? 65535 : INT32_MAX;
    int threads = grid->threads[axis];
    if (axis && !blocks) blocks = 1;
    if (axis && !threads) threads = 1;
    if (blocks < 0 || blocks > most_blocks)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "blocks[%d] is %lld; it must be from 0 to %lld", axis, blocks,
                            most_blocks);
    if (threads < 1)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "threads[%d] is %d; it must be positive", axis, threads);
    if (threads > adapter->max_block[axis])
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "threads[%d] is %d, but %s allows %d", axis, threads,
                            adapter->name, adapter->max_block[axis]);
    dispatch->blocks[axis] = (uint32_t)blocks;
    dispatch->threads[axis] = (uint32_t)threads;
    return GPUCORE_OK;
}

static gpucore_status gpucore_launch_check_grid(const gpucore_kernel_object *kernel, const gpucore_grid *grid,
                                                gpucore_dispatch *dispatch) {
    const gpucore_kernel_source *source = &kernel->source;
    for (int axis = 0; axis < 3; axis++)
        GPUCORE_TRY(gpucore_launch_check_axis(kernel->owned.device->adapter, grid, axis, dispatch));

    long long threads = (long long)dispatch->threads[0] * dispatch->threads[1] * dispatch->threads[2];
    if (source->program.max_threads && threads > source->program.max_threads)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a block of %lld threads is past its __launch_bounds__ of %d",
                            threads, source->program.max_threads);
    if (threads > kernel->info.max_threads) {
        GPUCORE_TRY(gpucore_kernel_check_stack(kernel, threads));
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "a block of %lld threads is past the %d that it may have here",
                            threads, kernel->info.max_threads);
    }
    if (source->fixed_threads && (threads != source->fixed_threads || threads != grid->threads[0]))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "it was built for blocks of %d threads", source->fixed_threads);

    if (!source->fixed_shared_bytes && grid->shared_bytes > kernel->info.max_dynamic_shared_bytes)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "shared_bytes is %llu, past the %llu that it may have here",
                            (unsigned long long)grid->shared_bytes,
                            (unsigned long long)kernel->info.max_dynamic_shared_bytes);
    dispatch->shared_bytes = source->fixed_shared_bytes ? source->fixed_shared_bytes : grid->shared_bytes;
    if (!source->program.uses_dynamic_shared) dispatch->shared_bytes = 0;
    return GPUCORE_OK;
}

static gpucore_status gpucore_launch_checked(gpucore_queue_object *queue, gpucore_kernel_object *kernel,
                                             const gpucore_grid *grid, const gpucore_arg *args, size_t count,
                                             uint64_t work) {
    uint64_t arguments[GPUCORE_MAX_ARGUMENT_BYTES / sizeof(uint64_t)];
    const gpucore_memory *memories[GPUCORE_MAX_PARAMETERS + GPUCORE_HIDDEN_POINTERS];
    gpucore_command command;
    memset(&command, 0, sizeof command);
    command.kind = GPUCORE_COMMAND_LAUNCH;
    command.kernel = kernel;
    command.dispatch.arguments = (unsigned char *)arguments;
    command.dispatch.memories = memories;
    command.dispatch.work = work;
    GPUCORE_TRY(gpucore_launch_check_grid(kernel, grid, &command.dispatch));
    GPUCORE_TRY(gpucore_arguments_pack(kernel, args, count, &command.dispatch));
    return command.dispatch.blocks[0] ? gpucore_queue_issue(queue, &command) : GPUCORE_OK;
}

/* Spares a launch the calls that would name what is wrong. */
static inline int gpucore_launch_has_sound_handles(const gpucore_queue *queue, const gpucore_kernel *kernel) {
    if (!gpucore_handle_is_live(queue) || !gpucore_handle_is_live(kernel)) return 0;
    const gpucore_device *device = gpucore_queue_behind(queue)->owned.device;
    return device == gpucore_kernel_behind(kernel)->owned.device && !gpucore_flag_is_raised(&device->is_lost);
}

GPUCORE_INTERNAL gpucore_status gpucore_launch_work(gpucore_queue *queue, gpucore_kernel *kernel,
                                                    const gpucore_grid *grid, const gpucore_arg *args, size_t count,
                                                    uint64_t work) {
    const char *caller = "gpucore_launch";
    if (!gpucore_launch_has_sound_handles(queue, kernel)) {
        GPUCORE_TRY(gpucore_queue_check(queue, caller));
        GPUCORE_TRY(gpucore_device_check_owns(gpucore_queue_device(queue), kernel, caller, "kernel"));
    }
    gpucore_kernel_object *self = gpucore_kernel_behind(kernel);
    gpucore_status status = gpucore_launch_checked(gpucore_queue_behind(queue), self, grid, args, count, work);
    if (status == GPUCORE_OK) return status;
    gpucore_set_error("%s: %s", self->info.entry, gpucore_last_error());
    return gpucore_device_outcome(self->owned.device, status, caller);
}

GPUCORE_API gpucore_status gpucore_launch(gpucore_queue *queue, gpucore_kernel *kernel, const gpucore_grid *grid,
                                          const gpucore_arg *args, size_t count) {
    GPUCORE_REQUIRE(grid);
    return gpucore_launch_work(queue, kernel, grid, args, count, 0);
}
