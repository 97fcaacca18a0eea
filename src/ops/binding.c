/* From a step's named arguments to a launch's, by the layout that the front end gives. */
#include "src/ops/step.h"

#include <string.h>

typedef struct gpucore_bound_setting {
    gpucore_lang_field field; /* its offset is in the arguments' bytes; a parameter is described as a field is */
    size_t parameter;
    int64_t least, most; /* of an integer field */
} gpucore_bound_setting;

struct gpucore_binding {
    gpucore_setting_label *labels;
    gpucore_bound_setting *settings;
    int count;
    size_t parameter_count, bytes;
};

/* Puts a setting's whole name, as "problem.m.extent", before the last error. */
static gpucore_status gpucore_blame_setting(const gpucore_step *step, int position) {
    const char *joint = " ";
    for (; position >= 0; position = step->labels[position].parent, joint = ".") {
        const gpucore_setting_label *label = &step->labels[position];
        if (label->element > 0)
            gpucore_set_error("%s[%d]%s%s", label->name, label->element, joint, gpucore_last_error());
        else
            gpucore_set_error("%s%s%s", label->name, joint, gpucore_last_error());
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: %s", step->instance.source.path, gpucore_last_error());
}

/* ---- Binding ---- */

static gpucore_status gpucore_find_parameter(const gpucore_lang_program *program, const char *name,
                                             gpucore_bound_setting *bound) {
    size_t offset = 0;
    for (size_t i = 0; i < program->parameter_count; i++) {
        const gpucore_lang_parameter *parameter = &program->parameters[i];
        if (strcmp(parameter->name, name) == 0) {
            gpucore_lang_field field = {parameter->name,   parameter->kind,       offset, parameter->size, 0,
                                        parameter->fields, parameter->field_count};
            bound->field = field;
            bound->parameter = i;
            return GPUCORE_OK;
        }
        offset += parameter->size;
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "is no parameter");
}

static gpucore_status gpucore_find_field(const gpucore_lang_field *parent, const gpucore_setting_label *label,
                                         gpucore_bound_setting *bound) {
    size_t element = (size_t)label->element;
    for (size_t i = 0; i < parent->field_count; i++) {
        if (strcmp(parent->fields[i].name, label->name) != 0) continue;
        bound->field = parent->fields[i];
        bound->field.offset += parent->offset + element * bound->field.size;
        if (element == 0 || element < bound->field.length) return GPUCORE_OK;
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "is past the end of its array");
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "is no field");
}

static int gpucore_field_takes(const gpucore_lang_field *field, const gpucore_setting_label *label) {
    int is_number = label->parent >= 0 && label->kind >= GPUCORE_SETTING_INTEGER;
    switch (field->kind) {
    case GPUCORE_LANG_PARAMETER_POINTER: return label->kind <= GPUCORE_SETTING_SCRATCH;
    case GPUCORE_LANG_PARAMETER_STRUCT: return label->kind == GPUCORE_SETTING_STRUCT;
    case GPUCORE_LANG_PARAMETER_SIGNED:
    case GPUCORE_LANG_PARAMETER_UNSIGNED: return is_number && field->size >= 4;
    case GPUCORE_LANG_PARAMETER_FLOAT: return label->kind == GPUCORE_SETTING_REAL && field->size >= 4;
    default: return 0;
    }
}

/* `is_set` has a mark at the offset of each pointer and number so far. */
static gpucore_status gpucore_bind_setting(const gpucore_lang_program *program, const gpucore_binding *binding,
                                           int position, char *is_set) {
    const gpucore_setting_label *label = &binding->labels[position];
    gpucore_bound_setting *bound = &binding->settings[position];
    GPUCORE_TRY(label->parent < 0 ? gpucore_find_parameter(program, label->name, bound)
                                  : gpucore_find_field(&binding->settings[label->parent].field, label, bound));
    const gpucore_lang_field *field = &bound->field;
    if (!gpucore_field_takes(field, label))
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "can't hold this kind of value");
    int is_signed = field->kind == GPUCORE_LANG_PARAMETER_SIGNED;
    bound->most = field->size == 8 ? INT64_MAX : is_signed ? (int64_t)INT32_MAX : (int64_t)UINT32_MAX;
    bound->least = is_signed ? -bound->most - 1 : 0;
    if (field->kind == GPUCORE_LANG_PARAMETER_STRUCT || !is_set[field->offset]++) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "is set twice");
}

/* On failure, the last error is the rest of the unset field's name. */
static int gpucore_fields_are_set(const gpucore_lang_field *fields, size_t count, const char *is_set) {
    if (count == 0 && !*is_set) gpucore_set_error(" is not set");
    for (const gpucore_lang_field *field = fields; count > 0 && field < fields + count; field++)
        for (size_t i = 0; i == 0 || i < field->length; i++) {
            if (gpucore_fields_are_set(field->fields, field->field_count, is_set + field->offset + i * field->size))
                continue;
            if (i > 0) gpucore_set_error("[%d]%s", (int)i, gpucore_last_error());
            gpucore_set_error(".%s%s", field->name, gpucore_last_error());
            return 0;
        }
    return count > 0 || *is_set;
}

