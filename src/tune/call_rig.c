/* A call of an operation that is bound by memory, on data of the tuner's own, laid out as the caller's was.
 *
 * Each tensor's buffer holds several sets, which take turns so that none stays in the cache. Configs sum in different
 * orders, so each must only come close to the default, at both ends of the output. */
#include <string.h>

#include "src/tune/fit.h"
#include "src/tune/study.h"

enum { GPUCORE_SAMPLED_ENDS = 2, GPUCORE_SAMPLES_PER_END = 1 << 15 };

typedef struct gpucore_call_rig {
    gpucore_subject subject;
    gpucore_device *device;
    gpucore_op_call call;
    size_t scratch_limit;
    size_t set_bytes[GPUCORE_CALL_TENSORS], sets, launches;
    gpucore_buffer *samples;
    size_t sample_count;
    float expected[GPUCORE_SAMPLED_ENDS * GPUCORE_SAMPLES_PER_END],
        found[GPUCORE_SAMPLED_ENDS * GPUCORE_SAMPLES_PER_END];
} gpucore_call_rig;

/* A point has only as many values as there are parameters. */
typedef struct gpucore_call_config {
    int values[GPUCORE_MAX_CALL_PARAMETERS];
} gpucore_call_config;

static gpucore_call_config gpucore_call_config_of(const gpucore_call_rig *rig, const int *values) {
    gpucore_call_config config = {{0}};
    memcpy(config.values, values, rig->call.operation->parameter_count * sizeof *values);
    return config;
}

static int gpucore_call_rig_plan(const gpucore_call_rig *rig, const int *values, gpucore_launches *launches) {
    return gpucore_call_plan(gpucore_hardware_of(rig->device), &rig->call, gpucore_call_config_of(rig, values).values,
                             rig->scratch_limit, launches);
}

static int gpucore_call_rig_allows(void *rig, const int *values) {
    gpucore_launches launches;
    return gpucore_call_rig_plan((const gpucore_call_rig *)rig, values, &launches);
}

static void gpucore_call_rig_spell(const gpucore_subject *subject, const int *values, gpucore_config_text *config) {
    gpucore_call_spell(((const gpucore_call_rig *)subject)->call.operation, values, config->text, sizeof config->text);
}

static gpucore_status gpucore_call_rig_build(gpucore_subject *subject, const int *values, gpucore_kernel **kernel) {
    const gpucore_call_rig *rig = (const gpucore_call_rig *)subject;
    gpucore_launches launches;
    gpucore_kernel *kept_by_device[GPUCORE_COUNT(launches.steps)];
    (void)kernel;
    gpucore_call_rig_plan(rig, values, &launches);
    return gpucore_steps_compile(rig->device, launches.steps, launches.count, kept_by_device);
}

static gpucore_status gpucore_call_rig_run(const gpucore_call_rig *rig, gpucore_queue *queue, const int *values,
                                           size_t set) {
    gpucore_op_call call = rig->call;
    for (int which = 0; which < rig->call.tensor_count; which++)
        call.tensors[which].offset += set * rig->set_bytes[which];
    return gpucore_call_run(queue, &call, gpucore_call_config_of(rig, values).values);
}

static gpucore_status gpucore_call_rig_launch(gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                                              const int *values) {
    gpucore_call_rig *rig = (gpucore_call_rig *)subject;
    (void)kernel;
    return gpucore_call_rig_run(rig, queue, values, rig->launches++ % rig->sets);
}

/* ---- Checking ---- */

static gpucore_status gpucore_call_rig_scramble(const gpucore_call_rig *rig, gpucore_queue *queue, int which,
                                                size_t sets) {
    const gpucore_tensor *tensor = &rig->call.tensors[which];
    gpucore_product_tensor whole = {tensor->buffer, 0, tensor->type, GPUCORE_UNQUANTISED, 0};
    return gpucore_scramble(queue, &whole, sets * rig->set_bytes[which], 0, which);
}

/* What a config leaves unwritten, or writes between the output's elements, shows against the noise. */
static gpucore_status gpucore_call_rig_sample(gpucore_call_rig *rig, gpucore_queue *queue, const int *values,
                                              float *samples) {
    const gpucore_tensor *y = &rig->call.tensors[GPUCORE_Y];
    int64_t span = gpucore_tensor_span(y), count = gpucore_smaller(span, GPUCORE_SAMPLES_PER_END);
    GPUCORE_TRY(gpucore_call_rig_scramble(rig, queue, GPUCORE_Y, 1));
    GPUCORE_TRY(gpucore_call_rig_run(rig, queue, values, 0));
    for (int end = 0; end < GPUCORE_SAMPLED_ENDS; end++) {
        gpucore_tensor from = gpucore_view(y->buffer, y->type, 1, &count);
        from.offset = y->offset + gpucore_type_bytes(y->type, end * (span - count));
        GPUCORE_TRY(gpucore_convert(queue, gpucore_view(rig->samples, GPUCORE_F32, 1, &count), from, NULL));
        GPUCORE_TRY(gpucore_read(queue, rig->samples, 0, samples + end * count, (size_t)count * sizeof *samples));
    }
    rig->sample_count = (size_t)(GPUCORE_SAMPLED_ENDS * count);
    return GPUCORE_OK;
}

