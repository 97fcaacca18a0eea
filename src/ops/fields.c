/* Noting a step's arguments by name. binding.c finds their places. */
#include "src/ops/step.h"

/* A step that has too many settings overwrites its last, and is refused later. */
static gpucore_setting *gpucore_add_setting(gpucore_fields fields, const char *name, int element,
                                            gpucore_setting_kind kind) {
    gpucore_step *step = fields.step;
    gpucore_setting *setting = &step->settings[gpucore_smaller(step->setting_count++, GPUCORE_MAX_SETTINGS - 1)];
    gpucore_setting_label label = {name, (int16_t)fields.setting, (int16_t)element, kind};
    setting->label = label;
    return setting;
}

static gpucore_fields gpucore_parameters_of(gpucore_step *step) {
    gpucore_fields parameters = {step, -1};
    return parameters;
}

GPUCORE_INTERNAL void gpucore_set_buffer(gpucore_step *step, const char *name, gpucore_buffer *buffer, size_t offset) {
    gpucore_setting *setting = gpucore_add_setting(gpucore_parameters_of(step), name, 0, GPUCORE_SETTING_BUFFER);
    /* An empty view may start anywhere. */
    setting->buffer = buffer && offset < gpucore_buffer_size(buffer) ? buffer : NULL;
    setting->value.integer = (int64_t)offset;
}

GPUCORE_INTERNAL void gpucore_set_tensor(gpucore_step *step, const char *name, const gpucore_tensor *tensor) {
    gpucore_set_buffer(step, name, tensor->buffer, tensor->offset);
}

GPUCORE_INTERNAL void gpucore_set_scratch(gpucore_step *step, const char *name, size_t offset) {
    gpucore_add_setting(gpucore_parameters_of(step), name, 0, GPUCORE_SETTING_SCRATCH)->value.integer = (int64_t)offset;
}

GPUCORE_INTERNAL gpucore_fields gpucore_struct_field(gpucore_fields fields, const char *name, int element) {
    gpucore_fields inner = {fields.step, fields.step->setting_count};
    gpucore_add_setting(fields, name, element, GPUCORE_SETTING_STRUCT);
    return inner;
}

GPUCORE_INTERNAL gpucore_fields gpucore_struct_parameter(gpucore_step *step, const char *name) {
    return gpucore_struct_field(gpucore_parameters_of(step), name, 0);
}

GPUCORE_INTERNAL void gpucore_set_element(gpucore_fields fields, const char *name, int element, int64_t value) {
    gpucore_add_setting(fields, name, element, GPUCORE_SETTING_INTEGER)->value.integer = value;
}

GPUCORE_INTERNAL void gpucore_set_integer(gpucore_fields fields, const char *name, int64_t value) {
    gpucore_set_element(fields, name, 0, value);
}

GPUCORE_INTERNAL void gpucore_set_real(gpucore_fields fields, const char *name, double value) {
    gpucore_add_setting(fields, name, 0, GPUCORE_SETTING_REAL)->value.real = value;
}

/* Granlund and Montgomery's multiplier, for divide(). */
GPUCORE_INTERNAL void gpucore_set_divisor(gpucore_fields fields, const char *name, int64_t value) {
    value = gpucore_larger(value, 1);
    int64_t power = 1;
    while (power < value) power *= 2;
    gpucore_fields divisor = gpucore_struct_field(fields, name, 0);
    gpucore_set_integer(divisor, "value", value);
    gpucore_set_integer(divisor, "multiplier", fields.step->is_wide ? 0 : ((power - value) << 32) / value + 1);
}