static gpucore_status gpucore_check_all_set(const gpucore_step *step, const gpucore_lang_program *program,
                                            const char *is_set) {
    for (size_t i = 0; i < program->parameter_count; is_set += program->parameters[i++].size) {
        const gpucore_lang_parameter *parameter = &program->parameters[i];
        if (!gpucore_fields_are_set(parameter->fields, parameter->field_count, is_set))
            return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: %s%s", step->instance.source.path, parameter->name,
                                gpucore_last_error());
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_step_bind(const gpucore_step *step, gpucore_lang_program *program,
                                                  const gpucore_binding **binding) {
    gpucore_binding made = {NULL, NULL, step->setting_count, program->parameter_count, 0};
    for (size_t i = 0; i < program->parameter_count; i++) made.bytes += program->parameters[i].size;
    if (made.count > GPUCORE_MAX_SETTINGS || made.parameter_count > GPUCORE_MAX_STEP_PARAMETERS ||
        made.bytes > GPUCORE_MAX_STEP_BYTES)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: a step may have %d settings, for %d parameters of %d bytes",
                            step->instance.source.path, GPUCORE_MAX_SETTINGS, GPUCORE_MAX_STEP_PARAMETERS,
                            GPUCORE_MAX_STEP_BYTES);
    size_t count = (size_t)made.count;
    gpucore_binding *kept = (gpucore_binding *)gpucore_arena_allocate(&program->arena, sizeof made);
    made.labels = (gpucore_setting_label *)gpucore_arena_allocate(&program->arena, count * sizeof *made.labels);
    made.settings = (gpucore_bound_setting *)gpucore_arena_allocate(&program->arena, count * sizeof *made.settings);
    if (!kept || !made.labels || !made.settings) return GPUCORE_FAIL_HOST_MEMORY();
    memcpy(made.labels, step->labels, count * sizeof *made.labels);

    char is_set[GPUCORE_MAX_STEP_BYTES] = {0};
    for (int i = 0; i < made.count; i++)
        if (gpucore_bind_setting(program, &made, i, is_set) != GPUCORE_OK) return gpucore_blame_setting(step, i);
    *kept = made;
    *binding = kept;
    return gpucore_check_all_set(step, program, is_set);
}

/* ---- Packing. Devices and hosts are little-endian. ---- */

/* Another source file's copy of the library has the same names at other addresses. */
static gpucore_status gpucore_check_same_labels(const gpucore_step *step, const gpucore_binding *binding) {
    int same = step->setting_count == binding->count;
    if (same && memcmp(step->labels, binding->labels, (size_t)binding->count * sizeof *step->labels) == 0)
        return GPUCORE_OK;
    for (int i = 0; same && i < binding->count; i++) {
        const gpucore_setting_label *a = &step->labels[i], *b = &binding->labels[i];
        same =
            a->parent == b->parent && a->element == b->element && a->kind == b->kind && strcmp(a->name, b->name) == 0;
    }
    if (same) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: this launch sets other fields than the instance's first did",
                        step->instance.source.path);
}

static inline gpucore_status gpucore_pack_whole(const gpucore_bound_setting *bound, int64_t value, unsigned char *to) {
    if (value < bound->least || value > bound->most)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "can't hold %lld", (long long)value);
    int32_t low = (int32_t)(uint32_t)value;
    memcpy(to, &low, sizeof low);
    if (bound->field.size == sizeof value) memcpy(to, &value, sizeof value);
    return GPUCORE_OK;
}

static gpucore_status gpucore_pack_real(const gpucore_bound_setting *bound, double value, unsigned char *to) {
    if (bound->field.kind != GPUCORE_LANG_PARAMETER_FLOAT) {
        if (value > -9e18 && value < 9e18 && value == (double)(int64_t)value)
            return gpucore_pack_whole(bound, (int64_t)value, to);
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "takes only whole numbers");
    }
    if (bound->field.size == sizeof value) {
        memcpy(to, &value, sizeof value);
    } else {
        float single = (float)value;
        memcpy(to, &single, sizeof single);
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_step_pack(const gpucore_step *step, const gpucore_binding *binding,
                                                  gpucore_buffer *scratch, gpucore_step_arguments *arguments) {
    GPUCORE_TRY(gpucore_check_same_labels(step, binding));
    arguments->count = binding->parameter_count;
    memset(arguments->bytes, 0, binding->bytes);
    const gpucore_bound_setting *bound = binding->settings;
    for (int i = 0, count = binding->count; i < count; i++, bound++) {
        const gpucore_setting_value *value = &step->values[i];
        gpucore_setting_kind kind = step->labels[i].kind;
        unsigned char *to = arguments->bytes + bound->field.offset;
        if (kind == GPUCORE_SETTING_INTEGER) {
            if (gpucore_pack_whole(bound, value->as.integer, to) != GPUCORE_OK) return gpucore_blame_setting(step, i);
        } else if (kind == GPUCORE_SETTING_REAL) {
            if (gpucore_pack_real(bound, value->as.real, to) != GPUCORE_OK) return gpucore_blame_setting(step, i);
        } else if (kind != GPUCORE_SETTING_STRUCT) {
            gpucore_buffer *buffer = kind == GPUCORE_SETTING_SCRATCH ? scratch : value->buffer;
            arguments->args[bound->parameter] = gpucore_arg_buffer(buffer, buffer ? (size_t)value->as.integer : 0);
        } else if (step->labels[i].parent < 0) {
            arguments->args[bound->parameter] = gpucore_arg_struct(to, bound->field.size);
        }
    }
    return GPUCORE_OK;
}
