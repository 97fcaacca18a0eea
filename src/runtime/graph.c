/* Graphs. A recording is a list of commands, which holds their kernels and buffers. At its end the list is played into
 * the backend's own kind of graph; where there is none, a replay plays it into the queue. */
#include <string.h>

#include "src/runtime/runtime.h"

typedef struct gpucore_scratch_use {
    gpucore_buffer_object *buffer;
    struct gpucore_scratch_use *next;
} gpucore_scratch_use;

typedef struct gpucore_commands {
    gpucore_arena arena;
    gpucore_command *first, *last;
    int may_fault;
    gpucore_scratch_use *scratches; /* its own, as it grew, and those of the graphs that were copied into it */
} gpucore_commands;

struct gpucore_graph_object {
    gpucore_owned owned;
    gpucore_commands commands, draft;
    int is_recorded;
    void *handle;
    gpucore_queue_object *recorder;
    /* Its own, so that it may run beside the queue that recorded it. The two swap theirs while recording. */
    gpucore_buffer *scratch;
};

/* ---- Commands ---- */

static gpucore_status gpucore_command_run(const gpucore_backend *backend, void *queue, const gpucore_command *command) {
    const gpucore_row_copy *copy = &command->copy;
    switch (command->kind) {
    case GPUCORE_COMMAND_LAUNCH: return backend->launch(queue, command->kernel->handle, &command->dispatch);
    case GPUCORE_COMMAND_COPY: return backend->copy(queue, copy);
    default: return backend->fill(queue, copy->to.memory, copy->to.offset, copy->width, command->word);
    }
}

static gpucore_buffer_object *gpucore_buffer_of(const gpucore_memory *memory) {
    return (gpucore_buffer_object *)((uintptr_t)memory - offsetof(gpucore_buffer_object, memory));
}

static void gpucore_visit_buffer_of(const gpucore_memory *memory, void (*visit)(gpucore_buffer_object *buffer)) {
    if (memory) visit(gpucore_buffer_of(memory));
}

static void gpucore_command_visit_buffers(const gpucore_command *command,
                                          void (*visit)(gpucore_buffer_object *buffer)) {
    gpucore_visit_buffer_of(command->copy.to.memory, visit);
    gpucore_visit_buffer_of(command->copy.from.memory, visit);
    for (size_t i = 0; command->kernel && i < command->kernel->info.parameter_count; i++)
        gpucore_visit_buffer_of(command->dispatch.memories[i], visit);
}

static void gpucore_buffer_hold(gpucore_buffer_object *buffer) { gpucore_hold(&buffer->owned); }

static void *gpucore_commands_keep(gpucore_commands *commands, const void *bytes, size_t size) {
    void *kept = gpucore_arena_allocate(&commands->arena, size);
    return kept ? memcpy(kept, bytes, size) : NULL;
}

/* Gives 0 when memory runs out. */
static int gpucore_commands_note_scratch(gpucore_commands *commands, const gpucore_memory *memory) {
    if (!memory || !gpucore_buffer_of(memory)->is_scratch) return 1;
    const gpucore_scratch_use use = {gpucore_buffer_of(memory), commands->scratches};
    for (const gpucore_scratch_use *known = commands->scratches; known; known = known->next)
        if (known->buffer == use.buffer) return 1;
    gpucore_scratch_use *kept = (gpucore_scratch_use *)gpucore_commands_keep(commands, &use, sizeof use);
    if (!kept) return 0;
    commands->scratches = kept;
    gpucore_buffer_hold(use.buffer);
    return 1;
}

static gpucore_status gpucore_commands_append(gpucore_commands *commands, const gpucore_command *command) {
    gpucore_command *kept = (gpucore_command *)gpucore_commands_keep(commands, command, sizeof *command);
    if (!kept) return GPUCORE_FAIL_HOST_MEMORY();
    if (kept->kernel) {
        const gpucore_lang_program *program = &kept->kernel->source.program;
        gpucore_dispatch *dispatch = &kept->dispatch;
        dispatch->arguments = (unsigned char *)gpucore_commands_keep(commands, dispatch->arguments,
                                                                     (program->argument_bytes + 3) / 4 * 4);
        dispatch->memories = (const gpucore_memory **)gpucore_commands_keep(
            commands, (const void *)dispatch->memories,
            (program->parameter_count + GPUCORE_HIDDEN_POINTERS) * sizeof(const gpucore_memory *));
        if (!dispatch->arguments || !dispatch->memories) return GPUCORE_FAIL_HOST_MEMORY();
        for (size_t i = 0; i < program->parameter_count; i++)
            if (!gpucore_commands_note_scratch(commands, dispatch->memories[i])) return GPUCORE_FAIL_HOST_MEMORY();
        gpucore_hold(&kept->kernel->owned);
        if (kept->kernel->alarm.source) commands->may_fault = 1;
    }
    gpucore_command_visit_buffers(kept, gpucore_buffer_hold);
    kept->next = NULL;
    *(commands->last ? &commands->last->next : &commands->first) = kept;
    commands->last = kept;
    return GPUCORE_OK;
}

