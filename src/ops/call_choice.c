/* Which values of its parameters a call gets: those of the nearest tuned problem, or else zeros. */
#include "src/ops/call_choice.h"

#include <stdio.h>
#include <string.h>

#include "src/base/hash.h"

GPUCORE_INTERNAL gpucore_tuning_key gpucore_call_key(const gpucore_op_call *call) {
    gpucore_tuning_key key;
    snprintf(key.template_name, sizeof key.template_name, "%s", call->operation->name);
    call->operation->describe(call, key.problem, sizeof key.problem);
    return key;
}

GPUCORE_INTERNAL void gpucore_call_spell(const gpucore_operation *operation, const int *values, char *text,
                                         size_t size) {
    int is_tuned = 0;
    for (size_t i = 0; i < operation->parameter_count; i++) is_tuned |= values[i] != 0;
    char *end = gpucore_put_word(text, operation->name);
    *end = is_tuned ? ' ' : '\0';
    if (is_tuned)
        gpucore_spell_values(operation->parameters, operation->parameter_count, values, end + 1,
                             size - (size_t)(end + 1 - text));
}

/* Of all that a description can depend on, and not of where the tensors are. */
static uint64_t gpucore_call_hash(const gpucore_op_call *call, uint64_t seed) {
    uint64_t hash = gpucore_hash(seed, call->operation->name, strlen(call->operation->name));
    for (const gpucore_tensor *tensor = call->tensors; tensor < call->tensors + call->tensor_count; tensor++) {
        int64_t layout[2 + 2 * GPUCORE_MAX_RANK];
        size_t count = 0;
        layout[count++] = tensor->type;
        layout[count++] = (int64_t)(tensor->offset % GPUCORE_CHUNK_BYTES);
        for (int axis = 0; axis < tensor->rank; axis++) {
            layout[count++] = tensor->shape[axis];
            layout[count++] = tensor->strides[axis];
        }
        hash = gpucore_hash(hash, layout, count * sizeof *layout);
    }
    return gpucore_hash(hash, call->options, sizeof call->options);
}

/* `values` start as zeros. */
static void gpucore_find_tuned_values(gpucore_device *device, gpucore_tunings *tunings, const gpucore_op_call *call,
                                      int *values) {
    const gpucore_operation *operation = call->operation;
    gpucore_tuning_key key = gpucore_call_key(call), nearest;
    gpucore_config_text config;
    if (!gpucore_tunings_nearest(tunings, &key, &nearest) || !gpucore_tunings_pick(tunings, &nearest, &config)) return;
    const char *space = strchr(config.text, ' ');
    int fits = !space || gpucore_read_values(operation->parameters, operation->parameter_count, space + 1, values);
    if (!fits) memset(values, 0, operation->parameter_count * sizeof *values);
    gpucore_device_log(device, GPUCORE_LOG_INFO, fits ? "tuned for %s: %s" : "the tuned config for %s doesn't fit: %s",
                       nearest.problem, config.text);
}

GPUCORE_INTERNAL gpucore_status gpucore_call_values(gpucore_queue *queue, const gpucore_op_call *call,
                                                    int values[GPUCORE_MAX_CALL_PARAMETERS]) {
    memset(values, 0, GPUCORE_MAX_CALL_PARAMETERS * sizeof *values);
    if (call->operation->parameter_count == 0) return GPUCORE_OK;
    gpucore_device *device = gpucore_queue_device(queue);
    gpucore_tunings *tunings = gpucore_tunings_of(device);
    if (!tunings) return GPUCORE_FAIL_HOST_MEMORY();
    uint64_t edition = gpucore_tunings_edition(tunings);
    if (edition == 0) return GPUCORE_OK;

    gpucore_tuning_note note = {gpucore_call_hash(call, edition), {0}};
    if (!gpucore_tunings_recall(tunings, &note)) {
        gpucore_find_tuned_values(device, tunings, call, note.values);
        gpucore_tunings_remember(tunings, &note);
    }
    memcpy(values, note.values, call->operation->parameter_count * sizeof *values);
    return GPUCORE_OK;
}
