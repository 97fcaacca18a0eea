/* From a step's named arguments to a launch's, by the layout that the front end gives. */
#include "src/ops/step.h"

#include <string.h>

typedef struct gpucore_bound_setting {
    gpucore_setting_label label;
    gpucore_lang_field field; /* its offset is in the arguments' bytes; a parameter is described as a field is */
    size_t parameter;
    int64_t least, most; /* of an integer field */
} gpucore_bound_setting;

struct gpucore_binding {
    gpucore_bound_setting *settings;
    int count;
    size_t parameter_count, bytes;
};

/* Puts a setting's whole name, as "problem.sides[1].extent", before the last error. */
static gpucore_status gpucore_blame_setting(const gpucore_step *step, int position) {
    const char *joint = " ";
    for (; position >= 0; position = step->settings[position].label.parent, joint = ".") {
        const gpucore_setting_label *label = &step->settings[position].label;
        if (label->element > 0)
            gpucore_set_error("%s[%d]%s%s", label->name, label->element, joint, gpucore_last_error());
        else
            gpucore_set_error("%s%s%s", label->name, joint, gpucore_last_error());
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: %s", step->instance.source.path, gpucore_last_error());
}

/* ---- Binding ---- */

static gpucore_status gpucore_find_parameter(const gpucore_lang_program *program, gpucore_bound_setting *bound) {
    size_t offset = 0;
    for (size_t i = 0; i < program->parameter_count; i++) {
        const gpucore_lang_parameter *parameter = &program->parameters[i];
        if (strcmp(parameter->name, bound->label.name) == 0) {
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

static gpucore_status gpucore_find_field(const gpucore_lang_field *parent, gpucore_bound_setting *bound) {
    size_t element = (size_t)bound->label.element;
    for (size_t i = 0; i < parent->field_count; i++) {
        if (strcmp(parent->fields[i].name, bound->label.name) != 0) continue;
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
                                           gpucore_bound_setting *bound, char *is_set) {
    int parent = bound->label.parent;
    GPUCORE_TRY(parent < 0 ? gpucore_find_parameter(program, bound)
                           : gpucore_find_field(&binding->settings[parent].field, bound));
    const gpucore_lang_field *field = &bound->field;
    if (!gpucore_field_takes(field, &bound->label))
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
    gpucore_binding made = {NULL, step->setting_count, program->parameter_count, 0};
    for (size_t i = 0; i < program->parameter_count; i++) made.bytes += program->parameters[i].size;
    if (made.count > GPUCORE_MAX_SETTINGS || made.parameter_count > GPUCORE_MAX_STEP_PARAMETERS ||
        made.bytes > GPUCORE_MAX_STEP_BYTES)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: a step may have %d settings, for %d parameters of %d bytes",
                            step->instance.source.path, GPUCORE_MAX_SETTINGS, GPUCORE_MAX_STEP_PARAMETERS,
                            GPUCORE_MAX_STEP_BYTES);
    gpucore_binding *kept = (gpucore_binding *)gpucore_arena_allocate(
        &program->arena, sizeof made + (size_t)made.count * sizeof *made.settings);
    if (!kept) return GPUCORE_FAIL_HOST_MEMORY();
    made.settings = (gpucore_bound_setting *)(void *)(kept + 1);

    char is_set[GPUCORE_MAX_STEP_BYTES] = {0};
    for (int i = 0; i < made.count; i++) {
        made.settings[i].label = step->settings[i].label;
        if (gpucore_bind_setting(program, &made, &made.settings[i], is_set) != GPUCORE_OK)
            return gpucore_blame_setting(step, i);
    }
    *kept = made;
    *binding = kept;
    return gpucore_check_all_set(step, program, is_set);
}

/* ---- Packing. Devices and hosts are little-endian. ---- */

/* Another source file's copy of the library has the same names at other addresses. */
static int gpucore_labels_match(const gpucore_setting_label *a, const gpucore_setting_label *b) {
    return a->parent == b->parent && a->element == b->element && a->kind == b->kind &&
           (a->name == b->name || strcmp(a->name, b->name) == 0);
}

static gpucore_status gpucore_pack_whole(const gpucore_bound_setting *bound, int64_t value, unsigned char *to) {
    if (value < bound->least || value > bound->most)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "can't hold %lld", (long long)value);
    if (bound->field.size == 8)
        memcpy(to, &value, 8);
    else
        memcpy(to, &value, 4);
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

static gpucore_status gpucore_pack_setting(const gpucore_setting *setting, const gpucore_bound_setting *bound,
                                           gpucore_buffer *scratch, gpucore_step_arguments *arguments) {
    unsigned char *to = arguments->bytes + bound->field.offset;
    gpucore_setting_kind kind = setting->label.kind;
    if (!gpucore_labels_match(&setting->label, &bound->label))
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "is set where the first launch set `%s`", bound->label.name);
    if (kind == GPUCORE_SETTING_INTEGER) return gpucore_pack_whole(bound, setting->value.integer, to);
    if (kind == GPUCORE_SETTING_REAL) return gpucore_pack_real(bound, setting->value.real, to);
    if (kind != GPUCORE_SETTING_STRUCT) {
        gpucore_buffer *buffer = kind == GPUCORE_SETTING_SCRATCH ? scratch : setting->buffer;
        arguments->args[bound->parameter] = gpucore_arg_buffer(buffer, buffer ? (size_t)setting->value.integer : 0);
    } else if (setting->label.parent < 0) {
        arguments->args[bound->parameter] = gpucore_arg_struct(to, bound->field.size);
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_step_pack(const gpucore_step *step, const gpucore_binding *binding,
                                                  gpucore_buffer *scratch, gpucore_step_arguments *arguments) {
    if (step->setting_count != binding->count)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: this launch has %d settings, and the first had %d",
                            step->instance.source.path, step->setting_count, binding->count);
    arguments->count = binding->parameter_count;
    memset(arguments->bytes, 0, binding->bytes);
    for (int i = 0; i < binding->count; i++)
        if (gpucore_pack_setting(&step->settings[i], &binding->settings[i], scratch, arguments) != GPUCORE_OK)
            return gpucore_blame_setting(step, i);
    return GPUCORE_OK;
}