static void gpucore_commands_clear(gpucore_commands *commands) {
    for (const gpucore_command *command = commands->first; command; command = command->next) {
        gpucore_command_visit_buffers(command, gpucore_buffer_release);
        if (command->kernel) gpucore_kernel_release(command->kernel);
    }
    for (const gpucore_scratch_use *use = commands->scratches; use; use = use->next)
        gpucore_buffer_release(use->buffer);
    gpucore_arena_free(&commands->arena);
    memset(commands, 0, sizeof *commands);
}

GPUCORE_INTERNAL gpucore_status gpucore_queue_issue(gpucore_queue_object *queue, const gpucore_command *command) {
    if (queue->recording) return gpucore_commands_append(&queue->recording->draft, command);
    const gpucore_backend *backend = &queue->owned.device->backend;
    if (command->kind != GPUCORE_COMMAND_LAUNCH) return gpucore_command_run(backend, queue->handle, command);
    const gpucore_alarm *alarm = &command->kernel->alarm;
    if (alarm->source) gpucore_flag_raise(&queue->may_fault);
    GPUCORE_TRY(gpucore_command_run(backend, queue->handle, command));
    return alarm->in_device.size ? gpucore_alarm_defer(queue, alarm) : GPUCORE_OK;
}

/* ---- The backend's graph ---- */

static void gpucore_graph_drop_handle(gpucore_graph_object *graph) {
    if (!graph->handle) return;
    gpucore_device_drain(graph->owned.device);
    graph->owned.device->backend.destroy_graph(graph->handle);
    graph->handle = NULL;
}

static gpucore_status gpucore_graph_capture(gpucore_graph_object *graph) {
    const gpucore_device *device = graph->owned.device;
    void *queue = NULL;
    GPUCORE_TRY(device->backend.begin_graph(device->handle, &graph->handle, &queue));
    gpucore_status status = GPUCORE_OK;
    for (const gpucore_command *command = graph->draft.first; command && status == GPUCORE_OK; command = command->next)
        status = gpucore_command_run(&device->backend, queue, command);
    gpucore_status ended = device->backend.end_graph(graph->handle);
    return status == GPUCORE_OK ? ended : status;
}

/* If the backend won't take the draft, the list still serves; a command that is at fault then fails its replay. */
static gpucore_status gpucore_graph_prepare(gpucore_graph_object *graph) {
    gpucore_device *device = graph->owned.device;
    if (!device->backend.begin_graph || !graph->draft.first) {
        gpucore_graph_drop_handle(graph);
        return GPUCORE_OK;
    }
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    int is_update = graph->handle != NULL;
    gpucore_status status = gpucore_graph_capture(graph);
    if (status != GPUCORE_OK && status != GPUCORE_ERROR_DEVICE && is_update) {
        gpucore_graph_drop_handle(graph);
        status = gpucore_graph_capture(graph);
    }
    if (status != GPUCORE_OK) gpucore_graph_drop_handle(graph);
    if (status == GPUCORE_ERROR_DEVICE) return status;
    if (status != GPUCORE_OK)
        gpucore_device_log(device, GPUCORE_LOG_WARNING, "a graph will be replayed command by command: %s",
                           gpucore_last_error());
    gpucore_restore_error(&earlier);
    return GPUCORE_OK;
}

/* ---- Recording and replaying ---- */