/* A sum of noise can come out near 0, so the error is measured against the typical result too. */
static int gpucore_samples_agree(const float *found, const float *expected, size_t count, gpucore_type type) {
    const double largest = 1e30;
    double tolerance = gpucore_type_is_whole(type) ? 0 : gpucore_type_is_16_bit(type) ? 1e-2 : 1e-3, typical = 0;
    for (size_t i = 0; i < count; i++)
        if (gpucore_magnitude(expected[i]) < largest) typical += gpucore_magnitude(expected[i]) / (double)count;
    for (size_t i = 0; i < count; i++) {
        double size = gpucore_magnitude(expected[i]), error = gpucore_magnitude((double)found[i] - expected[i]);
        if (found[i] != expected[i] && !(size < largest && error <= tolerance * (size + typical))) return 0;
    }
    return 1;
}

static gpucore_status gpucore_call_rig_check(gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                                             const int *values, int *is_right) {
    gpucore_call_rig *rig = (gpucore_call_rig *)subject;
    (void)kernel;
    GPUCORE_TRY(gpucore_call_rig_sample(rig, queue, values, rig->found));
    *is_right = gpucore_samples_agree(rig->found, rig->expected, rig->sample_count, rig->call.tensors[GPUCORE_Y].type);
    return GPUCORE_OK;
}

/* ---- Setting up ---- */

static void gpucore_call_rig_destroy(gpucore_subject *subject) {
    gpucore_call_rig *rig = (gpucore_call_rig *)subject;
    for (int which = 0; which < rig->call.tensor_count; which++)
        gpucore_buffer_destroy(rig->call.tensors[which].buffer);
    gpucore_buffer_destroy(rig->samples);
    gpucore_free(subject->points.values);
    gpucore_free(rig);
}

/* A further input of whole numbers holds lengths, and large ones leave the rows whole. */
static gpucore_status gpucore_call_rig_fill(gpucore_call_rig *rig, gpucore_queue *queue, int which) {
    const unsigned char large = 0x7f;
    gpucore_tensor *tensor = &rig->call.tensors[which];
    size_t bytes = rig->sets * rig->set_bytes[which];
    GPUCORE_TRY(gpucore_buffer_create(rig->device, bytes, &tensor->buffer));
    if (which > GPUCORE_Y && gpucore_type_is_whole(tensor->type))
        return gpucore_fill(queue, tensor->buffer, 0, bytes, &large, sizeof large);
    return gpucore_call_rig_scramble(rig, queue, which, rig->sets);
}

static gpucore_status gpucore_call_rig_prepare(gpucore_call_rig *rig, gpucore_queue *queue) {
    const gpucore_operation *operation = rig->call.operation;
    size_t total = 0;
    for (int which = 0; which < rig->call.tensor_count; which++) total += rig->set_bytes[which];
    rig->sets = gpucore_sets_to_outrun_cache(rig->device, total);
    for (int which = 0; which < rig->call.tensor_count; which++)
        if (rig->set_bytes[which] > 0) GPUCORE_TRY(gpucore_call_rig_fill(rig, queue, which));
    GPUCORE_TRY(gpucore_buffer_create(rig->device, GPUCORE_SAMPLES_PER_END * sizeof(float), &rig->samples));
    GPUCORE_TRY(gpucore_points_list(operation->parameters, operation->parameter_count, gpucore_call_rig_allows, rig,
                                    &rig->subject.points));
    return gpucore_call_rig_sample(rig, queue, rig->subject.points.values, rig->expected);
}

GPUCORE_INTERNAL gpucore_status gpucore_call_rig_create(gpucore_queue *queue, const gpucore_op_call *call,
                                                        gpucore_subject **subject) {
    const size_t alignment = 256;
    gpucore_call_rig *rig = GPUCORE_NEW(gpucore_call_rig, 1);
    if (!rig) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_subject methods = {gpucore_call_key(call),  {NULL, 0, 0, 0},        gpucore_call_rig_spell,
                               gpucore_call_rig_build,  gpucore_call_rig_check, gpucore_call_rig_launch,
                               gpucore_call_rig_destroy};
    rig->subject = methods;
    rig->device = gpucore_queue_device(queue);
    rig->call = *call;
    rig->scratch_limit = gpucore_queue_scratch_limit(queue);
    for (int which = 0; which < rig->call.tensor_count; which++) {
        gpucore_tensor *tensor = &rig->call.tensors[which];
        if (gpucore_tensor_is_absent(tensor)) continue;
        tensor->buffer = NULL;
        tensor->offset %= alignment;
        rig->set_bytes[which] =
            (tensor->offset + (size_t)gpucore_tensor_bytes(tensor) + alignment) / alignment * alignment;
    }
    gpucore_status status = gpucore_call_rig_prepare(rig, queue);
    if (status == GPUCORE_OK)
        *subject = &rig->subject;
    else
        gpucore_call_rig_destroy(&rig->subject);
    return status;
}