GPUCORE_API gpucore_status gpucore_graph_create(gpucore_device *device, gpucore_graph **graph) {
    GPUCORE_REQUIRE(graph);
    *graph = NULL;
    GPUCORE_REQUIRE(device);
    GPUCORE_TRY(gpucore_device_check(device, __func__));
    gpucore_graph_object *made = GPUCORE_NEW(gpucore_graph_object, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_device_own(device, &device->graphs, &made->owned);
    *graph = (gpucore_graph *)gpucore_publish(&made->owned);
    if (*graph) return GPUCORE_OK;
    gpucore_graph_release(made);
    return GPUCORE_FAIL_HOST_MEMORY();
}

static void gpucore_graph_swap_scratch(gpucore_graph_object *graph, gpucore_queue_object *queue) {
    gpucore_buffer *scratch = graph->scratch;
    graph->scratch = queue->scratch;
    queue->scratch = scratch;
}

GPUCORE_API gpucore_status gpucore_graph_begin(gpucore_queue *queue, gpucore_graph *graph) {
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_TRY(gpucore_device_check_owns(gpucore_queue_device(queue), graph, __func__, "graph"));
    gpucore_graph_object *self = gpucore_graph_behind(graph);
    if (self->recorder) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: another queue is recording `graph`", __func__);
    self->recorder = gpucore_queue_behind(queue);
    self->recorder->recording = self;
    gpucore_graph_swap_scratch(self, self->recorder);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_queue_abandon_recording(gpucore_queue_object *queue) {
    gpucore_graph_object *graph = queue->recording;
    if (!graph) return;
    gpucore_graph_swap_scratch(graph, queue);
    graph->recorder = NULL;
    queue->recording = NULL;
    gpucore_commands_clear(&graph->draft);
}

GPUCORE_API gpucore_status gpucore_graph_end(gpucore_queue *queue) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_graph_object *graph = gpucore_queue_behind(queue)->recording;
    if (!graph)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: the queue is not recording: call gpucore_graph_begin",
                            __func__);
    gpucore_status status = gpucore_device_outcome(graph->owned.device, gpucore_graph_prepare(graph), __func__);
    gpucore_commands replaced = graph->commands;
    graph->commands = graph->draft;
    graph->draft = replaced;
    graph->is_recorded = 1;
    gpucore_queue_abandon_recording(graph->recorder);
    return status;
}

/* Replays that share scratch memory take turns. */
static gpucore_status gpucore_graph_claim_scratch(gpucore_queue_object *queue, const gpucore_graph_object *graph) {
    const gpucore_queue *replayer = (const gpucore_queue *)queue->owned.public_handle;
    for (const gpucore_scratch_use *use = graph->commands.scratches; use; use = use->next) {
        const gpucore_queue *last = use->buffer->last_replayer;
        if (last && last != replayer) GPUCORE_TRY(gpucore_queue_follow_any(queue, last));
        use->buffer->last_replayer = replayer;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_graph_issue(gpucore_queue_object *queue, const gpucore_graph_object *graph) {
    if (!queue->recording) GPUCORE_TRY(gpucore_graph_claim_scratch(queue, graph));
    if (graph->commands.may_fault) gpucore_flag_raise(&queue->may_fault);
    if (graph->handle && !queue->recording)
        return graph->owned.device->backend.replay_graph(queue->handle, graph->handle);
    for (const gpucore_command *command = graph->commands.first; command; command = command->next)
        GPUCORE_TRY(gpucore_queue_issue(queue, command));
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_graph_replay(gpucore_queue *queue, gpucore_graph *graph) {
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    gpucore_device *device = gpucore_queue_device(queue);
    GPUCORE_TRY(gpucore_device_check_owns(device, graph, __func__, "graph"));
    gpucore_graph_object *self = gpucore_graph_behind(graph);
    if (!self->is_recorded) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `graph` was never recorded", __func__);
    return gpucore_device_outcome(device, gpucore_graph_issue(gpucore_queue_behind(queue), self), __func__);
}

GPUCORE_INTERNAL void gpucore_graph_release(gpucore_graph_object *graph) {
    if (graph->recorder) gpucore_queue_abandon_recording(graph->recorder);
    gpucore_graph_drop_handle(graph);
    gpucore_commands_clear(&graph->commands);
    gpucore_buffer_destroy(graph->scratch);
    gpucore_device_disown(&graph->owned);
    gpucore_free(graph);
}

GPUCORE_API void gpucore_graph_destroy(gpucore_graph *graph) {
    if (gpucore_handle_is_live(graph)) gpucore_graph_release(gpucore_graph_behind(graph));
}
